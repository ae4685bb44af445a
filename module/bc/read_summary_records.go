package bc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records/llvm"
)

// summaryReader decodes the records of a summary block. After an error its getters return harmless values.
type summaryReader struct {
	index         *summary.Index
	stringTable   string
	budget        *limits.Implied // for strings and stacks, which many records may share
	valueIDs      map[uint64]summary.ValueID
	moduleIndices map[uint64]uint32

	version                         uint64
	stackIDs, radixTree, contextIDs []uint64
	details                         *summary.FunctionDetails // of the next function

	ops []uint64 // the rest of the current record
	err error
}

func newSummaryReader(stringTable string, budget *limits.Implied) *summaryReader {
	return &summaryReader{
		index: new(summary.Index), stringTable: stringTable, budget: budget,
		valueIDs: map[uint64]summary.ValueID{}, moduleIndices: map[uint64]uint32{},
	}
}

func (r *summaryReader) failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	r.ops = nil
}

// readList returns the next count operands, which are valid until the next record.
func (r *summaryReader) readList(count uint64) []uint64 {
	if count > uint64(len(r.ops)) {
		r.failf("expected %d more operands, found %d", count, len(r.ops))
		return nil
	}
	return popFront(&r.ops, int(count))
}

func (r *summaryReader) read() uint64 {
	if list := r.readList(1); list != nil {
		return list[0]
	}
	return 0
}

// readCount reads the number of some items, each of which has at least one more operand.
func (r *summaryReader) readCount() uint64 {
	count := r.read()
	if count > uint64(len(r.ops)) {
		r.failf("the count %d exceeds the %d remaining operands", count, len(r.ops))
		return 0
	}
	return count
}

// readSince reads an operand that the given summary version added, or returns 0.
func (r *summaryReader) readSince(version uint64) uint64 {
	if r.version < version {
		return 0
	}
	return r.read()
}

// readWide reads a 64-bit hash, whole or as its high and low halves.
func (r *summaryReader) readWide(isSplit bool) uint64 {
	hash := r.read()
	if isSplit {
		hash = hash<<32 | r.read()
	}
	return hash
}

func (r *summaryReader) readWideList(isSplit bool) (hashes []uint64) {
	for len(r.ops) > 0 {
		hashes = append(hashes, r.readWide(isSplit))
	}
	return hashes
}

// spendBudget charges count implied operands, and reports whether the reader has no error.
func (r *summaryReader) spendBudget(count uint64) bool {
	r.err = cmp.Or(r.err, r.budget.Add(int(count)))
	return r.err == nil
}

func (r *summaryReader) readString() string {
	offset, size := r.read(), r.read()
	if length := uint64(len(r.stringTable)); offset > length || size > length-offset {
		r.failf("the string at offset %d with size %d exceeds the string table of %d bytes", offset, size, length)
	} else if r.spendBudget(size) {
		return r.stringTable[offset:][:size]
	}
	return ""
}

// readOptionalValue returns summary.NoValue for an ID that the file does not define.
func (r *summaryReader) readOptionalValue() summary.ValueID {
	if id, isDefined := r.valueIDs[r.read()]; isDefined {
		return id
	}
	return summary.NoValue
}

func (r *summaryReader) readValue() summary.ValueID {
	fileID := r.read()
	id, isDefined := r.valueIDs[fileID]
	if !isDefined {
		r.failf("value %d is not defined", fileID)
	}
	return id
}

func (r *summaryReader) readRefs(count uint64) (refs []summary.Ref) {
	for ; count > 0 && r.err == nil; count-- {
		refs = append(refs, summary.Ref{Value: r.readValue()})
	}
	return refs
}

