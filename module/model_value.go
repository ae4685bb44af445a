package module

import "github.com/bitcode/bitcode/module/internal/store"

// A Value is anything that can be an operand: an instruction's result, an argument, a block, a global, a constant or
// metadata. The zero Value is none.
type Value struct {
	in  *scope
	ref store.Ref
}

// scope is where a Value's reference has meaning: a function, or (f is nil) the whole module.
type scope struct {
	m *Module
	f *Function
}

// A Kind says what a Value is.
type Kind uint8

const (
	NoValue Kind = iota
	InstValue
	ArgValue
	BlockValue
	MetadataValue // a metadata string or node
	// MetadataList is function-local metadata, !DIArgList(...) or before LLVM 3.6 !{...}. Its [Value.Inst] is in no
	// block, and has the members as operands.
	MetadataList
	FunctionValue
	VariableValue
	AliasValue

	ConstInt                // i32 7 or b8 7; with a vector type, that in every lane
	ConstFloat              // double 1.5; with a vector type, that in every lane
	ConstNull               // null, zeroinitializer or none: the zero of any type but an integer or a float
	ConstUndef              // undef
	ConstPoison             // poison
	ConstAggregate          // [ptr @a, ptr @b], and likewise a structure or vector
	ConstData               // c"text" or [i16 1, i16 2]: an array or vector of numbers, held as bytes
	ConstExpr               // ptrtoint (ptr @a to i64)
	ConstBlockAddress       // blockaddress(@f, %block)
	ConstDSOLocalEquivalent // dso_local_equivalent @f
	ConstNoCFI              // no_cfi @f
	ConstPtrAuth            // ptrauth (ptr @f, i32 0)
	ConstInlineAsm          // asm "nop", ""
	ConstUnknown            // a record of a later release of LLVM; a module that has one cannot be encoded after an edit
)

func (m *Module) value(r store.Ref) Value {
	if r == 0 {
		return Value{}
	}
	return Value{&m.scope, r}
}

func (f *Function) value(r store.Ref) Value {
	if r.IsLocal() {
		return Value{&f.scope, r}
	}
	return f.m.value(r)
}

// refOf returns the reference of a value that is to be used outside any function.
func (m *Module) refOf(v Value) store.Ref {
	if v.in != nil && v.in != &m.scope {
		panic("module: the value belongs to a function, or to another module")
	}
	return v.ref
}

// refOf returns the reference of a value that is to be used in f.
func (f *Function) refOf(v Value) store.Ref {
	if v.in != &f.scope && v.in != &f.m.scope {
		panic("module: the operand is missing, or belongs to another function or module")
	}
	return v.ref
}

// operandRef is refOf for an operand of op. That of a debug record or a local tuple may be the zero Value, for null.
func (f *Function) operandRef(op Opcode, v Value) store.Ref {
	if !v.IsValid() && (op.IsDebugRecord() || op == OpLocalTuple) {
		return 0
	}
	return f.refOf(v)
}

// IsValid reports whether v is a value, not the zero Value.
func (v Value) IsValid() bool { return v.ref != 0 }

// Module returns the module that v belongs to.
func (v Value) Module() *Module { return v.in.m }

// Parent returns the function of an instruction, argument or block, and nil for any other value.
func (v Value) Parent() *Function {
	if v.in == nil {
		return nil
	}
	return v.in.f
}

// Index returns the position of an argument. For any other value it is a small number for indexing side tables: the
// instructions of a function, its blocks, and a module's globals, constants and metadata are each numbered apart.
func (v Value) Index() int { return v.ref.Index() }

// Kind says what v is.
func (v Value) Kind() Kind {
	switch v.ref.Tag() {
	case store.Inst:
		if v.Inst().Op().isMetadataList() {
			return MetadataList
		}
		return InstValue
	case store.Arg:
		return ArgValue
	case store.Block:
		return BlockValue
	case store.Global:
		return v.Global().owner.kind()
	case store.Constant:
		return Kind(v.constant().Kind)
	case store.Metadata:
		return MetadataValue
	}
	return NoValue
}

// IsConstant reports whether v is a constant or the address of a global.
func (v Value) IsConstant() bool { return v.ref.Tag() == store.Constant || v.ref.Tag() == store.Global }

// Type returns the type of v, and nil for the zero Value. That of a global is the type of its address.
func (v Value) Type() *Type {
	switch v.ref.Tag() {
	case store.Inst:
		return v.in.m.types[v.in.f.body.Nodes[v.Index()].Type]
	case store.Arg:
		return v.in.f.valueType.members[v.Index()]
	case store.Block:
		return v.in.m.types[labelIndex]
	case store.Global:
		return v.Global().addressType
	case store.Constant:
		return v.in.m.types[v.constant().Type]
	case store.Metadata:
		return v.in.m.types[metadataIndex]
	case store.Pending:
		return v.in.f.rewriter.getForwardRefType(v.Index())
	}
	return nil
}

// Name returns the name of a global, instruction, argument or block, without its sigil. Names are bytes, not
// necessarily text.
func (v Value) Name() string {
	if v.ref.IsLocal() {
		return v.in.f.loadBody().Side.Name(v.ref)
	}
	if g := v.Global(); g != nil {
		return g.name
	}
	return ""
}

// SetName names a global, instruction, argument or block, and returns v. A local name that is taken gets a suffix.
func (v Value) SetName(name string) Value {
	if v.ref.IsLocal() {
		v.in.f.editBody().MakeSide().Rename(v.ref, name)
	} else if g := v.Global(); g != nil {
		g.SetName(name)
	}
	return v
}

// Inst returns the instruction whose result v is, or the zero Inst.
func (v Value) Inst() Inst {
	if v.ref.Tag() != store.Inst {
		return Inst{}
	}
	return Inst{v.in.f, int32(v.Index())}
}

// Block returns the block that v is, or the zero Block.
func (v Value) Block() Block {
	if v.ref.Tag() != store.Block {
		return Block{}
	}
	return Block{v.in.f, int32(v.Index())}
}

// Metadata returns the metadata string or node that v is, or the zero Metadata.
func (v Value) Metadata() Metadata {
	if v.ref.Tag() != store.Metadata {
		return Metadata{}
	}
	return Metadata{v.in.m, v.ref}
}

// Global returns the function, variable or alias whose address v is, or nil.
func (v Value) Global() *Global {
	if v.ref.Tag() != store.Global {
		return nil
	}
	return v.in.m.globals[v.Index()]
}

// ownerOf returns the global whose address v is if that is a T, and otherwise nil.
func ownerOf[T symbol](v Value) (owner T) {
	if g := v.Global(); g != nil {
		owner, _ = g.owner.(T)
	}
	return owner
}

// Function returns the function whose address v is, or nil.
func (v Value) Function() *Function { return ownerOf[*Function](v) }

// Variable returns the global variable whose address v is, or nil.
func (v Value) Variable() *Variable { return ownerOf[*Variable](v) }

// Alias returns the alias or ifunc that v is, or nil.
func (v Value) Alias() *Alias { return ownerOf[*Alias](v) }
