// Package testenv gives tests their external inputs: the committed
// fixtures, the corpus of real files, LLVM's tools and golden files. A test whose
// tool or corpus is missing skips, with a message that says how to get it. If the
// environment has CI=true, a missing tool fails the test instead.
//
// Only tests import it.
package testenv

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var update = flag.Bool("update", false, "rewrite golden files instead of comparing with them")

// Exhaustive reports whether sweeps are to run at full size, which
// BITCODE_EXHAUSTIVE=1 asks for.
func Exhaustive() bool { return os.Getenv("BITCODE_EXHAUSTIVE") == "1" }

// Sample returns about n items, evenly spread, or all of them if [Exhaustive].
func Sample[T any](items []T, n int) []T {
	if Exhaustive() || len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

// Builds may use -trimpath, so the root is found from the directory in which the
// test starts, before any test can leave it.
var root, errRoot = findRoot()

func findRoot() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if filepath.Dir(dir) == dir {
			err = errors.New("no go.mod above the working directory")
		}
		dir = filepath.Dir(dir)
	}
	return "", err
}

// Root returns the repository's top directory.
func Root(t testing.TB) string {
	t.Helper()
	check(t, errRoot)
	return root
}

// FixturePath returns the path of a file under the repository's testdata directory, such as "pexe/hello.pexe".
func FixturePath(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Root(t), "testdata", filepath.FromSlash(name))
}

// Fixture returns the contents of the file at [FixturePath].
func Fixture(t testing.TB, name string) []byte {
	t.Helper()
	return ReadFile(t, FixturePath(t, name))
}

// Fixtures returns the names, for [Fixture], that match any of the patterns,
// such as "pexe/*.pexe". A pattern that matches nothing fails the test.
func Fixtures(t testing.TB, patterns ...string) []string {
	t.Helper()
	var names []string
	for _, pattern := range patterns {
		matches, err := fs.Glob(os.DirFS(FixturePath(t, ".")), pattern)
		check(t, err)
		if len(matches) == 0 {
			t.Fatalf("no fixture matches %s", pattern)
		}
		names = append(names, matches...)
	}
	return names
}

// ReadFile returns a file's contents.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// TempFile writes data to a file of that name in a new temporary directory, and
// returns its path.
func TempFile(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, data, 0o666))
	return path
}

// Golden compares got with the text file at path, which is relative to the
// test's package. With the flag -update it rewrites the file.
func Golden(t testing.TB, path string, got []byte) {
	t.Helper()
	if *update {
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, got, 0o666))
	}
	expected := strings.ReplaceAll(string(ReadFile(t, path)), "\r\n", "\n")
	if diff := cmp.Diff(expected, string(got)); diff != "" {
		t.Errorf("%s differs (-expected +got); -update rewrites it:\n%s", path, diff)
	}
}

// rapid takes its settings from flags alone, so properties run one at a time.
var rapidFlags sync.Mutex

// Check runs a property on that many inputs from a fixed seed, or on ten times
// as many if [Exhaustive]. The flags -rapid.seed and -rapid.checks override both.
func Check(t testing.TB, checks int, property func(*rapid.T)) {
	t.Helper()
	if Exhaustive() {
		checks *= 10
	}
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	settings := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(settings, given.Name) })
	for name, value := range settings {
		check(t, flag.Lookup(name).Value.Set(value))
	}
	rapid.Check(t, property)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
