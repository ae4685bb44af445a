package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// isRequired reports whether an attribute affects the ABI, the behavior or the hardening of a program, so that it is
// refused where the target lacks it. Any other only permits optimization or asks for instrumentation, and is dropped.
func isRequired(kind module.AttributeKind) bool {
	switch kind {
	case module.AttrSwiftSelf, module.AttrSwiftError, module.AttrSwiftAsync, module.AttrPreallocated, module.AttrByRef,
		module.AttrStrictFP, module.AttrNullPointerIsValid, module.AttrHybridPatchable, module.AttrNoCFCheck,
		module.AttrShadowCallStack, module.AttrSpeculativeLoadHardening, module.AttrFnRetThunkExtern:
		return true
	}
	return !kind.IsKnown()
}

// An attributeStep converts the attributes of one slot. It may change the slice in place.
type attributeStep func(c *converter, attributes []module.Attribute) []module.Attribute

var (
	functionAttributeSteps = [...]attributeStep{
		(*converter).convertMemoryEffects, (*converter).convertFramePointer, (*converter).convertStringForms,
		(*converter).convertUnwindTable, (*converter).convertDenormalEnvironment, (*converter).convertDenormalModes,
		(*converter).convertProtectionSwitches,
	}
	valueAttributeSteps = [...]attributeStep{(*converter).convertCaptures, (*converter).convertDeadBytes, (*converter).dropPoisonAttributes}
)

// convertAttributes is the mapper's hook for attribute lists.
func (c *converter) convertAttributes(list *module.Attributes) (*module.Attributes, bool) {
	groups := make([]*module.AttributeGroup, 0, len(list.Groups()))
	for _, group := range list.Groups() {
		if c.groups[group] == nil {
			c.groups[group] = c.convertGroup(group)
		}
		if converted := c.groups[group]; len(converted.Attributes) > 0 {
			groups = append(groups, converted)
		}
	}
	if len(groups) == 0 {
		return nil, true
	}
	return c.storage.AddAttributes(groups), true
}

func (c *converter) convertGroup(group *module.AttributeGroup) *module.AttributeGroup {
	attributes, steps := slices.Clone(group.Attributes), valueAttributeSteps[:]
	if group.Slot == module.FunctionSlot {
		steps = functionAttributeSteps[:]
	}
	for _, step := range steps {
		attributes = step(c, attributes)
	}
	attributes = slices.DeleteFunc(attributes, func(a module.Attribute) bool {
		return !isRequired(a.Kind) && !c.has(spec.Attributes[a.Kind].Span) ||
			a.Kind == module.AttrNoProfile && !c.has(spec.ReadableNoProfile) ||
			a.Kind == module.AttrNoFree && group.Slot != module.FunctionSlot && !c.has(spec.ParameterNoFree)
	})
	for i := range attributes {
		a := &attributes[i]
		if a.Kind.IsKnown() && !c.has(spec.Attributes[a.Kind].ValueSpan()) {
			*a = module.Attribute{Kind: a.Kind}
		}
		a.Type = c.mapper.MapType(a.Type)
	}
	return &module.AttributeGroup{Slot: group.Slot, Attributes: attributes}
}

// checkAttribute returns why the target cannot have an attribute that the conversion has kept, or nil.
func (c *converter) checkAttribute(a *module.Attribute) error {
	switch {
	case a.Key == "probe-stack" && a.Value == "inline-asm":
		return spec.InlineStackProbes.Check(c.target, "inline stack probes")
	case a.Form == module.StringAttribute || a.Form == module.KeyValueAttribute:
		// The rows with a group are the modes of SME, which are part of the ABI. An earlier release would ignore them.
		for i := range spec.StringAttributeRules {
			if rule := &spec.StringAttributeRules[i]; rule.Group != 0 && rule.Key == a.Key && c.loses(rule.Span) {
				return rule.Check(c.target, "the attribute "+strconv.Quote(a.Key))
			}
		}
		return nil
	case !a.Kind.IsKnown():
		return fmt.Errorf("no release up to %s has the attribute %d", spec.Newest.Name(), a.Kind)
	case c.has(spec.Attributes[a.Kind].Span):
		return nil
	case a.Kind == module.AttrNullPointerIsValid:
		return spec.NullPointerAttribute.Check(c.target, "the attribute "+a.Kind.String())
	}
	return spec.Attributes[a.Kind].Check(c.target, "the attribute "+a.Kind.String())
}

