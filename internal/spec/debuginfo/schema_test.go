package debuginfo

import (
	"slices"
	"testing"

	"github.com/bitcode/bitcode/internal/spec"
)

var releases = []spec.Version{
	llvm3(6), llvm3(7), llvm3(8), llvm3(9), llvm(4), llvm(5), llvm(6), llvm(7), llvm(8), llvm(9), llvm(10),
	llvm(11), llvm(12), llvm(13), llvm(14), llvm(15), llvm(16), llvm(19), llvm(20), llvm(21), llvm(22),
}

func TestLookupRecognizesLayoutsOfEachRelease(t *testing.T) {
	for _, k := range kinds() {
		for _, r := range releases {
			s := ForRelease(k.name, r)
			if s == nil {
				continue
			}
			if got := Lookup(s.Code, s.DefaultOperands(r)); got != s {
				t.Errorf("%s of release %v: layout %q is recognized as %q", k.name, r, s.entries, got.entries)
			}
		}
	}
}

func TestEveryOperandIsDeclared(t *testing.T) {
	unprinted := []string{header, "unused", "version", "ptrAuth"}
	for _, s := range All() {
		for _, f := range s.Fields {
			if f.Mask == 0 && !slices.Contains(unprinted, f.Name) {
				t.Errorf("%s has no field %s", s.Name, f.key)
			}
		}
	}
}

func TestLookupAcceptsAnyRecordWithoutAllocating(t *testing.T) {
	ops := make([]uint64, 40)
	allocs := testing.AllocsPerRun(1, func() {
		for code := range uint32(100) {
			for n := range ops {
				if s := Lookup(code, ops[:n]); s != nil && (s.Code != code || ByID(s.ID) != s) {
					t.Errorf("code %d gives schema %d of code %d", code, s.ID, s.Code)
				}
			}
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations, expected 0", allocs)
	}
}
