package bc

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// metadataReader reads blocks of metadata, the module's and those of functions.
type metadataReader struct {
	*codec.Reader
	module *moduleReader
	// ids has the module's metadata and then the current function's, by ID. A value used as metadata is its own
	// reference.
	ids       []store.Ref
	block     *metadataBlock
	blockSlab alloc.Slab[metadataBlock]
	buffer    metadataBuffer

	forwardRefs     []metadataForwardRef // in operands of nodes
	listForwardRefs []listForwardRef     // in operands of function-local tuples
	maxForwardRef   struct {
		id       uint64
		position codec.OperandPosition
	}
	ops []uint64
}

type metadataForwardRef struct {
	word *uint32
	id   uint32
}

type listForwardRef struct {
	list    store.Ref
	operand int
	id      uint32
}

// readBlock reads the block that was just entered.
func (r *metadataReader) readBlock() *metadataBlock {
	first, block := len(r.ids), r.Entry().Block
	r.block, r.forwardRefs, r.listForwardRefs, r.maxForwardRef.id = r.blockSlab.New(), r.forwardRefs[:0], r.listForwardRefs[:0], 0
	for r.Next() {
		if block == llvm.BlockMetadataKind && r.Code != llvm.MetadataKind {
			r.SkipUnknown()
			continue
		}
		r.readRecord()
	}
	r.buffer.flush(r.Reader)
	if len(r.forwardRefs)+len(r.listForwardRefs) > 0 && r.maxForwardRef.id >= uint64(len(r.ids)) {
		r.FailAt(r.maxForwardRef.position, fmt.Errorf("metadata %d is never defined", r.maxForwardRef.id))
	}
	if r.Err() != nil {
		return r.block
	}
	for _, f := range r.forwardRefs {
		*f.word = uint32(r.ids[f.id])
		if !isModuleLevel(r.ids[f.id]) {
			*f.word = 0
			r.Failf("a node refers to metadata %d, which is function-local", f.id)
		}
	}
	for _, f := range r.listForwardRefs {
		r.Operands(&r.Nodes[f.list.Index()])[f.operand] = r.ids[f.id]
	}
	r.block.entries = r.RefSlab.Keep(r.ids[first:])
	return r.block
}

// isModuleLevel reports whether ref is a global, a constant or metadata, as opposed to function-local.
func isModuleLevel(ref store.Ref) bool { return ref.Tag()-store.Global <= store.Metadata-store.Global }

var errNestedArgList = errors.New("a !DIArgList cannot contain another list")

func (r *metadataReader) defineMetadata(ref store.Ref) { alloc.Push(&r.ids, ref) }

func (r *metadataReader) readRecord() {
	switch r.Code {
	case llvm.MetadataStrings:
		r.readStrings()
	case llvm.MetadataStringOld:
		r.block.oldStrings = true
		r.defineMetadata(r.buffer.addNode(r.Reader, r.buffer.NewString(r.ReadText())))
	case llvm.MetadataValue:
		r.defineMetadata(r.readValue(r.ReadTypeIndex()))
		r.ExpectEnd()
	case llvm.MetadataOldNode, llvm.MetadataOldFnNode:
		r.readOldNode()
	case llvm.MetadataArgList:
		r.checkScope(true)
		for r.HasOperand() {
			member := r.getMetadata(r.ReadUint())
			r.PushRef(member)
			if member.Tag() == store.Inst { // no instruction has been read, so this is a list
				r.Failf("%v", errNestedArgList)
			}
		}
		r.defineMetadata(r.AddMetadataList(module.OpArgList, store.MetadataType))
	case llvm.MetadataName:
		r.checkScope(false)
		r.readNamedMetadata()
	case llvm.MetadataKind:
		r.checkScope(false)
		r.readKind()
	case llvm.MetadataGlobalDeclAttachment:
		r.checkScope(false)
		r.readGlobalAttachments()
	case llvm.MetadataIndexOffset, llvm.MetadataIndex:
		r.checkScope(false)
		r.block.hasIndex = true
	default:
		r.readNode()
	}
}

// checkScope fails unless the current record is in a function exactly if expectsFunction is set.
func (r *metadataReader) checkScope(expectsFunction bool) {
	if expectsFunction != (r.Function != nil) {
		r.FailUnexpected()
	}
}

// getMetadata returns metadata that is already defined.
func (r *metadataReader) getMetadata(id uint64) store.Ref {
	if id >= uint64(len(r.ids)) {
		r.Failf("metadata %d is not defined", id)
		return 0
	}
	return r.ids[id]
}

// getNode returns a string or node that is already defined.
func (r *metadataReader) getNode(id uint64) store.Ref {
	ref := r.getMetadata(id)
	if ref.Tag() != store.Metadata {
		r.Failf("metadata %d is not a node", id)
		return 0
	}
	return ref
}

