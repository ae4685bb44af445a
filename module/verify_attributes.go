package module

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/bitcode/bitcode/internal/spec"
)

// This file checks attribute lists: first on their own, then against a signature.

// An attributeSet is a set of known attribute kinds.
// It is a structure so that the compiler keeps it in registers.
type attributeSet struct{ low, high uint64 }

const _ = uint(128 - len(spec.Attributes)) // each kind has a bit

func parseAttributeSet(keywords string) (set attributeSet) {
	for keyword := range strings.FieldsSeq(keywords) {
		set.add(AttributeKind(spec.FindAttribute(keyword)))
	}
	return set
}

func collectKinds(attributes []Attribute) (set attributeSet) {
	for k := range attributes {
		if attributes[k].Kind.IsKnown() {
			set.add(attributes[k].Kind)
		}
	}
	return set
}

func (s *attributeSet) add(kind AttributeKind) {
	s.low |= 1 << kind
	s.high |= 1 << (kind - 64)
}

func (s attributeSet) has(kind AttributeKind) bool { return (s.low>>kind|s.high>>(kind-64))&1 != 0 }
func (s attributeSet) isEmpty() bool               { return s.low|s.high == 0 }
func (s attributeSet) count() int                  { return bits.OnesCount64(s.low) + bits.OnesCount64(s.high) }

func (s attributeSet) union(other attributeSet) attributeSet {
	return attributeSet{s.low | other.low, s.high | other.high}
}

func (s attributeSet) intersect(other attributeSet) attributeSet {
	return attributeSet{s.low & other.low, s.high & other.high}
}

// String returns the keywords, joined by "and".
func (s attributeSet) String() string {
	var keywords []string
	for kind := range AttributeKind(len(spec.Attributes)) {
		if s.has(kind) {
			keywords = append(keywords, kind.String())
		}
	}
	return strings.Join(keywords, " and ")
}

// attributeRules is the rules of package spec in a form for fast lookups.
type attributeRules struct {
	exclusions                            [len(spec.AttributeExclusions)]attributeSet
	unique, callSite, abi, nonTail, typed attributeSet
	excluded                              attributeSet // the union of the exclusions
	nonPointer                            attributeSet // valid on other types than pointers
	byKey                                 map[string]*spec.StringAttributeRule
}

var getAttributeRules = sync.OnceValue(func() *attributeRules {
	rules := &attributeRules{
		unique: parseAttributeSet(spec.UniqueParamAttributes), callSite: parseAttributeSet(spec.CallSiteAttributes),
		abi: parseAttributeSet(spec.ABIAttributes), nonTail: parseAttributeSet(spec.NonTailAttributes),
		typed: parseAttributeSet("returned inalloca allocsize byval byref sret preallocated elementtype writable"),
		byKey: make(map[string]*spec.StringAttributeRule, len(spec.StringAttributeRules)),
	}
	for kind := range spec.Attributes {
		if spec.Attributes[kind].Types != spec.PointerType {
			rules.nonPointer.add(AttributeKind(kind))
		}
	}
	for k, exclusion := range spec.AttributeExclusions {
		rules.exclusions[k] = parseAttributeSet(exclusion.Keywords)
		rules.excluded = rules.excluded.union(rules.exclusions[k])
	}
	for k := range spec.StringAttributeRules {
		rules.byKey[spec.StringAttributeRules[k].Key] = &spec.StringAttributeRules[k]
	}
	return rules
})

// A listSummary is what is known about an attribute list that is valid on its own.
type listSummary struct {
	isValid        bool
	dependsOnTypes bool // checkAttributeTypes has something to check
	dependsOnCall  bool // checkCallSiteAttributes has
	paramCount     uint32
	kinds          attributeSet // of all slots
}

// isUnconditional reports whether the list is valid on any call with argCount arguments.
func (s *listSummary) isUnconditional(argCount uint32) bool {
	return s.isValid && !s.dependsOnTypes && !s.dependsOnCall && s.paramCount <= argCount
}

func describeSlot(slot Slot) string {
	switch slot {
	case FunctionSlot:
		return "the function"
	case ResultSlot:
		return "the result"
	}
	return fmt.Sprint("parameter ", slot-1)
}

