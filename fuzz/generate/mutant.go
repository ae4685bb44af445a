package generate

import (
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// Mutant returns a stream of any format with a few of its records changed, inserted, deleted, swapped or given a new
// abbreviation. The result is a well-formed bitstream, so the mutations reach the code that interprets the records. It
// fails if stream is malformed.
func Mutant(s Source, stream []byte) ([]byte, error) {
	r := records.NewReader(stream)
	m := &mutator{chooser: chooser{s}, top: new(item)}
	m.readBlock(r, m.top)
	if r.Err() != nil {
		return nil, r.Err()
	}
	if len(m.blocks) > 0 {
		m.mutate()
		m.repeat(1, m.mutate)
	}
	// The offsets that LLVM IR stores are corrected, unless the mutations leave them dangling.
	mutant, err := m.top.writeTo(llvm.NewWriter(r.Header()))
	if err != nil {
		mutant, err = m.top.writeTo(records.NewWriter(r.Header()))
	}
	if err != nil {
		return nil, err
	}
	return append(mutant, r.Trailing()...), nil
}

// An item is a record, a definition, or a block with its contents.
type item struct {
	records.Entry
	contents []*item
	layout   *abbrev.Abbrev // to define just for this record
}

// isFixed reports whether the reading of other items depends on this one.
func (it *item) isFixed() bool {
	return it.Kind == records.Define || it.Kind == records.Enter && it.Block == blockinfo.BlockID
}

type mutator struct {
	chooser
	top     *item
	blocks  []*item // a block appears more often the more items it contains
	records []*item
}

// readBlock adds the rest of the current block to an item. The reader's limit on nesting bounds the recursion.
func (m *mutator) readBlock(r *records.Reader, block *item) {
	for r.Next() && r.Entry().Kind != records.End {
		it := &item{Entry: r.Entry().Clone()}
		block.contents = append(block.contents, it)
		switch {
		case it.Kind == records.Enter:
			m.readBlock(r, it)
		case it.Kind == records.Record && !block.isFixed():
			m.records = append(m.records, it)
		}
	}
	// A pexe has one block at the top, and no stream may have none.
	if !block.isFixed() && (block != m.top || len(block.contents) > 1) {
		m.blocks = append(m.blocks, slices.Repeat([]*item{block}, 1+bits.Len(uint(len(block.contents))))...)
	}
}

func (m *mutator) mutate() {
	block := pick(m, m.blocks...)
	if len(block.contents) == 0 {
		m.insertRecord(block, 0)
		return
	}
	index, other := m.intn(len(block.contents)), m.intn(len(block.contents))
	switch it, choice := block.contents[index], m.intn(12); {
	case it.isFixed():
	case choice < 7 && it.Kind == records.Record:
		m.mutateRecord(it)
	case choice == 7 && it.Kind == records.Record:
		m.reabbreviate(block, it)
	case choice == 8 && block != m.top:
		m.insertRecord(block, index)
	case choice == 9 && (block != m.top || len(block.contents) > 1):
		block.contents = slices.Delete(block.contents, index, index+1)
	case choice == 10:
		block.contents = slices.Insert(block.contents, other, it)
	case choice == 11 && !block.contents[other].isFixed():
		block.contents[index], block.contents[other] = block.contents[other], it
	}
}

func (m *mutator) mutateRecord(record *item) {
	ops := slices.Clone(record.Ops)
	index := m.intn(len(ops) + 1)
	switch choice := m.intn(10); {
	case len(record.Blob) > 0 && choice < 4:
		record.Blob = slices.Clone(record.Blob)[:len(record.Blob)-choice/3]
		if len(record.Blob) > 0 {
			record.Blob[m.intn(len(record.Blob))] = byte(m.Choose(256))
		}
	case choice == 9:
		record.Code = m.chooseCode()
	case index == len(ops) || choice == 8:
		ops = slices.Insert(ops, index, m.chooseOperand())
	case choice == 7:
		ops = slices.Delete(ops, index, pick(m, index+1, len(ops)))
	case choice == 6:
		ops[index] ^= 1 << m.intn(pick(m, 8, 64))
	case choice > 2:
		ops[index] = m.chooseOperand()
	default:
		ops[index] += uint64(pick(m, 1, 2, -1, -2))
	}
	record.Ops = ops
}

// chooseCode returns a number in the range that real formats use.
func (m *mutator) chooseCode() uint32 { return uint32(m.intn(70)) }

// chooseOperand mostly returns a number that could be the ID of a type, value or block.
func (m *mutator) chooseOperand() uint64 {
	if m.oneIn(4) {
		return m.chooseNumber()
	}
	return m.Choose(pick[uint64](m, 8, 64))
}

// insertRecord adds a record: a new one, or a copy of one from a block of the same kind.
func (m *mutator) insertRecord(block *item, index int) {
	added := records.Entry{Kind: records.Record, Abbrev: records.Unabbreviated}
	if models := filter(m.records, func(it *item) bool { return it.Block == block.Block }); len(models) > 0 && m.oneIn(2) {
		added = pick(m, models...).Entry
	} else {
		added.Code, added.Ops = m.chooseCode(), listOf(m.chooser, 3, m.chooseOperand)
	}
	block.widenAbbrevIDs()
	block.contents = slices.Insert(block.contents, index, &item{Entry: added})
}

// widenAbbrevIDs widens the abbreviation IDs of a block, so that it can define one more.
func (it *item) widenAbbrevIDs() { it.Width = min(max(it.Width+1, 3), 32) }

// reabbreviate gives a record an abbreviation of its own. The definitions that follow get other IDs, so the records
// that use those change their form too.
func (m *mutator) reabbreviate(block, record *item) {
	var layout []abbrev.Op
	values := append([]uint64{uint64(record.Code)}, record.Ops...)
	scalars := 1 + m.intn(min(len(values), 16))
	for _, v := range values[:scalars] {
		layout = append(layout, pick(m, abbrev.Literal(v), m.chooseEncoding(v)))
	}
	if rest := values[scalars:]; len(rest) > 0 {
		layout = append(layout, abbrev.Array(), m.chooseEncoding(slices.Max(rest)))
	}
	block.widenAbbrevIDs()
	record.layout = abbrev.New(layout...)
}

// chooseEncoding returns an encoding for numbers up to v.
func (m *mutator) chooseEncoding(v uint64) abbrev.Op {
	if width := bits.Len64(v) + m.intn(2); width <= 32 && m.oneIn(2) {
		return abbrev.Fixed(uint(width))
	}
	return abbrev.VBR(uint(2 + m.intn(31)))
}

type writer interface {
	Define(*abbrev.Abbrev) uint32
	WriteEntry(*records.Entry)
	Bytes() ([]byte, error)
}

func (it *item) writeTo(w writer) ([]byte, error) {
	it.writeContents(w)
	return w.Bytes()
}

func (it *item) writeContents(w writer) {
	for _, inner := range it.contents {
		e := inner.Entry
		if inner.layout != nil {
			e.Abbrev = w.Define(inner.layout)
		}
		w.WriteEntry(&e)
		if e.Kind == records.Enter {
			inner.writeContents(w)
			w.WriteEntry(&records.Entry{Kind: records.End})
		}
	}
}
