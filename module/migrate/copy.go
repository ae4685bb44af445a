package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// This file copies the module, and converts its types and constants.

func (c *converter) copyModule() error {
	c.mapper = module.NewMapper(c.from, c.to)
	c.mapper.Type, c.mapper.Constant, c.mapper.Attributes = c.convertType, c.convertConstant, c.convertAttributes
	var typer *pointerTyper
	if c.to.Dialect().TypedPointers && !c.from.Dialect().TypedPointers {
		c.pointees = inferPointees(c.from, c.mapper, c.to)
		typer = &pointerTyper{converter: c}
	}
	for g := range c.from.Globals() {
		c.mapper.SetValue(g.Value(), c.mapper.CopyDeclaration(g, g.Name(), c.convertValueType(g)).Value())
	}
	for g := range c.from.Globals() {
		if err := c.copyDefinition(g, c.mapper.LookupValue(g.Value()), typer); err != nil {
			return err
		}
	}
	for _, list := range c.from.NamedMetadata() {
		nodes := make([]module.Metadata, len(list.Nodes))
		for k, n := range list.Nodes {
			nodes[k] = c.mapper.MapMetadata(n)
		}
		c.storage.AddNamedMetadata(module.NamedMetadata{Name: list.Name, Nodes: nodes})
	}
	return c.mapper.Flush()
}

func (c *converter) copyDefinition(g *module.Global, copied module.Value, typer *pointerTyper) error {
	if err := c.mapper.CopyDefinition(g, copied.Global()); err != nil {
		return err
	}
	switch f, v, alias := g.Value().Function(), g.Value().Variable(), copied.Alias(); {
	case f != nil && typer != nil:
		typer.convertFunction(f, copied.Function())
	case f != nil && c.from.Dialect().TypedPointers:
		c.addAttributeTypes(f, copied.Function())
	case v != nil && !v.IsDeclaration():
		copied.Variable().SetInitializer(c.mapConstantAs(v.Initializer(), copied.Global().ValueType()))
	case alias != nil && alias.IsIFunc() && typer != nil:
		resolver := c.to.PointerType(c.to.FuncType(copied.Type()), alias.Target().Type().AddrSpace())
		alias.SetTarget(c.castConstant(alias.Target(), resolver))
	case alias != nil && typer != nil:
		alias.SetTarget(c.castConstant(alias.Target(), copied.Type()))
	}
	return nil
}

// convertValueType returns the value type of the copy of g, or nil for the mapping of its own.
func (c *converter) convertValueType(g *module.Global) *module.Type {
	t := g.ValueType()
	isConstructorList := g.Name() == "llvm.global_ctors" || g.Name() == "llvm.global_dtors"
	switch {
	case isConstructorList && t.Kind() == module.ArrayKind && len(t.Elem().Fields()) >= 2:
		mapped, fields := c.mapper.MapType(t), slices.Clone(c.mapper.MapType(t.Elem()).Fields())
		if len(fields) == 2 {
			fields = append(fields, c.getBytePointer(0))
		} else if c.pointees == nil {
			return mapped
		}
		fields[1] = c.to.AddressType(c.to.FuncType(c.to.VoidType()), fields[1].AddrSpace())
		return c.to.ArrayType(c.to.StructType(fields...), t.Len())
	case c.pointees != nil:
		return c.pointees.getValueType(g)
	}
	return nil
}

func (c *converter) getBytePointer(addrSpace uint32) *module.Type {
	return c.to.AddressType(c.to.IntType(8), addrSpace)
}

// convertType is the mapper's hook for types.
func (c *converter) convertType(t *module.Type) *module.Type {
	switch kind := t.Kind(); {
	case kind == module.PointerKind && (t.Elem() == nil || !c.to.Dialect().TypedPointers):
		return c.getBytePointer(t.AddrSpace())
	case kind == module.ByteKind && !c.has(spec.TypeKinds[kind].Span):
		return c.to.IntType(t.Bits())
	case kind == module.X86MMXKind && !c.has(spec.TypeKinds[kind].Span):
		return c.to.VectorType(c.to.IntType(64), 1)
	}
	return nil
}

