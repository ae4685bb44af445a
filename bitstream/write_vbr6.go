package bitstream

import "github.com/bitcode/bitcode/internal/vbr6"

// vbr6Codes is indexed by bits 5 to 15 of a value. Adding add to the value gives its vbr(6) encoding, which has size
// bits.
var vbr6Codes = func() (codes [1 << 11]struct{ add, size uint32 }) {
	codes[0].size = 6
	for high := uint32(1); high < uint32(len(codes)); high++ {
		rest := codes[high>>5]
		codes[high].size = rest.size + 6
		codes[high].add = ((high+rest.add)<<6 | 32) - high<<5
	}
	return codes
}()

const (
	maxVBR6Bytes  = 16 // an upper bound on the bytes of a vbr(6) field
	maxShortVBR6s = 12 // the most values that VBR6s writes one at a time
)

// VBR6s writes size bits of word, as Put does, and then values as VBR fields of
// width 6. Unabbreviated records and most arrays end this way.
func (w *Writer) VBR6s(word, size uint64, values []uint64) {
	if len(values) > maxShortVBR6s || w.pos>>3+maxVBR6Bytes*(maxShortVBR6s+1) > uint64(len(w.buf)) {
		w.putLongVBR6s(word, size, values)
		return
	}
	for _, v := range values {
		if v >= 1<<16 {
			w.store(word, size)
			if v >= 1<<40 { // such as a hash
				w.store(vbr6.Spread(v), 48)
				v >>= 40
			}
			word, size = 0, 0
			for ; v >= 1<<16; v >>= 15 {
				word, size = word|(v&31|v<<1&(31<<6)|v<<2&(31<<12)|0x20820)<<(size&63), size+18
			}
		}
		code := &vbr6Codes[v>>5&(1<<11-1)]
		end := size + uint64(code.size)
		if end > Window {
			w.store(word, size)
			word, size, end = 0, 0, uint64(code.size)
		}
		word, size = word|(v+uint64(code.add))<<(size&63), end
	}
	w.store(word, size)
}

// putLongVBR6s is VBR6s for any number of values and any capacity. It writes three or four small values at a time,
// without the unpredictable branch on whether a word is full.
func (w *Writer) putLongVBR6s(word, size uint64, values []uint64) {
	const batchSize = 256 // the worst-case capacity is many times the typical size
	for {
		w.Grow(maxVBR6Bytes * (min(len(values), batchSize)/4 + 2*maxShortVBR6s))
		batch := values[:min(len(values), batchSize)]
		var count int
		word, size, count = w.putSmallVBR6s(word, size, batch)
		values = values[count:]
		if len(values) <= maxShortVBR6s {
			w.VBR6s(word, size, values)
			return
		}
		if len(batch)-count >= 4 { // one of the next values is large
			w.VBR6s(word, size, values[:maxShortVBR6s/2])
			word, size, values = 0, 0, values[maxShortVBR6s/2:]
		}
	}
}

// putSmallVBR6s writes values until fewer than four remain or one is large. It returns the pending word and the number
// of values that are written or in that word.
func (w *Writer) putSmallVBR6s(word, size uint64, values []uint64) (lastWord, lastSize uint64, count int) {
	for count+4 <= len(values) {
		v := (*[4]uint64)(values[count : count+4])
		union := v[0] | v[1] | v[2] | v[3]
		if union >= 1<<15 {
			break
		}
		w.store(word, size)
		if x := v[0] | v[1]<<12 | v[2]<<24 | v[3]<<36; union < 1<<10 && vbr6.AreTwoChunks(x) {
			word, size, count = vbr6.SpreadPairs(x), 48, count+4
			continue
		}
		c0, c1, c2 := &vbr6Codes[v[0]>>5&1023], &vbr6Codes[v[1]>>5&1023], &vbr6Codes[v[2]>>5&1023]
		word = v[0] + uint64(c0.add) | (v[1]+uint64(c1.add)|(v[2]+uint64(c2.add))<<(c1.size&63))<<(c0.size&63)
		size, count = uint64(c0.size+c1.size+c2.size), count+3
	}
	return word, size, count
}
