package generate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// An instEmitter builds an instruction, and returns it unless it needs no flags and metadata, or the choices allow none.
type instEmitter = func(*body) module.Value

var (
	sharedEmitters = []instEmitter{
		(*body).emitBinary, (*body).emitBinary, (*body).emitCast, (*body).emitCast, (*body).emitCompare, (*body).emitSelect, (*body).emitLaneAccess,
		(*body).emitAlloca, (*body).emitLoad, (*body).emitStore, (*body).emitCall,
	}
	pexeEmitters = append([]instEmitter{(*body).emitPexeIntrinsic}, sharedEmitters...)
	llvmEmitters = append([]instEmitter{
		(*body).emitUnary, (*body).emitShuffle, (*body).emitMemberAccess, (*body).emitGEP, (*body).emitAtomic, (*body).emitAtomic,
		(*body).emitVAArg, (*body).emitInlineAsm, (*body).emitIntrinsic, (*body).emitDebugRecord, (*body).emitDebugRecord, (*body).emitDebugRecord,
	}, sharedEmitters...)
)

func (b *body) emitInstruction() {
	emitters := llvmEmitters
	if b.pexe {
		emitters = pexeEmitters
	}
	if v := emitters[len(emitters)-1-b.intn(len(emitters))](b); v.IsValid() {
		b.finishInst(b.addFlags(v))
	}
}

// isArithmetic reports whether t has numbers, in a vector or not. PNaCl has no arithmetic on i1.
func (b *body) isArithmetic(t *module.Type) bool {
	return t.Scalar().IsFloat() || t.Scalar().IsInt() && (!b.pexe || t.Scalar().Bits() > 1)
}

func isScalarOrVector(t *module.Type) bool { return isScalar(t.Scalar()) }

func (b *body) chooseScalarOrVector() *module.Type { return b.chooseShape(b.chooseScalarType()) }

func (g *generator) chooseBinaryOp(t *module.Type) module.Opcode {
	switch {
	case t.Scalar().IsFloat():
		return module.OpFAdd + module.Opcode(g.intn(5))
	case g.pexe && t.Scalar().Bits() == 1:
		return pick(g, module.OpAnd, module.OpOr, module.OpXor)
	}
	return module.OpAdd + module.Opcode(g.intn(13))
}

func (b *body) emitBinary() module.Value {
	t := b.chooseType(func(t *module.Type) bool { return t.Scalar().IsInt() || t.Scalar().IsFloat() }, b.chooseScalarOrVector)
	return b.Binary(b.chooseBinaryOp(t), b.chooseValue(t), b.chooseValue(t))
}

func (b *body) emitUnary() module.Value {
	switch {
	case b.hasOp(module.OpFreeze) && b.oneIn(2):
		return b.Freeze(b.chooseValue(b.chooseType(isFirstClass, b.chooseValueType)))
	case b.hasOp(module.OpFNeg):
		return b.FNeg(b.chooseValue(b.chooseShape(b.chooseFloatType())))
	}
	return module.Value{}
}

// listCastOps returns the ways to convert one scalar type to another.
func (b *body) listCastOps(from, to *module.Type) []module.Opcode {
	var ops []module.Opcode
	allow := func(ok bool, more ...module.Opcode) {
		if ok {
			ops = append(ops, more...)
		}
	}
	ints, floats, pointers := from.IsInt() && to.IsInt(), from.IsFloat() && to.IsFloat(), from.IsPointer() && to.IsPointer()
	allow(ints && from.Bits() > to.Bits(), module.OpTrunc)
	allow(ints && from.Bits() < to.Bits(), module.OpZExt, module.OpSExt)
	allow(floats && from.Bits() > to.Bits(), module.OpFPTrunc)
	allow(floats && from.Bits() < to.Bits(), module.OpFPExt)
	allow(from.IsFloat() && to.IsInt(), module.OpFPToUI, module.OpFPToSI)
	allow(from.IsInt() && to.IsFloat(), module.OpUIToFP, module.OpSIToFP)
	allow(from.IsInt() && to.IsPointer(), module.OpIntToPtr)
	allow(from.IsPointer() && to.IsInt(), module.OpPtrToInt)
	allow(from.IsPointer() && to.IsInt() && b.hasOp(module.OpPtrToAddr) && to.Bits() == b.m.Layout().IndexBits(from.AddrSpace()),
		module.OpPtrToAddr)
	allow(pointers && from.AddrSpace() != to.AddrSpace(), module.OpAddrSpaceCast)
	allow(from.Bits() == to.Bits() && from.AddrSpace() == to.AddrSpace(), module.OpBitCast)
	return ops
}

