package alloc

import (
	"slices"
	"unsafe"
)

// A Slab allocates small objects from chunks, which costs the allocator and the collector far less than one allocation
// each. A chunk lives as long as any of its objects. The zero Slab is ready to use.
type Slab[T any] struct {
	chunk []T // its length is the allocated part
	total int // capacity of all chunks so far
}

// Chunks start at firstChunk bytes and double up to smallChunk. Then they are an eighth of the total, so that little is
// wasted.
const firstChunk, smallChunk = 1 << 10, 8 << 10

// Make returns n zero elements.
func (s *Slab[T]) Make(n int) []T {
	used := len(s.chunk)
	if n > cap(s.chunk)-used {
		return s.makeSlow(n)
	}
	s.chunk = s.chunk[:used+n]
	return s.chunk[used : used+n : used+n]
}

func (s *Slab[T]) makeSlow(n int) []T {
	if n > max(s.maxLen()/4, 1) { // a new chunk would waste too much of the current one
		return make([]T, n)
	}
	s.Grow(max(n, firstChunk/int(unsafe.Sizeof(s.chunk[0])), min(2*cap(s.chunk), s.maxLen())))
	return s.Make(n)
}

// Extend returns list with one more zero element. The list must be empty or the result of the last call on s.
func (s *Slab[T]) Extend(list []T) []T {
	used := len(s.chunk)
	if used == cap(s.chunk) {
		s.Grow(max(2*len(list)+1, min(2*cap(s.chunk), s.maxLen())))
		s.chunk, used = append(s.chunk, list...), len(list)
	}
	s.chunk = s.chunk[:used+1]
	return s.chunk[used-len(list) : used+1 : used+1]
}

// Grow ensures that the next n elements need no allocation.
func (s *Slab[T]) Grow(n int) {
	if n > cap(s.chunk)-len(s.chunk) {
		s.chunk = slices.Grow([]T(nil), n) // unlike make, this uses all of the allocation's size class
		s.total += cap(s.chunk)
	}
}

func (s *Slab[T]) maxLen() int { return max(smallChunk/int(unsafe.Sizeof(s.chunk[0])), s.total/8) }

// New returns a zero T.
func (s *Slab[T]) New() *T {
	if used := len(s.chunk); used < cap(s.chunk) {
		s.chunk = s.chunk[:used+1]
		return &s.chunk[used]
	}
	return &s.Make(1)[0]
}

// Keep returns a copy of scratch, or nil if it is empty.
func (s *Slab[T]) Keep(scratch []T) []T {
	if len(scratch) == 0 || len(scratch) > cap(s.chunk)-len(s.chunk) && len(scratch) > s.maxLen()/4 {
		return append([]T(nil), scratch...)
	}
	kept := s.Make(len(scratch))
	copy(kept, scratch)
	return kept
}
