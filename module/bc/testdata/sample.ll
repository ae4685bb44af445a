; A little of everything, for the tests that damage or extend one record at a time.
; sample.bc is made by: llvm-as-22 --module-hash sample.ll
source_filename = "sample.c"
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, i64 }
$group = comdat any

@table = global [2 x ptr] [ptr @text, ptr getelementptr inbounds inrange(-8, 8) (i8, ptr @words, i64 8)], !note !5
@text = private constant [3 x i8] c"hi\00", section "strings", partition "part"
@words = global [4 x i32] [i32 1, i32 2, i32 3, i32 4], comdat($group)
@target = global ptr blockaddress(@f, %done)
@other = alias i32, ptr @words

declare range(i128 1, 18446744073709551617) i128 @g(ptr byval(%pair), ptr initializes((0, 4)), ...) "key"="value"
declare i32 @personality(...)

define i32 @f(i32 %x, ptr %p, <2 x i32> %v) gc "shadow-stack" personality ptr @personality !dbg !3 {
entry:
  %slot = alloca %pair, align 8
  %field = getelementptr %pair, ptr %slot, i32 0, i32 1, !dbg !6
  %sum = add nsw i32 %x, 7, !dbg !6
    #dbg_value(i32 %sum, !7, !DIExpression(), !6)
    #dbg_value(!DIArgList(i32 %x, i32 %sum), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !6)
  %both = load %pair, ptr %slot, align 8, !note !5
  %first = extractvalue %pair %both, 0
  %real = fadd double 1.5, 0.0
  %lanes = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  store atomic i32 %first, ptr %p syncscope("agent") release, align 4
  %swap = cmpxchg ptr %p, i32 %x, i32 %sum acq_rel acquire, align 4
  call void asm sideeffect "nop", ""() [ "deopt"(i32 %x) ]
  %wide = invoke i128 (ptr, ptr, ...) @g(ptr byval(%pair) %slot, ptr %p, i32 1) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %caught
done:
  ret i32 %sum
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "sample.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !{!"note", i32 1}
!6 = !DILocation(line: 2, column: 3, scope: !3)
!7 = !DILocalVariable(name: "sum", scope: !3, file: !1, line: 2)