func (r *summaryReader) readRecord(code uint32) {
	x := r.index
	switch code {
	case llvm.SummaryVersion:
		r.version = r.read()
		if newest := spec.SummaryVersions[len(spec.SummaryVersions)-1].Number; r.version < 2 || r.version > newest {
			r.failf("unsupported summary version %d, expected 2 to %d", r.version, newest)
		}
	case llvm.SummaryFlags:
		x.Flags = summary.IndexFlags(r.read())
	case llvm.SummaryBlockCount:
		x.BlockCount += r.read()
	case llvm.SummaryValueGUID:
		r.addValue(r.read(), summary.Value{GUID: summary.GUID(r.readWide(r.version >= spec.SummaryVersionSplitGUIDs))})
	case llvm.SummaryPerModule, llvm.SummaryPerModuleProfile, llvm.SummaryPerModuleRelBF, llvm.SummaryCombined, llvm.SummaryCombinedProfile:
		r.readFunction(code)
	case llvm.SummaryPerModuleGlobalVarInitRefs, llvm.SummaryPerModuleVTableGlobalVarInitRefs, llvm.SummaryCombinedGlobalVarInitRefs:
		r.readVariable(code)
	case llvm.SummaryAlias:
		r.readHeader(summary.AliasEntry, false).Aliasee = r.readValue()
	case llvm.SummaryCombinedAlias:
		r.readHeader(summary.AliasEntry, true).Aliasee = r.readOptionalValue()
	case llvm.SummaryTypeIDMetadata:
		set := summary.VTableSet{TypeName: r.readString()}
		for len(r.ops) > 0 {
			set.VTables = append(set.VTables, summary.ValueOffset{Offset: r.read(), Value: r.readValue()})
		}
		x.VTableSets = append(x.VTableSets, set)
	case llvm.SummaryTypeID:
		r.readResolution()
	case llvm.SummaryStackIDs:
		r.stackIDs = r.readWideList(r.version >= spec.SummaryVersionRadixTree)
	case llvm.SummaryContextRadixTreeArray:
		r.radixTree = slices.Clone(r.ops)
	case llvm.SummaryAllocContextIDs:
		r.contextIDs = r.readWideList(true)
	default:
		r.readDetail(code)
	}
}

// readHeader adds an entry with the operands that every kind starts with.
func (r *summaryReader) readHeader(kind summary.EntryKind, isCombined bool) *summary.Entry {
	const linkageMask, visibilityMask = 0xF, 3 << visibilityShift
	e := summary.Entry{Kind: kind, Value: r.readValue()}
	var moduleID uint64
	if isCombined {
		moduleID = r.read()
	}
	index, isDefined := r.moduleIndices[moduleID]
	flags := r.read()
	switch linkage := flags & linkageMask; {
	case !isDefined:
		r.failf("module %d is not defined", moduleID)
	case linkage >= uint64(len(summaryLinkages)):
		r.failf("unknown linkage %d", linkage)
	default:
		e.Module, e.Linkage = index, summaryLinkages[linkage]
	}
	e.Visibility, e.Flags = module.Visibility(flags&visibilityMask>>visibilityShift), summary.Flags(flags&^(linkageMask|visibilityMask))
	r.index.Entries = append(r.index.Entries, e)
	return &r.index.Entries[len(r.index.Entries)-1]
}

func (r *summaryReader) readFunction(code uint32) {
	isCombined := code == llvm.SummaryCombined || code == llvm.SummaryCombinedProfile
	e := r.readHeader(summary.FunctionEntry, isCombined)
	e.Details, r.details = r.details, nil
	e.InstCount, e.FunctionFlags = uint32(r.read()), summary.FunctionFlags(r.readSince(spec.SummaryVersionFunctionFlags))
	readOnlyVersion := uint64(spec.SummaryVersionReadOnly)
	if isCombined {
		r.readSince(spec.SummaryVersionEntryCount)
		readOnlyVersion = spec.SummaryVersionEntryCount
	}
	count, readCount, writeCount := r.read(), r.readSince(readOnlyVersion), r.readSince(spec.SummaryVersionWriteOnly)
	e.Refs = r.readRefs(count)
	for i := range e.Refs {
		if remaining := uint64(len(e.Refs) - i); remaining <= writeCount {
			e.Refs[i].Access = summary.WriteAccess
		} else if remaining-writeCount <= readCount {
			e.Refs[i].Access = summary.ReadAccess
		}
	}
	for len(r.ops) > 0 {
		call := summary.Call{Callee: r.readValue()}
		switch code {
		case llvm.SummaryPerModuleProfile, llvm.SummaryCombinedProfile:
			bits := r.read()
			call.Hotness, call.IsTail = summary.Hotness(bits&bitstream.Mask(tailCallShift)), bits>>tailCallShift&1 != 0
		case llvm.SummaryPerModuleRelBF:
			bits := r.read()
			call.RelativeFrequency, call.IsTail = uint32(bits&bitstream.Mask(frequencyBits)), bits>>frequencyBits&1 != 0
		}
		e.Calls = append(e.Calls, call)
	}
}

