package module

import (
	"cmp"

	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the Builder's calls, branches and exception handling.

// Call adds a direct call, with the callee's calling convention.
func (b *Builder) Call(callee *Function, args ...Value) Value {
	result := b.CallIndirect(callee.valueType, callee.Value(), args...)
	result.Inst().node().Imm = uint16(callee.CallConv)
	return result
}

// CallIndirect adds a call of an address, or of inline assembly, as a function of the given type. Here and in
// Invoke and CallBr, signature may be nil if callee is a function or inline assembly.
func (b *Builder) CallIndirect(signature *Type, callee Value, args ...Value) Value {
	return b.emitCall(OpCall, signature, callee, args)
}

// Invoke adds a call that continues at one block if it returns, and at another if it unwinds.
func (b *Builder) Invoke(signature *Type, callee Value, args []Value, normal, unwind Block) Value {
	return b.emitCall(OpInvoke, signature, callee, args, normal, unwind)
}

// CallBr adds a call of inline assembly that may jump to one of the indirect destinations.
func (b *Builder) CallBr(signature *Type, callee Value, args []Value, normal Block, indirect ...Block) Value {
	return b.emitCall(OpCallBr, signature, callee, args, append([]Block{normal}, indirect...)...)
}

func (b *Builder) emitCall(op Opcode, signature *Type, callee Value, args []Value, destinations ...Block) Value {
	if f := callee.Function(); signature == nil && f != nil {
		signature = f.valueType
	}
	signature = cmp.Or(signature, callee.InlineAsm().Signature)
	assertf(signature != nil, "signature is nil, and callee is neither a function nor inline assembly")
	assertf(signature.kind == FuncKind, "%v is not a function type", signature)
	b.addOperands(callee)
	b.addOperands(args...)
	b.addBlockOperands(destinations...)
	inst := b.createInst(op, signature.elem)
	header := store.CallHeader{Signature: b.module().typeIndex(signature), NumArgs: uint32(len(args))}
	inst.f.body.SetCall(inst.node(), header)
	return b.insertInst(inst).Value()
}

// Ret adds a return of a value. For the zero Value, or the result of a void call, it is [Builder.RetVoid].
func (b *Builder) Ret(v Value) Inst {
	if !v.IsValid() || v.Type().IsVoid() {
		return b.RetVoid()
	}
	return b.emitInst(OpRet, nil, v)
}

// RetVoid adds a return without a value.
func (b *Builder) RetVoid() Inst { return b.emitInst(OpRet, nil) }

// Unreachable adds the terminator of a block whose end control never reaches.
func (b *Builder) Unreachable() Inst { return b.emitInst(OpUnreachable, nil) }

// Br adds a jump.
func (b *Builder) Br(destination Block) Inst { return b.emitInst(OpBr, nil, destination.Value()) }

// CondBr adds a branch on an i1.
func (b *Builder) CondBr(condition Value, ifTrue, ifFalse Block) Inst {
	return b.emitInst(OpBr, nil, condition, ifTrue.Value(), ifFalse.Value())
}

// Switch adds a switch without cases; see [Inst.AddCase].
func (b *Builder) Switch(v Value, otherwise Block) Inst {
	return b.emitInst(OpSwitch, nil, v, otherwise.Value())
}

// IndirectBr adds a jump to a block address, which must be that of one of the destinations.
func (b *Builder) IndirectBr(address Value, destinations ...Block) Inst {
	b.addOperands(address)
	b.addBlockOperands(destinations...)
	return b.emitInst(OpIndirectBr, nil)
}

// LandingPad adds the start of an exception handler. A clause of array type is a filter, and any other a catch.
func (b *Builder) LandingPad(t *Type, cleanup bool, clauses ...Value) Value {
	inst := b.emitInst(OpLandingPad, t, clauses...)
	if cleanup {
		inst.SetFlags(Cleanup)
	}
	return inst.Value()
}

// Resume adds the continuation of an exception that a landing pad received.
func (b *Builder) Resume(exception Value) Inst { return b.emitInst(OpResume, nil, exception) }

// CatchSwitch adds a dispatch to catch pads. The parent is an enclosing pad, or the zero Value for none; with the
// zero Block, it unwinds to the caller.
func (b *Builder) CatchSwitch(parent Value, unwind Block, handlers ...Block) Value {
	b.addParentPad(parent)
	b.addBlockOperands(handlers...)
	if !unwind.IsValid() {
		return b.emitInst(OpCatchSwitch, b.tokenType()).Value()
	}
	inst := b.emitInst(OpCatchSwitch, b.tokenType(), unwind.Value())
	inst.SetFlags(HasUnwind)
	return inst.Value()
}

// CatchPad adds the start of a handler of a catchswitch.
func (b *Builder) CatchPad(catchSwitch Value, args ...Value) Value {
	b.addOperands(catchSwitch)
	return b.emitInst(OpCatchPad, b.tokenType(), args...).Value()
}

// CleanupPad adds the start of a cleanup. The parent is an enclosing pad, or the zero Value for none.
func (b *Builder) CleanupPad(parent Value, args ...Value) Value {
	b.addParentPad(parent)
	return b.emitInst(OpCleanupPad, b.tokenType(), args...).Value()
}

// CatchRet adds the end of a handler.
func (b *Builder) CatchRet(pad Value, destination Block) Inst {
	return b.emitInst(OpCatchRet, nil, pad, destination.Value())
}

// CleanupRet adds the end of a cleanup. With the zero Block, it unwinds to the caller.
func (b *Builder) CleanupRet(pad Value, unwind Block) Inst {
	if !unwind.IsValid() {
		return b.emitInst(OpCleanupRet, nil, pad)
	}
	return b.emitInst(OpCleanupRet, nil, pad, unwind.Value())
}

func (b *Builder) tokenType() *Type { return b.module().BasicType(TokenKind) }

// addParentPad adds parent as an operand, or the token none for the zero Value.
func (b *Builder) addParentPad(parent Value) {
	b.addOperands(cmp.Or(parent, b.module().Zero(b.tokenType())))
}
