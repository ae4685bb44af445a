package debuginfo

import "slices"

const codeUnknown, codeTuple, codeDistinctTuple = 0, 3, 5

// The codes of the records that the printer treats specially.
const (
	CodeLocation   = 7
	CodeExpression = 29
)

// unsignedEnumerator is the bit of a DIEnumerator's header that marks its value as unsigned.
const unsignedEnumerator = 2

// The fields that many kinds have.
var (
	name        = text("name")
	scope       = node("scope")
	file        = node("file")
	line        = number("line")
	column      = number("column")
	align       = number("align")
	annotations = node("annotations")
	tag         = enum("tag", tags)
	flags       = enum("flags", nodeFlags)
	encoding    = enum("encoding", encodings)
	size        = number("size")
	offset      = number("offset")

	// Since LLVM 21 sizes and offsets are metadata, so that they can be computed.
	sizeRef   = field(UnsignedOrNode, "size#ref")
	offsetRef = field(UnsignedOrNode, "offset#ref")
)

func kinds() []kind { return slices.Concat(typeKinds(), scopeKinds(), otherKinds()) }

func typeKinds() []kind {
	const (
		derived   = "tag name file line scope baseType size align offset flags extraData dwarfAddressSpace@5"
		composite = " flags elements runtimeLang vtableHolder templateParams identifier discriminator@7 dataLocation@11" +
			" associated@12 allocated@12 rank@12 annotations@14 num_extra_inhabitants@20 specification@20" +
			" enumKind@21 bitStride@21"
		basic    = " align encoding flags@8 num_extra_inhabitants@20 dataSize@22 file@23 line@23 scope@23"
		rational = 2
	)
	signed := anyBitSet(14, allBits)
	appleSigned := anyBitSet(13, allBits)
	ptrauth := func(key string, t Condition) []Field {
		return []Field{
			number("ptrAuthKey").in(key).withMask(0xF),
			boolean("ptrAuthIsAddressDiscriminated").in(key).withMask(1 << 4).alwaysIf(t),
			number("ptrAuthExtraDiscriminator").in(key).withMask(0xFFFF << 5),
			boolean("ptrAuthIsaPointer").in(key).withMask(1 << 21).alwaysIf(t),
			boolean("ptrAuthAuthenticatesNullValues").in(key).withMask(1 << 22).alwaysIf(t),
		}
	}
	bound := func(key string) Field { return field(SignedOrNode, key) }
	return []kind{{
		code: 13, name: "DISubrange",
		fields: []Field{
			field(Signed, "count#int").always(), bound("count"),
			field(Zigzag, "lowerBound#int"), bound("lowerBound"), bound("upperBound"), bound("stride"),
		},
		layouts: []layout{
			{since: llvm3(7), condition: version(0), entries: "count#int lowerBound#int"},
			{since: llvm(7), header: 2, condition: version(1), entries: "count lowerBound#int"},
			{since: llvm(11), header: 4, entries: "count lowerBound upperBound stride"},
		},
	}, {
		code: 45, name: "DIGenericSubrange",
		fields:  []Field{field(Bound, "count"), field(Bound, "lowerBound"), field(Bound, "upperBound"), field(Bound, "stride")},
		layouts: []layout{{since: llvm(12), entries: "count lowerBound upperBound stride"}},
	}, {
		code: 14, name: "DIEnumerator",
		fields: []Field{
			name.always(), field(Enumerator, "value").always(), field(WideEnumerator, "value#wide").always(),
			boolean("isUnsigned").inHeader(unsignedEnumerator),
		},
		layouts: []layout{
			{since: llvm(11), header: 4, condition: anyBitSet(0, 4), entries: "value#wide name"},
			{since: llvm3(7), entries: "value name"},
		},
	}, {
		code: 15, name: "DIBasicType", visitFirst: "file scope",
		fields: []Field{
			tag.withDefault(tagBaseType), name, scope, file, line, size, sizeRef, align, number("dataSize"), encoding,
			number("num_extra_inhabitants"), flags,
		},
		layouts: []layout{
			{since: llvm(21), header: 2, condition: anyBitSet(0, 2), entries: "tag name size#ref" + basic},
			{since: llvm3(7), entries: "tag name size" + basic},
		},
	}, {
		code: 49, name: "DIFixedPointType", visitFirst: "file scope",
		fields: []Field{
			tag.withDefault(tagBaseType), name, scope, file, line, size, sizeRef, align, encoding, flags,
			enum("kind", fixedPointKinds).always(),
			field(Signed, "factor").onlyIf(Condition{Index: 7, Mask: allBits, Value: rational, Not: true}),
			field(WideInteger, "numerator").always().onlyIf(equals(7, rational)),
			field(WideInteger, "denominator").after(1).always().onlyIf(equals(7, rational)),
		},
		layouts: []layout{
			{since: llvm(23), header: 2, condition: anyBitSet(0, 2), SuffixLength: 3, entries: "tag name size#ref align encoding flags kind factor file line scope"},
			{since: llvm(21), header: 2, condition: anyBitSet(0, 2), entries: "tag name size#ref align encoding flags kind factor"},
			{entries: "tag name size align encoding flags kind factor"},
		},
	}, {
		code: 41, name: "DIStringType", visitFirst: "size",
		fields: []Field{
			tag.withDefault(tagStringType), name, node("stringLength"), node("stringLengthExpression"),
			node("stringLocationExpression"), size, sizeRef, align, encoding,
		},
		layouts: []layout{
			{since: llvm(12), max: 8, entries: "tag name stringLength stringLengthExpression size align encoding"},
			{since: llvm(21), header: 2, condition: anyBitSet(0, 2),
				entries: "tag name stringLength stringLengthExpression stringLocationExpression size#ref align encoding"},
			{since: llvm(14), entries: "tag name stringLength stringLengthExpression stringLocationExpression size align encoding"},
		},
	}, {
		code: 17, name: "DIDerivedType", visitFirst: "file scope size offset",
		fields: slices.Concat([]Field{
			tag.always(), name, scope, file, line, node("baseType").always(), size, sizeRef, align, offset, offsetRef, flags,
			node("extraData"), field(Optional, "dwarfAddressSpace"), annotations,
		}, ptrauth("ptrAuth", signed), ptrauth("ptrAuth#apple", appleSigned)),
		layouts: []layout{
			{since: llvm(21), header: 2, condition: anyBitSet(0, 2),
				entries: "tag name file line scope baseType size#ref align offset#ref flags extraData dwarfAddressSpace annotations ptrAuth"},
			// Apple's compilers had pointer authentication before LLVM had annotations, at the same operand index.
			{min: 14, max: 14, condition: equals(1, tagPtrauthType), entries: derived + " ptrAuth#apple"},
			{since: llvm3(7), entries: derived + " annotations@14 ptrAuth@19"},
		},
	}, {
		code: 48, name: "DISubrangeType", visitFirst: "file scope size",
		fields: []Field{
			name, scope, file, line, size, sizeRef, align, flags, node("baseType").always(),
			node("lowerBound"), node("upperBound"), node("stride"), node("bias"),
		},
		layouts: []layout{
			{since: llvm(21), header: 2, condition: anyBitSet(0, 2),
				entries: "name file line scope size#ref align flags baseType lowerBound upperBound stride bias"},
			{entries: "name file line scope size align flags baseType lowerBound upperBound stride bias"},
		},
	}, {
		code: 18, name: "DICompositeType", visitFirst: "file scope size offset",
		fields: []Field{
			tag.always(), name, scope, file, line, node("baseType"), size, sizeRef, align, offset, offsetRef,
			number("num_extra_inhabitants"), flags, node("elements"), enum("runtimeLang", languages), node("vtableHolder"),
			node("templateParams"), text("identifier"), node("discriminator"), node("dataLocation"), node("associated"),
			node("allocated"), bound("rank"), annotations, node("specification"),
			enum("enumKind", enumKinds).withDefault(1<<32 - 1), node("bitStride"),
		},
		layouts: []layout{
			{since: llvm(21), header: 6, condition: anyBitSet(0, 4),
				entries: "tag name file line scope baseType size#ref align offset#ref" + composite},
			// Before LLVM 3.9 other nodes may refer to this one by its identifier.
			{since: llvm3(9), header: 2, condition: anyBitSet(0, 2), entries: "tag name file line scope baseType size align offset" + composite},
			{since: llvm3(7), entries: "tag name file line scope baseType size align offset" + composite},
		},
	}, {
		code: 19, name: "DISubroutineType",
		fields: []Field{flags, enum("cc", conventions), node("types").always()},
		layouts: []layout{
			{since: llvm3(9), header: 2, condition: anyBitSet(0, 2), entries: "flags types cc"},
			{since: llvm3(7), entries: "flags types cc@3.9"},
		},
	}}
}