func (b *body) emitCast() module.Value {
	from := b.chooseType(isScalarOrVector, b.chooseScalarOrVector)
	to := b.m.ShapedLike(from, b.chooseScalarType())
	ops := b.listCastOps(from.Scalar(), to.Scalar())
	if len(ops) == 0 || !b.allows(to) {
		return module.Value{}
	}
	return b.Cast(pick(b, ops...), b.chooseValue(from), to)
}

func (g *generator) choosePredicate(t *module.Type) module.Predicate {
	if t.Scalar().IsFloat() {
		return module.Predicate(g.intn(16))
	}
	return module.IntEQ + module.Predicate(g.intn(10))
}

func (b *body) emitCompare() module.Value {
	t := b.chooseType(func(t *module.Type) bool { return b.isArithmetic(t) || t.Scalar().IsPointer() }, b.chooseScalarOrVector)
	return b.Compare(b.choosePredicate(t), b.chooseValue(t), b.chooseValue(t))
}

func (b *body) emitSelect() module.Value {
	t, i1 := b.chooseType(isFirstClass, b.chooseValueType), b.m.IntType(1)
	return b.Select(b.chooseValue(pick(b, i1, b.m.ShapedLike(t, i1))), b.chooseValue(t), b.chooseValue(t))
}

func (b *body) chooseVectorType() *module.Type {
	return b.chooseType((*module.Type).IsVector, func() *module.Type { return b.chooseVectorOf(b.chooseScalarType()) })
}

// emitLaneAccess reads or replaces one lane of a vector.
func (b *body) emitLaneAccess() module.Value {
	t := b.chooseVectorType()
	if !t.IsVector() {
		return module.Value{}
	}
	index := b.i32(b.intn(int(t.Len())))
	if !b.pexe && b.oneIn(2) {
		index = b.chooseValue(b.chooseIntType())
	}
	if b.oneIn(2) {
		return b.InsertElement(b.chooseValue(t), b.chooseValue(t.Elem()), index)
	}
	return b.ExtractElement(b.chooseValue(t), index)
}

func (b *body) emitShuffle() module.Value {
	t, i32 := b.chooseVectorType(), b.m.IntType(32)
	mask := b.m.Zero(b.m.ShapedLike(t, i32))
	if !t.IsScalable() {
		lane := func() module.Value { return pick(b, b.i32(b.intn(2*int(t.Len()))), b.m.Poison(i32)) }
		lanes := append(listOf(b.chooser, 1, lane), lane())
		mask = b.m.Aggregate(b.m.VectorType(i32, uint32(len(lanes))), lanes...)
	}
	return b.ShuffleVector(b.chooseValue(t), b.chooseValue(t), mask)
}

// emitMemberAccess reads or replaces a part of an aggregate.
func (b *body) emitMemberAccess() module.Value {
	t := b.chooseType((*module.Type).IsAggregate, func() *module.Type { return b.chooseAggregateType(0) })
	indices, part := b.chooseIndices(t)
	switch {
	case indices == nil:
		return module.Value{}
	case b.oneIn(2):
		return b.InsertValue(b.chooseValue(t), b.chooseValue(part), indices...)
	}
	return b.ExtractValue(b.chooseValue(t), indices...)
}

func (b *body) chooseAddress(t *module.Type) module.Value {
	return b.chooseValue(b.m.AddressType(t, b.chooseAddrSpace()))
}

func (b *body) emitGEP() module.Value {
	elem := b.chooseSizedType(0)
	path, _ := b.chooseIndices(elem)
	indices := []module.Value{b.chooseValue(b.chooseShape(b.chooseIntType()))}
	t := elem
	for _, field := range path {
		index := b.i32(int(field))
		if t.Kind() == module.ArrayKind {
			index = b.chooseValue(b.chooseIntType())
		}
		indices, t = append(indices, index), t.Member(uint64(field))
	}
	return b.GetElementPtr(elem, b.chooseAddress(elem), indices[:len(indices)-b.intn(2)]...)
}

