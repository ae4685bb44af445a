package module_test

import (
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
)

// A rule builds a valid module and, if the fixture is broken, one that differs only in breaking that rule.
type rule struct {
	expected string // part of the message
	build    func(s *fixture)
}

var (
	seqCst   = Atomicity{Ordering: SequentiallyConsistent}
	exchange = Atomicity{Ordering: SequentiallyConsistent, Failure: Acquire}
)

// sharedRules hold in every dialect.
var sharedRules = []rule{
	// Structure.
	{"block %unfinished: expected a terminator at the end of the block", func(s *fixture) { s.block(selectVariant(s, "b", "unfinished")) }},
	{"a terminator must be the last", func(s *fixture) {
		s.ifBroken(func() { s.Unreachable() })
		s.RetVoid()
	}},
	{"operand 0 is the entry block, which cannot have predecessors", func(s *fixture) { s.Br(selectVariant(s, s.block("b"), s.entry)) }},
	{"invalid operand count 2 for br", func(s *fixture) {
		b := s.block("b")
		br := s.Br(b)
		s.ifBroken(func() { br.SetOperands(s.c, b.Value()) })
	}},
	{"invalid operand count 1 for add", func(s *fixture) {
		add := s.Add(s.n, s.n).Inst()
		s.ifBroken(func() { add.SetOperands(s.n) })
	}},
	{"operand 0 is i32 %n, expected a block in exactly the successor operands", func(s *fixture) {
		b := s.block("b")
		s.Br(b).SetOperand(0, selectVariant(s, b.Value(), s.n))
	}},
	{"operand 0 is a removed block, expected a block of the function", func(s *fixture) {
		removed := s.block("removed")
		removed.Remove()
		s.Br(selectVariant(s, s.block("b"), removed))
	}},
	{"operand 0: the definition (add) is in no block", func(s *fixture) {
		sum := s.Add(s.n, s.n)
		s.Add(sum, s.n)
		s.ifBroken(sum.Inst().Detach)
	}},
	{"operand 1: the definition (store) has no result", func(s *fixture) {
		store := s.Store(s.n, s.p, 1)
		s.Add(s.n, selectVariant(s, s.n, store.Value()))
	}},
	{"operand 1: the value has type metadata, which is only valid for intrinsics and debug records", func(s *fixture) { s.Add(s.n, selectVariant(s, s.n, s.m.NewTuple().Value())) }},
	{"operand 1: the value has type metadata, which is only valid for intrinsics and debug records", func(s *fixture) { s.Add(s.n, selectVariant(s, s.n, s.ArgList())) }},

	// Dominance.
	{"instruction 1 (add): operand 0: the definition, instruction 2 (mul) of block %entry, does not dominate this use", func(s *fixture) {
		product := s.Mul(s.n, s.n)
		sum := s.Add(product, s.n)
		s.ifBroken(func() { sum.Inst().MoveBefore(product.Inst()) })
	}},
	{"does not dominate", func(s *fixture) {
		sum := s.Add(s.n, s.n)
		sum.Inst().SetOperand(0, selectVariant(s, s.n, sum))
	}},
	{"does not dominate", func(s *fixture) {
		left, _, join := s.diamond()
		sum := s.Before(selectVariant(s, s.entry, left).Last()).Add(s.n, s.n)
		s.AtEnd(join).Add(sum, sum)
	}},
	{"does not dominate", func(s *fixture) {
		// Unreachable code may use anything, but nothing reachable may use it.
		dead := s.AtEnd(s.block("dead")).Add(s.n, s.n)
		dead.Inst().SetOperand(0, dead)
		s.AtEnd(selectVariant(s, s.block("also"), s.entry)).Add(dead, dead)
	}},
	{"entry 1: the definition, instruction 0 (add) of block %left, does not dominate this use", func(s *fixture) {
		left, right, join := s.diamond()
		sum := s.Before(left.Last()).Add(s.n, s.n)
		s.AtEnd(join)
		s.phi(s.i32, sum, left, selectVariant(s, s.n, sum), right)
	}},

	// Phis.
	{"a phi must come before", func(s *fixture) {
		left, right, _ := s.diamond()
		s.ifBroken(func() { s.Add(s.n, s.n) })
		s.phi(s.i32, s.n, left, s.n, right)
	}},
	{"the phi has 1 entries, expected 2, one for each incoming edge", func(s *fixture) {
		left, right, _ := s.diamond()
		phi := s.phi(s.i32, s.n, left, s.n, right)
		s.ifBroken(func() { phi.RemoveIncoming(0) })
	}},
	{"entry 1 is for block %entry, expected a predecessor", func(s *fixture) {
		left, right, _ := s.diamond()
		s.phi(s.i32, s.n, left, s.n, selectVariant(s, right, s.entry))
	}},
	{"entry 1 exceeds the number of edges from block %left", func(s *fixture) {
		left, right, _ := s.diamond()
		s.phi(s.i32, s.n, left, s.n, selectVariant(s, right, left))
	}},
	{"entry 1 is for i32 %n, expected a block of the function", func(s *fixture) {
		left, right, _ := s.diamond()
		s.phi(s.i32, s.n, left, s.n, right).SetOperand(3, selectVariant(s, right.Value(), s.n))
	}},
	{"entry 1 has the value i32 1, expected i32 %n as in an earlier entry for block %entry", func(s *fixture) {
		join := s.block("join")
		s.CondBr(s.c, join, join)
		s.AtEnd(join)
		s.phi(s.i32, s.n, s.entry, selectVariant(s, s.n, s.int(1)), s.entry)
	}},
	{"entry 1 has type i64, expected i32", func(s *fixture) {
		left, right, _ := s.diamond()
		s.phi(s.i32, s.n, left, selectVariant(s, s.n, s.wide), right)
	}},
	{"the phi has type void, expected a type other than", func(s *fixture) { s.Phi(selectVariant(s, s.i32, s.void)).MoveBefore(s.c.Inst()) }},

	// Types.
	{"the return value has type i32, expected void", func(s *fixture) { s.ifBroken(func() { s.Ret(s.n) }) }},
	{"the return value has type void, expected i32", func(s *fixture) {
		s.AtEnd(s.declare("g", selectVariant(s, s.void, s.i32)).NewBlock("")).RetVoid()
	}},
	{"the condition has type i32, expected i1", func(s *fixture) { s.CondBr(selectVariant(s, s.c, s.n), s.block("a"), s.block("b")) }},
	{"the condition has type float, expected an integer", func(s *fixture) { s.Switch(selectVariant(s, s.n, s.x), s.block("b")) }},
	{"case 0 is i32 %n, expected a constant i32", func(s *fixture) {
		s.Switch(s.n, s.block("a")).AddCase(selectVariant(s, s.int(1), s.n), s.block("b"))
	}},
	{"case 0 is i64 1, expected a constant i32", func(s *fixture) {
		s.Switch(s.n, s.block("a")).AddCase(s.m.Int(selectVariant(s, s.i32, s.i64), 1), s.block("b"))
	}},
	{"duplicate case value -1", func(s *fixture) {
		choice := s.Switch(s.n, s.block("a"))
		choice.AddCase(s.int(-1), s.block("b"))
		choice.AddCase(s.int(selectVariant[int64](s, 1, -1)), s.block("d"))
	}},
	{"operand 1 has type i64, expected i32", func(s *fixture) { s.Add(s.n, selectVariant(s, s.n, s.wide)) }},
	{"the result has type i32, expected i64", func(s *fixture) {
		v := selectVariant(s, s.n, s.wide)
		s.Add(s.n, s.n).Inst().SetOperands(v, v)
	}},
	{"operand 0 has type float, expected an integer", func(s *fixture) { s.Binary(selectVariant(s, OpFAdd, OpXor), s.x, s.x) }},
	{"operand 0 has type i32, expected a floating-point type", func(s *fixture) { s.Binary(selectVariant(s, OpAdd, OpFAdd), s.n, s.n) }},
	{"operand 1 has type i64, expected i32", func(s *fixture) { s.Compare(IntEQ, s.n, selectVariant(s, s.n, s.wide)) }},
	{"operand 0 has type float, expected an integer or a pointer", func(s *fixture) { s.Compare(selectVariant(s, FloatOEQ, IntEQ), s.x, s.x) }},
	{"operand 0 has type i32, expected a floating-point type", func(s *fixture) { s.Compare(selectVariant(s, IntEQ, FloatOEQ), s.n, s.n) }},
	{"the result has type i1, expected an i1 for each lane", func(s *fixture) {
		v := selectVariant(s, s.n, s.lanes)
		s.c.Inst().SetOperands(v, v)
	}},
	{"the condition has type i32", func(s *fixture) { s.Select(selectVariant(s, s.c, s.n), s.n, s.n) }},
	{"the condition has type <4 x i1>", func(s *fixture) {
		v := selectVariant(s, s.lanes, s.n)
		s.Select(s.Compare(IntEQ, s.lanes, s.lanes), v, v)
	}},
	{"the false value has type i64, expected i32", func(s *fixture) { s.Select(s.c, s.n, selectVariant(s, s.n, s.wide)) }},
	{"trunc cannot convert i32 to i32", func(s *fixture) { s.Cast(OpTrunc, s.n, selectVariant(s, s.i8, s.i32)) }},
	{"zext cannot convert i32 to i8", func(s *fixture) { s.Cast(OpZExt, s.n, selectVariant(s, s.i64, s.i8)) }},
	{"sext cannot convert i1 to <4 x i32>", func(s *fixture) { s.Cast(OpSExt, s.c, selectVariant(s, s.i32, s.vec)) }},
	{"fptosi cannot convert", func(s *fixture) { s.Cast(OpFPToSI, selectVariant(s, s.x, s.n), s.i32) }},
	{"uitofp cannot convert", func(s *fixture) { s.Cast(OpUIToFP, selectVariant(s, s.n, s.x), s.double) }},
	{"fptrunc cannot convert float to double", func(s *fixture) { s.Cast(selectVariant(s, OpFPExt, OpFPTrunc), s.x, s.double) }},
	{"fpext cannot convert float to float", func(s *fixture) { s.Cast(OpFPExt, s.x, selectVariant(s, s.double, s.float)) }},
	{"bitcast cannot convert i32 to double", func(s *fixture) { s.Cast(OpBitCast, s.n, selectVariant(s, s.float, s.double)) }},
	{"operand 0 has type i32, expected a vector", func(s *fixture) { s.ExtractElement(selectVariant(s, s.lanes, s.n), s.int(0)) }},
	{"the index has type float", func(s *fixture) { s.ExtractElement(s.lanes, selectVariant(s, s.int(0), s.x)) }},
	{"the element has type float, expected i32", func(s *fixture) { s.InsertElement(s.lanes, selectVariant(s, s.n, s.x), s.int(0)) }},
	{"the element count has type float, expected an integer", func(s *fixture) { s.Alloca(s.i8, selectVariant(s, s.n, s.x), 1) }},
	{"alignment 2^33 exceeds the maximum 4294967296", func(s *fixture) { s.Alloca(s.i8, s.n, selectVariant[uint64](s, 1<<20, 1<<33)) }},
	{"the address has type i64", func(s *fixture) { s.Load(s.i32, selectVariant(s, s.p, s.wide), 1) }},
	{"the address has type float", func(s *fixture) { s.Store(s.n, selectVariant(s, s.p, s.x), 1) }},
	{"type void has no size", func(s *fixture) {
		t := selectVariant(s, s.i32, s.void)
		s.Load(t, s.m.Undef(s.m.AddressType(s.i32, 0)), 1)
	}},

	// Calls.
	{"the call has 0 arguments, expected 1 for type void (i32)", func(s *fixture) {
		s.Call(s.declare("g", s.void, s.i32), selectVariant(s, []Value{s.n}, nil)...)
	}},
	{"the call has 2 arguments, expected 1 for type void (i32)", func(s *fixture) { s.Call(s.declare("g", s.void, s.i32), []Value{s.n, s.n}[:selectVariant(s, 1, 2)]...) }},
	{"argument 0 has type i64, expected i32", func(s *fixture) { s.Call(s.declare("g", s.void, s.i32), selectVariant(s, s.n, s.wide)) }},
	{"the callee has type float", func(s *fixture) {
		g := s.declare("g", s.void)
		s.CallIndirect(g.Signature(), selectVariant(s, g.Value(), s.x))
	}},
	{"invalid operand count 2 for call", func(s *fixture) {
		g := s.declare("g", s.void)
		s.Call(g).Inst().SetOperands([]Value{g.Value(), s.n}[:selectVariant(s, 1, 2)]...)
	}},
	{"the call of intrinsic @llvm.trap has type i32 (), expected void ()", func(s *fixture) {
		s.CallIndirect(s.m.FuncType(selectVariant(s, s.void, s.i32)), s.declare("llvm.trap", s.void).Value())
	}},
	{"intrinsic @llvm.trap can only be called", func(s *fixture) {
		g := s.declare(selectVariant(s, "trap", "llvm.trap"), s.void).Value()
		s.Compare(IntEQ, g, g)
	}},

	// Globals.
	{"function @llvm.trap: an intrinsic cannot have a body", func(s *fixture) {
		s.AtEnd(s.declare(selectVariant(s, "trap", "llvm.trap"), s.void).NewBlock("")).RetVoid()
	}},
	{"variable @f: an earlier global has the same name", func(s *fixture) { storage.Of(s.m).SetGlobalName(&s.variable("").Global, selectVariant(s, "g", "f")) }},
	{"the declaration has internal linkage, expected external or extern_weak", func(s *fixture) {
		s.declare("g", s.void).Linkage = selectVariant(s, External, Internal)
	}},
	{"a definition cannot have extern_weak", func(s *fixture) { s.f.Linkage = selectVariant(s, Internal, ExternWeak) }},
	{"unknown linkage 99", func(s *fixture) { s.f.Linkage = selectVariant(s, Internal, 99) }},
	{"only a variable can have common", func(s *fixture) { s.f.Linkage = selectVariant(s, Internal, Common) }},
	{"the alignment is 3, expected a power of two up to 4294967296", func(s *fixture) { s.variable("g").Align = selectVariant[uint64](s, 4, 3) }},
	{"@g was removed, but is still used", func(s *fixture) {
		g := s.declare("g", s.void)
		s.Call(g)
		s.ifBroken(g.Remove)
	}},
	{"variable @h: @g was removed", func(s *fixture) {
		g := s.variable("g")
		s.m.NewVariable("h", g.Value())
		s.ifBroken(g.Remove)
	}},
}

