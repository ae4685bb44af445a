package reduce_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/passes/reduce"
)

// This logs the times too, but only the sizes are checked.
func TestComparedWithLLVMReduce(t *testing.T) {
	if !testenv.Exhaustive() {
		t.Skip("set BITCODE_EXHAUSTIVE=1 to compare with llvm-reduce")
	}
	debian := filepath.Join(testenv.Corpus(t), "debian")
	for _, c := range []struct{ module, test string }{
		{"postgresql-15/adt-cash.bc", `llc-22 -o - "$1" | grep -q idivq`},
		{"postgresql-15/nodes-bitmapset.bc", `llc-22 -o - "$1" | grep -q rolq`},
		{"postgresql-15/lmgr-lwlock.bc", `llc-22 -o - "$1" | grep -q 'lock.*cmpxchg'`},
		{"postgresql-15/adt-int8.bc", `llc-22 -o - "$1" | grep -q cmovnsq`},
		{"rocm-device-libs/bitcode-ocml.bc", `llvm-dis-22 -o - "$1" | grep -q 'call.*@llvm.amdgcn.trig.preop'`},
	} {
		t.Run(c.module, func(t *testing.T) {
			input, peerOutput := filepath.Join(debian, c.module), filepath.Join(t.TempDir(), "reduced.bc")
			script := testenv.TempFile(t, "test.sh", []byte("#!/bin/sh\n"+c.test+"\n"))
			if err := os.Chmod(script, 0o700); err != nil {
				t.Fatal(err)
			}
			start := time.Now()
			testenv.Run(t, nil, "llvm-reduce-22", "-j", "2", "--test", script, input, "-o", peerOutput)
			middle := time.Now()
			ours := mustReduce(t, testmodule.Decode(t, testenv.ReadFile(t, input)), reduce.Program(script), reduce.Options{Jobs: 2})
			end := time.Now()

			limit := 0
			for f := range testmodule.Decode(t, testenv.ReadFile(t, peerOutput)).Functions() {
				for range f.Insts() {
					limit++
				}
			}
			t.Logf("%d instructions in %v; llvm-reduce, %d in %v", ours.Size.Instructions, end.Sub(middle), limit, middle.Sub(start))
			if accepted, err := reduce.Program(script)(context.Background(), ours.Candidate); !accepted || ours.Size.Instructions > limit {
				t.Errorf("the result is larger, or the test rejects it (%v)", err)
			}
		})
	}
}
