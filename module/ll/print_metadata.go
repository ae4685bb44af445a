package ll

import (
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// appendMetadataName appends !name. Unlike other identifiers, a metadata name is escaped without quotes.
func appendMetadataName(b []byte, name string) []byte {
	b = append(b, '!')
	if name == "" {
		return append(b, "<empty name>"...)
	}
	for i := range len(name) {
		switch c := name[i]; {
		case c|0x20-'a' < 26, c-'0' < 10 && i > 0, c == '-', c == '$', c == '.', c == '_':
			b = append(b, c)
		default:
			b = appendHex(append(b, '\\'), uint64(c), 2)
		}
	}
	return b
}

func appendSlot(b []byte, slot uint32) []byte {
	if slot == 0 {
		return append(b, badRef...)
	}
	return decimal.Append(append(b, '!'), uint64(slot-1))
}

// appendMetadata appends an operand that is used as metadata: !7, !"text", null, i32 %x or an inline node.
func (p *printer) appendMetadata(b []byte, r store.Ref) []byte {
	switch r.Tag() {
	case store.Metadata:
		if slot := p.nodes.slots[r.Index()]; slot != 0 {
			return appendSlot(b, slot)
		}
		switch n := &p.storage.Metadata.Nodes[r.Index()]; {
		case n.IsString:
			return p.appendQuoted(append(b, '!'), p.storage.Metadata.Text(n))
		case p.isInline(n):
			return p.appendDebugExpression(b, n)
		}
		return append(b, badRef...)
	case store.None:
		return append(b, "null"...)
	case store.Inst:
		n := &p.locals.body.Nodes[r.Index()]
		if isList(n) {
			return p.appendMetadataList(b, module.Opcode(n.Op), p.locals.body.Operands(n))
		}
		if !p.locals.exists(r) {
			// The instruction has been removed.
			if !spec.Poison.In(p.syntax) {
				return append(p.appendTypeByIndex(b, n.Type), " undef"...)
			}
			return append(p.appendTypeByIndex(b, n.Type), " poison"...)
		}
	}
	return p.appendTypedValue(b, r)
}

// appendMetadataElement appends a member of a tuple or a list.
func (p *printer) appendMetadataElement(b []byte, r store.Ref) []byte {
	b = appendIf(b, p.typedMetadata && p.typeIndex(r) == store.MetadataType, "metadata ")
	return p.appendMetadata(p.appendText(b, ""), r)
}

// appendMetadataList appends a debug record or a function-local list.
func (p *printer) appendMetadataList(b []byte, op module.Opcode, operands []store.Ref) []byte {
	if p.depth >= p.limits.ConstantDepth {
		return p.failWithLimit(b, "ConstantDepth", p.limits.ConstantDepth)
	}
	brackets := "()"
	if op == module.OpLocalTuple {
		brackets = "{}"
	}
	b = append(append(b, op.String()...), brackets[0])
	p.depth++
	for k := 0; k < len(operands) && p.err == nil; k++ {
		b = appendIf(b, k > 0, ", ")
		if operands[k] == 0 && op.IsDebugRecord() {
			b = append(b, "(null)"...)
		} else {
			b = p.appendMetadataElement(b, operands[k])
		}
	}
	p.depth--
	return append(b, brackets[1])
}

func (p *printer) appendNamedMetadata(b []byte, named module.NamedMetadata) []byte {
	b = append(appendMetadataName(b, named.Name), " = !{"...)
	for k, node := range named.Nodes {
		if k > 0 {
			b = p.appendText(b, ", ")
		}
		b = p.appendMetadata(b, p.storage.Ref(node.Value()))
	}
	return append(b, '}')
}

// appendNodeDefinition appends the definition of one of nodeNumbers.order.
func (p *printer) appendNodeDefinition(b []byte, r store.Ref) []byte {
	if r.Tag() == store.Pending {
		l := &p.nodes.locations[r.Index()]
		b = append(appendSlot(b, l.slot), " = "...)
		if p.typedMetadata {
			b = decimal.Append(append(decimal.Append(append(b, "metadata !{i32 "...), uint64(l.line)), ", i32 "...), uint64(l.column))
			return append(p.appendMetadataElement(append(p.appendMetadataElement(append(b, ", "...), l.scope), ", "...), l.inlinedAt), '}')
		}
		p.ops = l.appendOperands(p.ops[:0])
		return p.appendDebugNode(b, getLocationLayout().schema, p.ops)
	}
	table := &p.storage.Metadata
	n := &table.Nodes[r.Index()]
	b = append(appendSlot(b, p.nodes.slots[r.Index()]), " = "...)
	b = appendIf(b, p.typedMetadata, "metadata ")
	p.ops = table.AppendOperands(p.ops[:0], n)
	schema, isTuple := debuginfo.ByID(n.Schema), n.Schema == debuginfo.Tuple || n.Schema == debuginfo.DistinctTuple
	b = appendIf(b, n.Schema == debuginfo.DistinctTuple || !isTuple && len(p.ops) > 0 && p.ops[0]&1 != 0, "distinct ")
	switch {
	case isTuple:
		return p.appendTuple(append(b, '!'), p.ops)
	case schema.Code == debuginfo.CodeExpression:
		return p.appendDebugExpression(b, n)
	}
	return p.appendDebugNode(b, schema, p.ops)
}

func (p *printer) appendTuple(b []byte, elements []uint64) []byte {
	b = append(b, '{')
	for k := 0; k < len(elements) && p.err == nil; k++ {
		b = appendIf(b, k > 0, ", ")
		b = p.appendMetadataElement(b, store.Ref(elements[k]))
	}
	return append(b, '}')
}
