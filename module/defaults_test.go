package module_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
)

// runOpt encodes m and returns the text that opt makes of it.
func runOpt(t *testing.T, m *Module, passes string) string {
	t.Helper()
	mustVerify(t, m)
	data, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	return string(testenv.Run(t, data, "opt-22", "-S", "-passes="+passes))
}

func TestGlobalNamesAreUnique(t *testing.T) {
	s := newFixture(LLVM(22))
	s.finish()
	s.variable("f.2")
	variable, function, clone := s.variable("f"), s.declare("f", s.void), s.f.Clone("f")
	alias := s.m.NewAlias("alias", nil, variable.Value())
	alias.SetName("f")
	s.f.SetName("f")
	assertElements(t, []string{s.f.Name(), variable.Name(), function.Name(), clone.Name(), alias.Name()}, "f", "f.1", "f.3", "f.4", "f.5")
	assertEqual(t, s.m.Function("f.4"), clone)
	mustVerify(t, s.m)
	function.Remove()
	assertEqual(t, s.variable("f.3").Name(), "f.3")
}

func TestStructNamesAreUnique(t *testing.T) {
	m := New(LLVM(22))
	first, second, third := m.NewStructType("pair"), m.NewStructType("pair"), m.NewStructType("")
	m.RenameStruct(first, "pair")
	m.RenameStruct(third, "pair")
	assertElements(t, []string{first.Name(), second.Name(), third.Name()}, "pair", "pair.1", "pair.2")
	m.RenameStruct(first, "")
	assertEqual(t, m.NewStructType("pair").Name(), "pair")
}

func TestConstructorDefaults(t *testing.T) {
	for _, dialect := range []Dialect{LLVM(14), LLVM(22)} {
		s := newFixture(dialect)
		m, g := s.m, s.variable("g")
		makeExpr := func(op Opcode, operands ...Value) Value { return m.Expr(Expr{Op: op, Operands: operands}) }
		address, bytePointer := makeExpr(OpPtrToInt, g.Value()), m.AddressType(s.i8, 0)
		for _, test := range []struct {
			value    Value
			expected *Type
		}{
			{address, s.i64},
			{makeExpr(OpAdd, address, address), s.i64},
			{makeExpr(OpIntToPtr, address), bytePointer},
			{makeExpr(OpGetElementPtr, g.Value(), s.int(1)), g.Value().Type()},
			{m.Expr(Expr{Op: OpGetElementPtr, ElementType: g.ValueType(), Operands: []Value{g.Value(), s.int(0), s.int(1)}}), bytePointer},
			{m.Offset(&g.Global, 2), bytePointer},
			{s.GetElementPtr(nil, s.p, s.n), s.ptr},
			{s.CallIndirect(nil, s.declare("", s.i32).Value()), s.i32},
		} {
			assertEqual(t, test.value.Type(), test.expected)
			s.Store(test.value, s.Alloca(test.expected, Value{}, 0), 0)
		}
		assertEqual(t, s.entry.Last().Prev().Operand(0), s.int(1))
		s.Ret(Value{})
		empty := s.declare("empty", s.void)
		local := empty.LocalOfType(s.i32)
		NewBuilder(local.Inst().Block()).RetVoid()
		mustPanic(t, "trunc without a type", func() { makeExpr(OpTrunc, address) })
		mustVerify(t, m)
		t.Run(dialect.Version.String(), func(t *testing.T) { runOpt(t, m, "verify") })
	}
}

func TestFloatEncodings(t *testing.T) {
	m := New(LLVM(22))
	for kind, expected := range map[TypeKind][2]uint64{
		HalfKind: {0xbe00}, BFloatKind: {0xbfc0}, X86FP80Kind: {0xc << 60, 0xbfff}, FP128Kind: {0, 0xbfff8 << 44},
		PPCFP128Kind: {0xbff8 << 48},
	} {
		low, high := m.Float(m.BasicType(kind), -1.5).FloatBits()
		assertEqual(t, [2]uint64{low, high}, expected)
	}
	mustPanic(t, "Float of i32", func() { m.Float(m.IntType(32), 1) })
}

func TestFloatMatchesLLVM(t *testing.T) {
	s := newFixture(LLVM(22))
	for _, kind := range []TypeKind{HalfKind, BFloatKind, FloatKind, X86FP80Kind, FP128Kind, PPCFP128Kind} {
		target, op := s.m.BasicType(kind), OpFPExt
		if target.Bits() < 64 {
			op = OpFPTrunc
		}
		for _, x := range []float64{
			0, 1, 0.1, math.Pi, 65504, 65519.99, 65520, 1e30, 0x1p-14, 0x1.ffcp-15, 0x1p-24, 0x1p-25, 0x1.000001p-25, 0x1.002p0,
			0x1.006p0, 0x1.01p0, 0x1.03p0, 0x1.0100000001p0, 0x1p-133, 0x1.ffp127, 0x1.8p-1060, 5e-324, math.MaxFloat64,
			math.Inf(1), math.NaN(),
		} {
			for _, x := range []float64{x, math.Copysign(x, -1)} {
				s.Store(s.m.Float(target, x), s.p, 0)
				s.Store(s.Cast(op, s.m.Float(s.double, x), target), s.p, 0)
			}
		}
	}
	s.finish()
	stores := regexp.MustCompile(`store .*`).FindAllString(runOpt(t, s.m, "instsimplify"), -1)
	assertEqual(t, len(stores), 6*25*4)
	for k := 0; k < len(stores); k += 2 {
		assertEqual(t, stores[k], stores[k+1])
	}
}

