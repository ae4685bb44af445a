package sccp

import "github.com/bitcode/bitcode/module"

// This file finds the constants that branches imply: after if x == 0, x is 0.

// A fact is a constant that a value equals in some part of a function. The zero fact is empty.
type fact struct{ value, constant module.Value }

// getEdgeFact returns the fact that holds on the edge to successor k of b.
func getEdgeFact(b module.Block, k int) fact {
	terminator := b.Terminator()
	switch {
	case terminator.Op() == module.OpSwitch && k > 0:
		c, _ := terminator.Case(k - 1)
		return newFact(terminator.Operand(0), c)
	case terminator.Op() != module.OpBr || b.NumSuccessors() != 2 || b.Successor(0) == b.Successor(1):
		return fact{}
	}
	test := terminator.Operand(0).Inst()
	if !test.IsValid() || test.Predicate() != [...]module.Predicate{module.IntEQ, module.IntNE}[k] {
		return fact{}
	}
	if test.Operand(0).IsConstant() {
		return newFact(test.Operand(1), test.Operand(0))
	}
	return newFact(test.Operand(0), test.Operand(1))
}

// newFact accepts null as the only pointer constant, since equal addresses may differ in provenance.
func newFact(v, c module.Value) fact {
	if v.IsConstant() || c.Kind() != module.ConstInt && c.Kind() != module.ConstNull {
		return fact{}
	}
	return fact{v, c}
}

// apply replaces the operand with f.constant. A pointer is replaced only in a phi or an icmp, since other instructions
// may require the original pointer.
func (f fact) apply(use module.Use) {
	op := use.User.Op()
	if f.constant.Kind() == module.ConstInt && !use.IsMetadata() || op == module.OpPhi || op == module.OpICmp {
		use.Set(f.constant)
	}
}

// A refiner replaces each operand that a dominating branch implies to be a constant. Its tables are reused for the next
// function.
type refiner struct {
	argCount        int
	tested          []bool         // by slot: some edge implies a constant for the value
	activeConstants []module.Value // by slot: what the value equals in the block being visited
	entryFacts      []fact         // by block: what its only edge implies
	edgeCounts      []uint8        // into each block, counted up to two
	uses            useLists       // of tested values, by the block of the use
}

// getSlot returns the table index of an argument or an instruction result.
func (r *refiner) getSlot(v module.Value) int {
	if v.Inst().IsValid() {
		return r.argCount + v.Index()
	}
	return v.Index()
}

func (r *refiner) refine(f *module.Function) {
	r.argCount = f.NumArgs()
	r.tested = resetTable(r.tested, r.argCount+f.InstIndexLimit())
	r.entryFacts, r.edgeCounts = resetTable(r.entryFacts, f.BlockIndexLimit()), resetTable(r.edgeCounts, f.BlockIndexLimit())
	found := false
	for b := range f.Blocks() {
		for k := range b.NumSuccessors() {
			known, to := getEdgeFact(b, k), b.Successor(k).Index()
			if known.value.IsValid() {
				r.tested[r.getSlot(known.value)], found = true, true
			}
			r.edgeCounts[to] = min(r.edgeCounts[to]+1, 2)
			if r.edgeCounts[to] == 2 {
				known = fact{}
			}
			r.entryFacts[to] = known
		}
	}
	if !found {
		return
	}
	r.uses.reset(len(r.edgeCounts))
	for b := range f.Blocks() {
		r.collectUses(b)
	}
	if len(r.uses.entries) > 0 {
		r.propagateFacts(f)
	}
}

// collectUses lists the uses of tested values in b, unless they are defined there, with no branch in between.
func (r *refiner) collectUses(b module.Block) {
	for inst := b.First(); inst.IsValid(); inst = inst.Next() {
		for k := range inst.NumOperands() {
			switch v := inst.Operand(k); {
			case v.Parent() == nil || v.Block().IsValid() || !r.tested[r.getSlot(v)]:
			case inst.Op() == module.OpPhi:
				r.collectInput(inst, k, b)
			case !v.Inst().IsValid() || v.Inst().Block() != b:
				r.uses.add(b.Index(), inst, k)
			}
		}
	}
}

// collectInput lists the operand of a phi under the block that it comes from. The edge may imply a constant too.
func (r *refiner) collectInput(phi module.Inst, operand int, to module.Block) {
	v, from := phi.Incoming(operand / 2)
	for k := 0; from.Last().Op() == module.OpBr && k < from.NumSuccessors(); k++ {
		if known := getEdgeFact(from, k); known.value == v && from.Successor(k) == to {
			known.apply(module.Use{User: phi, Index: operand})
			return
		}
	}
	r.uses.add(from.Index(), phi, operand)
}

// propagateFacts applies the fact of each block's incoming edge to all the blocks that it dominates.
func (r *refiner) propagateFacts(f *module.Function) {
	r.activeConstants = resetTable(r.activeConstants, len(r.tested))
	type step struct {
		block   module.Block
		expired *module.Value // if not nil, the step clears this fact, whose subtree is finished
	}
	dominators := f.Dominators()
	for work := []step{{block: f.Entry()}}; len(work) > 0; {
		next := work[len(work)-1]
		work = work[:len(work)-1]
		if next.expired != nil {
			*next.expired = module.Value{}
			continue
		}
		b := next.block
		if known := r.entryFacts[b.Index()]; known.value.IsValid() && !r.activeConstants[r.getSlot(known.value)].IsValid() {
			active := &r.activeConstants[r.getSlot(known.value)]
			*active, work = known.constant, append(work, step{expired: active})
		}
		for child := range dominators.Children(b) {
			work = append(work, step{block: child})
		}
		for use := range r.uses.uses(b.Index()) {
			if v := use.User.Operand(use.Index); r.activeConstants[r.getSlot(v)].IsValid() {
				fact{v, r.activeConstants[r.getSlot(v)]}.apply(use)
			}
		}
	}
}
