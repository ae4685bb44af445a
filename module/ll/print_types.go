package ll

import (
	"slices"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
)

// numberStructs numbers the identified structures that have no name.
func (t *tables) numberStructs() {
	if !slices.ContainsFunc(t.types, isNumbered) {
		return
	}
	t.structs, t.structNumbers = slices.Clone(t.findStructs()), map[*module.Type]uint64{}
	for _, typ := range slices.Concat(t.structs, t.types) {
		if _, has := t.structNumbers[typ]; !has && isNumbered(typ) {
			t.structNumbers[typ] = uint64(len(t.structNumbers))
		}
	}
}

func isNumbered(t *module.Type) bool { return t.IsIdentified() && t.Name() == "" }

// appendTypeByIndex appends the type with the given index.
func (p *printer) appendTypeByIndex(b []byte, index uint32) []byte {
	entry := p.findType(index)
	if entry.short.n != 0 && hasFreeArea(b) {
		return extend(b, getFreeArea(b).put(0, &entry.short))
	}
	return p.appendTypeSlow(b, p.types[index], entry)
}

func (p *printer) appendType(b []byte, t *module.Type) []byte {
	return p.appendTypeByIndex(b, uint32(t.Index()))
}

func (p *printer) appendTypeSlow(b []byte, t *module.Type, entry *cachedText) []byte {
	if entry.long != 0 {
		return p.appendLongText(b, entry)
	}
	b = p.appendText(b, "")
	start := p.startText(b)
	switch {
	case p.err != nil:
	case t.Depth() > p.limits.TypeDepth:
		return p.failWithLimit(b, "TypeDepth", p.limits.TypeDepth)
	case isNumbered(t):
		b = decimal.Append(append(b, '%'), p.structNumbers[t])
	case t.IsIdentified():
		b = llsyntax.AppendName(append(b, '%'), t.Name())
	default:
		b = p.appendTypeDefinition(b, t)
	}
	p.cacheText(entry, b, start)
	return b
}

// appendTypeDefinition appends the outermost level of t, and the types within it. If it were inlined, the compiler
// would inline nothing in its function literal.
//
//go:noinline
func (p *printer) appendTypeDefinition(b []byte, t *module.Type) []byte {
	return t.AppendDefinition(b, func(b []byte, part *module.Type) []byte {
		entry := p.findType(uint32(part.Index())) // as in appendTypeByIndex, whose call would double the cost of a field
		if entry.short.n != 0 && hasFreeArea(b) {
			return extend(b, getFreeArea(b).put(0, &entry.short))
		}
		return p.appendTypeSlow(b, part, entry)
	})
}

// appendStructDefinitions appends the identified structures that the module uses, those without a name first.
func (p *printer) appendStructDefinitions(b []byte) []byte {
	structs := p.structs
	if structs == nil {
		structs = p.findStructs()
	}
	b = appendIf(b, len(structs) > 0, "\n")
	for _, numbered := range []bool{true, false} {
		for _, t := range structs {
			if isNumbered(t) == numbered {
				b = append(p.appendTypeDefinition(append(p.appendType(b, t), " = type "...), t), '\n')
			}
		}
	}
	return b
}
