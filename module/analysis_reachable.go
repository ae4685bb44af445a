package module

import (
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// FindReachable returns a test for the globals that satisfy isRoot and those that they use, directly or indirectly,
// through instructions, initializers, aliasees, personalities, prefixes and prologues. A use as metadata does not count.
// Unless getImplied is nil, it is called once for each reached global, and returns further globals that are reached.
//
// Only the bodies of reached functions are loaded. [Module.Err] reports an error from loading.
func (m *Module) FindReachable(isRoot func(*Global) bool, getImplied func(*Global) []*Global) func(*Global) bool {
	var globals, constants []bool
	var worklist []store.Ref
	mark := func(r store.Ref) {
		table := &constants
		if r.Tag() == store.Global {
			table = &globals
		} else if r.Tag() != store.Constant {
			return
		}
		*table = alloc.Extend(*table, r.Index()+1)
		if !(*table)[r.Index()] {
			(*table)[r.Index()] = true
			worklist = append(worklist, r)
		}
	}
	for g := range m.Globals() {
		if isRoot(g) {
			mark(g.ref)
		}
	}
	for len(worklist) > 0 {
		r := worklist[len(worklist)-1]
		worklist = worklist[:len(worklist)-1]
		if r.Tag() == store.Constant {
			for _, operand := range m.getConstantOperands(r) {
				mark(operand)
			}
			continue
		}
		g := m.globals[r.Index()]
		g.visitOperands(func(_ int, field store.Ref) { mark(field) }, func(user Inst, k int) { mark(user.getCountedOperand(k)) })
		if getImplied != nil {
			for _, implied := range getImplied(g) {
				mark(implied.ref)
			}
		}
	}
	return func(g *Global) bool { return g.ref.Index() < len(globals) && globals[g.ref.Index()] }
}

// BaseObject returns the variable, function or ifunc that g stands for: g itself, or for an alias the global that its
// aliasee is a cast or an offset of. It is nil if there is none, as for a cycle of aliases.
func (g *Global) BaseObject() *Global {
	v := g.Value()
	for range len(g.m.globals) + len(g.m.store.Constants.Nodes) {
		switch a := v.Alias(); {
		case a != nil && !a.ifunc:
			v = a.Target()
		case v.Global() != nil || v.NumOperands() == 0:
			return v.Global()
		default:
			v = v.Operand(0)
		}
	}
	return nil
}

// EffectiveComdat returns the comdat that g is kept or dropped with. For an alias, that is the comdat of its base object.
func (g *Global) EffectiveComdat() *Comdat {
	if _, isAlias := g.owner.(*Alias); !isAlias {
		return g.Comdat
	}
	if base := g.BaseObject(); base != nil {
		return base.Comdat
	}
	return nil
}
