define void @stay(ptr %p, i32 noundef %n, <2 x i64> %v) {
  %x = zext i32 %n to i64
  store volatile i64 %x, ptr %p
  store atomic i64 %x, ptr %p seq_cst, align 8
  %old = atomicrmw add ptr %p, i64 %x seq_cst
  %count = call i64 @llvm.ctpop.i64(i64 %old)
  %float = uitofp i64 %count to double
  %at = getelementptr i8, ptr %p, i64 %x
  %sum = add <2 x i64> %v, %v
  %lane = extractelement <2 x i64> %sum, i64 1
  store i64 %lane, ptr %at, align 8
  %room = alloca i8, i64 %x
  ret void
}
