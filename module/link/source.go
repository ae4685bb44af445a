package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
)

// A source is the state of linking one input.
type source struct {
	*Linker
	options config
	from    *module.Module
	number  int32
	mapper  *module.Mapper
	// aliaseeMapper maps the targets of aliases, which must be definitions from this source. It is created on demand.
	aliaseeMapper *module.Mapper

	states       []globalState // by index
	choices      map[*module.Comdat]comdatChoice
	lazyMembers  map[*module.Comdat][]*module.Global // linkonce members, which are linked if another member is
	selected     []*module.Global                    // definitions to link that may not be mapped yet
	pendingWork  []func()                            // definitions to copy, last first
	declarations [][2]*module.Global                 // original and copy, whose attachments are mapped last
	isFinishing  bool                                // only metadata is left, and it links no further global
	onDeclare    func(name string)                   // unless nil, called for each symbol that is left undefined
}

type globalState struct {
	reserved   *module.Global // a removed global that holds the position of a variable
	isSelected bool           // its definition is linked
	isMerged   bool           // the destination's symbol has the visibility and alignment of both
	isShadowed bool           // another member of the archive supplies the symbol
}

func (l *Linker) newSource(input Input, options config) *source {
	s := &source{Linker: l, options: options, from: input.Module, number: l.addInputName(input)}
	switch {
	case s.from == l.m:
		s.failInput(errors.New("a module cannot be linked into itself"))
	case s.from.Dialect().PNaCl:
		s.failInput(errPexe)
	case !IsCompatible(s.from.Dialect(), l.m.Dialect()):
		s.convertDialect()
	}
	if l.err != nil {
		return s
	}
	tables := storage.Of(s.from)
	l.isInexact = l.isInexact || tables.Inexact != nil
	s.states = make([]globalState, len(tables.Globals()))
	s.mapper = module.NewMapper(s.from, l.m)
	s.mapper.Merge, s.mapper.MovesBodies = &l.merge, input.IsConsumed
	s.mapper.Type = func(t *module.Type) *module.Type { return l.structs.mapStruct(s.mapper, l.m, t) }
	s.mapper.Global, s.mapper.Constant = s.mapGlobal, s.mapConstant
	s.mapper.Attributes, s.mapper.Metadata = s.mapAttributes, s.mapDebugType
	s.mapper.Comdat = func(c *module.Comdat) *module.Comdat { return c } // linkComdat replaces it in each copy
	return s
}

func (s *source) getName() string { return s.inputNames[s.number] }

func (s *source) getState(g *module.Global) *globalState { return &s.states[g.Value().Index()] }

func (s *source) failInput(err error) {
	if err != nil {
		s.fail(fmt.Errorf("%s: %w", s.getName(), err))
	}
}

func (s *source) newConflict(subject, problem string, otherInput int) *ConflictError {
	return &ConflictError{subject, problem, s.inputNames[otherInput], s.getName()}
}

func (s *source) failSymbol(existing *module.Global, problem string) {
	s.fail(s.newConflict("symbol "+existing.String(), problem, s.InputNumber(existing)))
}

// listGlobals returns the variables, then the functions, and then the aliases and ifuncs of m.
func listGlobals(m *module.Module) []*module.Global {
	globals := make([]*module.Global, 0, len(storage.Of(m).Globals()))
	for v := range m.Variables() {
		globals = append(globals, &v.Global)
	}
	for f := range m.Functions() {
		globals = append(globals, &f.Global)
	}
	for a := range m.Aliases() {
		globals = append(globals, &a.Global)
	}
	return globals
}

// start resolves the symbols of the source, and copies the definitions that this selects.
func (s *source) start() {
	s.mergeTarget()
	s.chooseComdats()
	globals := listGlobals(s.from)
	if len(globals) > 0 && globals[len(globals)-1].Value().Kind() == module.AliasValue {
		s.mapper.MovesBodies = false // mapAliasee may copy a function a second time
	}
	onDemandCount := 0
	for _, g := range globals {
		s.resolveSymbol(g)
		if isOnDemand(g.Linkage) {
			onDemandCount++
		}
	}
	if !s.options.onlyNeeded && onDemandCount < len(globals)/2 {
		storage.Of(s.m).GrowLike(s.from)
	}
	for i := 0; i < len(s.selected); i++ {
		s.selectComdatMembers(s.selected[i])
	}
	s.matchTypes(globals)
	s.reserveVariables()
	s.copySelected()
}

