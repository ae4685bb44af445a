package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/flow"
)

// exceptionState is the verifier's state for the exception handling of one function.
type exceptionState struct {
	exception    *Type // of the landing pads and resumes
	pads         []Inst
	runtimeCalls []Inst // of spec.RuntimeCallIntrinsics, without a funclet bundle
	// nesting has a vertex for each block, under that of its pad's parent, and a last one for the function itself.
	nesting           flow.Tree
	parents, children flow.Graph
	exits             []int32 // by the vertex of a pad: the vertex of its unwind destination plus one
}

func (e *exceptionState) reset() {
	e.exception, e.pads, e.runtimeCalls = nil, e.pads[:0], e.runtimeCalls[:0]
}

func isFunclet(v Value) bool { return isResultOf(v, OpCatchPad) || isResultOf(v, OpCleanupPad) }

func (c *bodyChecker) checkExceptionInst(inst Inst) error {
	needsPersonality := c.op.IsPad() && !inst.Flags().Has(HasPersonality) || c.op == OpResume && c.m.hasFeature(spec.StrictInstructions)
	if needsPersonality && c.f.personality == 0 {
		return fmt.Errorf("%v requires a function with a personality", c.op)
	}
	if c.op.IsPad() {
		if c.block == c.body.First {
			return errors.New("the entry block cannot have a pad")
		}
		c.exceptions.pads = append(c.exceptions.pads, inst)
	}
	switch c.op {
	case OpLandingPad:
		return cmp.Or(c.checkClauses(inst), c.checkExceptionType(c.result))
	case OpResume:
		return c.checkExceptionType(c.types[0])
	case OpCatchPad:
		for k := 1; k < inst.NumOperands() && c.m.hasFeature(spec.StaticCatchArguments); k++ {
			if v := inst.Operand(k); !v.IsConstant() && !isResultOf(v, OpAlloca) {
				return fmt.Errorf("argument %d is %s, expected a constant or an alloca", k-1, v.summarize())
			}
		}
		return checkPadOperand(inst, OpCatchSwitch)
	case OpCatchRet:
		return checkPadOperand(inst, OpCatchPad)
	case OpCleanupRet:
		return cmp.Or(checkPadOperand(inst, OpCleanupPad), checkFuncletUnwind(inst))
	}
	if parent := inst.Operand(0); !isFunclet(parent) && (!parent.hasKind(ConstNull) || parent.Type().kind != TokenKind) {
		return fmt.Errorf("the parent pad is %s, expected none, a catchpad or a cleanuppad", parent.summarize())
	}
	if c.op == OpCatchSwitch {
		return checkHandlers(inst)
	}
	return nil
}

func (c *bodyChecker) checkExceptionType(t *Type) error {
	if c.exceptions.exception == nil || !c.m.hasFeature(spec.StrictInstructions) {
		c.exceptions.exception = t
	}
	return checkTypeEquals("the exception, whose type must be the same throughout the function,", t, c.exceptions.exception)
}

func (c *bodyChecker) checkClauses(pad Inst) error {
	hasClause := len(c.refs) > 1 || len(c.refs) == 1 && !pad.Flags().Has(HasPersonality)
	if !hasClause && !pad.Flags().Has(Cleanup) {
		return errors.New("expected the cleanup flag or at least one clause")
	}
	for k, clause := range pad.Operands() {
		isFilter := c.types[k].kind == ArrayKind && (clause.hasKind(ConstAggregate) || clause.hasKind(ConstNull))
		if !isFilter && (!clause.IsConstant() || !c.types[k].IsPointer()) {
			return fmt.Errorf("operand %d is %s, expected a constant pointer or a constant array", k, clause.summarize())
		}
	}
	return nil
}

func checkPadOperand(inst Inst, expected Opcode) error {
	if !isResultOf(inst.Operand(0), expected) {
		return fmt.Errorf("operand 0 is %s, expected a %v", inst.Operand(0).summarize(), expected)
	}
	return nil
}

// checkFuncletUnwind checks the unwind destination of a cleanupret or a catchswitch, if it has one.
func checkFuncletUnwind(inst Inst) error {
	if to := inst.unwindDestination(); to.IsValid() && (!to.Pad().IsValid() || to.Pad().Op() == OpLandingPad) {
		return fmt.Errorf("the unwind destination is %s, expected a block that starts with a catchswitch or a cleanuppad", to.describe())
	}
	return nil
}

func checkHandlers(inst Inst) error {
	handlers := inst.numHandlers()
	if handlers < 1 {
		return errors.New("expected at least one handler")
	}
	for k := range handlers {
		if pad := inst.successor(k).Pad(); !pad.IsValid() || pad.Op() != OpCatchPad {
			return fmt.Errorf("handler %d is %s, expected a block that starts with a catchpad", k, inst.successor(k).describe())
		}
	}
	return checkFuncletUnwind(inst)
}

// getPadVertex returns the vertex of a pad, or of none, in the nesting.
func (c *bodyChecker) getPadVertex(pad Value) int32 {
	if pad.Inst().IsValid() {
		return pad.Inst().Block().i
	}
	return int32(len(c.body.Blocks))
}

func (c *bodyChecker) findNesting() {
	e, root := &c.exceptions, int32(len(c.body.Blocks))
	e.parents.Starts, e.parents.Edges = flow.Zeroed(e.parents.Starts, int(root)+2), flow.Zeroed(e.parents.Edges, int(root))
	for b := range root {
		e.parents.Starts[b+1], e.parents.Edges[b] = b+1, root
	}
	e.parents.Starts[root+1] = root
	for _, pad := range e.pads {
		if pad.Op() != OpLandingPad {
			e.parents.Edges[c.getPadVertex(pad.Value())] = c.getPadVertex(pad.Operand(0))
		}
	}
	e.children.Reverse(&e.parents)
	e.nesting.Build(&e.children, &e.parents, root)
}

