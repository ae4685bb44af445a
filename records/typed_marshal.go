package records

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	"github.com/bitcode/bitcode/internal/limits"
)

// Marshal returns the stream for value, a struct or a pointer to one, which stands for the top level.
//
// The fields of the top level and of a block's struct have one of these tags under the key "bitstream", and are written
// in order:
//
//	block=N   a block with ID N
//	record=N  a record with code N
//	oneof     a slice that keeps the order of several kinds of block or record. Its element is a struct of pointers
//	          tagged block=N or record=N, of which exactly one is set.
//	-         ignored, like an unexported field
//
// A struct occurs exactly once, a pointer at most once, and a slice any number of times.
//
// The fields of a record's struct are its operands: integers, booleans and floating-point numbers (as their IEEE 754
// bits). Signed integers are sign-rotated. A nested struct or an array stands for its members. The last field may be a
// string or a slice, which takes all remaining operands; or the last fields may be pointers, which are optional. The
// tags are:
//
//	fixed=N  N bits, from 1 to 64; LLVM's own reader takes up to 32. The default for strings and []byte is fixed=8.
//	vbr=N    chunks of N bits, from 2 to 32. The default for everything else is vbr=6.
//	char6    a letter, a digit, '.' or '_'
//	blob     aligned bytes, for a last field that is a string or []byte
//
// The stream starts with a BLOCKINFO block that has an abbreviation for each record, and the names of the types. A bad
// tag, or a value that does not fit its encoding, is a [*FieldError]. Of the limits, only Nesting applies.
func Marshal(h Header, value any, opts ...Option) ([]byte, error) {
	e := NewEncoder(nil, h, opts...)
	if err := e.Encode(value); err != nil {
		return nil, err
	}
	return e.writer.Bytes()
}

// An Encoder writes a stream to an [io.Writer], and holds only one top-level block in memory.
type Encoder struct {
	destination io.Writer // nil for Marshal
	writer      *Writer
	maxDepth    int
	format      *formatPlan // whose BLOCKINFO is in effect
	operands    []uint64
	err         error
}

// NewEncoder returns an Encoder that writes the header h with the first value. It needs no closing.
func NewEncoder(w io.Writer, h Header, opts ...Option) *Encoder {
	var l Limits
	if len(opts) > 0 {
		l = NewReader(nil, opts...).Limits()
	}
	e := &Encoder{destination: w, writer: NewWriter(h), maxDepth: l.WithDefaults().Nesting}
	e.err = e.writer.Err()
	if h.IsPexe() {
		e.err = errors.New("cannot marshal a pexe, which has only one top-level block and so none for BLOCKINFO")
	}
	return e
}

// Encode appends the top-level blocks of value, as [Marshal] encodes them, with one call of Write for each. It writes
// BLOCKINFO if the type of value is not that of the previous call. After an error the stream ends with the last complete
// block, and every later call returns that error.
func (e *Encoder) Encode(value any) error {
	if e.err == nil {
		e.err = e.encodeValue(reflect.ValueOf(value))
	}
	return e.err
}

func (e *Encoder) encodeValue(value reflect.Value) error {
	if value.Kind() == reflect.Struct {
		pointer := reflect.New(value.Type())
		pointer.Elem().Set(value)
		value = pointer
	}
	format, err := getFormatPlanOfPointer(value)
	if err != nil {
		return err
	}
	if format != e.format {
		e.format = format
		e.writeBlockInfo()
		if err := e.flush(); err != nil {
			return err
		}
	}
	return prependPath(format.name, e.encodeFields(format.topLevel.fields, value.UnsafePointer()))
}

func getFormatPlanOfPointer(value reflect.Value) (*formatPlan, error) {
	switch {
	case !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil():
		return nil, errors.New("the top-level value is nil, expected a pointer to a struct")
	case value.Kind() != reflect.Pointer || value.Elem().Kind() != reflect.Struct:
		return nil, fmt.Errorf("the top-level value has type %v, expected a pointer to a struct", value.Type())
	}
	return getFormatPlan(value.Type().Elem())
}

func (e *Encoder) writeBlockInfo() {
	w := e.writer
	w.EnterBlockInfo()
	for _, block := range e.format.blockInfo {
		w.NameBlock(block.id, block.name)
		for _, f := range block.records {
			w.NameRecord(block.id, f.id, f.label)
		}
		for _, a := range block.abbrevs {
			w.DefineFor(block.id, a)
		}
	}
	w.End()
}

// flush moves the complete top-level blocks to the destination.
func (e *Encoder) flush() error {
	data, err := e.writer.Bytes()
	if err == nil && e.destination != nil {
		_, err = e.destination.Write(data)
		e.writer.bits.Truncate(0)
	}
	return err
}

