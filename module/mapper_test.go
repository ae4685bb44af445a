package module_test

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

// mapModule copies from into a new module whose tables have other indices. With rewrite, bodies pass through a Rewriter
// that switches to the builder at every phi.
func mapModule(from *module.Module, rewrite bool) (*module.Module, error) {
	to := module.New(from.Dialect())
	to.SourceName, to.Triple, to.DataLayout, to.Asm = from.SourceName, from.Triple, from.DataLayout, from.Asm
	unused := to.NewFunction("", to.FuncType(to.IntType(77)))
	b := module.NewBuilder(unused.NewBlock(""))
	b.Fence(module.Atomicity{Ordering: module.Acquire, Scope: "unused"})
	b.Call(unused).Inst().SetBundles(module.Bundle{Tag: "unused"})
	b.Ret(to.Int(to.IntType(77), 5)).SetAttachment("unused", to.NewTuple())
	unused.Remove()

	mp := module.NewMapper(from, to)
	var r *module.Rewriter
	r = mp.NewRewriter(func(inst module.Inst) module.Value {
		if inst.Op() == module.OpPhi {
			r.Builder()
		}
		return r.Copy(nil, nil).Value()
	}, module.OpAdd, module.OpRet)
	for comdat := range from.Comdats() {
		mp.MapComdat(comdat)
	}
	for g := range from.Globals() {
		copied := mp.CopyDeclaration(g, g.Name(), nil)
		mp.SetValue(g.Value(), copied.Value())
		mp.Defer(func() error {
			if f := g.Value().Function(); f != nil && rewrite {
				return r.Rewrite(f, copied.Value().Function())
			}
			return mp.CopyDefinition(g, copied)
		})
	}
	for _, list := range from.NamedMetadata() {
		var nodes []module.Metadata
		for _, n := range list.Nodes {
			nodes = append(nodes, mp.MapMetadata(n))
		}
		to.SetNamedMetadata(list.Name, nodes...)
	}
	return to, mp.Flush()
}

