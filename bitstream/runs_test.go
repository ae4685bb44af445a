package bitstream_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
)

// drawRuns returns values in runs of one magnitude each, such as text, flags or hashes.
func drawRuns(t *rapid.T, maxBits int) (values []uint64) {
	for range rapid.IntRange(0, 6).Draw(t, "run count") {
		high := bitstream.Mask(uint(min(rapid.SampledFrom([]int{5, 7, 10, 15, 17, 41, 64}).Draw(t, "bits"), maxBits)))
		low := min(rapid.SampledFrom([]uint64{0, 32}).Draw(t, "minimum"), high)
		run := rapid.SliceOfN(rapid.Uint64Range(low, high), 0, 20).Draw(t, "run")
		values = append(values, slices.Repeat(run, rapid.SampledFrom([]int{1, 1, 30}).Draw(t, "repetitions"))...)
	}
	return values
}

// checkRun reads values from data with read, after offset bits, into buffers with and without slack.
func checkRun(t *rapid.T, data []byte, offset, end uint64, values []uint64, read func(*bitstream.Reader, []uint64)) {
	for _, slack := range []int{0, bitstream.RunSlack} {
		r, actual := bitstream.NewReader(data), make([]uint64, len(values), len(values)+slack)
		r.Skip(offset)
		read(r, actual)
		if diff := cmp.Diff(values, actual, cmpopts.EquateEmpty()); diff != "" || r.Pos() != end || r.Err() != nil {
			t.Fatalf("slack %d: ended at bit %d (%v), expected %d\n%s", slack, r.Pos(), r.Err(), end, diff)
		}
	}
}

func TestRunsOfVBR6AgainstReference(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		values, offset := drawRuns(t, 64), rapid.Uint64Range(0, bitstream.Window).Draw(t, "offset")
		expected := fuzz.NewReferenceWriter()
		expected.Fixed(0, uint(offset))
		for _, v := range values {
			expected.VBR(v, 6)
		}
		var w bitstream.Writer
		w.VBR6s(0, offset, values)
		data := expected.Bytes()
		if diff := cmp.Diff(data, w.Bytes(), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		checkRun(t, data, offset, w.Pos(), values, func(r *bitstream.Reader, dst []uint64) { r.VBRs(dst, 6) })
	})
}

func TestRunsOfFixedFieldsAgainstReference(t *testing.T) {
	testenv.Check(t, 150, func(t *rapid.T) {
		width := rapid.UintRange(1, bitstream.MaxFixed).Draw(t, "width")
		values, w := drawRuns(t, int(width)), fuzz.NewReferenceWriter()
		w.Fixed(0, 3)
		for _, v := range values {
			w.Fixed(v, width)
		}
		checkRun(t, w.Bytes(), 3, 3+uint64(len(values))*uint64(width), values, func(r *bitstream.Reader, dst []uint64) { r.Fixeds(dst, width) })
	})
}

func TestRunOfChar6(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
	testenv.Check(t, 100, func(t *rapid.T) {
		var characters []uint64
		w := fuzz.NewReferenceWriter()
		for _, code := range drawRuns(t, 6) {
			w.Fixed(code, 6)
			characters = append(characters, uint64(alphabet[code]))
		}
		checkRun(t, w.Bytes(), 0, 6*uint64(len(characters)), characters, (*bitstream.Reader).Char6s)
	})
}
