package module

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
)

// This file checks the declarations of intrinsics, and the arguments of their calls by the rules that are data.

// intrinsicFacts is what the verifier derives once from a function whose name starts with "llvm.".
type intrinsicFacts struct {
	row *spec.Intrinsic // nil if the intrinsic is unknown, or belongs to a target
	// name is the base name without "llvm.". It is empty unless the signature is that of row, so that the rules that it
	// selects can rely on the number and types of the arguments.
	name       string
	err        error // about the name or the signature
	immediates []int // the indices of the parameters with immarg
	rules      []*spec.ArgumentRule
	// plainSignature is the signature if a call has no rule other than immarg, and otherwise nil.
	plainSignature *Type
}

// A parsedIntrinsic is what follows from the row of an intrinsic alone. It is immutable.
type parsedIntrinsic struct {
	signature       spec.IntrinsicSignature
	immediates      []int // the indices of the parameters with immarg
	argumentRules   []*spec.ArgumentRule
	conversionRules []*spec.ConversionRule
}

// parsedIntrinsics has a *parsedIntrinsic for each *spec.Intrinsic that was used, which must be a row of spec's tables.
var parsedIntrinsics sync.Map

func getParsedIntrinsic(row *spec.Intrinsic) *parsedIntrinsic {
	if cached, isCached := parsedIntrinsics.Load(row); isCached {
		return cached.(*parsedIntrinsic)
	}
	parsed := &parsedIntrinsic{signature: row.ParseSignature()}
	for a := range row.ParseAttributes() {
		if a.Keyword == "immarg" {
			parsed.immediates = append(parsed.immediates, a.Slot-1)
		}
	}
	for k := range spec.ArgumentRules {
		if rule := &spec.ArgumentRules[k]; rule.Intrinsic == row.Name {
			parsed.argumentRules = append(parsed.argumentRules, rule)
		}
	}
	for k := range spec.ConversionRules {
		rule := &spec.ConversionRules[k]
		if name, hasPrefix := strings.CutPrefix(row.Name, rule.Prefix); hasPrefix && spec.HasWord(rule.Intrinsics, name) {
			parsed.conversionRules = append(parsed.conversionRules, rule)
		}
	}
	parsedIntrinsics.Store(row, parsed)
	return parsed
}

func (v *verifier) getIntrinsic(f *Function) *intrinsicFacts {
	position := &v.intrinsicPositions[f.ref.Index()]
	if *position == 0 {
		facts := alloc.Next(&v.intrinsics)
		v.analyzeIntrinsic(f, facts)
		if facts.err == nil && facts.rules == nil && (facts.row != nil || facts.immediates == nil) && !v.hasUseRules(facts.name) {
			facts.plainSignature = f.valueType
		}
		*position = uint32(len(v.intrinsics))
	}
	return &v.intrinsics[*position-1]
}

func (v *verifier) analyzeIntrinsic(f *Function, facts *intrinsicFacts) {
	if !v.m.dialect.PNaCl {
		facts.row = spec.FindIntrinsic(f.name, v.m.dialect.Version)
	}
	if facts.row == nil {
		for _, group := range f.attributes.Groups() {
			if kinds := collectKinds(group.Attributes); kinds.has(AttrImmArg) && group.Slot-1 < Slot(f.NumArgs()) {
				facts.immediates = append(facts.immediates, int(group.Slot)-1)
			}
		}
		return
	}
	in, err := matchIntrinsic(facts.row, f.valueType)
	if err != nil {
		if v.hasBaseRules && v.m.store.Inexact == nil && !v.isUpgraded(facts.row, f.valueType) {
			facts.err = err
		}
		return
	}
	facts.name = strings.TrimPrefix(in.BaseName, "llvm.")
	parsed := getParsedIntrinsic(facts.row)
	facts.immediates = parsed.immediates
	for _, rule := range parsed.argumentRules {
		if v.enforces(rule.Span) && rule.Index < f.NumArgs() {
			facts.rules = append(facts.rules, rule)
		}
	}
	if v.hasBaseRules {
		facts.err = cmp.Or(v.checkMangling(f, in), v.checkConversion(in, parsed.conversionRules), v.checkIntrinsicTypes(facts.name, f.valueType))
	}
}