// checkPads checks the edges that lead to pads, after every instruction has passed its own checks.
func (c *bodyChecker) checkPads() error {
	hasNesting := slices.ContainsFunc(c.exceptions.pads, func(pad Inst) bool { return pad.Op() != OpLandingPad })
	if hasNesting {
		c.findNesting()
	}
	for _, pad := range c.exceptions.pads {
		c.block, c.inst = c.getPadVertex(pad.Value()), pad
		if pad.Op() != OpLandingPad && !c.exceptions.nesting.Reaches(c.block) {
			return errors.New("the pad is nested within itself")
		}
		for _, from := range c.predecessors.From(c.block) {
			if err := c.checkEdgeToPad(Block{c.f, from}.Last(), pad); err != nil {
				return fmt.Errorf("the edge from %s %w", Block{c.f, from}.describe(), err)
			}
		}
	}
	if hasNesting {
		if err := c.checkExits(); err != nil {
			return err
		}
		return c.checkRuntimeCalls()
	}
	return nil
}

// checkRuntimeCalls checks that each intrinsic that becomes a call has a funclet bundle if it is in a funclet.
func (c *bodyChecker) checkRuntimeCalls() error {
	personality := c.m.value(c.f.personality).StripPointerCasts().Function()
	if len(c.exceptions.runtimeCalls) == 0 || personality == nil || !spec.HasWord(spec.FuncletPersonalities, personality.name) {
		return nil
	}
	isInFunclet := make([]bool, len(c.body.Blocks))
	var worklist []int32
	for _, pad := range c.exceptions.pads {
		if b := pad.Block().i; isFunclet(pad.Value()) && c.tree.Reaches(b) {
			isInFunclet[b], worklist = true, append(worklist, b)
		}
	}
	for i := 0; i < len(worklist); i++ {
		last := Block{c.f, worklist[i]}.Last()
		if last.Op() == OpCatchRet && !isFunclet(last.Operand(0).Inst().Operand(0).Inst().Operand(0)) {
			continue // the parent of its catchswitch is the function itself
		}
		for _, to := range c.successors.From(worklist[i]) {
			if !isInFunclet[to] && !(Block{c.f, to}).Pad().IsValid() {
				isInFunclet[to], worklist = true, append(worklist, to)
			}
		}
	}
	for _, call := range c.exceptions.runtimeCalls {
		if isInFunclet[call.Block().i] {
			c.block, c.inst = call.Block().i, call
			return fmt.Errorf("a call of %v in a funclet requires a funclet bundle", call.Callee().Global())
		}
	}
	return nil
}

// checkExits checks that all edges that unwind out of a pad have the same destination.
func (c *bodyChecker) checkExits() error {
	e, caller := &c.exceptions, c.getPadVertex(Value{})
	e.exits = flow.Zeroed(e.exits, int(caller))
	for b := range c.f.Blocks() {
		last := b.Last()
		c.block, c.inst = b.i, last
		source, to := last.unwindSource(), caller
		if !source.IsValid() || last.Op() == OpCallBr {
			continue
		}
		stop := caller
		if unwind := last.unwindDestination(); unwind.IsValid() {
			to, stop = unwind.i, e.parents.Edges[unwind.i]
		}
		if last.Op() == OpCatchSwitch {
			if to == caller {
				continue // it may never unwind at all
			}
			source = source.Operand(0).Inst()
		}
		for ; source.IsValid() && source.Block().i != stop; source = source.Operand(0).Inst() {
			exit := &e.exits[source.Block().i]
			if source.Op() == OpCatchSwitch {
				*exit = 1 + cmp.Or(source.unwindDestination(), Block{c.f, caller}).i
			}
			if *exit == 1+to {
				break
			}
			if *exit != 0 {
				return fmt.Errorf("the unwind destination differs from that of another exit from the pad of %s", source.Block().describe())
			}
			*exit = 1 + to
		}
	}
	return nil
}

// unwindDestination returns the block that a terminator unwinds to, or the zero Block.
func (i Inst) unwindDestination() Block {
	if n := i.numSuccessors(); n > 0 && (i.Op() == OpInvoke || i.Op() == OpCleanupRet || i.Flags().Has(HasUnwind)) {
		return i.successor(n - 1)
	}
	return Block{}
}

func (c *bodyChecker) checkEdgeToPad(last, pad Inst) error {
	here := Block{c.f, c.block}
	isUnwind := last.unwindDestination() == here && (last.Op() != OpInvoke || last.successor(0) != here)
	switch {
	case pad.Op() == OpCatchPad:
		if last != pad.Operand(0).Inst() || isUnwind {
			return errors.New("is not a handler edge of the parent catchswitch")
		}
		return nil
	case !isUnwind:
		return errors.New("is a normal edge, expected an unwind edge")
	case pad.Op() == OpLandingPad:
		return nil
	}
	source := last.unwindSource().Value()
	if last.Op() == OpCleanupRet && source == pad.Operand(0) {
		return errors.New("does not exit its cleanuppad")
	}
	if g := last.Callee().Global(); g != nil && g.isIntrinsic() {
		return nil // one that cannot unwind needs no bundle
	}
	switch nesting, from := &c.exceptions.nesting, c.getPadVertex(source); {
	case nesting.Dominates(c.block, from):
		return errors.New("comes from within the pad itself")
	case !nesting.Dominates(c.getPadVertex(pad.Operand(0)), from):
		return errors.New("enters more than one pad")
	}
	return nil
}
