package fuzz

import (
	"bytes"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
)

// FuzzBits reads data as fields with package bitstream and with the reference codec, and writes them again with both.
// The data also selects the kind of each field. Values, positions, errors and output must agree.
func FuzzBits(data []byte) int {
	in, refIn := bitstream.NewReader(data), NewReferenceReader(data)
	out, refOut := new(bitstream.Writer), NewReferenceWriter()
	for {
		kind, size := in.Fixed(3), uint(in.Fixed(7))
		refIn.Fixed(10)
		got, expected := make([]uint64, 1, 32), make([]uint64, 1, 32)
		if kind >= 5 { // a run
			got, expected = got[:size%24], expected[:size%24]
		}
		read, write, refWrite := refIn.Fixed, out.Fixed, refOut.Fixed
		width := size % (bitstream.MaxFixed + 1)
		if kind%2 == 1 || kind == 4 {
			read, write, refWrite = refIn.VBR, out.VBR, refOut.VBR
			width = size % (bitstream.MaxVBR + 1)
		}
		switch kind {
		case 0:
			got[0] = in.Fixed(width)
		case 1, 3:
			got[0] = in.VBR(width)
		case 2:
			got[0], read = uint64(in.Char6()), func(uint) uint64 { return uint64(refIn.Char6()) }
			write, refWrite = func(v uint64, _ uint) { out.Char6(byte(v)) }, func(v uint64, _ uint) { refOut.Char6(byte(v)) }
		case 4:
			n := uint(1) << (size % 6)
			out.Align(n)
			refOut.Align(n)
			if n <= 2 { // wider padding is seldom zero, and would end most inputs
				in.Align(n)
				refIn.Align(n)
			}
			got, expected = nil, nil
		case 5:
			width = 6
			fallthrough
		case 7:
			in.VBRs(got, width)
		case 6:
			in.Fixeds(got, width)
		}
		for i := range expected {
			expected[i] = read(width)
		}
		assert((in.Err() == nil) == (refIn.Err() == nil), "reader error is %v, but the reference codec's is %v", in.Err(), refIn.Err())
		if in.Err() != nil {
			break
		}
		assert(slices.Equal(got, expected) && in.Pos() == refIn.Pos(),
			"read %d ending at bit %d, expected %d ending at bit %d", got, in.Pos(), expected, refIn.Pos())
		if kind == 5 {
			out.VBR6s(0, 0, got)
			write = func(uint64, uint) {}
		}
		for _, v := range got {
			write(v, width)
			refWrite(v, width)
		}
	}
	written := out.Pos()
	assert(written == refOut.Pos() && bytes.Equal(out.Bytes(), refOut.Bytes()), "wrote %x, expected %x", out.Bytes(), refOut.Bytes())
	if written == 0 {
		return rejected
	}
	return accepted
}
