package ll

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// Most calls repeat the attributes of an earlier one. The parser therefore appends each attribute to a key, and builds a
// list only for a key that is new.

// An attributeEntry is an attribute in a key.
type attributeEntry struct {
	slot  module.Slot
	form  entryForm
	kind  uint16
	value uint64
}

// An entryForm says what the value of an attributeEntry is.
type entryForm uint16

const (
	enumEntry entryForm = iota
	intEntry
	typeEntryForm // the index of a type
	memoryEntry   // memoryEffects, whose encoding depends on a release that may still change
	rareEntry     // an index in attributeTables.rare
	setEntry      // the number of an attribute set, such as #0
)

const entrySize = 16

func (e attributeEntry) encode(bytes *[entrySize]byte) {
	binary.LittleEndian.PutUint64(bytes[:], uint64(e.slot)<<32|uint64(e.form)<<16|uint64(e.kind))
	binary.LittleEndian.PutUint64(bytes[8:], e.value)
}

func decodeEntry(key string) attributeEntry {
	head, value := binary.LittleEndian.Uint64([]byte(key[:8])), binary.LittleEndian.Uint64([]byte(key[8:entrySize]))
	return attributeEntry{module.Slot(head >> 32), entryForm(head >> 16), uint16(head), value}
}

// attributeTables interns the attributes of a module.
type attributeTables struct {
	lists  hashTable[uint32] // by key
	groups hashTable[*module.AttributeGroup]
	rare   hashTable[module.Attribute] // those that do not fit in an entry, by their text
}

func (t *attributeTables) reset() {
	t.lists.reset()
	t.groups.reset()
	t.rare.reset()
}

// parseAttributes appends the attributes at the current token to attributeKey.
func (p *parser) parseAttributes(slot module.Slot) {
	for p.mayBeKeyword(attributeKeywords) && p.acceptAttribute(slot) {
	}
}

// acceptAttribute appends one attribute to attributeKey, and reports whether the current token starts one.
func (p *parser) acceptAttribute(slot module.Slot) bool {
	e := attributeEntry{slot: slot}
	switch {
	case p.isMark('#'):
		if slot != module.FunctionSlot || p.getToken() != tokenAttributeID {
			return false
		}
		e.form, e.value = setEntry, p.number
		p.next()
	case p.isMark('"'):
		if p.getToken() != tokenString {
			return false
		}
		e.form, e.value = rareEntry, p.parseStringAttribute()
	case p.isKeyword(attributeKeywords):
		e.kind = uint16(p.keyword[attributeKeywords] - 1)
		row := &spec.Attributes[e.kind]
		start := p.start
		p.requireToken(row.Span)
		p.next()
		if row.Form != spec.EnumForm {
			e.form, e.value = p.parseAttributeOperand(module.AttributeKind(e.kind), start)
		}
	case p.isWord("attribute"):
		e.form, e.value = rareEntry, p.parseUnknownAttribute()
	default:
		return false
	}
	key := p.attributeKey
	if len(key)+entrySize > cap(key) {
		p.attributeKey = slices.Grow(key, entrySize)
	}
	p.attributeKey = p.attributeKey[:len(key)+entrySize]
	e.encode((*[entrySize]byte)(p.attributeKey[len(key):]))
	return true
}

// parseStringAttribute parses string [ "=" string ], and returns its index in attributeTables.rare.
func (p *parser) parseStringAttribute() uint64 {
	p.require(spec.AttributeGroups, "string attributes")
	start, end := p.start, p.end
	key, value := p.source[start+1:end-1], ""
	p.next()
	if p.accept('=') {
		if p.getToken() != tokenString {
			p.failExpected("a string")
		}
		value, end = p.source[p.start+1:p.end-1], p.end
		p.next()
	}
	p.lock()
	index, isNew := p.attributes.rare.intern(p.source[start:end])
	if isNew {
		a := &p.attributes.rare.entries[index].value
		a.Form, a.Key, a.Value = module.StringAttribute, p.keep(unescape(key)), p.keep(unescape(value))
		if value != "" {
			a.Form = module.KeyValueAttribute
		}
	}
	p.unlock()
	return uint64(index)
}

