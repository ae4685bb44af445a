package container

import (
	"fmt"
	"strings"
)

// A Stream is a bitstream and its position in a file.
type Stream struct {
	// Data starts at the magic number. It includes any bytes that trail the last
	// block, such as a pexe's ZIP archive, but not a container's padding.
	Data []byte
	// Offset is where Data starts in the file, in bytes. In a thin archive, that is the member's file.
	Offset int
	// In lists the members, sections and slices around the stream, outermost first.
	In []*Part
	// Wrapper is the wrapper header before Data, if any, and Padding the bytes
	// that follow the size that it states.
	Wrapper, Padding []byte
}

// Where names the parts around the stream, such as "foo.o:.llvmbc".
func (s Stream) Where() string {
	names := make([]string, len(s.In))
	for i, p := range s.In {
		names[i] = p.Name
	}
	return strings.Join(names, ":")
}

// WrapError prefixes err with the stream's position, since the offsets in err count from the
// start of the stream and not of the file. It returns nil if err is nil.
func (s Stream) WrapError(err error) error {
	switch {
	case err == nil || s.Offset == 0 && len(s.In) == 0:
		return err
	case s.Offset == 0: // a member of a thin archive
		return fmt.Errorf("%s: %w", s.Where(), err)
	case len(s.In) == 0:
		return fmt.Errorf("stream at byte %d: %w", s.Offset, err)
	}
	return fmt.Errorf("%s, stream at byte %d: %w", s.Where(), s.Offset, err)
}

// Magic returns the stream's magic number, to compare with those of package records.
func (s Stream) Magic() string { return string(s.Data[:min(4, len(s.Data))]) }

// Format returns the kind of stream, according to its magic number.
func (s Stream) Format() Format {
	if f, ok := streamFormats[s.Magic()]; ok {
		return f
	}
	return Format{fmt.Sprintf("unknown format %X", s.Magic()), ".bits"}
}

// CollectTrailingBytes returns the bytes after the stream's last block, or nil if they are only padding.
func (s Stream) CollectTrailingBytes() (trailing []byte) {
	for _, data := range [][]byte{s.Data[findStreamEnd(s.Data):], s.Padding} {
		if !isPadding(data) {
			trailing = append(trailing, data...)
		}
	}
	return trailing
}

// Append appends the stream to a file, inside its wrapper if it has one. The
// wrapper's size is that of s.Data, which may have been replaced.
func (s Stream) Append(file []byte) ([]byte, error) {
	if s.Wrapper == nil {
		return append(file, s.Data...), nil
	}
	return appendWrapper(file, s.Wrapper, s.Data, s.Padding)
}
