package module_test

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"unsafe"

	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// The memory that a module takes, and much of its speed, follow from these.
func TestSizes(t *testing.T) {
	const word = unsafe.Sizeof(uintptr(0))
	assertEqual(t, unsafe.Sizeof(store.Node{}), 24)
	assertEqual(t, unsafe.Sizeof(store.Link{}), 12)
	assertEqual(t, unsafe.Sizeof(store.BasicBlock{}), 16)
	assertEqual(t, unsafe.Sizeof(store.Const{}), 16)
	assertEqual(t, unsafe.Sizeof(store.MetadataNode{}), 16)
	assertEqual(t, unsafe.Sizeof(store.Location{}), 32)
	assertElements(t, []uintptr{unsafe.Sizeof(Value{}), unsafe.Sizeof(Inst{}), unsafe.Sizeof(Block{}), unsafe.Sizeof(Metadata{})},
		2*word, 2*word, 2*word, 2*word)
}

func TestTypes(t *testing.T) {
	s := newFixture(LLVM(22))
	m := s.m
	for expected, build := range map[string]func() *Type{
		"i77":                        func() *Type { return m.IntType(77) },
		"x86_fp80":                   func() *Type { return m.BasicType(X86FP80Kind) },
		"ptr addrspace(3)":           func() *Type { return m.PointerType(nil, 3) },
		"i8 addrspace(1)*":           func() *Type { return m.PointerType(s.i8, 1) },
		"[3 x <vscale x 2 x i8>]":    func() *Type { return m.ArrayType(m.ScalableVectorType(s.i8, 2), 3) },
		"{}":                         func() *Type { return m.StructType() },
		"<{ i8, float }>":            func() *Type { return m.PackedStructType(s.i8, s.float) },
		"void (i8, ...)":             func() *Type { return m.VariadicFuncType(s.void, s.i8) },
		`target("a\22b", i8, 1, 20)`: func() *Type { return m.TargetType(`a"b`, []*Type{s.i8}, []uint64{1, 20}) },
	} {
		first := build()
		assertEqual(t, first.String(), expected)
		assertEqual(t, build(), first)
	}

	node := m.NewStructType("")
	assertEqual(t, node.String(), fmt.Sprintf("%%type.%d", node.Index()))
	assertEqual(t, string(node.AppendDefinition(nil, nil)), "opaque")
	m.DefineStruct(node, true, s.i8, s.ptr)
	m.RenameStruct(node, "a node")
	assertEqual(t, node.String(), `%"a node"`)
	assertEqual(t, node.IsIdentified() && node.IsPacked() && !node.IsOpaque() && node.Name() == "a node" && node.Depth() == 0, true)
	assertElements(t, node.Fields(), s.i8, s.ptr)

	signature := m.VariadicFuncType(s.vec, node)
	assertEqual(t, signature.Kind() == FuncKind && signature.IsVariadic() && signature.Depth() == 2, true)
	assertElements(t, append([]*Type{signature.Result(), signature.Elem(), s.vec.Elem(), s.vec.Result()}, signature.Params()...),
		s.vec, nil, s.i32, nil, node)
	assertElements(t, m.TargetType("t", nil, []uint64{7}).IntParams(), 7)

	huge := s.i8
	for range 60 {
		huge = m.StructType(huge, huge)
	}
	assertEqual(t, len(huge.String()) < 300 && strings.HasSuffix(huge.String(), "..."), true)
}

