package ll

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/summary"
)

// PrintSummary writes a summary or a ThinLTO index as llvm-dis does: a blank line, and then a line for each entry.
func PrintSummary(w io.Writer, index *summary.Index) error {
	out := bufio.NewWriter(w)
	p := newSummaryPrinter(index)
	line := []byte("\n")
	for slot := range p.slotCount {
		line = append(p.appendSlot(line, slot), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	return out.Flush()
}

// A summarySource is the source of a module that package bc decoded.
type summarySource interface {
	GetSummary(m *module.Module, l limits.Limits) (*summary.Index, error)
}

// yieldSummaryTasks yields the tasks that print the summary that the encoder would write, if there is one.
func (t *tables) yieldSummaryTasks(yield func(task) bool) bool {
	if t.m.LTO.Summary == module.NoSummary || t.m.Dialect().PNaCl || !spec.SummarySyntax.In(t.m.Dialect().Version) {
		return true
	}
	index, err := t.getSummary()
	if err != nil { // the IR is still worth printing
		return yield(func(_ *printer, b []byte) []byte {
			return append(llsyntax.AppendEscaped(append(b, "\n; invalid summary: "...), err.Error()), '\n')
		})
	}
	s := newSummaryPrinter(index)
	slots := make([]int, s.slotCount)
	for slot := range slots {
		slots[slot] = slot
	}
	return yieldLines(yield, slots, func(_ *printer, b []byte, slot int) []byte { return s.appendSlot(b, slot) })
}

func (t *tables) getSummary() (*summary.Index, error) {
	if source, isDecoded := t.storage.Source.(summarySource); isDecoded {
		return source.GetSummary(t.m, t.limits)
	}
	return summary.Compute(t.m)
}

// A summaryPrinter prints the lines of a summary, each of which defines one slot: ^0, ^1 and so on. The slots are, in
// order, modules, values by GUID, types, the flags and the block count. It is safe for concurrent use.
type summaryPrinter struct {
	index        *summary.Index
	values       []summaryValue
	entryIndices []uint32 // in index.Entries, grouped by value
	resolutions  []*summary.TypeResolution

	valueSlots                               []int                // by ValueID
	typeSlots                                map[summary.GUID]int // of the resolutions
	hasFlags                                 bool
	entryFlags, functionFlags, variableFlags flagList
	slotCount                                int
}

// A summaryValue is all that an index has for one GUID.
type summaryValue struct {
	guid summary.GUID
	id   summary.ValueID
	end  uint32 // of its part of entryIndices, which starts where that of the value before it ends
}

func newSummaryPrinter(x *summary.Index) *summaryPrinter {
	p := &summaryPrinter{
		index: x, valueSlots: make([]int, len(x.Values)), typeSlots: map[summary.GUID]int{},
	}
	p.entryFlags, p.functionFlags = p.newFlagList(", ", spec.SummaryEntryFlags), p.newFlagList(", funcFlags: (", spec.SummaryFunctionFlags)
	p.variableFlags = p.newFlagList(", varFlags: (", spec.SummaryVariableFlags)
	p.numberValues()
	for i := range x.Resolutions {
		p.resolutions = append(p.resolutions, &x.Resolutions[i])
	}
	slices.SortStableFunc(p.resolutions, func(s, t *summary.TypeResolution) int {
		return cmp.Compare(summary.ComputeGUID(s.TypeName), summary.ComputeGUID(t.TypeName))
	})
	p.slotCount = len(x.Modules) + len(p.values) + len(x.VTableSets)
	for _, t := range p.resolutions {
		p.typeSlots[summary.ComputeGUID(t.TypeName)] = p.slotCount
		p.slotCount++
	}
	p.hasFlags = x.Flags != 0 && p.has(spec.SummaryFlagsSyntax)
	if p.hasFlags {
		p.slotCount++
	}
	if p.has(spec.SummaryBlockCount) {
		p.slotCount++
	}
	return p
}

func (p *summaryPrinter) has(feature spec.Span) bool { return feature.In(p.index.Release) }

// numberValues gives the values with equal GUIDs one slot.
func (p *summaryPrinter) numberValues() {
	x := p.index
	all := make([]summaryValue, 0, len(x.Values))
	for i := range x.Values {
		// LLVM's reader of summaries does not list ifuncs.
		v, id := &x.Values[i], summary.ValueID(i)
		isIFunc := v.Global != nil && v.Global.Value().Alias() != nil && v.Global.Value().Alias().IsIFunc()
		p.valueSlots[i] = -1
		if (v.Global != nil || *v != summary.Value{}) && !isIFunc {
			all = append(all, summaryValue{guid: x.GetGUID(id), id: id})
		}
	}
	slices.SortFunc(all, func(v, w summaryValue) int {
		if v.guid != w.guid {
			_, isLess := bits.Sub64(uint64(v.guid), uint64(w.guid), 0)
			return 1 - 2*int(isLess)
		}
		return cmp.Compare(v.id, w.id)
	})
	p.values = all[:0]
	for _, v := range all {
		if len(p.values) == 0 || p.values[len(p.values)-1].guid != v.guid {
			p.values = append(p.values, v)
		}
		p.valueSlots[v.id] = len(x.Modules) + len(p.values) - 1
	}
	p.groupEntries()
}

// groupEntries fills entryIndices with a counting sort.
func (p *summaryPrinter) groupEntries() {
	visitEntries := func(visit func(index int, v *summaryValue)) {
		for i := range p.index.Entries {
			if slot := p.valueSlots[p.index.Entries[i].Value]; slot >= 0 {
				visit(i, &p.values[slot-len(p.index.Modules)])
			}
		}
	}
	visitEntries(func(_ int, v *summaryValue) { v.end++ })
	var total uint32
	for i := range p.values {
		p.values[i].end, total = total, total+p.values[i].end
	}
	p.entryIndices = make([]uint32, total)
	visitEntries(func(index int, v *summaryValue) {
		p.entryIndices[v.end] = uint32(index)
		v.end++
	})
}

// getEntryIndices returns the entries of one of values.
func (p *summaryPrinter) getEntryIndices(valueIndex int) []uint32 {
	if valueIndex == 0 {
		return p.entryIndices[:p.values[0].end]
	}
	return p.entryIndices[p.values[valueIndex-1].end:p.values[valueIndex].end]
}

// appendSlot appends the line that defines a slot.
func (p *summaryPrinter) appendSlot(b []byte, slot int) []byte {
	x := p.index
	b = append(decimal.Append(append(b, '^'), uint64(slot)), " = "...)
	if slot < len(x.Modules) {
		m := &x.Modules[slot]
		b = llsyntax.AppendQuoted(append(b, "module: (path: "...), cmp.Or(m.Path, "[Regular LTO]"))
		return append(appendSummaryList(b, ", hash: ", m.Hash[:], appendUnsigned), ')')
	}
	slot -= len(x.Modules)
	if slot < len(p.values) {
		return p.appendGlobalValue(b, slot)
	}
	slot -= len(p.values)
	if slot < len(x.VTableSets) {
		set := &x.VTableSets[slot]
		b = llsyntax.AppendQuoted(append(b, "typeidCompatibleVTable: (name: "...), set.TypeName)
		b = appendSummaryList(b, ", summary: ", set.VTables, func(b []byte, vtable summary.ValueOffset) []byte {
			return append(p.appendValueSlot(fmt.Appendf(b, "(offset: %d, ", vtable.Offset), vtable.Value), ')')
		})
		return fmt.Appendf(b, ") ; guid = %d", summary.ComputeGUID(set.TypeName))
	}
	slot -= len(x.VTableSets)
	switch {
	case slot < len(p.resolutions):
		return appendTypeResolution(b, p.resolutions[slot])
	case slot == len(p.resolutions) && p.hasFlags:
		return fmt.Appendf(b, "flags: %d", x.Flags)
	}
	return fmt.Appendf(b, "blockcount: %d", x.BlockCount)
}

func appendUnsigned[T ~uint32 | ~uint64](b []byte, n T) []byte {
	return decimal.Append(b, uint64(n))
}

// appendSummaryList appends label and then items in parentheses.
func appendSummaryList[T any](b []byte, label string, items []T, appendItem func([]byte, T) []byte) []byte {
	b = append(append(b, label...), '(')
	for i, item := range items {
		b = appendItem(appendIf(b, i > 0, ", "), item)
	}
	return append(b, ')')
}

// appendOptionalList is like appendSummaryList, but appends nothing if there is no item.
func appendOptionalList[T any](b []byte, label string, items []T, appendItem func([]byte, T) []byte) []byte {
	if len(items) == 0 {
		return b
	}
	return appendSummaryList(b, label, items, appendItem)
}

// getSummaryKeyword returns the keyword of a number, or its digits if it has none.
func getSummaryKeyword[T ~uint8 | ~uint64](keywords []string, number T) string {
	if uint64(number) < uint64(len(keywords)) && keywords[number] != "" {
		return keywords[number]
	}
	return strconv.FormatUint(uint64(number), 10)
}

func (p *summaryPrinter) appendValueSlot(b []byte, id summary.ValueID) []byte {
	if id == summary.NoValue || p.valueSlots[id] < 0 {
		return append(b, "null"...)
	}
	return decimal.Append(append(b, '^'), uint64(p.valueSlots[id]))
}

func appendTypeResolution(b []byte, t *summary.TypeResolution) []byte {
	b = llsyntax.AppendQuoted(append(b, "typeid: (name: "...), t.TypeName)
	b = fmt.Appendf(b, ", summary: (typeTestRes: (kind: %s, sizeM1BitWidth: %d",
		getSummaryKeyword(spec.SummaryTypeTestResolutions, t.Kind), t.SizeMinus1BitWidth)
	values := [...]uint64{t.AlignLog2, t.SizeMinus1, t.BitMask, t.InlineBits}
	for k, name := range [...]string{"alignLog2", "sizeM1", "bitMask", "inlineBits"} {
		if values[k] != 0 {
			b = fmt.Appendf(b, ", %s: %d", name, values[k])
		}
	}
	b = appendOptionalList(append(b, ')'), ", wpdResolutions: ", t.Slots, func(b []byte, slot summary.SlotResolution) []byte {
		kind := getSummaryKeyword(spec.SummaryDevirtualizations, slot.Kind)
		b = fmt.Appendf(b, "(offset: %d, wpdRes: (kind: %s", slot.Offset, kind)
		if kind == "singleImpl" {
			b = llsyntax.AppendQuoted(append(b, ", singleImplName: "...), slot.Implementation)
		}
		return append(appendOptionalList(b, ", resByArg: ", slot.ByArgs, appendArgsResolution), "))"...)
	})
	return fmt.Appendf(b, ")) ; guid = %d", summary.ComputeGUID(t.TypeName))
}

func appendArgsResolution(b []byte, r summary.ArgsResolution) []byte {
	kind := getSummaryKeyword(spec.SummaryArgumentResolutions, r.Kind)
	b = fmt.Appendf(appendSummaryList(b, "args: ", r.Args, appendUnsigned), ", byArg: (kind: %s", kind)
	if kind == "uniformRetVal" || kind == "uniqueRetVal" {
		b = fmt.Appendf(b, ", info: %d", r.Info)
	}
	if r.Byte != 0 || r.Bit != 0 {
		b = fmt.Appendf(b, ", byte: %d, bit: %d", r.Byte, r.Bit)
	}
	return append(b, ')')
}
