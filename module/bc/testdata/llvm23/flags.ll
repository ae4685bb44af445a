; ModuleID = '<stdin>'
source_filename = "<stdin>"

define float @convert(ptr %address, <2 x i32> %pair) {
  %signed = sitofp nnan ninf i32 1 to float
  %unsigned = uitofp nsz nneg i32 2 to float
  %old = atomicrmw fminimumnum ptr %address, float %unsigned monotonic, align 4
  %old_pair = atomicrmw volatile elementwise add ptr %address, <2 x i32> %pair monotonic, align 8
  ret float %signed
}

define half @overflow() {
  %infinite = uitofp ninf i32 70000 to half
  ret half %infinite
}

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}
