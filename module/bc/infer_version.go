package bc

import (
	"math/bits"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/records/llvm"
)

// isForeignProducer reports whether a producer has a bitcode writer of its own, as Zig does, rather than LLVM's.
func isForeignProducer(producer string) bool {
	return producer != "" && !strings.HasPrefix(producer, "LLVM") && !strings.HasPrefix(producer, "APPLE")
}

// constantCodeSpans has the releases that read each record of a constant, if not all with a string table do.
var constantCodeSpans = map[uint8]spec.Span{
	llvm.ConstDSOLocalEquivalent: spec.DSOLocalEquivalents, llvm.ConstInlineAsmOld3: spec.AsmUnwinding,
	llvm.ConstNoCFIValue: spec.NoCFI, llvm.ConstInlineAsm: spec.AsmSignatures,
	llvm.ConstGEPWithInrange: spec.GEPFlags, llvm.ConstGEP: spec.GEPFlags,
	llvm.ConstPtrAuth: spec.PtrAuth, llvm.ConstPtrAuth2: spec.DeactivationSymbols,
}

// lacksReleaseEvidence reports whether m has neither a producer nor a function record, whose length implies a release.
func lacksReleaseEvidence(m *module.Module) bool {
	for range m.Functions() {
		return false
	}
	return m.Producer == ""
}

// A versionBound is the earliest release that has every feature seen so far.
type versionBound struct{ spec.Version }

func (b *versionBound) require(used bool, feature spec.Span) {
	if used {
		b.Version = spec.Later(b.Version, feature.Since)
	}
}

// inferVersionFromContents returns the earliest release, from that of its dialect on, that has everything in the loaded
// module m. It is for a writer other than LLVM's, whose record lengths and attachment kinds follow no release, and
// for a module without functions, whose record lengths give no release.
func inferVersionFromContents(m *module.Module) spec.Version {
	b, s := versionBound{m.Dialect().Version}, storage.Of(m)
	b.require(len(m.AsmFragments()) > 1, spec.AsmProperties)
	for t := range m.Types() {
		b.require(true, spec.TypeKinds[t.Kind()].Span)
		b.require(t.IsPointer() && t.Elem() == nil, spec.OpaquePointers)
		b.require(t.IsScalable(), spec.ScalableVectors)
	}
	for _, c := range s.Constants.Nodes {
		b.require(true, constantCodeSpans[c.Form])
		b.require(module.Kind(c.Kind) == module.ConstPoison, spec.Poison)
		if module.Kind(c.Kind) == module.ConstExpr {
			b.require(true, spec.Opcodes[c.Op].Span)
		}
	}
	visited := map[*module.AttributeGroup]bool{}
	for _, list := range s.AttributeLists() {
		for _, group := range list.Groups() {
			for i := 0; i < len(group.Attributes) && !visited[group]; i++ {
				b.addAttribute(&group.Attributes[i])
			}
			visited[group] = true
		}
	}
	for i := range s.Metadata.Nodes {
		if n := &s.Metadata.Nodes[i]; !n.IsString {
			b.Version = spec.Later(b.Version, debuginfo.ByID(n.Schema).GetFirstRelease(n.Len()))
		}
	}
	for f := range m.Functions() {
		for _, n := range s.Body(f).Nodes {
			row := &spec.Opcodes[n.Op]
			b.require(true, row.Span)
			for flags := n.Flags &^ row.Flags.GetUnknownBits(n.Flags); flags != 0; flags &= flags - 1 {
				b.require(true, row.Flags.BitSpan(bits.TrailingZeros16(flags)))
			}
			b.require(module.Opcode(n.Op) == module.OpAtomicRMW, spec.AtomicOperations.Row(uint64(n.Sub)).Span)
		}
	}
	return b.Version
}

func (b *versionBound) addAttribute(a *module.Attribute) {
	if !a.Kind.IsKnown() {
		return
	}
	row := &spec.Attributes[a.Kind]
	b.require(true, row.Span)
	b.require(a.Form == module.IntAttribute || a.Type != nil, row.ValueSpan())
	if encoding := a.Int >> spec.MemoryEncodingShift; a.Kind == module.AttrMemory && encoding < uint64(len(spec.MemoryEncodings)) {
		b.require(true, spec.MemoryEncodings[encoding])
	}
}
