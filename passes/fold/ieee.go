package fold

import (
	"math/big"

	"github.com/bitcode/bitcode/module"
)

// This file is IEEE 754 arithmetic for every format: it computes exactly, and rounds once, to nearest even.

// A format is a binary floating-point encoding.
type format struct {
	exponent int  // bits
	fraction int  // bits, without the leading one
	explicit bool // the leading one is stored too
}

// formats lacks ppc_fp128, a pair of doubles whose arithmetic is not IEEE's.
var formats = map[module.TypeKind]format{
	module.HalfKind:    {5, 10, false},
	module.BFloatKind:  {8, 7, false},
	module.FloatKind:   {8, 23, false},
	module.DoubleKind:  {11, 52, false},
	module.X86FP80Kind: {15, 63, true},
	module.FP128Kind:   {15, 112, false},
}

type class uint8

const (
	finite class = iota
	infinite
	notANumber
)

// A float is ±digits × 2**scale, of any precision. The digits of a NaN are its payload, as a fraction below 1.
type float struct {
	class    class
	negative bool
	digits   *big.Int
	scale    int
}

func newZero(negative bool) float     { return float{finite, negative, new(big.Int), 0} }
func newInfinity(negative bool) float { return float{infinite, negative, new(big.Int), 0} }
func newNaN() float                   { return float{notANumber, false, new(big.Int), 0} }

func fromInteger(n *big.Int, scale int) float {
	return float{finite, n.Sign() < 0, new(big.Int).Abs(n), scale}
}

func (x float) isZero() bool { return x.class == finite && x.digits.Sign() == 0 }

// scaleTo returns x in units of 2**scale, rounded toward zero.
func (x float) scaleTo(scale int) *big.Int {
	n := new(big.Int)
	if x.scale >= scale {
		n.Lsh(x.digits, uint(x.scale-scale))
	} else {
		n.Rsh(x.digits, uint(scale-x.scale))
	}
	if x.negative {
		n.Neg(n)
	}
	return n
}

// countSignificandBits returns the number of bits below the exponent.
func (f format) countSignificandBits() int {
	if f.explicit {
		return f.fraction + 1
	}
	return f.fraction
}

// getMinScale returns the scale of the subnormal numbers.
func (f format) getMinScale() int { return 2 - 1<<(f.exponent-1) - f.fraction }

func (f format) isSubnormal(x float) bool {
	return x.class == finite && !x.isZero() && x.scale+x.digits.BitLen() <= f.getMinScale()+f.fraction
}

// decode fails for the x87 encodings whose leading bit contradicts their exponent.
func (f format) decode(bits *big.Int) (x float, ok bool) {
	top := int(new(big.Int).Rsh(bits, uint(f.countSignificandBits())).Int64())
	exponent := top & (1<<f.exponent - 1)
	x = float{finite, top != exponent, getLowBits(bits, f.fraction), f.getMinScale()}
	switch {
	case exponent == 1<<f.exponent-1 && x.digits.Sign() == 0:
		x.class = infinite
	case exponent == 1<<f.exponent-1:
		x.class, x.scale = notANumber, -f.fraction
	case exponent != 0:
		x.digits.SetBit(x.digits, f.fraction, 1)
		x.scale += exponent - 1
	}
	return x, !f.explicit || (bits.Bit(f.fraction) != 0) == (exponent != 0)
}

// round returns the nearest number that the format has, with the digits and scale that decode would give it.
func (f format) round(x float) float {
	if x.class != finite || x.isZero() {
		return x
	}
	scale := max(x.scale+x.digits.BitLen()-f.fraction-1, f.getMinScale())
	digits := x.scaleTo(scale)
	digits.Abs(digits)
	if half := scale - x.scale - 1; half >= 0 && x.digits.Bit(half) != 0 &&
		(digits.Bit(0) != 0 || int(x.digits.TrailingZeroBits()) < half) {
		digits.Add(digits, one)
	}
	if digits.BitLen() > f.fraction+1 {
		digits.Rsh(digits, 1)
		scale++
	}
	if scale-f.getMinScale()+1 >= 1<<f.exponent-1 {
		return newInfinity(x.negative)
	}
	return float{finite, x.negative, digits, scale}
}

