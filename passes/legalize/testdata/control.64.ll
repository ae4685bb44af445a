declare i128 @call()
declare void @use(...)

define i128 @phis(i1 %c) {
entry:
  br label %loop
loop:
  %constants = phi i128 [ 1, %entry ], [ -1, %loop ]
  %a = phi i128 [ 18446744073709551616, %entry ], [ %b, %loop ]
  %b = phi i128 [ undef, %entry ], [ %a, %loop ]
  %forward = phi i128 [ 0, %entry ], [ %next, %loop ]
  %mixed = xor i128 %constants, %a
  %next = xor i128 %forward, %mixed
  br i1 %c, label %loop, label %done
done:
  ret i128 %next
}

define i64 @unreachable() {
entry:
  ret i64 0
cycle:
  %a = phi i128 [ %b, %cycle ]
  %b = phi i128 [ %a, %cycle ]
  %wide = zext i64 %narrow to i128
  %self = add i128 %self, %wide
  %narrow = trunc i128 %self to i64
  call void (...) @use(i128 %a, i64 %narrow)
  br label %cycle
}

define i32 @switches(i128 noundef %x) {
entry:
  switch i128 %x, label %far [
    i128 -1, label %done
    i128 2, label %done
  ]
far:
  switch i128 %x, label %done [
    i128 7, label %entry.again
    i128 18446744073709551623, label %done
  ]
entry.again:
  br label %done
done:
  %r = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %far ], [ 2, %far ], [ 3, %entry.again ]
  ret i32 %r
}

define i64 @invoke() personality ptr @call {
entry:
  %result = invoke noundef i128 @call() to label %done unwind label %pad
pad:
  %exception = landingpad i32 cleanup
  br label %done
done:
  %either = phi i128 [ %result, %entry ], [ 0, %pad ]
  %low = trunc i128 %either to i64
  ret i64 %low
}

define i64 @callbr() {
entry:
  %result = callbr i128 asm "", "=r,!i"() to label %done [label %other]
other:
  %early = trunc i128 %result to i64
  ret i64 %early
done:
  %same = phi i128 [ %result, %entry ]
  %low = trunc i128 %same to i64
  ret i64 %low
}

define void @funclets() personality ptr @call {
entry:
  invoke void (...) @use() to label %done unwind label %dispatch
dispatch:
  %x = phi i128 [ 5, %entry ]
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %address = phi i128 [ ptrtoint (ptr @call to i128), %dispatch ]
  %pad = catchpad within %switch []
  call void (...) @use(i128 %x, i128 %address) [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  ret void
}

define i128 @tail() {
  %unused = add i128 1, 2
  %r = musttail call i128 @tail()
  ret i128 %r
}
