package spec

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// An Intrinsic is a target-independent or DirectX intrinsic in a span of releases. Its parts are lists of words, which
// are parsed only for the intrinsics that a module declares.
type Intrinsic struct {
	Name string // without the suffixes of the overloaded types
	Span
	// Results and Params have a word for each type; see [IntrinsicTypeKind]. No result is void, and several are a literal
	// structure. The last parameter may be "...".
	Results, Params string
	// Attributes has a word for each attribute: "nounwind" of the function, "0:noundef" of the result, "1:immarg" of the
	// first parameter, or "0:range:-1:2" with bounds. Memory effects and captures have the keywords of LLVM 15.
	Attributes string
}

// An IntrinsicTypeKind is a constraint on a result or parameter of an intrinsic.
type IntrinsicTypeKind uint8

const (
	FixedInt          IntrinsicTypeKind = iota // "i:32"
	FixedIntVector                             // "vector:4:32": the lane count and the width
	FixedHalf                                  // "half"
	FixedFloat                                 // "float"
	FixedDouble                                // "double"
	FixedToken                                 // "token"
	FixedMetadata                              // "metadata"
	BytePointer                                // "ptr": i8*
	PointerPointer                             // "ptrptr": i8**
	DescriptorPointer                          // "descriptor": {}*

	// These are derived from the overloaded type whose index is the first number in the word.
	SameType       // "same:0"
	ElementOf      // "element:0"
	IntLanesOf     // "lanes:0:1": an integer of that width, with as many lanes
	FloatLanesOf   // "floatlanes:0:64": float or double, with as many lanes
	FractionOf     // "fraction:0:2": a vector with the lanes divided by that number
	ElementPointer // "elementptr:0"
	PointerTo      // "ptrto:0"

	// These are overloaded types, and also depend on an earlier one.
	AnyElementPointer  // "anyelementptr:0"
	AnyElementPointers // "anyelementptrs:0": a vector of pointers, with as many lanes

	// These are overloaded types.
	AnyFirstClass    // "any"
	AnyInt           // "anyint": scalar or vector
	AnyFloat         // "anyfloat": scalar or vector
	AnyPointer       // "anyptr"
	AnyVector        // "anyvector"
	AnyScalarInt     // "anyscalarint"
	AnyScalarFloat   // "anyscalarfloat"
	AnyIntVector     // "anyintvector"
	AnyFloatVector   // "anyfloatvector"
	AnyPointerVector // "anyptrvector"
)

var intrinsicTypeWords = [...]string{
	"i", "vector", "half", "float", "double", "token", "metadata", "ptr", "ptrptr", "descriptor",
	"same", "element", "lanes", "floatlanes", "fraction", "elementptr", "ptrto",
	"anyelementptr", "anyelementptrs", "any", "anyint", "anyfloat", "anyptr", "anyvector", "anyscalarint", "anyscalarfloat",
	"anyintvector", "anyfloatvector", "anyptrvector",
}

// IsOverloaded reports whether the declaration chooses the type, and has it as a suffix of its name.
func (k IntrinsicTypeKind) IsOverloaded() bool { return k >= AnyElementPointer }

// An IntrinsicType is a parsed word of [Intrinsic.Results] or [Intrinsic.Params].
type IntrinsicType struct {
	Kind      IntrinsicTypeKind
	Overload  int // the index of the overloaded type that this one depends on
	Number    int // a width or a divisor
	LaneCount int // of a FixedIntVector
}

// An IntrinsicSignature is the parsed types of an intrinsic.
type IntrinsicSignature struct {
	Types       []IntrinsicType // the results, and then the parameters
	ResultCount int
	IsVariadic  bool
}

// ParseSignature parses Results and Params.
func (in *Intrinsic) ParseSignature() IntrinsicSignature {
	s := IntrinsicSignature{Types: make([]IntrinsicType, 0, 8)}
	for word := range strings.FieldsSeq(in.Results) {
		s.Types = append(s.Types, parseIntrinsicType(word))
	}
	params, isVariadic := strings.CutSuffix(in.Params, "...")
	s.ResultCount, s.IsVariadic = len(s.Types), isVariadic
	for word := range strings.FieldsSeq(params) {
		s.Types = append(s.Types, parseIntrinsicType(word))
	}
	return s
}

func parseIntrinsicType(word string) IntrinsicType {
	keyword, first, second := splitWord(word)
	kind := IntrinsicTypeKind(slices.Index(intrinsicTypeWords[:], keyword))
	switch kind {
	case FixedInt:
		return IntrinsicType{Kind: kind, Number: first}
	case FixedIntVector:
		return IntrinsicType{Kind: kind, LaneCount: first, Number: second}
	}
	return IntrinsicType{Kind: kind, Overload: first, Number: second}
}

// splitWord splits "keyword:first:second". A missing number is 0.
func splitWord(word string) (keyword string, first, second int) {
	keyword, numbers, hasFirst := strings.Cut(word, ":")
	firstText, secondText, hasSecond := strings.Cut(numbers, ":")
	if hasFirst {
		first, _ = strconv.Atoi(firstText)
	}
	if hasSecond {
		second, _ = strconv.Atoi(secondText)
	}
	return keyword, first, second
}

