package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/passes/reduce"
)

func newReduceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reduce IN --test PROGRAM -o OUT",
		Short: "Shrink a module while a test still accepts it",
		Long: `Shrink the module in IN for as long as "PROGRAM FILE" exits with status 0.

Each FILE is a valid module in the format and version of IN. PROGRAM runs without
a shell, several times at once, and its output is discarded. When it exits or times
out, the processes that it started are killed. The result does not depend on
--jobs. After an interrupt, OUT holds the best result so far. OUT is text if it
ends in .ll.`,
		Example: `  bitcode reduce crash.bc --test ./still-crashes.sh -o small.bc
  bitcode reduce game.pexe --test python3 --test-arg check.py -o small.pexe`,
		Args: requireOperands("IN"),
	}
	r := &reduction{app: a, out: addOutputFlag(cmd, "the file to write")}
	program := cmd.Flags().String("test", "", "the `PROGRAM` that checks each candidate")
	programArgs := cmd.Flags().StringArray("test-arg", nil, "an `ARG` for PROGRAM, before the file; may repeat")
	cmd.Flags().IntVarP(&r.Jobs, "jobs", "j", 0, "run `N` tests at once (default one for each core)")
	cmd.Flags().DurationVar(&r.Timeout, "timeout", reduce.DefaultTimeout, "reject a candidate whose test takes longer")
	choice := addModuleFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *program == "":
			return usagef("missing --test")
		case r.Jobs < 0 || r.Timeout <= 0:
			return usagef("--jobs and --timeout must be positive")
		}
		// A name without a directory refers to the file in the working directory, if that exists.
		if info, err := os.Stat(*program); err == nil && !info.IsDir() && filepath.Base(*program) == *program {
			*program = "." + string(filepath.Separator) + *program
		}
		in, err := a.open(args[0])
		if err != nil {
			return err
		}
		return r.run(cmd.Context(), in, choice, reduce.Program(*program, *programArgs...))
	}
	return cmd
}

type reduction struct {
	*app
	reduce.Options
	out    *string
	asText bool

	first   reduce.Size
	saved   reduce.Size
	savedAt time.Time
}

func (r *reduction) run(ctx context.Context, in *input, choice *moduleChoice, test reduce.Test) error {
	m, err := in.decodeModule(choice)
	if err != nil {
		return err
	}
	format, err := selectOutputFormat(in.path, *r.out, "")
	if err := cmp.Or(err, r.checkModuleOverwrite(in, *r.out)); err != nil {
		return err
	}
	r.asText = format == "ll"
	if format != "" && !r.asText && (format == "pexe") != m.Dialect().PNaCl {
		return usagef("the result has the format of %s, not .%s", formatPath(in.path), format)
	}
	if *r.out == "-" && isTerminal(r.console.stdout) {
		return errTerminal
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT, sighup)
	defer stop()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r.Progress = func(best reduce.Result) {
		r.progressf("%s: %d instructions left after %d tests", best.Strategy, best.Size.Instructions, best.Tests)
		if err := r.saveCheckpoint(best); err != nil {
			abort(err)
		}
	}
	best, err := reduce.Run(ctx, m, test, r.Options)
	if best.Module == nil {
		if errors.Is(err, reduce.ErrInputRejected) && !errors.Is(err, context.DeadlineExceeded) && len(in.Streams) == 1 {
			limited, cancel := context.WithTimeout(ctx, r.Timeout)
			defer cancel()
			if accepted, _ := test(limited, reduce.Candidate{Module: m, File: in.Streams[0].Data}); accepted {
				err = errors.New("the test accepts the input, but not the same module decoded and written again")
			}
		}
		return fmt.Errorf("%s: %w", formatPath(in.path), err) // not wrapFileError, which would drop the test's path
	}
	if err := r.saveResult(best); err != nil {
		return err
	}
	outcome := fmt.Sprintf("from %d to %d instructions in %d tests", r.first.Instructions, best.Size.Instructions, best.Tests)
	if err != nil {
		return fmt.Errorf("%w; %s has the best result so far, reduced %s", err, *r.out, outcome)
	}
	r.notef("reduced %s", outcome)
	return nil
}

// saveCheckpoint writes the result at most every 10 seconds, so that a long reduction can be inspected and survives a crash.
// The first call detects early that OUT cannot be written.
func (r *reduction) saveCheckpoint(best reduce.Result) error {
	if r.savedAt.IsZero() {
		r.first = best.Size
	} else if best.Size == r.saved || time.Since(r.savedAt) < 10*time.Second {
		return nil
	}
	r.saved, r.savedAt = best.Size, time.Now()
	if !isFile(*r.out) {
		return nil // a pipe can receive only one result
	}
	return r.saveResult(best)
}

func (r *reduction) saveResult(best reduce.Result) error {
	if r.asText {
		return r.write(*r.out, false, r.emitAssembly(best.Module))
	}
	return r.writeFile(*r.out, best.File)
}
