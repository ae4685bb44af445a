package module

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
)

// An Intrinsic is a target-independent or DirectX intrinsic of a module's release, with a choice of its overloaded types.
type Intrinsic struct {
	BaseName  string  // such as "llvm.memcpy"
	Overloads []*Type // such as ptr, ptr and i64
	Signature *Type

	row *spec.Intrinsic
}

// MangledName returns the name of the declaration, such as "llvm.memcpy.p0.p0.i64". If an overloaded type is a
// structure without a name, LLVM appends a further number.
func (in Intrinsic) MangledName() string {
	name := []byte(in.BaseName)
	for _, t := range in.Overloads {
		name = appendMangledType(append(name, '.'), t)
	}
	return string(name)
}

var mangledKinds = [TargetKind + 1]string{
	VoidKind: "isVoid", MetadataKind: "Metadata", HalfKind: "f16", BFloatKind: "bf16", FloatKind: "f32", DoubleKind: "f64",
	X86FP80Kind: "f80", FP128Kind: "f128", PPCFP128Kind: "ppcf128", X86MMXKind: "x86mmx", X86AMXKind: "x86amx",
}

var sizedPrefixes = [...]byte{PointerKind: 'p', ArrayKind: 'a', VectorKind: 'v'}

// maxMangledLength bounds a mangled name, whose length can be exponential in the number of types.
const maxMangledLength = 1 << 16

func appendMangledType(name []byte, t *Type) []byte {
	appendMembers := func(name []byte, separator string) []byte {
		for _, member := range t.members {
			name = appendMangledType(append(name, separator...), member)
		}
		return name
	}
	switch {
	case len(name) > maxMangledLength:
		return name
	case mangledKinds[t.kind] != "":
		return append(name, mangledKinds[t.kind]...)
	case t.identified:
		return append(append(append(name, "s_"...), t.name...), 's')
	}
	switch t.kind {
	case PointerKind, ArrayKind, VectorKind:
		if t.IsScalable() {
			name = append(name, "nx"...)
		}
		name = strconv.AppendUint(append(name, sizedPrefixes[t.kind]), t.n, 10)
		if t.elem == nil {
			return name
		}
		return appendMangledType(name, t.elem)
	case StructKind:
		return append(appendMembers(append(name, "sl_"...), ""), 's')
	case FuncKind:
		name = appendMembers(appendMangledType(append(name, "f_"...), t.elem), "")
		if t.IsVariadic() {
			name = append(name, "vararg"...)
		}
		return append(name, 'f')
	case TargetKind:
		name = appendMembers(append(append(name, 't'), t.name...), "_")
		for _, n := range t.ints {
			name = strconv.AppendUint(append(name, '_'), n, 10)
		}
		return append(name, 't')
	}
	return append(name, t.String()...)
}

// IsIntrinsic reports whether the name of f starts with "llvm.", which is reserved for intrinsics.
func (f *Function) IsIntrinsic() bool { return strings.HasPrefix(f.name, "llvm.") }

// IntrinsicName returns the name of f without the suffixes of its overloaded types, such as "llvm.memcpy". It is empty
// unless f is named like an [Intrinsic] of the module's release. f may be nil.
func (f *Function) IntrinsicName() string {
	if f != nil {
		if row := spec.FindIntrinsic(f.name, f.m.dialect.Version); row != nil {
			return row.Name
		}
	}
	return ""
}

// Intrinsic returns the [Intrinsic] that f declares, and reports whether its name and signature are
// those of one.
func (f *Function) Intrinsic() (Intrinsic, bool) {
	row := spec.FindIntrinsic(f.name, f.m.dialect.Version)
	if row == nil {
		return Intrinsic{}, false
	}
	in, err := matchIntrinsic(row, f.valueType)
	return in, err == nil
}

// MatchIntrinsic returns the intrinsic of the module's release that has a name and a signature, from which it infers
// the overloaded types. The suffixes of the name may be missing or outdated. It does not change the module.
func (m *Module) MatchIntrinsic(name string, signature *Type) (Intrinsic, error) {
	row := spec.FindIntrinsic(name, m.dialect.Version)
	if row == nil {
		return Intrinsic{}, m.describeMissingIntrinsic(name)
	}
	return matchIntrinsic(row, signature)
}

func (m *Module) describeMissingIntrinsic(name string) error {
	return fmt.Errorf("%s has no target-independent or DirectX intrinsic %q", m.dialect.Version.Name(), name)
}

