// Package escape escapes text from a file, so that a terminal does not interpret it.
package escape

import (
	"strconv"
	"unicode/utf8"
)

// String returns s with control characters, other characters that do not print
// and bytes that are not UTF-8 written as in a Go string: \n, \x1b, \u202e.
func String(s string) string {
	var escaped []byte
	copiedLen := 0
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || !strconv.IsPrint(r) {
			quoted := strconv.Quote(s[i : i+size])
			escaped = append(append(escaped, s[copiedLen:i]...), quoted[1:len(quoted)-1]...)
			copiedLen = i + size
		}
		i += size
	}
	if copiedLen == 0 {
		return s
	}
	return string(escaped) + s[copiedLen:]
}
