package bc

import (
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file reads and plans module-level assembly: an ASM record for each fragment, after an ASM_PROPERTY record for
// each of its properties. The latter holds a name, a NUL byte and a value.

// readAsm reads an ASM or ASM_PROPERTY record, and returns its text.
func (r *moduleReader) readAsm() string {
	text := r.ReadText()
	if r.Code == llvm.ModuleAsm {
		r.asmFragments = append(r.asmFragments, module.AsmFragment{Text: text, Properties: r.asmProperties})
		r.asmProperties = nil
		return text
	}
	name, value, found := strings.Cut(text, "\x00")
	if !found {
		r.Failf("expected a NUL byte between the name and the value")
	}
	r.asmProperties = append(r.asmProperties, module.AsmProperty{Name: name, Value: value})
	return text
}

func (p *layoutPlanner) planAsm() {
	add := func(code uint64, text string) {
		p.layout.moduleSections = append(p.layout.moduleSections, moduleSection{code: code, count: 1, text: text})
	}
	p.Check(p.Release.CheckAsm())
	for _, fragment := range p.Module.AsmFragments() {
		for _, property := range fragment.Properties {
			if strings.Contains(property.Name, "\x00") {
				p.Failf("the name %q of a property of module assembly contains a NUL byte", property.Name)
			}
			add(llvm.ModuleAsmProperty, property.Name+"\x00"+property.Value)
		}
		add(llvm.ModuleAsm, fragment.Text)
	}
}
