package migrate_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/migrate"
)

// verifyWithLLVM returns the error of the reader or the verifier of a release of LLVM.
func verifyWithLLVM(t *testing.T, data []byte, major uint8) (err error) {
	t.Helper()
	if major == 23 {
		_, err = testenv.TryLLVM23(t, "verify", data)
	} else {
		_, err = testenv.Try(t, data, testenv.LLVMTool(t, "opt", major), "-disable-output")
	}
	return err
}

const (
	x86Target    = `target triple = "x86_64-unknown-linux-gnu"` + "\n"
	x86Layout14  = x86Target + `target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"` + "\n"
	x86Layout22  = x86Target + `target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"` + "\n"
	debugTrailer = `
		!llvm.dbg.cu = !{!0}
		!llvm.module.flags = !{!2}
		!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
		!1 = !DIFile(filename: "a.c", directory: "/")
		!2 = !{i32 2, !"Debug Info Version", i32 3}
		!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
		!4 = !DILocalVariable(name: "x", scope: !3, type: !DIBasicType(name: "int", size: 32))
		!5 = !DILocation(line: 7, scope: !3)
		!6 = distinct !DIAssignID()`
)

var conversions = []struct {
	name     string
	from, to uint8
	text     string
	expected []string // parts of the result; one that starts with a minus must be absent
}{
	{"memory down", 22, 15, `declare void @f() memory(argmem: read)`, []string{"argmemonly", "readonly", "-inaccessible"}},
	{"errno down", 22, 19, `declare void @f() memory(errnomem: write)`, []string{"memory(write, argmem: none, inaccessiblemem: none)"}},
	{"memory up", 14, 22, `declare void @f(i8* nocapture) argmemonly readonly`, []string{"memory(argmem: read)", "ptr captures(none)"}},
	{"captures", 22, 19, `declare void @f(ptr captures(none), ptr captures(address))`, []string{"@f(ptr nocapture, ptr)"}},
	{"frame pointer", 22, 7, `declare void @f() "frame-pointer"="all"`, []string{`"no-frame-pointer-elim"="true"`}},
	{"denormals", 23, 22, `declare void @f() denormal_fpenv(float: preservesign)`, []string{`"denormal-fp-math-f32"="preserve-sign,preserve-sign"`, `-"denormal-fp-math"`}},
	{"byval up", 7, 22, `declare void @f({i32, i8}* byval)`, []string{"ptr byval({ i32, i8 })"}},
	{"fields", 22, 14, `%node = type { ptr, ptr }
		define float @f(ptr %p) {
		  %a = getelementptr %node, ptr %p, i64 0, i32 0
		  %next = load ptr, ptr %a
		  %b = getelementptr %node, ptr %next, i64 0, i32 1
		  %data = load ptr, ptr %b
		  %x = load float, ptr %data
		  ret float %x
		}`, []string{"%node = type { %node*, float* }", "@f(%node* %p)", "-bitcast"}},
	{"vector of addresses", 22, 14, `define <2 x ptr> @f(ptr %p, <2 x i64> %i) {
		  %a = getelementptr float, ptr %p, <2 x i64> %i
		  ret <2 x ptr> %a
		}`, []string{"getelementptr float, float* %p", "%a = bitcast <2 x float*> %1 to <2 x i8*>", "ret <2 x i8*> %a"}},
	{"callee of another type", 22, 14, `declare i32 @g() speculatable
		define float @f() {
		  %x = call float @g() speculatable
		  ret float %x
		}`, []string{"call float bitcast (i32 ()* @g to float ()*)()"}},
	{"constructors", 22, 14, `@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @f, ptr null}]
		declare void @f()`, []string{"{ i32 1, void ()* @f, i8* null }"}},
	{"memcpy down", 22, 5, `define void @f(ptr %a, ptr %b) {
		  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %a, ptr align 4 %b, i64 8, i1 false)
		  ret void
		}`, []string{"@llvm.memcpy.p0i8.p0i8.i64(i8* %a, i8* %b, i64 8, i32 4, i1 false)"}},
	{"lifetime down", 22, 19, `define void @f() {
		  %a = alloca i64
		  call void @llvm.lifetime.start.p0(ptr %a)
		  ret void
		}`, []string{"@llvm.lifetime.start.p0(i64 8, ptr %a)"}},
	{"target intrinsic", 22, 14, `declare {<4 x i32>, <4 x i32>} @llvm.aarch64.neon.ld2.v4i32.p0(ptr)
		define void @f(ptr %p) {
		  call {<4 x i32>, <4 x i32>} @llvm.aarch64.neon.ld2.v4i32.p0(ptr %p)
		  ret void
		}`, []string{"@llvm.aarch64.neon.ld2.v4i32.p0v4i32(<4 x i32>*"}},
	{"target intrinsic without overloads", 22, 14, `declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
		declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
		define void @f() {
		  %x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 1)
		  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 %x)
		  ret void
		}`, []string{"call i32 @llvm.amdgcn.readfirstlane(i32 1)", "call void @llvm.nvvm.bar.sync(i32 %x)"}},
	{"target intrinsic that the reader upgrades", 19, 22, `declare <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32>, <4 x i32>, <4 x i32>)
		define <4 x i32> @f(<4 x i32> %x) {
		  %y = call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> %x, <4 x i32> %x, <4 x i32> %x)
		  ret <4 x i32> %y
		}`, []string{"call <4 x i32> @llvm.x86.avx512.vpdpbusd.128"}},
	{"unused target intrinsic with a wrong signature", 22, 23, `declare float @llvm.nvvm.shfl.sync.up.f32(float, i32, i32, i32)`, []string{"-shfl"}},
	{"coroutine promise", 14, 23, `declare token @llvm.coro.id(i32, i8*, i8*, i8*)
		define void @f() {
		  %promise = alloca i32
		  %cast = bitcast i32* %promise to i8*
		  %id = call token @llvm.coro.id(i32 0, i8* %cast, i8* null, i8* null)
		  ret void
		}`, []string{"@llvm.coro.id(i32 0, ptr %promise,"}},
	{"nodeduplicate on ELF", 22, 7, x86Target + `$g = comdat nodeduplicate
		@g = global i8 1, comdat`, []string{"-i8 1, comdat"}},
	{"nodeduplicate on COFF", 22, 7, `target triple = "x86_64-pc-windows-msvc"
		$g = comdat nodeduplicate
		@g = global i8 1, comdat`, []string{"i8 1, comdat", "comdat noduplicates"}},
	{"removed expression", 14, 22, `@g = global i8 0
		define i64 @f() { ret i64 udiv (i64 7, i64 ptrtoint (i8* @g to i64)) }`, []string{"= udiv i64 7, ptrtoint (ptr @g to i64)"}},
	{"i128 down", 22, 16, x86Layout22 + `@g = global {i8, i128} {i8 1, i128 2}`, []string{"<{ i8 1, [15 x i8] zeroinitializer, i128 2 }>, align 16", "-i128:128"}},
	{"i128 up", 14, 22, x86Layout14 + `@g = global {i8, i128} {i8 1, i128 2}`, []string{"<{ i8 1, [7 x i8] zeroinitializer, i128 2 }>, align 8", "i64:64-i128:128-f80"}},
	{"bytes", 23, 22, `define ptr @f(b64 %x) {
		  %p = bitcast b64 %x to ptr
		  ret ptr %p
		}`, []string{"%p = inttoptr i64 %x to ptr"}},
	{"callbr", 22, 14, `define void @f() {
		  callbr void asm "", "!i"() to label %a [label %b]
		a: ret void
		b: ret void
		}`, []string{`asm "", "X"(i8* blockaddress(@f, %b))`}},
	{"callbr output on the default edge", 22, 14, `define i32 @f() {
		  %r = callbr i32 asm "", "=r,!i"() to label %a [label %b]
		a: ret i32 %r
		b: ret i32 0
		}`, []string{`%r = callbr i32 asm "", "=r,X"`}},
	{"debug values", 22, 5, `define void @f(i32 %x) !dbg !3 {
		  #dbg_value(!DIArgList(i32 %x), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_stack_value), !5)
		  #dbg_value(!DIArgList(i32 %x, i32 %x), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !5)
		  ret void
		}` + debugTrailer, []string{"@llvm.dbg.value(metadata i32 %x, i64 0,", "undef, i64 0,", "isDefinition: true", "size: 32", "line: 7"}},
	{"tuple as a debug value", 14, 22, `declare void @llvm.dbg.value(metadata, metadata, metadata)
		define void @f() !dbg !3 {
		  call void @llvm.dbg.value(metadata !{null}, metadata !4, metadata !DIExpression()), !dbg !5
		  call void @llvm.dbg.value(metadata !{i32 3}, metadata !4, metadata !DIExpression()), !dbg !5
		  ret void
		}` + strings.TrimSuffix(debugTrailer, "!6 = distinct !DIAssignID()"), []string{"#dbg_value(ptr undef,", "#dbg_value(i32 3,"}},
	{"class without a file", 22, 7, `!named = !{!0}
		!0 = !DICompositeType(tag: DW_TAG_class_type, name: "C")`, []string{"DW_TAG_structure_type"}},
	{"alignment in a musttail call", 22, 7, `declare void @g(ptr, ...)
		define void @f(ptr align 16 %p, ...) {
		  musttail call void (ptr, ...) @g(ptr nonnull noundef align 8 %p, ...)
		  ret void
		}`, []string{"(i8* nonnull %p, ...)", "-align"}},
	{"unprotected function down", 22, 16, `define void @f() { ret void }
		!llvm.module.flags = !{!0, !1}
		!0 = !{i32 8, !"branch-target-enforcement", i32 2}
		!1 = !{i32 8, !"sign-return-address", i32 2}`, []string{`"branch-target-enforcement"="false"`, `"sign-return-address"="none"`, "-i32 2}"}},
	{"unprotected function up", 16, 22, `define void @f() "branch-target-enforcement"="false" { ret void }
		!llvm.module.flags = !{!0}
		!0 = !{i32 8, !"branch-target-enforcement", i32 1}`, []string{"-attributes", `!"branch-target-enforcement", i32 2}`}},
	{"subprogram type", 22, 23, `define void @f() !dbg !3 { ret void }` + strings.Replace(debugTrailer, "type: !DISubroutineType(types: !{}), ", "", 1),
		[]string{"!DISubroutineType("}},
	{"assignments", 22, 15, `define void @f() !dbg !3 {
		  %a = alloca i32, !DIAssignID !6
		  #dbg_assign(i1 poison, !4, !DIExpression(), !6, ptr %a, !DIExpression(), !5)
		  ret void
		}` + debugTrailer, []string{"@llvm.dbg.declare(metadata ptr %a,", "-DIAssignID"}},
}