// takeAttribute removes the attribute that has the kind and the key of pattern, and returns it.
func takeAttribute(attributes *[]module.Attribute, pattern module.Attribute) (a module.Attribute, found bool) {
	for i := range *attributes {
		if a := &(*attributes)[i]; a.Kind == pattern.Kind && a.Key == pattern.Key {
			taken := *a
			*attributes = slices.Delete(*attributes, i, i+1)
			return taken, true
		}
	}
	return a, false
}

func hasKind(attributes []module.Attribute, kind module.AttributeKind) bool {
	return slices.ContainsFunc(attributes, func(a module.Attribute) bool { return a.Kind == kind })
}

// convertFramePointer converts between "frame-pointer" and "no-frame-pointer-elim".
func (c *converter) convertFramePointer(attributes []module.Attribute) []module.Attribute {
	const current, all, nonLeaf = "frame-pointer", "no-frame-pointer-elim", "no-frame-pointer-elim-non-leaf"
	mode := ""
	if a, found := takeAttribute(&attributes, module.Attribute{Key: all}); found {
		mode = map[bool]string{true: "all", false: "none"}[a.Value == "true"]
	}
	if _, found := takeAttribute(&attributes, module.Attribute{Key: nonLeaf}); found && mode != "all" {
		mode = "non-leaf"
	}
	if a, found := takeAttribute(&attributes, module.Attribute{Key: current}); found {
		mode = a.Value
	}
	if mode == "non-leaf-no-reserve" && !c.has(spec.UnreservedFramePointers) {
		mode = "non-leaf"
	} else if mode == "reserved" && !c.has(spec.ReservedFramePointers) {
		mode = "all"
	}
	switch {
	case mode == "":
		return attributes
	case c.has(spec.FramePointerAttribute):
		return append(attributes, module.StringAttr(current, mode))
	case mode == "non-leaf":
		attributes = append(attributes, module.Attribute{Form: module.StringAttribute, Key: nonLeaf})
	}
	return append(attributes, module.StringAttr(all, fmt.Sprint(mode == "all")))
}

// stringForms has the attributes that were strings at first.
var stringForms = [...]struct {
	kind       module.AttributeKind
	key, value string
	span       *spec.Span // the releases that have either form
}{
	{module.AttrNullPointerIsValid, "null-pointer-is-valid", "true", &spec.NullPointerAttribute},
	{module.AttrPresplitCoroutine, "coroutine.presplit", "0", &spec.Span{}},
}

func (c *converter) convertStringForms(attributes []module.Attribute) []module.Attribute {
	for _, row := range stringForms {
		if c.has(spec.Attributes[row.kind].Span) {
			if a, found := takeAttribute(&attributes, module.Attribute{Key: row.key}); found && a.Value != "false" {
				attributes = append(attributes, module.Attribute{Kind: row.kind})
			}
		} else if c.has(*row.span) {
			if _, found := takeAttribute(&attributes, module.Attribute{Kind: row.kind}); found {
				attributes = append(attributes, module.StringAttr(row.key, row.value))
			}
		}
	}
	return attributes
}

// convertUnwindTable gives a plain uwtable its kind.
func (c *converter) convertUnwindTable(attributes []module.Attribute) []module.Attribute {
	const asynchronous = 2
	for i, a := range attributes {
		if a.Kind == module.AttrUWTable && a.Form == module.EnumAttribute {
			attributes[i] = module.IntAttr(a.Kind, asynchronous) // convertGroup removes it if the target has no kinds
		}
	}
	return attributes
}

// convertDenormalModes keeps the mode for results, of a pair for results and operands.
func (c *converter) convertDenormalModes(attributes []module.Attribute) []module.Attribute {
	for i := 0; !c.has(spec.DenormalModePairs) && i < len(attributes); i++ {
		if a := &attributes[i]; a.Key == denormalKeys[0] {
			a.Value, _, _ = strings.Cut(a.Value, ",")
		}
	}
	return attributes
}

// The strings that denormal_fpenv superseded: for all types, and for float.
var (
	denormalKeys   = [2]string{"denormal-fp-math", "denormal-fp-math-f32"}
	denormalValues = [len(spec.DenormalModes)]string{"ieee", "preserve-sign", "positive-zero", "dynamic"}
)

