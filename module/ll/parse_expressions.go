package ll

import (
	"math"
	mathbits "math/bits"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has constant expressions, and what they share with instructions.

// parseFlags parses the optional keywords that follow op, and returns their bits in its record.
func (p *parser) parseFlags(op module.Opcode) (bits uint16) {
	for p.mayBeKeyword(flagKeywords) {
		number := p.getKeyword()[flagKeywords]
		if number == 0 {
			break
		}
		cached := &p.flagBits[op][number-1]
		if *cached == 0 {
			*cached = p.convertFlag(op, 1<<(number-1))
		}
		if *cached == 0 {
			break
		}
		bits |= *cached
		p.next()
	}
	return bits
}

// convertFlag returns the bits that flag, the current token, sets in the record of op, or 0 if op cannot have it.
func (p *parser) convertFlag(op module.Opcode, flag module.Flags) uint16 {
	bit := p.storage.FlagBits(op, flag)
	if bit == 0 {
		return 0
	}
	p.requireToken(spec.Opcodes[op].Flags.BitSpan(mathbits.TrailingZeros16(bit)))
	switch {
	case flag == module.UnsafeAlgebra && p.has(spec.SeparateFastFlags):
		return p.storage.FlagBits(op, module.FastMath)
	case flag == module.InBounds && p.has(spec.GEPFlags):
		return p.storage.FlagBits(op, module.InBounds|module.NoUnsignedSignedWrap)
	}
	return bit
}

func (p *parser) parsePredicate(op module.Opcode) uint8 {
	if op == module.OpICmp {
		return p.parseKeyword(intPredicateKeywords, "a predicate of icmp")
	}
	return p.parseKeyword(floatPredicateKeywords, "a predicate of fcmp")
}

// parseSourceType parses the type that a load or a getelementptr states before its address, and then the type of the
// address. Before LLVM 3.7 there is only the latter.
func (p *parser) parseSourceType() (source, address *module.Type) {
	source = p.parseType()
	if p.isMark(',') {
		p.require(spec.ExplicitTypes, "a type before the address")
		p.next()
		return source, p.parseType()
	}
	if source.Scalar().Elem() == nil || !source.Scalar().IsPointer() {
		p.failExpectedMark(',')
	}
	p.require(before(spec.ExplicitTypes), "load and getelementptr without a type before the address")
	return source.Scalar().Elem(), source
}

// A typeWalk follows the indices of a getelementptr to the type of its result.
type typeWalk struct {
	pointer *module.Type
	shape   *module.Type // a vector if any operand is
	target  *module.Type // nil if the pointer is opaque
	count   int
}

func (p *parser) startWalk(offset int, source, address *module.Type) typeWalk {
	w := typeWalk{pointer: address.Scalar(), shape: address}
	if !w.pointer.IsPointer() {
		failType(offset, "a pointer", address)
	}
	if w.pointer.Elem() != nil {
		w.target = source
	}
	return w
}

// stepWalk applies the index at offset, which has type t.
func (p *parser) stepWalk(w *typeWalk, offset int, t *module.Type, index store.Ref) {
	if t.IsVector() {
		w.shape = t
	}
	w.count++
	if w.target == nil || w.count == 1 {
		return
	}
	field := uint64(math.MaxUint64)
	if w.target.Kind() == module.StructKind && index.Tag() == store.Constant {
		p.lock()
		v := p.storage.Value(nil, index)
		if t.IsVector() {
			v = v.Element(0)
		}
		if n, ok := v.Uint64(); ok {
			field = n
		}
		p.unlock()
	}
	member := w.target.Member(field)
	if member == nil && w.target.IsOpaque() && p.phase == topLevelPhase {
		p.isIncomplete = true
		return
	}
	if member == nil {
		failAt(offset, "expected a valid index into type %s", w.target)
	}
	w.target = member
}

func (p *parser) finishWalk(w *typeWalk) *module.Type {
	if w.target == nil {
		return p.getShapedType(w.shape, w.pointer)
	}
	return p.getShapedType(w.shape, p.getAddressType(w.target, w.pointer.AddrSpace()))
}

// getResultType returns the type that op yields for operands of the given types, of which there must be enough. It
// checks only what the operation's record relies on, and leaves the rest to the verifier.
func (p *parser) getResultType(offset int, op module.Opcode, types []*module.Type) *module.Type {
	first := types[0]
	requireType := func(k int, expected *module.Type) {
		if types[k] != expected {
			failAt(offset, "expected operand %d of %v to have type %s, found type %s", k+1, op, expected, types[k])
		}
	}
	switch op {
	case module.OpFNeg, module.OpFreeze:
		return first
	case module.OpSelect:
		requireType(2, types[1])
		return types[1]
	case module.OpExtractElement, module.OpInsertElement, module.OpShuffleVector:
		if !first.IsVector() {
			failType(offset, "a vector", first)
		}
	}
	switch op {
	case module.OpExtractElement:
		return first.Elem()
	case module.OpInsertElement:
		requireType(1, first.Elem())
		return first
	}
	requireType(1, first)
	switch op {
	case module.OpICmp, module.OpFCmp:
		return p.getShapedType(first, p.getIntType(1))
	case module.OpShuffleVector:
		if !types[2].IsVector() {
			failType(offset, "a vector as the mask", types[2])
		}
		return p.getShapedType(types[2], first.Elem())
	}
	checkArithmeticType(offset, op, first)
	return first
}

// checkArithmeticType checks the operand type of a binary operator, by which its record tells add from fadd.
func checkArithmeticType(offset int, op module.Opcode, t *module.Type) {
	if spec.Opcodes[op].Class == spec.FloatBinary {
		if !t.Scalar().IsFloat() {
			failType(offset, "floating-point operands", t)
		}
	} else if t.Scalar().IsFloat() {
		failType(offset, "integer operands", t)
	}
}

// parseExpression parses a constant expression. The caller must hold the lock.
//
//	opcode { flag } [ predicate ] "(" Operands [ "to" Type ] ")" .
func (p *parser) parseExpression(op module.Opcode) module.Value {
	if op == module.OpExtractValue || op == module.OpInsertValue {
		return p.parseAggregateExpression(op)
	}
	row := &spec.Opcodes[op]
	if row.Constant == spec.Never {
		p.failExpected("a constant")
	}
	if !p.has(row.Constant) {
		p.require(row.Constant, "the constant expression "+op.String())
	}
	p.next()
	e := module.Expr{Op: op, Flags: p.storage.Flags(op, p.parseFlags(op))}
	switch op {
	case module.OpGetElementPtr:
		return p.parseAddressExpression(e)
	case module.OpICmp, module.OpFCmp:
		e.Predicate = module.Predicate(p.parsePredicate(op))
	}
	p.expect('(')
	offset := p.start
	var operands [3]module.Value
	var types [3]*module.Type
	for k := range row.Operands.Min {
		if k > 0 {
			p.expect(',')
		}
		operands[k] = p.parseTypedConstant()
		types[k] = operands[k].Type()
	}
	if op.IsCast() {
		p.expectWord("to")
		e.Type = p.parseType()
	} else {
		e.Type = p.getResultType(offset, op, types[:])
	}
	p.expect(')')
	e.Operands = operands[:row.Operands.Min]
	if folded := p.foldExpression(e); folded.IsValid() {
		return folded
	}
	return p.m.Expr(e)
}

// foldExpression returns the value of a cast that changes nothing, or of a sum, a difference or a null address as an
// integer. Some operands must be numbers, such as those marked immarg, and llvm-as takes these expressions for them. For
// any other expression it returns the zero Value.
func (p *parser) foldExpression(e module.Expr) module.Value {
	first := e.Operands[0]
	switch {
	case p.choice.isLiteral:
	case (e.Op == module.OpBitCast || e.Op == module.OpAddrSpaceCast) && e.Type == first.Type():
		return first
	case !e.Type.IsInt():
	case e.Op == module.OpPtrToInt && first.Type().IsPointer() && first.Type().AddrSpace() == 0 && first.IsZero():
		return p.m.Zero(e.Type)
	case (e.Op == module.OpAdd || e.Op == module.OpSub) && first.Kind() == module.ConstInt && e.Operands[1].Kind() == module.ConstInt:
		p.charge(uint64(e.Type.Bits() / 8))
		addend := e.Operands[1].BigInt()
		if e.Op == module.OpSub {
			addend.Neg(addend)
		}
		return p.m.BigInt(e.Type, addend.Add(first.BigInt(), addend))
	}
	return module.Value{}
}

// parseAddressExpression parses what follows the flags of a constant getelementptr:
//
//	[ "inrange" "(" Range ")" ] "(" Type "," Type Constant { "," [ "inrange" ] Type Constant } ")" .
func (p *parser) parseAddressExpression(e module.Expr) module.Value {
	if p.isWord("inrange") {
		p.require(spec.GEPFlags, "inrange with bounds")
		p.next()
		p.expect('(')
		bounds := p.parseRange(64)
		e.InRange = &bounds
		p.expect(')')
	}
	p.expect('(')
	offset := p.start
	source, address := p.parseSourceType()
	if source != nil && source.IsScalable() && p.upgradesTo(spec.FixedSizeConstantGEPs) {
		failType(offset, "a type of fixed size in a constant getelementptr", source)
	}
	w, start := p.startWalk(offset, source, address), len(p.valueStack)
	base := p.storage.Value(nil, p.parseConstant(address))
	p.valueStack = append(p.valueStack, base)
	for k := 1; p.nextInList(k, ')'); k++ {
		if p.isWord("inrange") {
			p.require(spec.InRangeIndices, "inrange on an index")
			p.next()
			e.InRangeOperand = k
		}
		offset := p.start
		index := p.parseTypedConstant()
		p.stepWalk(&w, offset, index.Type(), p.storage.Ref(index))
		p.valueStack = append(p.valueStack, index)
	}
	if r := e.InRange; r != nil {
		r.Bits = p.m.Layout().IndexBits(address.AddrSpace())
		if r.Lower.Cmp(r.Upper) >= 0 && !p.choice.isLiteral {
			failAt(offset, "expected the end of inrange to exceed its start %v, found %v", r.Lower, r.Upper)
		}
	}
	e.ElementType, e.Type, e.Operands = source, p.finishWalk(&w), p.valueStack[start:]
	p.valueStack = p.valueStack[:start]
	return p.m.Expr(e)
}

// parseIndices parses the path of an extractvalue or an insertvalue into aggregate, and returns the type at its end.
func (p *parser) parseIndices(path []uint32, aggregate *module.Type) ([]uint32, *module.Type) {
	t := aggregate
	for first := true; first || p.isMark(',') && p.peek() != tokenMetadataName; first = false {
		p.expect(',')
		offset := p.start
		index := p.parseUint(math.MaxUint32)
		if !t.IsAggregate() || index >= t.Len() {
			failAt(offset, "expected a valid index into type %s, found %d", t, index)
		}
		path, t = append(path, uint32(index)), t.Member(index)
	}
	return path, t
}

// parseAggregateExpression parses extractvalue or insertvalue as a constant. They have no record, so it folds them.
func (p *parser) parseAggregateExpression(op module.Opcode) module.Value {
	p.require(spec.AggregateExpressions, "the constant expression "+op.String())
	p.next()
	p.expect('(')
	offset := p.start
	aggregate, inserted := p.parseTypedConstant(), module.Value{}
	if op == module.OpInsertValue {
		p.expect(',')
		inserted = p.parseTypedConstant()
	}
	path, t := p.parseIndices(nil, aggregate.Type())
	p.expect(')')
	levels := []module.Value{aggregate}
	for k, index := range path {
		levels = append(levels, levels[k].Element(uint64(index)))
		if !levels[k+1].IsValid() {
			failAt(offset, "expected an aggregate with known elements, found an expression")
		}
	}
	if op == module.OpExtractValue {
		return levels[len(path)]
	}
	p.checkType(offset, t, inserted.Type())
	for k, index := range slices.Backward(path) {
		p.charge(levels[k].Type().Len())
		elements := make([]module.Value, levels[k].Type().Len())
		for i := range elements {
			elements[i] = levels[k].Element(uint64(i))
		}
		elements[index] = inserted
		inserted = p.m.Aggregate(levels[k].Type(), elements...)
	}
	return inserted
}
