package records

import (
	"cmp"
	"errors"
)

// Fork returns an empty Writer for whole blocks that belong in w's current
// block, so that another goroutine can write them. [Writer.Splice] adds them
// to w. Fork itself only reads w, so several goroutines may call it while w is
// not written to.
func (w *Writer) Fork() *Writer {
	f := &Writer{baseDepth: len(w.outer)}
	f.copyFrom(&w.scopes)
	if f.baseDepth == 0 || f.inBlockInfo() {
		f.checkError(errors.New("cannot fork outside any block or inside BLOCKINFO"))
		f.scopes = newScopes(Header{})
		f.baseDepth = 0
	}
	return f
}

// Splice appends the blocks of a fork, just as if they had been written to w,
// and empties the fork for further use. It returns what to add to a position
// in the fork to get the position in w.
func (w *Writer) Splice(f *Writer) (base uint64) {
	switch {
	case f.err != nil:
		w.err = cmp.Or(w.err, f.err)
	case f.baseDepth == 0 || len(f.outer) != f.baseDepth:
		w.checkError(errors.New("cannot splice a Writer that is not a fork, or that has an open block"))
	case len(w.outer) != f.baseDepth || w.width != f.width || w.info != f.info:
		w.checkError(errors.New("cannot splice a fork that has another width or BLOCKINFO"))
	case f.Pos() > 0:
		if w.baseDepth > 0 && w.Pos() == 0 {
			w.firstBlock = f.firstBlock
		} else {
			w.writeBlockHeader(f.firstBlock.block, f.firstBlock.width)
		}
		base = w.Pos()
		w.bits.Append(f.bits.Bytes())
		f.bits.Truncate(0)
		return base
	}
	return w.Pos()
}
