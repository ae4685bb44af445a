package reduce

import (
	"iter"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/strip"
)

// This file removes annotations: attributes, flags, metadata and names.

// listGlobalsAndInsts returns the globals and instructions of m.
func listGlobalsAndInsts(m *module.Module) (all []module.Value) {
	for g := range m.Globals() {
		all = append(all, g.Value())
	}
	for inst := range iterateInsts(m) {
		all = append(all, inst.Value())
	}
	return all
}

type attributeHolder interface {
	Attributes() *module.Attributes
	SetAttributes(*module.Attributes)
}

func asAttributeHolder(v module.Value) attributeHolder {
	switch {
	case v.Variable() != nil:
		return v.Variable()
	case v.Function() != nil && !isIntrinsic(v) && !hasMustTail(v.Function()): // LLVM restores those of an intrinsic
		return v.Function()
	case v.Inst().IsValid() && v.Inst().Op().IsCall() && v.Inst().TailKind() != module.MustTail:
		return v.Inst()
	}
	return nil
}

// essentialAttributes are those without which an operand, or another attribute, is not valid.
var essentialAttributes = []module.AttributeKind{
	module.AttrImmArg, module.AttrElementType, module.AttrSwiftError, module.AttrInAlloca, module.AttrPreallocated,
}

var attributes = strategy{
	name: "attributes",
	list: func(m *module.Module) (sites []site) {
		for _, v := range listGlobalsAndInsts(m) {
			holder, k := asAttributeHolder(v), 0
			if holder == nil {
				continue
			}
			for _, group := range holder.Attributes().Groups() {
				for _, a := range group.Attributes {
					k++
					if !slices.Contains(essentialAttributes, a.Kind) {
						sites = append(sites, site{v, k})
					}
				}
			}
		}
		return sites
	},
	apply: func(m *module.Module, sites []site) {
		for v, dropped := range byValue(sites) {
			holder, k := asAttributeHolder(v), 0
			var groups []module.AttributeGroup
			for _, group := range holder.Attributes().Groups() {
				kept := slices.DeleteFunc(slices.Clone(group.Attributes), func(module.Attribute) bool { k++; return dropped[k] })
				if !slices.ContainsFunc(kept, func(a module.Attribute) bool { return a.Kind == module.AttrNoInline }) &&
					v.Function() != nil {
					kept = slices.DeleteFunc(kept, func(a module.Attribute) bool { return a.Kind == module.AttrOptNone })
				}
				groups = append(groups, module.AttributeGroup{Slot: group.Slot, Attributes: kept})
			}
			holder.SetAttributes(m.NewAttributes(groups...))
		}
	},
}

// structuralFlags determine the meaning of an instruction's operands or result.
const structuralFlags = module.InAlloca | module.SwiftError | module.Cleanup | module.HasPersonality | module.HasUnwind

func isOptional(b module.Bundle) bool { return b.Tag != "funclet" }

var instructionFlags = strategy{
	name: "flags",
	list: listSites(iterateInsts, func(inst module.Inst) bool {
		return inst.Flags()&^structuralFlags != 0 || inst.TailKind() != module.PlainCall || slices.ContainsFunc(inst.Bundles(), isOptional)
	}),
	apply: applyEach(func(target site) {
		inst := target.Inst()
		inst.SetFlags(inst.Flags() & structuralFlags)
		if inst.Op() == module.OpCall {
			inst.SetTailKind(module.PlainCall)
		}
		if len(inst.Bundles()) > 0 {
			inst.SetBundles(slices.DeleteFunc(inst.Bundles(), isOptional)...)
		}
	}),
}

// listLocals returns the arguments, blocks and instructions of a function.
func listLocals(f *module.Function) (all []module.Value) {
	for k := range f.NumArgs() {
		all = append(all, f.Arg(k))
	}
	for b := range f.Blocks() {
		all = append(all, b.Value())
		for inst := range b.Insts() {
			all = append(all, inst.Value())
		}
	}
	return all
}

var localNames = strategy{
	name: "names",
	list: listSites(iterateDefinitions, func(f *module.Function) bool {
		return slices.ContainsFunc(listLocals(f), func(v module.Value) bool { return v.Name() != "" })
	}),
	apply: applyEach(func(target site) { target.Function().ClearLocalNames() }),
}