func (p *parser) internRareAttribute(text string, a *module.Attribute) uint64 {
	p.lock()
	defer p.unlock()
	index, _ := p.attributes.rare.intern(text)
	p.attributes.rare.entries[index].value = *a
	return uint64(index)
}

// parseUnknownAttribute parses what the printer writes for an attribute of a later release: attribute.N, which may have
// a value in parentheses, or attribute.unknown.N.N…. It returns an index in attributeTables.rare.
func (p *parser) parseUnknownAttribute() uint64 {
	start, a := p.start, module.Attribute{}
	rest, isRaw := strings.CutPrefix(p.source[p.end:], ".unknown")
	end := len(p.source) - len(rest)
	for byteAt(p.source, end) == '.' && isDigit(byteAt(p.source, end+1)) {
		end = p.scanDigits(end + 1)
		a.Operands = append(a.Operands, p.number)
	}
	if !isRaw && (len(a.Operands) != 1 || a.Operands[0] > math.MaxUint32 || module.AttributeKind(a.Operands[0]).IsKnown()) {
		p.failExpected("an attribute")
	}
	p.seek(end)
	switch {
	case isRaw:
		a.Form = module.UnknownAttribute
	case !p.isMark('('):
		a = module.Attribute{Kind: module.AttributeKind(a.Operands[0])}
	case p.peek() == tokenInteger:
		a = module.Attribute{Form: module.IntAttribute, Kind: module.AttributeKind(a.Operands[0]), Int: p.parseParenthesizedUint(math.MaxUint64)}
	default:
		p.next()
		a = module.Attribute{Form: module.TypeAttribute, Kind: module.AttributeKind(a.Operands[0]), Type: p.parseType()}
		p.expect(')')
	}
	return p.internRareAttribute(p.source[start:p.start], &a)
}

// parseAttributeOperand parses what follows the keyword, at offset start, of an attribute that may have a value.
func (p *parser) parseAttributeOperand(kind module.AttributeKind, start int) (entryForm, uint64) {
	switch row := &spec.Attributes[kind]; {
	case kind == module.AttrMemory && p.accept('('):
		effects := p.parseMemoryEffects()
		p.expect(')')
		return memoryEntry, effects.pack()
	case row.Form == spec.IntForm:
		keepsValue := p.choice.isLiteral && p.isMark('(')
		value := p.parseAttributeValue(kind)
		if (kind == module.AttrUWTable || kind == module.AttrDeadOnReturn) && !keepsValue && !p.has(row.ValueSpan()) {
			return enumEntry, 0
		}
		return intEntry, value
	case row.Form != spec.TypeForm:
		return rareEntry, p.parseRangeAttribute(kind, start)
	case p.isMark('('):
		p.require(row.ValueSpan(), "a type on this attribute")
	case kind != module.AttrByRef && p.m.Dialect().TypedPointers:
		p.require(before(spec.TypedAttributes), "the attribute "+row.Keyword+" without a type")
		return enumEntry, 0
	}
	p.expect('(')
	t := p.parseType()
	p.expect(')')
	return typeEntryForm, uint64(t.Index())
}

