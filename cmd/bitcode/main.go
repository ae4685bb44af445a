// Bitcode reads, explains and rewrites LLVM bitcode, PNaCl executables and other
// bitstreams, wherever they are stored. "bitcode help" lists its commands.
//
// Everything that the command does is available in the library. Each subcommand has a
// file and an entry in [commands], and does all its input and output through [app].
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/module/migrate"
	"github.com/bitcode/bitcode/records"
)

func main() {
	expectInput, expectManyInputs = tuneHeap(), limitHeapGrowth
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// expectInput is called before each file is read, with its size and app.heapPerByte.
var expectInput = func(_, _ int64) {}

// expectManyInputs is called before many files are merged into one module.
var expectManyInputs = func() {}

// An app is one run of the command.
type app struct {
	heapPerByte     int64 // the bytes of heap that the command needs for each byte of a file
	ignoresAssembly bool  // the file to open is one of a directory, where only bitstreams count

	stdin  io.Reader
	stdout io.Writer // for text; binary goes through writeFile
	stderr io.Writer

	limits  records.Limits
	console *console
	inputs  []fs.FileInfo // of the files read so far

	deferredActions *[]func(*app) error // see runInOrder
}

// commands has the constructor of each subcommand, which does its work in RunE.
var commands = []func(*app) *cobra.Command{
	newInfoCommand, newSymbolsCommand, newStatsCommand, newDumpCommand, newAssembleCommand, newDiffCommand, newExtractCommand,
	newCompressCommand, newDisCommand, newVerifyCommand, newConvertCommand, newOptCommand, newLinkCommand, newReduceCommand, newGenerateCommand,
	newReplaceCommand,
}

// errReported ends the command with status 1 after the errors have been printed.
var errReported = errors.New("failed")

// A usageError ends the command with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run runs the command and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := newConsole(stdout, stderr)
	defer c.close()
	a := &app{heapPerByte: moduleHeapPerByte, stdin: stdin, stdout: standardOutput{c.wrapWriter(stdout)}, stderr: c.wrapWriter(stderr), console: c}

	root := &cobra.Command{
		Use:   "bitcode",
		Short: "Read, explain and rewrite LLVM bitcode, PNaCl executables and other bitstreams",
		Long: `Read, explain and rewrite LLVM bitcode, PNaCl executables and other bitstreams.

A FILE may be a bare stream, or an archive, object file or shader container that
holds some. "-" is standard input or output; without a FILE, a command reads a
pipe on standard input. The exit status is 0 for success, 1 for bad input or a
failed check, and 2 for a usage error or an error of diff.`,
		Example: `  bitcode info libfoo.a
  bitcode dis hello.bc
  bitcode convert hello.bc -o hello.ll`,
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Func("limit", "set a limit on the resources that an input may require, as `NAME=N` with the name in its error", a.setLimit)
	// An error that cobra returns before a command starts is a usage error.
	started := false
	for _, build := range commands {
		cmd := build(a)
		a.defaultToStandardInput(cmd)
		runSubcommand := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return runSubcommand(cmd, args)
		}
		root.AddCommand(cmd)
	}
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	if len(args) == 0 {
		root.SetOut(a.stderr)
	}

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case len(args) == 0:
		return 2
	case err == nil:
		return 0
	case !started || errors.As(err, new(usageError)):
		a.notef("%s (see '%s --help')", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
		return 2
	case errors.As(err, new(diffError)):
		a.notef("%v", err)
		return 2
	case errors.As(err, new(*migrate.Error)):
		for line := range strings.SplitSeq(err.Error(), "\n") {
			a.notef("%s", line)
		}
	case !errors.Is(err, errReported):
		a.reportError(err)
	}
	return 1
}

// notef prints a message as one escaped line on standard error.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintf(a.stderr, "bitcode: %s\n", escape.String(fmt.Sprintf(format, args...)))
}

// requireOperands accepts exactly the named arguments; a last name that ends in "..." may repeat.
func requireOperands(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.TrimSuffix(names[len(args)], "..."))
		case len(args) > len(names) && (len(names) == 0 || !strings.HasSuffix(names[len(names)-1], "...")):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// addOutputFlag adds the required flag -o.
func addOutputFlag(cmd *cobra.Command, usage string) *string {
	out := cmd.Flags().StringP("output", "o", "", "`OUT` is "+usage)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *out == "" {
			return errors.New("missing -o")
		}
		return nil
	}
	return out
}
