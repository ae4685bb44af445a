package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A pointerTyper gives the copy of a body the inferred pointer types, and casts each operand to the type that its user
// needs. Only a value that is itself a pointer has an inferred type: one in a vector, an array or a literal structure is i8*.
type pointerTyper struct {
	*converter
	copied module.Inst // the counterpart of the instruction that is being converted
	types  []*module.Type
	// hasCatchSwitch makes each phi of the current function i8*, since a block with a catchswitch cannot hold a cast.
	hasCatchSwitch bool
}

// convertFunction converts to, which the mapper has just copied from from, so that each pointer in it is i8*.
func (t *pointerTyper) convertFunction(from, to *module.Function) {
	indices := t.pointees.functions[from.Value().Index()].pointerInsts
	if len(indices) == 0 {
		return
	}
	t.selectFunction(to)
	t.hasCatchSwitch = false
	if from.Personality().IsValid() {
		for b := range from.Blocks() {
			t.hasCatchSwitch = t.hasCatchSwitch || b.Last().IsValid() && b.Last().Op() == module.OpCatchSwitch
		}
	}
	getOriginal := func(index int32) module.Inst {
		return t.pointees.storage.Value(from, store.Inst.Ref(int(index))).Inst()
	}
	for _, i := range indices {
		if original := getOriginal(i); original.Type().IsPointer() {
			t.body.Nodes[i].Type = uint32(t.getResultType(original).Index())
		}
	}
	for _, i := range indices {
		t.copied = t.getInst(int(i))
		t.convertInst(getOriginal(i))
	}
	t.applyReplacements()
	t.castIncomingValues(indices)
	to.ForgetAnalyses()
}

// getResultType returns the type of the copy of inst, whose result is a pointer. It depends only on the inference, not on other copies.
func (t *pointerTyper) getResultType(inst module.Inst) *module.Type {
	p, original := t.pointees, inst.Type()
	switch inst.Op() {
	case module.OpAlloca:
		return t.to.PointerType(p.getContentType(inst.Value(), inst.ElementType()), original.AddrSpace())
	case module.OpLoad, module.OpAtomicRMW:
		return p.getContentType(inst.Operand(0), original)
	case module.OpGetElementPtr:
		elem, _ := t.getElementType(inst)
		return t.to.PointerType(findIndexedType(elem, inst.NumOperands(), inst.Operand), original.AddrSpace())
	case module.OpCall, module.OpInvoke, module.OpCallBr:
		return t.getSignature(inst).Result()
	case module.OpExtractValue:
		return findMemberType(t.mapper.MapType(inst.Operand(0).Type()), inst.Indices())
	case module.OpPhi:
		if t.hasCatchSwitch {
			return t.mapper.MapType(original)
		}
	case module.OpExtractElement, module.OpLandingPad:
		return t.mapper.MapType(original)
	}
	return p.getType(p.getClass(inst.Value()), original)
}

// findIndexedType returns what a getelementptr from elem with count operands points to.
func findIndexedType(elem *module.Type, count int, getOperand func(int) module.Value) *module.Type {
	for k := 2; k < count; k++ {
		index := getOperand(k)
		if index.Kind() == module.ConstData || index.Kind() == module.ConstAggregate {
			index = index.Element(0)
		}
		if field, _ := index.Uint64(); elem.Member(field) != nil {
			elem = elem.Member(field)
		}
	}
	return elem
}

func findMemberType(t *module.Type, indices []uint32) *module.Type {
	for _, index := range indices {
		if member := t.Member(uint64(index)); member != nil {
			t = member
		}
	}
	return t
}

// getElementType returns the type that the copy of a getelementptr indexes from. An offset in bytes becomes one in
// elements if both pointers are to numbers whose size divides it. Its index must then be divided by divisor.
func (t *pointerTyper) getElementType(inst module.Inst) (elem *module.Type, divisor int64) {
	p, original := t.pointees, inst.ElementType()
	if !isByteOffset(inst) || !inst.Type().IsPointer() {
		return p.getContentType(inst.Operand(0), original), 1
	}
	pointee := p.getPointee(p.getClass(inst.Value()))
	size := int64(pointee.Bits() / 8)
	if (size == 2 || size == 4 || size == 8) && pointee == p.getPointee(p.getClass(inst.Operand(0))) && t.layout.Size(pointee) == uint64(size) {
		offset, isConstant := inst.Operand(1).Int64()
		if original.IsInt() && isConstant && offset%size == 0 {
			return pointee, size
		}
		if !original.IsInt() && original.Len() == uint64(size) {
			return pointee, 1
		}
	}
	return t.mapper.MapType(original), 1
}

// getSignature returns the signature of the copy of a call, before its attributes are applied.
func (t *pointerTyper) getSignature(call module.Inst) *module.Type {
	if f := call.Callee().Function(); f != nil && f.Signature() == call.Signature() {
		return t.mapper.MapValue(f.Value()).Global().ValueType()
	}
	return t.mapper.MapType(call.Signature())
}

// setOperand changes operand k of the current instruction.
func (t *pointerTyper) setOperand(k int, v module.Value) {
	t.body.Operands(t.getNode(t.copied))[k] = t.storage.Ref(v)
}