// convertDenormalEnvironment converts between denormal_fpenv and its strings.
func (c *converter) convertDenormalEnvironment(attributes []module.Attribute) []module.Attribute {
	if !c.has(spec.Attributes[module.AttrDenormalFPEnv].Span) {
		a, _ := takeAttribute(&attributes, module.Attribute{Kind: module.AttrDenormalFPEnv})
		var inherited uint64
		for k, key := range denormalKeys {
			if pair := a.Int >> (4 * k) & 15; pair != inherited {
				attributes, inherited = append(attributes, module.StringAttr(key, denormalValues[pair&3]+","+denormalValues[pair>>2])), pair
			}
		}
		return attributes
	}
	var environment, pair uint64
	isStated := false
	for k, key := range denormalKeys {
		if a, found := takeAttribute(&attributes, module.Attribute{Key: key}); found {
			output, input, _ := strings.Cut(a.Value, ",")
			pair = uint64(max(0, slices.Index(denormalValues[:], output)) | max(0, slices.Index(denormalValues[:], cmp.Or(input, output)))<<2)
			isStated = true
		}
		environment |= pair << (4 * k)
	}
	if isStated && environment != 0 {
		attributes = append(attributes, module.IntAttr(module.AttrDenormalFPEnv, environment))
	}
	return attributes
}

// convertDeadBytes converts between dead_on_return with and without a number of bytes.
func (c *converter) convertDeadBytes(attributes []module.Attribute) []module.Attribute {
	if a, found := takeAttribute(&attributes, module.Attribute{Kind: module.AttrDeadOnReturn}); found && a.Form == module.EnumAttribute {
		return append(attributes, module.IntAttr(a.Kind, spec.AllBytesDead))
	} else if found && (a.Int == spec.AllBytesDead || c.has(spec.Attributes[a.Kind].ValueSpan())) {
		return append(attributes, a)
	}
	return attributes
}

// convertCaptures converts between nocapture and captures(none). A weaker captures(...) is dropped with other hints.
func (c *converter) convertCaptures(attributes []module.Attribute) []module.Attribute {
	if c.has(spec.CapturesOnly) {
		if _, found := takeAttribute(&attributes, module.Attribute{Kind: module.AttrNoCapture}); found {
			return append(attributes, module.IntAttr(module.AttrCaptures, 0))
		}
	} else if a, found := takeAttribute(&attributes, module.Attribute{Kind: module.AttrCaptures}); found && a.Int == 0 {
		return append(attributes, module.Attribute{Kind: module.AttrNoCapture})
	}
	return attributes
}

// dropPoisonAttributes drops a nonnull whose violation gives poison, if it would be undefined behavior in the target.
func (c *converter) dropPoisonAttributes(attributes []module.Attribute) []module.Attribute {
	if c.loses(spec.PoisonAttributes) && !hasKind(attributes, module.AttrNoUndef) {
		takeAttribute(&attributes, module.Attribute{Kind: module.AttrNonNull})
	}
	return attributes
}

// editAttributes returns a list like the given one, after edit has changed a copy of each group's slot and attributes.
func editAttributes(m *module.Module, list *module.Attributes, edit func(*module.AttributeGroup), added ...module.AttributeGroup) *module.Attributes {
	groups := make([]module.AttributeGroup, 0, len(list.Groups())+len(added))
	for i, group := range list.Groups() {
		groups = append(groups, module.AttributeGroup{Slot: group.Slot, Attributes: slices.Clone(group.Attributes)})
		edit(&groups[i])
	}
	return m.NewAttributes(append(groups, added...)...)
}

// addAttributeTypes states in the attributes of copied, and of its calls, the pointee types that f implies.
func (c *converter) addAttributeTypes(f, copied *module.Function) {
	if list := c.completeAttributes(copied.Attributes(), f.NumArgs(), f.Arg, nil); list != copied.Attributes() {
		copied.SetAttributes(list)
	}
	for inst := range f.Insts() {
		if inst.Op().IsCall() {
			call := copied.Counterpart(inst.Value()).Inst()
			if list := c.completeAttributes(call.Attributes(), inst.NumArgs(), inst.Arg, c.listElementTypeArgs(inst)); list != call.Attributes() {
				call.SetAttributes(list)
			}
		}
	}
}

