; ModuleID = '<stdin>'
source_filename = "<stdin>"

@small = global b8 7
@wide = global b128 18446744073709551617
@text = constant [3 x b8] c"ab\00"
@lanes = global <2 x b16> <b16 1, b16 -2>
@bit = global b1 -1

define i32 @get_bits(ptr %address) {
  %bytes = load b32, ptr %address, align 4
  %bits = bitcast b32 %bytes to i32
  ret i32 %bits
}

define ptr @get_address() {
  %bytes = load b8, ptr @text, align 1
  store b8 %bytes, ptr @small, align 1
  %address = bitcast b64 8 to ptr
  ret ptr %address
}

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}
