package abbrev

import (
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/plan"
)

// Write writes an abbreviation ID of the given width, and then a record whose
// operands are ops and the bytes of tail. If the abbreviation has a blob, tail
// is the blob instead. If the record does not fit, Write writes nothing and
// returns false.
func (a *Abbrev) Write(w *bitstream.Writer, id, idWidth, code uint32, ops []uint64, tail []byte) bool {
	var blob []byte
	if a.blob {
		blob, tail = tail, nil
	}
	if !a.acceptsOperandCount(len(ops) + len(tail)) {
		return false
	}
	// Bytes that fall before the array become ordinary operands.
	n := len(a.scalars)
	if missingCount := n - 1 - len(ops); missingCount > 0 {
		ops = append(make([]uint64, 0, 32), ops...)
		for _, c := range tail[:missingCount] {
			ops = append(ops, uint64(c))
		}
		tail = tail[missingCount:]
	}

	p, start, first := a.compileWritePlan(), w.Pos(), []uint64{uint64(code)}
	word, size, ok := uint64(id), uint64(idWidth), true
	if n > 0 {
		word, size = p.Scalars[0].Pack(uint64(code), word, size)
		if size > bitstream.Window {
			ok = plan.PutEach(w, uint64(id), uint64(idWidth), p.Scalars[:1], first)
			word, size = 0, 0
		}
		ok = ok && plan.PutEach(w, word, size, p.Scalars[1:], ops[:n-1])
		first, ops, word, size = nil, ops[n-1:], 0, 0
	}
	switch {
	case ok && a.array:
		w.Put(word, size)
		w.VBR(uint64(len(first)+len(ops)+len(tail)), plan.LengthWidth)
		ok = (len(first) == 0 || p.PutElements(w, 0, 0, first)) && (len(ops) == 0 || p.PutElements(w, 0, 0, ops)) &&
			(len(tail) == 0 || p.PutBytes(w, 0, 0, tail))
	case ok && a.blob:
		w.VBR(uint64(len(blob)), plan.LengthWidth)
		w.Align(32)
		w.Append(blob)
		w.Align(32)
	}
	if !ok {
		w.Truncate(start)
	}
	return ok
}
