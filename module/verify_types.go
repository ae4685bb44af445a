package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module/internal/flow"

	"github.com/bitcode/bitcode/internal/spec"
)

// typeTraits is a set of properties of a type that the verifier caches.
type typeTraits uint16

const (
	entered       typeTraits = 1 << iota // without other bits: its contained types are being classified
	classified                           //
	wellFormed                           // it and its parts
	sized                                // it can be in memory
	scalable                             // it is or holds a scalable vector
	usable                               // a value may have it in this module; so may void
	notGlobal                            // it is or holds a target extension type that a variable cannot have
	notLocal                             // likewise for an alloca
	intrinsicOnly                        // a function type with x86_amx, or with a vector too large to pass
)

func (v *verifier) getTypeTraits(t *Type) typeTraits {
	if known := v.typeTraits[t.index]; known != 0 {
		return known
	}
	return v.classifyType(t)
}

// getContainedTypes returns the types on which the traits of t depend, which exclude a pointee.
func getContainedTypes(t *Type) []*Type {
	if t.elem == nil || t.kind == PointerKind {
		return t.members
	}
	return append(t.members[:len(t.members):len(t.members)], t.elem)
}

func (v *verifier) classifyType(root *Type) typeTraits {
	v.classifyTypeToDepth(root, 0)
	return v.typeTraits[root.index]
}

// classifyTypeToDepth classifies an unvisited type by recursion, and the part of it below a depth limit without.
func (v *verifier) classifyTypeToDepth(root *Type, depth int) {
	const maxRecursionDepth = 32
	v.typeTraits[root.index] = entered
	isUnvisited := func(t *Type) bool { return v.typeTraits[t.index] == 0 }
	if depth < maxRecursionDepth {
		for _, member := range root.members {
			if isUnvisited(member) {
				v.classifyTypeToDepth(member, depth+1)
			}
		}
		if root.elem != nil && root.kind != PointerKind && isUnvisited(root.elem) {
			v.classifyTypeToDepth(root.elem, depth+1)
		}
		v.deriveTypeTraits(root)
		return
	}
	enter := func(t *Type) bool {
		first := isUnvisited(t)
		v.typeTraits[t.index] |= entered
		return first
	}
	flow.VisitPostOrder(root, getContainedTypes, enter, v.deriveTypeTraits)
}

// deriveTypeTraits classifies a type whose contained types are classified or entered.
func (v *verifier) deriveTypeTraits(t *Type) {
	all, some := wellFormed|sized, typeTraits(0)
	addPart := func(part *Type) {
		of := v.typeTraits[part.index]
		if of == entered && !v.m.hasFeature(spec.NoRecursiveStructs) {
			of = wellFormed // in these releases a recursive structure is valid, but unsized
		}
		all, some = all&of, some|of
	}
	for _, member := range t.members {
		addPart(member)
	}
	if t.elem != nil && t.kind != PointerKind {
		addPart(t.elem)
	}
	result := classified | all&wellFormed
	if checkTypeShallow(t) != nil || v.release.CheckType(t) != nil {
		result = classified
	}
	switch t.kind {
	case VoidKind, LabelKind, MetadataKind, TokenKind:
	case FuncKind:
		if v.isIntrinsicOnly(t.elem) || slices.ContainsFunc(t.members, v.isIntrinsicOnly) {
			result |= intrinsicOnly
		}
	case TargetKind:
		result |= v.classifyTargetType(t)
	case StructKind, ArrayKind:
		if t.hasBody {
			result |= all&sized | some&scalable
			if t.kind == StructKind && some&scalable != 0 && v.enforces(spec.ScalableStructRule) && !isVectorTuple(t) {
				result &^= sized
			}
			if v.enforces(spec.NestedTargetTypeRule) {
				result |= some & (notGlobal | notLocal)
			}
		}
	default:
		result |= sized
		if t.IsScalable() {
			result |= scalable
		}
	}
	if result&wellFormed != 0 && t.kind != FuncKind && (!v.checksPNaClRules || isPNaClType(t)) {
		result |= usable
	}
	v.typeTraits[t.index] = result
}

// isVectorTuple reports whether all fields of a structure have the same vector type.
func isVectorTuple(t *Type) bool {
	return !slices.ContainsFunc(t.members, func(field *Type) bool { return !field.IsVector() || field != t.members[0] })
}

func (v *verifier) classifyTargetType(t *Type) (traits typeTraits) {
	if v.m.store.Inexact != nil {
		return sized // a vendor may know more types
	}
	canBeGlobal, canBeLocal := false, false
	for _, rule := range &spec.TargetTypeRules {
		if strings.HasPrefix(t.name, rule.Prefix) {
			canBeGlobal, canBeLocal = rule.CanBeGlobal, rule.CanBeLocal
			traits = sized
			break
		}
	}
	if !canBeGlobal && v.enforces(spec.GlobalTargetTypeRule) {
		traits |= notGlobal
	}
	if !canBeLocal && v.enforces(spec.NestedTargetTypeRule) {
		traits |= notLocal
	}
	return traits
}

