package migrate

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

var debugRecordOpcodes = listOpcodes(module.OpDbgValue, module.OpDbgDeclare, module.OpDbgDeclareValue, module.OpDbgAssign, module.OpDbgLabel)

// debugIntrinsics has the intrinsic that each debug record superseded.
var debugIntrinsics = [...]string{
	module.OpDbgValue: "llvm.dbg.value", module.OpDbgDeclare: "llvm.dbg.declare", module.OpDbgAssign: "llvm.dbg.assign",
	module.OpDbgLabel: "llvm.dbg.label",
}

// The positions of the operands of a debug record.
const (
	valueOperand = iota
	variableOperand
	expressionOperand
	_
	addressOperand
	addressExpressionOperand
)

// debugState is what the conversion of debug information shares.
type debugState struct {
	hasLeadingDerefs   bool               // some expression of the source is from before [spec.TrailingDerefs]
	mayHaveAssignments bool               // the source has a DIAssignID, and the target lacks them
	isObsolete         bool               // the source's debug information is in a format that LLVM itself discards
	lossy              map[store.Ref]bool // expressions that lost operations, and so describe no value any more
	operations         map[uint64]bool    // those that the target allows in an expression
	callees            [len(debugIntrinsics)]*module.Function

	// For the locations that records take from calls.
	locations        map[store.Location]store.Ref
	locationSchema   *debuginfo.Schema
	locationOperands []uint64

	// allocaAssignments has, for each variable of the current function that lives in an alloca, the assignment that says so.
	allocaAssignments map[variableInstance]int
}

// A variableInstance is a variable in one inlined copy of its function.
type variableInstance struct{ variable, inlinedAt store.Ref }

// A debugInst is a debug record or a call of a debug intrinsic.
type debugInst struct {
	op       module.Opcode
	operands [addressExpressionOperand + 1]store.Ref
	location store.Location
}

func (d *debugInst) getOperands() []store.Ref { return d.operands[:spec.Opcodes[d.op].Operands.Min-1] }

func (d *debugInst) getInstance() variableInstance {
	return variableInstance{d.operands[variableOperand], d.location.InlinedAt}
}

func isDebugInst(inst module.Inst) bool {
	return inst.Op().IsDebugRecord() || inst.Callee().Global() != nil && strings.HasPrefix(inst.Callee().Name(), "llvm.dbg.")
}

// The positions of the operands of a DILocation, which are the same in every release.
const (
	lineOperand = iota + 1
	columnOperand
	scopeOperand
	inlinedAtOperand
)

// readDebugRecord reads a record. Its location has no scope if the record has no valid one.
func (c *converter) readDebugRecord(inst module.Inst) debugInst {
	d, table := debugInst{op: inst.Op()}, &c.storage.Metadata
	operands := c.body.Operands(c.getNode(inst))
	if count := len(d.getOperands()); len(operands) == count+1 && operands[count].Tag() == store.Metadata {
		copy(d.operands[:], operands[:count])
		if n := &table.Nodes[operands[count].Index()]; n.Len() > inlinedAtOperand && debuginfo.ByID(n.Schema).Code == debuginfo.CodeLocation {
			d.location = store.Location{
				Line: uint32(table.Operand(n, lineOperand)), Column: uint32(table.Operand(n, columnOperand)),
				Scope: store.Ref(table.Operand(n, scopeOperand)), InlinedAt: store.Ref(table.Operand(n, inlinedAtOperand)),
			}
		}
	}
	return d
}

// readDebugCall is readDebugRecord for a call of the named intrinsic.
func (c *converter) readDebugCall(inst module.Inst, name string) debugInst {
	body := c.body
	d, args := debugInst{op: module.OpDbgValue}, body.Operands(c.getNode(inst))[1:][:inst.NumArgs()]
	if op := slices.Index(debugIntrinsics[:], name); op >= 0 {
		d.op = module.Opcode(op)
	}
	if d.op == module.OpDbgValue && len(args) == 4 && inst.Arg(1).IsZero() { // the offset
		args = []store.Ref{args[0], args[2], args[3]}
	}
	if l := body.Side.Location(inst.Index()); l != nil && len(args) == len(d.getOperands()) && inst.Op() == module.OpCall {
		copy(d.operands[:], args)
		d.location = *l
	}
	return d
}

