package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file checks how globals and instructions refer to debug information.

// hasDebugInfoVersion reports whether the module has the flag without which LLVM discards its debug information unchecked.
func (m *Module) hasDebugInfoVersion() bool {
	const currentVersion = 3
	version, _ := m.ModuleFlag("Debug Info Version").Uint64()
	return version == currentVersion
}

// checkGlobalDebugInfo checks the !dbg attachments of g.
func (v *verifier) checkGlobalDebugInfo(g *Global) error {
	count := 0
	for kind, node := range g.Attachments() {
		if kind != "dbg" {
			continue
		}
		count++
		var err error
		switch class := v.debug.getClass(node.ref); {
		case g.owner.kind() != FunctionValue:
			isOldForm := node.Kind() == "DIGlobalVariable" && node.NumOperands() > 0 && node.Number(0)>>1 == 0 // the reader wraps it
			err = newShapeError(class == v.debug.gve || isOldForm, "a DIGlobalVariableExpression")
		case g.IsDeclaration():
			err = newShapeError(!v.debug.isDistinct(node), "a node that is not distinct on a declaration")
		case count > 1:
			err = errors.New("a function can have only one")
		case class != v.debug.subprogram:
			err = errors.New("expected a DISubprogram")
		case !v.debug.isDistinct(node) && v.enforces(debuginfo.DistinctAttachment):
			err = errors.New("expected a distinct DISubprogram on a definition")
		default:
			if owner := v.subprogramOwners[node.ref]; owner != nil {
				err = fmt.Errorf("%v has the same DISubprogram", owner)
			}
			v.subprogramOwners[node.ref] = g
		}
		if err != nil {
			return &nodeError{node, fmt.Errorf("invalid !dbg: %w", err)}
		}
	}
	return nil
}

// isDistinct reports whether a node is distinct once LLVM has read it.
func (g *debugGraph) isDistinct(node Metadata) bool {
	return node.IsDistinct() || g.getClass(node.ref) == g.subprogram && g.getNode(node.ref).isDefinition()
}

// debugState is the verifier's state for the debug information of one function.
type debugState struct {
	subprogram store.Ref
	// The scope and inlinedAt of the last location that was valid.
	validScope, validInlinedAt store.Ref
	parameters                 map[uint32]store.Ref // the variables, by their field arg
	assignments                []assignment
	operandBuffer              []uint64
}

// An assignment is a use of a DIAssignID.
type assignment struct {
	id       store.Ref
	inst     Inst
	isRecord bool // rather than an attachment
}

// checkDebugInfo checks the locations, debug records and debug intrinsics of a body whose instructions are valid.
func (c *bodyChecker) checkDebugInfo() {
	body, side := c.body, c.body.Side
	c.subprogram, c.validScope = c.f.Attachment("dbg").ref, 0
	if c.parameters == nil {
		c.parameters = map[uint32]store.Ref{}
	}
	clear(c.parameters)
	for b := body.First; b != store.End; b = body.Blocks[b].Next {
		for i, block := body.Blocks[b].First, &body.Blocks[b]; i != store.End; i = body.NextNode(block, i) {
			var err error
			location := side.Location(int(i))
			if location != nil && (location.Scope != c.validScope || location.InlinedAt != c.validInlinedAt || location.AtomGroup != 0 || location.Scope == 0) {
				err = c.checkLocation(location)
			}
			switch op := Opcode(body.Nodes[i].Op); {
			case err != nil:
			case op.IsDebugRecord():
				err = c.checkDebugRecordContents(Inst{c.f, i})
			case op.IsCall():
				err = c.checkCallDebugInfo(Inst{c.f, i}, location)
			}
			if err == nil && side != nil && len(side.Attached) > 0 {
				err = c.checkDebugAttachments(Inst{c.f, i})
			}
			if err != nil && !c.reportInst(b, i, err) {
				return
			}
		}
	}
}

func (c *bodyChecker) checkLocation(location *store.Location) error {
	g := c.debug
	switch {
	case location.Scope == 0:
		return nil // the reader drops it
	case !g.localScopes.Has(g.getClass(location.Scope)):
		return fmt.Errorf("the scope of the location is %s, expected a subprogram or a lexical block", g.describe(location.Scope))
	case location.InlinedAt != 0 && g.getClass(location.InlinedAt) != g.location:
		return fmt.Errorf("inlinedAt of the location is %s, expected a DILocation", g.describe(location.InlinedAt))
	case location.AtomGroup != 0 && g.getNode(g.findSubprogram(location.Scope)).getNumber(fieldKeyInstructions) == 0:
		return errors.New("the location has an atomGroup, but its subprogram does not have keyInstructions")
	}
	err := cmp.Or(c.checkLocalScope(location.Scope), c.checkInSubprogram(cmp.Or(location.InlinedAt, location.Scope)))
	if err == nil {
		c.validScope, c.validInlinedAt = location.Scope, location.InlinedAt
	}
	return err
}