// summarizeAttributes checks what does not depend on where a list is used, and caches a positive result.
func (v *verifier) summarizeAttributes(list *Attributes) (*listSummary, error) {
	if summary := &v.attributeLists[list.Index()]; summary.isValid {
		return summary, nil
	}
	summary, rules := listSummary{isValid: true}, getAttributeRules()
	var uncached groupSummary
	for _, group := range list.Groups() {
		if group.Slot != FunctionSlot && len(group.Attributes) > 0 {
			summary.paramCount = max(summary.paramCount, uint32(group.Slot))
		}
		own := v.groups.getEntry(group)
		if own.group != group {
			if v.isShared {
				own = &uncached
			}
			if err := v.summarizeGroup(group, own); err != nil {
				return nil, cmp.Or(v.release.CheckAttributes(list), err)
			}
		}
		if repeated := own.kinds.intersect(summary.kinds).intersect(rules.unique); !repeated.isEmpty() {
			if v.checksAttributeTypes() {
				return nil, cmp.Or(v.release.CheckAttributes(list), newRepetitionError(repeated))
			}
			summary.dependsOnTypes = true // see checkRepairedList
		}
		summary.kinds = summary.kinds.union(own.kinds)
		summary.dependsOnTypes = summary.dependsOnTypes || own.dependsOnTypes
	}
	summary.dependsOnCall = !summary.kinds.intersect(rules.callSite).isEmpty()
	v.attributeLists[list.Index()] = summary
	return &v.attributeLists[list.Index()], nil
}

func newRepetitionError(repeated attributeSet) error {
	return fmt.Errorf("more than one parameter has the attribute %v", repeated)
}

// A groupSummary is what is known about a group that is valid on its own.
type groupSummary struct {
	group          *AttributeGroup // nil until the rest is complete
	kinds          attributeSet
	dependsOnTypes bool
}

// A groupCache is direct-mapped. The lists of a decoded module share few groups.
type groupCache [1 << groupCacheBits]groupSummary

const groupCacheBits = 7

func (c *groupCache) getEntry(group *AttributeGroup) *groupSummary {
	return &c[uint64(uintptr(unsafe.Pointer(group)))*hashMultiplier>>(64-groupCacheBits)]
}

func (v *verifier) summarizeGroup(group *AttributeGroup, summary *groupSummary) error {
	*summary = groupSummary{}
	if err := v.release.checkGroup(group); err != nil {
		return err
	}
	if v.hasBaseRules {
		if err := v.checkGroup(group, summary); err != nil {
			return fmt.Errorf("attributes of %s: %w", describeSlot(group.Slot), err)
		}
	}
	summary.group = group
	return nil
}

func (v *verifier) checksAttributeTypes() bool {
	return v.isStrict || v.m.store.Inexact == nil && !v.enforces(spec.AttributeTypesRepaired)
}

// checkAttributeText checks that the key and the value of a can be stored as NUL-terminated strings.
func checkAttributeText(a *Attribute) error {
	if strings.IndexByte(a.Key, 0) >= 0 || strings.IndexByte(a.Value, 0) >= 0 {
		return fmt.Errorf("the attribute %.100q contains a NUL byte, which bitcode cannot hold", a.Key)
	}
	return nil
}

func (v *verifier) checkGroup(group *AttributeGroup, summary *groupSummary) error {
	rules, position := getAttributeRules(), spec.OnParam
	switch group.Slot {
	case FunctionSlot:
		position = spec.OnFunction
	case ResultSlot:
		position = spec.OnResult
	}
	var exclusiveKeys [4]string
	var kinds attributeSet // those that LLVM keeps
	for k := range group.Attributes {
		a := &group.Attributes[k]
		if a.Kind.IsKnown() {
			if err := v.checkKnownAttribute(a, position, summary); err != nil {
				return err
			}
			summary.kinds.add(a.Kind)
			// LLVM merges the memory keywords into the attribute memory.
			if position != spec.OnFunction || !isMemoryKeyword(a.Kind) || !v.m.hasFeature(spec.Attributes[AttrMemory].Span) {
				kinds.add(a.Kind)
			}
		} else if err := checkAttributeText(a); err != nil {
			return err
		} else if rule := rules.byKey[a.Key]; rule != nil && position == spec.OnFunction && v.enforces(rule.Span) {
			if !isValidAttributeString(rule, a.Value) {
				return fmt.Errorf("invalid value %.100q for %q%s", a.Value, a.Key, describeChoices(rule.Values))
			}
			if other := exclusiveKeys[rule.Group]; rule.Group != 0 && other != "" && other != a.Key {
				return fmt.Errorf("%q and %q are incompatible", other, a.Key)
			}
			exclusiveKeys[rule.Group] = a.Key
			summary.dependsOnTypes = summary.dependsOnTypes || rule.Form == spec.VectorVariants || a.Key == "alloc-variant-zeroed"
		}
	}
	summary.dependsOnTypes = summary.dependsOnTypes || v.checksAttributeTypes() || !summary.kinds.intersect(rules.typed).isEmpty()
	err := v.checkCombination(kinds)
	if err != nil && position != spec.OnFunction && !v.checksAttributeTypes() {
		err, summary.dependsOnTypes = nil, true // see checkRepairedList
	}
	return err
}

