package diff_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/records/diff"
)

func ExampleStreams() {
	stripped, _ := os.ReadFile("../../testdata/pexe/hello.pexe")
	named, _ := os.ReadFile("../../testdata/pexe/hello.named.pexe")
	differences, _ := diff.Streams(stripped, named)
	fmt.Print(differences)
	// Output:
	// @@ MODULE(8) / FUNCTION(12) @word
	// +     332:4  VALUE_SYMTAB(14) {...}
	// @@ MODULE(8) / FUNCTION(12) @_start
	// +     510:6  VALUE_SYMTAB(14) {...}
}

var offset = regexp.MustCompile(`(?m)^([-+]) *\d+:\d  `)

// listDifferences returns the lines of the comparison, without offsets.
func listDifferences(t *testing.T, a, b []byte) []string {
	t.Helper()
	var out strings.Builder
	differ, err := diff.Write(&out, a, b)
	if err != nil || differ != (out.Len() > 0) {
		t.Fatalf("differ is %t, error %v, output %s", differ, err, &out)
	}
	return strings.FieldsFunc(offset.ReplaceAllString(out.String(), "$1"), func(r rune) bool { return r == '\n' })
}

func TestEncodingMakesNoDifference(t *testing.T) {
	standard := testenv.Fixture(t, "pexe/instructions.pexe")
	for _, name := range testenv.Fixtures(t, "pexe/instructions.*.pexe") {
		if lines := listDifferences(t, standard, append(testenv.Fixture(t, name), "PK"...)); len(lines) > 0 {
			t.Errorf("%s: %q", name, lines)
		}
	}
}

func TestDifferences(t *testing.T) {
	const two = `{8 1 1; 8 0 0 0; 8 0 0 0; `
	const named = two + `{14 1 0 "f"; 1 1 "g\n" } `
	long := strings.Repeat("x", 500)
	for _, c := range [][3]string{
		{`{23 1 b"\xffa" }`, `{0 1 8 } {23 1 "\xffa" }`, ``},
		{`{8 13 1; {15 38 1 0; 39 5 } {14 3 0 7 "f" } }`, `{8 13 2; {15 38 9 0; 39 6 } {14 3 0 8 "f" } }`, ``},
		{`{8 {14 3 0 7 "f" } }`, `{8 {14 3 0 7 "g" } }`, `@@ MODULE(8) / VALUE_SYMTAB(14)|-FNENTRY(3) value=0 offset=7 name="f"|+FNENTRY(3) value=0 offset=7 name="g"`},
		{`{99 1 2; 3 }`, `{99 1; 2 3 }`, `@@ block(99)|-record(1) ops=[2]|-record(3)|+record(1)|+record(2) ops=[3]`},
		{`{98 {99 } 1 }`, `{98 {99 1 } }`, `@@ block(98) / block(99)|+record(1)|@@ block(98)|-record(1)`},
		{`{8 }`, `{13 } {8 }`, `@@ top level|+IDENTIFICATION(13) {...}`},
		{named + `{12 15 } {12 2 1 2 0; 15 } }`, named + `{12 15 } {12 2 1 2 1; 15 } }`,
			`@@ MODULE(8) / FUNCTION(12) @g\n|-BINOP(2) lhs=1 rhs=2 opcode=0(add)|+BINOP(2) lhs=1 rhs=2 opcode=1(sub)`},
		{two + `{12 15 } {12 10 } }`, two + `{12 15 } {12 10 1 } }`, `@@ MODULE(8) / FUNCTION(12) #1|-RET(10)|+RET(10) value=1`},
		{`{23 1 b"` + long + `a` + long + `" }`, `{23 1 b"` + long + `b` + long + `" }`, fmt.Sprintf(
			`@@ STRTAB(23)|-BLOB(1) blob="%.26[1]s ... %.40[1]sa%.40[1]s ...|+BLOB(1) blob="%.26[1]s ... %.40[1]sb%.40[1]s ...`, long)},
	} {
		if got := strings.Join(listDifferences(t, teststream.LLVM(t, c[0]), teststream.LLVM(t, c[1])), "|"); got != c[2] {
			t.Errorf("%s against %s:\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
	got := strings.Join(listDifferences(t, teststream.Make(t, "DIAG", `{8 }`), teststream.Make(t, "PEXE", `{8 }`)), "|")
	if expected := "@@ header|- magic 44 49 41 47|+ magic 50 45 58 45 field(1,1)=02000000"; got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}

func buildStream(t *testing.T, list []int) []byte {
	return teststream.LLVM(t, "{99 "+strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ";")+" }")
}

// Both sides are equal once the reported records are removed.
func TestReportedRecordsAreAllThatDiffer(t *testing.T) {
	testenv.Check(t, 100, func(rt *rapid.T) {
		code := rapid.IntRange(0, rapid.SampledFrom([]int{2, 5000}).Draw(rt, "codes"))
		size := rapid.SampledFrom([]int{3, 600}).Draw(rt, "size")
		a := rapid.SliceOfN(code, size, size).Draw(rt, "a")
		b := slices.Clone(a)
		edits := rapid.IntRange(0, 3).Draw(rt, "edits")
		for range edits {
			from := rapid.IntRange(0, len(b)-1).Draw(rt, "from")
			b = slices.Insert(slices.Delete(b, from, from+1), rapid.IntRange(0, len(b)-1).Draw(rt, "to"), code.Draw(rt, "code"))
		}
		lines := listDifferences(t, buildStream(t, a), buildStream(t, b))
		if (len(lines) == 0) != slices.Equal(a, b) {
			rt.Fatalf("got %q", lines)
		}
		balance := map[string]int{}
		for i := range a {
			balance[fmt.Sprintf("record(%d)", a[i])]++
			balance[fmt.Sprintf("record(%d)", b[i])]--
		}
		for _, line := range lines {
			balance[line[1:]] += map[byte]int{'-': -1, '+': 1}[line[0]]
		}
		for record, n := range balance {
			if n != 0 {
				rt.Fatalf("%s is unaccounted for in %q", record, lines)
			}
		}
	})
}

func TestScatteredEditsInALongBlock(t *testing.T) {
	var a, b []int
	for i := range 50_000 {
		a = append(a, 10+i, i%3)
		if i%10_000 == 0 {
			b = append(b, 5, i%3)
		} else {
			b = append(b, 10+i, i%3)
		}
	}
	if lines := listDifferences(t, buildStream(t, a), buildStream(t, b)); len(lines) != 11 {
		t.Errorf("got %d lines, expected a heading and five pairs", len(lines))
	}
}

func TestErrorNamesItsSide(t *testing.T) {
	data := testenv.Fixture(t, "pexe/hello.pexe")
	for side, pair := range [][2][]byte{{data[:400], data}, {data, data[:400]}} {
		text, err := diff.Streams(pair[0], pair[1])
		if e, ok := errors.AsType[*diff.Error](err); !ok || e.Side != side || text != "" || !strings.Contains(err.Error(), "@_start") {
			t.Errorf("side %d: got %q, %v", side, text, err)
		}
	}
}
