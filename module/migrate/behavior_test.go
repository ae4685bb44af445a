package migrate_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/migrate"
)

// The arguments of intrinsics, by name. %x and %y are any i8, %v is a vector of them, and %f and %g are from floatInputs.
var (
	intOperations = map[string]string{
		"smin": "i8 %x, i8 %y", "smax": "i8 %x, i8 %y", "umin": "i8 %x, i8 %y", "umax": "i8 %x, i8 %y", "abs": "i8 %x, i1 false",
		"scmp": "i8 %x, i8 %y", "ucmp": "i8 %x, i8 %y", "uadd.sat": "i8 %x, i8 %y", "usub.sat": "i8 %x, i8 %y",
		"sadd.sat": "i8 %x, i8 %y", "ssub.sat": "i8 %x, i8 %y", "ushl.sat": "i8 %x, i8 %count", "sshl.sat": "i8 %x, i8 %count",
		"fshl": "i8 %x, i8 90, i8 %y", "fshr": "i8 %x, i8 90, i8 %y", "vector.reduce.add": "<4 x i8> %v",
		"vector.reduce.smax": "<4 x i8> %v", "vector.reduce.umin": "<4 x i8> %v", "vector.reduce.xor": "<4 x i8> %v",
	}
	floatOperations = map[string]string{
		"minimum": "float %f, float %g", "maximum": "float %f, float %g", "minimumnum": "float %f, float %g",
		"maximumnum": "float %f, float %g", "roundeven": "float %f", "tan": "float %f", "atan2": "float %f, float %g",
		"ldexp": "float %f, i32 %exponent",
	}
	floatInputs = []float32{
		0, float32(math.Copysign(0, -1)), 1, -2.5, 3.75, 127.5, -129, 300, 1e-45, -1e-39, 1.1754944e-38, 3e38,
		float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), -0.4,
	}
)

// A program is the text of a module that prints a hash of each operation's results for all inputs.
type program struct {
	body  strings.Builder
	names []string
}

// add appends instructions, in which $ stands for a unique prefix, and which compute the i32 $r.
func (p *program) add(name, instructions string) {
	k := len(p.names)
	p.names = append(p.names, name)
	p.body.WriteString(strings.ReplaceAll(instructions+fmt.Sprintf("\ncall void @mix(i32 %d, i32 $r)\n", k), "$", fmt.Sprintf("%%t%d.", k)))
}

// addFloat is add for the float $f. All NaNs count as equal.
func (p *program) addFloat(name, instructions string) {
	p.add(name, instructions+"\n$n = fcmp uno float $f, $f\n$b = bitcast float $f to i32\n$r = select i1 $n, i32 1, i32 $b")
}

