; Every debug-info node, field and debug record of LLVM 22.
@global = global i32 0, !dbg !40

define i32 @f(i32 %x, ptr %p) !dbg !50 {
  %slot = alloca i32, align 4, !DIAssignID !70
    #dbg_assign(i32 poison, !60, !DIExpression(), !70, ptr %slot, !DIExpression(DW_OP_plus_uconst, 4), !80)
    #dbg_declare(ptr %p, !61, !DIExpression(DW_OP_deref, DW_OP_LLVM_fragment, 0, 16), !80)
    #dbg_declare_value(ptr %p, !62, !DIExpression(), !81)
    #dbg_value(!DIArgList(i32 %x, i32 7, i32 %sum), !60, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_minus, DW_OP_stack_value), !81)
    #dbg_value(i32 %x, !60, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_consts, 18446744073709551615, DW_OP_lit0, DW_OP_LLVM_extract_bits_zext, 1, 2, DW_OP_stack_value), !81)
    #dbg_value(!{}, !60, !DIExpression(DW_OP_breg7, 8), !81)
    #dbg_value(ptr @global, !62, !DIExpression(DW_OP_LLVM_tag_offset, 1, DW_OP_deref_size, 4), !81)
  %sum = add i32 %x, 1, !dbg !80
  br label %again, !dbg !82
again:
    #dbg_label(!63, !81)
  %twice = add i32 %sum, %sum, !dbg !83
  %more = add i32 %twice, 1, !dbg !83
  br i1 undef, label %again, label %done, !dbg !85, !llvm.loop !86
done:
  ret i32 %more, !dbg !80
}

!llvm.dbg.cu = !{!0, !1}
!llvm.module.flags = !{!2}
!others = !{!90, !91, !92, !93, !94, !95, !96, !97, !98, !99, !100, !101, !102, !103, !104, !105, !106, !107, !108, !109, !DIExpression(DW_OP_constu, 1)}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, producer: "by hand", isOptimized: true, flags: "-g", runtimeVersion: 2, splitDebugFilename: "a.dwo", emissionKind: FullDebug, enums: !{!20}, retainedTypes: !{!23}, globals: !{!40}, imports: !{!45}, macros: !{!47}, dwoId: 18446744073709551615, splitDebugInlining: false, debugInfoForProfiling: true, nameTableKind: GNU, rangesBaseAddress: true, sysroot: "/", sdk: "kit")
!1 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !3, emissionKind: NoDebug)
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIFile(filename: "a.cpp", directory: "/src", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "int x;\0A")
!4 = !DIFile(filename: "", directory: "", source: "")

!10 = !DIBasicType(name: "int", size: 32, align: 32, dataSize: 24, encoding: DW_ATE_signed, num_extra_inhabitants: 3, flags: DIFlagBigEndian)
!11 = !DIBasicType(tag: DW_TAG_unspecified_type, name: "nothing")
!12 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0, annotations: !{!{!"tag", !"value"}})
!13 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !12, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!14 = !DIDerivedType(tag: DW_TAG_member, name: "bits", scope: !23, file: !3, line: 3, baseType: !10, size: 3, align: 8, offset: 4294967296, flags: DIFlagProtected | DIFlagBitField, extraData: i64 0)
!15 = !DIDerivedType(tag: DW_TAG_member, name: "computed", scope: !23, baseType: !13, size: !61, offset: !DIExpression(DW_OP_constu, 8))
!16 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !23, baseType: !24, flags: DIFlagPublic | DIFlagIndirectVirtualBase, extraData: i32 0)
!17 = !DISubroutineType(flags: DIFlagLValueReference, cc: DW_CC_LLVM_Swift, types: !{!10, !10, !12, null})

!20 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", file: !3, line: 1, baseType: !10, size: 32, flags: DIFlagEnumClass, elements: !21, enumKind: DW_APPLE_ENUM_KIND_Closed)
!21 = !{!DIEnumerator(name: "", value: 0), !DIEnumerator(name: "least", value: -9223372036854775808), !DIEnumerator(name: "most", value: 18446744073709551615, isUnsigned: true), !DIEnumerator(name: "wide", value: -170141183460469231731687303715884105727)}
!23 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "C", scope: !30, file: !3, line: 2, size: 128, align: 64, offset: 8, num_extra_inhabitants: 1, flags: DIFlagVirtualInheritance | DIFlagTypePassByReference | DIFlagNonTrivial | DIFlagNameIsSimplified, elements: !{!14, !15, !16, !51}, runtimeLang: DW_LANG_ObjC, vtableHolder: !23, templateParams: !25, identifier: "_ZTS1C", annotations: !{}, specification: !24)
!24 = !DICompositeType(tag: DW_TAG_structure_type, name: "Base", flags: DIFlagFwdDecl)
!25 = !{!DITemplateTypeParameter(name: "T", type: !11, defaulted: true), !DITemplateTypeParameter(type: null), !DITemplateValueParameter(name: "N", type: !10, defaulted: true, value: i32 -1), !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, value: !"vector"), !DITemplateValueParameter(value: ptr @global)}

!30 = !DINamespace(name: "n", scope: !31, exportSymbols: true)
!31 = !DIModule(scope: null, name: "M", configMacros: "-DX", includePath: "/include", apinotes: "notes", file: !4, line: 9, isDecl: true)

