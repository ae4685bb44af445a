package module

import "github.com/bitcode/bitcode/internal/spec"

// Linkage says how a global links. The values are those of bitcode.
type Linkage uint8

func (l Linkage) String() string { return spec.Linkages.Format(uint64(l)) }

// IsLocal reports whether other modules cannot see a global of this linkage.
func (l Linkage) IsLocal() bool {
	return l == Internal || l == Private || l == LinkerPrivate || l == LinkerPrivateWeak
}

// IsLinkOnce reports whether a definition of this linkage is merged with others of its name, and dropped if unused.
func (l Linkage) IsLinkOnce() bool {
	return l == LinkOnce || l == LinkOnceODR || l == LinkOnceODRAutoHide
}

// Visibility says whether a global is visible outside its shared object.
type Visibility uint8

func (v Visibility) String() string { return spec.Visibilities.Format(uint64(v)) }

// DLLStorage says whether a global is imported from or exported by a Windows DLL.
type DLLStorage uint8

func (s DLLStorage) String() string { return spec.DLLStorageClasses.Format(uint64(s)) }

// ThreadLocalMode is the model of a thread-local variable.
type ThreadLocalMode uint8

func (m ThreadLocalMode) String() string { return spec.ThreadLocalModes.Format(uint64(m)) }

// UnnamedAddr says where the address of a global is of no significance.
type UnnamedAddr uint8

func (u UnnamedAddr) String() string { return spec.UnnamedAddrs.Format(uint64(u)) }

// Sanitizer is a set of sanitizer flags of a variable.
type Sanitizer uint8

const (
	NoSanitizeAddress Sanitizer = 1 << iota
	NoSanitizeHWAddress
	SanitizeMemtag
	SanitizeAddressDynInit
)

// CodeModel overrides the module's code model for one variable.
type CodeModel uint8

func (c CodeModel) String() string { return spec.CodeModels.Format(uint64(c)) }

// ComdatSelection says which of several comdats of one name a linker keeps.
type ComdatSelection uint8

func (s ComdatSelection) String() string { return spec.ComdatSelections.Format(uint64(s)) }

// CallConv is a calling convention, by LLVM's number.
type CallConv uint16

// IsImplicitlyDSOLocal reports whether the linkage or the visibility of g implies dso_local.
func (g *Global) IsImplicitlyDSOLocal() bool {
	return g.Linkage.IsLocal() || g.Visibility != DefaultVisibility && g.Linkage != ExternWeak
}
