package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// Most of what a command allocates lives until it ends, so collecting early frees little.
const gcPercent = 400

// In a heap of gigabytes, new pages cost more than collecting does.
const largeHeap, largeGCPercent = 256 << 20, 100

// The heap that each byte of input needs in a command that decodes modules, and in one that only reads records.
const moduleHeapPerByte, streamHeapPerByte = 14, 2

// maxExtraSize bounds the heap that is reserved beyond the size of an input.
const maxExtraSize = 512 << 20

// tuneHeap configures the garbage collector, unless GOGC is set, and returns a function to call for each
// input. On Linux, this saves 23% to 28% of the CPU time of verify and convert on inputs of 4 to 10 MB.
func tuneHeap() (expectInput func(size, heapPerByte int64)) {
	if os.Getenv("GOGC") != "" {
		return func(_, _ int64) {}
	}
	debug.SetGCPercent(gcPercent)
	startHugePages()
	var once sync.Once
	return func(size, heapPerByte int64) {
		// Below minHeapSize, the collection that reserveHeap forces costs more than it saves.
		const minHeapSize = 7 << 20
		if size*heapPerByte >= minHeapSize {
			once.Do(func() { reserveHeap(int(min(size*heapPerByte, size+maxExtraSize, math.MaxInt/4))) })
		}
	}
}

// reserveHeap lets the heap grow by size bytes before the first collection.
func reserveHeap(size int) {
	debug.SetGCPercent(-1) // or the allocation in useHugePages starts a second collection
	// The extra pages are for later inputs, and for copies of a module.
	useHugePages(max(size, min(4*size, maxExtraSize)))
	const firstGoal = 4 << 20 // at 100 percent
	debug.SetGCPercent(max(gcPercent, size/(firstGoal/100)))
	laterPercent := gcPercent
	if size >= largeHeap {
		laterPercent = largeGCPercent
	}
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, laterPercent)
}

// ballast is never accessed, so it occupies no memory, but it makes collections of a small heap less frequent.
var ballast []byte

// limitHeapGrowth configures the garbage collector, unless GOGC is set, for a command that reads many inputs and keeps a
// small part of what it allocates for each.
func limitHeapGrowth() {
	const percent, ballastSize = 25, 96 << 20
	if os.Getenv("GOGC") == "" {
		expectInput, ballast = func(_, _ int64) {}, make([]byte, ballastSize)
		debug.SetGCPercent(percent)
	}
}
