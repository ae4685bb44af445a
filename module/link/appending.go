package link

import (
	"slices"

	"github.com/bitcode/bitcode/module"
)

// An appendingTable collects the elements of the appending variables, so that each array is built once.
type appendingTable struct {
	arrays []*appendingArray
	byName map[string]*appendingArray
}

type appendingArray struct {
	variable *module.Variable
	elements []module.Value
}

// getAppendingArray returns the array of v, an appending variable of the destination.
func (l *Linker) getAppendingArray(v *module.Variable) *appendingArray {
	t := &l.appending
	array := t.byName[v.Name()]
	if array == nil || v.Name() == "" {
		if t.byName == nil {
			t.byName = map[string]*appendingArray{}
		}
		array = &appendingArray{v, listElements(v.Initializer())}
		t.arrays, t.byName[v.Name()] = append(t.arrays, array), array
	}
	return array
}

func listElements(array module.Value) (elements []module.Value) {
	for k := uint64(0); array.IsValid() && k < array.Type().Len(); k++ {
		elements = append(elements, array.Element(k))
	}
	return elements
}

// maxImplicitElements bounds the length of an appending zeroinitializer or undef, which takes no space in a file.
const maxImplicitElements = 1 << 20

func checkAppending(g *module.Global) (problem string) {
	v := g.Value().Variable()
	if v == nil || v.ValueType().Kind() != module.ArrayKind || v.Initializer().Kind() == module.ConstExpr {
		return "is appending, but not an array variable"
	}
	if c := v.Initializer(); c.IsValid() && c.NumOperands() == 0 && c.Data() == "" && v.ValueType().Len() > maxImplicitElements {
		return "is appending, and has more than 1048576 implicit elements"
	}
	return ""
}

// linkAppending appends the elements of g to existing, which may be nil, and returns the variable of the destination.
func (s *source) linkAppending(g, existing *module.Global) *module.Global {
	if existing != nil && (g.IsDeclaration() || s.isFinishing) {
		return existing
	}
	if problem := checkAppending(g); problem != "" && existing == nil { // it is a problem only for appending
		return s.copyDefinition(g, nil)
	} else if problem != "" {
		s.failSymbol(existing, problem)
		return existing
	}
	if existing == nil || existing.IsDeclaration() && existing.Linkage != module.Appending {
		copied := s.mapper.CopyDeclaration(g, "", nil)
		copied.Comdat = s.linkComdat(g)
		if existing != nil {
			s.replaceGlobal(existing, copied)
		}
		s.takeName(copied, g)
		existing = copied
	} else if problem := s.compareAppending(g, existing); problem != "" {
		s.failSymbol(existing, problem)
		return existing
	}
	array := s.getAppendingArray(existing.Value().Variable())
	isStructorList := g.Name() == "llvm.global_ctors" || g.Name() == "llvm.global_dtors"
	s.pendingWork = append(s.pendingWork, func() {
		for _, element := range listElements(g.Value().Variable().Initializer()) {
			// The third field names the data that a constructor initializes, and it is dropped with that data.
			if isStructorList && element.NumOperands() == 3 {
				if key := element.Operand(2).StripPointerCasts().Global(); key != nil && !s.shouldLink(key, s.findSymbol(key)) {
					continue
				}
			}
			mapped := s.mapper.MapValue(element)
			if t := existing.ValueType().Elem(); mapped.Type() != t {
				mapped = s.m.Aggregate(t, listElements(mapped)...)
			}
			array.elements = append(array.elements, mapped)
		}
	})
	return existing
}

// haveSameLayout reports whether two types are equal, or are structures of the same fields, one identified and one not.
func haveSameLayout(t, u *module.Type) bool {
	return t == u || t.Kind() == module.StructKind && u.Kind() == module.StructKind && t.IsPacked() == u.IsPacked() &&
		slices.Equal(t.Fields(), u.Fields())
}

// compareAppending returns why g cannot be appended to existing, or "".
func (s *source) compareAppending(g, existing *module.Global) (problem string) {
	if g.Linkage != existing.Linkage {
		return "is appending in only one module"
	}
	if problem := checkAppending(existing); problem != "" {
		return problem
	}
	for _, property := range []struct {
		name    string
		isEqual bool
	}{
		{"element type", haveSameLayout(s.mapper.MapType(g.ValueType().Elem()), existing.ValueType().Elem())},
		{"constness", g.Value().Variable().Constant == existing.Value().Variable().Constant},
		{"alignment", g.Align == existing.Align},
		{"visibility", g.Visibility == existing.Visibility},
		{"unnamed_addr", (g.UnnamedAddr == module.GlobalUnnamedAddr) == (existing.UnnamedAddr == module.GlobalUnnamedAddr)},
		{"section", g.Section == existing.Section},
		{"address space", g.AddrSpace() == existing.AddrSpace()},
	} {
		if !property.isEqual {
			return "is appending, but differs in its " + property.name
		}
	}
	return ""
}

func (l *Linker) finishAppending() {
	for _, array := range l.appending.arrays {
		v := array.variable
		t := l.m.ArrayType(v.ValueType().Elem(), uint64(len(array.elements)))
		if name := v.Name(); l.m.Dialect().TypedPointers && t != v.ValueType() {
			resized := module.NewMapper(l.m, l.m).CopyDeclaration(&v.Global, "", t)
			l.replaceGlobal(&v.Global, resized)
			resized.SetName(name)
			v = resized.Value().Variable()
		}
		v.SetInitializer(l.m.Aggregate(t, array.elements...))
	}
}
