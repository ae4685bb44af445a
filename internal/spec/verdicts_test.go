package spec_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

func listSamples() []sample {
	return slices.Concat(listOpcodeSamples(), listEnumSamples(), featureSamples)
}

func buildModule(major uint8, samples ...sample) *module.Module {
	m := module.New(module.LLVM(major))
	for _, s := range samples {
		x := newFixture(m)
		s.build(x)
		x.RetVoid()
	}
	return m
}

func printModule(t *testing.T, m *module.Module) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := ll.Print(&text, m); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestVerifyAndEncodeFollowTheRows(t *testing.T) {
	for _, s := range listSamples() {
		for major := uint8(4); major <= spec.Newest.Major; major++ {
			m, version := buildModule(major, s), spec.Version{Major: major}
			_, encodeErr := bc.Encode(m)
			verifyErr := m.Verify()
			if strings.HasPrefix(s.name, "attribute ") && s.span.In(version) && verifyErr != nil && !strings.Contains(verifyErr.Error(), "does not have") {
				verifyErr = nil // not every attribute suits the function that it is on
			}
			for _, err := range []error{verifyErr, encodeErr} {
				switch {
				case s.span.In(version) != (err == nil):
					t.Errorf("%s in %s: got error %v", s.name, version.Name(), err)
				case err != nil && !strings.Contains(err.Error(), version.Name()+" does not have"):
					t.Errorf("%s in %s: the error names no release: %v", s.name, version.Name(), err)
				}
			}
		}
	}
}

// The parser gives the verdict of a release, since its bitcode reader ignores or misreads much that it lacks.
func TestRowsMatchEachRelease(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		assembler, disassembler := testenv.LLVMTool(t, "llvm-as", major), testenv.LLVMTool(t, "llvm-dis", major)
		var accepted []sample
		for _, s := range listSamples() {
			if s.name == "attribute hybrid_patchable" && s.span.In(spec.Version{Major: major}) || s.name == "attribute noprofile" && major == 12 {
				continue // LLVM cannot read this attribute even from its own bitcode
			} else if s.span.In(spec.Version{Major: major}) {
				accepted = append(accepted, s)
			} else if s.name == "dso_local_equivalent" && major == 12 {
				continue // this release parses it, and then crashes or writes an invalid record
			} else if s.name == "opaque pointer" && major == 13 {
				continue // only this release lets one module have both kinds of pointer
			} else if _, err := testenv.Try(t, printModule(t, buildModule(major, s)), assembler); err == nil {
				t.Errorf("%s is accepted, but the row excludes this release", s.name)
			}
		}
		// Not every attribute suits the function that it is on, so LLVM does not verify this module.
		m := buildModule(major, accepted...)
		data, err := bc.Encode(m)
		if err != nil {
			t.Fatal(err)
		}
		assembled := testenv.Run(t, printModule(t, m), assembler, "-disable-verify")
		expected, actual := testenv.Run(t, assembled, disassembler), testenv.Run(t, data, disassembler)
		if diff := cmp.Diff(string(expected), string(actual)); diff != "" {
			t.Errorf("LLVM reads our bitcode and our text differently (-text +bitcode):\n%s", diff)
		}
	})
}

func TestRowsMatchLLVM23(t *testing.T) {
	const major = 23
	var accepted []sample
	for _, s := range listSamples() {
		switch {
		case s.name == "attribute hybrid_patchable": // LLVM cannot read this attribute even from its own bitcode
		case s.span.In(spec.Version{Major: major}):
			accepted = append(accepted, s)
		default:
			if _, err := testenv.TryLLVM23(t, "as", printModule(t, buildModule(major, s))); err == nil {
				t.Errorf("%s is accepted, but the row excludes this release", s.name)
			}
		}
	}
	m := buildModule(major, accepted...)
	data, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	expected, actual := testenv.RunLLVM23(t, "dis", printModule(t, m)), testenv.RunLLVM23(t, "dis", data)
	if diff := cmp.Diff(string(expected), string(actual)); diff != "" {
		t.Errorf("LLVM reads our bitcode and our text differently (-text +bitcode):\n%s", diff)
	}
}
