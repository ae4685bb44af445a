package bc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/llvm"
)

// A constant's store.Const.Form is its record code, plus omittedOperandForm if the record omits a type or flags operand
// that later releases write.
const omittedOperandForm = 0x80

// constantReader reads constants blocks. A constant is interned after its operands, so one with a forward reference is
// deferred to the end of the block. Until then it has a store.Pending reference to its index in deferred.
type constantReader struct {
	*codec.Reader
	deferred []deferredConstant
	ranges   []string    // Detail.Data of deferred constants, which can only be an inrange range
	ids      []store.Ref // the operands of deferred constants and then of the current record, as value IDs
	operands []store.Ref // of the constant that is being interned
}

type deferredConstant struct {
	header                      store.Const
	position                    codec.OperandPosition
	operands                    store.Span
	id, aux, flags, split, data uint32
	started                     bool
}

type extraOperandsEntry struct {
	id int
	unknownOperands
}

// readBlock reads the block that was just entered, and defines its values.
func (r *constantReader) readBlock(extra *constantExtra) {
	r.deferred = r.deferred[:0]
	r.ranges = r.ranges[:0]
	r.ids = r.ids[:0]
	var extras []extraOperandsEntry
	firstID, blockBits := len(r.Values), r.Stream.BitsLeft()
	if r.Function == nil {
		r.reserve(int(min(blockBits/72, 3*uint64(len(r.Values)))))
	}
	var t *module.Type
	for r.Next() {
		if count := len(r.Values) - firstID; len(r.Values) == cap(r.Values) && r.Function == nil {
			// Extrapolating from the density so far saves most of the copies that doubling would make.
			const maxGrowth = 16
			estimate := float64(count) * float64(r.Stream.BitsLeft()) / float64(blockBits-r.Stream.BitsLeft())
			r.reserve(int(min(estimate, float64(maxGrowth*count))))
		}
		if r.Code == llvm.ConstSetType {
			t = r.readConstantType()
			continue
		}
		if t == nil {
			r.WithLock(func() { t = r.Module.IntType(32) })
		}
		alloc.Push(&r.Values, codec.TypedRef{Ref: r.readConstant(t), Type: uint32(t.Index())})
		if r.HasOperand() {
			extras = append(extras, extraOperandsEntry{len(r.Values) - 1, unknownOperands{uint8(r.Code), r.ReadExtra()}})
		}
	}
	for k := 0; k < len(r.deferred) && r.Err() == nil; k++ {
		r.resolveDeferred(&r.deferred[k], 0)
	}
	for _, e := range extras {
		if *extra == nil {
			*extra = constantExtra{}
		}
		(*extra)[r.Values[e.id].Ref] = e.unknownOperands
	}
}

// reserve reserves capacity for about count more module-level constants, and for the values of a body.
func (r *constantReader) reserve(count int) {
	count += r.ScratchSize()
	r.Store.Constants.Grow(count)
	r.Values = alloc.ReserveEstimate(r.Values, count)
}

func (r *constantReader) readConstantType() *module.Type {
	t := r.ReadType()
	if kind := t.Kind(); t.IsVoid() || kind == module.FuncKind || kind == module.LabelKind || kind == module.MetadataKind {
		r.Failf("invalid type %s for a constant", t)
	}
	r.ExpectEnd()
	return t
}

// internOrDefer interns the constant whose operands are r.ids[start:], or defers it if one is a forward reference.
func (r *constantReader) internOrDefer(c *store.Const, d *store.Detail, start int) store.Ref {
	if r.Err() != nil {
		return 0
	}
	ids, position := r.ids[start:], r.Position().WithOperand(-1)
	if r.lookUpOperands(ids) == len(ids) {
		r.ids = r.ids[:start]
		return r.internConstant(c, d, position)
	}
	w := alloc.Next(&r.deferred)
	w.header, w.position, w.operands = *c, position, store.Span{Start: uint32(start), Len: uint32(len(ids))}
	w.id, w.aux, w.flags, w.split = uint32(len(r.Values)), d.Aux, d.Flags, d.Split
	if d.Data != "" {
		r.ranges = append(r.ranges, d.Data)
		w.data = uint32(len(r.ranges))
	}
	return store.Pending.Ref(len(r.deferred) - 1)
}

// lookUpOperands sets r.operands to the values with the given IDs. It returns the index of the first that is not an
// interned constant or a global, or len(ids).
func (r *constantReader) lookUpOperands(ids []store.Ref) int {
	if cap(r.operands) < len(ids) {
		r.operands = make([]store.Ref, max(len(ids), 2*cap(r.operands), 16))
	}
	r.operands = r.operands[:len(ids)]
	operands, values := r.operands, r.Values
	for k, id := range ids {
		if uint(id) >= uint(len(values)) || !isModuleLevel(values[id].Ref) {
			return k
		}
		operands[k] = values[id].Ref
	}
	return len(ids)
}

