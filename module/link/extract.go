package link

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
)

// Extract returns a new module with the definitions of globals, declarations of what they use, and the debug
// information that they reach. An alias brings the definition of its target.
//
// The parts of one module can be linked again: a local global becomes hidden and external, and a linkonce definition
// becomes weak.
func Extract(m *module.Module, globals []*module.Global, options ...Option) (*module.Module, error) {
	if m.Dialect().PNaCl {
		return nil, errors.New("a pexe cannot declare what a function uses: convert it to LLVM bitcode first")
	}
	for _, g := range globals {
		if g == nil || g.Module() != m || g.IsRemoved() {
			return nil, fmt.Errorf("%v is not a global of the module", g)
		}
	}
	e := &extractor{from: m, to: module.New(m.Dialect()), isChosen: map[*module.Global]bool{}}
	e.to.Producer, e.to.SourceName, e.to.Triple, e.to.DataLayout = m.Producer, m.SourceName, m.Triple, m.DataLayout
	e.to.LTO = m.LTO
	if err := e.chooseGlobals(globals, newConfig(config{}, options).recursive); err != nil {
		return nil, err
	}
	e.mapper = module.NewMapper(m, e.to)
	e.mapper.Global, e.mapper.Constant, e.mapper.SkipOperand = e.mapGlobal, e.mapConstant, e.isUnitList
	for g := range m.Globals() {
		if e.isChosen[g] {
			e.mapper.MapValue(g.Value())
		} else if g.Comdat != nil && !g.IsDeclaration() {
			e.partialComdats = append(e.partialComdats, g.Comdat)
		}
	}
	if err := e.mapper.Flush(); err != nil {
		return nil, err
	}
	e.dropPartialComdats()
	e.isFinishing = true
	e.copyNamedMetadata()
	if storage.Of(m).Inexact != nil {
		markInexact(e.to)
	}
	return e.to, nil
}

type extractor struct {
	from, to       *module.Module
	mapper         *module.Mapper
	isChosen       map[*module.Global]bool
	partialComdats []*module.Comdat // those with a member that is not chosen
	isFinishing    bool             // only named metadata is left, and it declares no further global
}

func (e *extractor) chooseGlobals(globals []*module.Global, isRecursive bool) error {
	var worklist []module.Value
	for _, g := range globals {
		worklist = append(worklist, g.Value())
	}
	isVisited := map[module.Value]bool{}
	for i := 0; i < len(worklist); i++ {
		v := worklist[i]
		if isVisited[v] {
			continue
		}
		isVisited[v] = true
		if g := v.Global(); g != nil {
			e.isChosen[g] = true
		}
		for k := range v.NumOperands() { // of an alias's target
			worklist = append(worklist, v.Operand(k))
		}
		if a := v.Alias(); a != nil {
			worklist = append(worklist, a.Target())
		} else if f := v.Function(); f != nil && isRecursive {
			if err := f.Load(); err != nil {
				return err
			}
			for inst := range f.Insts() {
				if callee := inst.Callee().StripPointerCasts().Global(); callee != nil && !callee.IsDeclaration() {
					worklist = append(worklist, callee.Value())
				}
			}
		}
	}
	return nil
}

func (e *extractor) mapGlobal(g *module.Global) module.Value {
	if e.isFinishing {
		return newMissingGlobal(e.mapper, e.to, g).Value()
	}
	var copied *module.Global
	switch {
	case e.isChosen[g]:
		copied = e.mapper.CopyDeclaration(g, g.Name(), nil)
		e.mapper.Defer(func() error { return e.mapper.CopyDefinition(g, copied) })
		if g.Linkage == module.LinkOnce {
			copied.Linkage = module.Weak
		} else if g.Linkage.IsLinkOnce() {
			copied.Linkage = module.WeakODR
		}
	default:
		copied = copyAsDeclaration(e.mapper, e.to, g)
		copied.SetName(g.Name())
		copied.UnnamedAddr = g.UnnamedAddr
		if g.IsDeclaration() {
			e.mapper.Defer(func() error { return e.mapper.CopyDefinition(g, copied) })
		}
	}
	if g.Linkage.IsLocal() {
		copied.Linkage = module.External
		setVisibility(copied, module.Hidden)
	}
	return copied.Value()
}

