package ll

import (
	"math"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/datalayout"
)

// A typeEntry is a type that has a name or a number.
type typeEntry struct {
	typ       *module.Type
	offset    int // of its first occurrence
	isDefined bool
}

// A typeCache holds the types that one parser has used. Its arrays of entries are direct-mapped.
type typeCache struct {
	basic   [module.IntKind]*module.Type
	ints    [129]*module.Type
	pointer *module.Type // ptr
	words   [128]wordType
	phrases [256]phraseType
	derived [128]cachedDerivedType
}

// A wordType is a type that is one short word, such as i32. Its text includes the byte after the word.
type wordType struct {
	text uint64
	typ  *module.Type
}

// A phraseType is a short type that ends with a bracket, such as <4 x float> or ptr addrspace(1).
type phraseType struct {
	text shortText
	typ  *module.Type
}

type cachedDerivedType struct {
	key derivedType
	typ *module.Type
}

// A derivedType is the key of an array, a vector or a pointer type.
type derivedType struct {
	elem *module.Type
	n    uint64
	kind derivedKind
}

type derivedKind uint64

const (
	arrayOf derivedKind = iota
	vectorOf
	scalableVectorOf
	pointerTo
)

func (p *parser) getBasicType(kind module.TypeKind) *module.Type {
	if p.typeCache.basic[kind] == nil {
		p.lock()
		p.typeCache.basic[kind] = p.m.BasicType(kind)
		p.unlock()
	}
	return p.typeCache.basic[kind]
}

func (p *parser) getIntType(width int) *module.Type {
	ints := p.typeCache.ints[:]
	if width < len(ints) && ints[width] != nil {
		return ints[width]
	}
	p.lock()
	t := p.m.IntType(width)
	p.unlock()
	if width < len(ints) {
		ints[width] = t
	}
	return t
}

func (p *parser) getDerivedType(key derivedType) *module.Type {
	hash := key.n<<2 | uint64(key.kind)
	if key.elem != nil {
		hash += uint64(key.elem.Index()) << 32
	}
	cached := &p.typeCache.derived[hash*hashMultiplier>>57]
	if cached.key == key && cached.typ != nil {
		return cached.typ
	}
	var t *module.Type
	p.lock()
	switch key.kind {
	case arrayOf:
		t = p.m.ArrayType(key.elem, key.n)
	case vectorOf:
		t = p.m.VectorType(key.elem, uint32(key.n))
	case scalableVectorOf:
		t = p.m.ScalableVectorType(key.elem, uint32(key.n))
	case pointerTo:
		t = p.m.PointerType(key.elem, uint32(key.n))
	}
	p.unlock()
	p.checkTypeDepth(t.Depth())
	*cached = cachedDerivedType{key, t}
	return t
}

func (p *parser) checkTypeDepth(depth int) {
	if depth > p.limits.TypeDepth {
		failLimit(p.start, "TypeDepth", p.limits.TypeDepth)
	}
}

// getAddressType returns the type of the address of an elem, as [module.Module.AddressType] does.
func (p *parser) getAddressType(elem *module.Type, space uint32) *module.Type {
	switch d := p.m.Dialect(); {
	case d.PNaCl:
		return p.getIntType(32)
	case d.TypedPointers:
		return p.getDerivedType(derivedType{elem, uint64(space), pointerTo})
	case space == 0 && p.typeCache.pointer != nil:
		return p.typeCache.pointer
	}
	return p.getDerivedType(derivedType{nil, uint64(space), pointerTo})
}

// getShapedType returns elem, or a vector of it with the lanes of shape, as [module.Module.ShapedLike] does.
func (p *parser) getShapedType(shape, elem *module.Type) *module.Type {
	switch {
	case !shape.IsVector():
		return elem
	case shape.IsScalable():
		return p.getDerivedType(derivedType{elem, shape.Len(), scalableVectorOf})
	}
	return p.getDerivedType(derivedType{elem, shape.Len(), vectorOf})
}

