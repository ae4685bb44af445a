
declare void @llvm.memcpy.p0i8.p0i8.i32(i32, i32, i32, i32, i1)

declare i32 @llvm.nacl.atomic.rmw.i32(i32, i32, i32, i32)

declare i32 @llvm.nacl.read.tp()

declare double @llvm.sqrt.f64(double)

define internal void @integers(i32 %0, i64 %1) {
  %3 = add i32 %0, -3
  %4 = sub i32 %0, -2
  %5 = mul i32 %0, -1
  %6 = shl i32 %0, 0
  %7 = lshr i32 %0, 1
  %8 = ashr i32 %0, 2
  %9 = and i32 %0, 3
  %10 = or i32 %0, 4
  %11 = xor i32 %0, 5
  %12 = udiv i32 %0, 6
  %13 = sdiv i32 %0, 7
  %14 = urem i32 %0, 8
  %15 = srem i32 %0, 9
  %16 = add i64 %1, -9223372036854775808
  %17 = add i64 %1, 9223372036854775807
  %18 = add i64 %1, undef
  %19 = icmp eq i32 %0, 0
  %20 = icmp ne i32 %0, 0
  %21 = icmp ugt i32 %0, 0
  %22 = icmp uge i32 %0, 0
  %23 = icmp ult i32 %0, 0
  %24 = icmp ule i32 %0, 0
  %25 = icmp sgt i32 %0, 0
  %26 = icmp sge i32 %0, 0
  %27 = icmp slt i32 %0, 0
  %28 = icmp sle i32 %0, 0
  %29 = xor i1 %19, true
  %30 = select i1 %29, i64 %16, i64 %17
  ret void
}

define internal void @floats(float %0, double %1) {
  %3 = fadd double %1, 1.500000e+00
  %4 = fsub double %1, -0.000000e+00
  %5 = fmul double %1, 0x7FF0000000000000
  %6 = fdiv double %1, 0x7FF8000000000123
  %7 = frem double %1, 4.940660e-324
  %8 = fadd float %0, 2.500000e+00
  %9 = fcmp false float %0, %8
  %10 = fcmp oeq float %0, %8
  %11 = fcmp ogt float %0, %8
  %12 = fcmp oge float %0, %8
  %13 = fcmp olt float %0, %8
  %14 = fcmp ole float %0, %8
  %15 = fcmp one float %0, %8
  %16 = fcmp ord float %0, %8
  %17 = fcmp uno float %0, %8
  %18 = fcmp ueq float %0, %8
  %19 = fcmp ugt float %0, %8
  %20 = fcmp uge float %0, %8
  %21 = fcmp ult float %0, %8
  %22 = fcmp ule float %0, %8
  %23 = fcmp une float %0, %8
  %24 = fcmp true float %0, %8
  ret void
}

define internal void @casts(i32 %0, double %1) {
  %3 = trunc i32 %0 to i8
  %4 = zext i8 %3 to i16
  %5 = sext i16 %4 to i64
  %6 = fptoui double %1 to i32
  %7 = fptosi double %1 to i64
  %8 = uitofp i32 %0 to float
  %9 = sitofp i64 %5 to double
  %10 = fptrunc double %1 to float
  %11 = fpext float %8 to double
  %12 = bitcast double %1 to i64
  ret void
}

define internal void @vectors(<4 x i32> %0, <4 x float> %1, <16 x i8> %2, <8 x i16> %3) {
  %5 = add <4 x i32> %0, %0
  %6 = fmul <4 x float> %1, %1
  %7 = icmp slt <4 x i32> %0, %5
  %8 = select <4 x i1> %7, <4 x float> %1, <4 x float> %6
  %9 = extractelement <16 x i8> %2, i32 15
  %10 = insertelement <16 x i8> undef, i8 %9, i32 0
  %11 = icmp eq <8 x i16> %3, %3
  %12 = sext <8 x i1> %11 to <8 x i16>
  ret void
}

define internal void @memory(i32 %0) {
  %2 = alloca i8, i32 16, align 8
  store i64 1, i32 %2, align 1
  %3 = load double, i32 %0, align 8
  %4 = load <4 x i32>, i32 %0, align 4
  call void @llvm.memcpy.p0i8.p0i8.i32(i32 %2, i32 %0, i32 16, i32 1, i1 false)
  %5 = call i32 @llvm.nacl.atomic.rmw.i32(i32 1, i32 %0, i32 1, i32 6)
  %6 = call i32 @llvm.nacl.read.tp()
  %7 = call double @llvm.sqrt.f64(double %3)
  ret void
}

define void @_start(i32 %0) {
  %2 = tail call i64 %0(i32 1, double 2.000000e+00)
  switch i64 %2, label %6 [
    i64 -9223372036854775808, label %3
    i64 0, label %3
    i64 4294967296, label %4
  ]

3:                                                ; preds = %1, %1
  call void @memory(i32 %0)
  br label %4

4:                                                ; preds = %3, %1
  %5 = phi i32 [ 1, %3 ], [ 2, %1 ]
  ret void

6:                                                ; preds = %1
  unreachable
}
