package pexe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// layoutPlanner computes the layout of a built or edited module, and rejects what a pexe has no records for. The
// verifier reports what a pexe can represent but PNaCl forbids, such as an i7.
type layoutPlanner struct{ *codec.Planner }

func planLayout(m *module.Module) (*codec.Layout, error) {
	p := layoutPlanner{codec.NewPlanner(m)}
	for f := range m.Functions() {
		p.AddGlobal(&f.Global)
	}
	for v := range m.Variables() {
		p.AddGlobal(&v.Global)
	}
	for f := range m.Functions() {
		p.Function = f
		p.addSupportedType(f.Signature())
		p.VisitInsts(f, p.addInst)
		p.Function = f
		p.Layout.Constants[f.Value().Index()] = p.TakeConstants()
	}
	return p.Layout, p.Err()
}

func isSupportedType(t *module.Type) bool {
	switch t.Kind() {
	case module.VoidKind, module.IntKind, module.FloatKind, module.DoubleKind:
		return true
	case module.VectorKind:
		return !t.IsScalable() && isSupportedType(t.Elem())
	case module.FuncKind:
		return isSupportedType(t.Result()) && !slices.ContainsFunc(t.Params(), func(param *module.Type) bool { return !isSupportedType(param) })
	}
	return false
}

func (p layoutPlanner) addSupportedType(t *module.Type) {
	if p.HasType(uint32(t.Index())) {
		return
	}
	if !isSupportedType(t) {
		p.Failf("a pexe has no type %s", t)
	}
	p.AddType(t)
}

func (p layoutPlanner) addInst(n *store.Node, operands []store.Ref) {
	inst := p.CurrentInst()
	if feature := findUnsupportedFeature(inst, n); feature != "" {
		p.Failf("a pexe has no %s", feature)
	}
	p.addSupportedType(inst.Type())
	for k, ref := range operands {
		if ref.Tag() != store.Constant && ref.Tag() != store.Global && ref.Tag() != store.Metadata {
			continue
		}
		v := inst.Operand(k)
		p.addSupportedType(v.Type())
		switch kind := v.Kind(); {
		case k > 0 && inst.Op() == module.OpSwitch: // a case is a literal in the record
		case v.Global() != nil, kind == module.ConstUndef, kind == module.ConstFloat && !v.Type().IsVector(),
			kind == module.ConstInt && v.Type().IsInt() && v.Type().Bits() <= 64:
			p.AddConstant(ref)
		default:
			p.Failf("a pexe has no constant like operand %d, of type %s: only numbers and undef", k, v.Type())
		}
	}
}

// findUnsupportedFeature describes a feature of inst that a pexe cannot represent, or returns "".
func findUnsupportedFeature(inst module.Inst, n *store.Node) string {
	switch op := inst.Op(); codec.GetOpcodeFamily(n.Op) {
	case module.OpAdd: // early writers kept the flags of binary operators
	case module.OpAlloca:
		if t := inst.ElementType(); !t.IsInt() || t.Bits() != 8 || n.Flags != 0 {
			return "alloca of " + t.String() + ", only a plain one of i8"
		}
	case module.OpLoad, module.OpStore:
		if n.Flags != 0 || n.Ordering() != 0 {
			return "volatile or atomic " + op.String() + ", only the llvm.nacl.atomic intrinsics"
		}
	case module.OpCall:
		if inst.TailKind() > module.Tail || n.Flags != 0 || inst.Attributes() != nil || inst.NumOperands() > 1+inst.NumArgs() {
			return "call with attributes, flags, operand bundles, musttail or notail"
		}
		if inst.Signature().IsVariadic() {
			return "call of type " + inst.Signature().String()
		}
	case module.OpTrunc, module.OpICmp, module.OpSelect, module.OpExtractElement, module.OpInsertElement, module.OpPhi,
		module.OpRet, module.OpBr, module.OpSwitch, module.OpUnreachable:
		if op == module.OpPtrToInt || op == module.OpIntToPtr || op > module.OpBitCast && op.IsCast() {
			return op.String() + " instruction"
		}
		if n.Flags != 0 && n.Form&codec.FormOptional == 0 {
			return "flags on " + op.String()
		}
	default:
		return op.String() + " instruction"
	}
	if inst.Location().Scope.IsValid() {
		return "debug locations"
	}
	for kind := range inst.Attachments() {
		return fmt.Sprintf("metadata, such as %q", kind)
	}
	return ""
}

// checkProperties rejects the properties of m and its globals that a pexe cannot represent. Assigning a field does not
// set Edits, so it runs for every module.
func checkProperties(m *module.Module) error {
	if m.Asm != "" || len(m.DependentLibraries) > 0 || len(m.NamedMetadata()) > 0 {
		return errors.New("a pexe has no module-level assembly, dependent libraries or metadata")
	}
	for g := range m.Globals() {
		if feature := findUnsupportedProperty(g); feature != "" {
			return fmt.Errorf("global %s: a pexe has no %s", g, feature)
		}
	}
	return nil
}

func findUnsupportedProperty(g *module.Global) string {
	f, v := g.Value().Function(), g.Value().Variable()
	switch {
	case f == nil && v == nil:
		return "aliases or ifuncs"
	case g.Section != "" || g.Partition != "" || g.Comdat != nil:
		return "sections, partitions or comdats"
	case g.Visibility != 0 || g.DLLStorage != 0 || g.UnnamedAddr != 0 || g.DSOLocal:
		return "visibility, DLL storage, unnamed_addr or dso_local"
	case g.ThreadLocal != 0:
		return "thread-local variables"
	case g.Align&(g.Align-1) != 0 || f != nil && g.Align != 0:
		return fmt.Sprintf("alignment %d for it", g.Align)
	case f != nil && f.Attributes() != nil, v != nil && v.Attributes() != nil:
		return "attributes"
	case f != nil && (f.GC != "" || f.Personality().IsValid() || f.Prefix().IsValid() || f.Prologue().IsValid()):
		return "garbage collector, personality, prefix or prologue"
	case v != nil && v.Linkage != module.Internal:
		return v.Linkage.String() + " variables"
	case v != nil && (v.ExternallyInitialized || v.Sanitizer != 0 || v.CodeModel != 0):
		return "externally_initialized, sanitizer or code model"
	}
	for kind := range g.Attachments() {
		return fmt.Sprintf("metadata, such as %q", kind)
	}
	return ""
}
