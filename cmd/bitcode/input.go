package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// readFile reads a file, or standard input if path is "-".
func (a *app) readFile(path string) ([]byte, error) {
	if path == "-" {
		if a.stdin == nil {
			return nil, usagef("standard input can be read only once")
		}
		if file, ok := a.stdin.(*os.File); ok {
			if info, err := file.Stat(); err == nil {
				a.recordInput(info)
			}
		}
		data, err := io.ReadAll(a.stdin)
		a.stdin = nil
		return data, wrapFileError(path, err)
	}
	if info, err := os.Stat(path); err == nil {
		a.recordInput(info)
		expectInput(info.Size(), a.heapPerByte)
	}
	data, err := os.ReadFile(path)
	a.progressf("%s", path)
	return data, wrapFileError(path, err)
}

// An input is a file with at least one bitstream. One from openMembers may have none, and has members.
type input struct {
	*bitcode.File
	path     string
	size     int
	members  []member
	assembly []byte                     // the file, if it is text; Streams then has it encoded
	edit     func(*module.Module) error // unless nil, changes each module that is converted
	release  releaseFlag                // what a thawed pexe is converted to
}

// open reads a file and finds its streams, or assembles it if it is assembly. Each part that [bitcode.File.Rewrite]
// omits is reported on standard error.
func (a *app) open(path string, options ...bitcode.Option) (*input, error) {
	return a.openFile(path, !a.ignoresAssembly, options)
}

// openBitstreams is open for commands that work on records, and so do not take assembly.
func (a *app) openBitstreams(path string, options ...bitcode.Option) (*input, error) {
	return a.openFile(path, false, options)
}

func (a *app) openFile(path string, acceptsAssembly bool, options []bitcode.Option) (*input, error) {
	in, streams, err := readInput(a, path, acceptsAssembly, container.Find)
	if err != nil {
		return nil, err
	}
	in.File = bitcode.NewFile(streams, append(options, bitcode.WithLimits(a.limits), a.reportLeftOut(path))...)
	a.recordMemberFiles(in)
	return in, nil
}

// readInput reads a file and parses it as a container, after assembling it if necessary. The caller sets in.File.
func readInput[T any](a *app, path string, acceptsAssembly bool, parse func([]byte, ...container.Option) (T, error)) (in *input, contents T, err error) {
	data, err := a.readFile(path)
	if err != nil {
		return nil, contents, err
	}
	in = &input{path: path}
	contents, err = parse(data, getContainerOptions(path)...)
	if err != nil && acceptsAssembly && ll.IsAssemblyFile(path, data) {
		in.assembly = data
		data, err = a.assembleInput(path, data)
		if err != nil {
			return nil, contents, err
		}
		contents, err = parse(data)
	}
	in.size = len(data)
	return in, contents, wrapFileError(path, err)
}

// openMembers is open for commands that also read native code. It accepts a container without bitstreams.
func (a *app) openMembers(path string, options ...bitcode.Option) (*input, error) {
	in, root, err := readInput(a, path, !a.ignoresAssembly, container.Parse)
	if err != nil {
		return nil, err
	}
	in.File = bitcode.NewFile(root.Streams(), append(options, bitcode.WithLimits(a.limits))...)
	firstStream := 0
	for _, part := range root.Members() {
		endStream := firstStream + len(part.Streams())
		in.members = append(in.members, member{part, firstStream, endStream})
		firstStream = endStream
	}
	return in, nil
}

// A member is a file in an archive or fat Mach-O file, or else the whole input.
type member struct {
	*container.Part
	firstStream, endStream int // the range of its streams in input.Streams
}

// formatTitle names the innermost of parts in output, as in "lib.a(foo.o:.llvmbc)".
func (in *input) formatTitle(parts []*container.Part) string {
	if len(parts) == 0 {
		return escape.String(formatPath(in.path))
	}
	return escape.String(formatPath(in.path) + "(" + parts[len(parts)-1].Where() + ")")
}

// checkModuleOverwrite returns an error if outputPath is the input file, and that holds more than one bare module.
func (a *app) checkModuleOverwrite(in *input, outputPath string) error {
	if !a.isInputPath(outputPath) || len(in.Streams) == 1 && in.hasOnlyStreams() && in.NumModules() <= 1 {
		return nil
	}
	return wrapFileError(outputPath, errOverwritesInput)
}

var errOverwritesInput = errors.New("this is the input, and would be replaced by a part of itself: name another output with -o")

func (a *app) reportLeftOut(path string) bitcode.Option {
	return bitcode.WithLeftOut(func(what string) {
		a.notef("%s: left out the %s, which the edit may have invalidated", formatPath(path), what)
	})
}

// A moduleChoice is the value of the flag --module: a number, or -1 if it is not given.
type moduleChoice int

func addModuleFlag(cmd *cobra.Command) *moduleChoice {
	choice := moduleChoice(-1)
	cmd.Flags().Func("module", "use module `N` of the file, counting from 0 as info does", func(text string) error {
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errors.New("expected a module number of at least 0")
		}
		choice = moduleChoice(n)
		return nil
	})
	return &choice
}

// decodeModule decodes the module that --module selects, or else the file's only one.
func (in *input) decodeModule(choice *moduleChoice) (m *module.Module, err error) {
	if *choice < 0 {
		m, err = in.OnlyModule()
	} else {
		m, err = in.Module(int(*choice))
	}
	if e, ok := errors.AsType[*bitcode.ChoiceError](err); ok {
		err = fmt.Errorf("select a module with --module N: %w", e)
	}
	if err == nil && in.edit != nil {
		err = in.edit(m)
	}
	return m, wrapFileError(in.path, err)
}

// wrapStreamError prefixes err with the file's name and the position of s. It returns nil if err is nil.
func (in *input) wrapStreamError(s container.Stream, err error) error {
	return wrapFileError(in.path, s.WrapError(err))
}

// formatStreamTitle names stream i in output. It adds i if an adjacent stream has the same name.
func (in *input) formatStreamTitle(i int) string {
	s := in.Streams[i]
	hasSameName := func(j int) bool { return j >= 0 && j < len(in.Streams) && in.Streams[j].Where() == s.Where() }
	if hasSameName(i-1) || hasSameName(i+1) {
		return fmt.Sprintf("%s stream %d", in.formatTitle(s.In), i)
	}
	return in.formatTitle(s.In)
}

// holdsBitstream reports whether path is a regular file with a bitstream in it.
func (a *app) holdsBitstream(path string) bool {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.Mode().IsRegular() {
		return false
	}
	_, err := a.openBitstreams(path)
	return err == nil
}
