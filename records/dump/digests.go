package dump

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// digests identifies the records of a stream of LLVM IR in four disjoint sets, so that [Assemble] can tell which set
// was edited. Abbreviations, block widths, stored offsets, HASH records and SYMTAB blocks are in none of them.
//
// The values are stored in dumps: a change to their computation needs a new formatVersion.
type digests struct {
	Module  hexBytes // all records that are in no other set
	Bodies  hexBytes // the records in FUNCTION blocks
	Values  hexBytes // the operands of literal constants
	Summary hexBytes // the records in summary blocks

	// hasValueDependentSummary is set by computeDigests, and is not stored.
	hasValueDependentSummary bool
}

// digestSize is the number of bytes kept of each SHA-256.
const digestSize = 16

// findStaleParts compares the digests of the original stream with those of the assembled one.
func (d *digests) findStaleParts(stream []byte) (stale staleParts) {
	current := computeDigests(stream, unlimited)
	hasNewValues := !bytes.Equal(d.Values, current.Values)
	stale.symtab = !bytes.Equal(d.Module, current.Module)
	stale.summary = stale.symtab || !bytes.Equal(d.Bodies, current.Bodies) || hasNewValues && current.hasValueDependentSummary
	stale.hash = stale.summary || hasNewValues || !bytes.Equal(d.Summary, current.Summary)
	return stale
}

func computeDigests(stream []byte, opts ...records.Option) (d digests) {
	module, bodies, values, summary := newRecordHasher(), newRecordHasher(), newRecordHasher(), newRecordHasher()
	r := records.NewReader(stream, opts...)
	bodyDepth := 0 // of the enclosing FUNCTION block, or 0
	for e := r.Entry(); r.Next(); {
		if e.Kind == records.Enter && e.Block == llvm.BlockFunction && bodyDepth == 0 {
			bodyDepth = r.Depth()
		}
		h := module
		if isSummaryBlock(e.Block) {
			h = summary
			d.hasValueDependentSummary = d.hasValueDependentSummary || e.Kind == records.Record && dependsOnValues(e.Code)
		} else if bodyDepth != 0 {
			h = bodies
		}
		switch {
		case e.Block == llvm.BlockInfo || e.Block == llvm.BlockSymtab || e.Kind == records.Define:
		case e.Kind != records.Record:
			h.addEntry(e.Kind, e.Block, nil, nil)
		case e.Block == llvm.BlockModule && e.Code == llvm.ModuleHash:
		case e.Block == llvm.BlockConstants && isLiteralConstant(e.Code, bodyDepth != 0):
			h.addEntry(e.Kind, e.Code, nil, nil)
			values.addEntry(e.Kind, e.Code, e.Ops, e.Blob)
		default:
			h.addEntry(e.Kind, e.Code, omitOffsets(e), e.Blob)
		}
		if r.Depth() < bodyDepth {
			bodyDepth = 0
		}
	}
	d.Module, d.Bodies, d.Values, d.Summary = module.getDigest(), bodies.getDigest(), values.getDigest(), summary.getDigest()
	return d
}

// isLiteralConstant reports whether the operands of a constant's record are plain data. An integer outside a function
// is not: it may be a module flag, which the summary and the symbol table copy.
func isLiteralConstant(code uint32, isInFunction bool) bool {
	switch code {
	case llvm.ConstInteger, llvm.ConstWideInteger:
		return isInFunction
	case llvm.ConstFloat, llvm.ConstString, llvm.ConstCString, llvm.ConstData:
		return true
	}
	return false
}

// dependsOnValues reports whether a summary record may change with the value of a literal constant, as the offsets
// of virtual calls and of parameter accesses do.
func dependsOnValues(code uint32) bool {
	switch code {
	case llvm.SummaryVersion, llvm.SummaryFlags, llvm.SummaryBlockCount, llvm.SummaryAlias, llvm.SummaryValueGUID,
		llvm.SummaryPerModule, llvm.SummaryPerModuleProfile, llvm.SummaryPerModuleRelBF, llvm.SummaryPerModuleGlobalVarInitRefs:
		return false
	}
	return true
}

// omitOffsets returns the operands of a record without those that [llvm.Writer] corrects.
func omitOffsets(e *records.Entry) []uint64 {
	switch {
	case e.Block == llvm.BlockModule && e.Code == llvm.ModuleVSTOffset,
		e.Block == llvm.BlockMetadata && (e.Code == llvm.MetadataIndexOffset || e.Code == llvm.MetadataIndex):
		return nil
	case e.Block == llvm.BlockValueSymtab && e.Code == llvm.VSTFnEntry && len(e.Ops) >= 2:
		return append(e.Ops[:1:1], e.Ops[2:]...)
	}
	return e.Ops
}

// A recordHasher buffers entries as varints, and hashes them in large writes.
type recordHasher struct {
	hash   hash.Hash
	buffer []byte
}

func newRecordHasher() *recordHasher { return &recordHasher{hash: sha256.New()} }

func (h *recordHasher) addEntry(kind records.Kind, id uint32, ops []uint64, blob []byte) {
	const flushSize = 4 << 10
	b := binary.AppendUvarint(append(h.buffer, byte(kind)), uint64(id))
	b = binary.AppendUvarint(b, uint64(len(ops)))
	for _, v := range ops {
		b = binary.AppendUvarint(b, v)
	}
	h.buffer = append(binary.AppendUvarint(b, uint64(len(blob))), blob...)
	if len(h.buffer) >= flushSize {
		h.hash.Write(h.buffer)
		h.buffer = h.buffer[:0]
	}
}

func (h *recordHasher) getDigest() []byte {
	h.hash.Write(h.buffer)
	return h.hash.Sum(nil)[:digestSize]
}