// readValue reads the absolute ID of a value that is used as metadata.
func (r *metadataReader) readValue(typ uint32) store.Ref {
	id := r.ReadUint32()
	if uint(id) < uint(len(r.Values)) && r.Values[id].Type != typ || typ == store.VoidType {
		r.Failf("value %d does not have type %s", id, r.TypeAt(typ))
	}
	return r.GetValue(id, typ)
}

func (r *metadataReader) readStrings() {
	count, offset, blob := r.ReadUint(), r.ReadUint(), r.Entry().Blob
	if offset > uint64(len(blob)) || count > offset*8/6 {
		r.Failf("%d string lengths before offset %d do not fit in the blob of %d bytes", count, offset, len(blob))
		return
	}
	r.ExpectEnd()
	lengths, all := bitstream.NewReader(blob[:offset]), r.buffer.NewString(string(blob[offset:]))
	left := uint64(len(blob)) - offset
	r.ids = alloc.Reserve(r.ids, int(count))
	for range count {
		length := lengths.VBR(6)
		if length > left || lengths.Err() != nil {
			r.Failf("string length %d is truncated or exceeds the remaining %d bytes of the blob", length, left)
			return
		}
		all.At.Len = uint32(length)
		r.defineMetadata(r.buffer.addNode(r.Reader, all))
		all.At.Start, left = all.At.Start+all.At.Len, left-length
	}
}

// setOperand stores the reference for metadata id in word, or defers that to the end of the block. operand is the index
// in the record, for error messages.
func (r *metadataReader) setOperand(word *uint32, id uint64, operand int) {
	if id < uint64(len(r.ids)) && isModuleLevel(r.ids[id]) {
		*word = uint32(r.ids[id])
		return
	}
	*word = 0
	alloc.Push(&r.forwardRefs, metadataForwardRef{word, r.trackForwardRef(id, operand)})
}

func (r *metadataReader) trackForwardRef(id uint64, operand int) uint32 {
	if id >= r.maxForwardRef.id {
		r.maxForwardRef.id, r.maxForwardRef.position = id, r.Position().WithOperand(operand)
	}
	return uint32(id)
}

func (r *metadataReader) readNode() {
	var schema *debuginfo.Schema
	ops := r.Entry().Ops
	if r.Code < codec.BlockCode {
		schema = debuginfo.Lookup(uint32(r.Code), ops)
	}
	if schema == nil {
		r.readUnknownNode()
		return
	}
	if schema.HasSuffix() {
		ops = schema.ToNodeOrder(ops)
	}
	if len(ops) > 0 && ops[0] > schema.MaxHeader {
		r.NoteUnknownf("flags %#x in operand 0", ops[0])
	}
	if len(ops) > len(schema.Fields) && !schema.RestRefs {
		if known := schema.CountKnown(ops); known < len(ops) {
			r.NoteUnknownOperands(ops[known:], "")
		}
	}
	node := r.buffer.NewNode(schema.ID, ops)
	words := r.buffer.Words(&node)
	for refs := schema.Refs; refs != 0; refs &= refs - 1 {
		k := bits.TrailingZeros64(refs)
		if k >= len(ops) {
			break
		}
		if bare := schema.NonNullRefs >> k & 1; ops[k]+bare != 0 {
			r.setOperand(node.RefAt(words, k), ops[k]+bare-1, k)
		}
	}
	for k := len(schema.Fields); schema.RestRefs && k < len(ops); k++ {
		if ops[k] != 0 {
			r.setOperand(node.RefAt(words, k), ops[k]-1, k)
		}
	}
	r.defineMetadata(r.buffer.addNode(r.Reader, node))
}

// readUnknownNode reads a record with an unknown code as a node, since every record added since LLVM 4 has been one.
func (r *metadataReader) readUnknownNode() {
	if r.Code >= codec.BlockCode || r.IsDeclared() {
		r.SkipUnknown()
		return
	}
	r.NoteUnknownEntry(true)
	r.ops = append(append(r.ops[:0], 0, r.Code), r.Entry().Ops...)
	r.defineMetadata(r.buffer.addNode(r.Reader, r.buffer.NewNode(debuginfo.GetUnknown().ID, r.ops)))
}

