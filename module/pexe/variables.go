package pexe

import (
	"math"
	"math/bits"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/pnacl"
)

// A variable is at least two records, each with an abbreviation ID of at least two bits.
const minVariableBits = 4

// minCompoundParts is the smallest part count of a COMPOUND record that PNaCl accepts.
const minCompoundParts = 2

type variableReader struct {
	*codec.Reader
	source      *source
	globalCount int // the number of functions plus the declared number of variables
	i8, i32     *module.Type
	parts       []store.Ref
	types       []*module.Type
}

// readVariables reads the block of global variables, which was just entered.
func (s *source) readVariables(reader *codec.Reader) {
	r := variableReader{
		Reader: reader, source: s, i8: reader.Module.IntType(8), i32: reader.Module.IntType(32),
	}
	functions := len(r.Values)
	if !r.Next() || r.Code != pnacl.GlobalCount {
		r.Failf("expected a COUNT record at the start of the block")
	}
	r.globalCount = functions + r.ReadCount(minVariableBits)
	r.ExpectEnd()
	count := min(r.globalCount-functions, int(r.Stream.BitsLeft()/64))
	r.Store.Constants.Grow(count + r.ScratchSize())
	r.Store.GrowTypes(min(count, r.ScratchSize()/2))
	r.Values = alloc.Reserve(r.Values, count+r.ScratchSize())
	initializers := make([]store.Ref, 0, count)
	for r.Next() {
		if r.Code != pnacl.GlobalVar {
			r.FailUnexpected()
		}
		align, constant := r.ReadAlign(), r.ReadBool()
		r.ExpectEnd()
		if initializer, t := r.readInitializer(); r.Err() == nil {
			v := r.Module.DeclareVariable("", t)
			v.Align, v.Constant = 1<<align>>1, constant
			initializers = append(initializers, initializer)
			r.DefineGlobal(&v.Global)
		}
	}
	if len(r.Values) != r.globalCount {
		r.Failf("the block has %d variables, but COUNT declares %d", len(r.Values)-functions, r.globalCount-functions)
	}
	for k := 0; k < len(initializers) && r.Err() == nil; k++ {
		r.Store.Value(nil, r.Values[functions+k].Ref).Variable().SetInitializer(r.Store.Value(nil, initializers[k]))
	}
}

func (r *variableReader) nextInitializerRecord() bool {
	if !r.Next() {
		r.Failf("the block ends within an initializer")
	}
	return r.Err() == nil
}

func (r *variableReader) readInitializer() (store.Ref, *module.Type) {
	if !r.nextInitializerRecord() || r.Code != pnacl.GlobalCompound {
		return r.readPart()
	}
	count := r.ReadCount(2)
	if count < minCompoundParts {
		r.source.hasDegenerateInitializers = true
		r.source.rejectRecord(r.Reader, "a COMPOUND initializer with part count %d; the minimum is %d", count, minCompoundParts)
	}
	r.ExpectEnd()
	r.parts, r.types = r.parts[:0], r.types[:0]
	for len(r.parts) < count && r.nextInitializerRecord() {
		part, t := r.readPart()
		r.parts, r.types = append(r.parts, part), append(r.types, t)
	}
	t := r.Module.PackedStructType(r.types...)
	return r.internComposite(module.ConstAggregate, 0, t, store.Detail{Operands: r.parts}), t
}

func (r *variableReader) internComposite(kind module.Kind, op module.Opcode, t *module.Type, d store.Detail) store.Ref {
	return r.Store.Constants.Composite(&store.Const{Kind: uint8(kind), Op: uint8(op), Type: uint32(t.Index())}, &d)
}

