package vbr6

// firstChunks has the continuation bit of the first chunk of each of four pairs.
const firstChunks = 0x020020020020

// AreTwoChunks reports whether each of four values of 10 bits, which lie 12 bits apart in x, needs two chunks.
func AreTwoChunks(x uint64) bool { return (x+0x3e03e03e03e0)&0x400400400400 == 0x400400400400 }

// SpreadPairs returns the fields of four such values. It is the inverse of [SplitText].
func SpreadPairs(x uint64) uint64 { return x&0x01f01f01f01f | x&0x3e03e03e03e0<<1 | firstChunks }

// Spread returns the lowest 40 bits of v as eight chunks that all have their continuation bit.
func Spread(v uint64) uint64 {
	x := v&0xfffff | v>>20&0xfffff<<24
	return SpreadPairs(x&0x0003ff0003ff|x&0x0ffc000ffc00<<2) | continuationBits
}
