package module

import (
	"fmt"

	"github.com/bitcode/bitcode/module/internal/printhook"
)

// String returns v in assembly: the definition of an instruction, a block or a metadata node, and for any other value
// its type and operand, as in "i32 7" or "ptr @f". The zero Value gives "<nil>". Text beyond 4096 bytes becomes "...".
//
// The text comes from package ll, which the codecs and the passes import. A program that has none of them gets only
// a summary, such as "%sum = add". Each call takes time for the function of v and the tables of the module, so use an
// ll.Printer for many values.
func (v Value) String() string {
	if printhook.Format == nil || !v.IsValid() || v.isDeleted() {
		return v.summarize()
	}
	return printhook.Format(v)
}

// String returns i in assembly, as in "%sum = add i32 %a, 1"; see [Value.String].
func (i Inst) String() string { return i.Value().String() }

// String returns the label and the instructions of b in assembly; see [Value.String].
func (b Block) String() string { return b.Value().String() }

// String returns n in assembly, as in `!DIFile(filename: "a.c", directory: "/")`; see [Value.String].
func (n Metadata) String() string { return n.Value().String() }

// summarize identifies v without the printer, for error messages and as the fallback of String.
func (v Value) summarize() string {
	if v.isDeleted() {
		return "<badref>"
	}
	switch kind, name := v.Kind(), fmt.Sprintf("%.200s", v.Name()); {
	case kind == NoValue:
		return "<nil>"
	case v.Inst().IsValid() && name == "":
		return v.Inst().Op().String()
	case v.Inst().IsValid():
		return localName(name) + " = " + v.Inst().Op().String()
	case v.Global() != nil:
		return fmt.Sprintf("%v %.200s", v.Type(), v.Global())
	case name != "":
		return v.Type().String() + " " + localName(name)
	case kind == ConstInt && !v.constant().Detailed:
		return fmt.Sprint(v.Type(), " ", v.BigInt())
	}
	return "a value of type " + v.Type().String()
}

// isDeleted reports whether v is an instruction or a block of a body that [Function.DeleteBody] has discarded.
func (v Value) isDeleted() bool {
	return v.Inst().IsValid() && v.Index() >= len(v.in.f.body.Nodes) || v.Block().IsValid() && v.Index() >= len(v.in.f.body.Blocks)
}
