// Package vbr6 decodes and encodes VBR fields of width 6, eight chunks at a time and without a branch. Unabbreviated records and
// most arrays consist of such fields. It works on words, and sits below package bitstream.
package vbr6

// A Layout describes how eight chunks divide into fields.
type Layout struct {
	mask    [7]uint64 // of each field's value
	payload [8]uint8  // the bits of each field's value
	end     [16]uint8 // where the first n fields end
	Count   uint64    // of complete fields
	AllBits uint64    // where the last of those ends
	_       [32]byte  // makes indexing a shift
}

// Bits returns the length of the first n fields, for n up to Count.
func (l *Layout) Bits(n uint64) uint64 { return uint64(l.end[n&15]) }

// continuationBits has the continuation bit of each of eight chunks.
const continuationBits = 0x820820820820

// getLayoutIndex maps the eight continuation bits of a word one to one onto a byte. The multiplier was found by search.
func getLayoutIndex(word uint64) uint8 {
	return uint8(word & continuationBits * 0x42048010024000 >> 56)
}

var layouts [256]Layout

func init() {
	for pattern := range layouts {
		var word uint64
		for chunk := range 8 {
			word |= uint64(pattern>>chunk&1) << (6*chunk + 5)
		}
		var l Layout
		for chunk, payload := 0, uint8(5); chunk < 8; chunk, payload = chunk+1, payload+5 {
			if pattern>>chunk&1 != 0 {
				continue
			}
			if l.Count < uint64(len(l.mask)) {
				l.mask[l.Count] = 1<<payload - 1
			}
			l.AllBits = uint64(6*chunk + 6)
			l.payload[l.Count], l.end[l.Count+1] = payload, uint8(l.AllBits)
			l.Count++
			payload = 0
		}
		layouts[getLayoutIndex(word)] = l
	}
}

// joinPairs returns the 10 bits of value of each of the lowest four pairs of chunks, 12 bits apart.
func joinPairs(word uint64) uint64 { return word&0x01f01f01f01f | word>>1&0x3e03e03e03e0 }

// extractPayload returns the 40 bits of value in the lowest eight chunks of word.
func extractPayload(word uint64) uint64 {
	x := joinPairs(word)
	x = x&0x0003ff0003ff | x>>2&0x0ffc000ffc00
	return x&0xfffff | x>>24<<20
}

// A Run holds the fields of eight chunks.
type Run [8]uint64

// Split decodes the fields that lie entirely in the lowest eight chunks of word. It may stop after limit fields.
func Split(word uint64, run *Run, limit uint64) *Layout {
	l, x := &layouts[getLayoutIndex(word)], extractPayload(word)
	run[0], x = x&l.mask[0], x>>(l.payload[0]&63)
	run[1], x = x&l.mask[1], x>>(l.payload[1]&63)
	run[2], x = x&l.mask[2], x>>(l.payload[2]&63)
	run[3], x = x&l.mask[3], x>>(l.payload[3]&63)
	if limit <= 4 {
		return l
	}
	run[4], x = x&l.mask[4], x>>(l.payload[4]&63)
	run[5], x = x&l.mask[5], x>>(l.payload[5]&63)
	run[6], x = x&l.mask[6], x>>(l.payload[6]&63)
	run[7] = x
	return l
}

// Join decodes a field that takes all eight chunks of low and continues in high. Its size is 0 if it may not fit in 64
// bits.
func Join(low, high uint64) (v, size uint64) {
	l := &layouts[getLayoutIndex(high)]
	v = extractPayload(high) & l.mask[0]
	if l.Count == 0 || v>>24 != 0 {
		return 0, 0
	}
	return extractPayload(low) | v<<40, 48 + l.Bits(1)
}

// IsText reports whether the lowest eight chunks of word are four fields of two chunks each, as printable characters are.
func IsText(word uint64) bool { return word&continuationBits == firstChunks }

// SplitText is Split for such a word.
func SplitText(word uint64, run *Run) {
	x := joinPairs(word)
	run[0], run[1], run[2], run[3] = x&0x3ff, x>>12&0x3ff, x>>24&0x3ff, x>>36
}