func TestConversions(t *testing.T) {
	for _, c := range conversions {
		t.Run(c.name, func(t *testing.T) {
			m := testmodule.Parse(t, c.from, c.text)
			testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(c.to)))
			text := testmodule.Print(t, m)
			for _, part := range c.expected {
				if part, isAbsent := strings.CutPrefix(part, "-"); strings.Contains(text, part) == isAbsent {
					t.Errorf("presence of %q is %v in:\n%s", part, isAbsent, text)
				}
			}
			testmodule.RequireNoError(t, verifyWithLLVM(t, testmodule.EncodeVerified(t, m), c.to))
		})
	}
}

func TestRefusalsAreListedAndLeaveTheModuleUnchanged(t *testing.T) {
	m := testmodule.Parse(t, 22, `
		declare i32 @llvm.nvvm.redux.sync.add(i32, i32)
		declare void @unused(bfloat)
		define void @a(bfloat %x, ptr swiftasync %context) { ret void }
		define preserve_nonecc bfloat @b() {
		  call i32 @llvm.nvvm.redux.sync.add(i32 1, i32 2)
		  ret bfloat 1.0
		}`)
	before := testmodule.Print(t, m)
	refused, _ := errors.AsType[*migrate.Error](migrate.Run(m, module.LLVM(7)))
	expected := &migrate.Error{Target: module.LLVM(7).Version, Refusals: []migrate.Refusal{
		{Reason: "LLVM 7 does not have the intrinsic llvm.nvvm.redux.sync.add, which LLVM 13 added", Globals: []string{"@b"}},
		{Reason: "LLVM 7 does not have the type bfloat, which LLVM 11 added", Globals: []string{"@a", "@b"}},
		{Reason: "LLVM 7 does not have the attribute swiftasync, which LLVM 13 added", Globals: []string{"@a"}},
		{Reason: "LLVM 7 does not have the calling convention preserve_nonecc, which LLVM 19 added", Globals: []string{"@b"}},
	}}
	if diff := cmp.Diff(expected, refused) + cmp.Diff(before, testmodule.Print(t, m)); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownArchitectureIsRefused(t *testing.T) {
	m := testmodule.Parse(t, 22, `target triple = "loongarch64"`)
	testenv.ExpectSubstrings(t, fmt.Sprint(migrate.Run(m, module.LLVM(14))), "loongarch, which LLVM 15 added")
	testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(15)))
	testmodule.RequireNoError(t, verifyWithLLVM(t, testmodule.EncodeVerified(t, m), 15))
}

