package legalize

import (
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// A wordList is the words of an integer, lowest first. Functions do not modify their wordList arguments.
type wordList []module.Value

// getWordOr returns word k, or fill if there is none.
func (x wordList) getWordOr(k int, fill module.Value) module.Value {
	if k < 0 || k >= len(x) {
		return fill
	}
	return x[k]
}

func (x wordList) getTopWord() module.Value { return x[len(x)-1] }

func (x wordList) replaceTopWord(top module.Value) wordList {
	return append(x[:len(x)-1:len(x)-1], top)
}

func (c *emitter) makeWords(n int, word func(k int) module.Value) wordList {
	x := make(wordList, n)
	for k := range x {
		x[k] = word(k)
	}
	return x
}

func (c *emitter) makeZeros(n int) wordList { return slices.Repeat(wordList{c.zero}, n) }

// maskToWidth clears the bits of x past a width.
func (c *emitter) maskToWidth(x wordList, width int) wordList {
	return x.replaceTopWord(c.extractLowBits(x.getTopWord(), width-(len(x)-1)*c.bits))
}

// signExtend fills the bits of x past a width with its sign.
func (c *emitter) signExtend(x wordList, width int) wordList {
	paddingBits := len(x)*c.bits - width
	return x.replaceTopWord(c.ashr(c.shl(x.getTopWord(), paddingBits), paddingBits))
}

// emitSignMask returns a word of ones if the highest bit of x is set, and otherwise zero.
func (c *emitter) emitSignMask(x wordList) module.Value { return c.ashr(x.getTopWord(), c.bits-1) }

func (c *emitter) selectWords(condition module.Value, x, y wordList) wordList {
	return c.makeWords(len(x), func(k int) module.Value { return c.emitSelect(condition, x[k], y[k]) })
}

func (c *emitter) emitBitwise(op module.Opcode, x, y wordList) wordList {
	return c.makeWords(len(x), func(k int) module.Value { return c.emitBinary(op, x[k], y[k]) })
}

func (c *emitter) isZero(x wordList) module.Value {
	all := c.zero
	for _, word := range x {
		all = c.or(all, word)
	}
	return c.emitICmp(module.IntEQ, all, c.zero)
}

// expandBinary applies an operator to integers of some width.
func (c *emitter) expandBinary(op module.Opcode, x, y wordList, width int) wordList {
	var result wordList
	switch op {
	case module.OpAdd, module.OpSub:
		result, _ = c.emitAddSub(op, x, y)
	case module.OpMul:
		result = c.emitMultiply(x, y)
	case module.OpShl:
		result = c.emitShift(op, x, y[0])
	case module.OpAShr:
		result = c.emitShift(op, c.signExtend(x, width), y[0])
	case module.OpSDiv, module.OpSRem:
		result = c.emitSignedDivision(op, c.signExtend(x, width), c.signExtend(y, width))
	// The others set no bit past the width.
	case module.OpLShr:
		return c.emitShift(op, x, y[0])
	case module.OpUDiv:
		return c.emitDivision(x, y)[:len(x)]
	case module.OpURem:
		return c.emitDivision(x, y)[len(x):]
	default:
		return c.emitBitwise(op, x, y)
	}
	return c.maskToWidth(result, width)
}

// emitWithCarry adds or subtracts two words, and returns an i1 that is the carry or borrow.
func (c *emitter) emitWithCarry(op module.Opcode, x, y module.Value) (result, wraps module.Value) {
	result = c.emitBinary(op, x, y)
	switch {
	case y.IsZero(), x.IsZero() && op == module.OpAdd:
		return result, c.m.Bool(false)
	case op == module.OpSub:
		return result, c.emitICmp(module.IntULT, x, y)
	}
	return result, c.emitICmp(module.IntULT, result, x)
}

func (c *emitter) extendToWord(bit module.Value) module.Value {
	return c.cast(module.OpZExt, bit, c.word)
}

// emitAddSub adds or subtracts, and returns an i1 that is the carry or borrow.
func (c *emitter) emitAddSub(op module.Opcode, x, y wordList) (result wordList, wraps module.Value) {
	wraps = c.m.Bool(false)
	result = c.makeWords(len(x), func(k int) module.Value {
		word, first := c.emitWithCarry(op, x[k], y[k])
		word, second := c.emitWithCarry(op, word, c.extendToWord(wraps))
		wraps = c.or(first, second)
		return word
	})
	return result, wraps
}

func (c *emitter) expandICmp(p module.Predicate, x, y wordList, width int) module.Value {
	if p == module.IntEQ || p == module.IntNE {
		differences := c.zero
		for k := range x {
			differences = c.or(differences, c.emitBinary(module.OpXor, x[k], y[k]))
		}
		return c.emitICmp(p, differences, c.zero)
	}
	unsigned := p
	if p >= module.IntSGT {
		x, y, unsigned = c.signExtend(x, width), c.signExtend(y, width), p-module.IntSGT+module.IntUGT
	}
	// The highest words that differ decide, and only the top one has a sign.
	result := c.emitICmp(unsigned, x[0], y[0])
	for k := 1; k < len(x); k++ {
		order := unsigned
		if k == len(x)-1 {
			order = p
		}
		result = c.emitSelect(c.emitICmp(module.IntEQ, x[k], y[k]), result, c.emitICmp(order, x[k], y[k]))
	}
	return result
}

// emitShift shifts x by whole words, in one step for each high bit of amount, and then by the remaining bits. An amount
// that is too large, which gives poison, gives an arbitrary value.
func (c *emitter) emitShift(op module.Opcode, x wordList, amount module.Value) wordList {
	step, fill := 1, c.zero // word k comes from word k+step
	switch op {
	case module.OpShl:
		step = -1
	case module.OpAShr:
		fill = c.emitSignMask(x)
	}
	for round := range bits.Len(uint(len(x) - 1)) {
		moves := c.emitICmp(module.IntNE, c.emitBinary(module.OpAnd, amount, c.makeWord(c.bits<<round)), c.zero)
		x = c.makeWords(len(x), func(k int) module.Value { return c.emitSelect(moves, x.getWordOr(k+step<<round, fill), x[k]) })
	}
	amount = c.emitBinary(module.OpAnd, amount, c.makeWord(c.bits-1))
	if amount.IsZero() {
		return x
	}
	toward, away := module.OpLShr, module.OpShl
	if op == module.OpShl {
		toward, away = away, toward
	}
	rest := c.emitBinary(module.OpXor, amount, c.makeWord(c.bits-1))
	return c.makeWords(len(x), func(k int) module.Value {
		if k+step < 0 || k+step >= len(x) {
			return c.emitBinary(op, x[k], amount)
		}
		// The neighbour moves by bits-amount, which for an amount of zero takes two steps.
		neighbour, distance := x[k+step], rest
		if amount.Kind() == module.ConstInt {
			distance = c.add(rest, c.makeWord(1))
		} else {
			neighbour = c.emitBinary(away, neighbour, c.makeWord(1))
		}
		return c.or(c.emitBinary(toward, x[k], amount), c.emitBinary(away, neighbour, distance))
	})
}

// maxUnrolled is the maximum word count of a multiplication without a loop. The unrolled code has quadratic size.
const maxUnrolled = 4

// emitMultiply multiplies x by one word of y after another.
func (c *emitter) emitMultiply(x, y wordList) wordList {
	n := len(x)
	if n <= maxUnrolled {
		total := c.makeZeros(n)
		for k := range n {
			copy(total[k:], c.emitMultiplyAdd(total[k:], x, y[k]))
		}
		return total
	}
	// Each iteration completes the lowest word of the total, which is shifted into the top of y as y is shifted right.
	return c.emitLoop(n, slices.Concat(y, c.makeZeros(n-1)), func(state wordList) wordList {
		total := c.emitMultiplyAdd(slices.Concat(state[n:], c.makeZeros(1)), x, state[0])
		return slices.Concat(state[1:n], total)
	})[:n]
}

// emitMultiplyAdd returns total + x*factor, in as many words as total has.
func (c *emitter) emitMultiplyAdd(total, x wordList, factor module.Value) wordList {
	carry, halves := c.zero, c.splitHalves(factor)
	return c.makeWords(len(total), func(k int) module.Value {
		word, first := c.emitWithCarry(module.OpAdd, total[k], c.mul(x[k], factor))
		word, second := c.emitWithCarry(module.OpAdd, word, carry)
		if k+1 < len(total) {
			carry = c.add(c.add(c.emitMultiplyHigh(c.splitHalves(x[k]), halves), c.extendToWord(first)), c.extendToWord(second))
		}
		return word
	})
}

type halves struct{ low, high module.Value }

func (c *emitter) splitHalves(x module.Value) halves {
	return halves{c.extractLowBits(x, c.bits/2), c.lshr(x, c.bits/2)}
}

// emitMultiplyHigh returns the upper word of the product of two words.
func (c *emitter) emitMultiplyHigh(x, y halves) module.Value {
	first := c.splitHalves(c.add(c.mul(x.high, y.low), c.lshr(c.mul(x.low, y.low), c.bits/2)))
	second := c.add(c.mul(x.low, y.high), first.low)
	return c.add(c.add(c.mul(x.high, y.high), first.high), c.lshr(second, c.bits/2))
}
