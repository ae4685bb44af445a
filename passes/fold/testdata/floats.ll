declare void @use(...)

define void @formats() {
  %half = fadd half 0xH7BFF, 0xH4C00
  %bfloat = fdiv bfloat 1.0, 3.0
  %x87 = fdiv x86_fp80 0xK3FFF8000000000000000, 0xK4000C000000000000000
  %quad = uitofp i200 -1 to fp128
  %tiny = fptrunc double 0x3690000000000001 to float
  %root = call double @llvm.sqrt.f64(double 2.0)
  %pair = fadd ppc_fp128 0xM3FF00000000000000000000000000000, 0xM3FF00000000000000000000000000000
  %unnormal = fadd x86_fp80 0xK3FFF0000000000000001, 0xK3FFF8000000000000000
  call void (...) @use(half %half, bfloat %bfloat, x86_fp80 %x87, fp128 %quad, float %tiny, double %root)
  ret void
}

define void @nans(double %x) {
  %quieted = fadd double 1.0, 0xFFF0000000000123
  %negated = fneg double 0x7FF0000000000123
  %invalid = fdiv double 0.0, 0.0
  %nnan = fdiv nnan double 0.0, 0.0
  %ninf = fdiv ninf double 1.0, 0.0
  %range = fptosi double 128.0 to i8
  %zero = fptoui double -0.5 to i8
  %reflexive = fcmp ueq double %x, %x
  %may.be.nan = fcmp oeq double %x, %x
  %may.be.negative = fmul double %x, 0.0
  call void (...) @use(double %quieted, double %negated, double %invalid, double %nnan, double %ninf)
  call void (...) @use(i8 %range, i8 %zero, i1 %reflexive)
  ret void
}

define void @flushes() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %input = fcmp oeq double 0x0000000000000001, 0.0
  %output = fmul double 0x0010000000000000, 0.5
  %normal = fmul double 3.0, 0.5
  call void (...) @use(double %normal)
  ret void
}

define void @strict() strictfp {
  %inexact = fdiv double 1.0, 3.0
  ret void
}
