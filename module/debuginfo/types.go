package debuginfo

import (
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// A Type is a type of the source language. The zero Type is void.
type Type struct{ Node module.Metadata }

// Bits returns the size of t, looking through typedefs and qualifiers. It is 0 for void and for an undefined structure.
func (t Type) Bits() uint64 {
	for node := t.Node; node.IsValid(); node = node.Field("baseType").Node() {
		if size := node.Field("size").Int(); size != 0 || node.Kind() != "DIDerivedType" {
			return uint64(size)
		}
	}
	return 0
}

// An Encoding says how the bits of a basic type are read. Any name that LLVM has for one is valid.
type Encoding string

// Common encodings.
const (
	Boolean      Encoding = "DW_ATE_boolean"
	Signed       Encoding = "DW_ATE_signed"
	Unsigned     Encoding = "DW_ATE_unsigned"
	SignedChar   Encoding = "DW_ATE_signed_char"
	UnsignedChar Encoding = "DW_ATE_unsigned_char"
	Float        Encoding = "DW_ATE_float"
)

func describeTag(tag string) module.Field { return module.KeywordField("tag", "DW_TAG_"+tag) }

func describeSize(bits uint64) module.Field { return module.IntField("size", int64(bits)) }

// BasicType returns a type such as int or double, of the given size in bits.
func (d *Builder) BasicType(name string, bits uint64, encoding Encoding) Type {
	return Type{d.newNode("DIBasicType", module.TextField("name", name), describeSize(bits), module.KeywordField("encoding", string(encoding)))}
}

func (d *Builder) newDerivedType(tag string, base Type, fields ...module.Field) Type {
	return Type{d.newNode("DIDerivedType", append(fields, describeTag(tag), module.NodeField("baseType", base.Node))...)}
}

func (d *Builder) describePointerSize() module.Field {
	return describeSize(uint64(d.m.Layout().PointerBits(0)))
}

// PointerType returns a pointer to pointee, which may be a structure that is not defined yet.
func (d *Builder) PointerType(pointee Type) Type {
	return d.newDerivedType("pointer_type", pointee, d.describePointerSize())
}

// ReferenceType returns a C++ reference to referent.
func (d *Builder) ReferenceType(referent Type) Type {
	return d.newDerivedType("reference_type", referent, d.describePointerSize())
}

// ConstType returns t with the qualifier const.
func (d *Builder) ConstType(t Type) Type { return d.newDerivedType("const_type", t) }

// VolatileType returns t with the qualifier volatile.
func (d *Builder) VolatileType(t Type) Type { return d.newDerivedType("volatile_type", t) }

// Typedef returns another name for t.
func (d *Builder) Typedef(declaration Declaration, t Type) Type {
	return d.newDerivedType("typedef", t, d.describe(declaration)...)
}

// ArrayType returns an array of elem with one length for each dimension. A length of -1 is unknown.
func (d *Builder) ArrayType(elem Type, lengths ...int64) Type {
	bits := elem.Bits()
	subranges := make([]module.Value, len(lengths))
	for k, length := range lengths {
		bits *= uint64(max(length, 0))
		subranges[k] = d.newNode("DISubrange", module.IntField("count", length)).Value()
	}
	return Type{d.newNode("DICompositeType", describeTag("array_type"), module.NodeField("baseType", elem.Node),
		describeSize(bits), d.newList("elements", subranges))}
}

// FunctionType returns the type of a function. A last parameter of the zero Type makes it variadic.
func (d *Builder) FunctionType(result Type, params ...Type) Type {
	types := []module.Value{result.Node.Value()}
	for _, param := range params {
		types = append(types, param.Node.Value())
	}
	return Type{d.newNode("DISubroutineType", d.newList("types", types))}
}

// An Enumerator is a named value of an enumeration.
type Enumerator struct {
	Name  string
	Value int64
}

// EnumType returns an enumeration that is stored as the integer type underlying.
func (d *Builder) EnumType(declaration Declaration, underlying Type, enumerators ...Enumerator) Type {
	elements := make([]module.Value, len(enumerators))
	for k, e := range enumerators {
		elements[k] = d.newNode("DIEnumerator", module.TextField("name", e.Name), module.IntField("value", e.Value)).Value()
	}
	node := d.newNode("DICompositeType", append(d.describe(declaration), describeTag("enumeration_type"),
		module.NodeField("baseType", underlying.Node), describeSize(underlying.Bits()), d.newList("elements", elements))...)
	d.enums = append(d.enums, node.Value())
	return Type{node}
}

// StructType declares a structure. It is incomplete until [Builder.DefineStruct] or [Builder.DefineLayout] gives it
// members, whose types may then point to it.
func (d *Builder) StructType(declaration Declaration) Type {
	return d.declareComposite("structure_type", declaration)
}

// UnionType declares a union, which [Builder.DefineLayout] completes.
func (d *Builder) UnionType(declaration Declaration) Type {
	return d.declareComposite("union_type", declaration)
}

func (d *Builder) declareComposite(tag string, declaration Declaration) Type {
	fields := append(d.describe(declaration), describeTag(tag), module.KeywordField("flags", "DIFlagFwdDecl"))
	return Type{d.newDistinctNode("DICompositeType", fields...)}
}

// A Member is a field of a structure or a union.
type Member struct {
	Name   string
	Type   Type
	Line   int
	Offset uint64 // in bits; [Builder.DefineStruct] ignores it
}

// DefineStruct completes t with one member for each field of the IR structure irType, from which it takes the size
// and the offsets.
func (d *Builder) DefineStruct(t Type, irType *module.Type, members ...Member) {
	if irType.Kind() != module.StructKind || len(irType.Fields()) != len(members) {
		d.check(fmt.Errorf("%d members do not match the fields of %v", len(members), irType))
		return
	}
	layout := d.m.Layout()
	members = slices.Clone(members)
	for k := range members {
		members[k].Offset = 8 * layout.Offset(irType, uint64(k))
	}
	d.DefineLayout(t, 8*layout.Size(irType), members...)
}

// DefineLayout completes the structure or union t with a size in bits, and with members at the offsets that they state.
func (d *Builder) DefineLayout(t Type, bits uint64, members ...Member) {
	elements := make([]module.Value, len(members))
	for k, member := range members {
		fields := d.describe(Declaration{Name: member.Name, Scope: Scope(t), Line: member.Line})
		fields = append(fields, describeSize(member.Type.Bits()), module.IntField("offset", int64(member.Offset)))
		elements[k] = d.newDerivedType("member", member.Type, fields...).Node.Value()
	}
	d.check(t.Node.SetFields(describeSize(bits), module.IntField("flags", 0), d.newList("elements", elements)))
}
