package link

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/storage"
)

// A structTable indexes the identified structures of the destination.
type structTable struct {
	byName map[string]*module.Type
	byBody map[*module.Type]*module.Type // by the literal structure with the same fields
}

func (table *structTable) addExisting(m *module.Module) {
	for t := range m.Types() {
		if t.IsIdentified() {
			table.addStruct(m, t)
		}
	}
}

func (table *structTable) addStruct(m *module.Module, t *module.Type) {
	if table.byName == nil {
		table.byName, table.byBody = map[string]*module.Type{}, map[*module.Type]*module.Type{}
	}
	table.byName[t.Name()] = t
	if t.IsOpaque() {
		return
	}
	if body := makeLiteral(m, t.IsPacked(), t.Fields()); table.byBody[body] == nil {
		table.byBody[body] = t
	}
}

func makeLiteral(m *module.Module, isPacked bool, fields []*module.Type) *module.Type {
	if isPacked {
		return m.PackedStructType(fields...)
	}
	return m.StructType(fields...)
}

// listContained returns the types that t is made of. The caller must not change them.
func listContained(t *module.Type) []*module.Type {
	switch {
	case t.Kind() == module.FuncKind:
		return append([]*module.Type{t.Result()}, t.Params()...)
	case t.Elem() != nil:
		return []*module.Type{t.Elem()}
	case t.Kind() == module.StructKind:
		return t.Fields()
	}
	return nil
}

func mapFields(mapper *module.Mapper, t *module.Type) []*module.Type {
	fields := slices.Clone(t.Fields())
	for k, field := range fields {
		fields[k] = mapper.MapType(field)
	}
	return fields
}

// mapStruct is the Type hook of a mapper to m. An identified structure maps to any of m that has the same fields, and to
// a new one if there is none or if it is recursive.
func (table *structTable) mapStruct(mapper *module.Mapper, m *module.Module, root *module.Type) *module.Type {
	if !root.IsIdentified() {
		return nil
	}
	isEntered := map[*module.Type]bool{}
	enter := func(t *module.Type) bool {
		if mapper.LookupType(t) != nil {
			return false
		}
		if isEntered[t] { // it gets its fields when its first visit ends
			mapper.SetType(t, m.NewStructType(strings.Clone(t.Name())))
			return false
		}
		if t.IsIdentified() {
			isEntered[t] = true
		}
		return true
	}
	enter(root)
	flow.VisitPostOrder(root, listContained, enter, func(t *module.Type) {
		if !t.IsIdentified() {
			mapper.MapType(t)
			return
		}
		mapped, fields := mapper.LookupType(t), mapFields(mapper, t)
		if mapped == nil && !t.IsOpaque() {
			if equal := table.byBody[makeLiteral(m, t.IsPacked(), fields)]; equal != nil {
				mapper.SetType(t, equal)
				return
			}
		}
		if mapped == nil {
			mapped = m.NewStructType(strings.Clone(t.Name()))
			mapper.SetType(t, mapped)
		}
		if !t.IsOpaque() {
			m.DefineStruct(mapped, t.IsPacked(), fields...)
		}
		table.addStruct(m, mapped)
	})
	return mapper.LookupType(root)
}

// matchTypes maps the types of the source that have a counterpart of the same shape in the destination: first the types
// of symbols that both have, and then the structures of equal names.
func (s *source) matchTypes(globals []*module.Global) {
	matcher := typeMatcher{
		mapper: s.mapper, assumed: make([]*module.Type, len(storage.Of(s.from).Types())), canComplete: s.m.Dialect().TypedPointers,
		isCompleted: map[*module.Type]bool{}, isFailed: map[typePair]bool{},
	}
	for _, g := range globals {
		if g.Linkage != module.Appending && !s.m.Dialect().TypedPointers || g.Linkage.IsLocal() {
			continue
		}
		existing := s.m.Lookup(g.Name()).Global()
		switch {
		case existing == nil || existing.Linkage.IsLocal():
		case g.Linkage != module.Appending:
			matcher.matchPair(typePair{g.Value().Type(), existing.Value().Type()})
		case g.ValueType().Elem() != nil && existing.ValueType().Elem() != nil:
			matcher.matchPair(typePair{g.ValueType().Elem(), existing.ValueType().Elem()})
		}
	}
	for t := range s.from.Types() {
		if !t.IsIdentified() || t.Name() == "" {
			continue
		}
		if existing := cmp.Or(s.structs.byName[t.Name()], s.structs.byName[trimNumericSuffix(t.Name())]); existing != nil {
			matcher.matchPair(typePair{t, existing})
		}
	}
	for _, pair := range matcher.completions {
		s.m.DefineStruct(pair.existing, pair.source.IsPacked(), mapFields(s.mapper, pair.source)...)
		s.structs.addStruct(s.m, pair.existing)
	}
}