// checkInSubprogram checks that a location or a scope belongs to the subprogram of the function, if that has one.
func (c *bodyChecker) checkInSubprogram(r store.Ref) error {
	if found := c.debug.findSubprogram(r); c.subprogram != 0 && found != c.subprogram {
		return &nodeError{Metadata{c.m, cmp.Or(found, r)}, errors.New("the location is not in the subprogram of the function")}
	}
	return nil
}

func (c *bodyChecker) checkDebugAttachments(inst Inst) error {
	for _, a := range inst.attachmentList() {
		switch c.m.store.AttachmentKinds[a.Kind] {
		case "llvm.loop":
			for _, element := range c.debug.getElements(a.Node) {
				if r := store.Ref(element); c.debug.getClass(r) == c.debug.location && c.checkInSubprogram(r) != nil {
					return fmt.Errorf("in !llvm.loop: %w", c.checkInSubprogram(r))
				}
			}
		case "DIAssignID":
			if !c.enforces(spec.AssignmentTracking) {
				continue
			}
			if c.debug.getClass(a.Node) != c.debug.assignID || !c.isAssignment(inst) {
				return errors.New("!DIAssignID must be a DIAssignID on an alloca, a store or an intrinsic that writes to memory")
			}
			c.assignments = append(c.assignments, assignment{a.Node, inst, false})
		case "tbaa", "dbg":
		default:
			if key := (attachmentKey{Attachment: a}); c.attachmentRules[a.Kind] == nil && !c.validAttachments[key] && c.enforces(debuginfo.LocationPositionRule) {
				if slices.ContainsFunc(c.debug.getElements(a.Node), func(r uint32) bool { return c.debug.getClass(store.Ref(r)) == c.debug.location }) {
					return fmt.Errorf("!%.100s has a DILocation as an operand, which only !llvm.loop can have", c.m.store.AttachmentKinds[a.Kind])
				}
				c.markAttachmentValid(key)
			}
		}
	}
	return nil
}

func (c *bodyChecker) isAssignment(inst Inst) bool {
	if op := inst.Op(); op != OpCall || !c.isIntrinsic(inst.refs()[0]) {
		return op == OpAlloca || op == OpStore
	}
	name := inst.Callee().Function().IntrinsicName()
	return strings.HasPrefix(name, "llvm.mem") || strings.HasSuffix(name, "store") || strings.HasSuffix(name, "scatter")
}

// checkAssignments checks that the instructions and the records that share a DIAssignID are in one function.
func (v *verifier) checkAssignments(assignments []assignment) {
	if len(assignments) == 0 {
		return
	}
	// By the index of the ID: the function of its instructions, or nil if there are several.
	owners, isAttached := make([]*Function, len(v.debug.classes)), make([]bool, len(v.debug.classes))
	for _, a := range assignments {
		if k := a.id.Index(); !a.isRecord && !isAttached[k] {
			owners[k], isAttached[k] = a.inst.f, true
		} else if !a.isRecord && owners[k] != a.inst.f {
			owners[k] = nil
		}
	}
	for _, a := range assignments {
		if k := a.id.Index(); a.isRecord && isAttached[k] && owners[k] != a.inst.f && !v.isFull() {
			err := errors.New("an instruction of another function has the same DIAssignID")
			v.errors = append(v.errors, newVerifyError(&a.inst.f.Global, a.inst.Block(), a.inst, err))
		}
	}
}

// A debugUse is the operands of a debug record, or of a call of the intrinsic that corresponds to it.
type debugUse struct {
	op               Opcode
	operands         []store.Ref // without the location
	scope, inlinedAt store.Ref   // of the location
}

func (c *bodyChecker) checkDebugRecordContents(record Inst) error {
	refs := record.refs()
	location := refs[len(refs)-1]
	if c.debug.getClass(location) != c.debug.location {
		return fmt.Errorf("the location is %s, expected a DILocation", c.debug.describe(location))
	}
	n := c.debug.getNode(location)
	return cmp.Or(c.checkInSubprogram(location),
		c.checkDebugUse(record, debugUse{record.Op(), refs[:len(refs)-1], n.getRef(fieldScope), n.getRef(fieldInlinedAt)}))
}

func (c *bodyChecker) checkCallDebugInfo(call Inst, location *store.Location) error {
	refs := call.refs()
	hasLocation := location != nil && location.Scope != 0
	if !c.isIntrinsic(refs[0]) {
		if hasLocation || c.subprogram == 0 {
			return nil
		}
		if callee := call.Callee().Function(); callee != nil && callee.valueType == call.Signature() && !callee.IsDeclaration() &&
			!callee.Linkage.isInterposable() && callee.Attachment("dbg").IsValid() {
			return fmt.Errorf("the call requires a location, since both the caller and %v have a DISubprogram", callee)
		}
		return nil
	}
	use := debugUse{operands: refs[1 : 1+call.NumArgs()]}
	switch c.getIntrinsic(call.Callee().Function()).name {
	case "dbg.value":
		use.op = OpDbgValue
		if len(use.operands) == 4 { // before LLVM 6 the second was an offset
			use.operands = []store.Ref{refs[1], refs[3], refs[4]}
		}
	case "dbg.declare", "dbg.addr":
		use.op = OpDbgDeclare
	case "dbg.assign":
		use.op = OpDbgAssign
	case "dbg.label":
		use.op = OpDbgLabel
	default:
		return nil
	}
	if !hasLocation {
		return fmt.Errorf("a call of %v requires a location", call.Callee().Global())
	}
	use.scope, use.inlinedAt = location.Scope, location.InlinedAt
	return c.checkDebugUse(call, use)
}

