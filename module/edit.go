package module

import (
	"slices"

	"github.com/bitcode/bitcode/module/internal/store"
)

// This file moves and removes instructions and blocks. A Builder inserts them.

// MoveBefore moves i before another instruction of its function. If i was detached, this inserts it again.
func (i Inst) MoveBefore(other Inst) { i.move(other.Block(), other) }

// MoveAfter moves i after another instruction of its function.
func (i Inst) MoveAfter(other Inst) {
	if i != other {
		i.move(other.Block(), other.Next())
	}
}

// MoveToEnd makes i the last instruction of a block.
func (i Inst) MoveToEnd(b Block) { i.move(b, Inst{}) }

// move inserts i into block to. If i is a terminator, that becomes the incoming block in its successors' phis.
func (i Inst) move(to Block, before Inst) {
	assertf(to.f == i.f && !to.IsRemoved() && !i.Op().isMetadataList(), "an instruction can only move to a block of its function")
	if i == before {
		return
	}
	if from := i.Block(); from.IsValid() && from != to && i.Op().IsTerminator() {
		from.replaceInPhis(to)
	}
	i.unlink()
	i.link(to, before)
}

// Detach takes i out of its block and changes nothing else: what uses i still does, and the phis keep their entries
// for a terminator's edges. Reinsert it, or update those, before the module is verified or encoded.
func (i Inst) Detach() { i.unlink() }

// Remove deletes i, and replaces the remaining uses of its result with poison. The edges of a terminator are removed
// too, with their entries in phis; to replace a terminator, use [Inst.Detach] or
// [Block.JumpTo]. The operands of i can still be read.
func (i Inst) Remove() {
	if b := i.Block(); b.IsValid() && i.Op().IsTerminator() {
		for k := range i.numSuccessors() {
			i.successor(k).removePhiEntries(b)
		}
	}
	i.erase()
}

// erase removes i and replaces its uses with poison, without removing phi entries.
func (i Inst) erase() {
	i.unlink()
	if i.node().Type == voidIndex {
		return
	}
	var poison store.Ref
	for u := range i.f.iterateUses(store.Inst, i.Index()) {
		if poison == 0 {
			poison = i.f.m.poisonOrNone(i.Type()).ref
		}
		u.User.setRef(u.Index, poison)
	}
}

// poisonOrNone returns the replacement for a removed value of type t: none for a token, and otherwise poison.
func (m *Module) poisonOrNone(t *Type) Value {
	if t.kind == TokenKind {
		return m.Zero(t)
	}
	return m.Poison(t)
}

// ReplaceWith replaces all uses of i with v, and removes i.
func (i Inst) ReplaceWith(v Value) {
	i.Value().ReplaceAllUses(v)
	i.Remove()
}

// NewBlockAfter adds an empty block right after b. The name may be empty.
func (b Block) NewBlockAfter(name string) Block {
	added := b.f.NewBlock(name)
	added.MoveAfter(b)
	return added
}

// MoveBefore moves b before another block. The first block of a function is its entry.
func (b Block) MoveBefore(other Block) { b.move(other, other) }

// MoveAfter moves b after another block.
func (b Block) MoveAfter(other Block) { b.move(other, other.Next()) }

func (b Block) move(other, before Block) {
	assertf(other.f == b.f && !other.IsRemoved(), "a block can only move next to another block of its function")
	if b != other && b != before {
		b.unlink()
		b.link(before)
	}
}

// SplitBlock moves i and all that follows it to a new block, which it returns. The old block keeps its predecessors
// and its phis, and now jumps to the new one. A phi or a pad cannot start the new block.
func (i Inst) SplitBlock(name string) Block {
	assertf(i.Op() != OpPhi && !i.Op().IsPad(), "%v is not a valid split point", i.Op())
	head := i.Block()
	tail := head.NewBlockAfter(name)
	moveTail(i, tail)
	head.replaceInPhis(tail)
	(&Builder{block: head, Location: i.Location()}).Br(tail)
	return tail
}

