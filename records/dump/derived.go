package dump

import (
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/outline"
	"github.com/bitcode/bitcode/records/schema"
)

// This file updates the data that LLVM derives from a module and stores with it: the HASH record, which is the key of
// the ThinLTO cache, the summary, and the linker's SYMTAB block.

// unlimited reads the output of the assembler, whose size is bounded by that of the dump.
var unlimited = records.WithLimits(records.Limits{Nesting: math.MaxInt32, Abbrevs: math.MaxInt32, OperandsPerByte: 1 << 20})

// staleParts selects the derived data that an edit has invalidated.
type staleParts struct{ symtab, summary, hash bool }

// updateDerivedData returns an assembled stream of LLVM IR without the derived data that an edit of its dump has
// invalidated. original is the digests key of the dump's header, or nil; isEdited reports other evidence of an edit.
func updateDerivedData(stream []byte, original *digests, isEdited bool, summarize Summarizer) ([]byte, error) {
	index := indexStream(stream, unlimited)
	if !index.hasDerivedData {
		return stream, nil
	}
	var stale staleParts
	if original != nil {
		stale = original.findStaleParts(stream)
	} else if isEdited || slices.ContainsFunc(index.modules, (*moduleIndex).hasHashMismatch) {
		stale = staleParts{symtab: true, summary: true, hash: true}
	}
	if !stale.hash {
		return stream, nil
	}
	// The hash covers the bytes of the module, so the summary must be removed first.
	stream, err := rewriteStream(stream, func(e *records.Entry, depth int) bool {
		if e.Kind != records.Enter {
			return true
		}
		if depth == 1 {
			return !stale.symtab || e.Block != llvm.BlockSymtab
		}
		return !stale.summary || depth != 2 || !isSummaryBlock(e.Block) || index.findModule(e.Offset) == nil
	})
	if err != nil {
		return nil, err
	}
	var kinds []outline.Summary
	for _, m := range index.modules {
		kinds = append(kinds, m.summary)
	}
	stream, err = updateHashes(stream)
	if err == nil && stale.summary && summarize != nil && cmp.Or(kinds...) != outline.NoSummary {
		stream = summarize(stream, kinds)
	}
	return stream, err
}

// updateHashes recomputes the HASH record of each module that has one.
func updateHashes(stream []byte) ([]byte, error) {
	index := indexStream(stream, unlimited)
	if !slices.ContainsFunc(index.modules, func(m *moduleIndex) bool { return m.storedHash != nil }) {
		return stream, nil
	}
	return rewriteStream(stream, func(e *records.Entry, _ int) bool {
		if e.Kind == records.Record && e.Block == llvm.BlockModule && e.Code == llvm.ModuleHash {
			if m := index.findModule(e.Offset); m != nil && m.hashStart == e.Offset {
				e.Ops = m.computeHash()
			}
		}
		return true
	})
}

var summaryKinds = map[uint32]outline.Summary{llvm.BlockSummary: outline.ThinLTO, llvm.BlockFullLTOSummary: outline.FullLTO}

func isSummaryBlock(block uint32) bool {
	return block == llvm.BlockSummary || block == llvm.BlockFullLTOSummary
}

