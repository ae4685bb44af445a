package module

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file checks the structure of a body.

// A bodyChecker checks one function at a time, reusing its buffers.
type bodyChecker struct {
	*verifier
	operation // the current instruction

	f            *Function
	body         *store.Body
	block        int32  // the current one
	treePosition uint32 // of that block in the dominator tree
	inst         Inst   // the location of the error

	validSignatures [1 << signatureCacheBits]signature
	validCalls      [1 << callCacheBits]uint64 // see checkCallAttributes
	bodyTables

	exceptions exceptionState
	debugState

	found       VerifyErrors // in the current function
	errorBudget int

	// What the current function has, for the rules that need another pass over it.
	allowsPlainCalls                                              bool // see isPlainCall
	isNaked, hasSwiftError, hasLocalEscape, hasConvergenceControl bool
	lastConvergentBlock                                           Block
}

// bodyTables is the memory that a bodyChecker reuses from module to module.
type bodyTables struct {
	controlFlow
	known            [store.NumTags][]knownValue
	edges            []edgeCount // by block
	validAttachments map[attachmentKey]bool
	scratch          []store.Ref
}

// countEntries returns roughly how many entries the tables have capacity for.
func (t *bodyTables) countEntries() int {
	return cap(t.known[store.Inst]) + cap(t.known[store.Arg]) + cap(t.successors.Edges) + cap(t.scratch) + len(t.validAttachments)
}

// reset drops all that c knows about a module.
func (c *bodyChecker) reset() {
	tables, types := c.bodyTables, c.types[:cap(c.types)]
	clear(tables.validAttachments)
	clear(types)
	*c = bodyChecker{}
	c.bodyTables, c.types = tables, types
}

// An edgeCount counts the entries that a phi has for one predecessor.
type edgeCount struct {
	phi, missing int32 // phi is its index plus one
	value        store.Ref
	normalEdge   validity // caches isOnlyEntryEdge for the block's first edge
}

func (c *bodyChecker) checkBody(f *Function) bodyResult {
	c.f, c.body, c.inst, c.found, c.assignments = f, &f.body, Inst{}, nil, nil
	kinds := &c.attributeLists[f.attributes.Index()].kinds
	c.isNaked, c.hasSwiftError = kinds.has(AttrNaked) && c.enforces(spec.NakedArgumentsUnused), kinds.has(AttrSwiftError)
	c.hasLocalEscape, c.hasConvergenceControl = false, false
	c.allowsPlainCalls = !c.m.dialect.PNaCl && !c.checksPNaClRules && (f.body.Side == nil || len(f.body.Side.Bundles) == 0)
	c.exceptions.reset()
	// Each step relies on the earlier ones.
	c.reportCurrent(c.checkLayout())
	if c.found == nil {
		c.checkBlocks()
	}
	if c.found == nil && len(c.exceptions.pads) > 0 {
		c.reportCurrent(c.checkPads())
	}
	if c.found == nil && (c.isNaked || c.hasSwiftError) && c.hasBaseRules {
		c.checkEachInst(c.checkRestrictedUses)
	}
	if c.found == nil && c.hasConvergenceControl && c.enforces(spec.ConvergenceControl) {
		c.checkEachInst(c.checkConvergence)
	}
	if c.found == nil && c.checksBodyDebugInfo {
		c.checkDebugInfo()
	}
	return bodyResult{c.found, c.assignments}
}

// reportCurrent records an error, unless it is nil, at the current block and instruction.
func (c *bodyChecker) reportCurrent(err error) {
	if err != nil {
		c.found = append(c.found, newVerifyError(&c.f.Global, c.f.block(c.block), c.inst, err))
		c.errorBudget--
	}
}

// reportInst records an error in an instruction, and reports whether the check is to continue.
func (c *bodyChecker) reportInst(block, index int32, err error) bool {
	c.block, c.inst = block, Inst{c.f, index}
	c.reportCurrent(err)
	return c.errorBudget > 0
}

func (c *bodyChecker) checkEachInst(check func(Inst) error) {
	for inst := range c.f.Insts() {
		if err := check(inst); err != nil && !c.reportInst(inst.Block().i, inst.i, err) {
			return
		}
	}
}

// checkLayout checks that each block ends in a terminator that leads to blocks, and finds the dominators.
func (c *bodyChecker) checkLayout() error {
	body := c.body
	c.edges = flow.Zeroed(c.edges, len(body.Blocks))
	for b := body.First; b != store.End; b = body.Blocks[b].Next {
		c.block = b
		last := body.Blocks[c.block].Last
		if last == store.End || !Opcode(body.Nodes[last].Op).IsTerminator() {
			return errors.New("expected a terminator at the end of the block")
		}
		if n := &body.Nodes[last]; Opcode(n.Op) == OpBr && (n.Count == 1 && c.isSuccessor(n.Args[0]) ||
			n.Count == 3 && n.Args[0].Tag() != store.Block && c.isSuccessor(n.Args[1]) && c.isSuccessor(n.Args[2])) {
			continue
		}
		if err := c.checkDestinations(Inst{c.f, last}); err != nil {
			c.inst = Inst{c.f, last}
			return err
		}
	}
	c.findEdges(body)
	c.findDominators(body)
	return nil
}

