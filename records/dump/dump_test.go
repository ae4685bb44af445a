package dump_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/diff"
	"github.com/bitcode/bitcode/records/dump"
)

func Example() {
	data, _ := dump.Assemble([]byte(`
		{"kind":"header","magic":"4243c0de"}
		{"kind":"enter","block":13}
		{"kind":"record","code":1,"ops":[71,111]}
		{"kind":"end"}`))
	_ = dump.Text(os.Stdout, data)
	_ = dump.JSON(os.Stdout, container.Stream{Data: data})
	// Output:
	//        0:0  magic 42 43 C0 DE
	//        4:0  IDENTIFICATION(13) width=6 bytes=8 {
	//       12:0    STRING(1) producer="Go"
	//       17:2  }
	// {"kind":"header","version":2,"magic":"4243c0de"}
	// {"kind":"enter","block":13,"width":6,"name":"IDENTIFICATION","offset":32}
	// {"kind":"record","code":1,"ops":[71,111],"name":"STRING","offset":96}
	// {"kind":"end"}
}

func dumpText(t *testing.T, data []byte) string {
	t.Helper()
	var out strings.Builder
	if err := dump.Text(&out, data); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGolden(t *testing.T) {
	data := testenv.Fixture(t, "pexe/forward.pexe")
	testenv.Golden(t, "testdata/forward.txt", []byte(dumpText(t, data)))
	// Dumps are stored, so the digests in this one must not change within format version 2.
	testenv.Golden(t, "testdata/thinlto.json", dumpJSON(t, testenv.ReadFile(t, "testdata/thinlto.bc")))
}

// PNaCl's own disassembler wrote the offsets in the fixtures' .dis.txt files.
func TestOffsetsAreThoseOfPNaCl(t *testing.T) {
	offsets := func(text string) (all []string) {
		for _, m := range regexp.MustCompile(`(?m)^ *(\d+:\d)\b`).FindAllStringSubmatch(text, -1) {
			all = append(all, m[1])
		}
		return all
	}
	for _, name := range testenv.Fixtures(t, "pexe/*.dis.txt") {
		got := offsets(dumpText(t, testenv.Fixture(t, strings.TrimSuffix(name, "dis.txt")+"pexe")))
		if expected := offsets(string(testenv.Fixture(t, name))); len(expected) < 40 || fmt.Sprint(got) != fmt.Sprint(expected) {
			t.Errorf("%s: got %v\nwant %v", name, got, expected)
		}
	}
}

func TestText(t *testing.T) {
	for listing, expected := range map[string]string{
		`{99 7 1 2 b"\x00\"" }`:                      `block(99) width=4 bytes=20 { define #4 [vbr(6) vbr(6) vbr(6) blob] record(7) #4 ops=[1 2] blob="\x00\"" }`,
		`{0 1 99; 2 "A\x1b"; 3 7 "B\xff" } {99 7 }`:  `A\x1b(99) width=4 bytes=4 { B\xff(7) }`,
		`{8 2 "\x1b[2J"; 2 256; 99 }`:                `TRIPLE(2) triple="\x1b[2J" TRIPLE(2) triple=[256] record(99)`,
		`{11 4 7; 4 1; 4 0xffffffffffffffff }`:       `value=7(-3) INTEGER(4) value=1(-9223372036854775808) INTEGER(4) value=18446744073709551615(-9223372036854775807)`,
		`{12 2 0 1 2 } {8 1 1; {12 2 0 1 2 } }`:      `BINOP(2) lhs=0 forward_type=1 rhs=2`,
		`{8 1 1; {12 10 0xffffffff 3; 3 1 2 99 } }`:  `RET(10) value=4294967295(-1) forward_type=3 CAST(3) value=1 type=2 opcode=99`,
		`{12 1 1; 1 0 1; 1 65537; 1 1 0 0 0 0 0 1 }`: `count=1 DECLAREBLOCKS(1) count=0 ops=[1] DECLAREBLOCKS(1) count=65537 DECLAREBLOCKS(1) count=1 ops=[0 0 0 0 0 1]`,
	} {
		text := regexp.MustCompile(`\n *\d+:\d +`).ReplaceAllString(dumpText(t, teststream.LLVM(t, listing)), " ")
		if !strings.Contains(text, expected) {
			t.Errorf("%s:\ngot  %s\nwant %s", listing, text, expected)
		}
	}
}

// Only the dump of a large stream reuses the text of earlier records.
func TestLargeStreamsReadAsSmallOnes(t *testing.T) {
	var body strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&body, "%d %d %d; 2 %d 1 2 3; 10; ", 2+i%2, i%1100, i%7, i%5)
	}
	lines := func(padding int) []string {
		data := teststream.LLVM(t, `{12 `+body.String()+`} {11 `+body.String()+`} {8 1 1; {12 `+body.String()+`} }`)
		return strings.Split(dumpText(t, append(data, make([]byte, padding)...)), "\n")
	}
	small, large := lines(1), lines(1<<20)
	if diff := cmp.Diff(small[:len(small)-2], large[:len(large)-2]); diff != "" || len(small) < 27_000 {
		t.Errorf("%d lines: %s", len(small), diff)
	}
}

