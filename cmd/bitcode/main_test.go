package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
)

// With this variable set, the test binary runs the command.
const runAsCommandVariable = "BITCODE_TEST_BE_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommandVariable) != "" {
		main()
	}
	m.Run()
}

// newProcess returns the command as a process of its own, to test signals and resource limits.
func newProcess(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), runAsCommandVariable+"=1")
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

// runCommand runs the command in this process.
func runCommand(t *testing.T, stdin []byte, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, bytes.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// expectSuccess runs a command that must succeed quietly, and returns its standard output.
func expectSuccess(t *testing.T, stdin []byte, args ...string) string {
	t.Helper()
	got := runCommand(t, stdin, args...)
	if got.status != 0 || got.stderr != "" {
		t.Fatalf("%q: status %d, %s", args, got.status, got.stderr)
	}
	return got.stdout
}

// expectFailure runs a command that must end with that status and one line of error that matches a pattern.
func expectFailure(t *testing.T, status int, pattern string, stdin []byte, args ...string) {
	t.Helper()
	got := runCommand(t, stdin, args...)
	if got.status != status || countDiagnostics(got.stderr) != 1 || !regexp.MustCompile(pattern).MatchString(got.stderr) {
		t.Errorf("%q: status %d and %q, expected %d and one line that matches %s", args, got.status, got.stderr, status, pattern)
	}
}

// countDiagnostics returns the number of lines that are not the indented context of a diagnostic.
func countDiagnostics(stderr string) int {
	return strings.Count(stderr, "\n") - strings.Count(stderr, "\n    ")
}

// getErrorStatus returns the exit status of a command for bad input.
func getErrorStatus(command string) int {
	if command == "diff" {
		return 2
	}
	return 1
}

// listDirectory lists the names in a directory.
func listDirectory(t *testing.T, dir string) (names []string) {
	t.Helper()
	list, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range list {
		names = append(names, e.Name())
	}
	return names
}

func TestUsageErrors(t *testing.T) {
	hello := testenv.FixturePath(t, "pexe/hello.pexe")
	for pattern, args := range map[string][]string{
		`unknown command "dmup".*dump`:        {"dmup", hello},
		`unknown flag: --jsno.*dump --help`:   {"dump", "--jsno", hello},
		`missing FILE`:                        {"info"},
		`missing B`:                           {"diff", hello},
		`unexpected argument`:                 {"dump", hello, hello},
		`missing -o`:                          {"convert", hello},
		`--to takes pexe, bc or ll, not "so"`: {"convert", hello, "--to", "so", "-o", "-"},
		`expected a module number`:            {"convert", hello, "--module", "-1", "-o", "-"},
		`only once`:                           {"diff", "-", "-"},
		`\[json pprof\]`:                      {"stats", "--json", "--pprof", "-", hello},
	} {
		expectFailure(t, 2, pattern, testenv.ReadFile(t, hello), args...)
	}
	if got := runCommand(t, nil); got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, "Available Commands") {
		t.Errorf("without arguments: %+v", got)
	}
}

func TestHelp(t *testing.T) {
	for _, build := range commands {
		name := build(&app{}).Name()
		testenv.ExpectSubstrings(t, expectSuccess(t, nil, name, "--help"), "Examples:", "bitcode "+name+" ")
	}
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "--version"), "bitcode version ")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		testenv.ExpectSubstrings(t, expectSuccess(t, nil, "completion", shell), "__complete")
	}
	testenv.ExpectSubstrings(t, runCommand(t, nil, "__complete", "convert", "--to", "").stdout, "pexe\nbc\nll\n")
}

func TestBadInputIsNamed(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.bc")
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	for _, args := range [][]string{
		{"dump"}, {"dump", "--json"}, {"info"}, {"symbols"}, {"stats"}, {"verify"}, {"convert", "-o", out}, {"extract", "-o", out},
		{"diff", testenv.FixturePath(t, "pexe/hello.pexe")},
	} {
		status := getErrorStatus(args[0])
		expectFailure(t, status, `<stdin>: no bitstream: the file is empty`, nil, append(args, "-")...)
		if args[0] == "dump" || args[0] == "stats" {
			expectFailure(t, status, `flags.ll: .*LLVM assembly text`, nil, append(args, testenv.FixturePath(t, "llvm/flags.ll"))...)
		} else {
			expectFailure(t, status, `<stdin>:1:8: expected a type, found "1"`, []byte("define 1"), append(args, "-")...)
		}
		expectFailure(t, status, `^bitcode: no\\nsuch: `, nil, append(args, "no\nsuch")...)
	}
	for _, args := range [][]string{{"dump"}, {"stats"}, {"verify"}, {"convert", "--to", "pexe", "-o", out}} {
		expectFailure(t, 1, `<stdin>: byte \d+ bit \d, block 8/12, function @_start: .*unexpected end`, hello[:420], append(args, "-")...)
	}
	if names := listDirectory(t, filepath.Dir(out)); names != nil {
		t.Errorf("failed commands left %q", names)
	}
}

func TestOneBadFileDoesNotStopTheRest(t *testing.T) {
	got := runCommand(t, nil, "info", "missing", testenv.FixturePath(t, "pexe/hello.pexe"), "-")
	if got.status != 1 || strings.Count(got.stderr, "\n") != 2 || !strings.Contains(got.stdout, "PNaCl") {
		t.Errorf("%+v", got)
	}
}