func (p *program) addOperations() {
	for _, name := range slices.Sorted(maps.Keys(intOperations)) {
		p.add(name, fmt.Sprintf("$a = call i8 @llvm.%s(%s)\n$r = zext i8 $a to i32", name, intOperations[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(floatOperations)) {
		p.addFloat(name, fmt.Sprintf("$f = call float @llvm.%s(%s)", name, floatOperations[name]))
	}
	for _, name := range []string{"fptosi.sat", "fptoui.sat"} {
		p.add(name, "$a = call i8 @llvm."+name+"(float %f)\n$r = zext i8 $a to i32")
	}
	for _, mask := range []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 0x207, 0x1F8} {
		p.add(fmt.Sprint("is.fpclass ", mask), fmt.Sprintf("$a = call i1 @llvm.is.fpclass(float %%f, i32 %d)\n$r = zext i1 $a to i32", mask))
	}
	p.addFloat("frexp", "$a = call {float, i32} @llvm.frexp(float %f)\n$f = extractvalue {float, i32} $a, 0")
	p.add("frexp exponent", "$a = call {float, i32} @llvm.frexp(float %f)\n$r = extractvalue {float, i32} $a, 1")
	p.addFloat("modf", "$a = call {float, float} @llvm.modf(float %f)\n$f = extractvalue {float, float} $a, 0")
	p.addFloat("fneg", "$a = fneg float %f\n$f = freeze float $a")
	for _, call := range []string{
		"reverse(<4 x i8> %v)", "splice.left(<4 x i8> %v, <4 x i8> splat (i8 3), i32 1)", "splice.right(<4 x i8> %v, <4 x i8> splat (i8 3), i32 1)",
		"insert(<4 x i8> %v, <2 x i8> <i8 1, i8 2>, i64 2)", "interleave2(<2 x i8> %half, <2 x i8> <i8 1, i8 2>)",
	} {
		p.add(call, "$a = call <4 x i8> @llvm.vector."+call+"\n$r = bitcast <4 x i8> $a to i32")
	}
	for _, op := range []string{"uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"} {
		p.add(op, "store i8 %x, ptr %slot\n$a = atomicrmw "+op+" ptr %slot, i8 %y acq_rel\n$b = load i8, ptr %slot\n$c = mul i8 $a, 3\n$d = xor i8 $b, $c\n$r = zext i8 $d to i32")
	}
	for _, op := range []string{"fadd", "fsub", "fmaximum", "xchg"} {
		p.addFloat(op, "store float %f, ptr %slot\natomicrmw "+op+" ptr %slot, float %g seq_cst\n$f = load float, ptr %slot")
	}
	p.add("padding", `store {i8, i128} zeroinitializer, ptr %slot
		$a = insertvalue {i8, i128} {i8 1, i128 -1}, i8 %x, 0
		store {i8, i128} $a, ptr %slot
		$p = getelementptr {i8, i128}, ptr %slot, i64 0, i32 1
		store i8 %y, ptr $p
		$q = getelementptr i8, ptr %slot, i64 16
		$r = load i32, ptr $q`)
}

func (p *program) formatModule() string {
	var inputs []string
	for _, f := range floatInputs {
		inputs = append(inputs, fmt.Sprint("i32 ", int32(math.Float32bits(f))))
	}
	return x86Layout22 + strings.NewReplacer("COUNT", fmt.Sprint(len(p.names)), "INPUTS", strings.Join(inputs, ", "), "BODY", p.body.String()).Replace(`
		@hashes = global [COUNT x i32] zeroinitializer
		@inputs = global [16 x i32] [INPUTS]
		@format = constant [4 x i8] c"%x\0A\00"
		declare i32 @printf(ptr, ...)
		define void @mix(i32 %k, i32 %value) {
		  %p = getelementptr i32, ptr @hashes, i32 %k
		  %old = load i32, ptr %p
		  %high = lshr i32 %old, 15
		  %a = xor i32 %old, %high
		  %b = mul i32 %a, 1000003
		  %c = add i32 %b, %value
		  store i32 %c, ptr %p
		  ret void
		}
		define float @getInput(i8 %k) {
		  %index = and i8 %k, 15
		  %p = getelementptr float, ptr @inputs, i8 %index
		  %f = load float, ptr %p
		  ret float %f
		}
		define void @compute(i32 %i) {
		  %slot = alloca {i8, i128}
		  %x = trunc i32 %i to i8
		  %shifted = lshr i32 %i, 8
		  %y = trunc i32 %shifted to i8
		  %count = and i8 %y, 7
		  %exponent = sub i32 %shifted, 150
		  %product = mul i32 %i, 65599
		  %v = bitcast i32 %product to <4 x i8>
		  %half = call <2 x i8> @llvm.vector.extract(<4 x i8> %v, i64 2)
		  %f = call float @getInput(i8 %x)
		  %g = call float @getInput(i8 %y)
		  BODY
		  ret void
		}
		define i32 @main() {
		entry:
		  br label %compute
		compute:
		  %i = phi i32 [0, %entry], [%next, %compute]
		  call void @compute(i32 %i)
		  %next = add nuw i32 %i, 1
		  %more = icmp samesign ult i32 %next, 131072
		  br i1 %more, label %compute, label %print
		print:
		  %k = phi i32 [0, %compute], [%nextK, %print]
		  %p = getelementptr i32, ptr @hashes, i32 %k
		  %hash = load i32, ptr %p
		  call i32 (ptr, ...) @printf(ptr @format, i32 %hash)
		  %nextK = add i32 %k, 1
		  %done = icmp eq i32 %nextK, COUNT
		  br i1 %done, label %exit, label %print
		exit:
		  ret i32 0
		}`)
}

func requireX86Linux(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the programs are for Linux on x86-64")
	}
}

func convertBitcode(t *testing.T, data []byte, major uint8) []byte {
	t.Helper()
	m, err := bc.Decode(data)
	testmodule.RequireNoError(t, err)
	testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(major)))
	return testmodule.EncodeVerified(t, m)
}

// LLVM 22's own implementation of each operation is the reference for its expansion.
func TestExpansionsComputeTheSame(t *testing.T) {
	requireX86Linux(t)
	var p program
	p.addOperations()
	run := func(data []byte, major uint8) map[string]string {
		hashes := map[string]string{}
		for k, hash := range strings.Fields(string(testenv.Run(t, data, testenv.LLVMTool(t, "lli", major), "-O0"))) {
			hashes[p.names[k]] = hash
		}
		return hashes
	}
	original := testenv.Run(t, []byte(p.formatModule()), testenv.LLVMTool(t, "llvm-as", 22))
	expected := run(original, 22)
	if len(expected) != len(p.names) {
		t.Fatalf("the program printed %d hashes, expected %d", len(expected), len(p.names))
	}
	for _, major := range []uint8{5, 14} {
		down := convertBitcode(t, original, major)
		if diff := cmp.Diff(expected, run(down, major)) + cmp.Diff(expected, run(convertBitcode(t, down, 22), 22)); diff != "" {
			t.Errorf("LLVM %d:\n%s", major, diff)
		}
	}
}

func TestCompiledProgramsPrintTheSame(t *testing.T) {
	requireX86Linux(t)
	clang, directory := testenv.LLVMTool(t, "clang", 22), t.TempDir()
	object, executable := filepath.Join(directory, "program.o"), filepath.Join(directory, "program")
	run := func(data []byte, major uint8) string {
		testenv.Run(t, data, testenv.LLVMTool(t, "llc", major), "-filetype=obj", "-relocation-model=pic", "-o", object)
		testenv.Run(t, nil, clang, object, "-l:libstdc++.so.6", "-o", executable)
		return string(testenv.Run(t, nil, executable))
	}
	for _, level := range []string{"-O0", "-O2"} {
		original := testenv.Run(t, nil, clang, level, "-g", "-fPIC", "-c", "-emit-llvm", "testdata/exceptions.cpp", "-o", "-")
		expected := run(original, 22)
		for _, major := range []uint8{5, 7, 14, 16, 19} {
			if diff := cmp.Diff(expected, run(convertBitcode(t, original, major), major)); diff != "" {
				t.Errorf("%s, LLVM %d:\n%s", level, major, diff)
			}
			dwarf := testenv.Run(t, nil, testenv.LLVMTool(t, "llvm-dwarfdump", 22), "--name=largest", "--name=node", executable)
			if bytes.Count(dwarf, []byte("DW_AT_location")) < 2 {
				t.Errorf("%s, LLVM %d: a variable has no location:\n%s", level, major, dwarf)
			}
		}
	}
}
