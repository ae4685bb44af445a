package module

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/big"

	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Field is a named part of a debug-info node, with the name that it has in assembly. Get one from
// [Metadata.Field], or make one for [Module.NewDebugNode] with [IntField] and its like.
type Field struct {
	Name string

	// None of these is set for null, an empty string or a field that the node lacks.
	value    Value
	number   *big.Int
	text     string
	keywords string
}

// IntField returns a field that holds a number, such as a line, a size or a bound.
func IntField(name string, n int64) Field { return Field{Name: name, number: big.NewInt(n)} }

// BigIntField is like [IntField] for a number of any size.
func BigIntField(name string, n *big.Int) Field {
	return Field{Name: name, number: new(big.Int).Set(n)}
}

// BoolField returns a field that is true or false.
func BoolField(name string, b bool) Field {
	if b {
		return IntField(name, 1)
	}
	return IntField(name, 0)
}

// TextField returns a field that holds a string.
func TextField(name, text string) Field { return Field{Name: name, text: text} }

// KeywordField returns a field that holds a constant such as "DW_TAG_member", or flags such as
// "DIFlagPublic | DIFlagVirtual".
func KeywordField(name, keywords string) Field { return Field{Name: name, keywords: keywords} }

// NodeField returns a field that refers to other metadata, or is null for the zero Metadata.
func NodeField(name string, n Metadata) Field { return ValueField(name, n.Value()) }

// ValueField returns a field that refers to a constant, a global or metadata.
func ValueField(name string, v Value) Field { return Field{Name: name, value: v} }

// Value returns what f refers to, or the zero Value.
func (f Field) Value() Value { return f.value }

// Node returns the metadata that f refers to, or the zero Metadata.
func (f Field) Node() Metadata { return f.value.Metadata() }

// Text returns the string that f holds, or "".
func (f Field) Text() string { return f.text + f.Node().Text() }

// Keyword returns the name of the constant that f holds, or those of its flags, or "" if it holds neither.
func (f Field) Keyword() string { return f.keywords }

// BigInt returns the number that f holds or refers to, or nil. True is 1.
func (f Field) BigInt() *big.Int {
	if f.number != nil {
		return new(big.Int).Set(f.number)
	}
	return f.value.BigInt()
}

// Int returns the low 64 bits of [Field.BigInt], or 0 if there is no number.
func (f Field) Int() int64 {
	n := f.BigInt()
	if n == nil {
		return 0
	}
	return int64(n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}

func (n Metadata) operands() []uint64 { return n.m.store.Metadata.AppendOperands(nil, n.node()) }

// Field returns a field of a debug-info node, whichever operand holds it in the node's release of LLVM. The result is empty if n has no
// such field or is no such node, so calls can be chained: n.Field("file").Node().Field("filename").Text().
func (n Metadata) Field(name string) Field {
	if n.Kind() != "" {
		if f, ops := n.schema().Field(name, n.m.dialect.Version), n.operands(); f != nil && f.IsIn(ops) {
			return n.decodeField(f, name, ops)
		}
	}
	return Field{Name: name}
}

// Fields iterates over the fields of a debug-info node that assembly shows, in its order.
func (n Metadata) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		if n.Kind() == "" {
			return
		}
		fields, ops := n.schema().Printed, n.operands()
		for i := range fields {
			if f := &fields[i]; !f.IsList() && f.IsPrinted(ops) && !yield(n.decodeField(f, f.NameIn(n.m.dialect.Version), ops)) {
				return
			}
		}
	}
}

func (n Metadata) decodeField(f *debuginfo.Field, name string, ops []uint64) Field {
	switch {
	case f.IsList():
		return Field{Name: name}
	case f.Kind.IsRef():
		return ValueField(name, n.Operand(int(f.Index)))
	}
	const maxWidth = 1 << 23 // of LLVM's integers
	field := Field{Name: name, number: f.Integer(ops, maxWidth)}
	if f.Names != nil {
		field.keywords = string(f.Names.Append(nil, f.Get(ops), n.m.dialect.Version))
	}
	return field
}

// NewDebugNode returns a debug-info node of a kind such as "DIFile", laid out as the module's version of LLVM writes
// it. The fields that are not given are zero, null or what assembly takes them for if left out. It fails if that version
// lacks the kind or a field, or if a field cannot hold its value.
func (m *Module) NewDebugNode(kind string, fields ...Field) (Metadata, error) {
	return m.newDebugNode(kind, 0, fields)
}

