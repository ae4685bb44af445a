package dump

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/outline"
)

// The abbreviation widths of a block whose line has no width key. The default leaves IDs free for abbreviations.
const (
	defaultWidth   = 6
	blockInfoWidth = 2
)

// Assemble is the inverse of [JSON]: it returns the file that a dump describes, with its streams concatenated.
//
// The dump may have been edited, and needs only its header lines and the keys kind, block, code, ops and blob. Block
// lengths are computed, a record that no longer fits its abbreviation is written without one, and the offsets that LLVM
// IR stores are corrected. If records of LLVM IR were edited, each module's HASH is recomputed, and a summary or SYMTAB
// block that the edit may have invalidated is removed; see [WithSummarizer]. An error names the line.
func Assemble(dump []byte, options ...AssembleOption) ([]byte, error) {
	p := &parser{text: toUTF8(dump)}
	for _, apply := range options {
		apply(p)
	}
	if _, err := container.Find(dump); err == nil {
		return nil, errors.New("this is a bitstream, not the output of 'dump --json'")
	}
	p.seek(0)
	var file []byte
	err := p.parseLine()
	if err == nil && p.line.kind == "" {
		return nil, errors.New("the dump is empty")
	}
	for err == nil && p.line.kind != "" {
		file, err = p.appendStream(file)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(p.text[:p.start], []byte("\n")), err)
	}
	return file, nil
}

// An AssembleOption adjusts [Assemble].
type AssembleOption func(*parser)

// A Summarizer returns stream with new summaries. It gets the kind that each module had before the edit.
type Summarizer func(stream []byte, kinds []outline.Summary) []byte

// WithSummarizer makes [Assemble] call summarize for each stream from which it removed a summary. Computing one needs
// the IR, which this package does not decode; AssembleDump of the root package does.
func WithSummarizer(summarize Summarizer) AssembleOption {
	return func(p *parser) { p.summarize = summarize }
}

type header struct {
	Version   uint64
	Magic     hexBytes
	Wrapper   hexBytes
	Verbatim  hexBytes
	Digests   *digests
	Container string
	Fields    []struct {
		Tag  uint16
		Type uint8
		Data hexBytes
	}
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// appendStream assembles the stream whose header is the current line, and stops
// at the next header.
func (p *parser) appendStream(file []byte) ([]byte, error) {
	if p.line.kind != "header" {
		return nil, fmt.Errorf(`a stream starts with a line of kind "header", not %q`, p.line.kind)
	}
	var line header
	err := json.Unmarshal(p.text[p.start:p.getOffset()], &line)
	switch {
	case line.Version > formatVersion:
		return nil, fmt.Errorf("the dump is of version %d, and this program reads up to %d", line.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("bad header: %w", err)
	case line.Container != "":
		return nil, fmt.Errorf("the stream was inside a container (%s), which a dump does not hold: %w", line.Container, container.ErrNested)
	}
	h := records.Header{Magic: string(line.Magic)}
	if h.IsPexe() && line.Fields == nil {
		h = records.PexeHeader()
	}
	for _, f := range line.Fields {
		h.Fields = append(h.Fields, records.Field{Tag: f.Tag, Type: f.Type, Data: f.Data})
	}

	s := container.Stream{Wrapper: line.Wrapper}
	p.checksOffsets, p.hasMovedEntry = line.Version == 1, false
	headerStart, headerEnd := p.start, p.getOffset()
	if line.Verbatim != nil {
		s.Data, err = p.assembleBlocks(records.NewWriter(h))
	}
	if sum := sha256.Sum256(s.Data); err != nil || !bytes.Equal(sum[:], line.Verbatim) {
		p.seek(headerEnd)
		p.start, p.hasMovedEntry = headerStart, false
		s.Data, err = p.assembleBlocks(llvm.NewWriter(h))
		if err == nil && h.Magic == records.MagicLLVM {
			s.Data, err = updateDerivedData(s.Data, line.Digests, p.hasMovedEntry || line.Verbatim != nil, p.summarize)
		}
	}
	for err == nil && (p.line.kind == "trailing" || p.line.kind == "padding") {
		switch {
		case !p.line.has(keyBytes):
			return nil, newMissingKeyError(keyBytes)
		case p.line.kind == "padding" && s.Wrapper != nil:
			s.Padding = append(s.Padding, p.line.bytes...)
		default:
			s.Data = append(s.Data, p.line.bytes...)
		}
		err = p.parseLine()
	}
	if err == nil {
		file, err = s.Append(file)
		if err != nil {
			p.start = headerStart
		}
	}
	return file, err
}

// assembleBlocks writes the lines after the header, up to the first that is not an entry.
func (p *parser) assembleBlocks(w streamWriter) ([]byte, error) {
	var open []int // where the lines start that entered the open blocks
	var e records.Entry
	for empty := true; w.Err() == nil; empty = false {
		if err := p.parseLine(); err != nil {
			return nil, err
		}
		if err := p.line.fillEntry(&e); err != nil {
			return nil, err
		}
		switch {
		case e.Kind == records.Enter:
			open = append(open, p.start)
		case e.Kind == records.End && len(open) > 0:
			open = open[:len(open)-1]
		case e.Kind != 0:
		case len(open) > 0:
			p.start = open[len(open)-1]
			return nil, errors.New("the block has no end")
		case empty:
			return nil, errors.New("no block follows the header")
		default:
			return w.Bytes()
		}
		if p.line.has(keyOffset) && p.line.offset != w.Pos() {
			p.hasMovedEntry = true
		}
		w.WriteEntry(&e)
	}
	return nil, errors.Unwrap(w.Err()) // the line number replaces the offset into unfinished output
}

// fillEntry fills in e, whose kind is 0 if the line is not part of a block.
func (l *line) fillEntry(e *records.Entry) (err error) {
	*e = records.Entry{}
	getUint32 := func(k key, fallback uint32) uint32 {
		if !l.has(k) {
			return fallback
		}
		if l.numbers[k] > math.MaxUint32 {
			err = fmt.Errorf("%q: value %d does not fit in 32 bits", keyNames[k], l.numbers[k])
		}
		return uint32(l.numbers[k])
	}
	requireKey := func(k key) {
		if !l.has(k) {
			err = newMissingKeyError(k)
		}
	}
	switch l.kind {
	case "record":
		requireKey(keyOps)
		requireKey(keyCode)
		e.Kind, e.Code, e.Ops, e.Abbrev = records.Record, getUint32(keyCode, 0), l.ops, getUint32(keyAbbrev, records.Unabbreviated)
		if l.has(keyBlob) {
			e.Blob = l.blob
		}
	case "enter":
		requireKey(keyBlock)
		e.Kind, e.Block, e.Width = records.Enter, getUint32(keyBlock, 0), defaultWidth
		if e.Block == llvm.BlockInfo {
			e.Width = blockInfoWidth
		}
		e.Width = getUint32(keyWidth, e.Width)
	case "end":
		e.Kind = records.End
	case "define":
		requireKey(keyLayout)
		if err == nil {
			e.Kind = records.Define
			e.Def, err = parseLayout(l.layout)
		}
	case "", "header", "trailing", "padding":
	default:
		err = fmt.Errorf("unknown kind %q", l.kind)
	}
	return err
}

func newMissingKeyError(k key) error { return fmt.Errorf("the key %q is missing", keyNames[k]) }
