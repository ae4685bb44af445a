package migrate

import (
	"iter"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file runs the steps on a body, and has the edits that they share.

func (c *converter) selectFunction(f *module.Function) { c.function, c.body = f, c.storage.Body(f) }

// iterateNodes yields the instructions of a body in order, with their indices. The caller may remove the current one.
// It is several times as fast as [module.Function.Insts].
func iterateNodes(body *store.Body) iter.Seq2[int32, *store.Node] {
	return func(yield func(int32, *store.Node) bool) {
		for b := body.First; b != store.End && len(body.Blocks) > 0; b = body.Blocks[b].Next {
			block := &body.Blocks[b]
			for i := block.First; i != store.End; {
				next := body.NextNode(block, i)
				if !yield(i, &body.Nodes[i]) {
					return
				}
				i = next
			}
		}
	}
}

func (c *converter) convertBody(f *module.Function) {
	c.selectFunction(f)
	body := c.body
	c.prepareDebugInfo(f)
	c.convertAttachments(body)
	c.expandConstantOperands(f)
	for i := range len(body.Nodes) { // what the steps add needs no conversion
		n := &body.Nodes[i]
		if n.Flags != 0 {
			c.convertFlags(i, n)
		}
		op := n.Op
		for _, step := range c.steps[op] {
			inst := c.getInst(i)
			if uint8(inst.Op()) != op || inst.IsRemoved() {
				break
			}
			step(c, inst)
		}
	}
	c.applyReplacements()
	for _, edit := range c.flowEdits {
		edit()
	}
	c.flowEdits = c.flowEdits[:0]
	c.checkCallBrOutputs()
	f.ForgetAnalyses()
}

func (c *converter) getInst(index int) module.Inst {
	return c.storage.Value(c.function, store.Inst.Ref(index)).Inst()
}

func (c *converter) getNode(inst module.Inst) *store.Node {
	return &c.body.Nodes[inst.Index()]
}

// convertFlags drops the flags that the target lacks, and converts between the two encodings of fast.
func (c *converter) convertFlags(index int, n *store.Node) {
	if op := module.Opcode(n.Op); spec.Opcodes[op].Class != spec.IntBinary && op != module.OpGetElementPtr {
		inst, hasSeparateFlags := c.getInst(index), c.has(spec.SeparateFastFlags)
		if flags := inst.Flags(); hasSeparateFlags && flags.Has(module.UnsafeAlgebra) {
			inst.SetFlags(flags&^module.UnsafeAlgebra | module.FastMath)
		} else if !hasSeparateFlags && flags.Has(module.FastMath) {
			inst.SetFlags(flags | module.UnsafeAlgebra)
		}
	}
	n.Flags &= c.flagMasks[n.Op]
}

// replace removes inst, and makes its users use v once all steps have run. The name moves to a new, unnamed v.
func (c *converter) replace(inst module.Inst, v module.Value) {
	inst.Detach()
	if !v.IsValid() || inst.Type().IsVoid() {
		return
	}
	if name := inst.Value().Name(); name != "" && v.Inst().IsValid() && v.Name() == "" {
		side := c.body.Side
		side.SetName(store.Inst.Ref(inst.Index()), "")
		side.SetName(store.Inst.Ref(v.Index()), name)
	}
	if c.resolveReplacement(c.storage.Ref(v)) == store.Inst.Ref(inst.Index()) { // in unreachable code
		v = c.to.Undef(v.Type())
	}
	c.replacements[store.Inst.Ref(inst.Index())] = c.storage.Ref(v)
}

// resolveReplacement follows the replacements of r, and shortens the path.
func (c *converter) resolveReplacement(r store.Ref) store.Ref {
	final := r
	for c.replacements[final] != 0 {
		final = c.replacements[final]
	}
	for r != final {
		r, c.replacements[r] = c.replacements[r], final
	}
	return final
}

// applyReplacements rewrites all operands in one pass, which is faster than building the index of uses.
func (c *converter) applyReplacements() {
	if len(c.replacements) == 0 {
		return
	}
	c.function.ForgetAnalyses()
	body, links := c.body, c.body.Links()
	for i := range body.Nodes {
		operands := body.Operands(&body.Nodes[i])
		for k, r := range operands {
			if r.Tag() == store.Inst && links[r.Index()].Block == store.End {
				operands[k] = c.resolveReplacement(r)
			}
		}
	}
	c.replacements = map[store.Ref]store.Ref{}
}

// cloneAs adds a copy of inst before it, with another result type and, unless they are nil, other operands.
func (c *converter) cloneAs(inst module.Inst, result *module.Type, operands ...module.Value) module.Inst {
	clone := c.builder.Before(inst).Copy(inst, nil)
	c.getNode(clone).Type = uint32(result.Index())
	if operands != nil {
		clone.SetOperands(operands...)
	}
	return clone
}
