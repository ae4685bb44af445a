package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A constantExpander replaces the constant expressions that the target has removed with instructions.
type constantExpander struct {
	isRemoved  []bool // by index: the constant is or contains such an expression
	hasRemoved bool
	expanded   map[module.Value]module.Value // for the current operand
}

// findRemovedExpressions extends the table to the constants that were added since the last call.
func (c *converter) findRemovedExpressions() {
	x, table := &c.constants, &c.storage.Constants
	for i := len(x.isRemoved); i < len(table.Nodes); i++ {
		n := &table.Nodes[i]
		isRemoved := module.Kind(n.Kind) == module.ConstExpr && !c.has(spec.Opcodes[n.Op].Constant) ||
			x.hasRemoved && slices.ContainsFunc(table.Operands(n), x.needsExpansion)
		x.isRemoved, x.hasRemoved = append(x.isRemoved, isRemoved), x.hasRemoved || isRemoved
	}
}

func (x *constantExpander) needsExpansion(r store.Ref) bool {
	return r.Tag() == store.Constant && getEntry(x.isRemoved, r.Index())
}

func (c *converter) expandConstantOperands(f *module.Function) {
	c.findRemovedExpressions()
	if !c.constants.hasRemoved {
		return
	}
	for i := range f.InstIndexLimit() {
		inst := c.getInst(i)
		for k := 0; k < inst.NumOperands() && !inst.IsRemoved(); k++ {
			if v := inst.Operand(k); c.constants.needsExpansion(c.storage.Ref(v)) {
				c.expandConstantOperand(inst, k, v)
			}
		}
	}
	f.ForgetAnalyses()
}

func (c *converter) expandConstantOperand(inst module.Inst, k int, v module.Value) {
	c.constants.expanded = map[module.Value]module.Value{}
	switch {
	case inst.IsMetadataOperand(k):
		inst.SetOperand(k, c.to.Poison(v.Type()))
	case inst.Op().IsPad(): // nothing may precede it, so it is refused
	case inst.Op() == module.OpPhi:
		// The expression may trap, so it must be evaluated only on its edge.
		from := inst.Operand(k + 1).Block()
		if from.NumSuccessors() > 1 {
			from = splitEdge(from, inst.Block())
		}
		if from.Last().Op() == module.OpCatchSwitch {
			return
		}
		c.builder.Before(from.Last())
		expanded := c.expandConstant(v)
		for entry := range inst.NumIncoming() {
			if incoming, b := inst.Incoming(entry); incoming == v && b == from {
				inst.SetOperand(2*entry, expanded)
			}
		}
	default:
		c.builder.Before(inst)
		inst.SetOperand(k, c.expandConstant(v))
	}
}

// expandConstant adds the instructions that compute v.
func (c *converter) expandConstant(v module.Value) module.Value {
	if !c.constants.needsExpansion(c.storage.Ref(v)) {
		return v
	}
	result := c.constants.expanded[v]
	if result.IsValid() {
		return result
	}
	operands := make([]module.Value, v.NumOperands())
	for k := range operands {
		operands[k] = c.expandConstant(v.Operand(k))
	}
	switch b := &c.builder; v.Kind() {
	case module.ConstExpr:
		result = c.buildExpr(v.Expr(), operands)
	case module.ConstAggregate:
		result = c.to.Poison(v.Type())
		for k, operand := range operands {
			if v.Type().IsVector() {
				result = b.InsertElement(result, operand, c.to.Int(c.to.IntType(32), int64(k)))
			} else {
				result = b.InsertValue(result, operand, uint32(k))
			}
		}
	default:
		return v
	}
	c.constants.expanded[v] = result
	return result
}

func (c *converter) buildExpr(e module.Expr, operands []module.Value) (result module.Value) {
	switch b, op := &c.builder, e.Op; {
	case op.IsBinary():
		result = b.Binary(op, operands[0], operands[1])
	case op.IsCast():
		result = b.Cast(op, operands[0], e.Type)
	case op == module.OpFNeg:
		result = b.FNeg(operands[0])
	case op == module.OpSelect:
		result = b.Select(operands[0], operands[1], operands[2])
	case op == module.OpExtractElement:
		result = b.ExtractElement(operands[0], operands[1])
	case op == module.OpInsertElement:
		result = b.InsertElement(operands[0], operands[1], operands[2])
	case op == module.OpShuffleVector:
		result = b.ShuffleVector(operands[0], operands[1], operands[2])
	case op == module.OpGetElementPtr:
		result = b.GetElementPtr(e.ElementType, operands[0], operands[1:]...)
	case e.Predicate.Opcode() == op:
		result = b.Compare(e.Predicate, operands[0], operands[1])
	default:
		return c.to.Expr(e)
	}
	result.Inst().SetFlags(e.Flags)
	return result
}
