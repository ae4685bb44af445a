// Package migrate converts a module to another release of LLVM, older or newer.
//
// Going down, pointers get types, newer operations are expanded, and what only permits optimization is weakened or
// dropped. Going up does what LLVM's reader does for target-independent IR. A conversion never changes what a program
// does: what the release cannot express is refused with an [*Error]. docs/migration.md has the table of changes.
package migrate

import (
	"errors"
	"fmt"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Run converts m to a dialect, in place. The module should pass the verifier. After a conversion, handles to the
// former contents of m must not be used. After an error m is unchanged; if the release cannot express m, the error is an
// [*Error].
func Run(m *module.Module, dialect module.Dialect) error {
	dialect.Version = dialect.Version.Normalize()
	if err := checkDialects(m.Dialect(), dialect); err != nil {
		return err
	}
	if m.Dialect() == dialect && storage.Of(m).Inexact == nil {
		return nil
	}
	if err := m.Load(); err != nil {
		return err
	}
	c := newConverter(m, dialect)
	if err := c.convertModule(); err != nil {
		return err
	}
	if err := c.checkNewerRules(m); err != nil {
		return err
	}
	m.MoveFrom(c.to)
	return nil
}

// ParseDialect returns the dialect that a release such as "14" or "3.7" writes by default. It must be one that [Run]
// converts to.
func ParseDialect(release string) (module.Dialect, error) {
	version, err := spec.ParseVersion(release)
	if err != nil {
		return module.Dialect{}, err
	}
	dialect := module.Dialect{Version: version, TypedPointers: !spec.OpaquePointers.In(version)}
	return dialect, checkTarget(dialect)
}

func checkTarget(d module.Dialect) error {
	oldest := spec.SpecializedDebugNodes.Since
	switch {
	case d.PNaCl:
		return errors.New("cannot convert to PNaCl's dialect; package passes/thaw does that")
	case d.Version.Before(oldest) || spec.Newest.Before(d.Version) || d.Version.Major == 3 && d.Version.Minor > 9:
		return fmt.Errorf("cannot convert to LLVM %v: expected %v to 3.9, or 4 to %d", d.Version, oldest, spec.Newest.Major)
	case d.TypedPointers:
		return spec.TypedPointers.Check(d.Version, "typed pointers")
	}
	return spec.OptionalOpaquePointer.Check(d.Version, "opaque pointers")
}

func checkDialects(from, to module.Dialect) error {
	switch {
	case from.PNaCl:
		return errors.New("the module is a pexe; package passes/thaw turns one into LLVM IR")
	case spec.Newest.Before(from.Version):
		return fmt.Errorf("cannot convert from %s: the newest known release is %s", from.Version.Name(), spec.Newest.Name())
	}
	return checkTarget(to)
}

// A converter copies a module into one of the target dialect, and then applies steps to the copy.
//
// The copy converts what cannot change in place: types, constants and attribute lists. It may contain anything else that
// the target lacks. Each step removes one such construct, and checkModule refuses what remains.
type converter struct {
	from, to       *module.Module
	source, target spec.Version
	storage        storage.Storage // of to
	layout         *module.Layout  // of the types of to, under the data layout of from
	mapper         *module.Mapper
	pointees       *pointeeInference // nil unless opaque pointers become typed
	groups         map[*module.AttributeGroup]*module.AttributeGroup
	flagMasks      [256]uint16 // by opcode: the flag bits that the target has
	steps          [256][]func(*converter, module.Inst)

	intrinsics      []*intrinsicPlan          // by index of the global in to
	addedIntrinsics map[string]*intrinsicPlan // by name
	attachmentSteps []attachmentStep          // by kind
	debug           debugState
	constants       constantExpander
	refusals        refusalSet

	// The state for the function that is being converted.
	function     *module.Function
	body         *store.Body
	builder      module.Builder
	replacements map[store.Ref]store.Ref
	lifetimes    struct {
		function     *module.Function // for which isUnresolved was computed
		isUnresolved bool
	}
	callBrs   []module.Inst // whose outputs checkCallBrOutputs must check
	flowEdits []func()      // run last, since they build the index of uses, which the other steps do not maintain
}

func newConverter(m *module.Module, dialect module.Dialect) *converter {
	c := &converter{
		from: m, to: module.New(dialect), source: m.Dialect().Version, target: dialect.Version,
		groups: map[*module.AttributeGroup]*module.AttributeGroup{}, replacements: map[store.Ref]store.Ref{},
		addedIntrinsics: map[string]*intrinsicPlan{},
	}
	c.to.SourceName, c.to.Triple, c.to.Asm, c.to.Trailing, c.to.LTO = m.SourceName, m.Triple, m.Asm, m.Trailing, m.LTO
	c.to.DataLayout = m.DataLayout
	c.storage, c.layout = storage.Of(c.to), c.to.Layout()
	if c.has(spec.AsmProperties) {
		c.to.SetAsmFragments(m.AsmFragments()...)
	}
	if !c.has(spec.Summaries) {
		c.to.LTO = module.LTO{}
	}
	if !c.has(spec.SourceNames) {
		c.to.SourceName = ""
	}
	c.selectInstSteps()
	return c
}

// has reports whether the target release has a feature.
func (c *converter) has(feature spec.Span) bool { return feature.In(c.target) }

// loses reports whether the source release has a feature and the target does not, and gains the reverse.
func (c *converter) loses(feature spec.Span) bool { return feature.In(c.source) && !c.has(feature) }
func (c *converter) gains(feature spec.Span) bool { return !feature.In(c.source) && c.has(feature) }

func (c *converter) convertModule() error {
	dataLayout := c.convertDataLayout()
	if !c.from.Dialect().TypedPointers {
		c.from = c.preserveOffsets(c.from, dataLayout)
	}
	if err := c.copyModule(); err != nil {
		return err
	}
	c.convertDebugNodes()
	c.convertNamedMetadata()
	c.convertProtection()
	c.planIntrinsics()
	c.selectAttachmentSteps()
	for g := range c.to.Globals() {
		c.refusals.global = g
		c.convertGlobal(g)
		if f := g.Value().Function(); f != nil && !f.IsDeclaration() {
			c.convertBody(f)
		}
	}
	c.refusals.global = nil
	c.removeReplacedIntrinsics()
	if c.from.Dialect().TypedPointers {
		c.preserveOffsets(c.to, dataLayout)
	}
	c.to.DataLayout = dataLayout
	c.checkModule()
	return c.refusals.makeError(c.target)
}
