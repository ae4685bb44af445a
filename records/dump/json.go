package dump

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/internal/explain"
	"github.com/bitcode/bitcode/records/llvm"
)

// formatVersion is in each header line. It is incremented when an older [Assemble] would misread a dump.
const formatVersion = 2

// maxJSONNumber is the largest operand that is written as a number. Tools that hold numbers as float64 would round a
// larger one, so that is written as a decimal string.
const maxJSONNumber = 1 << 53

// JSON writes a stream as one JSON object a line, from which [Assemble] makes the
// same bytes. For a bare stream, pass container.Stream{Data: data}. The format is
// described in docs/formats.md.
func JSON(w io.Writer, s container.Stream, opts ...records.Option) error {
	r := explain.NewReader(s.Data, opts...)
	if r.Err() != nil {
		return r.Err()
	}
	out := explain.NewOutput(w, r.Limits(), len(s.Wrapper)+len(s.Data)+len(s.Padding))
	out.EndLine(appendHeader(out.Buf, r.Header(), s, opts))
	out.WriteEntries(r, func() explain.Formatter { return appendObject })
	if len(r.Trailing()) > 0 {
		out.EndLine(append(appendHex(append(out.Buf, `{"kind":"trailing"`...), "bytes", r.Trailing()), '}'))
	}
	if len(s.Padding) > 0 && r.Err() == nil {
		out.EndLine(append(appendHex(append(out.Buf, `{"kind":"padding"`...), "bytes", s.Padding), '}'))
	}
	return out.Close(r.Err())
}

func appendObject(b []byte, r *explain.Reader) []byte {
	e := r.Entry()
	switch e.Kind {
	case records.Record:
		b = decimal.Append(append(b, `{"kind":"record","code":`...), uint64(e.Code))
		b = appendJSONOperands(append(b, `,"ops":[`...), e.Ops)
		if e.Blob != nil {
			b = appendHex(b, "blob", e.Blob)
		}
		if e.Abbrev != records.Unabbreviated {
			b = decimal.Append(append(b, `,"abbrev":`...), uint64(e.Abbrev))
		}
		b = appendText(b, "name", r.RecordName(e.Block, e.Code))
		b = decimal.Append(append(b, `,"offset":`...), e.Offset)
	case records.Enter:
		b = decimal.Append(append(b, `{"kind":"enter","block":`...), uint64(e.Block))
		b = decimal.Append(append(b, `,"width":`...), uint64(e.Width))
		b = appendText(b, "name", r.BlockName(e.Block))
		if f := r.Function(e); f != nil {
			b = appendText(b, "function", f.String())
		}
		b = decimal.Append(append(b, `,"offset":`...), e.Offset)
	case records.End:
		b = append(b, `{"kind":"end"`...)
	case records.Define:
		b = decimal.Append(append(b, `{"kind":"define","abbrev":`...), uint64(e.Abbrev))
		b = append(appendLayout(append(b, `,"layout":"`...), e.Def), '"')
	}
	return append(b, '}')
}

// appendJSONOperands appends the elements of a list, and its closing bracket.
func appendJSONOperands(b []byte, ops []uint64) []byte {
	b = slices.Grow(b, 4*len(ops))
	for i, v := range ops {
		if i > 0 {
			b = append(b, ',')
		}
		if v > maxJSONNumber {
			b = append(decimal.Append(append(b, '"'), v), '"')
		} else {
			b = decimal.Append(b, v)
		}
	}
	return append(b, ']')
}

func appendHeader(b []byte, h records.Header, s container.Stream, opts []records.Option) []byte {
	b = fmt.Appendf(b, `{"kind":"header","version":%d,"magic":"%x"`, formatVersion, h.Magic)
	if h.IsPexe() {
		b = append(b, `,"fields":[`...)
		for _, f := range h.Fields {
			b = fmt.Appendf(b, `{"tag":%d,"type":%d,"data":"%x"},`, f.Tag, f.Type, f.Data)
		}
		b = append(bytes.TrimSuffix(b, []byte(",")), ']')
	}
	if s.Wrapper != nil {
		b = appendHex(b, "wrapper", s.Wrapper)
	}
	if len(s.In) > 0 {
		b = appendText(b, "container", escape.String(s.In[0].Container+" "+s.Where()))
	}
	if h.Magic == records.MagicLLVM {
		if stream, ok := checkRoundTrip(s.Data, llvm.NewWriter(h), opts); !ok {
			if _, ok := checkRoundTrip(s.Data, records.NewWriter(h), opts); ok {
				// The stream's own offsets are wrong, and stay so unless the dump is edited.
				sum := sha256.Sum256(stream)
				b = appendHex(b, "verbatim", sum[:])
			}
		}
		if indexStream(s.Data, opts...).hasDerivedData {
			d := computeDigests(s.Data, opts...)
			b = fmt.Appendf(b, `,"digests":{"module":"%x","bodies":"%x","values":"%x","summary":"%x"}`,
				d.Module, d.Bodies, d.Values, d.Summary)
		}
	}
	return append(b, '}')
}

// A streamWriter is a records.Writer, or an llvm.Writer to correct offsets.
type streamWriter interface {
	WriteEntry(*records.Entry)
	Pos() uint64
	Err() error
	Bytes() ([]byte, error)
}

// checkRoundTrip returns data without its trailing bytes, and whether copying its entries to w reproduces those bytes.
func checkRoundTrip(data []byte, w streamWriter, opts []records.Option) (stream []byte, same bool) {
	r := records.NewReader(data, opts...)
	for r.Next() {
		w.WriteEntry(r.Entry())
	}
	stream = data[:len(data)-len(r.Trailing())]
	written, err := w.Bytes()
	return stream, err == nil && bytes.Equal(written, stream)
}

func appendKey(b []byte, key string) []byte {
	return append(append(append(b, `,"`...), key...), `":"`...)
}

func appendHex(b []byte, key string, data []byte) []byte {
	return append(hex.AppendEncode(appendKey(b, key), data), '"')
}

// appendText appends a key unless its text, which is already printable, is empty.
func appendText(b []byte, key, text string) []byte {
	if text == "" {
		return b
	}
	b = appendKey(b, key)
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\\' {
			b = append(b, '\\')
		}
		b = append(b, text[i])
	}
	return append(b, '"')
}
