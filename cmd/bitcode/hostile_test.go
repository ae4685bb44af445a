package main

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file has small inputs that require much time or memory.

// A hostileInput is at most a few hundred kilobytes.
type hostileInput struct {
	name  string
	limit string // that some command must name; if empty, no command may name one
	file  func(*testing.T) []byte
}

// repeatCount is how often an input repeats something. Its square is what a naive command would spend.
const repeatCount = 10_000

var hostiles = []hostileInput{
	{"nested blocks", "Nesting", buildStream(func(w *records.Writer) {
		for range repeatCount {
			w.Enter(99, 2)
		}
		for range repeatCount {
			w.End()
		}
	})},
	{"abbreviations", "Abbrevs", buildStream(func(w *records.Writer) {
		for range repeatCount {
			w.Define(abbrev.New(abbrev.Literal(1)))
		}
	})},
	{"array without bits", "OperandsPerByte", buildStream(zeroWidthArray(1 << 22))},
	{"literals", "OperandsPerByte", buildStream(func(w *records.Writer) {
		id, ops := w.Define(abbrev.New(slices.Repeat([]abbrev.Op{abbrev.Literal(0)}, 1001)...)), make([]uint64, 1000)
		for range repeatCount {
			w.Record(id, 0, ops)
		}
	})},
	{"short streams", "OperandsPerByte", func(t *testing.T) []byte { return slices.Repeat(buildStream(zeroWidthArray(repeatCount))(t), 1000) }},
	{"deep type", "TypeDepth", buildLLVM22Input(func(m *module.Module) {
		t := m.IntType(8)
		for range 2 * repeatCount {
			t = m.ArrayType(t, 1)
		}
		m.DeclareVariable("v", t)
	})},
	{"deep constant", "ConstantDepth", buildLLVM22Input(func(m *module.Module) {
		m.NewVariable("v", sum(m, 2*repeatCount, func(module.Value) module.Value { return m.Int(m.IntType(64), 1) }))
	})},
	{"wide integer", "IntegerWidth", buildLLVM22Input(func(m *module.Module) { m.DeclareVariable("v", m.IntType(1<<24)) })},
	{"doubling type", "OutputPerByte", buildLLVM22Input(func(m *module.Module) {
		t := m.IntType(8)
		for range 100 {
			t = m.StructType(t, t)
		}
		b := define(m, t)
		b.Store(b.Load(t, b.Alloca(t, m.Bool(true), 1), 1), m.NewVariable("v", m.Zero(t)).Value(), 1)
		b.RetVoid()
	})},
	{"doubling constant", "OutputPerByte", buildLLVM22Input(func(m *module.Module) {
		c := sum(m, 100, func(same module.Value) module.Value { return same })
		m.NewVariable("v", c)
		b := define(m)
		b.Add(c, c)
		b.RetVoid()
	})},
	{"parameters of many functions", "OperandsPerByte", buildWithParameters(module.LLVM(22))},
	{"parameters of many functions in a pexe", "OperandsPerByte", buildWithParameters(module.PNaCl())},
	{"overlapping names", "OperandsPerByte", editRecords(buildLLVM22Input(func(m *module.Module) {
		for range repeatCount {
			m.DeclareVariable("", m.IntType(8))
		}
		m.DeclareVariable(strings.Repeat("a", 20*repeatCount), m.IntType(8))
	}), func(e *records.Entry, k uint64) {
		if e.Block == llvm.BlockModule && e.Code == llvm.ModuleGlobalVar {
			e.Ops[0], e.Ops[1] = k, 10*repeatCount+k
		}
	})},
	{"section of many variables", "OperandsPerByte", buildLLVM22Input(func(m *module.Module) {
		section := strings.Repeat("s", 5*repeatCount)
		for range repeatCount {
			m.NewVariable("", m.Bool(true)).Section = section
		}
	})},
	{"attributes of many calls", "", buildLLVM22Input(func(m *module.Module) {
		list := m.NewAttributes(module.AttributeGroup{
			Slot: module.FunctionSlot, Attributes: slices.Repeat([]module.Attribute{{Kind: module.AttrCold}}, repeatCount),
		})
		b := define(m)
		for range repeatCount {
			b.Call(b.Block().Parent()).Inst().SetAttributes(list)
		}
		b.RetVoid()
	})},
	{"attributes of a long function", "", buildLLVM22Input(func(m *module.Module) {
		b := define(m)
		b.Block().Parent().SetAttributes(m.NewAttributes(module.AttributeGroup{
			Slot: module.FunctionSlot, Attributes: slices.Repeat([]module.Attribute{{Kind: module.AttrCold}}, repeatCount),
		}))
		for range repeatCount {
			b.Binary(module.OpFAdd, m.Zero(m.FloatType()), m.Zero(m.FloatType()))
		}
		b.RetVoid()
	})},
	{"constant of many functions", "OutputPerByte", editRecords(buildLLVM22Input(func(m *module.Module) {
		v := m.DeclareVariable("v", m.IntType(8)).Value()
		table := m.Aggregate(m.ArrayType(v.Type(), repeatCount), slices.Repeat([]module.Value{v}, repeatCount)...)
		m.NewVariable("table", table)
		for range repeatCount / 2 {
			b := define(m)
			b.Store(table, v, 1)
			b.RetVoid()
		}
	}), func(e *records.Entry, _ uint64) {
		if e.Block == llvm.BlockModule && e.Code == llvm.ModuleGlobalVar {
			e.Ops[4] = 0 // no initializer keeps the table in the module
		}
	})},
	{"widest integers", "", buildLLVM22Input(func(m *module.Module) {
		t := m.IntType(1 << 23)
		b := define(m)
		for k := range int64(repeatCount / 10) {
			b.Cast(module.OpSExt, m.Int(m.IntType(32), -k), t)
			b.Sub(m.Int(t, 0), m.Int(t, k))
		}
		b.RetVoid()
	})},
	{"longest vectors", "", buildLLVM22Input(func(m *module.Module) {
		zero := m.Zero(m.VectorType(m.IntType(32), 1<<31-1))
		b := define(m)
		for range repeatCount / 10 {
			b.InsertElement(b.ShuffleVector(zero, zero, zero), m.Int(m.IntType(32), 1), m.Bool(true))
		}
		b.RetVoid()
	})},
	{"4 GB of zeros", "", buildLLVM22Input(addZeros)},
	{"4 GB of zeros in a pexe", "", buildModule(module.PNaCl(), addZeros)},
	{"cases into phis", "", buildLLVM22Input(func(m *module.Module) {
		i32 := m.IntType(32)
		b := define(m, i32)
		entry := b.Block()
		join := entry.NewBlockAfter("")
		dispatch := b.Switch(m.Int(i32, 0), join)
		phi := b.AtEnd(join).Phi(i32)
		phi.AddIncoming(entry.Parent().Arg(0), entry)
		for k := range int64(2 * repeatCount) {
			dispatch.AddCase(m.Int(i32, k), join)
			phi.AddIncoming(entry.Parent().Arg(0), entry)
		}
		b.RetVoid()
	})},
	{"chain of aliases", "", buildLLVM22Input(func(m *module.Module) {
		last := m.NewVariable("v", m.Bool(true)).Value()
		for range repeatCount {
			last = m.NewAlias("", m.IntType(1), last).Value()
		}
	})},
	{"many modules", "", func(t *testing.T) []byte {
		return slices.Repeat(buildLLVM22Input(func(*module.Module) {})(t), repeatCount/50)
	}},
}

