package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

func TestDis(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	whole := expectSuccess(t, hello, "dis", "-")
	testenv.ExpectSubstrings(t, whole, "@greeting = ", "define internal i32 @word(", "define void @_start(")
	for _, name := range []string{"word", "@word", "#0"} {
		one := expectSuccess(t, hello, "dis", "--func", name, "-")
		testenv.ExpectSubstrings(t, whole, one)
		if !strings.Contains(one, "@word(") || strings.Contains(one, "_start") {
			t.Errorf("--func %s prints\n%s", name, one)
		}
	}
	expectFailure(t, 1, "no function is named greeting", hello, "dis", "--func", "greeting", "-")
	for n, args := range [][]string{{"--func", "_start"}, nil} {
		if got := expectSuccess(t, hello, append(args, "dis", "--dot", "-")...); strings.Count(got, "digraph") != n+1 {
			t.Errorf("%q draws\n%s", args, got)
		}
	}
}

func TestDisOfAnUnnamedFunction(t *testing.T) {
	stripped := teststream.Make(t, "PEXE", `{8 1 1; {17 1 2; 2; 21 0 0 } 8 1 0 0 3; 8 1 0 0 3; {19 5 0 } {12 1 1; 10 } {12 1 1; 15 } }`)
	expected := expectSuccess(t, stripped, "dis", "--func", "#1", "-")
	_, name, _ := strings.Cut(expected, "void ")
	name, _, _ = strings.Cut(name, "(")
	if got := expectSuccess(t, stripped, "dis", "--func", name, "-"); got != expected || !strings.Contains(got, "unreachable") {
		t.Errorf("--func %s prints\n%s", name, got)
	}
}

func TestModuleIsSelectedOverTheWholeFile(t *testing.T) {
	const list = `3 modules: 0 \(flags.o\), 1 \(hello\), 2 \(../flags.o\)`
	expectFailure(t, 1, list, buildLibrary(t), "dis", "--module", "3", "-")
	expectFailure(t, 1, "--module N.*"+list, buildLibrary(t), "convert", "--to", "ll", "-", "-o", "-")
	expected := expectSuccess(t, testenv.Fixture(t, "llvm/forward.bc"), "dis", "-")
	for _, args := range [][]string{{"dis"}, {"convert", "--to", "ll", "-o", "-"}} {
		if got := expectSuccess(t, buildLibrary(t), append(args, "--module", "2", "-")...); got != expected {
			t.Errorf("%s prints\n%s", args[0], got)
		}
	}
}