// resolveDeferred interns the deferred constant w, after its deferred operands.
func (r *constantReader) resolveDeferred(w *deferredConstant, depth int) {
	switch {
	case r.Values[w.id].Ref.Tag() != store.Pending:
		return
	case w.started:
		r.FailAt(w.position, fmt.Errorf("constant %d contains itself", w.id))
	case depth > r.Limits.ConstantDepth:
		r.FailAt(w.position, limits.Exceeded("ConstantDepth", r.Limits.ConstantDepth))
	}
	w.started = true
	ids := store.In(r.ids, w.operands)
	for k := 0; k < len(ids) && r.Err() == nil; k++ {
		if id := ids[k]; uint(id) >= uint(len(r.Values)) {
			r.FailAtValue(w.position, k, fmt.Errorf("value %d is never defined", id))
		} else if ref := r.Values[id].Ref; ref.Tag() == store.Pending {
			r.resolveDeferred(&r.deferred[ref.Index()], depth+1)
		}
	}
	if r.Err() != nil {
		return
	}
	if k := r.lookUpOperands(ids); k < len(ids) {
		r.FailAtValue(w.position, k, fmt.Errorf("value %d is not a constant", ids[k]))
		return
	}
	d := store.Detail{Data: getOptional(r.ranges, uint64(w.data)), Aux: w.aux, Flags: w.flags, Split: w.split}
	r.Values[w.id].Ref = r.internConstant(&w.header, &d, w.position)
}

// internConstant adds a constant to the module, with the operands in r.operands.
func (r *constantReader) internConstant(c *store.Const, d *store.Detail, position codec.OperandPosition) store.Ref {
	d.Operands = r.operands
	r.Lock()
	table := &r.Store.Constants
	if kind := module.Kind(c.Kind); kind != module.ConstAggregate && kind != module.ConstData {
		if err := r.checkFirstOperand(c, d); err != nil {
			r.Unlock()
			r.FailAtValue(position, 0, err)
			return 0
		}
	}
	ref := table.Composite(c, d)
	if table.Depth(ref) > r.Limits.ConstantDepth {
		r.FailAt(position, limits.Exceeded("ConstantDepth", r.Limits.ConstantDepth))
	}
	r.Unlock()
	return ref
}

func (r *constantReader) checkFirstOperand(c *store.Const, d *store.Detail) error {
	first := func() module.Value { return r.Store.Value(nil, d.Operands[0]) }
	switch kind := module.Kind(c.Kind); {
	case kind == module.ConstBlockAddress && first().Function() == nil:
		return fmt.Errorf("expected a function, found a value of type %s", first().Type())
	case (kind == module.ConstNoCFI || kind == module.ConstDSOLocalEquivalent) && first().Global() == nil:
		return fmt.Errorf("expected a global, found a constant of type %s", first().Type())
	case module.Opcode(c.Op) == module.OpGetElementPtr && c.Form&omittedOperandForm != 0:
		// Other records' redundant operand types are ignored. This one alone determines the source element type.
		if base, source := first().Type().Scalar(), r.TypeAt(d.Aux); !base.IsPointer() || base.Elem() != source {
			return fmt.Errorf("the base has type %s, but the record declares a pointer to %s", base, source)
		}
	}
	return nil
}

