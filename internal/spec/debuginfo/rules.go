package debuginfo

import (
	"math"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
)

// A FieldRule is what assembly requires of a field.
type FieldRule struct {
	IsRequired      bool
	IsNonNull       bool // a reference may not be null, nor a string empty
	IsTrueByDefault bool // if assembly omits it
	KeepsEmpty      bool // an empty string differs from none
	Maximum         uint64
}

// requiredFields has the fields that assembly must give for each kind of node. Those with a "!" may not be null.
var requiredFields = map[string]string{
	"DILocation":                 "scope!",
	"GenericDINode":              "tag",
	"DIEnumerator":               "name value",
	"DIDerivedType":              "tag baseType",
	"DICompositeType":            "tag",
	"DISubroutineType":           "types",
	"DIFile":                     "filename directory",
	"DICompileUnit":              "file!",
	"DILexicalBlock":             "scope!",
	"DILexicalBlockFile":         "scope! discriminator",
	"DICommonBlock":              "scope",
	"DINamespace":                "scope",
	"DIMacro":                    "type name",
	"DIMacroFile":                "file",
	"DIModule":                   "scope name",
	"DITemplateTypeParameter":    "type",
	"DITemplateValueParameter":   "value",
	"DILocalVariable":            "scope!",
	"DILabel":                    "scope! name file line",
	"DIGlobalVariableExpression": "var expr",
	"DIImportedEntity":           "tag scope",
}

// fieldMaxima has the largest value of each numeric field that is not 32 bits wide.
var fieldMaxima = map[string]uint64{
	"tag": math.MaxUint16, "column": math.MaxUint16, "arg": math.MaxUint16, "language": math.MaxUint16,
	"runtimeLang": math.MaxUint16, "sourceLanguageName": math.MaxUint16,
	"encoding": math.MaxUint8, "cc": math.MaxUint8, "atomRank": math.MaxUint8, "type": math.MaxUint8,
	"virtuality": 2, "emissionKind": 3, "nameTableKind": 3,
	"size": math.MaxUint64, "offset": math.MaxUint64, "dwoId": math.MaxUint64, "atomGroup": math.MaxUint64,
}

// GetRule returns what the assembly of release r requires of f, which is one of Printed.
func (s *Schema) GetRule(f *Field, r spec.Version) FieldRule {
	required := strings.Fields(requiredFields[s.Name])
	rule := FieldRule{
		IsNonNull:       slices.Contains(required, f.Name+"!") || s.Name == "DIGlobalVariable" && f.Name == "name" && r.Before(llvm(8)),
		IsTrueByDefault: f.Name == "isDefinition", KeepsEmpty: f.omittedIfNull, Maximum: math.MaxUint32,
	}
	rule.IsRequired = rule.IsNonNull || slices.Contains(required, f.Name)
	// These may be omitted, but not be given as null or empty.
	rule.IsNonNull = rule.IsNonNull || s.Name == "DIGlobalVariable" && f.Name == "name" || s.Name == "DISubrange" && f.Name == "count"
	if maximum, ok := fieldMaxima[f.Name]; ok {
		rule.Maximum = maximum
	}
	return rule
}

// MustBeDistinct reports whether the assembly of release r requires "distinct" before the node with operands ops.
func (s *Schema) MustBeDistinct(ops []uint64, r spec.Version) bool {
	switch s.Name {
	case "DIAssignID":
		return true
	case "DICompileUnit":
		return r.AtLeast(3, 8)
	case "DISubprogram":
		if f := s.Field("spFlags", r); f != nil {
			definition, _ := subprogramFlags.Lookup("DISPFlagDefinition")
			return f.Get(ops)&definition != 0
		}
		return r.AtLeast(3, 8) && s.Field("isDefinition", r).Get(ops) != 0
	}
	return false
}

// Set sets the bits of a field whose operand holds its value as it is, and reports whether they can represent value.
func (f *Field) Set(ops []uint64, value uint64) bool {
	if f.Mask == allBits {
		ops[f.Index] = value
		return true
	}
	if f.If.Index == f.Index && f.If.Not { // the field shares its operand with its presence bit
		ops[f.Index] |= f.If.Mask
	}
	f.set(ops, value)
	return f.Get(ops) == value
}

// PrefixPlusHeader is operand 0 of the last version of a DIExpression in which plus and minus take an argument.
const PrefixPlusHeader = (postfixPlus - 1) << 1

// LookupElement returns the value of a keyword in a DIExpression, and reports whether word is one.
func LookupElement(word string) (uint64, bool) {
	if value, ok := operations.Lookup(word); ok {
		return value, true
	}
	return encodings.Lookup(word)
}
