package ll

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A topLevelParser has what the top level collects until the end of the text.
type topLevelParser struct {
	*parser
	asm        []module.AsmFragment
	named      []module.NamedMetadata
	namedIndex map[string]int
	deferred   []deferredInitializer
	lineEnd    int // of the last initializer that might have been deferred
}

// An attributedGlobal is a global whose attributes may refer to sets that are defined later.
type attributedGlobal struct {
	global   *module.Global
	keyIndex int // in attributeLists
}

// parseTopLevel parses:
//
//	Module = { Target | TypeDefinition | Comdat | Global | Function | AttributeSet | Metadata | SummaryEntry } .
func (p *parser) parseTopLevel() {
	t := &topLevelParser{parser: p}
	for p.seek(0); p.getToken() != tokenEOF; {
		t.parseEntity()
	}
	t.parseDeferredInitializers()
	if t.asm != nil {
		p.m.SetAsmFragments(t.asm...)
	}
	for _, list := range t.named {
		p.storage.AddNamedMetadata(list)
	}
	t.resolveAttributes()
	p.checkDefinitions()
	p.checkRecursiveTypes()
}

func (p *topLevelParser) parseEntity() {
	switch p.getToken() {
	case tokenMetadataID:
		p.locateMetadata()
	case tokenGlobal:
		p.parseGlobal()
	case tokenLocal:
		p.parseTypeDefinition()
	case tokenComdat:
		p.parseComdatDefinition()
	case tokenMetadataName:
		p.parseNamedMetadata()
	case tokenSummaryID:
		p.skipSummaryEntry()
	default:
		p.parseKeywordEntity()
	}
}

func (p *topLevelParser) parseKeywordEntity() {
	switch p.text() {
	case "define", "declare":
		p.parseFunction()
	case "attributes":
		p.parseAttributeSet()
	case "source_filename":
		p.requireToken(spec.SourceNames)
		p.m.SourceName = p.parseAssignedString()
	case "target":
		p.parseTarget()
	case "module":
		p.parseModuleAsm()
	case "deplibs":
		p.next()
		p.expect('=')
		p.expect('[')
		for i := 0; p.nextInList(i, ']'); i++ {
			if library := p.parseString(); p.choice.isLiteral {
				p.m.DependentLibraries = append(p.m.DependentLibraries, p.keep(library))
			}
		}
	case "uselistorder":
		p.parseOrRetry(func(p *parser) {
			offset := p.start
			ref, indexCount := p.parseUseListOrder(p.parseConstant)
			setMapEntry(&p.useListOrders, offset, useListOrder{p.storage.Value(nil, ref), indexCount})
		})
	case "uselistorder_bb":
		p.parseBlockUseListOrder()
	default:
		p.failExpected("a global, a function, a type, metadata or another top-level entity")
	}
}

// parseModuleAsm parses "module" "asm" [ "(" label string { "," label string } ")" ] string { string }.
func (p *topLevelParser) parseModuleAsm() {
	p.next()
	p.expectWord("asm")
	var fragment module.AsmFragment
	if p.accept('(') {
		p.require(spec.AsmProperties, "properties of module assembly")
		for i := 0; p.nextInList(i, ')'); i++ {
			if p.getToken() != tokenLabel {
				p.failExpected("the name of a property")
			}
			name := p.keep(p.getName())
			p.next()
			fragment.Properties = append(fragment.Properties, module.AsmProperty{Name: name, Value: p.keep(p.parseString())})
		}
	}
	var text []byte
	for isFirst := true; isFirst || p.getToken() == tokenString; isFirst = false {
		line := p.parseString()
		text = append(text, line...)
		text = appendIf(text, line != "" && !strings.HasSuffix(line, "\n") || p.choice.isLiteral, "\n")
	}
	fragment.Text = string(text)
	p.asm = append(p.asm, fragment)
}

// parseAssignedString parses a keyword, "=" and a string.
func (p *parser) parseAssignedString() string {
	p.next()
	p.expect('=')
	return p.keep(p.parseString())
}

// parseTarget parses "target" ( "triple" | "datalayout" ) "=" string.
func (p *parser) parseTarget() {
	p.next()
	switch p.text() {
	case "triple":
		p.m.Triple = p.parseAssignedString()
	case "datalayout":
		offset := p.start
		p.m.DataLayout = p.parseAssignedString()
		p.checkDataLayout(offset)
		p.programSpace = p.m.ProgramAddrSpace()
	default:
		p.failExpected(`"triple" or "datalayout"`)
	}
}

// resolveAttributes gives the globals their attributes. An alignment among them is that of the function itself.
func (p *topLevelParser) resolveAttributes() {
	var alignments map[symbolKey]uint64 // by the number of the set
	for number, set := range p.attributeSets.all() {
		for key := *set; key != "" && !p.choice.isLiteral; key = key[entrySize:] {
			if e := decodeEntry(key); module.AttributeKind(e.kind) == module.AttrAlign {
				setMapEntry(&alignments, number, e.value)
			}
		}
	}
	for _, a := range p.attributed {
		index := p.getAttributeList(a.keyIndex)
		list := p.storage.AttributeLists()[index]
		if f := a.global.Value().Function(); f != nil {
			f.SetAttributes(list)
		} else {
			a.global.Value().Variable().SetAttributes(list)
		}
		for key := p.attributeLists.entries[a.keyIndex].key; key != "" && len(alignments) > 0; key = key[entrySize:] {
			if e := decodeEntry(key); e.form == setEntry {
				a.global.Align = cmp.Or(alignments[makeNumberKey(e.value)], a.global.Align)
			}
		}
	}
}

