package module

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
)

// This file has the rules of particular intrinsics. Each call has the arguments that its intrinsic's row lists, but an
// instruction that an argument refers to may be malformed.

// getUintArg returns argument k of a call, or 0 if it is missing or not an integer constant.
func (i Inst) getUintArg(k int) uint64 {
	if k >= i.NumArgs() || k+1 >= i.NumOperands() {
		return 0
	}
	n, _ := i.Arg(k).Uint64()
	return n
}

// isCallOf reports whether v is the result of a call of an intrinsic with a base name.
func isCallOf(v Value, name string) bool {
	inst := v.Inst()
	return inst.IsValid() && inst.Op().IsCall() && inst.NumOperands() > inst.NumArgs() && inst.Callee().Function().IntrinsicName() == name
}

func (c *bodyChecker) checkLocalEscape(call Inst) error {
	switch {
	case c.block != c.body.First:
		return fmt.Errorf("%v can only be called in the entry block", call.Callee().Global())
	case c.hasLocalEscape:
		return errors.New("a function can call llvm.localescape only once")
	}
	c.hasLocalEscape = true
	for k := range call.NumArgs() {
		arg := call.Arg(k).StripPointerCasts()
		isStatic := isResultOf(arg, OpAlloca) && arg.Inst().NumOperands() == 1 && arg.Inst().Operand(0).hasKind(ConstInt)
		if !isStatic && !arg.hasKind(ConstNull) {
			return newArgumentError(call, k, "an alloca of a constant size")
		}
	}
	return nil
}

func (c *bodyChecker) checkAssume(call Inst) error {
	if c.body.Side.BundlesOf(call.Index()) == nil {
		return nil
	}
	bundles := call.Bundles()
	if len(bundles) > 0 && call.getUintArg(0) != 1 && c.enforces(spec.AssumeConditionRule) {
		return newArgumentError(call, 0, "true, since the call has operand bundles")
	}
	for k := 0; k < len(bundles) && c.enforces(spec.AssumeBundleRule); k++ {
		if expected := checkAssumption(bundles[k]); expected != "" {
			return fmt.Errorf("invalid assumption %.100q, expected %s", bundles[k].Tag, expected)
		}
	}
	return nil
}

// checkAssumption returns "" if a bundle is valid on llvm.assume, and otherwise a description of what it expects.
func checkAssumption(bundle Bundle) string {
	var shape strings.Builder // a letter for each operand
	for _, operand := range bundle.Operands {
		shape.WriteString(map[TypeKind]string{PointerKind: "p", IntKind: "i"}[operand.Type().kind])
	}
	count, kind := len(bundle.Operands), AttributeKind(spec.FindAttribute(bundle.Tag))
	hasShape := func(shapes string) bool { return shape.Len() == count && spec.HasWord(shapes, shape.String()) }
	switch row := &spec.Attributes[kind]; {
	case bundle.Tag == "ignore":
	case bundle.Tag == "separate_storage":
		return selectExpectation(hasShape("pp"), "two pointers")
	case kind == 0:
		return "the name of an attribute"
	case kind == AttrAlign:
		return selectExpectation(hasShape("pi pii"), "a pointer, an integer alignment and an optional integer offset")
	case kind == AttrDereferenceable:
		return selectExpectation(hasShape("pi"), "a pointer and an integer")
	case row.Form == spec.IntForm:
		return selectExpectation(count == 2 && bundle.Operands[1].hasKind(ConstInt), "a value and an integer constant")
	case row.Positions&spec.OnParam != 0:
		return selectExpectation(count == 1, "one operand")
	case row.Positions&spec.OnFunction != 0:
		return selectExpectation(count == 0, "no operands")
	}
	return ""
}

// selectExpectation returns "" if isValid, and otherwise expected.
func selectExpectation(isValid bool, expected string) string {
	if isValid {
		return ""
	}
	return expected
}

func (c *bodyChecker) checkGCIntrinsic(call Inst, name string) error {
	if c.f.GC == "" && name != "experimental.gc.relocate" {
		return fmt.Errorf("%v can only be called in a function with a garbage collector", call.Callee().Global())
	}
	switch name {
	case "gcroot":
		slot, descriptor := call.Arg(0).StripPointerCasts().Inst(), call.Arg(1)
		if !descriptor.IsConstant() || descriptor.hasKind(ConstNull) && !slot.ElementType().IsPointer() {
			return newArgumentError(call, 1, "a constant, which is not null unless the alloca holds a pointer")
		}
	case "experimental.gc.statepoint":
		return c.checkStatepoint(call)
	case "experimental.gc.result", "experimental.gc.relocate":
		return c.checkProjection(call, name == "experimental.gc.result")
	}
	return nil
}