func TestBuilderTakesLocationFromInsertionPoint(t *testing.T) {
	m := New(LLVM(22))
	mustCreate := func(n Metadata, err error) Metadata {
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	i32 := m.IntType(32)
	file := mustCreate(m.NewDebugNode("DIFile", TextField("filename", "a.c")))
	unit := mustCreate(m.NewDistinctDebugNode("DICompileUnit", KeywordField("language", "DW_LANG_C99"), NodeField("file", file)))
	signature := mustCreate(m.NewDebugNode("DISubroutineType", NodeField("types", m.NewTuple())))
	m.SetNamedMetadata("llvm.dbg.cu", unit)
	m.SetNamedMetadata("llvm.module.flags", m.NewTuple(m.Int(i32, 2), m.NewMetadataString("Debug Info Version").Value(), m.Int(i32, 3)))
	define := func(name string) (*Function, Metadata) {
		f := m.NewFunction(name, m.FuncType(m.VoidType()))
		subprogram := mustCreate(m.NewDistinctDebugNode("DISubprogram", TextField("name", name), NodeField("unit", unit),
			NodeField("type", signature), KeywordField("spFlags", "DISPFlagDefinition")))
		f.SetAttachment("dbg", subprogram)
		f.NewBlock("")
		return f, subprogram
	}
	f, scope := define("f")
	g, otherScope := define("g")

	b, location := NewBuilder(f.Entry()), Location{Line: 7, Column: 3, Scope: scope}
	unlocated := b.Alloca(i32, Value{}, 0).Inst()
	b.Location = location
	call := b.Call(g).Inst()
	assertEqual(t, NewBuilder(f.Entry()).Location, location)
	assertEqual(t, b.AtEnd(f.NewBlock("")).Unreachable().Location(), location)
	assertEqual(t, b.Before(unlocated).Call(g).Inst().Location(), Location{Scope: scope})
	assertEqual(t, b.Before(call).Call(g).Inst().Location(), location)
	assertEqual(t, b.AtEnd(g.Entry()).Call(f).Inst().Location(), Location{Scope: otherScope})
	assertEqual(t, b.Copy(call, nil).Location(), Location{Scope: otherScope})
	b.RetVoid()
	ret := b.AtEnd(f.Entry()).RetVoid()

	variable := mustCreate(m.NewDebugNode("DILocalVariable", TextField("name", "x"), NodeField("scope", scope)))
	position := mustCreate(m.NewDebugNode("DILocation", IntField("line", 9), IntField("column", 2), NodeField("scope", scope)))
	record := b.Before(ret).DebugRecord(OpDbgValue, m.Int(i32, 1), variable.Value(), mustCreate(m.NewDebugExpression()).Value(), position.Value())
	assertEqual(t, b.Before(record).Call(g).Inst().Location(), Location{Line: 9, Column: 2, Scope: scope})

	// LLVM strips all debug information from a module in which any of it is invalid.
	assertEqual(t, strings.Count(runOpt(t, m, "verify"), "(), !dbg"), 6)
}

func TestLayoutSpecifications(t *testing.T) {
	s := newFixture(LLVM(23))
	for _, text := range []string{
		"", "pz:32:32", "puez1:32:32", "p(global):32:32", "p2(a.b):33:8:8:7", "ni:1:2", "ve", "s0:64:64", "a0:0:64", "a:0",
		"Fi8-Fn32-m:e-n8:16-S0-A5-G1-P2", "i1:32-i8:32-f80:128-v96:128:128",
	} {
		s.m.DataLayout = text
		if err := s.m.Layout().Err(); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
	for _, text := range []string{"pn1:32:32", "p1z:32:32", "p2():32:32", "p:32", "p:32:32:32:64", "b8:8", "E1", "i16:7", "v", "ni", "A"} {
		s.m.DataLayout = "e-" + text
		if err := s.m.Layout().Err(); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", text)) {
			t.Errorf("%q: error is %v, expected one that names the specification", text, err)
		}
	}
	s.m.DataLayout = "ve-p2(global):32:32-po3:16:16-pu4:64:64-pe5:64:64:64:32-ni:6"
	l, allOnes := s.m.Layout(), s.m.PointerType(nil, 3)
	assertElements(t, []int{l.PointerBits(0), l.PointerBits(2), l.PointerBits(3), l.IndexBits(5)}, 64, 32, 16, 32)
	assertElements(t, []bool{l.IsIntegral(3), l.IsIntegral(4), l.IsIntegral(5), l.IsIntegral(6)}, true, false, false, false)
	assertElements(t, []bool{l.IsZeroAllZeroBits(s.ptr), l.IsZeroAllZeroBits(s.m.ArrayType(s.m.StructType(s.i8, allOnes), 2))}, true, false)
	assertElements(t, []uint64{l.Align(s.m.VectorType(s.i32, 8)), l.Size(s.m.VectorType(s.i32, 3)), l.Align(s.vec)}, 4, 12, 4)
}
