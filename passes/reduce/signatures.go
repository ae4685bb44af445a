package reduce

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// This file changes function signatures. An argument is a value that cannot fold, and a return keeps one
// alive, at no cost in instructions.

// A signatureChange is a new signature for a function.
type signatureChange struct {
	old, new *module.Function
	result   *module.Type
	kept     []int          // the positions of the parameters that stay; the others must be unused
	added    []*module.Type // parameters after those
}

func newSignatureChange(f *module.Function) *signatureChange {
	c := &signatureChange{old: f, result: f.Signature().Result()}
	for k := range f.NumArgs() {
		c.kept = append(c.kept, k)
	}
	return c
}

// canChangeSignature reports whether nothing but its calls depends on the signature of f.
func canChangeSignature(f *module.Function) bool {
	if isEntryPoint(&f.Global) || isIntrinsic(f.Value()) || f.Attributes().Has(module.FunctionSlot, module.AttrAllocSize) {
		return false
	}
	for b := range f.Blocks() {
		if b.IsAddressTaken() {
			return false
		}
	}
	return !hasMustTail(f)
}

// hasMustTail reports whether f has a call whose parameters must match its own.
func hasMustTail(f *module.Function) bool {
	for inst := range f.Insts() {
		if inst.TailKind() == module.MustTail {
			return true
		}
	}
	return false
}

// isPassable reports whether a function may have a parameter or result of the type of v.
func isPassable(v module.Value) bool {
	return !isPexe(v) || !v.Type().IsInt() || v.Type().Bits() >= 32
}

// changeSignatures replaces each old function with a new one, and updates the direct calls. The returns of a
// function whose result changes give zero.
func changeSignatures(m *module.Module, changes []*signatureChange) {
	byOld := make(map[*module.Function]*signatureChange, len(changes))
	addresses := make(map[module.Value]module.Value, len(changes))
	for _, c := range changes {
		c.declare()
		byOld[c.old], addresses[c.old.Value()] = c, c.new.Value()
		if t := c.old.Value().Type(); t != c.new.Value().Type() {
			addresses[c.old.Value()] = m.Expr(module.Expr{Op: module.OpBitCast, Type: t, Operands: []module.Value{c.new.Value()}})
		}
	}
	for inst := range iterateInsts(m) {
		if c := byOld[inst.Callee().Function()]; c != nil && inst.Op() == module.OpCall && inst.Signature() == c.old.Signature() {
			c.updateCall(inst)
		}
	}
	for _, c := range changes {
		c.moveBody()
	}
	m.Replace(addresses)
	for _, c := range changes {
		c.old.Remove()
	}
}

func (c *signatureChange) declare() {
	old, m := c.old, c.old.Module()
	var params []*module.Type
	for _, k := range c.kept {
		params = append(params, old.Arg(k).Type())
	}
	signature := m.FuncType
	if old.Signature().IsVariadic() {
		signature = m.VariadicFuncType
	}
	name := old.Name()
	old.SetName("")
	c.new = module.NewMapper(m, m).CopyDeclaration(&old.Global, name, signature(c.result, append(params, c.added...)...)).Value().Function()
	c.new.SetAttributes(c.convertAttributes(old.Attributes()))
}

// convertAttributes moves those of parameters to their new positions, and drops those that describe the old result.
func (c *signatureChange) convertAttributes(old *module.Attributes) *module.Attributes {
	sameResult := c.result == c.old.Signature().Result()
	groups := []module.AttributeGroup{{Slot: module.FunctionSlot, Attributes: old.At(module.FunctionSlot)}}
	if sameResult {
		groups = append(groups, module.AttributeGroup{Slot: module.ResultSlot, Attributes: old.At(module.ResultSlot)})
	}
	for to, from := range c.kept {
		list := slices.DeleteFunc(slices.Clone(old.At(module.ParamSlot(from))), func(a module.Attribute) bool {
			return !sameResult && (a.Kind == module.AttrReturned || a.Kind == module.AttrSRet)
		})
		groups = append(groups, module.AttributeGroup{Slot: module.ParamSlot(to), Attributes: list})
	}
	return c.old.Module().NewAttributes(groups...)
}

func (c *signatureChange) updateCall(call module.Inst) {
	m := c.old.Module()
	var args []module.Value
	for _, k := range c.kept {
		args = append(args, call.Arg(k))
	}
	for _, t := range c.added {
		args = append(args, makePlaceholder(m, t))
	}
	for k := c.old.NumArgs(); k < call.NumArgs(); k++ {
		args = append(args, call.Arg(k))
	}
	result := new(module.Builder).Before(call).Call(c.new, args...)
	result.Inst().SetAttributes(c.convertAttributes(call.Attributes()))
	result.Inst().SetBundles(call.Bundles()...)
	replaceInst(call, func(v module.Value) module.Value {
		if result.Type() == v.Type() {
			return result
		}
		return zero.replacement(v)
	})
}

