package records_test

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/records"
)

func expectBytes(t *testing.T, w *records.Writer, expected []byte) {
	t.Helper()
	if got, err := w.Bytes(); err != nil || !bytes.Equal(got, expected) {
		t.Errorf("got %x (%v), expected %x", got, err, expected)
	}
}

func TestWhatDoesNotFitIsUnabbreviated(t *testing.T) {
	w := records.NewWriter(records.LLVMHeader())
	w.Grow(1000)
	w.Enter(8, 3)
	for range 5 { // the last has an ID that three bits cannot hold
		w.Define(abbrev.New(lit(1), abbrev.Fixed(2), array, abbrev.Char6()))
	}
	start := w.Pos()
	if w.TryRecord(4, 2, []uint64{1}) || w.TryRecord(4, 1, []uint64{4}) || w.TryRecord(4, 1, nil) || w.TryRecord(8, 1, []uint64{1}) ||
		w.TryRecord(9, 1, []uint64{1}) || w.TryRecord(0, 1, nil) || w.TryRecordString(4, 1, []uint64{1}, "abcdefghijklmnopq-") || w.Pos() != start {
		t.Error("wrote a record that does not fit")
	}
	w.Record(4, 1, []uint64{3, 'a'})
	w.Record(4, 1, []uint64{3, '-'})
	w.Record(8, 1, []uint64{3})
	w.RecordBytes(5, 1, []uint64{3}, []byte("ab"))
	w.RecordString(5, 1, []uint64{3}, "\xff")
	w.End()
	def := define(lit(1), abbrev.Fixed(2), array, abbrev.Char6())
	expectBytes(t, w, llvm(block(8, 3, def, def, def, def, def,
		record(4, 1, 3, 'a'), record(3, 1, 3, '-'), record(3, 1, 3), record(5, 1, 3, 'a', 'b'), record(3, 1, 3, 255))))
}

func TestABlobFindsAnAbbreviation(t *testing.T) {
	w := records.NewWriter(records.LLVMHeader())
	w.Enter(8, 3)
	w.RecordBlob(records.Unabbreviated, 1, nil, []byte("one"))
	w.RecordBlob(7, 2, nil, nil)
	w.Record(4, 2, nil)
	w.End()
	expectBytes(t, w, llvm(block(8, 3, define(abbrev.VBR(6), abbrev.Blob()), blob(4, 1, "one"), blob(4, 2, ""), record(3, 2))))
}

func TestWriterKeepsTheRegistry(t *testing.T) {
	w := records.NewWriter(records.LLVMHeader())
	w.Enter(blockinfo.BlockID, 2)
	w.Record(records.Unabbreviated, blockinfo.SetBID, []uint64{9})
	w.RecordString(records.Unabbreviated, blockinfo.BlockName, nil, "N")
	id := w.Define(abbrev.New(lit(1)))
	w.End()
	w.Enter(9, 3)
	w.Record(id, 1, nil)
	w.End()
	expectBytes(t, w, llvm(block(0, 2, setBID(9), record(3, blockinfo.BlockName, 'N'), define(lit(1))), block(9, 3, record(4, 1))))
	if name := w.BlockInfo().BlockName(9); name != "N" {
		t.Errorf("block 9 is named %q", name)
	}
}

