package codec

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/schema"
)

// A Decoder is the state shared by all readers of one module. While bodies are decoded, a lock guards the module's tables
// and the other fields are read-only.
type Decoder struct {
	Options
	Module     *module.Module
	Store      storage.Storage
	StreamBits uint64
	Layout     *Layout
	Encoding   *Encoding
	Versions   schema.Versions // Module is 0 if value IDs are absolute, as before LLVM 3.3

	// These are set only for LLVM's format.
	KeepOriginal   func() // retains a copy of the stream; see read_unknown.go
	IsLaterRelease bool   // than any in package spec, or a snapshot of the newest

	implied *limits.Implied
	format  *schema.Format
	isPexe  bool

	_            [64]byte // keeps the fields that workers write off the cache lines that they read
	tableLock    sync.Mutex
	blockerLock  sync.Mutex   // guards Store.EditBlocker
	nodeCapacity atomic.Int64 // total of all chunks
}

// A Reader is one goroutine's cursor over the operands of records. After the first error its methods return safe
// default values and Next returns false, so callers need not check for an error after each operand.
type Reader struct {
	// Code is the code of the current record, or BlockCode plus the ID of a block that was just entered.
	Code uint64
	// entry points into Stream. Its operand slice is not copied, because storing a pointer incurs a write barrier
	// during garbage collection.
	entry        *records.Entry
	operandIndex int // the next operand; greater than the operand count after a read past the end
	err          error

	// Values has the module's values and then those of the current function, by ID.
	Values []TypedRef
	readerBodyState
	// IsUnknownRecord is set if the current record has an opcode of a later release. The caller must clear it.
	IsUnknownRecord bool
	*Decoder
	Stream *records.Reader
	origin records.Position // the start of the module or function block, from which RereadRecord scans

	// The module's tables only grow, so these views of them are safe to read without the lock.
	types          []*module.Type
	Constants      *store.Constants // the module's table, or constantsView if the Reader is concurrent
	constantsView  store.Constants
	derivedTypes   []derivedType          // a cache; the length is a power of two
	typeIndices    []uint32               // a copy of the slice Layout.Types, which saves two pointer loads
	typeClasses    []typeClass            // by index, for the types that the module had before its bodies
	fastPaths      *fastPathTable         // nil if value IDs are absolute
	scalarCache    []cachedScalar         // nil unless the Reader is for bodies; the length is a power of two
	notes          map[store.Unknown]bool // those of the current body, or of the module
	text           []byte
	isConcurrent   bool // other readers run at the same time
	hasAbsoluteIDs bool // in bodies
	textSlab       alloc.Slab[byte]
}

// BlockCode is added to a block ID to distinguish it from a record code in Reader.Code.
const BlockCode = 1 << 32

// NewReader returns a reader for the module block at the position of stream. All modules of a stream share implied.
func NewReader(stream *records.Reader, format *schema.Format, m *module.Module, o Options, implied *limits.Implied) *Reader {
	d := &Decoder{
		Options: o, Module: m, Store: storage.Of(m), Layout: new(Layout), Encoding: new(Encoding),
		implied: implied, format: format, isPexe: m.Dialect().PNaCl,
	}
	return &Reader{Decoder: d, Stream: stream, origin: stream.Mark(), entry: stream.Entry(), types: d.Store.Types()}
}

// Fork returns a reader for bodies. If isLast is set, r is not used again, so the new reader takes over its buffers.
func (r *Reader) Fork(isLast, isConcurrent bool) *Reader {
	size := r.ScratchSize()
	fork := &Reader{Decoder: r.Decoder, Stream: r.Stream, Values: r.Values, isConcurrent: isConcurrent, hasAbsoluteIDs: r.Versions.Module == 0}
	if isLast {
		fork.textSlab, fork.RefSlab = r.textSlab, r.RefSlab
		r.textSlab, r.RefSlab = alloc.Slab[byte]{}, alloc.Slab[store.Ref]{}
	} else {
		fork.Stream, fork.Values = r.Stream.Fork(), slices.Clip(r.Values)
	}
	fork.Values = slices.Grow(fork.Values, size)
	fork.entry, fork.moduleValueCount, fork.typeIndices = fork.Stream.Entry(), len(r.Values), r.typeIndices
	fork.scalarCache = make([]cachedScalar, size)
	fork.Pool, fork.Refs, fork.Blocks = make([]store.Ref, 0, 4*size), make([]store.Ref, 0, 32), make([]store.BasicBlock, 0, size/2)
	fork.forwardRefs, fork.unresolved = make([]forwardRef, 0, size/4), make([]int32, 0, size/4)
	if r.isPexe {
		fork.fastPaths = &pexeFastPaths
	} else if !fork.hasAbsoluteIDs {
		fork.fastPaths = &llvmFastPaths
	}
	fork.typeClasses = r.typeClasses
	fork.WithLock(func() {})
	return fork
}

