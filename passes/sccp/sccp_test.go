package sccp_test

import (
	"log"
	"os"
	"testing"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/passes/internal/passtest"
	"github.com/bitcode/bitcode/passes/sccp"
)

func TestGolden(t *testing.T) { passtest.Golden(t, "*", sccp.Run) }

func ExampleRun() {
	m := module.New(module.LLVM(22))
	i32 := m.IntType(32)
	f := m.NewFunction("f", m.FuncType(i32, i32))
	entry, dead, live := f.NewBlock("entry"), f.NewBlock("dead"), f.NewBlock("live")
	b := module.NewBuilder(entry)
	zero := b.Sub(f.Arg(0), f.Arg(0))
	b.CondBr(b.Compare(module.IntSGT, zero, m.Int(i32, 1)), dead, live)
	b.AtEnd(dead).Ret(f.Arg(0))
	b.AtEnd(live).Ret(zero)

	if err := sccp.Run(m); err != nil {
		log.Fatal(err)
	}
	if err := ll.Print(os.Stdout, m, ll.WithoutDialectComment()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// define i32 @f(i32 %0) {
	// entry:
	//   br label %live
	//
	// live:                                             ; preds = %entry
	//   ret i32 0
	// }
}
