package codec

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// An Encoder is the read-only state shared by all writers of one module.
type Encoder struct {
	Options
	Module      *module.Module
	Store       storage.Storage
	Types       []*module.Type // by index
	Layout      *Layout
	Encoding    *Encoding
	AbsoluteIDs bool // value IDs are not relative, as before LLVM 3.3

	isPexe bool
}

// NoID is the ID of a type, value or block that is not in the layout.
const NoID = ^uint32(0)

// A Writer builds and emits records on one goroutine. Only its first error is kept.
type Writer struct {
	// Ops has the operands of the current record.
	Ops []uint64
	// IDs has the ID of each value, by the tag and index of its reference.
	IDs     [store.NumTags][]uint32
	typeIDs []uint32 // by type index
	// IsConcurrent is set if other writers run at the same time, so that this one must not change shared tables.
	IsConcurrent bool
	deferred     []deferredOperand
	resolvedOps  []uint64 // the buffer that resolveOperands swaps with Ops

	writerBodyState
	ErrorContext
	*Encoder
	Stream *records.Writer
}

// initialOps is the capacity that Writer.Ops starts with.
const initialOps = 256

// NewWriter returns a writer for the module block of m, with types and values numbered according to l.
func NewWriter(stream *records.Writer, m *module.Module, l *Layout, s *Encoding, o Options) *Writer {
	e := &Encoder{
		Options: o, Module: m, Store: storage.Of(m), Types: storage.Of(m).Types(), Layout: l, Encoding: s,
		isPexe: m.Dialect().PNaCl,
	}
	w := &Writer{Encoder: e, Stream: stream, Ops: make([]uint64, 0, initialOps)}
	typeCount, globalCount := len(e.Types), len(e.Store.Globals())
	ids := ResetIDs(nil, typeCount+globalCount+len(e.Store.Constants.Nodes))
	w.typeIDs, w.IDs[store.Global], w.IDs[store.Constant] = ids[:typeCount], ids[typeCount:][:globalCount], ids[typeCount+globalCount:]
	for id, index := range slices.Backward(l.Types) {
		w.typeIDs[index] = uint32(id)
	}
	for id, ref := range slices.Backward(l.Values) {
		w.IDs[ref.Tag()][ref.Index()] = uint32(id)
	}
	return w
}

// ResetIDs returns a table of n entries that are all NoID, reusing scratch if its capacity suffices.
func ResetIDs(scratch []uint32, n int) []uint32 {
	ids := slices.Grow(scratch[:0], n)[:n]
	for i := range ids {
		ids[i] = NoID
	}
	return ids
}

// An ErrorContext holds the first error of a Planner or Writer, and the position in the IR that an error refers to.
type ErrorContext struct {
	Function    *module.Function // nil outside a function
	CurrentNode int              // the index of an instruction of Function, or -1
	err         error
}

// Err returns the first error.
func (c *ErrorContext) Err() error { return c.err }

// Failf reports that the module cannot be written, naming the current function and instruction.
func (c *ErrorContext) Failf(format string, args ...any) {
	if c.err != nil {
		return
	}
	c.err = fmt.Errorf(format, args...)
	if c.Function != nil {
		c.err = fmt.Errorf("function %s%s: %w", c.Function, c.formatInstPosition(), c.err)
	}
}

func (c *ErrorContext) formatInstPosition() string {
	for b, block := range slices.Collect(c.Function.Blocks()) {
		for i, inst := range slices.Collect(block.Insts()) {
			if inst.Index() == c.CurrentNode {
				return fmt.Sprintf(", block %d, instruction %d (%s)", b, i, inst.Op())
			}
		}
	}
	return ""
}

// Put adds an operand to the record.
func (w *Writer) Put(op uint64) { w.Ops = append(w.Ops, op) }

// PutBool adds 0 or 1.
func (w *Writer) PutBool(b bool) { w.Put(BoolToBit(b)) }

// BoolToBit returns 0 or 1.
func BoolToBit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// PutText adds the characters of a string to a record with the given code.
func (w *Writer) PutText(code uint32, text string) {
	start := len(w.Ops)
	w.Ops = slices.Grow(w.Ops, len(text))[:start+len(text)]
	w.getExtension(code).SetOperands(w.Ops[start:], text)
}

// getExtension returns how the decoded file extended the characters of a record of the current block.
func (w *Writer) getExtension(code uint32) chars.Extension {
	if w.Encoding.Extensions == nil {
		return chars.ZeroExtended
	}
	return w.Encoding.Extensions[RecordKind{w.Stream.Block(), code}]
}

