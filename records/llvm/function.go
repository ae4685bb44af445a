package llvm

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/records/schema"
)

// Records of [BlockFunction].
const (
	FuncDeclareBlocks           = 1
	FuncBinOp                   = 2
	FuncCast                    = 3
	FuncGEPOld                  = 4
	FuncSelect                  = 5 // obsolete
	FuncExtractElt              = 6
	FuncInsertElt               = 7
	FuncShuffleVec              = 8
	FuncCmp                     = 9 // obsolete
	FuncRet                     = 10
	FuncBr                      = 11
	FuncSwitch                  = 12
	FuncInvoke                  = 13
	FuncUnwind                  = 14 // obsolete
	FuncUnreachable             = 15
	FuncPhi                     = 16
	FuncAlloca                  = 19
	FuncLoad                    = 20
	FuncVAArg                   = 23
	FuncStoreOld                = 24
	FuncExtractVal              = 26
	FuncInsertVal               = 27
	FuncCmp2                    = 28
	FuncVSelect                 = 29
	FuncInboundsGEPOld          = 30
	FuncIndirectBr              = 31
	FuncDebugLocAgain           = 33
	FuncCall                    = 34
	FuncDebugLoc                = 35
	FuncFence                   = 36
	FuncCmpXchgOld              = 37
	FuncAtomicRMWOld            = 38
	FuncResume                  = 39
	FuncLandingPadOld           = 40
	FuncLoadAtomic              = 41
	FuncStoreAtomicOld          = 42
	FuncGEP                     = 43
	FuncStore                   = 44
	FuncStoreAtomic             = 45
	FuncCmpXchg                 = 46
	FuncLandingPad              = 47
	FuncCleanupRet              = 48
	FuncCatchRet                = 49
	FuncCatchPad                = 50
	FuncCleanupPad              = 51
	FuncCatchSwitch             = 52
	FuncOperandBundle           = 55
	FuncUnOp                    = 56
	FuncCallBr                  = 57
	FuncFreeze                  = 58
	FuncAtomicRMW               = 59
	FuncBlockAddrUsers          = 60
	FuncDebugRecordValue        = 61
	FuncDebugRecordDeclare      = 62
	FuncDebugRecordAssign       = 63
	FuncDebugRecordValueSimple  = 64
	FuncDebugRecordLabel        = 65
	FuncDebugRecordDeclareValue = 66
)

