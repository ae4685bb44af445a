package spec

// An OpcodeClass is a family of opcodes that are adjacent in [Opcodes].
type OpcodeClass uint8

const (
	Terminator OpcodeClass = iota + 1
	IntBinary
	FloatBinary
	Cast
	Other
	DebugRecord
	MetadataList
)

// An Opcode is an instruction, and the constant expression of the same name.
type Opcode struct {
	Row
	Class    OpcodeClass
	Number   uint8 // of a binary operator or a cast, in its record
	Operands Operands
	Flags    FlagSet
	Constant Span // the releases that have the constant expression; [Never] if none does
}

// Operands describes the operands of an opcode in package module.
type Operands struct {
	Min, Max int32
	Order    string // for documentation
}

// A FlagSet is the flags of one opcode.
type FlagSet struct {
	Bits []FlagBit // indexed by the bit in the record
	Span           // the releases in which the opcode has any flag
}

// BitSpan returns the releases in which the opcode has the flag with the given bit.
func (f *FlagSet) BitSpan(bit int) Span {
	return Span{Later(f.Since, f.Bits[bit].Since), f.Bits[bit].Until}
}

// GetUnknownBits returns those of the flag bits of a record that no release has.
func (f *FlagSet) GetUnknownBits(bits uint16) uint16 { return bits >> len(f.Bits) << len(f.Bits) }

// A FlagBit is one of [Flags] on one opcode.
type FlagBit struct {
	Name string
	Span
}

// Never is the span of something that no release has.
var Never = Span{Since: Version{Major: 255}}

const unbounded = 1<<31 - 1

var (
	unary  = Operands{1, 1, "value"}
	binary = Operands{2, 2, "left, right"}
)

