package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/link"
	"github.com/bitcode/bitcode/module/migrate"
	"github.com/bitcode/bitcode/passes/internalize"
)

func newLinkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "link IN... -o OUT",
		Short: "Link modules into one",
		Long: `Link the modules of every IN into one, as llvm-link does. An input is bitcode,
assembly, an object with embedded bitcode, an archive, or a directory of these.

The first input is the program, and --only-needed and --internalize apply to the
others. The result must pass the verifier, and is written in the format that OUT's
extension or --to names. It is of the newest release among the inputs, or of the
one that --llvm names. The result of several modules has no LTO summary without
--summary.`,
		Example: `  bitcode link main.bc util.bc -o all.bc
  bitcode link --only-needed --internalize kernel.bc libclc.bc -o linked.bc`,
		Args: requireOperands("IN..."),
	}
	job := &linkJob{app: a}
	out, to, summary := addOutputFlag(cmd, "the file to write"), addFormatFlag(cmd), addSummaryFlag(cmd)
	cmd.Flags().BoolVar(&job.isOnlyNeeded, "only-needed", false, "link only the definitions that earlier inputs use")
	cmd.Flags().BoolVar(&job.isInternalized, "internalize", false, "make the definitions from all but the first input internal")
	isUnverified := cmd.Flags().Bool("no-verify", false, "do not verify the result")
	release := addReleaseFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		format, err := selectOutputFormat(args[0], *out, *to)
		if err != nil {
			return err
		}
		if err := release.checkFormat(format); err != nil {
			return err
		}
		m, err := job.linkFiles(args, *out)
		if err != nil {
			return err
		}
		if err := summary.applyTo(m); err != nil {
			return err
		}
		if job.moduleCount > 1 && *summary == "" { // as from llvm-link
			m.LTO = module.LTO{}
		}
		if !*isUnverified {
			if err := verifyForEditing(m); err != nil {
				return fmt.Errorf("the linked module is invalid: %w", err)
			}
		}
		if err := release.applyTo(m); err != nil {
			return err
		}
		return a.writeNewModule(m, format, *out)
	}
	return cmd
}

// A linkJob is one run of the command link.
type linkJob struct {
	*app
	isOnlyNeeded, isInternalized bool

	result         *module.Module
	linker         *link.Linker
	moduleCount    int             // of all files so far
	laterSymbols   map[string]bool // those from later files that an earlier linker added; see upgradeResult
	fileCount      int             // the files so far, with the current one
	firstFileCount int             // the number of modules in the first file
	hasFailed      bool            // the linker has reported an error
}

// linkFiles links each file while it decodes the next ones.
func (j *linkJob) linkFiles(paths []string, out string) (*module.Module, error) {
	const manyFiles = 16
	options := []bitcode.Option{bitcode.WithLazyBodies()}
	if !j.isOnlyNeeded && len(expandDirectories(paths)) >= manyFiles {
		expectManyInputs()
		options = append(options, bitcode.WithWorkers(1))
	}
	open := func(a *app, path string, _ ...bitcode.Option) (*input, error) { return a.open(path, options...) }
	outputInfo, _ := os.Stat(out) // nil if there is no such file
	err := j.visitFiles(paths, open, func(a *app, in *input) error {
		members, err := in.decodeMembers()
		for i := 0; i < len(members) && err == nil && !j.isOnlyNeeded; i++ {
			err = loadLikelyBodies(members[i].Module)
		}
		if err != nil {
			return wrapFileError(in.path, err)
		}
		if info, _ := os.Stat(in.path); os.SameFile(info, outputInfo) && !in.hasOnlyStreams() {
			return wrapFileError(out, errOverwritesInput)
		}
		return a.runInOrder(func(*app) error { return j.linkMembers(members) })
	})
	if err != nil {
		return nil, err
	}
	if err := j.linker.Finish(); err != nil {
		return nil, err
	}
	if j.isInternalized {
		internalize.Select(j.result, func(g *module.Global) bool { return !j.isFromFirstFile(g) })
	}
	return j.result, nil
}

