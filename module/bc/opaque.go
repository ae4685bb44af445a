package bc

import (
	"bytes"
	"math"
	"slices"
	"unsafe"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// opaqueItem is a block or a record that the IR does not model.
type opaqueItem struct {
	code  uint32 // or block ID
	width uint32 // of a block's abbreviation IDs; 0 for a record
	// contents is the blob of a record, or the bytes of a block. Those use no abbreviation from BLOCKINFO, since the
	// encoder writes a different one.
	contents []byte
	ops      []uint64 // of a record
}

// An opaqueReader allocates from slabs, because a module may have thousands of small blocks.
type opaqueReader struct {
	items    alloc.Slab[opaqueItem]
	contents alloc.Slab[byte]
}

// readItem reads the current record, or the block that was just entered. The caller must check stream.Err.
func (r *opaqueReader) readItem(stream *records.Reader) *opaqueItem {
	return r.visitItem(stream, func(*records.Entry) {})
}

// visitItem is readItem, and calls visit for each entry within a block.
func (r *opaqueReader) visitItem(stream *records.Reader, visit func(*records.Entry)) *opaqueItem {
	o, e := r.items.New(), stream.Entry()
	if e.Kind == records.Record {
		o.code, o.ops, o.contents = e.Code, slices.Clone(e.Ops), bytes.Clone(e.Blob)
		return o
	}
	o.code, o.width = e.Block, e.Width
	if stream.Abbrev(records.FirstAbbrev) != nil {
		o.transcode(records.NewWriter(records.LLVMHeader()), stream, visit)
		return o
	}
	o.contents = r.contents.Keep(stream.BlockContents())
	for stream.Next() && e.Kind != records.End {
		visit(e)
		if e.Kind == records.Enter { // it may use BLOCKINFO, unlike the entries so far
			w, prefix := records.NewWriter(records.LLVMHeader()), o.open()
			for prefix.Next() && prefix.Depth() == 1 {
				w.WriteEntry(prefix.Entry())
			}
			o.transcode(w, stream, visit)
			break
		}
	}
	return o
}

// inheritedAbbrevLimit bounds the abbreviation IDs that are copied into each block, so that many small blocks stay
// small. A record whose abbreviation is not copied is written unabbreviated.
const inheritedAbbrevLimit = records.FirstAbbrev + 12

// transcode copies the Enter entry at which stream is to w, and what follows until all blocks of w have ended. It turns
// inherited abbreviations into local definitions, and makes the result the contents of o.
func (o *opaqueItem) transcode(w *records.Writer, stream *records.Reader, visit func(*records.Entry)) {
	for e := stream.Entry(); ; visit(e) {
		if e.Kind == records.Enter && e.Block == llvm.BlockInfo {
			stream.Skip()
		} else {
			w.WriteEntry(e)
		}
		for id := uint32(records.FirstAbbrev); e.Kind == records.Enter && e.Width > 2 && id < inheritedAbbrevLimit && stream.Abbrev(id) != nil; id++ {
			w.Define(stream.Abbrev(id))
		}
		if w.Depth() == 0 || !stream.Next() {
			break
		}
	}
	data, _ := w.Bytes() // after an error the contents are empty, which is an error if they are ever written
	copied := records.NewReader(data)
	copied.Next()
	o.contents = copied.BlockContents()
}

// open returns a reader of a stream that has only the block o.
func (o *opaqueItem) open() *records.Reader {
	w := records.NewWriter(records.LLVMHeader())
	o.write(w)
	const unlimited = math.MaxInt32 // the block was within the limits of its own stream
	return records.NewReader(w.Written(), records.WithLimits(records.Limits{Nesting: unlimited, Abbrevs: unlimited, OperandsPerByte: unlimited}))
}

// visitRecords calls visit for each record in the block o. The slice ops is valid until the next call.
func (o *opaqueItem) visitRecords(visit func(code uint32, ops []uint64)) {
	stream := o.open()
	for e := stream.Entry(); stream.Next(); {
		if e.Kind == records.Record {
			visit(e.Code, e.Ops)
		}
	}
}

func (o *opaqueItem) write(stream *records.Writer) {
	switch {
	case o.width != 0:
		stream.CopyBlock(o.code, o.width, o.contents)
	case o.contents != nil:
		stream.RecordBlob(records.Unabbreviated, o.code, o.ops, o.contents)
	default:
		stream.Record(records.Unabbreviated, o.code, o.ops)
	}
}

// isBlock reports whether o is a block with one of the IDs.
func (o *opaqueItem) isBlock(ids ...uint32) bool { return o.width != 0 && slices.Contains(ids, o.code) }

// getBlob returns blob, which a record of the block o has, as a string. That shares the memory of o if the record is the
// last one, as in a string table.
func (o *opaqueItem) getBlob(blob []byte) string {
	const endSize = 4 // the word that ends the block
	if start := len(o.contents) - endSize - (len(blob)+3)&^3; start >= 0 && bytes.HasPrefix(o.contents[start:], blob) {
		return unsafe.String(&o.contents[start], len(blob))
	}
	return string(blob)
}

// String returns the description of o that the callback of [WithLeftOut] receives.
func (o *opaqueItem) String() string {
	switch {
	case o.isBlock(llvm.BlockUseList):
		return "use-list order"
	case o.isBlock(llvm.BlockSymtab):
		return "symbol table"
	case o.width != 0:
		return llvm.Format.BlockName(uint64(o.code))
	default:
		return "module record " + llvm.Format.RecordName(llvm.BlockModule, uint64(o.code))
	}
}

// readBlock is readItem for a block within a module. An edit drops the block, which is safe for an unknown one only if it
// is a vendor's addition to a known release.
func (r *opaqueReader) readBlock(reader *codec.Reader) *opaqueItem {
	if llvm.Format.Block(reader.Code-codec.BlockCode) == nil {
		reader.NoteUnknownEntry(reader.IsLaterRelease)
	}
	item := r.readItem(reader.Stream)
	reader.CheckStream()
	return item
}
