package explain

import (
	"slices"
	"sync"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/schema"
)

// AppendCode appends a record's kind, as in "RET(10)" or "record(99)".
func (r *Reader) AppendCode(dst []byte, e *records.Entry) []byte {
	return AppendLabel(dst, r.RecordName(e.Block, e.Code), "record", e.Code)
}

// Fields splits a record's operands. The result is valid until the next call.
func (r *Reader) Fields(e *records.Entry) []schema.Field {
	r.fields = r.Declaration(e).AppendFields(r.fields[:0], r.Versions, e.Ops)
	return r.fields
}

// AppendRecord appends a record's kind, its abbreviation and its operands, as in "RET(10) #8 value=1".
func (r *Reader) AppendRecord(dst []byte, e *records.Entry) []byte {
	if text, isDone := r.appendByTemplate(dst, e, r.getTemplate(e)); isDone {
		return text
	}
	dst = r.AppendCode(dst, e)
	if e.Abbrev != records.Unabbreviated {
		dst = decimal.Append(append(dst, " #"...), uint64(e.Abbrev))
	}
	return r.AppendOperands(dst, e)
}

// AppendOperands appends a record's operands and blob, each as " name=value".
func (r *Reader) AppendOperands(dst []byte, e *records.Entry) []byte {
	fields := r.Fields(e)
	for i := range fields {
		f := &fields[i]
		dst = appendValue(appendPrefix(dst, f.Operand), f.Operand, e.Ops[f.Start:f.End])
	}
	if e.Blob != nil {
		dst = appendQuoted(append(dst, " blob="...), e.Blob)
	}
	return dst
}

func appendPrefix(dst []byte, o *schema.Operand) []byte {
	return append(append(append(dst, ' '), o.Name...), '=')
}

// appendValue appends the operands of one field.
func appendValue(dst []byte, o *schema.Operand, ops []uint64) []byte {
	switch {
	case o.Len == nil && !needsDecoding(o, ops[0]):
		return decimal.Append(dst, ops[0])
	case o.Len == nil:
		return appendScalar(dst, o, ops[0])
	case o.Kind == schema.Char && !slices.ContainsFunc(ops, chars.IsInvalid):
		return appendQuoted(dst, ops)
	}
	return AppendList(dst, ops, ' ')
}

// needsDecoding reports whether appendScalar may add anything to v. It is inlined, and saves a call for most operands.
func needsDecoding(o *schema.Operand, v uint64) bool {
	return o.Enum != nil || o.Kind == schema.Signed || o.Kind == schema.SignedRelative || o.Kind == schema.Alignment || int32(v) < 0
}

// appendScalar appends v as stored and then, in parentheses, its decoded value or name if it has one.
func appendScalar(dst []byte, o *schema.Operand, v uint64) []byte {
	dst = decimal.Append(dst, v)
	switch {
	case v < uint64(len(o.Enum)) && o.Enum[v] != "":
		return append(append(append(dst, '('), o.Enum[v]...), ')')
	case v == 0:
	case o.Kind == schema.Signed || o.Kind == schema.SignedRelative:
		return append(decimal.AppendInt(append(dst, '('), bitstream.Unrotate(v)), ')')
	case o.Kind == schema.Alignment && v <= 64:
		return append(decimal.Append(append(dst, '('), 1<<(v-1)), ')')
	case (o.Kind == schema.Relative || o.Kind == schema.TypedRelative) && int32(v) < 0:
		return append(decimal.AppendInt(append(dst, '('), int64(int32(v))), ')')
	}
	return dst
}

// An escapedByte is the text of a byte in quotes.
type escapedByte struct {
	text [4]byte
	size uint8
}

var getEscapedBytes = sync.OnceValue(func() *[256]escapedByte {
	const digits = "0123456789abcdef"
	table := new([256]escapedByte)
	for i := range table {
		switch c := byte(i); {
		case c == '"' || c == '\\':
			table[i] = escapedByte{[4]byte{'\\', c}, 2}
		case ' ' <= c && c <= '~':
			table[i] = escapedByte{[4]byte{c}, 1}
		default:
			table[i] = escapedByte{[4]byte{'\\', 'x', digits[c>>4], digits[c&15]}, 4}
		}
	}
	return table
})

func appendQuoted[T byte | uint64](dst []byte, text []T) []byte {
	table, n := getEscapedBytes(), len(dst)+1
	dst = append(slices.Grow(dst, 4*len(text)+2), '"')
	dst = dst[:cap(dst)]
	for _, c := range text {
		escaped := &table[byte(c)]
		*(*[4]byte)(dst[n:]) = escaped.text
		n += int(escaped.size)
	}
	return append(dst[:n], '"')
}