// listAttachmentKinds returns the kinds of metadata on a global or an instruction. The subprogram of a function is left
// to debugInfo.
func listAttachmentKinds(v module.Value) (kinds []string) {
	attached := v.Inst().Attachments
	if v.Global() != nil {
		attached = v.Global().Attachments
	}
	for kind := range attached() {
		if kind != "dbg" || v.Function() == nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func removeAttachment(v module.Value, kind string) {
	if v.Global() != nil {
		v.Global().SetAttachment(kind)
	} else {
		v.Inst().SetAttachment(kind, module.Metadata{})
	}
}

var attachments = strategy{
	name: "metadata",
	list: func(m *module.Module) (sites []site) {
		for _, v := range listGlobalsAndInsts(m) {
			for k := range listAttachmentKinds(v) {
				sites = append(sites, site{v, k})
			}
		}
		return sites
	},
	apply: func(_ *module.Module, sites []site) {
		for v, dropped := range byValue(sites) {
			for k, kind := range listAttachmentKinds(v) {
				if dropped[k] {
					removeAttachment(v, kind)
				}
			}
		}
	},
}

const compileUnits = "llvm.dbg.cu"

// namedMetadata removes nodes from named lists, and the lists that this empties. The compile units and the debug info
// version are kept while the module has debug information.
var namedMetadata = strategy{
	name: "metadata",
	list: func(m *module.Module) (sites []site) {
		hasUnits := slices.ContainsFunc(m.NamedMetadata(), func(n module.NamedMetadata) bool { return n.Name == compileUnits })
		k := 0
		for _, list := range m.NamedMetadata() {
			for i := range max(1, len(list.Nodes)) {
				isVersion := i < len(list.Nodes) && list.Nodes[i].NumOperands() == 3 &&
					list.Nodes[i].Operand(1).Metadata().Text() == "Debug Info Version"
				k++
				if list.Name != compileUnits && !(hasUnits && isVersion) {
					sites = append(sites, site{part: k})
				}
			}
		}
		return sites
	},
	apply: func(m *module.Module, sites []site) {
		for _, dropped := range byValue(sites) {
			k := 0
			for _, list := range m.NamedMetadata() {
				kept := slices.DeleteFunc(slices.Clone(list.Nodes), func(module.Metadata) bool { k++; return dropped[k] })
				if len(list.Nodes) == 0 {
					k++
				}
				if len(kept) == 0 && dropped[k] {
					m.RemoveNamedMetadata(list.Name)
				} else if len(kept) < len(list.Nodes) {
					m.SetNamedMetadata(list.Name, kept...)
				}
			}
		}
	},
}

// debugInfo removes all the debug information of functions, and of the module with the last of them.
var debugInfo = strategy{
	name: "debug information",
	list: func(m *module.Module) []site {
		sites := filterSites(m.Functions(), hasDebugInfo)
		if len(sites) == 0 && slices.ContainsFunc(m.NamedMetadata(), isDebugList) {
			sites = append(sites, site{})
		}
		return sites
	},
	apply: func(m *module.Module, sites []site) {
		for _, target := range sites {
			if target.IsValid() {
				strip.FunctionDebug(target.Function())
			}
		}
		if len(filterSites(m.Functions(), hasDebugInfo)) == 0 {
			_ = strip.Debug(m) // the module is loaded
		}
	},
}

func isDebugList(list module.NamedMetadata) bool { return strings.HasPrefix(list.Name, "llvm.dbg.") }

func hasDebugInfo(f *module.Function) bool {
	for inst := range f.Insts() {
		if inst.Location().Scope.IsValid() || strip.IsDebugInst(inst) {
			return true
		}
	}
	return f.Attachment("dbg").IsValid()
}

// debugLists shortens the lists through which debug information references other nodes: a unit's globals, types and
// imports, a subprogram's variables, a structure's members. A site is a node, with an index into the concatenation of
// its lists.
var debugLists = strategy{
	name: "debug information",
	list: func(m *module.Module) (sites []site) {
		for node := range m.Metadata() {
			k := 0
			for _, members := range iterateMemberLists(node.Metadata()) {
				for range members {
					k++
					sites = append(sites, site{node, k})
				}
			}
		}
		return sites
	},
	apply: func(m *module.Module, sites []site) {
		for node, dropped := range byValue(sites) {
			k := 0
			for position, members := range iterateMemberLists(node.Metadata()) {
				count := len(members)
				members = slices.DeleteFunc(members, func(module.Value) bool { k++; return dropped[k] })
				if len(members) < count {
					node.Metadata().SetOperand(position, m.NewTuple(members...).Value())
				}
			}
		}
	},
}

// iterateMemberLists iterates over the operands of a debug-info node that are lists of optional members.
func iterateMemberLists(node module.Metadata) iter.Seq2[int, []module.Value] {
	return func(yield func(int, []module.Value) bool) {
		if kind := node.Kind(); kind != "DICompileUnit" && kind != "DISubprogram" && kind != "DICompositeType" {
			return
		}
		for position := range node.NumOperands() {
			list := node.Operand(position).Metadata()
			if list.Kind() != "" || list.NumOperands() == 0 || list.Operand(0).Metadata().Kind() == "DISubrange" {
				continue
			}
			members := make([]module.Value, list.NumOperands())
			for k := range members {
				members[k] = list.Operand(k)
			}
			if !yield(position, members) {
				return
			}
		}
	}
}