// parseType parses any type but void. It finds the commonest types by their bytes.
func (p *parser) parseType() *module.Type {
	start, mask := p.start, matchBelow(p.window, '0')
	text := p.window & (mask ^ (mask - 1))
	cached := &p.typeCache.words[text*hashMultiplier>>57]
	if cached.text != text || cached.typ == nil {
		return p.parseUncachedType(cached, text, findMatch(mask))
	}
	if end := start + findMatch(mask); !p.tryAdvance(end) {
		p.skipTrivia(end)
	}
	if byteClasses[byte(p.window)]&suffixByte == 0 || !p.isTypeSuffix() {
		return cached.typ
	}
	if cached.typ != p.typeCache.pointer {
		return p.parseTypeSuffixes(cached.typ)
	}
	p.seek(start)
	return p.parsePhraseType(')')
}

// isTypeSuffix reports whether the current token continues a type.
func (l *lexer) isTypeSuffix() bool { return l.isMark('*') || l.isMark('(') || l.isWord("addrspace") }

// parseUncachedType parses a type that cached does not hold. If it is a word of the given text and length, cached gets it.
func (p *parser) parseUncachedType(cached *wordType, text uint64, length int) *module.Type {
	switch byte(p.window) {
	case '<':
		return p.parsePhraseType('>')
	case '[':
		return p.parsePhraseType(']')
	}
	start := p.start
	t := p.parseBaseType()
	if length < windowSize && p.isAfter(start+length) && !t.IsVoid() && byteClasses[byte(text)]&letterByte != 0 &&
		byteClasses[byte(text>>(8*length))]&labelByte == 0 {
		*cached = wordType{text, t}
	}
	return p.finishValueType(start, t)
}

// isAfter reports whether at most a space or a newline lies between offset and the current token.
func (l *lexer) isAfter(offset int) bool {
	return l.start == offset || l.start == offset+1 && (l.source[offset] == ' ' || l.source[offset] == '\n')
}

// parsePhraseType parses a type whose base may end with the first of the given closing bracket.
func (p *parser) parsePhraseType(closing byte) *module.Type {
	start := p.start
	if start+2*windowSize > len(p.source) {
		return p.finishValueType(start, p.parseBaseType())
	}
	text, length := shortText{low: p.window}, 0
	mask := matchByte(text.low, closing)
	if mask != 0 {
		text.low &= mask ^ (mask - 1)
	} else {
		text.high, length = loadWindow(p.source, start+windowSize), windowSize
		mask = matchByte(text.high, closing)
		text.high &= mask ^ (mask - 1)
	}
	end, cached := start+length+findMatch(mask)+1, &p.typeCache.phrases[text.hash()>>56]
	t := cached.typ
	if cached.text != text {
		t = p.parseBaseType()
		if mask != 0 && p.isAfter(end) {
			*cached = phraseType{text, t}
		}
	} else if !p.tryAdvance(end) {
		p.skipTrivia(end)
	}
	if byteClasses[byte(p.window)]&suffixByte == 0 {
		return t
	}
	if t.IsPointer() && p.isMark('*') {
		p.failPointerSuffix()
	}
	return p.parseTypeSuffixes(t)
}

// finishValueType parses the suffixes of the type at offset, whose base is t.
func (p *parser) finishValueType(offset int, t *module.Type) *module.Type {
	t = p.parseTypeSuffixes(t)
	if t.IsVoid() {
		failAt(offset, `expected the type of a value, found "void"`)
	}
	return t
}

// parseTypeOrVoid parses:
//
//	Type = BaseType { [ AddrSpace ] "*" | "(" Parameters ")" } .
func (p *parser) parseTypeOrVoid() *module.Type {
	if p.acceptWord("void") {
		return p.parseTypeSuffixes(p.getBasicType(module.VoidKind))
	}
	return p.parseType()
}