// parseRangeAttribute parses the value of the attribute at offset start, and returns an index in attributeTables.rare:
//
//	"(" Type Range ")" | "(" "(" Range ")" { "," "(" Range ")" } ")" .
func (p *parser) parseRangeAttribute(kind module.AttributeKind, start int) uint64 {
	// Building the ranges costs far more than looking up their text.
	text := p.source[start:findRangesEnd(p.source, p.start)]
	if index := p.rareAttributes.find(text); index != nil {
		p.seek(start + len(text))
		return *index
	}
	a := module.Attribute{Form: module.RangeListAttribute, Kind: kind}
	p.expect('(')
	if spec.Attributes[kind].Form == spec.RangeForm {
		offset := p.start
		t := p.parseType()
		if !t.IsInt() {
			failType(offset, "an integer type", t)
		}
		r := p.parseRange(t.Bits())
		if r.Lower.Cmp(r.Upper) == 0 && r.Lower.Sign() != 0 && !p.choice.isLiteral {
			failAt(offset, "expected bounds that differ or are both 0, found %v twice", r.Lower)
		}
		a.Form, a.Ranges = module.RangeAttribute, []module.Range{r}
	}
	for a.Form == module.RangeListAttribute && (a.Ranges == nil || p.accept(',')) {
		offset := p.start
		p.expect('(')
		r := p.parseRange(64)
		if r.Lower.Cmp(r.Upper) >= 0 || a.Ranges != nil && r.Lower.Cmp(a.Ranges[len(a.Ranges)-1].Upper) <= 0 {
			failAt(offset, "expected ranges that are ascending, apart and not empty, found (%v, %v)", r.Lower, r.Upper)
		}
		a.Ranges = append(a.Ranges, r)
		p.expect(')')
	}
	end := p.start + 1
	p.expect(')')
	index := p.internRareAttribute(p.source[start:end], &a)
	p.rareAttributes.set(p.source[start:end], index)
	return index
}

