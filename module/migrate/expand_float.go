package migrate

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
)

func findFloatExpansion(name string) expansion {
	type e = *expander
	switch name {
	case "minimum", "maximum", "minimumnum", "maximumnum":
		return e.expandFloatMinMax
	case "is.fpclass":
		return e.expandClassTest
	case "fptosi.sat", "fptoui.sat":
		return e.expandSaturatingConversion
	case "roundeven": // the default rounding mode is assumed
		return func(x e) module.Value { return x.call("nearbyint", x.args[0]) }
	case "lround", "llround", "lrint", "llrint":
		return func(x e) module.Value {
			return x.Cast(module.OpFPToSI, x.call(strings.TrimLeft(x.name, "l"), x.args[0]), x.result)
		}
	case "sincos":
		return func(x e) module.Value { return x.makePair(x.call("sin", x.args[0]), x.call("cos", x.args[0])) }
	case "modf":
		return e.expandModf
	case "ldexp":
		return e.expandLdexp
	case "frexp":
		return e.expandFrexp
	case "exp10":
		return e.expandExp10
	case "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh":
		return e.expandLibraryCall
	case "convert.to.fp16":
		return func(x e) module.Value {
			return x.Cast(module.OpBitCast, x.Cast(module.OpFPTrunc, x.args[0], x.m.BasicType(module.HalfKind)), x.result)
		}
	case "convert.from.fp16":
		return func(x e) module.Value {
			return x.Cast(module.OpFPExt, x.Cast(module.OpBitCast, x.args[0], x.m.BasicType(module.HalfKind)), x.result)
		}
	}
	return nil
}

// call adds a call of an intrinsic, named without "llvm.", whose result has the type of its first argument.
func (e *expander) call(name string, args ...module.Value) module.Value {
	return e.c.callIntrinsic("llvm."+name, args[0].Type(), args...)
}

func (e *expander) makePair(first, second module.Value) module.Value {
	return e.InsertValue(e.InsertValue(e.m.Undef(e.result), first, 0), second, 1)
}

// A floatFormat is the layout of a floating-point type below its sign bit.
type floatFormat struct {
	exponentBits, fractionBits int
	hasIntegerBit              bool
}

var floatFormats = map[module.TypeKind]floatFormat{
	module.HalfKind: {5, 10, false}, module.BFloatKind: {8, 7, false}, module.FloatKind: {8, 23, false},
	module.DoubleKind: {11, 52, false}, module.X86FP80Kind: {15, 63, true}, module.FP128Kind: {15, 112, false},
}

func (f floatFormat) getBias() int { return 1<<(f.exponentBits-1) - 1 }

// encodePower returns the bits of the positive number that has a biased exponent and no fraction.
func (f floatFormat) encodePower(exponent int) *big.Int {
	if f.hasIntegerBit {
		exponent = exponent<<1 | 1
	}
	return new(big.Int).Lsh(big.NewInt(int64(exponent)), uint(f.fractionBits))
}

// getFormat returns the format of x, and reports whether it has one for which the target has constants.
func (e *expander) getFormat(x module.Value) (floatFormat, bool) {
	format, found := floatFormats[x.Type().Scalar().Kind()]
	return format, found && !e.lacksSplats(x.Type())
}

func (e *expander) castToBits(x module.Value) module.Value {
	return e.Cast(module.OpBitCast, x, e.m.ShapedLike(x.Type(), e.m.IntType(x.Type().Scalar().Bits())))
}

func (e *expander) expandFloatMinMax() module.Value {
	x, y := e.args[0], e.args[1]
	if x.Type().Scalar().Kind() == module.PPCFP128Kind {
		return e.declineExpansion()
	}
	predicate, combine := module.FloatOLT, module.OpOr
	if strings.HasPrefix(e.name, "max") {
		predicate, combine = module.FloatOGT, module.OpAnd
	}
	// Equal numbers differ at most in the sign of zero.
	tie := e.Cast(module.OpBitCast, e.Binary(combine, e.castToBits(x), e.castToBits(y)), e.result)
	ordered := e.Select(e.Compare(module.FloatOEQ, x, y), tie, e.Select(e.Compare(predicate, x, y), x, y))
	if strings.HasSuffix(e.name, "num") { // ordered is y if only x is a NaN
		ordered = e.Select(e.Compare(module.FloatUNO, y, y), x, ordered)
		return e.Select(e.Compare(module.FloatUNO, ordered, ordered), e.Binary(module.OpFAdd, x, y), ordered)
	}
	return e.Select(e.Compare(module.FloatUNO, x, y), e.Binary(module.OpFAdd, x, y), ordered)
}

