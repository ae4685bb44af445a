package ll

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// attributeNumbers holds the attribute lists visited so far, and the numbers (#0) of their function attribute sets.
type attributeNumbers struct {
	lists []*attributeList // by index; nil for the empty list
	sets  []*attributeList // by number: the first list with each set

	groupsBySource map[*module.AttributeGroup]*groupText
	textIDs        hashTable[uint32]
	slots          hashTable[uint32] // by the text IDs of a set's groups
	intrinsics     map[intrinsicKey]*module.AttributeGroup

	// Arenas. When one grows, the pointers into its old memory stay valid.
	text       []byte
	listArena  []attributeList
	groups     []groupText
	groupLists []*groupText

	textPrinter printer // has no caches
}

// An attributeList is the groups of a list, sorted by slot. A malformed file can have several groups for one slot.
type attributeList struct {
	function, result, params []*groupText
	slot                     uint32 // the number of the function attribute set plus one, or 0 for none
}

// A groupText is the attribute group of one slot with its cached text.
type groupText struct {
	Slot    module.Slot
	id      uint32  // equal for groups with equal text
	short   snippet // text, if it fits
	source  *module.AttributeGroup
	text    string // each attribute after a space; empty if it contains a type that is too long to cache
	comment string // text without the string attributes
	setSlot uint32 // that of a list whose only function group this is, once known
}

// numberAttributes returns the list with the given index, ready for printing.
func (t *tables) numberAttributes(index uint32) *attributeList {
	if index != 0 && t.attributes.lists[index] == nil {
		t.addAttributeList(index)
	}
	return t.attributes.lists[index]
}

func (t *tables) addAttributeList(index uint32) {
	t.attributes.lists[index] = t.newAttributeList(t.storage.AttributeLists()[index].Groups())
}

func (t *tables) newAttributeList(sources []*module.AttributeGroup) *attributeList {
	numbers := &t.attributes
	start := len(numbers.groupLists)
	numbers.groupLists = alloc.Extend(numbers.groupLists, start+len(sources))
	list, groups := alloc.Next(&numbers.listArena), numbers.groupLists[start:start]
	isSorted := true
	for _, g := range sources {
		if len(g.Attributes) > 0 {
			// FunctionSlot+1 overflows to 0, so the function's groups sort first.
			isSorted = isSorted && (len(groups) == 0 || groups[len(groups)-1].Slot+1 <= g.Slot+1)
			groups = append(groups, t.prepareGroup(g))
		}
	}
	if !isSorted {
		slices.SortStableFunc(groups, func(a, b *groupText) int { return cmp.Compare(a.Slot+1, b.Slot+1) })
	}
	list.function, groups = cutSlot(groups, module.FunctionSlot)
	list.result, list.params = cutSlot(groups, module.ResultSlot)
	switch {
	case len(list.function) == 0 || !spec.AttributeGroups.In(t.syntax):
	case len(list.function) > 1:
		numbers.numberSet(list)
	case list.function[0].setSlot == 0:
		numbers.numberSet(list)
		list.function[0].setSlot = list.slot
	default:
		list.slot = list.function[0].setSlot
	}
	return list
}

// numberSet sets the slot of a list that has function attributes.
func (n *attributeNumbers) numberSet(list *attributeList) {
	key := n.text
	for _, g := range list.function {
		key = binary.LittleEndian.AppendUint32(key, g.id)
	}
	slot, isNew := n.slots.insert(n.keepText(key))
	if isNew {
		n.sets = append(alloc.Reserve(n.sets, 1), list)
		*slot = uint32(len(n.sets))
	}
	list.slot = *slot
}

// keepText makes b, which results from appending to n.text, the new arena. It returns what was appended.
func (n *attributeNumbers) keepText(b []byte) string {
	text := b[len(n.text):]
	n.text = alloc.Reserve(b, 2*freeAreaSize)
	return viewString(text)
}

// cutSlot splits off the leading groups that are for a slot.
func cutSlot(groups []*groupText, slot module.Slot) (leading, rest []*groupText) {
	n := 0
	for n < len(groups) && groups[n].Slot == slot {
		n++
	}
	return groups[:n], groups[n:]
}

