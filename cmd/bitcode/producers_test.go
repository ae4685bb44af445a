package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

// These tests open what real compilers, linkers and archivers make.

// expectReadable runs the record commands on a file, checks that each stream it extracts
// survives dump and assemble, and returns info's description.
func expectReadable(t *testing.T, data []byte) (info fileInfo) {
	t.Helper()
	if err := json.Unmarshal([]byte(expectSuccess(t, data, "info", "--json", "-")), &info); err != nil {
		t.Fatal(err)
	}
	expectSuccess(t, data, "dump", "-")
	expectSuccess(t, data, "stats", "-")
	paths := strings.Split(strings.TrimSpace(expectSuccess(t, data, "extract", "-", "-o", t.TempDir())), "\n")
	if len(paths) != len(info.Streams) {
		t.Errorf("%d files from %d streams", len(paths), len(info.Streams))
	}
	for _, path := range paths {
		if expectSuccess(t, []byte(expectSuccess(t, nil, "dump", "--json", path)), "assemble", "-", "-o", "-") != string(testenv.ReadFile(t, path)) {
			t.Errorf("%s changes in dump and assemble", filepath.Base(path))
		}
	}
	return info
}

// expectDefinitions checks that a file has one module for each function, which LLVM finds in it once it is extracted.
func expectDefinitions(t *testing.T, data []byte, functions ...string) fileInfo {
	t.Helper()
	info := expectReadable(t, data)
	expectSuccess(t, data, "verify", "-")
	paths := strings.Split(strings.TrimSpace(expectSuccess(t, data, "extract", "--modules", "-", "-o", t.TempDir())), "\n")
	if len(paths) != len(functions) {
		t.Fatalf("got %q for %q", paths, functions)
	}
	for n, name := range functions {
		testenv.ExpectSubstrings(t, expectSuccess(t, data, "symbols", "-"), name+"\n")
		testenv.ExpectSubstrings(t, expectSuccess(t, data, "dis", "--module", string(rune('0'+n)), "-"), "@"+name+"(")
		testenv.ExpectSubstrings(t, string(testenv.Run(t, nil, "llvm-extract-22", "-S", "-func", name, paths[n])), "ret i32")
	}
	return info
}

func compileObject(t *testing.T, function string, flags ...string) []byte {
	t.Helper()
	return teststream.Clang(t, "int "+function+"(int x) { return x + 1; }", flags...)
}

func TestClangObjects(t *testing.T) {
	const elf, macho, coff, wasm = "x86_64-linux-gnu", "arm64-apple-macos13", "x86_64-pc-windows-msvc", "wasm32"
	for _, c := range []struct{ target, flags, container, part string }{
		{elf, "-flto=thin", "none", ""}, {macho, "-flto=thin", "wrapper", ""}, {coff, "-flto=thin", "none", ""}, {wasm, "-flto=thin", "none", ""},
		{elf, "-fembed-bitcode", "ELF", ".llvmbc"}, {"powerpc-linux-gnu", "-fembed-bitcode", "ELF", ".llvmbc"},
		{macho, "-fembed-bitcode", "Mach-O", "__LLVM,__bitcode"}, {wasm, "-fembed-bitcode", "wasm", ".llvmbc"},
		{coff, "-fembed-bitcode", "COFF", ".llvmbc"}, {"arm64ec-pc-windows-msvc", "-fembed-bitcode", "COFF", ".llvmbc"},
		{elf, "-flto=thin -ffat-lto-objects", "ELF", ".llvm.lto"}, {coff, "-flto=thin -ffat-lto-objects", "COFF", ".llvm.lto"},
	} {
		t.Run(c.target+" "+c.flags, func(t *testing.T) {
			info := expectDefinitions(t, compileObject(t, "first", append(strings.Fields(c.flags), "-O1", "-target", c.target)...), "first")
			s := info.Streams[0]
			if m := s.Modules[0]; info.Container != c.container || string(s.Part) != c.part || m.ThinLTO != strings.Contains(c.flags, "thin") ||
				!strings.HasPrefix(string(m.Producer), "LLVM22") || m.Functions.Defined != 1 || m.Triple[:4] != jsonText(c.target[:4]) {
				t.Errorf("got %+v", info)
			}
		})
	}
	for _, target := range []string{elf, macho, coff, wasm} {
		expectFailure(t, 1, "no bitstream: this is an? .* file without bitcode", compileObject(t, "f", "-target", target), "info", "-")
		expectFailure(t, 1, "only a marker", compileObject(t, "f", "-target", target, "-fembed-bitcode=marker"), "info", "-")
	}
}

