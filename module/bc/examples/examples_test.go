package examples_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
)

func buildExample(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name+".exe")
	testenv.Run(t, nil, "go", "build", "-o", path, "./"+name)
	return path
}

// runWithDWARF compiles bitcode and runs it. It returns the output, and the program's verified debug information.
func runWithDWARF(t *testing.T, major uint8, data []byte, flags ...string) (output, dwarf []byte) {
	t.Helper()
	object, program := filepath.Join(t.TempDir(), "program.o"), filepath.Join(t.TempDir(), "program")
	testenv.Run(t, nil, testenv.LLVMTool(t, "clang", major), append(flags, "-c", "-fPIC", testenv.TempFile(t, "program.bc", data), "-o", object)...)
	testenv.Run(t, nil, testenv.LLVMTool(t, "clang++", 22), object, "-o", program)
	dwarfdump := testenv.LLVMTool(t, "llvm-dwarfdump", 22)
	testenv.Run(t, nil, dwarfdump, "--verify", object)
	return testenv.Run(t, nil, program), testenv.Run(t, nil, dwarfdump, program)
}

func TestCompiler(t *testing.T) {
	compiler := buildExample(t, "compiler")
	for _, major := range []uint8{14, 22, 23} {
		t.Run(fmt.Sprint("LLVM", major), func(t *testing.T) {
			triple := strings.TrimSpace(string(testenv.Run(t, nil, testenv.LLVMTool(t, "clang", 22), "-dumpmachine")))
			data := testenv.Run(t, nil, compiler, "-llvm", fmt.Sprint(major), "-target", triple, "compiler/testdata/shapes.tiny")
			output, dwarf := runWithDWARF(t, major, data)
			if expected := "small is inverted\ngrößer 100\n20! = 2432902008176640000 2\n"; string(output) != expected {
				t.Errorf("got %q, expected %q", output, expected)
			}
			for _, name := range []string{"shape", "n", "small", "cursor", "size"} {
				if !regexp.MustCompile(`DW_AT_location\t.*\n\s+DW_AT_name\t\("` + name + `"\)`).Match(dwarf) {
					t.Errorf("the variable %s has no location", name)
				}
			}
			testenv.ExpectSubstrings(t, dwarf, `("calls")`, `"Shape *"`, `("corner")`)
		})
	}
	_, err := testenv.Try(t, nil, compiler, testenv.TempFile(t, "bad.tiny", []byte(`func f(): int { return "text"; }`)))
	testenv.ExpectSubstrings(t, fmt.Append(nil, err), "bad.tiny:1:30: the expression has type string, expected int")
}

func TestCallCount(t *testing.T) {
	testenv.LLVMTool(t, "clang++", 22)
	callcount := buildExample(t, "callcount")
	for _, major := range []uint8{14, 22} {
		t.Run(fmt.Sprint("LLVM", major), func(t *testing.T) {
			data := testenv.Run(t, nil, testenv.LLVMTool(t, "clang++", major), "-g", "-O2", "-fPIC", "-c", "-emit-llvm", "callcount/testdata/program.cpp", "-o", "-")
			output, dwarf := runWithDWARF(t, major, testenv.Run(t, nil, callcount, testenv.TempFile(t, "program.bc", data)), "-O2")
			testenv.ExpectSubstrings(t, output, "4 sums, then too large\n", "\n8 calls of square\n", "\n4 calls of add_squares\n", "\n1 calls of __cxa_throw\n")
			testenv.ExpectSubstrings(t, dwarf, `("base")`, `("sums")`, `("index")`, "DW_TAG_inlined_subroutine")
		})
	}
}
