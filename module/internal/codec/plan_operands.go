package codec

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// checkOperands checks that a record can encode the operands of inst, which the editing methods do not guarantee.
func (p *Planner) checkOperands(inst module.Inst, op module.Opcode, operands []store.Ref) {
	counts := &spec.Opcodes[op].Operands
	label, stride, ok := -1, 1, int(counts.Min) <= len(operands) && len(operands) <= int(counts.Max)
	if op.IsTerminator() || op == module.OpPhi || op == module.OpCall || op == module.OpLandingPad {
		label, stride, ok = p.Store.Shape(inst)
	}
	if !ok {
		p.Failf("invalid operand count %d", len(operands))
		return
	}
	var params []*module.Type
	firstMetadata := len(operands) // the operands from this index on may be metadata
	if op.IsDebugRecord() {
		firstMetadata = 0
	} else if op.IsCall() {
		signature, args := inst.Signature(), inst.NumArgs()
		firstMetadata = args + 1
		params = signature.Params()
		if args < len(params) || args > len(params) && !signature.IsVariadic() {
			p.Failf("argument count %d does not match the function type %s", args, signature)
		}
	}
	for k, ref := range operands {
		expectsBlock := k == label
		if expectsBlock {
			label += stride
		}
		mayBeMetadata := k >= firstMetadata
		if 0 < k && k <= len(params) {
			expectsBlock, mayBeMetadata = params[k-1].Kind() == module.LabelKind, params[k-1].Kind() == module.MetadataKind
		}
		isMetadata, isVoid := ref.Tag() == store.Metadata, false
		if ref.Tag() == store.Inst {
			n := &p.Body.Nodes[ref.Index()]
			isMetadata, isVoid = module.Opcode(n.Op) >= module.OpArgList, n.Type == store.VoidType
		}
		if expectsBlock != (ref.Tag() == store.Block) || !mayBeMetadata && isMetadata {
			p.Failf("operand %d cannot have type %s", k, inst.Operand(k).Type())
		} else if isVoid {
			p.Failf("operand %d is an instruction without a result", k)
		}
	}
}

// ordinaryCounts has the number of operands of common opcodes whose operands are all first-class values. The key is the
// result of [GetOpcodeFamily].
var ordinaryCounts = [256]uint8{
	module.OpAdd: 2, module.OpTrunc: 1, module.OpICmp: 2, module.OpSelect: 3, module.OpLoad: 1, module.OpStore: 2,
	module.OpFreeze: 1, module.OpAlloca: 1,
}

// isOrdinary is the fast path of checkOperands. It reports whether n has one of those opcodes, with valid operands.
func (p *Planner) isOrdinary(n *store.Node, operands []store.Ref) bool {
	for _, ref := range operands {
		if tag := ref.Tag(); tag == store.Block || tag == store.Metadata || tag == store.Inst && p.Body.Nodes[ref.Index()].Type <= store.MetadataType {
			return false
		}
	}
	return len(operands) > 0 && len(operands) == int(ordinaryCounts[GetOpcodeFamily(n.Op)])
}
