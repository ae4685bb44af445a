package legalize_test

import (
	"fmt"
	"log"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/fold"
	"github.com/bitcode/bitcode/passes/internal/passtest"
	"github.com/bitcode/bitcode/passes/legalize"
)

func TestGolden(t *testing.T) {
	for _, bits := range []int{32, 64} {
		passtest.Golden(t, fmt.Sprint("*.", bits), func(m *module.Module) error {
			err := legalize.Run(m, bits)
			passtest.CheckLegal(t, m, bits)
			return err
		})
	}
}

func ExampleRun() {
	m := module.New(module.LLVM(22))
	i128, ptr := m.IntType(128), m.PointerType(nil, 0)
	f := m.NewFunction("clear", m.FuncType(m.VoidType(), ptr))
	b := module.NewBuilder(f.NewBlock(""))
	b.Store(m.Zero(i128), f.Arg(0), 16)
	b.RetVoid()

	if err := legalize.Run(m, 64); err != nil {
		log.Fatal(err)
	}
	for inst := range f.Insts() {
		if inst.Op() == module.OpStore {
			fmt.Println("store", inst.Operand(0).Type(), "align", inst.Align())
		}
	}
	// Output:
	// store i64 align 16
	// store i64 align 8
}

// interpret runs a function that touches no memory. Its result is the zero Value if it traps.
func interpret(f *module.Function, args ...module.Value) module.Value {
	values := map[module.Value]module.Value{}
	for k, arg := range args {
		values[f.Arg(k)] = arg
	}
	valueOf := func(v module.Value) module.Value {
		if v.IsConstant() {
			return v
		}
		return values[v]
	}
	for from, b := (module.Block{}), f.Entry(); ; {
		entering := map[module.Value]module.Value{}
		for phi := range b.Phis() {
			entering[phi.Value()] = valueOf(phi.IncomingFrom(from))
		}
		for inst := range b.Insts() {
			switch op := inst.Op(); {
			case op == module.OpPhi:
				values[inst.Value()] = entering[inst.Value()]
			case op == module.OpRet:
				return valueOf(inst.Operand(0))
			case op == module.OpBr && b.NumSuccessors() == 2 && valueOf(inst.Operand(0)).IsZero():
				from, b = b, b.Successor(1)
			case op == module.OpBr:
				from, b = b, b.Successor(0)
			default:
				values[inst.Value()] = fold.Constant(inst, valueOf)
				if !values[inst.Value()].IsValid() {
					return module.Value{}
				}
			}
		}
	}
}

// buildOperator returns a function that applies an operator, or compares.
func buildOperator(m *module.Module, width int, op module.Opcode, p module.Predicate) *module.Function {
	t := m.IntType(width)
	f := m.NewFunction("", m.FuncType(t, t, t))
	f.Linkage = module.Internal
	b := module.NewBuilder(f.NewBlock(""))
	if op == module.OpICmp {
		b.Ret(b.Cast(module.OpSExt, b.Compare(p, f.Arg(0), f.Arg(1)), t))
	} else {
		b.Ret(b.Binary(op, f.Arg(0), f.Arg(1)))
	}
	return f
}

// The arithmetic of fold, which is that of math/big, stands in for a processor here, so this needs no LLVM.
func TestArithmeticInEveryDialect(t *testing.T) {
	old := module.Dialect{Version: module.Version{Major: 3, Minor: 2}, TypedPointers: true}
	testenv.Check(t, 500, func(rt *rapid.T) {
		dialect := rapid.SampledFrom([]module.Dialect{module.LLVM(22), module.LLVM(9), old, module.PNaCl()}).Draw(rt, "dialect")
		bits, width := 32, 64
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		if !dialect.PNaCl {
			bits = passtest.Pick(r, 32, 64)
			width = bits + 1 + passtest.Pick(r, r.IntN(5*bits), bits*(1+r.IntN(5))-1)
		}
		op := module.OpAdd + module.Opcode(r.IntN(16))
		if op > module.OpXor {
			op = module.OpICmp
		}
		m := module.New(dialect)
		f := buildOperator(m, width, op, module.IntEQ+module.Predicate(r.IntN(10)))
		x, y := m.BigInt(f.Arg(0).Type(), passtest.ChooseBits(r, width)), m.BigInt(f.Arg(0).Type(), passtest.ChooseBits(r, width))
		if op >= module.OpShl && op <= module.OpAShr {
			y = m.BigInt(y.Type(), big.NewInt(int64(r.IntN(width))))
		}
		if r.IntN(3) == 0 {
			f.Arg(1).ReplaceAllUses(y)
		}
		expected := interpret(f, x, y)
		testmodule.RequireNoError(t, legalize.Run(m, bits))
		testmodule.RequireNoError(t, f.Verify())
		passtest.CheckLegal(t, m, bits)
		// The least integer divided by -1 need not trap.
		if got := interpret(f, x, y); got != expected && (expected.IsValid() || y.IsZero()) {
			rt.Fatalf("%v i%d %v, %v gives %v, expected %v", op, width, x.BigInt(), y.BigInt(), got.BigInt(), expected.BigInt())
		}
	})
}

func TestCodeGrowsWithTheWidth(t *testing.T) {
	for op := module.OpAdd; op <= module.OpXor; op++ {
		for _, width := range []int{4096, legalize.MaxBits} {
			m := module.New(module.LLVM(22))
			buildOperator(m, width, op, 0)
			testmodule.RequireNoError(t, legalize.Run(m, 32))
			testmodule.RequireNoError(t, m.Verify())
			if perWord := passtest.CountInsts(m) / (width / 32); perWord > 80 {
				t.Errorf("%v i%d takes %d instructions for each word", op, width, perWord)
			}
		}
	}
}

func TestPadWithoutInsertionPoint(t *testing.T) {
	m := module.New(module.LLVM(22))
	f := m.NewFunction("f", m.FuncType(m.VoidType(), m.IntType(128)))
	f.SetPersonality(f.Value())
	entry, done, pad := f.NewBlock(""), f.NewBlock(""), f.NewBlock("")
	b := module.NewBuilder(entry)
	b.Invoke(f.Signature(), f.Value(), []module.Value{f.Arg(0)}, done, pad)
	b.AtEnd(done).RetVoid()
	phi := b.AtEnd(pad).Phi(m.IntType(128))
	phi.AddIncoming(f.Arg(0), entry)
	b.CleanupRet(b.CleanupPad(module.Value{}, phi.Value()), module.Block{})
	testmodule.RequireNoError(t, m.Verify())
	if err := legalize.Run(m, 64); err == nil || !strings.Contains(err.Error(), "operand of cleanuppad") {
		t.Errorf("got error %v", err)
	}
}

func TestErrorLeavesModuleUnchanged(t *testing.T) {
	m := module.New(module.LLVM(22))
	buildOperator(m, 128, module.OpAdd, 0)
	buildOperator(m, legalize.MaxBits+1, module.OpAdd, 0).SetName("huge")
	before := testmodule.Print(t, m)
	for bits, expected := range map[int]string{64: "@huge: add of type i65537: the width exceeds the maximum of 65536 bits", 16: "32 or 64"} {
		if err := legalize.Run(m, bits); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got error %v, expected %q", err, expected)
		}
	}
	if testmodule.Print(t, m) != before {
		t.Error("the module changed")
	}
}
