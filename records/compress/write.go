package compress

import (
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// write returns the stream with the abbreviations that its classes have chosen.
func (b *recordBuffer) write(sizeHint int) ([]byte, error) {
	w := llvm.NewWriter(b.header.WithAligned(false))
	w.Grow(sizeHint)
	for _, s := range b.steps {
		switch kind, i := s.split(); kind {
		case stepRow:
			r := b.rows[i]
			w.Record(r.id, r.code, r.ops)
		case stepOverflow:
			code, ops := b.overflow.pop()
			w.Record(b.classes[i].findCheapestAbbrev(code, ops), code, ops)
		case stepPinned:
			p := &b.pinned[i]
			p.Abbrev = records.FirstAbbrev + uint32(p.index)
			w.WriteEntry(&p.Entry)
		case stepEnter:
			c := b.classes[i]
			w.Enter(c.id, c.width)
			if !c.isShared() {
				c.defineAbbrevs(w)
			}
		case stepInfo:
			b.infos[i].write(w)
		default:
			w.End()
		}
	}
	return w.Bytes()
}

// defineAbbrevs defines the abbreviations of a class. They all come before any record, so that a lazy reader has seen them
// before it seeks.
func (c *class) defineAbbrevs(w *llvm.Writer) {
	for _, a := range c.abbrevs {
		w.Define(a)
	}
}

func (in *blockInfo) write(w *llvm.Writer) {
	w.Enter(blockinfo.BlockID, minWidth)
	for _, e := range in.names {
		w.Record(records.Unabbreviated, e.Code, e.Ops)
	}
	for _, c := range in.classes {
		if c.isShared() && len(c.abbrevs) > 0 {
			w.Record(records.Unabbreviated, blockinfo.SetBID, []uint64{uint64(c.id)})
			c.defineAbbrevs(w)
		}
	}
	w.End()
}

// getMaxAbbrevCount returns the most abbreviations that any one block will define.
func (b *recordBuffer) getMaxAbbrevCount() (most int) {
	for _, c := range b.classes {
		most = max(most, len(c.abbrevs))
	}
	for _, in := range b.infos {
		n := 0
		for _, c := range in.classes {
			if c.isShared() {
				n += len(c.abbrevs)
			}
		}
		most = max(most, n)
	}
	return most
}
