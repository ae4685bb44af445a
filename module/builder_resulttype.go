package module

// This file infers result types, for both instructions and constant expressions.

// inferResultType returns the type that op yields for operands, or nil if they do not determine it.
func (m *Module) inferResultType(op Opcode, operands ...Value) *Type {
	switch {
	case op.IsBinary() || op == OpFNeg || op == OpInsertElement:
		return operands[0].Type()
	case op == OpICmp || op == OpFCmp:
		return m.ShapedLike(operands[0].Type(), m.types[boolIndex])
	case op == OpSelect:
		return operands[1].Type()
	case op == OpExtractElement:
		return operands[0].Type().Scalar()
	case op == OpShuffleVector:
		return m.ShapedLike(operands[2].Type(), operands[0].Type().Scalar())
	case op == OpIntToPtr:
		return m.ShapedLike(operands[0].Type(), m.AddressType(m.IntType(8), 0))
	case op == OpPtrToInt:
		from := operands[0].Type()
		return m.ShapedLike(from, m.IntType(m.Layout().PointerBits(from.AddrSpace())))
	case op == OpPtrToAddr:
		from := operands[0].Type()
		return m.ShapedLike(from, m.IntType(m.Layout().IndexBits(from.AddrSpace())))
	}
	return nil
}

// inferElementType returns what a getelementptr of address indexes from by default: the pointee of a typed pointer, or i8.
func (m *Module) inferElementType(address Value) *Type {
	if t := address.Type().Scalar(); t.IsPointer() && t.elem != nil {
		return t.elem
	}
	return m.IntType(8)
}

// inferAddressType returns the result type of a getelementptr.
func (m *Module) inferAddressType(elem *Type, address Value, indices []Value) *Type {
	shape, target := address.Type(), elem
	for k, index := range indices {
		if index.Type().IsVector() {
			shape = index.Type()
		}
		if k > 0 && m.dialect.TypedPointers {
			if index.Type().IsVector() {
				index = index.Element(0)
			}
			field, _ := index.Uint64()
			target = mustGetMember(target, field)
		}
	}
	return m.ShapedLike(shape, m.AddressType(target, address.Type().AddrSpace()))
}