func scopeKinds() []kind {
	const (
		versioned  = 1 << 63 // in a unit's language: it is a name and a version, as in DWARF 6
		subprogram = "scope name linkageName file line type isLocal isDefinition scopeLine containingType virtuality" +
			" virtualIndex#old flags isOptimized "
		unit = " enums retainedTypes subprograms globals imports dwoId macros@3.8 splitDebugInlining@4" +
			" debugInfoForProfiling@5 nameTableKind@6 rangesBaseAddress@11 sysroot@11 sdk@11 sourceLanguageVersion@22" +
			" dialect@23"
	)
	return []kind{{
		code: 16, name: "DIFile",
		fields: []Field{
			text("filename").always(), text("directory").always(),
			enum("checksumkind", checksumKinds).onlyIf(anyBitSet(4, allBits)), text("checksum").onlyIf(anyBitSet(3, allBits)),
			text("source").omitIfNull(),
		},
		layouts: []layout{{since: llvm3(7), entries: "filename directory checksumkind@4 checksum@4 source@7"}},
	}, {
		code: 20, name: "DICompileUnit",
		fields: []Field{
			enum("language", languages).always().onlyIf(noBitSet(1, versioned)),
			enum("sourceLanguageName", languageNames).in("language").withMask(versioned - 1).always().onlyIf(anyBitSet(1, versioned)),
			number("sourceLanguageVersion").onlyIf(anyBitSet(1, versioned)),
			file.always(), text("producer"), boolean("isOptimized").always(), text("flags"), number("runtimeVersion").always(),
			text("splitDebugFilename"), enum("emissionKind", emissionKinds).always(), node("enums"), node("retainedTypes"),
			node("subprograms"), node("globals"), node("imports"), node("macros"), number("dwoId"),
			boolean("splitDebugInlining").withDefault(1), boolean("debugInfoForProfiling"),
			enum("nameTableKind", nameTableKinds).formerly("gnuPubnames", llvm(8)), boolean("rangesBaseAddress"),
			text("sysroot"), text("sdk"), enum("dialect", dialects),
		},
		layouts: []layout{
			{since: llvm3(7), entries: "language file producer isOptimized flags runtimeVersion splitDebugFilename emissionKind" + unit},
		},
	}, {
		code: 21, name: "DISubprogram", visitFirst: "file scope type unit declaration retainedNodes containingType templateParams",
		fields: []Field{
			name, text("linkageName"), scope.always(), file, line, node("type"),
			boolean("isLocal").always(), boolean("isDefinition").always(), number("scopeLine"), node("containingType"),
			enum("virtuality", virtualities),
			number("virtualIndex#old").alwaysIf(anyBitSet(11, allBits)), number("virtualIndex").alwaysIf(anyBitSet(9, 3)),
			field(Signed, "thisAdjustment"), flags, enum("spFlags", subprogramFlags).always(), boolean("isOptimized").always(),
			node("function"), node("unit"), node("templateParams"), node("declaration"),
			node("retainedNodes").formerly("variables", llvm(7)), node("thrownTypes"), annotations, text("targetFuncName"),
			boolean("keyInstructions"),
		},
		layouts: []layout{
			{since: llvm(8), header: 6, condition: anyBitSet(0, 4),
				entries: "scope name linkageName file line type scopeLine containingType spFlags virtualIndex flags unit" +
					" templateParams declaration retainedNodes thisAdjustment thrownTypes annotations@14 targetFuncName@15" +
					" keyInstructions@21"},
			{since: llvm3(9), header: 2, condition: anyBitSet(0, 2),
				entries: subprogram + "unit templateParams declaration retainedNodes thisAdjustment thrownTypes@5"},
			{since: llvm3(8), max: 18, entries: subprogram + "templateParams declaration retainedNodes"},
			{since: llvm3(7), entries: subprogram + "function templateParams declaration retainedNodes thisAdjustment@3.9 thrownTypes@5"},
		},
	}, {
		code: 22, name: "DILexicalBlock", visitFirst: "file",
		fields:  []Field{scope.always(), file, line, column},
		layouts: []layout{{since: llvm3(7), entries: "scope file line column"}},
	}, {
		code: 23, name: "DILexicalBlockFile", visitFirst: "file",
		fields:  []Field{scope.always(), file, number("discriminator").always()},
		layouts: []layout{{since: llvm3(7), entries: "scope file discriminator"}},
	}, {
		code: 24, name: "DINamespace", visitFirst: "file",
		fields: []Field{name, scope.always(), file, line, boolean("exportSymbols").inHeader(2)},
		layouts: []layout{
			{since: llvm3(7), min: 5, max: 5, entries: "scope file name line"},
			{since: llvm(5), entries: "scope name"},
		},
	}, {
		code: 32, name: "DIModule",
		fields: []Field{
			scope.always(), name, text("configMacros"), text("includePath"), text("sysroot").formerly("isysroot", llvm(10)),
			text("apinotes"), file, line, boolean("isDecl"),
		},
		layouts: []layout{
			{since: llvm(11), min: 8, entries: "file scope name configMacros includePath apinotes line isDecl@12"},
			{since: llvm3(7), entries: "scope name configMacros includePath sysroot apinotes@11"},
		},
	}, {
		code: 44, name: "DICommonBlock",
		fields:  []Field{scope.always(), node("declaration").always(), name, file, line},
		layouts: []layout{{since: llvm(9), entries: "scope declaration name file line"}},
	}}
}

