package fold

import (
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
)

// An intrinsic is a function that LLVM defines, and that has no side effects.
type intrinsic struct {
	operands int  // of the result's type
	flag     bool // an i1 follows them, which makes the result poison for one operand
	float    bool
	rule     scalarRule
}

// intrinsics is keyed by the name without "llvm." and without the type at its end.
var intrinsics = map[string]intrinsic{
	"bswap":      {operands: 1, rule: instFolder.swapBytes},
	"bitreverse": {operands: 1, rule: instFolder.reverseBits},
	"ctpop":      {operands: 1, rule: instFolder.countOnes},
	"ctlz":       {operands: 1, flag: true, rule: newCountZerosRule(true)},
	"cttz":       {operands: 1, flag: true, rule: newCountZerosRule(false)},
	"abs":        {operands: 1, flag: true, rule: instFolder.foldAbs},
	"smin":       {operands: 2, rule: newMinMaxRule(true, less)},
	"smax":       {operands: 2, rule: newMinMaxRule(true, greater)},
	"umin":       {operands: 2, rule: newMinMaxRule(false, less)},
	"umax":       {operands: 2, rule: newMinMaxRule(false, greater)},
	"sadd.sat":   {operands: 2, rule: newSaturatingRule(module.OpAdd, true)},
	"uadd.sat":   {operands: 2, rule: newSaturatingRule(module.OpAdd, false)},
	"ssub.sat":   {operands: 2, rule: newSaturatingRule(module.OpSub, true)},
	"usub.sat":   {operands: 2, rule: newSaturatingRule(module.OpSub, false)},
	"fshl":       {operands: 3, rule: newFunnelShiftRule(true)},
	"fshr":       {operands: 3, rule: newFunnelShiftRule(false)},
	"expect":     {operands: 2, rule: func(_ instFolder, _ *module.Type, x operands) module.Value { return x[0] }},

	"sadd.with.overflow": {operands: 2, rule: newOverflowRule(module.OpAdd, true)},
	"uadd.with.overflow": {operands: 2, rule: newOverflowRule(module.OpAdd, false)},
	"ssub.with.overflow": {operands: 2, rule: newOverflowRule(module.OpSub, true)},
	"usub.with.overflow": {operands: 2, rule: newOverflowRule(module.OpSub, false)},
	"smul.with.overflow": {operands: 2, rule: newOverflowRule(module.OpMul, true)},
	"umul.with.overflow": {operands: 2, rule: newOverflowRule(module.OpMul, false)},

	"fabs":     {operands: 1, float: true, rule: instFolder.foldFAbs},
	"copysign": {operands: 2, float: true, rule: instFolder.copySign},
	"sqrt":     {operands: 1, float: true, rule: instFolder.foldSqrt},
}

func (f instFolder) foldIntrinsic() module.Value {
	callee := f.inst.Callee().Function()
	if callee == nil || !strings.HasPrefix(callee.Name(), "llvm.") {
		return unknown
	}
	name := callee.Name()[len("llvm."):]
	name = name[:max(0, strings.LastIndexByte(name, '.'))]
	in, known := intrinsics[name]
	if !known || !f.isPlainCall(callee, in, strings.HasSuffix(name, ".with.overflow")) {
		return unknown
	}
	return f.foldLanes(1, f.inst.NumArgs(), func(f instFolder, t *module.Type, x operands) module.Value {
		if !in.float && slices.ContainsFunc(x[:f.inst.NumArgs()], func(v module.Value) bool { return !isInt(v) }) {
			return unknown
		}
		return in.rule(f, t, x)
	})
}

// isPlainCall reports whether the instruction calls an intrinsic with its usual signature, and has neither operand
// bundles nor musttail.
func (f instFolder) isPlainCall(callee *module.Function, in intrinsic, paired bool) bool {
	call := f.inst
	if call.NumArgs() == 0 || call.NumOperands() != 1+call.NumArgs() || call.TailKind() == module.MustTail {
		return false
	}
	t := call.Arg(0).Type()
	if t.Scalar().IsFloat() != in.float || paired && !t.IsInt() {
		return false
	}
	params, boolean := call.Signature().Params(), f.m.IntType(1)
	expected := slices.Repeat([]*module.Type{t}, in.operands)
	if in.flag && len(params) > in.operands { // LLVM 3.0 had no flag
		expected = append(expected, boolean)
	}
	result := call.Type()
	return call.Signature() == callee.Signature() && slices.Equal(params, expected) && call.NumArgs() == len(expected) &&
		(paired && slices.Equal(result.Fields(), []*module.Type{t, boolean}) || !paired && result == t)
}

