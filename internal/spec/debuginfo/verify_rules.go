package debuginfo

import (
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/spec"
)

// A Class is what a reference leads to: null, a string, a constant, a tuple, or else the record code of a node.
type Class uint8

const (
	NullClass Class = iota
	StringClass
	ConstantClass
	TupleClass = Class(codeTuple)
)

// Class returns the class of the nodes that have the schema.
func (s *Schema) Class() Class {
	if s.Name == "" {
		return TupleClass
	}
	return Class(s.Code)
}

// Classes is a set of classes.
type Classes uint64

// Has reports whether the set has a class.
func (c Classes) Has(class Class) bool { return c>>(class&63)&1 != 0 }

// classGroups has the words for several kinds of node.
var classGroups = [...][2]string{
	{"type", "DIBasicType DIFixedPointType DIStringType DIDerivedType DISubrangeType DICompositeType DISubroutineType"},
	{"localScope", "DISubprogram DILexicalBlock DILexicalBlockFile"},
	{"scope", "type localScope DIFile DICompileUnit DINamespace DIModule DICommonBlock"},
	{"variable", "DILocalVariable DIGlobalVariable"},
	{"templateParameter", "DITemplateTypeParameter DITemplateValueParameter"},
	{"entity", "scope variable templateParameter DISubrange DIGenericSubrange DIEnumerator GenericDINode DILabel DIObjCProperty DIImportedEntity"},
}

// ParseClasses returns the set for a list of words: "null", "string", "constant", "tuple", kinds of node and groups.
func ParseClasses(words string) (set Classes) {
	for word := range strings.FieldsSeq(words) {
		for class, name := range [...]string{NullClass: "null", StringClass: "string", ConstantClass: "constant", TupleClass: "tuple"} {
			if word == name {
				set |= 1 << class
			}
		}
		for _, group := range &classGroups {
			if word == group[0] {
				set |= ParseClasses(group[1])
			}
		}
		for i := range All() {
			if schemas[i].Name == word {
				set |= 1 << schemas[i].Code
			}
		}
	}
	return set
}

// A referenceRow says what some fields of some kinds of node can refer to. If elements is set, they refer to null or
// to a tuple of such metadata.
type referenceRow struct {
	nodes, fields     string
	since, until      uint8
	accepts, elements string
}

const bound = "null constant variable DIExpression"

var referenceRows = [...]referenceRow{
	{"DIDerivedType DICompositeType DICompileUnit DISubprogram DIGlobalVariable DILocalVariable DILabel DIObjCProperty DIMacroFile", "file", 5, 0, "null DIFile", ""},
	{"DICompileUnit", "file", 5, 0, "DIFile", ""},
	{"DIDerivedType DICompositeType DISubprogram DINamespace DICommonBlock DIGlobalVariable DIImportedEntity", "scope", 5, 0, "null scope", ""},
	{"DILocation DILexicalBlock DILexicalBlockFile DILocalVariable DILabel", "scope", 5, 0, "localScope", ""},
	{"DILocation", "inlinedAt", 5, 0, "null DILocation", ""},
	{"DIDerivedType DICompositeType DISubrangeType", "baseType", 5, 0, "null type", ""},
	{"DITemplateTypeParameter DITemplateValueParameter DIGlobalVariable DILocalVariable DIObjCProperty", "type", 5, 0, "null type", ""},
	{"DICompositeType DISubprogram", "vtableHolder containingType", 5, 0, "null type", ""},
	{"DIDerivedType DICompositeType", "size", 21, 0, bound, ""},
	{"DIBasicType DISubrangeType", "size", 21, 0, "null constant", ""},
	{"DISubrange", "count lowerBound upperBound stride", 11, 0, bound, ""},
	{"DISubrangeType", "lowerBound upperBound stride bias", 21, 0, bound + " DIDerivedType", ""},
	{"DIGenericSubrange", "count upperBound", 12, 0, "null variable DIExpression", ""},
	{"DIGenericSubrange", "lowerBound stride", 12, 0, "variable DIExpression", ""},
	{"DICompositeType", "elements", 5, 0, "null tuple", ""},
	{"DICompositeType", "discriminator", 7, 0, "null DIDerivedType", ""},
	{"DICompositeType DISubprogram", "templateParams", 5, 0, "", "templateParameter"},
	{"DISubroutineType", "types", 5, 0, "", "null type"},
	{"DICompileUnit", "enums", 5, 0, "", "DICompositeType"},
	{"DICompileUnit", "retainedTypes", 5, 0, "", "type DISubprogram"},
	{"DICompileUnit", "globals", 5, 0, "", "DIGlobalVariableExpression"},
	{"DICompileUnit", "imports", 5, 0, "", "DIImportedEntity"},
	{"DICompileUnit DIMacroFile", "macros nodes", 5, 0, "", "DIMacro DIMacroFile"},
	{"DISubprogram", "type", 5, 0, "null DISubroutineType", ""},
	{"DISubprogram", "declaration", 5, 0, "null DISubprogram", ""},
	{"DISubprogram", "unit", 5, 0, "null DICompileUnit", ""},
	{"DISubprogram", "retainedNodes", 5, 17, "", "DILocalVariable DILabel"},
	{"DISubprogram", "retainedNodes", 17, 23, "", "DILocalVariable DILabel DIImportedEntity"},
	{"DISubprogram", "retainedNodes", 23, 0, "", "DILocalVariable DILabel DIImportedEntity type DIGlobalVariableExpression"},
	{"DISubprogram", "thrownTypes", 5, 0, "", "type"},
	{"DICommonBlock", "declaration", 9, 0, "null DIGlobalVariable", ""},
	{"DIGlobalVariable", "declaration", 5, 0, "null DIDerivedType", ""},
	{"DIGlobalVariableExpression", "var", 5, 0, "DIGlobalVariable", ""},
	{"DIGlobalVariableExpression", "expr", 5, 0, "null DIExpression", ""},
	{"DIImportedEntity", "entity", 5, 0, "null entity", ""},
}

