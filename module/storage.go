package module

import (
	"maps"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// An accessor gives package module/internal/storage, which documents its methods, the private parts of a module.
type accessor struct{ m *Module }

func init() { store.NewAccessor = func(m any) any { return accessor{m.(*Module)} } }

func (s accessor) GrowTypes(n int) {
	s.m.growTypes(n)
	s.m.slabs.types.Grow(n)
}

func (s accessor) GrowLike(source *Module) {
	m := s.m
	if n := len(source.types); n > 2*len(m.types) {
		m.growTypes(n)
	}
	if n := len(source.store.Constants.Nodes); n > 2*len(m.store.Constants.Nodes) {
		m.store.Constants.Grow(n)
	}
	if n := len(source.globals); n > 2*len(m.globals) {
		names := make(map[string]*Global, len(m.globals)+n)
		maps.Copy(names, m.getNameIndex())
		m.globals, m.byName = alloc.Reserve(m.globals, n), names
	}
}

func (s accessor) AttributeLists() []*Attributes { return s.m.attributes }

func (s accessor) AddAttributes(groups []*AttributeGroup) *Attributes {
	return s.m.addAttributes(groups)
}

func (s accessor) AddNamedMetadata(n NamedMetadata) { s.m.named = append(s.m.named, n) }

func (accessor) SetGlobalName(g *Global, name string) { g.setExactName(name) }

func (s accessor) SetStructName(t *Type, name string) { t.name, s.m.structsByName = name, nil }

func (s accessor) SetDialect(d Dialect) { s.m.dialect = d }

func (s accessor) Value(f *Function, r store.Ref) Value {
	if r.IsLocal() {
		return Value{&f.scope, r}
	}
	return s.m.value(r)
}

func (s accessor) Aggregate(t *Type, elements []store.Ref) store.Ref {
	return s.m.internAggregate(t, elements).ref
}

func (s accessor) Data(t *Type, data string) store.Ref { return s.m.internData(t, data).ref }

func (accessor) Ref(v Value) store.Ref { return v.ref }

func (accessor) Flags(op Opcode, bits uint16) Flags { return op.flagsOf(bits) }

func (accessor) FlagBits(op Opcode, flags Flags) uint16 { return op.bitsOf(flags) }
func (accessor) Body(f *Function) *store.Body           { return &f.body }

func (accessor) Pending(f *Function) *bool { return &f.pending }

func (accessor) Attachments(g *Global) *[]store.Attachment { return &g.attachments }

func (s accessor) ReleaseChecker() any { return s.m.newReleaseChecker() }

func (s accessor) Tables() (*store.Module, *[]*Type, *[]*Global) {
	return &s.m.store, &s.m.types, &s.m.globals
}

func (accessor) Shape(i Inst) (first, stride int, ok bool) {
	op, count := i.Op(), i.NumOperands()
	first, stride, ok = count, 1, op.acceptsOperandCount(count)
	switch {
	case op == OpPhi:
		first, stride = 1, 2
	case op.IsTerminator():
		first, stride = i.successorOperands()
	}
	switch op {
	case OpBr:
		return first, stride, ok && count != 2
	case OpPhi, OpSwitch:
		return first, stride, ok && count%2 == 0
	case OpCall:
		return first, stride, count == i.firstDestination()
	case OpInvoke:
		return first, stride, count == first+2
	case OpCallBr:
		return first, stride, count > first
	case OpCatchSwitch:
		return first, stride, ok && (count > 1 || !i.Flags().Has(HasUnwind))
	case OpLandingPad:
		return first, stride, count > 0 || !i.Flags().Has(HasPersonality)
	}
	return first, stride, ok
}

func (s accessor) UnknownType(code uint64, operands []uint64) *Type {
	return s.m.internType(Type{kind: UnknownKind, n: code, ints: operands})
}
