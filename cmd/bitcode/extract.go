package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/internal/limits"
)

func newExtractCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extract FILE -o OUT",
		Short: "Write each bitstream, or chosen functions, as a file of its own",
		Long: `Write each bitstream in FILE to the directory OUT, without container or wrapper, and
print the new files' paths. They are named after the file or archive member. If one
of them exists, nothing is written without --force.

If OUT is "-", an existing file, or a name with a stream's extension such as .bc,
the only stream of FILE is written to OUT itself.

With --func or --global, OUT is a module with those definitions, declarations of
what they use, and the debug information that they reach, as from llvm-extract.`,
		Example: `  bitcode extract libfoo.rlib -o bitcode/
  bitcode extract --modules joined.bc -o modules/
  bitcode extract foo.o -o foo.bc
  bitcode extract foo.o -o - | llvm-dis
  bitcode extract --func 'ns::parse' --recursive big.bc -o parse.bc`,
		Args: requireOperands("FILE"),
	}
	out := addOutputFlag(cmd, "the file to write, or the directory, which is created if necessary")
	force := cmd.Flags().BoolP("force", "f", false, "replace existing files in the directory")
	byModule := cmd.Flags().Bool("modules", false, "write each module, with its string table, instead of each stream")
	selection := addGlobalSelectionFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case !selection.isEmpty() && *byModule:
			return usagef("--modules cannot be used with --func or --global")
		case !selection.isEmpty():
			return a.extractGlobals(args[0], selection, *out)
		case selection.isRecursive || *selection.format != "" || *selection.choice >= 0 || *selection.summary != "":
			return usagef("--recursive, --to, --module and --summary require --func or --global")
		}
		in, err := a.open(args[0])
		if err != nil {
			return err
		}
		streams := in.Streams
		contents := func(i int) []byte { return streams[i].Data }
		if *byModule {
			modules, err := in.Outlines()
			if err != nil {
				return wrapFileError(in.path, err)
			}
			streams, contents = nil, func(i int) []byte { return modules[i].Module.Stream() }
			// Each module gets a copy of a string table that they may all share.
			perByte := a.limits.WithDefaults().OutputPerByte
			budget := limits.Budget(perByte, in.size)
			for i, m := range modules {
				budget -= int64(len(contents(i)))
				if budget < 0 {
					return wrapFileError(in.path, limits.Exceeded("OutputPerByte", perByte))
				}
				streams = append(streams, in.Streams[m.Stream])
			}
		}
		if isSingleOutput(*out, streams[0]) {
			if err := a.checkSingleOutput(in, streams, *out); err != nil {
				return err
			}
			return a.writeFile(*out, contents(0))
		}
		paths := container.FileNames(filepath.Base(strings.Trim(formatPath(in.path), "<>")), streams)
		for i, name := range paths {
			paths[i] = filepath.Join(*out, name)
			if a.isInputPath(paths[i]) {
				return wrapFileError(paths[i], errOverwritesInput)
			}
			if _, err := os.Lstat(paths[i]); err == nil && !*force {
				return wrapFileError(paths[i], errors.New("the file exists: use --force to replace it"))
			}
		}
		if err := os.MkdirAll(*out, 0o777); err != nil {
			return wrapFileError(*out, err)
		}
		for i, path := range paths {
			if err := a.writeInDirectory(path, contents(i)); err != nil {
				return err
			}
			if _, err := fmt.Fprintln(a.stdout, escape.String(path)); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

// isSingleOutput reports whether the value of -o names a file for stream s, and not a directory.
func isSingleOutput(out string, s container.Stream) bool {
	if out == "-" {
		return true
	}
	if info, err := os.Stat(out); err == nil {
		return !info.IsDir()
	}
	extension := strings.ToLower(filepath.Ext(out))
	return extension == s.Format().Extension || extension == ".o" || slices.Contains(formats, strings.TrimPrefix(extension, "."))
}

// checkSingleOutput returns an error unless streams has one element, which may be written to the file out.
func (a *app) checkSingleOutput(in *input, streams []container.Stream, out string) error {
	format := streams[0].Format()
	switch extension := strings.ToLower(filepath.Ext(out)); {
	case len(streams) > 1:
		return usagef("%s gives %d files: name a directory with -o", formatPath(in.path), len(streams))
	case a.isInputPath(out):
		return wrapFileError(out, errOverwritesInput)
	case extension != format.Extension && slices.Contains(formats, strings.TrimPrefix(extension, ".")):
		return usagef("%s: the stream's format is %s, not %s: use convert", out, format.Name, extension)
	}
	return nil
}

// writeInDirectory writes a file whose name the user did not choose. It therefore replaces
// a symbolic link instead of following it out of the directory, and never replaces the input.
func (a *app) writeInDirectory(path string, data []byte) error {
	if a.isInputPath(path) {
		return wrapFileError(path, errOverwritesInput)
	}
	old, err := os.Lstat(path)
	if err != nil || !old.Mode().IsRegular() {
		old = nil
	}
	return wrapFileError(path, a.replaceFile(path, old, emitBytes(data)))
}
