package ll

import (
	"math/bits"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// An enumeration is one of the tables of package spec that the parser looks keywords up in.
type enumeration uint8

const (
	opcodeKeywords enumeration = iota
	attributeKeywords
	typeKeywords
	flagKeywords
	callConvKeywords
	linkageKeywords
	visibilityKeywords
	storageKeywords
	threadLocalKeywords
	unnamedAddrKeywords
	codeModelKeywords
	selectionKeywords
	floatPredicateKeywords
	intPredicateKeywords
	orderingKeywords
	atomicKeywords
	tailKeywords
	enumerationCount
)

// A keyword has the meanings of one word.
type keyword struct {
	prefix  shortText // of word
	word    string
	numbers keywordNumbers
}

// keywordNumbers has the number of a word in each enumeration, plus one, or 0 if that lacks the word.
type keywordNumbers [enumerationCount]uint8

// A shortText is up to 16 bytes, padded with zeros.
type shortText struct{ low, high uint64 }

func (t shortText) hash() uint64 { return (t.low + 3*t.high) * hashMultiplier }

// getShortPrefix returns the first 16 bytes of word, which must not be empty.
func getShortPrefix(word string) shortText {
	if len(word) <= windowSize {
		return shortText{low: loadShort(word)}
	}
	return shortText{loadWindow(word, 0), loadShort(word[windowSize:min(len(word), 2*windowSize)])}
}

// A keywordTable is an open-addressing hash table, derived from the rows of package spec.
type keywordTable struct {
	slots    [1 << keywordSlotBits]uint16 // index in keywords; 0 is empty
	keywords []keyword                    // the first has no meanings

	// filter has a bit for each of the first 8 enumerations that has a word with the given getFilterIndex.
	filter [1 << 12]uint8
}

const keywordSlotBits = 12

// findSlot returns the slot of word, or else the empty slot for it.
func (t *keywordTable) findSlot(word string) *uint16 {
	for h := getShortPrefix(word).hash() >> (64 - keywordSlotBits); ; h++ {
		if slot := &t.slots[h%uint64(len(t.slots))]; *slot == 0 || t.keywords[*slot].word == word {
			return slot
		}
	}
}

func (t *keywordTable) find(word string) *keyword { return &t.keywords[*t.findSlot(word)] }

func (t *keywordTable) add(e enumeration, word string, number int) {
	if word == "" {
		return
	}
	slot := t.findSlot(word)
	if *slot == 0 {
		*slot = uint16(len(t.keywords))
		t.keywords = append(t.keywords, keyword{prefix: getShortPrefix(word), word: word})
	}
	t.keywords[*slot].numbers[e] = uint8(number + 1)
	t.filter[getFilterIndex(t.keywords[*slot].prefix.low)] |= 1 << e
}

// getFilterIndex returns a hash of the first two bytes of a window.
func getFilterIndex(window uint64) uint64 { return window&0x3F | window>>2&0xFC0 }

// mayBeKeyword is a quick test that is false for most tokens that are not in an enumeration, which must be one of the
// first 8. It is true for every token that starts an attribute or a calling convention.
func (p *parser) mayBeKeyword(e enumeration) bool {
	return p.keywords.filter[getFilterIndex(p.window)]>>e&1 != 0
}

// enumerations has the rows of the enumerations that are a [spec.Enum].
var enumerations = [enumerationCount]spec.Enum{
	callConvKeywords: spec.CallConvs, linkageKeywords: spec.Linkages, visibilityKeywords: spec.Visibilities,
	storageKeywords: spec.DLLStorageClasses, threadLocalKeywords: spec.ThreadLocalModes,
	unnamedAddrKeywords: spec.UnnamedAddrs, codeModelKeywords: spec.CodeModels, selectionKeywords: spec.ComdatSelections,
	floatPredicateKeywords: spec.Predicates[:module.IntEQ], intPredicateKeywords: spec.Predicates,
	orderingKeywords: spec.Orderings, atomicKeywords: spec.AtomicOperations, tailKeywords: spec.TailKinds,
}

var getKeywordTable = sync.OnceValue(func() *keywordTable {
	t := &keywordTable{keywords: make([]keyword, 1, 512)}
	// These words often stand where a keyword may. Without an entry they would take the slow path of lookUpKeyword.
	for _, word := range [...]string{"i1", "i8", "i16", "i32", "i64", "ptr", "null", "true", "false", "zeroinitializer", "undef", "poison", "splat", "dso_local", "global", "constant", "addrspace"} {
		t.add(opcodeKeywords, word, -1)
	}
	for e, rows := range enumerations {
		for number := range rows {
			if enumeration(e) != intPredicateKeywords || number >= int(module.IntEQ) {
				t.add(enumeration(e), rows[number].Keyword, number)
			}
		}
	}
	for number := range spec.Opcodes {
		if !strings.HasPrefix(spec.Opcodes[number].Keyword, "!") {
			t.add(opcodeKeywords, spec.Opcodes[number].Keyword, number)
		}
	}
	for number := range spec.Attributes {
		t.add(attributeKeywords, spec.Attributes[number].Keyword, number)
	}
	for number := range spec.TypeKinds {
		t.add(typeKeywords, spec.TypeKinds[number].Keyword, number)
	}
	for bit := range spec.Flags {
		t.add(flagKeywords, spec.Flags[bit].Keyword, bit)
	}
	t.add(attributeKeywords, "attribute", -1)
	t.add(callConvKeywords, "cc", -1)
	for second := range uint64(0x40) {
		t.filter[getFilterIndex('"'|second<<8)] |= 1 << attributeKeywords
		t.filter[getFilterIndex('#'|second<<8)] |= 1 << attributeKeywords
	}
	return t
})

// getKeyword returns the meanings of the current token.
func (p *parser) getKeyword() *keywordNumbers {
	if p.keywordStart != p.start {
		p.lookUpKeyword()
	}
	return &p.keyword
}

// isKeyword reports whether the current token is a member of an enumeration.
func (p *parser) isKeyword(e enumeration) bool { return p.getKeyword()[e] != 0 }

// findKeyword returns the number of the current token in an enumeration, and reports whether it has one.
func (p *parser) findKeyword(e enumeration) (uint8, bool) {
	number := p.getKeyword()[e]
	return number - 1, number != 0
}

func (p *parser) lookUpKeyword() {
	t, start := p.keywords, p.start
	p.keywordStart = start
	if byteClasses[byte(p.window)]&letterByte == 0 {
		p.keyword = keywordNumbers{}
		return
	}
	// The fast path takes the word to end before the first byte below "0". If that text is a keyword, this is right.
	text, last, length := shortText{low: p.window}, p.window, 0
	if matchBelow(last, '0') == 0 && start+2*windowSize <= len(p.source) {
		last, length = loadWindow(p.source, start+windowSize), windowSize
	}
	if mask := matchBelow(last, '0'); mask != 0 {
		bitCount := uint(bits.TrailingZeros64(mask)) & (63 &^ 7)
		if length == 0 {
			text.low &= 1<<bitCount - 1
		} else {
			text.high = last & (1<<bitCount - 1)
		}
		k := &t.keywords[t.slots[text.hash()>>(64-keywordSlotBits)]]
		if k.prefix == text && byteClasses[byte(last>>bitCount)]&labelByte == 0 {
			p.keyword, p.token, p.end = k.numbers, tokenWord, start+length+int(bitCount/8)
			return
		}
	}
	p.keyword = keywordNumbers{}
	if p.getToken() == tokenWord {
		p.keyword = t.find(p.text()).numbers
	}
}

// acceptKeyword skips a member of one of enumerations, and returns its number. It returns 0 for any other token.
func (p *parser) acceptKeyword(e enumeration) uint8 {
	number := p.getKeyword()[e]
	if number == 0 {
		return 0
	}
	p.requireToken(enumerations[e][number-1].Span)
	p.next()
	return number - 1
}

// parseKeyword parses a member of one of enumerations, which expected describes.
func (p *parser) parseKeyword(e enumeration, expected string) uint8 {
	if !p.isKeyword(e) {
		p.failExpected(expected)
	}
	return p.acceptKeyword(e)
}

// findMember returns the bits of the member of a set that has the given keyword, or 0.
func findMember(members []spec.Member, word string) uint64 {
	for _, member := range members {
		if member.Keyword == word {
			return member.Bits
		}
	}
	return 0
}
