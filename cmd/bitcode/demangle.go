package main

import (
	"bytes"
	"io"

	"github.com/spf13/cobra"
)

func addDemangleFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("demangle", "C", false, "demangle C++ and Rust names")
}

// A lineFilter transforms each line that is written to it. It holds back a last line that has no newline.
type lineFilter struct {
	w           io.Writer
	appendLine  func(dst, line []byte) []byte // line has no newline
	partialLine []byte
	output      []byte
}

func (f *lineFilter) Write(p []byte) (int, error) {
	f.output = f.output[:0]
	for line := range bytes.Lines(p) {
		line, isComplete := bytes.CutSuffix(line, []byte("\n"))
		f.partialLine = append(f.partialLine, line...)
		if isComplete {
			f.output, f.partialLine = append(f.appendLine(f.output, f.partialLine), '\n'), f.partialLine[:0]
		}
	}
	_, err := f.w.Write(f.output)
	return len(p), err
}
