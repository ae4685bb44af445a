package module

import (
	"github.com/bitcode/bitcode/module/internal/store"
)

func (mp *Mapper) mapGlobal(g *Global) Value {
	if mp.Global != nil && !g.removed {
		if mapped := mp.Global(g); mapped.IsValid() {
			return mapped
		}
	}
	if mp.from == mp.to {
		return g.Value()
	}
	if g.removed { // only metadata refers to it, and is written with null in its place
		copied := mp.to.DeclareVariable("", mp.MapType(g.valueType))
		copied.SetAddrSpace(g.AddrSpace())
		copied.Remove()
		return copied.Value()
	}
	copied := mp.CopyDeclaration(g, g.name, nil)
	mp.Defer(func() error { return mp.CopyDefinition(g, copied) })
	return copied.Value()
}

// CopyDeclaration adds a global like g to the destination, with its linkage, comdat, attributes and other properties,
// but without what [Mapper.CopyDefinition] copies. A nil valueType is the mapping of that of g. The name gets a numeric
// suffix if it is in use. The copy is not recorded as the mapping of g; a hook does that by returning it.
func (mp *Mapper) CopyDeclaration(g *Global, name string, valueType *Type) *Global {
	if valueType == nil {
		valueType = mp.MapType(g.valueType)
	}
	copied := mp.newGlobal(g, mp.MapAttributes)
	copied.removed = false
	mp.to.addGlobal(copied, copied.owner, name, valueType)
	if space := g.AddrSpace(); space != 0 {
		copied.SetAddrSpace(space)
	}
	fields, count := copied.constantFields()
	for _, field := range fields[:count] {
		*field = 0
	}
	copied.attachments = nil
	return copied
}

// Redeclare is like [Mapper.CopyDeclaration], but the copy takes the position, the name and the uses of old, a global of
// the destination, which is removed. Both must be variables or both functions. The address of the copy must have the type
// of that of old, unless old has no uses. If old is a variable that was removed before, the copy may take its memory.
func (mp *Mapper) Redeclare(g, old *Global) *Global {
	assertf(g.owner.kind() == old.owner.kind() && g.owner.kind() != AliasValue, "Redeclare takes two variables or two functions")
	m, ref, name := mp.to, old.ref, old.name
	if v, isVariable := old.owner.(*Variable); isVariable && old.removed && ref.Index() < len(m.globals)-1 { // addGlobal reads the last
		mp.unusedVariable = v
	}
	old.Remove()
	m.constantUses.Store(nil) // its sites in old would be read in the copy
	copied := mp.CopyDeclaration(g, "", nil)
	last := len(m.globals) - 1
	m.globals[last], m.globals = nil, m.globals[:last]
	copied.ref, copied.name, m.globals[ref.Index()] = ref, name, copied
	m.indexName(copied)
	m.variablesByType = variableIndex{}
	if f, ok := old.owner.(*Function); ok {
		f.body = store.Body{}
	}
	return copied
}

// newGlobal returns a shallow copy of g, without a body, that belongs to the destination but is not yet in its table.
func (mp *Mapper) newGlobal(g *Global, mapAttributes func(*Attributes) *Attributes) *Global {
	var copied *Global
	switch owner := g.owner.(type) {
	case *Function:
		f := mp.to.slabs.functions.New()
		f.Global, f.GC, f.CallConv, f.attributes = *g, owner.GC, owner.CallConv, mapAttributes(owner.attributes)
		f.personality, f.prefix, f.prologue, f.PreferredAlign = owner.personality, owner.prefix, owner.prologue, owner.PreferredAlign
		copied, f.owner, f.scope = &f.Global, f, scope{mp.to, f}
	case *Variable:
		v := mp.unusedVariable
		if v == nil {
			v = mp.to.slabs.variables.New()
		}
		*v, mp.unusedVariable = *owner, nil
		copied, v.owner, v.attributes = &v.Global, v, mapAttributes(owner.attributes)
	case *Alias:
		a := *owner
		copied, a.owner = &a.Global, &a
	}
	copied.m, copied.Comdat = mp.to, mp.MapComdat(g.Comdat)
	return copied
}

// CopyDefinition replaces the attachments of to, and its initializer, its aliasee, or its body, personality, prefix and
// prologue, with the mappings of those of from. Both must be the same kind of global. Arguments, blocks and instructions
// keep their indices; see [Function.Counterpart]. The error is that of loading the body.
func (mp *Mapper) CopyDefinition(from, to *Global) error {
	f, isFunction := from.owner.(*Function)
	if !isFunction {
		mp.copyFields(from, to, mp.mapRef)
		return nil
	}
	if err := f.Load(); err != nil {
		return err
	}
	mp.inheritEditBlocker()
	mp.copyFields(from, to, mp.mapRef)
	copied, body := to.owner.(*Function), mp.mapBody(f)
	copied.replaceBody(func() { copied.body = body })
	return nil
}

// copyFields is CopyDefinition without the body.
func (mp *Mapper) copyFields(from, to *Global, mapRef func(store.Ref) store.Ref) {
	if from.m != mp.from || to.m != mp.to || from.owner.kind() != to.owner.kind() {
		panic("module: cannot map " + from.String() + " to " + to.String() + ": wrong module, or different kinds of global")
	}
	to.attachmentList() // loads a pending body, which would otherwise overwrite the attachments
	originals, count := from.constantFields()
	fields, _ := to.constantFields()
	for k, original := range originals[:count] {
		if *original != 0 || *fields[k] != 0 {
			to.setField(fields[k], mp.to.value(mapRef(*original)))
		}
	}
	to.attachments = mp.appendAttachments(nil, from.attachments, mapRef)
}

// appendAttachments appends the mappings of list to the empty slice buffer, sorted by kind as LLVM keeps them.
func (mp *Mapper) appendAttachments(buffer, list []store.Attachment, mapRef func(store.Ref) store.Ref) []store.Attachment {
	for _, a := range list {
		buffer = append(buffer, store.Attachment{Kind: mp.mapAttachmentKind(a.Kind), Node: mapRef(a.Node)})
	}
	if mp.isRenumberingKinds {
		sortAttachments(buffer)
	}
	return buffer
}

// replaceBody calls replace, which sets f.body, and updates the analyses.
func (f *Function) replaceBody(replace func()) {
	if x := f.getTrackedUses(); x != nil {
		x.removeGlobal(&f.Global)
	}
	f.ForgetAnalyses()
	replace()
	if x := f.getTrackedUses(); x != nil {
		x.addGlobal(&f.Global)
	}
}
