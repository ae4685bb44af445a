package generate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// targets has triples with their data layouts.
var targets = [][2]string{
	{},
	{"x86_64-unknown-linux-gnu", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"},
	{"arm64-apple-macosx11.0.0", "e-m:o-i64:64-i128:128-n32:64-S128"},
	{"i686-pc-windows-msvc", "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"},
	{"powerpc64-unknown-linux-gnu", "E-m:e-i64:64-n32:64"},
}

func (g *generator) buildLLVMModule() {
	m, target := g.m, pick(g, targets...)
	m.Triple, m.DataLayout = target[0], target[1]
	if g.has(spec.SourceNames) {
		m.SourceName = g.chooseOptionalText(2)
	}
	if g.oneIn(6) {
		m.Asm = ".text\n.globl entry\n"
		if g.has(spec.AsmProperties) {
			properties := []module.AsmProperty{{Name: pick(g, spec.AsmPropertyNames[:]...), Value: "+avx"}}
			m.SetAsmFragments(module.AsmFragment{Text: m.Asm}, module.AsmFragment{Text: "nop\n", Properties: properties})
		}
	}
	g.declareStructs()
	g.comdats = listOf(g.chooser, 1, func() *module.Comdat {
		return m.NewComdat(g.chooseUniqueName(), module.SelectAny+module.ComdatSelection(g.intn(5)))
	})
	if g.lacks(spec.Identification) {
		g.addFunction(false) // such a file does not state its version, and the length of this record implies it
	}
	var bodies []*module.Function
	var definitions []*module.Global
	g.repeat(3, func() {
		defined := !g.oneIn(3)
		f := g.addFunction(defined)
		if defined {
			bodies, definitions = append(bodies, f), append(definitions, &f.Global)
		}
	})
	var variables []*module.Variable
	g.repeat(3, func() {
		if v := g.addVariable(); !v.IsDeclaration() {
			variables, definitions = append(variables, v), append(definitions, &v.Global)
		}
	})
	g.addAliases(definitions)
	// Now that all globals exist, an initializer can reference later globals and its own variable.
	for _, v := range variables {
		if t := v.ValueType(); t.Len() < 16 && v.Linkage != module.Common && g.oneIn(3) {
			v.SetInitializer(g.chooseConstant(t, 0))
		}
	}
	g.addMetadata()
	if g.has(spec.InlineExpressions) && g.oneIn(3) {
		g.addCompileUnit(variables)
	}
	for _, f := range bodies {
		g.Group(func() { g.defineFunction(f) })
	}
}

var definitionLinkages = []module.Linkage{
	module.External, module.Internal, module.Private, module.Weak, module.WeakODR, module.LinkOnce, module.LinkOnceODR,
}

// setLinkage sets the linkage of global, chooses its visibility and related properties, and makes it available to
// constants.
func (g *generator) setLinkage(global *module.Global, linkage module.Linkage, defined bool) {
	global.Linkage, g.addresses = linkage, append(g.addresses, global.Value())
	if g.oneIn(3) {
		global.UnnamedAddr = module.GlobalUnnamedAddr
		if g.has(spec.UnnamedAddrs[module.LocalUnnamedAddr].Span) && g.oneIn(2) {
			global.UnnamedAddr = module.LocalUnnamedAddr
		}
	}
	if g.has(spec.Partitions) {
		global.Partition = g.chooseOptionalText(12)
	}
	switch choice := g.intn(8); {
	case linkage.IsLocal() || choice == 4:
		global.DSOLocal = g.has(spec.DSOLocal)
	case choice == 5:
		global.Visibility, global.DSOLocal = pick(g, module.Hidden, module.Protected), g.has(spec.DSOLocal)
	case choice == 6 && defined:
		global.DLLStorage = module.DLLExport
	case choice == 6 && (linkage != module.ExternWeak || g.has(spec.WeakImports)):
		global.DLLStorage = module.DLLImport
	}
}

// initGlobalObject chooses the linkage, comdat, section and alignment of a function or a variable.
func (g *generator) initGlobalObject(global *module.Global, defined bool) {
	linkage := pick(g, module.External, module.ExternWeak)
	if defined {
		linkage = pick(g, definitionLinkages...)
		if g.oneIn(12) {
			linkage = module.AvailableExternally
		} else if len(g.comdats) > 0 && g.oneIn(2) {
			global.Comdat = pick(g, g.comdats...)
		}
	}
	global.Section, global.Align = g.chooseOptionalText(5), g.chooseAlign()>>1
	g.setLinkage(global, linkage, defined)
}

func (g *generator) addFunction(defined bool) *module.Function {
	f := g.m.NewFunction(g.chooseOptionalName(), g.chooseSignature())
	g.functions = append(g.functions, f)
	if !f.Signature().IsVariadic() && g.oneIn(3) {
		f.CallConv = pick(g, module.FastCall, module.ColdCall, 14, 16, 64, 1023)
	}
	if g.oneIn(10) {
		f.GC = pick(g, "shadow-stack", "erlang")
	}
	if g.hasAttribute(module.AttrDenormalFPEnv) && g.oneIn(4) {
		f.AddAttributes(module.FunctionSlot, module.Attribute{Kind: module.AttrDenormalFPEnv, Int: 1 + g.Choose(255)})
	}
	if g.has(spec.PreferredAlignments) && g.oneIn(4) {
		f.PreferredAlign = g.chooseAlign()
	}
	if defined && g.oneIn(8) {
		pick(g, f.SetPrefix, f.SetPrologue)(g.chooseConstant(g.chooseSizedType(1), 0))
	}
	f.SetAttributes(g.chooseAttributes(f.Signature()))
	g.initGlobalObject(&f.Global, defined)
	return f
}

func (g *generator) addVariable() *module.Variable {
	var v *module.Variable
	switch choice := g.intn(8); {
	case choice == 7 && len(g.structs) > 0:
		v = g.m.DeclareVariable(g.chooseOptionalName(), pick(g, g.structs...))
	case choice == 6:
		v = g.m.DeclareVariable(g.chooseOptionalName(), g.chooseSizedType(0))
	default:
		v = g.m.NewVariable(g.chooseOptionalName(), g.chooseInitializer())
	}
	v.SetAddrSpace(g.chooseAddrSpace())
	g.initGlobalObject(&v.Global, !v.IsDeclaration())
	v.Constant, v.ExternallyInitialized = g.oneIn(3), g.oneIn(10)
	switch {
	case v.IsDeclaration() || v.Linkage != module.External:
	case v.Initializer().IsZero() && !v.Constant && v.Comdat == nil:
		v.Linkage = pick(g, module.External, module.Common)
	case v.ValueType().Kind() == module.ArrayKind:
		v.Linkage = pick(g, module.External, module.Appending)
	}
	switch choice := g.intn(12); {
	case choice == 8:
		v.ThreadLocal = module.GeneralDynamic + module.ThreadLocalMode(g.intn(4))
	case choice == 9 && g.has(spec.VariableSanitizers) && v.Section == "":
		v.Sanitizer = 1 << g.intn(4)
	case choice == 10 && g.has(spec.CodeModels[module.TinyCodeModel].Span):
		v.CodeModel = module.TinyCodeModel + module.CodeModel(g.intn(5))
	case choice == 11 && g.has(spec.VariableAttributes):
		v.SetAttributes(g.m.NewAttributes(module.AttributeGroup{
			Slot: module.FunctionSlot, Attributes: []module.Attribute{g.chooseStringAttribute()},
		}))
	}
	return v
}

// addAliases adds other names for definitions, and perhaps an ifunc.
func (g *generator) addAliases(definitions []*module.Global) {
	definitions = filter(definitions, func(d *module.Global) bool { return d.Linkage != module.AvailableExternally })
	if len(definitions) > 0 && g.oneIn(2) {
		g.repeat(2, func() {
			target := pick(g, definitions...)
			a := g.m.NewAlias(g.chooseOptionalName(), target.ValueType(), target.Value())
			a.SetAddrSpace(target.AddrSpace())
			a.ThreadLocal = target.ThreadLocal
			g.setLinkage(&a.Global, pick(g, definitionLinkages...), true)
		})
	}
	if g.has(spec.IFuncs) && g.oneIn(8) {
		signature := g.chooseSignature()
		resolver := g.m.NewFunction(g.chooseUniqueName(), g.m.FuncType(g.m.AddressType(signature, 0)))
		module.NewBuilder(resolver.NewBlock("")).Ret(g.chooseConstant(resolver.Signature().Result(), 0))
		g.addresses = append(g.addresses, g.m.NewIFunc(g.chooseUniqueName(), signature, resolver.Value()).Value())
	}
}
