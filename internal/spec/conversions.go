package spec

import (
	"path"
	"slices"
	"strings"
)

// This file has the changes that do not show in the syntax or the records, for the conversion between releases and the
// verifier.

// Changes to instructions and constants.
var (
	CallBrOutputs           = since(11)
	IndirectCallBrOutputs   = since(17)
	CallBrIntrinsics        = since(22)
	VariableAssumptions     = since(21) // the size in a bundle of llvm.assume need not be constant
	VectorRounding          = since(20) // llvm.lround and llvm.lrint on vectors
	UndefinedStatepoints    = since(16) // the token of gc.relocate and gc.result may be undefined
	InvokedWasmThrow        = since(21)
	UnwindingMarkers        = since(19) // an invoke of an intrinsic in a funclet needs no bundle
	ExternalAliases         = since(16) // available_externally
	OptionalCallLocations   = since(16) // a call of a declaration with a subprogram needs no location
	TargetTypeVectors       = since(21)
	UpgradedStructResults   = between(15, 18) // the reader fails on an intrinsic that returns an identified structure
	SingleLanePointerCasts  = since(8)        // bitcast between a pointer and a vector of one
	UnnamedOverloads        = since(13)       // an intrinsic is overloaded on a structure without a name
	WeakImports             = since(12)       // dllimport with extern_weak
	NonIntegralCasts        = since(13)       // ptrtoint and inttoptr of non-integral pointers
	PrivateComdatKeys       = since(10)
	InvokedWasmRethrow      = since(12)
	EmptyPhis               = since(12)
	BlockAddressSpaces      = since(13)
	UncheckedElementLengths = since(11) // a constant length of an element-wise atomic copy need not be a multiple
	RoundingAwayFromZero    = since(11)
	WasmReferenceTypes      = since(23) // externref and funcref are target types, not pointers
	AssumeBundles           = since(12)
	AllocaAddrSpaces        = since(15) // an alloca may be outside the data layout's address space for the stack
	AggregateFastMath       = since(20) // a call, select or phi of aggregate type has fast-math flags
	AtomicFloatAccesses     = since3(8) // atomic load and store
	AtomicVectorAccesses    = since(22)
	AtomicPointerComparison = since3(9) // cmpxchg
	ScalableAggregates      = since(18) // arrays and structures of scalable vectors are in memory
	ExplicitAlignments      = since(11) // every load and store has one
	Win64CallConv           = since3(4) // as x86_64_win64cc
	SharedGPUAddrSpaces     = since(7)  // AMDGPU numbers its address spaces as it does today
)

// Changes to attributes and attachments.
var (
	FramePointerAttribute  = since(8) // "frame-pointer" replaces "no-frame-pointer-elim"
	NullPointerAttribute   = since(7) // at first as "null-pointer-is-valid"
	DenormalModePairs      = since(11)
	SeparateTargetMemory   = since(23)       // on AArch64, inaccessible memory no longer includes target memory
	InheritedProtection    = between(12, 19) // ARM: module flags give the default of a function's branch protection
	MarkedProtection       = since(22)       // those flags have the value 2
	UnmatchedTailAlign     = since(11)       // align need not agree between a musttail call and its caller
	InlineStackProbes      = since(11)
	PoisonAttributes       = since(12) // violating nonnull gives poison, not undefined behavior
	PoisonAttachments      = since(17) // likewise !range, !nonnull and !align
	VectorRanges           = since(17) // !range on a vector
	VectorPointerAlign     = since(18) // align on a vector of pointers
	ResultStackAlign       = since(21)
	ProfiledContextSizes   = since(20) // in !memprof
	ParameterNoFree        = since(10)
	ReadableNoProfile      = since(13) // LLVM 12 writes the attribute, but cannot read it
	DereferenceableCasts   = since(10) // !dereferenceable on inttoptr
	ParameterStackAlign    = since(13)
	BranchWeightOrigins    = since(19) // "expected" in !prof
	UnknownProfiles        = since(21)
	SizedAccessTags        = since(6) // the second format of !tbaa
	DeclarationSubprograms = since(10)
	InvokeWeights          = since(11) // an invoke has one or two branch weights
	PathAccessTags         = since(4)  // every !tbaa has a base type and an offset
	MaxModuleFlags         = since(5)
	MinModuleFlags         = since(15)
	MinSmallDataLimit      = since(17) // RISC-V: the behavior of that module flag
	HSACodeObjectFlag      = since(19) // AMDGPU: amdhsa_code_object_version replaces amdgpu_code_object_version
	KernelCallConvs        = since(20) // NVPTX: ptx_kernel and attributes replace !nvvm.annotations
)

