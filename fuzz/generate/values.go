package generate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// This file chooses operands, names and flags.

func isFirstClass(t *module.Type) bool { return !t.IsVoid() && t.Kind() != module.X86AMXKind }

// chooseType returns a type that satisfies test: mostly that of an available value, so that results get used, and else a
// new one from makeType. The simplest of those must pass, or else i32.
func (b *body) chooseType(test func(*module.Type) bool, makeType func() *module.Type) *module.Type {
	if types := filter(listTypes(b.current.values), test); len(types) > 0 && !b.oneIn(3) {
		return pick(b, types...)
	}
	if t := makeType(); test(t) {
		return t
	}
	return b.m.IntType(32)
}

// choosePlainValue returns an available value or a constant.
func (b *body) choosePlainValue(t *module.Type) module.Value {
	values := filter(b.current.values, func(v module.Value) bool { return v.Type() == t })
	if len(values) > 0 && !b.oneIn(4) {
		return values[len(values)-1-b.intn(len(values))]
	}
	return b.chooseConstant(t, 0)
}

// chooseValue returns an operand for an ordinary instruction.
func (b *body) chooseValue(t *module.Type) module.Value {
	if b.oneIn(8) {
		if e := b.chooseLegacyExpr(t); e.IsValid() {
			return e
		}
	}
	return b.choosePlainValue(t)
}

func (b *body) chooseValuesOf(types ...*module.Type) []module.Value {
	values := make([]module.Value, len(types))
	for k, t := range types {
		values[k] = b.chooseValue(t)
	}
	return values
}

func (b *body) chooseValueName(v module.Value) {
	if b.named && !b.oneIn(3) {
		v.SetName(b.chooseText())
	}
}

// makeAvailable lets the rest of the current block, and those that it dominates, use v.
func (b *body) makeAvailable(v module.Value) {
	if isFirstClass(v.Type()) {
		b.chooseValueName(v)
		b.current.values = append(b.current.values, v)
	}
}

// finishInst finishes an instruction that was just built.
func (b *body) finishInst(v module.Value) {
	b.attachMetadata(v.Inst())
	b.makeAvailable(v)
}

// addFlags gives an instruction some of the flags that it can have.
func (b *body) addFlags(v module.Value) module.Value {
	inst, t := v.Inst(), v.Type()
	if inst.Op() == module.OpFCmp {
		t = inst.Operand(0).Type()
	}
	inst.SetFlags(inst.Flags() | b.chooseFlags(inst.Op(), t))
	return v
}

// chooseFlags returns flags for an operation on type t, among them some that the opcode ignores.
func (g *generator) chooseFlags(op module.Opcode, t *module.Type) module.Flags {
	flags := &spec.Opcodes[op].Flags
	if len(flags.Bits) == 0 || !g.has(flags.BitSpan(0)) || !g.oneIn(3) {
		return 0
	}
	if op == module.OpUIToFP && g.lacks(flags.BitSpan(1)) {
		return module.NonNeg
	}
	const reassocBit = 7
	allowed := module.NoUnsignedWrap | module.NoSignedWrap | module.Exact | module.Disjoint | module.NonNeg |
		module.SameSign | module.Volatile | module.WeakExchange
	switch {
	case op == module.OpGetElementPtr && g.has(spec.GEPFlags):
		return pick(g, module.InBounds|module.NoUnsignedSignedWrap, module.NoUnsignedSignedWrap, 0) |
			pick(g, 0, module.NoUnsignedWrap)
	case op == module.OpGetElementPtr:
		return module.InBounds
	case t.Scalar().IsFloat() && g.has(spec.Opcodes[module.OpFAdd].Flags.BitSpan(reassocBit)):
		allowed |= module.FastMath
	case t.Scalar().IsFloat():
		allowed |= module.UnsafeAlgebra | module.NoNaNs | module.NoInfs | module.NoSignedZeros | module.AllowReciprocal
	}
	return allowed &^ module.Flags(g.Choose(1<<24))
}
