package spec

import "math"

// UpgradedIntrinsics has the intrinsics that the readers of some releases accept with the signature of an earlier one.
var UpgradedIntrinsics = [...]Row{
	{Keyword: "llvm.coro.end", Span: since(18)},
	{Keyword: "llvm.ctlz"},
	{Keyword: "llvm.cttz"},
	{Keyword: "llvm.dbg.value"},
	{Keyword: "llvm.invariant.end"},
	{Keyword: "llvm.invariant.start"},
	{Keyword: "llvm.lifetime.end"},
	{Keyword: "llvm.lifetime.start"},
	{Keyword: "llvm.masked.gather"},
	{Keyword: "llvm.masked.load"},
	{Keyword: "llvm.masked.scatter"},
	{Keyword: "llvm.masked.store"},
	{Keyword: "llvm.memcpy"},
	{Keyword: "llvm.memmove"},
	{Keyword: "llvm.memset"},
	{Keyword: "llvm.objectsize"},
	{Keyword: "llvm.ptr.annotation"},
	{Keyword: "llvm.var.annotation"},
}

// RuntimeCallIntrinsics has the intrinsics, without "llvm.objc.", that become calls of the Objective-C runtime.
const RuntimeCallIntrinsics = "autorelease autoreleasePoolPop autoreleasePoolPush autoreleaseReturnValue copyWeak destroyWeak " +
	"initWeak loadWeak loadWeakRetained moveWeak release retain retain.autorelease retainAutorelease retainAutoreleaseReturnValue " +
	"retainAutoreleasedReturnValue retainBlock retainedObject storeStrong storeWeak sync.enter sync.exit unretainedObject " +
	"unretainedPointer unsafeClaimAutoreleasedReturnValue"

// FuncletPersonalities has the personality functions whose handlers are funclets.
const FuncletPersonalities = "_except_handler3 _except_handler4 __C_specific_handler __CxxFrameHandler3 ProcessCLRException " +
	"__gxx_wasm_personality_v0"

// InvokableIntrinsics has the target-independent intrinsics that invoke can call.
const InvokableIntrinsics = "llvm.donothing llvm.seh.try.begin llvm.seh.try.end llvm.seh.scope.begin llvm.seh.scope.end " +
	"llvm.coro.resume llvm.coro.destroy llvm.coro.await.suspend.void llvm.coro.await.suspend.bool llvm.coro.await.suspend.handle " +
	"llvm.experimental.patchpoint llvm.experimental.patchpoint.void llvm.experimental.patchpoint.i64 llvm.experimental.gc.statepoint"

// An ArgumentForm is a constraint on an argument of an intrinsic that its type does not express.
type ArgumentForm uint8

const (
	IntInRange   ArgumentForm = iota // a constant from Min to Max
	PowerOfTwo                       // a constant of at least Min that is 0 or a power of two
	AllocaResult                     // after pointer casts
	FunctionName                     // after pointer casts
	CatchPadResult
	MetadataString // one of Values, if there are any
	HasElementType // the call has the attribute elementtype on it
)

// An ArgumentRule constrains one argument of an intrinsic.
type ArgumentRule struct {
	Intrinsic string
	Span
	Index    int
	Form     ArgumentForm
	Min, Max int64
	Values   string
}

// The strings that are the metadata arguments of floating-point intrinsics.
const (
	StaticRoundingModes = "round.tonearest round.tonearestaway round.downward round.upward round.towardzero"
	ExceptionBehaviors  = "fpexcept.ignore fpexcept.maytrap fpexcept.strict"
	FloatPredicates     = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"
	intPredicates       = "eq ne ugt uge ult ule sgt sge slt sle"
)

