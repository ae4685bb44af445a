package fold

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// maxMembers bounds the lanes of a vector, and the members of an array or structure, that folding builds.
const maxMembers = 1024

// isSmall reports whether constants of type t are cheap enough to compute.
func isSmall(t *module.Type) bool {
	if !t.IsVector() && !t.IsAggregate() {
		return t.Bits() <= MaxBits
	}
	return !t.IsScalable() && t.Len() <= maxMembers && t.Len()*uint64(t.Scalar().Bits()) <= MaxBits
}

// buildAggregate returns the vector, array or structure of type t that has the given members, if all are constant.
func (f instFolder) buildAggregate(t *module.Type, member func(k uint64) module.Value) module.Value {
	if !isSmall(t) {
		return unknown
	}
	var members []module.Value
	for k := range t.Len() {
		v := member(k)
		if !v.IsConstant() {
			return unknown
		}
		members = append(members, v)
	}
	return f.m.Aggregate(t, members...)
}

// A scalarRule folds an operation whose result has the scalar type t.
type scalarRule func(f instFolder, t *module.Type, x operands) module.Value

// foldLanes applies a rule to count operands, beginning with the given one, and to each of their lanes if the result is
// a vector. A non-constant vector is passed whole for each lane, so that identities apply.
func (f instFolder) foldLanes(first, count int, rule scalarRule) module.Value {
	var x operands
	mayFold := f.inst.Op() == module.OpFCmp
	for k := range count {
		x[k] = f.getOperand(first + k)
		mayFold = mayFold || x[k].IsConstant() || k > 0 && x[k] == x[k-1]
	}
	t := f.inst.Type()
	if !mayFold || !isSmall(t) || !isSmall(x[0].Type()) {
		return unknown
	}
	if !t.IsVector() {
		return rule(f, t, x)
	}
	return f.buildAggregate(t, func(k uint64) module.Value {
		lanes := x
		for i, v := range x[:count] {
			if lane := v.Element(k); lane.IsValid() {
				lanes[i] = lane
			}
		}
		if lane := rule(f, t.Elem(), lanes); lane.Type() == t.Elem() {
			return lane
		}
		return unknown
	})
}

// foldAtLane calls found with the lane number in index, or returns poison if index is out of range.
func (f instFolder) foldAtLane(vector *module.Type, index module.Value, found func(lane uint64) module.Value) module.Value {
	switch lane, fits := index.Uint64(); {
	case fits && lane < vector.Len():
		return found(lane)
	case isPoison(index), isInt(index) && !vector.IsScalable():
		return f.makePoison(f.inst.Type())
	}
	return unknown
}

func (f instFolder) extractElement() module.Value {
	vector := f.getOperand(0)
	return f.foldAtLane(vector.Type(), f.getOperand(1), vector.Element)
}

func (f instFolder) insertElement() module.Value {
	return f.foldAtLane(f.inst.Type(), f.getOperand(2), func(lane uint64) module.Value {
		return f.replaceMember(f.getOperand(0), lane, f.getOperand(1))
	})
}

func (f instFolder) replaceMember(aggregate module.Value, index uint64, member module.Value) module.Value {
	if !member.IsConstant() {
		return unknown
	}
	return f.buildAggregate(aggregate.Type(), func(k uint64) module.Value {
		if k == index {
			return member
		}
		return aggregate.Element(k)
	})
}

func (f instFolder) foldShuffle() module.Value {
	first, second, mask, t := f.getOperand(0), f.getOperand(1), f.getOperand(2), f.inst.Type()
	return f.buildAggregate(t, func(k uint64) module.Value {
		lane, known := mask.Element(k).Uint64()
		switch n := first.Type().Len(); {
		case known && lane < n:
			return first.Element(lane)
		case known:
			return second.Element(lane - n)
		case !isUndef(mask.Element(k)) && !isPoison(mask.Element(k)):
			return unknown
		case spec.PoisonShuffleLanes.In(f.m.Dialect().Version):
			return f.makePoison(t.Elem())
		}
		return f.m.Undef(t.Elem())
	})
}

func (f instFolder) extractValue() module.Value {
	v := f.getOperand(0)
	if !v.IsConstant() {
		return unknown
	}
	for _, index := range f.inst.Indices() {
		v = v.Element(uint64(index))
	}
	return v
}

func (f instFolder) insertValue(aggregate, member module.Value, path []uint32) module.Value {
	if len(path) == 0 {
		return member
	}
	if !aggregate.IsConstant() {
		return unknown
	}
	index := uint64(path[0])
	return f.replaceMember(aggregate, index, f.insertValue(aggregate.Element(index), member, path[1:]))
}
