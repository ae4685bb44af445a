; ModuleID = 'debuginfo.ll'
source_filename = "debuginfo.ll"

@global = global i32 0, !dbg !0

define i32 @f(i32 %x, ptr %p) !dbg !23 {
  %slot = alloca i32, align 4, !DIAssignID !82
    #dbg_assign(i32 poison, !31, !DIExpression(), !82, ptr %slot, !DIExpression(DW_OP_plus_uconst, 4), !83)
    #dbg_declare(ptr %p, !21, !DIExpression(DW_OP_deref, DW_OP_LLVM_fragment, 0, 16), !83)
    #dbg_declare_value(ptr %p, !73, !DIExpression(), !84)
    #dbg_value(!DIArgList(i32 %x, i32 7, i32 %sum), !31, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_minus, DW_OP_stack_value), !84)
    #dbg_value(i32 %x, !31, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_consts, 18446744073709551615, DW_OP_lit0, DW_OP_LLVM_extract_bits_zext, 1, 2, DW_OP_stack_value), !84)
    #dbg_value(!32, !31, !DIExpression(DW_OP_breg7, 8), !84)
    #dbg_value(ptr @global, !73, !DIExpression(DW_OP_LLVM_tag_offset, 1, DW_OP_deref_size, 4), !84)
  %sum = add i32 %x, 1, !dbg !83
  br label %again, !dbg !86

again:                                            ; preds = %again, %0
    #dbg_label(!33, !84)
  %twice = add i32 %sum, %sum, !dbg !87
  %more = add i32 %twice, 1, !dbg !87
  br i1 undef, label %again, label %done, !dbg !90, !llvm.loop !91

done:                                             ; preds = %again
  ret i32 %more, !dbg !83
}

