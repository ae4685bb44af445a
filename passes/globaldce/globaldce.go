// Package globaldce removes the globals that nothing needs.
package globaldce

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// Run removes every global that is not reachable from a definition that the module must keep. Declarations and local,
// linkonce and available_externally definitions need not be kept. A comdat is kept or removed whole. A use by metadata
// keeps nothing. The error is that of loading a body.
func Run(m *module.Module) error {
	members := map[*module.Comdat][]*module.Global{}
	for g := range m.Globals() {
		if c := g.EffectiveComdat(); c != nil {
			members[c] = append(members[c], g)
		}
	}
	isLive := m.FindReachable(isRequired, func(g *module.Global) []*module.Global {
		c := g.EffectiveComdat()
		group := members[c]
		delete(members, c)
		return group
	})
	if err := m.Load(); err != nil {
		return err
	}
	var deadBlocks []module.Block
	for f := range m.Functions() {
		if !isLive(&f.Global) {
			deadBlocks = slices.AppendSeq(deadBlocks, f.Blocks())
		}
	}
	m.DropAddresses(slices.Values(deadBlocks))
	for g := range m.Globals() {
		if !isLive(g) {
			g.Remove()
		}
	}
	return nil
}

func isRequired(g *module.Global) bool {
	return !g.IsDeclaration() && !g.Linkage.IsLocal() && !g.Linkage.IsLinkOnce() && g.Linkage != module.AvailableExternally
}
