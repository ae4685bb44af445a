; Every release from LLVM 16 on reads this file. recent.bc is its output from opt-22 -module-summary -module-hash.
source_filename = "recent.c"
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@relative = constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @sampled to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @relative, i64 4) to i64)) to i32)], !type !20, !vcall_visibility !21
@labels = global ptr blockaddress(@jumps, %target)
@chosen = internal ifunc void (), ptr @resolver

declare ptr @allocate(i64)
declare void @callee(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define internal ptr @resolver() memory(none) {
  ret ptr @jumps
}

define void @jumps() memory(read) {
  br label %target
target:
  ret void
}

define void @sampled(ptr %f) !prof !22 {
  %vptr = load ptr, ptr %f, !prof !27
  call void @jumps(), !prof !23
  call void @callee(ptr null), !prof !24
  call void %f(), !callees !25, !prof !26, !callsite !35
  ret void
}

define void @tagged(ptr %a, ptr %unused, ptr %escaping) sanitize_memtag {
  %field = getelementptr i32, ptr %a, i64 3
  store ptr %escaping, ptr %field
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 2, i1 false)
  call void @callee(ptr %field)
  ret void
}

define ptr @allocates() {
  %p = call ptr @allocate(i64 8), !memprof !30, !callsite !36
  call void @callee(ptr %p), !callsite !35
  ret ptr %p
}

!llvm.module.flags = !{!0, !14}
!0 = !{i32 1, !"ProfileSummary", !1}
!1 = !{!2, !3, !4, !5, !6, !7, !8, !15, !16, !9}
!2 = !{!"ProfileFormat", !"SampleProfile"}
!3 = !{!"TotalCount", i64 10000}
!4 = !{!"MaxCount", i64 10}
!5 = !{!"MaxInternalCount", i64 1}
!6 = !{!"MaxFunctionCount", i64 1000}
!7 = !{!"NumCounts", i64 3}
!8 = !{!"NumFunctions", i64 3}
!9 = !{!"DetailedSummary", !10}
!10 = !{!12, !13}
!12 = !{i32 999000, i64 100, i32 1}
!13 = !{i32 999999, i64 1, i32 2}
!14 = !{i32 1, !"SemanticInterposition", i32 1}
!15 = !{!"IsPartialProfile", i64 1}
!16 = !{!"PartialProfileRatio", double 0.5}
!20 = !{i64 4, !"R"}
!21 = !{i64 2}
!22 = !{!"function_entry_count", i64 20, i64 777}
!23 = !{!"branch_weights", i32 500}
!24 = !{!"branch_weights", i32 1}
!25 = !{ptr @allocates}
!26 = !{!"VP", i32 0, i64 50, i64 888, i64 50}
!27 = !{!"VP", i32 2, i64 50, i64 999, i64 50}
!30 = !{!31, !33}
!31 = !{!32, !"notcold"}
!32 = !{i64 1, i64 -2, i64 -2, i64 3}
!33 = !{!34, !"cold"}
!34 = !{i64 1, i64 -2, i64 4}
!35 = !{i64 3}
!36 = !{i64 1}
