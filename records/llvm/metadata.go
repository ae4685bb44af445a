package llvm

import (
	"slices"
	"sync"

	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/records/schema"
)

// Records of [BlockMetadata], [BlockMetadataKind] and [BlockMetadataAttachment].
const (
	MetadataStringOld            = 1
	MetadataValue                = 2
	MetadataNode                 = 3
	MetadataName                 = 4
	MetadataDistinctNode         = 5
	MetadataKind                 = 6
	MetadataLocation             = 7
	MetadataOldNode              = 8
	MetadataOldFnNode            = 9
	MetadataNamedNode            = 10
	MetadataAttachment           = 11
	MetadataGenericDebug         = 12
	MetadataSubrange             = 13
	MetadataEnumerator           = 14
	MetadataBasicType            = 15
	MetadataFile                 = 16
	MetadataDerivedType          = 17
	MetadataCompositeType        = 18
	MetadataSubroutineType       = 19
	MetadataCompileUnit          = 20
	MetadataSubprogram           = 21
	MetadataLexicalBlock         = 22
	MetadataLexicalBlockFile     = 23
	MetadataNamespace            = 24
	MetadataTemplateType         = 25
	MetadataTemplateValue        = 26
	MetadataGlobalVar            = 27
	MetadataLocalVar             = 28
	MetadataExpression           = 29
	MetadataObjCProperty         = 30
	MetadataImportedEntity       = 31
	MetadataModule               = 32
	MetadataMacro                = 33
	MetadataMacroFile            = 34
	MetadataStrings              = 35
	MetadataGlobalDeclAttachment = 36
	MetadataGlobalVarExpr        = 37
	MetadataIndexOffset          = 38
	MetadataIndex                = 39
	MetadataLabel                = 40
	MetadataStringType           = 41
	MetadataCommonBlock          = 44
	MetadataGenericSubrange      = 45
	MetadataArgList              = 46
	MetadataAssignID             = 47
	MetadataSubrangeType         = 48
	MetadataFixedPointType       = 49
)

var metadataRecords = []*schema.Record{
	record(MetadataStringOld, "STRING_OLD", text("value")),
	record(MetadataValue, "VALUE", typ("type"), value("value")),
	record(MetadataNode, "NODE", optionalNode("operands").Rest()),
	record(MetadataName, "NAME", text("name")),
	record(MetadataDistinctNode, "DISTINCT_NODE", optionalNode("operands").Rest()),
	record(MetadataKind, "KIND", num("kind"), text("name")),
	debugNode(MetadataLocation, "LOCATION"),
	record(MetadataOldNode, "OLD_NODE").Repeating(typ("type"), value("value")),
	record(MetadataOldFnNode, "OLD_FN_NODE").Repeating(typ("type"), value("value")),
	record(MetadataNamedNode, "NAMED_NODE", node("operands").Rest()),
	record(MetadataAttachment, "ATTACHMENT", num("instruction").If(oddLength)).Repeating(num("kind"), node("node")),
	debugNode(MetadataGenericDebug, "GENERIC_DEBUG"),
	debugNode(MetadataSubrange, "SUBRANGE"),
	debugNode(MetadataEnumerator, "ENUMERATOR"),
	debugNode(MetadataBasicType, "BASIC_TYPE"),
	debugNode(MetadataFile, "FILE"),
	debugNode(MetadataDerivedType, "DERIVED_TYPE"),
	debugNode(MetadataCompositeType, "COMPOSITE_TYPE"),
	debugNode(MetadataSubroutineType, "SUBROUTINE_TYPE"),
	debugNode(MetadataCompileUnit, "COMPILE_UNIT"),
	debugNode(MetadataSubprogram, "SUBPROGRAM"),
	debugNode(MetadataLexicalBlock, "LEXICAL_BLOCK"),
	debugNode(MetadataLexicalBlockFile, "LEXICAL_BLOCK_FILE"),
	debugNode(MetadataNamespace, "NAMESPACE"),
	debugNode(MetadataTemplateType, "TEMPLATE_TYPE"),
	debugNode(MetadataTemplateValue, "TEMPLATE_VALUE"),
	debugNode(MetadataGlobalVar, "GLOBAL_VAR"),
	debugNode(MetadataLocalVar, "LOCAL_VAR"),
	debugNode(MetadataExpression, "EXPRESSION"),
	debugNode(MetadataObjCProperty, "OBJC_PROPERTY"),
	debugNode(MetadataImportedEntity, "IMPORTED_ENTITY"),
	debugNode(MetadataModule, "MODULE"),
	debugNode(MetadataMacro, "MACRO"),
	debugNode(MetadataMacroFile, "MACRO_FILE"),
	record(MetadataStrings, "STRINGS", num("count"), num("chars_offset")),
	record(MetadataGlobalDeclAttachment, "GLOBAL_DECL_ATTACHMENT", value("global")).Repeating(num("kind"), node("node")),
	debugNode(MetadataGlobalVarExpr, "GLOBAL_VAR_EXPR"),
	record(MetadataIndexOffset, "INDEX_OFFSET", offset("low"), offset("high")),
	record(MetadataIndex, "INDEX", offset("distances").Rest()),
	debugNode(MetadataLabel, "LABEL"),
	debugNode(MetadataStringType, "STRING_TYPE"),
	debugNode(MetadataCommonBlock, "COMMON_BLOCK"),
	debugNode(MetadataGenericSubrange, "GENERIC_SUBRANGE"),
	record(MetadataArgList, "ARG_LIST", node("arguments").Rest()),
	debugNode(MetadataAssignID, "ASSIGN_ID"),
	debugNode(MetadataSubrangeType, "SUBRANGE_TYPE"),
	debugNode(MetadataFixedPointType, "FIXED_POINT_TYPE"),
}

// debugNode declares a record whose operands are those of the IR's table of fields.
func debugNode(code uint64, name string) *schema.Record {
	r := record(code, name)
	r.Variant = func(ops []uint64) []schema.Operand {
		if s := debuginfo.Lookup(uint32(code), ops); s != nil {
			return debugOperands()[s.ID]
		}
		return nil
	}
	return r
}

// debugOperands gives the operands of each of debuginfo's schemas, by ID.
var debugOperands = sync.OnceValue(func() (all [][]schema.Operand) {
	for _, s := range debuginfo.All() {
		var operands []schema.Operand
		for i, f := range s.Fields {
			o := num(f.Name)
			switch {
			case s.NonNullRefs>>i&1 != 0:
				o.Kind = schema.Metadata
			case s.IsRef(i):
				o.Kind = schema.OptionalMetadata
			}
			operands = append(operands, o)
		}
		if s.HasSuffix() {
			integers := num("integers").List(func(c schema.Cursor) uint64 { return uint64(s.FindSuffix(c.Ops) - c.At) })
			operands = slices.Insert(operands, len(operands)-s.SuffixLength, integers)
		} else if s.RestRefs {
			operands = append(operands, optionalNode(s.Rest.Name).Rest())
		} else if s.Rest != nil {
			operands = append(operands, num(s.Rest.Name).Rest())
		}
		all = append(all, operands)
	}
	return all
})
