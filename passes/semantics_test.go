package passes_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes"
	"github.com/bitcode/bitcode/passes/internal/passtest"
	"github.com/bitcode/bitcode/passes/thaw"
)

// pipelines is each pass alone, and all together.
var pipelines = []string{"fold", "sccp", "legalize", "legalize=32", "fold,sccp,legalize=32"}

// runPipeline runs a pipeline on an encoded module, and checks what remains of its wide integers.
func runPipeline(t *testing.T, data []byte, pipeline string) *module.Module {
	t.Helper()
	m := testmodule.Decode(t, data)
	testmodule.RequireNoError(t, passes.Run(m, pipeline))
	if strings.HasSuffix(pipeline, "legalize") {
		passtest.CheckLegal(t, m, 64)
	} else if strings.HasSuffix(pipeline, "legalize=32") {
		passtest.CheckLegal(t, m, 32)
	}
	return m
}

const hostLayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

func TestRandomProgramsKeepOutput(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "386" {
		t.Skip("the programs have the data layout of x86-64")
	}
	run := func(t *testing.T, m *module.Module) string {
		if m.Layout().IsBigEndian() {
			emulateBigEndian(m)
		}
		return string(testenv.Run(t, testmodule.EncodeVerified(t, m), "lli-22", "-jit-kind=mcjit", "-O0"))
	}
	batch := passtest.SelectSize(20, 50)
	for _, c := range []struct {
		name, assembler, layout string
		first, count            int
	}{
		{"opaque", "llvm-as-22", hostLayout, 0, 2000},
		{"typed", "llvm-as-14", hostLayout, 2000, 200},
		{"big-endian", "llvm-as-22", "E" + hostLayout[1:], 3000, 300},
	} {
		for first := c.first; first < c.first+passtest.SelectSize(batch, c.count); first += batch {
			t.Run(fmt.Sprint(c.name, "/", first), func(t *testing.T) {
				data := testenv.Run(t, generatePrograms(first, batch, c.layout, c.name == "typed"), c.assembler)
				expected := run(t, testmodule.Decode(t, data))
				if strings.Count(expected, "\n") != batch {
					t.Fatalf("%d programs printed:\n%s", batch, expected)
				}
				for _, pipeline := range pipelines {
					if diff := cmp.Diff(expected, run(t, runPipeline(t, data, pipeline))); diff != "" {
						t.Errorf("after %s (-expected +got):\n%s", pipeline, diff)
					}
				}
			})
		}
	}
}

// emulateBigEndian lets a module run on the host, by reversing the bytes of each integer that it loads or stores.
func emulateBigEndian(m *module.Module) {
	m.DataLayout = hostLayout
	b := new(module.Builder)
	resized := func(v module.Value, bits int) module.Value {
		if v.Type().Bits() < bits {
			return b.Cast(module.OpZExt, v, m.IntType(bits))
		} else if v.Type().Bits() > bits {
			return b.Cast(module.OpTrunc, v, m.IntType(bits))
		}
		return v
	}
	reversed := func(v module.Value) module.Value {
		bits := v.Type().Bits()
		even := m.IntType(bits + bits%16)
		swap := m.DeclareFunction(fmt.Sprint("llvm.bswap.", even), m.FuncType(even, even))
		return resized(b.Binary(module.OpLShr, b.Call(swap, resized(v, even.Bits())), m.Int(even, int64(bits%16))), bits)
	}
	for f := range m.Functions() {
		for inst := range f.Insts() {
			b.Before(inst)
			switch inst.Op() {
			case module.OpStore:
				inst.SetOperand(0, reversed(resized(inst.Operand(0), (inst.Operand(0).Type().Bits()+7)&^7)))
			case module.OpLoad:
				bits := inst.Type().Bits()
				inst.ReplaceWith(resized(reversed(b.Load(m.IntType((bits+7)&^7), inst.Operand(0), inst.Align())), bits))
			}
		}
	}
}

// The programs run by way of thaw, after the passes have worked on the pexe or on its thawed module.
func TestCorpusProgramsKeepOutput(t *testing.T) {
	corpus := testenv.Corpus(t)
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "386" {
		t.Skip("the host for thawed programs needs Linux on x86")
	}
	testenv.Tool(t, "clang-22")
	testenv.Tool(t, "ld")
	thawed := func(t *testing.T, data []byte) []byte {
		m, err := thaw.ToLLVM(testmodule.Decode(t, data))
		testmodule.RequireNoError(t, err)
		return testmodule.EncodeVerified(t, m)
	}
	optimized := func(t *testing.T, data []byte) []byte {
		return testmodule.EncodeVerified(t, runPipeline(t, data, "fold,sccp,legalize=32"))
	}
	rows := strings.Split(strings.TrimSpace(string(testenv.ReadFile(t, "thaw/testdata/runs.tsv"))), "\n")[1:]
	for _, row := range testenv.Sample(rows, 1) {
		fields := strings.Split(strings.TrimSpace(row), "\t")
		t.Run(filepath.Base(fields[0]), func(t *testing.T) {
			data := testenv.ReadFile(t, filepath.Join(corpus, fields[0]))
			for name, file := range map[string][]byte{
				"pexe.bc":   thawed(t, optimized(t, data)),
				"thawed.bc": optimized(t, thawed(t, data)),
			} {
				args := append([]string{"thaw/host/run-converted", testenv.TempFile(t, name, file)}, strings.Fields(fields[1])...)
				sum := sha256.Sum256(testenv.Run(t, nil, "sh", args...))
				if got := fmt.Sprintf("%x", sum[:8]); got != fields[2] {
					t.Errorf("the output of %s has the hash %s, expected %s", name, got, fields[2])
				}
			}
		})
	}
}
