package spec

import "slices"

// MemoryAccesses is indexed by the two bits that the attribute memory has for each location.
var MemoryAccesses = [4]string{"none", "read", "write", "readwrite"}

// MemoryLocations lists the locations of the attribute memory, from the lowest bits up. A release has no bits for a
// location that it lacks. The row without a keyword is all other memory.
var MemoryLocations = [...]Row{
	{Keyword: "argmem", Span: since(16)},
	{Keyword: "inaccessiblemem", Span: since(16)},
	{Keyword: "errnomem", Span: since(21)},
	{Span: since(16)},
	{Keyword: "target_mem0", Span: since(22)},
	{Keyword: "target_mem1", Span: since(22)},
}

// AllTargetMemory is the keyword for all of the [MemoryLocations] that start with it, if their accesses are equal.
var AllTargetMemory = Row{Keyword: "target_mem", Span: since(23)}

// MemoryEncodings has the releases that write each version of the attribute memory, which is in the top byte of its
// value. On AArch64, LLVM 23 reads the inaccessible memory of an earlier version as target memory too.
var MemoryEncodings = [...]Span{between(16, 21), between(21, 23), since(23)}

// MemoryEncodingShift is the position of the index in [MemoryEncodings].
const MemoryEncodingShift = 56

// EncodeMemoryEffects returns the value of the attribute memory in release v, given an index in [MemoryAccesses] for each
// of [MemoryLocations]. It ignores the locations that v lacks.
func EncodeMemoryEffects(accesses [len(MemoryLocations)]uint64, v Version) (value uint64) {
	v = Later(v, MemoryEncodings[0].Since)
	for k, location := range slices.Backward(MemoryLocations[:]) {
		if location.In(v) {
			value = value<<2 | accesses[k]
		}
	}
	encoding := slices.IndexFunc(MemoryEncodings[:], func(s Span) bool { return s.In(v) })
	return value | uint64(encoding)<<MemoryEncodingShift
}
