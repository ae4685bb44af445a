package codec

import (
	"errors"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/pnacl"
)

// This file adds the operands that are IDs. The methods for frequent operands make no call, so that they are inlined:
// they assume a backward reference by a relative ID, and leave any other case to resolveOperands.

// A deferredOperand is an operand in Writer.Ops that resolveOperands must correct or report.
type deferredOperand struct {
	index int
	ref   store.Ref // or a type index
	kind  uint8
}

// The kinds of deferredOperand.
const (
	untypedValue = iota
	typedValue
	missingLabel
	missingType
)

// ID returns the ID of a value, or the number of a block.
func (w *Writer) ID(ref store.Ref) uint32 { return w.IDs[ref%store.NumTags][ref/store.NumTags] }

// PutValue adds an operand whose type the record does not declare.
func (w *Writer) PutValue(ref store.Ref) {
	id := w.ID(ref)
	if id >= w.relativeLimit {
		w.deferred = append(w.deferred, deferredOperand{len(w.Ops), ref, untypedValue})
	}
	w.Ops = append(w.Ops, uint64(w.relativeLimit-id))
}

// PutTypedValue adds an operand and, for a forward reference in LLVM's format, its type.
func (w *Writer) PutTypedValue(ref store.Ref) {
	id := w.ID(ref)
	if id >= w.relativeLimit {
		w.deferred = append(w.deferred, deferredOperand{len(w.Ops), ref, typedValue})
	}
	w.Ops = append(w.Ops, uint64(w.relativeLimit-id))
}

// PutLabel adds the number of a block.
func (w *Writer) PutLabel(ref store.Ref) {
	id := w.ID(ref)
	if id == NoID {
		w.deferred = append(w.deferred, deferredOperand{len(w.Ops), ref, missingLabel})
	}
	w.Ops = append(w.Ops, uint64(id))
}

// PutType adds the ID of the type with an index.
func (w *Writer) PutType(index uint32) {
	id := w.typeIDs[index]
	if id == NoID {
		w.deferred = append(w.deferred, deferredOperand{len(w.Ops), store.Ref(index), missingType})
	}
	w.Ops = append(w.Ops, uint64(id))
}

// completeOperands must be called before the current record is written.
func (w *Writer) completeOperands() {
	if len(w.deferred) > 0 {
		w.resolveOperands()
	}
}

func (w *Writer) resolveOperands() {
	ops, copied := w.resolvedOps[:0], 0
	for _, d := range w.deferred {
		switch d.kind {
		case missingLabel:
			w.Failf("reference to a block that was removed")
		case missingType:
			w.failMissingType(uint32(d.ref))
		default:
			id := w.checkValue(d.ref)
			w.Ops[d.index] = w.getRelativeID(id)
			if d.kind == typedValue && id >= w.NextID && id != NoID && !w.isPexe {
				ops, copied = append(append(ops, w.Ops[copied:d.index+1]...), w.TypeID(w.TypeOf(d.ref))), d.index+1
			}
		}
	}
	if copied > 0 {
		w.Ops, w.resolvedOps = append(ops, w.Ops[copied:]...), w.Ops
	}
	w.deferred = w.deferred[:0]
}

// TypeID returns the ID of the type with an index.
func (w *Writer) TypeID(index uint32) uint64 {
	id := w.typeIDs[index]
	if id == NoID {
		w.failMissingType(index)
	}
	return uint64(id)
}

// ErrMissingType is wrapped by the error for a type that the layout does not list.
var ErrMissingType = errors.New("the type table does not contain the type")

func (w *Writer) failMissingType(index uint32) { w.Failf("%w %s", ErrMissingType, w.Types[index]) }

// getRelativeID returns the distance of id from NextID, modulo 2^32, or id itself if the module has absolute IDs.
func (w *Writer) getRelativeID(id uint32) uint64 {
	if w.AbsoluteIDs {
		return uint64(id)
	}
	return uint64(w.NextID - id)
}

// PutRelativeID adds id as its distance from NextID, unless the module has absolute IDs.
func (w *Writer) PutRelativeID(id uint32) { w.Put(w.getRelativeID(id)) }

// PutAbsoluteValue adds the absolute ID of an operand.
func (w *Writer) PutAbsoluteValue(ref store.Ref) { w.Put(uint64(w.checkValue(ref))) }

// putSignedValue adds an operand of a phi.
func (w *Writer) putSignedValue(ref store.Ref) {
	op := w.getRelativeID(w.checkValue(ref))
	if !w.AbsoluteIDs {
		op = bitstream.Rotate(int64(int32(op)))
	}
	w.Put(op)
}

// checkValue returns the ID of an operand. For the first forward reference to it in a pexe, it writes a FORWARDTYPEREF
// record.
func (w *Writer) checkValue(ref store.Ref) uint32 {
	id := w.ID(ref)
	if id == NoID {
		w.Failf("an operand was removed")
	} else if w.isPexe && id >= w.NextID {
		w.declared = alloc.Extend(w.declared, len(w.Body.Nodes))
		if !w.declared[ref.Index()] {
			w.declared[ref.Index()] = true
			const code = pnacl.FuncForwardTypeRef
			w.Stream.Record(w.InstAbbrevs.selectID(code, 2), code, []uint64{uint64(id), w.TypeID(w.TypeOf(ref))})
		}
	}
	return id
}
