package link_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/link"
)

const library = `$c = comdat any
@counter = internal global i32 0, !dbg !3
@unrelated = global i32 0, !dbg !6
@other = alias void (), ptr @leaf
define linkonce_odr void @top() comdat($c) !dbg !8 { call void @middle(), !dbg !9
ret void }
define linkonce_odr void @sibling() comdat($c) { ret void }
define internal void @middle() { store i32 1, ptr @counter
call void @other()
ret void }
define void @leaf() { ret void }
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!kernels = !{!10, !11}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug, globals: !{!3, !6})
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "counter", scope: !1, type: !5, isDefinition: true)
!5 = !DIBasicType(name: "int")
!6 = !DIGlobalVariableExpression(var: !7, expr: !DIExpression())
!7 = distinct !DIGlobalVariable(name: "unrelated", scope: !1, type: !5, isDefinition: true)
!8 = distinct !DISubprogram(name: "top", unit: !1, spFlags: DISPFlagDefinition)
!9 = !DILocation(line: 1, scope: !8)
!10 = !{ptr @top, !"first"}
!11 = !{ptr @sibling, !"second"}`

func TestExtract(t *testing.T) {
	for _, c := range []struct {
		names    []string
		options  []link.Option
		expected []string
	}{
		{[]string{"top"}, nil, []string{
			"define weak_odr void @top()", "declare hidden void @middle()", "DICompileUnit", `!"first"`,
			"not comdat", "not counter", "not unrelated", "not second",
		}},
		{[]string{"top", "sibling"}, nil, []string{"@sibling() comdat($c)"}},
		{[]string{"top"}, []link.Option{link.WithRecursive()}, []string{
			"define hidden void @middle()", "@counter = external hidden global i32", "@other = alias", "define void @leaf()",
		}},
		{[]string{"middle"}, nil, []string{"declare void @other()", "not @leaf", "not DICompileUnit"}},
		{[]string{"counter"}, nil, []string{"@counter = hidden global i32 0, !dbg", "globals: !", "not unrelated"}},
	} {
		t.Run(fmt.Sprint(c.names), func(t *testing.T) {
			m := parseModule(t, 22, "library", library)
			var globals []*module.Global
			for _, name := range c.names {
				globals = append(globals, m.Lookup(name).Global())
			}
			part, err := link.Extract(m, globals, c.options...)
			testmodule.RequireNoError(t, err)
			expectFragments(t, printVerified(t, part), c.expected...)
			testenv.Run(t, testmodule.Encode(t, part), testenv.LLVMTool(t, "opt", 22), "-passes=verify", "-disable-output")
		})
	}
}

func TestExtractRejectsForeignGlobal(t *testing.T) {
	other := module.New(module.LLVM(22))
	for _, g := range []*module.Global{nil, &other.NewVariable("v", other.Bool(true)).Global} {
		if _, err := link.Extract(module.New(module.LLVM(22)), []*module.Global{g}); err == nil {
			t.Errorf("expected an error for %v", g)
		}
	}
}

// makeSplittable removes what cannot span modules, and what a linker may choose: the names of structures.
func makeSplittable(m *module.Module) {
	addresses := map[module.Value]module.Value{}
	for c := range m.Constants() {
		if c.Kind() == module.ConstBlockAddress {
			addresses[c] = m.Zero(c.Type())
		}
	}
	m.Replace(addresses)
	for g := range m.Globals() {
		if g.Name() == "" {
			g.SetName("unnamed")
		}
		g.Comdat = nil
		if g.Linkage == module.AvailableExternally {
			g.Linkage = module.External
		}
	}
	for t := range m.Types() {
		if t.IsIdentified() {
			m.RenameStruct(t, "T")
		}
	}
}

func TestPartsLinkToTheSameProgram(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		dialect := module.LLVM(rapid.SampledFrom([]uint8{7, 14, 22}).Draw(t, "release"))
		m := generate.Module(generate.Seed(rapid.Uint64().Draw(t, "seed")), dialect)
		makeSplittable(m)
		isAliased := map[*module.Global]bool{}
		for a := range m.Aliases() {
			isAliased[&a.Global], isAliased[a.BaseObject()], isAliased[a.Target().StripPointerCasts().Global()] = true, true, true
		}
		var all []*module.Global
		groups := make([][]*module.Global, 3)
		for g := range m.Globals() {
			if g.IsDeclaration() {
				continue
			}
			k := 0
			if !isAliased[g] {
				k = rapid.IntRange(0, len(groups)-1).Draw(t, "part")
			}
			all, groups[k] = append(all, g), append(groups[k], g)
		}
		extractAndLink := func(groups ...[]*module.Global) []string {
			var parts []*module.Module
			for _, group := range groups {
				part, err := link.Extract(m, group)
				testmodule.RequireNoError(t, err)
				testmodule.RequireNoError(t, part.Verify())
				parts = append(parts, part)
			}
			linked := module.New(dialect)
			testmodule.RequireNoError(t, link.Link(linked, parts))
			return normalizeLines(printVerified(t, linked))
		}
		if diff := cmp.Diff(extractAndLink(all), extractAndLink(groups...)); diff != "" {
			t.Fatal(diff)
		}
	})
}
