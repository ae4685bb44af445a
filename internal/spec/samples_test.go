package spec_test

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// A sample adds one use of a row to a module.
type sample struct {
	name  string
	span  spec.Span
	build func(*fixture)
}

// A fixture is a function under construction. The test ends its current block.
type fixture struct {
	*module.Builder
	m                    *module.Module
	f                    *module.Function
	i32, i64, float, ptr *module.Type
	global               *module.Variable
}

func newFixture(m *module.Module) *fixture {
	x := &fixture{m: m, i32: m.IntType(32), i64: m.IntType(64), float: m.FloatType()}
	x.ptr = m.AddressType(x.i32, 0)
	x.f, x.global = m.NewFunction("f", m.FuncType(m.VoidType(), x.ptr)), m.NewVariable("g", m.Int(x.i32, 1))
	x.Builder = module.NewBuilder(x.f.NewBlock(""))
	return x
}

// opaque returns a constant of type t that LLVM cannot fold.
func (x *fixture) opaque(t *module.Type) module.Value {
	switch {
	case t.IsPointer():
		return x.global.Value()
	case t.IsInt():
		return x.m.Expr(module.Expr{Op: module.OpPtrToInt, Type: t, Operands: []module.Value{x.global.Value()}})
	}
	return x.m.Expr(module.Expr{Op: module.OpBitCast, Type: t, Operands: []module.Value{x.opaque(x.m.IntType(max(t.Bits(), 64*int(t.Len()/2))))}})
}

// describeExpr returns the result type and operands of op, if it is one that can be a constant expression.
func (x *fixture) describeExpr(op module.Opcode) module.Expr {
	m, double, vector := x.m, x.m.DoubleType(), x.m.VectorType(x.i32, 2)
	types := map[module.Opcode][]*module.Type{
		module.OpTrunc: {x.i32, x.i64}, module.OpZExt: {x.i64, x.i32}, module.OpSExt: {x.i64, x.i32},
		module.OpFPToUI: {x.i32, x.float}, module.OpFPToSI: {x.i32, x.float}, module.OpUIToFP: {x.float, x.i32},
		module.OpSIToFP: {x.float, x.i32}, module.OpFPTrunc: {x.float, double}, module.OpFPExt: {double, x.float},
		module.OpPtrToInt: {x.i64, x.ptr}, module.OpPtrToAddr: {x.i64, x.ptr}, module.OpIntToPtr: {x.ptr, x.i32},
		module.OpBitCast: {x.float, x.i32}, module.OpAddrSpaceCast: {m.AddressType(x.i32, 1), x.ptr},
		module.OpFNeg: {x.float, x.float}, module.OpICmp: {m.IntType(1), x.i32, x.i32},
		module.OpFCmp: {m.IntType(1), x.float, x.float}, module.OpSelect: {x.float, m.IntType(1), x.float, x.float},
		module.OpExtractElement: {x.i32, vector, x.i32}, module.OpInsertElement: {vector, vector, x.i32, x.i32},
		module.OpShuffleVector: {vector, vector, vector}, module.OpGetElementPtr: {x.ptr, x.ptr, x.i64},
	}[op]
	switch spec.Opcodes[op].Class {
	case spec.IntBinary:
		types = []*module.Type{x.i32, x.i32, x.i32}
	case spec.FloatBinary:
		types = []*module.Type{x.float, x.float, x.float}
	}
	e := module.Expr{Op: op, Type: types[0]}
	for _, t := range types[1:] {
		e.Operands = append(e.Operands, x.opaque(t))
	}
	switch op {
	case module.OpICmp:
		e.Predicate = module.IntULT
	case module.OpFCmp:
		e.Predicate = module.FloatOLT
	case module.OpGetElementPtr:
		e.ElementType = x.i32
	case module.OpShuffleVector:
		e.Operands = append(e.Operands, m.Zero(vector))
	}
	return e
}

func (x *fixture) addConstant(c module.Value) { x.m.NewVariable("c", c) }

func (x *fixture) declare(result *module.Type, params ...*module.Type) *module.Function {
	return x.m.NewFunction("d", x.m.FuncType(result, params...))
}

var sequential = module.Atomicity{Ordering: module.SequentiallyConsistent}

