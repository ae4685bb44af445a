package module_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/bitcode/bitcode/module"
)

// buildLongBlock is a chain of sums, whose last is stored.
func buildLongBlock(n int) *fixture {
	s := newFixture(LLVM(22))
	v := s.n
	for range n {
		v = s.Add(v, s.n)
	}
	s.Store(v, s.p, 4)
	s.finish()
	return s
}

// buildLongChain is a chain of blocks, each with a phi, and an edge to one last block with a phi for all.
func buildLongChain(n int) *fixture {
	s := newFixture(LLVM(22))
	exit := s.block("exit")
	out := NewBuilder(exit).Phi(s.i32)
	v := s.n
	for range n {
		from, next := s.Block(), s.block("")
		s.CondBr(s.c, next, exit)
		out.AddIncoming(v, from)
		s.AtEnd(next)
		v = s.Add(s.phi(s.i32, v, from).Value(), s.n)
	}
	s.finish()
	return s
}

// buildCallChain builds n functions. Each calls the previous one, and reads a variable through a constant expression.
func buildCallChain(n int) *fixture {
	s := newFixture(LLVM(22))
	s.finish()
	callee := s.declare("", s.void)
	for range n {
		f := s.declare("", s.void)
		s.AtEnd(f.NewBlock("")).Call(callee)
		s.Load(s.i8, s.m.Offset(&s.variable("").Global, 1), 1)
		s.RetVoid()
		callee = f
	}
	return s
}

// buildAddressedBlocks builds n functions, each with an unreachable block whose address a variable holds.
func buildAddressedBlocks(n int) *fixture {
	s := newFixture(LLVM(22))
	s.finish()
	for range n {
		f := s.declare("", s.void)
		s.AtEnd(f.NewBlock("")).RetVoid()
		s.AtEnd(f.NewBlock("")).RetVoid()
		s.m.NewVariable("", s.m.BlockAddress(s.Block()))
	}
	return s
}

// forEachGlobal applies edit to each global that exists at the start.
func forEachGlobal(edit func(*fixture, Value)) func(*fixture) {
	return func(s *fixture) {
		for _, g := range slices.Collect(s.m.Globals()) {
			edit(s, g.Value())
		}
	}
}

func forEachAdd(edit func(*fixture, Inst)) func(*fixture) {
	return func(s *fixture) {
		for inst := range s.f.Insts() {
			if inst.Op() == OpAdd {
				edit(s, inst)
			}
		}
	}
}

func forEachBlock(edit func(Block)) func(*fixture) {
	return func(s *fixture) {
		for _, b := range slices.Collect(s.f.Blocks()) {
			edit(b)
		}
	}
}