// isUpgraded reports whether a signature is an earlier one of an intrinsic, which LLVM's reader converts.
func (v *verifier) isUpgraded(row *spec.Intrinsic, signature *Type) bool {
	if !slices.ContainsFunc(spec.UpgradedIntrinsics[:], func(r spec.Row) bool { return r.Keyword == row.Name && v.m.hasFeature(r.Span) }) {
		return false
	}
	return slices.ContainsFunc(spec.ListIntrinsicRows(row.Name), func(old spec.Intrinsic) bool {
		_, err := matchPattern(&old, new(old.ParseSignature()), signature)
		// The reader recognizes an outdated declaration by its number of parameters.
		return err == nil && old.Since.Before(row.Since) && len(strings.Fields(old.Params)) != len(strings.Fields(row.Params))
	})
}

func (v *verifier) checkMangling(f *Function, in Intrinsic) error {
	if !v.isStrict {
		return nil
	}
	// A number follows if a structure has no name, or if the name was taken.
	suffix, hasPrefix := strings.CutPrefix(f.name, in.MangledName())
	if hasPrefix && (suffix == "" || suffix[0] == '.' && strings.Contains(f.name, "s_") && strings.Trim(suffix[1:], "0123456789") == "") {
		return nil
	}
	return fmt.Errorf("the name is not mangled for the signature, expected %.200s", in.MangledName())
}

func (v *verifier) checkConversion(in Intrinsic, rules []*spec.ConversionRule) error {
	isKind := func(t *Type, kind string) bool {
		return kind == "int" && t.IsInt() || kind == "float" && t.IsFloat() || kind == "pointer" && t.IsPointer()
	}
	for _, rule := range rules {
		if !v.enforces(rule.Span) {
			continue
		}
		from, to := in.Signature.members[0], in.Signature.elem
		if !haveSameLanes(from, to) || !isKind(from.Scalar(), rule.From) || !isKind(to.Scalar(), rule.To) ||
			rule.Order != 0 && cmp.Compare(to.Scalar().Bits(), from.Scalar().Bits()) != rule.Order {
			return fmt.Errorf("%s cannot convert %v to %v", in.BaseName, from, to)
		}
	}
	return nil
}

// checkIntrinsicTypes checks the constraints on an intrinsic's types that its row does not express.
func (v *verifier) checkIntrinsicTypes(name string, signature *Type) error {
	result, params := signature.elem, signature.members
	switch name {
	case "bswap":
		return checkTypeClass(result.Scalar().Bits()%16 == 0 || !v.enforces(spec.ByteSwapRule), "the result", result, "an even number of bytes")
	case "lround", "llround":
		return v.checkRestriction(restrictIf(result.IsVector(), spec.VectorRounding, "llvm."+name+" on vectors"))
	case "scmp", "ucmp":
		return checkTypeClass(result.Scalar().Bits() >= 2, "the result", result, "at least 2 bits")
	case "get.active.lane.mask":
		return checkTypeClass(result.Scalar().isInt(1), "the result", result, "a vector of i1")
	case "stepvector", "experimental.stepvector":
		return checkTypeClass(result.Scalar().IsInt() && result.Scalar().Bits() >= 8, "the result", result, "a vector of integers of at least 8 bits")
	case "vector.insert", "experimental.vector.insert":
		return checkTypeEquals("the element of the subvector", params[1].elem, result.elem)
	case "vector.extract", "experimental.vector.extract":
		return checkTypeEquals("the element of the result", result.elem, params[0].elem)
	case "vector.partial.reduce.add", "vector.partial.reduce.fadd", "experimental.vector.partial.reduce.add":
		return checkTypeClass(params[1].n%max(result.n, 1) == 0, "parameter 1", params[1], "a multiple of the result's lanes")
	case "experimental.vector.match":
		return cmp.Or(checkTypeClass(params[0].Scalar().IsInt(), "parameter 0", params[0], "a vector of integers"),
			checkTypeClass(!params[1].IsScalable() && params[1].elem == params[0].elem, "parameter 1", params[1], "a fixed vector with the elements of parameter 0"))
	case "experimental.memset.pattern":
		return v.checkSized(params[1])
	case "get.dynamic.area.offset":
		isValid := !v.enforces(spec.DynamicAreaRule) || result.isInt(uint64(v.getLayout().PointerBits(v.m.AllocaAddrSpace())))
		return checkTypeClass(isValid, "the result", result, "an integer as wide as a pointer to the stack")
	case "ptrmask":
		if v.enforces(spec.PointerMaskRule) {
			isMask := haveSameLanes(result, params[1]) && params[1].Scalar().Bits() == v.getLayout().IndexBits(result.AddrSpace())
			return cmp.Or(checkTypeClass(result.Scalar().IsPointer(), "parameter 0", result, classNames[spec.PointerOrVectorType]),
				checkTypeClass(isMask, "the mask", params[1], "the index type of "+result.String()))
		}
	case "experimental.gc.get.pointer.base":
		return checkTypeEquals("the result", result, params[0])
	case "experimental.gc.relocate":
		return checkTypeClass(result.Scalar().IsPointer(), "the result", result, classNames[spec.PointerOrVectorType])
	}
	if operation, isReduction := strings.CutPrefix(name, "vector.reduce."); isReduction && v.enforces(spec.ReductionElementRule) {
		vector, class := params[len(params)-1], spec.IntOrVectorType
		if operation[0] == 'f' {
			class = spec.FloatingType
		}
		return checkTypeClass(isInClass(vector, class), "the operand", vector, classNames[class])
	}
	return nil
}

