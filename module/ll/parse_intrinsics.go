package ll

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// An intrinsicUse is the name and the type with which an intrinsic is declared or called.
type intrinsicUse struct {
	name      string
	signature *module.Type
}

// findIntrinsicReleases returns the result of search, which gets a test whether use matches a [module.Intrinsic] in a
// release. If use matches in the module's release, it returns the zero Span.
func (p *parser) findIntrinsicReleases(use intrinsicUse, search func(spec.Version, func(spec.Version) bool) spec.Span) spec.Span {
	dialect := p.m.Dialect()
	defer p.storage.SetDialect(dialect)
	var row *spec.Intrinsic
	var isMatch bool
	matches := func(v spec.Version) bool {
		if row != nil && row.In(v) { // most rows span many releases
			return isMatch
		}
		row = spec.FindIntrinsic(use.name, v)
		if row == nil {
			return false
		}
		p.storage.SetDialect(module.Dialect{Version: v, TypedPointers: dialect.TypedPointers})
		_, err := p.m.MatchIntrinsic(use.name, use.signature)
		isMatch = err == nil
		return isMatch
	}
	if matches(dialect.Version) {
		return spec.Span{}
	}
	return search(dialect.Version, matches)
}

// requireIntrinsic chooses a release that has the intrinsic at offset. In an earlier one it would be an unknown
// function, or be upgraded although it is already in its later form.
func (p *parser) requireIntrinsic(offset int, use intrinsicUse) {
	if p.choice.isFixed {
		return
	}
	// Other syntax may rule out the older releases, and llvm-as upgrades an outdated intrinsic.
	if releases := p.findIntrinsicReleases(use, findLaterReleases); releases != spec.Never && !releases.In(p.version) {
		current := p.lexer
		p.seek(offset)
		p.requireToken(releases)
		p.lexer = current
	}
}

// useUndeclaredIntrinsic returns the callee, of type t, of a call to an intrinsic that the text does not declare.
func (p *parser) useUndeclaredIntrinsic(use intrinsicUse, t *module.Type) store.Ref {
	if ref, ok := p.intrinsics[use]; ok {
		return ref
	}
	p.lock()
	setMapEntry(&p.undeclared, use, max(p.undeclared[use], p.start))
	p.unlock()
	return p.getPlaceholder(t)
}

// declareIntrinsics declares the undeclared intrinsics in LLVM's order: by name, and then from the last use back.
func (p *parser) declareIntrinsics() {
	if p.undeclared == nil {
		return
	}
	p.intrinsics = map[intrinsicUse]store.Ref{}
	for _, use := range slices.SortedFunc(maps.Keys(p.undeclared), func(a, b intrinsicUse) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(p.undeclared[b], p.undeclared[a]))
	}) {
		offset := p.undeclared[use]
		p.requireIntrinsic(offset, use)
		var f *module.Function
		switch in, err := p.m.MatchIntrinsic(use.name, use.signature); {
		case err == nil:
			f = p.m.DeclareIntrinsic(in.BaseName, in.Overloads...)
		case spec.IsDirectXIntrinsic(use.name), isUnknownIntrinsic(use.name),
			spec.FindIntrinsic(use.name, p.version) != nil && p.findIntrinsicReleases(use, findReleases) == spec.Never:
			failAt(offset, "%v", err)
		default: // an outdated one or that of another target, which LLVM completes when it reads the file
			f = p.m.NewFunction(p.keep(use.name), use.signature)
		}
		p.locateNewFunction(f, offset)
		p.intrinsics[use] = p.storage.Ref(f.Value())
	}
}

// locateNewFunction completes f, if the parser has just added it for the text at offset.
func (p *parser) locateNewFunction(f *module.Function, offset int) {
	if f.Value().Index() == len(p.globalOffsets) {
		f.SetAddrSpace(p.programSpace)
		p.globalOffsets = append(p.globalOffsets, offset)
	}
}

