package module

import (
	"slices"

	"github.com/bitcode/bitcode/module/internal/store"
)

// This file takes removed globals out of metadata. Global.Remove cannot: it would search the module for each one.

// Normalized returns the module to print or encode. That is the loaded module itself or, if its metadata refers to a
// removed global, a clone with null there, or poison where an instruction describes it. LLVM does the same.
// Others may be reading the module, so it does not change.
func (s accessor) Normalized() *Module {
	m := s.m
	if m.dialect.PNaCl || !slices.ContainsFunc(m.globals, (*Global).IsRemoved) {
		return m
	}
	isDangling, normalized := m.findDanglingValues(), m
	getClone := func() *Module {
		if normalized == m {
			normalized = m.Clone()
		}
		return normalized
	}
	for i := range m.store.Metadata.Nodes {
		n, node := Metadata{m, store.Metadata.Ref(i)}, &m.store.Metadata.Nodes[i]
		if node.IsString {
			continue
		}
		words := m.store.Metadata.Words(node)
		for k := range node.Len() {
			// Most operands are numbers or other metadata, and testing the tag is cheaper than consulting the schema.
			if tag := store.Ref(*node.RefAt(words, k)).Tag(); (tag == store.Global || tag == store.Constant) && isDangling(n.operandRef(k)) {
				Metadata{getClone(), n.ref}.SetOperand(k, Value{})
			}
		}
	}
	for f := range m.Functions() {
		body := f.loadBody()
		for i := range body.Nodes {
			user, n := Inst{f, int32(i)}, &body.Nodes[i]
			if op := Opcode(n.Op); auxKinds[op] != auxCall && !op.IsDebugRecord() && !op.isMetadataList() {
				continue
			}
			for k, r := range body.Operands(n) {
				if !r.IsLocal() && isDangling(r) && !user.IsRemoved() && user.IsMetadataOperand(k) {
					clone := getClone()
					clone.Counterpart(user.Value()).Inst().SetOperand(k, clone.poisonOrNone(clone.value(r).Type()))
				}
			}
		}
	}
	return normalized
}

// findDanglingValues returns a test for the removed globals and the constants that are made from them.
func (m *Module) findDanglingValues() func(store.Ref) bool {
	table := &m.store.Constants
	dangling := make([]bool, len(table.Nodes))
	isDangling := func(r store.Ref) bool {
		return r.Tag() == store.Global && m.globals[r.Index()].removed || r.Tag() == store.Constant && dangling[r.Index()]
	}
	// The operands of a constant come before it in the table.
	for i := range dangling {
		dangling[i] = slices.ContainsFunc(table.Operands(&table.Nodes[i]), isDangling)
	}
	return isDangling
}