// reserveVariables keeps the variables in their order, on which the contents of a section may depend.
func (s *source) reserveVariables() {
	for v := range s.from.Variables() {
		if !v.IsDeclaration() && v.Linkage != module.Appending && (v.Section != "" || s.findSymbol(&v.Global) == nil) {
			s.getState(&v.Global).reserved = newRemovedGlobal(s.m, s.m.IntType(8))
		}
	}
}

// copySelected copies the selected definitions, and everything that they need.
func (s *source) copySelected() {
	for i := 0; s.err == nil && (i < len(s.selected) || len(s.pendingWork) > 0); s.flush() {
		if last := len(s.pendingWork) - 1; last >= 0 {
			work := s.pendingWork[last]
			s.pendingWork = s.pendingWork[:last]
			work()
		} else {
			s.mapper.MapValue(s.selected[i].Value())
			i++
		}
	}
	s.selected = nil
}

func (s *source) flush() { s.failInput(s.mapper.Flush()) }

// finish links what belongs to the module as a whole.
func (s *source) finish() {
	if s.err != nil {
		return
	}
	s.isFinishing = true
	for _, pair := range s.declarations {
		if !pair[1].IsRemoved() {
			copyAttachments(s.mapper, pair[0], pair[1])
		}
	}
	s.linkNamedMetadata()
	s.appendAssembly()
	for _, library := range s.from.DependentLibraries {
		if !slices.Contains(s.m.DependentLibraries, library) {
			s.m.DependentLibraries = append(slices.Clip(s.m.DependentLibraries), library)
		}
	}
	s.flush()
}

// mapGlobal returns the global of the destination that a use of g refers to.
func (s *source) mapGlobal(g *module.Global) module.Value {
	existing := s.findSymbol(g)
	if g.Linkage == module.Appending && !s.isFinishing || existing != nil && existing.Linkage == module.Appending {
		return s.castToMappedType(s.linkAppending(g, existing), g)
	}
	isDefinition := !s.isFinishing && s.shouldLink(g, existing)
	switch {
	case existing != nil && !isDefinition:
		return s.castToMappedType(existing, g)
	case s.isFinishing:
		return newMissingGlobal(s.mapper, s.m, g).Value()
	case isDefinition:
		return s.copyDefinition(g, existing).Value()
	}
	copied := copyAsDeclaration(s.mapper, s.m, g)
	s.takeName(copied, g)
	s.declarations = append(s.declarations, [2]*module.Global{g, copied})
	if f := g.Value().Function(); f != nil && isIntrinsic(g) && f.Attributes() != nil { // it keeps nocallback
		copied.Value().Function().SetAttributes(s.mapper.CopyAttributes(f.Attributes().Groups()))
	}
	if s.onDeclare != nil {
		s.onDeclare(g.Name())
	}
	return copied.Value()
}

func (s *source) castToMappedType(copied, g *module.Global) module.Value {
	return s.m.PointerCast(copied.Value(), s.mapper.MapType(g.Value().Type()))
}

// copyDefinition adds a copy of g that replaces existing, which may be nil, and schedules the copy of its contents.
func (s *source) copyDefinition(g, existing *module.Global) *module.Global {
	state := s.getState(g)
	var copied *module.Global
	switch {
	case state.reserved != nil:
		copied = s.mapper.Redeclare(g, state.reserved)
	case existing != nil && existing.Value().Kind() == g.Value().Kind() && g.Value().Alias() == nil &&
		existing.Value().Type() == s.mapper.MapType(g.Value().Type()):
		copied = s.mapper.Redeclare(g, existing)
	default:
		copied = s.mapper.CopyDeclaration(g, "", nil)
	}
	if existing != nil && state.isMerged {
		inheritProperties(copied, existing)
	}
	if existing != nil && !existing.IsRemoved() {
		s.replaceGlobal(existing, copied)
	}
	s.takeName(copied, g)
	s.scheduleContents(g, copied)
	return copied
}

