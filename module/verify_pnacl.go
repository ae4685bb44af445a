package module

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the rules that PNaCl adds to LLVM's.

func newPNaClError(format string, args ...any) error {
	return fmt.Errorf("PNaCl does not allow "+format, args...)
}

func isPNaClType(t *Type) bool {
	switch t.kind {
	case VoidKind, FloatKind, DoubleKind:
		return true
	case IntKind:
		return t.n == 1 || t.n == 8 || t.n == 16 || t.n == 32 || t.n == 64
	case VectorKind:
		return !t.flag && (t.n == 4 || t.n == 8 || t.n == 16) && (t.elem.isInt(1) || t.n*uint64(t.elem.Bits()) == 128) &&
			isPNaClType(t.elem)
	}
	return false
}

func checkPNaClSignature(t *Type) error {
	isNarrow := func(t *Type) bool { return !isPNaClType(t) || t.IsInt() && t.n < 32 }
	if t.flag || isNarrow(t.elem) || slices.ContainsFunc(t.members, isNarrow) {
		return newPNaClError("the function type %v", t)
	}
	return nil
}

func checkPNaClModule(m *Module) error {
	switch {
	case m.Asm != "":
		return newPNaClError("inline assembly")
	case len(m.named) > 0:
		return newPNaClError("metadata")
	}
	return nil
}

// checkPNaClLoaderRules checks the rules of [WithPNaClLoaderRules].
func checkPNaClLoaderRules(m *Module) error {
	if source, ok := m.store.Source.(nacl.RecordChecker); ok {
		if err := source.CheckRecords(); err != nil {
			return err
		}
	}
	var entryPoint *Global
	for g := range m.Globals() {
		var err error
		switch f, isFunction := g.owner.(*Function); {
		case g.isIntrinsic():
		case isFunction && f.IsDeclaration():
			err = newPNaClError("a function that is declared but not defined, other than an intrinsic")
		case isFunction && g.Linkage != External, !isFunction && g.name != nacl.SharedObjectRoot:
		case isFunction && g.name != nacl.EntryFunction:
			err = newPNaClError("an external function other than an intrinsic or @%s", nacl.EntryFunction)
		case entryPoint != nil:
			err = newPNaClError("a second entry point in addition to %v", entryPoint)
		default:
			entryPoint = g
		}
		if err != nil {
			return newVerifyError(g, Block{}, Inst{}, err)
		}
	}
	if entryPoint == nil {
		return newVerifyError(nil, Block{}, Inst{}, newPNaClError("a module without an entry point: an external function @%s or a variable @%s",
			nacl.EntryFunction, nacl.SharedObjectRoot))
	}
	return nil
}

func checkPNaClAlignment(align uint64) error {
	if align > nacl.MaxAlignment {
		return newPNaClError("alignment %d, which exceeds the maximum %d", align, nacl.MaxAlignment)
	}
	return nil
}

func checkPNaClGlobal(g *Global) error {
	switch {
	case g.Linkage != External && g.Linkage != Internal:
		return newPNaClError("%v linkage", g.Linkage)
	case g.Section != "" || g.Partition != "" || g.Comdat != nil:
		return newPNaClError("a section, a partition or a comdat")
	case g.Visibility != DefaultVisibility || g.DLLStorage != NoDLLStorage || g.UnnamedAddr != NamedAddr:
		return newPNaClError("a visibility, a DLL storage class or unnamed_addr")
	case g.ThreadLocal != NotThreadLocal:
		return newPNaClError("thread-local variables")
	case len(g.attachments) > 0:
		return newPNaClError("metadata")
	}
	switch owner := g.owner.(type) {
	case *Function:
		return checkPNaClFunction(owner)
	case *Variable:
		return checkPNaClVariable(owner)
	}
	return newPNaClError("aliases")
}

