package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// This file converts the branch protection of ARM and AArch64. The module flags mark the object file as protected in
// every release, so a function that lost its landing pad would trap when it is called.

// protectionSwitches has the keys that are both a module flag and a boolean attribute of a function.
var protectionSwitches = [...]string{"branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"}

const (
	signingAttribute, signingKeyAttribute  = "sign-return-address", "sign-return-address-key"
	signingFlag, signsLeavesFlag, keyBFlag = signingAttribute, "sign-return-address-all", "sign-return-address-with-bkey"
)

func isProtectionFlag(key string) bool {
	return slices.Contains(protectionSwitches[:], key) || key == signingFlag || key == signsLeavesFlag || key == keyBFlag
}

// convertProtectionSwitches gives an enabled switch the value "true", or none.
func (c *converter) convertProtectionSwitches(attributes []module.Attribute) []module.Attribute {
	for i, a := range attributes {
		switch {
		case !slices.Contains(protectionSwitches[:], a.Key) || a.Value == "false":
		case c.has(spec.InheritedProtection):
			attributes[i] = module.StringAttr(a.Key, "true")
		default:
			attributes[i] = module.Attribute{Form: module.StringAttribute, Key: a.Key}
		}
	}
	return attributes
}

// listProtectionDefaults returns, in the target's form, the attributes that a definition in the source has unless it
// states others, and that the target would not assume.
func (c *converter) listProtectionDefaults() (defaults []module.Attribute) {
	isInherited := spec.InheritedProtection.In(c.source)
	isSet := func(flag string) bool {
		n, _ := c.from.ModuleFlag(flag).Uint64()
		return n != 0
	}
	for _, key := range protectionSwitches {
		if isSet(key) && isInherited {
			defaults = append(defaults, module.Attribute{Form: module.StringAttribute, Key: key})
		} else if isSet(key) {
			defaults = append(defaults, module.StringAttr(key, "false"))
		}
	}
	if !isSet(signingFlag) {
		return defaults
	}
	if !isInherited {
		return append(defaults, module.StringAttr(signingAttribute, "none"))
	}
	scope, key := "non-leaf", "a_key"
	if isSet(signsLeavesFlag) {
		scope = "all"
	}
	if isSet(keyBFlag) {
		key = "b_key"
	}
	return append(defaults, module.StringAttr(signingAttribute, scope), module.StringAttr(signingKeyAttribute, key))
}

// convertProtection makes the protection of each definition explicit.
func (c *converter) convertProtection() {
	if spec.InheritedProtection.In(c.source) == c.has(spec.InheritedProtection) {
		return
	}
	defaults, converted := c.listProtectionDefaults(), map[*module.Attributes]*module.Attributes{}
	for f := range c.to.Functions() {
		if f.IsDeclaration() {
			continue
		}
		list := f.Attributes()
		if known, found := converted[list]; found {
			f.SetAttributes(known)
			continue
		}
		for _, a := range defaults {
			if _, isStated := list.FindString(module.FunctionSlot, a.Key); !isStated {
				f.AddAttributes(module.FunctionSlot, a)
			}
		}
		for _, key := range protectionSwitches {
			// Without inheritance, a switch is enabled whatever its value.
			if value, _ := list.FindString(module.FunctionSlot, key); value == "false" && !c.has(spec.InheritedProtection) {
				f.RemoveAttributes(module.FunctionSlot, module.StringAttr(key, value))
			}
		}
		converted[list] = f.Attributes()
	}
}

// convertProtectionFlag returns the value of a module flag for the target. The reader of a release with
// [spec.MarkedProtection] copies a flag with the value 1 to every function.
func (c *converter) convertProtectionFlag(value module.Value) module.Value {
	if n, _ := value.Uint64(); n == 0 {
		return value
	}
	if c.has(spec.MarkedProtection) {
		return c.to.Int(value.Type(), 2)
	}
	return c.to.Int(value.Type(), 1)
}
