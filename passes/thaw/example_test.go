package thaw_test

import (
	"fmt"
	"log"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/thaw"
)

func Example() {
	// In a pexe, an address is an i32.
	pexe := module.New(module.PNaCl())
	i32 := pexe.IntType(32)
	f := pexe.NewFunction("peek", pexe.FuncType(i32, i32))
	b := module.NewBuilder(f.NewBlock(""))
	b.Ret(b.Load(i32, f.Arg(0), 1))

	thawed, err := thaw.ToLLVM(pexe)
	if err != nil {
		log.Fatal(err)
	}
	for inst := range thawed.Function("peek").Insts() {
		fmt.Println(inst.Op(), inst.Type())
	}

	thawed.Function("peek").Linkage = module.Weak
	_, err = thaw.ToPexe(thawed)
	fmt.Println(err)
	// Output:
	// inttoptr ptr
	// load i32
	// ret void
	// function @peek: PNaCl does not allow weak linkage
}