func checkPNaClFunction(f *Function) error {
	switch {
	case f.CallConv != CCall:
		return newPNaClError("calling convention %d", f.CallConv)
	case f.attributes != nil:
		return newPNaClError("attributes")
	case f.Align != 0 || f.GC != "" || f.personality != 0 || f.prefix != 0 || f.prologue != 0:
		return newPNaClError("a function to have an alignment, a garbage collector, a personality, a prefix or a prologue")
	case !f.isIntrinsic():
		return checkPNaClSignature(f.valueType)
	}
	intrinsic, t := nacl.Lookup(f.name), f.valueType
	if intrinsic == nil {
		return newPNaClError("this intrinsic")
	}
	same := func(t *Type, expected nacl.Type) bool { return t.String() == expected.String() }
	if t.flag || !same(t.elem, intrinsic.Result) || !slices.EqualFunc(t.members, intrinsic.Params, same) {
		return fmt.Errorf("the intrinsic has type %v, expected parameters %v and result %v", t, intrinsic.Params, intrinsic.Result)
	}
	return nil
}

func checkPNaClVariable(v *Variable) error {
	initializer := v.Initializer()
	if !initializer.IsValid() || v.ExternallyInitialized {
		return newPNaClError("a variable that is initialized elsewhere")
	}
	ok := isPNaClInitializer(initializer)
	if initializer.hasKind(ConstAggregate) && initializer.Type().IsPacked() {
		isInvalid := func(r store.Ref) bool { return !isPNaClInitializer(v.m.value(r)) }
		ok = !slices.ContainsFunc(v.m.getConstantOperands(initializer.ref), isInvalid)
	}
	if !ok {
		return fmt.Errorf("the initializer is %s, expected an array of i8, a global plus an addend, or a packed structure of those",
			initializer.summarize())
	}
	return checkPNaClAlignment(v.Align)
}

func isPNaClInitializer(c Value) bool {
	switch t := c.Type(); c.Kind() {
	case ConstNull, ConstData:
		return t.kind == ArrayKind && t.elem.isInt(8)
	case ConstExpr:
		return Opcode(c.constant().Op) == OpAdd && c.Operand(0).Global() != nil && c.Operand(1).hasKind(ConstInt)
	}
	return c.Global() != nil
}

// checkPNaClInst checks PNaCl's rules for inst, which must be valid LLVM IR.
func (c *bodyChecker) checkPNaClInst(inst Inst, n *store.Node) error {
	switch op := c.op; op {
	case OpRet, OpBr, OpUnreachable, OpPhi, OpSelect, OpFCmp, OpAnd, OpOr, OpXor,
		OpFAdd, OpFSub, OpFMul, OpFDiv, OpFRem,
		OpTrunc, OpZExt, OpSExt, OpFPToUI, OpFPToSI, OpUIToFP, OpSIToFP, OpFPTrunc, OpFPExt, OpBitCast:
	case OpAdd, OpSub, OpMul, OpUDiv, OpSDiv, OpURem, OpSRem, OpShl, OpLShr, OpAShr, OpICmp, OpSwitch:
		if t := c.types[0]; t.Scalar().isInt(1) {
			return newPNaClError("%v of %v", op, t)
		}
	case OpExtractElement, OpInsertElement:
		if lane, ok := c.getSplatInteger(c.refs[len(c.refs)-1]); !ok || lane >= c.types[0].n {
			return newPNaClError("the lane index %s, expected a constant below %d", c.f.value(c.refs[len(c.refs)-1]).summarize(), c.types[0].n)
		}
		if t := c.types[len(c.refs)-1]; !t.isInt(32) {
			return newPNaClError("a lane index of type %v, expected i32", t)
		}
	case OpAlloca:
		if !c.m.types[n.Aux()].isInt(8) || !c.types[0].isInt(32) {
			return newPNaClError("an alloca of %v with a count of type %v, expected i8 and i32", c.m.types[n.Aux()], c.types[0])
		}
		return checkPNaClAlignment(uint64(1) << n.Align() >> 1)
	case OpLoad:
		return checkPNaClAccess(n, c.result)
	case OpStore:
		return checkPNaClAccess(n, c.types[0])
	case OpCall:
		return c.checkPNaClCall(inst, n)
	default:
		return newPNaClError("%v", op)
	}
	return nil
}

