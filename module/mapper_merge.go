package module

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A MergeTable remembers the metadata and attribute lists that mappers have added to one destination, so that equal
// ones are added once; see [Mapper.Merge]. The zero MergeTable is empty.
type MergeTable struct {
	strings, nodes alloc.HashIndex // of the destination's metadata
	groups         []*AttributeGroup
	groupNumbers   map[string]uint32      // by the result of appendKey: the index in groups plus one
	lists          map[string]*Attributes // by the numbers of their groups

	key      []byte
	operands []uint64
}

func (t *MergeTable) internString(m *Module, text string) store.Ref {
	table := &m.store.Metadata
	isEqual := func(i uint32) bool { return table.Text(&table.Nodes[i]) == text }
	if i := int(t.strings.Intern(uint32(store.MixText(0, text)), uint32(len(table.Nodes)), isEqual)); i < len(table.Nodes) {
		return store.Metadata.Ref(i)
	}
	return m.NewMetadataString(strings.Clone(text)).ref // text is a part of all the strings of its file
}

func (t *MergeTable) internNode(m *Module, schema uint8, operands []uint64) store.Ref {
	table, hash := &m.store.Metadata, uint64(schema)
	for _, operand := range operands {
		hash = store.Mix(hash, operand)
	}
	isEqual := func(i uint32) bool {
		t.operands = table.AppendOperands(t.operands[:0], &table.Nodes[i])
		return table.Nodes[i].Schema == schema && slices.Equal(t.operands, operands)
	}
	if i := int(t.nodes.Intern(uint32(hash), uint32(len(table.Nodes)), isEqual)); i < len(table.Nodes) {
		return store.Metadata.Ref(i)
	}
	return table.Add(table.NewNode(schema, operands))
}

// internGroup returns the number of the group that is equal to g, whose types belong to the destination.
func (t *MergeTable) internGroup(g *AttributeGroup) uint32 {
	t.key = g.appendKey(t.key[:0])
	number := t.groupNumbers[string(t.key)]
	if number == 0 {
		t.groups = append(t.groups, &AttributeGroup{g.Slot, slices.Clone(g.Attributes)}) // g may be in a slab of the source
		number = uint32(len(t.groups))
		t.groupNumbers[string(t.key)] = number
	}
	return number
}

// mergeAttributes returns the list of the destination that has the mappings of groups.
func (mp *Mapper) mergeAttributes(groups []*AttributeGroup) *Attributes {
	t := mp.Merge
	if t.lists == nil {
		t.groupNumbers, t.lists = map[string]uint32{}, map[string]*Attributes{}
	}
	if mp.mergedGroups == nil {
		mp.mergedGroups = make(map[*AttributeGroup]uint32, min(len(mp.from.attributes), 256))
	}
	key := make([]byte, 0, 64)
	for _, g := range groups {
		number := mp.mergedGroups[g]
		if number == 0 {
			number = t.internGroup(mp.mapGroupTypes(g))
			mp.mergedGroups[g] = number
		}
		key = binary.LittleEndian.AppendUint32(key, number)
	}
	list := t.lists[string(key)]
	if list == nil {
		merged := make([]*AttributeGroup, len(groups))
		for k := range merged {
			merged[k] = t.groups[binary.LittleEndian.Uint32(key[4*k:])-1]
		}
		list = mp.to.addAttributes(merged)
		t.lists[string(key)] = list
	}
	return list
}

// appendKey appends bytes that are equal exactly for equal groups of one module.
func (g *AttributeGroup) appendKey(key []byte) []byte {
	appendNumber := func(n uint64) { key = binary.AppendUvarint(key, n) }
	appendText := func(text string) { key = append(binary.AppendUvarint(key, uint64(len(text))), text...) }
	appendNumber(uint64(g.Slot))
	for i := range g.Attributes {
		a := &g.Attributes[i]
		appendNumber(uint64(a.Kind)<<8 | uint64(a.Form))
		if a.Form == EnumAttribute {
			continue
		}
		appendNumber(a.Int)
		appendText(a.Key)
		appendText(a.Value)
		if a.Type != nil {
			appendNumber(uint64(a.Type.index) + 1)
		}
		appendNumber(0)
		appendNumber(uint64(len(a.Ranges)))
		for _, r := range a.Ranges {
			appendNumber(uint64(r.Bits))
			appendText(r.Lower.Text(16))
			appendText(r.Upper.Text(16))
		}
		appendNumber(uint64(len(a.Operands)))
		for _, operand := range a.Operands {
			appendNumber(operand)
		}
	}
	return key
}

