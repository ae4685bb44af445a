@slot = external global i128

define i128 @f(i64 noundef %x, i128 %kept) !dbg !3 {
    #dbg_value(i128 %kept, !4, !DIExpression(), !5)
  %split = zext i64 %x to i128, !dbg !5
    #dbg_value(i128 %split, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i128 %split, i64 %x), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !5)
    #dbg_value(i128 %split, !7, !DIExpression(), !5)
    #dbg_value(i128 %split, !4, !DIExpression(DW_OP_LLVM_fragment, 128, 128), !5)
    #dbg_assign(i128 %split, !7, !DIExpression(), !10, ptr @slot, !DIExpression(), !5)
  %constant = shl i128 1, 64, !dbg !5
    #dbg_value(i128 %constant, !4, !DIExpression(), !5)
  %joined = or i128 %split, %constant, !dbg !6
    #dbg_value(i128 %joined, !4, !DIExpression(), !6)
  ret i128 %joined, !dbg !6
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
!7 = !DILocalVariable(name: "sized", scope: !3, type: !8)
!8 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !9)
!9 = !DIBasicType(name: "__int128", size: 128, encoding: DW_ATE_signed)
!10 = distinct !DIAssignID()
