package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/symbolname"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/dot"
	"github.com/bitcode/bitcode/module/ll"
)

func newDisCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dis FILE",
		Short: "Print a module as LLVM assembly",
		Long: `Print a module as LLVM assembly, in the syntax of the LLVM that wrote it. Nothing is
upgraded, and the module need not pass the verifier. Without --module, each module
of a file that has several is printed under a heading comment. For a DirectX
shader, the default is its DXIL part.

A pexe is printed with i32 addresses, for reading; "convert" makes ordinary LLVM
IR of it.`,
		Example: `  bitcode dis hello.bc
  bitcode dis --module 2 libfoo.a -o bar.ll
  bitcode dis --demangle --func main --func 'parser::*' app.bc
  bitcode dis --func main --dot hello.bc | dot -Tsvg > main.svg`,
		Args: requireOperands("FILE"),
	}
	d := &disassembler{app: a}
	cmd.Flags().StringArrayVar(&d.patterns, "func", nil,
		"print only the functions that match `NAME`: main, ns::f, a pattern with *, @7 as dis prints it, or #12 as dump does; repeatable")
	cmd.Flags().BoolVar(&d.asGraph, "dot", false, "draw control flow, in Graphviz's DOT language")
	cmd.Flags().BoolVar(&d.hasModuleNumbers, "module-numbers", false, "with --func, number !N and #N as for the whole module, even in a file above 1 MiB")
	outputPath := cmd.Flags().StringP("output", "o", "-", "write to `OUT`")
	isDemangled, choice := addDemangleFlag(cmd), addModuleFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		d.isDemangled, d.isMatched = *isDemangled, make([]bool, len(d.patterns))
		d.options = []bitcode.Option{bitcode.WithLimits(a.limits)}
		if len(d.patterns) > 0 {
			d.options = append(d.options, bitcode.WithLazyBodies())
		}
		in, err := a.open(args[0], d.options...)
		if err != nil {
			return err
		}
		if a.isInputPath(*outputPath) {
			return wrapFileError(*outputPath, errors.New("this is the input, and would be replaced by its listing: name another output with -o"))
		}
		const maxEagerSize = 1 << 20 // of a file that takes about 10 ms to decode whole
		d.hasModuleNumbers = d.hasModuleNumbers || in.size <= maxEagerSize
		var inputErr error // which a.write would attribute to the output
		err = a.write(*outputPath, false, func(w io.Writer) error {
			err := d.printFile(w, in, choice)
			if !errors.As(err, new(*fs.PathError)) {
				inputErr = err
			}
			return err
		})
		return cmp.Or(inputErr, err)
	}
	return cmd
}

// A disassembler prints modules as the flags of dis specify.
type disassembler struct {
	*app
	asGraph, isDemangled bool
	hasModuleNumbers     bool // decode every body, so that --func has the numbers of the whole listing
	options              []bitcode.Option
	patterns             []string // of --func; none selects the whole module
	isMatched            []bool   // by index in patterns
}

// printFile prints the selected modules and functions of in. An error of w is returned as it is.
func (d *disassembler) printFile(w io.Writer, in *input, choice *moduleChoice) (err error) {
	if d.isDemangled && !d.asGraph {
		w = &lineFilter{w: w, appendLine: new(symbolname.Filter).AppendDemangled}
	}
	if *choice < 0 && in.SelectPrimary().NumModules() > 1 {
		err = d.printAllModules(w, in)
	} else {
		m, decodeErr := in.decodeModule(choice)
		switch {
		case d.printsIndex(decodeErr):
			s, _ := in.StreamOf(max(int(*choice), 0)) // the module exists
			err = printIndex(w, s, d.limits)
		case decodeErr != nil:
			return decodeErr
		default:
			err = d.printSelection(w, m)
		}
	}
	if errors.As(err, new(*fs.PathError)) {
		return err
	} else if i := slices.Index(d.isMatched, false); i >= 0 && err == nil {
		err = fmt.Errorf("no function is named %s ('bitcode symbols' lists them)", d.patterns[i])
	}
	return wrapFileError(in.path, err)
}