func (p *parser) parseTypeSuffixes(t *module.Type) *module.Type {
	for {
		switch {
		case p.isMark('*') || p.isWord("addrspace"):
			t = p.parsePointerSuffix(t)
		case p.isMark('('):
			t = p.parseFunctionSuffix(t)
		default:
			return t
		}
	}
}

func (p *parser) parseBaseType() *module.Type {
	switch p.getToken() {
	case tokenWord:
		word := p.text()
		if word == "ptr" {
			return p.parseOpaquePointer()
		}
		if len(word) > 1 && (word[0] == 'i' || word[0] == 'b') && isDigit(word[1]) && p.scanDigits(p.start+1) == p.end {
			if p.number == 0 || p.overflows || p.number > uint64(p.limits.IntegerWidth) {
				p.failIntegerWidth()
			}
			if word[0] == 'b' {
				return p.parseByteType()
			}
			t := p.getIntType(int(p.number))
			p.next()
			return t
		}
		return p.parseKeywordType()
	case tokenLocal:
		entry := p.types.find(p.getKey())
		if entry == nil {
			entry = p.addTypeEntry()
		}
		p.next()
		return entry.typ
	case '[', '<', '{':
		p.depth++
		p.checkTypeDepth(p.depth)
		t := p.parseBracketedType()
		p.depth--
		return t
	}
	p.failExpected("a type")
	return nil
}

func (p *parser) parseByteType() *module.Type {
	p.requireToken(spec.TypeKinds[module.ByteKind].Span)
	p.lock()
	t := p.m.ByteType(int(p.number))
	p.unlock()
	p.next()
	return t
}

func (p *parser) failIntegerWidth() {
	if p.number == 0 && !p.overflows {
		p.failExpected("an integer type of at least 1 bit")
	}
	failLimit(p.start, "IntegerWidth", p.limits.IntegerWidth)
}

func (p *parser) parseOpaquePointer() *module.Type {
	if p.typeCache.pointer == nil {
		if p.m.Dialect().TypedPointers {
			p.requireOpaquePointers()
		}
		p.typeCache.pointer = p.getDerivedType(derivedType{kind: pointerTo})
		p.hasOpaquePointer.Store(true)
	}
	p.next()
	t := p.typeCache.pointer
	if p.isWord("addrspace") {
		t = p.getDerivedType(derivedType{nil, uint64(p.parseAddrSpace(0)), pointerTo})
	}
	if p.isMark('*') {
		p.failPointerSuffix()
	}
	return t
}

func (p *parser) failPointerSuffix() {
	failAt(p.start, `expected no "*" after ptr, which is already a pointer`)
}

func (p *parser) parseKeywordType() *module.Type {
	if p.isWord("target") {
		return p.parseTargetType()
	}
	number, ok := p.findKeyword(typeKeywords)
	if !ok {
		p.failExpected("a type")
	}
	kind := module.TypeKind(number)
	p.requireToken(spec.TypeKinds[kind].Span)
	p.next()
	return p.getBasicType(kind)
}

// addTypeEntry creates the structure that the current identifier refers to.
func (p *parser) addTypeEntry() *typeEntry {
	if p.phase != topLevelPhase {
		p.failUndefined(p.start, "type")
	}
	key := p.getKey()
	entry, _ := p.types.insert(key)
	entry.typ, entry.offset = p.m.NewStructType(""), p.start
	if !isNumberKey(key) {
		p.storage.SetStructName(entry.typ, p.keep(key))
	}
	return entry
}

func (p *parser) failUndefined(offset int, what string) {
	failAt(offset, "expected a defined %s, found %s", what, p.describeAt(offset))
}

func (p *parser) failRedefined(offset int, what string) {
	failAt(offset, "expected a new name, found a second definition of the %s %s", what, p.describeAt(offset))
}

