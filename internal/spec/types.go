package spec

// A TypeKind is a family of types.
type TypeKind struct {
	Row         // only a kind without parameters has a keyword
	Code uint32 // of the record of a kind without parameters
}

// TypeKinds is indexed by module.TypeKind, which is not a number in bitcode.
var TypeKinds = [...]TypeKind{
	{Row{"VoidKind", "void", Span{}}, 2},
	{Row{"HalfKind", "half", since3(1)}, 10},
	{Row{"BFloatKind", "bfloat", since(11)}, 23},
	{Row{"FloatKind", "float", Span{}}, 3},
	{Row{"DoubleKind", "double", Span{}}, 4},
	{Row{"X86FP80Kind", "x86_fp80", Span{}}, 13},
	{Row{"FP128Kind", "fp128", Span{}}, 14},
	{Row{"PPCFP128Kind", "ppc_fp128", Span{}}, 15},
	{Row{"LabelKind", "label", Span{}}, 5},
	{Row{"MetadataKind", "metadata", Span{}}, 16},
	{Row{"TokenKind", "token", since3(8)}, 22},
	{Row{"X86MMXKind", "x86_mmx", until(20)}, 17},
	{Row{"X86AMXKind", "x86_amx", since(12)}, 24},
	{Row{"IntKind", "", Span{}}, 0},
	{Row{"PointerKind", "", Span{}}, 0},
	{Row{"ArrayKind", "", Span{}}, 0},
	{Row{"VectorKind", "", Span{}}, 0},
	{Row{"StructKind", "", Span{}}, 0},
	{Row{"FuncKind", "", Span{}}, 0},
	{Row{"TargetKind", "", since(16)}, 0},
	{Row{"ByteKind", "", since(23)}, 0},
	{Row{"UnknownKind", "unknown.type", Span{}}, 0}, // a record of a later release
}
