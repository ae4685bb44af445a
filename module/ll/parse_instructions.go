package ll

import (
	"encoding/binary"
	"math/bits"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// pushValue parses an operand of type t, and pushes it on refs.
func (p *parser) pushValue(t *module.Type) {
	r := p.parseValue(t)
	p.body.refs = append(p.body.refs, r)
}

// pushTypedValue parses a type and an operand, pushes the operand on refs, and returns the type.
func (p *parser) pushTypedValue() *module.Type {
	t := p.parseType()
	p.pushValue(t)
	return t
}

// pushLabel parses "label" and a block, and pushes it on refs.
func (p *parser) pushLabel() {
	p.expectWord("label")
	p.pushValue(p.getBasicType(module.LabelKind))
}

// pushLabels parses "[" [ Label { "," Label } ] "]".
func (p *parser) pushLabels() {
	p.expect('[')
	for i := 0; p.nextInList(i, ']'); i++ {
		p.pushLabel()
	}
}

// acceptOperandComma skips a comma, and reports whether an operand follows it. If an attachment does, it sets hasComma.
func (p *parser) acceptOperandComma(hasComma *bool) bool {
	if *hasComma || !p.accept(',') {
		return false
	}
	*hasComma = p.isMetadataName()
	return !*hasComma
}

// parseInstruction appends one instruction, and reports whether it has skipped the comma before its attachments.
func (p *parser) parseInstruction() (hasComma bool) {
	number := p.getKeyword()[opcodeKeywords]
	if number == 0 {
		tail := p.parseKeyword(tailKeywords, "an instruction")
		p.expectWord("call")
		p.parseCall(module.OpCall, module.TailKind(tail))
		return false
	}
	op := module.Opcode(number - 1)
	p.requireToken(spec.Opcodes[op].Span)
	p.next()
	switch op {
	case module.OpCall, module.OpInvoke, module.OpCallBr:
		p.parseCall(op, module.PlainCall)
	case module.OpLoad, module.OpStore:
		return p.parseLoadOrStore(op)
	case module.OpGetElementPtr:
		return p.parseGetElementPtr()
	case module.OpAlloca:
		return p.parseAlloca()
	case module.OpPhi:
		return p.parsePhi()
	case module.OpFence, module.OpCmpXchg, module.OpAtomicRMW:
		return p.parseAtomic(op)
	case module.OpExtractValue, module.OpInsertValue:
		p.parseAggregateInst(op)
	case module.OpLandingPad:
		p.parseLandingPad()
	case module.OpCatchSwitch, module.OpCatchPad, module.OpCleanupPad, module.OpCatchRet, module.OpCleanupRet:
		p.parseFunclet(op)
	case module.OpVAArg:
		p.pushTypedValue()
		p.expect(',')
		p.addInst(op, p.parseType(), 3)
	default:
		if op.IsTerminator() {
			p.parseBranch(op)
		} else {
			p.parseOperation(op)
		}
	}
	return false
}

// parseOperation parses an instruction that computes a value from a fixed number of operands:
//
//	{ flag } [ predicate ] Type Value { "," [ Type ] Value } [ "to" Type ] .
func (p *parser) parseOperation(op module.Opcode) {
	flags := p.parseFlags(op)
	isComparison := op == module.OpICmp || op == module.OpFCmp
	var predicate uint8
	if isComparison {
		predicate = p.parsePredicate(op)
	}
	offset := p.start
	t := p.pushTypedValue()
	switch {
	case op.IsCast():
		p.expectWord("to")
		t = p.parseType()
	case isComparison:
		p.expect(',')
		p.pushValue(t)
		t = p.getShapedType(t, p.getIntType(1))
	case op.IsBinary():
		checkArithmeticType(offset, op, t)
		p.expect(',')
		p.pushValue(t)
	default:
		types := [3]*module.Type{t}
		for k := int32(1); k < spec.Opcodes[op].Operands.Min; k++ {
			p.expect(',')
			types[k] = p.pushTypedValue()
		}
		t = p.getResultType(offset, op, types[:])
	}
	n := p.addInst(op, t, 3)
	n.Flags, n.Sub = flags, predicate
}

// parseBranch parses the operands of ret, br, switch, indirectbr, resume or unreachable.
func (p *parser) parseBranch(op module.Opcode) {
	switch op {
	case module.OpRet:
		if t := p.parseTypeOrVoid(); !t.IsVoid() {
			p.pushValue(t)
		}
	case module.OpBr:
		if !p.isWord("label") {
			condition := p.getIntType(1)
			p.expectType(condition)
			p.pushValue(condition)
			p.expect(',')
			p.pushLabel()
			p.expect(',')
		}
		p.pushLabel()
	case module.OpSwitch:
		t := p.pushTypedValue()
		p.expect(',')
		p.pushLabel()
		p.expect('[')
		for !p.accept(']') {
			p.expectType(t)
			r := p.parseConstant(t)
			p.body.refs = append(p.body.refs, r)
			p.expect(',')
			p.pushLabel()
		}
	case module.OpIndirectBr:
		p.pushTypedValue()
		p.expect(',')
		p.pushLabels()
	case module.OpResume:
		p.pushTypedValue()
	}
	p.addInst(op, nil, 3)
}

// parsePhi parses { flag } Type [ Incoming { "," Incoming } ], where Incoming is "[" Value "," local "]".
func (p *parser) parsePhi() (hasComma bool) {
	flags, t := p.parseFlags(module.OpPhi), p.parseParameterType()
	for hasNext := p.isMark('['); hasNext; hasNext = p.acceptOperandComma(&hasComma) {
		p.expect('[')
		p.pushValue(t)
		p.expect(',')
		p.pushValue(p.getBasicType(module.LabelKind))
		p.expect(']')
	}
	p.addInst(module.OpPhi, t, 3).Flags = flags
	return hasComma
}

// parseGetElementPtr parses { flag } Type "," Type Value { "," Type Value }.
func (p *parser) parseGetElementPtr() (hasComma bool) {
	flags := p.parseFlags(module.OpGetElementPtr)
	offset := p.start
	source, address := p.parseSourceType()
	w := p.startWalk(offset, source, address)
	p.pushValue(address)
	for p.acceptOperandComma(&hasComma) {
		offset := p.start
		t := p.pushTypedValue()
		p.stepWalk(&w, offset, t, p.body.refs[len(p.body.refs)-1])
	}
	n := p.addInst(module.OpGetElementPtr, p.finishWalk(&w), 2)
	n.Flags = flags
	n.SetAux(uint32(source.Index()))
	return hasComma
}

// parseAggregateInst parses Type Value [ "," Type Value ] "," integer { "," integer }.
func (p *parser) parseAggregateInst(op module.Opcode) {
	b, aggregate := &p.body, p.pushTypedValue()
	var inserted, result *module.Type
	offset := p.start
	if op == module.OpInsertValue {
		p.expect(',')
		offset = p.start
		inserted = p.pushTypedValue()
	}
	b.path, result = p.parseIndices(b.path[:0], aggregate)
	if inserted != nil {
		if inserted != result {
			failType(offset, "type "+result.String(), inserted)
		}
		result = aggregate
	}
	store.SetIndices(&b.Body, p.addInst(op, result, 2), b.path)
}

// parseAlign parses "align" and an alignment, and returns it as a node holds it.
func (p *parser) parseAlign() uint8 {
	const keyword = "align "
	if digit := byte(p.window>>48) - '0'; p.window<<16 == binary.LittleEndian.Uint64([]byte("\x00\x00"+keyword)) && digit <= 8 &&
		bits.OnesCount8(digit) == 1 && byteClasses[byte(p.window>>56)]&labelByte == 0 {
		p.seek(p.start + len(keyword) + 1)
		return uint8(bits.Len8(digit))
	}
	p.expectWord("align")
	return uint8(bits.Len64(p.parseAlignValue()))
}

// parseAlloca parses { flag } Type [ "," Type Value ] [ "," "align" integer ] [ "," AddrSpace ].
func (p *parser) parseAlloca() (hasComma bool) {
	flags, t := p.parseFlags(module.OpAlloca), p.parseMemberType()
	var align uint8
	var space uint32
	for p.acceptOperandComma(&hasComma) {
		switch {
		case p.isWord("align"):
			align = p.parseAlign()
		case p.isWord("addrspace"):
			space = p.parseAddrSpace(0)
			if p.isMark(',') && p.peek() != tokenMetadataName {
				p.next()
				p.failExpected("an attachment after the address space")
			}
		case len(p.body.refs) == 0 && align == 0:
			p.pushTypedValue()
		default:
			p.failExpected(`"align", "addrspace" or an attachment`)
		}
	}
	if len(p.body.refs) == 0 {
		p.body.refs = append(p.body.refs, p.internInt(p.getIntType(32), 1))
	}
	n := p.addInst(module.OpAlloca, p.getAddressType(t, space), 2)
	n.Flags, n.Imm = flags, store.Access(align, 0, 0)
	n.SetAux(uint32(t.Index()))
	return hasComma
}

// parseLoadOrStore parses:
//
//	[ "atomic" ] [ "volatile" ] ( Type | Type Value ) "," Type Value Access .
func (p *parser) parseLoadOrStore(op module.Opcode) (hasComma bool) {
	isAtomic := p.acceptWord("atomic")
	var flags uint16
	if p.acceptWord("volatile") {
		flags = store.FlagVolatile
	}
	var result, address *module.Type
	if op == module.OpLoad {
		result, address = p.parseSourceType()
	} else {
		p.pushTypedValue()
		p.expect(',')
		address = p.parseType()
	}
	p.pushValue(address)
	n := p.addInst(op, result, 2)
	n.Flags = flags
	return p.parseAccess(n, isAtomic)
}

// parseAtomic parses the operands of fence, cmpxchg or atomicrmw.
func (p *parser) parseAtomic(op module.Opcode) (hasComma bool) {
	flags := p.parseFlags(op)
	var operation uint8
	var t, result *module.Type
	if op == module.OpAtomicRMW {
		operation = p.parseKeyword(atomicKeywords, "an operation of atomicrmw")
	}
	if op != module.OpFence {
		p.pushTypedValue()
		p.expect(',')
		t = p.pushTypedValue()
		result = t
	}
	switch {
	case op != module.OpAtomicRMW:
	case t.IsVector() && t.Elem().IsFloat():
		p.require(spec.AtomicFloatVectors, "atomicrmw on vectors")
	case t.IsVector():
		p.require(spec.AtomicIntVectors, "atomicrmw on vectors of integers")
	case t.IsPointer():
		p.require(spec.AtomicPointerExchange, "atomicrmw on pointers")
	}
	if op == module.OpCmpXchg {
		p.expect(',')
		p.expectType(t)
		p.pushValue(t)
		if p.has(spec.CmpXchgPairs) {
			p.lock()
			result = p.m.StructType(t, p.getIntType(1))
			p.unlock()
		}
	}
	n := p.addInst(op, result, 2)
	n.Flags, n.Sub = flags, operation
	hasComma = p.parseAccess(n, true)
	if t != nil && n.Align() == 0 && p.upgradesTo(spec.AlignedAtomics) && !t.IsAggregate() {
		p.lock()
		size := p.m.Layout().StoreSize(t)
		p.unlock()
		if size&(size-1) == 0 && size <= maxAlign {
			n.Imm |= store.Access(uint8(bits.Len64(size)), 0, 0)
		}
	}
	return hasComma
}

// parseAccess parses how n accesses memory. An omitted alignment stays omitted: LLVM takes it from the data layout.
//
//	Access = [ [ "syncscope" "(" string ")" ] ordering [ ordering ] ] [ "," "align" integer ] .
func (p *parser) parseAccess(n *store.Node, isAtomic bool) (hasComma bool) {
	var align, ordering, failure uint8
	n.SetAux(store.SystemScope)
	if isAtomic {
		if p.isWord("syncscope") {
			p.requireToken(spec.NamedSyncScopes)
			p.next()
			p.expect('(')
			n.SetAux(p.internName(syncScopes, p.parseString()))
			p.expect(')')
		} else if p.isWord("singlethread") {
			p.requireToken(before(spec.NamedSyncScopes))
			p.next()
			n.SetAux(store.SingleThreadScope)
		}
		ordering = p.parseKeyword(orderingKeywords, "an atomic ordering")
	}
	if module.Opcode(n.Op) == module.OpCmpXchg {
		failure = p.acceptKeyword(orderingKeywords)
		if failure == 0 {
			p.require(before(spec.CmpXchgPairs), "cmpxchg without a failure ordering")
		}
	}
	for module.Opcode(n.Op) != module.OpFence && p.acceptOperandComma(&hasComma) {
		align = p.parseAlign()
	}
	n.Imm = store.Access(align, ordering, failure)
	return hasComma
}

// parseLandingPad parses:
//
//	Type [ "personality" Type Value ] [ "cleanup" ] { ( "catch" | "filter" ) Type Constant } .
func (p *parser) parseLandingPad() {
	t := p.parseType()
	var flags uint16
	if p.isWord("personality") {
		p.require(before(spec.FunctionPersonalities), "a personality on a landingpad")
		p.next()
		p.pushTypedValue()
		flags = store.FlagPersonality
	}
	if p.acceptWord("cleanup") {
		flags |= store.FlagCleanup
	}
	for p.isWord("catch") || p.isWord("filter") {
		isFilter := p.isWord("filter")
		p.next()
		offset := p.start
		if clause := p.pushTypedValue(); isFilter != (clause.Kind() == module.ArrayKind) {
			failType(offset, "an array after filter, and no array after catch", clause)
		}
	}
	p.addInst(module.OpLandingPad, t, 3).Flags = flags
}

// parseFunclet parses the operands of an instruction of Windows's exception handling.
func (p *parser) parseFunclet(op module.Opcode) {
	tokenType := p.getBasicType(module.TokenKind)
	result, flags := tokenType, uint16(0)
	if op == module.OpCatchRet || op == module.OpCleanupRet {
		result = nil
		p.expectWord("from")
	} else {
		p.expectWord("within")
	}
	p.pushValue(tokenType)
	switch op {
	case module.OpCatchRet:
		p.expectWord("to")
		p.pushLabel()
	case module.OpCatchPad, module.OpCleanupPad:
		p.expect('[')
		for i := 0; p.nextInList(i, ']'); i++ {
			p.pushArgument(p.parseType())
		}
	default:
		if op == module.OpCatchSwitch {
			p.pushLabels()
		}
		p.expectWord("unwind")
		if p.acceptWord("to") {
			p.expectWord("caller")
			break
		}
		p.pushLabel()
		if op == module.OpCatchSwitch {
			flags = store.FlagUnwinds
		}
	}
	p.addInst(op, result, 3).Flags = flags
}
