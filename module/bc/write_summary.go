package bc

import (
	"crypto/sha1"
	"encoding/binary"
	"math"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// The positions of fields in the operands of summary records.
const (
	visibilityShift      = 8 // in the flags of an entry
	vcallVisibilityShift = 3 // in the flags of a variable
	tailCallShift        = 3 // beside the hotness of a call
	frequencyBits        = 28
)

// isLTOData reports whether o is a summary or a module hash.
func (o *opaqueItem) isLTOData() bool {
	return o.isBlock(llvm.BlockSummary, llvm.BlockFullLTOSummary) || o.width == 0 && o.code == llvm.ModuleHash
}

// keepsLTOData reports whether the decoded summary and hash are written back.
func (j *encodeJob) keepsLTOData() bool { return j.edits == 0 && j.module.LTO == j.lto }

// addsStrings reports whether the summary adds names to the string table.
func (j *encodeJob) addsStrings() bool {
	return j.addedNames != nil || j.summary != nil && len(j.summary.VTableSets) > 0
}

// prepareSummary computes the summary, if the module needs a new one.
func (j *encodeJob) prepareSummary(o codec.Options) (err error) {
	if j.keepsLTOData() || j.module.LTO.Summary == module.NoSummary {
		return nil
	}
	release := j.getSummaryRelease(j.module)
	if !spec.Summaries.In(release) {
		o.ReportOmitted("LTO summary")
		return nil
	}
	j.addedNames = summary.GenerateNames(j.module)
	if j.addedNames != nil && (j.encoding.version < 2 || spec.GUIDList.In(release)) {
		// The names also affect other records than those of the globals.
		j.module, j.edits = j.module.Clone(), j.edits|store.EditedGlobals
		for g, name := range j.addedNames {
			j.module.Counterpart(g.Value()).SetName(name)
		}
		j.addedNames = nil
	}
	j.summary, err = summary.Compute(j.module, summary.WithWorkers(o.Workers), summary.WithRelease(release))
	return err
}

// getSummaryRelease returns the release whose summary m gets. If the file did not state its release, m has a lower
// bound, and the version of the decoded summary may give a better one.
func (s *source) getSummaryRelease(m *module.Module) module.Version {
	release, block := m.Dialect().Version, s.layout.findSummary()
	if block == nil || release != s.release || storage.Of(m).Inexact == nil {
		return release
	}
	if _, isStated := parseProducerVersion(s.producer); isStated {
		return release
	}
	var version uint64
	block.visitRecords(func(code uint32, ops []uint64) {
		if code == llvm.SummaryVersion && len(ops) > 0 {
			version = ops[0]
		}
	})
	if version < spec.GetSummaryVersion(spec.Summaries.Since) {
		return release
	}
	// A reader ignores flags that it does not know, but not the bit of a tail call.
	latest := spec.GetSummaryRelease(version)
	if latest == spec.SummaryTailCalls.Since {
		latest.Major--
	}
	return spec.Later(release, latest)
}

// writeLTOData writes the new summary and hash of the module whose contents start at the bit position contentsStart.
func (w *moduleWriter) writeLTOData(contentsStart uint64) {
	if w.job.summary != nil {
		(&summaryWriter{moduleWriter: w, index: w.job.summary, version: spec.GetSummaryVersion(w.job.summary.Release)}).writeBlock()
	}
	if !w.Module.LTO.HasHash || w.job.keepsLTOData() {
		return
	}
	// The hash covers the names too, which are outside the block.
	hash := sha1.New()
	if w.reusesStringTable {
		hash.Write([]byte(w.job.stringTable))
	}
	hash.Write(w.stringTable)
	hash.Write(w.Stream.Written()[contentsStart/8:])
	for word := range slices.Chunk(hash.Sum(nil), 4) {
		w.Put(uint64(binary.BigEndian.Uint32(word)))
	}
	w.emitPlain(llvm.ModuleHash)
}

// putAddedString adds the offset and size of text, which it appends to the string table even if that is reused.
func (w *moduleWriter) putAddedString(text string) {
	offset := len(w.stringTable)
	if w.reusesStringTable {
		offset += len(w.job.stringTable)
	}
	w.stringTable = append(w.stringTable, text...)
	w.Ops = append(w.Ops, uint64(offset), uint64(len(text)))
}

// emitPlain writes the pending operands and then ops as a record without an abbreviation.
func (w *moduleWriter) emitPlain(code uint32, ops ...uint64) {
	w.Ops = append(w.Ops, ops...)
	w.Stream.Record(records.Unabbreviated, code, w.Ops)
	w.Ops = w.Ops[:0]
}

// summaryWriter writes the summary block of one module.
type summaryWriter struct {
	*moduleWriter
	index        *summary.Index
	version      uint64
	stackIndices map[uint64]uint64 // by stack ID
	stackOffset  uint64            // of the next allocation context in the array of stacks
}

func (w *summaryWriter) writeBlock() {
	block := uint32(llvm.BlockSummary)
	if w.Module.LTO.Summary == module.FullSummary {
		block = llvm.BlockFullLTOSummary
	}
	w.Stream.Enter(block, 2)
	w.emitPlain(llvm.SummaryVersion, w.version)
	if spec.SummaryFlagsRecord.In(w.index.Release) {
		w.emitPlain(llvm.SummaryFlags, uint64(w.index.Flags))
	}
	for id := len(w.Store.Globals()); id < len(w.index.Values); id++ {
		w.putValue(summary.ValueID(id))
		w.putWide(uint64(w.index.Values[id].GUID), w.version >= spec.SummaryVersionSplitGUIDs)
		w.emitPlain(llvm.SummaryValueGUID)
	}
	w.writeStacks()
	for i := range w.index.Entries {
		switch e := &w.index.Entries[i]; e.Kind {
		case summary.FunctionEntry:
			w.writeFunction(e)
		case summary.VariableEntry:
			w.writeVariable(e)
		case summary.AliasEntry:
			w.putHeader(e)
			w.putValue(e.Aliasee)
			w.emitPlain(llvm.SummaryAlias)
		}
	}
	for _, set := range w.index.VTableSets {
		w.putAddedString(set.TypeName)
		for _, vtable := range set.VTables {
			w.Put(vtable.Offset)
			w.putValue(vtable.Value)
		}
		w.emitPlain(llvm.SummaryTypeIDMetadata)
	}
	if w.index.BlockCount != 0 {
		w.emitPlain(llvm.SummaryBlockCount, w.index.BlockCount)
	}
	w.Stream.End()
}

// putValue adds the ID of a value. Those that are not in the module follow all that are.
func (w *summaryWriter) putValue(id summary.ValueID) {
	if globalCount := len(w.Store.Globals()); int(id) >= globalCount {
		w.Put(uint64(len(w.layout.Values) + int(id) - globalCount))
	} else {
		w.Put(uint64(w.ID(store.Global.Ref(int(id)))))
	}
}

// putWide adds a 64-bit hash, whole or as its high and low halves.
func (w *summaryWriter) putWide(hash uint64, isSplit bool) {
	if isSplit {
		w.Put(hash >> 32)
		hash &= math.MaxUint32
	}
	w.Put(hash)
}

func (w *summaryWriter) putHeader(e *summary.Entry) {
	w.putValue(e.Value)
	linkage := max(slices.Index(summaryLinkages[:], e.Linkage), 0)
	w.Put(uint64(linkage) | uint64(e.Flags) | uint64(e.Visibility)<<visibilityShift)
}

func (w *summaryWriter) writeVariable(e *summary.Entry) {
	w.putHeader(e)
	if w.version >= spec.SummaryVersionReadOnly {
		w.Put(uint64(e.VariableFlags) | uint64(e.VCallVisibility)<<vcallVisibilityShift)
	}
	code := uint32(llvm.SummaryPerModuleGlobalVarInitRefs)
	if len(e.VirtualFuncs) > 0 {
		code = llvm.SummaryPerModuleVTableGlobalVarInitRefs
		w.Put(uint64(len(e.Refs)))
	}
	first := len(w.Ops)
	for _, ref := range e.Refs {
		w.putValue(ref.Value)
	}
	slices.Sort(w.Ops[first:])
	for _, f := range e.VirtualFuncs {
		w.putValue(f.Value)
		w.Put(f.Offset)
	}
	w.emitPlain(code)
}

func (w *summaryWriter) writeFunction(e *summary.Entry) {
	sitesFollow := w.version >= spec.SummaryVersionTrailingSites
	if e.Details != nil {
		w.writeTypeUses(e.Details)
		w.writeParams(e.Details.Params)
		if !sitesFollow {
			w.writeHeapProfile(e.Details)
		}
	}
	w.putHeader(e)
	w.Put(uint64(e.InstCount))
	if w.version >= spec.SummaryVersionFunctionFlags {
		w.Put(uint64(e.FunctionFlags))
	}
	var counts [summary.WriteAccess + 1]uint64
	for _, ref := range e.Refs {
		counts[ref.Access]++
	}
	w.Put(uint64(len(e.Refs)))
	if w.version >= spec.SummaryVersionReadOnly {
		w.Put(counts[summary.ReadAccess])
	}
	if w.version >= spec.SummaryVersionWriteOnly {
		w.Put(counts[summary.WriteAccess])
	}
	for _, ref := range e.Refs {
		w.putValue(ref.Value)
	}
	code := uint32(llvm.SummaryPerModule)
	if slices.ContainsFunc(e.Calls, func(c summary.Call) bool { return c.Hotness != summary.UnknownHotness || c.IsTail }) {
		code = llvm.SummaryPerModuleProfile
	}
	for _, call := range e.Calls {
		w.putValue(call.Callee)
		if code == llvm.SummaryPerModuleProfile {
			w.Put(uint64(call.Hotness) | codec.BoolToBit(call.IsTail)<<tailCallShift)
		}
	}
	w.emitPlain(code)
	if e.Details != nil && sitesFollow {
		w.writeHeapProfile(e.Details)
	}
}

// emitUnlessEmpty writes the pending operands as a record, if there are any.
func (w *summaryWriter) emitUnlessEmpty(code uint32) {
	if len(w.Ops) > 0 {
		w.emitPlain(code)
	}
}

func (w *summaryWriter) writeTypeUses(d *summary.FunctionDetails) {
	for _, guid := range d.TypeTests {
		w.Put(uint64(guid))
	}
	w.emitUnlessEmpty(llvm.SummaryTypeTests)
	w.writeVirtualCalls(d.AssumedCalls, llvm.SummaryTypeTestAssumeVCalls, llvm.SummaryTypeTestAssumeConstVCall)
	w.writeVirtualCalls(d.CheckedCalls, llvm.SummaryTypeCheckedLoadVCalls, llvm.SummaryTypeCheckedLoadConstVCall)
}

// writeVirtualCalls writes one record for each call with constant arguments, and one for all the others.
func (w *summaryWriter) writeVirtualCalls(calls []summary.VirtualCall, listCode, constantCode uint32) {
	for _, call := range calls {
		if !call.HasConstantArgs {
			w.Ops = append(w.Ops, uint64(call.Type), call.Offset)
		}
	}
	w.emitUnlessEmpty(listCode)
	for _, call := range calls {
		if call.HasConstantArgs {
			w.Ops = append(w.Ops, uint64(call.Type), call.Offset)
			w.emitPlain(constantCode, call.Args...)
		}
	}
}

func (w *summaryWriter) writeParams(params []summary.ParamAccess) {
	putRange := func(r summary.Range) { w.Ops = append(w.Ops, bitstream.Rotate(r.Lower), bitstream.Rotate(r.Upper)) }
	for _, param := range params {
		w.Put(param.Param)
		putRange(param.Bytes)
		w.Put(uint64(len(param.Passes)))
		for _, pass := range param.Passes {
			w.Put(pass.Param)
			w.putValue(pass.Callee)
			putRange(pass.Offsets)
		}
	}
	w.emitUnlessEmpty(llvm.SummaryParamAccess)
}

// writeStacks writes the table of the stack IDs of heap profiles, and the stacks of all allocation contexts. The latter
// is a radix tree in which no stack shares its suffix.
func (w *summaryWriter) writeStacks() {
	w.stackIndices = map[uint64]uint64{}
	internStack := func(ids []uint64) {
		for _, id := range ids {
			if _, isListed := w.stackIndices[id]; !isListed {
				w.stackIndices[id] = uint64(len(w.stackIndices))
				w.putWide(id, w.version >= spec.SummaryVersionRadixTree)
			}
		}
	}
	var stacks [][]uint64
	for i := range w.index.Entries {
		d := w.index.Entries[i].Details
		if d == nil {
			continue
		}
		for _, site := range d.CallSites {
			internStack(site.StackIDs)
		}
		for _, allocation := range d.Allocations {
			for _, context := range allocation.Contexts {
				internStack(context.StackIDs)
				stacks = append(stacks, context.StackIDs)
			}
		}
	}
	w.emitUnlessEmpty(llvm.SummaryStackIDs)
	if w.version >= spec.SummaryVersionRadixTree {
		for _, ids := range stacks {
			w.Put(uint64(len(ids)))
			w.putStack(ids)
		}
		w.emitUnlessEmpty(llvm.SummaryContextRadixTreeArray)
	}
}

func (w *summaryWriter) putStack(ids []uint64) {
	for _, id := range ids {
		w.Put(w.stackIndices[id])
	}
}

func (w *summaryWriter) writeHeapProfile(d *summary.FunctionDetails) {
	for _, site := range d.CallSites {
		w.putValue(site.Callee)
		w.putStack(site.StackIDs)
		w.emitPlain(llvm.SummaryPerModuleCallsiteInfo)
	}
	for _, allocation := range d.Allocations {
		sizes := w.writeContextIDs(allocation.Contexts)
		if w.version >= spec.SummaryVersionContextCount {
			w.Put(uint64(len(allocation.Contexts)))
		}
		for _, context := range allocation.Contexts {
			w.Put(uint64(context.Type))
			if w.version >= spec.SummaryVersionRadixTree {
				w.Put(w.stackOffset)
				w.stackOffset += 1 + uint64(len(context.StackIDs))
			} else {
				w.Put(uint64(len(context.StackIDs)))
				w.putStack(context.StackIDs)
			}
		}
		w.emitPlain(llvm.SummaryPerModuleAllocInfo, sizes...)
	}
}

// writeContextIDs writes the full stack IDs of the contexts of an allocation, if any has sizes. It returns the last
// operands of the allocation's record.
func (w *summaryWriter) writeContextIDs(contexts []summary.AllocationContext) (sizeOps []uint64) {
	hasSizes := slices.ContainsFunc(contexts, func(c summary.AllocationContext) bool { return len(c.Sizes) > 0 })
	if !hasSizes || w.version < spec.SummaryVersionRadixTree {
		return nil
	}
	for _, context := range contexts {
		sizes := context.Sizes
		if len(sizes) == 0 {
			sizes = []summary.ContextSize{{}} // a reader skips the ID 0
		}
		sizeOps = append(sizeOps, uint64(len(sizes)))
		for _, size := range sizes {
			w.putWide(size.FullStackID, true)
			sizeOps = append(sizeOps, size.TotalSize)
		}
	}
	w.emitPlain(llvm.SummaryAllocContextIDs)
	return sizeOps
}
