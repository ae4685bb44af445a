package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/symbolname"
	irdiff "github.com/bitcode/bitcode/module/diff"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records/diff"
)

func newDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Print the differences in records or in assembly",
		Long: `Print the differences between two files. Bitstreams are compared by block and
record, and everything else, such as machine code, by bytes. Archive members are
paired by name. The exit status is 0 for equal files, 1 for a difference and 2
for an error.

Abbreviations make no difference, nor do the offsets that depend on them, BLOCKINFO
blocks, wrapper headers, padding, or an archive's index and timestamps.

With --ir, only the modules are compared, as a unified diff of the assembly of each
global. The numbering of values, metadata and attribute groups makes no difference.`,
		Example: `  bitcode diff --ir --demangle before.bc after.bc
  bitcode diff hello.pexe hello.compressed.pexe && echo same program`,
		Args: requireOperands("A", "B"),
	}
	isIR := cmd.Flags().Bool("ir", false, "compare the assembly of each global instead of records")
	isDemangled := addDemangleFlag(cmd)
	color := cmd.Flags().String("color", "auto", "colour the lines: `WHEN` is always, never, or auto for a terminal unless NO_COLOR is set")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if !slices.Contains([]string{"auto", "always", "never"}, *color) {
			return usagef("--color takes auto, always or never, not %q", *color)
		}
		c := &fileComparison{app: a, out: a.stdout, isIR: *isIR}
		if *color == "always" || *color == "auto" && isTerminal(a.console.stdout) && os.Getenv("NO_COLOR") == "" {
			c.out = &lineFilter{w: c.out, appendLine: appendColoredLine}
		}
		if *isDemangled {
			c.out = &lineFilter{w: c.out, appendLine: new(symbolname.Filter).AppendDemangled}
		}
		for side := 0; side < len(args) && err == nil; side++ {
			c.files[side], err = a.openMembers(args[side])
			if err == nil && c.isIR && c.files[side].NumModules() == 0 {
				_, err = c.files[side].Outlines()
				err = wrapFileError(args[side], cmp.Or(err, bitcode.ErrNoModule))
			}
		}
		if err == nil {
			err = c.compareFiles()
		}
		switch {
		case err != nil:
			return diffError{err}
		case c.hasDifference:
			return errReported
		}
		return nil
	}
	return cmd
}

// appendColoredLine appends a line of diff's output with the ANSI colours of git diff.
func appendColoredLine(dst, line []byte) []byte {
	for _, style := range [...]struct{ prefix, code string }{{"--- ", "1"}, {"+++ ", "1"}, {"@@", "36"}, {"-", "31"}, {"+", "32"}} {
		if bytes.HasPrefix(line, []byte(style.prefix)) {
			return fmt.Appendf(dst, "\x1b[%sm%s\x1b[m", style.code, line)
		}
	}
	return append(dst, line...)
}

// A diffError ends the command with status 2, since status 1 of diff means that the files differ.
type diffError struct{ error }

func (e diffError) Unwrap() error { return e.error }

// A fileComparison compares two files. Side 0 is A, and side 1 is B.
type fileComparison struct {
	*app
	files         [2]*input
	out           io.Writer
	isIR          bool
	hasDifference bool
}

func (c *fileComparison) compareFiles() error {
	a, b := c.files[0], c.files[1]
	if a.hasOnlyStreams() != b.hasOnlyStreams() && len(a.Streams) > 0 && len(b.Streams) > 0 {
		return c.compareWithContainer()
	}
	var names [2][]string
	for side, in := range c.files {
		for _, m := range in.members {
			names[side] = append(names[side], m.Where())
		}
	}
	return pairByName(names,
		func(i, j int) error { return c.compareMembers([2]member{a.members[i], b.members[j]}) },
		func(side, i int) error {
			return c.reportUnpaired(side, c.files[side].formatTitle(c.files[side].members[i].In))
		})
}

// compareWithContainer compares a file of bare streams with the streams of a container, in file order.
func (c *fileComparison) compareWithContainer() error {
	names := [2][]string{make([]string, len(c.files[0].Streams)), make([]string, len(c.files[1].Streams))}
	err := c.compareStreamLists([2]int{}, names)
	for side, in := range c.files {
		for _, m := range in.members {
			if err == nil && !c.isIR && m.firstStream == m.endStream {
				err = c.reportUnpaired(side, in.formatTitle(m.In))
			}
		}
	}
	return err
}

