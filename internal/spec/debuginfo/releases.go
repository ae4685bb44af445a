package debuginfo

import (
	"sync"

	"github.com/bitcode/bitcode/internal/spec"
)

// DWARF operations that a conversion between releases rewrites.
const (
	OpDeref      = 0x06
	OpConstU     = 0x10
	OpMinus      = opMinus
	OpPlus       = opPlus
	OpPlusUConst = 0x23
	OpBitPiece   = 0x9D
	OpStackValue = 0x9F
	OpFragment   = 0x1000
	OpArg        = 0x1005
)

// The versions in the header of a DIExpression's record.
const (
	FragmentVersion      = 1 // DW_OP_LLVM_fragment replaces DW_OP_bit_piece
	TrailingDerefVersion = 2 // DW_OP_deref applies where it stands
	PostfixVersion       = postfixPlus
)

// OperationLength returns the number of elements of an operation, with its arguments, in an expression of a version.
func OperationLength(op, version uint64) int { return 1 + numArguments(op, version) }

// operationReleases has the operations that each release added to those that a DIExpression may have. A keyword is in
// the syntax of LLVM 5.
var operationReleases = [...]struct {
	since    spec.Version
	keywords []string
}{
	{llvm3(7), []string{"deref", "plus_uconst", "LLVM_fragment"}},
	{llvm(4), []string{"constu", "stack_value"}},
	{llvm(5), []string{"plus", "minus", "swap", "xderef"}},
	{llvm(6), []string{"mul"}},
	{llvm(7), []string{"div", "mod", "or", "and", "xor", "shl", "shr", "shra", "lit0", "not", "dup"}},
	{llvm(9), []string{"LLVM_convert", "LLVM_tag_offset", "deref_size"}},
	{llvm(10), []string{"regx", "bregx"}},
	{llvm(11), []string{"push_object_address"}},
	{llvm(12), []string{"over", "consts", "LLVM_implicit_pointer"}},
	{llvm(13), []string{"LLVM_arg"}},
	{llvm(17), []string{"LLVM_entry_value", "eq", "ne", "gt", "ge", "lt", "le"}},
	{llvm(19), []string{"LLVM_extract_bits_sext", "LLVM_extract_bits_zext"}},
	{llvm(22), []string{"rot", "neg", "abs"}},
}

// getOperationReleases returns the first release for each operation that a DIExpression may have.
var getOperationReleases = sync.OnceValue(func() map[uint64]spec.Version {
	releases := map[uint64]spec.Version{}
	for _, row := range operationReleases {
		for _, keyword := range row.keywords {
			op, _ := operations.Parse("DW_OP_" + keyword)
			releases[op] = row.since
		}
	}
	for op := range uint64(registerOperationCount) {
		releases[opReg0+op] = llvm(10)
	}
	return releases
})

// ListOperations returns the set of operations that a DIExpression may have in release r.
func ListOperations(r spec.Version) map[uint64]bool {
	set := map[uint64]bool{}
	for op, since := range getOperationReleases() {
		set[op] = !r.Before(since)
	}
	return set
}

// FormatOperation returns the keyword of an operation.
func FormatOperation(op uint64) string { return string(operations.Append(nil, op, spec.Newest)) }

// A TagRelease is the release since which a kind of node may have a tag, and the nearest tag in earlier ones.
type TagRelease struct {
	Kind          string
	Tag, Fallback uint64
	Since         spec.Version
}

// The tags that a conversion between releases writes.
const (
	TagClass           = 0x02
	TagRValueReference = 0x42
	TagMember          = 0x0D
	TagStructure       = 0x13
	TagTypedef         = 0x16
	TagVariantPart     = 0x33
	TagUnion           = 0x17
	TagUnspecifiedType = 0x3B
	TagAutoVariable    = 0x100
	TagArgVariable     = 0x101
)

// TagReleases has the tags that LLVM's verifier did not always accept.
var TagReleases = [...]TagRelease{
	{"DIDerivedType", 0x47, TagTypedef, llvm(4)},                 // atomic_type
	{"DIDerivedType", 0x20, TagTypedef, llvm(13)},                // set_type
	{"DIDerivedType", 0x4B, TagTypedef, llvm(14)},                // immutable_type
	{"DIDerivedType", 0x34, TagMember, llvm(18)},                 // variable
	{"DIDerivedType", 0x43, TagTypedef, llvm(19)},                // template_alias
	{"DIDerivedType", tagPtrauthType, TagTypedef, llvm(19)},      //
	{"DICompositeType", TagVariantPart, TagUnion, llvm(7)},       //
	{"DICompositeType", 0x2B, TagStructure, llvm(14)},            // namelist
	{"DICompositeType", 0x19, TagStructure, llvm(21)},            // variant
	{"DIBasicType", tagStringType, TagUnspecifiedType, llvm(12)}, //
}

// ConvertLanguageName returns the DW_LANG constant that is nearest to a DW_LNAME constant.
func ConvertLanguageName(name uint64) uint64 {
	const prefix, c99 = len("DW_LNAME_"), 0x0C
	keyword := languageNames.Name(name, spec.Newest)
	for _, suffix := range [...]string{"", "95", "85", "83"} {
		if language, ok := languages.Parse("DW_LANG_" + keyword[min(prefix, len(keyword)):] + suffix); ok && keyword != "DW_LNAME_C" {
			return language
		}
	}
	return c99
}

// MaskNodeFlags returns the flags of a node that have the same meaning in two releases.
func MaskNodeFlags(from, to spec.Version) uint64 {
	mask := allBits
	for _, f := range nodeFlags.former {
		if from.Before(f.until) != to.Before(f.until) && f.name != "DIFlagFixedEnum" { // which was only renamed
			mask &^= f.value
		}
	}
	return mask
}
