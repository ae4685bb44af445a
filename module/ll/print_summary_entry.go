package ll

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/summary"
)

func (p *summaryPrinter) appendGlobalValue(b []byte, valueIndex int) []byte {
	v := &p.values[valueIndex]
	name := p.index.GetName(v.id)
	if name == "" {
		b = appendUnsigned(append(b, "gv: (guid: "...), v.guid)
	} else {
		b = llsyntax.AppendQuoted(append(b, "gv: (name: "...), name)
	}
	b = append(appendOptionalList(b, ", summaries: ", p.getEntryIndices(valueIndex), p.appendEntry), ')')
	if name != "" {
		b = appendUnsigned(append(b, " ; guid = "...), v.guid)
	}
	return b
}

// A flagList is the flags of a table that the release has, ready for printing.
type flagList []summaryFlag

type summaryFlag struct {
	bit   int
	texts [2]string // by value, with the separator before it
}

// newFlagList returns the flags of table, with separator before the first.
func (p *summaryPrinter) newFlagList(separator string, table spec.Enum) flagList {
	list := make(flagList, 0, len(table))
	for bit, row := range table {
		if row.Keyword == "" || !p.has(row.Span) {
			continue
		}
		values := [2]string{"0", "1"}
		if row.Keyword == "importType" {
			values = [2]string{"definition", "declaration"}
		}
		list = append(list, summaryFlag{bit, [2]string{separator + row.Keyword + ": " + values[0], separator + row.Keyword + ": " + values[1]}})
		separator = ", "
	}
	return list
}

func (l flagList) appendTo(b []byte, flags uint64) []byte {
	for i := range l {
		b = append(b, l[i].texts[flags>>l[i].bit&1]...)
	}
	return b
}

func (p *summaryPrinter) appendEntry(b []byte, index uint32) []byte {
	e := &p.index.Entries[index]
	b = append(append(b, [...]string{"function", "variable", "alias"}[e.Kind]...), ": (module: ^"...)
	b = append(append(decimal.Append(b, uint64(e.Module)), ", flags: (linkage: "...), e.Linkage.String()...)
	if p.has(spec.SummaryVisibility) {
		b = append(append(b, ", visibility: "...), e.Visibility.String()...)
	}
	b = append(p.entryFlags.appendTo(b, uint64(e.Flags)), ')')
	switch e.Kind {
	case summary.FunctionEntry:
		b = p.appendFunctionFields(b, e)
	case summary.VariableEntry:
		b = p.appendVariableFields(b, e)
	case summary.AliasEntry:
		b = p.appendValueSlot(append(b, ", aliasee: "...), p.findAliasee(e))
	}
	return append(appendOptionalList(b, ", refs: ", e.Refs, func(b []byte, ref summary.Ref) []byte {
		return p.appendValueSlot(append(b, [...]string{"", "readonly ", "writeonly "}[ref.Access]...), ref.Value)
	}), ')')
}

// findAliasee returns the aliasee of e, or NoValue if the index has no entry for it.
func (p *summaryPrinter) findAliasee(e *summary.Entry) summary.ValueID {
	if e.Aliasee == summary.NoValue || p.valueSlots[e.Aliasee] < 0 || len(p.getEntryIndices(p.valueSlots[e.Aliasee]-len(p.index.Modules))) == 0 {
		return summary.NoValue
	}
	return e.Aliasee
}

func (p *summaryPrinter) appendVariableFields(b []byte, e *summary.Entry) []byte {
	if !p.has(spec.SummaryReadOnlyRefs) {
		return b
	}
	b = p.variableFlags.appendTo(b, uint64(e.VariableFlags))
	if len(e.VirtualFuncs) > 0 && p.has(spec.SummaryVCallVisibility) {
		b = fmt.Appendf(b, ", vcall_visibility: %d", e.VCallVisibility)
	}
	return appendOptionalList(append(b, ')'), ", vTableFuncs: ", e.VirtualFuncs, func(b []byte, f summary.ValueOffset) []byte {
		return fmt.Appendf(p.appendValueSlot(append(b, "(virtFunc: "...), f.Value), ", offset: %d)", f.Offset)
	})
}

func (p *summaryPrinter) appendFunctionFields(b []byte, e *summary.Entry) []byte {
	b = appendUnsigned(append(b, ", insts: "...), e.InstCount)
	if e.FunctionFlags != 0 {
		b = append(p.functionFlags.appendTo(b, uint64(e.FunctionFlags)), ')')
	}
	b = appendOptionalList(b, ", calls: ", e.Calls, func(b []byte, call summary.Call) []byte {
		b = p.appendValueSlot(append(b, "(callee: "...), call.Callee)
		if call.Hotness != summary.UnknownHotness {
			b = append(append(b, ", hotness: "...), getSummaryKeyword(spec.SummaryHotness, call.Hotness)...)
		} else if call.RelativeFrequency != 0 {
			b = appendUnsigned(append(b, ", relbf: "...), call.RelativeFrequency)
		}
		return append(appendIf(b, call.IsTail, ", tail: 1"), ')')
	})
	if d := e.Details; d != nil {
		b = p.appendTypeUses(b, d)
		b = appendOptionalList(b, ", allocs: ", d.Allocations, appendAllocation)
		b = appendOptionalList(b, ", callsites: ", d.CallSites, p.appendCallSite)
		b = appendOptionalList(b, ", params: ", d.Params, p.appendParamAccess)
	}
	return b
}