!40 = !DIGlobalVariableExpression(var: !41, expr: !DIExpression())
!41 = distinct !DIGlobalVariable(name: "global", linkageName: "_global", scope: !42, file: !3, line: 4, type: !10, isLocal: true, isDefinition: true, declaration: !14, templateParams: !25, align: 64, annotations: !{})
!42 = !DICommonBlock(scope: !0, declaration: null, name: "common", file: !3, line: 5)
!45 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "alias", scope: !0, entity: !30, file: !3, line: 6, elements: !{!46})
!46 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !0, entity: !41)
!47 = !DIMacroFile(line: 1, file: !3, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 2, name: "X", value: "1"), !DIMacro(type: DW_MACINFO_undef, name: "X"), !DIMacroFile(file: !4)})

!50 = distinct !DISubprogram(name: "f", linkageName: "_f", scope: !23, file: !3, line: 10, type: !17, scopeLine: 11, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized | DISPFlagMainSubprogram, unit: !0, templateParams: !{}, declaration: !51, retainedNodes: !{!60, !63}, thrownTypes: !{!24}, annotations: !{!{!"a", !"b"}}, targetFuncName: "g", keyInstructions: true)
!51 = !DISubprogram(name: "f", scope: !23, type: !17, containingType: !23, virtualIndex: 0, thisAdjustment: -8, flags: DIFlagPrivate, spFlags: DISPFlagPureVirtual | DISPFlagDeleted | DISPFlagObjCDirect)
!52 = distinct !DILexicalBlock(scope: !50, file: !4, line: 12, column: 3)
!53 = !DILexicalBlockFile(scope: !52, file: !3, discriminator: 0)
!54 = distinct !DISubprogram(name: "inlined", scope: null, type: !17, spFlags: DISPFlagDefinition, unit: !0)

!60 = !DILocalVariable(name: "x", arg: 1, scope: !50, file: !3, line: 10, type: !10, flags: DIFlagArtificial | DIFlagObjectPointer, align: 32, annotations: !{})
!61 = !DILocalVariable(name: "y", scope: !52, type: !10)
!62 = !DILocalVariable(scope: !50, type: !12)
!63 = !DILabel(scope: !50, name: "again", file: !3, line: 13, column: 1, isArtificial: true, coroSuspendIdx: 0)

!70 = distinct !DIAssignID()

!80 = !DILocation(line: 10, column: 5, scope: !50)
!81 = !DILocation(line: 0, scope: !53)
!82 = !DILocation(line: 11, column: 65535, scope: !52, isImplicitCode: true, atomGroup: 5000000000, atomRank: 2)
!83 = !DILocation(line: 1, column: 1, scope: !54, inlinedAt: !84)
!84 = distinct !DILocation(line: 10, column: 5, scope: !50)
!85 = !DILocation(line: 14, scope: !50)
!86 = distinct !{!86, !85, !DILocation(line: 15, scope: !50)}

!90 = !GenericDINode(tag: DW_TAG_entry_point, header: "some\00header", operands: {!3, null, !"text"})
!91 = distinct !GenericDINode(tag: 65535)
!92 = !DISubrange(count: 0, lowerBound: -1, stride: !61)
!93 = !DISubrange(lowerBound: 0, upperBound: !DIExpression(DW_OP_push_object_address, DW_OP_deref))
!94 = !DIGenericSubrange(count: -3, lowerBound: !61, stride: !DIExpression(DW_OP_constu, 4))
!95 = !DIStringType(name: "character(*)", stringLength: !61, stringLengthExpression: !DIExpression(), stringLocationExpression: !DIExpression(DW_OP_deref), size: 8, align: 8, encoding: DW_ATE_UTF)
!96 = !DIFixedPointType(name: "binary", size: 32, align: 32, encoding: DW_ATE_signed_fixed, flags: DIFlagLittleEndian, kind: Binary, factor: -4)
!97 = !DIFixedPointType(name: "decimal", size: 32, encoding: DW_ATE_unsigned_fixed, kind: Decimal, factor: 0)
!98 = !DIFixedPointType(name: "rational", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -7, denominator: 36893488147419103232)
!99 = !DISubrangeType(name: "range", scope: !30, file: !3, line: 7, size: 8, align: 8, flags: DIFlagArtificial, baseType: !10, lowerBound: i64 -5, upperBound: !61, stride: i64 0, bias: i64 3)
!100 = !DISubrangeType(name: "bare")
!101 = !DICompositeType(tag: DW_TAG_array_type, baseType: !10, size: !DIExpression(DW_OP_constu, 8), elements: !{!92}, dataLocation: !DIExpression(DW_OP_push_object_address), associated: !61, allocated: !62, rank: 0, bitStride: i64 4)
!102 = !DICompositeType(tag: DW_TAG_variant_part, scope: !24, discriminator: !14)
!103 = !DIObjCProperty(name: "property", file: !3, line: 8, setter: "set:", getter: "get", attributes: 7, type: !10)
!104 = !DINamespace(scope: null)
!105 = !DISubprogram(scope: null, spFlags: 0)
!106 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !12, ptrAuthKey: 1)
!107 = !DILabel(scope: !52, name: "plain", file: !3, line: 0)
!108 = !DIFixedPointType(name: "ratio", encoding: DW_ATE_unsigned_fixed, kind: Rational, numerator: 0, denominator: 255)
!109 = !DICompositeType(tag: DW_TAG_array_type, baseType: !10, rank: !DIExpression(DW_OP_constu, 2), bitStride: !61)
