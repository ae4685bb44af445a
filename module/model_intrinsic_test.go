package module_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

func ExampleModule_DeclareIntrinsic() {
	for _, major := range []uint8{14, 22} {
		m := module.New(module.LLVM(major))
		pointer := m.AddressType(m.IntType(8), 0)
		memcpy := m.DeclareIntrinsic("llvm.memcpy", pointer, pointer, m.IntType(64))
		fmt.Println(memcpy.Name(), memcpy.IntrinsicName(), memcpy.Signature())
	}
	// Output:
	// llvm.memcpy.p0i8.p0i8.i64 llvm.memcpy void (i8*, i8*, i64, i1)
	// llvm.memcpy.p0.p0.i64 llvm.memcpy void (ptr, ptr, i64, i1)
}

func TestMatchIntrinsic(t *testing.T) {
	m := module.New(module.LLVM(22))
	i1, i32 := m.IntType(1), m.IntType(32)
	for _, test := range []struct {
		name      string
		signature *module.Type
		expected  string
	}{
		{"llvm.ctlz", m.FuncType(i32, i32, i1), "llvm.ctlz.i32"},
		{"llvm.sadd.with.overflow.i8", m.FuncType(m.StructType(i32, i1), i32, i32), "llvm.sadd.with.overflow.i32"},
		{"llvm.ctlz", m.FuncType(i32, i1, i1), "parameter 0 of llvm.ctlz cannot have the type i1"},
		{"llvm.ctlz", m.FuncType(i32, i32), "llvm.ctlz has 2 parameters, but the signature has 1"},
		{"llvm.trap.i32", m.FuncType(m.VoidType()), `LLVM 22 has no target-independent or DirectX intrinsic "llvm.trap.i32"`},
	} {
		in, err := m.MatchIntrinsic(test.name, test.signature)
		actual := in.MangledName()
		if err != nil {
			actual = err.Error()
		}
		if actual != test.expected {
			t.Errorf("%s %v: got %s, expected %s", test.name, test.signature, actual, test.expected)
		}
	}
	if m.DeclareIntrinsic("llvm.ctpop", i32) != m.DeclareIntrinsic("llvm.ctpop", m.IntType(32)) {
		t.Error("a second declaration was added")
	}
}

// declareAllIntrinsics declares every intrinsic of the module's release.
func declareAllIntrinsics(m *module.Module) {
	i32, pointer := m.IntType(32), m.AddressType(m.IntType(32), 0)
	vector := m.VectorType(i32, 840)
	choices := map[spec.IntrinsicTypeKind]*module.Type{
		spec.AnyFirstClass: m.AddressType(m.StructType(m.ArrayType(m.FloatType(), 2), m.NewStructType("named")), 1),
		spec.AnyInt:        i32, spec.AnyScalarInt: i32, spec.AnyFloat: m.FloatType(), spec.AnyScalarFloat: m.DoubleType(),
		spec.AnyPointer: pointer, spec.AnyElementPointer: pointer, spec.AnyVector: vector, spec.AnyIntVector: vector,
		spec.AnyFloatVector:     m.VectorType(m.FloatType(), 840),
		spec.AnyElementPointers: m.VectorType(pointer, 840), spec.AnyPointerVector: m.VectorType(pointer, 840),
	}
	for _, row := range spec.Intrinsics {
		if !row.In(m.Dialect().Version) {
			continue
		}
		var overloads []*module.Type
		for _, constraint := range row.ParseSignature().Types {
			if constraint.Kind.IsOverloaded() {
				overloads = append(overloads, choices[constraint.Kind])
			}
		}
		if _, err := m.LookupIntrinsic(row.Name, overloads...); err != nil { // a scalar where another type takes its element
			overloads[0] = m.VectorType(overloads[0].Scalar(), 840)
		}
		m.DeclareIntrinsic(row.Name, overloads...)
	}
}

// listDeclarations returns the sorted words of each declaration in a text, with those of its attribute group.
func listDeclarations(text string) map[string]string {
	groups, declarations := map[string]string{}, map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^attributes (#\d+) = \{ (.*) \}`).FindAllStringSubmatch(text, -1) {
		groups[match[1]] = match[2]
	}
	for _, match := range regexp.MustCompile(`(?m)^declare (.*?@"?([\w.]+).*?) ?(#\d+)?$`).FindAllStringSubmatch(text, -1) {
		declarations[match[2]] = match[1] + " " + strings.Join(slices.Sorted(strings.FieldsSeq(groups[match[3]])), " ")
	}
	return declarations
}

// LLVM corrects the name and replaces the attributes of an intrinsic when it reads the declaration.
func TestDeclareIntrinsicMatchesLLVM(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		m := module.New(module.LLVM(major))
		declareAllIntrinsics(m)
		var text strings.Builder
		if err := ll.Print(&text, m); err != nil {
			t.Fatal(err)
		}
		output := text.String()
		for _, tool := range []string{"llvm-as", "llvm-dis"} {
			command := exec.Command(testenv.LLVMTool(t, tool, major))
			command.Stdin = strings.NewReader(output)
			data, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v: %.2000s", tool, err, data)
			}
			output = string(data)
		}
		expected, actual := listDeclarations(output), listDeclarations(text.String())
		for name := range actual {
			if strings.HasPrefix(name, "llvm.dbg.") && expected[name] == "" { // removed in favor of debug records
				delete(actual, name)
			}
		}
		if diff := cmp.Diff(expected, actual); diff != "" || len(actual) < 100 {
			t.Errorf("%d declarations (-LLVM +ours):\n%.3000s", len(actual), diff)
		}
	})
}
