package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// checkInst checks one instruction, whose position in its block is valid.
func (c *bodyChecker) checkInst(index int32, n *store.Node) error {
	op, refs, inst := Opcode(n.Op), c.body.Operands(n), Inst{c.f, index}
	c.op, c.refs, c.result = op, refs, c.m.types[n.Type]
	if !op.acceptsOperandCount(len(refs)) {
		return newOperandCountError(op, len(refs))
	}
	if c.getTypeTraits(c.result)&usable == 0 {
		return c.checkUsable(c.result)
	}
	if len(refs) > cap(c.types) {
		c.types = make([]*Type, 2*len(refs))
	}
	c.types = c.types[:len(refs)]

	var err error
	switch {
	case op == OpPhi:
		err = c.checkPhi(index)
	case op.IsCall():
		err = c.checkCall(inst, n)
	case op.IsDebugRecord():
		err = c.checkDebugRecord()
	default:
		err = c.loadOperands(0, len(refs))
		if err == nil {
			err = c.checkTypes(inst, n)
		}
	}
	if err != nil {
		return err
	}
	if c.checksPNaClRules {
		return c.checkPNaClInst(inst, n)
	}
	if err := c.checkRestriction(inst.findRestriction()); err != nil {
		return err
	}
	return c.release.CheckInst(inst, n)
}

func (c *bodyChecker) checkTypes(inst Inst, n *store.Node) error {
	switch types := c.types; c.op {
	case OpRet:
		if len(types) == 0 {
			return checkTypeEquals("the return value", c.m.VoidType(), c.f.valueType.elem)
		}
		return checkTypeEquals("the return value", types[0], c.f.valueType.elem)
	case OpBr:
		if len(types) > 1 {
			return checkTypeEquals("the condition", types[0], c.m.types[boolIndex])
		}
	case OpSwitch:
		return c.checkSwitch()
	case OpIndirectBr:
		return checkTypeClass(types[0].IsPointer(), "the address", types[0], "a pointer")
	case OpUnreachable, OpVAArg:
	case OpFreeze:
		return cmp.Or(checkTypeClass(isStorable(types[0]), "operand 0", types[0], storableTypes),
			checkTypeEquals("the result", c.result, types[0]))
	case OpExtractValue, OpInsertValue:
		return c.checkAggregateAccess(n)
	case OpAlloca:
		t := c.m.types[n.Aux()]
		c.hasSwiftError = c.hasSwiftError || inst.Flags().Has(SwiftError)
		return cmp.Or(c.checkStackType(t), checkTypeClass(types[0].IsInt(), "the element count", types[0], "an integer"),
			checkTypeClass(!inst.Flags().Has(SwiftError) || t.IsPointer(), "the element of a swifterror alloca", t, "a pointer"),
			c.checkSized(t), c.checkAddress("the result", c.result, t), checkAlign(n))
	case OpLoad:
		return c.checkAccess(n, types[0], c.result)
	case OpStore:
		return c.checkAccess(n, types[1], types[0])
	case OpCmpXchg:
		return cmp.Or(checkTypeEquals("the new value", types[2], types[1]), c.checkAccess(n, types[0], types[1]))
	case OpAtomicRMW:
		return cmp.Or(checkTypeEquals("the result", c.result, types[1]), c.checkAccess(n, types[0], types[1]))
	case OpFence:
		if o := Ordering(n.Ordering()); o < Acquire || o > SequentiallyConsistent {
			return newOrderingError(OpFence, o)
		}
	case OpLandingPad, OpResume, OpCatchSwitch, OpCatchPad, OpCleanupPad, OpCatchRet, OpCleanupRet:
		return c.checkExceptionInst(inst)
	case OpGetElementPtr:
		c.elem = c.m.types[n.Aux()]
		if c.getTypeTraits(c.elem)&(wellFormed|sized) != wellFormed|sized {
			return c.checkSized(c.elem)
		}
		return c.checkGetElementPtr(&c.operation)
	default:
		c.predicate = Predicate(n.Sub)
		return c.checkOperation(&c.operation)
	}
	return nil
}

// checkStackType checks what the target allows an alloca of type t.
func (c *bodyChecker) checkStackType(t *Type) error {
	const amdgpuStack = 5
	if c.result.AddrSpace() != amdgpuStack && strings.HasPrefix(c.m.Triple, "amdgcn") && c.enforces(spec.AMDGPUAllocaRule) {
		return newTypeError("the result", c.result, "a pointer in address space 5, which is the stack of AMDGPU")
	}
	return checkTypeClass(c.getTypeTraits(t)&notLocal == 0, "the element", t, "no target extension type that cannot be on the stack")
}

func (c *bodyChecker) checkSwitch() error {
	t := c.types[0]
	if !t.IsInt() {
		return newTypeError("the condition", t, "an integer")
	}
	cases := c.scratch[:0]
	for k := 2; k < len(c.refs); k += 2 {
		if !c.f.value(c.refs[k]).hasKind(ConstInt) || c.types[k] != t {
			return fmt.Errorf("case %d is %s, expected a constant %v", k/2-1, c.f.value(c.refs[k]).summarize(), t)
		}
		cases = append(cases, c.refs[k])
	}
	c.scratch = cases
	slices.Sort(cases)
	for k := 1; k < len(cases); k++ {
		if cases[k] == cases[k-1] {
			return fmt.Errorf("duplicate case value %.40s", c.m.value(cases[k]).BigInt().String())
		}
	}
	return nil
}