// Changes to debug information.
var (
	ReadableDiscriminators = since(8) // LLVM 7 writes that of a variant part, but does not read it, and then crashes
	SpecializedDebugNodes  = since3(7)
	SubprogramAttachments  = since3(8) // a function refers to its subprogram, not the reverse
	SubprogramUnits        = since3(9) // a subprogram refers to its unit, not the reverse
	DirectTypeReferences   = since3(9) // not by identifier
	ImplicitVariableTags   = since3(8)
	VariableExpressions    = since(4) // DIGlobalVariableExpression
	ExportedNamespaces     = since(4)
	UnsignedEnumerators    = since(7)
	UnnamedVariables       = since(9)
	UntypedVariables       = since(11)
	RValueAddrSpaces       = since(9)
	FilelessClasses        = since(12)
	CountExpressions       = since(13)
	TypedSubprograms       = since(23) // a DISubprogram must have a type
	ComputedCounts         = since(7)  // the count of a DISubrange may be a variable
	ComputedBounds         = since(11)
	AssumedSizeArrays      = since(19) // a DISubrange needs no count
	DWARF5                 = since(8)
	NameTableKinds         = since(8)
	DebugDirectives        = since(8)
	SHA256Checksums        = since(11)
	AppleNameTables        = since(17)
	RetainedImports        = since(17) // a subprogram lists its imported entities, not the unit
	OptionalEmbeddedSource = since(18) // some files of a unit may have their source, and others not
	ArtificialLabels       = since(21)
	ComputedSizes          = since(21)
	LanguageNames          = since(22)
	TrailingDerefs         = since(5) // DW_OP_deref applies where it stands, and plus and minus take no argument
)

// BundleTags has the tags of operand bundles that have a meaning for LLVM.
var BundleTags = [...]Row{
	{Keyword: "gc-transition", Span: since3(9)}, {Keyword: "cfguardtarget", Span: since(10)},
	{Keyword: "preallocated", Span: since(11)}, {Keyword: "gc-live", Span: since(11)},
	{Keyword: "clang.arc.attachedcall", Span: since(14)}, {Keyword: "ptrauth", Span: since(14)},
	{Keyword: "kcfi", Span: since(16)}, {Keyword: "convergencectrl", Span: since(18)},
	{Keyword: "deactivation-symbol", Span: since(22)},
}

// AssumeTags has the tags of the bundles of llvm.assume that are not the keyword of an attribute.
var AssumeTags = [...]Row{{Keyword: "ignore", Span: since(11)}, {Keyword: "separate_storage", Span: since(16)}}

// A RenamedIntrinsic has had Name since some release, and OldName before.
type RenamedIntrinsic struct{ OldName, Name string }

// RenamedIntrinsics lists those whose operands and meaning stayed the same.
var RenamedIntrinsics = [...]RenamedIntrinsic{
	{"llvm.invariant.group.barrier", "llvm.launder.invariant.group"},
	{"llvm.experimental.patchpoint.i64", "llvm.experimental.patchpoint"},
	{"llvm.flt.rounds", "llvm.get.rounding"},
	{"llvm.experimental.stepvector", "llvm.stepvector"},
	{"llvm.experimental.vector.insert", "llvm.vector.insert"},
	{"llvm.experimental.vector.extract", "llvm.vector.extract"},
	{"llvm.experimental.vector.reverse", "llvm.vector.reverse"},
	{"llvm.experimental.vector.splice", "llvm.vector.splice"},
	{"llvm.experimental.vector.interleave2", "llvm.vector.interleave2"},
	{"llvm.experimental.vector.deinterleave2", "llvm.vector.deinterleave2"},
	{"llvm.experimental.vector.partial.reduce.add", "llvm.vector.partial.reduce.add"},
	{"llvm.experimental.vector.reduce.v2.fadd", "llvm.vector.reduce.fadd"},
	{"llvm.experimental.vector.reduce.v2.fmul", "llvm.vector.reduce.fmul"},
	{"llvm.experimental.vector.reduce.add", "llvm.vector.reduce.add"},
	{"llvm.experimental.vector.reduce.mul", "llvm.vector.reduce.mul"},
	{"llvm.experimental.vector.reduce.and", "llvm.vector.reduce.and"},
	{"llvm.experimental.vector.reduce.or", "llvm.vector.reduce.or"},
	{"llvm.experimental.vector.reduce.xor", "llvm.vector.reduce.xor"},
	{"llvm.experimental.vector.reduce.smax", "llvm.vector.reduce.smax"},
	{"llvm.experimental.vector.reduce.smin", "llvm.vector.reduce.smin"},
	{"llvm.experimental.vector.reduce.umax", "llvm.vector.reduce.umax"},
	{"llvm.experimental.vector.reduce.umin", "llvm.vector.reduce.umin"},
	{"llvm.experimental.vector.reduce.fmax", "llvm.vector.reduce.fmax"},
	{"llvm.experimental.vector.reduce.fmin", "llvm.vector.reduce.fmin"},
}

