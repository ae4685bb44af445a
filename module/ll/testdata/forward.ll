; ModuleID = 'forward.ll'
source_filename = "forward.ll"

define i32 @f(ptr %p, i64 %n) {
entry:
  br label %define

use:                                              ; preds = %define
  %at = getelementptr i32, ptr %base, i64 %index
  store i32 %small, ptr %base, align 4
  %loaded = load i32, ptr %at, align 4
  %sum = add i32 %small, %loaded
  %wide = sext i32 %small to i64
  %result = call i32 (ptr, ...) %base(ptr %base, i64 %index)
  switch i32 %small, label %done [
    i32 -1, label %define
  ]

define:                                           ; preds = %use, %entry
  %index = add i64 %n, 1
  %small = trunc i64 %index to i32
  %base = load ptr, ptr %p, align 8
  br label %use

done:                                             ; preds = %use
  ret i32 %sum
}
