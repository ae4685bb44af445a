package passes_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/passes/internal/passtest"
)

func TestDebianModulesStillVerify(t *testing.T) {
	paths := slices.DeleteFunc(testenv.DebianModules(t), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 1<<20 && !testenv.Exhaustive()
	})
	for _, path := range testenv.Sample(paths, 12) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := testenv.ReadFile(t, path)
			seen := map[string]bool{}
			for _, pipeline := range pipelines {
				if result := testmodule.EncodeVerified(t, runPipeline(t, data, pipeline)); !seen[string(result)] {
					seen[string(result)] = true
					// LLVM only warns of debug information that it finds wrong.
					testenv.Run(t, result, "opt-22", "-passes=verify", "-disable-output", "-disable-auto-upgrade-debug-info")
				}
			}
		})
	}
}

// The manifest has every dialect: pexes, DXIL, and LLVM from 3.0 on.
func TestEveryDialectStillVerifies(t *testing.T) {
	for _, row := range testenv.Sample(testenv.Manifest(t, "pexe", "pexe-standard", "llvm", "dxil"), 12) {
		t.Run(row.Name, func(t *testing.T) {
			file, err := bitcode.Open(row.Path)
			testmodule.RequireNoError(t, err)
			for m, err := range file.Modules() {
				testmodule.RequireNoError(t, err)
				if m.Verify() != nil || passtest.CountInsts(m) > passtest.SelectSize(100_000, 1<<30) {
					continue
				}
				data := testmodule.EncodeVerified(t, m)
				var result []byte
				for _, pipeline := range pipelines {
					result = testmodule.EncodeVerified(t, runPipeline(t, data, pipeline))
					testmodule.RequireNoError(t, testmodule.Decode(t, result).Verify())
				}
				if row.Kind == "llvm" && !bytes.Equal(result, data) {
					t.Run("LLVM", func(t *testing.T) {
						if _, err := testenv.Try(t, data, "opt-22", "-passes=verify", "-disable-output"); err == nil {
							testenv.Run(t, result, "opt-22", "-passes=verify", "-disable-output")
						}
					})
				}
			}
		})
	}
}
