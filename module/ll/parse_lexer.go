package ll

import (
	"strings"
)

// A token is a kind of token. That of a punctuation mark is its byte.
type token uint8

const (
	tokenEOF          token = iota
	tokenWord               // add, i32, DW_TAG_member
	tokenLabel              // entry:, "a b":, 5:
	tokenInteger            // -5
	tokenFloat              // 1.5e3, 0xH3C00, +inf
	tokenString             // "text"
	tokenLocal              // %x, %5
	tokenGlobal             // @x, @5
	tokenComdat             // $x
	tokenMetadataName       // !dbg, !DIFile
	tokenMetadataID         // !5
	tokenAttributeID        // #5
	tokenRecord             // #dbg_value
	tokenSummaryID          // ^5
	tokenEllipsis           // ...
)

// A nameForm is how the name in an identifier or a label is written.
type nameForm uint8

const (
	plainName nameForm = iota
	quotedName
	numericName
)

// A lexer is a position in a text: the start of the current token. It allocates nothing.
//
// It scans that token only on demand. The parser usually knows what to expect, and comparing a few bytes with that costs
// far less than finding out what they are.
type lexer struct {
	source string
	start  int
	window uint64 // the bytes from start on, padded with zeros at the end of the text

	// The fields below describe the current token only if end exceeds start, which getToken ensures.
	end       int
	token     token
	form      nameForm // of an identifier or a label
	overflows bool     // the magnitude of an integer exceeds 64 bits
	number    uint64   // the magnitude of an integer, or the number in an identifier
}

// getToken scans the current token, and returns its kind.
func (l *lexer) getToken() token {
	if l.end <= l.start {
		l.scan()
	}
	return l.token
}

// text scans the current token, and returns it as it is written.
func (l *lexer) text() string {
	l.getToken()
	return l.source[l.start:l.end]
}

// seek makes the first token from offset on the current one.
func (l *lexer) seek(offset int) {
	l.end = 0
	if !l.tryAdvance(offset) {
		l.skipTrivia(offset)
	}
}

// tryAdvance is the fast path of seek, for an offset after the current token. It is inlined, and reports false unless
// the next token follows after at most one space. The caller must then call skipTrivia.
func (l *lexer) tryAdvance(offset int) bool {
	if offset >= len(l.source)-windowSize {
		return false
	}
	window := loadWindow(l.source, offset)
	if byte(window) == ' ' {
		offset++
		window = loadWindow(l.source, offset)
	}
	l.start, l.window = offset, window
	return byteClasses[byte(window)] != triviaByte
}

// next advances to the next token.
func (l *lexer) next() {
	l.getToken()
	if end := l.end; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
}

// isNegative reports whether the current integer has a minus sign.
func (l *lexer) isNegative() bool { return byte(l.window) == '-' }

// isMark reports whether the current token starts with the given byte. For punctuation other than "!", that byte is the
// whole token.
func (l *lexer) isMark(mark token) bool { return token(l.window) == mark }

func (l *lexer) isMetadataID() bool { return l.isMark('!') && isDigit(byte(l.window>>8)) }

func (l *lexer) isMetadataName() bool {
	second := byte(l.window >> 8)
	return l.isMark('!') && (byteClasses[second]&nameByte != 0 && !isDigit(second) || second == '\\')
}

// isWord reports whether the current token is the given keyword.
func (l *lexer) isWord(word string) bool { return byte(l.window) == word[0] && l.matchWord(word) }

func (l *lexer) matchWord(word string) bool {
	if len(word) >= windowSize {
		return l.window == loadWindow(word, 0) && l.text() == word
	}
	bitCount := uint(8*len(word)) & 63
	if l.window&(1<<bitCount-1) != loadShort(word) {
		return false
	}
	if c := byte(l.window >> bitCount); byteClasses[c]&labelByte != 0 || word[0] == '!' {
		return l.text() == word
	}
	l.token, l.end = tokenWord, l.start+len(word)
	return true
}

// accept skips the current token if it is the given punctuation mark, and reports whether it is.
func (l *lexer) accept(mark token) bool { return token(l.window) == mark && l.skipMark() }

// skipMark skips a punctuation mark. It returns true, which lets accept be inlined.
func (l *lexer) skipMark() bool {
	if end := l.start + 1; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
	return true
}

// acceptToken skips the current token if it is of the given kind, and reports whether it is.
func (l *lexer) acceptToken(kind token) bool {
	if l.getToken() != kind {
		return false
	}
	l.next()
	return true
}

// acceptWord skips the current token if it is the given keyword, and reports whether it is.
func (l *lexer) acceptWord(word string) bool { return byte(l.window) == word[0] && l.skipWord(word) }

func (l *lexer) skipWord(word string) bool {
	if !l.matchWord(word) {
		return false
	}
	if end := l.end; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
	return true
}

// expect skips a punctuation mark other than "!".
func (l *lexer) expect(mark token) {
	if !l.isMark(mark) {
		l.failExpectedMark(mark)
	}
	if end := l.start + 1; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
}

