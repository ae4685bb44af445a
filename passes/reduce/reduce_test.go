package reduce_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/passes/reduce"
)

func formatModule(m *module.Module) (string, error) {
	var out strings.Builder
	err := ll.Print(&out, m, ll.WithoutDialectComment())
	return out.String(), err
}

// newSubstringTest accepts a module whose text has each of the pieces.
func newSubstringTest(pieces ...string) reduce.Test {
	return func(_ context.Context, c reduce.Candidate) (bool, error) {
		text, err := formatModule(c.Module)
		for _, piece := range pieces {
			if !strings.Contains(text, piece) {
				return false, err
			}
		}
		return true, err
	}
}

func mustReduce(t testing.TB, m *module.Module, test reduce.Test, options reduce.Options) reduce.Result {
	t.Helper()
	result, err := reduce.Run(context.Background(), m, test, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestResults(t *testing.T) {
	program := testenv.ReadFile(t, "testdata/program.bc")
	for _, c := range []struct {
		name string
		file []byte
		test reduce.Test
	}{
		{"nothing", program, newSubstringTest()},
		{"instruction", program, newSubstringTest(" = sdiv ")},
		{"variable", program, newSubstringTest(`c"unused`)},
		{"landing-pad", program, newSubstringTest("landingpad")},
		{"attribute", program, newSubstringTest("cold")},
		{"debug-variable", program, newSubstringTest(`name: "quotient"`, "#dbg_")},
		{"live-division", program, returnsDivision},
		{"pexe", testenv.Fixture(t, "pexe/instructions.pexe"), newSubstringTest("fcmp ueq", "@llvm.sqrt.f64(double %")},
		{"pexe-loop", testenv.Fixture(t, "pexe/hello.named.pexe"), newSubstringTest("phi", "br i1")},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := testmodule.Decode(t, c.file)
			before, _ := formatModule(m)
			result := mustReduce(t, m, c.test, reduce.Options{})
			if after, _ := formatModule(m); after != before {
				t.Error("the input changed")
			}
			got, err := formatModule(testmodule.Decode(t, result.File))
			if err != nil {
				t.Fatal(err)
			}
			testenv.Golden(t, "testdata/"+c.name+".reduced.ll", []byte(got))
		})
	}
}

// returnsDivision simulates a compiler bug that occurs only while the division neither folds nor is dead.
func returnsDivision(_ context.Context, c reduce.Candidate) (bool, error) {
	for f := range c.Module.Functions() {
		for inst := range f.Insts() {
			if inst.Op() == module.OpSDiv && inst.Value().HasUses() && !inst.Operand(0).IsConstant() &&
				!inst.Operand(1).IsConstant() {
				return true, nil
			}
		}
	}
	return false, nil
}

// newPseudorandomTest accepts its input and, by their hashes, a fraction of the candidates. It exercises edits that a
// realistic test would reject, and takes a different time for each candidate.
func newPseudorandomTest(oneIn, seed byte, check func(reduce.Candidate) error) reduce.Test {
	var started atomic.Bool
	return func(ctx context.Context, c reduce.Candidate) (bool, error) {
		if !started.Swap(true) {
			return true, nil
		}
		sum := sha256.Sum256(append([]byte{seed}, c.File...))
		return sum[0]%oneIn == 0, check(c)
	}
}

func TestResultDoesNotDependOnJobsOrTiming(t *testing.T) {
	m := testmodule.Decode(t, testenv.ReadFile(t, "testdata/program.bc"))
	keeps := newSubstringTest("sdiv", "store", "call")
	test := func(ctx context.Context, c reduce.Candidate) (bool, error) {
		sum := sha256.Sum256(c.File)
		time.Sleep(time.Duration(sum[1]) * 2 * time.Microsecond)
		accepted, err := keeps(ctx, c)
		return accepted && (sum[0]%2 == 0 || c.Module.SourceName != "" && len(c.Module.NamedMetadata()) > 1), err
	}
	expected := mustReduce(t, m, test, reduce.Options{Jobs: 1})
	for _, jobs := range []int{2, 7} {
		if got := mustReduce(t, m, test, reduce.Options{Jobs: jobs}); !bytes.Equal(got.File, expected.File) {
			t.Errorf("%d jobs give %+v, and one gives %+v", jobs, got.Size, expected.Size)
		}
	}
}

