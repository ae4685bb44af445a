package module

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A TypeKind is a family of types. The kinds before [IntKind] have one type each; see [Module.BasicType].
type TypeKind uint8

const (
	voidIndex     = store.VoidType
	labelIndex    = store.LabelType
	metadataIndex = store.MetadataType
	boolIndex     = store.BoolType
)

// A Type is interned in its module: two are the same exactly when the pointers are equal.
type Type struct {
	kind       TypeKind
	flag       bool // packed, variadic or scalable
	identified bool
	hasBody    bool
	index      uint32
	depth      uint32
	hash       uint32
	n          uint64 // width, length or address space
	elem       *Type
	members    []*Type
	name       string
	ints       []uint64
}

func (m *Module) hashType(t *Type) uint32 {
	header := uint64(t.kind)
	if t.elem != nil {
		header |= uint64(m.typeIndex(t.elem)) << 8
	}
	h := store.Mix(store.Mix(0, header), t.n)
	for _, member := range t.members {
		h = store.Mix(h, uint64(m.typeIndex(member)))
	}
	for _, n := range t.ints {
		h = store.Mix(h, n)
	}
	if t.name != "" {
		h = store.MixText(h, t.name)
	}
	return uint32(h)
}

func (t *Type) isStructurallyEqual(u *Type) bool {
	return t.hash == u.hash && t.kind == u.kind && t.flag == u.flag && t.n == u.n && t.elem == u.elem &&
		slices.Equal(t.members, u.members) && t.name == u.name && slices.Equal(t.ints, u.ints)
}

// typeSlot returns the entry of typeSlots for the type that is structurally equal to t, or else the empty one for it.
func (m *Module) typeSlot(t *Type) *uint32 {
	for h := t.hash; ; h++ {
		if slot := &m.typeSlots[h&uint32(len(m.typeSlots)-1)]; *slot == 0 || m.types[*slot-1].isStructurallyEqual(t) {
			return slot
		}
	}
}

func (m *Module) growTypes(n int) {
	m.types = alloc.Reserve(m.types, n)
	if 2*(len(m.types)+n) < len(m.typeSlots) {
		return
	}
	m.typeSlots = make([]uint32, 4<<bits.Len(uint(len(m.types)+n+8)))
	for i, known := range m.types {
		if !known.identified {
			*m.typeSlot(known) = uint32(i + 1)
		}
	}
}

func (m *Module) internType(t Type) *Type {
	t.hash = m.hashType(&t)
	slot := m.typeSlot(&t)
	if *slot != 0 {
		return m.types[*slot-1]
	}
	// Growing only for a new type keeps the lookup of an existing one read-only.
	if 2*len(m.types) >= len(m.typeSlots) {
		m.growTypes(1)
		slot = m.typeSlot(&t)
	}
	added := m.addType(t.kind)
	added.flag, added.hasBody, added.hash, added.n, added.elem = t.flag, true, t.hash, t.n, t.elem
	if len(t.members) > 0 {
		added.members = m.slabs.members.Keep(t.members)
	}
	if t.kind == TargetKind || t.kind == UnknownKind {
		added.name, added.ints = strings.Clone(t.name), slices.Clone(t.ints)
	}
	if t.elem != nil {
		added.depth = t.elem.depth + 1
	}
	for _, member := range t.members {
		added.depth = max(added.depth, member.depth+1)
	}
	*slot = added.index + 1
	return added
}

func (m *Module) addType(kind TypeKind) *Type {
	t := m.slabs.types.New()
	t.kind, t.index = kind, uint32(len(m.types))
	alloc.Push(&m.types, t)
	return t
}

func (m *Module) typeIndex(t *Type) uint32 {
	if int(t.index) >= len(m.types) || m.types[t.index] != t {
		panic(foreignTypeError{t})
	}
	return t.index
}

// foreignTypeError is the value of the panic for a type of another module. Unlike a message, it lets typeIndex be inlined.
type foreignTypeError struct{ t *Type }

func (e foreignTypeError) Error() string {
	return "module: type " + e.t.String() + " belongs to another module"
}

// BasicType returns the only type of a kind that has no parameters, such as [HalfKind] or [TokenKind].
func (m *Module) BasicType(kind TypeKind) *Type {
	assertf(kind <= X86AMXKind, "BasicType of a kind that has parameters")
	return m.internType(Type{kind: kind})
}

// VoidType returns void.
func (m *Module) VoidType() *Type { return m.types[voidIndex] }

// FloatType returns float.
func (m *Module) FloatType() *Type { return m.BasicType(FloatKind) }

// DoubleType returns double.
func (m *Module) DoubleType() *Type { return m.BasicType(DoubleKind) }

