package module

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/store"
)

// controlFlow is a function's control-flow graph, its reverse and its dominator tree, by block index.
type controlFlow struct {
	successors, predecessors flow.Graph
	tree                     flow.Tree
}

// findEdges builds the successor and predecessor graphs of body, reusing the memory of c.
func (c *controlFlow) findEdges(body *store.Body) {
	starts, edges := append(c.successors.Starts[:0], 0), c.successors.Edges[:0]
	for _, block := range body.Blocks {
		if block.Last != store.End && block.Prev != store.Removed {
			if n := &body.Nodes[block.Last]; Opcode(n.Op).IsTerminator() {
				for _, r := range body.Operands(n) {
					if r.Tag() == store.Block {
						edges = append(edges, int32(r.Index()))
					}
				}
			}
		}
		starts = append(starts, int32(len(edges)))
	}
	c.successors = flow.Graph{Starts: starts, Edges: edges}
	c.predecessors.Reverse(&c.successors)
}

func (c *controlFlow) findDominators(body *store.Body) {
	c.tree.Build(&c.successors, &c.predecessors, body.First)
}

// edgeDominates reports whether every path to block b takes the first edge of block from.
func (c *controlFlow) edgeDominates(from, b int32) bool {
	edges := c.successors.From(from)
	if len(edges) == 0 || !c.tree.Dominates(edges[0], b) {
		return !c.tree.Reaches(b)
	}
	return !c.tree.Reaches(b) || c.isOnlyEntryEdge(from, edges[0])
}

// isOnlyEntryEdge reports whether exactly one edge other than back edges enters block to, and it starts in block from.
func (c *controlFlow) isOnlyEntryEdge(from, to int32) bool {
	edgeCount := 0
	for _, p := range c.predecessors.From(to) {
		if p == from {
			edgeCount++
		} else if !c.tree.Dominates(to, p) {
			return false
		}
	}
	return edgeCount == 1
}

// Dominators is the dominator tree of a function, with its natural loops. It is a snapshot of the blocks and edges at the
// time of its creation.
type Dominators struct {
	f *Function
	controlFlow
	children atomic.Pointer[flow.Graph]
	loops    atomic.Pointer[loopNest]
}

// Dominators returns the dominator tree of f, or nil for a declaration. It is kept until a block or an edge changes.
func (f *Function) Dominators() *Dominators {
	if !f.Entry().IsValid() {
		return nil
	}
	return loadOrBuild(&f.dominators, func() *Dominators {
		d := &Dominators{f: f}
		d.findEdges(&f.body)
		d.findDominators(&f.body)
		return d
	})
}

func (d *Dominators) iterateBlocks(indices []int32) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for _, i := range indices {
			if !yield(Block{d.f, i}) {
				return
			}
		}
	}
}

// Blocks iterates over the reachable blocks, each after those that dominate it.
func (d *Dominators) Blocks() iter.Seq[Block] { return d.iterateBlocks(d.tree.Order) }

// IsReachable reports whether a path leads from the entry to b.
func (d *Dominators) IsReachable(b Block) bool { return d.tree.Reaches(b.i) }

// Dominates reports whether every path from the entry to b passes a. A block dominates itself, and every block
// dominates an unreachable one.
func (d *Dominators) Dominates(a, b Block) bool { return d.tree.Dominates(a.i, b.i) }

// Parent returns the immediate dominator of b. It is the zero Block for the entry and for an unreachable block.
func (d *Dominators) Parent(b Block) Block { return d.f.block(d.tree.Parent(b.i)) }

// Children iterates over the blocks whose immediate dominator is b.
func (d *Dominators) Children(b Block) iter.Seq[Block] {
	return d.iterateBlocks(loadOrBuild(&d.children, func() *flow.Graph {
		parents, children := flow.Graph{Starts: []int32{0}}, new(flow.Graph)
		for i := range int32(d.successors.Len()) {
			if parent := d.tree.Parent(i); parent >= 0 {
				parents.Edges = append(parents.Edges, parent)
			}
			parents.Starts = append(parents.Starts, int32(len(parents.Edges)))
		}
		children.Reverse(&parents)
		return children
	}).From(b.i))
}

// IsAvailable reports whether v dominates the use u, which is always true unless v is an instruction. A phi uses its
// operand at the end of the incoming block.
func (d *Dominators) IsAvailable(v Value, u Use) bool {
	def := v.Inst()
	if !def.IsValid() || def.Op().isMetadataList() {
		return true
	}
	if def.IsRemoved() {
		return false
	}
	from, useBlock, isPhi := def.Block(), u.User.Block(), u.User.Op() == OpPhi
	if isPhi {
		_, useBlock = u.User.Incoming(u.Index / 2)
	}
	switch {
	case def.isDefinedOnNormalEdge():
		return isPhi && useBlock == from && def.successor(0) == u.User.Block() || d.edgeDominates(from.i, useBlock.i)
	case from == useBlock && d.IsReachable(useBlock):
		return isPhi || def.ComesBefore(u.User)
	}
	return d.Dominates(from, useBlock)
}