// SelectableIntrinsics has the intrinsics that common code generators compile only since a later release than the one
// that added them.
var SelectableIntrinsics = [...]Row{
	{Keyword: "llvm.minimum", Span: since(17)}, {Keyword: "llvm.maximum", Span: since(17)},
	{Keyword: "llvm.fshl", Span: since(8)}, {Keyword: "llvm.fshr", Span: since(8)},
	{Keyword: "llvm.ptrmask", Span: since(11)},
}

// Architectures has those, by the prefix of a triple, that only LLVM itself compiles and that not every release knows.
var Architectures = [...]Row{{Keyword: "loongarch", Span: since(15)}, {Keyword: "xtensa", Span: since(16)}}

// A LayoutChange is a specification that the data layout of some architectures gained.
type LayoutChange struct {
	Triples       string // a regular expression
	Specification string
	Replaces      string // the specification that it had instead, if any
	After         string // the first letters of the leading specifications that precede it; empty if it is last
	Span
}

const x86Triples, addrSpaces270 = `^(i[3-9]86|x86_64h?|amd64)(-|$)`, "p270:32:32-p271:32:32-p272:64:64"

// LayoutChanges is in the order in which they apply.
var LayoutChanges = [...]LayoutChange{
	{`^nvptx`, "i128:128", "", "epi", since(6)},
	{x86Triples, addrSpaces270, "", "emp", since(10)},
	{`^(amdgcn|r600)`, "G1", "", "", since(12)},
	{`^i[3-9]86-.*-(windows(-msvc.*)?|win32)$`, "f80:128", "f80:32", "", since(14)},
	{`^riscv64`, "n32:64", "n64", "", since(16)},
	{`^(powerpc|ppc)64-.*-(linux-gnu|aix)|^(powerpc|ppc)64-linux-gnu`, "Fi64", "", "Em", since(17)},
	{`^(powerpc|ppc)-.*aix`, "Fi32", "", "Emp", since(17)},
	{`^(powerpc|ppc)`, "Fn32", "", "eEmp", since(17)},
	{`^amdgcn`, "ni:7:8", "ni:7", "", since(17)},
	{`^amdgcn`, "p7:160:256:256:32-p8:128:128", "", "", since(17)},
	{`^amdgcn`, "ni:7:8:9", "ni:7:8", "", since(18)},
	{`^amdgcn`, "p9:192:256:256:32", "", "", since(18)},
	{x86Triples, "i128:128", "", "empi", since(18)},
	{`^loongarch64`, "n32:64", "n64", "", since(19)},
	{`^spir(v32|v64|64|-|$)`, "G1", "", "", since(19)},
	{`^(aarch64|arm64)`, "Fn32", "", "", since(19)},
	{`^(aarch64|arm64)`, addrSpaces270, "", "eEmp", since(20)},
	{`^(sparc|mips64|powerpc64|ppc64|wasm)`, "i128:128", "", "eEmpiF", since(20)},
	{`^amdgcn`, "p8:128:128:128:48", "p8:128:128", "", since(21)},
	{`^nvptx`, "i256:256", "", "epi", since(22)},
	{`^(amdgcn|r600)`, "m:e", "", "e", since(22)},
	{`^(powerpc|ppc).*-aix`, "f64:32:64", "", "EmpiFn", since(22)},
	{`^(s390x|systemz)`, "S64", "", "E", since(23)},
}

