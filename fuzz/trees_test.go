package fuzz_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

func ExampleReferenceReader() {
	r := fuzz.NewReferenceReader([]byte{0xc0, 0xde})
	fmt.Printf("%X %X %X %X\n", r.Fixed(4), r.Fixed(4), r.Fixed(4), r.Fixed(4))
	// Output: 0 C E D
}

func TestBitsAgreeWithReference(t *testing.T) {
	testenv.Check(t, 2000, func(t *rapid.T) {
		fuzz.FuzzBits(rapid.SliceOfN(rapid.Byte(), 0, 400).Draw(t, "data"))
	})
}

func TestPatchAgreesWithReference(t *testing.T) {
	testenv.Check(t, 300, func(t *rapid.T) {
		before, after := rapid.UintRange(0, 64).Draw(t, "before"), rapid.UintRange(0, 9).Draw(t, "after")
		fill, patch := rapid.Uint64().Draw(t, "fill"), rapid.Uint32().Draw(t, "patch")
		w, expected := new(bitstream.Writer), fuzz.NewReferenceWriter()
		w.Fixed(^fill, before)
		w.Fixed(^uint64(patch), 32)
		w.Fixed(^fill, after)
		w.Patch32(uint64(before), patch)
		w.Fixed(fill, 13)
		expected.Fixed(^fill, before)
		expected.Fixed(uint64(patch), 32)
		expected.Fixed(^fill, after)
		expected.Fixed(fill, 13)
		if !bytes.Equal(w.Bytes(), expected.Bytes()) {
			t.Fatalf("got %x, expected %x", w.Bytes(), expected.Bytes())
		}
	})
}

func TestCostMatchesWrittenBits(t *testing.T) {
	testenv.Check(t, 1500, func(t *rapid.T) {
		a := fuzz.Abbrev().Draw(t, "abbreviation")
		e := fuzz.Record(a).Draw(t, "record")
		if len(e.Ops) > 0 && rapid.Bool().Draw(t, "spoil") {
			e.Ops[rapid.IntRange(0, len(e.Ops)-1).Draw(t, "which")] = rapid.Uint64().Draw(t, "value")
			e.Ops = e.Ops[:len(e.Ops)-rapid.IntRange(0, 1).Draw(t, "dropped")]
		} else if !a.Fits(e.Code, e.Ops) {
			t.Fatal("the generated record does not fit")
		}
		var w bitstream.Writer
		w.Fixed(5, 3)
		cost, fits := a.Cost(e.Code, e.Ops)
		switch written := a.Write(&w, 0, 0, e.Code, e.Ops, e.Blob); {
		case written != fits:
			t.Fatalf("written: %v, fits: %v", written, fits)
		case !fits && (w.Pos() != 3 || w.Bytes()[0] != 5):
			t.Fatalf("a record that does not fit wrote %x", w.Bytes())
		case fits && !a.HasBlob() && w.Pos() != 3+cost:
			t.Fatalf("wrote %d bits at a cost of %d", w.Pos()-3, cost)
		}
	})
}

// TestFastPathsMatchGeneralPath compares the fast paths for short records and for text with the general path.
func TestFastPathsMatchGeneralPath(t *testing.T) {
	testenv.Check(t, 1500, func(t *rapid.T) {
		a := fuzz.Abbrev().Filter(func(a *abbrev.Abbrev) bool { return !a.HasBlob() }).Draw(t, "abbreviation")
		e := fuzz.Record(a).Draw(t, "record")
		if rapid.IntRange(0, 3).Draw(t, "spoil") == 3 {
			e.Ops = append(e.Ops[:rapid.IntRange(0, len(e.Ops)).Draw(t, "kept")], rapid.Uint64Max(300).Draw(t, "value"))
		}
		e.Block, e.Abbrev = 9, records.Unabbreviated
		if a.Fits(e.Code, e.Ops) {
			e.Abbrev = records.FirstAbbrev
		}
		tree := fuzz.Tree{Header: records.LLVMHeader(), Entries: []records.Entry{
			{Kind: records.Enter, Block: 9, Width: 3}, {Kind: records.Define, Def: a}, e, e, {Kind: records.End},
		}}
		head, tail := e.Ops, ""
		for n := rapid.IntRange(0, 80).Draw(t, "bytes"); n > 0 && len(head) > 0 && head[len(head)-1] < 256; n-- {
			head, tail = head[:len(head)-1], string([]byte{byte(head[len(head)-1])})+tail
		}
		w := records.NewWriter(tree.Header)
		w.Grow(rapid.SampledFrom([]int{4096, 0}).Draw(t, "capacity"))
		w.Enter(9, 3)
		id := w.Define(a)
		w.Record(id, e.Code, e.Ops)
		w.RecordString(id, e.Code, head, tail)
		w.End()
		if got, err := w.Bytes(); err != nil || !bytes.Equal(got, tree.ReferenceBytes()) {
			t.Fatalf("got %x (%v), expected %x", got, err, tree.ReferenceBytes())
		}
	})
}

func TestTreesAgreeWithReference(t *testing.T) {
	testenv.Check(t, 400, func(t *rapid.T) {
		tree := fuzz.BlockTree().Draw(t, "tree")
		expected := tree.ReferenceBytes()
		if got, err := tree.Bytes(); err != nil || !bytes.Equal(got, expected) {
			t.Fatalf("wrote %x (%v), expected %x", got, err, expected)
		}
		r := records.NewReader(expected)
		got := fuzz.Tree{Header: r.Header()}
		for r.Next() {
			e := r.Entry().Clone()
			e.Offset = 0
			got.Entries = append(got.Entries, e)
		}
		if diff := cmp.Diff(tree, got); diff != "" || r.Err() != nil || len(r.Trailing()) > 0 {
			t.Fatalf("%v, %d trailing bytes, -written +read:\n%s", r.Err(), len(r.Trailing()), diff)
		}
	})
}

func TestTreesPassTheRecordsTarget(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		if fuzz.FuzzRecords(fuzz.BlockTree().Draw(t, "tree").ReferenceBytes()) != 1 {
			t.Fatal("FuzzRecords rejected a well-formed stream")
		}
	})
}

// TestSeekResumesAnywhere marks every entry outside BLOCKINFO, and reads on from one in a fork.
func TestSeekResumesAnywhere(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		r := records.NewReader(fuzz.BlockTree().Draw(t, "tree").ReferenceBytes())
		fork := r.Fork()
		type mark struct {
			records.Position
			next int
		}
		marks := []mark{{r.Mark(), 0}}
		var all []records.Entry
		for e := r.Entry(); r.Next(); {
			all = append(all, e.Clone())
			if e.Block != 0 || e.Kind == records.End {
				marks = append(marks, mark{r.Mark(), len(all)})
			}
		}
		for _, m := range rapid.SliceOfN(rapid.SampledFrom(marks), 1, 3).Draw(t, "marks") {
			got := []records.Entry{}
			fork.Seek(m.Position)
			for fork.Next() {
				got = append(got, fork.Entry().Clone())
			}
			if diff := cmp.Diff(all[m.next:], got); diff != "" || fork.Err() != nil {
				t.Fatalf("%v, -in order +after Seek:\n%s", fork.Err(), diff)
			}
		}
	})
}
