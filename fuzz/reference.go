package fuzz

import (
	"bytes"
	"errors"
	"math/bits"
	"strings"

	"github.com/icza/bitio"
)

// The reference codec is written for simplicity and shares no code with package bitstream. It uses
// icza/bitio, which takes the highest bit first where a bitstream takes the lowest. So it reverses the bits of each
// byte, and then those of each field.

const char6Alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

func reverseEachByte(data []byte) []byte {
	reversed := make([]byte, len(data))
	for i, b := range data {
		reversed[i] = bits.Reverse8(b)
	}
	return reversed
}

func reverseField(v uint64, width uint) uint64 { return bits.Reverse64(v) >> (64 - width) }

// A ReferenceReader reads the fields of a bitstream slowly and independently of package bitstream, to check it or
// your own codec against. After the first error it yields zeros.
type ReferenceReader struct {
	in  *bitio.Reader
	pos uint64
	err error
}

// NewReferenceReader returns a reader at the first bit of data.
func NewReferenceReader(data []byte) *ReferenceReader {
	return &ReferenceReader{in: bitio.NewReader(bytes.NewReader(reverseEachByte(data)))}
}

// Pos returns the number of bits read.
func (r *ReferenceReader) Pos() uint64 { return r.pos }

// Err returns the first error.
func (r *ReferenceReader) Err() error { return r.err }

// Fixed reads a field of 0 to 64 bits.
func (r *ReferenceReader) Fixed(width uint) (v uint64) {
	if width == 0 || r.err != nil {
		return 0
	}
	v, r.err = r.in.ReadBits(uint8(width))
	r.pos += uint64(width)
	return reverseField(v, width)
}

// VBR reads a field made of chunks of 0 to 32 bits.
func (r *ReferenceReader) VBR(width uint) (v uint64) {
	for shift, more := uint(0), width > 0; more; more = r.Fixed(1) == 1 {
		for range width - 1 {
			if r.Fixed(1) == 1 {
				if shift >= 64 {
					r.err = errors.New("VBR value exceeds 64 bits")
				}
				v |= 1 << shift
			}
			shift++
		}
	}
	return v
}

// Char6 reads a character of six bits.
func (r *ReferenceReader) Char6() byte { return char6Alphabet[r.Fixed(6)] }

// Align reads zeros up to a multiple of n bits.
func (r *ReferenceReader) Align(n uint) {
	for r.err == nil && r.pos%uint64(n) != 0 {
		if r.Fixed(1) != 0 {
			r.err = errors.New("a padding bit is set")
		}
	}
}

// A ReferenceWriter is the counterpart of a [ReferenceReader].
type ReferenceWriter struct {
	buf bytes.Buffer
	out *bitio.Writer
	pos uint64
}

// NewReferenceWriter returns an empty writer.
func NewReferenceWriter() *ReferenceWriter {
	w := new(ReferenceWriter)
	w.out = bitio.NewWriter(&w.buf)
	return w
}

// Pos returns the number of bits written.
func (w *ReferenceWriter) Pos() uint64 { return w.pos }

// Bytes pads the stream to a whole byte and returns it.
func (w *ReferenceWriter) Bytes() []byte {
	w.Align(8)
	return reverseEachByte(w.buf.Bytes())
}

// Fixed writes the lowest 0 to 64 bits of v.
func (w *ReferenceWriter) Fixed(v uint64, width uint) {
	if width > 0 {
		check(w.out.WriteBits(reverseField(v, width), uint8(width)))
		w.pos += uint64(width)
	}
}

// VBR writes v in as few chunks of 0 to 32 bits as it needs. Chunks narrower than two bits hold only zero.
func (w *ReferenceWriter) VBR(v uint64, width uint) {
	if width < 2 {
		w.Fixed(0, width)
		return
	}
	for more := uint64(1); more == 1; {
		w.Fixed(v, width-1)
		v >>= width - 1
		more = min(v, 1)
		w.Fixed(more, 1)
	}
}

// Char6 writes a letter, a digit, '.' or '_' in six bits.
func (w *ReferenceWriter) Char6(c byte) { w.Fixed(uint64(strings.IndexByte(char6Alphabet, c)), 6) }

// Align writes zeros up to a multiple of n bits.
func (w *ReferenceWriter) Align(n uint) {
	for w.pos%uint64(n) != 0 {
		w.Fixed(0, 1)
	}
}

// Append writes whole bytes.
func (w *ReferenceWriter) Append(p []byte) {
	for _, b := range p {
		w.Fixed(uint64(b), 8)
	}
}
