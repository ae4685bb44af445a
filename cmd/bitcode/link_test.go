package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
)

// compileSources compiles each text with debug information, and returns the paths of the bitcode files.
func compileSources(t *testing.T, major uint8, language string, texts ...string) (paths []string) {
	t.Helper()
	for _, text := range texts {
		data := testenv.Run(t, []byte(text), testenv.LLVMTool(t, "clang", major), "-x", language, "-g", "-c", "-emit-llvm", "-o", "-", "-")
		paths = append(paths, testenv.TempFile(t, "unit.bc", data))
	}
	return paths
}

const sharedHeader = `extern "C" int printf(const char *, ...);
struct Shape { virtual ~Shape() {} virtual int area() const { return 1; } };
inline int &counter() { static int count; return count; }
template <class T> struct Registrar { Registrar() { counter()++; } static Registrar instance; };
template <class T> Registrar<T> Registrar<T>::instance;
`

var linkedPrograms = []struct {
	language string
	texts    []string
	expected string
}{
	{"c", []string{
		`int printf(const char *, ...); struct node; extern struct node list; int sum(struct node *); static int bias = 1;
		__attribute__((weak)) int scale(void) { return 0; }
		int main(void) { printf("%d\n", sum(&list) * scale() + bias); }`,
		`struct node { int value; struct node *next; }; static struct node last = {4}; struct node list = {3, &last}; static int bias;
		__attribute__((constructor)) static void setUp(void) { bias = 10; }
		int sum(struct node *n) { return n ? n->value + sum(n->next) : bias; }`,
		`int scale(void) { return 2; }`,
	}, "35\n"},
	{"c++", []string{
		sharedHeader + `void raise(); void *first = &Registrar<int>::instance;
		int main() { try { raise(); } catch (const Shape &s) { printf("%d %d\n", s.area(), counter()); } }`,
		sharedHeader + `void *second[] = {&Registrar<int>::instance, &Registrar<char>::instance};
		struct Square : Shape { int area() const override { return 9; } }; void raise() { throw Square(); }`,
	}, "9 2\n"},
}

func TestLinkedProgramsRun(t *testing.T) {
	for _, major := range []uint8{14, 22} {
		for _, program := range linkedPrograms {
			directory := t.TempDir()
			linked, executable := filepath.Join(directory, "all.bc"), filepath.Join(directory, "program")
			expectSuccess(t, nil, append([]string{"link", "-o", linked}, compileSources(t, major, program.language, program.texts...)...)...)
			testenv.Run(t, nil, testenv.LLVMTool(t, "opt", major), "-passes=verify", "-disable-output", linked)
			testenv.Run(t, nil, testenv.LLVMTool(t, "clang", major), "-g", linked, "-lstdc++", "-o", executable)
			if actual := string(testenv.Run(t, nil, executable)); actual != program.expected {
				t.Errorf("%s of LLVM %d printed %q, expected %q", program.language, major, actual, program.expected)
			}
			text := expectSuccess(t, nil, "dis", linked)
			if units, shapes := strings.Count(text, "!DICompileUnit"), strings.Count(text, `identifier: "_ZTS5Shape"`); units != len(program.texts) || shapes > 1 {
				t.Errorf("%s of LLVM %d has %d compile units and %d copies of Shape", program.language, major, units, shapes)
			}
		}
	}
}

func TestLinkArchive(t *testing.T) {
	paths := compileSources(t, 22, "c", "int f(void); int main(void) { return f(); }",
		"int g(void) { return 1; } int unused(void) { return 2; }", "int g(void); int f(void) { return g(); }")
	archive := filepath.Join(t.TempDir(), "library.a")
	testenv.Run(t, nil, testenv.LLVMTool(t, "llvm-ar", 22), "qc", archive, paths[1], paths[2])

	text := expectSuccess(t, nil, "link", "--only-needed", "--internalize", paths[0], archive, "--to", "ll", "-o", "-")
	testenv.ExpectSubstrings(t, text, "define dso_local i32 @main", "define internal i32 @f", "define internal i32 @g")
	if strings.Contains(text, "@unused") {
		t.Error("--only-needed linked @unused")
	}
	expectFailure(t, 1, `symbol @g is defined twice: in .*unit\.bc and in .*library\.a\(unit\.bc\)`, nil, "link", paths[1], archive, "-o", "-")
	expectFailure(t, 1, "this is the input", nil, "link", paths[0], archive, "--to", "bc", "-o", archive)
}

