package generate

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// chooseCallee chooses a function or an address, with arguments for it.
func (b *body) chooseCallee() (signature *module.Type, callee module.Value, args []module.Value) {
	callee = pick(b, b.functions...).Value()
	signature = callee.Function().Signature()
	if b.oneIn(3) {
		signature = b.chooseSignature()
		callee = b.chooseValue(b.m.AddressType(signature, 0))
	}
	args = b.chooseValuesOf(signature.Params()...)
	if signature.IsVariadic() {
		args = append(args, b.chooseValuesOf(listOf(b.chooser, 1, b.chooseValueType)...)...)
	}
	return signature, callee, args
}

// finishCall chooses the calling convention, attributes and operand bundles of a call or an invoke.
func (b *body) finishCall(call module.Inst, bundles ...module.Bundle) {
	if f := call.Callee().Function(); f != nil {
		call.SetCallConv(f.CallConv)
	}
	if a := b.chooseAttributes(call.Signature()); a != nil {
		call.SetAttributes(a)
	}
	if f := b.current.funclet; f != nil {
		bundles = append(bundles, module.Bundle{Tag: "funclet", Operands: []module.Value{f.pad}})
	}
	if b.has(spec.OperandBundles) && b.oneIn(6) {
		operands := listOf(b.chooser, 1, func() module.Value { return b.choosePlainValue(b.chooseScalarType()) })
		bundles = append(bundles, module.Bundle{Tag: pick(b, "deopt", b.chooseText()), Operands: operands})
	}
	if len(bundles) > 0 {
		call.SetBundles(bundles...)
	}
}

func (b *body) emitCall() module.Value {
	signature, callee, args := b.chooseCallee()
	call := b.CallIndirect(signature, callee, args...).Inst()
	call.SetTailKind(pick(b, module.PlainCall, module.Tail))
	if b.has(spec.TailKinds[module.NoTail].Span) && b.oneIn(6) {
		call.SetTailKind(module.NoTail)
	}
	b.finishCall(call)
	return call.Value()
}

func (b *body) emitInvoke() {
	signature, callee, args := b.chooseCallee()
	next := b.newContinuation()
	call := b.Invoke(signature, callee, args, next.Block, b.chooseUnwindBlock().Block)
	b.finishCall(call.Inst())
	b.continueWith(call, next)
}

// continueWith makes the result of a terminator available in its normal destination, next.
func (b *body) continueWith(result module.Value, next *block) {
	b.attachMetadata(result.Inst())
	b.current = next
	b.makeAvailable(result)
	b.current = next.parent
}

// emitMustTailCall ends the block with a recursive musttail call, since the prototypes of caller and callee must match.
func (b *body) emitMustTailCall() {
	call := b.Call(b.f, b.chooseValuesOf(b.f.Signature().Params()...)...)
	call.Inst().SetTailKind(module.MustTail)
	call.Inst().SetAttributes(b.f.Attributes())
	b.attachMetadata(call.Inst())
	if call.Type().IsVoid() {
		b.RetVoid()
	} else {
		b.Ret(call)
	}
}

// chooseInlineAsm returns inline assembly that may jump to some labels, with arguments for it.
func (b *body) chooseInlineAsm(labels int) (signature *module.Type, callee module.Value, args []module.Value) {
	result, args := pick(b, b.m.VoidType, b.chooseIntType)(), b.chooseValuesOf(listOf(b.chooser, 1, b.chooseIntType)...)
	var constraints []string
	if !result.IsVoid() {
		constraints = append(constraints, "=r")
	}
	constraints = slices.Concat(constraints, slices.Repeat([]string{"r"}, len(args)), slices.Repeat([]string{"!i"}, labels))
	flags := module.AsmFlags(b.intn(int(module.AsmUnwind)))
	if b.has(spec.AsmUnwinding) && labels == 0 && b.oneIn(4) {
		flags |= module.AsmUnwind
	}
	signature = b.m.FuncType(result, listTypes(args)...)
	code := module.InlineAsm{Signature: signature, Text: b.chooseOptionalText(2), Constraints: strings.Join(constraints, ","), Flags: flags}
	return signature, b.m.InlineAsm(code), args
}

func (b *body) emitInlineAsm() module.Value {
	signature, callee, args := b.chooseInlineAsm(0)
	return b.CallIndirect(signature, callee, args...)
}

func (b *body) emitCallBr() {
	next := b.newContinuation()
	labels := append(listOf(b.chooser, 1, b.chooseSuccessor), b.chooseSuccessor())
	signature, callee, args := b.chooseInlineAsm(len(labels))
	b.continueWith(b.CallBr(signature, callee, args, next.Block, labels...), next)
}

// emitIntrinsic calls an LLVM intrinsic, to cover the types that no other function may take or return.
func (b *body) emitIntrinsic() module.Value {
	m := b.m
	call := func(name string, result *module.Type, args ...module.Value) module.Value {
		return b.Call(m.DeclareFunction(name, m.FuncType(result, listTypes(args)...)), args...)
	}
	if i16 := m.IntType(16); b.has(spec.AMXIntrinsics) && b.oneIn(2) {
		return call("llvm.x86.tilezero.internal", m.BasicType(module.X86AMXKind), b.chooseValuesOf(i16, i16)...)
	}
	return call("llvm.read_register.i64", m.IntType(64), m.NewTuple(m.NewMetadataString("sp").Value()).Value())
}
