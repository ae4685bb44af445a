package thaw_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/thaw"
)

// Generated pexes have every instruction and intrinsic, and blocks out of order.
func TestGeneratedPexes(t *testing.T) {
	testenv.Check(t, 200, func(r *rapid.T) {
		thawed := testmodule.Must(thaw.ToLLVM(fuzz.Module(module.PNaCl()).Draw(r, "pexe")))(t)
		printVerified(t, thawed) // it verifies and prints with its local names, which do not come back
		for f := range thawed.Functions() {
			for k := range f.NumArgs() {
				f.Arg(k).SetName("")
			}
			for block := range f.Blocks() {
				block.Value().SetName("")
			}
			for inst := range f.Insts() {
				if inst.Value().Name() != "" {
					inst.Value().SetName("")
				}
			}
		}
		once := testmodule.Must(thaw.ToLLVM(testmodule.Must(thaw.ToPexe(thawed))(t)))(t)
		if diff := cmp.Diff(string(printVerified(t, thawed)), string(printVerified(t, once))); diff != "" {
			r.Fatalf("after a round trip (-expected +actual):\n%s", diff)
		}
	})
}

func TestGeneratedModulesFreezeOrAreRefused(t *testing.T) {
	dialects := []module.Dialect{module.LLVM(14), module.LLVM(22)}
	testenv.Check(t, 200, func(r *rapid.T) {
		frozen, err := thaw.ToPexe(fuzz.Module(rapid.SampledFrom(dialects).Draw(r, "dialect")).Draw(r, "module"))
		if err == nil && frozen.Verify() != nil {
			r.Fatal(frozen.Verify())
		}
	})
}

func TestLLVMAcceptsGeneratedPexes(t *testing.T) {
	for seed := range 20 {
		thawed := testmodule.Must(thaw.ToLLVM(fuzz.Module(module.PNaCl()).Example(seed)))(t)
		testenv.Run(t, printVerified(t, thawed), "opt-22", "-passes=verify", "-disable-output")
	}
}
