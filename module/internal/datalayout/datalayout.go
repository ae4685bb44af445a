// Package datalayout parses the data layout strings of every release of LLVM up to 23.
package datalayout

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/spec"
)

// A Spec is a parsed data layout. It is immutable once Parse returns it.
type Spec struct {
	Text                                 string   // the argument of Parse
	Err                                  error    // for the first specification that is unknown or malformed
	LatestPrefix                         spec.Row // of the specification that the fewest releases have
	BigEndian                            bool
	ElementAlignedVectors                bool               // "ve": an unlisted vector has the alignment of its element
	StackSpace                           uint32             // "A"
	StructAlign                          uint64             // minimum, in bytes
	IntAligns, FloatAligns, VectorAligns map[uint64]uint64  // in bytes, by width in bits
	Pointers                             map[uint32]Pointer // by address space
	NonIntegralSpaces                    map[uint32]bool    // "ni"
	isPNaCl                              bool
}

// A Pointer is the pointer specification of one address space.
type Pointer struct {
	Bits, Align, IndexBits uint64
	NonIntegral            bool // unstable, or with external state
	AllOnesNull            bool
}

const (
	llvmDefaults  = "e-p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128"
	pnaclDefaults = "p:32:32-i64:64-v128:32"
)

// Parse applies text, a list of specifications separated by "-", to the defaults of LLVM or of PNaCl.
func Parse(text string, isPNaCl bool) *Spec {
	const maxCachedLength = 1024
	if last := lastParsed.Load(); last != nil && last.Text == text && last.isPNaCl == isPNaCl {
		return last
	}
	l := parse(strings.Clone(text), isPNaCl)
	if len(text) <= maxCachedLength {
		lastParsed.Store(l)
	}
	return l
}

// lastParsed saves parsing the layout of each module, since those of one build are equal.
var lastParsed atomic.Pointer[Spec]

func parse(text string, isPNaCl bool) *Spec {
	l := &Spec{
		Text: text, isPNaCl: isPNaCl, Pointers: map[uint32]Pointer{}, NonIntegralSpaces: map[uint32]bool{},
		IntAligns: map[uint64]uint64{}, FloatAligns: map[uint64]uint64{}, VectorAligns: map[uint64]uint64{},
	}
	l.parseList(llvmDefaults)
	if isPNaCl {
		l.parseList(pnaclDefaults)
	}
	if text != "" {
		l.parseList(text)
	}
	l.StackSpace = FindAddrSpace(text, "A")
	return l
}

// FindAddrSpace returns the address space that text specifies after prefix ("A", "G" or "P"), or 0. Unlike Parse, it
// does not allocate.
func FindAddrSpace(text, prefix string) (space uint32) {
	for part := range strings.SplitSeq(text, "-") {
		if number, found := strings.CutPrefix(part, prefix); found {
			if n, err := strconv.ParseUint(number, 10, 24); err == nil {
				space = uint32(n)
			}
		}
	}
	return space
}

// FindNamedAddrSpace returns the address space that text gives a name, as in p1(global):64:64, and reports whether it does.
func FindNamedAddrSpace(text, name string) (space uint32, ok bool) {
	for part := range strings.SplitSeq(text, "-") {
		head, _, _ := strings.Cut(part, ":")
		if match := getPointerPattern().FindStringSubmatch(head); match != nil && strings.HasSuffix(head, "("+name+")") {
			numbers, ok := parseNumbers(match[2])
			if ok {
				return uint32(numbers[0]), true
			}
		}
	}
	return 0, false
}

// GetIntAlign returns the alignment of the narrowest listed integer type that has at least width bits, or else that of
// the widest.
func (l *Spec) GetIntAlign(width uint64) uint64 {
	if align := l.IntAligns[width]; align != 0 {
		return align
	}
	widths := slices.Sorted(maps.Keys(l.IntAligns))
	k, _ := slices.BinarySearch(widths, width)
	return l.IntAligns[widths[min(k, len(widths)-1)]]
}

