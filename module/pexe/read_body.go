package pexe

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/pnacl"
)

type bodyReader struct {
	*codec.Reader
	source     *source
	i8, i32    uint32
	constants  []store.Ref
	params     []*module.Type
	signatures [64]*module.Type // a cache of the function types of indirect calls
}

func (s *source) newBodyReader(reader *codec.Reader) codec.BodyReader {
	r := &bodyReader{Reader: reader, source: s}
	r.WithLock(func() { r.i8, r.i32 = uint32(r.Module.IntType(8).Index()), uint32(r.Module.IntType(32).Index()) })
	return r.readBody
}

func (r *bodyReader) readBody() {
	r.constants = r.constants[:0]
	for r.NextInBody() {
		switch r.Code {
		case pnacl.FuncSwitch:
			r.ReadLiteralSwitch()
		case pnacl.FuncAlloca:
			r.AddInst(module.OpAlloca, r.i32, 1, r.ReadValue(), 0, store.Ref(r.i8)).Imm = uint16(r.ReadAlign())
		case pnacl.FuncLoad:
			address, align := r.ReadValue(), r.ReadAlign()
			r.AddInst(module.OpLoad, r.ReadTypeIndex(), 1, address, 0, store.SystemScope).Imm = uint16(align)
		case pnacl.FuncStore:
			address, value := r.ReadValue(), r.ReadValue()
			r.AddInst(module.OpStore, 0, 2, value, address, store.SystemScope).Imm = uint16(r.ReadAlign())
		case pnacl.FuncCall, pnacl.FuncCallIndirect:
			r.readCall()
		case pnacl.FuncForwardTypeRef:
			r.ReadForwardTypeRef()
		case pnacl.FuncDeclareBlocks:
			r.ReadDeclareBlocks()
		default:
			if !r.ReadCommonInst() {
				r.readNestedBlock()
			}
		}
		r.ExpectEnd()
	}
	if r.FinishBody() {
		r.Layout.Constants[r.Function.Value().Index()] = r.RefSlab.Keep(r.constants)
	}
}

func (r *bodyReader) readNestedBlock() {
	switch r.Code {
	case codec.BlockCode + pnacl.BlockConstants:
		r.readConstants()
	case codec.BlockCode + pnacl.BlockValueSymtab:
		r.WithLock(func() {
			r.source.hasLocalNames = true
			r.source.rejectRecord(r.Reader, "names of local values or blocks")
		})
		r.ReadSymbols(true)
	default:
		r.FailUnexpected()
	}
}

func (r *bodyReader) readCall() {
	callFlags := r.ReadAtMost(math.MaxUint16<<1 | 1)
	callee := r.ReadValue()
	r.PushRef(callee)
	var signature *module.Type
	form := uint8(codec.FormDecoded)
	if r.Code == pnacl.FuncCallIndirect {
		signature, form = r.readIndirectSignature(), form|codec.FormVariant
	} else if f := r.getFunction(callee); f == nil {
		r.Failf("the callee of a direct call is not a function")
		return
	} else if count := f.NumArgs(); r.Remaining() != count {
		r.Failf("the call has %d arguments, but %s takes %d", r.Remaining(), f, count)
		return
	} else {
		signature = f.Signature()
	}
	r.PushValues(max(r.Remaining(), 0))
	header := store.CallHeader{Signature: uint32(signature.Index()), NumArgs: uint32(len(r.Refs) - 1)}
	n := r.AddInstWithRefs(module.OpCall, uint32(signature.Result().Index()), 2)
	n.Form, n.Sub, n.Imm = form, uint8(callFlags&1), uint16(callFlags>>1)
	r.SetCall(n, header)
}

func (r *bodyReader) getFunction(ref store.Ref) *module.Function {
	if ref.Tag() != store.Global {
		return nil
	}
	return r.Store.Globals()[ref.Index()].Value().Function()
}

// readIndirectSignature reads the result type and the arguments of an indirect call, which together imply its type.
func (r *bodyReader) readIndirectSignature() *module.Type {
	result := r.ReadType()
	hash := result.Index()
	r.params = r.params[:0]
	for r.HasOperand() {
		arg := r.ReadTypedValue()
		r.PushRef(arg.Ref)
		r.params = append(r.params, r.TypeAt(arg.Type))
		hash = hash*7 + int(arg.Type)
	}
	cached := &r.signatures[uint(hash)%uint(len(r.signatures))]
	if *cached == nil || (*cached).Result() != result || !slices.Equal((*cached).Params(), r.params) {
		r.WithLock(func() { *cached = r.Module.FuncType(result, r.params...) })
	}
	return *cached
}

// readConstants reads a block of constants, which was just entered.
func (r *bodyReader) readConstants() {
	if r.HasInsts() {
		r.Failf("constants block after an instruction")
	}
	t, integerWidth := r.TypeAt(store.VoidType), 0 // the width is 0 unless t is an integer of up to 64 bits
	for ; r.Next(); r.ExpectEnd() {
		kind, bits := module.ConstUndef, uint64(0)
		switch {
		case r.Code == pnacl.ConstInteger && integerWidth != 0:
			kind, bits = module.ConstInt, codec.SignExtend(bitstream.Unrotate(r.ReadUint()), integerWidth)
		case r.Code == pnacl.ConstSetType:
			t, integerWidth = r.ReadType(), 0
			if t.IsInt() && t.Bits() <= 64 {
				integerWidth = t.Bits()
			}
			continue
		case r.Code == pnacl.ConstFloat && t.IsFloat():
			kind, bits = module.ConstFloat, r.ReadAtMost(1<<t.Bits()-1)
		case r.Code == pnacl.ConstUndef && !t.IsVoid():
		case pnacl.Lookup(pnacl.BlockConstants, r.Code) != nil:
			r.Failf("invalid for a constant of type %s", t)
		default:
			r.FailUnexpected()
		}
		ref := r.InternScalar(uint8(kind), uint32(t.Index()), bits)
		r.Values = append(r.Values, codec.TypedRef{Ref: ref, Type: uint32(t.Index())})
		r.constants = append(r.constants, ref)
	}
}
