package alloc

import "math/bits"

// A HashIndex finds the entries of a table by their contents. Unlike a map it holds no keys and no pointers, and grows
// without hashing anything again. The zero HashIndex is empty.
type HashIndex struct {
	slots []uint64 // a hash above an entry plus one, or 0
	count int
}

// Intern returns the entry with that hash for which isEqual reports true. If there is none, it adds and returns candidate.
func (x *HashIndex) Intern(hash, candidate uint32, isEqual func(entry uint32) bool) uint32 {
	if 2*x.count >= len(x.slots) {
		x.Grow(max(x.count, 64))
	}
	for h := hash; ; h++ {
		slot := &x.slots[h&uint32(len(x.slots)-1)]
		if *slot == 0 {
			*slot = uint64(hash)<<32 | uint64(candidate+1)
			x.count++
			return candidate
		}
		if entry := uint32(*slot) - 1; uint32(*slot>>32) == hash && isEqual(entry) {
			return entry
		}
	}
}

// Grow reserves capacity for n more entries.
func (x *HashIndex) Grow(n int) {
	if 2*(x.count+n) <= len(x.slots) {
		return
	}
	old := x.slots
	x.slots = make([]uint64, 1<<bits.Len(uint(2*(x.count+n)-1)))
	mask := uint64(len(x.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		h := slot >> 32
		for x.slots[h&mask] != 0 {
			h++
		}
		x.slots[h&mask] = slot
	}
}
