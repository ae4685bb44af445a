package records

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// Unmarshal sets the struct that value points to from the stream in data, as [Marshal] describes. It first zeroes the
// struct. The result does not alias data, and its empty slices are nil.
//
// Abbreviations and the magic number make no difference. Blocks, records and trailing operands that the struct lacks are
// skipped. These are an [*Error] that wraps a [*FieldError]: a value that does not fit its Go type, a missing block,
// record or operand whose field is not a pointer or a slice, and a second block or record for a field that is not a slice.
func Unmarshal(data []byte, value any, opts ...Option) error {
	u := unmarshaler{reader: NewReader(data, opts...)}
	base, err := u.resetValue(value)
	if err != nil {
		return err
	}
	if err := u.decodeBlock(u.format.topLevel, base); err != nil {
		return prependPath(u.format.name, err)
	}
	return checkTrailingBytes(u.reader, u.reader.Trailing())
}

// checkTrailingBytes fails unless trailing, which follows the last block of r, is padding or belongs to a pexe. Otherwise
// a corrupt block header would silently end the stream.
func checkTrailingBytes(r *Reader, trailing []byte) error {
	if r.pexe || len(bytes.Trim(trailing, "\x00\n")) == 0 {
		return nil
	}
	return r.Errorf("expected a block or the end of the stream")
}

type unmarshaler struct {
	reader *Reader
	format *formatPlan
	allocator
	operands []uint64
	// isPresent has a flag for each required field of each open block.
	isPresent []bool
}

// resetValue zeroes the struct that value points to, selects its format, and returns its address.
func (u *unmarshaler) resetValue(value any) (unsafe.Pointer, error) {
	pointer := reflect.ValueOf(value)
	format, err := getFormatPlanOfPointer(pointer)
	if err != nil {
		return nil, err
	}
	if format != u.format {
		u.format, u.pools = format, make([]elementPool, format.fieldCount)
	}
	pointer.Elem().SetZero()
	return pointer.UnsafePointer(), nil
}

// An openBlock is the state of a block that is being read.
type openBlock struct {
	start, bitCount uint64 // of its contents
	firstFlag       int    // the index of its flags in isPresent
}

// decodeBlock reads the rest of the current block, or of the top level, into the struct at base.
func (u *unmarshaler) decodeBlock(block *blockPlan, base unsafe.Pointer) error {
	r := u.reader
	open := openBlock{r.Pos(), r.BitsLeft(), len(u.isPresent)}
	for range block.requiredCount {
		u.isPresent = append(u.isPresent, false)
	}
	for e, hasEntry := r.Entry(), r.Next(); hasEntry && e.Kind != End; {
		var f *fieldPlan
		switch e.Kind {
		case Record:
			f = block.records.get(e.Code)
		case Enter:
			f = block.blocks.get(e.Block)
			if f == nil {
				r.Skip()
			}
		default:
		}
		if f == nil {
			hasEntry = r.Next()
			continue
		}
		var err error
		switch element := u.addElement(f, base, &open); {
		case element == nil:
			err = r.newEntryError(newFieldError("", "%s occurs again, but the field is not a slice", f.describeEntry()))
		case f.record == nil:
			err = u.decodeBlock(f.block, element)
		default:
			err = u.decodeRecord(f.record, element)
		}
		if err != nil {
			u.releaseCapacity(block, base)
			return prependPath(f.formatLastPath(base), err)
		}
		if f.isFlatSlice {
			hasEntry = u.appendRepetitions(f, (*sliceHeader)(unsafe.Add(base, f.offset)))
		} else {
			hasEntry = r.Next()
		}
	}
	u.releaseCapacity(block, base)
	if r.err != nil {
		return r.err
	}
	if position := slices.Index(u.isPresent[open.firstFlag:], false); position >= 0 {
		f := block.fields[slices.IndexFunc(block.fields, func(f *fieldPlan) bool { return f.cardinality == required && f.position == position })]
		return r.newEntryError(newFieldError(f.name, "%s is missing, but the field is not a pointer or a slice", f.describeEntry()))
	}
	u.isPresent = u.isPresent[:open.firstFlag]
	return nil
}