func checkPNaClAccess(n *store.Node, t *Type) error {
	align := uint64(1) << n.Align() >> 1
	natural := uint64(t.Scalar().Bits() / 8)
	switch {
	case n.Flags != 0 || n.Ordering() != 0:
		return newPNaClError("a volatile or atomic %v", Opcode(n.Op))
	case natural == 0:
		return newPNaClError("%v in memory", t)
	case align == 1 && !t.IsVector(), align == natural && !t.IsInt():
		return nil
	}
	return newPNaClError("alignment %d for %v", align, t)
}

func (c *bodyChecker) checkPNaClCall(inst Inst, n *store.Node) error {
	header := c.body.Call(n)
	switch callee := c.refs[0]; {
	case n.Imm != uint16(CCall):
		return newPNaClError("calling convention %d", n.Imm)
	case header.Attributes != 0 || len(c.refs) > 1+int(header.NumArgs) || TailKind(n.Sub) > Tail:
		return newPNaClError("attributes, operand bundles, musttail or notail")
	case c.isIntrinsic(callee):
		f := inst.Callee().Function()
		intrinsic := nacl.Lookup(f.name)
		if intrinsic == nil || len(intrinsic.Params) != len(c.refs)-1 {
			return newPNaClError("%v as a %v", f, f.valueType)
		}
		if problem := c.checkPNaClArgs(intrinsic.Family, c.refs[1:]); problem != "" {
			return newPNaClError("this call of %v: %s", f, problem)
		}
		return nil
	}
	return checkPNaClSignature(c.m.types[header.Signature])
}

// checkPNaClArgs describes the first argument of an intrinsic that is not one of the constants that it must be, or
// returns "".
func (c *bodyChecker) checkPNaClArgs(family nacl.Family, args []store.Ref) string {
	expect := func(k int, name string, allowed ...uint64) string {
		if n, ok := c.getSplatInteger(args[k]); ok && slices.Contains(allowed, n) {
			return ""
		}
		return fmt.Sprintf("argument %d (%s) is %s, expected a constant in %v", k, name, c.f.value(args[k]).summarize(), slices.Clone(allowed))
	}
	const acquire, release, both, sequential = nacl.Acquire, nacl.Release, nacl.AcquireRelease, nacl.SequentiallyConsistent
	switch last := len(args) - 1; family {
	case nacl.Memcpy, nacl.Memmove, nacl.Memset:
		return cmp.Or(expect(3, "alignment", 1), expect(4, "is_volatile", 0, 1))
	case nacl.Ctlz, nacl.Cttz:
		return expect(1, "is_zero_undef", 0, 1)
	case nacl.IsLockFree:
		return expect(0, "size", 1, 2, 4, 8)
	case nacl.AtomicLoad:
		return expect(last, "memory order", acquire, sequential)
	case nacl.AtomicStore:
		return expect(last, "memory order", release, sequential)
	case nacl.AtomicFence:
		return expect(last, "memory order", acquire, release, both, sequential)
	case nacl.AtomicRMW:
		return cmp.Or(expect(0, "operation", nacl.RMWAdd, nacl.RMWSub, nacl.RMWOr, nacl.RMWAnd, nacl.RMWXor, nacl.RMWExchange),
			expect(last, "memory order", acquire, release, both, sequential))
	case nacl.AtomicCmpXchg:
		if order, ok := c.getSplatInteger(args[3]); ok && order == sequential {
			return expect(4, "memory order on failure", acquire, sequential)
		}
		return cmp.Or(expect(3, "memory order", acquire, both, sequential), expect(4, "memory order on failure", acquire))
	}
	return ""
}
