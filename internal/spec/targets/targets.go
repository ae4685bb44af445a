// Package targets has the signatures of the intrinsics of particular targets, such as llvm.nvvm.barrier0, in each
// release of LLVM. The table is large, so it is compressed, and one target's part is read when first needed.
package targets

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/spec"
)

// archive has a file for each target, with a sorted line for each row: name, first release, last release plus one or 0,
// and types. Command generate/targets writes it.
//
//go:embed intrinsics.zip
var archive string

// An Intrinsic is an intrinsic of a target in a span of releases.
type Intrinsic struct {
	Name string // without the suffixes of overloaded types
	spec.Span
	Results, Params []Type
}

// A Type is a result or a parameter. It is a value type of LLVM's tables, such as "v4i32" or "iAny"; a pointer, such as
// "p1" or "pAny"; or a class and the index of the overloaded type that it derives from, such as "MatchType:0".
// With typed pointers, "*" and the pointee follow. A final "!" marks a parameter that must be a constant.
type Type string

// Shape returns t without its pointee and its mark.
func (t Type) Shape() string {
	shape, _, _ := strings.Cut(strings.TrimSuffix(string(t), "!"), "*")
	return shape
}

// Pointee returns what a typed pointer points to, or "" if it may be anything.
func (t Type) Pointee() Type {
	_, pointee, _ := strings.Cut(strings.TrimSuffix(string(t), "!"), "*")
	return Type(pointee)
}

// IsImmediate reports whether the argument must be a constant.
func (t Type) IsImmediate() bool { return strings.HasSuffix(string(t), "!") }

// IsOverloaded reports whether the declaration chooses the type, and has it as a suffix of its name.
func (t Type) IsOverloaded() bool { return strings.Contains(t.Shape(), "Any") }

// IsFixed reports whether t is one particular number, vector or pointer type. Their names end in a width or an address space.
func (t Type) IsFixed() bool {
	shape := t.Shape()
	return !strings.Contains(shape, ":") && strings.TrimRight(shape, "0123456789") != shape
}

var openArchive = sync.OnceValue(func() *zip.Reader {
	reader, _ := zip.NewReader(strings.NewReader(archive), int64(len(archive))) // a test reads all of it
	return reader
})

var linesByTarget sync.Map

func readLines(target string) []string {
	if lines, found := linesByTarget.Load(target); found {
		return lines.([]string)
	}
	text, err := fs.ReadFile(openArchive(), target)
	if err != nil {
		return nil
	}
	lines := strings.Split(string(text), "\n")
	linesByTarget.Store(target, lines)
	return lines
}

// getTarget returns the part of a function's name that follows "llvm.", up to the next dot.
func getTarget(functionName string) string {
	target, _, _ := strings.Cut(strings.TrimPrefix(functionName, "llvm."), ".")
	return target
}

// HasTargetPrefix reports whether a function's name starts like the intrinsics of a target of some release.
func HasTargetPrefix(functionName string) bool { return readLines(getTarget(functionName)) != nil }

// ListRows returns the rows, in every release, whose name is that of a function or, if the intrinsic is overloaded, a
// prefix of it that ends at a dot. Those with longer names come first, and then those of earlier releases.
func ListRows(functionName string) (rows []Intrinsic) {
	const maxNameLength = 128
	lines := readLines(getTarget(functionName))
	for name := functionName[:min(len(functionName), maxNameLength)]; lines != nil && strings.Contains(name, "."); name = name[:strings.LastIndexByte(name, '.')] {
		for i, _ := slices.BinarySearch(lines, name+"\t"); i < len(lines) && strings.HasPrefix(lines[i], name+"\t"); i++ {
			row := parseRow(lines[i])
			if name == functionName || slices.ContainsFunc(slices.Concat(row.Results, row.Params), Type.IsOverloaded) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func parseRow(line string) Intrinsic {
	fields := strings.Split(line, "\t")
	row := Intrinsic{Name: fields[0]}
	row.Since, _ = spec.ParseVersion(fields[1])
	row.Until, _ = spec.ParseVersion(fields[2])
	for word := range strings.FieldsSeq(fields[3]) {
		row.Results = append(row.Results, Type(word))
	}
	for word := range strings.FieldsSeq(fields[4]) {
		row.Params = append(row.Params, Type(word))
	}
	return row
}

// SelectRow returns the first of rows that release v has, or nil. A release before the first that the table describes
// is assumed to be like that one.
func SelectRow(rows []Intrinsic, v spec.Version) *Intrinsic {
	for i := range rows {
		if rows[i].In(spec.Later(v, spec.ExtractedIntrinsics.Since)) {
			return &rows[i]
		}
	}
	return nil
}