// addInst adds an instruction that can have flags, or that not every tested release has. It returns the zero Inst for
// any other opcode.
func (x *fixture) addInst(op module.Opcode) module.Inst {
	one, address := x.m.Int(x.i32, 1), x.f.Arg(0)
	var operands []module.Value
	var e module.Expr
	if spec.Opcodes[op].Constant != spec.Never {
		e = x.describeExpr(op)
		operands = e.Operands
	}
	var v module.Value
	switch {
	case op.IsBinary():
		v = x.Binary(op, operands[0], operands[1])
	case op.IsCast():
		v = x.Cast(op, operands[0], e.Type)
	case op.IsDebugRecord():
		return x.addDebugRecord(op)
	}
	switch op {
	case module.OpFNeg:
		v = x.FNeg(operands[0])
	case module.OpFreeze:
		v = x.Freeze(one)
	case module.OpICmp, module.OpFCmp:
		v = x.Compare(e.Predicate, operands[0], operands[1])
	case module.OpSelect:
		v = x.Select(operands[0], operands[1], operands[2])
	case module.OpGetElementPtr:
		v = x.GetElementPtr(x.i32, address, one)
	case module.OpAlloca:
		v = x.Alloca(x.ptr, one, 8)
	case module.OpLoad:
		v = x.Load(x.i32, address, 4)
	case module.OpStore:
		return x.Store(one, address, 4)
	case module.OpCmpXchg:
		v = x.CmpXchg(address, one, one, 0, module.Atomicity{Ordering: module.Monotonic, Failure: module.Monotonic})
	case module.OpAtomicRMW:
		v = x.AtomicRMW(module.RMWAdd, address, one, 0, module.Atomicity{Ordering: module.Monotonic})
	case module.OpCall:
		v = x.Call(x.declare(x.float))
	case module.OpPhi:
		from, next := x.Block(), x.f.NewBlock("")
		x.Br(next)
		phi := x.AtEnd(next).Phi(x.float)
		phi.AddIncoming(x.m.Zero(x.float), from)
		return phi
	case module.OpCallBr:
		signature, next := x.m.FuncType(x.m.VoidType()), x.f.NewBlock("")
		v = x.CallBr(signature, x.m.InlineAsm(module.InlineAsm{Signature: signature}), nil, next)
		x.AtEnd(next)
	}
	return v.Inst()
}

// addDebugRecord adds a record with well-formed nodes. LLVM parses it, and then discards it since there is no compile unit.
func (x *fixture) addDebugRecord(op module.Opcode) module.Inst {
	m := x.m
	orEmpty := func(node module.Metadata, err error) module.Value {
		if err != nil { // the release lacks the node too
			node = m.NewTuple()
		}
		return node.Value()
	}
	signature := module.ValueField("type", orEmpty(m.NewDebugNode("DISubroutineType")))
	scope := module.ValueField("scope", orEmpty(m.NewDistinctDebugNode("DISubprogram", signature)))
	location, variable := orEmpty(m.NewDebugNode("DILocation", scope)), orEmpty(m.NewDebugNode("DILocalVariable", scope))
	expression, address := orEmpty(m.NewDebugExpression()), x.f.Arg(0)
	switch op {
	case module.OpDbgLabel:
		label := orEmpty(m.NewDebugNode("DILabel", scope, module.TextField("name", "l"),
			module.ValueField("file", orEmpty(m.NewDebugNode("DIFile"))), module.IntField("line", 1)))
		return x.DebugRecord(op, label, location)
	case module.OpDbgAssign:
		id := orEmpty(m.NewDistinctDebugNode("DIAssignID"))
		return x.DebugRecord(op, address, variable, expression, id, address, expression, location)
	}
	return x.DebugRecord(op, address, variable, expression, location)
}

func listOpcodeSamples() (samples []sample) {
	for number, row := range spec.Opcodes[1:] {
		op := module.Opcode(number + 1)
		if row.Constant != spec.Never {
			samples = append(samples, sample{"constant " + row.Keyword, row.Constant, func(x *fixture) {
				x.addConstant(x.m.Expr(x.describeExpr(op)))
			}})
		}
		if !newFixture(module.New(module.LLVM(spec.Newest.Major))).addInst(op).IsValid() {
			continue
		}
		samples = append(samples, sample{row.Keyword, row.Span, func(x *fixture) { x.addInst(op) }})
		for bit, flagBit := range row.Flags.Bits {
			index := slices.IndexFunc(spec.Flags[:], func(flag spec.Flag) bool { return flag.Name == flagBit.Name })
			span := spec.Span{Since: spec.Later(row.Since, row.Flags.BitSpan(bit).Since)}
			samples = append(samples, sample{row.Keyword + " " + spec.Flags[index].Keyword, span, func(x *fixture) {
				var inst module.Inst
				if 1<<index == module.Elementwise {
					lanes := x.m.Zero(x.m.VectorType(x.i32, 2))
					inst = x.AtomicRMW(module.RMWAdd, x.m.Zero(x.m.AddressType(lanes.Type(), 0)), lanes, 0, module.Atomicity{Ordering: module.Monotonic}).Inst()
				} else {
					inst = x.addInst(op)
				}
				inst.SetFlags(1 << index)
			}})
		}
	}
	return samples
}

