package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
)

// The magic numbers of the two formats that hold IR.
const (
	MagicLLVM = "BC\xc0\xde"
	MagicPexe = "PEXE"
)

const magicLen = 4

// A Header is what comes before a stream's first block.
type Header struct {
	Magic  string  // four bytes
	Fields []Field // only in a pexe
}

// A Field is one field of a pexe's header.
type Field struct {
	Tag  uint16 // 12 bits
	Type uint8  // 4 bits
	Data []byte
}

// The tags and types of the fields that PNaCl defines.
const (
	tagVersion, typeUint32 = 1, 1
	tagAligned, typeFlag   = 2, 2
)

// LLVMHeader returns the header of LLVM IR.
func LLVMHeader() Header { return Header{Magic: MagicLLVM} }

// PexeHeader returns the header that every real pexe has: version 2.
func PexeHeader() Header {
	return Header{MagicPexe, []Field{{tagVersion, typeUint32, []byte{2, 0, 0, 0}}}}
}

// IsPexe reports whether the stream is a pexe.
func (h Header) IsPexe() bool { return h.Magic == MagicPexe }

// Version returns the version of a pexe, or 0 if the header states none.
func (h Header) Version() uint32 {
	for _, f := range h.Fields {
		if f.Tag == tagVersion && f.Type == typeUint32 && len(f.Data) == 4 {
			return binary.LittleEndian.Uint32(f.Data)
		}
	}
	return 0
}

func (f Field) isAligned() bool { return f.Tag == tagAligned && f.Type == typeFlag }

// Aligned reports whether each record and definition is padded to a whole byte.
func (h Header) Aligned() bool { return slices.ContainsFunc(h.Fields, Field.isAligned) }

// WithAligned returns a pexe's header with the byte-alignment flag set or not.
func (h Header) WithAligned(aligned bool) Header {
	h.Fields = slices.DeleteFunc(slices.Clone(h.Fields), Field.isAligned)
	if aligned {
		h.Fields = append(h.Fields, Field{Tag: tagAligned, Type: typeFlag})
	}
	return h
}

// getFieldsSize returns the size of the fields in a stream.
func (h Header) getFieldsSize() (n uint64) {
	for _, f := range h.Fields {
		n += 4 + (uint64(len(f.Data))+3)&^3
	}
	return n
}

func readHeader(r *bitstream.Reader) (Header, error) {
	h := Header{Magic: string(r.Bytes(magicLen))}
	if !h.IsPexe() {
		return h, r.Err()
	}
	count, size := r.Fixed(16), r.Fixed(16)
	for ; count > 0 && r.Err() == nil; count-- {
		f := Field{Type: uint8(r.Fixed(4)), Tag: uint16(r.Fixed(12))}
		f.Data = append(f.Data, r.Bytes(r.Fixed(16))...)
		r.Align(wordBits)
		h.Fields = append(h.Fields, f)
	}
	if r.Err() == nil && size != h.getFieldsSize() {
		return h, fmt.Errorf("the fields take %d bytes, but the size field is %d", h.getFieldsSize(), size)
	}
	return h, r.Err()
}

func (h Header) write(w *bitstream.Writer) error {
	switch {
	case len(h.Magic) != magicLen:
		return fmt.Errorf("the magic number %q is not four bytes", h.Magic)
	case !h.IsPexe() && len(h.Fields) > 0:
		return errors.New("only a pexe has header fields")
	case h.getFieldsSize() > math.MaxUint16:
		return fmt.Errorf("the header's fields take %d bytes, more than the maximum 65535", h.getFieldsSize())
	}
	w.Append([]byte(h.Magic))
	if !h.IsPexe() {
		return nil
	}
	w.Fixed(uint64(len(h.Fields)), 16)
	w.Fixed(h.getFieldsSize(), 16)
	for _, f := range h.Fields {
		if f.Tag >= 1<<12 || f.Type >= 1<<4 {
			return fmt.Errorf("a header field has tag %d and type %d; expected a 12-bit tag and a 4-bit type", f.Tag, f.Type)
		}
		w.Fixed(uint64(f.Type), 4)
		w.Fixed(uint64(f.Tag), 12)
		w.Fixed(uint64(len(f.Data)), 16)
		w.Append(f.Data)
		w.Align(wordBits)
	}
	return nil
}
