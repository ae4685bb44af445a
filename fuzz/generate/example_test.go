package generate_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records/diff"
)

// A source that has run out gives the simplest module.
func ExampleModule() {
	m := generate.Module(generate.Bytes(nil), module.PNaCl())
	if err := ll.PrintFunction(os.Stdout, m.Function("_start")); err != nil {
		log.Fatal(err)
	}
	// Output:
	// define void @_start(i32 %0) {
	//   ret void
	// }
}

func ExampleMutant() {
	stream, err := pexe.Encode(generate.Module(generate.Seed(1), module.PNaCl()))
	if err != nil {
		log.Fatal(err)
	}
	mutant, err := generate.Mutant(generate.Seed(1), stream)
	if err != nil {
		log.Fatal(err)
	}
	changes, err := diff.Streams(stream, mutant)
	fmt.Println(changes != "", err)
	// Output: true <nil>
}
