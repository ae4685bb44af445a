package module

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/bitcode/bitcode/module/internal/flow"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/targets"
	"github.com/bitcode/bitcode/module/internal/store"
)

const maxAlign = 1 << 32

// checkModule checks everything but the bodies.
func (v *verifier) checkModule() {
	m := v.m
	if err := v.release.CheckAsm(); err != nil {
		v.report(nil, err)
	}
	v.report(nil, v.checkDataLayout())
	comdats, comdatNames := make(map[*Comdat]bool, len(m.comdats)), make(map[string]bool, len(m.comdats))
	aliased := map[store.Ref]validity{}
	for _, c := range m.comdats {
		if comdatNames[c.Name] {
			v.report(nil, fmt.Errorf("duplicate comdat name %q", c.Name))
		}
		comdats[c], comdatNames[c.Name] = true, true
	}
	v.nameSlots = flow.Zeroed(v.nameSlots, 2<<bits.Len(uint(len(m.globals))))
	for _, g := range m.globals {
		if g.removed {
			continue
		}
		if f, ok := g.owner.(*Function); ok && !f.IsDeclaration() && v.getTypeTraits(f.valueType)&wellFormed != 0 {
			v.bodies = append(v.bodies, f)
		}
		err := v.checkGlobalBySignature(g)
		if g.name != "" && !v.addName(g) {
			err = errors.New("an earlier global has the same name")
		}
		if g.Comdat != nil && !comdats[g.Comdat] {
			err = fmt.Errorf("comdat %q belongs to another module", g.Comdat.Name)
		}
		if a, ok := g.owner.(*Alias); ok && err == nil && !a.ifunc {
			err = v.checkAliasChain(a, aliased)
		}
		v.report(g, err)
		if v.isFull() {
			return
		}
	}
	for _, list := range m.named {
		v.checkNamedMetadata(list)
	}
	if v.checksDebugInfo {
		v.checkDebugNodes()
	}
	if v.checksPNaClRules {
		v.report(nil, checkPNaClModule(m))
	}
}

// addName adds g to the hash table v.nameSlots, and reports whether its name is new. An entry is a global's index plus one.
func (v *verifier) addName(g *Global) bool {
	for h := store.MixText(0, g.name); ; h++ {
		slot := &v.nameSlots[h&uint64(len(v.nameSlots)-1)]
		if *slot == 0 {
			*slot = uint32(g.ref.Index() + 1)
			return true
		}
		if v.m.globals[*slot-1].name == g.name {
			return false
		}
	}
}

func (v *verifier) checkGlobal(g *Global) error {
	declared := g.IsDeclaration()
	switch l := g.Linkage; {
	case int(l) >= len(spec.Linkages) || spec.Linkages[l].Name == "":
		return fmt.Errorf("unknown linkage %v", l)
	case declared && l != External && l != ExternWeak && l != DLLImportLinkage:
		return fmt.Errorf("the declaration has %v linkage, expected external or extern_weak", l)
	case !declared && l == ExternWeak && (v.isStrict || g.owner.kind() != VariableValue && g.owner.kind() != FunctionValue):
		return errors.New("a definition cannot have extern_weak linkage")
	case (l == Appending || l == Common) && g.owner.kind() != VariableValue:
		return fmt.Errorf("only a variable can have %v linkage", l)
	case g.Comdat != nil && (declared || l == AvailableExternally) && v.m.hasFeature(spec.StrictGlobals):
		return errors.New("a declaration cannot be in a comdat")
	case g.Align&(g.Align-1) != 0 || g.Align > maxAlign:
		return fmt.Errorf("the alignment is %d, expected a power of two up to %d", g.Align, uint64(maxAlign))
	}
	if err := v.checkType(g.valueType); err != nil {
		return err
	}
	if err := v.release.CheckGlobal(g); err != nil {
		return err
	}
	var err error
	switch owner := g.owner.(type) {
	case *Function:
		if owner.personality|owner.prefix|owner.prologue != 0 {
			err = cmp.Or(v.checkField(owner.personality), v.checkField(owner.prefix), v.checkField(owner.prologue))
		}
	case *Variable:
		err = v.checkField(owner.initializer)
	case *Alias:
		err = v.checkField(owner.target)
	}
	if err != nil {
		return err
	}
	err = g.owner.check(v)
	if err == nil && v.checksPNaClRules {
		return checkPNaClGlobal(g)
	}
	if err == nil && v.hasBaseRules {
		err = cmp.Or(v.checkLinkerProperties(g), v.checkRestriction(g.findRestriction()))
		if len(g.attachments) > 0 {
			err = cmp.Or(err, v.checkGlobalAttachments(g))
		}
	}
	if err == nil && v.checksBodyDebugInfo {
		return v.checkGlobalDebugInfo(g)
	}
	return err
}

// checkField checks an optional constant of a global.
func (v *verifier) checkField(r store.Ref) error {
	if r == 0 {
		return nil
	}
	return v.checkConstant(r)
}

func (f *Function) check(v *verifier) error {
	switch declared := f.IsDeclaration(); {
	case declared && f.personality != 0:
		return errors.New("a declaration cannot have a personality")
	case !f.isIntrinsic():
		if err := v.checkOrdinarySignature(f.valueType); err != nil {
			return err
		}
	case !declared:
		return errors.New("an intrinsic cannot have a body")
	}
	if f.isIntrinsic() && v.enforces(spec.CheckedUnusedIntrinsics) && v.getIntrinsic(f).err != nil {
		return v.getIntrinsic(f).err
	}
	err := v.checkFunctionAttributes(f)
	// The lookup comes last because it decompresses the target's table.
	if err != nil && !v.isStrict && f.isIntrinsic() && targets.SelectRow(targets.ListRows(f.name), v.m.dialect.Version) != nil {
		return v.checkConvention(f, &attributeSet{}) // LLVM replaces the attributes
	}
	return err
}

