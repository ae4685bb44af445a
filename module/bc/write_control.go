package bc

import (
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file encodes calls, branches and exception handling. It mirrors read_control.go. Each method for an instruction
// adds its operands and returns the record code.

var tailCallFlags = [...]uint64{module.Tail: callTail, module.MustTail: callTail | callMustTail, module.NoTail: callNoTail}

// startCall writes the operand bundles of n, adds its attributes and flags operands, and returns its destination
// blocks.
func (w *bodyWriter) startCall(n *store.Node, callFlags, explicitType uint64) (destinations []store.Ref) {
	header := w.Body.Call(n)
	rest := w.Body.Operands(n)[1+header.NumArgs:]
	for _, bundle := range w.Body.Side.BundlesOf(w.CurrentNode) {
		w.Put(uint64(bundle.Tag))
		for k, ref := range rest[:bundle.Count] {
			if ref.Tag() == store.Metadata || bundle.IsMetadata(k) || w.metadata.isList(ref) {
				w.Put(metadataInBundle)
				w.PutRelativeID(uint32(w.metadata.getID(ref)))
			} else {
				w.PutTypedValue(ref)
			}
		}
		w.Emit(w.InstAbbrevs, llvm.FuncOperandBundle)
		rest = rest[bundle.Count:]
	}
	if n.Imm > maxCallConv {
		w.Failf("calling convention %d exceeds the maximum %d", n.Imm, maxCallConv)
	}
	if w.getForm(n)&codec.FormNoType == 0 {
		callFlags |= explicitType
	}
	w.Ops = append(w.Ops, uint64(w.module.attributeIDs[header.Attributes]), callFlags)
	return rest
}

func (w *bodyWriter) putCall(n *store.Node) uint32 {
	hasFlags := n.Flags != 0 || n.Form&codec.FormOptional != 0
	w.startCall(n, uint64(n.Imm)<<callConvShift|tailCallFlags[n.Sub&3]|codec.BoolToBit(hasFlags)*callHasFlags, callExplicitType)
	w.PutOptionalFlags(n)
	w.putCalleeAndArgs(n)
	return llvm.FuncCall
}

func (w *bodyWriter) putInvoke(n *store.Node) uint32 {
	w.putLabels(w.startCall(n, uint64(n.Imm), invokeExplicitType))
	w.putCalleeAndArgs(n)
	return llvm.FuncInvoke
}

func (w *bodyWriter) putCallBr(n *store.Node) uint32 {
	destinations := w.startCall(n, uint64(n.Imm)<<callConvShift, callExplicitType)
	w.PutLabel(destinations[0])
	w.Put(uint64(len(destinations) - 1))
	w.putLabels(destinations[1:])
	w.putCalleeAndArgs(n)
	return llvm.FuncCallBr
}

func (w *bodyWriter) putCalleeAndArgs(n *store.Node) {
	header, refs := w.Body.Call(n), w.Body.Operands(n)
	if w.getForm(n)&codec.FormNoType == 0 {
		w.PutType(header.Signature)
	}
	w.PutTypedValue(refs[0])
	params, args := w.Types[header.Signature].Params(), refs[1:1+header.NumArgs]
	for k, param := range params {
		switch param.Kind() {
		case module.LabelKind:
			w.PutLabel(args[k])
		case module.MetadataKind:
			w.PutRelativeID(uint32(w.metadata.getID(args[k])))
		default:
			w.PutValue(args[k])
		}
	}
	w.putTypedValues(args[len(params):])
}

func (w *bodyWriter) putLabels(refs []store.Ref) {
	for _, ref := range refs {
		w.PutLabel(ref)
	}
}

func (w *bodyWriter) putSwitch(n *store.Node) uint32 {
	refs := w.Body.Operands(n)
	if n.Form&codec.FormOldCode != 0 {
		// The reader of LLVM 3.3 checks this hash of the number of cases, and of values in each.
		cases := len(refs)/2 - 1
		hash := uint16(cases ^ cases>>16)
		for range cases {
			hash = hash<<1 ^ 1
		}
		w.Put(literalSwitchMagic<<16 | uint64(hash))
		return w.PutLiteralSwitch(n)
	}
	w.PutType(w.TypeOf(refs[0]))
	w.PutValue(refs[0])
	w.PutLabel(refs[1])
	refs = refs[2:]
	for ; len(refs) >= 2; refs = refs[2:] {
		w.PutAbsoluteValue(refs[0])
		w.PutLabel(refs[1])
	}
	return llvm.FuncSwitch
}

func (w *bodyWriter) putOtherTerminator(n *store.Node) uint32 {
	op, refs, code := module.Opcode(n.Op), w.Body.Operands(n), uint32(llvm.FuncCatchRet)
	switch op {
	case module.OpResume:
		w.PutTypedValue(refs[0])
		return llvm.FuncResume
	case module.OpIndirectBr:
		w.PutType(w.TypeOf(refs[0]))
		code = llvm.FuncIndirectBr
	case module.OpCleanupRet:
		code = llvm.FuncCleanupRet
	}
	w.PutValue(refs[0])
	if op == module.OpCatchSwitch {
		w.Put(uint64(len(refs)-1) - uint64(n.Flags&store.FlagUnwinds))
		code = llvm.FuncCatchSwitch
	}
	w.putLabels(refs[1:])
	return code
}

func (w *bodyWriter) putLandingPad(n *store.Node) uint32 {
	clauses, code := w.Body.Operands(n), uint32(llvm.FuncLandingPad)
	w.PutType(n.Type)
	if n.Flags&store.FlagPersonality != 0 {
		w.PutTypedValue(clauses[0])
		clauses, code = clauses[1:], llvm.FuncLandingPadOld
	}
	w.Ops = append(w.Ops, uint64(n.Flags&store.FlagCleanup), uint64(len(clauses)))
	for _, clause := range clauses {
		w.PutBool(w.Types[w.TypeOf(clause)].Kind() == module.ArrayKind)
		w.PutTypedValue(clause)
	}
	return code
}

func (w *bodyWriter) putFuncletPad(n *store.Node) uint32 {
	refs := w.Body.Operands(n)
	w.PutValue(refs[0])
	w.Put(uint64(len(refs) - 1))
	w.putTypedValues(refs[1:])
	if module.Opcode(n.Op) == module.OpCleanupPad {
		return llvm.FuncCleanupPad
	}
	return llvm.FuncCatchPad
}
