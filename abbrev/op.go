package abbrev

import (
	"fmt"
	"strconv"

	"github.com/bitcode/bitcode/bitstream"
)

// A Kind is a way to encode an operand.
type Kind uint8

// The kinds. Apart from KindLiteral, the values are those in a stream.
const (
	KindLiteral Kind = iota
	KindFixed
	KindVBR
	KindArray
	KindChar6
	KindBlob
)

var kindNames = [...]string{"literal", "fixed", "vbr", "array", "char6", "blob"}

// String returns the kind's name, such as "vbr".
func (k Kind) String() string {
	if k > KindBlob {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return kindNames[k]
}

func (k Kind) hasWidth() bool { return k == KindFixed || k == KindVBR }

// An Op is one operand of an abbreviation.
type Op struct {
	Kind Kind
	// Value is the value of a literal, or the width of a fixed or VBR field.
	Value uint64
}

// Literal is an operand that always has the value v and takes no bits.
func Literal(v uint64) Op { return Op{KindLiteral, v} }

// Fixed is an operand of 0 to 64 bits.
func Fixed(width uint) Op { return Op{KindFixed, uint64(width)} }

// VBR is an operand made of chunks of 0 to 32 bits.
func VBR(width uint) Op { return Op{KindVBR, uint64(width)} }

// Char6 is an operand that holds a letter, a digit, '.' or '_' in six bits.
func Char6() Op { return Op{Kind: KindChar6} }

// Array stands for all remaining operands. The Op after it, which must be the
// last, encodes each of them.
func Array() Op { return Op{Kind: KindArray} }

// Blob is a run of bytes that ends a record, aligned to 32 bits.
func Blob() Op { return Op{Kind: KindBlob} }

// String returns a form such as "20", "vbr(6)" or "array".
func (op Op) String() string {
	switch {
	case op.Kind == KindLiteral:
		return strconv.FormatUint(op.Value, 10)
	case op.Kind.hasWidth():
		return op.Kind.String() + "(" + strconv.FormatUint(op.Value, 10) + ")"
	}
	return op.Kind.String()
}

// Cost returns how many bits v takes as this operand, and whether it fits. No
// single value fits an array or a blob.
func (op Op) Cost(v uint64) (bits uint, ok bool) {
	switch width := uint(op.Value); op.Kind {
	case KindLiteral:
		return 0, v == op.Value
	case KindFixed:
		return width, v <= bitstream.Mask(width)
	case KindVBR:
		return bitstream.VBRLen(v, width), width >= 2 || v == 0
	case KindChar6:
		_, ok := bitstream.EncodeChar6(v)
		return 6, ok
	default:
		return 0, false
	}
}

func (op Op) isScalar() bool { return op.Kind != KindArray && op.Kind != KindBlob }

// check reports an operand that no stream can define.
func (op Op) check() error {
	switch {
	case op.Kind > KindBlob:
		return fmt.Errorf("unknown abbreviation operand of %v", op.Kind)
	case op.Kind == KindFixed && op.Value > bitstream.MaxFixed, op.Kind == KindVBR && op.Value > bitstream.MaxVBR:
		return fmt.Errorf("abbreviation operand %v is too wide; the maximum is fixed(%d) or vbr(%d)", op, bitstream.MaxFixed, bitstream.MaxVBR)
	case op.Kind != KindLiteral && !op.Kind.hasWidth() && op.Value != 0:
		return fmt.Errorf("abbreviation operand %v cannot have a width", op)
	}
	return nil
}
