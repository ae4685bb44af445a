package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

// buildLibrary returns an archive of the fixtures flags.bc, hello.pexe and, wrapped, forward.bc.
func buildLibrary(t *testing.T) []byte {
	return teststream.Archive("flags.o/", string(testenv.Fixture(t, "llvm/flags.bc")), "notes.txt/", "text",
		"hello/", string(testenv.Fixture(t, "pexe/hello.pexe")), "../flags.o/", string(teststream.Wrap(testenv.Fixture(t, "llvm/forward.bc"), 20)))
}

func TestGoldenOutput(t *testing.T) {
	for name, args := range map[string][]string{
		"info.txt": {"info"}, "info.json": {"info", "--json"}, "symbols.txt": {"symbols"}, "symbols.json": {"symbols", "--json"},
	} {
		testenv.Golden(t, filepath.Join("testdata", name), []byte(expectSuccess(t, buildLibrary(t), append(args, "-")...)))
	}
}

func TestDumpThenAssemble(t *testing.T) {
	for _, data := range [][]byte{testenv.Fixture(t, "pexe/instructions.aligned.pexe"), teststream.Wrap(testenv.Fixture(t, "llvm/flags.bc"), 20)} {
		if got := expectSuccess(t, []byte(expectSuccess(t, data, "dump", "--json", "-")), "assemble", "-", "-o", "-"); got != string(data) {
			t.Error("other bytes")
		}
	}
	testenv.ExpectSubstrings(t, expectSuccess(t, buildLibrary(t), "dump", "-"), "<stdin>(hello): PNaCl executable at byte ", "FUNCTION(12) @_start")
	expectFailure(t, 1, `line 1: .*ar flags.o.*extract`, []byte(expectSuccess(t, buildLibrary(t), "dump", "--json", "-")), "assemble", "-", "-o", "-")
}

func TestStats(t *testing.T) {
	testenv.ExpectSubstrings(t, expectSuccess(t, buildLibrary(t), "stats", "--top", "1", "-"), "<stdin>(hello): PNaCl executable, 476 bytes", "@_start\n", "1 more\n")
	var second struct {
		Part      string
		Bits      int
		Functions []struct{ Name string }
	}
	lines := strings.Split(expectSuccess(t, buildLibrary(t), "stats", "--json", "-"), "\n")
	if err := json.Unmarshal([]byte(lines[1]), &second); err != nil || len(lines) != 4 || second.Part != "hello" || second.Bits != 476*8 || len(second.Functions) != 2 {
		t.Errorf("%d lines, %+v, %v", len(lines), second, err)
	}
	input := testenv.TempFile(t, "lib.a", buildLibrary(t))
	expectFailure(t, 2, "name of the profile", nil, "stats", "--pprof", input, input)
	profile := filepath.Join(t.TempDir(), "size.pprof")
	expectSuccess(t, nil, "stats", "--pprof", profile, input)
	if testenv.Exhaustive() { // the go command first builds pprof
		testenv.ExpectSubstrings(t, string(testenv.Run(t, nil, "go", "tool", "pprof", "-top", "-nodefraction=0", profile)), "Type: size", " @_start\n", " BINOP(2)\n")
	}
}

func TestExtract(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "directory")
	testenv.ExpectSubstrings(t, expectSuccess(t, buildLibrary(t), "extract", "-", "-o", dir), filepath.Join(dir, "hello.pexe")+"\n")
	for name, fixture := range map[string]string{"flags.0.bc": "llvm/flags.bc", "flags.1.bc": "llvm/forward.bc", "hello.pexe": "pexe/hello.pexe"} {
		if !bytes.Equal(testenv.ReadFile(t, filepath.Join(dir, name)), testenv.Fixture(t, fixture)) {
			t.Errorf("%s is not %s", name, fixture)
		}
	}
	if names := listDirectory(t, filepath.Dir(dir)); !slices.Equal(names, []string{"directory"}) {
		t.Errorf("beside the directory are %q", names)
	}
	expectFailure(t, 2, "gives 3 files", buildLibrary(t), "extract", "-", "-o", "-")
	expectFailure(t, 1, "this is the input", nil, "extract", filepath.Join(dir, "hello.pexe"), "-o", dir)
}

