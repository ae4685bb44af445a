package fuzz_test

import (
	"fmt"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/sccp"
)

// In a test, rapid.Check draws each module with fuzz.Module(dialect).Draw(t, "module"), and shrinks one that fails.
func ExampleModule() {
	for seed := range 3 {
		m := fuzz.Module(module.LLVM(22)).Example(seed)
		fmt.Println(sccp.Run(m), m.Verify(), fuzz.RoundTrip(m))
	}
	// Output:
	// <nil> <nil> <nil>
	// <nil> <nil> <nil>
	// <nil> <nil> <nil>
}

func ExampleFuzzPexe() {
	fmt.Println(fuzz.FuzzPexe([]byte("PEXE, and nothing more")))
	// Output: 0
}
