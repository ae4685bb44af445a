package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/records/dump"
)

func newDumpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dump FILE",
		Short: "Print blocks and records, with offsets and operand names",
		Long: `Print the blocks and records of every stream in FILE, whatever its format.

A line starts with its offset in the stream, as byte:bit. "#4" is the abbreviation
that a record uses. Operands are as stored, with their meaning in parentheses.
With --json, the output is lossless, and "assemble" converts it back to the file.`,
		Example: `  bitcode dump hello.bc | less
  bitcode dump --json hello.pexe > hello.json`,
		Args: requireOperands("FILE"),
	}
	asJSON := addJSONFlag(cmd, "entry")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a.heapPerByte = streamHeapPerByte
		in, err := a.openBitstreams(args[0])
		if err != nil {
			return err
		}
		return in.visitStreams(func(i int, s container.Stream) error {
			if *asJSON {
				return dump.JSON(a.stdout, s, a.getRecordLimits())
			}
			if _, err := fmt.Fprintf(a.stdout, "%s: %s at byte %d\n", in.formatStreamTitle(i), s.Format().Name, s.Offset); err != nil {
				return err
			}
			return dump.Text(a.stdout, s.Data, a.getRecordLimits())
		})
	}
	return cmd
}