// IsOverloaded reports whether the intrinsic has an overloaded type.
func (in *Intrinsic) IsOverloaded() bool {
	return strings.Contains(in.Results, "any") || strings.Contains(in.Params, "any")
}

// An IntrinsicAttribute is a parsed word of [Intrinsic.Attributes].
type IntrinsicAttribute struct {
	Slot         int // -1 for the function, 0 for the result, 1 for the first parameter
	Keyword      string
	Lower, Upper int // of range
}

// ParseAttributes iterates over the attributes.
func (in *Intrinsic) ParseAttributes() iter.Seq[IntrinsicAttribute] {
	return func(yield func(IntrinsicAttribute) bool) {
		for word := range strings.FieldsSeq(in.Attributes) {
			a := IntrinsicAttribute{Slot: -1, Keyword: word}
			if slot, rest, hasSlot := strings.Cut(word, ":"); hasSlot {
				a.Slot, _ = strconv.Atoi(slot)
				a.Keyword, a.Lower, a.Upper = splitWord(rest)
			}
			if !yield(a) {
				return
			}
		}
	}
}

// ExtractedIntrinsics is the releases whose rows come from their own Intrinsics.td. An earlier release is assumed to
// have the intrinsics of the first of them, except as earlyIntrinsics says.
var ExtractedIntrinsics = since(5)

// earlyIntrinsics has the intrinsics whose signature changed before LLVM 5.
var earlyIntrinsics = []Intrinsic{
	{"llvm.ctlz", until3(1), "anyint", "same:0", "nounwind readnone"},
	{"llvm.cttz", until3(1), "anyint", "same:0", "nounwind readnone"},
	{"llvm.dbg.declare", until3(6), "", "metadata metadata", "nounwind readnone"},
	{"llvm.dbg.value", until3(6), "", "metadata i:64 metadata", "nounwind readnone"},
	{"llvm.invariant.end", until(4), "", "descriptor i:64 ptr", "argmemonly nounwind 3:nocapture"},
	{"llvm.invariant.start", until(4), "descriptor", "i:64 ptr", "argmemonly nounwind 2:nocapture"},
	{"llvm.lifetime.end", until(5), "", "i:64 ptr", "argmemonly nounwind 2:nocapture"},
	{"llvm.lifetime.start", until(5), "", "i:64 ptr", "argmemonly nounwind 2:nocapture"},
	{"llvm.masked.load", until3(9), "anyvector", "ptrto:0 i:32 lanes:0:1 same:0", "argmemonly nounwind readonly"},
	{"llvm.masked.store", until3(9), "", "anyvector ptrto:0 i:32 lanes:0:1", "argmemonly nounwind"},
	{"llvm.objectsize", until3(4), "anyint", "ptr i:1", "nounwind readnone"},
	{"llvm.objectsize", Span{Version{3, 4}, Version{5, 0}}, "anyint", "anyptr i:1", "nounwind readnone"},
}

// IsDirectXIntrinsic reports whether a function's name has the prefix of the DirectX intrinsics. LLVM upgrades none of
// them, so a release accepts only its own names and signatures.
func IsDirectXIntrinsic(functionName string) bool { return strings.HasPrefix(functionName, "llvm.dx.") }

// IntrinsicRows returns the extracted rows for a name without suffixes, oldest first.
func IntrinsicRows(name string) []Intrinsic { return findRows(Intrinsics[:], name) }

// ListIntrinsicRows is [IntrinsicRows] with the rows of the releases before LLVM 5.
func ListIntrinsicRows(name string) []Intrinsic {
	return slices.Concat(findRows(earlyIntrinsics, name), findRows(Intrinsics[:], name))
}

func findRows(table []Intrinsic, name string) []Intrinsic {
	start, _ := slices.BinarySearchFunc(table, name, func(in Intrinsic, name string) int { return strings.Compare(in.Name, name) })
	end := start
	for end < len(table) && table[end].Name == name {
		end++
	}
	return table[start:end]
}

// LookupIntrinsic returns the row that release v has for a name without suffixes, or nil.
func LookupIntrinsic(name string, v Version) *Intrinsic {
	if !ExtractedIntrinsics.In(v) {
		if row := selectRow(findRows(earlyIntrinsics, name), v); row != nil {
			return row
		}
	}
	return selectRow(findRows(Intrinsics[:], name), Later(v, ExtractedIntrinsics.Since))
}

func selectRow(rows []Intrinsic, v Version) *Intrinsic {
	for i := range rows {
		if rows[i].In(v) {
			return &rows[i]
		}
	}
	return nil
}

// FindIntrinsic returns the row of release v for the name of a function, or nil. It is the row with the longest name
// that is the function's name or, if the intrinsic is overloaded, a prefix of it that ends at a dot.
func FindIntrinsic(functionName string, v Version) *Intrinsic {
	const prefix, maxNameLength = "llvm.", 64
	if !strings.HasPrefix(functionName, prefix) {
		return nil
	}
	name := functionName[:min(len(functionName), maxNameLength)]
	for ; len(name) > len(prefix); name = name[:strings.LastIndexByte(name, '.')] {
		if row := LookupIntrinsic(name, v); row != nil && (name == functionName || row.IsOverloaded()) {
			return row
		}
	}
	return nil
}
