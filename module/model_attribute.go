package module

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
)

// An Attribute is one attribute of a function, result, parameter or variable.
type Attribute struct {
	Form AttributeForm // may be omitted: [Module.NewAttributes] infers it from the kind and the other fields
	Kind AttributeKind // unless the form is a string

	Int        uint64   // of IntAttribute, as the file holds it; align and alignstack are in bytes
	Type       *Type    // of TypeAttribute; may be nil
	Key, Value string   // of StringAttribute and KeyValueAttribute
	Ranges     []Range  // one for RangeAttribute, any number for RangeListAttribute
	Operands   []uint64 // of UnknownAttribute: the rest of its record
}

// An AttributeKind names an attribute by its number in bitcode. A kind that has no constant is kept as it is.
type AttributeKind uint32

// IsKnown reports whether some release of LLVM that this library knows has the kind.
func (k AttributeKind) IsKnown() bool { return k != 0 && k < AttributeKind(len(spec.Attributes)) }

// String returns the kind's keyword in assembly.
func (k AttributeKind) String() string {
	if !k.IsKnown() {
		return "attribute." + strconv.FormatUint(uint64(k), 10)
	}
	return spec.Attributes[k].Keyword
}

// An AttributeForm says what an attribute carries.
type AttributeForm uint8

const (
	EnumAttribute      AttributeForm = iota // nounwind
	IntAttribute                            // align 8
	StringAttribute                         // "no-builtins"
	KeyValueAttribute                       // "target-cpu"="x86-64"
	TypeAttribute                           // byval(%struct.S)
	RangeAttribute                          // range(i32 0, 10)
	RangeListAttribute                      // initializes((0, 4), (8, 12))
	UnknownAttribute                        // a form from a later LLVM, and whatever follows it in its group
)

// A Slot is what attributes apply to.
type Slot uint32

const (
	ResultSlot   Slot = 0
	FunctionSlot Slot = 1<<32 - 1
)

// ParamSlot returns the slot of parameter k.
func ParamSlot(k int) Slot { return Slot(k + 1) }

// An AttributeGroup is the attributes of one slot.
type AttributeGroup struct {
	Slot       Slot
	Attributes []Attribute
}

// Attributes is the attributes of all slots of a function or a call. It never changes, and nil is the empty list.
type Attributes struct {
	index  uint32
	groups []*AttributeGroup
}

// NewAttributes returns a list of the given groups, or nil if all are empty. Groups of one slot are merged.
func (m *Module) NewAttributes(groups ...AttributeGroup) *Attributes {
	groups = slices.Clone(groups)
	// The function's slot wraps around to come first, as in LLVM.
	slices.SortStableFunc(groups, func(a, b AttributeGroup) int { return cmp.Compare(a.Slot+1, b.Slot+1) })
	var merged []*AttributeGroup
	for _, g := range groups {
		for _, a := range g.Attributes {
			if len(merged) == 0 || merged[len(merged)-1].Slot != g.Slot {
				merged = append(merged, &AttributeGroup{Slot: g.Slot})
			}
			last := merged[len(merged)-1]
			last.Attributes = append(last.Attributes, a.inferForm())
		}
	}
	if merged == nil {
		return nil
	}
	return m.addAttributes(merged)
}

// inferForm returns a with the form that its kind and fields require.
func (a Attribute) inferForm() Attribute {
	if a.Form == StringAttribute && a.Value != "" {
		a.Form = KeyValueAttribute
	}
	if a.Form != EnumAttribute {
		return a
	}
	var form spec.AttributeForm
	if a.Kind.IsKnown() {
		form = spec.Attributes[a.Kind].Form
	}
	switch {
	case a.Kind == 0 && a.Value != "":
		a.Form = KeyValueAttribute
	case a.Kind == 0 && a.Operands != nil:
		a.Form = UnknownAttribute
	case a.Kind == 0:
		a.Form = StringAttribute
	case a.Type != nil:
		a.Form = TypeAttribute
	case form == spec.RangeListForm:
		a.Form = RangeListAttribute
	case form == spec.RangeForm:
		a.Form = RangeAttribute
	case a.Int != 0 || form == spec.IntForm && a.Kind != AttrUWTable && a.Kind != AttrDeadOnReturn: // their values are optional
		a.Form = IntAttribute
	}
	return a
}

func (m *Module) addAttributes(groups []*AttributeGroup) *Attributes {
	a := m.slabs.attributes.New()
	a.index, a.groups = uint32(len(m.attributes)), groups
	alloc.Push(&m.attributes, a)
	return a
}

func (m *Module) attributesIndex(a *Attributes) uint32 {
	assertf(a.Index() < len(m.attributes) && m.attributes[a.Index()] == a, "the attributes belong to another module")
	return uint32(a.Index())
}

// Index returns a small number that no other list of the module has, for indexing side tables. It is 0 for nil.
func (a *Attributes) Index() int {
	if a == nil {
		return 0
	}
	return int(a.index)
}

// Groups returns the slots that have attributes. The caller must not change them.
func (a *Attributes) Groups() []*AttributeGroup {
	if a == nil {
		return nil
	}
	return a.groups
}

// At returns the attributes of a slot. The caller must not change them.
func (a *Attributes) At(slot Slot) (attributes []Attribute) {
	for _, g := range a.Groups() {
		switch {
		case g.Slot != slot:
		case attributes == nil:
			attributes = slices.Clip(g.Attributes)
		default: // a decoded list may have several groups for a slot
			attributes = append(attributes, g.Attributes...)
		}
	}
	return attributes
}

// Find returns the attribute of a kind in a slot, and reports whether there is one.
func (a *Attributes) Find(slot Slot, kind AttributeKind) (Attribute, bool) {
	for _, attribute := range a.At(slot) {
		if attribute.Kind == kind {
			return attribute, true
		}
	}
	return Attribute{}, false
}

// Has reports whether a slot has an attribute of a kind.
func (a *Attributes) Has(slot Slot, kind AttributeKind) bool {
	_, found := a.Find(slot, kind)
	return found
}