// NewDistinctDebugNode is like [Module.NewDebugNode] for a node that LLVM merges with no other, as a compile unit and
// the definition of a subprogram must be.
func (m *Module) NewDistinctDebugNode(kind string, fields ...Field) (Metadata, error) {
	return m.newDebugNode(kind, 1, fields)
}

// NewDebugExpression returns !DIExpression(elements...): DWARF operations, each followed by its arguments.
func (m *Module) NewDebugExpression(elements ...uint64) (Metadata, error) {
	n, err := m.NewDebugNode("DIExpression")
	if err == nil {
		*n.node() = m.store.Metadata.NewNode(n.node().Schema, append(n.operands(), elements...))
	}
	return n, err
}

func (m *Module) newDebugNode(kind string, distinct uint64, fields []Field) (Metadata, error) {
	schema := debuginfo.ForRelease(kind, m.dialect.Version)
	if schema == nil || m.dialect.PNaCl {
		return Metadata{}, fmt.Errorf("the module's dialect has no debug-info node %q", kind)
	}
	ops := schema.DefaultOperands(m.dialect.Version)
	ops[0] |= distinct
	ops, err := m.setFields(schema, ops, fields)
	if err != nil {
		return Metadata{}, err
	}
	return Metadata{m, m.store.Metadata.Add(m.store.Metadata.NewNode(schema.ID, ops))}, nil
}

// SetFields changes fields of a debug-info node. This is how cycles are made. If it fails, n is as it was.
func (n Metadata) SetFields(fields ...Field) error {
	if n.Kind() == "" {
		return errors.New("the metadata is not a debug-info node")
	}
	ops, err := n.m.setFields(n.schema(), n.operands(), fields)
	if err == nil {
		n.m.markEdited()
		*n.node() = n.m.store.Metadata.NewNode(n.node().Schema, ops)
		n.trackOperands(0, len(ops))
	}
	return err
}

func (m *Module) setFields(schema *debuginfo.Schema, ops []uint64, fields []Field) ([]uint64, error) {
	for _, given := range fields {
		f := schema.Field(given.Name, m.dialect.Version)
		if f == nil || !f.Fits(ops, m.dialect.Version) {
			return nil, fmt.Errorf("%s has no field %q in LLVM %v", schema.Name, given.Name, m.dialect.Version)
		}
		var ok bool
		ops, ok = m.setField(f, ops, given)
		if !ok {
			return nil, fmt.Errorf("field %q of %s cannot hold the value given", given.Name, schema.Name)
		}
	}
	return ops, nil
}

func (m *Module) setField(f *debuginfo.Field, ops []uint64, given Field) ([]uint64, bool) {
	switch {
	case f.Kind.IsRef():
		r, ok := m.makeFieldRef(f, given)
		return f.SetRef(ops, uint64(r)), ok
	case given.number != nil:
		return f.SetInteger(ops, given.number)
	case f.Names != nil:
		if value, ok := f.Names.Parse(given.keywords); ok {
			return f.SetInteger(ops, new(big.Int).SetUint64(value))
		}
	}
	return ops, false
}

// makeFieldRef returns the operand that represents the value given in the reference field f, and whether it can.
func (m *Module) makeFieldRef(f *debuginfo.Field, given Field) (store.Ref, bool) {
	v, n := given.value, given.number
	switch {
	case given.text != "" && f.Kind == debuginfo.String:
		v = m.NewMetadataString(given.text).Value()
	case n != nil && f.Kind == debuginfo.Bound:
		bound, err := m.NewDebugExpression(debuginfo.OpConstS, uint64(n.Int64()))
		return bound.ref, err == nil && n.IsInt64()
	case n != nil && (f.Kind == debuginfo.UnsignedOrNode && n.IsUint64() || f.Kind == debuginfo.SignedOrNode && n.IsInt64()):
		v = m.BigInt(m.IntType(64), n)
	case n != nil || given.text != "" || given.keywords != "" || f.Kind == debuginfo.String && v.IsValid() && !v.Metadata().IsString():
		return 0, false
	}
	return m.refOf(v), true
}
