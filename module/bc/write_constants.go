package bc

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// constantWriter writes blocks of constants.
type constantWriter struct {
	*codec.Writer
	module *moduleWriter
	// blockNumbers has, for each edited function whose blocks' addresses are taken, the number of each block.
	blockNumbers map[*module.Function][]uint32
}

func (w *constantWriter) writeBlock(constants []store.Ref, extra constantExtra) {
	a, typ := w.module.abbrevs.constants, uint32(store.VoidType)
	w.Stream.Enter(llvm.BlockConstants, constantsWidth)
	for _, ref := range constants {
		c := &w.Store.Constants.Nodes[ref.Index()]
		typ = w.SetConstantType(a, typ, c.Type)
		var unknown []uint64
		if extra != nil && extra[ref].ops != nil {
			c = new(*c)
			c.Form, unknown = extra[ref].code, extra[ref].ops
		}
		code, text := w.putConstant(c)
		if code == llvm.ConstString || code == llvm.ConstCString {
			w.EmitText(a, code, text)
			continue
		}
		if unknown != nil {
			w.Ops = append(w.Ops, unknown...)
		}
		w.Emit(a, code)
	}
	w.Stream.End()
}

// putConstant adds the operands of c and returns the record code. For a string it adds none, and returns the bytes.
func (w *constantWriter) putConstant(c *store.Const) (code uint32, text string) {
	kind, t := module.Kind(c.Kind), w.Types[c.Type]
	if !c.Detailed {
		switch {
		case kind == module.ConstUndef:
			return llvm.ConstUndef, ""
		case kind == module.ConstPoison:
			return llvm.ConstPoison, ""
		case kind == module.ConstNull || c.Bits == 0 && !t.IsVector():
			return llvm.ConstNull, ""
		case kind == module.ConstInt:
			w.Put(bitstream.Rotate(int64(c.Bits)))
			if t.Scalar().IsByte() {
				return llvm.ConstByte, ""
			}
			return llvm.ConstInteger, ""
		}
		w.Put(c.Bits)
		return llvm.ConstFloat, ""
	}
	d := w.Store.Constants.Detail(c)
	switch kind {
	case module.ConstInt, module.ConstFloat:
		return w.putWideNumber(c, t, d.Data), ""
	case module.ConstData:
		return w.putElements(c, t, d.Data)
	case module.ConstAggregate:
		if uint64(len(d.Operands)) != t.Len() {
			w.Failf("element count %d does not match the type %s", len(d.Operands), t)
		}
		w.putValueIDs(d.Operands...)
		return llvm.ConstAggregate, ""
	case module.ConstBlockAddress:
		w.putTypedValueIDs(d.Operands[0])
		w.Put(w.getBlockNumber(w.Store.Value(nil, d.Operands[0]).Function(), d.Aux))
		return llvm.ConstBlockAddress, ""
	case module.ConstDSOLocalEquivalent:
		w.putTypedValueIDs(d.Operands[0])
		return llvm.ConstDSOLocalEquivalent, ""
	case module.ConstNoCFI:
		w.putTypedValueIDs(d.Operands[0])
		return llvm.ConstNoCFIValue, ""
	case module.ConstPtrAuth:
		w.putValueIDs(d.Operands...)
		if len(d.Operands) != 4 && len(d.Operands) != 5 {
			w.Failf("ptrauth constant with %d operands, expected 4 or 5", len(d.Operands))
		}
		return llvm.ConstPtrAuth + uint32(codec.BoolToBit(len(d.Operands) == 5)), ""
	case module.ConstInlineAsm:
		return w.putInlineAsm(c, d), ""
	}
	return w.putExpression(c, d), ""
}

func (w *constantWriter) putValueIDs(refs ...store.Ref) {
	for _, ref := range refs {
		w.Put(uint64(w.ID(ref)))
	}
}

func (w *constantWriter) putTypedValueIDs(refs ...store.Ref) {
	for _, ref := range refs {
		w.PutType(w.TypeOf(ref))
		w.putValueIDs(ref)
	}
}

