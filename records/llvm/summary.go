package llvm

import "github.com/bitcode/bitcode/records/schema"

// Records of [BlockModuleStrtab], which lists the modules of a ThinLTO index.
const (
	ModuleStrtabEntry = 1
	ModuleStrtabHash  = 2
)

var modulePathRecords = []*schema.Record{
	record(ModuleStrtabEntry, "ENTRY", num("module"), text("path")),
	record(ModuleStrtabHash, "HASH", num("sha1").Rest()),
}

// Records of [BlockSummary] and [BlockFullLTOSummary].
const (
	SummaryPerModule                        = 1
	SummaryPerModuleProfile                 = 2
	SummaryPerModuleGlobalVarInitRefs       = 3
	SummaryCombined                         = 4
	SummaryCombinedProfile                  = 5
	SummaryCombinedGlobalVarInitRefs        = 6
	SummaryAlias                            = 7
	SummaryCombinedAlias                    = 8
	SummaryCombinedOriginalName             = 9
	SummaryVersion                          = 10
	SummaryTypeTests                        = 11
	SummaryTypeTestAssumeVCalls             = 12
	SummaryTypeCheckedLoadVCalls            = 13
	SummaryTypeTestAssumeConstVCall         = 14
	SummaryTypeCheckedLoadConstVCall        = 15
	SummaryValueGUID                        = 16
	SummaryCFIFunctionDefs                  = 17
	SummaryCFIFunctionDecls                 = 18
	SummaryPerModuleRelBF                   = 19
	SummaryFlags                            = 20
	SummaryTypeID                           = 21
	SummaryTypeIDMetadata                   = 22
	SummaryPerModuleVTableGlobalVarInitRefs = 23
	SummaryBlockCount                       = 24
	SummaryParamAccess                      = 25
	SummaryPerModuleCallsiteInfo            = 26
	SummaryPerModuleAllocInfo               = 27
	SummaryCombinedCallsiteInfo             = 28
	SummaryCombinedAllocInfo                = 29
	SummaryStackIDs                         = 30
	SummaryAllocContextIDs                  = 31
	SummaryContextRadixTreeArray            = 32
	SummaryCombinedAllocInfoNoContext       = 33
)

