package abbrev_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

func encodeDefinition(t *testing.T, a *abbrev.Abbrev) *bitstream.Writer {
	t.Helper()
	w := new(bitstream.Writer)
	if err := a.WriteDefinition(w); err != nil {
		t.Fatal(err)
	}
	return w
}

// The cache finds a definition by its first bits, so these all compete for one set.
func TestDefinitionsThatDifferOnlyAtTheEnd(t *testing.T) {
	for range 3 {
		for _, length := range []int{6, 12, 24, 40} {
			for width := range uint(12) {
				expected := abbrev.New(append(slices.Repeat([]abbrev.Op{abbrev.VBR(6)}, length), abbrev.Fixed(width))...)
				w := encodeDefinition(t, expected)
				for range 2 {
					r := bitstream.NewReader(w.Bytes())
					if actual, err := abbrev.ReadDefinition(r); err != nil || !actual.Equal(expected) || r.Pos() != w.Pos() {
						t.Fatalf("read %v in %d bits (%v), expected %v in %d", actual, r.Pos(), err, expected, w.Pos())
					}
				}
			}
		}
	}
}

// A reader yields zeros past its end, which must not complete a cached definition.
func TestTruncatedDefinitionIsNotTakenFromTheCache(t *testing.T) {
	data := encodeDefinition(t, abbrev.New(abbrev.Literal(1), abbrev.Literal(0), abbrev.Literal(0))).Bytes()
	if _, err := abbrev.ReadDefinition(bitstream.NewReader(data)); err != nil {
		t.Fatal(err)
	}
	if a, err := abbrev.ReadDefinition(bitstream.NewReader(data[:len(data)-1])); !errors.Is(err, bitstream.ErrTruncated) {
		t.Errorf("read %v with error %v, expected %v", a, err, bitstream.ErrTruncated)
	}
}

func TestTextAgainstReference(t *testing.T) {
	elements := []abbrev.Op{abbrev.Char6(), abbrev.Fixed(5), abbrev.Fixed(7), abbrev.Fixed(8), abbrev.Fixed(9), abbrev.VBR(4), abbrev.VBR(6), abbrev.VBR(8)}
	testenv.Check(t, 1000, func(t *rapid.T) {
		a := abbrev.New(abbrev.Literal(1), abbrev.VBR(8), abbrev.Array(), rapid.SampledFrom(elements).Draw(t, "element"))
		text := rapid.OneOf(rapid.StringMatching(`[a-zA-Z0-9._]{0,40}`), rapid.StringMatching(`[\x00-\x1f]{0,12}`), rapid.StringMatching(`[a-z]{0,20}[ é][a-z]{0,20}`)).Draw(t, "text")
		ops := []uint64{rapid.Uint64().Draw(t, "operand")}
		for _, c := range []byte(text) {
			ops = append(ops, uint64(c))
		}
		id := uint32(records.Unabbreviated)
		if a.Fits(1, ops) {
			id = records.FirstAbbrev
		}
		expected := fuzz.Tree{Header: records.LLVMHeader(), Entries: []records.Entry{
			{Kind: records.Enter, Block: 8, Width: 3}, {Kind: records.Define, Def: a},
			{Kind: records.Record, Abbrev: id, Code: 1, Ops: ops}, {Kind: records.Record, Abbrev: id, Code: 1, Ops: ops},
			{Kind: records.Record, Abbrev: id, Code: 1, Ops: ops}, {Kind: records.End},
		}}.ReferenceBytes()
		w := records.NewWriter(records.LLVMHeader())
		w.Enter(8, 3)
		w.Define(a)
		w.RecordString(records.FirstAbbrev, 1, ops[:1], text) // this one compiles the plan that the others use
		w.RecordString(records.FirstAbbrev, 1, ops[:1], text)
		w.Record(records.FirstAbbrev, 1, ops)
		w.End()
		if actual, err := w.Bytes(); err != nil || !bytes.Equal(actual, expected) {
			t.Fatalf("wrote %x (%v), expected %x", actual, err, expected)
		}
	})
}
