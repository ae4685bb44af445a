package module

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the type rules that instructions and constant expressions share.

// An operation is an instruction or a constant expression.
type operation struct {
	op        Opcode
	predicate Predicate
	result    *Type
	elem      *Type // of a getelementptr
	refs      []store.Ref
	types     []*Type // of refs
}

func newOperandCountError(op Opcode, operandCount int) error {
	return fmt.Errorf("invalid operand count %d for %v", operandCount, op)
}

// checkOperation checks the types of o, whose operand count must be valid for its opcode.
func (v *verifier) checkOperation(o *operation) error {
	switch types, result := o.types, o.result; {
	case o.op.IsBinary():
		if types[0] != result || types[1] != result {
			return cmp.Or(checkTypeEquals("operand 1", types[1], types[0]), checkTypeEquals("the result", result, types[0]))
		}
		if o.op >= OpFAdd {
			return checkTypeClass(result.Scalar().IsFloat(), "operand 0", result, "a floating-point type")
		}
		return checkTypeClass(result.Scalar().IsInt(), "operand 0", result, "an integer")
	case o.op.IsCast():
		if !v.canCast(o.op, types[0], result) {
			return fmt.Errorf("%v cannot convert %v to %v", o.op, types[0], result)
		}
	case o.op == OpGetElementPtr:
		return v.checkGetElementPtr(o)
	case o.op == OpICmp || o.op == OpFCmp:
		return checkCompare(o)
	case o.op == OpSelect:
		c := types[0]
		isCondition := c.Scalar().isInt(1) && (!c.IsVector() || haveSameLanes(c, result))
		return cmp.Or(checkTypeClass(isCondition, "the condition", c, "i1, or an i1 for each lane"),
			checkTypeClass(isStorable(result), "the result", result, storableTypes),
			checkTypeEquals("the false value", types[2], types[1]), checkTypeEquals("the result", result, types[1]))
	case o.op == OpFNeg:
		return cmp.Or(checkTypeClass(types[0].Scalar().IsFloat(), "operand 0", types[0], "a floating-point type"),
			checkTypeEquals("the result", result, types[0]))
	case o.op == OpExtractElement || o.op == OpInsertElement || o.op == OpShuffleVector:
		return v.checkVectorOperation(o)
	default:
		return fmt.Errorf("%v cannot be a constant expression", o.op)
	}
	return nil
}

func checkCompare(o *operation) error {
	t := o.types[0]
	switch scalar := t.Scalar(); {
	case o.types[1] != t:
		return checkTypeEquals("operand 1", o.types[1], t)
	case o.predicate.Opcode() != o.op:
		return fmt.Errorf("invalid predicate %v for %v", o.predicate, o.op)
	case o.op == OpFCmp && !scalar.IsFloat():
		return newTypeError("operand 0", t, "a floating-point type")
	case o.op == OpICmp && !scalar.IsInt() && !scalar.IsPointer():
		return newTypeError("operand 0", t, "an integer or a pointer")
	}
	return checkTypeClass(o.result.Scalar().isInt(1) && haveSameLanes(o.result, t), "the result", o.result, "an i1 for each lane")
}

func (v *verifier) canCast(op Opcode, from, to *Type) bool {
	if op == OpBitCast {
		return v.canBitCast(from, to)
	}
	if !haveSameLanes(from, to) {
		return false
	}
	from, to = from.Scalar(), to.Scalar()
	switch op {
	case OpTrunc:
		return from.IsInt() && to.IsInt() && from.n > to.n
	case OpZExt, OpSExt:
		return from.IsInt() && to.IsInt() && from.n < to.n
	case OpFPToUI, OpFPToSI:
		return from.IsFloat() && to.IsInt()
	case OpUIToFP, OpSIToFP:
		return from.IsInt() && to.IsFloat()
	case OpFPTrunc:
		return from.IsFloat() && to.IsFloat() && from.Bits() > to.Bits()
	case OpFPExt:
		return from.IsFloat() && to.IsFloat() && from.Bits() < to.Bits()
	case OpPtrToAddr:
		return from.IsPointer() && to.isInt(uint64(v.getLayout().IndexBits(from.AddrSpace())))
	case OpPtrToInt:
		return from.IsPointer() && to.IsInt()
	case OpIntToPtr:
		return from.IsInt() && to.IsPointer()
	}
	return from.IsPointer() && to.IsPointer() && from.n != to.n
}

func (v *verifier) canBitCast(from, to *Type) bool {
	a, b := from.Scalar(), to.Scalar()
	switch {
	case a.IsPointer() && b.IsByte() || a.IsByte() && b.IsPointer():
		return true
	case from.IsScalable() != to.IsScalable():
		return false
	case a.IsPointer() || b.IsPointer():
		// Before LLVM 3.4 there was no addrspacecast, and vendors kept using bitcast for longer.
		return a.IsPointer() && b.IsPointer() && from.laneCount() == to.laneCount() && (a.n == b.n || !v.m.hasFeature(spec.StrictInstructions))
	case a.Bits() == 0:
		return from == to && from.kind == TargetKind
	}
	return uint64(a.Bits())*from.laneCount() == uint64(b.Bits())*to.laneCount()
}

