package stats_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/records/stats"
)

func ExampleCollect() {
	data, _ := os.ReadFile("../../testdata/pexe/hello.pexe")
	s, _ := stats.Collect(data)
	for _, f := range s.Functions {
		fmt.Println(f.Name, f.Bits/8, "bytes")
	}
	// Output:
	// @_start 136 bytes
	// @word 36 bytes
}

func collect(t *testing.T, data []byte) *stats.Stats {
	t.Helper()
	s, err := stats.Collect(data)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestText(t *testing.T) {
	var out bytes.Buffer
	if err := collect(t, append(testenv.Fixture(t, "pexe/hello.pexe"), "PK"...)).WriteText(&out, 1); err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, "testdata/hello.txt", out.Bytes())
}

func TestEveryBitIsCountedOnce(t *testing.T) {
	files := [][]byte{teststream.Make(t, "ABCD", `{4294967295 0xffffffff 1; 2000; 2000; {9 1 b"x" } {9 1 2 b"x" } }`)}
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe", "llvm/*.bc") {
		files = append(files, append(testenv.Fixture(t, name), '\n'))
	}
	for _, data := range files {
		s := collect(t, data)
		total, records := s.HeaderBits+s.TrailingBits, uint64(0)
		for _, b := range s.Blocks {
			var byCode, byLayout stats.Tally
			for _, r := range b.Records {
				byCode = stats.Tally{Count: byCode.Count + r.Count, Bits: byCode.Bits + r.Bits}
			}
			for _, a := range b.Abbrevs {
				byLayout = stats.Tally{Count: byLayout.Count + a.Count, Bits: byLayout.Bits + a.Bits}
			}
			if byCode != byLayout {
				t.Errorf("block %d has %v by code and %v by abbreviation", b.ID, byCode, byLayout)
			}
			total, records = total+b.Bits, records+byCode.Count
		}
		if total != uint64(len(data))*8 || records != s.Records {
			t.Errorf("the parts have %d bits and %d records, of %d and %d", total, records, len(data)*8, s.Records)
		}
	}
}

func TestRecordsAgreeWithBcanalyzer(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "llvm/*.bc") {
		report := string(testenv.Run(t, nil, "llvm-bcanalyzer-22", testenv.FixturePath(t, name)))
		expected, got := map[string]int{}, map[string]int{}
		for _, block := range strings.Split(report, "Block ID #")[1:] {
			id, _, _ := strings.Cut(block, " ")
			for _, m := range regexp.MustCompile(`(?m)^\t\t +(\d+) +(\d+) `).FindAllStringSubmatch(block, -1) {
				expected[fmt.Sprint(strings.TrimRight(id, ":\n"), " ", m[1], " ", m[2])]++
			}
		}
		for _, b := range collect(t, testenv.Fixture(t, name)).Blocks {
			for _, r := range b.Records {
				got[fmt.Sprint(b.ID, r.Count, r.Bits)]++
			}
		}
		if diff := cmp.Diff(expected, got); diff != "" {
			t.Errorf("%s: block, count and bits of each kind of record:\n%s", name, diff)
		}
	}
}

func TestProfile(t *testing.T) {
	data := append(testenv.Fixture(t, "pexe/hello.pexe"), "PK"...)
	var sizes stats.Profile
	var out bytes.Buffer
	if err := sizes.Add("hello", data); err != nil {
		t.Fatal(err)
	}
	if err := sizes.Write(&out); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	var total int64
	records := map[string]int64{}
	for _, s := range p.Sample {
		var stack string
		for _, l := range s.Location {
			stack = "/" + l.Line[0].Function.Name + stack
		}
		records[stack], total = s.Value[0], total+s.Value[1]
	}
	if total != int64(len(data)) || records["/hello/MODULE(8)/FUNCTION(12)/@word/BINOP(2)"] != 2 {
		t.Errorf("%d bytes of %d, in %v", total, len(data), records)
	}
	if _, err := stats.Collect(data[:100]); err == nil || sizes.Add("cut", data[:100]) == nil {
		t.Error("a truncated stream gives no error")
	}
}
