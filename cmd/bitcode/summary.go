package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records"
)

// summaryNames has the arguments of --summary, by module.SummaryKind.
var summaryNames = []string{module.NoSummary: "none", module.ThinSummary: "thin", module.FullSummary: "full"}

// A summaryFlag is the value of --summary: one of summaryNames, or "" to keep the kind that each module has.
type summaryFlag string

func addSummaryFlag(cmd *cobra.Command) *summaryFlag {
	flag := new(summaryFlag)
	cmd.Flags().Var(flag, "summary", "the `kind` of LTO summary to write: thin, full or none; the default is that of the input")
	_ = cmd.RegisterFlagCompletionFunc("summary", cobra.FixedCompletions(summaryNames, cobra.ShellCompDirectiveNoFileComp))
	return flag
}

func (f *summaryFlag) String() string { return string(*f) }
func (f *summaryFlag) Type() string   { return "kind" }

func (f *summaryFlag) Set(name string) error {
	if !slices.Contains(summaryNames, name) {
		return errors.New("expected thin, full or none")
	}
	*f = summaryFlag(name)
	return nil
}

// extendEdit returns a function that calls edit, unless that is nil, and then applies the flag to a module of streams.
func (f *summaryFlag) extendEdit(streams []container.Stream, edit func(*module.Module) error) func(*module.Module) error {
	if *f == "" {
		return edit
	}
	hasSplitUnits := slices.ContainsFunc(streams, func(s container.Stream) bool { return bitcode.NewFile([]container.Stream{s}).NumModules() > 1 })
	return func(m *module.Module) error {
		if edit != nil {
			if err := edit(m); err != nil {
				return err
			}
		}
		if *f == "thin" && hasSplitUnits && m.LTO.Summary == module.FullSummary {
			return nil // a unit has only one ThinLTO module
		}
		return f.applyTo(m)
	}
}

// applyTo sets the kind of summary that m is written with. A ThinLTO summary comes with a module hash.
func (f *summaryFlag) applyTo(m *module.Module) error {
	if *f == "" {
		return nil
	}
	kind := module.SummaryKind(slices.Index(summaryNames, string(*f)))
	if kind != module.NoSummary && !m.Dialect().PNaCl {
		if err := spec.Summaries.Check(m.Dialect().Version, "LTO summaries"); err != nil {
			return err
		}
	}
	if err := updateLTOFlags(m, kind); err != nil {
		return err
	}
	m.LTO = module.LTO{Summary: kind, HasHash: kind == module.ThinSummary}
	return nil
}

// updateLTOFlags gives a module that changes between thin and full the module flags that clang sets for the new kind.
// The linker refuses to merge modules whose flags differ.
func updateLTOFlags(m *module.Module, kind module.SummaryKind) error {
	const splitKey = "EnableSplitLTOUnit"
	if kind == m.LTO.Summary || kind == module.NoSummary || m.LTO.Summary == module.NoSummary || !m.ModuleFlag(splitKey).IsValid() {
		return nil
	}
	i32 := m.IntType(32)
	switch {
	case kind == module.FullSummary:
		m.SetModuleFlag(module.FlagError, "ThinLTO", m.Int(i32, 0))
		m.SetModuleFlag(module.FlagError, splitKey, m.Int(i32, 1))
	case hasTypeChecks(m):
		return errors.New("--summary thin: the module has type checks, as from -fsanitize=cfi, which need a split LTO unit; compile with -flto=thin")
	default:
		m.RemoveModuleFlag("ThinLTO")
		m.SetModuleFlag(module.FlagError, splitKey, m.Int(i32, 0))
	}
	return nil
}

// hasTypeChecks reports whether m depends on the result of a type test, rather than assuming it.
func hasTypeChecks(m *module.Module) bool {
	for f := range m.Functions() {
		if !strings.HasPrefix(f.Name(), "llvm.type.") {
			continue
		}
		for test := range f.Value().Uses() {
			for result := range test.User.Value().Uses() {
				if callee := result.User.Callee().Function(); !result.IsMetadata() && (callee == nil || callee.Name() != "llvm.assume") {
					return true
				}
			}
		}
	}
	return false
}

// keepSplitDefinitions prepares two modules for linking, if they are the parts of a split LTO unit. The linker drops a
// linkonce definition that nothing uses yet, so one that the later part names becomes weak.
func keepSplitDefinitions(thin, full *module.Module) {
	if thin.LTO.Summary != module.ThinSummary || full.LTO.Summary != module.FullSummary {
		return
	}
	weakLinkages := map[module.Linkage]module.Linkage{module.LinkOnce: module.Weak, module.LinkOnceODR: module.WeakODR}
	for g := range thin.Globals() {
		if linkage, isLinkOnce := weakLinkages[g.Linkage]; isLinkOnce && full.Lookup(g.Name()).IsValid() {
			g.Linkage = linkage
		}
	}
}

// rewriteModule returns the file data with the flag applied to one of its modules.
func (f *summaryFlag) rewriteModule(data []byte, number int, options []bitcode.Option) ([]byte, error) {
	if *f == "" {
		return data, nil
	}
	file, err := bitcode.Parse(data, options...)
	if err != nil {
		return nil, err
	}
	return file.RewriteModule(number, f.extendEdit(file.Streams, nil))
}

// assembleDump returns the file that text, a JSON dump at path, describes, with the summaries that flag asks for.
func (a *app) assembleDump(path string, text []byte, flag *summaryFlag) ([]byte, error) {
	options := []bitcode.Option{bitcode.WithLimits(a.limits), a.reportLeftOut(path)}
	data, err := bitcode.AssembleDump(text, options...)
	if err != nil || *flag == "" {
		return data, err
	}
	file, err := bitcode.Parse(data, options...)
	if err != nil {
		return nil, err
	}
	return file.Rewrite(flag.extendEdit(file.Streams, nil))
}

// printIndex prints the summary of s, which is a ThinLTO index.
func printIndex(w io.Writer, s container.Stream, limits records.Limits) error {
	summaries, err := bc.DecodeSummaries(s.Data, bc.WithLimits(limits))
	if err == nil && len(summaries) == 0 {
		err = errors.New("the ThinLTO index has no summary block")
	}
	for i := 0; i < len(summaries) && err == nil; i++ {
		err = ll.PrintSummary(w, summaries[i])
	}
	return err
}
