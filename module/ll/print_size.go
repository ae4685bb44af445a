package ll

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// countEntities counts the module's instructions, constants, globals and metadata nodes. It is a cheap lower bound of
// estimateInputSize.
func (t *tables) countEntities() int {
	n := len(t.storage.Metadata.Nodes) + len(t.storage.Constants.Nodes) + len(t.globals)
	for _, f := range t.functions {
		n += len(t.storage.Body(f).Nodes)
	}
	return n
}

// estimateInputSize estimates the module's file size in bytes: its strings, plus a constant for each record.
func (t *tables) estimateInputSize() int {
	const perRecord = 2
	s := t.storage
	size := t.measureSharedStrings()
	for _, typ := range t.types {
		size += int64(perRecord + len(typ.Name()) + len(typ.Fields()))
	}
	for i := range s.Constants.Nodes {
		d := s.Constants.Detail(&s.Constants.Nodes[i])
		size += int64(perRecord + len(d.Data) + len(d.Operands))
	}
	for i := range s.Metadata.Nodes {
		size += int64(perRecord + s.Metadata.Nodes[i].At.Len)
	}
	for _, g := range s.Globals() {
		size += int64(4*perRecord + len(g.Name()))
	}
	for _, named := range t.m.NamedMetadata() {
		size += int64(perRecord + len(named.Name) + len(named.Nodes))
	}
	size += estimateAttributesSize(s.AttributeLists())
	for _, f := range t.functions {
		body := s.Body(f)
		size += int64(perRecord*len(body.Nodes) + len(body.Pool)/2)
		for _, symbol := range sideOf(body).Symbols {
			size += int64(len(symbol.Name))
		}
	}
	return int(min(size, math.MaxInt32))
}

// measureSharedStrings returns the bytes of the strings that a file holds once, however many of its parts use them.
func (t *tables) measureSharedStrings() (size int64) {
	type key struct { // not the whole text, which would be hashed again for each use
		start  string
		length int
	}
	m, s, seen := t.m, t.storage, map[key]bool{}
	add := func(texts ...string) {
		for _, text := range texts {
			if k := (key{text[:min(len(text), 64)], len(text)}); text != "" && !seen[k] {
				seen[k] = true
				size += int64(len(text))
			}
		}
	}
	add(m.Asm, m.SourceName, m.Triple, m.DataLayout)
	add(slices.Concat(m.DependentLibraries, s.AttachmentKinds, s.SyncScopes, s.BundleTags)...)
	for c := range m.Comdats() {
		add(c.Name)
	}
	for _, g := range s.Globals() {
		add(g.Section, g.Partition)
	}
	for _, f := range t.functions {
		add(f.GC)
	}
	return size
}

// estimateAttributesSize estimates the bytes that attribute lists take in a file.
func estimateAttributesSize(lists []*module.Attributes) (size int64) {
	seen := map[*module.AttributeGroup]bool{}
	for _, list := range lists {
		for _, g := range list.Groups() {
			for i := 0; !seen[g] && i < len(g.Attributes); i++ {
				a := &g.Attributes[i]
				size += int64(1 + len(a.Key) + len(a.Value) + len(a.Ranges) + len(a.Operands))
			}
			seen[g] = true
		}
	}
	return size
}
