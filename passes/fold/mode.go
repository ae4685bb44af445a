package fold

import (
	"strings"

	"github.com/bitcode/bitcode/module"
)

// A mode is the set of function attributes that affect constant folding.
type mode uint8

const (
	strictFloats mode = 1 << iota
	flushesSubnormals
	nullIsValid
)

func parseMode(attributes []module.Attribute) (m mode) {
	for _, a := range attributes {
		switch {
		case a.Kind == module.AttrStrictFP:
			m |= strictFloats
		case a.Kind == module.AttrNullPointerIsValid, a.Key == "null-pointer-is-valid":
			m |= nullIsValid
		case strings.HasPrefix(a.Key, "denormal-fp-math") && a.Value != "ieee" && a.Value != "ieee,ieee",
			a.Key == "fp32-denorm-mode" && a.Value != "preserve",
			a.Kind == module.AttrDenormalFPEnv && a.Int != 0:
			m |= flushesSubnormals
		case a.Key == "" && !a.Kind.IsKnown():
			m |= strictFloats | nullIsValid
		}
	}
	return m
}

// modeCache caches the mode of each attribute list and group, since a file may share a long one among many instructions.
type modeCache struct {
	byList  map[*module.Attributes]mode
	byGroup map[*module.AttributeGroup]mode
}

func (c *modeCache) lookup(f *module.Function) mode {
	list := f.Attributes()
	m, known := c.byList[list]
	if known || list == nil {
		return m
	}
	if c.byList == nil {
		*c = modeCache{map[*module.Attributes]mode{}, map[*module.AttributeGroup]mode{}}
	}
	for _, group := range list.Groups() {
		if group.Slot != module.FunctionSlot {
			continue
		}
		groupMode, known := c.byGroup[group]
		if !known {
			groupMode = parseMode(group.Attributes)
			c.byGroup[group] = groupMode
		}
		m |= groupMode
	}
	c.byList[list] = m
	return m
}

func (f instFolder) getMode() mode { return f.shared.modes.lookup(f.inst.Parent()) }
