package records

import (
	"reflect"
	"unsafe"
)

// An allocator cuts the slices, pointers and strings of an unmarshaled value from larger chunks. One allocation for each
// would take several times as long as reading the records.
type allocator struct {
	pools []elementPool // by fieldPlan.index

	scalarChunk []byte
	scalarBytes uintptr // how much of scalarChunk is in use
}

// The size of a chunk doubles from the minimum to the maximum, so a small value retains little memory.
const minChunkSize, maxChunkSize = 256, 32 << 10

// An elementPool holds zeroed elements for one field.
//
// A slice takes a whole chunk while its block is open, and then returns the unused capacity. There is a stack of chunks,
// since blocks of a recursive type are open at the same time.
type elementPool struct {
	freeChunks []sliceHeader // each has a capacity, and the length 0
	chunkSize  uintptr
}

// takeChunk returns an empty slice with at least minCapacity zeroed elements of f.
func (a *allocator) takeChunk(f *fieldPlan, minCapacity int) sliceHeader {
	pool := &a.pools[f.index]
	if last := len(pool.freeChunks) - 1; last >= 0 && pool.freeChunks[last].capacity >= minCapacity {
		chunk := pool.freeChunks[last]
		pool.freeChunks = pool.freeChunks[:last]
		return chunk
	}
	pool.chunkSize = min(max(2*pool.chunkSize, minChunkSize), maxChunkSize)
	capacity := max(minCapacity, int(pool.chunkSize/max(f.elementSize, 1)))
	return sliceHeader{reflect.MakeSlice(f.sliceType, capacity, capacity).UnsafePointer(), 0, capacity}
}

// releaseUnused clips s, a slice of f, and returns its unused capacity to the pool.
func (a *allocator) releaseUnused(f *fieldPlan, s *sliceHeader) {
	if s.length < s.capacity {
		pool := &a.pools[f.index]
		pool.freeChunks = append(pool.freeChunks, sliceHeader{s.getElement(s.length, f.elementSize), 0, s.capacity - s.length})
		s.capacity = s.length
	}
}

// releaseCapacity calls releaseUnused for each slice in the struct of block at base.
func (a *allocator) releaseCapacity(block *blockPlan, base unsafe.Pointer) {
	for _, f := range block.slices {
		a.releaseUnused(f, (*sliceHeader)(unsafe.Add(base, f.offset)))
	}
}

// growSlice extrapolates the final length from the part of the block that has been read, since doubling allocates and
// copies the elements twice more.
func (u *unmarshaler) growSlice(f *fieldPlan, s *sliceHeader, block *openBlock) {
	const minFactor, maxFactor, margin = 1.25, 16, 1.02
	old := *s
	if old.length == 0 {
		*s = u.takeChunk(f, 1)
		return
	}
	factor := margin * float64(block.bitCount) / float64(u.reader.Pos()-block.start+1)
	if factor > maxFactor { // an intermediate step, from which the next reaches the estimate
		factor = min(2*factor/maxFactor, maxFactor)
	}
	*s = u.takeChunk(f, int(float64(old.length)*max(factor, minFactor))+1)
	s.length = old.length
	elementType := f.sliceType.Elem()
	reflect.Copy(reflect.SliceAt(elementType, s.data, s.length), reflect.SliceAt(elementType, old.data, old.length))
}

// allocateElement returns a zeroed element of f.
func (a *allocator) allocateElement(f *fieldPlan) unsafe.Pointer {
	s := a.takeChunk(f, 1)
	s.length = 1
	a.releaseUnused(f, &s)
	return s.data
}

// allocateScalars returns aligned memory for count scalars of elementSize bytes. count must be positive.
func (a *allocator) allocateScalars(count int, elementSize uintptr) unsafe.Pointer {
	start, size := (a.scalarBytes+elementSize-1)&-elementSize, uintptr(count)*elementSize
	if start+size > uintptr(len(a.scalarChunk)) {
		chunkSize := min(max(2*uintptr(len(a.scalarChunk)), minChunkSize), maxChunkSize)
		if size > chunkSize/2 {
			return unsafe.Pointer(unsafe.SliceData(make([]uint64, (size+7)/8)))
		}
		a.scalarChunk, start = make([]byte, chunkSize), 0
	}
	a.scalarBytes = start + size
	return unsafe.Pointer(&a.scalarChunk[start])
}
