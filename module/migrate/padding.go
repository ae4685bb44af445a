package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
)

// A padder keeps every size and offset when the data layout changes, as the alignment of i128 did. Where a type describes
// memory, it is replaced with a packed structure that has explicit padding. Values keep their types, so no signature changes.
type padder struct {
	*converter
	m             *module.Module
	before, after *module.Layout
	padded        map[*module.Type]paddedType
}

type paddedType struct {
	t       *module.Type
	indices []uint32 // the new index of each field, if the structure changes
	leaves  uint64   // the instructions needed to convert a value, up to maxLeaves
}

// maxLeaves bounds the members of an aggregate that is loaded or stored as a whole.
const maxLeaves = 1 << 12

// preserveOffsets returns a module that means under dataLayout what m means under its own. That is m itself if nothing
// changes or m is the converted module, and otherwise a clone.
func (c *converter) preserveOffsets(m *module.Module, dataLayout string) *module.Module {
	if m.DataLayout == dataLayout {
		return m
	}
	// A layout depends only on its text, so that of an empty module serves for the types of any other.
	empty := module.New(m.Dialect())
	empty.DataLayout = dataLayout
	p := padder{c, m, m.Layout(), empty.Layout(), map[*module.Type]paddedType{}}
	c.checkPointerLayouts(m, p.before, p.after)
	isAffected := false
	for t := range m.Types() {
		isAffected = isAffected || p.before.Align(t) != p.after.Align(t)
	}
	if !isAffected {
		return m
	}
	if m != c.to {
		p.m = m.Clone()
	}
	p.padConstantAddresses()
	for g := range p.m.Globals() {
		c.refusals.global = g
		if v := g.Value().Variable(); v != nil {
			p.padVariable(v)
		} else if f := g.Value().Function(); f != nil {
			p.padFunction(f)
		}
	}
	c.refusals.global = nil
	return p.m
}

// padType returns the type that has the size and the offsets under the new layout that t has under the old one.
func (p *padder) padType(t *module.Type) paddedType {
	result, found := p.padded[t]
	switch {
	case found:
		return result
	case !p.before.IsSized(t):
		return paddedType{t: t, leaves: 1}
	case t.Kind() == module.ArrayKind:
		elem := p.padType(t.Elem())
		result = paddedType{t: p.m.ArrayType(elem.t, t.Len()), leaves: min(t.Len(), maxLeaves) * elem.leaves}
	case t.Kind() == module.StructKind:
		result = p.padStruct(t)
	default:
		if p.before.Size(t) != p.after.Size(t) {
			p.refuse("the size of %d bytes for %v", p.before.Size(t), t)
		}
		return paddedType{t: t, leaves: 1}
	}
	if result.t != t && p.m.Dialect().TypedPointers {
		p.refuse("this layout of %v", t)
		result = paddedType{t: t}
	}
	result.leaves = min(result.leaves, maxLeaves) + 1
	p.padded[t] = result
	return result
}

func (p *padder) padStruct(t *module.Type) (result paddedType) {
	var fields []*module.Type
	var offset uint64
	addPadding := func(end uint64) {
		if end > offset {
			fields = append(fields, p.m.ArrayType(p.m.IntType(8), end-offset))
		}
	}
	isUnchanged := p.before.Size(t) == p.after.Size(t)
	for k, field := range t.Fields() {
		member, start := p.padType(field), p.before.Offset(t, uint64(k))
		isUnchanged = isUnchanged && member.t == field && start == p.after.Offset(t, uint64(k))
		addPadding(start)
		result.indices, result.leaves = append(result.indices, uint32(len(fields))), result.leaves+member.leaves
		fields, offset = append(fields, member.t), start+p.before.Size(field)
	}
	addPadding(p.before.Size(t))
	switch {
	case isUnchanged:
		result.t, result.indices = t, nil
	case t.Name() != "":
		result.t = p.m.NewStructType(t.Name() + ".padded")
		p.m.DefineStruct(result.t, true, fields...)
	default:
		result.t = p.m.PackedStructType(fields...)
	}
	return result
}

// padObjectType is padType for one object, where the tail padding of a scalar does not matter.
func (p *padder) padObjectType(t *module.Type) *module.Type {
	if !t.IsAggregate() {
		return t
	}
	return p.padType(t).t
}

// getIndex returns the index in the padded type of member k.
func (t paddedType) getIndex(k uint64) uint64 {
	if k < uint64(len(t.indices)) {
		return uint64(t.indices[k])
	}
	return k
}

// padIndices changes the operands of a getelementptr from elem to index the padded type.
func (p *padder) padIndices(elem *module.Type, operands []module.Value) {
	for k := 2; k < len(operands) && elem != nil; k++ {
		index := operands[k]
		if index.Type().IsVector() && index.IsConstant() {
			index = index.Element(0)
		}
		field, _ := index.Uint64()
		if padded := p.padType(elem); padded.indices != nil {
			operands[k] = p.m.Int(operands[k].Type(), int64(padded.getIndex(field)))
		}
		elem = elem.Member(field)
	}
}