// loadLikelyBodies decodes the bodies of m in parallel, unless many are linked only on demand. The linker decodes the
// bodies that it needs one at a time.
func loadLikelyBodies(m *module.Module) error {
	definitionCount, onDemandCount := 0, 0
	for f := range m.Functions() {
		if !f.IsDeclaration() {
			definitionCount++
		}
		if f.Linkage.IsLinkOnce() {
			onDemandCount++
		}
	}
	if 2*onDemandCount > definitionCount {
		return nil
	}
	return m.Load()
}

// decodeMembers returns the primary modules of the input, of which there is at least one.
func (in *input) decodeMembers() (members []link.Input, err error) {
	primary := in.SelectPrimary()
	for m, err := range primary.Modules() {
		if err != nil {
			return nil, err
		}
		members = append(members, link.Input{Module: m, Name: in.formatTitle(nil), IsConsumed: true})
	}
	if len(members) == 0 {
		return nil, bitcode.ErrNoModule
	}
	for i := 1; i < len(members) && len(primary.Streams) < len(members); i++ {
		keepSplitDefinitions(members[i-1].Module, members[i].Module)
	}
	if len(primary.Streams) == len(members) {
		for i, stream := range primary.Streams {
			members[i].Name = in.formatTitle(stream.In)
		}
	}
	return members, nil
}

func (j *linkJob) linkMembers(members []link.Input) error {
	var options []link.Option
	j.fileCount++
	switch first := members[0].Module; {
	case j.hasFailed:
		return nil
	case j.linker == nil:
		j.result, j.firstFileCount = module.New(first.Dialect()), len(members)
		j.result.Producer, j.result.SourceName, j.result.LTO = first.Producer, first.SourceName, first.LTO
		j.startLinker()
	case j.isOnlyNeeded:
		options = append(options, link.WithOnlyNeeded())
	}
	j.moduleCount += len(members)
	err := j.upgradeResult(members)
	if err == nil {
		err = j.linker.AddArchive(members, options...)
	}
	for _, member := range members {
		// The full part of a split LTO unit has the vtables, which the linker would not find in a ThinLTO module.
		if j.result.LTO.Summary == module.ThinSummary && member.Module.LTO.Summary == module.FullSummary {
			j.result.LTO = member.Module.LTO
		}
	}
	j.hasFailed = err != nil
	return err
}

func (j *linkJob) startLinker() {
	j.linker = link.New(j.result, link.WithDestinationName("an earlier input"),
		link.WithWarnings(func(message string) { j.notef("warning: %s", message) }))
}

func (j *linkJob) isFromFirstFile(g *module.Global) bool {
	number := j.linker.InputNumber(g)
	return number <= j.firstFileCount && (number != 0 || !j.laterSymbols[g.Name()])
}

// upgradeResult converts what is linked so far to the newest release among members, if that is newer, and continues with
// a new linker. Converting the members down instead could be refused.
func (j *linkJob) upgradeResult(members []link.Input) error {
	newest := j.result.Dialect()
	for _, member := range members {
		if d := member.Module.Dialect(); !d.PNaCl && !link.IsCompatible(d, newest) && (newest.Version.Before(d.Version) || newest.TypedPointers && !d.TypedPointers) {
			newest = d
		}
	}
	if newest == j.result.Dialect() {
		return nil
	}
	if err := j.linker.Finish(); err != nil {
		return err
	}
	laterSymbols := map[string]bool{}
	for g := range j.result.Globals() {
		laterSymbols[g.Name()] = !j.isFromFirstFile(g)
	}
	if j.fileCount > 1 {
		j.firstFileCount = 0
	}
	j.laterSymbols = laterSymbols
	if err := migrate.Run(j.result, newest); err != nil {
		return err
	}
	j.startLinker()
	return nil
}

// writeNewModule writes a module that has no file of its own, in one of formats or, if format is "", as bitcode.
func (a *app) writeNewModule(m *module.Module, format, out string) error {
	switch format {
	case "ll":
		return a.write(out, false, a.emitAssembly(m))
	case "pexe":
		return a.convertToPexe(out, m, out)
	}
	data, err := bitcode.Encode(m, bitcode.WithLimits(a.limits))
	if err != nil {
		return wrapFileError(out, err)
	}
	return a.writeFile(out, data)
}
