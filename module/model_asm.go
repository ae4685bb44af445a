package module

import (
	"slices"
	"strings"
)

// An AsmFragment is a part of the module-level assembly. Before LLVM 23 it cannot have properties.
//
//	module asm(target_features: "+avx")
//	    "vzeroupper"
type AsmFragment struct {
	Text       string
	Properties []AsmProperty
}

// An AsmProperty is a setting of the assembler for one fragment: "target_features" or "target_cpu".
type AsmProperty struct{ Name, Value string }

// SetAsmFragments replaces the module-level assembly, and sets m.Asm to the joined texts. Like LLVM, it drops empty
// fragments, merges neighbors with equal properties, and starts each fragment on a new line.
func (m *Module) SetAsmFragments(fragments ...AsmFragment) {
	m.markEdited()
	m.asmFragments = mergeAsmFragments(fragments)
	var text strings.Builder
	for _, fragment := range m.asmFragments {
		text.WriteString(fragment.Text)
	}
	m.Asm = text.String()
}

func mergeAsmFragments(fragments []AsmFragment) (merged []AsmFragment) {
	fragments = slices.DeleteFunc(slices.Clone(fragments), func(f AsmFragment) bool { return f.Text == "" })
	var text strings.Builder
	for i, fragment := range fragments {
		isLast := i == len(fragments)-1
		text.WriteString(fragment.Text)
		if !isLast && !strings.HasSuffix(fragment.Text, "\n") {
			text.WriteByte('\n')
		}
		if isLast || !slices.Equal(fragment.Properties, fragments[i+1].Properties) {
			merged = append(merged, AsmFragment{text.String(), slices.Clone(fragment.Properties)})
			text.Reset()
		}
	}
	return merged
}

// AsmFragments returns m.Asm divided into fragments. The caller must not change their properties.
//
// After an assignment to m.Asm, the fragments that still start or end it are kept. The text between them has the
// properties of the first fragment that it replaces, or none if it was only inserted.
func (m *Module) AsmFragments() []AsmFragment {
	all, text := m.asmFragments, m.Asm
	start, end := 0, len(all)
	for start < end && strings.HasPrefix(text, all[start].Text) &&
		(len(text) == len(all[start].Text) || strings.HasSuffix(all[start].Text, "\n")) {
		text = text[len(all[start].Text):]
		start++
	}
	for start < end {
		rest, found := strings.CutSuffix(text, all[end-1].Text)
		if !found || rest != "" && !strings.HasSuffix(rest, "\n") {
			break
		}
		text = rest
		end--
	}
	changed := AsmFragment{Text: text}
	if start < end {
		changed.Properties = all[start].Properties
	}
	return mergeAsmFragments(slices.Concat(all[:start], []AsmFragment{changed}, all[end:]))
}
