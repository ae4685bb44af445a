
define i32 @f(i32 %0) {
  call void @llvm.nacl.atomic.store.i32(i32 1, i32 %0, i32 6)
  %2 = call i32 @llvm.nacl.atomic.cmpxchg.i32(i32 %0, i32 1, i32 2, i32 6, i32 3)
  %3 = icmp eq i32 %2, 1
  %4 = zext i1 %3 to i32
  ret i32 %4
}

declare void @llvm.nacl.atomic.store.i32(i32, i32, i32)

declare i32 @llvm.nacl.atomic.cmpxchg.i32(i32, i32, i32, i32, i32)
