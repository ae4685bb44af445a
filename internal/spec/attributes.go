package spec

// An AttributeForm is what an attribute carries in the newest release.
type AttributeForm uint8

const (
	EnumForm AttributeForm = iota
	IntForm
	TypeForm
	RangeForm
	RangeListForm
)

// Positions is a set of the slots that an attribute may be in.
type Positions uint8

const (
	OnFunction Positions = 1 << iota
	OnParam
	OnResult
)

// A TypeClass is the types that a parameter or a result with an attribute may have.
type TypeClass uint8

const (
	AnyType TypeClass = iota
	IntType
	IntOrVectorType
	PointerType
	PointerOrVectorType
	FloatingType // a float, or vectors, arrays and literal structures of one kind of float
)

// An Attribute is one kind of attribute. One that LLVM has superseded but still upgrades does not count as removed.
type Attribute struct {
	Row
	Form      AttributeForm
	Positions Positions
	Types     TypeClass
}

// Attributes is indexed by the number in bitcode.
var Attributes = [...]Attribute{
	1:   {Row{"AttrAlign", "align", Span{}}, IntForm, OnParam | OnResult, PointerOrVectorType},
	2:   {Row{"AttrAlwaysInline", "alwaysinline", Span{}}, EnumForm, OnFunction, AnyType},
	3:   {Row{"AttrByVal", "byval", Span{}}, TypeForm, OnParam, PointerType},
	4:   {Row{"AttrInlineHint", "inlinehint", Span{}}, EnumForm, OnFunction, AnyType},
	5:   {Row{"AttrInReg", "inreg", Span{}}, EnumForm, OnParam | OnResult, AnyType},
	6:   {Row{"AttrMinSize", "minsize", since3(2)}, EnumForm, OnFunction, AnyType},
	7:   {Row{"AttrNaked", "naked", Span{}}, EnumForm, OnFunction, AnyType},
	8:   {Row{"AttrNest", "nest", Span{}}, EnumForm, OnParam, PointerType},
	9:   {Row{"AttrNoAlias", "noalias", Span{}}, EnumForm, OnParam | OnResult, PointerType},
	10:  {Row{"AttrNoBuiltin", "nobuiltin", since3(3)}, EnumForm, OnFunction, AnyType},
	11:  {Row{"AttrNoCapture", "nocapture", Span{}}, EnumForm, OnParam, PointerType},
	12:  {Row{"AttrNoDuplicate", "noduplicate", since3(3)}, EnumForm, OnFunction, AnyType},
	13:  {Row{"AttrNoImplicitFloat", "noimplicitfloat", Span{}}, EnumForm, OnFunction, AnyType},
	14:  {Row{"AttrNoInline", "noinline", Span{}}, EnumForm, OnFunction, AnyType},
	15:  {Row{"AttrNonLazyBind", "nonlazybind", Span{}}, EnumForm, OnFunction, AnyType},
	16:  {Row{"AttrNoRedZone", "noredzone", Span{}}, EnumForm, OnFunction, AnyType},
	17:  {Row{"AttrNoReturn", "noreturn", Span{}}, EnumForm, OnFunction, AnyType},
	18:  {Row{"AttrNoUnwind", "nounwind", Span{}}, EnumForm, OnFunction, AnyType},
	19:  {Row{"AttrOptSize", "optsize", Span{}}, EnumForm, OnFunction, AnyType},
	20:  {Row{"AttrReadNone", "readnone", Span{}}, EnumForm, OnFunction | OnParam, PointerType},
	21:  {Row{"AttrReadOnly", "readonly", Span{}}, EnumForm, OnFunction | OnParam, PointerType},
	22:  {Row{"AttrReturned", "returned", since3(3)}, EnumForm, OnParam, AnyType},
	23:  {Row{"AttrReturnsTwice", "returns_twice", Span{}}, EnumForm, OnFunction, AnyType},
	24:  {Row{"AttrSignExt", "signext", Span{}}, EnumForm, OnParam | OnResult, IntType},
	25:  {Row{"AttrAlignStack", "alignstack", Span{}}, IntForm, OnFunction | OnParam | OnResult, AnyType},
	26:  {Row{"AttrSSP", "ssp", Span{}}, EnumForm, OnFunction, AnyType},
	27:  {Row{"AttrSSPReq", "sspreq", Span{}}, EnumForm, OnFunction, AnyType},
	28:  {Row{"AttrSSPStrong", "sspstrong", since3(3)}, EnumForm, OnFunction, AnyType},
	29:  {Row{"AttrSRet", "sret", Span{}}, TypeForm, OnParam, PointerType},
	30:  {Row{"AttrSanitizeAddress", "sanitize_address", since3(1)}, EnumForm, OnFunction, AnyType},
	31:  {Row{"AttrSanitizeThread", "sanitize_thread", since3(3)}, EnumForm, OnFunction, AnyType},
	32:  {Row{"AttrSanitizeMemory", "sanitize_memory", since3(3)}, EnumForm, OnFunction, AnyType},
	33:  {Row{"AttrUWTable", "uwtable", Span{}}, IntForm, OnFunction, AnyType},
	34:  {Row{"AttrZeroExt", "zeroext", Span{}}, EnumForm, OnParam | OnResult, IntType},
	35:  {Row{"AttrBuiltin", "builtin", since3(4)}, EnumForm, OnFunction, AnyType},
	36:  {Row{"AttrCold", "cold", since3(4)}, EnumForm, OnFunction, AnyType},
	37:  {Row{"AttrOptNone", "optnone", since3(4)}, EnumForm, OnFunction, AnyType},
	38:  {Row{"AttrInAlloca", "inalloca", since3(5)}, TypeForm, OnParam, PointerType},
	39:  {Row{"AttrNonNull", "nonnull", since3(5)}, EnumForm, OnParam | OnResult, PointerType},
	40:  {Row{"AttrJumpTable", "jumptable", since3(5)}, EnumForm, OnFunction, AnyType},
	41:  {Row{"AttrDereferenceable", "dereferenceable", since3(5)}, IntForm, OnParam | OnResult, PointerType},
	42:  {Row{"AttrDereferenceableOrNull", "dereferenceable_or_null", since3(7)}, IntForm, OnParam | OnResult, PointerType},
	43:  {Row{"AttrConvergent", "convergent", since3(7)}, EnumForm, OnFunction, AnyType},
	44:  {Row{"AttrSafeStack", "safestack", since3(7)}, EnumForm, OnFunction, AnyType},
	45:  {Row{"AttrArgMemOnly", "argmemonly", since3(7)}, EnumForm, OnFunction, AnyType},
	46:  {Row{"AttrSwiftSelf", "swiftself", since3(9)}, EnumForm, OnParam, AnyType},
	47:  {Row{"AttrSwiftError", "swifterror", since3(9)}, EnumForm, OnParam, PointerType},
	48:  {Row{"AttrNoRecurse", "norecurse", since3(8)}, EnumForm, OnFunction, AnyType},
	49:  {Row{"AttrInaccessibleMemOnly", "inaccessiblememonly", since3(8)}, EnumForm, OnFunction, AnyType},
	50:  {Row{"AttrInaccessibleMemOrArgMemOnly", "inaccessiblemem_or_argmemonly", since3(8)}, EnumForm, OnFunction, AnyType},
	51:  {Row{"AttrAllocSize", "allocsize", since3(9)}, IntForm, OnFunction, AnyType},
	52:  {Row{"AttrWriteOnly", "writeonly", since3(9)}, EnumForm, OnFunction | OnParam, AnyType},
	53:  {Row{"AttrSpeculatable", "speculatable", since(5)}, EnumForm, OnFunction, AnyType},
	54:  {Row{"AttrStrictFP", "strictfp", since(6)}, EnumForm, OnFunction, AnyType},
	55:  {Row{"AttrSanitizeHWAddress", "sanitize_hwaddress", since(6)}, EnumForm, OnFunction, AnyType},
	56:  {Row{"AttrNoCFCheck", "nocf_check", since(7)}, EnumForm, OnFunction, AnyType},
	57:  {Row{"AttrOptForFuzzing", "optforfuzzing", since(7)}, EnumForm, OnFunction, AnyType},
	58:  {Row{"AttrShadowCallStack", "shadowcallstack", since(7)}, EnumForm, OnFunction, AnyType},
	59:  {Row{"AttrSpeculativeLoadHardening", "speculative_load_hardening", since(8)}, EnumForm, OnFunction, AnyType},
	60:  {Row{"AttrImmArg", "immarg", since(9)}, EnumForm, OnParam, AnyType},
	61:  {Row{"AttrWillReturn", "willreturn", since(9)}, EnumForm, OnFunction, AnyType},
	62:  {Row{"AttrNoFree", "nofree", since(9)}, EnumForm, OnFunction | OnParam, AnyType},
	63:  {Row{"AttrNoSync", "nosync", since(9)}, EnumForm, OnFunction, AnyType},
	64:  {Row{"AttrSanitizeMemtag", "sanitize_memtag", since(9)}, EnumForm, OnFunction, AnyType},
	65:  {Row{"AttrPreallocated", "preallocated", since(11)}, TypeForm, OnFunction | OnParam, PointerType},
	66:  {Row{"AttrNoMerge", "nomerge", since(11)}, EnumForm, OnFunction, AnyType},
	67:  {Row{"AttrNullPointerIsValid", "null_pointer_is_valid", since(11)}, EnumForm, OnFunction, AnyType},
	68:  {Row{"AttrNoUndef", "noundef", since(11)}, EnumForm, OnParam | OnResult, AnyType},
	69:  {Row{"AttrByRef", "byref", since(12)}, TypeForm, OnParam, PointerType},
	70:  {Row{"AttrMustProgress", "mustprogress", since(12)}, EnumForm, OnFunction, AnyType},
	71:  {Row{"AttrNoCallback", "nocallback", since(12)}, EnumForm, OnFunction, AnyType},
	72:  {Row{"AttrHot", "hot", since(12)}, EnumForm, OnFunction, AnyType},
	73:  {Row{"AttrNoProfile", "noprofile", since(12)}, EnumForm, OnFunction, AnyType},
	74:  {Row{"AttrVScaleRange", "vscale_range", since(13)}, IntForm, OnFunction, AnyType},
	75:  {Row{"AttrSwiftAsync", "swiftasync", since(13)}, EnumForm, OnParam, AnyType},
	76:  {Row{"AttrNoSanitizeCoverage", "nosanitize_coverage", since(13)}, EnumForm, OnFunction, AnyType},
	77:  {Row{"AttrElementType", "elementtype", since(13)}, TypeForm, OnParam, PointerType},
	78:  {Row{"AttrDisableSanitizerInstrumentation", "disable_sanitizer_instrumentation", since(14)}, EnumForm, OnFunction, AnyType},
	79:  {Row{"AttrNoSanitizeBounds", "nosanitize_bounds", since(15)}, EnumForm, OnFunction, AnyType},
	80:  {Row{"AttrAllocAlign", "allocalign", since(15)}, EnumForm, OnParam, IntType},
	81:  {Row{"AttrAllocPtr", "allocptr", since(15)}, EnumForm, OnParam, PointerType},
	82:  {Row{"AttrAllocKind", "allockind", since(15)}, IntForm, OnFunction, AnyType},
	83:  {Row{"AttrPresplitCoroutine", "presplitcoroutine", since(15)}, EnumForm, OnFunction, AnyType},
	84:  {Row{"AttrFnRetThunkExtern", "fn_ret_thunk_extern", since(15)}, EnumForm, OnFunction, AnyType},
	85:  {Row{"AttrSkipProfile", "skipprofile", since(16)}, EnumForm, OnFunction, AnyType},
	86:  {Row{"AttrMemory", "memory", since(16)}, IntForm, OnFunction, AnyType},
	87:  {Row{"AttrNoFPClass", "nofpclass", since(17)}, IntForm, OnParam | OnResult, FloatingType},
	88:  {Row{"AttrOptDebug", "optdebug", since(18)}, EnumForm, OnFunction, AnyType},
	89:  {Row{"AttrWritable", "writable", since(18)}, EnumForm, OnParam, PointerType},
	90:  {Row{"AttrCoroOnlyDestroyWhenComplete", "coro_only_destroy_when_complete", since(18)}, EnumForm, OnFunction, AnyType},
	91:  {Row{"AttrDeadOnUnwind", "dead_on_unwind", since(18)}, EnumForm, OnParam, PointerType},
	92:  {Row{"AttrRange", "range", since(19)}, RangeForm, OnParam | OnResult, IntOrVectorType},
	93:  {Row{"AttrSanitizeNumericalStability", "sanitize_numerical_stability", since(19)}, EnumForm, OnFunction, AnyType},
	94:  {Row{"AttrInitializes", "initializes", since(19)}, RangeListForm, OnParam, PointerType},
	95:  {Row{"AttrHybridPatchable", "hybrid_patchable", since(19)}, EnumForm, OnFunction, AnyType},
	96:  {Row{"AttrSanitizeRealtime", "sanitize_realtime", since(20)}, EnumForm, OnFunction, AnyType},
	97:  {Row{"AttrSanitizeRealtimeBlocking", "sanitize_realtime_blocking", since(20)}, EnumForm, OnFunction, AnyType},
	98:  {Row{"AttrCoroElideSafe", "coro_elide_safe", since(20)}, EnumForm, OnFunction, AnyType},
	99:  {Row{"AttrNoExt", "noext", since(20)}, EnumForm, OnParam | OnResult, AnyType},
	100: {Row{"AttrNoDivergenceSource", "nodivergencesource", since(20)}, EnumForm, OnFunction, AnyType},
	101: {Row{"AttrSanitizeType", "sanitize_type", since(20)}, EnumForm, OnFunction, AnyType},
	102: {Row{"AttrCaptures", "captures", since(20)}, IntForm, OnParam, PointerType},
	103: {Row{"AttrDeadOnReturn", "dead_on_return", since(21)}, IntForm, OnParam, PointerType},
	104: {Row{"AttrSanitizeAllocToken", "sanitize_alloc_token", since(22)}, EnumForm, OnFunction, AnyType},
	105: {Row{"AttrNoCreateUndefOrPoison", "nocreateundeforpoison", since(22)}, EnumForm, OnFunction, AnyType},
	106: {Row{"AttrDenormalFPEnv", "denormal_fpenv", since(23)}, IntForm, OnFunction, AnyType},
	107: {Row{"AttrNoOutline", "nooutline", since(23)}, EnumForm, OnFunction, AnyType},
	108: {Row{"AttrFlatten", "flatten", since(23)}, EnumForm, OnFunction, AnyType},
	109: {Row{"AttrNoIPA", "noipa", since(23)}, EnumForm, OnFunction, AnyType},
}

