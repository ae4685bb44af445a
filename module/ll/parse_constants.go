package ll

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A cachedScalar is an entry of a direct-mapped cache of constants.
type cachedScalar struct {
	bits uint64
	typ  uint32
	ref  store.Ref
	kind module.Kind
}

func (p *parser) internScalar(kind module.Kind, t *module.Type, bits uint64) store.Ref {
	typ := uint32(t.Index())
	c := &p.scalars[(bits+uint64(typ)<<20+uint64(kind)<<40)*hashMultiplier>>56]
	if c.bits != bits || c.typ != typ || c.kind != kind {
		p.lock()
		*c = cachedScalar{bits, typ, p.storage.Constants.Scalar(uint8(kind), typ, bits), kind}
		p.unlock()
	}
	return c.ref
}

// internInt returns the integer of type t, at most 64 bits wide, that has the given low bits.
func (p *parser) internInt(t *module.Type, bits uint64) store.Ref {
	unused := uint(64-t.Bits()) & 63
	return p.internScalar(module.ConstInt, t, uint64(int64(bits)<<unused>>unused))
}

// getPlaceholder returns a constant that stands for one that is not known yet.
func (p *parser) getPlaceholder(t *module.Type) store.Ref {
	p.isIncomplete = true
	if t == nil {
		t = p.getAddressType(p.getIntType(8), 0)
	}
	return p.internScalar(module.ConstUndef, t, 0)
}

func (p *parser) failValue(t *module.Type) {
	if t == nil {
		p.failExpected("a constant expression")
	}
	p.failExpected("a value of type " + t.String())
}

// checkType fails unless the value at offset has the expected type, which may be nil for any.
func (p *parser) checkType(offset int, expected, found *module.Type) {
	if expected == found || expected == nil {
		return
	}
	if c := &p.choice; expected.IsPointer() && found.IsPointer() && !c.isFixed && c.pointers != opaquePointers &&
		p.m.Dialect().TypedPointers && !p.hasOnlyTypedPointers() {
		p.requireOpaquePointers()
	}
	failAt(offset, "expected a value of type %s, found %s of type %s", expected, p.describeAt(offset), found)
}

// hasOnlyTypedPointers reports whether the text has a typed pointer, and no ptr.
func (p *parser) hasOnlyTypedPointers() (hasTyped bool) {
	l := lexer{source: p.source}
	for l.seek(0); l.getToken() != tokenEOF; l.next() {
		if l.isWord("ptr") {
			return false
		}
		hasTyped = hasTyped || l.isMark('*')
	}
	return hasTyped
}

// parseConstant parses a constant or a global of type t.
func (p *parser) parseConstant(t *module.Type) store.Ref {
	if t.IsInt() && t.Bits() <= 64 {
		if n, ok := p.acceptShortInteger(); ok {
			return p.internInt(t, n)
		}
	}
	if p.isMark('@') {
		return p.parseGlobalReference(t)
	}
	switch p.getToken() {
	case tokenInteger:
		if !t.IsIntOrByte() || t.Bits() > 64 || p.overflows {
			return p.parseNumber(t)
		}
		ref := p.internInt(t, p.getLowBits())
		p.next()
		return ref
	case tokenFloat:
		return p.parseRepeatedLiteral(t, p.end, (*parser).parseNumber)
	case '<':
		return p.parseVectorLiteral(t, '>')
	case tokenWord:
		if p.isWord("splat") {
			return p.parseVectorLiteral(t, ')')
		}
		if ref := p.getKeywordConstant(t); ref != 0 {
			p.next()
			return ref
		}
		if text := p.text(); len(text) > 3 && text[1:3] == "0x" {
			return p.parseNumber(t)
		}
	}
	return p.parseComposite(t)
}

// parseRepeatedLiteral calls parse for a constant of type t that probably ends at offset end, unless it knows the text.
// Functions repeat a few floats and vectors many times, and parsing one costs far more than looking it up.
func (p *parser) parseRepeatedLiteral(t *module.Type, end int, parse func(*parser, *module.Type) store.Ref) store.Ref {
	const maxCount = 4096
	text := p.source[p.start:end]
	makeKey := func() []byte {
		p.data = append(binary.LittleEndian.AppendUint32(p.data[:0], uint32(t.Index())), text...)
		return p.data
	}
	if cached := p.literals.find(viewString(makeKey())); cached != nil {
		p.seek(end)
		return *cached
	}
	ref := parse(p, t)
	if len(p.literals.entries) < maxCount && p.isAfter(end) && !p.isIncomplete {
		p.literals.set(p.keepKey(makeKey()), ref)
	}
	return ref
}