// completeAttributes gives types to the attributes of list that lack them, from count arguments of the source. It adds
// elementtype for the arguments at the indices elementTypeArgs.
func (c *converter) completeAttributes(list *module.Attributes, count int, getArg func(int) module.Value, elementTypeArgs []int) *module.Attributes {
	getPointee := func(slot module.Slot) *module.Type {
		if k := uint32(slot) - 1; k < uint32(count) {
			return c.mapper.MapType(getArg(int(k)).Type().Elem())
		}
		return nil
	}
	lacksType := func(a module.Attribute) bool {
		return a.Type == nil && a.Kind.IsKnown() && spec.Attributes[a.Kind].Form == spec.TypeForm && c.has(spec.Attributes[a.Kind].ValueSpan())
	}
	var added []module.AttributeGroup
	for _, k := range elementTypeArgs {
		if slot := module.ParamSlot(k); !list.Has(slot, module.AttrElementType) && getPointee(slot) != nil {
			added = append(added, module.AttributeGroup{Slot: slot, Attributes: []module.Attribute{{Kind: module.AttrElementType, Type: getPointee(slot)}}})
		}
	}
	isIncomplete := func(g *module.AttributeGroup) bool {
		return g.Slot != module.FunctionSlot && slices.ContainsFunc(g.Attributes, lacksType)
	}
	if added == nil && !slices.ContainsFunc(list.Groups(), isIncomplete) {
		return list
	}
	return editAttributes(c.to, list, func(g *module.AttributeGroup) {
		for i, a := range g.Attributes {
			if lacksType(a) {
				g.Attributes[i] = module.Attribute{Kind: a.Kind, Type: getPointee(g.Slot)}
			}
		}
	}, added...)
}

// listElementTypeArgs returns the indices of the arguments of a call in the source that need elementtype in the target.
func (c *converter) listElementTypeArgs(call module.Inst) (indices []int) {
	if callee := call.Callee(); callee.Function() != nil {
		if k := c.findElementTypeParam(callee.Name()); k >= 0 {
			return []int{k}
		}
	} else if callee.Kind() == module.ConstInlineAsm && c.has(spec.AsmElementTypes) {
		k := 0
		for constraint := range strings.SplitSeq(callee.InlineAsm().Constraints, ",") {
			if strings.HasPrefix(strings.TrimPrefix(constraint, "="), "*") {
				indices = append(indices, k)
			}
			if takesArgument(constraint) {
				k++
			}
		}
	}
	return indices
}

// takesArgument reports whether a constraint of inline assembly corresponds to an argument of the call.
func takesArgument(constraint string) bool {
	return constraint != "" && !strings.ContainsAny(constraint[:1], "=~!") || strings.HasPrefix(constraint, "=*")
}

// findElementTypeParam returns the index of the parameter of an intrinsic that needs elementtype in the target, or -1.
func (c *converter) findElementTypeParam(name string) int {
	if strings.HasPrefix(name, "llvm.") {
		for _, row := range spec.ElementTypeParams {
			if strings.HasPrefix(name, row.Prefix) && c.has(row.Span) {
				return row.Index
			}
		}
	}
	return -1
}

// dropMisplacedAttributes returns list without the hints that the target does not allow on the types of their slots.
// It returns list itself if there are none.
func (c *converter) dropMisplacedAttributes(list *module.Attributes, signature *module.Type, isIntrinsic bool) *module.Attributes {
	isMisplaced := func(slot module.Slot, a *module.Attribute) bool {
		t := signature.Result()
		if slot != module.ResultSlot {
			t = getEntry(signature.Params(), int(min(uint32(slot)-1, 1<<30)))
		}
		switch {
		case a.Kind == module.AttrElementType:
			return !isIntrinsic && !c.has(spec.AsmElementTypes)
		case t == nil || !a.Kind.IsKnown():
			return false
		case a.Kind == module.AttrAlign && t.IsVector():
			return !c.has(spec.VectorPointerAlign)
		case a.Kind == module.AttrRange && c.target.Before(c.source):
			return list.Has(slot, module.AttrImmArg)
		case a.Kind == module.AttrAlignStack && slot == module.ResultSlot:
			c.require(spec.ResultStackAlign, "alignstack on a result")
		case a.Kind == module.AttrAlignStack:
			c.require(spec.ParameterStackAlign, "alignstack on a parameter")
		case a.Kind == module.AttrNoFPClass && t.Kind() == module.StructKind:
			return !c.has(spec.AggregateFastMath)
		}
		class := spec.Attributes[a.Kind].Types
		return t.IsVoid() || class == spec.PointerType && !t.IsPointer() || class == spec.IntType && !t.IsInt() ||
			class == spec.PointerOrVectorType && !t.Scalar().IsPointer()
	}
	for _, group := range list.Groups() {
		for i := 0; group.Slot != module.FunctionSlot && i < len(group.Attributes); i++ {
			if isMisplaced(group.Slot, &group.Attributes[i]) {
				return editAttributes(c.to, list, func(g *module.AttributeGroup) {
					g.Attributes = slices.DeleteFunc(g.Attributes, func(a module.Attribute) bool { return isMisplaced(g.Slot, &a) })
				})
			}
		}
	}
	return list
}
