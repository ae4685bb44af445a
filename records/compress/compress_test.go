package compress_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/compress"
	"github.com/bitcode/bitcode/records/diff"
	"github.com/bitcode/bitcode/records/llvm"
)

func ExampleStream() {
	data, err := os.ReadFile("../../testdata/llvm/flags.bc")
	if err != nil {
		log.Fatal(err)
	}
	small, err := compress.Stream(data)
	if err != nil {
		log.Fatal(err)
	}
	differences, err := diff.Streams(data, small)
	fmt.Printf("%v %q %v\n", len(small) < len(data), differences, err)
	// Output: true "" <nil>
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// compressAndCheck compresses a stream and checks all that must hold for any.
func compressAndCheck(t failer, data []byte) []byte {
	t.Helper()
	out, err := compress.Stream(data)
	if err != nil || len(out) > len(data) {
		t.Fatalf("%d bytes of %d: %v", len(out), len(data), err)
	}
	if differences, err := diff.Streams(data, out); differences != "" || err != nil {
		t.Fatalf("%v\n%s", err, differences)
	}
	before, after := summarize(data), summarize(out)
	if len(out) < len(data) && after.violation != "" {
		t.Fatalf("the original readers do not accept %s", after.violation)
	}
	if !bytes.Equal(before.trailing, after.trailing) || before.blobs != after.blobs || before.names != after.names {
		t.Fatalf("blobs, names or trailing bytes have changed")
	}
	return out
}

type summary struct {
	violation, names string
	blobs            int
	trailing         []byte
}

func summarize(data []byte) (s summary) {
	r := records.NewReader(data)
	for e, previous := r.Entry(), records.Enter; r.Next(); previous = e.Kind {
		switch {
		case e.Blob != nil:
			s.blobs++
		case e.Kind == records.Enter && e.Width > 16:
			s.violation = "an abbreviation ID of this width"
		case e.Kind == records.End && e.Block == blockinfo.BlockID:
			for _, id := range r.BlockInfo().Blocks() {
				s.names += r.BlockInfo().BlockName(id) + r.BlockInfo().RecordName(id, 1)
			}
		case e.Kind == records.Define && e.Block != blockinfo.BlockID && previous != records.Enter && previous != records.Define:
			s.violation = "a definition that a lazy reader may skip"
		case e.Kind == records.Define && !isPortable(e.Def):
			s.violation = e.Def.String()
		}
	}
	s.trailing = r.Trailing()
	return s
}

func isPortable(a *abbrev.Abbrev) bool {
	ops := a.Ops()
	for i, op := range ops {
		sized := op.Kind == abbrev.KindFixed || op.Kind == abbrev.KindVBR
		if sized && (op.Value > 32 || op.Value < uint64(op.Kind)) || // fixed from 1, VBR from 2
			op.Kind == abbrev.KindArray && (i == 0 || ops[i+1].Kind == abbrev.KindLiteral) {
			return false
		}
	}
	return a.Err() == nil
}

func TestFixtures(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe", "llvm/*.bc") {
		data := append(testenv.Fixture(t, name), "PK\x03\x04 and so on"...)
		out := compressAndCheck(t, data)
		if len(out) == len(data) {
			t.Errorf("%s is no smaller", name)
		}
		if again := compressAndCheck(t, data); !bytes.Equal(out, again) {
			t.Errorf("%s comes out differently the second time", name)
		}
	}
}

func TestAnyBlockTree(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		// Repeated records make abbreviations profitable.
		tree := fuzz.BlockTree().Draw(t, "tree")
		var entries []records.Entry
		for _, e := range tree.Entries {
			entries = append(entries, e)
			if e.Kind == records.Record && e.Block != blockinfo.BlockID {
				entries = append(entries, slices.Repeat([]records.Entry{e}, rapid.IntRange(0, 5).Draw(t, "copies"))...)
			}
		}
		data, err := fuzz.Tree{Header: tree.Header, Entries: entries}.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		compressAndCheck(t, data)
	})
}

// build returns a stream with one block of ID 8, which fill fills.
func build(t *testing.T, magic string, fill func(w *records.Writer)) []byte {
	t.Helper()
	w := records.NewWriter(records.Header{Magic: magic})
	w.Enter(8, 12)
	fill(w)
	w.End()
	data, err := w.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFindsOptimalAbbreviations(t *testing.T) {
	data := build(t, "TEST", func(w *records.Writer) {
		state := uint64(1)
		random := func(bits uint) uint64 { state = state*6364136223846793005 + 1; return state >> (64 - bits) }
		for range 5000 {
			w.Record(records.Unabbreviated, 1, []uint64{1 << 60, 1<<10 | random(10), 4 | random(2)})
			w.RecordString(records.Unabbreviated, 2, nil, strings.Repeat("aZ9_"[random(2):], 40))
		}
	})
	var got []string
	uses := map[*abbrev.Abbrev]int{}
	for r := records.NewReader(compressAndCheck(t, data)); r.Next(); {
		if e := r.Entry(); e.Kind == records.Record && e.Code == 1 {
			uses[r.Abbrev(e.Abbrev)]++
		} else if e.Kind == records.Record {
			ops := r.Abbrev(e.Abbrev).Ops()
			got = append(got, ops[len(ops)-1].String())
		}
	}
	for a := range uses {
		got = append(got, fmt.Sprint(a.Ops()[:3]))
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{"[1 1152921504606846976 fixed(11)]", "char6"}, slices.Compact(got)); diff != "" {
		t.Error(diff)
	}
}

func TestCompressesMoreDistinctRecordsThanTheSearchHolds(t *testing.T) {
	const recordCount = 200_000
	data := build(t, "TEST", func(w *records.Writer) {
		for i := range uint64(recordCount) {
			w.Record(records.Unabbreviated, 1, []uint64{1<<20 | i, 7})
		}
		w.Record(records.Unabbreviated, 2, []uint64{1<<64 - 1})
		w.Record(records.Unabbreviated, 1, nil)
	})
	const maxBitsPerRecord = 3 + 21 // an abbreviation ID, and the first operand
	if size := len(compressAndCheck(t, data)); size > recordCount*maxBitsPerRecord/8+100 {
		t.Errorf("got %d bytes, expected at most %d bits for each of %d records", size, maxBitsPerRecord, recordCount)
	}
}

func TestFormatsWithOffsetsAreRefusedByName(t *testing.T) {
	nothing := func(*records.Writer) {}
	for name, data := range map[string][]byte{
		"Clang AST":          build(t, "CPCH", nothing),
		"Swift module":       build(t, "\xe2\x9c\xa8\x0e", nothing),
		"index store record": build(t, "IDXR", nothing),
		"ThinLTO index": build(t, records.MagicLLVM, func(w *records.Writer) {
			w.Enter(llvm.BlockValueSymtab, 2)
			w.Record(records.Unabbreviated, llvm.VSTCombinedFnEntry, []uint64{64, 1})
			w.End()
		}),
	} {
		if _, err := compress.Stream(data); !errors.Is(err, compress.ErrOffsets) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCorruptionIsAnError(t *testing.T) {
	data := testenv.Fixture(t, "pexe/hello.pexe")
	for n := range data {
		if _, err := compress.Stream(data[:n]); !errors.As(err, new(*records.Error)) {
			t.Fatalf("cut to %d bytes: %v", n, err)
		}
	}
}

// TestResultIsWithinTheLimits has inputs whose smallest form a reader would refuse.
func TestResultIsWithinTheLimits(t *testing.T) {
	for name, fill := range map[string]func(w *records.Writer){
		"operands": func(w *records.Writer) {
			for range 10000 {
				w.Record(records.Unabbreviated, 1, make([]uint64, 30))
			}
		},
		"abbreviations": func(w *records.Writer) {
			w.Enter(blockinfo.BlockID, 2)
			w.End()
			for i := range uint32(2 * 4200) {
				w.Enter(9+i/2, 3)
				w.Record(records.Unabbreviated, 1, []uint64{1 << 60, 1 << 61})
				w.End()
			}
		},
		"kinds of blob": func(w *records.Writer) {
			for code := range uint32(300) {
				w.RecordBlob(0, code, nil, nil)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { compressAndCheck(t, build(t, "TEST", fill)) })
	}
}

func TestDiagnosticsHaveNoUnabbreviatedRecord(t *testing.T) {
	data := build(t, "DIAG", func(w *records.Writer) {
		w.Record(records.Unabbreviated, 1, []uint64{2})
		for range 100 {
			w.Record(records.Unabbreviated, 3, []uint64{1, 2, 3})
		}
	})
	for r := records.NewReader(compressAndCheck(t, data)); r.Next(); {
		if e := r.Entry(); e.Abbrev == records.Unabbreviated {
			t.Fatalf("record %d is unabbreviated", e.Code)
		}
	}
}
