package bc

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file encodes the instructions on vectors, aggregates and memory. It mirrors read_instructions.go. Each method
// for an instruction adds its operands and returns the record code.

func (w *bodyWriter) putTypedValues(refs []store.Ref) {
	for _, ref := range refs {
		w.PutTypedValue(ref)
	}
}

func (w *bodyWriter) putAggregateInst(n *store.Node) uint32 {
	w.putTypedValues(w.Body.Operands(n))
	for _, index := range w.Body.Indices(n) {
		w.Put(uint64(index))
	}
	if module.Opcode(n.Op) == module.OpInsertValue {
		return llvm.FuncInsertVal
	}
	return llvm.FuncExtractVal
}

func (w *bodyWriter) putGetElementPtr(n *store.Node) uint32 {
	code := uint32(llvm.FuncGEP)
	switch {
	case w.getForm(n)&codec.FormOldCode == 0:
		w.Put(uint64(n.Flags))
		w.PutType(n.Aux())
	case n.Flags&1 != 0:
		code = llvm.FuncInboundsGEPOld
	default:
		code = llvm.FuncGEPOld
	}
	w.putTypedValues(w.Body.Operands(n))
	return code
}

func (w *bodyWriter) putAlloca(n *store.Node) uint32 {
	align, form := uint64(n.Align()), w.getForm(n)
	bits := align>>allocaLowBits<<allocaHighShift | align&(1<<allocaLowBits-1) |
		codec.BoolToBit(n.Flags&store.FlagInAlloca != 0)*allocaInAlloca | codec.BoolToBit(n.Flags&store.FlagSwiftError != 0)*allocaSwiftError
	if form&codec.FormNoType != 0 {
		w.PutType(n.Type)
	} else {
		w.PutType(n.Aux())
		bits |= allocaExplicitType
	}
	w.PutType(w.TypeOf(n.Args[0]))
	w.PutAbsoluteValue(n.Args[0])
	w.Put(bits)
	if space := w.Types[n.Type].AddrSpace(); form&codec.FormOptional != 0 || form&codec.FormNoType == 0 && space != w.module.allocaAddrSpace {
		if form&codec.FormOptional == 0 && w.Store.Inexact == nil && !spec.AllocaAddrSpaces.In(w.module.release) {
			w.Failf("%w", spec.AllocaAddrSpaces.Check(w.module.release, "an alloca outside the data layout's address space for the stack"))
		}
		w.Put(uint64(space))
	}
	return llvm.FuncAlloca
}

// putMemoryAccess adds the alignment, volatility and any ordering of a load or store, and returns the code plain or
// atomic.
func (w *bodyWriter) putMemoryAccess(n *store.Node, plain, atomic uint32) uint32 {
	w.Ops = append(w.Ops, uint64(n.Align()), uint64(n.Flags&store.FlagVolatile))
	if n.Ordering() == 0 {
		return plain
	}
	w.putOrderingAndScope(n)
	return atomic
}

func (w *bodyWriter) putOrderingAndScope(n *store.Node) {
	if n.Ordering() == 0 {
		w.Failf("missing atomic ordering")
	}
	w.Ops = append(w.Ops, uint64(n.Ordering()), uint64(n.Aux()))
}

func (w *bodyWriter) putLoad(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[0])
	if w.getForm(n)&codec.FormNoType == 0 {
		w.PutType(n.Type)
	}
	return w.putMemoryAccess(n, llvm.FuncLoad, llvm.FuncLoadAtomic)
}

// putAddressAndValue adds address and value, and reports whether the record has an obsolete code.
func (w *bodyWriter) putAddressAndValue(n *store.Node, address, value store.Ref) (oldCode bool) {
	w.PutTypedValue(address)
	oldCode = w.getForm(n)&codec.FormOldCode != 0
	if oldCode {
		w.PutValue(value)
	} else {
		w.PutTypedValue(value)
	}
	return oldCode
}

func (w *bodyWriter) putStore(n *store.Node) uint32 {
	if w.putAddressAndValue(n, n.Args[1], n.Args[0]) {
		return w.putMemoryAccess(n, llvm.FuncStoreOld, llvm.FuncStoreAtomicOld)
	}
	return w.putMemoryAccess(n, llvm.FuncStore, llvm.FuncStoreAtomic)
}

func (w *bodyWriter) putOptionalAlign(n *store.Node) {
	if w.getForm(n)&codec.FormOptional != 0 {
		w.Put(uint64(n.Align()))
	}
}

func (w *bodyWriter) putCmpXchg(n *store.Node) uint32 {
	refs, code := w.Body.Operands(n), uint32(llvm.FuncCmpXchg)
	if w.putAddressAndValue(n, refs[0], refs[1]) {
		code = llvm.FuncCmpXchgOld
	}
	w.PutValue(refs[2])
	w.Put(uint64(n.Flags & store.FlagVolatile))
	w.putOrderingAndScope(n)
	canBeWeak := w.getForm(n)&codec.FormVariant != 0
	if n.FailureOrdering() != 0 {
		w.Put(uint64(n.FailureOrdering()))
	} else if canBeWeak {
		w.Failf("missing failure ordering")
	}
	if canBeWeak {
		w.PutBool(n.Flags&store.FlagWeak != 0)
		w.putOptionalAlign(n)
	}
	return code
}

func (w *bodyWriter) putAtomicRMW(n *store.Node) uint32 {
	code := uint32(llvm.FuncAtomicRMW)
	if w.putAddressAndValue(n, n.Args[0], n.Args[1]) {
		code = llvm.FuncAtomicRMWOld
	}
	operation := uint64(n.Sub) | codec.BoolToBit(n.Flags&store.FlagElementwise != 0)*elementwiseOperation
	w.Ops = append(w.Ops, operation, uint64(n.Flags&store.FlagVolatile))
	w.putOrderingAndScope(n)
	w.putOptionalAlign(n)
	return code
}