func (r *summaryReader) readVariable(code uint32) {
	e := r.readHeader(summary.VariableEntry, code == llvm.SummaryCombinedGlobalVarInitRefs)
	flags := r.readSince(spec.SummaryVersionReadOnly)
	e.VariableFlags, e.VCallVisibility = summary.VariableFlags(flags&bitstream.Mask(vcallVisibilityShift)), uint8(flags>>vcallVisibilityShift&3)
	count := uint64(len(r.ops))
	if code == llvm.SummaryPerModuleVTableGlobalVarInitRefs {
		count = r.read()
	}
	for e.Refs = r.readRefs(count); len(r.ops) > 0; {
		e.VirtualFuncs = append(e.VirtualFuncs, summary.ValueOffset{Value: r.readValue(), Offset: r.read()})
	}
}

func (r *summaryReader) readResolution() {
	t := summary.TypeResolution{
		TypeName: r.readString(), Kind: r.read(), SizeMinus1BitWidth: r.read(), AlignLog2: r.read(), SizeMinus1: r.read(),
		BitMask: r.read(), InlineBits: r.read(),
	}
	for len(r.ops) > 0 {
		slot := summary.SlotResolution{Offset: r.read(), Kind: r.read(), Implementation: r.readString()}
		for range r.readCount() {
			slot.ByArgs = append(slot.ByArgs, summary.ArgsResolution{
				Args: slices.Clone(r.readList(r.read())), Kind: r.read(), Info: r.read(), Byte: r.read(), Bit: r.read(),
			})
		}
		t.Slots = append(t.Slots, slot)
	}
	r.index.Resolutions = append(r.index.Resolutions, t)
}

// makeDetails returns the details of the next function or, for a record that follows its function, of the last one.
func (r *summaryReader) makeDetails(followsFunction bool) *summary.FunctionDetails {
	details := &r.details
	if entries := r.index.Entries; followsFunction && len(entries) > 0 {
		details = &entries[len(entries)-1].Details
	}
	if *details == nil {
		*details = new(summary.FunctionDetails)
	}
	return *details
}

// readDetail reads a record that belongs to a function's entry, and ignores any other.
func (r *summaryReader) readDetail(code uint32) {
	sitesFollow := r.version >= spec.SummaryVersionTrailingSites
	switch code {
	case llvm.SummaryTypeTests:
		for d := r.makeDetails(false); len(r.ops) > 0; {
			d.TypeTests = append(d.TypeTests, summary.GUID(r.read()))
		}
	case llvm.SummaryTypeTestAssumeVCalls, llvm.SummaryTypeTestAssumeConstVCall:
		r.readVirtualCalls(&r.makeDetails(false).AssumedCalls, code == llvm.SummaryTypeTestAssumeConstVCall)
	case llvm.SummaryTypeCheckedLoadVCalls, llvm.SummaryTypeCheckedLoadConstVCall:
		r.readVirtualCalls(&r.makeDetails(false).CheckedCalls, code == llvm.SummaryTypeCheckedLoadConstVCall)
	case llvm.SummaryParamAccess:
		r.readParams(r.makeDetails(false))
	case llvm.SummaryPerModuleCallsiteInfo:
		d := r.makeDetails(sitesFollow)
		d.CallSites = append(d.CallSites, summary.CallSite{Callee: r.readValue(), StackIDs: r.resolveStack(r.ops)})
	case llvm.SummaryCombinedCallsiteInfo:
		d, callee, idCount, cloneCount := r.makeDetails(sitesFollow), r.readOptionalValue(), r.read(), r.read()
		d.CallSites = append(d.CallSites, summary.CallSite{
			Callee: callee, StackIDs: r.resolveStack(r.readList(idCount)), Clones: slices.Clone(r.readList(cloneCount)),
		})
	case llvm.SummaryPerModuleAllocInfo, llvm.SummaryCombinedAllocInfo, llvm.SummaryCombinedAllocInfoNoContext:
		d := r.makeDetails(sitesFollow)
		d.Allocations = append(d.Allocations, r.readAllocation(code))
	}
}

