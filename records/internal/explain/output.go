package explain

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/parallel"
)

// An Output buffers lines, and enforces the limit OutputPerByte.
type Output struct {
	Buf []byte
	Err error // the first error; nothing is written after it

	w       io.Writer
	perByte int
	budget  int64
}

// NewOutput returns an Output for the text that describes inputSize bytes of input.
func NewOutput(w io.Writer, l limits.Limits, inputSize int) *Output {
	return &Output{w: w, perByte: l.OutputPerByte, budget: l.OutputBudget(inputSize)}
}

// EndLine takes o.Buf with a line appended, and appends the newline.
func (o *Output) EndLine(buf []byte) {
	o.Buf = append(buf, '\n')
	if len(o.Buf) >= parallel.FlushSize {
		o.flush()
	}
}

func (o *Output) flush() {
	o.Err = o.write(o.Buf)
	o.Buf = o.Buf[:0]
}

func (o *Output) write(text []byte) error {
	o.budget -= int64(len(text))
	if o.budget < 0 && o.Err == nil {
		o.Err = limits.Exceeded("OutputPerByte", o.perByte)
	}
	if o.Err == nil && len(text) > 0 {
		_, o.Err = o.w.Write(text)
	}
	return o.Err
}

// Close flushes the buffer, and returns the first output error, or else err.
func (o *Output) Close(err error) error { return cmp.Or(o.write(o.Buf), err) }

// AppendList appends numbers in brackets.
func AppendList(dst []byte, values []uint64, separator byte) []byte {
	if len(values) == 0 {
		return append(dst, "[]"...)
	}
	buf, n := extend(dst, 1+len(values)/16), len(dst)+1
	buf[n-1] = '['
	for _, v := range values {
		if len(buf)-n < stepSize {
			buf = extend(buf[:n], 1)
		}
		if v <= decimal.MaxShort {
			n += decimal.PutShort((*[4]byte)(buf[n:]), v)
		} else {
			n = len(decimal.Append(buf[:n], v))
		}
		buf[n] = separator
		n++
	}
	buf[n-1] = ']'
	return buf[:n]
}

// An OffsetPrinter is a faster [AppendOffset] for offsets that are close together.
type OffsetPrinter struct {
	base       uint64 // a multiple of 1000 bytes, or 0 if there is none
	baseDigits uint64 // its first five columns
}

// AppendOffset appends what the function [AppendOffset] does.
func (p *OffsetPrinter) AppendOffset(dst []byte, offset uint64) []byte {
	if rest := offset/8 - p.base; rest <= decimal.MaxShort && p.base != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, p.baseDigits|decimal.PackPadded(rest)<<40)
		return binary.LittleEndian.AppendUint16(dst, ':'|('0'+uint16(offset%8))<<8)
	}
	text := AppendOffset(dst, offset)
	if offset/8 <= decimal.MaxPacked {
		p.base, p.baseDigits = offset/8/1000*1000, binary.LittleEndian.Uint64(text[len(dst):])&(1<<40-1)
	}
	return text
}

// AppendOffset appends a bit offset as "byte:bit", with the byte right-aligned in eight columns.
func AppendOffset(dst []byte, offset uint64) []byte {
	for limit := uint64(1e7); limit > max(offset/8, 1); limit /= 10 {
		dst = append(dst, ' ')
	}
	return append(decimal.Append(dst, offset/8), ':', '0'+byte(offset%8))
}
