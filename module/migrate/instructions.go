package migrate

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// An instStep is one change in the language that concerns some opcodes.
type instStep struct {
	feature spec.Span
	opcodes []module.Opcode
	// down runs if the target lacks the feature, and up if the target has it and the source lacks it. Either may be nil.
	down, up func(*converter, module.Inst)
}

func listOpcodes(opcodes ...module.Opcode) []module.Opcode { return opcodes }

// makeExpansionStep returns the step that expands an opcode where the target lacks it.
func makeExpansionStep(op module.Opcode, expand func(*converter, module.Inst)) instStep {
	return instStep{spec.Opcodes[op].Span, listOpcodes(op), expand, nil}
}

// listInstSteps returns the steps in the order in which they apply to an instruction.
func listInstSteps() []instStep {
	type c = *converter
	calls := listOpcodes(module.OpCall, module.OpInvoke, module.OpCallBr)
	accesses := listOpcodes(module.OpLoad, module.OpStore)
	updates := listOpcodes(module.OpCmpXchg, module.OpAtomicRMW)
	return []instStep{
		makeExpansionStep(module.OpFNeg, c.expandNegation),
		makeExpansionStep(module.OpFreeze, c.expandFreeze),
		makeExpansionStep(module.OpPtrToAddr, c.expandPtrToAddr),
		{spec.TypeKinds[module.ByteKind].Span, listOpcodes(module.OpBitCast), c.convertByteCast, nil},
		{spec.SingleLanePointerCasts, listOpcodes(module.OpBitCast), c.expandSingleLaneCast, nil},
		{spec.NonIntegralCasts, listOpcodes(module.OpPtrToInt, module.OpIntToPtr), c.checkIntegralCast, nil},
		{spec.EmptyPhis, listOpcodes(module.OpPhi), c.removeEmptyPhi, nil},
		{spec.Never, debugRecordOpcodes, c.convertDebugRecord, nil},
		{spec.ExplicitAlignments, accesses, nil, c.addAlignment},
		{spec.StrictInstructions, listOpcodes(module.OpBitCast), nil, c.splitAddrSpaceBitCast},
		{spec.FunctionPersonalities, listOpcodes(module.OpLandingPad), nil, c.movePersonality},
		{spec.AllocaAddrSpaces, listOpcodes(module.OpAlloca), c.checkAllocaAddrSpace, nil},
		{spec.ScalableAggregates, append(accesses, module.OpAlloca), c.checkScalableAggregate, nil},
		{spec.LargeAlignments, accesses, c.limitAlignment, nil},
		{spec.AggregateFastMath, listOpcodes(module.OpCall, module.OpSelect, module.OpPhi), c.dropAggregateFastMath, nil},
		{spec.NamedSyncScopes, slices.Concat(accesses, updates, listOpcodes(module.OpFence)), c.widenSyncScope, nil},
		{spec.AlignedAtomics, updates, c.useNaturalAlignment, c.useNaturalAlignment},
		{spec.AnyFailureOrdering, listOpcodes(module.OpCmpXchg), c.strengthenSuccessOrdering, nil},
		{spec.CmpXchgPairs, listOpcodes(module.OpCmpXchg), nil, c.addCmpXchgFlag},
		{spec.AtomicPointerComparison, listOpcodes(module.OpCmpXchg), c.compareAsIntegers, nil},
		{spec.AtomicVectorAccesses, accesses, c.accessAsInteger, nil},
		{spec.Never, listOpcodes(module.OpAtomicRMW), c.convertAtomicUpdate, nil},
		{spec.LabelConstraints, listOpcodes(module.OpCallBr), c.addBlockAddressArgs, c.removeBlockAddressArgs},
		{spec.UntypedMetadata, calls, nil, c.convertLocalTuples},
		{spec.Never, calls, c.convertCall, nil},
	}
}

func (c *converter) selectInstSteps() {
	for _, step := range listInstSteps() {
		run := step.down
		if c.gains(step.feature) {
			run = step.up
		} else if c.has(step.feature) {
			continue
		}
		for i := 0; run != nil && i < len(step.opcodes); i++ {
			c.steps[step.opcodes[i]] = append(c.steps[step.opcodes[i]], run)
		}
	}
	for op := range spec.Opcodes {
		flags := &spec.Opcodes[op].Flags
		for bit, flag := range flags.Bits {
			// The other flags only permit optimization. These are left to the steps, or refused.
			isRequired := flag.Name == "SwiftError" || flag.Name == "HasPersonality" || flag.Name == "Elementwise"
			if isRequired || c.has(flags.BitSpan(bit)) {
				c.flagMasks[op] |= 1 << bit
			}
		}
	}
}

func (c *converter) makeNegativeZero(t *module.Type) module.Value {
	return c.to.Float(t, math.Copysign(0, -1))
}

// expandNegation writes fneg x as fsub -0.0, x, which releases without fneg compile to a change of the sign bit.
func (c *converter) expandNegation(inst module.Inst) {
	if hasTooManyLanes(inst.Type()) {
		return // checkModule refuses it
	}
	c.getNode(inst).Op = uint8(module.OpFSub) // the flags have the same bits
	inst.SetOperands(c.makeNegativeZero(inst.Type()), inst.Operand(0))
}

// expandPtrToAddr uses ptrtoint, which truncates to the same address bits.
func (c *converter) expandPtrToAddr(inst module.Inst) { c.getNode(inst).Op = uint8(module.OpPtrToInt) }

