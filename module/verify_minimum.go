package module

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// FindVerifiableRelease returns the module's release, or a later one if only its verifier allows something that the
// module has: a behavior of a module flag, a debug-info tag, and the like. Earlier releases parse these too, so the
// syntax of a text does not reveal them.
func (s accessor) FindVerifiableRelease() Version {
	m, version := s.m, s.m.dialect.Version
	require := func(isUsed bool, feature spec.Span) {
		if isUsed {
			version = spec.Later(version, feature.Since)
		}
	}
	for flag := range m.ModuleFlags() {
		require(flag.Behavior == FlagMin, spec.MinFlagBehavior)
	}
	for a := range m.Aliases() {
		require(a.Linkage == AvailableExternally, spec.AvailableExternallyAliases)
	}
	for _, list := range m.attributes {
		for _, group := range list.Groups() {
			kinds := collectKinds(group.Attributes)
			require(kinds.has(AttrImmArg) && kinds.has(AttrRange), spec.ImmArgRangeRule)
		}
	}
	require(true, m.parseLayout().LatestPrefix.Span)
	if version.Before(spec.AtomicVectorAccesses.Since) {
		require(true, m.findMemoryRestriction())
	}
	var scratch []uint64
	g := m.newDebugGraph()
	for i := 0; g != nil && i < len(g.classes); i++ {
		n := g.getNode(store.Metadata.Ref(i))
		require(true, g.findRestriction(store.Metadata.Ref(i), n).span)
		require(true, g.analyzeExpression(store.Metadata.Ref(i), &scratch).Span)
		for _, rule := range n.schema.Rules().Tags {
			require(rule.Tag == uint64(n.getNumber(fieldTag)) && spec.BaseRules.Since.Before(rule.Since), rule.Span)
		}
		for _, retained := range g.getElements(n.getRef(fieldRetainedNodes)) {
			require(g.getNode(store.Ref(retained)).schema.Name == "DIImportedEntity", debuginfo.RetainedImports)
		}
	}
	if version.Before(spec.IndirectCallBrOutputs.Since) {
		require(m.usesIndirectCallBrOutput(), spec.IndirectCallBrOutputs)
	}
	return version
}

// findMemoryRestriction returns the releases that allow every alloca, load and store of m.
func (m *Module) findMemoryRestriction() (span spec.Span) {
	hasScalableTypes := slices.ContainsFunc(m.types, (*Type).IsScalable)
	for f := range m.Functions() {
		for i := range f.loadBody().Nodes {
			n, inst := &f.body.Nodes[i], Inst{f, int32(i)}
			isAccess := Opcode(n.Op) == OpLoad || Opcode(n.Op) == OpStore
			if isAccess && (hasScalableTypes || n.Ordering() != 0) || Opcode(n.Op) == OpAlloca && (hasScalableTypes || m.types[n.Type].AddrSpace() != 0) {
				span.Since = spec.Later(span.Since, inst.findRestriction().span.Since)
			}
		}
	}
	return span
}

// usesIndirectCallBrOutput reports whether the result of a callbr has a use that its normal edge does not dominate.
func (m *Module) usesIndirectCallBrOutput() bool {
	if !slices.ContainsFunc(m.store.Constants.Nodes, func(c store.Const) bool { return Kind(c.Kind) == ConstInlineAsm }) {
		return false
	}
	for f := range m.Functions() {
		for b := range f.Blocks() {
			if last := b.Terminator(); last.IsValid() && last.Op() == OpCallBr && !last.Value().DominatesUses() {
				return true
			}
		}
	}
	return false
}

// HasExtensions reports whether the module's release is inexact, and lacks a type, attribute, constant, kind of
// debug-info node, property of a global or instruction that the module has.
func (s accessor) HasExtensions() bool {
	m := s.m
	if m.store.Inexact == nil {
		return false
	}
	c := m.newReleaseChecker()
	c.inexact = nil
	if c.CheckAsm() != nil || slices.ContainsFunc(m.types, func(t *Type) bool { return c.CheckType(t) != nil }) ||
		slices.ContainsFunc(m.attributes, func(list *Attributes) bool { return c.CheckAttributes(list) != nil }) {
		return true
	}
	for v := range m.Constants() {
		if c.CheckConstant(v) != nil {
			return true
		}
	}
	var isChecked [math.MaxUint8 + 1]bool // by schema
	for i := range m.store.Metadata.Nodes {
		if n := &m.store.Metadata.Nodes[i]; !n.IsString && n.Schema > debuginfo.DistinctTuple && !isChecked[n.Schema] {
			if debuginfo.ForRelease(debuginfo.ByID(n.Schema).Name, m.dialect.Version) == nil {
				return true
			}
			isChecked[n.Schema] = true
		}
	}
	for g := range m.Globals() {
		if c.CheckGlobal(g) != nil {
			return true
		}
	}
	for f := range m.Functions() {
		for inst := range f.Insts() {
			if _, _, isWellFormed := s.Shape(inst); isWellFormed && c.CheckInst(inst, &f.body.Nodes[inst.Index()]) != nil {
				return true
			}
		}
	}
	return false
}
