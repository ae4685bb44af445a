// Package sccp is sparse conditional constant propagation, after Wegman and Zadeck. Package fold evaluates the
// instructions.
//
// The solver starts by assuming that only the entry block is executable, and a phi merges only the values of feasible
// edges. When a lattice value changes, its users are evaluated again, which may make more edges feasible. Each value
// and block changes state a bounded number of times, so the time is linear. Values that are still constant at the fixed
// point are replaced, and infeasible edges and unreachable blocks are removed. Before solving, a value that a branch
// condition implies to be a constant is replaced in the blocks that the edge dominates.
package sccp

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/fold"
)

// Run propagates constants through each function of m, which must be valid. It fails only if a lazily loaded body
// cannot be decoded.
func Run(m *module.Module) error {
	if err := m.Load(); err != nil {
		return err
	}
	var r refiner
	var s solver
	var finder module.UnknownFinder
	s.substitute = s.getLatticeValue
	for f := range m.Functions() {
		if !f.IsDeclaration() && finder.CheckFunction(f) == nil {
			r.refine(f)
			s.solve(f)
			s.rewrite(f)
			f.ForgetAnalyses()
		}
	}
	m.DropAddresses(slices.Values(s.deadAddressedBlocks))
	for _, c := range s.deferredCleanups {
		c.run()
		c.function.ForgetAnalyses()
	}
	return nil
}

// A solver computes the lattice values of a function. Its tables are reused for the next function.
type solver struct {
	evaluator  fold.Evaluator
	substitute func(module.Value) module.Value

	// values holds the lattice value for each instruction index: the zero Value if the instruction was not reached, a
	// constant, or the instruction's own result if it is overdefined.
	values  []module.Value
	blocks  []blockState // by index
	reached []module.Block
	changed []module.Inst // worklist of instructions whose lattice value has changed

	watchers useLists // by instruction: the uses that were evaluated with its constant value
	inputs   useLists // by block: the operands that phis take from it

	// One constant may list block addresses of many functions, so those functions lose their blocks together, at the end.
	deadAddressedBlocks []module.Block
	deferredCleanups    []cleanup
}

type blockState struct {
	reached       bool
	edgeRemoved   bool         // an incoming edge may have been removed
	evaluated     bool         // its terminator has been evaluated
	onlySuccessor module.Block // the only feasible successor, or the zero Block if all are feasible
}

func (b blockState) isEdgeFeasible(to module.Block) bool {
	return b.evaluated && (!b.onlySuccessor.IsValid() || b.onlySuccessor == to)
}

func (s *solver) getLatticeValue(v module.Value) module.Value {
	if inst := v.Inst(); inst.IsValid() && s.values[inst.Index()].IsValid() {
		return s.values[inst.Index()]
	}
	return v
}

// watchOperand registers operand k of user for reevaluation, if its lattice value is a constant that may still change.
func (s *solver) watchOperand(user module.Inst, k int) {
	if v := user.Operand(k); s.getLatticeValue(v) != v {
		s.watchers.add(v.Index(), user, k)
	}
}

// solve visits a block only after those that dominate it, so every operand has a value before its user needs it.
func (s *solver) solve(f *module.Function) {
	s.values, s.blocks = resetTable(s.values, f.InstIndexLimit()), resetTable(s.blocks, f.BlockIndexLimit())
	s.reached = s.reached[:0]
	s.watchers.reset(len(s.values))
	s.inputs.reset(len(s.blocks))
	for b := range f.Blocks() {
		for phi := range b.Phis() {
			for k := range phi.NumIncoming() {
				_, from := phi.Incoming(k)
				s.inputs.add(from.Index(), phi, 2*k)
			}
		}
	}
	s.markReached(f.Entry())
	for next := 0; next < len(s.reached); next++ {
		b := s.reached[next]
		for inst := range b.Insts() {
			if inst.Op() == module.OpPhi {
				continue
			}
			// An overdefined instruction stays overdefined, so its operands need no watchers.
			s.evaluate(inst)
			if s.values[inst.Index()].IsConstant() || inst.Op().IsTerminator() {
				for k := range inst.NumOperands() {
					s.watchOperand(inst, k)
				}
			}
		}
		for use := range s.inputs.uses(b.Index()) {
			s.watchOperand(use.User, use.Index)
		}
		s.visitTerminator(b)
		for len(s.changed) > 0 {
			inst := s.changed[len(s.changed)-1]
			s.changed = s.changed[:len(s.changed)-1]
			s.revisitUsers(inst)
		}
	}
}

func (s *solver) markReached(b module.Block) {
	if state := &s.blocks[b.Index()]; !state.reached {
		state.reached = true
		s.reached = append(s.reached, b)
	}
}

func (s *solver) evaluate(inst module.Inst) {
	if !inst.Type().IsVoid() && s.values[inst.Index()] != inst.Value() {
		s.mergeValue(inst, s.evaluator.Constant(inst, s.substitute))
	}
}