// copyAsLocal adds a copy of the definition g that no other module can refer to.
func (s *source) copyAsLocal(g *module.Global, name string, linkage module.Linkage) *module.Global {
	copied := s.mapper.CopyDeclaration(g, name, nil)
	makeLocal(copied, linkage)
	s.setOrigin(copied)
	s.scheduleContents(g, copied)
	return copied
}

func (s *source) scheduleContents(g, copied *module.Global) {
	copied.Comdat = s.linkComdat(g)
	s.pendingWork = append(s.pendingWork, func() {
		if a := g.Value().Alias(); a != nil {
			copied.Value().Alias().SetTarget(s.mapAliasee(a.Target()))
			copyAttachments(s.mapper, g, copied)
		} else {
			s.failInput(s.mapper.CopyDefinition(g, copied))
		}
	})
}

// mapAliasee maps the target of an alias. A definition in it that another module overrides is copied as a local.
func (s *source) mapAliasee(target module.Value) module.Value {
	if s.aliaseeMapper == nil {
		s.aliaseeMapper = module.NewMapper(s.from, s.m)
		s.aliaseeMapper.Type = s.mapper.MapType
		s.aliaseeMapper.Global = func(g *module.Global) module.Value {
			if g.IsDeclaration() || s.shouldLink(g, s.findSymbol(g)) {
				return s.mapper.MapValue(g.Value())
			}
			return s.copyAsLocal(g, g.Name(), module.Internal).Value()
		}
	}
	return s.aliaseeMapper.MapValue(target)
}

// replaceGlobal removes old. Its uses go to with when the link is finished.
func (l *Linker) replaceGlobal(old, with *module.Global) {
	old.Remove()
	l.replacements = append(l.replacements, replacement{old.Value(), with.Value()})
}

// takeName gives copied the name of g. Where two globals have one name, the local one gets a suffix.
func (s *source) takeName(copied, g *module.Global) {
	s.setOrigin(copied)
	name := g.Name()
	if name == copied.Name() {
		return
	}
	name = strings.Clone(name) // it is a part of the source's string table
	var other *module.Global
	if !copied.Linkage.IsLocal() {
		other = s.m.Lookup(name).Global()
	}
	if other == nil || !other.Linkage.IsLocal() {
		copied.SetName(name)
		return
	}
	other.SetName("")
	copied.SetName(name)
	other.SetName(name)
}

func (s *source) setOrigin(g *module.Global) {
	index := g.Value().Index()
	s.origins = alloc.Extend(s.origins, index+1)
	s.origins[index] = s.number
}

func (s *source) mapConstant(c module.Value) module.Value {
	switch c.Kind() {
	case module.ConstBlockAddress:
		if f := c.Operand(0).Global(); f != nil && (s.isFinishing || !s.shouldLink(f, s.findSymbol(f))) {
			return newDeletedBlockAddress(s.m, s.mapper.MapType(c.Type()))
		}
	case module.ConstDSOLocalEquivalent, module.ConstNoCFI:
		// Their operand must be a global, so a cast goes outside.
		if mapped := s.mapper.MapValue(c.Operand(0)); mapped.Global() == nil {
			wrap := s.m.NoCFI
			if c.Kind() == module.ConstDSOLocalEquivalent {
				wrap = s.m.DSOLocalEquivalent
			}
			return s.m.PointerCast(wrap(mapped.StripPointerCasts().Global()), mapped.Type())
		}
	}
	return module.Value{}
}

// mapAttributes removes nocallback, which promises that a function calls nothing in its caller's module.
func (s *source) mapAttributes(list *module.Attributes) (*module.Attributes, bool) {
	if !list.Has(module.FunctionSlot, module.AttrNoCallback) {
		return nil, false
	}
	var groups []*module.AttributeGroup
	for _, g := range list.Groups() {
		kept := slices.DeleteFunc(slices.Clone(g.Attributes), func(a module.Attribute) bool { return a.Kind == module.AttrNoCallback })
		if len(kept) > 0 {
			groups = append(groups, &module.AttributeGroup{Slot: g.Slot, Attributes: kept})
		}
	}
	if groups == nil {
		return nil, true
	}
	return s.mapper.CopyAttributes(groups), true
}