// checkDefinitions reports the first use of a type, a comdat or a metadata node that the text does not define.
func (p *parser) checkDefinitions() {
	first, what := math.MaxInt, ""
	note := func(offset int, kind string) {
		if offset < first {
			first, what = offset, kind
		}
	}
	for _, entry := range p.types.all() {
		if !entry.isDefined {
			note(entry.offset, "type")
		}
	}
	for _, entry := range p.comdats.all() {
		if entry.comdat.Selection == 0 {
			note(entry.offset, "comdat")
		}
	}
	for _, offset := range p.metadata.undefined {
		note(offset, "metadata node")
	}
	if what != "" {
		p.failUndefined(first, what)
	}
}

type comdatEntry struct {
	comdat *module.Comdat // its selection is 0 until it is defined
	offset int            // of its first occurrence
}

func (p *parser) internComdat(name string, offset int) *module.Comdat {
	p.require(spec.Comdats, "comdats")
	entry, isNew := p.comdats.insert(name)
	if isNew {
		entry.comdat, entry.offset = p.m.NewComdat(p.keep(name), 0), offset
	}
	return entry.comdat
}

func (p *parser) parseComdatName() *module.Comdat {
	if p.getToken() != tokenComdat {
		p.failExpected("the name of a comdat")
	}
	c := p.internComdat(p.getName(), p.start)
	p.next()
	return c
}

// parseComdatDefinition parses "$" name "=" "comdat" selection.
func (p *parser) parseComdatDefinition() {
	offset := p.start
	c := p.parseComdatName()
	if c.Selection != 0 {
		p.failRedefined(offset, "comdat")
	}
	p.expect('=')
	p.expectWord("comdat")
	c.Selection = module.SelectNoDeduplicate
	if !p.acceptWord("noduplicates") {
		c.Selection = module.ComdatSelection(p.parseKeyword(selectionKeywords, "a selection kind, such as any"))
	}
}

// skipSummaryEntry skips an entry of a summary. The encoder computes a new summary.
//
//	"^" integer "=" kind ":" ( integer | "(" … ")" ) .
func (p *parser) skipSummaryEntry() {
	p.require(spec.SummarySyntax, "summary entries")
	p.next()
	p.expect('=')
	switch {
	case p.acceptQualifier("flags"), p.acceptQualifier("blockcount"):
		p.parseUint(math.MaxUint64)
	case p.acceptQualifier("module"), p.acceptQualifier("gv"), p.acceptQualifier("typeid"), p.acceptQualifier("typeidCompatibleVTable"):
		if !p.isMark('(') {
			p.failExpectedMark('(')
		}
		start := p.start
		p.skipBracketed('(', ')')
		if entry := p.source[start : p.start+1]; strings.HasPrefix(entry, "(path:") && !strings.HasSuffix(entry, "(0, 0, 0, 0, 0))") {
			p.m.LTO.HasHash = true
		}
		p.next()
	default:
		p.failExpected("a kind of summary entry, such as gv")
	}
	p.m.LTO.Summary = module.ThinSummary
}

// chooseSummaryKind tells the kinds of summary apart as LLVM does, by the module flag "ThinLTO".
func (p *parser) chooseSummaryKind() {
	if lto := &p.m.LTO; lto.Summary != module.NoSummary {
		if isThin, ok := p.m.ModuleFlag("ThinLTO").Uint64(); ok && isThin == 0 {
			lto.Summary = module.FullSummary
		}
	}
}

// parseUseListOrder parses a directive that orders the uses of a value. The IR has no such order, so it has no effect.
//
//	"uselistorder" Type Value "," Permutation .
func (p *parser) parseUseListOrder(parseValue func(*module.Type) store.Ref) (ref store.Ref, indexCount int) {
	p.next()
	ref = parseValue(p.parseType())
	return ref, p.parsePermutation()
}

// parseBlockUseListOrder parses "uselistorder_bb" global "," local "," Permutation.
func (p *parser) parseBlockUseListOrder() {
	p.next()
	block := p.lexer
	p.parseOrRetry(func(p *parser) { p.parseAddressedBlock() })
	block.next()
	block.next()
	if block.getToken(); block.form == numericName {
		block.failExpected("a block with a name")
	}
	p.parsePermutation()
}

// parsePermutation parses "," "{" integer { "," integer } "}", and returns the number of indices.
func (p *parser) parsePermutation() int {
	p.expect(',')
	offset := p.start
	p.expect('{')
	var indices []uint64
	for i := 0; p.nextInList(i, '}'); i++ {
		indices = append(indices, p.parseUint(math.MaxUint32))
	}
	isIdentity := slices.IsSorted(indices)
	slices.Sort(indices)
	if isIdentity || indices[len(indices)-1] >= uint64(len(indices)) || len(slices.Compact(indices)) < len(indices) {
		failAt(offset, "expected a permutation of the indices from 0 that changes their order")
	}
	return len(indices)
}
