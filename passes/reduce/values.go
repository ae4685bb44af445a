package reduce

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/sccp"
)

// This file removes instructions, and replaces their uses with simpler values.

// A substitute computes a simpler replacement for a value.
type substitute struct {
	appliesTo   func(v module.Value) bool
	replacement func(v module.Value) module.Value
}

// isOrdinary reports whether any value of type t can replace any other.
func isOrdinary(t *module.Type) bool {
	return !slices.Contains([]module.TypeKind{
		module.VoidKind, module.LabelKind, module.MetadataKind, module.TokenKind, module.X86AMXKind,
	}, t.Kind())
}

// makePlaceholder returns the zero of a type or, if it has none, undef.
func makePlaceholder(m *module.Module, t *module.Type) module.Value {
	if t.Kind() == module.X86MMXKind || t.Kind() == module.TargetKind || t.IsVector() && m.Dialect().PNaCl {
		return m.Undef(t)
	}
	return m.Zero(t)
}

var (
	zero = substitute{
		appliesTo:   func(module.Value) bool { return true },
		replacement: func(v module.Value) module.Value { return makePlaceholder(v.Module(), v.Type()) },
	}
	one = substitute{
		appliesTo: func(v module.Value) bool {
			t := v.Type()
			return t.IsInt() || t.Kind() == module.FloatKind || t.Kind() == module.DoubleKind
		},
		replacement: func(v module.Value) module.Value {
			if v.Type().IsInt() {
				return v.Module().Int(v.Type(), 1)
			}
			return v.Module().Float(v.Type(), 1)
		},
	}
	undefined = substitute{
		appliesTo:   func(v module.Value) bool { return isOrdinary(v.Type()) },
		replacement: func(v module.Value) module.Value { return v.Module().Undef(v.Type()) },
	}
	firstOperand = substitute{
		appliesTo:   func(v module.Value) bool { return len(findSameTypeOperands(v.Inst())) > 0 },
		replacement: func(v module.Value) module.Value { return getOperandOrZero(v, findSameTypeOperands(v.Inst()), 0) },
	}
	lastOperand = substitute{
		appliesTo: func(v module.Value) bool { return len(findSameTypeOperands(v.Inst())) > 1 },
		replacement: func(v module.Value) module.Value {
			operands := findSameTypeOperands(v.Inst())
			return getOperandOrZero(v, operands, len(operands)-1)
		},
	}
)

// getOperandOrZero returns operand k or, since earlier edits of a chunk may have taken the operands away, zero.
func getOperandOrZero(v module.Value, operands []module.Value, k int) module.Value {
	if len(operands) == 0 {
		return zero.replacement(v)
	}
	return operands[k]
}

// findSameTypeOperands returns the operands of inst that could replace its result. Where an operand has another type,
// as in a cast of a cast, it looks a few steps further back.
func findSameTypeOperands(inst module.Inst) (operands []module.Value) {
	const maxSteps = 8
	users := append(make([]module.Inst, 0, maxSteps), inst)
	for step := 0; step < len(users); step++ {
		for k, v := range users[step].Operands() {
			def := v.Inst()
			switch {
			case v == inst.Value() || users[step].IsMetadataOperand(k) || k == 0 && users[step].Op().IsCall():
			case inst.Op() == module.OpPhi && def.IsValid() && (def.Block() == inst.Block() ||
				def.Op().IsTerminator() || !inst.Parent().Dominators().Dominates(def.Block(), inst.Block())):
			case v.Type() == inst.Type():
				operands = append(operands, v)
			case def.IsValid() && def.Op() != module.OpPhi && len(users) < maxSteps:
				users = append(users, def)
			}
		}
	}
	return operands
}

// needsAlloca reports whether inst is an intrinsic whose address operand must be an alloca.
func needsAlloca(inst module.Inst) bool {
	return inst.Op() == module.OpCall && isIntrinsic(inst.Callee()) && slices.ContainsFunc(
		[]string{"llvm.lifetime.", "llvm.gcroot", "llvm.localescape", "llvm.stackprotector"},
		func(prefix string) bool { return strings.HasPrefix(inst.Callee().Name(), prefix) })
}

// isReplaceable reports whether the users of v accept any other value of its type.
func isReplaceable(v module.Value) bool {
	if inst := v.Inst(); inst.IsValid() && (inst.Flags()&(module.SwiftError|module.InAlloca) != 0 ||
		inst.TailKind() == module.MustTail) {
		return false
	}
	if v.Kind() == module.ArgValue && v.Parent().Attributes().Has(module.ParamSlot(v.Index()), module.AttrSwiftError) {
		return false
	}
	return isOrdinary(v.Type())
}

func isRemovable(inst module.Inst) bool {
	return !inst.Op().IsTerminator() && !inst.Op().IsPad() && !isRecovered(inst)
}

// isRecovered reports whether inst is a call of llvm.localescape, or an alloca that it exposes to llvm.localrecover.
func isRecovered(inst module.Inst) bool {
	escapes := func(call module.Inst) bool { return call.Callee().Name() == "llvm.localescape" }
	if inst.Op() != module.OpAlloca && !escapes(inst) || inst.Parent().Module().Function("llvm.localrecover") == nil {
		return false
	}
	for u := range inst.Value().Uses() {
		if escapes(u.User) {
			return true
		}
	}
	return escapes(inst)
}

// replaceInst replaces inst with the result of substitute, unless its uses require inst itself.
func replaceInst(inst module.Inst, substitute func(module.Value) module.Value) {
	v := inst.Value()
	if inst.Op() == module.OpAlloca {
		for u := range v.Uses() {
			if needsAlloca(u.User) {
				u.User.Remove()
			}
		}
	}
	switch {
	case !v.HasUses():
		inst.Remove()
	case isReplaceable(v):
		inst.ReplaceWith(substitute(v))
	}
}

