package records

import (
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/plan"
)

// vbr6Encodings holds the vbr(6) encoding of each code or operand count below 256, shifted left by four, and its bit length
// in the low four bits.
var vbr6Encodings = func() (fields [256]uint16) {
	for v := range uint16(len(fields)) {
		fields[v] = v<<4 | 6
		if v >= 32 {
			fields[v] = (v>>5<<6|32|v&31)<<4 | 12
		}
	}
	return fields
}()

// writeRecord is the fast path, which packs a typical record into one word. It falls back to writeRecordSlow for large
// records and errors. If the record does not fit abbreviation id, it is written unabbreviated if mustWrite is set, and
// otherwise the result is false. Calls are in tail position, so that no registers are spilled.
func (w *Writer) writeRecord(id, code uint32, ops []uint64, mustWrite bool) bool {
	word, size := uint64(id), uint64(w.width)
	if i := uint(id - FirstAbbrev); i < uint(len(w.fastAbbrevs)) {
		p := w.fastAbbrevs[i].WritePlan()
		if uint64(code) != p.Code {
			return w.writeRecordSlow(id, code, ops, mustWrite)
		}
		if len(ops) != p.Count || p.Array {
			return w.writeArrayRecord(p, id, code, ops, mustWrite)
		}
		// The first three operands are unrolled, since a loop takes twice as long.
		if len(ops) > 0 {
			word, size = p.Head[0].Pack(ops[0], word, size)
			if len(ops) > 1 {
				word, size = p.Head[1].Pack(ops[1], word, size)
				if len(ops) > 2 {
					word, size = p.Head[2].Pack(ops[2], word, size)
					if len(ops) > 4 && size <= bitstream.Window { // such as a debug location, which seldom fits in a word
						return w.finishLongRecord(p, word, size, 3, code, ops, mustWrite)
					} else if len(ops) > 3 {
						word, size = p.Scalars[4].Pack(ops[3], word, size)
					}
				}
			}
		}
		if size <= bitstream.Window {
			if w.bits.TryPut(word, size) {
				return true
			}
		}
		return w.finishLongRecord(p, uint64(id), uint64(w.width), 0, code, ops, mustWrite)
	} else if id == Unabbreviated && w.hasFastPath && uint64(code)|uint64(len(ops)) < uint64(len(vbr6Encodings)) {
		first, second := uint64(vbr6Encodings[uint8(code)]), uint64(vbr6Encodings[uint8(len(ops))])
		word, size = word|first>>4<<(size&63), size+first&15
		w.bits.VBR6s(word|second>>4<<(size&63), size+second&15, ops)
		return true
	}
	return w.writeRecordSlow(id, code, ops, mustWrite)
}

// finishLongRecord writes a record without an array that may take more than a word. Its ID and its first packedCount
// operands are in word.
func (w *Writer) finishLongRecord(p *plan.Write, word, size uint64, packedCount int, code uint32, ops []uint64, mustWrite bool) bool {
	start := w.Pos()
	return plan.PutEach(&w.bits, word, size, p.Scalars[1+packedCount:], ops[packedCount:]) || w.rollBackRecord(start, code, ops, mustWrite)
}

// writeArrayRecord writes a record whose code matches p, and whose remaining operands must form an array.
func (w *Writer) writeArrayRecord(p *plan.Write, id, code uint32, ops []uint64, mustWrite bool) bool {
	const shortCount = 32 // the counts that take one chunk
	const maxShortHead = 6
	if !p.Array || p.Count > len(ops) {
		return w.writeRecordSlow(id, code, ops, mustWrite)
	}
	word, size := uint64(id), uint64(w.width)
	head, elements := ops[:p.Count], ops[p.Count:]
	if len(head) > maxShortHead {
		size = bitstream.Window // they seldom fit in a word
	} else if len(head) > 0 {
		word, size = p.Head[0].Pack(head[0], word, size)
		if len(head) > 1 {
			word, size = p.Head[1].Pack(head[1], word, size)
			for i := 2; i < len(head); i++ {
				word, size = p.Scalars[i+1].Pack(head[i], word, size)
			}
		}
	}
	if size > bitstream.Window-plan.LengthWidth || len(elements) >= shortCount {
		start := w.Pos()
		fits := plan.PutEach(&w.bits, uint64(id), uint64(w.width), p.Scalars[1:], head)
		word, size = uint64(len(elements)), plan.LengthWidth
		if len(elements) >= shortCount {
			w.bits.VBR(word, plan.LengthWidth)
			word, size = 0, 0
		}
		return fits && p.PutElements(&w.bits, word, size, elements) || w.rollBackRecord(start, code, ops, mustWrite)
	}
	word, size = word|uint64(len(elements))<<size, size+plan.LengthWidth
	if p.VBR6 {
		w.bits.VBR6s(word, size, elements)
		return true
	}
	if len(elements) < 4 { // often still one word
		word, size := word, size
		for _, v := range elements {
			word, size = p.Element[0].Pack(v, word, size)
		}
		if size <= bitstream.Window && w.bits.TryPut(word, size) {
			return true
		}
	}
	start := w.Pos()
	return p.PutElements(&w.bits, word, size, elements) || w.rollBackRecord(start, code, ops, mustWrite)
}

// rollBackRecord discards a partly written record that did not fit its abbreviation, and writes it unabbreviated if mustWrite
// is set.
func (w *Writer) rollBackRecord(start uint64, code uint32, ops []uint64, mustWrite bool) bool {
	w.bits.Truncate(start)
	return mustWrite && w.writeRecord(Unabbreviated, code, ops, true)
}

func (w *Writer) writeRecordSlow(id, code uint32, ops []uint64, mustWrite bool) bool {
	return w.tryWriteRecord(id, code, ops, nil, false) || mustWrite && id != Unabbreviated && w.writeRecord(Unabbreviated, code, ops, true)
}

// writeTextRecord is the fast path of a record whose code matches p, and whose array is text of up to 255 bytes. It
// writes nothing and returns false if the record does not fit.
func (w *Writer) writeTextRecord(p *plan.Write, id uint32, ops []uint64, text []byte) bool {
	word, size := uint64(id), uint64(w.width)
	for i, op := range ops {
		word, size = p.Scalars[i+1].Pack(op, word, size)
	}
	length := uint64(vbr6Encodings[uint8(len(text))])
	word, size = word|length>>4<<(size&63), size+length&15
	start := w.Pos()
	if size > bitstream.Window {
		return w.Abbrev(id).Write(&w.bits, id, w.width, uint32(p.Code), ops, text)
	}
	if !p.PutBytes(&w.bits, word, size, text) {
		w.bits.Truncate(start)
		return false
	}
	return true
}
