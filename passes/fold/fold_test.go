package fold_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/fold"
	"github.com/bitcode/bitcode/passes/internal/passtest"
)

func TestGolden(t *testing.T) { passtest.Golden(t, "*", fold.Run) }

// newFunctionBuilder returns a builder for a new function.
func newFunctionBuilder(m *module.Module, result *module.Type, params ...*module.Type) (*module.Function, *module.Builder) {
	f := m.NewFunction("_start", m.FuncType(result, params...))
	return f, module.NewBuilder(f.NewBlock(""))
}

// substituteArguments substitutes constants for the arguments.
func substituteArguments(args ...module.Value) func(module.Value) module.Value {
	return func(v module.Value) module.Value {
		if v.Kind() == module.ArgValue {
			return args[v.Index()]
		}
		return v
	}
}

func ExampleConstant() {
	m := module.New(module.LLVM(22))
	i32 := m.IntType(32)
	f := m.NewFunction("f", m.FuncType(i32, i32))
	quotient := module.NewBuilder(f.NewBlock("")).Binary(module.OpUDiv, m.Int(i32, 84), f.Arg(0)).Inst()

	for _, n := range []int64{2, 0} {
		result := fold.Constant(quotient, func(v module.Value) module.Value {
			if v == f.Arg(0) {
				return m.Int(i32, n)
			}
			return v
		})
		fmt.Println(result.Int64())
	}
	// Output:
	// 42 true
	// 0 false
}

func TestConstantChangesNothing(t *testing.T) {
	for _, name := range []string{"integers", "floats", "memory"} {
		m := passtest.Parse(t, "testdata/"+name+".ll")
		before := testmodule.EncodeVerified(t, m)
		for f := range m.Functions() {
			for inst := range f.Insts() {
				fold.Constant(inst, nil)
			}
		}
		if !bytes.Equal(before, testmodule.EncodeVerified(t, m)) {
			t.Errorf("%s changed", name)
		}
	}
}

// TestFlags compares every pair of i5 operands with the definitions of the flags, in Go's integers.
func TestFlags(t *testing.T) {
	signed := func(n int) int { return int(int8(n<<3) >> 3) }
	type rule func(x, y int) (result int, poison bool)
	nuw := func(op func(x, y int) int) rule {
		return func(x, y int) (int, bool) { return op(x, y), op(x, y) != op(x, y)&31 }
	}
	nsw := func(op func(x, y int) int) rule {
		return func(x, y int) (int, bool) { n := op(signed(x), signed(y)); return n, n != signed(n) }
	}
	add, sub := func(x, y int) int { return x + y }, func(x, y int) int { return x - y }
	mul := func(x, y int) int { return x * y }
	for _, c := range []struct {
		op       module.Opcode
		flag     module.Flags
		expected rule
	}{
		{module.OpAdd, module.NoUnsignedWrap, nuw(add)}, {module.OpAdd, module.NoSignedWrap, nsw(add)},
		{module.OpSub, module.NoUnsignedWrap, nuw(sub)}, {module.OpSub, module.NoSignedWrap, nsw(sub)},
		{module.OpMul, module.NoUnsignedWrap, nuw(mul)}, {module.OpMul, module.NoSignedWrap, nsw(mul)},
		{module.OpShl, module.NoUnsignedWrap, func(x, y int) (int, bool) { return x << y, y > 4 || x<<y&31>>y != x }},
		{module.OpShl, module.NoSignedWrap, func(x, y int) (int, bool) { return x << y, y > 4 || signed(x<<y)>>y != signed(x) }},
		{module.OpLShr, module.Exact, func(x, y int) (int, bool) { return x >> y, y > 4 || x>>y<<y != x }},
		{module.OpAShr, module.Exact, func(x, y int) (int, bool) { return signed(x) >> y, y > 4 || x>>y<<y != x }},
		{module.OpUDiv, module.Exact, func(x, y int) (int, bool) { return x / y, x%y != 0 }},
		{module.OpSDiv, module.Exact, func(x, y int) (int, bool) { return signed(x) / signed(y), signed(x)%signed(y) != 0 }},
		{module.OpOr, module.Disjoint, func(x, y int) (int, bool) { return x | y, x&y != 0 }},
	} {
		for _, version := range []uint8{22, 9} {
			m := module.New(module.LLVM(version))
			i5 := m.IntType(5)
			f, b := newFunctionBuilder(m, i5, i5, i5)
			inst := b.Binary(c.op, f.Arg(0), f.Arg(1)).Inst()
			inst.SetFlags(c.flag)
			for pair := range 32 * 32 {
				x, y, expected := pair/32, pair%32, module.Value{}
				traps := y == 0 && (c.op == module.OpUDiv || c.op == module.OpSDiv) || c.op == module.OpSDiv && x == 16 && y == 31
				if !traps {
					if n, poison := c.expected(x, y); !poison {
						expected = m.Int(i5, int64(n))
					} else if version == 22 {
						expected = m.Poison(i5)
					}
				}
				if got := fold.Constant(inst, substituteArguments(m.Int(i5, int64(x)), m.Int(i5, int64(y)))); got != expected {
					t.Fatalf("LLVM %d: %v with flag %#x of %d, %d gives %v, expected %v", version, c.op, c.flag, x, y, got.BigInt(), expected.BigInt())
				}
			}
		}
	}
}

