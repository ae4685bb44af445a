package abbrev

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/plan"
)

// ErrTooLong reports an array with more elements than the caller allows.
var ErrTooLong = errors.New("an array is too long")

// Read reads a record. It returns the code and then the operands, in buf if
// they fit, and any blob, which aliases the input. An array may have at most
// maxLen elements, which matters when they take no bits.
func (a *Abbrev) Read(r *bitstream.Reader, buf []uint64, maxLen uint64) (values []uint64, blob []byte, err error) {
	if a.err != nil {
		return nil, nil, a.err
	}
	values = slices.Grow(buf[:0], len(a.scalars))[:len(a.scalars)]
	for i, op := range a.scalars {
		op.read(r, values[i:i+1])
	}
	switch {
	case a.array:
		n := r.VBR(plan.LengthWidth)
		if minBits, _ := a.element.Cost(0); minBits > 0 && n > r.Left()/uint64(minBits) {
			return nil, nil, fmt.Errorf("a record of %d operands: %w", n, bitstream.ErrTruncated)
		}
		if n > maxLen {
			return nil, nil, ErrTooLong
		}
		values = slices.Grow(values, int(n)+bitstream.RunSlack)[:len(values)+int(n)]
		if len(values) == 0 {
			return nil, nil, errors.New("a record has no code")
		}
		a.element.read(r, values[len(a.scalars):])
	case a.blob:
		n := r.VBR(plan.LengthWidth)
		r.Align(32)
		blob = r.Bytes(n)
		r.Align(32)
	}
	return values, blob, r.Err()
}

func (op Op) read(r *bitstream.Reader, dst []uint64) {
	switch op.Kind {
	case KindFixed:
		r.Fixeds(dst, uint(op.Value))
	case KindVBR:
		r.VBRs(dst, uint(op.Value))
	case KindChar6:
		r.Char6s(dst)
	default:
		for i := range dst {
			dst[i] = op.Value
		}
	}
}
