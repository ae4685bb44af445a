package bc

import (
	"math"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// bodyReader reads function bodies on one goroutine. Its slices are scratch space, reused for the next body.
type bodyReader struct {
	*codec.Reader
	module        *moduleReader
	constants     constantReader
	metadata      metadataReader
	opaque        opaqueReader
	layout        bodyLayout
	bodyConstants []store.Ref // the body's constants

	bundles             []store.Bundle // for the next call
	bundleOperands      []store.Ref
	locationAt          []uint32
	locations           []store.Location
	attachedAt          []store.Span
	attached            []store.Attachment
	functionAttachments []store.Attachment // of the function itself
	insts               []int32            // nodes, without debug records

	hasDebugRecords, hasAttachments bool

	slabs struct {
		layouts    alloc.Slab[bodyLayout]
		locationAt alloc.Slab[uint32]
		locations  alloc.Slab[store.Location]
		attachedAt alloc.Slab[store.Span]
		attached   alloc.Slab[store.Attachment]
	}
}

func (r *moduleReader) newBodyReader(reader *codec.Reader) codec.BodyReader {
	body := &bodyReader{Reader: reader, module: r}
	body.constants.Reader = reader
	size := r.ScratchSize()
	body.bodyConstants, body.attachedAt, body.attached = make([]store.Ref, 0, size), make([]store.Span, 0, size), make([]store.Attachment, 0, size/4)
	body.metadata = metadataReader{Reader: reader, module: r, ids: append(make([]store.Ref, 0, len(r.metadata.ids)+r.ScratchSize()), r.metadata.ids...)}
	return body.readBody
}

// reset empties the scratch space. One assignment each lets the compiler store only the lengths.
func (r *bodyReader) reset() {
	r.metadata.ids = r.metadata.ids[:len(r.module.metadata.ids)]
	r.bodyConstants = r.bodyConstants[:0]
	r.locationAt = r.locationAt[:0]
	r.locations = r.locations[:0]
	r.attachedAt = r.attachedAt[:0]
	r.attached = r.attached[:0]
	r.bundleOperands = r.bundleOperands[:0]
	r.functionAttachments = r.functionAttachments[:0]
	r.Refs = r.Refs[:0]
	r.hasDebugRecords, r.hasAttachments = false, false
	if r.bundles != nil || !r.layout.isEmpty() {
		r.bundles, r.layout = nil, bodyLayout{}
	}
}

func (r *bodyReader) readBody() {
	r.reset()
	for r.NextInBody() {
		if r.readRecord() && r.HasOperand() {
			r.SaveExtraOperands()
		}
		if r.IsUnknownRecord {
			r.IsUnknownRecord = false
			r.reset()
			r.ReplaceUnknownBody()
			break
		}
	}
	if r.bundles != nil {
		r.Failf("OPERAND_BUNDLE record without a following call")
	}
	if len(r.locations)+len(r.attached) > 0 {
		side := r.MakeSide()
		side.LocationAt, side.Locations = r.slabs.locationAt.Keep(r.locationAt), r.slabs.locations.Keep(r.locations)
		side.AttachedAt, side.Attached = r.slabs.attachedAt.Keep(r.attachedAt), r.slabs.attached.Keep(r.attached)
	}
	if !r.FinishBody() {
		return
	}
	index := r.Function.Value().Index()
	r.Layout.Constants[index] = r.RefSlab.Keep(r.bodyConstants)
	*r.Store.Attachments(&r.Function.Global) = r.slabs.attached.Keep(r.functionAttachments)
	if l := &r.layout; !l.isEmpty() {
		if l.metadata != nil {
			r.ResolveRefs(l.metadata.entries)
		}
		original := r.slabs.layouts.New()
		*original, r.module.layout.bodies[index] = *l, original
	}
}

// readRecord reads a record or a nested block, and reports whether it was an instruction.
func (r *bodyReader) readRecord() bool {
	switch r.Code {
	case llvm.FuncCmp:
		r.ReadCompare().Form |= codec.FormOldCode
	case llvm.FuncSelect:
		ifTrue, ifFalse := r.ReadTypedValue(), r.ReadValue()
		r.AddInst(module.OpSelect, ifTrue.Type, 3, r.ReadValue(), ifTrue.Ref, ifFalse).Form |= codec.FormOldCode
	case llvm.FuncShuffleVec:
		r.readShuffleVector()
	case llvm.FuncSwitch:
		r.readSwitch()
	case llvm.FuncUnOp:
		x := r.ReadTypedValue()
		readUnaryOpcode(r.Reader)
		r.ReadOptionalFlags(r.AddInst(module.OpFNeg, x.Type, 1, x.Ref, 0, 0))
	case llvm.FuncFreeze:
		x := r.ReadTypedValue()
		r.AddInst(module.OpFreeze, x.Type, 1, x.Ref, 0, 0)
	case llvm.FuncVAArg:
		list := r.ReadValueOfType(r.ReadTypeIndex())
		r.AddInst(module.OpVAArg, r.ReadTypeIndex(), 1, list, 0, 0)
	case llvm.FuncExtractVal, llvm.FuncInsertVal:
		r.readAggregateInst()
	case llvm.FuncGEP, llvm.FuncGEPOld, llvm.FuncInboundsGEPOld:
		r.readGetElementPtr()
	case llvm.FuncAlloca:
		r.readAlloca()
	case llvm.FuncLoad, llvm.FuncLoadAtomic:
		r.readLoad()
	case llvm.FuncStore, llvm.FuncStoreAtomic, llvm.FuncStoreOld, llvm.FuncStoreAtomicOld:
		r.readStore()
	case llvm.FuncFence:
		r.readOrderingAndScope(r.AddInst(module.OpFence, 0, 0, 0, 0, 0))
	case llvm.FuncCmpXchg, llvm.FuncCmpXchgOld:
		r.readCmpXchg()
	case llvm.FuncAtomicRMW, llvm.FuncAtomicRMWOld:
		r.readAtomicRMW()
	case llvm.FuncCall:
		r.readCall()
	case llvm.FuncInvoke:
		r.readInvoke()
	case llvm.FuncCallBr:
		r.readCallBr()
	case llvm.FuncIndirectBr, llvm.FuncResume, llvm.FuncCleanupRet, llvm.FuncCatchRet, llvm.FuncCatchSwitch:
		r.readOtherTerminator()
	case llvm.FuncLandingPad, llvm.FuncLandingPadOld:
		r.readLandingPad()
	case llvm.FuncCatchPad, llvm.FuncCleanupPad:
		r.readFuncletPad()
	case llvm.FuncDebugLoc:
		r.readLocation()
		return false
	case llvm.FuncDebugLocAgain:
		r.attachLastLocation()
		r.ExpectEnd()
		return false
	case llvm.FuncDebugRecordValue, llvm.FuncDebugRecordValueSimple, llvm.FuncDebugRecordDeclare,
		llvm.FuncDebugRecordDeclareValue, llvm.FuncDebugRecordAssign, llvm.FuncDebugRecordLabel:
		r.readDebugRecord()
		return false
	default:
		if r.ReadCommonInst() {
			return true
		}
		r.readNonInstruction()
		return false
	}
	return true
}

// readUnaryOpcode reads the opcode of fneg, which is the only unary operator.
func readUnaryOpcode(r *codec.Reader) {
	if number := r.ReadUint(); number != 0 {
		r.FailOrMarkUnknown("invalid unary opcode %d, expected 0", number)
	}
}

func (r *bodyReader) readNonInstruction() {
	switch r.Code {
	case llvm.FuncDeclareBlocks:
		r.ReadDeclareBlocks()
	case llvm.FuncOperandBundle:
		r.readOperandBundle()
	case llvm.FuncBlockAddrUsers:
		for r.HasOperand() {
			id := r.ReadUint()
			if id >= uint64(len(r.Values)) || r.Values[id].Ref.Tag() != store.Global {
				r.Failf("value %d is not a function", id)
				return
			}
			r.layout.addressUsers = append(r.layout.addressUsers, r.Values[id].Ref)
		}
	case codec.BlockCode + llvm.BlockConstants:
		if r.HasInsts() || r.layout.metadata != nil {
			r.Failf("constants block after an instruction or a metadata block")
		}
		first := len(r.Values)
		r.constants.readBlock(&r.layout.constantExtra)
		for _, slot := range r.Values[first:] {
			r.bodyConstants = append(r.bodyConstants, slot.Ref)
		}
	case codec.BlockCode + llvm.BlockMetadata:
		if r.HasInsts() || r.layout.metadata != nil {
			r.Failf("metadata block after an instruction or another metadata block")
		}
		r.layout.metadata = r.metadata.readBlock()
	case codec.BlockCode + llvm.BlockValueSymtab:
		r.ReadSymbols(true)
	case codec.BlockCode + llvm.BlockMetadataAttachment:
		r.readAttachments()
	default:
		switch {
		case r.Code < codec.BlockCode && r.IsLaterRelease && !r.IsDeclared():
			r.IsUnknownRecord = true
		case r.Code < codec.BlockCode || r.Code == codec.BlockCode+llvm.BlockInfo:
			r.FailUnexpected()
		default:
			r.layout.opaque = append(r.layout.opaque, r.opaque.readBlock(r.Reader))
		}
	}
}

// The operand counts of a DEBUG_LOC record in successive releases.
const (
	plainLocationLength    = 4
	implicitLocationLength = 5
	atomLocationLength     = 7
)

func (r *bodyReader) readLocation() {
	alloc.Push(&r.locations, store.Location{})
	l := &r.locations[len(r.locations)-1]
	l.Line, l.Column, l.Scope, l.InlinedAt, l.Form = uint32(r.ReadLowBits(math.MaxUint32)), uint32(r.ReadLowBits(math.MaxUint32)), r.readScope(), r.readScope(), plainLocationLength
	if r.HasOperand() {
		l.Implicit, l.Form = r.ReadBool(), implicitLocationLength
	}
	if r.Remaining() >= 2 {
		l.AtomGroup, l.AtomRank, l.Form = r.ReadUint(), uint8(r.ReadLowBits(math.MaxUint8)), atomLocationLength
	}
	if r.HasOperand() {
		l.Extra = uint32(len(r.locations))
		r.MakeSide().SetExtra(-int(l.Extra), r.ReadExtra())
	}
	r.attachLastLocation()
}

func (r *bodyReader) readScope() store.Ref {
	if id := r.ReadUint(); id != 0 {
		return r.metadata.getNode(id - 1)
	}
	return 0
}

// attachLastLocation sets the location of the last instruction to the last location read.
func (r *bodyReader) attachLastLocation() {
	if !r.HasInsts() || len(r.locations) == 0 {
		r.Failf("expected a preceding instruction and DEBUG_LOC record")
		return
	}
	for len(r.locationAt) < len(r.Nodes) {
		r.locationAt = append(r.locationAt, 0)
	}
	r.locationAt[len(r.Nodes)-1] = uint32(len(r.locations))
}

// getMetadataOperand returns the metadata with an ID, for use in an instruction.
func (r *bodyReader) getMetadataOperand(id uint64) store.Ref {
	ref := r.metadata.getMetadata(id)
	if ref.Tag() == store.Pending {
		if ref.Index() < len(r.Values) {
			return r.Values[ref.Index()].Ref
		}
		r.MarkUnresolved(len(r.Nodes))
	}
	return ref
}

// nullMetadataID is what LLVM writes for a null operand of a debug record, such as a missing location.
const nullMetadataID = math.MaxUint32

// readDebugRecord reads a debug record, which follows its instruction in the file but precedes it in the IR.
func (r *bodyReader) readDebugRecord() {
	if !r.HasInsts() || r.Side != nil && r.Side.Symbols != nil || len(r.attached) > 0 || r.bundles != nil {
		r.Failf("expected directly after an instruction")
		return
	}
	r.hasDebugRecords = true
	next := func() store.Ref {
		id := r.ReadUint()
		if id == nullMetadataID {
			return 0
		}
		return r.getMetadataOperand(id)
	}
	op, form, location := module.OpDbgValue, uint8(codec.FormDecoded), next()
	if r.Code == llvm.FuncDebugRecordLabel {
		op, r.Refs = module.OpDbgLabel, append(r.Refs, next())
	} else if variable, expression := next(), next(); r.Code == llvm.FuncDebugRecordValueSimple {
		r.Refs = append(r.Refs, r.ReadTypedValue().Ref, variable, expression)
	} else {
		r.Refs, form = append(r.Refs, next(), variable, expression), form|codec.FormVariant
	}
	switch r.Code {
	case llvm.FuncDebugRecordDeclare:
		op = module.OpDbgDeclare
	case llvm.FuncDebugRecordDeclareValue:
		op = module.OpDbgDeclareValue
	case llvm.FuncDebugRecordAssign:
		id, expression, address := next(), next(), next()
		op, r.Refs = module.OpDbgAssign, append(r.Refs, id, address, expression)
	}
	r.PushRef(location)
	offset := len(r.Nodes) - 1
	r.InsertBeforeLast(op).Form = form
	if len(r.locationAt) > offset {
		r.locationAt = append(r.locationAt[:offset], 0, r.locationAt[offset])
	}
	if r.HasOperand() {
		r.MakeSide().SetExtra(offset, r.ReadExtra())
	}
}

// readAttachments reads the block of the function's attachments, which was just entered.
func (r *bodyReader) readAttachments() {
	if r.hasAttachments || !r.HasInsts() {
		r.Failf("expected only one METADATA_ATTACHMENT block, after the instructions")
		return
	}
	first := int(r.Blocks[0].First)
	count := len(r.Nodes) - first
	r.insts = r.insts[:0]
	if r.hasDebugRecords {
		for i := first; i < len(r.Nodes); i++ {
			if !module.Opcode(r.Nodes[i].Op).IsDebugRecord() {
				r.insts = append(r.insts, int32(i))
			}
		}
		count = len(r.insts)
	}
	r.hasAttachments, r.attachedAt = true, alloc.Reserve(r.attachedAt, len(r.Nodes))
	for r.Next() {
		if r.Code != llvm.MetadataAttachment {
			r.SkipUnknown()
			continue
		}
		if r.Remaining()%2 == 0 {
			r.functionAttachments = r.metadata.readAttachments(r.functionAttachments, false)
			continue
		}
		node := first + int(r.ReadAtMost(uint64(count-1)))
		if r.hasDebugRecords {
			node = int(r.insts[node-first])
		}
		r.attachedAt = alloc.Extend(r.attachedAt, node+1)
		span, start := &r.attachedAt[node], len(r.attached)
		if span.Len > 0 || start > math.MaxInt32 {
			r.Failf("duplicate attachment record for instruction %d", r.Entry().Ops[0])
		}
		r.attached = r.metadata.readAttachments(r.attached, true)
		*span = store.Span{Start: uint32(start), Len: uint32(len(r.attached) - start)}
	}
	r.layout.emptyAttachments = len(r.functionAttachments)+len(r.attached) == 0
}