func TestTruncatedStreamIsDumpedUpToTheError(t *testing.T) {
	var out strings.Builder
	err := dump.Text(&out, testenv.Fixture(t, "pexe/hello.pexe")[:330])
	if e, ok := errors.AsType[*records.Error](err); !ok || e.Function != "@word" || e.Offset != 329*8 {
		t.Errorf("got %v", err)
	}
	if !strings.HasSuffix(out.String(), "opcode=0(add)\n") {
		t.Errorf("got %s", &out)
	}
}

func TestOutputIsLimited(t *testing.T) {
	data := teststream.LLVM(t, `{0 1 99; 3 1 "`+strings.Repeat("long", 10_000)+`" } {99 `+strings.Repeat("1;", 10_000)+`}`)
	for _, err := range []error{dump.Text(io.Discard, data), dump.JSON(io.Discard, container.Stream{Data: data})} {
		if e, ok := errors.AsType[*records.LimitError](err); !ok || e.Name != "OutputPerByte" {
			t.Errorf("got %v", err)
		}
	}
}

// A failingWriter takes only so many writes.
type failingWriter int

func (w *failingWriter) Write(p []byte) (int, error) {
	*w--
	if *w < 0 {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func TestOutputIsIndependentOfWorkerCount(t *testing.T) {
	// The version, which one worker formats, decides how all of them name what follows.
	body := `{12 2 0 1 2 3; 34 0 0 1 2 3 4 5 6 7; {11 4 1000000 } } `
	data := teststream.LLVM(t, `{8 `+strings.Repeat(body, 1000)+`1 1; 4 "`+strings.Repeat("\\x00", 40_000)+`"`+strings.Repeat(body, 3000)+`}`)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	results := func() (all []string) {
		for _, stream := range [][]byte{data, data[:len(data)-20_000]} {
			var text, objects strings.Builder
			errs := fmt.Sprint(dump.Text(&text, stream), dump.JSON(&objects, container.Stream{Data: stream}))
			all = append(all, errs, text.String(), objects.String())
		}
		return all
	}
	expected := results()
	for workers := 2; workers <= 4; workers++ {
		runtime.GOMAXPROCS(workers)
		if !slices.Equal(results(), expected) {
			t.Errorf("%d workers write something else", workers)
		}
		for writes := range failingWriter(6) {
			if err := dump.Text(&writes, data); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%d workers: got %v", workers, err)
			}
		}
	}
}

func TestRoundTrip(t *testing.T) {
	var files [][]byte
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe", "llvm/*.bc") {
		files = append(files, testenv.Fixture(t, name))
	}
	pexe, bc := testenv.Fixture(t, "pexe/hello.pexe"), testenv.Fixture(t, "llvm/flags.bc")
	join := func(parts ...[]byte) []byte { return bytes.Join(parts, nil) }
	files = append(files, join(pexe, []byte("PK\x03\x04")), join(bc, []byte("\n")), join(bc, bc, pexe),
		teststream.Wrap(bc, 20), join(teststream.Wrap(join(bc, []byte("in")), 44), []byte("out")), join(teststream.Wrap(bc, 24), bc),
		teststream.Make(t, "\"\\\n\xff", `{0 1 9; 2 "\"\\\xff" } {9 }`))
	for _, data := range files {
		text := dumpJSON(t, data)
		buildListing(t, text) // every line is JSON
		checkRoundTrip(t, data, text)
	}
}

func TestUnusualEncodingsRoundTrip(t *testing.T) {
	const end = `{"kind":"end"}`
	enter := func(block, width int) string {
		return fmt.Sprintf(`{"kind":"enter","block":%d,"width":%d}`, block, width)
	}
	define := func(layout string) string { return `{"kind":"define","layout":"` + layout + `"}` }
	record := func(abbrev, code int, ops string) string {
		return fmt.Sprintf(`{"kind":"record","code":%d,"ops":[%s],"abbrev":%d}`, code, ops, abbrev)
	}
	setBID := record(3, 1, "9")
	for name, body := range map[string]string{
		"an unused array in the middle": enter(9, 3) + define("1 array vbr(6) fixed(3)") + end,
		"fields of no width":            enter(9, 3) + define("1 fixed(0) vbr(0)") + record(4, 1, "0,0") + end,
		"wide fields at odd offsets":    enter(9, 3) + define("fixed(5) vbr(32) fixed(64)") + record(4, 7, `"18446744073709551615","18446744073709551614"`) + end,
		"an empty blob and block":       enter(9, 3) + define("1 blob") + `{"kind":"record","code":1,"ops":[],"blob":"","abbrev":4}` + enter(10, 2) + end + end,
		"BLOCKINFO of width 3, twice": enter(0, 3) + setBID + define("1") + setBID + define("2") + end + enter(9, 4) + record(5, 2, "") +
			enter(0, 2) + setBID + define("3") + end + end + enter(9, 3) + record(4, 3, "") + end,
	} {
		data, err := dump.Assemble([]byte(`{"kind":"header","magic":"41424344"}` + body))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		text := dumpJSON(t, data)
		comments := regexp.MustCompile(`^.*\n|\n|,"name":"\w+"|,"offset":\d+|"abbrev":\d+,("layout")`)
		if got := comments.ReplaceAllString(string(text), "$1"); got != strings.ReplaceAll(body, `,"abbrev":3`, "") {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, body)
		}
		checkRoundTrip(t, data, text)
	}
}

// An entry has the fixed keys of a dump's line.
type entry struct {
	Kind  string            `json:"kind"`
	Block *uint32           `json:"block,omitempty"`
	Code  *uint32           `json:"code,omitempty"`
	Ops   []json.RawMessage `json:"ops,omitzero"`
	Blob  *string           `json:"blob,omitempty"`
}

// keepFixedKeys returns a dump with only its header and the fixed keys.
func keepFixedKeys(text []byte) (out []byte) {
	for line := range bytes.Lines(text) {
		var e entry
		if json.Unmarshal(line, &e) == nil && e.Kind == "header" {
			out = append(out, line...)
		} else if e.Kind == "enter" || e.Kind == "record" || e.Kind == "end" {
			out = append(append(out, must(json.Marshal(e))...), '\n')
		}
	}
	return out
}

func TestFixedKeysAreEnough(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe", "llvm/*.bc") {
		data := testenv.Fixture(t, name)
		if differences := must(diff.Streams(data, must(dump.Assemble(keepFixedKeys(dumpJSON(t, data)))))); differences != "" {
			t.Errorf("%s:\n%s", name, differences)
		}
	}
}

func TestLLVMReadsEditedDump(t *testing.T) {
	data := teststream.Clang(t, "int f(int x) { return x + 1; } int g(int x) { return f(x) * 3; }", "-g", "-emit-llvm", "-target", "arm64-apple-macos13")
	// The name grows, and no longer fits an array of char6 or of seven bits.
	edited := regexp.MustCompile(`"code":16,"ops":\[45\]`).ReplaceAll(dumpJSON(t, data), []byte(`"code":16,"ops":[195,169,46,99,99,99,99,99,99]`))
	expected := bytes.Replace(testenv.Run(t, data, "llvm-extract-22", "-S", "-func=g"), []byte(`source_filename = "-"`), []byte(`source_filename = "\C3\A9.cccccc"`), 1)
	for _, text := range [][]byte{edited, keepFixedKeys(edited)} {
		if got := testenv.Run(t, must(dump.Assemble(text)), "llvm-extract-22", "-S", "-func=g"); !bytes.Equal(got, expected) {
			t.Errorf("got\n%s\nwant\n%s", got, expected)
		}
	}
}

func TestWrongOffsetsStayUntilTheDumpIsEdited(t *testing.T) {
	data := teststream.LLVM(t, `{8 13 99; {17 } {14 } }`)
	text := dumpJSON(t, data)
	if !bytes.Equal(must(dump.Assemble(text)), data) {
		t.Error("the unedited dump gives other bytes")
	}
	edited := must(dump.Assemble(bytes.Replace(text, []byte(`"block":17`), []byte(`"block":11`), 1)))
	if got := dumpText(t, edited); !strings.Contains(got, "offset=8\n") || !strings.Contains(got, " 32:0    VALUE_SYMTAB") {
		t.Errorf("the edited dump gives\n%s", got)
	}
}

func TestDumpsAsOtherProgramsSaveThem(t *testing.T) {
	data := testenv.Fixture(t, "llvm/flags.bc")
	text := string(dumpJSON(t, data))
	var indented bytes.Buffer
	var sorted []byte
	for line := range strings.Lines(text) {
		_ = json.Indent(&indented, []byte(line), "", "\t")
		var object map[string]json.RawMessage
		_ = json.Unmarshal([]byte(line), &object)
		object["note"] = json.RawMessage(`{"a":[-1.5,true,"}\""]}`)
		sorted = append(sorted, must(json.Marshal(object))...)
	}
	littleEndian, bigEndian := []byte("\xff\xfe"), []byte("\xfe\xff")
	for _, c := range []byte(text) {
		littleEndian, bigEndian = append(littleEndian, c, 0), append(bigEndian, 0, c)
	}
	for name, variant := range map[string]string{
		"CRLF, blank lines and a mark": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"),
		"indented":                     indented.String(),
		"sorted keys, with a comment":  string(sorted),
		"nulls and escapes":            strings.ReplaceAll(text, `{"kind":"end"}`, `{"\u006bind":"\u0065nd","ops":null,"blob":null}`),
		"UTF-16":                       string(littleEndian),
		"big-endian UTF-16":            string(bigEndian),
	} {
		if got, err := dump.Assemble([]byte(variant)); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: other bytes, or the error %v", name, err)
		}
	}
}

func TestAssembleErrors(t *testing.T) {
	const header = `{"kind":"header","magic":"4243c0de"}` + "\n"
	const open = header + `{"kind":"enter","block":8}` + "\n"
	ops := func(list string) string { return open + `{"kind":"record","code":1,"ops":[` + list + `]}` }
	for text, expected := range map[string]string{
		" \n":               "the dump is empty",
		"BC\xc0\xde":        "this is a bitstream",
		"hello.bc: LLVM IR": "line 1: expected one JSON object a line",
		`{"kind":"end"}`:    `line 1: a stream starts with a line of kind "header"`,
		`{"kind":"header","version":3,"magic":1}`:    "line 1: the dump is of version 3",
		`{"kind":"header","magic":"42"}`:             "not four bytes",
		`{"kind":"header","container":"ar a.o"}`:     "extract",
		header:                                       "line 1: no block follows",
		open:                                         "line 2: the block has no end",
		header + `{"kind":"end"}`:                    "line 2: there is no open block",
		ops("1, 2.0"):                                `line 3: "ops": operand 1: 2.0 is written as a float`,
		ops("1e3"):                                   "float",
		ops("-1"):                                    "-1 is not an unsigned 64-bit integer",
		ops("18446744073709551616"):                  "not an unsigned 64-bit integer",
		ops(`"0x1"`):                                 `operand 0: the string "0x1" is not an unsigned 64-bit decimal integer`,
		ops(`"18446744073709551616"`):                "is not an unsigned 64-bit decimal integer",
		ops("true"):                                  "expected an integer",
		ops("1,"):                                    `line 3: "ops": invalid JSON: invalid character ']'`,
		ops("1 2"):                                   "expecting ',' or ']'",
		open + `{"kind":"record","code":1}`:          `line 3: the key "ops" is missing`,
		open + `{"kind":"enter"}`:                    `the key "block" is missing`,
		open + `{"block":1}`:                         `the key "kind" is missing`,
		open + `{"kind":"ned"}`:                      `unknown kind "ned"`,
		open + `{"kind":"end"`:                       "line 3: invalid JSON: unexpected EOF",
		open + `{"kind":"end","kind":"end"}`:         "repeated",
		open + `{"kind":"record","blob":"6"}`:        `"blob": encoding/hex`,
		open + `{"kind":"define","layout":"vbr"}`:    `"vbr" in the layout`,
		open + `{"kind":"enter","block":4294967296}`: "does not fit in 32 bits",
		open + `{"kind":"end"}{"kind":"trailing"}`:   `the key "bytes" is missing`,
		strings.Replace(open, `}`, `,"wrapper":"00"}`, 1) + `{"kind":"end"}`: "line 1: the wrapper header is malformed",
	} {
		if _, err := dump.Assemble([]byte(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s\ngot %v, expected %s", text, err, expected)
		}
	}
}
