package module

import (
	"sort"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file maintains the linked lists of blocks and instructions, regardless of their semantics.

// Next returns the instruction after i in its block, or the zero Inst.
func (i Inst) Next() Inst {
	if links := i.f.body.Links(); links != nil {
		if links[i.i].Block == store.End {
			return Inst{}
		}
		return i.f.inst(links[i.i].Next)
	}
	if op := i.Op(); op.IsTerminator() || op.isMetadataList() {
		return Inst{}
	}
	return Inst{i.f, i.i + 1}
}

// Prev returns the instruction before i in its block, or the zero Inst.
func (i Inst) Prev() Inst {
	body := &i.f.body
	if links := body.Links(); links != nil {
		if links[i.i].Block == store.End {
			return Inst{}
		}
		return i.f.inst(links[i.i].Prev)
	}
	if i.i <= body.Blocks[0].First || Opcode(body.Nodes[i.i-1].Op).IsTerminator() {
		return Inst{}
	}
	return Inst{i.f, i.i - 1}
}

// Block returns the block that holds i, or the zero Block if i was removed.
func (i Inst) Block() Block {
	body := &i.f.body
	if links := body.Links(); links != nil {
		return i.f.block(body.Side.Labelled(links[i.i].Block))
	}
	return i.f.block(int32(sort.Search(len(body.Blocks), func(b int) bool { return body.Blocks[b].First > i.i })) - 1)
}

// IsRemoved reports whether i was taken out of its block.
func (i Inst) IsRemoved() bool {
	links := i.f.body.Links()
	return links != nil && links[i.i].Block == store.End && !i.Op().isMetadataList()
}

// skipRemoved returns i or, if it was removed, the nearest of its former successors (predecessors if backward) that is in a block.
func (i Inst) skipRemoved(backward bool) Inst {
	for i.IsValid() && i.IsRemoved() {
		l := i.f.body.Side.Links[i.i]
		if backward {
			l.Next = l.Prev
		}
		i = i.f.inst(l.Next)
	}
	return i
}

// ComesBefore reports whether i precedes another instruction of its block.
func (i Inst) ComesBefore(other Inst) bool {
	if i.f.body.Links() == nil {
		return i.i < other.i
	}
	ranks := *loadOrBuild(&i.f.ranks, i.f.computeRanks)
	return ranks[i.i] < ranks[other.i]
}

// Ranks increase along each block. They start rankGap apart, and an inserted instruction is at most rankStep above the
// previous one.
const (
	rankGap  = 1 << 34
	rankStep = 1 << 14
)

func (f *Function) computeRanks() *[]uint64 {
	ranks := make([]uint64, len(f.body.Nodes))
	var rank uint64
	for inst := range f.Insts() {
		rank += rankGap
		ranks[inst.i] = rank
	}
	return &ranks
}

// assignRank gives the newly linked i a rank between those of its neighbours, or invalidates all ranks if none is free.
func (i Inst) assignRank(ranks *[]uint64) {
	*ranks = alloc.Extend(*ranks, len(i.f.body.Nodes))
	low, high := uint64(0), ^uint64(0)
	if prev := i.Prev(); prev.IsValid() {
		low = (*ranks)[prev.i]
	}
	if next := i.Next(); next.IsValid() {
		high = (*ranks)[next.i]
	}
	(*ranks)[i.i] = low + min((high-low)/2, rankStep)
	if high-low < 2 {
		i.f.ranks.Store(nil)
	}
}

// editOrder returns the body for changing its order, with links for every node.
func (f *Function) editOrder() *store.Body {
	body := f.editBody()
	if body.Links() != nil {
		return body
	}
	links := make([]store.Link, len(body.Nodes), cap(body.Nodes))
	for i := range links {
		links[i] = unlinked
	}
	for b, block := range body.Blocks {
		if block.First == store.End { // a Rewriter has yet to fill it
			continue
		}
		for i := block.First; i <= block.Last; i++ {
			links[i] = store.Link{Prev: i - 1, Next: i + 1, Block: int32(b)}
		}
		links[block.First].Prev, links[block.Last].Next = store.End, store.End
	}
	if len(body.Blocks) == 0 {
		body.First, body.Last = store.End, store.End
	}
	body.MakeSide().Links = links
	return body
}

var unlinked = store.Link{Prev: store.End, Next: store.End, Block: store.End}

// Grow reserves capacity for insts more instructions, so that building a large function copies less.
func (f *Function) Grow(insts int) {
	if body := f.editBody(); body.Links() == nil && insts > cap(body.Nodes)-len(body.Nodes) {
		// Most edits of a decoded or copied body are small, so its capacity does not double yet.
		body.Nodes = append(make([]store.Node, 0, len(body.Nodes)+len(body.Nodes)/4+max(insts, 4)), body.Nodes...)
	}
	body := f.editOrder()
	body.Nodes, body.Side.Links = alloc.Reserve(body.Nodes, insts), alloc.Reserve(body.Side.Links, insts)
}

// newInst adds a node that is in no block yet.
func (f *Function) newInst(n store.Node) Inst {
	f.Grow(1)
	f.body.Nodes, f.body.Side.Links = append(f.body.Nodes, n), append(f.body.Side.Links, unlinked)
	return Inst{f, int32(len(f.body.Nodes) - 1)}
}

// link puts an instruction that is in no block into b, in front of before or, if that is the zero Inst, at the end.
func (i Inst) link(b Block, before Inst) {
	links, block := i.f.editOrder().Side.Links, b.data()
	next, toPrev := int32(store.End), &block.Last
	if before.IsValid() {
		next, toPrev = before.i, &links[before.i].Prev
	}
	toNext := &block.First
	if *toPrev != store.End {
		toNext = &links[*toPrev].Next
	}
	links[i.i] = store.Link{Prev: *toPrev, Next: next, Block: i.f.body.Side.Label(b.i)}
	*toPrev, *toNext = i.i, i.i
	i.trackOperands(0)
	if ranks := i.f.ranks.Load(); ranks != nil {
		i.assignRank(ranks)
	}
}

// unlink takes an instruction out of its block, if it is in one. It remembers its neighbours, for skipRemoved.
func (i Inst) unlink() {
	body := i.f.editOrder()
	links := body.Side.Links
	l := links[i.i]
	if l.Block == store.End {
		return
	}
	i.untrackOperands(0)
	block := &body.Blocks[body.Side.Labelled(l.Block)]
	toNext, toPrev := &block.First, &block.Last
	if l.Prev != store.End {
		toNext = &links[l.Prev].Next
	}
	if l.Next != store.End {
		toPrev = &links[l.Next].Prev
	}
	*toNext, *toPrev, links[i.i].Block = l.Next, l.Prev, store.End
}

// moveTail moves first and all that follows it in its block to the end of another. Its time is proportional to the smaller of
// two counts: the instructions that move, and the other instructions of the two blocks.
func moveTail(first Inst, to Block) {
	side := first.f.editOrder().Side
	links, from := side.Links, first.Block()
	source, target := from.data(), to.data()
	last, kept, present := source.Last, links[first.i].Prev, target.Last
	back := func(i int32) int32 {
		if i == store.End {
			return i
		}
		return links[i].Prev
	}
	moving := first.i
	for a, b := kept, present; moving != store.End && (a != store.End || b != store.End); a, b = back(a), back(b) {
		moving = links[moving].Next
	}
	relabel := func(end int32, b Block) {
		for i := end; i != store.End; i = links[i].Prev {
			links[i].Block = side.Label(b.i)
		}
	}
	links[first.i].Prev = store.End
	if moving == store.End {
		relabel(last, to)
	} else {
		side.SwapLabels(from.i, to.i)
		relabel(kept, from)
		relabel(present, to)
	}

	source.Last = kept
	if kept == store.End {
		source.First = store.End
	} else {
		links[kept].Next = store.End
	}
	links[first.i].Prev, target.Last = present, last
	if present == store.End {
		target.First = first.i
	} else {
		links[present].Next = first.i
		first.f.ranks.Store(nil)
	}
	first.f.invalidateFlow()
}

// NewBlock adds an empty block at the end of f. The name may be empty.
func (f *Function) NewBlock(name string) Block {
	if f.IsDeclaration() {
		f.m.markEdited()
	}
	body := f.editOrder()
	body.Blocks = append(body.Blocks, store.BasicBlock{First: store.End, Last: store.End})
	b := Block{f, int32(len(body.Blocks) - 1)}
	b.link(Block{})
	if name != "" {
		b.Value().SetName(name)
	}
	return b
}

// link puts a block that is not in the function in front of before or, if that is the zero Block, at the end.
func (b Block) link(before Block) {
	body := b.f.editOrder()
	next, toPrev := int32(store.End), &body.Last
	if before.IsValid() {
		next, toPrev = before.i, &before.data().Prev
	}
	toNext := &body.First
	if *toPrev != store.End {
		toNext = &body.Blocks[*toPrev].Next
	}
	b.data().Prev, b.data().Next = *toPrev, next
	*toPrev, *toNext = b.i, b.i
	b.f.invalidateFlow()
}

// unlink takes a block out of its function, with its instructions still in it.
func (b Block) unlink() {
	body, block := b.f.editOrder(), b.data()
	if b.IsRemoved() {
		return
	}
	toNext, toPrev := &body.First, &body.Last
	if block.Prev != store.End {
		toNext = &body.Blocks[block.Prev].Next
	}
	if block.Next != store.End {
		toPrev = &body.Blocks[block.Next].Prev
	}
	*toNext, *toPrev = block.Next, block.Prev
	block.Prev = store.Removed // Next stays, for a loop that is at b
	b.f.invalidateFlow()
	if body.First == store.End {
		b.f.m.markEdited()
	}
}
