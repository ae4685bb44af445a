package module_test

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

// A verifyCase is a valid module in assembly, and one that differs from it only in violating one rule.
type verifyCase struct {
	expected       string // part of the error
	isStrict       bool
	valid, invalid string
}

const debugPrelude = `!llvm.dbg.cu = !{!90}
!llvm.module.flags = !{!92}
!90 = distinct !DICompileUnit(language: DW_LANG_C, file: !91, emissionKind: FullDebug)
!91 = !DIFile(filename: "a.c", directory: "/")
!92 = !{i32 2, !"Debug Info Version", i32 3}
!93 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{null}), isDefinition: true, unit: !90)
!94 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!95 = !DILocalVariable(name: "a", arg: 1, scope: !93, type: !94)
!96 = !DILocation(line: 1, scope: !93)
!97 = distinct !DISubprogram(name: "g", type: !DISubroutineType(types: !{null}), isDefinition: true, unit: !90)
`

func readVerifyCases(t *testing.T) (cases []verifyCase) {
	choice := regexp.MustCompile(`«([^|]*)\|([^»]*)»`)
	for _, section := range strings.Split(string(testenv.ReadFile(t, "testdata/verify_cases.txt")), "\n--- ")[1:] {
		title, lines, _ := strings.Cut(section+"\n", "\n")
		var text, body, attachment string
		for line := range strings.Lines(lines) {
			switch {
			case line == "node\n":
				text += "!nodes = !{!0}\n"
				fallthrough
			case line == "debug\n":
				text, attachment = text+debugPrelude, "!dbg !93"
			case strings.HasPrefix(line, "  "):
				body += line
			default:
				text += line
			}
		}
		text = "define void @f(ptr %p, i32 %n, float %x, <4 x i32> %v) " + attachment + " {\n" + body + "  ret void\n}\n" + text
		expected, isStrict := strings.CutPrefix(title, "strict: ")
		cases = append(cases, verifyCase{expected, isStrict, choice.ReplaceAllString(text, "$1"), choice.ReplaceAllString(text, "$2")})
	}
	return cases
}

// assembleWithLLVM returns nil if a release cannot parse the text.
func assembleWithLLVM(t *testing.T, major uint8, text string) []byte {
	if LLVM(major).TypedPointers {
		text = regexp.MustCompile(`\bptr\b`).ReplaceAllString(text, "i8*")
	}
	command := exec.Command(testenv.LLVMTool(t, "llvm-as", major), "-disable-verify")
	command.Stdin = strings.NewReader(text)
	data, err := command.Output()
	if err != nil {
		return nil
	}
	return data
}

// findLLVMErrors returns what a release prints about a file, which includes the warning about invalid debug information.
func findLLVMErrors(t *testing.T, major uint8, data []byte) (messages string) {
	t.Helper()
	flag := "-passes=verify"
	if major < 14 {
		flag = "-verify"
	}
	path := testenv.TempFile(t, "case.bc", data)
	// Each tool reports errors that the other omits.
	for _, arguments := range [][]string{{"opt", flag, "-disable-output"}, {"llvm-dis", "-o", path + ".ll"}} {
		command := exec.Command(testenv.LLVMTool(t, arguments[0], major), append(arguments[1:], path)...)
		command.Env = append(command.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
		if output, err := command.CombinedOutput(); err != nil || len(output) > 0 {
			return fmt.Sprintf("%v: %s", err, output)
		}
	}
	return ""
}

// Whatever a release can assemble gets that release's verdict.
func TestVerifyCasesMatchEachRelease(t *testing.T) {
	cases := readVerifyCases(t)
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		for _, c := range testenv.Sample(cases, 4+int(major)%3) {
			for _, text := range []string{c.valid, c.invalid} {
				if data := assembleWithLLVM(t, major, text); data != nil {
					actual, expected := verifyBytes(data), findLLVMErrors(t, major, data)
					if isSnapshot := major == 5; isSnapshot && actual == nil {
						continue // this build's files give only a lower bound of their release, so some rules are not applied
					}
					if (actual == nil) != (expected == "") {
						t.Errorf("%s: got %v, but LLVM prints %.300q", c.expected, actual, expected)
					}
				}
			}
		}
	})
}

func TestVerifyCases(t *testing.T) {
	for _, c := range readVerifyCases(t) {
		t.Run(c.expected, func(t *testing.T) {
			verifyText := func(text string, options ...VerifyOption) error {
				m, err := ll.Parse([]byte(text), ll.WithVersion(22))
				if err != nil {
					t.Fatal(err)
				}
				return m.Verify(options...)
			}
			if err := verifyText(c.valid, WithStrictRules(true)); err != nil {
				t.Errorf("the valid module: %v", err)
			}
			if err := verifyText(c.invalid, WithStrictRules(c.isStrict)); err == nil || !strings.Contains(err.Error(), c.expected) {
				t.Errorf("the invalid module: got %v", err)
			}
			if c.isStrict {
				assertEqual(t, verifyText(c.invalid, WithStrictRules(false)), nil)
			}
			if strings.Contains(c.invalid, debugPrelude) {
				assertEqual(t, verifyText(c.invalid, WithoutDebugInfoRules()), nil)
			}
		})
	}
}

