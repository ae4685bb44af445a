; Function Attrs: mustprogress noinline optnone uwtable
define dso_local noundef i32 @_Z5totalRK5Shapei(ptr noundef nonnull align 8 dereferenceable(8) %shape, i32 noundef %n) #0 personality ptr @__gxx_personality_v0 {
entry:
  %depth = alloca i32, align 4
  %guard = alloca %struct.Guard, align 8
  store i32 1, ptr %depth, align 4
  %count = getelementptr inbounds nuw %struct.Guard, ptr %guard, i32 0, i32 0
  store ptr %depth, ptr %count, align 8
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %0 = phi i32 [ 0, %entry ], [ %6, %for.inc ]
  %1 = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %1, %n
  br i1 %cmp, label %for.body, label %for.end

for.body:                                         ; preds = %for.cond
  %and = and i32 %1, 3
  switch i32 %and, label %sw.default [
    i32 0, label %sw.bb
    i32 1, label %sw.bb1
  ]

sw.bb:                                            ; preds = %for.body
  %vtable = load ptr, ptr %shape, align 8
  %vfn = getelementptr inbounds ptr, ptr %vtable, i64 0
  %2 = load ptr, ptr %vfn, align 8
  %call = invoke noundef i32 %2(ptr noundef nonnull align 8 dereferenceable(8) %shape)
          to label %invoke.cont unwind label %lpad

invoke.cont:                                      ; preds = %sw.bb
  %add = add nsw i32 %0, %call
  br label %sw.epilog

lpad:                                             ; preds = %sw.bb1, %sw.bb
  %3 = landingpad { ptr, i32 }
          cleanup
  %4 = extractvalue { ptr, i32 } %3, 0
  %5 = extractvalue { ptr, i32 } %3, 1
  call void @_ZN5GuardD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %guard) #5
  br label %eh.resume

sw.bb1:                                           ; preds = %for.body
  %call3 = invoke noundef i32 @_ZL6divideii(i32 noundef %0, i32 noundef %1)
          to label %invoke.cont2 unwind label %lpad

invoke.cont2:                                     ; preds = %sw.bb1
  %add4 = add nsw i32 %0, %call3
  br label %sw.epilog

sw.default:                                       ; preds = %for.body
  %xor = xor i32 %0, %1
  br label %sw.epilog

sw.epilog:                                        ; preds = %sw.default, %invoke.cont2, %invoke.cont
  %6 = phi i32 [ %add, %invoke.cont ], [ %add4, %invoke.cont2 ], [ %xor, %sw.default ]
  br label %for.inc

for.inc:                                          ; preds = %sw.epilog
  %inc = add nsw i32 %1, 1
  br label %for.cond, !llvm.loop !8

for.end:                                          ; preds = %for.cond
  call void @_ZN5GuardD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %guard) #5
  ret i32 %0

eh.resume:                                        ; preds = %lpad
  %lpad.val = insertvalue { ptr, i32 } poison, ptr %4, 0
  %lpad.val5 = insertvalue { ptr, i32 } %lpad.val, i32 %5, 1
  resume { ptr, i32 } %lpad.val5
}