// ScratchSize returns the initial length of a table that serves one body after another. It is a power of two that grows
// with the size of the stream, so that a small module does not pay for clearing large tables.
func (r *Reader) ScratchSize() int {
	return 1 << min(max(bits.Len64(r.StreamBits>>10), 5), 10)
}

// WithLock calls add, which may add types or constants to the module, with the lock held.
func (r *Reader) WithLock(add func()) {
	r.Lock()
	add()
	r.refreshTables()
	r.Unlock()
}

// Lock gives r exclusive access to the module's tables.
func (r *Reader) Lock() {
	if r.isConcurrent {
		r.tableLock.Lock()
	}
}

// Unlock ends that access.
func (r *Reader) Unlock() {
	if r.isConcurrent {
		r.tableLock.Unlock()
	}
}

// refreshTables updates r's views of the module's types and constants. The caller must hold the lock.
func (r *Reader) refreshTables() {
	if len(r.types) != len(r.Store.Types()) {
		r.types = r.Store.Types()
	}
	if r.Constants == nil || !r.isPexe && len(r.Constants.Nodes) != len(r.Store.Constants.Nodes) {
		r.Constants = &r.Store.Constants
		if r.isConcurrent {
			r.constantsView, r.Constants = r.Store.Constants, &r.constantsView
		}
	}
}

// Next moves to the next record or nested block. It returns false at the end of the current block, or at an error.
func (r *Reader) Next() bool {
	e := r.entry
	if r.operandIndex > len(e.Ops) || r.err != nil {
		r.Fail(nil)
		return false
	}
	r.operandIndex = 0
	for r.Stream.Next() {
		if e.Kind != records.Define {
			return r.acceptEntry()
		}
	}
	r.CheckStream()
	return false
}

// acceptEntry sets Code from the current entry of Stream, and reports whether that is a record or the start of a block.
func (r *Reader) acceptEntry() bool {
	e := r.entry
	r.Code = uint64(e.Code)
	if e.Kind != records.Record {
		r.Code = BlockCode + uint64(e.Block)
	}
	return e.Kind != records.End
}

// SkipBlock leaves the block that was just entered.
func (r *Reader) SkipBlock() {
	r.Stream.Skip()
	r.CheckStream()
}

// Entry returns the current entry as the record layer has it.
func (r *Reader) Entry() *records.Entry { return r.entry }

// Remaining returns the number of unread operands.
func (r *Reader) Remaining() int { return len(r.entry.Ops) - r.operandIndex }

// HasOperand reports whether an operand is unread.
func (r *Reader) HasOperand() bool { return r.operandIndex < len(r.entry.Ops) }

// ReadUint reads an operand.
func (r *Reader) ReadUint() uint64 {
	index, ops := r.operandIndex, r.entry.Ops
	r.operandIndex++
	if uint(index) < uint(len(ops)) {
		return ops[index]
	}
	return 0
}

// PeekUint returns the next operand without reading it, or 0.
func (r *Reader) PeekUint() uint64 {
	if r.HasOperand() {
		return r.entry.Ops[r.operandIndex]
	}
	return 0
}

// ReadAtMost reads an operand, and fails if it exceeds limit.
func (r *Reader) ReadAtMost(limit uint64) uint64 { return r.CheckMaximum(r.ReadUint(), limit) }

// CheckMaximum returns v, which is the last operand read. If v exceeds limit it fails and returns 0.
func (r *Reader) CheckMaximum(v, limit uint64) uint64 {
	if v > limit {
		return r.failAboveMaximum(v, limit)
	}
	return v
}