func TestStreamingModeIsRefused(t *testing.T) {
	m := testmodule.Parse(t, 22, `define void @f() "aarch64_pstate_sm_enabled" { ret void }`)
	testenv.ExpectSubstrings(t, fmt.Sprint(migrate.Run(m, module.LLVM(15))), `"aarch64_pstate_sm_enabled", which LLVM 16 added`)
	testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(16)))
}

// An expansion would need a constant with an element for each lane.
func TestHugeVectorsAreRefused(t *testing.T) {
	m := testmodule.Parse(t, 22, `define void @f(<2147483648 x i32> %n, <2147483648 x float> %x) {
		  call <2147483648 x i32> @llvm.fshr(<2147483648 x i32> %n, <2147483648 x i32> %n, <2147483648 x i32> %n)
		  fneg <2147483648 x float> %x
		  ret void
		}`)
	testenv.ExpectSubstrings(t, fmt.Sprint(migrate.Run(m, module.LLVM(5))), "llvm.fshr", "fneg")
}

// A linker warns about a data layout that differs, and refuses module flags that do.
func TestConvertedModulesLinkWithNativeOnes(t *testing.T) {
	for _, flags := range []string{
		"--target=powerpc64le-linux-gnu", "--target=powerpc64-linux-gnu", "--target=powerpc-ibm-aix", "--target=s390x-linux-gnu",
		"--target=riscv64-linux-gnu -msmall-data-limit=8", "--target=aarch64-linux-gnu -mbranch-protection=standard",
		"--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -mcode-object-version=5",
	} {
		t.Run(flags, func(t *testing.T) {
			compiled := map[uint8][]byte{}
			for _, major := range []uint8{16, 22} {
				compiled[major] = testenv.Run(t, nil, testenv.LLVMTool(t, "clang", major), append(strings.Fields(flags), "-c", "-emit-llvm", "-xc", "-", "-o", "-")...)
			}
			for from, to := range map[uint8]uint8{16: 22, 22: 16} {
				m := testmodule.Decode(t, compiled[from])
				testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(to)))
				command := exec.Command(testenv.LLVMTool(t, "llvm-link", to), "-S", "-", testenv.TempFile(t, "native.bc", compiled[to]))
				command.Stdin = bytes.NewReader(testmodule.EncodeVerified(t, m))
				output, err := command.CombinedOutput()
				if text := string(output); err != nil || strings.Contains(text, "warning") || strings.Count(text, "_code_object_version\"") > 1 {
					t.Errorf("from LLVM %d to %d: %v: %s", from, to, err, text)
				}
			}
		})
	}
}

