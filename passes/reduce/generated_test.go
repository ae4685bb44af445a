package reduce_test

import (
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/reduce"
)

// Generated modules have every instruction. Each must survive any sequence of edits, and none may keep the reducer
// from removing everything.
func TestGeneratedModules(t *testing.T) {
	dialects := []module.Dialect{module.PNaCl(), module.LLVM(22), module.LLVM(14)}
	testenv.Check(t, 40, func(t *rapid.T) {
		m := fuzz.Module(rapid.SampledFrom(dialects).Draw(t, "dialect")).Draw(t, "module")
		printable := func(c reduce.Candidate) error { _, err := formatModule(c.Module); return err }
		_, err := reduce.Run(context.Background(), m, newPseudorandomTest(8, rapid.Byte().Draw(t, "seed"), printable), reduce.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result, err := reduce.Run(context.Background(), m, newSubstringTest(), reduce.Options{})
		if err != nil || result.Size.Instructions != result.Size.Globals || !m.Dialect().PNaCl && result.Size.Globals > 0 {
			got, _ := formatModule(result.Module)
			t.Fatalf("%v; the result is\n%s", err, got)
		}
	})
}