// checkCombination checks that the attributes of one slot are compatible.
func (v *verifier) checkCombination(kinds attributeSet) error {
	rules := getAttributeRules()
	count, excludedCount := kinds.count(), kinds.intersect(rules.excluded).count()
	for k := 0; excludedCount > 1 && k < len(rules.exclusions); k++ {
		if both := kinds.intersect(rules.exclusions[k]); both.count() > 1 && v.enforces(spec.AttributeExclusions[k].Span) {
			return fmt.Errorf("%v are incompatible", both)
		}
	}
	switch {
	case kinds.has(AttrImmArg) && count > 1 && (count > 2 || !kinds.has(AttrRange) || !v.enforces(spec.ImmArgRangeRule)):
		return fmt.Errorf("%v are incompatible: immarg can only be combined with range", kinds)
	case kinds.has(AttrOptNone) && !kinds.has(AttrNoInline):
		return errors.New("optnone requires noinline")
	}
	return nil
}

func (v *verifier) checkKnownAttribute(a *Attribute, position spec.Positions, summary *groupSummary) error {
	row := &spec.Attributes[a.Kind]
	if row.Positions&position == 0 {
		if err := v.checkPosition(a.Kind, position); err != nil {
			if position != spec.OnResult || row.Types == spec.AnyType || v.checksAttributeTypes() {
				return err
			}
			summary.dependsOnTypes = true // the reader drops it unless it fits the type
		}
	}
	if row.Form == spec.EnumForm {
		return nil
	}
	return v.checkAttributeValue(a)
}

func describeChoices(values string) string {
	if values == "" {
		return ""
	}
	return ", expected one of " + strings.ReplaceAll(values, " ", ", ")
}

func (v *verifier) checkPosition(kind AttributeKind, position spec.Positions) error {
	allowed := spec.Attributes[kind].Positions
	if allowed&spec.OnParam != 0 && !v.enforces(spec.ExactAttributePositions) {
		allowed |= spec.OnResult
	}
	if allowed&position != 0 || kind == AttrAlign && !v.enforces(spec.ExactAttributePositions) {
		return nil
	}
	return fmt.Errorf("%v is not valid in this position", kind)
}

func isPowerOfTwo(n uint64) bool { return bits.OnesCount64(n) == 1 }

func (v *verifier) checkAttributeValue(a *Attribute) error {
	switch a.Kind {
	case AttrAlign, AttrAlignStack:
		if a.Int != 0 && !isPowerOfTwo(a.Int) || a.Int > maxAlign {
			return fmt.Errorf("%v is %d, expected a power of two up to %d", a.Kind, a.Int, uint64(maxAlign))
		}
	case AttrNoFPClass:
		if (a.Int == 0 || a.Int > spec.FloatClasses[0].Bits) && v.isStrict {
			return fmt.Errorf("nofpclass has the mask %#x, expected 0x1 to %#x", a.Int, spec.FloatClasses[0].Bits)
		}
	case AttrAllocKind:
		const operations, free, initializations, modifiers = 7, 4, 24, 56
		if !isPowerOfTwo(a.Int&operations) || a.Int&free != 0 && a.Int&modifiers != 0 || a.Int&initializations == initializations {
			return errors.New("allockind requires exactly one of alloc, realloc and free, no modifier of free, and at most one of zeroed and uninitialized")
		}
	case AttrVScaleRange:
		minimum, maximum := a.Int>>32, a.Int&(1<<32-1)
		arePowers := isPowerOfTwo(minimum) && (maximum == 0 || isPowerOfTwo(maximum))
		if maximum != 0 && minimum > maximum || a.Int != 0 && (minimum == 0 && v.enforces(spec.VScaleMinimumRule) || !arePowers && v.enforces(spec.VScalePowerOfTwoRule)) {
			return fmt.Errorf("vscale_range is (%d, %d), expected powers of two in ascending order, or 0 as the maximum", minimum, maximum)
		}
	case AttrInitializes:
		for k, r := range a.Ranges {
			if r.Lower.Cmp(r.Upper) >= 0 || k > 0 && a.Ranges[k-1].Upper.Cmp(r.Lower) >= 0 {
				return fmt.Errorf("range %d of initializes is empty, or does not start after the end of the previous one", k)
			}
		}
		if len(a.Ranges) == 0 {
			return errors.New("initializes requires at least one range")
		}
	}
	return nil
}

