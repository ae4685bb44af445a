package outline_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/outline"
)

func ExampleRead() {
	data, _ := os.ReadFile("../../testdata/pexe/hello.pexe")
	o, _ := outline.Read(data)
	for _, s := range o.Modules[0].Symbols() {
		fmt.Printf("%c %s %s\n", s.Type, s.Global.Kind, s.Name)
	}
	// Output:
	// T function _start
	// d variable basic.name
	// d variable fdio.name
	// d variable greeting
	// t function word
}

func readOutline(t *testing.T, data []byte) *outline.Outline {
	t.Helper()
	o, err := outline.Read(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func listSymbols(m *outline.Module) (lines []string) {
	for _, s := range m.Symbols() {
		lines = append(lines, fmt.Sprintf("%c %s", s.Type, s.Name))
	}
	return lines
}

func checkAgainstNM(t *testing.T, name string, data, nm []byte) {
	t.Helper()
	streams, err := container.Find(data)
	if err != nil {
		t.Fatal(err)
	}
	m := readOutline(t, streams[0].Data).Modules[0]
	width := 8
	if m.Is64Bit() {
		width = 16
	}
	var expected []string
	for line := range strings.Lines(string(nm)) {
		expected = append(expected, line[width+1:len(line)-1])
	}
	if diff := cmp.Diff(expected, listSymbols(m)); diff != "" {
		t.Errorf("%s (-llvm-nm +ours):\n%s", name, diff)
	}
}

const everyKind = `
module asm ".globl from_asm; from_asm: .long needed_by_asm"
@constant = constant i32 1
@local = internal constant [2 x i32] [i32 1, i32 2]
@hidden = private global i32 1
@common = common global i32 0
@maybe = extern_weak global i32
@elsewhere = available_externally global i32 1
@0 = global i32 1
@"\01raw" = global i32 1
@"?cxx" = weak_odr global i32 1
@imported = external dllimport global i32
@note = global i32 1, section "llvm.metadata"
@into = alias i32, getelementptr (i8, ptr @local, i32 4)
@second = alias void (), ptr @first
@first = internal alias void (), getelementptr (i8, ptr @1, i32 4)
@indirect = ifunc void (), ptr @resolve
define internal ptr @resolve() { ret ptr null }
define void @1() { ret void }
declare x86_stdcallcc void @standard(i32, i64)
declare void @llvm.trap()
`

func TestSymbolsAgreeWithNM(t *testing.T) {
	for _, triple := range []string{"x86_64-linux-gnu", "arm64-apple-ios15", "i686-pc-windows-msvc", "x86_64-w64-mingw32", "riscv32"} {
		data := testenv.Run(t, []byte(everyKind), "opt-22", "-mtriple", triple)
		checkAgainstNM(t, triple, data, testenv.Run(t, data, "llvm-nm-22", "-"))
	}
}

// Only the table for linkers has the decoration of a name. LLVM 23 writes version 4 of it.
func TestSymbolTableOfLLVM23(t *testing.T) {
	data := testenv.Run(t, []byte("int shared; void __stdcall standard(int a, long long b) {}"), testenv.PeerPath(t, "llvm23/bin/clang-23"),
		"--target=i686-pc-windows-msvc", "-fcommon", "-flto", "-c", "-o-", "-x", "c", "-")
	if diff := cmp.Diff([]string{"C _shared", "T _standard@12"}, listSymbols(readOutline(t, data).Modules[0])); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func TestCorpusSymbolsAgreeWithNM(t *testing.T) {
	paths := slices.DeleteFunc(testenv.DebianModules(t), func(path string) bool { return !strings.Contains(path, "postgresql") })
	for _, path := range testenv.Sample(paths, 40) {
		checkAgainstNM(t, path, testenv.ReadFile(t, path), testenv.Run(t, nil, "llvm-nm-22", path))
	}
	for _, row := range testenv.Manifest(t, "llvm") {
		// Old modules have no string table. llvm-nm takes no container, and crashes on a few.
		if nm, err := testenv.Try(t, nil, "llvm-nm-22", row.Path); err == nil && filepath.Ext(row.Path) == ".bc" {
			checkAgainstNM(t, row.Name, testenv.ReadFile(t, row.Path), nm)
		}
	}
}

func TestModulesAndTheirStringTables(t *testing.T) {
	module := func(name string) string { return `{13 1 "p" } {8 1 2; 16 "` + name + `"; 8 0 1 0 0 0 0; {12 999 } } ` }
	a, b, c := module("a"), module("b"), module("c")
	const first, second = `{23 1 b"x" } `, `{23 1 "y" } `
	o := readOutline(t, teststream.LLVM(t, a+b+`{25 1 b"" }`+first+c+second))
	for i, expected := range []string{a + first, b + first, c + second} {
		m := o.Modules[i]
		if !bytes.Equal(m.Stream(), teststream.LLVM(t, expected)) || m.Producer != "p" || m.Source != "abc"[i:i+1] || m.Globals[0].Name != "xxy"[i:i+1] {
			t.Errorf("module %d is %+v", i, m)
		}
	}
}

func TestBodiesAreNotRead(t *testing.T) {
	data := testenv.Fixture(t, "pexe/hello.pexe")
	body := readOutline(t, data).Modules[0].Globals[1].Body / 8
	copy(data[body+8:], bytes.Repeat([]byte{0xff}, 20))
	readOutline(t, data)
}

func TestSummaries(t *testing.T) {
	for listing, expected := range map[string]string{
		`{8 {17 } }`: " false", `{8 {17 } {20 } }`: "thin false", `{8 {17 } {24 } }`: "full false",
		`{8 {19 } {20 } }`: "thin true", `{8 {20 } }`: "thin true",
	} {
		if m := readOutline(t, teststream.LLVM(t, listing)).Modules[0]; fmt.Sprintf("%s %t", m.Summary, m.IsIndex) != expected {
			t.Errorf("%s: got %+v, expected %s", listing, m, expected)
		}
	}
}

func TestUnresolvableAliases(t *testing.T) {
	m := readOutline(t, teststream.LLVM(t, `{8 1 1; 9 0 1; 9 0 0; 9 0 4; 9 0 99; {11 1 0; 11 0 0 4 } {14 1 0 "a"; 1 1 "b"; 1 2 "c"; 1 3 "d"; 1 9 "e" } }`)).Modules[0]
	if got := fmt.Sprint(listSymbols(m)); got != "[D a D b D c D d]" {
		t.Errorf("got %s", got)
	}
}

func TestErrors(t *testing.T) {
	for listing, expected := range map[string]string{
		`{8 1 2; 8 0 1 }`:                       "no string table follows",
		`{8 1 2; 8 1 1 } {23 1 b"x" }`:          "the name of value 0 lies outside the string table",
		`{8 1 2; 8 0x100000000 1 } {23 1 "x" }`: "outside the string table",
	} {
		if _, err := outline.Read(teststream.LLVM(t, listing)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", listing, err, expected)
		}
	}
	overlapping := teststream.LLVM(t, `{8 1 2;`+strings.Repeat("8 0 20000;", 5000)+`} {23 1 b"`+strings.Repeat("x", 20000)+`" }`)
	if _, err := outline.Read(overlapping); !errors.As(err, new(*records.LimitError)) {
		t.Errorf("names that overlap: %v", err)
	}
}
