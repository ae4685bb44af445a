package main

import (
	"encoding/binary"
	"testing"
	"unicode/utf16"

	"github.com/bitcode/bitcode/internal/testenv"
)

func TestAssembleInvertsDis(t *testing.T) {
	for _, name := range []string{"pexe/instructions.pexe", "llvm/instructions.bc"} {
		text := runCommand(t, testenv.Fixture(t, name), "dis", "-").stdout
		file := runCommand(t, []byte(text), "as", "-", "-o", "-")
		if got := runCommand(t, []byte(file.stdout), "dis", "-").stdout; got != text || text == "" {
			t.Errorf("%s: the text differs; %s", name, file.stderr)
		}
	}
}

func TestAssembleFlags(t *testing.T) {
	invalid := []byte("define i8 @f() {\n  %x = add i8 %x, 1\n  ret i8 %x\n}\n")
	expectFailure(t, 1, `<stdin>:2:3: function @f`, invalid, "assemble", "-", "-o", "-")
	expectFailure(t, 1, `<stdin>:2:3: function @f`, invalid, "verify", "-")
	file := runCommand(t, invalid, "assemble", "--no-verify", "--llvm", "19", "-", "-o", "-").stdout
	testenv.ExpectSubstrings(t, runCommand(t, []byte(file), "dis", "-").stdout, "; Dialect: LLVM 19", "add i8 %x, 1")
}

func TestOptKeepsAssembly(t *testing.T) {
	text := []byte("define i8 @f() {\n  %x = add i8 1, 2\n  ret i8 %x\n}\n")
	testenv.ExpectSubstrings(t, runCommand(t, text, "opt", "-p", "fold", "-", "-o", "-").stdout, "ret i8 3")
}

func TestInfoGivesTheSizeOfAssembly(t *testing.T) {
	testenv.ExpectSubstrings(t, expectSuccess(t, []byte("declare void @f()\n"), "info", "-"), ": 18 bytes, container: assembly", "0 defined, 1 declared")
}

func TestFormatExcerpt(t *testing.T) {
	if got, expected := formatExcerpt("\tret i8 %x", 9), " ret i8 %x\n        ^\n"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestBlankFileIsAssemblyOnlyByItsExtension(t *testing.T) {
	for _, text := range []string{"", "\uFEFF \r\n\t\n"} {
		testenv.ExpectSubstrings(t, expectSuccess(t, nil, "dis", testenv.TempFile(t, "blank.ll", []byte(text))), "; Dialect: LLVM 14")
		expectFailure(t, 1, "blank.bc: ", nil, "verify", testenv.TempFile(t, "blank.bc", []byte(text)))
	}
	expectSuccess(t, nil, "assemble", testenv.TempFile(t, "blank.ll", nil), "-o", "-")
	expectFailure(t, 1, "blank.json: the file is empty", nil, "assemble", testenv.TempFile(t, "blank.json", nil), "-o", "-")
}

// PowerShell redirects output as UTF-16.
func TestAssembleOfUTF16(t *testing.T) {
	file := testenv.Fixture(t, "pexe/hello.pexe")
	encode := func(text string) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+text)))
		return data
	}
	if got := expectSuccess(t, encode(expectSuccess(t, file, "dump", "--json", "-")), "assemble", "-", "-o", "-"); got != string(file) {
		t.Error("the dump assembles to other bytes")
	}
	for _, command := range []string{"assemble", "convert"} {
		expectFailure(t, 1, "UTF-16", encode(expectSuccess(t, file, "dis", "-")), command, "-", "-o", "-")
	}
}