// encode returns the bits of a rounded number. A NaN becomes quiet, and keeps as much of its payload as fits.
func (f format) encode(x float) *big.Int {
	bits, exponent := new(big.Int).Set(x.digits), 1<<f.exponent-1
	switch {
	case x.class == notANumber:
		bits.Abs(x.scaleTo(-f.fraction)).SetBit(bits, f.fraction-1, 1)
	case x.class == finite && bits.BitLen() > f.fraction:
		exponent = x.scale - f.getMinScale() + 1
	case x.class == finite:
		exponent = 0
	}
	bits.SetBit(bits, f.fraction, 0)
	if f.explicit && exponent != 0 {
		bits.SetBit(bits, f.fraction, 1)
	}
	if x.negative {
		exponent |= 1 << f.exponent
	}
	return bits.Or(bits, new(big.Int).Lsh(big.NewInt(int64(exponent)), uint(f.countSignificandBits())))
}

// computeBinary returns x op y, precisely enough to be rounded to the format.
func (f format) computeBinary(op module.Opcode, x, y float) float {
	switch {
	case x.class == notANumber:
		return x
	case y.class == notANumber:
		return y
	case op == module.OpFAdd:
		return addFloats(x, y)
	case op == module.OpFSub:
		y.negative = !y.negative
		return addFloats(x, y)
	case op == module.OpFMul:
		return multiplyFloats(x, y)
	case op == module.OpFDiv:
		return f.divide(x, y)
	}
	return computeRemainder(x, y)
}

func addFloats(x, y float) float {
	switch {
	case x.class == infinite && y.class == infinite && x.negative != y.negative:
		return newNaN()
	case x.class == infinite:
		return x
	case y.class == infinite:
		return y
	}
	scale := min(x.scale, y.scale)
	total := x.scaleTo(scale)
	if total.Add(total, y.scaleTo(scale)).Sign() == 0 {
		return newZero(x.negative && y.negative)
	}
	return fromInteger(total, scale)
}

func multiplyFloats(x, y float) float {
	negative := x.negative != y.negative
	switch {
	case x.class == finite && y.class == finite:
		return float{finite, negative, new(big.Int).Mul(x.digits, y.digits), x.scale + y.scale}
	case x.isZero() || y.isZero():
		return newNaN()
	}
	return newInfinity(negative)
}

func (f format) divide(x, y float) float {
	negative := x.negative != y.negative
	switch {
	case x.class == infinite && y.class == infinite, x.isZero() && y.isZero():
		return newNaN()
	case x.class == infinite || y.isZero():
		return newInfinity(negative)
	case y.class == infinite:
		return newZero(negative)
	}
	extra := f.fraction + 3 + y.digits.BitLen()
	digits := new(big.Int).Lsh(x.digits, uint(extra))
	_, rest := digits.QuoRem(digits, y.digits, new(big.Int))
	return float{finite, negative, setStickyBit(digits, rest.Sign() != 0), x.scale - y.scale - extra}
}

// setStickyBit sets the lowest bit of truncated digits, so that they do not round as a tie.
func setStickyBit(digits *big.Int, inexact bool) *big.Int {
	if inexact {
		digits.SetBit(digits, 0, 1)
	}
	return digits
}

func computeRemainder(x, y float) float {
	switch {
	case x.class == infinite || y.isZero():
		return newNaN()
	case y.class == infinite:
		return x
	}
	scale := min(x.scale, y.scale)
	digits := x.scaleTo(scale)
	return float{finite, x.negative, digits.Abs(digits.Rem(digits, y.scaleTo(scale))), scale}
}

func (f format) sqrt(x float) float {
	switch {
	case x.class == notANumber || x.isZero():
		return x
	case x.negative:
		return newNaN()
	case x.class == infinite:
		return x
	}
	scale := (x.scale - 2*(f.fraction+3)) &^ 1
	square := x.scaleTo(scale)
	digits := new(big.Int).Sqrt(square)
	return float{finite, false, setStickyBit(digits, new(big.Int).Mul(digits, digits).Cmp(square) != 0), scale / 2}
}

func compareFloats(x, y float) outcome {
	if x.class == notANumber || y.class == notANumber {
		return unordered
	}
	y.negative = !y.negative
	switch difference := addFloats(x, y); {
	case difference.isZero() || difference.class == notANumber:
		return equal
	case difference.negative:
		return less
	}
	return greater
}