// AttributeValueSpans has the releases in which an attribute carries its value, if it was a plain keyword at first.
var AttributeValueSpans = [...]Row{
	{Keyword: "byval", Span: since(9)},
	{Keyword: "sret", Span: since(12)},
	{Keyword: "inalloca", Span: since(13)},
	{Keyword: "uwtable", Span: since(15)},
	{Keyword: "dead_on_return", Span: since(23)},
}

// AllBytesDead is the value of dead_on_return that assembly shows without a byte count.
const AllBytesDead = 1<<64 - 1

// DenormalModes is indexed by each pair of bits of denormal_fpenv. From the lowest bits up, the pairs are the modes of
// outputs and of inputs for all types, and then those for float.
var DenormalModes = [4]string{"ieee", "preservesign", "positivezero", "dynamic"}

// ValueSpan returns the releases in which the attribute carries the value of its form.
func (a *Attribute) ValueSpan() Span {
	for _, row := range AttributeValueSpans {
		if row.Keyword == a.Keyword {
			return row.Span
		}
	}
	return a.Span
}

// The keywords of the attributes whose value is a set. A keyword for several bits precedes those for its parts.
var (
	AllocKinds        = []Member{{1, "alloc"}, {2, "realloc"}, {4, "free"}, {8, "uninitialized"}, {16, "zeroed"}, {32, "aligned"}}
	CaptureComponents = []Member{{3, "address"}, {1, "address_is_null"}, {12, "provenance"}, {4, "read_provenance"}}
	FloatClasses      = []Member{
		{0x3FF, "all"}, {3, "nan"}, {1, "snan"}, {2, "qnan"}, {0x204, "inf"}, {4, "ninf"}, {0x200, "pinf"},
		{0x60, "zero"}, {0x20, "nzero"}, {0x40, "pzero"}, {0x90, "sub"}, {0x10, "nsub"}, {0x80, "psub"},
		{0x108, "norm"}, {8, "nnorm"}, {0x100, "pnorm"},
	}
)
