// Package schema is the vocabulary in which a format's blocks and records are
// declared: their names, and the names and kinds of their operands.
//
// It sits beside package records, which reads numbers without knowing what they
// mean. The declarations themselves are in records/llvm and records/pnacl.
package schema

import "strconv"

// A Format is the blocks of one kind of bitstream. The methods of a nil
// *Format, *Block or *Record are those of one that declares nothing.
type Format struct {
	blocks []*Block // by ID
}

// A Block declares a kind of block.
type Block struct {
	ID      uint64
	Name    string
	records []*Record // by code
}

// A Record declares a kind of record. A record in a file may have fewer operands than declared, as those of older
// writers do, or more.
type Record struct {
	Code     uint64
	Name     string
	Operands []Operand
	// Repeat is how many of the last operands repeat, as a group, to the record's end.
	Repeat int
	// Variant, if set, gives the operands of a record whose layout depends on
	// its contents, or nil where Operands applies.
	Variant func(ops []uint64) []Operand
	// Observe, if set, stores in v the version that determines the layout of later records.
	Observe func(v *Versions, ops []uint64)
}

// Versions holds the numbers, read earlier in a stream, on which layouts depend.
type Versions struct {
	Module  uint64 // 0: absolute value IDs; 1: relative ones; 2: names in a string table
	Summary uint64 // of the ThinLTO summary
}

// NewFormat declares a format.
func NewFormat(blocks ...*Block) *Format {
	return &Format{buildTable(blocks, func(b *Block) uint64 { return b.ID })}
}

// NewBlock declares a block.
func NewBlock(id uint64, name string, records ...*Record) *Block {
	return &Block{id, name, buildTable(records, func(r *Record) uint64 { return r.Code })}
}

// NewRecord declares a record.
func NewRecord(code uint64, name string, operands ...Operand) *Record {
	return &Record{Code: code, Name: name, Operands: operands}
}

// Repeating adds a group of operands that repeats to the record's end, and returns r.
func (r *Record) Repeating(group ...Operand) *Record {
	r.Operands, r.Repeat = append(r.Operands, group...), len(group)
	return r
}

func buildTable[T any](items []*T, key func(*T) uint64) []*T {
	var size uint64
	for _, item := range items {
		size = max(size, key(item)+1)
	}
	table := make([]*T, size)
	for _, item := range items {
		table[key(item)] = item
	}
	return table
}

// Block returns the declaration of a block, or nil.
func (f *Format) Block(id uint64) *Block {
	if f == nil || id >= uint64(len(f.blocks)) {
		return nil
	}
	return f.blocks[id]
}

// Record returns the declaration of a record, or nil.
func (b *Block) Record(code uint64) *Record {
	if b == nil || code >= uint64(len(b.records)) {
		return nil
	}
	return b.records[code]
}

// BlockName returns a block's name, or "block 99" for one that is not declared.
func (f *Format) BlockName(id uint64) string {
	if b := f.Block(id); b != nil {
		return b.Name
	}
	return "block " + strconv.FormatUint(id, 10)
}

// RecordName returns a record's name, or "code 99" for one that is not declared.
func (f *Format) RecordName(block, code uint64) string {
	if r := f.Block(block).Record(code); r != nil {
		return r.Name
	}
	return "code " + strconv.FormatUint(code, 10)
}

// BlockInfo declares block 0, which is the same in every format.
var BlockInfo = NewBlock(0, "BLOCKINFO",
	NewRecord(1, "SETBID", Number.Named("block")),
	NewRecord(2, "BLOCKNAME", Char.Named("name").Rest()),
	NewRecord(3, "SETRECORDNAME", Number.Named("code"), Char.Named("name").Rest()),
)
