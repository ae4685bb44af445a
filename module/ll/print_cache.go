package ll

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A printer formats each type, global, constant and kind of instruction at its first use, and copies the text afterwards.

// A cachedText is the text of an operand or a type. It has none until the first use, and none if the text is too long.
type cachedText struct {
	short snippet
	long  uint32 // if short is empty: an index in longTexts plus one, or 0
	typ   uint32 // of an operand that has a text
}

const (
	maxCachedLength = 256     // of a text in longTexts
	maxCachedCount  = 1 << 15 // of the entries in one table, and in longTexts
)

// noText stands for the entries that are beyond the end of a table. It must not be changed.
var noText cachedText

// printerCaches has the tables of a printer, whose memory is pooled.
type printerCaches struct {
	operands    [store.NumTags][]cachedText // by tag and index; those of local values belong to locals
	typeTexts   []cachedText                // by index
	longTexts   []store.Span                // in longBytes
	longBytes   []byte
	attachments []snippet // by kind: " !tbaa "

	// These are the same for every module with that syntax, and stay in a pooled printer.
	formats      *[1 << formatBits]instructionFormat // a hash table that keeps at most two keys with one hash
	formatSyntax spec.Version
}

func findText(table []cachedText, index int) *cachedText {
	if uint(index) < uint(len(table)) {
		return &table[index]
	}
	return &noText
}

func (p *printer) findOperand(r store.Ref) *cachedText {
	return findText(p.operands[r.Tag()], r.Index())
}

func (p *printer) findType(index uint32) *cachedText { return findText(p.typeTexts, int(index)) }

// appendLongText appends the text of an entry that has an index in longTexts.
func (p *printer) appendLongText(b []byte, entry *cachedText) []byte {
	return p.appendText(b, viewString(store.In(p.longBytes, p.longTexts[entry.long-1])))
}

// A textStart is the position in the output at which a text starts.
type textStart struct{ offset, flushCount int }

func (p *printer) startText(b []byte) textStart { return textStart{len(b), p.flushCount} }

// cacheText stores in entry the text from start to the end of b, unless a part of it has been flushed.
func (p *printer) cacheText(entry *cachedText, b []byte, start textStart) {
	if entry == &noText || start.flushCount != p.flushCount || p.err != nil {
		return
	}
	switch text := b[start.offset:]; {
	case len(text) <= snippetSize && cap(text) >= snippetSize:
		entry.short.setPadded((*[snippetSize]byte)(text[:snippetSize]), len(text))
	case len(text) <= snippetSize:
		entry.short.n = uint8(copy(entry.short.bytes[:], text))
	case len(text) <= maxCachedLength && len(p.longTexts) < maxCachedCount:
		p.longTexts = append(p.longTexts, store.Append(&p.longBytes, text))
		entry.long = uint32(len(p.longTexts))
	}
}
