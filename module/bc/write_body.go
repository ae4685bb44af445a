package bc

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// bodyWriter writes function bodies on one goroutine.
type bodyWriter struct {
	*codec.Writer
	module          *moduleWriter
	constants       constantWriter
	metadata        metadataWriter
	insts           []int32 // scratch space of writeAttachments
	lastLocation    *store.Location
	hasDebugRecords bool // in the instructions that were written last
}

func (w *moduleWriter) newBodyWriter(writer *codec.Writer) codec.BodyWriter {
	body := &bodyWriter{Writer: writer, module: w, constants: constantWriter{Writer: writer, module: w}}
	body.metadata = w.metadata.fork(writer)
	return body.writeBody
}

func (w *bodyWriter) writeBody() {
	layout := w.module.layout.bodies[w.Function.Value().Index()]
	if layout == nil {
		layout = new(bodyLayout)
	}
	w.WriteDeclareBlocks()
	if constants := w.BodyConstants(); len(constants) > 0 {
		w.constants.writeBlock(constants, layout.constantExtra)
	}
	if block := layout.metadata; block != nil {
		w.metadata.assignIDs(block.entries)
		defer w.metadata.restoreIDs(block.entries)
		w.Stream.Enter(llvm.BlockMetadata, metadataWidth)
		w.metadata.writeEntries(block)
		w.Stream.End()
	}
	w.writeInsts()
	w.CurrentNode = -1
	if len(layout.addressUsers) > 0 {
		w.constants.putValueIDs(layout.addressUsers...)
		w.Emit(w.InstAbbrevs, llvm.FuncBlockAddrUsers)
	}
	w.WriteLocalSymbols()
	w.writeAttachments(layout.emptyAttachments)
	for _, block := range layout.opaque {
		block.write(w.Stream)
	}
}

// writeInsts writes the instructions, each followed by its location and its debug records.
func (w *bodyWriter) writeInsts() {
	w.lastLocation, w.hasDebugRecords = nil, false
	nodes, hasLocations := w.Body.Nodes, w.Body.Side != nil && len(w.Body.Side.Locations) > 0
	recordCount := 0 // of the debug records that precede the instruction in the IR
	for k, i := range w.Order {
		n := &nodes[i]
		if module.Opcode(n.Op).IsDebugRecord() {
			recordCount++
			continue
		}
		w.CurrentNode = int(i)
		w.EmitInst(n, w.putInst(n))
		if hasLocations || recordCount > 0 {
			w.writeDebugInfo(w.Order[k-recordCount : k])
			recordCount = 0
		}
	}
}

// writeDebugInfo writes the location of the current instruction, and then the debug records with the given indices.
func (w *bodyWriter) writeDebugInfo(debugRecords []int32) {
	if l := w.Body.Side.Location(w.CurrentNode); l != nil {
		w.writeLocation(l)
	}
	for _, i := range debugRecords {
		w.CurrentNode, w.hasDebugRecords = int(i), true
		n := &w.Body.Nodes[i]
		w.EmitInst(n, w.putDebugRecord(n))
	}
}

func (w *bodyWriter) getForm(n *store.Node) uint8 {
	return chooseForm(w.module.release, w.Store.Inexact, n)
}

func (w *bodyWriter) putInst(n *store.Node) uint32 {
	switch codec.GetOpcodeFamily(n.Op) {
	case module.OpAdd:
		return w.PutBinary(n)
	case module.OpTrunc:
		return w.PutCast(n)
	case module.OpICmp:
		if code := w.PutCompare(n); n.Form&codec.FormOldCode == 0 {
			return code
		}
		return llvm.FuncCmp
	case module.OpSelect:
		if n.Form&codec.FormOldCode == 0 || n.Flags != 0 {
			return w.PutSelect(n)
		}
		w.PutTypedValue(n.Args[1])
		w.PutValue(n.Args[2])
		w.PutValue(n.Args[0])
		return llvm.FuncSelect
	case module.OpExtractElement:
		return w.PutExtractElement(n)
	case module.OpInsertElement:
		return w.PutInsertElement(n)
	case module.OpShuffleVector:
		w.PutTypedValue(n.Args[0])
		w.PutValue(n.Args[1])
		w.PutTypedValue(n.Args[2])
		return llvm.FuncShuffleVec
	case module.OpPhi:
		return w.PutPhi(n)
	case module.OpRet:
		return w.PutRet(n)
	case module.OpBr:
		return w.PutBr(n)
	case module.OpSwitch:
		return w.putSwitch(n)
	case module.OpUnreachable:
		return llvm.FuncUnreachable
	case module.OpFNeg:
		w.PutTypedValue(n.Args[0])
		w.Put(0)
		w.PutOptionalFlags(n)
		return llvm.FuncUnOp
	case module.OpFreeze:
		w.PutTypedValue(n.Args[0])
		return llvm.FuncFreeze
	case module.OpVAArg:
		w.PutType(w.TypeOf(n.Args[0]))
		w.PutValue(n.Args[0])
		w.PutType(n.Type)
		return llvm.FuncVAArg
	case module.OpExtractValue, module.OpInsertValue:
		return w.putAggregateInst(n)
	case module.OpGetElementPtr:
		return w.putGetElementPtr(n)
	case module.OpAlloca:
		return w.putAlloca(n)
	case module.OpLoad:
		return w.putLoad(n)
	case module.OpStore:
		return w.putStore(n)
	case module.OpFence:
		w.putOrderingAndScope(n)
		return llvm.FuncFence
	case module.OpCmpXchg:
		return w.putCmpXchg(n)
	case module.OpAtomicRMW:
		return w.putAtomicRMW(n)
	case module.OpCall:
		return w.putCall(n)
	case module.OpInvoke:
		return w.putInvoke(n)
	case module.OpCallBr:
		return w.putCallBr(n)
	case module.OpLandingPad:
		return w.putLandingPad(n)
	case module.OpCatchPad, module.OpCleanupPad:
		return w.putFuncletPad(n)
	}
	return w.putOtherTerminator(n)
}

