package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

const symbolsSource = `
int data = 1, zero_filled = 0, tentative[5];
const int constant = 2;
static int local_data = 3, local_zero;
extern int undefined_data, undefined_function(const char *);
__attribute__((weak)) int weak_data = 4;
__attribute__((weak)) extern int weak_undefined(void);
__attribute__((weak)) int weak_function(void) { return 5; }
int dotted __asm__("_with.dot") = 6;
static int local_function(void) { static int counter; return counter++ + local_data++ + local_zero++; }
int function_with_long_name(void) { return local_function() + undefined_function("text") + undefined_data + weak_undefined(); }
#ifndef __wasm__
__asm__(".globl absolute\n.set absolute, 42");
#endif
`

func compareWithNM(t *testing.T, data []byte) {
	t.Helper()
	expected := strings.ReplaceAll(string(testenv.Run(t, data, "llvm-nm-22", "-")), "\x7f", `\x7f`) // in import libraries
	if difference := cmp.Diff(expected, expectSuccess(t, data, "symbols", "-")); difference != "" {
		t.Errorf("symbols differs from llvm-nm:\n%s", difference)
	}
}

func TestNativeSymbolsMatchNM(t *testing.T) {
	for _, target := range []string{
		"x86_64-linux-gnu", "powerpc-linux-gnu", "aarch64-linux-gnu", "thumbv7-linux-gnueabi", "riscv64-linux-gnu",
		"arm64-apple-macos13", "i386-apple-macos10.13", "x86_64-pc-windows-msvc", "i686-w64-mingw32", "wasm32", "wasm64",
	} {
		t.Run(target, func(t *testing.T) {
			flags := []string{"-g", "-target", target}
			if !strings.HasPrefix(target, "wasm") {
				flags = append(flags, "-fcommon")
			}
			native := teststream.Clang(t, symbolsSource, flags...)
			compareWithNM(t, native)
			compareWithNM(t, teststream.Archive("native.o/", string(native), "notes.txt/", "text",
				"flags.o/", string(testenv.Fixture(t, "llvm/flags.bc")), "last.o/", string(native)))
			testenv.ExpectSubstrings(t, expectSuccess(t, native, "symbols", "--json", "-"), `long_name","type":"T","defined":true,"kind":"native","address":"0x`)
			runOnCorruptions(t, native, "symbols", "-")
		})
	}
}

func TestEmptyArchiveHasNoSymbols(t *testing.T) {
	if got := expectSuccess(t, teststream.Archive(), "symbols", "-"); got != "" {
		t.Errorf("symbols prints %q", got)
	}
}

func TestImportLibrarySymbolsMatchNM(t *testing.T) {
	definition := testenv.TempFile(t, "a.def", []byte("LIBRARY a.dll\nEXPORTS\nfunction\nvariable DATA\n"))
	buildLibrary := filepath.Join(t.TempDir(), "a.lib")
	testenv.Run(t, nil, "llvm-dlltool-22", "-m", "i386:x86-64", "-d", definition, "-l", buildLibrary)
	compareWithNM(t, testenv.ReadFile(t, buildLibrary))
}

func TestSymbolsOfSplitLTOUnit(t *testing.T) {
	const source = `struct A { virtual int f(); }; int A::f() { return 1; } A *create() { return new A; }
		extern "C" int __stdcall decorated(A *a) { return a->f(); }
		__asm__(".globl from_assembly\nfrom_assembly: ret");`
	data := teststream.Clang(t, source, "-x", "c++", "-target", "i686-pc-windows-msvc", "-flto=thin", "-fsplit-lto-unit", "-fwhole-program-vtables")
	testenv.ExpectSubstrings(t, expectSuccess(t, data, "symbols", "-"), "module 1:", " T _decorated@4\n", " T from_assembly\n")
}

func expectDifference(t *testing.T, a, b []byte, expected string) {
	t.Helper()
	t.Chdir(filepath.Dir(testenv.TempFile(t, "a", a)))
	expectedStatus := min(len(expected), 1)
	if got := runCommand(t, b, "diff", "a", "-"); got != (outcome{expectedStatus, expected, ""}) {
		t.Errorf("got %+v, expected %q", got, expected)
	}
}

func TestDiffPairsMembersByName(t *testing.T) {
	flags, forward := string(testenv.Fixture(t, "llvm/flags.bc")), string(testenv.Fixture(t, "llvm/forward.bc"))
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	archive := teststream.Archive("a.o/", flags, "b.o/", forward, "data/", "one", "data/", "two")
	expectDifference(t, archive, teststream.Archive("data/", "one", "b.o/", forward, "data/", "two", "a.o/", flags), "")
	expectDifference(t, archive, teststream.Archive("b.o/", forward, "c.o/", flags, "data/", "one", "data/", "three"),
		"only in A: a(a.o)\nbytes differ: a(data) and <stdin>(data)\nonly in B: <stdin>(c.o)\n")
	expectDifference(t, teststream.Archive("x/", "one"), teststream.Archive("x/", "two"), "bytes differ: a(x) and <stdin>(x)\n")
	expectDifference(t, slices.Concat(hello, []byte("PK one")), slices.Concat(hello, []byte("PK two")),
		"bytes outside the bitstreams differ: a and <stdin>\n")
	expectDifference(t, slices.Concat(hello, make([]byte, 8)), hello, "")
}