// llvmRules are about what a pexe cannot have.
var llvmRules = []rule{
	// Types.
	{"type i0 is invalid", func(s *fixture) { s.Alloca(s.m.IntType(selectVariant(s, 7, 0)), s.n, 1) }},
	{"type <0 x i32> is invalid", func(s *fixture) { s.declare("g", s.m.VectorType(s.i32, selectVariant[uint32](s, 3, 0))) }},
	{"type [2 x void] is invalid", func(s *fixture) {
		s.m.DeclareVariable("g", s.m.StructType(s.m.ArrayType(selectVariant(s, s.i8, s.void), 2)))
	}},
	{"type void (void) is invalid: invalid parameter type void", func(s *fixture) { s.declare("g", s.void, selectVariant(s, s.i8, s.void)) }},
	{"type label () is invalid: invalid return type label", func(s *fixture) {
		s.CallIndirect(s.m.FuncType(selectVariant(s, s.i8, s.entry.Value().Type())), s.p)
	}},
	{"type %node is invalid: it contains itself", func(s *fixture) {
		node := s.m.NewStructType("node")
		s.m.DefineStruct(node, false, s.i32, selectVariant(s, s.ptr, node))
		s.Alloca(node, s.n, 1)
	}},
	{"type %hidden has no size", func(s *fixture) { s.Alloca(selectVariant(s, s.i8, s.m.NewStructType("hidden")), s.n, 1) }},
	{"type %hidden has no size", func(s *fixture) { s.GetElementPtr(selectVariant(s, s.i8, s.m.NewStructType("hidden")), s.p, s.n) }},
	{"a value cannot have the function type void ()", func(s *fixture) { s.VAArg(s.p, selectVariant(s, s.i32, s.m.FuncType(s.void))) }},
	{"the element of a swifterror alloca has type i32, expected a pointer", func(s *fixture) { s.f.NewLocal(selectVariant(s, s.ptr, s.i32)).Inst().SetFlags(SwiftError) }},
	{"ptrtoaddr cannot convert ptr to i32", func(s *fixture) { s.Cast(OpPtrToAddr, s.p, selectVariant(s, s.i64, s.i32)) }},
	{"the address has type i32", func(s *fixture) { s.IndirectBr(selectVariant(s, s.p, s.n), s.block("b")) }},
	{"operand 0 has type i32, expected a floating-point type", func(s *fixture) { s.FNeg(selectVariant(s, s.x, s.n)) }},
	{"operand 0 has type label, expected a type other than", func(s *fixture) { s.Freeze(selectVariant(s, s.n, s.entry.Value())) }},
	{"the result has type token, expected a type other than", func(s *fixture) {
		v := selectVariant(s, s.n, s.m.Zero(s.m.BasicType(TokenKind)))
		s.Select(s.c, v, v)
	}},
	{"ptrtoint cannot convert", func(s *fixture) { s.Cast(OpPtrToInt, selectVariant(s, s.p, s.n), s.i64) }},
	{"inttoptr cannot convert", func(s *fixture) { s.Cast(OpIntToPtr, selectVariant(s, s.n, s.p), s.ptr) }},
	{"addrspacecast cannot convert ptr to ptr", func(s *fixture) {
		s.Cast(OpAddrSpaceCast, s.p, s.m.PointerType(nil, selectVariant[uint32](s, 1, 0)))
	}},
	{"bitcast cannot convert ptr to i64", func(s *fixture) { s.Cast(OpBitCast, s.p, selectVariant(s, s.ptr, s.i64)) }},
	{"bitcast cannot convert { i32 } to { i32 }", func(s *fixture) {
		t := selectVariant(s, s.i32, s.m.StructType(s.i32))
		s.Cast(OpBitCast, s.m.Undef(t), t)
	}},
	{"bitcast cannot convert <4 x i32> to <vscale x 4 x i32>", func(s *fixture) {
		s.Cast(OpBitCast, s.lanes, selectVariant(s, s.m.IntType(128), s.m.ScalableVectorType(s.i32, 4)))
	}},

	// Vectors, aggregates and addresses.
	{"the mask has type <2 x i64>", func(s *fixture) {
		s.ShuffleVector(s.lanes, s.lanes, s.m.Zero(s.m.VectorType(selectVariant(s, s.i32, s.i64), 2)))
	}},
	{"invalid mask, expected constant lane indices below 8, and only 0 if it is scalable", func(s *fixture) { s.ShuffleVector(s.lanes, s.lanes, selectVariant(s, s.m.Undef(s.vec), s.lanes)) }},
	{"invalid mask, expected constant lane indices below 8, and only 0 if it is scalable", func(s *fixture) { s.ShuffleVector(s.lanes, s.lanes, s.m.Int(s.vec, selectVariant[int64](s, 7, 8))) }},
	{"invalid mask, expected constant lane indices below 8, and only 0 if it is scalable", func(s *fixture) {
		mask := s.m.Aggregate(s.m.VectorType(s.i32, 2), s.m.Undef(s.i32), s.int(selectVariant[int64](s, 7, -1)))
		s.ShuffleVector(s.lanes, s.lanes, mask)
	}},
	{"an element for each lane of the mask", func(s *fixture) {
		mask := s.m.Zero(s.m.VectorType(s.i32, selectVariant[uint32](s, 4, 2)))
		s.ShuffleVector(s.lanes, s.lanes, s.m.Zero(s.vec)).Inst().SetOperand(2, mask)
	}},
	{"index 2 is out of range for type [2 x i8]", func(s *fixture) {
		s.ExtractValue(s.m.Zero(s.m.ArrayType(s.i8, 2)), selectVariant[uint32](s, 1, 2))
	}},
	{"expected at least one index", func(s *fixture) {
		s.ExtractValue(s.m.Zero(s.m.ArrayType(s.i8, 2)), selectVariant(s, []uint32{0}, nil)...)
	}},
	{"the element has type i64, expected i32", func(s *fixture) {
		s.InsertValue(s.m.Zero(s.m.StructType(s.i8, s.i32)), selectVariant(s, s.n, s.wide), 1)
	}},
	{"the address has type i32", func(s *fixture) { s.GetElementPtr(s.i8, selectVariant(s, s.p, s.n), s.n) }},
	{"index 0 has type float", func(s *fixture) { s.GetElementPtr(s.i8, s.p, selectVariant(s, s.n, s.x)) }},
	{"index 1 into { i8, i8 } has type <4 x i32> or is not constant, expected a constant i32", func(s *fixture) {
		s.GetElementPtr(s.m.StructType(s.i8, s.i8), s.p, s.lanes, selectVariant(s, s.m.Int(s.vec, 1), s.lanes))
	}},
	{"index 1 is out of range for type { i8 }", func(s *fixture) {
		s.GetElementPtr(s.m.StructType(s.i8), s.p, s.n, s.int(selectVariant[int64](s, 0, 1)))
	}},
	{"index 1 has type <2 x i32>, expected the lane count of <4 x i32>", func(s *fixture) {
		s.GetElementPtr(s.m.ArrayType(s.i8, 9), s.p, s.lanes, s.m.Zero(s.m.VectorType(s.i32, selectVariant[uint32](s, 4, 2))))
	}},
	{"a pointer for each lane", func(s *fixture) { s.GetElementPtr(s.i8, s.p, s.n).Inst().SetOperand(1, selectVariant(s, s.n, s.lanes)) }},

	// Atomics.
	{"fence cannot have the ordering monotonic", func(s *fixture) { s.Fence(Atomicity{Ordering: selectVariant(s, Acquire, Monotonic)}) }},
	{"load cannot have the ordering release", func(s *fixture) {
		s.Load(s.i32, s.p, 4).Inst().SetAtomicity(Atomicity{Ordering: selectVariant(s, Acquire, Release)})
	}},
	{"store cannot have the ordering acquire", func(s *fixture) {
		s.Store(s.n, s.p, 4).SetAtomicity(Atomicity{Ordering: selectVariant(s, Release, Acquire)})
	}},
	{"atomicrmw requires an atomic ordering", func(s *fixture) { s.AtomicRMW(RMWAdd, s.p, s.n, 4, selectVariant(s, seqCst, Atomicity{})) }},
	{"on failure, cmpxchg cannot have the ordering release", func(s *fixture) {
		s.CmpXchg(s.p, s.n, s.n, 4, Atomicity{Ordering: Release, Failure: selectVariant(s, Monotonic, Release)})
	}},
	{"the new value has type i64", func(s *fixture) { s.CmpXchg(s.p, s.n, selectVariant(s, s.n, s.wide), 4, exchange) }},
	{"the old value and an i1", func(s *fixture) {
		v := selectVariant(s, s.n, s.wide)
		s.CmpXchg(s.p, s.n, s.n, 8, exchange).Inst().SetOperands(s.p, v, v)
	}},
	{"the atomic value has type float, expected an integer or a pointer", func(s *fixture) { s.CmpXchg(s.p, selectVariant(s, s.p, s.x), selectVariant(s, s.p, s.x), 8, exchange) }},
	{"the atomic value has type float, expected an integer", func(s *fixture) { s.AtomicRMW(selectVariant(s, RMWXchg, RMWAdd), s.p, s.x, 4, seqCst) }},
	{"the atomic value has type i32, expected a floating-point type, or a fixed vector of one", func(s *fixture) { s.AtomicRMW(RMWFAdd, s.p, selectVariant(s, s.x, s.n), 4, seqCst) }},
	{"unknown atomicrmw operation 99", func(s *fixture) { s.AtomicRMW(selectVariant(s, RMWAdd, 99), s.p, s.n, 4, seqCst) }},
	{"the atomic value has type { i32 }, expected an integer, floating-point or pointer type, or a fixed vector of one", func(s *fixture) {
		s.Load(selectVariant(s, s.vec, s.m.StructType(s.i32)), s.p, 16).Inst().SetAtomicity(seqCst)
	}},
	{"the atomic value has type i1, expected a size in bytes that is a power of two", func(s *fixture) { s.Store(selectVariant(s, s.n, s.c), s.p, 4).SetAtomicity(seqCst) }},

	// Calls.
	{"only an intrinsic can have a parameter of type metadata", func(s *fixture) { s.declare("g", s.void, selectVariant(s, s.i8, s.m.BasicType(MetadataKind))) }},
	{"only an intrinsic can return a token", func(s *fixture) { s.declare("g", selectVariant(s, s.i8, s.m.BasicType(TokenKind))) }},
	{"only an intrinsic can return a token", func(s *fixture) { s.CallIndirect(s.m.FuncType(selectVariant(s, s.i8, s.m.BasicType(TokenKind))), s.p) }},
	{"argument 0 has type token, expected neither label nor, unless the callee is an intrinsic, token", func(s *fixture) {
		t := selectVariant(s, s.i8, s.m.BasicType(TokenKind))
		s.CallIndirect(s.m.FuncType(s.void, t), s.p, s.m.Zero(t))
	}},
	{"attributes for parameter 5 exceed the parameter count 5", func(s *fixture) { s.f.SetAttributes(s.attribute(selectVariant(s, 4, 5), AttrNoUndef)) }},
	{"attributes for parameter 1 exceed the parameter count 1", func(s *fixture) {
		s.CallIndirect(s.m.VariadicFuncType(s.void), s.p, s.n).Inst().SetAttributes(s.attribute(selectVariant(s, 0, 1), AttrNoUndef))
	}},
	{"argument 1 (immarg) of @llvm.ctlz.i32 is %c = icmp, expected an integer or floating-point constant", func(s *fixture) {
		ctlz := s.declare("llvm.ctlz.i32", s.i32, s.i32, s.i1)
		ctlz.SetAttributes(s.attribute(1, AttrImmArg))
		s.Call(ctlz, s.n, selectVariant(s, s.m.Bool(true), s.c))
	}},
	{"argument 0 has the attribute elementtype, which requires an intrinsic or inline assembly as callee", func(s *fixture) {
		call := s.CallIndirect(s.m.FuncType(s.void, s.ptr), selectVariant(s, s.asm("*m", s.void, s.ptr), s.p), s.p).Inst()
		typed := []Attribute{{Form: TypeAttribute, Kind: AttrElementType, Type: s.i32}}
		call.SetAttributes(s.m.NewAttributes(AttributeGroup{Slot: ParamSlot(0), Attributes: typed}))
	}},
	{"argument 0 of @llvm.lifetime.start.p0 is ptr %p, expected an alloca", func(s *fixture) {
		s.Call(s.declare("llvm.lifetime.start.p0", s.void, s.ptr), selectVariant(s, s.f.NewLocal(s.i32), s.p))
	}},
	{"argument 0 of @llvm.threadlocal.address.p0 is ptr @g, expected a thread-local global", func(s *fixture) {
		g := s.variable("g")
		g.ThreadLocal = selectVariant(s, GeneralDynamic, NotThreadLocal)
		s.intrinsic("threadlocal.address.p0", s.ptr, g.Value())
	}},
	{"argument 0 of @llvm.eh.exceptioncode is catchswitch, expected a catchpad", func(s *fixture) {
		catchSwitch, pad := s.catch()
		s.intrinsic("eh.exceptioncode", s.i32, selectVariant(s, pad, catchSwitch))
	}},
	{"can only be called in the entry block", func(s *fixture) {
		escape := s.m.NewFunction("llvm.localescape", s.m.VariadicFuncType(s.void))
		s.AtEnd(selectVariant(s, s.entry, s.block("b"))).Call(escape, s.f.NewLocal(s.i32))
	}},
	{"the musttail call is followed by instruction 2 (add), expected a ret of its result", func(s *fixture) {
		s.Call(s.f, s.n, s.wide, s.x, s.p, s.lanes).Inst().SetTailKind(MustTail)
		s.ifBroken(func() { s.Add(s.n, s.n) })
	}},
	{"the musttail call has calling convention 8 and variadic=false, expected the caller's 0 and false", func(s *fixture) {
		call := s.Call(s.f, s.n, s.wide, s.x, s.p, s.lanes).Inst()
		call.SetTailKind(MustTail)
		call.SetCallConv(selectVariant(s, CCall, FastCall))
	}},
	{"inline assembly can only be called", func(s *fixture) { s.Store(selectVariant(s, s.p, s.asm("", s.void)), s.p, 1) }},
	{"the inline assembly has type void (), expected i32 ()", func(s *fixture) {
		s.CallIndirect(s.m.FuncType(selectVariant(s, s.void, s.i32)), s.asm("", s.void))
	}},
	{"the constraints have 1 outputs and 0 inputs, expected 1 and 1 for type i32 (i32)", func(s *fixture) {
		s.CallIndirect(s.m.FuncType(s.i32, s.i32), s.asm(selectVariant(s, "=r,r,~{memory}", "=r"), s.i32, s.i32), s.n)
	}},
	{"the constraints have 0 labels, expected one for each indirect destination", func(s *fixture) {
		s.CallBr(s.m.FuncType(s.void), s.asm(selectVariant(s, "!i", ""), s.void), nil, s.block("a"), s.block("b"))
	}},
	{"the callee is ptr %p, expected inline assembly or an intrinsic", func(s *fixture) {
		s.CallBr(s.m.FuncType(s.void), selectVariant(s, s.asm("", s.void), s.p), nil, s.block("a"))
	}},
	{"operand 1: the definition, instruction 2 (add) of block %entry, does not dominate this use", func(s *fixture) {
		call := s.Call(s.declare("g", s.void)).Inst()
		call.SetBundles(Bundle{Tag: "deopt", Operands: []Value{selectVariant(s, s.n, s.Add(s.n, s.n))}})
	}},

	// Exceptions.
	{"does not dominate", func(s *fixture) {
		result, normal, unwind := s.invoke()
		s.LandingPad(s.i32, true)
		s.AtEnd(selectVariant(s, normal, unwind)).Add(result, result)
	}},
	{"does not dominate", func(s *fixture) {
		result, normal, _ := s.invoke()
		s.LandingPad(s.i32, true)
		s.ifBroken(func() { s.Br(normal) })
		s.AtEnd(normal).Add(result, result)
	}},
	{"entry 1: the definition, instruction 1 (invoke) of block %entry, does not dominate this use", func(s *fixture) {
		result, normal, unwind := s.invoke()
		s.LandingPad(s.i32, true)
		s.Br(normal)
		s.AtEnd(normal)
		s.phi(s.i32, result, s.entry, selectVariant(s, s.n, result), unwind)
	}},
	{"the unwind destination is block %unwind, expected a block that starts with a pad", func(s *fixture) {
		s.invoke()
		s.ifBroken(s.LandingPad(s.i32, true).Inst().Remove)
	}},
	{"a pad must be the first instruction of its block after the phis", func(s *fixture) {
		s.invoke()
		s.LandingPad(s.i32, true)
		s.AtEnd(s.block("dead"))
		s.ifBroken(func() { s.Add(s.n, s.n) })
		s.LandingPad(s.i32, true)
	}},
	{"the entry block cannot have a pad", func(s *fixture) {
		s.invoke()
		s.LandingPad(s.i32, true)
		s.ifBroken(func() { s.Before(s.c.Inst()).CleanupPad(Value{}) })
	}},
	{"landingpad requires a function with a personality", func(s *fixture) {
		s.invoke()
		s.LandingPad(s.i32, true)
		s.f.SetPersonality(selectVariant(s, s.f.Personality(), Value{}))
	}},
	{"a declaration cannot have a personality", func(s *fixture) { s.declare("g", s.void).SetPersonality(selectVariant(s, Value{}, s.f.Value())) }},
	{"expected the cleanup flag or at least one clause", func(s *fixture) {
		s.invoke()
		s.LandingPad(s.i32, !s.broken)
	}},
	{"operand 1 is i32 1, expected a constant pointer or a constant array", func(s *fixture) {
		s.invoke()
		s.LandingPad(s.i32, false, s.m.Zero(s.m.ArrayType(s.ptr, 0)), selectVariant(s, s.f.Value(), s.int(1)))
	}},
	{"the exception, whose type must be the same throughout the function, has type i64, expected i32", func(s *fixture) {
		s.invoke()
		s.Resume(selectVariant(s, s.LandingPad(s.i32, true), s.wide))
	}},
	{"the edge from block %normal is a normal edge, expected an unwind edge", func(s *fixture) {
		_, normal, unwind := s.invoke()
		s.LandingPad(s.i32, true)
		s.ifBroken(func() { s.AtEnd(normal).Br(unwind) })
	}},
	{"operand 0 is catchswitch, expected a catchpad", func(s *fixture) {
		catchSwitch, pad := s.catch()
		s.CatchRet(selectVariant(s, pad, catchSwitch), s.block("caught"))
	}},
	{"operand 0 is a value of type token, expected a catchswitch", func(s *fixture) {
		catchSwitch, pad := s.catch()
		pad.Inst().SetOperand(0, selectVariant(s, catchSwitch, s.m.Zero(pad.Type())))
	}},
	{"operand 0 is i32 %n, expected a cleanuppad", func(s *fixture) {
		s.invoke()
		s.CleanupRet(selectVariant(s, s.CleanupPad(Value{}), s.n), Block{})
	}},
	{"the parent pad is i32 %n, expected none, a catchpad or a cleanuppad", func(s *fixture) {
		s.invoke()
		s.CleanupPad(selectVariant(s, Value{}, s.n))
	}},
	{"expected at least one handler", func(s *fixture) {
		s.invoke()
		catchSwitch := s.CatchSwitch(Value{}, Block{}, selectVariant(s, []Block{s.block("handler")}, nil)...)
		s.AtEnd(s.Block().Next()).CatchPad(catchSwitch)
	}},
	{"handler 0 is block %handler, expected a block that starts with a catchpad", func(s *fixture) {
		_, pad := s.catch()
		s.ifBroken(pad.Inst().Remove)
	}},
	{"the unwind destination is block %outer, expected a block that starts with a catchswitch or a cleanuppad", func(s *fixture) {
		s.invoke()
		outer := s.block("outer")
		s.CleanupRet(s.CleanupPad(Value{}), outer)
		s.ifBroken(s.AtEnd(outer).CleanupPad(Value{}).Inst().Remove)
	}},
	{"the edge from block %handler is not a handler edge of the parent catchswitch", func(s *fixture) {
		s.catch()
		s.ifBroken(func() { s.Br(s.Block()) })
	}},
	{"the edge from block %unwind does not exit its cleanuppad", func(s *fixture) {
		s.invoke()
		outer, pad := s.block("outer"), s.CleanupPad(Value{})
		s.CleanupRet(pad, outer)
		s.AtEnd(outer).CleanupPad(selectVariant(s, Value{}, pad))
	}},
	{"comes from within the pad itself", func(s *fixture) {
		_, _, unwind := s.invoke()
		s.CleanupRet(s.CleanupPad(Value{}), selectVariant(s, Block{}, unwind))
	}},
	{"enters more than one pad", func(s *fixture) {
		_, pad := s.catch()
		inner, _, _ := s.invoke()
		s.CleanupPad(pad)
		inner.Inst().SetBundles(selectVariant(s, []Bundle{{Tag: "funclet", Operands: []Value{pad}}}, nil)...)
	}},
	{"the unwind destination differs from that of another exit from the pad of block %unwind", func(s *fixture) {
		s.invoke()
		pad := s.CleanupPad(Value{})
		inner, normal, unwind := s.invoke()
		inner.Inst().SetBundles(Bundle{Tag: "funclet", Operands: []Value{pad}})
		s.CleanupPad(Value{})
		s.AtEnd(normal).CleanupRet(pad, selectVariant(s, unwind, Block{}))
	}},
	{"the unwind destination differs from that of another exit from the pad of block %unwind", func(s *fixture) {
		_, pad := s.catch()
		inner, _, _ := s.invoke()
		inner.Inst().SetBundles(Bundle{Tag: "funclet", Operands: []Value{pad}})
		s.CleanupPad(selectVariant(s, pad, Value{}))
	}},
	{"the funclet bundle has 1 operands starting with i32 %n, expected one catchpad or cleanuppad", func(s *fixture) {
		_, pad := s.catch()
		s.Call(s.declare("g", s.void)).Inst().SetBundles(Bundle{Tag: "funclet", Operands: []Value{selectVariant(s, pad, s.n)}})
	}},
	{"the pad is nested within itself", func(s *fixture) {
		s.catch()
		pad := s.AtEnd(s.block("dead")).CleanupPad(Value{})
		s.ifBroken(func() { pad.Inst().SetOperand(0, pad) })
	}},

	// Metadata.
	{"invalid !range: operand 0 is i32 0, expected a constant i64", func(s *fixture) {
		s.Load(selectVariant(s, s.i32, s.i64), s.p, 4).Inst().SetAttachment("range", s.m.NewTuple(s.int(0), s.int(9)))
	}},
	{"the load with !nonnull has type i64", func(s *fixture) {
		s.Load(selectVariant(s, s.ptr, s.i64), s.p, 4).Inst().SetAttachment("nonnull", s.m.NewTuple())
	}},
	{"with !fpmath has type i32", func(s *fixture) {
		s.Freeze(s.n)
		sum := selectVariant(s, s.FNeg(s.x), s.Add(s.n, s.n))
		sum.Inst().SetAttachment("fpmath", s.m.NewTuple(s.m.Float(s.float, 2.5)))
	}},
	{`operand 0 of named metadata "list" is null or a string, expected a node`, func(s *fixture) {
		s.m.SetNamedMetadata("list", selectVariant(s, s.m.NewTuple(), s.m.NewMetadataString("text")))
	}},

	// Constants and globals.
	{"in a constant of type [2 x i32]: the aggregate has 1 elements, expected an array, structure or fixed vector type of that length", func(s *fixture) {
		s.m.NewVariable("g", s.m.Aggregate(s.m.ArrayType(s.i32, selectVariant[uint64](s, 1, 2)), s.int(1)))
	}},
	{"operand 0: in a constant of type { i64 }: element 0 has type i32, expected i64", func(s *fixture) {
		inner := s.m.Aggregate(s.m.StructType(selectVariant(s, s.i32, s.i64)), s.int(1))
		s.Freeze(s.m.Aggregate(s.m.ArrayType(inner.Type(), 1), inner))
	}},
	{"operand 1: in a constant of type void: expected a type other than void, label, metadata or a function", func(s *fixture) { s.Add(s.n, s.m.Undef(selectVariant(s, s.i32, s.void))) }},
	{"in a constant of type i32: trunc cannot convert ptr", func(s *fixture) {
		s.Freeze(s.m.Expr(Expr{Op: selectVariant(s, OpPtrToInt, OpTrunc), Type: s.i32, Operands: []Value{s.f.Value()}}))
	}},
	{"operand 0: in a constant of type i32: invalid operand count 1 for add", func(s *fixture) {
		s.Freeze(s.m.Expr(Expr{Op: selectVariant(s, OpPtrToInt, OpAdd), Type: s.i32, Operands: []Value{s.f.Value()}}))
	}},
	{"load cannot be a constant expression", func(s *fixture) {
		s.Freeze(s.m.Expr(Expr{Op: selectVariant(s, OpPtrToInt, OpLoad), Type: s.i32, Operands: []Value{s.f.Value()}}))
	}},
	{"index 0 has type float", func(s *fixture) {
		s.Freeze(s.m.Offset(&s.f.Global, 4).WithOperands(s.f.Value(), selectVariant(s, s.int(1), s.m.Float(s.float, 1))))
	}},
	{"in a constant of type ptr: the block of a blockaddress is invalid, expected a block of @f other than the entry", func(s *fixture) {
		s.m.NewVariable("g", s.m.BlockAddress(selectVariant(s, s.block("b"), s.entry)))
	}},
	{"operand 0: in a constant of type ptr: the operand of dso_local_equivalent or no_cfi is not a global", func(s *fixture) {
		s.Freeze(s.m.NoCFI(&s.f.Global).WithOperands(selectVariant(s, s.f.Value(), s.m.Zero(s.ptr))))
	}},
	{"operand 0: in a constant of type ptr: invalid operands of ptrauth, expected a pointer, an i32 key, an i64 discriminator and an address", func(s *fixture) {
		s.Freeze(s.m.PtrAuth(s.f.Value(), s.int(0), s.m.Zero(selectVariant(s, s.i64, s.i32)), s.m.Zero(s.ptr), s.m.Zero(s.ptr)))
	}},
	{"the variable has type <vscale x 4 x i32>, expected a type other than void, label, metadata, token or a function, without scalable vectors", func(s *fixture) {
		s.m.DeclareVariable("g", selectVariant(s, s.vec, s.m.ScalableVectorType(s.i32, 4)))
	}},
	{"type %hidden has no size", func(s *fixture) { s.m.NewVariable("g", s.m.Undef(selectVariant(s, s.i8, s.m.NewStructType("hidden")))) }},
	{"an appending variable has type i32", func(s *fixture) {
		s.m.NewVariable("g", selectVariant(s, s.m.CString("a"), s.int(1))).Linkage = Appending
	}},
	{"a common variable must have a zero initializer, and be neither constant nor in a comdat", func(s *fixture) { s.m.NewVariable("g", s.int(selectVariant[int64](s, 0, 1))).Linkage = Common }},
	{"a declaration cannot be in a comdat", func(s *fixture) {
		selectVariant(s, s.f, s.declare("g", s.void)).Comdat = s.m.NewComdat("group", SelectAny)
	}},
	{"comdat \"f\" belongs to another module", func(s *fixture) { s.f.Comdat = selectVariant(s, s.m, New(LLVM(22))).NewComdat("f", SelectAny) }},
	{`duplicate comdat name "a"`, func(s *fixture) {
		s.m.NewComdat("a", SelectAny)
		s.m.NewComdat(selectVariant(s, "b", "a"), SelectAny)
	}},
	{"alias @a: the target is missing", func(s *fixture) { s.m.NewAlias("a", s.i8, selectVariant(s, s.f.Value(), Value{})) }},
	{"the target is a value of type ptr, expected a global or a constant expression", func(s *fixture) { s.m.NewAlias("a", s.i8, selectVariant(s, s.f.Value(), s.m.Zero(s.ptr))) }},
	{"the target has type ptr, expected ptr addrspace(1)", func(s *fixture) {
		s.m.NewAlias("a", s.i8, s.f.Value()).SetAddrSpace(selectVariant[uint32](s, 0, 1))
	}},
	{"the target refers to the declaration @g, expected a definition", func(s *fixture) {
		s.m.NewAlias("a", s.i8, s.m.Offset(&selectVariant(s, s.f, s.declare("g", s.void)).Global, 1))
	}},
	{"a cycle of aliases", func(s *fixture) {
		a := s.m.NewAlias("a", s.i8, s.f.Value())
		b := s.m.NewAlias("b", s.i8, a.Value())
		a.SetTarget(selectVariant(s, s.f.Value(), b.Value()))
	}},
	{"the resolver is ptr @f, expected a function that returns a pointer", func(s *fixture) {
		resolver := s.declare("resolver", s.ptr)
		s.AtEnd(resolver.NewBlock("")).Ret(s.f.Value())
		s.m.NewIFunc("a", s.f.Signature(), selectVariant(s, resolver, s.f).Value())
	}},
	{"the resolver @resolver is a declaration or available_externally, expected a definition", func(s *fixture) {
		resolver := s.declare("resolver", s.ptr)
		s.AtEnd(resolver.NewBlock("")).Ret(s.f.Value())
		s.m.NewIFunc("a", s.f.Signature(), resolver.Value())
		s.ifBroken(resolver.DeleteBody)
	}},
}

