package bitstream_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
)

func Example() {
	var w bitstream.Writer
	w.Fixed(5, 3)
	w.VBR(bitstream.Rotate(-100), 6)
	w.Char6('x')
	w.Align(32)
	fmt.Printf("% x\n", w.Bytes())

	r := bitstream.NewReader(w.Bytes())
	fmt.Println(r.Fixed(3), bitstream.Unrotate(r.VBR(6)), string(r.Char6()), r.Err())
	// Output:
	// 4d 8d 0b 00
	// 5 -100 x <nil>
}

func TestRotate(t *testing.T) {
	for v, expected := range map[int64]uint64{0: 0, 1: 2, -1: 3, math.MaxInt64: math.MaxUint64 - 1, -math.MaxInt64: math.MaxUint64, math.MinInt64: 1} {
		if got := bitstream.Rotate(v); got != expected || bitstream.Unrotate(expected) != v {
			t.Errorf("%d rotates to %d, and %d back to %d", v, got, expected, bitstream.Unrotate(expected))
		}
	}
}

func TestChar6(t *testing.T) {
	var characters []byte
	for c := range uint64(1000) {
		if code, ok := bitstream.EncodeChar6(c); ok {
			characters = append(characters, bitstream.DecodeChar6(code))
		}
	}
	if got := string(characters); got != ".0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz" {
		t.Error(got)
	}
	if w := new(bitstream.Writer); w.Char6('-') || w.Pos() != 0 {
		t.Error("wrote a hyphen")
	}
}

func TestAgainstReference(t *testing.T) {
	testenv.Check(t, 500, func(t *rapid.T) { fuzz.FuzzBits(rapid.SliceOfN(rapid.Byte(), 50, 400).Draw(t, "data")) })
}

func TestSixtyFourBitsAtEveryOffset(t *testing.T) {
	const v = 0xfedc_ba98_7654_3211
	for offset := range uint(16) {
		var w bitstream.Writer
		w.Fixed(0, offset)
		w.Fixed(v, 64)
		r := bitstream.NewReader(w.Bytes())
		r.Skip(uint64(offset))
		if r.Fixed(64) != v || r.Err() != nil || r.Left() > 7 {
			t.Errorf("at bit %d of %x: %v", offset, w.Bytes(), r.Err())
		}
	}
}

// TestRunsOfVBR6 tries every way in which eight chunks can continue.
func TestRunsOfVBR6(t *testing.T) {
	for pattern := range uint64(256) {
		var w bitstream.Writer
		for chunk := range uint64(20) {
			w.Fixed(pattern>>chunk&1<<5|(31-chunk), 6)
		}
		ref, r := fuzz.NewReferenceReader(w.Bytes()), bitstream.NewReader(w.Bytes())
		got, expected := make([]uint64, 9, 20), make([]uint64, 9)
		r.VBRs(got, 6)
		var size uint
		for i := range expected {
			expected[i] = ref.VBR(6)
			size += bitstream.VBRLen(expected[i], 6)
		}
		if !slices.Equal(got, expected) || r.Pos() != ref.Pos() || uint64(size) != ref.Pos() {
			t.Fatalf("pattern %08b: got %d, expected %d", pattern, got, expected)
		}
	}
}

func TestWritingRunsOfVBR6(t *testing.T) {
	values := []uint64{math.MaxUint64}
	for shift := range 64 {
		values = append(values, 1<<shift, 1<<shift-1)
	}
	var w bitstream.Writer
	values = slices.Repeat(values, 5)
	w.VBR6s(1, 1, values)
	expected := fuzz.NewReferenceWriter()
	expected.Fixed(1, 1)
	for _, v := range values {
		expected.VBR(v, 6)
	}
	if !bytes.Equal(w.Bytes(), expected.Bytes()) {
		t.Errorf("got %x, expected %x", w.Bytes(), expected.Bytes())
	}
}

func TestErrors(t *testing.T) {
	ones := bytes.Repeat([]byte{0xff}, 20)
	for name, test := range map[string]struct {
		read     func(*bitstream.Reader)
		expected error
	}{
		"past the end": {func(r *bitstream.Reader) { r.SetPos(157); r.Fixed(4) }, bitstream.ErrTruncated},
		"up to it":     {func(r *bitstream.Reader) { r.SetPos(157); r.Fixed(3) }, nil},
		"long VBR":     {func(r *bitstream.Reader) { r.VBR(8) }, bitstream.ErrOverflow},
		"padding":      {func(r *bitstream.Reader) { r.Fixed(1); r.Align(32) }, bitstream.ErrPadding},
		"first sticks": {func(r *bitstream.Reader) { r.Fixed(1); r.Align(8); r.Bytes(100) }, bitstream.ErrPadding},
		"bytes":        {func(r *bitstream.Reader) { r.Bytes(math.MaxUint64) }, bitstream.ErrTruncated},
		"all bytes":    {func(r *bitstream.Reader) { r.Bytes(20) }, nil},
	} {
		r := bitstream.NewReader(ones)
		test.read(r)
		if !errors.Is(r.Err(), test.expected) {
			t.Errorf("%s: got %v, expected %v", name, r.Err(), test.expected)
		}
	}
}

func TestPatchTruncateAndAppend(t *testing.T) {
	var w bitstream.Writer
	w.Fixed(math.MaxUint64, 64)
	w.Fixed(math.MaxUint64, 64)
	w.Patch32(4, 0x12345678)
	w.Patch32(40, 0xa1b2c3d4)
	w.Truncate(75)
	w.Append([]byte{0xee})
	w.Fixed(1, 1)
	if got := fmt.Sprintf("%x", w.Bytes()); got != "8f674523f1d4c3b2a107ee01" {
		t.Error(got)
	}
}