// castOperand casts operand k of the current instruction to the type expected.
func (t *pointerTyper) castOperand(k int, expected *module.Type) {
	v := t.copied.Operand(k)
	switch actual := v.Type(); {
	case actual == expected || !actual.Scalar().IsPointer() || !expected.Scalar().IsPointer():
	case v.IsConstant():
		t.setOperand(k, t.castConstant(v, expected))
	default:
		b := t.builder.Before(t.copied)
		// Only a bitcast may follow a musttail call.
		if indices := t.makeLeadingIndices(actual, expected); indices != nil && t.copied.Op() != module.OpRet {
			t.setOperand(k, b.GetElementPtr(nil, v, indices...))
		} else {
			t.setOperand(k, b.Cast(module.OpBitCast, v, expected))
		}
	}
}

// castAddress casts operand k of the current instruction to a pointer, or a vector of pointers, to pointee.
func (t *pointerTyper) castAddress(k int, pointee *module.Type) {
	if actual := t.copied.Operand(k).Type(); !actual.IsPointer() || actual.Elem() != pointee {
		t.castOperand(k, t.makeAddressType(actual, pointee))
	}
}

// makeAddressType returns the type like shape, a pointer or a vector of pointers, that points to pointee.
func (c *converter) makeAddressType(shape, pointee *module.Type) *module.Type {
	return c.to.ShapedLike(shape, c.to.AddressType(pointee, shape.AddrSpace()))
}

// convertInst casts the operands of t.copied, which has its final type, and is the counterpart of original.
func (t *pointerTyper) convertInst(original module.Inst) {
	switch inst, result := t.copied, t.copied.Type(); inst.Op() {
	case module.OpAlloca:
		t.getNode(inst).SetAux(uint32(result.Elem().Index()))
	case module.OpLoad:
		t.castAddress(0, result)
	case module.OpStore:
		if stored := original.Operand(0).Type(); stored.IsPointer() {
			t.castOperand(0, t.pointees.getContentType(original.Operand(1), stored))
		}
		t.castAddress(1, inst.Operand(0).Type())
	case module.OpAtomicRMW:
		t.castAddress(0, result)
		t.castOperand(1, result)
	case module.OpCmpXchg:
		content := t.mapper.MapType(original.Operand(1).Type())
		t.castAddress(0, content)
		t.castOperand(1, content)
		t.castOperand(2, content)
	case module.OpGetElementPtr:
		t.convertAddress(original)
	case module.OpCall, module.OpInvoke, module.OpCallBr:
		t.convertCall(original)
	case module.OpICmp:
		if inst.Operand(0).IsConstant() {
			t.castOperand(0, inst.Operand(1).Type())
		} else {
			t.castOperand(1, inst.Operand(0).Type())
		}
	case module.OpSelect:
		t.castOperand(1, result)
		t.castOperand(2, result)
	case module.OpFreeze:
		t.castOperand(0, result)
	case module.OpInsertValue:
		t.castOperand(1, findMemberType(result, inst.Indices()))
	case module.OpInsertElement:
		t.castOperand(1, result.Scalar())
	case module.OpResume:
		t.castOperand(0, t.mapper.MapType(original.Operand(0).Type()))
	case module.OpRet:
		t.castOperand(0, t.function.Signature().Result())
	}
}

func (t *pointerTyper) convertAddress(original module.Inst) {
	inst := t.copied
	elem, divisor := t.getElementType(original)
	t.castAddress(0, elem)
	t.getNode(inst).SetAux(uint32(elem.Index()))
	if divisor != 1 {
		offset, _ := inst.Operand(1).Int64()
		t.setOperand(1, t.to.Int(inst.Operand(1).Type(), offset/divisor))
	}
	if plain := inst.Type(); plain.IsVector() {
		if result := t.makeAddressType(plain, findIndexedType(elem, inst.NumOperands(), inst.Operand)); result != plain {
			address := t.cloneAs(inst, result).Value()
			t.replace(inst, t.builder.Cast(module.OpBitCast, address, plain))
		}
	}
}

func (t *pointerTyper) convertCall(original module.Inst) {
	inst, signature, callee := t.copied, t.getSignature(original), original.Callee()
	isIntrinsic := callee.Function() != nil && callee.Function().IsIntrinsic()
	t.types = append(t.types[:0], signature.Params()...)
	for k := len(t.types); k < inst.NumArgs(); k++ {
		if isIntrinsic { // those of a statepoint must match its target
			t.types = append(t.types, t.mapper.MapType(original.Arg(k).Type()))
		} else {
			t.types = append(t.types, inst.Arg(k).Type())
		}
	}
	t.pointees.applyTypeAttributes(t.types, original.Attributes())
	if params := t.types[:len(signature.Params())]; !slices.Equal(params, signature.Params()) {
		signature = makeSignature(t.to, signature.Result(), params, signature.IsVariadic())
	}
	t.body.SetSignature(t.getNode(inst), uint32(signature.Index()))
	if callee.Kind() == module.ConstInlineAsm {
		asm := callee.InlineAsm()
		asm.Signature = signature
		t.setOperand(0, t.to.InlineAsm(asm))
	} else if !isIntrinsic { // for which convertIntrinsicCall declares one with this signature
		t.castAddress(0, signature)
	}
	for k, expected := range t.types[:inst.NumArgs()] {
		if expected.Scalar().IsPointer() {
			t.castOperand(k+1, expected)
		}
	}
}

