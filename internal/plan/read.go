// Package plan holds an abbreviation compiled for reading and for writing. Package abbrev compiles the plans, and
// package records executes them, so that a short record takes one load or store and no call. It sits on package
// bitstream.
package plan

import (
	"math"

	"github.com/bitcode/bitcode/bitstream"
)

// A Field is a scalar operand compiled for reading. Literal, fixed and
// one-chunk VBR operands take the same instructions, with no branch on their kind.
type Field struct {
	mask    uint64 // the bits of a chunk that hold the value
	more    uint64 // the continuation bit, or 0
	width   uint64
	literal uint64

	mask2, more2, width2 uint64 // the second chunk's mask; both continuation bits; the width of two chunks
}

// noSecondChunk is a bit that no word has, once the ID is shifted out of it.
const noSecondChunk = 1 << 63

// LiteralField returns a field that takes no bits.
func LiteralField(v uint64) Field { return Field{literal: v, more2: noSecondChunk} }

// FixedField returns a fixed field of the given width.
func FixedField(width uint64) Field {
	return Field{mask: bitstream.Mask(uint(width)), width: width, more2: noSecondChunk}
}

// VBRField returns a field with chunks of the given width, at least 1.
func VBRField(width uint64) Field {
	more := uint64(1) << (width - 1)
	return Field{mask: more - 1, more: more, width: width, mask2: (more - 1) * more, more2: more | more<<width, width2: 2 * width}
}

// Decode decodes the field at the bottom of word. It returns the value, the rest of the word, and size plus the field's
// length. The value is valid only if word held the whole field, which the caller checks with newSize.
func (f *Field) Decode(word, size uint64) (v, rest, newSize uint64) {
	v = word&f.mask | f.literal
	for scale := f.more; word&f.more != 0; scale *= f.more {
		word >>= f.width & 63
		size += f.width
		v |= word & f.mask * scale
	}
	return v, word >> (f.width & 63), size + f.width
}

// IsShort reports whether the field at the bottom of word has at most two chunks.
func (f *Field) IsShort(word uint64) bool { return ^word&f.more2 != 0 }

// DecodeShort is Decode for such a field. It does more work, but has no branch to mispredict.
func (f *Field) DecodeShort(word, size uint64) (v, rest, newSize uint64) {
	more, width, width2 := word&f.more, f.width, f.width2
	if more != 0 {
		width = width2
	}
	return word&f.mask | word>>1&f.mask2&-more | f.literal, word >> (width & 63), size + width
}

// A Group is as many fields as one load of 64 bits nearly always holds.
type Group [4]Field

// DecodeEach reads fields that are too long for one load together, and returns where they end, or [Unreadable].
func (g *Group) DecodeEach(r *bitstream.Reader, pos uint64, dst []uint64) (end uint64) {
	for i := range g {
		var size uint64
		dst[i], _, size = g[i].Decode(r.PeekAt(pos), 0)
		if size > bitstream.Window || pos >= Unreadable {
			return Unreadable
		}
		pos += size
	}
	return pos
}

// A Buffer receives the operands of a record, from [FirstOperand] on.
type Buffer [512]uint64

// FirstOperand reserves an element of a [Buffer] for the code, which the slow path stores before the operands.
const FirstOperand = 1

// MaxFields keeps the fields of a plan within a [Buffer].
const MaxFields = 240

// Unreadable is the end position that a [Read] returns for a record that needs the slow path.
const Unreadable = math.MaxUint64 / 2

// An Array is the encoding of an array's elements.
type Array uint8

// The kinds of array.
const (
	NoArray Array = iota
	FixedArray
	VBRArray
	VBR6Array
	Char6Array
)

// A Read reads the usual records of an abbreviation. Its zero value reads none.
type Read struct {
	Head         Group  // the first fields, after the code if it is a literal
	Code         uint32 // unless CodeIsField
	Count        uint8  // the number of fields, not counting an array or its length
	Complete     bool   // Head covers the whole record
	ArrayFollows bool   // Head covers the record up to the elements of its array

	Usable      bool
	CodeIsField bool
	Array       Array
	Width       uint8   // of an element
	Rest        []Group // the fields after Head; the last may be an array's length
}

// Finish reads what follows the Head, from pos on, and may move r. It returns
// the code, the number of operands and where the record ends.
func (p *Read) Finish(r *bitstream.Reader, pos uint64, buf *Buffer) (code uint32, count, end uint64) {
	next := uint8(FirstOperand)
	for i := range p.Rest {
		next += uint8(len(Group{}))
		g, index, word, size := &p.Rest[i], int(next), r.PeekAt(pos), uint64(0)
		buf[index], word, size = g[0].Decode(word, size)
		buf[index+1], word, size = g[1].Decode(word, size)
		buf[index+2], word, size = g[2].Decode(word, size)
		buf[index+3], _, size = g[3].Decode(word, size)
		if size <= bitstream.Window {
			pos += size
		} else {
			pos = g.DecodeEach(r, pos, buf[index:])
		}
	}
	if pos >= Unreadable {
		return 0, 0, Unreadable
	}
	count = uint64(p.Count)
	if p.Array != NoArray {
		count, pos = p.ReadArray(r, pos, buf)
	}
	if p.Usable && !p.CodeIsField {
		return p.Code, count, pos
	}
	if !p.Usable || pos >= Unreadable || buf[FirstOperand] > math.MaxUint32 {
		return 0, 0, Unreadable
	}
	code = uint32(buf[FirstOperand])
	copy(buf[FirstOperand:], buf[FirstOperand+1:][:count-1])
	return code, count - 1, pos
}

// ReadArray reads the elements of the array from pos on, given its length in buf, and may move r. It returns the number
// of fields and elements, and where the record ends.
func (p *Read) ReadArray(r *bitstream.Reader, pos uint64, buf *Buffer) (count, end uint64) {
	start := FirstOperand + uint(p.Count)
	length := buf[start]
	if length > uint64(len(buf)-bitstream.RunSlack)-uint64(start) {
		return 0, Unreadable
	}
	count, last := uint64(p.Count)+length, start+uint(length)
	if p.Array == VBR6Array {
		end, index := r.VBR6sAt(pos, buf[:], start, last)
		if index < last {
			return 0, Unreadable
		}
		return count, end
	}
	r.Skip(pos - r.Pos())
	switch p.Array {
	case FixedArray:
		r.Fixeds(buf[start:last], uint(p.Width))
	case VBRArray:
		r.VBRs(buf[start:last], uint(p.Width))
	default:
		r.Char6s(buf[start:last])
	}
	return count, r.Pos()
}
