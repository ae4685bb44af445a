package abbrev_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

func Example() {
	name := abbrev.New(abbrev.Literal(1), abbrev.VBR(8), abbrev.Array(), abbrev.Char6())
	fmt.Println(name)
	fmt.Println(name.Cost(1, []uint64{7, 'm', 'a', 'i', 'n'}))
	fmt.Println(abbrev.Unabbreviated.Cost(1, []uint64{7, 'm', 'a', 'i', 'n'}))
	fmt.Println(name.Fits(1, []uint64{7, '$'}))
	// Output:
	// [1 vbr(8) array char6]
	// 38 true
	// 66 true
	// false
}

func TestRoundTrip(t *testing.T) {
	testenv.Check(t, 1000, func(t *rapid.T) {
		a := fuzz.Abbrev().Draw(t, "abbreviation")
		e := fuzz.Record(a).Draw(t, "record")
		var w bitstream.Writer
		if err := a.WriteDefinition(&w); err != nil {
			t.Fatal(err)
		}
		size := bitstream.VBRLen(uint64(len(a.Ops())), 5)
		for _, op := range a.Ops() {
			size += op.DefinitionCost()
		}
		if w.Pos() != uint64(size) || !a.Write(&w, 0, 0, e.Code, e.Ops, e.Blob) {
			t.Fatalf("a definition that costs %d bits, or the record does not fit", size)
		}
		r := bitstream.NewReader(w.Bytes())
		b, err := abbrev.ReadDefinition(r)
		if err != nil || !a.Equal(b) {
			t.Fatalf("read %v: %v", b, err)
		}
		values, blob, err := b.Read(r, nil, 100)
		if err != nil || values[0] != uint64(e.Code) || !slices.Equal(values[1:], e.Ops) || !bytes.Equal(blob, e.Blob) || r.Pos() != w.Pos() {
			t.Fatalf("read %d and %x: %v", values, blob, err)
		}
	})
}

// TestPlans goes through package records, which drives them.
func TestPlans(t *testing.T) {
	testenv.Check(t, 150, func(t *rapid.T) {
		tree := fuzz.BlockTree().Draw(t, "tree")
		data, err := tree.Bytes()
		if err != nil || !bytes.Equal(data, tree.ReferenceBytes()) {
			t.Fatalf("wrote %x: %v", data, err)
		}
		r := records.NewReader(data)
		for _, expected := range tree.Entries {
			if !r.Next() || r.Entry().Code != expected.Code || !slices.Equal(r.Entry().Ops, expected.Ops) {
				t.Fatalf("read %v (%v), expected %v", r.Entry(), r.Err(), expected)
			}
		}
	})
}

func TestFit(t *testing.T) {
	lit, array := abbrev.Literal(1), abbrev.Array()
	for _, test := range []struct {
		layout []abbrev.Op
		ops    []uint64
		cost   int // or -1
	}{
		{[]abbrev.Op{lit}, nil, 0},
		{[]abbrev.Op{abbrev.Literal(2)}, nil, -1},
		{[]abbrev.Op{lit}, []uint64{0}, -1},
		{[]abbrev.Op{lit, lit}, nil, -1},
		{[]abbrev.Op{lit, abbrev.Fixed(0), abbrev.VBR(0), abbrev.VBR(1)}, []uint64{0, 0, 0}, 1},
		{[]abbrev.Op{lit, abbrev.Fixed(0)}, []uint64{1}, -1},
		{[]abbrev.Op{lit, abbrev.VBR(0)}, []uint64{1}, -1},
		{[]abbrev.Op{lit, abbrev.VBR(1)}, []uint64{1}, -1},
		{[]abbrev.Op{lit, abbrev.Fixed(3)}, []uint64{8}, -1},
		{[]abbrev.Op{lit, abbrev.Fixed(64), abbrev.VBR(32)}, []uint64{math.MaxUint64, math.MaxUint64}, 160},
		{[]abbrev.Op{lit, abbrev.Char6()}, []uint64{256 + 'a'}, -1},
		{[]abbrev.Op{array, abbrev.Fixed(2)}, []uint64{3}, 10},
		{[]abbrev.Op{lit, array, abbrev.Literal(9)}, []uint64{9, 9}, 6},
		{[]abbrev.Op{lit, array, abbrev.Literal(9)}, []uint64{9, 8}, -1},
		{[]abbrev.Op{lit, array, abbrev.VBR(6)}, make([]uint64, 40000), 24 + 6*40000},
	} {
		a := abbrev.New(test.layout...)
		var w bitstream.Writer
		cost, fits := a.Cost(1, test.ops)
		written := a.Write(&w, 0, 0, 1, test.ops, nil)
		if fits != (test.cost >= 0) || written != fits || cost != uint64(max(test.cost, 0)) || w.Pos() != cost {
			t.Errorf("%v: cost %d, %v; wrote %d bits, %v; expected %d", a, cost, fits, w.Pos(), written, test.cost)
		}
	}
}

