package fold

import (
	"math/big"
	"math/bits"

	"github.com/bitcode/bitcode/module"
)

var one = big.NewInt(1)

func makePowerOfTwo(n int) *big.Int { return new(big.Int).Lsh(one, uint(n)) }

// getLowBits returns n modulo 2**width.
func getLowBits(n *big.Int, width int) *big.Int {
	mask := makePowerOfTwo(width)
	return mask.And(n, mask.Sub(mask, one))
}

// toBigInt returns an integer constant, read as signed or unsigned.
func toBigInt(v module.Value, signed bool) *big.Int {
	if signed {
		return v.BigInt()
	}
	if n, fits := v.Uint64(); fits {
		return new(big.Int).SetUint64(n)
	}
	return getLowBits(v.BigInt(), v.Type().Bits())
}

// fits reports whether a signed or unsigned integer of the given width can hold n.
func fits(n *big.Int, width int, signed bool) bool {
	switch {
	case !signed:
		return n.Sign() >= 0 && n.BitLen() <= width
	case n.Sign() < 0:
		return new(big.Int).Not(n).BitLen() < width
	}
	return n.BitLen() < width
}

// makeLimit returns the least or the greatest signed or unsigned integer of type t.
func (f instFolder) makeLimit(t *module.Type, signed, maximum bool) module.Value {
	n := new(big.Int)
	if signed {
		n = makePowerOfTwo(t.Bits() - 1)
	}
	if maximum {
		n.Sub(n, one)
	}
	return f.makeInt(t, n)
}

// makeInt returns the low bits of n as a constant.
func (f instFolder) makeInt(t *module.Type, n *big.Int) module.Value {
	if n.IsInt64() {
		return f.m.Int(t, n.Int64())
	}
	return f.m.BigInt(t, n)
}

func isAllOnes(v module.Value) bool {
	n, known := v.Int64()
	return known && n == -1
}

func isOne(v module.Value) bool {
	n, known := v.Uint64()
	return known && n == 1
}

// computeExact returns x op y without wrapping, for operands read as signed or unsigned. The divisor must not be zero,
// and a shift must be in range.
func computeExact(op module.Opcode, x, y module.Value, signed bool) *big.Int {
	a := toBigInt(x, signed)
	switch amount, _ := y.Uint64(); op {
	case module.OpShl:
		return a.Lsh(a, uint(amount))
	case module.OpLShr, module.OpAShr:
		return a.Rsh(a, uint(amount))
	}
	switch b := toBigInt(y, signed); op {
	case module.OpAdd:
		return a.Add(a, b)
	case module.OpSub:
		return a.Sub(a, b)
	case module.OpMul:
		return a.Mul(a, b)
	case module.OpUDiv, module.OpSDiv:
		return a.Quo(a, b)
	case module.OpURem, module.OpSRem:
		return a.Rem(a, b)
	case module.OpAnd:
		return a.And(a, b)
	case module.OpOr:
		return a.Or(a, b)
	default:
		return a.Xor(a, b)
	}
}

func isShift(op module.Opcode) bool { return op >= module.OpShl && op <= module.OpAShr }

func isSignedDivision(op module.Opcode) bool { return op == module.OpSDiv || op == module.OpSRem }

func (f instFolder) foldIntBinary(t *module.Type, x operands) module.Value {
	op := f.inst.Op()
	amount, small := x[1].Uint64()
	switch {
	case f.mayTrap(t, x[0], x[1]):
		return unknown
	case isPoison(x[0]), isPoison(x[1]), isShift(op) && isInt(x[1]) && (!small || amount >= uint64(t.Bits())):
		return f.makePoison(t)
	case op == module.OpAdd && f.m.Dialect().PNaCl && isInt(x[0]) != isInt(x[1]):
		return f.foldAddressAdd(x[0], x[1])
	case !isInt(x[0]) || !isInt(x[1]):
		return f.foldIdentity(t, x[0], x[1])
	case f.violatesFlags(x[0], x[1]):
		return f.makePoison(t)
	}
	return f.makeInt(t, computeExact(op, x[0], x[1], op == module.OpAShr || isSignedDivision(op)))
}

// mayTrap reports whether the instruction may divide by zero, or the least integer by -1.
func (f instFolder) mayTrap(t *module.Type, x, y module.Value) bool {
	op := f.inst.Op()
	switch {
	case op < module.OpUDiv || op > module.OpSRem:
		return false
	case !isInt(y) || y.IsZero():
		return true
	}
	return isSignedDivision(op) && isAllOnes(y) && (!isInt(x) || x == f.makeLimit(t, true, false))
}

