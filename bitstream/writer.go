package bitstream

import (
	"encoding/binary"
	"slices"
)

// A Writer builds a stream of bits in memory. The zero value is empty and
// ready to use.
type Writer struct {
	// buf holds the stream. The unused bits of the byte at pos are zero, and
	// later bytes are undefined: every write stores eight bytes that start with
	// that one, so there is no branch on whether a word is full.
	buf []byte
	pos uint64
}

// Pos returns the number of bits written.
func (w *Writer) Pos() uint64 { return w.pos }

// Bytes returns the stream, with zeros up to a whole byte. The slice is valid
// until the next write.
func (w *Writer) Bytes() []byte { return w.buf[:(w.pos+7)/8] }

// Grow reserves capacity for n more bytes.
func (w *Writer) Grow(n int) {
	if len(w.buf)-int(w.pos/8) <= n+8 {
		w.reallocate(n + 8)
	}
}

func (w *Writer) reallocate(capacity int) {
	used := w.Bytes()
	w.buf = slices.Grow(used, max(capacity, len(used)))
	w.buf = w.buf[:cap(w.buf)]
	w.Truncate(w.pos)
}

// Truncate discards every bit from pos on.
func (w *Writer) Truncate(pos uint64) {
	w.pos = pos
	if len(w.buf) > 0 {
		w.buf[pos/8] &= byte(Mask(uint(pos & 7)))
	}
}

// Put writes a field of at most [Window] bits, which v must fit. It is for
// callers that pack several fields into a word themselves.
func (w *Writer) Put(v, width uint64) {
	if !w.TryPut(v, width) {
		w.growAndPut(v, width)
	}
}

// growAndPut is not inlined, so that Put keeps everything in registers.
//
//go:noinline
func (w *Writer) growAndPut(v, width uint64) {
	w.Grow(8)
	w.TryPut(v, width)
}

// TryPut is Put for loops that must make no call. It writes nothing and returns
// false if the Writer would have to grow.
func (w *Writer) TryPut(v, width uint64) bool {
	if w.pos>>3+8 > uint64(len(w.buf)) {
		return false
	}
	w.store(v, width)
	return true
}

// store is Put without the capacity check.
func (w *Writer) store(v, width uint64) {
	pos := w.pos
	b := wordAt(w.buf, pos)
	w.pos = pos + width
	binary.LittleEndian.PutUint64(b[:], uint64(b[0])|v<<(pos&7))
}

// Fixed writes the lowest 0 to [MaxFixed] bits of v.
func (w *Writer) Fixed(v uint64, width uint) {
	if width > Window {
		w.Put(v&Mask(32), 32)
		v, width = v>>32, width-32
	}
	w.Put(v&Mask(width), uint64(width))
}

// VBR writes v in as few chunks of 0 to [MaxVBR] bits as it needs. Chunks
// narrower than two bits hold only zero.
func (w *Writer) VBR(v uint64, width uint) {
	if width < 2 {
		w.Put(0, uint64(width))
		return
	}
	continuationBit := uint64(1) << (width - 1)
	var word uint64
	var size uint
	for ; v >= continuationBit; v >>= (width - 1) & 63 {
		word |= (v&(continuationBit-1) | continuationBit) << (size & 63)
		size += width
		if size+width > Window {
			w.Put(word, uint64(size))
			word, size = 0, 0
		}
	}
	w.Put(word|v<<(size&63), uint64(size+width))
}

// Char6 writes a character in six bits. If [EncodeChar6] has no code for it,
// Char6 writes nothing and returns false.
func (w *Writer) Char6(c byte) bool {
	code, ok := EncodeChar6(uint64(c))
	if ok {
		w.Put(code, 6)
	}
	return ok
}

// Align writes zeros up to a multiple of n bits, a power of two up to 32.
func (w *Writer) Align(n uint) { w.Put(0, -w.pos&uint64(n-1)) }

// Append aligns to a byte and writes p.
func (w *Writer) Append(p []byte) {
	w.Align(8)
	w.Grow(len(p))
	w.Truncate(w.pos + 8*uint64(copy(w.buf[w.pos/8:], p)))
}

// Patch32 replaces the 32 bits at pos, which must all have been written.
func (w *Writer) Patch32(pos uint64, v uint32) {
	if pos&7 == 0 {
		binary.LittleEndian.PutUint32(w.buf[pos/8:], v)
		return
	}
	value, mask := uint64(v)<<(pos&7), Mask(32)<<(pos&7)
	for index := pos / 8; mask != 0; index++ {
		w.buf[index] = w.buf[index]&^byte(mask) | byte(value)
		value, mask = value>>8, mask>>8
	}
}
