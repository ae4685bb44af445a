// Package dot draws the control flow of functions in Graphviz's DOT language: a box with the assembly of each block,
// and an arrow for each edge.
//
// It depends on packages module and ll. Names from a file appear only as escaped text in labels.
package dot

import (
	"bufio"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/symbolname"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// Print writes one graph for each function that m defines.
func Print(w io.Writer, m *module.Module, options ...ll.Option) error {
	return Style{}.Print(w, m, options...)
}

// PrintFunction writes the graph of one function. That of a declaration is empty.
func PrintFunction(w io.Writer, f *module.Function, options ...ll.Option) error {
	return Style{}.PrintFunctions(w, []*module.Function{f}, options...)
}

// A Style adjusts the labels of graphs.
type Style struct {
	Demangle bool // shows the C++ and Rust names of globals demangled
}

// Print is [Print] in this style.
func (s Style) Print(w io.Writer, m *module.Module, options ...ll.Option) error {
	if err := m.Load(); err != nil {
		return err
	}
	return s.PrintFunctions(w, slices.DeleteFunc(slices.Collect(m.Functions()), (*module.Function).IsDeclaration), options...)
}

// PrintFunctions writes the graph of each function. They must belong to one module.
func (s Style) PrintFunctions(w io.Writer, functions []*module.Function, options ...ll.Option) error {
	if len(functions) == 0 {
		return nil
	}
	printer, err := ll.NewPrinter(functions[0].Module(), options...)
	if err != nil {
		return err
	}
	// The graphs contain the assembly, so they exceed a limit if the assembly does.
	if err := printer.Functions(io.Discard, functions); err != nil {
		return err
	}
	g := &graphWriter{Style: s, out: bufio.NewWriter(w), printer: printer}
	for _, f := range functions {
		if err := g.writeGraph(f); err != nil {
			return err
		}
	}
	return g.out.Flush()
}

// A graphWriter reuses its buffers, since garbage in proportion to the text would be several times the module's size.
type graphWriter struct {
	Style
	out                    *bufio.Writer
	printer                *ll.Printer
	filter                 symbolname.Filter
	text, demangled, lines []byte
}

func (g *graphWriter) writeGraph(f *module.Function) error {
	g.text = append(g.text[:0], g.printer.Value(f.Value())...)
	lines := g.appendLabel(append(g.lines[:0], "digraph {\n  label="...))
	lines = append(lines, "\n  labelloc=t\n  node [shape=box, fontname=monospace]\n"...)
	for b := range f.Blocks() {
		g.text = g.printer.AppendBlock(g.text[:0], b)
		lines = append(g.appendLabel(append(appendNodeName(lines, "  ", b), " [label="...)), "]\n"...)
		for k := range b.NumSuccessors() {
			successor := b.Successor(k)
			if !successor.IsValid() {
				continue
			}
			lines = appendNodeName(appendNodeName(lines, "  ", b), " -> ", successor)
			g.text = append(g.text[:0], describeEdge(g.printer, b, k)...)
			if len(g.text) > 0 {
				lines = append(g.appendLabel(append(lines, " [label="...)), ']')
			}
			lines = append(lines, '\n')
		}
		if _, err := g.out.Write(lines); err != nil {
			return err
		}
		lines = lines[:0]
	}
	g.lines = append(lines, "}\n"...)
	_, err := g.out.Write(g.lines)
	return err
}

func appendNodeName(dst []byte, prefix string, b module.Block) []byte {
	return decimal.Append(append(append(dst, prefix...), 'b'), uint64(b.Index()))
}

// describeEdge returns the condition under which control takes successor k of b, or "" if the edge needs no label.
func describeEdge(printer *ll.Printer, b module.Block, k int) string {
	switch terminator := b.Terminator(); {
	case terminator.Op() == module.OpBr && b.NumSuccessors() == 2:
		return []string{"true", "false"}[k]
	case terminator.Op() == module.OpSwitch && k == 0:
		return "default"
	case terminator.Op() == module.OpSwitch:
		value, _ := terminator.Case(k - 1)
		return printer.Value(value)
	case terminator.Op() == module.OpInvoke && k == 1, terminator.Op() == module.OpCleanupRet,
		terminator.Flags().Has(module.HasUnwind) && k == b.NumSuccessors()-1:
		return "unwind"
	}
	return ""
}

// maxColumns is the width at which lines are wrapped. Graphviz rejects a long string and cannot lay out a very wide
// node, so each line is a separate string.
const maxColumns = 160

// appendLabel appends g.text, which is printable, as a DOT string expression.
func (g *graphWriter) appendLabel(dst []byte) []byte {
	const separator = "\"\n    + \""
	text := g.text
	if g.Demangle {
		g.demangled = g.filter.AppendDemangled(g.demangled[:0], text)
		text = g.demangled
	}
	dst = append(dst, '"')
	column := 0
	for i, c := range text {
		if column >= maxColumns && c != '\n' && utf8.RuneStart(c) {
			dst, column = append(dst, `\l`+separator...), 0
		}
		column++
		switch c { // Graphviz interprets backslashes and HTML entities in a label.
		case '\\', '"':
			dst = append(dst, '\\', c)
		case '&':
			dst = append(dst, "&amp;"...)
		case '\n':
			dst, column = append(dst, `\l`...), 0 // ends a left-justified line
			if i+1 < len(text) {
				dst = append(dst, separator...)
			}
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
