package abbrev

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/plan"
)

// ReadPlan returns the compiled decoder, for package records.
func (a *Abbrev) ReadPlan() *plan.Read { return &a.readPlan }

func (op Op) compileField() plan.Field {
	switch {
	case op.Kind == KindLiteral:
		return plan.LiteralField(op.Value)
	case op.Kind == KindVBR && op.Value > 0:
		return plan.VBRField(op.Value)
	}
	return plan.FixedField(op.Value)
}

var arrayKinds = [...]plan.Array{KindFixed: plan.FixedArray, KindVBR: plan.VBRArray, KindChar6: plan.Char6Array}

// width returns the bits of an operand that is not a literal, or of one chunk of it.
func (op Op) width() uint8 {
	if op.Kind == KindChar6 {
		return 6
	}
	return uint8(op.Value)
}

func (a *Abbrev) compileReadPlan() {
	p, ops := &a.readPlan, a.scalars
	if a.blob || a.array && a.element.Kind == KindLiteral || len(ops) == 0 || len(ops) > plan.MaxFields || slices.Contains(ops, Char6()) {
		return
	}
	p.CodeIsField = ops[0].Kind != KindLiteral || ops[0].Value > math.MaxUint32
	if !p.CodeIsField {
		p.Code, ops = uint32(ops[0].Value), ops[1:]
	}
	const n = len(plan.Group{})
	fields := len(ops)
	p.Usable, p.Count = true, uint8(len(ops))
	if a.array {
		p.Array, p.Width, fields = arrayKinds[a.element.Kind], a.element.width(), fields+1
		if a.element == VBR(6) {
			p.Array = plan.VBR6Array
		}
	}
	p.Rest = make([]plan.Group, max(fields-1, 0)/n)
	for i := range p.Head {
		p.Head[i] = plan.LiteralField(0)
	}
	for i := range fields {
		op, group := VBR(plan.LengthWidth), &p.Head
		if i < len(ops) {
			op = ops[i]
		}
		if i >= n {
			group = &p.Rest[i/n-1]
		}
		group[i%n] = op.compileField()
	}
	fitsHead := len(p.Rest) == 0 && !p.CodeIsField
	p.Complete, p.ArrayFollows = fitsHead && !a.array, fitsHead && a.array
}

func (op Op) compileCoder() plan.Coder {
	switch op.Kind {
	case KindFixed:
		return plan.FixedCoder(op.width())
	case KindVBR:
		return plan.VBRCoder(op.width())
	case KindChar6:
		return plan.Char6Coder()
	}
	return plan.LiteralCoder(op.Value)
}

// WritePlan returns the compiled encoder, for package records. It is compiled by the first [Abbrev.Write], so that
// readers do not pay for it; until then it matches no record code.
func (a *Abbrev) WritePlan() *plan.Write { return a.writePlan.Load() }

var uncompiledPlan = &plan.Write{Code: plan.NoCode}

func (a *Abbrev) compileWritePlan() *plan.Write {
	if p := a.WritePlan(); p != uncompiledPlan {
		return p
	}
	p := &plan.Write{Code: plan.NoCode, Array: a.array}
	p.SetElement(a.element.compileCoder())
	p.Scalars = make([]plan.Coder, len(a.scalars))
	for i, op := range a.scalars {
		p.Scalars[i] = op.compileCoder()
	}
	if a.err == nil && a.ops[0].Kind == KindLiteral && !a.blob {
		p.Code, p.Count = a.ops[0].Value, len(a.scalars)-1
		copy(p.Head[:], p.Scalars[1:])
	}
	a.writePlan.Store(p)
	return p
}
