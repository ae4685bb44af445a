; ModuleID = '<stdin>'
source_filename = "<stdin>"

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!4}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !2, dialect: DW_LLVM_LANG_DIALECT_tile)
!1 = !DIFile(filename: "a.cu", directory: "")
!2 = !{!3}
!3 = !DIBasicType(name: "int", scope: !1, file: !1, line: 2, size: 32, encoding: DW_ATE_signed)
!4 = !{i32 2, !"Debug Info Version", i32 3}
