target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i686-unknown-linux-gnu"

@zeros = internal global [4096 x i8] zeroinitializer, align 16
@bytes = internal constant [5 x i8] c"\00\7F\80\FFa", align 1
@code = internal global ptr @_start, align 4
@ahead = internal global ptr getelementptr (i8, ptr @last, i32 2), align 4
@behind = internal global ptr getelementptr (i8, ptr @zeros, i32 -8), align 4
@mixed = internal constant <{ [2 x i8], ptr, [6 x i8] }> <{ [2 x i8] c"hi", ptr @bytes, [6 x i8] zeroinitializer }>
@last = internal global [3 x i8] c"end"

; Function Attrs: null_pointer_is_valid
define void @_start(i32 %0) #0 {
  store i32 %0, ptr @zeros, align 1
  ret void
}

attributes #0 = { null_pointer_is_valid "no-builtins" }
