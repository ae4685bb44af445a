package module

import (
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
)

// An AttributeSpec is an [Attribute], or the [AttributeKind] of one that has no value.
type AttributeSpec interface{ toAttribute() Attribute }

func (a Attribute) toAttribute() Attribute     { return a }
func (k AttributeKind) toAttribute() Attribute { return Attribute{Kind: k} }

// IntAttr returns an attribute that holds a number, such as align 8 or dereferenceable(16).
func IntAttr(kind AttributeKind, n uint64) Attribute {
	return Attribute{Form: IntAttribute, Kind: kind, Int: n}
}

// TypeAttr returns an attribute that holds a type, such as byval(%struct.S) or sret(%struct.S).
func TypeAttr(kind AttributeKind, t *Type) Attribute {
	return Attribute{Form: TypeAttribute, Kind: kind, Type: t}
}

// StringAttr returns "key"="value", or "key" if value is empty.
func StringAttr(key, value string) Attribute {
	return Attribute{Form: StringAttribute, Key: key, Value: value}.inferForm()
}

// RangeAttr returns range(t lower, upper): the value is at least lower and less than upper, which may wrap.
func RangeAttr(t *Type, lower, upper int64) Attribute {
	bounds := Range{t.Scalar().Bits(), big.NewInt(lower), big.NewInt(upper)}
	return Attribute{Form: RangeAttribute, Kind: AttrRange, Ranges: []Range{bounds}}
}

// An Access is what a function may do to some memory.
type Access uint8

const (
	NoAccess Access = iota
	ReadAccess
	WriteAccess
	ReadWriteAccess
)

// MemoryAttr returns the attribute memory, which LLVM 16 added, in the encoding of the module's release. Its parameters
// are the accesses through pointer arguments, to memory that the module cannot reach, and to all other memory.
func (m *Module) MemoryAttr(arguments, inaccessible, other Access) Attribute {
	var accesses [len(spec.MemoryLocations)]uint64
	for k, location := range spec.MemoryLocations {
		switch location.Keyword {
		case "argmem":
			accesses[k] = uint64(arguments)
		case "inaccessiblemem":
			accesses[k] = uint64(inaccessible)
		default:
			accesses[k] = uint64(other)
		}
	}
	return IntAttr(AttrMemory, spec.EncodeMemoryEffects(accesses, m.dialect.Version))
}

// FindString returns the value of the string attribute with the given key in a slot, and reports whether there is one.
func (a *Attributes) FindString(slot Slot, key string) (value string, found bool) {
	for _, attribute := range a.At(slot) {
		if attribute.isSameKind(StringAttr(key, "")) {
			return attribute.Value, true
		}
	}
	return "", false
}

func (a Attribute) isSameKind(other Attribute) bool {
	return a.Kind == other.Kind && a.Key == other.Key && a.Form != UnknownAttribute
}

// editAttributes returns list without the attributes of a slot that have the kind or key of one of specs and, if add is
// set, with specs instead.
func (m *Module) editAttributes(list *Attributes, slot Slot, specs []AttributeSpec, add bool) *Attributes {
	attributes := slices.Clone(list.At(slot))
	for _, s := range specs {
		attributes = slices.DeleteFunc(attributes, s.toAttribute().isSameKind)
		if add {
			attributes = append(attributes, s.toAttribute())
		}
	}
	groups := []AttributeGroup{{slot, attributes}}
	for _, group := range list.Groups() {
		if group.Slot != slot {
			groups = append(groups, *group)
		}
	}
	return m.NewAttributes(groups...)
}

// AddAttributes adds attributes to f, its result or a parameter. Each replaces any of the same kind or key.
//
//	f.AddAttributes(module.ParamSlot(0), module.AttrNonNull, module.IntAttr(module.AttrAlign, 8))
func (f *Function) AddAttributes(slot Slot, attributes ...AttributeSpec) {
	f.SetAttributes(f.m.editAttributes(f.attributes, slot, attributes, true))
}

// RemoveAttributes removes from a slot the attributes that have the kind or key of the given ones.
func (f *Function) RemoveAttributes(slot Slot, attributes ...AttributeSpec) {
	f.SetAttributes(f.m.editAttributes(f.attributes, slot, attributes, false))
}

// AddAttributes is like [Function.AddAttributes] for a call.
func (i Inst) AddAttributes(slot Slot, attributes ...AttributeSpec) {
	i.SetAttributes(i.f.m.editAttributes(i.Attributes(), slot, attributes, true))
}

// RemoveAttributes is like [Function.RemoveAttributes] for a call.
func (i Inst) RemoveAttributes(slot Slot, attributes ...AttributeSpec) {
	i.SetAttributes(i.f.m.editAttributes(i.Attributes(), slot, attributes, false))
}
