package generate

import (
	"math/big"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
)

// This file makes the debug information of a module: a compile unit, and its types, globals, imports and macros.

// debugInfo is what the debug information of a module's functions can refer to.
type debugInfo struct {
	unit, file module.Metadata
	types      []module.Metadata
}

// Short names for the fields of nodes.
var (
	number  = module.IntField
	keyword = module.KeywordField
	ref     = module.NodeField
)

// mustNode returns n, and panics on err: the generator uses only fields that the dialect has.
func mustNode(n module.Metadata, err error) module.Metadata {
	if err != nil {
		panic(err)
	}
	return n
}

func (g *generator) newNode(kind string, fields ...module.Field) module.Metadata {
	return mustNode(g.m.NewDebugNode(kind, fields...))
}

func (g *generator) newDistinctNode(kind string, fields ...module.Field) module.Metadata {
	return mustNode(g.m.NewDistinctDebugNode(kind, fields...))
}

func (g *generator) setFields(n module.Metadata, fields ...module.Field) {
	mustNode(n, n.SetFields(fields...))
}

func (g *generator) makeTuple(nodes ...module.Metadata) module.Metadata {
	elements := make([]module.Value, len(nodes))
	for k, n := range nodes {
		elements[k] = n.Value()
	}
	return g.m.NewTuple(elements...)
}

func (g *generator) chooseNameField() module.Field { return module.TextField("name", g.chooseText()) }
func (g *generator) chooseFileField() module.Field { return ref("file", g.file) }
func (g *generator) chooseLineField() module.Field {
	return number("line", int64(uint32(g.chooseNumber())))
}
func (g *generator) chooseSizeField() module.Field { return number("size", 8<<g.intn(5)) }

func (g *generator) chooseTypeField(name string) module.Field { return ref(name, pick(g, g.types...)) }

func (g *generator) chooseExpression() module.Metadata {
	operations := pick(g, nil, []uint64{debuginfo.OpDeref}, []uint64{debuginfo.OpPlusUConst, g.chooseNumber()}, []uint64{debuginfo.OpConstU, g.chooseNumber(), debuginfo.OpPlus})
	return mustNode(g.m.NewDebugExpression(operations...))
}

func (g *generator) addCompileUnit(variables []*module.Variable) {
	m := g.m
	g.file = g.newNode("DIFile", module.TextField("filename", g.chooseText()), module.TextField("directory", g.chooseOptionalText(2)))
	g.unit = g.newDistinctNode("DICompileUnit", g.chooseFileField(), keyword("language", pick(g, "DW_LANG_C99", "DW_LANG_Rust")),
		keyword("emissionKind", "FullDebug"), module.BoolField("isOptimized", g.oneIn(2)))
	m.SetNamedMetadata("llvm.dbg.cu", g.unit)
	version := m.NewTuple(g.i32(2), m.NewMetadataString("Debug Info Version").Value(), g.i32(3))
	m.SetNamedMetadata("llvm.module.flags", version)

	g.types = append(g.types, g.newNode("DIBasicType", g.chooseNameField(), g.chooseSizeField(), keyword("encoding", "DW_ATE_signed")))
	g.repeat(4, func() { g.types = append(g.types, g.chooseDebugType()) })
	var globals []module.Metadata
	for _, v := range variables {
		if g.oneIn(2) {
			described := g.newDistinctNode("DIGlobalVariable", g.chooseNameField(), ref("scope", g.chooseOuterScope()), g.chooseFileField(), g.chooseLineField(),
				g.chooseTypeField("type"), module.BoolField("isDefinition", true))
			globals = append(globals, g.newNode("DIGlobalVariableExpression", ref("var", described), ref("expr", g.chooseExpression())))
			v.SetAttachment("dbg", globals[len(globals)-1])
		}
	}
	g.setFields(g.unit, ref("retainedTypes", g.makeTuple(g.types...)), ref("globals", g.makeTuple(globals...)),
		ref("imports", g.makeTuple(listOf(g.chooser, 1, g.chooseImportedEntity)...)), ref("macros", g.makeTuple(listOf(g.chooser, 1, g.chooseMacro)...)))
	if g.oneIn(4) {
		m.SetNamedMetadata(g.chooseUniqueName(), g.newNode("GenericDINode", keyword("tag", "DW_TAG_entry_point"), module.TextField("header", g.chooseText())))
	}
}

func (g *generator) chooseOuterScope() module.Metadata {
	switch choice := g.intn(6); {
	case choice == 3:
		return g.newNode("DINamespace", g.chooseNameField(), module.BoolField("exportSymbols", g.oneIn(2)))
	case choice == 4:
		return g.newNode("DIModule", g.chooseNameField(), module.TextField("includePath", g.chooseText()))
	case choice == 5 && g.hasNode("DICommonBlock"):
		return g.newNode("DICommonBlock", g.chooseNameField(), g.chooseFileField(), g.chooseLineField())
	}
	return g.unit
}

