package module_test

import (
	"slices"
	"sync"
	"testing"

	. "github.com/bitcode/bitcode/module"
)

func opcodes(b Block) (ops []Opcode) {
	for inst := range b.Insts() {
		ops = append(ops, inst.Op())
	}
	return ops
}

func TestLoopsTolerateRemoval(t *testing.T) {
	s := newFixture(LLVM(22))
	a, b, c, d := s.Add(s.n, s.n).Inst(), s.Mul(s.n, s.n).Inst(), s.Sub(s.n, s.n).Inst(), s.RetVoid()
	var seen []Inst
	for inst := range s.entry.Insts() {
		seen = append(seen, inst)
		if inst == a {
			a.Remove()
			b.Remove()
		}
	}
	for inst := range s.entry.Backward() {
		seen = append(seen, inst)
		if inst == d {
			c.Remove()
		}
	}
	assertElements(t, seen, s.c.Inst(), a, c, d, d, s.c.Inst())
	assertEqual(t, a.IsRemoved() && !a.Block().IsValid() && !a.Next().IsValid() && !a.Prev().IsValid(), true)

	x, y, z := s.block("x"), s.block("y"), s.block("z")
	var blocks []Block
	for block := range s.f.Blocks() {
		blocks = append(blocks, block)
		if block == x {
			s.f.RemoveBlocks(x, y)
		}
	}
	assertElements(t, blocks, s.entry, x, z)
}

func TestBlockQueries(t *testing.T) {
	s := newFixture(LLVM(22))
	_, normal, unwind := s.invoke()
	s.phi(s.i32, s.n, s.entry)
	pad, end := s.LandingPad(s.i32, true).Inst(), s.Unreachable()
	s.finish()
	assertEqual(t, unwind.Pad() == pad && unwind.InsertionPoint() == end && unwind.Parent() == s.f, true)
	assertEqual(t, unwind.Aborts() && !unwind.Returns() && normal.Returns() && !normal.Aborts() && !normal.Pad().IsValid(), true)
	assertElements(t, slices.Collect(s.entry.Successors()), normal, unwind)
	assertEqual(t, s.entry.SplitEdge(1, ""), Block{})
	assertEqual(t, s.block("").InsertionPoint(), Inst{})
}

func TestMove(t *testing.T) {
	s := newFixture(LLVM(22))
	sum, product := s.Add(s.n, s.n).Inst(), s.Mul(s.n, s.n).Inst()
	left, right, join := s.diamond()
	phi := s.phi(s.i32, s.n, left, s.int(1), right)
	s.finish()
	sum.MoveAfter(product)
	assertElements(t, opcodes(s.entry), OpICmp, OpMul, OpAdd, OpBr)
	sum.Detach()
	sum.MoveBefore(left.Last())
	assertElements(t, opcodes(left), OpAdd, OpBr)

	// The phis follow a terminator.
	further := s.block("further")
	right.Last().MoveToEnd(further)
	s.AtEnd(right).Br(further)
	assertEqual(t, phi.IncomingFrom(further), s.int(1))
	further.MoveBefore(join)
	assertElements(t, slices.Collect(s.f.Blocks()), s.entry, left, right, further, join)
	mustVerify(t, s.m)
}

func TestComesBeforeAfterManyInsertions(t *testing.T) {
	s := newFixture(LLVM(22))
	last := s.RetVoid()
	for range 100 {
		inserted := s.Before(last).Add(s.n, s.n).Inst()
		assertEqual(t, inserted.ComesBefore(last) && s.c.Inst().ComesBefore(inserted), true)
		last = inserted
	}
}

func TestRemoveLeavesPoisonInMetadata(t *testing.T) {
	s := newFixture(LLVM(22))
	sum, node := s.Add(s.n, s.n), s.m.NewTuple().Value()
	list := s.ArgList(s.n, sum)
	s.DebugRecord(OpDbgValue, list, node, node, node)
	record := s.DebugRecord(OpDbgValue, sum, node, node, node)
	call := s.Call(s.declare("llvm.test.describe", s.void, node.Type()), sum).Inst()
	s.finish()
	assertEqual(t, sum.HasUses(), false)
	assertEqual(t, len(slices.Collect(sum.Uses())), 3)
	sum.Inst().Remove()
	poison := s.m.Poison(s.i32)
	assertElements(t, []Value{list.Inst().Operand(1), record.Operand(0), call.Arg(0)}, poison, poison, poison)
	mustVerify(t, s.m)
}

func TestRetargetEdgeThreadsValues(t *testing.T) {
	s := newFixture(LLVM(22))
	left, right, join := s.diamond()
	inner := s.phi(s.i32, s.int(1), left, s.int(2), right)
	exit := s.block("exit")
	s.Br(exit)
	s.AtEnd(exit)
	outer := s.phi(s.i32, inner.Value(), join)
	s.finish()
	right.RetargetEdge(0, exit)
	s.entry.RetargetEdge(0, exit)
	assertElements(t, []Value{outer.IncomingFrom(right), outer.IncomingFrom(s.entry), inner.IncomingFrom(right)},
		s.int(2), s.m.Poison(s.i32), Value{})
	mustVerify(t, s.m)
}

