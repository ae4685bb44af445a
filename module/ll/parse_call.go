package ll

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A callee is what a call has before its arguments. Its type depends on theirs, so it is resolved after them.
type callee struct {
	offset int
	global symbol    // if the token is a known global
	ref    store.Ref // if it is a constant whose syntax implies its type
}

// parseCall parses what follows call, invoke or callbr:
//
//	{ flag } [ CallConv ] { Attribute } [ AddrSpace ] Type Value "(" Arguments ")" { Attribute } [ Bundles ] [ Destinations ] .
func (p *parser) parseCall(op module.Opcode, tail module.TailKind) {
	b := &p.body
	flags, callConv := p.parseFlags(op), p.parseCallConv()
	p.parseAttributes(module.ResultSlot)
	space := p.parseAddrSpace(p.programSpace)
	offset := p.start
	t := p.parseTypeOrVoid()
	c := callee{offset: p.start}
	p.skipCallee(&c)
	b.refs = append(b.refs, 0)
	start := len(p.typeStack)
	p.parseArguments(tail)
	signature := p.findSignature(offset, t, &c, p.typeStack[start:])
	if flags != 0 {
		p.checkCallFlags(offset, signature.Result())
	}
	argumentCount := len(p.popTypes(start))
	b.refs[0] = p.resolveCallee(&c, signature, space)
	p.parseAttributes(module.FunctionSlot)
	header := store.CallHeader{Signature: uint32(signature.Index()), Attributes: p.takeAttributeList(), NumArgs: uint32(argumentCount)}
	if p.isMark('[') {
		p.parseBundles()
	}
	if op != module.OpCall {
		p.expectWord("to")
		p.pushLabel()
	}
	switch op {
	case module.OpInvoke:
		p.expectWord("unwind")
		p.pushLabel()
	case module.OpCallBr:
		p.pushLabels()
	}
	n := p.addInst(op, signature.Result(), 2)
	n.Flags, n.Imm, n.Sub = flags, uint16(callConv), uint8(tail)
	b.SetCall(n, header)
}

func (p *parser) skipCallee(c *callee) {
	switch {
	case p.isMark('@'):
		c.global = p.globals.get(p.getKey())
		p.next()
	case p.isWord("asm"):
		p.parseInlineAsm()
	case p.isSelfTypedConstant():
		c.ref = p.parseComposite(nil)
	case p.getToken() == tokenLocal || p.getToken() == tokenWord || p.getToken() == tokenInteger:
		p.next()
	default:
		p.failExpected("a function to call")
	}
}

// parseArguments pushes the arguments of a call on refs, and their types on typeStack.
func (p *parser) parseArguments(tail module.TailKind) {
	isForwarding := tail == module.MustTail && p.body.function.Signature().IsVariadic()
	p.expect('(')
	for k := 0; ; k++ {
		offset := p.start
		if !p.nextInList(k, ')') {
			if isForwarding && !p.choice.isLiteral {
				failAt(offset, `expected "..." in a musttail call of a variadic function, found ")"`)
			}
			return
		}
		if isForwarding && p.acceptEllipsis() {
			return
		}
		t := p.parseParameterType()
		p.typeStack = append(p.typeStack, t)
		p.parseAttributes(module.ParamSlot(k))
		p.pushArgument(t)
	}
}

// pushArgument parses an operand of type t, which may be metadata, and pushes it on refs.
func (p *parser) pushArgument(t *module.Type) {
	if t.Kind() != module.MetadataKind {
		p.pushValue(t)
		return
	}
	r := p.parseLocalMetadata()
	p.body.refs = append(p.body.refs, r)
}

// findSignature returns the function type of a call that states type t at offset: that type, or the result type.
func (p *parser) findSignature(offset int, t *module.Type, c *callee, arguments []*module.Type) *module.Type {
	if t.IsPointer() && t.Elem() != nil && t.Elem().Kind() == module.FuncKind {
		if c.global.typ == t {
			p.require(before(spec.ExplicitTypes), "a call that states the pointer type of its callee")
		}
		if !p.has(spec.ExplicitTypes) {
			t = t.Elem()
		}
	}
	if t.Kind() != module.FuncKind {
		if s := c.global.valueType; s != nil && s.Result() == t && !s.IsVariadic() && slices.Equal(s.Params(), arguments) {
			return s
		}
		p.checkResultType(offset, t)
		return p.getFunctionType(t, arguments, false)
	}
	params := t.Params()
	if len(arguments) < len(params) || len(arguments) > len(params) && !t.IsVariadic() {
		failAt(c.offset, "expected %d arguments for type %s, found %d", len(params), t, len(arguments))
	}
	for k, argument := range arguments {
		if k < len(params) && argument != params[k] {
			failAt(c.offset, "expected argument %d to have type %s, found type %s", k+1, params[k], argument)
		}
	}
	return t
}

func (p *parser) resolveCallee(c *callee, signature *module.Type, space uint32) (ref store.Ref) {
	t := p.getAddressType(signature, space)
	if c.global.typ == t {
		return c.global.ref
	}
	after := p.lexer
	p.seek(c.offset)
	switch {
	case c.ref != 0:
		p.lock()
		if ref = c.ref; !p.isIncomplete {
			p.checkType(p.start, t, p.storage.Value(nil, ref).Type())
		}
		p.unlock()
	case p.isWord("asm"):
		asm := p.parseInlineAsm()
		asm.Signature = signature
		p.checkAsmConstraints(c.offset, asm)
		p.lock()
		ref = p.storage.Ref(p.m.InlineAsm(asm))
		p.unlock()
	case p.getToken() == tokenGlobal && c.global.ref == 0 && strings.HasPrefix(p.getKey(), "llvm."):
		ref = p.useUndeclaredIntrinsic(intrinsicUse{p.getName(), signature}, t)
	default:
		ref = p.parseValue(t)
	}
	p.lexer = after
	return ref
}

// parseBundles parses:
//
//	Bundles = "[" Bundle { "," Bundle } "]" .
//	Bundle  = string "(" [ Type Value { "," Type Value } ] ")" .
func (p *parser) parseBundles() {
	p.require(spec.OperandBundles, "operand bundles")
	p.next()
	b := &p.body
	start := len(b.refs)
	var bundles []store.Bundle
	for bundles == nil || p.nextInList(1, ']') {
		bundle := store.Bundle{Tag: p.internName(bundleTags, p.parseString()), Start: uint32(len(b.refs) - start)}
		p.expect('(')
		for ; p.nextInList(int(bundle.Count), ')'); bundle.Count++ {
			t := p.parseType()
			p.pushArgument(t)
			if t.Kind() != module.MetadataKind {
				continue
			}
			p.require(spec.BundleMetadata, "metadata in an operand bundle")
			if b.refs[len(b.refs)-1].Tag() != store.Metadata {
				bundle.AsMetadata = alloc.Extend(bundle.AsMetadata, int(bundle.Count)+1)
				bundle.AsMetadata[bundle.Count] = true
			}
		}
		bundles = append(bundles, bundle)
	}
	p.makeSide().SetBundles(len(b.Nodes), bundles)
}
