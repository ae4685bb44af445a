package ll

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A symbol is a global, as an operand.
type symbol struct {
	ref       store.Ref
	typ       *module.Type // of its address
	valueType *module.Type
}

// A globalPrefix has the keywords that precede the kind or the type of a global.
type globalPrefix struct {
	linkage     module.Linkage
	hasLinkage  bool
	dsoLocal    bool
	visibility  module.Visibility
	dllStorage  module.DLLStorage
	threadLocal module.ThreadLocalMode
	unnamedAddr module.UnnamedAddr
}

func (p *parser) parseLinkage(prefix *globalPrefix) {
	number, isLinkage := p.findKeyword(linkageKeywords)
	if isLinkage && (!p.isKeyword(storageKeywords) || p.has(spec.Linkages[number].Span)) {
		prefix.linkage, prefix.hasLinkage = module.Linkage(p.acceptKeyword(linkageKeywords)), true
	}
}

// parseGlobalPrefix parses:
//
//	[ linkage ] [ "dso_local" | "dso_preemptable" ] [ visibility ] [ storage ] [ ThreadLocal ] [ unnamed_addr ] .
func (p *parser) parseGlobalPrefix() (prefix globalPrefix) {
	offset := p.start
	p.parseLinkage(&prefix)
	if p.isWord("dso_local") || p.isWord("dso_preemptable") {
		p.requireToken(spec.DSOLocal)
		prefix.dsoLocal = p.isWord("dso_local")
		p.next()
	}
	prefix.visibility = module.Visibility(p.acceptKeyword(visibilityKeywords))
	prefix.dllStorage = module.DLLStorage(p.acceptKeyword(storageKeywords))
	if p.acceptWord("thread_local") {
		prefix.threadLocal = module.GeneralDynamic
		if p.accept('(') {
			prefix.threadLocal = module.ThreadLocalMode(p.parseKeyword(threadLocalKeywords, "a TLS model"))
			p.expect(')')
		}
	}
	prefix.unnamedAddr = module.UnnamedAddr(p.acceptKeyword(unnamedAddrKeywords))
	if prefix.linkage.IsLocal() && !p.choice.isLiteral &&
		(prefix.visibility != 0 || prefix.dllStorage == module.DLLImport || prefix.dllStorage != 0 && p.has(spec.DLLVisibilityRule)) {
		failAt(offset, "expected no visibility and no DLL storage class with the linkage %v", prefix.linkage)
	}
	if prefix.dsoLocal && prefix.dllStorage == module.DLLImport && !p.choice.isLiteral {
		failAt(offset, "expected at most one of dso_local and dllimport")
	}
	return prefix
}

// defineGlobal gives g the name that is the current token of name, its address space and its prefix.
func (p *parser) defineGlobal(g *module.Global, name *lexer, space uint32, prefix *globalPrefix) {
	key := name.getKey()
	if key == "" {
		key = makeNumberKey(p.nextGlobalID)
		p.nextGlobalID++
	} else if isNumberKey(key) {
		p.takeNumber(name.start, name.number, &p.nextGlobalID)
		p.nextGlobalID++
	} else {
		p.storage.SetGlobalName(g, p.keep(key))
	}
	if space != 0 {
		g.SetAddrSpace(space)
	}
	entry, isNew := p.globals.insert(key)
	if !isNew {
		p.failRedefined(name.start, "global")
	}
	entry.ref, entry.typ, entry.valueType = p.storage.Ref(g.Value()), g.Value().Type(), g.ValueType()
	alloc.Push(&p.globalOffsets, name.start)
	g.Linkage, g.Visibility, g.DLLStorage = prefix.linkage, prefix.visibility, prefix.dllStorage
	g.ThreadLocal, g.UnnamedAddr = prefix.threadLocal, prefix.unnamedAddr
	isImplied := g.IsImplicitlyDSOLocal()
	g.DSOLocal = prefix.dsoLocal || isImplied && spec.DSOLocal.In(p.m.Dialect().Version)
}

