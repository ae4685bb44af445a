package fuzz

import (
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/records"
)

// ReferenceBytes returns the stream as the reference codec writes it, straight from the format's description. The
// tree must be well formed, and each record must fit the abbreviation that it names.
func (t Tree) ReferenceBytes() []byte {
	w := NewReferenceWriter()
	w.Append([]byte(t.Header.Magic))
	if t.Header.IsPexe() {
		fields := NewReferenceWriter()
		for _, f := range t.Header.Fields {
			fields.Fixed(uint64(f.Tag)<<4|uint64(f.Type), 16)
			fields.Fixed(uint64(len(f.Data)), 16)
			fields.Append(f.Data)
			fields.Align(32)
		}
		w.Fixed(uint64(len(t.Header.Fields)), 16)
		w.Fixed(fields.Pos()/8, 16)
		w.Append(fields.Bytes())
	}
	c := referenceEncoder{entries: t.Entries, aligned: t.Header.Aligned()}
	c.writeContents(w, 0, 2, nil)
	return w.Bytes()
}

type referenceEncoder struct {
	entries []records.Entry // those still to write
	aligned bool
	shared  map[uint64][]*abbrev.Abbrev
}

// writeContents writes entries up to the end of a block, or of the stream.
func (c *referenceEncoder) writeContents(w *ReferenceWriter, block uint32, width uint, abbrevs []*abbrev.Abbrev) {
	var target uint64 // in BLOCKINFO
	for len(c.entries) > 0 {
		e := c.entries[0]
		c.entries = c.entries[1:]
		switch e.Kind {
		case records.End:
			w.Fixed(0, width)
			w.Align(32)
			return
		case records.Enter:
			w.Fixed(1, width)
			c.writeBlock(w, e)
		case records.Define:
			w.Fixed(2, width)
			writeReferenceDefinition(w, e.Def.Ops())
			if block == 0 {
				c.shared[target] = append(c.shared[target], e.Def)
			} else {
				abbrevs = append(abbrevs, e.Def)
			}
		case records.Record:
			w.Fixed(uint64(e.Abbrev), width)
			layout := []abbrev.Op{abbrev.VBR(6), abbrev.Array(), abbrev.VBR(6)}
			if e.Abbrev > 3 {
				layout = abbrevs[e.Abbrev-4].Ops()
			}
			writeReferenceRecord(w, layout, append([]uint64{uint64(e.Code)}, e.Ops...), e.Blob)
			if block == 0 && e.Code == 1 {
				target = e.Ops[0]
			}
		}
		if c.aligned {
			w.Align(8)
		}
	}
}

func (c *referenceEncoder) writeBlock(w *ReferenceWriter, enter records.Entry) {
	inherited := slices.Clone(c.shared[uint64(enter.Block)])
	if enter.Block == 0 {
		c.shared = map[uint64][]*abbrev.Abbrev{}
	}
	inner := NewReferenceWriter()
	c.writeContents(inner, enter.Block, uint(enter.Width), inherited)
	w.VBR(uint64(enter.Block), 8)
	w.VBR(uint64(enter.Width), 4)
	w.Align(32)
	w.Fixed(inner.Pos()/32, 32)
	w.Append(inner.Bytes())
}

func writeReferenceDefinition(w *ReferenceWriter, ops []abbrev.Op) {
	encodings := map[abbrev.Kind]uint64{abbrev.KindFixed: 1, abbrev.KindVBR: 2, abbrev.KindArray: 3, abbrev.KindChar6: 4, abbrev.KindBlob: 5}
	w.VBR(uint64(len(ops)), 5)
	for _, op := range ops {
		if op.Kind == abbrev.KindLiteral {
			w.Fixed(1, 1)
			w.VBR(op.Value, 8)
			continue
		}
		w.Fixed(0, 1)
		w.Fixed(encodings[op.Kind], 3)
		if encodings[op.Kind] <= 2 {
			w.VBR(op.Value, 5)
		}
	}
}

func writeReferenceRecord(w *ReferenceWriter, layout []abbrev.Op, values []uint64, blob []byte) {
	for i, op := range layout {
		switch op.Kind {
		case abbrev.KindFixed:
			w.Fixed(values[i], uint(op.Value))
		case abbrev.KindVBR:
			w.VBR(values[i], uint(op.Value))
		case abbrev.KindChar6:
			w.Char6(byte(values[i]))
		case abbrev.KindArray:
			w.VBR(uint64(len(values)-i), 6)
			writeReferenceRecord(w, slices.Repeat(layout[i+1:], len(values)-i), values[i:], nil)
			return
		case abbrev.KindBlob:
			w.VBR(uint64(len(blob)), 6)
			w.Align(32)
			w.Append(blob)
			w.Align(32)
		}
	}
}
