package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
)

// This file is the part of convert that converts between a pexe and LLVM IR.

// trailingSuffix names the sidecar: the file next to a converted module that holds the pexe's trailing bytes.
const trailingSuffix = ".trailing"

func (a *app) convertFromPexe(in *input, m *module.Module, format, out string) error {
	path := in.path
	thawed, err := bitcode.ToLLVM(m)
	if err != nil {
		return wrapFileError(path, err)
	}
	thawed.LTO = m.LTO
	if err := in.release.applyTo(thawed); err != nil {
		return wrapFileError(path, err)
	}
	emit := a.emitAssembly(thawed)
	if format == "bc" {
		data, err := bitcode.Encode(thawed)
		if err != nil {
			return wrapFileError(path, err)
		}
		emit = emitBytes(data)
	}
	return a.writeWithSidecar(out, format == "bc", emit, m.Trailing)
}

// writeWithSidecar is write, and also makes OUT.trailing hold the given bytes. The sidecar changes after emit has
// succeeded and before the output is replaced, so that a failure of either leaves the old output with its sidecar.
func (a *app) writeWithSidecar(out string, isBinary bool, emit func(io.Writer) error, trailing []byte) error {
	if !isFile(out) {
		return a.write(out, isBinary, emit)
	}
	return a.write(out, isBinary, func(w io.Writer) error {
		if err := emit(w); err != nil {
			return err
		}
		return a.updateSidecar(out+trailingSuffix, trailing)
	})
}

// readSidecar returns the contents of the sidecar of the module at path, or nil if there is none.
func (a *app) readSidecar(path string) ([]byte, error) {
	if info, err := os.Stat(path + trailingSuffix); path == "-" || err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // the sidecar is optional
	}
	data, err := os.ReadFile(path + trailingSuffix)
	return data, wrapFileError(path+trailingSuffix, err)
}

// isFile reports whether writing to path leaves a file or fails, unlike writing to a pipe or a device.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && !isStdout(path) && (err != nil || info.Mode().IsRegular() || info.IsDir())
}

func (a *app) updateSidecar(path string, trailing []byte) error {
	old, err := os.Lstat(path)
	switch {
	case len(trailing) > 0:
		if err := a.writeInDirectory(path, trailing); err != nil {
			return err
		}
		a.notef("wrote the %d bytes after the module to %s", len(trailing), path)
	case err == nil && old.Mode().IsRegular() && !a.isInput(old):
		// A conversion back to a pexe would otherwise append the stale sidecar.
		if err := os.Remove(path); err != nil {
			return wrapFileError(path, err)
		}
		a.notef("removed %s, which belonged to an earlier output", path)
	}
	return nil
}

func (a *app) convertToPexe(path string, m *module.Module, out string) error {
	frozen, err := bitcode.ToPexe(m)
	if err != nil {
		return wrapFileError(path, err)
	}
	sidecar, err := a.readSidecar(path)
	if err != nil {
		return err
	}
	if sidecar != nil {
		frozen.Trailing = sidecar
	}
	if strings.Trim(string(m.Trailing), "\x00\n") != "" { // other than padding
		frozen.Trailing = slices.Concat(frozen.Trailing, m.Trailing)
	}
	data, err := bitcode.Encode(frozen)
	if err != nil {
		return wrapFileError(path, err)
	}
	if err := a.writeFile(out, data); err != nil {
		return err
	}
	if len(sidecar) > 0 {
		a.notef("appended the %d bytes of %s", len(sidecar), path+trailingSuffix)
	}
	return nil
}
