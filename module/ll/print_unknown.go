package ll

import (
	"fmt"

	"github.com/bitcode/bitcode/module/internal/store"
)

// What has no row in package spec is printed with the word unknown. No parser accepts that, so it is not lost silently.

// appendUnknownNotes appends a line for each note of the decoder. One that does not affect the meaning is a comment.
func (p *printer) appendUnknownNotes(b []byte, notes []store.Unknown) []byte {
	for _, note := range notes {
		b = p.appendText(p.appendText(append(appendIf(b, note.IsDefault, "; "), "unknown "...), note.Text), "\n")
	}
	return b
}

// appendUnknownBits appends the bits of a set that have no keyword, if there are any.
func appendUnknownBits(b []byte, bits uint64) []byte {
	if bits == 0 {
		return b
	}
	return fmt.Appendf(b, " unknown.flags.%#x", bits)
}

func appendUnknownOperands(b []byte, ops []uint64) []byte {
	return fmt.Appendf(b, "unknown.operands%v", ops)
}
