// Package ieee754 converts a float64 to the floating-point formats that Go lacks.
package ieee754

import "math"

const float64FractionBits = 52

// Narrow returns the encoding of x in an IEEE 754 format with fewer bits. A NaN becomes quiet.
func Narrow(x float64, exponentBits, fractionBits int) uint64 {
	encoding := math.Float64bits(x)
	sign := encoding >> 63 << (exponentBits + fractionBits)
	infinity := uint64(1<<exponentBits-1) << fractionBits
	switch {
	case math.IsNaN(x):
		payload := encoding & (1<<float64FractionBits - 1) >> (float64FractionBits - fractionBits)
		return sign | infinity | 1<<(fractionBits-1) | payload
	case math.IsInf(x, 0):
		return sign | infinity
	}
	minExponent := 2 - 1<<(exponentBits-1)
	exponent := max(math.Ilogb(x), minExponent)
	significand := uint64(math.RoundToEven(math.Ldexp(math.Abs(x), fractionBits-exponent)))
	// The leading bit of a normal significand, and a carry from rounding, add to the exponent field.
	return sign | min(uint64(exponent-minExponent)<<fractionBits+significand, infinity)
}

// Widen returns x with a sign bit, a 15-bit exponent, and a significand whose leading bit is explicit. A NaN
// becomes quiet.
func Widen(x float64) (signAndExponent, significand uint64) {
	const bias, maxExponent = 1<<14 - 1, 1<<15 - 1
	encoding := math.Float64bits(x)
	sign, fraction := encoding>>63<<15, encoding&(1<<float64FractionBits-1)<<(63-float64FractionBits)
	switch {
	case x == 0:
		return sign, 0
	case math.IsNaN(x):
		return sign | maxExponent, 3<<62 | fraction
	case math.IsInf(x, 0):
		return sign | maxExponent, 1 << 63
	}
	mantissa, exponent := math.Frexp(math.Abs(x)) // normalizes a subnormal x
	return sign | uint64(exponent-1+bias), uint64(math.Ldexp(mantissa, 53)) << 11
}
