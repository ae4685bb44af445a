package summary_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/summary"
)

func ExampleCompute() {
	data, err := os.ReadFile("testdata/recent.bc")
	if err != nil {
		log.Fatal(err)
	}
	m, err := bc.Decode(data)
	if err != nil {
		log.Fatal(err)
	}
	index, err := summary.Compute(m)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range index.Entries {
		for _, call := range e.Calls {
			if call.Hotness == summary.Hot {
				fmt.Println(index.GetName(e.Value), "often calls", index.GetName(call.Callee))
			}
		}
	}
	// Output: sampled often calls jumps
}