func TestInputThatFails(t *testing.T) {
	m := testmodule.Decode(t, testenv.Fixture(t, "pexe/hello.pexe"))
	result, err := reduce.Run(t.Context(), m, newSubstringTest("absent"), reduce.Options{})
	if !errors.Is(err, reduce.ErrInputRejected) || result.Module != nil {
		t.Errorf("got %v", err)
	}
	hang := func(ctx context.Context, _ reduce.Candidate) (bool, error) { <-ctx.Done(); return true, nil }
	_, err = reduce.Run(t.Context(), m, hang, reduce.Options{Timeout: time.Millisecond})
	if !errors.Is(err, reduce.ErrInputRejected) || !strings.Contains(err.Error(), "limit of 1ms") {
		t.Errorf("got %v", err)
	}
	m.Function("_start").Entry().Last().Detach()
	_, err = reduce.Run(t.Context(), m, newSubstringTest(), reduce.Options{})
	if err == nil || !strings.Contains(err.Error(), "not valid") {
		t.Errorf("got %v", err)
	}
}

func TestStoppingLeavesTheBestSoFar(t *testing.T) {
	m := testmodule.Decode(t, testenv.ReadFile(t, "testdata/program.bc"))
	stopped, keeps := errors.New("stopped"), newSubstringTest("sdiv")
	for _, byTest := range []bool{false, true} {
		ctx, cancel := context.WithCancelCause(t.Context())
		var sizes []reduce.Size
		var enough atomic.Bool
		result, err := reduce.Run(ctx, m, func(ctx context.Context, c reduce.Candidate) (bool, error) {
			if enough.Load() && byTest {
				return true, stopped
			} else if enough.Load() {
				cancel(stopped)
			}
			return keeps(ctx, c)
		}, reduce.Options{Progress: func(best reduce.Result) {
			sizes = append(sizes, best.Size)
			enough.Store(best.Size.Instructions < sizes[0].Instructions/2)
		}})
		cancel(nil)
		if !errors.Is(err, stopped) || result.Size != sizes[len(sizes)-1] || !enough.Load() {
			t.Fatalf("got %v and %+v after %v", err, result.Size, sizes)
		}
		if accepted, _ := keeps(t.Context(), reduce.Candidate{Module: testmodule.Decode(t, result.File)}); !accepted {
			t.Error("the result fails the test")
		}
	}
}

func TestProgram(t *testing.T) {
	sh := testenv.Tool(t, "sh")
	file := testenv.Fixture(t, "pexe/hello.pexe")
	result := mustReduce(t, testmodule.Decode(t, file), reduce.Program(sh, "-c", `grep -q "$1" "$2"`, "sh", "PEXE"), reduce.Options{})
	if result.Size.Instructions != 1 {
		t.Errorf("got %+v", result.Size)
	}
	c := reduce.Candidate{Module: testmodule.Decode(t, file), File: file}
	for script, expected := range map[string]bool{"exit 0": true, "exit 3": false, "kill -KILL $$": false} {
		if got, err := reduce.Program(sh, "-c", script)(t.Context(), c); got != expected || err != nil {
			t.Errorf("%s gives %v, %v", script, got, err)
		}
	}
	if _, err := reduce.Program("./absent")(t.Context(), c); err == nil {
		t.Error("a missing program must end the reduction")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if got, _ := reduce.Program(sh, "-c", "sleep 1000; true")(ctx, c); got {
		t.Error("a test that timed out was accepted")
	}
}

// verifyWithLLVM checks a candidate with a verifier that is not ours. It also fails if LLVM drops debug information.
func verifyWithLLVM(t *testing.T) func(reduce.Candidate) error {
	opt := testenv.Tool(t, "opt-22")
	return func(c reduce.Candidate) error {
		cmd := exec.CommandContext(t.Context(), opt, "-passes=verify", "-disable-output")
		cmd.Stdin = bytes.NewReader(c.File)
		if diagnostics, err := cmd.CombinedOutput(); err != nil || len(diagnostics) > 0 {
			text, _ := formatModule(c.Module)
			return fmt.Errorf("%s\n%.3000s", diagnostics, text)
		}
		return nil
	}
}

func TestLLVMAcceptsEachCandidate(t *testing.T) {
	m := testmodule.Decode(t, testenv.ReadFile(t, "testdata/program.bc"))
	mustReduce(t, m, newPseudorandomTest(6, 0, verifyWithLLVM(t)), reduce.Options{})
}

func TestLLVMAcceptsEachCandidateOfTheCorpus(t *testing.T) {
	paths, check := testenv.DebianModules(t), verifyWithLLVM(t)
	stride := len(paths)
	if testenv.Exhaustive() {
		stride = 20
	}
	for k := stride / 2; k < len(paths); k += stride {
		if file := testenv.ReadFile(t, paths[k]); len(file) < 100_000 {
			mustReduce(t, testmodule.Decode(t, file), newPseudorandomTest(4, byte(k), check), reduce.Options{})
		}
	}
}
