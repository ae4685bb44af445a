package records_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

type entries = []records.Entry

var lit, array = abbrev.Literal, abbrev.Array()

func block(id, width uint32, contents ...entries) entries {
	return slices.Concat(entries{{Kind: records.Enter, Block: id, Width: width}}, slices.Concat(contents...), entries{{Kind: records.End}})
}

func record(id, code uint32, ops ...uint64) entries {
	return entries{{Kind: records.Record, Abbrev: id, Code: code, Ops: ops}}
}

func blob(id, code uint32, text string) entries {
	return entries{{Kind: records.Record, Abbrev: id, Code: code, Blob: append([]byte{}, text...)}}
}

func define(ops ...abbrev.Op) entries {
	return entries{{Kind: records.Define, Def: abbrev.New(ops...)}}
}

func setBID(id uint64) entries { return record(3, blockinfo.SetBID, id) }

// buildStream writes blocks with the reference codec.
func buildStream(h records.Header, blocks ...entries) []byte {
	return fuzz.Tree{Header: h, Entries: slices.Concat(blocks...)}.ReferenceBytes()
}

func llvm(blocks ...entries) []byte { return buildStream(records.LLVMHeader(), blocks...) }

// buildRawBlock returns block 8 of width 4 around fields that are given as values and widths.
func buildRawBlock(fields ...uint64) []byte {
	inner := fuzz.NewReferenceWriter()
	for ; len(fields) > 0; fields = fields[2:] {
		inner.Fixed(fields[0], uint(fields[1]))
	}
	inner.Fixed(0, 4)
	inner.Align(32)
	return append([]byte{'B', 'C', 0xc0, 0xde, 0x21, 0x10, 0, 0, byte(inner.Pos() / 32), 0, 0, 0}, inner.Bytes()...)
}

// listEntries returns the rest of a stream in short, without BLOCKINFO and definitions.
func listEntries(r *records.Reader) string {
	var parts []string
	for e := r.Entry(); r.Next(); {
		switch {
		case e.Block == blockinfo.BlockID:
		case e.Kind == records.Enter:
			parts = append(parts, fmt.Sprint("{", e.Block))
		case e.Kind == records.End:
			parts = append(parts, "}")
		case e.Blob != nil:
			parts = append(parts, fmt.Sprintf("%d%d%q", e.Code, e.Ops, e.Blob))
		case e.Kind == records.Record:
			parts = append(parts, fmt.Sprintf("%d%d", e.Code, e.Ops))
		}
	}
	return strings.Join(parts, " ")
}

func copyStream(t *testing.T, data []byte) []byte {
	t.Helper()
	r := records.NewReader(data)
	w := records.NewWriter(r.Header())
	for r.Next() {
		w.WriteEntry(r.Entry())
	}
	out, err := w.Bytes()
	err = errors.Join(r.Err(), err)
	if err != nil {
		t.Fatal(err)
	}
	return append(out, r.Trailing()...)
}

