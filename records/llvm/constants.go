package llvm

import "github.com/bitcode/bitcode/records/schema"

// Records of [BlockConstants]. Their values are absolute IDs, and may be forward references.
const (
	ConstSetType                = 1
	ConstNull                   = 2
	ConstUndef                  = 3
	ConstInteger                = 4
	ConstWideInteger            = 5
	ConstFloat                  = 6
	ConstAggregate              = 7
	ConstString                 = 8
	ConstCString                = 9
	ConstBinOp                  = 10
	ConstCast                   = 11
	ConstGEPOld                 = 12
	ConstSelect                 = 13
	ConstExtractElt             = 14
	ConstInsertElt              = 15
	ConstShuffleVec             = 16
	ConstCmp                    = 17
	ConstInlineAsmOld           = 18
	ConstShufVecEx              = 19
	ConstInboundsGEP            = 20
	ConstBlockAddress           = 21
	ConstData                   = 22
	ConstInlineAsmOld2          = 23
	ConstGEPWithInrangeIndexOld = 24
	ConstUnOp                   = 25
	ConstPoison                 = 26
	ConstDSOLocalEquivalent     = 27
	ConstInlineAsmOld3          = 28
	ConstNoCFIValue             = 29
	ConstInlineAsm              = 30
	ConstGEPWithInrange         = 31
	ConstGEP                    = 32
	ConstPtrAuth                = 33
	ConstPtrAuth2               = 34
	ConstByte                   = 35
	ConstWideByte               = 36
)

var constantRecords = []*schema.Record{
	record(ConstSetType, "SETTYPE", typ("type")),
	record(ConstNull, "NULL"),
	record(ConstUndef, "UNDEF"),
	record(ConstInteger, "INTEGER", signed("value")),
	record(ConstWideInteger, "WIDE_INTEGER", signed("words").Rest()),
	record(ConstFloat, "FLOAT", num("bits"), num("more_bits")),
	record(ConstAggregate, "AGGREGATE", value("elements").Rest()),
	record(ConstString, "STRING", text("value")),
	record(ConstCString, "CSTRING", text("value")),
	record(ConstBinOp, "CE_BINOP", binaryOpcode, value("lhs"), value("rhs"), num("flags")),
	record(ConstCast, "CE_CAST", castOpcode, typ("from"), value("value")),
	record(ConstGEPOld, "CE_GEP_OLD", typ("source").If(oddLength)).Repeating(typ("type"), value("value")),
	record(ConstSelect, "CE_SELECT", value("condition"), value("true"), value("false")),
	record(ConstExtractElt, "CE_EXTRACTELT", typ("type"), value("vector"), typ("index_type").If(hasAtLeast(2)), value("index")),
	record(ConstInsertElt, "CE_INSERTELT", value("vector"), value("element"), typ("index_type").If(hasAtLeast(2)), value("index")),
	record(ConstShuffleVec, "CE_SHUFFLEVEC", value("lhs"), value("rhs"), value("mask")),
	record(ConstCmp, "CE_CMP", typ("type"), value("lhs"), value("rhs"), predicate),
	record(ConstInlineAsmOld, "INLINEASM_OLD", num("flags"), num("asm_size"), char("asm").Counted(),
		num("constraints_size"), char("constraints").Counted()),
	record(ConstShufVecEx, "CE_SHUFVEC_EX", typ("type"), value("lhs"), value("rhs"), value("mask")),
	record(ConstInboundsGEP, "CE_INBOUNDS_GEP", typ("source").If(oddLength)).Repeating(typ("type"), value("value")),
	record(ConstBlockAddress, "BLOCKADDRESS", typ("type"), value("function"), label("block")),
	record(ConstData, "DATA", num("elements").Rest()),
	record(ConstInlineAsmOld2, "INLINEASM_OLD2", num("flags"), num("asm_size"), char("asm").Counted(),
		num("constraints_size"), char("constraints").Counted()),
	record(ConstGEPWithInrangeIndexOld, "CE_GEP_WITH_INRANGE_INDEX_OLD", typ("source"), num("flags")).Repeating(typ("type"), value("value")),
	record(ConstUnOp, "CE_UNOP", unaryOpcode, value("value")),
	record(ConstPoison, "POISON"),
	record(ConstDSOLocalEquivalent, "DSO_LOCAL_EQUIVALENT", typ("type"), value("global")),
	record(ConstInlineAsmOld3, "INLINEASM_OLD3", num("flags"), num("asm_size"), char("asm").Counted(),
		num("constraints_size"), char("constraints").Counted()),
	record(ConstNoCFIValue, "NO_CFI_VALUE", typ("type"), value("global")),
	record(ConstInlineAsm, "INLINEASM", typ("type"), num("flags"), num("asm_size"), char("asm").Counted(),
		num("constraints_size"), char("constraints").Counted()),
	record(ConstGEPWithInrange, "CE_GEP_WITH_INRANGE", typ("source"), num("flags"), num("width"),
		num("range").List(rangeLength)).Repeating(typ("type"), value("value")),
	record(ConstGEP, "CE_GEP", typ("source"), num("flags")).Repeating(typ("type"), value("value")),
	record(ConstPtrAuth, "PTRAUTH", value("pointer"), value("key"), value("discriminator"), value("address")),
	record(ConstPtrAuth2, "PTRAUTH2", value("pointer"), value("key"), value("discriminator"), value("address"),
		value("deactivation_symbol")),
	record(ConstByte, "BYTE", signed("value")),
	record(ConstWideByte, "WIDE_BYTE", signed("words").Rest()),
}

func oddLength(c schema.Cursor) bool { return len(c.Ops)%2 == 1 }

// rangeLength measures the range that follows a width: two bounds or, for wide
// ones, their two lengths in one operand and then their words.
func rangeLength(c schema.Cursor) uint64 {
	if c.Ops[c.At-1] <= 64 {
		return 2
	}
	return 1 + c.Ops[c.At]>>32 + c.Ops[c.At]&(1<<32-1)
}
