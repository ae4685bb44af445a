package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
)

func TestGenerate(t *testing.T) {
	dir := t.TempDir()
	for name, expected := range map[string]string{"a.pexe": "PNaCl", "a.bc": "LLVM22", "a": "LLVM22"} {
		path := filepath.Join(dir, name)
		expectSuccess(t, nil, "generate", "--seed", "7", "-o", path)
		expectSuccess(t, nil, "verify", path)
		testenv.ExpectSubstrings(t, expectSuccess(t, nil, "info", path), expected)
	}
	old := expectSuccess(t, nil, "generate", "--seed", "7", "--llvm", "14", "-o", "-")
	testenv.ExpectSubstrings(t, expectSuccess(t, []byte(old), "info", "-"), "LLVM14")
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "generate", "--seed", "7", "--to", "ll", "-o", "-"), "define ")

	expectFailure(t, 2, "takes 4 to 23", nil, "generate", "--llvm", "24", "-o", "-")
	expectFailure(t, 2, "no version", nil, "generate", "--llvm", "14", "--to", "pexe", "-o", "-")
	expectFailure(t, 2, "name a directory", nil, "generate", "--count", "2", "-o", "-")
}

func TestGenerateDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	expectSuccess(t, nil, "generate", "--seed", "7", "--count", "3", "--to", "pexe", "-o", dir)
	if diff := cmp.Diff([]string{"7.pexe", "8.pexe", "9.pexe"}, listDirectory(t, dir)); diff != "" {
		t.Error(diff)
	}
	convertedAlone := expectSuccess(t, nil, "generate", "--seed", "8", "--to", "pexe", "-o", "-")
	if convertedAlone != string(testenv.ReadFile(t, filepath.Join(dir, "8.pexe"))) {
		t.Error("a seed gives another module in a directory than alone")
	}
}

func TestGenerateCorpus(t *testing.T) {
	dir := t.TempDir()
	expectSuccess(t, nil, "generate", "--corpus", "-o", dir)
	corpus, err := generate.Corpus()
	if err != nil || len(corpus) == 0 {
		t.Fatal(corpus, err)
	}
	for target, inputs := range corpus {
		for k, expected := range inputs {
			name := fmt.Sprint("seed", k)
			raw := testenv.ReadFile(t, filepath.Join(dir, target, "corpus", name))
			native := string(testenv.ReadFile(t, filepath.Join(dir, "testdata", "fuzz", target, name)))
			quoted, _ := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(native, "go test fuzz v1\n[]byte("), ")\n"))
			if string(raw) != string(expected) || quoted != string(expected) {
				t.Errorf("%s of %s is not the input", name, target)
			}
		}
	}
}
