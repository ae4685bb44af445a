package codec

import (
	"fmt"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file resolves value IDs to references. A forward reference becomes a store.Pending reference, which
// resolveForwardRefs replaces at the end of the body.

// A TypedRef is a value and its type index.
type TypedRef struct {
	Ref  store.Ref
	Type uint32
}

// A forwardRef is a use or declaration of a value that is not defined yet.
type forwardRef struct {
	OperandPosition
	id  uint32
	typ uint32 // the type that the record declares, or 0 for none
}

// DefineGlobal gives a new global the next value ID.
func (r *Reader) DefineGlobal(g *module.Global) {
	v, implied := g.Value(), len(g.Section)
	if f := v.Function(); f != nil {
		implied += f.NumArgs() + len(f.GC)
	}
	if g.Comdat != nil {
		implied += len(g.Comdat.Name)
	}
	if implied > 0 {
		r.AddImpliedOperands(implied)
	}
	alloc.Push(&r.Values, TypedRef{store.Global.Ref(v.Index()), uint32(v.Type().Index())})
	if len(r.types) != len(r.Store.Types()) {
		r.types = r.Store.Types()
	}
}

// ReadRelativeID reads an operand that is relative to the next value ID, modulo 2^32, and returns the absolute ID.
func (r *Reader) ReadRelativeID() uint32 {
	id := uint32(r.ReadUint())
	if r.hasAbsoluteIDs {
		return id
	}
	return uint32(len(r.Values)) - id
}

// ReadValue reads an operand whose type the record does not declare.
func (r *Reader) ReadValue() store.Ref {
	id := r.ReadRelativeID()
	if uint(id) < uint(len(r.Values)) {
		return r.Values[id].Ref
	}
	return r.addForwardRef(id, 0).Ref
}

// PushValues adds the next count operands to Refs, as if by ReadValue.
func (r *Reader) PushValues(count int) {
	ops, values, start := r.PeekOperands(), r.Values, len(r.Refs)
	if count <= min(len(ops), cap(r.Refs)-start) && !r.hasAbsoluteIDs {
		refs, k := r.Refs[start:start+count], 0
		for ; k < len(refs) && k < len(ops) && uint64(len(values))-ops[k] < uint64(len(values)); k++ {
			refs[k] = values[uint64(len(values))-ops[k]].Ref
		}
		r.Refs, r.operandIndex, count = r.Refs[:start+k], r.operandIndex+k, count-k
	}
	for range count {
		r.PushRef(r.ReadValue())
	}
}

// ReadTypedValue reads an operand and its type. In LLVM's format a type ID follows a forward reference; a pexe declares
// the type in an earlier FORWARDTYPEREF record.
func (r *Reader) ReadTypedValue() TypedRef {
	id := r.ReadRelativeID()
	if uint(id) < uint(len(r.Values)) {
		return r.Values[id]
	}
	if r.isPexe {
		return r.addForwardRef(id, 0)
	}
	return r.addTypedForwardRef(id, r.ReadTypeIndex())
}

func (r *Reader) addTypedForwardRef(id, typ uint32) TypedRef {
	if typ == store.VoidType {
		r.Failf("forward reference to value %d has type void", id)
	}
	return r.addForwardRef(id, typ)
}

// ReadValueOfType reads an operand that must have type typ, which another operand of the record declares.
func (r *Reader) ReadValueOfType(typ uint32) store.Ref {
	var v TypedRef
	if id := r.ReadRelativeID(); uint(id) < uint(len(r.Values)) {
		v = r.Values[id]
	} else {
		v = r.addTypedForwardRef(id, typ)
	}
	if v.Type != typ {
		r.Failf("the value has type %s, but the record declares type %s", r.types[v.Type], r.types[typ])
	}
	return v.Ref
}

// GetValue returns the value with the absolute ID id. For a forward reference, typ is the expected type, or 0 for any.
func (r *Reader) GetValue(id, typ uint32) store.Ref {
	if uint(id) < uint(len(r.Values)) {
		return r.Values[id].Ref
	}
	return r.addForwardRef(id, typ).Ref
}

// checkForwardID reports whether the rest of the function is long enough to define value id, and fails if not.
func (r *Reader) checkForwardID(id uint32) bool {
	if r.Function == nil || uint64(id)-uint64(len(r.Values)) > r.bitsLeft()/2 || id > store.MaxIndex {
		r.Failf("value %d is not defined: the next value ID is %d", id, len(r.Values))
		return false
	}
	return true
}

func (r *Reader) addForwardRef(id, typ uint32) TypedRef {
	if !r.checkForwardID(id) {
		return TypedRef{}
	}
	if !r.isPexe {
		r.forwardRefs = append(r.forwardRefs, forwardRef{r.Position(), id, typ})
	} else if k := int(id) - r.moduleValueCount; k < len(r.declaredTypes) && r.declaredTypes[k] != 0 {
		typ = r.declaredTypes[k]
	} else {
		r.Failf("forward reference to value %d without a preceding FORWARDTYPEREF record", id)
	}
	r.MarkUnresolved(len(r.Nodes))
	return TypedRef{store.Pending.Ref(int(id)), typ}
}

// MarkUnresolved records that the node with index node may have forward references.
func (r *Reader) MarkUnresolved(node int) {
	if n := len(r.unresolved); n == 0 || r.unresolved[n-1] != int32(node) {
		r.unresolved = append(r.unresolved, int32(node))
	}
}

// ReadForwardTypeRef reads a pexe's declaration of the type of a value that is defined later.
func (r *Reader) ReadForwardTypeRef() {
	id := r.ReadUint32()
	if uint(id) < uint(len(r.Values)) {
		r.Failf("value %d is already defined", id)
		return
	}
	if !r.checkForwardID(id) {
		return
	}
	k := int(id) - r.moduleValueCount
	r.declaredTypes = alloc.Extend(r.declaredTypes, k+1)
	if r.declaredTypes[k] != 0 {
		r.Failf("value %d is already declared", id)
	}
	r.declaredTypes[k] = r.ReadTypeIndex()
	if r.declaredTypes[k] == 0 {
		r.Failf("forward reference to value %d has type void", id)
	}
	r.forwardRefs = append(r.forwardRefs, forwardRef{r.Position(), id, r.declaredTypes[k]})
	r.ExpectEnd()
}

// resolveForwardRefs checks each forward reference against its definition, and replaces it.
func (r *Reader) resolveForwardRefs() {
	for _, f := range r.forwardRefs {
		if uint(f.id) >= uint(len(r.Values)) {
			r.FailAt(f.OperandPosition, fmt.Errorf("value %d is never defined", f.id))
		} else if actual := r.Values[f.id].Type; f.typ != 0 && f.typ != actual {
			r.FailAt(f.OperandPosition,
				fmt.Errorf("forward reference to value %d has type %s, but its definition has type %s", f.id, r.types[f.typ], r.types[actual]))
		}
	}
	if r.Err() != nil {
		return
	}
	for _, i := range r.unresolved {
		if int(i) < len(r.Nodes) {
			r.ResolveRefs(r.Operands(&r.Nodes[i]))
		}
	}
}

// ResolveRefs replaces the pending references in a list, once the body has ended without an error.
func (r *Reader) ResolveRefs(refs []store.Ref) {
	for k, ref := range refs {
		if ref.Tag() == store.Pending {
			refs[k] = r.Values[ref.Index()].Ref
		}
	}
}
