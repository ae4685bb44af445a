; ModuleID = '<stdin>'
source_filename = "<stdin>"

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}

!types = !{!0, !1}

!0 = !{i32 1}
!1 = !DIFixedPointType(name: "money", scope: !3, file: !2, line: 4, size: 32, encoding: DW_ATE_signed_fixed, kind: Decimal, factor: -2)
!2 = !DIFile(filename: "money.ads", directory: "")
!3 = !DINamespace(name: "bank", scope: null)
