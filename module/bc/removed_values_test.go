package bc_test

import (
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

// checkRoundTripText checks that the assembly of m contains each of parts, and is the same after encoding and decoding.
func checkRoundTripText(t *testing.T, m *module.Module, parts ...string) string {
	t.Helper()
	text := testmodule.Print(t, m)
	requireSameText(t, "decoded", text, testmodule.Print(t, decode(t, encode(t, m))))
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in\n%s", part, text)
		}
	}
	return text
}

// newVariableAndAddress returns a variable, and a constant expression that uses it.
func newVariableAndAddress(m *module.Module) (*module.Variable, module.Value) {
	removed := m.NewVariable("gone", m.Zero(m.IntType(64)))
	return removed, m.Expr(module.Expr{Op: module.OpPtrToInt, Type: removed.ValueType(), Operands: []module.Value{removed.Value()}})
}

// newMetadataCaller returns a function that adds a call with one operand of metadata.
func newMetadataCaller(m *module.Module) (*module.Builder, func(module.Value) module.Inst) {
	intrinsic := m.NewFunction("llvm.describe", m.FuncType(m.VoidType(), m.BasicType(module.MetadataKind)))
	b := module.NewBuilder(m.NewFunction("f", m.FuncType(m.VoidType())).NewBlock(""))
	b.Before(b.RetVoid())
	return b, func(v module.Value) module.Inst { return b.Call(intrinsic, v).Inst() }
}

func TestRemovedGlobalsBecomeNullInNodes(t *testing.T) {
	for _, d := range []module.Dialect{newDialect(3, 5), module.LLVM(22)} {
		m := buildPortableModule(d)
		removed, address := newVariableAndAddress(m)
		m.SetNamedMetadata("more", m.NewTuple(removed.Value(), address, m.Int(address.Type(), 7)))
		removed.Remove()
		checkRoundTripText(t, m, "!{null, null, i64 7}")
	}
}

func TestRemovedGlobalsBecomePoisonInMetadataOperands(t *testing.T) {
	m := module.New(module.LLVM(22))
	removed, address := newVariableAndAddress(m)
	b, describe := newMetadataCaller(m)
	call := describe(removed.Value())
	describe(b.ArgList(address, m.Int(address.Type(), 7)))
	removed.Remove()
	checkRoundTripText(t, m, "(metadata ptr poison)", "(metadata !DIArgList(i64 poison, i64 7))")

	p, err := ll.NewPrinter(m)
	if err != nil {
		t.Fatal(err)
	}
	if actual := p.Inst(call); actual != "call void @llvm.describe(metadata ptr poison)" {
		t.Errorf("alone, the call reads %q", actual)
	}
	if call.Operand(1) != removed.Value() {
		t.Error("reading the module changed it")
	}
}

func TestUnusedArgListsAreOmitted(t *testing.T) {
	m := module.New(module.LLVM(22))
	b, describe := newMetadataCaller(m)
	newArgList := func(text string) module.Value {
		return b.ArgList(m.NewTuple(m.NewMetadataString(text).Value()).Value())
	}
	unused, later, earlier := newArgList("unused"), newArgList("later"), newArgList("earlier")
	describe(unused).Remove()
	describe(earlier)
	describe(later)
	if text := checkRoundTripText(t, m, `!0 = !{!"earlier"}`, `!1 = !{!"later"}`); strings.Contains(text, "unused") {
		t.Error(text)
	}
}

func TestArgListsDoNotNest(t *testing.T) {
	m := module.New(module.LLVM(22))
	b, describe := newMetadataCaller(m)
	describe(b.ArgList(b.ArgList()))
	if _, err := bc.Encode(m); err == nil || !strings.Contains(err.Error(), "cannot contain another list") {
		t.Errorf("got %v", err)
	}
}
