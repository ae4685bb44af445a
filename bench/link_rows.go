package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/link"
)

// This file has the rows that use one function of their input, as a compiler does with a library of built-in functions.

// chooseFunction returns the named definition in the input that calls the most other definitions, and the module.
func chooseFunction(in *input) (*module.Module, *module.Function, error) {
	m, err := decodeLLVM(in.data)
	if err != nil {
		return nil, nil, err
	}
	var chosen *module.Function
	maxCount := -1
	for f := range m.Functions() {
		callees := map[*module.Function]bool{}
		for inst := range f.Insts() {
			if callee := inst.Callee().Function(); callee != nil && !callee.IsDeclaration() {
				callees[callee] = true
			}
		}
		if !f.IsDeclaration() && f.Name() != "" && len(callees) > maxCount {
			chosen, maxCount = f, len(callees)
		}
	}
	if chosen == nil {
		return nil, nil, peerError{errors.New("the module defines no named function")}
	}
	return m, chosen, nil
}

func measureExtract(b *bench, in *input) (measurement, error) {
	_, f, err := chooseFunction(in)
	if err != nil {
		return measurement{}, err
	}
	name := "--func=" + f.Name()
	return b.measureCommands(append(b.expandArguments("extract IN -o OUT", in.path), name), append(b.expandArguments("llvm-extract-22 IN -o OUT", in.path), name))
}

// measureOnlyNeeded links what a small kernel needs from the input. The kernel is a renamed copy of one of its functions.
func measureOnlyNeeded(b *bench, in *input) (measurement, error) {
	m, f, err := chooseFunction(in)
	if err != nil {
		return measurement{}, err
	}
	kernel, err := link.Extract(m, []*module.Global{&f.Global})
	if err != nil {
		return measurement{}, err
	}
	entry := kernel.Function(f.Name())
	entry.SetName("bench.kernel")
	entry.Linkage, entry.Comdat = module.External, nil
	data, err := bc.Encode(kernel)
	path := filepath.Join(b.dir, "kernel.bc")
	if err := cmp.Or(err, os.WriteFile(path, data, 0o666)); err != nil {
		return measurement{}, err
	}
	arguments := append([]string{"--only-needed", path}, b.expandArguments("IN -o OUT", in.path)...)
	return b.measureCommands(append([]string{"link"}, arguments...), append([]string{"llvm-link-22"}, arguments...))
}
