//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bitcode/bitcode/internal/testenv"
)

// requireShell skips a test whose scripts could not run.
func requireShell(t *testing.T) {
	t.Helper()
	for _, tool := range []string{"sh", "cmp", "wc", "sleep"} {
		testenv.Tool(t, tool)
	}
}

func buildShellTestArgs(script string) []string {
	return []string{"--test", "sh", "--test-arg", "-c", "--test-arg", script}
}

func TestReduce(t *testing.T) {
	requireShell(t)
	hello := testenv.FixturePath(t, "pexe/hello.pexe")
	t.Chdir(t.TempDir())
	// The name would run another command in a shell.
	if err := os.WriteFile("a test; false", []byte("#!/bin/sh\ntest $(wc -c <\"$1\") -gt 350\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	expectFailure(t, 0, `reduced from \d+ to \d+ instructions`, nil,
		"reduce", hello, "--test", "a test; false", "-o", "small.pexe")
	expectSuccess(t, nil, "verify", "small.pexe")
	if size := len(testenv.ReadFile(t, "small.pexe")); size <= 350 || size >= len(testenv.ReadFile(t, hello)) {
		t.Errorf("the result has %d bytes", size)
	}
	expectFailure(t, 0, `to 1 instructions`, nil, "reduce", hello, "--test", "true", "-o", "small.ll")
	testenv.ExpectSubstrings(t, string(testenv.ReadFile(t, "small.ll")), "define void @_start")
}

func TestReduceRefuses(t *testing.T) {
	requireShell(t)
	compressed, dir := testenv.FixturePath(t, "pexe/instructions.compressed.pexe"), t.TempDir()
	out := filepath.Join(dir, "out.pexe")
	refuse := func(status int, pattern string, args ...string) {
		t.Helper()
		expectFailure(t, status, pattern, nil, append([]string{"reduce", compressed, "-o", out}, args...)...)
	}
	refuse(2, `missing --test`)
	refuse(2, `must be positive`, "--test", "true", "--timeout", "0s")
	refuse(2, `has the format of .*, not \.bc`, "--test", "true", "-o", filepath.Join(dir, "out.bc"))
	refuse(1, `the input itself fails the test`, "--test", "false")
	refuse(1, `no-such-program`, "--test", "./no-such-program")
	refuse(1, `longer than its limit of 50ms`, append(buildShellTestArgs("sleep 1000"), "--timeout", "50ms")...)
	refuse(1, `accepts the input, but not the same module`, "--test", "cmp", "--test-arg", compressed)
	refuse(1, `absent.*no such file`, "--test", "true", "-o", filepath.Join(dir, "absent", "out.pexe"))
	if names := listDirectory(t, dir); len(names) > 0 {
		t.Errorf("refusals left %q", names)
	}
}

func TestReduceLeavesTheBestSoFarWhenInterrupted(t *testing.T) {
	requireShell(t)
	dir, temp := t.TempDir(), t.TempDir()
	out, stuck := filepath.Join(dir, "out.pexe"), filepath.Join(dir, "stuck")
	// The test accepts the input and one smaller candidate, and then hangs.
	script := `cd "$0"; mkdir first || mkdir second || { touch stuck; sleep 1000; }`
	cmd := newProcess(t, append([]string{"reduce", testenv.FixturePath(t, "pexe/instructions.pexe"), "-j", "1", "-o", out},
		append(buildShellTestArgs(script), "--test-arg", dir)...)...)
	var stderr strings.Builder
	cmd.Stderr, cmd.Env = &stderr, append(cmd.Env, "TMPDIR="+temp)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for _, err := os.Stat(stuck); err != nil; _, err = os.Stat(stuck) {
		time.Sleep(5 * time.Millisecond)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v", err)
	}
	testenv.ExpectSubstrings(t, stderr.String(), "interrupt", "has the best result so far")
	expectSuccess(t, nil, "verify", out)
	if len(testenv.ReadFile(t, out)) >= len(testenv.Fixture(t, "pexe/instructions.pexe")) || len(listDirectory(t, temp)) > 0 {
		t.Errorf("the output is not the smaller candidate, or temporary files are left: %q", listDirectory(t, temp))
	}
}
