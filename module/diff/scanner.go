package diff

import (
	"hash/maphash"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
)

var seed = maphash.MakeSeed()

// A scanner computes the shapes and references of lines.
type scanner struct {
	nodes, types, globals, groups nameTable // the numbered definitions
	locals                        nameTable
	shape                         []byte
	references                    []reference
	referenceSlab                 alloc.Slab[reference]
}

// A nameTable maps names without their sigil to references. Most names are numbers, which need no hashing.
type nameTable struct {
	byNumber []nameEntry
	byName   map[string]nameEntry
}

type nameEntry struct {
	reference reference
	isDefined bool
}

// parseNumber returns the value of name if it consists of up to nine digits, and otherwise -1.
func parseNumber(name string) (number int) {
	if name == "" || len(name) > 9 {
		return -1
	}
	for _, c := range []byte(name) {
		if c-'0' > 9 {
			return -1
		}
		number = number*10 + int(c-'0')
	}
	return number
}

// define adds name. The printer assigns numbers consecutively, which bounds the length of byNumber.
func (t *nameTable) define(name string, r reference) {
	if number := parseNumber(name); number >= 0 {
		t.byNumber = alloc.Extend(t.byNumber, number+1)
		t.byNumber[number] = nameEntry{r, true}
		return
	}
	if t.byName == nil {
		t.byName = map[string]nameEntry{}
	}
	t.byName[name] = nameEntry{r, true}
}

func (t *nameTable) lookUp(name string) nameEntry {
	if number := parseNumber(name); number < 0 {
		return t.byName[name]
	} else if number < len(t.byNumber) {
		return t.byNumber[number]
	}
	return nameEntry{}
}

// getNumbered returns the table of the numbered definitions whose names start with sigil.
func (s *scanner) getNumbered(sigil byte) *nameTable {
	switch sigil {
	case '!':
		return &s.nodes
	case '%':
		return &s.types
	case '@':
		return &s.globals
	}
	return &s.groups
}

// scanDefinitions sets the shape and the references of each line.
func scanDefinitions(definitions []definition) {
	var s scanner
	for i, d := range definitions {
		if d.isNumbered {
			s.getNumbered(d.name[0]).define(d.name[1:], reference(i))
		}
	}
	for i := range definitions {
		s.scanDefinition(&definitions[i])
	}
}

// oldLabelPrefix precedes the number of a block before LLVM 9.
const oldLabelPrefix = "; <label>:"

// cutLocalDefinition returns the name, without a sigil, of the value or block that a line of a body defines, and the
// rest of the line. If there is none, the name is empty.
func cutLocalDefinition(text string) (name, rest string) {
	if strings.HasPrefix(text, "  %") {
		name, rest = cutToken(text[2:])
		return name[1:], rest
	} else if text == "" || text == "}" || text[0] == ' ' {
		return "", text
	}
	return cutToken(strings.TrimPrefix(text, oldLabelPrefix))
}

func (s *scanner) scanDefinition(d *definition) {
	s.locals = nameTable{byNumber: s.locals.byNumber[:0]}
	if len(d.lines) > 1 {
		s.collectLocals(d)
	}
	for i := range d.lines {
		l := &d.lines[i]
		text := l.text
		s.shape, s.references = s.shape[:0], s.references[:0]
		if i > 0 {
			name, rest := cutLocalDefinition(text)
			s.shape, text = append(s.shape, trimNumber(name)...), rest
		} else if d.isNumbered {
			_, text = cutToken(strings.TrimPrefix(text, "attributes "))
			s.shape = append(s.shape, trimUniquingSuffix(d.name)...)
		}
		s.scanText(text)
		l.shape, l.references = maphash.Bytes(seed, s.shape), s.referenceSlab.Keep(s.references)
	}
}

// collectLocals fills s.locals for the function d. Its arguments get the indexes that follow those of its lines.
func (s *scanner) collectLocals(d *definition) {
	nextArgument := len(d.lines)
	for text := d.lines[0].text; text != ""; {
		var token string
		token, text = cutToken(text)
		if token[0] == '%' && !s.types.lookUp(token[1:]).isDefined {
			s.locals.define(token[1:], ^reference(nextArgument))
			nextArgument++
		}
	}
	for i, l := range d.lines[1:] {
		if name, _ := cutLocalDefinition(l.text); name != "" {
			s.locals.define(name, ^reference(i+1))
		}
	}
}

// scanText appends the references in text to s.references, and the rest, up to any comment, to s.shape.
func (s *scanner) scanText(text string) {
	isInBlockAddress := false // whose block may be in another function
	for end := 0; ; {
		for end < len(text) && characterClasses[text[end]]&(sigilClass|delimiterClass) == 0 {
			end++
		}
		if end == len(text) || text[end] == ';' {
			// The padding before a comment depends on the length of the label.
			s.shape = append(s.shape, strings.TrimRight(text[:end], " ")...)
			return
		}
		token, rest := cutToken(text[end:])
		var entry nameEntry
		switch token[0] {
		case '%':
			if !isInBlockAddress {
				entry = s.locals.lookUp(token[1:])
			}
			isInBlockAddress = false
		case '@':
			isInBlockAddress = strings.HasSuffix(text[:end], "blockaddress(")
		}
		if !entry.isDefined && token[0] != '"' {
			entry = s.getNumbered(token[0]).lookUp(token[1:])
		}
		if !entry.isDefined {
			end += len(token)
			continue
		}
		s.shape, s.references = append(append(s.shape, text[:end+1]...), 0), append(s.references, entry.reference)
		if entry.reference.isLocal() {
			s.shape = append(s.shape, trimNumber(token)...)
		}
		text, end = rest, 0
	}
}
