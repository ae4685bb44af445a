package container

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// maxDepth is how deeply containers may nest. Real files reach three: an object in an archive in a fat file.
const maxDepth = 8

// A parser is the state that the readers of one file share.
type parser struct {
	root    *Part
	formats []*format // fileFormats, whose parse functions cannot refer to it without an initialization cycle
	budget  int64     // bytes of parts or symbol names that may still be read; only overlapping ones exhaust it
	err     error
}

// detectFormat returns the format of a file or member, or nil.
func (p *parser) detectFormat(data []byte) *format {
	for _, f := range p.formats {
		if f.matches(data) {
			return f
		}
	}
	return nil
}

// parsePart gives part the format f, unless that is nil, and adds its children.
func (p *parser) parsePart(part *Part, f *format) {
	if f == nil {
		return
	}
	part.format, part.Format = f, f.name
	if f.parse != nil {
		f.parse(newReader(p, part))
	}
	slices.SortStableFunc(part.Children, func(a, b *Part) int { return a.Offset - b.Offset })
}

// A reader reads one part with bounds checks, at offsets relative to it. It keeps the first error, and returns zero
// values after it.
type reader struct {
	*parser
	*Part
	order binary.ByteOrder
	table SymbolTable
}

func newReader(p *parser, part *Part) *reader {
	return &reader{parser: p, Part: part, order: binary.LittleEndian}
}

func (r *reader) setError(offset uint64, message string, args ...any) {
	if r.err != nil {
		return
	}
	r.err = fmt.Errorf("byte %d: %s", uint64(r.Offset)+min(offset, uint64(len(r.Data))), fmt.Sprintf(message, args...))
	if len(r.In) > 0 {
		r.err = fmt.Errorf("%s: %w", r.Where(), r.err)
	}
}

// checkRange reports whether the part has size bytes at offset, and no error has occurred. The error names subject.
func (r *reader) checkRange(subject string, offset, size uint64) bool {
	if length := uint64(len(r.Data)); offset > length || size > length-offset {
		r.setError(offset, "%s %s of %d bytes at offset %d exceeds the container's size %d", r.Format, subject, size, offset, length)
	}
	return r.err == nil
}

func (r *reader) readBytes(offset, size uint64) []byte {
	if !r.checkRange("data", offset, size) {
		return nil
	}
	return r.Data[offset : offset+size : offset+size]
}

// readUint reads an unsigned integer of 1, 2, 4 or 8 bytes.
func (r *reader) readUint(offset, size uint64) uint64 {
	switch data := r.readBytes(offset, size); len(data) {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(r.order.Uint16(data))
	case 4:
		return uint64(r.order.Uint32(data))
	case 8:
		return r.order.Uint64(data)
	}
	return 0
}

// checkHash compares the hash that subject names, which is at offset, with the computed one.
func (r *reader) checkHash(subject string, offset uint64, computed []byte) {
	if stored := r.readBytes(offset, uint64(len(computed))); !bytes.Equal(stored, computed) {
		r.setError(offset, "%s is %x, expected %x", subject, stored, computed)
	}
}

// addChild parses size bytes at offset as a child with the format f or, if f is nil, the format that is detected.
func (r *reader) addChild(name string, offset, size uint64, f *format) {
	if r.checkRange("part "+name, offset, size) {
		r.parseChild(r.appendChild(int(offset), int(offset+size)), name, offset, f)
	}
}

// parseChild names and parses a new child, which the container describes at offset.
func (r *reader) parseChild(child *Part, name string, offset uint64, f *format) {
	r.budget -= int64(len(child.Data))
	switch {
	case len(r.In) == maxDepth:
		r.setError(offset, "containers nest more than %d deep", maxDepth)
	case r.budget < 0:
		r.setError(offset, "the parts of the %s container overlap", r.Format)
	default:
		child.Name, child.In = name, append(slices.Clip(r.In), child)
		if f == nil {
			f = r.detectFormat(child.Data)
		}
		r.parsePart(child, f)
	}
}

// appendChild appends and returns an unparsed child for p.Data[start:end].
func (p *Part) appendChild(start, end int) *Part {
	child := &Part{Container: p.Format, Offset: p.Offset + start, Data: p.Data[start:end:end], In: p.In, Path: p.Path, parent: p}
	p.Children = append(p.Children, child)
	return child
}

// openObject runs a parser of the standard library, which is documented to panic on some malformed files.
// It returns nil after an error.
func openObject[T any](r *reader, open func(io.ReaderAt) (*T, error)) *T {
	defer func() {
		if p := recover(); p != nil {
			r.setError(0, "malformed %s file: %v", r.Format, p)
		}
	}()
	file, err := open(bytes.NewReader(r.Data))
	if err != nil {
		r.setError(0, "malformed %s file: %v", r.Format, err)
		return nil
	}
	return file
}

func hasPrefix(data []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return len(data) >= len(p) && string(data[:len(p)]) == p })
}

// matchMagic returns a function that reports whether data starts with one of magics.
func matchMagic(magics ...string) func(data []byte) bool {
	return func(data []byte) bool { return hasPrefix(data, magics...) }
}

// parseNumberAfter parses s as prefix and a decimal number.
func parseNumberAfter(prefix, s string) (uint64, bool) {
	digits, ok := strings.CutPrefix(s, prefix)
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, ok && err == nil
}

// maxNameLen truncates the name of a part, so that many references to one long name stay cheap.
const maxNameLen = 4096

func readCString(b []byte) string {
	b, _, _ = bytes.Cut(b[:min(len(b), maxNameLen)], []byte{0})
	return string(b)
}
