package fuzz

import (
	"bytes"
	"context"
	"errors"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/passes"
	"github.com/bitcode/bitcode/passes/reduce"
	"github.com/bitcode/bitcode/passes/thaw"
	"github.com/bitcode/bitcode/records"
)

// FuzzPexe decodes a pexe. A decoded module must print and pass [RoundTrip], also after an edit if it is valid, and
// lazy decoding must give the same module. A decoding error must have a position.
//
// If data does not start with the magic number, it supplies the choices for a generated module and its mutation.
func FuzzPexe(data []byte) int {
	if !bytes.HasPrefix(data, []byte(records.MagicPexe)) {
		data = generateMutant(data, module.PNaCl())
	}
	m, err := pexe.Decode(data)
	if err != nil {
		return checkInputError(err, data)
	}
	return checkDecoded(m, must(pexe.Decode(data, pexe.WithLazyBodies())))
}

// FuzzBitcode is [FuzzPexe] for LLVM bitcode.
func FuzzBitcode(data []byte) int {
	if !bytes.HasPrefix(data, []byte(records.MagicLLVM)) {
		s, rest := splitChoices(data, 1)
		data = generateMutant(rest, chooseLLVMDialect(s))
	}
	m, err := bc.Decode(data)
	switch {
	case errors.Is(err, bc.ErrSeveralModules), errors.Is(err, bc.ErrIndex), errors.Is(err, bc.ErrTooOld):
		return rejected
	case err != nil:
		return checkInputError(err, data)
	}
	return checkDecoded(m, must(bc.Decode(data, bc.WithLazyBodies())))
}

// splitChoices returns a source for the first size bytes of data, so that a change in them does not affect the choices
// in rest.
func splitChoices(data []byte, size int) (s generate.Source, rest []byte) {
	size = min(size, len(data))
	return generate.Bytes(data[:size]), data[size:]
}

func chooseLLVMDialect(s generate.Source) module.Dialect {
	dialects := []module.Dialect{
		module.LLVM(22), module.LLVM(22), module.LLVM(19), module.LLVM(16), module.LLVM(14), module.LLVM(7),
		{Version: module.Version{Major: 3, Minor: 7}, TypedPointers: true},
		{Version: module.Version{Major: 3, Minor: 6}, TypedPointers: true},
	}
	return dialects[s.Choose(uint64(len(dialects)))]
}

// generateMutant returns a mutant of a generated module.
func generateMutant(data []byte, d module.Dialect) []byte {
	mutations, rest := splitChoices(data, 24)
	m := generate.Module(generate.Bytes(rest), d)
	check(m.Verify())
	return must(generate.Mutant(mutations, must(bitcode.Encode(m))))
}

func checkDecoded(m, lazy *module.Module) int {
	text, err := printAssembly(m)
	if isLimitError(err) {
		return rejected
	}
	assert(isPlainText(text, "\n"), "the assembly has a control character")
	for f := range lazy.Functions() {
		check(f.Load())
	}
	check(compareAssembly(m, lazy))
	check(RoundTrip(m))
	// A clone counts as edited, so the encoder recomputes its layout, and may reject an invalid module.
	clone := m.Clone()
	if m.Verify() == nil {
		checkEdited(clone)
	} else if file, err := bitcode.Encode(clone); err == nil {
		must(decode(file))
	}
	return accepted
}

// checkEdited round-trips a valid module from a mutated file. If the file does not state its version, its records may
// imply several, so ErrOtherVersion is allowed. So is the refusal to renumber a file with an unknown record.
func checkEdited(m *module.Module) {
	if err := RoundTrip(m); !errors.Is(err, ErrOtherVersion) && !errors.Is(err, bc.ErrUnknownRecord) {
		check(err)
	}
}

// FuzzPasses takes data as the choices for a generated module of either format, its mutation, and some passes. A valid
// module must stay valid after each pass, thawing and reduction, and must pass [RoundTrip] at the end.
func FuzzPasses(data []byte) int {
	s, rest := splitChoices(data, 7)
	d := module.PNaCl()
	if s.Choose(3) != 0 {
		d = chooseLLVMDialect(s)
	}
	m, err := decode(generateMutant(rest, d))
	if err != nil || m.Verify() != nil {
		return rejected
	}
	if _, err := printAssembly(m); isLimitError(err) {
		return rejected
	}
	if d.PNaCl && s.Choose(2) != 0 {
		m = must(thaw.ToLLVM(m))
		check(m.Verify())
	}
	names := passes.Names()
	for range 3 {
		// A pass may reject a module, but must leave it valid.
		name := names[s.Choose(uint64(len(names)))]
		_ = passes.Run(m, name)
		err := m.Verify()
		assert(err == nil, "after %s: %w", name, err)
	}
	if s.Choose(8) == 7 {
		m = reduceRandomly(m, generate.Bytes(rest))
	}
	checkEdited(m)
	return accepted
}

// reduceRandomly runs a few steps of a reduction, whose test results come from s.
func reduceRandomly(m *module.Module, s generate.Source) *module.Module {
	const steps = 12
	errStepLimit, tests := errors.New("step limit reached"), 0
	best, err := reduce.Run(context.Background(), m, func(context.Context, reduce.Candidate) (bool, error) {
		tests++
		if tests > steps {
			return false, errStepLimit
		}
		return tests == 1 || s.Choose(3) == 2, nil
	}, reduce.Options{Jobs: 1})
	if errors.Is(err, bc.ErrUnknownRecord) { // a reduction is an edit, which such a file refuses
		return m
	}
	assert(err == nil || errors.Is(err, errStepLimit), "reducing: %w", err)
	check(best.Module.Verify())
	return best.Module
}
