package bc

import (
	"math/bits"
	"sync"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// The widths of abbreviation IDs.
const (
	blockInfoWidth  = 2
	moduleWidth     = 3
	typesWidth      = 4
	constantsWidth  = 4
	metadataWidth   = 4
	functionWidth   = 5
	attachmentWidth = 3
)

// stringsAbbrev is the ID of the abbreviation for the blob of metadata strings.
const stringsAbbrev = records.FirstAbbrev

var noAbbrevs = codec.NewAbbrevs()

// abbrevs is the abbreviations that the encoder uses. They resemble LLVM's, plus a few for records that LLVM leaves
// unabbreviated. Every release can read them.
type abbrevs struct {
	bodyOffset                                 *abbrev.Abbrev // of a body, in the symbol table
	module, types, groups, kinds               *codec.Abbrevs // each defined in its block
	constants, metadata, function, attachments *codec.Abbrevs // in BLOCKINFO
	blockInfo                                  []byte         // the contents of that block
}

// An abbrevsKey is all that the abbreviations depend on.
type abbrevsKey struct{ typeWidth, valueWidth, locationLength int }

// cachedAbbrevs maps an abbrevsKey to its *abbrevs, which are immutable. Making them would be a quarter of the cost of
// encoding a small module.
var cachedAbbrevs sync.Map

func getAbbrevs(typeCount, valueCount int, r spec.Version) *abbrevs {
	key := abbrevsKey{bits.Len(uint(typeCount | 1)), bits.Len(uint(valueCount | 1)), locationRecordLength(r)}
	cached, found := cachedAbbrevs.Load(key)
	if !found {
		cached, _ = cachedAbbrevs.LoadOrStore(key, newAbbrevs(key))
	}
	return cached.(*abbrevs)
}

func newAbbrevs(key abbrevsKey) *abbrevs {
	def, code, fixed, vbr, array := abbrev.New, abbrev.Literal, abbrev.Fixed, abbrev.VBR, abbrev.Array()
	typ, global := fixed(uint(key.typeWidth)), fixed(uint(key.valueWidth))
	value, number, flag, char6 := vbr(6), vbr(6), fixed(1), abbrev.Char6()
	// Both are truncated to the operands that the release has.
	location := []abbrev.Op{code(llvm.FuncDebugLoc), number, number, number, number, flag, number, vbr(3)}
	locationNode := []abbrev.Op{code(llvm.MetadataLocation), flag, number, vbr(8), number, number, flag, number, vbr(3)}
	a := &abbrevs{
		module: codec.NewAbbrevs(
			def(fixed(5), array, fixed(8)),
			def(code(llvm.ModuleVSTOffset), fixed(32)),
			def(code(llvm.ModuleGlobalVar), number, number, number, vbr(4), number, array, vbr(4)),
		),
		types: codec.NewAbbrevs(
			def(code(llvm.TypePointer), typ, abbrev.Literal(0)),
			def(code(llvm.TypeFunction), flag, array, typ),
			def(code(llvm.TypeStructAnon), flag, array, typ),
			def(code(llvm.TypeStructNamed), flag, array, typ),
			def(code(llvm.TypeArray), vbr(8), typ),
			def(code(llvm.TypeStructName), array, fixed(8)),
			def(code(llvm.TypeStructName), array, char6),
		),
		groups:     codec.NewAbbrevs(def(code(llvm.ParamAttrGroupEntry), number, number, array, vbr(8))),
		kinds:      codec.NewAbbrevs(def(code(llvm.MetadataKind), number, array, fixed(7))),
		bodyOffset: def(code(llvm.VSTFnEntry), global, vbr(8)),
		constants: codec.NewAbbrevs(
			def(code(llvm.ConstSetType), typ),
			def(code(llvm.ConstInteger), vbr(8)),
			def(code(llvm.ConstCast), fixed(4), typ, vbr(8)),
			def(code(llvm.ConstNull)),
			def(code(llvm.ConstAggregate), array, global),
			def(fixed(4), array, fixed(8)),
			def(code(llvm.ConstCString), array, fixed(7)),
			def(code(llvm.ConstCString), array, char6),
		),
		metadata: codec.NewAbbrevs(
			def(code(llvm.MetadataStrings), number, number, abbrev.Blob()),
			def(fixed(3), array, fixed(8)),
			def(locationNode[:2+key.locationLength]...),
			def(code(llvm.MetadataValue), typ, value),
			def(code(llvm.MetadataNode), array, number),
			def(code(llvm.MetadataIndexOffset), fixed(32), fixed(32)),
		),
		function: codec.NewAbbrevs(
			def(code(llvm.FuncLoad), value, typ, vbr(4), flag),
			def(code(llvm.FuncStore), value, value, vbr(4), flag),
			def(code(llvm.FuncBinOp), value, value, fixed(4)),
			def(code(llvm.FuncBinOp), value, value, fixed(4), fixed(8)),
			def(code(llvm.FuncUnOp), value, fixed(4)),
			def(code(llvm.FuncCast), value, typ, fixed(4)),
			def(code(llvm.FuncCast), value, typ, fixed(4), fixed(8)),
			def(code(llvm.FuncCmp2), value, value, fixed(6)),
			def(code(llvm.FuncCmp2), value, value, fixed(6), fixed(8)),
			def(code(llvm.FuncVSelect), value, value, value),
			def(code(llvm.FuncExtractElt), value, value),
			def(code(llvm.FuncInsertElt), value, value, value),
			def(code(llvm.FuncShuffleVec), value, value, value),
			def(code(llvm.FuncGEP), fixed(3), typ, array, value),
			def(code(llvm.FuncCall), number, fixed(18), array, value),
			def(code(llvm.FuncRet)),
			def(code(llvm.FuncRet), value),
			def(code(llvm.FuncBr), number),
			def(code(llvm.FuncBr), number, number, value),
			def(code(llvm.FuncUnreachable)),
			def(location[:1+key.locationLength]...),
			def(code(llvm.FuncDebugLocAgain)),
			def(code(llvm.FuncDebugRecordValueSimple), vbr(7), vbr(7), vbr(7), vbr(7)),
		),
		attachments: codec.NewAbbrevs(def(code(llvm.MetadataAttachment), number, number, number)),
	}
	a.blockInfo = a.encodeBlockInfo()
	return a
}

// encodeBlockInfo returns the contents of the BLOCKINFO block.
func (a *abbrevs) encodeBlockInfo() []byte {
	stream := records.NewWriter(records.LLVMHeader())
	stream.Enter(llvm.BlockInfo, blockInfoWidth)
	start := stream.Pos() / 8
	codec.SymbolAbbrevs.DefineInBlockInfo(stream, llvm.BlockValueSymtab)
	a.constants.DefineInBlockInfo(stream, llvm.BlockConstants)
	a.function.DefineInBlockInfo(stream, llvm.BlockFunction)
	a.metadata.DefineInBlockInfo(stream, llvm.BlockMetadata)
	a.attachments.DefineInBlockInfo(stream, llvm.BlockMetadataAttachment)
	stream.End()
	return stream.Written()[start:]
}