// appendRepetitions is the fast path: it appends the following records of f to s, while they fit its capacity and need no
// error. It leaves the reader at the first other entry, and reports whether there is one.
func (u *unmarshaler) appendRepetitions(f *fieldPlan, s *sliceHeader) bool {
	r, scalars := u.reader, f.record.scalars
	for e := r.Entry(); r.Next(); s.length++ {
		if e.Code != f.id || e.Kind != Record || len(e.Ops) < len(scalars) || s.length == s.capacity ||
			storeScalars(s.getElement(s.length, f.elementSize), scalars, e.Ops) >= 0 {
			return true
		}
	}
	return false
}

// addElement returns the address for the next occurrence of f in the struct at base, or nil if f cannot have another.
func (u *unmarshaler) addElement(f *fieldPlan, base unsafe.Pointer, open *openBlock) unsafe.Pointer {
	if f.parent != nil {
		base = u.addElement(f.parent, base, open)
	}
	field := unsafe.Add(base, f.offset)
	switch f.cardinality {
	case repeated:
		s := (*sliceHeader)(field)
		if s.length == s.capacity {
			u.growSlice(f, s, open)
		}
		s.length++
		return s.getElement(s.length-1, f.elementSize)
	case optional:
		pointer := (*unsafe.Pointer)(field)
		if *pointer != nil {
			return nil
		}
		*pointer = u.allocateElement(f)
		return *pointer
	default:
		if u.isPresent[open.firstFlag+f.position] {
			return nil
		}
		u.isPresent[open.firstFlag+f.position] = true
		return field
	}
}

func (f *fieldPlan) describeEntry() string {
	if f.record != nil {
		return fmt.Sprintf("record %d", f.id)
	}
	return fmt.Sprintf("block %d", f.id)
}

// formatLastPath returns the path of the last occurrence of f in the struct at base.
func (f *fieldPlan) formatLastPath(base unsafe.Pointer) string {
	switch {
	case f.parent != nil:
		return f.parent.formatLastPath(base) + "." + f.name
	case f.cardinality == repeated:
		return f.formatPath((*sliceHeader)(unsafe.Add(base, f.offset)).length - 1)
	}
	return f.name
}

// decodeRecord stores the current record in the struct at base.
func (u *unmarshaler) decodeRecord(plan *recordPlan, base unsafe.Pointer) error {
	r, scalars := u.reader, plan.scalars
	operands, blob := r.entry.Ops, r.entry.Blob
	if blob != nil && (len(operands) < len(scalars) || !plan.hasBlob() && (plan.tailKind != noTail || len(plan.optionals) > 0)) {
		u.operands = appendBytesAsOperands(append(u.operands[:0], operands...), blob)
		operands, blob = u.operands, nil
	}
	if len(operands) < len(scalars) {
		return r.newEntryError(newFieldError(scalars[len(operands)].path, "the record has %d operands, expected %d", len(operands), len(scalars)))
	}
	if i := storeScalars(base, scalars, operands); i >= 0 {
		return r.newEntryError(scalars[i].newRangeError(-1, operands[i], scalars[i].goType))
	}
	if plan.tailKind != noTail {
		return u.decodeTail(plan, unsafe.Add(base, plan.tail.offset), operands[len(scalars):], blob)
	}
	for i := range min(len(plan.optionals), len(operands)-len(scalars)) {
		o, v := &plan.optionals[i], operands[len(scalars)+i]
		p := u.allocateScalars(1, o.getSize())
		if o.storeArray(p, []uint64{v}) >= 0 {
			return r.newEntryError(o.newRangeError(-1, v, o.goType))
		}
		*(*unsafe.Pointer)(unsafe.Add(base, o.offset)) = p
	}
	return nil
}

// decodeTail stores blob or, if that is nil, operands in the string or slice at field.
func (u *unmarshaler) decodeTail(plan *recordPlan, field unsafe.Pointer, operands []uint64, blob []byte) error {
	o, length := &plan.tail, len(operands)
	if blob != nil {
		length = len(blob)
	}
	if length == 0 {
		return nil
	}
	elements := sliceHeader{u.allocateScalars(length, o.getSize()), length, length}
	if plan.tailKind == stringTail {
		*(*string)(field) = unsafe.String((*byte)(elements.data), length)
	} else {
		*(*sliceHeader)(field) = elements
	}
	if blob != nil {
		copy(unsafe.Slice((*byte)(elements.data), length), blob)
	} else if i := o.storeArray(elements.data, operands); i >= 0 {
		return u.reader.newEntryError(o.newRangeError(i, operands[i], o.goType))
	}
	return nil
}