func TestUnusualEncodings(t *testing.T) {
	pexe := records.PexeHeader()
	odd := records.Header{Magic: "PEXE", Fields: []records.Field{{Tag: 7, Data: []byte("abcde")}, pexe.Fields[0]}}
	share := func(width uint32, code uint64) entries {
		return block(0, width, setBID(9), define(lit(code), abbrev.Fixed(3)))
	}
	for _, test := range []struct {
		name     string
		data     []byte
		expected string
	}{
		{"unused array in the middle", llvm(block(8, 3, define(lit(1), array, abbrev.Char6(), lit(2)), define(lit(5)), record(5, 5))), "{8 5[] }"},
		{"zero widths", llvm(block(8, 3, define(lit(1), abbrev.Fixed(0), abbrev.VBR(0), abbrev.VBR(3)), record(4, 1, 0, 0, 9))), "{8 1[0 0 9] }"},
		{"nested BLOCKINFO, narrower than its parent", llvm(block(8, 5, share(2, 1), block(9, 3, record(4, 1, 7)))), "{8 {9 1[7] } }"},
		{"top-level BLOCKINFO of width 3", llvm(share(3, 1), block(9, 3, record(4, 1, 7))), "{9 1[7] }"},
		{"second BLOCKINFO", llvm(share(2, 1), block(9, 3, record(4, 1, 7)), share(2, 2), block(9, 3, record(4, 2, 6))), "{9 1[7] } {9 2[6] }"},
		{"repeated SETBID", llvm(block(0, 2, setBID(9), define(lit(1)), setBID(8), define(lit(2)), setBID(9), define(lit(3))),
			block(9, 3, define(lit(4)), record(4, 1), record(5, 3), record(6, 4))), "{9 1[] 3[] 4[] }"},
		{"local abbreviations end with the block", llvm(block(8, 3, define(lit(1)), block(8, 3, define(lit(2)), record(4, 2)), record(4, 1))), "{8 {8 2[] } 1[] }"},
		{"wide values", llvm(block(8, 3, define(lit(1), abbrev.VBR(32), abbrev.Fixed(64)), record(4, 1, 1<<63, 1<<63|1), record(3, 1, math.MaxUint64))),
			"{8 1[9223372036854775808 9223372036854775809] 1[18446744073709551615] }"},
		{"blobs", llvm(block(8, 3, define(lit(1), abbrev.Blob()), blob(4, 1, ""), blob(4, 1, "hello"), record(3, 1))), `{8 1[]"" 1[]"hello" 1[] }`},
		{"empty blocks", llvm(block(8, 1, block(1<<31, 32)), block(9, 2)), "{8 {2147483648 } } {9 }"},
		{"codes that are not literals", llvm(block(8, 3, define(abbrev.Fixed(3), abbrev.VBR(4)), record(4, 5, 1), record(4, 6, 2))), "{8 5[1] 6[2] }"},
		{"unknown magic", buildStream(records.Header{Magic: "\x00\x01\x02\x03"}, block(8, 2)), "{8 }"},
		{"array first, and of literals", buildStream(pexe, block(8, 3, define(array, abbrev.Fixed(4)), define(lit(3), array, lit(0)), record(4, 7, 8), record(5, 3, 0, 0))), "{8 7[8] 3[0 0] }"},
		{"byte alignment", buildStream(pexe.WithAligned(true), block(8, 3, define(lit(1), abbrev.Fixed(1)), record(4, 1, 1), block(9, 2), record(3, 2, 5))), "{8 1[1] {9 } 2[5] }"},
		{"unknown header field", buildStream(odd, block(8, 2)), "{8 }"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := records.NewReader(test.data)
			if got := listEntries(r); got != test.expected || r.Err() != nil {
				t.Errorf("got %s (%v), expected %s", got, r.Err(), test.expected)
			}
			if got := copyStream(t, test.data); !bytes.Equal(got, test.data) {
				t.Errorf("the copy is %x, not %x", got, test.data)
			}
		})
	}
}

func TestRedundantChunksAreDropped(t *testing.T) {
	long := buildRawBlock(slices.Concat([]uint64{3, 4, 1, 6, 1, 6, 32 | 5, 6}, slices.Repeat([]uint64{32, 6}, 20), []uint64{0, 6})...)
	if got, expected := copyStream(t, long), llvm(block(8, 4, record(3, 1, 5))); !bytes.Equal(got, expected) {
		t.Errorf("got %x, expected %x", got, expected)
	}
}

func TestTrailingBytes(t *testing.T) {
	for _, h := range []records.Header{records.LLVMHeader(), records.PexeHeader()} {
		trailers := []string{"", "\n", "\r\n", "\r\n\r\n\r\n", "\x00\x00\x00\x00\x00\x00\x00\x00", "PK\x03\x04\x14\x00", "IDXU", "  \n", string(llvm(block(8, 2)))}
		if h.IsPexe() {
			trailers = append(trailers, string(llvm(block(9, 2))[4:])) // a pexe has one block
		}
		for _, trailer := range trailers {
			r := records.NewReader(append(buildStream(h, block(8, 2)), trailer...))
			if got := listEntries(r); got != "{8 }" || r.Err() != nil || string(r.Trailing()) != trailer || r.Next() {
				t.Errorf("%q: got %s and %q: %v", trailer, got, r.Trailing(), r.Err())
			}
		}
	}
}