func printMapped(t rapid.TB, m *module.Module) string {
	var text bytes.Buffer
	if err := ll.Print(&text, m, ll.WithoutDialectComment()); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestMapperKeepsTheAssembly(t *testing.T) {
	dialects := []module.Dialect{module.LLVM(5), module.LLVM(14), module.LLVM(22)}
	testenv.Check(t, 150, func(r *rapid.T) {
		from := fuzz.Module(rapid.SampledFrom(dialects).Draw(r, "dialect")).Draw(r, "module")
		if rapid.Bool().Draw(r, "decoded") {
			from = testmodule.Must(bc.Decode(testmodule.Must(bc.Encode(from))(r)))(r)
		}
		to := testmodule.Must(mapModule(from, rapid.Bool().Draw(r, "rewrite")))(r)
		if err := to.Verify(); err != nil {
			r.Fatal(err)
		}
		if diff := cmp.Diff(printMapped(r, from), printMapped(r, to)); diff != "" {
			r.Fatalf("assembly (-original +copy):\n%s", diff)
		}
	})
}

func TestMapperAgainstLLVM(t *testing.T) {
	disassemble := func(m *module.Module) string {
		return string(testenv.Run(t, testmodule.Must(bc.Encode(m))(t), "llvm-dis-22", "-o", "-"))
	}
	sources := [][]byte{testenv.Run(t, []byte(`
		#include <atomic>
		#include <vector>
		int f(std::vector<int> &v, std::atomic<int> &a) {
			static void *targets[] = {&&one, &&two};
			goto *targets[a++];
			one: try { v.push_back(1); } catch (...) { return 0; }
			two: return v.size();
		}`), "clang-22", "-xc++", "-O2", "-g", "-emit-llvm", "-c", "-o", "-", "-")}
	for seed := range 8 {
		sources = append(sources, testmodule.Must(bc.Encode(fuzz.Module(module.LLVM(22)).Example(seed)))(t))
	}
	for k, data := range sources {
		for _, rewrite := range []bool{false, true} {
			from := testmodule.Must(bc.Decode(data, bc.WithLazyBodies()))(t)
			actual := disassemble(testmodule.Must(mapModule(from, rewrite))(t))
			// A clone is encoded as an edited module too, so the order of predecessors in comments is comparable.
			if diff := cmp.Diff(disassemble(from.Clone()), actual); diff != "" {
				t.Errorf("source %d, rewrite %t (-original +copy):\n%s", k, rewrite, diff)
			}
		}
	}
}

// newCallChain returns a module in which each function calls the one before it.
func newCallChain(names ...string) *module.Module {
	m := module.New(module.LLVM(22))
	var previous *module.Function
	for _, name := range names {
		f := m.NewFunction(name, m.FuncType(m.VoidType()))
		b := module.NewBuilder(f.NewBlock(""))
		if previous != nil {
			b.Call(previous)
		}
		b.RetVoid()
		previous = f
	}
	return m
}

func TestMapperCopiesOnlyWhatIsReached(t *testing.T) {
	from, to := newCallChain("a", "b", "c", "d"), module.New(module.LLVM(22))
	mp := module.NewMapper(from, to)
	mp.Global = func(g *module.Global) module.Value {
		if g.Name() == "b" {
			return mp.CopyDeclaration(g, "external", nil).Value()
		}
		return module.Value{}
	}
	mp.MapValue(from.Lookup("c"))
	if err := errors.Join(mp.Flush(), to.Verify()); err != nil {
		t.Fatal(err)
	}
	actual := map[string]bool{}
	for g := range to.Globals() {
		actual[g.Name()] = g.IsDeclaration()
	}
	if diff := cmp.Diff(map[string]bool{"c": false, "external": true}, actual); diff != "" {
		t.Errorf("whether each global is a declaration (-expected +actual):\n%s", diff)
	}
}

func TestMapperCopiesCycles(t *testing.T) {
	from, to := module.New(module.LLVM(14)), module.New(module.LLVM(14))
	list := from.NewStructType("list")
	from.DefineStruct(list, false, from.PointerType(list, 0), from.IntType(8))
	node := from.NewDistinctTuple(module.Value{}, from.Undef(list), from.NewTuple().Value())
	node.SetOperand(0, node.Value())

	mp := module.NewMapper(from, to)
	mp.SetType(from.IntType(8), to.IntType(16))
	mp.SkipOperand = func(_ module.Metadata, k int) bool { return k == 2 }
	copied := mp.MapMetadata(node)
	if err := mp.Flush(); err != nil {
		t.Fatal(err)
	}
	if copied.Operand(0) != copied.Value() || copied.Operand(2).IsValid() {
		t.Error("expected operand 0 to be the node itself, and operand 2 to be null")
	}
	mapped := copied.Operand(1).Type()
	if expected := []*module.Type{to.PointerType(mapped, 0), to.IntType(16)}; !slices.Equal(mapped.Fields(), expected) {
		t.Errorf("the fields are %v, expected %v", mapped.Fields(), expected)
	}
}

func TestSealedMapperReportsMissingMappings(t *testing.T) {
	from, to := newCallChain("a", "b"), module.New(module.LLVM(22))
	mp := module.NewMapper(from, to)
	copied := mp.CopyDeclaration(&from.Function("b").Global, "b", nil).Value().Function()
	mp.Seal()
	err := mp.NewRewriter(nil, module.OpCall, module.OpRet).Rewrite(from.Function("b"), copied)
	if unmapped, ok := errors.AsType[*module.UnmappedError](err); !ok || unmapped.Value != from.Lookup("a") || !copied.IsDeclaration() {
		t.Errorf("the error is %v, expected one about @a, and no body", err)
	}
}

func TestExportedAPIHasNoStoreType(t *testing.T) {
	for _, path := range testmodule.Must(filepath.Glob("*.go"))(t) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file := testmodule.Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))(t)
		ast.FileExports(file)
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BlockStmt:
				return false
			case *ast.FuncDecl: // a method of an unexported type is not part of the API
				if n.Recv != nil {
					for part := range ast.Preorder(n.Recv.List[0].Type) {
						if name, ok := part.(*ast.Ident); ok {
							return name.IsExported()
						}
					}
				}
			case *ast.SelectorExpr:
				if name, ok := n.X.(*ast.Ident); ok && name.Name == "store" {
					t.Errorf("%s exports store.%s", path, n.Sel.Name)
				}
			}
			return true
		})
	}
}
