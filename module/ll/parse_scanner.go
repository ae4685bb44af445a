package ll

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// This file finds where tokens start and end.

// The classes of bytes.
const (
	wordByte = 1 << iota // in a keyword
	nameByte             // in an identifier or a label
	letterByte
	punctuationByte
	labelByte  // in a label, with its colon
	suffixByte // the first of a suffix of a type
	triviaByte // white space, or the start of a comment
)

var byteClasses = func() (classes [256]uint8) {
	for c := range classes {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_':
			classes[c] = wordByte | nameByte | letterByte
		case '0' <= c && c <= '9':
			classes[c] = wordByte | nameByte
		case c == '-' || c == '.' || c == '$':
			classes[c] = nameByte
		case strings.IndexByte("=,*()[]{}<>|:", byte(c)) >= 0:
			classes[c] = punctuationByte
		case strings.IndexByte(" \n\t\r\x00;/", byte(c)) >= 0:
			classes[c] = triviaByte
		}
		if classes[c]&nameByte != 0 || c == ':' {
			classes[c] |= labelByte
		}
		if c == '*' || c == '(' || c == 'a' {
			classes[c] |= suffixByte
		}
	}
	return classes
}()

// The fast paths test the 8 bytes of a little-endian uint64, a window, at once. A test yields a match mask, which has the
// high bit of each byte that matches. Bytes after the first match may be reported wrongly.
const (
	windowSize = 8
	lowBits    = 0x0101010101010101
	highBits   = 0x8080808080808080
)

