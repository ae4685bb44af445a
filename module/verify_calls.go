package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

func (c *bodyChecker) checkCall(inst Inst, n *store.Node) error {
	header := c.body.Call(n)
	signature, args, end := c.m.types[header.Signature], int(header.NumArgs), inst.firstDestination()
	params := signature.members
	switch {
	case signature.kind != FuncKind:
		return newTypeError("the signature", signature, "a function type")
	case c.getTypeTraits(signature)&wellFormed == 0:
		return c.checkType(signature)
	case end > len(c.refs) || c.op == OpCall && end != len(c.refs):
		return newOperandCountError(c.op, len(c.refs))
	case args != len(params) && (args < len(params) || !signature.flag):
		return fmt.Errorf("the call has %d arguments, expected %d for type %v", args, len(params), signature)
	case c.result != signature.elem:
		return checkTypeEquals("the result", c.result, signature.elem)
	}
	intrinsic, err := c.checkCallee(inst, signature)
	if err != nil {
		return err
	}
	if err := c.checkArgs(params, args, intrinsic != nil); err != nil {
		return err
	}
	// LLVM checks neither the bundles nor the attributes of a callbr of inline assembly.
	isChecked := c.op != OpCallBr || c.isStrict || intrinsic != nil
	if c.body.Side.BundlesOf(inst.Index()) != nil {
		if err := c.checkBundles(inst, isChecked); err != nil {
			return err
		}
	}
	if err := c.checkCallAttributes(inst, header, intrinsic); err != nil && isChecked {
		return err
	}
	switch {
	case intrinsic != nil:
		err = c.checkIntrinsicCall(inst, intrinsic)
	case c.result.kind == TokenKind:
		err = errors.New("only an intrinsic can return a token")
	case c.getTypeTraits(signature)&intrinsicOnly != 0:
		err = newTypeError("the call", signature, "neither x86_amx nor a vector larger than the maximum alignment")
	case CallConv(n.Imm) > ColdCall && spec.ForbidsCalls(uint64(n.Imm), c.m.dialect.Version):
		err = fmt.Errorf("the calling convention %s does not allow calls", spec.CallConvs.Format(uint64(n.Imm)))
	}
	switch {
	case err != nil:
		return err
	case c.op == OpInvoke && !inst.successor(1).Pad().IsValid():
		return fmt.Errorf("the unwind destination is %s, expected a block that starts with a pad", inst.successor(1).describe())
	case c.op == OpCall && TailKind(n.Sub) == MustTail:
		return cmp.Or(checkMustTail(inst), c.checkTailPrototype(inst, intrinsic != nil))
	}
	return nil
}

const callCacheBits = 8

func (c *bodyChecker) getCallCacheEntry(header store.CallHeader) *uint64 {
	return &c.validCalls[pack(header.Attributes, header.Signature)*hashMultiplier>>(64-callCacheBits)]
}

// checkCallAttributes checks the attribute list of a call. It caches the pairs of a list and a signature that are valid
// for any callee and arguments.
func (c *bodyChecker) checkCallAttributes(call Inst, header store.CallHeader, intrinsic *intrinsicFacts) error {
	if c.attributeLists[header.Attributes].isUnconditional(header.NumArgs) {
		return nil
	}
	key, cached, signature := pack(header.Attributes, header.Signature), c.getCallCacheEntry(header), c.m.types[header.Signature]
	if *cached == key {
		return nil
	}
	args := signature.members
	if signature.flag {
		args = c.types[1 : 1+header.NumArgs]
	}
	summary, err := c.checkAttributeList(c.m.attributes[header.Attributes], signature, args)
	switch {
	case err != nil:
		return err
	case summary.dependsOnCall || signature.flag && summary.kinds.has(AttrSRet):
		return c.checkCallSiteAttributes(call, intrinsic)
	case !signature.flag:
		*cached = key
	}
	return nil
}