func isValidAttributeString(rule *spec.StringAttributeRule, value string) bool {
	allParts := func(isValid func(part string) bool) bool {
		for part := range strings.SplitSeq(value, ",") {
			if !isValid(part) {
				return false
			}
		}
		return true
	}
	switch rule.Form {
	case spec.OneOf, spec.OptionalOneOf:
		return spec.HasWord(rule.Values, value) || value == "" && rule.Form == spec.OptionalOneOf
	case spec.UnsignedString:
		_, err := strconv.ParseUint(value, 10, 32)
		return err == nil
	case spec.NonEmptyString:
		return value != ""
	case spec.ModePair:
		return strings.Count(value, ",") < 2 && allParts(func(mode string) bool { return mode == "" || spec.HasWord(rule.Values, mode) })
	case spec.FeatureList:
		return value == "" || allParts(func(feature string) bool { return feature != "" && (feature[0] == '+' || feature[0] == '-') })
	case spec.VectorVariants:
		return strings.HasPrefix(value, "_ZGV")
	}
	return true
}

// isInClass reports whether a value of type t can have an attribute or an attachment that requires a class.
func isInClass(t *Type, class spec.TypeClass) bool {
	switch class {
	case spec.IntType:
		return t.IsInt()
	case spec.IntOrVectorType:
		return t.Scalar().IsInt()
	case spec.PointerType:
		return t.IsPointer()
	case spec.PointerOrVectorType:
		return t.Scalar().IsPointer()
	case spec.FloatingType:
		if t.kind == StructKind && len(t.members) > 0 {
			return !slices.ContainsFunc(t.members, func(member *Type) bool { return member != t.members[0] }) && t.members[0].Scalar().IsFloat()
		}
		for t.kind == ArrayKind {
			t = t.elem
		}
		return t.Scalar().IsFloat()
	}
	return true
}

var classNames = [...]string{
	spec.IntType: "an integer", spec.IntOrVectorType: "an integer or a vector of integers", spec.PointerType: "a pointer",
	spec.PointerOrVectorType: "a pointer or a vector of pointers", spec.FloatingType: "a floating-point type",
}

// checkAttributeTypes checks a list against a signature. args has the types of the parameters, or of a call's arguments.
func (v *verifier) checkAttributeTypes(list *Attributes, signature *Type, args []*Type) error {
	for _, group := range list.Groups() {
		for k := range group.Attributes {
			var err error
			switch a := &group.Attributes[k]; {
			case group.Slot == FunctionSlot:
				err = v.checkFunctionAttributeTypes(a, signature)
			case !a.Kind.IsKnown():
			case group.Slot == ResultSlot && isInClass(signature.elem, spec.Attributes[a.Kind].Types):
				err = cmp.Or(v.checkPosition(a.Kind, spec.OnResult), v.checkAttributeType(a, signature.elem, signature))
			case group.Slot == ResultSlot:
				err = v.checkAttributeType(a, signature.elem, signature)
			case !isInClass(args[group.Slot-1], spec.Attributes[a.Kind].Types):
				err = v.checkAttributeType(a, args[group.Slot-1], signature)
			case a.Kind == AttrInAlloca && int(group.Slot) != len(signature.members) && int(group.Slot) != len(args):
				err = errors.New("only the last parameter can have inalloca")
			case a.Kind == AttrSRet && group.Slot > ParamSlot(1) && int(group.Slot) <= len(signature.members):
				err = errors.New("only the first or the second parameter can have sret")
			default:
				err = v.checkAttributeType(a, args[group.Slot-1], signature)
			}
			if err != nil {
				return fmt.Errorf("attributes of %s: %w", describeSlot(group.Slot), err)
			}
		}
	}
	return nil
}