var functionRecords = []*schema.Record{
	record(FuncDeclareBlocks, "DECLAREBLOCKS", num("count")),
	record(FuncBinOp, "BINOP", typed("lhs"), rel("rhs"), binaryOpcode, num("flags")),
	record(FuncCast, "CAST", typed("value"), typ("type"), castOpcode, num("flags")),
	record(FuncGEPOld, "GEP_OLD", typed("pointer")).Repeating(typed("index")),
	record(FuncSelect, "SELECT", typed("true"), rel("false"), rel("condition")),
	record(FuncExtractElt, "EXTRACTELT", typed("vector"), typed("index")),
	record(FuncInsertElt, "INSERTELT", typed("vector"), rel("element"), typed("index")),
	record(FuncShuffleVec, "SHUFFLEVEC", typed("lhs"), rel("rhs"), typed("mask")),
	record(FuncCmp, "CMP", typed("lhs"), rel("rhs"), predicate),
	record(FuncRet, "RET", typed("value")),
	record(FuncBr, "BR", label("target"), label("else"), rel("condition")),
	switchRecord(),
	record(FuncInvoke, "INVOKE", num("attributes"), num("convention"), label("normal"), label("unwind"),
		typ("type").If(conventionBit(13)), typed("callee"), arguments),
	record(FuncUnwind, "UNWIND"),
	record(FuncUnreachable, "UNREACHABLE"),
	record(FuncPhi, "PHI", typ("type")).Repeating(schema.SignedRelative.Named("value").If(hasAtLeast(2)), label("block").If(evenIndex), num("flags").If(lastOfEven)),
	record(FuncAlloca, "ALLOCA", typ("type"), typ("size_type"), value("size"), num("align_and_flags"), addrSpace),
	record(FuncLoad, "LOAD", typed("pointer"), typ("type").If(hasAtLeast(3)), align, volatile),
	record(FuncVAArg, "VAARG", typ("list_type"), rel("list"), typ("type")),
	record(FuncStoreOld, "STORE_OLD", typed("pointer"), rel("value"), align, volatile),
	record(FuncExtractVal, "EXTRACTVAL", typed("aggregate"), num("indexes").Rest()),
	record(FuncInsertVal, "INSERTVAL", typed("aggregate"), typed("value"), num("indexes").Rest()),
	record(FuncCmp2, "CMP2", typed("lhs"), rel("rhs"), predicate, num("flags")),
	record(FuncVSelect, "VSELECT", typed("true"), rel("false"), typed("condition"), num("flags")),
	record(FuncInboundsGEPOld, "INBOUNDS_GEP_OLD", typed("pointer")).Repeating(typed("index")),
	record(FuncIndirectBr, "INDIRECTBR", typ("type"), rel("address"), label("targets").Rest()),
	record(FuncDebugLocAgain, "DEBUG_LOC_AGAIN"),
	record(FuncCall, "CALL", num("attributes"), num("convention"), num("flags").If(conventionBit(17)),
		typ("type").If(conventionBit(15)), typed("callee"), arguments),
	record(FuncDebugLoc, "DEBUG_LOC", num("line"), num("column"), optionalNode("scope"), optionalNode("inlined_at"),
		num("is_implicit"), num("atom_group"), num("atom_rank")),
	record(FuncFence, "FENCE", ordering("ordering"), syncScope),
	record(FuncCmpXchgOld, "CMPXCHG_OLD", typed("pointer"), typed("expected"), rel("new"), volatile, ordering("ordering"),
		syncScope, ordering("failure_ordering"), num("is_weak")),
	record(FuncAtomicRMWOld, "ATOMICRMW_OLD", typed("pointer"), rel("value"), atomicOpcode, volatile, ordering("ordering"),
		syncScope, align),
	record(FuncResume, "RESUME", typed("value")),
	record(FuncLandingPadOld, "LANDINGPAD_OLD", typ("type"), typed("personality"), num("is_cleanup"), num("count")).Repeating(clause, typed("value")),
	record(FuncLoadAtomic, "LOADATOMIC", typed("pointer"), typ("type").If(hasAtLeast(5)), align, volatile, ordering("ordering"),
		syncScope),
	record(FuncStoreAtomicOld, "STOREATOMIC_OLD", typed("pointer"), rel("value"), align, volatile, ordering("ordering"),
		syncScope),
	record(FuncGEP, "GEP", num("flags"), typ("source"), typed("pointer")).Repeating(typed("index")),
	record(FuncStore, "STORE", typed("pointer"), typed("value"), align, volatile),
	record(FuncStoreAtomic, "STOREATOMIC", typed("pointer"), typed("value"), align, volatile, ordering("ordering"), syncScope),
	record(FuncCmpXchg, "CMPXCHG", typed("pointer"), typed("expected"), rel("new"), volatile, ordering("ordering"),
		syncScope, ordering("failure_ordering"), num("is_weak"), align),
	record(FuncLandingPad, "LANDINGPAD", typ("type"), num("is_cleanup"), num("count")).Repeating(clause, typed("value")),
	record(FuncCleanupRet, "CLEANUPRET", rel("pad"), label("unwind")),
	record(FuncCatchRet, "CATCHRET", rel("pad"), label("target")),
	record(FuncCatchPad, "CATCHPAD", rel("parent"), num("count")).Repeating(typed("argument")),
	record(FuncCleanupPad, "CLEANUPPAD", rel("parent"), num("count")).Repeating(typed("argument")),
	record(FuncCatchSwitch, "CATCHSWITCH", rel("parent"), num("count"), label("handlers").Counted(), label("unwind")),
	record(FuncOperandBundle, "OPERAND_BUNDLE", num("tag"), arguments),
	record(FuncUnOp, "UNOP", typed("value"), unaryOpcode, num("flags")),
	record(FuncCallBr, "CALLBR", num("attributes"), num("convention"), label("target"), num("count"),
		label("indirect_targets").Counted(), typ("type").If(conventionBit(15)), typed("callee"), arguments),
	record(FuncFreeze, "FREEZE", typed("value")),
	record(FuncAtomicRMW, "ATOMICRMW", typed("pointer"), typed("value"), atomicOpcode, volatile, ordering("ordering"),
		syncScope, align),
	record(FuncBlockAddrUsers, "BLOCKADDR_USERS", value("functions").Rest()),
	record(FuncDebugRecordValue, "DEBUG_RECORD_VALUE", location, variable, expression, node("value")),
	record(FuncDebugRecordDeclare, "DEBUG_RECORD_DECLARE", location, variable, expression, node("value")),
	record(FuncDebugRecordAssign, "DEBUG_RECORD_ASSIGN", location, variable, expression, node("value"), node("assign_id"),
		node("address_expression"), node("address")),
	record(FuncDebugRecordValueSimple, "DEBUG_RECORD_VALUE_SIMPLE", location, variable, expression, rel("value")),
	record(FuncDebugRecordLabel, "DEBUG_RECORD_LABEL", location, node("label")),
	record(FuncDebugRecordDeclareValue, "DEBUG_RECORD_DECLARE_VALUE", location, variable, expression, node("value")),
}

