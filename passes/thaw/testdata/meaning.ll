; Code that PNaCl's toolchain could write, and that a naive translation to today's LLVM breaks.
; Each check gives 1 if it holds. The program exits with a bit set for each that does not.
@basic = internal constant [19 x i8] c"nacl-irt-basic-0.1\00"
@buffer = internal global [1024 x i8] zeroinitializer, align 8
@heap = internal global [268435456 x i8] zeroinitializer, align 16
@table = internal constant <{ [4 x i8], i32 }> <{ [4 x i8] zeroinitializer, i32 add (i32 ptrtoint (ptr @basic to i32), i32 5) }>, align 4

declare i32 @llvm.nacl.setjmp(ptr)
declare void @llvm.nacl.longjmp(ptr, i32)
declare ptr @llvm.nacl.read.tp()
declare i32 @llvm.nacl.atomic.load.i32(ptr, i32)
declare void @llvm.nacl.atomic.store.i32(i32, ptr, i32)
declare i64 @llvm.nacl.atomic.rmw.i64(i32, ptr, i64, i32)
declare i64 @llvm.nacl.atomic.cmpxchg.i64(ptr, i64, i64, i32, i32)
declare void @llvm.nacl.atomic.fence.all()
declare i1 @llvm.nacl.atomic.is.lock.free(i32, ptr)
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)

; The C library's own functions have the names that the intrinsics compile to.
define internal void @longjmp(i32 %buffer, i32 %value) {
  %p = inttoptr i32 %buffer to ptr
  call void @llvm.nacl.longjmp(ptr %p, i32 %value)
  unreachable
}

define internal i32 @memcpy(i32 %to, i32 %from, i32 %size) {
  %d = inttoptr i32 %to to ptr
  %s = inttoptr i32 %from to ptr
  call void @llvm.memcpy.p0.p0.i32(ptr %d, ptr %s, i32 %size, i1 false)
  ret i32 %to
}

define internal i32 @__nacl_read_tp() {
  %p = call ptr @llvm.nacl.read.tp()
  %tp = ptrtoint ptr %p to i32
  ret i32 %tp
}

define internal i64 @__udivdi3(i64 %n, i64 %d) {
  ret i64 -1
}

; The optimizer cannot see through this.
define internal i32 @opaque(i32 %x) {
  %zero = call i32 @__nacl_read_tp()
  %same = add i32 %x, %zero
  ret i32 %same
}

define internal i32 @equal(i32 %x, i32 %y) {
  %same = icmp eq i32 %x, %y
  %result = zext i1 %same to i32
  ret i32 %result
}

; A volatile local variable, which PNaCl accesses atomically, survives longjmp.
define internal i32 @volatile.local() {
  %local = alloca i8, i32 4, align 4
  call void @llvm.nacl.atomic.store.i32(i32 1, ptr %local, i32 6)
  %again = tail call i32 @llvm.nacl.setjmp(ptr @buffer)
  %first = icmp eq i32 %again, 0
  br i1 %first, label %jump, label %back
jump:
  call void @llvm.nacl.atomic.store.i32(i32 2, ptr %local, i32 6)
  call void @longjmp(i32 ptrtoint (ptr @buffer to i32), i32 1)
  unreachable
back:
  %value = call i32 @llvm.nacl.atomic.load.i32(ptr %local, i32 6)
  %ok = call i32 @equal(i32 %value, i32 2)
  ret i32 %ok
}

; A range check beside a shift that is too far, and a branch on a variable that was never set.
define internal i32 @bit.test(i32 %n, i32 %unset) {
  %small = icmp ult i32 %n, 32
  %bit = shl i32 1, %n
  %masked = and i32 %bit, 42
  %member = icmp ne i32 %masked, 0
  %both = and i1 %small, %member
  br i1 %both, label %wrong, label %either
either:
  %any = icmp eq i32 %unset, 7
  br i1 %any, label %one, label %other
one:
  %a = call i32 @opaque(i32 1)
  ret i32 %a
other:
  ret i32 1
wrong:
  ret i32 0
}

; The host has no strlen for this loop to become. Its blocks are out of order, and a phi names one twice.
define internal i32 @length(i32 %text) {
entry:
  br label %loop
done:
  %size = phi i32 [ %i, %loop ], [ %i, %loop ]
  %twice = add i32 %size, %i
  ret i32 %twice
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = add i32 %text, %i
  %p = inttoptr i32 %at to ptr
  %byte = load i8, ptr %p, align 1
  %next = add i32 %i, 1
  switch i8 %byte, label %loop [ i8 0, label %done
                                 i8 46, label %done ]
}