func (v *verifier) checkVectorOperation(o *operation) error {
	vector, last := o.types[0], o.types[len(o.types)-1]
	switch {
	case !vector.IsVector():
		return newTypeError("operand 0", vector, "a vector")
	case o.op == OpShuffleVector:
		if !last.IsVector() || !last.elem.isInt(32) || last.flag != vector.flag {
			return newTypeError("the mask", last, "a vector of i32")
		}
		isResult := haveSameLanes(o.result, last) && o.result.elem == vector.elem
		return cmp.Or(checkTypeClass(isResult, "the result", o.result, "an element for each lane of the mask"),
			checkTypeEquals("operand 1", o.types[1], vector), v.checkMask(o.refs[2], 2*vector.n))
	case !last.IsInt():
		return newTypeError("the index", last, "an integer")
	case o.op == OpInsertElement:
		return cmp.Or(checkTypeEquals("the element", o.types[1], vector.elem), checkTypeEquals("the result", o.result, vector))
	}
	return checkTypeEquals("the result", o.result, vector.elem)
}

func (v *verifier) checkMask(mask store.Ref, lanes uint64) error {
	ok := v.allLanesSatisfy(mask, func(lane uint64, defined bool) bool {
		return !defined || lane < lanes && (lane == 0 || !v.m.value(mask).Type().flag)
	})
	if !ok {
		return fmt.Errorf("invalid mask, expected constant lane indices below %d, and only 0 if it is scalable", lanes)
	}
	return nil
}

// allLanesSatisfy reports whether r is a constant integer or vector of them, and the numbers in it all pass a test.
func (v *verifier) allLanesSatisfy(r store.Ref, test func(n uint64, defined bool) bool) bool {
	if r.Tag() != store.Constant {
		return false
	}
	switch c := v.m.value(r); c.Kind() {
	case ConstInt:
		n, fits := c.Uint64()
		return fits && test(n, true)
	case ConstNull, ConstUndef, ConstPoison:
		return test(0, c.hasKind(ConstNull))
	case ConstData:
		for data, size := c.Data(), c.Type().dataSize(); data != ""; data = data[size:] {
			if !test(readLittleEndian(data[:size]), true) {
				return false
			}
		}
		return true
	case ConstAggregate:
		return !slices.ContainsFunc(v.m.getConstantOperands(r), func(lane store.Ref) bool {
			return v.m.value(lane).hasKind(ConstAggregate) || !v.allLanesSatisfy(lane, test)
		})
	}
	return false
}

// getSplatInteger returns the integer that r is, in every lane if it is a vector.
func (v *verifier) getSplatInteger(r store.Ref) (number uint64, ok bool) {
	if r.Tag() == store.Constant {
		if c := &v.m.store.Constants.Nodes[r.Index()]; Kind(c.Kind) == ConstInt && !c.Detailed && int64(c.Bits) >= 0 {
			return c.Bits, true
		}
	}
	first := true
	ok = v.allLanesSatisfy(r, func(n uint64, defined bool) bool {
		same := first || n == number
		number, first = n, false
		return defined && same
	})
	return number, ok
}

func (v *verifier) checkGetElementPtr(o *operation) error {
	base, shape, target := o.types[0], o.types[0], o.elem
	if !base.Scalar().IsPointer() {
		return newTypeError("the address", base, "a pointer")
	}
	if err := v.checkAddress("the address", base.Scalar(), target); err != nil {
		return err
	}
	if target.kind == StructKind && v.getTypeTraits(target)&scalable != 0 && v.enforces(spec.ScalableStructRule) {
		return fmt.Errorf("the element type %v is a structure with a scalable vector", target)
	}
	for k, index := range o.types[1:] {
		if !index.Scalar().IsInt() {
			return newTypeError(fmt.Sprint("index ", k), index, "an integer")
		}
		if index.IsVector() {
			if shape.IsVector() && !haveSameLanes(shape, index) {
				return fmt.Errorf("index %d has type %v, expected the lane count of %v", k, index, shape)
			}
			shape = index
		}
		if k == 0 {
			continue
		}
		var field uint64
		if target.kind == StructKind {
			var ok bool
			field, ok = v.getSplatInteger(o.refs[1+k])
			if !ok || index.Scalar().n != 32 || index.IsScalable() {
				return fmt.Errorf("index %d into %v has type %v or is not constant, expected a constant i32", k, target, index)
			}
		}
		member := target.Member(field)
		if member == nil {
			return fmt.Errorf("index %d is out of range for type %v", k, target)
		}
		target = member
	}
	if r := o.result.Scalar(); !r.IsPointer() || r.n != base.Scalar().n || !haveSameLanes(o.result, shape) {
		return newTypeError("the result", o.result, "a pointer for each lane, in the address space of the operand")
	}
	return v.checkAddress("the result", o.result.Scalar(), target)
}