// Abbrevs is the abbreviations of one kind of block, indexed by record code and operand count.
type Abbrevs struct {
	list []*abbrev.Abbrev
	// byShape has the 1-based index in list of the last abbreviation for a record code and an operand count. The last
	// column covers all larger counts.
	byShape [maxCodes * shapeColumns]uint8
	// byCode has a bit for each index in list whose abbreviation accepts a record code.
	byCode [maxCodes]uint32
}

// These are powers of two, so that a mask can replace the bounds check.
const maxCodes, shapeColumns = 128, 16

// NewAbbrevs returns a set whose IDs follow the order given.
func NewAbbrevs(list ...*abbrev.Abbrev) *Abbrevs {
	a := &Abbrevs{list: list}
	for i, def := range list {
		ops := def.Ops()
		if ops[0].Kind != abbrev.KindLiteral {
			for code := range a.byCode {
				a.byCode[code] |= 1 << i
			}
			continue
		}
		a.byCode[ops[0].Value] |= 1 << i
		counts := a.byShape[ops[0].Value*shapeColumns:][:shapeColumns]
		if array := len(ops) - 2; array > 0 && ops[array].Kind == abbrev.KindArray {
			counts = counts[array-1:]
		} else {
			counts = counts[len(ops)-1:][:1]
		}
		for k := range counts {
			counts[k] = uint8(1 + i)
		}
	}
	return a
}

// Define defines the abbreviations in the current block.
func (a *Abbrevs) Define(stream *records.Writer) {
	for _, def := range a.list {
		stream.Define(def)
	}
}

// DefineInBlockInfo defines the abbreviations for every block of an ID. The current block must be BLOCKINFO.
func (a *Abbrevs) DefineInBlockInfo(stream *records.Writer, block uint64) {
	const setBID = 1
	stream.Record(records.Unabbreviated, setBID, []uint64{block})
	a.Define(stream)
}

// Emit writes the record, with the abbreviation for its code and length if it fits that.
func (w *Writer) Emit(a *Abbrevs, code uint32) {
	w.completeOperands()
	ops := w.takeOps()
	w.Stream.Record(a.selectID(code, len(ops)), code, ops)
}

// takeOps returns the operands of the record, and starts the next.
func (w *Writer) takeOps() []uint64 {
	ops := w.Ops
	w.Ops = w.Ops[:0]
	return ops
}

func (a *Abbrevs) selectID(code uint32, operands int) uint32 {
	if operands > shapeColumns-1 {
		operands = shapeColumns - 1
	}
	return records.Unabbreviated + uint32(a.byShape[(uint(code)*shapeColumns+uint(operands))%uint(len(a.byShape))])
}

// SetConstantType writes a SETTYPE record for typ unless it equals current, and returns typ.
func (w *Writer) SetConstantType(a *Abbrevs, current, typ uint32) uint32 {
	if typ != current {
		w.PutType(typ)
		w.Emit(a, llvm.ConstSetType)
	}
	return typ
}

// EmitText writes the record followed by the bytes of text, with the last of the abbreviations that it fits.
func (w *Writer) EmitText(a *Abbrevs, code uint32, text string) {
	if w.getExtension(code) != chars.ZeroExtended {
		w.PutText(code, text)
		w.Emit(a, code)
		return
	}
	w.completeOperands()
	ops := w.takeOps()
	for candidates := a.byCode[code]; candidates != 0; {
		i := bits.Len32(candidates) - 1
		if w.Stream.TryRecordString(uint32(records.FirstAbbrev+i), code, ops, text) {
			return
		}
		candidates &^= 1 << i
	}
	w.Stream.RecordString(records.Unabbreviated, code, ops, text)
}

// SymbolAbbrevs is the abbreviations of a symbol table, in both formats.
var SymbolAbbrevs = NewAbbrevs(
	abbrev.New(abbrev.Fixed(3), abbrev.VBR(8), abbrev.Array(), abbrev.Fixed(8)),
	abbrev.New(abbrev.Literal(llvm.VSTEntry), abbrev.VBR(8), abbrev.Array(), abbrev.Fixed(7)),
	abbrev.New(abbrev.Literal(llvm.VSTEntry), abbrev.VBR(8), abbrev.Array(), abbrev.Char6()),
	abbrev.New(abbrev.Literal(llvm.VSTBBEntry), abbrev.VBR(8), abbrev.Array(), abbrev.Char6()),
)

// SymbolWidth is the width of abbreviation IDs in a symbol table.
const SymbolWidth = 3
