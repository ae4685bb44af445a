package migrate

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// This file converts between the encodings of memory effects.

// memoryEffects has the accesses for each of [spec.MemoryLocations].
type memoryEffects [len(spec.MemoryLocations)]uint64

// findEnclosingLocation returns the index of the location that includes location k in a release that lacks k.
func findEnclosingLocation(k int) int {
	keyword := ""
	if strings.HasPrefix(spec.MemoryLocations[k].Keyword, "target_") {
		keyword = "inaccessiblemem"
	}
	return slices.IndexFunc(spec.MemoryLocations[:], func(row spec.Row) bool { return row.Keyword == keyword })
}

// legacyMemoryAttributes has the keywords that the attribute memory superseded. Each allows some accesses to some
// locations; other means every location but the two that are named.
var legacyMemoryAttributes = [...]struct {
	kind                           module.AttributeKind
	arguments, inaccessible, other uint64
}{
	{module.AttrReadNone, 0, 0, 0}, {module.AttrReadOnly, 1, 1, 1}, {module.AttrWriteOnly, 2, 2, 2},
	{module.AttrArgMemOnly, 3, 0, 0}, {module.AttrInaccessibleMemOnly, 0, 3, 0}, {module.AttrInaccessibleMemOrArgMemOnly, 3, 3, 0},
}

// listLegacyEffects returns what entry i of legacyMemoryAttributes allows.
func listLegacyEffects(i int) (effects memoryEffects) {
	row := legacyMemoryAttributes[i]
	for k, location := range spec.MemoryLocations {
		switch {
		case location.Keyword == "argmem":
			effects[k] = row.arguments
		case location.Keyword == "inaccessiblemem" || spec.MemoryLocations[findEnclosingLocation(k)].Keyword != "":
			effects[k] = row.inaccessible
		default:
			effects[k] = row.other
		}
	}
	return effects
}

func decodeMemoryEffects(bits uint64, v spec.Version) (effects memoryEffects) {
	if encoding := spec.MemoryEncodings[min(bits>>spec.MemoryEncodingShift, uint64(len(spec.MemoryEncodings)-1))]; !encoding.In(v) {
		v = encoding.Since
	}
	for k, location := range spec.MemoryLocations {
		if location.In(v) {
			effects[k], bits = bits&uint64(module.ReadWriteAccess), bits>>2
		}
	}
	for k, location := range spec.MemoryLocations {
		if !location.In(v) {
			effects[k] = effects[findEnclosingLocation(k)]
		}
	}
	return effects
}

func (e memoryEffects) encode(v spec.Version) uint64 {
	for k, location := range spec.MemoryLocations {
		if !location.In(v) {
			e[findEnclosingLocation(k)] |= e[k]
		}
	}
	return spec.EncodeMemoryEffects(e, v)
}

func (e memoryEffects) intersect(other memoryEffects) memoryEffects {
	for k := range e {
		e[k] &= other[k]
	}
	return e
}

// includeEnclosingInTargetMemory allows on the target's memory what e allows on inaccessible memory.
func (e *memoryEffects) includeEnclosingInTargetMemory() {
	for k, location := range spec.MemoryLocations {
		if strings.HasPrefix(location.Keyword, spec.AllTargetMemory.Keyword) {
			e[k] |= e[findEnclosingLocation(k)]
		}
	}
}

func isAArch64(triple string) bool {
	return strings.HasPrefix(triple, "aarch64") || strings.HasPrefix(triple, "arm64")
}

// convertMemoryEffects converts between memory(...), in the encoding of each release, and readonly and its like.
func (c *converter) convertMemoryEffects(attributes []module.Attribute) []module.Attribute {
	memory, found := takeAttribute(&attributes, module.Attribute{Kind: module.AttrMemory})
	if !found {
		memory.Int = ^uint64(0)
	}
	effects := decodeMemoryEffects(memory.Int, c.source)
	if c.has(spec.Attributes[module.AttrMemory].Span) {
		for i, row := range legacyMemoryAttributes {
			if _, isPresent := takeAttribute(&attributes, module.Attribute{Kind: row.kind}); isPresent {
				effects, found = effects.intersect(listLegacyEffects(i)), true
			}
		}
		if c.gains(spec.SeparateTargetMemory) && isAArch64(c.to.Triple) {
			effects.includeEnclosingInTargetMemory()
		}
		if found {
			attributes = append(attributes, module.IntAttr(module.AttrMemory, effects.encode(c.target)))
		}
		return attributes
	}
	// Add each keyword that is true and says more than those before it.
	stated := decodeMemoryEffects(^uint64(0), c.source)
	for i := 0; found && i < len(legacyMemoryAttributes); i++ {
		if allowed := listLegacyEffects(i); effects.intersect(allowed) == effects && stated.intersect(allowed) != stated {
			attributes, stated = append(attributes, module.Attribute{Kind: legacyMemoryAttributes[i].kind}), stated.intersect(allowed)
		}
	}
	return attributes
}
