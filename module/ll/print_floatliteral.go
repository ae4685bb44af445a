package ll

import (
	"fmt"
	"math"
	"math/big"

	"github.com/bitcode/bitcode/module"
)

// A floatFormat is the encoding of a floating-point type. Its sign bit follows the exponent.
type floatFormat struct {
	width, exponentBits, fractionBits int
	hasIntegerBit                     bool // between the fraction and the exponent
	extraPrecision                    int  // the bits of the second double of a ppc_fp128
}

var floatFormats = [...]floatFormat{
	module.HalfKind:     {16, 5, 10, false, 0},
	module.BFloatKind:   {16, 8, 7, false, 0},
	module.FloatKind:    {32, 8, 23, false, 0},
	module.DoubleKind:   {64, 11, 52, false, 0},
	module.X86FP80Kind:  {80, 15, 63, true, 0},
	module.FP128Kind:    {128, 15, 112, false, 0},
	module.PPCFP128Kind: {128, 11, 52, false, 53},
}

// appendFloatLiteral appends a number in the syntax of LLVM 23: an infinity or a NaN by name, a decimal if six
// significant digits round-trip, or else its bits.
func appendFloatLiteral(b []byte, kind module.TypeKind, low, high uint64) []byte {
	format := &floatFormats[kind]
	x := math.Float64frombits(low)
	if kind == module.FloatKind {
		x = float64(math.Float32frombits(uint32(low)))
	}
	var text []byte
	var ok bool
	switch {
	case (kind == module.FloatKind || kind == module.DoubleKind) && !math.IsInf(x, 0) && !math.IsNaN(x):
		text, ok = appendDecimal(b, x, format.width)
	case kind != module.PPCFP128Kind || high == 0:
		bits := new(big.Int).SetUint64(high)
		text, ok = format.appendValue(b, bits.Or(bits.Lsh(bits, 64), new(big.Int).SetUint64(low)))
	}
	if ok {
		return text
	}
	return appendHex(appendHex(append(b, "f0x"...), high, (format.width-64)/4), low, min(format.width, 64)/4)
}

// appendValue appends the number with the given bits, and reports whether that text round-trips.
func (f *floatFormat) appendValue(b []byte, bits *big.Int) ([]byte, bool) {
	upper := new(big.Int).Rsh(bits, uint(f.fractionBits))
	fraction := new(big.Int).Sub(bits, new(big.Int).Lsh(upper, uint(f.fractionBits)))
	maxExponent, signAndExponent := 1<<f.exponentBits-1, int(upper.Int64())
	integerBit := min(signAndExponent&maxExponent, 1)
	if f.hasIntegerBit {
		integerBit, signAndExponent = signAndExponent&1, signAndExponent>>1
	}
	exponent, isNegative := signAndExponent&maxExponent, signAndExponent > maxExponent
	b = appendIf(b, isNegative, "-")
	switch isUnnormal := exponent != 0 && integerBit == 0; {
	case isUnnormal:
		return b, false // no literal but its bits gives this x87 encoding
	case exponent == maxExponent:
		return f.appendNonFinite(appendIf(b, !isNegative, "+"), fraction), true
	case integerBit == 0 && fraction.Sign() == 0:
		return append(b, "0.000000e+00"...), true
	}
	// The unit in the last place is 2^unit.
	significand := fraction.SetBit(fraction, f.fractionBits, uint(integerBit))
	minUnit := 1 - maxExponent/2 - f.fractionBits
	unit := minUnit + max(exponent-1, 0)
	d := roundToDecimal(significand, unit)

	value := new(big.Rat).SetInt64(int64(d.digits))
	value.Mul(value, new(big.Rat).SetFrac(computePower(10, max(d.exponent, 0)), computePower(10, max(-d.exponent, 0))))
	precision := significand.BitLen() + min(f.extraPrecision, unit-minUnit)
	parsed := new(big.Float).SetPrec(uint(precision)).SetRat(value)
	exact := new(big.Float).SetInt(significand)
	return d.appendTo(b), parsed.Cmp(exact.SetMantExp(exact, unit)) == 0
}

// appendNonFinite appends an infinity or a NaN, without its sign.
func (f *floatFormat) appendNonFinite(b []byte, fraction *big.Int) []byte {
	isQuiet := fraction.Bit(f.fractionBits-1) != 0
	payload := fraction.SetBit(fraction, f.fractionBits-1, 0)
	switch {
	case payload.Sign() != 0:
		return fmt.Appendf(appendIf(b, !isQuiet, "s"), "nan(0x%X)", payload)
	case isQuiet:
		return append(b, "qnan"...)
	}
	return append(b, "inf"...)
}
