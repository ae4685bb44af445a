package codec

import (
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file handles the records that the IR cannot reproduce: those with an encoding that LLVM reads but never writes,
// and those with something unknown. Either makes the decoder keep a copy of the stream, which is what the encoder writes
// for an unedited module. A pexe has neither.

// Normalize returns replacement, which is how LLVM reads an out-of-range operand.
func (r *Reader) Normalize(replacement uint64) uint64 {
	if r.isPexe {
		r.Failf("value %d is out of range", r.entry.Ops[r.operandIndex-1])
	} else {
		r.KeepOriginal()
	}
	return replacement
}

// ReadLowBits reads an operand of which LLVM uses only the bits of mask.
func (r *Reader) ReadLowBits(mask uint64) uint64 {
	v := r.ReadUint()
	if v&^mask != 0 {
		return r.Normalize(v & mask)
	}
	return v
}

// ReadKnownBits reads a set of flags, and notes those outside mask as unknown.
func (r *Reader) ReadKnownBits(mask uint64) uint64 {
	v := r.ReadUint()
	if v&^mask != 0 {
		r.NoteUnknownBits(v, mask)
	}
	return v & mask
}

// NoteUnknownBits notes the bits of the last operand read, v, that are outside mask. The IR does not store them.
func (r *Reader) NoteUnknownBits(v, mask uint64) {
	if r.isPexe {
		r.failAboveMaximum(v, mask)
		return
	}
	r.NoteUnknownf("flags %#x in operand %d", v&^mask, r.operandIndex-1)
}

// NoteUnknownf notes a part of the current record that prevents encoding after an edit.
func (r *Reader) NoteUnknownf(format string, args ...any) {
	r.addUnknown(store.Unknown{Text: fmt.Sprintf(format, args...) + " of " + r.describeEntry()}, true)
}

// SkipUnknown notes the current record or block, whose code is unknown, and moves past its contents. If the code is that
// of a record that belongs elsewhere, it fails.
func (r *Reader) SkipUnknown() {
	if r.isPexe || r.entry.Kind == records.Record && r.lookupRecord(r.entry) != nil {
		r.FailUnexpected()
		return
	}
	r.NoteUnknownEntry(true)
	if r.entry.Kind != records.Record {
		r.SkipBlock()
	}
}

// NoteUnknownEntry notes the current record or block as a whole.
func (r *Reader) NoteUnknownEntry(blocksEdits bool) {
	r.addUnknown(store.Unknown{Text: r.describeContents(), IsDefault: !blocksEdits}, blocksEdits)
	r.operandIndex = len(r.entry.Ops)
}

// IsDeclared reports whether the format declares the current record.
func (r *Reader) IsDeclared() bool {
	return r.entry.Kind == records.Record && r.lookupRecord(r.entry) != nil
}

func (r *Reader) describeEntry() string {
	block := uint64(r.entry.Block)
	if r.entry.Kind != records.Record {
		return r.format.BlockName(block)
	}
	return fmt.Sprintf("record %s in %s", r.format.RecordName(block, uint64(r.entry.Code)), r.format.BlockName(block))
}

func (r *Reader) describeContents() string {
	switch e := r.entry; {
	case e.Kind != records.Record:
		return r.describeEntry()
	case e.Blob != nil:
		return fmt.Sprintf("%s with operands %v and blob %x", r.describeEntry(), e.Ops, e.Blob)
	default:
		return fmt.Sprintf("%s with operands %v", r.describeEntry(), e.Ops)
	}
}

// NoteUnknownOperands notes the last operands of the current record, which the encoder writes again unchanged. That is
// right after an edit only if they are not references. The description of their owner may be empty.
func (r *Reader) NoteUnknownOperands(ops []uint64, owner string) {
	// In these records an optional reference is an ID plus one. In any other, zero may be the ID of a type or a value.
	block := r.entry.Block
	isZeroNull := block == llvm.BlockModule || block == llvm.BlockMetadata || block == llvm.BlockFunction && r.Code == llvm.FuncDebugLoc
	isDefault := isZeroNull && slices.Max(ops) == 0
	mayBeReference := func(op uint64) bool {
		// No table has more entries than the file has bits. A relative ID may be doubled, or negative modulo 2^32.
		limit := 2 * r.StreamBits
		return (op != 0 || !isZeroNull) && (op <= limit || -op <= limit || op <= math.MaxUint32 && math.MaxUint32-op <= limit)
	}
	text := fmt.Sprintf("operands %v from index %d of %s", ops, len(r.entry.Ops)-len(ops), r.describeEntry())
	if owner != "" && !isDefault {
		text += " for " + owner
	}
	r.addUnknown(store.Unknown{Text: text, IsDefault: isDefault}, slices.ContainsFunc(ops, mayBeReference))
	if !isDefault && block != llvm.BlockMetadata && (r.Function == nil || block == llvm.BlockConstants) {
		r.setBlocker(&r.Store.CopyBlocker, text)
	}
}

func (r *Reader) addUnknown(note store.Unknown, blocksEdits bool) {
	if r.Err() != nil {
		return
	}
	r.KeepOriginal()
	list := &r.Store.Unknown
	if r.Function != nil {
		list = &r.MakeSide().Unknown
	}
	if r.notes == nil || len(*list) == 0 {
		r.notes = map[store.Unknown]bool{}
	}
	if !r.notes[note] {
		r.notes[note], *list = true, append(*list, note)
	}
	if blocksEdits {
		r.setBlocker(&r.Store.EditBlocker, note.Text)
	}
}

// setBlocker sets *first to the current record, unless it is an earlier one.
func (r *Reader) setBlocker(first **store.EditBlocker, text string) {
	r.blockerLock.Lock()
	defer r.blockerLock.Unlock()
	if *first == nil || r.entry.Offset < (*first).Offset {
		const maxLength = 200 // of a part of an error message
		*first = &store.EditBlocker{Text: text[:min(len(text), maxLength)], Offset: r.entry.Offset}
	}
}

// ReplaceUnknownBody replaces the current body, which has an unknown record, with one unreachable instruction and a note
// for each of its records. Nothing after that record can be decoded, since it may define a value or end a block.
func (r *Reader) ReplaceUnknownBody() {
	r.NoteUnknownEntry(true)
	notes := []store.Unknown{{Text: "body, because of " + r.describeEntry()}}
	r.StartBody(r.Function, r.origin)
	for depth := r.Stream.Depth(); r.Stream.Next() && r.Stream.Depth() >= depth; {
		if r.entry.Kind == records.Record {
			notes = append(notes, store.Unknown{Text: r.describeContents()})
		}
	}
	r.CheckStream()
	r.Blocks = alloc.Extend(r.Blocks, 1)
	r.AddInst(module.OpUnreachable, 0, 0, 0, 0, 0)
	r.EndBlock()
	r.MakeSide().Unknown = notes
}

// FailOrMarkUnknown is Failf for a code or an opcode that LLVM's reader rejects too. In a file of a later release it sets
// IsUnknownRecord instead.
func (r *Reader) FailOrMarkUnknown(format string, args ...any) {
	if r.IsLaterRelease && r.Err() == nil {
		r.IsUnknownRecord = true
	} else {
		r.Failf(format, args...)
	}
}