func (c *converter) convertLocations(side *store.Side) {
	if c.debug.isObsolete {
		side.LocationAt, side.Locations = nil, nil
	}
	hasImplicit := c.has(spec.ImplicitLocations)
	for i := 0; !c.has(spec.SourceAtoms) && i < len(side.Locations); i++ {
		l := &side.Locations[i]
		l.AtomGroup, l.AtomRank, l.Implicit = 0, 0, l.Implicit && hasImplicit
	}
}

// prepareDebugInfo converts the locations of f, and finds the variables that live in an alloca.
func (c *converter) prepareDebugInfo(f *module.Function) {
	if side := c.storage.Body(f).Side; side != nil {
		c.convertLocations(side)
	}
	c.debug.allocaAssignments = nil
	if !c.debug.mayHaveAssignments {
		return
	}
	for i, n := range iterateNodes(c.body) {
		if op := module.Opcode(n.Op); op != module.OpDbgAssign && op != module.OpCall {
			continue
		}
		var d debugInst
		inst := c.getInst(int(i))
		if inst.Op() == module.OpDbgAssign {
			d = c.readDebugRecord(inst)
		} else if plan := c.getIntrinsicPlan(inst.Callee()); plan != nil && plan.name == debugIntrinsics[module.OpDbgAssign] {
			d = c.readDebugCall(inst, plan.name)
		} else {
			continue
		}
		address := c.storage.Value(f, d.operands[addressOperand]).Inst()
		isWhole := c.isEmptyExpression(d.operands[expressionOperand]) && c.isEmptyExpression(d.operands[addressExpressionOperand])
		if _, found := c.debug.allocaAssignments[d.getInstance()]; !found && isWhole && address.IsValid() && address.Op() == module.OpAlloca {
			if c.debug.allocaAssignments == nil {
				c.debug.allocaAssignments = map[variableInstance]int{}
			}
			c.debug.allocaAssignments[d.getInstance()] = inst.Index()
		}
	}
}

func (c *converter) isEmptyExpression(r store.Ref) bool {
	return r.Tag() == store.Metadata && c.storage.Metadata.Nodes[r.Index()].Len() == 1 && !c.debug.lossy[r]
}

func (c *converter) convertDebugRecord(inst module.Inst) {
	if !c.has(spec.Opcodes[inst.Op()].Span) || c.debug.lossy != nil {
		d := c.readDebugRecord(inst)
		c.rewriteDebugInst(inst, &d)
	}
}

func (c *converter) convertDebugCall(inst module.Inst, name string) {
	d := c.readDebugCall(inst, name)
	switch expression := c.storage.Value(c.function, d.operands[expressionOperand]).Metadata(); {
	case expression.Kind() != "DIExpression":
	case name == "llvm.dbg.addr":
		d.operands[expressionOperand] = c.editExpression(expression, appendDeref)
	case d.op == module.OpDbgDeclare && d.operands[valueOperand].Tag() == store.Arg && c.debug.hasLeadingDerefs && c.has(spec.TrailingDerefs):
		d.operands[expressionOperand] = c.editExpression(expression, removeDeref) // it stood for the declaration's own
	}
	c.rewriteDebugInst(inst, &d)
}

// rewriteDebugInst replaces inst with the target's form of d, or removes it.
func (c *converter) rewriteDebugInst(inst module.Inst, d *debugInst) {
	if index, isInAlloca := c.debug.allocaAssignments[d.getInstance()]; isInAlloca && index == inst.Index() {
		d.op, d.operands[valueOperand] = module.OpDbgDeclare, d.operands[addressOperand]
	} else if isInAlloca || d.location.Scope == 0 {
		inst.Detach()
		return
	}
	if d.op == module.OpDbgAssign && !c.has(spec.AssignmentTracking) || d.op == module.OpDbgDeclareValue && !c.has(spec.Opcodes[d.op].Span) {
		d.op = module.OpDbgValue
	}
	if d.op != module.OpDbgLabel {
		c.convertDebugValue(d, valueOperand, expressionOperand)
	}
	if d.op == module.OpDbgAssign {
		c.convertDebugValue(d, addressOperand, addressExpressionOperand)
	}
	if c.has(spec.Opcodes[d.op].Span) {
		c.writeDebugRecord(inst, d)
	} else {
		c.writeDebugCall(inst, d)
	}
}

