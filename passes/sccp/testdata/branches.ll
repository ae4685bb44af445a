declare void @use(...)
declare i32 @call()

; Only an optimistic solver sees that %x stays 1.
define i32 @loop(i32 %n) {
entry:
  br label %head
head:
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %k = phi i32 [ 0, %entry ], [ %next, %latch ]
  %changed = icmp ne i32 %x, 1
  br i1 %changed, label %never, label %latch
never:
  %other = call i32 @call()
  br label %latch
latch:
  %y = phi i32 [ %other, %never ], [ %x, %head ]
  %next = add i32 %k, %y
  %more = icmp slt i32 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i32 %y
}

; The first round takes one edge, and a later round the other.
define i32 @later() {
entry:
  br label %head
head:
  %k = phi i32 [ 0, %entry ], [ %next, %head ]
  %next = add i32 %k, 1
  %more = icmp slt i32 %k, 5
  br i1 %more, label %head, label %done
done:
  ret i32 %k
}

define i32 @switch(i32 %a, i32 %b) {
entry:
  %key = shl i128 1, 100
  switch i128 %key, label %other [
    i128 0, label %join
    i128 1267650600228229401496703205376, label %join
  ], !prof !0
other:
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %a, %entry ], [ %b, %other ]
  ret i32 %r
}

define i32 @undefined(i1 %c) {
entry:
  br i1 undef, label %left, label %right
left:
  %trap = sdiv i32 1, 0
  br label %join
right:
  br label %join
join:
  %five = phi i32 [ undef, %left ], [ 5, %right ]
  %six = add i32 %five, 1
  ret i32 %six
}

@targets = constant [2 x ptr] [ptr blockaddress(@indirect, %one), ptr blockaddress(@indirect, %two)]

define i32 @indirect() {
entry:
  %slot = getelementptr ptr, ptr @targets, i32 1
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @exceptions() personality ptr @call {
entry:
  br i1 false, label %dead, label %live
dead:
  %unused = invoke i32 @call() to label %done unwind label %pad
live:
  %result = invoke i32 @call() to label %done unwind label %pad
pad:
  %code = phi i32 [ 1, %dead ], [ 2, %live ]
  %exception = landingpad i32 cleanup
  ret i32 %code
done:
  %r = phi i32 [ 0, %dead ], [ %result, %live ]
  ret i32 %r
}

!0 = !{!"branch_weights", i32 1, i32 2, i32 3}

; Every way to the end has found %status to be 0.
define i32 @implied(i32 %status, i32 %key, ptr %p, ptr %q) {
entry:
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %fail, label %go
fail:
  ret i32 %status
go:
  switch i32 %key, label %again [
    i32 7, label %seven
    i32 8, label %again
  ]
seven:
  %eight = add i32 %key, 1
  %same = icmp eq ptr %p, %q
  call void (...) @use(i32 %eight)
  br i1 %same, label %again, label %done
again:
  call void (...) @use(i32 %key, ptr %p)
  %second = call i32 @call()
  %passed = icmp eq i32 0, %second
  br i1 %passed, label %done, label %fail
done:
  %r = phi i32 [ %status, %seven ], [ %second, %again ]
  %sum = add i32 %key, %r
  ret i32 %sum
}