// upgradeIntrinsics does what llvm-as does to the declarations whose names are not mangled for their types, and to the
// lifetime markers that still have a size operand.
func (p *parser) upgradeIntrinsics() {
	if p.choice.isLiteral {
		return
	}
	var upgrades []func()
	for old := range p.m.Functions() {
		if !old.IsIntrinsic() || !old.IsDeclaration() || old.IntrinsicName() == "" {
			continue
		}
		if in, ok := old.Intrinsic(); ok {
			// An unnamed structure adds a number to the mangled name.
			if name := in.MangledName(); name != old.Name() && (!strings.HasPrefix(old.Name(), name) || !strings.Contains(name, "s_s")) {
				old.SetName("")
				upgrades = append(upgrades, func() { p.remangle(old, in) })
			}
		} else if params := old.Signature().Params(); strings.HasPrefix(old.Name(), "llvm.lifetime.") && len(params) == 2 {
			if in, err := p.m.MatchIntrinsic(old.Name(), p.m.FuncType(old.Signature().Result(), params[1])); err == nil {
				upgrades = append(upgrades, func() { p.upgradeLifetimeMarker(old, in.BaseName) })
			}
		}
	}
	for _, upgrade := range upgrades {
		upgrade()
	}
}

// remangle replaces old with the declaration of an intrinsic.
func (p *parser) remangle(old *module.Function, in module.Intrinsic) {
	f := p.m.DeclareIntrinsic(in.BaseName, in.Overloads...)
	p.locateNewFunction(f, p.globalOffsets[old.Value().Index()])
	if f.Value().Type() != old.Value().Type() {
		failType(p.globalOffsets[old.Value().Index()], "an intrinsic of type "+f.Value().Type().String(), old.Value().Type())
	}
	old.Value().ReplaceAllUses(f.Value())
	old.Remove()
}

func (p *parser) upgradeLifetimeMarker(old *module.Function, baseName string) {
	var calls []module.Inst
	for use := range old.Value().Uses() {
		call := use.User
		if !call.IsValid() || call.Op() != module.OpCall || use.Index != 0 || call.Signature() != old.Signature() {
			return // the verifier reports it
		}
		calls = append(calls, call)
	}
	old.SetName("")
	offset := p.globalOffsets[old.Value().Index()]
	if size := old.Signature().Params()[0]; p.has(spec.SizeOverloadedMarkers) && size.IsInt() {
		name := module.Intrinsic{BaseName: baseName, Overloads: []*module.Type{size}}.MangledName()
		if !p.m.Lookup(name).IsValid() {
			p.locateNewFunction(p.m.NewFunction(name, p.m.FuncType(p.m.VoidType(), size)), offset)
		}
	}
	for _, call := range calls {
		if slot := findAlloca(call.Arg(1)); slot.IsValid() && slot.Type().IsPointer() {
			marker := p.m.DeclareIntrinsic(baseName, slot.Type())
			p.locateNewFunction(marker, offset)
			upgraded := module.NewBuilder(call.Block()).Before(call).Call(marker, slot).Inst()
			upgraded.SetLocation(call.Location())
			for kind, node := range call.Attachments() {
				upgraded.SetAttachment(kind, node)
			}
		}
		call.Remove()
	}
	old.Remove()
}

// findAlloca returns the alloca that pointer is, apart from casts and zero offsets, or the zero Value.
func findAlloca(pointer module.Value) module.Value {
	const maxSteps = 64 // unreachable code may have a cycle
	for range maxSteps {
		inst := pointer.Inst()
		if !inst.IsValid() {
			break
		}
		switch inst.Op() {
		case module.OpAlloca:
			return pointer
		case module.OpBitCast, module.OpAddrSpaceCast, module.OpGetElementPtr:
			for k := 1; k < inst.NumOperands(); k++ {
				if !inst.Operand(k).IsZero() {
					return module.Value{}
				}
			}
			pointer = inst.Operand(0)
		default:
			return module.Value{}
		}
	}
	return module.Value{}
}
