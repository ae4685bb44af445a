; ModuleID = 'a \22file\22.c'
source_filename = "a \22file\22.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-n32:64-Fn32"
target triple = "aarch64-unknown-linux-gnu"

module asm "first line"
module asm "\09last line"

%0 = type { i8, %1 }
%1 = type opaque
%2 = type <{ i8, i32 }>
%"with space" = type { %empty, %2, <{}>, [0 x %empty] }
%empty = type {}
%only.in.expression = type { i16, i16 }
%only.in.metadata = type { i16 }

$same = comdat samesize

$any = comdat any

$exact = comdat exactmatch

$"no duplicate" = comdat nodeduplicate

$largest = comdat largest

@0 = private unnamed_addr constant [6 x i8] c"a\00\\\22\FF\0A"
@1 = external global %0
@any = linkonce_odr dso_local local_unnamed_addr global i1 false, comdat, align 1
@exact = linkonce hidden global i7 -64, comdat
@largest = weak protected global i64 -1, section "a,b", partition "part", comdat($"no duplicate")
@same = weak_odr dllexport global %2 <{ i8 1, i32 2 }>, comdat($largest), !type !0, !type !1
@imported = external dllimport global i8
@absent = extern_weak dso_local hidden global i8
@zero = common global [1000000 x i32] zeroinitializer, align 4294967296
@list = appending global [2 x ptr] [ptr @any, ptr null]
@elsewhere = available_externally constant %"with space" undef
@tls = internal thread_local global i8 poison
@tls.dynamic = thread_local(localdynamic) global i8 0
@tls.initial = thread_local(initialexec) global i8 0
@tls.exec = thread_local(localexec) addrspace(3) externally_initialized global i8 0
@"2nd$" = global {} zeroinitializer, code_model "large", no_sanitize_address, no_sanitize_hwaddress #0
@tagged = global i8 0, code_model "tiny", sanitize_memtag, sanitize_address_dyninit
@halves = global [2 x half] [half 0xH3C00, half 0xH7E01]
@bfloats = global <2 x bfloat> <bfloat 0xR3F80, bfloat 0xR8000>
@floats = global [6 x float] [float 5.000000e-01, float 0x3FB99999A0000000, float 0x7FF0000000000000, float 0xFFF4000000000000, float 0x36A0000000000000, float 1.000000e+10]
@doubles = global [9 x double] [double 1.000000e-01, double 0x3EB0C6F7A0B5ED8D, double 1.000000e-05, double 9.999990e+05, double 0x412E848200000000, double 4.940660e-324, double 0x12345678, double -0.000000e+00, double 1.000000e+300]
@wide = global { x86_fp80, fp128, ppc_fp128, i128 } { x86_fp80 0xKBFFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000, i128 -170141183460469231731687303715884105728 }
@shorts = global [3 x i16] [i16 -32768, i16 0, i16 32767]
@longs = global [2 x i64] [i64 -9223372036854775808, i64 4294967296]
@bytes = global <3 x i8> <i8 1, i8 -2, i8 3>
@splats = global { <4 x i32>, <2 x double>, <2 x i1>, <1 x i8>, <2 x ptr>, <2 x i24> } { <4 x i32> splat (i32 7), <2 x double> splat (double 2.500000e-01), <2 x i1> splat (i1 true), <1 x i8> splat (i8 1), <2 x ptr> <ptr @any, ptr @any>, <2 x i24> <i24 1, i24 poison> }
@nested = global [2 x [2 x i8]] [[2 x i8] c"ab", [2 x i8] zeroinitializer]
@sum = global i64 add nuw nsw (i64 ptrtoint (ptr @any to i64), i64 1)
@distance = global i32 trunc (i64 sub (i64 ptrtoaddr (ptr @any to i64), i64 ptrtoint (ptr dso_local_equivalent @defined to i64)) to i32)
@mixed = global i64 xor (i64 ptrtoint (ptr no_cfi @defined to i64), i64 5)
@casts = global { ptr, ptr, <2 x i32> } { ptr inttoptr (i64 8 to ptr), ptr addrspacecast (ptr addrspace(3) @tls.exec to ptr), <2 x i32> bitcast (i64 ptrtoint (ptr @any to i64) to <2 x i32>) }
@field = global ptr getelementptr inbounds nuw (%only.in.expression, ptr @zero, i64 1, i32 1)
@ranged = global ptr getelementptr nusw inrange(-16, 8) (i8, ptr @zero, i64 16)
@lane = global i32 extractelement (<2 x i32> <i32 1, i32 2>, i32 ptrtoint (ptr @any to i32))
@lanes = global <2 x i32> insertelement (<2 x i32> <i32 1, i32 2>, i32 3, i32 ptrtoint (ptr @any to i32))
@labels = global [2 x ptr] [ptr blockaddress(@defined, %2), ptr blockaddress(@defined, %named)]
@signed = global [4 x ptr] [ptr ptrauth (ptr @any, i32 0), ptr ptrauth (ptr @any, i32 1, i64 42), ptr ptrauth (ptr @any, i32 2, i64 0, ptr @signed), ptr ptrauth (ptr @any, i32 2, i64 0, ptr null, ptr @imported)]

@2 = alias i8, ptr @0
@inside = weak hidden thread_local(initialexec) unnamed_addr alias i8, getelementptr (i8, ptr @tls.initial, i64 1), partition "part"

@chosen = internal ifunc void (), ptr @resolver
@picked = dso_local ifunc void (), ptr @resolver, partition "part", !note !1

declare !note !1 extern_weak void @3(target("aarch64.svcount"), <vscale x 4 x i1>, ...) addrspace(2)

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare token @llvm.call.preallocated.setup(i32 immarg) #1

; Function Attrs: nounwind
declare x86_amx @llvm.x86.tilezero.internal(i16, i16) #2

define ptr @resolver() comdat($same) {
  ret ptr blockaddress(@defined, %2)
}

define internal void @defined(i8 %0) unnamed_addr section ".text.rare" partition "part" align 64 gc "shadow-stack" prefix i32 1 prologue { i8 } { i8 -112 } personality ptr null !note !0 {
  br label %2

2:                                                ; preds = %1
  br label %named

named:                                            ; preds = %2
  ret void
}

attributes #0 = { "bss-section"="mine" }
attributes #1 = { nocallback nofree nosync nounwind willreturn }
attributes #2 = { nounwind }

!names = !{!0, !1, !2}
!\31st.empty = !{}

!0 = !{i64 0, !"text \00\22"}
!1 = !{i64 8, !2}
!2 = distinct !{null, !2, ptr @defined, %only.in.metadata { i16 1 }, !3, double 1.500000e+00}
!3 = !{}