// parseVectorLiteral parses a composite constant that, if it is a vector of numbers, ends with the given bracket.
func (p *parser) parseVectorLiteral(t *module.Type, closing byte) store.Ref {
	const maxLength = 512
	length := strings.IndexByte(p.source[p.start:min(p.start+maxLength, len(p.source))], closing)
	if length < 0 || !t.IsVector() || p.depth > 0 {
		return p.parseComposite(t)
	}
	return p.parseRepeatedLiteral(t, p.start+length+1, (*parser).parseComposite)
}

// getKeywordConstant returns the constant of type t that the current word is, or 0.
func (p *parser) getKeywordConstant(t *module.Type) store.Ref {
	kind, isValid := module.ConstNull, false
	switch p.text() {
	case "null":
		isValid = t.IsPointer()
	case "none":
		isValid = t.Kind() == module.TokenKind
	case "true", "false":
		if t.IsInt() && t.Bits() == 1 {
			return p.internInt(t, uint64(len("false")-len(p.text())))
		}
	case "undef":
		kind, isValid = module.ConstUndef, hasConstants(t)
	case "poison":
		p.requireToken(spec.Poison)
		kind, isValid = module.ConstPoison, hasConstants(t)
	case "zeroinitializer":
		isValid = hasConstants(t) && !p.lacksZero(t)
		if t.IsIntOrByte() || t.IsFloat() {
			p.lock()
			zero := p.m.Zero(t)
			p.unlock()
			return p.storage.Ref(zero)
		}
	default:
		return 0
	}
	if !isValid {
		p.failValue(t)
	}
	return p.internScalar(kind, t, 0)
}

func hasConstants(t *module.Type) bool { return isStorable(t) || t.Kind() == module.TokenKind }

// parseGlobalReference parses the name of a global whose address has type t, or any type if t is nil.
func (p *parser) parseGlobalReference(t *module.Type) (ref store.Ref) {
	switch global := p.globals.find(p.getKey()); {
	case global != nil:
		if global.typ != t {
			p.checkType(p.start, t, global.typ)
		}
		ref = global.ref
	case p.phase != topLevelPhase:
		p.failUndefined(p.start, "global")
	case t != nil && !t.IsPointer() && !t.IsInt():
		p.failValue(t)
	default:
		ref = p.getPlaceholder(t)
	}
	p.next()
	return ref
}

// parseTypedConstant parses a type and a constant. The caller must hold the lock.
func (p *parser) parseTypedConstant() module.Value {
	return p.storage.Value(nil, p.parseConstant(p.parseType()))
}

// parseComposite parses a constant that has operands. If t is nil, it must be one whose syntax implies its type.
func (p *parser) parseComposite(t *module.Type) store.Ref {
	p.enterNested()
	p.lock()
	offset := p.start
	var ref store.Ref
	switch isWord := p.getToken() == tokenWord; {
	case isWord && !p.isWord("c") && !p.isWord("splat"):
		v := p.parseSelfTypedConstant(t)
		if t != nil && v.Type() != t && p.isIncomplete {
			ref = p.getPlaceholder(t)
			break
		}
		p.checkType(offset, t, v.Type())
		ref = p.storage.Ref(v)
	case t == nil:
		p.failValue(t)
	case !isWord:
		ref = p.parseAggregate(t)
	case p.isWord("c"):
		ref = p.parseBytes(t)
	default:
		ref = p.storage.Ref(p.parseSplat(t))
	}
	p.unlock()
	p.depth--
	return ref
}

// enterNested counts a level of nested constants or metadata.
func (p *parser) enterNested() {
	p.depth++
	if p.depth > p.limits.ConstantDepth {
		failLimit(p.start, "ConstantDepth", p.limits.ConstantDepth)
	}
}

// parseBytes parses c"text".
func (p *parser) parseBytes(t *module.Type) store.Ref {
	p.next()
	if p.getToken() != tokenString {
		p.failExpected("a string")
	}
	p.data = appendUnescaped(p.data[:0], p.source[p.start+1:p.end-1])
	if t.Kind() != module.ArrayKind || !t.Elem().IsIntOrByte() || t.Elem().Bits() != 8 || t.Len() != uint64(len(p.data)) {
		failAt(p.start, "expected a value of type %s, found a string of type [%d x i8]", t, len(p.data))
	}
	p.next()
	return p.storage.Data(t, p.keep(viewString(p.data)))
}

