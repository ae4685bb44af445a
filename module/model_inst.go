package module

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/module/internal/store"
)

// An Inst is an instruction. The zero Inst is none. Each [Opcode] lists its operands; a getter for something that the
// opcode lacks returns zero, and its setter panics.
type Inst struct {
	f *Function
	i int32
}

func (f *Function) inst(i int32) Inst {
	if i < 0 {
		return Inst{}
	}
	return Inst{f, i}
}

func (i Inst) node() *store.Node { return &i.f.body.Nodes[i.i] }

func (i Inst) refs() []store.Ref { return i.f.body.Operands(i.node()) }

// editNode returns the node for changing a property, which the opcode must have.
func (i Inst) editNode(has bool, property string) *store.Node {
	if !has {
		panic("module: " + i.Op().String() + " has no " + property)
	}
	return &i.f.editBody().Nodes[i.i]
}

func (i Inst) hasAux(aux auxKind) bool { return auxKinds[i.Op()] == aux }

// IsValid reports whether i is an instruction, not the zero Inst.
func (i Inst) IsValid() bool { return i.f != nil }

// Value returns the result of i, as an operand.
func (i Inst) Value() Value {
	if i.f == nil {
		return Value{}
	}
	return Value{&i.f.scope, store.Inst.Ref(int(i.i))}
}

// Parent returns the function that i belongs to.
func (i Inst) Parent() *Function { return i.f }

// Index returns a small number that no other instruction of the function has, for indexing side tables.
func (i Inst) Index() int { return int(i.i) }

// Op returns what i does.
func (i Inst) Op() Opcode { return Opcode(i.node().Op) }

// Type returns the type of the result, which may be void.
func (i Inst) Type() *Type { return i.f.m.types[i.node().Type] }

// NumOperands returns the number of operands, blocks included.
func (i Inst) NumOperands() int { return len(i.refs()) }

// Operand returns operand k.
func (i Inst) Operand(k int) Value { return i.f.value(i.refs()[k]) }

// Operands iterates over the operands, with their positions.
func (i Inst) Operands() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for k := 0; k < i.NumOperands() && yield(k, i.Operand(k)); k++ {
		}
	}
}

// IsMetadataOperand reports whether operand k is used as metadata. A plain value there, as in "metadata i32 %x", is
// only described to a debugger: it need not dominate i, and is no reason to keep that value.
func (i Inst) IsMetadataOperand(k int) bool {
	switch op := i.Op(); {
	case op.IsDebugRecord() || op.isMetadataList():
		return true
	case op.IsCall() && k > 0:
		if params := i.Signature().members; k <= len(params) && params[k-1].kind == MetadataKind || i.isBundleMetadata(k) {
			return true
		}
	}
	return i.Operand(k).Type().kind == MetadataKind
}

// SetOperand replaces operand k. It changes nothing else, so a new destination leaves the phis as they are.
func (i Inst) SetOperand(k int, v Value) { i.setRef(k, i.f.operandRef(i.Op(), v)) }

func (i Inst) setRef(k int, r store.Ref) {
	i.f.editBody()
	refs, uses := i.refs(), i.getTrackedLocalUses()
	if r.Tag() == store.Block || refs[k].Tag() == store.Block {
		i.invalidateFlow()
	}
	if uses != nil {
		uses.removeUse(i, k, refs[k])
		uses.addUse(i, k, r)
	}
	x := i.f.getTrackedUses()
	if x == nil || i.IsRemoved() {
		refs[k] = r
		return
	}
	// Adding first keeps the operands that the two constants share from becoming unused in between.
	old := i.getCountedOperand(k)
	refs[k] = r
	x.addOperand(i, k)
	x.adjustCount(old, -1)
}

// SetOperands replaces all operands. A call must keep its number of arguments and bundle operands.
func (i Inst) SetOperands(operands ...Value) {
	refs := make([]store.Ref, 0, 8)
	for _, v := range operands {
		refs = append(refs, i.f.operandRef(i.Op(), v))
	}
	i.setRefs(refs)
}

func (i Inst) setRefs(refs []store.Ref) {
	body, n := i.f.editBody(), i.node()
	i.untrackOperands(0)
	if n.Count == store.Pooled && i.Op().inlineOperands() < len(refs) && len(refs) <= int(n.Args[1]) {
		n.Args[1] = store.Ref(copy(body.Operands(n), refs))
	} else {
		body.SetOperands(n, refs, i.Op().inlineOperands())
	}
	i.trackOperands(0)
}

