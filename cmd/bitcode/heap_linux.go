package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

// useHugePages backs the next size bytes of the heap with huge pages, which avoids most page faults and saves 16% to
// 24% of the CPU time of verify and convert on inputs of 4 to 10 MB. Memory that is never accessed is not committed.
func useHugePages(size int) {
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // a kernel without them works as before
	runtime.GC()                                                   // frees the memory for other uses
}

// startHugePages pads a new heap to the boundary of a huge page, and backs the rest of what the runtime has mapped, 2 or
// 4 MB, with huge pages. Unlike useHugePages it needs no collection, and it saves up to 10% of the time for a small input.
func startHugePages() {
	const hugePageSize, mappingSize, paddingSize = 2 << 20, 4 << 20, 128 << 10
	// Large objects are placed one after another, and allocating one does not access it.
	pad := func() uintptr {
		ballast = make([]byte, paddingSize)
		return uintptr(unsafe.Pointer(&ballast[paddingSize-1])) &^ (hugePageSize - 1)
	}
	first := pad()
	for range hugePageSize / paddingSize {
		if start := pad(); start != first {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, mappingSize-start%mappingSize, syscall.MADV_HUGEPAGE)
			return
		}
	}
}
