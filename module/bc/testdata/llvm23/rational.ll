; ModuleID = '<stdin>'
source_filename = "<stdin>"

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}

!types = !{!0}

!0 = !DIFixedPointType(name: "third", scope: !1, file: !1, line: 7, size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -1, denominator: -18446744073709551616)
!1 = !DIFile(filename: "third.ads", directory: "")
