// Package llvm declares the blocks and records of LLVM IR, from version 3.0 to
// 22, with their operands' names and kinds.
//
// It sits between package records, which reads any bitstream, and module/bc,
// which makes a module of one. What it offers needs no decoding, and so works
// whichever LLVM wrote the file.
package llvm

import "github.com/bitcode/bitcode/records/schema"

// Block IDs.
const (
	BlockInfo               = 0
	BlockModule             = 8
	BlockParamAttr          = 9
	BlockParamAttrGroup     = 10
	BlockConstants          = 11
	BlockFunction           = 12
	BlockIdentification     = 13
	BlockValueSymtab        = 14
	BlockMetadata           = 15
	BlockMetadataAttachment = 16
	BlockType               = 17
	BlockUseList            = 18
	BlockModuleStrtab       = 19
	BlockSummary            = 20
	BlockOperandBundleTags  = 21
	BlockMetadataKind       = 22
	BlockStrtab             = 23
	BlockFullLTOSummary     = 24
	BlockSymtab             = 25
	BlockSyncScopeNames     = 26
)

// Format declares every block and record.
var Format = schema.NewFormat(
	schema.BlockInfo,
	schema.NewBlock(BlockModule, "MODULE", moduleRecords...),
	schema.NewBlock(BlockParamAttr, "PARAMATTR", attributeRecords[:2]...),
	schema.NewBlock(BlockParamAttrGroup, "PARAMATTR_GROUP", attributeRecords[2:]...),
	schema.NewBlock(BlockConstants, "CONSTANTS", constantRecords...),
	schema.NewBlock(BlockFunction, "FUNCTION", functionRecords...),
	schema.NewBlock(BlockIdentification, "IDENTIFICATION", identificationRecords...),
	schema.NewBlock(BlockValueSymtab, "VALUE_SYMTAB", symbolRecords...),
	schema.NewBlock(BlockMetadata, "METADATA", metadataRecords...),
	schema.NewBlock(BlockMetadataAttachment, "METADATA_ATTACHMENT", metadataRecords...),
	schema.NewBlock(BlockType, "TYPE", typeRecords...),
	schema.NewBlock(BlockUseList, "USELIST", useListRecords...),
	schema.NewBlock(BlockModuleStrtab, "MODULE_STRTAB", modulePathRecords...),
	schema.NewBlock(BlockSummary, "GLOBALVAL_SUMMARY", summaryRecords...),
	schema.NewBlock(BlockOperandBundleTags, "OPERAND_BUNDLE_TAGS", record(OperandBundleTag, "TAG", text("tag"))),
	schema.NewBlock(BlockMetadataKind, "METADATA_KIND", metadataRecords...),
	schema.NewBlock(BlockStrtab, "STRTAB", record(StrtabBlob, "BLOB")),
	schema.NewBlock(BlockFullLTOSummary, "FULL_LTO_GLOBALVAL_SUMMARY", summaryRecords...),
	schema.NewBlock(BlockSymtab, "SYMTAB", record(SymtabBlob, "BLOB")),
	schema.NewBlock(BlockSyncScopeNames, "SYNC_SCOPE_NAMES", record(SyncScopeName, "NAME", text("name"))),
)

// Lookup returns the declaration of a record, or nil.
func Lookup(block, code uint64) *schema.Record { return Format.Block(block).Record(code) }

// Short names for the declarations.
var (
	record        = schema.NewRecord
	num           = schema.Number.Named
	signed        = schema.Signed.Named
	char          = schema.Char.Named
	typ           = schema.Type.Named
	value         = schema.Value.Named
	optionalValue = schema.OptionalValue.Named
	rel           = schema.Relative.Named
	typed         = schema.TypedRelative.Named
	label         = schema.BasicBlock.Named
	node          = schema.Metadata.Named
	optionalNode  = schema.OptionalMetadata.Named
	offset        = schema.Offset.Named

	align     = schema.Alignment.Named("align")
	addrSpace = num("address_space")
)

func text(name string) schema.Operand { return char(name).Rest() }

// hasAtLeast reports whether at least n operands remain, which is how a reader tells
// a layout with a later operand in its middle from the older one.
func hasAtLeast(n int) func(schema.Cursor) bool {
	return func(c schema.Cursor) bool { return c.Left() >= n }
}

func allBut(n int) func(schema.Cursor) uint64 {
	return func(c schema.Cursor) uint64 { return uint64(max(c.Left()-n, 0)) }
}

// version declares a record that holds a number on which later layouts depend.
func version(code uint64, set func(*schema.Versions, uint64)) *schema.Record {
	r := record(code, "VERSION", num("version"))
	r.Observe = func(v *schema.Versions, ops []uint64) {
		if len(ops) > 0 {
			set(v, ops[0])
		}
	}
	return r
}
