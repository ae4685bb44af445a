package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

func newAssembleCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "assemble IN -o OUT",
		Aliases: []string{"as"},
		Short:   "Build bitcode from LLVM assembly, or a bitstream from the output of dump --json",
		Long: `Parse LLVM assembly, verify it, and write it as bitcode or, if it came from one, as a pexe.

The release is that of --llvm; or else that of the comment which dis prints at the
top; or else the earliest that has everything the text uses, but at least 14 unless
the syntax is older. With --llvm, a text whose comment names another release, or
that needs a newer one, is converted.

The output of "dump --json" gives the same bytes, unless it was edited. An edited
dump needs only its header line and the keys kind, block, code, ops and blob.
Block lengths are computed, a record that no longer fits its abbreviation
is written without one, and the offsets that LLVM IR stores are corrected.
After an edit, a module's hash and LTO summary are recomputed, and a linker's
symbol table that no longer describes the module is removed.`,
		Example: `  bitcode assemble hello.ll -o hello.bc
  bitcode as --llvm 14 hello.ll -o hello.bc
  bitcode dump --json hello.bc > hello.json
  bitcode assemble hello.json -o edited.bc`,
		Args: requireOperands("IN"),
	}
	out, summary := addOutputFlag(cmd, "the file to write"), addSummaryFlag(cmd)
	release := cmd.Flags().String("llvm", "", "write bitcode of LLVM `N`, such as 14 or 3.7, converting the text if necessary")
	skipsVerifier := cmd.Flags().Bool("no-verify", false, "do not run the verifier on assembly")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := checkExtension("", *out); err != nil {
			return err
		}
		text, err := a.readFile(args[0])
		if err != nil {
			return err
		}
		if isJSON(text) {
			if *release != "" {
				return usagef("--llvm applies to assembly, and %s is a dump", formatPath(args[0]))
			}
			file, err := a.assembleDump(args[0], text, summary)
			if err != nil {
				return wrapFileError(args[0], err)
			}
			return a.writeFile(*out, file)
		}
		if len(bytes.TrimSpace(text)) == 0 && !ll.IsAssemblyFile(args[0], text) {
			return wrapFileError(args[0], errors.New("the file is empty"))
		}
		var options []ll.Option
		if !*skipsVerifier {
			options = append(options, ll.WithVerifier())
		}
		size := len(text)
		m, err := a.parseForRelease(args[0], text, *release, options)
		if err != nil {
			return err
		}
		if size >= minCollectedSize {
			runtime.GC() // the encoder then reuses the memory of the text
		}
		if err := summary.applyTo(m); err != nil {
			return wrapFileError(args[0], err)
		}
		return a.writeAssembled(args[0], m, *out)
	}
	return cmd
}

// minCollectedSize is the size in bytes from which a text is worth a garbage collection.
const minCollectedSize = 4 << 20

// isJSON reports whether text starts with an object or an array, in UTF-8 or UTF-16.
func isJSON(text []byte) bool {
	const byteOrderMarks = "\xEF\xBB\xBF\xFE\xFF"
	for _, c := range text {
		if strings.IndexByte(byteOrderMarks+"\x00 \t\r\n", c) < 0 {
			return c == '{' || c == '['
		}
	}
	return false
}

// parseForRelease parses text as a module of the release that --llvm names, if any. A text that states another
// release, or that only a newer one parses, is converted.
func (a *app) parseForRelease(path string, text []byte, release string, options []ll.Option) (*module.Module, error) {
	if release == "" {
		return a.parseAssembly(path, text, options...)
	}
	version, err := spec.ParseVersion(release)
	if err != nil {
		return nil, usageError{err}
	}
	if stated, isStated := ll.FindDialect(text); !isStated || stated.Version == version || stated.PNaCl {
		var m *module.Module
		m, err = a.parseAssembly(path, text, append(options, ll.WithRelease(version))...)
		// LLVM 13 and 14 read opaque pointers only with a flag, so these are converted unless the comment asks for them.
		if err == nil && (isStated || m.Dialect().TypedPointers || spec.OpaquePointers.In(version)) {
			return m, nil
		}
	}
	m, ownErr := a.parseAssembly(path, text, options...)
	if ownErr != nil || err != nil && !version.Before(m.Dialect().Version) {
		return nil, cmp.Or(err, ownErr)
	}
	var target releaseFlag
	if err := target.Set(release); err != nil {
		return nil, usageError{err}
	}
	return m, wrapFileError(path, target.applyTo(m))
}

// writeAssembled writes m in its own format or, if the extension of out names the other one, converts it.
func (a *app) writeAssembled(path string, m *module.Module, out string) error {
	switch extension, isPexe := getExtension(out), m.Dialect().PNaCl; {
	case extension == ".pexe" && !isPexe:
		return a.convertToPexe(path, m, out)
	case extension == ".bc" && isPexe:
		return a.convertFromPexe(&input{path: path}, m, "bc", out)
	}
	data, err := bitcode.Encode(m, bitcode.WithLimits(a.limits))
	if err != nil {
		return wrapFileError(path, err)
	}
	return a.writeFile(out, data)
}

func (a *app) parseAssembly(path string, text []byte, options ...ll.Option) (*module.Module, error) {
	m, err := ll.Parse(text, append(options, ll.WithLimits(a.limits), ll.WithFileName(formatPath(path)))...)
	if errors.As(err, new(*ll.SyntaxError)) {
		return nil, err
	}
	return m, wrapFileError(path, err)
}

// assembleInput returns text encoded, for the commands that take a file as streams.
func (a *app) assembleInput(path string, text []byte) ([]byte, error) {
	m, err := a.parseAssembly(path, text)
	if err != nil {
		return nil, err
	}
	data, err := bitcode.Encode(m, bitcode.WithLimits(a.limits))
	if err == nil {
		return data, nil
	}
	if _, located := a.parseAssembly(path, text, ll.WithVerifier()); located != nil {
		return nil, located
	}
	return nil, wrapFileError(path, err)
}

// reportError prints err on standard error. On a terminal, an error in assembly is followed by its line and a caret.
func (a *app) reportError(err error) {
	a.notef("%v", err)
	if e, ok := errors.AsType[*ll.SyntaxError](err); ok && a.console.terminal != nil {
		fmt.Fprint(a.stderr, formatExcerpt(e.Source, e.Column))
	}
}

// formatExcerpt returns the part of line around column, which counts bytes from 1, and a line with a caret below it.
func formatExcerpt(line string, column int) string {
	const maxContext = 60
	index := min(column-1, len(line))
	format := func(text string) string { return escape.String(strings.ReplaceAll(text, "\t", " ")) }
	prefix := format(line[max(0, index-maxContext):index])
	suffix := format(line[index:min(len(line), index+maxContext)])
	return prefix + suffix + "\n" + strings.Repeat(" ", utf8.RuneCountInString(prefix)) + "^\n"
}
