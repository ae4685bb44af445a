package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes"
	"github.com/bitcode/bitcode/passes/internal/passtest"
)

// A shape fills a function i64 (i64) with code that would make a careless pass quadratic.
type shape struct {
	name  string
	size  int
	build func(f *module.Function, b *module.Builder, n int)
}

var shapes = []shape{
	{"dead-block-addresses", 100_000, func(f *module.Function, b *module.Builder, n int) {
		b.Ret(f.Arg(0))
		for m := f.Module(); n > 0; n-- {
			g := m.NewFunction("", m.FuncType(m.VoidType()))
			b.AtEnd(g.NewBlock("")).RetVoid()
			b.AtEnd(g.NewBlock("")).RetVoid()
			m.NewVariable("", m.BlockAddress(b.Block()))
		}
	}},
	{"instructions", 1_000_000, func(f *module.Function, b *module.Builder, n int) {
		known, unknown := number(f, 1), f.Arg(0)
		for k := range n / 2 {
			known = b.Add(known, number(f, k))
			unknown = b.Binary(module.OpXor, unknown, known)
		}
		b.Ret(unknown)
	}},
	{"divisions", 20_000, func(f *module.Function, b *module.Builder, n int) {
		x := f.Arg(0)
		for range n {
			x = b.Binary(module.OpUDiv, f.Arg(0), x)
		}
		b.Ret(x)
	}},
	{"chain", 100_000, func(f *module.Function, b *module.Builder, n int) { buildBlockChain(f, b, n, number(f, 0)) }},
	{"varying-chain", 100_000, func(f *module.Function, b *module.Builder, n int) { buildBlockChain(f, b, n, f.Arg(0)) }},
	{"switch", 100_000, func(f *module.Function, b *module.Builder, n int) {
		exit := f.NewBlock("")
		choice := b.Switch(number(f, n/2), exit)
		result := b.AtEnd(exit).Phi(f.Arg(0).Type())
		b.Ret(result.Value())
		result.AddIncoming(f.Arg(0), f.Entry())
		for k := range n {
			arm := f.NewBlock("")
			choice.AddCase(number(f, k), arm)
			result.AddIncoming(b.AtEnd(arm).Mul(number(f, k), number(f, 0)), arm)
			b.Br(exit)
		}
	}},
}

func number(f *module.Function, n int) module.Value { return f.Module().Int(f.Arg(0).Type(), int64(n)) }

// buildBlockChain lays its blocks out backward, in a loop. Each has a phi, and may leave for one phi that they all
// share.
func buildBlockChain(f *module.Function, b *module.Builder, n int, again module.Value) {
	t, blocks, exit := f.Arg(0).Type(), make([]module.Block, n), f.NewBlock("")
	for k := range blocks {
		blocks[n-1-k] = f.NewBlock("")
	}
	x, from := number(f, 0), b.Block()
	b.Br(blocks[0])
	result := b.AtEnd(exit).Phi(t)
	b.Ret(result.Value())
	for k, block := range blocks {
		phi := b.AtEnd(block).Phi(t)
		phi.AddIncoming(x, from)
		x, from = b.Add(phi.Value(), number(f, 1)), block
		b.CondBr(b.Compare(module.IntEQ, x, number(f, -1)), exit, blocks[(k+1)%n])
		result.AddIncoming(x, block)
	}
	blocks[0].First().AddIncoming(again, from)
}

func (s shape) buildModule(n int) *module.Module {
	m := module.New(module.LLVM(22))
	f := m.NewFunction("f", m.FuncType(m.IntType(64), m.IntType(64)))
	s.build(f, module.NewBuilder(f.NewBlock("")), n)
	return m
}

var scaled = []string{"fold", "sccp", "legalize=32"}

// At full size, a quadratic pass would not finish.
func TestLargeFunctions(t *testing.T) {
	for _, s := range shapes {
		for _, pass := range scaled {
			t.Run(s.name+"/"+pass, func(t *testing.T) {
				n := passtest.SelectSize(s.size/50, s.size)
				m := s.buildModule(n)
				testmodule.RequireNoError(t, passes.Run(m, pass))
				testmodule.RequireNoError(t, m.Verify())
				if pass == "sccp" && (s.name == "switch" || s.name == "chain") && passtest.CountInsts(m) > n+1 {
					t.Errorf("%d instructions are left", passtest.CountInsts(m))
				}
			})
		}
	}
}

// BenchmarkScaling reports the time for each unit of size, which should be about the same at both sizes.
func BenchmarkScaling(b *testing.B) {
	for _, s := range shapes {
		for _, pass := range scaled {
			for _, n := range []int{s.size / 10, s.size} {
				b.Run(fmt.Sprint(s.name, "/", pass, "/", n), func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						m := s.buildModule(n)
						b.StartTimer()
						testmodule.RequireNoError(b, passes.Run(m, pass))
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(n), "ns/unit")
				})
			}
		}
	}
}

// Rebuilding the table once for each function would allocate quadratically many bytes.
func TestAddressTableIsRebuiltOnce(t *testing.T) {
	for _, pass := range []string{"sccp", "globaldce"} {
		measureBytes := func(count int) uint64 {
			var text strings.Builder
			addresses := make([]string, count)
			for k := range addresses {
				addresses[k] = fmt.Sprintf("ptr blockaddress(@f%d, %%dead)", k)
				fmt.Fprintf(&text, "define internal void @f%d() {\n br i1 true, label %%live, label %%dead\nlive:\n ret void\ndead:\n ret void\n}\n", k)
			}
			fmt.Fprintf(&text, "@table = internal constant [%d x ptr] [%s]\n", count, strings.Join(addresses, ", "))
			m := testmodule.Parse(t, 22, text.String())
			size := testenv.MeasureAllocatedBytes(func() { testmodule.RequireNoError(t, passes.Run(m, pass)) })
			if result := testmodule.PrintVerified(t, m); strings.Contains(result, "dead") {
				t.Errorf("%s keeps a dead block or its address:\n%.300s", pass, result)
			}
			return size
		}
		if small, large := measureBytes(200), measureBytes(2000); large > 20*small {
			t.Errorf("%s allocates %d bytes for 200 functions, and %d for 2000", pass, small, large)
		}
	}
}
