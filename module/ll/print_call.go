package ll

import (
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// appendCall appends what follows the opcode of a call, invoke or callbr.
func (p *printer) appendCall(b []byte, i int32, n *store.Node, operands []store.Ref) []byte {
	l := &p.locals
	op, header, callee := module.Opcode(n.Op), l.body.Call(n), operandAt(operands, 0)
	signature, attributes := p.types[header.Signature], p.attributes.lists[header.Attributes]
	b = p.appendResultAttributes(b, attributes)
	if op != module.OpCallBr {
		b = p.appendCodeAddrSpace(b, p.types[p.typeIndex(callee)].AddrSpace())
	}
	b = append(p.appendValue(append(p.appendCalleeType(append(b, ' '), signature), ' '), callee), '(')

	rest := operandsFrom(operands, 1+int(header.NumArgs))
	b = p.appendCallArguments(b, operandsFrom(operands[:len(operands)-len(rest)], 1), signature.Params(), attributes.parameters(), p.getCallComment(callee))
	// A musttail call forwards its caller's variadic arguments.
	if op == module.OpCall && module.TailKind(n.Sub) == module.MustTail && l.f.Signature().IsVariadic() {
		b = append(appendIf(b, header.NumArgs > 0, ", "), "..."...)
	}
	b = p.appendFunctionAttributes(append(b, ')'), attributes)
	if bundles := l.side.BundlesOf(int(i)); len(bundles) > 0 {
		b, rest = p.appendOperandBundles(b, bundles, rest)
	}
	if op == module.OpCall {
		return b
	}
	b = p.appendTypedValue(append(b, continuation+"to "...), operandAt(rest, 0))
	if op == module.OpInvoke {
		return p.appendTypedValue(append(b, " unwind "...), operandAt(rest, 1))
	}
	return p.appendBracketedValues(append(b, ' '), '[', operandsFrom(rest, 1), ']')
}

func (p *printer) appendCallArguments(b []byte, arguments []store.Ref, params []*module.Type, groups []*groupText, comment callComment) []byte {
	for k, r := range arguments {
		isMetadata := k < len(params) && params[k].Kind() == module.MetadataKind
		if hasFreeArea(b) && !isMetadata && comment == noComment {
			value, attributes, rest := p.findOperand(r), &noText.short, groups
			if len(rest) > 0 && rest[0].Slot == module.ParamSlot(k) {
				attributes, rest = &rest[0].short, rest[1:]
			}
			// The fast path takes at most one group of attributes.
			if typ := p.findType(value.typ); value.short.n != 0 && typ.short.n != 0 && value.typ != store.MetadataType &&
				(attributes.n != 0 || len(rest) == len(groups)) && (len(rest) == 0 || rest[0].Slot != module.ParamSlot(k)) {
				area, offset := getFreeArea(b), uint8(0)
				if k > 0 {
					offset = area.putSeparator(0)
				}
				offset = area.putByte(area.put(area.put(offset, &typ.short), attributes), ' ')
				b, groups = extend(b, area.put(offset, &value.short)), rest
				continue
			}
		}
		b = appendIf(b, k > 0, ", ")
		if comment == floatClassComment && k == 1 {
			b = p.appendFloatClassComment(b, r)
		}
		typ := p.typeIndex(r)
		if isMetadata {
			typ = store.MetadataType
		}
		b = p.appendTypeByIndex(b, typ)
		for ; len(groups) > 0 && groups[0].Slot == module.ParamSlot(k); groups = groups[1:] {
			b = p.appendAttributeGroup(b, groups[0])
		}
		b = p.appendArgument(append(b, ' '), typ, r)
	}
	return b
}

// appendCalleeType appends the result type of a call, or the whole function type if a parser could not infer it from
// the arguments.
func (p *printer) appendCalleeType(b []byte, signature *module.Type) []byte {
	result := signature.Result()
	if !p.hasExplicitTypes {
		if signature.IsVariadic() || result.IsPointer() && result.Elem() != nil && result.Elem().Kind() == module.FuncKind {
			return append(p.appendType(b, signature), '*')
		}
	} else if signature.IsVariadic() {
		return p.appendType(b, signature)
	}
	return p.appendTypeByIndex(b, uint32(result.Index()))
}

// appendArgument appends operand r, as metadata if typ is the metadata type.
func (p *printer) appendArgument(b []byte, typ uint32, r store.Ref) []byte {
	switch {
	case typ != store.MetadataType:
		return p.appendValue(b, r)
	case p.typedMetadata && p.typeIndex(r) != typ:
		return append(p.appendMetadata(append(b, "!{"...), r), '}')
	}
	return p.appendMetadata(b, r)
}

// appendArguments appends typed operands between brackets. The values that asMetadata marks are wrapped as metadata.
func (p *printer) appendArguments(b []byte, opening byte, operands []store.Ref, asMetadata []bool, closing byte) []byte {
	b = append(b, opening)
	for k, r := range operands {
		b = appendIf(b, k > 0, ", ")
		typ := p.typeIndex(r)
		if k < len(asMetadata) && asMetadata[k] {
			typ = store.MetadataType
		}
		b = p.appendArgument(append(p.appendTypeByIndex(b, typ), ' '), typ, r)
	}
	return append(b, closing)
}

// appendOperandBundles appends operand bundles, and returns the operands that follow theirs.
func (p *printer) appendOperandBundles(b []byte, bundles []store.Bundle, operands []store.Ref) ([]byte, []store.Ref) {
	separator := " [ "
	for _, bundle := range bundles {
		rest := operandsFrom(operands, int(bundle.Count))
		b = p.appendQuoted(append(b, separator...), p.storage.BundleTags[bundle.Tag])
		b, operands, separator = p.appendArguments(b, '(', operands[:len(operands)-len(rest)], bundle.AsMetadata, ')'), rest, ", "
	}
	return append(b, " ]"...), operands
}
