package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module/internal/flow"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A validity is the cached result of a check; that of a constant includes its operands.
type validity uint8

const (
	unchecked validity = iota
	valid
	invalid
)

// classifyValues fills the caches for all globals and constants. In the order of the table the operands of a constant
// come first, which is much faster than the walks that fill the caches on demand.
func (v *verifier) classifyValues() {
	for i, g := range v.m.globals {
		if !g.removed && (!strings.HasPrefix(g.name, "llvm.") || !g.isIntrinsic() && v.checkConstantOperand(g.ref) == nil) {
			v.knownGlobals[i] = knownValue{g.addressType.index, everywhere}
		}
	}
	c := v.checker
	nodes := v.m.store.Constants.Nodes
	validities, known := v.constants[:len(nodes)], v.knownConstants[:len(nodes)]
	var previous signature // of a valid constant; most have that of the one before
	for i := range nodes {
		constant := &nodes[i]
		signature, hasSignature := c.getConstantSignature(constant)
		if hasSignature && (signature.equals(previous) || c.isCachedAsValid(signature)) {
			validities[i], known[i], previous = valid, knownValue{constant.Type, everywhere}, signature
			continue
		}
		value := v.m.value(store.Constant.Ref(i))
		if hasSignature && Kind(constant.Kind) == ConstAggregate && v.checkConstantType(value) == nil && checkAggregateLength(value) == nil {
			v.constants[i] = valid // the signature implies valid elements
		} else {
			v.classifyConstantShallow(value.ref)
		}
		if v.constants[i] == valid && Kind(constant.Kind) != ConstInlineAsm && v.isAllowedOperand(value) {
			v.knownConstants[i] = knownValue{constant.Type, everywhere}
			if hasSignature {
				*c.getCacheEntry(signature) = signature
			}
		}
	}
}

func (v *verifier) isValidConstant(i int) bool {
	if v.constants[i] == unchecked {
		v.classifyConstant(store.Constant.Ref(i))
	}
	return v.constants[i] == valid
}

func (v *verifier) isInvalid(r store.Ref) bool {
	return r.Tag() == store.Constant && v.constants[r.Index()] == invalid
}

func (v *verifier) classifyConstant(root store.Ref) {
	enter := func(r store.Ref) bool { return r.Tag() == store.Constant && v.constants[r.Index()] == unchecked }
	flow.VisitPostOrder(root, v.m.getConstantOperands, enter, v.classifyConstantShallow)
}

// classifyConstantShallow classifies a constant whose operands are classified.
func (v *verifier) classifyConstantShallow(c store.Ref) {
	v.constants[c.Index()] = valid
	if slices.ContainsFunc(v.m.getConstantOperands(c), v.isInvalid) || v.checkConstantShallow(v.m.value(c)) != nil {
		v.constants[c.Index()] = invalid
	}
}

// checkConstant checks a global or a constant that is used as a value.
func (v *verifier) checkConstant(r store.Ref) error {
	if v.getConstantType(r) != voidIndex {
		return nil
	}
	if r.Tag() != store.Constant || v.m.value(r).hasKind(ConstInlineAsm) {
		return v.checkConstantOperand(r)
	}
	if v.isValidConstant(r.Index()) {
		return nil
	}
	for {
		k := slices.IndexFunc(v.m.getConstantOperands(r), v.isInvalid)
		if k < 0 {
			c := v.m.value(r)
			return fmt.Errorf("in a constant of type %v: %w", c.Type(), v.checkConstantShallow(c))
		}
		r = v.m.getConstantOperands(r)[k]
	}
}