func (p *summaryPrinter) appendTypeUses(b []byte, d *summary.FunctionDetails) []byte {
	selectCalls := func(calls []summary.VirtualCall, hasConstantArgs bool) []summary.VirtualCall {
		return slices.DeleteFunc(slices.Clone(calls), func(c summary.VirtualCall) bool { return c.HasConstantArgs != hasConstantArgs })
	}
	text := appendOptionalList(nil, ", typeTests: ", d.TypeTests, func(b []byte, guid summary.GUID) []byte {
		return p.appendTypeID(b, "", guid)
	})
	text = appendOptionalList(text, ", typeTestAssumeVCalls: ", selectCalls(d.AssumedCalls, false), p.appendVirtualCall)
	text = appendOptionalList(text, ", typeCheckedLoadVCalls: ", selectCalls(d.CheckedCalls, false), p.appendVirtualCall)
	text = appendOptionalList(text, ", typeTestAssumeConstVCalls: ", selectCalls(d.AssumedCalls, true), p.appendVirtualCall)
	text = appendOptionalList(text, ", typeCheckedLoadConstVCalls: ", selectCalls(d.CheckedCalls, true), p.appendVirtualCall)
	if text == nil {
		return b
	}
	return fmt.Appendf(b, ", typeIdInfo: (%s)", bytes.TrimPrefix(text, []byte(", ")))
}

// appendTypeID appends the slot of a type's resolution, or else label and its GUID.
func (p *summaryPrinter) appendTypeID(b []byte, label string, guid summary.GUID) []byte {
	if slot, isResolved := p.typeSlots[guid]; isResolved {
		return fmt.Appendf(b, "^%d", slot)
	}
	return appendUnsigned(append(b, label...), guid)
}

func (p *summaryPrinter) appendVirtualCall(b []byte, call summary.VirtualCall) []byte {
	isParenthesized := call.HasConstantArgs && p.has(spec.SummaryCallParentheses)
	b = p.appendTypeID(append(appendIf(b, isParenthesized, "("), "vFuncId: ("...), "guid: ", call.Type)
	b = appendOptionalList(fmt.Appendf(b, ", offset: %d)", call.Offset), ", args: ", call.Args, appendUnsigned)
	return appendIf(b, isParenthesized, ")")
}

// appendVersions appends the versions of an allocation or a call site. Without any, there is only the original, 0.
func appendVersions[T any](b []byte, label string, versions []T, appendVersion func([]byte, T) []byte) []byte {
	if len(versions) == 0 {
		versions = make([]T, 1)
	}
	return appendSummaryList(b, label, versions, appendVersion)
}

func appendAllocationType(b []byte, t summary.AllocationType) []byte {
	return append(b, getSummaryKeyword(spec.SummaryAllocationTypes, t)...)
}

func appendAllocation(b []byte, a summary.Allocation) []byte {
	b = appendVersions(b, "(versions: ", a.Versions, appendAllocationType)
	return append(appendSummaryList(b, ", memProf: ", a.Contexts, func(b []byte, c summary.AllocationContext) []byte {
		b = appendAllocationType(append(b, "(type: "...), c.Type)
		return append(appendSummaryList(b, ", stackIds: ", c.StackIDs, appendUnsigned), ')')
	}), ')')
}

func (p *summaryPrinter) appendCallSite(b []byte, site summary.CallSite) []byte {
	b = appendVersions(p.appendValueSlot(append(b, "(callee: "...), site.Callee), ", clones: ", site.Clones, appendUnsigned)
	return append(appendSummaryList(b, ", stackIds: ", site.StackIDs, appendUnsigned), ')')
}

func (p *summaryPrinter) appendParamAccess(b []byte, param summary.ParamAccess) []byte {
	b = appendOffsets(fmt.Appendf(b, "(param: %d", param.Param), param.Bytes)
	return append(appendOptionalList(b, ", calls: ", param.Passes, func(b []byte, pass summary.ParamPass) []byte {
		b = p.appendValueSlot(append(b, "(callee: "...), pass.Callee)
		return append(appendOffsets(fmt.Appendf(b, ", param: %d", pass.Param), pass.Offsets), ')')
	}), ')')
}

// appendOffsets appends the least and the greatest offset of r.
func appendOffsets(b []byte, r summary.Range) []byte {
	least, greatest := r.Lower, r.Upper-1
	if r != (summary.Range{}) && least > greatest { // it wraps
		least, greatest = math.MinInt64, math.MaxInt64
	}
	return fmt.Appendf(b, ", offset: [%d, %d]", least, greatest)
}
