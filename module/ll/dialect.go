package ll

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Assembly has no syntax for its version, so the printer states it in a comment, which the parser reads:
//
//	; Dialect: LLVM 22
//	; Dialect: LLVM 16, typed pointers
//	; Dialect: LLVM 17, extended
//	; Dialect: PNaCl
//
// "extended" marks the text of a vendor's file that has something which its release lacks.
const (
	dialectPrefix  = "; Dialect: "
	pnaclName      = "PNaCl"
	typedSuffix    = ", typed pointers"
	opaqueSuffix   = ", opaque pointers"
	extendedSuffix = ", extended"
	byteOrderMark  = "\xEF\xBB\xBF"
	maxDialectLine = 80
)

// newDialect returns the dialect that a release writes by default.
func newDialect(version spec.Version) module.Dialect {
	return module.Dialect{Version: version, TypedPointers: !spec.OpaquePointers.In(version)}
}

// appendDialectComment appends the line that states d.
func appendDialectComment(b []byte, d module.Dialect, isExtended bool) []byte {
	b = append(b, dialectPrefix...)
	switch {
	case d.PNaCl:
		b = append(b, pnaclName...)
	case d == newDialect(d.Version):
		b = append(b, d.Version.Name()...)
	case d.TypedPointers:
		b = append(append(b, d.Version.Name()...), typedSuffix...)
	default:
		b = append(append(b, d.Version.Name()...), opaqueSuffix...)
	}
	return append(appendIf(b, isExtended, extendedSuffix), '\n')
}

// FindDialect returns the dialect that a "; Dialect:" comment states, as [Print] writes it, and reports whether text has
// one. Only blank lines and other comments may precede it.
func FindDialect(text []byte) (module.Dialect, bool) {
	name, _ := findDialectName(text)
	return parseDialectName(name)
}

// findDialectName returns the text of the dialect comment without its prefix and extendedSuffix, or "".
func findDialectName(text []byte) (name string, isExtended bool) {
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(text, []byte(byteOrderMark)), isLineBreak) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != ';' {
			break
		}
		if name, ok := bytes.CutPrefix(line, []byte(dialectPrefix)); ok && len(line) <= maxDialectLine {
			return strings.CutSuffix(string(name), extendedSuffix)
		}
	}
	return "", false
}

// allowExtensions lets the parsed module m have what its release lacks, as the vendor's file did. Its producer is that of
// a snapshot, so that the file which it is encoded to is read in the same way.
func allowExtensions(m *module.Module) {
	storage.Of(m).Inexact = &store.Decoded{IsWhole: true}
	m.Producer = fmt.Sprintf("LLVM%s.0git-bitcode", m.Dialect().Version)
}

func isLineBreak(c rune) bool { return c == '\n' || c == '\r' }

func parseDialectName(name string) (module.Dialect, bool) {
	if name == pnaclName {
		return module.PNaCl(), true
	}
	name, isTyped := strings.CutSuffix(name, typedSuffix)
	name, isOpaque := strings.CutSuffix(name, opaqueSuffix)
	number, isLLVM := strings.CutPrefix(name, "LLVM ")
	version, err := spec.ParseVersion(number)
	if !isLLVM || err != nil || version.Before(spec.Oldest) {
		return module.Dialect{}, false
	}
	d := newDialect(version)
	d.TypedPointers = isTyped || d.TypedPointers && !isOpaque
	return d, true
}
