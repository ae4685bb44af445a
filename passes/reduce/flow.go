package reduce

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// This file simplifies control flow. Each strategy only removes paths, so definitions still dominate their uses.

// addReturn terminates b with a ret of a placeholder value.
func addReturn(b module.Block) {
	if result := b.Parent().Signature().Result(); result.IsVoid() {
		module.NewBuilder(b).RetVoid().SetLocation(module.Location{})
	} else {
		module.NewBuilder(b).Ret(makePlaceholder(b.Parent().Module(), result)).SetLocation(module.Location{})
	}
}

// simplifyCFG removes unreachable blocks, and merges each block into its single predecessor where possible.
func simplifyCFG(f *module.Function) {
	f.RemoveUnreachableBlocks()
	for b := range f.Blocks() {
		b.MergeIntoPredecessor()
	}
}

// applyPerFunction applies an edit to the sites of each function, and then simplifies its control flow.
func applyPerFunction(edit func(f *module.Function, sites []site)) func(*module.Module, []site) {
	return func(_ *module.Module, sites []site) {
		for f, local := range byFunction(sites) {
			edit(f, local)
			simplifyCFG(f)
		}
	}
}

// branches replaces each conditional branch with a jump along the shortest path to a nonempty block. After most
// instructions are removed, this reduces the control flow to one path in a single test.
var branches = strategy{
	name: "branches",
	list: listSites(iterateBlocks, func(b module.Block) bool { return b.NumSuccessors() > 1 && !b.Last().Op().IsPad() }),
	apply: applyPerFunction(func(f *module.Function, sites []site) {
		listed := make([]bool, f.BlockIndexLimit())
		for _, target := range sites {
			listed[target.Index()] = true
		}
		distance := rankByDistance(f, func(b module.Block) bool {
			first := b.InsertionPoint()
			return first != b.Last() || !listed[b.Index()] && b.NumSuccessors() > 1
		})
		for _, target := range sites {
			var best module.Block
			for to := range target.Block().Successors() {
				if !to.Pad().IsValid() && (!best.IsValid() || distance[to.Index()] < distance[best.Index()]) {
					best = to
				}
			}
			target.Block().JumpTo(best)
		}
	}),
}

// rankByDistance returns, by block, a rank that grows with the distance to a goal and, where none can be reached, to a
// return.
func rankByDistance(f *module.Function, isGoal func(module.Block) bool) []int {
	rank := slices.Repeat([]int{f.BlockIndexLimit()}, f.BlockIndexLimit())
	var found []module.Block
	visit := func(b module.Block) {
		if rank[b.Index()] == len(rank) {
			rank[b.Index()], found = len(found), append(found, b)
		}
	}
	next := 0
	for _, isStart := range []func(module.Block) bool{isGoal, module.Block.Returns} {
		for b := range f.Blocks() {
			if isStart(b) {
				visit(b)
			}
		}
		for ; next < len(found); next++ {
			for from := range found[next].Predecessors() {
				visit(from)
			}
		}
	}
	return rank
}

var removeBlocks = strategy{
	name: "blocks",
	list: listSites(iterateBlocks, func(b module.Block) bool { return b.Prev().IsValid() }),
	apply: applyPerFunction(func(f *module.Function, sites []site) {
		removed := make([]module.Block, len(sites))
		for k, target := range sites {
			removed[k] = target.Block()
		}
		f.RemoveBlocks(removed...)
	}),
}

var edges = strategy{
	name: "edges",
	list: func(m *module.Module) (sites []site) {
		for b := range iterateBlocks(m) {
			for k, n := 0, b.NumSuccessors(); k < n && n > 1; k++ {
				// Removing the normal edge of an invoke would only redirect it to a new block.
				if op := b.Last().Op(); !op.IsCall() || op == module.OpInvoke && k == 1 {
					sites = append(sites, site{b.Value(), k})
				}
			}
		}
		return sites
	},
	apply: applyPerFunction(func(_ *module.Function, sites []site) {
		for _, target := range slices.Backward(sites) {
			if target.part < target.Block().NumSuccessors() {
				target.Block().RemoveEdge(target.part)
			}
		}
	}),
}

var earlyReturns = strategy{
	name: "blocks",
	list: listSites(iterateBlocks, func(b module.Block) bool { return b.NumSuccessors() > 0 && !b.Last().Op().IsPad() }),
	apply: applyPerFunction(func(_ *module.Function, sites []site) {
		for _, target := range sites {
			target.Block().Last().Remove()
			addReturn(target.Block())
		}
	}),
}

// jumps removes blocks that contain only a jump, and switches that have no cases left.
var jumps = strategy{
	name: "blocks",
	list: listSites(iterateBlocks, func(b module.Block) bool {
		if b.NumSuccessors() != 1 || b.Last().Op() != module.OpBr && b.Last().Op() != module.OpSwitch {
			return false
		}
		return b.Last().Op() == module.OpSwitch || isForwardingBlock(b) || b.Successor(0).SinglePredecessor() == b
	}),
	apply: func(_ *module.Module, sites []site) {
		for _, target := range slices.Backward(sites) {
			b := target.Block()
			if b.IsRemoved() || b.NumSuccessors() != 1 {
				continue
			}
			to := b.Successor(0)
			b.JumpTo(to)
			if !to.MergeIntoPredecessor() && isForwardingBlock(b) {
				b.Value().ReplaceAllUses(to.Value())
				b.Remove()
			}
		}
	},
}

func isForwardingBlock(b module.Block) bool {
	return b.First() == b.Last() && b.Prev().IsValid() && b.Successor(0) != b && !b.IsAddressTaken()
}
