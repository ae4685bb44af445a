package llvm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/schema"
)

const wordBits = 32

// A Writer writes a stream as a [records.Writer] does, and corrects the offsets
// that LLVM IR stores, whatever values it is given for them:
//
//   - MODULE's VSTOFFSET, which points at the module's symbol table
//   - that table's FNENTRY records, which point at function bodies
//   - METADATA's INDEX_OFFSET, and the INDEX that it points at
//
// So records may be edited or given other abbreviations, and LLVM's lazy reader can still seek. A stream of another
// format is written as it is.
//
// The first two count words, so the symbol table and each body must follow another block. VSTOFFSET and INDEX_OFFSET
// are backpatched, and need an abbreviation whose operands are fixed(32); if the one given is not such, the Writer
// takes another of the block's or defines one. LLVM's lazy reader does not see abbreviations that are defined between
// INDEX_OFFSET and INDEX.
type Writer struct {
	out     *records.Writer
	isLLVM  bool
	path    []uint32
	observe func(w *Writer, id, code uint32, ops []uint64) // writes the records of a block that stores offsets
	scratch []uint64
	err     error

	base                  uint64 // what a module's offsets count from: one word before its first block
	followsIdentification bool   // the last top-level block was IDENTIFICATION
	module                moduleOffsets
	index                 metadataIndex
}

type moduleOffsets struct {
	versions schema.Versions
	values   uint64   // global values so far
	defined  []uint64 // the value IDs of the functions that have bodies, ascending
	bodies   []uint64 // where their blocks start
	vstEnd   uint64   // the end of a VSTOFFSET record that is not yet patched, or 0
}

type metadataIndex struct {
	start, last uint64 // the end of an INDEX_OFFSET record that is not yet patched, or 0; the last node
	distances   []uint64
}

// NewWriter returns a Writer that has written the header.
func NewWriter(h records.Header) *Writer {
	return &Writer{out: records.NewWriter(h), isLLVM: h.Magic == records.MagicLLVM}
}

// Grow reserves capacity for n more bytes.
func (w *Writer) Grow(n int) { w.out.Grow(n) }

// Pos returns the number of bits written, header included.
func (w *Writer) Pos() uint64 { return w.out.Pos() }

// Err returns the first error, a [*records.Error], or nil.
func (w *Writer) Err() error { return cmp.Or(w.err, w.out.Err()) }

// Bytes returns the stream, once every block has ended.
func (w *Writer) Bytes() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.out.Bytes()
}

// ErrOffset matches, with [errors.Is], the error of a [Writer] that cannot correct an offset, as when the records
// lack what it would point at.
var ErrOffset = errors.New("an offset cannot be corrected")

type offsetError struct{ error }

func (offsetError) Is(target error) bool { return target == ErrOffset }

func (w *Writer) failf(format string, args ...any) {
	if w.Err() == nil {
		w.err = &records.Error{Offset: w.Pos(), Path: slices.Clone(w.path), Err: offsetError{fmt.Errorf(format, args...)}}
	}
}

// WriteEntry is [records.Writer.WriteEntry].
func (w *Writer) WriteEntry(e *records.Entry) {
	switch {
	case e.Kind == records.Record && e.Blob == nil:
		w.Record(e.Abbrev, e.Code, e.Ops)
	case e.Kind == records.Record:
		w.RecordBlob(e.Abbrev, e.Code, e.Ops, e.Blob)
	case e.Kind == records.Enter:
		w.Enter(e.Block, e.Width)
	case e.Kind == records.End:
		w.End()
	default:
		w.out.WriteEntry(e)
	}
}

// Define is [records.Writer.Define].
func (w *Writer) Define(a *abbrev.Abbrev) uint32 { return w.out.Define(a) }

// Record is [records.Writer.Record].
func (w *Writer) Record(id, code uint32, ops []uint64) {
	if w.observe != nil {
		w.observe(w, id, code, ops)
		return
	}
	w.out.Record(id, code, ops)
}

// RecordBlob is [records.Writer.RecordBlob].
func (w *Writer) RecordBlob(id, code uint32, ops []uint64, blob []byte) {
	if w.inModule(2) && w.path[1] == BlockMetadata {
		w.indexNode(code)
	}
	w.out.RecordBlob(id, code, ops, blob)
}

func (w *Writer) inModule(depth int) bool {
	return w.isLLVM && len(w.path) == depth && w.path[0] == BlockModule
}

// Enter is [records.Writer.Enter].
func (w *Writer) Enter(block, width uint32) {
	switch m := &w.module; {
	case len(w.path) == 0:
		if !w.followsIdentification || block != BlockModule {
			w.base = w.Pos() - wordBits
		}
		w.followsIdentification = block == BlockIdentification
		*m = moduleOffsets{defined: m.defined[:0], bodies: m.bodies[:0]}
	case !w.inModule(1):
	case block == BlockFunction:
		m.bodies = append(m.bodies, w.Pos())
	case block == BlockValueSymtab && m.vstEnd != 0:
		w.out.Patch32(m.vstEnd-wordBits, uint32(w.toWordOffset(w.Pos(), "the symbol table")))
		m.vstEnd = 0
	}
	w.out.Enter(block, width)
	w.path = append(w.path, block)
	w.chooseObserver()
}