func (g *generator) chooseImportedEntity() module.Metadata {
	return g.newNode("DIImportedEntity", keyword("tag", "DW_TAG_imported_declaration"), ref("scope", g.chooseOuterScope()),
		g.chooseTypeField("entity"), g.chooseFileField(), g.chooseLineField())
}

func (g *generator) chooseMacro() module.Metadata {
	macro := g.newNode("DIMacro", keyword("type", "DW_MACINFO_define"), g.chooseLineField(), g.chooseNameField(), module.TextField("value", g.chooseOptionalText(2)))
	if g.oneIn(2) {
		return g.newNode("DIMacroFile", g.chooseFileField(), ref("nodes", g.makeTuple(macro)))
	}
	return macro
}

func (g *generator) chooseDebugType() module.Metadata {
	composite := func(tag string, element func() module.Metadata) module.Metadata {
		return g.newNode("DICompositeType", keyword("tag", tag), g.chooseTypeField("baseType"), g.chooseSizeField(),
			ref("elements", g.makeTuple(listOf(g.chooser, 2, element)...)))
	}
	switch choice := g.intn(8); {
	case choice == 1:
		return composite("DW_TAG_array_type", g.chooseSubrange)
	case choice == 2:
		return composite("DW_TAG_enumeration_type", g.chooseEnumerator)
	case choice == 3:
		return g.chooseStructure()
	case choice == 4:
		return g.newNode("DIDerivedType", keyword("tag", "DW_TAG_pointer_type"), ref("baseType", g.chooseSubroutineType()))
	case choice == 5 && g.hasNode("DIStringType"):
		return g.newNode("DIStringType", g.chooseNameField(), g.chooseSizeField(), ref("stringLengthExpression", g.chooseExpression()))
	case choice == 6 && g.hasNode("DISubrangeType"):
		return g.newNode("DISubrangeType", g.chooseNameField(), g.chooseTypeField("baseType"),
			module.ValueField("lowerBound", g.chooseScalar(g.m.IntType(64))))
	case choice == 7 && g.hasNode("DIFixedPointType"):
		return g.newNode("DIFixedPointType", g.chooseNameField(), g.chooseSizeField(), keyword("encoding", "DW_ATE_signed_fixed"),
			keyword("kind", "Binary"), number("factor", -int64(g.intn(9))))
	}
	tag := pick(g, "DW_TAG_pointer_type", "DW_TAG_const_type", "DW_TAG_typedef")
	return g.newNode("DIDerivedType", keyword("tag", tag), g.chooseTypeField("baseType"), ref("scope", g.chooseOuterScope()))
}

func (g *generator) chooseSubroutineType() module.Metadata {
	signature := append([]module.Metadata{{}}, listOf(g.chooser, 1, func() module.Metadata { return pick(g, g.types...) })...)
	return g.newNode("DISubroutineType", ref("types", g.makeTuple(signature...)))
}

func (g *generator) chooseSubrange() module.Metadata {
	bounds := []module.Field{number("count", int64(g.intn(100))), number("lowerBound", int64(g.chooseNumber()))}
	if g.hasNode("DIGenericSubrange") && g.oneIn(3) {
		return g.newNode("DIGenericSubrange", append(bounds, number("stride", 4))...)
	}
	return g.newNode("DISubrange", bounds...)
}

func (g *generator) chooseEnumerator() module.Metadata {
	value := big.NewInt(int64(g.chooseNumber()))
	if g.has(spec.WideEnumerators) && g.oneIn(4) {
		value.Lsh(value, 40)
	}
	return g.newNode("DIEnumerator", g.chooseNameField(), module.BigIntField("value", value))
}

// chooseStructure returns a type whose members have it as their scope, and may have it as their type.
func (g *generator) chooseStructure() module.Metadata {
	t := pick(g, g.newDistinctNode, g.newNode)("DICompositeType", keyword("tag", "DW_TAG_structure_type"), g.chooseNameField(), g.chooseFileField(), g.chooseSizeField())
	members := listOf(g.chooser, 2, func() module.Metadata {
		if g.oneIn(5) {
			return g.newNode("DIObjCProperty", g.chooseNameField(), g.chooseTypeField("type"))
		}
		pointer := g.newNode("DIDerivedType", keyword("tag", "DW_TAG_pointer_type"), ref("baseType", t))
		return g.newNode("DIDerivedType", keyword("tag", "DW_TAG_member"), g.chooseNameField(), ref("scope", t),
			pick(g, g.chooseTypeField("baseType"), ref("baseType", pointer)), number("offset", 8*int64(g.intn(9))), keyword("flags", "DIFlagPublic"))
	})
	parameters := listOf(g.chooser, 1, func() module.Metadata {
		if g.oneIn(2) {
			return g.newNode("DITemplateValueParameter", g.chooseTypeField("type"), module.ValueField("value", g.chooseScalar(g.chooseIntType())))
		}
		return g.newNode("DITemplateTypeParameter", g.chooseNameField(), g.chooseTypeField("type"))
	})
	g.setFields(t, ref("elements", g.makeTuple(members...)), ref("templateParams", g.makeTuple(parameters...)))
	return t
}
