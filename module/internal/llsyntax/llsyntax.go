// Package llsyntax formats names and strings as LLVM assembly does. The result is printable ASCII whatever the input.
package llsyntax

import (
	"encoding/binary"
	"math/bits"
)

const hexDigits = "0123456789ABCDEF"

// AppendEscaped appends text with each quote and unprintable byte as \XX.
func AppendEscaped(buf []byte, text string) []byte {
	for {
		if length := measurePlainPrefix(text); length > 0 {
			buf, text = append(buf, text[:length]...), text[length:]
		}
		for ; text != "" && needsEscape(text[0]); text = text[1:] {
			if c := text[0]; c == '\\' {
				buf = append(buf, `\\`...)
			} else {
				buf = append(buf, '\\', hexDigits[c>>4], hexDigits[c&0xF])
			}
		}
		if text == "" {
			return buf
		}
	}
}

func needsEscape(c byte) bool { return c-' ' > '~'-' ' || c == '"' || c == '\\' }

// measurePlainPrefix returns the length of the longest prefix that needs no escapes. It looks at eight bytes at a time.
func measurePlainPrefix(text string) (length int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if len(text) < 8 {
		for length < len(text) && !needsEscape(text[length]) {
			length++
		}
		return length
	}
	for ; length < len(text); length += 8 {
		length = min(length, len(text)-8) // the last word may overlap the one before
		w := binary.LittleEndian.Uint64([]byte(text[length : length+8]))
		if mask := (w | (w + ones) | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & highs; mask != 0 {
			return length + bits.TrailingZeros64(mask)/8
		}
	}
	return len(text)
}

// AppendQuoted appends text, escaped, between double quotes.
func AppendQuoted(buf []byte, text string) []byte {
	return append(AppendEscaped(append(buf, '"'), text), '"')
}

// needsQuotes is 1 for each byte that an identifier cannot have.
var needsQuotes = func() (table [256]uint8) {
	for c := range table {
		if plain := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_'; !plain {
			table[c] = 1
		}
	}
	return table
}()

// AppendName appends what follows the sigil of an identifier, quoted if it needs to be.
func AppendName(buf []byte, name string) []byte {
	var invalid uint8
	rest := name
	for ; len(rest) >= 4; rest = rest[4:] {
		invalid |= needsQuotes[rest[0]] | needsQuotes[rest[1]] | needsQuotes[rest[2]] | needsQuotes[rest[3]]
	}
	for i := range len(rest) {
		invalid |= needsQuotes[rest[i]]
	}
	if invalid != 0 || name == "" || name[0]-'0' <= 9 {
		return AppendQuoted(buf, name)
	}
	return append(buf, name...)
}