// tagRows has the tags that a kind of node can have, from each release on.
var tagRows = [...]struct {
	node  string
	since uint8
	tags  string
}{
	{"DIBasicType", 5, "base_type unspecified_type"},
	{"DIBasicType", 12, "string_type"},
	{"DIFixedPointType", 21, "base_type"},
	{"DIStringType", 12, "string_type"},
	{"DIDerivedType", 5, "typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type const_type volatile_type restrict_type atomic_type member inheritance friend"},
	{"DIDerivedType", 13, "set_type"},
	{"DIDerivedType", 14, "immutable_type"},
	{"DIDerivedType", 18, "variable"},
	{"DIDerivedType", 19, "LLVM_ptrauth_type template_alias"},
	{"DICompositeType", 5, "array_type structure_type union_type enumeration_type class_type"},
	{"DICompositeType", 7, "variant_part"},
	{"DICompositeType", 14, "namelist"},
	{"DICompositeType", 21, "variant"},
	{"DITemplateValueParameter", 5, "template_value_parameter GNU_template_template_param GNU_template_parameter_pack"},
	{"DIImportedEntity", 5, "imported_module imported_declaration"},
}

// A ReferenceRule says what one operand of a node can refer to.
type ReferenceRule struct {
	Field *Field
	spec.Span
	Accepts, Elements Classes // Elements is 0 unless the elements of a tuple are constrained
	Expected          string  // the words of Elements if it is set, and otherwise those of Accepts
}

// A TagRule is a tag that a node can have in some releases.
type TagRule struct {
	Tag uint64
	spec.Span
}

// Rules are the constraints on the nodes of one schema.
type Rules struct {
	References []ReferenceRule
	Tags       []TagRule // nil if any tag is valid
}

var compiledRules [maxSchemas]struct {
	sync.Once
	Rules
}

// Rules returns the constraints on the nodes that have the schema.
func (s *Schema) Rules() *Rules {
	compiled := &compiledRules[s.ID]
	compiled.Do(func() { compiled.Rules = s.compileRules() })
	return &compiled.Rules
}

func (s *Schema) compileRules() (rules Rules) {
	for _, row := range &referenceRows {
		if !spec.HasWord(row.nodes, s.Name) {
			continue
		}
		for name := range strings.FieldsSeq(row.fields) {
			f := s.Field(name, spec.Newest)
			if f == nil || !f.Kind.IsRef() {
				continue
			}
			rule := ReferenceRule{f, spec.Span{Since: llvm(row.since), Until: llvm(row.until)}, ParseClasses(row.accepts), 0, row.accepts}
			if row.elements != "" {
				rule.Accepts, rule.Elements, rule.Expected = 1<<NullClass|1<<TupleClass, ParseClasses(row.elements), row.elements
			}
			rules.References = append(rules.References, rule)
		}
	}
	for _, row := range &tagRows {
		for name := range strings.FieldsSeq(row.tags) {
			if row.node == s.Name {
				tag, _ := tags.Parse("DW_TAG_" + name)
				rules.Tags = append(rules.Tags, TagRule{tag, spec.Span{Since: llvm(row.since)}})
			}
		}
	}
	return rules
}