// rewriteStream copies the entries for which keep returns true; keep may modify the entry. A block is dropped with its
// contents.
func rewriteStream(stream []byte, keep func(e *records.Entry, depth int) bool) ([]byte, error) {
	r := records.NewReader(stream, unlimited)
	w := llvm.NewWriter(r.Header())
	w.Grow(len(stream))
	var e records.Entry
	for r.Next() {
		e = *r.Entry()
		if keep(&e, r.Depth()) {
			w.WriteEntry(&e)
		} else {
			r.Skip()
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return w.Bytes()
}

// A streamIndex locates the modules of a stream that contain IR. A ThinLTO index and a thin-link file are excluded:
// their summaries and hashes describe other files.
type streamIndex struct {
	modules        []*moduleIndex
	hasDerivedData bool
}

// A moduleIndex holds the inputs of one module's hash. Offsets are in bits.
type moduleIndex struct {
	stream             []byte
	start, end         uint64 // of the contents of the MODULE block, without its END_BLOCK
	hashStart, hashEnd uint64 // of the HASH record
	storedHash         []uint64
	names              []stringRange // of comdats, globals and partitions, in record order
	strtab             []byte
	versions           schema.Versions

	summary        outline.Summary
	hasTypeTable   bool
	hasLLVMAbbrevs bool // the module was laid out by LLVM's writer
}

type stringRange struct{ offset, size uint64 }

// llvmIdentificationWidth is the width that LLVM gives the IDENTIFICATION block. Package compress chooses a smaller one.
const llvmIdentificationWidth = 5

// indexStream reads the top two levels of a stream. The index of a malformed stream is empty.
func indexStream(stream []byte, opts ...records.Option) (index streamIndex) {
	r := records.NewReader(stream, opts...)
	identificationWidth, strtabCount, hasSymtab := uint32(0), 0, false
	for e := r.Entry(); r.Next(); {
		switch {
		case e.Kind == records.Record && e.Code == llvm.StrtabBlob && e.Block == llvm.BlockStrtab:
			// A string table belongs to all modules since the previous one.
			for ; strtabCount < len(index.modules); strtabCount++ {
				index.modules[strtabCount].strtab = e.Blob
			}
		case e.Kind != records.Enter || r.Depth() != 1:
		case e.Block == llvm.BlockIdentification:
			identificationWidth = e.Width
		case e.Block == llvm.BlockSymtab:
			hasSymtab = true
		case e.Block == llvm.BlockModule:
			m := &moduleIndex{stream: stream}
			m.readBlock(r)
			m.hasLLVMAbbrevs = m.hasLLVMAbbrevs && identificationWidth == llvmIdentificationWidth
			if m.hasTypeTable {
				index.modules = append(index.modules, m)
				index.hasDerivedData = index.hasDerivedData || m.summary != outline.NoSummary || m.storedHash != nil
			}
		}
	}
	if r.Err() != nil {
		return streamIndex{}
	}
	index.hasDerivedData = index.hasDerivedData || hasSymtab && len(index.modules) > 0
	return index
}

// findModule returns the module that contains the bit offset, or nil.
func (x *streamIndex) findModule(offset uint64) *moduleIndex {
	i := sort.Search(len(x.modules), func(i int) bool { return x.modules[i].end > offset })
	if i == len(x.modules) || x.modules[i].start > offset {
		return nil
	}
	return x.modules[i]
}

// readBlock reads the MODULE block that r has just entered.
func (m *moduleIndex) readBlock(r *records.Reader) {
	m.start = r.Pos()
	for e := r.Entry(); r.Next(); {
		switch {
		case e.Kind == records.End:
			m.end = e.Offset
			return
		case e.Kind == records.Enter && e.Block == llvm.BlockInfo:
			m.hasLLVMAbbrevs = isLLVMBlockInfo(r)
		case e.Kind == records.Enter:
			m.hasTypeTable = m.hasTypeTable || e.Block == llvm.BlockType
			m.summary = cmp.Or(summaryKinds[e.Block], m.summary)
			r.Skip()
		case e.Kind != records.Record:
		case e.Code == llvm.ModuleVersion:
			llvm.Lookup(llvm.BlockModule, llvm.ModuleVersion).Observe(&m.versions, e.Ops)
		case e.Code == llvm.ModuleHash && len(e.Ops) == sha1.Size/4:
			m.hashStart, m.hashEnd, m.storedHash = e.Offset, r.Pos(), slices.Clone(e.Ops)
		case e.Code == llvm.ModuleComdat || llvm.DefinesGlobal(e.Code):
			m.addName(e, "name_offset", "name_size")
			m.addName(e, "partition_offset", "partition_size")
		}
	}
}

// isLLVMBlockInfo reads the BLOCKINFO block that r has just entered, and reports whether LLVM wrote it: it then has
// abbreviations for CONSTANTS blocks, none of them with an array. The encoder of package bc defines some with one.
func isLLVMBlockInfo(r *records.Reader) bool {
	depth, isConstants, hasAbbrev, hasArray := r.Depth(), false, false, false
	for e := r.Entry(); r.Next() && r.Depth() >= depth; {
		if e.Kind == records.Record && e.Code == blockinfo.SetBID {
			isConstants = slices.Equal(e.Ops, []uint64{llvm.BlockConstants})
		} else if e.Kind == records.Define && isConstants {
			hasAbbrev, hasArray = true, hasArray || slices.Contains(e.Def.Ops(), abbrev.Array())
		}
	}
	return hasAbbrev && !hasArray
}

func (m *moduleIndex) addName(e *records.Entry, offsetOperand, sizeOperand string) {
	record := llvm.Lookup(llvm.BlockModule, uint64(e.Code))
	if offset, ok := record.Operand(m.versions, e.Ops, offsetOperand); ok {
		size, _ := record.Operand(m.versions, e.Ops, sizeOperand)
		m.names = append(m.names, stringRange{offset, size})
	}
}

// computeHash returns the operands of the HASH record as LLVM computes them: the SHA-1 of the names that the module
// has in the string table, and then of the block's contents up to that record.
func (m *moduleIndex) computeHash() []uint64 {
	h := sha1.New()
	// Names that overlap could make the hashed bytes quadratic. LLVM writes none, so past this budget the whole table
	// stands for the remaining names.
	budget := 2 * uint64(len(m.strtab))
	for _, name := range m.names {
		if name.size > budget {
			h.Write(m.strtab)
			break
		}
		budget -= name.size
		text := m.strtab[min(name.offset, uint64(len(m.strtab))):]
		h.Write(text[:min(name.size, uint64(len(text)))])
	}
	h.Write(m.stream[m.start/8 : (m.hashStart+7)/8])
	if m.hashEnd != m.end { // an edit has added entries after the HASH record
		h.Write(m.stream[m.hashEnd/8 : (m.end+7)/8])
	}
	var ops []uint64
	for word := range slices.Chunk(h.Sum(nil), 4) {
		ops = append(ops, uint64(binary.BigEndian.Uint32(word)))
	}
	return ops
}

// hasHashMismatch reports whether the module has changed since LLVM wrote its HASH record. Packages bc and
// compress copy that record into a module with other abbreviations, so a mismatch there is no evidence of an edit.
func (m *moduleIndex) hasHashMismatch() bool {
	return m.hasLLVMAbbrevs && m.storedHash != nil && !slices.Equal(m.storedHash, m.computeHash())
}