// expandFreeze passes the operand through a volatile stack slot: the optimizer knows nothing about the loaded value, so
// all its users agree on it.
func (c *converter) expandFreeze(inst module.Inst) {
	v := inst.Operand(0)
	switch v.Kind() {
	case module.ConstUndef, module.ConstPoison:
		c.replace(inst, c.to.Zero(v.Type()))
	case module.ConstInt, module.ConstFloat, module.ConstNull, module.ConstData, module.FunctionValue, module.VariableValue:
		c.replace(inst, v)
	default:
		slot := c.addStackSlot(v.Type())
		b := c.builder.Before(inst)
		b.Store(v, slot, 0).SetFlags(module.Volatile)
		frozen := b.Load(v.Type(), slot, 0)
		frozen.Inst().SetFlags(module.Volatile)
		c.replace(inst, frozen)
	}
}

func (c *converter) addStackSlot(t *module.Type) module.Value {
	b := c.builder.Before(c.function.Entry().First())
	b.Location = module.Location{}
	return b.Alloca(t, module.Value{}, 0)
}

// getAccessedType returns the type that a memory access or an alloca reads, writes or allocates.
func getAccessedType(inst module.Inst) *module.Type {
	switch inst.Op() {
	case module.OpAlloca:
		return inst.ElementType()
	case module.OpLoad:
		return inst.Type()
	case module.OpStore:
		return inst.Operand(0).Type()
	}
	return inst.Operand(1).Type()
}

// addAlignment states the alignment that the source's data layout implies.
func (c *converter) addAlignment(inst module.Inst) {
	if inst.Align() == 0 {
		inst.SetAlign(c.layout.Align(getAccessedType(inst)))
	}
}

func (c *converter) limitAlignment(inst module.Inst) {
	const legacyMaxAlign = 1 << 29
	if inst.Align() > legacyMaxAlign {
		inst.SetAlign(legacyMaxAlign)
	}
}

// splitAddrSpaceBitCast writes a bitcast between address spaces as a round trip through an integer.
func (c *converter) splitAddrSpaceBitCast(inst module.Inst) {
	if v, t := inst.Operand(0), inst.Type(); t.Scalar().IsPointer() && v.Type().Scalar().IsPointer() && t.AddrSpace() != v.Type().AddrSpace() {
		b := c.builder.Before(inst)
		c.replace(inst, b.Cast(module.OpIntToPtr, b.Cast(module.OpPtrToInt, v, c.to.ShapedLike(t, c.to.IntType(64))), t))
	}
}

// convertByteCast converts a bitcast between a pointer and a byte type, which has become an integer type.
func (c *converter) convertByteCast(inst module.Inst) {
	if v, t := inst.Operand(0), inst.Type(); v.Type().Scalar().IsPointer() != t.Scalar().IsPointer() {
		c.builder.Before(inst)
		c.replace(inst, c.reinterpret(v, t))
	}
}

// expandSingleLaneCast converts a bitcast between a pointer and a vector of one pointer.
func (c *converter) expandSingleLaneCast(inst module.Inst) {
	v, t := inst.Operand(0), inst.Type()
	if !t.Scalar().IsPointer() || t.IsVector() == v.Type().IsVector() {
		return
	}
	b, first := c.builder.Before(inst), c.to.Int(c.to.IntType(32), 0)
	if t.IsVector() {
		c.replace(inst, b.InsertElement(c.to.Undef(t), c.castPointer(v, t.Elem()), first))
	} else {
		c.replace(inst, c.castPointer(b.ExtractElement(v, first), t))
	}
}

func (c *converter) checkIntegralCast(inst module.Inst) {
	if !c.layout.IsIntegral(max(inst.Type().AddrSpace(), inst.Operand(0).Type().AddrSpace())) {
		c.require(spec.NonIntegralCasts, inst.Op().String()+" of non-integral pointers")
	}
}

func (c *converter) removeEmptyPhi(inst module.Inst) {
	if inst.NumOperands() == 0 {
		c.replace(inst, c.to.Undef(inst.Type()))
	}
}

// movePersonality moves the personality of a landingpad to its function.
func (c *converter) movePersonality(inst module.Inst) {
	if !inst.Flags().Has(module.HasPersonality) || inst.NumOperands() == 0 {
		return
	}
	c.function.SetPersonality(inst.Operand(0))
	inst.SetOperands(listOperands(inst)[1:]...)
	inst.SetFlags(inst.Flags() &^ module.HasPersonality)
}

func listOperands(inst module.Inst) []module.Value {
	operands := make([]module.Value, inst.NumOperands())
	for k := range operands {
		operands[k] = inst.Operand(k)
	}
	return operands
}

func (c *converter) checkAllocaAddrSpace(inst module.Inst) {
	if space := inst.Type().AddrSpace(); space != c.to.AllocaAddrSpace() {
		c.require(spec.AllocaAddrSpaces, "an alloca outside the data layout's address space for the stack")
	} else if space != 0 {
		c.require(spec.FindLayoutPrefix("A").Span, "an alloca in an address space")
	}
}

func (c *converter) checkScalableAggregate(inst module.Inst) {
	if t := getAccessedType(inst); t.Kind() == module.StructKind && slices.ContainsFunc(t.Fields(), (*module.Type).IsScalable) {
		c.require(spec.ScalableAggregates, "structures of scalable vectors in memory")
	}
}

func (c *converter) dropAggregateFastMath(inst module.Inst) {
	if inst.Type().IsAggregate() {
		inst.SetFlags(0)
	}
}
