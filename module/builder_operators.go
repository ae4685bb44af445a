package module

// This file has one method for each operator and cast, and for common idioms, as LLVM's IRBuilder does.

// Add adds "add x, y".
func (b *Builder) Add(x, y Value) Value { return b.Binary(OpAdd, x, y) }

// Sub adds "sub x, y".
func (b *Builder) Sub(x, y Value) Value { return b.Binary(OpSub, x, y) }

// Mul adds "mul x, y".
func (b *Builder) Mul(x, y Value) Value { return b.Binary(OpMul, x, y) }

// UDiv adds "udiv x, y".
func (b *Builder) UDiv(x, y Value) Value { return b.Binary(OpUDiv, x, y) }

// SDiv adds "sdiv x, y".
func (b *Builder) SDiv(x, y Value) Value { return b.Binary(OpSDiv, x, y) }

// URem adds "urem x, y".
func (b *Builder) URem(x, y Value) Value { return b.Binary(OpURem, x, y) }

// SRem adds "srem x, y".
func (b *Builder) SRem(x, y Value) Value { return b.Binary(OpSRem, x, y) }

// Shl adds "shl x, y".
func (b *Builder) Shl(x, y Value) Value { return b.Binary(OpShl, x, y) }

// LShr adds "lshr x, y".
func (b *Builder) LShr(x, y Value) Value { return b.Binary(OpLShr, x, y) }

// AShr adds "ashr x, y".
func (b *Builder) AShr(x, y Value) Value { return b.Binary(OpAShr, x, y) }

// And adds "and x, y".
func (b *Builder) And(x, y Value) Value { return b.Binary(OpAnd, x, y) }

// Or adds "or x, y".
func (b *Builder) Or(x, y Value) Value { return b.Binary(OpOr, x, y) }

// Xor adds "xor x, y".
func (b *Builder) Xor(x, y Value) Value { return b.Binary(OpXor, x, y) }

// FAdd adds "fadd x, y".
func (b *Builder) FAdd(x, y Value) Value { return b.Binary(OpFAdd, x, y) }

// FSub adds "fsub x, y".
func (b *Builder) FSub(x, y Value) Value { return b.Binary(OpFSub, x, y) }

// FMul adds "fmul x, y".
func (b *Builder) FMul(x, y Value) Value { return b.Binary(OpFMul, x, y) }

// FDiv adds "fdiv x, y".
func (b *Builder) FDiv(x, y Value) Value { return b.Binary(OpFDiv, x, y) }

// FRem adds "frem x, y".
func (b *Builder) FRem(x, y Value) Value { return b.Binary(OpFRem, x, y) }

// Trunc adds "trunc x to t".
func (b *Builder) Trunc(x Value, t *Type) Value { return b.Cast(OpTrunc, x, t) }

// ZExt adds "zext x to t".
func (b *Builder) ZExt(x Value, t *Type) Value { return b.Cast(OpZExt, x, t) }

// SExt adds "sext x to t".
func (b *Builder) SExt(x Value, t *Type) Value { return b.Cast(OpSExt, x, t) }

// FPToUI adds "fptoui x to t".
func (b *Builder) FPToUI(x Value, t *Type) Value { return b.Cast(OpFPToUI, x, t) }

// FPToSI adds "fptosi x to t".
func (b *Builder) FPToSI(x Value, t *Type) Value { return b.Cast(OpFPToSI, x, t) }

// UIToFP adds "uitofp x to t".
func (b *Builder) UIToFP(x Value, t *Type) Value { return b.Cast(OpUIToFP, x, t) }

// SIToFP adds "sitofp x to t".
func (b *Builder) SIToFP(x Value, t *Type) Value { return b.Cast(OpSIToFP, x, t) }

// FPTrunc adds "fptrunc x to t".
func (b *Builder) FPTrunc(x Value, t *Type) Value { return b.Cast(OpFPTrunc, x, t) }

// FPExt adds "fpext x to t".
func (b *Builder) FPExt(x Value, t *Type) Value { return b.Cast(OpFPExt, x, t) }

// PtrToInt adds "ptrtoint x to t".
func (b *Builder) PtrToInt(x Value, t *Type) Value { return b.Cast(OpPtrToInt, x, t) }