func TestBranchProtectionSurvives(t *testing.T) {
	// The hints are BTI C, and PACIBSP, which signs with the B key.
	for protection, expected := range map[string]string{"bti": "hint\t#34", "pac-ret+leaf+b-key": "hint\t#27"} {
		for _, from := range []uint8{14, 19, 22} {
			data := testenv.Run(t, []byte("int f(int x) { return x + 1; }"), testenv.LLVMTool(t, "clang", from),
				"--target=aarch64-linux-gnu", "-mbranch-protection="+protection, "-O2", "-c", "-emit-llvm", "-xc", "-", "-o", "-")
			for _, to := range []uint8{14, 16, 19, 22} {
				m := testmodule.Decode(t, data)
				testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(to)))
				if text := testenv.Run(t, testmodule.EncodeVerified(t, m), testenv.LLVMTool(t, "llc", to)); !strings.Contains(string(text), expected) {
					t.Errorf("%s from LLVM %d to %d: expected %q in:\n%s", protection, from, to, expected, text)
				}
			}
		}
	}
}

func TestCallBrOutputOnAnIndirectEdgeNeedsLLVM17(t *testing.T) {
	const text = `define i32 @f() {
		  %r = callbr i32 asm "", "=r,!i"() to label %a [label %b]
		a: ret i32 0
		b: ret i32 %r
		}`
	err := migrate.Run(testmodule.Parse(t, 22, text), module.LLVM(16))
	testenv.ExpectSubstrings(t, fmt.Sprint(err), "valid in its indirect destinations, which LLVM 17 added; used by @f")
	if inferred := testmodule.Must(ll.Parse([]byte(text), ll.WithVerifier()))(t).Dialect(); inferred != module.LLVM(17) {
		t.Errorf("the text is parsed as %v, expected LLVM 17", inferred)
	}
	for _, major := range []uint8{15, 16, 19} {
		m := testmodule.Parse(t, major, text)
		own, llvm := m.Verify(), verifyWithLLVM(t, testmodule.Encode(t, m), major)
		if isValid := major >= 17; (own == nil) != isValid || (llvm == nil) != isValid {
			t.Errorf("LLVM %d: the verifier reports %v, and LLVM %v", major, own, llvm)
		}
	}
}

