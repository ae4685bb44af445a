package container_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

// Most of these tests let one of LLVM's tools build a container around each of two streams. Rewriting the first
// container with the second stream must give the second container, byte for byte.

func findStreams(t *testing.T, file []byte) []container.Stream {
	t.Helper()
	streams, err := container.Find(file)
	if err != nil {
		t.Fatal(err)
	}
	return streams
}

func rewriteStreams(t *testing.T, file []byte, edit func(container.Stream) []byte) []byte {
	t.Helper()
	rewritten, err := container.Rewrite(findStreams(t, file), func(s container.Stream) ([]byte, error) { return edit(s), nil })
	if err != nil {
		t.Fatal(err)
	}
	return rewritten
}

// expectInterchangeable checks that each of the files becomes each other one when it gets that one's streams.
func expectInterchangeable(t *testing.T, files ...[]byte) {
	t.Helper()
	rewriteCorruptions(t, files[0])
	for i, from := range files {
		for j, expected := range files {
			streams, next := findStreams(t, expected), -1
			got := rewriteStreams(t, from, func(container.Stream) []byte { next++; return streams[next].Data })
			if diff := cmp.Diff(expected, got); diff != "" {
				t.Errorf("file %d with the streams of file %d (-expected +got):\n%.3000s", i, j, diff)
			}
		}
	}
}

// buildStreams returns streams whose sizes have different remainders modulo 8 and 16.
func buildStreams(t *testing.T) [][]byte {
	return [][]byte{teststream.LLVM(t, `{8 1 2 }`), teststream.LLVM(t, `{8 1 2; 2 "ab" }`), teststream.LLVM(t, `{8 1 2; 2 "`+strings.Repeat("x", 5002)+`" }`)}
}

// runInDirectory writes files to a new directory, runs a command line there, and returns the file "out".
func runInDirectory(t *testing.T, files map[string][]byte, commandLine string) []byte {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args := strings.Fields(commandLine)
	testenv.Run(t, nil, args[0], args[1:]...)
	return testenv.ReadFile(t, "out")
}

func TestRewriteMatchesAssembler(t *testing.T) {
	const stream = "start:\n.incbin \"stream\"\nend:\n"
	const elf = ".data\n.byte 1\n.section .llvmbc,\"e\"\n" + stream + ".size start, end-start\n.section .later,\"a\"\n.p2align 4\n.long external\n"
	const coff = ".data\n.byte 1\n.section .llvmbc,\"dr\"\n" + stream + ".section .later,\"dr\"\n.long external\n"
	const wasm = ".section .custom_section..llvmbc,\"\",@\n.incbin \"stream\"\n.section .custom_section.later,\"\",@\n.int32 7\n"
	const macho = ".data\n.quad external\n.section __LLVM,__bitcode\n" + stream
	for triple, source := range map[string]string{
		"x86_64-linux": elf, "i386-linux": elf, "powerpc-linux": elf, "powerpc64-linux": elf, "x86_64-windows": coff, "aarch64-windows": coff,
		"wasm32": wasm, "arm64-apple-macos": macho, "i386-apple-macos": strings.ReplaceAll(macho, ".quad", ".long"),
	} {
		t.Run(triple, func(t *testing.T) {
			var objects [][]byte
			for _, stream := range buildStreams(t) {
				objects = append(objects, runInDirectory(t, map[string][]byte{"stream": stream, "in.s": []byte(source)}, "llvm-mc-22 -filetype=obj in.s -o out -triple "+triple))
			}
			expectInterchangeable(t, objects...)
		})
	}
}

func TestRewriteRejectsReferencesIntoSection(t *testing.T) {
	streams := buildStreams(t)
	for _, c := range []struct{ triple, source, expected string }{
		{"x86_64-linux", ".section .llvmbc\nstart: .incbin \"stream\"\nmiddle = start+4", "has a symbol at offset 4"},
		{"x86_64-linux", ".section .llvmbc\n.incbin \"stream\"\n.long external", "relocations depend on"},
		{"i386-apple-macos", ".section __LLVM,__bitcode\nLstart: .incbin \"stream\"\n.data\n.long Lstart", "relocations depend on"},
	} {
		object := runInDirectory(t, map[string][]byte{"stream": streams[0], "in.s": []byte(c.source + "\n")}, "llvm-mc-22 -filetype=obj in.s -o out -triple "+c.triple)
		if _, err := container.Replace(findStreams(t, object), streams[2:]); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%q: got %v, expected %q", c.source, err, c.expected)
		}
	}
}

