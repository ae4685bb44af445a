package module_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
)

func TestSetTargetMatchesEachRelease(t *testing.T) {
	layout := regexp.MustCompile(`target datalayout = "(.*)"`)
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		for _, triple := range testenv.Sample([]string{
			"x86_64-unknown-linux-gnu", "x86_64-linux-gnu", "x86_64-apple-macosx11.0", "x86_64-pc-windows-msvc", "i686-unknown-linux-gnu",
			"i686-pc-windows-msvc", "aarch64-linux-android21", "arm64-apple-ios", "aarch64-pc-windows-msvc", "thumbv7m-none-eabi",
			"armv7-unknown-linux-gnueabihf", "riscv64-unknown-linux-gnu", "riscv32-unknown-elf", "powerpc64le-unknown-linux-gnu",
			"wasm32-unknown-wasi", "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa", "bpfel",
		}, 9) {
			m := module.New(module.LLVM(major))
			if err := m.SetTarget(triple); err != nil {
				if major >= 9 {
					t.Error(err)
				}
				continue
			}
			mir := testenv.Run(t, nil, testenv.LLVMTool(t, "llc", major), "-mtriple", triple, "-stop-after=pre-isel-intrinsic-lowering")
			if expected := string(layout.FindSubmatch(mir)[1]); m.DataLayout != expected {
				t.Errorf("%s: got %s, expected %s", triple, m.DataLayout, expected)
			}
		}
	})
}

func TestSetTargetRefusesUnknownTriples(t *testing.T) {
	for _, triple := range []string{"", "mips-unknown-linux-gnu", "x86_64-unknown-linux-gnux32", "aarch64_be-linux-gnu", "armebv7-none-eabi"} {
		if m := module.New(module.LLVM(22)); m.SetTarget(triple) == nil || m.Triple != "" {
			t.Errorf("%q got the layout %q", triple, m.DataLayout)
		}
	}
}

func TestModuleFlags(t *testing.T) {
	m := module.New(module.LLVM(22))
	one, two := m.Int(m.IntType(32), 1), m.Int(m.IntType(32), 2)
	m.SetModuleFlag(module.FlagError, "a", one)
	m.SetModuleFlag(module.FlagWarning, "b", one)
	m.SetModuleFlag(module.FlagMax, "a", two)
	m.RemoveModuleFlag("b")
	if m.ModuleFlag("a") != two || m.ModuleFlag("b").IsValid() {
		t.Errorf("got the flags %v", slices.Collect(m.ModuleFlags()))
	}
	testenv.ExpectSubstrings(t, testmodule.PrintVerified(t, m), "!llvm.module.flags = !{!0}", `!0 = !{i32 7, !"a", i32 2}`)
}

func TestConstructorsAndUsedGlobals(t *testing.T) {
	for major, expected := range map[uint8][]string{
		14: {
			`[2 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 1, void ()* @f, i8* null }, { i32, void ()*, i8* } { i32 65535`,
			`@llvm.used = appending global [2 x i8*] [i8* bitcast (void ()* @f to i8*), i8* bitcast (i1* @v to i8*)], section "llvm.metadata"`,
		},
		22: {`@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }]`, `[2 x ptr] [ptr @f, ptr @v]`},
	} {
		m := module.New(module.LLVM(major))
		f, v := m.NewFunction("f", m.FuncType(m.VoidType())), m.NewVariable("v", m.Bool(true))
		m.AddConstructors(1, f)
		m.AddConstructors(module.DefaultPriority, f)
		m.AddDestructors(2, f)
		m.AddUsed(&f.Global)
		m.AddUsed(&v.Global, &f.Global)
		testenv.ExpectSubstrings(t, testmodule.PrintVerified(t, m), expected...)
		t.Run(fmt.Sprint("LLVM", major), func(t *testing.T) {
			testenv.Run(t, testmodule.Encode(t, m), testenv.LLVMTool(t, "opt", major), "-passes=verify", "-disable-output")
		})
	}
}

