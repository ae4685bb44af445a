package stats

import (
	"slices"

	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
)

// A Category sums up the parts of a stream that have one purpose. Count is the number of records.
//
// Metadata blocks are "debug information" if the stream has any, since their strings and tuples then mostly belong to
// it. Calls of the llvm.dbg intrinsics, which LLVM 19 replaced with debug records, are "code".
type Category struct {
	Name string `json:"name"`
	Tally
}

const (
	categoryCode         = "code"
	categoryDebug        = "debug information"
	categoryMetadata     = "metadata"
	categoryDeclarations = "globals, constants and types"
	categorySymbols      = "names and symbol tables"
	categorySummary      = "LTO summary"
	categoryOther        = "other"
)

func isDebugRecord(blockID, code uint32) bool {
	switch blockID {
	case llvm.BlockFunction:
		switch code {
		case llvm.FuncDebugLoc, llvm.FuncDebugLocAgain, llvm.FuncDebugRecordValue, llvm.FuncDebugRecordDeclare,
			llvm.FuncDebugRecordAssign, llvm.FuncDebugRecordValueSimple, llvm.FuncDebugRecordLabel, llvm.FuncDebugRecordDeclareValue:
			return true
		}
	case llvm.BlockMetadata:
		return code == llvm.MetadataCompileUnit || code == llvm.MetadataSubprogram
	}
	return false
}

func getBlockCategory(blockID uint32, hasDebugInfo bool) string {
	switch blockID {
	case llvm.BlockFunction:
		return categoryCode
	case llvm.BlockMetadata:
		if hasDebugInfo {
			return categoryDebug
		}
		return categoryMetadata
	case llvm.BlockMetadataAttachment, llvm.BlockMetadataKind:
		return categoryMetadata
	case llvm.BlockModule, llvm.BlockConstants, llvm.BlockType, llvm.BlockParamAttr, llvm.BlockParamAttrGroup:
		return categoryDeclarations
	case llvm.BlockValueSymtab, llvm.BlockStrtab, llvm.BlockSymtab:
		return categorySymbols
	case llvm.BlockSummary, llvm.BlockFullLTOSummary, llvm.BlockModuleStrtab:
		return categorySummary
	}
	return categoryOther
}

// computeCategories distributes s.Bits over categories. Apart from that of its globals, PNaCl has the block IDs of LLVM.
func (s *Stats) computeCategories(isLLVM, isPexe bool) []Category {
	var categories map[string]*Category
	add := func(name string, t Tally) {
		if t.Bits > 0 {
			getOrAdd(&categories, name, func() *Category { return &Category{Name: name} }).addTally(t)
		}
	}
	hasDebugInfo := slices.ContainsFunc(s.Blocks, func(b Block) bool {
		return slices.ContainsFunc(b.Records, func(r Record) bool { return isDebugRecord(b.ID, r.Code) })
	})
	add(categoryOther, Tally{Bits: s.HeaderBits + s.TrailingBits})
	for _, b := range s.Blocks {
		name, rest := categoryOther, Tally{Bits: b.Bits}
		if isPexe && b.ID == pnacl.BlockGlobals {
			name = categoryDeclarations
		} else if isLLVM || isPexe {
			name = getBlockCategory(b.ID, hasDebugInfo)
		}
		for _, r := range b.Records {
			if isLLVM && isDebugRecord(b.ID, r.Code) {
				add(categoryDebug, r.Tally)
				rest.Bits -= r.Bits
			} else {
				rest.Count += r.Count
			}
		}
		add(name, rest)
	}
	return sortCategories(categories)
}

func sortCategories(categories map[string]*Category) []Category {
	return sortBySize(categories, func(c *Category) uint64 { return c.Bits })
}