// convertConstant is the mapper's hook for constants.
func (c *converter) convertConstant(v module.Value) module.Value {
	switch kind := v.Kind(); kind {
	case module.ConstPoison:
		return c.to.Poison(c.mapper.MapType(v.Type())) // undef, if the target has no poison
	case module.ConstInt, module.ConstFloat:
		if v.Type().IsVector() && !c.has(spec.VectorScalarConstants) {
			return c.makeSplat(c.mapper.MapType(v.Type()), v)
		}
	case module.ConstAggregate:
		if c.pointees != nil {
			return c.mapAggregateAs(v, c.mapper.MapType(v.Type()))
		}
	case module.ConstExpr:
		return c.convertExpr(v.Expr())
	case module.ConstDSOLocalEquivalent, module.ConstNoCFI:
		g := c.mapper.MapValue(v.Operand(0)).Global()
		switch {
		case g == nil:
		case kind == module.ConstNoCFI:
			return c.to.NoCFI(g)
		case !c.has(spec.DSOLocalEquivalents) && (g.DSOLocal || g.Linkage.IsLocal()):
			return g.Value()
		default:
			return c.to.DSOLocalEquivalent(g)
		}
	}
	return module.Value{}
}

// makeSplat returns the vector of type t that has in every lane the number v of the source, which has a vector type.
func (c *converter) makeSplat(t *module.Type, v module.Value) module.Value {
	m, laneType := c.to, t
	if t.IsScalable() {
		laneType = t.Elem()
	}
	var splat module.Value
	if v.Kind() == module.ConstInt {
		splat = m.BigInt(laneType, v.BigInt())
	} else {
		low, high := v.FloatBits()
		splat = m.FloatBits(laneType, low, high)
	}
	if !t.IsScalable() {
		return splat
	}
	first := m.Expr(module.Expr{Op: module.OpInsertElement, Operands: []module.Value{m.Poison(t), splat, m.Int(m.IntType(32), 0)}})
	return m.Expr(module.Expr{Op: module.OpShuffleVector, Operands: []module.Value{first, m.Poison(t), m.Zero(m.ShapedLike(t, m.IntType(32)))}})
}

// convertExpr converts an expression of the source. One whose opcode the target lacks is expanded later.
func (c *converter) convertExpr(e module.Expr) module.Value {
	e.Type, e.ElementType = c.mapper.MapType(e.Type), c.mapper.MapType(e.ElementType)
	for k, operand := range e.Operands {
		if isCast := e.Op.IsCast() || e.Op == module.OpGetElementPtr; isCast {
			e.Operands[k] = c.mapper.MapValue(operand)
		} else {
			e.Operands[k] = c.mapConstantAs(operand, c.mapper.MapType(operand.Type()))
		}
	}
	e.Flags &= c.storage.Flags(e.Op, c.flagMasks[e.Op])
	if !c.has(spec.GEPFlags) {
		e.InRange = nil
	}
	if !c.has(spec.InRangeIndices) {
		e.InRangeOperand = 0
	}
	switch lacksOpcode := !c.has(spec.Opcodes[e.Op].Span); {
	case e.Op == module.OpBitCast && e.Operands[0].Type() == e.Type:
		return e.Operands[0]
	case e.Op == module.OpBitCast && e.Type.IsPointer() && e.Operands[0].Type().IsInt(): // from a byte type
		e.Op = module.OpIntToPtr
	case e.Op == module.OpBitCast && e.Type.IsInt() && e.Operands[0].Type().IsPointer():
		e.Op = module.OpPtrToInt
	case e.Op == module.OpPtrToAddr && lacksOpcode:
		e.Op = module.OpPtrToInt
	case e.Op == module.OpFNeg && lacksOpcode:
		e.Op, e.Operands = module.OpFSub, []module.Value{c.makeNegativeZero(e.Type), e.Operands[0]}
	case e.Op == module.OpGetElementPtr && c.pointees != nil:
		return c.makeTypedAddress(e)
	}
	return c.to.Expr(e)
}

// mapConstantAs maps a constant of the source to one of type t, which differs from the mapping of its type at most in
// pointees and in trailing fields.
func (c *converter) mapConstantAs(v module.Value, t *module.Type) module.Value {
	if v.Kind() == module.ConstAggregate && c.mapper.MapType(v.Type()) != t {
		return c.mapAggregateAs(v, t)
	}
	return c.castConstant(c.mapper.MapValue(v), t)
}

func (c *converter) mapAggregateAs(v module.Value, t *module.Type) module.Value {
	if uint64(v.NumOperands()) > t.Len() || uint64(v.NumOperands()) != v.Type().Len() {
		return module.Value{} // malformed, so the mapper copies it as it is
	}
	elements := make([]module.Value, t.Len())
	for k := range elements {
		if member := t.Member(uint64(k)); k < v.NumOperands() {
			elements[k] = c.mapConstantAs(v.Operand(k), member)
		} else {
			elements[k] = c.to.Zero(member)
		}
	}
	return c.to.Aggregate(t, elements...)
}