func hasReplaceableUses(inst module.Inst) bool {
	return isRemovable(inst) && isReplaceable(inst.Value()) && inst.Value().HasUses()
}

// removeInstructions removes instructions, and replaces their uses with zero.
var removeInstructions = strategy{
	name: "instructions",
	list: listSites(iterateInsts, isRemovable),
	apply: applyEach(func(target site) {
		if !target.Inst().IsRemoved() {
			replaceInst(target.Inst(), zero.replacement)
		}
	}),
}

// replaceResults removes instructions and replaces their uses with the substitute s.
func replaceResults(s substitute) strategy {
	return strategy{
		name:           "instructions",
		rarelyAccepted: true,
		list:           listSites(iterateInsts, func(inst module.Inst) bool { return hasReplaceableUses(inst) && s.appliesTo(inst.Value()) }),
		apply:          applyEach(func(target site) { replaceInst(target.Inst(), s.replacement) }),
	}
}

// constants propagates the constants that earlier edits introduced. It preserves semantics, so it passes a test that
// runs the program.
var constants = strategy{
	name: "constants",
	list: func(*module.Module) []site { return []site{{}} },
	apply: func(m *module.Module, _ []site) {
		_ = sccp.Run(m) // it fails only on a body that is not loaded
	},
}

// deadInstructions removes the computations that no instruction with side effects depends on. These are nearly always
// removable, and so cost one test instead of several each.
var deadInstructions = strategy{
	name: "instructions",
	list: func(m *module.Module) (sites []site) {
		for f := range iterateDefinitions(m) {
			live := findLiveInstructions(f)
			sites = append(sites, filterSites(f.Insts(), func(inst module.Inst) bool { return !live[inst.Index()] })...)
		}
		return sites
	},
	apply: removeInstructions.apply,
}

func findLiveInstructions(f *module.Function) []bool {
	live := make([]bool, f.InstIndexLimit())
	var work []module.Inst
	for inst := range f.Insts() {
		if !isRemovable(inst) || inst.Type().IsVoid() || inst.Op().IsCall() || inst.Atomicity().Ordering != 0 ||
			inst.Flags().Has(module.Volatile) {
			live[inst.Index()], work = true, append(work, inst)
		}
	}
	for k := 0; k < len(work); k++ {
		for _, v := range work[k].Operands() {
			if v.Kind() == module.InstValue && !live[v.Index()] {
				live[v.Index()], work = true, append(work, v.Inst())
			}
		}
	}
	return live
}

// storedValues replaces a load with the value of the nearest store to its address that dominates it, ignoring
// intervening writes.
var storedValues = strategy{
	name: "instructions",
	list: func(m *module.Module) (sites []site) {
		for f := range iterateDefinitions(m) {
			// A preorder walk of the dominator tree visits the nearest store last, unless a side branch has one too.
			d, stores := f.Dominators(), map[module.Value][]module.Inst{}
			for b := range d.Blocks() {
				for inst := range b.Insts() {
					if inst.Op() == module.OpStore {
						stores[inst.Operand(1)] = append(stores[inst.Operand(1)], inst)
					} else if inst.Op() == module.OpLoad {
						seen := stores[inst.Operand(0)]
						for len(seen) > 0 && !d.Dominates(seen[len(seen)-1].Block(), b) {
							seen = seen[:len(seen)-1]
						}
						stores[inst.Operand(0)] = seen
						if len(seen) > 0 && seen[len(seen)-1].Operand(0).Type() == inst.Type() {
							sites = append(sites, site{inst.Value(), seen[len(seen)-1].Index()})
						}
					}
				}
			}
		}
		return sites
	},
	apply: func(_ *module.Module, sites []site) {
		for f, local := range byFunction(sites) {
			byIndex := make([]module.Inst, f.InstIndexLimit())
			for inst := range f.Insts() {
				byIndex[inst.Index()] = inst
			}
			for _, target := range local {
				target.Inst().ReplaceWith(byIndex[target.part].Operand(0))
			}
		}
	},
}

// resultsToLoads replaces a computation with a load from a variable, which leaves its operands unused and, unlike a
// constant, does not fold.
var resultsToLoads = strategy{
	name: "operands",
	list: listSites(iterateInsts, func(inst module.Inst) bool {
		t := inst.Type()
		if !hasReplaceableUses(inst) || inst.Op() == module.OpPhi && inst.Block().Pad().IsValid() || t.IsScalable() ||
			!t.Scalar().IsInt() && !t.Scalar().IsFloat() && !t.IsPointer() || isPexe(inst.Value()) && t.Scalar().Bits() == 1 {
			return false
		}
		for _, v := range inst.Operands() {
			if v.Kind() == module.InstValue || v.Kind() == module.FunctionValue {
				return true
			}
		}
		return false
	}),
	apply: func(m *module.Module, sites []site) {
		variables := map[*module.Type]*module.Variable{}
		for _, target := range sites {
			inst, t := target.Inst(), target.Type()
			if variables[t] == nil {
				variables[t] = m.VariableOfType(t)
				if variables[t].Name() == "" && !isPexe(target.Value) {
					variables[t].Linkage = module.External
				}
			}
			insertBefore, align := inst, uint64(1)
			if inst.Op() == module.OpPhi {
				insertBefore = inst.Block().InsertionPoint()
			}
			if t.IsVector() && isPexe(target.Value) {
				align = uint64(t.Elem().Bits() / 8) // PNaCl allows no other
			}
			load := new(module.Builder).Before(insertBefore).Load(t, variables[t].Value(), align)
			replaceInst(inst, func(module.Value) module.Value { return load })
		}
	},
}