var summaryRecords = []*schema.Record{
	functionSummary(SummaryPerModule, "PERMODULE", value("value")),
	functionSummary(SummaryPerModuleProfile, "PERMODULE_PROFILE", value("value")),
	record(SummaryPerModuleGlobalVarInitRefs, "PERMODULE_GLOBALVAR_INIT_REFS", value("value"), num("flags"),
		variableFlags, value("refs").Rest()),
	functionSummary(SummaryCombined, "COMBINED", value("value"), num("module")),
	functionSummary(SummaryCombinedProfile, "COMBINED_PROFILE", value("value"), num("module")),
	record(SummaryCombinedGlobalVarInitRefs, "COMBINED_GLOBALVAR_INIT_REFS", value("value"), num("module"), num("flags"),
		variableFlags, value("refs").Rest()),
	record(SummaryAlias, "ALIAS", value("value"), num("flags"), value("aliasee")),
	record(SummaryCombinedAlias, "COMBINED_ALIAS", value("value"), num("module"), num("flags"), value("aliasee")),
	record(SummaryCombinedOriginalName, "COMBINED_ORIGINAL_NAME", num("guid")),
	version(SummaryVersion, func(v *schema.Versions, n uint64) { v.Summary = n }),
	record(SummaryTypeTests, "TYPE_TESTS", num("type_ids").Rest()),
	record(SummaryTypeTestAssumeVCalls, "TYPE_TEST_ASSUME_VCALLS").Repeating(num("type_id"), num("offset")),
	record(SummaryTypeCheckedLoadVCalls, "TYPE_CHECKED_LOAD_VCALLS").Repeating(num("type_id"), num("offset")),
	record(SummaryTypeTestAssumeConstVCall, "TYPE_TEST_ASSUME_CONST_VCALL", num("type_id"), num("offset"), num("arguments").Rest()),
	record(SummaryTypeCheckedLoadConstVCall, "TYPE_CHECKED_LOAD_CONST_VCALL", num("type_id"), num("offset"), num("arguments").Rest()),
	record(SummaryValueGUID, "VALUE_GUID", value("value"), num("guid").Rest()),
	record(SummaryCFIFunctionDefs, "CFI_FUNCTION_DEFS").Repeating(num("name_offset"), num("name_size")),
	record(SummaryCFIFunctionDecls, "CFI_FUNCTION_DECLS").Repeating(num("name_offset"), num("name_size")),
	functionSummary(SummaryPerModuleRelBF, "PERMODULE_RELBF", value("value")),
	record(SummaryFlags, "FLAGS", num("flags")),
	record(SummaryTypeID, "TYPE_ID", num("name_offset"), num("name_size"), num("kind"), num("width"), num("align_log2"),
		num("size_minus_1"), num("mask"), num("inline_bits"), num("resolutions").Rest()),
	record(SummaryTypeIDMetadata, "TYPE_ID_METADATA", num("name_offset"), num("name_size")).Repeating(num("offset"), value("vtable")),
	record(SummaryPerModuleVTableGlobalVarInitRefs, "PERMODULE_VTABLE_GLOBALVAR_INIT_REFS", value("value"), num("flags"),
		variableFlags, num("ref_count"), value("refs").Counted()).Repeating(value("function"), num("offset")),
	record(SummaryBlockCount, "BLOCK_COUNT", num("count")),
	record(SummaryParamAccess, "PARAM_ACCESS").Repeating(num("parameter"), signed("lower"), signed("upper"), num("call_count"), num("calls").List(times(4))),
	record(SummaryPerModuleCallsiteInfo, "PERMODULE_CALLSITE_INFO", value("callee"), num("stack_ids").Rest()),
	record(SummaryPerModuleAllocInfo, "PERMODULE_ALLOC_INFO", num("count"), num("allocations").Rest()),
	record(SummaryCombinedCallsiteInfo, "COMBINED_CALLSITE_INFO", value("callee"), num("stack_id_count"), num("version_count"),
		num("stack_ids_and_versions").Rest()),
	record(SummaryCombinedAllocInfo, "COMBINED_ALLOC_INFO", num("count"), num("version_count"), num("allocations_and_versions").Rest()),
	record(SummaryStackIDs, "STACK_IDS", num("ids").Rest()),
	record(SummaryAllocContextIDs, "ALLOC_CONTEXT_IDS", num("ids").Rest()),
	record(SummaryContextRadixTreeArray, "CONTEXT_RADIX_TREE_ARRAY", num("entries").Rest()),
	record(SummaryCombinedAllocInfoNoContext, "COMBINED_ALLOC_INFO_NO_CONTEXT", num("count"), num("version_count"),
		num("allocations_and_versions").Rest()),
}

var variableFlags = num("variable_flags").If(summarySince(5))

func summarySince(version uint64) func(schema.Cursor) bool {
	return func(c schema.Cursor) bool { return c.Summary >= version }
}

// times gives the length of a list of groups, whose number comes before it.
func times(group uint64) func(schema.Cursor) uint64 {
	return func(c schema.Cursor) uint64 { return group * c.Ops[c.At-1] }
}

// functionSummary declares a function's summary. In a combined index, which is
// the kind that names a module, it has an entry count too.
func functionSummary(code uint64, name string, id ...schema.Operand) *schema.Record {
	combined := len(id) > 1
	readOnly, writeOnly := summarySince(5), summarySince(7)
	if combined {
		readOnly = summarySince(6)
	}
	refCount := func(c schema.Cursor) uint64 {
		at := c.At - 1
		if readOnly(c) {
			at--
		}
		if writeOnly(c) {
			at--
		}
		return c.Ops[at]
	}
	return record(code, name, append(id, num("flags"), num("instructions"), num("function_flags").If(summarySince(4)),
		num("entry_count").If(func(c schema.Cursor) bool { return combined && c.Summary >= 6 }),
		num("ref_count"), num("read_only").If(readOnly), num("write_only").If(writeOnly),
		value("refs").List(refCount), num("calls").Rest())...)
}
