package codec

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records/llvm"
)

// MaxAddrSpace is the largest address space that LLVM has.
const MaxAddrSpace = 1<<24 - 1

// ReadTypeIndex reads a type ID.
func (r *Reader) ReadTypeIndex() uint32 {
	id := r.ReadUint()
	if listed := r.typeIndices; id < uint64(len(listed)) {
		return listed[id]
	}
	r.Failf("type %d is not defined: the table has %d types", id, len(r.typeIndices))
	return 0
}

// ReadType reads a type ID.
func (r *Reader) ReadType() *module.Type { return r.types[r.ReadTypeIndex()] }

// CheckFunctionType reports whether t is a function type, and fails if not.
func (r *Reader) CheckFunctionType(t *module.Type) bool {
	if t.Kind() != module.FuncKind {
		r.Failf("expected a function type, found type %s", t)
	}
	return t.Kind() == module.FuncKind
}

// TypeAt returns the type with an index.
func (r *Reader) TypeAt(index uint32) *module.Type { return r.types[index] }

// ReadIntegerWidth reads a bit width, and fails if it exceeds Limits.IntegerWidth.
func (r *Reader) ReadIntegerWidth() int {
	width := r.ReadUint()
	if width > uint64(r.Limits.IntegerWidth) {
		r.Failf("integer width %d: %w", width, limits.Exceeded("IntegerWidth", r.Limits.IntegerWidth))
		return 0
	}
	return int(width)
}

// derivedType is a cache entry for a result type that is computed from the type indices shape and elem.
type derivedType struct {
	shape, elem uint32
	index       uint32 // 0 if the entry is empty
}

const addressShape = 1 << 31 // marks a shape as an address space, which is in the low bits

func (r *Reader) getDerivedType(shape, elem uint32) uint32 {
	if r.derivedTypes == nil {
		r.derivedTypes = make([]derivedType, min(2*r.ScratchSize(), 512))
	}
	cached := &r.derivedTypes[(shape*37+elem)&uint32(len(r.derivedTypes)-1)]
	if cached.index == 0 || cached.shape != shape || cached.elem != elem {
		r.WithLock(func() {
			var t *module.Type
			if shape&addressShape != 0 {
				t = r.Module.AddressType(r.types[elem], shape&^addressShape)
			} else {
				t = r.Module.ShapedLike(r.types[shape], r.types[elem])
			}
			*cached = derivedType{shape, elem, uint32(t.Index())}
		})
	}
	return cached.index
}

// ShapedLike is [module.Module.ShapedLike] on type indices.
func (r *Reader) ShapedLike(shape, elem uint32) uint32 {
	if !r.types[shape].IsVector() {
		return elem
	}
	return r.getDerivedType(shape, elem)
}

// AddressType is [module.Module.AddressType] on type indices.
func (r *Reader) AddressType(elem, addrSpace uint32) uint32 {
	return r.getDerivedType(addressShape|addrSpace, elem)
}

// typeReader reads the type table.
type typeReader struct {
	*Reader
	declaredCount int
	name          string // for the next identified structure or target type
	// forwardStructs has, by type ID, the index of each identified structure that is referenced but not defined yet.
	forwardStructs []uint32
	forwardCount   int
	// hasForwardMember is set if a type contains a forward reference by value. Otherwise no type can contain itself.
	hasForwardMember bool
	members          []*module.Type
}

// ReadTypes reads the type table, whose block was just entered.
func (r *Reader) ReadTypes() {
	if r.Layout.Types != nil {
		r.Failf("duplicate type table")
	}
	r.Layout.Types = []uint32{}
	t, declarations := typeReader{Reader: r, members: make([]*module.Type, 0, 64)}, r.format.Block(llvm.BlockType)
	for r.Next() {
		switch {
		case declarations.Record(r.Code) == nil:
			t.readUnknownType()
		case r.Code == llvm.TypeNumEntry:
			t.declaredCount = r.ReadCount(2)
			r.Layout.Types = alloc.Reserve(r.Layout.Types, t.declaredCount)
			r.Store.GrowTypes(min(t.declaredCount, int(r.Stream.BitsLeft()/16)))
			r.ExpectEnd()
		case r.Code == llvm.TypeStructName:
			t.name = r.ReadText()
		default:
			t.addType(t.readRecord())
		}
	}
	if len(r.Layout.Types) != t.declaredCount || t.forwardCount > 0 {
		r.Failf("the type table has %d types, but NUMENTRY declares %d", len(r.Layout.Types), t.declaredCount)
	}
	if !t.hasForwardMember && len(r.Layout.Types) <= r.Limits.TypeDepth {
		return
	}
	depths := make([]int, len(r.types))
	for _, index := range r.Layout.Types {
		if r.Err() == nil && computeNestingDepth(r.types[index], depths, r.Limits.TypeDepth) > r.Limits.TypeDepth {
			r.Failf("type %s contains itself, or %w", r.types[index], limits.Exceeded("TypeDepth", r.Limits.TypeDepth))
		}
	}
}

