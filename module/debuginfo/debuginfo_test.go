package debuginfo_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/debuginfo"
	"github.com/bitcode/bitcode/module/ll"
)

// buildList returns a module with one of each kind of type, scope and variable.
func buildList(t *testing.T, major uint8) *module.Module {
	t.Helper()
	m := module.New(module.LLVM(major))
	if err := m.SetTarget("x86_64-unknown-linux-gnu"); err != nil {
		t.Fatal(err)
	}
	d := debuginfo.New(m, debuginfo.CompileUnit{Filename: "list.c", Directory: "/src", Producer: "test", Language: debuginfo.CPlusPlus})
	i32, node := m.IntType(32), m.NewStructType("node")
	m.DefineStruct(node, false, i32, m.AddressType(node, 0), m.ArrayType(i32, 3))

	intType := d.BasicType("int", 32, debuginfo.Signed)
	nodeType := d.StructType(debuginfo.Declaration{Name: "node", File: d.File("list.h", "/src"), Line: 1})
	color := d.EnumType(debuginfo.Declaration{Name: "color", Line: 2}, intType, debuginfo.Enumerator{Name: "red", Value: -1})
	either := d.UnionType(debuginfo.Declaration{Name: "either", Line: 3})
	d.DefineLayout(either, 32, debuginfo.Member{Name: "number", Type: d.VolatileType(intType)}, debuginfo.Member{Name: "hue", Type: color})
	d.DefineStruct(nodeType, node,
		debuginfo.Member{Name: "value", Type: d.Typedef(debuginfo.Declaration{Name: "payload"}, either)},
		debuginfo.Member{Name: "next", Type: d.PointerType(nodeType)},
		debuginfo.Member{Name: "spare", Type: d.ArrayType(d.ConstType(intType), 3)})
	d.GlobalVariable(m.NewVariable("ns_head", m.Zero(node)), debuginfo.Declaration{Name: "head", Scope: d.Namespace(debuginfo.Scope{}, "ns"), Line: 5}, nodeType)

	f := m.NewFunction("twice", m.FuncType(i32, i32))
	scope := d.Subprogram(f, debuginfo.Declaration{Line: 7}, d.FunctionType(intType, intType))
	b := module.NewBuilder(f.NewBlock(""))
	b.Location = scope.At(7, 1)
	d.SetValue(b, d.Parameter(debuginfo.Declaration{Name: "count", Scope: scope, Line: 7}, 0, intType), f.Arg(0))
	block, slot := d.LexicalBlock(scope, 8, 3), f.NewLocal(i32)
	b.Location = block.At(9, 5)
	d.Declare(b, d.LocalVariable(debuginfo.Declaration{Name: "sum", Scope: block, Line: 9}, intType), slot)
	d.LocalVariable(debuginfo.Declaration{Name: "unused", Scope: scope, Line: 10}, d.ReferenceType(intType))
	b.Store(b.Add(f.Arg(0), f.Arg(0)), slot, 0)
	b.Ret(b.Load(i32, slot, 0))
	if err := errors.Join(d.Finish(), m.Verify()); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestVariablesAreRecordsOrCalls(t *testing.T) {
	for major, expected := range map[uint8]string{
		5: "call void @llvm.dbg.value(metadata i32 %0, i64 0, metadata !", 18: "call void @llvm.dbg.value(metadata i32 %0, metadata !", 19: "#dbg_value(i32 %0, !",
	} {
		var text strings.Builder
		if err := ll.Print(&text, buildList(t, major)); err != nil || !strings.Contains(text.String(), expected) {
			t.Errorf("LLVM %d: expected %q, got %v and:\n%s", major, expected, err, &text)
		}
	}
}

func TestEachReleaseEmitsTheDWARF(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		data, err := bc.Encode(buildList(t, major))
		if err != nil {
			t.Fatal(err)
		}
		object := testenv.TempFile(t, "list.o", testenv.Run(t, data, testenv.LLVMTool(t, "llc", major), "-O0", "-filetype=obj"))
		dwarfdump := testenv.LLVMTool(t, "llvm-dwarfdump", 22)
		testenv.Run(t, nil, dwarfdump, "--verify", object)
		dwarf := string(testenv.Run(t, nil, dwarfdump, object))
		for _, expected := range []string{
			`"count"`, `"sum"`, `"unused"`, `"head"`, `"ns_head"`, `"red"`, `"hue"`, `"payload"`, `"node *"`, `"const int[3]"`, `"/src/list.h"`,
			"DW_TAG_lexical_block", "DW_TAG_union_type", "DW_AT_data_member_location\t(0x10)", "DW_AT_byte_size\t(0x20)",
		} {
			if !strings.Contains(dwarf, expected) {
				t.Fatalf("expected %s in:\n%s", expected, dwarf)
			}
		}
	})
}

func TestFinishReturnsTheFirstError(t *testing.T) {
	for expected, misuse := range map[string]func(*module.Module, *debuginfo.Builder){
		`the scope of the variable "x" is not in a function`: func(_ *module.Module, d *debuginfo.Builder) {
			d.LocalVariable(debuginfo.Declaration{Name: "x"}, debuginfo.Type{})
		},
		"0 members do not match the fields of { float }": func(m *module.Module, d *debuginfo.Builder) {
			d.DefineStruct(d.StructType(debuginfo.Declaration{}), m.StructType(m.FloatType()))
		},
		`"encoding"`: func(_ *module.Module, d *debuginfo.Builder) { d.BasicType("x", 8, "DW_ATE_none") },
	} {
		m := module.New(module.LLVM(22))
		d := debuginfo.New(m, debuginfo.CompileUnit{})
		misuse(m, d)
		if err := d.Finish(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func Example() {
	m := module.New(module.LLVM(22))
	d := debuginfo.New(m, debuginfo.CompileUnit{Filename: "answer.c"})
	intType := d.BasicType("int", 32, debuginfo.Signed)

	f := m.NewFunction("answer", m.FuncType(m.IntType(32)))
	scope := d.Subprogram(f, debuginfo.Declaration{Line: 1}, d.FunctionType(intType))
	b := module.NewBuilder(f.NewBlock(""))
	b.Location = scope.At(2, 3)
	value := m.Int(m.IntType(32), 42)
	d.SetValue(b, d.LocalVariable(debuginfo.Declaration{Name: "n", Scope: scope, Line: 2}, intType), value)
	ret := b.Ret(value)

	fmt.Println(d.Finish(), m.Verify())
	fmt.Println(ret.Location().Scope.Field("name").Text(), ret.Location().Line)
	// Output:
	// <nil> <nil>
	// answer 2
}
