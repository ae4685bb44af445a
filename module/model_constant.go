package module

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module/internal/ieee754"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

func (v Value) constant() *store.Const { return &v.in.m.store.Constants.Nodes[v.Index()] }

func (v Value) hasKind(kind Kind) bool {
	return v.ref.Tag() == store.Constant && Kind(v.constant().Kind) == kind
}

func (v Value) detail() store.Detail { return v.in.m.store.Constants.Detail(v.constant()) }

func (m *Module) internScalar(kind Kind, t *Type, bits uint64) Value {
	return m.value(m.store.Constants.Scalar(uint8(kind), m.typeIndex(t), bits))
}

func (m *Module) internComposite(kind Kind, op Opcode, t *Type, d store.Detail, operands ...Value) Value {
	d.Operands = m.stageOperands(operands)
	return m.value(m.store.Constants.Composite(&store.Const{Kind: uint8(kind), Op: uint8(op), Type: m.typeIndex(t)}, &d))
}

// stageOperands returns the references of the operands of a constant, which are valid until the next call.
func (m *Module) stageOperands(operands []Value) []store.Ref {
	m.stagedOperands = alloc.Reserve(m.stagedOperands[:0], len(operands))[:len(operands)]
	for k, operand := range operands {
		assertf(operand.IsConstant(), "an operand of a constant is not constant")
		m.stagedOperands[k] = m.refOf(operand)
	}
	return m.stagedOperands
}

// internNumber returns the integer or float of type t that has the given little-endian bits, in every lane of a vector.
func (m *Module) internNumber(kind Kind, t *Type, low uint64, wide []byte) Value {
	switch scalar := t.Scalar(); {
	case kind == ConstInt && !scalar.IsIntOrByte() || kind == ConstFloat && !scalar.IsFloat():
		panic("module: the integer or floating-point constant cannot have type " + t.String())
	case t.IsVector() && !t.IsScalable():
		lane := m.internNumber(kind, scalar, low, wide)
		if lane == m.Zero(scalar) && !m.dialect.PNaCl { // a type may have billions of lanes
			return m.Zero(t)
		}
		return m.Aggregate(t, slices.Repeat([]Value{lane}, int(t.n))...)
	case scalar.Bits() > 64:
		return m.internComposite(kind, 0, t, store.Detail{Data: strings.TrimRight(string(wide), "\x00")})
	}
	return m.internScalar(kind, t, low)
}

// Int returns n as an integer or byte of type t, truncated or sign-extended. For a vector type it is in every lane.
func (m *Module) Int(t *Type, n int64) Value {
	unused := 64 - t.Scalar().Bits()
	if unused < 0 {
		return m.BigInt(t, big.NewInt(n))
	}
	return m.internNumber(ConstInt, t, uint64(n<<unused>>unused), nil)
}

// BigInt is like [Module.Int] for a number of any size.
func (m *Module) BigInt(t *Type, n *big.Int) Value {
	width := t.Scalar().Bits()
	if n.Sign() < 0 || n.BitLen() > width {
		mask := new(big.Int).Lsh(big.NewInt(1), uint(width))
		n = mask.And(n, mask.Sub(mask, big.NewInt(1)))
	}
	if width <= 64 {
		return m.Int(t, int64(n.Uint64()))
	}
	bytes := n.Bytes()
	slices.Reverse(bytes)
	return m.internNumber(ConstInt, t, 0, bytes)
}

// Bool returns i1 true or i1 false.
func (m *Module) Bool(b bool) Value {
	if b {
		return m.Int(m.types[boolIndex], 1)
	}
	return m.Int(m.types[boolIndex], 0)
}

// Float returns x in the floating-point type t, rounded to nearest even. For a vector type it is in every lane.
func (m *Module) Float(t *Type, x float64) Value {
	var low, high uint64
	switch t.Scalar().kind {
	case HalfKind:
		low = ieee754.Narrow(x, 5, 10)
	case BFloatKind:
		low = ieee754.Narrow(x, 8, 7)
	case FloatKind:
		low = uint64(math.Float32bits(float32(x)))
	case X86FP80Kind:
		high, low = ieee754.Widen(x)
	case FP128Kind:
		signAndExponent, significand := ieee754.Widen(x)
		low, high = significand<<49, signAndExponent<<48|significand<<1>>16
	default: // double, or ppc_fp128 with zero as its second double
		low = math.Float64bits(x)
	}
	return m.FloatBits(t, low, high)
}

