; ModuleID = '<stdin>'
source_filename = "<stdin>"
target triple = "x86_64-unknown-linux-gnu"

module asm(target_features: "+avx")
    "vzeroupper"
module asm
    "nop"

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}