func (p *padder) padConstantAddresses() {
	replacements := map[module.Value]module.Value{}
	for v := range p.m.Constants() { // each follows its operands
		e := v.Expr()
		needsPadding := e.Op == module.OpGetElementPtr && p.padType(e.ElementType).t != e.ElementType
		if !needsPadding && len(replacements) == 0 {
			continue
		}
		operands, isChanged := make([]module.Value, v.NumOperands()), false
		for k := range operands {
			operands[k] = v.Operand(k)
			if with, found := replacements[operands[k]]; found {
				operands[k], isChanged = with, true
			}
		}
		if needsPadding {
			p.padIndices(e.ElementType, operands)
			e.ElementType, e.Operands = p.padType(e.ElementType).t, operands
			replacements[v] = p.m.Expr(e)
		} else if isChanged {
			replacements[v] = v.WithOperands(operands...)
		}
	}
	if len(replacements) > 0 {
		p.m.Replace(replacements)
	}
}

func (p *padder) padVariable(v *module.Variable) {
	t := v.ValueType()
	isPadded := !v.IsDeclaration() && p.padObjectType(t) != t
	if isPadded {
		v.SetInitializer(p.padConstant(v.Initializer()))
	}
	if v.Align == 0 && (isPadded || p.before.Align(t) != p.after.Align(t)) {
		v.Align = p.before.Align(t)
	}
}

func (p *padder) padConstant(v module.Value) module.Value {
	padded := p.padType(v.Type())
	switch {
	case padded.t == v.Type():
		return v
	case v.Kind() == module.ConstNull:
		return p.m.Zero(padded.t)
	case v.Kind() != module.ConstAggregate:
		return p.m.Undef(padded.t)
	}
	elements := make([]module.Value, padded.t.Len())
	for k := range elements {
		elements[k] = p.m.Zero(padded.t.Member(uint64(k)))
	}
	for k := range min(v.NumOperands(), len(elements)) {
		elements[padded.getIndex(uint64(k))] = p.padConstant(v.Operand(k))
	}
	return p.m.Aggregate(padded.t, elements...)
}

// padAttributes pads the types in attributes, and states the alignment that byval took from its type.
func (p *padder) padAttributes(list *module.Attributes) *module.Attributes {
	isAffected := func(a module.Attribute) bool {
		return a.Type != nil && (p.padObjectType(a.Type) != a.Type || p.before.Align(a.Type) != p.after.Align(a.Type))
	}
	if !slices.ContainsFunc(list.Groups(), func(g *module.AttributeGroup) bool { return slices.ContainsFunc(g.Attributes, isAffected) }) {
		return list
	}
	return editAttributes(p.m, list, func(g *module.AttributeGroup) {
		for i, a := range g.Attributes {
			if !isAffected(a) {
				continue
			}
			g.Attributes[i].Type = p.padObjectType(a.Type)
			if a.Kind == module.AttrElementType && g.Attributes[i].Type != a.Type {
				p.refuse("this layout of %v", a.Type)
			} else if a.Kind != module.AttrElementType && !list.Has(g.Slot, module.AttrAlign) {
				g.Attributes = append(g.Attributes, module.IntAttr(module.AttrAlign, p.before.Align(a.Type)))
			}
		}
	})
}

func (p *padder) padFunction(f *module.Function) {
	f.SetAttributes(p.padAttributes(f.Attributes()))
	body := storage.Of(p.m).Body(f)
	for inst := range f.Insts() {
		switch op := inst.Op(); {
		case op.IsCall():
			if list := p.padAttributes(inst.Attributes()); list != inst.Attributes() {
				inst.SetAttributes(list)
			}
		case op == module.OpGetElementPtr:
			if elem := inst.ElementType(); p.padType(elem).t != elem {
				operands := listOperands(inst)
				p.padIndices(elem, operands)
				inst.SetOperands(operands...)
				body.Nodes[inst.Index()].SetAux(uint32(p.padType(elem).t.Index()))
			}
		case op == module.OpAlloca || op == module.OpLoad || op == module.OpStore:
			t := getAccessedType(inst)
			if inst.Align() == 0 {
				inst.SetAlign(p.before.Align(t))
			}
			if padded := p.padObjectType(t); padded != t && op == module.OpAlloca {
				body.Nodes[inst.Index()].SetAux(uint32(padded.Index()))
			} else if padded != t {
				p.padAccess(inst, t)
			}
		}
	}
	f.ForgetAnalyses()
}

// padAccess makes a load or a store of the aggregate t access the padded type.
func (p *padder) padAccess(inst module.Inst, t *module.Type) {
	padded, b := p.padType(t), new(module.Builder).Before(inst)
	switch {
	case inst.Op() == module.OpStore && inst.Operand(0).IsConstant():
		inst.SetOperand(0, p.padConstant(inst.Operand(0)))
	case padded.leaves > maxLeaves:
		p.refuse("this layout of %v", t)
	case inst.Op() == module.OpStore:
		inst.SetOperand(0, p.repack(b, inst.Operand(0), t, true))
	default:
		loaded := b.Load(padded.t, inst.Operand(0), inst.Align())
		loaded.Inst().SetFlags(inst.Flags())
		inst.ReplaceWith(p.repack(b, loaded, t, false))
	}
}

// repack converts v from t to its padded type, or the reverse.
func (p *padder) repack(b *module.Builder, v module.Value, t *module.Type, addsPadding bool) module.Value {
	padded := p.padType(t)
	if padded.t == t {
		return v
	}
	result := p.m.Undef(t)
	if addsPadding {
		result = p.m.Undef(padded.t)
	}
	for k := range t.Len() {
		from, to := padded.getIndex(k), k
		if addsPadding {
			from, to = to, from
		}
		result = b.InsertValue(result, p.repack(b, b.ExtractValue(v, uint32(from)), t.Member(k), addsPadding), uint32(to))
	}
	return result
}
