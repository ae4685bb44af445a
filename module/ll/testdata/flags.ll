; ModuleID = 'flags.ll'
source_filename = "flags.ll"
target datalayout = "e-ni:1:10:20"

define void @f(i8 %x, i8 %y, double %a, <4 x ptr> %p, <4 x i64> %i, ptr %out) {
  %less = fcmp fast olt double %a, 0.000000e+00
  %wide = zext nneg i8 %x to i32
  %narrow = trunc nuw nsw i32 %wide to i16
  %order = icmp samesign slt i8 %x, %y
  %both = or disjoint i8 %x, %y
  %sum = fadd nnan double %a, %a
  %lanes = getelementptr inbounds nuw i32, <4 x ptr> %p, <4 x i64> %i
  store <4 x ptr> %lanes, ptr %out, align 32
  %old = atomicrmw volatile add ptr %out, i32 1 syncscope("agent") monotonic, align 4
  ret void
}