func TestWhatANewerReleaseRejectsIsRefused(t *testing.T) {
	for expected, text := range map[string]string{
		"ptx_kernel does not allow calls; used by @f": `define ptx_kernel void @f() {
			  call ptx_kernel void @f()
			  ret void
			}`,
		"4294967296 bytes do not fit in address space 0; used by @g": `target datalayout = "p:32:32"
			@g = external global [1073741824 x i32]`,
		"llvm.nvvm.tcgen05.ld.16x64b.x1 with this signature": `declare i32 @llvm.nvvm.tcgen05.ld.16x64b.x1(ptr addrspace(6), i1)
			define i32 @f(ptr addrspace(6) %p) {
			  %x = call i32 @llvm.nvvm.tcgen05.ld.16x64b.x1(ptr addrspace(6) %p, i1 false)
			  ret i32 %x
			}`,
	} {
		t.Run(expected, func(t *testing.T) {
			m := testmodule.Parse(t, 22, text)
			if err := migrate.Run(m, module.LLVM(23)); !errors.As(err, new(*migrate.Error)) || !strings.Contains(err.Error(), expected) {
				t.Errorf("got the error %v", err)
			}
			data := testmodule.EncodeVerified(t, m)
			testmodule.RequireNoError(t, verifyWithLLVM(t, data, 22))
			if verifyWithLLVM(t, data, 23) == nil {
				t.Error("LLVM 23 accepts the module")
			}
		})
	}
}

// LLVM 5 is the oldest reader that is packaged.
func TestLLVM5UpgradesOutputForEarlierReleases(t *testing.T) {
	for _, release := range []string{"3.7", "3.8", "3.9", "4"} {
		t.Run(release, func(t *testing.T) {
			m := testmodule.Parse(t, 22, `define void @f(ptr %p, <2 x i1> %mask) !dbg !3 {
				  %x = call <2 x double> @llvm.masked.load.v2f64.p0(ptr align 8 %p, <2 x i1> %mask, <2 x double> poison), !dbg !5
				  call void @llvm.masked.store.v2f64.p0(<2 x double> %x, ptr align 8 %p, <2 x i1> %mask)
				  ret void
				}`+debugTrailer)
			target, err := migrate.ParseDialect(release)
			testmodule.RequireNoError(t, err)
			testmodule.RequireNoError(t, migrate.Run(m, target))
			text := string(testenv.Run(t, testmodule.EncodeVerified(t, m), testenv.LLVMTool(t, "opt", 5), "-S"))
			for _, expected := range []string{"unit: !", "line: 7", "@llvm.masked.load.v2f64.p0v2f64(<2 x double>*"} {
				if !strings.Contains(text, expected) {
					t.Errorf("%q is missing from:\n%s", expected, text)
				}
			}
		})
	}
}