func (b *body) emitAlloca() module.Value {
	m := b.m
	switch {
	case b.pexe:
		return b.Alloca(m.IntType(8), b.chooseValue(m.IntType(32)), b.chooseAlign()>>1)
	case b.oneIn(8):
		// Such an address has few legal uses, so it gets none.
		special := b.Alloca(m.AddressType(m.IntType(8), 0), b.i32(1), b.chooseAlign()).Inst()
		special.SetFlags(module.InAlloca)
		if b.has(spec.Attributes[module.AttrSwiftError].Span) && b.oneIn(2) {
			special.SetFlags(module.SwiftError)
		}
		return module.Value{}
	case b.oneIn(3):
		return b.Alloca(b.chooseSizedType(0), b.chooseValue(b.chooseIntType()), b.chooseAlign())
	}
	return b.Alloca(b.chooseSizedType(0), b.i32(1), b.chooseAlign())
}

// chooseAccess chooses the type and alignment of a load or a store. PNaCl allows few.
func (b *body) chooseAccess() (t *module.Type, align uint64) {
	if !b.pexe {
		return b.chooseType(isFirstClass, b.chooseValueType), b.chooseAlign()
	}
	t = b.chooseType(b.isArithmetic, b.chooseValueType)
	if t.IsVector() || t.IsFloat() && b.oneIn(2) {
		return t, uint64(t.Scalar().Bits() / 8)
	}
	return t, 1
}

func (b *body) emitLoad() module.Value {
	t, align := b.chooseAccess()
	return b.Load(t, b.chooseAddress(t), align)
}

func (b *body) emitStore() module.Value {
	t, align := b.chooseAccess()
	return b.Store(b.chooseValue(t), b.chooseAddress(t), align).Value()
}

func (b *body) emitVAArg() module.Value {
	return b.VAArg(b.chooseAddress(b.m.IntType(8)), b.chooseScalarType())
}

func (b *body) chooseAtomicity(others ...module.Ordering) module.Atomicity {
	a := module.Atomicity{Ordering: pick(b, append(others, module.SequentiallyConsistent)...), Scope: pick(b, "", "singlethread")}
	if b.has(spec.NamedSyncScopes) && b.oneIn(4) {
		a.Scope = b.chooseText()
	}
	return a
}

func (b *body) emitAtomic() module.Value {
	t, align := b.m.IntType(8<<b.intn(5)), b.chooseAlign()
	updateAlign := align
	if b.lacks(spec.AlignedAtomics) {
		updateAlign = 0
	}
	update := b.chooseAtomicity(module.Monotonic, module.Acquire, module.Release, module.AcquireRelease)
	switch b.intn(6) {
	case 0:
		return b.Fence(b.chooseAtomicity(module.Acquire, module.Release, module.AcquireRelease)).Value()
	case 1:
		load := b.Load(t, b.chooseAddress(t), align)
		load.Inst().SetAtomicity(b.chooseAtomicity(module.Unordered, module.Monotonic, module.Acquire))
		return load
	case 2:
		store := b.Store(b.chooseValue(t), b.chooseAddress(t), align)
		store.SetAtomicity(b.chooseAtomicity(module.Unordered, module.Monotonic, module.Release))
		return store.Value()
	case 3:
		update.Failure = module.Monotonic
		if b.has(spec.AnyFailureOrdering) {
			update.Failure = b.chooseAtomicity(module.Monotonic, module.Acquire).Ordering
		}
		return b.CmpXchg(b.chooseAddress(t), b.chooseValue(t), b.chooseValue(t), updateAlign, update)
	}
	op := module.RMWOp(b.intn(len(spec.AtomicOperations)))
	switch {
	case !b.has(spec.AtomicOperations[op].Span):
		op = module.RMWXchg
	case op.IsFloat():
		t = pick(b, b.m.FloatType, b.m.DoubleType)()
	}
	var flags module.Flags
	if b.has(spec.AtomicIntVectors) && update.Ordering != module.SequentiallyConsistent && b.oneIn(3) {
		t, flags = b.m.VectorType(t, 2), module.Elementwise
	}
	old := b.AtomicRMW(op, b.chooseAddress(t), b.chooseValue(t), updateAlign, update)
	old.Inst().SetFlags(flags)
	return old
}
