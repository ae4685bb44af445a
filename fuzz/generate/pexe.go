package generate

import (
	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module"
)

// This file generates what is specific to a pexe: flat initializers, and PNaCl's intrinsics.

func (g *generator) buildPexeModule() {
	m := g.m
	g.functions = append(g.functions, m.NewFunction("_start", m.FuncType(m.VoidType(), m.IntType(32))))
	g.repeat(2, func() {
		f := m.NewFunction("", g.chooseSignature())
		f.Linkage, g.functions = module.Internal, append(g.functions, f)
	})
	variables := listOf(g.chooser, 3, func() *module.Variable { return m.DeclareVariable("", m.IntType(8)) })
	for global := range m.Globals() {
		g.addresses = append(g.addresses, global.Value())
	}
	for _, v := range variables {
		v.Constant, v.Align = g.oneIn(2), g.chooseAlign()>>1
		v.SetInitializer(g.choosePexeInitializer())
	}
	for _, f := range g.functions {
		g.Group(func() { g.defineFunction(f) })
	}
}

func (g *generator) choosePexeInitializer() module.Value {
	parts := append(listOf(g.chooser, 1, g.choosePexePart), g.choosePexePart())
	if len(parts) == 1 {
		return parts[0]
	}
	return g.m.Aggregate(g.m.PackedStructType(listTypes(parts)...), parts...)
}

func (g *generator) choosePexePart() module.Value {
	switch m := g.m; g.intn(4) {
	case 0:
		return m.Zero(m.ArrayType(m.IntType(8), g.chooseNumber()&(1<<24-1)))
	case 1:
		return m.Bytes(append(g.chooseBytes(), 1))
	case 2:
		return pick(g, g.addresses...)
	}
	return g.m.Offset(pick(g, g.addresses...).Global(), int32(g.chooseNumber()))
}

func (g *generator) convertPexeType(t nacl.Type) *module.Type {
	switch m := g.m; t {
	case nacl.Void:
		return m.VoidType()
	case nacl.Float:
		return m.FloatType()
	case nacl.Double:
		return m.DoubleType()
	case nacl.Float4:
		return m.VectorType(m.FloatType(), 4)
	}
	return g.m.IntType([...]int{nacl.I1: 1, nacl.I8: 8, nacl.I16: 16, nacl.I32: 32, nacl.I64: 64, nacl.Pointer: 32}[t])
}

// emitPexeIntrinsic calls an intrinsic, with constants where PNaCl demands them.
func (b *body) emitPexeIntrinsic() module.Value {
	in := pick(b, nacl.Intrinsics()...)
	var args []module.Value
	for _, param := range in.Params {
		args = append(args, b.chooseValue(b.convertPexeType(param)))
	}
	signature, last := b.m.FuncType(b.convertPexeType(in.Result), listTypes(args)...), len(args)-1
	order := func(others ...int) module.Value {
		return b.i32(pick(b, append(others, nacl.SequentiallyConsistent)...))
	}
	switch in.Family {
	case nacl.Memcpy, nacl.Memmove, nacl.Memset:
		args[3], args[4] = b.i32(1), b.m.Bool(false)
	case nacl.Ctlz, nacl.Cttz:
		args[1] = b.m.Bool(b.oneIn(2))
	case nacl.AtomicLoad:
		args[last] = order(nacl.Acquire)
	case nacl.AtomicStore:
		args[last] = order(nacl.Release)
	case nacl.AtomicRMW:
		args[0] = b.i32(nacl.RMWAdd + b.intn(nacl.RMWExchange))
		fallthrough
	case nacl.AtomicFence:
		args[last] = order(nacl.Acquire, nacl.Release, nacl.AcquireRelease)
	case nacl.AtomicCmpXchg:
		args[last-1], args[last] = order(), order(nacl.Acquire)
	case nacl.IsLockFree:
		args[0] = b.i32(1 << b.intn(4))
	}
	return b.Call(b.m.DeclareFunction(in.Name, signature), args...)
}
