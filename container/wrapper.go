package container

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// wrapperFormat is a stream behind the wrapper header of Apple, Metal and RenderScript.
var wrapperFormat = &format{name: "wrapper", matches: matchMagic(wrapperMagic), parse: parseWrapper, write: writeWrapper}

const (
	wrapperMagic       = "\xde\xc0\x17\x0b"
	wrapperOffsetField = 8
	wrapperSizeField   = 12
	wrapperMinLen      = 16
	wrapperAlign       = 16 // of the whole file, which Apple's tools pad with zeros
)

// findWrappedStreamEnd checks the wrapper header at start, and returns the offset after its stream.
func findWrappedStreamEnd(r *reader, start int) int {
	header := uint64(start)
	offset, size := r.readUint(header+wrapperOffsetField, 4), r.readUint(header+wrapperSizeField, 4)
	if available := uint64(len(r.Data) - start); offset < wrapperMinLen || offset+size > available {
		r.setError(header+wrapperOffsetField, "wrapper header: stream of %d bytes at offset %d is outside the range %d to %d", size, offset, wrapperMinLen, available)
	}
	return int(header + offset + size)
}

func parseWrapper(r *reader) {
	start, end := int(r.readUint(wrapperOffsetField, 4)), findWrappedStreamEnd(r, 0)
	r.header, r.padding = r.Data[:start:start], r.Data[end:]
	r.parsePart(r.appendChild(start, end), bareFormat)
}

func writeWrapper(w *writer) {
	w.output, w.err = appendWrapper(nil, w.header, w.changes[0].data, w.padding)
}

// appendWrapper updates the size in the header and, if the old part was padded to wrapperAlign, the padding.
func appendWrapper(file, header, data, padding []byte) ([]byte, error) {
	order := binary.LittleEndian
	if len(header) < wrapperMinLen || !hasPrefix(header, wrapperMagic) || int(order.Uint32(header[wrapperOffsetField:])) != len(header) {
		return nil, fmt.Errorf("the wrapper header is malformed: expected the magic number %X and the stream offset %d", wrapperMagic, len(header))
	}
	if uint64(len(data)) > math.MaxUint32 {
		return nil, fmt.Errorf("stream size %d exceeds the 32-bit size field of a wrapper header", len(data))
	}
	oldSize := uint64(order.Uint32(header[wrapperSizeField:]))
	wasAligned := (uint64(len(header)+len(padding))+oldSize)%wrapperAlign == 0 && isZero(padding)
	if wasAligned && oldSize != uint64(len(data)) {
		padding = make([]byte, -(len(header)+len(data))&(wrapperAlign-1))
	}
	start := len(file)
	file = append(slices.Grow(file, len(header)+len(data)+len(padding)), header...)
	order.PutUint32(file[start+wrapperSizeField:], uint32(len(data)))
	return append(append(file, data...), padding...), nil
}
