package passtest

import (
	"math/big"
	"math/rand/v2"
)

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// ChooseBits returns an unsigned number of at most the given width. Small ones, those near a power of two, and those made of
// all-one and all-zero 16-bit chunks are frequent, since they expose carry and rounding errors.
func ChooseBits(r *rand.Rand, width int) *big.Int {
	n, one := new(big.Int), big.NewInt(1)
	switch kind := r.IntN(6); kind {
	case 0:
		n.SetInt64(r.Int64N(9) - 4)
	case 1:
		n.Add(n.Lsh(one, uint(Pick(r, width-1, r.IntN(width)))), big.NewInt(r.Int64N(3)-1))
	default:
		for range width/16 + 1 {
			piece := r.Int64N(1 << 16)
			if kind == 2 {
				piece = Pick(r, 0, 0, 0xFFFF, 0xFFFF, 0x8000, 1, piece)
			}
			n.Or(n.Lsh(n, 16), big.NewInt(piece))
		}
		if kind == 3 {
			n.Rsh(n, uint(r.IntN(width+16)))
		}
	}
	return n.Mod(n, one.Lsh(one, uint(width)))
}