func (l *lexer) expectWord(word string) {
	if !l.skipWord(word) {
		l.failExpected(`"` + word + `"`)
	}
}

// peek returns the kind of the token after the current one.
func (l *lexer) peek() token {
	lookahead := *l
	lookahead.next()
	return lookahead.getToken()
}

// nextInList reports whether a comma-separated list has an item with the given index. It skips the comma before the item,
// or else the mark that closes the list.
func (l *lexer) nextInList(index int, closing token) bool {
	isClosed := l.isMark(closing)
	if !isClosed && index == 0 {
		return true
	}
	if !isClosed && !l.isMark(',') {
		l.failExpected(`"," or "` + string(rune(closing)) + `"`)
	}
	if end := l.start + 1; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
	return !isClosed
}

// acceptShortID skips a sigil and a number of at most 6 digits, such as %5, and reports whether the current token is one.
// The caller has checked the sigil.
func (l *lexer) acceptShortID() (number uint64, ok bool) {
	digits := l.window >> 8
	count := countDigits(digits)
	if uint(count-1) >= windowSize-2 {
		return 0, false
	}
	if end := l.start + 1 + count; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
	return convertDigits(digits, count), true
}

// acceptShortInteger skips an integer of at most 7 digits and no sign, and reports whether the current token is one.
func (l *lexer) acceptShortInteger() (number uint64, ok bool) {
	digits := l.window
	count := countDigits(digits)
	if uint(count-1) >= windowSize-1 || byteClasses[byte(digits>>(uint(8*count)&63))]&labelByte != 0 {
		return 0, false
	}
	if end := l.start + count; !l.tryAdvance(end) {
		l.skipTrivia(end)
	}
	return convertDigits(digits, count), true
}

// getName returns the name in the current identifier or label, without its sigil, quotes and escapes. The result may
// point into the source.
func (l *lexer) getName() string {
	isLabel := l.getToken() == tokenLabel
	name := l.source[l.start+1 : l.end]
	if isLabel {
		name = l.source[l.start : l.end-1]
	}
	if l.form != quotedName {
		return name
	}
	name = unescape(name[1 : len(name)-1])
	if strings.IndexByte(name, 0) >= 0 {
		l.failExpected("a name without a NUL character")
	}
	return name
}

// parseString returns the contents of a string. The result may point into the source.
func (l *lexer) parseString() string {
	if l.getToken() != tokenString {
		l.failExpected("a string")
	}
	text := unescape(l.source[l.start+1 : l.end-1])
	l.next()
	return text
}

// unescape replaces each \\ and \XX. Any other backslash stands for itself.
func unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	return string(appendUnescaped(make([]byte, 0, len(text)), text))
}

func appendUnescaped(b []byte, text string) []byte {
	for {
		if !strings.HasPrefix(text, `\`) {
			length := strings.IndexByte(text, '\\')
			if length < 0 {
				return append(b, text...)
			}
			b, text = append(b, text[:length]...), text[length:]
		}
		if high, low := decodeHexDigit(byteAt(text, 1)), decodeHexDigit(byteAt(text, 2)); high|low < 16 {
			b, text = append(b, high<<4|low), text[3:]
		} else {
			b, text = append(b, '\\'), strings.TrimPrefix(text[1:], `\`)
		}
	}
}

// decodeHexDigit returns the value of c, or 16 if it is not a hexadecimal digit.
func decodeHexDigit(c byte) byte {
	switch {
	case isDigit(c):
		return c - '0'
	case c|0x20-'a' < 6:
		return c | 0x20 - 'a' + 10
	}
	return 16
}

// parseUint parses an unsigned integer of at most maximum.
func (l *lexer) parseUint(maximum uint64) uint64 {
	const maxShortInteger = 9999999
	if maximum >= maxShortInteger {
		if n, ok := l.acceptShortInteger(); ok {
			return n
		}
	}
	isInteger := l.getToken() == tokenInteger
	n := l.number
	if !isInteger || l.overflows || n > maximum || l.isNegative() {
		wide := l.getBigInt()
		if wide == nil || !wide.IsUint64() || wide.Uint64() > maximum {
			failAt(l.start, "expected an integer from 0 to %d, found %s", maximum, l.describe())
		}
		n = wide.Uint64()
	}
	l.next()
	return n
}

// parseParenthesizedUint parses "(" integer ")".
func (l *lexer) parseParenthesizedUint(maximum uint64) uint64 {
	l.expect('(')
	n := l.parseUint(maximum)
	l.expect(')')
	return n
}

// skipBracketed skips from the opening mark, which is the current token, to the matching closing mark.
func (l *lexer) skipBracketed(opening, closing token) {
	for depth := 0; ; l.next() {
		switch l.getToken() {
		case opening:
			depth++
		case closing:
			depth--
		case tokenEOF:
			l.failExpectedMark(closing)
		}
		if depth == 0 {
			return
		}
	}
}

// expectBang skips the "!" that precedes a tuple.
func (l *lexer) expectBang() {
	if !l.acceptToken('!') {
		l.failExpectedMark('!')
	}
}