// IntType returns the integer type of the given width.
func (m *Module) IntType(width int) *Type { return m.internType(Type{kind: IntKind, n: uint64(width)}) }

// ByteType returns the byte type of the given width, such as b8, which holds raw memory: integers, pointers or poison,
// bit by bit. Its constants are of the kind [ConstInt], and come from [Module.Int]. It needs LLVM 23.
func (m *Module) ByteType(width int) *Type {
	return m.internType(Type{kind: ByteKind, n: uint64(width)})
}

// PointerType returns a typed pointer to elem or, if elem is nil, an opaque pointer.
func (m *Module) PointerType(elem *Type, addrSpace uint32) *Type {
	return m.internType(Type{kind: PointerKind, n: uint64(addrSpace), elem: elem})
}

// AddressType returns the type that the address of an elem has in the module's dialect: i32, elem* or ptr.
func (m *Module) AddressType(elem *Type, addrSpace uint32) *Type {
	switch {
	case m.dialect.PNaCl:
		return m.IntType(32)
	case m.dialect.TypedPointers:
		return m.PointerType(elem, addrSpace)
	}
	return m.PointerType(nil, addrSpace)
}

// ArrayType returns [n x elem].
func (m *Module) ArrayType(elem *Type, n uint64) *Type {
	return m.internType(Type{kind: ArrayKind, n: n, elem: elem})
}

// VectorType returns <n x elem>.
func (m *Module) VectorType(elem *Type, n uint32) *Type {
	return m.internType(Type{kind: VectorKind, n: uint64(n), elem: elem})
}

// ScalableVectorType returns <vscale x n x elem>.
func (m *Module) ScalableVectorType(elem *Type, n uint32) *Type {
	return m.internType(Type{kind: VectorKind, flag: true, n: uint64(n), elem: elem})
}

// ShapedLike returns elem if shape is not a vector, and otherwise a vector of elem with as many lanes.
func (m *Module) ShapedLike(shape, elem *Type) *Type {
	if shape.kind != VectorKind {
		return elem
	}
	return m.internType(Type{kind: VectorKind, flag: shape.flag, n: shape.n, elem: elem})
}

// StructType returns the literal structure { fields... }.
func (m *Module) StructType(fields ...*Type) *Type {
	return m.internType(Type{kind: StructKind, members: fields})
}

// PackedStructType returns the literal structure <{ fields... }>.
func (m *Module) PackedStructType(fields ...*Type) *Type {
	return m.internType(Type{kind: StructKind, flag: true, members: fields})
}

// NewStructType returns a new identified structure, which is opaque until [Module.DefineStruct] gives it fields. The
// name may be empty. If another structure has that name, it gets a numeric suffix.
func (m *Module) NewStructType(name string) *Type {
	t := m.addType(StructKind)
	t.identified = true
	if name != "" {
		m.nameStruct(t, name)
	}
	return t
}

// DefineStruct sets the fields of an identified structure.
func (m *Module) DefineStruct(t *Type, packed bool, fields ...*Type) {
	m.editStruct(t)
	t.flag, t.hasBody, t.members = packed, true, m.slabs.members.Keep(fields)
}

// RenameStruct sets the name of an identified structure, with a numeric suffix if another has that name.
func (m *Module) RenameStruct(t *Type, name string) {
	m.editStruct(t)
	m.nameStruct(t, name)
}

func (m *Module) nameStruct(t *Type, name string) {
	if m.structsByName == nil && name != "" {
		m.structsByName = map[string]*Type{}
		for _, other := range m.types {
			if other.identified && other.name != "" {
				m.structsByName[other.name] = other
			}
		}
	}
	if m.structsByName[t.name] == t {
		delete(m.structsByName, t.name)
	}
	t.name = makeUniqueName(m, name, m.structsByName)
	if name != "" {
		m.structsByName[t.name] = t
	}
}

func (m *Module) editStruct(t *Type) {
	if !m.types[m.typeIndex(t)].identified {
		panic("module: " + t.String() + " is not an identified structure")
	}
	m.markEdited()
}

// FuncType returns result (params...).
func (m *Module) FuncType(result *Type, params ...*Type) *Type {
	return m.internType(Type{kind: FuncKind, elem: result, members: params})
}

// VariadicFuncType returns result (params..., ...).
func (m *Module) VariadicFuncType(result *Type, params ...*Type) *Type {
	return m.internType(Type{kind: FuncKind, flag: true, elem: result, members: params})
}

// TargetType returns target("name", types..., ints...).
func (m *Module) TargetType(name string, types []*Type, ints []uint64) *Type {
	return m.internType(Type{kind: TargetKind, name: name, members: types, ints: ints})
}

// Kind returns the family of t.
func (t *Type) Kind() TypeKind { return t.kind }