// readOldNode reads a tuple from before LLVM 3.6, whose operands are each a type and the ID of a value or of metadata.
func (r *metadataReader) readOldNode() {
	r.block.oldNodes = true
	ops, local := r.Entry().Ops, false
	var nested []int // the operands that are metadata
	r.Refs = r.Refs[:0]
	for r.HasOperand() {
		var ref store.Ref
		switch typ := r.ReadTypeIndex(); typ {
		case store.VoidType:
			r.ReadUint()
		case store.MetadataType:
			id := r.ReadUint()
			nested, local = append(nested, len(r.Refs)), local || id < uint64(len(r.ids)) && !isModuleLevel(r.ids[id])
		default:
			ref = r.readValue(typ)
			local = local || !isModuleLevel(ref)
		}
		r.PushRef(ref)
	}
	if r.Err() != nil {
		return
	}
	if r.Function != nil && (local || r.Code == llvm.MetadataOldFnNode) {
		list := r.AddMetadataList(module.OpLocalTuple, store.MetadataType)
		for _, k := range nested {
			r.listForwardRefs = append(r.listForwardRefs, listForwardRef{list, k, r.trackForwardRef(ops[2*k+1], 2*k+1)})
		}
		r.defineMetadata(list)
		return
	}
	r.ops = r.ops[:0]
	for _, ref := range r.Refs {
		r.ops = append(r.ops, uint64(ref))
	}
	r.Refs = r.Refs[:0]
	node := r.buffer.NewNode(debuginfo.Tuple, r.ops)
	for _, k := range nested {
		r.setOperand(&r.buffer.Words(&node)[k], ops[2*k+1], 2*k+1)
	}
	ref := r.buffer.addNode(r.Reader, node)
	r.defineMetadata(ref)
	if r.Code == llvm.MetadataOldFnNode {
		if r.block.fnNodeTuples == nil {
			r.block.fnNodeTuples = map[store.Ref]bool{}
		}
		r.block.fnNodeTuples[ref] = true
	}
}

func (r *metadataReader) readNamedMetadata() {
	list := module.NamedMetadata{Name: r.ReadText()}
	if !r.Next() || r.Code != llvm.MetadataNamedNode {
		r.Failf("expected a NAMED_NODE record after the NAME record")
	}
	for r.HasOperand() && r.Err() == nil {
		list.Nodes = append(list.Nodes, r.Store.Value(nil, r.getNode(r.ReadUint())).Metadata())
	}
	if r.Err() == nil {
		r.Store.AddNamedMetadata(list)
		r.block.namedCount++
	}
}

func (r *metadataReader) readKind() {
	id, layout := r.ReadUint(), r.module.layout
	if _, isTaken := r.findKind(id); isTaken {
		r.Failf("duplicate metadata kind %d", id)
	}
	if r.Err() != nil {
		return
	}
	index := len(r.Store.AttachmentKinds)
	if layout.kindIDs == nil && id != uint64(index) {
		r.module.kinds = map[uint64]uint32{}
		for earlier := range uint32(index) {
			r.module.kinds[uint64(earlier)], layout.kindIDs = earlier, append(layout.kindIDs, uint64(earlier))
		}
	}
	if r.module.kinds != nil {
		r.module.kinds[id], layout.kindIDs = uint32(index), append(layout.kindIDs, id)
	}
	r.Store.AttachmentKinds = append(r.Store.AttachmentKinds, r.ReadText())
	r.block.kindCount++
}

// findKind returns the index of the attachment kind with an ID.
func (r *metadataReader) findKind(id uint64) (index uint32, isDefined bool) {
	if r.module.kinds == nil {
		return uint32(id), id < uint64(len(r.Store.AttachmentKinds))
	}
	index, isDefined = r.module.kinds[id]
	return index, isDefined
}

// readAttachments reads pairs of a kind and a node.
func (r *metadataReader) readAttachments(list []store.Attachment, mayBeLocal bool) []store.Attachment {
	for r.HasOperand() {
		id := r.ReadUint()
		kind, isDefined := r.findKind(id)
		if !isDefined {
			r.Failf("metadata kind %d is not defined", id)
		}
		var node store.Ref
		id = r.ReadUint()
		if mayBeLocal && r.isLocalTuple(r.getMetadata(id)) {
			node = r.getMetadata(id)
		} else {
			node = r.getNode(id)
		}
		list = append(list, store.Attachment{Kind: kind, Node: node})
	}
	return list
}

func (r *metadataReader) isLocalTuple(ref store.Ref) bool {
	return ref.Tag() == store.Inst && module.Opcode(r.Nodes[ref.Index()].Op) == module.OpLocalTuple
}

func (r *metadataReader) readGlobalAttachments() {
	var g *module.Global
	id := r.ReadUint()
	if id < uint64(len(r.Values)) && r.Err() == nil {
		g = r.Store.Value(nil, r.Values[id].Ref).Global()
	}
	if g == nil || len(*r.Store.Attachments(g)) > 0 || g.Value().Function() != nil && !g.IsDeclaration() {
		r.Failf("value %d: expected a variable or a function declaration without attachments", id)
		return
	}
	*r.Store.Attachments(g) = r.readAttachments(nil, false)
	r.block.attached = append(r.block.attached, r.Store.Ref(g.Value()))
}
