target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i686-unknown-linux-gnu"

; Function Attrs: null_pointer_is_valid
define internal i32 @twice(i32 %0) #0 {
  br label %6

2:                                                ; preds = %6
  %3 = add i32 %7, %7
  %4 = mul i32 %0, %7
  %5 = add i32 %3, %4
  ret i32 %5

6:                                                ; preds = %1
  %7 = add i32 %0, 1
  br label %2
}

; Function Attrs: null_pointer_is_valid
define internal double @loop(i64 %0) #0 {
  br label %2

2:                                                ; preds = %2, %1
  %3 = phi i64 [ 0, %1 ], [ %7, %2 ]
  %4 = phi double [ 0.000000e+00, %1 ], [ %6, %2 ]
  %5 = sitofp i64 %3 to double
  %6 = fadd double %4, %5
  %7 = add i64 %3, 1
  %8 = icmp slt i64 %7, %0
  br i1 %8, label %2, label %9

9:                                                ; preds = %2
  ret double %6
}

; Function Attrs: null_pointer_is_valid
define internal i32 @pick(i32 %0) #0 {
  br label %3

2:                                                ; preds = %3
  switch i32 %5, label %6 [
    i32 -1, label %3
  ]

3:                                                ; preds = %2, %1
  %4 = xor i32 %0, 5
  %5 = add i32 %4, 1
  br label %2

6:                                                ; preds = %2
  ret i32 %5
}

; Function Attrs: null_pointer_is_valid
define void @_start(i32 %0) #0 {
  br label %2

2:                                                ; preds = %2, %1
  %3 = phi i32 [ %0, %1 ], [ %3, %2 ]
  br label %2
}

attributes #0 = { null_pointer_is_valid "no-builtins" }