// FloatBits returns the floating-point number of type t that a bitcast from the integer high<<64 | low gives.
func (m *Module) FloatBits(t *Type, low, high uint64) Value {
	width := t.Scalar().Bits()
	if width <= 64 {
		return m.internNumber(ConstFloat, t, low&(1<<width-1), nil)
	}
	bytes := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high)
	return m.internNumber(ConstFloat, t, 0, bytes[:width/8])
}

// Zero returns the zero of any type: 0, 0.0, null, zeroinitializer or none. It takes no memory whatever the size.
func (m *Module) Zero(t *Type) Value {
	switch {
	case t.IsIntOrByte():
		return m.internNumber(ConstInt, t, 0, nil)
	case t.IsFloat():
		return m.internNumber(ConstFloat, t, 0, nil)
	}
	return m.internScalar(ConstNull, t, 0)
}

// Undef returns undef.
func (m *Module) Undef(t *Type) Value { return m.internScalar(ConstUndef, t, 0) }

// Poison returns poison or, in a dialect that lacks it, undef.
func (m *Module) Poison(t *Type) Value {
	if !m.hasFeature(spec.Poison) {
		return m.Undef(t)
	}
	return m.internScalar(ConstPoison, t, 0)
}

// Aggregate returns the array, structure or vector of type t with the given elements. Like LLVM, it gives each value
// one form: the result is a [ConstNull], [ConstUndef], [ConstPoison] or [ConstData] if it can be.
func (m *Module) Aggregate(t *Type, elements ...Value) Value {
	return m.internAggregate(t, m.stageOperands(elements))
}

func (m *Module) internAggregate(t *Type, elements []store.Ref) Value {
	all := func(test func(Value) bool) bool {
		for _, r := range elements {
			if !test(m.value(r)) {
				return false
			}
		}
		return true
	}
	switch {
	case uint64(len(elements)) != t.Len() || m.dialect.PNaCl:
	case all(Value.IsZero):
		return m.Zero(t)
	case all(func(v Value) bool { return v.hasKind(ConstUndef) }):
		return m.Undef(t)
	case all(func(v Value) bool { return v.hasKind(ConstPoison) }):
		return m.Poison(t)
	case t.dataSize() != 0 && m.hasFeature(spec.DataConstants) &&
		all(func(v Value) bool { return (v.hasKind(ConstInt) || v.hasKind(ConstFloat)) && v.Type() == t.elem }):
		data := make([]byte, 0, len(elements)*t.dataSize()+8)
		for _, r := range elements {
			data = binary.LittleEndian.AppendUint64(data, m.value(r).constant().Bits)[:len(data)+t.dataSize()]
		}
		return m.Data(t, data)
	}
	return m.value(m.store.Constants.Composite(&store.Const{Kind: uint8(ConstAggregate), Type: m.typeIndex(t)}, &store.Detail{Operands: elements}))
}

// dataSize returns the bytes in each element of a ConstData of type t, or 0 if there can be none.
func (t *Type) dataSize() int {
	if t.kind != ArrayKind && t.kind != VectorKind || !t.elem.IsIntOrByte() && !t.elem.IsFloat() {
		return 0
	}
	if width := t.elem.Bits(); width == 8 || width == 16 || width == 32 || width == 64 {
		return width / 8
	}
	return 0
}

// Data returns the array or vector of type t whose elements, numbers of 8, 16, 32 or 64 bits, lie in data in
// little-endian order.
func (m *Module) Data(t *Type, data []byte) Value { return m.internData(t, string(data)) }

func (m *Module) internData(t *Type, data string) Value {
	assertf(t.dataSize() != 0 && uint64(len(data)) == t.n*uint64(t.dataSize()), "the length of data does not match type %v", t)
	if !m.dialect.PNaCl && strings.TrimLeft(data, "\x00") == "" {
		return m.Zero(t)
	}
	return m.internComposite(ConstData, 0, t, store.Detail{Data: data})
}

// Bytes returns data as an array of i8.
func (m *Module) Bytes(data []byte) Value {
	return m.Data(m.ArrayType(m.IntType(8), uint64(len(data))), data)
}

// CString returns text and a final zero as an array of i8.
func (m *Module) CString(text string) Value { return m.Bytes(append([]byte(text), 0)) }

// IsZero reports whether v is the constant that [Module.Zero] returns for its type.
func (v Value) IsZero() bool {
	if v.hasKind(ConstInt) || v.hasKind(ConstFloat) {
		return !v.constant().Detailed && v.constant().Bits == 0 || v.constant().Detailed && v.detail().Data == ""
	}
	return v.hasKind(ConstNull)
}

