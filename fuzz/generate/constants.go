package generate

import (
	"math/big"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// chooseConstant returns a constant that every later LLVM still has.
func (g *generator) chooseConstant(t *module.Type, depth int) module.Value {
	m := g.m
	switch choice := g.intn(12); {
	case choice == 11, t.Kind() == module.X86MMXKind, g.pexe && t.IsVector():
		return pick(g, m.Undef, m.Poison)(t)
	case choice == 0:
	case choice > 8 && t.IsInt() && depth < maxDepth && len(g.addresses) > 0:
		return g.chooseIntExpr(t, depth)
	case t.IsIntOrByte(), t.IsFloat():
		return g.chooseScalar(t)
	case t.IsPointer():
		return g.choosePointer(t, depth)
	case t.IsScalable():
		return g.chooseSplat(t, depth)
	case t.IsAggregate(), t.IsVector():
		elements := make([]module.Value, t.Len())
		for k := range elements {
			elements[k] = g.chooseConstant(t.Member(uint64(k)), depth+1)
		}
		return m.Aggregate(t, elements...)
	}
	return m.Zero(t)
}

// chooseScalar returns an integer or a float.
func (g *generator) chooseScalar(t *module.Type) module.Value {
	switch {
	case t.IsFloat():
		return g.m.FloatBits(t, g.chooseNumber(), g.chooseNumber())
	case t.Bits() > 64 && g.oneIn(2):
		n := new(big.Int).SetUint64(g.chooseNumber())
		return g.m.BigInt(t, n.Add(n, new(big.Int).Lsh(big.NewInt(int64(g.chooseNumber())), uint(g.intn(t.Bits())))))
	}
	return g.m.Int(t, int64(g.chooseNumber()))
}

func (g *generator) makeExpr(op module.Opcode, t *module.Type, operands ...module.Value) module.Value {
	return g.m.Expr(module.Expr{Op: op, Type: t, Operands: operands})
}

// chooseIntExpr returns an integer expression on the address of a global.
func (g *generator) chooseIntExpr(t *module.Type, depth int) module.Value {
	address := pick(g, g.addresses...)
	switch {
	case g.pexe && t.Bits() == 32:
		return address
	case g.pexe:
		return g.chooseScalar(t)
	case g.hasOp(module.OpPtrToAddr) && t.Bits() == g.m.Layout().IndexBits(address.Type().AddrSpace()) && g.oneIn(4):
		return g.makeExpr(module.OpPtrToAddr, t, address)
	case g.oneIn(2):
		op := pick(g, module.OpAdd, module.OpSub, module.OpXor)
		operands := []module.Value{g.makeExpr(module.OpPtrToInt, t, address), g.chooseConstant(t, depth+1)}
		return g.m.Expr(module.Expr{Op: op, Type: t, Operands: operands, Flags: g.chooseFlags(op, t)})
	}
	return g.makeExpr(module.OpPtrToInt, t, address)
}

// castPointer returns a constant pointer as one of type t.
func (g *generator) castPointer(p module.Value, t *module.Type) module.Value {
	switch {
	case p.Type() == t:
		return p
	case p.Type().AddrSpace() == t.AddrSpace():
		return g.makeExpr(module.OpBitCast, t, p)
	}
	return g.makeExpr(module.OpAddrSpaceCast, t, p)
}

func (g *generator) choosePointer(t *module.Type, depth int) module.Value {
	if len(g.addresses) == 0 || g.oneIn(10) {
		return g.makeExpr(module.OpIntToPtr, t, g.m.Int(g.m.IntType(64), int64(g.chooseNumber()|1)))
	}
	p := pick(g, g.addresses...)
	switch choice := g.intn(10); {
	case choice == 5 && g.has(spec.DSOLocalEquivalents) && p.Function() != nil && p.Global().Linkage != module.ExternWeak:
		p = g.m.DSOLocalEquivalent(p.Global())
	case choice == 6 && g.has(spec.NoCFI):
		p = g.m.NoCFI(p.Global())
	case choice == 7 && g.has(spec.PtrAuth) && p.Type().AddrSpace() == 0:
		parameters := []module.Value{g.i32(g.intn(4)), g.chooseScalar(g.m.IntType(64)), pick(g, g.m.Zero(p.Type()), p)}
		if g.has(spec.DeactivationSymbols) {
			parameters = append(parameters, pick(g, g.m.Zero(p.Type()), p))
		}
		p = g.m.PtrAuth(p, parameters...)
	case choice > 7 && depth < maxDepth:
		p = g.chooseElementPointer(p)
	}
	return g.castPointer(p, t)
}

func (g *generator) chooseElementPointer(base module.Value) module.Value {
	elem, space := g.chooseSizedType(1), base.Type().AddrSpace()
	indices, target := g.chooseIndices(elem)
	e := module.Expr{
		Op: module.OpGetElementPtr, Type: g.m.AddressType(target, space), ElementType: elem,
		Operands: []module.Value{g.castPointer(base, g.m.AddressType(elem, space)), g.chooseScalar(g.chooseIntType())},
		Flags:    g.chooseFlags(module.OpGetElementPtr, elem),
	}
	for _, index := range indices {
		e.Operands = append(e.Operands, g.i32(int(index)))
	}
	switch {
	case !g.has(spec.InRangeIndices) && !g.has(spec.GEPFlags) || !g.oneIn(3):
	case g.has(spec.GEPFlags):
		e.InRange = &module.Range{
			Bits: g.m.Layout().IndexBits(space), Lower: big.NewInt(-int64(g.intn(64))), Upper: big.NewInt(1 + int64(g.intn(64))),
		}
	default:
		e.InRangeOperand = 1 + g.intn(len(e.Operands)-1)
	}
	return g.m.Expr(e)
}

// chooseSplat returns a scalable vector with one constant in every lane, which is encoded as a shufflevector.
func (g *generator) chooseSplat(t *module.Type, depth int) module.Value {
	m := g.m
	from := pick(g, t, m.ScalableVectorType(t.Elem(), 8))
	first := g.makeExpr(module.OpInsertElement, from, m.Poison(from), g.chooseConstant(t.Elem(), depth+1), g.i32(0))
	return g.makeExpr(module.OpShuffleVector, t, first, m.Poison(from), m.Zero(m.ShapedLike(t, m.IntType(32))))
}

// chooseLegacyExpr returns an expression that LLVM has since dropped, or the zero Value. Later releases read one only as an
// operand of an ordinary instruction, and make an instruction of it.
func (g *generator) chooseLegacyExpr(t *module.Type) module.Value {
	if !g.has(spec.Opcodes[module.OpUDiv].Constant) || len(g.addresses) == 0 {
		return module.Value{}
	}
	opaque := func(t *module.Type) module.Value { return g.makeExpr(module.OpPtrToInt, t, pick(g, g.addresses...)) }
	i1, i64 := g.m.IntType(1), g.m.IntType(64)
	switch {
	case t == i1:
		operands := []module.Value{opaque(i64), g.chooseScalar(i64)}
		return g.m.Expr(module.Expr{Op: module.OpICmp, Type: t, Operands: operands, Predicate: g.choosePredicate(i64)})
	case t.IsFloat() && g.hasOp(module.OpFNeg):
		return g.makeExpr(module.OpFNeg, t, g.makeExpr(module.OpSIToFP, t, opaque(i64)))
	case !t.IsIntOrByte():
		return module.Value{}
	case g.oneIn(3):
		return g.makeExpr(module.OpSelect, t, opaque(i1), g.chooseScalar(t), g.chooseScalar(t))
	case g.oneIn(2):
		return g.makeExpr(module.OpExtractElement, t, g.chooseConstant(g.chooseVectorOf(t), maxDepth), opaque(i64))
	}
	return g.makeExpr(g.chooseBinaryOp(t), t, opaque(t), g.chooseScalar(t))
}

// chooseInitializer returns a constant for a variable of any type, which may be too large to list element by element.
func (g *generator) chooseInitializer() module.Value {
	switch g.intn(8) {
	case 5:
		return g.m.CString(g.chooseText())
	case 6:
		return g.m.Bytes(g.chooseBytes())
	case 7:
		return g.m.Zero(g.m.ArrayType(g.m.IntType(8), g.chooseNumber()&(1<<40-1)))
	}
	return g.chooseConstant(g.chooseSizedType(0), 0)
}