// PtrToAddr adds "ptrtoaddr x to t".
func (b *Builder) PtrToAddr(x Value, t *Type) Value { return b.Cast(OpPtrToAddr, x, t) }

// IntToPtr adds "inttoptr x to t".
func (b *Builder) IntToPtr(x Value, t *Type) Value { return b.Cast(OpIntToPtr, x, t) }

// BitCast adds "bitcast x to t".
func (b *Builder) BitCast(x Value, t *Type) Value { return b.Cast(OpBitCast, x, t) }

// AddrSpaceCast adds "addrspacecast x to t".
func (b *Builder) AddrSpaceCast(x Value, t *Type) Value { return b.Cast(OpAddrSpaceCast, x, t) }

// Neg adds "sub 0, x".
func (b *Builder) Neg(x Value) Value { return b.Sub(b.module().Zero(x.Type()), x) }

// Not adds "xor x, -1".
func (b *Builder) Not(x Value) Value { return b.Xor(x, b.module().Int(x.Type(), -1)) }

// IsNull adds "icmp eq x, 0", for an integer or a pointer.
func (b *Builder) IsNull(x Value) Value { return b.Compare(IntEQ, x, b.module().Zero(x.Type())) }

// IsNotNull adds "icmp ne x, 0", for an integer or a pointer.
func (b *Builder) IsNotNull(x Value) Value { return b.Compare(IntNE, x, b.module().Zero(x.Type())) }

// ZExtOrTrunc converts the integer x to type t as unsigned. If x has that type, it adds nothing and returns x.
func (b *Builder) ZExtOrTrunc(x Value, t *Type) Value { return b.resize(OpZExt, OpTrunc, x, t) }

// SExtOrTrunc is like [Builder.ZExtOrTrunc] for a signed integer.
func (b *Builder) SExtOrTrunc(x Value, t *Type) Value { return b.resize(OpSExt, OpTrunc, x, t) }

// FPCast is like [Builder.ZExtOrTrunc] for a floating-point number.
func (b *Builder) FPCast(x Value, t *Type) Value { return b.resize(OpFPExt, OpFPTrunc, x, t) }

func (b *Builder) resize(extend, truncate Opcode, x Value, t *Type) Value {
	switch {
	case x.Type() == t:
		return x
	case x.Type().Scalar().Bits() < t.Scalar().Bits():
		return b.Cast(extend, x, t)
	}
	return b.Cast(truncate, x, t)
}

// PointerCast converts the pointer x to the pointer type t. If x has that type, as it usually does with opaque pointers,
// it adds nothing and returns x.
func (b *Builder) PointerCast(x Value, t *Type) Value {
	if x.Type() == t {
		return x
	}
	return b.Cast(choosePointerCast(x.Type(), t), x, t)
}

// InBoundsGEP is [Builder.GetElementPtr] with the flag inbounds.
func (b *Builder) InBoundsGEP(elem *Type, address Value, indices ...Value) Value {
	return b.GetElementPtr(elem, address, indices...).WithFlags(InBounds)
}

// StructGEP adds the computation of the address of a field of the structure of type t at address.
func (b *Builder) StructGEP(t *Type, address Value, field int) Value {
	m := b.module()
	return b.InBoundsGEP(t, address, m.Int(m.IntType(32), 0), m.Int(m.IntType(32), int64(field)))
}

// Splat adds the instructions for a vector that has x in each of laneCount lanes.
func (b *Builder) Splat(x Value, laneCount uint32) Value {
	m := b.module()
	poison, i32 := m.Poison(m.VectorType(x.Type(), laneCount)), m.IntType(32)
	return b.ShuffleVector(b.InsertElement(poison, x, m.Zero(i32)), poison, m.Zero(m.VectorType(i32, laneCount)))
}

// WithFlags adds flags to the instruction v, and returns v, so that it can follow a builder's method as [Value.SetName]
// does: b.Add(x, y).WithFlags(module.NoSignedWrap).SetName("sum").
func (v Value) WithFlags(flags Flags) Value {
	v.Inst().SetFlags(v.Inst().Flags() | flags)
	return v
}