func assembleModule(t *testing.T, triple, text string) []byte {
	t.Helper()
	layout := map[string]string{"macos": "m:o", "windows": "m:w", "linux": "m:e"}[strings.Split(triple, "-")[2]]
	return testenv.Run(t, fmt.Appendf(nil, "target triple = %q\ntarget datalayout = %q\n%s", triple, layout, text), "llvm-as-22")
}

func TestRewriteMatchesArchiver(t *testing.T) {
	const linux, macOS, windows = "x86_64-pc-linux", "arm64-apple-macos", "x86_64-pc-windows"
	const members = " out first.o native.o notes.txt a-name-of-more-than-15-bytes.o"
	for _, c := range []struct{ name, triple, command, sym64Threshold string }{
		{"GNU", linux, "llvm-ar-22 --format=gnu rcs" + members, ""},
		{"GNU 64", linux, "llvm-ar-22 --format=gnu rcs" + members, "1"},
		{"no index", linux, "llvm-ar-22 --format=gnu rcS" + members, ""},
		{"BSD", linux, "llvm-ar-22 --format=bsd rcs" + members, ""},
		{"Darwin", macOS, "llvm-ar-22 --format=darwin rcs" + members, ""},
		{"Darwin 64", macOS, "llvm-ar-22 --format=darwin rcs" + members, "1"},
		{"Darwin, unwrapped", linux, "llvm-ar-22 --format=darwin rcs" + members, ""},
		{"Windows", windows, "llvm-ar-22 --format=coff rcs" + members, ""},
		{"ARM64EC", "arm64ec-pc-windows", "llvm-lib-22 /machine:arm64ec /out:out first.o native.o a-name-of-more-than-15-bytes.o", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.sym64Threshold != "" {
				t.Setenv("SYM64_THRESHOLD", c.sym64Threshold)
			}
			files := map[string][]byte{
				"native.o":  testenv.Run(t, assembleModule(t, c.triple, "@native = global i32 1\n@shared = global i32 1"), "llc-22", "-filetype=obj"),
				"notes.txt": []byte("odd"), "a-name-of-more-than-15-bytes.o": assembleModule(t, c.triple, "@last = global i32 1"),
			}
			var archives [][]byte
			for _, text := range []string{
				"@z = global i32 1\n@shared = weak global i32 1\n@local = internal global i32 1\ndeclare void @undefined()\n@alias = alias i32, ptr @z",
				"@common_symbol = common global i32 0\n@last = weak global i32 1",
				"",
			} {
				files["first.o"] = assembleModule(t, c.triple, text)
				archives = append(archives, runInDirectory(t, files, c.command))
			}
			expectInterchangeable(t, archives...)
		})
	}
}

func TestRewriteMatchesOtherTools(t *testing.T) {
	const bundle = "clang-offload-bundler-22 --type=bc --targets=hip-amdgcn-amd-amdhsa--gfx900,hip-amdgcn-amd-amdhsa--gfx906 --input=a --input=b --output=out"
	for _, c := range []struct{ command, names string }{
		{"llvm-lipo-22 -create a b -output out", "x86_64 arm64"},
		{"llvm-lipo-22 -create -fat64 a b -output out", "x86_64 arm64"},
		{"llvm-offload-binary-22 --image=file=a,triple=nvptx64,arch=sm_70 --image=file=b,triple=amdgcn -o out", "nvptx64-sm_70 amdgcn"},
		{bundle, "hip-amdgcn-amd-amdhsa--gfx900 hip-amdgcn-amd-amdhsa--gfx906"},
		{bundle + " --bundle-align=4096", "hip-amdgcn-amd-amdhsa--gfx900 hip-amdgcn-amd-amdhsa--gfx906"},
	} {
		t.Run(strings.Fields(c.command)[0], func(t *testing.T) {
			var files [][]byte
			for _, name := range []string{"a", strings.Repeat("b", 20003)} {
				text := "@" + name + " = global i32 1"
				files = append(files, runInDirectory(t, map[string][]byte{
					"a": assembleModule(t, "x86_64-apple-macos", text), "b": assembleModule(t, "arm64-apple-macos", text),
				}, c.command))
			}
			var names []string
			for _, s := range findStreams(t, files[0]) {
				names = append(names, s.Where())
			}
			if got := strings.Join(names, " "); got != c.names {
				t.Errorf("got the streams %q, expected %q", got, c.names)
			}
			expectInterchangeable(t, files...)
		})
	}
}

