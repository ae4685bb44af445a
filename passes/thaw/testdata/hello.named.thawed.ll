target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i686-unknown-linux-gnu"

@basic.name = internal constant [19 x i8] c"nacl-irt-basic-0.1\00"
@fdio.name = internal constant [18 x i8] c"nacl-irt-fdio-0.1\00"
@greeting = internal constant [13 x i8] c"Hello, pexe!\0A"

; Function Attrs: null_pointer_is_valid
define internal i32 @word(i32 %base, i32 %index) #0 {
  %offset = shl i32 %index, 2
  %address = add i32 %base, %offset
  %1 = inttoptr i32 %address to ptr
  %value = load i32, ptr %1, align 1
  ret i32 %value
}

; Function Attrs: null_pointer_is_valid
define void @_start(i32 %info) #0 {
entry:
  %buffer = alloca i8, i32 36, align 4
  %0 = ptrtoint ptr %buffer to i32
  %envc = call i32 @word(i32 %info, i32 1)
  %argc = call i32 @word(i32 %info, i32 2)
  %strings = add i32 %envc, %argc
  %first = add i32 %strings, 5
  br label %search

search:                                           ; preds = %search, %entry
  %at = phi i32 [ %first, %entry ], [ %next, %search ]
  %key = call i32 @word(i32 %info, i32 %at)
  %next = add i32 %at, 2
  %found = icmp eq i32 %key, 32
  br i1 %found, label %greet, label %search

greet:                                            ; preds = %search
  %slot = add i32 %at, 1
  %query = call i32 @word(i32 %info, i32 %slot)
  %1 = inttoptr i32 %query to ptr
  %size.1 = call i32 %1(i32 ptrtoint (ptr @fdio.name to i32), i32 %0, i32 32)
  %write = call i32 @word(i32 %0, i32 4)
  %written = add i32 %0, 32
  %2 = inttoptr i32 %write to ptr
  %status = call i32 %2(i32 1, i32 ptrtoint (ptr @greeting to i32), i32 13, i32 %written)
  %3 = inttoptr i32 %query to ptr
  %size.2 = call i32 %3(i32 ptrtoint (ptr @basic.name to i32), i32 %0, i32 24)
  %exit = call i32 @word(i32 %0, i32 0)
  %4 = inttoptr i32 %exit to ptr
  call void %4(i32 %status)
  unreachable
}

attributes #0 = { null_pointer_is_valid "no-builtins" }
