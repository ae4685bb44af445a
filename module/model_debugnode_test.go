package module_test

import (
	"fmt"
	"log"
	"math/big"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

func ExampleModule_NewDebugNode() {
	m := module.New(module.LLVM(22))
	integer, err := m.NewDebugNode("DIBasicType",
		module.TextField("name", "int"), module.IntField("size", 32), module.KeywordField("encoding", "DW_ATE_signed"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(integer.Field("name").Text(), integer.Field("size").Int(), integer.Field("tag").Keyword())

	m.SetNamedMetadata("types", integer)
	if err := ll.Print(os.Stdout, m, ll.WithoutDialectComment()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// int 32 DW_TAG_base_type
	//
	// !types = !{!0}
	//
	// !0 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
}

func debugNodeText(t *testing.T, m *module.Module) string {
	t.Helper()
	var text strings.Builder
	if err := ll.Print(&text, m, ll.WithoutDialectComment()); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// The fixture has every kind of node and every field, as LLVM wrote them.
func TestDebugNodesCanBeRemadeFromTheirFields(t *testing.T) {
	m, err := bc.Decode(testenv.Fixture(t, "llvm/debuginfo.bc"))
	if err != nil {
		t.Fatal(err)
	}
	definition := func(n module.Metadata) string {
		m.SetNamedMetadata("llvm.dbg.cu", n)
		_, rest, _ := strings.Cut(debugNodeText(t, m), "\n!0 = ")
		line, _, _ := strings.Cut(rest, "\n")
		return line
	}
	var queue []module.Metadata
	for _, named := range m.NamedMetadata() {
		queue = append(queue, named.Nodes...)
	}
	queue = append(queue, m.Function("f").Attachment("dbg"))
	m.Variable("global").SetAttachment("dbg")
	for i := 0; i < len(queue); i++ {
		n := queue[i]
		for k := range n.NumOperands() {
			if next := n.Operand(k).Metadata(); next.IsValid() && !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
		if slices.Contains([]string{"", "DIExpression", "GenericDINode"}, n.Kind()) {
			continue
		}
		create := m.NewDebugNode
		if n.IsDistinct() {
			create = m.NewDistinctDebugNode
		}
		remade, err := create(n.Kind(), slices.Collect(n.Fields())...)
		if err != nil {
			t.Fatal(err)
		}
		// The numbers of the nodes that lead back to n are not the same.
		got, expected := nodeNumber.ReplaceAllString(definition(remade), "!N"), nodeNumber.ReplaceAllString(definition(n), "!N")
		if got != expected || remade.NumOperands() < n.NumOperands() {
			t.Errorf("got %d operands and %s\nwant %d and %s", remade.NumOperands(), got, n.NumOperands(), expected)
		}
	}
}

var nodeNumber = regexp.MustCompile(`!\d+`)

func TestDebugNodesInTheLayoutOfEachLLVM(t *testing.T) {
	const expected = `!0 = !DISubrange(count: 3, lowerBound: -1)
!1 = !DIEnumerator(name: "e", value: -5)
!2 = !DICompositeType(tag: DW_TAG_structure_type, file: !3, size: 64, flags: DIFlagPublic | DIFlagVector, vtableHolder: !2)
!3 = !DIFile(filename: "a.c", directory: "")
!4 = !DINamespace(name: "n", scope: null, exportSymbols: true)
`
	for _, major := range []uint8{5, 7, 11, 14, 16, 19, 22} {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			m := module.New(module.LLVM(major))
			node := func(kind string, fields ...module.Field) module.Metadata {
				n, err := m.NewDebugNode(kind, fields...)
				if err != nil {
					t.Fatal(err)
				}
				return n
			}
			composite := node("DICompositeType",
				module.KeywordField("tag", "DW_TAG_structure_type"), module.KeywordField("flags", "DIFlagVector | DIFlagPublic"),
				module.IntField("size", 64), module.NodeField("file", node("DIFile", module.TextField("filename", "a.c"))))
			if err := composite.SetFields(module.NodeField("vtableHolder", composite)); err != nil {
				t.Fatal(err)
			}
			m.SetNamedMetadata("nodes",
				node("DISubrange", module.IntField("count", 3), module.IntField("lowerBound", -1)),
				node("DIEnumerator", module.TextField("name", "e"), module.IntField("value", -5)),
				composite,
				node("DINamespace", module.TextField("name", "n"), module.BoolField("exportSymbols", true)))
			if got := composite.Field("file").Node().Field("filename").Text(); got != "a.c" {
				t.Errorf("the file's name is %q", got)
			}
			check := func(text string) {
				if diff := cmp.Diff(expected, text[strings.Index(text, "!0 = "):]); diff != "" {
					t.Error(diff)
				}
			}
			check(debugNodeText(t, m))
			data, err := bc.Encode(m)
			if err != nil {
				t.Fatal(err)
			}
			// LLVM makes a node distinct that refers to itself.
			check(strings.Replace(string(testenv.Run(t, data, fmt.Sprint("llvm-dis-", max(major, 14)))), "distinct ", "", 1))
		})
	}
}

func TestDebugNodeErrors(t *testing.T) {
	m := module.New(module.LLVM(14))
	for _, c := range []struct {
		kind     string
		field    module.Field
		expected string
	}{
		{"DIAssignID", module.Field{}, `no debug-info node "DIAssignID"`},
		{"DIFile", module.IntField("line", 1), `DIFile has no field "line"`},
		{"DILocation", module.IntField("atomGroup", 1), `no field "atomGroup" in LLVM 14.0`},
		{"DILocation", module.IntField("line", -1), "cannot hold"},
		{"DILocation", module.BigIntField("line", new(big.Int).Lsh(big.NewInt(1), 64)), "cannot hold"},
		{"DILocation", module.TextField("scope", "text"), "cannot hold"},
		{"DIFile", module.NodeField("filename", m.NewTuple()), "cannot hold"},
		{"DIBasicType", module.KeywordField("encoding", "DW_TAG_member"), "cannot hold"},
		{"DINamespace", module.IntField("exportSymbols", 2), "cannot hold"},
	} {
		if _, err := m.NewDebugNode(c.kind, c.field); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s with %s: got %v, expected %s", c.kind, c.field.Name, err, c.expected)
		}
	}
	if f := m.NewTuple().Field("file").Node().Field("line"); f.Int() != 0 || f.BigInt() != nil || f.Text() != "" {
		t.Errorf("a tuple has the field %+v", f)
	}
}
