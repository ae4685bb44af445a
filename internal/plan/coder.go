package plan

import (
	"sync"

	"github.com/bitcode/bitcode/bitstream"
)

// A Coder is a scalar operand compiled for writing. It looks values up, so
// that there is no branch on the operand's kind or on the number of chunks.
type Coder struct {
	// codes holds, for each small value, its encoding shifted left by eight, and its bit length in the low byte.
	codes   []uint32
	literal uint64
	// A value beyond the table but below limit is written unchanged, in width bits.
	limit, width   uint64
	isVBR, isChar6 bool
}

// unpackable is a size that exceeds bitstream.Window.
const unpackable = 64

// LiteralCoder returns a coder that takes only v, and writes nothing.
func LiteralCoder(v uint64) Coder { return Coder{codes: zeroCodes[:1], literal: v} }

// zeroCodes holds the entries for a zero of width 0 and of width 1.
var zeroCodes = [...]uint32{0, 1}

// FixedCoder returns a coder for a fixed field of the given width.
func FixedCoder(width uint8) Coder {
	c := Coder{limit: 1 << min(width, bitstream.Window), width: uint64(width)}
	// A wider field gets no table: with a partial one, the branch in Pack would be unpredictable.
	if width <= 12 {
		c.codes = fixedCodes[width].get(func() []uint32 {
			codes := make([]uint32, 1<<width)
			for v := range codes {
				codes[v] = uint32(v)<<8 | uint32(width)
			}
			return codes
		})
	}
	return c
}

// A lazy table is built at its first use, and shared by all coders of its kind and width.
type lazy[T any] struct {
	once  sync.Once
	table T
}

var fixedCodes, vbrCodes [bitstream.MaxVBR + 1]lazy[[]uint32]

func (l *lazy[T]) get(tabulate func() T) T {
	l.once.Do(func() { l.table = tabulate() })
	return l.table
}

// VBRCoder returns a coder for chunks of the given width. A width below 2 holds only zero.
func VBRCoder(width uint8) Coder {
	if width < 2 {
		return Coder{codes: zeroCodes[width:][:1]}
	}
	codes := vbrCodes[width].get(func() []uint32 { return tabulateVBR(uint32(width)) })
	return Coder{codes: codes, width: uint64(width), isVBR: true}
}

func tabulateVBR(width uint32) []uint32 {
	size := 1 << 11
	if width == 6 || width == 7 {
		size = 1 << 15 // IDs of values and metadata, which are large in a large module
	}
	codes, payload := make([]uint32, size), (width-1)&31
	for v := range min(uint32(size), 1<<payload) {
		codes[v] = v<<8 | width
	}
	for high := 1; high < size>>payload; high++ {
		first := (codes[high]>>8<<width|1<<payload)<<8 | (codes[high]&0xff + width)
		for low, run := 0, codes[high<<payload:][:1<<payload]; low < len(run); low++ {
			run[low] = first + uint32(low)<<8
		}
	}
	return codes
}

var char6Codes = sync.OnceValue(func() []uint32 {
	codes := make([]uint32, 128)
	for c := range codes {
		codes[c] = unpackable
		if code, ok := bitstream.EncodeChar6(uint64(c)); ok {
			codes[c] = uint32(code)<<8 | 6
		}
	}
	return codes
})

// Char6Coder returns a coder for characters of six bits.
func Char6Coder() Coder { return Coder{codes: char6Codes(), isChar6: true} }

// Pack adds v to the size bits that word holds. If the new size is over [bitstream.Window] the word is invalid: v is
// too large to pack, does not fit the operand, or overflows the word.
func (c *Coder) Pack(v, word, size uint64) (newWord, newSize uint64) {
	v ^= c.literal
	if v < uint64(len(c.codes)) {
		code := c.codes[v]
		return word | uint64(code>>8)<<(size&63), size + uint64(uint8(code))
	}
	if v < c.limit {
		return word | v<<(size&63), size + c.width
	}
	return 0, unpackable
}

// A step encodes the VBR values that have the same bits after their first chunk: adding add to one gives its field, which
// has size bits.
type step struct{ add, size uint32 }

// A stepTable is indexed by the bits after the first chunk. It covers larger values than the table of Pack.
type stepTable [1 << 10]step

var stepTables [maxStepWidth + 1]lazy[*stepTable]

// maxStepWidth is the widest chunk for which two fields of a stepTable fit in a word.
const maxStepWidth = 8

func (c *Coder) tabulateSteps() *stepTable {
	steps := new(stepTable)
	for high := range uint64(len(steps)) {
		v := high << (c.width - 1)
		word, size := c.packChunks(v)
		steps[high] = step{uint32(word - v), uint32(size)}
	}
	return steps
}

// packChunks is Pack into an empty word for a VBR value beyond the table.
func (c *Coder) packChunks(v uint64) (word, size uint64) {
	payload := (c.width - 1) & 63
	more := uint64(1) << payload
	for ; v >= more; v >>= payload {
		word, size = word|(v&(more-1)|more)<<(size&63), size+c.width
	}
	return word | v<<(size&63), size + c.width
}

// writeLarge writes a value that is too large to pack, if it fits.
func (c *Coder) writeLarge(w *bitstream.Writer, v uint64) bool {
	switch width := uint(c.width); {
	case c.isVBR:
		w.VBR(v, width)
	case width > bitstream.Window && v <= bitstream.Mask(width):
		w.Fixed(v, width)
	default:
		return false
	}
	return true
}
