// Package symbolname demangles the symbol names of C++ (Itanium ABI) and Rust, and matches names against patterns.
package symbolname

import (
	"bytes"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/bitcode/bitcode/internal/escape"
)

const (
	// maxMangledLength bounds the demangler's recursion depth.
	maxMangledLength = 1 << 14
	// maxLengthLog2 bounds the result, whose length can be exponential in that of the mangled name.
	maxLengthLog2 = 16
)

// Demangle returns the demangled form of name, in the style of llvm-cxxfilt. It returns name itself if that is not
// mangled, or if its demangled form has 64 KiB or more. The result may contain any character.
func Demangle(name string) string {
	mangled := strings.TrimPrefix(name, "\x01") // LLVM's marker for a name without the target's prefix
	if strings.HasPrefix(mangled, "__Z") || strings.HasPrefix(mangled, "__R") || strings.HasPrefix(mangled, "____Z") {
		mangled = mangled[1:] // the prefix of Mach-O and 32-bit COFF
	}
	if !strings.HasPrefix(mangled, "_") || strings.HasPrefix(mangled, "_GLOBAL_") || len(mangled) > maxMangledLength {
		return name
	}
	demangled, err := demangle.ToString(mangled, demangle.LLVMStyle, demangle.MaxLength(maxLengthLog2))
	if err != nil || demangled == "" || len(demangled) >= 1<<maxLengthLog2 {
		return name
	}
	return demangled
}

// A Filter demangles the names in assembly. It demangles each name once. The zero Filter is ready to use.
type Filter struct {
	replacements map[string]string // by name; empty for one that is not mangled
	size         int               // of replacements, in bytes
}

// maxFilterSize bounds what a Filter remembers.
const maxFilterSize = 64 << 20

// getReplacement returns the demangled and escaped form of name in quotes, or "" if name is not mangled.
func (f *Filter) getReplacement(name []byte) string {
	replacement, found := f.replacements[string(name)]
	if found {
		return replacement
	}
	mangled := string(name)
	if demangled := Demangle(mangled); demangled != mangled {
		replacement = `"` + escape.String(demangled) + `"`
	}
	if f.replacements == nil || f.size > maxFilterSize {
		*f = Filter{replacements: map[string]string{}}
	}
	f.replacements[mangled], f.size = replacement, f.size+len(mangled)+len(replacement)
	return replacement
}

// AppendDemangled appends text to dst, with each reference to a global, such as @_Z1fi, replaced by its demangled and
// escaped form in quotes: @"f(int)".
func (f *Filter) AppendDemangled(dst, text []byte) []byte {
	for {
		start := bytes.IndexByte(text, '@') + 1
		if start == 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:start]...), text[start:]
		unquoted, isQuoted := bytes.CutPrefix(text, []byte(`"`))
		rest := bytes.TrimLeftFunc(unquoted, isSymbolCharacter)
		name := unquoted[:len(unquoted)-len(rest)]
		hasEnd := true
		if isQuoted {
			rest, hasEnd = bytes.CutPrefix(rest, []byte(`"`))
		}
		if replacement := f.getReplacement(name); hasEnd && replacement != "" {
			dst, text = append(dst, replacement...), rest
		}
	}
}

func isSymbolCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '$' || r == '.'
}

// Match reports whether pattern matches name, its demangled form, or its demangled form without parameters. In
// pattern, * matches any text and every other character matches itself.
func Match(pattern, name string) bool {
	if matchWildcards(pattern, name) {
		return true
	}
	demangled := Demangle(name)
	if demangled == name {
		return false
	}
	return matchWildcards(pattern, demangled) ||
		matchWildcards(pattern, demangle.Filter(name, demangle.LLVMStyle, demangle.NoParams, demangle.MaxLength(maxLengthLog2)))
}

// matchWildcards differs from path.Match in that * also matches a slash, and brackets are literal, as in "operator[]".
func matchWildcards(pattern, text string) bool {
	prefix, pattern, hasWildcard := strings.Cut(pattern, "*")
	text, isMatch := strings.CutPrefix(text, prefix)
	if !hasWildcard {
		return isMatch && text == ""
	}
	for isMatch {
		literal, rest, hasWildcard := strings.Cut(pattern, "*")
		if !hasWildcard {
			return strings.HasSuffix(text, literal)
		}
		_, text, isMatch = strings.Cut(text, literal)
		pattern = rest
	}
	return false
}