func (w *constantWriter) putWideNumber(c *store.Const, t *module.Type, data string) uint32 {
	low, high := codec.GetWord(data, 0), codec.GetWord(data, 1)
	switch {
	case data == "" && !t.IsVector():
		return llvm.ConstNull
	case t.Scalar().IsByte():
		w.PutWideInteger(data)
		return llvm.ConstWideByte
	case c.Form == llvm.ConstInteger:
		w.PutWideInteger(data)
		return llvm.ConstInteger
	case module.Kind(c.Kind) == module.ConstInt:
		w.PutWideInteger(data)
		return llvm.ConstWideInteger
	case t.Scalar().Kind() == module.X86FP80Kind:
		low, high = high<<48|low>>16, low&0xFFFF
	}
	w.Ops = append(w.Ops, low, high)
	return llvm.ConstFloat
}

func (w *constantWriter) putElements(c *store.Const, t *module.Type, data string) (code uint32, text string) {
	size := t.Elem().Bits() / 8
	code = uint32(c.Form)
	if code == 0 {
		switch zero := strings.IndexByte(data, 0); {
		case size > 1 || t.IsVector():
			code = llvm.ConstData
		case zero >= 0 && zero == len(data)-1:
			code = llvm.ConstCString
		default:
			code = llvm.ConstString
		}
		if code == llvm.ConstData && !spec.DataConstants.In(w.module.release) {
			w.Failf("LLVM %s has no data constant of type %s; make it an aggregate", w.module.release, t)
		}
	}
	if code != llvm.ConstData {
		return code, data[:len(data)-int(codec.BoolToBit(code == llvm.ConstCString))]
	}
	ops := slices.Grow(w.Ops, len(data)/size)[:len(data)/size]
	for i := range ops {
		switch element := []byte(data[i*size:][:size]); size {
		case 1:
			ops[i] = uint64(element[0])
		case 2:
			ops[i] = uint64(binary.LittleEndian.Uint16(element))
		case 4:
			ops[i] = uint64(binary.LittleEndian.Uint32(element))
		default:
			ops[i] = binary.LittleEndian.Uint64(element)
		}
	}
	w.Ops = ops
	return code, ""
}

func (w *constantWriter) getBlockNumber(f *module.Function, index uint32) uint64 {
	if f == nil {
		w.Failf("the first operand of a blockaddress is not a function")
		return 0
	}
	body := w.Store.Body(f)
	if body.Links() == nil {
		return uint64(index)
	}
	numbers := w.blockNumbers[f]
	if numbers == nil {
		numbers = codec.ResetIDs(nil, len(body.Blocks))
		next := uint32(0)
		for b := range f.Blocks() {
			numbers[b.Index()] = next
			next++
		}
		if w.blockNumbers == nil {
			w.blockNumbers = map[*module.Function][]uint32{}
		}
		w.blockNumbers[f] = numbers
	}
	if int(index) >= len(numbers) || numbers[index] == codec.NoID {
		w.Failf("a block of %s was removed, but its address is still used", f)
		return 0
	}
	return uint64(numbers[index])
}

func (w *constantWriter) putInlineAsm(c *store.Const, d store.Detail) (code uint32) {
	switch r := w.module.release; {
	case c.Form != 0:
		code = uint32(c.Form)
	case spec.AsmSignatures.In(r):
		code = llvm.ConstInlineAsm
	case spec.AsmUnwinding.In(r):
		code = llvm.ConstInlineAsmOld3
	case spec.AsmDialects.In(r):
		code = llvm.ConstInlineAsmOld2
	default:
		code = llvm.ConstInlineAsmOld
	}
	if code == llvm.ConstInlineAsm {
		w.PutType(d.Aux)
	}
	w.Put(uint64(d.Flags))
	for _, text := range []string{d.Data[:d.Split], d.Data[d.Split:]} {
		w.Put(uint64(len(text)))
		w.PutText(code, text)
	}
	return code
}