// The releases that enforce the rules about debug information that are not rows.
var (
	DefinitionScopeRule   = spec.Span{Since: llvm(6)} // a local scope is in the definition of a subprogram
	GlobalTypeRule        = spec.Span{Since: llvm(6)}
	PassingFlagsRule      = spec.Span{Since: llvm(7)}
	VectorRule            = spec.Span{Since: llvm(7)}
	ChecksumLengthRule    = spec.Span{Since: llvm(7)}
	AllCallsRule          = spec.Span{Since: llvm(8)}
	BlockByRefRule        = spec.Span{Since: llvm(10)}
	LocationPositionRule  = spec.Span{Since: llvm(11)}
	DistinctAttachment    = spec.Span{Since: llvm(12)}
	DeclarationFieldRule  = spec.Span{Since: llvm(17)}
	RetainedImports       = spec.Span{Since: llvm(17)}
	EntryValueRule        = spec.Span{Since: llvm(17)}
	ArrayBaseTypeRule     = spec.Span{Since: llvm(18)}
	MemberDeclarationRule = spec.Span{Since: llvm(18)}
	NullElementRule       = spec.Span{Since: llvm(20)}
	DeclareAddressRule    = spec.Span{Since: llvm(21)}
	RetainedNodeScopeRule = spec.Span{Since: llvm(22)}
)

// The operations that the rules about expressions refer to.
const (
	opSwap       = 0x16
	opReg0       = 0x50
	opStackValue = 0x9F
	opFragment   = 0x1000
	opEntryValue = 0x1003
	opArg        = 0x1005

	registerOperationCount = 64 // reg0 to breg31
)

// ExpressionFacts is what the verifier needs to know about a DIExpression.
type ExpressionFacts struct {
	Error                        string // empty if it is valid
	IsEntryValue, HasFragment    bool
	FragmentOffset, FragmentSize uint64 // in bits
	// Span is the releases that have LatestOperation, and so every operation but an entry value, which has its own rule.
	Span            spec.Span
	LatestOperation uint64
}

// isAllowedOperation reports whether some release allows an operation anywhere in an expression.
func isAllowedOperation(op uint64) bool {
	switch {
	case op == 0x06, 0x10 <= op && op <= 0x12, op == 0x14, 0x16 <= op && op <= 0x27: // deref; constu to dup; over; swap to xor
	case 0x29 <= op && op <= 0x2E, op == 0x30: // the comparisons; lit0
	case op == 0x90, op == 0x92, op == 0x94, op == 0x97: // regx, bregx, deref_size, push_object_address
	default:
		return opConvert <= op && op <= 0x1007
	}
	return true
}

// AnalyzeExpression checks the operands of a DIExpression's record. LLVM rewrites those of an old version unchecked.
func AnalyzeExpression(ops []uint64) (facts ExpressionFacts) {
	if len(ops) == 0 || ops[0]>>1 < postfixPlus {
		return facts
	}
	elements := ops[1:]
	var next int
	for k := 0; k < len(elements) && facts.Error == ""; k = next {
		op := elements[k]
		next = k + 1 + numArguments(op, postfixPlus)
		if op != opFragment && op != opEntryValue && op != OpDeref {
			if since := getOperationReleases()[op]; facts.Span.Since.Before(since) {
				facts.Span.Since, facts.LatestOperation = since, op
			}
		}
		switch {
		case next > len(elements):
			facts.Error = "the last operation lacks an argument"
		case op-opReg0 < registerOperationCount: // a register ends the part that LLVM checks
			return facts
		case op == opFragment && next < len(elements):
			facts.Error = "DW_OP_LLVM_fragment must be the last operation"
		case op == opFragment:
			facts.HasFragment, facts.FragmentOffset, facts.FragmentSize = true, elements[k+1], elements[k+2]
		case op == opStackValue:
			if next < len(elements) && elements[next] != opFragment {
				facts.Error = "only DW_OP_LLVM_fragment can follow DW_OP_stack_value"
			}
		case op == opSwap && len(elements) == 1:
			facts.Error = "DW_OP_swap requires two values on the stack"
		case op == opEntryValue:
			facts.IsEntryValue = true
			if isFirst := k == 0 || k == 2 && elements[0] == opArg && elements[1] == 0; !isFirst || elements[k+1] != 1 {
				facts.Error = "DW_OP_LLVM_entry_value must be the first operation, with the argument 1"
			}
		case !isAllowedOperation(op):
			facts.Error = "the operation " + FormatOperation(op) + " is not allowed"
		}
	}
	return facts
}