// takeNumber sets *next to number, which the token at offset defines. Numbers must ascend.
func (l *lexer) takeNumber(offset int, number uint64, next *uint64) {
	if number < *next {
		l.failNumber(offset, *next)
	}
	*next = number
}

func (l *lexer) failNumber(offset int, minimum uint64) {
	failAt(offset, "expected a number of at least %d, found %s", minimum, l.describeAt(offset))
}

// parseGlobal parses global "=" Prefix ( Variable | Alias ).
func (p *topLevelParser) parseGlobal() {
	p.getToken()
	name := p.lexer
	p.next()
	p.expect('=')
	prefix := p.parseGlobalPrefix()
	if p.isWord("alias") || p.isWord("ifunc") {
		p.parseAlias(&name, &prefix)
	} else {
		p.parseVariable(&name, &prefix)
	}
}

// parseVariable parses:
//
//	[ AddrSpace ] [ "externally_initialized" ] ( "global" | "constant" ) Type [ Constant ] { "," Property } { Attribute } .
func (p *topLevelParser) parseVariable(name *lexer, prefix *globalPrefix) {
	space := p.parseAddrSpace(0)
	if prefix.unnamedAddr == 0 { // its position before LLVM 3.5
		prefix.unnamedAddr = module.UnnamedAddr(p.acceptKeyword(unnamedAddrKeywords))
	}
	isExternallyInitialized, isConstant := p.acceptWord("externally_initialized"), p.acceptWord("constant")
	if !isConstant && !p.acceptWord("global") {
		p.failExpected(`"global", "constant", "alias" or "ifunc"`)
	}
	typeOffset := p.start
	t := p.parseMemberType()
	if t.Kind() == module.X86AMXKind && p.upgradesTo(spec.AMXIntrinsics) {
		failType(typeOffset, "the type of a global variable", t)
	}
	v := p.m.DeclareVariable("", t)
	v.Constant, v.ExternallyInitialized = isConstant, isExternallyInitialized
	p.defineGlobal(&v.Global, name, space, prefix)
	if l := prefix.linkage; !prefix.hasLinkage || l != module.External && l != module.ExternWeak && l != module.DLLImportLinkage {
		p.parseOrDeferInitializer(v)
	}
	for p.accept(',') {
		if !p.acceptProperty(&v.Global) && !p.acceptVariableProperty(v) {
			p.failExpected("a property of a variable, such as align or section")
		}
	}
	p.upgradeSection(v)
	p.parseAttributes(module.FunctionSlot)
	p.takeAttributes(&v.Global)
}

// upgradeSection removes the spaces from the section of Objective-C categories, as llvm-as does. LLVM's bitcode reader
// does not, and sections that are spelled differently would not be merged.
func (p *parser) upgradeSection(v *module.Variable) {
	if !strings.HasPrefix(v.Section, "__DATA, __objc_catlist") || !p.upgradesTo(spec.TrimmedCategorySections) {
		return
	}
	components := strings.Split(v.Section, ",")
	for i := range components {
		components[i] = strings.TrimSpace(components[i])
	}
	v.Section = strings.Join(components, ",")
}

// A deferredInitializer is the range of offsets of a variable's initializer, up to the next token.
type deferredInitializer struct {
	variable   *module.Variable
	start, end int
}

// parseOrDeferInitializer skips an aggregate that refers to globals, until the end of the top level. Those often follow
// it, and it would then be parsed twice.
func (p *topLevelParser) parseOrDeferInitializer(v *module.Variable) {
	const closerDistance = ']' - '[' // and of the other two pairs
	start := p.start
	if p.assumesLayout && start > p.lineEnd && (p.isMark('[') || p.isMark('{') || p.isMark('<')) {
		p.lineEnd = findLineEnd(p.source, start)
		line := p.source[start:p.lineEnd]
		if end := strings.LastIndexAny(line, `]}>"`); end > 0 && line[end] == line[0]+closerDistance && strings.IndexByte(line, '@') >= 0 {
			p.seek(start + end + 1)
			p.deferred = append(p.deferred, deferredInitializer{v, start, p.start})
			return
		}
	}
	p.parseInitializer(v)
}

