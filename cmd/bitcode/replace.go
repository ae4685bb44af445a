package main

import (
	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
)

func newReplaceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replace CONTAINER NEW -o OUT",
		Short: "Put a module into an archive, object file or shader, instead of another",
		Long: `Write CONTAINER to OUT with the module of NEW instead of the one that --module
selects, or else of its only one. Sizes, offsets, hashes and an archive's symbol
index are updated, and everything else is kept.

NEW is assembly or bitcode, and must pass the verifier. It must have the target
triple of the module that it replaces, and may not be of a later release of LLVM.
Without a summary of its own, it gets the kind that the old module had.`,
		Example: `  bitcode dis libfoo.a --module 2 > foo.ll && vi foo.ll
  bitcode replace libfoo.a --module 2 foo.ll -o libfoo.a
  bitcode replace shader.dxil edited.ll -o edited.dxil`,
		Args: requireOperands("CONTAINER", "NEW"),
	}
	out, choice, mismatch := addOutputFlag(cmd, "the file to write, which may be CONTAINER"), addModuleFlag(cmd), addMismatchFlag(cmd)
	summary := addSummaryFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		in, err := a.openBitstreams(args[0])
		if err != nil {
			return err
		}
		if err := in.checkRewriteExtension(*out); err != nil {
			return err
		}
		number, err := in.selectModuleNumber(choice)
		if err != nil {
			return err
		}
		replacement, err := a.open(args[1])
		if err != nil {
			return err
		}
		m, err := replacement.OnlyModule()
		if err == nil {
			err = verifyForEditing(m)
		}
		if err != nil {
			return wrapFileError(replacement.path, err)
		}
		data, err := in.ReplaceModule(number, m, mismatch.getOptions()...)
		if err == nil {
			data, err = summary.rewriteModule(data, number, append(mismatch.getOptions(), bitcode.WithLimits(a.limits)))
		}
		if err != nil {
			return in.wrapRewriteError(err)
		}
		return a.writeFile(*out, data)
	}
	return cmd
}

// selectModuleNumber returns the number of the module that decodeModule decodes.
func (in *input) selectModuleNumber(choice *moduleChoice) (int, error) {
	if *choice >= 0 {
		return int(*choice), nil
	}
	primary := in.SelectPrimary()
	if primary.NumModules() != 1 {
		_, err := in.decodeModule(choice)
		return 0, err
	}
	stream, _ := primary.StreamOf(0) // the module exists
	number := 0
	for s, err := in.StreamOf(0); err == nil && getStreamID(s) != getStreamID(stream); s, err = in.StreamOf(number) {
		number++
	}
	return number, nil
}