// ArgumentRules has the rules that concern one argument.
var ArgumentRules = [...]ArgumentRule{
	// Before the attribute immarg.
	{"llvm.ctlz", between(5, 9), 1, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.cttz", between(5, 9), 1, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.lifetime.start", between(5, 9), 0, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.lifetime.end", between(5, 9), 0, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.memcpy", between(7, 9), 3, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.memmove", between(7, 9), 3, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.memset", between(7, 9), 3, IntInRange, math.MinInt64, math.MaxInt64, ""},

	{"llvm.prefetch", since(5), 1, IntInRange, 0, 1, ""},
	{"llvm.prefetch", since(5), 2, IntInRange, 0, 3, ""},
	{"llvm.prefetch", since(16), 3, IntInRange, 0, 1, ""},
	{"llvm.is.fpclass", since(16), 1, IntInRange, 0, 0x3FF, ""},
	{"llvm.vp.is.fpclass", since(18), 1, IntInRange, 0, 0x3FF, ""},
	{"llvm.invariant.start", since(12), 0, IntInRange, -1, math.MaxInt64, ""},
	{"llvm.experimental.get.vector.length", since(17), 1, IntInRange, 1, math.MaxInt64, ""},
	{"llvm.experimental.gc.statepoint", since(5), 1, IntInRange, 0, math.MaxInt64, ""},
	{"llvm.experimental.gc.statepoint", since(5), 3, IntInRange, 0, math.MaxInt64, ""},
	{"llvm.experimental.gc.statepoint", since(5), 4, IntInRange, 0, 3, ""},
	{"llvm.call.preallocated.setup", since(11), 0, IntInRange, math.MinInt64, math.MaxInt64, ""},
	{"llvm.masked.load", between(9, 22), 1, PowerOfTwo, 1, 0, ""},
	{"llvm.masked.store", between(9, 22), 2, PowerOfTwo, 1, 0, ""},
	{"llvm.masked.gather", between(11, 22), 1, PowerOfTwo, 0, 0, ""},
	{"llvm.masked.scatter", between(11, 22), 2, PowerOfTwo, 0, 0, ""},
	{"llvm.memcpy.element.unordered.atomic", since(5), 3, PowerOfTwo, 1, 0, ""},
	{"llvm.memmove.element.unordered.atomic", since(5), 3, PowerOfTwo, 1, 0, ""},
	{"llvm.memset.element.unordered.atomic", since(5), 3, PowerOfTwo, 1, 0, ""},
	{"llvm.gcroot", since(5), 0, AllocaResult, 0, 0, ""},
	{"llvm.stackprotector", since(5), 1, AllocaResult, 0, 0, ""},
	{"llvm.init.trampoline", since(5), 1, FunctionName, 0, 0, ""},
	{"llvm.localrecover", since(5), 0, FunctionName, 0, 0, ""},
	{"llvm.eh.exceptioncode", Span{}, 0, CatchPadResult, 0, 0, ""},
	{"llvm.eh.exceptionpointer", Span{}, 0, CatchPadResult, 0, 0, ""},
	{"llvm.fptrunc.round", since(15), 1, MetadataString, 0, 0, StaticRoundingModes},
	{"llvm.vp.fcmp", since(15), 2, MetadataString, 0, 0, FloatPredicates},
	{"llvm.vp.icmp", since(15), 2, MetadataString, 0, 0, intPredicates},
	{"llvm.experimental.constrained.fcmp", since(10), 2, MetadataString, 0, 0, FloatPredicates},
	{"llvm.experimental.constrained.fcmps", since(10), 2, MetadataString, 0, 0, FloatPredicates},
	{"llvm.reloc.none", since(22), 0, MetadataString, 0, 0, ""},
	{"llvm.experimental.gc.statepoint", since(15), 2, HasElementType, 0, 0, ""},
	{"llvm.preserve.array.access.index", since(15), 0, HasElementType, 0, 0, ""},
	{"llvm.preserve.struct.access.index", since(15), 0, HasElementType, 0, 0, ""},
}

// A ConversionRule relates the first parameter of an intrinsic to its result, which must have as many lanes.
type ConversionRule struct {
	Intrinsics string // the names without their common prefix
	Prefix     string
	Span
	From, To string // "int", "float" or "pointer": the kind of the element
	Order    int    // 1 if the result must be wider, and -1 if it must be narrower
}

const constrained = "llvm.experimental.constrained."

// ConversionRules has the intrinsics that convert each lane of a value.
var ConversionRules = [...]ConversionRule{
	{"fptrunc", constrained, since(9), "float", "float", -1},
	{"fpext", constrained, since(9), "float", "float", 1},
	{"fptosi fptoui lrint llrint lround llround", constrained, since(10), "float", "int", 0},
	{"sitofp uitofp", constrained, since(10), "int", "float", 0},
	{"trunc", "llvm.vp.", since(15), "int", "int", -1},
	{"zext sext", "llvm.vp.", since(15), "int", "int", 1},
	{"fptrunc", "llvm.vp.", since(15), "float", "float", -1},
	{"fpext", "llvm.vp.", since(15), "float", "float", 1},
	{"fptosi fptoui lrint llrint", "llvm.vp.", since(15), "float", "int", 0},
	{"sitofp uitofp", "llvm.vp.", since(15), "int", "float", 0},
	{"ptrtoint", "llvm.vp.", since(15), "pointer", "int", 0},
	{"inttoptr", "llvm.vp.", since(15), "int", "pointer", 0},
	{"lrint llrint lround llround", "llvm.", since(9), "float", "int", 0},
	{"scmp ucmp", "llvm.", since(19), "int", "int", 0},
}

// The releases that enforce the other rules about intrinsics.
var (
	FixedPointScaleRule     = since(9)
	VAStartRule             = since(19)
	ByteSwapRule            = since(11)
	AssumeBundleRule        = between(11, 23)
	ScopeDeclarationRule    = since(12)
	StatepointBundles       = since(12) // the operands of a statepoint are in bundles
	CoroInfoRule            = since(13)
	CoroPromiseRule         = since(23) // the promise of llvm.coro.id is null or an alloca, without a cast
	SubvectorIndexRule      = since(13)
	SpliceIndexRule         = since(14)
	MatrixOperandRule       = since(17)
	PointerMaskRule         = since(18)
	ReductionElementRule    = since(12)
	DynamicAreaRule         = since(21)
	AssumeConditionRule     = since(22)
	LifetimeOfAllocaRule    = since(22)
	CheckedUnusedIntrinsics = since(23) // a declaration is checked even if nothing calls it
)