func TestNumbers(t *testing.T) {
	s := newFixture(LLVM(22))
	m, i200 := s.m, s.m.IntType(200)
	assertEqual(t, m.Int(s.i8, 255), m.Int(s.i8, -1))
	assertEqual(t, m.BigInt(s.i8, big.NewInt(-257)), m.Int(s.i8, -1))
	assertEqual(t, m.Zero(i200), m.Int(i200, 0))
	assertEqual(t, m.Zero(i200).IsZero() && m.Zero(s.double).IsZero() && !m.Float(s.double, math.Copysign(0, -1)).IsZero(), true)

	huge := new(big.Int).Lsh(big.NewInt(-3), 150)
	for v, expected := range map[Value]string{
		m.Bool(true):         "-1 -1 true 1 true",
		m.Int(s.i8, -2):      "-2 -2 true 254 true",
		m.Int(i200, 5):       "5 5 true 5 true",
		m.Int(i200, -5):      "-5 -5 true 18446744073709551611 false",
		m.BigInt(i200, huge): huge.String() + " 0 false 0 false",
		s.n:                  "<nil> 0 false 0 false",
	} {
		signed, fitsSigned := v.Int64()
		unsigned, fits := v.Uint64()
		assertEqual(t, fmt.Sprint(v.BigInt(), signed, fitsSigned, unsigned, fits), expected)
	}

	assertEqual(t, fmt.Sprint(m.Float(s.float, 1.5).Float64()), "1.5 true")
	assertEqual(t, fmt.Sprint(m.Float(s.double, 0.1).Float64()), "0.1 true")
	assertEqual(t, fmt.Sprint(m.FloatBits(m.BasicType(HalfKind), 0x13C00, 0).FloatBits()), "15360 0")
	assertEqual(t, fmt.Sprint(m.FloatBits(m.BasicType(X86FP80Kind), 1, 0x13FFF).FloatBits()), "1 16383")
	assertEqual(t, fmt.Sprint(m.Zero(m.BasicType(HalfKind)).Float64()), "0 false")
	assertEqual(t, fmt.Sprint(s.n.Float64()), "0 false")
	assertEqual(t, New(LLVM(11)).Dialect().TypedPointers, true)
	old := New(LLVM(11))
	assertEqual(t, old.Poison(old.IntType(8)).Kind(), ConstUndef)
}

func TestAggregatesHaveOneForm(t *testing.T) {
	s := newFixture(LLVM(22))
	m, pair, floats := s.m, s.m.ArrayType(s.i32, 2), s.m.VectorType(s.float, 2)
	for _, test := range []struct {
		t        *Type
		a, b     Value
		expected Kind
	}{
		{pair, s.int(0), s.int(0), ConstNull},
		{pair, m.Undef(s.i32), m.Undef(s.i32), ConstUndef},
		{pair, m.Poison(s.i32), m.Poison(s.i32), ConstPoison},
		{pair, s.int(1), s.int(-2), ConstData},
		{floats, m.Float(s.float, 1), m.Float(s.float, 2), ConstData},
		{pair, s.int(1), m.Undef(s.i32), ConstAggregate},
	} {
		c := m.Aggregate(test.t, test.a, test.b)
		assertEqual(t, c.Kind(), test.expected)
		assertElements(t, []Value{c.Element(0), c.Element(1), c.Element(2)}, test.a, test.b, Value{})
	}
	assertEqual(t, m.Int(m.ScalableVectorType(s.i32, 2), 3).Element(1), s.int(3))
	assertEqual(t, m.Float(m.ScalableVectorType(s.float, 2), 3).Element(1), m.Float(s.float, 3))
	assertEqual(t, m.CString("hi").Data(), "hi\x00")
	assertEqual(t, m.Bytes(make([]byte, 9)).Kind(), ConstNull)
	assertEqual(t, s.int(1).Data(), "")
}

func TestExpressions(t *testing.T) {
	s := newFixture(LLVM(22))
	g := s.variable("g")
	expected := Expr{
		Op: OpGetElementPtr, Type: s.ptr, ElementType: s.i8, Operands: []Value{g.Value(), s.int(2)}, Flags: InBounds,
		InRange: &Range{Bits: 64, Lower: big.NewInt(-16), Upper: big.NewInt(8)},
	}
	got := s.m.Expr(expected).Expr()
	assertEqual(t, fmt.Sprint(*got.InRange), fmt.Sprint(*expected.InRange))
	assertEqual(t, s.m.Expr(got), s.m.Expr(expected))
	assertEqual(t, got.Flags == InBounds && got.ElementType == s.i8, true)
	expected.InRange, expected.InRangeOperand = nil, 1
	assertEqual(t, s.m.Expr(expected).Expr().InRangeOperand, 1)
	assertEqual(t, s.m.Expr(Expr{Op: OpICmp, Type: s.i1, Predicate: IntSLT}).Expr().Predicate, IntSLT)
	assertEqual(t, s.m.DSOLocalEquivalent(&s.f.Global).Operand(0), s.f.Value())
	asm := InlineAsm{Signature: s.f.Signature(), Text: "nop", Constraints: "r", Flags: AsmSideEffect}
	assertEqual(t, s.m.InlineAsm(asm).InlineAsm(), asm)
	assertEqual(t, s.n.InlineAsm(), InlineAsm{})
}

