package bc

import (
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// metadataWriter writes blocks of metadata, the module's and those of functions.
type metadataWriter struct {
	*codec.Writer
	module *moduleWriter
	// ids has the metadata ID, plus one, of each string, node and value, by the tag and index of its reference.
	ids         [store.NumTags][]uint32
	count       uint32
	shadowedIDs []uint32
	lengths     bitstream.Writer
	blob        []byte
}

// fork returns a writer for bodies, once the module's metadata is numbered.
func (w *metadataWriter) fork(writer *codec.Writer) metadataWriter {
	fork := metadataWriter{Writer: writer, module: w.module, count: w.count, ids: w.ids}
	for tag, ids := range w.ids {
		if writer.IsConcurrent {
			fork.ids[tag] = slices.Clone(ids)
		}
	}
	return fork
}

// assignIDs gives entries the next metadata IDs. A duplicate value keeps its first ID, so that earlier uses do not
// become forward references.
func (w *metadataWriter) assignIDs(entries []store.Ref) {
	outer := uint32(0) // the number of module-level IDs, which a function's block may shadow
	w.shadowedIDs = w.shadowedIDs[:0]
	if w.Function != nil {
		outer = w.count
	}
	for _, ref := range entries {
		ids := &w.ids[ref.Tag()]
		if ref.Index() >= len(*ids) {
			*ids = alloc.Extend(*ids, ref.Index()+1)
		}
		w.count++
		if w.Function != nil {
			w.shadowedIDs = append(w.shadowedIDs, (*ids)[ref.Index()])
		}
		if id := &(*ids)[ref.Index()]; *id <= outer {
			*id = w.count
		}
	}
}

// restoreIDs undoes assignIDs for the entries of a function's block.
func (w *metadataWriter) restoreIDs(entries []store.Ref) {
	for k, ref := range slices.Backward(entries) {
		w.ids[ref.Tag()][ref.Index()] = w.shadowedIDs[k]
	}
	w.count -= uint32(len(entries))
}

// getOptionalID returns the metadata ID of ref plus one, or 0 if it has none.
func (w *metadataWriter) getOptionalID(ref store.Ref) uint64 {
	if ids := w.ids[ref.Tag()]; ref.Index() < len(ids) {
		return uint64(ids[ref.Index()])
	}
	return 0
}

func (w *metadataWriter) getID(ref store.Ref) uint64 {
	id := w.getOptionalID(ref)
	if id == 0 {
		w.Failf("a required metadata operand is null or was removed")
	}
	return id - 1
}

func (w *metadataWriter) isString(ref store.Ref) bool {
	return ref.Tag() == store.Metadata && w.Store.Metadata.Nodes[ref.Index()].IsString
}

// writeEntries writes the strings, nodes and values of a block that the caller has entered.
func (w *metadataWriter) writeEntries(b *metadataBlock) {
	entries := b.entries
	if !b.oldStrings {
		entries = w.writeStrings(entries)
	}
	var index []uint64
	var indexFrom, last uint64
	// LLVM's lazy reader needs all strings in one record before the index.
	if b.hasIndex && !b.oldNodes && !slices.ContainsFunc(entries, w.isString) {
		w.Ops = append(w.Ops, 0, 0)
		w.Emit(w.module.abbrevs.metadata, llvm.MetadataIndexOffset)
		indexFrom, last, index = w.Stream.Pos(), w.Stream.Pos(), make([]uint64, 0, len(entries))
	}
	for len(entries) > 0 {
		if index != nil {
			index, last = append(index, w.Stream.Pos()-last), w.Stream.Pos()
		}
		if !b.oldStrings && w.isString(entries[0]) {
			entries = w.writeStrings(entries)
			continue
		}
		w.writeEntry(entries[0], b)
		entries = entries[1:]
	}
	if index != nil {
		offset := w.Stream.Pos() - indexFrom
		w.Stream.Patch32(indexFrom-64, uint32(offset))
		w.Stream.Patch32(indexFrom-32, uint32(offset>>32))
		w.Ops = append(w.Ops, index...)
		w.Emit(w.module.abbrevs.metadata, llvm.MetadataIndex)
	}
}

// writeStrings writes the leading strings of entries as one record, and returns the remaining entries.
func (w *metadataWriter) writeStrings(entries []store.Ref) []store.Ref {
	count, size, table := 0, 0, &w.Store.Metadata
	w.lengths.Truncate(0)
	for ; count < len(entries) && w.isString(entries[count]); count++ {
		length := table.Nodes[entries[count].Index()].At.Len
		w.lengths.VBR(uint64(length), 6)
		size += int(length)
	}
	if count == 0 {
		return entries
	}
	w.lengths.Align(32)
	w.blob = append(slices.Grow(w.blob[:0], len(w.lengths.Bytes())+size), w.lengths.Bytes()...)
	offset := len(w.blob)
	for _, ref := range entries[:count] {
		w.blob = append(w.blob, table.Text(&table.Nodes[ref.Index()])...)
	}
	w.Stream.RecordBlob(stringsAbbrev, llvm.MetadataStrings, append(w.Ops, uint64(count), uint64(offset)), w.blob)
	return entries[count:]
}

func (w *metadataWriter) writeEntry(ref store.Ref, b *metadataBlock) {
	a, table := w.module.abbrevs.metadata, &w.Store.Metadata
	if ref.Tag() != store.Metadata {
		w.Emit(a, w.putValueOrList(ref))
		return
	}
	switch n := &table.Nodes[ref.Index()]; {
	case n.IsString:
		w.EmitText(a, llvm.MetadataStringOld, table.Text(n))
	case b.oldNodes && n.Schema == debuginfo.Tuple:
		for k := range n.Len() {
			w.putOldOperand(store.Ref(table.Operand(n, k)))
		}
		w.Emit(a, llvm.MetadataOldNode+uint32(codec.BoolToBit(b.fnNodeTuples[ref])))
	default:
		w.Emit(a, w.putNode(n))
	}
}

func (w *metadataWriter) putValueOrList(ref store.Ref) uint32 {
	if !w.isList(ref) {
		w.PutType(w.TypeOf(ref))
		w.Put(uint64(w.ID(ref)))
		if w.ID(ref) == codec.NoID {
			w.Failf("metadata refers to a value that was removed")
		}
		return llvm.MetadataValue
	}
	n := &w.Body.Nodes[ref.Index()]
	if module.Opcode(n.Op) == module.OpLocalTuple {
		for _, member := range w.Body.Operands(n) {
			w.putOldOperand(member)
		}
		return llvm.MetadataOldFnNode
	}
	for _, member := range w.Body.Operands(n) {
		w.Put(w.getID(member))
	}
	return llvm.MetadataArgList
}

func (w *metadataWriter) isList(ref store.Ref) bool {
	return ref.Tag() == store.Inst && module.Opcode(w.Body.Nodes[ref.Index()].Op) >= module.OpArgList
}

// putOldOperand adds an operand of a tuple from before LLVM 3.6.
func (w *metadataWriter) putOldOperand(ref store.Ref) {
	switch {
	case ref.Tag() == store.Metadata || w.isList(ref):
		w.PutType(store.MetadataType)
		w.Put(w.getID(ref))
	case ref == 0 || w.ID(ref) == codec.NoID:
		w.PutType(store.VoidType)
		w.Put(0)
	default:
		w.PutType(w.TypeOf(ref))
		w.Put(uint64(w.ID(ref)))
	}
}

func (w *metadataWriter) putNode(n *store.MetadataNode) uint32 {
	schema := debuginfo.ByID(n.Schema)
	w.Ops = w.Store.Metadata.AppendOperands(w.Ops, n)
	ops := w.Ops
	for refs := schema.Refs; refs != 0; refs &= refs - 1 {
		k := bits.TrailingZeros64(refs)
		if k >= len(ops) {
			break
		}
		if schema.NonNullRefs>>k&1 != 0 {
			ops[k] = w.getID(store.Ref(ops[k]))
		} else {
			ops[k] = w.getOptionalID(store.Ref(ops[k]))
		}
	}
	for k := len(schema.Fields); schema.RestRefs && k < len(ops); k++ {
		ops[k] = w.getOptionalID(store.Ref(ops[k]))
	}
	if schema.HasSuffix() {
		w.Ops = schema.ToRecordOrder(ops)
	}
	return schema.Code
}

// putAttachments adds pairs of a kind and a node.
func (w *metadataWriter) putAttachments(list []store.Attachment) {
	for _, a := range list {
		w.Ops = append(w.Ops, w.module.getKindID(a.Kind), w.getID(a.Node))
	}
}
