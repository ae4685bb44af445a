package pexe

import (
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/pnacl"
)

type bodyWriter struct {
	*codec.Writer
	abbrevs          *abbrevs
	writesLocalNames bool
}

// writeBody writes a body that was decoded from a pexe or checked by planLayout.
func (w bodyWriter) writeBody() {
	w.WriteDeclareBlocks()
	w.writeConstants()
	nodes := w.Body.Nodes
	for _, i := range w.Order {
		w.CurrentNode = int(i)
		n := &nodes[i]
		var code uint32
		switch codec.GetOpcodeFamily(n.Op) {
		case module.OpAdd:
			code = w.PutBinary(n)
		case module.OpTrunc:
			code = w.PutCast(n)
		case module.OpICmp:
			code = w.PutCompare(n)
		case module.OpSelect:
			code = w.PutSelect(n)
		case module.OpExtractElement:
			code = w.PutExtractElement(n)
		case module.OpInsertElement:
			code = w.PutInsertElement(n)
		case module.OpPhi:
			code = w.PutPhi(n)
		case module.OpRet:
			code = w.PutRet(n)
		case module.OpBr:
			code = w.PutBr(n)
		case module.OpSwitch:
			code = w.PutLiteralSwitch(n)
		case module.OpAlloca:
			w.PutValue(n.Args[0])
			w.Put(uint64(n.Align()))
			code = pnacl.FuncAlloca
		case module.OpLoad:
			w.PutValue(n.Args[0])
			w.Put(uint64(n.Align()))
			w.PutType(n.Type)
			code = pnacl.FuncLoad
		case module.OpStore:
			w.PutValue(n.Args[1])
			w.PutValue(n.Args[0])
			w.Put(uint64(n.Align()))
			code = pnacl.FuncStore
		case module.OpCall:
			code = w.putCall(n)
		default:
			code = pnacl.FuncUnreachable
		}
		w.EmitInst(n, code)
	}
	if w.writesLocalNames {
		w.WriteLocalSymbols()
	}
}

func (w bodyWriter) putCall(n *store.Node) uint32 {
	refs, code := w.Body.Operands(n), uint32(pnacl.FuncCall)
	w.Put(uint64(n.Imm)<<1 | uint64(n.Sub))
	w.PutValue(refs[0])
	callee := w.Store.Value(w.Function, refs[0]).Function()
	if callee == nil || n.Form&codec.FormVariant != 0 || callee.Signature() != w.Types[w.Body.Call(n).Signature] {
		w.PutType(n.Type)
		code = pnacl.FuncCallIndirect
	}
	for _, arg := range refs[1:] {
		w.PutValue(arg)
	}
	return code
}

func (w bodyWriter) writeConstants() {
	constants := w.BodyConstants()
	if len(constants) == 0 {
		return
	}
	w.Stream.Enter(pnacl.BlockConstants, constantsWidth)
	a, typ := w.abbrevs.constants, uint32(store.VoidType)
	for _, ref := range constants {
		c := &w.Store.Constants.Nodes[ref.Index()]
		typ = w.SetConstantType(a, typ, c.Type)
		switch module.Kind(c.Kind) {
		case module.ConstInt:
			id := uint32(integerAbbrev)
			if c.Bits == 0 {
				id = zeroIntegerAbbrev
			}
			w.Stream.Record(id, pnacl.ConstInteger, append(w.Ops, bitstream.Rotate(int64(c.Bits))))
		case module.ConstFloat:
			w.Put(c.Bits)
			w.Emit(a, pnacl.ConstFloat)
		default:
			w.Emit(a, pnacl.ConstUndef)
		}
	}
	w.Stream.End()
}
