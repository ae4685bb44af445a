// Package fold evaluates instructions whose result is a constant. It is the evaluator of
// the passes sccp and legalize.
//
// [Constant] evaluates one instruction, and [Run] replaces every instruction of a module that has such a result.
//
// A folded result always refines the instruction. An operation that would trap, such as a division by zero, is not
// folded. A poison result, such as an overflow under nsw, folds only in a dialect that has poison. An undef operand is
// treated as unknown. Floating-point arithmetic is done in software, so the host does not matter.
package fold

import (
	"github.com/bitcode/bitcode/module"
	_ "github.com/bitcode/bitcode/module/ll" // implements the String methods of handles
)

// MaxBits is the size of the largest integer or vector that is computed. An instruction of a few bytes can have a
// result of any size, so one that needs more is not folded.
const MaxBits = 1 << 16

// unknown is the result for an instruction that does not fold.
var unknown module.Value

// Constant returns the constant that inst always yields, or the zero Value if there is none or if inst has another
// effect. Each operand first passes through substitute, unless that is nil, which returns a constant of the operand's
// type or else the operand itself.
//
// Constant changes no instruction or global. It does intern constants, so it needs exclusive access to the module. Ask
// [IsOperand] before using the result in an instruction.
func Constant(inst module.Inst, substitute func(module.Value) module.Value) module.Value {
	return new(Evaluator).Constant(inst, substitute)
}

// An Evaluator folds many instructions of one module, and reads its data layout only once. The zero Evaluator is ready
// for use.
type Evaluator struct {
	layout *module.Layout
	modes  modeCache
	finder module.UnknownFinder
}

// Constant is like the function [Constant].
func (e *Evaluator) Constant(inst module.Inst, substitute func(module.Value) module.Value) module.Value {
	f := instFolder{e, inst.Parent().Module(), inst, substitute}
	switch op := inst.Op(); {
	case op == module.OpBitCast:
		return f.foldBitCast(f.getOperand(0), inst.Type())
	case op.IsCast():
		return f.foldLanes(0, 1, instFolder.foldCast)
	case op >= module.OpFAdd && op <= module.OpFRem:
		return f.foldLanes(0, 2, instFolder.foldFloatBinary)
	case op.IsBinary():
		return f.foldLanes(0, 2, instFolder.foldIntBinary)
	case op == module.OpICmp:
		return f.foldLanes(0, 2, instFolder.foldICmp)
	case op == module.OpFCmp:
		return f.foldLanes(0, 2, instFolder.foldFCmp)
	case op == module.OpFNeg:
		return f.foldLanes(0, 1, instFolder.foldFNeg)
	case op == module.OpSelect:
		if f.inst.Operand(0).Type().IsVector() {
			return f.foldLanes(0, 3, instFolder.foldSelect)
		}
		return f.foldSelect(inst.Type(), operands{f.getOperand(0), f.getOperand(1), f.getOperand(2)})
	case op == module.OpPhi:
		return f.foldPhi()
	case op == module.OpFreeze:
		if x := f.getOperand(0); isDefined(x) {
			return x
		}
	case op == module.OpExtractElement:
		return f.extractElement()
	case op == module.OpInsertElement:
		return f.insertElement()
	case op == module.OpShuffleVector:
		return f.foldShuffle()
	case op == module.OpExtractValue:
		return f.extractValue()
	case op == module.OpInsertValue:
		return f.insertValue(f.getOperand(0), f.getOperand(1), inst.Indices())
	case op == module.OpGetElementPtr:
		return f.foldGEP()
	case op == module.OpLoad:
		return f.foldLoad()
	case op == module.OpCall:
		return f.foldIntrinsic()
	}
	return unknown
}

// IsOperand reports whether an instruction may have the constant c as an operand. In a pexe, a vector other than undef
// may not be one, nor an address with an offset, though either may be substituted for one.
func IsOperand(c module.Value) bool {
	return !c.Module().Dialect().PNaCl || isUndef(c) || !c.Type().IsVector() && c.Kind() != module.ConstExpr
}

// Merge returns one constant that refines both a and b, as where a phi joins them, or the zero Value if there is
// none. Undef refines poison, and a constant that contains neither refines both.
func Merge(a, b module.Value) module.Value {
	switch {
	case a == b && a.IsConstant(), isRefinedBy(b, a):
		return a
	case isRefinedBy(a, b):
		return b
	}
	return unknown
}

func isRefinedBy(weak, strong module.Value) bool {
	if !weak.IsConstant() {
		return false
	}
	return isPoison(weak) && isUndef(strong) || (isPoison(weak) || isUndef(weak)) && isDefined(strong)
}

func isPoison(v module.Value) bool { return v.Kind() == module.ConstPoison }
func isUndef(v module.Value) bool  { return v.Kind() == module.ConstUndef }
func isInt(v module.Value) bool    { return v.Kind() == module.ConstInt }

// isDefined reports whether v is a constant that has no undef or poison in it, and cannot trap. It does not look into
// expressions or nested aggregates.
func isDefined(v module.Value) bool {
	if v.Kind() != module.ConstAggregate {
		return isDefinedScalar(v)
	}
	if v.NumOperands() > maxMembers {
		return false
	}
	for k := range v.NumOperands() {
		if !isDefinedScalar(v.Operand(k)) {
			return false
		}
	}
	return true
}

func isDefinedScalar(v module.Value) bool {
	switch v.Kind() {
	case module.ConstInt, module.ConstFloat, module.ConstNull, module.ConstData, module.ConstBlockAddress,
		module.FunctionValue, module.VariableValue:
		return true
	}
	return false
}

// An instFolder evaluates one instruction.
type instFolder struct {
	shared     *Evaluator
	m          *module.Module
	inst       module.Inst
	substitute func(module.Value) module.Value
}

// operands holds the inputs of a scalar operation, which need not be constants.
type operands [3]module.Value

func (f instFolder) getOperand(k int) module.Value {
	if f.substitute == nil {
		return f.inst.Operand(k)
	}
	return f.substitute(f.inst.Operand(k))
}

func (f instFolder) getLayout() *module.Layout {
	if f.shared.layout == nil {
		f.shared.layout = f.m.Layout()
	}
	return f.shared.layout
}

// makePoison returns poison if the dialect has it. Otherwise it returns unknown, since an older program may rely on the
// processor's behavior.
func (f instFolder) makePoison(t *module.Type) module.Value {
	if p := f.m.Poison(t); isPoison(p) {
		return p
	}
	return unknown
}

func (f instFolder) foldSelect(t *module.Type, x operands) module.Value {
	chosen := x[1]
	switch {
	case isPoison(x[0]):
		return f.makePoison(t)
	case !isInt(x[0]):
		return Merge(x[1], x[2])
	case x[0].IsZero():
		chosen = x[2]
	}
	if !chosen.IsConstant() {
		return unknown
	}
	return chosen
}

func (f instFolder) foldPhi() module.Value {
	merged := unknown
	for k := range f.inst.NumIncoming() {
		x := f.getOperand(2 * k)
		if x == f.inst.Value() {
			continue
		}
		if !merged.IsValid() {
			merged = x
		}
		merged = Merge(merged, x)
		if !merged.IsValid() {
			break
		}
	}
	return merged
}
