// Package storage gives the codecs and the printer access to the tables behind the handles of package module, which
// exports none of them.
package storage

import (
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Storage is the private part of a module.
type Storage struct {
	*store.Module
	accessor
	types   *[]*module.Type
	globals *[]*module.Global
}

// Of returns the storage of m.
func Of(m *module.Module) Storage {
	s := Storage{accessor: store.NewAccessor(m).(accessor)}
	s.Module, s.types, s.globals = s.Tables()
	return s
}

// Types returns every type by index.
func (s Storage) Types() []*module.Type { return *s.types }

// Globals returns every global by index, including removed ones.
func (s Storage) Globals() []*module.Global { return *s.globals }

// accessor is implemented in module/storage.go.
type accessor interface {
	// Tables returns the tables that are read too often for an interface call.
	Tables() (*store.Module, *[]*module.Type, *[]*module.Global)
	// GrowTypes reserves capacity for n more types.
	GrowTypes(n int)
	// GrowLike reserves capacity for the contents of source, in each table that is much smaller than that of source.
	GrowLike(source *module.Module)
	// UnknownType returns the type of kind module.UnknownKind that stands for a record.
	UnknownType(code uint64, operands []uint64) *module.Type
	// AttributeLists returns every attribute list by index; the first is nil.
	AttributeLists() []*module.Attributes
	// AddAttributes adds an attribute list that shares groups.
	AddAttributes(groups []*module.AttributeGroup) *module.Attributes
	// AddNamedMetadata adds list without searching for an earlier list of that name.
	AddNamedMetadata(list module.NamedMetadata)
	// SetGlobalName sets the name of g even if another global has it, without building the name index.
	SetGlobalName(g *module.Global, name string)
	// SetStructName is like SetGlobalName for an identified structure.
	SetStructName(t *module.Type, name string)
	// SetDialect corrects the dialect, which a decoder infers as it reads.
	SetDialect(d module.Dialect)
	// FindVerifiableRelease returns the earliest release, from that of the module on, whose verifier allows its metadata.
	FindVerifiableRelease() module.Version
	// HasExtensions reports whether a loaded module of an inexact release has something that the release lacks.
	HasExtensions() bool
	// Value returns the handle of r. Only a local r needs f.
	Value(f *module.Function, r store.Ref) module.Value
	// Aggregate is module.Module.Aggregate for references.
	Aggregate(t *module.Type, elements []store.Ref) store.Ref
	// Data is module.Module.Data for a string, which it does not copy.
	Data(t *module.Type, data string) store.Ref
	// Ref returns the reference behind v.
	Ref(v module.Value) store.Ref
	// Flags decodes the flag bits of a record.
	Flags(op module.Opcode, bits uint16) module.Flags
	// FlagBits is the inverse of Flags. It ignores the flags that op cannot have.
	FlagBits(op module.Opcode, flags module.Flags) uint16
	// Body returns the body of f, without loading it.
	Body(f *module.Function) *store.Body
	// Pending returns the flag which says that the body of f is not decoded yet.
	Pending(f *module.Function) *bool
	// Attachments returns the metadata attachments of g.
	Attachments(g *module.Global) *[]store.Attachment
	// Shape returns which operands of inst are blocks: the one at index first, and every stride after it. It reports
	// whether the operand count is valid for the opcode.
	Shape(inst module.Inst) (first, stride int, ok bool)
	// Normalized returns the module to print or encode, whose metadata refers to no removed global.
	Normalized() *module.Module
	// ReleaseChecker returns a [ReleaseChecker], a type that package module cannot name.
	ReleaseChecker() any
}

// A ReleaseChecker reports what a module has and its release of LLVM lacks. It is safe for concurrent use.
type ReleaseChecker interface {
	CheckType(t *module.Type) error
	CheckConstant(v module.Value) error
	CheckAttributes(list *module.Attributes) error
	CheckAsm() error
	CheckGlobal(g *module.Global) error
	CheckInst(inst module.Inst, n *store.Node) error
	CheckNaturalAlign(inst module.Inst) error
}

// NewReleaseChecker returns a checker for the module.
func (s Storage) NewReleaseChecker() ReleaseChecker { return s.ReleaseChecker().(ReleaseChecker) }
