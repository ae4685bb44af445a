package records

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
)

// A Writer builds a stream in memory. The first error sticks, and is returned
// by [Writer.Bytes] and [Writer.Err]. It is not safe for concurrent use; see
// [Writer.Fork].
type Writer struct {
	bits bitstream.Writer
	scopes
	// baseDepth is the depth at which the Writer started: 0, unless it is a fork.
	baseDepth int
	// firstBlock is the block that a fork starts with, if its width is not 0.
	firstBlock struct{ block, width uint32 }
	err        error

	// hasFastPath reports that a record may come next and needs neither padding nor a BLOCKINFO update. If so, fastAbbrevs
	// holds the abbreviations whose IDs fit the block's width.
	hasFastPath bool
	fastAbbrevs []*abbrev.Abbrev
}

// updateFastPath updates hasFastPath and fastAbbrevs after the scope has changed.
func (w *Writer) updateFastPath() {
	w.hasFastPath, w.fastAbbrevs = len(w.outer) > w.baseDepth && w.width >= 2 && w.pendingInfo == nil && !w.aligned, nil
	if w.hasFastPath {
		w.fastAbbrevs = w.abbrevs[:min(uint64(len(w.abbrevs)), 1<<w.width-FirstAbbrev)]
	}
}

// NewWriter returns a Writer that has written the header.
func NewWriter(h Header) *Writer {
	w := new(Writer)
	w.Reset(h)
	return w
}

// Reset starts a new stream in the same memory, which overwrites what
// [Writer.Bytes] returned.
func (w *Writer) Reset(h Header) {
	*w = Writer{bits: w.bits, scopes: newScopes(h)}
	w.bits.Truncate(0)
	w.checkError(h.write(&w.bits))
}

// checkError keeps the first error, and reports whether err is nil.
func (w *Writer) checkError(err error) bool {
	if err != nil && w.err == nil {
		w.err = &Error{Offset: w.Pos(), Path: w.Path(), Err: err}
	}
	return err == nil
}

// Err returns the first error, an [*Error], or nil.
func (w *Writer) Err() error { return w.err }

