// Package bitstream reads and writes the fields of an LLVM bitstream: fixed
// width, variable width (VBR), sign-rotated and char6, lowest bit first.
//
// It is the lowest layer and knows nothing of blocks or records; package
// records builds those on it. Positions count bits.
package bitstream

import (
	"math/bits"
	"unsafe"
)

// Bounds on the width of a field.
const (
	MaxFixed = 64 // the widest fixed field
	MaxVBR   = 32 // the widest chunk of a VBR field
	// Window is the most bits that one load or store moves at any position:
	// eight bytes, less the one that may be partly used.
	Window = 56
)

// Mask returns a word whose lowest n bits are set.
func Mask(n uint) uint64 { return 1<<n - 1 }

// wordAt returns the eight bytes from the one that contains bit pos. The caller has checked the bounds, in one
// comparison where slicing takes several.
func wordAt(data []byte, pos uint64) *[8]byte {
	return (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), pos>>3))
}

// Rotate moves the sign of v to the lowest bit, so that small negative numbers
// make short VBR fields. The smallest int64 becomes 1, a negative zero.
func Rotate(v int64) uint64 {
	if v < 0 {
		return uint64(-v)<<1 | 1
	}
	return uint64(v) << 1
}

// Unrotate is the inverse of [Rotate].
func Unrotate(u uint64) int64 {
	if u == 1 {
		return -1 << 63
	}
	sign := -int64(u & 1)
	return (int64(u>>1) ^ sign) - sign
}

// VBRLen returns how many bits v takes as a VBR field with chunks of the given
// width. Chunks narrower than two bits hold only zero.
func VBRLen(v uint64, width uint) uint {
	if width < 2 {
		return width
	}
	return (uint(bits.Len64(v|1)) + width - 2) / (width - 1) * width
}

const (
	char6Alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
	notChar6      = 0xff
)

var char6Codes = func() (codes [256]uint8) {
	for c := range codes {
		codes[c] = notChar6
	}
	for code, c := range []byte(char6Alphabet) {
		codes[c] = uint8(code)
	}
	return codes
}()

// EncodeChar6 returns the six-bit code of a letter, a digit, '.' or '_'. For
// any other value it returns false, and a code that does not fit six bits.
func EncodeChar6(c uint64) (code uint64, ok bool) {
	code = uint64(char6Codes[min(c, 0xff)])
	return code, code != notChar6
}

// DecodeChar6 returns the character for the lowest six bits of code.
func DecodeChar6(code uint64) byte { return char6Alphabet[code&63] }
