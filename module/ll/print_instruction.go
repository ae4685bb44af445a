package ll

import (
	"math"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// continuation starts the next line of a multi-line instruction.
const continuation = "\n          "

// An instructionFormat has the text that the fields of a node other than its types and operands determine.
type instructionFormat struct {
	key       uint64
	head      snippet // the result of appendHead
	alignment snippet // of a load or a store
}

const formatBits = 9

func getFormatKey(n *store.Node) uint64 {
	hasResult := (uint64(n.Type) + math.MaxUint32) >> 32 // without a branch
	return uint64(n.Op) | hasResult<<8 | uint64(n.Sub)<<16 | uint64(n.Flags)<<32 | uint64(n.Imm)<<48
}

// getFormat returns the format with the given key. A later call may overwrite it.
func (p *printer) getFormat(key uint64) *instructionFormat {
	if format := &p.formats[key*hashMultiplier>>(64-formatBits)]; format.key == key {
		return format
	}
	return p.getFormatSlow(key)
}

// getFormatSlow tries a second entry, and else fills one of the two.
func (p *printer) getFormatSlow(key uint64) *instructionFormat {
	index := key * hashMultiplier >> (64 - formatBits)
	format := &p.formats[index]
	if second := &p.formats[index^1]; second.key == key {
		return second
	} else if format.key != 0 && second.key == 0 {
		format = second
	}
	n := &store.Node{Op: uint8(key), Type: uint32(key >> 8 & 1), Sub: uint8(key >> 16), Flags: uint16(key >> 32), Imm: uint16(key >> 48)}
	format.key, format.head.n = key, 0
	if head := p.appendHead(format.head.bytes[:0], n); len(head) <= snippetSize {
		format.head.n = uint8(len(head))
	}
	format.alignment.n = uint8(len(appendAlign(format.alignment.bytes[:0], n)))
	return format
}

// appendHead appends what lies between the name of an instruction and its first type or attribute.
func (p *printer) appendHead(b []byte, n *store.Node) []byte {
	op := module.Opcode(n.Op)
	b = appendIf(b, n.Type != voidType, " = ")
	if op == module.OpCall && n.Sub != 0 {
		b = append(append(b, module.TailKind(n.Sub).String()...), ' ')
	}
	b = append(b, op.String()...)
	b = appendIf(b, (op == module.OpLoad || op == module.OpStore) && n.Ordering() != 0, " atomic")
	b = p.appendFlags(b, op, n.Flags)
	switch op {
	case module.OpICmp, module.OpFCmp:
		return appendKeyword(b, module.Predicate(n.Sub).String())
	case module.OpAtomicRMW:
		return appendKeyword(b, module.RMWOp(n.Sub).String())
	case module.OpCall, module.OpInvoke, module.OpCallBr:
		return p.appendCallConv(b, module.CallConv(n.Imm))
	}
	return b
}

// appendInstruction appends node i of the current function, after the given number of spaces, at most 2.
func (p *printer) appendInstruction(b []byte, i int32, indentation uint8) []byte {
	l := &p.locals
	n := &l.body.Nodes[i]
	op, operands := module.Opcode(n.Op), l.body.Operands(n)
	if op >= module.OpDbgValue {
		return p.appendMetadataList(append(b, "    "[:2*indentation]...), op, operands)
	}
	key := getFormatKey(n)
	format := &p.formats[key*hashMultiplier>>(64-formatBits)]
	if format.key != key { // getFormat is too large to be inlined
		format = p.getFormatSlow(key)
	}
	// The fast path needs the text of the name if there is a result.
	if name := &l.tables[store.Inst][i].short; hasFreeArea(b) && format.head.n != 0 && uint64(name.n) >= key>>8&1 {
		area := getFreeArea(b)
		area[0], area[1] = ' ', ' '
		b = extend(b, area.put(area.put(indentation, name), &format.head))
	} else {
		b = p.appendText(b, "  "[:indentation])
		if n.Type != voidType {
			b = p.appendLocal(b, l, store.Inst.Ref(int(i)))
		}
		b = p.appendHead(b, n)
	}
	switch {
	case op == module.OpLoad || op == module.OpStore:
		if op == module.OpLoad {
			b = p.appendExplicitType(b, n.Type)
		}
		b = p.appendTypedValues(b, operands)
		if format.key == key && n.Ordering() == 0 && hasFreeArea(b) {
			b = extend(b, getFreeArea(b).put(0, &format.alignment))
		} else {
			b = p.appendOrderingAndAlign(b, n)
		}
	case op == module.OpBr:
		b = p.appendTypedValues(b, operands)
	case op == module.OpCall:
		b = p.appendCall(b, i, n, operands)
	case op == module.OpGetElementPtr:
		b = p.appendTypedValues(p.appendExplicitType(b, n.Aux()), operands)
	case op.IsBinary() || op == module.OpICmp || op == module.OpFCmp:
		b = p.appendBinaryOperands(b, operands)
	case op.IsCast():
		b = p.appendTypeByIndex(append(p.appendTypedValues(b, operands), " to "...), n.Type)
	default:
		b = p.appendOtherOperands(b, i, n, operands)
	}
	if l.hasInstructionMetadata {
		b = p.appendInstructionMetadata(b, i)
	}
	if p.hasRelocations && op == module.OpCall && p.getCallComment(operandAt(operands, 0)) == relocationComment {
		b = p.appendRelocationComment(b, i)
	}
	return b
}

// appendInstructionMetadata appends what the side tables have for node i.
func (p *printer) appendInstructionMetadata(b []byte, i int32) []byte {
	side := p.locals.side
	if side.Extra != nil && side.Extra[i] != nil {
		b = appendUnknownOperands(append(b, ", "...), side.Extra[i])
	}
	if indices := side.LocationAt; int(i) < len(indices) && indices[i] != 0 {
		b = appendSlot(append(b, ", !dbg "...), p.locals.locations[indices[i]-1])
	}
	if indices := side.AttachedAt; int(i) < len(indices) && indices[i].Len != 0 {
		b = p.appendAttachments(b, true, store.In(side.Attached, indices[i]))
	}
	return b
}

// appendOtherOperands appends what follows the head of an instruction that appendInstruction has no case for.
func (p *printer) appendOtherOperands(b []byte, i int32, n *store.Node, operands []store.Ref) []byte {
	switch module.Opcode(n.Op) {
	case module.OpInvoke, module.OpCallBr:
		return p.appendCall(b, i, n, operands)
	case module.OpAtomicRMW, module.OpCmpXchg, module.OpFence:
		return p.appendOrderingAndAlign(p.appendTypedValues(b, operands), n)
	case module.OpAlloca:
		return p.appendAlloca(b, n, operandAt(operands, 0))
	case module.OpPhi:
		return p.appendPhi(b, n, operands)
	case module.OpRet:
		if len(operands) == 0 {
			return append(b, " void"...)
		}
	case module.OpSwitch:
		b = append(p.appendTypedValues(b, operands[:min(2, len(operands))]), " ["...)
		for k := 2; k < len(operands); k += 2 {
			b = p.appendTypedValues(append(b, "\n   "...), operands[k:min(k+2, len(operands))])
		}
		return append(b, "\n  ]"...)
	case module.OpIndirectBr:
		b = append(p.appendTypedValue(append(b, ' '), operandAt(operands, 0)), ", "...)
		return p.appendBracketedValues(b, '[', operandsFrom(operands, 1), ']')
	case module.OpShuffleVector:
		if len(operands) == 3 {
			return p.appendShuffleMask(append(p.appendTypedValues(b, operands[:2]), ", "...), operands[2])
		}
	case module.OpExtractValue, module.OpInsertValue:
		b = p.appendTypedValues(b, operands)
		for _, index := range p.locals.body.Indices(n) {
			b = decimal.Append(append(b, ", "...), uint64(index))
		}
		return b
	case module.OpVAArg:
		return p.appendTypeByIndex(append(p.appendTypedValues(b, operands), ", "...), n.Type)
	case module.OpLandingPad:
		return p.appendLandingPad(b, n, operands)
	case module.OpCatchSwitch, module.OpCatchPad, module.OpCleanupPad, module.OpCatchRet, module.OpCleanupRet:
		return p.appendFuncletOperands(b, n, operands)
	}
	return p.appendTypedValues(b, operands)
}

// appendExplicitType appends the type that a load or getelementptr states before its operands.
func (p *printer) appendExplicitType(b []byte, index uint32) []byte {
	switch typ := p.findType(index); {
	case !p.hasExplicitTypes:
		return b
	case typ.short.n != 0 && hasFreeArea(b):
		area := getFreeArea(b)
		return extend(b, area.putByte(area.put(area.putByte(0, ' '), &typ.short), ','))
	}
	return append(p.appendTypeByIndex(append(b, ' '), index), ',')
}

// appendValueList is appendTypedValues without the first space.
func (p *printer) appendValueList(b []byte, operands []store.Ref) []byte {
	if len(operands) > 0 {
		b = p.appendTypedValue(b, operands[0])
	}
	if len(operands) > 1 {
		b = p.appendTypedValues(append(b, ','), operands[1:])
	}
	return b
}

func (p *printer) appendBracketedValues(b []byte, opening byte, operands []store.Ref, closing byte) []byte {
	return append(p.appendValueList(append(b, opening), operands), closing)
}

// appendBinaryOperands appends two operands with their type once, or with both types if they differ.
func (p *printer) appendBinaryOperands(b []byte, operands []store.Ref) []byte {
	if len(operands) == 2 && hasFreeArea(b) {
		left, right := p.findOperand(operands[0]), p.findOperand(operands[1])
		if typ := p.findType(left.typ); left.typ == right.typ && left.short.n != 0 && right.short.n != 0 && typ.short.n != 0 {
			area := getFreeArea(b)
			offset := area.putByte(area.put(area.putByte(0, ' '), &typ.short), ' ')
			return extend(b, area.put(area.putSeparator(area.put(offset, &left.short)), &right.short))
		}
	}
	if len(operands) != 2 || p.typeIndex(operands[0]) != p.typeIndex(operands[1]) {
		return p.appendTypedValues(b, operands)
	}
	return p.appendValue(append(p.appendTypedValue(append(b, ' '), operands[0]), ", "...), operands[1])
}

func (p *printer) appendPhi(b []byte, n *store.Node, operands []store.Ref) []byte {
	b = append(p.appendTypeByIndex(append(b, ' '), n.Type), ' ')
	for k := 0; k < len(operands); k += 2 {
		if k > 0 {
			b = append(b, ", [ "...)
		} else {
			b = append(b, "[ "...)
		}
		b = append(p.appendValue(append(p.appendValue(b, operands[k]), ", "...), operandAt(operands, k+1)), " ]"...)
	}
	return b
}

func (p *printer) appendAlloca(b []byte, n *store.Node, count store.Ref) []byte {
	b = p.appendTypeByIndex(append(b, ' '), n.Aux())
	if one, ok := p.integerValue(count); !ok || one != 1 || p.types[p.typeIndex(count)].Bits() != 32 {
		b = p.appendTypedValue(append(b, ", "...), count)
	}
	b = appendAlign(b, n)
	if p.types[n.Type].AddrSpace() != 0 {
		b = appendParenthesized(b, ", addrspace(", uint64(p.types[n.Type].AddrSpace()))
	}
	return b
}

func appendAlign(b []byte, n *store.Node) []byte {
	if n.Align() == 0 {
		return b
	}
	return decimal.Append(append(b, ", align "...), 1<<(n.Align()-1))
}

// appendOrderingAndAlign appends the sync scope, atomic orderings and alignment of a memory access.
func (p *printer) appendOrderingAndAlign(b []byte, n *store.Node) []byte {
	if n.Ordering() == 0 {
		return appendAlign(b, n)
	}
	switch scope := n.Aux(); {
	case scope == store.SystemScope:
	case scope == store.SingleThreadScope && !spec.NamedSyncScopes.In(p.syntax):
		b = append(b, " singlethread"...)
	default:
		b = append(p.appendQuoted(append(b, " syncscope("...), p.storage.SyncScopes[scope]), ')')
	}
	b = appendKeyword(b, module.Ordering(n.Ordering()).String())
	return appendAlign(appendKeyword(b, module.Ordering(n.FailureOrdering()).String()), n)
}

func (p *printer) appendLandingPad(b []byte, n *store.Node, operands []store.Ref) []byte {
	b = p.appendTypeByIndex(append(b, ' '), n.Type)
	if n.Flags&store.FlagPersonality != 0 {
		b, operands = p.appendTypedValue(append(b, " personality "...), operandAt(operands, 0)), operandsFrom(operands, 1)
	}
	b = appendIf(b, n.Flags&store.FlagCleanup != 0, continuation+"cleanup")
	for _, clause := range operands {
		if p.types[p.typeIndex(clause)].Kind() == module.ArrayKind {
			b = append(b, continuation+"filter "...)
		} else {
			b = append(b, continuation+"catch "...)
		}
		b = p.appendTypedValue(b, clause)
	}
	return b
}

// appendFuncletOperands appends the operands of an instruction of Windows's exception handling.
func (p *printer) appendFuncletOperands(b []byte, n *store.Node, operands []store.Ref) []byte {
	op, rest := module.Opcode(n.Op), operandsFrom(operands, 1)
	if op == module.OpCatchRet || op == module.OpCleanupRet {
		b = p.appendValue(append(b, " from "...), operandAt(operands, 0))
	} else {
		b = append(p.appendValue(append(b, " within "...), operandAt(operands, 0)), ' ')
	}
	switch op {
	case module.OpCatchRet:
		return p.appendTypedValues(append(b, " to"...), rest)
	case module.OpCatchPad, module.OpCleanupPad:
		return p.appendArguments(b, '[', rest, nil, ']')
	case module.OpCatchSwitch:
		handlers := max(0, len(rest)-int(n.Flags&store.FlagUnwinds))
		b, rest = p.appendBracketedValues(b, '[', rest[:handlers], ']'), rest[handlers:]
	}
	if len(rest) == 0 {
		return append(b, " unwind to caller"...)
	}
	return p.appendTypedValues(append(b, " unwind"...), rest)
}
