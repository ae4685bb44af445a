package link_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/link"
)

// formatFlags returns a module with up to three flags.
func formatFlags(flags ...string) string {
	text := "!llvm.module.flags = !{" + strings.Join([]string{"!0", "!1", "!2"}[:len(flags)], ", ") + "}\n"
	for k, flag := range flags {
		text += fmt.Sprintf("!%d = !{%s}\n", k, flag)
	}
	return text
}

// formatDebugModule returns a module with one variable of the C++ type S.
func formatDebugModule(variable, typeFields string) string {
	return `@` + variable + ` = global i32 0, !dbg !3
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug, globals: !{!3})
!2 = !DIFile(filename: "s.h", directory: "/")
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "` + variable + `", scope: !1, file: !2, type: !5, isDefinition: true)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "S", identifier: "_ZTS1S", ` + typeFields + `)
!6 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !5, baseType: !5)`
}

const structorType = "{ i32, ptr, ptr }"

var linkCases = []struct {
	name     string
	major    uint8 // 0 is 22
	sources  []string
	expected []string // see expectFragments
	problem  string   // a part of the error
}{
	{
		name:     "definition replaces declaration",
		sources:  []string{"declare hidden void @f()\ndefine void @g() { call void @f()\nret void }", "define void @f() { ret void }"},
		expected: []string{"define hidden void @f()", "not declare"},
	},
	{
		name:     "function replaces variable",
		sources:  []string{"@f = external global i8\n@p = global ptr @f", "define void @f() { ret void }"},
		expected: []string{"@p = global ptr @f", "define void @f()", "not external"},
	},
	{
		name:     "address spaces differ",
		sources:  []string{"@v = external global i8\n@p = global ptr @v", "@v = addrspace(1) global i8 1"},
		expected: []string{"@p = global ptr addrspacecast (ptr addrspace(1) @v to ptr)"},
	},
	{
		name: "precedence of linkages",
		sources: []string{
			"@a = weak global i8 1\n@b = linkonce global i8 1\n@c = weak global i8 1\n@d = available_externally global i8 1\n@e = global i8 1\n" +
				"@use = global [2 x ptr] [ptr @b, ptr @d]",
			"@a = global i8 2\n@b = weak global i8 2\n@c = weak global i8 2\n@d = global i8 2\n@e = weak global i8 2",
		},
		expected: []string{"@a = global i8 2", "@b = weak global i8 2", "@c = weak global i8 1", "@d = global i8 2", "@e = global i8 1"},
	},
	{
		name:     "largest common symbol",
		sources:  []string{"@c = common global i32 0, align 16", "@c = common global i64 0, align 8", "@c = common global i8 0"},
		expected: []string{"@c = common global i64 0, align 16"},
	},
	{
		name:     "properties merge",
		sources:  []string{"@a = external protected unnamed_addr constant i8\n@p = global ptr @a", "@a = external hidden local_unnamed_addr global i8"},
		expected: []string{"@a = external hidden local_unnamed_addr global i8"},
	},
	{
		name:     "local symbols are renamed",
		sources:  []string{"@x = internal global i8 1\n@p = global ptr @x", "@x = global i8 2", "@x = internal global i8 3\n@q = global ptr @x"},
		expected: []string{"@x = global i8 2", "@p = global ptr @x.1", "@q = global ptr @x.2"},
	},
	{
		name:     "unused globals are dropped",
		sources:  []string{"@a = internal global i8 1\n@b = linkonce_odr global i8 1\ndeclare void @f()", "@c = global i8 1"},
		expected: []string{"not @a", "not @b", "not @f"},
	},
	{
		name:     "variables keep their order",
		sources:  []string{"@b = external global i8\n@p = global ptr @b", "@a = internal global i8 1, section \"s\"\n@b = global i8 2, section \"s\"\n@q = global ptr @a"},
		expected: []string{"@a = internal global i8 1, section \"s\"\n@b = global i8 2"},
	},
	{
		name:     "first comdat prevails",
		sources:  []string{"$c = comdat any\n@c = global i8 1, comdat", "$c = comdat any\n@c = global i8 2, comdat\n@d = global i8 2, comdat($c)"},
		expected: []string{"@c = global i8 1", "not @d"},
	},
	{
		name:     "comdat brings its members",
		sources:  []string{"$c = comdat any\n@c = linkonce global i8 1, comdat\n@d = linkonce global i8 1, comdat($c)\n@p = global ptr @c", ""},
		expected: []string{"@d = linkonce global i8 1, comdat($c)"},
	},
	{
		name:     "largest comdat prevails",
		sources:  []string{"$c = comdat largest\n@c = global i8 1, comdat\n@d = global i8 1, comdat($c)", "$c = comdat largest\n@c = global i16 2, comdat"},
		expected: []string{"@c = global i16 2, comdat", "not @d"},
	},
	{
		name:     "nodeduplicate keeps both",
		sources:  []string{"$c = comdat nodeduplicate\n@c = weak global i8 1, comdat", "$c = comdat nodeduplicate\n@c = global i8 2, comdat"},
		expected: []string{"@c = global i8 2, comdat", "private global i8 1, comdat($c)"},
	},
	{
		name:     "exactmatch",
		sources:  []string{"$c = comdat exactmatch\n@c = global i8 1, comdat", "$c = comdat exactmatch\n@c = global i8 1, comdat"},
		expected: []string{"@c = global i8 1, comdat"},
	},
	{
		name: "constructor goes with its key",
		sources: []string{
			"@k = weak global i8 1\n@llvm.global_ctors = appending global [1 x " + structorType + "] [" + structorType + " { i32 1, ptr @f, ptr @k }]\ndefine internal void @f() { ret void }",
			"@k = weak global i8 2\n@llvm.global_ctors = appending global [2 x " + structorType + "] [" + structorType + " { i32 2, ptr @g, ptr @k }, " +
				structorType + " { i32 3, ptr @h, ptr null }]\ndefine internal void @g() { ret void }\ndefine internal void @h() { ret void }",
		},
		expected: []string{"[2 x " + structorType + "]", "{ i32 1, ptr @f, ptr @k }, " + structorType + " { i32 3, ptr @h", "not @g"},
	},
	{
		name:     "alias keeps an overridden target",
		sources:  []string{"@v = global i8 1", "@v = weak global i8 2\n@a = alias i8, ptr @v"},
		expected: []string{"@v = global i8 1", "@v.1 = internal global i8 2", "@a = alias i8, ptr @v.1"},
	},
	{
		name:     "ifunc",
		sources:  []string{"declare void @f()\n@p = global ptr @f", "@f = ifunc void (), ptr @r\ndefine internal ptr @r() { ret ptr null }"},
		expected: []string{"@f = ifunc void (), ptr @r", "define internal ptr @r"},
	},
	{
		name:     "block address",
		sources:  []string{"@p = global ptr blockaddress(@f, %b)\ndefine internal void @f() { br label %b\nb: ret void }", ""},
		expected: []string{"blockaddress(@f, %b)"},
	},
	{
		name:     "structures merge",
		sources:  []string{"%A = type { i8 }\n@a = global %A zeroinitializer", "%B = type { i8 }\n%A = type { i16 }\n@b = global %B zeroinitializer\n@c = global %A zeroinitializer"},
		expected: []string{"@b = global %A zeroinitializer", "%A.1 = type { i16 }", "not %B"},
	},
	{
		name:  "typed pointers",
		major: 14,
		sources: []string{
			"%L = type opaque\n@l = external global %L\n@p = global %L* @l\ndeclare void @f(...)\ndefine void @g() { call void (...) @f()\nret void }\n@all = appending global [1 x i8] [i8 1]",
			"%L = type { %L* }\n@l = global %L zeroinitializer\ndefine void @f() { ret void }\n@all = appending global [1 x i8] [i8 2]",
		},
		expected: []string{"%L = type { %L* }", "@p = global %L* @l", "bitcast (void ()* @f to void (...)*)()", `[2 x i8] c"\01\02"`},
	},
	{
		name:     "nocallback is removed",
		sources:  []string{"declare void @f() nocallback nounwind\n@p = global ptr @f", ""},
		expected: []string{"{ nounwind }"},
	},
	{
		name:     "assembly and named metadata",
		sources:  []string{"module asm \"a\"\n!n = !{!0}\n!0 = !{!\"x\"}", "module asm \"b\"\n@v = internal global i8 0\n!n = !{!0, !1}\n!0 = !{!\"x\"}\n!1 = !{ptr @v}"},
		expected: []string{"module asm \"a\"\nmodule asm \"b\"", "!n = !{!0, !1}", "!1 = !{null}"},
	},
	{
		name: "flags that combine",
		sources: []string{
			formatFlags(`i32 7, !"max", i32 1`, `i32 8, !"min", i32 2`, `i32 8, !"absent", i32 2`),
			formatFlags(`i32 7, !"max", i32 2`, `i32 8, !"min", i32 1`, `i32 8, !"late", i32 2`),
		},
		expected: []string{`!"max", i32 2`, `!"min", i32 1`, `!"absent", i32 0`, `!"late", i32 0`},
	},
	{
		name: "flags that append and override",
		sources: []string{
			formatFlags(`i32 5, !"all", !{!"a"}`, `i32 6, !"unique", !{!"b"}`, `i32 1, !"k", i32 1`),
			formatFlags(`i32 5, !"all", !{!"a"}`, `i32 6, !"unique", !{!"b", !"c"}`, `i32 4, !"k", i32 2`),
		},
		expected: []string{`!{!"a", !"a"}`, `!{!"b", !"c"}`, `i32 4, !"k", i32 2`},
	},
	{
		name:     "debug type definition replaces declaration",
		sources:  []string{formatDebugModule("a", "flags: DIFlagFwdDecl"), formatDebugModule("b", "size: 32, elements: !{!6}"), formatDebugModule("c", "size: 64")},
		expected: []string{"size: 32", "not size: 64", "not DIFlagFwdDecl"},
	},

	{name: "defined twice", sources: []string{"@v = global i8 1", "@w = global i8 1", "@v = global i8 1"}, problem: "symbol @v is defined twice: in file0 and in file2"},
	{name: "appending and external", sources: []string{"@v = appending global [1 x i8] [i8 1]", "@v = global [1 x i8] [i8 1]"}, problem: "@v is appending in only one module: in file0 and in file1"},
	{name: "appending types", sources: []string{"@v = appending global [1 x i8] [i8 1]", "@v = appending global [1 x i16] [i16 1]"}, problem: "differs in its element type"},
	{name: "comdat kinds", sources: []string{"$c = comdat any\n@c = global i8 1, comdat", "$c = comdat samesize\n@c = global i8 1, comdat"}, problem: `comdat "c" has the selection kinds any and samesize: in file0 and in file1`},
	{name: "comdat sizes", sources: []string{"$c = comdat samesize\n@c = global i8 1, comdat", "$c = comdat samesize\n@c = global i16 1, comdat"}, problem: "has 1 and 2 bytes"},
	{name: "comdat contents", sources: []string{"$c = comdat exactmatch\n@c = global i8 1, comdat", "$c = comdat exactmatch\n@c = global i8 2, comdat"}, problem: "different contents"},
	{name: "flag values", sources: []string{formatFlags(`i32 1, !"k", i32 1`), formatFlags(`i32 1, !"k", i32 2`)}, problem: `module flag "k" has the values i32 1 and i32 2: in file0 and in file1`},
	{name: "flag behaviors", sources: []string{formatFlags(`i32 1, !"k", i32 1`), formatFlags(`i32 7, !"k", i32 1`)}, problem: "has the behaviors 1 and 7"},
	{
		name:    "flag requirement",
		sources: []string{formatFlags(`i32 1, !"k", i32 1`, `i32 3, !"r", !{!"k", i32 1}`), formatFlags(`i32 4, !"k", i32 2`)},
		problem: `module flag "k" does not have the required value i32 1: in file0 and in file1`,
	},
}

