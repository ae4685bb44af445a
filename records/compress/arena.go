package compress

import "unsafe"

// An arena allocates slices from chunks, and can reuse its last chunk. The zero arena is ready to use.
type arena[T any] struct {
	chunk []T // its length is the allocated part
}

// Chunks double between these sizes in bytes.
const minChunkSize, maxChunkSize = 1 << 10, 512 << 10

// allocate returns n zero elements.
func (a *arena[T]) allocate(n int) []T {
	used := len(a.chunk)
	if n > cap(a.chunk)-used {
		size := int(unsafe.Sizeof(a.chunk[0]))
		if n > maxChunkSize/size/8 {
			return make([]T, n)
		}
		a.chunk, used = make([]T, 0, min(max(2*cap(a.chunk), 2*n, minChunkSize/size), maxChunkSize/size)), 0
	}
	a.chunk = a.chunk[:used+n]
	return a.chunk[used : used+n : used+n]
}

func (a *arena[T]) allocateOne() *T { return &a.allocate(1)[0] }

func (a *arena[T]) clone(list []T) []T {
	cloned := a.allocate(len(list))
	copy(cloned, list)
	return cloned
}

// reset invalidates everything that was allocated.
func (a *arena[T]) reset() {
	clear(a.chunk)
	a.chunk = a.chunk[:0]
}

// resize returns n elements of any value, in old if it has the capacity.
func resize[T any](old []T, n int) []T {
	if n > cap(old) {
		return make([]T, n, n+n/2)
	}
	return old[:n]
}
