package bitstream

import (
	"encoding/binary"
	"errors"
)

// Errors that a [Reader] reports.
var (
	ErrTruncated = errors.New("unexpected end of input")
	ErrOverflow  = errors.New("a VBR field does not fit in 64 bits")
	ErrPadding   = errors.New("padding bits are not zero")
)

// A Reader is a position in a stream of bits. Reading past the end yields
// zeros and the first error sticks, so a caller may read several fields and
// then check [Reader.Err] once. A copy of a Reader is independent of it.
type Reader struct {
	data []byte
	pos  uint64
	// Eight bytes can be loaded at any position below tailPos. The fewer than
	// eight from there on are kept in tail.
	tailPos, tail uint64
	err           error
}

// NewReader returns a Reader at the first bit of data.
func NewReader(data []byte) *Reader {
	var tail [8]byte
	start := max(len(data)-7, 0)
	copy(tail[:], data[start:])
	return &Reader{data: data, tailPos: uint64(start) * 8, tail: binary.LittleEndian.Uint64(tail[:])}
}

// Pos returns the position of the next bit.
func (r *Reader) Pos() uint64 { return r.pos }

// Len returns the length of the whole input in bits.
func (r *Reader) Len() uint64 { return uint64(len(r.data)) * 8 }

// Left returns how many bits remain.
func (r *Reader) Left() uint64 { return r.Len() - min(r.pos, r.Len()) }

// SetPos moves to a position and clears any error.
func (r *Reader) SetPos(pos uint64) {
	r.pos = pos
	if r.err != nil {
		r.err = nil
	}
}

// Skip advances by n bits.
func (r *Reader) Skip(n uint64) { r.pos += n }

// Err returns the first error.
func (r *Reader) Err() error {
	if r.err == nil && r.pos > r.Len() {
		return ErrTruncated
	}
	return r.err
}

func (r *Reader) fail(err error) {
	if r.Err() == nil {
		r.err = err
	}
}

// Peek returns at least the next [Window] bits, without moving.
func (r *Reader) Peek() uint64 { return r.PeekAt(r.pos) }

// PeekAt is like Peek at any position, for loops that keep it in a register.
func (r *Reader) PeekAt(pos uint64) uint64 {
	if pos < r.tailPos {
		return binary.LittleEndian.Uint64(wordAt(r.data, pos)[:]) >> (pos & 7)
	}
	return r.tail >> (pos - r.tailPos)
}

// Fixed reads a field of 0 to [MaxFixed] bits.
func (r *Reader) Fixed(width uint) uint64 {
	r.pos += uint64(width)
	return r.fixedAt(r.pos-uint64(width), width)
}

func (r *Reader) fixedAt(pos uint64, width uint) uint64 {
	v := r.PeekAt(pos)
	if width > Window {
		v = v&Mask(32) | r.PeekAt(pos+32)<<32
	}
	return v & Mask(width)
}

// VBR reads a field made of chunks of 0 to [MaxVBR] bits. The highest bit of
// a chunk says that another follows. A value of over 64 bits is an error, and
// moves past the end.
func (r *Reader) VBR(width uint) uint64 {
	if width == 0 {
		return 0
	}
	continuationBit := uint64(1) << ((width - 1) & 63)
	if chunk := r.Peek(); chunk&continuationBit == 0 {
		r.pos += uint64(width)
		return chunk & (continuationBit - 1)
	}
	var v uint64
	for shift := uint(0); ; shift += width - 1 {
		chunk := r.Peek()
		r.pos += uint64(width)
		payload := chunk & (continuationBit - 1)
		if payload<<shift>>shift != payload {
			r.fail(ErrOverflow)
			r.pos = r.Len() + 1
			return 0
		}
		v |= payload << shift
		if chunk&continuationBit == 0 {
			return v
		}
	}
}

// Char6 reads a character of six bits.
func (r *Reader) Char6() byte { return DecodeChar6(r.Fixed(6)) }

// Align moves to the next multiple of n bits, a power of two up to 32. The skipped bits must be zero, or writing the
// stream again would lose them.
func (r *Reader) Align(n uint) {
	padding := -r.pos & uint64(n-1) & 63
	if r.Peek()&(1<<padding-1) != 0 {
		r.fail(ErrPadding)
	}
	r.pos += padding
}

// Bytes aligns to a byte and returns the next n bytes, which alias the input.
// It returns nil if there are fewer.
func (r *Reader) Bytes(n uint64) []byte {
	r.Align(8)
	if r.pos > r.Len() || n > r.Left()/8 {
		r.fail(ErrTruncated)
		return nil
	}
	start := r.pos / 8
	r.pos += n * 8
	return r.data[start : start+n : start+n]
}