func TestRemoveEdgesOfCalls(t *testing.T) {
	s := newFixture(LLVM(22))
	result, normal, _ := s.invoke()
	result.Inst().SetAttachment("prof", s.m.NewTuple(s.m.NewMetadataString("branch_weights").Value(), s.int(1), s.int(2)))
	s.Resume(s.LandingPad(s.i32, true))
	use := Use{User: s.AtEnd(normal).Add(result, s.n).Inst()}
	s.finish()
	assertEqual(t, s.f.Dominators().IsAvailable(result, use), true)
	assertEqual(t, s.f.Dominators().IsAvailable(result, Use{User: normal.Next().Last()}), false)

	never := s.f.Clone("never")
	never.Entry().RemoveEdge(0)
	assertEqual(t, never.Entry().Successor(0).Aborts(), true)
	s.entry.RemoveEdge(1)
	assertElements(t, opcodes(s.entry), OpICmp, OpCall, OpBr)
	assertEqual(t, result.Inst().Attachment("prof"), Metadata{})
	mustVerify(t, s.m)
	assertEqual(t, s.f.RemoveUnreachableBlocks()+never.RemoveUnreachableBlocks(), 2)
	mustVerify(t, s.m)
}

func TestRemoveEdgesOfFunclets(t *testing.T) {
	s := newFixture(LLVM(22))
	_, normal, dispatch := s.invoke()
	first, second, inner, outer := s.block("first"), s.block("second"), s.block("inner"), s.block("outer")
	catchSwitch := s.CatchSwitch(Value{}, inner, first, second)
	s.AtEnd(first).CatchRet(s.CatchPad(catchSwitch), normal)
	pad, rest, risky := s.AtEnd(second).CatchPad(catchSwitch), s.block("rest"), s.m.Function("risky")
	s.Invoke(risky.Signature(), risky.Value(), nil, rest, inner).Inst().SetBundles(Bundle{Tag: "funclet", Operands: []Value{pad}})
	s.AtEnd(rest).CatchRet(pad, normal)
	s.AtEnd(inner).CleanupRet(s.CleanupPad(Value{}), outer)
	s.AtEnd(outer).CleanupRet(s.CleanupPad(Value{}), Block{})
	s.finish()
	mustVerify(t, s.m)
	clone := s.m.Clone()
	for _, edge := range []int{2, 0, 0} {
		clone.Counterpart(dispatch.Value()).Block().RemoveEdge(edge)
		mustVerify(t, clone)
	}
	for _, b := range []Block{outer, first, inner, second} {
		b.Remove()
		mustVerify(t, s.m)
	}
	assertElements(t, opcodes(dispatch), OpCleanupPad, OpUnreachable)
	assertEqual(t, rest.IsRemoved(), true)
}

func TestBlockAddresses(t *testing.T) {
	s := newFixture(LLVM(22))
	a, b := s.block("a"), s.block("b")
	table := s.m.NewVariable("table", s.m.Aggregate(s.m.ArrayType(s.ptr, 2), s.m.BlockAddress(a), s.m.BlockAddress(b)))
	s.IndirectBr(s.m.BlockAddress(a), a, b)
	s.finish()
	assertEqual(t, a.IsAddressTaken() && !s.entry.IsAddressTaken(), true)

	clone := s.f.Clone("clone")
	assertEqual(t, clone.Entry().Last().Operand(0).AddressedBlock(), clone.Entry().Next())
	a.Remove()
	assertElements(t, slices.Collect(s.entry.Successors()), b)
	assertEqual(t, table.Initializer().Element(0).Expr().Op, OpIntToPtr)
	assertEqual(t, table.Initializer().Element(1).AddressedBlock(), b)
	mustVerify(t, s.m)

	s.f.Linkage, s.f.Comdat = LinkOnceODR, s.m.NewComdat("f", SelectAny)
	s.f.DeleteBody()
	assertEqual(t, s.f.IsDeclaration() && s.f.Dominators() == nil && table.Initializer().Element(1).Expr().Op == OpIntToPtr, true)
	mustVerify(t, s.m)
	s.AtEnd(s.f.NewBlock("again")).RetVoid()
	mustVerify(t, s.m)
}

func TestOldCallBrKeepsItsAddressArguments(t *testing.T) {
	s := newFixture(LLVM(14))
	target := s.block("target")
	address := s.m.BlockAddress(target)
	asm := s.asm("i", s.void, address.Type())
	call := s.CallBr(asm.InlineAsm().Signature, asm, []Value{address}, s.block("next"), target).Inst()
	s.finish()
	between := s.entry.SplitEdge(1, "")
	assertEqual(t, call.Arg(0).AddressedBlock(), between)
	mustVerify(t, s.m)
}

