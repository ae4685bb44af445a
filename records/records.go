// Package records reads and writes the blocks and records of any bitstream:
// LLVM IR, PNaCl, clang's and Swift's formats, or one of your own.
//
// A [Reader] yields one [Entry] at a time, and can skip and seek. A [Writer] takes the same entries, so that copying
// them reproduces the same bytes. The one exception is a VBR field with redundant chunks, which is written in its
// shortest form. Input that could not be reproduced, such as padding that is not zero or a wrong block length, is an
// error.
//
// [Marshal] and [Unmarshal] convert between a stream and Go structs that declare its format. An [Encoder] and a
// [Decoder] do so one top-level block at a time.
//
// The package sits on bitstream, abbrev and blockinfo, and gives no meaning to
// any block but BLOCKINFO. Packages records/llvm and records/pnacl name the rest.
package records

import (
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
)

// The abbreviation IDs that every block has.
const (
	endBlock = iota
	enterBlock
	defineAbbrev
	// Unabbreviated is the ID of a record that uses no abbreviation.
	Unabbreviated
	// FirstAbbrev is the ID of a block's first abbreviation.
	FirstAbbrev
)

// The widths of the fields that frame a block.
const (
	topWidth     = 2 // of an abbreviation ID outside any block
	maxWidth     = 32
	blockIDWidth = 8 // VBR
	widthWidth   = 4 // VBR
	wordBits     = 32
)

// A Kind is the type of an [Entry].
type Kind uint8

// The kinds of entry.
const (
	Enter  Kind = iota + 1 // the start of a block
	End                    // the end of a block
	Record                 // a code and its operands
	Define                 // the definition of an abbreviation
)

// String returns "enter", "end", "record" or "define".
func (k Kind) String() string {
	if k < Enter || k > Define {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return [...]string{Enter: "enter", End: "end", Record: "record", Define: "define"}[k]
}

// An Entry is one item of a stream. Fields that its kind does not use are zero
// or empty.
type Entry struct {
	Kind Kind
	// Block is the ID of the block that is entered or ended, or that holds the
	// record or definition.
	Block uint32
	// Code is a record's code.
	Code uint32
	// Abbrev is the abbreviation ID that a record uses, which may be
	// [Unabbreviated], or the ID that a definition gets.
	Abbrev uint32
	// Ops are a record's operands, without its code or blob.
	Ops []uint64
	// Blob is nil unless the record has a blob, which may be empty. It aliases
	// the input.
	Blob []byte
	// Def is the abbreviation that a definition defines.
	Def *abbrev.Abbrev
	// Offset is where the entry starts, in bits from the start of the magic.
	Offset uint64
	// Width is the width of abbreviation IDs in the block that is entered.
	Width uint32
}

// reset empties e. It avoids pointer stores, which need a write barrier during garbage collection.
func (e *Entry) reset(offset uint64) {
	e.Kind, e.Block, e.Code, e.Abbrev, e.Width, e.Offset = 0, 0, 0, 0, 0, offset
	e.Ops = e.Ops[:0]
	if e.Blob != nil || e.Def != nil {
		e.Blob, e.Def = nil, nil
	}
}

// Clone returns a copy that stays valid after the Reader moves on. Its blob
// still aliases the input.
func (e *Entry) Clone() Entry {
	c := *e
	c.Ops = nil
	if len(e.Ops) > 0 {
		c.Ops = slices.Clone(e.Ops)
	}
	return c
}
