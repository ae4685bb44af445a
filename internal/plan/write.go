package plan

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
)

// A Write lets a writer make one word of a short record without a call, with [Coder.Pack].
type Write struct {
	// Code is the record's code. It is NoCode unless that is a literal, and no blob follows.
	Code    uint64
	Count   int      // of operands before any array
	Array   bool     // an array follows
	VBR6    bool     // and its elements are vbr(6)
	Head    [3]Coder // a copy of Scalars[1:4], which saves a load
	Element [1]Coder // of the array
	Scalars []Coder  // for the code and all the operands before any array or blob

	steps *stepTable // if the elements are VBR fields of another width up to maxStepWidth
}

// SetElement sets the coder of the array's elements.
func (p *Write) SetElement(c Coder) {
	p.Element[0], p.VBR6 = c, c.isVBR && c.width == 6
	if c.isVBR && c.width <= maxStepWidth && !p.VBR6 {
		p.steps = stepTables[c.width].get(c.tabulateSteps)
	}
}

// NoCode is the code of no record.
const NoCode = math.MaxUint64

// LengthWidth is the width of the VBR fields that hold the length of an array or a blob.
const LengthWidth = 6

// Each of the functions below first writes the size bits that word holds, as [bitstream.Writer.Put] does. It reports
// whether the values fit; if not, the caller discards what it has written.

// PutEach writes each value with its coder, or all with the only one.
func PutEach[T byte | uint64](w *bitstream.Writer, word, size uint64, coders []Coder, values []T) bool {
	indexMask := -min(len(coders)-1, 1) // a mask for the index
	for i := 0; i < len(values); i++ {
		// The inner loop makes no call, and so keeps everything in registers.
		for ; i < len(values); i++ {
			c := &coders[i&indexMask]
			bits, n := c.Pack(uint64(values[i]), 0, 0)
			if size+n > bitstream.Window {
				if n > bitstream.Window && c.isVBR {
					bits, n = c.packChunks(uint64(values[i]))
				}
				if n > bitstream.Window || !w.TryPut(word, size) {
					break
				}
				word, size = 0, 0
			}
			word, size = word|bits<<(size&63), size+n
		}
		if i == len(values) {
			break
		}
		w.Put(word, size)
		c, v := &coders[i&indexMask], uint64(values[i])
		word, size = c.Pack(v, 0, 0)
		if size > bitstream.Window {
			word, size = 0, 0
			if !c.writeLarge(w, v) {
				return false
			}
		}
	}
	w.Put(word, size)
	return true
}

// PutElements writes values as elements of the array of p.
func (p *Write) PutElements(w *bitstream.Writer, word, size uint64, values []uint64) bool {
	if p.VBR6 {
		w.VBR6s(word, size, values)
		return true
	}
	if c := &p.Element[0]; c.isChar6 {
		return putChar6s(w, word, size, values)
	} else if p.steps != nil {
		word, size, values = p.putVBRs(w, word, size, values)
	} else {
		word, size, values = putFixed(c, w, word, size, values)
	}
	if len(values) == 1 {
		if lastWord, lastSize := p.Element[0].Pack(values[0], word, size); lastSize <= bitstream.Window {
			word, size, values = lastWord, lastSize, nil
		}
	}
	if len(values) == 0 && w.TryPut(word, size) {
		return true
	}
	return PutEach(w, word, size, p.Element[:], values)
}

// PutBytes is PutElements for bytes.
func (p *Write) PutBytes(w *bitstream.Writer, word, size uint64, values []byte) bool {
	c := &p.Element[0]
	w.Grow(len(values) + 32) // so that TryPut succeeds below
	switch {
	case c.limit == 1<<8:
		for ; len(values) >= 8; values = values[bitstream.Window/8:] {
			w.TryPut(word, size)
			word, size = binary.LittleEndian.Uint64(values)&(1<<bitstream.Window-1), bitstream.Window
		}
	case c.limit == 1<<7:
		for ; len(values) >= 8 && binary.LittleEndian.Uint64(values)&0x8080808080808080 == 0; values = values[8:] {
			w.TryPut(word, size)
			x := binary.LittleEndian.Uint64(values)
			x = x&0x007f007f007f007f | x>>1&0x3f803f803f803f80
			x = x&0x00003fff00003fff | x>>2&0x0fffc0000fffc000
			word, size = x&0xfffffff|x>>32<<28, 8*7
		}
	case c.isChar6:
		return putChar6s(w, word, size, values)
	}
	if c.limit != 0 && len(values) < 8 && uint64(len(values))*c.width <= bitstream.Window {
		w.TryPut(word, size)
		var union uint64
		word = 0
		for _, v := range slices.Backward(values) {
			word, union = word<<(c.width&63)|uint64(v), union|uint64(v)
		}
		return union < c.limit && w.TryPut(word, uint64(len(values))*c.width)
	}
	return PutEach(w, word, size, p.Element[:], values)
}

// putChar6s writes char6 elements.
func putChar6s[T byte | uint64](w *bitstream.Writer, word, size uint64, text []T) bool {
	w.Grow(len(text) + 32) // so that TryPut succeeds below
	var union uint64
	for len(text) > 0 {
		w.TryPut(word, size)
		count := min(len(text), bitstream.Window/6)
		word, size = 0, uint64(6*count)
		for i := count - 1; i >= 0; i-- {
			code, _ := bitstream.EncodeChar6(uint64(text[i]))
			word, union = word<<6+code, union|code
		}
		text = text[count:]
	}
	return union < 1<<6 && w.TryPut(word, size)
}

// putVBRs writes VBR fields two at a time, until one is large. It returns the pending word and the remaining values.
func (p *Write) putVBRs(w *bitstream.Writer, word, size uint64, values []uint64) (lastWord, lastSize uint64, rest []uint64) {
	steps, payload, count := p.steps, (p.Element[0].width-1)&63, 0
	for ; count+2 <= len(values); count += 2 {
		v0, v1 := values[count], values[count+1]
		high0, high1 := v0>>payload, v1>>payload
		if high0|high1 >= uint64(len(steps)) || !w.TryPut(word, size) {
			break
		}
		s0, s1 := steps[high0%uint64(len(steps))], steps[high1%uint64(len(steps))]
		word, size = v0+uint64(s0.add)|(v1+uint64(s1.add))<<(s0.size&63), uint64(s0.size+s1.size)
	}
	if count == len(values)-1 {
		if high := values[count] >> payload; high < uint64(len(steps)) && w.TryPut(word, size) {
			return values[count] + uint64(steps[high].add), uint64(steps[high].size), nil
		}
	}
	return word, size, values[count:]
}

// putFixed writes narrow fixed fields four or two at a time, until one does not fit. It returns the pending word and
// the remaining values.
func putFixed(c *Coder, w *bitstream.Writer, word, size uint64, values []uint64) (lastWord, lastSize uint64, rest []uint64) {
	width := c.width & 63
	for ; c.limit-1 < 1<<(bitstream.Window/4) && len(values) >= 4; values = values[4:] {
		v0, v1, v2, v3 := values[0], values[1], values[2], values[3]
		if v0|v1|v2|v3 >= c.limit || !w.TryPut(word, size) {
			break
		}
		word, size = v0|(v1|(v2|v3<<width)<<width)<<width, 4*width
	}
	for ; c.limit-1 < 1<<(bitstream.Window/2) && len(values) >= 2; values = values[2:] {
		v0, v1 := values[0], values[1]
		if v0|v1 >= c.limit || !w.TryPut(word, size) {
			break
		}
		word, size = v0|v1<<width, 2*width
	}
	return word, size, values
}
