// Package teststream makes small streams for tests, from text or with clang.
package teststream

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

var token = regexp.MustCompile(`b?"(\\.|[^"])*"|\{\d+|[};\n]|[^\s};]+`)

// Make returns a stream with the magic number and the entries of a listing:
//
//	{8 1 2; 2 "x86_64" } {23 1 b"main" }
//
// "{8" enters block 8 and "}" ends it. A record is its code and operands, up to a
// semicolon, newline or brace. A Go string stands for its bytes; after b, as a blob.
func Make(t testing.TB, magic, listing string) []byte {
	t.Helper()
	h := records.Header{Magic: magic}
	if h.IsPexe() {
		h = records.PexeHeader()
	}
	w := records.NewWriter(h)
	var record records.Entry
	for _, word := range token.FindAllString(listing+";", -1) {
		if strings.Contains("{};\n", word[:1]) && record.Ops != nil {
			record.Kind, record.Abbrev, record.Code, record.Ops = records.Record, records.Unabbreviated, uint32(record.Ops[0]), record.Ops[1:]
			w.WriteEntry(&record)
			record = records.Entry{}
		}
		n, err := strconv.ParseUint(strings.TrimPrefix(word, "{"), 0, 64)
		text, unquoteErr := strconv.Unquote(strings.TrimPrefix(word, "b"))
		switch {
		case word == ";" || word == "\n":
		case word == "}":
			w.End()
		case err == nil && word[0] == '{':
			w.Enter(uint32(n), 4)
		case err == nil:
			record.Ops = append(record.Ops, n)
		case unquoteErr != nil:
			t.Fatalf("token %s in the listing is neither a number nor a Go string", word)
		case word[0] == 'b':
			record.Blob = append([]byte{}, text...)
		default:
			for _, c := range []byte(text) {
				record.Ops = append(record.Ops, uint64(c))
			}
		}
	}
	data, err := w.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// LLVM is [Make] with LLVM's magic number.
func LLVM(t testing.TB, listing string) []byte {
	t.Helper()
	return Make(t, records.MagicLLVM, listing)
}

// Wrap puts a stream behind a wrapper header of headerLen bytes, and pads the file as Apple's tools do.
func Wrap(stream []byte, headerLen int) []byte {
	file := make([]byte, (headerLen+len(stream)+15)&^15)
	copy(file, "\xde\xc0\x17\x0b")
	binary.LittleEndian.PutUint32(file[8:], uint32(headerLen))
	binary.LittleEndian.PutUint32(file[12:], uint32(len(stream)))
	file[16] = 7 // the CPU type
	copy(file[headerLen:], stream)
	return file
}

// Archive returns an ar file. Its arguments alternate between the name field of
// a member's header and the member's contents.
func Archive(members ...string) []byte {
	file := []byte("!<arch>\n")
	for i := 0; i < len(members); i += 2 {
		file = fmt.Appendf(file, "%-16s%-32s%-10d`\n%s", members[i], "0", len(members[i+1]), members[i+1])
		if len(file)%2 == 1 {
			file = append(file, '\n')
		}
	}
	return file
}

// Clang compiles C with clang-22 and returns the output file, or skips the test.
func Clang(t testing.TB, source string, flags ...string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	testenv.Run(t, []byte(source), "clang-22", slices.Concat([]string{"-x", "c", "-c", "-o", out}, flags, []string{"-"})...)
	return testenv.ReadFile(t, out)
}
