// Package dump writes a stream's blocks and records as text, to read, or as JSON,
// to edit and to [Assemble] again.
//
// It sits on package records, takes names from records/llvm, records/pnacl and
// BLOCKINFO, and shows whatever has no name by its number.
package dump

import (
	"fmt"
	"io"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/internal/explain"
)

// Text writes the stream that starts data, one entry a line:
//
//	136:0    FUNCTION(12) @main width=4 bytes=16 {
//	144:0      DECLAREBLOCKS(1) count=1
//	146:6      RET(10) #8 value=1
//
// A line starts with its offset from the magic, as byte:bit. "#8" is the abbreviation that the record uses. Operands
// are as stored, with their meaning in parentheses where that differs. After an error, all entries before it have been
// written.
func Text(w io.Writer, data []byte, opts ...records.Option) error {
	r := explain.NewReader(data, opts...)
	if r.Err() != nil {
		return r.Err()
	}
	out := explain.NewOutput(w, r.Limits(), len(data))
	b := fmt.Appendf(explain.AppendOffset(out.Buf, 0), "  magic % X", r.Header().Magic)
	if h := r.Header(); h.IsPexe() {
		b = fmt.Appendf(b, " version=%d aligned=%t", h.Version(), h.Aligned())
	}
	out.EndLine(b)
	out.WriteEntries(r, func() explain.Formatter { return new(linePrinter).appendEntry })
	if n := len(r.Trailing()); n > 0 {
		out.EndLine(fmt.Appendf(explain.AppendOffset(out.Buf, uint64(len(data)-n)*8), "  %d trailing bytes", n))
	}
	return out.Close(r.Err())
}

type linePrinter struct{ explain.OffsetPrinter }

func (p *linePrinter) appendEntry(b []byte, r *explain.Reader) []byte {
	e := r.Entry()
	b = p.AppendOffset(b, e.Offset)
	depth := r.Depth() + 1
	if e.Kind == records.Enter { // whose depth is already that of the block's contents
		depth--
	}
	for ; depth > 0; depth -= 4 {
		b = append(b, "        "...)
	}
	b = b[:len(b)+2*depth]
	switch e.Kind {
	case records.Record:
		return r.AppendRecord(b, e)
	case records.Enter:
		b = decimal.Append(append(r.AppendBlock(b, e), " width="...), uint64(e.Width))
		return append(decimal.Append(append(b, " bytes="...), r.BitsLeft()/8), " {"...)
	case records.Define:
		b = decimal.Append(append(b, "define #"...), uint64(e.Abbrev))
		return append(appendLayout(append(b, " ["...), e.Def), ']')
	}
	return append(b, '}')
}
