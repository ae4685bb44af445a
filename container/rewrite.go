package container

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// ErrNested is wrapped by the error for a stream that cannot be rewritten in place.
var ErrNested = errors.New("take it out with 'bitcode extract' first")

// Rewritable returns an error that wraps [ErrNested] if the stream is in a container that this package does not write:
// a linked executable or shared library, a thin archive or an AIX archive.
func (s Stream) Rewritable() error {
	for _, p := range s.In {
		switch {
		case p.parent == nil:
			return fmt.Errorf("cannot rewrite a stream whose container (%s) was not parsed: %w", p.Container, ErrNested)
		case p.parent.isLinked:
			return fmt.Errorf("cannot rewrite a stream inside a linked executable or shared library (%s): %w", p.Container, ErrNested)
		case p.parent.format.write == nil:
			return fmt.Errorf("cannot rewrite a stream inside %s: %w", p.parent.format.description, ErrNested)
		}
	}
	return nil
}

// HasMachineCode reports whether the stream is the bitcode section of an object file that also has the machine code or
// data compiled from it. An edit that changes the stream's meaning makes the two disagree.
func (s Stream) HasMachineCode() bool {
	object := s.getContainer()
	return object != nil && object.hasMachineCode
}

// IsDeviceCode reports whether the stream is offloaded code inside a host's object file, and so defines none of its symbols.
func (s Stream) IsDeviceCode() bool {
	return slices.ContainsFunc(s.In, func(p *Part) bool { return p.isDeviceCode })
}

// getContainer returns the innermost container around the stream, or nil.
func (s Stream) getContainer() *Part {
	if len(s.In) == 0 || s.In[len(s.In)-1].isDeviceCode {
		return nil
	}
	return s.In[len(s.In)-1].parent
}

// Rewrite is [Replace] with the contents that edit returns for each stream, in order. An error of edit passes through
// [Stream.WrapError]. Rewrite fails before any edit unless every stream is [Stream.Rewritable].
func Rewrite(streams []Stream, edit func(Stream) ([]byte, error), opts ...Option) ([]byte, error) {
	for _, s := range streams {
		if err := s.Rewritable(); err != nil {
			return nil, err
		}
	}
	contents := make([][]byte, len(streams))
	for i, s := range streams {
		data, err := edit(s)
		if err != nil {
			return nil, s.WrapError(err)
		}
		contents[i] = data
	}
	return Replace(streams, contents, opts...)
}

// Replace returns the file whose streams [Find] gave, with contents[i] as the Data of streams[i]. It updates the sizes,
// offsets, hashes and symbol indexes of the wrappers and containers around each stream that differs, and keeps all
// other bytes. It does not check [Stream.HasMachineCode].
//
// If the file is a container, streams may be a subset, and the others are kept. Otherwise the result is the given streams
// in a row.
func Replace(streams []Stream, contents [][]byte, opts ...Option) (file []byte, err error) {
	if len(streams) != len(contents) {
		return nil, fmt.Errorf("%d contents for %d streams", len(contents), len(streams))
	}
	if slices.ContainsFunc(streams, func(s Stream) bool { return len(s.In) > 0 }) {
		return replaceInContainer(streams, contents, applyOptions(opts))
	}
	for i, s := range streams {
		s.Data = contents[i]
		if len(streams) == 1 && s.Wrapper == nil {
			return s.Data, nil
		}
		file, err = s.Append(file)
		if err != nil {
			return nil, err
		}
	}
	return file, nil
}

func replaceInContainer(streams []Stream, contents [][]byte, o options) ([]byte, error) {
	state := &rewriter{options: o, findStreams: Find, streams: map[streamKey][]byte{}}
	var root *Part
	for i, s := range streams {
		if len(s.In) == 0 || root != nil && s.In[0].parent != root {
			return nil, fmt.Errorf("stream %d belongs to another file", i)
		}
		root = s.In[0].parent
		if root != nil && bytes.Equal(s.Data, contents[i]) {
			continue
		}
		if err := s.Rewritable(); err != nil {
			return nil, err
		}
		state.streams[streamKey{s.In[len(s.In)-1], s.Offset}] = contents[i]
	}
	file, isChanged, err := state.writePart(root)
	if err == nil && !isChanged {
		return slices.Clone(root.Data), nil
	}
	return file, err
}

// A streamKey identifies a stream by the innermost part around it and its offset.
type streamKey struct {
	part   *Part
	offset int
}

// A rewriter is the state that the writers of one file share.
type rewriter struct {
	options
	// findStreams is Find, to which a format cannot refer without an initialization cycle.
	findStreams func([]byte, ...Option) ([]Stream, error)
	streams     map[streamKey][]byte // the new contents of those that differ
}

// writePart returns the new contents of p, if any stream in it has changed.
func (s *rewriter) writePart(p *Part) (data []byte, isChanged bool, err error) {
	if p.format == bareFormat {
		data, isChanged = s.streams[streamKey{p.In[len(p.In)-1], p.Offset}]
		return data, isChanged, nil
	}
	var changes []change
	for _, child := range p.Children {
		data, isChanged, err := s.writePart(child)
		if err != nil {
			return nil, false, err
		} else if isChanged {
			changes = append(changes, change{child, uint64(child.Offset - p.Offset), data})
		}
	}
	if len(changes) == 0 {
		return nil, false, nil
	}
	w := &writer{reader: newReader(&parser{budget: maxNameBytesPerByte * int64(len(p.Data))}, p), rewriter: s, changes: changes}
	p.format.write(w)
	return w.output, true, w.err
}

// VerifyHashes checks the hashes in the containers of streams: the digest and the HASH part of a DirectX shader, and
// the SHA-256 of each function of a Metal library. It returns the first mismatch.
func VerifyHashes(streams []Stream) error {
	var previous *Part
	for _, s := range streams {
		p := s.getContainer()
		if p == nil || p == previous || p.format.verifyHashes == nil {
			continue
		}
		previous = p
		r := newReader(&parser{budget: maxDepth * int64(len(p.Data))}, p)
		p.format.verifyHashes(r)
		if r.err != nil {
			return r.err
		}
	}
	return nil
}
