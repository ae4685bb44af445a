package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/internal/symbolname"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/link"
)

// A globalSelection is the flags with which extract writes a part of a module.
type globalSelection struct {
	functionNames, globalNames []string
	isRecursive                bool
	format                     *string
	choice                     *moduleChoice
	summary                    *summaryFlag
}

func addGlobalSelectionFlags(cmd *cobra.Command) *globalSelection {
	s := &globalSelection{format: addFormatFlag(cmd), choice: addModuleFlag(cmd), summary: addSummaryFlag(cmd)}
	cmd.Flags().StringArrayVar(&s.functionNames, "func", nil, "extract the function `NAME`, mangled or not; * matches any text; may be repeated")
	cmd.Flags().StringArrayVar(&s.globalNames, "global", nil, "like --func, for a variable, alias or function `NAME`")
	cmd.Flags().BoolVar(&s.isRecursive, "recursive", false, "also extract the functions that they call")
	return s
}

func (s *globalSelection) isEmpty() bool { return len(s.functionNames)+len(s.globalNames) == 0 }

// extractGlobals writes a module with the selected definitions of the file at path.
func (a *app) extractGlobals(path string, s *globalSelection, out string) error {
	format, err := selectOutputFormat(path, out, *s.format)
	if err != nil {
		return err
	}
	in, err := a.open(path, bitcode.WithLazyBodies())
	if err != nil {
		return err
	}
	if a.isInputPath(out) {
		return wrapFileError(out, errOverwritesInput)
	}
	m, err := in.decodeModule(s.choice)
	if err != nil {
		return err
	}
	var globals []*module.Global
	for k, name := range append(s.functionNames, s.globalNames...) {
		found, err := findDefinitions(m, name, k < len(s.functionNames))
		if err != nil {
			return wrapFileError(path, err)
		}
		globals = append(globals, found...)
	}
	var options []link.Option
	if s.isRecursive {
		options = append(options, link.WithRecursive())
	}
	part, err := link.Extract(m, globals, options...)
	if err == nil {
		err = s.summary.applyTo(part)
	}
	if err != nil {
		return wrapFileError(path, err)
	}
	return a.writeNewModule(part, format, out)
}

// findDefinitions returns the definition that has the given name, or else all that match it as a pattern. If isFunction
// is set, they must be functions, or aliases of functions.
func findDefinitions(m *module.Module, name string, isFunction bool) (found []*module.Global, err error) {
	isCandidate := func(g *module.Global) bool {
		return !g.IsDeclaration() && (!isFunction || g.ValueType().Kind() == module.FuncKind)
	}
	for g := range m.Globals() {
		if g.Name() != name && g.Name() != strings.TrimPrefix(name, "@") || g.Name() == "" {
			continue
		}
		switch {
		case isCandidate(g):
			return []*module.Global{g}, nil
		case g.IsDeclaration():
			return nil, fmt.Errorf("%v is declared, but not defined", g)
		}
		return nil, fmt.Errorf("%v is not a function: use --global", g)
	}
	var names []string
	for g := range m.Globals() {
		if !isCandidate(g) {
			continue
		}
		names = append(names, g.Name())
		if symbolname.Match(name, g.Name()) {
			found = append(found, g)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	kind, hint := "global", " ('bitcode symbols' lists them)"
	if isFunction {
		kind = "function"
	}
	if similar := symbolname.Suggest(name, names); len(similar) > 0 {
		hint = "; similar names: " + escape.String(strings.Join(similar, "; "))
	}
	return nil, fmt.Errorf("no %s is named %s%s", kind, escape.String(name), hint)
}