func (p *parser) parseInitializer(v *module.Variable) {
	offset := p.start
	p.isIncomplete = false
	v.SetInitializer(p.storage.Value(nil, p.parseConstant(v.ValueType())))
	if p.isIncomplete && p.phase != retryPhase {
		p.addRetry(offset, func(p *parser) { p.parseInitializer(v) })
	}
}

func (p *topLevelParser) parseDeferredInitializers() {
	for _, d := range p.deferred {
		p.seek(d.start)
		p.parseInitializer(d.variable)
		if p.start != d.end {
			failAt(d.start, "expected the initializer to end at the last bracket of its line")
		}
	}
}

func (p *topLevelParser) takeAttributes(g *module.Global) {
	if len(p.attributeKey) > 0 {
		alloc.Push(&p.attributed, attributedGlobal{g, p.internAttributeKey()})
	}
}

// acceptProperty parses a property that variables and functions have, and reports whether the current token starts one.
func (p *parser) acceptProperty(g *module.Global) bool {
	switch offset := p.start; {
	case p.acceptWord("align"):
		g.Align = p.parseAlignValue()
	case p.acceptWord("section"):
		g.Section = p.keep(p.parseString())
	case p.acceptWord("comdat"):
		switch {
		case p.accept('('):
			g.Comdat = p.parseComdatName()
			p.expect(')')
		case p.getToken() == tokenComdat && p.peek() != '=':
			p.require(before(spec.ParenthesizedComdat), "a comdat without parentheses")
			g.Comdat = p.parseComdatName()
		case g.Name() == "" && !p.choice.isLiteral:
			failAt(offset, "expected the name of a comdat, since the global has none")
		default:
			g.Comdat = p.internComdat(g.Name(), offset)
		}
	default:
		return p.acceptPartition(g)
	}
	return true
}

func (p *parser) acceptPartition(g *module.Global) bool {
	if !p.isWord("partition") {
		return false
	}
	p.requireToken(spec.Partitions)
	p.next()
	g.Partition = p.keep(p.parseString())
	return true
}

func (p *parser) acceptVariableProperty(v *module.Variable) bool {
	if p.isMetadataName() {
		p.require(spec.VariableAttachments, "attachments on a variable")
		p.parseGlobalAttachment(&v.Global)
		return true
	}
	if p.acceptWord("code_model") {
		offset := p.start
		name := p.parseString()
		model := slices.IndexFunc(spec.CodeModels, func(row spec.Row) bool { return row.Keyword == name })
		if model <= 0 {
			failAt(offset, "expected a code model, found %s", quoteExcerpt(name))
		}
		p.require(spec.CodeModels[model].Span, "code_model")
		v.CodeModel = module.CodeModel(model)
		return true
	}
	for bit, keyword := range sanitizers {
		if p.isWord(strings.TrimPrefix(keyword, ", ")) {
			p.requireToken(spec.VariableSanitizers)
			p.next()
			v.Sanitizer |= 1 << bit
			return true
		}
	}
	return false
}

// parseGlobalAttachment parses a kind and a node.
func (p *parser) parseGlobalAttachment(g *module.Global) {
	kind, list := p.parseAttachmentKind(), p.storage.Attachments(g)
	index := len(*list)
	*list = append(*list, store.Attachment{Kind: kind})
	p.parseOrRetry(func(p *parser) { (*list)[index].Node = p.parseNodeReference() })
}

