
declare double @llvm.sqrt.f64(double)

define void @_start(i32 %0) {
  ret void
}

define internal void @floats() {
  %1 = fcmp ueq float 0.000000e+00, 0.000000e+00
  ret void
}

define internal void @memory(double %0) {
  %2 = call double @llvm.sqrt.f64(double %0)
  ret void
}