func TestVerify(t *testing.T) {
	args := []string{"verify", "-"}
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe", "llvm/*.bc") {
		if name != "pexe/hello.named.pexe" {
			args = append(args, testenv.FixturePath(t, name))
		}
	}
	if got := expectSuccess(t, buildLibrary(t), args...); got != "" {
		t.Errorf("prints %s", got)
	}
	// A function of type i32 () that returns nothing.
	wrong := teststream.Make(t, "PEXE", `{8 1 1; {17 1 2; 7 32; 21 0 0 } 8 1 0 0 3; {19 5 0 } {14 1 0 "f" } {12 1 1; 10 } }`)
	expectFailure(t, 1, `<stdin>: .*@f`, wrong, "verify", "-")
	expectFailure(t, 1, `<stdin>: module 1: .*@f`, slices.Concat(testenv.Fixture(t, "llvm/flags.bc"), wrong), "verify", "-")
	expectSuccess(t, wrong, "convert", "-", "-o", "-")

	// PNaCl rejects these, but only verify reports it.
	for expected, data := range map[string][]byte{
		"names of local values":  testenv.Fixture(t, "pexe/hello.named.pexe"),
		"an external function":   teststream.Make(t, "PEXE", `{8 1 1; {17 1 2; 2; 21 0 0 } 8 1 0 0 0; {19 5 0 } {14 1 0 "f" } {12 1 1; 10 } }`),
		"an empty DATA":          teststream.Make(t, "PEXE", `{8 1 1; {17 1 0 } {19 5 1; 0 0 0; 3 } }`),
		"alignment 1073741824, ": teststream.Make(t, "PEXE", `{8 1 1; {17 1 0 } {19 5 1; 0 31 0; 2 1 } }`),
	} {
		expectFailure(t, 1, "PNaCl does not allow "+expected, data, "verify", "-")
		expectSuccess(t, data, "opt", "-p", "sccp", "-", "-o", "-")
		expectSuccess(t, data, "convert", "-", "--to", "bc", "-o", "-")
	}
}

func TestConvertKeepsEverything(t *testing.T) {
	hello, flags, forward := testenv.Fixture(t, "pexe/hello.pexe"), testenv.Fixture(t, "llvm/flags.bc"), testenv.Fixture(t, "llvm/forward.bc")
	zipped := slices.Concat(hello, []byte("PK\x03\x04"))
	path := testenv.TempFile(t, "in place.PEXE", zipped)
	expectSuccess(t, nil, "convert", path, "-o", path)
	if !bytes.Equal(testenv.ReadFile(t, path), zipped) {
		t.Error("a pexe converted in place has changed")
	}

	convertStream := func(data []byte) []byte { return []byte(expectSuccess(t, data, "convert", "-", "-o", "-")) }
	layout := func(a, b []byte) []byte {
		return slices.Concat(teststream.Wrap(a, 20), teststream.Make(t, "DIAG", "{8 }"), b, []byte("trailing"))
	}
	if !bytes.Equal(convertStream(layout(flags, forward)), layout(convertStream(flags), convertStream(forward))) {
		t.Error("a wrapper, a stream or trailing bytes have changed")
	}
	if got := expectSuccess(t, layout(flags, forward), "convert", "--module", "0", "-", "-o", "-"); got != string(teststream.Wrap(convertStream(flags), 20)) {
		t.Error("a module taken alone has lost its wrapper")
	}
	expectSuccess(t, convertStream(flags), "diff", "-", testenv.FixturePath(t, "llvm/flags.bc"))

	text := filepath.Join(t.TempDir(), "flags.ll")
	expectSuccess(t, flags, "convert", "-", "-o", text)
	if string(testenv.ReadFile(t, text)) != expectSuccess(t, flags, "dis", "-") {
		t.Error("the text is not what dis prints")
	}
}

func TestArchiveIsRewritten(t *testing.T) {
	flags := testenv.Fixture(t, "llvm/flags.bc")
	buildArchive := func(member string) []byte { return teststream.Archive("notes.txt/", "odd", "flags.o/", member) }
	for _, args := range [][]string{{"compress", "-", "-o", "-"}, {"opt", "-p", "strip-names", "-", "-o", "-"}} {
		got := runCommand(t, buildArchive(string(flags)), args...)
		if got.status != 0 || got.stdout != string(buildArchive(runCommand(t, flags, args...).stdout)) {
			t.Errorf("%q: status %d, %s; expected the archive with the rewritten member", args, got.status, got.stderr)
		}
	}
}

func TestDisPrintsEveryModule(t *testing.T) {
	var expected []string
	for i, member := range []string{"flags.o", "hello", "../flags.o"} {
		text := expectSuccess(t, buildLibrary(t), "dis", "--module", strconv.Itoa(i), "-")
		expected = append(expected, fmt.Sprintf("; module %d: <stdin>(%s)\n%s", i, member, text))
	}
	if got := expectSuccess(t, buildLibrary(t), "dis", "-"); got != strings.Join(expected, "\n") {
		t.Errorf("dis prints\n%s", got)
	}
	function := expectSuccess(t, buildLibrary(t), "dis", "--module", "1", "--func", "word", "-")
	if got := expectSuccess(t, buildLibrary(t), "dis", "--func", "word", "-"); got != "; module 1: <stdin>(hello)\n"+function {
		t.Errorf("dis --func prints\n%s", got)
	}
	testenv.ExpectSubstrings(t, expectSuccess(t, buildLibrary(t), "dis", "--dot", "-"), "// module 1: <stdin>(hello)\n")
	expectFailure(t, 1, "no function is named absent", buildLibrary(t), "dis", "--func", "absent", "-")
}

// buildShader returns a DXBC container whose parts, named by partNames, hold the modules.
func buildShader(partNames []string, modules ...[]byte) []byte {
	appendWord := func(data []byte, value int) []byte { return binary.LittleEndian.AppendUint32(data, uint32(value)) }
	header := appendWord(append([]byte("DXBC"), make([]byte, 24)...), len(modules))
	var parts []byte
	for i, data := range modules {
		header = appendWord(header, 32+4*len(modules)+len(parts))
		parts = appendWord(append(parts, partNames[i]...), 24+len(data))
		parts = append(parts, "\x00\x00\x00\x00\x00\x00\x00\x00DXIL\x00\x00\x00\x00"...)
		parts = append(appendWord(appendWord(parts, 16), len(data)), data...)
	}
	return append(header, parts...)
}

func TestShaderDefaultsToDXILPart(t *testing.T) {
	flags, forward := testenv.Fixture(t, "llvm/flags.bc"), testenv.Fixture(t, "llvm/forward.bc")
	shader := buildShader([]string{"STAT", "DXIL"}, flags, forward)
	for _, args := range [][]string{{"dis", "-"}, {"convert", "--to", "ll", "-", "-o", "-"}} {
		if expectSuccess(t, shader, args...) != expectSuccess(t, forward, args...) {
			t.Errorf("%s does not print the DXIL part", args[0])
		}
	}
	if expectSuccess(t, shader, "dis", "--module", "0", "-") != expectSuccess(t, flags, "dis", "-") {
		t.Error("module 0 is not the STAT part")
	}
	text := expectSuccess(t, teststream.Archive("a/", string(shader), "b/", string(shader)), "dis", "-")
	testenv.ExpectSubstrings(t, text, "; module 1: <stdin>(a:DXIL)", "; module 3: <stdin>(b:DXIL)")
	if strings.Contains(text, ":STAT") {
		t.Error("dis prints a STAT part")
	}
}

func TestVerifyAcceptsThinLTOIndex(t *testing.T) {
	index := teststream.LLVM(t, `{8 1 2; {19 1 0 "a.o" } {20 10 9 } } {23 1 b"" }`)
	expectSuccess(t, index, "verify", "-")
	expectFailure(t, 1, "byte", index[:len(index)-8], "verify", "-")

	object := testenv.TempFile(t, "a.o", teststream.Clang(t, "int f(void) { return 1; }", "-flto=thin"))
	prefix := filepath.Join(t.TempDir(), "index")
	testenv.Run(t, nil, "llvm-lto-22", "-thinlto", "-o", prefix, object)
	expectSuccess(t, nil, "verify", prefix+".thinlto.bc")
}
