// Package decimal appends integers to text. Dumps and assembly consist mostly of short numbers: with strconv instead,
// "bitcode dump" takes 17% longer on a file of several megabytes, and "bitcode dis" 6%.
package decimal

import (
	"encoding/binary"
	"math/bits"
)

// A digitGroup packs up to three ASCII digits, starting at the lowest byte, and the digit count in the highest byte.
type digitGroup uint32

// short holds each number below 1,000 without leading zeros, and padded holds it with them.
var short, padded = func() (short, padded [1000]digitGroup) {
	for n := range digitGroup(len(padded)) {
		zeros := uint(0)
		for limit := digitGroup(100); n < limit && limit > 1; limit /= 10 {
			zeros++
		}
		digits := n/100 | n/10%10<<8 | n%10<<16 | 0x303030
		short[n], padded[n] = digits>>(8*zeros)|digitGroup(3-zeros)<<24, digits|3<<24
	}
	return short, padded
}()

func (t digitGroup) appendTo(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, uint32(t))[:len(dst)+int(t>>24)]
}

// Append appends v.
func Append(dst []byte, v uint64) []byte {
	switch {
	case v < 1e3:
		return short[v].appendTo(dst)
	case v < 1e6:
		return padded[uint32(v)%1e3].appendTo(short[uint32(v)/1e3].appendTo(dst))
	}
	if v <= MaxPacked {
		digits, count := Pack(uint32(v))
		return binary.LittleEndian.AppendUint64(dst, digits)[:len(dst)+count]
	}
	return binary.LittleEndian.AppendUint64(Append(dst, v/1e8), splitDigits(uint32(v%1e8))|asciiZeros)
}

// MaxShort is the largest number that [PutShort] takes.
const MaxShort = 999

// PutShort writes v and some more bytes to buf, and returns the length of v.
func PutShort(buf *[4]byte, v uint64) int {
	binary.LittleEndian.PutUint32(buf[:], uint32(short[v]))
	return int(short[v] >> 24)
}

// PackPadded returns the three ASCII digits of v, which is at most [MaxShort], the first in the lowest byte.
func PackPadded(v uint64) uint64 { return uint64(padded[v] & 0xFFFFFF) }

// MaxPacked is the largest number that [Pack] takes.
const MaxPacked = 1e8 - 1

const asciiZeros = 0x3030303030303030

// splitDigits returns eight digits of v, one in each byte, the first in the lowest. It halves the lanes of a word three
// times, dividing all at once by a multiplication and a shift.
func splitDigits(v uint32) uint64 {
	fours := uint64(v/1e4) | uint64(v%1e4)<<32
	hundreds := fours * 10486 >> 20 & 0x7F0000007F
	twos := fours<<16 - hundreds*(100<<16-1)
	return twos<<8 - (twos*103>>10&0x000F000F000F000F)*(10<<8-1)
}

// Pack returns the ASCII digits of v, the first in the lowest byte, and their count. It has no branch to mispredict.
func Pack(v uint32) (digits uint64, count int) {
	digits = splitDigits(v)
	zeroBits := bits.TrailingZeros64(digits|1<<56) & 56
	return (digits | asciiZeros) >> zeroBits, 8 - zeroBits>>3
}

// AppendInt appends v, with its sign if it is negative.
func AppendInt(dst []byte, v int64) []byte {
	if v < 0 {
		return Append(append(dst, '-'), -uint64(v))
	}
	return Append(dst, uint64(v))
}