// loadWindow returns the 8 bytes of s at offset i. The caller must have checked that s has them: checking again here
// would add a fifth to the work for a token.
func loadWindow(s string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[windowSize]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

// loadShort returns a text of 1 to 8 bytes as a window, padded with zeros.
func loadShort(s string) uint64 {
	last := len(s) - 1
	if len(s) < 4 {
		return uint64(s[0]) | uint64(s[last/2])<<(last/2*8&63) | uint64(s[last])<<(last*8&63)
	}
	return uint64(binary.LittleEndian.Uint32([]byte(s))) | uint64(binary.LittleEndian.Uint32([]byte(s[last-3:])))<<((last-3)*8&63)
}

// matchBelow matches the bytes that are less than limit.
func matchBelow(window uint64, limit byte) uint64 {
	return (window - uint64(limit)*lowBits) &^ window & highBits
}

func matchByte(window uint64, c byte) uint64 { return matchBelow(window^uint64(c)*lowBits, 1) }

// findMatch returns the index of the first byte that matches, or windowSize.
func findMatch(mask uint64) int { return bits.TrailingZeros64(mask) >> 3 }

// countDigits returns how many decimal digits a window starts with.
func countDigits(window uint64) int {
	window ^= '0' * lowBits
	return findMatch((window + (0x80-10)*lowBits | window) & highBits)
}

// convertDigits returns the value of the first count bytes of a window, which are 1 to 8 decimal digits.
func convertDigits(window uint64, count int) uint64 {
	n := window << (uint(-8*count) & 63) & (0xF * lowBits)
	n = n * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	n = n * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return n * (10000<<32 + 1) >> 32
}

// skipClass returns the offset of the first byte from offset i on that is not in class.
func skipClass(s string, i int, class uint8) int {
	for uint(i) < uint(len(s)) && byteClasses[s[i]]&class != 0 {
		i++
	}
	return i
}

// skipName is skipClass for nameByte. Names are often long, so it takes a window at a time.
func skipName(s string, i int) int {
	for ; i+windowSize <= len(s); i += windowSize {
		window := loadWindow(s, i)
		lower := window | 0x20*lowBits
		letters := (lower + (0x80-'a')*lowBits) &^ (lower + (0x7F-'z')*lowBits)
		digits := (window + (0x80-'0')*lowBits) &^ (window + (0x7F-'9')*lowBits)
		others := ((window ^ '_'*lowBits) + 0x7F*lowBits) & ((window ^ '.'*lowBits) + 0x7F*lowBits)
		if mask := (others&^(letters|digits) | window) & highBits; mask != 0 {
			i += findMatch(mask)
			break
		}
	}
	return skipClass(s, i, nameByte)
}

// byteAt returns s[i], or 0 at the end of s.
func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// skipTrivia makes the first token from offset i on the current one.
func (l *lexer) skipTrivia(i int) {
	const indentation = '\n' | ' '<<8 | ' '<<16
	s := l.source
	if i+windowSize <= len(s) && loadWindow(s, i)&0xFFFFFF == indentation {
		i += 3
	}
	for i+windowSize <= len(s) {
		window := loadWindow(s, i)
		switch c := byte(window); {
		case byteClasses[c]&triviaByte == 0:
			l.start, l.window = i, window
			return
		case c == ';' || c == '/':
			i = l.skipComment(i)
		default: // also skips the indentation or padding that follows
			i += 1 + findMatch((window^' '*lowBits)>>8|1<<56)
		}
	}
	for i < len(s) && byteClasses[s[i]]&triviaByte != 0 {
		if s[i] == ';' || s[i] == '/' {
			i = l.skipComment(i)
		} else {
			i++
		}
	}
	var padded [windowSize]byte
	copy(padded[:], s[i:])
	l.start, l.window = i, binary.LittleEndian.Uint64(padded[:])
}

// scan finds the kind, the end and the value of the current token.
func (l *lexer) scan() {
	s, i, c := l.source, l.start, byte(l.window)
	switch class := byteClasses[c]; {
	case class&letterByte != 0:
		i = skipClass(s, i+1, wordByte)
		l.token, l.end = tokenWord, i
		switch c := byteAt(s, i); {
		case c == ':':
			l.token, l.form, l.end = tokenLabel, plainName, i+1
		case byteClasses[c]&nameByte != 0:
			l.scanLabel()
		}
	case class&punctuationByte != 0:
		l.token, l.end = token(c), i+1
	case c == '%':
		l.scanIdentifier(tokenLocal)
	case c == '@':
		l.scanIdentifier(tokenGlobal)
	case c == '!':
		l.scanMetadata()
	case isDigit(c):
		l.scanNumber(i)
	case c == 0:
		l.token, l.end = tokenEOF, i
	default:
		l.scanRareToken(c)
	}
}

// findLineEnd returns the offset of the first newline from offset i on, or the length of s.
func findLineEnd(s string, i int) int {
	if n := strings.IndexByte(s[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s)
}

// findCommentEnd is findLineEnd for a comment, which a carriage return also ends. It searches a chunk at a time, so that
// a text without newlines takes linear time.
func findCommentEnd(s string, i int) int {
	const chunkSize = 256
	for ; i < len(s); i += chunkSize {
		chunk := s[i:min(i+chunkSize, len(s))]
		end := findLineEnd(chunk, 0)
		if n := strings.IndexByte(chunk[:end], '\r'); n >= 0 {
			return i + n
		}
		if end < len(chunk) {
			return i + end
		}
	}
	return len(s)
}

// skipComment returns the offset after the comment at offset i, which starts with ";" or "/*".
func (l *lexer) skipComment(i int) int {
	if l.source[i] == ';' {
		return findCommentEnd(l.source, i)
	}
	if byteAt(l.source, i+1) != '*' {
		failAt(i, `expected a token, found "/"`)
	}
	n := strings.Index(l.source[i+2:], "*/")
	if n < 0 {
		failAt(i, `expected "*/" to end this comment, found the end of the file`)
	}
	return i + n + 4
}

// scanLabel makes the current token a label if it is one, and reports whether it is.
func (l *lexer) scanLabel() bool {
	i := skipClass(l.source, l.start, nameByte)
	if byteAt(l.source, i) != ':' {
		return false
	}
	l.token, l.form, l.end = tokenLabel, plainName, i+1
	return true
}

// scanDigits sets number and overflows from the decimal digits at offset i, and returns the offset after them.
func (l *lexer) scanDigits(i int) int {
	const safeDigits = 19
	s, first, n := l.source, i, uint64(0)
	for ; uint(i) < uint(len(s)) && isDigit(s[i]); i++ {
		n = n*10 + uint64(s[i]-'0')
	}
	l.number, l.overflows = n, i-first > safeDigits && exceedsUint64(s[first:i])
	return i
}

func exceedsUint64(digits string) bool {
	const maximum = "18446744073709551615"
	digits = strings.TrimLeft(digits, "0")
	return len(digits) > len(maximum) || len(digits) == len(maximum) && digits > maximum
}

// scanID scans the number that follows a sigil.
func (l *lexer) scanID(kind token) {
	l.token, l.form, l.end = kind, numericName, l.scanDigits(l.start+1)
	if l.number >= math.MaxUint32 || l.overflows {
		failAt(l.start, "expected a number below %d, found %s", uint32(math.MaxUint32), l.describe())
	}
}

// scanIdentifier scans a sigil and its name or number.
func (l *lexer) scanIdentifier(kind token) {
	i := l.start + 1
	switch c := byteAt(l.source, i); {
	case isDigit(c):
		l.scanID(kind)
	case c == '"':
		l.token, l.form, l.end = kind, quotedName, l.skipString(i)
	case byteClasses[c]&nameByte != 0:
		l.token, l.form, l.end = kind, plainName, skipName(l.source, i+1)
	default:
		failAt(l.start, "expected a name or a number after %q", l.source[l.start:i])
	}
}

func (l *lexer) scanMetadata() {
	s, i := l.source, l.start+1
	if isDigit(byteAt(s, i)) {
		l.scanID(tokenMetadataID)
		return
	}
	i = skipName(s, i)
	for byteAt(s, i) == '\\' {
		i = skipClass(s, i+1, nameByte)
	}
	l.token, l.end = tokenMetadataName, i
	if i == l.start+1 {
		l.token = '!'
	}
}

// skipString returns the offset after the string whose opening quote is at offset i. A quote cannot be escaped.
func (l *lexer) skipString(i int) int {
	n := strings.IndexByte(l.source[i+1:], '"')
	if n < 0 {
		failAt(i, "expected a quote to end this string, found the end of the file")
	}
	return i + n + 2
}

// scanNumber scans a number, or a label that starts like one. Its first digit is at offset first.
func (l *lexer) scanNumber(first int) {
	s := l.source
	i := l.scanDigits(first)
	l.token, l.end = tokenInteger, i
	switch c := byteAt(s, i); {
	case c == ':' && first == l.start && !l.overflows && l.number < math.MaxUint32:
		l.token, l.form, l.end = tokenLabel, numericName, i+1
	case c != ':' && byteClasses[c]&nameByte == 0 || l.scanLabel():
	case c == '.' || c == 'x' && s[first:i] == "0":
		l.scanFloat(i + 1)
	}
}

// scanFloat scans the rest of a floating-point literal, from offset i on.
func (l *lexer) scanFloat(i int) {
	s := l.source
	for {
		i = skipClass(s, i, wordByte)
		c, previous := byteAt(s, i), s[i-1]|0x20
		if c != '.' && (c != '+' && c != '-' || previous != 'e' && previous != 'p') {
			break
		}
		i++
	}
	l.token, l.end = tokenFloat, i
}

func (l *lexer) scanRareToken(c byte) {
	s, i := l.source, l.start
	switch following := byteAt(s, i+1); {
	case c == '"':
		l.token, l.end = tokenString, l.skipString(i)
		if byteAt(s, l.end) == ':' {
			l.token, l.form = tokenLabel, quotedName
			l.end++
		}
	case c == '#' && isDigit(following):
		l.scanID(tokenAttributeID)
	case c == '#':
		l.token, l.end = tokenRecord, skipClass(s, i+1, wordByte)
	case c == '^' && isDigit(following):
		l.scanID(tokenSummaryID)
	case c == '-' && isDigit(following):
		l.scanNumber(i + 1)
	case byteClasses[c]&nameByte != 0 && l.scanLabel():
	case c == '$':
		l.scanIdentifier(tokenComdat)
	case (c == '-' || c == '+') && byteClasses[following]&wordByte != 0:
		l.scanFloat(i + 1)
	case strings.HasPrefix(s[i:], "..."):
		l.token, l.end = tokenEllipsis, i+3
	default:
		_, size := utf8.DecodeRuneInString(s[i:])
		failAt(i, "expected a token, found %+q", s[i:i+size])
	}
}