// LookupIntrinsic returns the intrinsic of the module's release that has a base name and overloaded types.
func (m *Module) LookupIntrinsic(baseName string, overloads ...*Type) (Intrinsic, error) {
	row := spec.LookupIntrinsic(baseName, m.dialect.Version)
	if row == nil {
		return Intrinsic{}, m.describeMissingIntrinsic(baseName)
	}
	pattern := row.ParseSignature()
	types, count := make([]*Type, len(pattern.Types)), 0
	for k, constraint := range pattern.Types {
		if constraint.Kind.IsOverloaded() {
			if count++; count <= len(overloads) {
				types[k] = overloads[count-1]
			}
		}
	}
	if count != len(overloads) {
		return Intrinsic{}, fmt.Errorf("%s has %d overloaded types in %s, but got %d", baseName, count, m.dialect.Version.Name(), len(overloads))
	}
	for k, constraint := range pattern.Types {
		if types[k] == nil {
			types[k] = m.deriveIntrinsicType(constraint, overloads)
		}
	}
	result := m.VoidType()
	if pattern.ResultCount == 1 {
		result = types[0]
	} else if pattern.ResultCount > 1 {
		result = m.StructType(types[:pattern.ResultCount]...)
	}
	return matchIntrinsic(row, m.internType(Type{kind: FuncKind, flag: pattern.IsVariadic, elem: result, members: types[pattern.ResultCount:]}))
}

// DeclareIntrinsic returns the declaration of an [Intrinsic], and adds it if the module lacks it. Its
// mangled name, signature and attributes are those of the module's release:
//
//	m.DeclareIntrinsic("llvm.memcpy", ptr, ptr, i64) // declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1 immarg)
//
// It panics where [Module.LookupIntrinsic] returns an error.
func (m *Module) DeclareIntrinsic(baseName string, overloads ...*Type) *Function {
	in, err := m.LookupIntrinsic(baseName, overloads...)
	assertf(err == nil, "%v", err)
	mangled := in.MangledName()
	name := mangled
	for suffix := 0; m.Lookup(name).IsValid(); suffix++ {
		if f := m.Function(name); f != nil && f.valueType == in.Signature {
			return f
		}
		name = mangled + "." + strconv.Itoa(suffix)
	}
	f := m.NewFunction(name, in.Signature)
	f.SetAttributes(m.IntrinsicAttributes(in))
	return f
}

var floatKindsByWidth = [...]TypeKind{32: FloatKind, 64: DoubleKind}

// deriveIntrinsicType returns the type for a constraint that is not overloaded.
func (m *Module) deriveIntrinsicType(c spec.IntrinsicType, overloads []*Type) *Type {
	switch c.Kind {
	case spec.FixedInt:
		return m.IntType(c.Number)
	case spec.FixedIntVector:
		return m.VectorType(m.IntType(c.Number), uint32(c.LaneCount))
	case spec.FixedHalf:
		return m.BasicType(HalfKind)
	case spec.FixedFloat:
		return m.FloatType()
	case spec.FixedDouble:
		return m.DoubleType()
	case spec.FixedToken:
		return m.BasicType(TokenKind)
	case spec.FixedMetadata:
		return m.BasicType(MetadataKind)
	case spec.BytePointer:
		return m.AddressType(m.IntType(8), 0)
	case spec.PointerPointer:
		return m.AddressType(m.AddressType(m.IntType(8), 0), 0)
	case spec.DescriptorPointer:
		return m.AddressType(m.StructType(), 0)
	}
	base := overloads[c.Overload]
	switch {
	case c.Kind == spec.ElementOf:
		return base.Scalar()
	case c.Kind == spec.IntLanesOf:
		return m.ShapedLike(base, m.IntType(c.Number))
	case c.Kind == spec.FloatLanesOf:
		return m.ShapedLike(base, m.BasicType(floatKindsByWidth[c.Number]))
	case c.Kind == spec.ElementPointer:
		return m.AddressType(base.Scalar(), 0)
	case c.Kind == spec.PointerTo:
		return m.AddressType(base, 0)
	case c.Kind == spec.FractionOf && base.IsVector():
		return m.internType(Type{kind: VectorKind, flag: base.flag, n: max(base.n/uint64(c.Number), 1), elem: base.elem})
	}
	return base
}