func parseModules(t *testing.T, major uint8, texts ...string) (modules []*module.Module) {
	t.Helper()
	for k, text := range texts {
		modules = append(modules, parseModule(t, major, fmt.Sprint("file", k), text))
	}
	return modules
}

func TestLink(t *testing.T) {
	for _, c := range linkCases {
		major := cmp.Or(c.major, 22)
		t.Run(c.name, func(t *testing.T) {
			sources := parseModules(t, major, c.sources...)
			m := module.New(sources[0].Dialect())
			err := link.Link(m, sources)
			if c.problem == "" {
				testmodule.RequireNoError(t, err)
				expectFragments(t, printVerified(t, m), c.expected...)
			} else if !errors.As(err, new(*link.ConflictError)) || !strings.Contains(err.Error(), c.problem) {
				t.Errorf("got %v, expected a conflict with %q", err, c.problem)
			}

			if err == nil {
				linked := module.New(m.Dialect())
				linker := link.New(linked)
				for _, source := range parseModules(t, major, c.sources...) {
					testmodule.RequireNoError(t, linker.Add(link.Input{Module: source, IsConsumed: true}))
				}
				testmodule.RequireNoError(t, linker.Finish())
				if diff := gocmp.Diff(printVerified(t, m), printVerified(t, linked)); diff != "" {
					t.Errorf("with IsConsumed: %s", diff)
				}
			}

			t.Run("llvm-link", func(t *testing.T) {
				args := []string{"-S"}
				for _, source := range sources {
					args = append(args, testenv.TempFile(t, "source.bc", testmodule.Encode(t, source)))
				}
				expected, expectedErr := testenv.Try(t, nil, testenv.LLVMTool(t, "llvm-link", major), args...)
				if (err == nil) != (expectedErr == nil) {
					t.Fatalf("got %v, but llvm-link gives %v", err, expectedErr)
				}
				if err == nil {
					actual := testenv.Run(t, testmodule.Encode(t, m), testenv.LLVMTool(t, "llvm-dis", major))
					if diff := gocmp.Diff(normalizeLines(string(expected)), normalizeLines(string(actual))); diff != "" {
						t.Error(diff)
					}
				}
			})
		})
	}
}