// A mergeFrame is a uniqued node whose operands before index next are mapped.
type mergeFrame struct {
	node store.Ref
	next int
}

// mergeMetadata returns the mapping of n, for which the hook has given none. It maps uniqued nodes after their operands.
func (mp *Mapper) mergeMetadata(n Metadata) store.Ref {
	if mapped := mp.mapLeafMetadata(n); mapped != 0 {
		return mapped
	}
	base := len(mp.mergeStack) // a hook may call the mapper
	mp.pushMergeFrame(n.ref)
	for len(mp.mergeStack) > base {
		top := &mp.mergeStack[len(mp.mergeStack)-1]
		switch operand := mp.findUnmappedOperand(top); {
		case operand == 0:
			mp.mergeStack = mp.mergeStack[:len(mp.mergeStack)-1]
			mp.finishMergedNode(top.node)
		case mp.SkipOperand != nil && mp.SkipOperand(Metadata{mp.from, top.node}, top.next-1):
		case operand.Tag() != store.Metadata:
			mp.mapRef(operand)
		default:
			mp.enterMergedOperand(Metadata{mp.from, operand})
		}
	}
	return mp.lookupRef(n.ref)
}

// findUnmappedOperand advances frame past the next reference that has no mapping, and returns that, or else 0.
func (mp *Mapper) findUnmappedOperand(frame *mergeFrame) store.Ref {
	table := &mp.from.store.Metadata
	node := &table.Nodes[frame.node.Index()]
	schema, words, count := debuginfo.ByID(node.Schema), table.Words(node), node.Len()
	for k := schema.FindRef(frame.next); k < count; k = schema.FindRef(k + 1) {
		if operand := store.Ref(*node.RefAt(words, k)); operand != 0 && mp.lookupRef(operand) == 0 {
			frame.next = k + 1
			return operand
		}
	}
	return 0
}

func (mp *Mapper) enterMergedOperand(n Metadata) {
	var mapped store.Ref
	if mp.Metadata != nil && !mp.isEntered(n.ref) {
		mapped = mp.to.refOf(mp.Metadata(n).Value())
	}
	if mapped == 0 {
		mapped = mp.mapLeafMetadata(n)
	}
	if mapped != 0 {
		mp.setRef(n.ref, mapped)
	} else {
		mp.pushMergeFrame(n.ref)
	}
}

func (mp *Mapper) isEntered(r store.Ref) bool {
	return r.Index() < len(mp.entered) && mp.entered[r.Index()]
}

func (mp *Mapper) pushMergeFrame(r store.Ref) {
	mp.entered = alloc.Extend(mp.entered, r.Index()+1)
	mp.entered[r.Index()] = true
	mp.mergeStack = append(mp.mergeStack, mergeFrame{node: r})
}

// mapLeafMetadata returns the mapping of n if that does not depend on the operands, and otherwise 0. This is so for a
// string, a distinct node, and a uniqued node that is reached from itself.
func (mp *Mapper) mapLeafMetadata(n Metadata) store.Ref {
	switch {
	case n.IsString():
		return mp.Merge.internString(mp.to, n.Text())
	case !n.IsDistinct() && !mp.isEntered(n.ref):
		return 0
	case mp.from == mp.to:
		return n.ref
	}
	return mp.CopyMetadata(n).ref
}

func (mp *Mapper) finishMergedNode(r store.Ref) {
	if mp.lookupRef(r) != 0 { // it is in a cycle
		return
	}
	original := Metadata{mp.from, r}
	node := original.node()
	mp.operands = mp.from.store.Metadata.AppendOperands(mp.operands[:0], node)
	schema := debuginfo.ByID(node.Schema)
	for k := schema.FindRef(0); k < len(mp.operands); k = schema.FindRef(k + 1) {
		operand := mp.operands[k]
		if operand == 0 {
			continue
		}
		mp.operands[k] = 0
		if mp.SkipOperand == nil || !mp.SkipOperand(original, k) {
			mp.operands[k] = uint64(mp.lookupRef(store.Ref(operand)))
		}
	}
	mp.setRef(r, mp.Merge.internNode(mp.to, node.Schema, mp.operands))
}
