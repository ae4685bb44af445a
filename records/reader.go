package records

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/plan"
)

// A Reader yields the entries of one stream, in order. It allocates nothing for
// a record or a block. It is not safe for concurrent use; see [Reader.Fork].
type Reader struct {
	entry Entry
	bits  bitstream.Reader
	scopes
	values        []uint64 // the slow path's buffer for a record's code and operands
	operandBudget int64    // how many more operands the limit allows

	data     []byte
	header   Header
	start    uint64 // of the first block
	limits   Limits
	marked   *scopes // what the last Position refers to
	trailing []byte
	done     bool
	err      error

	// The fast path of Next applies to a record that ends by fastEnd. It masks the abbreviation ID with fastMask, which
	// is 0 in a block that needs the slow path.
	fastMask uint32
	nextID   uint32 // prefetched and masked, since decoding an entry depends on it
	fastEnd  uint64
	buf      plan.Buffer
}

// An Option adjusts a [Reader].
type Option func(*Reader)

// WithLimits replaces the default limits.
func WithLimits(l Limits) Option { return func(r *Reader) { r.limits = l } }

// NewReader returns a Reader for the stream whose magic number starts data. An error in the header is reported by
// [Reader.Err].
func NewReader(data []byte, opts ...Option) *Reader {
	r := newReader(data, opts)
	var err error
	r.header, err = readHeader(&r.bits)
	r.pexe, r.aligned, r.start = r.header.IsPexe(), r.header.Aligned(), r.bits.Pos()
	if err != nil {
		r.fail(fmt.Errorf("header: %w", err))
	}
	return r
}

// newReader returns a Reader at the top level, at the start of data.
func newReader(data []byte, opts []Option) *Reader {
	r := &Reader{data: data, bits: *bitstream.NewReader(data)}
	for _, opt := range opts {
		opt(r)
	}
	r.values = r.buf[:0]
	r.limits = r.limits.WithDefaults()
	r.operandBudget = limits.Budget(r.limits.OperandsPerByte, len(data))
	r.scopes = newScopes(Header{})
	r.bound = r.bits.Len()
	return r
}

// Header returns the stream's header.
func (r *Reader) Header() Header { return r.header }

// Limits returns the limits in force, with defaults filled in.
func (r *Reader) Limits() Limits { return r.limits }

// Entry returns the current entry. The pointer is the same for the Reader's whole life; its contents, Ops included, are
// valid until the Reader moves.
func (r *Reader) Entry() *Entry { return &r.entry }

// Err returns the error that stopped the Reader, an [*Error], or nil.
func (r *Reader) Err() error { return r.err }

// Trailing returns the bytes after the last top-level block, such as padding, a ZIP archive or another stream, once
// Next has returned false without an error.
func (r *Reader) Trailing() []byte { return r.trailing }

// Pos returns the position after the current entry, in bits from the start of
// the magic. After Enter, that is where the block's contents start.
func (r *Reader) Pos() uint64 { return r.bits.Pos() }

// BitsLeft returns how many bits of the current block follow the current entry.
// Check a count from the file against it before allocating.
func (r *Reader) BitsLeft() uint64 {
	end := min(r.bound, r.bits.Len())
	return end - min(r.bits.Pos(), end)
}

// Errorf returns an [*Error] at the current entry. It does not stop the Reader.
func (r *Reader) Errorf(format string, args ...any) error {
	return r.newEntryError(fmt.Errorf(format, args...))
}

func (r *Reader) newEntryError(cause error) error {
	path := r.Path()
	if r.entry.Kind == End {
		path = append(path, r.entry.Block)
	}
	return &Error{Offset: r.entry.Offset, Path: path, Err: cause}
}

// fail stops the Reader at the current entry, and returns false.
func (r *Reader) fail(cause error) bool {
	r.entry = Entry{Offset: r.entry.Offset}
	r.err, r.done, r.nextID = r.newEntryError(cause), true, 0
	return false
}

// readEntry reads an entry of any kind, and diagnoses a malformed one.
func (r *Reader) readEntry() bool {
	if r.done {
		return false
	}
	r.entry.reset(r.bits.Pos())
	r.entry.Block = r.block
	if len(r.outer) == 0 {
		return r.readTopLevelEntry()
	}
	id := uint32(r.bits.Peek() & (1<<(r.width&63) - 1))
	r.bits.Skip(uint64(r.width))
	switch id {
	case endBlock:
		return r.readBlockEnd()
	case enterBlock:
		return r.readBlockEnter()
	case defineAbbrev:
		return r.readDefinition()
	default:
		return r.readRecord(id)
	}
}

// readTopLevelEntry enters the next block if one follows. Nothing marks the end of a stream, but the zeros that pad a
// block's first word distinguish it from text, archives and magic numbers.
func (r *Reader) readTopLevelEntry() bool {
	first := r.bits.Pos() == r.start
	probe := r.bits
	isBlock := probe.Fixed(topWidth) == enterBlock
	if isBlock {
		_, _, err := readBlockHeader(&probe)
		isBlock = err == nil && (probe.Err() == nil || errors.Is(probe.Err(), bitstream.ErrTruncated))
	}
	switch {
	case isBlock && (first || !r.pexe):
		r.bits.Skip(topWidth)
		return r.readBlockEnter()
	case first && r.bits.Left() < wordBits:
		return r.fail(bitstream.ErrTruncated)
	case first:
		return r.fail(errors.New("not a bitstream: no block follows the magic number"))
	}
	r.trailing, r.done = r.data[r.bits.Pos()/8:], true
	return false
}