// MergeIntoPredecessor moves the instructions of b to the end of its predecessor, and removes b. It does so only if
// the one edge to b is an unconditional branch and b's address is not taken, and reports whether it did.
func (b Block) MergeIntoPredecessor() bool {
	into := b.SinglePredecessor()
	if !into.IsValid() || into == b || !into.endsIn(OpBr) || into.NumSuccessors() != 1 || b.IsAddressTaken() {
		return false
	}
	for phi := range b.Phis() {
		if v := phi.IncomingFrom(into); v.IsValid() {
			phi.Value().ReplaceAllUses(v)
		}
		phi.erase()
	}
	into.Last().unlink()
	if first := b.First(); first.IsValid() {
		moveTail(first, into)
	}
	b.replaceInPhis(into)
	b.unlink()
	return true
}

// Remove takes b out of its function; see [Function.RemoveBlocks].
func (b Block) Remove() { b.f.RemoveBlocks(b) }

// RemoveBlocks takes blocks out of f, with their instructions. Each edge into them is removed as by
// [Block.RemoveEdge], remaining uses of their values become poison, and their addresses become 1. A token has no poison
// value, so the blocks that use one of their tokens, such as the rest of a funclet, are removed too.
func (f *Function) RemoveBlocks(blocks ...Block) {
	blocks = f.appendTokenUsers(blocks)
	for _, b := range blocks {
		if last := b.Terminator(); last.IsValid() {
			last.Remove()
		}
	}
	for _, b := range blocks {
		for from, k := range b.incomingEdges() {
			from.RemoveEdge(k)
		}
		for inst := range b.Backward() {
			inst.erase()
		}
		b.unlink()
	}
	f.m.DropAddresses(slices.Values(blocks))
}

func (f *Function) appendTokenUsers(blocks []Block) []Block {
	var listed map[Block]bool // created at the first token
	blocks = slices.Clip(blocks)
	for k := 0; k < len(blocks); k++ {
		f.refOf(blocks[k].Value())
		for inst := range blocks[k].Insts() {
			if inst.Type().kind != TokenKind {
				continue
			}
			if listed == nil {
				listed = make(map[Block]bool, len(blocks))
				for _, b := range blocks {
					listed[b] = true
				}
			}
			for u := range inst.Value().Uses() {
				if b := u.User.Block(); !listed[b] && !u.IsMetadata() {
					listed[b], blocks = true, append(blocks, b)
				}
			}
		}
	}
	return blocks
}

// RemoveUnreachableBlocks removes the blocks that no path from the entry reaches, and returns how many there were.
func (f *Function) RemoveUnreachableBlocks() int {
	if f.IsDeclaration() {
		return 0
	}
	reached := make([]bool, f.BlockIndexLimit())
	work := []Block{f.Entry()}
	reached[work[0].i] = true
	for ; len(work) > 0; work = work[1:] {
		for to := range work[0].Successors() {
			if !reached[to.i] {
				reached[to.i], work = true, append(work, to)
			}
		}
	}
	var dead []Block
	for b := range f.Blocks() {
		if !reached[b.i] {
			dead = append(dead, b)
		}
	}
	if len(dead) > 0 {
		f.RemoveBlocks(dead...)
	}
	return len(dead)
}

// DeleteBody makes f an external declaration, without what only a definition may have: a comdat, a personality, a
// prefix, a prologue and attachments. Handles to its blocks and instructions must not be used afterwards.
func (f *Function) DeleteBody() {
	if f.IsDeclaration() {
		return
	}
	f.m.DropAddresses(f.Blocks())
	if x := f.getTrackedUses(); x != nil {
		x.removeGlobal(&f.Global)
	}
	*f.editBody() = store.Body{}
	f.m.markEdited()
	f.ForgetAnalyses()
	f.Linkage, f.Comdat, f.attachments = External, nil, nil
	f.personality, f.prefix, f.prologue = 0, 0, 0
}
