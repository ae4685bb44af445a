package thaw

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/module"
)

// A thawed module names 32-bit x86, but its code and data do not depend on that: every alignment is explicit and every
// structure packed. LLVM's tools replace both strings when they are given another target.
const (
	triple     = "i686-unknown-linux-gnu"
	dataLayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
)

// definitionAttributes keep the optimizer from calling a C library that the host lacks, and from deleting an access to
// address 0, with which a pexe means to crash.
var definitionAttributes = []module.Attribute{
	{Kind: module.AttrNullPointerIsValid},
	{Form: module.StringAttribute, Key: "no-builtins"},
}

// ToLLVM returns the program of a pexe as a module of LLVM 22, without the bytes in [module.Module.Trailing].
//
// Values stay integers, and become pointers where an instruction needs one. The llvm.nacl intrinsics become atomic
// instructions and calls of the host. Where LLVM has come to assume more than it did in PNaCl's time, the result is
// defined more strictly than the pexe, so that optimizing it keeps its meaning.
func ToLLVM(pexe *module.Module) (*module.Module, error) {
	if !pexe.Dialect().PNaCl {
		return nil, errors.New("the module is not a pexe")
	}
	if err := pexe.Load(); err != nil {
		return nil, err
	}
	t := &thawer{copier: newCopier(pexe, module.LLVM(22))}
	t.to.Triple, t.to.DataLayout = triple, dataLayout
	t.mapTypes()
	t.declareGlobals()
	for v := range pexe.Variables() {
		t.global = &v.Global
		if !v.IsDeclaration() {
			t.getGlobal(v.Value()).Value().Variable().SetInitializer(t.convertInitializer(v.Initializer()))
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	t.mapOperands()
	bodies := slices.DeleteFunc(slices.Collect(pexe.Functions()), (*module.Function).IsDeclaration)
	err := parallel.Each(len(bodies), runtime.GOMAXPROCS(0), func() func(int) error {
		w := newBodyThawer(t)
		return func(k int) error { return w.translate(bodies[k]) }
	})
	if err != nil {
		return nil, err
	}
	return t.to, nil
}

// A thawer maps every type and constant that a body can need in advance, so that bodies can be rewritten in parallel.
// What a pexe cannot have stays without a mapping.
type thawer struct {
	copier
	ptr     *module.Type
	callees []callee // by the index of the original global

	yes, no, barrier module.Value
	barrierType      *module.Type
}

func (t *thawer) mapTypes() {
	t.ptr = t.to.PointerType(nil, 0)
	isUnmapped := func(part *module.Type) bool { return part != nil && t.mapper.LookupType(part) == nil }
	for original := range t.from.Types() {
		if isCommonType(original) && !isUnmapped(original.Elem()) && !isUnmapped(original.Result()) &&
			!slices.ContainsFunc(original.Params(), isUnmapped) {
			t.mapper.MapType(original)
		}
	}
}

// mapOperands maps each global to its address as an integer, and each constant that an instruction may use.
func (t *thawer) mapOperands() {
	for original := range t.from.Globals() {
		if g := t.getGlobal(original.Value()); g != nil {
			t.mapper.SetValue(original.Value(), t.to.Expr(module.Expr{Op: module.OpPtrToInt, Type: t.i32, Operands: []module.Value{g.Value()}}))
		}
	}
	for c := range t.from.Constants() {
		switch mapped := t.mapper.LookupType(c.Type()); {
		case mapped == nil:
		case c.Kind() == module.ConstUndef && !mapped.IsVector():
			// A branch on undef went either way in PNaCl's LLVM, whose optimizer made such branches. Now it is undefined.
			t.mapper.SetValue(c, t.to.Zero(mapped))
		case c.Kind() == module.ConstUndef || isNumber(c):
			t.mapper.MapValue(c)
		}
	}
	asm := barrier
	asm.Signature = t.to.FuncType(t.to.VoidType())
	t.yes, t.no, t.barrier, t.barrierType = t.to.Bool(true), t.to.Bool(false), t.to.InlineAsm(asm), asm.Signature
	t.mapper.Seal()
}

func (t *thawer) makeFunctionAttributes(attributes ...module.Attribute) *module.Attributes {
	return t.to.NewAttributes(module.AttributeGroup{Slot: module.FunctionSlot, Attributes: attributes})
}

func (t *thawer) declareGlobals() {
	t.callees = make([]callee, len(t.globals))
	defined := t.makeFunctionAttributes(definitionAttributes...)
	for original := range t.from.Globals() {
		t.global = original
		var g *module.Global
		switch f, v := original.Value().Function(), original.Value().Variable(); {
		case v != nil:
			variable := t.to.DeclareVariable(getThawedName(original), t.i32) // SetInitializer sets the type
			g, variable.Constant = &variable.Global, v.Constant
		case f == nil:
			t.failf("a pexe has no aliases")
			continue
		case f.IsDeclaration() && strings.HasPrefix(f.Name(), "llvm."):
			t.declareIntrinsic(f)
			continue
		case t.mapper.LookupType(f.Signature()) == nil:
			t.failf("a pexe has no type %s", f.Signature())
			continue
		case f.IsDeclaration() && t.to.Function(f.Name()) != nil:
			t.setGlobal(original, t.to.Lookup(f.Name())) // it is the host's setjmp, say, beside llvm.nacl.setjmp
			continue
		default:
			function := t.to.NewFunction(getThawedName(original), t.mapper.LookupType(f.Signature()))
			g, function.CallConv = &function.Global, f.CallConv
			if !f.IsDeclaration() {
				function.SetAttributes(defined)
			}
		}
		g.Align = original.Align
		if !original.IsDeclaration() {
			g.Linkage, g.DSOLocal = original.Linkage, original.Linkage.IsLocal()
		}
		t.setGlobal(original, g.Value())
	}
}

func (t *thawer) convertInitializer(c module.Value) module.Value {
	if part := t.convertSimplePart(c, t.getAddress); part.IsValid() {
		return part
	}
	if c.Kind() == module.ConstAggregate {
		parts, types := make([]module.Value, c.NumOperands()), make([]*module.Type, c.NumOperands())
		for k := range parts {
			parts[k] = t.convertInitializer(c.Operand(k))
			types[k] = parts[k].Type()
		}
		return t.to.Aggregate(t.to.PackedStructType(types...), parts...)
	}
	t.failf("a pexe has no such initializer")
	return t.to.Zero(t.i32)
}

// getAddress returns a global as a pointer.
func (t *thawer) getAddress(original module.Value) module.Value {
	if g := t.getGlobal(original); g != nil {
		return g.Value()
	}
	t.failf("the address of the intrinsic %s is taken", original.Global())
	return t.to.DeclareVariable("", t.i32).Value()
}
