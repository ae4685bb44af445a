package debuginfo

import (
	"encoding/binary"
	"iter"
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/spec"
)

// enumeratorWordsIndex is where the words of a WideEnumerator start: after the header, the width and the name.
const enumeratorWordsIndex = 3

// Integer returns the value of a numeric field, or nil if it is absent or wider than maxWidth bits.
func (f *Field) Integer(ops []uint64, maxWidth int) *big.Int {
	v := f.Get(ops)
	unsigned := len(ops) > 0 && ops[0]&unsignedEnumerator != 0
	switch f.Kind {
	case Signed:
		return big.NewInt(int64(v))
	case Zigzag:
		return big.NewInt(unzigzag(v))
	case Optional:
		if v == 0 {
			return nil
		}
		return new(big.Int).SetUint64(v - 1)
	case Enumerator:
		if unsigned {
			return new(big.Int).SetUint64(uint64(unzigzag(v)))
		}
		return big.NewInt(unzigzag(v))
	case WideEnumerator:
		return decodeWideInteger(ops[min(enumeratorWordsIndex, len(ops)):], v, unsigned, maxWidth)
	case WideInteger:
		if start, end := f.operandRange(ops); start < end {
			return decodeWideInteger(ops[start+1:end], ops[start]&(1<<32-1), ops[encodingIndex] == unsignedFixed, maxWidth)
		}
		return new(big.Int)
	}
	return new(big.Int).SetUint64(v)
}

// Zigzag encoding complements a negative number, whereas the sign rotation of other records negates it.
func zigzag(n int64) uint64   { return uint64(n<<1 ^ n>>63) }
func unzigzag(v uint64) int64 { return int64(v>>1 ^ -(v & 1)) }

// operandRange returns the index range of a WideInteger in ops: one operand with its word count and bit width, and then
// the words.
func (f *Field) operandRange(ops []uint64) (start, end int) {
	end = min(int(f.Index), len(ops))
	for range f.skip + 1 {
		start = end
		if start < len(ops) {
			end += 1 + int(min(ops[start]>>32, uint64(len(ops)-start-1)))
		}
	}
	return start, end
}

// Fits reports whether release r can store the field in the record with operands ops.
func (f *Field) Fits(ops []uint64, r spec.Version) bool {
	return !f.IsList() && (int(f.Index) < len(ops) || int(f.Index) == len(ops) && f.omittedIfNull && !r.Before(f.since))
}

// SetRef sets a reference field, for which [Field.Fits] must be true. The record may change in length.
func (f *Field) SetRef(ops []uint64, ref uint64) []uint64 {
	switch {
	case !f.omittedIfNull || int(f.Index)+1 < len(ops):
		ops[f.Index] = ref
		return ops
	case ref == 0:
		return ops[:f.Index]
	}
	return append(ops[:f.Index], ref)
}

// SetInteger sets a numeric field to n, and reports whether the field can represent n. The record may change in length.
func (f *Field) SetInteger(ops []uint64, n *big.Int) ([]uint64, bool) {
	v, ok := n.Uint64(), n.IsUint64()
	switch f.Kind {
	case Signed:
		v, ok = uint64(n.Int64()), n.IsInt64()
	case Zigzag:
		v, ok = zigzag(n.Int64()), n.IsInt64()
	case Enumerator:
		if n.IsInt64() {
			v, ok = uint64(n.Int64()), true
		}
		v = zigzag(int64(v))
	case Optional:
		v, ok = v+1, ok && v != allBits
	case Bool:
		ok = ok && v <= 1
	case WideEnumerator:
		words := encodeWideInteger(n)
		ops[f.Index] = 64 * uint64(len(words))
		return append(ops[:min(enumeratorWordsIndex, len(ops))], words...), len(ops) >= enumeratorWordsIndex
	case WideInteger:
		words := encodeWideInteger(n)
		start, end := f.operandRange(ops)
		return slices.Replace(ops, start, end, append([]uint64{uint64(len(words)) * (1<<32 + 64)}, words...)...), true
	}
	return ops, f.Set(ops, v) && ok
}

// encodeWideInteger splits n into sign-rotated words, least significant first. The words include a sign bit, so a
// non-negative n decodes to the same value whether the node is signed or unsigned.
func encodeWideInteger(n *big.Int) (words []uint64) {
	for rest, low := new(big.Int).Set(n), new(big.Int).SetUint64(allBits); ; rest.Rsh(rest, 64) {
		words = append(words, bitstream.Rotate(int64(new(big.Int).And(rest, low).Uint64())))
		if rest.IsInt64() {
			return words
		}
	}
}

// The operand index of a DIFixedPointType's encoding, and DW_ATE_unsigned_fixed.
const encodingIndex, unsignedFixed = 5, 0x0E

// decodeWideInteger joins sign-rotated words, the lowest first.
func decodeWideInteger(words []uint64, width uint64, unsigned bool, maxWidth int) *big.Int {
	if width > uint64(maxWidth) {
		return nil
	}
	bytes := make([]byte, 0, 8*len(words))
	for _, word := range slices.Backward(words) {
		bytes = binary.BigEndian.AppendUint64(bytes, uint64(bitstream.Unrotate(word)))
	}
	n := new(big.Int).SetBytes(bytes)
	if width == 0 || uint64(n.BitLen()) < width {
		return n
	}
	limit := new(big.Int).Lsh(big.NewInt(1), uint(width))
	n.And(n, new(big.Int).Sub(limit, big.NewInt(1)))
	if !unsigned && n.Bit(int(width-1)) != 0 {
		n.Sub(n, limit)
	}
	return n
}

// The DWARF operations that need special handling.
const (
	OpConstS    = 0x11
	opMinus     = 0x1C
	opPlus      = 0x22
	opBreg0     = 0x70
	opConvert   = 0x1001
	postfixPlus = 3 // the version of expressions since which plus and minus take no argument
)

// numArguments returns how many numbers follow an operation.
func numArguments(op, version uint64) int {
	switch op {
	case 0x92, 0x9D, 0x1000, opConvert, 0x1006, 0x1007: // bregx, bit_piece, fragment, extract_bits
		return 2
	case 0x10, OpConstS, 0x23, 0x90, 0x94, 0x1002, 0x1003, 0x1005: // constu, plus_uconst, regx, deref_size, tag_offset, entry_value, arg
		return 1
	case opPlus, opMinus:
		if version < postfixPlus {
			return 1
		}
	}
	if op-opBreg0 < 32 {
		return 1
	}
	return 0
}

// Expression iterates over the elements of a DIExpression's record, each with the names of its enumeration or with
// nil. All are plain numbers if an operation is unknown or truncated.
func Expression(ops []uint64) iter.Seq2[uint64, *Names] {
	return func(yield func(uint64, *Names) bool) {
		if len(ops) == 0 {
			return
		}
		version, elements, end := ops[0]>>1, ops[1:], 0
		for end < len(elements) && operations.Name(elements[end], spec.Newest) != "" {
			end += 1 + numArguments(elements[end], version)
		}
		var op, next int
		for k, element := range elements {
			var names *Names
			switch {
			case end != len(elements):
			case k == next:
				names, op, next = operations, k, k+1+numArguments(element, version)
			case k == op+2 && elements[op] == opConvert:
				names = encodings
			}
			if !yield(element, names) {
				return
			}
		}
	}
}
