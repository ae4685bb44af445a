; ModuleID = '<stdin>'
source_filename = "<stdin>"

@floats = global { float, float, double, half } { float +inf, float +qnan, double f0x3FB999999999999B, half 1.500000e+00 }
@pointers = global <2 x ptr> splat (ptr null)

; Function Attrs: flatten noipa nooutline
define float @convert(ptr dead_on_return(4) %address, i32 %number, <2 x float> %pair) #0 prefalign(32) {
  %float = sitofp nnan i32 %number to float
  %old = atomicrmw fmaximumnum ptr %address, float %float monotonic, align 4
  %old_pair = atomicrmw elementwise fadd ptr %address, <2 x float> %pair monotonic, align 8
  ret float %old
}

define i32 @get_sum() {
  %sum = add i32 1, 2
  ret i32 %sum
}

attributes #0 = { flatten noipa nooutline }
