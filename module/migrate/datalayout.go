package migrate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// convertDataLayout returns the data layout for the target release. A code generator replaces a module's layout with its
// own, so this is the layout that the release has for the triple, and not only one that it parses.
func (c *converter) convertDataLayout() string {
	if strings.HasPrefix(c.from.Triple, "amdgcn") && c.loses(spec.SharedGPUAddrSpaces) {
		c.require(spec.SharedGPUAddrSpaces, "the current numbering of AMDGPU's address spaces")
	}
	for _, row := range spec.Architectures {
		if strings.HasPrefix(c.from.Triple, row.Keyword) && c.loses(row.Span) {
			c.require(row.Span, "the architecture "+row.Keyword)
		}
	}
	if c.from.DataLayout == "" {
		return ""
	}
	parts := strings.Split(c.from.DataLayout, "-")
	applies := func(change spec.LayoutChange) bool {
		return regexp.MustCompile(change.Triples).MatchString(c.from.Triple)
	}
	for _, change := range spec.LayoutChanges {
		if c.gains(change.Span) && applies(change) {
			parts = applyLayoutChange(parts, change)
		}
	}
	for _, change := range slices.Backward(spec.LayoutChanges[:]) {
		if c.loses(change.Span) && applies(change) {
			parts = revertLayoutChange(parts, change)
		}
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return !c.has(spec.FindLayoutPrefix(part).Span) })
	for i, part := range parts {
		if strings.HasPrefix(part, "p") {
			parts[i] = c.convertPointerSpecification(part)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-")
}

// getSpecificationKey returns the part of a specification that says what it is about, such as "i128" or "G".
func getSpecificationKey(part string) string {
	key, _, _ := strings.Cut(part, ":")
	if key != "" && strings.ContainsAny(key[:1], "FGS") {
		return key[:1]
	}
	return key
}

func applyLayoutChange(parts []string, change spec.LayoutChange) []string {
	if change.Replaces != "" {
		if i := slices.Index(parts, change.Replaces); i >= 0 {
			parts[i] = change.Specification
		}
		return parts
	}
	added := strings.Split(change.Specification, "-")
	if slices.ContainsFunc(parts, func(part string) bool { return getSpecificationKey(part) == getSpecificationKey(added[0]) }) {
		return parts
	}
	position := slices.IndexFunc(parts, func(part string) bool { return part == "" || !strings.Contains(change.After, part[:1]) })
	if position < 0 || change.After == "" {
		position = len(parts)
	}
	return slices.Insert(parts, position, added...)
}

func revertLayoutChange(parts []string, change spec.LayoutChange) []string {
	for added := range strings.SplitSeq(change.Specification, "-") {
		if i := slices.Index(parts, added); i >= 0 && change.Replaces != "" {
			parts[i] = change.Replaces
		} else if i >= 0 {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	return parts
}

// convertPointerSpecification drops the parts of p[flags][address space][(name)]:size:abi:preferred:index that the target
// does not parse. checkPointerLayouts refuses the module if they matter.
func (c *converter) convertPointerSpecification(part string) string {
	fields := strings.Split(part, ":")
	if !c.has(spec.NamedAddrSpaces) {
		fields[0], _, _ = strings.Cut(strings.NewReplacer("z", "", "o", "").Replace(fields[0]), "(")
	}
	if !c.has(spec.PointerFlags) {
		fields[0] = "p" + strings.TrimLeft(fields[0][1:], "ue")
	}
	if !c.has(spec.IndexWidths) {
		fields = fields[:min(len(fields), 4)]
	}
	for _, field := range fields[1:] {
		if bits, _ := strconv.Atoi(field); bits%8 != 0 && !c.has(spec.OddPointerWidths) {
			return ""
		}
	}
	return strings.Join(fields, ":")
}

// checkPointerLayouts refuses each address space that m uses and whose pointers differ between two layouts.
func (c *converter) checkPointerLayouts(m *module.Module, before, after *module.Layout) {
	for t := range m.Types() {
		space := t.AddrSpace()
		if t.IsPointer() && (before.PointerBits(space) != after.PointerBits(space) || before.IndexBits(space) != after.IndexBits(space) ||
			before.IsIntegral(space) != after.IsIntegral(space) || before.IsZeroAllZeroBits(t) != after.IsZeroAllZeroBits(t)) {
			c.refuse("this data layout for address space %d", space)
		}
	}
}