// getPointerPattern matches p[flags][address space][(name)], the part of a pointer specification before its sizes.
var getPointerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^p([uezo]*)([0-9]*)(?:\([^)]+\))?$`)
})

func (l *Spec) parseList(text string) {
	for specification := range strings.SplitSeq(text, "-") {
		if row := spec.FindLayoutPrefix(specification); l.LatestPrefix.Since.Before(row.Since) {
			l.LatestPrefix = row
		}
		if !l.parseSpecification(specification) && l.Err == nil {
			l.Err = fmt.Errorf("unknown or malformed specification %q in the data layout", specification)
		}
	}
}

// parseNumbers parses 24-bit decimal numbers. An empty field is 0.
func parseNumbers(fields ...string) (numbers []uint64, ok bool) {
	numbers = make([]uint64, len(fields))
	for k, field := range fields {
		n, err := strconv.ParseUint(field, 10, 24)
		if err != nil && field != "" {
			return nil, false
		}
		numbers[k] = n
	}
	return numbers, true
}

func isBitAlignment(bits uint64) bool { return bits >= 8 && bits&(bits-1) == 0 }

// hasValidPreferredAlign checks the optional third of a size, an ABI alignment and a preferred alignment.
func hasValidPreferredAlign(numbers []uint64) bool {
	return len(numbers) < 3 || numbers[2] >= numbers[1] && (numbers[2] == 0 || isBitAlignment(numbers[2]))
}

// parseSpecification applies one specification, and reports whether it is understood.
func (l *Spec) parseSpecification(text string) bool {
	fields := strings.Split(text, ":")
	switch head := fields[0]; {
	case head == "" || strings.HasSuffix(text, ":"):
		return false
	case text == "e" || text == "E":
		l.BigEndian = text == "E"
		return true
	case text == "ve":
		l.ElementAlignedVectors = true
		return true
	case head == "m": // name mangling
		return len(fields) == 2 && len(fields[1]) == 1 && strings.Contains("aelmowx", fields[1])
	case head == "ni":
		spaces, ok := parseNumbers(fields[1:]...)
		for _, space := range spaces {
			l.NonIntegralSpaces[uint32(space)] = true
		}
		return ok && len(spaces) > 0
	case head[0] == 'p':
		return l.parsePointer(head, fields[1:])
	case strings.HasPrefix(head, "Fi") || strings.HasPrefix(head, "Fn"): // alignment of function pointers
		numbers, ok := parseNumbers(text[2:])
		return ok && (numbers[0] == 0 || isBitAlignment(numbers[0]))
	}
	fields[0] = fields[0][1:]
	numbers, ok := parseNumbers(fields...)
	if !ok {
		return false
	}
	switch text[0] {
	case 'n': // native integer widths
		return !slices.Contains(numbers, 0)
	case 's': // the obsolete alignment of stack objects
		return true
	case 'S': // stack alignment
		return len(numbers) == 1 && fields[0] != "" && (numbers[0] == 0 || isBitAlignment(numbers[0]))
	case 'A', 'G', 'P': // default address spaces
		return len(numbers) == 1 && fields[0] != ""
	}
	return l.parseAlignment(text[0], numbers)
}

// parseAlignment applies <kind><size>:<abi>[:<preferred>].
func (l *Spec) parseAlignment(kind byte, numbers []uint64) bool {
	if len(numbers) < 2 || len(numbers) > 3 {
		return false
	}
	size, align := numbers[0], numbers[1]
	if !hasValidPreferredAlign(numbers) {
		return false
	}
	if kind == 'a' && size == 0 && (align == 0 || isBitAlignment(align)) {
		l.StructAlign = align / 8
		return true
	}
	aligns := map[byte]map[uint64]uint64{'i': l.IntAligns, 'f': l.FloatAligns, 'v': l.VectorAligns}[kind]
	if aligns == nil || size == 0 || !isBitAlignment(align) {
		return false
	}
	aligns[size] = align / 8
	return true
}

// parsePointer applies p[flags][address space][(name)]:<size>:<abi>[:<preferred>[:<index size>]].
func (l *Spec) parsePointer(head string, fields []string) bool {
	match := getPointerPattern().FindStringSubmatch(head)
	if match == nil || len(fields) < 2 || len(fields) > 4 {
		return false
	}
	numbers, ok := parseNumbers(append([]string{match[2]}, fields...)...)
	if !ok {
		return false
	}
	flags, space, size, align, indexSize := match[1], uint32(numbers[0]), numbers[1], numbers[2], numbers[1]
	if len(fields) == 4 {
		indexSize = numbers[4]
	}
	if indexSize == 0 || indexSize > size || !isBitAlignment(align) || !hasValidPreferredAlign(numbers[1:]) {
		return false
	}
	l.Pointers[space] = Pointer{
		Bits: size, Align: align / 8, IndexBits: indexSize,
		NonIntegral: strings.ContainsAny(flags, "ue"), AllOnesNull: strings.Contains(flags, "o"),
	}
	return true
}