// The arguments of a statepoint: its callee, the number of the callee's arguments, and the first of those.
const statepointCallee, statepointArgCount, statepointFirstArg = 2, 3, 5

// getWrappedSignature returns the type of the function that a statepoint calls, or nil.
func getWrappedSignature(statepoint Inst) *Type {
	if statepoint.NumArgs() <= statepointCallee || !statepoint.Arg(statepointCallee).IsValid() {
		return nil
	}
	t := statepoint.Arg(statepointCallee).Type().Elem()
	if a, found := statepoint.Attributes().Find(ParamSlot(statepointCallee), AttrElementType); found {
		t = a.Type
	}
	if t == nil || t.kind != FuncKind {
		return nil
	}
	return t
}

func (c *bodyChecker) checkStatepoint(call Inst) error {
	signature, count := getWrappedSignature(call), call.getUintArg(statepointArgCount)
	switch {
	case signature == nil:
		return newArgumentError(call, statepointCallee, "a pointer with a function type as its element type")
	case count < uint64(len(signature.members)) || count > uint64(len(signature.members)) && !signature.flag:
		return newArgumentError(call, statepointArgCount, fmt.Sprint("the parameter count of ", signature))
	case signature.flag && !signature.elem.IsVoid():
		return newTypeError("the result of a variadic callee", signature.elem, "void")
	case uint64(call.NumArgs()) < statepointFirstArg+count+2:
		return fmt.Errorf("the statepoint has %d arguments, expected %d", call.NumArgs(), statepointFirstArg+count+2)
	}
	for k, param := range signature.members {
		if call.Arg(statepointFirstArg+k).Type() != param {
			return newArgumentError(call, statepointFirstArg+k, "the type "+param.String())
		}
	}
	for k := statepointFirstArg + int(count); k < call.NumArgs() && c.enforces(spec.StatepointBundles); k++ {
		if arg := call.Arg(k); k >= statepointFirstArg+int(count)+2 || !arg.hasKind(ConstInt) || !arg.IsZero() {
			return newArgumentError(call, k, "two zeros after the callee's arguments, and other operands in bundles")
		}
	}
	return nil
}

// checkProjection checks a call of gc.result or gc.relocate against its statepoint.
func (c *bodyChecker) checkProjection(call Inst, isResult bool) error {
	token := call.Arg(0)
	if token.hasKind(ConstUndef) || token.hasKind(ConstPoison) {
		return c.checkRestriction(restriction{spec.UndefinedStatepoints, "an undefined token in place of a statepoint"})
	}
	if isResultOf(token, OpLandingPad) && !isResult && !token.Inst().IsRemoved() {
		if predecessors := c.predecessors.From(token.Inst().Block().i); len(predecessors) == 1 {
			token = Block{c.f, predecessors[0]}.Last().Value()
		}
	}
	if !isCallOf(token, "llvm.experimental.gc.statepoint") {
		return newArgumentError(call, 0, "the token of a statepoint")
	}
	statepoint := token.Inst()
	if isResult {
		if signature := getWrappedSignature(statepoint); signature != nil {
			return checkTypeEquals("the result", call.Type(), signature.elem)
		}
		return nil
	}
	live := statepoint.findBundle("gc-live")
	if !live.IsValid() {
		live = bundleRange{1, 1 + statepoint.NumArgs()}
	}
	for k := 1; k <= 2; k++ {
		if !call.Arg(k).hasKind(ConstInt) || call.getUintArg(k) >= uint64(min(live.end, statepoint.NumOperands())-live.start) {
			return newArgumentError(call, k, "the index of a live value of the statepoint")
		}
	}
	derived := statepoint.Operand(live.start + int(call.getUintArg(2))).Type()
	if derived == nil || !derived.Scalar().IsPointer() || derived.IsVector() != call.Type().IsVector() || derived.AddrSpace() != call.Type().AddrSpace() {
		return newTypeError("the result", call.Type(), "a pointer like the relocated value")
	}
	isManaged := derived.AddrSpace() == 1 || !spec.HasWord(spec.AddrSpaceCollectors, c.f.GC) || !c.enforces(spec.ManagedPointerRule)
	return checkTypeClass(isManaged, "the result", call.Type(), "a pointer in address space 1, which the garbage collector manages")
}