func (r *summaryReader) readVirtualCalls(calls *[]summary.VirtualCall, hasConstantArgs bool) {
	for len(r.ops) > 0 {
		call := summary.VirtualCall{Type: summary.GUID(r.read()), Offset: r.read(), HasConstantArgs: hasConstantArgs}
		if hasConstantArgs {
			call.Args, r.ops = append(call.Args, r.ops...), nil
		}
		*calls = append(*calls, call)
	}
}

func (r *summaryReader) readParams(d *summary.FunctionDetails) {
	readRange := func() summary.Range {
		return summary.Range{Lower: bitstream.Unrotate(r.read()), Upper: bitstream.Unrotate(r.read())}
	}
	for len(r.ops) > 0 {
		param := summary.ParamAccess{Param: r.read(), Bytes: readRange()}
		for range r.readCount() {
			param.Passes = append(param.Passes, summary.ParamPass{Param: r.read(), Callee: r.readValue(), Offsets: readRange()})
		}
		d.Params = append(d.Params, param)
	}
}

func (r *summaryReader) readAllocation(code uint32) (a summary.Allocation) {
	isCombined := code != llvm.SummaryPerModuleAllocInfo
	hasCount := isCombined || r.version >= spec.SummaryVersionContextCount
	var count, versionCount uint64
	if hasCount {
		count = r.readCount()
	}
	if isCombined {
		versionCount = r.read()
	}
	for uint64(len(a.Contexts)) < count || !hasCount && len(r.ops) > 0 {
		context := summary.AllocationContext{Type: summary.AllocationType(r.read())}
		if code != llvm.SummaryCombinedAllocInfoNoContext {
			context.StackIDs = r.readContextStack()
		}
		a.Contexts = append(a.Contexts, context)
	}
	for _, version := range r.readList(versionCount) {
		a.Versions = append(a.Versions, summary.AllocationType(version))
	}
	for i := 0; i < len(a.Contexts) && len(r.contextIDs) > 0; i++ {
		for _, size := range r.readList(r.read()) {
			if len(r.contextIDs) == 0 {
				r.failf("the allocation has more sizes than context IDs")
			} else if id := popFront(&r.contextIDs, 1)[0]; id != 0 {
				a.Contexts[i].Sizes = append(a.Contexts[i].Sizes, summary.ContextSize{FullStackID: id, TotalSize: size})
			}
		}
	}
	r.contextIDs = nil
	return a
}

// readContextStack reads a stack, or its offset in the radix tree. There a stack is its length and its frames, and a
// negative number in place of a frame is the distance to the suffix that it shares with another stack.
func (r *summaryReader) readContextStack() []uint64 {
	if len(r.radixTree) == 0 {
		return r.resolveStack(r.readList(r.read()))
	}
	position, size := r.read(), uint64(len(r.radixTree))
	if position >= size || r.radixTree[position] >= size {
		r.failf("invalid stack at offset %d of the %d entries of the radix tree", position, size)
		return nil
	}
	var frames []uint64
	for length := r.radixTree[position]; uint64(len(frames)) < length && r.spendBudget(1); {
		position++
		if position < size && int32(r.radixTree[position]) < 0 {
			position += uint64(-int64(int32(r.radixTree[position])))
		}
		if position >= size {
			r.failf("a stack exceeds the %d entries of the radix tree", size)
			return nil
		}
		frames = append(frames, r.radixTree[position])
	}
	return r.resolveStack(frames)
}

// resolveStack returns the stack IDs that have the given indices.
func (r *summaryReader) resolveStack(indices []uint64) (ids []uint64) {
	for _, index := range indices {
		if index >= uint64(len(r.stackIDs)) {
			r.failf("stack index %d exceeds the %d stack IDs", index, len(r.stackIDs))
			return nil
		}
		ids = append(ids, r.stackIDs[index])
	}
	return ids
}
