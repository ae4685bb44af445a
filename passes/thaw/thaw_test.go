package thaw_test

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/passes/thaw"
)

// thawFile converts a pexe to LLVM bitcode.
func thawFile(t testing.TB, file []byte) []byte {
	t.Helper()
	m := testmodule.Must(thaw.ToLLVM(testmodule.Must(pexe.Decode(file))(t)))(t)
	return testmodule.Must(bc.Encode(m))(t)
}

// freezeFile converts LLVM bitcode to a pexe.
func freezeFile(t testing.TB, file []byte) []byte {
	t.Helper()
	m := testmodule.Must(thaw.ToPexe(testmodule.Must(bc.Decode(file))(t)))(t)
	return testmodule.Must(pexe.Encode(m))(t)
}

func printVerified(t testing.TB, m *module.Module) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := m.Verify(); err != nil {
		t.Fatal(err)
	}
	if err := ll.Print(&out, m, ll.WithoutDialectComment()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestFixturesAsText(t *testing.T) {
	for _, name := range []string{"forward", "globals", "hello.named", "instructions"} {
		m := testmodule.Must(pexe.Decode(testenv.Fixture(t, "pexe/"+name+".pexe"), pexe.WithLazyBodies()))(t)
		testenv.Golden(t, "testdata/"+name+".thawed.ll", printVerified(t, testmodule.Must(thaw.ToLLVM(m))(t)))
	}
}

// These have nothing that thawing makes stricter.
func TestRoundTripGivesTheSameProgram(t *testing.T) {
	for _, name := range []string{"forward", "globals", "hello"} {
		file := testenv.Fixture(t, "pexe/"+name+".pexe")
		expectSameProgram(t, file, freezeFile(t, thawFile(t, file)))
	}
}

// expectSameProgram compares two pexes as text, apart from the order of functions: LLVM moves an intrinsic that it upgrades.
func expectSameProgram(t testing.TB, expected, got []byte) {
	t.Helper()
	paragraphs := func(file []byte) []string {
		all := strings.TrimSpace(string(printVerified(t, testmodule.Must(pexe.Decode(file))(t))))
		return slices.Sorted(strings.SplitSeq(all, "\n\n"))
	}
	if diff := cmp.Diff(paragraphs(expected), paragraphs(got)); diff != "" {
		t.Errorf("-expected +actual:\n%s", diff)
	}
}

// buildEveryIntrinsic returns a pexe with one call of each intrinsic.
func buildEveryIntrinsic() *module.Module {
	m := module.New(module.PNaCl())
	i32, i64 := m.IntType(32), m.IntType(64)
	start := m.NewFunction("_start", m.FuncType(m.VoidType(), i32))
	b := module.NewBuilder(start.NewBlock(""))
	address := start.Arg(0)
	values := []module.Value{
		nacl.I1: m.Bool(true), nacl.I8: m.Int(m.IntType(8), 8), nacl.I16: m.Int(m.IntType(16), 16),
		nacl.I32: m.Int(i32, nacl.SequentiallyConsistent), nacl.I64: m.Int(i64, 64), nacl.Float: m.Float(m.FloatType(), 1),
		nacl.Double: m.Float(m.DoubleType(), 2), nacl.Float4: m.Undef(m.VectorType(m.FloatType(), 4)), nacl.Pointer: address,
	}
	for _, in := range nacl.Intrinsics() {
		var args []module.Value
		var params []*module.Type
		for _, param := range in.Params {
			args, params = append(args, values[param]), append(params, values[param].Type())
		}
		switch in.Family {
		case nacl.Memcpy, nacl.Memmove, nacl.Memset:
			args[3] = m.Int(i32, 1)
		case nacl.IsLockFree:
			args[0] = m.Int(i32, 4)
		case nacl.AtomicCmpXchg:
			args[3], args[4] = m.Int(i32, nacl.AcquireRelease), m.Int(i32, nacl.Acquire)
		}
		result := m.VoidType()
		if in.Result != nacl.Void {
			result = values[in.Result].Type()
		}
		b.Call(m.NewFunction(in.Name, m.FuncType(result, params...)), args...)
	}
	b.RetVoid()
	return m
}

func TestIntrinsics(t *testing.T) {
	thawed := testmodule.Must(thaw.ToLLVM(buildEveryIntrinsic()))(t)
	testenv.Golden(t, "testdata/intrinsics.thawed.ll", printVerified(t, thawed))
	again := testmodule.Must(thaw.ToLLVM(testmodule.Must(thaw.ToPexe(thawed))(t)))(t)
	if diff := cmp.Diff(string(printVerified(t, thawed)), string(printVerified(t, again))); diff != "" {
		t.Errorf("after a round trip (-expected +actual):\n%s", diff)
	}
	compile(t, testmodule.Must(bc.Encode(thawed))(t), "-O2")
}

func TestNamesMoveAsideAndBack(t *testing.T) {
	for name, expected := range map[string]string{
		"main": "main", "memcpy": "pexe.memcpy", "pexe.memcpy": "pexe.pexe.memcpy", "pexe.main": "pexe.main",
		"__udivdi3": "pexe.__udivdi3", "setjmp": "pexe.setjmp", "__nacl_read_tp": "pexe.__nacl_read_tp", "": "",
	} {
		m := buildEveryIntrinsic()
		m.NewVariable(name, m.CString("x"))
		thawed := testmodule.Must(thaw.ToLLVM(m))(t)
		for v := range thawed.Variables() {
			if v.Name() != expected {
				t.Errorf("%q became %q, expected %q", name, v.Name(), expected)
			}
		}
		for v := range testmodule.Must(thaw.ToPexe(thawed))(t).Variables() {
			if v.Name() != name {
				t.Errorf("%q came back as %q", name, v.Name())
			}
		}
	}
}

func TestToLLVMRefuses(t *testing.T) {
	for expected, damage := range map[string]func(m *module.Module, b *module.Builder){
		"PNaCl has no intrinsic @llvm.nacl.target.arch": func(m *module.Module, b *module.Builder) {
			b.Call(m.NewFunction("llvm.nacl.target.arch", m.FuncType(m.IntType(32))))
		},
		"PNaCl has no intrinsic @llvm.trap of type i32 ()": func(m *module.Module, b *module.Builder) {
			b.CallIndirect(m.FuncType(m.IntType(32)), m.Lookup("llvm.trap"))
		},
		"the address of the intrinsic @llvm.trap is taken": func(m *module.Module, _ *module.Builder) {
			m.NewVariable("", m.Offset(m.Lookup("llvm.trap").Global(), 4))
		},
		"is not a constant from 1 to 6": func(m *module.Module, b *module.Builder) {
			x := b.Block().Parent().Arg(0)
			b.Call(m.Function("llvm.nacl.atomic.rmw.i32"), x, x, x, x)
		},
	} {
		m := buildEveryIntrinsic()
		damage(m, new(module.Builder).Before(m.Function("_start").Entry().First()))
		if _, err := thaw.ToLLVM(m); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// Casts that are dropped may lead in a circle, where nothing runs.
func TestCastsInACircle(t *testing.T) {
	m := module.New(module.LLVM(22))
	i32 := m.IntType(32)
	f := m.NewFunction("f", m.FuncType(i32))
	b := module.NewBuilder(f.NewBlock(""))
	b.Ret(m.Zero(i32))
	p := b.AtEnd(f.NewBlock("")).Cast(module.OpIntToPtr, m.Zero(i32), m.PointerType(nil, 0))
	n := b.Cast(module.OpPtrToInt, p, i32)
	p.Inst().SetOperand(0, n)
	b.Ret(n)
	if got := printVerified(t, testmodule.Must(thaw.ToPexe(m))(t)); !bytes.Contains(got, []byte("ret i32 undef")) {
		t.Errorf("got\n%s", got)
	}
}

// The sources of the fixtures, read by LLVMs with typed and with opaque pointers, give what PNaCl's writer made of them.
func TestHandWrittenModules(t *testing.T) {
	for _, assembler := range []string{"llvm-as-14", "llvm-as-16", "llvm-as-22"} {
		for _, name := range testenv.Fixtures(t, "pexe/*.ll") {
			t.Run(assembler+"/"+path.Base(name), func(t *testing.T) {
				frozen := freezeFile(t, testenv.Run(t, testenv.Fixture(t, name), assembler))
				expectSameProgram(t, testenv.Fixture(t, strings.TrimSuffix(name, ".ll")+".pexe"), frozen)
			})
		}
	}
}

func TestToPexeNamesTheFirstObstacle(t *testing.T) {
	inBody := func(code string) string {
		return "define void @f(i32 %x) {\n%p = inttoptr i32 %x to ptr\n" + code + "\nret void\n}"
	}
	for _, c := range [][2]string{
		{`target datalayout = "e-i64:64"`, "a data layout without 32-bit pointers"},
		{`target datalayout = "E-p:32:32"`, "a big-endian data layout"},
		{`module asm "nop"`, "module-level assembly"},
		{`@g = internal global i32 5`, "variable @g: PNaCl does not allow an initializer of type i32"},
		{`@g = internal global [1 x i8] undef`, "an array whose bytes are not all numbers"},
		{`@g = internal global i32 sub (i32 0, i32 ptrtoint (ptr @g to i32))`, "a constant sub"},
		{`@g = internal global i64 ptrtoint (ptr @g to i64)`, "a constant ptrtoint"},
		{`@g = external global [1 x i8]`, "a variable that is defined elsewhere"},
		{`@g = global [1 x i8] c"a"`, "a variable with external linkage"},
		{`@g = internal thread_local global [1 x i8] c"a"`, "thread-local storage"},
		{"@g = internal global [1 x i8] c\"a\"\n@a = alias i8, ptr @g", "alias @a: PNaCl does not allow an alias"},
		{`define weak void @f() { ret void }`, "function @f: PNaCl does not allow weak linkage"},
		{`define void @f(ptr %p) { ret void }`, "a pointer as a parameter"},
		{`define void @f(i8 %c) { ret void }`, "function @f: PNaCl does not allow the function type void (i8)"},
		{`declare void @f(i32, ...)`, "a variable number of arguments"},
		{`define fastcc void @f() { ret void }`, "a calling convention other than C's"},
		{`define void @f() noinline { ret void }`, "the attribute noinline"},
		{`declare float @llvm.sin.f32(float)`, "function @llvm.sin.f32: PNaCl does not allow this intrinsic"},
		{"!llvm.ident = !{}", "the metadata !llvm.ident"},
		{inBody("%q = getelementptr i8, ptr %p, i32 1"), "instruction 1 (%q = getelementptr): PNaCl does not allow getelementptr"},
		{inBody("%y = load i32, ptr %p, align 4"), "instruction 1 (%y = load): PNaCl does not allow alignment 4 for i32"},
		{inBody("%y = load ptr, ptr %p, align 1"), "a load or store of a pointer"},
		{inBody("store volatile i32 0, ptr %p, align 1"), "a volatile access that is not atomic"},
		{inBody("%y = add nsw i32 %x, 1\n%z = freeze i32 %y"), "PNaCl does not allow freeze"},
		{inBody("%y = add nsw i32 %x, 1"), "a flag such as nsw"},
		{inBody("%y = zext i32 %x to i128"), "i128"},
		{inBody("%y = fadd half 1.0, 1.0"), "the type half"},
		{inBody("%y = ptrtoint ptr %p to i64"), "a cast from ptr to i64"},
		{inBody("%y = alloca i32"), "an alloca of i32"},
		{inBody("%y = icmp eq ptr %p, null"), "a comparison of pointers"},
		{inBody("%y = add <4 x i32> zeroinitializer, undef"), "such a constant of type <4 x i32>"},
		{inBody("%y = atomicrmw nand ptr %p, i32 1 seq_cst"), "atomicrmw nand"},
		{inBody("%y = load atomic float, ptr %p seq_cst, align 4"), "an atomic access to float"},
		{inBody("%y = load atomic i32, ptr %p seq_cst, align 1"), "a misaligned atomic access"},
		{inBody(`call void asm "nop", ""()`), "inline assembly"},
		{inBody("%y = load i32, ptr %p, align 1, !noundef !{}"), "the metadata !noundef"},
	} {
		_, err := thaw.ToPexe(testmodule.Must(bc.Decode(testenv.Run(t, []byte(c[0]), "llvm-as-22")))(t))
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\ngot %v, expected %q", c[0], err, c[1])
		}
	}
}

func TestOrderingsThatPNaClLacksGrowStronger(t *testing.T) {
	frozen := freezeFile(t, testenv.Run(t, []byte(`define i32 @f(i32 %x) {
		%p = inttoptr i32 %x to ptr
		store atomic i32 1, ptr %p monotonic, align 4
		%pair = cmpxchg weak ptr %p, i32 1, i32 2 release acquire
		%done = extractvalue { i32, i1 } %pair, 1
		%n = zext i1 %done to i32
		ret i32 %n
	}`), "llvm-as-22"))
	testenv.Golden(t, "testdata/orderings.frozen.ll", printVerified(t, testmodule.Must(pexe.Decode(frozen))(t)))
}
