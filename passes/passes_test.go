package passes_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes"
	"github.com/bitcode/bitcode/passes/internal/passtest"
)

func ExampleRun() {
	m := module.New(module.LLVM(22))
	i128 := m.IntType(128)
	f := m.NewFunction("f", m.FuncType(i128))
	b := module.NewBuilder(f.NewBlock(""))
	b.Ret(b.Binary(module.OpShl, m.Int(i128, 3), m.Int(i128, 100)))

	if err := passes.Run(m, "fold,sccp,legalize=32"); err != nil {
		log.Fatal(err)
	}
	first := f.Entry().First()
	fmt.Println(first.Op(), first.Operand(0).BigInt())
	// Output: ret 3802951800684688204490109616128
}

// Generated modules have every instruction, in blocks that need not be in order or reachable.
func TestGeneratedModulesStillVerify(t *testing.T) {
	old := module.Dialect{Version: module.Version{Major: 3, Minor: 7}, TypedPointers: true}
	for _, d := range []module.Dialect{module.PNaCl(), old, module.LLVM(11), module.LLVM(14), module.LLVM(22)} {
		for seed := range uint64(passtest.SelectSize(40, 500)) {
			t.Run(fmt.Sprint(d, seed), func(t *testing.T) {
				m := generate.Module(generate.Seed(seed), d)
				data := testmodule.EncodeVerified(t, m)
				// Legalize rejects some wide operands of exception handling pads, and must then leave the module unchanged.
				text := testmodule.Print(t, m)
				err := passes.Run(m, "legalize=32")
				if err != nil && (!strings.Contains(err.Error(), "no insertion point") || testmodule.Print(t, m) != text) {
					t.Fatalf("legalize failed unexpectedly, or modified the module before it failed: %v", err)
				}
				for _, pipeline := range pipelines {
					if err != nil && strings.Contains(pipeline, "legalize") {
						continue
					}
					result := testmodule.EncodeVerified(t, runPipeline(t, data, pipeline))
					testmodule.RequireNoError(t, testmodule.Decode(t, result).Verify())
					if d == module.LLVM(22) && seed%10 == 0 && strings.Contains(pipeline, ",") {
						t.Run("LLVM", func(t *testing.T) { testenv.Run(t, result, "opt-22", "-passes=verify", "-disable-output") })
					}
				}
			})
		}
	}
}

func TestParse(t *testing.T) {
	pipeline, err := passes.Parse("sccp, legalize=32,sccp")
	if err != nil || len(pipeline) != 3 || pipeline[1].Name != "legalize=32" {
		t.Errorf("got %v, %v", pipeline, err)
	}
	for _, list := range []string{"", "fold,", "dce", "legalize=16", "fold=1"} {
		if _, err := passes.Parse(list); err == nil || !strings.Contains(err.Error(), "fold, sccp, legalize") {
			t.Errorf("%q gives error %v", list, err)
		}
	}
}
