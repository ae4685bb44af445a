package ll_test

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
)

func mustNewPrinter(t testing.TB, m *module.Module) *ll.Printer {
	t.Helper()
	p, err := ll.NewPrinter(m)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPexes(t *testing.T) {
	for _, name := range []string{"pexe/globals.pexe", "pexe/instructions.pexe"} {
		m, err := pexe.Decode(testenv.Fixture(t, name), pexe.WithLazyBodies())
		if err != nil {
			t.Fatal(err)
		}
		testenv.Golden(t, "testdata/"+path.Base(name)+".ll", mustPrint(t, m))
	}
}

func TestOldAndVendorModulesHaveNoPlaceholders(t *testing.T) {
	samples.Manifest.Run(t, func(t *testing.T, s samples.Sample) {
		got := mustPrint(t, testmodule.Decode(t, s.Data))
		for _, placeholder := range []string{"<badref>", "<null operand!>", "attribute."} {
			if bytes.Contains(got, []byte(placeholder)) {
				t.Errorf("the text has %s", placeholder)
			}
		}
	})
}

func TestOutputIsIndependentOfWorkerCount(t *testing.T) {
	samples.Run(t, []samples.Set{samples.Fixtures, samples.Rust}, func(t *testing.T, s samples.Sample) {
		m := testmodule.Decode(t, s.Data)
		addPaddingGlobals(m)
		if !bytes.Equal(mustPrint(t, m, ll.WithWorkers(1)), mustPrint(t, m, ll.WithWorkers(5))) {
			t.Error("the texts differ")
		}
	})
}

// Generated modules are built and so have linked bodies, with blocks out of order.
func TestBuiltAndDecodedModulesPrintEqually(t *testing.T) {
	testenv.Check(t, 50, func(rt *rapid.T) {
		m := fuzz.Module(module.LLVM(22)).Draw(rt, "module")
		data, err := bc.Encode(m)
		if err != nil {
			rt.Fatal(err)
		}
		if diff := cmp.Diff(extractCodeLines(mustPrint(t, testmodule.Decode(t, data))), extractCodeLines(mustPrint(t, m))); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestPrinterMatchesModuleOutput(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "llvm/*.bc") {
		m := testmodule.Decode(t, testenv.Fixture(t, name))
		whole, p := string(mustPrint(t, m)), mustNewPrinter(t, m)
		check := func(part string) {
			if !strings.Contains(whole, part) {
				t.Errorf("%s lacks %q", name, part)
			}
		}
		for f := range m.Functions() {
			var out strings.Builder
			if err := ll.PrintFunction(&out, f); err != nil {
				t.Fatal(err)
			}
			check("\n\n" + out.String())
			for block := range f.Blocks() {
				label, lines, _ := strings.Cut(p.Block(block), ":\n")
				check("\n" + lines)
				if p.Value(block.Value()) != "%"+label {
					t.Errorf("block %s has the label %s", p.Value(block.Value()), label)
				}
				for inst := range block.Insts() {
					check("  " + p.Inst(inst) + "\n")
				}
			}
		}
	}
}

func TestInvalidIRPrintsPlaceholders(t *testing.T) {
	m := module.New(module.LLVM(22))
	i8, i32 := m.IntType(8), m.IntType(32)
	f := m.NewFunction("f", m.FuncType(m.VoidType(), i32))
	removedGlobal := m.DeclareVariable("gone", i8)
	b := module.NewBuilder(f.NewBlock(""))
	removed := b.Add(f.Arg(0), m.Int(i8, 1))
	b.DebugRecord(module.OpDbgValue, removed, m.NewTuple(removedGlobal.Value()).Value())
	b.Mul(f.Arg(0), m.Int(i8, 1))
	b.Load(i8, removedGlobal.Value(), 0)
	b.Alloca(i8, f.Arg(0), 0).Inst().SetOperands()
	b.Call(f).Inst().SetAttributes(m.NewAttributes(module.AttributeGroup{Slot: module.ResultSlot, Attributes: []module.Attribute{
		{Form: module.TypeAttribute, Kind: module.AttrByVal},
		{Form: module.IntAttribute, Kind: 500, Int: 1},
		{Form: module.UnknownAttribute, Operands: []uint64{9, 1}},
	}}))
	f.NewBlock("empty")
	removed.Inst().Remove()
	removedGlobal.Remove()
	expected := `
define void @f(i32 %0) {
    #dbg_value(i32 poison, !0)
  %2 = mul i32 %0, i8 1
  %3 = load i8, ptr <badref>
  %4 = alloca i8, <null operand!>
  call byval attribute.500(1) attribute.unknown.9.1 void @f()

empty:                                            ; No predecessors!
}

!0 = !{null}
`
	if diff := cmp.Diff(expected, string(mustPrint(t, m))); diff != "" {
		t.Error(diff)
	}
}

// buildSyntaxSample builds a module with each construct whose syntax has changed.
func buildSyntaxSample(v module.Version) *module.Module {
	m := module.New(module.Dialect{Version: v, TypedPointers: v.Major < 15})
	i32 := m.IntType(32)
	g := m.NewVariable("g", m.Int(m.VectorType(i32, 2), 1))
	m.NewAlias("a", g.ValueType(), g.Value()).Linkage = module.Weak
	if v.AtLeast(3, 5) {
		g.Comdat = m.NewComdat("c", module.SelectNoDeduplicate)
	}
	f := m.NewFunction("f", m.VariadicFuncType(i32, i32))
	f.SetAttributes(m.NewAttributes(module.AttributeGroup{Slot: module.FunctionSlot, Attributes: []module.Attribute{{Kind: module.AttrNoUnwind}}}))
	describe := m.NewFunction("llvm.describe", m.FuncType(m.VoidType(), m.BasicType(module.MetadataKind), m.BasicType(module.MetadataKind)))
	node := m.NewTuple(m.NewMetadataString("text").Value(), m.NewTuple().Value(), m.Int(i32, 1), module.Value{})
	b, next := module.NewBuilder(f.NewBlock("")), f.NewBlock("")
	b.Call(describe, f.Arg(0), node.Value())
	b.Fence(module.Atomicity{Ordering: module.Acquire, Scope: "singlethread"})
	b.Br(next)
	b.AtEnd(next).Location = module.Location{Line: 1, Column: 2, Scope: node}
	zero := m.Int(i32, 0)
	b.Ret(b.Call(f, b.Load(i32, b.GetElementPtr(g.ValueType(), g.Value(), zero, zero), 4)))
	return m
}

func TestSyntaxOfEachRelease(t *testing.T) {
	var got []byte
	for _, v := range [][2]uint8{{3, 2}, {3, 5}, {3, 6}, {3, 7}, {5, 0}, {14, 0}, {22, 0}} {
		v := module.Version{Major: v[0], Minor: v[1]}
		got = append(fmt.Appendf(got, ";;; LLVM %v\n", v), mustPrint(t, buildSyntaxSample(v))...)
	}
	testenv.Golden(t, "testdata/releases.txt", got)
}

// The printer caches texts of up to 31 bytes in one way, of up to 256 in another, and no longer ones.
func TestNamesOfEveryLengthSurvivePrinting(t *testing.T) {
	var text strings.Builder
	for length := 1; length <= 300; length++ {
		fmt.Fprintf(&text, `
define %%%[1]s @%[1]s(%%%[1]s %%a%[1]s, ptr %%p) {
%[1]s:
  %%b%[1]s = load %%%[1]s, ptr %%p, align 4, !%[1]s !0
  %%c%[1]s = call %%%[1]s @%[1]s(%%%[1]s "%[1]s" %%b%[1]s, ptr @%[1]s), !%[1]s !0
  ret %%%[1]s %%c%[1]s
}
`, strings.Repeat("n", length))
	}
	var types strings.Builder
	for length := 1; length <= 300; length++ {
		fmt.Fprintf(&types, "%%%s = type { i8 }\n", strings.Repeat("n", length))
	}
	expected := "\n" + types.String() + text.String() + "\n!0 = !{}\n"
	if diff := cmp.Diff(expected, string(mustPrint(t, parseText(t, expected)))); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}
