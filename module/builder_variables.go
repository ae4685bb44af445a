package module

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/module/internal/datalayout"
)

// This file finds or creates variables, and reads their initializers.

// getStorageType returns the value type of a variable for a value of type t: an array of i8 in a pexe, and otherwise t.
func (m *Module) getStorageType(t *Type) (valueType *Type, align uint64) {
	l := m.Layout()
	if m.dialect.PNaCl {
		return m.ArrayType(m.IntType(8), l.Size(t)), l.Align(t)
	}
	return t, l.Align(t)
}

// variableIndex lists the variables by value type. The first call of VariableOfType builds it.
type variableIndex struct {
	globalCount int // globals indexed so far
	byType      map[*Type][]*Variable
	cursors     map[variableQuery]int // position in byType of the previous result
}

type variableQuery struct {
	valueType *Type
	align     uint64
}

// addVariable lists v under its current value type, unless it is still to be indexed.
func (x *variableIndex) addVariable(v *Variable) {
	if v != nil && v.ref.Index() < x.globalCount {
		x.byType[v.valueType] = append(x.byType[v.valueType], v)
	}
}

// findVariable returns a writable variable that satisfies query, or nil.
func (m *Module) findVariable(query variableQuery) *Variable {
	x := &m.variablesByType
	if x.byType == nil {
		x.byType, x.cursors = map[*Type][]*Variable{}, map[variableQuery]int{}
	}
	for _, g := range m.globals[x.globalCount:] {
		x.globalCount++
		x.addVariable(g.Value().Variable())
	}
	for _, v := range x.byType[query.valueType][x.cursors[query]:] {
		isAligned := v.Align >= query.align || v.Align == 0 && !m.dialect.PNaCl
		isWritable := !v.Constant && v.ThreadLocal == NotThreadLocal && v.Linkage != Appending
		if !v.removed && v.valueType == query.valueType && isAligned && isWritable {
			return v
		}
		x.cursors[query]++
	}
	return nil
}

// VariableOfType returns a variable that is writable and aligned, and holds a t; in a pexe, as many bytes. That is the
// first such variable that no earlier call has rejected. If there is none, it adds an unnamed internal one that starts
// as zero.
func (m *Module) VariableOfType(t *Type) *Variable {
	valueType, align := m.getStorageType(t)
	if v := m.findVariable(variableQuery{valueType, align}); v != nil {
		return v
	}
	v := m.NewVariable("", m.Zero(valueType))
	v.Linkage, v.Align = Internal, align
	v.SetAddrSpace(datalayout.FindAddrSpace(m.DataLayout, "G"))
	return v
}

// DeclareFunction returns the function with the given name, and first adds a declaration if there is none. One that
// was there may have another signature.
func (m *Module) DeclareFunction(name string, signature *Type) *Function {
	if f := m.Function(name); f != nil {
		return f
	}
	f := m.NewFunction(name, signature)
	f.SetAddrSpace(m.ProgramAddrSpace())
	return f
}

// getAllocaOperands returns the type and count of the alloca for one value of type t.
func (m *Module) getAllocaOperands(t *Type) (elem *Type, count Value, align uint64) {
	valueType, align := m.getStorageType(t)
	if m.dialect.PNaCl {
		return valueType.elem, m.Int(m.IntType(32), int64(valueType.n)), align
	}
	return valueType, m.Int(m.IntType(32), 1), align
}

// NewLocal adds an alloca for one value of type t at the start of the entry block, and returns its address. It
// first adds an entry block to a function without one.
func (f *Function) NewLocal(t *Type) Value {
	if f.IsDeclaration() {
		f.NewBlock("")
	}
	return (&Builder{block: f.Entry(), before: f.Entry().First()}).Alloca(f.m.getAllocaOperands(t))
}

// LocalOfType returns the first of the allocas at the start of the entry block that allocates one value of type t. If there
// is none, it is [Function.NewLocal].
func (f *Function) LocalOfType(t *Type) Value {
	if f.IsDeclaration() {
		return f.NewLocal(t)
	}
	elem, count, align := f.m.getAllocaOperands(t)
	for inst := f.Entry().First(); inst.IsValid() && inst.Op() == OpAlloca; inst = inst.Next() {
		if inst.ElementType() == elem && inst.Operand(0) == count && inst.Align() >= align && inst.Flags() == 0 {
			return inst.Value()
		}
	}
	return f.NewLocal(t)
}

