package bc

import (
	"math"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file reads the instructions on vectors, aggregates and memory. It mirrors write_instructions.go.

func (r *bodyReader) readShuffleVector() {
	x, elem := r.ReadVector()
	y := r.ReadValue()
	mask, _ := r.ReadVector()
	r.AddInst(module.OpShuffleVector, r.ShapedLike(mask.Type, elem), 3, x.Ref, y, mask.Ref)
}

func (r *bodyReader) readAggregateInst() {
	aggregate := r.ReadTypedValue()
	var element store.Ref
	if r.Code == llvm.FuncInsertVal {
		element = r.ReadTypedValue().Ref
	}
	t, count := r.TypeAt(aggregate.Type), r.Remaining()
	for first := true; r.HasOperand() || first; first = false {
		index := r.ReadAtMost(math.MaxUint32)
		if !t.IsAggregate() || index >= t.Len() {
			r.Failf("index %d is out of range for type %s", index, t)
			return
		}
		t = t.Member(index)
	}
	if r.Err() != nil {
		return
	}
	var n *store.Node
	if r.Code == llvm.FuncInsertVal {
		n = r.AddInst(module.OpInsertValue, aggregate.Type, 2, aggregate.Ref, element, 0)
	} else {
		n = r.AddInst(module.OpExtractValue, uint32(t.Index()), 1, aggregate.Ref, 0, 0)
	}
	ops := r.Entry().Ops
	store.SetIndices(&r.Body, n, ops[len(ops)-count:])
}

func (r *bodyReader) readGetElementPtr() {
	flags, form := uint16(codec.BoolToBit(r.Code == llvm.FuncInboundsGEPOld)), uint8(codec.FormDecoded|codec.FormOldCode)
	var source *module.Type
	if r.Code == llvm.FuncGEP {
		flags, source, form = uint16(r.ReadKnownBits(math.MaxUint16)), r.ReadType(), codec.FormDecoded
	}
	base := r.ReadTypedValue()
	pointer := r.TypeAt(base.Type).Scalar()
	if !pointer.IsPointer() {
		r.Failf("expected a pointer, found type %s", pointer)
	}
	if source == nil {
		source = getPointeeType(r.Reader, pointer)
	}
	r.PushRef(base.Ref)
	shape, target, typed := base.Type, source, pointer.Elem() != nil
	for r.HasOperand() {
		index := r.ReadTypedValue()
		r.PushRef(index.Ref)
		if r.TypeAt(index.Type).IsVector() {
			shape = index.Type
		}
		if typed && len(r.Refs) > 2 {
			target = r.getIndexedType(target, index.Ref)
		}
	}
	result := uint32(pointer.Index())
	if typed {
		result = r.AddressType(uint32(target.Index()), pointer.AddrSpace())
	}
	n := r.AddInstWithRefs(module.OpGetElementPtr, r.ShapedLike(shape, result), 2)
	n.Flags, n.Form = flags, form
	n.SetAux(uint32(source.Index()))
}

// getIndexedType returns the member type of t that the getelementptr operand index selects.
func (r *bodyReader) getIndexedType(t *module.Type, index store.Ref) *module.Type {
	field := uint64(0)
	if t.Kind() == module.StructKind {
		field = r.getFieldIndex(index)
	}
	member := t.Member(field)
	if member == nil {
		r.Failf("invalid index into type %s", t)
		return t
	}
	return member
}

// getFieldIndex returns the value of a constant i32, or of element 0 of a constant vector, or else math.MaxUint64.
func (r *bodyReader) getFieldIndex(index store.Ref) uint64 {
	if index.Tag() != store.Constant {
		return math.MaxUint64
	}
	if index.Index() >= len(r.Constants.Nodes) {
		r.WithLock(func() {}) // refreshes r.Constants
	}
	switch c := &r.Constants.Nodes[index.Index()]; {
	case module.Kind(c.Kind) == module.ConstNull:
		return 0
	case module.Kind(c.Kind) == module.ConstInt && !c.Detailed:
		return c.Bits
	case module.Kind(c.Kind) == module.ConstData:
		return codec.GetWord(r.Constants.Detail(c).Data, 0) & math.MaxUint32
	case module.Kind(c.Kind) == module.ConstAggregate && len(r.Constants.Operands(c)) > 0:
		return r.getFieldIndex(r.Constants.Operands(c)[0])
	}
	return math.MaxUint64
}

// The bits of an alloca's fourth operand. Its alignment is in two parts.
const (
	allocaLowBits      = 5
	allocaInAlloca     = 1 << 5
	allocaExplicitType = 1 << 6
	allocaSwiftError   = 1 << 7
	allocaHighShift    = 8
	allocaKnownBits    = 1<<11 - 1
)

func (r *bodyReader) readAlloca() {
	t, countType := r.ReadType(), r.ReadTypeIndex()
	count, bits := r.GetValue(r.ReadUint32(), countType), r.ReadKnownBits(allocaKnownBits)
	align := bits>>allocaHighShift<<allocaLowBits | bits&(1<<allocaLowBits-1)
	if align > codec.MaxAlign {
		r.Failf("encoded alignment %d exceeds the maximum %d", align, codec.MaxAlign)
	}
	form, addrSpace := uint8(codec.FormDecoded), r.module.allocaAddrSpace
	if bits&allocaExplicitType == 0 {
		form, addrSpace, t = form|codec.FormNoType, t.AddrSpace(), getPointeeType(r.Reader, t)
	} else if r.HasOperand() {
		form, addrSpace = form|codec.FormOptional, uint32(r.ReadAtMost(codec.MaxAddrSpace))
	}
	elem := uint32(t.Index())
	n := r.AddInst(module.OpAlloca, r.AddressType(elem, addrSpace), 1, count, 0, store.Ref(elem))
	n.Form, n.Imm = form, uint16(align)
	n.Flags = uint16(codec.BoolToBit(bits&allocaInAlloca != 0)*store.FlagInAlloca |
		codec.BoolToBit(bits&allocaSwiftError != 0)*store.FlagSwiftError)
}

// readMemoryAccess reads the alignment and volatility of a load or store, and the ordering of an atomic one.
func (r *bodyReader) readMemoryAccess(n *store.Node, atomic bool) {
	n.Imm, n.Flags = uint16(r.ReadAlign()), r.ReadBit()*store.FlagVolatile
	if atomic {
		r.readOrderingAndScope(n)
	}
}

func (r *bodyReader) readOrdering() uint8 {
	ordering := r.ReadUint()
	if ordering == 0 {
		r.Failf("expected an atomic ordering, found 0 (not atomic)")
	} else if ordering > uint64(module.SequentiallyConsistent) {
		r.NoteUnknownf("ordering %d", ordering)
		return uint8(module.SequentiallyConsistent) // as LLVM reads it
	}
	return uint8(ordering)
}

// readOrderingAndScope reads an atomic ordering and a synchronization scope.
func (r *bodyReader) readOrderingAndScope(n *store.Node) {
	n.Imm = store.Access(n.Align(), r.readOrdering(), 0)
	scope := r.ReadUint()
	if scope >= uint64(len(r.Store.SyncScopes)) {
		r.NoteUnknownf("synchronization scope %d", scope)
		scope = store.SystemScope // as LLVM reads it
	}
	n.SetAux(uint32(scope))
}

func (r *bodyReader) readLoad() {
	address, atomic := r.ReadTypedValue(), r.Code == llvm.FuncLoadAtomic
	var n *store.Node
	if r.Remaining() > 2+2*int(codec.BoolToBit(atomic)) {
		n = r.AddInst(module.OpLoad, r.ReadTypeIndex(), 1, address.Ref, 0, store.SystemScope)
	} else {
		t := getPointeeType(r.Reader, r.TypeAt(address.Type))
		n = r.AddInst(module.OpLoad, uint32(t.Index()), 1, address.Ref, 0, store.SystemScope)
		n.Form |= codec.FormNoType
	}
	r.readMemoryAccess(n, atomic)
}

// readStoredValue reads the value that is stored at address. If oldCode is set, its type is the address's pointee type.
func (r *bodyReader) readStoredValue(address codec.TypedRef, oldCode bool) (value codec.TypedRef, form uint8) {
	if !oldCode {
		return r.ReadTypedValue(), codec.FormDecoded
	}
	t := getPointeeType(r.Reader, r.TypeAt(address.Type))
	return codec.TypedRef{Ref: r.ReadValue(), Type: uint32(t.Index())}, codec.FormDecoded | codec.FormOldCode
}

func (r *bodyReader) readStore() {
	address := r.ReadTypedValue()
	value, form := r.readStoredValue(address, r.Code == llvm.FuncStoreOld || r.Code == llvm.FuncStoreAtomicOld)
	n := r.AddInst(module.OpStore, 0, 2, value.Ref, address.Ref, store.SystemScope)
	n.Form = form
	r.readMemoryAccess(n, r.Code == llvm.FuncStoreAtomic || r.Code == llvm.FuncStoreAtomicOld)
}

// readOptionalAlign reads the alignment that ends a cmpxchg or atomicrmw from LLVM 13 on.
func (r *bodyReader) readOptionalAlign(n *store.Node) {
	if r.HasOperand() {
		n.Imm, n.Form = n.Imm|uint16(r.ReadAlign()), n.Form|codec.FormOptional
	}
}

func (r *bodyReader) readCmpXchg() {
	address := r.ReadTypedValue()
	expected, form := r.readStoredValue(address, r.Code == llvm.FuncCmpXchgOld)
	r.Refs = append(r.Refs, address.Ref, expected.Ref, r.ReadValue())
	// A cmpxchg that can be weak has five more operands: volatile, ordering, scope, failure ordering and weak.
	result, canBeWeak := expected.Type, r.Remaining() >= 5
	if canBeWeak {
		r.WithLock(func() { result = uint32(r.Module.StructType(r.TypeAt(result), r.TypeAt(store.BoolType)).Index()) })
	}
	n := r.AddInstWithRefs(module.OpCmpXchg, result, 2)
	n.Form, n.Flags = form, r.ReadBit()*store.FlagVolatile
	r.readOrderingAndScope(n)
	if r.HasOperand() {
		n.Imm = store.Access(0, n.Ordering(), r.readOrdering())
	}
	if canBeWeak {
		n.Form, n.Flags = n.Form|codec.FormVariant, n.Flags|r.ReadBit()*store.FlagWeak
		r.readOptionalAlign(n)
	}
}

// elementwiseOperation is a bit of the operation operand of an atomicrmw.
const elementwiseOperation = 1 << 5

func (r *bodyReader) readAtomicRMW() {
	address := r.ReadTypedValue()
	value, form := r.readStoredValue(address, r.Code == llvm.FuncAtomicRMWOld)
	n := r.AddInst(module.OpAtomicRMW, value.Type, 2, address.Ref, value.Ref, 0)
	operation := uint8(r.ReadKnownBits(math.MaxUint8))
	n.Form, n.Sub, n.Flags = form, operation&^elementwiseOperation, r.ReadBit()*store.FlagVolatile
	if operation&elementwiseOperation != 0 {
		n.Flags |= store.FlagElementwise
	}
	r.readOrderingAndScope(n)
	r.readOptionalAlign(n)
}
