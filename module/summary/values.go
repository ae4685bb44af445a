package summary

import (
	"strings"

	"github.com/bitcode/bitcode/module"
)

// This file has queries about values and metadata. They accept a module that does not pass the verifier.

// getOperand returns operand k of a tuple, or the zero Value.
func getOperand(n module.Metadata, k int) module.Value {
	if k >= countOperands(n) {
		return module.Value{}
	}
	return n.Operand(k)
}

// countOperands returns the length of a tuple, or 0 for anything else.
func countOperands(n module.Metadata) int {
	if !n.IsValid() || n.IsString() || n.Kind() != "" {
		return 0
	}
	return n.NumOperands()
}

func getInteger(n module.Metadata, k int) (uint64, bool) { return getOperand(n, k).Uint64() }

func getText(v module.Value) (string, bool) {
	if n := v.Metadata(); n.IsValid() && n.IsString() {
		return n.Text(), true
	}
	return "", false
}

// getTag returns the string that a tuple starts with, or "".
func getTag(n module.Metadata) string {
	tag, _ := getText(getOperand(n, 0))
	return tag
}

// listIntegers returns the integers of a tuple, from operand first on.
func listIntegers(n module.Metadata, first int) (integers []uint64) {
	for k := first; k < countOperands(n); k++ {
		if integer, ok := getInteger(n, k); ok {
			integers = append(integers, integer)
		}
	}
	return integers
}

func isFlagSet(m *module.Module, key string) bool {
	value, _ := m.ModuleFlag(key).Uint64()
	return value != 0
}

// getOperation returns the opcode and the operands of an instruction or a constant expression.
func getOperation(v module.Value) (op module.Opcode, count int, getOperand func(int) module.Value) {
	switch v.Kind() {
	case module.InstValue:
		return v.Inst().Op(), v.Inst().NumOperands(), v.Inst().Operand
	case module.ConstExpr:
		return v.Expr().Op, v.NumOperands(), v.Operand
	}
	return 0, 0, nil
}

// maxCastDepth bounds a chain of casts, which may be a cycle in unreachable code.
const maxCastDepth = 256

// stripPointerCasts returns the pointer that v equals, without casts, zero offsets and calls that return an argument.
func stripPointerCasts(v module.Value) module.Value {
	for range maxCastDepth {
		source := getCastSource(v)
		if !source.IsValid() {
			break
		}
		v = source
	}
	return v
}

func getCastSource(v module.Value) module.Value {
	if kind := v.Kind(); kind != module.InstValue && kind != module.ConstExpr {
		return module.Value{}
	}
	if inst := v.Inst(); inst.IsValid() && inst.Op().IsCall() {
		for k := range inst.NumArgs() {
			if hasParamAttribute(inst, k, module.AttrReturned) {
				return inst.Arg(k)
			}
		}
	}
	switch op, count, operand := getOperation(v); op {
	case module.OpGetElementPtr:
		for k := 1; k < count; k++ {
			if !operand(k).IsZero() {
				return module.Value{}
			}
		}
		fallthrough
	case module.OpBitCast, module.OpAddrSpaceCast:
		if count > 0 && operand(0).Type().IsPointer() {
			return operand(0)
		}
	}
	return module.Value{}
}

// hasParamAttribute reports whether argument k has an attribute at the call or in the callee's declaration.
func hasParamAttribute(call module.Inst, k int, kind module.AttributeKind) bool {
	f := call.Callee().Function()
	return call.Attributes().Has(module.ParamSlot(k), kind) || f != nil && f.Attributes().Has(module.ParamSlot(k), kind)
}

// getCalleeName returns the name of the function that inst calls directly, or "".
func getCalleeName(inst module.Inst) string {
	if f := inst.Callee().Function(); f != nil {
		return f.Name()
	}
	return ""
}

// isOverloadOf reports whether name is that of an intrinsic, with or without type suffixes.
func isOverloadOf(name, intrinsic string) bool {
	suffix, found := strings.CutPrefix(name, intrinsic)
	return found && (suffix == "" || suffix[0] == '.')
}

// computeOffset returns the bytes that a getelementptr instruction or expression adds, if its indices are constant.
func computeOffset(layout *module.Layout, v module.Value) (offset int64, ok bool) {
	var t *module.Type
	if inst := v.Inst(); inst.IsValid() {
		t = inst.ElementType()
	} else {
		t = v.Expr().ElementType
	}
	if t == nil || !layout.IsSized(t) {
		return 0, false
	}
	_, count, operand := getOperation(v)
	for k := 1; k < count; k++ {
		index, isConstant := operand(k).Int64()
		switch {
		case !isConstant || t.IsScalable():
			return 0, false
		case k == 1:
			offset = index * int64(layout.Size(t))
		case t.Kind() == module.StructKind && uint64(index) < uint64(len(t.Fields())):
			offset, t = offset+int64(layout.Offset(t, uint64(index))), t.Fields()[index]
		case t.Kind() == module.ArrayKind || t.IsVector():
			offset, t = offset+int64(layout.Offset(t, uint64(index))), t.Elem()
		default:
			return 0, false
		}
	}
	return offset, true
}

// splitAddress returns a constant address as a global and an offset. The global is nil if it has no such form.
func splitAddress(layout *module.Layout, v module.Value) (g *module.Global, offset int64) {
	for {
		switch op, _, operand := getOperation(v); {
		case v.Kind() == module.ConstDSOLocalEquivalent:
			return v.Operand(0).Global(), offset
		case op == module.OpGetElementPtr:
			step, ok := computeOffset(layout, v)
			if !ok {
				return nil, 0
			}
			v, offset = operand(0), offset+step
		case op == module.OpPtrToInt || op == module.OpPtrToAddr || op == module.OpBitCast:
			v = operand(0)
		default:
			return v.Global(), offset
		}
	}
}

func isIFunc(g *module.Global) bool {
	a := g.Value().Alias()
	return a != nil && a.IsIFunc()
}

// baseObjects caches, for aliases and constant expressions, the function, variable or ifunc whose address they have.
type baseObjects map[module.Value]*module.Global

// findObject returns the base object of v, or nil. It only reads the cache for a value that it was called with before.
func (cache baseObjects) findObject(v module.Value) *module.Global {
	if g := v.Global(); g != nil && (v.Alias() == nil || isIFunc(g)) {
		return g
	}
	object, isCached := cache[v]
	if isCached {
		return object
	}
	cache[v] = nil // ends a cycle of aliases
	switch op, _, operand := getOperation(v); {
	case v.Alias() != nil:
		object = cache.findObject(v.Alias().Target())
	case op == module.OpAdd || op == module.OpSub:
		left, right := cache.findObject(operand(0)), cache.findObject(operand(1))
		if right == nil {
			object = left
		} else if left == nil && op == module.OpAdd {
			object = right
		}
	case op.IsCast() || op == module.OpGetElementPtr:
		object = cache.findObject(operand(0))
	}
	cache[v] = object
	return object
}
