package reduce

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
)

// findAliasTargets returns the globals that must stay definitions because an alias or ifunc references them.
func findAliasTargets(m *module.Module) map[module.Value]bool {
	reached := map[module.Value]bool{}
	for a := range m.Aliases() {
		markConstant(reached, a.Target())
	}
	return reached
}

// markConstant marks a constant and its parts.
func markConstant(reached map[module.Value]bool, c module.Value) {
	for work := append(make([]module.Value, 0, 8), c); len(work) > 0; {
		c, work = work[len(work)-1], work[:len(work)-1]
		if c.Global() == nil && c.NumOperands() == 0 || reached[c] {
			continue
		}
		reached[c] = true
		for k := range c.NumOperands() {
			work = append(work, c.Operand(k))
		}
	}
}

// removeUnneeded removes the globals in sites that no other global references, directly or indirectly.
func removeUnneeded(m *module.Module, sites []site) {
	listed := make(map[module.Value]bool, len(sites))
	for _, target := range sites {
		listed[target.Value] = true
	}
	isNeeded := m.FindReachable(func(g *module.Global) bool { return !listed[g.Value()] || isEntryPoint(g) }, nil)
	for _, target := range sites {
		if !isNeeded(target.Global()) {
			target.Global().Remove()
		}
	}
}

// dropBlockAddresses drops the addresses of all blocks in the functions among sites, in one batch.
func dropBlockAddresses(m *module.Module, sites []site) {
	var blocks []module.Block
	for _, target := range sites {
		if f := target.Function(); f != nil {
			blocks = slices.AppendSeq(blocks, f.Blocks())
		}
	}
	m.DropAddresses(slices.Values(blocks))
}

// hasCode reports whether g is a function with more than a stub for a body.
func hasCode(g *module.Global) bool {
	f := g.Value().Function()
	return f != nil && !f.IsDeclaration() && (!isPexe(f.Value()) || f.Entry().First() != f.Entry().Last() ||
		f.Entry().Next().IsValid())
}

// functionBodies removes functions. One that is still used becomes a declaration or, where that is not allowed, a stub.
var functionBodies = strategy{
	name: "functions",
	list: listSites((*module.Module).Globals, hasCode),
	apply: func(m *module.Module, sites []site) {
		defined := findAliasTargets(m)
		dropBlockAddresses(m, sites)
		for _, target := range sites {
			f := target.Function()
			linkage := f.Linkage
			f.DeleteBody()
			if isPexe(target.Value) || defined[target.Value] {
				addReturn(f.NewBlock(""))
				f.Linkage = linkage
			}
		}
		removeUnneeded(m, sites)
	},
}

// unusedGlobals removes the globals that no function body references.
var unusedGlobals = strategy{
	name: "globals",
	list: func(m *module.Module) []site {
		isNeeded := m.FindReachable(func(g *module.Global) bool { return hasCode(g) || isEntryPoint(g) }, nil)
		return filterSites(m.Globals(), func(g *module.Global) bool { return !isNeeded(g) })
	},
	apply: removeUnneeded,
}

// usedGlobals removes globals and makes their uses null.
var usedGlobals = strategy{
	name: "globals",
	list: func(m *module.Module) []site {
		fixed := findAliasTargets(m)
		for g := range m.Globals() {
			if v := g.Value().Variable(); v != nil && g.Linkage == module.Appending { // llvm.used must not contain null
				markConstant(fixed, v.Initializer())
			} else if f := g.Value().Function(); f != nil {
				markConstant(fixed, f.Personality())
			}
		}
		return filterSites(m.Globals(), func(g *module.Global) bool {
			return !fixed[g.Value()] && !isIntrinsic(g.Value()) && !isEntryPoint(g) && g.ThreadLocal == module.NotThreadLocal
		})
	},
	apply: func(m *module.Module, sites []site) {
		dropBlockAddresses(m, sites)
		nulls := make(map[module.Value]module.Value, len(sites))
		for _, target := range sites {
			nulls[target.Value] = m.Zero(target.Type())
			if target.Function() != nil {
				target.Function().DeleteBody()
			}
		}
		m.Replace(nulls)
		for _, target := range sites {
			target.Global().Remove()
		}
	},
}

// initializers replaces initializers with zero.
var initializers = strategy{
	name: "initializers",
	list: listSites((*module.Module).Variables, func(v *module.Variable) bool {
		return !v.IsDeclaration() && !v.Initializer().IsZero() && v.Linkage != module.Appending &&
			v.ValueType().Kind() != module.TargetKind
	}),
	apply: applyEach(func(target site) {
		m, t := target.Module(), target.Variable().ValueType()
		if isPexe(target.Value) {
			t = m.ArrayType(m.IntType(8), m.Layout().Size(t))
		}
		target.Variable().SetInitializer(m.Zero(t))
	}),
}

// globalProperties resets the properties of globals, and makes their linkage external. An optimizer then keeps a
// function whose callers are gone.
var globalProperties = strategy{
	name: "linkage",
	list: listSites((*module.Module).Globals, func(g *module.Global) bool {
		f := g.Value().Function()
		return !isPexe(g.Value()) && !strings.HasPrefix(g.Name(), "llvm.") &&
			(g.Linkage != module.External || g.Section != "" || g.Partition != "" || g.Comdat != nil || g.DSOLocal ||
				g.Visibility != 0 || g.DLLStorage != 0 || g.UnnamedAddr != 0 ||
				f != nil && (f.Prefix().IsValid() || f.Prologue().IsValid() || hasUnusedPersonality(f)))
	}),
	apply: applyEach(func(target site) {
		g := target.Global()
		g.Linkage, g.Section, g.Partition, g.Comdat, g.DSOLocal = module.External, "", "", nil, false
		g.Visibility, g.DLLStorage, g.UnnamedAddr = 0, 0, 0
		if f := target.Function(); f != nil {
			f.SetPrefix(module.Value{})
			f.SetPrologue(module.Value{})
			if hasUnusedPersonality(f) {
				f.SetPersonality(module.Value{})
			}
		}
	}),
}

func hasUnusedPersonality(f *module.Function) bool {
	if !f.Personality().IsValid() {
		return false
	}
	for b := range f.Blocks() {
		if b.Pad().IsValid() || b.Last().Op() == module.OpResume {
			return false
		}
	}
	return true
}

// The target triple and data layout are kept: without them the module's semantics would depend on the host.
var moduleParts = []struct {
	present func(m *module.Module) bool
	remove  func(m *module.Module)
}{
	{func(m *module.Module) bool { return len(m.Trailing) > 0 }, func(m *module.Module) { m.Trailing = nil }},
	{func(m *module.Module) bool { return m.Asm != "" }, func(m *module.Module) { m.Asm = "" }},
	{func(m *module.Module) bool { return m.SourceName != "" }, func(m *module.Module) { m.SourceName = "" }},
}

var moduleProperties = strategy{
	name: "module properties",
	list: func(m *module.Module) (sites []site) {
		for k, part := range moduleParts {
			if part.present(m) {
				sites = append(sites, site{part: k})
			}
		}
		return sites
	},
	apply: func(m *module.Module, sites []site) {
		for _, target := range slices.Backward(sites) {
			moduleParts[target.part].remove(m)
		}
	},
}
