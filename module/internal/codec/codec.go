// Package codec implements what the pexe and LLVM formats share: operand reading, the type table, value numbering,
// relative IDs and forward references, the instructions that both encode identically, and parallel processing of
// function bodies.
//
// Packages pexe and bc each use a [Reader] and a [Writer], and add their format-specific records.
package codec

import (
	"cmp"
	"runtime"

	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/compress"
)

// Options is the union of the two formats' options.
type Options struct {
	Limits        limits.Limits
	Workers       int
	Lazy          bool
	Compress      bool
	ReportOmitted func(what string)
}

// NewOptions applies options to the defaults.
func NewOptions[Option ~func(*Options)](options []Option) Options {
	o := Options{ReportOmitted: func(string) {}}
	for _, apply := range options {
		apply(&o)
	}
	o.Limits, o.Workers = o.Limits.WithDefaults(), cmp.Or(max(o.Workers, 0), runtime.GOMAXPROCS(0))
	return o
}

// FinishStream returns the bytes of stream, compressed if o.Compress is set.
func (o Options) FinishStream(stream *records.Writer) ([]byte, error) {
	data, err := stream.Bytes()
	if err != nil {
		return nil, err
	}
	return o.Finish(data)
}

// Finish returns the stream data, compressed if o.Compress is set.
func (o Options) Finish(data []byte) ([]byte, error) {
	if !o.Compress {
		return data, nil
	}
	return compress.Stream(data, records.WithLimits(o.Limits))
}

// The bits of store.Node.Form, which identify the record variant that an instruction was decoded from.
const (
	FormDecoded  = store.FormDecoded << iota // the other bits are valid; if it is clear, the dialect selects the variant
	FormOldCode                              // an obsolete record code
	FormNoType                               // the explicit type of later releases is omitted, and implied by a pointer operand
	FormOptional                             // the optional last operand is present, even if it has its default value
	FormVariant                              // an indirect call in a pexe, a debug record's value by metadata ID, a cmpxchg that can be weak
)

// A Layout is the order of the types, values and symbols in a file. An unedited module is written in the decoded
// layout; a [Planner] computes one for any other module.
type Layout struct {
	Types   []uint32    // type indices, by ID
	Values  []store.Ref // globals and module-level constants, by ID
	Symbols []store.Ref // of the module's symbol table
	// Constants has the constants of each body, by the index of its function.
	Constants [][]store.Ref
}

// Encoding holds the record variants of a decoded file, which do not affect its meaning. Unlike a Layout, it stays
// valid after edits.
type Encoding struct {
	OldFunctionTypes bool
	TypeExtra        map[uint32][]uint64 // unknown trailing operands, by type index
	// Extensions has the sign extension of characters, for each kind of record in which the file used one.
	Extensions map[RecordKind]chars.Extension
}

// A RecordKind is a record code in a block.
type RecordKind struct{ Block, Code uint32 }

// GetOperatorNumber returns the operand that encodes the binary operator or cast op.
func GetOperatorNumber(op uint8) uint64 { return uint64(encodings[op].number) }

// GetOpcodeFamily maps all opcodes that share a record code to one: binary operators to OpAdd, casts to OpTrunc, and
// comparisons to OpICmp.
func GetOpcodeFamily(op uint8) module.Opcode { return encodings[op].family }

// SignExtend sign-extends the low bits of v to 64 bits, which is how the IR stores an integer.
func SignExtend(v int64, bits int) uint64 { return uint64(v << (-bits & 63) >> (-bits & 63)) }
