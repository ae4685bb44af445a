// Package compress makes a bitstream smaller by choosing abbreviations for the records that it holds. The records stay
// as they are, and the result stays within what LLVM's and PNaCl's own readers accept.
//
// It sits on package records, and on records/llvm, whose writer corrects the
// offsets that LLVM IR stores. To compress a file with a wrapper or several
// streams, pass [Stream] to container.Rewrite.
package compress

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/records"
)

// ErrOffsets is wrapped by the error for a stream that stores offsets into
// itself that this package cannot correct.
var ErrOffsets = errors.New("it stores offsets that compression would break")

// withOffsets names the formats that store such offsets, by magic number.
var withOffsets = map[string]string{
	"CPCH":             "a Clang AST",
	"IDXR":             "an index store record",
	"\xe2\x9c\xa8\x0e": "a Swift module",
}

const magicDiagnostics = "DIAG"

// A workspace is the memory for compressing one stream.
type workspace struct {
	buffer   recordBuffer
	searcher searcher
}

var workspacePool = sync.Pool{New: func() any { return new(workspace) }}

// recycle returns w to the pool, unless its stream of streamSize bytes may have made it large.
func (w *workspace) recycle(streamSize int) {
	const maxPooledStreamSize = 1 << 20
	if streamSize <= maxPooledStreamSize {
		w.buffer.reset()
		workspacePool.Put(w)
	}
}

// Stream returns the stream that starts data with newly chosen abbreviations, followed by the same trailing bytes. If
// that is no smaller, it returns a copy of data. The result depends on nothing but data.
//
// A stream whose magic number is unknown is taken to store no offsets.
func Stream(data []byte, opts ...records.Option) ([]byte, error) {
	prepareEncodings()
	r := records.NewReader(data, opts...)
	if name, ok := withOffsets[r.Header().Magic]; ok {
		return nil, fmt.Errorf("cannot compress %s: %w", name, ErrOffsets)
	}
	memory := workspacePool.Get().(*workspace)
	defer memory.recycle(len(data))
	b := &memory.buffer
	if err := b.read(r, len(data)); err != nil {
		return nil, err
	}
	if b.isUnsupported {
		return slices.Clone(data), nil
	}
	b.groupRows()
	memory.searcher.effort = chooseEffort(len(data))
	for _, c := range b.classes {
		c.chooseAbbrevs(&memory.searcher)
	}
	if b.getMaxAbbrevCount() > r.Limits().Abbrevs {
		return slices.Clone(data), nil
	}
	out, err := b.write(len(data))
	if err != nil {
		return nil, err
	}
	// Literals take no bits, so a very repetitive stream could shrink past the
	// limit that readers set on operands for each byte.
	if b.operands > limits.Budget(r.Limits().OperandsPerByte, len(out)) || len(out)+len(r.Trailing()) >= len(data) {
		return slices.Clone(data), nil
	}
	return append(out, r.Trailing()...), nil
}
