package legalize

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// emitDivision returns the words of the unsigned quotient, followed by those of the remainder.
func (c *emitter) emitDivision(x, y wordList) wordList {
	isShort := c.isZero(slices.Concat(wordList{c.lshr(y[0], c.bits/2)}, y[1:]))
	short := func() wordList { return c.emitShortDivision(x, y[0]) }
	return c.emitIfElse(isShort, short, func() wordList { return c.emitLongDivision(x, y) })
}

// emitShortDivision divides by half a word or less, half a word at a time. A divisor of zero takes this path, and so
// traps wherever the target's own division does.
func (c *emitter) emitShortDivision(x wordList, divisor module.Value) wordList {
	result, rest := c.makeZeros(2*len(x)), c.zero
	mayTrap := divisor.IsZero() || divisor.Kind() != module.ConstInt
	digit := func(half module.Value) module.Value {
		dividend := c.or(c.shl(rest, c.bits/2), half)
		rest = c.emitBinary(module.OpURem, dividend, divisor)
		if mayTrap { // so one division stays even if its result is not used
			mayTrap = false
			return c.build().Binary(module.OpUDiv, dividend, divisor)
		}
		return c.emitBinary(module.OpUDiv, dividend, divisor)
	}
	for k, word := range slices.Backward(x) {
		halves := c.splitHalves(word)
		high := digit(halves.high)
		result[k] = c.or(c.shl(high, c.bits/2), digit(halves.low))
	}
	result[len(x)] = rest
	return result
}

// emitLongDivision finds one bit of the quotient in each iteration of a loop. The dividend is shifted left into the
// remainder, and the quotient into the vacated bits.
func (c *emitter) emitLongDivision(x, y wordList) wordList {
	n := len(x)
	return c.emitLoop(n*c.bits, slices.Concat(x, c.makeZeros(n)), func(state wordList) wordList {
		state = c.emitShift(module.OpShl, state, c.makeWord(1))
		less, wraps := c.emitAddSub(module.OpSub, state[n:], y)
		lowest := c.or(state[0], c.emitSelect(wraps, c.zero, c.makeWord(1)))
		return slices.Concat(wordList{lowest}, state[1:n], c.selectWords(wraps, state[n:], less))
	})
}

// emitSignedDivision divides the magnitudes of two numbers that fill their words.
func (c *emitter) emitSignedDivision(op module.Opcode, x, y wordList) wordList {
	xSign, ySign := c.emitSignMask(x), c.emitSignMask(y)
	both := c.emitDivision(c.negateIf(xSign, x), c.negateIf(ySign, y))
	if op == module.OpSRem {
		return c.negateIf(xSign, both[len(x):])
	}
	return c.negateIf(c.emitBinary(module.OpXor, xSign, ySign), both[:len(x)])
}

// negateIf returns -x if sign is a word of ones, and x if it is zero.
func (c *emitter) negateIf(sign module.Value, x wordList) wordList {
	signs := slices.Repeat(wordList{sign}, len(x))
	result, _ := c.emitAddSub(module.OpSub, c.emitBitwise(module.OpXor, x, signs), signs)
	return result
}