// mergeValue merges v into the lattice value of inst. The value only descends: poison, undef, another constant,
// overdefined.
func (s *solver) mergeValue(inst module.Inst, v module.Value) {
	old := s.values[inst.Index()]
	if old.IsValid() {
		v = fold.Merge(old, v)
	}
	if !v.IsConstant() {
		v = inst.Value()
	}
	s.values[inst.Index()] = v
	if old.IsValid() && v != old {
		s.changed = append(s.changed, inst)
	}
}

func (s *solver) revisitUsers(inst module.Inst) {
	for use := range s.watchers.uses(inst.Index()) {
		switch user := use.User; {
		case user.Op() == module.OpPhi:
			s.mergeIncoming(user, use.Index/2)
		case user.Op().IsTerminator():
			s.visitTerminator(user.Block())
		default:
			s.evaluate(user)
		}
	}
}

// mergeIncoming merges incoming value k into phi, if its edge is feasible.
func (s *solver) mergeIncoming(phi module.Inst, k int) {
	if s.values[phi.Index()] == phi.Value() {
		return
	}
	if v, from := phi.Incoming(k); s.blocks[from.Index()].isEdgeFeasible(phi.Block()) {
		s.mergeValue(phi, s.getLatticeValue(v))
	}
}

// visitTerminator marks the feasible outgoing edges of b.
func (s *solver) visitTerminator(b module.Block) {
	state := &s.blocks[b.Index()]
	if state.evaluated && !state.onlySuccessor.IsValid() {
		return
	}
	successor := s.findConstantSuccessor(b)
	if state.evaluated {
		if successor == state.onlySuccessor {
			return
		}
		successor = module.Block{}
	}
	state.evaluated, state.onlySuccessor = true, successor
	for to := range b.Successors() {
		if state.isEdgeFeasible(to) {
			s.markReached(to)
		}
	}
	for use := range s.inputs.uses(b.Index()) {
		s.mergeIncoming(use.User, use.Index/2)
	}
}

// findConstantSuccessor returns the successor of b that a constant condition selects, or the zero Block. A branch on
// undef or poison keeps all successors.
func (s *solver) findConstantSuccessor(b module.Block) module.Block {
	terminator := b.Terminator()
	if !terminator.IsValid() || terminator.NumOperands() < 2 {
		return module.Block{}
	}
	condition := s.getLatticeValue(terminator.Operand(0))
	switch op, known := terminator.Op(), condition.Kind() == module.ConstInt; {
	case op == module.OpBr && known && condition.IsZero():
		return b.Successor(1)
	case op == module.OpBr && known:
		return b.Successor(0)
	case op == module.OpSwitch && known:
		for k := range terminator.NumCases() {
			if c, to := terminator.Case(k); c == condition {
				return to
			}
		}
		return b.Successor(0)
	case op == module.OpIndirectBr:
		for to := range b.Successors() {
			if to == condition.AddressedBlock() {
				return to
			}
		}
	}
	return module.Block{}
}

func (s *solver) rewrite(f *module.Function) {
	fold.Replace(f, s.values)
	changed, addressedCount := false, len(s.deadAddressedBlocks)
	for b := range f.Blocks() {
		to, reached := s.findConstantSuccessor(b), s.blocks[b.Index()].reached
		if reached && !to.IsValid() {
			continue
		}
		changed = true
		for successor := range b.Successors() {
			s.blocks[successor.Index()].edgeRemoved = true
		}
		if reached {
			b.JumpTo(to)
		} else if b.IsAddressTaken() {
			s.deadAddressedBlocks = append(s.deadAddressedBlocks, b)
		}
	}
	if !changed {
		return
	}
	c := cleanup{f, slices.DeleteFunc(s.reached, func(b module.Block) bool { return !s.blocks[b.Index()].edgeRemoved })}
	if len(s.deadAddressedBlocks) > addressedCount {
		s.deferredCleanups = append(s.deferredCleanups, cleanup{f, slices.Clone(c.successors)})
	} else {
		c.run()
	}
}

// A cleanup removes the unreachable blocks of a function, and the phis that become trivial.
type cleanup struct {
	function   *module.Function
	successors []module.Block // the reached blocks that may lose an incoming edge
}

func (c cleanup) run() {
	c.function.RemoveUnreachableBlocks()
	for _, b := range c.successors {
		if !b.IsRemoved() {
			removeTrivialPhis(b)
		}
	}
}

// removeTrivialPhis replaces the phis of b that have only one distinct incoming value.
func removeTrivialPhis(b module.Block) {
	for phi := range b.Phis() {
		if v := findUniqueIncoming(phi); v.IsValid() {
			phi.ReplaceWith(v)
		}
	}
}

func findUniqueIncoming(phi module.Inst) (sole module.Value) {
	for k := range phi.NumIncoming() {
		switch v, _ := phi.Incoming(k); {
		case v == phi.Value():
		case sole.IsValid() && v != sole:
			return module.Value{}
		default:
			sole = v
		}
	}
	return sole
}