// buildStream returns a stream of one block.
func buildStream(fill func(*records.Writer)) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		w := records.NewWriter(records.LLVMHeader())
		w.Enter(99, 3)
		fill(w)
		w.End()
		return requireBytes(t)(w.Bytes())
	}
}

func requireBytes(t *testing.T) func([]byte, error) []byte {
	return func(data []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
}

func zeroWidthArray(length int) func(*records.Writer) {
	return func(w *records.Writer) {
		w.Record(w.Define(abbrev.New(abbrev.Literal(1), abbrev.Array(), abbrev.Fixed(0))), 1, make([]uint64, length))
	}
}

func buildModule(d module.Dialect, fill func(*module.Module)) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		m := module.New(d)
		fill(m)
		return requireBytes(t)(bitcode.Encode(m))
	}
}

func buildLLVM22Input(fill func(*module.Module)) func(*testing.T) []byte {
	return buildModule(module.LLVM(22), fill)
}

// editRecords changes the records of a file, which are numbered from 0.
func editRecords(file func(*testing.T) []byte, edit func(*records.Entry, uint64)) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		r := records.NewReader(file(t))
		w := llvm.NewWriter(r.Header())
		for k := uint64(0); r.Next(); k++ {
			e := r.Entry().Clone()
			if e.Kind == records.Record {
				edit(&e, k)
			}
			w.WriteEntry(&e)
		}
		return requireBytes(t)(w.Bytes())
	}
}