func checkDeoptimization(call Inst, name string) error {
	if !call.findBundle("deopt").IsValid() {
		return fmt.Errorf("a call of %v requires a deopt bundle", call.Callee().Global())
	}
	if name == "experimental.guard" {
		return nil
	}
	ret := call.getNextEffect()
	if ret.Op() != OpRet || ret.NumOperands() > 0 && ret.Operand(0) != call.Value() {
		return errors.New("a ret of its result must follow a call of llvm.experimental.deoptimize")
	}
	return checkTypeEquals("the result", call.Type(), call.f.valueType.elem)
}

const preallocatedSetup = "llvm.call.preallocated.setup"

func checkPreallocatedUse(call Inst) error {
	switch setup := call.Arg(0); {
	case !isCallOf(setup, preallocatedSetup):
		return newArgumentError(call, 0, "the token of "+preallocatedSetup)
	case call.NumArgs() == 1: // the teardown
	case !call.Attributes().Has(FunctionSlot, AttrPreallocated):
		return errors.New("a call of llvm.call.preallocated.arg requires the function attribute preallocated")
	case !call.Arg(1).hasKind(ConstInt) || call.getUintArg(1) >= setup.Inst().getUintArg(0):
		return newArgumentError(call, 1, fmt.Sprint("a constant below ", setup.Inst().getUintArg(0)))
	}
	return nil
}

// checkPreallocatedBundle checks a call with the bundle "preallocated"(setup).
func checkPreallocatedBundle(call Inst, setup Value) error {
	if !isCallOf(setup, preallocatedSetup) {
		return errors.New("the operand of a preallocated bundle must be the token of " + preallocatedSetup)
	}
	var count uint64
	for k := range call.NumArgs() {
		if call.hasParamAttribute(k, AttrPreallocated) {
			count++
		}
	}
	if expected := setup.Inst().getUintArg(0); count != expected || count == 0 {
		return fmt.Errorf("the call has %d preallocated arguments, expected the %d of %s, and at least one", count, expected, preallocatedSetup)
	}
	return nil
}

func (c *bodyChecker) checkCoroutineInfo(call Inst) error {
	if promise := call.Arg(1); c.enforces(spec.CoroPromiseRule) && !promise.hasKind(ConstNull) && !isResultOf(promise, OpAlloca) {
		return newArgumentError(call, 1, "null or an alloca")
	}
	info := call.Arg(3).StripPointerCasts()
	if info.hasKind(ConstNull) || !c.enforces(spec.CoroInfoRule) {
		return nil
	}
	if v := info.Variable(); v == nil || !v.Constant || !v.Initializer().hasKind(ConstAggregate) {
		return newArgumentError(call, 3, "null or a constant variable that holds a structure or an array")
	}
	return nil
}

func checkElementAlignment(call Inst) error {
	for k := 0; k < 2 && call.Arg(k).Type().IsPointer(); k++ {
		if align, _ := call.Attributes().Find(ParamSlot(k), AttrAlign); align.Int < call.getUintArg(3) {
			return newArgumentError(call, k, fmt.Sprint("the attribute align with at least the element size ", call.getUintArg(3)))
		}
	}
	return nil
}

// checkSubvector checks that argument k is a valid index of a subvector of type part in a vector of type whole.
func (c *bodyChecker) checkSubvector(call Inst, k int, whole, part *Type) error {
	index := call.getUintArg(k)
	if c.enforces(spec.SubvectorIndexRule) && (index%part.n != 0 || whole.flag == part.flag && (index >= whole.n || index+part.n > whole.n)) {
		return newArgumentError(call, k, fmt.Sprintf("a multiple of %d at which %v lies within %v", part.n, part, whole))
	}
	return nil
}