// isValueTuple reports whether a tuple can replace the value operand of inst. In the arguments of a call, LLVM converts
// a tuple with only null to the empty tuple, and one with only a constant to that constant.
func (c *bodyChecker) isValueTuple(inst Inst, elements []uint32) bool {
	if len(elements) != 1 || inst.Op().IsDebugRecord() {
		return len(elements) == 0
	}
	class := c.debug.getClass(store.Ref(elements[0]))
	return class == debuginfo.NullClass || class == debuginfo.ConstantClass
}

func (c *bodyChecker) checkDebugUse(inst Inst, use debugUse) error {
	g := c.debug
	// The null class stands for a value, or an empty tuple if there is none.
	classes := [...]debuginfo.Class{debuginfo.NullClass, g.localVariable, g.expression, g.assignID, debuginfo.NullClass, g.expression}
	subject := 1
	if use.op == OpDbgLabel {
		classes[0], subject = g.label, 0
	}
	for k, r := range use.operands {
		class := g.getClass(r)
		if classes[k] == debuginfo.NullClass && (class == debuginfo.ConstantClass || class == debuginfo.TupleClass && c.isValueTuple(inst, g.getElements(r))) {
			continue
		}
		if class != classes[k] || class == debuginfo.NullClass {
			expected := [...]string{"a value", "a DILocalVariable", "a DIExpression", "a DIAssignID", "a value", "a DIExpression", "a DILabel"}[k+6*(1-subject)]
			return fmt.Errorf("metadata operand %d is %s, expected %s", k, g.describe(r), expected)
		}
	}
	described := use.operands[subject]
	variable := g.getNode(described)
	if own, located := g.findSubprogram(variable.getRef(fieldScope)), g.findSubprogram(use.scope); own != located && own != 0 && located != 0 {
		return &nodeError{Metadata{c.m, described}, fmt.Errorf("the %s and the location are in different subprograms", variable.schema.Name)}
	}
	if use.op == OpDbgLabel {
		return nil
	}
	if use.op == OpDbgAssign {
		c.assignments = append(c.assignments, assignment{use.operands[3], inst, true})
	}
	if err := cmp.Or(c.checkDescribedValue(use, variable), c.checkParameter(use, variable)); err != nil {
		return &nodeError{Metadata{c.m, described}, err}
	}
	return nil
}

func (c *bodyChecker) checkDescribedValue(use debugUse, variable debugNode) error {
	value, facts := c.f.value(use.operands[0]), c.debug.analyzeExpression(use.operands[2], &c.operandBuffer)
	if use.op == OpDbgDeclare && c.enforces(debuginfo.DeclareAddressRule) {
		if t := value.Type(); t.kind != MetadataKind && !t.IsPointer() && !t.IsInt() {
			return newTypeError("the declared address", t, "a pointer or an integer")
		}
	}
	if err := c.checkRestriction(restrictIf(facts.IsEntryValue, debuginfo.EntryValueRule, "DW_OP_LLVM_entry_value in the IR")); err != nil {
		return err
	}
	if facts.IsEntryValue && facts.Error == "" && c.enforces(debuginfo.EntryValueRule) && !value.hasKind(ConstUndef) && !value.hasKind(ConstPoison) &&
		value.Kind() != MetadataList && (value.Kind() != ArgValue || !c.f.attributes.Has(ParamSlot(value.Index()), AttrSwiftAsync)) {
		return errors.New("DW_OP_LLVM_entry_value can only describe a swiftasync parameter")
	}
	if variable.getNumber(fieldFlags)&flagArtificial != 0 {
		return nil // the members of an anonymous union share storage
	}
	return c.debug.checkFragment(use.operands[1], facts)
}

// checkParameter checks that only one variable describes each parameter of the function.
func (c *bodyChecker) checkParameter(use debugUse, variable debugNode) error {
	number := variable.getNumber(fieldArg)
	if number == 0 || use.inlinedAt != 0 || c.subprogram == 0 {
		return nil
	}
	if previous := c.parameters[number]; previous == 0 {
		c.parameters[number] = use.operands[1]
	} else if previous != use.operands[1] && !isSameMetadata(c.m.value(previous), c.m.value(use.operands[1])) {
		return fmt.Errorf("another variable also has arg: %d", number)
	}
	return nil
}
