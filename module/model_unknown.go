package module

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file is about what a later release of LLVM, or a vendor's, puts in a module and package spec has no row for.

// An UnknownFinder finds what may give a function a meaning that this library does not know. A pass must not change
// such a function. The zero UnknownFinder is ready for use; it caches results for one module.
type UnknownFinder struct {
	lists  map[*Attributes]*Attribute
	groups map[*AttributeGroup]*Attribute
}

// CheckFunction returns an error that names the first unknown record, operand, flag, operation or attribute of f, of its
// instructions or of the functions that it calls directly, and nil if there is none.
func (u *UnknownFinder) CheckFunction(f *Function) error {
	body := f.loadBody()
	if body.Side != nil {
		if i := slices.IndexFunc(body.Side.Unknown, func(note store.Unknown) bool { return !note.IsDefault }); i >= 0 {
			return fmt.Errorf("unknown %s", body.Side.Unknown[i].Text)
		}
	}
	err := u.CheckAttributes(f.attributes)
	for i := 0; i < len(body.Nodes) && err == nil; i++ {
		n := &body.Nodes[i]
		op, inst := Opcode(n.Op), Inst{f, int32(i)}
		switch bits := spec.Opcodes[op].Flags.GetUnknownBits(n.Flags); {
		case bits == 0 && op != OpAtomicRMW && !op.IsCall() || inst.IsRemoved():
		case bits != 0:
			err = fmt.Errorf("unknown flags %#x of %v", bits, op)
		case op == OpAtomicRMW && !spec.AtomicOperations.Has(uint64(n.Sub)):
			err = fmt.Errorf("unknown atomicrmw operation %d", n.Sub)
		case op.IsCall():
			err = u.CheckAttributes(inst.Attributes())
			if callee := inst.Operand(0).Function(); callee != nil && err == nil {
				err = u.CheckAttributes(callee.attributes)
			}
		}
	}
	return err
}

// CheckAttributes returns an error that names an attribute of unknown kind or form in list, and nil if there is none.
func (u *UnknownFinder) CheckAttributes(list *Attributes) error {
	if list == nil {
		return nil
	}
	if u.lists == nil {
		u.lists, u.groups = map[*Attributes]*Attribute{}, map[*AttributeGroup]*Attribute{}
	}
	found, isCached := u.lists[list]
	if !isCached {
		for i := 0; i < len(list.groups) && found == nil; i++ {
			found = u.findAttribute(list.groups[i])
		}
		u.lists[list] = found
	}
	if found != nil {
		return fmt.Errorf("unknown attribute %v", found.Kind)
	}
	return nil
}

func (u *UnknownFinder) findAttribute(group *AttributeGroup) *Attribute {
	found, isCached := u.groups[group]
	if !isCached {
		isUnknown := func(a Attribute) bool {
			return a.Form != StringAttribute && a.Form != KeyValueAttribute && !a.Kind.IsKnown()
		}
		if i := slices.IndexFunc(group.Attributes, isUnknown); i >= 0 {
			found = &group.Attributes[i]
		}
		u.groups[group] = found
	}
	return found
}

// inheritEditBlocker makes the destination refuse encoding if the source does, since copying renumbers everything, or if
// the source has unknown operands that a copy lacks.
func (mp *Mapper) inheritEditBlocker() {
	if from, to := &mp.from.store, &mp.to.store; from != to && to.EditBlocker == nil {
		to.EditBlocker = cmp.Or(from.EditBlocker, from.CopyBlocker)
	}
}

// explainUnknown adds to an error of the verifier the unknown record that may be its cause.
func (m *Module) explainUnknown(err error) error {
	if blocker := m.store.EditBlocker; blocker != nil && err != nil {
		return fmt.Errorf("%w (the file has unknown %s)", err, blocker.Text)
	}
	return err
}
