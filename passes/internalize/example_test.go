package internalize_test

import (
	"fmt"
	"log"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/internalize"
)

func ExampleRun() {
	m := module.New(module.LLVM(22))
	api, detail := m.NewVariable("api", m.Bool(true)), m.NewVariable("detail", m.Bool(true))

	if err := internalize.Run(m, "api"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(api.Linkage, detail.Linkage)
	// Output: external internal
}
