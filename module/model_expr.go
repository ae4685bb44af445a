package module

import (
	"math/big"

	"github.com/bitcode/bitcode/module/internal/store"
)

// An Expr is a constant expression. Its operands are those of the instruction with the same opcode.
type Expr struct {
	Op          Opcode
	Type        *Type // of the result; nil infers it
	Operands    []Value
	Flags       Flags
	Predicate   Predicate // of a comparison
	ElementType *Type     // that a getelementptr indexes from; nil is the pointee of a typed pointer, or i8

	// InRange bounds the offsets from a getelementptr's result that may be accessed. Before LLVM 19 the expression
	// marked an index instead, and InRangeOperand is its position among the operands, or 0.
	InRange        *Range
	InRangeOperand int
}

// A Range is the integers of some width from Lower up to but excluding Upper. The bounds are signed, and may wrap.
type Range struct {
	Bits         int
	Lower, Upper *big.Int
}

// Expr returns a constant expression. It folds nothing.
//
// Without a Type, the result has the type that the operands imply. For ptrtoint that is an integer as wide as the
// pointer, and for inttoptr a pointer in address space 0. The other casts need a Type.
func (m *Module) Expr(e Expr) Value {
	if e.Op == OpGetElementPtr && e.ElementType == nil {
		e.ElementType = m.inferElementType(e.Operands[0])
	}
	if e.Type == nil && e.Op == OpGetElementPtr {
		e.Type = m.inferAddressType(e.ElementType, e.Operands[0], e.Operands[1:])
	} else if e.Type == nil {
		e.Type = m.inferResultType(e.Op, e.Operands...)
		assertf(e.Type != nil, "%v is not an expression whose operands determine its type; set Expr.Type", e.Op)
	}
	d := store.Detail{Flags: uint32(e.Op.bitsOf(e.Flags)), Aux: uint32(e.Predicate), Split: uint32(e.InRangeOperand)}
	if e.Op == OpGetElementPtr {
		d.Aux = m.typeIndex(e.ElementType)
	}
	if r := e.InRange; r != nil {
		d.SetRange(r.Bits, r.Lower, r.Upper)
	}
	return m.internComposite(ConstExpr, e.Op, e.Type, d, e.Operands...)
}

// Expr returns the parts of a [ConstExpr], and the zero Expr for any other value.
func (v Value) Expr() Expr {
	if !v.hasKind(ConstExpr) {
		return Expr{}
	}
	d, op := v.detail(), Opcode(v.constant().Op)
	e := Expr{Op: op, Type: v.Type(), Operands: make([]Value, len(d.Operands)), Flags: op.flagsOf(uint16(d.Flags))}
	for k, operand := range d.Operands {
		e.Operands[k] = v.in.m.value(operand)
	}
	if op != OpGetElementPtr {
		e.Predicate = Predicate(d.Aux)
		return e
	}
	e.ElementType = v.in.m.types[d.Aux]
	if bits, lower, upper := d.Range(); lower != nil {
		e.InRange = &Range{bits, lower, upper}
	} else {
		e.InRangeOperand = int(d.Split)
	}
	return e
}

// Offset returns the address that lies some bytes after that of a global. In a pexe's initializer, this is a
// relocation with an addend. With typed pointers, the result is an i8*.
func (m *Module) Offset(g *Global, bytes int32) Value {
	op, base := OpGetElementPtr, g.Value()
	if m.dialect.PNaCl {
		op = OpAdd
	} else if t := m.AddressType(m.IntType(8), g.AddrSpace()); t != g.addressType {
		base = m.Expr(Expr{Op: OpBitCast, Type: t, Operands: []Value{base}})
	}
	return m.Expr(Expr{Op: op, Operands: []Value{base, m.Int(m.IntType(32), int64(bytes))}})
}

// BlockAddress returns the address of a block, for indirectbr.
func (m *Module) BlockAddress(b Block) Value {
	t := m.AddressType(m.IntType(8), b.f.AddrSpace())
	return m.internComposite(ConstBlockAddress, 0, t, store.Detail{Aux: uint32(b.i)}, b.f.Value())
}

// AddressedBlock returns the block of a [ConstBlockAddress], or the zero Block if there is none.
func (v Value) AddressedBlock() Block {
	if !v.hasKind(ConstBlockAddress) {
		return Block{}
	}
	f, index := v.Operand(0).Function(), v.detail().Aux
	if f == nil || uint64(index) >= uint64(f.BlockIndexLimit()) {
		return Block{}
	}
	return Block{f, int32(index)}
}

// DSOLocalEquivalent returns dso_local_equivalent @g.
func (m *Module) DSOLocalEquivalent(g *Global) Value {
	return m.internComposite(ConstDSOLocalEquivalent, 0, g.addressType, store.Detail{}, g.Value())
}

// NoCFI returns no_cfi @g.
func (m *Module) NoCFI(g *Global) Value {
	return m.internComposite(ConstNoCFI, 0, g.addressType, store.Detail{}, g.Value())
}

// PtrAuth returns a signed pointer. The parameters are its key, its discriminator, its address discriminator and,
// from LLVM 22, its deactivation symbol.
func (m *Module) PtrAuth(pointer Value, parameters ...Value) Value {
	return m.internComposite(ConstPtrAuth, 0, pointer.Type(), store.Detail{}, append([]Value{pointer}, parameters...)...)
}

// InlineAsm is assembly code that a call can have as its callee.
type InlineAsm struct {
	Signature         *Type
	Text, Constraints string
	Flags             AsmFlags
}

// AsmFlags is a set of the keywords of inline assembly.
type AsmFlags uint8

const (
	AsmSideEffect AsmFlags = 1 << iota
	AsmAlignStack
	AsmIntelDialect
	AsmUnwind
)

// InlineAsm returns assembly code as a callee.
func (m *Module) InlineAsm(a InlineAsm) Value {
	return m.internComposite(ConstInlineAsm, 0, m.AddressType(a.Signature, 0), store.Detail{
		Data: a.Text + a.Constraints, Split: uint32(len(a.Text)), Aux: m.typeIndex(a.Signature), Flags: uint32(a.Flags),
	})
}

// InlineAsm returns the parts of a [ConstInlineAsm], and the zero InlineAsm for any other value.
func (v Value) InlineAsm() InlineAsm {
	if !v.hasKind(ConstInlineAsm) {
		return InlineAsm{}
	}
	d := v.detail()
	return InlineAsm{v.in.m.types[d.Aux], d.Data[:d.Split], d.Data[d.Split:], AsmFlags(d.Flags)}
}