func (c *bodyChecker) checkSplice(call Inst, name string) error {
	index, isConstant := call.Arg(2).Int64()
	lanes := int64(call.Type().n)
	if vscale, found := c.f.attributes.Find(FunctionSlot, AttrVScaleRange); found {
		lanes *= max(int64(vscale.Int>>32&math.MaxInt32), 1)
	}
	lowest, highest := -lanes, lanes-1
	switch name {
	case "vector.splice.left":
		lowest = 0
	case "vector.splice.right":
		lowest, highest = 0, lanes
	}
	if isConstant && (index < lowest || index > highest) && c.enforces(spec.SpliceIndexRule) {
		return newArgumentError(call, 2, fmt.Sprintf("an index from %d to %d", lowest, highest))
	}
	return nil
}

func (c *bodyChecker) checkMatrix(call Inst, name string) error {
	last := call.NumArgs() - 1
	matrix, rows, columns := call.Type(), call.getUintArg(last-1), call.getUintArg(last)
	switch name {
	case "matrix.multiply":
		inner := rows
		rows = call.getUintArg(last - 2)
		for k, lanes := range [...]uint64{rows * inner, inner * columns} {
			if t := call.Arg(k).Type(); t.elem != matrix.elem || t.n != lanes && c.enforces(spec.MatrixOperandRule) {
				return newArgumentError(call, k, fmt.Sprintf("%d elements of type %v", lanes, matrix.elem))
			}
		}
	case "matrix.column.major.store":
		matrix = call.Arg(0).Type()
		fallthrough
	case "matrix.column.major.load":
		if stride, isConstant := call.Arg(last - 3).Uint64(); isConstant && stride < rows {
			return newArgumentError(call, last-3, fmt.Sprint("a stride of at least the row count ", rows))
		}
	}
	isValid := (matrix.elem.IsInt() || matrix.elem.IsFloat()) && matrix.n == rows*columns
	return checkTypeClass(isValid, "the matrix", matrix, fmt.Sprintf("%d by %d integers or floating-point numbers", rows, columns))
}

// checkConstrained checks the last two arguments of a constrained floating-point intrinsic.
func checkConstrained(call Inst, name string) error {
	last := call.NumArgs() - 1
	if !spec.HasWord(spec.ExceptionBehaviors, call.Arg(last).Metadata().Text()) {
		return newArgumentError(call, last, "an exception behavior: "+spec.ExceptionBehaviors)
	}
	const roundingModes = "round.dynamic " + spec.StaticRoundingModes
	hasRounding := call.Signature().members[last-1].kind == MetadataKind && !strings.Contains(name, ".fcmp")
	if hasRounding && !spec.HasWord(roundingModes, call.Arg(last-1).Metadata().Text()) {
		return newArgumentError(call, last-1, "a rounding mode: "+roundingModes)
	}
	return nil
}

const convergencePrefix = "llvm.experimental.convergence."

// checkConvergence checks an instruction of a function that has convergence control tokens.
func (c *bodyChecker) checkConvergence(inst Inst) error {
	if !inst.Op().IsCall() {
		return nil
	}
	role, isControl := strings.CutPrefix(inst.Callee().Function().IntrinsicName(), convergencePrefix)
	bundle, isConvergent := inst.findBundle("convergencectrl"), isControl || inst.hasAttribute(FunctionSlot, AttrConvergent)
	isFirstInBlock := c.lastConvergentBlock != inst.Block()
	if isConvergent {
		c.lastConvergentBlock = inst.Block()
	}
	if bundle.IsValid() {
		token := inst.Operand(bundle.start)
		if !isCallOf(token, convergencePrefix+"entry") && !isCallOf(token, convergencePrefix+"anchor") && !isCallOf(token, convergencePrefix+"loop") {
			return errors.New("the operand of a convergencectrl bundle must be the result of a convergence control intrinsic")
		}
	}
	switch {
	case !isControl && isConvergent && !bundle.IsValid():
		return errors.New("the convergent call has no convergencectrl bundle, but the function uses convergence control")
	case !isControl:
	case bundle.IsValid() != (role == "loop"):
		return errors.New("of the convergence control intrinsics, exactly llvm.experimental.convergence.loop has a convergencectrl bundle")
	case role == "entry" && (inst.Block() != c.f.Entry() || !c.f.attributes.Has(FunctionSlot, AttrConvergent)):
		return errors.New("llvm.experimental.convergence.entry must be in the entry block of a convergent function")
	case role != "anchor" && !isFirstInBlock:
		return fmt.Errorf("%s%s must be the first convergent operation of its block", convergencePrefix, role)
	}
	return nil
}
