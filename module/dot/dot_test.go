package dot_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/dot"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/pexe"
)

func ExamplePrintFunction() {
	m := module.New(module.LLVM(22))
	f := m.NewFunction("spin", m.FuncType(m.VoidType(), m.IntType(1)))
	entry, loop, done := f.NewBlock("entry"), f.NewBlock("loop"), f.NewBlock("done")
	b := module.NewBuilder(entry)
	b.Br(loop)
	b.AtEnd(loop).CondBr(f.Arg(0).SetName("again"), loop, done)
	b.AtEnd(done).RetVoid()
	if err := dot.PrintFunction(os.Stdout, f); err != nil {
		log.Fatal(err)
	}
	// Output:
	// digraph {
	//   label="@spin"
	//   labelloc=t
	//   node [shape=box, fontname=monospace]
	//   b0 [label="entry:\l"
	//     + "  br label %loop\l"]
	//   b0 -> b1
	//   b1 [label="loop:\l"
	//     + "  br i1 %again, label %loop, label %done\l"]
	//   b1 -> b1 [label="true"]
	//   b1 -> b2 [label="false"]
	//   b2 [label="done:\l"
	//     + "  ret void\l"]
	// }
}

func TestPrintDrawsEachDefinition(t *testing.T) {
	m, err := pexe.Decode(testenv.Fixture(t, "pexe/instructions.pexe"), pexe.WithLazyBodies())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := dot.Print(&out, m); err != nil {
		t.Fatal(err)
	}
	for part, expected := range map[string]int{"digraph {": 6, " -> ": 5, `[label="default"]`: 1, `[label="4294967296"]`: 1} {
		if got := strings.Count(out.String(), part); got != expected {
			t.Errorf("%s occurs %d times, expected %d", part, got, expected)
		}
	}
	reader, closedWriter := io.Pipe()
	reader.Close()
	if err := dot.Print(closedWriter, m); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v from a closed pipe", err)
	}
}

// What Graphviz draws must be the assembly, character for character.
func TestNamesAreEscaped(t *testing.T) {
	m := module.New(module.LLVM(22))
	f := m.NewFunction(`"]; b0 -> x [image="\N`, m.FuncType(m.VoidType()))
	entry, next := f.NewBlock(`\l\G<b>&lt;{|}\`), f.NewBlock("\n\x1b\xff"+strings.Repeat(`long"`, 5000))
	module.NewBuilder(entry).Invoke(f.Signature(), f.Value(), nil, next, next)
	module.NewBuilder(next).RetVoid()
	var source bytes.Buffer
	if err := dot.PrintFunction(&source, f); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Title []string `xml:"g>text"`
		Parts []struct {
			Class string   `xml:"class,attr"`
			Lines []string `xml:"text"`
		} `xml:"g>g"`
	}
	if err := xml.Unmarshal(testenv.Run(t, source.Bytes(), "dot", "-Tsvg"), &svg); err != nil {
		t.Fatal(err)
	}
	drawn := map[string]string{"title": strings.Join(svg.Title, "")}
	for _, part := range svg.Parts {
		drawn[part.Class] += strings.Join(part.Lines, "")
	}
	printer, err := ll.NewPrinter(m)
	if err != nil {
		t.Fatal(err)
	}
	removeWhitespace := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for class, expected := range map[string]string{
		"title": printer.Value(f.Value()), "node": printer.Block(entry) + printer.Block(next), "edge": "unwind",
	} {
		if removeWhitespace(drawn[class]) != removeWhitespace(expected) {
			t.Errorf("%s: drew %.200s, expected %.200s", class, drawn[class], expected)
		}
	}
}
