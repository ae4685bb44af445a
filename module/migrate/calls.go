package migrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file converts what every call has: its attributes, bundles, markers and destinations.

// convertCall applies the steps that concern every call.
func (c *converter) convertCall(inst module.Inst) {
	callee := inst.Callee()
	plan := c.getIntrinsicPlan(callee)
	if plan != nil && !c.convertIntrinsicCall(inst, plan) {
		return
	}
	isIntrinsic := plan != nil
	if list := c.dropMisplacedAttributes(inst.Attributes(), inst.Signature(), isIntrinsic); list != inst.Attributes() {
		inst.SetAttributes(list)
	}
	if c.body.Side.BundlesOf(inst.Index()) != nil {
		c.convertBundles(inst)
	}
	if f := callee.Function(); f != nil && c.loses(spec.OptionalCallLocations) && c.body.Side.Location(inst.Index()) == nil {
		if len(*c.storage.Attachments(&f.Global)) > 0 && f.Attachment("dbg").IsValid() && c.function.Attachment("dbg").IsValid() {
			inst.SetLocation(module.Location{Scope: c.function.Attachment("dbg")})
		}
	}
	if inst.TailKind() == module.MustTail && c.loses(spec.UnmatchedTailAlign) {
		inst.SetAttributes(c.dropAlignHints(inst.Attributes()))
		c.function.SetAttributes(c.dropAlignHints(c.function.Attributes()))
	}
	if inst.TailKind() == module.NoTail && !c.has(spec.TailKinds[module.NoTail].Span) {
		inst.SetTailKind(module.PlainCall)
	}
	if callee.Type().AddrSpace() != 0 {
		c.require(spec.FunctionAddrSpaces, "calls into an address space")
	}
	if inst.Op() == module.OpCallBr && isIntrinsic {
		c.require(spec.CallBrIntrinsics, "callbr of an intrinsic")
	} else if inst.Op() == module.OpCallBr && !inst.Type().IsVoid() {
		c.require(spec.CallBrOutputs, "callbr with outputs")
		if c.loses(spec.IndirectCallBrOutputs) {
			c.callBrs = append(c.callBrs, inst)
		}
	}
}

// dropAlignHints returns list without the alignments of parameters, except for those that are passed in memory.
func (c *converter) dropAlignHints(list *module.Attributes) *module.Attributes {
	isHint := func(g *module.AttributeGroup) bool {
		return g.Slot != module.FunctionSlot && g.Slot != module.ResultSlot && hasKind(g.Attributes, module.AttrAlign) && !hasKind(g.Attributes, module.AttrByVal)
	}
	if !slices.ContainsFunc(list.Groups(), isHint) {
		return list
	}
	return editAttributes(c.to, list, func(g *module.AttributeGroup) {
		if isHint(g) {
			g.Attributes = slices.DeleteFunc(g.Attributes, func(a module.Attribute) bool { return a.Kind == module.AttrAlign })
		}
	})
}

// checkCallBrOutputs refuses a use of an output that an indirect destination leads to.
func (c *converter) checkCallBrOutputs() {
	for _, inst := range c.callBrs {
		if !inst.Value().DominatesUses() {
			c.require(spec.IndirectCallBrOutputs, "outputs of callbr that are valid in its indirect destinations")
		}
	}
	c.callBrs = c.callBrs[:0]
}

func (c *converter) convertBundles(inst module.Inst) {
	bundles, callee := inst.Bundles(), inst.Callee().Function()
	isConvergent := inst.Attributes().Has(module.FunctionSlot, module.AttrConvergent) ||
		callee != nil && callee.Attributes().Has(module.FunctionSlot, module.AttrConvergent)
	if !isConvergent && c.target.Before(c.source) { // the bundle has no effect then, and some releases reject it
		bundles = slices.DeleteFunc(bundles, func(b module.Bundle) bool { return b.Tag == "convergencectrl" })
		inst.SetBundles(bundles...)
	}
	for _, bundle := range bundles {
		for _, row := range spec.BundleTags {
			if row.Keyword == bundle.Tag {
				c.require(row.Span, "the operand bundle "+strconv.Quote(row.Keyword))
			}
		}
	}
}

// inlineCallOperands is how many operands fit in the node of a call.
const inlineCallOperands = 2

// setCall changes the callee, the signature and the arguments of a call, and keeps its bundles and destinations.
func (c *converter) setCall(inst module.Inst, signature *module.Type, callee module.Value, args []module.Value) {
	body, n := c.body, c.getNode(inst)
	refs := append(make([]store.Ref, 0, 16), c.storage.Ref(callee))
	for _, arg := range args {
		refs = append(refs, c.storage.Ref(arg))
	}
	header := store.CallHeader{Signature: uint32(signature.Index()), NumArgs: uint32(len(args))}
	if inst.Op().IsCall() {
		refs = append(refs, body.Operands(n)[1+inst.NumArgs():]...)
		header.Attributes = body.Call(n).Attributes
	} else {
		n.Op = uint8(module.OpCall)
	}

	n.Type = uint32(signature.Result().Index())
	body.SetOperands(n, refs, inlineCallOperands)
	body.SetCall(n, header)
}

func listArgs(inst module.Inst) []module.Value { return listOperands(inst)[1:][:inst.NumArgs()] }

// setAsmCall gives a call of inline assembly other constraints and arguments.
func (c *converter) setAsmCall(inst module.Inst, constraints []string, args []module.Value) {
	asm, params := inst.Callee().InlineAsm(), make([]*module.Type, len(args))
	for k, arg := range args {
		params[k] = arg.Type()
	}
	asm.Constraints, asm.Signature = strings.Join(constraints, ","), c.to.FuncType(inst.Type(), params...)
	c.setCall(inst, asm.Signature, c.to.InlineAsm(asm), args)
}

// addBlockAddressArgs passes the indirect destinations of a callbr as arguments, in place of their label constraints.
func (c *converter) addBlockAddressArgs(inst module.Inst) {
	if inst.Callee().Kind() != module.ConstInlineAsm {
		return
	}
	constraints, args := strings.Split(inst.Callee().InlineAsm().Constraints, ","), listArgs(inst)
	b, successor := inst.Block(), 1
	for i, constraint := range constraints {
		if strings.HasPrefix(constraint, "!") && successor < b.NumSuccessors() {
			constraints[i], args = "X", append(args, c.to.BlockAddress(b.Successor(successor)))
			successor++
		} else if takesArgument(constraint) && successor > 1 {
			c.require(spec.LabelConstraints, "an input of callbr after a label")
		}
	}
	if len(slices.Compact(slices.SortedFunc(b.Successors(), func(x, y module.Block) int { return x.Index() - y.Index() }))) < b.NumSuccessors() {
		c.require(spec.LabelConstraints, "callbr with a repeated destination")
	}
	c.setAsmCall(inst, constraints, args)
}

// removeBlockAddressArgs is the reverse of addBlockAddressArgs.
func (c *converter) removeBlockAddressArgs(inst module.Inst) {
	args, b := listArgs(inst), inst.Block()
	first := len(args) - (b.NumSuccessors() - 1)
	constraints, k := strings.Split(inst.Callee().InlineAsm().Constraints, ","), 0
	for i, constraint := range constraints {
		if !takesArgument(constraint) {
			continue
		}
		if k >= first && (first < 0 || k >= len(args) || args[k].AddressedBlock() != b.Successor(1+k-first)) {
			c.refuse("callbr whose last arguments are not its indirect destinations")
			return
		} else if k >= first {
			constraints[i] = "!" + constraint
		}
		k++
	}
	if k == len(args) && first >= 0 && inst.Callee().Kind() == module.ConstInlineAsm {
		c.setAsmCall(inst, constraints, args[:first])
	}
}
