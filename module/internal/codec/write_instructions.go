package codec

import (
	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file encodes the instructions that are identical in both formats. It mirrors read_instructions.go. Each method
// for an instruction adds its operands and returns the record code.

// PutOptionalFlags adds the optional flags at the end of a record.
func (w *Writer) PutOptionalFlags(n *store.Node) {
	if n.Flags != 0 || n.Form&FormOptional != 0 {
		w.Put(uint64(n.Flags))
	}
}

func (w *Writer) PutBinary(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[0])
	w.PutValue(n.Args[1])
	w.Put(GetOperatorNumber(n.Op))
	w.PutOptionalFlags(n)
	return llvm.FuncBinOp
}

func (w *Writer) PutCast(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[0])
	w.PutType(n.Type)
	w.Put(GetOperatorNumber(n.Op))
	w.PutOptionalFlags(n)
	return llvm.FuncCast
}

func (w *Writer) PutCompare(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[0])
	w.PutValue(n.Args[1])
	w.Put(uint64(n.Sub))
	w.PutOptionalFlags(n)
	return llvm.FuncCmp2
}

func (w *Writer) PutSelect(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[1])
	w.PutValue(n.Args[2])
	w.PutTypedValue(n.Args[0])
	w.PutOptionalFlags(n)
	return llvm.FuncVSelect
}

func (w *Writer) putElementIndex(n *store.Node, ref store.Ref) {
	if n.Form&FormNoType != 0 {
		w.PutValue(ref)
	} else {
		w.PutTypedValue(ref)
	}
}

func (w *Writer) PutExtractElement(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[0])
	w.putElementIndex(n, n.Args[1])
	return llvm.FuncExtractElt
}

func (w *Writer) PutInsertElement(n *store.Node) uint32 {
	w.PutTypedValue(n.Args[0])
	w.PutValue(n.Args[1])
	w.putElementIndex(n, n.Args[2])
	return llvm.FuncInsertElt
}

func (w *Writer) PutPhi(n *store.Node) uint32 {
	w.PutType(n.Type)
	for refs := w.Body.Operands(n); len(refs) >= 2; refs = refs[2:] {
		w.putSignedValue(refs[0])
		w.PutLabel(refs[1])
	}
	w.PutOptionalFlags(n)
	return llvm.FuncPhi
}

func (w *Writer) PutRet(n *store.Node) uint32 {
	if n.Count > 0 {
		w.PutTypedValue(n.Args[0])
	}
	return llvm.FuncRet
}

func (w *Writer) PutBr(n *store.Node) uint32 {
	if n.Count == 1 {
		w.PutLabel(n.Args[0])
	} else {
		w.PutLabel(n.Args[1])
		w.PutLabel(n.Args[2])
		w.PutValue(n.Args[0])
	}
	return llvm.FuncBr
}

func (w *Writer) PutLiteralSwitch(n *store.Node) uint32 {
	refs := w.Body.Operands(n)
	typ := w.TypeOf(refs[0])
	if t := w.Types[typ]; !t.IsInt() || w.isPexe && t.Bits() > 64 {
		w.Failf("unsupported switch condition type %s: expected an integer, of at most 64 bits in a pexe", t)
	}
	w.PutType(typ)
	if id := uint64(w.checkValue(refs[0])); w.AbsoluteIDs {
		w.Put(id)
	} else {
		w.Put(uint64(w.NextID) - id) // unlike other relative IDs, modulo 2^64
	}
	w.PutLabel(refs[1])
	w.Put(uint64(len(refs)/2 - 1))
	refs = refs[2:]
	for ; len(refs) >= 2; refs = refs[2:] {
		if w.Store.Value(w.Function, refs[0]).Kind() != module.ConstInt || w.TypeOf(refs[0]) != typ {
			w.Failf("expected a case of constant integer type %s", w.Types[typ])
			break
		}
		w.Ops = append(w.Ops, 1, 1)
		if c := &w.Store.Constants.Nodes[refs[0].Index()]; !c.Detailed {
			w.Put(bitstream.Rotate(int64(c.Bits)))
		} else {
			data := w.Store.Constants.Detail(c).Data
			w.Put(uint64(CountWords(data)))
			w.PutWideInteger(data)
		}
		w.PutLabel(refs[1])
	}
	return llvm.FuncSwitch
}
