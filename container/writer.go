package container

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

// A writer makes the new contents of one part. Its reader reads the old contents, and offsets refer to those unless
// stated otherwise.
type writer struct {
	*reader
	*rewriter
	changes []change // in file order
	output  []byte
	moves   []move // in file order
}

// A change is the new contents of a child.
type change struct {
	child  *Part
	offset uint64
	data   []byte
}

// A move states that the bytes from oldOffset up to the next move are at newOffset in the output.
type move struct{ oldOffset, newOffset uint64 }

// An extent is a byte range that keeps its alignment, and whose bytes are replaced unless data is nil.
type extent struct {
	offset, size, align uint64
	data                []byte
}

// findChange returns the new contents of the child of size bytes at offset, if it has changed.
func (w *writer) findChange(offset, size uint64) (data []byte, ok bool) {
	i, ok := slices.BinarySearchFunc(w.changes, offset, func(c change, offset uint64) int { return cmp.Compare(c.offset, offset) })
	if !ok || uint64(len(w.changes[i].child.Data)) != size {
		return nil, false
	}
	return w.changes[i].data, true
}

// newExtent returns an extent with the new contents of the child that it covers, if that has changed.
func (w *writer) newExtent(offset, size, align uint64) extent {
	data, ok := w.findChange(offset, size)
	if ok && data == nil {
		data = []byte{}
	}
	return extent{offset, size, align, data}
}

// getChangedExtents returns an unaligned extent for each changed child.
func (w *writer) getChangedExtents() (extents []extent) {
	for _, c := range w.changes {
		extents = append(extents, w.newExtent(c.offset, uint64(len(c.child.Data)), 1))
	}
	return extents
}

// copyExtents fills the output with the part's bytes and the replacements of extents. Zeros that only align an extent
// are recomputed, and all other bytes between the extents are kept.
func (w *writer) copyExtents(extents []extent) {
	slices.SortStableFunc(extents, func(a, b extent) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.size, b.size)) })
	capacity := len(w.Data)
	for _, c := range w.changes {
		capacity += len(c.data)
	}
	w.output = make([]byte, 0, capacity)
	var position, replacedEnd uint64
	for _, e := range extents {
		if !w.checkRange("section", e.offset, e.size) {
			return
		}
		end := e.offset + e.size
		if e.offset < position {
			if e.data != nil || e.offset < replacedEnd && e.size > 0 {
				w.rejectOverlap(e.offset)
				return
			}
			w.output = append(w.output, w.Data[position:max(position, end)]...)
			position = max(position, end)
			continue
		}
		// The old offset bounds the alignment, and so the padding, whatever the header states.
		align, gap := max(min(e.align, e.offset&-e.offset), 1), w.Data[position:e.offset]
		if uint64(len(gap)) >= align || !isZero(gap) || uint64(len(w.output)) == position {
			w.output = append(w.output, gap...)
		}
		if uint64(len(w.output)) != e.offset {
			w.output = appendPadding(w.output, align, 0)
		}
		w.moves = append(w.moves, move{e.offset, uint64(len(w.output))})
		if e.data == nil {
			w.output = append(w.output, w.Data[e.offset:end]...)
		} else {
			w.output, replacedEnd = append(w.output, e.data...), end
			w.moves = append(w.moves, move{end, uint64(len(w.output))})
		}
		position = end
	}
	w.output = append(w.output, w.Data[position:]...)
}

// mapOffset returns the offset in the output of the byte at offset.
func (w *writer) mapOffset(offset uint64) uint64 {
	next := sort.Search(len(w.moves), func(i int) bool { return w.moves[i].oldOffset > offset })
	if next == 0 {
		return offset
	}
	mapped := w.moves[next-1].newOffset + offset - w.moves[next-1].oldOffset
	if next < len(w.moves) {
		return min(mapped, w.moves[next].newOffset) // offset is inside an extent that has shrunk
	}
	return mapped
}

// writeBytes overwrites the output's copy of the field at offset.
func (w *writer) writeBytes(offset uint64, data []byte) {
	if !w.checkRange("field", offset, uint64(len(data))) {
		return
	}
	if start := w.mapOffset(offset); start+uint64(len(data)) <= uint64(len(w.output)) {
		copy(w.output[start:], data)
	} else {
		w.setError(offset, "a field of the %s container overlaps a stream", w.Format)
	}
}

// writeUint overwrites the output's copy of the unsigned integer of size bytes at offset.
func (w *writer) writeUint(offset, size, value uint64) {
	var buffer [8]byte
	w.writeBytes(offset, w.appendUint(buffer[:0], size, value))
}

// appendUint appends an unsigned integer of up to 8 bytes.
func (w *writer) appendUint(data []byte, size, value uint64) []byte {
	if size < 8 && value>>(8*size) != 0 {
		w.setError(0, "value %d exceeds a %d-bit field of the %s container", value, 8*size, w.Format)
	}
	var buffer [8]byte
	if w.order == binary.BigEndian {
		return append(data, binary.BigEndian.AppendUint64(buffer[:0], value)[8-size:]...)
	}
	return append(data, binary.LittleEndian.AppendUint64(buffer[:0], value)[:size]...)
}

// updateOffset maps the field of size bytes at offset, which holds an offset relative to base.
func (w *writer) updateOffset(offset, size, base uint64) {
	w.writeUint(offset, size, w.mapOffset(base+w.readUint(offset, size))-w.mapOffset(base))
}

// updateRange updates two fields of size bytes, which hold the offset, relative to base, and the size of a child.
func (w *writer) updateRange(offsetField, sizeField, size, base uint64) {
	w.updateOffset(offsetField, size, base)
	if data, ok := w.findChange(base+w.readUint(offsetField, size), w.readUint(sizeField, size)); ok {
		w.writeUint(sizeField, size, uint64(len(data)))
	}
}

// mapSymbolOffset returns the new value of an offset into a replaced section, which must be its start or its end.
func (w *writer) mapSymbolOffset(entry, offset, oldSize uint64, data []byte) uint64 {
	if offset != 0 && offset != oldSize {
		w.setError(entry, "cannot replace a section of %d bytes that has a symbol at offset %d", oldSize, offset)
	} else if offset != 0 {
		return uint64(len(data))
	}
	return 0
}

func (w *writer) rejectOverlap(offset uint64) {
	w.setError(offset, "cannot replace bytes that two sections of the %s container share", w.Format)
}

// rejectRelocations reports the relocations at offset, which apply to or refer to a replaced section.
func (w *writer) rejectRelocations(offset uint64) {
	w.setError(offset, "cannot replace a section that relocations depend on")
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) / align * align }

// appendPadding appends fill until the length of data is a multiple of align.
func appendPadding(data []byte, align uint64, fill byte) []byte {
	for range alignUp(uint64(len(data)), align) - uint64(len(data)) {
		data = append(data, fill)
	}
	return data
}

func isZero(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }
