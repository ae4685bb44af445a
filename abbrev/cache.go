package abbrev

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/bitcode/bitcode/bitstream"
)

// definitionCache maps the bits of a definition to its compiled abbreviation. Files from one compiler define nearly the
// same abbreviations, some of them in every function, and compiling them is half the cost of reading a file of 5 kB. The
// cache is set-associative, and small because the garbage collector scans it in every cycle.
var definitionCache [1 << cacheSetBits]cacheSet

const cacheSetBits = 7

type cacheSet [4]atomic.Pointer[cacheEntry]

type cacheEntry struct {
	words  [4]uint64 // the definition, in pieces of bitstream.Window bits
	size   uint64    // in bits
	abbrev *Abbrev
}

// getCacheSet returns the set for the definition at the position of r. Its length is not known yet, so the hash covers a
// lower estimate from the operand count.
func getCacheSet(r *bitstream.Reader) *cacheSet {
	word := r.Peek()
	prefixSize := min(max(9*(word%(1<<countWidth)), 14), 45)
	return &definitionCache[word<<((64-prefixSize)&63)>>19*0x9E3779B97F4A7C15>>(64-cacheSetBits)]
}

// peekWord returns the bits from pos to end, up to bitstream.Window of them.
func peekWord(r *bitstream.Reader, pos, end uint64) uint64 {
	return r.PeekAt(pos) & (1<<(min(end-pos, bitstream.Window)&63) - 1)
}

// lookup returns the entry whose bits are at the position of r, or nil. No definition is a prefix of another.
func (s *cacheSet) lookup(r *bitstream.Reader) *cacheEntry {
	for way := range s {
		e := s[way].Load()
		if e == nil {
			break
		}
		pos, end := r.Pos(), r.Pos()+e.size
		for i := 0; pos < end && peekWord(r, pos, end) == e.words[i]; i++ {
			pos += bitstream.Window
		}
		if pos >= end {
			return e
		}
	}
	return nil
}

// insert adds a, whose definition r has just read from position start, unless it is too long.
func (s *cacheSet) insert(r *bitstream.Reader, start uint64, a *Abbrev) {
	e := &cacheEntry{size: r.Pos() - start, abbrev: a}
	if e.size > uint64(len(e.words))*bitstream.Window {
		return
	}
	for i, pos := 0, start; pos < r.Pos(); i, pos = i+1, pos+bitstream.Window {
		e.words[i] = peekWord(r, pos, r.Pos())
	}
	for way := range s {
		if s[way].CompareAndSwap(nil, e) {
			return
		}
	}
	s[rand.N(len(s))].Store(e)
}
