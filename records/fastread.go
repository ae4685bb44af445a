package records

import (
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/plan"
	"github.com/bitcode/bitcode/internal/vbr6"
)

// maxFastWidth leaves 48 bits after an abbreviation ID in one load.
const maxFastWidth = bitstream.Window - 48

// Next moves to the next entry. It returns false after the last top-level block, or at an error. BLOCKINFO blocks take
// effect, and are yielded too.
func (r *Reader) Next() bool {
	// The fast path: a typical record is decoded from a single load, and checked once at the end. Falls back to
	// readNextSlow for blocks, definitions, blobs, long records and errors.
	const first = plan.FirstOperand
	pos, id, size := r.bits.Pos(), r.nextID, uint64(r.width)
	word := r.bits.PeekAt(pos) >> (size & 63)
	r.entry.Offset, r.entry.Abbrev = pos, id

	var count uint64
	if i := uint(id - FirstAbbrev); i < uint(len(r.abbrevs)) {
		p := r.abbrevs[i].ReadPlan()
		r.entry.Code = p.Code
		// The first two operands are usually value IDs, which are as likely to have two chunks as one.
		if f := &p.Head[0]; f.IsShort(word) {
			r.buf[first], word, size = f.DecodeShort(word, size)
		} else {
			r.buf[first], word, size = f.Decode(word, size)
		}
		if f := &p.Head[1]; f.IsShort(word) {
			r.buf[first+1], word, size = f.DecodeShort(word, size)
		} else {
			r.buf[first+1], word, size = f.Decode(word, size)
		}
		r.buf[first+2], word, size = p.Head[2].Decode(word, size)
		r.buf[first+3], word, size = p.Head[3].Decode(word, size)
		count, pos = uint64(p.Count), pos+size
		if !p.Complete || size > bitstream.Window-maxFastWidth {
			if size > bitstream.Window {
				pos = p.Head.DecodeEach(&r.bits, r.entry.Offset+uint64(r.width), r.buf[first:])
			}
			if p.ArrayFollows && pos < plan.Unreadable {
				count, pos = p.ReadArray(&r.bits, pos, &r.buf)
			} else {
				r.entry.Code, count, pos = p.Finish(&r.bits, pos, &r.buf)
			}
			word = r.bits.PeekAt(pos)
		}
	} else if id == Unabbreviated {
		// The code and the count are decoded apart from the operands, so that a caller's branch on them resolves early.
		isLong := word >> 5 & 1
		extraSize, countField := isLong*6, word>>6>>(isLong*6&63)
		r.entry.Code, count = uint32(word&31|word>>1&(31<<5)&-isLong), countField&31
		pos += size + 12
		operands := r.bits.PeekAt(pos) >> (extraSize & 63)
		pos += extraSize
		var index uint
		if (word&(word>>6)|countField)&32 == 0 {
			layout := vbr6.Split(operands, (*vbr6.Run)(r.buf[first:]), count)
			fieldCount := min(count, layout.Count)
			pos, index = pos+layout.Bits(fieldCount), uint(fieldCount)
		} else if (word&(word>>6)|countField>>6)&32 == 0 {
			count, pos = count|countField>>1&(31<<5), pos+6
		} else {
			return r.readNextSlow()
		}
		if index < uint(count) {
			pos, index = r.bits.VBR6sAt(pos, r.buf[first:], index, uint(count))
			if index < uint(count) {
				return r.readNextSlow()
			}
		}
		word = r.bits.PeekAt(pos)
	} else {
		return r.readNextSlow()
	}

	if pos > r.fastEnd || int64(count) > r.operandBudget {
		return r.readNextSlow()
	}
	r.bits.Skip(pos - r.bits.Pos())
	r.nextID = uint32(word) & r.fastMask
	r.operandBudget -= int64(count)
	// Storing a pointer costs a write barrier while the collector runs, so Ops changes only its length, unless the
	// caller or the slow path has replaced the slice.
	e := &r.entry
	if ops := r.buf[first:]; cap(e.Ops) != len(ops) || &e.Ops[:1][0] != &ops[0] || e.Blob != nil {
		e.Ops, e.Blob, e.Def = ops, nil, nil
	}
	e.Kind, e.Block, e.Width = Record, r.block, 0
	e.Ops = e.Ops[:count]
	return true
}

func (r *Reader) readNextSlow() bool {
	r.bits.SetPos(r.entry.Offset)
	ok := r.readEntry()
	r.updateFastPath()
	return ok
}

// updateFastPath enables or disables the fast path for the current block, and prefetches the next abbreviation ID.
func (r *Reader) updateFastPath() {
	r.fastMask = 0
	if !r.done && len(r.outer) > 0 && r.pendingInfo == nil && !r.aligned && r.width <= maxFastWidth {
		r.fastMask, r.fastEnd = 1<<(r.width&31)-1, min(r.bound, r.bits.Len())
	}
	r.nextID = uint32(r.bits.Peek()) & r.fastMask
}