func TestDiff(t *testing.T) {
	hello, flags := testenv.FixturePath(t, "pexe/hello.pexe"), testenv.FixturePath(t, "llvm/flags.bc")
	expectSuccess(t, teststream.Wrap(testenv.ReadFile(t, flags), 20), "diff", flags, "-")
	for expected, got := range map[string]outcome{
		"--- " + hello + "\n+++ <stdin>\n@@ MODULE(8) / FUNCTION(12) @word\n": runCommand(t, testenv.Fixture(t, "pexe/hello.named.pexe"), "diff", hello, "-"),
		"only in B: <stdin>(hello)\nonly in B: <stdin>(../flags.o)\n":         runCommand(t, buildLibrary(t), "diff", flags, "-"),
	} {
		if got.status != 1 || got.stderr != "" || !strings.HasPrefix(got.stdout, expected) {
			t.Errorf("got %+v, expected %q", got, expected)
		}
	}
	expectFailure(t, 2, `^bitcode: <stdin>: byte \d+`, testenv.ReadFile(t, hello)[:400], "diff", hello, "-")
}

func TestNamesFromAFileStayText(t *testing.T) {
	const evil = `"\x1b[2J\u009b\u202e\n"`
	stream := teststream.LLVM(t, `{0 1 99; 2 `+evil+`; 3 1 `+evil+` } {13 1 `+evil+` } {8 1 1; 2 `+evil+`; 16 `+evil+`; 8 0 0 0 0; {99 1 } {14 1 0 `+evil+` } {12 15 } }`)
	file := teststream.Archive("\x1b[2J\xff/", string(stream), "\a/", string(stream))
	for _, line := range []string{
		"dump", "dump --json", "info", "info --json", "symbols", "symbols --json", "stats", "stats --json", "dis", "verify",
		"extract -o " + t.TempDir(), "diff " + testenv.FixturePath(t, "llvm/flags.bc"),
	} {
		got := runCommand(t, file, append(strings.Fields(line), "-")...)
		text := got.stdout + got.stderr
		if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
			t.Errorf("%s prints %q", line, text)
		}
	}
}

func TestIndexIsNamed(t *testing.T) {
	index := teststream.LLVM(t, `{8 1 2; {19 1 0 "a.o" } {20 10 9 } } {23 1 b"" }`)
	testenv.ExpectSubstrings(t, expectSuccess(t, index, "info", "-"), "an index, without IR")
	for _, args := range [][]string{{"symbols"}, {"dis"}, {"verify"}, {"convert", "-o", os.DevNull}} {
		if args[0] != "verify" && args[0] != "dis" {
			expectFailure(t, 1, "ThinLTO index", index, append(args, "-")...)
		}
		expectFailure(t, 1, "no module of IR: the format is Clang diagnostics", teststream.Make(t, "DIAG", "{8 }"), append(args, "-")...)
	}
}

func TestLimitsCanBeChanged(t *testing.T) {
	deep := teststream.LLVM(t, strings.Repeat("{99 ", 70)+strings.Repeat("} ", 70))
	path := testenv.TempFile(t, "deep.bc", deep)
	for _, line := range []string{"dump", "dump --json", "stats", "stats --pprof -", "diff -"} {
		args := append(strings.Fields(line), path)
		expectFailure(t, getErrorStatus(args[0]), `limit Nesting \(64\)`, deep, args...)
		expectSuccess(t, deep, append(args, "--limit", "nesting=70")...)
	}
	expectFailure(t, 1, `limit Nesting \(1\)`, buildLibrary(t), "verify", "--limit", "Nesting=1", "-")
	expectFailure(t, 2, "the limits are Nesting, ", nil, "info", "--limit", "Depth=1", "-")
	expectFailure(t, 2, "positive number", nil, "info", "--limit", "Nesting=0", "-")

	shared := teststream.LLVM(t, strings.Repeat("{8 } ", 20)+`{23 1 b"`+strings.Repeat("x", 5000)+`" }`)
	expectFailure(t, 1, "limit OutputPerByte", shared, "extract", "--modules", "--limit", "OutputPerByte=10", "-", "-o", t.TempDir())
}