func TestErrorRestoresDestination(t *testing.T) {
	for _, c := range linkCases {
		t.Run(c.name, func(t *testing.T) {
			modules := parseModules(t, cmp.Or(c.major, 22), append(c.sources[:len(c.sources):len(c.sources)], "@twice = global i8 0", "@twice = global i8 0")...)
			m := modules[0]
			before := testmodule.Encode(t, m)
			if link.Link(m, modules[1:]) == nil {
				t.Fatal("expected an error")
			}
			if !bytes.Equal(before, testmodule.Encode(t, m)) {
				t.Fatalf("the destination changed to:\n%s", printVerified(t, m))
			}
			if c.problem == "" {
				testmodule.RequireNoError(t, link.Link(m, modules[1:len(modules)-1]))
				expectFragments(t, printVerified(t, m), "@twice")
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	sources := parseModules(t, 22,
		"target triple = \"x86_64-unknown-linux-gnu\"\ntarget datalayout = \"e\"\n"+formatFlags(`i32 2, !"k", i32 1`),
		"target triple = \"mips-unknown-linux-gnu\"\ntarget datalayout = \"E\"\n"+formatFlags(`i32 2, !"k", i32 2`))
	var warnings []string
	testmodule.RequireNoError(t, link.Link(sources[0], sources[1:], link.WithWarnings(func(message string) { warnings = append(warnings, message) })))
	expectFragments(t, strings.Join(warnings, "\n"), "the data layout differs", `"mips-unknown-linux-gnu": in file0 and in file1`, `"k" has the values`)
	expectFragments(t, printVerified(t, sources[0]), "x86_64", `!"k", i32 1`)
}

func TestOnlyNeeded(t *testing.T) {
	const program = "declare void @f()\ndefine void @main() { call void @f()\nret void }"
	const first = "define void @g() { call void @h()\nret void }\ndefine weak void @h() { unreachable }\ndefine void @unused() { ret void }"
	const second = "declare void @g()\ndefine void @f() { call void @g()\nret void }\ndefine void @h() { ret void }"

	modules := parseModules(t, 22, program, first, second)
	testmodule.RequireNoError(t, link.Link(modules[0], modules[1:], link.WithOnlyNeeded()))
	expectFragments(t, printVerified(t, modules[0]), "define void @f", "declare void @g", "not @h", "not @unused")

	modules = parseModules(t, 22, program, first, second)
	linker := link.New(modules[0], link.WithOnlyNeeded())
	testmodule.RequireNoError(t, linker.AddArchive([]link.Input{{Module: modules[1]}, {Module: modules[2]}}))
	testmodule.RequireNoError(t, linker.Finish())
	expectFragments(t, printVerified(t, modules[0]), "define void @g", "define void @h", "not unreachable", "not @unused")
	if number := linker.InputNumber(&modules[0].Function("h").Global); number != 2 {
		t.Errorf("@h comes from input %d, expected 2", number)
	}
	if !*storage.Of(modules[1]).Pending(modules[1].Function("unused")) {
		t.Error("the body of @unused was decoded")
	}
}

func TestUnlinkableInputs(t *testing.T) {
	m := module.New(module.LLVM(22))
	for expected, source := range map[string]*module.Module{"into itself": m, "pexe": module.New(module.PNaCl())} {
		if err := link.Link(m, []*module.Module{source}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error with %q", err, expected)
		}
	}
}

func TestAllocationIsLinear(t *testing.T) {
	measureBytes := func(count int) uint64 {
		sources := make([]*module.Module, count)
		for k := range sources {
			m := module.New(module.LLVM(14))
			f := m.NewFunction(fmt.Sprint("f", k), m.FuncType(m.VoidType()))
			b := module.NewBuilder(f.NewBlock(""))
			b.Call(m.NewFunction(fmt.Sprint("f", k+1), m.VariadicFuncType(m.VoidType())))
			b.RetVoid()
			m.AddConstructors(1, f)
			m.AddUsed(m.GlobalString("text").StripPointerCasts().Global())
			m.Asm = "nop"
			m.SetModuleFlag(module.FlagAppend, "list", m.NewTuple(f.Value()).Value())
			m.SetNamedMetadata("list", m.NewDistinctTuple())
			sources[k] = m
		}
		return testenv.MeasureAllocatedBytes(func() { testmodule.RequireNoError(t, link.Link(module.New(module.LLVM(14)), sources)) })
	}
	if small, large := measureBytes(300), measureBytes(3000); large > 12*small {
		t.Errorf("300 inputs allocate %d bytes, and 3000 allocate %d", small, large)
	}
}

// Before LLVM 3.6 an attachment can be a function-local tuple, which is no part of the module's metadata.
func TestLinkKeepsLocalAttachments(t *testing.T) {
	for _, row := range testenv.Manifest(t, "llvm") {
		if !strings.Contains(row.Path, "function-local-metadata") {
			continue
		}
		source, err := bc.Decode(testenv.ReadFile(t, row.Path))
		testmodule.RequireNoError(t, err)
		m := module.New(source.Dialect())
		testmodule.RequireNoError(t, link.Link(m, []*module.Module{source}))
		expectFragments(t, printVerified(t, m), "ret void, !baz !{i32 %v}")
		return
	}
	t.Error("the corpus has no file with function-local metadata")
}