// freeOperand marks an entry of the pool that the list before it may grow into.
const freeOperand = ^store.Ref(0)

// removeRefs removes count operands from position k on, and moves the last ones there.
func (i Inst) removeRefs(k, count int) {
	i.f.editBody()
	n, refs := i.node(), i.refs()
	rest := len(refs) - count
	for j := range count {
		i.setRef(k+j, refs[rest+j])
	}
	i.untrackOperands(rest)
	if n.Count != store.Pooled {
		n.Count = uint8(rest)
		return
	}
	n.Args[1] = store.Ref(rest)
	for j := rest; j < len(refs); j++ {
		refs[j] = freeOperand
	}
}

// appendRefs adds operands. A list that exceeds its capacity moves to the end of the pool, followed by as many
// freeOperand entries as it has operands.
func (i Inst) appendRefs(refs ...store.Ref) {
	body, n := i.f.editBody(), i.node()
	if n.Count == store.Pooled {
		tail := body.Pool[n.Args[0]+n.Args[1]:]
		if len(tail) >= len(refs) && tail[0] == freeOperand && tail[len(refs)-1] == freeOperand {
			n.Args[1] += store.Ref(copy(tail, refs))
			i.trackOperands(int(n.Args[1]) - len(refs))
			return
		}
	}
	all := slices.Concat(body.Operands(n), refs)
	i.setRefs(all)
	for k := 0; n.Count == store.Pooled && k < len(all); k++ {
		body.Pool = append(body.Pool, freeOperand)
	}
}

// Flags returns the optional keywords of i.
func (i Inst) Flags() Flags { return i.Op().flagsOf(i.node().Flags) }

// SetFlags replaces the optional keywords of i, ignoring those that its opcode cannot have.
func (i Inst) SetFlags(flags Flags) {
	n, bits := &i.f.editBody().Nodes[i.i], i.Op().bitsOf(flags)
	if bits&^n.Flags != 0 {
		n.Form |= store.FormFlagsAdded
	}
	n.Flags = bits
}

// Predicate returns the condition of a comparison.
func (i Inst) Predicate() Predicate { return Predicate(i.sub(i.Op() == OpICmp || i.Op() == OpFCmp)) }

// SetPredicate sets the condition of a comparison.
func (i Inst) SetPredicate(p Predicate) {
	i.editNode(i.Op() == p.Opcode(), "such predicate").Sub = uint8(p)
}

// RMWOp returns the operation of an atomicrmw.
func (i Inst) RMWOp() RMWOp { return RMWOp(i.sub(i.Op() == OpAtomicRMW)) }

func (i Inst) sub(has bool) uint8 {
	if !has {
		return 0
	}
	return i.node().Sub
}

// ElementType returns the type that an alloca allocates, or that a getelementptr indexes from.
func (i Inst) ElementType() *Type {
	if !i.hasAux(auxType) {
		return nil
	}
	return i.f.m.types[i.node().Aux()]
}

// Indices returns the path of an extractvalue or insertvalue.
func (i Inst) Indices() []uint32 {
	if !i.hasAux(auxIndices) {
		return nil
	}
	var indices []uint32
	for _, index := range i.f.body.Indices(i.node()) {
		indices = append(indices, uint32(index))
	}
	return indices
}

func (i Inst) hasAlign() bool { return i.Op() == OpAlloca || i.hasAux(auxScope) && i.Op() != OpFence }

// Align returns the alignment in bytes of an alloca or a memory access, or 0 if none is given.
func (i Inst) Align() uint64 {
	if !i.hasAlign() {
		return 0
	}
	return 1 << i.node().Align() >> 1
}

// SetAlign sets the alignment in bytes, a power of two or 0 for none, of an alloca or a memory access.
func (i Inst) SetAlign(bytes uint64) {
	n := i.editNode(i.hasAlign() && bytes&(bytes-1) == 0, "such alignment")
	n.Imm = store.Access(uint8(bits.Len64(bytes)), n.Ordering(), n.FailureOrdering())
}

// Atomicity is how an instruction synchronizes.
type Atomicity struct {
	Ordering Ordering
	Failure  Ordering // of a cmpxchg that finds another value; NotAtomic before LLVM 3.5
	Scope    string   // empty for the whole system, "singlethread", or a name that the target knows
}

// Atomicity returns how a load, store, fence, cmpxchg or atomicrmw synchronizes.
func (i Inst) Atomicity() Atomicity {
	n := i.node()
	if !i.hasAux(auxScope) || n.Ordering() == 0 {
		return Atomicity{}
	}
	return Atomicity{Ordering(n.Ordering()), Ordering(n.FailureOrdering()), i.f.m.store.SyncScopes[n.Aux()]}
}

