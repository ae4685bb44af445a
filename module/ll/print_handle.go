package ll

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/printhook"
)

// This file implements the String methods of the handles of package module.

func init() { printhook.Format = formatHandle }

// maxHandleLength is the length in bytes at which the text of a handle is truncated with "...".
const maxHandleLength = 4096

// formatHandle returns the assembly of a valid module.Value. The numbers of metadata nodes and attribute groups depend
// on the whole module, so it first prints without numbering the module, and repeats only if the text has such a number.
func formatHandle(handle fmt.Stringer) string {
	v := handle.(module.Value)
	if f := v.Parent(); f != nil {
		_ = f.Load() // Module.Err reports it
	}
	t := newTables(v.Module(), applyOptions(nil))
	text := (&Printer{t: t, p: newPrinter(t)}).formatDefinition(v)
	if getModuleNumberPattern().MatchString(text) {
		if p, err := NewPrinter(v.Module()); err == nil {
			text = p.formatDefinition(v)
		}
	}
	if len(text) > maxHandleLength {
		return text[:maxHandleLength] + "..."
	}
	return text
}

// getModuleNumberPattern matches what may be a reference to a metadata node or an attribute group, such as !7 or #0.
var getModuleNumberPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[!#][0-9]`) })

// formatDefinition returns the definition of an instruction, block or metadata node, and any other v as a typed operand.
func (p *Printer) formatDefinition(v module.Value) string {
	switch ref := p.t.storage.Ref(v); {
	case v.Inst().IsValid():
		return p.Inst(v.Inst())
	case v.Block().IsValid():
		return strings.TrimSuffix(p.Block(v.Block()), "\n")
	case v.Metadata().IsString():
		return p.Value(v)
	case v.Metadata().IsValid():
		p.t.numberNode(ref) // in case nothing in the module refers to it
		text := p.printToString(nil, func(b []byte) []byte { return p.p.appendNodeDefinition(b, ref) })
		return text[strings.Index(text, "= ")+2:]
	default:
		return p.printToString(v.Parent(), func(b []byte) []byte { return p.p.appendTypedValue(b, ref) })
	}
}
