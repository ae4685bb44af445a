target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i686-unknown-linux-gnu"

; Function Attrs: null_pointer_is_valid
define void @_start(i32 %0) #0 {
  %2 = inttoptr i32 %0 to ptr
  %3 = inttoptr i32 %0 to ptr
  call void @llvm.memcpy.p0.p0.i32(ptr %2, ptr %3, i32 6, i1 true)
  %4 = inttoptr i32 %0 to ptr
  %5 = inttoptr i32 %0 to ptr
  call void @llvm.memmove.p0.p0.i32(ptr %4, ptr %5, i32 6, i1 true)
  %6 = inttoptr i32 %0 to ptr
  call void @llvm.memset.p0.i32(ptr %6, i8 8, i32 6, i1 true)
  %7 = call i16 @llvm.bswap.i16(i16 16)
  %8 = call i32 @llvm.bswap.i32(i32 6)
  %9 = call i64 @llvm.bswap.i64(i64 64)
  %10 = call i32 @llvm.ctlz.i32(i32 6, i1 true)
  %11 = freeze i32 %10
  %12 = call i32 @llvm.cttz.i32(i32 6, i1 true)
  %13 = freeze i32 %12
  %14 = call i32 @llvm.ctpop.i32(i32 6)
  %15 = call i64 @llvm.ctlz.i64(i64 64, i1 true)
  %16 = freeze i64 %15
  %17 = call i64 @llvm.cttz.i64(i64 64, i1 true)
  %18 = freeze i64 %17
  %19 = call i64 @llvm.ctpop.i64(i64 64)
  %20 = call float @llvm.fabs.f32(float 1.000000e+00)
  %21 = call double @llvm.fabs.f64(double 2.000000e+00)
  %22 = call <4 x float> @llvm.fabs.v4f32(<4 x float> undef)
  %23 = call float @llvm.sqrt.f32(float 1.000000e+00)
  %24 = call double @llvm.sqrt.f64(double 2.000000e+00)
  %25 = call ptr @llvm.stacksave.p0()
  %26 = ptrtoint ptr %25 to i32
  %27 = inttoptr i32 %0 to ptr
  call void @llvm.stackrestore.p0(ptr %27)
  call void @llvm.trap()
  %28 = call ptr @__nacl_read_tp()
  %29 = ptrtoint ptr %28 to i32
  %30 = inttoptr i32 %0 to ptr
  %31 = call i32 @setjmp(ptr %30) #1
  %32 = inttoptr i32 %0 to ptr
  call void @longjmp(ptr %32, i32 6)
  %33 = inttoptr i32 %0 to ptr
  %34 = load atomic volatile i8, ptr %33 seq_cst, align 1
  %35 = inttoptr i32 %0 to ptr
  store atomic volatile i8 8, ptr %35 seq_cst, align 1
  %36 = inttoptr i32 %0 to ptr
  %37 = atomicrmw volatile xchg ptr %36, i8 8 seq_cst, align 1
  %38 = inttoptr i32 %0 to ptr
  %39 = cmpxchg volatile ptr %38, i8 8, i8 8 acq_rel acquire, align 1
  %40 = extractvalue { i8, i1 } %39, 0
  %41 = inttoptr i32 %0 to ptr
  %42 = load atomic volatile i16, ptr %41 seq_cst, align 2
  %43 = inttoptr i32 %0 to ptr
  store atomic volatile i16 16, ptr %43 seq_cst, align 2
  %44 = inttoptr i32 %0 to ptr
  %45 = atomicrmw volatile xchg ptr %44, i16 16 seq_cst, align 2
  %46 = inttoptr i32 %0 to ptr
  %47 = cmpxchg volatile ptr %46, i16 16, i16 16 acq_rel acquire, align 2
  %48 = extractvalue { i16, i1 } %47, 0
  %49 = inttoptr i32 %0 to ptr
  %50 = load atomic volatile i32, ptr %49 seq_cst, align 4
  %51 = inttoptr i32 %0 to ptr
  store atomic volatile i32 6, ptr %51 seq_cst, align 4
  %52 = inttoptr i32 %0 to ptr
  %53 = atomicrmw volatile xchg ptr %52, i32 6 seq_cst, align 4
  %54 = inttoptr i32 %0 to ptr
  %55 = cmpxchg volatile ptr %54, i32 6, i32 6 acq_rel acquire, align 4
  %56 = extractvalue { i32, i1 } %55, 0
  %57 = inttoptr i32 %0 to ptr
  %58 = load atomic volatile i64, ptr %57 seq_cst, align 8
  %59 = inttoptr i32 %0 to ptr
  store atomic volatile i64 64, ptr %59 seq_cst, align 8
  %60 = inttoptr i32 %0 to ptr
  %61 = atomicrmw volatile xchg ptr %60, i64 64 seq_cst, align 8
  %62 = inttoptr i32 %0 to ptr
  %63 = cmpxchg volatile ptr %62, i64 64, i64 64 acq_rel acquire, align 8
  %64 = extractvalue { i64, i1 } %63, 0
  fence seq_cst
  call void asm sideeffect "", "~{memory}"()
  fence seq_cst
  call void asm sideeffect "", "~{memory}"()
  ret void
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)

declare i16 @llvm.bswap.i16(i16)

declare i32 @llvm.bswap.i32(i32)

declare i64 @llvm.bswap.i64(i64)

declare i32 @llvm.ctlz.i32(i32, i1)

declare i32 @llvm.cttz.i32(i32, i1)

declare i32 @llvm.ctpop.i32(i32)

declare i64 @llvm.ctlz.i64(i64, i1)

declare i64 @llvm.cttz.i64(i64, i1)

declare i64 @llvm.ctpop.i64(i64)

declare float @llvm.fabs.f32(float)

declare double @llvm.fabs.f64(double)

declare <4 x float> @llvm.fabs.v4f32(<4 x float>)

declare float @llvm.sqrt.f32(float)

declare double @llvm.sqrt.f64(double)

declare ptr @llvm.stacksave.p0()

declare void @llvm.stackrestore.p0(ptr)

declare void @llvm.trap()

declare ptr @__nacl_read_tp()

; Function Attrs: returns_twice
declare i32 @setjmp(ptr) #1

; Function Attrs: noreturn
declare void @longjmp(ptr, i32) #2

attributes #0 = { null_pointer_is_valid "no-builtins" }
attributes #1 = { returns_twice }
attributes #2 = { noreturn }
