package migrate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// widenSyncScope synchronizes with the whole system, which includes every named scope.
func (c *converter) widenSyncScope(inst module.Inst) {
	if a := inst.Atomicity(); a.Scope != "" && a.Scope != "singlethread" {
		a.Scope = ""
		inst.SetAtomicity(a)
	}
}

// useNaturalAlignment gives a cmpxchg or an atomicrmw the alignment that older releases imply. A smaller one is refused.
func (c *converter) useNaturalAlignment(inst module.Inst) {
	size := c.layout.StoreSize(getAccessedType(inst))
	if size&(size-1) == 0 && (inst.Align() == 0 || inst.Align() > size) {
		inst.SetAlign(size)
	}
}

// strengthenSuccessOrdering makes the success ordering of a cmpxchg include its failure ordering.
func (c *converter) strengthenSuccessOrdering(inst module.Inst) {
	switch a := inst.Atomicity(); {
	case a.Failure == module.SequentiallyConsistent, a.Failure == module.Acquire && a.Ordering == module.Monotonic:
		a.Ordering = a.Failure
		inst.SetAtomicity(a)
	case a.Failure == module.Acquire && a.Ordering == module.Release:
		a.Ordering = module.AcquireRelease
		inst.SetAtomicity(a)
	}
}

// getFailureOrdering returns the strongest failure ordering that a success ordering allows in every release.
func getFailureOrdering(success module.Ordering) module.Ordering {
	switch success {
	case module.Release:
		return module.Monotonic
	case module.AcquireRelease:
		return module.Acquire
	}
	return success
}

// addCmpXchgFlag converts a cmpxchg that returns only the old value.
func (c *converter) addCmpXchgFlag(inst module.Inst) {
	if a := inst.Atomicity(); a.Failure == module.NotAtomic {
		a.Failure = getFailureOrdering(a.Ordering)
		inst.SetAtomicity(a)
	}
	if t := inst.Type(); t == inst.Operand(1).Type() {
		pair := c.cloneAs(inst, c.to.StructType(t, c.to.IntType(1)))
		c.replace(inst, c.builder.ExtractValue(pair.Value(), 0))
	}
}

// getIntegerType returns the integer type that has the size of t.
func (c *converter) getIntegerType(t *module.Type) *module.Type {
	return c.to.IntType(int(max(1, min(8*c.layout.StoreSize(t), 1<<23))))
}

// reinterpret converts v, without changing its bits, between an integer and another type of the same size.
func (c *converter) reinterpret(v module.Value, t *module.Type) module.Value {
	from, b := v.Type(), &c.builder
	toAddresses := func(t *module.Type) *module.Type {
		if !c.layout.IsIntegral(t.AddrSpace()) {
			c.refuse("this operation on non-integral pointers")
		}
		return c.to.ShapedLike(t, c.to.IntType(c.layout.PointerBits(t.AddrSpace())))
	}
	switch {
	case from == t:
		return v
	case from.Scalar().IsPointer():
		return c.reinterpret(b.Cast(module.OpPtrToInt, v, toAddresses(from)), t)
	case t.Scalar().IsPointer():
		return b.Cast(module.OpIntToPtr, c.reinterpret(v, toAddresses(t)), t)
	}
	return b.Cast(module.OpBitCast, v, t)
}

func (c *converter) castAddressTo(address module.Value, pointee *module.Type) module.Value {
	return c.castPointer(address, c.makeAddressType(address.Type(), pointee))
}

// cloneWithIntegers adds a copy of an atomic access that works on integers. Operand addressIndex is its address.
func (c *converter) cloneWithIntegers(inst module.Inst, addressIndex int, result *module.Type) module.Value {
	integer, operands := c.getIntegerType(getAccessedType(inst)), listOperands(inst)
	c.builder.Before(inst)
	for k, operand := range operands {
		if k == addressIndex {
			operands[k] = c.castAddressTo(operand, integer)
		} else {
			operands[k] = c.reinterpret(operand, integer)
		}
	}
	clone := c.cloneAs(inst, result, operands...)
	c.body.Side.SetAttachments(clone.Index(), nil) // some are about the type
	return clone.Value()
}

// accessAsInteger converts an atomic load or store of a type for which the target has none.
func (c *converter) accessAsInteger(inst module.Inst) {
	t := getAccessedType(inst)
	switch {
	case !t.IsVector() && (!t.IsFloat() || c.has(spec.AtomicFloatAccesses)), inst.Atomicity().Ordering == module.NotAtomic:
	case inst.Op() == module.OpLoad:
		c.replace(inst, c.reinterpret(c.cloneWithIntegers(inst, 0, c.getIntegerType(t)), t))
	default:
		c.replace(inst, c.cloneWithIntegers(inst, 1, inst.Type()))
	}
}

