package fuzz_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records/diff"
)

func formatDialect(d module.Dialect) string {
	if d.PNaCl {
		return "pexe"
	}
	return fmt.Sprint("LLVM", d.Version)
}

// forEachModule runs a test on modules of every dialect. An exhaustive run has 10,000 pexes and as many of LLVM 22.
func forEachModule(t *testing.T, defaultCount uint64, test func(*testing.T, *module.Module) error) {
	dialects := []module.Dialect{module.PNaCl()}
	for minor := uint8(6); minor <= 9; minor++ {
		dialects = append(dialects, module.Dialect{Version: module.Version{Major: 3, Minor: minor}, TypedPointers: true})
	}
	for major := uint8(4); major <= 22; major++ {
		dialects = append(dialects, module.LLVM(major))
	}
	for _, d := range dialects {
		t.Run(formatDialect(d), func(t *testing.T) {
			count := defaultCount
			if testenv.Exhaustive() {
				count = 10_000
			}
			if !d.PNaCl && d != module.LLVM(22) {
				count /= 20
			}
			for seed := range count {
				if err := test(t, generate.Module(generate.Seed(seed), d)); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			}
		})
	}
}

func TestGeneratedModulesAreValidAndRoundTrip(t *testing.T) {
	forEachModule(t, 400, func(_ *testing.T, m *module.Module) error {
		if err := m.Verify(); err != nil {
			return err
		}
		return fuzz.RoundTrip(m)
	})
}

func TestLLVMAcceptsGeneratedModules(t *testing.T) {
	opt := testenv.Tool(t, "opt-22")
	forEachModule(t, 100, func(_ *testing.T, m *module.Module) error {
		if m.Dialect().PNaCl {
			return nil // LLVM does not read pexes
		}
		return verifyWithOpt(opt, m)
	})
}

func verifyWithOpt(opt string, m *module.Module) error {
	file, err := bitcode.Encode(m)
	if err != nil {
		return err
	}
	verify := exec.Command(opt, "-passes=verify", "-disable-output")
	verify.Stdin = bytes.NewReader(file)
	// Bad debug information gets only a warning.
	if output, err := verify.CombinedOutput(); err != nil || len(output) > 0 {
		return errors.Join(err, fmt.Errorf("opt reports: %.600s", output))
	}
	return nil
}

func TestDrawnModulesRoundTrip(t *testing.T) {
	testenv.Check(t, 100, func(t *rapid.T) {
		d := rapid.SampledFrom([]module.Dialect{module.PNaCl(), module.LLVM(22), module.LLVM(14)}).Draw(t, "dialect")
		m := fuzz.Module(d).Draw(t, "module")
		if err := errors.Join(m.Verify(), fuzz.RoundTrip(m)); err != nil {
			t.Fatal(err)
		}
	})
}

// expectedFailure lets a property fail, and so shrink, without failing the test.
type expectedFailure struct{ *testing.T }

func (expectedFailure) Errorf(string, ...any) {}
func (expectedFailure) Logf(string, ...any)   {}

func TestModulesShrink(t *testing.T) {
	for _, d := range []module.Dialect{module.PNaCl(), module.LLVM(22)} {
		smallest := 0
		testenv.Check(expectedFailure{t}, 1000, func(t *rapid.T) {
			insts, found := 0, false
			for f := range fuzz.Module(d).Draw(t, "module").Functions() {
				for inst := range f.Insts() {
					insts, found = insts+1, found || inst.Op() == module.OpSelect
				}
			}
			if found {
				smallest = insts // rapid runs the result of shrinking last
				t.Fatal("a select")
			}
		})
		if smallest == 0 || smallest > 6 {
			t.Errorf("%s: a module with a select shrinks to %d instructions", formatDialect(d), smallest)
		}
	}
}

func TestRoundTripDetectsDataLoss(t *testing.T) {
	m := fuzz.Module(module.PNaCl()).Example(1)
	m.Triple = "le32" // which a pexe has no record for
	if err := fuzz.RoundTrip(m); err == nil || !strings.Contains(err.Error(), "le32") {
		t.Errorf("got %v", err)
	}
}

func TestMutants(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "*/*.pexe", "*/*.bc") {
		t.Run(name, func(t *testing.T) {
			stream, changed, count := testenv.Fixture(t, name), 0, 0
			target := fuzz.FuzzBitcode
			if strings.HasSuffix(name, ".pexe") {
				target = fuzz.FuzzPexe
			}
			testenv.Check(t, 40, func(t *rapid.T) {
				mutant := fuzz.Mutant(stream).Draw(t, "mutant")
				differences, err := diff.Streams(stream, mutant)
				if err != nil {
					t.Fatalf("the mutant is not well formed: %v", err)
				}
				count++
				if differences != "" {
					changed++
				}
				target(mutant)
			})
			if changed < count/3 {
				t.Errorf("only %d of %d mutants have other records", changed, count)
			}
		})
	}
}
