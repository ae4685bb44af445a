package ll

import (
	"encoding/binary"
	"slices"
)

// Most of the output consists of strings of a few bytes, for which a capacity check and a call of memmove cost more than
// the copy. The hot paths therefore check once that the buffer has a free area of fixed size. Into that they copy
// snippets, whose padding the next one overwrites.

// A snippet is a short text with padding. The zero snippet is empty, and marks a text that is unknown or does not fit.
type snippet struct {
	bytes [snippetSize]byte
	n     uint8
}

const snippetSize = 31

func makeSnippet[T string | []byte](text T) (s snippet) {
	if len(text) <= snippetSize {
		s.n = uint8(copy(s.bytes[:], text))
	}
	return s
}

// maxInlineCopy is the most bytes that the compiler copies without a call.
const maxInlineCopy = 16

// setPadded makes s the first length bytes of text.
func (s *snippet) setPadded(text *[snippetSize]byte, length int) {
	*(*[maxInlineCopy]byte)(s.bytes[:]) = [maxInlineCopy]byte(text[:])
	*(*[maxInlineCopy]byte)(s.bytes[snippetSize-maxInlineCopy:]) = [maxInlineCopy]byte(text[snippetSize-maxInlineCopy:])
	s.n = uint8(length)
}

// setPacked makes s the text in the low bytes of packed, whose highest byte is the length.
func (s *snippet) setPacked(packed uint64) {
	binary.LittleEndian.PutUint64(s.bytes[:], packed)
	s.n = uint8(packed >> 56)
}

// A freeArea is the start of the unused capacity of a buffer. Its offsets are of type uint8 and need no bounds checks, so
// at most 255 bytes may be put in one.
type freeArea [freeAreaSize]byte

const freeAreaSize = 256 + 64

// hasFreeArea reports whether b has a freeArea. If not, the caller must call makeFreeArea.
func hasFreeArea(b []byte) bool { return cap(b)-len(b) >= freeAreaSize }

func getFreeArea(b []byte) *freeArea { return (*freeArea)(b[len(b):cap(b)]) }

// makeFreeArea flushes or grows b.
func (p *printer) makeFreeArea(b []byte) []byte {
	if len(b) >= p.flushThreshold {
		b = p.flush(b)
	}
	return slices.Grow(b, freeAreaSize)
}

// put copies s to the given offset, and returns the offset after it.
func (a *freeArea) put(offset uint8, s *snippet) uint8 {
	*(*[maxInlineCopy]byte)(a[offset:]) = [maxInlineCopy]byte(s.bytes[:])
	*(*[maxInlineCopy]byte)(a[int(offset)+snippetSize-maxInlineCopy:]) = [maxInlineCopy]byte(s.bytes[snippetSize-maxInlineCopy:])
	return offset + s.n
}

// putByte is put for one byte.
func (a *freeArea) putByte(offset uint8, c byte) uint8 {
	a[offset] = c
	return offset + 1
}

// putSeparator is put for ", ".
func (a *freeArea) putSeparator(offset uint8) uint8 {
	*(*[2]byte)(a[offset:]) = [2]byte{',', ' '}
	return offset + 2
}

// extend returns b with the given number of bytes of its freeArea.
func extend(b []byte, length uint8) []byte { return b[:len(b)+int(length)] }

func (p *printer) appendSnippet(b []byte, s *snippet) []byte {
	if !hasFreeArea(b) {
		b = p.makeFreeArea(b)
	}
	return extend(b, getFreeArea(b).put(0, s))
}
