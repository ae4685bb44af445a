package module

import (
	"iter"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file reads and changes the edges between blocks. The edges from a block are numbered in the order of its
// terminator's operands. A phi has one entry for each edge, even if several come from one block.

// successorOperands returns the position of a terminator's first destination, and the distance to each next one.
func (i Inst) successorOperands() (first, stride int) {
	switch i.Op() {
	case OpBr:
		return min(1, i.NumOperands()/2), 1
	case OpSwitch:
		return 1, 2
	case OpInvoke, OpCallBr:
		return i.firstDestination(), 1
	}
	return 1, 1
}

func (i Inst) numSuccessors() int {
	first, stride := i.successorOperands()
	return max(0, (i.NumOperands()-first+stride-1)/stride)
}

// successorOperand returns the position of the operand that edge k leads to.
func (i Inst) successorOperand(k int) int {
	first, stride := i.successorOperands()
	return first + k*stride
}

func (i Inst) successor(k int) Block { return i.Operand(i.successorOperand(k)).Block() }

// NumSuccessors returns the number of edges from b.
func (b Block) NumSuccessors() int {
	if last := b.Terminator(); last.IsValid() {
		return last.numSuccessors()
	}
	return 0
}

// Successor returns the destination of edge k. Edge 0 is the true branch, the default of a switch, or the normal
// destination of an invoke.
func (b Block) Successor(k int) Block { return b.Terminator().successor(k) }

// Successors iterates over the destination of each edge from b, so a block may repeat.
func (b Block) Successors() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for k := 0; k < b.NumSuccessors(); k++ {
			if to := b.Successor(k); to.IsValid() && !yield(to) {
				return
			}
		}
	}
}

// Predecessors iterates over the source of each edge to b, so a block may repeat. It visits the edges that existed
// when the iteration began.
func (b Block) Predecessors() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		blocks := make([]Block, 0, 8)
		for from := range b.incomingEdges() {
			blocks = append(blocks, from)
		}
		slices.Reverse(blocks)
		slices.Values(blocks)(yield)
	}
}

// SinglePredecessor returns the source of the only edge to b, or the zero Block if there are none or several.
func (b Block) SinglePredecessor() (single Block) {
	for from := range b.incomingEdges() {
		if single.IsValid() {
			return Block{}
		}
		single = from
	}
	return single
}

// incomingEdges iterates over the edges to b, by source block and edge number. The loop must either not change the
// function, or retarget or remove every edge.
func (b Block) incomingEdges() iter.Seq2[Block, int] {
	return func(yield func(Block, int) bool) {
		for again := true; again; {
			again = false
			for u := range b.f.iterateUses(store.Block, b.Index()) {
				from, count := u.User.Block(), u.User.NumOperands()
				first, stride := u.User.successorOperands()
				if !from.IsValid() || from.Terminator() != u.User || u.Index < first {
					continue
				}
				if !yield(from, (u.Index-first)/stride) {
					return
				}
				// Removing an edge may move the terminator's other uses.
				again = u.User.IsRemoved() || u.User.NumOperands() != count
				if again {
					break
				}
			}
		}
	}
}

// replaceInPhis replaces b with to as the incoming block of every phi.
func (b Block) replaceInPhis(to Block) {
	for u := range b.f.iterateUses(phiUses, b.Index()) {
		u.Set(to.Value())
	}
}

// removePhiEntries removes the entries for one edge from the phis of b, and the phis that had no other.
func (b Block) removePhiEntries(from Block) {
	if !b.IsValid() {
		return
	}
	for phi := range b.Phis() {
		if k := phi.findIncoming(from); k >= 0 {
			phi.RemoveIncoming(k)
			if phi.NumIncoming() == 0 {
				phi.erase()
			}
		}
	}
}

