package module_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/testenv"
	. "github.com/bitcode/bitcode/module"
)

// This file compares the edits and the analyses with naive implementations, on random functions.

func drawItem[T any](t *rapid.T, items []T) T {
	return items[rapid.IntRange(0, len(items)-1).Draw(t, "")]
}

// reachableWithout returns the blocks that a path from start reaches without passing a block.
func reachableWithout(start, without Block) map[Block]bool {
	seen := map[Block]bool{}
	for work := []Block{start}; len(work) > 0; work = work[1:] {
		if b := work[0]; b != without && !seen[b] {
			seen[b], work = true, slices.AppendSeq(work, b.Successors())
		}
	}
	return seen
}

// randomFunction has any edges, and phis, sums and stores of any values that are available.
func randomFunction(t *rapid.T) *fixture {
	s := newFixture(drawItem(t, []Dialect{PNaCl(), LLVM(22)}))
	var blocks []Block
	for range rapid.IntRange(1, 8).Draw(t, "blocks") {
		blocks = append(blocks, s.block(""))
	}
	for b := range s.f.Blocks() {
		sum := s.AtEnd(b).Add(s.n, s.int(int64(b.Index())))
		s.Store(s.n, s.p, 1)
		switch edges := rapid.IntRange(0, 4).Draw(t, "edges"); edges {
		case 0:
			s.RetVoid()
		case 1:
			s.Br(drawItem(t, blocks))
		case 2:
			s.CondBr(s.Compare(IntULT, sum, s.int(9)), drawItem(t, blocks), drawItem(t, blocks))
		default:
			choice := s.Switch(sum, drawItem(t, blocks))
			for k := range edges - 1 {
				choice.AddCase(s.int(int64(3+k)), drawItem(t, blocks))
			}
		}
	}
	for _, b := range blocks {
		for k := rapid.IntRange(0, 2).Draw(t, "phis"); k > 0 && len(slices.Collect(b.Predecessors())) > 0; k-- {
			phi := s.Before(b.First()).Phi(s.i32)
			for from := range b.Predecessors() {
				phi.AddIncoming(s.n, from)
			}
		}
	}
	insts := slices.Collect(s.f.Insts())
	for u := range s.n.Uses() {
		candidates := []Value{s.n}
		for _, def := range insts {
			if def.Type() == s.i32 && s.f.Dominators().IsAvailable(def.Value(), u) {
				candidates = append(candidates, def.Value())
			}
		}
		u.Set(drawItem(t, candidates))
		if u.User.Op() == OpPhi {
			_, from := u.User.Incoming(u.Index / 2)
			u.Set(u.User.IncomingFrom(from))
			for k := range u.User.NumIncoming() {
				if _, other := u.User.Incoming(k); other == from {
					u.User.SetOperand(2*k, u.User.Operand(u.Index))
				}
			}
		}
	}
	return s
}

// interpretFunction interprets a random function, and returns the first values that it stores.
func interpretFunction(f *Function, n int64) (stored []int32) {
	values := map[Value]int32{f.Arg(0): int32(n)}
	get := func(v Value) int32 {
		if number, ok := v.Int64(); ok {
			return int32(number)
		}
		return values[v]
	}
	for from, b := (Block{}), f.Entry(); b.IsValid() && len(stored) < 30; {
		entered := map[Value]int32{}
		for phi := range b.Phis() {
			entered[phi.Value()] = get(phi.IncomingFrom(from))
		}
		edge := 0
		for inst := range b.Insts() {
			switch v := inst.Value(); inst.Op() {
			case OpPhi:
				values[v] = entered[v]
			case OpAdd:
				values[v] = (get(inst.Operand(0)) + get(inst.Operand(1))) % 17
			case OpICmp:
				values[v] = get(inst.Operand(0)) / 9
			case OpStore:
				stored = append(stored, get(inst.Operand(0)))
			case OpBr:
				edge = int(get(inst.Operand(0)))
			case OpSwitch:
				for k := range inst.NumCases() {
					if c, _ := inst.Case(k); get(c) == get(inst.Operand(0)) {
						edge = k + 1
					}
				}
			}
		}
		from, b = b, (Block{})
		if from.NumSuccessors() > 0 {
			b = from.Successor(edge)
		}
	}
	return stored[:min(len(stored), 30)]
}

