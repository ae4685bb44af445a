package pexe

import (
	"math/bits"
	"sync/atomic"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/pnacl"
)

// The widths of abbreviation IDs that PNaCl's own writer uses.
const (
	moduleWidth    = 2
	typesWidth     = 3
	constantsWidth = 3
	globalsWidth   = 4
	functionWidth  = 4
)

// The IDs of the two abbreviations for an integer constant.
const (
	integerAbbrev     = records.FirstAbbrev + 1
	zeroIntegerAbbrev = records.FirstAbbrev + 2
)

// abbrevs is PNaCl's standard abbreviations, in its order. They depend only on the number of types.
type abbrevs struct{ types, constants, function, globals *codec.Abbrevs }

// maxFixedTypeWidth is the widest type ID that is a fixed field.
const maxFixedTypeWidth = 6

// cachedAbbrevs has the immutable abbreviations for each width of a type ID.
var cachedAbbrevs [maxFixedTypeWidth + 2]atomic.Pointer[abbrevs]

func getAbbrevs(typeCount int) *abbrevs {
	width := min(bits.Len(uint(typeCount)), maxFixedTypeWidth+1)
	if cachedAbbrevs[width].Load() == nil {
		cachedAbbrevs[width].Store(newAbbrevs(width))
	}
	return cachedAbbrevs[width].Load()
}

func newAbbrevs(width int) *abbrevs {
	typ := abbrev.VBR(6)
	if width <= maxFixedTypeWidth {
		typ = abbrev.Fixed(uint(width))
	}
	def, code, fixed, vbr, array := abbrev.New, abbrev.Literal, abbrev.Fixed, abbrev.VBR, abbrev.Array()
	value := vbr(6)
	return &abbrevs{
		types: codec.NewAbbrevs(def(code(pnacl.TypeFunction), fixed(1), array, typ)),
		constants: codec.NewAbbrevs(
			def(code(pnacl.ConstSetType), typ),
			def(code(pnacl.ConstInteger), vbr(8)),
			def(code(pnacl.ConstInteger), abbrev.Literal(0)),
			def(code(pnacl.ConstFloat), vbr(8)),
		),
		function: codec.NewAbbrevs(
			def(code(pnacl.FuncLoad), value, vbr(4), vbr(4)),
			def(code(pnacl.FuncBinOp), value, value, fixed(4)),
			def(code(pnacl.FuncCast), value, typ, fixed(4)),
			def(code(pnacl.FuncRet)),
			def(code(pnacl.FuncRet), value),
			def(code(pnacl.FuncUnreachable)),
			def(code(pnacl.FuncForwardTypeRef), value, typ),
			def(code(pnacl.FuncStore), value, value, vbr(4)),
		),
		globals: codec.NewAbbrevs(
			def(code(pnacl.GlobalVar), vbr(6), fixed(1)),
			def(code(pnacl.GlobalCompound), vbr(8)),
			def(code(pnacl.GlobalZeroFill), vbr(8)),
			def(code(pnacl.GlobalData), array, fixed(8)),
			def(code(pnacl.GlobalReloc), value),
			def(code(pnacl.GlobalReloc), value, vbr(6)),
		),
	}
}

// writeBlockInfo writes the BLOCKINFO block.
func (a *abbrevs) writeBlockInfo(stream *records.Writer) {
	stream.Enter(pnacl.BlockInfo, moduleWidth)
	codec.SymbolAbbrevs.DefineInBlockInfo(stream, pnacl.BlockValueSymtab)
	a.constants.DefineInBlockInfo(stream, pnacl.BlockConstants)
	a.function.DefineInBlockInfo(stream, pnacl.BlockFunction)
	a.globals.DefineInBlockInfo(stream, pnacl.BlockGlobals)
	stream.End()
}
