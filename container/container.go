// Package container parses a file into a tree of parts, and finds the bitstreams in it: bare, behind a wrapper
// header, or inside archives, object files and shader containers, nested in any way, with several in a row.
// [Rewrite] and [Replace] write the file again around new streams.
//
// It reads a stream only to find where it ends, and its symbols for an archive's index. Nothing is copied: a [Part] or
// [Stream] refers to the input.
package container

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Part is a byte range of a file: the whole file, a member, section or slice of a container, a wrapper or a stream.
// An object file or shader has children only for the sections that hold bitstreams.
type Part struct {
	// Format is the format of Data: "ar", "thin ar", "AIX ar", "ELF", "COFF", "COFF import", "Mach-O", "fat Mach-O", "wasm",
	// "DXBC", "MTLB", "offload binary", "offload bundle", "sequence" (of wrappers and bitstreams), "wrapper" or
	// "bitstream". It is empty for anything else.
	Format string
	// Container is the Format of the parent, and Name what the parent calls the part. A name may hold any bytes.
	Container, Name string

	Path     string // of the file that holds Data: that of [WithPath], or of a thin archive's member
	Offset   int    // of Data in the file, in bytes
	Data     []byte
	Children []*Part // in file order
	In       []*Part // the members, sections and slices that contain Data, outermost first; the last may be the part itself

	parent          *Part
	isLinked        bool // of an object file: it is an executable or shared library
	hasMachineCode  bool // of an object file: it has code or data besides its bitcode
	isDeviceCode    bool // of a section: it is for another processor than the object's machine code
	format          *format
	header, padding []byte // of a wrapper: the bytes before and after its child
	hint            string // of the root: a specific reason why the file has no bitstream, if known
}

// Where joins the names in p.In, such as "arm64:foo.o".
func (p *Part) Where() string { return Stream{In: p.In}.Where() }

// IsArchiveMember reports whether the parent of p is an archive of any kind.
func (p *Part) IsArchiveMember() bool {
	return slices.Contains([]string{archiveFormat.name, thinArchiveFormat.name, aixArchiveFormat.name}, p.Container)
}

// A format describes one layout of a [Part]. Each is defined in the file of its name. An unsupported operation is nil.
type format struct {
	name, description string
	hasMembers        bool // the children are files of their own
	matches           func(data []byte) bool
	parse             func(*reader) // adds the part's children
	readSymbols       func(*reader)
	write             func(*writer) // makes the part with the new contents of its children
	verifyHashes      func(*reader)
}

// fileFormats lists the formats of a file or member. The last has the most expensive check.
var fileFormats = []*format{
	archiveFormat, aixArchiveFormat, elfFormat, machOFormat, fatFormat, wasmFormat, dxbcFormat, mtlbFormat, offloadFormat, bundleFormat,
	coffFormat, coffImportFormat, sequenceFormat,
}

// ErrNoStream is wrapped by the error for a valid file that holds no bitstream.
var ErrNoStream = errors.New("no bitstream")

// Parse returns the root of a file's tree of parts. For a file that is neither a container nor a bitstream, the error
// wraps [ErrNoStream]. A malformed container is an error; a malformed stream is detected when it is read.
func Parse(data []byte, opts ...Option) (*Part, error) {
	root := &Part{Data: data, Path: applyOptions(opts).path}
	state := &parser{root: root, formats: fileFormats, budget: maxDepth * int64(len(data))}
	f := state.detectFormat(data)
	if root.Path != "" && hasPrefix(data, thinArchiveMagic) {
		f = thinArchiveFormat
	}
	state.parsePart(root, f)
	if state.err != nil {
		return nil, state.err
	}
	if root.Format == "" {
		return nil, fmt.Errorf("%w: %s", ErrNoStream, describeUnknownFile(data))
	}
	var previous Stream
	for _, s := range root.Streams() {
		isSameFile := f != thinArchiveFormat || len(previous.In) > 0 && previous.In[0] == s.In[0]
		if isSameFile && s.Offset < previous.Offset+len(previous.Data) {
			return nil, fmt.Errorf("byte %d: %s overlaps %s", s.Offset, s.Where(), previous.Where())
		}
		previous = s
	}
	return root, nil
}

// Find is [Parse] followed by [Part.Streams]. If the file has no stream, the error wraps [ErrNoStream] and describes the file.
func Find(data []byte, opts ...Option) ([]Stream, error) {
	root, err := Parse(data, opts...)
	if err != nil {
		return nil, err
	}
	streams := root.Streams()
	if len(streams) == 0 {
		return nil, fmt.Errorf("%w: this is %s %s", ErrNoStream, root.format.description, cmp.Or(root.hint, "without bitcode"))
	}
	return streams, nil
}

// Streams returns the bitstreams in p, in file order.
func (p *Part) Streams() (streams []Stream) {
	for _, child := range p.Children {
		streams = append(streams, child.Streams()...)
	}
	switch p.format {
	case bareFormat:
		return []Stream{{Data: p.Data, Offset: p.Offset, In: p.In}}
	case wrapperFormat:
		streams[0].Wrapper, streams[0].Padding = p.header, p.padding
	}
	return streams
}

// Members returns the files in an archive or fat Mach-O file, at any depth and in file order, whether or not they hold
// bitstreams. Any other part is its own only member.
func (p *Part) Members() (members []*Part) {
	if p.format == nil || !p.format.hasMembers {
		return []*Part{p}
	}
	for _, child := range p.Children {
		members = append(members, child.Members()...)
	}
	return members
}

// CollectOtherBytes returns the bytes of p that belong to no bitstream: the headers and machine code of an
// object file, and the data after a stream's last block. Wrapper headers and the padding after a stream are omitted.
func (p *Part) CollectOtherBytes() (other []byte) {
	rest := p.Data
	for _, s := range p.Streams() {
		start, position := s.Offset-p.Offset, len(p.Data)-len(rest)
		other = append(other, rest[:max(0, start-len(s.Wrapper)-position)]...)
		other = append(other, s.CollectTrailingBytes()...)
		rest = p.Data[start+len(s.Data)+len(s.Padding):]
	}
	switch {
	case len(rest) == len(p.Data):
		return rest
	case isPadding(rest):
		return other
	}
	return append(other, rest...)
}
