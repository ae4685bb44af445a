package ll

import (
	"strings"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// syntaxOf returns the release whose syntax a dialect is printed in.
func syntaxOf(d module.Dialect) spec.Version {
	if d.PNaCl {
		return spec.Version{Major: 19}
	}
	return d.Version
}

// appendCallConv appends a space and a calling convention, unless it is C's.
func (p *printer) appendCallConv(b []byte, c module.CallConv) []byte {
	if c == module.CCall {
		return b
	}
	row := spec.CallConvs.Row(uint64(c))
	if row.Keyword == "" || !row.In(p.syntax) {
		return decimal.Append(append(b, " cc"...), uint64(c))
	}
	if strings.HasPrefix(row.Keyword, "avr_") {
		return append(appendKeyword(b, row.Keyword), ' ') // as LLVM does
	}
	return appendKeyword(b, row.Keyword)
}

// appendFlags appends the keywords for the flag bits of a record.
func (p *printer) appendFlags(b []byte, op module.Opcode, bits uint16) []byte {
	if bits == 0 {
		return b
	}
	unknown := spec.Opcodes[op].Flags.GetUnknownBits(bits)
	flags := p.storage.Flags(op, bits&^unknown)
	if flags.Has(module.UnsafeAlgebra) || flags.Has(module.FastMath) {
		flags = flags&^module.FastMath | module.UnsafeAlgebra
	}
	if flags.Has(module.InBounds) {
		flags &^= module.NoUnsignedSignedWrap
	}
	for bit := range spec.Flags {
		if flags>>bit&1 != 0 {
			b = appendKeyword(b, spec.Flags[bit].Keyword)
		}
	}
	return appendUnknownBits(b, uint64(unknown))
}

// appendIf appends text if condition is true.
func appendIf(b []byte, condition bool, text string) []byte {
	if condition {
		return append(b, text...)
	}
	return b
}

// appendBitKeywords appends keywords[i] for each bit i that is set in bits.
func appendBitKeywords(b []byte, bits uint64, keywords []string) []byte {
	if bits == 0 {
		return b
	}
	for i, keyword := range keywords {
		b = appendIf(b, bits>>i&1 != 0, keyword)
	}
	return appendUnknownBits(b, bits>>len(keywords)<<len(keywords))
}

// appendKeyword appends a space and a keyword, unless that is empty. An enumerator without a row has digits instead.
func appendKeyword(b []byte, keyword string) []byte {
	if keyword == "" {
		return b
	}
	return append(appendIf(append(b, ' '), keyword[0] <= '9', "unknown."), keyword...)
}

// appendParenthesized appends opening, n in decimal and a closing parenthesis.
func appendParenthesized(b []byte, opening string, n uint64) []byte {
	return append(decimal.Append(append(b, opening...), n), ')')
}
