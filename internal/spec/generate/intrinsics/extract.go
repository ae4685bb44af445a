package main

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
)

type reference struct {
	Def string `json:"def"`
}

// A record has the fields of an intrinsic, a type and a property in the output of llvm-tblgen --dump-json.
type record struct {
	Name         string   `json:"!name"`
	IsAnonymous  bool     `json:"!anonymous"`
	Superclasses []string `json:"!superclasses"`

	LLVMName                             string
	RetTypes, ParamTypes, IntrProperties []reference
	DisableDefaultAttributes             *int

	Number, OverloadIndex int
	ElTy                  reference
	Sig                   []int

	IsDefault, ArgNo, Lower, Upper int
}

// getClass returns the name of a named record, and the class of an anonymous one.
func (r *record) getClass() string {
	if r.IsAnonymous {
		return r.Superclasses[len(r.Superclasses)-1]
	}
	return r.Name
}

var typeWords = map[string]string{
	"llvm_i1_ty": "i:1", "llvm_i8_ty": "i:8", "llvm_i16_ty": "i:16", "llvm_i32_ty": "i:32", "llvm_i64_ty": "i:64",
	"llvm_half_ty": "half", "llvm_float_ty": "float", "llvm_v2i32_ty": "vector:2:32", "llvm_v3i32_ty": "vector:3:32", "llvm_v4i32_ty": "vector:4:32",
	"llvm_double_ty": "double", "llvm_token_ty": "token", "llvm_metadata_ty": "metadata", "llvm_vararg_ty": "...",
	"llvm_ptr_ty": "ptr", "llvm_ptrptr_ty": "ptrptr", "llvm_descriptor_ty": "descriptor",
	"llvm_any_ty": "any", "llvm_anyint_ty": "anyint", "llvm_anyfloat_ty": "anyfloat", "llvm_anyvector_ty": "anyvector",
	"llvm_anyptr_ty": "anyptr", "LLVMAnyPointerType": "anyptr", "llvm_any_vector_ptr_ty": "anyptrvector",
	"llvm_any_scalar_int_ty": "anyscalarint", "llvm_any_scalar_float_ty": "anyscalarfloat",
	"llvm_any_vector_int_ty": "anyintvector", "llvm_any_vector_float_ty": "anyfloatvector",
	"LLVMMatchType": "same:#", "LLVMVectorElementType": "element:#", "LLVMPointerToElt": "elementptr:#",
	"LLVMAnyPointerToElt": "anyelementptr:#", "LLVMVectorOfAnyPointersToElt": "anyelementptrs:#",
	"LLVMVectorSameWidth": "lanes:#", "LLVMScalarOrSameVectorWidth": "lanes:#",
	"LLVMHalfElementsVectorType": "fraction:#:2", "LLVMOneNthElementsVectorType": "fraction:#",
}

// functionWords has the properties of a function. One with an empty word is not an attribute.
var functionWords = map[string]string{
	"IntrNoMem": "readnone", "IntrReadMem": "readonly", "IntrWriteMem": "writeonly", "IntrArgMemOnly": "argmemonly",
	"IntrInaccessibleMemOnly": "inaccessiblememonly", "IntrInaccessibleMemOrArgMemOnly": "inaccessiblemem_or_argmemonly",
	"IntrSpeculatable": "speculatable", "IntrNoReturn": "noreturn", "IntrNoDuplicate": "noduplicate", "IntrCold": "cold",
	"IntrWillReturn": "willreturn", "IntrNoSync": "nosync", "IntrConvergent": "convergent", "IntrNoFree": "nofree",
	"IntrNoMerge": "nomerge", "IntrNoCallback": "nocallback", "IntrStrictFP": "strictfp",
	"IntrNoCreateUndefOrPoison": "nocreateundeforpoison",
	"Throws":                    "", "Commutative": "", "IntrHasSideEffects": "", "IntrTriviallyScalarizable": "", "ArgInfo": "",
}

// slotClasses has the properties of a result or parameter, whose keyword is the name in lower case.
var slotClasses = []string{"NoCapture", "NoAlias", "NoUndef", "NonNull", "Returned", "ImmArg", "ReadOnly", "WriteOnly", "ReadNone", "Range"}

var targetInclude = regexp.MustCompile(`include "llvm/IR/Intrinsics\w+\.td"`)

// laneWords has the words for a type with the lanes of an overloaded type, by the code of its element in the field Sig.
var laneWords = map[int]string{
	1: "lanes:#:1", 2: "lanes:#:8", 3: "lanes:#:16", 4: "lanes:#:32", 5: "lanes:#:64", 7: "floatlanes:#:32", 8: "floatlanes:#:64",
}

// An extractor converts the records of one release.
type extractor struct {
	records  map[string]*record
	defaults []reference // the properties that an intrinsic has unless it disables them
	err      error
}

