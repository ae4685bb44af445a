package fold

import (
	"math/big"

	"github.com/bitcode/bitcode/module"
)

// getBits returns the bits of an integer or floating-point constant, or nil. The order of the two halves of a ppc_fp128
// depends on the target, so it has none.
func getBits(v module.Value) *big.Int {
	switch {
	case isInt(v):
		return toBigInt(v, false)
	case v.Kind() != module.ConstFloat || v.Type().Kind() == module.PPCFP128Kind:
		return nil
	}
	low, high := v.FloatBits()
	bits := new(big.Int).SetUint64(high)
	return bits.Or(bits.Lsh(bits, 64), new(big.Int).SetUint64(low))
}

// fromBits returns the integer or floating-point constant that has the low bits of n.
func (f instFolder) fromBits(t *module.Type, n *big.Int) module.Value {
	switch {
	case t.IsInt():
		return f.makeInt(t, n)
	case !t.IsFloat() || t.Kind() == module.PPCFP128Kind:
		return unknown
	}
	return f.m.FloatBits(t, getLowBits(n, 64).Uint64(), getLowBits(new(big.Int).Rsh(n, 64), 64).Uint64())
}

// decodeFloat returns the value of a constant, unless the function's floating-point mode may give it another.
func (f instFolder) decodeFloat(v module.Value) (x float, known bool) {
	if v.Kind() != module.ConstFloat {
		return x, false
	}
	format, known := formats[v.Type().Kind()]
	if !known {
		return x, false
	}
	x, known = format.decode(getBits(v))
	return x, known && f.isIEEE(format.isSubnormal(x))
}

// isIEEE reports whether the function computes as IEEE 754 does by default, with subnormal numbers or without.
func (f instFolder) isIEEE(subnormal bool) bool {
	return f.getMode()&strictFloats == 0 && (!subnormal || f.getMode()&flushesSubnormals == 0)
}

// violatesFastMath reports whether a fast-math flag makes the result poison if x is among the operands, or is the
// result.
func (f instFolder) violatesFastMath(x float) bool {
	flags := f.inst.Flags()
	return x.class == notANumber && flags&(module.NoNaNs|module.UnsafeAlgebra) != 0 ||
		x.class == infinite && flags&(module.NoInfs|module.UnsafeAlgebra) != 0
}

// roundFloat returns x as a constant of type t.
func (f instFolder) roundFloat(t *module.Type, x float) module.Value {
	format, known := formats[t.Kind()]
	if !known || !f.isIEEE(format.isSubnormal(x)) {
		return unknown
	}
	x = format.round(x)
	if f.violatesFastMath(x) {
		return f.makePoison(t)
	}
	return f.fromBits(t, format.encode(x))
}

// applyFloatRule applies rule to the one or two operands in x, if they are floating-point constants.
func (f instFolder) applyFloatRule(t *module.Type, x []module.Value, rule func(a, b float) module.Value) module.Value {
	var numbers [2]float
	all := true
	for k, v := range x {
		n, known := f.decodeFloat(v)
		if isPoison(v) || known && f.violatesFastMath(n) {
			return f.makePoison(t)
		}
		numbers[k], all = n, all && known
	}
	if !all {
		return unknown
	}
	return rule(numbers[0], numbers[1])
}

func (f instFolder) foldFloatBinary(t *module.Type, x operands) module.Value {
	return f.applyFloatRule(t, x[:2], func(a, b float) module.Value {
		op := f.inst.Op()
		switch { // Like LLVM, return a NaN operand unchanged if the other operand is neutral.
		case a.class == notANumber && isNeutral(op, b):
			return x[0]
		case b.class == notANumber && isNeutral(op, a) && (op == module.OpFAdd || op == module.OpFMul):
			return x[1]
		}
		return f.roundFloat(t, formats[t.Kind()].computeBinary(op, a, b))
	})
}

// isNeutral reports whether x op y is x, whatever x is.
func isNeutral(op module.Opcode, y float) bool {
	if op == module.OpFAdd || op == module.OpFSub {
		return y.isZero() && y.negative == (op == module.OpFAdd)
	}
	return op != module.OpFRem && compareFloats(y, fromInteger(one, 0)) == equal
}

func (f instFolder) foldFCmp(t *module.Type, x operands) module.Value {
	accepted, possible := outcome(f.inst.Predicate()), less|equal|greater|unordered
	result := f.applyFloatRule(t, x[:2], func(a, b float) module.Value { return f.resolveComparison(compareFloats(a, b), accepted) })
	if result.IsValid() {
		return result
	}
	if x[0] == x[1] {
		possible = equal | unordered
	}
	return f.resolveComparison(possible, accepted)
}

// withSign returns v with its sign bit replaced. This is a bitwise operation, so it does not quiet a signaling NaN.
func (f instFolder) withSign(v module.Value, negative bool) module.Value {
	bits, sign := getBits(v), uint(0)
	if negative {
		sign = 1
	}
	return f.fromBits(v.Type(), bits.SetBit(bits, v.Type().Bits()-1, sign))
}

func (f instFolder) foldFNeg(t *module.Type, x operands) module.Value {
	return f.applyFloatRule(t, x[:1], func(a, _ float) module.Value { return f.withSign(x[0], !a.negative) })
}
