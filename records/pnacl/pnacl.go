// Package pnacl declares the blocks and records of a PNaCl executable (.pexe),
// with their operands' names and kinds.
//
// It sits between package records, which reads any bitstream, and module/pexe,
// which makes a module of one. The format began as LLVM 3.3's, and the records
// that still are LLVM's come from records/llvm.
package pnacl

import (
	"slices"

	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/schema"
)

// Block IDs.
const (
	BlockInfo        = llvm.BlockInfo
	BlockModule      = llvm.BlockModule
	BlockConstants   = llvm.BlockConstants
	BlockFunction    = llvm.BlockFunction
	BlockValueSymtab = llvm.BlockValueSymtab
	BlockType        = llvm.BlockType
	BlockGlobals     = 19
)

// Records of [BlockModule].
const (
	ModuleVersion  = llvm.ModuleVersion
	ModuleFunction = llvm.ModuleFunction
)

// Records of [BlockType].
const (
	TypeNumEntry = llvm.TypeNumEntry
	TypeVoid     = llvm.TypeVoid
	TypeFloat    = llvm.TypeFloat
	TypeDouble   = llvm.TypeDouble
	TypeInteger  = llvm.TypeInteger
	TypeVector   = llvm.TypeVector
	TypeFunction = llvm.TypeFunction
)

// Records of [BlockGlobals].
const (
	GlobalVar      = 0
	GlobalCompound = 1
	GlobalZeroFill = 2
	GlobalData     = 3
	GlobalReloc    = 4
	GlobalCount    = 5
)

// Records of [BlockValueSymtab].
const (
	VSTEntry   = llvm.VSTEntry
	VSTBBEntry = llvm.VSTBBEntry
)

// Records of [BlockConstants].
const (
	ConstSetType = llvm.ConstSetType
	ConstUndef   = llvm.ConstUndef
	ConstInteger = llvm.ConstInteger
	ConstFloat   = llvm.ConstFloat
)

// Records of [BlockFunction].
const (
	FuncDeclareBlocks  = llvm.FuncDeclareBlocks
	FuncBinOp          = llvm.FuncBinOp
	FuncCast           = llvm.FuncCast
	FuncExtractElt     = llvm.FuncExtractElt
	FuncInsertElt      = llvm.FuncInsertElt
	FuncRet            = llvm.FuncRet
	FuncBr             = llvm.FuncBr
	FuncSwitch         = llvm.FuncSwitch
	FuncUnreachable    = llvm.FuncUnreachable
	FuncPhi            = llvm.FuncPhi
	FuncAlloca         = llvm.FuncAlloca
	FuncLoad           = llvm.FuncLoad
	FuncStore          = llvm.FuncStoreOld
	FuncCmp2           = llvm.FuncCmp2
	FuncVSelect        = llvm.FuncVSelect
	FuncCall           = llvm.FuncCall
	FuncForwardTypeRef = 43
	FuncCallIndirect   = 44
)

// Format declares every block and record.
var Format = schema.NewFormat(
	schema.BlockInfo,
	block(BlockModule, []uint64{ModuleVersion, ModuleFunction}),
	block(BlockType, []uint64{TypeNumEntry, TypeVoid, TypeFloat, TypeDouble, TypeInteger, TypeVector, TypeFunction}),
	block(BlockValueSymtab, []uint64{VSTEntry, VSTBBEntry}),
	block(BlockConstants, []uint64{ConstSetType, ConstUndef, ConstInteger, ConstFloat}),
	schema.NewBlock(BlockGlobals, "GLOBALS",
		record(GlobalVar, "VAR", align, num("is_constant")),
		record(GlobalCompound, "COMPOUND", num("count")),
		record(GlobalZeroFill, "ZEROFILL", num("size")),
		record(GlobalData, "DATA", schema.Char.Named("bytes").Rest()),
		record(GlobalReloc, "RELOC", schema.Value.Named("value"), num("addend")),
		record(GlobalCount, "COUNT", num("count")),
	),
	block(BlockFunction,
		[]uint64{FuncDeclareBlocks, FuncBinOp, FuncCast, FuncExtractElt, FuncInsertElt, FuncRet, FuncBr, FuncUnreachable,
			FuncPhi, FuncCmp2, FuncVSelect},
		record(FuncSwitch, "SWITCH", typ("type"), rel("condition"), label("default"), num("count")).
			Repeating(num("ranges"), num("is_single"), schema.Signed.Named("case"), label("target")),
		record(FuncAlloca, "ALLOCA", rel("size"), align),
		record(FuncLoad, "LOAD", rel("pointer"), align, typ("type")),
		record(FuncStore, "STORE", rel("pointer"), rel("value"), align),
		record(FuncCall, "CALL", num("convention"), rel("callee"), rel("arguments").Rest()),
		record(FuncForwardTypeRef, "FORWARDTYPEREF", schema.Value.Named("value"), typ("type")),
		record(FuncCallIndirect, "CALL_INDIRECT", num("convention"), rel("callee"), typ("result"), rel("arguments").Rest()),
	),
)

// Lookup returns the declaration of a record, or nil.
func Lookup(block, code uint64) *schema.Record { return Format.Block(block).Record(code) }

// Short names for the declarations.
var (
	record = schema.NewRecord
	num    = schema.Number.Named
	typ    = schema.Type.Named
	rel    = schema.Relative.Named
	label  = schema.BasicBlock.Named
	align  = schema.Alignment.Named("align")
)

// block declares a block that LLVM has too, with the records that they share
// and those that are PNaCl's own. No type follows a forward operand in a pexe.
func block(id uint64, shared []uint64, own ...*schema.Record) *schema.Block {
	for _, code := range shared {
		r := *llvm.Lookup(id, code)
		r.Operands = slices.Clone(r.Operands)
		for i := range r.Operands {
			if r.Operands[i].Kind == schema.TypedRelative {
				r.Operands[i].Kind = schema.Relative
			}
		}
		own = append(own, &r)
	}
	return schema.NewBlock(id, llvm.Format.BlockName(id), own...)
}