// parseTypeDefinition parses:
//
//	TypeDefinition = local "=" "type" ( "opaque" | Type ) .
func (p *parser) parseTypeDefinition() {
	entry := p.types.find(p.getKey())
	name := p.lexer
	if entry != nil && entry.isDefined {
		p.failRedefined(name.start, "type")
	}
	p.next()
	p.expect('=')
	p.expectWord("type")
	isPacked := p.isMark('<') && p.peek() == '{'
	if !isPacked && !p.isMark('{') && !p.isWord("opaque") {
		t := p.parseType()
		if p.types.find(name.getKey()) != nil {
			failType(name.start, "a structure, since this type is used before its definition", t)
		}
		p.types.set(name.getKey(), typeEntry{t, name.start, true})
		return
	}
	if entry == nil {
		name, p.lexer = p.lexer, name
		entry = p.addTypeEntry()
		p.lexer = name
	}
	entry.isDefined = true
	if t := entry.typ; !p.acceptWord("opaque") {
		p.m.DefineStruct(t, isPacked, p.parseFields()...)
	}
}

// parseFields parses the fields of a structure, which are valid until the next type is parsed:
//
//	Fields = "{" [ Type { "," Type } ] "}" | "<" Fields ">" .
func (p *parser) parseFields() []*module.Type {
	isPacked, start := p.accept('<'), len(p.typeStack)
	p.expect('{')
	for i := 0; p.nextInList(i, '}'); i++ {
		field := p.parseMemberType()
		p.typeStack = append(p.typeStack, field)
	}
	if isPacked {
		p.expect('>')
	}
	return p.popTypes(start)
}

func (p *parser) popTypes(start int) []*module.Type {
	types := p.typeStack[start:]
	p.typeStack = p.typeStack[:start]
	return types
}

// isStorable reports whether memory can hold a value of type t, if it has a size.
func isStorable(t *module.Type) bool {
	switch t.Kind() {
	case module.VoidKind, module.LabelKind, module.MetadataKind, module.FuncKind, module.TokenKind:
		return false
	}
	return true
}

func (p *parser) parseMemberType() *module.Type {
	offset := p.start
	t := p.parseType()
	if !isStorable(t) {
		failType(offset, "the type of an element", t)
	}
	return t
}

// parseBracketedType parses:
//
//	"[" integer "x" Type "]" | "<" [ "vscale" "x" ] integer "x" Type ">" | Fields .
func (p *parser) parseBracketedType() *module.Type {
	if p.isMark('{') || p.isMark('<') && p.peek() == '{' {
		newType := p.m.StructType
		if p.isMark('<') {
			newType = p.m.PackedStructType
		}
		fields := p.parseFields()
		p.lock()
		t := newType(fields...)
		p.unlock()
		p.checkTypeDepth(t.Depth())
		return t
	}
	key, closing, maximum := derivedType{kind: arrayOf}, token(']'), uint64(math.MaxUint64)
	if p.isMark('<') {
		key.kind, closing, maximum = vectorOf, '>', math.MaxUint32
	}
	p.next()
	if key.kind == vectorOf && p.isWord("vscale") {
		p.requireToken(spec.ScalableVectors)
		p.next()
		p.expectWord("x")
		key.kind = scalableVectorOf
	}
	offset := p.start
	key.n = p.parseUint(maximum)
	p.expectWord("x")
	elemOffset := p.start
	key.elem = p.parseMemberType()
	p.checkElementType(elemOffset, key)
	if key.kind != arrayOf && (key.n == 0 || key.elem.IsAggregate() || key.elem.IsVector()) {
		failAt(offset, "expected a vector of at least 1 scalar, found %d of type %s", key.n, key.elem)
	}
	p.expect(closing)
	return p.getDerivedType(key)
}

