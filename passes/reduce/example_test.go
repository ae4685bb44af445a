package reduce_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/reduce"
)

func ExampleRun() {
	m, err := bitcode.Load("testdata/program.bc")
	if err != nil {
		log.Fatal(err)
	}
	hasDivision := func(_ context.Context, c reduce.Candidate) (bool, error) {
		for f := range c.Module.Functions() {
			for inst := range f.Insts() {
				if inst.Op() == module.OpSDiv {
					return true, nil
				}
			}
		}
		return false, nil
	}
	result, err := reduce.Run(context.Background(), m, hasDivision, reduce.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", result.Size)
	// Output: {Globals:1 Blocks:1 Instructions:2}
}