// checkOrdinarySignature checks the type of a function that is no intrinsic.
func (v *verifier) checkOrdinarySignature(t *Type) error {
	for _, param := range t.members {
		if param.kind == MetadataKind || param.kind == TokenKind || param.kind == X86AMXKind && v.isIntrinsicOnly(param) {
			return fmt.Errorf("only an intrinsic can have a parameter of type %v", param)
		}
	}
	if t.elem.kind == X86AMXKind && v.isIntrinsicOnly(t.elem) {
		return errors.New("only an intrinsic can return x86_amx")
	}
	if t.elem.kind == TokenKind {
		return errors.New("only an intrinsic can return a token")
	}
	return nil
}

func (v *Variable) check(checker *verifier) error {
	t, initializer := v.valueType, v.Initializer()
	for _, group := range v.Attributes().Groups() {
		for k := range group.Attributes {
			if err := checkAttributeText(&group.Attributes[k]); err != nil {
				return err
			}
		}
	}
	if v.isSpecialVariable() && checker.hasBaseRules {
		if err := checker.checkSpecialVariable(v); err != nil {
			return err
		}
	}
	switch {
	case !isStorable(t) || checker.getTypeTraits(t)&scalable != 0:
		return newTypeError("the variable", t, storableTypes+", without scalable vectors")
	case checker.getTypeTraits(t)&notGlobal != 0:
		return newTypeError("the variable", t, "no target extension type that cannot be global")
	case v.Linkage == Appending && t.kind != ArrayKind:
		return newTypeError("an appending variable", t, "an array")
	case checker.enforces(spec.VariableSizeRule) && !checker.fitsInAddressSpace(v):
		return fmt.Errorf("the variable's %d bytes do not fit in address space %d", checker.getSize(t), v.Value().Type().AddrSpace())
	case !initializer.IsValid():
		return nil
	case v.Linkage == Common && (!initializer.IsZero() || v.Constant || v.Comdat != nil):
		return errors.New("a common variable must have a zero initializer, and be neither constant nor in a comdat")
	case initializer.Type() == t && checker.m.hasFeature(spec.SizedVariables):
		return checker.checkSized(t)
	}
	return checkTypeEquals("the initializer", initializer.Type(), t)
}

func (v *verifier) fitsInAddressSpace(variable *Variable) bool {
	size := v.getSize(variable.valueType)
	return size>>v.getLayout().IndexBits(variable.Value().Type().AddrSpace()) == 0
}

func (a *Alias) check(v *verifier) error {
	target := a.Target()
	if !target.IsValid() {
		return errors.New("the target is missing")
	}
	if a.Linkage == AvailableExternally && (a.ifunc && v.enforces(spec.IFuncLinkageRule) || !a.ifunc && v.hasBaseRules && !v.m.hasFeature(spec.AvailableExternallyAliases)) {
		return errors.New("it cannot have available_externally linkage")
	}
	if !a.ifunc {
		if target.Global() == nil && !target.hasKind(ConstExpr) {
			return fmt.Errorf("the target is %s, expected a global or a constant expression", target.summarize())
		}
		return checkTypeEquals("the target", target.Type(), a.addressType)
	}
	target = target.StripPointerCasts()
	for target.hasKind(ConstExpr) && !v.enforces(spec.DirectResolvers) {
		target = target.Operand(0)
	}
	if f := target.Function(); target.Alias() == nil && (f == nil || !f.valueType.elem.IsPointer()) {
		return fmt.Errorf("the resolver is %s, expected a function that returns a pointer", target.summarize())
	} else if f != nil && (f.IsDeclaration() || f.Linkage == AvailableExternally) && v.m.hasFeature(spec.DefinedResolvers) {
		return fmt.Errorf("the resolver %v is a declaration or available_externally, expected a definition", f)
	}
	return nil
}

// checkAliasChain checks that an alias leads to definitions. In seen, a reference on the current path is invalid.
func (v *verifier) checkAliasChain(a *Alias, seen map[store.Ref]validity) (err error) {
	parts := func(r store.Ref) []store.Ref {
		if r.Tag() == store.Constant {
			return v.m.getConstantOperands(r)
		}
		if alias := v.m.value(r).Alias(); alias != nil && !alias.ifunc && alias.target != 0 {
			return []store.Ref{alias.target}
		}
		return nil
	}
	enter := func(r store.Ref) bool {
		if g := v.m.value(r).Global(); g != nil && g != &a.Global {
			err = cmp.Or(err, v.checkAliasTarget(a, g))
		}
		if seen[r] == invalid {
			err = cmp.Or(err, errors.New("the target refers to a cycle of aliases"))
		}
		if seen[r] != unchecked || !v.m.value(r).IsConstant() {
			return false
		}
		seen[r] = invalid
		return true
	}
	if g := a.Target().Global(); g != nil { // an earlier alias may have led to a
		err = v.checkAliasTarget(a, g)
	}
	if enter(a.ref) {
		flow.VisitPostOrder(a.ref, parts, enter, func(r store.Ref) { seen[r] = valid })
	}
	return err
}
