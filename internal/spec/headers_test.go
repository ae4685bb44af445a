package spec_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// findIncludeDirectory returns the directory of a release's headers, which is beside that of its programs.
func findIncludeDirectory(t *testing.T, major uint8) string {
	t.Helper()
	program, err := filepath.EvalSymlinks(testenv.LLVMTool(t, "llvm-as", major))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(filepath.Dir(program), "..", "include")
}

// listEnumerators returns the values of the enumerators whose names have the prefix, in order.
func listEnumerators(header []byte, prefix string) (values []int) {
	for _, match := range regexp.MustCompile(`(?m)^\s+`+prefix+`\w+ += (\d+)`).FindAllSubmatch(header, -1) {
		value, _ := strconv.Atoi(string(match[1]))
		values = append(values, value)
	}
	return values
}

func TestRowsMatchHeaders(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		version, directory := spec.Version{Major: major}, findIncludeDirectory(t, major)
		header, err := os.ReadFile(filepath.Join(directory, "llvm/Bitcode/LLVMBitCodes.h"))
		if os.IsNotExist(err) && version != spec.Newest {
			return // only the tools of this release are installed
		}
		rows := map[string][]int{}
		add := func(prefix string, number int, span spec.Span) {
			if !version.Before(span.Since) {
				rows[prefix] = append(rows[prefix], number)
			}
		}
		for number, a := range spec.Attributes[1:] {
			add("ATTR_KIND_", number+1, a.Span)
		}
		for number, operation := range spec.AtomicOperations {
			add("RMW_", number, operation.Span)
		}
		for _, op := range spec.Opcodes {
			if prefix := map[spec.OpcodeClass]string{spec.IntBinary: "BINOP_", spec.Cast: "CAST_"}[op.Class]; prefix != "" {
				add(prefix, int(op.Number), op.Span)
			}
		}
		for prefix, numbers := range rows {
			if diff := cmp.Diff(listEnumerators(header, prefix), numbers); diff != "" {
				t.Errorf("%s (-LLVM +rows):\n%s", prefix, diff)
			}
		}
	})
}

func TestMetadataKindsMatchModules(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		checkMetadataKinds(t, major, testenv.Run(t, nil, testenv.LLVMTool(t, "llvm-as", major)))
	})
	checkMetadataKinds(t, 23, testenv.RunLLVM23(t, "as", nil))
}

func checkMetadataKinds(t *testing.T, major uint8, emptyModule []byte) {
	t.Helper()
	var listed, rows []string
	r := records.NewReader(emptyModule)
	for e := r.Entry(); r.Next(); {
		if e.Kind == records.Record && e.Block == llvm.BlockMetadataKind {
			listed = append(listed, fmt.Sprint(e.Ops[0], " ", chars.String(e.Ops[1:])))
		}
	}
	for _, kind := range spec.MetadataKinds {
		if kind.In(spec.Version{Major: major}) {
			rows = append(rows, fmt.Sprint(kind.ID, " ", kind.Keyword))
		}
	}
	if diff := cmp.Diff(listed, rows); diff != "" {
		t.Errorf("(-LLVM +rows):\n%s", diff)
	}
}

func TestAttributeRulesMatchTableGen(t *testing.T) {
	const major = 22
	source := filepath.Join(findIncludeDirectory(t, major), "llvm/IR/Attributes.td")
	var definitions map[string]jsontext.Value
	if err := json.Unmarshal(testenv.Run(t, nil, testenv.LLVMTool(t, "llvm-tblgen", major), "--dump-json", source), &definitions); err != nil {
		t.Fatal(err)
	}
	forms := []string{"EnumAttr", "IntAttr", "TypeAttr", "ConstantRangeAttr", "ConstantRangeListAttr"}
	positions := map[string]spec.Positions{"FnAttr": spec.OnFunction, "ParamAttr": spec.OnParam, "RetAttr": spec.OnResult}
	for name, value := range definitions {
		var definition struct {
			Superclasses []string `json:"!superclasses"`
			AttrString   string
			Properties   []struct {
				Def string `json:"def"`
			}
		}
		if strings.HasPrefix(name, "!") {
			continue
		}
		if err := json.Unmarshal(value, &definition); err != nil {
			t.Fatal(err)
		}
		form := slices.IndexFunc(forms, func(class string) bool { return slices.Contains(definition.Superclasses, class) })
		if form < 0 {
			continue
		}
		var expected spec.Positions
		for _, property := range definition.Properties {
			expected |= positions[property.Def]
		}
		index := slices.IndexFunc(spec.Attributes[:], func(a spec.Attribute) bool { return a.Keyword == definition.AttrString })
		if index < 0 {
			t.Errorf("the attribute %s has no row", definition.AttrString)
			continue
		}
		// The rows also have the positions that LLVM upgrades, such as readonly on a function.
		row := spec.Attributes[index]
		if !row.ValueSpan().In(spec.Version{Major: major}) {
			row.Form = spec.EnumForm
		}
		if row.Form != spec.AttributeForm(form) || row.Positions&^spec.OnFunction != expected&^spec.OnFunction || row.Positions&expected != expected {
			t.Errorf("%s: LLVM has form %s and positions %b, but the row is %+v", row.Keyword, forms[form], expected, row)
		}
	}
}

func TestCallConvKeywords(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		var source strings.Builder
		for number := range len(spec.CallConvs) + 20 {
			fmt.Fprintf(&source, "declare cc %d void @f%d()\n", number, number)
		}
		data := testenv.Run(t, []byte(source.String()), testenv.LLVMTool(t, "llvm-as", major), "-disable-verify")
		text := testenv.Run(t, data, testenv.LLVMTool(t, "llvm-dis", major))
		for _, match := range regexp.MustCompile(`declare (\S+) +void @f(\d+)`).FindAllStringSubmatch(string(text), -1) {
			number, _ := strconv.ParseUint(match[2], 10, 64)
			expected := "cc" + match[2]
			if row := spec.CallConvs.Row(number); row.Keyword != "" && row.In(spec.Version{Major: major}) {
				expected = row.Keyword
			}
			if match[1] != expected && !strings.HasPrefix(match[1], "intel_svml") { // conda-forge patches those in
				t.Errorf("convention %d is %s, but the table has %s", number, match[1], expected)
			}
		}
	})
}
