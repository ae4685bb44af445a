// Package spec describes, as data, what the language of each release of LLVM has.
//
// Each table has one row for each member of an enumeration: its keyword, its number in bitcode, the releases that have
// it, and its rules. The rows are static data, so nothing is built at start-up. go generate derives from them the
// constants of package module and the arrays that hot paths index. Package debuginfo has the table of debug-info nodes.
//
// docs/releases.md describes how to add a release.
package spec

//go:generate go run ./generate ../..

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// A Version is a release of LLVM.
type Version struct{ Major, Minor uint8 }

// The range of releases that the tables describe.
var (
	Oldest = Version{3, 0}
	Newest = Version{23, 0}
)

// ParseVersion returns the release that a text such as "14" or "3.7" names.
func ParseVersion(text string) (Version, error) {
	majorText, minorText, _ := strings.Cut(text, ".")
	major, majorErr := strconv.ParseUint(majorText, 10, 8)
	minor, minorErr := strconv.ParseUint(cmp.Or(minorText, "0"), 10, 8)
	if majorErr != nil || minorErr != nil {
		return Version{}, fmt.Errorf("invalid LLVM version %q: expected a number such as 14 or 3.7", text)
	}
	return Version{uint8(major), uint8(minor)}.Normalize(), nil
}

// Normalize drops the minor number from LLVM 4 on, since when the language has changed only between major releases.
func (v Version) Normalize() Version {
	if v.Major > 3 {
		v.Minor = 0
	}
	return v
}

func (v Version) ordinal() uint16 { return uint16(v.Major)<<8 | uint16(v.Minor) }

// Before reports whether v is an earlier release than other.
func (v Version) Before(other Version) bool { return v.ordinal() < other.ordinal() }

// AtLeast reports whether v is the given release or a later one.
func (v Version) AtLeast(major, minor uint8) bool { return !v.Before(Version{major, minor}) }

// String returns the major and minor numbers, as in "3.7" and "14.0".
func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Name returns the usual name of the release, as in "LLVM 3.7" and "LLVM 14".
func (v Version) Name() string {
	if v.Major < 4 {
		return "LLVM " + v.String()
	}
	return "LLVM " + strconv.Itoa(int(v.Major))
}

// Later returns the later of two releases.
func Later(a, b Version) Version {
	if a.Before(b) {
		return b
	}
	return a
}

// A Span is the releases that have something. The zero Span is all releases.
type Span struct {
	Since Version // the release that added it
	Until Version // the release that removed it, or zero
}

func since(major uint8) Span  { return Span{Since: Version{major, 0}} }
func since3(minor uint8) Span { return Span{Since: Version{3, minor}} }
func until(major uint8) Span  { return Span{Until: Version{major, 0}} }
func until3(minor uint8) Span { return Span{Until: Version{3, minor}} }

func between(first, end uint8) Span { return Span{Version{first, 0}, Version{end, 0}} }

// In reports whether release v is in the span.
func (s Span) In(v Version) bool {
	return !v.Before(s.Since) && (s.Until == Version{} || v.Before(s.Until))
}

// Check returns nil if release v is in the span. Otherwise the error names the subject, and the release that added or
// removed it.
func (s Span) Check(v Version, subject string) error {
	switch {
	case s.In(v):
		return nil
	case v.Before(s.Since):
		return LaterFeatureError{fmt.Errorf("%s does not have %s, which %s added", v.Name(), subject, s.Since.Name())}
	}
	return fmt.Errorf("%s does not have %s, which %s removed", v.Name(), subject, s.Until.Name())
}

// A LaterFeatureError is the error of [Span.Check] for a release that precedes the span.
type LaterFeatureError struct{ error }

// A Row is one member of an enumeration.
type Row struct {
	Name    string // of its constant in package module; empty if it has none
	Keyword string // in assembly
	Span
}

// An Enum is a table whose rows are indexed by their number in bitcode. A number that LLVM does not use has a zero row.
type Enum []Row

// Row returns the row with the given number, or the zero Row.
func (e Enum) Row(number uint64) Row {
	if number < uint64(len(e)) {
		return e[number]
	}
	return Row{}
}

// Has reports whether the table has a row with the given number.
func (e Enum) Has(number uint64) bool {
	return number < uint64(len(e)) && (e[number].Keyword != "" || e[number] != Row{})
}

// Format returns the keyword of a number, or its digits if it has no row.
func (e Enum) Format(number uint64) string {
	if e.Has(number) {
		return e[number].Keyword
	}
	return strconv.FormatUint(number, 10)
}

// Keywords returns the keywords, indexed by number.
func (e Enum) Keywords() []string {
	keywords := make([]string, len(e))
	for number := range e {
		keywords[number] = e[number].Keyword
	}
	return keywords
}

// A Member is the keyword of some bits of a set.
type Member struct {
	Bits    uint64
	Keyword string
}

// HasWord reports whether a list of words separated by single spaces has a word.
func HasWord(list, word string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return word != ""
		}
	}
	return false
}
