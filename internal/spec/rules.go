package spec

// This file and rules_*.go have the verifier's rules that are data, and the releases that enforce the others.

// BaseRules is the releases whose rules about attributes, intrinsics, metadata and debug information are known. A rule
// that states no later release applies from here on.
var BaseRules = since(5)

// Rules about globals.
var (
	DLLImportNotLocal          = since(6)
	DLLImportAliasRule         = since(7)
	DirectResolvers            = since(14) // the resolver of an ifunc is at most cast
	IFuncLinkageRule           = since(15)
	DLLVisibilityRule          = since(16)
	AvailableExternallyAliases = since(16)
	GlobalTargetTypeRule       = since(16)
	AssociatedRule             = since(17)
	RuntimeCallFuncletRule     = since(17) // see RuntimeCallIntrinsics
	UnusedSpecialVariables     = since(17) // nothing refers to llvm.used and its like
	AbsoluteSymbolRule         = since(17)
	NestedTargetTypeRule       = since(20) // also in aggregates, allocas and byval
	NakedArgumentsUnused       = since(20)
	ScalableStructRule         = since(17) // a structure with a scalable vector is sized only if it is homogeneous
	ImplicitRefRule            = since(22)
	VariableSizeRule           = since(23) // a variable fits in its address space
)

// Rules about attributes and calls.
var (
	InterruptByValRule       = since(12)
	KernelStackArgumentRule  = since(12)
	AttributeTypesRepaired   = since(13) // the reader drops an attribute that does not fit its type
	PointeeTypeRule          = since(13) // the value of byval and its like is the type that the pointer names
	ExactAttributePositions  = since(13)
	TailConventionRule       = since(13)
	ImmArgRangeRule          = since(21)
	VScaleMinimumRule        = since(14)
	ArgumentAlignmentRule    = since(15)
	VScalePowerOfTwoRule     = since(17)
	ConvergenceControl       = since(17)
	PointeeSizeRule          = since(19)
	AllocVariantRule         = since(21)
	UncallableConventions    = since(21)
	UncallablePTXKernels     = since(23)
	AMDGPUAllocaRule         = since(21)
	SwiftErrorAllocaIsScalar = since(15)
	ManagedPointerRule       = since(16) // see AddrSpaceCollectors
)

// AddrSpaceCollectors has the garbage collectors that relocate only pointers in address space 1.
const AddrSpaceCollectors = "statepoint-example coreclr"

// Rules about metadata.
var (
	SizedTBAA            = since(6) // type nodes may have the format with sizes
	BranchWeightsRule    = since(10)
	BranchWeightsDropped = since(12) // the reader drops weights whose count is wrong
	CommandLineRule      = since(8)
	AnnotationTuples     = since(17)
	ProfileNameRule      = since(21)
	UnknownProfileReason = since(22)
	MemProfContextSizes  = since(20)
	DistinctBoundsRule   = since(17) // the bounds of a range differ
	EmptyNonNullRule     = since(16)
	KCFITypeRule         = since(16)
)

// A Restriction is something that a calling convention forbids or requires.
type Restriction uint8

const (
	NoVarargs Restriction = 1 << iota
	VoidResult
	NoStructReturn
	NoStackArguments // byval, inalloca, preallocated, and byref in the address space of allocas
	NoCalls
	ByValFirst
	GuaranteedTailCalls // musttail needs no matching prototypes, and allows few attributes
)

const shader = NoVarargs | NoStructReturn | NoStackArguments | NoCalls

// GetRestrictions returns the rules of a calling convention.
func GetRestrictions(convention uint64) Restriction {
	switch CallConvs.Row(convention).Keyword {
	case "fastcc", "coldcc", "intel_ocl_bicc", "ptx_device":
		return NoVarargs
	case "ptx_kernel":
		return NoVarargs | NoCalls
	case "amdgpu_kernel", "amdgpu_cs_chain", "amdgpu_cs_chain_preserve":
		return shader | VoidResult
	case "spir_kernel":
		return shader&^NoStackArguments | VoidResult
	case "amdgpu_vs", "amdgpu_hs", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs":
		return shader
	case "amdgpu_ls", "amdgpu_es":
		return NoCalls
	case "x86_intrcc":
		return ByValFirst
	case "tailcc", "swifttailcc":
		return GuaranteedTailCalls
	}
	return 0
}

// ForbidsCalls reports whether the verifier of release v rejects a call that has a calling convention.
func ForbidsCalls(convention uint64, v Version) bool {
	if CallConvs.Row(convention).Keyword == "ptx_kernel" {
		return UncallablePTXKernels.In(v)
	}
	return GetRestrictions(convention)&NoCalls != 0 && UncallableConventions.In(v)
}

