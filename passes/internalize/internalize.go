// Package internalize gives definitions internal linkage, so that other modules cannot see them and package globaldce
// can remove the unused ones.
package internalize

import (
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/internal"
)

// Run makes every definition of m internal, except those with the given names and those that [Select] always preserves.
// A name that m lacks is ignored. The error is always nil.
func Run(m *module.Module, keptNames ...string) error {
	isKept := make(map[string]bool, len(keptNames))
	for _, name := range keptNames {
		isKept[name] = true
	}
	Select(m, func(g *module.Global) bool { return !isKept[g.Name()] })
	return nil
}

// Select makes the definitions that satisfy isSelected internal. It preserves what may be used without a reference in
// the IR: members of llvm.used, exports of a DLL, externally initialized variables, the globals that code generation
// refers to, and a pexe's entry point. A comdat with one preserved member is preserved whole.
func Select(m *module.Module, isSelected func(*module.Global) bool) {
	if m.Dialect().PNaCl { // its only external definition is the entry point
		return
	}
	isListed := internal.FindListedGlobals(m, "llvm.used")
	isPreserved := func(g *module.Global) bool {
		return !g.Linkage.IsLocal() && (isListed[g] || isImplicitlyVisible(g) || !isSelected(g))
	}
	memberCounts, isVisible := map[*module.Comdat]int{}, map[*module.Comdat]bool{}
	comdats := map[*module.Global]*module.Comdat{}
	for g := range m.Globals() {
		if c := g.EffectiveComdat(); c != nil {
			comdats[g] = c
			memberCounts[c]++
			isVisible[c] = isVisible[c] || isPreserved(g)
		}
	}
	for g := range m.Globals() {
		c := comdats[g]
		if isVisible[c] || isPreserved(g) {
			continue
		}
		// The group still keeps its sections together, but must not be merged with another module's of the same name.
		// WebAssembly has no such selection, nor has ELF in earlier releases, whose own pass drops the group.
		if memberCounts[c] == 1 || !spec.NoDeduplicate.In(m.Dialect().Version) {
			g.Comdat = nil
		} else if c != nil && !strings.HasPrefix(m.Triple, "wasm") {
			c.Selection = module.SelectNoDeduplicate
		}
		if !g.Linkage.IsLocal() {
			g.Linkage, g.Visibility, g.DLLStorage = module.Internal, module.DefaultVisibility, 0
			g.DSOLocal = g.DSOLocal || spec.DSOLocal.In(m.Dialect().Version)
		}
	}
}

func isImplicitlyVisible(g *module.Global) bool {
	if v := g.Value().Variable(); v != nil && v.ExternallyInitialized {
		return true
	}
	if a := g.Value().Alias(); a != nil && a.IsIFunc() { // as in LLVM
		return true
	}
	switch g.Name() {
	case "__stack_chk_fail", "__stack_chk_guard", "__ssp_canary_word", "__llvm_rpc_client":
		return true
	}
	return g.IsDeclaration() || g.Linkage == module.AvailableExternally || g.Linkage == module.Appending ||
		g.Linkage == module.DLLExportLinkage || g.DLLStorage == module.DLLExport || strings.HasPrefix(g.Name(), "llvm.")
}