func (r *Reader) failAboveMaximum(v, limit uint64) uint64 {
	r.Failf("value %d exceeds the maximum %d", v, limit)
	return 0
}

// ReadBool reads an operand that is true unless it is 0.
func (r *Reader) ReadBool() bool { return r.ReadBit() != 0 }

// ReadBit is ReadBool with the result 0 or 1.
func (r *Reader) ReadBit() uint16 {
	v := r.ReadUint()
	if v > 1 {
		v = r.Normalize(1)
	}
	return uint16(v)
}

// ReadUint8 reads an operand that fits in a byte.
func (r *Reader) ReadUint8() uint8 { return uint8(r.ReadAtMost(math.MaxUint8)) }

// ReadUint32 reads an operand that fits in 32 bits.
func (r *Reader) ReadUint32() uint32 { return uint32(r.ReadAtMost(math.MaxUint32)) }

// MaxAlign is the largest alignment that the IR holds, as log2 + 1.
const MaxAlign = 64

// ReadAlign reads an alignment: log2 + 1, or 0 for none.
func (r *Reader) ReadAlign() uint8 { return uint8(r.ReadAtMost(MaxAlign)) }

// ReadCount reads the number of items that follow in the current block, each of which occupies at least minBits.
func (r *Reader) ReadCount(minBits uint64) int {
	n := r.ReadUint()
	if n > min(r.Stream.BitsLeft()/minBits, store.MaxIndex) {
		r.Failf("count %d exceeds the capacity of the remaining %d bits of the block", n, r.Stream.BitsLeft())
		return 0
	}
	return int(n)
}

// ReadLength reads the number of items that follow in the current record.
func (r *Reader) ReadLength() int { return int(r.ReadAtMost(uint64(max(r.Remaining()-1, 0)))) }

// ReadOperands reads n operands. The slice is valid until the next record is read.
func (r *Reader) ReadOperands(n int) []uint64 {
	if n < 0 || n > r.Remaining() {
		r.operandIndex = len(r.entry.Ops) + 1
		return nil
	}
	r.operandIndex += n
	return r.entry.Ops[r.operandIndex-n : r.operandIndex]
}

// ReadAllAtMost is ReadOperands, and fails at the first operand that exceeds limit.
func (r *Reader) ReadAllAtMost(n int, limit uint64) []uint64 {
	ops := r.ReadOperands(n)
	for k, op := range ops {
		if op > limit {
			r.operandIndex -= n - 1 - k
			r.failAboveMaximum(op, limit)
			return nil
		}
	}
	return ops
}

// PeekOperands returns the unread operands without reading them.
func (r *Reader) PeekOperands() []uint64 { return r.entry.Ops[min(r.operandIndex, len(r.entry.Ops)):] }

// SkipOperands moves past n operands.
func (r *Reader) SkipOperands(n int) { r.operandIndex += n }

// ReadExtra returns a copy of the unread operands, or nil, and notes them as unknown.
func (r *Reader) ReadExtra() []uint64 { return r.ReadExtraOf("") }

// ReadExtraOf is ReadExtra with a description of what the record defines.
func (r *Reader) ReadExtraOf(owner string) []uint64 {
	if !r.HasOperand() {
		return nil
	}
	ops := slices.Clone(r.ReadOperands(r.Remaining()))
	if !r.isPexe {
		r.NoteUnknownOperands(ops, owner)
	}
	return ops
}

// ExpectEnd handles unread operands for which the IR has no storage: as an error in a pexe, and otherwise as unknown.
func (r *Reader) ExpectEnd() {
	if r.HasOperand() {
		r.failExtraOperand()
	}
}

// failExtraOperand is a separate function so that ExpectEnd is inlined.
func (r *Reader) failExtraOperand() {
	index := r.operandIndex
	if !r.isPexe {
		r.NoteUnknownf("operands %v from index %d", r.ReadOperands(r.Remaining()), index)
		return
	}
	r.Failf("unexpected value %d: expected only %d operands", r.ReadUint(), index)
}

// AddImpliedOperands charges n operands, which the current record references but does not contain, against the limit.
// It must be called only for the module block.
func (r *Reader) AddImpliedOperands(n int) {
	if err := r.implied.Add(n); err != nil {
		r.Fail(err)
	}
}
