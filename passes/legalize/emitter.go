package legalize

import (
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/fold"
)

// An emitter emits instructions, loops and branches. It folds constants and finally removes unused instructions, so its
// callers implement only the general case.
type emitter struct {
	target
	word *module.Type
	zero module.Value

	insertBefore module.Inst // new instructions are inserted before this one
	location     module.Location

	builder   module.Builder
	evaluator fold.Evaluator
	firstNew  int           // the index of the first instruction that was added
	optional  []module.Inst // emitted instructions that are removed if unused
}

func newEmitter(t target, f *module.Function) emitter {
	word := t.m.IntType(t.bits)
	return emitter{target: t, word: word, zero: t.m.Zero(word), firstNew: f.InstIndexLimit()}
}

func (c *emitter) moveBefore(inst module.Inst) { c.insertBefore, c.location = inst, inst.Location() }

func (c *emitter) build() *module.Builder {
	c.builder.Before(c.insertBefore).Location = c.location
	return &c.builder
}

func (c *emitter) isNew(v module.Value) bool { return v.Inst().IsValid() && v.Index() >= c.firstNew }

func (c *emitter) markOptional(v module.Value) module.Value {
	c.optional = append(c.optional, v.Inst())
	return v
}

// tryFold returns the result of a new instruction, as a constant if it is one.
func (c *emitter) tryFold(v module.Value) module.Value {
	if known := c.evaluator.Constant(v.Inst(), nil); known.Kind() == module.ConstInt {
		v.Inst().Remove()
		return known
	}
	return c.markOptional(v)
}

func (c *emitter) makeWord(n int) module.Value { return c.m.Int(c.word, int64(n)) }

func (c *emitter) emitBinary(op module.Opcode, x, y module.Value) module.Value {
	commutes := op == module.OpAdd || op == module.OpOr || op == module.OpXor
	switch {
	case op == module.OpAnd || op == module.OpMul:
		if y.IsZero() {
			return y
		}
		if x.IsZero() {
			return x
		}
	case op == module.OpUDiv || op == module.OpURem:
	case y.IsZero():
		return x
	case x.IsZero() && commutes:
		return y
	}
	return c.tryFold(c.build().Binary(op, x, y))
}

func (c *emitter) add(x, y module.Value) module.Value { return c.emitBinary(module.OpAdd, x, y) }
func (c *emitter) mul(x, y module.Value) module.Value { return c.emitBinary(module.OpMul, x, y) }
func (c *emitter) or(x, y module.Value) module.Value  { return c.emitBinary(module.OpOr, x, y) }

func (c *emitter) shl(x module.Value, n int) module.Value {
	return c.emitBinary(module.OpShl, x, c.makeWord(n))
}
func (c *emitter) lshr(x module.Value, n int) module.Value {
	return c.emitBinary(module.OpLShr, x, c.makeWord(n))
}
func (c *emitter) ashr(x module.Value, n int) module.Value {
	return c.emitBinary(module.OpAShr, x, c.makeWord(n))
}

// extractLowBits clears all but the n low bits of a word.
func (c *emitter) extractLowBits(x module.Value, n int) module.Value {
	if n >= c.bits {
		return x
	}
	return c.emitBinary(module.OpAnd, x, c.m.Int(c.word, int64(uint64(1)<<n-1)))
}

func (c *emitter) emitICmp(p module.Predicate, x, y module.Value) module.Value {
	return c.tryFold(c.build().Compare(p, x, y))
}

func (c *emitter) cast(op module.Opcode, x module.Value, to *module.Type) module.Value {
	switch {
	case x.Type() == to:
		return x
	case x.IsZero():
		return c.m.Zero(to)
	}
	return c.tryFold(c.build().Cast(op, x, to))
}

func (c *emitter) emitSelect(condition, ifTrue, ifFalse module.Value) module.Value {
	switch {
	case condition.IsZero():
		return ifFalse
	case condition.Kind() == module.ConstInt || ifTrue == ifFalse:
		return ifTrue
	}
	return c.markOptional(c.build().Select(condition, ifTrue, ifFalse))
}

