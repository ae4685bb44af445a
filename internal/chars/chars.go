// Package chars converts record operands to the bytes of a string.
//
// LLVM converts a C char to an operand without a cast in many records. On a host where char is signed, a byte above 127
// is then sign-extended to the width of the record buffer's elements: 32 or 64 bits.
package chars

import "slices"

// An Extension is the bits that a writer set above each byte greater than 127.
type Extension uint64

// The extensions that LLVM writes.
const (
	ZeroExtended   Extension = 0
	SignExtended32 Extension = 1<<32 - 1<<8
	SignExtended64 Extension = 1<<64 - 1<<8
)

// Operand returns the operand that holds c.
func (e Extension) Operand(c byte) uint64 {
	if c < 0x80 {
		return uint64(c)
	}
	return uint64(c) | uint64(e)
}

// Truncate stores the low byte of each operand in text, and returns the union of the operands' bits.
func Truncate(text []byte, operands []uint64) (union uint64) {
	for ; len(operands) >= 4 && len(text) >= 4; operands, text = operands[4:], text[4:] {
		text[0], text[1], text[2], text[3] = byte(operands[0]), byte(operands[1]), byte(operands[2]), byte(operands[3])
		union |= operands[0] | operands[1] | operands[2] | operands[3]
	}
	for i, operand := range operands {
		text[i] = byte(operand)
		union |= operand
	}
	return union
}

// Narrow stores the low byte of each operand in text, and returns the widest extension among them. If an operand is not
// a byte in any extension, invalidIndex is its index; otherwise it is -1.
func Narrow(text []byte, operands []uint64) (extension Extension, invalidIndex int) {
	union := Truncate(text, operands)
	if union <= 0xFF {
		return ZeroExtended, -1
	}
	return Extension(union &^ 0xFF), slices.IndexFunc(operands, IsInvalid)
}

// Append is Narrow into the end of dst.
func Append(dst []byte, operands []uint64) (text []byte, extension Extension, invalidIndex int) {
	text = slices.Grow(dst, len(operands))[:len(dst)+len(operands)]
	extension, invalidIndex = Narrow(text[len(dst):], operands)
	return text, extension, invalidIndex
}

// IsInvalid reports whether operand is not a byte in any extension.
func IsInvalid(operand uint64) bool {
	c := byte(operand)
	return operand != uint64(c) && operand != SignExtended32.Operand(c) && operand != SignExtended64.Operand(c)
}

// String returns the low byte of each operand, as LLVM's reader does.
func String(operands []uint64) string {
	text, _, _ := Append(nil, operands)
	return string(text)
}

// SetOperands stores the operand of each byte of text in operands, which is at least as long.
func (e Extension) SetOperands(operands []uint64, text string) {
	operands = operands[:len(text)]
	for i := range operands {
		operands[i] = uint64(text[i])
	}
	for i := 0; e != ZeroExtended && i < len(operands); i++ {
		operands[i] = e.Operand(text[i])
	}
}
