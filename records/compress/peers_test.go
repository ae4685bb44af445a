package compress_test

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
)

// mean accumulates a geometric mean of how much files above 25 kB shrink.
type mean struct{ logs, n float64 }

func (m *mean) add(before, after []byte) {
	trailing := len(summarize(before).trailing)
	if size := len(before) - trailing; size > 25000 {
		m.logs, m.n = m.logs+math.Log(float64(len(after)-trailing)/float64(size)), m.n+1
	}
}

func (m *mean) checkAtLeast(t *testing.T, what string, expected float64) {
	t.Helper()
	got := 100 - 100*math.Exp(m.logs/m.n)
	t.Logf("%v %s shrink by %.1f%%", m.n, what, got)
	if !(got >= expected) {
		t.Errorf("expected %v%%", expected)
	}
}

// checkSameOutput checks that a tool prints the same for two inputs.
func checkSameOutput(t *testing.T, before, after []byte, tool string, args ...string) {
	t.Helper()
	if !bytes.Equal(testenv.Run(t, before, tool, args...), testenv.Run(t, after, tool, args...)) {
		t.Errorf("%s prints something else", tool)
	}
}

func TestRealPexes(t *testing.T) {
	text := func(data []byte) string {
		var b strings.Builder
		m, err := pexe.Decode(data)
		if err == nil {
			err = ll.Print(&b, m)
		}
		if err != nil {
			t.Fatal(err)
		}
		return b.String()
	}
	var plain, packed mean
	for _, row := range testenv.Sample(testenv.Manifest(t, "pexe", "pexe-standard"), 8) {
		data := testenv.ReadFile(t, row.Path)
		out := compressAndCheck(t, data)
		if text(data) != text(out) {
			t.Errorf("%s prints differently", row.Name)
		}
		if strings.Contains(row.Name, "oryol-") || strings.Contains(row.Name, "zilla-") {
			packed.add(data, out)
		} else {
			plain.add(data, out)
		}
		t.Run(row.Name, func(t *testing.T) {
			list := func(path string) []byte { return testenv.Run(t, nil, testenv.Peer(t), "list", path) }
			if !bytes.Equal(list(row.Path), list(testenv.TempFile(t, "small.pexe", out))) {
				t.Error("LLVM reads other records")
			}
		})
	}
	plain.checkAtLeast(t, "pexes", 30)
	packed.checkAtLeast(t, "compressed pexes", 4)
}

func TestRealBitcode(t *testing.T) {
	paths := testenv.Sample(testenv.Debian(t), 24)
	for _, row := range testenv.Sample(testenv.Manifest(t, "llvm"), 12) {
		paths = append(paths, row.Path)
	}
	var sizes mean
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := testenv.ReadFile(t, path)
			if len(data) > 1<<20 && !testenv.Exhaustive() {
				t.Skip("large files need BITCODE_EXHAUSTIVE=1")
			}
			streams, err := container.Find(data)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range streams {
				out := compressAndCheck(t, s.Data)
				if strings.HasSuffix(path, ".bc") {
					sizes.add(s.Data, out)
				}
				checkSameOutput(t, s.Data, out, "llvm-dis-22")
			}
		})
	}
	sizes.checkAtLeast(t, ".bc files", 25)
}

// generateProgram returns C source with enough functions and debug information for
// LLVM to write an index of its metadata.
func generateProgram(name, calls string) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "int printf(const char *, ...); int library(int);\n")
	for i := range 30 {
		fmt.Fprintf(&b, "struct s%d { int a, b; }; int %s%d(int x) { struct s%[1]d s = {x, %[1]d}; return s.a * 3 + s.b; }\n", i, name, i)
	}
	b.WriteString(calls)
	return b.Bytes()
}

// TestLazyReaders makes LLVM seek to the offsets that the module stores: to a function's body, and to the metadata that
// ThinLTO imports with it.
func TestLazyReaders(t *testing.T) {
	compile := func(source []byte) (plain, small []byte) {
		plain = testenv.Run(t, source, "clang-22", "-xc", "-", "-c", "-g", "-O1", "-flto=thin", "-o", "-")
		return plain, compressAndCheck(t, plain)
	}
	library, smallLibrary := compile(generateProgram("f", "int library(int x) { return f7(x) + f29(x); }"))
	_, smallMain := compile(generateProgram("g", `int main(int n, char **v) { printf("%d\n", library(n) + g2(n)); }`))
	checkSameOutput(t, library, smallLibrary, "llvm-extract-22", "-S", "--func=f29", "--func=f3")

	objects := []string{testenv.TempFile(t, "main.o", smallMain), testenv.TempFile(t, "library.o", smallLibrary)}
	executable := filepath.Join(t.TempDir(), "program")
	testenv.Run(t, nil, "clang-22", append(objects, "-O2", "-flto=thin", "--ld-path="+testenv.Tool(t, "ld.lld-22"), "-o", executable)...)
	if got := string(testenv.Run(t, nil, executable)); got != "47\n" {
		t.Errorf("the program prints %q", got)
	}

	joined := testenv.Run(t, nil, "llvm-cat-22", "-b", "-o", "-", testenv.FixturePath(t, "llvm/flags.bc"), testenv.TempFile(t, "b.bc", library))
	small := compressAndCheck(t, joined)
	for _, n := range []string{"0", "1"} {
		module := func(data []byte) []byte { return testenv.Run(t, data, "llvm-modextract-22", "-b", "-n", n, "-o", "-") }
		checkSameOutput(t, module(joined), module(small), "llvm-dis-22")
	}
}

func TestRemarks(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.remarks")
	testenv.Run(t, generateProgram("f", "int library(int x) { return f7(x); }"), "clang-22", "-xc", "-", "-c", "-O2",
		"-fsave-optimization-record=bitstream", "-foptimization-record-file="+path, "-o", filepath.Join(dir, "a.o"))
	data := testenv.ReadFile(t, path)
	small := compressAndCheck(t, data)
	if len(small) == len(data) {
		t.Error("no smaller")
	}
	checkSameOutput(t, data, small, "llvm-remarkutil-22", "bitstream2yaml")
}