func (x *fixture) addAttribute(kind module.AttributeKind) {
	row, a, t := spec.Attributes[kind], module.Attribute{Kind: kind}, x.ptr
	switch {
	case row.Types == spec.IntType || row.Types == spec.IntOrVectorType:
		t = x.i32
	case row.Types == spec.FloatingType:
		t = x.float
	}
	bounds := []module.Range{{Bits: 32, Lower: big.NewInt(0), Upper: big.NewInt(4)}}
	switch {
	case row.Form == spec.TypeForm:
		a.Type = x.i32
	case row.Form == spec.RangeForm:
		a.Ranges = bounds
	case row.Form == spec.RangeListForm:
		bounds[0].Bits = 64
		a.Ranges = bounds
	case row.Form == spec.IntForm:
		a.Int = 1
	}
	slot := module.FunctionSlot
	if row.Positions&spec.OnParam != 0 && kind != module.AttrAlignStack && kind != module.AttrNoFree {
		slot = module.ParamSlot(0)
	}
	x.declare(x.m.VoidType(), t, x.i32).SetAttributes(x.m.NewAttributes(module.AttributeGroup{Slot: slot, Attributes: []module.Attribute{a}}))
}

func listEnumSamples() (samples []sample) {
	for number, row := range spec.Attributes[1:] {
		kind := module.AttributeKind(number + 1)
		samples = append(samples, sample{"attribute " + row.Keyword, row.ValueSpan(), func(x *fixture) { x.addAttribute(kind) }})
	}
	for number, row := range spec.AtomicOperations {
		samples = append(samples, sample{"atomicrmw " + row.Keyword, row.Span, func(x *fixture) {
			op, t := module.RMWOp(number), x.i32
			if op.IsFloat() {
				t = x.float
			}
			x.addAtomic(op, t)
		}})
	}
	for kind, row := range spec.TypeKinds[module.HalfKind:module.IntKind] {
		if kind := module.HalfKind + module.TypeKind(kind); kind != module.LabelKind {
			samples = append(samples, sample{"type " + row.Keyword, row.Span, func(x *fixture) {
				x.m.NewFunction("llvm.sample", x.m.FuncType(x.m.VoidType(), x.m.BasicType(kind)))
			}})
		}
	}
	for _, enum := range []struct {
		rows spec.Enum
		set  func(x *fixture, number int)
	}{
		{spec.TailKinds, func(x *fixture, n int) { x.Call(x.f, x.f.Arg(0)).Inst().SetTailKind(module.TailKind(n)) }},
		{spec.ThreadLocalModes, func(x *fixture, n int) { x.global.ThreadLocal = module.ThreadLocalMode(n) }},
		{spec.UnnamedAddrs, func(x *fixture, n int) { x.global.UnnamedAddr = module.UnnamedAddr(n) }},
		{spec.CodeModels, func(x *fixture, n int) { x.global.CodeModel = module.CodeModel(n) }},
	} {
		for number, row := range enum.rows {
			samples = append(samples, sample{row.Name, row.Span, func(x *fixture) { enum.set(x, number) }})
		}
	}
	for _, linkage := range []module.Linkage{module.LinkerPrivate, module.LinkerPrivateWeak, module.LinkOnceODRAutoHide, module.WeakODR} {
		samples = append(samples, sample{fmt.Sprint("linkage ", linkage), spec.Linkages[linkage].Span, func(x *fixture) { x.global.Linkage = linkage }})
	}
	return samples
}

func (x *fixture) addAtomic(op module.RMWOp, t *module.Type) {
	x.AtomicRMW(op, x.m.Zero(x.m.AddressType(t, 0)), x.m.Zero(t), 0, sequential)
}

func (x *fixture) addGEP(change func(*module.Expr)) {
	e := x.describeExpr(module.OpGetElementPtr)
	change(&e)
	x.addConstant(x.m.Expr(e))
}

func (x *fixture) addPtrAuth(extra ...module.Value) {
	x.addConstant(x.m.PtrAuth(x.global.Value(), append([]module.Value{x.m.Int(x.i32, 0), x.m.Int(x.i64, 1), x.global.Value()}, extra...)...))
}

