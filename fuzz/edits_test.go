package fuzz_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
)

// prune removes about a third of a module's bodies, of its instructions that need no replacement, and of the globals
// that only metadata uses. It reports whether the module is still valid.
func prune(m *module.Module, s generate.Source) bool {
	chosen := func() bool { return s.Choose(3) == 0 }
	aliasTargets := map[module.Value]bool{} // an aliasee or a resolver must remain a definition
	for alias := range m.Aliases() {
		aliasTargets[alias.Target()] = true
	}
	for f := range m.Functions() {
		for _, inst := range slices.Collect(f.Insts()) {
			if op := inst.Op(); !op.IsTerminator() && !op.IsPad() && chosen() && op != module.OpAlloca { // llvm.localescape requires allocas
				inst.Remove()
			}
		}
		f.RemoveUnreachableBlocks()
		if chosen() && !aliasTargets[f.Value()] {
			f.DeleteBody()
		}
	}
	used := m.Used()
	for _, g := range slices.Collect(m.Globals()) {
		if !used(g.Value()) && chosen() {
			g.Remove()
		}
	}
	return m.Verify() == nil
}

// roundTripPruned tolerates ErrOtherVersion unless the version is stated, since pruning may remove all that implies it.
func roundTripPruned(m *module.Module, stated bool) error {
	if err := fuzz.RoundTrip(m); stated || !errors.Is(err, fuzz.ErrOtherVersion) {
		return err
	}
	return nil
}

// Removed values stay in a module's storage, and must not affect its assembly or its encoding.
func TestPrunedModulesRoundTrip(t *testing.T) {
	s, valid, all := generate.Seed(1), 0, 0
	forEachModule(t, 400, func(_ *testing.T, m *module.Module) error {
		all++
		if !prune(m, s) {
			return nil
		}
		valid++
		return roundTripPruned(m, m.Dialect().Version.AtLeast(3, 8))
	})
	if valid < all/2 {
		t.Errorf("only %d of %d modules stay valid", valid, all)
	}
}

func TestPrunedSamplesRoundTrip(t *testing.T) {
	samples.Run(t, []samples.Set{samples.Fixtures, samples.Manifest, samples.Debian}, func(t *testing.T, s samples.Sample) {
		m, err := bc.Decode(s.Data)
		if err != nil {
			t.Fatal(err)
		}
		if !prune(m, generate.Seed(3)) {
			t.Fatal(m.Verify())
		}
		if err := roundTripPruned(m, strings.HasPrefix(m.Producer, "LLVM")); err != nil {
			t.Error(err)
		}
	})
}

func TestLLVMAcceptsPrunedModules(t *testing.T) {
	opt, s := testenv.Tool(t, "opt-22"), generate.Seed(2)
	forEachModule(t, 60, func(_ *testing.T, m *module.Module) error {
		// Older releases, and so our verifier, let an ifunc have a resolver that is only declared.
		if m.Dialect().Version.Major < 16 || m.Dialect().PNaCl || !prune(m, s) {
			return nil
		}
		return verifyWithOpt(opt, m)
	})
}