func (w *constantWriter) putExpression(c *store.Const, d store.Detail) uint32 {
	refs, op := d.Operands, module.Opcode(c.Op)
	handleElementIndex := func(ref store.Ref) {
		if c.Form&omittedOperandForm != 0 || c.Form == 0 && !spec.TypedLanes.In(w.module.release) {
			w.putValueIDs(ref)
		} else {
			w.putTypedValueIDs(ref)
		}
	}
	switch family, count := codec.GetOpcodeFamily(c.Op), len(refs); {
	case family == module.OpAdd && count == 2:
		w.Put(codec.GetOperatorNumber(c.Op))
		w.putValueIDs(refs...)
		if d.Flags != 0 || c.Form == llvm.ConstBinOp {
			w.Put(uint64(d.Flags))
		}
		return llvm.ConstBinOp
	case op == module.OpFNeg && count == 1:
		w.Put(0)
		w.putValueIDs(refs...)
		return llvm.ConstUnOp
	case family == module.OpTrunc && count == 1:
		w.Put(codec.GetOperatorNumber(c.Op))
		w.putTypedValueIDs(refs...)
		return llvm.ConstCast
	case op == module.OpSelect && count == 3:
		w.putValueIDs(refs...)
		return llvm.ConstSelect
	case op == module.OpExtractElement && count == 2:
		w.putTypedValueIDs(refs[0])
		handleElementIndex(refs[1])
		return llvm.ConstExtractElt
	case op == module.OpInsertElement && count == 3:
		w.putValueIDs(refs[:2]...)
		handleElementIndex(refs[2])
		return llvm.ConstInsertElt
	case op == module.OpShuffleVector && count == 3 && w.TypeOf(refs[0]) == c.Type && c.Form != llvm.ConstShufVecEx:
		w.putValueIDs(refs...)
		return llvm.ConstShuffleVec
	case op == module.OpShuffleVector && count == 3:
		w.putTypedValueIDs(refs[0])
		w.putValueIDs(refs[1:]...)
		return llvm.ConstShufVecEx
	case family == module.OpICmp && count == 2:
		w.putTypedValueIDs(refs[0])
		w.putValueIDs(refs[1])
		w.Put(uint64(d.Aux))
		return llvm.ConstCmp
	case op == module.OpGetElementPtr && count > 0:
		return w.putGetElementPtr(c, d)
	}
	w.Failf("invalid constant expression %s with %d operands", op, len(refs))
	return llvm.ConstUndef
}

// hasNewGEPFlags reports whether a getelementptr has flags that the old records lack. They hold only inbounds, which
// implies nusw.
func hasNewGEPFlags(bits uint32) bool {
	const inBounds, nusw = 1, 2
	return bits > inBounds && bits != inBounds|nusw
}

func (w *constantWriter) putGetElementPtr(c *store.Const, d store.Detail) uint32 {
	code, short := uint32(c.Form&^omittedOperandForm), c.Form&omittedOperandForm != 0
	bits, lower, upper := d.Range()
	if r := w.module.release; code == 0 {
		newFlags := hasNewGEPFlags(d.Flags)
		short = !spec.ExplicitTypes.In(r)
		switch {
		case lower != nil:
			code, short = llvm.ConstGEPWithInrange, false
		case d.Split != 0:
			code, short = llvm.ConstGEPWithInrangeIndexOld, false
			if newFlags {
				w.Failf("a constant getelementptr that marks an index as inrange can have no flag but inbounds")
			}
		case spec.GEPFlags.In(r) || newFlags:
			code, short = llvm.ConstGEP, false
		case d.Flags&1 != 0:
			code = llvm.ConstInboundsGEP
		default:
			code = llvm.ConstGEPOld
		}
	}
	if !short {
		w.PutType(d.Aux)
	}
	switch code {
	case llvm.ConstGEPWithInrangeIndexOld:
		w.Put(uint64(d.Split-1)<<1 | uint64(d.Flags&1))
	case llvm.ConstGEP:
		w.Put(uint64(d.Flags))
	case llvm.ConstGEPWithInrange:
		w.Ops = append(w.Ops, uint64(d.Flags), uint64(bits))
		putRange(w.Writer, module.Range{Bits: bits, Lower: lower, Upper: upper})
	}
	w.putTypedValueIDs(d.Operands...)
	return code
}
