package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
)

// These tests edit bitcode inside containers, in a temporary working directory, and give the result to its real consumers.

func writeFiles(t *testing.T, namesAndContents ...string) {
	t.Helper()
	for i := 0; i < len(namesAndContents); i += 2 {
		if err := os.WriteFile(namesAndContents[i], []byte(namesAndContents[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// runLine runs a command line that must succeed, with this command for "bitcode", and returns its standard output.
func runLine(t *testing.T, line string) string {
	t.Helper()
	args := strings.Fields(line)
	if args[0] != "bitcode" {
		return string(testenv.Run(t, nil, args[0], args[1:]...))
	}
	got := runCommand(t, nil, args[1:]...)
	if got.status != 0 {
		t.Fatalf("%s: status %d, %s", line, got.status, got.stderr)
	}
	return got.stdout
}

func expectSameFiles(t *testing.T, expectedPath, path string) {
	t.Helper()
	if !bytes.Equal(testenv.ReadFile(t, expectedPath), testenv.ReadFile(t, path)) {
		t.Errorf("%s differs from %s", path, expectedPath)
	}
}

func expectSameOutput(t *testing.T, expectedLine, line string) {
	t.Helper()
	if diff := cmp.Diff(runLine(t, expectedLine), runLine(t, line)); diff != "" {
		t.Errorf("%s differs from %s:\n%s", line, expectedLine, diff)
	}
}

const (
	librarySource = `int counter = 3; static const char *text = "text"; int answer(void) { return counter + text[1]; }`
	mainSource    = `int answer(void); int main(void) { return answer(); }`
)

var linkerCases = []struct{ target, archiveFormat, link string }{
	{"x86_64-linux-gnu", "gnu", "ld.lld-22 -e main -o program"},
	{"i386-linux-gnu", "bsd", "ld.lld-22 -e main -o program"},
	{"x86_64-pc-windows-msvc", "coff", "lld-link-22 /entry:main /nodefaultlib /subsystem:console /out:program"},
	{"arm64-apple-macos13", "darwin", "ld64.lld-22 -arch arm64 -platform_version macos 13 13 -o program"},
	{"x86_64-apple-macos13", "darwin", "ld64.lld-22 -arch x86_64 -platform_version macos 13 13 -o program"},
	{"wasm32", "gnu", "wasm-ld-22 --no-entry --export=answer -o program"},
}

func TestEditedObjectsLink(t *testing.T) {
	for _, c := range linkerCases {
		t.Run(c.target, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFiles(t, "library.c", librarySource, "main.c", mainSource, "large.c", `char large[9001] = {1, [9000] = 2};`+librarySource)
			runLine(t, "clang-22 -c -g -fembed-bitcode library.c main.c large.c -target "+c.target)
			runLine(t, "bitcode convert library.o -o same.o")
			expectSameFiles(t, "library.o", "same.o")
			runLine(t, "bitcode opt -p strip-debug,strip-names library.o -o stripped.o")
			runLine(t, "bitcode compress library.o -o compressed.o")
			expectFailure(t, 1, "library.o: .*also has machine code.*--allow-mismatch", nil, "opt", "-p", "internalize", "library.o", "-o", "refused.o")
			expectFailure(t, 1, "also has machine code", nil, "replace", "library.o", "large.o", "-o", "refused.o")
			runLine(t, "bitcode opt -p legalize library.o -o unchanged.o")
			expectSameFiles(t, "library.o", "unchanged.o")
			runLine(t, "bitcode convert --llvm 19 library.o -o converted.o")
			runLine(t, "bitcode replace --allow-mismatch library.o large.o -o grown.o")
			expectSameOutput(t, "bitcode dis large.o", "bitcode dis grown.o")
			if strings.Contains(runLine(t, "bitcode dis stripped.o"), "DICompileUnit") || len(testenv.ReadFile(t, "stripped.o")) >= len(testenv.ReadFile(t, "library.o")) {
				t.Error("stripped.o still has debug information")
			}
			var expected string
			for _, name := range []string{"library.o", "stripped.o", "compressed.o", "grown.o"} {
				writeFiles(t, "object.o", string(testenv.ReadFile(t, name)))
				runLine(t, "llvm-readobj-22 --all object.o")
				runLine(t, c.link+" main.o object.o")
				// The linker may copy the bitcode, so the object's own code is compared.
				got := runLine(t, "llvm-objdump-22 -dr object.o") + runLine(t, "llvm-dwarfdump-22 --debug-info --debug-line object.o")
				if expected == "" {
					expected = got
				} else if diff := cmp.Diff(expected, got); diff != "" {
					t.Errorf("%s has other code or debug information:\n%s", name, diff)
				}
			}
			if got := runCommand(t, nil, "info", "program"); got.status == 0 {
				expectFailure(t, 1, "linked executable or shared library", nil, "convert", "program", "-o", "refused")
			} else if strings.Contains(c.target, "linux") {
				t.Error(got.stderr)
			}
		})
	}
}

func TestEditedArchivesLink(t *testing.T) {
	for _, c := range linkerCases {
		t.Run(c.target, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFiles(t, "old.c", "int obsolete(void) { return 1; }", "library.c", librarySource, "main.c", mainSource, "native.c", "int native = 1;")
			runLine(t, "clang-22 -c -g -flto old.c library.c -target "+c.target)
			runLine(t, "clang-22 -c native.c main.c -target "+c.target)
			runLine(t, "llvm-ar-22 rcs old.a native.o old.o --format="+c.archiveFormat)
			runLine(t, "bitcode replace old.a library.o -o new.a")
			runLine(t, "bitcode opt -p strip-debug new.a -o new.a")
			runLine(t, "bitcode compress new.a -o new.lib")
			runLine(t, "bitcode convert new.lib -o same.a")
			expectSameFiles(t, "new.lib", "same.a")
			index, _, _ := strings.Cut(runLine(t, "llvm-nm-22 --print-armap new.lib"), "\n\n")
			testenv.ExpectSubstrings(t, index, "answer in old.o", "native in native.o")
			if strings.Contains(index, "obsolete") {
				t.Errorf("stale index:\n%s", index)
			}
			expectSameOutput(t, "llvm-ar-22 t old.a", "llvm-ar-22 t new.lib")
			runLine(t, c.link+" main.o new.lib")
		})
	}
}

func TestOutputOfContainer(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, "library.c", librarySource, "main.c", mainSource)
	runLine(t, "clang-22 -c -g -emit-llvm library.c main.c -target x86_64-linux-gnu")
	runLine(t, "llvm-ar-22 rcs both.a library.bc main.bc")
	runLine(t, "bitcode opt -p strip-debug main.bc -o stripped.bc")
	runLine(t, "bitcode opt -p strip-debug --module 1 both.a -o one.a")
	expectSameOutput(t, "llvm-ar-22 p both.a library.bc", "llvm-ar-22 p one.a library.bc")
	expectSameOutput(t, "bitcode dis stripped.bc", "bitcode dis --module 1 one.a")
	for _, name := range []string{"alone.bc", "alone.o"} {
		runLine(t, "bitcode opt -p strip-debug --module 1 both.a -o "+name)
		expectSameFiles(t, "stripped.bc", name)
	}
	expectFailure(t, 1, "select a module", nil, "convert", "both.a", "-o", "both.bc")
	expectFailure(t, 1, "select a module", nil, "replace", "both.a", "main.bc", "-o", "out.a")
	expectFailure(t, 1, "this is the input", nil, "convert", "both.a", "--module", "0", "--to", "bc", "-o", "both.a")
	expectFailure(t, 2, "the output is a container", nil, "compress", "both.a", "-o", "both.bc")
	expectFailure(t, 2, "extension .metallib", nil, "convert", "both.a", "-o", "both.metallib")
	expectFailure(t, 2, "extension .a", nil, "compress", "main.bc", "-o", "main.a")
	runLine(t, "clang-22 -c -emit-llvm main.c -o wasm.bc -target wasm32")
	expectFailure(t, 1, `target triple "wasm32"`, nil, "replace", "both.a", "--module", "1", "wasm.bc", "-o", "out.a")
	runLine(t, "clang-14 -c -emit-llvm main.c -o old.bc -target x86_64-linux-gnu")
	expectFailure(t, 1, "LLVM 22, later than the LLVM 14", nil, "replace", "old.bc", "main.bc", "-o", "out.bc")
}

func TestReplaceWithAssembly(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, "library.c", "int misnamed(void) { return 42; }", "main.c", mainSource)
	runLine(t, "clang-22 -c -flto=thin library.c main.c -target x86_64-linux-gnu")
	runLine(t, "llvm-ar-22 rcs library.a library.o")
	writeFiles(t, "edited.ll", strings.ReplaceAll(runLine(t, "bitcode dis library.a"), "misnamed", "answer"))
	runLine(t, "bitcode replace library.a --module 0 edited.ll -o library.a")
	testenv.ExpectSubstrings(t, runLine(t, "llvm-nm-22 --print-armap library.a"), "answer in library.o")
	testenv.ExpectSubstrings(t, runLine(t, "bitcode dump library.a"), "GLOBALVAL_SUMMARY")
	runLine(t, "ld.lld-22 -e main -o program main.o library.a")
}

func TestReadOnlyArchives(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, "library.c", librarySource, "main.c", mainSource)
	runLine(t, "clang-22 -c -flto library.c main.c -target x86_64-linux-gnu")
	if err := os.Mkdir("directory", 0o700); err != nil {
		t.Fatal(err)
	}
	for flag, description := range map[string]string{"--thin": "a thin archive", "--format=bigarchive": "an AIX archive"} {
		archive := "directory/" + flag[2:5] + ".a"
		runLine(t, "llvm-ar-22 rcs "+flag+" "+archive+" library.o main.o")
		runLine(t, "bitcode verify "+archive)
		expectSameOutput(t, "bitcode dis main.o", "bitcode dis --module 1 "+archive)
		testenv.ExpectSubstrings(t, runLine(t, "bitcode symbols "+archive), "library.o:\n---------------- T answer\n", "main.o:\n")
		runLine(t, "bitcode diff "+archive+" "+archive)
		testenv.ExpectSubstrings(t, runLine(t, "bitcode extract "+archive+" -o "+t.TempDir()), "library.bc\n", "main.bc\n")
		expectFailure(t, 1, "cannot rewrite a stream inside "+description, nil, "convert", archive, "-o", "out.a")
	}
	expectFailure(t, 1, "this is the input", nil, "convert", "directory/thi.a", "--module", "0", "-o", "main.o", "--to", "bc")
	expectFailure(t, 1, "thin archive, which holds only the paths", testenv.ReadFile(t, "directory/thi.a"), "info", "-")
}

