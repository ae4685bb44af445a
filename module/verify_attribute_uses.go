package module

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
)

// This file checks the attribute list of a function or a call against the rest of that function or call.

// checkAttributeList checks a list for a function or a call whose parameters or arguments have the types args.
func (v *verifier) checkAttributeList(list *Attributes, signature *Type, args []*Type) (*listSummary, error) {
	summary, err := v.summarizeAttributes(list)
	switch {
	case err != nil:
		return nil, err
	case uint64(summary.paramCount) > uint64(len(args)):
		return nil, fmt.Errorf("attributes for parameter %d exceed the parameter count %d", summary.paramCount-1, len(args))
	case summary.kinds.has(AttrWritable):
		const writesArguments = 2
		if memory, isLimited := list.Find(FunctionSlot, AttrMemory); isLimited && memory.Int&writesArguments == 0 {
			return nil, errors.New("the attribute writable requires that memory allows writing to argmem")
		}
	}
	if summary.dependsOnTypes && !v.checksAttributeTypes() {
		err = v.checkRepairedList(list, signature, args)
	}
	if summary.dependsOnTypes && err == nil {
		err = v.checkAttributeTypes(list, signature, args)
	}
	return summary, err
}

// checkFunctionAttributes checks the attributes and the calling convention of f.
func (v *verifier) checkFunctionAttributes(f *Function) error {
	if !v.isStrict && f.isIntrinsic() && v.getIntrinsic(f).row != nil {
		return v.checkConvention(f, &attributeSet{}) // LLVM replaces the attributes
	}
	summary, err := v.checkAttributeList(f.attributes, f.valueType, f.valueType.members)
	if err != nil || !v.hasBaseRules {
		return err
	}
	switch kinds := &summary.kinds; {
	case kinds.has(AttrBuiltin):
		return errors.New("only a call can have the attribute builtin")
	case kinds.has(AttrElementType) && hasPointerParamWith(f, AttrElementType):
		return errors.New("only a call can have the attribute elementtype")
	case kinds.has(AttrImmArg) && !f.isIntrinsic():
		return errors.New("only an intrinsic can have the attribute immarg")
	case kinds.has(AttrJumpTable) && f.UnnamedAddr != GlobalUnnamedAddr:
		return errors.New("the attribute jumptable requires unnamed_addr")
	case kinds.has(AttrSRet) && !f.valueType.elem.IsVoid() && (f.attributes.Has(ParamSlot(0), AttrSRet) || f.attributes.Has(ParamSlot(1), AttrSRet)) && f.valueType.members[0].IsPointer():
		return newTypeError("the result of a function with sret", f.valueType.elem, "void")
	case f.CallConv != CCall:
		return v.checkConvention(f, kinds)
	}
	return nil
}

// hasPointerParamWith reports whether a pointer parameter of f has an attribute that LLVM drops from other types.
func hasPointerParamWith(f *Function, kind AttributeKind) bool {
	for k, param := range f.valueType.members {
		if param.IsPointer() && f.attributes.Has(ParamSlot(k), kind) {
			return true
		}
	}
	return false
}

func (v *verifier) checkConvention(f *Function, kinds *attributeSet) error {
	var violation string
	switch restrictions := spec.GetRestrictions(uint64(f.CallConv)); {
	case !v.hasBaseRules:
		return nil
	case restrictions&spec.NoVarargs != 0 && f.valueType.flag:
		violation = "does not allow variadic arguments"
	case restrictions&spec.VoidResult != 0 && !f.valueType.elem.IsVoid():
		violation = "requires the result type void"
	case restrictions&spec.NoStructReturn != 0 && kinds.has(AttrSRet):
		violation = "does not allow sret"
	case restrictions&spec.NoStackArguments != 0 && v.enforces(spec.KernelStackArgumentRule) &&
		(kinds.has(AttrByVal) || kinds.has(AttrInAlloca) || kinds.has(AttrPreallocated)):
		violation = "does not allow byval, inalloca or preallocated"
	case restrictions&spec.ByValFirst != 0 && v.enforces(spec.InterruptByValRule) && (v.isStrict || !v.m.dialect.TypedPointers) &&
		f.NumArgs() > 0 && !f.attributes.Has(ParamSlot(0), AttrByVal):
		violation = "requires byval on the first parameter"
	default:
		return nil
	}
	return fmt.Errorf("the calling convention %s %s", spec.CallConvs.Format(uint64(f.CallConv)), violation)
}

