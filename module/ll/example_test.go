package ll_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

func buildSquare() *module.Function {
	m := module.New(module.LLVM(22))
	i32 := m.IntType(32)
	f := m.NewFunction("square", m.FuncType(i32, i32))
	b := module.NewBuilder(f.NewBlock("entry"))
	x := f.Arg(0).SetName("x")
	b.Ret(b.Mul(x, x))
	return f
}

func ExamplePrint() {
	if err := ll.Print(os.Stdout, buildSquare().Module()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ; Dialect: LLVM 22
	//
	// define i32 @square(i32 %x) {
	// entry:
	//   %0 = mul i32 %x, %x
	//   ret i32 %0
	// }
}

func ExamplePrinter() {
	f := buildSquare()
	p, err := ll.NewPrinter(f.Module())
	if err != nil {
		log.Fatal(err)
	}
	ret := f.Entry().Terminator()
	fmt.Printf("%q returns %s\n", p.Inst(ret), p.Value(ret.Operand(0)))
	// Output: "ret i32 %0" returns %0
}