// DominatesUses reports whether v is available at each of its uses other than as metadata; see [Dominators.IsAvailable].
func (v Value) DominatesUses() bool {
	for u := range v.Uses() {
		if !u.IsMetadata() && !u.User.Parent().Dominators().IsAvailable(v, u) {
			return false
		}
	}
	return true
}

// isDefinedOnNormalEdge reports whether the result of i exists only on the edge to its first successor.
func (i Inst) isDefinedOnNormalEdge() bool {
	m := i.f.m
	return i.Op() == OpInvoke || i.Op() == OpCallBr && !m.hasFeature(spec.IndirectCallBrOutputs) && m.store.Inexact == nil
}

// A Loop is a natural loop: a header, and the blocks it dominates that have a path back to it.
type Loop struct {
	d           *Dominators
	parent      *Loop
	children    []*Loop
	header      int32
	depth       int32
	start, size int32 // in loopNest.blocks
	outermost   *Loop // so far, while the nest is built
}

type loopNest struct {
	loops     []*Loop // each after its parent
	innermost []*Loop // by block
	blocks    []int32 // those of each loop are contiguous
	position  []int32 // of each block in blocks
}

// findLoops visits inner loops first. It walks predecessors from the back edges of each header, skipping nested loops.
func (d *Dominators) findLoops() *loopNest {
	nest := &loopNest{innermost: make([]*Loop, d.successors.Len()), position: make([]int32, d.successors.Len())}
	var work []int32
	for _, header := range slices.Backward(d.tree.Order) {
		for _, from := range d.predecessors.From(header) {
			if d.tree.Reaches(from) && d.tree.Dominates(header, from) {
				work = append(work, from)
			}
		}
		if len(work) == 0 {
			continue
		}
		loop := &Loop{d: d, header: header, size: 1}
		loop.outermost, nest.innermost[header], nest.loops = loop, loop, append(nest.loops, loop)
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			switch inner := nest.innermost[b].findOutermost(); {
			case inner == loop || !d.tree.Reaches(b):
				continue
			case inner == nil:
				nest.innermost[b] = loop
				loop.size++
			default:
				inner.parent, inner.outermost, b = loop, loop, inner.header
				loop.size += inner.size
			}
			work = append(work, d.predecessors.From(b)...)
		}
	}
	slices.Reverse(nest.loops)
	nest.assignPositions(d.tree.Order)
	return nest
}

func (l *Loop) findOutermost() *Loop {
	for l != nil && l.outermost != l {
		l.outermost = l.outermost.outermost
		l = l.outermost
	}
	return l
}

func (nest *loopNest) assignPositions(order []int32) {
	nest.blocks = make([]int32, len(order))
	next := make([]int32, len(nest.position)) // by header: the next free position in its loop
	var nextOutside int32
	for _, b := range order {
		l := nest.innermost[b]
		if l == nil {
			continue
		}
		if l.header == b {
			position := &nextOutside
			l.depth = 1
			if l.parent != nil {
				position, l.depth = &next[l.parent.header], l.parent.depth+1
				l.parent.children = append(l.parent.children, l)
			}
			l.start, next[b] = *position, *position
			*position += l.size
		}
		nest.position[b], nest.blocks[next[l.header]] = next[l.header], b
		next[l.header]++
	}
}

func (d *Dominators) getLoopNest() *loopNest { return loadOrBuild(&d.loops, d.findLoops) }

// Loops iterates over the natural loops, each after its parent. An irreducible cycle is not a loop.
func (d *Dominators) Loops() iter.Seq[*Loop] { return slices.Values(d.getLoopNest().loops) }

// LoopOf returns the innermost loop that contains b, or nil.
func (d *Dominators) LoopOf(b Block) *Loop { return d.getLoopNest().innermost[b.i] }

// Header returns the block through which control enters the loop.
func (l *Loop) Header() Block { return Block{l.d.f, l.header} }

// Parent returns the loop that contains l, or nil.
func (l *Loop) Parent() *Loop { return l.parent }

// Children iterates over the loops whose parent is l.
func (l *Loop) Children() iter.Seq[*Loop] { return slices.Values(l.children) }

// Depth returns 1 for an outermost loop, 2 for its children, and so on.
func (l *Loop) Depth() int { return int(l.depth) }

// Blocks iterates over the blocks of l and the loops within it, from the header on.
func (l *Loop) Blocks() iter.Seq[Block] {
	return l.d.iterateBlocks(l.d.getLoopNest().blocks[l.start:][:l.size])
}

// Contains reports whether b is among the blocks of l.
func (l *Loop) Contains(b Block) bool {
	nest := l.d.getLoopNest()
	return nest.innermost[b.i] != nil && uint32(nest.position[b.i]-l.start) < uint32(l.size)
}
