package main

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
)

func TestRowsMatchInstalledReleases(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		assembler, err := filepath.EvalSymlinks(testenv.LLVMTool(t, "llvm-as", major))
		if err != nil {
			t.Fatal(err)
		}
		tblgen := filepath.Join(filepath.Dir(assembler), "llvm-tblgen")
		if major < 7 { // it has no --dump-json
			tblgen = testenv.LLVMTool(t, "llvm-tblgen", 7)
		}
		expected, err := extractRows(tblgen, filepath.Join(filepath.Dir(assembler), "..", "include"))
		if errors.Is(err, fs.ErrNotExist) && major != 22 {
			return // only the tools of this release are installed
		} else if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(expected, listRows(major)); diff != "" {
			t.Errorf("(-LLVM +rows):\n%s", diff)
		}
	})
}
