package migrate

import (
	"math/big"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// An expansion adds instructions that do what a call of an intrinsic does, and returns the result. It calls
// [expander.declineExpansion], before adding anything, for operands that it cannot handle.
type expansion func(e *expander) module.Value

// An expander is the state of one expansion.
type expander struct {
	*module.Builder
	c          *converter
	m          *module.Module
	name       string // without "llvm."
	result     *module.Type
	args       []module.Value
	isDeclined bool
}

func (e *expander) declineExpansion() module.Value {
	e.isDeclined = true
	return module.Value{}
}

// expandIntrinsic runs the expansion of a plan at c.builder, and reports whether there is one that accepts the operands.
func (c *converter) expandIntrinsic(plan *intrinsicPlan, result *module.Type, args []module.Value) (module.Value, bool) {
	// Most expansions need a constant of an operand's type, which has an element for each lane.
	if plan.expand == nil || hasTooManyLanes(result) || slices.ContainsFunc(args, func(v module.Value) bool { return hasTooManyLanes(v.Type()) }) {
		return module.Value{}, false
	}
	e := expander{Builder: &c.builder, c: c, m: c.to, name: strings.TrimPrefix(plan.name, "llvm."), result: result, args: args}
	v := plan.expand(&e)
	return v, !e.isDeclined
}

// findExpansion returns the expansion of an intrinsic, named without "llvm.", or nil.
func findExpansion(name string) expansion {
	type e = *expander
	switch name {
	case "experimental.noalias.scope.decl", "fake.use", "pseudoprobe", "codeview.annotation", "coro.dead", "stackprotectorcheck":
		return func(e) module.Value { return module.Value{} }
	case "threadlocal.address", "ssa.copy", "expect.with.probability", "launder.invariant.group", "strip.invariant.group":
		return func(x e) module.Value { return x.c.castPointer(x.args[0], x.result) }
	case "is.constant":
		return func(x e) module.Value {
			return x.m.Bool(x.args[0].Kind() == module.ConstInt || x.args[0].Kind() == module.ConstFloat)
		}
	case "allow.runtime.check", "allow.ubsan.check", "public.type.test", "experimental.widenable.condition":
		return func(x e) module.Value { return x.m.Bool(true) }
	case "ubsantrap":
		return func(x e) module.Value { return x.c.callIntrinsic("llvm.trap", x.result) }
	case "sideeffect":
		return e.expandSideEffect
	case "ptrmask":
		return e.expandPointerMask
	case "smin", "smax", "umin", "umax":
		return e.expandIntMinMax
	case "abs":
		return e.expandAbs
	case "scmp", "ucmp":
		return e.expandThreeWayCompare
	case "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "ushl.sat", "sshl.sat":
		return e.expandSaturating
	case "fshl", "fshr":
		return e.expandFunnelShift
	}
	if expand := findFloatExpansion(name); expand != nil {
		return expand
	}
	return findVectorExpansion(name)
}

// makeInt returns n in the type of like.
func (e *expander) makeInt(like module.Value, n int) module.Value {
	return e.m.Int(like.Type(), int64(n))
}

// makeSignedMax returns the largest signed integer of type t.
func (e *expander) makeSignedMax(t *module.Type) module.Value {
	limit := new(big.Int).Lsh(big.NewInt(1), uint(t.Scalar().Bits()-1))
	return e.m.BigInt(t, limit.Sub(limit, big.NewInt(1)))
}

func (e *expander) and(x, y module.Value) module.Value { return e.Binary(module.OpAnd, x, y) }
func (e *expander) or(x, y module.Value) module.Value  { return e.Binary(module.OpOr, x, y) }
func (e *expander) xor(x, y module.Value) module.Value { return e.Binary(module.OpXor, x, y) }

// resizeInt truncates or sign-extends v.
func (e *expander) resizeInt(v module.Value, t *module.Type) module.Value {
	switch from, to := v.Type().Scalar().Bits(), t.Scalar().Bits(); {
	case from < to:
		return e.Cast(module.OpSExt, v, t)
	case from > to:
		return e.Cast(module.OpTrunc, v, t)
	}
	return v
}

// lacksSplats reports whether t is a scalable vector of which the target has no constant splats.
func (e *expander) lacksSplats(t *module.Type) bool {
	return t.IsScalable() && !e.c.has(spec.VectorScalarConstants)
}

// expandSideEffect keeps an infinite loop alive with empty inline assembly.
func (e *expander) expandSideEffect() module.Value {
	return e.CallIndirect(nil, e.m.InlineAsm(module.InlineAsm{Signature: e.m.FuncType(e.result), Flags: module.AsmSideEffect}))
}

// expandPointerMask adds the difference that the mask makes, which keeps the provenance of the pointer.
func (e *expander) expandPointerMask() module.Value {
	pointer, mask := e.args[0], e.args[1]
	if mask.Type().Scalar().Bits() != e.c.layout.IndexBits(pointer.Type().AddrSpace()) {
		return e.declineExpansion()
	}
	address := e.Cast(module.OpPtrToInt, pointer, mask.Type())
	i8 := e.m.IntType(8)
	return e.c.castPointer(e.GetElementPtr(i8, e.c.castAddressTo(pointer, i8), e.Sub(e.and(address, mask), address)), e.result)
}

func (e *expander) expandIntMinMax() module.Value {
	predicate := map[string]module.Predicate{"smin": module.IntSLT, "smax": module.IntSGT, "umin": module.IntULT, "umax": module.IntUGT}[e.name]
	return e.Select(e.Compare(predicate, e.args[0], e.args[1]), e.args[0], e.args[1])
}

func (e *expander) expandAbs() module.Value {
	x, zero := e.args[0], e.m.Zero(e.result)
	return e.Select(e.Compare(module.IntSLT, x, zero), e.Sub(zero, x), x)
}

func (e *expander) expandThreeWayCompare() module.Value {
	greater, less := module.IntSGT, module.IntSLT
	if e.name == "ucmp" {
		greater, less = module.IntUGT, module.IntULT
	}
	test := func(p module.Predicate) module.Value {
		return e.Cast(module.OpZExt, e.Compare(p, e.args[0], e.args[1]), e.result)
	}
	return e.Sub(test(greater), test(less))
}

func (e *expander) expandSaturating() module.Value {
	x, y, zero := e.args[0], e.args[1], e.m.Zero(e.result)
	// A signed result saturates toward the sign of x.
	makeSignedLimit := func() module.Value {
		return e.xor(e.Binary(module.OpAShr, x, e.makeInt(x, x.Type().Scalar().Bits()-1)), e.makeSignedMax(e.result))
	}
	switch e.name {
	case "uadd.sat":
		sum := e.Add(x, y)
		return e.Select(e.Compare(module.IntULT, sum, x), e.makeInt(x, -1), sum)
	case "usub.sat":
		return e.Select(e.Compare(module.IntUGT, x, y), e.Sub(x, y), zero)
	case "sadd.sat":
		sum := e.Add(x, y)
		return e.Select(e.Compare(module.IntSLT, e.and(e.xor(sum, x), e.xor(sum, y)), zero), makeSignedLimit(), sum)
	case "ssub.sat":
		difference := e.Sub(x, y)
		return e.Select(e.Compare(module.IntSLT, e.and(e.xor(x, y), e.xor(x, difference)), zero), makeSignedLimit(), difference)
	case "ushl.sat":
		shifted := e.Binary(module.OpShl, x, y)
		return e.Select(e.Compare(module.IntEQ, e.Binary(module.OpLShr, shifted, y), x), shifted, e.makeInt(x, -1))
	}
	shifted := e.Binary(module.OpShl, x, y)
	return e.Select(e.Compare(module.IntEQ, e.Binary(module.OpAShr, shifted, y), x), shifted, makeSignedLimit())
}

// expandFunnelShift shifts the other operand in two steps, since a shift by the width gives poison.
func (e *expander) expandFunnelShift() module.Value {
	high, low, width, isLeft := e.args[0], e.args[1], e.result.Scalar().Bits(), e.name == "fshl"
	if width == 1 {
		return map[bool]module.Value{true: high, false: low}[isLeft]
	}
	count := e.Binary(module.OpURem, e.args[2], e.makeInt(high, width))
	rest, one := e.Sub(e.makeInt(high, width-1), count), e.makeInt(high, 1)
	if isLeft {
		return e.or(e.Binary(module.OpShl, high, count), e.Binary(module.OpLShr, e.Binary(module.OpLShr, low, one), rest))
	}
	return e.or(e.Binary(module.OpShl, e.Binary(module.OpShl, high, one), rest), e.Binary(module.OpLShr, low, count))
}