// checkRepairedList checks the combinations of attributes that remain after the reader has dropped those that do not fit
// their types.
func (v *verifier) checkRepairedList(list *Attributes, signature *Type, args []*Type) error {
	var earlier attributeSet
	for _, group := range list.Groups() {
		if group.Slot == FunctionSlot || len(group.Attributes) == 0 {
			continue
		}
		t := signature.elem
		if group.Slot != ResultSlot {
			t = args[group.Slot-1]
		}
		var kinds attributeSet
		for k := range group.Attributes {
			if a := &group.Attributes[k]; a.Kind.IsKnown() && v.fitsType(a, t) {
				kinds.add(a.Kind)
			}
		}
		if err := v.checkCombination(kinds); err != nil {
			return fmt.Errorf("attributes of %s: %w", describeSlot(group.Slot), err)
		}
		if repeated := kinds.intersect(earlier).intersect(getAttributeRules().unique); !repeated.isEmpty() {
			return newRepetitionError(repeated)
		}
		earlier = earlier.union(kinds)
	}
	return nil
}

// fitsType reports whether a value of type t can have a known attribute.
func (v *verifier) fitsType(a *Attribute, t *Type) bool {
	class := spec.Attributes[a.Kind].Types
	if a.Kind == AttrAlign && !v.enforces(spec.ExactAttributePositions) {
		class = spec.AnyType
	}
	return isInClass(t, class) && (a.Kind != AttrNoUndef || !t.IsVoid()) &&
		(a.Kind != AttrRange || len(a.Ranges) == 1 && a.Ranges[0].Bits == t.Scalar().Bits())
}

func (v *verifier) checkAttributeType(a *Attribute, t, signature *Type) error {
	row, fits := &spec.Attributes[a.Kind], v.fitsType(a, t)
	switch {
	case !fits && v.checksAttributeTypes():
		return fmt.Errorf("%v does not apply to the type %v", a.Kind, t)
	case a.Kind == AttrReturned && t != signature.elem && (t.IsAggregate() || !v.canBitCast(t, signature.elem) || !t.IsPointer() && !(t.IsVector() && signature.elem.IsVector())):
		return newTypeError("the parameter with returned", t, "the result type "+signature.elem.String())
	case !fits || row.Form != spec.TypeForm:
		return nil
	case a.Type != nil && t.elem != nil && a.Type != t.elem:
		if !v.enforces(spec.PointeeTypeRule) {
			return nil
		}
		return checkTypeEquals("the value of "+row.Keyword, a.Type, t.elem)
	}
	pointee := cmp.Or(a.Type, t.elem)
	if pointee == nil || a.Kind == AttrElementType || a.Kind == AttrSRet {
		return nil
	}
	if err := v.checkSized(pointee); err != nil {
		return fmt.Errorf("%v: %w", a.Kind, err)
	}
	if a.Kind == AttrByVal && v.getTypeTraits(pointee)&notLocal != 0 {
		return fmt.Errorf("byval cannot have the type %v, whose target extension type cannot be on the stack", pointee)
	}
	if v.enforces(spec.PointeeSizeRule) && v.getSize(pointee) >= 1<<32 {
		return fmt.Errorf("%v has the type %v, expected one smaller than 4 GiB", a.Kind, pointee)
	}
	return nil
}

func (v *verifier) checkFunctionAttributeTypes(a *Attribute, signature *Type) error {
	switch {
	case a.Kind == AttrAllocSize:
		const absent = 1<<32 - 1
		for _, index := range [...]uint64{a.Int >> 32, a.Int & absent} {
			if index != absent && (index >= uint64(len(signature.members)) || !signature.members[index].IsInt()) {
				return fmt.Errorf("allocsize refers to parameter %d, expected an integer parameter", index)
			}
		}
	case a.Key == "alloc-variant-zeroed" && v.enforces(spec.AllocVariantRule):
		if variant := v.m.Function(a.Value); variant != nil {
			return checkTypeEquals("the zeroed variant "+variant.String(), variant.valueType, signature)
		}
	case a.Key == "vector-function-abi-variant" && v.enforces(getAttributeRules().byKey[a.Key].Span):
		for name := range strings.SplitSeq(a.Value, ",") {
			if count := countVariantParams(name); count != len(signature.members) {
				return fmt.Errorf("the vector variant %.100q does not describe %d parameters", name, len(signature.members))
			}
		}
	}
	return nil
}

// countVariantParams returns the number of parameters in _ZGV<isa><mask><lanes><parameters>_<name>, or -1.
func countVariantParams(name string) (count int) {
	rest, isMangled := strings.CutPrefix(strings.Replace(name, "_ZGV_LLVM_", "_ZGV.", 1), "_ZGV")
	params, _, hasName := strings.Cut(rest, "_")
	if !isMangled || !hasName || len(params) < 3 || params[1] != 'M' && params[1] != 'N' {
		return -1
	}
	for _, letter := range params[2:] {
		if strings.ContainsRune("vulRLU", letter) {
			count++
		}
	}
	return count
}
