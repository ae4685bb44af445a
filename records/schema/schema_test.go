package schema_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
	"github.com/bitcode/bitcode/records/schema"
)

func Example() {
	format := schema.NewFormat(schema.NewBlock(8, "SHAPES",
		schema.NewRecord(1, "POLYGON", schema.Enum("fill", "none", "solid")).
			Repeating(schema.Signed.Named("x"), schema.Signed.Named("y")),
	))
	polygon := format.Block(8).Record(1)
	ops := []uint64{1, 0, 0, 4}
	for i := range len(ops) + 1 {
		fmt.Print(polygon.OperandName(schema.Versions{}, ops, i), " ")
	}
	fmt.Println(polygon.Operand(schema.Versions{}, ops, "fill"))
	fmt.Println(format.BlockName(8), format.RecordName(8, 1), format.BlockName(9), format.RecordName(8, 2))
	// Output:
	// fill x y x y 1 true
	// SHAPES POLYGON block 9 code 2
}

func TestFieldsCoverAnyOperands(t *testing.T) {
	operand := rapid.OneOf(rapid.Uint64Range(0, 4), rapid.Uint64())
	testenv.Check(t, 100, func(t *rapid.T) {
		ops := rapid.SliceOfN(operand, 0, 30).Draw(t, "ops")
		v := schema.Versions{Module: rapid.Uint64Range(0, 2).Draw(t, "module"), Summary: rapid.Uint64Range(0, 12).Draw(t, "summary")}
		for _, format := range []*schema.Format{llvm.Format, pnacl.Format, nil} {
			for block := range uint64(28) {
				for code := range uint64(70) {
					at := 0
					for _, f := range format.Block(block).Record(code).AppendFields(nil, v, ops) {
						if f.Start != at || f.End < at || f.Len == nil && f.End != at+1 || f.Name == "" {
							t.Fatalf("block %d, record %d: field %q is %d to %d after %d", block, code, f.Name, f.Start, f.End, at)
						}
						at = f.End
					}
					if at != len(ops) {
						t.Fatalf("block %d, record %d: the fields end at %d", block, code, at)
					}
				}
			}
		}
	})
}
