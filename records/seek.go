package records

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/limits"
)

// Skip leaves the innermost open block without reading the rest of it: after Enter, the block just entered. Its End is
// not yielded. A BLOCKINFO block still takes effect, but not one that is nested in a skipped block. An error is
// reported by [Reader.Err], and Next then returns false.
func (r *Reader) Skip() {
	switch {
	case r.done:
	case len(r.outer) == 0:
		r.fail(errors.New("there is no open block to skip"))
	case r.pendingInfo != nil && !r.skipBlockInfo():
		for depth := len(r.outer); len(r.outer) >= depth && r.Next(); {
		}
	case r.bound > r.bits.Len():
		r.fail(fmt.Errorf("the block lacks its last %d bytes: %w", (r.bound-r.bits.Len())/8, bitstream.ErrTruncated))
	default:
		r.bits.SetPos(r.bound)
		r.entry.reset(r.entry.Offset)
		r.entry.Kind, r.entry.Block = End, r.block
		r.pop()
		r.updateFastPath()
	}
}

// A Position is a point between two entries, with the blocks that are open there and their abbreviations. It is three
// words long.
type Position struct {
	offset, bound uint64
	scopes        *scopes // immutable, and shared among positions
}

// Offset returns the position in bits from the start of the magic.
func (p Position) Offset() uint64 { return p.offset }

// BitsLeft returns how many bits of the innermost open block follow p, going by
// its stated length.
func (p Position) BitsLeft() uint64 { return p.bound - min(p.offset, p.bound) }

// Mark returns the position after the current entry. Marking one sibling block
// after another, each right after its Enter, allocates only for the first.
func (r *Reader) Mark() Position {
	if r.marked == nil || !r.isSameContext(r.marked) {
		r.marked = new(scopes)
		r.marked.copyFrom(&r.scopes)
	}
	return Position{r.bits.Pos(), r.bound, r.marked}
}

// isSameContext reports whether t differs from s at most in where the innermost block ends.
func (s *scopes) isSameContext(t *scopes) bool {
	return s.info == t.info && s.isEquivalent(t.scope) &&
		slices.EqualFunc(s.outer, t.outer, func(a, b scope) bool { return a.bound == b.bound && a.isEquivalent(b) })
}

func (s *scope) isEquivalent(t scope) bool {
	// The list is append-only, so the address of its last element identifies it.
	n := len(s.abbrevs)
	return s.block == t.block && s.width == t.width && s.pendingInfo == t.pendingInfo &&
		n == len(t.abbrevs) && (n == 0 || &s.abbrevs[n-1] == &t.abbrevs[n-1])
}

// Seek moves to a position that this Reader, or one related to it by Fork, marked outside any BLOCKINFO block. Next
// then yields the entry that followed the mark. An earlier error is cleared.
func (r *Reader) Seek(p Position) {
	if p.scopes == nil || p.scopes.inBlockInfo() || p.offset < r.start || p.offset > r.bits.Len() {
		r.fail(errors.New("cannot seek to a position that is inside BLOCKINFO or belongs to another stream"))
		return
	}
	r.copyFrom(p.scopes)
	r.bound = p.bound
	r.bits.SetPos(p.offset)
	r.entry.reset(p.offset)
	if r.done {
		r.trailing, r.done, r.err = nil, false, nil
	}
	r.updateFastPath()

	// Refund the operand budget of the bytes that will be read again.
	full := limits.Budget(r.limits.OperandsPerByte, len(r.data))
	refund := full / int64(len(r.data)) * int64(r.BitsLeft()/8)
	r.operandBudget = max(r.operandBudget, 0)
	r.operandBudget += min(refund, full-r.operandBudget)
}

// Fork returns an independent Reader at the same position, for another
// goroutine to use. Fork itself only reads r, so several goroutines may call it
// while r does not move. It must not be called inside a BLOCKINFO block.
func (r *Reader) Fork() *Reader {
	f := &Reader{
		entry: Entry{Offset: r.bits.Pos()}, bits: r.bits, operandBudget: r.operandBudget,
		data: r.data, header: r.header, start: r.start, limits: r.limits,
		trailing: r.trailing, done: r.done, err: r.err,
	}
	f.values = f.buf[:0]
	f.copyFrom(&r.scopes)
	if f.err == nil && f.inBlockInfo() {
		f.fail(errors.New("cannot fork inside BLOCKINFO"))
	}
	return f
}
