// Package debuginfo is the one table of the fields of metadata nodes. Decoding, encoding, printing and dumping all
// read it.
package debuginfo

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
)

func llvm(major uint8) spec.Version  { return spec.Version{Major: major} }
func llvm3(minor uint8) spec.Version { return spec.Version{Major: 3, Minor: minor} }

// A Schema is one layout of one kind of metadata node. A kind has several if LLVM has moved or retyped its operands.
type Schema struct {
	ID     uint8
	Code   uint32  // of the record
	Name   string  // as in assembly, "DILocation"; empty for a tuple
	Fields []Field // by position in the record; a record may end early
	Rest   *Field  // describes the operands after Fields; nil if there should be none

	// Derived from Fields and Rest, for the codecs' inner loops.
	Refs        uint64 // bit k: operand k refers to metadata, by its ID plus one, or 0 for none
	NonNullRefs uint64 // the subset of Refs that cannot be null, and so holds the ID without adding one
	RestRefs    bool   // the operands after Fields are references

	// MaxHeader is the largest operand 0 that some release writes. A larger one may change what the other operands are.
	MaxHeader uint64

	// Printed lists the fields as assembly does. Unlike Fields, it has those that are only some bits of an operand.
	Printed []Field
	// Visited lists the positions of the references that can lead to a node, in the order in which LLVM numbers them.
	VisitOrder []uint8

	layout
}

// The schemas of tuples, whose operands are all references.
const (
	Tuple = iota
	DistinctTuple
)

// A layout is one arrangement of a kind's fields in a record.
type layout struct {
	since     spec.Version // the first release that writes it; 0 if it is only read
	header    uint64       // what that release sets in operand 0, beside the distinct bit
	condition Condition    // with min and max, recognizes its records
	min       int
	max       int    // 0 for no bound
	entries   string // the fields' keys by position; key@R is written since release R

	// SuffixLength counts the last entries that the record has after its WideInteger fields. A node has them before
	// those, so that their indices are fixed; see [Schema.ToNodeOrder].
	SuffixLength int
}

// A Condition compares the masked bits of one operand with Value. The zero Condition matches every record.
type Condition struct {
	Index       uint8
	Mask, Value uint64
	Not         bool
}

// Matches reports whether ops satisfies the condition. A missing operand counts as 0.
func (t *Condition) Matches(ops []uint64) bool {
	var operand uint64
	if int(t.Index) < len(ops) {
		operand = ops[t.Index]
	}
	return operand&t.Mask == t.Value != t.Not
}

// ByID returns the schema with the given ID.
func ByID(id uint8) *Schema { return &schemas[id] }

// All returns every schema, by ID. The caller must not change them.
func All() []Schema {
	compiled.Do(compileSchemas)
	return schemas[:numSchemas]
}

// Lookup returns the schema of a metadata record, or nil if its code is not that of a known node.
func Lookup(code uint32, ops []uint64) *Schema {
	if code != codeTuple && code != codeDistinctTuple {
		compiled.Do(compileSchemas)
	}
	if code == codeUnknown || code > maxCode || len(byCode[code]) == 0 {
		return nil
	}
	layouts := byCode[code]
	last := len(layouts) - 1
	for i := range last {
		if s := &layouts[i]; len(ops) >= s.min && (s.max == 0 || len(ops) <= s.max) && s.condition.Matches(ops) &&
			(s.SuffixLength == 0 || s.FindSuffix(ops)+s.SuffixLength <= len(ops)) {
			return s
		}
	}
	return &layouts[last]
}

// GetUnknown returns the schema of a node whose record has an unknown code. Its operands are 0, the code, and then those
// of the record.
func GetUnknown() *Schema {
	compiled.Do(compileSchemas)
	return &byCode[codeUnknown][0]
}

// CountKnown returns how many of the operands of a node some release has.
func (s *Schema) CountKnown(ops []uint64) int {
	switch {
	case s.Rest == nil:
		return min(len(ops), len(s.Fields))
	case s.Rest.Kind == WideInteger:
		_, end := s.Rest.operandRange(ops)
		return end
	}
	return len(ops)
}

// GetFirstRelease returns the earliest release that writes a record of this schema with operandCount operands.
func (s *Schema) GetFirstRelease(operandCount int) spec.Version {
	first := s.since
	for i := range min(operandCount, len(s.Fields)) {
		first = spec.Later(first, s.Fields[i].since)
	}
	return first
}

// HasSuffix reports whether a record and its node have their operands in different orders.
func (s *Schema) HasSuffix() bool { return s.SuffixLength != 0 }

// FindSuffix returns the index that follows the WideInteger fields of a record.
func (s *Schema) FindSuffix(ops []uint64) int {
	last := *s.Rest
	last.Index -= uint8(s.SuffixLength)
	_, end := last.operandRange(ops)
	return end
}

// ToNodeOrder returns the operands of a record of a schema with a suffix, in the order of Fields.
func (s *Schema) ToNodeOrder(ops []uint64) []uint64 {
	start, end := len(s.Fields)-s.SuffixLength, s.FindSuffix(ops)
	return slices.Concat(ops[:start], ops[end:end+s.SuffixLength], ops[start:end], ops[end+s.SuffixLength:])
}

// ToRecordOrder is the inverse of [Schema.ToNodeOrder].
func (s *Schema) ToRecordOrder(ops []uint64) []uint64 {
	start := len(s.Fields) - s.SuffixLength
	_, end := s.Rest.operandRange(ops)
	return slices.Concat(ops[:start], ops[len(s.Fields):end], ops[start:len(s.Fields)], ops[end:])
}

// ForRelease returns the schema in which a release writes the named kind of node, or nil if it has no such kind.
func ForRelease(name string, r spec.Version) *Schema {
	var newest *Schema
	for i := range All() {
		if s := &schemas[i]; s.Name == name && s.since.Major != 0 && !r.Before(s.since) && (newest == nil || newest.since.Before(s.since)) {
			newest = s
		}
	}
	return newest
}

// DefaultOperands returns the operands that release r writes for a node whose fields all have their default values.
func (s *Schema) DefaultOperands(r spec.Version) []uint64 {
	n := len(s.Fields)
	for r.Before(s.Fields[n-1].since) || s.Fields[n-1].omittedIfNull {
		n--
	}
	ops := make([]uint64, n)
	ops[0] = s.header
	for i := range s.Printed {
		switch f := &s.Printed[i]; {
		case f.Kind == WideEnumerator || f.Kind == WideInteger:
			ops, _ = f.SetInteger(ops, new(big.Int))
		case int(f.Index) < n && f.Default != 0:
			f.set(ops, f.Default)
		}
	}
	return ops
}

// IsRef reports whether operand k refers to metadata.
func (s *Schema) IsRef(k int) bool {
	if k < len(s.Fields) {
		return s.Refs>>k&1 != 0
	}
	return s.RestRefs
}

// FindRef returns the first operand from k on that is a reference, or math.MaxInt if there is none.
func (s *Schema) FindRef(k int) int {
	if later := s.Refs >> uint(k); later != 0 {
		return k + bits.TrailingZeros64(later)
	}
	if s.RestRefs {
		return max(k, len(s.Fields))
	}
	return math.MaxInt
}

// Field returns the element of Printed that has the given name in release r, or else in the newest release, or nil.
func (s *Schema) Field(name string, r spec.Version) (current *Field) {
	for i := range s.Printed {
		if f := &s.Printed[i]; f.NameIn(r) == name {
			return f
		} else if f.Name == name {
			current = f
		}
	}
	return current
}
