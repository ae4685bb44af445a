package testenv

import (
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// outcomeRecorder records whether a helper skipped or failed its test.
type outcomeRecorder struct {
	testing.TB
	outcome string
}

func (r *outcomeRecorder) stop(outcome string) {
	r.outcome = outcome
	runtime.Goexit()
}

func (r *outcomeRecorder) Skip(...any)           { r.stop("skip") }
func (r *outcomeRecorder) Skipf(string, ...any)  { r.stop("skip") }
func (r *outcomeRecorder) Fatalf(string, ...any) { r.stop("fail") }

func TestOnlyMissingCorpusSkipsInCI(t *testing.T) {
	for _, name := range []string{"PATH", "BITCODE_PEER", "BITCODE_PEERS", "BITCODE_CORPUS"} {
		t.Setenv(name, "")
	}
	helpers := map[string]func(testing.TB){
		"Tool":        func(t testing.TB) { Tool(t, "jq") },
		"LLVMTool":    func(t testing.TB) { LLVMTool(t, "opt", 7) },
		"Peer":        func(t testing.TB) { Peer(t) },
		"Rlibs":       func(t testing.TB) { Rlibs(t) },
		"RequireFile": func(t testing.TB) { RequireFile(t, filepath.Join(t.TempDir(), "stb.h"), "libstb-dev") },
		"Corpus":      func(t testing.TB) { Corpus(t) },
	}
	for _, ci := range []string{"", "true"} {
		t.Setenv("CI", ci)
		for name, helper := range helpers {
			expected := "skip"
			if ci == "true" && name != "Corpus" {
				expected = "fail"
			}
			recorder := &outcomeRecorder{TB: t}
			var group sync.WaitGroup
			group.Go(func() { helper(recorder) })
			group.Wait()
			if recorder.outcome != expected {
				t.Errorf("%s with CI=%q: got %q, expected %q", name, ci, recorder.outcome, expected)
			}
		}
	}
}
