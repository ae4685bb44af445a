package records

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/internal/alloc"
)

// A scope is an open block, or the top level.
type scope struct {
	block uint32
	width uint32 // of abbreviation IDs
	// bound is where the block ends, for a Reader, and where its contents
	// start, for a Writer.
	bound   uint64
	abbrevs []*abbrev.Abbrev
	// pendingInfo is the registry that this block populates, if it is a BLOCKINFO.
	pendingInfo *blockinfo.Registry
}

// set copies a scope. It stores only the pointers that differ, to avoid write barriers.
func (s *scope) set(from *scope) {
	s.block, s.width, s.bound = from.block, from.width, from.bound
	if a, b := s.abbrevs, from.abbrevs; s.pendingInfo != from.pendingInfo || unsafe.SliceData(a) != unsafe.SliceData(b) || len(a) != len(b) || cap(a) != cap(b) {
		s.abbrevs, s.pendingInfo = b, from.pendingInfo
	}
}

// scopes tracks what abbreviation IDs mean, for both the Reader and the Writer.
type scopes struct {
	scope           // the innermost
	outer   []scope // those around it, starting with the top level
	info    *blockinfo.Registry
	pexe    bool
	aligned bool // records and definitions are padded to a byte

	abbrevSlab alloc.Slab[*abbrev.Abbrev] // for the lists of blocks that define their own
}

func newScopes(h Header) scopes {
	return scopes{width: topWidth, outer: make([]scope, 0, 4), pexe: h.IsPexe(), aligned: h.Aligned()}
}

func isValidWidth(width uint64) bool { return width >= 1 && width <= maxWidth }

func newWidthError(width uint64) error {
	return fmt.Errorf("abbreviation width %d is outside the range 1 to %d", width, maxWidth)
}

// push enters a block, with a new registry if it is a BLOCKINFO.
func (s *scopes) push(block, width uint32, bound uint64) {
	s.pushScope(block, width, bound)
	if block == blockinfo.BlockID {
		s.pendingInfo = new(blockinfo.Registry)
	}
}

func (s *scopes) pushScope(block, width uint32, bound uint64) {
	if len(s.outer) == cap(s.outer) {
		s.outer = slices.Grow(s.outer, 1)
	}
	s.outer = s.outer[:len(s.outer)+1]
	s.outer[len(s.outer)-1].set(&s.scope)
	s.block, s.width, s.bound, s.abbrevs = block, width, bound, s.info.Abbrevs(block)
	if s.pendingInfo != nil {
		s.pendingInfo = nil
	}
}

func (s *scopes) pop() {
	// A BLOCKINFO replaces the one before it, as in LLVM: each module of a stream has its own. From here on the
	// registry never changes.
	if s.pendingInfo != nil {
		s.info = s.pendingInfo
	}
	last := len(s.outer) - 1
	o := &s.outer[last]
	s.block, s.width, s.bound, s.abbrevs = o.block, o.width, o.bound, o.abbrevs
	if s.pendingInfo != o.pendingInfo {
		s.pendingInfo = o.pendingInfo
	}
	s.outer = s.outer[:last]
}

// defineAbbrev gives an abbreviation the next ID of the block that it is for.
func (s *scopes) defineAbbrev(a *abbrev.Abbrev) (uint32, error) {
	if s.pexe && a.HasBlob() {
		return 0, errors.New("a pexe cannot have blobs")
	}
	if s.pendingInfo != nil {
		index, err := s.pendingInfo.Define(a)
		return FirstAbbrev + uint32(index), err
	}
	if n := len(s.abbrevs); n == cap(s.abbrevs) {
		s.abbrevs = append(s.abbrevSlab.Make(n + max(n/2, 8))[:0], s.abbrevs...)
	}
	s.abbrevs = append(s.abbrevs, a)
	return FirstAbbrev + uint32(len(s.abbrevs)-1), nil
}

// Abbrev returns the abbreviation that an ID stands for in the current block,
// or nil. For [Unabbreviated] it is [abbrev.Unabbreviated].
func (s *scopes) Abbrev(id uint32) *abbrev.Abbrev {
	if i := uint(id - FirstAbbrev); i < uint(len(s.abbrevs)) {
		return s.abbrevs[i]
	}
	if id == Unabbreviated {
		return abbrev.Unabbreviated
	}
	return nil
}

// BlockInfo returns the registry of the last complete BLOCKINFO block. It is nil, which behaves as an empty registry,
// if there was none.
func (s *scopes) BlockInfo() *blockinfo.Registry { return s.info }

// Depth returns the number of open blocks.
func (s *scopes) Depth() int { return len(s.outer) }

// Path returns the IDs of the open blocks, outermost first, in a new slice.
func (s *scopes) Path() []uint32 {
	if len(s.outer) == 0 {
		return nil
	}
	path := make([]uint32, 0, len(s.outer))
	for _, o := range s.outer[1:] {
		path = append(path, o.block)
	}
	return append(path, s.block)
}

// copyFrom makes s a copy of from that shares no mutable state, except the registry of an open BLOCKINFO.
func (s *scopes) copyFrom(from *scopes) {
	if len(from.outer) > cap(s.outer) {
		s.outer = make([]scope, len(from.outer), len(from.outer)+2)
	}
	s.outer = s.outer[:len(from.outer)]
	for i := range s.outer {
		s.outer[i].setClipped(&from.outer[i])
	}
	s.setClipped(&from.scope)
	s.pexe, s.aligned = from.pexe, from.aligned
	if s.info != from.info {
		s.info = from.info
	}
}

func (s *scope) setClipped(from *scope) {
	s.set(&scope{from.block, from.width, from.bound, slices.Clip(from.abbrevs), from.pendingInfo})
}

// inBlockInfo reports whether any open block is a BLOCKINFO.
func (s *scopes) inBlockInfo() bool {
	return s.pendingInfo != nil || slices.ContainsFunc(s.outer, func(o scope) bool { return o.pendingInfo != nil })
}
