// Hello writes the bitcode of a program that prints a greeting. Link it and run it with:
//
//	go run ./module/bc/examples/hello > hello.bc && clang hello.bc -o hello && ./hello
package main

import (
	"log"
	"os"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
)

func main() {
	m := module.New(module.LLVM(22))
	i32, ptr := m.IntType(32), m.PointerType(nil, 0)

	greeting := m.NewVariable("greeting", m.CString("Hello from Go!"))
	greeting.Linkage, greeting.Constant = module.Private, true
	puts := m.NewFunction("puts", m.FuncType(i32, ptr))

	b := module.NewBuilder(m.NewFunction("main", m.FuncType(i32)).NewBlock("entry"))
	b.Call(puts, greeting.Value())
	b.Ret(m.Int(i32, 0))

	if err := m.Verify(); err != nil {
		log.Fatal(err)
	}
	data, err := bc.Encode(m)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.Write(data); err != nil {
		log.Fatal(err)
	}
}