var featureSamples = []sample{
	{"target type", spec.TypeKinds[module.TargetKind].Span, func(x *fixture) { x.declare(x.m.TargetType("spirv.Event", nil, nil)) }},
	{"byte type", spec.TypeKinds[module.ByteKind].Span, func(x *fixture) {
		for _, width := range []int{1, 8, 128} {
			x.addConstant(x.m.Int(x.m.ByteType(width), -1))
		}
		x.addConstant(x.m.Data(x.m.ArrayType(x.m.ByteType(8), 2), []byte("a\x00")))
		x.addConstant(x.m.Int(x.m.VectorType(x.m.ByteType(16), 2), 7))
	}},
	{"prefalign", spec.PreferredAlignments, func(x *fixture) { x.f.PreferredAlign = 32 }},
	{"asm properties", spec.AsmProperties, func(x *fixture) {
		x.m.SetAsmFragments(module.AsmFragment{Text: "nop", Properties: []module.AsmProperty{{Name: "target_cpu", Value: "k8"}}})
	}},
	{"add vector", spec.AtomicIntVectors, func(x *fixture) { x.addAtomic(module.RMWAdd, x.m.VectorType(x.i32, 2)) }},
	{"scalable vector", spec.ScalableVectors, func(x *fixture) { x.declare(x.m.ScalableVectorType(x.i32, 4)) }},
	{"opaque pointer", spec.OpaquePointers, func(x *fixture) { x.declare(x.m.PointerType(nil, 0)) }},
	{"dso_local", spec.DSOLocal, func(x *fixture) { x.global.DSOLocal = true }},
	{"partition", spec.Partitions, func(x *fixture) { x.global.Partition = "p" }},
	{"sanitizer", spec.VariableSanitizers, func(x *fixture) { x.global.Sanitizer = module.NoSanitizeAddress }},
	{"large alignment", spec.LargeAlignments, func(x *fixture) { x.global.Align = 1 << 30 }},
	{"large access alignment", spec.LargeAlignments, func(x *fixture) { x.Load(x.i32, x.f.Arg(0), 1<<30) }},
	{"function address space", spec.FunctionAddrSpaces, func(x *fixture) { x.declare(x.i32).SetAddrSpace(1) }},
	{"dso_local_equivalent", spec.DSOLocalEquivalents, func(x *fixture) {
		x.CallIndirect(x.f.Signature(), x.m.DSOLocalEquivalent(&x.f.Global), x.f.Arg(0))
	}},
	{"no_cfi", spec.NoCFI, func(x *fixture) { x.addConstant(x.m.NoCFI(&x.f.Global)) }},
	{"ptrauth", spec.PtrAuth, func(x *fixture) { x.addPtrAuth() }},
	{"deactivation symbol", spec.DeactivationSymbols, func(x *fixture) { x.addPtrAuth(x.global.Value()) }},
	{"constant nuw", spec.GEPFlags, func(x *fixture) { x.addGEP(func(e *module.Expr) { e.Flags = module.NoUnsignedWrap }) }},
	{"inrange index", spec.InRangeIndices, func(x *fixture) { x.addGEP(func(e *module.Expr) { e.InRangeOperand = 1 }) }},
	{"inrange bounds", spec.GEPFlags, func(x *fixture) {
		x.addGEP(func(e *module.Expr) { e.InRange = &module.Range{Bits: 64, Lower: big.NewInt(0), Upper: big.NewInt(4)} })
	}},
	{"xchg float", spec.AtomicFloatExchange, func(x *fixture) { x.addAtomic(module.RMWXchg, x.float) }},
	{"xchg pointer", spec.AtomicPointerExchange, func(x *fixture) { x.addAtomic(module.RMWXchg, x.ptr) }},
	{"fadd vector", spec.AtomicFloatVectors, func(x *fixture) { x.addAtomic(module.RMWFAdd, x.m.VectorType(x.float, 2)) }},
	{"asm unwind", spec.AsmUnwinding, func(x *fixture) {
		signature := x.m.FuncType(x.m.VoidType())
		x.CallIndirect(signature, x.m.InlineAsm(module.InlineAsm{Signature: signature, Flags: module.AsmUnwind}))
	}},
	{"bundle metadata", spec.BundleMetadata, func(x *fixture) {
		x.Call(x.declare(x.i32)).Inst().SetBundles(module.Bundle{Tag: "note", Operands: []module.Value{x.m.NewMetadataString("s").Value()}})
	}},
}