func (c *emitter) canFreeze() bool { return spec.Opcodes[module.OpFreeze].In(c.m.Dialect().Version) }

func (c *emitter) freeze(x module.Value) module.Value {
	if !c.canFreeze() {
		return x
	}
	return c.markOptional(c.build().Freeze(x))
}

// freezeAndMask freezes a word in which only the n low bits may be set, and keeps it so.
func (c *emitter) freezeAndMask(x module.Value, n int) module.Value {
	if !c.canFreeze() {
		return x
	}
	return c.extractLowBits(c.freeze(x), n)
}

func (c *emitter) emitPhi(t *module.Type) module.Inst {
	return c.markOptional(c.build().Phi(t).Value()).Inst()
}

// newBlock ends the current block, which c must be at the end of, and continues in another. It returns the former.
func (c *emitter) newBlock() module.Block {
	before := c.insertBefore.Block()
	c.insertBefore.SplitBlock("")
	return before
}

// emitLoop adds a loop that applies step to the words in start, tripCount times, and returns the result. The trip count
// is fixed so that no branch depends on the words, which in a dialect without freeze may be undefined.
func (c *emitter) emitLoop(tripCount int, start wordList, step func(wordList) wordList) wordList {
	before := c.newBlock()
	start = append(slices.Clip(start), c.makeWord(tripCount))
	state := c.makeWords(len(start), func(int) module.Value { return c.emitPhi(c.word).Value() })
	last := len(state) - 1
	left := c.emitBinary(module.OpSub, state[last], c.makeWord(1))
	next := append(step(state[:last:last]), left)
	again := c.emitICmp(module.IntNE, left, c.zero)
	loop := c.newBlock()
	loop.Terminator().SetOperands(again, loop.Value(), c.insertBefore.Block().Value())
	for k, phi := range state {
		phi.Inst().AddIncoming(start[k], before)
		phi.Inst().AddIncoming(next[k], loop)
	}
	return next[:last]
}

// emitIfElse emits a branch on condition, and merges the words that ifTrue and ifFalse compute.
func (c *emitter) emitIfElse(condition module.Value, ifTrue, ifFalse func() wordList) wordList {
	switch {
	case condition.IsZero():
		return ifFalse()
	case condition.Kind() == module.ConstInt:
		return ifTrue()
	}
	fork := c.newBlock()
	trueStart := c.insertBefore.Block()
	trueWords := ifTrue()
	trueEnd := c.newBlock()
	fork.Terminator().SetOperands(condition, trueStart.Value(), c.insertBefore.Block().Value())
	falseWords := ifFalse()
	falseEnd := c.newBlock()
	trueEnd.Terminator().SetOperands(c.insertBefore.Block().Value())
	return c.makeWords(len(trueWords), func(k int) module.Value {
		phi := c.emitPhi(c.word)
		phi.AddIncoming(trueWords[k], trueEnd)
		phi.AddIncoming(falseWords[k], falseEnd)
		return phi.Value()
	})
}

// removeUnused removes the optional instructions that the others do not depend on.
func (c *emitter) removeUnused(f *module.Function) {
	unused := make([]bool, f.InstIndexLimit())
	for _, inst := range c.optional {
		unused[inst.Index()] = true
	}
	var work []module.Inst
	for root := range f.Insts() {
		if !unused[root.Index()] {
			work = append(work, root)
		}
	}
	for len(work) > 0 {
		user := work[len(work)-1]
		work = work[:len(work)-1]
		for k, v := range user.Operands() {
			if inst := v.Inst(); inst.IsValid() && unused[inst.Index()] && !user.IsMetadataOperand(k) {
				unused[inst.Index()] = false
				work = append(work, inst)
			}
		}
	}
	for _, inst := range slices.Backward(c.optional) {
		if unused[inst.Index()] {
			inst.Remove()
		}
	}
}
