package pnacl_test

import (
	"fmt"

	"github.com/bitcode/bitcode/records/pnacl"
	"github.com/bitcode/bitcode/records/schema"
)

// No type follows a forward reference, as it would in LLVM's record of the same code.
func ExampleLookup() {
	add := pnacl.Lookup(pnacl.BlockFunction, pnacl.FuncBinOp)
	ops := []uint64{1<<32 - 1, 2, 0}
	for _, f := range add.AppendFields(nil, schema.Versions{Module: 1}, ops) {
		fmt.Println(add.Name, f.Name, ops[f.Start])
	}
	// Output:
	// BINOP lhs 4294967295
	// BINOP rhs 2
	// BINOP opcode 0
}
