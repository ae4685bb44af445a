package generate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// maxDepth bounds how deeply types and constant expressions nest.
const maxDepth = 3

func listTypes(values []module.Value) []*module.Type {
	types := make([]*module.Type, len(values))
	for k, v := range values {
		types[k] = v.Type()
	}
	return types
}

func (g *generator) chooseIntType() *module.Type {
	if g.pexe || !g.oneIn(4) {
		return g.m.IntType(pick(g, 32, 64, 8, 16, 1))
	}
	return g.m.IntType(pick(g, 128, 24, 65, 1+g.intn(300)))
}

func (g *generator) chooseFloatType() *module.Type {
	kinds := []module.TypeKind{module.FloatKind, module.DoubleKind}
	if !g.pexe && g.oneIn(2) {
		kinds = []module.TypeKind{module.HalfKind, module.X86FP80Kind, module.FP128Kind, module.PPCFP128Kind}
		if g.hasType(module.BFloatKind) {
			kinds = append(kinds, module.BFloatKind)
		}
	}
	return g.m.BasicType(pick(g, kinds...))
}

func (g *generator) chooseAddrSpace() uint32 { return pick[uint32](g, 0, 0, 0, 0, 1, 77) }

// choosePointerType is i32 in a pexe.
func (g *generator) choosePointerType() *module.Type {
	var target *module.Type
	if g.m.Dialect().TypedPointers {
		target = g.chooseIntType()
		if len(g.structs) > 0 && g.oneIn(2) {
			target = pick(g, g.structs...)
		}
	}
	return g.m.AddressType(target, g.chooseAddrSpace())
}

func (g *generator) chooseScalarType() *module.Type {
	return pick(g, g.chooseIntType, g.chooseIntType, g.chooseFloatType, g.choosePointerType)()
}

// chooseVectorOf returns a vector of elem or, if a pexe has none, elem.
func (g *generator) chooseVectorOf(elem *module.Type) *module.Type {
	switch {
	case !g.pexe:
		return g.m.VectorType(elem, pick[uint32](g, 2, 4, 1, 3))
	case elem.Bits() == 1:
		return g.m.VectorType(elem, pick[uint32](g, 4, 8, 16))
	case elem.Bits() == 64:
		return elem
	}
	return g.m.VectorType(elem, uint32(128/elem.Bits()))
}

// chooseShape returns elem, or sometimes a vector of it that may be scalable.
func (g *generator) chooseShape(elem *module.Type) *module.Type {
	switch {
	case !g.oneIn(4):
		return elem
	case g.has(spec.ScalableVectorOperations) && g.oneIn(4):
		return g.m.ScalableVectorType(elem, 1<<g.intn(3))
	}
	return g.chooseVectorOf(elem)
}

// allows reports whether the dialect has a scalar or vector type.
func (g *generator) allows(t *module.Type) bool {
	return !g.pexe || !t.IsVector() || t.Elem().Bits() == 1 || t.Elem().Bits()*int(t.Len()) == 128 && t.Len() >= 4
}

// chooseSizedType returns a type that a variable can hold.
func (g *generator) chooseSizedType(depth int) *module.Type {
	switch choice := g.intn(10); {
	case choice == 4:
		return g.chooseVectorOf(g.chooseScalarType())
	case choice == 5 && !g.pexe && g.hasType(module.ByteKind):
		return g.m.ByteType(g.chooseIntType().Bits())
	case choice < 6 || g.pexe || depth >= maxDepth:
		return g.chooseScalarType()
	case choice == 6 && g.hasType(module.TargetKind) && g.oneIn(2):
		return g.m.TargetType("spirv.Event", listOf(g.chooser, 1, g.chooseIntType),
			listOf(g.chooser, 1, func() uint64 { return g.chooseNumber() & (1<<32 - 1) }))
	}
	return g.chooseAggregateType(depth)
}

func (g *generator) chooseFields(depth int) []*module.Type {
	return listOf(g.chooser, 2, func() *module.Type { return g.chooseSizedType(depth + 1) })
}

func (g *generator) chooseAggregateType(depth int) *module.Type {
	switch g.intn(4) {
	case 0:
		return g.m.ArrayType(g.chooseSizedType(depth+1), g.Choose(5))
	case 1:
		return g.m.StructType(g.chooseFields(depth)...)
	case 2:
		// Only the outermost type is an identified structure, so that those add one level at most.
		if defined := filter(g.structs, func(t *module.Type) bool { return !t.IsOpaque() }); len(defined) > 0 && depth == 0 {
			return pick(g, defined...)
		}
	}
	return g.m.PackedStructType(g.chooseFields(depth)...)
}

// declareStructs adds identified structures. With typed pointers they can point to each other.
func (g *generator) declareStructs() {
	g.structs = listOf(g.chooser, 2, func() *module.Type { return g.m.NewStructType(g.chooseOptionalName()) })
	for _, t := range g.structs {
		if !g.oneIn(5) {
			g.m.DefineStruct(t, g.oneIn(3), g.chooseFields(0)...)
		}
	}
}

// chooseValueType returns a type that an argument, a phi or a select can have.
func (g *generator) chooseValueType() *module.Type {
	switch {
	case g.hasType(module.X86MMXKind) && g.oneIn(40):
		return g.m.BasicType(module.X86MMXKind)
	case g.oneIn(2):
		return g.chooseSizedType(0)
	}
	return g.chooseShape(g.chooseScalarType())
}

func (g *generator) chooseParamType() *module.Type {
	t := g.chooseValueType()
	if g.pexe && t.IsInt() && t.Bits() < 32 {
		return g.m.IntType(32)
	}
	return t
}

func (g *generator) chooseSignature() *module.Type {
	result := pick(g, g.m.VoidType, g.chooseParamType, g.chooseParamType)()
	params := listOf(g.chooser, 2, g.chooseParamType)
	if !g.pexe && g.oneIn(6) {
		return g.m.VariadicFuncType(result, params...)
	}
	return g.m.FuncType(result, params...)
}

// chooseIndices chooses indices that lead into an aggregate, and returns the type that they end at. There are none if
// it is empty.
func (g *generator) chooseIndices(t *module.Type) (indices []uint32, end *module.Type) {
	for t.IsAggregate() && t.Len() > 0 && (indices == nil || g.oneIn(2)) {
		index := g.Choose(t.Len())
		indices, t = append(indices, uint32(index)), t.Member(index)
	}
	return indices, t
}
