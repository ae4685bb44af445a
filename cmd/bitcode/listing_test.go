package main

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
)

func compileToBitcode(t *testing.T, source []byte, flags ...string) []byte {
	t.Helper()
	return testenv.Run(t, source, testenv.Tool(t, "clang-22"), append(flags, "-c", "-emit-llvm", "-", "-o", "-")...)
}

const namespacedSource = `void print(const char *);
namespace n {
__attribute__((weak)) int scale(int x) { return x * 3; }
int scale(long x) { print("first"); return x > 2 ? scale(1) : 0; }
int other() { print("second"); print("third"); return scale(2L); }
}`

func TestDiffOfOneSourceLineIsShort(t *testing.T) {
	changedLine := regexp.MustCompile(`(?m)^[-+][^-+].*`)
	for _, flags := range [][]string{{"-O0"}, {"-O0", "-g", "-fno-discard-value-names"}, {"-O2", "-g"}} {
		flags = append(flags, "-xc++")
		oldPath := testenv.TempFile(t, "old.bc", compileToBitcode(t, []byte(namespacedSource), flags...))
		expectSuccess(t, nil, "diff", "--ir", oldPath, oldPath)
		edited := compileToBitcode(t, []byte(strings.Replace(namespacedSource, "return x * 3;", `return x * 3; print("new");`, 1)), flags...)
		if actual := runCommand(t, edited, "diff", "--ir", oldPath, "-"); len(changedLine.FindAllString(actual.stdout, -1)) > 6 {
			t.Errorf("%q, with unreachable code:\n%s", flags, actual.stdout)
		}
		edited = compileToBitcode(t, []byte(strings.Replace(namespacedSource, "x * 3", "x * 5", 1)), flags...)
		actual := runCommand(t, edited, "diff", "--ir", "-C", oldPath, "-")
		if actual.status != 1 || len(changedLine.FindAllString(actual.stdout, -1)) > 8 {
			t.Errorf("%q: %+v", flags, actual)
		}
		testenv.ExpectSubstrings(t, actual.stdout, `@@ changed @"n::scale(int)"`, "mul nsw i32")
		testenv.ExpectSubstrings(t, runCommand(t, edited, "diff", "--ir", "--color=always", oldPath, "-").stdout, "\x1b[32m+  %")
	}
}

func TestDiffIRIgnoresEncoding(t *testing.T) {
	hello := testenv.FixturePath(t, "pexe/hello.pexe")
	expectSuccess(t, nil, "diff", "--ir", testenv.FixturePath(t, "pexe/instructions.pexe"), testenv.FixturePath(t, "pexe/instructions.compressed.pexe"))
	testenv.ExpectSubstrings(t, runCommand(t, nil, "diff", "--ir", hello, testenv.FixturePath(t, "llvm/flags.bc")).stdout, "removed @_start", "added @")
	expectFailure(t, 2, "--color takes", nil, "diff", "--color=red", hello, hello)
}

func TestDisSelectsFunctions(t *testing.T) {
	data := compileToBitcode(t, []byte(namespacedSource), "-xc++", "--target=x86_64-linux-gnu")
	for patterns, expected := range map[string][]string{
		"n::scale":                  {"@_ZN1n5scaleEi", "@_ZN1n5scaleEl"},
		"n::other _ZN1n5scaleEi":    {"@_ZN1n5scaleEi", "@_ZN1n5otherEv"},
		"*(long) n::scale(long)":    {"@_ZN1n5scaleEl"},
		`_ZN1n5o* @"n::scale(int)"`: {"@_ZN1n5scaleEi", "@_ZN1n5otherEv"},
	} {
		args := []string{"dis", "-"}
		for pattern := range strings.FieldsSeq(patterns) {
			args = append(args, "--func", pattern)
		}
		var actual []string
		for _, match := range regexp.MustCompile(`(?m)^define .*(@\w+)`).FindAllStringSubmatch(expectSuccess(t, data, args...), -1) {
			actual = append(actual, match[1])
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s: %s", patterns, diff)
		}
	}
	expectFailure(t, 1, `<stdin>: no function is named m::\*`, data, "dis", "-", "--func", "n::*", "--func", "m::*")
	testenv.ExpectSubstrings(t, expectSuccess(t, data, "dis", "--dot", "-C", "-"), `label="@\"n::other()\""`, `@\"print(char const*)\"`)
}

func TestDisWritesAFile(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	inputPath, outputPath := testenv.TempFile(t, "hello.pexe", hello), filepath.Join(t.TempDir(), "hello.ll")
	expectSuccess(t, nil, "dis", inputPath, "-o", outputPath)
	expectFailure(t, 1, `^bitcode: [^ ]*hello.pexe: no function`, nil, "dis", inputPath, "--func", "absent", "-o", outputPath)
	if diff := cmp.Diff(expectSuccess(t, nil, "dis", inputPath), string(testenv.ReadFile(t, outputPath))); diff != "" {
		t.Error(diff)
	}
	expectFailure(t, 1, "this is the input", nil, "dis", inputPath, "-o", inputPath)
	if !bytes.Equal(testenv.ReadFile(t, inputPath), hello) {
		t.Error("dis changed its input")
	}
}