// prepareGroup returns the groupText for source, and creates it on first use.
func (t *tables) prepareGroup(source *module.AttributeGroup) *groupText {
	n := &t.attributes
	if g := n.groupsBySource[source]; g != nil {
		return g
	}
	g, p := alloc.Next(&n.groups), &n.textPrinter
	p.tables = t
	g.Slot, g.source, g.id = source.Slot, source, uint32(len(n.groups))
	setMapEntry(&n.groupsBySource, source, g)
	for i := range source.Attributes {
		if typ := source.Attributes[i].Type; typ != nil && !p.isShortType(n.text[len(n.text):], typ) {
			return g
		}
	}
	p.resetOutput(nil)
	p.flushThreshold = math.MaxInt
	text, comment := n.text, make([]byte, 0, maxCachedLength)
	for i := range source.Attributes {
		a, start := &source.Attributes[i], len(text)
		text = p.appendAttribute(append(text, ' '), a, false)
		if g.Slot == module.FunctionSlot && a.Form != module.StringAttribute && a.Form != module.KeyValueAttribute {
			comment = append(comment, text[start:]...)
		}
	}
	g.text = n.keepText(text)
	g.short = makeSnippet(g.text)
	if g.Slot != module.FunctionSlot {
		return g
	}
	g.comment = n.keepText(append(n.text, comment...))
	id, isNew := n.textIDs.insert(g.text)
	if isNew {
		*id = g.id
	}
	g.id = *id
	return g
}

// isShortType reports whether the text of t is within the limits, and has at most maxCachedLength bytes.
func (p *printer) isShortType(scratch []byte, t *module.Type) bool {
	p.resetOutput(func(b []byte) ([]byte, error) { return b, io.ErrShortBuffer })
	p.flushThreshold = maxCachedLength + 1
	return len(t.Name()) <= maxCachedLength && len(p.appendType(scratch, t)) <= maxCachedLength && p.err == nil
}

func (l *attributeList) parameters() []*groupText {
	if l == nil {
		return nil
	}
	return l.params
}

func (p *printer) appendAttributeGroup(b []byte, g *groupText) []byte {
	switch {
	case g.short.n != 0:
		return p.appendSnippet(b, &g.short)
	case g.text != "":
		return p.appendText(b, g.text)
	}
	return p.appendGroupAttributes(b, g.source, false)
}

func (p *printer) appendAttributeGroups(b []byte, groups []*groupText) []byte {
	for _, g := range groups {
		b = p.appendAttributeGroup(b, g)
	}
	return b
}

func (p *printer) appendGroupAttributes(b []byte, g *module.AttributeGroup, inSet bool) []byte {
	for i := 0; i < len(g.Attributes) && p.err == nil; i++ {
		b = p.appendAttribute(p.appendText(b, " "), &g.Attributes[i], inSet)
	}
	return b
}

func (p *printer) appendResultAttributes(b []byte, l *attributeList) []byte {
	if l == nil || len(l.result) == 0 {
		return b
	}
	return p.appendAttributeGroups(b, l.result)
}

func (p *printer) appendFunctionAttributes(b []byte, l *attributeList) []byte {
	switch {
	case l == nil:
		return b
	case l.slot == 0:
		return p.appendAttributeGroups(b, l.function)
	}
	return decimal.Append(append(b, " #"...), uint64(l.slot-1))
}

// appendAttributeComment appends the "; Function Attrs:" line that precedes a function.
func (p *printer) appendAttributeComment(b []byte, l *attributeList) []byte {
	if l == nil || l.slot == 0 || l.function[0].comment == "" {
		return b
	}
	return append(p.appendText(append(b, "; Function Attrs:"...), l.function[0].comment), '\n')
}

// appendAttributeSet appends the definition of a numbered set: attributes #0 = { nounwind }.
func (p *printer) appendAttributeSet(b []byte, l *attributeList) []byte {
	b = append(p.appendFunctionAttributes(append(b, "attributes"...), l), " = {"...)
	for _, g := range l.function {
		if g.text != "" && !slices.ContainsFunc(g.source.Attributes, func(a module.Attribute) bool { return hasSetSyntax(a.Kind) }) {
			b = p.appendText(b, g.text)
		} else {
			b = p.appendGroupAttributes(b, g.source, true)
		}
	}
	return append(b, " }"...)
}
