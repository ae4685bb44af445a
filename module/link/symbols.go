package link

import (
	"math"

	"github.com/bitcode/bitcode/module"
)

// This file decides which of two globals of one name prevails.

// findSymbol returns the global of the destination that g links with, or nil.
func (s *source) findSymbol(g *module.Global) *module.Global {
	if g.Name() == "" || g.Linkage.IsLocal() {
		return nil
	}
	existing := s.m.Lookup(g.Name()).Global()
	if existing == nil || existing.Linkage.IsLocal() {
		return nil
	}
	// The name of an intrinsic may contain that of a structure, which means another type in each module.
	if isIntrinsic(existing) && isIntrinsic(g) && existing.ValueType() != s.mapper.MapType(g.ValueType()) {
		return nil
	}
	return existing
}

// lacksDefinition reports whether g leaves its symbol for another module to define.
func lacksDefinition(g *module.Global) bool {
	return g.IsDeclaration() || g.Linkage == module.AvailableExternally
}

func isWeak(l module.Linkage) bool { return l == module.Weak || l == module.WeakODR }

// isOverridable reports whether a definition of linkage l yields to an external one.
func isOverridable(l module.Linkage) bool { return isWeak(l) || l.IsLinkOnce() || l == module.Common }

// isOnDemand reports whether a definition of linkage l is linked only if something uses it.
func isOnDemand(l module.Linkage) bool { return l.IsLinkOnce() || l == module.AvailableExternally }

// resolveSymbol selects g if its definition is linked regardless of uses within the source.
func (s *source) resolveSymbol(g *module.Global) {
	if g.IsDeclaration() && isIntrinsic(g) {
		return
	}
	existing := s.findSymbol(g)
	if g.Linkage != module.Appending {
		if s.options.onlyNeeded && (existing == nil || !existing.IsDeclaration()) {
			return
		}
		if existing != nil {
			s.mergeProperties(g, existing)
		}
	}
	choice := s.choices[g.EffectiveComdat()]
	if g.IsDeclaration() || s.getState(g).isShadowed || choice == keepExisting {
		return
	}
	if existing == nil {
		if !g.Linkage.IsLocal() && !isOnDemand(g.Linkage) {
			s.selectGlobal(g)
		}
		return
	}
	overrides := s.overridesSymbol(g, existing)
	if choice == keepBoth {
		s.keepOverriddenVariable(g, existing, overrides)
	}
	if overrides {
		s.selectGlobal(g)
	}
}

func (s *source) selectGlobal(g *module.Global) {
	if state := s.getState(g); !state.isSelected {
		state.isSelected, s.selected = true, append(s.selected, g)
	}
}

// overridesSymbol reports whether g prevails over existing. It fails if neither may be overridden.
func (s *source) overridesSymbol(g, existing *module.Global) bool {
	switch {
	case g.Linkage == module.Appending || existing.Linkage == module.Appending:
		return true
	case lacksDefinition(g):
		return existing.IsDeclaration()
	case lacksDefinition(existing):
		return true
	case g.Linkage == module.Common && existing.Linkage == module.Common:
		return s.from.Layout().Size(g.ValueType()) > s.m.Layout().Size(existing.ValueType())
	case g.Linkage == module.Common:
		return isOverridable(existing.Linkage)
	case isOverridable(g.Linkage):
		return isWeak(g.Linkage) && existing.Linkage.IsLinkOnce()
	case !isOverridable(existing.Linkage):
		s.failSymbol(existing, "is defined twice")
	}
	return true
}

// shouldLink reports whether a use of g links its definition, and selects it if so. existing is its symbol, or nil.
func (s *source) shouldLink(g, existing *module.Global) bool {
	state := s.getState(g)
	switch {
	case state.isSelected || g.Linkage.IsLocal():
		return true
	case g.IsDeclaration() || state.isShadowed || existing != nil && !lacksDefinition(existing):
		return false
	case !s.options.onlyNeeded && !isOnDemand(g.Linkage):
		return false
	}
	s.selectGlobal(g)
	s.selectComdatMembers(g)
	return true
}

// mergeProperties gives existing the properties that hold for both it and g.
func (s *source) mergeProperties(g, existing *module.Global) {
	s.getState(g).isMerged = true
	if v, other := existing.Value().Variable(), g.Value().Variable(); v != nil && other != nil {
		if v.IsDeclaration() && other.IsDeclaration() {
			v.Constant = v.Constant && other.Constant
		}
		if v.Linkage == module.Common && other.Linkage == module.Common {
			v.Align = max(v.Align, other.Align)
		}
	}
	if g.Visibility == module.Hidden || existing.Visibility == module.DefaultVisibility {
		setVisibility(existing, g.Visibility)
	}
	if g.UnnamedAddr == module.NamedAddr || existing.UnnamedAddr == module.GlobalUnnamedAddr {
		existing.UnnamedAddr = g.UnnamedAddr
	}
}

// inheritProperties passes the result of mergeProperties to the global that replaces existing.
func inheritProperties(g, existing *module.Global) {
	setVisibility(g, existing.Visibility)
	g.UnnamedAddr = existing.UnnamedAddr
	if g.Linkage == module.Common && existing.Linkage == module.Common {
		g.Align = existing.Align
	}
}

// linkGroup links from sources what the destination needs, and what that needs in turn, in whichever source it is.
func (l *Linker) linkGroup(sources []*source) {
	type definition struct {
		source *source
		global *module.Global
	}
	providers := map[string]definition{}
	for _, s := range sources {
		for g := range s.from.Globals() {
			if g.IsDeclaration() || g.Linkage.IsLocal() || g.Linkage == module.Appending || g.Name() == "" {
				continue
			}
			other, found := providers[g.Name()]
			if found && rankDefinition(g) <= rankDefinition(other.global) {
				s.getState(g).isShadowed = true
				continue
			}
			if found {
				other.source.getState(other.global).isShadowed = true
			}
			providers[g.Name()] = definition{s, g}
		}
	}
	var undefined []string
	for _, s := range sources {
		s.onDeclare = func(name string) { undefined = append(undefined, name) }
		s.start()
	}
	for i := 0; i < len(undefined) && l.err == nil; i++ {
		if d, found := providers[undefined[i]]; found {
			d.source.resolveSymbol(d.global)
			if d.source.getState(d.global).isSelected {
				d.source.selectComdatMembers(d.global)
			}
			d.source.copySelected()
		}
	}
	for _, s := range sources {
		s.finish()
	}
}

// rankDefinition orders the definitions of a symbol as overridesSymbol does: the highest prevails.
func rankDefinition(g *module.Global) uint64 {
	switch {
	case g.Linkage == module.AvailableExternally:
		return 0
	case g.Linkage.IsLinkOnce():
		return 1
	case isWeak(g.Linkage):
		return 2
	case g.Linkage == module.Common:
		return 3 + min(g.Module().Layout().Size(g.ValueType()), math.MaxInt64)
	}
	return math.MaxUint64
}