func TestHeader(t *testing.T) {
	h := records.NewReader(testenv.Fixture(t, "pexe/instructions.aligned.pexe")).Header()
	if !h.IsPexe() || h.Version() != 2 || !h.Aligned() || records.LLVMHeader().Version() != 0 {
		t.Errorf("got %v", h)
	}
	if diff := cmp.Diff(records.PexeHeader(), h.WithAligned(false)); diff != "" {
		t.Error(diff)
	}
}

func TestReaderErrors(t *testing.T) {
	with := func(data []byte, at int, b byte) []byte { data = slices.Clone(data); data[at] = b; return data }
	nested := llvm(block(8, 3, block(9, 3, record(3, 1, 1, 2, 3, 4, 5))))
	pexe := buildStream(records.PexeHeader(), block(8, 2))
	for expected, data := range map[string][]byte{
		"byte 0 bit 0: header: unexpected end of input":                                           nil,
		"byte 0 bit 0: header: the fields take 8 bytes, but the size field is 12":                 with(pexe, 6, 12),
		"byte 4 bit 0: unexpected end of input":                                                   []byte("BC\xc0\xde"),
		"byte 4 bit 0: not a bitstream: no block follows the magic number":                        []byte("; ModuleID = 'a'"),
		"byte 20 bit 0, block 8/9: unexpected end of input":                                       nested[:21],
		"byte 20 bit 0, block 8/9: the block runs past its stated length":                         with(nested, 16, 1),
		"byte 25 bit 5, block 8/9: the block ends 4 bytes before its stated length":               with(nested, 16, 3),
		"byte 25 bit 5, block 8/9: padding bits are not zero":                                     with(nested, 27, 0x80),
		"byte 12 bit 0, block 8: padding bits are not zero":                                       with(nested, 15, 1),
		"byte 12 bit 0, block 8: block 9 of 36 bytes extends past the end of the enclosing block": with(nested, 16, 9),
		"byte 12 bit 0, block 8: abbreviation width 0 is outside the range 1 to 32":               with(nested, 13, 0),
		"byte 12 bit 0, block 8: abbreviation 4 is not defined":                                   buildRawBlock(4, 4),
		"byte 12 bit 0, block 8: an abbreviation has no operands":                                 buildRawBlock(2, 4, 0, 5),
		"byte 12 bit 0, block 8: a record of 1023 operands: unexpected end of input":              buildRawBlock(3, 4, 1, 6, 63, 6, 31, 6),
		"byte 12 bit 0, block 8: a VBR field does not fit in 64 bits":                             buildRawBlock(3, 4, 1, 6, 1, 6, math.MaxUint64, 64, 0xffff, 16),
		"byte 12 bit 0, block 8: the record code 34359738367 does not fit in 32 bits":             buildRawBlock(3, 4, 1<<41-1, 42, 0, 6),
		"byte 12 bit 0, block 8: the block ID 34359738367 does not fit in 32 bits":                buildRawBlock(1, 4, 1<<39-1, 40, 2, 4, 0, 64),
		"byte 13 bit 5, block 8: abbreviation [array] has a misplaced array":                      buildRawBlock(2, 4, 1, 5, 3<<1, 4, 4, 4),
		"byte 12 bit 0, block 0: BLOCKINFO describes a block before any SETBID record":            llvm(block(0, 2, record(3, blockinfo.BlockName))),
		"byte 24 bit 0, block 8: a pexe cannot have blobs":                                        buildStream(records.PexeHeader(), block(8, 3, define(lit(1), abbrev.Blob()))),
	} {
		r := records.NewReader(data)
		listEntries(r)
		if _, ok := errors.AsType[*records.Error](r.Err()); !ok || r.Err().Error() != expected || r.Next() {
			t.Errorf("got %v, expected %s", r.Err(), expected)
		}
	}
}

