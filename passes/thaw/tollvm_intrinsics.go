package thaw

import (
	"slices"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module"
)

// A callee says what becomes of the calls of an intrinsic.
type callee struct {
	*nacl.Intrinsic
	function  *module.Function // to call instead; nil if instructions do the work
	signature *module.Type     // the pexe may have declared the function with another
}

// declareIntrinsic declares the function that replaces an intrinsic, if one does. LLVM supplies the
// attributes of its own intrinsics.
func (t *thawer) declareIntrinsic(original *module.Function) {
	in := nacl.Lookup(original.Name())
	if in == nil || !hasSignature(original.Signature(), in.Result, in.Params) {
		return // an error only if it is used
	}
	c := callee{Intrinsic: in, signature: makeSignature(t.to, in.Result, getLLVMParams(in))}
	if name := getLLVMName(in); name != "" {
		c.function = t.to.DeclareFunction(name, c.signature)
	}
	switch in.Family {
	case nacl.Setjmp:
		c.function.SetAttributes(t.makeFunctionAttributes(module.Attribute{Kind: module.AttrReturnsTwice}))
	case nacl.Longjmp:
		c.function.SetAttributes(t.makeFunctionAttributes(module.Attribute{Kind: module.AttrNoReturn}))
	case nacl.AtomicCmpXchg:
		t.to.StructType(c.signature.Result(), t.to.IntType(1)) // the result type, which parallel rewriters cannot add
	}
	t.callees[original.Value().Index()] = c
}

func (w *bodyThawer) callIntrinsic(c *callee) module.Value {
	inst := w.inst
	if c.Intrinsic == nil || inst.Signature() != inst.Callee().Function().Signature() || inst.NumOperands() != 1+len(c.Params) {
		w.Errorf("PNaCl has no intrinsic %s of type %s", inst.Callee().Global(), inst.Signature())
		return module.Value{}
	}
	if c.Family == nacl.IsLockFree {
		return w.yes // PNaCl asks only about 1, 2, 4 and 8 bytes, and x86 and WebAssembly have atomics of those sizes
	}
	operands := append(w.operands[:0], module.Value{})
	for k, param := range c.Params {
		switch {
		case param == nacl.Pointer:
			operands = append(operands, w.mapAddress(1+k))
		// LLVM needs a constant for a flag, so choose the one that is always right: volatile, or defined for zero.
		case param == nacl.I1 && inst.Arg(k).Kind() != module.ConstInt && isMemoryIntrinsic(c.Intrinsic):
			operands = append(operands, w.yes)
		case param == nacl.I1 && inst.Arg(k).Kind() != module.ConstInt:
			operands = append(operands, w.no)
		case k != alignmentParam || !isMemoryIntrinsic(c.Intrinsic):
			operands = append(operands, w.Operand(1+k))
		}
	}
	w.operands = operands
	if c.function == nil {
		return w.buildAtomic(c, operands[1:])
	}
	operands[0] = c.function.Value()
	call := w.Copy(c.signature.Result(), c.signature, operands...)
	if c.Family == nacl.Setjmp {
		// LLVM looks at the call, and falls back on the declaration only while the two have the same type.
		call.SetAttributes(c.function.Attributes())
		w.callsSetjmp = true
	}
	if c.Result == nacl.Pointer {
		return w.Convert(module.OpPtrToInt, call.Value(), w.i32)
	}
	return w.freezeResult(call.Value())
}

// buildAtomic adds the instructions that replace a call of an atomic intrinsic.
//
// Accesses are naturally aligned. They are volatile too, because PNaCl wrote volatile accesses as atomic ones. LLVM would
// otherwise keep such a local variable in a register, where longjmp loses it.
func (w *bodyThawer) buildAtomic(c *callee, args []module.Value) module.Value {
	b, result := w.Builder(), c.signature.Result()
	size := uint64(result.Bits() / 8)
	var access module.Inst
	switch c.Family {
	case nacl.AtomicLoad:
		access = b.Load(result, args[0], size).Inst()
		access.SetAtomicity(w.getAtomicity(1, module.Release, module.AcquireRelease))
	case nacl.AtomicStore:
		access = b.Store(args[0], args[1], uint64(c.signature.Params()[0].Bits()/8))
		access.SetAtomicity(w.getAtomicity(2, module.Acquire, module.AcquireRelease))
	case nacl.AtomicRMW:
		op, _ := w.inst.Arg(0).Uint64()
		if op < nacl.RMWAdd || op > nacl.RMWExchange {
			w.Errorf("the operation of llvm.nacl.atomic.rmw is not a constant from 1 to 6")
			return module.Value{}
		}
		access = b.AtomicRMW(rmwOps[op], args[1], args[2], size, w.getAtomicity(3)).Inst()
	case nacl.AtomicCmpXchg:
		atomicity := w.getAtomicity(3)
		atomicity.Failure = w.getAtomicity(4, module.Release, module.AcquireRelease).Ordering
		if args[1].Type() != result { // the builder would add a type to the module, which other goroutines are reading
			w.Errorf("the expected value of llvm.nacl.atomic.cmpxchg has type %s, expected %s", args[1].Type(), result)
			return module.Value{}
		}
		pair := b.CmpXchg(args[0], args[1], args[2], size, atomicity)
		pair.Inst().SetFlags(module.Volatile)
		return b.ExtractValue(pair, 0)
	case nacl.AtomicFence:
		return b.Fence(w.getAtomicity(0, module.Monotonic)).Value()
	default:
		b.CallIndirect(w.barrierType, w.barrier)
		b.Fence(module.Atomicity{Ordering: module.SequentiallyConsistent})
		return b.CallIndirect(w.barrierType, w.barrier)
	}
	access.SetFlags(module.Volatile)
	return access.Value()
}

// getAtomicity translates the memory order in argument k. The strongest ordering replaces one that is not constant, that
// LLVM lacks, or that is forbidden for the instruction.
func (w *bodyThawer) getAtomicity(k int, forbidden ...module.Ordering) module.Atomicity {
	if n, _ := w.inst.Arg(k).Uint64(); n < uint64(len(orderings)) {
		if o := orderings[n]; o != module.NotAtomic && !slices.Contains(forbidden, o) {
			return module.Atomicity{Ordering: o}
		}
	}
	return module.Atomicity{Ordering: module.SequentiallyConsistent}
}