func TestDoublesAgreeWithTheProcessor(t *testing.T) {
	m := module.New(module.LLVM(22))
	double := m.DoubleType()
	f, b := newFunctionBuilder(m, double, double, double)
	x, y := f.Arg(0), f.Arg(1)
	sqrt := m.NewFunction("llvm.sqrt.f64", m.FuncType(double, double))
	for v, compute := range map[module.Value]func(x, y float64) float64{
		b.Binary(module.OpFAdd, x, y):              func(x, y float64) float64 { return x + y },
		b.Binary(module.OpFSub, x, y):              func(x, y float64) float64 { return x - y },
		b.Binary(module.OpFMul, x, y):              func(x, y float64) float64 { return x * y },
		b.Binary(module.OpFDiv, x, y):              func(x, y float64) float64 { return x / y },
		b.Binary(module.OpFRem, x, y):              math.Mod,
		b.Call(sqrt, x):                            func(x, _ float64) float64 { return math.Sqrt(x) },
		b.Cast(module.OpFPTrunc, x, m.FloatType()): func(x, _ float64) float64 { return float64(float32(x)) },
	} {
		r := rand.New(rand.NewPCG(uint64(v.Index()), 1))
		random := func() float64 {
			exponent := passtest.Pick(r, 0, 1, 2046, 2047, r.Uint64N(2048), 1000+r.Uint64N(50), 870+r.Uint64N(30))
			return math.Float64frombits(r.Uint64N(2)<<63 | exponent<<52 | passtest.ChooseBits(r, 52).Uint64())
		}
		for range passtest.SelectSize(5000, 200_000) {
			x, y := random(), random()
			got, known := fold.Constant(v.Inst(), substituteArguments(m.Float(double, x), m.Float(double, y))).Float64()
			expected := compute(x, y)
			if !known || math.Float64bits(got) != math.Float64bits(expected) && (!math.IsNaN(got) || !math.IsNaN(expected)) {
				t.Fatalf("%v of %x and %x gives %x, expected %x", v.Inst().Op(), x, y, got, expected)
			}
		}
	}
}

// A pexe has no vector constants, and no expressions in its code.
func TestPexeGetsOnlyItsOwnConstants(t *testing.T) {
	m := module.New(module.PNaCl())
	i32 := m.IntType(32)
	table := m.NewVariable("", m.Bytes([]byte{1, 0, 0, 0, 2, 0, 0, 0}))
	table.Constant = true
	f, b := newFunctionBuilder(m, m.VoidType(), i32)
	second := b.Add(table.Value(), m.Int(i32, 4))
	two, vector := b.Load(i32, second, 1), m.Undef(m.VectorType(i32, 4))
	for k := range int64(4) {
		vector = b.InsertElement(vector, two, m.Int(i32, k))
	}
	b.Store(vector, f.Arg(0), 4)
	b.Store(b.ExtractElement(b.Add(vector, vector), m.Int(i32, 3)), f.Arg(0), 1)
	b.Store(second, f.Arg(0), 1)
	b.Store(b.Binary(module.OpShl, two, m.Int(i32, 32)), f.Arg(0), 1)
	b.RetVoid()
	testmodule.RequireNoError(t, fold.Run(m))
	testenv.Golden(t, "testdata/pexe.golden", []byte(testmodule.Print(t, testmodule.Decode(t, testmodule.EncodeVerified(t, m)))))
}

func TestAddressesHaveOnlyTheFlagsOfTheirVersion(t *testing.T) {
	const flags = module.InBounds | module.NoUnsignedSignedWrap | module.NoUnsignedWrap
	for major, expected := range map[uint8]module.Flags{18: module.InBounds, 19: flags} {
		m := module.New(module.LLVM(major))
		i8 := m.IntType(8)
		_, b := newFunctionBuilder(m, m.VoidType())
		address := b.GetElementPtr(i8, m.NewVariable("g", m.Zero(i8)).Value(), m.Int(i8, 1)).Inst()
		address.SetFlags(flags)
		if got := fold.Constant(address, substituteArguments()).Expr().Flags; got != expected {
			t.Errorf("LLVM %d: got flags %b, expected %b", major, got, expected)
		}
	}
}
