package module_test

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	. "github.com/bitcode/bitcode/module"
)

func TestLayout(t *testing.T) {
	s := newFixture(LLVM(22))
	s.m.DataLayout = "E-p:32:32-p7:160:256:256:32-i64:64-f80:32-A5-P2-bogus-i16:7"
	l, record := s.m.Layout(), s.m.StructType(s.i8, s.i64, s.m.BasicType(X86FP80Kind), s.m.IntType(16))
	assertEqual(t, l.IsBigEndian(), true)
	assertElements(t, []int{l.PointerBits(0), l.PointerBits(1), l.PointerBits(7), l.IndexBits(7)}, 32, 32, 160, 32)
	assertElements(t, []uint32{s.m.AllocaAddrSpace(), s.m.ProgramAddrSpace()}, 5, 2)
	assertElements(t, []uint64{l.Offset(record, 1), l.Offset(record, 3), l.Size(record), l.Align(record)}, 8, 28, 32, 8)
	assertElements(t, []uint64{l.StoreSize(s.m.IntType(77)), l.Size(s.m.IntType(77)), l.Offset(s.m.ArrayType(record, 9), 2)}, 10, 16, 64)

	self, huge := s.m.NewStructType("self"), s.m.ArrayType(s.i8, math.MaxInt64)
	s.m.DefineStruct(self, false, s.m.ArrayType(self, 1))
	for _, unsized := range []*Type{
		s.void, s.f.Signature(), s.m.NewStructType("opaque"), self, s.m.ScalableVectorType(s.i8, 1),
		s.m.ArrayType(huge, 3), s.m.StructType(huge, huge, huge),
	} {
		if l.IsSized(unsized) || l.Size(unsized) != 0 {
			t.Errorf("%v has a size", unsized)
		}
	}

	pexe := newFixture(PNaCl())
	l = pexe.m.Layout()
	assertEqual(t, !l.IsBigEndian() && l.PointerBits(0) == 32 && l.Align(pexe.i64) == 8 && l.Align(pexe.vec) == 4, true)
}

func TestLayoutMatchesLLVM(t *testing.T) {
	for _, layout := range []string{
		"", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
		"e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128", "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
		"E-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:32", "e-p:64:64-p1:32:32-i16:32-v24:32-v96:128",
	} {
		s := newFixture(LLVM(22))
		m := s.m
		m.DataLayout = layout
		types := []*Type{
			s.i1, s.i8, m.IntType(24), s.i64, m.IntType(77), m.IntType(200), m.BasicType(HalfKind), s.double,
			m.BasicType(X86FP80Kind), m.BasicType(FP128Kind), s.ptr, m.PointerType(nil, 1), s.vec, m.VectorType(s.i1, 9),
			m.VectorType(s.i8, 3), m.VectorType(s.float, 3), m.VectorType(s.ptr, 5), m.StructType(),
		}
		for _, t := range types {
			types = append(types, m.ArrayType(t, 3), m.StructType(s.i8, t, s.i8), m.PackedStructType(s.i8, t),
				m.ArrayType(m.StructType(m.StructType(t), s.i8), 2))
		}
		text := fmt.Sprintf("target datalayout = %q\n", layout)
		for k, t := range types {
			text += fmt.Sprintf("define ptr @size%d(ptr %%p) { %%q = getelementptr %v, ptr %%p, i32 1\n"+
				"%%r = getelementptr i8, ptr %%q, i32 1\nret ptr %%r }\n", k, t)
			text += fmt.Sprintf("define ptr @align%d(ptr %%p) { %%q = getelementptr { <{ i1 }>, %v }, ptr %%p, i32 0, i32 1\n"+
				"%%r = getelementptr i8, ptr %%q, i32 1\nret ptr %%r }\n", k, t)
		}
		out := testenv.Run(t, []byte(text), "opt-22", "-S", "-passes=instcombine")
		offsets := regexp.MustCompile(`getelementptr i8, ptr %p, i\d+ (\d+)`).FindAllSubmatch(out, -1)
		if len(offsets) != 2*len(types) {
			t.Fatalf("LLVM did not fold every offset:\n%s", out)
		}
		l := m.Layout()
		for k, typ := range types {
			got := fmt.Sprint(l.Size(typ)+1, l.Offset(m.StructType(m.PackedStructType(s.i1), typ), 1)+1)
			if expected := fmt.Sprintf("%s %s", offsets[2*k][1], offsets[2*k+1][1]); got != expected {
				t.Errorf("%v in %q: got %s, expected %s", typ, layout, got, expected)
			}
		}
	}
}