func TestErrorf(t *testing.T) {
	r := records.NewReader(llvm(block(8, 3, block(12, 3))))
	r.Next()
	r.Next()
	r.Next()
	e, _ := errors.AsType[*records.Error](r.Errorf("no %s", "terminator"))
	for name, expected := range map[string]string{"@f": "@f", "@\x1b[2J\n": `"@\x1b[2J\n"`} {
		e.Function = name
		if e.Error() != "byte 20 bit 0, block 8/12, function "+expected+": no terminator" {
			t.Error(e)
		}
	}
}

func TestLimits(t *testing.T) {
	deep := block(8, 2)
	for range 64 {
		deep = block(8, 2, deep)
	}
	literals := block(8, 3, define(slices.Repeat([]abbrev.Op{lit(1)}, 200)...), slices.Repeat(record(4, 1, slices.Repeat([]uint64{1}, 199)...), 1000))
	for _, test := range []struct {
		name   string
		data   []byte
		raised records.Limits
	}{
		{"Nesting", llvm(deep), records.Limits{Nesting: 65}},
		{"Abbrevs", llvm(block(8, 2, slices.Repeat(define(lit(1)), 4097))), records.Limits{Abbrevs: 4097}},
		{"Abbrevs", llvm(block(0, 2, setBID(8), slices.Repeat(define(lit(1)), 4096), setBID(9), define(lit(1)))), records.Limits{Abbrevs: 4097}},
		{"OperandsPerByte", llvm(block(8, 3, define(lit(1), array, abbrev.Fixed(0)), record(4, 1, make([]uint64, 200000)...))), records.Limits{OperandsPerByte: 2000}},
		{"OperandsPerByte", llvm(literals), records.Limits{OperandsPerByte: math.MaxInt}},
	} {
		r := records.NewReader(test.data)
		for r.Next() {
		}
		if e, ok := errors.AsType[*records.LimitError](r.Err()); !ok || e.Name != test.name {
			t.Errorf("got %v, expected the limit %s", r.Err(), test.name)
		}
		r = records.NewReader(test.data, records.WithLimits(test.raised))
		for r.Next() {
		}
		if r.Err() != nil || r.Limits().TypeDepth == 0 {
			t.Errorf("with %s raised: %v", test.name, r.Err())
		}
	}
}

func TestCorruptionIsAnErrorOrIsPreserved(t *testing.T) {
	for _, name := range []string{"pexe/hello.pexe", "pexe/instructions.aligned.pexe"} {
		data := testenv.Fixture(t, name)
		for n := range data {
			r := records.NewReader(data[:n])
			listEntries(r)
			if r.Err() == nil {
				t.Errorf("%s cut to %d bytes is accepted", name, n)
			}
		}
		for bit := 0; bit < 8*len(data); bit += 3 {
			damaged := slices.Clone(data)
			damaged[bit/8] ^= 1 << (bit % 8)
			r := records.NewReader(damaged)
			if expected := listEntries(r); r.Err() == nil && listEntries(records.NewReader(copyStream(t, damaged))) != expected {
				t.Errorf("%s with bit %d flipped has a copy that differs", name, bit)
			}
		}
	}
}

func TestSkip(t *testing.T) {
	data := llvm(block(8, 3, block(0, 2, setBID(9), define(lit(1))), block(7, 3, block(6, 2), record(3, 5)), block(9, 3, record(4, 1)), record(3, 2)))
	r := records.NewReader(data)
	r.Next()
	for range 2 { // BLOCKINFO, which still counts, and block 7
		r.Next()
		r.Skip()
	}
	if path, got := r.Path(), listEntries(r); !slices.Equal(path, []uint32{8}) || got != "{9 1[] } 2[] }" || r.Err() != nil || r.BlockInfo().Len() != 1 {
		t.Errorf("in %d, got %s: %v", path, got, r.Err())
	}

	r = records.NewReader(data[:len(data)-4])
	r.Next()
	if left := r.BitsLeft(); left != 8*uint64(len(data)-4)-r.Pos() {
		t.Errorf("%d bits are left", left)
	}
	r.Skip()
	if r.Err() == nil || !strings.Contains(r.Err().Error(), "lacks its last 4 bytes") {
		t.Errorf("skipping a truncated block: %v", r.Err())
	}
	r = records.NewReader(data)
	r.Skip()
	if r.Err() == nil {
		t.Error("skipped at the top level")
	}
}