func (e *extractor) mapConstant(c module.Value) module.Value {
	if c.Kind() == module.ConstBlockAddress && !e.isChosen[c.Operand(0).Global()] {
		return newDeletedBlockAddress(e.to, e.mapper.MapType(c.Type()))
	}
	return module.Value{}
}

// dropPartialComdats removes the comdats that lack members, since a linker would take one for the whole group.
func (e *extractor) dropPartialComdats() {
	isPartial := map[string]bool{}
	for _, c := range e.partialComdats {
		isPartial[c.Name] = true
	}
	for g := range e.to.Globals() {
		if g.Comdat != nil && isPartial[g.Comdat.Name] {
			g.Comdat = nil
		}
	}
}

// unitLists are the fields by which a compile unit reaches the debug information of its whole source file.
var unitLists = []string{"enums", "retainedTypes", "subprograms", "globals", "imports", "macros"}

func (e *extractor) isUnitList(n module.Metadata, k int) bool {
	if n.Kind() != "DICompileUnit" {
		return false
	}
	return slices.ContainsFunc(unitLists, func(name string) bool { return n.Field(name).Value() == n.Operand(k) })
}

func (e *extractor) copyNamedMetadata() {
	const unitsName = "llvm.dbg.cu"
	var units []module.Metadata
	for _, list := range e.from.NamedMetadata() {
		if list.Name == unitsName {
			units = list.Nodes
			continue
		}
		var nodes []module.Metadata
		for _, node := range list.Nodes {
			if list.Name == flagsName || !e.describesMissingGlobal(node) {
				nodes = append(nodes, e.mapper.MapMetadata(node))
			}
		}
		if len(nodes) > 0 {
			e.to.SetNamedMetadata(list.Name, nodes...)
		}
	}
	_ = e.mapper.Flush() // no body is left to load
	var copies []module.Metadata
	for _, unit := range units {
		if copied := e.copyUnit(unit); copied.IsValid() {
			copies = append(copies, copied)
		}
	}
	if len(copies) > 0 {
		e.to.SetNamedMetadata(unitsName, copies...)
	}
}

// describesMissingGlobal reports whether n is an annotation of a global that is not copied, such as a kernel's.
func (e *extractor) describesMissingGlobal(n module.Metadata) bool {
	for k := range n.NumOperands() {
		if g := n.Operand(k).StripPointerCasts().Global(); g != nil {
			if copied := e.mapper.LookupValue(g.Value()).Global(); copied == nil || copied.IsRemoved() {
				return true
			}
		}
	}
	return false
}

// copyUnit returns the copy of a compile unit, whose lists have only the members that are copied. It returns the zero
// Metadata if neither the unit nor any member is reached.
func (e *extractor) copyUnit(unit module.Metadata) module.Metadata {
	var fields []module.Field
	for _, name := range unitLists {
		var members []module.Value
		list := unit.Field(name).Node()
		for k := range list.NumOperands() {
			if copied := e.mapper.LookupValue(list.Operand(k)); copied.IsValid() {
				members = append(members, copied)
			}
		}
		if len(members) > 0 {
			fields = append(fields, module.NodeField(name, e.to.NewTuple(members...)))
		}
	}
	if len(fields) == 0 && !e.mapper.LookupValue(unit.Value()).IsValid() {
		return module.Metadata{}
	}
	copied := e.mapper.MapMetadata(unit)
	_ = e.mapper.Flush()            // no body is left to load
	_ = copied.SetFields(fields...) // the original has these fields
	return copied
}
