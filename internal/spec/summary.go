package spec

// SummaryVersions has the operand of the summary's VERSION record in each range of releases.
var SummaryVersions = [...]struct {
	Span
	Number uint64
}{
	{between(4, 6), 3},
	{between(6, 8), 4},
	{between(8, 9), 6},
	{between(9, 10), 7},
	{between(10, 11), 8},
	{between(11, 19), 9},
	{between(19, 20), 10},
	{between(20, 23), 12},
	{since(23), 14},
}

// Changes to the LTO summary.
var (
	Summaries              = since(4) // the formats of 3.8 and 3.9 have no flags that later linkers trust
	SummarySyntax          = since(7) // llvm-dis prints the summary
	SummaryNoInlineRefusal = between(6, 8)
	SummaryVariadicRefusal = until(8) // like the line above: such a function is not eligible for import
	ImpliedDSOLocal        = since(7) // by a local linkage or a visibility
	SummaryFlagsRecord     = since(8)
	SummaryCallParentheses = since(8) // around a virtual call with its constant arguments
	SummaryReadOnlyRefs    = since(8)
	SummaryWriteOnlyRefs   = since(9)
	SummaryVTables         = since(9)
	SummaryFlagsSyntax     = since(11) // ^1 = flags: 8
	SummaryVCallVisibility = since(11)
	SummaryBlockCount      = since(11)
	SummaryEveryBlockCount = between(11, 17) // later, only a partial sample profile needs the count
	SummaryParamAccesses   = since(11)
	SummaryVisibility      = since(13)
	SummaryLocalAutoHide   = since(15) // local_unnamed_addr suffices for canAutoHide
	SummaryHeapProfiles    = since(16)
	SummaryUnifiedLTO      = since(17)
	SummaryTailCalls       = since(18) // and every call has a hotness
	SemicolonIdentifiers   = since(18) // the GUID of a local is that of "file;name", not of "file:name"
	SummaryRelativeVTables = since(19)
	SummaryVTableProfiles  = since(19)
	SummaryIndirectSites   = since(21) // heap profiles have the call sites of indirect calls
	DistinctThresholds     = since(23) // no count is both hot and cold
	AssignedGUIDs          = since(23) // by the attachment !guid
)

// The first summary version with each record layout.
const (
	SummaryVersionFunctionFlags = 4
	SummaryVersionReadOnly      = 5 // and the flags of variables
	SummaryVersionEntryCount    = 6
	SummaryVersionWriteOnly     = 7
	SummaryVersionContextCount  = 10 // an allocation states its number of contexts
	SummaryVersionSplitGUIDs    = 11 // in VALUE_GUID, as two 32-bit halves
	SummaryVersionRadixTree     = 12 // and stack IDs are split too
	SummaryVersionTrailingSites = 13 // call sites and allocations follow their function
)

// SummaryEntryFlags has the flags of every entry, by bit. The linkage and the visibility have the other bits.
var SummaryEntryFlags = Enum{
	4:  {"", "notEligibleToImport", Span{}},
	5:  {"", "live", Span{}},
	6:  {"", "dsoLocal", since(6)},
	7:  {"", "canAutoHide", since(9)},
	10: {"", "importType", since(19)},
	11: {"", "noRenameOnPromotion", since(23)},
}

// SummaryFunctionFlags has the flags of a function's entry, by bit.
var SummaryFunctionFlags = Enum{
	{"", "readNone", since(6)},
	{"", "readOnly", since(6)},
	{"", "noRecurse", since(6)},
	{"", "returnDoesNotAlias", since(6)},
	{"", "noInline", since(8)},
	{"", "alwaysInline", since(10)},
	{"", "noUnwind", since(14)},
	{"", "mayThrow", since(14)},
	{"", "hasUnknownCall", since(14)},
	{"", "mustBeUnreachable", since(14)},
}

// SummaryVariableFlags has the flags of a variable's entry, by bit.
var SummaryVariableFlags = Enum{
	{"", "readonly", since(8)},
	{"", "writeonly", since(9)},
	{"", "constant", since(11)},
}

// The keywords of the summary's other enumerations, by number.
var (
	SummaryHotness             = []string{"unknown", "cold", "none", "hot", "critical"}
	SummaryAllocationTypes     = []string{0: "none", 1: "notcold", 2: "cold", 4: "hot"}
	SummaryTypeTestResolutions = []string{"unsat", "byteArray", "inline", "single", "allOnes", "unknown"}
	SummaryDevirtualizations   = []string{"indir", "singleImpl", "branchFunnel"}
	SummaryArgumentResolutions = []string{"indir", "uniformRetVal", "uniqueRetVal", "virtualConstProp"}
)

// GetMask returns, for a table that is indexed by bit, the bits that release v has.
func (e Enum) GetMask(v Version) (mask uint64) {
	for bit, row := range e {
		if row.Keyword != "" && row.In(v) {
			mask |= 1 << bit
		}
	}
	return mask
}

// GetSummaryVersion returns the summary version that release v writes, or 0 if it has none.
func GetSummaryVersion(v Version) uint64 {
	for _, row := range SummaryVersions {
		if row.In(v) {
			return row.Number
		}
	}
	return 0
}

// GetSummaryRelease returns the last release that writes a summary version, or else the first that reads it.
func GetSummaryRelease(number uint64) Version {
	for _, row := range SummaryVersions {
		if number <= row.Number && row.Until != (Version{}) {
			return Version{Major: row.Until.Major - 1}
		}
	}
	return Newest
}