// computeNestingDepth returns how deeply t contains other types by value, memoized in depths. The result exceeds
// maxDepth if the nesting does, or if t contains itself.
func computeNestingDepth(t *module.Type, depths []int, maxDepth int) int {
	if depths[t.Index()] != 0 || !t.IsAggregate() {
		return depths[t.Index()]
	}
	if maxDepth == 0 {
		return 1
	}
	members := t.Fields()
	if t.Kind() == module.ArrayKind {
		members = []*module.Type{t.Elem()}
	}
	depth := 1
	for _, member := range members {
		depth = max(depth, 1+computeNestingDepth(member, depths, maxDepth-1))
		if depth > maxDepth {
			break
		}
	}
	depths[t.Index()] = depth
	return depth
}

func (r *typeReader) addType(t *module.Type) {
	id := uint64(len(r.Layout.Types))
	switch {
	case id < uint64(len(r.forwardStructs)) && r.forwardStructs[id] != 0:
		r.Failf("type %d was forward-referenced, but is not an identified structure", id)
	case t.Depth() > r.Limits.TypeDepth:
		r.Fail(limits.Exceeded("TypeDepth", r.Limits.TypeDepth))
	case r.isPexe:
		r.ExpectEnd()
	case r.HasOperand():
		if r.Encoding.TypeExtra == nil {
			r.Encoding.TypeExtra = map[uint32][]uint64{}
		}
		r.Encoding.TypeExtra[uint32(t.Index())] = r.ReadExtra()
	}
	r.Layout.Types = append(r.Layout.Types, uint32(t.Index()))
	r.types, r.typeIndices = r.Store.Types(), r.Layout.Types
}

func (r *typeReader) readUnknownType() {
	if !r.IsLaterRelease || r.Code >= BlockCode {
		r.FailUnexpected()
		return
	}
	r.NoteUnknownEntry(true)
	r.takeName()
	r.addType(r.Store.UnknownType(r.Code, r.entry.Ops))
}

// readMember reads the ID of a member type, which may be a forward reference.
func (r *typeReader) readMember() *module.Type {
	id := r.PeekUint()
	if id < uint64(len(r.Layout.Types)) || id >= uint64(r.declaredCount) || r.isPexe {
		return r.ReadType()
	}
	r.ReadUint()
	r.hasForwardMember = r.hasForwardMember || r.Code != llvm.TypePointer
	r.forwardStructs = alloc.Extend(r.forwardStructs, r.declaredCount)
	if r.forwardStructs[id] == 0 {
		r.forwardStructs[id] = uint32(r.Module.NewStructType("").Index())
		r.forwardCount++
	}
	return r.Store.Types()[r.forwardStructs[id]]
}

func (r *typeReader) readMembers(n int) []*module.Type {
	if n > cap(r.members) {
		r.members = make([]*module.Type, max(n, 2*cap(r.members)))
	}
	members, ids, indices, types := r.members[:max(n, 0)], r.PeekOperands(), r.typeIndices, r.types
	count := 0
	for ; count < len(members) && count < len(ids) && ids[count] < uint64(len(indices)); count++ {
		members[count] = types[indices[ids[count]]]
	}
	r.SkipOperands(count)
	for ; count < len(members); count++ {
		members[count] = r.readMember()
	}
	return members
}

func (r *typeReader) takeName() (name string) {
	name, r.name = r.name, ""
	return name
}

func (r *typeReader) readRecord() *module.Type {
	switch m := r.Module; r.Code {
	case llvm.TypeInteger, llvm.TypeByte:
		width := r.ReadIntegerWidth()
		if width == 0 {
			r.Failf("integer width 0, expected at least 1")
		}
		if r.Code == llvm.TypeByte {
			return m.ByteType(width)
		}
		return m.IntType(width)
	case llvm.TypePointer:
		elem := r.readMember()
		if !r.HasOperand() {
			return m.PointerType(elem, 0)
		}
		return m.PointerType(elem, uint32(r.ReadAtMost(MaxAddrSpace)))
	case llvm.TypeOpaquePointer:
		return m.PointerType(nil, uint32(r.ReadAtMost(MaxAddrSpace)))
	case llvm.TypeArray:
		n := r.ReadUint()
		return m.ArrayType(r.readMember(), n)
	case llvm.TypeVector:
		return r.readVectorType()
	case llvm.TypeFunction, llvm.TypeFunctionOld:
		return r.readFunctionType()
	case llvm.TypeStructAnon:
		if r.ReadBool() {
			return m.PackedStructType(r.readMembers(r.Remaining())...)
		}
		return m.StructType(r.readMembers(r.Remaining())...)
	case llvm.TypeStructNamed, llvm.TypeOpaque:
		return r.readIdentifiedStruct()
	case llvm.TypeTargetType:
		types := r.readMembers(r.ReadLength())
		return m.TargetType(r.takeName(), types, r.ReadOperands(r.Remaining()))
	}
	kind := slices.IndexFunc(spec.TypeKinds[:], func(kind spec.TypeKind) bool { return uint64(kind.Code) == r.Code })
	return r.Module.BasicType(module.TypeKind(kind))
}

