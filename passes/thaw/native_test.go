package thaw_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/passes/thaw"
)

// runProgram compiles a thawed module for 32-bit x86, and returns what it prints.
func runProgram(t *testing.T, name string, file []byte, args ...string) []byte {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "386" {
		t.Skip("the host for thawed programs needs Linux on x86")
	}
	testenv.Tool(t, "clang-22")
	testenv.Tool(t, "ld")
	return testenv.Run(t, nil, "sh", append([]string{"host/run-converted", testenv.TempFile(t, name, file)}, args...)...)
}

func compile(t *testing.T, file []byte, level string) {
	t.Helper()
	for _, triple := range []string{"i686-linux-gnu", "wasm32"} {
		testenv.Run(t, file, "llc-22", "-mtriple="+triple, level, "-filetype=obj", "-o", os.DevNull)
	}
}

func TestHelloRuns(t *testing.T) {
	file := testenv.Fixture(t, "pexe/hello.pexe")
	thawed := thawFile(t, file)
	reassembled := testenv.Run(t, testenv.Run(t, thawed, "llvm-dis-22"), "llvm-as-22")
	for name, file := range map[string][]byte{
		"thawed.bc":      thawed,
		"thawed.ll":      printVerified(t, testmodule.Must(bc.Decode(thawed))(t)),
		"twice.bc":       thawFile(t, freezeFile(t, thawed)),
		"reassembled.bc": thawFile(t, freezeFile(t, reassembled)),
	} {
		if got := string(runProgram(t, name, file)); got != "Hello, pexe!\n" {
			t.Errorf("%s prints %q", name, got)
		}
	}
}

func TestMeaningSurvivesTheOptimizer(t *testing.T) {
	thawed := thawFile(t, freezeFile(t, testenv.Run(t, testenv.ReadFile(t, "testdata/meaning.ll"), "llvm-as-22")))
	// What the optimizer makes of poison is luck, so running the program cannot show that there is none.
	if !regexp.MustCompile(`= shl i32 1, %\d+\n *%\d+ = freeze`).Match(printVerified(t, testmodule.Must(bc.Decode(thawed))(t))) {
		t.Error("a shift by a variable is not frozen")
	}
	for _, level := range []string{"-O0", "-O3"} {
		runProgram(t, "meaning.bc", testenv.Run(t, thawed, "opt-22", level))
	}
	compile(t, thawed, "-O0")
}

func TestCorpusPrograms(t *testing.T) {
	corpus := testenv.Corpus(t)
	rows := strings.Split(strings.TrimSpace(string(testenv.ReadFile(t, "testdata/runs.tsv"))), "\n")[1:]
	if !testenv.Exhaustive() {
		rows = rows[len(rows)-1:]
	}
	for _, row := range rows {
		fields := strings.Split(strings.TrimSpace(row), "\t")
		t.Run(filepath.Base(fields[0]), func(t *testing.T) {
			thawed := thawFile(t, testenv.ReadFile(t, filepath.Join(corpus, fields[0])))
			variants := map[string][]byte{"thawed.bc": thawed, "twice.bc": thawFile(t, freezeFile(t, thawed))}
			if testenv.Exhaustive() {
				variants["optimized.bc"] = testenv.Run(t, thawed, "opt-22", "-O3")
			}
			for name, file := range variants {
				sum := sha256.Sum256(runProgram(t, name, file, strings.Fields(fields[1])...))
				if got := fmt.Sprintf("%x", sum[:8]); got != fields[2] {
					t.Errorf("the output of %s has the hash %s, expected %s", name, got, fields[2])
				}
			}
		})
	}
}

func listPexes(t *testing.T) []testenv.Row { return testenv.Manifest(t, "pexe", "pexe-standard") }

func TestCorpusVerifies(t *testing.T) {
	for _, row := range testenv.Sample(listPexes(t), 6) {
		t.Run(row.Name, func(t *testing.T) {
			thawed := thawFile(t, testenv.ReadFile(t, row.Path))
			if bytes.Contains(thawed, []byte("llvm.nacl.")) {
				t.Error("an llvm.nacl intrinsic is left")
			}
			// The round trip goes by way of LLVM's own writer.
			again := thawFile(t, freezeFile(t, testenv.Run(t, thawed, "opt-22", "-passes=verify")))
			if !bytes.Equal(printVerified(t, testmodule.Must(bc.Decode(thawed))(t)), printVerified(t, testmodule.Must(bc.Decode(again))(t))) {
				t.Error("the module differs after a round trip")
			}
		})
	}
}

func TestCorpusCompiles(t *testing.T) {
	if !testenv.Exhaustive() {
		t.Skip("set BITCODE_EXHAUSTIVE=1 to compile every pexe under 1 MB")
	}
	for _, row := range listPexes(t) {
		if file := testenv.ReadFile(t, row.Path); len(file) < 1<<20 {
			t.Run(row.Name, func(t *testing.T) { compile(t, thawFile(t, file), "-O0") })
		}
	}
}

func BenchmarkToLLVM(b *testing.B) {
	file := testenv.ReadFile(b, filepath.Join(testenv.Corpus(b), "pexe", "diagrams-pinball-20150728.pexe"))
	m := testmodule.Must(pexe.Decode(file))(b)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		testmodule.Must(thaw.ToLLVM(m))(b)
	}
}