// readBlockHeader reads the fields between a block's ENTER ID and its length.
func readBlockHeader(bits *bitstream.Reader) (block, width uint32, err error) {
	const more = 1<<(blockIDWidth-1) | 1<<(blockIDWidth+widthWidth-1)
	word := bits.Peek()
	id, w := word&(1<<blockIDWidth-1), word>>blockIDWidth&(1<<widthWidth-1)
	if word&more == 0 { // one chunk each
		bits.Skip(blockIDWidth + widthWidth)
	} else {
		id, w = bits.VBR(blockIDWidth), bits.VBR(widthWidth)
	}
	padding := -bits.Pos() % wordBits
	if bits.Peek()&(1<<padding-1) != 0 {
		return 0, 0, bitstream.ErrPadding
	}
	bits.Skip(padding)
	if id > math.MaxUint32 {
		return 0, 0, fmt.Errorf("the block ID %d does not fit in 32 bits", id)
	}
	if !isValidWidth(w) {
		return 0, 0, newWidthError(w)
	}
	return uint32(id), uint32(w), nil
}

// checkEntry reports whether the current entry was read without error and within its block. Otherwise it fails with the
// bit reader's error, cause or errPastBlock, in that order of precedence.
func (r *Reader) checkEntry(cause error) bool {
	if cause == nil && r.bits.Err() == nil && r.bits.Pos() <= r.bound {
		return true
	}
	return r.fail(cmp.Or(r.bits.Err(), cause, errPastBlock))
}

var errPastBlock = errors.New("the block runs past its stated length")

func (r *Reader) readBlockEnter() bool {
	block, width, err := readBlockHeader(&r.bits)
	words := uint64(uint32(r.bits.Peek()))
	r.bits.Skip(wordBits)
	if !r.checkEntry(err) {
		return false
	}
	// A top-level block may state a length beyond the input, so that reading finds the entry at which a truncated file
	// stops.
	end := r.bits.Pos() + words*wordBits
	if len(r.outer) > 0 && end > r.bound {
		return r.fail(fmt.Errorf("block %d of %d bytes extends past the end of the enclosing block", block, words*4))
	}
	if len(r.outer) >= r.limits.Nesting {
		return r.fail(limits.Exceeded("Nesting", r.limits.Nesting))
	}
	r.push(block, width, end)
	r.entry.Kind, r.entry.Block, r.entry.Width = Enter, block, width
	return true
}

func (r *Reader) readBlockEnd() bool {
	r.bits.Align(wordBits)
	if !r.checkEntry(nil) {
		return false
	}
	if early := r.bound - r.bits.Pos(); early > 0 {
		return r.fail(fmt.Errorf("the block ends %d bytes before its stated length", early/8))
	}
	r.pop()
	r.entry.Kind = End
	return true
}

func (r *Reader) readDefinition() bool {
	a, err := abbrev.ReadDefinition(&r.bits)
	if r.aligned && err == nil {
		r.bits.Align(8)
	}
	if !r.checkEntry(err) {
		return false
	}
	id, err := r.defineAbbrev(a)
	if err != nil {
		return r.fail(err)
	}
	if max(len(r.abbrevs), r.pendingInfo.Len()) > r.limits.Abbrevs {
		return r.fail(limits.Exceeded("Abbrevs", r.limits.Abbrevs))
	}
	r.entry.Kind, r.entry.Abbrev, r.entry.Def, r.entry.Ops = Define, id, a, nil
	return true
}

func (r *Reader) readRecord(id uint32) bool {
	a := r.Abbrev(id)
	if a == nil {
		return r.checkEntry(fmt.Errorf("abbreviation %d is not defined", id))
	}
	values, blob, err := a.Read(&r.bits, r.values, uint64(min(max(r.operandBudget, 0), math.MaxInt/16)))
	r.operandBudget -= int64(max(len(values)-1, 0))
	if r.operandBudget < 0 || errors.Is(err, abbrev.ErrTooLong) {
		err = limits.Exceeded("OperandsPerByte", r.limits.OperandsPerByte)
	}
	if r.aligned && err == nil {
		r.bits.Align(8)
	}
	if !r.checkEntry(err) {
		return false
	}
	if values[0] > math.MaxUint32 {
		return r.fail(fmt.Errorf("the record code %d does not fit in 32 bits", values[0]))
	}
	r.values = values
	e := &r.entry
	e.Kind, e.Abbrev, e.Code, e.Ops, e.Blob = Record, id, uint32(values[0]), values[1:], blob
	if r.pendingInfo != nil {
		if err := r.pendingInfo.Apply(e.Code, e.Ops); err != nil {
			return r.fail(err)
		}
	}
	return true
}
