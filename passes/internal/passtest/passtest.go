// Package passtest has the helpers that the tests of the passes share. Only tests import it.
package passtest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// SelectSize returns the small size of a sweep, or the full one if [testenv.Exhaustive].
func SelectSize(small, full int) int {
	if testenv.Exhaustive() {
		return full
	}
	return small
}

// CountInsts returns the number of instructions in m.
func CountInsts(m *module.Module) (n int) {
	for f := range m.Functions() {
		for range f.Insts() {
			n++
		}
	}
	return n
}

var releasePattern = regexp.MustCompile(`(?m)^; release: (\d+)`)

// Parse parses a file of assembly, as LLVM 22 or the release that a line "; release: N" names.
func Parse(t testing.TB, path string) *module.Module {
	t.Helper()
	text, release := testenv.ReadFile(t, path), module.Version{Major: 22}
	if named := releasePattern.FindSubmatch(text); named != nil {
		var err error
		release, err = spec.ParseVersion(string(named[1]))
		testmodule.RequireNoError(t, err)
	}
	m, err := ll.Parse(text, ll.WithRelease(release), ll.WithFileName(path), ll.WithVerifier())
	testmodule.RequireNoError(t, err)
	return m
}

// Golden runs a pass on each testdata/NAME.ll that matches a pattern, and compares the result with testdata/NAME.golden.
// The result must verify, here and in LLVM if that is installed.
func Golden(t *testing.T, pattern string, pass func(*module.Module) error) {
	paths, err := filepath.Glob(filepath.Join("testdata", pattern+".ll"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no test data matches %s", pattern)
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".ll")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			m := Parse(t, path)
			testmodule.RequireNoError(t, pass(m))
			testenv.Golden(t, stem+".golden", []byte(testmodule.Print(t, m)))
			data := testmodule.EncodeVerified(t, m)
			t.Run("LLVM", func(t *testing.T) {
				testenv.Run(t, data, fmt.Sprint("opt-", m.Dialect().Version.Major), "-passes=verify", "-disable-output")
			})
		})
	}
}