// matchIntrinsic infers the overloaded types from a signature, without creating a type.
func matchIntrinsic(row *spec.Intrinsic, signature *Type) (Intrinsic, error) {
	return matchPattern(row, &getParsedIntrinsic(row).signature, signature)
}

func matchPattern(row *spec.Intrinsic, pattern *spec.IntrinsicSignature, signature *Type) (Intrinsic, error) {
	types := make([]*Type, 0, 8)
	switch result := signature.elem; {
	case pattern.ResultCount > 1 && result.kind == StructKind:
		types = append(types, result.members...)
	case !result.IsVoid() || row.Results == "any":
		types = append(types, result)
	}
	switch paramCount := len(pattern.Types) - pattern.ResultCount; {
	case len(types) != pattern.ResultCount:
		return Intrinsic{}, fmt.Errorf("%s cannot have the result type %v", row.Name, signature.elem)
	case len(signature.members) != paramCount:
		return Intrinsic{}, fmt.Errorf("%s has %d parameters, but the signature has %d", row.Name, paramCount, len(signature.members))
	case signature.IsVariadic() && !pattern.IsVariadic:
		return Intrinsic{}, fmt.Errorf("%s is not variadic", row.Name)
	case !signature.IsVariadic() && pattern.IsVariadic:
		return Intrinsic{}, fmt.Errorf("%s must be variadic", row.Name)
	}
	types = append(types, signature.members...)
	overloads := make([]*Type, 0, 4)
	for k, constraint := range pattern.Types {
		if constraint.Kind.IsOverloaded() {
			overloads = append(overloads, types[k])
		}
	}
	in := Intrinsic{BaseName: row.Name, Overloads: append([]*Type(nil), overloads...), Signature: signature, row: row}
	for k, constraint := range pattern.Types {
		switch {
		case satisfiesConstraint(types[k], constraint, in.Overloads):
		case k < pattern.ResultCount:
			return Intrinsic{}, fmt.Errorf("%s cannot have the result type %v", row.Name, signature.elem)
		default:
			return Intrinsic{}, fmt.Errorf("parameter %d of %s cannot have the type %v", k-pattern.ResultCount, row.Name, types[k])
		}
	}
	return in, nil
}

func satisfiesConstraint(t *Type, c spec.IntrinsicType, overloads []*Type) bool {
	isDefaultPointer := t.IsPointer() && t.n == 0
	switch c.Kind {
	case spec.FixedInt:
		return t.IsInt() && t.Bits() == c.Number
	case spec.FixedIntVector:
		return t.IsVector() && !t.IsScalable() && t.n == uint64(c.LaneCount) && t.elem.IsInt() && t.elem.Bits() == c.Number
	case spec.FixedHalf:
		return t.kind == HalfKind
	case spec.FixedFloat:
		return t.kind == FloatKind
	case spec.FixedDouble:
		return t.kind == DoubleKind
	case spec.FixedToken:
		return t.kind == TokenKind
	case spec.FixedMetadata:
		return t.kind == MetadataKind
	case spec.BytePointer:
		return isDefaultPointer && (t.elem == nil || t.elem.IsInt() && t.elem.n == 8)
	case spec.PointerPointer:
		return isDefaultPointer && (t.elem == nil || satisfiesConstraint(t.elem, spec.IntrinsicType{Kind: spec.BytePointer}, nil))
	case spec.DescriptorPointer:
		return isDefaultPointer && (t.elem == nil || t.elem.kind == StructKind && len(t.elem.members) == 0)
	case spec.AnyFirstClass:
		return true
	case spec.AnyInt, spec.AnyScalarInt, spec.AnyIntVector:
		return t.Scalar().IsInt() && (c.Kind == spec.AnyInt || t.IsVector() == (c.Kind == spec.AnyIntVector))
	case spec.AnyFloat, spec.AnyScalarFloat, spec.AnyFloatVector:
		return t.Scalar().IsFloat() && (c.Kind == spec.AnyFloat || t.IsVector() == (c.Kind == spec.AnyFloatVector))
	case spec.AnyPointer, spec.AnyPointerVector:
		return t.Scalar().IsPointer() && t.IsVector() == (c.Kind == spec.AnyPointerVector)
	case spec.AnyVector:
		return t.IsVector()
	}
	base := overloads[c.Overload]
	pointsToElement := func(t *Type) bool { return t.IsPointer() && (t.elem == nil || t.elem == base.Scalar()) }
	switch c.Kind {
	case spec.ElementOf:
		return base.IsVector() && t == base.elem
	case spec.IntLanesOf:
		return haveSameLanes(t, base) && t.Scalar().IsInt() && t.Scalar().Bits() == c.Number
	case spec.FloatLanesOf:
		return haveSameLanes(t, base) && t.Scalar().kind == floatKindsByWidth[c.Number]
	case spec.FractionOf:
		return t.IsVector() && base.IsVector() && t.elem == base.elem && t.flag == base.flag && t.n*uint64(c.Number) == base.n
	case spec.ElementPointer, spec.AnyElementPointer:
		return pointsToElement(t) || t.IsPointer() && t.elem == base
	case spec.PointerTo:
		return t.IsPointer() && (t.elem == nil || t.elem == base)
	case spec.AnyElementPointers:
		return t.IsVector() && haveSameLanes(t, base) && pointsToElement(t.elem)
	}
	return t == base
}