!llvm.dbg.cu = !{!3, !58}
!llvm.module.flags = !{!59}
!others = !{!60, !61, !62, !63, !64, !65, !66, !67, !68, !69, !70, !71, !74, !75, !76, !77, !78, !79, !80, !81, !DIExpression(DW_OP_constu, 1)}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "global", linkageName: "_global", scope: !2, file: !4, line: 4, type: !7, isLocal: true, isDefinition: true, declaration: !19, templateParams: !40, align: 64, annotations: !32)
!2 = !DICommonBlock(scope: !3, declaration: null, name: "common", file: !4, line: 5)
!3 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !4, producer: "by hand", isOptimized: true, flags: "-g", runtimeVersion: 2, splitDebugFilename: "a.dwo", emissionKind: FullDebug, enums: !5, retainedTypes: !13, globals: !47, imports: !48, macros: !52, dwoId: 18446744073709551615, splitDebugInlining: false, debugInfoForProfiling: true, nameTableKind: GNU, rangesBaseAddress: true, sysroot: "/", sdk: "kit")
!4 = !DIFile(filename: "a.cpp", directory: "/src", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "int x;\0A")
!5 = !{!6}
!6 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", file: !4, line: 1, baseType: !7, size: 32, flags: DIFlagEnumClass, elements: !8, enumKind: DW_APPLE_ENUM_KIND_Closed)
!7 = !DIBasicType(name: "int", size: 32, align: 32, dataSize: 24, encoding: DW_ATE_signed, num_extra_inhabitants: 3, flags: DIFlagBigEndian)
!8 = !{!9, !10, !11, !12}
!9 = !DIEnumerator(name: "", value: 0)
!10 = !DIEnumerator(name: "least", value: -9223372036854775808)
!11 = !DIEnumerator(name: "most", value: 18446744073709551615, isUnsigned: true)
!12 = !DIEnumerator(name: "wide", value: -170141183460469231731687303715884105727)
!13 = !{!14}
!14 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "C", scope: !15, file: !4, line: 2, size: 128, align: 64, offset: 8, num_extra_inhabitants: 1, flags: DIFlagVirtualInheritance | DIFlagTypePassByReference | DIFlagNonTrivial | DIFlagNameIsSimplified, elements: !18, runtimeLang: DW_LANG_ObjC, vtableHolder: !14, templateParams: !40, identifier: "_ZTS1C", annotations: !32, specification: !35)
!15 = !DINamespace(name: "n", scope: !16, exportSymbols: true)
!16 = !DIModule(scope: null, name: "M", configMacros: "-DX", includePath: "/include", apinotes: "notes", file: !17, line: 9, isDecl: true)
!17 = !DIFile(filename: "", directory: "", source: "")
!18 = !{!19, !20, !39, !29}
!19 = !DIDerivedType(tag: DW_TAG_member, name: "bits", scope: !14, file: !4, line: 3, baseType: !7, size: 3, align: 8, offset: 4294967296, flags: DIFlagProtected | DIFlagBitField, extraData: i64 0)
!20 = !DIDerivedType(tag: DW_TAG_member, name: "computed", scope: !14, baseType: !38, size: !21, offset: !DIExpression(DW_OP_constu, 8))
!21 = !DILocalVariable(name: "y", scope: !22, type: !7)
!22 = distinct !DILexicalBlock(scope: !23, file: !17, line: 12, column: 3)
!23 = distinct !DISubprogram(name: "f", linkageName: "_f", scope: !14, file: !4, line: 10, type: !24, scopeLine: 11, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized | DISPFlagMainSubprogram, unit: !3, templateParams: !32, declaration: !29, retainedNodes: !30, thrownTypes: !34, annotations: !36, targetFuncName: "g", keyInstructions: true)
!24 = !DISubroutineType(flags: DIFlagLValueReference, cc: DW_CC_LLVM_Swift, types: !25)
!25 = !{!7, !7, !26, null}
!26 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0, annotations: !27)
!27 = !{!28}
!28 = !{!"tag", !"value"}
!29 = !DISubprogram(name: "f", scope: !14, type: !24, containingType: !14, virtualIndex: 0, thisAdjustment: -8, flags: DIFlagPrivate, spFlags: DISPFlagPureVirtual | DISPFlagDeleted | DISPFlagObjCDirect)
!30 = !{!31, !33}
!31 = !DILocalVariable(name: "x", arg: 1, scope: !23, file: !4, line: 10, type: !7, flags: DIFlagArtificial | DIFlagObjectPointer, align: 32, annotations: !32)
!32 = !{}
!33 = !DILabel(scope: !23, name: "again", file: !4, line: 13, column: 1, isArtificial: true, coroSuspendIdx: 0)
!34 = !{!35}
!35 = !DICompositeType(tag: DW_TAG_structure_type, name: "Base", flags: DIFlagFwdDecl)
!36 = !{!37}
!37 = !{!"a", !"b"}
!38 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !26, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!39 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !14, baseType: !35, flags: DIFlagPublic | DIFlagIndirectVirtualBase, extraData: i32 0)
!40 = !{!41, !43, !44, !45, !46}
!41 = !DITemplateTypeParameter(name: "T", type: !42, defaulted: true)
!42 = !DIBasicType(tag: DW_TAG_unspecified_type, name: "nothing")
!43 = !DITemplateTypeParameter(type: null)
!44 = !DITemplateValueParameter(name: "N", type: !7, defaulted: true, value: i32 -1)
!45 = !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, value: !"vector")
!46 = !DITemplateValueParameter(value: ptr @global)
!47 = !{!0}
!48 = !{!49}
!49 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "alias", scope: !3, entity: !15, file: !4, line: 6, elements: !50)
!50 = !{!51}
!51 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !3, entity: !1)
!52 = !{!53}
!53 = !DIMacroFile(line: 1, file: !4, nodes: !54)
!54 = !{!55, !56, !57}
!55 = !DIMacro(type: DW_MACINFO_define, line: 2, name: "X", value: "1")
!56 = !DIMacro(type: DW_MACINFO_undef, name: "X")
!57 = !DIMacroFile(file: !17)
!58 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !4, isOptimized: false, runtimeVersion: 0, emissionKind: NoDebug)
!59 = !{i32 2, !"Debug Info Version", i32 3}
!60 = !GenericDINode(tag: DW_TAG_entry_point, header: "some\00header", operands: {!4, null, !"text"})
!61 = distinct !GenericDINode(tag: 65535)
!62 = !DISubrange(count: 0, lowerBound: -1, stride: !21)
!63 = !DISubrange(lowerBound: 0, upperBound: !DIExpression(DW_OP_push_object_address, DW_OP_deref))
!64 = !DIGenericSubrange(count: -3, lowerBound: !21, stride: !DIExpression(DW_OP_constu, 4))
!65 = !DIStringType(name: "character(*)", stringLength: !21, stringLengthExpression: !DIExpression(), stringLocationExpression: !DIExpression(DW_OP_deref), size: 8, align: 8, encoding: DW_ATE_UTF)
!66 = !DIFixedPointType(name: "binary", size: 32, align: 32, encoding: DW_ATE_signed_fixed, flags: DIFlagLittleEndian, kind: Binary, factor: -4)
!67 = !DIFixedPointType(name: "decimal", size: 32, encoding: DW_ATE_unsigned_fixed, kind: Decimal)
!68 = !DIFixedPointType(name: "rational", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -7, denominator: -36893488147419103232)
!69 = !DISubrangeType(name: "range", scope: !15, file: !4, line: 7, size: 8, align: 8, flags: DIFlagArtificial, baseType: !7, lowerBound: i64 -5, upperBound: !21, stride: i64 0, bias: i64 3)
!70 = !DISubrangeType(name: "bare", baseType: null)
!71 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, size: !DIExpression(DW_OP_constu, 8), elements: !72, dataLocation: !DIExpression(DW_OP_push_object_address), associated: !21, allocated: !73, rank: 0, bitStride: i64 4)
!72 = !{!62}
!73 = !DILocalVariable(scope: !23, type: !26)
!74 = !DICompositeType(tag: DW_TAG_variant_part, scope: !35, discriminator: !19)
!75 = !DIObjCProperty(name: "property", file: !4, line: 8, setter: "set:", getter: "get", attributes: 7, type: !7)
!76 = !DINamespace(scope: null)
!77 = !DISubprogram(scope: null, spFlags: 0)
!78 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !26, ptrAuthKey: 1, ptrAuthIsAddressDiscriminated: false, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: false)
!79 = !DILabel(scope: !22, name: "plain", file: !4)
!80 = !DIFixedPointType(name: "ratio", encoding: DW_ATE_unsigned_fixed, kind: Rational, numerator: 0, denominator: 255)
!81 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, rank: !DIExpression(DW_OP_constu, 2), bitStride: !21)
!82 = distinct !DIAssignID()
!83 = !DILocation(line: 10, column: 5, scope: !23)
!84 = !DILocation(line: 0, scope: !85)
!85 = !DILexicalBlockFile(scope: !22, file: !4, discriminator: 0)
!86 = !DILocation(line: 11, column: 65535, scope: !22, isImplicitCode: true, atomGroup: 705032704, atomRank: 2)
!87 = !DILocation(line: 1, column: 1, scope: !88, inlinedAt: !89)
!88 = distinct !DISubprogram(name: "inlined", scope: null, type: !24, spFlags: DISPFlagDefinition, unit: !3)
!89 = distinct !DILocation(line: 10, column: 5, scope: !23)
!90 = !DILocation(line: 14, scope: !23)
!91 = distinct !{!91, !90, !92}
!92 = !DILocation(line: 15, scope: !23)
