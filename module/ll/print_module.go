package ll

import (
	"strings"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/internal/store"
)

// taskSize is about how many lines a task prints.
const taskSize = 1024

// yieldModuleTasks yields the tasks that print a module. It numbers what each task refers to before yielding it.
func (t *tables) yieldModuleTasks(yield func(task) bool) {
	if !yield((*printer).appendPreamble) {
		return
	}
	t.numberModule()
	_ = yieldLines(yield, t.variables, (*printer).appendVariable) &&
		yieldLines(yield, t.aliases, (*printer).appendAlias) &&
		yieldLines(yield, t.ifuncs, (*printer).appendAlias) &&
		t.yieldFunctionTasks(yield) &&
		yieldLines(yield, t.attributes.sets, (*printer).appendAttributeSet) &&
		yieldLines(yield, t.m.NamedMetadata(), (*printer).appendNamedMetadata) &&
		yieldLines(yield, t.nodes.order, (*printer).appendNodeDefinition) &&
		t.yieldSummaryTasks(yield)
}

// yieldLines yields the tasks that print a blank line and then a line for each item, if there are any.
func yieldLines[T any](yield func(task) bool, items []T, line func(*printer, []byte, T) []byte) bool {
	for start := 0; start < len(items); start += taskSize {
		chunk := items[start:min(start+taskSize, len(items))]
		if !yield(func(p *printer, b []byte) []byte {
			b = appendIf(b, start == 0, "\n")
			for _, item := range chunk {
				b = p.appendText(line(p, b, item), "\n")
			}
			return b
		}) {
			return false
		}
	}
	return true
}

// yieldFunctionTasks yields tasks that each print consecutive functions with about taskSize lines in total.
func (t *tables) yieldFunctionTasks(yield func(task) bool) bool {
	for rest := t.functions; len(rest) > 0; {
		var count, size int
		var locations []uint32
		for ; count < len(rest) && size < taskSize; count++ {
			locations = t.numberFunction(rest[count], locations)
			size += 2 + len(t.storage.Body(rest[count]).Nodes)
		}
		functions := rest[:count]
		rest = rest[count:]
		if !yield(func(p *printer, b []byte) []byte {
			for _, f := range functions {
				b = p.appendFunction(append(b, '\n'), f, locations)
				locations = locations[len(sideOf(p.storage.Body(f)).Locations):]
			}
			return b
		}) {
			return false
		}
	}
	return true
}

// appendPreamble appends what comes before the variables.
func (p *printer) appendPreamble(b []byte) []byte {
	m := p.m
	if !p.omitsDialect {
		b = appendDialectComment(b, m.Dialect(), p.storage.HasExtensions())
	}
	if m.SourceName != "" {
		b = append(llsyntax.AppendEscaped(append(b, "; ModuleID = '"...), m.SourceName), "'\n"...)
	}
	for _, line := range [...][2]string{
		{"source_filename = ", m.SourceName}, {"target datalayout = ", m.DataLayout}, {"target triple = ", m.Triple},
	} {
		if line[1] != "" {
			b = append(p.appendQuoted(append(b, line[0]...), line[1]), '\n')
		}
	}
	b = appendIf(p.appendUnknownNotes(b, p.storage.Unknown), m.Asm != "", "\n")
	for _, fragment := range m.AsmFragments() {
		b = p.appendAsmFragment(b, fragment)
	}
	if separator := "\ndeplibs = [ "; len(m.DependentLibraries) > 0 {
		for _, library := range m.DependentLibraries {
			b, separator = p.appendQuoted(append(b, separator...), library), ", "
		}
		b = append(b, " ]\n"...)
	}
	return p.appendComdats(p.appendStructDefinitions(b))
}

func (p *printer) appendAsmFragment(b []byte, fragment module.AsmFragment) []byte {
	linePrefix := "module asm "
	if spec.AsmProperties.In(p.syntax) || len(fragment.Properties) > 0 {
		b, linePrefix = append(b, "module asm"...), "    "
		separator := "("
		for _, property := range fragment.Properties {
			b, separator = p.appendQuoted(append(p.appendName(b, separator, property.Name), ": "...), property.Value), ", "
		}
		b = append(appendIf(b, len(fragment.Properties) > 0, ")"), '\n')
	}
	for line := range strings.Lines(fragment.Text) {
		b = append(p.appendQuoted(append(b, linePrefix...), strings.TrimSuffix(line, "\n")), '\n')
	}
	return b
}

// appendComdats appends the comdats that are in use, in order of first use by the functions and then the variables.
func (p *printer) appendComdats(b []byte) []byte {
	var seen map[*module.Comdat]bool
	define := func(c *module.Comdat) {
		if c == nil || seen[c] {
			return
		}
		setMapEntry(&seen, c, true)
		selection := c.Selection.String()
		if c.Selection == module.SelectNoDeduplicate && !spec.NoDeduplicate.In(p.syntax) {
			selection = "noduplicates"
		}
		b = append(append(append(p.appendName(b, "\n$", c.Name), " = comdat "...), selection...), '\n')
	}
	for _, f := range p.functions {
		define(f.Comdat)
	}
	for _, v := range p.variables {
		define(v.Comdat)
	}
	return b
}

func appendLinkage(b []byte, g *module.Global) []byte {
	if g.Linkage == module.External {
		return b
	}
	return appendKeyword(b, g.Linkage.String())
}

