package llvm

import "github.com/bitcode/bitcode/records/schema"

// Records of [BlockType].
const (
	TypeNumEntry      = 1
	TypeVoid          = 2
	TypeFloat         = 3
	TypeDouble        = 4
	TypeLabel         = 5
	TypeOpaque        = 6
	TypeInteger       = 7
	TypePointer       = 8
	TypeFunctionOld   = 9
	TypeHalf          = 10
	TypeArray         = 11
	TypeVector        = 12
	TypeX86FP80       = 13
	TypeFP128         = 14
	TypePPCFP128      = 15
	TypeMetadata      = 16
	TypeX86MMX        = 17
	TypeStructAnon    = 18
	TypeStructName    = 19
	TypeStructNamed   = 20
	TypeFunction      = 21
	TypeToken         = 22
	TypeBFloat        = 23
	TypeX86AMX        = 24
	TypeOpaquePointer = 25
	TypeTargetType    = 26
	TypeByte          = 27
)

var typeRecords = []*schema.Record{
	record(TypeNumEntry, "NUMENTRY", num("count")),
	record(TypeVoid, "VOID"),
	record(TypeFloat, "FLOAT"),
	record(TypeDouble, "DOUBLE"),
	record(TypeLabel, "LABEL"),
	record(TypeOpaque, "OPAQUE", num("is_packed")),
	record(TypeInteger, "INTEGER", num("width")),
	record(TypePointer, "POINTER", typ("pointee"), addrSpace),
	record(TypeFunctionOld, "FUNCTION_OLD", num("is_vararg"), num("attributes"), typ("result"), typ("parameters").Rest()),
	record(TypeHalf, "HALF"),
	record(TypeArray, "ARRAY", num("length"), typ("element")),
	record(TypeVector, "VECTOR", num("length"), typ("element"), num("is_scalable")),
	record(TypeX86FP80, "X86_FP80"),
	record(TypeFP128, "FP128"),
	record(TypePPCFP128, "PPC_FP128"),
	record(TypeMetadata, "METADATA"),
	record(TypeX86MMX, "X86_MMX"),
	record(TypeStructAnon, "STRUCT_ANON", num("is_packed"), typ("fields").Rest()),
	record(TypeStructName, "STRUCT_NAME", text("name")),
	record(TypeStructNamed, "STRUCT_NAMED", num("is_packed"), typ("fields").Rest()),
	record(TypeFunction, "FUNCTION", num("is_vararg"), typ("result"), typ("parameters").Rest()),
	record(TypeToken, "TOKEN"),
	record(TypeBFloat, "BFLOAT"),
	record(TypeX86AMX, "X86_AMX"),
	record(TypeOpaquePointer, "OPAQUE_POINTER", addrSpace),
	record(TypeTargetType, "TARGET_TYPE", num("type_count"), typ("types").Counted(), num("integers").Rest()),
	record(TypeByte, "BYTE", num("width")),
}