func TestSeekRestoresAbbreviations(t *testing.T) {
	module := func(code uint32) entries {
		return block(8, 3, block(0, 2, setBID(9), define(lit(uint64(code)))), define(lit(7)),
			block(9, 3, define(lit(5)), record(4, code), record(5, 5)), define(lit(8)), block(9, 3), record(5, 8))
	}
	r := records.NewReader(llvm(module(1), module(2)))
	var marks []records.Position
	for e := r.Entry(); r.Next(); {
		switch {
		case e.Kind == records.Enter && e.Block == 9:
			marks = append(marks, r.Mark())
			r.Skip()
		case e.Kind == records.Enter && e.Block == 0:
			f := r.Fork()
			refused := f.Err() != nil
			f.Seek(r.Mark())
			if !refused || f.Err() == nil {
				t.Error("forked or sought inside BLOCKINFO")
			}
		}
	}
	for i, expected := range []string{"1[] 5[] } {9 } 8[] } {8 {9 2[] 5[] } {9 } 8[] }", "} 8[] } {8 {9 2[] 5[] } {9 } 8[] }", "2[] 5[] } {9 } 8[] }", "} 8[] }"} {
		r.Seek(marks[i])
		if r.Pos() != marks[i].Offset() || r.BitsLeft() != marks[i].BitsLeft() {
			t.Errorf("mark %d is at bit %d, with %d left", i, r.Pos(), r.BitsLeft())
		}
		if got := listEntries(r); got != expected || r.Err() != nil {
			t.Errorf("from mark %d: got %s (%v), expected %s", i, got, r.Err(), expected)
		}
	}
}

func TestCallersMayChangeTheEntry(t *testing.T) {
	r := records.NewReader(llvm(block(8, 3, record(3, 1, 1, 2), record(3, 2, 3, 4), record(3, 3, 5), record(3, 4, 6))))
	var got []string
	for e := r.Entry(); r.Next(); {
		got = append(got, fmt.Sprint(e.Kind, e.Block, e.Ops, e.Blob == nil))
		e.Block = 99
		switch e.Code {
		case 1:
			e.Ops = e.Ops[1:]
		case 2:
			e.Ops = make([]uint64, 0, cap(e.Ops))
		case 3:
			e.Blob = []byte{1}
		}
	}
	expected := []string{"enter 8 [] true", "record 8 [1 2] true", "record 8 [3 4] true", "record 8 [5] true", "record 8 [6] true", "end 8 [] true"}
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoAllocationForARecordOrABlock(t *testing.T) {
	allocations := func(bodies int) float64 {
		body := block(9, 3, record(4, 1, 300), record(3, 2, make([]uint64, 600)...), block(10, 2))
		data := llvm(block(8, 3, block(0, 2, setBID(9), define(lit(1), abbrev.VBR(6))), slices.Repeat(body, bodies)))
		return testing.AllocsPerRun(3, func() {
			r := records.NewReader(data)
			for e := r.Entry(); r.Next(); {
				if e.Kind == records.Enter && e.Block == 9 {
					r.Seek(r.Mark())
				}
			}
		})
	}
	if few, many := allocations(2), allocations(50); many > few {
		t.Errorf("%v allocations for 2 blocks, and %v for 50", few, many)
	}
}

func TestFixturesAndCorpusAreCopiedExactly(t *testing.T) {
	check := func(t *testing.T, path string) {
		if data := testenv.ReadFile(t, path); !bytes.Equal(copyStream(t, data), data) {
			t.Errorf("the copy of %s differs", path)
		}
	}
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe", "llvm/*.bc") {
		check(t, testenv.FixturePath(t, name))
	}
	t.Run("corpus", func(t *testing.T) {
		for _, row := range testenv.Manifest(t, "pexe", "pexe-standard") {
			check(t, row.Path)
		}
		for _, path := range testenv.Sample(testenv.Debian(t), 50) {
			check(t, path)
		}
	})
}