func (c *bodyChecker) checkAggregateAccess(n *store.Node) error {
	t, indices := c.types[0], c.body.Indices(n)
	if len(indices) == 0 {
		return errors.New("expected at least one index")
	}
	for _, index := range indices {
		if !t.IsAggregate() || uint64(index) >= t.Len() {
			return fmt.Errorf("index %d is out of range for type %v", index, t)
		}
		t = t.Member(uint64(index))
	}
	if c.op == OpExtractValue {
		return checkTypeEquals("the result", c.result, t)
	}
	return cmp.Or(checkTypeEquals("the element", c.types[1], t), checkTypeEquals("the result", c.result, c.types[0]))
}

func checkAlign(n *store.Node) error {
	if n.Align() > 33 {
		return fmt.Errorf("alignment 2^%d exceeds the maximum %d", n.Align()-1, uint64(maxAlign))
	}
	return nil
}

func newOrderingError(op Opcode, o Ordering) error {
	if o == NotAtomic {
		return fmt.Errorf("%v requires an atomic ordering", op)
	}
	return fmt.Errorf("%v cannot have the ordering %v", op, o)
}

// checkAccess checks a read or a write of a value of type t.
func (c *bodyChecker) checkAccess(n *store.Node, address, t *Type) error {
	if err := c.checkAddress("the address", address, t); err != nil {
		return err
	}
	if c.getTypeTraits(t)&sized == 0 {
		return c.checkSized(t)
	}
	if n.Ordering() == 0 && (c.op == OpLoad || c.op == OpStore) {
		return checkAlign(n)
	}
	return cmp.Or(checkAlign(n), c.checkOrdering(n), c.checkAtomicType(n, t))
}

func (c *bodyChecker) checkOrdering(n *store.Node) error {
	o, failure := Ordering(n.Ordering()), Ordering(n.FailureOrdering())
	switch {
	case o > SequentiallyConsistent,
		c.op == OpLoad && (o == Release || o == AcquireRelease),
		c.op == OpStore && (o == Acquire || o == AcquireRelease),
		(c.op == OpCmpXchg || c.op == OpAtomicRMW) && o < Monotonic:
		return newOrderingError(c.op, o)
	case c.op != OpCmpXchg, failure == Monotonic, failure == Acquire, failure == SequentiallyConsistent,
		failure == NotAtomic && !c.m.hasFeature(spec.StrictInstructions):
		return nil
	}
	return fmt.Errorf("on failure, %w", newOrderingError(c.op, failure))
}

func (c *bodyChecker) checkAtomicType(n *store.Node, t *Type) error {
	scalar, allowed, expected := t.Scalar(), t.IsInt(), "an integer"
	switch rmw := RMWOp(n.Sub); {
	case c.op == OpCmpXchg:
		allowed, expected = allowed || t.IsPointer(), "an integer or a pointer"
		if r := c.result; r != t && (r.kind != StructKind || !slices.Equal(r.members, []*Type{t, c.m.types[boolIndex]})) {
			return newTypeError("the result", r, "the old value and an i1")
		}
	case c.op != OpAtomicRMW:
		allowed, expected = scalar.IsIntOrByte() || scalar.IsFloat() || scalar.IsPointer(), "an integer, floating-point or pointer type, or a fixed vector of one"
	case !spec.AtomicOperations.Has(uint64(rmw)):
		if !spec.Newest.Before(c.m.dialect.Version) {
			return fmt.Errorf("unknown atomicrmw operation %v", rmw)
		}
		allowed = true
	case n.Flags&store.FlagElementwise != 0 && Ordering(n.Ordering()) == SequentiallyConsistent:
		return newOrderingError(c.op, SequentiallyConsistent)
	case n.Flags&store.FlagElementwise != 0 && !t.IsVector():
		allowed, expected = false, "a fixed vector"
	case rmw == RMWXchg && n.Flags&store.FlagElementwise != 0:
		allowed, expected = !scalar.IsByte(), "a fixed vector of an integer, floating-point or pointer type"
	case rmw == RMWXchg:
		allowed, expected = allowed || t.IsFloat() || t.IsPointer(), "an integer, floating-point or pointer type"
	case rmw.IsFloat():
		allowed, expected = scalar.IsFloat(), "a floating-point type, or a fixed vector of one"
	default:
		allowed = scalar.IsInt()
	}
	if !allowed || t.IsScalable() {
		return newTypeError("the atomic value", t, expected)
	}
	width := uint64(scalar.Bits()) * t.laneCount()
	isPowerOfTwo := width >= 8 && width&(width-1) == 0
	return checkTypeClass(scalar.IsPointer() || isPowerOfTwo, "the atomic value", t, "a size in bytes that is a power of two")
}

func (c *bodyChecker) checkDebugRecord() error {
	for k, r := range c.refs {
		if r == 0 {
			continue
		}
		if isValue := r != 0 && (k == 0 && c.op != OpDbgLabel || k == 4); isValue && r.Tag() != store.Metadata {
			if err := c.checkMetadataOperand(r); err != nil {
				return err
			}
		} else if r.Tag() != store.Metadata {
			return fmt.Errorf("operand %d is %s, expected a metadata node", k, c.f.value(r).summarize())
		}
	}
	return nil
}
