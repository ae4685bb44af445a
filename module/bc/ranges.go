package bc

import (
	"math"
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
)

// This file reads and writes the integer ranges of attributes and of getelementptr. Bounds of up to 64 bits are each
// one signed operand; wider ones follow an operand with the number of words in each.

func readRange(r *codec.Reader, width int) module.Range {
	if width <= 64 {
		return module.Range{
			Bits: width, Lower: big.NewInt(bitstream.Unrotate(r.ReadUint())), Upper: big.NewInt(bitstream.Unrotate(r.ReadUint())),
		}
	}
	bound := func(words uint64) *big.Int {
		data := []byte(codec.DecodeWideInteger(r.ReadOperands(int(min(words, math.MaxInt32))), width))
		slices.Reverse(data)
		n := new(big.Int).SetBytes(data)
		if n.Bit(width-1) != 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(width)))
		}
		return n
	}
	words := r.ReadUint()
	return module.Range{Bits: width, Lower: bound(words & math.MaxUint32), Upper: bound(words >> 32)}
}

func putRange(w *codec.Writer, r module.Range) {
	if r.Lower == nil || r.Upper == nil {
		w.Failf("range with a nil Lower or Upper bound")
		return
	}
	if r.Bits <= 64 {
		w.Ops = append(w.Ops, bitstream.Rotate(r.Lower.Int64()), bitstream.Rotate(r.Upper.Int64()))
		return
	}
	bound := func(n *big.Int) string {
		if n.Sign() < 0 {
			n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(r.Bits)))
		}
		data := n.Bytes()
		slices.Reverse(data)
		return string(data)
	}
	lower, upper := bound(r.Lower), bound(r.Upper)
	w.Put(uint64(codec.CountWords(upper))<<32 | uint64(codec.CountWords(lower)))
	w.PutWideInteger(lower)
	w.PutWideInteger(upper)
}