func TestVerifyReportsManyErrorsInOrder(t *testing.T) {
	m := New(LLVM(22))
	i32 := m.IntType(32)
	m.DeclareVariable("v", i32).Linkage = Internal
	for k := range 40 {
		f := m.NewFunction(fmt.Sprint("f", k), m.FuncType(m.VoidType(), i32))
		b := NewBuilder(f.NewBlock(""))
		for n := range 1000 {
			if sum := b.Add(f.Arg(0), f.Arg(0)); k%3 == 0 && n%500 == 0 {
				sum.Inst().SetOperand(1, m.Bool(true))
			}
		}
		b.RetVoid()
	}
	all, _ := errors.AsType[VerifyErrors](m.Verify(WithMaxErrors(100), WithWorkers(1)))
	assertEqual(t, len(all), 1+2*14)
	assertEqual(t, all[2].Error(), "function @f0, block 0, instruction 500 (add): operand 1 has type i1, expected i32")
	for _, count := range []int{1, 2, 20} {
		assertEqual(t, m.Verify(WithMaxErrors(count), WithWorkers(4)).Error(), all[:count].Error())
	}
	assertEqual(t, m.Verify().Error(), all[0].Error())
}

func TestVerifyChecksManglingOfBuiltModules(t *testing.T) {
	m := New(LLVM(22))
	count := m.DeclareIntrinsic("llvm.ctpop", m.IntType(32))
	b := NewBuilder(m.NewFunction("f", m.FuncType(m.IntType(32))).NewBlock(""))
	b.Ret(b.Call(count, m.Int(m.IntType(32), 1)))
	mustVerify(t, m)
	count.SetName("llvm.ctpop.i64")
	assertEqual(t, strings.HasSuffix(fmt.Sprint(m.Verify()), "expected llvm.ctpop.i32"), true)
	assertEqual(t, verifyBytes(testmodule.Must(bc.Encode(m))(t)), nil) // LLVM's reader renames it
}

// LLVM's parser refuses these.
func TestVerifyChecksAttributePositions(t *testing.T) {
	for expected, group := range map[string]AttributeGroup{
		"attributes of parameter 0: noinline is not valid in this position": {ParamSlot(0), []Attribute{{Kind: AttrNoInline}}},
		"attributes of the function: inreg is not valid in this position":   {FunctionSlot, []Attribute{{Kind: AttrInReg}}},
		"attributes of the result: nest is not valid in this position":      {ResultSlot, []Attribute{{Kind: AttrNest}}},
		"the result of a function with sret has type ptr, expected void":    {ParamSlot(0), nil},
	} {
		m := New(LLVM(22))
		if group.Attributes == nil {
			group.Attributes = []Attribute{{Kind: AttrSRet, Type: m.IntType(8)}}
		}
		m.NewFunction("f", m.FuncType(m.PointerType(nil, 0), m.PointerType(nil, 0))).SetAttributes(m.NewAttributes(group))
		assertEqual(t, fmt.Sprint(m.Verify()), "function @f: "+expected)
	}
}

func TestTextGetsAReleaseThatVerifiesIt(t *testing.T) {
	m := testmodule.Must(ll.Parse([]byte(`!llvm.module.flags = !{!0} !0 = !{i32 8, !"PIC Level", i32 2}`)))(t)
	assertEqual(t, m.Dialect().Version.Major, 15)
	mustVerify(t, m)
}

// LLVM's parser refuses the first case, and its verdict on the second depends on unrelated bits of the call.
func TestVerifyChecksRulesWithoutAStableVerdictInLLVM(t *testing.T) {
	m := testmodule.Must(ll.Parse([]byte("define void @f() { ret void }"), ll.WithVersion(22)))(t)
	m.Function("f").Linkage = ExternWeak
	assertEqual(t, fmt.Sprint(m.Verify()), "function @f: a definition cannot have extern_weak linkage")
	assertEqual(t, verifyBytes(testmodule.Must(bc.Encode(m))(t)), nil)

	m = testmodule.Must(ll.Parse([]byte("define void @f() { call void @f() jumptable ret void }"), ll.WithVersion(22)))(t)
	assertEqual(t, strings.Contains(fmt.Sprint(m.Verify(WithStrictRules(false))), "only a function can have the attribute jumptable"), true)
}

func TestVerifyAcceptsSingleElementTuplesAsDebugValues(t *testing.T) {
	for tuple, expected := range map[string]bool{"!{null}": true, "!{i32 1}": true, "!{!94}": false, "!{null, null}": false} {
		text := "declare void @llvm.dbg.value(metadata, metadata, metadata)\ndefine void @f() !dbg !93 {\n" +
			"call void @llvm.dbg.value(metadata " + tuple + ", metadata !95, metadata !DIExpression()), !dbg !96\nret void }\n" + debugPrelude
		if err := testmodule.Must(ll.Parse([]byte(text), ll.WithVersion(16)))(t).Verify(); (err == nil) != expected {
			t.Errorf("%s: got %v, expected valid=%t", tuple, err, expected)
		}
	}
}

func TestVerifyDoesNotRetainModule(t *testing.T) {
	var modules []weak.Pointer[Module]
	for _, c := range readVerifyCases(t) {
		m, err := ll.Parse([]byte(c.invalid), ll.WithVersion(22))
		if err != nil {
			t.Fatal(err)
		}
		assertEqual(t, m.Verify() != nil, true)
		modules = append(modules, weak.Make(m))
	}
	runtime.GC() // one collection leaves the contents of a sync.Pool alive
	for k, m := range modules {
		if m.Value() != nil {
			t.Errorf("the module of case %d is still reachable", k)
		}
	}
}