// checkIndexes compares what edits keep up to date with what a walk of the function finds.
func checkIndexes(t *rapid.T, f *Function) {
	uses, predecessors := map[Value][]Use{}, map[Block]int{}
	for b := range f.Blocks() {
		insts, backward := slices.Collect(b.Insts()), slices.Collect(b.Backward())
		slices.Reverse(backward)
		if !slices.Equal(insts, backward) {
			t.Fatal("a block differs backward")
		}
		for k, inst := range insts {
			if inst.Block() != b || k > 0 && (!insts[k-1].ComesBefore(inst) || inst.ComesBefore(insts[k-1])) {
				t.Fatal("an instruction has the wrong block or order")
			}
			for index, v := range inst.Operands() {
				uses[v] = append(uses[v], Use{User: inst, Index: index})
			}
		}
		for to := range b.Successors() {
			predecessors[to]++
		}
	}
	values := []Value{f.Arg(0), f.Module().Int(f.Arg(0).Type(), 9)}
	for b := range f.Blocks() {
		if got := len(slices.Collect(b.Predecessors())); got != predecessors[b] || b.SinglePredecessor().IsValid() != (got == 1) {
			t.Fatalf("got %d predecessors, expected %d", got, predecessors[b])
		}
		values = append(values, b.Value())
		for inst := range b.Insts() {
			values = append(values, inst.Value())
		}
	}
	for _, v := range values {
		got := slices.DeleteFunc(slices.Collect(v.Uses()), func(u Use) bool { return u.User.Parent() != f })
		if len(got) != len(uses[v]) || slices.ContainsFunc(uses[v], func(u Use) bool { return !slices.Contains(got, u) }) {
			t.Fatalf("got uses %v, expected %v", got, uses[v])
		}
		if v.Kind() == InstValue && v.HasUses() != (len(got) > 0) {
			t.Fatal("HasUses disagrees with Uses")
		}
	}
}

// editPreservingSemantics returns the function to continue with.
func editPreservingSemantics(t *rapid.T, f *Function) *Function {
	blocks := slices.Collect(f.Blocks())
	switch b := drawItem(t, blocks); rapid.IntRange(0, 8).Draw(t, "edit") {
	case 0:
		if at := drawItem(t, slices.Collect(b.Insts())); at.Op() != OpPhi {
			at.SplitBlock("split")
		}
	case 1:
		if b.NumSuccessors() > 0 {
			b.SplitEdge(rapid.IntRange(0, b.NumSuccessors()-1).Draw(t, "edge"), "")
		}
	case 2:
		b.MergeIntoPredecessor()
	case 3, 4:
		b.Clone("copy", slices.DeleteFunc(slices.Collect(b.Predecessors()), func(Block) bool { return rapid.Bool().Draw(t, "") })...)
	case 5:
		f.RemoveUnreachableBlocks()
	case 6:
		if b != f.Entry() {
			b.MoveAfter(drawItem(t, blocks))
		}
	case 7:
		return f.Clone("")
	case 8:
		return f.Module().Clone().Counterpart(f.Value()).Function()
	}
	return f
}

func editArbitrarily(t *rapid.T, f *Function) {
	blocks := slices.Collect(f.Blocks())
	b, edit := drawItem(t, blocks), rapid.IntRange(0, 6).Draw(t, "edit")
	switch inst := drawItem(t, slices.Collect(b.Insts())); {
	case edit == 0 && b.NumSuccessors() > 0:
		b.RemoveEdge(rapid.IntRange(0, b.NumSuccessors()-1).Draw(t, "edge"))
	case edit == 1 && b != f.Entry():
		b.Remove()
	case edit == 2:
		inst.Remove()
		if !b.Terminator().IsValid() {
			NewBuilder(b).Unreachable()
		}
	case edit == 3 && inst.Type() == f.Arg(0).Type():
		inst.ReplaceWith(f.Arg(0))
	case edit == 4 && b.NumSuccessors() > 0:
		b.JumpTo(drawItem(t, slices.Collect(b.Successors())))
	case edit > 4 && len(blocks) > 1:
		// A new edge keeps dominance only if no value crosses blocks.
		for def := range f.Insts() {
			for u := range def.Value().Uses() {
				if u.User.Block() != def.Block() || u.User.Op() == OpPhi || !def.ComesBefore(u.User) {
					u.Set(f.Module().Undef(def.Type()))
				}
			}
		}
		if to := drawItem(t, blocks[1:]); edit == 5 {
			b.Value().ReplaceAllUses(to.Value())
		} else {
			b.JumpTo(to)
		}
	}
}

