
define void @_start(i32 %0) {
  br label %2

2:                                                ; preds = %2, %1
  %3 = phi i32 [ 0, %1 ], [ 0, %2 ]
  br i1 false, label %4, label %2

4:                                                ; preds = %2
  unreachable
}