// violatesFlags reports whether two constants contradict a flag of the instruction.
func (f instFolder) violatesFlags(x, y module.Value) bool {
	op, flags, width := f.inst.Op(), f.inst.Flags(), x.Type().Bits()
	switch {
	case flags.Has(module.Disjoint):
		return computeExact(module.OpAnd, x, y, false).Sign() != 0
	case flags.Has(module.Exact) && isShift(op):
		amount, _ := y.Uint64()
		return !x.IsZero() && uint64(x.BigInt().TrailingZeroBits()) < amount
	case flags.Has(module.Exact):
		return computeExact(module.OpURem, x, y, isSignedDivision(op)).Sign() != 0
	}
	return flags.Has(module.NoUnsignedWrap) && !fits(computeExact(op, x, y, false), width, false) ||
		flags.Has(module.NoSignedWrap) && !fits(computeExact(op, x, y, true), width, true)
}

// foldIdentity folds an operator whose result does not depend on the operand that is not known.
func (f instFolder) foldIdentity(t *module.Type, x, y module.Value) module.Value {
	var zero, allOnes bool
	switch f.inst.Op() {
	case module.OpAnd, module.OpMul:
		zero = x.IsZero() || y.IsZero()
	case module.OpOr:
		allOnes = isAllOnes(x) || isAllOnes(y)
	case module.OpSub, module.OpXor:
		zero = x == y
	case module.OpURem, module.OpSRem:
		zero = isOne(y)
	case module.OpShl, module.OpLShr:
		zero = x.IsZero()
	case module.OpAShr:
		zero, allOnes = x.IsZero(), isAllOnes(x)
	}
	switch {
	case zero:
		return f.m.Zero(t)
	case allOnes:
		return f.m.Int(t, -1)
	}
	return unknown
}

// An outcome is a set of comparison results. The bits are those of an fcmp predicate.
type outcome uint8

const (
	equal outcome = 1 << iota
	greater
	less
	unordered
)

func signToOutcome(sign int) outcome { return [...]outcome{less, equal, greater}[sign+1] }

// predicateOutcomes lists the outcomes for which each icmp predicate, from eq on, is true.
var predicateOutcomes = [...]outcome{
	equal, less | greater,
	greater, greater | equal, less, less | equal,
	greater, greater | equal, less, less | equal,
}

// resolveComparison returns the result of a comparison if all its possible outcomes give the same.
func (f instFolder) resolveComparison(possible, accepted outcome) module.Value {
	if both := possible & accepted; both == 0 || both == possible {
		return f.m.Bool(both != 0)
	}
	return unknown
}

func (f instFolder) foldICmp(t *module.Type, x operands) module.Value {
	a, b, p := x[0], x[1], f.inst.Predicate()
	signed, possible := p >= module.IntSGT, less|equal|greater
	switch {
	case isPoison(a) || isPoison(b):
		return f.makePoison(t)
	case a == b:
		possible = equal
	case isInt(a) && isInt(b):
		if f.inst.Flags().Has(module.SameSign) && (a.BigInt().Sign() < 0) != (b.BigInt().Sign() < 0) {
			return f.makePoison(t)
		}
		possible = signToOutcome(toBigInt(a, signed).Cmp(toBigInt(b, signed)))
	case a.IsZero() && f.isNeverNull(b), b.IsZero() && f.isNeverNull(a):
		possible = less | greater
	case p == module.IntEQ || p == module.IntNE:
	case f.isLimit(a, signed, false) || f.isLimit(b, signed, true):
		possible = less | equal
	case f.isLimit(a, signed, true) || f.isLimit(b, signed, false):
		possible = greater | equal
	}
	return f.resolveComparison(possible, predicateOutcomes[p-module.IntEQ])
}

func (f instFolder) isLimit(v module.Value, signed, maximum bool) bool {
	switch n, small := v.Int64(); {
	case !isInt(v):
		return false
	case !signed && maximum:
		return small && n == -1
	case !signed:
		return v.IsZero()
	case small && bits.Len64(uint64(max(n, ^n))) < v.Type().Bits()-1:
		return false // fast path that avoids big.Int arithmetic
	}
	return v == f.makeLimit(v.Type(), signed, maximum)
}
