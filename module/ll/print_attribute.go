package ll

import (
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// appendAttribute appends one attribute. inSet selects the syntax of a numbered set, such as align=4 for align 4.
func (p *printer) appendAttribute(b []byte, a *module.Attribute, inSet bool) []byte {
	switch a.Form {
	case module.StringAttribute, module.KeyValueAttribute:
		b = p.appendQuoted(b, a.Key)
		if a.Value != "" {
			b = p.appendQuoted(append(b, '='), a.Value)
		}
		return b
	case module.UnknownAttribute:
		b = append(b, "attribute.unknown"...)
		for _, operand := range a.Operands {
			b = decimal.Append(append(b, '.'), operand)
		}
		return b
	}
	b = append(b, a.Kind.String()...)
	switch {
	case a.Form == module.IntAttribute:
		return appendUnknownBits(p.appendAttributeValue(b, a.Kind, a.Int, inSet), getUnknownBits(a.Kind, a.Int))
	case a.Form == module.TypeAttribute && a.Type != nil:
		return append(p.appendType(append(b, '('), a.Type), ')')
	case a.Form == module.RangeAttribute && len(a.Ranges) == 1:
		r := a.Ranges[0]
		b = append(decimal.Append(append(b, "(i"...), uint64(r.Bits)), ' ')
		return append(r.Upper.Append(append(r.Lower.Append(b, 10), ", "...), 10), ')')
	case a.Form == module.RangeListAttribute:
		list := newSeparatedList(append(b, '('), ", ")
		for _, r := range a.Ranges {
			list.b = appendRange(list.next(), r)
		}
		return append(list.b, ')')
	}
	return b
}

// getUnknownBits returns the bits of the value n of an attribute that its text does not show.
func getUnknownBits(kind module.AttributeKind, n uint64) uint64 {
	var known uint64
	switch kind {
	case module.AttrAllocKind:
		known = 1<<len(spec.AllocKinds) - 1
	case module.AttrNoFPClass:
		known = spec.FloatClasses[0].Bits
	case module.AttrCaptures, module.AttrDenormalFPEnv:
		known = 0xFF
	case module.AttrUWTable:
		known = min(n, 2) & n
	case module.AttrMemory:
		known = 1<<(2*len(spec.MemoryLocations)) - 1
		if n>>spec.MemoryEncodingShift < uint64(len(spec.MemoryEncodings)) {
			known |= 0xFF << spec.MemoryEncodingShift
		}
	default:
		return 0
	}
	return n &^ known
}

// A separatedList appends items to b with a separator between them.
type separatedList struct {
	b                  []byte
	pending, separator string
}

func newSeparatedList(b []byte, separator string) separatedList {
	return separatedList{b: b, separator: separator}
}

// next returns the buffer with the pending separator appended.
func (l *separatedList) next() []byte {
	b := append(l.b, l.pending...)
	l.pending = l.separator
	return b
}

func (l *separatedList) add(item string) { l.b = append(l.next(), item...) }

// addMembers adds the keyword of each member whose bits are all in set and not covered by an earlier member.
func (l *separatedList) addMembers(set uint64, members []spec.Member) {
	for _, m := range members {
		if set&m.Bits == m.Bits {
			l.add(m.Keyword)
			set &^= m.Bits
		}
	}
}

// hasSetSyntax reports whether an attribute is written as keyword=value in a numbered set.
func hasSetSyntax(kind module.AttributeKind) bool {
	return kind == module.AttrAlign || kind == module.AttrAlignStack || kind == module.AttrDereferenceable || kind == module.AttrDereferenceableOrNull
}

// appendAttributeValue appends what follows the keyword of an attribute that holds a number.
func (p *printer) appendAttributeValue(b []byte, kind module.AttributeKind, n uint64, inSet bool) []byte {
	const low32 = 1<<32 - 1
	if inSet && hasSetSyntax(kind) {
		return decimal.Append(append(b, '='), n)
	}
	switch kind {
	case module.AttrAlign:
		return decimal.Append(append(b, ' '), n)
	case module.AttrDeadOnReturn:
		if n == spec.AllBytesDead {
			return b
		}
	case module.AttrDenormalFPEnv:
		return appendDenormalModes(b, n&0xF, n>>4&0xF)
	case module.AttrAllocSize, module.AttrVScaleRange:
		if kind == module.AttrAllocSize && n&low32 == low32 {
			return appendParenthesized(b, "(", n>>32)
		}
		return appendParenthesized(decimal.Append(append(b, '('), n>>32), ",", n&low32)
	case module.AttrUWTable:
		if n == 1 {
			return append(b, "(sync)"...)
		}
		return b
	case module.AttrAllocKind:
		l := newSeparatedList(append(b, `("`...), ",")
		l.addMembers(n, spec.AllocKinds)
		return append(l.b, `")`...)
	case module.AttrNoFPClass:
		return appendFloatClasses(b, n)
	case module.AttrCaptures:
		return appendCaptures(b, n>>4&0xF, n&0xF)
	case module.AttrMemory:
		return p.appendMemoryEffects(b, n)
	}
	return appendParenthesized(b, "(", n)
}

func appendFloatClasses(b []byte, classes uint64) []byte {
	l := newSeparatedList(append(b, '('), " ")
	l.addMembers(classes, spec.FloatClasses)
	return append(appendIf(l.b, classes == 0, "none"), ')')
}

// appendDenormalModes appends the operands of denormal_fpenv(...): the modes of all types, and those of float if they
// differ.
func appendDenormalModes(b []byte, defaultModes, floatModes uint64) []byte {
	l := newSeparatedList(append(b, '('), ", ")
	add := func(label string, modes uint64) {
		output, input := modes&3, modes>>2
		l.add(label + spec.DenormalModes[output])
		if input != output {
			l.b = append(append(l.b, '|'), spec.DenormalModes[input]...)
		}
	}
	if defaultModes != 0 || floatModes == 0 {
		add("", defaultModes)
	}
	if floatModes != defaultModes {
		add("float: ", floatModes)
	}
	return append(l.b, ')')
}

// appendCaptures appends the components of captures(...): the default ones, and those of the return value if they
// differ.
func appendCaptures(b []byte, defaultValue, returned uint64) []byte {
	l := newSeparatedList(append(b, '('), ", ")
	add := func(components uint64) {
		l.addMembers(components, spec.CaptureComponents)
		if components == 0 {
			l.add("none")
		}
	}
	if defaultValue != 0 || defaultValue == returned {
		add(defaultValue)
	}
	if defaultValue != returned {
		l.add("ret: ")
		l.pending = ""
		add(returned)
	}
	return append(l.b, ')')
}

// appendMemoryEffects appends the operands of memory(...). effects has two bits for each memory location.
func (p *printer) appendMemoryEffects(b []byte, effects uint64) []byte {
	// Bitcode states the version of the encoding in the top byte. Version 0 is that of LLVM 16 to 20.
	syntax := p.syntax
	if effects>>spec.MemoryEncodingShift != 0 {
		syntax = spec.Later(syntax, spec.MemoryLocations[2].Since)
	}
	type location struct {
		keyword string
		access  uint64
	}
	var defaultValue, union uint64
	locations := make([]location, 0, len(spec.MemoryLocations))
	for _, row := range spec.MemoryLocations {
		if !row.In(spec.Later(syntax, spec.Attributes[module.AttrMemory].Since)) {
			continue
		}
		locations = append(locations, location{row.Keyword, effects & 3})
		if row.Keyword == "" {
			defaultValue = effects & 3
		}
		union, effects = union|effects&3, effects>>2
	}
	if last := len(locations) - 1; spec.AllTargetMemory.In(syntax) && locations[last-1].access == locations[last].access {
		locations[last-1].keyword, locations = spec.AllTargetMemory.Keyword, locations[:last]
	}
	l := newSeparatedList(append(b, '('), ", ")
	if defaultValue != 0 || union == 0 {
		l.add(spec.MemoryAccesses[defaultValue])
	}
	for _, location := range locations {
		if location.access != defaultValue {
			l.add(location.keyword)
			l.b = append(append(l.b, ": "...), spec.MemoryAccesses[location.access]...)
		}
	}
	return append(l.b, ')')
}