func TestBytesAreOperands(t *testing.T) {
	a := abbrev.New(abbrev.Literal(1), abbrev.Fixed(8), abbrev.Char6(), abbrev.Array(), abbrev.Fixed(7))
	var got, expected bitstream.Writer
	a.Write(&expected, 4, 3, 1, []uint64{200, 'a', '+', '-'}, nil)
	if !a.Write(&got, 4, 3, 1, []uint64{200}, []byte("a+-")) || !bytes.Equal(got.Bytes(), expected.Bytes()) {
		t.Errorf("got %x, expected %x", got.Bytes(), expected.Bytes())
	}
}

func TestUnusable(t *testing.T) {
	lit, array, blob := abbrev.Literal(1), abbrev.Array(), abbrev.Blob()
	for _, test := range []struct {
		layout    []abbrev.Op
		definable bool
		expected  string
	}{
		{[]abbrev.Op{lit, array, lit, lit}, true, "misplaced array"},
		{[]abbrev.Op{lit, array}, true, "misplaced array"},
		{[]abbrev.Op{lit, array, blob}, true, "misplaced array"},
		{[]abbrev.Op{lit, blob, lit}, true, "misplaced blob"},
		{[]abbrev.Op{blob}, true, "misplaced blob"},
		{nil, false, "no operands"},
		{[]abbrev.Op{abbrev.Fixed(65)}, false, "fixed(65) is too wide"},
		{[]abbrev.Op{abbrev.VBR(33)}, false, "vbr(33) is too wide"},
		{[]abbrev.Op{{Kind: 6}}, false, "kind 6"},
		{[]abbrev.Op{{Kind: abbrev.KindChar6, Value: 99}}, false, "cannot have a width"},
	} {
		a := abbrev.New(test.layout...)
		var w bitstream.Writer
		_, _, err := a.Read(bitstream.NewReader(make([]byte, 9)), nil, 9)
		if err == nil || !errors.Is(err, a.Err()) || !strings.Contains(err.Error(), test.expected) ||
			a.Fits(1, nil) || a.Write(&w, 4, 3, 1, nil, nil) || (a.WriteDefinition(&w) == nil) != test.definable {
			t.Errorf("%v: %v", a, err)
		}
	}
}

func TestBadInput(t *testing.T) {
	bits := func(fields ...uint64) *bitstream.Reader { // values and widths
		var w bitstream.Writer
		for ; len(fields) > 0; fields = fields[2:] {
			w.Fixed(fields[0], uint(fields[1]))
		}
		return bitstream.NewReader(w.Bytes())
	}
	define := func(r *bitstream.Reader) error { _, err := abbrev.ReadDefinition(r); return err }
	read := func(element abbrev.Op, r *bitstream.Reader) error {
		_, _, err := abbrev.New(abbrev.Array(), element).Read(r, nil, 10)
		return err
	}
	for expected, err := range map[string]error{
		"abbreviation of 15 operands": define(bits(15, 5)),
		"kind 0":                      define(bits(1, 5, 0, 4)),
		"kind 7":                      define(bits(1, 5, 7<<1, 4)),
		"no operands":                 define(bits(0, 5)),
		"unexpected end":              define(bits(1, 5, 1, 1, 0xff, 8)),
		"record of 9 operands":        read(abbrev.Fixed(8), bits(9, 6, 0, 64)),
		"too long":                    read(abbrev.Fixed(0), bits(11, 6)),
		"no code":                     read(abbrev.Fixed(8), bits(0, 6)),
	} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}