// compareAsIntegers converts a cmpxchg of pointers.
func (c *converter) compareAsIntegers(inst module.Inst) {
	if t := getAccessedType(inst); t.IsPointer() {
		b := &c.builder
		pair := c.cloneWithIntegers(inst, 0, c.to.StructType(c.getIntegerType(t), c.to.IntType(1)))
		result := b.InsertValue(c.to.Undef(inst.Type()), c.reinterpret(b.ExtractValue(pair, 0), t), 0)
		c.replace(inst, b.InsertValue(result, b.ExtractValue(pair, 1), 1))
	}
}

// convertAtomicUpdate converts an atomicrmw whose operation or type the target lacks.
func (c *converter) convertAtomicUpdate(inst module.Inst) {
	op, t := inst.RMWOp(), inst.Type()
	switch {
	case inst.Flags().Has(module.Elementwise): // refused, since the whole vector may be too wide for one cmpxchg
	case op == module.RMWXchg:
		if t.IsVector() && !c.has(spec.AtomicIntVectors) || t.IsFloat() && !c.has(spec.AtomicFloatExchange) || t.IsPointer() && !c.has(spec.AtomicPointerExchange) {
			c.replace(inst, c.reinterpret(c.cloneWithIntegers(inst, 0, c.getIntegerType(t)), t))
		}
	case !c.has(spec.AtomicOperations.Row(uint64(op)).Span) || t.IsVector() && !c.has(spec.AtomicFloatVectors):
		c.flowEdits = append(c.flowEdits, func() { c.expandAtomicUpdate(inst) })
	}
}

// expandAtomicUpdate replaces an atomicrmw with a loop around a cmpxchg.
func (c *converter) expandAtomicUpdate(inst module.Inst) {
	t, integer, atomicity, head := inst.Type(), c.getIntegerType(inst.Type()), inst.Atomicity(), inst.Block()
	b := c.builder.Before(inst)
	location, address := b.Location, c.castAddressTo(inst.Operand(0), integer)
	// An atomic load, since a plain one that races gives undef.
	initial := b.Load(integer, address, max(inst.Align(), 1))
	initial.Inst().SetAtomicity(module.Atomicity{Ordering: module.Monotonic, Scope: atomicity.Scope})
	tail := inst.SplitBlock("")
	loop := head.NewBlockAfter("")
	head.Last().SetOperand(0, loop.Value())

	b.AtEnd(loop).Location = location
	expected := b.Phi(integer)
	old := c.reinterpret(expected.Value(), t)
	updated := c.computeAtomicUpdate(inst.RMWOp(), old, inst.Operand(1))
	atomicity.Failure = getFailureOrdering(atomicity.Ordering)
	pair := b.CmpXchg(address, expected.Value(), c.reinterpret(updated, integer), inst.Align(), atomicity)
	pair.Inst().SetFlags(inst.Flags())
	expected.AddIncoming(initial, head)
	expected.AddIncoming(b.ExtractValue(pair, 0), loop)
	b.CondBr(b.ExtractValue(pair, 1), tail, loop)
	inst.ReplaceWith(old)
}

// computeAtomicUpdate returns the value that an atomicrmw stores.
func (c *converter) computeAtomicUpdate(op module.RMWOp, old, v module.Value) module.Value {
	b, t := &c.builder, v.Type()
	switch op {
	case module.RMWFAdd:
		return b.Binary(module.OpFAdd, old, v)
	case module.RMWFSub:
		return b.Binary(module.OpFSub, old, v)
	case module.RMWFMax:
		return c.callIntrinsic("llvm.maxnum", t, old, v)
	case module.RMWFMin:
		return c.callIntrinsic("llvm.minnum", t, old, v)
	case module.RMWFMaximum:
		return c.callIntrinsic("llvm.maximum", t, old, v)
	case module.RMWFMinimum:
		return c.callIntrinsic("llvm.minimum", t, old, v)
	case module.RMWFMaximumNum:
		return c.callIntrinsic("llvm.maximumnum", t, old, v)
	case module.RMWFMinimumNum:
		return c.callIntrinsic("llvm.minimumnum", t, old, v)
	case module.RMWUIncWrap:
		return b.Select(b.Compare(module.IntUGE, old, v), c.to.Zero(t), b.Add(old, c.to.Int(t, 1)))
	case module.RMWUDecWrap:
		wraps := b.Binary(module.OpOr, b.Compare(module.IntEQ, old, c.to.Zero(t)), b.Compare(module.IntUGT, old, v))
		return b.Select(wraps, v, b.Sub(old, c.to.Int(t, 1)))
	case module.RMWUSubCond:
		return b.Select(b.Compare(module.IntUGE, old, v), b.Sub(old, v), old)
	case module.RMWUSubSat:
		return c.callIntrinsic("llvm.usub.sat", t, old, v)
	}
	c.refuse("atomicrmw %v on %v", op, t)
	return v
}