// Opcodes is indexed by module.Opcode, which is not a number in bitcode.
var Opcodes = [...]Opcode{
	{Constant: Never},
	{Row{"OpRet", "ret", Span{}}, Terminator, 0, Operands{0, 1, "[value]"}, FlagSet{}, Never},
	{Row{"OpBr", "br", Span{}}, Terminator, 0, Operands{1, 3, "destination; or condition, if true, if false"}, FlagSet{}, Never},
	{Row{"OpSwitch", "switch", Span{}}, Terminator, 0, Operands{2, unbounded, "value, default, (constant, destination)..."}, FlagSet{}, Never},
	{Row{"OpIndirectBr", "indirectbr", Span{}}, Terminator, 0, Operands{1, unbounded, "address, destination..."}, FlagSet{}, Never},
	{Row{"OpInvoke", "invoke", Span{}}, Terminator, 0, Operands{3, unbounded, "callee, argument..., bundle operand..., normal, unwind"}, FlagSet{}, Never},
	{Row{"OpCallBr", "callbr", since(9)}, Terminator, 0, Operands{2, unbounded, "callee, argument..., bundle operand..., default, indirect destination..."}, FlagSet{}, Never},
	{Row{"OpResume", "resume", Span{}}, Terminator, 0, unary, FlagSet{}, Never},
	{Row{"OpUnreachable", "unreachable", Span{}}, Terminator, 0, Operands{0, 0, ""}, FlagSet{}, Never},
	{Row{"OpCleanupRet", "cleanupret", since3(8)}, Terminator, 0, Operands{1, 2, "pad, [unwind]"}, FlagSet{}, Never},
	{Row{"OpCatchRet", "catchret", since3(8)}, Terminator, 0, Operands{2, 2, "pad, destination"}, FlagSet{}, Never},
	{Row{"OpCatchSwitch", "catchswitch", since3(8)}, Terminator, 0, Operands{1, unbounded, "parent pad, handler..., [unwind]"}, FlagSet{Bits: []FlagBit{{"HasUnwind", Span{}}}}, Never},
	{Row{"OpAdd", "add", Span{}}, IntBinary, 0, binary, FlagSet{Bits: noWrap}, Span{}},
	{Row{"OpSub", "sub", Span{}}, IntBinary, 1, binary, FlagSet{Bits: noWrap}, Span{}},
	{Row{"OpMul", "mul", Span{}}, IntBinary, 2, binary, FlagSet{Bits: noWrap}, until(21)},
	{Row{"OpUDiv", "udiv", Span{}}, IntBinary, 3, binary, FlagSet{Bits: exact}, until(15)},
	{Row{"OpSDiv", "sdiv", Span{}}, IntBinary, 4, binary, FlagSet{Bits: exact}, until(15)},
	{Row{"OpURem", "urem", Span{}}, IntBinary, 5, binary, FlagSet{}, until(15)},
	{Row{"OpSRem", "srem", Span{}}, IntBinary, 6, binary, FlagSet{}, until(15)},
	{Row{"OpShl", "shl", Span{}}, IntBinary, 7, binary, FlagSet{Bits: noWrap}, until(19)},
	{Row{"OpLShr", "lshr", Span{}}, IntBinary, 8, binary, FlagSet{Bits: exact}, until(18)},
	{Row{"OpAShr", "ashr", Span{}}, IntBinary, 9, binary, FlagSet{Bits: exact}, until(18)},
	{Row{"OpAnd", "and", Span{}}, IntBinary, 10, binary, FlagSet{}, until(18)},
	{Row{"OpOr", "or", Span{}}, IntBinary, 11, binary, FlagSet{Bits: []FlagBit{{"Disjoint", since(18)}}}, until(18)},
	{Row{"OpXor", "xor", Span{}}, IntBinary, 12, binary, FlagSet{}, Span{}},
	{Row{"OpFAdd", "fadd", Span{}}, FloatBinary, 0, binary, FlagSet{Bits: fastMath}, until(15)},
	{Row{"OpFSub", "fsub", Span{}}, FloatBinary, 1, binary, FlagSet{Bits: fastMath}, until(15)},
	{Row{"OpFMul", "fmul", Span{}}, FloatBinary, 2, binary, FlagSet{Bits: fastMath}, until(15)},
	{Row{"OpFDiv", "fdiv", Span{}}, FloatBinary, 4, binary, FlagSet{Bits: fastMath}, until(15)},
	{Row{"OpFRem", "frem", Span{}}, FloatBinary, 6, binary, FlagSet{Bits: fastMath}, until(15)},
	{Row{"OpTrunc", "trunc", Span{}}, Cast, 0, unary, FlagSet{Bits: []FlagBit{{"NoUnsignedWrap", since(19)}, {"NoSignedWrap", since(19)}}}, Span{}},
	{Row{"OpZExt", "zext", Span{}}, Cast, 1, unary, FlagSet{Bits: []FlagBit{{"NonNeg", since(18)}}}, until(18)},
	{Row{"OpSExt", "sext", Span{}}, Cast, 2, unary, FlagSet{}, until(18)},
	{Row{"OpFPToUI", "fptoui", Span{}}, Cast, 3, unary, FlagSet{}, until(18)},
	{Row{"OpFPToSI", "fptosi", Span{}}, Cast, 4, unary, FlagSet{}, until(18)},
	{Row{"OpUIToFP", "uitofp", Span{}}, Cast, 5, unary, FlagSet{Bits: nonNegAndFastMath}, until(18)},
	{Row{"OpSIToFP", "sitofp", Span{}}, Cast, 6, unary, FlagSet{fastMath, since(23)}, until(18)},
	{Row{"OpFPTrunc", "fptrunc", Span{}}, Cast, 7, unary, FlagSet{fastMath, since(20)}, until(18)},
	{Row{"OpFPExt", "fpext", Span{}}, Cast, 8, unary, FlagSet{fastMath, since(20)}, until(18)},
	{Row{"OpPtrToInt", "ptrtoint", Span{}}, Cast, 9, unary, FlagSet{}, Span{}},
	{Row{"OpIntToPtr", "inttoptr", Span{}}, Cast, 10, unary, FlagSet{}, Span{}},
	{Row{"OpBitCast", "bitcast", Span{}}, Cast, 11, unary, FlagSet{}, Span{}},
	{Row{"OpAddrSpaceCast", "addrspacecast", since3(4)}, Cast, 12, unary, FlagSet{}, since3(4)},
	{Row{"OpPtrToAddr", "ptrtoaddr", since(22)}, Cast, 13, unary, FlagSet{}, since(22)},
	{Row{"OpFNeg", "fneg", since(8)}, Other, 0, unary, FlagSet{Bits: fastMath}, between(8, 16)},
	{Row{"OpFreeze", "freeze", since(10)}, Other, 0, unary, FlagSet{}, Never},
	{Row{"OpICmp", "icmp", Span{}}, Other, 0, binary, FlagSet{Bits: []FlagBit{{"SameSign", since(20)}}}, until(19)},
	{Row{"OpFCmp", "fcmp", Span{}}, Other, 0, binary, FlagSet{fastMath, since3(7)}, until(19)},
	{Row{"OpSelect", "select", Span{}}, Other, 0, Operands{3, 3, "condition, if true, if false"}, FlagSet{fastMath, since(9)}, until(17)},
	{Row{"OpPhi", "phi", Span{}}, Other, 0, Operands{0, unbounded, "(value, block)..."}, FlagSet{fastMath, since(10)}, Never},
	{Row{"OpExtractElement", "extractelement", Span{}}, Other, 0, Operands{2, 2, "vector, index"}, FlagSet{}, Span{}},
	{Row{"OpInsertElement", "insertelement", Span{}}, Other, 0, Operands{3, 3, "vector, element, index"}, FlagSet{}, Span{}},
	{Row{"OpShuffleVector", "shufflevector", Span{}}, Other, 0, Operands{3, 3, "first, second, mask"}, FlagSet{}, Span{}},
	{Row{"OpExtractValue", "extractvalue", Span{}}, Other, 0, Operands{1, 1, "aggregate"}, FlagSet{}, Never},
	{Row{"OpInsertValue", "insertvalue", Span{}}, Other, 0, Operands{2, 2, "aggregate, element"}, FlagSet{}, Never},
	{Row{"OpGetElementPtr", "getelementptr", Span{}}, Other, 0, Operands{1, unbounded, "address, index..."}, FlagSet{Bits: []FlagBit{{"InBounds", Span{}}, {"NoUnsignedSignedWrap", since(19)}, {"NoUnsignedWrap", since(19)}}}, Span{}},
	{Row{"OpAlloca", "alloca", Span{}}, Other, 0, Operands{1, 1, "count"}, FlagSet{Bits: []FlagBit{{"InAlloca", since3(5)}, {"SwiftError", since3(9)}}}, Never},
	{Row{"OpLoad", "load", Span{}}, Other, 0, Operands{1, 1, "address"}, FlagSet{Bits: []FlagBit{{"Volatile", Span{}}}}, Never},
	{Row{"OpStore", "store", Span{}}, Other, 0, Operands{2, 2, "value, address"}, FlagSet{Bits: []FlagBit{{"Volatile", Span{}}}}, Never},
	{Row{"OpFence", "fence", Span{}}, Other, 0, Operands{0, 0, ""}, FlagSet{}, Never},
	{Row{"OpCmpXchg", "cmpxchg", Span{}}, Other, 0, Operands{3, 3, "address, expected, new"}, FlagSet{Bits: []FlagBit{{"Volatile", Span{}}, {"WeakExchange", since3(5)}}}, Never},
	{Row{"OpAtomicRMW", "atomicrmw", Span{}}, Other, 0, Operands{2, 2, "address, value"}, FlagSet{Bits: []FlagBit{{"Volatile", Span{}}, {"Elementwise", since(23)}}}, Never},
	{Row{"OpCall", "call", Span{}}, Other, 0, Operands{1, unbounded, "callee, argument..., bundle operand..."}, FlagSet{fastMath, since3(8)}, Never},
	{Row{"OpVAArg", "va_arg", Span{}}, Other, 0, Operands{1, 1, "list"}, FlagSet{}, Never},
	{Row{"OpLandingPad", "landingpad", Span{}}, Other, 0, Operands{0, unbounded, "[personality, before LLVM 3.7], clause...; an array is a filter"}, FlagSet{Bits: []FlagBit{{"Cleanup", Span{}}, {"HasPersonality", until3(7)}}}, Never},
	{Row{"OpCatchPad", "catchpad", since3(8)}, Other, 0, Operands{1, unbounded, "catchswitch, argument..."}, FlagSet{}, Never},
	{Row{"OpCleanupPad", "cleanuppad", since3(8)}, Other, 0, Operands{1, unbounded, "parent pad, argument..."}, FlagSet{}, Never},
	{Row{"OpDbgValue", "#dbg_value", since(19)}, DebugRecord, 0, Operands{4, 4, "value, variable, expression, location"}, FlagSet{}, Never},
	{Row{"OpDbgDeclare", "#dbg_declare", since(19)}, DebugRecord, 0, Operands{4, 4, "address, variable, expression, location"}, FlagSet{}, Never},
	{Row{"OpDbgDeclareValue", "#dbg_declare_value", since(22)}, DebugRecord, 0, Operands{4, 4, "value, variable, expression, location"}, FlagSet{}, Never},
	{Row{"OpDbgAssign", "#dbg_assign", since(19)}, DebugRecord, 0, Operands{7, 7, "value, variable, expression, ID, address, expression, location"}, FlagSet{}, Never},
	{Row{"OpDbgLabel", "#dbg_label", since(19)}, DebugRecord, 0, Operands{2, 2, "label, location"}, FlagSet{}, Never},
	{Row{"OpArgList", "!DIArgList", since(13)}, MetadataList, 0, Operands{0, unbounded, "member..."}, FlagSet{}, Never},
	{Row{"OpLocalTuple", "!", until3(6)}, MetadataList, 0, Operands{0, unbounded, "member..."}, FlagSet{}, Never},
}