// debugRules use metadata that only our verifier accepts.
var debugRules = []rule{
	{"operand 1 is i32 %n, expected a metadata node", func(s *fixture) {
		node := s.m.NewTuple().Value()
		s.DebugRecord(OpDbgValue, s.n, selectVariant(s, node, s.n), node, node)
	}},
	{"a metadata operand refers to an instruction that is in no block", func(s *fixture) {
		node, sum := s.m.NewTuple().Value(), s.Add(s.n, s.n)
		s.Before(sum.Inst()).DebugRecord(OpDbgValue, s.ArgList(s.n, sum), node, node, node)
		s.ifBroken(sum.Inst().Detach)
	}},
	{"an operand of !DIArgList is null, metadata or a block, expected a value", func(s *fixture) {
		node := s.m.NewTuple().Value()
		s.DebugRecord(OpDbgValue, s.ArgList(selectVariant(s, s.n, node)), node, node, node)
	}},
	{"an operand of !DIArgList is null, metadata or a block, expected a value", func(s *fixture) {
		node := s.m.NewTuple().Value()
		s.DebugRecord(OpDbgValue, s.ArgList(selectVariant(s, s.n, s.ArgList(s.n))), node, node, node)
	}},
	{"a metadata operand refers to an instruction that has no result", func(s *fixture) {
		value := s.declare("llvm.test.describe", s.void, s.m.BasicType(MetadataKind))
		s.Call(value, selectVariant(s, s.n, s.Store(s.n, s.p, 1).Value()))
	}},
}

