package module

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file checks that each operand is defined and dominates its use. It is the verifier's inner loop, where a branch on the kind
// of an operand or an instruction would be mispredicted often, so the common cases are looked up in tables.

// A knownValue is a value that has been checked, and where in the dominator tree it may be used. That of any other
// value is zero.
type knownValue struct {
	typ uint32
	flow.Span
}

// everywhere is the span of the values that are not instructions. Unreachable blocks have its last position.
var everywhere = flow.Span{Size: math.MaxUint32}

func (c *bodyChecker) getTreePosition(block int32) uint32 {
	if !c.tree.Reaches(block) {
		return everywhere.Size - 1
	}
	return c.tree.Span(block).Start
}

func (c *bodyChecker) resetLocals() {
	known := &c.known
	known[store.Global], known[store.Constant] = c.knownGlobals, c.knownConstants
	known[store.Inst], known[store.Arg] = flow.Zeroed(known[store.Inst], len(c.body.Nodes)), known[store.Arg][:0]
	for _, param := range c.f.valueType.members {
		known[store.Arg] = append(known[store.Arg], knownValue{param.index, everywhere})
	}
	for len(known[store.Block]) < len(c.body.Blocks) {
		known[store.Block] = append(known[store.Block], knownValue{labelIndex, everywhere})
	}
}

// knownType returns the type of a value that is known to be usable at a position in the dominator tree, and void for any other.
func (c *bodyChecker) knownType(r store.Ref, position uint32) uint32 {
	if row := c.known[r.Tag()]; r.Index() < len(row) && row[r.Index()].Contains(position) {
		return row[r.Index()].typ
	}
	return voidIndex
}

// loadOperands checks that some operands of the current instruction may be used there, and sets their types.
func (c *bodyChecker) loadOperands(first, end int) (err error) {
	for k := first; k < end; k++ {
		if t := c.knownType(c.refs[k], c.treePosition); t != voidIndex {
			c.types[k] = c.m.types[t]
			continue
		}
		c.types[k], err = c.checkOperand(c.refs[k], c.block, false)
		if err != nil {
			return fmt.Errorf("operand %d: %w", k, err)
		}
	}
	return nil
}

// checkIncoming checks a value that a phi takes from a block, and returns its type.
func (c *bodyChecker) checkIncoming(r store.Ref, from int32) (*Type, error) {
	if t := c.knownType(r, c.getTreePosition(from)); t != voidIndex {
		return c.m.types[t], nil
	}
	return c.checkOperand(r, from, true)
}

// checkOperand checks a value that is not known to be usable in a block, at the current instruction or at its end.
func (c *bodyChecker) checkOperand(r store.Ref, block int32, atEnd bool) (*Type, error) {
	switch def := (Inst{c.f, int32(r.Index())}); {
	case r.Tag() == store.Global || r.Tag() == store.Constant:
		return c.m.value(r).Type(), c.checkConstantUse(r)
	case r.Tag() == store.Metadata || c.isList(r):
		return nil, errors.New("the value has type metadata, which is only valid for intrinsics and debug records")
	case r.Tag() != store.Inst || r.Index() >= len(c.body.Nodes):
		return nil, errors.New("the value is missing")

	case def.IsRemoved():
		return nil, fmt.Errorf("the definition (%s) is in no block", def.Value().summarize())
	case def.Type().IsVoid():
		return nil, fmt.Errorf("the definition (%v) has no result", def.Op())
	case !c.isAvailable(def, block, atEnd):
		return nil, fmt.Errorf("the definition, %s of %s, does not dominate this use", def.describe(), def.Block().describe())
	default:
		return def.Type(), nil
	}
}

// checkConstantUse checks that instructions may use a global or a constant, and caches a positive result.
func (v *verifier) checkConstantUse(r store.Ref) error {
	if err := v.checkConstant(r); err != nil {
		return err
	}
	c := v.m.value(r)
	if !v.isAllowedOperand(c) {
		return newPNaClError("a constant operand of this kind and type %v", c.Type())
	}
	v.markKnown(c)
	return nil
}

// isAllowedOperand reports whether the dialect allows a valid global or constant as an operand.
func (v *verifier) isAllowedOperand(c Value) bool {
	return !v.checksPNaClRules || c.Global() != nil ||
		v.getTypeTraits(c.Type())&usable != 0 && (c.hasKind(ConstInt) || c.hasKind(ConstFloat) || c.hasKind(ConstUndef))
}

func (v *verifier) markKnown(c Value) {
	row := v.knownConstants
	if c.Global() != nil {
		row = v.knownGlobals
	}
	row[c.Index()] = knownValue{c.Type().index, everywhere}
}

// isAvailable reports whether def dominates a use in block. Unless atEnd is set, the caller has established that def
// does not precede the use in that block.
func (c *bodyChecker) isAvailable(def Inst, block int32, atEnd bool) bool {
	if !c.tree.Reaches(block) {
		return true
	}
	definingBlock := def.Block().i
	if !def.isDefinedOnNormalEdge() {
		return c.tree.Dominates(definingBlock, block) && (atEnd || definingBlock != block)
	}
	if def != def.Block().Last() {
		return false
	}
	// The result exists only on the normal edge.
	normal, edge := c.successors.From(definingBlock)[0], &c.edges[definingBlock]
	if edge.normalEdge == unchecked {
		edge.normalEdge = invalid
		if c.isOnlyEntryEdge(definingBlock, normal) {
			edge.normalEdge = valid
		}
	}
	return atEnd && block == definingBlock && normal == c.block || edge.normalEdge == valid && c.tree.Dominates(normal, block)
}

// checkMetadataOperand checks an operand that is used as metadata, and so need not dominate the use.
func (c *bodyChecker) checkMetadataOperand(r store.Ref) error {
	if (r.Tag() == store.Global || r.Tag() == store.Constant) && !c.m.hasFeature(spec.UntypedMetadata) {
		return errors.New("before LLVM 3.6 a value is metadata only within a tuple")
	}
	nodes, members := c.body.Nodes, []store.Ref{r}
	if i := r.Index(); c.isList(r) {
		members = c.body.Operands(&nodes[i])
		if Opcode(nodes[i].Op) == OpArgList && slices.ContainsFunc(members, c.isNoValue) {
			return errors.New("an operand of !DIArgList is null, metadata or a block, expected a value")
		}
	}
	for _, r := range members {
		switch i := r.Index(); {
		case r.Tag() != store.Inst:
		case i >= len(nodes) || c.f.inst(int32(i)).IsRemoved():
			return errors.New("a metadata operand refers to an instruction that is in no block")
		case nodes[i].Type == voidIndex:
			return errors.New("a metadata operand refers to an instruction that has no result")
		}
	}
	return nil
}

func (c *bodyChecker) isNoValue(r store.Ref) bool {
	return r == 0 || r.Tag() == store.Metadata || r.Tag() == store.Block || c.isList(r)
}

func (c *bodyChecker) isList(r store.Ref) bool {
	return r.Tag() == store.Inst && r.Index() < len(c.body.Nodes) && Opcode(c.body.Nodes[r.Index()].Op).isMetadataList()
}