// isIntrinsic reports whether r is an intrinsic. No known value is one, which saves reading the names of most callees.
func (v *verifier) isIntrinsic(r store.Ref) bool {
	return r.Tag() == store.Global && v.knownGlobals[r.Index()].typ == voidIndex && v.m.globals[r.Index()].isIntrinsic()
}

// checkCallee returns the facts about the callee if that is an intrinsic.
func (c *bodyChecker) checkCallee(inst Inst, signature *Type) (*intrinsicFacts, error) {
	switch callee := c.f.value(c.refs[0]); {
	case c.isIntrinsic(callee.ref):
		f := callee.Function()
		if f.valueType != signature {
			return nil, fmt.Errorf("the call of intrinsic %v has type %v, expected %v", f, signature, f.valueType)
		}
		return c.getIntrinsic(f), nil
	case callee.hasKind(ConstInlineAsm) && !c.checksPNaClRules:
		return nil, cmp.Or(c.checkAsm(inst, callee.InlineAsm()), c.release.CheckConstant(callee))
	case c.op == OpCallBr:
		return nil, fmt.Errorf("the callee is %s, expected inline assembly or an intrinsic", callee.summarize())
	}
	if err := c.loadOperands(0, 1); err != nil {
		return nil, err
	}
	return nil, c.checkAddress("the callee", c.types[0], signature)
}

func (c *bodyChecker) checkArgs(params []*Type, args int, isIntrinsic bool) error {
	for k := range args {
		if k < len(params) && params[k].kind == MetadataKind && isIntrinsic {
			if err := c.checkMetadataOperand(c.refs[1+k]); err != nil {
				return err
			}
			c.types[1+k] = params[k]
			continue
		}
		if err := c.loadOperands(1+k, 2+k); err != nil {
			return err
		}
		switch t := c.types[1+k]; {
		case k < len(params) && t != params[k]:
			return checkTypeEquals(fmt.Sprint("argument ", k), t, params[k])
		case t.kind == LabelKind || t.kind == TokenKind && k < len(params) && !isIntrinsic:
			return newTypeError(fmt.Sprint("argument ", k), t, "neither label nor, unless the callee is an intrinsic, token")
		}
	}
	return nil
}

// A bundleRange is the operand indices of a bundle. The zero bundleRange is no bundle.
type bundleRange struct{ start, end int }

func (r bundleRange) IsValid() bool { return r.start != 0 }

// findBundle returns the first bundle of a call that has a tag.
func (i Inst) findBundle(tag string) bundleRange {
	for _, bundle := range i.f.body.Side.BundlesOf(i.Index()) {
		if start := 1 + i.NumArgs() + int(bundle.Start); i.f.m.store.BundleTags[bundle.Tag] == tag {
			return bundleRange{start, start + int(bundle.Count)}
		}
	}
	return bundleRange{}
}