func (c *bodyChecker) checkIntrinsicCall(call Inst, facts *intrinsicFacts) error {
	callee := call.Callee().Function()
	if facts.err != nil {
		return fmt.Errorf("invalid declaration of %v: %w", callee, facts.err)
	}
	for _, k := range facts.immediates {
		arg := call.Arg(k)
		if !isImmediate(arg) {
			return fmt.Errorf("argument %d (immarg) of %v is %s, expected an integer or floating-point constant", k, callee, arg.summarize())
		}
		if facts.row == nil && c.enforces(spec.ImmArgRangeRule) {
			if a, hasRange := callee.attributes.Find(ParamSlot(k), AttrRange); hasRange && len(a.Ranges) == 1 && arg.hasKind(ConstInt) && !a.Ranges[0].contains(arg.BigInt()) {
				return fmt.Errorf("argument %d (immarg) of %v is %s, expected a value in [%v, %v)", k, callee, arg.summarize(), a.Ranges[0].Lower, a.Ranges[0].Upper)
			}
		}
	}
	for k := 0; c.getTypeTraits(callee.valueType)&intrinsicOnly != 0 && k < call.NumArgs(); k++ {
		if arg := call.Arg(k); arg.IsConstant() && arg.Type().kind == X86AMXKind {
			return newArgumentError(call, k, "a value that is not constant")
		}
	}
	for _, rule := range facts.rules {
		if expected := checkArgumentRule(call, rule); expected != "" {
			return newArgumentError(call, rule.Index, expected)
		}
	}
	if facts.name == "" {
		return nil
	}
	if c.op == OpInvoke && c.hasBaseRules && !spec.HasWord(spec.InvokableIntrinsics, facts.row.Name) {
		return fmt.Errorf("%v cannot be invoked, expected a call", callee)
	}
	return c.checkIntrinsicUse(call, facts.name)
}

func newArgumentError(call Inst, k int, expected string) error {
	actual := call.Arg(k).summarize()
	if text := call.Arg(k).Metadata(); text.IsString() {
		actual = fmt.Sprintf("%.100q", text.Text())
	}
	return fmt.Errorf("argument %d of %v is %s, expected %s", k, call.Callee().Global(), actual, expected)
}

// checkArgumentRule returns "" if the call satisfies a rule, and otherwise a description of what it expects.
func checkArgumentRule(call Inst, rule *spec.ArgumentRule) string {
	arg := call.Arg(rule.Index)
	switch n, isInt := arg.Int64(); {
	case rule.Form == spec.IntInRange && (!isInt || n < rule.Min || n > rule.Max):
		return describeInterval(rule.Min, rule.Max)
	case rule.Form == spec.PowerOfTwo && (!isInt || !isPowerOfTwo(uint64(uint32(n))) && (n != 0 || rule.Min > 0)):
		return "a power of two"
	case rule.Form == spec.AllocaResult && !isResultOf(arg.StripPointerCasts(), OpAlloca):
		return "an alloca"
	case rule.Form == spec.FunctionName && arg.StripPointerCasts().Function() == nil:
		return "a function"
	case rule.Form == spec.CatchPadResult && !isResultOf(arg, OpCatchPad):
		return "a catchpad"
	case rule.Form == spec.MetadataString && (!arg.Metadata().IsString() || rule.Values != "" && !spec.HasWord(rule.Values, arg.Metadata().Text())):
		return strings.TrimSuffix("a metadata string: "+rule.Values, ": ")
	case rule.Form == spec.HasElementType && !call.f.m.dialect.TypedPointers && !call.Attributes().Has(ParamSlot(rule.Index), AttrElementType):
		return "the attribute elementtype on it"
	}
	return ""
}