func TestVariantPartCompilesInEachRelease(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		m := testmodule.Parse(t, 22, x86Target+`define void @f() !dbg !3 { ret void, !dbg !5 }
			!10 = !DIBasicType(name: "u8", size: 8, encoding: DW_ATE_unsigned)
			!11 = !DIDerivedType(tag: DW_TAG_member, baseType: !10, size: 8, flags: DIFlagArtificial)
			!12 = !DIDerivedType(tag: DW_TAG_member, name: "one", baseType: !10, size: 8, extraData: i8 1)
			!13 = !DIDerivedType(tag: DW_TAG_member, name: "several", baseType: !10, size: 8, extraData: [2 x i32] [i32 2, i32 5])
			!14 = !DICompositeType(tag: DW_TAG_variant_part, file: !1, size: 8, elements: !{!12, !13}, discriminator: !11)
			!15 = !DICompositeType(tag: DW_TAG_structure_type, name: "Enum", file: !1, size: 8, elements: !{!14})`+
			strings.Replace(debugTrailer, "FullDebug", "FullDebug, retainedTypes: !{!15}", 1))
		testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(major)))
		if hasList := strings.Contains(testmodule.Print(t, m), "[2 x i32]"); hasList != (major >= 21) {
			t.Errorf("presence of the list of discriminants is %v", hasList)
		}
		text := testenv.Run(t, testmodule.EncodeVerified(t, m), testenv.LLVMTool(t, "llc", major))
		if !strings.Contains(string(text), `"Enum"`) || strings.Contains(string(text), `"several"`) != (major >= 8) {
			t.Errorf("unexpected types in:\n%s", text)
		}
	})
}

func TestMemoryEffectsAreUpgradedAsByLLVM23(t *testing.T) {
	for _, triple := range []string{"aarch64-unknown-linux-gnu", "arm64-apple-macosx", "x86_64-unknown-linux-gnu"} {
		m := testmodule.Parse(t, 22, `target triple = "`+triple+`"
			declare void @f() memory(inaccessiblemem: read, target_mem1: write)`)
		expected := testenv.RunLLVM23(t, "dis", testmodule.EncodeVerified(t, m))
		testmodule.RequireNoError(t, migrate.Run(m, module.LLVM(23)))
		if diff := cmp.Diff(string(expected), string(testenv.RunLLVM23(t, "dis", testmodule.EncodeVerified(t, m)))); diff != "" {
			t.Errorf("%s: %s", triple, diff)
		}
	}
}

func TestUnsupportedDialects(t *testing.T) {
	typed := module.LLVM(17)
	typed.TypedPointers = true
	for _, d := range []module.Dialect{module.PNaCl(), module.LLVM(3), module.LLVM(99), typed, {Version: module.LLVM(7).Version}} {
		if migrate.Run(module.New(module.LLVM(22)), d) == nil {
			t.Errorf("converting to %+v succeeded", d)
		}
	}
}

func TestGeneratedModulesStayValid(t *testing.T) {
	releases := strings.Fields("3.7 3.8 3.9 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23")
	testenv.Check(t, 300, func(t *rapid.T) {
		original := module.LLVM(rapid.SampledFrom([]uint8{7, 14, 19, 22, 23}).Draw(t, "source"))
		m := generate.Module(generate.Seed(rapid.Uint64().Draw(t, "seed")), original)
		target, err := migrate.ParseDialect(rapid.SampledFrom(releases).Draw(t, "target"))
		testmodule.RequireNoError(t, err)
		for _, d := range []module.Dialect{target, original} {
			before := testmodule.Print(t, m)
			err := migrate.Run(m, d)
			if errors.As(err, new(*migrate.Error)) && before == testmodule.Print(t, m) {
				return
			}
			testmodule.RequireNoError(t, err)
			m, err = bc.Decode(testmodule.EncodeVerified(t, m))
			testmodule.RequireNoError(t, err)
		}
	})
}