// define adds an internal function without a result, and with something to fold.
func define(m *module.Module, params ...*module.Type) *module.Builder {
	f := m.NewFunction("", m.FuncType(m.VoidType(), params...))
	f.Linkage = module.Internal
	b := module.NewBuilder(f.NewBlock(""))
	b.Binary(module.OpAnd, m.Bool(true), m.Bool(true))
	return b
}

// sum returns an address to which something was added that many times.
func sum(m *module.Module, times int, addend func(sum module.Value) module.Value) module.Value {
	i64 := m.IntType(64)
	c := m.Expr(module.Expr{Op: module.OpPtrToInt, Type: i64, Operands: []module.Value{m.DeclareVariable("base", i64).Value()}})
	for range times {
		c = m.Expr(module.Expr{Op: module.OpAdd, Type: i64, Operands: []module.Value{c, addend(c)}})
	}
	return c
}

func buildWithParameters(d module.Dialect) func(*testing.T) []byte {
	return editRecords(buildModule(d, func(m *module.Module) {
		for range repeatCount {
			define(m, m.IntType(32)).RetVoid()
		}
	}), func(e *records.Entry, _ uint64) {
		if e.Block == llvm.BlockType && e.Code == llvm.TypeFunction {
			e.Ops = append(e.Ops, slices.Repeat(e.Ops[2:], 10*repeatCount)...)
		}
	})
}

func addZeros(m *module.Module) {
	m.NewVariable("", m.Zero(m.ArrayType(m.IntType(8), 1<<32-1)))
	b := define(m, m.IntType(32))
	b.RetVoid()
	start := b.Block().Parent()
	start.SetName("_start")
	start.Linkage = module.External
}

// A cost is the exit result and allocation of one command.
type cost struct {
	exitResult
	allocated uint64 // bytes in all, which bounds how many it held at once
}

// runReaderCommands runs each of readerCommands on a file. The log has their times.
func runReaderCommands(t *testing.T, file []byte) (costs []cost) {
	for _, args := range readerCommands {
		if args[0] == "diff" {
			args = append(slices.Clone(args), testenv.TempFile(t, "same", file))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := time.Now()
		end, err := runAndCheckExit(t, file, args)
		elapsed := time.Since(start)
		runtime.ReadMemStats(&after)
		if err != nil {
			t.Error(err)
		}
		c := cost{end, after.TotalAlloc - before.TotalAlloc}
		t.Logf("%6d ms %4d MB %d kB %s %.150s", elapsed.Milliseconds(), c.allocated>>20, len(file)>>10, args, strings.TrimSpace(c.diagnostic))
		costs = append(costs, c)
	}
	return costs
}

func TestHostileInputs(t *testing.T) {
	for _, h := range hostiles {
		t.Run(h.name, func(t *testing.T) {
			diagnostics := ""
			for k, c := range runReaderCommands(t, h.file(t)) {
				diagnostics += c.diagnostic
				if c.allocated > 100e6 {
					t.Errorf("%q allocates %d MB", readerCommands[k], c.allocated/1e6)
				}
			}
			if named := strings.Contains(diagnostics, "exceeds the limit "+h.limit); named != (h.limit != "") {
				t.Errorf("expected limit %q, got:\n%.2000s", h.limit, diagnostics)
			}
		})
	}
}