func TestExtractGlobals(t *testing.T) {
	path := compileSources(t, 22, "c++", "int total; namespace n { int leaf() { return total; } int parse(int) { return leaf(); } }")[0]
	for _, name := range []string{"_ZN1n5parseEi", "n::parse(int)", "n::parse", "*parse*"} {
		text := expectSuccess(t, nil, "extract", "--func", name, path, "--to", "ll", "-o", "-")
		if !strings.Contains(text, "@_ZN1n5parseEi(") || strings.Count(text, "\ndefine ") != 1 {
			t.Errorf("--func %s gave:\n%s", name, text)
		}
	}
	text := expectSuccess(t, nil, "extract", "--func", "n::parse", "--global", "total", "--recursive", path, "--to", "ll", "-o", "-")
	testenv.ExpectSubstrings(t, text, "@total = dso_local global i32 0", "define dso_local noundef i32 @_ZN1n4leafEv")
	expectFailure(t, 1, `no function is named prase; similar names: n::parse\(int\)`, nil, "extract", "--func", "prase", path, "-o", "-")
	expectFailure(t, 1, "use --global", nil, "extract", "--func", "total", path, "-o", "-")
	expectFailure(t, 1, "this is the input", nil, "extract", "--func", "n::parse", path, "-o", path)
	expectFailure(t, 2, "require --func", nil, "extract", "--recursive", path, "-o", "-")
}

func TestDisFuncOfLargeFile(t *testing.T) {
	m := module.New(module.LLVM(22))
	m.NewVariable("padding", m.Bytes(bytes.Repeat([]byte{0xFF}, 1<<20)))
	for _, name := range []string{"first", "second"} {
		module.NewBuilder(m.NewFunction(name, m.FuncType(m.VoidType())).NewBlock("")).RetVoid().SetAttachment("note", m.NewDistinctTuple())
	}
	data, err := bitcode.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	testenv.ExpectSubstrings(t, expectSuccess(t, data, "dis", "--func", "second", "-"), "ret void, !note !0")
	testenv.ExpectSubstrings(t, expectSuccess(t, data, "dis", "--func", "second", "--module-numbers", "-"), "ret void, !note !1")
}

func TestLinkAssembly(t *testing.T) {
	program := testenv.TempFile(t, "program.ll", []byte("@v = external global i8\n@p = global ptr @v"))
	library := testenv.TempFile(t, "library.ll", []byte("@v = global ptr null"))
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "link", program, library, "--to", "ll", "-o", "-"), "@p = global ptr @v", "@v = global ptr null")
	testenv.ExpectSubstrings(t, expectSuccess(t, nil, "extract", "--global", "p", program, "--to", "ll", "-o", "-"), "@v = external global i8")
	expectFailure(t, 1, `@v is defined twice: in .*library\.ll and in .*library\.ll`, nil, "link", library, library, "-o", "-")
	// An input of a later release starts a new linker, which does not know where a symbol came from.
	first := testenv.TempFile(t, "first.ll", []byte("source_filename = \"first.c\"\n@w = global ptr null"))
	later := testenv.TempFile(t, "later.ll", []byte("; Dialect: LLVM 22\n@v = global ptr null"))
	expectFailure(t, 1, `@v is defined twice: in an earlier input and in .*later\.ll`, nil, "link", first, library, later, "-o", "-")
}