; Without stackrestore, these allocas would overflow the stack.
define internal i32 @dynamic() {
entry:
  %entry.address = add i32 ptrtoint (ptr @table to i32), 4
  %entry.p = inttoptr i32 %entry.address to ptr
  %text = load i32, ptr %entry.p, align 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %stack = call ptr @llvm.stacksave.p0()
  %size = call i32 @opaque(i32 65536)
  %room = alloca i8, i32 %size, align 64
  %address = ptrtoint ptr %room to i32
  %count = call i32 @opaque(i32 14)
  call i32 @memcpy(i32 %address, i32 %text, i32 %count)
  %length = call i32 @length(i32 %address)
  call void @llvm.stackrestore.p0(ptr %stack)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %loop, label %done
done:
  %misaligned = and i32 %address, 63
  %sum = add i32 %length, %misaligned
  %ok = call i32 @equal(i32 %sum, i32 22)
  ret i32 %ok
}

define internal i32 @atomics() {
  %address = add i32 ptrtoint (ptr @heap to i32), 268435448
  %p = inttoptr i32 %address to ptr
  %v0 = call i64 @llvm.nacl.atomic.rmw.i64(i32 6, ptr %p, i64 4294967296, i32 6)
  %v1 = call i64 @llvm.nacl.atomic.rmw.i64(i32 1, ptr %p, i64 15, i32 3)
  %v2 = call i64 @llvm.nacl.atomic.rmw.i64(i32 2, ptr %p, i64 3, i32 4)
  %v3 = call i64 @llvm.nacl.atomic.rmw.i64(i32 3, ptr %p, i64 5, i32 5)
  %v4 = call i64 @llvm.nacl.atomic.rmw.i64(i32 4, ptr %p, i64 -2, i32 6)
  %v5 = call i64 @llvm.nacl.atomic.rmw.i64(i32 5, ptr %p, i64 6, i32 6)
  call void @llvm.nacl.atomic.fence.all()
  %miss = call i64 @llvm.nacl.atomic.cmpxchg.i64(ptr %p, i64 0, i64 1, i32 6, i32 6)
  %old = call i64 @llvm.nacl.atomic.cmpxchg.i64(ptr %p, i64 %miss, i64 2, i32 5, i32 3)
  %new = load i64, ptr %p, align 1
  %half = udiv i64 %old, %new
  %low = trunc i64 %half to i32
  %free = call i1 @llvm.nacl.atomic.is.lock.free(i32 8, ptr %p)
  %checked = select i1 %free, i32 %low, i32 0
  %ok = call i32 @equal(i32 %checked, i32 2147483653)
  ret i32 %ok
}

; K&R C passes more arguments than a function takes, and ignores its result.
define internal i32 @signatures() {
  call void @opaque(i32 1, double 2.0)
  %ok = call i32 @equal(i32 3, i32 3, i64 4)
  ret i32 %ok
}

define internal i32 @note(i32 %failed, i32 %ok) {
  %shifted = shl i32 %failed, 1
  %bad = xor i32 %ok, 1
  %result = or i32 %shifted, %bad
  ret i32 %result
}

; With one argument and no environment, word 7 of info is the function that looks up the runtime's interfaces.
define void @_start(i32 %info) {
  %calls = alloca i8, i32 24, align 4
  %slot = add i32 %info, 28
  %slot.p = inttoptr i32 %slot to ptr
  %query = load i32, ptr %slot.p, align 1
  %query.p = inttoptr i32 %query to ptr
  %calls.address = ptrtoint ptr %calls to i32
  call i32 %query.p(i32 ptrtoint (ptr @basic to i32), i32 %calls.address, i32 24)
  %ok1 = call i32 @volatile.local()
  %failed1 = call i32 @note(i32 0, i32 %ok1)
  %ok2 = call i32 @bit.test(i32 40, i32 undef)
  %failed2 = call i32 @note(i32 %failed1, i32 %ok2)
  %ok3 = call i32 @dynamic()
  %failed3 = call i32 @note(i32 %failed2, i32 %ok3)
  %ok4 = call i32 @atomics()
  %failed4 = call i32 @note(i32 %failed3, i32 %ok4)
  %ok5 = call i32 @signatures()
  %failed5 = call i32 @note(i32 %failed4, i32 %ok5)
  %exit = load i32, ptr %calls, align 1
  %exit.p = inttoptr i32 %exit to ptr
  call void %exit.p(i32 %failed5)
  unreachable
}
