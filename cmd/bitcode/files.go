package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/parallel"
)

// defaultToStandardInput makes cmd read "-" if it needs one file, has none, and standard input is a pipe or a file.
func (a *app) defaultToStandardInput(cmd *cobra.Command) {
	checkOperands, runCommand := cmd.Args, cmd.RunE
	getOperands := func(args []string) []string {
		if len(args) == 0 && isRedirected(a.stdin) && checkOperands(cmd, []string{"-"}) == nil {
			return []string{"-"}
		}
		return args
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error { return checkOperands(cmd, getOperands(args)) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return runCommand(cmd, getOperands(args)) }
}

// isRedirected reports whether r is an open file other than a terminal or the null device.
func isRedirected(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice == 0
}

// A fileOperand is a file that the command line names, or that is in a directory that it names.
type fileOperand struct {
	path      string
	directory string // the argument that contains the file, or "" if path is itself an argument
	err       error  // from listing path, which is then a directory
}

// isSkipped reports whether err only says that a file in a directory is of another kind.
func (f fileOperand) isSkipped(err error) bool {
	if extension := filepath.Ext(f.path); f.directory == "" || extension == ".bc" || extension == ".pexe" {
		return false
	}
	return errors.Is(err, container.ErrNoStream) || errors.Is(err, bitcode.ErrNoModule)
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

// expandDirectories replaces each directory in paths with its regular files, recursively and in lexical order. Within
// a directory, it follows symbolic links to files only.
func expandDirectories(paths []string) (files []fileOperand) {
	for _, argument := range paths {
		if !isDirectory(argument) {
			files = append(files, fileOperand{path: argument})
			continue
		}
		// The separator makes WalkDir follow argument if it is a symbolic link. The callback returns no error.
		_ = filepath.WalkDir(argument+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
			if info, statErr := os.Stat(path); err != nil || statErr == nil && info.Mode().IsRegular() {
				files = append(files, fileOperand{path, argument, wrapFileError(path, err)})
			}
			return nil
		})
	}
	return files
}

// An opener is [app.open] or [app.openMembers].
type opener func(a *app, path string, options ...bitcode.Option) (*input, error)

// visitFiles opens and visits each file in paths, which may name directories. An error is reported and does not stop
// the remaining files, unless it is a usageError or an outputError.
//
// Several files are visited concurrently, so visit must use the app that it is given, whose output appears in the order
// of the files, and must access shared state through [app.runInOrder].
func (a *app) visitFiles(paths []string, open opener, visit func(a *app, in *input) error) (failed error) {
	files := expandDirectories(paths)
	stdin := a.stdin
	stdinIndex := slices.IndexFunc(files, func(f fileOperand) bool { return f.path == "-" })
	type result struct {
		fileOperand
		actions []func(*app) error
	}
	visitFile := func(i int) result {
		r, fileApp := result{fileOperand: files[i]}, a
		if len(files) > 1 {
			fileApp = a.newDeferredApp(&r.actions)
			if i == stdinIndex {
				fileApp.stdin = stdin
			}
		}
		if r.err == nil {
			var in *input
			fileApp.ignoresAssembly = r.directory != ""
			in, r.err = open(fileApp, r.path)
			if r.err == nil {
				r.err = visit(fileApp, in)
			}
		}
		return r
	}
	hasInput := map[string]bool{} // by directory
	for r := range parallel.MapOrdered(len(files), runtime.GOMAXPROCS(0), visitFile) {
		for _, action := range r.actions {
			if err := action(a); err != nil {
				r.err = err
				break
			}
		}
		if r.isSkipped(r.err) {
			continue
		}
		hasInput[r.directory] = true
		switch {
		case r.err == nil:
			continue
		case errors.As(r.err, new(usageError)), errors.As(r.err, new(outputError)):
			return r.err
		case !errors.Is(r.err, errReported):
			a.reportError(r.err)
		}
		failed = errReported
	}
	for _, path := range paths {
		if !hasInput[path] && isDirectory(path) {
			a.notef("%v", wrapFileError(path, fmt.Errorf("%w in this directory", container.ErrNoStream)))
			failed = errReported
		}
	}
	return failed
}

// visitStreams calls visit for each stream, up to the first error, to which it adds the stream's position.
func (in *input) visitStreams(visit func(i int, s container.Stream) error) error {
	for i, s := range in.Streams {
		if err := visit(i, s); err != nil {
			return in.wrapStreamError(s, err)
		}
	}
	return nil
}

// newDeferredApp returns an app for another goroutine, which appends its output and other effects to actions.
func (a *app) newDeferredApp(actions *[]func(*app) error) *app {
	deferred := &app{heapPerByte: a.heapPerByte, limits: a.limits, console: a.console, deferredActions: actions}
	deferred.stdout = deferredWriter{deferred, func(a *app) io.Writer { return a.stdout }}
	deferred.stderr = deferredWriter{deferred, func(a *app) io.Writer { return a.stderr }}
	return deferred
}

// runInOrder calls action with the command's own app, on its goroutine, after the output of all earlier files. If it
// defers the call, it returns nil, and visitFiles handles the error of action.
func (a *app) runInOrder(action func(a *app) error) error {
	if a.deferredActions == nil {
		return action(a)
	}
	*a.deferredActions = append(*a.deferredActions, action)
	return nil
}

type deferredWriter struct {
	app            *app
	getDestination func(*app) io.Writer
}

func (w deferredWriter) Write(p []byte) (int, error) {
	emit := emitBytes(bytes.Clone(p))
	return len(p), w.app.runInOrder(func(a *app) error { return emit(w.getDestination(a)) })
}

// recordInput adds a file to the inputs of the command.
func (a *app) recordInput(info fs.FileInfo) {
	_ = a.runInOrder(func(a *app) error {
		a.inputs = append(a.inputs, info)
		return nil
	})
}
