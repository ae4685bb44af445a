package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records/stats"
)

func writeFileInDirectory(t *testing.T, directory, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(directory, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDirectoryEqualsItsFilesInOrder(t *testing.T) {
	directory, fixtures := t.TempDir(), testenv.Fixtures(t, "llvm/*.bc")
	var paths []string
	var expectedInfo string
	for i := range 40 {
		path := writeFileInDirectory(t, directory, fmt.Sprintf("d%d/%02d.bc", i/10, i), testenv.Fixture(t, fixtures[i%len(fixtures)]))
		paths, expectedInfo = append(paths, path), expectedInfo+expectSuccess(t, nil, "info", path)
	}
	writeFileInDirectory(t, directory, "d1/notes.txt", []byte("This is not bitcode.\n"))
	if diff := cmp.Diff(expectedInfo, expectSuccess(t, nil, "info", directory)); diff != "" {
		t.Error(diff)
	}
	for _, command := range []string{"symbols", "stats", "verify"} {
		expected := runCommand(t, nil, append([]string{command}, paths...)...)
		if actual := runCommand(t, nil, command, directory); actual != expected {
			t.Errorf("%s of the directory differs from that of its files: %s", command, actual.stderr)
		}
	}
}

func TestDirectoryErrors(t *testing.T) {
	directory := t.TempDir()
	writeFileInDirectory(t, directory, "notes.txt", []byte("This is not bitcode.\n"))
	expectFailure(t, 1, `no bitstream in this directory`, nil, "verify", directory)
	writeFileInDirectory(t, directory, "a.pexe", testenv.Fixture(t, "pexe/hello.pexe"))
	writeFileInDirectory(t, directory, "empty.bc", nil)
	expectFailure(t, 1, `empty.bc: no bitstream: the file is empty`, nil, "verify", directory)
}

func TestPipeIsTheDefaultFile(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	for _, args := range [][]string{{"info"}, {"dis"}, {"convert", "-o", "-"}} {
		process := newProcess(t, args...)
		process.Stdin = strings.NewReader(string(hello))
		output, err := process.Output()
		if expected := expectSuccess(t, hello, append(args, "-")...); err != nil || string(output) != expected {
			t.Errorf("%q: %v, with output %q", args, err, output)
		}
	}
	if output, _ := newProcess(t, "info").CombinedOutput(); !strings.Contains(string(output), "missing FILE") {
		t.Errorf("with the null device as standard input: %s", output)
	}
}

func TestVersion(t *testing.T) {
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "--version"), lastRelease, spec.Newest.Name())
	testenv.ExpectSubstrings(t, string(testenv.ReadFile(t, filepath.Join(testenv.Root(t), "CHANGELOG.md"))), "changes since commit "+lastRelease)
}

func TestStatsTotal(t *testing.T) {
	paths := []string{testenv.FixturePath(t, "llvm/debuginfo.bc"), testenv.FixturePath(t, "llvm/flags.bc")}
	var total stats.Stats
	if err := json.Unmarshal([]byte(expectSuccess(t, nil, "stats", "--total", "--json", paths[0], paths[1])), &total); err != nil {
		t.Fatal(err)
	}
	size := len(testenv.ReadFile(t, paths[0])) + len(testenv.ReadFile(t, paths[1]))
	blockBits, categoryBits := total.HeaderBits+total.TrailingBits, uint64(0)
	for _, b := range total.Blocks {
		blockBits += b.Bits
	}
	for _, c := range total.Categories {
		categoryBits += c.Bits
	}
	if expected := uint64(8 * size); total.Bits != expected || blockBits != expected || categoryBits != expected {
		t.Errorf("%d bits, %d in blocks and %d in categories; expected %d", total.Bits, blockBits, categoryBits, expected)
	}
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "stats", paths[0], paths[1]), fmt.Sprintf("\ntotal: streams: 2, %d bytes", size), "debug information")
	if text := expectSuccess(t, nil, "stats", paths[1]); strings.Contains(text, "total") || strings.Contains(text, "debug information") {
		t.Errorf("one stream without debug information:\n%s", text)
	}
}

func TestSymbolFlagsAgreeWithNm(t *testing.T) {
	clang, nm, directory := testenv.Tool(t, "clang-22"), testenv.Tool(t, "llvm-nm-22"), t.TempDir()
	const source = `namespace n { int data; int undefined(char); __attribute__((weak)) int weak(); inline int linkOnce() { return 1; }
		static int local(long) { return undefined(0) + weak() + linkOnce(); } int defined(int) { return local(data); } }`
	compile := func(name, flag string) string {
		output := testenv.Run(t, []byte(source), clang, "--target=x86_64-linux-gnu", "-xc++", "-c", flag, "-", "-o", "-")
		return writeFileInDirectory(t, directory, name, output)
	}
	paths := []string{compile("a.bc", "-emit-llvm"), compile("b.o", "-O0"), filepath.Join(directory, "lib.a")}
	testenv.Run(t, nil, testenv.Tool(t, "llvm-ar-22"), "rc", paths[2], paths[0], paths[1])
	for _, flags := range []string{"-C", "--defined-only", "--undefined-only", "--extern-only", "--print-file-name", "-gUAC"} {
		args := append([]string{flags}, paths...)
		if diff := cmp.Diff(string(testenv.Run(t, nil, nm, args...)), expectSuccess(t, nil, append([]string{"symbols"}, args...)...)); diff != "" {
			t.Errorf("%s (-llvm-nm +symbols):\n%s", flags, diff)
		}
	}
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "stats", "-C", paths[0]), "@n::defined(int)")
}
