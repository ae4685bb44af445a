package spec

// Linkages has two numbers for the weak and linkonce linkages. The first, which has no constant, implied a comdat.
var Linkages = Enum{
	{"External", "external", Span{}},
	{"", "weak", until3(7)},
	{"Appending", "appending", Span{}},
	{"Internal", "internal", Span{}},
	{"", "linkonce", until3(7)},
	{"DLLImportLinkage", "dllimport", until3(5)},
	{"DLLExportLinkage", "dllexport", until3(5)},
	{"ExternWeak", "extern_weak", Span{}},
	{"Common", "common", Span{}},
	{"Private", "private", Span{}},
	{"", "weak_odr", until3(7)},
	{"", "linkonce_odr", until3(7)},
	{"AvailableExternally", "available_externally", Span{}},
	{"LinkerPrivate", "linker_private", until3(5)},
	{"LinkerPrivateWeak", "linker_private_weak", until3(5)},
	{"LinkOnceODRAutoHide", "linkonce_odr_auto_hide", until3(4)},
	{"Weak", "weak", Span{}},
	{"WeakODR", "weak_odr", Span{}},
	{"LinkOnce", "linkonce", Span{}},
	{"LinkOnceODR", "linkonce_odr", Span{}},
}

// Visibilities has the visibility styles of a global.
var Visibilities = Enum{
	{"DefaultVisibility", "default", Span{}},
	{"Hidden", "hidden", Span{}},
	{"Protected", "protected", Span{}},
}

// DLLStorageClasses has the DLL storage classes of a global.
var DLLStorageClasses = Enum{
	{"NoDLLStorage", "", Span{}},
	{"DLLImport", "dllimport", since3(5)},
	{"DLLExport", "dllexport", since3(5)},
}

// ThreadLocalModes has the TLS models of a variable or an alias.
var ThreadLocalModes = Enum{
	{"NotThreadLocal", "", Span{}},
	{"GeneralDynamic", "generaldynamic", Span{}},
	{"LocalDynamic", "localdynamic", since3(2)},
	{"InitialExec", "initialexec", since3(2)},
	{"LocalExec", "localexec", since3(2)},
}

// UnnamedAddrs has the degrees to which the address of a global is insignificant.
var UnnamedAddrs = Enum{
	{"NamedAddr", "", Span{}},
	{"GlobalUnnamedAddr", "unnamed_addr", Span{}},
	{"LocalUnnamedAddr", "local_unnamed_addr", since3(9)},
}

// CodeModels has the code models of a variable.
var CodeModels = Enum{
	{"DefaultCodeModel", "", Span{}},
	{"TinyCodeModel", "tiny", since(18)},
	{"SmallCodeModel", "small", since(18)},
	{"KernelCodeModel", "kernel", since(18)},
	{"MediumCodeModel", "medium", since(18)},
	{"LargeCodeModel", "large", since(18)},
}

// ComdatSelections has the selection kinds of a comdat.
var ComdatSelections = Enum{
	1: {"SelectAny", "any", Span{}},
	{"SelectExactMatch", "exactmatch", Span{}},
	{"SelectLargest", "largest", Span{}},
	{"SelectNoDeduplicate", "nodeduplicate", Span{}},
	{"SelectSameSize", "samesize", Span{}},
}
