package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
)

// RoundTrip checks that a module encodes, that the file decodes to a module which prints the same, and that this one
// encodes to the same bytes. The error says which step failed, or shows the first line that differs.
func RoundTrip(m *module.Module) error {
	file, err := bitcode.Encode(m)
	if err != nil {
		return fmt.Errorf("encoding: %w", err)
	}
	decoded, err := decode(file)
	if err != nil {
		return fmt.Errorf("decoding the encoded module: %w", err)
	}
	err = checkReencoding(m, decoded, file)
	if err != nil && m.Dialect().Version != decoded.Dialect().Version {
		return fmt.Errorf("%w, %v: %w", ErrOtherVersion, decoded.Dialect().Version, err)
	}
	return err
}

func checkReencoding(m, decoded *module.Module, file []byte) error {
	if err := compareAssembly(m, decoded); err != nil {
		return err
	}
	again, err := bitcode.Encode(decoded)
	if err != nil {
		return fmt.Errorf("encoding the decoded module: %w", err)
	}
	if !bytes.Equal(file, again) {
		return errors.New("the decoded module encodes to different bytes")
	}
	return nil
}

// ErrOtherVersion is in the error of [RoundTrip] if the module changes and the file is detected as a different version
// of LLVM. A file from before 3.8, or from a vendor, does not state its version, and a small module may not imply it.
var ErrOtherVersion = errors.New("the file is detected as a different LLVM version")

// decode reads a bare stream of either format.
func decode(file []byte) (*module.Module, error) {
	if bytes.HasPrefix(file, []byte(records.MagicPexe)) {
		return pexe.Decode(file)
	}
	return bc.Decode(file)
}

func printAssembly(m *module.Module) (string, error) {
	var text strings.Builder
	if err := ll.Print(&text, m, ll.WithoutDialectComment()); err != nil {
		return "", fmt.Errorf("printing: %w", err)
	}
	return text.String(), nil
}

// notReproduced matches the lines of what the encoder drops or recomputes after an edit: unknown records and blocks of a
// module, its LTO summary, and the notes on types, constants and metadata, which go with an entry that is not used.
var notReproduced = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^((; unknown (record|block)|\^\d+ =) .*|(; )?unknown operands .* in (TYPE|CONSTANTS|METADATA))\n`)
})

func compareAssembly(expected, got *module.Module) error {
	a, errA := printAssembly(expected)
	b, errB := printAssembly(got)
	if err := errors.Join(errA, errB); err != nil || a == b {
		return err
	}
	a, b = notReproduced().ReplaceAllString(a, ""), notReproduced().ReplaceAllString(b, "")
	if a == b {
		return nil
	}
	for n := 1; ; n++ {
		lineA, restA, _ := strings.Cut(a, "\n")
		lineB, restB, _ := strings.Cut(b, "\n")
		a, b = restA, restB
		if lineA != lineB || a == "" && b == "" {
			return fmt.Errorf("line %d changes:\n- %s\n+ %s", n, lineA, lineB)
		}
	}
}