func (w *bodyWriter) writeLocation(l *store.Location) {
	if l == w.lastLocation {
		w.Emit(w.InstAbbrevs, llvm.FuncDebugLocAgain)
		return
	}
	w.lastLocation = l
	count := int(l.Form)
	if count == 0 {
		count = max(locationRecordLength(w.module.release), getMinLocationLength(l)) // an earlier release ignores the extra operands
	}
	w.Ops = append(w.Ops,
		uint64(l.Line), uint64(l.Column), w.metadata.getOptionalID(l.Scope), w.metadata.getOptionalID(l.InlinedAt),
		codec.BoolToBit(l.Implicit), l.AtomGroup, uint64(l.AtomRank))[:count]
	if l.Extra != 0 {
		w.Ops = append(w.Ops, w.Body.Side.ExtraOf(-int(l.Extra))...)
	}
	w.Emit(w.InstAbbrevs, llvm.FuncDebugLoc)
}

// getMinLocationLength returns the operand count of the shortest record that can encode l.
func getMinLocationLength(l *store.Location) int {
	switch {
	case l.AtomGroup != 0 || l.AtomRank != 0:
		return atomLocationLength
	case l.Implicit:
		return implicitLocationLength
	}
	return plainLocationLength
}

func (w *bodyWriter) putDebugRecord(n *store.Node) uint32 {
	op, refs := module.Opcode(n.Op), w.Body.Operands(n)
	put := func(operands ...int) {
		for _, k := range operands {
			if refs[k] == 0 {
				w.Put(nullMetadataID)
			} else {
				w.Put(w.metadata.getID(refs[k]))
			}
		}
	}
	put(len(refs) - 1)
	switch op {
	case module.OpDbgLabel:
		put(0)
		return llvm.FuncDebugRecordLabel
	case module.OpDbgAssign:
		put(1, 2, 0, 3, 5, 4)
		return llvm.FuncDebugRecordAssign
	case module.OpDbgDeclare:
		put(1, 2, 0)
		return llvm.FuncDebugRecordDeclare
	case module.OpDbgDeclareValue:
		put(1, 2, 0)
		return llvm.FuncDebugRecordDeclareValue
	}
	put(1, 2)
	// DEBUG_RECORD_VALUE_SIMPLE holds a plain value, and LLVM uses it only for one that is already defined.
	if v := refs[0]; n.Form&codec.FormVariant == 0 && v != 0 && v.Tag() != store.Metadata && !w.metadata.isList(v) &&
		(w.ID(v) < w.NextID || w.metadata.getOptionalID(v) == 0) {
		w.PutTypedValue(v)
		return llvm.FuncDebugRecordValueSimple
	}
	put(0)
	return llvm.FuncDebugRecordValue
}

func (w *bodyWriter) writeAttachments(evenIfNone bool) {
	own, side := *w.Store.Attachments(&w.Function.Global), w.Body.Side
	a, isEntered := w.module.abbrevs.attachments, evenIfNone || len(own) > 0
	if isEntered {
		w.Stream.Enter(llvm.BlockMetadataAttachment, attachmentWidth)
	}
	if len(own) > 0 {
		w.metadata.putAttachments(own)
		w.Emit(a, llvm.MetadataAttachment)
	}
	if side != nil && len(side.Attached) > 0 {
		order := w.Order
		if w.hasDebugRecords { // they have no number
			w.insts = slices.DeleteFunc(append(w.insts[:0], order...), func(i int32) bool { return module.Opcode(w.Body.Nodes[i].Op).IsDebugRecord() })
			order = w.insts
		}
		for number := findAttached(side.AttachedAt, order, 0); number < len(order); number = findAttached(side.AttachedAt, order, number+1) {
			if !isEntered {
				w.Stream.Enter(llvm.BlockMetadataAttachment, attachmentWidth)
				isEntered = true
			}
			w.Put(uint64(number))
			w.metadata.putAttachments(side.Attachments(int(order[number])))
			w.Emit(a, llvm.MetadataAttachment)
		}
	}
	if isEntered {
		w.Stream.End()
	}
}

// findAttached returns the first index from start on at which order has a node with attachments, or len(order).
func findAttached(attachedAt []store.Span, order []int32, start int) int {
	for k, i := range order[start:] {
		if uint(i) < uint(len(attachedAt)) && attachedAt[i].Len > 0 {
			return start + k
		}
	}
	return len(order)
}
