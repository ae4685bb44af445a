package module

import (
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/bitcode/bitcode/module/internal/datalayout"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Version is a release of LLVM, as a struct{ Major, Minor uint8 }. v.AtLeast(major, minor) and v.Before(other) compare
// two, and v.String() gives "3.7" or "14.0".
type Version = spec.Version

// A Dialect is the variety of IR that a module is written in.
type Dialect struct {
	// PNaCl marks a portable executable, in which every address is an i32.
	PNaCl bool
	// Version is the LLVM whose records and syntax the module has. For a file that does not say, or that a vendor
	// wrote, it is the release that the records resemble.
	Version Version
	// TypedPointers says that a pointer's type names what it points to, as before LLVM 15.
	TypedPointers bool
}

// PNaCl returns the dialect of portable executables.
func PNaCl() Dialect { return Dialect{PNaCl: true, Version: Version{Major: 3, Minor: 7}} }

// LLVM returns the dialect that the given major release of LLVM, 4 or later, writes by default.
func LLVM(major uint8) Dialect {
	version := Version{Major: major}
	return Dialect{Version: version, TypedPointers: !spec.OpaquePointers.In(version)}
}

// A Module is one unit of IR.
type Module struct {
	Producer           string // the writer that the file names, such as "LLVM22.1.8"
	SourceName         string
	Triple             string
	DataLayout         string
	Asm                string   // module-level inline assembly; see also [Module.AsmFragments]
	DependentLibraries []string // before LLVM 3.3
	Trailing           []byte   // what followed the module in its file
	LTO                LTO      // the kind of summary to write

	dialect    Dialect
	scope      scope
	store      store.Module
	types      []*Type
	typeSlots  []uint32  // open addressing; index plus one
	globals    []*Global // by index, removed ones too
	comdats    []*Comdat
	attributes []*Attributes // by index; the first is nil
	named      []NamedMetadata
	loadErr    error

	asmFragments []AsmFragment // as last set; Asm may have been assigned since

	stagedOperands []store.Ref // scratch space of stageOperands

	slabs struct {
		types      alloc.Slab[Type]
		members    alloc.Slab[*Type]
		functions  alloc.Slab[Function]
		variables  alloc.Slab[Variable]
		attributes alloc.Slab[Attributes]
	}

	byNameLock    sync.Mutex // lets concurrent readers share the index that the first of them builds
	byName        map[string]*Global
	lastSuffix    int              // the number that last made a name unique
	structsByName map[string]*Type // built when a structure is first given a name

	blockAddresses  blockAddressIndex
	constantUses    atomic.Pointer[constantUseIndex]
	variablesByType variableIndex
	parsedLayout    atomic.Pointer[datalayout.Spec]
}

// New returns an empty module.
func New(d Dialect) *Module {
	m := &Module{dialect: d, attributes: []*Attributes{nil}}
	m.scope.m = m
	m.growTypes(1)
	m.store.SyncScopes = store.Names{store.SingleThreadScope: "singlethread", store.SystemScope: ""}
	for _, kind := range [...]TypeKind{voidIndex: VoidKind, labelIndex: LabelKind, metadataIndex: MetadataKind} {
		m.BasicType(kind)
	}
	m.IntType(1)
	return m
}

// Dialect returns the variety of IR that the module is written in.
func (m *Module) Dialect() Dialect { return m.dialect }

// hasFeature reports whether the module's release is one of those that have a feature.
func (m *Module) hasFeature(feature spec.Span) bool { return feature.In(m.dialect.Version) }

// Load decodes every body that is not yet loaded. It does nothing for a module that was decoded whole, or built.
func (m *Module) Load() error {
	if m.loadErr == nil && m.store.Source != nil {
		// Concurrent readers of a loaded module come here too, so success must write nothing.
		if err := m.store.Source.LoadBodies(); err != nil {
			m.loadErr = err
		}
	}
	return m.loadErr
}

// Err returns the first error that occurred while decoding a body on demand. Such a function appears to have no blocks.
func (m *Module) Err() error { return m.loadErr }

// Globals iterates over the variables, functions and aliases, in the order of their creation.
func (m *Module) Globals() iter.Seq[*Global] {
	return func(yield func(*Global) bool) {
		for i := 0; i < len(m.globals); i++ {
			if g := m.globals[i]; !g.removed && !yield(g) {
				return
			}
		}
	}
}

func globalsOf[T symbol](m *Module) iter.Seq[T] {
	return func(yield func(T) bool) {
		for g := range m.Globals() {
			if owner, ok := g.owner.(T); ok && !yield(owner) {
				return
			}
		}
	}
}

// Functions iterates over the functions, declared and defined.
func (m *Module) Functions() iter.Seq[*Function] { return globalsOf[*Function](m) }

// Variables iterates over the global variables.
func (m *Module) Variables() iter.Seq[*Variable] { return globalsOf[*Variable](m) }

// Aliases iterates over the aliases and ifuncs.
func (m *Module) Aliases() iter.Seq[*Alias] { return globalsOf[*Alias](m) }

// Types iterates over the types that the module has so far, used or not. The parts of a type come before it, except for
// the fields of an identified structure.
func (m *Module) Types() iter.Seq[*Type] { return slices.Values(m.types) }

// Constants iterates over the constants that the module has so far, used or not, each after its operands.
func (m *Module) Constants() iter.Seq[Value] {
	return m.tableValues(store.Constant, len(m.store.Constants.Nodes))
}

// Metadata iterates over the metadata strings and nodes that the module has so far, used or not.
func (m *Module) Metadata() iter.Seq[Value] {
	return m.tableValues(store.Metadata, len(m.store.Metadata.Nodes))
}

func (m *Module) tableValues(tag store.Tag, count int) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := 0; i < count && yield(m.value(tag.Ref(i))); i++ {
		}
	}
}