var (
	noWrap   = []FlagBit{{"NoUnsignedWrap", Span{}}, {"NoSignedWrap", Span{}}}
	exact    = []FlagBit{{"Exact", Span{}}}
	fastMath = []FlagBit{
		{"UnsafeAlgebra", since3(3)}, {"NoNaNs", since3(3)}, {"NoInfs", since3(3)}, {"NoSignedZeros", since3(3)},
		{"AllowReciprocal", since3(3)}, {"AllowContract", since(5)}, {"ApproxFunc", since(6)}, {"AllowReassoc", since(6)},
	}
	nonNegAndFastMath = []FlagBit{
		{"NonNeg", since(19)},
		{"UnsafeAlgebra", since(23)}, {"NoNaNs", since(23)}, {"NoInfs", since(23)}, {"NoSignedZeros", since(23)},
		{"AllowReciprocal", since(23)}, {"AllowContract", since(23)}, {"ApproxFunc", since(23)}, {"AllowReassoc", since(23)},
	}
)

// A Flag is an optional keyword of an instruction or a constant expression.
type Flag struct {
	Name    string
	Keyword string // follows the opcode; empty for a flag that assembly shows in another way
	Comment string // for its constant, if the keyword does not say enough
}

// Flags is indexed by the bit in module.Flags, and is in the order of assembly.
var Flags = [...]Flag{
	{"WeakExchange", "weak", ""},
	{"Volatile", "volatile", ""},
	{"Elementwise", "elementwise", "an atomicrmw is atomic for each lane, not for the whole vector"},
	{"InAlloca", "inalloca", ""},
	{"SwiftError", "swifterror", ""},
	{"UnsafeAlgebra", "fast", "fast as written before LLVM 6; it implies the other fast-math flags"},
	{"AllowReassoc", "reassoc", ""},
	{"NoNaNs", "nnan", ""},
	{"NoInfs", "ninf", ""},
	{"NoSignedZeros", "nsz", ""},
	{"AllowReciprocal", "arcp", ""},
	{"AllowContract", "contract", ""},
	{"ApproxFunc", "afn", ""},
	{"InBounds", "inbounds", ""},
	{"NoUnsignedSignedWrap", "nusw", "nusw, which inbounds implies"},
	{"NoUnsignedWrap", "nuw", ""},
	{"NoSignedWrap", "nsw", ""},
	{"Exact", "exact", ""},
	{"Disjoint", "disjoint", ""},
	{"NonNeg", "nneg", ""},
	{"SameSign", "samesign", ""},
	{"Cleanup", "", "the cleanup clause of a landingpad"},
	{"HasPersonality", "", "the first operand of a landingpad is its personality"},
	{"HasUnwind", "", "the last operand of a catchswitch is its unwind destination"},
}
