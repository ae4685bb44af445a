package migrate

import "github.com/bitcode/bitcode/module"

// This file turns the result of a pointeeInference into types of the destination.

// defineStructs maps the identified structures, with the inferred types for the fields that are pointers.
func (p *pointeeInference) defineStructs(from *module.Module) {
	for t := range from.Types() {
		if t.IsIdentified() {
			p.mapper.SetType(t, p.to.NewStructType(t.Name()))
		}
	}
	for t := range from.Types() {
		if t.IsIdentified() && !t.IsOpaque() {
			fields := make([]*module.Type, len(t.Fields()))
			for k, field := range t.Fields() {
				fields[k] = p.getType(p.fields[fieldKey{t, uint64(k)}], field)
			}
			p.to.DefineStruct(p.mapper.MapType(t), t.IsPacked(), fields...)
		}
	}
}

// getType returns the type in the destination for a value of a class and of the source type t.
func (p *pointeeInference) getType(id classID, t *module.Type) *module.Type {
	if id == 0 || !t.IsPointer() {
		return p.mapper.MapType(t)
	}
	return p.to.PointerType(p.getPointee(id), t.AddrSpace())
}

func (p *pointeeInference) getPointee(id classID) *module.Type {
	class := &p.classes[p.findRoot(id)]
	if class.resolved == nil {
		class.resolved = p.resolvePointee(id, maxIndirection)
	}
	return class.resolved
}

func (p *pointeeInference) resolvePointee(id classID, depth int) *module.Type {
	switch class := &p.classes[p.findRoot(id)]; {
	case class.pointee == nil || depth == 0 || !isValidPointee(class.pointee):
		return p.to.IntType(8)
	case class.pointee.IsPointer():
		return p.to.PointerType(p.resolvePointee(class.content, depth-1), class.pointee.AddrSpace())
	default:
		return p.mapper.MapType(class.pointee)
	}
}

func isValidPointee(t *module.Type) bool {
	switch t.Kind() {
	case module.VoidKind, module.LabelKind, module.MetadataKind, module.TokenKind, module.X86AMXKind:
		return false
	}
	return true
}

// getContentType returns the type in the destination for a value of the source type t that an address points to.
func (p *pointeeInference) getContentType(address module.Value, t *module.Type) *module.Type {
	if t.IsPointer() {
		if pointee := p.getPointee(p.getClass(address)); pointee.IsPointer() && pointee.AddrSpace() == t.AddrSpace() {
			return pointee
		}
	}
	return p.mapper.MapType(t)
}

// getValueType returns the value type of a global in the destination.
func (p *pointeeInference) getValueType(g *module.Global) *module.Type {
	f := g.Value().Function()
	if f == nil || f.IsIntrinsic() || !p.hasPointers[g.ValueType().Index()] {
		return p.getContentType(g.Value(), g.ValueType())
	}
	classes, params := p.functions[f.Value().Index()].params, make([]*module.Type, f.NumArgs())
	for k, t := range f.Signature().Params() {
		params[k] = p.getType(classes[k], t)
	}
	p.applyTypeAttributes(params, f.Attributes())
	return makeSignature(p.to, p.getType(classes[len(params)], f.Signature().Result()), params, f.Signature().IsVariadic())
}

// applyTypeAttributes changes the types of parameters or arguments to those that the source's attributes require.
func (p *pointeeInference) applyTypeAttributes(types []*module.Type, attributes *module.Attributes) {
	for _, group := range attributes.Groups() {
		k := uint32(group.Slot) - 1
		if k >= uint32(len(types)) || !types[k].IsPointer() {
			continue
		}
		for i := range group.Attributes {
			if a := &group.Attributes[i]; a.Type != nil {
				types[k] = p.to.PointerType(p.mapper.MapType(a.Type), types[k].AddrSpace())
			} else if a.Kind == module.AttrSwiftError {
				types[k] = p.to.PointerType(p.to.PointerType(p.to.IntType(8), 0), types[k].AddrSpace())
			}
		}
	}
}

func makeSignature(m *module.Module, result *module.Type, params []*module.Type, isVariadic bool) *module.Type {
	if isVariadic {
		return m.VariadicFuncType(result, params...)
	}
	return m.FuncType(result, params...)
}