// Each of these would take hours at full size if an edit took time for the whole block or function.
var scaledEdits = []struct {
	name  string
	build func(int) *fixture
	size  int
	edit  func(*fixture)
}{
	{"insts/replace", buildLongBlock, 1e6, forEachAdd(func(_ *fixture, i Inst) { i.ReplaceWith(i.Operand(0)) })},
	{"insts/remove", buildLongBlock, 1e6, forEachAdd(func(_ *fixture, i Inst) { i.Remove() })},
	{"insts/insert", buildLongBlock, 1e6, forEachAdd(func(s *fixture, i Inst) {
		if product := s.Before(i).Mul(i.Operand(0), s.n); product.Inst().ComesBefore(i) {
			i.ReplaceWith(product)
		}
	})},
	{"insts/split", buildLongBlock, 1e6, forEachAdd(func(_ *fixture, i Inst) { i.SplitBlock("") })},
	{"insts/split-backward", buildLongBlock, 1e6, func(s *fixture) {
		for inst := range s.entry.Backward() {
			inst.SplitBlock("")
		}
	}},
	{"insts/clone", buildLongBlock, 1e6, func(s *fixture) { s.m.Clone().Function("f").Entry().Clone("") }},
	{"insts/verify", buildLongBlock, 1e6, func(s *fixture) { _ = s.m.Verify() }},
	{"blocks/split", buildLongChain, 1e5, forEachAdd(func(_ *fixture, i Inst) { i.SplitBlock("") })},
	{"blocks/split-edge", buildLongChain, 1e5, forEachBlock(func(b Block) {
		if b.NumSuccessors() > 1 {
			b.SplitEdge(1, "")
		}
	})},
	{"blocks/remove-edge-and-merge", buildLongChain, 1e5, func(s *fixture) {
		forEachBlock(func(b Block) {
			if b.NumSuccessors() > 1 {
				b.RemoveEdge(1)
			}
		})(s)
		for _, b := range slices.Backward(slices.Collect(s.f.Blocks())) {
			b.MergeIntoPredecessor()
		}
	}},
	{"blocks/remove-unreachable", buildLongChain, 1e5, func(s *fixture) {
		s.entry.RemoveEdge(0)
		s.f.RemoveUnreachableBlocks()
	}},
	{"blocks/remove-exit", buildLongChain, 1e5, func(s *fixture) { s.entry.Next().Remove() }},
	{"blocks/loops", buildLongChain, 1e5, func(s *fixture) {
		s.entry.Next().JumpTo(s.entry.Successor(0))
		forEachBlock(func(b Block) { b.IsLoopHeader() })(s)
	}},
	{"blocks/same-name", buildLongChain, 1e5, func(s *fixture) {
		forEachBlock(func(b Block) { b.Value().SetName(fmt.Sprint(b.Index())) })(s)
		forEachBlock(func(b Block) { b.Value().SetName("block") })(s)
	}},
	{"globals/has-uses", buildCallChain, 1e5, forEachGlobal(func(_ *fixture, v Value) { v.HasUses() })},
	{"globals/uses", buildCallChain, 1e5, forEachGlobal(func(_ *fixture, v Value) {
		for use := range v.Uses() {
			use.Set(v)
		}
	})},
	{"globals/replace", buildCallChain, 1e5, forEachGlobal(func(s *fixture, v Value) {
		if f := v.Function(); f != nil {
			v.ReplaceAllUses(s.m.NewFunction("", f.Signature()).Value())
		} else {
			v.ReplaceAllUses(s.variable("").Value())
		}
	})},
	{"globals/remove-unused", buildCallChain, 1e5, func(s *fixture) {
		for _, g := range slices.Backward(slices.Collect(s.m.Globals())) {
			if !g.Value().HasUses() {
				g.Remove()
			}
		}
	}},
	{"globals/same-name", buildCallChain, 1e5, forEachGlobal(func(_ *fixture, v Value) { v.SetName("global") })},
	{"globals/variable-of-type", buildCallChain, 1e5, forEachGlobal(func(s *fixture, v Value) {
		s.m.VariableOfType(s.m.ArrayType(s.i32, uint64(v.Index())))
	})},
	{"globals/remove-addressed-block", buildAddressedBlocks, 1e5, func(s *fixture) {
		for f := range s.m.Functions() {
			if b := f.Entry().Next(); b.IsValid() {
				b.Remove()
			}
		}
	}},
	{"globals/clone-addressed-function", buildAddressedBlocks, 1e5, forEachGlobal(func(_ *fixture, v Value) {
		if f := v.Function(); f != nil {
			f.Clone("")
		}
	})},
	{"blocks/verify", buildLongChain, 1e5, func(s *fixture) { _ = s.m.Verify() }},
}

func TestEditsOfLargeFunctions(t *testing.T) {
	limitStack(t)
	for _, test := range scaledEdits {
		t.Run(test.name, func(t *testing.T) {
			s := test.build(50_000)
			test.edit(s)
			mustVerify(t, s.m)
		})
	}
}

// The time for each instruction or block should be about the same at both sizes.
func BenchmarkEdits(b *testing.B) {
	for _, test := range scaledEdits {
		for _, size := range []int{test.size / 10, test.size} {
			b.Run(fmt.Sprint(test.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					s := test.build(size)
					b.StartTimer()
					test.edit(s)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/item")
			})
		}
	}
}
