package module

import (
	"iter"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Global is what a [Function], a [Variable] and an [Alias] have in common.
type Global struct {
	Section     string
	Partition   string
	Comdat      *Comdat
	Align       uint64 // in bytes, a power of two; 0 if none is given
	Linkage     Linkage
	Visibility  Visibility
	DLLStorage  DLLStorage
	ThreadLocal ThreadLocalMode
	UnnamedAddr UnnamedAddr
	DSOLocal    bool

	removed     bool
	ref         store.Ref
	m           *Module
	owner       symbol
	name        string
	valueType   *Type
	addressType *Type
	attachments []store.Attachment
}

// symbol is a *Function, a *Variable or an *Alias.
type symbol interface {
	kind() Kind
	check(*verifier) error // the rules of its kind
}

func (*Function) kind() Kind { return FunctionValue }
func (*Variable) kind() Kind { return VariableValue }
func (*Alias) kind() Kind    { return AliasValue }

func (m *Module) addGlobal(g *Global, owner symbol, name string, valueType *Type) {
	m.markEdited()
	g.ref, g.m, g.owner, g.name = store.Global.Ref(len(m.globals)), m, owner, m.makeGlobalName(name)
	g.valueType = m.types[m.typeIndex(valueType)]
	// Most globals have the address type of the one before, which saves looking it up.
	if n := len(m.globals); n > 0 && !m.dialect.TypedPointers && m.globals[n-1].addressType.AddrSpace() == 0 {
		g.addressType = m.globals[n-1].addressType
	} else {
		g.addressType = m.AddressType(valueType, 0)
	}
	alloc.Push(&m.globals, g)
	m.indexName(g)
}

// Value returns the address of g, as an operand.
func (g *Global) Value() Value { return Value{&g.m.scope, g.ref} }

// Module returns the module that g belongs to.
func (g *Global) Module() *Module { return g.m }

// Name returns the name of g, without the @. It may be empty.
func (g *Global) Name() string { return g.name }

// SetName renames g. If another global has that name, g gets a numeric suffix, as a new global does: "name.1".
func (g *Global) SetName(name string) {
	if name != g.name {
		g.setExactName(g.m.makeGlobalName(name))
	}
}

func (g *Global) setExactName(name string) {
	g.m.markEdited()
	g.m.unindexName(g)
	g.name = name
	g.m.indexName(g)
}

// String identifies g in a message: @name, escaped, or its position among the globals if it has no name.
func (g *Global) String() string {
	if g.name == "" {
		return "#" + strconv.Itoa(g.ref.Index())
	}
	return string(llsyntax.AppendName([]byte{'@'}, g.name))
}

// ValueType returns the type of what g holds; for a function, its signature.
func (g *Global) ValueType() *Type { return g.valueType }

// AddrSpace returns the address space that g is in.
func (g *Global) AddrSpace() uint32 { return g.addressType.AddrSpace() }

// SetAddrSpace moves g to an address space. This changes the type of its address, so do it before using that.
func (g *Global) SetAddrSpace(n uint32) {
	g.m.markEdited()
	g.addressType = g.m.AddressType(g.valueType, n)
}

// IsDeclaration reports whether g is defined elsewhere.
func (g *Global) IsDeclaration() bool {
	switch owner := g.owner.(type) {
	case *Function:
		return !owner.pending && (len(owner.body.Blocks) == 0 || owner.body.First == store.End)
	case *Variable:
		return owner.initializer == 0
	}
	return false
}

// Remove takes g out of its module. No use of it may remain, except in metadata. In the text and the file, a node then
// has null for g or a constant made from it, and an instruction that describes such a value has poison.
func (g *Global) Remove() {
	if f, ok := g.owner.(*Function); ok && !f.IsDeclaration() {
		f.m.DropAddresses(f.Blocks())
	}
	if x := g.getTrackedUses(); x != nil {
		x.removeGlobal(g)
	}
	g.m.markEdited()
	g.m.unindexName(g)
	g.removed = true
}

// IsRemoved reports whether g was taken out of its module.
func (g *Global) IsRemoved() bool { return g.removed }

// attachmentList returns the attachments of g; those of a function are in its body.
func (g *Global) attachmentList() []store.Attachment {
	if f, ok := g.owner.(*Function); ok {
		f.loadBody()
	}
	return g.attachments
}

// Attachments iterates over the metadata attached to g, with the name of each kind. A kind may repeat.
func (g *Global) Attachments() iter.Seq2[string, Metadata] {
	return g.m.attachments(g.attachmentList())
}

// Attachment returns the first metadata of a kind, such as "dbg", or the zero Metadata.
func (g *Global) Attachment(kind string) Metadata { return g.m.attachment(g.attachmentList(), kind) }

// SetAttachment replaces all metadata of a kind with the given nodes, which may be none.
func (g *Global) SetAttachment(kind string, nodes ...Metadata) {
	g.attachments = g.m.withAttachment(g.attachmentList(), kind, nodes)
	g.m.markEdited()
}

// A Variable is a global variable.
type Variable struct {
	Global
	Constant              bool
	ExternallyInitialized bool
	Sanitizer             Sanitizer
	CodeModel             CodeModel

	initializer store.Ref
	attributes  *Attributes
}

// NewVariable adds a variable with the given initializer. In a pexe it is internal, and otherwise external.
func (m *Module) NewVariable(name string, initializer Value) *Variable {
	v := m.DeclareVariable(name, initializer.Type())
	v.setField(&v.initializer, initializer)
	return v
}

// DeclareVariable adds a variable without an initializer.
func (m *Module) DeclareVariable(name string, valueType *Type) *Variable {
	v := m.slabs.variables.New()
	m.addGlobal(&v.Global, v, name, valueType)
	if m.dialect.PNaCl {
		v.Linkage = Internal
	}
	return v
}

// Initializer returns the initial value of v, or the zero Value.
func (v *Variable) Initializer() Value { return v.m.value(v.initializer) }

// SetInitializer sets the initial value of v; the zero Value makes v a declaration. Unless pointers are typed,
// the value type of v becomes that of the constant.
func (v *Variable) SetInitializer(c Value) {
	v.setField(&v.initializer, c)
	if c.IsValid() && !v.m.dialect.TypedPointers && v.valueType != c.Type() {
		v.valueType = c.Type()
		v.m.variablesByType.addVariable(v)
	}
}

// Attributes returns the attributes of v, which are in the [FunctionSlot]. The result may be nil.
func (v *Variable) Attributes() *Attributes { return v.attributes }

// SetAttributes replaces the attributes of v.
func (v *Variable) SetAttributes(a *Attributes) {
	v.m.markEdited()
	v.attributes = v.m.attributes[v.m.attributesIndex(a)]
}

// An Alias is another name for a constant address or, as an ifunc, for the address that a resolver returns.
type Alias struct {
	Global
	ifunc  bool
	target store.Ref
}

// NewAlias adds an alias of target, in the address space of target. If target is a global, valueType may be nil for
// the value type of that global.
func (m *Module) NewAlias(name string, valueType *Type, target Value) *Alias {
	if g := target.Global(); valueType == nil && g != nil {
		valueType = g.valueType
	}
	a := new(Alias)
	m.addGlobal(&a.Global, a, name, valueType)
	a.SetTarget(target)
	if target.IsValid() && target.Type().AddrSpace() != 0 {
		a.SetAddrSpace(target.Type().AddrSpace())
	}
	return a
}

// NewIFunc adds an indirect function.
func (m *Module) NewIFunc(name string, valueType *Type, resolver Value) *Alias {
	a := m.NewAlias(name, valueType, resolver)
	a.ifunc = true
	return a
}

// IsIFunc reports whether a is an indirect function.
func (a *Alias) IsIFunc() bool { return a.ifunc }

// Target returns the aliasee, or the resolver of an ifunc.
func (a *Alias) Target() Value { return a.m.value(a.target) }

// SetTarget sets the aliasee, or the resolver of an ifunc.
func (a *Alias) SetTarget(c Value) { a.setField(&a.target, c) }

// A Comdat is a group of globals that a linker keeps or drops together.
type Comdat struct {
	Name      string
	Selection ComdatSelection
}

// NewComdat adds a comdat.
func (m *Module) NewComdat(name string, selection ComdatSelection) *Comdat {
	m.markEdited()
	m.comdats = append(m.comdats, &Comdat{name, selection})
	return m.comdats[len(m.comdats)-1]
}

// Comdats iterates over the comdats, used or not.
func (m *Module) Comdats() iter.Seq[*Comdat] { return slices.Values(m.comdats) }