// TargetTypeRules says where a value of a target extension type can be stored. The first row whose prefix matches
// applies, and a type without a row has no size, and can be in neither.
var TargetTypeRules = [...]struct {
	Prefix                  string
	CanBeGlobal, CanBeLocal bool
}{
	{"spirv.IntegralConstant", false, false},
	{"spirv.Literal", false, false},
	{"spirv.Padding", true, false},
	{"spirv.", true, true},
	{"dx.Padding", true, false},
	{"dx.", true, true},
	{"aarch64.svcount", false, true},
	{"riscv.vector.tuple", false, true},
	{"amdgcn.named.barrier", true, false},
	{"amdgpu.stridemark", false, false},
	{"llvm.test.vectorelement", false, true},
	{"wasm.", true, true},
}

// TargetTypeParameters has the target extension types whose parameter counts llvm-as checks.
var TargetTypeParameters = [...]struct {
	Name string
	Span
	TypeCount, IntCount int
}{
	{"aarch64.svcount", since(20), 0, 0},
	{"riscv.vector.tuple", since(20), 1, 1},
	{"amdgcn.named.barrier", since(20), 0, 1},
}

// VectorElementTargetType is the only target extension type that can be the element of a vector.
const VectorElementTargetType = "llvm.test.vectorelement"

// A BundleRule describes an operand bundle that a call has at most once.
type BundleRule struct {
	Tag string
	Span
	// Operands has a word for each operand: "any", "token", or an integer type, with "const" before it if it must be a
	// constant. If it is nil, the bundle can have any operands.
	Operands []string
}

// BundleRules has the bundles that LLVM knows.
var BundleRules = [...]BundleRule{
	{"deopt", since(5), nil},
	{"gc-transition", since(5), nil},
	{"funclet", since(5), []string{"token"}},
	{"cfguardtarget", since(10), []string{"any"}},
	{"preallocated", since(11), []string{"token"}},
	{"gc-live", since(11), nil},
	{"clang.arc.attachedcall", since(14), nil},
	{"ptrauth", since(15), []string{"const i32", "i64"}},
	{"kcfi", since(16), []string{"const i32"}},
	{"convergencectrl", since(17), []string{"token"}},
}

// AttachedFunctions has the functions that a clang.arc.attachedcall bundle can refer to, directly or as an intrinsic.
const AttachedFunctions = "objc_retainAutoreleasedReturnValue objc_claimAutoreleasedReturnValue objc_unsafeClaimAutoreleasedReturnValue"

// An AttachmentRule says which instructions can have a kind of attachment.
type AttachmentRule struct {
	Kind string
	Span
	Opcodes string // keywords; empty for any instruction
	Result  TypeClass
}

const memoryOpcodes = "load store cmpxchg atomicrmw"

// AttachmentRules has the kinds of attachment whose position or contents LLVM checks.
var AttachmentRules = [...]AttachmentRule{
	{"range", Span{}, "load call invoke", IntOrVectorType},
	{"fpmath", Span{}, "", FloatingType},
	{"nonnull", Span{}, "load", PointerType},
	{"align", Span{}, "load", PointerType},
	{"dereferenceable", Span{}, "load inttoptr", PointerType},
	{"dereferenceable_or_null", Span{}, "load inttoptr", PointerType},
	{"tbaa", since(5), memoryOpcodes + " call va_arg", AnyType},
	{"prof", BranchWeightsRule, "", AnyType},
	{"annotation", since(12), "", AnyType},
	{"invariant.group", since(14), "load store", AnyType},
	{"alias.scope", since(14), "", AnyType},
	{"noalias", since(14), "", AnyType},
	{"llvm.access.group", since(15), "", AnyType},
	{"memprof", since(15), "call invoke callbr", AnyType},
	{"callsite", since(15), "call invoke callbr", AnyType},
	{"mmra", since(19), memoryOpcodes + " fence call invoke callbr", AnyType},
	{"noalias.addrspace", since(20), memoryOpcodes + " call", AnyType},
	{"nofree", since(22), "inttoptr", PointerType},
	{"callee_type", since(22), "call invoke callbr", AnyType},
	{"captures", since(22), "store", AnyType},
	{"alloc_token", since(22), "call invoke callbr", AnyType},
}

// IntegerModuleFlags has the module flags whose value must be an integer.
var IntegerModuleFlags = [...]Row{{Keyword: "wchar_size", Span: since(5)}, {Keyword: "SemanticInterposition", Span: since(11)}}

// Other rules about module flags.
var (
	MinFlagBehavior   = since(15)
	CallGraphFlagRule = since(7)
	PAuthFlagsRule    = since(19)
)
