package link

import (
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the operations on globals that linking and extraction share.

func isIntrinsic(g *module.Global) bool {
	return strings.HasPrefix(g.Name(), "llvm.") && g.Value().Kind() == module.FunctionValue
}

// copyAsDeclaration adds an unnamed declaration to m, the destination of mapper, through which g can be used.
func copyAsDeclaration(mapper *module.Mapper, m *module.Module, g *module.Global) *module.Global {
	var copied *module.Global
	if g.Value().Alias() != nil {
		copied = declareAlias(m, g, mapper.MapType(g.ValueType()))
	} else {
		copied = mapper.CopyDeclaration(g, "", nil)
	}
	copied.Comdat = nil
	if !g.IsDeclaration() {
		copied.Linkage = module.External
	}
	return copied
}

// declareAlias adds an unnamed function or variable to m that stands for alias, since an alias cannot be a declaration.
func declareAlias(m *module.Module, alias *module.Global, valueType *module.Type) *module.Global {
	var declared *module.Global
	if valueType.Kind() == module.FuncKind {
		declared = &m.NewFunction("", valueType).Global
	} else {
		declared = &m.DeclareVariable("", valueType).Global
		declared.ThreadLocal = alias.ThreadLocal
	}
	declared.SetAddrSpace(alias.AddrSpace())
	return declared
}

func newRemovedGlobal(m *module.Module, valueType *module.Type) *module.Global {
	v := m.DeclareVariable("", valueType)
	v.Remove()
	return &v.Global
}

// newMissingGlobal returns the mapping of a global that is not copied, for use in metadata, where it becomes null.
func newMissingGlobal(mapper *module.Mapper, m *module.Module, g *module.Global) *module.Global {
	valueType := m.IntType(8)
	if m.Dialect().TypedPointers {
		valueType = mapper.MapType(g.ValueType())
	}
	missing := newRemovedGlobal(m, valueType)
	missing.SetAddrSpace(g.AddrSpace())
	return missing
}

// copyAttachments maps the attachments of g to copied. Of a function, it does so only for a declaration.
func copyAttachments(mapper *module.Mapper, g, copied *module.Global) {
	if g.Value().Function() != nil && !g.IsDeclaration() {
		return
	}
	var kinds []string
	nodes := map[string][]module.Metadata{}
	for kind, node := range g.Attachments() {
		if nodes[kind] == nil {
			kinds = append(kinds, kind)
		}
		nodes[kind] = append(nodes[kind], mapper.MapMetadata(node))
	}
	for _, kind := range kinds {
		copied.SetAttachment(kind, nodes[kind]...)
	}
}

// newDeletedBlockAddress returns what LLVM leaves of the address of a block that no longer exists.
func newDeletedBlockAddress(m *module.Module, t *module.Type) module.Value {
	return m.Expr(module.Expr{Op: module.OpIntToPtr, Type: t, Operands: []module.Value{m.Int(m.IntType(32), 1)}})
}

func makeLocal(g *module.Global, linkage module.Linkage) {
	g.Linkage, g.Visibility, g.DLLStorage = linkage, module.DefaultVisibility, module.NoDLLStorage
	markDSOLocal(g)
}

func setVisibility(g *module.Global, visibility module.Visibility) {
	g.Visibility = visibility
	if visibility != module.DefaultVisibility && g.Linkage != module.ExternWeak {
		markDSOLocal(g)
	}
}

func markDSOLocal(g *module.Global) {
	g.DSOLocal = g.DSOLocal || spec.DSOLocal.In(g.Module().Dialect().Version)
}

// markInexact lets m keep what it got from a file that does not state its release exactly, such as a vendor's.
func markInexact(m *module.Module) {
	s := storage.Of(m)
	s.Inexact = &store.Decoded{Types: len(s.Types()), Globals: len(s.Globals()), AttributeLists: len(s.AttributeLists())}
}
