package reduce

import (
	"github.com/bitcode/bitcode/module"
)

// inlineCalls moves a function into its only caller.
var inlineCalls = strategy{
	name: "calls",
	list: func(m *module.Module) []site {
		calls := map[module.Value]int{}
		for inst := range iterateInsts(m) {
			calls[inst.Callee()]++
		}
		return filterSites(iterateInsts(m), func(inst module.Inst) bool { return calls[inst.Callee()] == 1 && isInlinable(inst) })
	},
	apply: func(m *module.Module, sites []site) {
		// A call in a function that was itself inlined is skipped; the next list has its copy in the caller.
		var callees []site
		inlined, grown := map[*module.Function]bool{}, map[*module.Function]bool{}
		for _, target := range sites {
			if callee := target.Inst().Callee().Function(); !inlined[target.Parent()] {
				inlined[callee], grown[target.Parent()], callees = true, true, append(callees, site{Value: callee.Value()})
				inline(target.Inst(), callee)
			}
		}
		for f := range iterateDefinitions(m) {
			if grown[f] {
				simplifyCFG(f)
			}
		}
		removeUnneeded(m, callees)
	},
}

func isInlinable(call module.Inst) bool {
	callee := call.Callee().Function()
	if callee == nil || callee.IsDeclaration() || callee == call.Parent() || call.Op() != module.OpCall ||
		call.Signature() != callee.Signature() || callee.Signature().IsVariadic() || !canChangeSignature(callee) {
		return false
	}
	// Debug locations would need an inlinedAt chain.
	return !callee.Attachment("dbg").IsValid() && !call.Parent().Attachment("dbg").IsValid() &&
		callee.GC == call.Parent().GC && (!callee.Personality().IsValid() || callee.Personality() == call.Parent().Personality())
}

func inline(call module.Inst, callee *module.Function) {
	m, head := callee.Module(), call.Block()
	tail := call.SplitBlock("")
	copies := map[module.Value]module.Value{}
	for k := range callee.NumArgs() {
		copies[callee.Arg(k)] = call.Arg(k)
	}
	last := head
	for b := range callee.Blocks() {
		last = last.NewBlockAfter("")
		copies[b.Value()] = last.Value()
	}
	// A forward reference is undef at first, and is set after all instructions are copied.
	copied := func(v module.Value) module.Value {
		if v.Parent() == nil {
			return v
		} else if c, found := copies[v]; found {
			return c
		}
		return m.Undef(v.Type())
	}
	var b module.Builder
	for inst := range callee.Insts() {
		b.AtEnd(copies[inst.Block().Value()].Block())
		if inst.Op() == module.OpRet {
			b.Br(tail)
		} else {
			copies[inst.Value()] = b.Copy(inst, copied).Value()
		}
	}
	var result module.Inst
	if call.Value().HasUses() {
		result = b.Before(call).Phi(call.Type())
		call.Value().ReplaceAllUses(result.Value())
	}
	for inst := range callee.Insts() {
		for k, v := range inst.Operands() {
			if inst.Op() != module.OpRet {
				copies[inst.Value()].Inst().SetOperand(k, copied(v))
			} else if result.IsValid() {
				result.AddIncoming(copied(v), copies[inst.Block().Value()].Block())
			}
		}
	}
	call.Remove()
	head.JumpTo(copies[callee.Entry().Value()].Block())
}