func TestDiffComparesMachineCode(t *testing.T) {
	for _, target := range []string{"x86_64-linux-gnu", "x86_64-apple-macos13", "x86_64-pc-windows-msvc"} {
		t.Run(target, func(t *testing.T) {
			object := teststream.Clang(t, "int f(void) { return 0x12345678; }", "-target", target, "-fembed-bitcode")
			patched := bytes.Replace(object, []byte("\xb8\x78\x56\x34\x12"), []byte("\xb8\x79\x56\x34\x12"), 1)
			expectDifference(t, object, object, "")
			expectDifference(t, object, patched, "bytes outside the bitstreams differ: a and <stdin>\n")
			expectDifference(t, object, []byte(expectSuccess(t, object, "extract", "-", "-o", "-")), "")
		})
	}
}

func TestDiffErrorHasStatus2(t *testing.T) {
	flags := testenv.FixturePath(t, "llvm/flags.bc")
	expectFailure(t, 2, "^bitcode: missing: ", nil, "diff", flags, "missing")
	expectFailure(t, 2, "this is text", []byte("text"), "diff", flags, "-")
	expectFailure(t, 2, "the file is empty", nil, "diff", os.DevNull, flags)
}

func TestSymbolsWithoutLinkerTable(t *testing.T) {
	for name, source := range map[string]string{
		"assembly": `target triple = "x86_64-linux-gnu"
			module asm ".globl global, undefined; global: ret # comment: text"
			module asm "local: nop /* other: */"
			module asm ".weak weak, weak_undefined; weak: call callee@PLT; .set constant, 4; alias = global; .comm common,4; .quad data, 1"
			module asm ".ascii \22x; y: z\22; \22quoted name\22: jmp *%rax"
			module asm ".macro unused\0Ahidden: nop\0A.endm"`,
		"operands": `target triple = "x86_64-linux-gnu"
			module asm "f: lock addl $1, counter+4(%rip); movq $address, %rax; call *table(,%rax,8); jne 1f; movq tls@gottpoff(%rip), %rax"
			module asm "1: vaddps %zmm0, %zmm1, %zmm2 {%k1} {z}; rep stosb; .L0: .equiv a, b+1; .lcomm c,4; .long d-.; .size f, .-f"`,
		"Intel syntax": `target triple = "x86_64-linux-gnu"
			module asm ".intel_syntax noprefix; mov rax, qword ptr [rip+data@GOTPCREL]; call rax; call qword ptr [rax]; jz target"`,
		"AArch64": `target triple = "aarch64-linux-gnu"
			module asm "adrp x0, page; add x0, x0, :lo12:low; tbz x0, #1, target; b.ne other; br x1; ldr x0, [sp, #8]"`,
		"RISC-V": `target triple = "riscv64-linux-gnu"
			module asm "lui a0, %hi(high); beqz a0, target; jr ra; jalr a0; tail callee"`,
		"Mach-O": `target triple = "arm64-apple-macos"
			module asm ".lazy_reference _lazy\0A.zerofill __DATA,__bss,_zero,4\0Aadrp x0, _page@PAGE\0A_a = _b"`,
		"versions": `target triple = "x86_64-linux-gnu"
			module asm ".symver f, f@@@V1; .symver g, g@@@V1; .symver h, h@V2; .symver i, i@V2; i: .lto_discard j; .weak j; j: ret"
			define void @f() { ret void }
			declare void @g()
			define weak void @h() { ret void }`,
		"offset table": `target triple = "i686-linux-gnu"`,
		"code model": `target triple = "x86_64-linux-gnu"
			!llvm.module.flags = !{!0}
			!0 = !{i32 1, !"Code Model", i32 4}`,
		"vectorcall": `target triple = "x86_64-linux-gnu"
			define x86_vectorcallcc void @vector(<4 x float>, i8) { ret void }`,
		"decorations": `target triple = "i686-pc-windows-msvc"
			target datalayout = "e-m:x-p:32:32-i64:64-n8:16:32-a:0:32-S32"
			@alias = alias void (i8, i64), ptr @standard
			define x86_stdcallcc void @standard(i8, i64) { ret void }
			declare x86_fastcallcc void @fast(ptr sret(i64), ptr byval([9 x i8]))
			declare x86_vectorcallcc void @vector(<4 x float>)
			declare dllimport x86_stdcallcc void @imported()
			declare x86_stdcallcc void @variadic(i32, ...)
			declare x86_stdcallcc void @"?mangled@@YGXH@Z"(i32)`,
	} {
		t.Run(name, func(t *testing.T) {
			path := testenv.TempFile(t, "a.bc", testenv.Run(t, []byte(source), "llvm-as-22"))
			withoutTable := testenv.Run(t, nil, "llvm-modextract-22", "-b", "-n", "0", path, "-o", "-")
			if strings.Contains(expectSuccess(t, withoutTable, "dump", "-"), " SYMTAB(") {
				t.Fatal("the module has a table for linkers")
			}
			compareWithNM(t, withoutTable)
			if !strings.Contains(source, "datalayout") { // without which LLVM writes no table
				compareWithNM(t, testenv.Run(t, []byte(source), "llvm-as-22", "--data-layout=e"))
			}
		})
	}
}
