package reduce

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// localVariables turns an alloca that is only loaded and stored into values and phis. This preserves semantics, so one
// test usually removes half of unoptimized code.
var localVariables = strategy{
	name: "local variables",
	list: listSites(iterateInsts, func(inst module.Inst) bool { return findPromotableType(inst) != nil }),
	apply: applyEach(func(target site) {
		if t := findPromotableType(target.Inst()); t != nil {
			promoteAlloca(target.Inst(), t)
		}
	}),
}

// findPromotableType returns the one type that an alloca is read and written as, or nil if it has any other use.
func findPromotableType(alloca module.Inst) (t *module.Type) {
	if alloca.Op() != module.OpAlloca || !isReplaceable(alloca.Value()) || !isRemovable(alloca) {
		return nil
	}
	for u := range alloca.Value().Uses() {
		accessed := u.User.Type()
		switch {
		case u.IsMetadata() || needsAlloca(u.User):
			continue
		case u.User.Op() == module.OpStore && u.Index == 1:
			accessed = u.User.Operand(0).Type()
		case u.User.Op() != module.OpLoad:
			return nil
		}
		if t != nil && t != accessed || !isOrdinary(accessed) {
			return nil
		}
		t = accessed
	}
	return t
}

func promoteAlloca(alloca module.Inst, t *module.Type) {
	unset := makePlaceholder(alloca.Parent().Module(), t)
	// Each block that needs the value on entry gets a phi. Most are redundant, and are removed at the end.
	var phis []module.Inst
	onEntry := map[module.Block]module.Value{alloca.Parent().Entry(): unset}
	getEntryValue := func(b module.Block) module.Value {
		if !onEntry[b].IsValid() {
			phi := new(module.Builder).Before(b.First()).Phi(t)
			onEntry[b], phis = phi.Value(), append(phis, phi)
		}
		return onEntry[b]
	}

	var accesses []module.Inst
	for u := range alloca.Value().Uses() {
		if op := u.User.Op(); op == module.OpLoad || op == module.OpStore {
			accesses = append(accesses, u.User)
		}
	}
	slices.SortFunc(accesses, func(x, y module.Inst) int {
		switch {
		case x.Block() != y.Block() || x == y:
			return x.Block().Index() - y.Block().Index()
		case x.ComesBefore(y):
			return -1
		}
		return 1
	})
	lastStore := map[module.Block]module.Inst{}
	current := func(b module.Block) module.Value {
		if store := lastStore[b]; store.IsValid() {
			return store.Operand(0)
		}
		return getEntryValue(b)
	}
	for _, access := range accesses {
		if access.Op() == module.OpStore {
			lastStore[access.Block()] = access
		} else {
			access.Value().ReplaceAllUses(current(access.Block()))
		}
	}
	for k := 0; k < len(phis); k++ {
		for from := range phis[k].Block().Predecessors() {
			phis[k].AddIncoming(current(from), from)
		}
	}
	for _, access := range accesses {
		access.Remove()
	}
	replaceInst(alloca, undefined.replacement)
	module.RemoveTrivialPhis(phis, unset)
}