// encodeFields writes the fields of the struct at base.
func (e *Encoder) encodeFields(fields []*fieldPlan, base unsafe.Pointer) error {
	for _, f := range fields {
		elements := sliceHeader{data: unsafe.Add(base, f.offset), length: 1}
		switch f.cardinality {
		case optional:
			elements.data = *(*unsafe.Pointer)(elements.data)
			if elements.data == nil {
				continue
			}
		case repeated:
			elements = *(*sliceHeader)(elements.data)
		case required:
		}
		for i := range elements.length {
			var err error
			switch element := elements.getElement(i, f.elementSize); {
			case f.record != nil:
				err = e.encodeRecord(f, element)
			case f.block != nil:
				err = e.encodeBlock(f.block, element)
			default:
				err = e.encodeVariant(f, element)
			}
			if err != nil {
				return prependPath(f.formatPath(i), err)
			}
		}
	}
	return nil
}

func (e *Encoder) encodeVariant(f *fieldPlan, element unsafe.Pointer) error {
	setCount := 0
	for _, variant := range f.variants {
		if *(*unsafe.Pointer)(unsafe.Add(element, variant.offset)) != nil {
			setCount++
		}
	}
	if setCount != 1 {
		return newFieldError("", "%d fields of a oneof element are set, expected 1", setCount)
	}
	return e.encodeFields(f.variants, element)
}

func (e *Encoder) encodeBlock(block *blockPlan, base unsafe.Pointer) error {
	w := e.writer
	if w.Depth() >= e.maxDepth { // also stops a cycle of pointers
		return &FieldError{Err: limits.Exceeded("Nesting", e.maxDepth)}
	}
	w.Enter(block.declaration.id, block.declaration.getAbbrevWidth())
	if err := e.encodeFields(block.fields, base); err != nil {
		return err
	}
	w.End()
	if w.Depth() > 0 {
		return nil
	}
	return e.flush()
}

func (e *Encoder) encodeRecord(f *fieldPlan, base unsafe.Pointer) error {
	r, w := f.record, e.writer
	if cap(e.operands) < len(r.scalars) {
		e.operands = make([]uint64, len(r.scalars))
	}
	operands := e.operands[:len(r.scalars)]
	loadScalars(operands, r.scalars, base)
	switch {
	case len(r.optionals) > 0:
		return e.encodeOptionals(f, base, operands)
	case r.tailKind == noTail:
	case r.tail.isByte():
		tailBytes := readOnlyBytes(*(*string)(unsafe.Add(base, r.tail.offset))) // a slice starts as a string does
		if w.tryWriteRecord(f.abbrevID, f.id, operands, tailBytes, r.hasBlob()) {
			return nil
		}
		return r.checkOperands(appendBytesAsOperands(operands, tailBytes))
	default:
		elements := (*sliceHeader)(unsafe.Add(base, r.tail.offset))
		operands = r.tail.appendArray(operands, elements.data, elements.length)
		e.operands = operands
	}
	if w.TryRecord(f.abbrevID, f.id, operands) {
		return nil
	}
	return r.checkOperands(operands)
}

// encodeOptionals writes a record with operands and the optional ones that are set. If any is not, the record is
// unabbreviated.
func (e *Encoder) encodeOptionals(f *fieldPlan, base unsafe.Pointer, operands []uint64) error {
	r := f.record
	for i, o := range r.optionals {
		p := *(*unsafe.Pointer)(unsafe.Add(base, o.offset))
		if p == nil {
			continue
		} else if setCount := len(operands) - len(r.scalars); setCount < i {
			return newFieldError(o.path, "it is set, but the earlier operand %s is nil", r.optionals[setCount].path)
		}
		operands = o.appendArray(operands, p, 1)
	}
	e.operands = operands
	e.writer.Record(f.abbrevID, f.id, operands)
	return r.checkOperands(operands)
}

// checkOperands returns an error for the first operand that does not fit its encoding.
func (r *recordPlan) checkOperands(operands []uint64) error {
	for i, v := range operands {
		o, index := &r.tail, i-len(r.scalars)
		if index < 0 {
			o = &r.scalars[i]
		} else if r.tailKind == noTail {
			o, index = &r.optionals[index], -1
		}
		if _, fits := o.encoding.Cost(v); !fits {
			return o.newRangeError(index, v, o.encoding)
		}
	}
	return nil
}

func appendBytesAsOperands(operands []uint64, data []byte) []uint64 {
	for _, c := range data {
		operands = append(operands, uint64(c))
	}
	return operands
}
