// Package passes runs transformations of a module by name. Each is implemented in a subpackage:
// fold, sccp, legalize, strip, internalize and globaldce.
package passes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/fold"
	"github.com/bitcode/bitcode/passes/globaldce"
	"github.com/bitcode/bitcode/passes/internalize"
	"github.com/bitcode/bitcode/passes/legalize"
	"github.com/bitcode/bitcode/passes/sccp"
	"github.com/bitcode/bitcode/passes/strip"
)

// A Pass transforms a valid module and preserves its semantics.
type Pass struct {
	Name string
	Run  func(*module.Module) error
}

// An Option configures the passes of a pipeline.
type Option func(*config)

type config struct{ keptNames []string }

// WithKeep names globals that the pass internalize leaves visible to other modules.
func WithKeep(names ...string) Option {
	return func(c *config) { c.keptNames = append(c.keptNames, names...) }
}

func listPasses(options ...Option) []Pass {
	var c config
	for _, option := range options {
		option(&c)
	}
	return []Pass{
		{"fold", fold.Run},
		{"sccp", sccp.Run},
		{"legalize", newLegalizePass(64)},
		{"legalize=32", newLegalizePass(32)},
		{"legalize=64", newLegalizePass(64)},
		{"strip-debug", strip.Debug},
		{"strip-names", strip.Names},
		{"internalize", func(m *module.Module) error { return internalize.Run(m, c.keptNames...) }},
		{"globaldce", globaldce.Run},
	}
}

func newLegalizePass(wordBits int) func(*module.Module) error {
	return func(m *module.Module) error { return legalize.Run(m, wordBits) }
}

// Names returns the names that [Parse] takes.
func Names() []string {
	var names []string
	for _, p := range listPasses() {
		names = append(names, p.Name)
	}
	return names
}

// A Pipeline is a list of passes in execution order.
type Pipeline []Pass

// Parse returns the passes of a list such as "fold,sccp,legalize=32".
func Parse(list string, options ...Option) (Pipeline, error) {
	var pipeline Pipeline
	names, available := Names(), listPasses(options...)
	for name := range strings.SplitSeq(list, ",") {
		k := slices.Index(names, strings.TrimSpace(name))
		if k < 0 {
			return nil, fmt.Errorf("unknown pass %q; the passes are %s", name, strings.Join(names, ", "))
		}
		pipeline = append(pipeline, available[k])
	}
	return pipeline, nil
}

// OnlyStrips reports whether the passes remove nothing but debug information and names that linking does not need.
func (p Pipeline) OnlyStrips() bool {
	return !slices.ContainsFunc(p, func(pass Pass) bool { return pass.Name != "strip-debug" && pass.Name != "strip-names" })
}

// Run applies the passes to m, and stops at the first that fails. Passes assume that m is valid, so verify an untrusted
// module first.
func (p Pipeline) Run(m *module.Module) error {
	for _, pass := range p {
		if err := pass.Run(m); err != nil {
			return fmt.Errorf("%s: %w", pass.Name, err)
		}
	}
	return nil
}

// Run applies a list of passes, as [Parse] takes it, to m.
func Run(m *module.Module, list string, options ...Option) error {
	pipeline, err := Parse(list, options...)
	if err != nil {
		return err
	}
	return pipeline.Run(m)
}
