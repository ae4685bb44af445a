package bc

import (
	"math"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file reads calls, branches and exception handling. It mirrors write_control.go.

// The bits of the operand that has a call's convention.
const (
	maxCallConv        = 1<<10 - 1
	callTail           = 1 << 0
	callConvShift      = 1
	callMustTail       = 1 << 14
	callExplicitType   = 1 << 15
	callNoTail         = 1 << 16
	callHasFlags       = 1 << 17
	invokeExplicitType = 1 << 13
)

// metadataInBundle precedes a metadata operand of an operand bundle.
const metadataInBundle = 1 << 31

// literalSwitchMagic is in the upper half of the first operand of a switch from LLVM 3.2 or 3.3.
const literalSwitchMagic = 0x4B5

func (r *bodyReader) readAttributeListID() uint32 {
	// The decoder creates attribute lists in ID order, so an ID is also an index.
	return uint32(r.module.checkAttributeListID(r.Reader, r.ReadUint()))
}

func (r *bodyReader) readCall() {
	attributes := r.readAttributeListID()
	callFlags := r.ReadKnownBits(maxCallConv<<callConvShift | callTail | callMustTail | callExplicitType | callNoTail | callHasFlags)
	var flags uint16
	if callFlags&callHasFlags != 0 {
		flags = uint16(r.ReadKnownBits(math.MaxUint16))
	}
	n := r.readCalleeAndArgs(module.OpCall, attributes, callFlags&callExplicitType != 0, nil)
	n.Flags, n.Imm = flags, uint16(callFlags>>callConvShift&maxCallConv)
	// LLVM rejects a flags operand of 0, so it must be omitted if an edit clears the flags.
	n.Form |= uint8(codec.BoolToBit(callFlags&callHasFlags != 0 && flags == 0)) * codec.FormOptional
	switch {
	case callFlags&callNoTail != 0:
		n.Sub = uint8(module.NoTail)
	case callFlags&callMustTail != 0:
		n.Sub = uint8(module.MustTail)
	default:
		n.Sub = uint8(callFlags & callTail)
	}
}

func (r *bodyReader) readInvoke() {
	attributes, callFlags := r.readAttributeListID(), r.ReadKnownBits(maxCallConv|invokeExplicitType)
	destinations := []store.Ref{r.ReadLabel(), r.ReadLabel()}
	r.readCalleeAndArgs(module.OpInvoke, attributes, callFlags&invokeExplicitType != 0, destinations).Imm = uint16(callFlags & maxCallConv)
	r.EndBlock()
}

func (r *bodyReader) readCallBr() {
	attributes, callFlags := r.readAttributeListID(), r.ReadKnownBits(maxCallConv<<callConvShift|callExplicitType)
	destinations := []store.Ref{r.ReadLabel()}
	for range r.ReadLength() {
		destinations = append(destinations, r.ReadLabel())
	}
	n := r.readCalleeAndArgs(module.OpCallBr, attributes, callFlags&callExplicitType != 0, destinations)
	n.Imm = uint16(callFlags >> callConvShift & maxCallConv)
	r.EndBlock()
}

// readCalleeAndArgs reads the operands that end call, invoke and callbr: the function type if explicit is set, the
// callee and the arguments.
func (r *bodyReader) readCalleeAndArgs(op module.Opcode, attributes uint32, explicit bool, destinations []store.Ref) *store.Node {
	var signature *module.Type
	if explicit {
		signature = r.ReadType()
	}
	callee := r.ReadTypedValue()
	r.PushRef(callee.Ref)
	if !explicit {
		signature = getPointeeType(r.Reader, r.TypeAt(callee.Type))
	}
	if signature.Kind() != module.FuncKind || r.Remaining() < len(signature.Params()) {
		r.Failf("argument count %d does not match the function type %s", r.Remaining(), signature)
		return r.AddInstWithRefs(op, 0, 2)
	}
	if r.HasOnlyValueParams(signature) {
		r.PushValues(len(signature.Params()))
	} else {
		r.readMixedArgs(signature.Params())
	}
	for signature.IsVariadic() && r.HasOperand() {
		r.PushRef(r.ReadTypedValue().Ref)
	}
	header := store.CallHeader{Signature: uint32(signature.Index()), Attributes: attributes, NumArgs: uint32(len(r.Refs) - 1)}
	if r.bundles != nil {
		r.MarkUnresolved(len(r.Nodes))
		r.MakeSide().SetBundles(len(r.Nodes), r.bundles)
		r.Refs, r.bundles, r.bundleOperands = append(r.Refs, r.bundleOperands...), nil, r.bundleOperands[:0]
	}
	for _, destination := range destinations {
		r.PushRef(destination)
	}
	n := r.AddInstWithRefs(op, uint32(signature.Result().Index()), 2)
	n.Form |= uint8(codec.BoolToBit(!explicit)) * codec.FormNoType
	r.SetCall(n, header)
	return n
}

// readMixedArgs reads arguments that may be blocks or metadata.
func (r *bodyReader) readMixedArgs(params []*module.Type) {
	for _, param := range params {
		switch param.Kind() {
		case module.LabelKind:
			r.PushRef(r.ReadLabel())
		case module.MetadataKind:
			r.PushRef(r.getMetadataOperand(uint64(r.ReadRelativeID())))
		default:
			r.PushRef(r.ReadValue())
		}
	}
}

// readOperandBundle reads an operand bundle of the call that follows.
func (r *bodyReader) readOperandBundle() {
	tag, start := r.ReadUint(), len(r.bundleOperands)
	if tag >= uint64(len(r.Store.BundleTags)) {
		r.Failf("operand bundle tag %d is not defined", tag)
	}
	bundle := store.Bundle{Tag: uint32(tag), Start: uint32(start)}
	for ; r.HasOperand(); bundle.Count++ {
		if r.PeekUint() != metadataInBundle {
			r.bundleOperands = append(r.bundleOperands, r.ReadTypedValue().Ref)
			continue
		}
		r.ReadUint()
		ref := r.getMetadataOperand(uint64(r.ReadRelativeID()))
		r.bundleOperands = append(r.bundleOperands, ref)
		if ref.Tag() != store.Metadata {
			bundle.AsMetadata = alloc.Extend(bundle.AsMetadata, int(bundle.Count)+1)
			bundle.AsMetadata[bundle.Count] = true
		}
	}
	r.bundles = append(r.bundles, bundle)
}

func (r *bodyReader) readSwitch() {
	if r.PeekUint()>>16 == literalSwitchMagic {
		r.ReadUint()
		r.ReadLiteralSwitch().Form |= codec.FormOldCode
		return
	}
	r.Refs = append(r.Refs, r.ReadValueOfType(r.ReadTypeIndex()), r.ReadLabel())
	for r.Remaining() >= 2 {
		r.Refs = append(r.Refs, r.GetValue(r.ReadUint32(), 0), r.ReadLabel())
	}
	r.AddInstWithRefs(module.OpSwitch, 0, 3)
	r.EndBlock()
}

func (r *bodyReader) readLabels(n int) {
	for range n {
		r.PushRef(r.ReadLabel())
	}
}

func (r *bodyReader) getTokenType() (index uint32) {
	r.WithLock(func() { index = uint32(r.Module.BasicType(module.TokenKind).Index()) })
	return index
}

func (r *bodyReader) readOtherTerminator() {
	switch r.Code {
	case llvm.FuncIndirectBr:
		r.PushRef(r.ReadValueOfType(r.ReadTypeIndex()))
		r.readLabels(r.Remaining())
		r.AddInstWithRefs(module.OpIndirectBr, 0, 3)
	case llvm.FuncResume:
		r.AddInst(module.OpResume, 0, 1, r.ReadTypedValue().Ref, 0, 0)
	case llvm.FuncCleanupRet:
		r.PushRef(r.ReadValue())
		r.readLabels(min(r.Remaining(), 1))
		r.AddInstWithRefs(module.OpCleanupRet, 0, 3)
	case llvm.FuncCatchRet:
		r.AddInst(module.OpCatchRet, 0, 2, r.ReadValue(), r.ReadLabel(), 0)
	case llvm.FuncCatchSwitch:
		r.PushRef(r.ReadValue())
		r.readLabels(r.ReadLength())
		unwinds := codec.BoolToBit(r.HasOperand())
		r.readLabels(int(unwinds))
		r.AddInstWithRefs(module.OpCatchSwitch, r.getTokenType(), 3).Flags = uint16(unwinds) * store.FlagUnwinds
	}
	r.EndBlock()
}

func (r *bodyReader) readLandingPad() {
	typ, flags := r.ReadTypeIndex(), uint16(0)
	if r.Code == llvm.FuncLandingPadOld {
		r.PushRef(r.ReadTypedValue().Ref)
		flags = store.FlagPersonality
	}
	flags |= r.ReadBit() * store.FlagCleanup
	for range r.ReadLength() {
		filter, clause := r.ReadBool(), r.ReadTypedValue()
		r.PushRef(clause.Ref)
		if filter != (r.TypeAt(clause.Type).Kind() == module.ArrayKind) {
			r.Failf("clause of type %s has the filter flag %t: a filter must be an array, and a catch must not", r.TypeAt(clause.Type), filter)
		}
	}
	r.AddInstWithRefs(module.OpLandingPad, typ, 3).Flags = flags
}

func (r *bodyReader) readFuncletPad() {
	op := module.OpCatchPad
	if r.Code == llvm.FuncCleanupPad {
		op = module.OpCleanupPad
	}
	r.PushRef(r.ReadValue())
	for range r.ReadLength() {
		r.PushRef(r.ReadTypedValue().Ref)
	}
	r.AddInstWithRefs(op, r.getTokenType(), 3)
}
