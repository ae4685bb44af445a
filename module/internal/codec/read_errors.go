package codec

import (
	"errors"
	"fmt"

	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/schema"
)

// Err returns the first error.
func (r *Reader) Err() error {
	if r.operandIndex > len(r.entry.Ops) {
		r.Fail(nil)
	}
	return r.err
}

// CheckStream adopts the error of the record layer, if it has one.
func (r *Reader) CheckStream() {
	if err := r.Stream.Err(); err != nil && r.err == nil {
		r.err = r.annotateError(err)
	}
}

// Failf is Fail with a formatted cause.
func (r *Reader) Failf(format string, args ...any) {
	if r.err == nil {
		r.Fail(fmt.Errorf(format, args...))
	}
}

// Fail reports an error in the last operand read or, if none was read, in the current entry. After a read past the end
// of the record, it reports the missing operand instead of cause.
func (r *Reader) Fail(cause error) {
	if r.err != nil {
		return
	}
	e := r.entry
	if r.operandIndex > len(e.Ops) {
		r.operandIndex, cause = len(e.Ops)+1, fmt.Errorf("missing operand: the record has only %d", len(e.Ops))
	}
	if e.Kind == records.Record {
		cause = r.wrapWithOperand(e, r.operandIndex-1, cause)
	}
	r.err = r.annotateError(r.Stream.Errorf("%w", cause))
}

// wrapWithOperand prefixes cause with the name of record e and, unless index is negative, with that operand.
func (r *Reader) wrapWithOperand(e *records.Entry, index int, cause error) error {
	name := r.format.RecordName(uint64(e.Block), uint64(e.Code))
	if index < 0 {
		return fmt.Errorf("record %s: %w", name, cause)
	}
	operandName := r.lookupRecord(e).OperandName(r.Versions, e.Ops, index)
	return fmt.Errorf("record %s, operand %d (%s): %w", name, index, operandName, cause)
}

func (r *Reader) lookupRecord(e *records.Entry) *schema.Record {
	return r.format.Block(uint64(e.Block)).Record(uint64(e.Code))
}

// FailUnexpected reports that the current record or block is unknown, or is not allowed at its position.
func (r *Reader) FailUnexpected() {
	e := r.entry
	block := fmt.Sprint("block ", e.Block)
	if declared := r.format.Block(uint64(e.Block)); declared != nil {
		block = fmt.Sprintf("block %s (%d)", declared.Name, e.Block)
	}
	switch {
	case e.Kind != records.Record:
		r.Failf("unexpected %s", block)
	case r.lookupRecord(e) != nil:
		r.Failf("unexpected at this position in %s", block)
	case r.err == nil:
		r.err = r.annotateError(r.Stream.Errorf("unknown record code %d in %s", e.Code, block))
	}
}

// An OperandPosition identifies an operand that can be checked only after later records are read.
type OperandPosition struct {
	offset  uint64 // of the record, in bits
	operand int32
}

// Position returns the position of the last operand read.
func (r *Reader) Position() OperandPosition {
	return OperandPosition{r.entry.Offset, int32(r.operandIndex - 1)}
}

// WithOperand returns the position of operand index of the same record. Index -1 stands for the whole record.
func (p OperandPosition) WithOperand(index int) OperandPosition {
	return OperandPosition{p.offset, int32(index)}
}

// rereadRecord returns a reader at the record of p. Scanning for it on an error saves keeping the code, operands and
// block path of every record that has a forward reference.
func (r *Reader) rereadRecord(p OperandPosition) *records.Reader {
	stream := r.Stream.Fork()
	stream.Seek(r.origin)
	for stream.Next() && stream.Entry().Offset < p.offset {
		// The module's reader skipped these too, and they may be corrupt.
		if e := stream.Entry(); e.Kind == records.Enter && e.Block == llvm.BlockFunction {
			stream.Skip()
		}
	}
	return stream
}

// FailAt reports an error in the operand at p.
func (r *Reader) FailAt(p OperandPosition, cause error) {
	if r.err == nil {
		stream := r.rereadRecord(p)
		r.err = r.annotateError(stream.Errorf("%w", r.wrapWithOperand(stream.Entry(), int(p.operand), cause)))
	}
}

// FailAtValue reports an error in the record at p, in the operand that is its k-th absolute value ID.
func (r *Reader) FailAtValue(p OperandPosition, k int, cause error) {
	e := r.rereadRecord(p).Entry()
	for _, f := range r.lookupRecord(e).AppendFields(nil, r.Versions, e.Ops) {
		if f.Kind == schema.Value && k >= 0 {
			p = p.WithOperand(min(f.Start+k, f.End-1))
			k -= f.End - f.Start
		}
	}
	r.FailAt(p, cause)
}

// annotateError adds the function and the producer to an error of the record layer.
func (r *Reader) annotateError(err error) error {
	located, ok := errors.AsType[*records.Error](err)
	if !ok {
		return err
	}
	annotated := *located
	if r.Function != nil {
		annotated.Function = r.Function.String()
	}
	if producer := r.Module.Producer; producer != "" {
		annotated.Err = fmt.Errorf("%w (written by %s)", annotated.Err, llsyntax.AppendEscaped(nil, producer))
	}
	return &annotated
}