func (c *signatureChange) moveBody() {
	old, m := c.old, c.old.Module()
	// Operands name an argument by its position, so each that stays takes over the uses and name of its new one.
	names := make([]string, old.NumArgs())
	for k := range names {
		names[k] = old.Arg(k).Name()
		if names[k] != "" {
			old.Arg(k).SetName("")
		}
		if _, stays := slices.BinarySearch(c.kept, k); !stays {
			old.Arg(k).ReplaceAllUses(m.Undef(old.Arg(k).Type())) // in debug records
		}
	}
	for to, from := range c.kept {
		old.Arg(from).ReplaceAllUses(old.Arg(to))
		if names[from] != "" {
			old.Arg(to).SetName(names[from])
		}
	}
	_ = module.NewMapper(m, m).CopyDefinition(&old.Global, &c.new.Global) // the body is loaded
	for b := range c.new.Blocks() {
		if b.Returns() && c.result != old.Signature().Result() {
			b.Last().Remove()
			addReturn(b)
		}
	}
}

// listInChangeableFunctions lists the instructions that satisfy keep in the functions whose signatures can change.
func listInChangeableFunctions(keep func(module.Inst) bool) func(*module.Module) []site {
	return func(m *module.Module) (sites []site) {
		fixed := findAliasTargets(m)
		for f := range iterateDefinitions(m) {
			if canChangeSignature(f) && !fixed[f.Value()] {
				sites = append(sites, filterSites(f.Insts(), keep)...)
			}
		}
		return sites
	}
}

var resultsToArguments = strategy{
	name: "instructions",
	list: listInChangeableFunctions(func(inst module.Inst) bool { return hasReplaceableUses(inst) && isPassable(inst.Value()) }),
	apply: func(m *module.Module, sites []site) {
		// Changing a signature replaces the calls, so first replace each result with a placeholder phi.
		var changes []*signatureChange
		var holders [][]module.Value
		for f, local := range byFunction(sites) {
			c, held := newSignatureChange(f), []module.Value(nil)
			for _, target := range slices.Backward(local) {
				replaceInst(target.Inst(), func(v module.Value) module.Value {
					holder := new(module.Builder).Before(v.Inst()).Phi(v.Type()).Value()
					c.added, held = append(c.added, v.Type()), append(held, holder)
					return holder
				})
			}
			changes, holders = append(changes, c), append(holders, held)
		}
		changeSignatures(m, changes)
		for i, c := range changes {
			for k, holder := range holders[i] {
				c.new.Counterpart(holder).Inst().ReplaceWith(c.new.Arg(len(c.kept) + k))
			}
		}
	},
}

// resultsToReturns ends a function right after an instruction, and returns its result.
var resultsToReturns = strategy{
	name:     "instructions",
	oneByOne: true,
	list: listInChangeableFunctions(func(inst module.Inst) bool {
		return hasReplaceableUses(inst) && isPassable(inst.Value()) && inst.Op() != module.OpPhi &&
			inst.Next().Op() != module.OpRet && inst.Callee() != inst.Parent().Value()
	}),
	apply: func(m *module.Module, sites []site) {
		c := newSignatureChange(sites[0].Parent())
		c.result = sites[0].Type()
		changeSignatures(m, []*signatureChange{c})
		inst := c.new.Counterpart(sites[0].Value).Inst()
		for inst.Next().IsValid() {
			inst.Block().Last().Remove()
		}
		module.NewBuilder(inst.Block()).Ret(inst.Value())
		simplifyCFG(c.new)
	},
}

// resultPart is the site.part of a function's result. Other values are parameter indices.
const resultPart = -1

// signatures drops unused parameters, and results that are constant.
var signatures = strategy{
	name: "parameters",
	list: func(m *module.Module) (sites []site) {
		fixed := findAliasTargets(m)
		for f := range iterateDefinitions(m) {
			if !canChangeSignature(f) || fixed[f.Value()] {
				continue
			}
			computes := false
			for b := range f.Blocks() {
				computes = computes || b.Returns() && b.Last().NumOperands() > 0 && !b.Last().Operand(0).IsConstant()
			}
			if !computes && !f.Signature().Result().IsVoid() {
				sites = append(sites, site{f.Value(), resultPart})
			}
			for k := range f.NumArgs() {
				if !f.Arg(k).HasUses() {
					sites = append(sites, site{f.Value(), k})
				}
			}
		}
		return sites
	},
	apply: func(m *module.Module, sites []site) {
		var changes []*signatureChange
		for f, dropped := range byValue(sites) {
			c := newSignatureChange(f.Function())
			c.kept = slices.DeleteFunc(c.kept, func(k int) bool { return dropped[k] })
			if dropped[resultPart] {
				c.result = m.VoidType()
			}
			changes = append(changes, c)
		}
		changeSignatures(m, changes)
	},
}