func (r *variableReader) readPart() (store.Ref, *module.Type) {
	defer r.ExpectEnd()
	switch r.Code {
	case pnacl.GlobalZeroFill:
		t := r.Module.ArrayType(r.i8, r.ReadUint())
		return r.Store.Ref(r.Module.Zero(t)), t
	case pnacl.GlobalData:
		if r.Remaining() == 0 {
			r.source.hasDegenerateInitializers = true
			r.source.rejectRecord(r.Reader, "an empty DATA initializer")
		}
		t := r.Module.ArrayType(r.i8, uint64(r.Remaining()))
		return r.internComposite(module.ConstData, 0, t, store.Detail{Data: r.ReadText()}), t
	case pnacl.GlobalReloc:
		id := r.ReadUint()
		if id >= uint64(r.globalCount) {
			r.Failf("value %d is out of range: the module has %d globals", id, r.globalCount)
		}
		// Globals are created in ID order, so the ID is the index even for a forward reference.
		target := store.Global.Ref(int(id))
		if !r.HasOperand() {
			return target, r.i32
		}
		operand := r.ReadUint()
		if operand > math.MaxUint32 {
			r.source.rejectRecord(r.Reader, "the relocation addend %d, which exceeds 32 bits", operand)
		}
		addend := r.Store.Ref(r.Module.Int(r.i32, int64(operand)))
		return r.internComposite(module.ConstExpr, module.OpAdd, r.i32, store.Detail{Operands: []store.Ref{target, addend}}), r.i32
	}
	r.FailUnexpected()
	return 0, r.i32
}

// writeVariables writes the block of global variables.
func (s *source) writeVariables(w *codec.Writer, a *abbrevs, variables []*module.Variable) {
	w.Stream.Enter(pnacl.BlockGlobals, globalsWidth)
	w.Put(uint64(len(variables)))
	w.Emit(a.globals, pnacl.GlobalCount)
	for _, v := range variables {
		w.Put(uint64(bits.Len64(v.Align)))
		w.PutBool(v.Constant)
		w.Emit(a.globals, pnacl.GlobalVar)
		initializer := v.Initializer()
		if initializer.Kind() != module.ConstAggregate {
			s.writePart(w, a, v, initializer)
			continue
		}
		switch count := initializer.NumOperands(); {
		case count >= minCompoundParts || s.hasDegenerateInitializers:
			w.Put(uint64(count))
			w.Emit(a.globals, pnacl.GlobalCompound)
		case count == 0:
			w.Put(0)
			w.Emit(a.globals, pnacl.GlobalZeroFill)
		}
		for k := range initializer.NumOperands() {
			s.writePart(w, a, v, initializer.Operand(k))
		}
		if t := initializer.Type(); !t.IsPacked() {
			w.Failf("variable %s: a pexe has no initializer of type %s; a structure must be packed", v, t)
		}
	}
	w.Stream.End()
}

func (s *source) writePart(w *codec.Writer, a *abbrevs, v *module.Variable, part module.Value) {
	t, target := part.Type(), part
	isBytes := t != nil && t.Kind() == module.ArrayKind && t.Elem().IsInt() && t.Elem().Bits() == 8
	addend, hasAddend := uint64(0), false
	if e := part.Expr(); e.Op == module.OpAdd && len(e.Operands) == 2 {
		addend, hasAddend = e.Operands[1].Uint64()
		if hasAddend {
			target = e.Operands[0]
		}
	}
	switch {
	case t == nil:
		w.Failf("variable %s: a pexe requires an initializer", v)
	case isBytes && (part.Kind() == module.ConstNull || t.Len() == 0 && !s.hasDegenerateInitializers):
		w.Put(t.Len())
		w.Emit(a.globals, pnacl.GlobalZeroFill)
	case isBytes && part.Kind() == module.ConstData:
		w.EmitText(a.globals, pnacl.GlobalData, part.Data())
	case target.Global() == nil:
		w.Failf("variable %s: a pexe has no such initializer of type %s, only arrays of i8 and addresses", v, t)
	case target.Global().IsRemoved():
		w.Failf("variable %s: %s was removed, but is still used", v, target.Global())
	default:
		w.Put(uint64(w.ID(w.Store.Ref(target))))
		if hasAddend {
			w.Put(addend)
		}
		w.Emit(a.globals, pnacl.GlobalReloc)
	}
}