func TestForksAndPatches(t *testing.T) {
	word := abbrev.New(lit(1), abbrev.Fixed(32))
	w := records.NewWriter(records.PexeHeader())
	w.Reset(records.LLVMHeader())
	w.Enter(8, 3)
	w.Enter(blockinfo.BlockID, 2)
	w.Record(records.Unabbreviated, blockinfo.SetBID, []uint64{9})
	w.Define(word)
	w.End()
	w.Record(records.Unabbreviated, 5, []uint64{1, 2, 3}) // so that the first fork starts in the middle of a word

	forks, ends := make([]*records.Writer, 3), make([]uint64, 3)
	var workers sync.WaitGroup
	for i := range forks {
		workers.Go(func() {
			f := w.Fork()
			for range i {
				f.Enter(9, 3)
				f.Record(4, 1, []uint64{0})
				ends[i] = f.Pos()
				f.Record(f.Define(abbrev.New(lit(uint64(i)))), uint32(i), nil)
				f.End()
			}
			forks[i] = f
		})
	}
	workers.Wait()
	outer := w.Fork() // a fork takes forks too
	bases := []uint64{outer.Splice(forks[0]), outer.Splice(forks[1])}
	w.Patch32(w.Splice(outer)+bases[1]+ends[1]-32, 111)
	w.Patch32(w.Splice(forks[2])+ends[2]-32, 222)
	w.Splice(forks[2]) // now empty
	w.End()

	body := func(v uint64, code uint32) entries {
		return block(9, 3, record(4, 1, v), define(lit(uint64(code))), record(5, code))
	}
	expectBytes(t, w, llvm(block(8, 3, block(0, 2, setBID(9), define(word.Ops()...)), record(3, 5, 1, 2, 3), body(111, 1), body(0, 2), body(222, 2))))
}

func TestMisuse(t *testing.T) {
	type writer = *records.Writer
	for expected, misuse := range map[string]func(w writer){
		"not four bytes": func(w writer) { w.Reset(records.Header{}) },
		"only a pexe":    func(w writer) { w.Reset(records.LLVMHeader().WithAligned(true)) },
		"tag 4096":       func(w writer) { w.Reset(records.Header{Magic: "PEXE", Fields: []records.Field{{Tag: 4096}}}) },
		"take 80000 bytes, more than the maximum 65535": func(w writer) { w.Reset(records.Header{Magic: "PEXE", Fields: make([]records.Field, 20000)}) },
		"block 8: the block has":                        func(writer) {},
		"no open block":                                 func(w writer) { w.End(); w.End() },
		"outside any block":                             func(w writer) { w.End(); w.Record(3, 1, nil); w.Define(abbrev.Unabbreviated) },
		"width 33 is outside":                           func(w writer) { w.Enter(9, 33) },
		"can hold only blocks":                          func(w writer) { w.Enter(9, 1); w.Record(3, 1, nil) },
		"too wide":                                      func(w writer) { w.Define(abbrev.New(abbrev.VBR(40))) },
		"before any SETBID":                             func(w writer) { w.Enter(0, 2); w.Define(abbrev.Unabbreviated) },
		"no free abbreviation ID":                       func(w writer) { w.Enter(9, 2); w.RecordBlob(4, 1, nil, nil) },
		"cannot have blobs":                             func(w writer) { w.Reset(records.PexeHeader()); w.Enter(8, 3); w.RecordBlob(4, 1, nil, nil) },
		"not written yet":                               func(w writer) { w.Patch32(w.Pos()-31, 0) },
		"(kind 0) is malformed":                         func(w writer) { w.WriteEntry(new(records.Entry)) },
		"(define) is malformed":                         func(w writer) { w.WriteEntry(&records.Entry{Kind: records.Define}) },
		"inside BLOCKINFO":                              func(w writer) { w.Enter(0, 2); w.Splice(w.Fork()) },
		"has an open block":                             func(w writer) { f := w.Fork(); f.Enter(9, 2); w.Splice(f) },
		"another width":                                 func(w writer) { f := w.Fork(); w.Enter(9, 2); w.Splice(f) },
		"abbreviation is outside":                       func(w writer) { f := w.Fork(); f.Record(3, 1, nil); w.Splice(f) },
	} {
		w := records.NewWriter(records.LLVMHeader())
		w.Enter(8, 3)
		misuse(w)
		if data, err := w.Bytes(); data != nil || err == nil || w.Err() == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestNoAllocationForWritingARecord(t *testing.T) {
	w := records.NewWriter(records.LLVMHeader())
	w.Grow(1 << 16)
	w.Enter(8, 3)
	id := w.Define(abbrev.New(abbrev.Fixed(3), abbrev.VBR(8), array, abbrev.Fixed(8)))
	if n := testing.AllocsPerRun(50, func() {
		w.Enter(9, 3)
		w.End()
		w.Record(id, 1, []uint64{1 << 40, 2, 3})
		w.Record(id, 9, []uint64{1, 2, 3})
		w.RecordString(id, 1, []uint64{7}, "name")
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