func TestOffloadSections(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, "library.c", librarySource, "main.c", mainSource)
	runLine(t, "clang-22 -c -g -emit-llvm library.c -target nvptx64-nvidia-cuda")
	runLine(t, "bitcode opt -p internalize library.bc -o expected.bc")
	runLine(t, "llvm-offload-binary-22 --image=file=library.bc,triple=nvptx64-nvidia-cuda,arch=sm_70,kind=openmp -o device.bin")
	for _, target := range []string{"x86_64-linux-gnu", "x86_64-pc-windows-msvc"} {
		runLine(t, "clang-22 -c main.c -Xclang -fembed-offload-object=device.bin -target "+target)
		testenv.ExpectSubstrings(t, runLine(t, "bitcode info main.o"), ".llvm.offloading:nvptx64-nvidia-cuda-sm_70")
		expectSameOutput(t, "llvm-nm-22 main.o", "bitcode symbols main.o")
		runLine(t, "bitcode opt -p internalize main.o -o edited.o") // the host's machine code is not that of the module
		runLine(t, "llvm-offload-binary-22 edited.o --image=file=got.bc,arch=sm_70")
		expectSameFiles(t, "expected.bc", "got.bc")
	}
	const bundler = "clang-offload-bundler-22 --type=o --targets=host-x86_64-unknown-linux-gnu-,openmp-nvptx64-nvidia-cuda-"
	runLine(t, "clang-22 -c main.c -target x86_64-linux-gnu")
	runLine(t, bundler+" --input=main.o --input=library.bc --output=bundle.o")
	runLine(t, "bitcode opt -p internalize bundle.o -o edited.o")
	runLine(t, bundler+" --unbundle --input=edited.o --output=host.o --output=got.bc")
	expectSameFiles(t, "expected.bc", "got.bc")
}

func TestEditedRlibLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	// Without the standard library, LTO takes a fraction of a second.
	writeFiles(t, "answer.rs", "#![no_std] #[inline(never)] pub fn get() -> u32 { 42 }", "main.rs", `#![no_std] #![no_main]
		#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
		#[no_mangle] pub extern "C" fn main() -> u32 { answer::get() - 42 }`)
	for flag, ltoModes := range map[string][]string{"-Cembed-bitcode=yes": {"off", "fat", "thin"}, "-Clinker-plugin-lto": {"fat", "thin"}} {
		runLine(t, "rustc -g -Cpanic=abort --crate-type=rlib answer.rs "+flag)
		size := len(testenv.ReadFile(t, "libanswer.rlib"))
		runLine(t, "bitcode opt -p strip-debug libanswer.rlib -o libanswer.rlib")
		if got := len(testenv.ReadFile(t, "libanswer.rlib")); got >= size {
			t.Errorf("%s: the size changes from %d to %d", flag, size, got)
		}
		for _, mode := range ltoModes {
			runLine(t, "rustc -O -Cpanic=abort -Clink-arg=-lc main.rs --extern answer=libanswer.rlib -Clto="+mode)
			runLine(t, "./main")
		}
	}
}

func TestEditedShaders(t *testing.T) {
	rows := testenv.Manifest(t, "dxil", "llvm")
	t.Chdir(t.TempDir())
	for _, row := range rows {
		extension := filepath.Ext(row.Path)
		if extension != ".dxil" && extension != ".metallib" {
			continue
		}
		shader := testenv.ReadFile(t, row.Path)
		in, out := "in"+extension, "out"+extension
		writeFiles(t, in, string(shader))
		runLine(t, "bitcode convert "+in+" -o "+out)
		expectSameFiles(t, in, out)
		runLine(t, "bitcode opt -p strip-debug,strip-names "+in+" -o "+out)
		writeFiles(t, "module.ll", runLine(t, "bitcode dis --module 0 "+in))
		runLine(t, "bitcode replace --module 0 "+out+" module.ll -o "+out)
		runLine(t, "bitcode compress "+out+" -o "+out)
		runLine(t, "bitcode verify "+out)
		if extension == ".dxil" {
			testenv.ExpectSubstrings(t, runLine(t, "obj2yaml-22 "+out), "Name:            HASH", "DXILSize:")
			shader[binary.LittleEndian.Uint32(shader[32:])+8] ^= 1 // in the first part, which holds flags
			expectFailure(t, 1, "byte 4: the digest of the DXBC container is [0-9a-f]{32}, expected", shader, "verify", "-")
		} else {
			shader[bytes.Index(shader, []byte("HASH"))+6] ^= 1
			expectFailure(t, 1, "the SHA-256 of function .* is [0-9a-f]{64}, expected", shader, "verify", "-")
		}
	}
}