// trimNumericSuffix returns "struct.S" for "struct.S.12".
func trimNumericSuffix(name string) string {
	if prefix, suffix, _ := strings.CutLast(name, "."); prefix != "" && suffix != "" && strings.Trim(suffix, "0123456789") == "" {
		return prefix
	}
	return name
}

type typePair struct{ source, existing *module.Type }

// A typeMatcher maps types of the source to isomorphic types of the destination. An opaque structure is isomorphic to
// any structure.
type typeMatcher struct {
	mapper      *module.Mapper
	completions []typePair            // opaque structures of the destination that get the fields of the source's
	isCompleted map[*module.Type]bool // by the structure of the destination
	isFailed    map[typePair]bool

	// Only typed pointers need completions, and without them one could make a structure contain itself.
	canComplete bool

	// During one match.
	assumed           []*module.Type // by the index of the source's type
	worklist, visited []typePair
}

// matchPair maps the source type of root and all that it contains, or else nothing.
func (tm *typeMatcher) matchPair(root typePair) {
	if tm.mapper.LookupType(root.source) != nil || tm.isFailed[root] {
		return
	}
	completionCount, isMatch := len(tm.completions), true
	tm.visited = tm.visited[:0]
	for tm.worklist = append(tm.worklist[:0], root); isMatch && len(tm.worklist) > 0; {
		pair := tm.worklist[len(tm.worklist)-1]
		tm.worklist = tm.worklist[:len(tm.worklist)-1]
		if mapped := cmp.Or(tm.mapper.LookupType(pair.source), tm.assumed[pair.source.Index()]); mapped != nil {
			isMatch = mapped == pair.existing
			continue
		}
		tm.assumed[pair.source.Index()], tm.visited = pair.existing, append(tm.visited, pair)
		isMatch = tm.matchOutermost(pair)
	}
	for _, pair := range tm.visited {
		tm.assumed[pair.source.Index()] = nil
		if isMatch {
			tm.mapper.SetType(pair.source, pair.existing)
		}
	}
	if !isMatch {
		for _, pair := range tm.completions[completionCount:] {
			delete(tm.isCompleted, pair.existing)
		}
		tm.completions, tm.isFailed[root] = tm.completions[:completionCount], true
	}
}

// matchOutermost compares the outermost level of two types, and adds the pairs of their parts to the worklist.
func (tm *typeMatcher) matchOutermost(pair typePair) bool {
	t, u := pair.source, pair.existing
	switch {
	case t.Kind() != u.Kind() || t.IsIdentified() != u.IsIdentified():
		return false
	case t.IsOpaque():
		return true
	case u.IsOpaque():
		if !tm.canComplete || tm.isCompleted[u] {
			return false
		}
		tm.isCompleted[u], tm.completions = true, append(tm.completions, pair)
		return true
	case t.Kind() == module.TargetKind:
		return t.String() == u.String()
	case t.Len() != u.Len() || t.Bits() != u.Bits() || t.IsPacked() != u.IsPacked() || t.IsVariadic() != u.IsVariadic() ||
		t.IsScalable() != u.IsScalable() || t.IsPointer() && t.AddrSpace() != u.AddrSpace():
		return false
	}
	parts, existingParts := t.Fields(), u.Fields()
	inner := typePair{t.Elem(), u.Elem()}
	if t.Kind() == module.FuncKind {
		parts, existingParts, inner = t.Params(), u.Params(), typePair{t.Result(), u.Result()}
	}
	for k, part := range slices.Backward(parts) {
		tm.worklist = append(tm.worklist, typePair{part, existingParts[k]})
	}
	if inner.source != nil && inner.existing != nil {
		tm.worklist = append(tm.worklist, inner)
	}
	return true
}
