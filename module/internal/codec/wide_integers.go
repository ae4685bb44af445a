package codec

import (
	"bytes"
	"encoding/binary"

	"github.com/bitcode/bitcode/bitstream"
)

// DecodeWideInteger converts sign-rotated words, least significant first, to the IR's representation of an integer of
// width bits: little-endian bytes without trailing zeros.
func DecodeWideInteger(words []uint64, width int) string {
	data := make([]byte, 0, 8*len(words))
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, uint64(bitstream.Unrotate(word)))
	}
	if size := (width + 7) / 8; len(data) >= size {
		data = data[:size]
		data[size-1] &= 0xFF >> (8*size - width)
	}
	return string(bytes.TrimRight(data, "\x00"))
}

// GetWord returns 64-bit word k of little-endian data, which is zero past its end.
func GetWord(data string, k int) uint64 {
	var word [8]byte
	copy(word[:], data[min(8*k, len(data)):])
	return binary.LittleEndian.Uint64(word[:])
}

// CountWords returns the number of words that [Writer.PutWideInteger] adds for data.
func CountWords(data string) int { return max(1, (len(data)+7)/8) }

// PutWideInteger is the inverse of [DecodeWideInteger].
func (w *Writer) PutWideInteger(data string) {
	for k := range CountWords(data) {
		w.Put(bitstream.Rotate(int64(GetWord(data, k))))
	}
}
