package blockinfo_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
)

func Example() {
	var r blockinfo.Registry
	err := errors.Join(
		r.Apply(blockinfo.SetBID, []uint64{8}),
		r.Apply(blockinfo.BlockName, []uint64{'M', 'e', 't', 'a'}),
		r.Apply(blockinfo.SetRecordName, []uint64{1, 'V', 'e', 'r'}),
	)
	fmt.Println(err)
	fmt.Println(r.Define(abbrev.New(abbrev.Literal(1), abbrev.Fixed(32))))
	fmt.Println(r.Blocks(), r.BlockName(8), r.RecordName(8, 1), r.Abbrevs(8))
	// Output:
	// <nil>
	// 0 <nil>
	// [8] Meta Ver [[1 fixed(32)]]
}

func TestRepeatedSetBIDAddsToTheBlock(t *testing.T) {
	var r blockinfo.Registry
	for i, id := range []uint64{9, 1000, 9, 1000, 9} {
		if err := r.Apply(blockinfo.SetBID, []uint64{id}); err != nil {
			t.Fatal(err)
		}
		if index, err := r.Define(abbrev.New(abbrev.Literal(uint64(i)))); err != nil || index != i/2 {
			t.Fatalf("definition %d has index %d: %v", i, index, err)
		}
	}
	if got := fmt.Sprint(r.Len(), r.Blocks(), r.Abbrevs(9), r.Abbrevs(1000), r.Abbrevs(10)); got != "5 [9 1000] [[0] [2] [4]] [[1] [3]] []" {
		t.Error(got)
	}
	if list := r.Abbrevs(9); cap(list) != len(list) {
		t.Error("appending to the list would change the registry")
	}
}

func TestNilIsEmpty(t *testing.T) {
	var r *blockinfo.Registry
	if r.Len() != 0 || r.Blocks() != nil || r.Abbrevs(8) != nil || r.BlockName(8)+r.RecordName(8, 1) != "" {
		t.Error("a nil registry has something")
	}
}

func TestErrors(t *testing.T) {
	var r blockinfo.Registry
	_, err := r.Define(abbrev.Unabbreviated)
	errs := []error{
		err, r.Apply(blockinfo.BlockName, nil), r.Apply(blockinfo.SetRecordName, nil),
		r.Apply(blockinfo.SetBID, nil), r.Apply(blockinfo.SetBID, []uint64{1 << 32}),
	}
	if i := slices.Index(errs, nil); i >= 0 {
		t.Errorf("invalid call %d is accepted", i)
	}
	if err := r.Apply(99, nil); err != nil {
		t.Errorf("an unknown record: %v", err)
	}
}
