; Each kind of global that internalize, globaldce or strip-names treats specially.
$pair = comdat any
$single = comdat any
$main = comdat any
%named = type { i32 }

@llvm.used = appending global [2 x ptr] [ptr @listed, ptr @local_listed], section "llvm.metadata"
@listed = global i8 0
@local_listed = internal global i8 0
@exported = dllexport global i8 0
@initialized = externally_initialized global i8 0
@inlinable = available_externally global i8 0
@first = linkonce_odr global %named zeroinitializer, comdat($pair)
@second = linkonce_odr global i8 0, comdat($pair)
@single = weak_odr hidden global i8 0, comdat
@beside_main = global i8 0, comdat($main)
@cycle = internal global ptr @cycle
@described = internal global i8 0
@alias = alias i8, ptr @single

declare void @unused()

define i32 @main(i32 %count) comdat {
entry:
  %value = load i32, ptr @first, !note !0
  ret i32 %value
}

!0 = !{ptr @described}
