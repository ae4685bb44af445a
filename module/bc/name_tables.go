package bc

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file reads and writes the blocks that list attachment kinds, operand bundle tags and synchronization scopes.
// Nearly every module of a compiler has the same ones, and they are a fifth of a file of 4 kB. They are therefore
// recognised by their bytes, and written as bytes.

// A nameTable is a block of names whose IDs are their indices. It is shared between modules.
type nameTable struct {
	key     nameTableKey
	names   store.Names
	encoded atomic.Pointer[[]byte] // the contents as the encoder writes them
}

type nameTableKey struct {
	contents     string
	block, width uint32
}

var (
	nameTableCache [64]atomic.Pointer[nameTable]
	nameTableSeed  = maphash.MakeSeed()
)

// maxNameTableSize is the size in bytes of the largest block to cache.
const maxNameTableSize = 4 << 10

// readNameTable returns the names of the block that was just entered. Unless it is in the cache, it calls read, whose
// second result reports whether the IDs are the indices.
func (r *moduleReader) readNameTable(read func() (store.Names, bool)) store.Names {
	contents, e := r.Stream.BlockContents(), r.Entry()
	key := nameTableKey{unsafe.String(unsafe.SliceData(contents), len(contents)), e.Block, e.Width}
	if contents == nil || len(contents) > maxNameTableSize || r.Stream.Abbrev(records.FirstAbbrev) != nil {
		names, _ := read()
		return names
	}
	slot := &nameTableCache[maphash.Bytes(nameTableSeed, contents)%uint64(len(nameTableCache))]
	table := slot.Load()
	if table != nil && table.key == key {
		r.SkipBlock()
	} else {
		// A block with anything unusual has more effects than its names.
		keepOriginal, isUnusual := r.KeepOriginal, false
		r.KeepOriginal = func() {
			isUnusual = true
			keepOriginal()
		}
		names, hasPlainIDs := read()
		r.KeepOriginal = keepOriginal
		if isUnusual || !hasPlainIDs || r.Err() != nil || r.Encoding.Extensions != nil {
			return names
		}
		key.contents = string(contents)
		table = &nameTable{key: key, names: make(store.Names, len(names))}
		for i, name := range names {
			table.names[i] = strings.Clone(name) // the cache must not keep the module's memory
		}
		slot.Store(table)
	}
	r.source.nameTables = append(r.source.nameTables, table)
	return table.names
}

// readNames reads a block whose records are each a name.
func (r *moduleReader) readNames() (names store.Names, hasPlainIDs bool) {
	for r.Next() {
		if r.Code != 1 {
			r.FailUnexpected()
		}
		names = append(names, r.ReadText())
	}
	return names, true
}

// readKindBlock reads a METADATA_KIND block.
func (r *moduleReader) readKindBlock() *metadataBlock {
	if len(r.Store.AttachmentKinds) > 0 {
		return r.metadata.readBlock()
	}
	r.Store.AttachmentKinds = r.readNameTable(func() (store.Names, bool) {
		r.metadata.readBlock()
		return r.Store.AttachmentKinds, r.layout.kindIDs == nil
	})
	return &metadataBlock{kindCount: len(r.Store.AttachmentKinds)}
}

// writeNameTable writes a block that lists names, whose IDs are their indices. It calls writeContents, unless the bytes
// are known.
func (w *moduleWriter) writeNameTable(block, width uint32, names store.Names, writeContents func()) {
	var table *nameTable
	for _, decoded := range w.job.nameTables {
		if decoded.key.block == block && len(names) > 0 && slices.Equal(decoded.names, names) && w.Encoding.Extensions == nil {
			table = decoded
		}
	}
	if table != nil && table.encoded.Load() != nil {
		w.Stream.CopyBlock(block, width, *table.encoded.Load())
		return
	}
	w.Stream.Enter(block, width)
	start := w.Stream.Pos() / 8
	writeContents()
	w.Stream.End()
	if table != nil {
		table.encoded.Store(new(bytes.Clone(w.Stream.Written()[start:])))
	}
}

func (w *moduleWriter) writeNames(block uint32, names store.Names) {
	w.writeNameTable(block, 2, names, func() {
		for _, name := range names {
			w.EmitText(noAbbrevs, 1, name)
		}
	})
}

// writeKindBlock writes a METADATA_KIND block with the next count kinds.
func (w *moduleWriter) writeKindBlock(count int) {
	first := w.remaining.nextKind
	var names store.Names // stays empty unless the IDs are the indices
	if first == 0 && w.layout.kindIDs == nil {
		names = w.Store.AttachmentKinds[:count]
	}
	w.writeNameTable(llvm.BlockMetadataKind, 3, names, func() {
		w.abbrevs.kinds.Define(w.Stream)
		w.writeKinds(count, w.abbrevs.kinds)
	})
	w.remaining.nextKind = first + uint32(count)
}