// RetargetEdge makes edge k of b lead to another block. A phi there gets the value that it has for b already, or else
// the one that it would have received through the old destination, or else poison. The caller must ensure that
// definitions still dominate their uses.
func (b Block) RetargetEdge(k int, to Block) {
	old := b.Successor(k)
	if old == to {
		return
	}
	for phi := range to.Phis() {
		v := phi.IncomingFrom(b)
		if !v.IsValid() {
			v = phi.IncomingFrom(old)
			if v.Inst().IsValid() && v.Inst().Block() == old {
				v = v.Inst().IncomingFrom(b)
			}
		}
		if !v.IsValid() {
			v = b.f.m.poisonOrNone(phi.Type())
		}
		phi.AddIncoming(v, b)
	}
	b.setSuccessor(k, to)
	old.removePhiEntries(b)
}

// setSuccessor sets the destination of edge k of b, without updating phis.
func (b Block) setSuccessor(k int, to Block) {
	last := b.Terminator()
	if last.Op() == OpCallBr && k > 0 && !b.f.m.hasFeature(spec.LabelConstraints) {
		if arg := last.findAddressArg(k); arg >= 0 {
			last.SetOperand(1+arg, b.f.m.BlockAddress(to))
		}
	}
	last.SetOperand(last.successorOperand(k), to.Value())
}

// findAddressArg returns the argument of a callbr that is the address of edge k's destination, as before LLVM 15, or -1.
// The addresses come last, except that before LLVM 14 further arguments may follow them.
func (i Inst) findAddressArg(k int) int {
	for arg := i.NumArgs() - i.numSuccessors() + k; arg >= 0; arg-- {
		if i.Arg(arg).AddressedBlock() == i.successor(k) {
			return arg
		}
		if i.f.m.hasFeature(spec.AsmElementTypes) {
			break
		}
	}
	return -1
}

// SplitEdge inserts a new block with an unconditional branch into edge k of b and returns it. It returns the zero Block for an
// edge that cannot be split: one to a pad, or from an indirectbr.
func (b Block) SplitEdge(k int, name string) Block {
	to := b.Successor(k)
	if to.Pad().IsValid() || b.endsIn(OpIndirectBr) {
		return Block{}
	}
	between := b.NewBlockAfter(name)
	(&Builder{block: between, Location: b.Last().Location()}).Br(to)
	b.setSuccessor(k, between)
	for phi := range to.Phis() {
		if entry := phi.findIncoming(b); entry >= 0 {
			phi.SetOperand(2*entry+1, between.Value())
		}
	}
	return between
}

// RemoveEdge removes edge k of b, assuming that control never takes it. The last edge may take its
// number, and a phi that is left without entries is removed.
//
// A conditional branch becomes a jump, the last case of a switch replaces its default, an invoke that cannot unwind
// becomes a call, and a block without edges ends in unreachable. Where a terminator must have the edge, it leads to a
// new block that is only unreachable. A catchswitch that loses its unwind edge takes that of its handlers with it, and
// one that loses its only handler is removed, with that handler.
func (b Block) RemoveEdge(k int) {
	last := b.Terminator()
	to, edges, position := last.successor(k), last.numSuccessors(), last.successorOperand(k)
	last.dropBranchWeights()
	switch op := last.Op(); {
	case op == OpInvoke && k == 1:
		b.convertInvokeToCall()
	case op.IsCall():
		trap := b.NewBlockAfter("")
		NewBuilder(trap).Unreachable()
		b.setSuccessor(k, trap)
	case op == OpCatchSwitch:
		b.removeCatchSwitchEdge(k)
		return
	case op == OpIndirectBr:
		last.removeRefs(position, 1)
	case edges == 1:
		b.replaceTerminator().Unreachable()
	case op == OpBr:
		last.SetOperands(last.successor(1 - k).Value())
	case k == 0:
		last.SetOperand(position, last.successor(edges-1).Value())
		last.removeRefs(last.NumOperands()-2, 2)
	default:
		last.removeRefs(position-1, 2)
	}
	to.removePhiEntries(b)
}

