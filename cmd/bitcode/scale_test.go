package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
)

// duplicateFunctions returns a file in which each function is defined that many times.
func duplicateFunctions(t *testing.T, file []byte, times int) []byte {
	f, err := bitcode.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return requireBytes(t)(f.Rewrite(func(m *module.Module) error {
		for _, original := range slices.Collect(m.Functions()) {
			for k := 1; k < times && !original.IsDeclaration(); k++ {
				clone := original.Clone("")
				clone.Linkage = module.Internal
				if !m.Dialect().PNaCl {
					clone.Linkage = original.Linkage
					clone.SetName(fmt.Sprint(original.Name(), ".", clone.Value().Index()))
				}
			}
		}
		return nil
	}))
}

func readLargestFile(t *testing.T, paths []string) []byte {
	size := func(path string) int64 {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	return testenv.ReadFile(t, slices.MaxFunc(paths, func(a, b string) int { return cmp.Compare(size(a), size(b)) }))
}

// Ten times the input may take twelve times the memory. The log has the times, which should scale in the same way.
func TestTenTimesTheInput(t *testing.T) {
	inputs := map[string]func(*testing.T) []byte{
		"pexe": func(t *testing.T) []byte {
			return duplicateFunctions(t, testenv.Fixture(t, "pexe/instructions.pexe"), 200)
		},
		"bc": func(t *testing.T) []byte { return duplicateFunctions(t, testenv.Fixture(t, "llvm/flags.bc"), 500) },
	}
	if testenv.Exhaustive() {
		inputs["largest bc"] = func(t *testing.T) []byte { return readLargestFile(t, testenv.DebianModules(t)) }
		inputs["largest pexe"] = func(t *testing.T) []byte {
			var paths []string
			for _, row := range testenv.Manifest(t, "pexe-standard", "pexe") {
				paths = append(paths, row.Path)
			}
			return readLargestFile(t, paths)
		}
	}
	for name, input := range inputs {
		t.Run(name, func(t *testing.T) {
			small := input(t)
			large := duplicateFunctions(t, small, 10)
			before := runReaderCommands(t, small)
			for k, after := range runReaderCommands(t, large) {
				// Buffers that grow by doubling make the total vary in steps.
				if most := 12 * before[k].allocated * 3 / 2; after.allocated > most {
					t.Errorf("%q allocates %d kB, and then %d kB", readerCommands[k], before[k].allocated>>10, after.allocated>>10)
				}
			}
		})
	}
}

func TestLongChainsOfMetadata(t *testing.T) {
	length := 30_000
	if testenv.Exhaustive() {
		length = 1_000_000
	}
	file := buildLLVM22Input(func(m *module.Module) {
		node := func(kind string, fields ...module.Field) module.Metadata {
			n, err := m.NewDebugNode(kind, fields...)
			if err != nil {
				t.Fatal(err)
			}
			return n
		}
		scope := node("DISubprogram")
		uniqued, distinct, at := m.NewTuple(), m.NewDistinctTuple(), module.Metadata{}
		for range length {
			uniqued, distinct = m.NewTuple(uniqued.Value()), m.NewDistinctTuple(distinct.Value())
			at = node("DILocation", module.NodeField("scope", scope), module.NodeField("inlinedAt", at))
		}
		m.SetNamedMetadata("chains", uniqued, distinct)
		b := define(m)
		b.Location = module.Location{Scope: scope, InlinedAt: at}
		b.RetVoid()
	})(t)
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	for k, result := range runReaderCommands(t, file) {
		if args := readerCommands[k]; result.status != 0 && args[0] != "reduce" && !slices.Contains(args, "pexe") {
			t.Errorf("%q: %s", args, strings.TrimSpace(result.diagnostic))
		}
	}
}
