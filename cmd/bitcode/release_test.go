package main

import (
	"path/filepath"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
)

const opaqueIdentity = "define i32 @load(ptr %p) {\n  %x = load i32, ptr %p, align 4\n  ret i32 %x\n}\n"

func TestReleaseFlagConverts(t *testing.T) {
	path, out := testenv.TempFile(t, "a.ll", []byte(opaqueIdentity)), filepath.Join(t.TempDir(), "out.bc")
	for _, command := range [][]string{{"convert"}, {"opt", "-p", "fold"}, {"assemble"}, {"link"}} {
		for _, release := range []string{"7", "14"} {
			expectSuccess(t, nil, append(command, "--llvm", release, path, "-o", out)...)
			testenv.ExpectSubstrings(t, expectSuccess(t, nil, "dis", out), "@load(i32* %p)")
		}
	}
	expectFailure(t, 2, "cannot convert to LLVM 2", nil, "convert", "--llvm", "2.9", path, "-o", out)
}

func TestReleaseFlagConvertsPexe(t *testing.T) {
	pexe := expectSuccess(t, nil, "generate", "--to", "pexe", "-o", "-")
	data := expectSuccess(t, []byte(pexe), "convert", "--llvm", "14", "-", "-o", "-")
	testenv.ExpectSubstrings(t, expectSuccess(t, []byte(data), "info", "-"), "LLVM14")
	expectFailure(t, 2, "a pexe has no release", []byte(pexe), "convert", "--llvm", "14", "--to", "pexe", "-", "-o", "-")
}

func TestRefusalsHaveOneLineEach(t *testing.T) {
	text := []byte("define bfloat @f() { ret bfloat 1.0 }\n")
	result := runCommand(t, text, "convert", "--llvm", "7", "-", "-o", "-")
	testenv.ExpectSubstrings(t, result.stderr, "cannot convert to LLVM 7:\nbitcode:   LLVM 7 does not have the type bfloat, which LLVM 11 added; used by @f\n")
}

func TestLinkWritesTheNewestRelease(t *testing.T) {
	old := testenv.TempFile(t, "old.ll", []byte("declare i32 @load(i32*)\ndefine i32 @main() {\n  %x = call i32 @load(i32* null)\n  ret i32 %x\n}\n"))
	opaque := testenv.TempFile(t, "opaque.ll", []byte(opaqueIdentity))
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "link", "--internalize", old, opaque, "--to", "ll", "-o", "-"),
		"define i32 @main()", "call i32 @load(ptr null)", "define internal i32 @load(ptr %p)")
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "link", opaque, old, "--to", "ll", "-o", "-"), "call i32 @load(ptr null)")
}