func (c *bodyChecker) checkDestinations(last Inst) error {
	refs, op := last.refs(), last.Op()
	first, stride := last.successorOperands()
	switch n := len(refs); {
	case !op.acceptsOperandCount(n), op == OpBr && n == 2, op == OpSwitch && n%2 != 0,
		op == OpInvoke && n != first+2, op == OpCallBr && n <= first:
		return newOperandCountError(op, n)
	}
	for k, r := range refs {
		switch isDestination := k >= first && (k-first)&(stride-1) == 0; {
		case isDestination != (r.Tag() == store.Block):
			return fmt.Errorf("operand %d is %s, expected a block in exactly the successor operands", k, last.Operand(k).summarize())
		case !isDestination:
		case !c.isBlock(r):
			return fmt.Errorf("operand %d is a removed block, expected a block of the function", k)
		case int32(r.Index()) == c.body.First:
			return fmt.Errorf("operand %d is the entry block, which cannot have predecessors", k)
		}
	}
	return nil
}

func (c *bodyChecker) isSuccessor(r store.Ref) bool {
	return c.isBlock(r) && int32(r.Index()) != c.body.First
}

func (c *bodyChecker) isBlock(r store.Ref) bool {
	return r.Tag() == store.Block && r.Index() < len(c.body.Blocks) && c.body.Blocks[r.Index()].Prev != store.Removed
}

func (c *bodyChecker) checkBlocks() {
	body, links := c.body, c.body.Links()
	c.resetLocals()
	defined := c.known[store.Inst]
	hasRule := func(a store.Attachment) bool { return c.attachmentRules[a.Kind] != nil }
	hasAttachments := body.Side != nil && (c.checksPNaClRules || slices.ContainsFunc(body.Side.Attached, hasRule))
	for b := body.First; b != store.End; b = body.Blocks[b].Next {
		c.block = b
		block, span, onlyPhis := body.Blocks[c.block], c.tree.Span(c.block), true
		c.treePosition = c.getTreePosition(c.block)
		for i := block.First; ; {
			n := &body.Nodes[i]
			op := Opcode(n.Op)
			var err error
			switch form := signatureForms[op]; {
			case i != block.Last && op.IsTerminator():
				err = errors.New("a terminator must be the last instruction of its block")
			case form == operandSignature && n.Count != store.Pooled:
				err = c.checkByOperandTypes(i, n)
			case form == callSignature && c.isPlainCall(n):
			case op == OpGetElementPtr && n.Args[1] == 3 && n.Flags <= 0xFF:
				err = c.checkFieldAddress(i, n)
			case op == OpPhi && !onlyPhis:
				err = errors.New("a phi must come before all other instructions of its block")
			case op.IsPad() && !onlyPhis:
				err = errors.New("a pad must be the first instruction of its block after the phis")
			default:
				err = c.checkInst(i, n)
			}
			if hasAttachments && err == nil && (c.checksPNaClRules || slices.ContainsFunc(body.Side.Attachments(int(i)), hasRule)) {
				err = c.checkAttachments(Inst{c.f, i})
			}
			if err != nil && !c.reportInst(b, i, err) {
				return
			}
			if op != OpInvoke && op != OpCallBr {
				defined[i] = knownValue{n.Type, span}
			}
			onlyPhis = onlyPhis && op == OpPhi
			if i == block.Last {
				break
			}
			i++
			if links != nil {
				i = links[i-1].Next
			}
		}
	}
}

func (c *bodyChecker) checkPhi(index int32) error {
	refs, predecessors := c.refs, c.predecessors.From(c.block)
	if len(refs) != 2*len(predecessors) {
		return fmt.Errorf("the phi has %d entries, expected %d, one for each incoming edge", len(refs)/2, len(predecessors))
	}
	if !isStorable(c.result) {
		return newTypeError("the phi", c.result, storableTypes)
	}
	for _, p := range predecessors {
		edge := &c.edges[p]
		if edge.phi != index+1 {
			edge.phi, edge.missing, edge.value = index+1, 0, 0
		}
		edge.missing++
	}
	for k := 0; k < len(refs); k += 2 {
		value, from := refs[k], refs[k+1]
		if !c.isBlock(from) {
			return fmt.Errorf("entry %d is for %s, expected a block of the function", k/2, c.f.value(from).summarize())
		}
		switch edge := &c.edges[from.Index()]; {
		case edge.phi != index+1:
			return fmt.Errorf("entry %d is for %s, expected a predecessor", k/2, c.f.value(from).Block().describe())
		case edge.missing == 0:
			return fmt.Errorf("entry %d exceeds the number of edges from %s", k/2, c.f.value(from).Block().describe())
		case edge.value != 0 && edge.value != value:
			return fmt.Errorf("entry %d has the value %s, expected %s as in an earlier entry for %s",
				k/2, c.f.value(value).summarize(), c.f.value(edge.value).summarize(), c.f.value(from).Block().describe())
		default:
			edge.missing, edge.value = edge.missing-1, value
		}
		t, err := c.checkIncoming(value, int32(from.Index()))
		if err != nil {
			return fmt.Errorf("entry %d: %w", k/2, err)
		}
		if t != c.result {
			return checkTypeEquals(fmt.Sprint("entry ", k/2), t, c.result)
		}
	}
	return nil
}
