package module_test

import . "github.com/bitcode/bitcode/module"

// pnaclRules are those that PNaCl adds to LLVM's.
var pnaclRules = []rule{
	{"PNaCl does not allow type i7", func(s *fixture) { s.Cast(OpTrunc, s.n, s.m.IntType(selectVariant(s, 16, 7))) }},
	{"type <2 x i64>", func(s *fixture) {
		s.Cast(OpBitCast, s.lanes, selectVariant(s, s.m.VectorType(s.i8, 16), s.m.VectorType(s.i64, 2)))
	}},
	{"operand 0: PNaCl does not allow a constant operand of this kind and type i7", func(s *fixture) { s.Cast(OpZExt, s.m.Int(s.m.IntType(selectVariant(s, 8, 7)), 1), s.i32) }},
	{"operand 1: PNaCl does not allow a constant operand of this kind and type <4 x i32>", func(s *fixture) { s.Add(s.lanes, selectVariant(s, s.m.Undef(s.vec), s.m.Zero(s.vec))) }},
	{"the function type void (i8)", func(s *fixture) { s.declare("g", s.void, selectVariant(s, s.i32, s.i8)) }},
	{"the function type void (...)", func(s *fixture) { s.CallIndirect(selectVariant(s, s.m.FuncType, s.m.VariadicFuncType)(s.void), s.p) }},
	{"PNaCl does not allow freeze", func(s *fixture) { s.ifBroken(func() { s.Freeze(s.n) }) }},
	{"add of i1", func(s *fixture) { s.Binary(selectVariant(s, OpXor, OpAdd), s.c, s.c) }},
	{"switch of i1", func(s *fixture) { s.Switch(selectVariant(s, s.n, s.c), s.block("b")) }},
	{"PNaCl does not allow the lane index i32 4, expected a constant below 4", func(s *fixture) { s.ExtractElement(s.lanes, s.int(selectVariant[int64](s, 3, 4))) }},
	{"PNaCl does not allow the lane index i32 %n, expected a constant below 4", func(s *fixture) { s.InsertElement(s.lanes, s.n, selectVariant(s, s.int(3), s.n)) }},
	{"a lane index of type i64", func(s *fixture) { s.ExtractElement(s.lanes, s.m.Int(selectVariant(s, s.i32, s.i64), 1)) }},
	{"a lane index of type i8", func(s *fixture) { s.InsertElement(s.lanes, s.n, s.m.Int(selectVariant(s, s.i32, s.i8), 1)) }},
	{"alignment 1073741824, which exceeds", func(s *fixture) { s.Alloca(s.i8, s.n, selectVariant[uint64](s, 1<<29, 1<<30)) }},
	{"alignment 1073741824, which exceeds", func(s *fixture) { s.variable("g").Align = selectVariant[uint64](s, 1<<29, 1<<30) }},
	{"PNaCl does not allow an alloca of i8 with a count of type i64, expected i8 and i32", func(s *fixture) { s.Alloca(s.i8, selectVariant(s, s.n, s.wide), 4) }},
	{"a volatile or atomic store", func(s *fixture) { s.Store(s.n, s.p, 1).SetFlags(selectVariant(s, 0, Volatile)) }},
	{"i1 in memory", func(s *fixture) { s.Load(selectVariant(s, s.i8, s.i1), s.p, 1) }},
	{"alignment 4 for i32", func(s *fixture) { s.Load(s.i32, s.p, selectVariant[uint64](s, 1, 4)) }},
	{"alignment 8 for float", func(s *fixture) { s.Store(s.x, s.p, selectVariant[uint64](s, 4, 8)) }},
	{"alignment 1 for <4 x i32>", func(s *fixture) { s.Store(s.lanes, s.p, selectVariant[uint64](s, 4, 1)) }},
	{"calling convention 8", func(s *fixture) { s.f.CallConv = selectVariant(s, CCall, FastCall) }},
	{"calling convention 8", func(s *fixture) { s.Call(s.declare("g", s.void)).Inst().SetCallConv(selectVariant(s, CCall, FastCall)) }},
	{"musttail or notail", func(s *fixture) { s.Call(s.declare("g", s.void)).Inst().SetTailKind(selectVariant(s, Tail, NoTail)) }},
	{"allow attributes", func(s *fixture) { s.f.SetAttributes(selectVariant(s, nil, s.attribute(0, AttrNoUndef))) }},
	{"a function to have an alignment", func(s *fixture) { s.f.Align = selectVariant[uint64](s, 0, 16) }},
	{"private linkage", func(s *fixture) { s.f.Linkage = selectVariant(s, Internal, Private) }},
	{"a section", func(s *fixture) { s.f.Section = selectVariant(s, "", ".text") }},
	{"a visibility", func(s *fixture) { s.f.Visibility = selectVariant(s, DefaultVisibility, Hidden) }},
	{"thread-local", func(s *fixture) { s.variable("g").ThreadLocal = selectVariant(s, NotThreadLocal, LocalExec) }},
	{"aliases", func(s *fixture) { s.ifBroken(func() { s.m.NewAlias("a", s.i8, s.f.Value()) }) }},
	{"module: PNaCl does not allow inline assembly", func(s *fixture) { s.m.Asm = selectVariant(s, "", "nop") }},
	{"module: PNaCl does not allow metadata", func(s *fixture) { s.ifBroken(func() { s.m.SetNamedMetadata("list") }) }},
	{"@f: PNaCl does not allow metadata", func(s *fixture) { s.ifBroken(func() { s.f.SetAttachment("note", s.m.NewTuple()) }) }},
	{"icmp): PNaCl does not allow metadata", func(s *fixture) {
		s.ifBroken(func() { s.c.Inst().SetAttachment("note", s.m.NewTuple()) })
	}},
	{"initialized elsewhere", func(s *fixture) { s.variable("g").ExternallyInitialized = s.broken }},
	{"the initializer is i32 4, expected an array of i8, a global plus an addend, or a packed structure of those", func(s *fixture) { s.m.NewVariable("g", selectVariant(s, s.m.Offset(&s.f.Global, 4), s.int(4))) }},
	{"the initializer is a value of type <{ i32, [2 x i32] }>, expected an array of i8, a global plus an addend, or a packed structure of those", func(s *fixture) {
		part := s.m.Zero(s.m.ArrayType(selectVariant(s, s.i8, s.i32), 2))
		s.m.NewVariable("g", s.m.Aggregate(s.m.PackedStructType(s.i32, part.Type()), s.f.Value(), part))
	}},
	{"this intrinsic", func(s *fixture) { s.declare(selectVariant(s, "llvm.sqrt.f32", "llvm.sin.f32"), s.float, s.float) }},
	{"the intrinsic has type void (i32), expected parameters [i32] and result i32", func(s *fixture) { s.declare("llvm.nacl.setjmp", selectVariant(s, s.i32, s.void), s.i32) }},
	{"PNaCl does not allow this call of @llvm.memcpy.p0i8.p0i8.i32: argument 3 (alignment) is i32 4, expected a constant in [1]", func(s *fixture) {
		s.intrinsic("memcpy.p0i8.p0i8.i32", s.void, s.p, s.p, s.n, s.int(selectVariant[int64](s, 1, 4)), s.m.Bool(false))
	}},
	{"PNaCl does not allow this call of @llvm.ctlz.i32: argument 1 (is_zero_undef) is %c = icmp, expected a constant in [0 1]", func(s *fixture) { s.intrinsic("ctlz.i32", s.i32, s.n, selectVariant(s, s.m.Bool(true), s.c)) }},
	{"PNaCl does not allow this call of @llvm.nacl.atomic.is.lock.free: argument 0 (size) is i32 3, expected a constant in [1 2 4 8]", func(s *fixture) {
		s.intrinsic("nacl.atomic.is.lock.free", s.i1, s.int(selectVariant[int64](s, 8, 3)), s.p)
	}},
	{"PNaCl does not allow this call of @llvm.nacl.atomic.load.i32: argument 1 (memory order) is i32 4, expected a constant in [3 6]", func(s *fixture) {
		s.intrinsic("nacl.atomic.load.i32", s.i32, s.p, s.int(selectVariant[int64](s, 3, 4)))
	}},
	{"PNaCl does not allow this call of @llvm.nacl.atomic.store.i32: argument 2 (memory order) is i32 3, expected a constant in [4 6]", func(s *fixture) {
		s.intrinsic("nacl.atomic.store.i32", s.void, s.n, s.p, s.int(selectVariant[int64](s, 4, 3)))
	}},
	{"PNaCl does not allow this call of @llvm.nacl.atomic.fence: argument 0 (memory order) is i32 %n, expected a constant in [3 4 5 6]", func(s *fixture) { s.intrinsic("nacl.atomic.fence", s.void, selectVariant(s, s.int(6), s.n)) }},
	{"PNaCl does not allow this call of @llvm.nacl.atomic.cmpxchg.i32: argument 4 (memory order on failure) is i32 6, expected a constant in [3]", func(s *fixture) {
		s.intrinsic("nacl.atomic.cmpxchg.i32", s.i32, s.p, s.n, s.n, s.int(5), s.int(selectVariant[int64](s, 3, 6)))
	}},
	{"PNaCl does not allow this call of @llvm.nacl.atomic.rmw.i32: argument 0 (operation) is i32 7, expected a constant in [1 2 3 4 5 6]", func(s *fixture) {
		s.intrinsic("nacl.atomic.rmw.i32", s.i32, s.int(selectVariant[int64](s, 6, 7)), s.p, s.n, s.int(6))
	}},
}