func (r *typeReader) readVectorType() *module.Type {
	n := uint32(r.ReadAtMost(math.MaxUint32))
	elem := r.readMember()
	if n == 0 || elem.IsAggregate() || elem.IsVector() || elem.IsVoid() {
		r.Failf("invalid vector type <%d x %s>: expected at least 1 element of a scalar type", n, elem)
	}
	if !r.isPexe && r.HasOperand() {
		if !r.ReadBool() {
			r.KeepOriginal() // LLVM omits the operand
			return r.Module.VectorType(elem, n)
		}
		return r.Module.ScalableVectorType(elem, n)
	}
	return r.Module.VectorType(elem, n)
}

func (r *typeReader) readFunctionType() *module.Type {
	variadic := r.ReadBool()
	if r.Code == llvm.TypeFunctionOld {
		r.Encoding.OldFunctionTypes = true
		r.ReadUint() // an attribute ID, unused since LLVM 2
	}
	result := r.readMember()
	params := r.readMembers(r.Remaining())
	if slices.ContainsFunc(params, (*module.Type).IsVoid) {
		r.Failf("parameter %d has type void", slices.IndexFunc(params, (*module.Type).IsVoid))
	}
	if variadic {
		return r.Module.VariadicFuncType(result, params...)
	}
	return r.Module.FuncType(result, params...)
}

func (r *typeReader) readIdentifiedStruct() *module.Type {
	packed := r.ReadBool()
	var fields []*module.Type
	if r.Code == llvm.TypeStructNamed {
		fields = r.readMembers(r.Remaining())
	}
	var t *module.Type
	if id := len(r.Layout.Types); id < len(r.forwardStructs) && r.forwardStructs[id] != 0 {
		t, r.forwardStructs[id] = r.Store.Types()[r.forwardStructs[id]], 0
		r.forwardCount--
	} else {
		t = r.Module.NewStructType("")
	}
	r.Store.SetStructName(t, r.takeName())
	if r.Code == llvm.TypeStructNamed {
		r.Module.DefineStruct(t, packed, fields...)
	}
	return t
}

// WriteTypes writes the records of the type table, into a block that the caller has entered.
func (w *Writer) WriteTypes(abbrevs *Abbrevs) {
	w.Put(uint64(len(w.Layout.Types)))
	w.Emit(abbrevs, llvm.TypeNumEntry)
	for _, index := range w.Layout.Types {
		t := w.Types[index]
		if t.Name() != "" {
			w.EmitText(abbrevs, llvm.TypeStructName, t.Name())
		}
		code := w.putTypeRecord(t)
		if extra := w.Encoding.TypeExtra; extra != nil {
			w.Ops = append(w.Ops, extra[index]...)
		}
		w.Emit(abbrevs, code)
	}
}

func (w *Writer) putTypeRecord(t *module.Type) uint32 {
	switch t.Kind() {
	case module.IntKind:
		w.Put(uint64(t.Bits()))
		return llvm.TypeInteger
	case module.ByteKind:
		w.Put(uint64(t.Bits()))
		return llvm.TypeByte
	case module.PointerKind:
		if t.Elem() == nil {
			w.Put(uint64(t.AddrSpace()))
			return llvm.TypeOpaquePointer
		}
		w.PutType(uint32(t.Elem().Index()))
		w.Put(uint64(t.AddrSpace()))
		return llvm.TypePointer
	case module.ArrayKind, module.VectorKind:
		w.Put(t.Len())
		w.PutType(uint32(t.Elem().Index()))
		if t.Kind() == module.ArrayKind {
			return llvm.TypeArray
		}
		if t.IsScalable() {
			w.Put(1)
		}
		return llvm.TypeVector
	case module.StructKind:
		w.PutBool(t.IsPacked())
		w.putTypes(t.Fields())
		switch {
		case t.IsOpaque():
			return llvm.TypeOpaque
		case t.IsIdentified():
			return llvm.TypeStructNamed
		}
		return llvm.TypeStructAnon
	case module.FuncKind:
		code := uint32(llvm.TypeFunction)
		w.PutBool(t.IsVariadic())
		if w.Encoding.OldFunctionTypes {
			w.Put(0)
			code = llvm.TypeFunctionOld
		}
		w.PutType(uint32(t.Result().Index()))
		w.putTypes(t.Params())
		return code
	case module.TargetKind:
		w.Put(uint64(len(t.Params())))
		w.putTypes(t.Params())
		w.Ops = append(w.Ops, t.IntParams()...)
		return llvm.TypeTargetType
	}
	return spec.TypeKinds[t.Kind()].Code
}

func (w *Writer) putTypes(types []*module.Type) {
	ops, ids := w.Ops, w.typeIDs
	for _, t := range types {
		id := ids[t.Index()]
		if id == NoID {
			w.failMissingType(uint32(t.Index()))
		}
		ops = append(ops, uint64(id))
	}
	w.Ops = ops
}
