package records

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/limits"
)

// Limits bounds the work that an input can cause, in this package and those
// above it. A field that is zero takes its default.
//
//	Nesting          depth of blocks                        64
//	Abbrevs          abbreviations in one block             4096
//	OperandsPerByte  record operands for each input byte    32
//	TypeDepth        depth of types                         16384
//	ConstantDepth    depth of constants                     16384
//	IntegerWidth     bits of an integer type                1<<23
//	OutputPerByte    printed bytes for each input byte      1024
//
// Unless these two ratios are lowered, any input may print 256 MiB and imply 16,777,216 operands.
type Limits = limits.Limits

// A LimitError is the cause when an input exceeds one of the [Limits]. Its Name is that of the field.
type LimitError = limits.Error

// An Error is an error in a stream, with its position.
type Error struct {
	Offset   uint64   // in bits from the start of the magic
	Path     []uint32 // the IDs of the enclosing blocks, outermost first
	Function string   // the function, such as "@f", if a higher layer knows it
	Err      error    // the cause
}

// Error returns one line, such as
//
//	byte 1234 bit 5, block 8/12, function @f: cause
func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "byte %d bit %d", e.Offset/8, e.Offset%8)
	separator := ", block "
	for _, id := range e.Path {
		fmt.Fprintf(&b, "%s%d", separator, id)
		separator = "/"
	}
	if name := e.Function; name != "" {
		// The name comes from the file, and must not reach a terminal raw.
		if strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c > '~' }) {
			name = strconv.QuoteToASCII(name)
		}
		b.WriteString(", function " + name)
	}
	fmt.Fprintf(&b, ": %v", e.Err)
	return b.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
