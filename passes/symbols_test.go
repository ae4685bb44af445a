package passes_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/passes"
)

// TestSymbolPassesMatchOpt compares strip-debug, strip-names, internalize and globaldce with LLVM's passes.
func TestSymbolPassesMatchOpt(t *testing.T) {
	opt, dis := testenv.LLVMTool(t, "opt", 22), testenv.LLVMTool(t, "llvm-dis", 22)
	// Predecessors are in use-list order, and LLVM makes a node distinct when it deletes an operand.
	ignored := regexp.MustCompile(`; preds = .*|distinct `)
	inputs := map[string][]byte{
		"symbols.ll": testenv.Run(t, testenv.ReadFile(t, "testdata/symbols.ll"), testenv.LLVMTool(t, "llvm-as", 22)),
	}
	for name, level := range map[string]string{"classes.cpp": "-O0", "features.c": "-O2"} {
		inputs[name] = testenv.Run(t, nil, testenv.LLVMTool(t, "clang", 22), "-g", level, "-fno-discard-value-names", "-w",
			"-c", "-emit-llvm", "-o", "-", testenv.FixturePath(t, "programs/"+name))
	}
	for list, flags := range map[string]string{
		"strip-debug":                       "-strip-debug",
		"strip-debug,strip-names":           "-strip-debug -passes=strip-nondebug",
		"strip-debug,internalize":           "-strip-debug -passes=internalize -internalize-public-api-list=main",
		"strip-debug,globaldce":             "-strip-debug -passes=globaldce",
		"strip-debug,internalize,globaldce": "-strip-debug -passes=internalize,globaldce -internalize-public-api-list=main",
	} {
		for name, data := range inputs {
			t.Run(list+"/"+name, func(t *testing.T) {
				m := testmodule.Decode(t, data)
				testmodule.RequireNoError(t, passes.Run(m, list, passes.WithKeep("main")))
				testmodule.RequireNoError(t, m.Verify())
				expected := testenv.Run(t, testenv.Run(t, data, opt, append(strings.Fields(flags), "-f")...), dis)
				actual := testenv.Run(t, testmodule.EncodeVerified(t, m), dis)
				if diff := cmp.Diff(ignored.ReplaceAllString(string(expected), ""), ignored.ReplaceAllString(string(actual), "")); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestStripDebugKeepsReferencedUnit(t *testing.T) {
	for name, parts := range map[string]struct{ global, inst, named string }{
		"global attachment":      {global: ", !custom !4"},
		"instruction attachment": {inst: "fence seq_cst, !llvm.preserve.access.index !4"},
		"intrinsic argument":     {inst: "call i1 @llvm.type.test(ptr @g, metadata !4)"},
		"named metadata":         {named: "!custom = !{!4}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := testmodule.Parse(t, 22, `@g = global i32 0`+parts.global+`
				define void @f() !dbg !3 {
					`+parts.inst+`
					ret void
				}
				`+parts.named+`
				!llvm.module.flags = !{!0}
				!llvm.dbg.cu = !{!1, !5}
				!0 = !{i32 2, !"Debug Info Version", i32 3}
				!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, producer: "referenced", emissionKind: FullDebug, retainedTypes: !{!6})
				!2 = !DIFile(filename: "a.c", directory: "")
				!3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !1)
				!4 = !DICompositeType(tag: DW_TAG_structure_type, name: "local", scope: !3)
				!5 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, producer: "removed", emissionKind: FullDebug)
				!6 = !DIBasicType(name: "removed")`)
			testmodule.RequireNoError(t, passes.Run(m, "strip-debug"))
			// opt drops !llvm.dbg.cu if the debug information is invalid.
			data := testmodule.EncodeVerified(t, m)
			text := string(testenv.Run(t, data, testenv.LLVMTool(t, "opt", 22), "-S"))
			if !strings.Contains(text, "!llvm.dbg.cu") || !strings.Contains(text, `"referenced"`) || strings.Contains(text, `"removed"`) {
				t.Errorf("expected only the referenced unit, without its retained types:\n%s", text)
			}
		})
	}
}

func TestInternalizedComdatCompilesInEachRelease(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		m := testmodule.Parse(t, major, `target triple = "x86_64-unknown-linux-gnu"
			$a = comdat any
			@a = linkonce_odr global i32 1, comdat
			@b = linkonce_odr global i32 2, comdat($a)`)
		testmodule.RequireNoError(t, passes.Run(m, "internalize"))
		if text := testenv.Run(t, testmodule.EncodeVerified(t, m), testenv.LLVMTool(t, "llc", major)); strings.Contains(string(text), "comdat") {
			t.Errorf("the linker may merge the internal group:\n%s", text)
		}
	})
}

func TestStripNamesFinalizesPexe(t *testing.T) {
	m, err := pexe.Decode(testenv.Fixture(t, "pexe/hello.named.pexe"))
	testmodule.RequireNoError(t, err)
	testmodule.RequireNoError(t, passes.Run(m, "strip-names"))
	testmodule.RequireNoError(t, m.Verify())
	names := regexp.MustCompile(`[@%][A-Za-z_.][\w.]*`).FindAllString(testmodule.Print(t, m), -1)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "@llvm.") })
	if diff := cmp.Diff([]string{"@_start"}, names); diff != "" {
		t.Error(diff)
	}
}
