package main

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/internal/testenv"
)

// readerCommands has each way in which a command reads a bitstream from standard input. The last operand of diff is appended by the test.
var readerCommands = [][]string{
	{"dump", "-"}, {"dump", "--json", "-"}, {"info", "-"}, {"symbols", "-"}, {"stats", "-"}, {"verify", "-"},
	{"extract", "--modules", "-", "-o", "-"}, {"compress", "-", "-o", "-"},
	{"convert", "-", "-o", "-"}, {"convert", "-", "--to", "pexe", "-o", "-"}, {"convert", "-", "--to", "bc", "-o", "-"},
	{"dis", "-"}, {"dis", "--dot", "-"}, {"opt", "-p", "fold,sccp,legalize=32", "-", "-o", "-"},
	{"reduce", "-", "--test", "/no/such/program", "-o", "-"},
	{"replace", "-", "../../testdata/llvm/flags.bc", "-o", "-"},
	{"diff", "-"},
	{"link", "-", "-o", "-"},
}

type exitResult struct {
	status     int
	diagnostic string
}

// runAndCheckExit runs a command on any input. It must end with a result or one line of error; only diff may fail without a message.
func runAndCheckExit(t *testing.T, input []byte, args []string) (exitResult, error) {
	var stderr strings.Builder
	status := run(t.Context(), args, bytes.NewReader(input), io.Discard, &stderr)
	end := exitResult{status, stderr.String()}
	count := countDiagnostics(end.diagnostic)
	hasDiagnostic := (count == 1 || args[0] == "verify" && count > 1 && count <= maxVerifyErrors) && !strings.HasPrefix(end.diagnostic, "bitcode: unknown ")
	if status != 0 && !hasDiagnostic && (args[0] != "diff" || end.diagnostic != "") {
		return end, fmt.Errorf("%q: status %d and %q", args, status, end.diagnostic)
	}
	return end, nil
}

// runOnCorruptions runs a command on every truncation and every single-bit flip of a file, or on a sample.
func runOnCorruptions(t *testing.T, whole []byte, args ...string) {
	// Setting up all the commands takes longer than running most of them on a fixture.
	all := commands
	defer func() { commands = all }()
	commands = slices.DeleteFunc(slices.Clone(all), func(build func(*app) *cobra.Command) bool { return build(&app{}).Name() != args[0] })

	positions := make([]int, 9*len(whole))
	for k := range positions {
		positions[k] = k
	}
	for _, k := range testenv.Sample(positions, 23) {
		offset, bit := k/9, k%9
		corrupted, description := whole[:offset], fmt.Sprintf("truncated at byte %d", offset)
		if bit < 8 {
			corrupted, description = slices.Clone(whole), fmt.Sprintf("byte %d bit %d flipped", offset, bit)
			corrupted[offset] ^= 1 << bit
		}
		if _, err := runAndCheckExit(t, corrupted, args); err != nil {
			t.Fatalf("%s: %v", description, err)
		}
	}
}

func TestCorruptedFixtures(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "*/*.pexe", "*/*.bc") {
		for _, args := range readerCommands {
			if args[0] == "diff" {
				args = append(slices.Clone(args), testenv.FixturePath(t, name))
			} else if slices.Contains(args, path.Ext(name)[1:]) {
				continue // converting to the format that it has is plain convert again
			}
			t.Run(args[0]+"/"+name, func(t *testing.T) { runOnCorruptions(t, testenv.Fixture(t, name), args...) })
		}
	}
}

func TestCorruptedDump(t *testing.T) {
	lines := expectSuccess(t, testenv.Fixture(t, "pexe/globals.pexe"), "dump", "--json", "-")
	runOnCorruptions(t, []byte(lines), "assemble", "-", "-o", "-")
}

func TestEveryCommandGetsCorruptedInput(t *testing.T) {
	for _, build := range commands {
		name := build(&app{}).Name()
		if name != "generate" && name != "assemble" && !slices.ContainsFunc(readerCommands, func(args []string) bool { return args[0] == name }) {
			t.Errorf("readerCommands lacks %s", name)
		}
	}
}