func toBytes(v module.Value) []byte {
	return toBigInt(v, false).FillBytes(make([]byte, (v.Type().Bits()+7)/8))
}

func (f instFolder) swapBytes(t *module.Type, x operands) module.Value {
	bytes := toBytes(x[0])
	slices.Reverse(bytes)
	return f.makeInt(t, new(big.Int).SetBytes(bytes))
}

func (f instFolder) reverseBits(t *module.Type, x operands) module.Value {
	bytes := toBytes(x[0])
	slices.Reverse(bytes)
	for k, b := range bytes {
		bytes[k] = bits.Reverse8(b)
	}
	n := new(big.Int).SetBytes(bytes)
	return f.makeInt(t, n.Rsh(n, uint(8*len(bytes)-t.Bits())))
}

func (f instFolder) countOnes(t *module.Type, x operands) module.Value {
	count := 0
	for _, b := range toBytes(x[0]) {
		count += bits.OnesCount8(b)
	}
	return f.m.Int(t, int64(count))
}

func newCountZerosRule(leading bool) scalarRule {
	return func(f instFolder, t *module.Type, x operands) module.Value {
		switch n := toBigInt(x[0], false); {
		case n.Sign() == 0 && isOne(x[1]):
			return f.makePoison(t)
		case n.Sign() == 0 || leading:
			return f.m.Int(t, int64(t.Bits()-n.BitLen()))
		default:
			return f.m.Int(t, int64(n.TrailingZeroBits()))
		}
	}
}

func (f instFolder) foldAbs(t *module.Type, x operands) module.Value {
	if isOne(x[1]) && f.isLimit(x[0], true, false) {
		return f.makePoison(t)
	}
	return f.makeInt(t, new(big.Int).Abs(x[0].BigInt()))
}

func newMinMaxRule(signed bool, first outcome) scalarRule {
	return func(_ instFolder, _ *module.Type, x operands) module.Value {
		if signToOutcome(toBigInt(x[0], signed).Cmp(toBigInt(x[1], signed))) == first {
			return x[0]
		}
		return x[1]
	}
}

func newSaturatingRule(op module.Opcode, signed bool) scalarRule {
	return func(f instFolder, t *module.Type, x operands) module.Value {
		n := computeExact(op, x[0], x[1], signed)
		if !fits(n, t.Bits(), signed) {
			return f.makeLimit(t, signed, n.Sign() > 0)
		}
		return f.makeInt(t, n)
	}
}

func newOverflowRule(op module.Opcode, signed bool) scalarRule {
	return func(f instFolder, pair *module.Type, x operands) module.Value {
		n, t := computeExact(op, x[0], x[1], signed), x[0].Type()
		return f.m.Aggregate(pair, f.makeInt(t, n), f.m.Bool(!fits(n, t.Bits(), signed)))
	}
}

func newFunnelShiftRule(left bool) scalarRule {
	return func(f instFolder, t *module.Type, x operands) module.Value {
		width, both, amount := int64(t.Bits()), toBigInt(x[0], false), toBigInt(x[2], false)
		both.Or(both.Lsh(both, uint(width)), toBigInt(x[1], false))
		shift := amount.Rem(amount, big.NewInt(width)).Int64()
		if left {
			shift = width - shift
		}
		return f.makeInt(t, both.Rsh(both, uint(shift)))
	}
}

func (f instFolder) foldFAbs(t *module.Type, x operands) module.Value {
	return f.applyFloatRule(t, x[:1], func(_, _ float) module.Value { return f.withSign(x[0], false) })
}

func (f instFolder) copySign(t *module.Type, x operands) module.Value {
	return f.applyFloatRule(t, x[:2], func(_, b float) module.Value { return f.withSign(x[0], b.negative) })
}

func (f instFolder) foldSqrt(t *module.Type, x operands) module.Value {
	return f.applyFloatRule(t, x[:1], func(a, _ float) module.Value { return f.roundFloat(t, formats[t.Kind()].sqrt(a)) })
}