// parseAlias parses:
//
//	( "alias" | "ifunc" ) Type "," ( Type Constant | Expression ) { "," Property } .
func (p *parser) parseAlias(name *lexer, prefix *globalPrefix) {
	newAlias := p.m.NewAlias
	if p.isWord("ifunc") {
		p.requireToken(spec.IFuncs)
		newAlias = p.m.NewIFunc
	}
	p.next()
	if p.isKeyword(linkageKeywords) {
		p.require(before(spec.LinkageBeforeAlias), "a linkage after alias")
		p.parseLinkage(prefix)
	}
	var valueType *module.Type
	if start := p.lexer; !p.isSelfTypedConstant() {
		valueType = p.parseType()
		if !p.accept(',') {
			p.lexer, valueType = start, nil
		}
	}
	if valueType == nil {
		p.require(before(spec.AliasTypes), "an alias without its value type")
	}
	offset := p.start
	p.isIncomplete = false
	target := p.parseAliasee()
	if !target.Type().IsPointer() || valueType == nil && target.Type().Elem() == nil {
		failType(offset, "a pointer", target.Type())
	}
	a := newAlias("", cmp.Or(valueType, target.Type().Elem()), target)
	if p.isIncomplete {
		p.addRetry(offset, func(p *parser) { a.SetTarget(p.parseAliasee()) })
	}
	p.defineGlobal(&a.Global, name, 0, prefix)
	for p.accept(',') {
		if a.IsIFunc() && p.isMetadataName() {
			p.parseGlobalAttachment(&a.Global)
		} else if !p.acceptPartition(&a.Global) {
			p.failExpected(`"partition"`)
		}
	}
}

func (p *parser) parseAliasee() module.Value {
	if p.isSelfTypedConstant() {
		return p.storage.Value(nil, p.parseComposite(nil))
	}
	return p.parseTypedConstant()
}

// parseCallConv parses an optional calling convention: a keyword, or "cc" and a number.
func (p *parser) parseCallConv() module.CallConv {
	if !p.mayBeKeyword(callConvKeywords) {
		return module.CCall
	}
	switch word := p.text(); {
	case p.token != tokenWord:
	case word == "riscv_vls_cc":
		start := p.lexer
		p.next()
		length := uint64(128)
		if p.isMark('(') {
			length = p.parseParenthesizedUint(math.MaxUint32)
		}
		number := p.keywords.find(word + "(" + strconv.FormatUint(length, 10) + ")").numbers[callConvKeywords]
		if number == 0 {
			failAt(start.start, "expected a vector length that is a power of two from 32 to 65536, found %d", length)
		}
		p.require(spec.CallConvs[number-1].Span, word)
		return module.CallConv(number - 1)
	case word == "x86_64_win64cc": // its name before LLVM 5
		p.next()
		return module.CallConv(p.keywords.find("win64cc").numbers[callConvKeywords] - 1)
	case word == "cc" || len(word) > 2 && word[:2] == "cc" && isDigit(word[2]):
		p.seek(p.start + 2)
		return module.CallConv(p.parseUint(1<<10 - 1))
	}
	return module.CallConv(p.acceptKeyword(callConvKeywords))
}

// A definition is a function whose body has been located.
type definition struct {
	function      *module.Function
	key           symbolKey
	start, end    int // the offsets of its braces
	firstArgument int // index in argumentOffsets
}