// checkBundles checks the operands of the bundles of inst, and the rules of each tag if checksTags is set.
func (c *bodyChecker) checkBundles(inst Inst, checksTags bool) error {
	var seen [len(spec.BundleRules)]bool
	for _, bundle := range c.body.Side.BundlesOf(inst.Index()) {
		tag, start := c.m.store.BundleTags[bundle.Tag], 1+inst.NumArgs()+int(bundle.Start)
		for k := start; k < start+int(bundle.Count); k++ {
			var err error
			switch v := c.f.value(c.refs[k]); {
			case inst.IsMetadataOperand(k) && tag != "funclet":
				err = c.checkMetadataOperand(c.refs[k])
			case tag == "clang.arc.attachedcall" && v.Function() != nil:
			case tag == "funclet" && checksTags && (bundle.Count != 1 || !isFunclet(v)):
				err = fmt.Errorf("the funclet bundle has %d operands starting with %s, expected one catchpad or cleanuppad", bundle.Count, v.summarize())
			default:
				err = c.loadOperands(k, k+1)
			}
			if err != nil {
				return err
			}
		}
		if k := slices.IndexFunc(spec.BundleRules[:], func(rule spec.BundleRule) bool { return rule.Tag == tag && c.enforces(rule.Span) }); k >= 0 && checksTags {
			if seen[k] {
				return fmt.Errorf("the call has more than one %s bundle", tag)
			}
			seen[k] = true
			if err := c.checkBundleOperands(inst, &spec.BundleRules[k], bundleRange{start, start + int(bundle.Count)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *bodyChecker) checkBundleOperands(call Inst, rule *spec.BundleRule, bundle bundleRange) error {
	if count := bundle.end - bundle.start; rule.Operands != nil && count != len(rule.Operands) {
		return fmt.Errorf("the %s bundle has %d operands, expected %d", rule.Tag, count, len(rule.Operands))
	}
	for k, expected := range rule.Operands {
		operand := call.Operand(bundle.start + k)
		typeName, isConstant := strings.CutPrefix(expected, "const ")
		if !operand.IsValid() || typeName != "any" && operand.Type().String() != typeName || isConstant && !operand.hasKind(ConstInt) {
			return fmt.Errorf("operand %d of the %s bundle is %s, expected %s", k, rule.Tag, operand.summarize(), expected)
		}
	}
	switch rule.Tag {
	case "ptrauth":
		return newShapeError(call.Callee().Function() == nil, "an indirect call, since it has a ptrauth bundle")
	case "preallocated":
		return checkPreallocatedBundle(call, call.Operand(bundle.start))
	case "convergencectrl":
		c.hasConvergenceControl = true
	case "clang.arc.attachedcall":
		return c.checkAttachedCall(call, bundle)
	}
	return nil
}

// checkAttachedCall checks a call and its clang.arc.attachedcall bundle.
func (c *bodyChecker) checkAttachedCall(call Inst, bundle bundleRange) error {
	switch count := bundle.end - bundle.start; {
	case count == 0 && !c.isStrict:
		return nil // the reader drops an empty bundle
	case !c.result.IsPointer() && (!c.result.IsVoid() || !call.hasAttribute(FunctionSlot, AttrNoReturn)):
		return errors.New("expected a call that returns a pointer or does not return, since it has a clang.arc.attachedcall bundle")
	case count == 1:
		if f := call.Operand(bundle.start).Function(); f != nil && spec.HasWord(spec.AttachedFunctions, strings.Replace(f.name, "llvm.objc.", "objc_", 1)) {
			return nil
		}
	}
	return errors.New("the clang.arc.attachedcall bundle must have one operand, which is one of the functions " + spec.AttachedFunctions)
}

func isResultOf(v Value, op Opcode) bool { return v.Inst().IsValid() && v.Inst().Op() == op }

// checkAsm checks that the constraints of inline assembly describe the call.
func (c *bodyChecker) checkAsm(inst Inst, asm InlineAsm) error {
	if err := checkTypeEquals("the inline assembly", asm.Signature, inst.Signature()); err != nil {
		return err
	}
	var results, inputs, labels int
	for constraint := range strings.SplitSeq(asm.Constraints, ",") {
		switch {
		case constraint == "" || constraint[0] == '~':
		case constraint[0] == '!':
			labels++
		case constraint[0] == '=' && !strings.HasPrefix(constraint, "=*"):
			results++
		default:
			inputs++
		}
	}
	returned := 1
	if c.result.IsVoid() {
		returned = 0
	} else if c.result.kind == StructKind {
		returned = len(c.result.members)
	}
	if results != returned || inputs != inst.NumArgs() {
		return fmt.Errorf("the constraints have %d outputs and %d inputs, expected %d and %d for type %v",
			results, inputs, returned, inst.NumArgs(), asm.Signature)
	}
	if c.enforces(spec.AsmElementTypes) && inputs == len(asm.Signature.members) {
		if err := c.checkAsmOperands(inst, asm); err != nil {
			return err
		}
	}
	if c.op == OpCallBr && asm.Flags&AsmUnwind != 0 {
		return errors.New("the inline assembly of a callbr cannot unwind")
	}
	if c.op == OpCallBr && labels == 0 && !c.m.hasFeature(spec.LabelConstraints) {
		for k := 1; k < inst.numSuccessors(); k++ {
			if inst.findAddressArg(k) < 0 {
				return fmt.Errorf("the address of indirect destination %d is not among the arguments", k-1)
			}
		}
		return nil
	}
	if c.op == OpCallBr && labels != inst.numSuccessors()-1 || c.op != OpCallBr && labels > 0 {
		return fmt.Errorf("the constraints have %d labels, expected one for each indirect destination", labels)
	}
	return nil
}

// getNextEffect returns the next instruction that is not a debug record. i must not be a terminator.
func (i Inst) getNextEffect() Inst {
	i = i.Next()
	for i.Op().IsDebugRecord() {
		i = i.Next()
	}
	return i
}

// checkTailPrototype checks that a musttail call can reuse the frame of its caller.
func (c *bodyChecker) checkTailPrototype(call Inst, isIntrinsic bool) error {
	if !c.hasBaseRules {
		return nil
	}
	isCongruent := func(a, b *Type) bool { return a == b || a.IsPointer() && b.IsPointer() && a.n == b.n }
	caller, callee := c.f.valueType, call.Signature()
	isGuaranteed := spec.GetRestrictions(uint64(call.CallConv()))&spec.GuaranteedTailCalls != 0 && c.enforces(spec.TailConventionRule)
	switch {
	case call.Callee().hasKind(ConstInlineAsm):
		return errors.New("a call of inline assembly cannot be musttail")
	case isGuaranteed && caller.flag:
		return errors.New("musttail with this calling convention does not allow variadic arguments")
	case !isCongruent(caller.elem, callee.elem), !isGuaranteed && !isIntrinsic && !slices.EqualFunc(caller.members, callee.members, isCongruent):
		return newTypeError("the musttail call", callee, "the caller's "+caller.String())
	}
	return checkTailAttributes(call, isGuaranteed)
}

// checkAsmOperands checks the arguments for the indirect constraints of inline assembly.
func (c *bodyChecker) checkAsmOperands(call Inst, asm InlineAsm) error {
	k := 0
	for constraint := range strings.SplitSeq(asm.Constraints, ",") {
		isIndirect := strings.HasPrefix(strings.TrimPrefix(constraint, "="), "*")
		if constraint == "" || strings.IndexByte("~!=", constraint[0]) >= 0 && !isIndirect {
			continue
		}
		hasType := asm.Signature.members[k].IsPointer() && call.Attributes().Has(ParamSlot(k), AttrElementType)
		if isIndirect && !asm.Signature.members[k].IsPointer() || hasType != isIndirect && (hasType || !c.m.dialect.TypedPointers) {
			return fmt.Errorf("argument %d must be a pointer with the attribute elementtype exactly if its constraint %.20q is indirect", k, constraint)
		}
		k++
	}
	return nil
}

// checkMustTail checks that a ret of its result immediately follows call.
func checkMustTail(call Inst) error {
	result, next := call.Value(), call.getNextEffect()
	if next.Op() == OpBitCast && next.NumOperands() == 1 && next.Operand(0) == result {
		result, next = next.Value(), next.getNextEffect()
	}
	if next.Op() != OpRet || next.NumOperands() > 0 && next.Operand(0) != result &&
		!next.Operand(0).hasKind(ConstUndef) && !next.Operand(0).hasKind(ConstPoison) {
		return fmt.Errorf("the musttail call is followed by %s, expected a ret of its result", next.describe())
	}
	if call.CallConv() != call.f.CallConv || call.Signature().flag != call.f.valueType.flag {
		return fmt.Errorf("the musttail call has calling convention %d and variadic=%t, expected the caller's %d and %t",
			call.CallConv(), call.Signature().flag, call.f.CallConv, call.f.valueType.flag)
	}
	return nil
}