// findRangesEnd returns the offset after the parenthesis that matches the one at offset i, if that is near.
func findRangesEnd(s string, i int) int {
	const maxLength = 256
	for depth, end := 0, min(len(s), i+maxLength); i < end; {
		switch s[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		i++
		if depth == 0 {
			break
		}
	}
	return i
}

// keepKey returns a copy of key, which is valid until p is released.
func (p *parser) keepKey(key []byte) string {
	start := len(p.keys)
	p.keys = append(alloc.Reserve(p.keys, len(key)), key...)
	return viewString(p.keys[start:])
}

// viewString returns data as a string without copying it. The bytes must not change while the string is in use.
func viewString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// internAttributeKey returns the index in attributeLists of the entries in attributeKey, which it empties.
func (p *parser) internAttributeKey() int {
	index, isNew := p.attributeLists.intern(viewString(p.attributeKey))
	if isNew {
		p.attributeLists.entries[index].key = p.keepKey(p.attributeKey)
	}
	p.attributeKey = p.attributeKey[:0]
	return index
}

// getAttributeList returns the index in the module of the list that internAttributeKey returned keyIndex for.
func (p *parser) getAttributeList(keyIndex int) uint32 {
	entry := &p.attributeLists.entries[keyIndex]
	if entry.value == 0 {
		entry.value = p.internAttributeList(entry.key) + 1
	}
	return entry.value - 1
}

// takeAttributeList returns the index of the list whose entries are in attributeKey, which it empties.
func (p *parser) takeAttributeList() uint32 {
	if len(p.attributeKey) == 0 {
		return 0
	}
	return p.getAttributeList(p.internAttributeKey())
}

// internAttributeList returns the index of the list with the given key, in which the entries of a slot are adjacent.
func (p *parser) internAttributeList(key string) uint32 {
	p.lock()
	known, isNew := p.attributes.lists.insert(key)
	if isNew {
		groups := make([]*module.AttributeGroup, 0, 16)
		for rest := key; rest != ""; {
			end := entrySize
			for end < len(rest) && rest[end+4:end+8] == rest[4:8] {
				end += entrySize
			}
			if g := p.internAttributeGroup(rest[:end]); len(g.Attributes) > 0 {
				groups = append(groups, g)
			}
			rest = rest[end:]
		}
		// The slots ascend, and that of the function comes last. LLVM has it first.
		if last := len(groups) - 1; last >= 0 {
			list := p.slabs.groupLists.Make(len(groups))
			if groups[last].Slot == module.FunctionSlot {
				list[0] = groups[last]
				copy(list[1:], groups)
			} else {
				copy(list, groups)
			}
			*known = uint32(p.storage.AddAttributes(list).Index())
		}
	}
	index := *known
	p.unlock()
	return index
}

func (p *parser) internAttributeGroup(key string) *module.AttributeGroup {
	g, isNew := p.attributes.groups.insert(key)
	if isNew {
		slot := decodeEntry(key).slot
		p.attributeList = p.appendAttributes(p.attributeList[:0], key)
		if !p.choice.isLiteral {
			p.attributeList = p.upgradeAttributes(slot, removeDuplicates(p.attributeList))
		}
		*g = p.slabs.groups.New()
		(*g).Slot, (*g).Attributes = slot, p.slabs.attributes.Keep(p.attributeList)
	}
	return *g
}

// appendAttributes appends the attributes of the entries in key.
func (p *parser) appendAttributes(list []module.Attribute, key string) []module.Attribute {
	for ; key != ""; key = key[entrySize:] {
		e := decodeEntry(key)
		if e.form == setEntry { // like LLVM, takes an undefined set as empty
			set := p.attributeSets.get(makeNumberKey(e.value))
			p.charge(uint64(len(set)))
			start := len(list)
			list = p.appendAttributes(list, set)
			if !p.choice.isLiteral { // see resolveAttributes
				list = list[:start+len(slices.DeleteFunc(list[start:], func(a module.Attribute) bool { return a.Kind == module.AttrAlign }))]
			}
			continue
		}
		if e.form == intEntry && e.value == 0 && module.AttributeKind(e.kind) == module.AttrAlignStack {
			continue
		}
		a := alloc.Next(&list)
		a.Kind = module.AttributeKind(e.kind)
		switch e.form {
		case intEntry:
			a.Form, a.Int = module.IntAttribute, e.value
		case memoryEntry:
			a.Form, a.Int = module.IntAttribute, p.encodeMemoryEffects(unpackMemoryEffects(e.value))
		case typeEntryForm:
			a.Form, a.Type = module.TypeAttribute, p.storage.Types()[e.value]
		case rareEntry:
			*a = p.attributes.rare.entries[e.value].value
		}
	}
	return list
}

// removeDuplicates keeps the last attribute of each kind or key.
func removeDuplicates(list []module.Attribute) []module.Attribute {
	type identity struct {
		kind module.AttributeKind
		key  string
	}
	if !mayHaveDuplicates(list) {
		return list
	}
	indices, kept := map[identity]int{}, list[:0]
	for _, a := range list {
		if index, ok := indices[identity{a.Kind, a.Key}]; ok {
			kept[index] = a
			continue
		}
		indices[identity{a.Kind, a.Key}] = len(kept)
		kept = append(kept, a)
	}
	return kept
}

// mayHaveDuplicates reports whether two attributes have the same kind and key, or list is too long to compare all pairs.
func mayHaveDuplicates(list []module.Attribute) bool {
	const maxLength = 32
	for i := 1; i < min(len(list), maxLength); i++ {
		for k := range list[:i] {
			if list[k].Kind == list[i].Kind && list[k].Key == list[i].Key {
				return true
			}
		}
	}
	return len(list) > maxLength
}

// parseAttributeSet parses:
//
//	"attributes" "#" integer "=" "{" { Attribute } "}" .
func (p *parser) parseAttributeSet() {
	p.next()
	if p.getToken() != tokenAttributeID {
		p.failExpected("the number of an attribute group, such as #0")
	}
	set, _ := p.attributeSets.insert(p.getKey())
	p.next()
	p.expect('=')
	p.expect('{')
	for !p.isMark('}') {
		if p.isMark('#') || !p.acceptAttribute(module.FunctionSlot) {
			p.failExpected(`an attribute or "}"`)
		}
	}
	p.charge(uint64(len(*set)))
	*set += p.keepKey(p.attributeKey)
	p.attributeKey = p.attributeKey[:0]
	p.next()
}
