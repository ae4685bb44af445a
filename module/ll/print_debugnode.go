package ll

import (
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A fieldPlan is a field of a schema, ready for printing in the module's syntax.
type fieldPlan struct {
	index, shift       uint8
	simple             bool // it is printed if and only if its value differs from defaultValue
	always             bool
	kind               debuginfo.Kind
	mask, defaultValue uint64
	label              snippet // "name: "
	*debuginfo.Field
}

func (p *printer) planFields(schema *debuginfo.Schema) []fieldPlan {
	if p.plans == nil {
		p.plans = make([][]fieldPlan, len(debuginfo.All()))
	}
	if p.plans[schema.ID] == nil {
		plan := make([]fieldPlan, len(schema.Printed))
		for i := range plan {
			f := &schema.Printed[i]
			plan[i] = fieldPlan{
				index: f.Index, shift: uint8(bits.TrailingZeros64(f.Mask)), simple: f.IsSimple(),
				always: f.Always && f.If == debuginfo.Condition{}, kind: f.Kind,
				mask: f.Mask, defaultValue: f.Default, label: makeSnippet(f.NameIn(p.syntax) + ": "), Field: f,
			}
		}
		p.plans[schema.ID] = plan
	}
	return p.plans[schema.ID]
}

// appendDebugNode appends a node that has named fields.
func (p *printer) appendDebugNode(b []byte, schema *debuginfo.Schema, ops []uint64) []byte {
	name := schema.Name
	if schema.Code == debuginfo.CodeLocation && !spec.DILocationSyntax.In(p.syntax) {
		name = "MDLocation"
	}
	b = append(append(append(b, '!'), name...), '(')
	trailingLength := 0 // of the separator after the last field
	plan := p.planFields(schema)
	for i := range plan {
		f := &plan[i]
		if int(f.index) >= len(ops) {
			continue
		}
		v := ops[f.index] & f.mask >> (f.shift & 63)
		if f.simple && v == f.defaultValue || !f.simple && !f.always && !f.IsPrinted(ops) ||
			f.kind == debuginfo.UnsignedOrNode && p.isZero(v) {
			continue
		}
		if f.label.n != 0 && hasFreeArea(b) {
			b = extend(b, getFreeArea(b).put(0, &f.label))
		} else {
			b = append(append(b, f.NameIn(p.syntax)...), ": "...)
		}
		switch f.kind {
		case debuginfo.Unsigned:
			b = decimal.Append(b, v)
		case debuginfo.Node:
			b = p.appendMetadata(b, store.Ref(v))
		default:
			b = p.appendFieldValue(b, f.Field, v, ops)
		}
		b, trailingLength = append(b, ", "...), len(", ")
	}
	if len(ops) > len(schema.Fields) {
		if unknown := ops[schema.CountKnown(ops):]; len(unknown) > 0 && slices.Max(unknown) != 0 {
			b, trailingLength = appendUnknownOperands(b, unknown), 0
		}
	}
	return append(b[:len(b)-trailingLength], ')')
}

func (p *printer) isZero(operand uint64) bool {
	n, ok := p.integerValue(store.Ref(operand))
	return ok && n == 0
}

// appendFieldValue appends v, the value of field f in ops. It is the slow path for the less common field kinds.
func (p *printer) appendFieldValue(b []byte, f *debuginfo.Field, v uint64, ops []uint64) []byte {
	switch r := store.Ref(v); f.Kind {
	case debuginfo.String:
		if r == 0 {
			return append(b, `""`...)
		}
		if table := &p.storage.Metadata; r.Tag() == store.Metadata && table.Nodes[r.Index()].IsString {
			return p.appendQuoted(b, table.Text(&table.Nodes[r.Index()]))
		}
		return p.appendMetadata(b, r)
	case debuginfo.UnsignedOrNode, debuginfo.SignedOrNode, debuginfo.Bound:
		return p.appendNumberOrNode(b, f.Kind, r)
	case debuginfo.Nodes:
		return p.appendTuple(b, ops[f.Index:])
	case debuginfo.Bool:
		return strconv.AppendBool(b, v != 0)
	case debuginfo.Enum, debuginfo.Flags:
		return f.Names.Append(b, v, p.syntax)
	case debuginfo.Signed:
		return decimal.AppendInt(b, int64(v))
	}
	return p.appendWideField(b, f.Integer(ops, p.limits.IntegerWidth))
}

func (p *printer) appendWideField(b []byte, n *big.Int) []byte {
	switch {
	case n == nil:
		return p.failWithLimit(b, "IntegerWidth", p.limits.IntegerWidth)
	case n.IsInt64():
		return decimal.AppendInt(b, n.Int64())
	}
	return n.Append(b, 10)
}

func (p *printer) appendNumberOrNode(b []byte, kind debuginfo.Kind, r store.Ref) []byte {
	table := &p.storage.Metadata
	if n, ok := p.integerValue(r); ok && kind == debuginfo.SignedOrNode {
		return decimal.AppendInt(b, n)
	} else if ok && kind == debuginfo.UnsignedOrNode {
		unsigned, _ := p.storage.Value(nil, r).Uint64()
		return decimal.Append(b, unsigned)
	}
	if kind == debuginfo.Bound && r.Tag() == store.Metadata {
		const constantLength = 3
		n := &table.Nodes[r.Index()]
		if n.Len() == constantLength && p.isInline(n) && table.Operand(n, 1) == debuginfo.OpConstS {
			return decimal.AppendInt(b, int64(table.Operand(n, 2)))
		}
	}
	return p.appendMetadata(b, r)
}

// appendDebugExpression appends a DIExpression with its operations by name, or all as numbers if one is unknown or
// truncated.
func (p *printer) appendDebugExpression(b []byte, n *store.MetadataNode) []byte {
	b = p.appendText(b, "!DIExpression(")
	if n.Len() <= 1 || p.err != nil {
		return append(b, ')')
	}
	p.expressionOps = p.storage.Metadata.AppendOperands(p.expressionOps[:0], n)
	l := newSeparatedList(b, ", ")
	for v, names := range debuginfo.Expression(p.expressionOps) {
		if names != nil {
			l.b = names.Append(l.next(), v, p.syntax)
		} else {
			l.b = decimal.Append(l.next(), v)
		}
	}
	return append(l.b, ')')
}
