; ModuleID = '<stdin>'
source_filename = "<stdin>"

; Function Attrs: denormal_fpenv(preservesign)
define i1 @is_zero() #0 {
  %result = fcmp oeq double 4.940660e-324, 0.000000e+00
  ret i1 %result
}

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}

attributes #0 = { denormal_fpenv(preservesign) }