func TestBytes(t *testing.T) {
	s := newFixture(LLVM(22))
	m := s.m
	record := func(fields ...Value) Value {
		var types []*Type
		for _, field := range fields {
			types = append(types, field.Type())
		}
		return m.Aggregate(m.StructType(types...), fields...)
	}
	short, yes, no := m.IntType(16), m.Bool(true), m.Bool(false)
	for _, test := range []struct {
		c           Value
		little, big string
	}{
		{m.CString("hi"), "686900", "686900"},
		{m.Zero(m.ArrayType(short, 2)), "00000000", "00000000"},
		{m.Data(m.ArrayType(short, 2), []byte{1, 2, 3, 4}), "01020304", "02010403"},
		{record(yes, s.int(-2), m.Undef(s.i8)), "01000000feffffff00000000", "01000000fffffffe00000000"},
		{record(m.Float(s.float, 1), record(), m.Zero(s.ptr)), "0000803f000000000000000000000000", "3f800000000000000000000000000000"},
		{m.Int(m.IntType(20), -1), "ffff0f00", "0fffff00"},
		{m.BigInt(m.IntType(72), new(big.Int).Lsh(big.NewInt(1), 64)), "000000000000000001000000", "010000000000000000000000"},
		{m.FloatBits(m.BasicType(PPCFP128Kind), 1, 2), "01000000000000000200000000000000", "00000000000000010000000000000002"},
		{m.Aggregate(m.VectorType(s.i1, 4), yes, yes, m.Undef(s.i1), no), "03", "0c"},
		{m.Aggregate(m.VectorType(short, 2), m.Int(short, 0x102), m.Undef(short)), "02010000", "01020000"},
	} {
		v := m.NewVariable("", test.c)
		for layout, expected := range map[string]string{"e": test.little, "E": test.big} {
			m.DataLayout = layout
			if got, err := v.Bytes(16); err != nil || fmt.Sprintf("%x", got) != expected {
				t.Errorf("%v in layout %s: got %x, %v, expected %s", test.c.Type(), layout, got, err, expected)
			}
		}
	}

	for expected, v := range map[string]*Variable{
		"is a declaration":                   m.DeclareVariable("", s.i8),
		"no fixed size":                      m.NewVariable("", m.Undef(m.NewStructType("opaque"))),
		"more than the limit of 99":          m.NewVariable("", m.Zero(m.ArrayType(s.i8, 1<<40))),
		"or a constant expression at byte 8": m.NewVariable("", record(yes, s.f.Value())),
		"or a constant expression at byte 0": m.NewVariable("", m.Aggregate(m.VectorType(s.ptr, 1), s.f.Value())),
		"does not match type {":              m.NewVariable("", m.Aggregate(m.StructType(s.i8), s.int(1))),
	} {
		if _, err := v.Bytes(99); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestFindOrCreate(t *testing.T) {
	for _, d := range []Dialect{PNaCl(), LLVM(14), LLVM(22)} {
		s := newFixture(d)
		s.m.NewVariable("constant", s.m.VariableOfType(s.i64).Initializer()).Constant = true
		global, local := s.m.VariableOfType(s.i32), s.f.LocalOfType(s.i32)
		assertEqual(t, s.m.VariableOfType(s.double) != global && s.f.LocalOfType(s.double) != local && s.f.NewLocal(s.i8) != local, true)
		assertEqual(t, s.m.VariableOfType(s.i32), global)
		assertEqual(t, s.f.LocalOfType(s.i32), local)
		s.Store(s.Load(s.i32, global.Value(), 1), local, 1)
		s.finish()
		mustVerify(t, s.m)
	}
}