// parseAddrSpace parses an optional address space, and returns defaultSpace if there is none:
//
//	AddrSpace = "addrspace" "(" ( integer | string ) ")" .
func (p *parser) parseAddrSpace(defaultSpace uint32) (space uint32) {
	if !p.acceptWord("addrspace") {
		return defaultSpace
	}
	p.expect('(')
	switch text := p.text(); {
	case text == `"A"` || text == `"G"` || text == `"P"`:
		space = datalayout.FindAddrSpace(p.m.DataLayout, p.parseString())
	case p.getToken() == tokenString:
		var ok bool
		space, ok = datalayout.FindNamedAddrSpace(p.m.DataLayout, unescape(text[1:len(text)-1]))
		if !ok {
			p.failExpected(`"A", "G", "P" or an address space that the data layout names`)
		}
		p.next()
	default:
		space = uint32(p.parseUint(1<<24 - 1))
	}
	p.expect(')')
	return space
}

func (p *parser) parsePointerSuffix(elem *module.Type) *module.Type {
	if !isStorable(elem) && elem.Kind() != module.FuncKind {
		failType(p.start, "a type that a pointer can point to", elem)
	}
	space := p.parseAddrSpace(0)
	if !p.m.Dialect().TypedPointers {
		p.preferTypedPointers()
	}
	p.expect('*')
	return p.getAddressType(elem, space)
}

// parseFunctionSuffix parses the parameters of a function type:
//
//	Parameters = [ Type { "," Type } [ "," "..." ] | "..." ] .
func (p *parser) parseFunctionSuffix(result *module.Type) *module.Type {
	p.checkResultType(p.start, result)
	p.depth++
	p.checkTypeDepth(p.depth)
	p.next()
	start, isVariadic := len(p.typeStack), false
	for i := 0; !isVariadic && p.nextInList(i, ')'); i++ {
		isVariadic = p.acceptEllipsis()
		if !isVariadic {
			param := p.parseParameterType()
			p.typeStack = append(p.typeStack, param)
		}
	}
	p.depth--
	return p.getFunctionType(result, p.popTypes(start), isVariadic)
}

// acceptEllipsis skips "..." and the ")" that must follow, and reports whether the current token is the former.
func (p *parser) acceptEllipsis() bool {
	if !p.acceptToken(tokenEllipsis) {
		return false
	}
	p.expect(')')
	return true
}

func (p *parser) parseParameterType() *module.Type {
	offset := p.start
	t := p.parseType()
	if t.Kind() == module.FuncKind {
		failType(offset, "the type of a parameter", t)
	}
	return t
}

func (p *parser) checkResultType(offset int, t *module.Type) {
	if kind := t.Kind(); kind == module.FuncKind || kind == module.LabelKind || kind == module.MetadataKind {
		failType(offset, "the type of a result", t)
	}
}

func (p *parser) getFunctionType(result *module.Type, params []*module.Type, isVariadic bool) (t *module.Type) {
	p.lock()
	if isVariadic {
		t = p.m.VariadicFuncType(result, params...)
	} else {
		t = p.m.FuncType(result, params...)
	}
	p.unlock()
	p.checkTypeDepth(t.Depth())
	return t
}

// parseTargetType parses:
//
//	"target" "(" string { "," Type } { "," integer } ")" .
func (p *parser) parseTargetType() *module.Type {
	p.require(spec.TypeKinds[module.TargetKind].Span, "target extension types")
	p.depth++
	p.checkTypeDepth(p.depth)
	p.next()
	p.expect('(')
	offset := p.start
	name, start := p.parseString(), len(p.typeStack)
	var ints []uint64
	for p.nextInList(1, ')') {
		if p.getToken() == tokenInteger || ints != nil {
			ints = append(ints, p.parseUint(math.MaxUint32))
		} else {
			param := p.parseTypeOrVoid()
			p.typeStack = append(p.typeStack, param)
		}
	}
	p.depth--
	p.checkTargetParameters(offset, name, len(p.typeStack)-start, len(ints))
	p.lock()
	t := p.m.TargetType(name, p.popTypes(start), ints)
	p.unlock()
	return t
}