// LayoutPrefixes has the kinds of specification in a data layout, by prefix, that not every release parses.
var LayoutPrefixes = [...]Row{
	{Keyword: "ni:", Span: since(4)}, {Keyword: "A", Span: since(5)}, {Keyword: "P", Span: since(7)},
	{Keyword: "F", Span: since(9)}, {Keyword: "m:a", Span: since(11)}, {Keyword: "G", Span: since(12)},
	{Keyword: "m:l", Span: since(13)}, {Keyword: "ve", Span: since(23)},
}

// FindLayoutPrefix returns the row for a specification, which is zero if every release parses it.
func FindLayoutPrefix(part string) Row {
	for _, row := range LayoutPrefixes {
		if strings.HasPrefix(part, row.Keyword) {
			return row
		}
	}
	return Row{}
}

// Parts of the specification of a pointer in a data layout.
var (
	IndexWidths      = since(7)
	PointerFlags     = since(22) // u and e
	NamedAddrSpaces  = since(23) // and the flags z and o
	OddPointerWidths = since(14)
)

// Values of the attribute "frame-pointer".
var (
	ReservedFramePointers   = since(19)
	UnreservedFramePointers = since(22)
)

// ElementTypeParams has the intrinsics, by prefix, with a parameter that must have the attribute elementtype.
var ElementTypeParams = [...]struct {
	Prefix string
	Index  int
	Span
}{
	{"llvm.preserve.array.access.index", 0, since(13)}, {"llvm.preserve.struct.access.index", 0, since(13)},
	{"llvm.experimental.gc.statepoint", 2, since(15)},
	{"llvm.aarch64.ldxr", 0, since(15)}, {"llvm.aarch64.ldaxr", 0, since(15)},
	{"llvm.aarch64.stxr", 1, since(15)}, {"llvm.aarch64.stlxr", 1, since(15)},
	{"llvm.arm.ldrex.", 0, since(15)}, {"llvm.arm.ldaex.", 0, since(15)},
	{"llvm.arm.strex.", 1, since(15)}, {"llvm.arm.stlex.", 1, since(15)},
}

// TargetTypes has the target extension types, by prefix, whose properties not every release knows.
var TargetTypes = [...]Row{
	{Keyword: "aarch64.", Span: since(17)}, {Keyword: "dx.", Span: since(20)}, {Keyword: "riscv.", Span: since(20)},
	{Keyword: "amdgcn.", Span: since(20)}, {Keyword: "spirv.Padding", Span: since(22)},
}

// upgradedTargetIntrinsics has a pattern for the intrinsics of particular targets that changed their signature, kept their
// name, and are upgraded by LLVM's reader.
var upgradedTargetIntrinsics = [...]string{
	"llvm.amdgcn.wmma.*", "llvm.amdgcn.swmmac.*", "llvm.arm.mve.vctp64",
	"llvm.nvvm.abs.*", "llvm.nvvm.neg.*", "llvm.nvvm.fma.*", "llvm.nvvm.fmax.*", "llvm.nvvm.fmin.*",
	"llvm.nvvm.cp.async.bulk.*", "llvm.nvvm.mapa.shared.cluster", "llvm.riscv.aes*", "llvm.riscv.sm4*",
	"llvm.x86.rdtscp", "llvm.x86.avx512.mask.cmp.p*", "llvm.x86.avx512bf16.*", "llvm.x86.*.vpdp*",
}

// IsUpgradedByReader reports whether LLVM's reader converts an earlier signature of an intrinsic of a particular target.
func IsUpgradedByReader(name string) bool {
	return slices.ContainsFunc(upgradedTargetIntrinsics[:], func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // every pattern is well formed
		return matches
	})
}

// TargetEquivalents has intrinsics of particular targets, each with an older one that compiles to the same instruction in
// the releases that lack the newer.
var TargetEquivalents = [...]RenamedIntrinsic{
	{"llvm.exp2", "llvm.amdgcn.exp2"},
	{"llvm.log2", "llvm.amdgcn.log"},
	{"llvm.nvvm.bar.sync", "llvm.nvvm.barrier.cta.sync.aligned.all"},
	{"llvm.nvvm.barrier", "llvm.nvvm.barrier.cta.sync.aligned.count"},
	{"llvm.nvvm.barrier.sync", "llvm.nvvm.barrier.cta.sync.all"},
	{"llvm.nvvm.barrier.sync.cnt", "llvm.nvvm.barrier.cta.sync.count"},
}