// expandClassTest compares the magnitude's bits with the range of each class, which raises no exception.
func (e *expander) expandClassTest() module.Value {
	format, isSupported := e.getFormat(e.args[0])
	mask, isConstant := e.args[1].Uint64()
	if !isSupported || !isConstant {
		return e.declineExpansion()
	}
	bits := e.castToBits(e.args[0])
	t, one := bits.Type(), big.NewInt(1)
	magnitude, result := e.and(bits, e.makeSignedMax(t)), e.m.Zero(e.result)
	infinity := format.encodePower(1<<format.exponentBits - 1)
	// The classes in the order of their magnitudes, each with its first one, and its mask bits for each sign.
	classes := []struct {
		start              *big.Int
		positive, negative uint64
	}{
		{new(big.Int), 0x40, 0x20}, {one, 0x80, 0x10}, {format.encodePower(1), 0x100, 8}, {infinity, 0x200, 4},
		{new(big.Int).Add(infinity, one), 1, 1}, {new(big.Int).SetBit(infinity, format.fractionBits-1, 1), 2, 2},
		{start: new(big.Int).Lsh(one, uint(t.Scalar().Bits()-1))},
	}
	for k, class := range classes {
		if mask&(class.positive|class.negative) == 0 {
			continue
		}
		size := new(big.Int).Sub(classes[k+1].start, class.start)
		matches := e.Compare(module.IntULT, e.Sub(magnitude, e.m.BigInt(t, class.start)), e.m.BigInt(t, size))
		if mask&class.positive == 0 {
			matches = e.and(matches, e.Compare(module.IntSLT, bits, e.m.Zero(t)))
		} else if mask&class.negative == 0 {
			matches = e.and(matches, e.Compare(module.IntSGE, bits, e.m.Zero(t)))
		}
		if !result.IsZero() {
			matches = e.or(result, matches)
		}
		result = matches
	}
	return result
}

func (e *expander) expandSaturatingConversion() module.Value {
	x, width, zero := e.args[0], e.result.Scalar().Bits(), e.m.Zero(e.result)
	if width > 1023 { // the limit must be a float64
		return e.declineExpansion()
	}
	if e.name == "fptoui.sat" {
		isTooLarge := e.Compare(module.FloatOGE, x, e.m.Float(x.Type(), math.Ldexp(1, width)))
		bounded := e.Select(isTooLarge, e.m.Int(e.result, -1), e.Cast(module.OpFPToUI, x, e.result))
		return e.Select(e.Compare(module.FloatULT, x, e.m.Zero(x.Type())), zero, bounded)
	}
	limit, minimum := math.Ldexp(1, width-1), new(big.Int).Lsh(big.NewInt(1), uint(width-1))
	bounded := e.Select(e.Compare(module.FloatOGE, x, e.m.Float(x.Type(), limit)), e.makeSignedMax(e.result), e.Cast(module.OpFPToSI, x, e.result))
	bounded = e.Select(e.Compare(module.FloatOLE, x, e.m.Float(x.Type(), -limit)), e.m.BigInt(e.result, minimum), bounded)
	return e.Select(e.Compare(module.FloatUNO, x, x), zero, bounded)
}

func (e *expander) expandModf() module.Value {
	x := e.args[0]
	integral := e.call("trunc", x)
	fraction := e.Select(e.Compare(module.FloatOEQ, x, integral), e.m.Zero(x.Type()), e.Binary(module.OpFSub, x, integral))
	return e.makePair(e.call("copysign", fraction, x), integral)
}

func (e *expander) clamp(n module.Value, lower, upper int) module.Value {
	return e.call("smin", e.call("smax", n, e.makeInt(n, lower)), e.makeInt(n, upper))
}

// expandLdexp multiplies by up to three powers of two. A step toward zero stops short by the precision, so that only the
// last one can round.
func (e *expander) expandLdexp() module.Value {
	x, n := e.args[0], e.args[1]
	format, isSupported := e.getFormat(x)
	if !isSupported || format.exponentBits > 11 || x.Type().IsVector() != n.Type().IsVector() {
		return e.expandLibraryCall()
	}
	if e.result.Scalar().Bits() == 16 { // the wider type holds the exact product, unless the result is zero or infinite
		wide := map[bool]*module.Type{true: e.m.FloatType(), false: e.m.DoubleType()}[format.exponentBits < 8]
		return e.Cast(module.OpFPTrunc, e.call("ldexp", e.Cast(module.OpFPExt, x, e.m.ShapedLike(e.result, wide)), n), e.result)
	}
	bias, bitsType := format.getBias(), e.m.ShapedLike(e.result, e.m.IntType(e.result.Scalar().Bits()))
	if n.Type().Scalar().Bits() > bitsType.Scalar().Bits() {
		n = e.clamp(n, -4*bias, 4*bias)
	}
	n = e.resizeInt(n, bitsType)
	multiply := func(exponent module.Value) {
		power := e.Binary(module.OpShl, e.Add(exponent, e.makeInt(n, bias)), e.makeInt(n, format.fractionBits))
		x = e.Binary(module.OpFMul, x, e.Cast(module.OpBitCast, power, e.result))
	}
	for range 2 {
		step := e.Select(e.Compare(module.IntSLT, n, e.makeInt(n, 1-bias)), e.makeInt(n, 2-bias+format.fractionBits), e.makeInt(n, 0))
		step = e.Select(e.Compare(module.IntSGT, n, e.makeInt(n, bias)), e.makeInt(n, bias), step)
		multiply(step)
		n = e.Sub(n, step)
	}
	multiply(e.clamp(n, 1-bias, bias))
	return x
}

