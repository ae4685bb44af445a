package pexe_test

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/pexe"
)

func decode(t testing.TB, data []byte, options ...pexe.Option) *module.Module {
	t.Helper()
	m, err := pexe.Decode(data, options...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func encode(t testing.TB, m *module.Module, options ...pexe.Option) []byte {
	t.Helper()
	data, err := pexe.Encode(m, options...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCorpus(t *testing.T) {
	for _, row := range testenv.Manifest(t, "pexe-standard", "pexe") {
		t.Run(row.Name, func(t *testing.T) {
			data := testenv.ReadFile(t, row.Path)
			m := decode(t, data)
			if functions, insts := codectest.CountFunctionsAndInsts(m); functions != row.Functions || insts != row.Instructions {
				t.Errorf("%d functions and %d instructions, expected %d and %d", functions, insts, row.Functions, row.Instructions)
			}
			out := encode(t, m, pexe.WithWorkers(3))
			codectest.RequireSameRecords(t, data, out)
			if row.Kind == "pexe-standard" && !bytes.Equal(data, out) {
				t.Error("the bytes differ")
			}
			if lazy := decode(t, data, pexe.WithLazyBodies(), pexe.WithWorkers(1)); !bytes.Equal(out, encode(t, lazy, pexe.WithWorkers(1))) {
				t.Error("the output depends on the workers")
			}
		})
	}
}

func TestHeapPerInstruction(t *testing.T) {
	for _, row := range testenv.Manifest(t, "pexe-standard", "pexe") {
		data := testenv.ReadFile(t, row.Path)
		if len(data) <= 100_000 {
			continue
		}
		before := measureLiveHeap()
		m := decode(t, data)
		size := measureLiveHeap() - before - len(m.Trailing) - storage.Of(m).Constants.DataSize()
		perInst := float64(size) / float64(row.Instructions)
		if perInst > 48 {
			t.Errorf("%s: %.1f bytes for each instruction, expected at most 48", row.Name, perInst)
		}
		runtime.KeepAlive(data)
	}
}

func measureLiveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