// checkConstantOperand checks that r is valid as a constant operand, without checking its own operands.
func (v *verifier) checkConstantOperand(r store.Ref) error {
	switch {
	case v.getConstantType(r) != voidIndex:
	case r.Tag() == store.Constant:
		if v.m.value(r).hasKind(ConstInlineAsm) {
			return errors.New("inline assembly can only be called")
		}
	case r.Tag() != store.Global:
		return errors.New("expected a constant or a global")
	case v.m.globals[r.Index()].removed:
		return fmt.Errorf("%v was removed, but is still used", v.m.globals[r.Index()])
	case v.m.globals[r.Index()].isIntrinsic():
		return fmt.Errorf("intrinsic %v can only be called", v.m.globals[r.Index()])
	case v.m.globals[r.Index()].isSpecialVariable() && v.enforces(spec.UnusedSpecialVariables):
		return fmt.Errorf("%v cannot be an operand", v.m.globals[r.Index()])
	}
	return nil
}

// checkConstantType checks the type and the kind of c.
func (v *verifier) checkConstantType(c Value) error {
	t := c.Type()
	if err := v.checkType(t); err != nil {
		return err
	}
	if err := v.release.CheckConstant(c); err != nil {
		return err
	}
	return newShapeError(isStorable(t) || t.kind == TokenKind, "a type other than void, label, metadata or a function")
}

func checkAggregateLength(c Value) error {
	if t := c.Type(); !t.IsAggregate() && !t.IsVector() || t.IsScalable() || t.IsOpaque() || t.Len() != uint64(c.NumOperands()) {
		return fmt.Errorf("the aggregate has %d elements, expected an array, structure or fixed vector type of that length", c.NumOperands())
	}
	return nil
}

// checkConstantShallow checks the outermost level of c.
func (v *verifier) checkConstantShallow(c Value) error {
	t, refs := c.Type(), v.m.getConstantOperands(c.ref)
	if err := v.checkConstantType(c); err != nil {
		return err
	}
	for _, r := range refs {
		if err := v.checkConstantOperand(r); err != nil {
			return err
		}
	}
	switch kind := c.Kind(); kind {
	case ConstAggregate:
		if err := checkAggregateLength(c); err != nil {
			return err
		}
		for k := range refs {
			if actual, expected := c.Operand(k).Type(), t.Member(uint64(k)); actual != expected {
				return checkTypeEquals(fmt.Sprint("element ", k), actual, expected)
			}
		}
	case ConstExpr:
		return v.checkExpr(c, refs)
	case ConstBlockAddress:
		if b := c.AddressedBlock(); !b.IsValid() || b.IsRemoved() || b == b.f.Entry() {
			return fmt.Errorf("the block of a blockaddress is invalid, expected a block of %v other than the entry", c.Operand(0).Global())
		}
	case ConstDSOLocalEquivalent, ConstNoCFI:
		if len(refs) != 1 || refs[0].Tag() != store.Global {
			return errors.New("the operand of dso_local_equivalent or no_cfi is not a global")
		}
		return checkTypeEquals("the global", c.Operand(0).Type(), t)
	case ConstPtrAuth:
		if len(refs) < 4 || !t.IsPointer() || c.Operand(0).Type() != t || !c.Operand(3).Type().IsPointer() ||
			!c.Operand(1).hasKind(ConstInt) || !c.Operand(1).Type().isInt(32) ||
			!c.Operand(2).hasKind(ConstInt) || !c.Operand(2).Type().isInt(64) {
			return errors.New("invalid operands of ptrauth, expected a pointer, an i32 key, an i64 discriminator and an address")
		}
	}
	return nil
}

func (v *verifier) checkExpr(c Value, refs []store.Ref) error {
	o := operation{op: Opcode(c.constant().Op), result: c.Type(), refs: refs}
	if int(o.op) >= len(spec.Opcodes) || !o.op.acceptsOperandCount(len(refs)) {
		return newOperandCountError(o.op, len(refs))
	}
	// A constant is checked before any worker starts, or again by one to report its error.
	if !v.isShared {
		o.types = v.operandTypes[:0]
	}
	for _, r := range refs {
		o.types = append(o.types, v.m.value(r).Type())
	}
	if o.op == OpGetElementPtr {
		o.elem = v.m.types[c.detail().Aux]
		return cmp.Or(v.checkType(o.elem), v.checkOperation(&o))
	}
	o.predicate = Predicate(c.detail().Aux)
	return v.checkOperation(&o)
}
