// Package diff compares the blocks and records of two streams, whatever their
// format.
//
// How they are abbreviated makes no difference, so these are ignored:
// abbreviations, block widths, BLOCKINFO blocks, a pexe's byte alignment, whether
// bytes are a blob or operands, and the offsets that LLVM IR stores. So are the
// bytes after the last block.
//
// The package sits on records, and names what it reports as records/dump does.
package diff

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/align"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/internal/explain"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/schema"
)

// Streams returns what [Write] writes, which is empty if the streams do not differ.
func Streams(a, b []byte, opts ...records.Option) (string, error) {
	var text strings.Builder
	_, err := Write(&text, a, b, opts...)
	return text.String(), err
}

// Write writes the differences between the streams that start a and b, and
// reports whether there are any:
//
//	@@ MODULE(8) / FUNCTION(12) @main
//	-     146:6  BINOP(2) lhs=2 rhs=1 opcode=0(add)
//	+     146:6  BINOP(2) lhs=2 rhs=1 opcode=1(sub)
//
// A block that only one side has takes one line. An error in either stream is an [*Error].
func Write(w io.Writer, a, b []byte, opts ...records.Option) (differ bool, err error) {
	seed := maphash.MakeSeed()
	d := &comparison{a: newSide(a, seed, opts), b: newSide(b, seed, opts)}
	d.out = explain.NewOutput(w, d.a.Limits(), len(a)+len(b))
	itemsA, itemsB := d.a.readItems(), d.b.readItems()
	if ha, hb := describeHeader(d.a.Header()), describeHeader(d.b.Header()); ha != hb && d.err() == nil {
		d.writeHeading("header")
		d.out.EndLine(append(d.out.Buf, "- "+ha+"\n+ "+hb...))
	}
	d.compare("", itemsA, itemsB)
	return d.section != "", d.out.Close(d.err())
}

// An Error is an error in one of the two streams.
type Error struct {
	Side int // 0 for a, 1 for b
	Err  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s stream: %v", [...]string{"first", "second"}[e.Side], e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func describeHeader(h records.Header) string {
	var text strings.Builder
	fmt.Fprintf(&text, "magic % X", h.Magic)
	for _, f := range h.WithAligned(false).Fields {
		fmt.Fprintf(&text, " field(%d,%d)=%x", f.Tag, f.Type, f.Data)
	}
	return text.String()
}

// An item is a record, or a block with its contents. Only blocks that differ are expanded, so memory is proportional to
// the largest of those.
type item struct {
	// hash identifies the contents. The seed is random, so no input can be made to collide.
	hash uint64
	// key is what two blocks that differ must share to be compared; for a record, its hash.
	key      uint64
	entry    records.Entry
	versions schema.Versions
	contents records.Position
}

type side struct {
	*explain.Reader
	isLLVM bool
	hash   maphash.Hash
	buf    []byte
}

func newSide(data []byte, seed maphash.Seed, opts []records.Option) *side {
	s := &side{Reader: explain.NewReader(data, opts...)}
	s.isLLVM = s.Header().Magic == records.MagicLLVM
	s.hash.SetSeed(seed)
	return s
}

// readEntry moves to the next entry that is compared.
func (s *side) readEntry() bool {
	for e := s.Entry(); s.Next(); {
		if e.Kind == records.Enter && e.Block == llvm.BlockInfo {
			s.Skip()
		} else if e.Kind != records.Define {
			return true
		}
	}
	return false
}

// readItems reads the rest of the current block.
func (s *side) readItems() (items []item) {
	for e := s.Entry(); s.readEntry() && e.Kind != records.End; {
		it := item{entry: e.Clone(), versions: s.Versions}
		s.hash.Reset()
		s.hashEntry(e)
		it.key = s.hash.Sum64()
		if e.Kind == records.Enter {
			it.contents = s.Mark()
			for depth := s.Depth(); s.Depth() >= depth && s.readEntry(); {
				s.hashEntry(e)
			}
		}
		it.hash = s.hash.Sum64()
		items = append(items, it)
	}
	return items
}

func (s *side) readBlock(block *item) []item {
	s.Seek(block.contents)
	s.Versions = block.versions
	return s.readItems()
}