// parseFunction parses:
//
//	Function = "declare" { Attachment } Header | "define" Header { Attachment } Body .
//	Header   = Prefix [ CallConv ] { Attribute } Type global "(" Parameters ")" [ unnamed_addr ] [ AddrSpace ] { Property } .
func (p *topLevelParser) parseFunction() {
	isDefinition := p.isWord("define")
	p.next()
	attachments := p.lexer
	for !isDefinition && p.isMetadataName() {
		p.next()
		p.parseNodeReference()
	}
	prefix := p.parseGlobalPrefix()
	callConv := p.parseCallConv()
	p.parseAttributes(module.ResultSlot)
	offset := p.start
	result := p.parseTypeOrVoid()
	p.checkResultType(offset, result)
	if p.getToken() != tokenGlobal {
		p.failExpected("the name of a function")
	}
	name, firstArgument := p.lexer, len(p.argumentOffsets)
	p.next()
	f := p.m.NewFunction("", p.parseSignature(result))
	f.CallConv, prefix.unnamedAddr = callConv, module.UnnamedAddr(p.acceptKeyword(unnamedAddrKeywords))
	p.defineGlobal(&f.Global, &name, p.parseAddrSpace(p.programSpace), &prefix)
	if f.IsIntrinsic() {
		p.requireIntrinsic(name.start, intrinsicUse{f.Name(), f.Signature()})
	}
	p.parseFunctionProperties(f)
	if isDefinition {
		for p.isMetadataName() {
			p.parseGlobalAttachment(&f.Global)
		}
		p.locateBody(definition{function: f, key: name.getKey(), firstArgument: firstArgument})
		return
	}
	p.argumentOffsets = p.argumentOffsets[:firstArgument]
	attachments, p.lexer = p.lexer, attachments
	for p.isMetadataName() {
		p.parseGlobalAttachment(&f.Global)
	}
	p.lexer = attachments
}

// parseSignature parses the parameters in the header of a function, and appends to argumentOffsets.
func (p *parser) parseSignature(result *module.Type) *module.Type {
	p.expect('(')
	start, isVariadic := len(p.typeStack), false
	for k := 0; p.nextInList(k, ')'); k++ {
		isVariadic = p.acceptEllipsis()
		if isVariadic {
			break
		}
		param := p.parseParameterType()
		p.typeStack = append(p.typeStack, param)
		p.parseAttributes(module.ParamSlot(k))
		offset := p.start
		if !p.isMark('%') {
			offset = 0
		} else if _, ok := p.acceptShortID(); !ok {
			p.next()
		}
		alloc.Push(&p.argumentOffsets, int32(offset))
	}
	return p.getFunctionType(result, p.popTypes(start), isVariadic)
}

func (p *topLevelParser) parseFunctionProperties(f *module.Function) {
	for p.acceptProperty(&f.Global) || p.acceptAttribute(module.FunctionSlot) {
	}
	p.takeAttributes(&f.Global)
	for p.isMark('g') || p.isMark('p') {
		var set func(*module.Function, module.Value)
		switch p.text() {
		case "gc":
			p.next()
			f.GC = p.keep(p.parseString())
			continue
		case "prefalign":
			p.requireToken(spec.PreferredAlignments)
			p.next()
			f.PreferredAlign = p.parseAlignValue()
			continue
		case "prefix":
			set = (*module.Function).SetPrefix
		case "prologue":
			set = (*module.Function).SetPrologue
		case "personality":
			p.requireToken(spec.FunctionPersonalities)
			set = (*module.Function).SetPersonality
		default:
			return
		}
		p.next()
		p.parseOrRetry(func(p *parser) { set(f, p.parseTypedConstant()) })
	}
}

// locateBody skips the body of a function, and adds it to definitions.
func (p *parser) locateBody(d definition) {
	if !p.isMark('{') {
		p.failExpected(`"{" and the body of the function`)
	}
	d.start, d.end = p.start, len(p.source)
	alloc.Push(&p.definitions, d) // so that an error in the body precedes the one for its missing end
	if p.assumesLayout {
		p.seek(findBodyEnd(p.source, p.start+1))
	} else {
		p.skipBracketed('{', '}')
	}
	p.definitions[len(p.definitions)-1].end = p.start
	p.expect('}')
}

// findBodyEnd returns the offset of the first "}" from offset i on that starts a line, or the length of s.
func findBodyEnd(s string, i int) int {
	for {
		n := strings.IndexByte(s[i:], '}')
		if n < 0 {
			return len(s)
		}
		i += n + 1
		if s[i-2] == '\n' {
			return i - 1
		}
	}
}
