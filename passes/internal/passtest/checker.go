package passtest

import (
	"testing"

	"github.com/bitcode/bitcode/module"
)

// CheckLegal fails the test if m has an integer wider than a word anywhere but where it must stay wide, and in the
// instructions that split and join it there.
func CheckLegal(t testing.TB, m *module.Module, wordBits int) {
	t.Helper()
	c := checker(wordBits)
	for f := range m.Functions() {
		for inst := range f.Insts() {
			if c.usesWideType(inst) && !c.mustStay(inst) && !c.isSplit(inst) && !c.isJoin(inst) {
				t.Fatalf("%v still has a wide %v, with index %d and type %v", f, inst.Op(), inst.Index(), inst.Type())
			}
		}
	}
}

type checker int

func (c checker) isWide(v module.Value) bool { return v.Type().IsInt() && v.Type().Bits() > int(c) }

func (c checker) usesWideType(inst module.Inst) bool {
	for k, v := range inst.Operands() {
		if !inst.IsMetadataOperand(k) && c.isWide(v) {
			return true
		}
	}
	return c.isWide(inst.Value())
}

func (c checker) mustStay(inst module.Inst) bool {
	switch op := inst.Op(); op {
	case module.OpRet, module.OpCall, module.OpInvoke, module.OpCallBr, module.OpVAArg, module.OpCmpXchg,
		module.OpAtomicRMW, module.OpGetElementPtr, module.OpExtractValue, module.OpInsertValue,
		module.OpLandingPad, module.OpResume, module.OpCatchPad, module.OpCleanupPad:
		return true
	case module.OpExtractElement, module.OpInsertElement:
		return !c.isWide(inst.Operand(inst.NumOperands() - 1))
	case module.OpLoad, module.OpStore:
		return inst.Flags().Has(module.Volatile) || inst.Atomicity().Ordering != module.NotAtomic
	default:
		return op.IsCast() && inst.Type().IsInt() != inst.Operand(0).Type().IsInt()
	}
}

func (c checker) isWordShift(inst module.Inst, op module.Opcode) bool {
	if !inst.IsValid() || inst.Op() != op {
		return false
	}
	amount, known := inst.Operand(1).Uint64()
	return known && amount%uint64(c) == 0
}

// isSplit matches trunc (lshr source, words), where the source must stay wide.
func (c checker) isSplit(inst module.Inst) bool {
	isSource := func(v module.Value) bool { return !v.Inst().IsValid() || c.mustStay(v.Inst()) }
	if inst.Op() == module.OpTrunc && inst.Type().Bits() == int(c) {
		x := inst.Operand(0)
		return isSource(x) || c.isWordShift(x.Inst(), module.OpLShr) && isSource(x.Inst().Operand(0))
	}
	return c.isWordShift(inst, module.OpLShr) && isSource(inst.Operand(0)) &&
		checkAllUsers(inst, func(user module.Inst) bool { return user.Op() == module.OpTrunc })
}

// isJoin matches the or of shl (zext word, words), whose users go on joining or must stay wide.
func (c checker) isJoin(inst module.Inst) bool {
	isWord := func(inst module.Inst) bool {
		return inst.IsValid() && inst.Op() == module.OpZExt && inst.Operand(0).Type().Bits() == int(c)
	}
	isTerm := func(v module.Value) bool {
		return v.IsConstant() || isWord(v.Inst()) || c.isWordShift(v.Inst(), module.OpShl) && isWord(v.Inst().Operand(0).Inst())
	}
	isSum := inst.Op() == module.OpOr && isTerm(inst.Operand(1)) &&
		(isTerm(inst.Operand(0)) || inst.Operand(0).Inst().IsValid() && inst.Operand(0).Inst().Op() == module.OpOr)
	return (isSum || isTerm(inst.Value())) && checkAllUsers(inst, func(user module.Inst) bool {
		return user.Op() == module.OpOr || user.Op() == module.OpShl || c.mustStay(user)
	})
}

// checkAllUsers reports whether inst has users other than debug records, and all satisfy test.
func checkAllUsers(inst module.Inst, test func(module.Inst) bool) bool {
	for use := range inst.Value().Uses() {
		if !use.IsMetadata() && !test(use.User) {
			return false
		}
	}
	return inst.Value().HasUses()
}