// IntrinsicAttributes returns the attributes that the module's release gives to the declaration of an intrinsic.
func (m *Module) IntrinsicAttributes(in Intrinsic) *Attributes {
	var groups []AttributeGroup
	var effects []AttributeKind
	for word := range in.row.ParseAttributes() {
		slot := Slot(uint32(int32(word.Slot)))
		a := Attribute{Kind: AttributeKind(spec.FindAttribute(word.Keyword))}
		switch {
		case !m.hasFeature(spec.Attributes[a.Kind].Span):
			continue
		case slot == FunctionSlot && m.hasFeature(spec.Attributes[AttrMemory].Span) && isMemoryKeyword(a.Kind):
			effects = append(effects, a.Kind)
			continue
		case a.Kind == AttrNoCapture && m.hasFeature(spec.CapturesOnly):
			a.Kind = AttrCaptures
		case a.Kind == AttrRange:
			t := in.Signature.elem
			if word.Slot > 0 {
				t = in.Signature.members[word.Slot-1]
			}
			if t.Scalar().Bits() == 1 {
				continue
			}
			if word.Upper == 1<<(min(t.Scalar().Bits(), 16)-1) {
				word.Upper = -word.Upper // the bound wraps
			}
			a.Ranges = []Range{{t.Scalar().Bits(), big.NewInt(int64(word.Lower)), big.NewInt(int64(word.Upper))}}
		}
		groups = append(groups, AttributeGroup{slot, []Attribute{a}})
	}
	if effects != nil {
		groups = append(groups, AttributeGroup{FunctionSlot, []Attribute{{Kind: AttrMemory, Int: m.encodeMemoryKeywords(effects)}}})
	}
	// LLVM lists plain keywords first.
	slices.SortStableFunc(groups, func(a, b AttributeGroup) int {
		return int(a.Attributes[0].inferForm().Form) - int(b.Attributes[0].inferForm().Form)
	})
	return m.NewAttributes(groups...)
}

// isMemoryKeyword reports whether a kind is one of the function attributes that the attribute memory superseded.
func isMemoryKeyword(kind AttributeKind) bool {
	switch kind {
	case AttrReadNone, AttrReadOnly, AttrWriteOnly, AttrArgMemOnly, AttrInaccessibleMemOnly, AttrInaccessibleMemOrArgMemOnly:
		return true
	}
	return false
}

// encodeMemoryKeywords returns the value of the attribute memory that is equivalent to the kinds.
func (m *Module) encodeMemoryKeywords(kinds []AttributeKind) (effects uint64) {
	const read, write = 1, 2
	access, allowsArguments, allowsInaccessible, allowsOther := uint64(read|write), true, true, true
	for _, kind := range kinds {
		switch kind {
		case AttrReadNone:
			access = 0
		case AttrReadOnly:
			access &= read
		case AttrWriteOnly:
			access &= write
		default:
			allowsArguments, allowsInaccessible, allowsOther = kind != AttrInaccessibleMemOnly, kind != AttrArgMemOnly, false
		}
	}
	shift := 0
	for _, location := range spec.MemoryLocations {
		if !m.hasFeature(location.Span) {
			continue
		}
		if allowsOther || allowsArguments && location.Keyword == "argmem" || allowsInaccessible && location.Keyword == "inaccessiblemem" {
			effects |= access << shift
		}
		shift += 2
	}
	return effects
}
