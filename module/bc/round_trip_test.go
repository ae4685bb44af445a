package bc_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records/llvm"
)

func TestSignExtendedStrings(t *testing.T) {
	m := decode(t, testenv.Fixture(t, "llvm/non-ascii.bc"))
	v, f := m.Variable("value"), m.Function("run")
	attribute := f.Attributes().At(module.FunctionSlot)[0]
	actual := []string{m.Asm, v.ValueType().Name(), v.Section, f.GC, attribute.Key, attribute.Value}
	expected := []string{"# größe\n", "struct.größe", "données", "ramasse-miettes-é", "clé", "été"}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestSignExtendedTriple(t *testing.T) {
	data := testenv.Run(t, []byte(`target triple = "x86_64-é-linux"`), "llvm-as-22")
	m := decode(t, data)
	if m.Triple != "x86_64-é-linux" {
		t.Errorf("got the triple %q", m.Triple)
	}
	codectest.RequireSameRecords(t, data, encode(t, m))
}

func TestBundleOperandsAsMetadata(t *testing.T) {
	m := decode(t, testenv.Fixture(t, "llvm/bundle-metadata.bc"))
	if f := m.Function("caller"); f.Arg(0).HasUses() {
		t.Error("a use as metadata counts for HasUses")
	}
	m.Function("caller").Clone("copy")
	if err := m.Verify(); err != nil {
		t.Error(err)
	}
	text := testmodule.Print(t, decode(t, encode(t, m)))
	if count := strings.Count(text, `[ "note"(metadata i32 %value, metadata !"text") ]`); count != 2 {
		t.Errorf("expected the bundle twice, found it %d times in:\n%s", count, text)
	}
}

func TestDebugRecordWithoutLocation(t *testing.T) {
	data := testenv.ReadFile(t, "testdata/null-location.bc")
	m := decode(t, data)
	codectest.RequireSameRecords(t, data, encode(t, m))
	f := m.Function("f").Clone("copy")
	module.NewBuilder(f.Entry()).Before(f.Entry().Terminator()).Copy(slices.Collect(f.Insts())[0], nil)
	if err := m.Verify(); err != nil {
		t.Error(err)
	}
	if text := testmodule.Print(t, decode(t, encode(t, m))); strings.Count(text, "!DIExpression(), (null))") != 3 {
		t.Errorf("expected three records without a location in:\n%s", text)
	}
	i32 := m.IntType(32)
	m.SetNamedMetadata("llvm.module.flags", m.NewTuple(m.Int(i32, 2), m.NewMetadataString("Debug Info Version").Value(), m.Int(i32, 3)))
	if m.Verify() == nil {
		t.Error("the record is accepted in a module whose debug information LLVM checks")
	}
}

func TestLargeTextFromSmallFile(t *testing.T) {
	m := module.New(module.LLVM(22))
	c := m.Aggregate(m.StructType(m.IntType(32), m.FloatType()), m.Int(m.IntType(32), -1), m.Float(m.FloatType(), 1))
	for range 2 {
		c = m.Aggregate(m.ArrayType(c.Type(), 512), slices.Repeat([]module.Value{c}, 512)...)
	}
	m.NewVariable("map", c)
	if err := ll.Print(io.Discard, decode(t, encode(t, m))); err != nil {
		t.Error(err)
	}
}

func TestAttributeLiteralsWithoutForm(t *testing.T) {
	m := module.New(module.LLVM(22))
	f := m.NewFunction("f", m.FuncType(m.VoidType(), m.PointerType(nil, 0)))
	f.SetAttributes(m.NewAttributes(
		module.AttributeGroup{Slot: module.ParamSlot(0), Attributes: []module.Attribute{{Kind: module.AttrAlign, Int: 8}}},
		module.AttributeGroup{Slot: module.FunctionSlot, Attributes: []module.Attribute{
			{Kind: module.AttrMemory}, {Key: "flag"}, {Key: "key", Value: "value"}, {Kind: module.AttrUWTable},
		}},
		module.AttributeGroup{Slot: module.ParamSlot(0), Attributes: []module.Attribute{{Kind: module.AttrByVal, Type: m.IntType(64)}}},
	))
	if !f.Attributes().Has(module.ParamSlot(0), module.AttrByVal) {
		t.Error("Has misses the second group of a slot")
	}
	testenv.ExpectSubstrings(t, string(testenv.Run(t, encode(t, m), "llvm-dis-22")),
		"@f(ptr byval(i64) align 8)", `{ memory(none) uwtable "flag" "key"="value" }`)
}

func TestDecodedSlotWithTwoGroups(t *testing.T) {
	m := module.New(module.LLVM(22))
	for _, kind := range []module.AttributeKind{module.AttrCold, module.AttrNoUnwind} {
		group := module.AttributeGroup{Slot: module.FunctionSlot, Attributes: []module.Attribute{{Kind: kind}}}
		m.NewFunction(kind.String(), m.FuncType(m.VoidType())).SetAttributes(m.NewAttributes(group))
	}
	buffer := codectest.ReadRecords(t, encode(t, m))
	codectest.AppendOperands(2)(buffer, buffer.FindRecord(t, llvm.BlockParamAttr, llvm.ParamAttrEntry))
	list := decode(t, buffer.Bytes(t)).Function("cold").Attributes()
	if !list.Has(module.FunctionSlot, module.AttrCold) || !list.Has(module.FunctionSlot, module.AttrNoUnwind) {
		t.Errorf("expected cold and nounwind, got %v", list.At(module.FunctionSlot))
	}
}

func TestBlockAddressUsersOfSharedConstants(t *testing.T) {
	m := module.New(module.LLVM(22))
	ptr := m.PointerType(nil, 0)
	owner := m.NewFunction("owner", m.FuncType(m.VoidType()))
	b := module.NewBuilder(owner.NewBlock(""))
	target := owner.NewBlock("target")
	b.Br(target)
	b.AtEnd(target).RetVoid()
	address := m.BlockAddress(target)
	table := m.Aggregate(m.ArrayType(ptr, 1), address)
	m.NewVariable("table", table) // lists both constants in the module's block
	for _, c := range []module.Value{address, table, m.Zero(ptr)} {
		module.NewBuilder(m.NewFunction("", m.FuncType(c.Type())).NewBlock("")).Ret(c)
	}
	buffer := codectest.ReadRecords(t, encode(t, m))
	users := buffer.Entries[buffer.FindRecord(t, llvm.BlockFunction, llvm.FuncBlockAddrUsers)].Ops
	if diff := cmp.Diff([]uint64{2, 3}, users); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownOperandsOfVersionSurviveAnEdit(t *testing.T) {
	data := codectest.Corruption{Block: llvm.BlockModule, Code: llvm.ModuleVersion, Edit: codectest.AppendOperands(0, hugeValue)}.Apply(t, readSample(t))
	m := decode(t, data)
	m.NewFunction("added", m.FuncType(m.VoidType()))
	encoded := codectest.ReadRecords(t, encode(t, m))
	actual := encoded.Entries[encoded.FindRecord(t, llvm.BlockModule, llvm.ModuleVersion)].Ops
	if expected := []uint64{2, 0, hugeValue}; !slices.Equal(actual, expected) {
		t.Errorf("got the operands %d, expected %d", actual, expected)
	}
}

func TestUnknownOperandsOfUsedTypeSurviveAnEdit(t *testing.T) {
	m := decode(t, codectest.Corruption{Block: llvm.BlockType, Code: llvm.TypeInteger, Edit: codectest.AppendOperands(hugeValue)}.Apply(t, readSample(t)))
	m.NewFunction("added", m.FuncType(m.VoidType()))
	testenv.ExpectSubstrings(t, testmodule.Print(t, decode(t, encode(t, m))), "unknown operands [1099511627776] from index 1 of record INTEGER in TYPE")
}