var (
	// Which arguments are followed by a type depends on the callee's signature.
	arguments    = rel("arguments").Rest()
	volatile     = num("is_volatile")
	syncScope    = num("sync_scope")
	location     = node("location")
	variable     = node("variable")
	expression   = node("expression")
	clause       = schema.Enum("clause", "catch", "filter")
	unaryOpcode  = schema.Enum("opcode", "fneg")
	binaryOpcode = schema.Enum("opcode", listOperators(spec.IntBinary)...)
	castOpcode   = schema.Enum("opcode", listOperators(spec.Cast)...)
	atomicOpcode = schema.Enum("opcode", spec.AtomicOperations.Keywords()...)
	predicate    = schema.Enum("predicate", spec.Predicates.Keywords()...)
	orderings    = spec.Orderings.Keywords()
)

// listOperators returns the keywords of a class of opcodes, which are numbered from 0 in their records.
func listOperators(class spec.OpcodeClass) (keywords []string) {
	for i := range spec.Opcodes {
		if spec.Opcodes[i].Class == class {
			keywords = append(keywords, spec.Opcodes[i].Keyword)
		}
	}
	return keywords
}

func ordering(name string) schema.Operand { return schema.Enum(name, orderings...) }

// conventionBit tests a flag that a call keeps beside its calling convention.
func conventionBit(n uint) func(schema.Cursor) bool {
	return func(c schema.Cursor) bool { return c.Ops[1]>>n&1 != 0 }
}

// A phi's flags follow its pairs, and so make its length even.
func evenIndex(c schema.Cursor) bool  { return c.At%2 == 0 }
func lastOfEven(c schema.Cursor) bool { return c.Left() == 1 && c.At%2 == 1 }

func switchRecord() *schema.Record {
	r := record(FuncSwitch, "SWITCH", typ("type"), rel("condition"), label("default")).Repeating(value("case"), label("target"))
	// LLVM 3.2 and 3.3 wrote ranges of cases, behind a magic number.
	ranges := []schema.Operand{num("magic"), typ("type"), rel("condition"), label("default"), num("count"), num("cases").Rest()}
	r.Variant = func(ops []uint64) []schema.Operand {
		if len(ops) > 0 && ops[0]>>16 == 0x4B5 {
			return ranges
		}
		return nil
	}
	return r
}
