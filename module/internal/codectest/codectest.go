// Package codectest has test helpers for packages pexe and bc.
package codectest

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/diff"
)

// CountFunctionsAndInsts returns the number of bodies in a module, and of the instructions in them.
func CountFunctionsAndInsts(m *module.Module) (functions, insts int) {
	for f := range m.Functions() {
		if !f.IsDeclaration() {
			functions++
		}
		for range f.Insts() {
			insts++
		}
	}
	return functions, insts
}

// RequireSameRecords fails the test if two streams differ in their records or their trailing bytes.
func RequireSameRecords(t testing.TB, expected, actual []byte) {
	t.Helper()
	if differences, err := diff.Streams(expected, actual); differences != "" || err != nil {
		t.Fatalf("the records differ: %v\n%.2000s", err, differences)
	}
	if !bytes.Equal(getTrailingBytes(expected), getTrailingBytes(actual)) {
		t.Fatal("the trailing bytes differ")
	}
}

func getTrailingBytes(data []byte) []byte {
	r := records.NewReader(data)
	for r.Next() {
		r.Skip()
	}
	return r.Trailing()
}

// A RecordBuffer holds the entries of a stream, so that a test can modify them.
type RecordBuffer struct {
	Header  records.Header
	Entries []records.Entry
}

// ReadRecords reads all entries of data.
func ReadRecords(t testing.TB, data []byte) *RecordBuffer {
	t.Helper()
	r := records.NewReader(data)
	buffer := &RecordBuffer{Header: r.Header()}
	for r.Next() {
		buffer.Entries = append(buffer.Entries, r.Entry().Clone())
	}
	if r.Err() != nil {
		t.Fatal(r.Err())
	}
	return buffer
}

// Bytes encodes the entries. It does not update the stream offsets that LLVM IR records contain.
func (buffer *RecordBuffer) Bytes(t testing.TB) []byte {
	t.Helper()
	w := records.NewWriter(buffer.Header)
	for i := range buffer.Entries {
		w.WriteEntry(&buffer.Entries[i])
	}
	data, err := w.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// FindRecord returns the position of the first record with a code in a block.
func (buffer *RecordBuffer) FindRecord(t testing.TB, block, code uint32) int {
	t.Helper()
	i := slices.IndexFunc(buffer.Entries, func(e records.Entry) bool {
		return e.Kind == records.Record && e.Block == block && e.Code == code
	})
	if i < 0 {
		t.Fatalf("no block %d has a record %d", block, code)
	}
	return i
}

// An Edit modifies entry i of buffer.
type Edit func(buffer *RecordBuffer, i int)

// SetOperand changes operand k, counting from the end if k is negative.
func SetOperand(k int, value uint64) Edit {
	return func(buffer *RecordBuffer, i int) {
		ops := buffer.Entries[i].Ops
		ops[(k+len(ops))%len(ops)] = value
	}
}

// ReplaceRecord gives the record another code and operands.
func ReplaceRecord(code uint32, ops ...uint64) Edit {
	return func(buffer *RecordBuffer, i int) { buffer.Entries[i].Code, buffer.Entries[i].Ops = code, ops }
}

// TruncateOperands keeps the first n operands of the record.
func TruncateOperands(n int) Edit {
	return func(buffer *RecordBuffer, i int) { buffer.Entries[i].Ops = buffer.Entries[i].Ops[:n] }
}

// AppendOperands adds operands to the record.
func AppendOperands(ops ...uint64) Edit {
	return func(buffer *RecordBuffer, i int) { buffer.Entries[i].Ops = slices.Concat(buffer.Entries[i].Ops, ops) }
}

// DeleteRecord removes the record.
func DeleteRecord(buffer *RecordBuffer, i int) {
	buffer.Entries = slices.Delete(buffer.Entries, i, i+1)
}

// DuplicateRecord puts a copy of the record after it.
func DuplicateRecord(buffer *RecordBuffer, i int) {
	buffer.Entries = slices.Insert(buffer.Entries, i, buffer.Entries[i])
}

// InsertRecord puts a record after this one.
func InsertRecord(code uint32, ops ...uint64) Edit {
	return func(buffer *RecordBuffer, i int) {
		buffer.Entries = slices.Insert(buffer.Entries, i+1, records.Entry{Kind: records.Record, Code: code, Ops: ops})
	}
}

// InsertBlock puts a block of one record after this record.
func InsertBlock(block, code uint32, ops ...uint64) Edit {
	return func(buffer *RecordBuffer, i int) {
		buffer.Entries = slices.Insert(buffer.Entries, i+1,
			records.Entry{Kind: records.Enter, Block: block, Width: 4},
			records.Entry{Kind: records.Record, Code: code, Ops: ops},
			records.Entry{Kind: records.End})
	}
}

// A Corruption is an edit of the first record with Code in Block, and a substring of the expected error.
type Corruption struct {
	Block, Code uint32
	Edit        Edit
	Expected    string
}

// Apply returns a copy of data with the edit applied.
func (d Corruption) Apply(t testing.TB, data []byte) []byte {
	t.Helper()
	buffer := ReadRecords(t, data)
	d.Edit(buffer, buffer.FindRecord(t, d.Block, d.Code))
	return buffer.Bytes(t)
}

// CheckRejected checks that each corruption makes decode return a one-line error with a position and the expected text.
func CheckRejected(t *testing.T, data []byte, decode func([]byte) (*module.Module, error), corruptions []Corruption) {
	t.Helper()
	for _, d := range corruptions {
		_, err := decode(d.Apply(t, data))
		if located, ok := errors.AsType[*records.Error](err); !ok || located.Offset == 0 || len(located.Path) == 0 ||
			!strings.Contains(err.Error(), d.Expected) || strings.Contains(err.Error(), "\n") {
			t.Errorf("block %d, record %d: got %v, expected an error with a position and %q", d.Block, d.Code, err, d.Expected)
		}
	}
}