// convertDebugValue makes the value at an index unavailable if the target cannot compute the variable from it.
func (c *converter) convertDebugValue(d *debugInst, index, expressionIndex int) {
	value := &d.operands[index]
	if value.Tag() == store.Inst && !c.has(spec.Opcodes[module.OpArgList].Span) {
		body := c.body
		if n := &body.Nodes[value.Index()]; module.Opcode(n.Op) == module.OpArgList {
			*value = getEntry(body.Operands(n), 0)
		}
	}
	// In a call, LLVM reads a tuple of only a constant as that constant. A record cannot have one.
	if n := c.storage.Value(c.function, *value).Metadata(); n.Kind() == "" && n.NumOperands() == 1 && !n.Operand(0).Metadata().IsValid() {
		*value = c.storage.Ref(n.Operand(0))
	}
	if *value == 0 || c.debug.lossy[d.operands[expressionIndex]] {
		*value = c.storage.Ref(c.to.Undef(c.getBytePointer(0)))
	}
}

func (c *converter) writeDebugRecord(inst module.Inst, d *debugInst) {
	location := c.debug.locations[d.location]
	if location == 0 {
		if c.debug.locations == nil {
			c.debug.locations, c.debug.locationSchema = map[store.Location]store.Ref{}, debuginfo.ForRelease("DILocation", c.target)
			c.debug.locationOperands = c.debug.locationSchema.DefaultOperands(c.target)
		}
		l, ops, table := &d.location, c.debug.locationOperands, &c.storage.Metadata
		ops[lineOperand], ops[columnOperand], ops[scopeOperand], ops[inlinedAtOperand] = uint64(l.Line), uint64(l.Column), uint64(l.Scope), uint64(l.InlinedAt)
		location = table.Add(table.NewNode(c.debug.locationSchema.ID, ops))
		c.debug.locations[d.location] = location
	}
	body, n := c.body, c.getNode(inst)
	*n = store.Node{Op: uint8(d.op)}
	body.SetOperands(n, append(append(make([]store.Ref, 0, 8), d.getOperands()...), location), len(n.Args))
	inst.SetLocation(module.Location{})
	if body.Side.Attachments(inst.Index()) != nil {
		body.Side.SetAttachments(inst.Index(), nil)
	}
}

func (c *converter) writeDebugCall(inst module.Inst, d *debugInst) {
	name := debugIntrinsics[d.op]
	if c.debug.callees[d.op] == nil && c.getCachedPlan(name).row != nil {
		c.debug.callees[d.op] = c.to.DeclareIntrinsic(name)
	}
	f := c.debug.callees[d.op]
	if f == nil || c.followsFinalCall(inst) {
		inst.Detach()
		return
	}
	refs := append(make([]store.Ref, 0, 8), c.storage.Ref(f.Value()))
	for k, operand := range d.getOperands() {
		if k == 1 && f.NumArgs() > len(d.getOperands()) { // the offset
			refs = append(refs, c.storage.Ref(c.to.Zero(c.to.IntType(64))))
		}
		refs = append(refs, operand)
	}
	body, n := c.body, c.getNode(inst)
	n.Op = uint8(module.OpCall)
	body.SetOperands(n, refs, inlineCallOperands)
	body.SetCall(n, store.CallHeader{Signature: uint32(f.Signature().Index()), NumArgs: uint32(f.NumArgs())})
	body.MakeSide().SetLocation(inst.Index(), d.location)
}

// followsFinalCall reports whether a record lies between a return and a call that must precede it directly. The records
// before it have been removed.
func (c *converter) followsFinalCall(inst module.Inst) bool {
	previous := inst.Prev()
	if previous.IsValid() && previous.Op() == module.OpBitCast {
		previous = previous.Prev()
	}
	if !previous.IsValid() || previous.Op() != module.OpCall {
		return false
	}
	return previous.TailKind() == module.MustTail || previous.Callee().Global() != nil && strings.HasPrefix(previous.Callee().Name(), "llvm.experimental.deoptimize")
}

// convertLocalTuples replaces the function-local tuples of LLVM 3.5 and earlier among the operands of a call.
func (c *converter) convertLocalTuples(inst module.Inst) {
	for k, operand := range inst.Operands() {
		if tuple := operand.Inst(); tuple.IsValid() && tuple.Op() == module.OpLocalTuple {
			if tuple.NumOperands() == 1 && tuple.Operand(0).IsValid() {
				inst.SetOperand(k, tuple.Operand(0))
			} else {
				inst.SetOperand(k, c.to.NewTuple().Value())
			}
		}
	}
}