// dropBranchWeights removes the profile of a terminator, which has a number for each edge.
func (i Inst) dropBranchWeights() {
	if i.Attachment("prof").IsValid() {
		i.SetAttachment("prof", Metadata{})
	}
}

// replaceTerminator removes the terminator without updating phis, and returns a builder for its replacement.
func (b Block) replaceTerminator() *Builder {
	builder := NewBuilder(b)
	if last := b.Terminator(); last.IsValid() {
		builder.Location = last.Location()
		last.erase()
	}
	return builder
}

func (b Block) convertInvokeToCall() {
	call := b.Terminator()
	normal := call.successor(0)
	call.setRefs(call.refs()[:call.firstDestination()])
	call.node().Op, call.node().Form = uint8(OpCall), 0
	(&Builder{block: b, Location: call.Location()}).Br(normal)
}

func (b Block) removeCatchSwitchEdge(k int) {
	last := b.Terminator()
	to, handlers := last.successor(k), last.numHandlers()
	if k < handlers && handlers == 1 {
		funclets := b.f.appendTokenUsers([]Block{b})[1:]
		last.Remove()
		builder := &Builder{block: b, Location: last.Location()} // unwinding must still find a pad here
		builder.CleanupPad(last.Operand(0))
		builder.Unreachable()
		b.f.RemoveBlocks(funclets...)
		return
	}
	last.removeCatchSwitchOperand(k)
	if k < handlers {
		return
	}
	// All edges that unwind out of a catchswitch must have the same destination.
	for from := range to.Predecessors() {
		switch inner := from.Terminator(); {
		case !isNestedIn(inner.unwindSource(), last):
		case inner.Op() == OpCatchSwitch:
			inner.removeCatchSwitchOperand(inner.numHandlers())
		default:
			from.RemoveEdge(inner.numSuccessors() - 1)
		}
	}
}

func (i Inst) removeCatchSwitchOperand(k int) {
	if k == i.numHandlers() {
		i.SetFlags(0)
	}
	i.successor(k).removePhiEntries(i.Block())
	i.setRefs(slices.Delete(slices.Clone(i.refs()), k+1, k+2)) // handlers are tried in order
}

// numHandlers returns how many of a catchswitch's edges lead to handlers.
func (i Inst) numHandlers() int {
	if i.Flags().Has(HasUnwind) {
		return i.numSuccessors() - 1
	}
	return i.numSuccessors()
}

// unwindSource returns the pad that the exception on a terminator's unwind edge is raised in, or the zero Inst.
func (i Inst) unwindSource() Inst {
	switch i.Op() {
	case OpCatchSwitch:
		return i
	case OpCleanupRet:
		return i.Operand(0).Inst()
	}
	for _, bundle := range i.Bundles() {
		if bundle.Tag == "funclet" && len(bundle.Operands) == 1 {
			return bundle.Operands[0].Inst()
		}
	}
	return Inst{}
}

func isNestedIn(pad, outer Inst) bool {
	// The bound ends a cycle, which only an invalid function has.
	for range outer.f.BlockIndexLimit() {
		if pad == outer || !pad.IsValid() || pad.NumOperands() == 0 {
			break
		}
		pad = pad.Operand(0).Inst()
	}
	return pad == outer
}

// JumpTo replaces the terminator of b, if it has one, with a jump. The phis of the destination keep their value for
// b, or get poison if they had none, and those of the other successors lose their entries.
func (b Block) JumpTo(to Block) {
	for phi := range to.Phis() {
		v := phi.IncomingFrom(b)
		if !v.IsValid() {
			v = b.f.m.poisonOrNone(phi.Type())
		}
		phi.AddIncoming(v, b)
	}
	for old := range b.Successors() {
		old.removePhiEntries(b)
	}
	last := b.Terminator()
	jump := b.replaceTerminator().Br(to)
	if last.IsValid() && last.Attachment("llvm.loop").IsValid() {
		jump.SetAttachment("llvm.loop", last.Attachment("llvm.loop"))
	}
}
