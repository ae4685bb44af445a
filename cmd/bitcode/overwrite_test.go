package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

// createFiles changes to a new temporary directory that holds the given files.
func createFiles(t *testing.T, files map[string][]byte) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func expectContents(t *testing.T, path string, expected []byte) {
	t.Helper()
	if got := testenv.ReadFile(t, path); !bytes.Equal(got, expected) {
		t.Errorf("%s has unexpected contents: %d bytes, expected %d", path, len(got), len(expected))
	}
}

func TestInputIsNotReplacedByItsPart(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("creating a symbolic link requires a privilege on Windows")
	}
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	for name, data := range map[string][]byte{"archive": teststream.Archive("a/", string(hello), "b/", "text"), "streams": slices.Concat(hello, hello)} {
		t.Run(name, func(t *testing.T) {
			createFiles(t, map[string][]byte{"input": data})
			if err := cmp.Or(os.Symlink("input", "symlink"), os.Link("input", "hardlink")); err != nil {
				t.Fatal(err)
			}
			for _, output := range []string{"input", "symlink", "hardlink"} {
				for _, args := range [][]string{
					{"convert", "--to", "ll", "--module", "0", "-o"}, {"convert", "--to", "bc", "--module", "0", "-o"},
					{"opt", "-p", "fold", "--to", "ll", "--module", "0", "-o"}, {"reduce", "--test", "true", "--module", "0", "-o"},
					{"extract", "-o"}, {"extract", "--force", "--modules", "-o"}, {"stats", "--pprof"},
				} {
					for _, inputPath := range []string{"input", "-"} {
						stdin, err := os.Open("input")
						if err != nil {
							t.Fatal(err)
						}
						status := run(t.Context(), slices.Concat(args, []string{output, inputPath}), stdin, io.Discard, io.Discard)
						stdin.Close()
						if status == 0 {
							t.Errorf("%q %s %s succeeded", args, output, inputPath)
						}
						expectContents(t, output, data)
					}
				}
			}
		})
	}
}

func TestModuleIsRewrittenInPlace(t *testing.T) {
	// A function that returns 2 + 2.
	foldable := teststream.Make(t, "PEXE", `{8 1 1; {17 1 2; 7 32; 21 0 0 } 8 1 0 0 3; {19 5 0 } {14 1 0 "f" } {12 1 1; {11 1 0; 4 4 } 2 1 1 0; 10 1 } }`)
	folded := []byte(expectSuccess(t, foldable, "opt", "-p", "fold", "-", "-o", "-"))
	createFiles(t, map[string][]byte{"two": slices.Concat(foldable, foldable)})
	expectSuccess(t, nil, "opt", "-p", "fold", "--module", "0", "two", "-o", "two")
	expectContents(t, "two", slices.Concat(folded, foldable))
	expectFailure(t, 1, "the file has 2 modules", nil, "convert", "--module", "2", "two", "-o", "two")
}

func TestModuleOfOneStreamIsRewrittenInPlace(t *testing.T) {
	single := testenv.Run(t, []byte("define i32 @f() {\n%x = add i32 2, 2\nret i32 %x\n}"), "llvm-as-22")
	createFiles(t, map[string][]byte{"one.bc": single})
	testenv.Run(t, nil, "llvm-cat-22", "-b", "one.bc", "one.bc", "-o", "two.bc")
	expectSuccess(t, nil, "opt", "-p", "fold", "--module", "1", "two.bc", "-o", "two.bc")
	for index, expected := range map[string]string{"0": "add i32 2, 2", "1": "ret i32 4"} {
		extracted := testenv.Run(t, nil, "llvm-modextract-22", "-n", index, "two.bc", "-o", "-")
		testenv.ExpectSubstrings(t, string(testenv.Run(t, extracted, "llvm-dis-22")), expected)
	}
}

func TestSidecarDoesNotReplaceInput(t *testing.T) {
	zipped := slices.Concat(testenv.Fixture(t, "pexe/hello.pexe"), []byte("PK"))
	createFiles(t, map[string][]byte{"a.bc.trailing": zipped, "a.bc": []byte("old")})
	expectFailure(t, 1, "this is the input", nil, "convert", "a.bc.trailing", "-o", "a.bc")
	expectContents(t, "a.bc.trailing", zipped)
	expectContents(t, "a.bc", []byte("old"))
}

func TestExtractKeepsExistingFiles(t *testing.T) {
	archive, hello := buildLibrary(t), testenv.Fixture(t, "pexe/hello.pexe")
	createFiles(t, map[string][]byte{"hello.pexe": []byte("old")})
	expectFailure(t, 1, "hello.pexe: the file exists.*--force", archive, "extract", "-", "-o", ".")
	if names := listDirectory(t, "."); len(names) != 1 {
		t.Errorf("the refusal left %q", names)
	}
	expectContents(t, "hello.pexe", []byte("old"))
	expectSuccess(t, archive, "extract", "--force", "-", "-o", ".")
	expectContents(t, "hello.pexe", hello)
}

func TestExtractToSingleFile(t *testing.T) {
	archive, flags := buildLibrary(t), testenv.Fixture(t, "llvm/flags.bc")
	createFiles(t, nil)
	expectSuccess(t, teststream.Archive("a.o/", string(flags)), "extract", "-", "-o", "single.bc")
	expectContents(t, "single.bc", flags)
	expectFailure(t, 2, "gives 3 files", archive, "extract", "-", "-o", "several.bc")
	expectFailure(t, 2, "format is LLVM IR, not .ll", flags, "extract", "-", "-o", "text.ll")
	expectSuccess(t, flags, "extract", "-", "-o", "directory.bc/")
	expectContents(t, "directory.bc/stdin.bc", flags)
}

func TestExtensionOfOtherFormatIsRefused(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	createFiles(t, map[string][]byte{"bitcode.wasm": hello})
	for _, args := range [][]string{{"convert", "-"}, {"opt", "-p", "fold", "-"}, {"compress", "-"}, {"assemble", "-"}, {"reduce", "--test", "true", "-"}, {"generate"}} {
		expectFailure(t, 2, `cannot write the format of extension \.wasm`, hello, append(args, "-o", "a.wasm")...)
	}
	expectSuccess(t, hello, "convert", "--to", "pexe", "-", "-o", "a.wasm")
	expectSuccess(t, nil, "convert", "bitcode.wasm", "-o", "bitcode.wasm")
}
