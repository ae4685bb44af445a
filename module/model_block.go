package module

import (
	"iter"

	"github.com/bitcode/bitcode/module/internal/store"
)

// A Block is a basic block. The zero Block is none.
type Block struct {
	f *Function
	i int32
}

func (f *Function) block(i int32) Block {
	if i < 0 {
		return Block{}
	}
	return Block{f, i}
}

func (b Block) data() *store.BasicBlock { return &b.f.body.Blocks[b.i] }

// IsRemoved reports whether b was taken out of its function.
func (b Block) IsRemoved() bool { return b.data().Prev == store.Removed }

// IsValid reports whether b is a block, not the zero Block.
func (b Block) IsValid() bool { return b.f != nil }

// Value returns b as an operand.
func (b Block) Value() Value {
	if b.f == nil {
		return Value{}
	}
	return Value{&b.f.scope, store.Block.Ref(int(b.i))}
}

// Parent returns the function that b belongs to.
func (b Block) Parent() *Function { return b.f }

// Index returns a small number that no other block of the function has, for indexing side tables.
func (b Block) Index() int { return int(b.i) }

// Name returns the label of b, which may be empty.
func (b Block) Name() string { return b.Value().Name() }

// Next returns the block laid out after b, or the zero Block.
func (b Block) Next() Block {
	b = b.f.block(b.data().Next)
	for b.IsValid() && b.IsRemoved() {
		b = b.f.block(b.data().Next)
	}
	return b
}

// Prev returns the block laid out before b, or the zero Block.
func (b Block) Prev() Block { return b.f.block(b.data().Prev) }

// First returns the first instruction, or the zero Inst.
func (b Block) First() Inst { return b.f.inst(b.data().First) }

// Last returns the last instruction, or the zero Inst.
func (b Block) Last() Inst { return b.f.inst(b.data().Last) }

// Terminator returns the instruction that ends b, or the zero Inst if b is unfinished.
func (b Block) Terminator() Inst {
	if last := b.Last(); last.IsValid() && last.Op().IsTerminator() {
		return last
	}
	return Inst{}
}

// Insts iterates over the instructions in order, debug records among them. The loop may remove any instruction and
// move the current one. It does not visit what it inserts right after that, and if it splits b it goes on through
// the part that was split off.
func (b Block) Insts() iter.Seq[Inst] {
	return func(yield func(Inst) bool) {
		for inst := b.First(); inst.IsValid(); {
			next := inst.Next()
			if !yield(inst) {
				return
			}
			inst = next.skipRemoved(false)
		}
	}
}

// Backward is like [Block.Insts], from the last instruction to the first.
func (b Block) Backward() iter.Seq[Inst] {
	return func(yield func(Inst) bool) {
		for inst := b.Last(); inst.IsValid(); {
			prev := inst.Prev()
			if !yield(inst) {
				return
			}
			inst = prev.skipRemoved(true)
		}
	}
}

// Phis iterates over the phis at the start of b. The loop may remove them.
func (b Block) Phis() iter.Seq[Inst] {
	return func(yield func(Inst) bool) {
		for inst := range b.Insts() {
			if inst.Op() != OpPhi || !yield(inst) {
				return
			}
		}
	}
}

// InsertionPoint returns the first instruction before which another may be inserted: the one after the phis and the pad.
// It is the zero Inst if there is none, as in a block that ends in a catchswitch.
func (b Block) InsertionPoint() Inst {
	for inst := range b.Insts() {
		if op := inst.Op(); op != OpPhi && !op.IsPad() {
			return inst
		}
	}
	return Inst{}
}

// Pad returns the pad that b starts with, after its phis, or the zero Inst. Only unwinding reaches a block with one.
func (b Block) Pad() Inst {
	inst := b.First()
	for inst.IsValid() && inst.Op() == OpPhi {
		inst = inst.Next()
	}
	if inst.IsValid() && inst.Op().IsPad() {
		return inst
	}
	return Inst{}
}

func (b Block) endsIn(op Opcode) bool { return b.Last().IsValid() && b.Last().Op() == op }

// Returns reports whether b ends in ret.
func (b Block) Returns() bool { return b.endsIn(OpRet) }

// Aborts reports whether b ends in unreachable, as it does after a call that never returns.
func (b Block) Aborts() bool { return b.endsIn(OpUnreachable) }

// IsLoopHeader reports whether b heads a natural loop. It uses [Function.Dominators].
func (b Block) IsLoopHeader() bool {
	loop := b.f.Dominators().LoopOf(b)
	return loop != nil && loop.Header() == b
}
