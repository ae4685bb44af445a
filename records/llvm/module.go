package llvm

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/records/schema"
)

// Records of [BlockIdentification].
const (
	IdentificationString = 1
	IdentificationEpoch  = 2
)

var identificationRecords = []*schema.Record{
	record(IdentificationString, "STRING", text("producer")),
	record(IdentificationEpoch, "EPOCH", num("epoch")),
}

// Records of [BlockModule].
const (
	ModuleVersion        = 1
	ModuleTriple         = 2
	ModuleDataLayout     = 3
	ModuleAsm            = 4
	ModuleSectionName    = 5
	ModuleDepLib         = 6 // obsolete
	ModuleGlobalVar      = 7
	ModuleFunction       = 8
	ModuleAliasOld       = 9
	ModulePurgeVals      = 10 // obsolete
	ModuleGCName         = 11
	ModuleComdat         = 12
	ModuleVSTOffset      = 13
	ModuleAlias          = 14
	ModuleMetadataValues = 15 // obsolete
	ModuleSourceFilename = 16
	ModuleHash           = 17
	ModuleIFunc          = 18
	ModuleAsmProperty    = 19
	ModuleGUIDList       = 20
)

var moduleRecords = []*schema.Record{
	version(ModuleVersion, func(v *schema.Versions, n uint64) { v.Module = n }),
	record(ModuleTriple, "TRIPLE", text("triple")),
	record(ModuleDataLayout, "DATALAYOUT", text("layout")),
	record(ModuleAsm, "ASM", text("asm")),
	record(ModuleSectionName, "SECTIONNAME", text("name")),
	record(ModuleDepLib, "DEPLIB", text("name")),
	record(ModuleGlobalVar, "GLOBALVAR", nameOffset, nameSize, typ("type"), num("flags"), optionalValue("initializer"), linkage,
		align, num("section"), visibility, threadLocal, unnamedAddr, num("externally_initialized"), dllStorage,
		num("comdat"), num("attributes"), dsoLocal, partitionOffset, partitionSize, num("sanitizer"), num("code_model")),
	record(ModuleFunction, "FUNCTION", nameOffset, nameSize, typ("type"), num("convention"), num("is_declaration"), linkage,
		num("attributes"), align, num("section"), visibility, num("gc"), unnamedAddr, optionalValue("prologue"), dllStorage,
		num("comdat"), optionalValue("prefix"), optionalValue("personality"), dsoLocal, addrSpace, partitionOffset, partitionSize,
		num("preferred_align")),
	record(ModuleAliasOld, "ALIAS_OLD", nameOffset, nameSize, typ("type"), value("aliasee"), linkage, visibility, dllStorage,
		threadLocal, unnamedAddr),
	record(ModulePurgeVals, "PURGEVALS", num("count")),
	record(ModuleGCName, "GCNAME", text("name")),
	record(ModuleComdat, "COMDAT", nameOffset, nameSize,
		schema.Enum("selection", spec.ComdatSelections.Keywords()...),
		num("name_size").If(withoutStrtab), text("name").If(withoutStrtab)),
	record(ModuleVSTOffset, "VSTOFFSET", offset("offset")),
	record(ModuleAlias, "ALIAS", nameOffset, nameSize, typ("type"), addrSpace, value("aliasee"), linkage, visibility, dllStorage,
		threadLocal, unnamedAddr, dsoLocal, partitionOffset, partitionSize),
	record(ModuleMetadataValues, "METADATA_VALUES", num("count")),
	record(ModuleSourceFilename, "SOURCE_FILENAME", text("name")),
	record(ModuleHash, "HASH", num("sha1").Rest()),
	record(ModuleIFunc, "IFUNC", nameOffset, nameSize, typ("type"), addrSpace, value("resolver"), linkage, visibility,
		dsoLocal, partitionOffset, partitionSize),
	record(ModuleAsmProperty, "ASM_PROPERTY", text("name_and_value")),
	record(ModuleGUIDList, "GUIDLIST", num("guid_halves").Rest()),
}

var (
	nameOffset      = num("name_offset").If(withStrtab)
	nameSize        = num("name_size").If(withStrtab)
	partitionOffset = num("partition_offset")
	partitionSize   = num("partition_size")
	dsoLocal        = num("dso_local")
	visibility      = schema.Enum("visibility", spec.Visibilities.Keywords()...)
	dllStorage      = schema.Enum("dll_storage", spec.DLLStorageClasses.Keywords()...)
	threadLocal     = schema.Enum("thread_local", spec.ThreadLocalModes.Keywords()...)
	unnamedAddr     = schema.Enum("unnamed_addr", spec.UnnamedAddrs.Keywords()...)
	linkage         = schema.Enum("linkage", Linkages...)
)

// Linkages names the values of a global's linkage operand. Some have two.
var Linkages = spec.Linkages.Keywords()

func withStrtab(c schema.Cursor) bool    { return c.Module >= 2 }
func withoutStrtab(c schema.Cursor) bool { return c.Module < 2 }

// Records of [BlockParamAttr] and, the last, of [BlockParamAttrGroup].
const (
	ParamAttrEntryOld   = 1
	ParamAttrEntry      = 2
	ParamAttrGroupEntry = 3
)

var attributeRecords = []*schema.Record{
	record(ParamAttrEntryOld, "ENTRY_OLD").Repeating(num("index"), num("attributes")),
	record(ParamAttrEntry, "ENTRY", num("groups").Rest()),
	record(ParamAttrGroupEntry, "GROUP_ENTRY", num("group"), num("index"), num("attributes").Rest()),
}

// Records of [BlockValueSymtab].
const (
	VSTEntry           = 1
	VSTBBEntry         = 2
	VSTFnEntry         = 3
	VSTCombinedFnEntry = 4 // obsolete
	VSTCombinedEntry   = 5
)

var symbolRecords = []*schema.Record{
	record(VSTEntry, "ENTRY", value("value"), text("name")),
	record(VSTBBEntry, "BBENTRY", label("block"), text("name")),
	record(VSTFnEntry, "FNENTRY", value("value"), offset("offset"), text("name")),
	record(VSTCombinedFnEntry, "COMBINED_FNENTRY", offset("offset"), num("guid")),
	record(VSTCombinedEntry, "COMBINED_ENTRY", value("value"), num("guid")),
}

// Records of [BlockUseList].
const (
	UseListDefault = 1
	UseListBB      = 2
)

var useListRecords = []*schema.Record{
	record(UseListDefault, "DEFAULT", num("indexes").List(allBut(1)), value("value")),
	record(UseListBB, "BB", num("indexes").List(allBut(1)), label("block")),
}

// The records of the blocks that have only one.
const (
	OperandBundleTag = 1 // in BlockOperandBundleTags
	SyncScopeName    = 1 // in BlockSyncScopeNames
	StrtabBlob       = 1 // in BlockStrtab
	SymtabBlob       = 1 // in BlockSymtab
)
