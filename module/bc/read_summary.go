package bc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file finds the summaries of a file, with the modules and values that their records refer to.

// summaryLinkages has the linkages by their number in a summary, which differs from that in a global's record.
var summaryLinkages = [...]module.Linkage{
	module.External, module.AvailableExternally, module.LinkOnce, module.LinkOnceODR, module.Weak, module.WeakODR,
	module.Appending, module.Internal, module.Private, module.ExternWeak, module.Common,
}

// getLTO returns which data for link-time optimization the decoded module has.
func (l *layout) getLTO() (lto module.LTO) {
	for _, p := range l.moduleSections {
		switch {
		case p.opaque == nil:
		case p.opaque.isBlock(llvm.BlockSummary):
			lto.Summary = module.ThinSummary
		case p.opaque.isBlock(llvm.BlockFullLTOSummary):
			lto.Summary = module.FullSummary
		case p.code == llvm.ModuleHash:
			lto.HasHash = true
		}
	}
	return lto
}

// findSummary returns the summary block of the decoded module, or nil.
func (l *layout) findSummary() *opaqueItem {
	for _, p := range l.moduleSections {
		if p.opaque != nil && p.opaque.isBlock(llvm.BlockSummary, llvm.BlockFullLTOSummary) {
			return p.opaque
		}
	}
	return nil
}

// DecodeSummaries returns the summaries that a bitcode file holds: that of each module with one, or the one of a
// ThinLTO index. To compute a summary from the IR, see [summary.Compute].
func DecodeSummaries(data []byte, options ...Option) ([]*summary.Index, error) {
	o, f := codec.NewOptions(options), new(file)
	o.Lazy = true
	data, err := f.unwrap(data)
	if err != nil {
		return nil, err
	}
	f.implied, f.size = o.Limits.Implied(len(data)), len(data)
	stream := records.NewReader(data, records.WithLimits(o.Limits))
	sources, starts := f.splitModules(stream)
	if stream.Err() != nil {
		return nil, stream.Err()
	}
	var summaries []*summary.Index
	for i, s := range sources {
		stream.Seek(starts[i])
		var index *summary.Index
		m, err := s.decodeModule(stream.Fork(), o, false, func() {})
		if err == nil {
			index, err = s.readSummary(m, f.implied)
		} else if errors.Is(err, ErrIndex) {
			index, err = s.readIndex(stream.Fork())
		}
		if err != nil {
			return nil, err
		}
		if index != nil {
			summaries = append(summaries, index)
		}
	}
	return summaries, nil
}

// GetSummary returns the summary that the encoder would write for m, which was decoded from s. Package ll calls it.
func (s *source) GetSummary(m *module.Module, l limits.Limits) (*summary.Index, error) {
	if storage.Of(m).Edits == 0 && m.LTO == s.lto && computeFingerprint(m) == s.fingerprint {
		return s.readSummary(m, l.Implied(s.file.size))
	}
	return summary.Compute(m, summary.WithRelease(s.getSummaryRelease(m)))
}

// readSummary decodes the summary of the unedited module m. The result is nil if it has none.
func (s *source) readSummary(m *module.Module, budget *limits.Implied) (*summary.Index, error) {
	block := s.layout.findSummary()
	if block == nil {
		return nil, nil
	}
	r := newSummaryReader(s.stringTable, budget)
	r.index.Release = s.getSummaryRelease(m)
	r.addModule(0, m.SourceName)
	for id, ref := range s.layout.Values {
		if ref.Tag() == store.Global {
			r.addValue(uint64(id), summary.Value{Global: storage.Of(m).Globals()[ref.Index()]})
		}
	}
	for _, p := range s.layout.moduleSections {
		if p.code == llvm.ModuleHash {
			r.setHash(p.opaque.ops)
		} else if p.code == llvm.ModuleGUIDList {
			r.assignGUIDs(p.extra)
		}
	}
	return r.readBlock(block)
}

