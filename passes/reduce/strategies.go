package reduce

import (
	"iter"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
)

// A site identifies something to simplify. Its Value is a global, argument, block, instruction or metadata node, or the
// zero Value for the module. Its part is an index whose meaning depends on the strategy.
type site struct {
	module.Value
	part int
}

// A strategy is one kind of simplification. A site that it has simplified must drop out of its list. It should leave
// the module valid, since one invalid edit discards its whole chunk.
type strategy struct {
	name           string
	list           func(m *module.Module) []site
	apply          func(m *module.Module, sites []site)
	rarelyAccepted bool // few of its edits are accepted
	oneByOne       bool // its edits do not combine
}

// strategies is in the order of a round: the strategies that remove the most per test come first, and cosmetic ones
// last.
var strategies = []strategy{
	debugInfo,
	globalProperties,
	functionBodies,
	unusedGlobals,
	initializers,
	unusedGlobals,
	attachments,
	namedMetadata,
	localVariables,
	removeInstructions,
	unusedGlobals,
	branches,
	deadInstructions,
	removeBlocks,
	jumps,
	earlyReturns,
	edges,
	jumps,
	deadInstructions,
	storedValues,
	resultsToArguments,
	replaceResults(firstOperand),
	replaceResults(lastOperand),
	replaceResults(one),
	replaceResults(undefined),
	resultsToLoads,
	deadInstructions,
	inlineCalls,
	resultsToReturns,
	replaceOperands(isNonzero, zero),
	removeInstructions, // again, before constant operands prevent further removals
	replaceOperands(isComputed, zero),
	replaceOperands(isComputed, one),
	replaceOperands(isComputed, undefined),
	replaceOperands(isNeitherZeroNorOne, one),
	constants,
	deadInstructions,
	usedGlobals,
	unusedGlobals,
	signatures,
	attributes,
	instructionFlags,
	debugLists,
	localNames,
	moduleProperties,
}

func iterateDefinitions(m *module.Module) iter.Seq[*module.Function] {
	return func(yield func(*module.Function) bool) {
		for f := range m.Functions() {
			if !f.IsDeclaration() && !yield(f) {
				return
			}
		}
	}
}

func iterateBlocks(m *module.Module) iter.Seq[module.Block] {
	return iterateFunctionParts(m, (*module.Function).Blocks)
}
func iterateInsts(m *module.Module) iter.Seq[module.Inst] {
	return iterateFunctionParts(m, (*module.Function).Insts)
}

func iterateFunctionParts[T any](m *module.Module, parts func(*module.Function) iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for f := range iterateDefinitions(m) {
			for part := range parts(f) {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// filterSites returns a site for each element of all that satisfies keep.
func filterSites[T interface{ Value() module.Value }](all iter.Seq[T], keep func(T) bool) (sites []site) {
	for element := range all {
		if keep(element) {
			sites = append(sites, site{Value: element.Value()})
		}
	}
	return sites
}

// listSites returns a list function that applies filterSites to all(m).
func listSites[T interface{ Value() module.Value }](
	all func(*module.Module) iter.Seq[T], keep func(T) bool,
) func(*module.Module) []site {
	return func(m *module.Module) []site { return filterSites(all(m), keep) }
}

// applyEach applies an edit to one site after another, from the last, so that removing a part does not renumber the
// remaining ones, and users are edited before their operands.
func applyEach(edit func(target site)) func(*module.Module, []site) {
	return func(_ *module.Module, sites []site) {
		for _, site := range slices.Backward(sites) {
			edit(site)
		}
	}
}

// groupRuns groups consecutive sites that have the same key.
func groupRuns[K comparable](sites []site, key func(site) K) iter.Seq2[K, []site] {
	return func(yield func(K, []site) bool) {
		for len(sites) > 0 {
			k, n := key(sites[0]), 1
			for n < len(sites) && key(sites[n]) == k {
				n++
			}
			if !yield(k, sites[:n]) {
				return
			}
			sites = sites[n:]
		}
	}
}

func byFunction(sites []site) iter.Seq2[*module.Function, []site] {
	return groupRuns(sites, site.Parent)
}

func byValue(sites []site) iter.Seq2[module.Value, map[int]bool] {
	return func(yield func(module.Value, map[int]bool) bool) {
		for v, run := range groupRuns(sites, func(target site) module.Value { return target.Value }) {
			parts := make(map[int]bool, len(run))
			for _, target := range run {
				parts[target.part] = true
			}
			if !yield(v, parts) {
				return
			}
		}
	}
}

func isIntrinsic(v module.Value) bool {
	return v.Kind() == module.FunctionValue && strings.HasPrefix(v.Name(), "llvm.")
}

func isPexe(v module.Value) bool { return v.Module().Dialect().PNaCl }

// isEntryPoint reports whether a pexe requires g, unchanged, to be valid.
func isEntryPoint(g *module.Global) bool {
	return isPexe(g.Value()) && !g.Linkage.IsLocal() && !g.IsDeclaration()
}
