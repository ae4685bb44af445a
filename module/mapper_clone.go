package module

import (
	"reflect"
	"slices"

	"github.com/bitcode/bitcode/module/internal/store"
)

// Clone returns an independent copy of m. Every type, global, constant, block and instruction keeps its index; see
// [Module.Counterpart]. Several goroutines may clone a loaded module at once.
func (m *Module) Clone() *Module {
	c := &Module{
		Producer: m.Producer, SourceName: m.SourceName, Triple: m.Triple, DataLayout: m.DataLayout, Asm: m.Asm,
		DependentLibraries: slices.Clone(m.DependentLibraries), Trailing: slices.Clone(m.Trailing), LTO: m.LTO,
		asmFragments: m.asmFragments, dialect: m.dialect, loadErr: m.Load(),
	}
	// Under the identity mapping, tables of indices are copied whole, and only pointers are mapped.
	c.scope.m, c.store = c, m.store.Clone()
	c.cloneTypes(m)
	mp := NewMapper(m, c)
	mp.types, c.store.EditBlocker = c.types, m.store.EditBlocker // the clone shares the source, and so loses nothing
	c.attributes = slices.Clone(m.attributes)
	for i, list := range c.attributes {
		if groups, changed := mp.mapGroups(list.Groups()); changed {
			c.attributes[i] = &Attributes{list.index, groups}
		}
	}
	for _, comdat := range m.comdats {
		mp.MapComdat(comdat)
	}
	c.globals = make([]*Global, len(m.globals))
	for i, original := range m.globals {
		g := mp.newGlobal(original, func(list *Attributes) *Attributes { return c.attributes[list.Index()] })
		g.valueType, g.addressType = c.types[g.valueType.index], c.types[g.addressType.index]
		if f, ok := original.owner.(*Function); ok && !f.removed {
			g.owner.(*Function).body = f.loadBody().Clone()
		}
		c.globals[i] = g
	}
	for _, list := range m.named {
		list.Nodes = slices.Clone(list.Nodes)
		for k := range list.Nodes {
			list.Nodes[k].m = c
		}
		c.named = append(c.named, list)
	}
	return c
}

func (m *Module) cloneTypes(from *Module) {
	types := make([]Type, len(from.types))
	m.types, m.typeSlots = make([]*Type, len(types)), slices.Clone(from.typeSlots)
	for i, t := range from.types {
		types[i], m.types[i] = *t, &types[i]
	}
	for _, t := range m.types {
		t.members = m.slabs.members.Keep(t.members)
		for k, member := range t.members {
			t.members[k] = m.types[member.index]
		}
		if t.elem != nil {
			t.elem = m.types[t.elem.index]
		}
	}
}

// Counterpart returns the value of m that corresponds to one of the module it was cloned from, or of another clone.
// The value must have existed at the time of cloning.
func (m *Module) Counterpart(v Value) Value {
	if f := v.Parent(); f != nil {
		return m.value(f.ref).Function().Counterpart(v)
	}
	return m.value(v.ref)
}

// Counterpart returns the argument, block or instruction of f that corresponds to v, of the function from which
// [Function.Clone] or [Mapper.CopyDefinition] copied the body of f.
func (f *Function) Counterpart(v Value) Value { return f.value(v.ref) }

// Clone adds a copy of f to its module. Blocks and instructions keep their indices. Recursive calls still go to f,
// while the copy has block addresses and a debug-info subprogram of its own.
func (f *Function) Clone(name string) *Function {
	mp := NewMapper(f.m, f.m)
	c := mp.CopyDeclaration(&f.Global, name, nil)
	mp.Constant = func(v Value) Value {
		if v.hasKind(ConstBlockAddress) && v.Operand(0) == f.Value() {
			return v.WithOperands(c.Value())
		}
		return Value{}
	}
	for _, n := range f.findOwnedMetadata() {
		mp.SetValue(n.Value(), mp.CopyMetadata(n).Value())
	}
	_ = mp.CopyDefinition(&f.Global, c) // Module.Err reports an error from loading
	_ = mp.Flush()                      // nothing is deferred
	return c.owner.(*Function)
}

// findOwnedMetadata returns the nodes that no two functions may share: the subprogram of f, its assignment IDs, and the
// local nodes of f that refer to those.
func (f *Function) findOwnedMetadata() []Metadata {
	subprogram := f.Attachment("dbg")
	if f.IsDeclaration() || !subprogram.IsValid() {
		return nil
	}
	// Find the local nodes that f uses, and the users of each.
	users := map[Metadata][]Metadata{subprogram: nil}
	local, owned := []Metadata{subprogram}, []Metadata{subprogram}
	visit := func(r store.Ref, user Metadata) {
		if r.Tag() != store.Metadata {
			return
		}
		n := Metadata{f.m, r}
		if _, visited := users[n]; !visited {
			switch n.Kind() {
			case "DIAssignID":
				owned = append(owned, n)
			case "", "DILocation", "DILexicalBlock", "DILexicalBlockFile", "DILocalVariable", "DILabel", "DIImportedEntity":
			default:
				return
			}
			local, users[n] = append(local, n), nil
		}
		if user.IsValid() {
			users[n] = append(users[n], user)
		}
	}
	for _, a := range f.attachments {
		visit(a.Node, Metadata{})
	}
	for inst := range f.users() {
		for _, r := range inst.refs() {
			visit(r, Metadata{})
		}
		for _, a := range inst.attachmentList() {
			visit(a.Node, Metadata{})
		}
		if l := f.body.Side.Location(inst.Index()); l != nil {
			visit(l.Scope, Metadata{})
			visit(l.InlinedAt, Metadata{})
		}
	}
	for i := 0; i < len(local); i++ {
		for k := range local[i].NumOperands() {
			visit(local[i].operandRef(k), local[i])
		}
	}

	// Follow the users backward. Deleting an entry marks its node as listed.
	var result []Metadata
	for i := 0; i < len(owned); i++ {
		if list, unlisted := users[owned[i]]; unlisted {
			delete(users, owned[i])
			result, owned = append(result, owned[i]), append(owned, list...)
		}
	}
	return result
}

// MoveFrom replaces all contents of m, and its dialect, with those of other, which must not be used afterwards. Handles
// into either module become invalid, except for types, attribute lists and pointers to the globals of other.
func (m *Module) MoveFrom(other *Module) {
	_ = other.Load() // Module.Err reports it
	// No goroutine holds a lock of either module, so they can be copied.
	reflect.ValueOf(m).Elem().Set(reflect.ValueOf(other).Elem())
	m.scope.m = m
	m.constantUses.Store(nil)
	for _, g := range m.globals {
		g.m = m
		if f, ok := g.owner.(*Function); ok {
			f.scope.m = m
			f.ForgetAnalyses()
		}
	}
	for _, list := range m.named {
		for k := range list.Nodes {
			list.Nodes[k].m = m
		}
	}
}
