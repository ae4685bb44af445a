package codec

import (
	"math"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file reads the instructions that both formats encode identically. It mirrors write_instructions.go.

// ReadOptionalFlags reads the optional flags at the end of a record.
func (r *Reader) ReadOptionalFlags(n *store.Node) {
	if r.HasOperand() {
		r.readFlags(n)
	}
}

func (r *Reader) readFlags(n *store.Node) {
	n.Flags = uint16(r.ReadKnownBits(math.MaxUint16))
	n.Form |= FormOptional
}

// ReadBinaryOpcode reads the opcode of a binary operator whose operands have type typ.
func (r *Reader) ReadBinaryOpcode(typ uint32) module.Opcode {
	number, ops := r.ReadUint(), &binaryOps[0]
	if r.types[typ].Scalar().IsFloat() {
		ops = &binaryOps[1]
	}
	if number >= uint64(len(ops)) || ops[number] == 0 {
		r.FailOrMarkUnknown("invalid binary opcode %d for type %s", number, r.types[typ])
		return module.OpAdd
	}
	return ops[number]
}

// ReadCastOpcode reads the number of a cast.
func (r *Reader) ReadCastOpcode() module.Opcode {
	number := r.ReadUint()
	if number >= uint64(len(castOps)) {
		r.FailOrMarkUnknown("invalid cast opcode %d: the maximum is %d", number, len(castOps)-1)
		return module.OpBitCast
	}
	return castOps[number]
}

// ReadPredicate reads the condition of a comparison.
func (r *Reader) ReadPredicate() module.Predicate {
	number := r.ReadUint()
	if number > math.MaxUint8 || module.Predicate(number).Opcode() == 0 {
		r.FailOrMarkUnknown("invalid comparison predicate %d", number)
		return module.IntEQ
	}
	return module.Predicate(number)
}

// ReadCommonInst reads the current record if both formats encode its instruction identically, and reports whether it
// did. The record codes of pnacl and llvm are equal for these.
func (r *Reader) ReadCommonInst() bool {
	switch r.Code {
	case llvm.FuncBinOp:
		x, y := r.ReadTypedValue(), r.ReadValue()
		r.ReadOptionalFlags(r.AddInst(r.ReadBinaryOpcode(x.Type), x.Type, 2, x.Ref, y, 0))
	case llvm.FuncCast:
		x, to := r.ReadTypedValue(), r.ReadTypeIndex()
		r.ReadOptionalFlags(r.AddInst(r.ReadCastOpcode(), to, 1, x.Ref, 0, 0))
	case llvm.FuncCmp2:
		r.ReadCompare()
	case llvm.FuncVSelect:
		ifTrue, ifFalse, condition := r.ReadTypedValue(), r.ReadValue(), r.ReadTypedValue()
		r.ReadOptionalFlags(r.AddInst(module.OpSelect, ifTrue.Type, 3, condition.Ref, ifTrue.Ref, ifFalse))
	case llvm.FuncExtractElt:
		vector, elem := r.ReadVector()
		index, form := r.readElementIndex()
		r.AddInst(module.OpExtractElement, elem, 2, vector.Ref, index, 0).Form = form
	case llvm.FuncInsertElt:
		vector, _ := r.ReadVector()
		element := r.ReadValue()
		index, form := r.readElementIndex()
		r.AddInst(module.OpInsertElement, vector.Type, 3, vector.Ref, element, index).Form = form
	case llvm.FuncPhi:
		typ := r.ReadTypeIndex()
		r.pushIncoming()
		r.ReadOptionalFlags(r.AddInstWithRefs(module.OpPhi, typ, 3))
	case llvm.FuncRet:
		if r.HasOperand() {
			r.AddInst(module.OpRet, 0, 1, r.ReadTypedValue().Ref, 0, 0)
		} else {
			r.AddInst(module.OpRet, 0, 0, 0, 0, 0)
		}
		r.EndBlock()
	case llvm.FuncBr:
		if first := r.ReadLabel(); r.Remaining() >= 2 {
			second := r.ReadLabel()
			r.AddInst(module.OpBr, 0, 3, r.ReadValue(), first, second)
		} else {
			r.AddInst(module.OpBr, 0, 1, first, 0, 0)
		}
		r.EndBlock()
	case llvm.FuncUnreachable:
		r.AddInst(module.OpUnreachable, 0, 0, 0, 0, 0)
		r.EndBlock()
	default:
		return false
	}
	return true
}

// pushIncoming adds the pairs of a value and a block of a phi to Refs.
func (r *Reader) pushIncoming() {
	for ops := r.PeekOperands(); len(ops) >= 2; ops = ops[2:] {
		id := uint32(ops[0])
		if !r.hasAbsoluteIDs {
			id = uint32(len(r.Values)) - uint32(bitstream.Unrotate(ops[0]))
		}
		r.operandIndex++
		var value store.Ref
		if uint(id) < uint(len(r.Values)) {
			value = r.Values[id].Ref
		} else {
			value = r.addForwardRef(id, 0).Ref
		}
		r.operandIndex++
		if ops[1] >= uint64(len(r.Blocks)) {
			r.failLabel(ops[1])
		}
		r.Refs = append(r.Refs, value, store.Block.Ref(int(ops[1])))
	}
}

// ReadCompare reads an icmp or fcmp.
func (r *Reader) ReadCompare() *store.Node {
	x, y, p := r.ReadTypedValue(), r.ReadValue(), r.ReadPredicate()
	n := r.AddInst(p.Opcode(), r.ShapedLike(x.Type, store.BoolType), 2, x.Ref, y, 0)
	n.Sub = uint8(p)
	r.ReadOptionalFlags(n)
	return n
}

// ReadVector reads an operand that must be a vector, and returns its element type too.
func (r *Reader) ReadVector() (TypedRef, uint32) {
	v := r.ReadTypedValue()
	if !r.types[v.Type].IsVector() {
		r.Failf("expected a vector, found type %s", r.types[v.Type])
	}
	return v, uint32(r.types[v.Type].Scalar().Index())
}

// readElementIndex reads the index that ends an extractelement or insertelement. Before LLVM 3.5 it was always an i32,
// and no type followed a forward reference.
func (r *Reader) readElementIndex() (index store.Ref, form uint8) {
	if r.Remaining() > 1 {
		return r.ReadTypedValue().Ref, FormDecoded
	}
	index = r.ReadValue()
	if index.Tag() == store.Pending {
		return index, FormDecoded | FormNoType
	}
	return index, FormDecoded
}

// ReadLiteralSwitch reads the switch of PNaCl and of LLVM 3.2 and 3.3, whose cases are literals instead of value IDs.
func (r *Reader) ReadLiteralSwitch() *store.Node {
	t := r.ReadType()
	if !t.IsInt() || r.isPexe && t.Bits() > 64 {
		r.Failf("unsupported switch condition type %s: expected an integer, of at most 64 bits in a pexe", t)
	}
	r.Refs = append(r.Refs, r.ReadValueOfType(uint32(t.Index())), r.ReadLabel())
	cases := r.ReadLength()
	r.WithLock(func() {
		for ; cases > 0 && r.Err() == nil; cases-- {
			if items, single := r.ReadUint(), r.ReadUint(); items != 1 || single != 1 {
				r.Failf("unsupported case set or range (item count %d, single-value flag %d): expected 1 and 1", items, single)
			}
			words := 1
			if t.Bits() > 64 {
				words = r.ReadLength()
			}
			r.Refs = append(r.Refs, r.internInteger(t, r.ReadOperands(words)), r.ReadLabel())
		}
	})
	n := r.AddInstWithRefs(module.OpSwitch, 0, 3)
	r.EndBlock()
	return n
}

// internInteger returns the constant of integer type t whose value is the sign-rotated words. The caller must hold the
// lock.
func (r *Reader) internInteger(t *module.Type, words []uint64) store.Ref {
	width := t.Scalar().Bits()
	if r.Err() != nil || len(words) == 0 {
		r.Failf("integer with 0 words, expected at least 1")
		return 0
	}
	if width <= 64 {
		bits := SignExtend(bitstream.Unrotate(words[0]), width)
		return r.Store.Constants.Scalar(uint8(module.ConstInt), uint32(t.Index()), bits)
	}
	return r.Store.Constants.Composite(
		&store.Const{Kind: uint8(module.ConstInt), Type: uint32(t.Index())}, &store.Detail{Data: DecodeWideInteger(words, width)})
}
