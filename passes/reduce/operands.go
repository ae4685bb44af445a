package reduce

import "github.com/bitcode/bitcode/module"

// This file replaces single operands, and leaves their definitions to the other strategies.

func isNonzero(v module.Value) bool {
	return (v.Kind() == module.ConstInt || v.Kind() == module.ConstFloat || v.Kind() == module.ConstData) && !v.IsZero()
}

func isNeitherZeroNorOne(v module.Value) bool {
	n, _ := v.Uint64()
	x, _ := v.Float64()
	return isNonzero(v) && n != 1 && x != 1
}

// isComputed reports whether v is neither a number nor another constant without parts.
func isComputed(v module.Value) bool {
	return !v.IsConstant() || v.Global() != nil || v.NumOperands() > 0
}

func countUses(f *module.Function) []int {
	counts := make([]int, f.InstIndexLimit())
	for inst := range f.Insts() {
		for _, v := range inst.Operands() {
			if v.Kind() == module.InstValue {
				counts[v.Index()]++
			}
		}
	}
	return counts
}

// isOperandReplaceable reports whether operand k of inst may be any value of its type.
func isOperandReplaceable(inst module.Inst, k int) bool {
	v := inst.Operand(k)
	switch {
	case inst.Flags().Has(module.SwiftError):
		return false
	case inst.Op() == module.OpSwitch:
		return k == 0
	case inst.IsMetadataOperand(k) || !isReplaceable(v) || inst.Op().IsPad() || inst.Op() == module.OpShuffleVector && k == 2:
		return false
	case inst.Op().IsCall():
		// An intrinsic or assembly may require constant arguments, and a null callee is less readable than a declaration.
		fixed := k == 0 || isIntrinsic(inst.Callee()) || inst.Callee().Kind() == module.ConstInlineAsm
		return k <= inst.NumArgs() && !needsAlloca(inst) && (!fixed || !v.IsConstant())
	}
	return inst.Op() != module.OpGetElementPtr || k <= 1 || !v.IsConstant()
}

func replaceOperands(filter func(module.Value) bool, s substitute) strategy {
	return strategy{
		name:           "operands",
		rarelyAccepted: true,
		list: func(m *module.Module) (sites []site) {
			for f := range iterateDefinitions(m) {
				uses := countUses(f)
				for inst := range f.Insts() {
					for k, v := range inst.Operands() {
						// To replace an instruction's only use would repeat the attempt to replace the instruction.
						repeats := v.Kind() == module.InstValue && uses[v.Index()] == 1 && isRemovable(v.Inst())
						if !repeats && isOperandReplaceable(inst, k) && filter(v) && s.appliesTo(v) {
							sites = append(sites, site{inst.Value(), k})
						}
					}
				}
			}
			return sites
		},
		apply: func(_ *module.Module, sites []site) {
			for user, positions := range byValue(sites) {
				inst := user.Inst()
				// The entries of a phi for one block must agree.
				from := map[module.Value]bool{}
				for k := range positions {
					if inst.Op() == module.OpPhi {
						from[inst.Operand(k+1)] = true
					}
				}
				for k, v := range inst.Operands() {
					if positions[k] || len(from) > 0 && k%2 == 0 && from[inst.Operand(k+1)] {
						inst.SetOperand(k, s.replacement(v))
					}
				}
			}
		},
	}
}
