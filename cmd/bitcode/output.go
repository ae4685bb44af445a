package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// writeFile writes binary data to a file atomically, or
// to standard output if path is "-".
func (a *app) writeFile(path string, data []byte) error {
	return a.write(path, true, emitBytes(data))
}

func emitBytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

var errTerminal = usagef("binary is not written to a terminal: name a file with -o, or redirect the output")

// write is writeFile for the output of emit. Unless isBinary is set, the destination may be a terminal.
func (a *app) write(path string, isBinary bool, emit func(io.Writer) error) error {
	if path == "-" || isStdout(path) {
		if isBinary && isTerminal(a.console.stdout) {
			return errTerminal
		}
		return emit(a.stdout)
	}
	// Opening the old file, without truncating it, honours its permissions.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return wrapFileError(path, a.replaceFile(followLinks(path), nil, emit))
	} else if err != nil {
		return wrapFileError(path, err)
	}
	old, err := f.Stat()
	switch {
	case err != nil:
	case old.Mode().IsRegular():
		f.Close()
		return wrapFileError(path, a.replaceFile(followLinks(path), old, emit))
	case isBinary && isTerminal(f):
		err = errTerminal
	default:
		err = emit(f) // a device or a named pipe must not be replaced
	}
	return wrapFileError(path, cmp.Or(err, f.Close()))
}

// isStdout recognises /dev/stdout, which may be a file that the shell has opened.
func isStdout(path string) bool { return path == "/dev/stdout" || path == "/dev/fd/1" }

// replaceFile writes a new file in the directory of path and renames it to path. The old file, if any, has the metadata old.
func (a *app) replaceFile(path string, old fs.FileInfo, emit func(io.Writer) error) error {
	dir, _ := filepath.Split(path)
	temp := fmt.Sprintf("%s.bitcode-%016x.tmp", dir, rand.Uint64())
	var commit sync.Mutex
	defer removeOnSignal(temp, &commit)()

	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = emit(f)
	canRename := true
	if err == nil && old != nil {
		canRename = copyOwner(f, old) == nil
		_ = f.Chmod(mode) // undoes the umask; not every file system has permissions
		// Other outputs can be regenerated after a power failure, and syncing takes longer than most commands.
		if a.isInput(old) {
			err = f.Sync()
		}
	}
	err = cmp.Or(err, f.Close())
	if err == nil && canRename {
		err = os.Rename(temp, path)
	} else if err == nil {
		commit.Lock()
		err = overwriteFile(path, temp, old.Size())
		commit.Unlock()
	}
	if err != nil || !canRename {
		os.Remove(temp)
	}
	return err
}

// overwriteFile copies sourcePath into the existing file at path, which has oldSize bytes. It is used when this process
// cannot set the same owner on a new file. The file grows first, so a full disk leaves its contents unchanged.
func overwriteFile(path, sourcePath string, oldSize int64) error {
	data, err := os.ReadFile(sourcePath)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	overlap := min(oldSize, int64(len(data)))
	if _, err := file.WriteAt(data[overlap:], overlap); err != nil {
		return cmp.Or(err, file.Truncate(oldSize), file.Close())
	}
	if _, err := file.WriteAt(data[:overlap], 0); err != nil {
		return cmp.Or(err, file.Close())
	}
	return cmp.Or(file.Truncate(int64(len(data))), file.Close())
}

// isInputPath reports whether path, after symbolic links, is a regular file that the command has read.
func (a *app) isInputPath(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.Mode().IsRegular() && a.isInput(info)
}

func (a *app) isInput(file fs.FileInfo) bool {
	return slices.ContainsFunc(a.inputs, func(in fs.FileInfo) bool { return os.SameFile(in, file) })
}

// followLinks returns the file that a chain of symbolic links ends in, which need
// not exist. Opening the path has already ruled out a loop.
func followLinks(path string) string {
	for {
		link, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if !filepath.IsAbs(link) {
			dir, _ := filepath.Split(path)
			link = dir + link // not Join: ".." after a linked directory is not the lexical parent
		}
		path = link
	}
}

// removeOnSignal removes a file and ends the process if it is interrupted before stop is called.
// It waits while commit is locked.
func removeOnSignal(path string, commit *sync.Mutex) (stop func()) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, sighup} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if s, ok := (<-signals).(syscall.Signal); ok {
			commit.Lock()
			os.Remove(path)
			os.Exit(128 + int(s))
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
		<-done
	}
}

// sighup is SIGHUP, which package syscall does not name on every system.
const sighup = syscall.Signal(1)

// An outputError is a failure to write to standard output.
type outputError struct{ error }

// standardOutput marks its writer's errors, so that wrapFileError does not attribute them to the input.
type standardOutput struct{ w io.Writer }

func (s standardOutput) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	if err != nil {
		err = outputError{wrapFileError("<stdout>", err)}
	}
	return n, err
}

// wrapFileError prefixes err with path, which replaces the system call and the path
// in an error of package os. It returns nil if err is nil.
func wrapFileError(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[outputError](err); ok {
		return e // not caused by that file
	} else if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%s: %w", formatPath(path), err)
}

func formatPath(path string) string {
	if path == "-" {
		return "<stdin>"
	}
	return path
}