func TestJoinedFiles(t *testing.T) {
	for name, c := range map[string]struct{ compile, join string }{
		"ELF, linked":  {"-target x86_64-linux-gnu -fembed-bitcode", "ld.lld-22 -r A B -o OUT"},
		"GNU archive":  {"-target x86_64-linux-gnu -fembed-bitcode", "llvm-ar-22 --format=gnu rcs OUT A B"},
		"BSD archive":  {"-target arm64-apple-macos13 -flto", "llvm-ar-22 --format=darwin rcs OUT A B"},
		"Windows .lib": {"-target x86_64-pc-windows-msvc -fembed-bitcode", "llvm-ar-22 --format=coff rcs OUT A B"},
		"llvm-cat -b":  {"-flto=thin", "llvm-cat-22 -b A B -o OUT"},
		"llvm-cat":     {"-emit-llvm", "llvm-cat-22 A B -o OUT"},
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out")
			paths := map[string]string{
				"A":   testenv.TempFile(t, "a-name-of-more-than-15-bytes.o", compileObject(t, "first", strings.Fields(c.compile)...)),
				"B":   testenv.TempFile(t, "b.o", compileObject(t, "second", strings.Fields(c.compile)...)),
				"OUT": out,
			}
			args := strings.Fields(c.join)
			for i, arg := range args {
				if path, ok := paths[arg]; ok {
					args[i] = path
				}
			}
			testenv.Run(t, nil, args[0], args[1:]...)
			data := testenv.ReadFile(t, out)
			if info := expectDefinitions(t, data, "first", "second"); info.Container == "none" {
				converted := []byte(expectSuccess(t, data, "convert", "-", "-o", "-"))
				expectDefinitions(t, converted, "first", "second")
				expectSuccess(t, converted, "diff", out, "-")
			} else if info.Container == "ar" && !strings.Contains(c.compile, "embed") {
				if got, expected := expectSuccess(t, data, "symbols", "-"), testenv.Run(t, data, "llvm-nm-22", "-"); got != string(expected) {
					t.Errorf("symbols prints\n%s\nand llvm-nm\n%s", got, expected)
				}
			}
		})
	}
}

func TestFatMachO(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	testenv.Run(t, nil, "llvm-lipo-22", "-create", "-output", out,
		testenv.TempFile(t, "a.o", compileObject(t, "first", "-target", "x86_64-apple-macos13", "-fembed-bitcode")),
		testenv.TempFile(t, "b.o", compileObject(t, "second", "-target", "arm64-apple-macos13", "-flto")))
	expectDefinitions(t, testenv.ReadFile(t, out), "first", "second")
}

func TestClangsOtherFormats(t *testing.T) {
	const source = "static int g(int x) { return x; } int f(int x) { int unused; return g(x); }"
	side := filepath.Join(t.TempDir(), "side")
	beside := func(flags ...string) []byte {
		teststream.Clang(t, source, flags...)
		return testenv.ReadFile(t, side)
	}
	header := func(flags ...string) []byte { return teststream.Clang(t, source, append(flags, "-x", "c-header")...) }
	for _, c := range []struct {
		data         []byte
		format, name string
	}{
		{header(), "Clang AST", "CONTROL_BLOCK"},
		{header("-gmodules", "-target", "x86_64-linux-gnu"), "Clang AST", "CONTROL_BLOCK"},
		{header("-gmodules", "-target", "x86_64-pc-windows-msvc"), "Clang AST", "CONTROL_BLOCK"},
		{header("-gmodules", "-target", "arm64-apple-macos13"), "Clang AST", "CONTROL_BLOCK"},
		{header("-gmodules", "-target", "wasm32"), "Clang AST", "CONTROL_BLOCK"},
		{beside("-Wall", "--serialize-diagnostics", side), "Clang diagnostics", "DiagInfo"},
		{beside("-O2", "-fsave-optimization-record=bitstream", "-foptimization-record-file="+side), "optimization remarks", "Remark header"},
	} {
		if got := expectReadable(t, c.data).Streams[0].Format; got != c.format {
			t.Errorf("got %s, expected %s", got, c.format)
		}
		testenv.ExpectSubstrings(t, expectSuccess(t, c.data, "dump", "-"), c.name)
	}
}

func TestRustLibraries(t *testing.T) {
	withBitcode := slices.DeleteFunc(testenv.Rlibs(t), func(path string) bool {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info.Size() > 500_000 && !testenv.Exhaustive() || !bytes.Contains(testenv.ReadFile(t, path), []byte("BC\xc0\xde\x35\x14"))
	})
	if len(withBitcode) == 0 {
		t.Fatal("no archive of Rust's standard library contains bitcode")
	}
	for _, path := range testenv.Sample(withBitcode, 3) {
		info := expectReadable(t, testenv.ReadFile(t, path))
		if info.Container != "ar" || !strings.Contains(string(info.Streams[0].Modules[0].Producer), "LLVM") {
			t.Errorf("%s: got %+v", path, info)
		}
	}
}