// hashEntry hashes the compared parts of an entry.
func (s *side) hashEntry(e *records.Entry) {
	b := append(s.buf[:0], byte(e.Kind))
	switch e.Kind {
	case records.Enter:
		b = binary.AppendUvarint(b, uint64(e.Block))
		if f := s.Function(e); f != nil && f.Name != "" {
			b = f.AppendName(b)
		}
		b = append(b, 0)
	case records.Record:
		ops := s.omitOffsets(e)
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(e.Code)), uint64(len(ops)+len(e.Blob)))
		for _, v := range ops {
			b = binary.AppendUvarint(b, v)
		}
		for _, c := range e.Blob {
			b = binary.AppendUvarint(b, uint64(c))
		}
	}
	s.hash.Write(b)
	s.buf = b
}

func (s *side) omitOffsets(e *records.Entry) []uint64 {
	isOffset := func(o schema.Operand) bool { return o.Kind == schema.Offset }
	if d := s.Declaration(e); d == nil || !s.isLLVM || e.Block == llvm.BlockFunction || !slices.ContainsFunc(d.Operands, isOffset) {
		return e.Ops
	}
	var ops []uint64
	for _, f := range s.Fields(e) {
		if !isOffset(*f.Operand) {
			ops = append(ops, e.Ops[f.Start:f.End]...)
		}
	}
	return ops
}

func (s *side) formatItem(it *item) []byte {
	if it.entry.Kind == records.Enter {
		return append(s.AppendBlock(nil, &it.entry), " {...}"...)
	}
	s.Versions = it.versions
	return s.AppendOperands(s.AppendCode(nil, &it.entry), &it.entry)
}

type comparison struct {
	a, b    *side
	out     *explain.Output
	section string // the last heading
}

func (d *comparison) err() error {
	for i, s := range []*side{d.a, d.b} {
		if err := s.Err(); err != nil {
			return &Error{i, err}
		}
	}
	return d.out.Err
}

// compare first matches identical items, and then pairs up blocks among the rest.
func (d *comparison) compare(path string, a, b []item) {
	align.Sequences(a, b, func(it *item) uint64 { return it.hash }, func(_, _ *item) {}, func(a, b []item) {
		align.Sequences(a, b, func(it *item) uint64 { return it.key },
			func(a, b *item) { d.compareBlocks(path, a, b) },
			func(a, b []item) { d.writeDifference(path, a, b) })
	})
}

func (d *comparison) compareBlocks(path string, a, b *item) {
	if a.hash == b.hash || d.err() != nil {
		return
	}
	if path != "" {
		path += " / "
	}
	d.compare(path+string(d.a.AppendBlock(nil, &a.entry)), d.a.readBlock(a), d.b.readBlock(b))
}

func (d *comparison) writeHeading(section string) {
	section = cmp.Or(section, "top level")
	if section != d.section {
		d.section = section
		d.out.EndLine(append(append(d.out.Buf, "@@ "...), section...))
	}
}

func (d *comparison) writeDifference(path string, a, b []item) {
	if d.err() != nil {
		return
	}
	d.writeHeading(path)
	if len(a) == 1 && len(b) == 1 {
		textA, textB := elideCommonEnds(d.a.formatItem(&a[0]), d.b.formatItem(&b[0]))
		d.writeLine('-', &a[0], textA)
		d.writeLine('+', &b[0], textB)
		return
	}
	for i := 0; i < len(a) && d.out.Err == nil; i++ {
		d.writeLine('-', &a[i], d.a.formatItem(&a[i]))
	}
	for i := 0; i < len(b) && d.out.Err == nil; i++ {
		d.writeLine('+', &b[i], d.b.formatItem(&b[i]))
	}
}

func (d *comparison) writeLine(sign byte, it *item, text []byte) {
	d.out.EndLine(append(append(explain.AppendOffset(append(d.out.Buf, sign), it.entry.Offset), "  "...), text...))
}

// elideCommonEnds elides a long common prefix or suffix of two lines, such as most of a string table.
func elideCommonEnds(a, b []byte) (_, _ []byte) {
	const context, long = 40, 400
	head, tail := align.CountCommonEnds(len(a), len(b), func(i, j int) bool { return a[i] == b[j] })
	cut := func(s []byte) []byte {
		if tail > long {
			s = append(s[:len(s)-tail+context], " ..."...)
		}
		if head > long {
			s = slices.Concat(s[:context], []byte(" ... "), s[head-context:])
		}
		return s
	}
	return cut(a), cut(b)
}
