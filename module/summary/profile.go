package summary

import (
	"iter"
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// profile is what a module states about its profile as a whole.
type profile struct {
	isSampled, isPartial bool
	hasThresholds        bool
	minHot, maxCold      uint64
	hasHeap, hasVTables  bool // instructions may have a heap profile, or a value profile of vtables
}

// The shares of all counts, in millionths, that the hot counts and the counts that are not cold make up.
const (
	hotCutoff  = 990_000
	coldCutoff = 999_999
)

// unknownCount is the count of a function without samples, and of a target that must not be promoted again.
const unknownCount = math.MaxUint64

func readProfile(m *module.Module, release module.Version) (p profile) {
	p.hasVTables = spec.SummaryVTableProfiles.In(release)
	p.hasHeap = spec.SummaryHeapProfiles.In(release) && m.LTO.Summary != module.FullSummary

	fields := m.ModuleFlag("CSProfileSummary").Metadata()
	if !fields.IsValid() {
		fields = m.ModuleFlag("ProfileSummary").Metadata()
	}
	for k := range countOperands(fields) {
		switch field := fields.Operand(k).Metadata(); getTag(field) {
		case "ProfileFormat":
			format, _ := getText(getOperand(field, 1))
			p.isSampled = format == "SampleProfile"
		case "IsPartialProfile":
			value, _ := getInteger(field, 1)
			p.isPartial = p.isSampled && value != 0
		case "DetailedSummary":
			var hasHot, hasCold bool
			p.minHot, hasHot = findMinCount(getOperand(field, 1).Metadata(), hotCutoff)
			p.maxCold, hasCold = findMinCount(getOperand(field, 1).Metadata(), coldCutoff)
			p.hasThresholds = hasHot && hasCold
		}
	}
	if p.minHot == 0 && spec.DistinctThresholds.In(release) {
		p.minHot = 1
	}
	return p
}

// findMinCount returns the minimum count of the first row that reaches cutoff.
func findMinCount(rows module.Metadata, cutoff uint64) (uint64, bool) {
	for k := range countOperands(rows) {
		row := rows.Operand(k).Metadata()
		if reached, _ := getInteger(row, 0); reached >= cutoff {
			return getInteger(row, 1)
		}
	}
	return 0, false
}

func (p *profile) classifyCount(count uint64) Hotness {
	switch {
	case p.hasThresholds && count >= p.minHot:
		return Hot
	case p.hasThresholds && count <= p.maxCold:
		return Cold
	}
	return Neutral
}

// getHotness classifies a direct call: by its own weight in a sample profile, and otherwise by the count of its block.
func (s *scanner) getHotness(call module.Inst, blockIndex int) Hotness {
	if s.blockCounts != nil {
		return s.profile.classifyCount(uint64(min(math.Round(s.blockCounts[blockIndex]), 1<<63)))
	}
	if !s.profile.isSampled {
		return UnknownHotness
	}
	switch node := call.Attachment("prof"); getTag(node) {
	case "branch_weights":
		var total uint64
		for _, weight := range listIntegers(node, 1) {
			total += weight
		}
		return s.profile.classifyCount(total)
	case "VP":
		if total, ok := getInteger(node, 2); ok && countOperands(node) > 3 {
			return s.profile.classifyCount(total)
		}
	}
	return UnknownHotness
}

// A valueProfile is a kind of value profile, with the number of its values that a summary lists.
type valueProfile struct{ kind, maxValueCount uint64 }

var (
	indirectCallProfile = valueProfile{0, 3}
	vtableProfile       = valueProfile{2, 6}
)

// iterateValueProfile iterates over the pairs of !{"VP", kind, total, value, count, ...}.
func iterateValueProfile(inst module.Inst, p valueProfile) iter.Seq2[GUID, uint64] {
	return func(yield func(GUID, uint64) bool) {
		node := inst.Attachment("prof")
		if !node.IsValid() {
			return
		}
		if kind, ok := getInteger(node, 1); !ok || kind != p.kind || getTag(node) != "VP" {
			return
		}
		for k, remaining := 3, p.maxValueCount; k+1 < node.NumOperands() && remaining > 0; k += 2 {
			value, _ := getInteger(node, k)
			if count, _ := getInteger(node, k+1); count != unknownCount {
				remaining--
				if !yield(GUID(value), count) {
					return
				}
			}
		}
	}
}

func (s *scanner) addProfiledVTables(load module.Inst, how use) {
	for guid := range iterateValueProfile(load, vtableProfile) {
		s.addRef(s.resolveGUID(guid), how)
	}
}

// addHeapProfile adds the allocation that a call is, or else a call site for each of its callees.
func (s *scanner) addHeapProfile(call module.Inst, callees []ValueID) {
	site, contexts := listIntegers(call.Attachment("callsite"), 0), call.Attachment("memprof")
	if !contexts.IsValid() {
		for k := 0; k < len(callees) && len(site) > 0; k++ {
			s.makeDetails().CallSites = append(s.makeDetails().CallSites, CallSite{Callee: callees[k], StackIDs: site})
		}
		return
	}
	var allocation Allocation
	for k := range countOperands(contexts) {
		node := contexts.Operand(k).Metadata()
		// The stack starts with the frames that were inlined into the call. Direct recursion is listed once.
		stack := listIntegers(getOperand(node, 0).Metadata(), 0)
		context := AllocationContext{Type: NotColdAllocation, StackIDs: slices.Compact(stack[min(len(site), len(stack)):])}
		switch name, _ := getText(getOperand(node, 1)); name {
		case "cold":
			context.Type = ColdAllocation
		case "hot":
			context.Type = HotAllocation
		}
		for j := 2; j < countOperands(node); j++ {
			if pair := listIntegers(node.Operand(j).Metadata(), 0); len(pair) == 2 {
				context.Sizes = append(context.Sizes, ContextSize{pair[0], pair[1]})
			}
		}
		allocation.Contexts = append(allocation.Contexts, context)
	}
	s.makeDetails().Allocations = append(s.makeDetails().Allocations, allocation)
}