// Bytes returns the stream, once every block has ended. Append any trailing
// bytes to it.
func (w *Writer) Bytes() ([]byte, error) {
	if len(w.outer) > 0 {
		w.checkError(errors.New("the block has no end"))
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.bits.Bytes(), nil
}

// Written returns the bytes so far, in which the lengths of open blocks are not filled in. They are valid until the
// next write.
func (w *Writer) Written() []byte { return w.bits.Bytes() }

// Pos returns the number of bits written, header included.
func (w *Writer) Pos() uint64 { return w.bits.Pos() }

// Grow reserves capacity for n more bytes.
func (w *Writer) Grow(n int) { w.bits.Grow(n) }

// Patch32 replaces the 32 bits at any position, such as a fixed(32) operand that is a placeholder for an offset.
func (w *Writer) Patch32(pos uint64, v uint32) {
	if pos > w.Pos() || w.Pos()-pos < 32 {
		w.checkError(fmt.Errorf("cannot patch 32 bits at bit %d, which are not written yet", pos))
		return
	}
	w.bits.Patch32(pos, v)
}

// Block returns the ID of the innermost open block.
func (w *Writer) Block() uint32 { return w.block }

// Enter starts a block whose abbreviation IDs have the given width, from 1 to
// 32. Afterwards [Writer.Pos] is where its contents start.
func (w *Writer) Enter(block, width uint32) {
	width = w.openBlock(block, width)
	w.push(block, width, w.Pos())
	w.updateFastPath()
}

// openBlock writes what precedes the contents of a block, and returns a valid width.
func (w *Writer) openBlock(block, width uint32) uint32 {
	if !isValidWidth(uint64(width)) {
		w.checkError(newWidthError(uint64(width)))
		width = maxWidth
	}
	if w.baseDepth > 0 && w.Pos() == 0 {
		// The padding depends on where the fork is spliced in.
		w.firstBlock.block, w.firstBlock.width = block, width
	} else {
		w.writeBlockHeader(block, width)
	}
	w.bits.Put(0, wordBits) // the length
	return width
}

func (w *Writer) writeBlockHeader(block, width uint32) {
	if block < 1<<(blockIDWidth-1) && width < 1<<(widthWidth-1) { // one chunk each
		w.bits.Put(enterBlock|uint64(block|width<<blockIDWidth)<<(w.width&63), uint64(w.width)+blockIDWidth+widthWidth)
	} else {
		w.bits.Put(enterBlock, uint64(w.width))
		w.bits.VBR(uint64(block), blockIDWidth)
		w.bits.VBR(uint64(width), widthWidth)
	}
	w.bits.Align(wordBits)
}

// End ends the innermost block and fills in its length.
func (w *Writer) End() {
	if len(w.outer) == w.baseDepth {
		w.checkError(errors.New("there is no open block to end"))
		return
	}
	w.bits.Put(endBlock, uint64(w.width))
	w.bits.Align(wordBits)
	w.closeBlock()
}

// closeBlock leaves the innermost block, whose end marker is written, and fills in its length.
func (w *Writer) closeBlock() {
	words := (w.Pos() - w.bound) / wordBits
	if words > math.MaxUint32 {
		w.checkError(errors.New("the block is longer than 16 GB"))
	}
	w.bits.Patch32(w.bound-wordBits, uint32(words))
	w.pop()
	w.updateFastPath()
}

// checkInBlock reports whether a record or a definition may come next.
func (w *Writer) checkInBlock() bool {
	switch {
	case len(w.outer) == w.baseDepth:
		return w.checkError(errors.New("a record or an abbreviation is outside any block"))
	case w.width < 2:
		return w.checkError(errors.New("a block of width 1 can hold only blocks"))
	}
	return true
}

// Define defines an abbreviation for the rest of the current block and returns
// its ID. In a BLOCKINFO block it is instead for every later block of the ID
// that the last SETBID record named.
func (w *Writer) Define(a *abbrev.Abbrev) uint32 {
	if !w.checkInBlock() {
		return Unabbreviated
	}
	w.bits.Put(defineAbbrev, uint64(w.width))
	w.checkError(a.WriteDefinition(&w.bits))
	if w.aligned {
		w.bits.Align(8)
	}
	id, err := w.defineAbbrev(a)
	w.checkError(err)
	w.updateFastPath()
	return id
}

// Record writes a record with the abbreviation of that ID if there is one and
// the record fits it, and otherwise unabbreviated.
func (w *Writer) Record(id, code uint32, ops []uint64) { w.writeRecord(id, code, ops, true) }

// TryRecord writes a record with the abbreviation of that ID. If there is none
// or the record does not fit it, it writes nothing and returns false.
func (w *Writer) TryRecord(id, code uint32, ops []uint64) bool {
	return w.writeRecord(id, code, ops, false)
}

// RecordBytes is like Record, with one more operand for each byte of tail.
func (w *Writer) RecordBytes(id, code uint32, ops []uint64, tail []byte) {
	if !w.tryWriteRecord(id, code, ops, tail, false) {
		w.tryWriteRecord(Unabbreviated, code, ops, tail, false)
	}
}

// TryRecordBytes is like TryRecord, with one more operand for each byte of tail.
func (w *Writer) TryRecordBytes(id, code uint32, ops []uint64, tail []byte) bool {
	return w.tryWriteRecord(id, code, ops, tail, false)
}

// RecordString is like RecordBytes for a string.
func (w *Writer) RecordString(id, code uint32, ops []uint64, tail string) {
	w.RecordBytes(id, code, ops, readOnlyBytes(tail))
}

// TryRecordString is like TryRecordBytes for a string.
func (w *Writer) TryRecordString(id, code uint32, ops []uint64, tail string) bool {
	return w.TryRecordBytes(id, code, ops, readOnlyBytes(tail))
}

func readOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// RecordBlob writes a record that ends with a blob. A blob needs an
// abbreviation: if the record does not fit that of this ID, it takes another of
// the block's that fits, or defines one.
func (w *Writer) RecordBlob(id, code uint32, ops []uint64, blob []byte) {
	if w.tryWriteRecord(id, code, ops, blob, true) {
		return
	}
	for i := range w.abbrevs {
		if w.tryWriteRecord(FirstAbbrev+uint32(i), code, ops, blob, true) {
			return
		}
	}
	layout := make([]abbrev.Op, len(ops)+1, len(ops)+2)
	for i := range layout {
		layout[i] = abbrev.VBR(6)
	}
	if w.pendingInfo != nil || !w.tryWriteRecord(w.Define(abbrev.New(append(layout, abbrev.Blob())...)), code, ops, blob, true) {
		w.checkError(fmt.Errorf("record %d has a blob, and the block has no free abbreviation ID for it", code))
	}
}

func (w *Writer) tryWriteRecord(id, code uint32, ops []uint64, tail []byte, blob bool) bool {
	if i := uint(id - FirstAbbrev); i < uint(len(w.fastAbbrevs)) && !blob && len(tail) < len(vbr6Encodings) {
		if p := w.fastAbbrevs[i].WritePlan(); p.Code == uint64(code) && p.Array && p.Count == len(ops) {
			return w.writeTextRecord(p, id, ops, tail)
		}
	}
	a := w.Abbrev(id)
	if !w.checkInBlock() || a == nil || uint64(id)>>w.width != 0 || a.HasBlob() != blob ||
		!a.Write(&w.bits, id, w.width, code, ops, tail) {
		return false
	}
	if w.aligned {
		w.bits.Align(8)
	}
	if w.pendingInfo != nil {
		w.updateBlockInfo(code, ops, tail, blob)
	}
	return true
}

// updateBlockInfo passes a record of a BLOCKINFO block to the registry.
func (w *Writer) updateBlockInfo(code uint32, ops []uint64, tail []byte, blob bool) {
	all := append(make([]uint64, 0, 32), ops...)
	if !blob {
		for _, c := range tail {
			all = append(all, uint64(c))
		}
	}
	w.checkError(w.pendingInfo.Apply(code, all))
}

// WriteEntry writes an entry as a [Reader] yields it. It ignores Offset, and
// Block except for Enter.
func (w *Writer) WriteEntry(e *Entry) {
	switch {
	case e.Kind == Record && e.Blob == nil:
		w.Record(e.Abbrev, e.Code, e.Ops)
	case e.Kind == Record:
		w.RecordBlob(e.Abbrev, e.Code, e.Ops, e.Blob)
	case e.Kind == Enter:
		w.Enter(e.Block, e.Width)
	case e.Kind == End:
		w.End()
	case e.Kind == Define && e.Def != nil:
		w.Define(e.Def)
	default:
		w.checkError(fmt.Errorf("an entry (%v) is malformed", e.Kind))
	}
}