// parseSplat parses "splat" "(" Type Constant ")".
func (p *parser) parseSplat(t *module.Type) module.Value {
	if !t.IsVector() {
		p.failValue(t)
	}
	p.next()
	p.expect('(')
	element := p.parseElement(t.Elem())
	p.expect(')')
	m := p.m
	isNumber := element.Kind() == module.ConstInt || element.Kind() == module.ConstFloat
	switch {
	case p.choice.isLiteral && isNumber && (element.IsZero() || !p.has(spec.SplatSyntax)) && p.has(spec.VectorScalarConstants):
		// Only a number of vector type is printed so.
		constants := &p.storage.Constants
		c := constants.Nodes[element.Index()]
		c.Type = uint32(t.Index())
		if !c.Detailed {
			return p.storage.Value(nil, constants.Scalar(c.Kind, c.Type, c.Bits))
		}
		return p.storage.Value(nil, constants.Composite(&c, new(constants.Detail(&c))))
	case !t.IsScalable():
		p.charge(t.Len())
		return m.Aggregate(t, slices.Repeat([]module.Value{element}, int(t.Len()))...)
	case element.IsZero():
		return m.Zero(t)
	case element.Kind() == module.ConstUndef:
		return m.Undef(t)
	case element.Kind() == module.ConstPoison:
		return m.Poison(t)
	}
	first := m.Expr(module.Expr{Op: module.OpInsertElement, Operands: []module.Value{m.Poison(t), element, m.Int(m.IntType(64), 0)}})
	mask := m.Zero(m.ShapedLike(t, m.IntType(32)))
	return m.Expr(module.Expr{Op: module.OpShuffleVector, Operands: []module.Value{first, m.Poison(t), mask}})
}

// parseElement parses a type, which must be t, and a constant.
func (p *parser) parseElement(t *module.Type) module.Value {
	p.expectType(t)
	return p.storage.Value(nil, p.parseConstant(t))
}

func (p *parser) expectType(expected *module.Type) {
	offset := p.start
	if t := p.parseType(); t != expected {
		failType(offset, "type "+expected.String(), t)
	}
}

// acceptTypeText skips the current type if it is written as text, which ends with a space, and reports whether it is.
func (p *parser) acceptTypeText(text string) bool {
	start := p.start
	if !strings.HasPrefix(p.source[start:], text) {
		return false
	}
	p.seek(start + len(text))
	if p.isTypeSuffix() {
		p.seek(start)
	}
	return p.start != start
}

// parseAggregate parses:
//
//	"[" Elements "]" | "<" Elements ">" | "{" Elements "}" | "<" "{" Elements "}" ">" .
func (p *parser) parseAggregate(t *module.Type) store.Ref {
	var brackets string
	switch {
	case t.Kind() == module.ArrayKind:
		brackets = "[]"
	case t.IsVector() && !t.IsScalable():
		brackets = "<>"
	case t.Kind() == module.StructKind && !t.IsOpaque() && (!t.IsPacked() || p.accept('<')):
		brackets = "{}"
	}
	if brackets == "" || !p.isMark(token(brackets[0])) {
		p.failValue(t)
	}
	p.next()
	closing, start := token(brackets[1]), len(p.elements)
	if ref := p.parseIntegerElements(t, closing); ref != 0 {
		return ref
	}
	var typeText string // of the last element of an array, with the space after it
	for i := 0; !p.isMark(closing) || uint64(i) < t.Len(); i++ {
		if p.isMark(closing) || uint64(i) == t.Len() {
			failAt(p.start, "expected %d elements for type %s, found %s after %d", t.Len(), t, p.describe(), i)
		}
		p.nextInList(i, closing)
		offset, member := p.start, t.Member(uint64(i))
		if typeText == "" || !p.acceptTypeText(typeText) {
			p.expectType(member)
			if t.Kind() == module.ArrayKind && member.IsAggregate() && p.source[p.start-1] == ' ' {
				typeText = p.source[offset:p.start]
			}
		}
		element := p.parseConstant(member)
		alloc.Push(&p.elements, element)
	}
	p.next()
	if t.IsPacked() {
		p.expect('>')
	}
	elements := p.elements[start:]
	p.elements = p.elements[:start]
	if t.Kind() == module.ArrayKind && len(elements) == 0 && !p.choice.isLiteral {
		return p.storage.Ref(p.m.Poison(t)) // LLVM reads [] so
	}
	return p.storage.Aggregate(t, elements)
}

// parseIntegerElements is the fast path for an array or a vector of integer literals, which it does not intern one by
// one. For any other aggregate it skips nothing, and returns 0.
func (p *parser) parseIntegerElements(t *module.Type, closing token) store.Ref {
	elem := t.Elem()
	if elem == nil || !elem.IsInt() || !slices.Contains([]int{8, 16, 32, 64}, elem.Bits()) || t.Len() == 0 ||
		!p.has(spec.DataConstants) || p.m.Dialect().PNaCl {
		return 0
	}
	first, size := p.lexer, elem.Bits()/8
	p.data = p.data[:0]
	for count := uint64(1); p.isMark('i') && p.parseType() == elem; count++ {
		bits, ok := p.acceptShortInteger()
		if !ok {
			if p.getToken() != tokenInteger || p.overflows {
				break
			}
			bits = p.getLowBits()
			p.next()
		}
		p.data = binary.LittleEndian.AppendUint64(p.data, bits)[:len(p.data)+size]
		if count == t.Len() && p.accept(closing) {
			return p.storage.Data(t, string(p.data))
		}
		if !p.accept(',') {
			break
		}
	}
	p.lexer = first
	return 0
}

