package ll

import (
	"strconv"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// typeIndex returns the type of an operand, which is void if it is missing.
func (p *printer) typeIndex(r store.Ref) uint32 {
	switch r.Tag() {
	case store.Inst:
		return p.locals.body.Nodes[r.Index()].Type
	case store.Arg:
		return p.locals.entry(r).typ
	case store.Block:
		return store.LabelType
	case store.Global:
		return p.globals[r.Index()].typ
	case store.Constant:
		return p.storage.Constants.Nodes[r.Index()].Type
	case store.Metadata:
		return store.MetadataType
	}
	return voidType
}

// appendTypedValue appends an operand with its type: i32 %x.
func (p *printer) appendTypedValue(b []byte, r store.Ref) []byte {
	if r.Tag() == store.None {
		return p.appendText(b, nullOperand)
	}
	b = append(p.appendTypeByIndex(b, p.typeIndex(r)), ' ')
	if entry := p.findOperand(r); entry.short.n == 0 {
		return p.appendValueSlow(b, r, entry)
	}
	return p.appendValue(b, r)
}

// appendTypedValues appends operands with their types, after a space and separated by commas.
func (p *printer) appendTypedValues(b []byte, operands []store.Ref) []byte {
	var offset uint8 // of the space
	for _, r := range operands {
		if !hasFreeArea(b) {
			b = p.makeFreeArea(b)
		}
		area, value := getFreeArea(b), p.findOperand(r)
		area[0] = ','
		offset = area.putByte(offset, ' ')
		if typ := p.findType(value.typ); value.short.n != 0 && typ.short.n != 0 {
			b = extend(b, area.put(area.putByte(area.put(offset, &typ.short), ' '), &value.short))
		} else {
			b = p.appendTypedValue(extend(b, offset), r)
		}
		offset = 1
	}
	return b
}

// appendValue appends an operand that is not metadata.
func (p *printer) appendValue(b []byte, r store.Ref) []byte {
	entry := p.findOperand(r)
	if entry.short.n != 0 && hasFreeArea(b) {
		return extend(b, getFreeArea(b).put(0, &entry.short))
	}
	return p.appendValueSlow(b, r, entry)
}

func (p *printer) appendValueSlow(b []byte, r store.Ref, entry *cachedText) []byte {
	if entry.long != 0 {
		return p.appendLongText(b, entry)
	}
	start := p.startText(b)
	switch r.Tag() {
	case store.Inst, store.Arg, store.Block:
		return p.appendLocal(b, &p.locals, r)
	case store.Global:
		b = p.appendGlobal(b, r.Index())
	case store.Constant:
		b = p.appendConstant(b, r)
		if p.storage.Constants.Depth(r) > 0 { // whether it exceeds the limit on depth depends on where it is
			return b
		}
	case store.None:
		return p.appendText(b, nullOperand)
	default:
		return p.appendText(b, badRef)
	}
	if entry != &noText {
		entry.typ = p.typeIndex(r)
		p.cacheText(entry, b, start)
	}
	return b
}

// integerValue returns the value of a scalar integer constant of at most 64 bits, and reports whether r is one.
func (p *printer) integerValue(r store.Ref) (int64, bool) {
	if r.Tag() != store.Constant {
		return 0, false
	}
	c := &p.storage.Constants.Nodes[r.Index()]
	return int64(c.Bits), module.Kind(c.Kind) == module.ConstInt && !c.Detailed && p.types[c.Type].IsInt()
}

// isPlainInteger reports whether c is printed as c.Bits in signed decimal, which is the common case.
func (p *printer) isPlainInteger(c *store.Const) bool {
	return module.Kind(c.Kind) == module.ConstInt && !c.Detailed && p.types[c.Type].Bits() > 1
}

func (p *printer) appendConstant(b []byte, r store.Ref) []byte {
	if len(b) >= p.flushThreshold {
		b = p.flush(b)
		if p.err != nil {
			return b
		}
	}
	c := &p.storage.Constants.Nodes[r.Index()]
	t := p.types[c.Type]
	switch module.Kind(c.Kind) {
	case module.ConstInt, module.ConstFloat:
		if p.isPlainInteger(c) {
			return decimal.AppendInt(b, int64(c.Bits))
		}
		if t.IsVector() && module.Kind(c.Kind) == module.ConstFloat && spec.FloatLiterals.In(p.syntax) && p.storage.Value(nil, r).IsZero() {
			return append(b, "zeroinitializer"...)
		}
		if t.IsVector() {
			return append(p.appendScalarConstant(append(p.appendType(append(b, "splat ("...), t.Elem()), ' '), t.Elem(), c, r), ')')
		}
		return p.appendScalarConstant(b, t, c, r)
	case module.ConstNull:
		switch t.Kind() {
		case module.PointerKind:
			return append(b, "null"...)
		case module.TokenKind:
			return append(b, "none"...)
		case module.VectorKind:
			if t.Elem().IsPointer() && spec.NullSplats.In(p.syntax) {
				return append(p.appendType(append(b, "splat ("...), t.Elem()), " null)"...)
			}
		}
		return append(b, "zeroinitializer"...)
	case module.ConstUndef:
		return append(b, "undef"...)
	case module.ConstPoison:
		return append(b, "poison"...)
	}
	if t.IsVector() && spec.SplatSyntax.In(p.syntax) && p.isSplat(r, c) {
		return append(p.appendSplatElement(append(b, "splat ("...), c), ')')
	}
	if module.Kind(c.Kind) == module.ConstData {
		return p.appendDataConstant(b, t, p.storage.Constants.Detail(c).Data)
	}
	if p.depth >= p.limits.ConstantDepth {
		return p.failWithLimit(b, "ConstantDepth", p.limits.ConstantDepth)
	}
	p.depth++
	b = p.appendCompositeConstant(b, r, c)
	p.depth--
	return b
}

// appendScalarConstant appends an integer or a float as a scalar of type t.
func (p *printer) appendScalarConstant(b []byte, t *module.Type, c *store.Const, r store.Ref) []byte {
	switch {
	case !c.Detailed:
		return p.appendNumber(b, t, c.Bits)
	case t.IsIntOrByte():
		return append(b, p.formatWideInteger(r)...)
	}
	low, high := p.storage.Value(nil, r).FloatBits()
	return p.appendFloat(b, t.Kind(), low, high)
}

// formatWideInteger returns the decimal digits of an integer wider than 64 bits. It caches them, since the conversion
// takes much longer than copying the text.
func (p *printer) formatWideInteger(r store.Ref) string {
	if p.wideIntegers[r] == "" {
		setMapEntry(&p.wideIntegers, r, p.storage.Value(nil, r).BigInt().String())
	}
	return p.wideIntegers[r]
}

// appendNumber appends a number of at most 64 bits. An integer is sign-extended.
func (p *printer) appendNumber(b []byte, t *module.Type, bits uint64) []byte {
	switch {
	case t.IsFloat():
		return p.appendFloat(b, t.Kind(), bits, 0)
	case t.Bits() != 1 || t.IsByte():
		return decimal.AppendInt(b, int64(bits))
	}
	return strconv.AppendBool(b, bits != 0)
}

// appendDataConstant appends an array or vector of numbers.
func (p *printer) appendDataConstant(b []byte, t *module.Type, data string) []byte {
	switch elem := t.Elem(); {
	case t.IsVector():
		return append(p.appendDataElements(append(b, '<'), elem, data), '>')
	case elem.IsIntOrByte() && elem.Bits() == 8:
		return p.appendQuoted(append(b, 'c'), data)
	}
	return append(p.appendDataElements(append(b, '['), t.Elem(), data), ']')
}

func (p *printer) appendDataElements(b []byte, t *module.Type, data string) []byte {
	size, unused, isInteger := t.Bits()/8, uint(64-t.Bits())&63, t.IsIntOrByte()
	var prefix snippet // the separator and the type
	for k := 0; k < len(data) && p.err == nil; k += size {
		if prefix.n != 0 && hasFreeArea(b) {
			b = extend(b, getFreeArea(b).put(0, &prefix))
		} else {
			b = append(p.appendType(p.appendText(appendIf(b, k > 0, ", "), ""), t), ' ')
			if typ := &p.findType(uint32(t.Index())).short; typ.n != 0 {
				prefix.n = uint8(len(append(append(append(prefix.bytes[:0], ", "...), typ.bytes[:typ.n]...), ' ')))
			}
		}
		var bits uint64
		for i := k + size - 1; i >= k; i-- {
			bits = bits<<8 | uint64(data[i])
		}
		if isInteger {
			b = decimal.AppendInt(b, int64(bits)<<unused>>unused)
		} else {
			b = p.appendFloat(b, t.Kind(), bits, 0)
		}
	}
	return b
}

// appendShuffleMask appends the mask of a shufflevector, which is never printed in splat syntax.
func (p *printer) appendShuffleMask(b []byte, r store.Ref) []byte {
	if r.Tag() == store.Constant {
		if c := &p.storage.Constants.Nodes[r.Index()]; module.Kind(c.Kind) == module.ConstData && p.isSplat(r, c) {
			b = append(p.appendTypeByIndex(b, c.Type), ' ')
			return p.appendDataConstant(b, p.types[c.Type], p.storage.Constants.Detail(c).Data)
		}
	}
	return p.appendTypedValue(b, r)
}

var asmKeywords = [...]string{"sideeffect ", "alignstack ", "inteldialect ", "unwind "}

// appendCompositeConstant appends an aggregate, an expression, another constant with operands, or inline assembly.
func (p *printer) appendCompositeConstant(b []byte, r store.Ref, c *store.Const) []byte {
	operands := p.storage.Constants.Operands(c)
	switch module.Kind(c.Kind) {
	case module.ConstAggregate:
		return p.appendAggregate(b, p.types[c.Type], operands)
	case module.ConstExpr:
		return p.appendConstantExpression(b, r, c)
	case module.ConstBlockAddress:
		b = append(p.appendValue(append(b, "blockaddress("...), operandAt(operands, 0)), ", "...)
		return append(p.appendAddressedBlock(b, p.storage.Value(nil, r).AddressedBlock()), ')')
	case module.ConstUnknown:
		return p.appendText(b, p.storage.Constants.Detail(c).Data)
	case module.ConstDSOLocalEquivalent:
		return p.appendValue(append(b, "dso_local_equivalent "...), operandAt(operands, 0))
	case module.ConstNoCFI:
		return p.appendValue(append(b, "no_cfi "...), operandAt(operands, 0))
	case module.ConstPtrAuth:
		for len(operands) > 2 && p.storage.Value(nil, operands[len(operands)-1]).IsZero() {
			operands = operands[:len(operands)-1]
		}
		return p.appendBracketedValues(append(b, "ptrauth "...), '(', operands, ')')
	}
	asm := p.storage.Value(nil, r).InlineAsm()
	b = appendBitKeywords(append(b, "asm "...), uint64(asm.Flags), asmKeywords[:])
	return p.appendQuoted(append(p.appendQuoted(b, asm.Text), ", "...), asm.Constraints)
}

func (p *printer) appendAggregate(b []byte, t *module.Type, elements []store.Ref) []byte {
	switch {
	case t.IsVector():
		return p.appendBracketedValues(b, '<', elements, '>')
	case t.Kind() != module.StructKind:
		if text := p.collectBytes(t, elements); text != nil {
			return p.appendDataConstant(b, t, string(text))
		}
		return p.appendBracketedValues(b, '[', elements, ']')
	}
	opening, closing := "{", "}"
	if t.IsPacked() {
		opening, closing = "<{", "}>"
	}
	b = append(b, opening...)
	if len(elements) > 0 {
		b = append(p.appendTypedValues(b, elements), ' ')
	}
	return append(b, closing...)
}

// collectBytes returns the elements of an array of i8 numbers, or nil for any other array. Zig writes some strings as
// aggregates, which LLVM and the parser read as strings.
func (p *printer) collectBytes(t *module.Type, elements []store.Ref) (text []byte) {
	if elem := t.Elem(); elem == nil || !elem.IsInt() || elem.Bits() != 8 || !spec.DataConstants.In(p.m.Dialect().Version) {
		return nil
	}
	for _, r := range elements {
		n, isNumber := p.storage.Value(nil, r).Uint64()
		if !isNumber {
			return nil
		}
		text = append(text, byte(n))
	}
	return text
}

func (p *printer) appendConstantExpression(b []byte, expression store.Ref, c *store.Const) []byte {
	op, d, inRange := module.Opcode(c.Op), p.storage.Constants.Detail(c), 0
	head := store.Node{Op: c.Op, Flags: uint16(d.Flags)}
	if op == module.OpICmp || op == module.OpFCmp {
		head.Sub = uint8(d.Aux)
	}
	if format := p.getFormat(getFormatKey(&head)); format.head.n != 0 {
		b = p.appendSnippet(b, &format.head)
	} else {
		b = p.appendHead(b, &head)
	}
	switch {
	case op == module.OpGetElementPtr && d.Data != "":
		b = appendRange(append(b, " inrange"...), *p.storage.Value(nil, expression).Expr().InRange)
	case op == module.OpGetElementPtr:
		inRange = int(d.Split)
	}
	b = append(b, " ("...)
	if op == module.OpGetElementPtr && p.hasExplicitTypes {
		b = append(p.appendTypeByIndex(b, d.Aux), ", "...)
	}
	operands := d.Operands
	if inRange == 0 && op != module.OpShuffleVector {
		b, operands = p.appendValueList(b, operands), nil
	}
	for k, r := range operands {
		b = appendIf(b, k > 0, ", ")
		b = appendIf(b, k > 0 && k == inRange, "inrange ")
		if op == module.OpShuffleVector && k == 2 {
			b = p.appendShuffleMask(b, r)
		} else {
			b = p.appendTypedValue(b, r)
		}
	}
	if op.IsCast() {
		b = p.appendTypeByIndex(append(b, " to "...), c.Type)
	}
	return append(b, ')')
}

// appendRange appends "(lower, upper)".
func appendRange(b []byte, r module.Range) []byte {
	return append(r.Upper.Append(append(r.Lower.Append(append(b, '('), 10), ", "...), 10), ')')
}
