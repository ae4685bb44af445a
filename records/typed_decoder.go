package records

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/limits"
)

// A Decoder reads a stream from an [io.Reader], and holds only one top-level block in memory.
type Decoder struct {
	unmarshaler
	source  *bufio.Reader
	options []Option
	buffer  bytes.Buffer // the current top-level block; for the first, also the header
	offset  uint64       // of buffer in the stream, in bits
	// hasUnreadBlock is set if the reader is at the start of a block in buffer.
	hasUnreadBlock bool
	err            error
}

// NewDecoder returns a Decoder for the stream that starts r. It buffers its input.
func NewDecoder(r io.Reader, opts ...Option) *Decoder {
	return &Decoder{source: bufio.NewReader(r), options: opts}
}

// Header returns the stream's header, after reading it if necessary.
func (d *Decoder) Header() (Header, error) {
	if d.reader == nil && d.err == nil {
		d.err = d.loadBlock()
	}
	if d.reader == nil || d.reader.header.Magic == "" {
		return Header{}, d.err
	}
	return d.reader.header, nil
}

// Decode zeroes the struct that value points to, and sets one of its fields from the next top-level block for which it has
// one. That field is most useful as a pointer; a slice gets one element. Otherwise Decode is like [Unmarshal]. It returns
// [io.EOF] at the end of the stream. After an error in the stream, every later call returns that error.
func (d *Decoder) Decode(value any) error {
	base, err := d.resetValue(value)
	if err != nil {
		return err
	}
	for topLevel := d.format.topLevel; d.err == nil; {
		if !d.hasUnreadBlock {
			d.err = d.loadBlock()
			continue
		}
		d.hasUnreadBlock = false
		r := d.reader
		if !r.Next() {
			d.err = d.addOffset(r.err)
			continue
		}
		f := topLevel.blocks.get(r.entry.Block)
		if f == nil {
			r.Skip()
			d.err = d.addOffset(r.err)
			continue
		}
		d.isPresent = append(d.isPresent[:0], make([]bool, topLevel.requiredCount)...)
		if err := d.decodeBlock(f.block, d.addElement(f, base, new(openBlock))); err != nil {
			d.err = d.addOffset(prependPath(d.format.name, prependPath(f.formatLastPath(base), err)))
		}
		d.releaseCapacity(topLevel, base)
		break
	}
	return d.err
}

// addOffset makes the offset in err, which is relative to the buffer, relative to the stream.
func (d *Decoder) addOffset(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.Offset += d.offset
	}
	return err
}

// appendInput appends up to count bytes of input to the buffer, which grows only as they arrive. It returns nil at the end
// of the input, since the reader reports a truncated block with its position.
func (d *Decoder) appendInput(count int64) error {
	for count > 0 {
		data, err := d.source.Peek(int(min(count, int64(d.source.Size()))))
		d.buffer.Write(data)
		_, _ = d.source.Discard(len(data)) // cannot fail after Peek
		count -= int64(len(data))
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) appendHeader() error {
	const pexePrefixSize = magicLen + 4 // ends with the size of the fields
	if err := d.appendInput(magicLen); err != nil || d.buffer.String() != MagicPexe {
		return err
	}
	if err := d.appendInput(pexePrefixSize - magicLen); err != nil || d.buffer.Len() < pexePrefixSize {
		return err
	}
	return d.appendInput(int64(binary.LittleEndian.Uint16(d.buffer.Bytes()[pexePrefixSize-2:])))
}

// appendBlock appends the next block to the buffer, and reports whether the input continues with the start of one.
func (d *Decoder) appendBlock() (isBlock bool, err error) {
	const wordSize, maxHeaderSize = wordBits / 8, 32
	start := d.buffer.Len()
	for size := 2 * wordSize; size <= maxHeaderSize; size += wordSize {
		if err := d.appendInput(int64(start + size - d.buffer.Len())); err != nil {
			return false, err
		}
		probe := bitstream.NewReader(d.buffer.Bytes()[start:])
		isEnter := probe.Fixed(topWidth) == enterBlock
		if _, _, err := readBlockHeader(probe); !isEnter || err != nil {
			return false, nil //nolint:nilerr // The input is not a block.
		}
		wordCount := probe.Fixed(wordBits)
		if probe.Err() == nil {
			return true, d.appendInput(int64(wordCount) * wordSize)
		} else if d.buffer.Len() < start+size {
			return errors.Is(probe.Err(), bitstream.ErrTruncated), nil
		}
	}
	return false, nil
}

// loadBlock replaces the buffer's contents with the next top-level block, and moves the reader to it.
func (d *Decoder) loadBlock() error {
	d.offset += 8 * uint64(d.buffer.Len())
	d.buffer.Reset()
	if d.reader == nil {
		if err := d.appendHeader(); err != nil {
			return err
		}
	} else if d.reader.pexe {
		return io.EOF
	}
	isBlock, err := d.appendBlock()
	switch {
	case err != nil:
		return err
	case d.reader == nil:
		d.reader = NewReader(d.buffer.Bytes(), d.options...)
	case isBlock:
		d.reader.continueWith(d.buffer.Bytes())
	default:
		return d.skipTrailingBytes()
	}
	d.hasUnreadBlock = true
	return d.reader.err
}

// skipTrailingBytes checks the buffer and the rest of the input, and returns io.EOF if they are only padding.
func (d *Decoder) skipTrailingBytes() error {
	for d.reader.continueWith(nil); d.buffer.Len() > 0; {
		if err := checkTrailingBytes(d.reader, d.buffer.Bytes()); err != nil {
			return d.addOffset(err)
		}
		d.buffer.Reset()
		if err := d.appendInput(int64(d.source.Size())); err != nil {
			return err
		}
	}
	return io.EOF
}

// continueWith makes r, which is at the top level, read data as the continuation of its stream. Positions restart at 0.
func (r *Reader) continueWith(data []byte) {
	r.data, r.bits, r.start = data, *bitstream.NewReader(data), math.MaxUint64
	r.bound, r.operandBudget = r.bits.Len(), limits.Budget(r.limits.OperandsPerByte, len(data))
	r.entry.reset(0)
	r.updateFastPath()
}