func TestShaderHashes(t *testing.T) {
	shaderCount := 0
	for _, row := range testenv.Manifest(t) {
		file := testenv.ReadFile(t, row.Path)
		if !bytes.HasPrefix(file, []byte("DXBC")) && !bytes.HasPrefix(file, []byte("MTLB")) {
			continue
		}
		shaderCount++
		t.Run(row.Name, func(t *testing.T) {
			streams := findStreams(t, file)
			if err := container.VerifyHashes(streams); err != nil {
				t.Fatal(err)
			}
			// The way back from other streams recomputes every size, offset and hash that the shader's compiler wrote.
			for _, other := range buildStreams(t) {
				changed := rewriteStreams(t, file, func(container.Stream) []byte { return other })
				if err := container.VerifyHashes(findStreams(t, changed)); err != nil {
					t.Error(err)
				}
				expectInterchangeable(t, file, changed)
			}
			last := streams[len(streams)-1]
			last.Data[len(last.Data)/2] ^= 1
			if err := container.VerifyHashes(streams); err == nil || !strings.Contains(err.Error(), ", expected ") {
				t.Errorf("got %v for a changed stream, expected a hash mismatch", err)
			}
		})
	}
	if shaderCount == 0 {
		t.Error("the corpus has no shader")
	}
}

// rewriteCorruptions changes bytes of file outside its streams, one at a time, and rewrites the result. Each attempt must
// give an error or a file of bounded size.
func rewriteCorruptions(t *testing.T, file []byte) {
	t.Helper()
	replacement, streams := buildStreams(t)[1], findStreams(t, file)
	var offsets []int
	for i := range min(len(file), 8192) {
		if !slices.ContainsFunc(streams, func(s container.Stream) bool { return s.Offset <= i && i < s.Offset+len(s.Data) }) {
			offsets = append(offsets, i)
		}
	}
	for _, i := range testenv.Sample(offsets, 100) {
		for _, value := range []byte{0, 1, '9', 0x7f, 0xff, file[i] + 4, file[i] - 4} {
			corrupted := slices.Clone(file)
			corrupted[i] = value
			streams, err := container.Find(corrupted)
			if err != nil {
				continue
			}
			_ = container.VerifyHashes(streams)
			rewritten, err := container.Replace(streams, slices.Repeat([][]byte{replacement}, len(streams)))
			if err == nil && len(rewritten) > 4*len(file) {
				t.Errorf("with byte %d set to %d, the file grows from %d to %d bytes", i, value, len(file), len(rewritten))
			}
		}
	}
}

func TestRewriteCorruptedLayouts(t *testing.T) {
	for _, c := range buildLayouts(t) {
		rewriteCorruptions(t, c.file)
	}
}

func TestAIXArchive(t *testing.T) {
	module := assembleModule(t, "x86_64-pc-linux", "")
	archive := runInDirectory(t, map[string][]byte{"a.o": module, "odd": []byte("x"), "bb.o": module}, "llvm-ar-22 --format=bigarchive rcs out a.o odd bb.o")
	streams := findStreams(t, archive)
	if len(streams) != 2 || streams[1].Where() != "bb.o" || !bytes.Equal(streams[1].Data, module) {
		t.Errorf("got %d streams, of which the first is in %s", len(streams), streams[0].Where())
	}
	rewriteCorruptions(t, archive)
	const firstHeader = 128
	copy(archive[firstHeader+20:], fmt.Sprintf("%-20d", firstHeader)) // the offset of the next member
	if _, err := container.Find(archive); err == nil || !strings.Contains(err.Error(), "form a cycle") {
		t.Errorf("got %v, expected an error for the cycle", err)
	}
}

func TestThinArchive(t *testing.T) {
	stream := buildStreams(t)[0]
	directory := filepath.Dir(testenv.TempFile(t, "a.o", stream))
	parse := func(names ...string) ([]container.Stream, error) {
		file := "!<thin>\n"
		for _, name := range names {
			file += fmt.Sprintf("%-48s%-10d`\n", name+"/", len(stream))
		}
		return container.Find([]byte(file), container.WithPath(filepath.Join(directory, "thin.a")))
	}
	streams, err := parse("a.o", "./a.o")
	if err != nil || len(streams) != 2 || !bytes.Equal(streams[1].Data, stream) || streams[0].In[0].Path != filepath.Join(directory, "a.o") {
		t.Fatalf("got %v, %v", streams, err)
	}
	if err := streams[0].Rewritable(); !errors.Is(err, container.ErrNested) || !strings.Contains(err.Error(), "thin archive") {
		t.Errorf("got %v, expected ErrNested", err)
	}
	if err := streams[0].WrapError(io.EOF); err.Error() != "a.o: EOF" {
		t.Errorf("got %v, expected the member's name", err)
	}
	for name, expected := range map[string]string{".": "member .: not a regular file", "missing.o": "byte 8: thin archive member missing.o: "} {
		if _, err := parse(name); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	if _, err := parse(slices.Repeat([]string{"a.o"}, 1000)...); err != nil {
		t.Errorf("a small member that is listed often: %v", err)
	}
}