// Index returns a small number that no other type of the module has, for indexing side tables.
func (t *Type) Index() int { return int(t.index) }

// Depth returns the nesting depth of t in assembly. An identified structure is printed by name, so its depth is 0.
func (t *Type) Depth() int { return int(t.depth) }

// IsVoid reports whether t is void.
func (t *Type) IsVoid() bool { return t.kind == VoidKind }

// IsInt reports whether t is an integer type.
func (t *Type) IsInt() bool { return t.kind == IntKind }

// IsByte reports whether t is a byte type.
func (t *Type) IsByte() bool { return t.kind == ByteKind }

// IsIntOrByte reports whether t is a scalar type whose constants are of the kind [ConstInt].
func (t *Type) IsIntOrByte() bool { return t.kind == IntKind || t.kind == ByteKind }

// IsFloat reports whether t is one of the floating-point types.
func (t *Type) IsFloat() bool { return HalfKind <= t.kind && t.kind <= PPCFP128Kind }

// IsPointer reports whether t is a typed or opaque pointer.
func (t *Type) IsPointer() bool { return t.kind == PointerKind }

// IsVector reports whether t is a fixed or scalable vector.
func (t *Type) IsVector() bool { return t.kind == VectorKind }

// IsAggregate reports whether t is an array or a structure.
func (t *Type) IsAggregate() bool { return t.kind == ArrayKind || t.kind == StructKind }

// Scalar returns the element of a vector, and any other type itself.
func (t *Type) Scalar() *Type {
	if t.kind == VectorKind {
		return t.elem
	}
	return t
}

// laneCount returns the length of a vector, and 1 for any other type.
func (t *Type) laneCount() uint64 {
	if t.kind == VectorKind {
		return t.n
	}
	return 1
}

var basicBits = [len(spec.TypeKinds)]uint16{
	HalfKind: 16, BFloatKind: 16, FloatKind: 32, DoubleKind: 64, X86FP80Kind: 80, FP128Kind: 128, PPCFP128Kind: 128,
	X86MMXKind: 64, X86AMXKind: 8192,
}

// Bits returns the width of an integer, byte, floating-point or x86 register type, and 0 for any other.
func (t *Type) Bits() int {
	if t.IsIntOrByte() {
		return int(t.n)
	}
	return int(basicBits[t.kind])
}

// Len returns the number of elements of an array or vector (the least, if scalable), or of fields of a structure.
func (t *Type) Len() uint64 {
	if t.kind == ArrayKind || t.kind == VectorKind {
		return t.n
	}
	return uint64(len(t.members))
}

// Elem returns the element of an array or vector, or what a typed pointer points to. It is nil for an opaque pointer.
func (t *Type) Elem() *Type {
	if t.kind == FuncKind {
		return nil
	}
	return t.elem
}

// Member returns the type at an index of a structure, array or vector, or nil if there is none. Only the index of a
// structure is checked against its length.
func (t *Type) Member(index uint64) *Type {
	switch {
	case t.kind == ArrayKind || t.kind == VectorKind:
		return t.elem
	case t.kind == StructKind && index < uint64(len(t.members)):
		return t.members[index]
	}
	return nil
}

// AddrSpace returns the address space of a pointer or a vector of pointers, and 0 for any other type.
func (t *Type) AddrSpace() uint32 {
	t = t.Scalar()
	if t.kind == PointerKind {
		return uint32(t.n)
	}
	return 0
}

// Fields returns the fields of a structure. The caller must not change the slice.
func (t *Type) Fields() []*Type { return t.members }

// Params returns the parameters of a function type, or the type parameters of a target type. The caller must not
// change the slice.
func (t *Type) Params() []*Type { return t.members }

// IntParams returns the integer parameters of a target type. The caller must not change the slice.
func (t *Type) IntParams() []uint64 { return t.ints }

// Result returns what a function type returns, and nil for any other type.
func (t *Type) Result() *Type {
	if t.kind != FuncKind {
		return nil
	}
	return t.elem
}

// Name returns the name of an identified structure or a target type.
func (t *Type) Name() string { return t.name }

// IsIdentified reports whether t is a structure that is known by its identity, not its fields.
func (t *Type) IsIdentified() bool { return t.identified }

// IsOpaque reports whether t is an identified structure without a definition.
func (t *Type) IsOpaque() bool { return !t.hasBody }

// IsPacked reports whether t is a structure without padding.
func (t *Type) IsPacked() bool { return t.kind == StructKind && t.flag }

// IsVariadic reports whether t is a function type that takes further arguments.
func (t *Type) IsVariadic() bool { return t.kind == FuncKind && t.flag }

// IsScalable reports whether t is a vector whose length is a multiple of Len known only at run time.
func (t *Type) IsScalable() bool { return t.kind == VectorKind && t.flag }