func TestAddAndRemoveAttributes(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		if major < 19 {
			return
		}
		m := module.New(module.LLVM(major))
		i32 := m.IntType(32)
		f := m.NewFunction("f", m.FuncType(i32, m.PointerType(nil, 0)))
		f.AddAttributes(module.ParamSlot(0), module.AttrNonNull, module.IntAttr(module.AttrAlign, 4), module.TypeAttr(module.AttrByVal, i32))
		f.AddAttributes(module.ParamSlot(0), module.IntAttr(module.AttrAlign, 8))
		f.AddAttributes(module.ResultSlot, module.RangeAttr(i32, -1, 5))
		f.AddAttributes(module.FunctionSlot, module.AttrCold, module.StringAttr("a", "1"), module.StringAttr("b", ""),
			m.MemoryAttr(module.ReadWriteAccess, module.NoAccess, module.ReadAccess))
		f.RemoveAttributes(module.FunctionSlot, module.AttrCold, module.StringAttr("b", ""))
		b := module.NewBuilder(f.NewBlock(""))
		call := b.Call(f, f.Arg(0))
		call.Inst().AddAttributes(module.ResultSlot, module.AttrNoUndef, module.AttrZeroExt)
		call.Inst().RemoveAttributes(module.ResultSlot, module.AttrZeroExt)
		b.Ret(call)
		if value, _ := f.Attributes().FindString(module.FunctionSlot, "a"); value != "1" {
			t.Errorf(`got "a"=%q`, value)
		}
		testenv.ExpectSubstrings(t, string(testenv.Run(t, testmodule.Encode(t, m), testenv.LLVMTool(t, "llvm-dis", major))),
			"define range(i32 -1, 5) i32 @f(ptr nonnull byval(i32) align 8 %0)", "call noundef i32 @f",
			`{ memory(read, argmem: readwrite, inaccessiblemem: none) "a"="1" }`)
	})
}

// Each method that is named after an opcode must build that opcode.
func TestOperatorMethods(t *testing.T) {
	m := module.New(module.LLVM(22))
	b, x := module.NewBuilder(m.NewFunction("f", m.FuncType(m.VoidType())).NewBlock("")), m.Bool(true)
	for op := module.OpAdd; op.IsBinary() || op.IsCast(); op++ {
		args := []reflect.Value{reflect.ValueOf(x), reflect.ValueOf(x)}
		if op.IsCast() {
			args[1] = reflect.ValueOf(x.Type())
		}
		method := reflect.ValueOf(b).MethodByName(strings.TrimPrefix(spec.Opcodes[op].Name, "Op"))
		if actual := method.Call(args)[0].Interface().(module.Value).Inst().Op(); actual != op {
			t.Errorf("got %v, expected %v", actual, op)
		}
	}
}

func TestIdioms(t *testing.T) {
	m := module.New(module.LLVM(14))
	i8, i32 := m.IntType(8), m.IntType(32)
	pair := m.StructType(i8, i32)
	f := m.NewFunction("f", m.FuncType(m.VoidType(), i32, m.AddressType(pair, 0), m.FloatType()))
	b, n, address := module.NewBuilder(f.NewBlock("")), f.Arg(0).SetName("n"), f.Arg(1).SetName("p")
	b.Neg(n).WithFlags(module.NoSignedWrap).SetName("negated")
	b.Not(b.ZExtOrTrunc(n, i32))
	b.SExtOrTrunc(n, m.IntType(64))
	b.ZExtOrTrunc(n, i8)
	b.FPCast(f.Arg(2), m.DoubleType())
	b.IsNull(address)
	b.IsNotNull(m.GlobalString("hi"))
	b.Splat(n, 4)
	first, second := b.PointerCast(b.StructGEP(pair, address, 0), m.AddressType(i32, 1)), b.StructGEP(pair, address, 1)
	b.RetVoid()
	testenv.ExpectSubstrings(t, testmodule.PrintVerified(t, m), "%negated = sub nsw i32 0, %n", "xor i32 %n, -1", "sext i32 %n to i64", "trunc i32 %n to i8",
		"fpext float", "icmp eq { i8, i32 }* %p, null", `@.str = private unnamed_addr constant [3 x i8] c"hi\00", align 1`,
		"icmp ne i8* getelementptr inbounds ([3 x i8], [3 x i8]* @.str, i32 0, i32 0), null", "<4 x i32> zeroinitializer",
		"getelementptr inbounds { i8, i32 }, { i8, i32 }* %p, i32 0, i32 1", "to i32 addrspace(1)*")
	if first.StripPointerCasts() != address || second.StripPointerCasts() != second || n.StripPointerCasts() != n {
		t.Error("StripPointerCasts stops at the wrong value")
	}
	cycle := b.BitCast(address, address.Type())
	cycle.Inst().SetOperand(0, b.BitCast(b.BitCast(cycle, address.Type()), address.Type()))
	if !cycle.StripPointerCasts().IsValid() {
		t.Error("a cycle of casts gives no value")
	}
}

// On AArch64, LLVM 23 reads the inaccessible memory of an earlier encoding as target memory too.
func TestMemoryAttrHasTheEncodingOfLLVM23(t *testing.T) {
	m := module.New(module.LLVM(23))
	m.Triple = "aarch64-unknown-linux-gnu"
	f := m.NewFunction("f", m.FuncType(m.VoidType()))
	f.AddAttributes(module.FunctionSlot, m.MemoryAttr(module.NoAccess, module.WriteAccess, module.NoAccess))
	testenv.ExpectSubstrings(t, string(testenv.RunLLVM23(t, "dis", testmodule.Encode(t, m))), "{ memory(inaccessiblemem: write) }")
}
