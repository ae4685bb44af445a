package link

import (
	"fmt"
	"strings"

	"github.com/bitcode/bitcode/module"
)

// A comdatChoice says whose members are linked, for a comdat of the source.
type comdatChoice uint8

const (
	takeSource comdatChoice = iota
	keepExisting
	keepBoth
)

type comdatEntry struct {
	comdat *module.Comdat
	input  int32 // the number of the input that it comes from
}

// chooseComdats resolves each comdat of the source against the destination's of the same name.
func (s *source) chooseComdats() {
	s.choices, s.lazyMembers = map[*module.Comdat]comdatChoice{}, map[*module.Comdat][]*module.Global{}
	replaced := map[*module.Comdat]bool{}
	for g := range s.from.Globals() {
		c := g.EffectiveComdat()
		if c == nil {
			continue
		}
		if g.Linkage.IsLinkOnce() {
			s.lazyMembers[c] = append(s.lazyMembers[c], g)
		}
		existing := s.comdats[c.Name].comdat
		if _, isChosen := s.choices[c]; existing != nil && !isChosen {
			s.choices[c] = s.chooseComdat(c, existing)
			if s.choices[c] == takeSource {
				replaced[existing] = true
			}
		}
	}
	if len(replaced) > 0 && s.err == nil {
		s.discardMembers(replaced)
	}
}

func (s *source) chooseComdat(c, existing *module.Comdat) comdatChoice {
	fail := func(problem string) comdatChoice {
		s.fail(s.newConflict(fmt.Sprintf("comdat %q", c.Name), problem, int(s.comdats[c.Name].input)))
		return keepExisting
	}
	isAnyOrLargest := func(c *module.Comdat) bool {
		return c.Selection == module.SelectAny || c.Selection == module.SelectLargest
	}
	selection := c.Selection
	if selection != existing.Selection {
		if !isAnyOrLargest(c) || !isAnyOrLargest(existing) {
			return fail(fmt.Sprintf("has the selection kinds %v and %v", existing.Selection, c.Selection))
		}
		selection = module.SelectLargest
	}
	switch selection {
	case module.SelectAny:
		return keepExisting
	case module.SelectNoDeduplicate:
		return keepBoth
	}
	key, existingKey := findKeyVariable(s.from, c), findKeyVariable(s.m, c)
	if key == nil || existingKey == nil {
		return fail(fmt.Sprintf("has the selection kind %v, which requires a variable of that name", selection))
	}
	size, existingSize := s.from.Layout().Size(key.ValueType()), s.m.Layout().Size(existingKey.ValueType())
	switch {
	case selection == module.SelectLargest && size > existingSize:
		return takeSource
	case selection == module.SelectSameSize && size != existingSize:
		return fail(fmt.Sprintf("is samesize, but has %d and %d bytes", existingSize, size))
	case selection == module.SelectExactMatch && !haveEqualInitializers(key, existingKey):
		return fail("is exactmatch, but has different contents")
	}
	return keepExisting
}

func findKeyVariable(m *module.Module, c *module.Comdat) *module.Variable {
	if g := m.Lookup(c.Name).Global(); g != nil && g.BaseObject() != nil {
		return g.BaseObject().Value().Variable()
	}
	return nil
}

// haveEqualInitializers compares variables of two modules. It takes globals of equal names to be equal.
func haveEqualInitializers(a, b *module.Variable) bool {
	scratch := module.New(a.Module().Dialect())
	var structs structTable
	copyInitializer := func(v *module.Variable) module.Value {
		mapper := module.NewMapper(v.Module(), scratch)
		mapper.Type = func(t *module.Type) *module.Type { return structs.mapStruct(mapper, scratch, t) }
		mapper.Global = func(g *module.Global) module.Value {
			if known := scratch.Lookup(g.Name()); known.IsValid() && !g.Linkage.IsLocal() {
				return known
			}
			return mapper.CopyDeclaration(g, g.Name(), nil).Value()
		}
		return mapper.MapValue(v.Initializer())
	}
	return copyInitializer(a) == copyInitializer(b)
}

// discardMembers turns the members of the destination's replaced comdats into declarations.
func (s *source) discardMembers(replaced map[*module.Comdat]bool) {
	var members []*module.Global
	for g := range s.m.Globals() {
		if replaced[g.EffectiveComdat()] {
			members = append(members, g)
		}
	}
	for _, g := range members {
		name := g.Name()
		if f := g.Value().Function(); f != nil {
			f.DeleteBody()
		} else if v := g.Value().Variable(); v != nil {
			v.SetInitializer(module.Value{})
			v.Linkage, v.Comdat = module.External, nil
		} else {
			declared := declareAlias(s.m, g, g.ValueType())
			s.replaceGlobal(g, declared)
			declared.SetName(name)
		}
		s.discarded = append(s.discarded, name)
	}
}

// selectComdatMembers selects the linkonce members of the comdat of g, which is linked.
func (s *source) selectComdatMembers(g *module.Global) {
	if len(s.lazyMembers) == 0 {
		return
	}
	c := g.EffectiveComdat()
	members := s.lazyMembers[c]
	delete(s.lazyMembers, c)
	for _, member := range members {
		if existing := s.findSymbol(member); existing == nil || s.overridesSymbol(member, existing) {
			s.selectGlobal(member)
		}
	}
}

// linkComdat returns the comdat of the copy of g.
func (s *source) linkComdat(g *module.Global) *module.Comdat {
	c := g.Comdat
	if c == nil || g.Linkage == module.Private && s.choices[c] == keepExisting {
		return nil
	}
	entry, found := s.comdats[c.Name]
	if !found {
		entry.comdat = s.m.NewComdat(strings.Clone(c.Name), c.Selection)
	}
	if s.choices[c] == takeSource {
		entry.comdat.Selection, entry.input = c.Selection, s.number
	}
	s.comdats[entry.comdat.Name] = entry
	return entry.comdat
}

// keepOverriddenVariable keeps the contents of the one of two variables that loses its symbol, as a private variable.
// Other members of a nodeduplicate comdat may rely on its section.
func (s *source) keepOverriddenVariable(g, existing *module.Global, overridesExisting bool) {
	if v := existing.Value().Variable(); overridesExisting && v != nil && !v.IsDeclaration() {
		copied := module.NewMapper(s.m, s.m).CopyDeclaration(existing, "", nil)
		copied.Value().Variable().SetInitializer(v.Initializer())
		makeLocal(copied, module.Private)
	} else if !overridesExisting && g.Value().Variable() != nil {
		s.pendingWork = append(s.pendingWork, func() { s.copyAsLocal(g, "", module.Private) })
	}
}
