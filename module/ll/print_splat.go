package ll

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// isSplat reports whether a vector constant has one number in all its lanes.
func (p *printer) isSplat(r store.Ref, c *store.Const) bool {
	const minCachedLength = 256 // scanning a longer vector at each use would take far longer than printing its one element
	t, d := p.types[c.Type], p.storage.Constants.Detail(c)
	if t.Len() > minCachedLength && p.longSplats[r] {
		return true
	}
	var splat bool
	switch size := t.Elem().Bits() / 8; module.Kind(c.Kind) {
	case module.ConstData:
		splat = d.Data != "" && d.Data[size:] == d.Data[:len(d.Data)-size]
	case module.ConstAggregate:
		splat = p.isNumber(operandAt(d.Operands, 0)) && slices.Equal(d.Operands[1:], d.Operands[:len(d.Operands)-1])
	case module.ConstExpr:
		splat = p.isNumber(p.findBroadcastElement(c))
	}
	if splat && t.Len() > minCachedLength {
		setMapEntry(&p.longSplats, r, true)
	}
	return splat
}

func (p *printer) isNumber(r store.Ref) bool {
	kind := p.storage.Value(nil, r).Kind()
	return kind == module.ConstInt || kind == module.ConstFloat
}

// findBroadcastElement returns x if c is a shufflevector that broadcasts an insertelement of x at index 0, or else 0.
// This is the only form that a nonzero scalable vector constant can have.
func (p *printer) findBroadcastElement(c *store.Const) store.Ref {
	// Both operations have an undefined vector and a zero among their three operands.
	matchOperation := func(c *store.Const, op module.Opcode, undefIndex int) store.Ref {
		operands := p.storage.Constants.Operands(c)
		kind := p.storage.Value(nil, operandAt(operands, undefIndex)).Kind()
		if module.Kind(c.Kind) != module.ConstExpr || module.Opcode(c.Op) != op ||
			kind != module.ConstPoison && kind != module.ConstUndef || !p.storage.Value(nil, operandAt(operands, 2)).IsZero() {
			return 0
		}
		return operands[1-undefIndex]
	}
	insert := matchOperation(c, module.OpShuffleVector, 1)
	if insert.Tag() != store.Constant {
		return 0
	}
	return matchOperation(&p.storage.Constants.Nodes[insert.Index()], module.OpInsertElement, 0)
}

// appendSplatElement appends the repeated element of a splat, with its type.
func (p *printer) appendSplatElement(b []byte, c *store.Const) []byte {
	switch d, elem := p.storage.Constants.Detail(c), p.types[c.Type].Elem(); module.Kind(c.Kind) {
	case module.ConstData:
		return p.appendDataElements(b, elem, d.Data[:elem.Bits()/8])
	case module.ConstAggregate:
		return p.appendTypedValue(b, d.Operands[0])
	}
	return p.appendTypedValue(b, p.findBroadcastElement(c))
}