// End is [records.Writer.End].
func (w *Writer) End() {
	if w.inModule(1) && w.module.vstEnd != 0 {
		w.failf("no symbol table follows the module's VSTOFFSET record")
	}
	if w.inModule(2) && w.index.start != 0 {
		w.failf("no INDEX record follows the metadata's INDEX_OFFSET record")
	}
	w.out.End()
	w.path = w.path[:max(len(w.path)-1, 0)]
	w.chooseObserver()
}

func (w *Writer) chooseObserver() {
	switch {
	case w.inModule(1):
		w.observe = (*Writer).writeModuleRecord
	case w.inModule(2) && w.path[1] == BlockValueSymtab:
		w.observe = (*Writer).writeSymbolRecord
	case w.inModule(2) && w.path[1] == BlockMetadata:
		w.observe = (*Writer).writeMetadataRecord
	default:
		w.observe = nil
	}
}

// toWordOffset returns a position as the module stores it.
func (w *Writer) toWordOffset(pos uint64, subject string) uint64 {
	words := (pos - w.base) / wordBits
	if pos%wordBits != 0 {
		w.failf("%s must directly follow another block, as its offset counts whole words", subject)
	} else if words > math.MaxUint32 {
		w.failf("%s lies more than 16 GB into the module", subject)
	}
	return words
}

func (w *Writer) writeModuleRecord(id, code uint32, ops []uint64) {
	m := &w.module
	switch {
	case code == ModuleVSTOffset && len(ops) == 1:
		m.vstEnd = w.writePlaceholder(id, code, 1)
		return
	case code == ModuleVersion:
		Lookup(BlockModule, ModuleVersion).Observe(&m.versions, ops)
	case DefinesGlobal(code):
		if code == ModuleFunction {
			if declaration, ok := Lookup(BlockModule, ModuleFunction).Operand(m.versions, ops, "is_declaration"); ok && declaration == 0 {
				m.defined = append(m.defined, m.values)
			}
		}
		m.values++
	}
	w.out.Record(id, code, ops)
}

// DefinesGlobal reports whether a record of [BlockModule] takes the next value ID.
func DefinesGlobal(code uint32) bool {
	return code == ModuleGlobalVar || code == ModuleFunction || code == ModuleAlias || code == ModuleAliasOld || code == ModuleIFunc
}

func (w *Writer) writeSymbolRecord(id, code uint32, ops []uint64) {
	if code == VSTFnEntry && len(ops) >= 2 {
		i, ok := slices.BinarySearch(w.module.defined, ops[0])
		if !ok || i >= len(w.module.bodies) {
			w.failf("the symbol table has an FNENTRY record for value %d, but no function body precedes it", ops[0])
			return
		}
		w.scratch = append(w.scratch[:0], ops...)
		ops = w.scratch
		ops[1] = w.toWordOffset(w.module.bodies[i], "a function's block")
	}
	w.out.Record(id, code, ops)
}

func (w *Writer) writeMetadataRecord(id, code uint32, ops []uint64) {
	switch x := &w.index; {
	case code == MetadataIndexOffset && len(ops) == 2:
		end := w.writePlaceholder(id, code, 2)
		*x = metadataIndex{end, end, x.distances[:0]}
		return
	case code == MetadataIndex && x.start != 0:
		distance := w.Pos() - x.start
		w.out.Patch32(x.start-2*wordBits, uint32(distance))
		w.out.Patch32(x.start-wordBits, uint32(distance>>wordBits))
		ops, x.start = x.distances, 0
	default:
		w.indexNode(code)
	}
	w.out.Record(id, code, ops)
}

// indexNode adds the record that comes next to the index, if it takes a metadata ID.
func (w *Writer) indexNode(code uint32) {
	x := &w.index
	if x.start != 0 && code != MetadataName && code != MetadataNamedNode && code != MetadataKind && code != MetadataGlobalDeclAttachment {
		x.distances, x.last = append(x.distances, w.Pos()-x.last), w.Pos()
	}
}

// writePlaceholder writes a record that ends with n words to patch, and returns its end.
func (w *Writer) writePlaceholder(id, code uint32, n int) uint64 {
	words := slices.Repeat([]abbrev.Op{abbrev.Fixed(wordBits)}, n)
	try := func(id uint32) bool {
		a := w.out.Abbrev(id)
		return a != nil && len(a.Ops()) > 0 && slices.Equal(a.Ops()[1:], words) && w.out.TryRecord(id, code, make([]uint64, n))
	}
	done := try(id)
	for id := uint32(records.FirstAbbrev); !done && w.out.Abbrev(id) != nil; id++ {
		done = try(id)
	}
	if !done && !try(w.out.Define(abbrev.New(append([]abbrev.Op{abbrev.Literal(uint64(code))}, words...)...))) {
		w.failf("the block has no free abbreviation ID for record %d, which needs fixed(32) operands", code)
		return 0
	}
	return w.Pos()
}
