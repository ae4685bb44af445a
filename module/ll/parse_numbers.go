package ll

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// maxDigits is the length of the widest integer that LLVM has, 2^23 bits.
const maxDigits = 2525223

// getBigInt returns the value of the current token if it is a decimal integer, u0x… or s0x…, and otherwise nil.
func (l *lexer) getBigInt() *big.Int {
	text := l.text()
	if l.getToken() == tokenInteger && len(text) <= maxDigits {
		n, _ := new(big.Int).SetString(text, 10)
		return n
	}
	if l.getToken() != tokenWord || len(text) < 4 || text[0] != 'u' && text[0] != 's' || text[1:3] != "0x" {
		return nil
	}
	n, ok := new(big.Int).SetString(text[3:], 16)
	if ok && text[0] == 's' && n.Sign() != 0 { // the highest set bit is the sign
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	return n
}

func (l *lexer) parseBigInt() *big.Int {
	n := l.getBigInt()
	if n == nil {
		l.failExpected("an integer")
	}
	l.next()
	return n
}

// getLowBits returns the low 64 bits of the current integer, which must not overflow.
func (l *lexer) getLowBits() uint64 {
	if l.isNegative() {
		return -l.number
	}
	return l.number
}

// parseInt64 parses a signed integer.
func (l *lexer) parseInt64() int64 {
	isInteger := l.getToken() == tokenInteger
	n := int64(l.getLowBits())
	if !isInteger || l.overflows || l.number > math.MaxInt64 {
		wide := l.getBigInt()
		if wide == nil || !wide.IsInt64() {
			l.failExpected("a signed 64-bit integer")
		}
		n = wide.Int64()
	}
	l.next()
	return n
}

// parseRange parses two bounds of the given width, which may be written signed or unsigned.
//
//	Range = integer "," integer .
func (p *parser) parseRange(bits int) module.Range {
	parseBound := func() *big.Int {
		offset := p.start
		n := p.parseBigInt()
		if n.BitLen() > bits {
			failAt(offset, "expected an integer of %d bits, found %s", bits, p.describeAt(offset))
		}
		if n.Sign() > 0 && n.BitLen() == bits {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
		}
		return n
	}
	lower := parseBound()
	p.expect(',')
	return module.Range{Bits: bits, Lower: lower, Upper: parseBound()}
}

// pack returns the encoding with the given fields. It overwrites fraction.
func (f *floatFormat) pack(isNegative bool, exponent int, fraction *big.Int) *big.Int {
	head := int64(exponent)
	if isNegative {
		head |= 1 << f.exponentBits
	}
	if f.hasIntegerBit {
		head = head<<1 | int64(min(exponent, 1))
	}
	return fraction.Or(fraction, new(big.Int).Lsh(big.NewInt(head), uint(f.fractionBits)))
}

func (f *floatFormat) getMaxExponent() int { return 1<<f.exponentBits - 1 }

// round returns the encoding of x rounded to nearest even, and reports whether it is exact. It returns nil if a finite
// x overflows, or a nonzero x underflows to zero.
func (f *floatFormat) round(x *big.Float) (encoding *big.Int, isExact bool) {
	switch {
	case x.IsInf():
		return f.pack(x.Signbit(), f.getMaxExponent(), new(big.Int)), true
	case x.Sign() == 0:
		return f.pack(x.Signbit(), 0, new(big.Int)), true
	}
	bias := f.getMaxExponent() / 2
	exponent := max(x.MantExp(nil)-1, 1-bias)
	scaled := new(big.Float).SetMantExp(new(big.Float).Abs(x), f.fractionBits-exponent)
	significand, _ := scaled.Int(nil)
	rest := scaled.Sub(scaled, new(big.Float).SetInt(significand))
	if c := rest.Cmp(big.NewFloat(0.5)); c > 0 || c == 0 && significand.Bit(0) == 1 {
		significand.Add(significand, big.NewInt(1))
	}
	// The leading bit of a normal significand, and a carry from rounding, add to the exponent field.
	leading := new(big.Int).Rsh(significand, uint(f.fractionBits))
	if significand.Sign() == 0 || exponent > bias || exponent+bias-1+int(leading.Int64()) >= f.getMaxExponent() {
		return nil, false
	}
	field := exponent + bias - 1 + int(leading.Int64())
	return f.pack(x.Signbit(), field, significand.Sub(significand, leading.Lsh(leading, uint(f.fractionBits)))), rest.Sign() == 0
}

// convertDouble returns the encoding of the double with the given bits, or nil unless it is exact.
func (f *floatFormat) convertDouble(bits uint64) *big.Int {
	const doubleFractionBits = 52
	x := math.Float64frombits(bits)
	if !math.IsNaN(x) {
		if encoding, isExact := f.round(big.NewFloat(x)); isExact {
			return encoding
		}
		return nil
	}
	payload := new(big.Int).SetUint64(bits & (1<<doubleFractionBits - 1))
	if int(payload.TrailingZeroBits()) < doubleFractionBits-f.fractionBits {
		return nil
	}
	payload.Lsh(payload, uint(f.fractionBits)).Rsh(payload, doubleFractionBits)
	return f.pack(math.Signbit(x), f.getMaxExponent(), payload)
}

// parseFloatBits parses a floating-point literal of type t, and returns its bits as [module.Module.FloatBits] takes them.
func (p *parser) parseFloatBits(t *module.Type) (low, high uint64) {
	text, kind := p.text(), t.Kind()
	var encoding *big.Int
	switch isHex := strings.HasPrefix(text, "0x") && !strings.Contains(text, "."); {
	case isHex && len(text) > 3 && decodeHexDigit(text[2]) > 15:
		return p.parseTaggedFloat(t)
	case strings.HasPrefix(text, "f0x"):
		p.requireToken(spec.FloatLiterals)
		if len(text)-3 == t.Bits()/4 {
			encoding, _ = new(big.Int).SetString(text[3:], 16)
		}
	case isHex || !strings.ContainsAny(text, "xn"):
		bits, ok := p.getDoubleBits(isHex)
		x := math.Float64frombits(bits)
		isRounded := !isHex && p.has(spec.FloatLiterals) // to t, and not to a double first
		switch {
		case ok && kind == module.DoubleKind:
			p.next()
			return bits, 0
		case ok && kind == module.FloatKind && isRounded:
			if single, err := strconv.ParseFloat(text, 32); err == nil && (single != 0 || x == 0) {
				p.next()
				return uint64(math.Float32bits(float32(single))), 0
			}
		case ok && kind == module.FloatKind && float64(float32(x)) == x:
			p.next()
			return uint64(math.Float32bits(float32(x))), 0
		case ok && !isRounded && (t.Bits() < 64 || isHex):
			encoding = floatFormats[kind].convertDouble(bits)
		}
		if encoding == nil && ok && !isHex {
			p.require(spec.FloatLiterals, "a decimal literal that type "+t.String()+" cannot represent exactly")
			encoding = p.roundLiteral(&floatFormats[kind])
		}
	default:
		p.requireToken(spec.FloatLiterals)
		encoding = p.parseSpecialFloat(&floatFormats[kind])
	}
	if encoding == nil || encoding.Sign() < 0 {
		p.failExpected("a number that type " + t.String() + " can represent")
	}
	p.next()
	low = new(big.Int).And(encoding, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	return low, encoding.Rsh(encoding, 64).Uint64()
}

// getDoubleBits returns the bits of the current literal as a double, and reports whether it is well-formed.
func (p *parser) getDoubleBits(isHex bool) (uint64, bool) {
	if isHex {
		bits, err := strconv.ParseUint(p.text()[2:], 16, 64)
		return bits, err == nil
	}
	x, err := strconv.ParseFloat(p.text(), 64)
	return math.Float64bits(x), (err == nil || math.IsInf(x, 0)) && strings.Contains(p.text(), ".")
}

func (p *parser) roundLiteral(f *floatFormat) *big.Int {
	const precision, maxLength = 1024, 1 << 15
	if len(p.text()) > maxLength {
		return nil
	}
	x, _, err := big.ParseFloat(p.text(), 0, precision, big.ToNearestEven)
	if err != nil || x.IsInf() {
		return nil
	}
	encoding, _ := f.round(x)
	return encoding
}

// parseSpecialFloat parses up to the last token of an infinity, a NaN or a hexadecimal literal with an exponent.
func (p *parser) parseSpecialFloat(f *floatFormat) *big.Int {
	isNegative, name, fraction := p.isNegative(), p.text()[1:], new(big.Int)
	switch name {
	case "inf", "qnan":
	case "nan", "snan":
		p.next()
		p.expect('(')
		if _, ok := fraction.SetString(strings.TrimPrefix(p.text(), "0x"), 16); !ok || fraction.Sign() < 0 ||
			fraction.BitLen() >= f.fractionBits || name == "snan" && fraction.Sign() == 0 {
			p.failExpected("the payload of a NaN")
		}
		p.next()
		if !p.isMark(')') {
			p.failExpectedMark(')')
		}
	default:
		return p.roundLiteral(f)
	}
	if name == "nan" || name == "qnan" {
		fraction.SetBit(fraction, f.fractionBits-1, 1)
	}
	return f.pack(isNegative, f.getMaxExponent(), fraction)
}

// floatTags has the letter after 0x of each type that has one.
var floatTags = [len(floatFormats)]byte{
	module.HalfKind: 'H', module.BFloatKind: 'R', module.X86FP80Kind: 'K', module.FP128Kind: 'L', module.PPCFP128Kind: 'M',
}

// parseTaggedFloat parses a literal such as 0xH3C00. A 128-bit one has its low word first.
func (p *parser) parseTaggedFloat(t *module.Type) (low, high uint64) {
	text := p.text()
	digits := text[3:]
	parseWord := func(count int) uint64 {
		count = min(count, len(digits))
		word, err := strconv.ParseUint("0"+digits[:count], 16, 64)
		if err != nil || text[2] != floatTags[t.Kind()] || len(text)-3 > t.Bits()/4 {
			p.failExpected("a literal of type " + t.String())
		}
		digits = digits[count:]
		return word
	}
	switch {
	case t.Kind() == module.X86FP80Kind:
		high = parseWord(4)
		low = parseWord(16)
	case t.Bits() > 64 && len(digits) < 16:
		high = parseWord(16)
	default:
		low = parseWord(16)
		high = parseWord(16)
	}
	p.next()
	return low, high
}

func (p *parser) isFloatLiteral() bool {
	return p.getToken() == tokenFloat || p.getToken() == tokenWord && strings.HasPrefix(p.text(), "f0x")
}

// parseNumber parses a literal of an integer or floating-point type.
func (p *parser) parseNumber(t *module.Type) store.Ref {
	var v module.Value
	switch {
	case t.IsFloat() && p.isFloatLiteral():
		low, high := p.parseFloatBits(t)
		if t.Bits() <= 64 {
			return p.internScalar(module.ConstFloat, t, low)
		}
		p.lock()
		v = p.m.FloatBits(t, low, high)
	case t.IsIntOrByte() && !p.isFloatLiteral():
		length := uint64(len(p.text()))
		p.charge(uint64(t.Bits()/8) + length*length>>16) // conversion from decimal is not linear
		n := p.getBigInt()
		if n == nil {
			p.failValue(t)
		}
		p.next()
		p.lock()
		v = p.m.BigInt(t, n)
	default:
		p.failValue(t)
	}
	p.unlock()
	return p.storage.Ref(v)
}