func describeInterval(lowest, highest int64) string {
	switch {
	case lowest == math.MinInt64:
		return "a constant"
	case highest == math.MaxInt64:
		return fmt.Sprint("a constant of at least ", lowest)
	}
	return fmt.Sprintf("a constant from %d to %d", lowest, highest)
}

// hasUseRules reports whether checkIntrinsicUse may have a rule for a name. It is false for the commonest ones.
func (v *verifier) hasUseRules(name string) bool {
	switch name {
	case "", "memcpy", "memmove", "memset", "fmuladd", "fabs", "smin", "smax", "umin", "umax", "expect":
		return false
	case "dbg.value", "dbg.declare", "dbg.addr", "dbg.assign", "dbg.label": // checkCallDebugInfo checks these
		return false
	case "lifetime.start", "lifetime.end":
		return v.enforces(spec.LifetimeOfAllocaRule)
	}
	return true
}

// checkIntrinsicUse checks the rules that involve several arguments, or the context of the call.
func (c *bodyChecker) checkIntrinsicUse(call Inst, name string) error {
	switch name {
	case "lifetime.start", "lifetime.end":
		if arg := call.Arg(0); c.enforces(spec.LifetimeOfAllocaRule) && !arg.hasKind(ConstPoison) && !isResultOf(arg, OpAlloca) {
			return newArgumentError(call, 0, "an alloca")
		}
		return nil
	case "threadlocal.address":
		if g := call.Arg(0).Global(); c.enforces(spec.ThreadLocalAddressCheck) && (g == nil || g.ThreadLocal == NotThreadLocal) {
			return newArgumentError(call, 0, "a thread-local global")
		}
	case "localescape":
		return c.checkLocalEscape(call)
	}
	if !c.hasBaseRules {
		return nil
	}
	switch name {
	case "va_start":
		if !c.f.valueType.flag && c.enforces(spec.VAStartRule) {
			return errors.New("llvm.va_start can only be called in a variadic function")
		}
	case "assume":
		return c.checkAssume(call)
	case "gcroot", "gcread", "gcwrite", "experimental.gc.statepoint", "experimental.gc.result", "experimental.gc.relocate":
		return c.checkGCIntrinsic(call, name)
	case "experimental.guard", "experimental.deoptimize":
		return checkDeoptimization(call, name)
	case "call.preallocated.arg", "call.preallocated.teardown":
		return checkPreallocatedUse(call)
	case "coro.id":
		return c.checkCoroutineInfo(call)
	case "experimental.convergence.entry", "experimental.convergence.anchor", "experimental.convergence.loop":
		c.hasConvergenceControl = true
	case "experimental.noalias.scope.decl":
		if list := call.Arg(0).Metadata(); !list.isNode() || list.NumOperands() != 1 {
			return newArgumentError(call, 0, "a list with one scope")
		} else if c.enforces(spec.ScopeDeclarationRule) {
			return checkScopeList(list)
		}
	case "memcpy.element.unordered.atomic", "memmove.element.unordered.atomic", "memset.element.unordered.atomic":
		return checkElementAlignment(call)
	case "smul.fix", "smul.fix.sat", "sdiv.fix", "sdiv.fix.sat", "umul.fix", "umul.fix.sat", "udiv.fix", "udiv.fix.sat":
		limit := uint64(call.Type().Scalar().Bits())
		if name[0] == 's' {
			limit--
		}
		if call.getUintArg(2) > limit && c.enforces(spec.FixedPointScaleRule) {
			return newArgumentError(call, 2, fmt.Sprint("a scale of at most ", limit))
		}
	case "vector.insert", "experimental.vector.insert":
		return c.checkSubvector(call, 2, call.Type(), call.Arg(1).Type())
	case "vector.extract", "experimental.vector.extract":
		return c.checkSubvector(call, 1, call.Arg(0).Type(), call.Type())
	case "vector.splice", "experimental.vector.splice", "vector.splice.left", "vector.splice.right":
		return c.checkSplice(call, name)
	case "matrix.multiply", "matrix.transpose", "matrix.column.major.load", "matrix.column.major.store":
		return c.checkMatrix(call, name)
	default:
		if strings.HasPrefix(name, "experimental.constrained.") {
			return checkConstrained(call, name)
		}
		if function, isRuntime := strings.CutPrefix(name, "objc."); isRuntime && c.enforces(spec.RuntimeCallFuncletRule) &&
			spec.HasWord(spec.RuntimeCallIntrinsics, function) && !call.findBundle("funclet").IsValid() {
			c.exceptions.runtimeCalls = append(c.exceptions.runtimeCalls, call)
		}
	}
	return nil
}