// Bytes returns the initializer of v in the target's memory representation. Padding and undefined parts are
// zero. It fails if v is larger than limit bytes, is only declared, or holds an address, which only a linker knows.
func (v *Variable) Bytes(limit int) ([]byte, error) {
	if v.IsDeclaration() {
		return nil, fmt.Errorf("%v is a declaration, and has no initializer", v)
	}
	l, initializer := v.m.Layout(), v.Initializer()
	if err := l.Err(); err != nil {
		return nil, err
	}
	if !l.IsSized(initializer.Type()) {
		return nil, fmt.Errorf("%v has type %v, which has no fixed size", v, initializer.Type())
	}
	size := l.Size(initializer.Type())
	if size > uint64(max(limit, 0)) {
		return nil, fmt.Errorf("%v has %d bytes, more than the limit of %d", v, size, limit)
	}
	type part struct {
		Value
		offset uint64
	}
	data, work := make([]byte, size), []part{{initializer, 0}}
	for len(work) > 0 {
		p := work[len(work)-1]
		work = work[:len(work)-1]
		t := p.Type()
		if !p.hasKind(ConstAggregate) || t.IsVector() {
			if !l.writeConstant(data[p.offset:][:l.StoreSize(t)], p.Value) {
				return nil, fmt.Errorf("the initializer of %v has an address or a constant expression at byte %d", v, p.offset)
			}
			continue
		}
		for k := p.NumOperands() - 1; k >= 0; k-- {
			member := p.Operand(k)
			if uint64(k) >= t.Len() || member.Type() != t.Member(uint64(k)) {
				return nil, fmt.Errorf("element %d of a constant in the initializer of %v does not match type %v", k, v, t)
			}
			if l.Size(member.Type()) > 0 {
				work = append(work, part{member, p.offset + l.Offset(t, uint64(k))})
			}
		}
	}
	return data, nil
}

// writeConstant stores c, which is not an array or structure of other constants, in the zeroed slice to. It reports
// false if the bytes of c are unknown before linking.
func (l *Layout) writeConstant(to []byte, c Value) bool {
	switch t := c.Type(); c.Kind() {
	case ConstNull:
		return l.IsZeroAllZeroBits(t)
	case ConstUndef, ConstPoison:
	case ConstData:
		size, stride := t.dataSize(), t.dataSize()
		if t.kind == ArrayKind {
			stride = int(l.Size(t.elem))
		}
		data := c.Data()
		if size == stride && (size == 1 || !l.spec.BigEndian) {
			copy(to, data)
			break
		}
		for k := range len(data) / size {
			l.writeNumber(to[k*stride:][:size], data[k*size:][:size])
		}
	case ConstInt, ConstFloat, ConstAggregate:
		if t.IsVector() {
			return l.writeVector(to, c)
		}
		if data := c.littleEndianBytes(); t.kind == PPCFP128Kind {
			// Two doubles, whose order does not depend on the byte order.
			l.writeNumber(to[:8], data[:min(8, len(data))])
			l.writeNumber(to[8:], data[min(8, len(data)):])
		} else {
			l.writeNumber(to, data)
		}
	default:
		return false
	}
	return true
}

// littleEndianBytes returns the bits of an integer or a float. High bytes that are zero may be missing.
func (v Value) littleEndianBytes() string {
	if c := v.constant(); !c.Detailed {
		return string(binary.LittleEndian.AppendUint64(nil, c.Bits&(1<<v.Type().Scalar().Bits()-1)))
	}
	return v.detail().Data
}

func (l *Layout) writeNumber(to []byte, littleEndian string) {
	copy(to, littleEndian)
	if l.spec.BigEndian {
		slices.Reverse(to)
	}
}

// writeVector packs the lanes without padding, into what a bitcast to an integer would give.
func (l *Layout) writeVector(to []byte, c Value) bool {
	t := c.Type()
	width, packed := l.scalarBits(t.elem), make([]byte, len(to))
	for k := range t.n {
		lane, first := c, k*width
		if c.hasKind(ConstAggregate) {
			lane = c.Element(k)
		}
		if l.spec.BigEndian {
			first = (t.n - 1 - k) * width
		}
		switch lane.Kind() {
		case ConstNull:
			if !l.IsZeroAllZeroBits(t.elem) {
				return false
			}
		case ConstUndef, ConstPoison:
		case ConstInt, ConstFloat:
			data := lane.littleEndianBytes()
			for bit := range min(width, 8*uint64(len(data))) {
				packed[(first+bit)/8] |= data[bit/8] >> (bit % 8) & 1 << ((first + bit) % 8)
			}
		default:
			return false
		}
	}
	l.writeNumber(to, string(packed))
	return true
}
