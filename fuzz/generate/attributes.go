package generate

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// attributeChoices lists attributes of which a slot gets at most one, since some are mutually exclusive.
type attributeChoices []module.AttributeKind

var (
	functionFamilies = []attributeChoices{
		{module.AttrNoUnwind, module.AttrNoReturn, module.AttrWillReturn, module.AttrMustProgress, module.AttrNoRecurse},
		{module.AttrAlwaysInline, module.AttrNoInline, module.AttrInlineHint, module.AttrReturnsTwice},
		{module.AttrOptSize, module.AttrMinSize, module.AttrOptDebug, module.AttrCold, module.AttrHot},
		{module.AttrSSP, module.AttrSSPReq, module.AttrSSPStrong, module.AttrSafeStack, module.AttrShadowCallStack},
		{module.AttrSanitizeAddress, module.AttrSanitizeThread, module.AttrSanitizeType, module.AttrSanitizeAllocToken},
		{module.AttrNoBuiltin, module.AttrNoRedZone, module.AttrNoFree, module.AttrNoSync, module.AttrNoCallback},
		{module.AttrAlignStack, module.AttrUWTable, module.AttrVScaleRange, module.AttrMemory, module.AttrAllocKind},
	}
	intFamilies     = []attributeChoices{{module.AttrZeroExt, module.AttrSignExt, module.AttrInReg}, {module.AttrRange}}
	pointerFamilies = []attributeChoices{
		{module.AttrNonNull, module.AttrNoAlias}, {module.AttrAlign},
		{module.AttrDereferenceable, module.AttrDereferenceableOrNull},
	}
	pointerParamFamilies = []attributeChoices{
		{module.AttrReadOnly, module.AttrReadNone, module.AttrWriteOnly, module.AttrDeadOnUnwind, module.AttrInitializes},
		{module.AttrNoCapture, module.AttrCaptures}, {module.AttrByVal, module.AttrByRef},
	}
)

// hasAttribute reports whether the release has a kind, and would write it itself.
func (g *generator) hasAttribute(kind module.AttributeKind) bool {
	return g.has(spec.Attributes[kind].Span) && (kind != module.AttrNoCapture || g.lacks(spec.CapturesOnly))
}

// chooseAttributes returns a list for a function or a call, which may be nil.
func (g *generator) chooseAttributes(signature *module.Type) *module.Attributes {
	if g.pexe || !g.oneIn(2) {
		return nil
	}
	groups := []module.AttributeGroup{g.chooseSlotAttributes(module.FunctionSlot, nil), g.chooseSlotAttributes(module.ResultSlot, signature.Result())}
	for k, param := range signature.Params() {
		groups = append(groups, g.chooseSlotAttributes(module.ParamSlot(k), param))
	}
	return g.m.NewAttributes(groups...)
}

// chooseSlotAttributes chooses the attributes of a value of type t, or of the function if that is nil.
func (g *generator) chooseSlotAttributes(slot module.Slot, t *module.Type) module.AttributeGroup {
	group := module.AttributeGroup{Slot: slot}
	families := []attributeChoices{{module.AttrNoUndef}}
	switch {
	case t == nil:
		families = functionFamilies
	case t.IsVoid():
		return group
	case t.IsInt():
		families = append(families, intFamilies...)
	case t.IsFloat():
		families = append(families, attributeChoices{module.AttrNoFPClass})
	case t.IsPointer() && slot == module.ResultSlot:
		families = append(families, pointerFamilies...)
	case t.IsPointer():
		families = slices.Concat(families, pointerFamilies, pointerParamFamilies)
	}
	if g.hasAttribute(module.AttrNoIPA) && t == nil {
		families = slices.Concat(families, []attributeChoices{{module.AttrNoOutline, module.AttrFlatten, module.AttrNoIPA}})
	} else if g.has(spec.Attributes[module.AttrDeadOnReturn].ValueSpan()) && t.IsPointer() && slot != module.ResultSlot {
		families = append(families, attributeChoices{module.AttrDeadOnReturn})
	}
	for _, f := range families {
		if !g.oneIn(3) {
			continue
		}
		if a, ok := g.chooseAttribute(pick(g, f...), t); ok {
			group.Attributes = append(group.Attributes, a)
		}
	}
	slices.SortFunc(group.Attributes, func(a, b module.Attribute) int {
		return cmp.Or(cmp.Compare(a.Form, b.Form), cmp.Compare(a.Kind, b.Kind))
	})
	if g.oneIn(4) {
		group.Attributes = append(group.Attributes, g.chooseStringAttribute())
	}
	return group
}

// chooseAttribute chooses the value of an attribute of the given kind, and reports whether the dialect and type t allow
// it.
func (g *generator) chooseAttribute(kind module.AttributeKind, t *module.Type) (module.Attribute, bool) {
	a := module.Attribute{Form: module.IntAttribute, Kind: kind}
	switch kind {
	case module.AttrAlign, module.AttrAlignStack:
		a.Int = 1 << g.intn(7)
	case module.AttrDereferenceable, module.AttrDereferenceableOrNull:
		a.Int = g.chooseNumber() | 1
	case module.AttrMemory:
		a.Int = g.Choose(64)
	case module.AttrDeadOnReturn:
		a.Int = pick[uint64](g, 4, spec.AllBytesDead)
	case module.AttrNoFPClass:
		a.Int = 1 + g.Choose(1023)
	case module.AttrVScaleRange:
		a.Int = 1<<32 | 1<<g.intn(5)
	case module.AttrAllocKind:
		a.Int = 1 << g.intn(3)
	case module.AttrCaptures:
		a.Int = pick[uint64](g, 0, 0x0f, 0x33, 0x44)
	case module.AttrUWTable:
		a.Int = 1 + g.Choose(2)
		if g.lacks(spec.Attributes[kind].ValueSpan()) {
			a = module.Attribute{Kind: kind}
		}
	case module.AttrByVal, module.AttrByRef:
		a.Form, a.Type = module.TypeAttribute, cmp.Or(t.Elem(), g.chooseIntType())
		if a.Type.IsOpaque() || !g.hasAttribute(module.AttrByRef) {
			return a, false
		}
	case module.AttrRange:
		lower := int64(g.chooseNumber() | 1)
		bounds := module.Range{Bits: t.Bits(), Lower: g.m.Int(t, lower).BigInt(), Upper: g.m.Int(t, int64(g.chooseNumber()&^1)).BigInt()}
		a.Form, a.Ranges = module.RangeAttribute, []module.Range{bounds}
	case module.AttrInitializes:
		a.Form = module.RangeListAttribute
		for index := range int64(1 + g.intn(3)) {
			a.Ranges = append(a.Ranges, module.Range{Bits: 64, Lower: big.NewInt(16*index - 8), Upper: big.NewInt(16 * index)})
		}
	default:
		a.Form = module.EnumAttribute
	}
	return a, g.hasAttribute(kind)
}

func (g *generator) chooseStringAttribute() module.Attribute {
	if g.oneIn(2) {
		return module.Attribute{Form: module.KeyValueAttribute, Key: g.chooseText(), Value: g.chooseText()}
	}
	return module.Attribute{Form: module.StringAttribute, Key: g.chooseText()}
}
