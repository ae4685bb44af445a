package link_test

import (
	"fmt"
	"log"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/link"
)

// defineFunction adds a function that calls a declared one, unless calleeName is empty.
func defineFunction(m *module.Module, name, calleeName string) *module.Global {
	signature := m.FuncType(m.VoidType())
	f := m.NewFunction(name, signature)
	b := module.NewBuilder(f.NewBlock(""))
	if calleeName != "" {
		b.Call(m.DeclareFunction(calleeName, signature))
	}
	b.RetVoid()
	return &f.Global
}

func ExampleLink() {
	program, library := module.New(module.LLVM(22)), module.New(module.LLVM(22))
	defineFunction(program, "main", "used")
	defineFunction(library, "used", "")
	defineFunction(library, "unused", "")

	if err := link.Link(program, []*module.Module{library}, link.WithOnlyNeeded()); err != nil {
		log.Fatal(err)
	}
	for f := range program.Functions() {
		fmt.Println(f.Name(), "is defined:", !f.IsDeclaration())
	}
	// Output:
	// main is defined: true
	// used is defined: true
}

func ExampleExtract() {
	m := module.New(module.LLVM(22))
	defineFunction(m, "helper", "")
	defineFunction(m, "unrelated", "")
	main := defineFunction(m, "main", "helper")

	part, err := link.Extract(m, []*module.Global{main})
	if err != nil {
		log.Fatal(err)
	}
	for f := range part.Functions() {
		fmt.Println(f.Name(), "is defined:", !f.IsDeclaration())
	}
	// Output:
	// main is defined: true
	// helper is defined: false
}
