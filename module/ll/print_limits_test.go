package ll_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records"
)

func buildNestedType(m *module.Module, depth, width int) *module.Type {
	t := m.IntType(8)
	for range depth {
		t = m.StructType(slices.Repeat([]*module.Type{t}, width)...)
	}
	return t
}

func buildNestedConstant(m *module.Module, depth int) module.Value {
	i64 := m.IntType(64)
	c := m.Int(i64, 1)
	for range depth {
		c = m.Expr(module.Expr{Op: module.OpAdd, Type: i64, Operands: []module.Value{c, c}})
	}
	return c
}

// addPaddingGlobals makes a module large enough to be printed in parallel.
func addPaddingGlobals(m *module.Module) {
	for range 5000 {
		m.DeclareVariable("", m.IntType(8))
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		limit string
		build func(*module.Module)
	}{
		"deep type":            {"TypeDepth", func(m *module.Module) { m.DeclareVariable("v", buildNestedType(m, 100_000, 1)) }},
		"exponential type":     {"OutputPerByte", func(m *module.Module) { m.DeclareVariable("v", buildNestedType(m, 200, 2)) }},
		"deep constant":        {"ConstantDepth", func(m *module.Module) { m.NewVariable("v", buildNestedConstant(m, 100_000)) }},
		"exponential constant": {"OutputPerByte", func(m *module.Module) { m.NewVariable("v", buildNestedConstant(m, 200)) }},
		"exponential attribute": {"OutputPerByte", func(m *module.Module) {
			byVal := module.Attribute{Form: module.TypeAttribute, Kind: module.AttrByVal, Type: buildNestedType(m, 200, 2)}
			f := m.NewFunction("f", m.FuncType(m.VoidType(), m.PointerType(nil, 0)))
			f.SetAttributes(m.NewAttributes(module.AttributeGroup{Slot: module.ParamSlot(0), Attributes: []module.Attribute{byVal}}))
		}},
		"repeated string": {"OutputPerByte", func(m *module.Module) {
			long := m.NewMetadataString(strings.Repeat("x", 200_000)).Value()
			m.SetNamedMetadata("n", m.NewTuple(slices.Repeat([]module.Value{long}, 200_000)...))
		}},
		"list in itself": {"ConstantDepth", func(m *module.Module) {
			b := module.NewBuilder(m.NewFunction("f", m.FuncType(m.VoidType())).NewBlock(""))
			list := b.ArgList()
			list.Inst().SetOperands(list, list)
			b.DebugRecord(module.OpDbgValue, list)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := module.New(module.LLVM(22))
			addPaddingGlobals(m)
			c.build(m)
			var texts [2]bytes.Buffer
			for i := range texts {
				err := ll.Print(&texts[i], m, ll.WithWorkers(1+2*i), ll.WithLimits(records.Limits{OutputPerByte: 20}))
				if limit, ok := errors.AsType[*records.LimitError](err); !ok || limit.Name != c.limit {
					t.Fatalf("got %v, expected the limit %s", err, c.limit)
				}
			}
			if !bytes.Equal(texts[0].Bytes(), texts[1].Bytes()) {
				t.Errorf("one worker wrote %d bytes, and three wrote %d", texts[0].Len(), texts[1].Len())
			}
		})
	}
}

func TestLongStringsCountAsInput(t *testing.T) {
	long := strings.Repeat("\n", 1<<20)
	for _, set := range []func(*module.Module, *module.Function){
		func(_ *module.Module, f *module.Function) { f.Section = long },
		func(_ *module.Module, f *module.Function) { f.GC = long },
		func(_ *module.Module, f *module.Function) { f.SetName(long) },
		func(m *module.Module, f *module.Function) { f.SetAttachment(long, m.NewTuple()) },
		func(m *module.Module, f *module.Function) { f.Comdat = m.NewComdat(long, module.SelectAny) },
		func(m *module.Module, _ *module.Function) { m.NewVariable("v", m.CString(long)) },
		func(m *module.Module, _ *module.Function) { m.DependentLibraries = []string{long} },
	} {
		m := module.New(module.LLVM(22))
		set(m, m.NewFunction("f", m.FuncType(m.VoidType())))
		if got := mustPrint(t, m, ll.WithLimits(records.Limits{OutputPerByte: 7})); len(got) < 3*len(long) {
			t.Errorf("got only %d bytes", len(got))
		}
	}
}

func TestLongValueIsTruncated(t *testing.T) {
	m := module.New(module.LLVM(22))
	c := buildNestedConstant(m, 200)
	if got := mustNewPrinter(t, m).Value(c); len(got) > 2<<20 || !strings.HasSuffix(got, "...") {
		t.Errorf("got %d bytes that end in %q", len(got), got[len(got)-10:])
	}
}

func TestLongMetadataChain(t *testing.T) {
	m := module.New(module.LLVM(22))
	node := m.NewTuple(m.Zero(m.NewStructType("last")))
	for range 1_000_000 {
		node = m.NewTuple(node.Value())
	}
	m.SetNamedMetadata("chain", node)
	got := mustPrint(t, m)
	if !bytes.HasPrefix(got, []byte("\n%last = type opaque\n")) || !bytes.HasSuffix(got, []byte("!1000000 = !{%last zeroinitializer}\n")) {
		t.Errorf("got %q...%q", got[:40], got[len(got)-40:])
	}
}

type failingWriter struct{ capacity int }

func (w *failingWriter) Write(b []byte) (int, error) {
	w.capacity -= len(b)
	if w.capacity < 0 {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestWriteErrorEndsPrinting(t *testing.T) {
	m := module.New(module.LLVM(22))
	for range 20 {
		addPaddingGlobals(m)
	}
	for _, workers := range []int{1, 4} {
		for _, capacity := range []int{0, 100_000, len(mustPrint(t, m)) - 1} {
			if err := ll.Print(&failingWriter{capacity}, m, ll.WithWorkers(workers)); !errors.Is(err, io.ErrShortWrite) {
				t.Errorf("%d workers, capacity of %d bytes: got %v", workers, capacity, err)
			}
		}
	}
}

func TestDecodedMutantsPrintAsASCII(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "llvm/*.bc") {
		mutants := fuzz.Mutant(testenv.Fixture(t, name))
		testenv.Check(t, 300, func(t *rapid.T) {
			m, err := bc.Decode(mutants.Draw(t, name))
			if err != nil {
				return
			}
			var out bytes.Buffer
			if err := ll.Print(&out, m); err != nil && !errors.As(err, new(*records.LimitError)) {
				t.Fatal(err)
			}
			if i := bytes.IndexFunc(out.Bytes(), func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }); i >= 0 {
				t.Fatalf("byte %d is %#x", i, out.Bytes()[i])
			}
		})
	}
}