func TestGlobals(t *testing.T) {
	s := newFixture(LLVM(22))
	m, g := s.m, s.variable("g")
	alias, ifunc := m.NewAlias("", s.i8, g.Value()), m.NewIFunc("i", s.i8, s.f.Value())
	assertEqual(t, m.Variable("g"), g)
	g.Value().SetName("h")
	assertEqual(t, m.Variable("g") == nil && m.Variable("h") == g && m.Function("h") == nil && g.Value().Name() == "h", true)
	assertEqual(t, alias.String(), "#2")
	assertElements(t, slices.Collect(m.Aliases()), alias, ifunc)
	assertEqual(t, ifunc.IsIFunc() && !alias.IsIFunc() && ifunc.Module() == m && ifunc.ValueType() == s.i8, true)
	assertElements(t, []Kind{s.f.Value().Kind(), g.Value().Kind(), alias.Value().Kind(), s.n.Kind(), s.c.Kind(), s.entry.Value().Kind(), Value{}.Kind()},
		FunctionValue, VariableValue, AliasValue, ArgValue, InstValue, BlockValue, NoValue)
	g.Remove()
	assertEqual(t, g.IsRemoved() && !m.Lookup("h").IsValid() && len(slices.Collect(m.Variables())) == 0, true)

	s.f.SetPrefix(s.int(1))
	s.f.SetPrologue(s.int(2))
	assertElements(t, []Value{s.f.Prefix(), s.f.Prologue()}, s.int(1), s.int(2))
	comdat := m.NewComdat("c", SelectLargest)
	assertElements(t, slices.Collect(m.Comdats()), comdat)
	assertEqual(t, m.DeclareFunction("f", m.FuncType(s.void)), s.f)
	assertEqual(t, m.Load(), nil)
}

func TestNames(t *testing.T) {
	assertEqual(t, fmt.Sprint(LinkOnceODR, Hidden, DLLExport, LocalExec, LocalUnnamedAddr, LargeCodeModel, SelectAny, Linkage(20)),
		"linkonce_odr hidden dllexport localexec local_unnamed_addr large any 20")
	assertEqual(t, fmt.Sprint(OpVAArg, Opcode(200), IntSLE, FloatUNO, AcquireRelease, RMWUIncWrap, MustTail, Version{Major: 3, Minor: 7}),
		"va_arg opcode 200 sle uno acq_rel uinc_wrap musttail 3.7")
	assertEqual(t, fmt.Sprint(AttrAlign, AttrNoCreateUndefOrPoison, AttributeKind(999)), "align nocreateundeforpoison attribute.999")
	assertEqual(t, Private.IsLocal() && !Weak.IsLocal(), true)

	s := newFixture(LLVM(22))
	if again := s.Add(s.n, s.n).SetName("n"); !strings.HasPrefix(again.Name(), "n.") {
		t.Errorf("a name that was taken became %q", again.Name())
	}
}

func TestInstructionProperties(t *testing.T) {
	s := newFixture(LLVM(22))
	sum := s.Sub(s.n, s.n).Inst()
	sum.SetFlags(NoSignedWrap | Exact)
	assertEqual(t, sum.Flags(), NoSignedWrap)
	assertEqual(t, sum.Align() == 0 && sum.ElementType() == nil && sum.Indices() == nil && sum.Atomicity() == Atomicity{} &&
		sum.NumCases() == 0 && sum.NumIncoming() == 0 && sum.NumArgs() == 0 && sum.Signature() == nil &&
		!sum.Callee().IsValid() && sum.CallConv() == 0 && sum.TailKind() == PlainCall, true)
	s.c.Inst().SetPredicate(IntSGT)
	assertEqual(t, s.c.Inst().Predicate(), IntSGT)

	scoped := Atomicity{Ordering: Release, Scope: "agent"}
	call := s.Call(s.declare("g", s.void, s.i32), s.n).Inst()
	call.SetAttributes(s.attribute(0, AttrNoUndef))
	call.SetBundles(Bundle{Tag: "deopt", Operands: []Value{s.wide, s.x}})
	call.SetAttachment("note", s.m.NewTuple())
	location := Location{Line: 3, Column: 4, Scope: s.m.NewDistinctTuple()}
	call.SetLocation(location)
	update := s.AtomicRMW(RMWNand, s.p, s.n, 16, scoped).Inst()
	part := s.ExtractValue(s.m.Undef(s.m.ArrayType(s.m.StructType(s.i8, s.i32), 5)), 4, 1).Inst()

	// Everything is still there in a copy.
	update, part, call = s.Copy(update, nil), s.Copy(part, nil), s.Copy(call, nil)
	assertEqual(t, update.RMWOp() == RMWNand && update.Align() == 16 && update.Atomicity() == scoped, true)
	assertElements(t, part.Indices(), 4, 1)
	assertEqual(t, call.Callee().Name() == "g" && call.Arg(0) == s.n && call.Attributes().Has(ParamSlot(0), AttrNoUndef), true)
	assertElements(t, call.Bundles()[0].Operands, s.wide, s.x)
	assertEqual(t, call.Location(), location)
	assertElements(t, slices.Collect(maps.Keys(maps.Collect(call.Attachments()))), "note")
	call.SetLocation(Location{})
	assertEqual(t, call.Location(), Location{})

	typed := newFixture(LLVM(14))
	pair := typed.m.StructType(typed.i8, typed.float)
	field := typed.GetElementPtr(pair, typed.f.NewLocal(pair), typed.n, typed.m.Int(typed.vec, 1))
	assertEqual(t, field.Type().String(), "<4 x float*>")
}