func (e *expander) expandFrexp() module.Value {
	x := e.args[0]
	format, isSupported := e.getFormat(x)
	if !isSupported || format.exponentBits > 11 {
		return e.declineExpansion()
	}
	t, bias, precision := x.Type(), format.getBias(), format.fractionBits+1
	magnitude := e.call("fabs", x)
	isSubnormal := e.Compare(module.FloatOLT, magnitude, e.m.Float(t, math.Ldexp(1, 1-bias)))
	bits := e.castToBits(e.Select(isSubnormal, e.Binary(module.OpFMul, x, e.m.Float(t, math.Ldexp(1, precision))), x))
	field := e.and(bits, e.m.BigInt(bits.Type(), format.encodePower(2*bias+1)))
	fraction := e.Cast(module.OpBitCast, e.or(e.xor(bits, field), e.m.BigInt(bits.Type(), format.encodePower(bias-1))), t)
	offset := e.Select(isSubnormal, e.makeInt(bits, bias-1+precision), e.makeInt(bits, bias-1))
	exponent := e.resizeInt(e.Sub(e.Binary(module.OpLShr, field, e.makeInt(bits, format.fractionBits)), offset), e.result.Member(1))
	isFinite := e.Compare(module.FloatOLT, magnitude, e.m.Float(t, math.Inf(1)))
	isScaled := e.and(isFinite, e.Compare(module.FloatONE, x, e.m.Zero(t)))
	return e.makePair(e.Select(isScaled, fraction, x), e.Select(isScaled, exponent, e.m.Zero(exponent.Type())))
}

func (e *expander) hasMathLibrary() bool {
	return !slices.ContainsFunc([]string{"amdgcn", "r600", "nvptx", "spir", "dxil", "air"}, func(prefix string) bool {
		return strings.HasPrefix(e.m.Triple, prefix)
	})
}

// expandExp10 calls exp10 where the C library has that name, as LLVM's code generators do.
func (e *expander) expandExp10() module.Value {
	if e.lacksSplats(e.result) {
		return e.declineExpansion()
	} else if strings.Contains(e.m.Triple, "linux-gnu") && e.result.Scalar().Kind() != module.FP128Kind {
		return e.expandLibraryCall()
	}
	return e.call("pow", e.m.Float(e.result, 10), e.args[0])
}

// expandLibraryCall calls the function of the C library that a code generator would call, for each lane.
func (e *expander) expandLibraryCall() module.Value {
	scalar, suffix := e.result.Scalar(), "l"
	switch scalar.Kind() {
	case module.HalfKind, module.BFloatKind, module.FloatKind:
		scalar, suffix = e.m.FloatType(), "f"
	case module.DoubleKind:
		suffix = ""
	case module.FP128Kind:
		if e.isLongDoubleDifferent() {
			suffix = "f128"
		}
	}
	params := slices.Repeat([]*module.Type{scalar}, len(e.args))
	if e.name == "ldexp" {
		params[1] = e.args[1].Type().Scalar()
	}
	signature, existing := e.m.FuncType(scalar, params...), e.m.Lookup(e.name+suffix)
	f := existing.Function()
	if !e.hasMathLibrary() || !canScalarize(e.result) || e.name == "ldexp" && params[1].Bits() != 32 ||
		existing.IsValid() && (f == nil || f.Signature() != signature || f.Linkage.IsLocal()) {
		return e.declineExpansion()
	}
	if f == nil {
		f = e.m.NewFunction(e.name+suffix, signature)
		f.SetAddrSpace(e.m.ProgramAddrSpace())
		f.AddAttributes(module.FunctionSlot, module.AttrNoUnwind)
	}
	return e.scalarize(func(args []module.Value) module.Value {
		for k, arg := range args {
			if arg.Type() != params[k] {
				args[k] = e.Cast(module.OpFPExt, arg, scalar)
			}
		}
		result := e.Call(f, args...)
		if scalar != e.result.Scalar() {
			return e.Cast(module.OpFPTrunc, result, e.result.Scalar())
		}
		return result
	})
}

// isLongDoubleDifferent reports whether the long double of the triple is a format other than fp128.
func (e *expander) isLongDoubleDifferent() bool {
	return strings.HasPrefix(e.m.Triple, "x86_64") || strings.HasPrefix(e.m.Triple, "powerpc") || strings.Contains(e.m.Triple, "86-")
}
