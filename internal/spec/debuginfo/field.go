package debuginfo

import (
	"math/bits"

	"github.com/bitcode/bitcode/internal/spec"
)

// A Kind is the encoding of a field's operand.
type Kind uint8

const (
	Unsigned       Kind = iota
	Signed              // two's complement
	Zigzag              // signed, with the sign in the lowest bit
	Optional            // a number plus one, or 0 for none
	Bool                // 0 is false
	Enum                // one of Field.Names
	Flags               // a set of Field.Names
	Enumerator          // Zigzag, and unsigned if the header says so
	WideEnumerator      // the width of an Enumerator whose words are the rest of the record
	WideInteger         // one of the self-delimiting integers that are the rest of the record
	Operations          // the rest of the record is a DWARF expression

	// The kinds below are references.

	String
	Node           // or any other metadata, or a constant
	UnsignedOrNode // an integer constant reads as a number
	SignedOrNode
	Bound // an expression that only pushes a signed constant reads as that number
	Nodes // the rest of the record is references
)

// IsRef reports whether operands of this kind refer to metadata.
func (k Kind) IsRef() bool { return k >= String }

// A Field is one operand of a metadata record, or some bits of one.
type Field struct {
	Name  string
	Kind  Kind
	Index uint8  // of the operand in the record
	Mask  uint64 // the bits of the operand
	Names *Names // of an Enum or of Flags

	// Assembly omits a field if the record ends before it or does not match If. It also omits a field whose value is
	// Default, unless Always is set or the record matches AlwaysIf.
	Default      uint64
	Always       bool
	If, AlwaysIf Condition

	key           string // Name, then # and a suffix if the kind has several fields of that name
	parentKey     string // the key of the field whose operand holds this one
	omittedIfNull bool   // the record ends before it if it is null
	nonNull       bool
	skip          int // of a WideInteger: the number of WideInteger fields before it
	since         spec.Version
	former        struct {
		name  string
		until spec.Version
	}
}

// Get returns the field's bits of a record's operands, or its default if the record ends before it.
func (f *Field) Get(ops []uint64) uint64 {
	if int(f.Index) >= len(ops) {
		return f.Default
	}
	return ops[f.Index] & f.Mask >> (bits.TrailingZeros64(f.Mask) & 63)
}

// set replaces the field's bits of a record's operands.
func (f *Field) set(ops []uint64, value uint64) {
	ops[f.Index] = ops[f.Index]&^f.Mask | value<<bits.TrailingZeros64(f.Mask)&f.Mask
}

// IsSimple reports whether the field is printed if and only if its value differs from Default.
func (f *Field) IsSimple() bool {
	return !f.Always && f.If == Condition{} && f.AlwaysIf == never && f.Kind != Nodes
}

// IsPrinted reports whether the assembly of the record with operands ops includes the field.
func (f *Field) IsPrinted(ops []uint64) bool {
	return f.IsIn(ops) && (f.Always || f.Kind == Nodes || f.Get(ops) != f.Default || f.AlwaysIf.Matches(ops))
}

// IsIn reports whether a record has the field.
func (f *Field) IsIn(ops []uint64) bool { return int(f.Index) < len(ops) && f.If.Matches(ops) }

// IsList reports whether the field consists of all remaining operands of its record.
func (f *Field) IsList() bool { return f.Kind == Nodes || f.Kind == Operations }

var never = Condition{Not: true}

// NameIn returns the name of the field in release r.
func (f *Field) NameIn(r spec.Version) string {
	if r.Before(f.former.until) {
		return f.former.name
	}
	return f.Name
}

func field(kind Kind, key string) Field {
	return Field{Kind: kind, key: key, Mask: ^uint64(0), AlwaysIf: never}
}

func number(key string) Field  { return field(Unsigned, key) }
func boolean(key string) Field { return field(Bool, key) }
func text(key string) Field    { return field(String, key) }
func node(key string) Field    { return field(Node, key) }

func enum(key string, names *Names) Field {
	f := field(Enum, key)
	f.Names = names
	if names.isSet {
		f.Kind = Flags
	}
	return f
}

func (f Field) always() Field                  { f.Always = true; return f }
func (f Field) withDefault(value uint64) Field { f.Default = value; return f }
func (f Field) onlyIf(t Condition) Field       { f.If = t; return f }
func (f Field) alwaysIf(t Condition) Field     { f.AlwaysIf = t; return f }
func (f Field) after(integers int) Field       { f.skip = integers; return f }
func (f Field) omitIfNull() Field              { f.omittedIfNull = true; return f }
func (f Field) notNull() Field                 { f.nonNull = true; return f }
func (f Field) withMask(mask uint64) Field     { f.Mask = mask; return f }
func (f Field) in(key string) Field            { f.parentKey = key; return f }
func (f Field) inHeader(mask uint64) Field     { return f.in(header).withMask(mask) }

func (f Field) formerly(name string, until spec.Version) Field {
	f.former.name, f.former.until = name, until
	return f
}

// anyBitSet matches if the operand at index has any bit of mask set, and noBitSet if it has none.
func anyBitSet(index uint8, mask uint64) Condition {
	return Condition{Index: index, Mask: mask, Not: true}
}
func noBitSet(index uint8, mask uint64) Condition { return Condition{Index: index, Mask: mask} }
func equals(index uint8, v uint64) Condition      { return Condition{Index: index, Mask: allBits, Value: v} }

// version matches if the bits of the header above the distinct bit equal v.
func version(v uint64) Condition { return Condition{Mask: allBits &^ 1, Value: v << 1} }

const allBits = ^uint64(0)
