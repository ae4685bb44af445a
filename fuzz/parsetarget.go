package fuzz

import (
	"bytes"
	"errors"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// FuzzParse parses data as assembly. An error must have a position in the text. A module must not make the verifier, the
// encoder or the printer panic. If it verifies, it must encode as bitcode, and
// its text must parse to a module with the same text.
func FuzzParse(data []byte) int {
	m, err := ll.Parse(data)
	if err != nil {
		located, ok := errors.AsType[*ll.SyntaxError](err)
		assert(ok && located.Line <= 1+bytes.Count(data, []byte("\n")), "the error has no position in the input: %w", err)
		assert(isPlainText(err.Error(), ""), "the error has a control character: %q", err)
		return rejected
	}
	verifyErr := m.Verify()
	_, encodeErr := bitcode.Encode(m)
	if _, err := printAssembly(m); err != nil && isLimitError(err) || verifyErr != nil {
		return rejected
	}
	assert(encodeErr == nil || m.Dialect().PNaCl, "encoding: %w", encodeErr) // a pexe cannot hold every valid module
	check(TextRoundTrip(m))
	return accepted
}

// TextRoundTrip checks that the assembly of a module parses to a module which prints the same.
func TextRoundTrip(m *module.Module) error {
	var text bytes.Buffer
	if err := ll.Print(&text, m); err != nil {
		return err
	}
	parsed, err := ll.Parse(text.Bytes())
	if err != nil {
		return err
	}
	return compareAssembly(m, parsed)
}
