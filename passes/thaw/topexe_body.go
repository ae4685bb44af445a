package thaw

import "github.com/bitcode/bitcode/module"

// mapOperands translates the operands of inst from index first on. The result is valid until the next call.
func (z *freezer) mapOperands(inst module.Inst, first int) []module.Value {
	z.operands = z.operands[:0]
	for k := first; k < inst.NumOperands(); k++ {
		z.operands = append(z.operands, z.rewriter.Operand(k))
	}
	return z.operands
}

func (z *freezer) translateBody(original *module.Function) {
	z.global, z.f = &original.Global, z.getGlobal(original.Value()).Value().Function()
	if err := z.rewriter.Rewrite(original, z.f); z.err == nil {
		z.err = err
	}
	z.inst = module.Inst{}
}

// getResultType returns the type of the value that replaces inst. The old value replaces the pair of a cmpxchg.
func (z *freezer) getResultType(inst module.Inst) *module.Type {
	if inst.Op() == module.OpCmpXchg {
		return z.mapper.MapType(inst.Operand(1).Type())
	}
	return z.mapper.MapType(inst.Type())
}

// convertInst is the rewriter's hook.
func (z *freezer) convertInst(inst module.Inst) module.Value {
	z.inst = inst
	v, origins := z.translate(inst), z.origins[z.f]
	for len(origins) < z.f.InstIndexLimit() {
		origins = append(origins, inst)
	}
	z.origins[z.f] = origins
	if z.err != nil {
		z.rewriter.Errorf("%w", z.err)
	}
	return v
}

func (z *freezer) translate(inst module.Inst) module.Value {
	switch op := inst.Op(); {
	case op == module.OpCall:
		return z.convertCall(inst)
	case inst.Atomicity().Ordering != module.NotAtomic || op == module.OpExtractValue:
		return z.convertAtomic(inst)
	case op == module.OpAlloca:
		if t := inst.ElementType(); !t.IsInt() || t.Bits() != 8 {
			z.reject("an alloca of %s, only of i8", t)
		}
	case op == module.OpIntToPtr || op == module.OpPtrToInt || op == module.OpBitCast && inst.Type().IsPointer():
		if from := inst.Operand(0).Type(); z.mapper.MapType(from) != z.i32 || z.mapper.MapType(inst.Type()) != z.i32 {
			z.reject("a cast from %s to %s", from, inst.Type())
		}
		return z.rewriter.Operand(0)
	case op == module.OpFreeze && isFrozenByThawing(inst.Operand(0)):
		return z.rewriter.Operand(0)
	case op == module.OpLoad:
		z.checkAccess(inst, inst.Type())
	case op == module.OpStore:
		z.checkAccess(inst, inst.Operand(0).Type())
	case op.IsDebugRecord():
		z.reject("debug information")
	case op == module.OpPhi || op == module.OpSelect:
		z.rejectIf(inst.Type().IsPointer(), "a choice between pointers")
	case op == module.OpICmp:
		z.rejectIf(inst.Operand(0).Type().IsPointer(), "a comparison of pointers")
	case !isPexeOpcode(op):
		z.reject("%s", op)
	}
	return z.rewriter.Copy(nil, nil).Value()
}

// isPexeOpcode reports whether op is a terminator or a pure operation that PNaCl has.
func isPexeOpcode(op module.Opcode) bool {
	switch op {
	case module.OpRet, module.OpBr, module.OpSwitch, module.OpUnreachable, module.OpFCmp, module.OpExtractElement,
		module.OpInsertElement, module.OpBitCast:
		return true
	}
	return op.IsBinary() || module.OpTrunc <= op && op <= module.OpFPExt
}

// isFrozenByThawing reports whether ToLLVM may have put a freeze on v, even if constants have been folded since.
func isFrozenByThawing(v module.Value) bool {
	inst := v.Inst()
	if !inst.IsValid() {
		return v.Kind() == module.ConstInt
	}
	return module.OpShl <= inst.Op() && inst.Op() <= module.OpAShr || mayBecomePoison(inst)
}

func (z *freezer) checkAccess(inst module.Inst, t *module.Type) {
	z.rejectIf(t.IsPointer(), "a load or store of a pointer")
	z.rejectIf(inst.Flags().Has(module.Volatile), "a volatile access that is not atomic")
}

func (z *freezer) convertCall(inst module.Inst) module.Value {
	z.rejectIf(len(inst.Bundles()) > 0, "an operand bundle")
	z.rejectIf(inst.CallConv() != module.CCall, "a calling convention other than C's")
	if inst.TailKind() > module.Tail {
		z.reject("%s", inst.TailKind())
	}
	if isBarrier(inst) && (isFenceAll(inst.Next()) || isFenceAll(inst.Prev())) {
		return module.Value{}
	}
	if f := inst.Callee().Function(); z.intrinsics[f] != nil && inst.Signature() == f.Signature() {
		return z.callIntrinsic(inst, z.intrinsics[f])
	}
	return z.rewriter.Copy(nil, z.convertSignature(inst.Signature())).Value()
}