// isSelfTypedConstant reports whether the current token starts a constant whose syntax implies its type.
func (p *parser) isSelfTypedConstant() bool {
	return p.isKeyword(opcodeKeywords) || p.isWord("blockaddress") || p.isWord("dso_local_equivalent") || p.isWord("no_cfi") || p.isWord("ptrauth")
}

func (p *parser) parseSelfTypedConstant(t *module.Type) module.Value {
	switch p.text() {
	case "blockaddress":
		return p.parseBlockAddress(t)
	case "dso_local_equivalent":
		return p.parseGlobalWrapper(t, spec.DSOLocalEquivalents, p.m.DSOLocalEquivalent)
	case "no_cfi":
		return p.parseGlobalWrapper(t, spec.NoCFI, p.m.NoCFI)
	case "ptrauth":
		return p.parsePtrAuth()
	}
	op, ok := p.findKeyword(opcodeKeywords)
	if !ok {
		p.failValue(t)
	}
	return p.parseExpression(module.Opcode(op))
}

// parseGlobalWrapper parses a keyword and a global.
func (p *parser) parseGlobalWrapper(t *module.Type, feature spec.Span, wrap func(*module.Global) module.Value) module.Value {
	p.requireToken(feature)
	p.next()
	if p.getToken() != tokenGlobal {
		p.failExpected("a global")
	}
	v := p.storage.Value(nil, p.parseGlobalReference(t))
	if v.Global() == nil {
		return v
	}
	return wrap(v.Global())
}

// parseBlockAddress parses "blockaddress" "(" global "," local ")".
func (p *parser) parseBlockAddress(t *module.Type) module.Value {
	p.next()
	p.expect('(')
	block := p.parseAddressedBlock()
	p.expect(')')
	if !block.IsValid() {
		return p.storage.Value(nil, p.getPlaceholder(t))
	}
	return p.m.BlockAddress(block)
}

// parseAddressedBlock parses a function and one of its blocks. Before the last phase it returns the zero Block.
func (p *parser) parseAddressedBlock() module.Block {
	function := p.lexer
	if !p.acceptToken(tokenGlobal) {
		p.failExpected("a function")
	}
	p.expect(',')
	block := p.lexer
	if !p.acceptToken(tokenLocal) {
		p.failExpected("a block")
	}
	if p.phase != retryPhase {
		setMapEntry(&p.addressed, function.getKey(), true)
		p.isIncomplete = true
		return module.Block{}
	}
	f := p.storage.Value(nil, p.globals.get(function.getKey()).ref).Function()
	if p.labels[f] == nil {
		p.failUndefined(function.start, "function")
	}
	index, ok := p.labels[f][block.getKey()]
	if !ok {
		p.failUndefined(block.start, "block")
	}
	return p.storage.Value(f, store.Block.Ref(index)).Block()
}

// parsePtrAuth parses a signed pointer, with the default for each optional operand that it omits.
func (p *parser) parsePtrAuth() module.Value {
	p.requireToken(spec.PtrAuth)
	p.next()
	offset := p.start
	m := p.m
	p.expect('(')
	var operands []module.Value
	for i := 0; p.nextInList(i, ')'); i++ {
		operands = append(operands, p.parseTypedConstant())
	}
	null := m.Zero(m.PointerType(nil, 0))
	defaults := []module.Value{{}, {}, m.Int(m.IntType(64), 0), null, null}
	if len(operands) == len(defaults) {
		p.require(spec.DeactivationSymbols, "the deactivation symbol of ptrauth")
	} else if !p.has(spec.DeactivationSymbols) {
		defaults = defaults[:len(defaults)-1]
	}
	if len(operands) < 2 || len(operands) > len(defaults) {
		failAt(offset, "expected 2 to %d operands of ptrauth, found %d", len(defaults), len(operands))
	}
	return m.PtrAuth(operands[0], append(operands[1:], defaults[len(operands):]...)...)
}

// parseInlineAsm parses:
//
//	"asm" { keyword } string "," string .
func (p *parser) parseInlineAsm() (asm module.InlineAsm) {
	p.next()
	for bit, keyword := range asmKeywords {
		if p.acceptWord(keyword[:len(keyword)-1]) {
			asm.Flags |= 1 << bit
		}
	}
	asm.Text = p.keep(p.parseString())
	p.expect(',')
	asm.Constraints = p.keep(p.parseString())
	return asm
}