func TestEditsPreserveSemantics(t *testing.T) {
	testenv.Check(t, 1000, func(t *rapid.T) {
		original := randomFunction(t).f
		expected := [][]int32{interpretFunction(original, 1), interpretFunction(original, 4), interpretFunction(original, 12)}
		f := original
		for range 6 {
			f = editPreservingSemantics(t, f)
			mustVerify(t, f.Module())
			checkIndexes(t, f)
			for _, f := range []*Function{f, original} {
				if got := [][]int32{interpretFunction(f, 1), interpretFunction(f, 4), interpretFunction(f, 12)}; !slices.EqualFunc(got, expected, slices.Equal) {
					t.Fatalf("stored %v, expected %v", got, expected)
				}
			}
		}
	})
}

func TestEditsKeepTheModuleValid(t *testing.T) {
	testenv.Check(t, 1000, func(t *rapid.T) {
		f := randomFunction(t).f
		for range 5 {
			editArbitrarily(t, f)
			if rapid.Bool().Draw(t, "forget") {
				f.ForgetAnalyses()
			}
			f = editPreservingSemantics(t, f)
			mustVerify(t, f.Module())
			checkIndexes(t, f)
			checkDominators(t, f)
		}
	})
}

func checkDominators(t *rapid.T, f *Function) {
	d, reachable := f.Dominators(), reachableWithout(f.Entry(), Block{})
	seen := map[Block]bool{{}: true}
	for b := range d.Blocks() {
		seen[b] = true
		if !seen[d.Parent(b)] {
			t.Fatal("a block comes before its dominator")
		}
	}
	for a := range f.Blocks() {
		if d.IsReachable(a) != reachable[a] || seen[a] != reachable[a] {
			t.Fatal("wrong reachability")
		}
		around := reachableWithout(f.Entry(), a)
		for b := range f.Blocks() {
			if d.Dominates(a, b) == around[b] {
				t.Fatalf("Dominates(%d, %d) is wrong", a.Index(), b.Index())
			}
			if slices.Contains(slices.Collect(d.Children(a)), b) != (d.Parent(b) == a) ||
				reachable[b] && a != b && d.Dominates(a, b) && !d.Dominates(a, d.Parent(b)) {
				t.Fatal("wrong immediate dominator")
			}
		}
	}
}

func TestDominatorsAndLoopsMatchTheirDefinitions(t *testing.T) {
	testenv.Check(t, 2000, func(t *rapid.T) {
		f := randomFunction(t).f
		checkDominators(t, f)
		d, depths, headers := f.Dominators(), map[Block]int{}, 0
		for header := range d.Blocks() {
			var expected []Block
			for b := range d.Blocks() {
				for latch := range header.Predecessors() {
					if d.IsReachable(latch) && d.Dominates(header, latch) && (b == header || reachableWithout(b, header)[latch]) {
						expected = append(expected, b)
						depths[b]++
						break
					}
				}
			}
			if header.IsLoopHeader() != (expected != nil) {
				t.Fatal("IsLoopHeader is wrong")
			}
			if expected == nil {
				continue
			}
			headers++
			loop := d.LoopOf(header)
			got := slices.Collect(loop.Blocks())
			for b := range f.Blocks() {
				if in := slices.Contains(expected, b); in != loop.Contains(b) || in != slices.Contains(got, b) || got[0] != header {
					t.Fatalf("got loop %v, expected %v", got, expected)
				}
			}
			if p := loop.Parent(); p != nil && (!p.Contains(header) || !slices.Contains(slices.Collect(p.Children()), loop)) {
				t.Fatal("wrong parent")
			}
		}
		for b, depth := range depths {
			if d.LoopOf(b).Depth() != depth || len(slices.Collect(d.Loops())) != headers {
				t.Fatal("wrong depth or number of loops")
			}
		}
	})
}
