package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/records/compress"
)

func newCompressCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compress IN -o OUT",
		Short: "Write the same program in fewer bytes",
		Long: `Choose abbreviations for the records of IN, write the result to OUT, and print the
sizes before and after. The records stay the same, and the original tools still read
them. No stream grows, and containers, wrappers and trailing bytes are kept.

When OUT is standard output, the sizes go to standard error.`,
		Example: `  bitcode compress hello.pexe -o small.pexe
  bitcode compress foo.bc -o foo.bc
  clang -c -flto=thin foo.c -o - | bitcode compress - -o foo.o`,
		Args: requireOperands("IN"),
	}
	path := addOutputFlag(cmd, "the file to write, which may be IN")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := checkExtension(args[0], *path); err != nil && containerExtensions[getExtension(*path)] == nil {
			return err
		}
		in, err := a.openBitstreams(args[0])
		if err != nil {
			return err
		}
		if err := in.checkRewriteExtension(*path); err != nil {
			return err
		}
		out, err := container.Rewrite(in.Streams, func(s container.Stream) ([]byte, error) { return compress.Stream(s.Data, a.getRecordLimits()) })
		if err != nil {
			return wrapFileError(in.path, err)
		}
		if err := a.writeFile(*path, out); err != nil {
			return err
		}
		report := a.stdout
		if *path == "-" || isStdout(*path) {
			report = a.stderr
		}
		before, after := in.size, len(out)
		_, err = fmt.Fprintf(report, "%d -> %d bytes (%.1f%% smaller)\n", before, after, 100*float64(before-after)/float64(before))
		return err
	}
	return cmd
}
