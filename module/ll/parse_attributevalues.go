package ll

import (
	"math"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// maxAlign is the largest alignment in bytes.
const maxAlign = 1 << 32

// parseAlignValue parses an alignment in bytes, which may be in parentheses.
func (p *parser) parseAlignValue() uint64 {
	isParenthesized := p.accept('(')
	offset := p.start
	n := p.parseUint(maxAlign)
	if n&(n-1) != 0 || n == 0 && !p.has(spec.ZeroAlignments) {
		failAt(offset, "expected an alignment that is a power of two, found %d", n)
	}
	if n > 1<<29 {
		p.require(spec.LargeAlignments, "alignments above 2^29")
	}
	if isParenthesized {
		p.expect(')')
	}
	return n
}

// parseAttributeValue parses what follows the keyword of an attribute that holds a number, and returns that number as
// bitcode has it. It is the inverse of appendAttributeValue.
func (p *parser) parseAttributeValue(kind module.AttributeKind) (value uint64) {
	const synchronousTable, asynchronousTable = 1, 2
	switch {
	case kind == module.AttrAlign || kind == module.AttrAlignStack:
		p.accept('=')
		return p.parseAlignValue()
	case kind == module.AttrUWTable && !p.isMark('('):
		return asynchronousTable
	case kind == module.AttrDeadOnReturn && !p.isMark('('):
		return spec.AllBytesDead
	case p.accept('='):
		return p.parseUint(math.MaxUint64)
	}
	p.expect('(')
	switch kind {
	case module.AttrUWTable:
		p.require(spec.Attributes[kind].ValueSpan(), "uwtable with a kind")
		value = asynchronousTable
		if p.acceptWord("sync") {
			value = synchronousTable
		} else if !p.acceptWord("async") {
			p.failExpected(`"sync" or "async"`)
		}
	case module.AttrAllocSize, module.AttrVScaleRange:
		value = p.parseNumberPair(kind)
	case module.AttrAllocKind:
		offset := p.start
		for word := range strings.SplitSeq(p.parseString(), ",") {
			bits := findMember(spec.AllocKinds, word)
			if bits == 0 {
				failAt(offset, "expected a kind of allocation, found %s", quoteExcerpt(word))
			}
			value |= bits
		}
	case module.AttrDeadOnReturn:
		p.require(spec.Attributes[kind].ValueSpan(), "dead_on_return with a byte count")
		value = p.parseUint(math.MaxUint64)
	case module.AttrDenormalFPEnv:
		value = p.parseDenormalModes()
	case module.AttrNoFPClass:
		value = p.parseFloatClasses()
	case module.AttrCaptures:
		value = p.parseCaptures()
	default:
		value = p.parseUint(math.MaxUint64)
	}
	p.expect(')')
	return value
}

// parseNumberPair parses the one or two operands of allocsize or vscale_range.
func (p *parser) parseNumberPair(kind module.AttributeKind) uint64 {
	first := p.parseUint(math.MaxUint32)
	switch {
	case p.accept(','):
		if kind == module.AttrAllocSize && p.getToken() == tokenInteger && p.number == first {
			p.failExpected("the index of another parameter")
		}
		return first<<32 | p.parseUint(math.MaxUint32)
	case kind == module.AttrAllocSize:
		return first<<32 | math.MaxUint32
	}
	return first<<32 | first
}

func (p *parser) parseMember(members []spec.Member, expected string) uint64 {
	bits := findMember(members, p.text())
	if bits == 0 {
		p.failExpected(expected)
	}
	p.next()
	return bits
}

func (p *parser) parseFloatClasses() (classes uint64) {
	if p.getToken() == tokenInteger && p.number != 0 {
		return p.parseUint(findMember(spec.FloatClasses, "all"))
	}
	for classes == 0 || !p.isMark(')') {
		classes |= p.parseMember(spec.FloatClasses, "a class of floating-point numbers")
	}
	return classes
}

// acceptQualifier skips word and a colon, and reports whether the current token is that word.
func (p *parser) acceptQualifier(word string) bool {
	if p.getToken() == tokenLabel && p.form == plainName && p.getName() == word {
		p.next()
		return true
	}
	if !p.acceptWord(word) {
		return false
	}
	p.expect(':')
	return true
}

// parseCaptures parses:
//
//	[ Components ] [ "," ] [ "ret" ":" Components ] .
func (p *parser) parseCaptures() uint64 {
	var components [2]uint64 // the default ones, and those of the return value
	for location, isFirst, isNone := 0, true, false; ; isFirst = false {
		if location == 0 && p.acceptQualifier("ret") {
			location, isFirst, isNone = 1, true, false
		}
		if isNone {
			p.failExpected(`no other component after "none"`)
		}
		isNone = isFirst && p.acceptWord("none")
		if !isNone {
			components[location] |= p.parseMember(spec.CaptureComponents, "a component of a pointer")
		}
		if !p.accept(',') {
			return components[0]<<4 | components[location]
		}
	}
}

// parseIndexedWord parses one of words, and returns its index.
func (p *parser) parseIndexedWord(words []string, expected string) uint64 {
	index := slices.Index(words, p.text())
	if index < 0 {
		p.failExpected(expected)
	}
	p.next()
	return uint64(index)
}

// parseDenormalModes parses [ Modes ] [ "," ] [ "float" ":" Modes ], where Modes is mode [ "|" mode ].
func (p *parser) parseDenormalModes() uint64 {
	parseModes := func() uint64 {
		output := p.parseIndexedWord(spec.DenormalModes[:], "a denormal mode")
		if !p.accept('|') {
			return output<<2 | output
		}
		return p.parseIndexedWord(spec.DenormalModes[:], "a denormal mode")<<2 | output
	}
	if p.acceptQualifier("float") {
		return parseModes() << 4
	}
	modes := parseModes()
	if !p.accept(',') {
		return modes<<4 | modes
	}
	if !p.acceptQualifier("float") {
		p.failExpected(`"float:"`)
	}
	return parseModes()<<4 | modes
}

// memoryEffects has the access to each of spec.MemoryLocations, as an index in spec.MemoryAccesses.
type memoryEffects [len(spec.MemoryLocations)]uint64

// parseMemoryEffects parses:
//
//	[ access ] { [ "," ] location ":" access } .
func (p *parser) parseMemoryEffects() (effects memoryEffects) {
	parseAccess := func(expected string) uint64 { return p.parseIndexedWord(spec.MemoryAccesses[:], expected) }
	for hasLocation, isFirst := false, true; isFirst || p.accept(','); isFirst = false {
		location := slices.IndexFunc(spec.MemoryLocations[:], func(row spec.Row) bool {
			return row.Keyword != "" && p.isMark(token(row.Keyword[0])) && p.acceptQualifier(row.Keyword)
		})
		switch {
		case location >= 0:
			row := spec.MemoryLocations[location]
			p.require(row.Span, "the memory location "+row.Keyword)
			effects[location], hasLocation = parseAccess("a kind of access"), true
		case p.acceptQualifier(spec.AllTargetMemory.Keyword):
			p.require(spec.AllTargetMemory.Span, "the memory location "+spec.AllTargetMemory.Keyword)
			access := parseAccess("a kind of access")
			effects[len(effects)-2], effects[len(effects)-1], hasLocation = access, access, true
		case hasLocation:
			p.failExpected("a memory location")
		default:
			access := parseAccess("a memory location or a kind of access")
			for i := range effects {
				effects[i] = access
			}
		}
	}
	return effects
}

func (e *memoryEffects) pack() (packed uint64) {
	for i, access := range e {
		packed |= access << (2 * i)
	}
	return packed
}

func unpackMemoryEffects(packed uint64) (e memoryEffects) {
	for i := range e {
		e[i] = packed >> (2 * i) & 3
	}
	return e
}

// encodeMemoryEffects returns the value of the attribute memory in the module's release.
func (p *parser) encodeMemoryEffects(effects memoryEffects) uint64 {
	p.dependOnRelease()
	return spec.EncodeMemoryEffects(effects, p.version)
}

// restrict applies a function attribute that memory replaced, and reports whether kind is one.
func (e *memoryEffects) restrict(kind module.AttributeKind) bool {
	const read, write = 1, 2
	var mask uint64
	var locations []string // that keep their access
	switch kind {
	case module.AttrReadNone:
	case module.AttrReadOnly:
		mask = read
	case module.AttrWriteOnly:
		mask = write
	case module.AttrArgMemOnly:
		locations = []string{"argmem"}
	case module.AttrInaccessibleMemOnly:
		locations = []string{"inaccessiblemem"}
	case module.AttrInaccessibleMemOrArgMemOnly:
		locations = []string{"argmem", "inaccessiblemem"}
	default:
		return false
	}
	for i, row := range spec.MemoryLocations {
		if !slices.Contains(locations, row.Keyword) {
			e[i] &= mask
		}
	}
	return true
}

// upgradeAttributes replaces the attributes that llvm-as of the release still takes, but no longer writes.
func (p *parser) upgradeAttributes(slot module.Slot, list []module.Attribute) []module.Attribute {
	if slot != module.FunctionSlot {
		for i := range list {
			if list[i].Kind == module.AttrNoCapture && p.has(spec.CapturesOnly) {
				list[i] = module.Attribute{Form: module.IntAttribute, Kind: module.AttrCaptures}
				return removeDuplicates(list)
			}
		}
		return list
	}
	if !p.has(spec.Attributes[module.AttrMemory].Span) {
		return list
	}
	var effects memoryEffects
	for i := range effects {
		effects[i] = uint64(len(spec.MemoryAccesses) - 1)
	}
	count := len(list)
	list = slices.DeleteFunc(list, func(a module.Attribute) bool { return effects.restrict(a.Kind) })
	if len(list) == count {
		return list
	}
	return removeDuplicates(append(list, module.Attribute{Form: module.IntAttribute, Kind: module.AttrMemory, Int: p.encodeMemoryEffects(effects)}))
}