// printsIndex reports whether decodeErr says that the module is a ThinLTO index, and the flags apply to one.
func (d *disassembler) printsIndex(decodeErr error) bool {
	return errors.Is(decodeErr, bc.ErrIndex) && len(d.patterns) == 0 && !d.asGraph
}

// printSelection prints m, or its functions that match d.patterns.
func (d *disassembler) printSelection(w io.Writer, m *module.Module) error {
	limits, style := ll.WithLimits(d.limits), dot.Style{Demangle: d.isDemangled}
	if len(d.patterns) == 0 && d.asGraph {
		return style.Print(w, m, limits)
	} else if len(d.patterns) == 0 {
		return ll.Print(w, m, limits)
	}
	functions, err := d.selectFunctions(m)
	options := []ll.Option{limits}
	if !d.hasModuleNumbers {
		options = append(options, ll.WithOnlyFunctions(functions...))
	}
	switch {
	case err != nil || len(functions) == 0:
		return err
	case d.asGraph:
		return style.PrintFunctions(w, functions, options...)
	}
	printer, err := ll.NewPrinter(m, options...)
	if err != nil {
		return err
	}
	return printer.Functions(w, functions)
}

// printAllModules prints the selection of each primary module under a heading. Modules without a matching function are skipped.
func (d *disassembler) printAllModules(w io.Writer, in *input) error {
	isPrimary := map[streamID]bool{}
	for _, s := range in.SelectPrimary().Streams {
		isPrimary[getStreamID(s)] = true
	}
	commentPrefix := ";"
	if d.asGraph {
		commentPrefix = "//"
	}
	number, separator := -1, ""
	for i, s := range in.Streams {
		file := bitcode.NewFile(in.Streams[i:i+1], d.options...)
		if count := file.NumModules(); count == 0 || !isPrimary[getStreamID(s)] {
			number += count
			continue
		}
		for m, err := range file.Modules() {
			if err != nil && !d.printsIndex(err) {
				return err
			}
			number++
			out := &titledWriter{w, fmt.Sprintf("%s%s module %d: %s\n", separator, commentPrefix, number, in.formatStreamTitle(i))}
			if err != nil {
				err = printIndex(out, s, d.limits)
			} else {
				err = d.printSelection(out, m)
			}
			if err != nil {
				return s.WrapError(err)
			}
			if out.title == "" {
				separator = "\n"
			}
		}
	}
	return nil
}

// selectFunctions returns the functions of m that match d.patterns, in the module's order.
func (d *disassembler) selectFunctions(m *module.Module) (functions []*module.Function, err error) {
	isSelected := map[*module.Function]bool{}
	for i, pattern := range d.patterns {
		matches, err := d.findFunctions(m, pattern)
		if err != nil {
			return nil, err
		}
		for _, f := range matches {
			isSelected[f], d.isMatched[i] = true, true
		}
	}
	for f := range m.Functions() {
		if isSelected[f] {
			functions = append(functions, f)
		}
	}
	return functions, nil
}

// findFunctions returns the function that has the name pattern, plain or as any command prints it, or else those that
// match pattern.
func (a *app) findFunctions(m *module.Module, pattern string) (matches []*module.Function, err error) {
	for f := range m.Functions() { // faster than building the index of names
		if f.Name() == pattern && pattern != "" {
			return []*module.Function{f}, nil
		}
	}
	name, id := strings.TrimPrefix(pattern, "@"), 0
	for g := range m.Globals() {
		if f := g.Value().Function(); f != nil && (pattern == "#"+strconv.Itoa(id) || g.Name() != "" && name == g.Name()) {
			return []*module.Function{f}, nil
		}
		id++
	}
	for f := range m.Functions() {
		if name != "" && symbolname.Match(strings.Trim(name, `"`), f.Name()) {
			matches = append(matches, f)
		}
	}
	if len(matches) > 0 {
		return matches, nil
	}
	printer, err := ll.NewPrinter(m, ll.WithLimits(a.limits))
	if err != nil {
		return nil, err
	}
	for f := range m.Functions() {
		if printer.Value(f.Value())[1:] == name {
			return []*module.Function{f}, nil
		}
	}
	return nil, nil
}
