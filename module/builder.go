package module

import (
	"cmp"
	"fmt"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Builder adds instructions at an insertion point. It infers result types but checks nothing; that is left
// to the verifier. Methods for instructions with a result return it as a [Value], whose [Value.Inst] sets flags and
// the like.
type Builder struct {
	// Location is the debug location of each new instruction. Moving the builder sets it, so assign to it afterwards.
	// While it is zero, a call in a function with a subprogram gets line 0 of that subprogram: LLVM discards all debug
	// information of a module in which such a call has no location.
	Location Location

	block  Block
	before Inst
	refs   []store.Ref
}

// NewBuilder returns a builder that appends to a block; see [Builder.AtEnd].
func NewBuilder(block Block) *Builder { return new(Builder).AtEnd(block) }

// AtEnd makes b append to a block, and returns b. It takes the location of the block's last instruction. If there is
// no such location, b keeps its own, unless it comes from another function.
func (b *Builder) AtEnd(block Block) *Builder {
	if b.block.IsValid() && b.block.f != block.f {
		b.Location = Location{}
	}
	b.block, b.before = block, Inst{}
	if block.IsValid() && block.Last().IsValid() {
		b.Location = cmp.Or(block.Last().getSourceLocation(), b.Location)
	}
	return b
}

// Before makes b insert before an instruction, with the location of that instruction, and returns b.
func (b *Builder) Before(inst Inst) *Builder {
	b.block, b.before, b.Location = inst.Block(), inst, inst.getSourceLocation()
	return b
}

// getSourceLocation is like Location, but also reads the location that a debug record has as an operand.
func (i Inst) getSourceLocation() Location {
	if i.Op().IsDebugRecord() {
		for _, operand := range i.Operands() {
			if n := operand.Metadata(); n.Kind() == "DILocation" {
				return Location{
					Line: uint32(n.Field("line").Int()), Column: uint32(n.Field("column").Int()),
					Scope: n.Field("scope").Node(), InlinedAt: n.Field("inlinedAt").Node(),
				}
			}
		}
	}
	return i.Location()
}

// Block returns the block that b adds to.
func (b *Builder) Block() Block { return b.block }

func (b *Builder) module() *Module { return b.block.f.m }

func (b *Builder) addOperands(operands ...Value) {
	for _, v := range operands {
		b.refs = append(b.refs, b.block.f.refOf(v))
	}
}

func (b *Builder) addBlockOperands(blocks ...Block) {
	for _, block := range blocks {
		b.addOperands(block.Value())
	}
}

// emitInst adds an instruction with the operands collected so far, and then the given ones. A nil result is void.
func (b *Builder) emitInst(op Opcode, result *Type, operands ...Value) Inst {
	return b.insertInst(b.createInst(op, result, operands...))
}

// emitInferred is emitInst for an opcode whose operands determine its result type.
func (b *Builder) emitInferred(op Opcode, operands ...Value) Inst {
	return b.emitInst(op, b.module().inferResultType(op, operands...), operands...)
}

// createInst is emitInst without the insertion. A call needs its header and bundles before insertInst, which indexes its operands.
func (b *Builder) createInst(op Opcode, result *Type, operands ...Value) Inst {
	for _, v := range operands {
		b.refs = append(b.refs, b.block.f.operandRef(op, v))
	}
	n := store.Node{Op: uint8(op)}
	if result != nil {
		n.Type = b.module().typeIndex(result)
	}
	if auxKinds[op] == auxScope {
		n.SetAux(store.SystemScope)
	}
	inst := b.block.f.newInst(n)
	inst.setRefs(b.refs)
	b.refs = b.refs[:0]
	return inst
}

func (b *Builder) insertInst(inst Inst) Inst {
	op := inst.Op()
	if op.isMetadataList() {
		return inst
	}
	inst.link(b.block, b.before)
	if b.Location.Scope.IsValid() && !op.IsDebugRecord() {
		inst.SetLocation(b.Location)
	} else if op.IsCall() {
		if subprogram := inst.f.Attachment("dbg"); subprogram.IsValid() {
			inst.SetLocation(Location{Scope: subprogram})
		}
	}
	return inst
}

// Copy adds an instruction that is like inst, with its flags, attributes, location and attachments, but without its
// name. The original may be in another function of the module. Each operand passes through remap, unless that is nil.
// The copy has the builder's location if inst has none, or if the builder's function has another subprogram.
func (b *Builder) Copy(inst Inst, remap func(Value) Value) Inst {
	operands := make([]Value, inst.NumOperands())
	for k, v := range inst.Operands() {
		operands[k] = v
		if remap != nil {
			operands[k] = remap(v)
		}
	}
	original, from := *inst.node(), &inst.f.body
	clone := b.createInst(inst.Op(), inst.Type(), operands...)
	n, to := clone.node(), &clone.f.body
	n.Sub, n.Form, n.Flags, n.Imm = original.Sub, original.Form, original.Flags, original.Imm
	switch auxKinds[inst.Op()] {
	case auxType, auxScope:
		n.SetAux(original.Aux())
	case auxCall:
		to.SetCall(n, from.Call(&original))
	case auxIndices:
		store.SetIndices(to, n, from.Indices(&original))
	}
	if bundles := from.Side.BundlesOf(inst.Index()); bundles != nil {
		to.Side.SetBundles(clone.Index(), bundles)
	}
	b.insertInst(clone)
	subprogram := clone.f.Attachment("dbg")
	if l := inst.Location(); l != (Location{}) && (!subprogram.IsValid() || subprogram == inst.f.Attachment("dbg")) {
		clone.SetLocation(l)
	}
	if list := inst.attachmentList(); len(list) > 0 {
		to.Side.SetAttachments(clone.Index(), list)
	}
	if extra := from.Side.ExtraOf(inst.Index()); extra != nil {
		to.Side.SetExtra(clone.Index(), extra)
	}
	return clone
}

// Binary adds an arithmetic or bitwise operator.
func (b *Builder) Binary(op Opcode, x, y Value) Value {
	assertf(op.IsBinary(), "%v is not a binary operator", op)
	return b.emitInferred(op, x, y).Value()
}

// assertf panics with a formatted message unless ok. It reports misuse of the API, never bad input.
func assertf(ok bool, format string, args ...any) {
	if !ok {
		panic("module: " + fmt.Sprintf(format, args...))
	}
}

// FNeg adds -x, for floats.
func (b *Builder) FNeg(x Value) Value { return b.emitInferred(OpFNeg, x).Value() }

// Freeze adds freeze x.
func (b *Builder) Freeze(x Value) Value { return b.emitInst(OpFreeze, x.Type(), x).Value() }

// Cast adds a conversion of x.
func (b *Builder) Cast(op Opcode, x Value, to *Type) Value {
	assertf(op.IsCast(), "%v is not a cast", op)
	return b.emitInst(op, to, x).Value()
}

// Compare adds an icmp or fcmp, as the predicate requires.
func (b *Builder) Compare(p Predicate, x, y Value) Value {
	assertf(p.Opcode() != 0, "%v is not a comparison", p.Opcode())
	inst := b.emitInferred(p.Opcode(), x, y)
	inst.node().Sub = uint8(p)
	return inst.Value()
}

// Select adds a choice between two values.
func (b *Builder) Select(condition, ifTrue, ifFalse Value) Value {
	return b.emitInferred(OpSelect, condition, ifTrue, ifFalse).Value()
}

// Phi adds a phi without entries; see [Inst.AddIncoming].
func (b *Builder) Phi(t *Type) Inst { return b.emitInst(OpPhi, t) }

// ExtractElement adds a read of one lane.
func (b *Builder) ExtractElement(vector, index Value) Value {
	return b.emitInferred(OpExtractElement, vector, index).Value()
}

// InsertElement adds a copy of a vector with one lane replaced.
func (b *Builder) InsertElement(vector, element, index Value) Value {
	return b.emitInferred(OpInsertElement, vector, element, index).Value()
}

// ShuffleVector adds a selection of lanes from two vectors.
func (b *Builder) ShuffleVector(x, y, mask Value) Value {
	return b.emitInferred(OpShuffleVector, x, y, mask).Value()
}

// ExtractValue adds a read of a part of an array or structure.
func (b *Builder) ExtractValue(aggregate Value, indices ...uint32) Value {
	t := aggregate.Type()
	for _, index := range indices {
		t = mustGetMember(t, uint64(index))
	}
	inst := b.emitInst(OpExtractValue, t, aggregate)
	store.SetIndices(&inst.f.body, inst.node(), indices)
	return inst.Value()
}

func mustGetMember(t *Type, index uint64) *Type {
	member := t.Member(index)
	assertf(member != nil, "an index is out of range for type %v", t)
	return member
}

// InsertValue adds a copy of an array or structure with one part replaced.
func (b *Builder) InsertValue(aggregate, element Value, indices ...uint32) Value {
	inst := b.emitInst(OpInsertValue, aggregate.Type(), aggregate, element)
	store.SetIndices(&inst.f.body, inst.node(), indices)
	return inst.Value()
}

// GetElementPtr adds the computation of an address within an array of elem. A nil elem is the pointee of a typed
// pointer, or i8.
func (b *Builder) GetElementPtr(elem *Type, address Value, indices ...Value) Value {
	m := b.module()
	if elem == nil {
		elem = m.inferElementType(address)
	}
	b.addOperands(address)
	inst := b.emitInst(OpGetElementPtr, m.inferAddressType(elem, address, indices), indices...)
	inst.node().SetAux(m.typeIndex(elem))
	return inst.Value()
}

// Alloca allocates stack memory for count values of a type, in the address space that the data layout names for it.
// The zero Value as count is 1. In a pexe the type must be i8. An alignment is in bytes, and 0 gives none.
func (b *Builder) Alloca(t *Type, count Value, align uint64) Value {
	m := b.module()
	if !count.IsValid() {
		count = m.Int(m.IntType(32), 1)
	}
	inst := b.emitInst(OpAlloca, m.AddressType(t, m.AllocaAddrSpace()), count)
	inst.node().SetAux(m.typeIndex(t))
	inst.SetAlign(align)
	return inst.Value()
}

// Load adds a read from memory.
func (b *Builder) Load(t *Type, address Value, align uint64) Value {
	inst := b.emitInst(OpLoad, t, address)
	inst.SetAlign(align)
	return inst.Value()
}

// Store adds a write to memory.
func (b *Builder) Store(v, address Value, align uint64) Inst {
	inst := b.emitInst(OpStore, nil, v, address)
	inst.SetAlign(align)
	return inst
}

// Fence adds a memory barrier.
func (b *Builder) Fence(a Atomicity) Inst {
	inst := b.emitInst(OpFence, nil)
	inst.SetAtomicity(a)
	return inst
}

// CmpXchg adds an atomic compare-and-swap. Its result is the old value and, from LLVM 3.5, whether it was replaced.
func (b *Builder) CmpXchg(address, expected, replacement Value, align uint64, a Atomicity) Value {
	m, t := b.module(), expected.Type()
	if m.hasFeature(spec.CmpXchgPairs) {
		t = m.StructType(t, m.types[boolIndex])
	}
	inst := b.emitInst(OpCmpXchg, t, address, expected, replacement)
	inst.SetAlign(align)
	inst.SetAtomicity(a)
	return inst.Value()
}

// AtomicRMW adds an atomic update of memory. Its result is the old value.
func (b *Builder) AtomicRMW(op RMWOp, address, v Value, align uint64, a Atomicity) Value {
	inst := b.emitInst(OpAtomicRMW, v.Type(), address, v)
	inst.node().Sub = uint8(op)
	inst.SetAlign(align)
	inst.SetAtomicity(a)
	return inst.Value()
}

// VAArg adds a read of the next variadic argument.
func (b *Builder) VAArg(list Value, t *Type) Value { return b.emitInst(OpVAArg, t, list).Value() }

// DebugRecord adds a debug record, with the operands that its opcode lists.
func (b *Builder) DebugRecord(op Opcode, operands ...Value) Inst {
	assertf(op.IsDebugRecord(), "%v is not a debug record", op)
	return b.emitInst(op, nil, operands...)
}

// ArgList returns !DIArgList(members...), for use as a metadata operand in the builder's function.
func (b *Builder) ArgList(members ...Value) Value {
	return b.emitInst(OpArgList, b.module().types[metadataIndex], members...).Value()
}
