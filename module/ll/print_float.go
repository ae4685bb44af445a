package ll

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// appendFloat appends the floating-point number with the given bits.
func (p *printer) appendFloat(b []byte, kind module.TypeKind, low, high uint64) []byte {
	if spec.FloatLiterals.In(p.syntax) {
		return appendFloatLiteral(b, kind, low, high)
	}
	return appendLegacyFloat(b, kind, low, high)
}

// appendLegacyFloat appends a number in the syntax before LLVM 23. A float or double is in decimal if LLVM's six
// significant digits round-trip; everything else is in hexadecimal.
func appendLegacyFloat(b []byte, kind module.TypeKind, low, high uint64) []byte {
	switch kind {
	case module.HalfKind:
		return appendHex(append(b, "0xH"...), low, 4)
	case module.BFloatKind:
		return appendHex(append(b, "0xR"...), low, 4)
	case module.X86FP80Kind:
		return appendHex(appendHex(append(b, "0xK"...), high, 4), low, 16)
	case module.FP128Kind:
		return appendHex(appendHex(append(b, "0xL"...), low, 16), high, 16)
	case module.PPCFP128Kind:
		return appendHex(appendHex(append(b, "0xM"...), low, 16), high, 16)
	case module.FloatKind:
		low = widenFloatBits(uint32(low))
	}
	if text, ok := appendDecimal(b, math.Float64frombits(low), 64); ok {
		return text
	}
	return appendHex(append(b, "0x"...), low, (bits.Len64(low)+3)/4)
}

func appendHex(b []byte, n uint64, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		b = append(b, "0123456789ABCDEF"[n>>shift&0xF])
	}
	return b
}

// widenFloatBits converts the bits of a float to those of a double. It preserves a signalling NaN, which a Go
// conversion would make quiet.
func widenFloatBits(single uint32) uint64 {
	if x := math.Float32frombits(single); x == x {
		return math.Float64bits(float64(x))
	}
	return uint64(single>>31)<<63 | 0x7FF<<52 | uint64(single&(1<<23-1))<<29
}

// appendDecimal appends x in LLVM's format, six significant digits and a zero, and reports whether that text parses as
// x in a type of bitSize bits.
func appendDecimal(b []byte, x float64, bitSize int) ([]byte, bool) {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return b, false
	}
	if math.Signbit(x) {
		b, x = append(b, '-'), -x
	}
	var scratch [32]byte
	text := strconv.AppendFloat(scratch[:0], x, 'e', decimalDigits-1, 64)
	if !parsesAs(text, x, bitSize) {
		return b, false
	}
	fraction, exponent := math.Frexp(x)
	mantissa := uint64(fraction * (1 << 53))
	zeros := bits.TrailingZeros64(mantissa)
	mantissa, exponent = mantissa>>zeros, exponent-53+zeros
	if isExact := mantissa < 1<<10 && -4 <= exponent && exponent <= 9; x != 0 && !isExact {
		start := len(b)
		b = roundToDecimal(new(big.Int).SetUint64(mantissa), exponent).appendTo(b)
		return b, parsesAs(b[start:], x, bitSize)
	}
	significand, suffix, _ := bytes.Cut(text, []byte("e"))
	return append(append(append(b, significand...), "0e"...), suffix...), true
}

func parsesAs(text []byte, x float64, bitSize int) bool {
	back, _ := strconv.ParseFloat(string(text), bitSize)
	return back == x
}

// decimalDigits is the number of significant digits that LLVM prints.
const decimalDigits = 6

// A decimalNumber is digits × 10^exponent. digits is 0, or has decimalDigits digits.
type decimalNumber struct{ digits, exponent int }

func computePower(base int64, exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(exponent)), nil)
}

// roundToDecimal returns the decimal that LLVM prints for significand × 2^exponent, which is positive. LLVM first drops
// an estimated number of digits of the exact value, and then rounds half up. The dropped digits can include the one
// that would decide the rounding, as for 1e-6.
func roundToDecimal(significand *big.Int, exponent int) (d decimalNumber) {
	zeros := significand.TrailingZeroBits()
	exact := new(big.Int).Rsh(significand, zeros)
	exponent += int(zeros)
	if exponent >= 0 {
		exact.Lsh(exact, uint(exponent))
	} else {
		exact.Mul(exact, computePower(5, -exponent))
		d.exponent = exponent
	}
	const bitsPerDigit, scale = 196, 59 // 196/59 is slightly above log2(10)
	dropped := max(0, exact.BitLen()-(decimalDigits*bitsPerDigit+scale-1)/scale) * scale / bitsPerDigit
	n := exact.Quo(exact, computePower(10, dropped)).Int64()
	d.exponent += dropped
	for ; n >= 1e7; d.exponent++ {
		n /= 10
	}
	if n >= 1e6 {
		n, d.exponent = (n+5)/10, d.exponent+1
	}
	if n == 1e6 {
		n, d.exponent = 1e5, d.exponent+1
	}
	for ; n < 1e5; d.exponent-- {
		n *= 10
	}
	d.digits = int(n)
	return d
}

func (d decimalNumber) appendTo(b []byte) []byte {
	return fmt.Appendf(b, "%d.%05d0e%+03d", d.digits/1e5, d.digits%1e5, d.exponent+decimalDigits-1)
}
