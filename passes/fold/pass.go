package fold

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// Run replaces each instruction of m that folds, until none is left. It does not change the control-flow graph.
// It skips a function that has something unknown; see [module.UnknownFinder].
// It fails only if a lazily loaded body cannot be decoded.
func Run(m *module.Module) error {
	if err := m.Load(); err != nil {
		return err
	}
	var e Evaluator
	var finder module.UnknownFinder
	for f := range m.Functions() {
		if f.IsDeclaration() || finder.CheckFunction(f) != nil {
			continue
		}
		Replace(f, e.foldFunction(f))
		f.ForgetAnalyses()
	}
	return nil
}

// foldFunction folds the instructions of f, and returns the results by instruction index.
func (e *Evaluator) foldFunction(f *module.Function) []module.Value {
	known := make([]module.Value, f.InstIndexLimit())
	substitute := func(v module.Value) module.Value {
		if inst := v.Inst(); inst.IsValid() && known[inst.Index()].IsValid() {
			return known[inst.Index()]
		}
		return v
	}
	// pendingCounts has the number of operands that must fold before an instruction is tried again. A phi may have very many, and
	// waits for all; any other instruction that did not fold waits for one.
	pendingCounts := make([]int32, len(known))
	var work []module.Inst
	for inst := range f.Insts() {
		work = append(work, inst)
		for len(work) > 0 {
			inst, work = work[len(work)-1], work[:len(work)-1]
			c := e.Constant(inst, substitute)
			if !c.IsValid() {
				pendingCounts[inst.Index()] = countPendingOperands(inst, substitute)
				continue
			}
			known[inst.Index()] = c
			for use := range inst.Value().Uses() {
				if count := &pendingCounts[use.User.Index()]; *count > 0 {
					*count--
					if *count == 0 {
						work = append(work, use.User)
					}
				}
			}
		}
	}
	return known
}

func countPendingOperands(inst module.Inst, substitute func(module.Value) module.Value) (count int32) {
	if inst.Op() != module.OpPhi {
		return 1
	}
	for k := range inst.NumIncoming() {
		if v, _ := inst.Incoming(k); v != inst.Value() && !substitute(v).IsConstant() {
			count++
		}
	}
	return count
}

// Replace replaces each instruction of f for which results, a table by [module.Inst.Index], has a constant. If that may
// not be an operand, the instruction stays for as long as another needs it. It then removes identity operations, such
// as x + 0.
func Replace(f *module.Function, results []module.Value) {
	if slices.ContainsFunc(results, module.Value.IsConstant) {
		replaceConstants(f, results)
	}
	for inst := range f.Insts() {
		if simplifyIdentity(inst).IsValid() {
			removeIdentities(f)
			break
		}
	}
}

// removeIdentities goes from definitions to uses, so that each use is replaced only once.
func removeIdentities(f *module.Function) {
	for b := range f.Dominators().Blocks() {
		for inst := range b.Insts() {
			if v := simplifyIdentity(inst); v.IsValid() {
				inst.ReplaceWith(v)
			}
		}
	}
}

// simplifyIdentity returns the operand that inst yields because another operand is a constant, as x for x + 0, or the
// zero Value.
func simplifyIdentity(inst module.Inst) module.Value {
	op := inst.Op()
	if op == module.OpSelect && isInt(inst.Operand(0)) {
		if inst.Operand(0).IsZero() {
			return inst.Operand(2)
		}
		return inst.Operand(1)
	}
	if op < module.OpAdd || op > module.OpXor {
		return unknown
	}
	x, y := inst.Operand(0), inst.Operand(1)
	commutes := op == module.OpAdd || op == module.OpMul || op >= module.OpAnd
	if commutes && isInt(x) {
		x, y = y, x
	}
	var neutral bool
	switch op {
	case module.OpURem, module.OpSRem:
	case module.OpMul, module.OpUDiv, module.OpSDiv:
		neutral = isOne(y) && !isAllOnes(y) // in i1, 1 is also -1
	case module.OpAnd:
		neutral = isAllOnes(y)
	default:
		neutral = y.IsZero()
	}
	if !neutral {
		return unknown
	}
	return x
}

func replaceConstants(f *module.Function, results []module.Value) {
	isKnown := func(inst module.Inst) bool {
		return inst.IsValid() && inst.Index() < len(results) && results[inst.Index()].IsConstant()
	}
	var kept []module.Inst
	for inst := range f.Insts() {
		if !isKnown(inst) {
			continue
		}
		if c := results[inst.Index()]; IsOperand(c) {
			inst.ReplaceWith(c)
		} else {
			kept = append(kept, inst)
		}
	}
	for len(kept) > 0 {
		inst := kept[len(kept)-1]
		kept = kept[:len(kept)-1]
		if inst.IsRemoved() || inst.Value().HasUses() {
			continue
		}
		inst.Remove()
		for _, v := range inst.Operands() {
			if isKnown(v.Inst()) {
				kept = append(kept, v.Inst())
			}
		}
	}
}