// extractRows runs tblgen on the Intrinsics.td under includeDirectory, without the files of the targets other than DirectX.
func extractRows(tblgen, includeDirectory string) (release, error) {
	text, err := os.ReadFile(filepath.Join(includeDirectory, "llvm/IR/Intrinsics.td"))
	if err != nil {
		return nil, err
	}
	command := exec.Command(tblgen, "--dump-json", "-I", includeDirectory)
	command.Stdin = bytes.NewReader(targetInclude.ReplaceAllFunc(text, func(directive []byte) []byte {
		if bytes.Contains(directive, []byte("DirectX")) {
			return directive
		}
		return nil
	}))
	command.Stderr = os.Stderr
	dump, err := command.Output()
	if err != nil {
		return nil, err
	}
	var values map[string]jsontext.Value
	if err := json.Unmarshal(dump, &values); err != nil {
		return nil, err
	}
	var instances map[string][]string
	if err := json.Unmarshal(values["!instanceof"], &instances); err != nil {
		return nil, err
	}
	e := extractor{records: map[string]*record{}}
	for _, name := range slices.Concat(instances["Intrinsic"], instances["LLVMType"], instances["IntrinsicProperty"]) {
		e.records[name] = new(record)
		if err := json.Unmarshal(values[name], e.records[name]); err != nil {
			return nil, fmt.Errorf("record %s: %w", name, err)
		}
		if e.records[name].IsDefault == 1 {
			e.defaults = append(e.defaults, reference{name})
		}
	}
	rows := release{}
	for _, name := range instances["Intrinsic"] {
		r := e.records[name]
		name = cmp.Or(r.LLVMName, "llvm."+strings.ReplaceAll(strings.TrimPrefix(name, "int_"), "_", "."))
		rows[name] = spec.Intrinsic{Name: name, Results: e.formatTypes(r.RetTypes), Params: e.formatTypes(r.ParamTypes), Attributes: e.formatAttributes(r)}
	}
	return rows, e.err
}

func (e *extractor) formatTypes(types []reference) string {
	var words []string
	for _, t := range types {
		r := e.records[t.Def]
		word, isKnown := typeWords[r.getClass()]
		switch {
		case !isKnown:
			e.err = fmt.Errorf("unknown type %s", r.getClass())
		case word == "lanes:#" && r.ElTy.Def != "": // the width of an integer value type, or of an integer LLVMType
			word += ":" + strings.Trim(r.ElTy.Def, "lvm_ity")
		case word == "lanes:#" && len(r.Sig) > 3: // the element is that of the same overloaded type
			word = "same:#"
		case word == "lanes:#":
			word = laneWords[r.Sig[2]]
			if word == "" {
				e.err = fmt.Errorf("unknown element code %d in %s", r.Sig[2], t.Def)
			}
		case word == "fraction:#":
			word += fmt.Sprint(":", r.Sig[len(r.Sig)-1])
		}
		words = append(words, strings.ReplaceAll(word, "#", fmt.Sprint(r.Number+r.OverloadIndex)))
	}
	return strings.Join(words, " ")
}

func (e *extractor) formatAttributes(intrinsic *record) string {
	properties := intrinsic.IntrProperties
	if disable := intrinsic.DisableDefaultAttributes; disable != nil && *disable == 0 {
		properties = slices.Concat(properties, e.defaults)
	}
	// ArgNo counts from the result since LLVM 11, which is the first release with IntrNoSync.
	firstSlot := 1
	if e.records["IntrNoSync"] != nil {
		firstSlot = 0
	}
	hasProperty := func(name string) bool { return slices.Contains(properties, reference{name}) }
	var functionAttributes, slotAttributes []string
	if !hasProperty("Throws") {
		functionAttributes = append(functionAttributes, "nounwind")
	}
	for _, property := range properties {
		r := e.records[property.Def]
		word, isOfFunction := functionWords[r.getClass()]
		switch {
		case word == "readnone" && hasProperty("IntrHasSideEffects"):
		case word != "":
			functionAttributes = append(functionAttributes, word)
		case r.getClass() == "Range":
			slotAttributes = append(slotAttributes, fmt.Sprintf("%d:range:%d:%d", r.ArgNo, r.Lower, r.Upper))
		case slices.Contains(slotClasses, r.getClass()):
			slotAttributes = append(slotAttributes, fmt.Sprintf("%d:%s", r.ArgNo+firstSlot, strings.ToLower(r.getClass())))
		case !isOfFunction:
			e.err = fmt.Errorf("unknown property %s", r.getClass())
		}
	}
	slices.Sort(functionAttributes)
	slices.Sort(slotAttributes)
	return strings.Join(slices.Compact(slices.Concat(functionAttributes, slotAttributes)), " ")
}
