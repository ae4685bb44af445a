package module

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the rules that later releases dropped. An earlier release has the syntax and the record for what such a
// rule forbids, so neither the parser nor the encoder notices it.

// A restriction is something that only the releases in span allow. The zero restriction allows all.
type restriction struct {
	span    spec.Span
	subject string
}

// restrictIf returns the zero restriction unless isUsed is set.
func restrictIf(isUsed bool, span spec.Span, subject string) restriction {
	if !isUsed {
		return restriction{}
	}
	return restriction{span, subject}
}

// checkRestriction returns an error unless the module's release is in r.span, or is only a lower bound.
func (v *verifier) checkRestriction(r restriction) error {
	if r.subject == "" || !v.checksRestrictions {
		return nil
	}
	return v.release.require(true, r.span, r.subject)
}

// findRestriction is for an instruction with a valid number of operands.
func (i Inst) findRestriction() restriction {
	m, n := i.f.m, &i.f.body.Nodes[i.i]
	switch op, t := Opcode(n.Op), m.types[n.Type]; op {
	case OpAlloca:
		if !m.hasFeature(spec.AllocaAddrSpaces) && t.AddrSpace() != m.parseLayout().StackSpace {
			return restriction{spec.AllocaAddrSpaces, "an alloca outside the data layout's address space for the stack"}
		}
		return restrictInMemory(m.types[n.Aux()])
	case OpGetElementPtr:
		return restrictInMemory(m.types[n.Aux()])
	case OpLoad, OpStore:
		if op == OpStore {
			t = i.Operand(0).Type()
		}
		if t.IsVector() && n.Ordering() != 0 {
			return restriction{spec.AtomicVectorAccesses, "atomic loads and stores of vectors"}
		}
		return restrictInMemory(t)
	case OpPtrToInt, OpIntToPtr:
		space := max(t.AddrSpace(), i.Operand(0).Type().AddrSpace())
		return restrictIf(space != 0 && !m.hasFeature(spec.NonIntegralCasts) && !m.Layout().IsIntegral(space), spec.NonIntegralCasts, "casts of non-integral pointers")
	case OpBitCast:
		return restrictIf(t.IsPointer() && i.Operand(0).Type().IsVector(), spec.SingleLanePointerCasts, "a cast from a vector to a pointer")
	case OpPhi:
		return restrictIf(i.NumOperands() == 0, spec.EmptyPhis, "a phi without entries")
	}
	return restriction{}
}

func restrictInMemory(t *Type) restriction {
	const maxScannedFields = 16 // keeps the time for each instruction constant; a target's tuples have up to 8
	if t.kind == ArrayKind {
		return restrictIf(t.elem.IsScalable(), spec.ScalableAggregates, "arrays of scalable vectors")
	}
	return restrictIf(t.kind == StructKind && len(t.members) <= maxScannedFields && slices.ContainsFunc(t.members, (*Type).IsScalable),
		spec.ScalableStructRule, "structures of scalable vectors in memory")
}

// findAttachmentRestriction is for an attachment of a kind on inst.
func findAttachmentRestriction(kind string, inst Inst) restriction {
	if kind == "range" {
		return restrictIf(inst.Type().IsVector(), spec.VectorRanges, "!range on a vector")
	}
	return restrictIf(inst.Op() == OpIntToPtr && strings.HasPrefix(kind, "dereferenceable"), spec.DereferenceableCasts, "!dereferenceable on inttoptr")
}

func (g *Global) findRestriction() restriction {
	if g.DLLStorage == DLLImport && g.Linkage == ExternWeak {
		return restriction{spec.WeakImports, "dllimport with extern_weak"}
	}
	return restrictIf(g.Linkage == Private && g.Comdat != nil && g.Comdat.Name == g.name, spec.PrivateComdatKeys, "a private key of a comdat")
}

// findRestriction is for a debug-info node other than an expression.
func (g *debugGraph) findRestriction(r store.Ref, n debugNode) restriction {
	switch tag := n.getNumber(fieldTag); n.schema.Name {
	case "DISubrange", "DIGenericSubrange":
		hasCountNode := n.schema.IsRef(int(n.indices[fieldCount]))
		isUnbounded := hasCountNode && n.getRef(fieldCount) == 0 && n.getRef(fieldUpperBound) == 0
		return restrictIf(isUnbounded && !(g.hasFortranUnit() && n.schema.Name == "DISubrange"), spec.AssumedSizeArrays, "a subrange without count or upperBound")
	case "DIDerivedType":
		return restrictIf(tag == tagRValueRef && n.getNumber(fieldAddressSpace) != 0, spec.RValueAddrSpaces, "dwarfAddressSpace on an rvalue reference")
	case "DICompositeType":
		isFileless := (tag == debuginfo.TagClass || tag == debuginfo.TagUnion) && !g.m.hasFeature(spec.FilelessClasses) &&
			Metadata{g.m, r}.Field("file").Node().Field("filename").Text() == ""
		return restrictIf(isFileless, spec.FilelessClasses, "a class or a union without a file name")
	}
	return restriction{}
}

// hasFortranUnit reports whether the module has Fortran, whose assumed-size arrays every release accepts.
func (g *debugGraph) hasFortranUnit() bool {
	g.fortranOnce.Do(func() {
		g.isFortran = slices.ContainsFunc(g.m.NamedNodes("llvm.dbg.cu"), func(unit Metadata) bool {
			return strings.HasPrefix(unit.Field("language").Keyword(), "DW_LANG_Fortran")
		})
	})
	return g.isFortran
}

// checkDataLayout checks the syntax of the data layout, and that the release has its specifications.
func (v *verifier) checkDataLayout() error {
	if v.m.DataLayout == "" || !v.checksRestrictions || spec.Newest.Before(v.m.dialect.Version) {
		return nil
	}
	layout := v.m.parseLayout()
	if layout.Err != nil || v.m.hasFeature(layout.LatestPrefix.Span) {
		return layout.Err
	}
	return v.release.requireRow(layout.LatestPrefix, "the data layout specification")
}