// Lookup returns the global with the given name, or the zero Value.
func (m *Module) Lookup(name string) Value {
	if g := m.getNameIndex()[name]; g != nil {
		return g.Value()
	}
	return Value{}
}

// getNameIndex returns the globals by name, building the index if necessary.
func (m *Module) getNameIndex() map[string]*Global {
	m.byNameLock.Lock()
	defer m.byNameLock.Unlock()
	if m.byName == nil {
		m.byName = make(map[string]*Global, len(m.globals))
		for g := range m.Globals() {
			m.indexName(g)
		}
	}
	return m.byName
}

// makeUniqueName returns name, with a numeric suffix if it is a key of owners.
func makeUniqueName[T any](m *Module, name string, owners map[string]*T) string {
	unique := name
	for owners[unique] != nil {
		m.lastSuffix++
		unique = name + "." + strconv.Itoa(m.lastSuffix)
	}
	return unique
}

// makeGlobalName returns name, with a numeric suffix if a global has that name.
func (m *Module) makeGlobalName(name string) string {
	if name == "" {
		return ""
	}
	return makeUniqueName(m, name, m.getNameIndex())
}

// Function returns the function with the given name, or nil.
func (m *Module) Function(name string) *Function { return m.Lookup(name).Function() }

// Variable returns the global variable with the given name, or nil.
func (m *Module) Variable(name string) *Variable { return m.Lookup(name).Variable() }

func (m *Module) indexName(g *Global) {
	if m.byName != nil && g.name != "" && !g.removed {
		m.byName[g.name] = g
	}
}

func (m *Module) unindexName(g *Global) {
	if m.byName[g.name] == g {
		delete(m.byName, g.name)
	}
}

func (m *Module) markEdited() {
	if m.store.Edits&store.EditedGlobals == 0 { // concurrent rewriters must only read it
		m.store.Edits |= store.EditedGlobals
	}
}
