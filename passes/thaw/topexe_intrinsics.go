package thaw

import (
	"slices"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module"
)

// getIntrinsic returns the pexe's declaration of an intrinsic, adding it if necessary.
func (z *freezer) getIntrinsic(in *nacl.Intrinsic) *module.Function {
	if z.declared[in] == nil {
		z.declared[in] = z.to.NewFunction(in.Name, makeSignature(z.to, in.Result, in.Params))
	}
	return z.declared[in]
}

func (z *freezer) makeInt(n int) module.Value { return z.to.Int(z.i32, int64(n)) }

func (z *freezer) callIntrinsic(inst module.Inst, in *nacl.Intrinsic) module.Value {
	args := z.mapOperands(inst, 1)
	if len(args) < len(in.Params) && len(args) >= alignmentParam {
		args = slices.Insert(args, alignmentParam, z.makeInt(1))
	}
	call := z.rewriter.Builder().Call(z.getIntrinsic(in), args...)
	call.Inst().SetTailKind(inst.TailKind())
	return call
}

func isBarrier(inst module.Inst) bool {
	if !inst.IsValid() {
		return false
	}
	asm := inst.Callee().InlineAsm()
	asm.Signature = nil
	return asm == barrier && inst.NumArgs() == 0 && inst.Type().IsVoid()
}

func isFenceAll(inst module.Inst) bool {
	return inst.IsValid() && inst.Op() == module.OpFence && isBarrier(inst.Prev()) && isBarrier(inst.Next())
}

// convertAtomic translates an atomic instruction, or the reading of a cmpxchg's result.
func (z *freezer) convertAtomic(inst module.Inst) module.Value {
	a := inst.Atomicity()
	order := z.makeInt(getMemoryOrder(a.Ordering))
	switch inst.Op() {
	case module.OpLoad:
		return z.callAtomic(inst, "load", inst.Type(), z.rewriter.Operand(0), order)
	case module.OpStore:
		return z.callAtomic(inst, "store", inst.Operand(0).Type(), z.rewriter.Operand(0), z.rewriter.Operand(1), order)
	case module.OpAtomicRMW:
		op := nacl.RMWAdd + slices.Index(rmwOps[nacl.RMWAdd:], inst.RMWOp())
		if op < nacl.RMWAdd {
			z.reject("atomicrmw %s", inst.RMWOp())
		}
		return z.callAtomic(inst, "rmw", inst.Type(), z.makeInt(op), z.rewriter.Operand(0), z.rewriter.Operand(1), order)
	case module.OpCmpXchg:
		success, failure := getMemoryOrder(a.Ordering), getMemoryOrder(a.Failure)
		if success < failure || success == nacl.Release {
			success = nacl.SequentiallyConsistent // PNaCl allows no other pair
		}
		// The old value stands for the whole result.
		args := append(z.mapOperands(inst, 0), z.makeInt(success), z.makeInt(failure))
		return z.callAtomic(inst, "cmpxchg", inst.Operand(1).Type(), args...)
	case module.OpExtractValue:
		return z.convertExchangeResult(inst)
	}
	if isFenceAll(inst) {
		return z.rewriter.Builder().Call(z.getIntrinsic(nacl.Lookup("llvm.nacl.atomic.fence.all")))
	}
	return z.rewriter.Builder().Call(z.getIntrinsic(nacl.Lookup("llvm.nacl.atomic.fence")), order)
}

// getMemoryOrder returns PNaCl's number for an ordering. It allows none below acquire, so those become the strongest.
func getMemoryOrder(o module.Ordering) int {
	if o < module.Acquire {
		return nacl.SequentiallyConsistent
	}
	return slices.Index(orderings[:], o)
}

func (z *freezer) callAtomic(inst module.Inst, kind string, t *module.Type, args ...module.Value) module.Value {
	in := nacl.Lookup("llvm.nacl.atomic." + kind + "." + t.String())
	if in == nil {
		z.reject("an atomic access to %s", t)
		return module.Value{}
	}
	z.rejectIf(inst.Align() != 0 && inst.Align() < uint64(t.Bits()/8), "a misaligned atomic access")
	return z.rewriter.Builder().Call(z.getIntrinsic(in), args...)
}

func (z *freezer) convertExchangeResult(inst module.Inst) module.Value {
	exchange := inst.Operand(0).Inst()
	if !exchange.IsValid() || exchange.Op() != module.OpCmpXchg {
		z.reject("extractvalue")
		return module.Value{}
	}
	old := z.rewriter.Operand(0)
	if slices.Equal(inst.Indices(), []uint32{0}) {
		return old
	}
	return z.rewriter.Builder().Compare(module.IntEQ, old, z.rewriter.MapValue(exchange.Operand(1)))
}
