package records_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

var typedHeader = records.Header{Magic: "DIAG"}

// withBlock is a format with one block, and withRecord is a block with one record.
type (
	withBlock[T any] struct {
		B T `bitstream:"block=8"`
	}
	withRecord[T any] struct {
		R T `bitstream:"record=1"`
	}
	withOperand[T any] struct{ V T }
)

func wrapRecord[T any](record T) *withBlock[withRecord[T]] {
	return &withBlock[withRecord[T]]{withRecord[T]{record}}
}

func wrapOperand[T any](v T) *withBlock[withRecord[withOperand[T]]] {
	return wrapRecord(withOperand[T]{v})
}

func mustMarshal(t *testing.T, value any) []byte {
	t.Helper()
	data, err := records.Marshal(typedHeader, value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func expectFieldError(t *testing.T, err error, expected string) {
	t.Helper()
	if !errors.As(err, new(*records.FieldError)) || !strings.Contains(err.Error(), expected) {
		t.Errorf("got error %v, expected a FieldError with %q", err, expected)
	}
}

func expectRoundTrip[T any](t *testing.T, value *T) {
	t.Helper()
	decoded := new(T)
	err := records.Unmarshal(mustMarshal(t, value), decoded)
	if diff := cmp.Diff(value, decoded); diff != "" || err != nil {
		t.Errorf("error %v (-expected +got):\n%.2000s", err, diff)
	}
}

func TestTypedRoundTrip(t *testing.T) {
	type optionalOperands struct {
		A    [2]float32
		B    float64
		C, D *int8
	}
	expectRoundTrip(t, wrapRecord([]optionalOperands{{[2]float32{1, -2}, math.Pi, nil, nil}, {C: new(int8(-128))}, {C: new(int8(127)), D: new(int8(0))}}))
	expectRoundTrip(t, wrapOperand([]int64{math.MinInt64, math.MaxInt64, -1}))
	expectRoundTrip(t, wrapOperand(strings.Repeat("\xff\x00", 40_000)))
	expectRoundTrip(t, wrapRecord(make([]struct{}, 1000)))
	expectRoundTrip(t, &struct{}{})
	diagnostics := newDiagnostics()
	diagnostics.Diagnostics = diagnostics.Diagnostics[:500]
	expectRoundTrip(t, diagnostics)
}

func TestUnmarshaledValuesShareNoMemory(t *testing.T) {
	expected := &Diagnostics{Diagnostics: []Diagnostic{{Files: []File{{Name: "a"}}}, {Files: []File{{Name: "b"}}}}}
	data, actual := mustMarshal(t, expected), new(Diagnostics)
	err := records.Unmarshal(data, actual)
	clear(data)
	_ = append(actual.Diagnostics[0].Files, File{Name: "c"})
	if diff := cmp.Diff(expected, actual); diff != "" || err != nil {
		t.Errorf("error %v (-expected +got):\n%s", err, diff)
	}
}

func TestMarshalErrors(t *testing.T) {
	type cycle struct {
		Next *cycle `bitstream:"block=8"`
	}
	loop := new(cycle)
	loop.Next = loop
	type char6Text struct {
		V string `bitstream:"char6"`
	}
	type narrowSigned struct {
		V []int `bitstream:"fixed=3"`
	}
	type badWidth struct {
		V int `bitstream:"fixed=65"`
	}
	type badBlob struct {
		V []uint32 `bitstream:"blob"`
	}
	type duplicateCode struct {
		A, C struct{} `bitstream:"record=1"`
	}
	type reservedID struct {
		A struct{} `bitstream:"block=0"`
	}
	type variants struct {
		V []withRecord[*struct{}] `bitstream:"oneof"`
	}
	for expected, value := range map[string]any{
		"B.R[1].V[2]: value 32 does not fit char6":                   wrapRecord([]char6Text{{"ok"}, {"no space"}}),
		"B.R.V[1]: value -4 (sign-rotated: 9) does not fit fixed(3)": wrapRecord(narrowSigned{[]int{-3, -4}}),
		`B.R.V: invalid tag "fixed=65"`:                              wrapRecord([]badWidth(nil)),
		`B.R.V: invalid tag "blob"`:                                  wrapRecord(badBlob{}),
		"B.R.V: type map[int]int cannot be an operand":               wrapOperand(map[int]int{}),
		"B.R.V: type time.Time has no exported fields":               wrapOperand(time.Time{}),
		"B.R.A: a string or slice must be the last field":            wrapRecord(struct{ A, C string }{}),
		"B.R.C: it is set, but the earlier operand A is nil":         wrapRecord(struct{ A, C *int }{C: new(1)}),
		`B.R: the tag "record=1" needs a struct`:                     wrapRecord(1),
		`B.V: invalid tag "" in a block`:                             withBlock[withOperand[int]]{},
		"B.C: the number 1 is also that of field A":                  withBlock[duplicateCode]{},
		"reservedID.A: block ID 0 is reserved":                       reservedID{},
		".R: a record cannot be at the top level":                    withRecord[struct{}]{},
		"B.V[0]: 0 fields of a oneof element are set":                withBlock[variants]{variants{make([]withRecord[*struct{}], 1)}},
		".Next.Next: the input exceeds the limit Nesting (64)":       loop,
	} {
		_, err := records.Marshal(typedHeader, value)
		expectFieldError(t, err, expected)
	}
	for _, value := range []any{nil, 1, (*Diagnostics)(nil), new(1)} {
		if _, err := records.Marshal(typedHeader, value); err == nil || records.Unmarshal(nil, value) == nil {
			t.Errorf("no error for the value %#v", value)
		}
	}
	if _, err := records.Marshal(records.PexeHeader(), Diagnostics{}); err == nil {
		t.Error("no error for a pexe's header")
	}
}

func TestUnmarshalErrors(t *testing.T) {
	for expected, values := range map[string][2]any{
		"B.R.V: value 256 does not fit uint8":                     {wrapOperand(uint(256)), wrapOperand(uint8(0))},
		"B.R.V: value 2 does not fit bool":                        {wrapOperand(uint(2)), wrapOperand(false)},
		"B.R.V: value 4294967296 does not fit uint32":             {wrapOperand(uint64(1 << 32)), wrapOperand(uint32(0))},
		"B.R.V: value 128 (sign-rotated: 256) does not fit int8":  {wrapOperand(128), wrapOperand(int8(0))},
		"B.R.V: value -129 (sign-rotated: 259) does not fit int8": {wrapOperand(-129), wrapOperand(int8(0))},
		"B.R.V[1]: value 300 does not fit uint8":                  {wrapOperand([]uint{1, 300}), wrapOperand("")},
		"B.R.V[1]: the record has 1 operands, expected 2":         {wrapOperand(1), wrapOperand([2]int{})},
		"B.R: record 1 occurs again":                              {wrapRecord(make([]struct{}, 2)), wrapRecord(new(struct{}))},
		"B.R: record 1 is missing":                                {withBlock[struct{}]{}, wrapRecord(struct{}{})},
		"Diagnostics.Meta: block 8 is missing":                    {struct{}{}, new(Diagnostics)},
	} {
		err := records.Unmarshal(mustMarshal(t, values[0]), values[1])
		expectFieldError(t, err, expected)
		if !errors.As(err, new(*records.Error)) {
			t.Errorf("the error has no position: %v", err)
		}
	}
}

func TestUnmarshalSkipsWhatTheStructLacks(t *testing.T) {
	type message struct {
		Message struct{ Severity uint8 } `bitstream:"record=2"`
	}
	var partial struct {
		Diagnostics []message `bitstream:"block=9"`
	}
	err := records.Unmarshal(testenv.ReadFile(t, "testdata/warning.dia"), &partial)
	if actual := fmt.Sprint(partial); err != nil || actual != "{[{{2}} {{2}}]}" {
		t.Errorf("got %s and error %v, expected two warnings", actual, err)
	}
}

func TestEncoderAndDecoderTakeOneBlockAtATime(t *testing.T) {
	type entry struct {
		Meta       *Meta       `bitstream:"block=8"`
		Diagnostic *Diagnostic `bitstream:"block=9"`
	}
	var pipe bytes.Buffer
	encoder, decoder := records.NewEncoder(&pipe, typedHeader), records.NewDecoder(iotest.OneByteReader(&pipe))
	for i, diagnostic := range newDiagnostics().Diagnostics[:20] {
		expected, actual := entry{Diagnostic: &diagnostic}, entry{Meta: new(Meta)}
		var err error
		if i == 10 { // another type, which needs another BLOCKINFO
			expected, err = entry{Meta: &Meta{Version{7}}}, encoder.Encode(wrapOperand(uint(7)))
		} else {
			err = encoder.Encode(expected)
		}
		err = errors.Join(err, decoder.Decode(&actual))
		if diff := cmp.Diff(expected, actual); diff != "" || err != nil || pipe.Len() > 0 {
			t.Fatalf("block %d: error %v, %d bytes unread (-expected +got):\n%s", i, err, pipe.Len(), diff)
		}
	}
	if header, err := decoder.Header(); header.Magic != "DIAG" || err != nil || !errors.Is(decoder.Decode(new(entry)), io.EOF) {
		t.Errorf("header %v and error %v, or no EOF", header, err)
	}
}

func TestDecoderReportsTheErrorsOfUnmarshal(t *testing.T) {
	type messages struct {
		Diagnostics []Diagnostic `bitstream:"block=9"`
	}
	data := testenv.ReadFile(t, "testdata/warning.dia")
	inputs := [][]byte{append(bytes.Clone(data), "trailing text"...), append(bytes.Clone(data), make([]byte, 9000)...)}
	for length := range data {
		inputs = append(inputs, data[:length])
	}
	for _, input := range inputs {
		decoder, expected := records.NewDecoder(bytes.NewReader(input)), records.Unmarshal(input, new(messages))
		actual := decoder.Decode(new(messages))
		for actual == nil {
			actual = decoder.Decode(new(messages))
		}
		if expected == nil && !errors.Is(actual, io.EOF) || expected != nil && actual.Error() != expected.Error() {
			t.Errorf("%d bytes: got %v, expected %v", len(input), actual, expected)
		}
	}
	if err := records.NewDecoder(io.MultiReader(bytes.NewReader(data[:100]), iotest.ErrReader(io.ErrClosedPipe))).Decode(new(messages)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, expected the error of the io.Reader", err)
	}
}

func TestBlockInfoHelpers(t *testing.T) {
	w := records.NewWriter(typedHeader)
	w.EnterBlockInfo()
	w.NameBlock(8, "Shapes")
	w.DefineFor(9, abbrev.New(abbrev.Literal(1)))
	w.NameRecord(8, 2, "Point")
	id := w.DefineFor(8, abbrev.New(abbrev.Literal(2), abbrev.Fixed(4)))
	w.End()
	w.Enter(8, 3)
	isAbbreviated := w.TryRecord(id, 2, []uint64{15})
	w.End()
	data, err := w.Bytes()
	if err != nil || !isAbbreviated || id != records.FirstAbbrev {
		t.Fatalf("error %v, abbreviation %d, used: %t", err, id, isAbbreviated)
	}
	if w.NameBlock(8, "Late"); w.Err() == nil {
		t.Error("no error for NameBlock outside BLOCKINFO")
	}
	listing := string(testenv.Run(t, data, testenv.Tool(t, "llvm-bcanalyzer-22"), "--dump", "-"))
	if !strings.Contains(listing, "<Shapes ") || !strings.Contains(listing, "<Point abbrevid=4 op0=15/>") {
		t.Errorf("llvm-bcanalyzer prints:\n%s", listing)
	}
}

func TestClangReadsAndWritesDiagnostics(t *testing.T) {
	originalPath := filepath.Join(t.TempDir(), "original.dia")
	testenv.Run(t, nil, testenv.Tool(t, "clang-22"), "-Wall", "-fsyntax-only", "testdata/warning.c", "--serialize-diagnostics", originalPath)
	var file Diagnostics
	if err := records.Unmarshal(testenv.ReadFile(t, originalPath), &file); err != nil {
		t.Fatal(err)
	}
	readWithLibclang := func(path string) string {
		output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "c-index-test-22"), "-read-diagnostics", path).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	message := &file.Diagnostics[1].Message
	expected := strings.Replace(readWithLibclang(originalPath), "4:7: warning: unused variable 'unused'", "4:7: error: edited", 1)
	message.Severity, message.Text, message.Length = 3, "edited", 6
	if diff := cmp.Diff(expected, readWithLibclang(testenv.TempFile(t, "edited.dia", mustMarshal(t, file)))); diff != "" {
		t.Error(diff)
	}
}

func TestRemarksAgreeWithRemarkutil(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "remarks")
	testenv.Run(t, nil, testenv.Tool(t, "clang-22"), "-w", "-O2", "-c", testenv.FixturePath(t, "programs/features.c"), "-o", filepath.Join(directory, "out.o"),
		"-fsave-optimization-record=bitstream", "-foptimization-record-file="+path)
	remarks, stringTable, err := readRemarks(bytes.NewReader(testenv.ReadFile(t, path)))
	if err != nil || len(remarks) == 0 {
		t.Fatalf("%d remarks, error %v", len(remarks), err)
	}
	var expected, actual []string // the pass of each remark, and the keys of its arguments
	yaml := testenv.Run(t, nil, testenv.Tool(t, "llvm-remarkutil-22"), "bitstream2yaml", path)
	for _, match := range regexp.MustCompile(`(?m)^(?:Pass: +(\S+)|  - ([^:]+):)`).FindAllStringSubmatch(string(yaml), -1) {
		expected = append(expected, match[1]+match[2])
	}
	for _, remark := range remarks {
		actual = append(actual, stringTable[remark.Header.Pass])
		for _, argument := range remark.Arguments {
			if argument.Located != nil {
				argument.Plain = &argument.Located.RemarkArgument
			}
			actual = append(actual, stringTable[argument.Plain.Key])
		}
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}