// SetAtomicity sets how a load, store, fence, cmpxchg or atomicrmw synchronizes.
func (i Inst) SetAtomicity(a Atomicity) {
	n := i.editNode(i.hasAux(auxScope), "ordering")
	n.Imm = store.Access(n.Align(), uint8(a.Ordering), uint8(a.Failure))
	n.SetAux(i.f.m.store.SyncScopes.Intern(a.Scope))
}

// NumIncoming returns the number of entries of a phi.
func (i Inst) NumIncoming() int {
	if i.Op() != OpPhi {
		return 0
	}
	return i.NumOperands() / 2
}

// Incoming returns entry k of a phi: its value when control comes from a block.
func (i Inst) Incoming(k int) (Value, Block) { return i.Operand(2 * k), i.Operand(2*k + 1).Block() }

// AddIncoming adds an entry to a phi.
func (i Inst) AddIncoming(v Value, from Block) {
	i.editNode(i.Op() == OpPhi, "incoming values")
	i.appendRefs(i.f.refOf(v), i.f.refOf(from.Value()))
}

// IncomingFrom returns the value of a phi when control comes from a block, or the zero Value.
func (i Inst) IncomingFrom(from Block) Value {
	if k := i.findIncoming(from); k >= 0 {
		return i.Operand(2 * k)
	}
	return Value{}
}

// RemoveIncoming removes entry k of a phi, and moves the last entry there.
func (i Inst) RemoveIncoming(k int) {
	i.editNode(i.Op() == OpPhi, "incoming values")
	i.removeRefs(2*k, 2)
}

// NumCases returns the number of cases of a switch, not counting the default.
func (i Inst) NumCases() int {
	if i.Op() != OpSwitch {
		return 0
	}
	return i.NumOperands()/2 - 1
}

// Case returns case k of a switch.
func (i Inst) Case(k int) (Value, Block) { return i.Operand(2*k + 2), i.Operand(2*k + 3).Block() }

// AddCase adds a case to a switch. It leaves the phis of the destination as they are.
func (i Inst) AddCase(c Value, destination Block) {
	i.editNode(i.Op() == OpSwitch, "cases")
	i.appendRefs(i.f.refOf(c), i.f.refOf(destination.Value()))
}

// A Location is a position in source code. The zero Location is none.
type Location struct {
	Line, Column     uint32
	Scope, InlinedAt Metadata
	Implicit         bool // the compiler made the code, and no source shows it
	AtomGroup        uint64
	AtomRank         uint8
}

// Location returns the position in source code that i came from.
func (i Inst) Location() Location {
	l := i.f.body.Side.Location(int(i.i))
	if l == nil {
		return Location{}
	}
	m := i.f.m
	return Location{
		l.Line, l.Column, m.value(l.Scope).Metadata(), m.value(l.InlinedAt).Metadata(),
		l.Implicit, l.AtomGroup, l.AtomRank,
	}
}

// SetLocation sets the position in source code that i came from.
func (i Inst) SetLocation(l Location) {
	side, m := i.f.editBody().MakeSide(), i.f.m
	if l != (Location{}) {
		side.SetLocation(int(i.i), store.Location{
			Line: l.Line, Column: l.Column, Scope: m.refOf(l.Scope.Value()), InlinedAt: m.refOf(l.InlinedAt.Value()),
			Implicit: l.Implicit, AtomGroup: l.AtomGroup, AtomRank: l.AtomRank,
		})
	} else if side.Location(int(i.i)) != nil {
		side.LocationAt[i.i] = 0
	}
}

func (i Inst) attachmentList() []store.Attachment { return i.f.body.Side.Attachments(int(i.i)) }

// Attachments iterates over the metadata attached to i, with the name of each kind. The location is not among them.
func (i Inst) Attachments() iter.Seq2[string, Metadata] { return i.f.m.attachments(i.attachmentList()) }

// Attachment returns the metadata of a kind, such as "tbaa", or the zero Metadata.
func (i Inst) Attachment(kind string) Metadata { return i.f.m.attachment(i.attachmentList(), kind) }

// SetAttachment replaces the metadata of a kind. The zero Metadata removes it.
func (i Inst) SetAttachment(kind string, node Metadata) {
	i.f.editBody().MakeSide().SetAttachments(int(i.i), i.f.m.withAttachment(i.attachmentList(), kind, []Metadata{node}))
}
