package thaw

import (
	"errors"

	"github.com/bitcode/bitcode/module"
)

// copiedOpcodes are the instructions of a pexe that need only their type and operands mapped.
var copiedOpcodes = func() []module.Opcode {
	opcodes := []module.Opcode{
		module.OpPhi, module.OpSelect, module.OpICmp, module.OpFCmp, module.OpExtractElement, module.OpInsertElement,
		module.OpBitCast, module.OpRet, module.OpBr, module.OpSwitch, module.OpUnreachable,
	}
	for op := module.OpAdd; op <= module.OpFPExt; op++ { // the binary operators, and the casts between numbers
		if (op < module.OpShl || op > module.OpAShr) && op != module.OpFPToSI && op != module.OpFPToUI {
			opcodes = append(opcodes, op)
		}
	}
	return opcodes
}()

// A bodyThawer translates bodies, one at a time.
type bodyThawer struct {
	*thawer
	*module.Rewriter
	inst        module.Inst    // the original that is being translated
	operands    []module.Value // buffer for those of a call
	callsSetjmp bool
}

func newBodyThawer(t *thawer) *bodyThawer {
	w := &bodyThawer{thawer: t}
	w.Rewriter = t.mapper.NewRewriter(w.translateInst, copiedOpcodes...)
	w.DropHints = true // PNaCl's own reader drops flags too
	return w
}

func (w *bodyThawer) translate(original *module.Function) error {
	f := w.getGlobal(original.Value()).Value().Function()
	w.callsSetjmp = false
	if err := w.Rewrite(original, f); err != nil {
		return explainUnmapped(err)
	}
	if w.callsSetjmp {
		for inst := range f.Insts() {
			if inst.Op() == module.OpCall { // a tail call would give up the frame that longjmp returns to
				inst.SetTailKind(module.PlainCall)
			}
		}
	}
	return nil
}

// explainUnmapped rewords an error about a missing mapping in terms of what a pexe may have.
func explainUnmapped(err error) error {
	located, _ := errors.AsType[*module.VerifyError](err)
	switch unmapped, ok := errors.AsType[*module.UnmappedError](err); {
	case !ok:
		return err
	case unmapped.Type != nil:
		return newError(located.Global, located.Inst, "a pexe has no type %s", unmapped.Type)
	case unmapped.Value.Global() != nil:
		return newError(located.Global, located.Inst, "the address of the intrinsic %s is taken", unmapped.Value.Global())
	case unmapped.Value.Inst().IsValid():
		return newError(located.Global, located.Inst, "an operand is an instruction that is in no block")
	}
	return newError(located.Global, located.Inst, "a pexe has no such operand")
}

// mapAddress returns operand k of the current instruction as a pointer.
func (w *bodyThawer) mapAddress(k int) module.Value {
	v := w.Operand(k)
	if cast := v.Inst(); cast.IsValid() {
		if cast.Op() == module.OpPtrToInt {
			return cast.Operand(0)
		}
	} else if original := w.inst.Operand(k); original.Global() != nil && w.getGlobal(original) != nil {
		return w.globals[original.Index()]
	}
	return w.Convert(module.OpIntToPtr, v, w.ptr)
}

// freezeResult returns result, that of the current instruction, with a freeze if it could be poison.
func (w *bodyThawer) freezeResult(result module.Value) module.Value {
	if !mayBecomePoison(w.inst) {
		return result
	}
	return w.Convert(module.OpFreeze, result, result.Type())
}

// translateInst returns the value that replaces the result of inst.
func (w *bodyThawer) translateInst(inst module.Inst) module.Value {
	w.inst = inst
	switch op := inst.Op(); op {
	case module.OpLoad:
		return w.checkAccess(w.Copy(nil, nil, w.mapAddress(0)))
	case module.OpStore:
		return w.checkAccess(w.Copy(nil, nil, w.Operand(0), w.mapAddress(1)))
	case module.OpAlloca:
		return w.Convert(module.OpPtrToInt, w.checkAccess(w.Copy(w.ptr, nil)), w.i32)
	case module.OpCall:
		return w.translateCall()
	case module.OpShl, module.OpLShr, module.OpAShr, module.OpFPToSI, module.OpFPToUI:
		return w.freezeResult(w.Copy(nil, nil).Value())
	default:
		w.Errorf("a pexe has no %s", op)
	}
	return module.Value{}
}

// checkAccess checks the current load, store or alloca, and returns the result of its copy with an explicit alignment.
// Without one, what LLVM assumes depends on the target.
func (w *bodyThawer) checkAccess(copied module.Inst) module.Value {
	if w.inst.Flags() != 0 || w.inst.Atomicity().Ordering != module.NotAtomic {
		w.Errorf("a pexe has no volatile or atomic %s", w.inst.Op())
	}
	if copied.Align() == 0 {
		copied.SetAlign(1)
	}
	return copied.Value()
}

func (w *bodyThawer) translateCall() module.Value {
	if target := w.inst.Operand(0); target.Global() != nil && !target.Global().IsRemoved() && w.getGlobal(target) == nil {
		return w.callIntrinsic(&w.callees[target.Index()])
	}
	w.operands = append(w.operands[:0], w.mapAddress(0))
	for k := range w.inst.NumArgs() {
		w.operands = append(w.operands, w.Operand(1+k))
	}
	return w.Copy(nil, nil, w.operands...).Value() // it keeps its own signature, which may differ from the callee's
}
