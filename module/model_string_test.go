package module_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testmodule"
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/internal/printhook"
)

func TestHandleStrings(t *testing.T) {
	s := newFixture(LLVM(22))
	sum := s.Add(s.n, s.int(1)).SetName("sum")
	unnamed, removed, phi := s.Mul(sum, sum), s.Sub(sum, sum).Inst(), s.Phi(s.i32)
	removed.Remove()
	file := testmodule.Must(s.m.NewDebugNode("DIFile", TextField("filename", "a.c"), TextField("directory", "/")))(t)
	s.m.SetNamedMetadata("list", s.m.NewTuple(), file)
	unnamed.Inst().SetAttachment("note", file)
	exit, removedBlock, deleted := s.block("exit"), s.block("removed"), s.declare("deleted", s.void)
	s.AtEnd(exit).RetVoid()
	removedBlock.Remove()
	stale := NewBuilder(deleted.NewBlock("")).RetVoid()
	deleted.DeleteBody()
	for _, c := range []struct {
		handle   fmt.Stringer
		expected string
	}{
		{sum, "%sum = add i32 %n, 1"}, {unnamed.Inst(), "%0 = mul i32 %sum, %sum, !note !1"},
		{removed, "<badref> = sub i32 %sum, %sum"}, {phi, "%1 = phi i32 "}, {stale, "<badref>"},
		{s.int(7), "i32 7"}, {s.n, "i32 %n"}, {s.f.Value(), "ptr @f"}, {s.f, "@f"}, {&s.f.Global, "@f"},
		{exit, "exit:\n  ret void"}, {removedBlock, "<badref>:"},
		{file, `!DIFile(filename: "a.c", directory: "/")`}, {s.m.NewMetadataString("a\n"), `!"a\0A"`},
		{s.m.NewDistinctTuple(file.Value(), s.int(1)), "distinct !{!1, i32 1}"},
		{testmodule.Must(s.m.NewDebugExpression())(t), "!DIExpression()"}, {s.ArgList(sum), "!DIArgList(i32 %sum)"},
		{Value{}, "<nil>"}, {Inst{}, "<nil>"}, {Block{}, "<nil>"}, {Metadata{}, "<nil>"},
	} {
		assertEqual(t, c.handle.String(), c.expected)
	}
}

func TestHandleStringIsBounded(t *testing.T) {
	s := newFixture(LLVM(22))
	c := s.int(1)
	for range 100 {
		c = s.m.Aggregate(s.m.StructType(c.Type(), c.Type()), c, c)
	}
	assertEqual(t, len(c.String()), 4096+len("..."))
}

func TestHandleStringWithoutPrinter(t *testing.T) {
	format := printhook.Format
	t.Cleanup(func() { printhook.Format = format })
	printhook.Format = nil
	s := newFixture(LLVM(22))
	assertEqual(t, fmt.Sprint(s.Add(s.n, s.n).SetName("sum"), s.int(7), s.n, s.f.Value()), "%sum = add i32 7 i32 %n ptr @f")
}

// Every opcode prints without a panic when it is removed, or has too few operands.
func TestStringOfInvalidInstructions(t *testing.T) {
	for _, r := range slices.Concat(debugRules, llvmRules) {
		for inst := range r.module(LLVM(22), true).Function("f").Insts() {
			checkOpcode := func() { assertEqual(t, strings.Contains(inst.String(), inst.Op().String()), true) }
			checkOpcode()
			inst.Detach()
			checkOpcode()
			for _, operand := range inst.Operands() {
				assertEqual(t, operand.String() != "", true)
			}
			if !inst.Op().IsCall() { // a call must keep its argument count
				inst.SetOperands()
				checkOpcode()
			}
		}
	}
}

func TestInstStringMatchesPrintedModule(t *testing.T) {
	samples.Run(t, []samples.Set{samples.Fixtures}, func(t *testing.T, sample samples.Sample) {
		m := testmodule.Must(bc.Decode(sample.Data))(t)
		text := testmodule.Print(t, m)
		for _, f := range definitions(m) {
			for _, inst := range []Inst{f.Entry().First(), f.Entry().Last()} {
				if line := inst.String(); !strings.Contains(text, " "+line+"\n") && !strings.HasSuffix(line, "...") {
					t.Errorf("%s: the module has no line %q", sample.Name, line)
				}
			}
		}
	})
}
