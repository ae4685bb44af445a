package module

import (
	"cmp"
	"slices"
)

// Clone adds a copy of b right after it, and makes the edges to b from the given blocks lead to the copy. The phis of
// both are left with the entries for their own edges, the successors get entries for the copy, and where code that
// uses a value of b can now be reached through either, new phis choose between the two.
//
// A token cannot pass through a phi, and an indirectbr still jumps to the address of b, so clone no block where
// either matters.
func (b Block) Clone(name string, from ...Block) Block {
	c := b.NewBlockAfter(name)
	builder, originals := NewBuilder(c), slices.Collect(b.Insts())
	copies := make(map[Value]Value, len(originals))
	copied := func(v Value) Value { return cmp.Or(copies[v], v) }
	for _, inst := range originals {
		copy := builder.Copy(inst, copied)
		copies[inst.Value()] = copy.Value()
		if inst.Op() == OpPhi {
			copy.SetOperands()
		}
	}
	for to := range c.Successors() {
		for phi := range to.Phis() {
			if v := phi.IncomingFrom(b); v.IsValid() {
				phi.AddIncoming(copied(v), c)
			}
		}
	}

	for _, p := range from {
		for k := range p.NumSuccessors() {
			if p.Successor(k) != b {
				continue
			}
			p.setSuccessor(k, c)
			for phi := range b.Phis() {
				if entry := phi.findIncoming(p); entry >= 0 {
					copied(phi.Value()).Inst().AddIncoming(phi.Operand(2*entry), p)
					phi.RemoveIncoming(entry)
				}
			}
		}
	}
	for _, inst := range originals {
		if len(from) > 0 && !inst.Type().IsVoid() {
			mergeDefinitions(inst, copied(inst.Value()).Inst())
		}
	}
	for _, block := range []Block{b, c} {
		for phi := range block.Phis() {
			if phi.NumIncoming() == 0 {
				phi.erase()
			}
		}
	}
	return c
}

// An ssaUpdater finds which of two definitions reaches the end of each block, and adds phis where both do.
type ssaUpdater struct {
	t     *Type
	atEnd map[Block]Value
	phis  []Inst
}

// mergeDefinitions makes the uses of an instruction in other blocks use whichever of it and its copy ran last.
func mergeDefinitions(original, copy Inst) {
	j := ssaUpdater{t: original.Type(), atEnd: map[Block]Value{original.Block(): original.Value(), copy.Block(): copy.Value()}}
	for u := range original.Value().Uses() {
		switch useBlock := u.User.Block(); {
		case u.User.Op() == OpPhi:
			_, from := u.User.Incoming(u.Index / 2)
			u.Set(j.valueAtEnd(from))
		case useBlock != original.Block() && !u.IsMetadata():
			u.Set(j.valueAtEnd(useBlock))
		}
	}
	for k := 0; k < len(j.phis); k++ {
		phi := j.phis[k]
		for from := range phi.Block().Predecessors() {
			phi.AddIncoming(j.valueAtEnd(from), from)
		}
	}
	if len(j.phis) > 0 {
		removeTrivialPhis(j.phis, Value{}, j.phis[0].i)
	}
}

func (j *ssaUpdater) valueAtEnd(b Block) Value {
	var path []Block
	v := j.atEnd[b]
	for ; !v.IsValid(); v = j.atEnd[b] {
		// No definition reaches a block without predecessors, or a cycle of single predecessors.
		j.atEnd[b], path = b.f.m.poisonOrNone(j.t), append(path, b)
		if single := b.SinglePredecessor(); single.IsValid() {
			b = single
			continue
		}
		for range b.incomingEdges() {
			phi := (&Builder{block: b, before: b.First()}).Phi(j.t)
			j.atEnd[b], j.phis = phi.Value(), append(j.phis, phi)
			break
		}
	}
	for _, b := range path {
		j.atEnd[b] = v
	}
	return v
}

// removeTrivialPhis replaces each phi that has only one incoming value other than itself with that value, or if it
// has none with unset, unless that is the zero Value. It then revisits the phis that used it whose index is at least from.
func removeTrivialPhis(work []Inst, unset Value, from int32) {
	for ; len(work) > 0; work = work[1:] {
		phi, only, isAmbiguous := work[0], Value{}, false
		for k := 0; k < phi.NumIncoming() && !isAmbiguous; k++ {
			if v, _ := phi.Incoming(k); v != phi.Value() && v != only {
				only, isAmbiguous = v, only.IsValid()
			}
		}
		only = cmp.Or(only, unset)
		if isAmbiguous || !only.IsValid() || phi.IsRemoved() {
			continue
		}
		for u := range phi.Value().Uses() {
			if u.User.Op() == OpPhi && u.User.i >= from {
				work = append(work, u.User)
			}
		}
		phi.ReplaceWith(only)
	}
}

// RemoveTrivialPhis replaces each of phis that has only one incoming value beside itself with that value, and each that
// has none with undefined. It repeats this for the phis that used them, as SSA construction needs.
func RemoveTrivialPhis(phis []Inst, undefined Value) { removeTrivialPhis(phis, undefined, 0) }