// castIncomingValues casts the entries of the phis among the given instructions, each at the end of its predecessor.
func (t *pointerTyper) castIncomingValues(indices []int32) {
	type castKey struct {
		value    module.Value
		block    module.Block
		expected *module.Type
	}
	var casts map[castKey]module.Value
	for _, i := range indices {
		if module.Opcode(t.body.Nodes[i].Op) != module.OpPhi {
			continue
		}
		phi := t.getInst(int(i))
		for k := 0; phi.Type().IsPointer() && k < phi.NumIncoming(); k++ {
			v, from := phi.Incoming(k)
			if v.Type() == phi.Type() || !from.IsValid() {
				continue
			}
			key := castKey{v, from, phi.Type()}
			if casts == nil {
				casts = map[castKey]module.Value{}
			}
			if !casts[key].IsValid() {
				if !v.IsConstant() {
					t.builder.Before(findEdgeInsertionPoint(v, from, phi.Block()))
				}
				casts[key] = t.castPointer(v, phi.Type())
			}
			phi.SetOperand(2*k, casts[key])
		}
	}
}

// findEdgeInsertionPoint returns where to compute from v a value for the edge between two blocks.
func findEdgeInsertionPoint(v module.Value, from, to module.Block) module.Inst {
	last, definition := from.Last(), v.Inst()
	if last.Op() == module.OpCatchSwitch {
		switch {
		case !definition.IsValid():
			return from.Parent().Entry().First()
		case !definition.Op().IsTerminator():
			return definition.Next()
		}
		last, from, to = definition, definition.Block(), definition.Block().Successor(0)
	}
	if last == definition {
		return splitEdge(from, to).Last()
	}
	return last
}

// splitEdge returns a new block on the edge between two blocks, or from if the edge cannot be split.
func splitEdge(from, to module.Block) module.Block {
	for k := range from.NumSuccessors() {
		if from.Successor(k) == to {
			if between := from.SplitEdge(k, ""); between.IsValid() {
				return between
			}
		}
	}
	return from
}

// castPointer returns v as a value of type t, which differs at most in its pointee. It may use c.builder.
func (c *converter) castPointer(v module.Value, t *module.Type) module.Value {
	switch {
	case v.Type() == t:
		return v
	case v.IsConstant():
		return c.castConstant(v, t)
	}
	return c.builder.Cast(module.OpBitCast, v, t)
}

// castConstant is castPointer for a constant. A zero or undefined v may have any type.
func (c *converter) castConstant(v module.Value, t *module.Type) module.Value {
	switch {
	case !v.IsValid() || v.Type() == t:
		return v
	case v.Kind() == module.ConstNull:
		return c.to.Zero(t)
	case v.Kind() == module.ConstUndef:
		return c.to.Undef(t)
	case v.Kind() == module.ConstPoison:
		return c.to.Poison(t)
	}
	if e := v.Expr(); e.Op == module.OpBitCast && e.Operands[0].Type().Scalar().IsPointer() {
		return c.castConstant(e.Operands[0], t)
	} else if e.Op == module.OpIntToPtr {
		e.Type = t
		return c.to.Expr(e)
	}
	if indices := c.makeLeadingIndices(v.Type(), t); indices != nil && v.Variable() != nil {
		return c.to.Expr(module.Expr{Op: module.OpGetElementPtr, Flags: module.InBounds, Operands: append([]module.Value{v}, indices...)})
	}
	return c.to.Expr(module.Expr{Op: module.OpBitCast, Type: t, Operands: []module.Value{v}})
}

// makeLeadingIndices returns the zero indices that lead from one pointer type to another, or nil if there are none.
func (c *converter) makeLeadingIndices(from, to *module.Type) []module.Value {
	if !from.IsPointer() || from.Elem() == nil {
		return nil
	}
	depth := countLeadingMembers(from.Elem(), to.Elem())
	if depth <= 0 || !c.layout.IsSized(from.Elem()) {
		return nil
	}
	return slices.Repeat([]module.Value{c.to.Int(c.to.IntType(32), 0)}, depth+1)
}

// makeTypedAddress returns a constant getelementptr, whose operands and types are mapped but not yet cast.
func (c *converter) makeTypedAddress(e module.Expr) module.Value {
	plain := e.Type
	e.Operands[0] = c.castConstant(e.Operands[0], c.makeAddressType(e.Operands[0].Type(), e.ElementType))
	e.Type = c.makeAddressType(plain, findIndexedType(e.ElementType, len(e.Operands), func(k int) module.Value { return e.Operands[k] }))
	if plain.IsVector() {
		return c.castConstant(c.to.Expr(e), plain)
	}
	return c.to.Expr(e)
}