// readConstant reads the record of a constant of type t.
func (r *constantReader) readConstant(t *module.Type) store.Ref {
	c := store.Const{Type: uint32(t.Index())}
	scalar, kind := t.Scalar(), module.ConstNull
	if r.Code > llvm.ConstPoison && r.Code < codec.BlockCode && !r.IsDeclared() {
		return r.readUnknown(t)
	}
	switch r.Code {
	case llvm.ConstNull:
		if t.IsIntOrByte() {
			kind = module.ConstInt
		} else if t.IsFloat() {
			kind = module.ConstFloat
		}
		c.Kind = uint8(kind)
		if kind != module.ConstNull && t.Bits() > 64 {
			return r.internOrDefer(&c, new(store.Detail), len(r.ids))
		}
	case llvm.ConstUndef:
		c.Kind = uint8(module.ConstUndef)
	case llvm.ConstPoison:
		c.Kind = uint8(module.ConstPoison)
	case llvm.ConstInteger, llvm.ConstWideInteger, llvm.ConstByte, llvm.ConstWideByte:
		words := r.ReadOperands(max(1, r.Remaining()*int(codec.BoolToBit(r.Code == llvm.ConstWideInteger || r.Code == llvm.ConstWideByte))))
		c.Kind = uint8(module.ConstInt)
		if !scalar.IsIntOrByte() || scalar.IsByte() != (r.Code >= llvm.ConstByte) || len(words) == 0 {
			r.Failf("expected an integer value and type, found type %s", t)
		} else if scalar.Bits() > 64 {
			if r.Code == llvm.ConstInteger || r.Code == llvm.ConstByte {
				r.KeepOriginal() // LLVM writes the wide record
			}
			return r.internOrDefer(&c, &store.Detail{Data: codec.DecodeWideInteger(words, scalar.Bits())}, len(r.ids))
		} else {
			c.Bits = codec.SignExtend(bitstream.Unrotate(words[0]), scalar.Bits())
		}
	case llvm.ConstFloat:
		c.Kind = uint8(module.ConstFloat)
		if !scalar.IsFloat() {
			if scalar.Kind() == module.UnknownKind {
				return r.readUnknown(t)
			}
			r.Failf("expected a floating-point type, found type %s", t)
		} else if scalar.Bits() > 64 {
			return r.internOrDefer(&c, &store.Detail{Data: r.readWideFloat(scalar)}, len(r.ids))
		}
		c.Bits = r.ReadLowBits(1<<scalar.Bits() - 1)
	default:
		start := len(r.ids)
		c.Form = uint8(r.Code)
		var d store.Detail
		r.readComposite(&c, &d, t)
		if r.IsUnknownRecord {
			r.IsUnknownRecord, r.ids = false, r.ids[:start]
			return r.readUnknown(t)
		}
		return r.internOrDefer(&c, &d, start)
	}
	if c.Bits == 0 && (r.Code == llvm.ConstInteger || r.Code == llvm.ConstFloat) && t == scalar {
		r.KeepOriginal() // LLVM writes NULL
	}
	return r.InternScalar(c.Kind, c.Type, c.Bits)
}

// readUnknown reads a record whose code, opcode or element type is unknown. Its operands become the text of the constant.
func (r *constantReader) readUnknown(t *module.Type) store.Ref {
	r.NoteUnknownEntry(true)
	c := store.Const{Kind: uint8(module.ConstUnknown), Type: uint32(t.Index())}
	return r.internOrDefer(&c, &store.Detail{Data: fmt.Sprintf("unknown.constant.%d%v", r.Code, r.Entry().Ops)}, len(r.ids))
}

// readWideFloat reads a number of more than 64 bits. An x86_fp80 has its top 64 bits first, and then the other 16.
func (r *constantReader) readWideFloat(t *module.Type) string {
	var low, high uint64
	if first := r.ReadUint(); t.Kind() == module.X86FP80Kind {
		low, high = first<<16|r.ReadLowBits(math.MaxUint16), first>>48
	} else {
		low, high = first, r.ReadUint()
	}
	return string(bytes.TrimRight(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high), "\x00"))
}

// readValueIDs reads n value IDs.
func (r *constantReader) readValueIDs(n int) {
	for _, id := range r.ReadAllAtMost(n, math.MaxUint32) {
		r.ids = append(r.ids, store.Ref(id))
	}
}

// readTypedValueID reads a type ID, which is redundant with the value's definition, and then a value ID.
func (r *constantReader) readTypedValueID() {
	r.ReadTypeIndex()
	r.ids = append(r.ids, store.Ref(r.ReadUint32()))
}

func (r *constantReader) readComposite(c *store.Const, d *store.Detail, t *module.Type) {
	kind := module.ConstExpr
	switch r.Code {
	case llvm.ConstAggregate:
		if !t.IsAggregate() && !t.IsVector() || t.Len() != uint64(r.Remaining()) {
			r.Failf("element count %d does not match the type %s", r.Remaining(), t)
		}
		kind = module.ConstAggregate
		if r.Remaining() > cap(r.ids)-len(r.ids) {
			r.ids = alloc.Reserve(r.ids, r.Remaining())
		}
		r.readValueIDs(r.Remaining())
	case llvm.ConstString, llvm.ConstCString, llvm.ConstData:
		kind, d.Data = module.ConstData, r.readElements(t)
	case llvm.ConstBlockAddress:
		r.readTypedValueID()
		kind, d.Aux = module.ConstBlockAddress, uint32(r.ReadAtMost(store.MaxIndex))
	case llvm.ConstDSOLocalEquivalent:
		kind = module.ConstDSOLocalEquivalent
		r.readTypedValueID()
	case llvm.ConstNoCFIValue:
		kind = module.ConstNoCFI
		r.readTypedValueID()
	case llvm.ConstPtrAuth, llvm.ConstPtrAuth2:
		kind = module.ConstPtrAuth
		r.readValueIDs(4 + int(r.Code-llvm.ConstPtrAuth))
	case llvm.ConstInlineAsmOld, llvm.ConstInlineAsmOld2, llvm.ConstInlineAsmOld3, llvm.ConstInlineAsm:
		kind, *d = module.ConstInlineAsm, r.readInlineAsm(t)
	default:
		c.Op = uint8(r.readExpression(c, d))
	}
	c.Kind = uint8(kind)
}

