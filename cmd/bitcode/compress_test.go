package main

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
)

func TestCompressInPlace(t *testing.T) {
	data := append(testenv.Fixture(t, "pexe/instructions.pexe"), "PK\x03\x04"...)
	path := testenv.TempFile(t, "a.pexe", data)
	report := expectSuccess(t, nil, "compress", path, "-o", path)
	out := testenv.ReadFile(t, path)
	if len(out) >= len(data) || !strings.HasSuffix(string(out), "PK\x03\x04") {
		t.Errorf("got %d bytes of %d, ending in %q", len(out), len(data), out[len(out)-4:])
	}
	testenv.ExpectSubstrings(t, report, fmt.Sprintf("%d -> %d bytes", len(data), len(out)))
	expectSuccess(t, data, "diff", "-", path)
}

func TestCompressKeepsAWrapper(t *testing.T) {
	stream := testenv.Fixture(t, "llvm/flags.bc")
	var file []byte
	for _, word := range []uint32{0x0b17c0de, 0, 20, uint32(len(stream)), 7} {
		file = binary.LittleEndian.AppendUint32(file, word)
	}
	got := runCommand(t, append(file, stream...), "compress", "-", "-o", "-")
	out := []byte(got.stdout)
	if got.status != 0 || len(out) >= 20+len(stream) || string(out[:12]) != string(file[:12]) || out[16] != 7 {
		t.Fatalf("status %d, %d bytes: %s", got.status, len(out), got.stderr)
	}
	testenv.ExpectSubstrings(t, got.stderr, "smaller")
	expectSuccess(t, out, "diff", "-", testenv.FixturePath(t, "llvm/flags.bc"))
}

func TestCompressRefusesAnAST(t *testing.T) {
	ast := append([]byte("CPCH"), testenv.Fixture(t, "llvm/flags.bc")[4:]...)
	expectFailure(t, 1, "<stdin>: cannot compress a Clang AST", ast, "compress", "-", "-o", "-")
}
