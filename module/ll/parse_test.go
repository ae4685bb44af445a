package ll_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records"
)

func ExampleParse() {
	m, err := ll.Parse([]byte(`
define i32 @first(ptr %array) {
  %x = load i32, ptr %array
  ret i32 %x
}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Dialect().Version, m.Function("first").Entry().Terminator())

	_, err = ll.Parse([]byte("@g = global i32 null"), ll.WithFileName("g.ll"))
	fmt.Println(err)
	// Output:
	// 15.0 ret i32 %x
	// g.ll:1:17: expected a value of type i32, found "null"
}

func parseText(t *testing.T, text string, opts ...ll.Option) *module.Module {
	t.Helper()
	m, err := ll.Parse([]byte(text), opts...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestParseInvertsPrintOfGeneratedModules(t *testing.T) {
	dialects := []module.Dialect{module.PNaCl()}
	for _, major := range []uint8{5, 8, 14, 15, 19, 22, 23} {
		dialects = append(dialects, module.LLVM(major))
	}
	for _, d := range dialects {
		t.Run(d.Version.String(), func(t *testing.T) {
			testenv.Check(t, 20, func(t *rapid.T) {
				if err := fuzz.TextRoundTrip(fuzz.Module(d).Draw(t, "module")); err != nil {
					t.Fatal(err)
				}
			})
		})
	}
}

func TestParseInvertsPrintOfFixtures(t *testing.T) {
	for _, name := range append(testenv.Fixtures(t, "llvm/*.bc"), testenv.Fixtures(t, "pexe/*.pexe")...) {
		m, err := bitcode.Load(testenv.FixturePath(t, name))
		if err != nil {
			continue // an index, or several modules
		}
		if err := fuzz.TextRoundTrip(m); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestParseAgreesWithLLVM(t *testing.T) {
	assembler, disassembler := testenv.LLVMTool(t, "llvm-as", 22), testenv.LLVMTool(t, "llvm-dis", 22)
	ignored := regexp.MustCompile(`; preds.*|^source_filename.*|^\^.*|(atomGroup|denominator): -?\d{9,}`)
	disassemble := func(data []byte) (lines []string) {
		for line := range strings.Lines(string(testenv.Run(t, data, disassembler))) {
			// llvm-as truncates a wide atomGroup, and negates a wide denominator.
			lines = append(lines, ignored.ReplaceAllString(line, ""))
		}
		return lines
	}
	for _, name := range testenv.Fixtures(t, "llvm/*.ll") {
		text := testenv.Fixture(t, name)
		m, err := ll.Parse(text, ll.WithVersion(22))
		if errors.Is(err, ll.ErrRelease) {
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(disassemble(testenv.Run(t, text, assembler)), disassemble(testmodule.Encode(t, m))); diff != "" {
			t.Errorf("%s (-llvm-as +got):\n%s", name, diff)
		}
	}
}

func TestParseInfersDialect(t *testing.T) {
	for text, expected := range map[string]string{
		``:                                  "LLVM 14",
		`@p = global i8* null`:              "LLVM 14",
		`@p = global ptr null`:              "LLVM 15",
		`declare void @f(i8*, ptr)`:         "LLVM 15",
		`declare void @f() memory(none)`:    "LLVM 16",
		`declare void @f(i8*) memory(none)`: "LLVM 16, typed pointers",
		`declare void @f(i8* byval)`:        "LLVM 11",
		`@h = global half +inf`:             "LLVM 23",
		`@f = global float 0.1`:             "LLVM 23",

		`declare void @llvm.lifetime.start.p0(ptr)`:                                                "LLVM 22",
		`declare i8 @llvm.scmp.i8.i8(i8, i8)`:                                                      "LLVM 19",
		`!0 = !DIBasicType(num_extra_inhabitants: 1)`:                                              "LLVM 20",
		`!0 = !DISubprogram(isDefinition: false, variables: null)`:                                 "LLVM 6",
		"define void @f(i8* %p) {\n load i8* %p\n ret void\n}":                                     "LLVM 3.6",
		"define void @f() {\n or disjoint i8 1, 2\n ret void\n}":                                   "LLVM 18",
		"define void @f(ptr %p) {\n atomicrmw fadd ptr %p, <2 x half> undef acquire\n ret void\n}": "LLVM 19",
		"define void @f() {\n %p = alloca i8\n load i16, i16* %p\n load i8, ptr %p\n ret void\n}":  "LLVM 15",
		"; a comment\n; Dialect: LLVM 14, opaque pointers\n!n = !{}":                               "LLVM 14, opaque pointers",
	} {
		line, _, _ := strings.Cut(testmodule.PrintWithDialect(t, parseText(t, text)), "\n")
		if line != "; Dialect: "+expected {
			t.Errorf("%q: got %q, expected %s", text, line, expected)
		}
	}
}

func TestParseAcceptsHandwrittenForms(t *testing.T) {
	for _, c := range []struct {
		major          uint8
		text, expected string
	}{
		{22, "\uFEFF@a = global i8 1 ; one\r\n/* two */ @b = global ptr @a\r\n", "@b = global ptr @a"},
		{22, "define i8 @f(i8 %3) { br label %9 9: %20 = add i8 %3, 1 ret i8 %20 } @g = global i8 0", "%3 = add i8 %0, 1"},
		{22, "!n = !{!7}\n!7 = !{\n  i8 1,\n  !900000\n} !900000 = !{}", "!0 = !{i8 1, !1}"},
		{22, "@t = global ptr blockaddress(@f, %b)\ndefine void @f() {\n br label %b\nb:\n ret void\n}", "blockaddress(@f, %b)"},
		{22, "; one\r@a = global i8 1 ; two\r!0 = !{}\r@b = global i8 2\r", "@b = global i8 2"},
		{22, "@a = alias i8, ptr getelementptr (i8, ptr @b, i8 1)\n@b = global i16 0", "getelementptr (i8, ptr @b, i8 1)"},
		{22, "define i8 @f() {\n %x = call i8 @llvm.umax(i8 1, i8 2)\n ret i8 %x\n}", "declare i8 @llvm.umax.i8(i8, i8)"},
		{22, "define double @f() {\n %x = call double @llvm.dx.asdouble(i32 1, i32 2)\n ret double %x\n}", "declare double @llvm.dx.asdouble.i32(i32, i32)"},
		{22, "declare i8 @llvm.ctpop.i32(i8)", "declare i8 @llvm.ctpop.i8(i8)"},
		{22, "declare void @f(i8* nocapture) readonly argmemonly", "memory(argmem: read)\ndeclare void @f(ptr captures(none))"},
		{22, "!n = !{!0}\n!0 = distinct !DISubprogram(isLocal: true, isDefinition: false, isOptimized: true)", "spFlags: DISPFlagLocalToUnit | DISPFlagOptimized"},
		{22, "define void @f() {\n %p = alloca i8\n call void @llvm.lifetime.end.p0(i64 1, ptr %p)\n ret void\n}", "call void @llvm.lifetime.end.p0(ptr %p)"},
		{22, "@h = global [2 x half] [half 1.5, half 0x7FF0000000000000]", "[half 0xH3E00, half 0xH7C00]"},
		{22, "@w = global i128 u0xFFFFFFFFFFFFFFFFF", "i128 295147905179352825855"},
		{23, "@h = global [3 x half] [half 0x1.8p0, half -snan(0x1), half 0.1]", "[half 1.500000e+00, half -snan(0x1), half 9.997550e-02]"},
		{14, "@x = global i8 extractvalue ({i8, i8} insertvalue ({i8, i8} undef, i8 7, 1), 1)", "@x = global i8 7"},
	} {
		if got := testmodule.PrintWithDialect(t, parseText(t, c.text, ll.WithVersion(c.major), ll.WithVerifier())); !strings.Contains(got, c.expected) {
			t.Errorf("%q: expected %q in:\n%s", c.text, c.expected, got)
		}
	}
}

func TestParseSummaryEntriesSelectSummary(t *testing.T) {
	const entry = "^0 = module: (path: \"a\", hash: (0, 0, 0, 0, 0))\n"
	const fullFlag = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"ThinLTO\", i32 0}\n"
	for text, expected := range map[string]module.SummaryKind{entry: module.ThinSummary, fullFlag + entry: module.FullSummary, fullFlag: module.NoSummary} {
		if got := parseText(t, text).LTO.Summary; got != expected {
			t.Errorf("%q: got kind %d, expected %d", text, got, expected)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"@a = global ptr @b":               `1:17: expected a defined global, found "@b"`,
		"@a = global %T undef":             `1:13: expected a defined type, found "%T"`,
		"@a = global i8 0, align 3 ":       `1:25: expected an alignment that is a power of two`,
		"$c = comdat any\n$c = comdat any": `2:1: expected a new name, found a second definition of the comdat "$c"`,
		"!n = !{!3}":                       `1:8: expected a defined metadata node, found "!3"`,
		"@a = global [2 x i8] [i8 1]":      `1:27: expected 2 elements for type [2 x i8], found "]" after 1`,
		"@a = global float 0.1":            `1:19: LLVM 22 does not have a decimal literal`,
		"@a = global i8 \x1b":              `1:16: expected a token, found "\x1b"`,
		"@a = global\u00a0i8 0":            `1:12: expected a token, found "\u00a0"`,
		"!0 = !DIFile(name: \"a\")":        `1:14: expected a field of DIFile`,
		"!0 = !DILocation(line: 1)":        `1:25: expected the field "scope:" of DILocation`,

		"define void @f() {\n  call void @llvm.dx.discard(i8 0)\n  ret void\n}":                            `2:13: parameter 0 of llvm.dx.discard cannot have the type i8`,
		"define void @f() {\n  call void @llvm.dx.unknown()\n  ret void\n}":                                `2:13: LLVM 22 has no target-independent or DirectX intrinsic`,
		"define void @f() {\n  call half @llvm.dx.dot2(<2 x half> undef, <2 x half> undef)\n  ret void\n}": `2:13: llvm.dx.dot2 has 4 parameters`,

		"declare void @f()\ndeclare void @f()":                          `2:14: expected a new name`,
		"define void @f() {\n  ret void\n":                              `3:1: expected an instruction, found the end of the file`,
		"define void @f() {\n  br label %x\n}":                          `2:12: expected a defined value or block, found "%x"`,
		"define void @f() {\n  jump\n}\nnonsense":                       `2:3: expected an instruction, found "jump"`,
		"define void @f(i64 %x) {\n  %y = add i32 1, %x\n  ret void\n}": `2:19: expected a value of type i32, found "%x" of type i64`,
		"define void @f() {\n  %y = zext i8 1 to i8\n  ret void\n}":     `2:3: function @f`,
		"@a = global <4000000000 x i8> splat (i8 1)":                    `1:43: the input exceeds the limit OperandsPerByte`,
		"@a = external global " + strings.Repeat("{", 100):              `1:72: the input exceeds the limit TypeDepth`,
		"!0 = " + strings.Repeat("!{", 100):                             `1:106: the input exceeds the limit ConstantDepth`,
	} {
		limits := ll.WithLimits(records.Limits{TypeDepth: 50, ConstantDepth: 50})
		_, err := ll.Parse([]byte(text), ll.WithVersion(22), ll.WithVerifier(), limits)
		if e, ok := errors.AsType[*ll.SyntaxError](err); !ok || !strings.HasPrefix(e.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", text, err, expected)
		}
	}
}

func TestParseRejectsWhatLLVMRejects(t *testing.T) {
	for _, c := range []struct{ text, expected string }{
		{"target datalayout = \"A16777216\"", "1:8: unknown or malformed specification"},
		{"%a = type {%b}\n%b = type {[1 x %a]}", "1:1: expected a type of finite size"},
		{"@g = external global x86_amx", "1:22: expected the type of a global variable"},
		{"@g = external global [1 x x86_amx]", "1:27: expected the type of an element"},
		{"@g = external global <2 x target(\"dx.T\")>", "1:27: expected the type of an element"},
		{"declare target(\"aarch64.svcount\", 1) @f()", "1:16: expected 0 type and 0 integer parameters"},
		{"@g = global ptr getelementptr (<vscale x 1 x i8>, ptr @g, i8 1)", "1:32: expected a type of fixed size"},
		{"!0 = !DISubrange(count: null)", "1:25: expected a value for the field count"},
		{"!0 = !DIGlobalVariable(name: \"\")", "1:30: expected a value for the field name"},
		{"@g = global i8 0\n@a = global ptr @g\n@b = alias i8, ptr @g\nuselistorder ptr @g, {1, 0, 2}", "4:1: expected one index for each of the 2 uses"},
		{"@g = global i8 0\n@a = global ptr @g\n@b = alias i8, ptr @g\n@c = global ptr @g\nuselistorder ptr @g, {1, 0}", "5:1: expected one index for each of the 3 uses"},
		{"uselistorder_bb @f, %0, {1, 0}\ndefine void @f() {\n  \n  ret void\n}", "1:21: expected a block with a name"},
		{"define void @f() {\n  freeze target(\"t\") zeroinitializer\n  ret void\n}", "2:22: expected a value of type"},
		{"define void @f() {\n  alloca i8, addrspace(0), align 1\n  ret void\n}", "2:28: expected an attachment"},
		{"define void @f() {\n  alloca {i8, <vscale x 1 x i8>}\n  ret void\n}", "2:3: function @f"},
		{"define void @f() {\n  getelementptr {<vscale x 1 x i8>}, ptr null, i8 0\n  ret void\n}", "2:3: function @f"},
		{"define void @f() {\n  call fast void @f()\n  ret void\n}", "2:13: expected a floating-point result"},
		{"define void @f() {\n  call void @llvm.unknown()\n  ret void\n}", "2:13: LLVM 22 has no"},
		{"define void @f() {\n  call void asm \"\", \"~x\"()\n  ret void\n}", "2:13: expected a name in braces"},
		{"define void @f() {\n  call i8 asm \"\", \"~{x},=r\"()\n  ret void\n}", "2:11: expected outputs first"},
		{"define void @f() {\n  call {i8} asm \"\", \"=r\"()\n  ret void\n}", "2:13: expected a result other than a structure"},
		{"declare void @llvm.dbg.value(metadata, metadata, metadata)\n!0 = !{}\ndefine void @f() {\n  #dbg_value(i8 0, !0, !0, !0)\n  call void @llvm.dbg.value(metadata i8 0, metadata !0, metadata !0)\n  ret void\n}", "1:14: expected either debug records or calls"},
	} {
		t.Run(c.expected, func(t *testing.T) {
			_, err := ll.Parse([]byte(c.text), ll.WithVersion(22), ll.WithVerifier())
			if err == nil || !strings.HasPrefix(err.Error(), c.expected) {
				t.Errorf("%q: got %v", c.text, err)
			}
			if _, err := testenv.Try(t, []byte(c.text), testenv.LLVMTool(t, "llvm-as", 22)); err == nil {
				t.Errorf("%q: llvm-as accepts it", c.text)
			}
		})
	}
}

// Without a function record, only the constants show that a file without a producer is of LLVM 3.4.
func TestParseInvertsPrintOfOldModuleWithoutFunctions(t *testing.T) {
	const text = "@a = global i8 0\n@b = global i8 addrspace(1)* addrspacecast (i8* @a to i8 addrspace(1)*)"
	m, err := bc.Decode(testmodule.Encode(t, parseText(t, text, ll.WithRelease(module.Version{Major: 3, Minor: 4}))))
	if err != nil {
		t.Fatal(err)
	}
	if err := fuzz.TextRoundTrip(m); err != nil {
		t.Error(err)
	}
}

func TestParseIsIndependentOfWorkersAndInput(t *testing.T) {
	var b bytes.Buffer
	const count = 3000
	for i := range count {
		fmt.Fprintf(&b, `define i%[2]d @f%[1]d(i%[2]d %%argument) {
  fence syncscope("scope%[3]d") acquire, !kind%[3]d !%[1]d
  %%sum = call i%[2]d @llvm.umax(i%[2]d noundef %%argument, i%[2]d %[1]d) "key"="%[3]d" [ "tag%[3]d"() ]
  ret i%[2]d %%sum
}
`, i, 16+i%50, i/40)
	}
	for i := range count {
		fmt.Fprintf(&b, "!%d = !{!\"%0100d\", !{i32 %d}, ptr @f%d, !DIExpression()}\n", i, i%700, i, count-1-i)
	}
	var files [2][]byte
	for i, workers := range []int{1, 4} {
		text := bytes.Clone(b.Bytes())
		m, err := ll.Parse(text, ll.WithWorkers(workers))
		if err != nil {
			t.Fatal(err)
		}
		if workers > 1 {
			clear(text)
		}
		files[i] = testmodule.Encode(t, m)
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("the bitcode differs")
	}
}