// appendVisibility appends the keywords between the linkage of a global and its thread-local mode.
func appendVisibility(b []byte, g *module.Global) []byte {
	hidden := g.Visibility != module.DefaultVisibility
	implied := g.Linkage.IsLocal() || hidden && g.Linkage != module.ExternWeak
	b = appendIf(b, g.DSOLocal && !implied, " dso_local")
	if hidden {
		b = appendKeyword(b, g.Visibility.String())
	}
	if g.DLLStorage != 0 {
		b = appendKeyword(b, g.DLLStorage.String())
	}
	return b
}

// appendStorageClass appends the keywords that variables and aliases have after their linkage.
func appendStorageClass(b []byte, g *module.Global) []byte {
	b = appendVisibility(b, g)
	b = appendIf(b, g.ThreadLocal != module.NotThreadLocal, " thread_local")
	if g.ThreadLocal > module.GeneralDynamic {
		b = append(append(append(b, '('), g.ThreadLocal.String()...), ')')
	}
	return appendKeyword(b, g.UnnamedAddr.String())
}

// appendStringProperty appends separator, keyword and the quoted value, unless value is empty.
func (p *printer) appendStringProperty(b []byte, separator, keyword, value string) []byte {
	if value == "" {
		return b
	}
	return p.appendQuoted(append(append(b, separator...), keyword...), value)
}

func (p *printer) appendSectionAndPartition(b []byte, separator string, g *module.Global) []byte {
	return p.appendStringProperty(p.appendStringProperty(b, separator, " section ", g.Section), separator, " partition ", g.Partition)
}

func (p *printer) appendComdatAndAlign(b []byte, separator string, g *module.Global) []byte {
	if c := g.Comdat; c != nil {
		b = append(append(b, separator...), " comdat"...)
		switch {
		case !spec.ParenthesizedComdat.In(p.syntax):
			b = p.appendName(b, " $", c.Name)
		case c.Name != g.Name():
			b = append(p.appendName(b, "($", c.Name), ')')
		}
	}
	if g.Align != 0 {
		b = decimal.Append(append(append(b, separator...), " align "...), g.Align)
	}
	return b
}

var sanitizers = [...]string{", no_sanitize_address", ", no_sanitize_hwaddress", ", sanitize_memtag", ", sanitize_address_dyninit"}

func (p *printer) appendVariable(b []byte, v *module.Variable) []byte {
	g, initializer := &v.Global, p.storage.Ref(v.Initializer())
	b = append(p.appendValue(b, store.Global.Ref(g.Value().Index())), " ="...)
	b = appendIf(b, initializer == 0 && g.Linkage == module.External, " external")
	b = appendStorageClass(appendLinkage(b, g), g)
	if g.AddrSpace() != 0 {
		b = appendParenthesized(b, " addrspace(", uint64(g.AddrSpace()))
	}
	b = appendIf(b, v.ExternallyInitialized, " externally_initialized")
	if v.Constant {
		b = append(b, " constant "...)
	} else {
		b = append(b, " global "...)
	}
	b = p.appendType(b, g.ValueType())
	if initializer != 0 {
		b = p.appendValue(append(b, ' '), initializer)
	}
	b = p.appendSectionAndPartition(b, ",", g)
	if v.CodeModel != 0 {
		b = p.appendStringProperty(b, ",", " code_model ", v.CodeModel.String())
	}
	b = appendBitKeywords(b, uint64(v.Sanitizer), sanitizers[:])
	b = p.appendAttachments(p.appendComdatAndAlign(b, ",", g), true, *p.storage.Attachments(g))
	return p.appendFunctionAttributes(b, p.attributes.lists[v.Attributes().Index()])
}

func (p *printer) appendAlias(b []byte, a *module.Alias) []byte {
	g := &a.Global
	b = append(p.appendValue(b, store.Global.Ref(g.Value().Index())), " ="...)
	switch {
	case a.IsIFunc():
		b = append(appendVisibility(appendLinkage(b, g), g), " ifunc"...)
	case !spec.LinkageBeforeAlias.In(p.syntax):
		b = appendLinkage(append(appendStorageClass(b, g), " alias"...), g)
	default:
		b = append(appendStorageClass(appendLinkage(b, g), g), " alias"...)
	}
	b = append(b, ' ')
	if spec.AliasTypes.In(p.syntax) {
		b = append(p.appendType(b, g.ValueType()), ", "...)
	}
	if target := a.Target(); target.Kind() == module.ConstExpr {
		b = p.appendValue(b, p.storage.Ref(target))
	} else {
		b = p.appendTypedValue(b, p.storage.Ref(target))
	}
	b = p.appendStringProperty(b, ",", " partition ", g.Partition)
	if a.IsIFunc() {
		b = p.appendAttachments(b, true, *p.storage.Attachments(g))
	}
	return b
}

// appendAttachments appends each attachment after a space, or after a comma and a space.
func (p *printer) appendAttachments(b []byte, hasCommas bool, list []store.Attachment) []byte {
	for _, a := range list {
		if hasCommas {
			b = append(b, ',')
		}
		if kind := int(a.Kind); kind < len(p.attachments) && p.attachments[kind].n != 0 {
			b = p.appendSnippet(b, &p.attachments[kind])
		} else {
			b = p.appendText(b, "")
			start := len(b)
			b = append(appendMetadataName(append(b, ' '), p.storage.AttachmentKinds[kind]), ' ')
			if kind < len(p.attachments) {
				p.attachments[kind] = makeSnippet(b[start:])
			}
		}
		b = p.appendMetadata(b, a.Node)
	}
	return b
}
