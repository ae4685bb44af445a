package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func isCI() bool { return os.Getenv("CI") == "true" }

// skipMissing skips a test whose tool is missing, or fails it if CI=true. The instruction says how to get the tool.
func skipMissing(t testing.TB, instruction string) {
	t.Helper()
	if isCI() {
		t.Fatalf("a required tool is missing and CI=true: %s", instruction)
	}
	t.Skipf("%s to run this test", instruction)
}

// RequireFile skips the test if path, which the Debian package packageName installs, does not exist.
func RequireFile(t testing.TB, path, packageName string) {
	t.Helper()
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		skipMissing(t, "install "+packageName)
	}
	check(t, err)
}

// Tool returns the path of a program such as "llvm-dis-22", or skips the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		skipMissing(t, "install "+name)
	}
	return path
}

// Peer returns the path of llvm_peer, which BITCODE_PEER names, or skips the test.
func Peer(t testing.TB) string {
	t.Helper()
	path := os.Getenv("BITCODE_PEER")
	if path == "" {
		skipMissing(t, "build llvm_peer with bench/peer/build and set BITCODE_PEER")
	}
	return path
}

// Try runs a program with the given standard input and returns its standard
// output. If it fails, the error holds its standard error. The test is skipped
// if the program is not installed.
func Try(t testing.TB, stdin []byte, program string, args ...string) ([]byte, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Tool(t, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

// Run is [Try] for a program that must succeed.
func Run(t testing.TB, stdin []byte, program string, args ...string) []byte {
	t.Helper()
	out, err := Try(t, stdin, program, args...)
	check(t, err)
	return out
}

// Rlibs returns the paths of the archives of Rust's standard library, or skips the test.
func Rlibs(t testing.TB) []string {
	t.Helper()
	directory := strings.TrimSpace(string(Run(t, nil, "rustc", "--print", "target-libdir")))
	paths, err := filepath.Glob(filepath.Join(directory, "*.rlib"))
	check(t, err)
	if len(paths) == 0 {
		skipMissing(t, "install Rust's standard library")
	}
	return paths
}