// readIndex reads the module block that stream has just entered, which has a summary and no IR: it is a combined index,
// or the reduced form of a module that only the thin link reads.
func (s *source) readIndex(stream *records.Reader) (*summary.Index, error) {
	r := newSummaryReader(s.stringTable, s.file.implied)
	var items opaqueReader
	var block *opaqueItem
	var blockOffset uint64
	var sourceName string
	var linkages []module.Linkage // by value
	var hash, guids []uint64
	for e := stream.Entry(); stream.Next() && stream.Depth() > 0; {
		switch {
		case e.Kind == records.Enter && e.Block == llvm.BlockModuleStrtab && len(r.index.Modules) == 0:
			items.readItem(stream).visitRecords(r.readPathRecord)
			r.sortModules()
		case e.Kind == records.Enter && (e.Block == llvm.BlockSummary || e.Block == llvm.BlockFullLTOSummary):
			blockOffset = e.Offset
			block = items.readItem(stream)
		case e.Kind == records.Enter:
			stream.Skip()
		case e.Kind != records.Record:
		case e.Code == llvm.ModuleSourceFilename:
			sourceName = chars.String(e.Ops)
		case e.Code == llvm.ModuleHash:
			hash = slices.Clone(e.Ops)
		case e.Code == llvm.ModuleGUIDList:
			guids = slices.Clone(e.Ops)
		case llvm.DefinesGlobal(e.Code): // name offset, name size, three zeros, linkage
			r.ops = e.Ops
			r.addValue(uint64(len(linkages)), summary.Value{Name: r.readString()})
			r.readList(3)
			linkages = append(linkages, module.Linkage(r.read()))
		}
	}
	if stream.Err() != nil || block == nil {
		return nil, stream.Err()
	}
	if len(linkages) > 0 || hash != nil {
		r.addModule(0, sourceName)
		r.setHash(hash)
	}
	r.assignGUIDs(guids)
	index, err := r.readBlock(block)
	if err != nil {
		return nil, &records.Error{Offset: blockOffset, Path: []uint32{llvm.BlockModule}, Err: err}
	}
	release, isStated := parseProducerVersion(s.producer)
	if !isStated {
		release = spec.GetSummaryRelease(r.version)
	}
	index.Release = release
	for id, linkage := range linkages {
		v := &index.Values[id]
		v.GUID = cmp.Or(v.GUID, summary.ComputeGlobalGUID(release, sourceName, v.Name, linkage))
	}
	return index, nil
}

// readPathRecord reads a record of the block that lists the modules of a combined index.
func (r *summaryReader) readPathRecord(code uint32, ops []uint64) {
	switch {
	case code == llvm.ModuleStrtabEntry && len(ops) > 0:
		r.addModule(ops[0], chars.String(ops[1:]))
	case code == llvm.ModuleStrtabHash:
		r.setHash(ops)
	}
}

// sortModules orders the modules by their IDs.
func (r *summaryReader) sortModules() {
	var sorted []summary.Module
	for _, id := range slices.Sorted(maps.Keys(r.moduleIndices)) {
		sorted = append(sorted, r.index.Modules[r.moduleIndices[id]])
		r.moduleIndices[id] = uint32(len(sorted) - 1)
	}
	r.index.Modules = sorted
}

func (r *summaryReader) addModule(id uint64, path string) {
	r.moduleIndices[id] = uint32(len(r.index.Modules))
	r.index.Modules = append(r.index.Modules, summary.Module{Path: path})
}

// setHash sets the hash of the last module.
func (r *summaryReader) setHash(words []uint64) {
	for k := 0; len(r.index.Modules) > 0 && k < min(len(words), len(summary.Module{}.Hash)); k++ {
		r.index.Modules[len(r.index.Modules)-1].Hash[k] = uint32(words[k])
	}
}

func (r *summaryReader) addValue(id uint64, v summary.Value) {
	r.valueIDs[id] = summary.ValueID(len(r.index.Values))
	r.index.Values = append(r.index.Values, v)
}

// assignGUIDs applies the operands of GUIDLIST: the two halves of a GUID for each value.
func (r *summaryReader) assignGUIDs(halves []uint64) {
	for k := 0; 2*k+1 < len(halves); k++ {
		if id, isDefined := r.valueIDs[uint64(k)]; isDefined {
			r.index.Values[id].GUID = summary.GUID(halves[2*k]<<32 | halves[2*k+1])
		}
	}
}

// readBlock reads the records of a summary block.
func (r *summaryReader) readBlock(block *opaqueItem) (*summary.Index, error) {
	if r.err != nil {
		return nil, fmt.Errorf("record of a global: %w", r.err)
	}
	block.visitRecords(func(code uint32, ops []uint64) {
		if r.err != nil {
			return
		}
		r.ops = ops
		r.readRecord(code)
		if r.err != nil {
			r.err = fmt.Errorf("summary record %s: %w", llvm.Format.RecordName(llvm.BlockSummary, uint64(code)), r.err)
		}
	})
	if r.err != nil {
		return nil, r.err
	}
	return r.index, nil
}
