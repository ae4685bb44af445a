; ModuleID = '<stdin>'
source_filename = "<stdin>"

; Function Attrs: denormal_fpenv(ieee|dynamic)
declare void @inputs() #0

; Function Attrs: denormal_fpenv(float: positivezero|preservesign)
declare void @floats() #1

; Function Attrs: denormal_fpenv(dynamic, float: ieee) memory(read, target_mem: write)
declare void @both() #2

; Function Attrs: memory(target_mem1: read)
declare void @target(ptr dead_on_return) #3

; Function Attrs: flatten
define i1 @classify(float %x) #4 {
  %result = call i1 @llvm.is.fpclass.f32(float %x, /* (nan inf) */ i32 519)
  ret i1 %result
}

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.is.fpclass.f32(float, i32 immarg) #5

attributes #0 = { denormal_fpenv(ieee|dynamic) }
attributes #1 = { denormal_fpenv(float: positivezero|preservesign) }
attributes #2 = { denormal_fpenv(dynamic, float: ieee) memory(read, target_mem: write) }
attributes #3 = { memory(target_mem1: read) }
attributes #4 = { flatten }
attributes #5 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