func otherKinds() []kind {
	const global = "scope name linkageName file line type isLocal isDefinition "
	return []kind{{
		code: codeUnknown, name: "unknown.node",
		fields:  []Field{number("code").always()},
		layouts: []layout{{entries: "code"}},
	}, {
		code: CodeLocation, name: "DILocation",
		fields: []Field{
			line.always(), column, scope.always().notNull(), node("inlinedAt"), boolean("isImplicitCode"),
			number("atomGroup"), number("atomRank"),
		},
		layouts: []layout{{since: llvm3(6), entries: "line column scope inlinedAt isImplicitCode@8 atomGroup@21 atomRank@21"}},
	}, {
		code: 12, name: "GenericDINode",
		fields:  []Field{tag.always(), text("header"), field(Nodes, "operands")},
		layouts: []layout{{since: llvm3(7), entries: "tag version header"}},
	}, {
		code: 25, name: "DITemplateTypeParameter",
		fields:  []Field{name, node("type").always(), boolean("defaulted")},
		layouts: []layout{{since: llvm3(7), entries: "name type defaulted@11"}},
	}, {
		code: 26, name: "DITemplateValueParameter",
		fields: []Field{tag.withDefault(tagTemplateValue), name, node("type"), boolean("defaulted"), node("value").always()},
		layouts: []layout{
			{since: llvm(11), min: 6, entries: "tag name type defaulted value"},
			{since: llvm3(7), entries: "tag name type value"},
		},
	}, {
		code: 27, name: "DIGlobalVariable",
		fields: []Field{
			name, text("linkageName"), scope.always(), file, line, node("type"), boolean("isLocal").always(),
			boolean("isDefinition").always(), node("expr").formerly("variable", llvm(4)), node("declaration"),
			node("templateParams"), align, annotations,
		},
		layouts: []layout{
			{since: llvm3(7), condition: version(0), entries: global + "expr declaration align@4"},
			{since: llvm(4), header: 2, condition: version(1), entries: global + "unused declaration align"},
			{since: llvm(8), header: 4, entries: global + "declaration templateParams align annotations@14"},
		},
	}, {
		code: 37, name: "DIGlobalVariableExpression",
		fields:  []Field{node("var"), node("expr")},
		layouts: []layout{{since: llvm(4), entries: "var expr"}},
	}, {
		code: 28, name: "DILocalVariable",
		fields: []Field{
			tag.always(), name, number("arg"), scope.always(), file, line, node("type"), flags, align, annotations,
			node("inlinedAt"),
		},
		layouts: []layout{
			{since: llvm(4), header: 2, condition: anyBitSet(0, 2), entries: "scope name file line type arg flags align annotations@14"},
			{since: llvm3(7), min: 9, entries: "tag scope name file line type arg flags inlinedAt@3.8"},
			{since: llvm3(8), entries: "scope name file line type arg flags"},
		},
	}, {
		code: 40, name: "DILabel",
		fields: []Field{
			scope.always(), name, file, line, column, boolean("isArtificial").inHeader(2), number("coroSuspendIdx").withDefault(allBits),
		},
		layouts: []layout{{since: llvm(7), entries: "scope name file line column@21 coroSuspendIdx@21"}},
	}, {
		code: CodeExpression, name: "DIExpression",
		fields:  []Field{field(Operations, "operations")},
		layouts: []layout{{since: llvm3(7), condition: version(0)}, {since: llvm(4), header: 2, condition: version(1)}, {since: llvm(5), header: 6}},
	}, {
		code: 30, name: "DIObjCProperty",
		// Before LLVM 22 the parser and the reader each mixed up the two accessors.
		fields: []Field{
			name, file, line, text("setter").formerly("getter", llvm(22)), text("getter").formerly("setter", llvm(22)),
			number("attributes"), node("type"),
		},
		layouts: []layout{{since: llvm3(7), entries: "name file line setter getter attributes type"}},
	}, {
		code: 31, name: "DIImportedEntity",
		fields:  []Field{tag.always(), name, scope.always(), node("entity"), file, line, node("elements")},
		layouts: []layout{{since: llvm3(7), entries: "tag scope entity line name file@5 elements@14"}},
	}, {
		code: 33, name: "DIMacro",
		fields:  []Field{enum("type", macroTypes).always(), line, name, text("value")},
		layouts: []layout{{since: llvm3(8), entries: "type line name value"}},
	}, {
		code: 34, name: "DIMacroFile",
		fields:  []Field{enum("type", macroTypes).withDefault(macroStartFile), line, file.always(), node("nodes")},
		layouts: []layout{{since: llvm3(8), entries: "type line file nodes"}},
	}, {
		code: 47, name: "DIAssignID",
		layouts: []layout{{since: llvm(16)}},
	}}
}