// readElements reads an array or vector of numbers.
func (r *constantReader) readElements(t *module.Type) string {
	size, count := 0, uint64(r.Remaining())+codec.BoolToBit(r.Code == llvm.ConstCString)
	if elem := t.Member(0); elem != nil && t.Kind() != module.StructKind && (elem.IsIntOrByte() || elem.IsFloat()) {
		if width := elem.Bits(); width == 8 || width == 16 || width == 32 || width == 64 {
			size = width / 8
		}
	}
	if size <= 0 || t.Len() != count || size > 1 && r.Code != llvm.ConstData {
		r.FailOrMarkUnknown("element count %d or element width does not match the type %s", count, t)
		return ""
	}
	return r.ReadNumbers(int(count), size)
}

func (r *constantReader) readInlineAsm(t *module.Type) (d store.Detail) {
	var signature *module.Type
	if r.Code == llvm.ConstInlineAsm {
		signature = r.ReadType()
	} else {
		signature = getPointeeType(r.Reader, t)
	}
	r.CheckFunctionType(signature)
	d.Aux, d.Flags = uint32(signature.Index()), uint32(r.ReadKnownBits(uint64(module.AsmUnwind)<<1-1))
	text := r.ReadString(r.ReadLength())
	d.Data, d.Split = text+r.ReadString(r.ReadLength()), uint32(len(text))
	return d
}

func (r *constantReader) readExpression(c *store.Const, d *store.Detail) (op module.Opcode) {
	// Before LLVM 3.5 an element index had no type operand.
	handleElementIndex := func() {
		if r.Remaining() > 1 {
			r.readTypedValueID()
		} else {
			c.Form |= omittedOperandForm
			r.readValueIDs(1)
		}
	}
	switch r.Code {
	case llvm.ConstBinOp:
		op = r.ReadBinaryOpcode(c.Type)
		r.readValueIDs(2)
		if r.HasOperand() {
			d.Flags = uint32(r.ReadKnownBits(math.MaxUint16))
		} else {
			c.Form |= omittedOperandForm
		}
	case llvm.ConstUnOp:
		readUnaryOpcode(r.Reader)
		r.readValueIDs(1)
		return module.OpFNeg
	case llvm.ConstCast:
		op = r.ReadCastOpcode()
		r.readTypedValueID()
	case llvm.ConstSelect:
		r.readValueIDs(3)
		return module.OpSelect
	case llvm.ConstExtractElt:
		r.readTypedValueID()
		handleElementIndex()
		return module.OpExtractElement
	case llvm.ConstInsertElt:
		r.readValueIDs(2)
		handleElementIndex()
		return module.OpInsertElement
	case llvm.ConstShuffleVec:
		r.readValueIDs(3)
		return module.OpShuffleVector
	case llvm.ConstShufVecEx:
		r.readTypedValueID()
		r.readValueIDs(2)
		return module.OpShuffleVector
	case llvm.ConstCmp:
		r.readTypedValueID()
		r.readValueIDs(1)
		p := r.ReadPredicate()
		op, d.Aux = p.Opcode(), uint32(p)
	case llvm.ConstGEPOld, llvm.ConstInboundsGEP, llvm.ConstGEPWithInrangeIndexOld, llvm.ConstGEPWithInrange, llvm.ConstGEP:
		r.readGetElementPtr(c, d)
		return module.OpGetElementPtr
	default:
		r.FailUnexpected()
	}
	return op
}

func (r *constantReader) readGetElementPtr(c *store.Const, d *store.Detail) {
	if (r.Code == llvm.ConstGEPOld || r.Code == llvm.ConstInboundsGEP) && r.Remaining()%2 == 0 {
		c.Form |= omittedOperandForm
	} else {
		d.Aux = r.ReadTypeIndex()
	}
	switch r.Code {
	case llvm.ConstInboundsGEP:
		d.Flags = 1
	case llvm.ConstGEPWithInrangeIndexOld:
		operand := r.ReadAtMost(math.MaxInt32)
		d.Flags, d.Split = uint32(operand&1), uint32(operand>>1)+1
	case llvm.ConstGEP, llvm.ConstGEPWithInrange:
		d.Flags = uint32(r.ReadKnownBits(math.MaxUint16))
		if r.Code == llvm.ConstGEPWithInrange {
			bounds := readRange(r.Reader, r.ReadIntegerWidth())
			d.SetRange(bounds.Bits, bounds.Lower, bounds.Upper)
		}
	}
	if base := r.ReadType(); c.Form&omittedOperandForm != 0 {
		d.Aux = uint32(getPointeeType(r.Reader, base.Scalar()).Index())
	}
	r.readValueIDs(1)
	for r.Remaining() >= 2 {
		r.readTypedValueID()
	}
}
