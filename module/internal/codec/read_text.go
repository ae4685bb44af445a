package codec

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/bitcode/bitcode/internal/chars"
)

// This file reads the operands that become strings. Short strings share a slab, which saves allocations.

// readCharacters reads len(text) operands into text, and records their extension for the writer.
func (r *Reader) readCharacters(text []byte) {
	ops := r.ReadOperands(len(text))
	extension, invalidIndex := chars.Narrow(text, ops)
	switch {
	case invalidIndex >= 0 && !r.isPexe: // LLVM uses the low byte
		r.KeepOriginal()
	case invalidIndex >= 0:
		r.operandIndex -= len(ops) - 1 - invalidIndex
		r.failAboveMaximum(ops[invalidIndex], math.MaxUint8)
	case extension != chars.ZeroExtended:
		r.WithLock(func() {
			if r.Encoding.Extensions == nil {
				r.Encoding.Extensions = map[RecordKind]chars.Extension{}
			}
			r.Encoding.Extensions[RecordKind{r.entry.Block, r.entry.Code}] |= extension
		})
	}
}

func asString(immutable []byte) string {
	return unsafe.String(unsafe.SliceData(immutable), len(immutable))
}

// ReadString reads n operands that are bytes.
func (r *Reader) ReadString(n int) string {
	if n <= 0 || n > r.Remaining() {
		r.ReadOperands(n)
		return ""
	}
	text := r.textSlab.Make(n)
	r.readCharacters(text)
	return asString(text)
}

// ReadText reads the unread operands, which are bytes.
func (r *Reader) ReadText() string { return r.ReadString(r.Remaining()) }

// ReadCString reads bytes up to and including a zero.
func (r *Reader) ReadCString() string {
	text := r.ReadString(slices.Index(r.PeekOperands(), 0))
	r.ReadUint()
	return text
}

// ReadNumbers reads the unread operands, each of size bytes, and returns them in little-endian order. It pads them with
// zeros to count elements.
func (r *Reader) ReadNumbers(count, size int) string {
	ops, data := r.ReadOperands(r.Remaining()), r.textSlab.Make(count*size)
	var union uint64
	switch size {
	case 1:
		union = chars.Truncate(data, ops)
	case 2:
		for i, op := range ops {
			binary.LittleEndian.PutUint16(data[2*i:2*i+2], uint16(op))
			union |= op
		}
	case 4:
		for i, op := range ops {
			binary.LittleEndian.PutUint32(data[4*i:4*i+4], uint32(op))
			union |= op
		}
	default:
		for i, op := range ops {
			binary.LittleEndian.PutUint64(data[8*i:8*i+8], op)
		}
	}
	if size < 8 && union>>(8*size) != 0 {
		r.KeepOriginal() // LLVM uses the low bits
	}
	return asString(data)
}