// Int64 returns a [ConstInt] as a signed number, so i1 true is -1. It reports whether v is one, and fits.
func (v Value) Int64() (int64, bool) {
	if !v.hasKind(ConstInt) {
		return 0, false
	}
	if c := v.constant(); !c.Detailed {
		return int64(c.Bits), true
	}
	n := v.BigInt()
	return n.Int64(), n.IsInt64()
}

// Uint64 returns a [ConstInt] as an unsigned number. It reports whether v is one, and fits.
func (v Value) Uint64() (uint64, bool) {
	if !v.hasKind(ConstInt) {
		return 0, false
	}
	if c := v.constant(); !c.Detailed {
		return c.Bits & (1<<v.Type().Scalar().n - 1), true
	}
	data := v.detail().Data
	return readLittleEndian(data), len(data) <= 8
}

// BigInt returns a [ConstInt] as a signed number, or nil if v is none.
func (v Value) BigInt() *big.Int {
	if !v.hasKind(ConstInt) {
		return nil
	}
	if c := v.constant(); !c.Detailed {
		return big.NewInt(int64(c.Bits))
	}
	bytes := []byte(v.detail().Data)
	slices.Reverse(bytes)
	n := new(big.Int).SetBytes(bytes)
	if width := v.Type().Scalar().Bits(); n.Bit(width-1) != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(width)))
	}
	return n
}

// FloatBits returns the bits of a [ConstFloat], as [Module.FloatBits] takes them.
func (v Value) FloatBits() (low, high uint64) {
	if !v.hasKind(ConstFloat) {
		return 0, 0
	}
	if c := v.constant(); !c.Detailed {
		return c.Bits, 0
	}
	data := v.detail().Data
	return readLittleEndian(data), readLittleEndian(data[min(8, len(data)):])
}

// Float64 returns the value of a float or double constant, and reports whether v is one.
func (v Value) Float64() (float64, bool) {
	if !v.hasKind(ConstFloat) {
		return 0, false
	}
	switch bits := v.constant().Bits; v.Type().Scalar().kind {
	case FloatKind:
		return float64(math.Float32frombits(uint32(bits))), true
	case DoubleKind:
		return math.Float64frombits(bits), true
	}
	return 0, false
}

// readLittleEndian returns the first eight bytes of data, or all if there are fewer.
func readLittleEndian(data string) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

// Data returns the elements of a [ConstData] as little-endian bytes, without copying, and "" for any other value.
func (v Value) Data() string {
	if !v.hasKind(ConstData) {
		return ""
	}
	return v.detail().Data
}

// NumOperands returns the number of operands of a constant: the elements of a [ConstAggregate], the operands of an
// expression or a ptrauth, or the global of a block address, dso_local_equivalent or no_cfi.
func (v Value) NumOperands() int {
	if v.ref.Tag() != store.Constant {
		return 0
	}
	return len(v.in.m.store.Constants.Operands(v.constant()))
}

// Operand returns operand k of a constant.
func (v Value) Operand(k int) Value {
	return v.in.m.value(v.in.m.store.Constants.Operands(v.constant())[k])
}

// WithOperands returns the constant that is like v but has other operands.
func (v Value) WithOperands(operands ...Value) Value {
	if v.hasKind(ConstAggregate) {
		return v.in.m.Aggregate(v.Type(), operands...)
	}
	if v.NumOperands() == 0 {
		return v
	}
	return v.in.m.internComposite(v.Kind(), Opcode(v.constant().Op), v.Type(), v.detail(), operands...)
}

// Element returns element k of a constant array, structure or vector in any form but an expression, or the zero Value.
// It may add a constant to the module.
func (v Value) Element(k uint64) Value {
	t := v.Type()
	if t == nil || t.Member(k) == nil || k >= t.Len() {
		return Value{}
	}
	switch m, kind := v.in.m, v.Kind(); kind {
	case ConstAggregate:
		if k < uint64(v.NumOperands()) {
			return v.Operand(int(k))
		}
	case ConstNull:
		return m.Zero(t.Member(k))
	case ConstUndef, ConstPoison:
		return m.internScalar(kind, t.Member(k), 0)
	case ConstInt:
		return m.BigInt(t.elem, v.BigInt())
	case ConstFloat:
		low, high := v.FloatBits()
		return m.FloatBits(t.elem, low, high)
	case ConstData:
		size := uint64(t.dataSize())
		bits := readLittleEndian(v.Data()[k*size:][:size])
		if t.elem.IsIntOrByte() {
			return m.Int(t.elem, int64(bits))
		}
		return m.FloatBits(t.elem, bits, 0)
	}
	return Value{}
}