func (c *fileComparison) compareMembers(members [2]member) error {
	var names [2][]string
	for side, m := range members {
		for _, s := range m.Streams() {
			names[side] = append(names[side], s.Where())
		}
	}
	err := c.compareStreamLists([2]int{members[0].firstStream, members[1].firstStream}, names)
	if err != nil || c.isIR || bytes.Equal(members[0].CollectOtherBytes(), members[1].CollectOtherBytes()) {
		return err
	}
	subject := "bytes"
	if len(names[0])+len(names[1]) > 0 {
		subject = "bytes outside the bitstreams"
	}
	return c.reportDifference("%s differ: %s and %s\n", subject,
		c.files[0].formatTitle(members[0].In), c.files[1].formatTitle(members[1].In))
}

// compareStreamLists compares consecutive streams, which start at firstStream and have the given names.
func (c *fileComparison) compareStreamLists(firstStream [2]int, names [2][]string) error {
	return pairByName(names,
		func(i, j int) error { return c.compareStreams([2]int{firstStream[0] + i, firstStream[1] + j}) },
		func(side, i int) error {
			return c.reportUnpaired(side, c.files[side].formatStreamTitle(firstStream[side]+i))
		})
}

func (c *fileComparison) compareStreams(indexes [2]int) error {
	a, b := c.files[0], c.files[1]
	streams := [2]container.Stream{a.Streams[indexes[0]], b.Streams[indexes[1]]}
	w := &titledWriter{c.out, fmt.Sprintf("--- %s\n+++ %s\n", a.formatStreamTitle(indexes[0]), b.formatStreamTitle(indexes[1]))}
	if c.isIR {
		return c.compareModules(w, streams)
	}
	differ, err := diff.Write(w, streams[0].Data, streams[1].Data, c.getRecordLimits())
	if e, ok := errors.AsType[*diff.Error](err); ok {
		err = c.files[e.Side].wrapStreamError(streams[e.Side], e.Err)
	}
	c.hasDifference = c.hasDifference || differ
	return err
}

// compareModules compares the modules of two streams in order. A module that only one has is compared with nothing.
func (c *fileComparison) compareModules(w io.Writer, streams [2]container.Stream) error {
	var listings [2][]*irdiff.Listing
	for side, in := range c.files {
		for m, err := range bitcode.NewFile(streams[side:side+1], bitcode.WithLimits(c.limits)).Modules() {
			if errors.Is(err, bitcode.ErrNoModule) {
				break
			} else if err != nil {
				return wrapFileError(in.path, err)
			}
			listing, err := irdiff.NewListing(m, ll.WithLimits(c.limits))
			if err != nil {
				return in.wrapStreamError(streams[side], err)
			}
			listings[side] = append(listings[side], listing)
		}
	}
	for i := range max(len(listings[0]), len(listings[1])) {
		pair := [2]*irdiff.Listing{{}, {}}
		for side := range pair {
			if i < len(listings[side]) {
				pair[side] = listings[side][i]
			}
		}
		differ, err := irdiff.Write(w, pair[0], pair[1])
		if err != nil {
			return err
		}
		c.hasDifference = c.hasDifference || differ
	}
	return nil
}

func (c *fileComparison) reportUnpaired(side int, title string) error {
	return c.reportDifference("only in %c: %s\n", "AB"[side], title)
}

func (c *fileComparison) reportDifference(format string, args ...any) error {
	c.hasDifference = true
	_, err := fmt.Fprintf(c.out, format, args...)
	return err
}

// pairByName pairs the nth occurrence of a name in names[0] with its nth occurrence in names[1]. It visits the indexes
// of side 0 in order, and then the unpaired indexes of side 1.
func pairByName(names [2][]string, visitPair func(i, j int) error, visitUnpaired func(side, i int) error) (err error) {
	candidates := map[string][]int{}
	for j, name := range names[1] {
		candidates[name] = append(candidates[name], j)
	}
	isPaired := make([]bool, len(names[1]))
	for i, name := range names[0] {
		if queue := candidates[name]; len(queue) > 0 {
			candidates[name], isPaired[queue[0]] = queue[1:], true
			err = visitPair(i, queue[0])
		} else {
			err = visitUnpaired(0, i)
		}
		if err != nil {
			return err
		}
	}
	for j := 0; j < len(isPaired) && err == nil; j++ {
		if !isPaired[j] {
			err = visitUnpaired(1, j)
		}
	}
	return err
}

// hasOnlyStreams reports whether the file consists of bitstreams without a container.
func (in *input) hasOnlyStreams() bool {
	return len(in.Streams) > 0 && len(in.Streams[0].In) == 0
}

// A titledWriter writes title before its first output, if there is any.
type titledWriter struct {
	w     io.Writer
	title string
}

func (t *titledWriter) Write(p []byte) (int, error) {
	if t.title != "" {
		if _, err := io.WriteString(t.w, t.title); err != nil {
			return 0, err
		}
		t.title = ""
	}
	return t.w.Write(p)
}
