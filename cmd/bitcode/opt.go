package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes"
)

func newOptCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "opt -p PASS,... IN -o OUT",
		Short: "Run passes: fold constants, strip, internalize, remove dead globals",
		Long: `Run passes on every module of IN, in the order given.

  fold         replace each instruction whose result is a constant
  sccp         propagate constants through phis and branches, and remove dead
               edges and blocks
  legalize     split integers wider than 64 bits into words
  legalize=32  the same for 32 bits
  strip-debug  remove debug information
  strip-names  remove the names that linking does not need
  internalize  make each definition internal, except those that --keep names
  globaldce    remove the globals that no visible definition uses

IN must pass the verifier. The result is written as convert writes it: in the
format that OUT's extension or --to names, or else in that of IN. With
--module, OUT gets only that module; if OUT is IN, the other modules are kept.

Where an object file also has the machine code of a module, only strip-debug and
strip-names may change that module, unless --allow-mismatch is given.`,
		Example: `  bitcode opt -p fold,sccp hello.bc -o hello.bc
  bitcode opt -p legalize=32 hello.pexe -o narrow.pexe
  bitcode opt -p internalize,globaldce --keep main all.bc -o small.bc
  bitcode opt -p sccp hello.bc --to ll -o -`,
		Args: requireOperands("IN"),
	}
	convert := a.addConversionFlags(cmd)
	lists := cmd.Flags().StringArrayP("passes", "p", nil, "the `passes` to run, with commas between them")
	_ = cmd.RegisterFlagCompletionFunc("passes", cobra.FixedCompletions(passes.Names(), cobra.ShellCompDirectiveNoFileComp))
	kept := cmd.Flags().StringArray("keep", nil, "leave the global `NAME` visible in internalize; may be repeated")
	mismatch := addMismatchFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(*lists) == 0 {
			return usagef("missing -p")
		}
		pipeline, err := passes.Parse(strings.Join(*lists, ","), passes.WithKeep(*kept...))
		if err != nil {
			return usageError{err}
		}
		if len(*kept) > 0 && !slices.ContainsFunc(pipeline, func(p passes.Pass) bool { return p.Name == "internalize" }) {
			return usagef("--keep requires the pass internalize")
		}
		*mismatch = *mismatch || mismatchFlag(pipeline.OnlyStrips())
		return convert(args[0], func(m *module.Module) error {
			if err := verifyForEditing(m); err != nil {
				return err
			}
			return pipeline.Run(m)
		}, append(mismatch.getOptions(), bitcode.WithConcurrentEdits())...)
	}
	return cmd
}
