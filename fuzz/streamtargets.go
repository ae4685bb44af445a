package fuzz

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/compress"
	"github.com/bitcode/bitcode/records/diff"
	"github.com/bitcode/bitcode/records/dump"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/outline"
	"github.com/bitcode/bitcode/records/stats"
)

// FuzzRecords reads data as a bitstream of any format. If it is one, then a copy of its entries has the same
// entries, its dump assembles and it compresses to the same records, and its statistics account for every bit. If
// not, the error has a position, and the tools that explain a stream report one too.
func FuzzRecords(data []byte) int {
	if o, err := outline.Read(data); err == nil {
		for _, m := range o.Modules {
			m.Symbols()
			m.Stream()
		}
	}
	var text strings.Builder
	textErr := dump.Text(&text, data)
	assert(isPlainText(text.String(), "\n"), "the dump has a control character")
	sizes, statsErr := stats.Collect(data)

	r := records.NewReader(data)
	entries := readEntries(r)
	if r.Err() != nil {
		assert(textErr != nil && statsErr != nil, "dump or stats did not report the reader's error: %w", r.Err())
		return checkInputError(r.Err(), data)
	}
	if isLimitError(textErr) || isLimitError(statsErr) {
		return rejected
	}
	bits := sizes.HeaderBits + sizes.TrailingBits
	for _, block := range sizes.Blocks {
		bits += block.Bits
	}
	assert(bits == 8*uint64(len(data)), "the statistics add up to %d bits of %d", bits, 8*len(data))
	check(sizes.WriteText(io.Discard, 10))

	checkCopy(r, entries, data)
	checkReassembly(data)
	small, err := compress.Stream(data)
	if !errors.Is(err, compress.ErrOffsets) && !errors.Is(err, llvm.ErrOffset) && !isLimitError(err) {
		assert(len(small) <= len(data), "compressing makes %d bytes of %d", len(small), len(data))
		checkSameRecords("compressing", data, small)
	}
	return accepted
}

func readEntries(r *records.Reader) []records.Entry {
	var entries []records.Entry
	for r.Next() {
		entries = append(entries, r.Entry().Clone())
	}
	return entries
}

func checkCopy(r *records.Reader, entries []records.Entry, data []byte) {
	copied := append(must(Tree{r.Header(), entries}.Bytes()), r.Trailing()...)
	if bytes.Equal(copied, data) {
		return
	}
	// Only redundant chunks of a VBR field may be dropped.
	same := slices.EqualFunc(entries, readEntries(records.NewReader(copied)), func(a, b records.Entry) bool {
		return a.Kind == b.Kind && a.Block == b.Block && a.Code == b.Code && a.Abbrev == b.Abbrev && a.Width == b.Width &&
			slices.Equal(a.Ops, b.Ops) && bytes.Equal(a.Blob, b.Blob) && (a.Def == nil || a.Def.Equal(b.Def))
	})
	assert(same && len(copied) <= len(data), "a copy of the stream has different entries")
}

// checkReassembly checks that the JSON dump of a well-formed stream assembles to the same records.
func checkReassembly(stream []byte) {
	var lines bytes.Buffer
	if isLimitError(dump.JSON(&lines, container.Stream{Data: stream})) {
		return
	}
	// A dangling offset cannot be corrected.
	if assembled, err := dump.Assemble(lines.Bytes()); !errors.Is(err, llvm.ErrOffset) {
		checkSameRecords("assembling the dump", stream, must(assembled, err))
	}
}

func checkSameRecords(change string, before, after []byte) {
	differences, err := diff.Streams(before, after)
	assert(isLimitError(err) || differences == "", "%s changes the records:\n%s", change, differences)
}

// FuzzAssemble reads data as the JSON lines of a dump. If they assemble, the result reads without an error, and its own
// dump assembles to the same records.
func FuzzAssemble(data []byte) int {
	file, err := dump.Assemble(data)
	if err != nil {
		return rejected
	}
	streams, err := container.Find(file)
	if err != nil {
		return rejected // a dump may give any magic number, wrapper and trailing bytes
	}
	r := records.NewReader(streams[0].Data)
	for r.Next() {
	}
	if r.Err() != nil && bytes.Contains(data, []byte("trailing")) || isLimitError(r.Err()) {
		return rejected
	}
	checkReassembly(streams[0].Data)
	return accepted
}

// FuzzContainer looks for the bitstreams in data. They must be at their reported offsets, in order, and get distinct
// names that stay inside a directory. Rewriting a file with unchanged streams must give the same bytes.
func FuzzContainer(data []byte) int {
	streams, err := container.Find(data)
	if err != nil {
		return rejected
	}
	end, rewritable, usedNames := 0, true, map[string]bool{}
	for i, name := range container.FileNames("input", streams) {
		s := streams[i]
		assert(s.Offset >= end && bytes.HasPrefix(data[s.Offset:], s.Data), "stream %d is not at byte %d", i, s.Offset)
		assert(filepath.IsLocal(name) && name == filepath.Base(name) && isPlainText(name, "") && !usedNames[strings.ToLower(name)],
			"stream %d is named %q", i, name)
		end, rewritable, usedNames[strings.ToLower(name)] = s.Offset+len(s.Data), rewritable && s.Rewritable() == nil, true
	}
	_ = container.VerifyHashes(streams)
	if rewritable {
		same := must(container.Rewrite(streams, func(s container.Stream) ([]byte, error) { return s.Data, nil }))
		assert(bytes.Equal(same, data), "rewriting changes the file")
		// Other contents are an error or a file, and never a panic.
		_, _ = container.Rewrite(streams, func(container.Stream) ([]byte, error) { return streams[0].Data[:len(streams[0].Data)/8*4], nil })
	}
	return accepted
}