func TestReplaceGlobal(t *testing.T) {
	s := newFixture(LLVM(22))
	m, old, with := s.m, s.variable("old"), s.variable("with")
	nested := func(g *Global) Value { return m.Aggregate(m.StructType(s.i32, s.ptr), s.int(1), m.Offset(g, 2)) }
	holder, alias := m.NewVariable("holder", nested(&old.Global)), m.NewAlias("alias", s.i8, old.Value())
	node, store := m.NewTuple(old.Value(), m.NewMetadataString("text").Value()), s.Store(m.Offset(&old.Global, 1), old.Value(), 1)
	s.finish()
	assertEqual(t, old.Value().HasUses() && !with.Value().HasUses(), true)

	old.Value().ReplaceAllUses(with.Value())
	assertElements(t, []Value{holder.Initializer(), alias.Target(), node.Operand(0), store.Operand(0), store.Operand(1)},
		nested(&with.Global), with.Value(), with.Value(), m.Offset(&with.Global, 1), with.Value())
	assertEqual(t, !old.Value().HasUses() && with.Value().HasUses(), true)
	old.Remove()
	mustVerify(t, m)

	holder.SetInitializer(m.NoCFI(&s.f.Global))
	s.f.Value().ReplaceAllUses(m.Zero(s.ptr))
	assertEqual(t, holder.Initializer(), m.Zero(s.ptr))
}

// Each replacement leaves the old table behind as a constant, which the next must not rebuild.
func TestReplaceOneByOne(t *testing.T) {
	s := newFixture(LLVM(22))
	var globals []Value
	for range 100 {
		globals = append(globals, s.variable("").Value())
	}
	table := s.m.NewVariable("table", s.m.Aggregate(s.m.ArrayType(s.ptr, 100), globals...))
	for _, g := range globals {
		g.ReplaceAllUses(s.m.Zero(s.ptr))
	}
	assertEqual(t, table.Initializer().IsZero(), true)
}

func TestReplaceRelocationWithNumber(t *testing.T) {
	s := newFixture(PNaCl())
	m, g, text := s.m, s.variable("g"), s.m.Bytes([]byte("hi"))
	whole := m.NewVariable("whole", g.Value())
	parts := m.NewVariable("parts", m.Aggregate(m.PackedStructType(text.Type(), s.i32), text, m.Offset(&g.Global, 2)))
	s.finish()
	g.Value().ReplaceAllUses(s.int(0x141))
	mustVerify(t, m)
	for v, expected := range map[*Variable]string{whole: "A\x01\x00\x00", parts: "hiC\x01\x00\x00"} {
		got, err := v.Bytes(6)
		assertEqual(t, err, nil)
		assertEqual(t, string(got), expected)
	}
}

func TestCloneModuleSharesNothing(t *testing.T) {
	s := newFixture(LLVM(22))
	record, node := s.m.NewStructType("record"), s.m.NewTuple(s.int(1))
	s.m.DefineStruct(record, false, s.i32)
	byValue := s.m.NewAttributes(AttributeGroup{
		Slot: ParamSlot(3), Attributes: []Attribute{{Form: TypeAttribute, Kind: AttrByVal, Type: record}},
	})
	s.f.SetAttributes(byValue)
	s.f.Comdat = s.m.NewComdat("f", SelectAny)
	s.m.NewAlias("alias", s.i8, s.variable("g").Value())
	s.m.SetNamedMetadata("list", node)
	s.finish()

	m := s.m.Clone()
	f := m.Function("f")
	mustVerify(t, m)
	assertEqual(t, m.Counterpart(s.c), f.Entry().First().Value())
	assertEqual(t, m.FuncType(m.VoidType(), f.Signature().Params()...), f.Signature())
	m.RenameStruct(f.Attributes().At(ParamSlot(3))[0].Type, "other")
	m.NamedMetadata()[0].Nodes[0].SetOperand(0, m.Bool(true))
	m.Counterpart(s.c).SetName("other").Inst().Remove()
	m.Variable("g").SetName("other")
	f.Comdat.Name = "other"
	assertElements(t, []string{record.Name(), s.entry.First().Value().Name(), s.m.Variable("g").Name(), s.f.Comdat.Name}, "record", "c", "g", "f")
	assertEqual(t, node.Operand(0), s.int(1))
}

// This test relies on the race detector.
func TestConcurrentReaders(t *testing.T) {
	s := buildLongChain(50)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			exit := s.m.Function("f").Entry().Next()
			assertEqual(t, len(slices.Collect(exit.Predecessors())), 50)
			assertEqual(t, exit.IsLoopHeader() || exit.IsAddressTaken() || exit.Last().ComesBefore(exit.First()), false)
			assertEqual(t, s.m.Clone().Verify(), nil)
			assertEqual(t, s.m.Verify(), nil)
		})
	}
	readers.Wait()
}