// isIntrinsicOnly reports whether only the call of an intrinsic can pass or return a t.
func (v *verifier) isIntrinsicOnly(t *Type) bool {
	return t.kind == X86AMXKind && v.enforces(spec.AMXIntrinsics) ||
		t.IsVector() && t.n*uint64(t.elem.Bits()) > 8*maxAlign && v.enforces(spec.ArgumentAlignmentRule)
}

// storableTypes describes the types that satisfy isStorable, for error messages.
const storableTypes = "a type other than void, label, metadata, token or a function"

// isStorable reports whether an array or a structure may hold a t.
func isStorable(t *Type) bool {
	return t.kind != VoidKind && t.kind != LabelKind && t.kind != MetadataKind && t.kind != TokenKind && t.kind != FuncKind
}

// checkTypeShallow checks the outermost level of t.
func checkTypeShallow(t *Type) error {
	switch t.kind {
	case IntKind, ByteKind:
		if t.n == 0 || t.n > 1<<24-1 {
			return fmt.Errorf("expected a width from 1 to %d", 1<<24-1)
		}
	case PointerKind:
		if t.elem != nil && !isStorable(t.elem) && t.elem.kind != FuncKind {
			return fmt.Errorf("invalid pointee type %v", t.elem)
		}
	case VectorKind:
		if t.n == 0 || !t.elem.IsIntOrByte() && !t.elem.IsFloat() && !t.elem.IsPointer() && t.elem.kind != TargetKind {
			return errors.New("expected at least one lane, of an integer, floating-point or pointer type")
		}
	case ArrayKind, StructKind:
		for _, part := range t.memberTypes() {
			if !isStorable(part) {
				return fmt.Errorf("invalid element type %v", part)
			}
		}
	case FuncKind:
		if k := t.elem.kind; k == FuncKind || k == LabelKind || k == MetadataKind {
			return fmt.Errorf("invalid return type %v", t.elem)
		}
		for _, param := range t.members {
			if param.kind == VoidKind || param.kind == FuncKind || param.kind == LabelKind {
				return fmt.Errorf("invalid parameter type %v", param)
			}
		}
	}
	return nil
}

// checkType returns an error unless t is well formed.
func (v *verifier) checkType(t *Type) error {
	if v.getTypeTraits(t)&wellFormed != 0 {
		return nil
	}
	return v.describeInvalidType(t)
}

func (v *verifier) describeInvalidType(t *Type) error {
	for seen := map[*Type]bool{}; !seen[t]; {
		if err := cmp.Or(checkTypeShallow(t), v.release.CheckType(t)); err != nil {
			return fmt.Errorf("type %v is invalid: %w", t, err)
		}
		seen[t] = true
		for _, part := range getContainedTypes(t) {
			if v.getTypeTraits(part)&wellFormed == 0 {
				t = part
				break
			}
		}
	}
	return fmt.Errorf("type %v is invalid: it contains itself", t)
}

// checkUsable returns the error for a type t that lacks the trait usable.
func (v *verifier) checkUsable(t *Type) error {
	if t.kind == FuncKind {
		return cmp.Or(v.checkType(t), fmt.Errorf("a value cannot have the function type %v", t))
	}
	return cmp.Or(v.checkType(t), newPNaClError("type %v", t))
}

func (v *verifier) checkSized(t *Type) error {
	if v.getTypeTraits(t)&(wellFormed|sized) == wellFormed {
		return fmt.Errorf("type %v has no size", t)
	}
	return v.checkType(t)
}

// checkAddress checks that address is the type of the address of a value of type valueType.
func (v *verifier) checkAddress(subject string, address, valueType *Type) error {
	switch {
	case v.m.dialect.PNaCl:
		return checkTypeClass(address.isInt(32), subject, address, "i32")
	case address.kind != PointerKind:
		return newTypeError(subject, address, "a pointer")
	case address.elem != nil && address.elem != valueType:
		return newTypeError(subject, address, "a pointer to "+valueType.String())
	}
	return nil
}

func (t *Type) isInt(bits uint64) bool { return t.kind == IntKind && t.n == bits }

// haveSameLanes reports whether neither type is a vector, or both have the same lanes.
func haveSameLanes(a, b *Type) bool {
	return a.IsVector() == b.IsVector() && (!a.IsVector() || a.n == b.n && a.flag == b.flag)
}
