package globaldce_test

import (
	"fmt"
	"log"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/globaldce"
)

func ExampleRun() {
	m := module.New(module.LLVM(22))
	m.GlobalString("unused")
	m.NewVariable("greeting", m.GlobalString("hello"))

	if err := globaldce.Run(m); err != nil {
		log.Fatal(err)
	}
	for g := range m.Globals() {
		fmt.Println(g)
	}
	// Output:
	// @.str.1
	// @greeting
}
