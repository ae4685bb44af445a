package fold

import (
	"math/big"

	"github.com/bitcode/bitcode/module"
)

func (f instFolder) foldCast(t *module.Type, x operands) module.Value {
	v, op, flags := x[0], f.inst.Op(), f.inst.Flags()
	switch {
	case isPoison(v):
		return f.makePoison(t)
	case op == module.OpIntToPtr || op == module.OpPtrToInt || op == module.OpPtrToAddr:
		return f.foldPointerCast(t, v)
	case op == module.OpFPTrunc || op == module.OpFPExt:
		return f.applyFloatRule(t, x[:1], func(a, _ float) module.Value { return f.roundFloat(t, a) })
	case op == module.OpFPToSI || op == module.OpFPToUI:
		return f.applyFloatRule(t, x[:1], func(a, _ float) module.Value {
			if n := a.scaleTo(0); a.class == finite && fits(n, t.Bits(), op == module.OpFPToSI) {
				return f.makeInt(t, n)
			}
			return f.makePoison(t)
		})
	case !isInt(v):
		return unknown
	case flags.Has(module.NonNeg) && v.BigInt().Sign() < 0,
		flags.Has(module.NoUnsignedWrap) && !fits(toBigInt(v, false), t.Bits(), false),
		flags.Has(module.NoSignedWrap) && !fits(toBigInt(v, true), t.Bits(), true):
		return f.makePoison(t)
	case op == module.OpSIToFP || op == module.OpUIToFP:
		return f.roundFloat(t, fromInteger(toBigInt(v, op == module.OpSIToFP), 0))
	}
	return f.makeInt(t, toBigInt(v, op != module.OpZExt))
}

// foldBitCast concatenates the lanes of v into one integer, and splits it into the lanes of t.
func (f instFolder) foldBitCast(v module.Value, t *module.Type) module.Value {
	switch from := v.Type(); {
	case !v.IsConstant() || !isSmall(from) || !isSmall(t):
		return unknown
	case from == t:
		return v
	case from.Scalar().IsByte() && t.Scalar().IsPointer():
		return unknown // the widths may differ, and the bits of null need not be zero
	case t.Scalar().IsPointer():
		return f.foldPointerCast(t, v)
	case !t.Scalar().IsInt() && !t.Scalar().IsFloat():
		return unknown
	case isPoison(v):
		return f.makePoison(t)
	case from.Scalar().Bits() != t.Scalar().Bits() && f.getLayout().Err() != nil:
		return unknown // the order of the lanes depends on the byte order
	}
	bits := f.packLanes(v)
	if bits == nil {
		return unknown
	}
	return f.unpackLanes(t, bits)
}

// getLaneOffset returns the bit offset of lane k when a vector of type t is read as one integer.
func (f instFolder) getLaneOffset(t *module.Type, k uint64) uint {
	if f.getLayout().IsBigEndian() {
		k = t.Len() - 1 - k
	}
	return uint(k) * uint(t.Elem().Bits())
}

func (f instFolder) packLanes(v module.Value) *big.Int {
	t := v.Type()
	if !t.IsVector() {
		return getBits(v)
	}
	all := new(big.Int)
	for k := range t.Len() {
		lane := getBits(v.Element(k))
		if lane == nil {
			return nil
		}
		all.Or(all, lane.Lsh(lane, f.getLaneOffset(t, k)))
	}
	return all
}

func (f instFolder) unpackLanes(t *module.Type, bits *big.Int) module.Value {
	if !t.IsVector() {
		return f.fromBits(t, bits)
	}
	return f.buildAggregate(t, func(k uint64) module.Value {
		return f.fromBits(t.Elem(), new(big.Int).Rsh(bits, f.getLaneOffset(t, k)))
	})
}
