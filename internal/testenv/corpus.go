package testenv

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Corpus returns the directory of real files that BITCODE_CORPUS names, or skips the test.
func Corpus(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("BITCODE_CORPUS")
	if dir == "" {
		t.Skip("set BITCODE_CORPUS to the directory of real files to run this test")
	}
	return dir
}

// A Row is a corpus file with the values that independent readers found in it.
type Row struct {
	Name         string // relative to the corpus, with slashes
	Path         string
	Kind         string // pexe-standard, pexe, llvm, dxil or records
	Streams      int
	Functions    int    // of a pexe, else 0
	Instructions int    // of a pexe, else 0
	Listing      string // first 16 hex digits of the SHA-256 of the record listing
}

// Manifest returns the rows of the corpus's manifest that are of one of the
// kinds, or all rows if none is given. It skips the test without a corpus.
func Manifest(t testing.TB, kinds ...string) []Row {
	t.Helper()
	dir := Corpus(t)
	number := func(field string) int {
		if field == "-" {
			return 0
		}
		n, err := strconv.Atoi(field)
		check(t, err)
		return n
	}
	var rows []Row
	lines := strings.Split(strings.TrimSpace(string(ReadFile(t, filepath.Join(dir, "MANIFEST.tsv")))), "\n")
	for _, line := range lines[1:] {
		f := strings.Split(line, "\t")
		if len(kinds) == 0 || slices.Contains(kinds, f[1]) {
			rows = append(rows, Row{f[0], filepath.Join(dir, f[0]), f[1], number(f[2]), number(f[3]), number(f[4]), f[5]})
		}
	}
	return rows
}

// Debian returns the paths of the bitcode files from Debian's packages, which
// the manifest does not list. ThinLTO indexes, which hold no IR, are among them
// and end in ".index.bc". It skips the test if the corpus has none.
func Debian(t testing.TB) []string {
	t.Helper()
	dir := filepath.Join(Corpus(t), "debian")
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the corpus has no directory %s", dir)
	}
	var paths []string
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".bc") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// DebianModules is [Debian] without the ThinLTO indexes.
func DebianModules(t testing.TB) []string {
	t.Helper()
	return slices.DeleteFunc(Debian(t), func(path string) bool { return strings.HasSuffix(path, ".index.bc") })
}
