package fuzz_test

import (
	"testing"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
)

// runNativeTarget runs a target on its part of the seed corpus, on the fixtures that match, and on what testdata/fuzz
// keeps.
func runNativeTarget(f *testing.F, target func([]byte) int, fixtures ...string) {
	corpus, err := generate.Corpus()
	if err != nil {
		f.Fatal(err)
	}
	if len(corpus[f.Name()]) == 0 {
		f.Error("generate.Corpus has no seed for this target")
	}
	for _, seed := range corpus[f.Name()] {
		f.Add(seed)
	}
	for _, name := range testenv.Fixtures(f, fixtures...) {
		f.Add(testenv.Fixture(f, name))
	}
	f.Fuzz(func(_ *testing.T, data []byte) { target(data) })
}

func FuzzBits(f *testing.F)      { runNativeTarget(f, fuzz.FuzzBits) }
func FuzzRecords(f *testing.F)   { runNativeTarget(f, fuzz.FuzzRecords, "pexe/*.pexe", "llvm/*.bc") }
func FuzzAssemble(f *testing.F)  { runNativeTarget(f, fuzz.FuzzAssemble) }
func FuzzContainer(f *testing.F) { runNativeTarget(f, fuzz.FuzzContainer) }
func FuzzPexe(f *testing.F)      { runNativeTarget(f, fuzz.FuzzPexe, "pexe/*.pexe") }
func FuzzBitcode(f *testing.F)   { runNativeTarget(f, fuzz.FuzzBitcode, "llvm/*.bc") }
func FuzzParse(f *testing.F)     { runNativeTarget(f, fuzz.FuzzParse, "llvm/*.ll", "pexe/*.ll") }
func FuzzPasses(f *testing.F)    { runNativeTarget(f, fuzz.FuzzPasses) }
