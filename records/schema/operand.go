package schema

import "math"

// A Kind says what an operand's number means.
type Kind uint8

// The kinds of operand.
const (
	Number           Kind = iota
	Signed                // sign-rotated: the sign is in the lowest bit
	Char                  // a byte of a string
	Alignment             // log2 + 1, or 0 for none
	Type                  // an index into the type table
	Value                 // an absolute value ID
	OptionalValue         // an absolute value ID + 1, or 0 for none
	Relative              // the next value ID minus this one's; absolute in a module of version 0
	SignedRelative        // a Relative that is sign-rotated
	TypedRelative         // a Relative, followed by its type if it is a forward reference
	BasicBlock            // an index into a function's basic blocks
	Metadata              // a metadata ID
	OptionalMetadata      // a metadata ID + 1, or 0 for none
	Offset                // a position in the stream, which depends on how records are abbreviated
)

// An Operand declares one operand of a record, or a list of them.
type Operand struct {
	Name string
	Kind Kind
	// Enum, if set, names the operand's values. It may have gaps.
	Enum []string
	// Present, if set, reports whether the record has this operand.
	Present func(Cursor) bool
	// Len, if set, makes the operand a list and gives its length.
	Len func(Cursor) uint64
}

// A Cursor is a position in a record's operands.
type Cursor struct {
	Versions
	Ops []uint64
	At  int // less than len(Ops)
}

// Left returns the number of operands from the cursor on.
func (c Cursor) Left() int { return len(c.Ops) - c.At }

// Named declares an operand of kind k.
func (k Kind) Named(name string) Operand { return Operand{Name: name, Kind: k} }

// Enum declares a number whose values, from 0, have names.
func Enum(name string, values ...string) Operand { return Operand{Name: name, Enum: values} }

// If returns o as an operand that only some records have.
func (o Operand) If(present func(Cursor) bool) Operand {
	o.Present = present
	return o
}

// List returns o as a list of the given length.
func (o Operand) List(length func(Cursor) uint64) Operand {
	o.Len = length
	return o
}

// Rest returns o as a list that runs to the record's end.
func (o Operand) Rest() Operand { return o.List(func(Cursor) uint64 { return math.MaxUint64 }) }

// Counted returns o as a list whose length is the operand before it.
func (o Operand) Counted() Operand { return o.List(func(c Cursor) uint64 { return c.Ops[c.At-1] }) }

// A Field is the part of a record that one declared operand covers.
type Field struct {
	*Operand
	Start, End int // indexes into the record's operands
}

var (
	forwardType = Type.Named("forward_type")
	undeclared  = Number.Named("ops").Rest()
)

// AppendFields splits a record's operands into fields, which cover them all in
// order, and appends those to dst. Operands that r does not declare form a last
// list named "ops".
func (r *Record) AppendFields(dst []Field, v Versions, ops []uint64) []Field {
	c := Cursor{Versions: v, Ops: ops}
	var operands []Operand
	var repeat int
	if r != nil {
		operands, repeat = r.Operands, r.Repeat
		if r.Variant != nil {
			if variant := r.Variant(ops); variant != nil {
				operands, repeat = variant, 0
			}
		}
	}
	for i := 0; i < len(operands) && c.At < len(ops); {
		o := &operands[i]
		i++
		if i == len(operands) {
			i -= repeat
		}
		if o.Present != nil && !o.Present(c) {
			continue
		}
		size := 1
		if o.Len != nil {
			size = int(min(o.Len(c), uint64(c.Left())))
		}
		dst = append(dst, Field{o, c.At, c.At + size})
		c.At += size
		if o.Kind == TypedRelative && c.At < len(ops) {
			if v.Module == 0 {
				break // only a decoder knows whether an absolute ID is a forward reference
			}
			if int32(ops[c.At-1]) <= 0 {
				dst = append(dst, Field{&forwardType, c.At, c.At + 1})
				c.At++
			}
		}
	}
	if c.At < len(ops) {
		dst = append(dst, Field{&undeclared, c.At, len(ops)})
	}
	return dst
}

// OperandName returns the name of ops[i] or, for i == len(ops), of the operand
// that would come next. It is "ops" for one that r does not declare.
func (r *Record) OperandName(v Versions, ops []uint64, i int) string {
	if i == len(ops) {
		ops = append(ops[:i:i], 1)
	}
	for _, f := range r.AppendFields(nil, v, ops) {
		if i < f.End {
			return f.Name
		}
	}
	return undeclared.Name
}

// Operand returns the first operand of that name, and whether the record has one.
func (r *Record) Operand(v Versions, ops []uint64, name string) (uint64, bool) {
	var buffer [32]Field
	for _, f := range r.AppendFields(buffer[:0], v, ops) {
		if f.Name == name && f.Start < f.End {
			return ops[f.Start], true
		}
	}
	return 0, false
}
