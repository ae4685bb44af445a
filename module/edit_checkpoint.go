package module

import (
	"slices"
)

// Checkpoint loads m, and returns a function that undoes all later changes to it. Handles that exist now stay valid,
// and handles to what was added must not be used after undoing. The function may be called once. The checkpoint takes
// about as much time and memory as [Module.Clone].
func (m *Module) Checkpoint() (restore func()) {
	_ = m.Load() // Module.Err reports it
	restoreFields, tables := saveValue(m), m.store.Clone()
	tables.Edits = m.store.Edits
	globals, typeSlots := slices.Clone(m.globals), slices.Clone(m.typeSlots)
	var steps []func()
	for _, t := range m.types {
		if t.identified {
			steps = append(steps, saveValue(t))
		}
	}
	for _, c := range m.comdats {
		steps = append(steps, saveValue(c))
	}
	for _, g := range globals {
		switch owner := g.owner.(type) {
		case *Function:
			restoreFunction, body := saveValue(owner), owner.body.Clone()
			steps = append(steps, func() {
				restoreFunction()
				owner.body = body
				owner.ForgetAnalyses()
			})
		case *Variable:
			steps = append(steps, saveValue(owner))
		case *Alias:
			steps = append(steps, saveValue(owner))
		}
	}
	return func() {
		keepSlabs := saveValue(&m.slabs) // their entries must not be handed out again
		restoreFields()
		keepSlabs()
		for _, step := range steps {
			step()
		}
		m.store, m.globals, m.typeSlots = tables, globals, typeSlots
		m.types, m.attributes = slices.Clone(m.types), slices.Clone(m.attributes) // they must be zero beyond their length
		m.byName, m.structsByName = nil, nil
		m.blockAddresses, m.variablesByType = blockAddressIndex{}, variableIndex{}
		m.constantUses.Store(nil)
		m.parsedLayout.Store(nil)
	}
}

// saveValue returns a function that gives *p its present value again.
func saveValue[T any](p *T) (restore func()) {
	saved := *p
	return func() { *p = saved }
}
