// Package testmodule parses, decodes, encodes and prints modules for tests, and fails the test on any error.
package testmodule

import (
	"strings"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// A Failer is a test of package testing or of package rapid.
type Failer interface {
	Helper()
	Fatal(...any)
}

// RequireNoError stops the test if err is not nil.
func RequireNoError(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns a function that gives value, or stops the test if err is not nil: Must(os.ReadFile(path))(t).
func Must[T any](value T, err error) func(Failer) T {
	return func(t Failer) T {
		t.Helper()
		RequireNoError(t, err)
		return value
	}
}

// Parse parses assembly of a major release of LLVM.
func Parse(t Failer, major uint8, text string) *module.Module {
	t.Helper()
	m, err := ll.Parse([]byte(text), ll.WithVersion(major))
	RequireNoError(t, err)
	return m
}

// Decode decodes LLVM bitcode or a pexe.
func Decode(t Failer, data []byte) *module.Module {
	t.Helper()
	file, err := bitcode.Parse(data)
	RequireNoError(t, err)
	m, err := file.OnlyModule()
	RequireNoError(t, err)
	return m
}

// Encode encodes m in the format of its dialect.
func Encode(t Failer, m *module.Module) []byte {
	t.Helper()
	data, err := bitcode.Encode(m)
	RequireNoError(t, err)
	return data
}

// EncodeVerified is [Encode] for a module that must pass the verifier.
func EncodeVerified(t Failer, m *module.Module) []byte {
	t.Helper()
	RequireNoError(t, m.Verify())
	return Encode(t, m)
}

// Print returns m as assembly, without the comment that states its dialect.
func Print(t Failer, m *module.Module) string {
	t.Helper()
	_, text, _ := strings.Cut(PrintWithDialect(t, m), "\n")
	return text
}

// PrintWithDialect returns m as assembly whose first line states its dialect.
func PrintWithDialect(t Failer, m *module.Module) string {
	t.Helper()
	var text strings.Builder
	RequireNoError(t, ll.Print(&text, m))
	return text.String()
}

// PrintVerified is [Print] for a module that must pass the verifier.
func PrintVerified(t Failer, m *module.Module) string {
	t.Helper()
	RequireNoError(t, m.Verify())
	return Print(t, m)
}