// checkCallSiteAttributes checks the attributes of a call whose rules involve its callee or its arguments.
func (c *bodyChecker) checkCallSiteAttributes(call Inst, intrinsic *intrinsicFacts) error {
	list, callee := call.Attributes(), call.Callee().Function()
	if list.Has(FunctionSlot, AttrSpeculatable) && !isSpeculatable(call.Callee(), intrinsic) {
		return errors.New("a call can only have the attribute speculatable if its callee has it")
	}
	if list.Has(FunctionSlot, AttrJumpTable) {
		return errors.New("only a function can have the attribute jumptable")
	}
	if list.Has(FunctionSlot, AttrPreallocated) && callee.IntrinsicName() != "llvm.call.preallocated.arg" {
		return errors.New("only a call of llvm.call.preallocated.arg can have the function attribute preallocated")
	}
	for _, group := range list.Groups() {
		if group.Slot == FunctionSlot || group.Slot == ResultSlot || len(group.Attributes) == 0 {
			continue
		}
		var violation string
		index := int(group.Slot) - 1
		switch kinds, arg := collectKinds(group.Attributes), call.Arg(index); {
		case !kinds.has(AttrImmArg) && !c.types[1+index].IsPointer():
			continue // the reader drops these from such an argument
		case kinds.has(AttrElementType) && intrinsic == nil && !call.Callee().hasKind(ConstInlineAsm):
			violation = "elementtype, which requires an intrinsic or inline assembly as callee"
		case kinds.has(AttrImmArg) && (intrinsic == nil || intrinsic.row != nil && !slices.Contains(intrinsic.immediates, index)):
			violation = "immarg, which the callee's parameter lacks"
		case kinds.has(AttrImmArg) && !isImmediate(arg):
			violation = "immarg, but is not an integer or floating-point constant"
		case kinds.has(AttrSRet) && index >= len(call.Signature().members) && intrinsic == nil:
			violation = "sret, but is a variadic argument"
		case kinds.has(AttrInAlloca) && isResultOf(arg.StripPointerCasts(), OpAlloca) && !arg.StripPointerCasts().Inst().Flags().Has(InAlloca):
			violation = "inalloca, but its alloca does not"
		case kinds.has(AttrSwiftError) && !isSwiftError(arg.StripPointerCasts()):
			violation = "swifterror, but is neither a swifterror alloca nor a swifterror parameter"
		case kinds.has(AttrPreallocated) && (call.TailKind() == MustTail) == call.findBundle("preallocated").IsValid():
			violation = "preallocated, which requires either a preallocated bundle or musttail"
		default:
			continue
		}
		return fmt.Errorf("argument %d has the attribute %s", index, violation)
	}
	return nil
}

// isSpeculatable reports whether callee has the attribute speculatable. An intrinsic without a row is assumed to.
func isSpeculatable(callee Value, intrinsic *intrinsicFacts) bool {
	if intrinsic != nil {
		return intrinsic.row == nil || spec.HasWord(intrinsic.row.Attributes, "speculatable")
	}
	if e := callee.Expr(); e.Op == OpBitCast {
		callee = e.Operands[0]
	}
	return callee.Function() != nil && callee.Function().attributes.Has(FunctionSlot, AttrSpeculatable)
}

func isImmediate(v Value) bool {
	return v.hasKind(ConstInt) || v.hasKind(ConstFloat)
}

func isSwiftError(v Value) bool {
	if v.Kind() == ArgValue {
		return v.Parent().attributes.Has(ParamSlot(v.Index()), AttrSwiftError) && v.Type().IsPointer()
	}
	return isResultOf(v, OpAlloca) && v.Inst().Flags().Has(SwiftError)
}

// checkRestrictedUses checks the uses of swifterror values, and of the parameters of a naked function.
func (c *bodyChecker) checkRestrictedUses(inst Inst) error {
	if isSwiftError(inst.Value()) && c.enforces(spec.SwiftErrorAllocaIsScalar) {
		if count, _ := inst.Operand(0).Uint64(); count != 1 {
			return errors.New("a swifterror alloca must have the element count 1")
		}
	}
	for k, operand := range inst.Operands() {
		switch op := inst.Op(); {
		case inst.IsMetadataOperand(k):
		case c.isNaked && operand.Kind() == ArgValue:
			return fmt.Errorf("operand %d is a parameter of a naked function", k)
		case !isSwiftError(operand), op == OpLoad, op == OpStore && k == 1:
		case !op.IsCall() || k > 0 && k <= inst.NumArgs() && !inst.hasParamAttribute(k-1, AttrSwiftError):
			return fmt.Errorf("operand %d is a swifterror value, which can only be loaded from, stored to or passed with swifterror", k)
		}
	}
	return nil
}

// hasParamAttribute reports whether a call or its callee has an attribute for argument k.
func (i Inst) hasParamAttribute(k int, kind AttributeKind) bool {
	return i.hasAttribute(ParamSlot(k), kind)
}

func (i Inst) hasAttribute(slot Slot, kind AttributeKind) bool {
	callee := i.Callee().Function()
	return i.Attributes().Has(slot, kind) || callee != nil && callee.attributes.Has(slot, kind)
}

// checkTailAttributes checks the parameter attributes of a musttail call against those of its caller.
func checkTailAttributes(call Inst, isGuaranteed bool) error {
	rules := getAttributeRules()
	var kinds [2]map[Slot]attributeSet
	for side, list := range [...]*Attributes{call.f.attributes, call.Attributes()} {
		kinds[side] = map[Slot]attributeSet{}
		for _, group := range list.Groups() {
			if group.Slot == FunctionSlot || group.Slot == ResultSlot {
				continue
			}
			kinds[side][group.Slot] = collectKinds(group.Attributes).intersect(rules.abi)
			if forbidden := kinds[side][group.Slot].intersect(rules.nonTail); isGuaranteed && forbidden.count() > 0 {
				return fmt.Errorf("musttail with this calling convention does not allow %v on %s", forbidden, describeSlot(group.Slot))
			}
		}
	}
	for k := 0; !isGuaranteed && k < call.f.NumArgs(); k++ {
		expected, actual := kinds[0][ParamSlot(k)], kinds[1][ParamSlot(k)]
		if !call.f.valueType.members[k].IsPointer() { // the reader drops the attributes that require a pointer
			expected, actual = expected.intersect(rules.nonPointer), actual.intersect(rules.nonPointer)
		}
		if actual != expected {
			return fmt.Errorf("argument %d of the musttail call has the ABI attributes [%v], expected the caller's [%v]", k, actual, expected)
		}
	}
	return nil
}