var typedMetadataRules = []rule{
	{"a value is metadata only within a tuple", func(s *fixture) {
		s.Call(s.declare("llvm.describe", s.void, s.m.BasicType(MetadataKind)), selectVariant(s, s.m.NewTuple(s.int(1)).Value(), s.int(1)))
	}},
}

var typedPointerRules = []rule{
	{"the address has type i32*, expected a pointer to i64", func(s *fixture) { s.Store(selectVariant(s, s.n, s.wide), s.p, 1) }},
	{"the address has type i32*, expected a pointer to i8", func(s *fixture) { s.GetElementPtr(selectVariant(s, s.i32, s.i8), s.p, s.n) }},
	{"the callee has type void ()*", func(s *fixture) {
		s.CallIndirect(s.m.FuncType(selectVariant(s, s.void, s.i32)), s.declare("g", s.void).Value())
	}},
	{"the initializer has type i64, expected i32", func(s *fixture) {
		s.m.DeclareVariable("g", s.i32).SetInitializer(s.m.Zero(selectVariant(s, s.i32, s.i64)))
	}},
	{"the address of indirect destination 0 is not among", func(s *fixture) {
		next, target := s.block("next"), s.block("target")
		address := s.m.BlockAddress(selectVariant(s, target, next))
		s.CallBr(s.m.FuncType(s.void, address.Type()), s.asm("i", s.void, address.Type()), []Value{address}, next, target)
	}},
	{"type void* is invalid: invalid pointee type void", func(s *fixture) { s.declare("g", s.m.PointerType(selectVariant(s, s.i8, s.void), 0)) }},
}

func (s *fixture) attribute(param int, kind AttributeKind) *Attributes {
	return s.m.NewAttributes(AttributeGroup{Slot: ParamSlot(param), Attributes: []Attribute{{Kind: kind}}})
}

func (s *fixture) asm(constraints string, result *Type, params ...*Type) Value {
	return s.m.InlineAsm(InlineAsm{Signature: s.m.FuncType(result, params...), Constraints: constraints})
}

func (s *fixture) intrinsic(name string, result *Type, args ...Value) {
	var params []*Type
	for _, arg := range args {
		params = append(params, arg.Type())
	}
	s.Call(s.declare("llvm."+name, result, params...), args...)
}
