define i32 @f(i32 %x) !dbg !3 {
entry:
  %two = add i32 1, 1, !dbg !5
    #dbg_value(i32 %two, !4, !DIExpression(), !5)
  br i1 false, label %dead, label %done, !dbg !5
dead:
  %gone = mul i32 %x, %x, !dbg !6
  br label %done, !dbg !6
done:
    #dbg_value(!DIArgList(i32 %gone, i32 %two), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !6)
  ret i32 %two, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !3)
