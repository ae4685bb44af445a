package summary

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// This file estimates how often each block runs, from branch weights, by the method of Wu and Larus: each loop is
// solved for its number of iterations, innermost first. An irreducible cycle counts as one iteration.

const (
	maxLoopDepth       = 32   // deeper loops count as one iteration, which keeps the time linear
	endlessLoopScale   = 4096 // the iterations of a loop without an exit
	loopBranchWeight   = 31   // of staying in a loop, against 1 for leaving it, if the branch has no weights
	unlikelyEdgeWeight = 1.0 / (1 << 20)
)

type frequencySolver struct {
	dominators    *module.Dominators
	ranks         []int       // by block: its position in reverse postorder
	probabilities [][]float64 // by block and successor
	scales        []float64   // by block: the iterations of the loop that it is the header of, or 1
	counts        []float64   // by block
}

// computeBlockCounts returns the execution count of each block of f, by index.
func computeBlockCounts(f *module.Function, entryCount float64) []float64 {
	size := f.BlockIndexLimit()
	s := frequencySolver{f.Dominators(), make([]int, size), make([][]float64, size), slices.Repeat([]float64{1}, size), make([]float64, size)}
	blocks := listReversePostorder(f)
	for rank, b := range blocks {
		s.ranks[b.Index()] = rank
	}
	for _, b := range blocks {
		s.probabilities[b.Index()] = s.computeProbabilities(b)
	}
	for _, loop := range slices.Backward(slices.Collect(s.dominators.Loops())) {
		if loop.Depth() > maxLoopDepth {
			continue
		}
		members := slices.SortedFunc(loop.Blocks(), func(x, y module.Block) int { return s.ranks[x.Index()] - s.ranks[y.Index()] })
		scale := float64(endlessLoopScale)
		if exit := 1 - s.propagateCounts(members, 1); exit > 1e-12 {
			scale = 1 / exit
		}
		s.scales[loop.Header().Index()] = scale
	}
	s.propagateCounts(blocks, entryCount)
	return s.counts
}

// propagateCounts distributes count from the first of blocks, which are in reverse postorder, and returns the count
// that flows back to it.
func (s *frequencySolver) propagateCounts(blocks []module.Block, count float64) (returned float64) {
	for _, b := range blocks {
		s.counts[b.Index()] = 0
	}
	s.counts[blocks[0].Index()] = count
	for _, b := range blocks {
		i := b.Index()
		s.counts[i] *= s.scales[i]
		for k, probability := range s.probabilities[i] {
			// The conversion prevents a fused multiply-add, with which the result would depend on the processor.
			flow := float64(s.counts[i] * probability)
			if next := b.Successor(k); next == blocks[0] {
				returned += flow
			} else if s.ranks[next.Index()] > s.ranks[i] {
				s.counts[next.Index()] += flow
			}
		}
	}
	return returned
}

// computeProbabilities returns the probability of each successor of b.
func (s *frequencySolver) computeProbabilities(b module.Block) []float64 {
	weights := make([]float64, b.NumSuccessors())
	if len(weights) == 0 {
		return nil
	}
	var stated []uint64
	if node := b.Last().Attachment("prof"); getTag(node) == "branch_weights" {
		stated = listIntegers(node, 1)
	}
	isStated := len(stated) == len(weights) && slices.Max(stated) > 0
	total, loop := 0.0, s.dominators.LoopOf(b)
	for k := range weights {
		switch next := b.Successor(k); {
		case s.ranks[next.Index()] < s.ranks[b.Index()] && !s.dominators.Dominates(next, b):
			weights[k] = math.SmallestNonzeroFloat32 // the back edge of an irreducible cycle
		case isStated:
			weights[k] = float64(stated[k])
		case next.Aborts() || next.Pad().IsValid():
			weights[k] = unlikelyEdgeWeight
		case loop != nil && loop.Contains(next):
			weights[k] = loopBranchWeight
		default:
			weights[k] = 1
		}
		total += weights[k]
	}
	for k := range weights {
		weights[k] /= total
	}
	return weights
}

func listReversePostorder(f *module.Function) (order []module.Block) {
	type frame struct {
		block module.Block
		next  int
	}
	isVisited := make([]bool, f.BlockIndexLimit())
	isVisited[f.Entry().Index()] = true
	for stack := []frame{{block: f.Entry()}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.next == top.block.NumSuccessors() {
			order, stack = append(order, top.block), stack[:len(stack)-1]
			continue
		}
		next := top.block.Successor(top.next)
		top.next++
		if !isVisited[next.Index()] {
			isVisited[next.Index()], stack = true, append(stack, frame{block: next})
		}
	}
	slices.Reverse(order)
	return order
}
