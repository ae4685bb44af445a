package strip_test

import (
	"fmt"
	"log"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/strip"
)

func ExampleNames() {
	m := module.New(module.LLVM(22))
	visible, local := m.NewVariable("visible", m.Bool(true)), m.NewVariable("local", m.Bool(true))
	local.Linkage = module.Internal

	if err := strip.Names(m); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q %q\n", visible.Name(), local.Name())
	// Output: "visible" ""
}
