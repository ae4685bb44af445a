// Package outline reads what a stream of IR holds without decoding it: its modules, their producers and targets, and
// their symbols. It skips function bodies, types and metadata, so it is fast, and works whichever LLVM or PNaCl wrote
// the stream.
//
// It sits on records, records/llvm and records/pnacl.
package outline

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
	"github.com/bitcode/bitcode/records/schema"
)

// An Outline describes a stream.
type Outline struct {
	Header   records.Header
	Modules  []*Module // none in a format that holds no IR
	Blocks   int       // at the top level
	Trailing []byte    // what follows the last block
}

// A Module describes a module block. Its strings may hold any bytes.
type Module struct {
	Producer   string // such as "LLVM22.1.8"; LLVM before 3.8 and PNaCl name none
	Triple     string
	DataLayout string
	Source     string
	Version    uint64 // of the module's records
	Summary    Summary
	// IsIndex is set for a ThinLTO index, which has a summary but no IR.
	IsIndex bool
	// Globals are the functions, variables, aliases and ifuncs, by value ID.
	Globals []Global
	// ArgumentSizes has the bytes of each function's arguments, by name. [Read] leaves it nil, since it skips types;
	// see [Module.NeedsArgumentSizes].
	ArgumentSizes map[string]uint64

	isPexe   bool
	assembly string
	data     []byte // the stream
	// The parts that make the module a stream of its own; whole is set if the stream has no other.
	blockInfo, blocks, strtabBlock []byte
	isWholeStream                  bool
	strtab                         string
	symtab                         []byte // the linker's table for all modules of the stream
	index, moduleCount             int    // in the stream
}

// A Summary says for which kind of link-time optimization a module has a summary.
type Summary string

// The kinds of summary.
const (
	NoSummary Summary = ""
	ThinLTO   Summary = "thin"
	FullLTO   Summary = "full"
)

// Stream returns the module as a stream of its own, with its string table.
func (m *Module) Stream() []byte {
	if m.isWholeStream {
		return m.data
	}
	return slices.Concat(m.data[:len(records.MagicLLVM)], m.blockInfo, m.blocks, m.strtabBlock)
}

// Format returns the declarations for a stream with this header, or nil if it holds no IR.
func Format(h records.Header) *schema.Format {
	switch h.Magic {
	case records.MagicLLVM:
		return llvm.Format
	case records.MagicPexe:
		return pnacl.Format
	}
	return nil
}

// Read outlines the stream that starts data. With an error it also returns the part that precedes it.
func Read(data []byte, opts ...records.Option) (*Outline, error) {
	r := records.NewReader(data, opts...)
	s := &scanner{Reader: r, data: data, format: Format(r.Header()), Outline: Outline{Header: r.Header()}}
	s.implied = r.Limits().Implied(len(data))
	for s.err == nil && r.Next() {
		s.scanTopLevelBlock()
	}
	s.err = cmp.Or(s.err, r.Err())
	if s.err == nil && slices.ContainsFunc(s.Modules[s.namedCount:], (*Module).needsStrtab) {
		s.err = r.Errorf("no string table follows the module; the file may be truncated")
	}
	s.Outline.Trailing = r.Trailing()
	if len(s.Modules) == 1 {
		s.Modules[0].isWholeStream = true
	}
	for i, m := range s.Modules {
		m.symtab, m.index, m.moduleCount = s.symtab, i, len(s.Modules)
	}
	return &s.Outline, s.err
}

type scanner struct {
	*records.Reader
	Outline
	data   []byte
	format *schema.Format
	fields []schema.Field
	err    error

	blockInfo, symtab []byte
	producer          string
	identification    uint64          // where that block starts, if it was the last one; else 0
	namedCount        int             // modules whose string table has been read
	implied           *limits.Implied // names may overlap in the table
}

// forEachRecord visits the records of the block just entered, and skips the blocks in it.
func (s *scanner) forEachRecord(visit func(*records.Entry)) {
	for e := s.Entry(); s.Next() && e.Kind != records.End; {
		switch e.Kind {
		case records.Enter:
			s.Skip()
		case records.Record:
			visit(e)
		}
	}
}

// getBytesSince returns the bytes from a top-level block's start to the reader's position.
func (s *scanner) getBytesSince(start uint64) []byte {
	if s.Err() != nil {
		return nil
	}
	return s.data[start/8 : s.Pos()/8]
}

func (s *scanner) readBlob() (blob []byte) {
	s.forEachRecord(func(e *records.Entry) {
		blob = e.Blob
		if blob == nil {
			blob = []byte(chars.String(e.Ops))
		}
	})
	return blob
}

func (s *scanner) scanTopLevelBlock() {
	start, block := s.Entry().Offset, s.Entry().Block
	identification, producer := s.identification, s.producer
	s.identification, s.producer = 0, ""
	s.Blocks++
	switch {
	case s.format == nil:
		s.Skip()
	case block == llvm.BlockInfo:
		s.Skip()
		s.blockInfo = s.getBytesSince(start)
	case block == llvm.BlockIdentification:
		s.identification = start
		s.forEachRecord(func(e *records.Entry) {
			if e.Code == llvm.IdentificationString {
				s.producer = chars.String(e.Ops)
			}
		})
	case block == llvm.BlockModule:
		m := &Module{Producer: producer, data: s.data, blockInfo: s.blockInfo, isPexe: s.format == pnacl.Format}
		s.Modules = append(s.Modules, m)
		s.scanModule(m)
		if identification != 0 {
			start = identification
		}
		m.blocks = s.getBytesSince(start)
	case block == llvm.BlockSymtab:
		s.symtab = s.readBlob()
	case block == llvm.BlockStrtab:
		// A table applies to the preceding modules that have none.
		strtab := string(s.readBlob())
		for ; s.namedCount < len(s.Modules) && s.Err() == nil; s.namedCount++ {
			m := s.Modules[s.namedCount]
			m.strtab, m.strtabBlock = strtab, s.getBytesSince(start)
			s.resolveNames(m)
		}
	default:
		s.Skip()
	}
}

func (m *Module) needsStrtab() bool { return m.Version >= 2 && len(m.Globals) > 0 }

func (s *scanner) resolveNames(m *Module) {
	if !m.needsStrtab() {
		return
	}
	for i := range m.Globals {
		g := &m.Globals[i]
		name, ok := m.getString(uint64(g.nameOffset), uint64(g.nameSize))
		if !ok {
			s.err = s.Errorf("the name of value %d lies outside the string table: offset %d, size %d, table size %d", i, g.nameOffset, g.nameSize, len(m.strtab))
			return
		} else if err := s.implied.Add(len(name)); err != nil {
			s.err = s.Errorf("%w", err)
			return
		}
		g.Name = name
	}
}

func (m *Module) getString(offset, size uint64) (string, bool) {
	if total := uint64(len(m.strtab)); offset > total || size > total-offset {
		return "", false
	}
	return m.strtab[offset:][:size], true
}
