package bitstream

import "github.com/bitcode/bitcode/internal/vbr6"

// RunSlack is the extra capacity with which reading a run of fields is fastest. It may be overwritten.
const RunSlack = len(vbr6.Run{})

// Fixeds fills dst with fixed fields. It is fastest with [RunSlack] elements of extra capacity.
func (r *Reader) Fixeds(dst []uint64, width uint) {
	pos, mask, count := r.pos, Mask(width), 0
	r.pos += uint64(len(dst)) * uint64(width)
	if w := uint64(width) & 63; width <= Window/4 {
		for buf := dst[:cap(dst)]; count < len(dst) && count+4 <= len(buf); count, pos = count+4, pos+4*w {
			word, run := r.PeekAt(pos), (*[4]uint64)(buf[count:count+4])
			run[0], word = word&mask, word>>w
			run[1], word = word&mask, word>>w
			run[2], run[3] = word&mask, word>>w&mask
		}
	}
	for ; count < len(dst) && width <= Window; count, pos = count+1, pos+uint64(width) {
		dst[count] = r.PeekAt(pos) & mask
	}
	for ; count < len(dst); count, pos = count+1, pos+uint64(width) {
		dst[count] = r.fixedAt(pos, width)
	}
}

// Char6s fills dst with characters of six bits. It is fastest with [RunSlack] elements of extra capacity.
func (r *Reader) Char6s(dst []uint64) {
	pos, count := r.pos, 0
	r.pos += 6 * uint64(len(dst))
	for buf := dst[:cap(dst)]; count < len(dst) && count+8 <= len(buf); count, pos = count+8, pos+48 {
		word, run := r.PeekAt(pos), (*[8]uint64)(buf[count:count+8])
		run[0], run[1] = uint64(DecodeChar6(word)), uint64(DecodeChar6(word>>6))
		run[2], run[3] = uint64(DecodeChar6(word>>12)), uint64(DecodeChar6(word>>18))
		run[4], run[5] = uint64(DecodeChar6(word>>24)), uint64(DecodeChar6(word>>30))
		run[6], run[7] = uint64(DecodeChar6(word>>36)), uint64(DecodeChar6(word>>42))
	}
	for ; count < len(dst); count, pos = count+1, pos+6 {
		dst[count] = uint64(DecodeChar6(r.PeekAt(pos)))
	}
}

// VBR6sAt reads fields of width 6 from position pos into buf[start:end], without moving. It needs [RunSlack] more
// elements in buf, which it may overwrite. It returns the position and the index at which it stopped; that is before
// end only if the slack is missing, or at a field that may not fit in 64 bits.
func (r *Reader) VBR6sAt(pos uint64, buf []uint64, start, end uint) (endPos uint64, index uint) {
	for start < end && start+uint(RunSlack) <= uint(len(buf)) {
		word, run := r.PeekAt(pos), (*vbr6.Run)(buf[start:start+uint(RunSlack)])
		if end-start > 4 && vbr6.IsText(word) {
			vbr6.SplitText(word, run)
			pos, start = pos+48, start+4
			continue
		}
		l := vbr6.Split(word, run, uint64(end-start))
		if left := uint64(end - start); left <= l.Count {
			return pos + l.Bits(left), end
		}
		pos, start = pos+l.AllBits, start+uint(l.Count)
		if l.Count == 0 {
			v, size := vbr6.Join(word, r.PeekAt(pos+48))
			if size == 0 {
				break
			}
			run[0], pos, start = v, pos+size, start+1
		}
	}
	return pos, start
}

// VBRs fills dst with VBR fields. It is fastest with a width of 6 and [RunSlack] elements of extra capacity.
func (r *Reader) VBRs(dst []uint64, width uint) {
	pos, count := r.pos, uint(0)
	if width == 6 {
		pos, count = r.VBR6sAt(pos, dst[:cap(dst)], 0, uint(len(dst)))
	}
	// Up to three chunks need no call, and no branch between them.
	w, continuationBit := uint64(width)&63, uint64(1)<<((width-1)&63)
	for ; count < uint(len(dst)); count++ {
		word := r.PeekAt(pos)
		second := word >> w
		third := second >> w
		if w-1 >= Window/3 || word&second&third&continuationBit != 0 {
			r.pos = pos
			dst[count] = r.VBR(width)
			pos = r.pos
			continue
		}
		two, three := -(word & continuationBit >> ((w - 1) & 63)), -(word & second & continuationBit >> ((w - 1) & 63))
		dst[count] = word&(continuationBit-1) | (second&(continuationBit-1)&two|third&(continuationBit-1)&three*continuationBit)*continuationBit
		pos += w + w&two + w&three
	}
	r.pos = pos
}
