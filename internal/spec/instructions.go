package spec

// Predicates has those of fcmp and then those of icmp.
var Predicates = Enum{
	{"FloatFalse", "false", Span{}},
	{"FloatOEQ", "oeq", Span{}},
	{"FloatOGT", "ogt", Span{}},
	{"FloatOGE", "oge", Span{}},
	{"FloatOLT", "olt", Span{}},
	{"FloatOLE", "ole", Span{}},
	{"FloatONE", "one", Span{}},
	{"FloatORD", "ord", Span{}},
	{"FloatUNO", "uno", Span{}},
	{"FloatUEQ", "ueq", Span{}},
	{"FloatUGT", "ugt", Span{}},
	{"FloatUGE", "uge", Span{}},
	{"FloatULT", "ult", Span{}},
	{"FloatULE", "ule", Span{}},
	{"FloatUNE", "une", Span{}},
	{"FloatTrue", "true", Span{}},
	32: {"IntEQ", "eq", Span{}},
	{"IntNE", "ne", Span{}},
	{"IntUGT", "ugt", Span{}},
	{"IntUGE", "uge", Span{}},
	{"IntULT", "ult", Span{}},
	{"IntULE", "ule", Span{}},
	{"IntSGT", "sgt", Span{}},
	{"IntSGE", "sge", Span{}},
	{"IntSLT", "slt", Span{}},
	{"IntSLE", "sle", Span{}},
}

// Orderings has the memory orders of atomic instructions.
var Orderings = Enum{
	{"NotAtomic", "", Span{}},
	{"Unordered", "unordered", Span{}},
	{"Monotonic", "monotonic", Span{}},
	{"Acquire", "acquire", Span{}},
	{"Release", "release", Span{}},
	{"AcquireRelease", "acq_rel", Span{}},
	{"SequentiallyConsistent", "seq_cst", Span{}},
}

// AtomicOperations has the operations of atomicrmw. Those on floats, and no others, start with an f.
var AtomicOperations = Enum{
	{"RMWXchg", "xchg", Span{}},
	{"RMWAdd", "add", Span{}},
	{"RMWSub", "sub", Span{}},
	{"RMWAnd", "and", Span{}},
	{"RMWNand", "nand", Span{}},
	{"RMWOr", "or", Span{}},
	{"RMWXor", "xor", Span{}},
	{"RMWMax", "max", Span{}},
	{"RMWMin", "min", Span{}},
	{"RMWUMax", "umax", Span{}},
	{"RMWUMin", "umin", Span{}},
	{"RMWFAdd", "fadd", since(9)},
	{"RMWFSub", "fsub", since(9)},
	{"RMWFMax", "fmax", since(15)},
	{"RMWFMin", "fmin", since(15)},
	{"RMWUIncWrap", "uinc_wrap", since(16)},
	{"RMWUDecWrap", "udec_wrap", since(16)},
	{"RMWUSubCond", "usub_cond", since(20)},
	{"RMWUSubSat", "usub_sat", since(20)},
	{"RMWFMaximum", "fmaximum", since(21)},
	{"RMWFMinimum", "fminimum", since(21)},
	{"RMWFMaximumNum", "fmaximumnum", since(23)},
	{"RMWFMinimumNum", "fminimumnum", since(23)},
}

// TailKinds has the markers of a call, which its record holds as separate bits.
var TailKinds = Enum{
	{"PlainCall", "", Span{}},
	{"Tail", "tail", Span{}},
	{"MustTail", "musttail", since3(5)},
	{"NoTail", "notail", since3(8)},
}
