package link_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

// parseModule returns the module of an LLVM release for assembly text, with lazy bodies.
func parseModule(t *testing.T, major uint8, name, text string) *module.Module {
	t.Helper()
	parsed := testmodule.Parse(t, major, text)
	m, err := bc.Decode(testmodule.Encode(t, parsed), bc.WithLazyBodies())
	testmodule.RequireNoError(t, err)
	m.SourceName = name
	return m
}

// printVerified returns the assembly of m, which must pass the verifier and survive encoding.
func printVerified(t testmodule.Failer, m *module.Module) string {
	t.Helper()
	testmodule.RequireNoError(t, m.Verify())
	decoded, err := bc.Decode(testmodule.Encode(t, m))
	testmodule.RequireNoError(t, err)
	var text strings.Builder
	testmodule.RequireNoError(t, ll.Print(&text, decoded))
	return text.String()
}

// expectFragments checks that text has each fragment, and lacks each one that is written with a leading "not ".
func expectFragments(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if rest, isAbsent := strings.CutPrefix(fragment, "not "); strings.Contains(text, rest) == isAbsent {
			t.Errorf("expected %s in:\n%s", fragment, text)
		}
	}
}

var (
	ignoredLine  = regexp.MustCompile(`^(\s*;|!|attributes #|source_filename|%.* = type |$)`)
	ignoredParts = regexp.MustCompile(`([!#@%])\d+|\.\d+\b|\s+; preds = .*`)
)

// normalizeLines returns the sorted lines of globals and bodies, without the numbers that a linker may choose.
func normalizeLines(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if !ignoredLine.MatchString(line) {
			lines = append(lines, ignoredParts.ReplaceAllString(line, "$1"))
		}
	}
	slices.Sort(lines)
	return lines
}
