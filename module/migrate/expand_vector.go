package migrate

import (
	"strings"

	"github.com/bitcode/bitcode/module"
)

// maxLanes bounds the vectors for which an expansion has instructions or constants for each lane.
const maxLanes = 1 << 10

func hasTooManyLanes(t *module.Type) bool { return t.IsVector() && t.Len() > maxLanes }

func canScalarize(t *module.Type) bool { return !t.IsScalable() && !hasTooManyLanes(t) }

func findVectorExpansion(name string) expansion {
	type e = *expander
	var expand expansion
	switch factor := strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz."); {
	case strings.HasPrefix(name, "vector.reduce."):
		expand = e.expandReduction
	case name == "vector.reverse":
		expand = func(x e) module.Value {
			return x.shuffle(x.result, x.args[0], x.args[0], func(k int) int { return int(x.result.Len()) - 1 - k })
		}
	case name == "vector.extract":
		expand = func(x e) module.Value {
			return x.shuffle(x.result, x.args[0], x.args[0], func(k int) int { return x.getImmediate(1) + k })
		}
	case name == "vector.insert":
		expand = e.expandInsert
	case strings.HasPrefix(name, "vector.splice"):
		return e.expandSplice
	case name == "vector.interleave"+factor:
		expand = e.expandInterleave
	case name == "vector.deinterleave"+factor:
		expand = e.expandDeinterleave
	case name == "stepvector":
		expand = func(x e) module.Value { return x.makeSequence(x.result, func(k int) int { return k }) }
	case name == "get.active.lane.mask":
		expand = e.expandLaneMask
	default:
		return nil
	}
	return func(x e) module.Value {
		for _, t := range append(listTypes(x.args), x.result) {
			if !canScalarize(t) {
				return x.declineExpansion()
			}
		}
		return expand(x)
	}
}

func (e *expander) getImmediate(k int) int {
	n, _ := e.args[k].Int64()
	return int(n)
}

func (e *expander) makeLaneIndex(k int) module.Value { return e.m.Int(e.m.IntType(32), int64(k)) }

// makeSequence returns the constant vector of integers with the given lanes.
func (e *expander) makeSequence(t *module.Type, getLane func(k int) int) module.Value {
	lanes := make([]module.Value, t.Len())
	for k := range lanes {
		lanes[k] = e.m.Int(t.Elem(), int64(getLane(k)))
	}
	return e.m.Aggregate(t, lanes...)
}

// shuffle selects as many lanes as the vector type shape has from x and y.
func (e *expander) shuffle(shape *module.Type, x, y module.Value, getIndex func(k int) int) module.Value {
	return e.ShuffleVector(x, y, e.makeSequence(e.m.ShapedLike(shape, e.m.IntType(32)), getIndex))
}

// scalarize calls compute with each lane of the arguments, or with the arguments if they are scalars.
func (e *expander) scalarize(compute func(args []module.Value) module.Value) module.Value {
	if !e.result.IsVector() {
		return compute(e.args)
	}
	result := e.m.Undef(e.result)
	for lane := range int(e.result.Len()) {
		args := make([]module.Value, len(e.args))
		for k, arg := range e.args {
			args[k] = arg
			if arg.Type().IsVector() {
				args[k] = e.ExtractElement(arg, e.makeLaneIndex(lane))
			}
		}
		result = e.InsertElement(result, compute(args), e.makeLaneIndex(lane))
	}
	return result
}

// expandReduction combines the lanes in order, which is what a floating-point reduction without reassoc requires.
func (e *expander) expandReduction() (result module.Value) {
	operation, vector := strings.TrimPrefix(e.name, "vector.reduce."), e.args[len(e.args)-1]
	op, isOpcode := map[string]module.Opcode{
		"add": module.OpAdd, "mul": module.OpMul, "and": module.OpAnd, "or": module.OpOr, "xor": module.OpXor,
		"fadd": module.OpFAdd, "fmul": module.OpFMul,
	}[operation]
	if operation == "fmin" || operation == "fmax" {
		operation += "num"
	}
	if e.result != vector.Type().Elem() {
		return e.declineExpansion()
	} else if len(e.args) > 1 {
		result = e.args[0]
	}
	for k := range int(vector.Type().Len()) {
		switch lane := e.ExtractElement(vector, e.makeLaneIndex(k)); {
		case !result.IsValid():
			result = lane
		case isOpcode:
			result = e.Binary(op, result, lane)
		default:
			result = e.call(strings.TrimPrefix(operation, "f"), result, lane)
		}
	}
	return result
}

func (e *expander) expandInsert() module.Value {
	start, count := e.getImmediate(2), int(e.args[1].Type().Len())
	widened := e.shuffle(e.result, e.args[1], e.args[1], func(k int) int { return min(k, count-1) })
	return e.shuffle(e.result, e.args[0], widened, func(k int) int {
		if k >= start && k < start+count {
			return int(e.result.Len()) + k - start
		}
		return k
	})
}

// expandSplice also converts between the signed offset of llvm.vector.splice and its left and right forms.
func (e *expander) expandSplice() module.Value {
	offset, count := e.getImmediate(2), int(e.result.Len())
	switch {
	case e.args[2].Kind() != module.ConstInt:
		return e.declineExpansion()
	case e.name == "vector.splice.right" && offset == 0:
		return e.args[1]
	case e.name == "vector.splice.right":
		offset = -offset
	}
	switch {
	case canScalarize(e.result) && offset >= -count && offset <= count:
		if offset < 0 {
			offset += count
		}
		return e.shuffle(e.result, e.args[0], e.args[1], func(k int) int { return offset + k })
	case e.name != "vector.splice":
		return e.call("vector.splice", e.args[0], e.args[1], e.makeLaneIndex(offset))
	case e.c.getCachedPlan("llvm.vector.splice.left").row == nil:
		return e.declineExpansion()
	case offset < 0:
		return e.call("vector.splice.right", e.args[0], e.args[1], e.makeLaneIndex(-offset))
	}
	return e.call("vector.splice.left", e.args...)
}

func (e *expander) expandInterleave() module.Value {
	factor, result := len(e.args), e.m.Undef(e.result)
	for field, arg := range e.args {
		spread := e.shuffle(e.result, arg, arg, func(k int) int { return k / factor })
		result = e.shuffle(e.result, result, spread, func(k int) int {
			if k%factor == field {
				return int(e.result.Len()) + k
			}
			return k
		})
	}
	return result
}

func (e *expander) expandDeinterleave() module.Value {
	fields, result := e.result.Fields(), e.m.Undef(e.result)
	for field, t := range fields {
		result = e.InsertValue(result, e.shuffle(t, e.args[0], e.args[0], func(k int) int { return k*len(fields) + field }), uint32(field))
	}
	return result
}

// expandLaneMask compares each lane's number with the count that remains, which cannot overflow.
func (e *expander) expandLaneMask() module.Value {
	remaining := e.call("usub.sat", e.args[1], e.args[0])
	if remaining.Type().Bits() < 32 {
		remaining = e.Cast(module.OpZExt, remaining, e.m.IntType(32))
	}
	t := e.m.ShapedLike(e.result, remaining.Type())
	first := e.InsertElement(e.m.Undef(t), remaining, e.makeLaneIndex(0))
	return e.Compare(module.IntULT, e.makeSequence(t, func(k int) int { return k }), e.shuffle(t, first, first, func(int) int { return 0 }))
}