func TestMetadata(t *testing.T) {
	s := newFixture(LLVM(22))
	m, g, text := s.m, s.variable("g"), s.m.NewMetadataString("text")
	node := m.NewDistinctTuple(Value{}, text.Value(), g.Value())
	node.SetOperand(0, node.Value())
	assertEqual(t, node.Operand(0).Metadata(), node)
	assertEqual(t, node.Operand(1).Metadata().Text(), "text")
	assertEqual(t, node.IsDistinct() && !m.NewTuple().IsDistinct() && node.Text() == "" && node.Number(0) == 0 &&
		text.Kind() == "" && node.Index() != text.Index() && Metadata{}.NumOperands() == 0, true)
	g.SetAttachment("type", node, node)
	assertEqual(t, g.Attachment("type") == node && !g.Attachment("dbg").IsValid() && len(maps.Collect(g.Attachments())) == 1, true)
	g.Remove()
	assertEqual(t, node.Operand(2), Value{})

	m.SetNamedMetadata("a")
	m.SetNamedMetadata("b")
	m.SetNamedMetadata("a", node)
	m.RemoveNamedMetadata("b")
	assertEqual(t, len(m.NamedMetadata()), 1)
	assertElements(t, m.NamedMetadata()[0].Nodes, node)
}

func TestMisusePanics(t *testing.T) {
	s, other := newFixture(LLVM(22)), newFixture(LLVM(22))
	for name, misuse := range map[string]func(){
		"a value of another module":         func() { s.Add(s.n, other.int(1)) },
		"a value of another function":       func() { NewBuilder(s.declare("g", s.void).NewBlock("")).Ret(s.n) },
		"a type of another module":          func() { s.m.Undef(other.i8) },
		"attributes of another module":      func() { s.f.SetAttributes(other.attribute(0, AttrNoUndef)) },
		"a local initializer":               func() { s.m.NewVariable("", s.n) },
		"a local in a constant":             func() { s.m.Aggregate(s.m.StructType(s.i32), s.n) },
		"a local for a global":              func() { s.f.Value().ReplaceAllUses(s.p) },
		"a cast as a binary operator":       func() { s.Binary(OpZExt, s.n, s.n) },
		"a property that the opcode lacks":  func() { s.c.Inst().SetAlign(4) },
		"an integer of a float type":        func() { s.m.Int(s.float, 1) },
		"a float of an integer type":        func() { s.m.Float(s.i32, 1) },
		"data of the wrong length":          func() { s.m.Data(s.vec, []byte{1}) },
		"a function without a signature":    func() { s.m.NewFunction("", s.i32) },
		"a call without a signature":        func() { s.CallIndirect(s.i32, s.p) },
		"an index outside a structure":      func() { s.ExtractValue(s.m.Undef(s.m.StructType()), 0) },
		"defining a literal structure":      func() { s.m.DefineStruct(s.m.StructType(), false) },
		"a basic type that has a parameter": func() { s.m.BasicType(IntKind) },
		"a number in a tuple":               func() { s.m.NewTuple(Value{}).SetNumber(0, 1) },
		"moving to another function":        func() { s.c.Inst().MoveToEnd(other.entry) },
		"moving a block to another":         func() { s.entry.MoveAfter(other.entry) },
		"splitting at a phi":                func() { s.Phi(s.i32).SplitBlock("") },
	} {
		mustPanic(t, name, misuse)
	}
}
