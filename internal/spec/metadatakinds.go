package spec

// A MetadataKind is a kind of attachment that every module of some releases lists under a fixed ID.
type MetadataKind struct {
	ID      uint64
	Keyword string
	Span
}

// MetadataKinds is sorted by ID. A module may use any other kind, in any release.
var MetadataKinds = [...]MetadataKind{
	{0, "dbg", Span{}},
	{1, "tbaa", Span{}},
	{2, "prof", Span{}},
	{3, "fpmath", since3(1)},
	{4, "range", since3(1)},
	{5, "tbaa.struct", since3(2)},
	{6, "invariant.load", since3(3)},
	{7, "alias.scope", since3(6)},
	{8, "noalias", since3(6)},
	{9, "nontemporal", since3(6)},
	{10, "llvm.mem.parallel_loop_access", since3(6)},
	{11, "nonnull", since3(6)},
	{12, "dereferenceable", since3(7)},
	{13, "dereferenceable_or_null", since3(7)},
	{14, "make.implicit", since3(8)},
	{15, "unpredictable", since3(8)},
	{16, "invariant.group", since3(8)},
	{17, "align", since3(8)},
	{18, "llvm.loop", since3(9)},
	{19, "type", since3(9)},
	{20, "section_prefix", since(4)},
	{21, "absolute_symbol", since(4)},
	{22, "associated", since(5)},
	{23, "callees", since(6)},
	{24, "irr_loop", since(6)},
	{25, "llvm.access.group", since(8)},
	{26, "callback", since(9)},
	{27, "llvm.preserve.access.index", since(9)},
	{28, "misexpect", between(10, 12)},
	{28, "vcall_visibility", since(12)},
	{29, "vcall_visibility", between(10, 12)},
	{29, "noundef", since(12)},
	{30, "annotation", since(12)},
	{31, "nosanitize", since(15)},
	{32, "func_sanitize", since(15)},
	{33, "exclude", since(15)},
	{34, "memprof", since(15)},
	{35, "callsite", since(15)},
	{36, "kcfi_type", since(16)},
	{37, "pcsections", since(16)},
	{38, "DIAssignID", since(16)},
	{39, "coro.outside.frame", since(18)},
	{40, "mmra", since(19)},
	{41, "noalias.addrspace", since(20)},
	{42, "callee_type", since(22)},
	{43, "nofree", since(22)},
	{44, "captures", since(22)},
	{45, "alloc_token", since(22)},
	{46, "implicit.ref", since(22)},
}
