package ll

import (
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A callComment is a comment that LLVM prints in the calls of an intrinsic.
type callComment uint8

const (
	noComment         callComment = iota
	floatClassComment             // /* (nan inf) */ i32 519
	relocationComment             // ; (%base, %derived)
)

func (t *tables) chooseCallComment(f *module.Function) callComment {
	switch name := f.Name(); {
	case !spec.ArgumentComments.In(t.syntax):
	case strings.HasPrefix(name, "llvm.is.fpclass."):
		return floatClassComment
	case strings.HasPrefix(name, "llvm.experimental.gc.relocate"):
		return relocationComment
	}
	return noComment
}

func (p *printer) getCallComment(callee store.Ref) callComment {
	if callee.Tag() != store.Global {
		return noComment
	}
	return p.globals[callee.Index()].comment
}

func (p *printer) appendFloatClassComment(b []byte, mask store.Ref) []byte {
	classes, ok := p.integerValue(mask)
	if !ok {
		return b
	}
	return append(appendFloatClasses(append(b, "/* "...), uint64(classes)), " */ "...)
}

// appendRelocationComment appends the two pointers that the call of gc.relocate at node i selects from its statepoint.
func (p *printer) appendRelocationComment(b []byte, i int32) []byte {
	call := p.storage.Value(p.locals.f, store.Inst.Ref(int(i))).Inst()
	if call.NumArgs() != 3 {
		return b
	}
	token := call.Arg(0)
	if token.IsConstant() {
		return append(b, " ; (undef, undef)"...)
	}
	statepoint := token.Inst()
	if statepoint.IsValid() && statepoint.Op() == module.OpLandingPad && !statepoint.IsRemoved() {
		for from := range statepoint.Block().Predecessors() {
			statepoint = from.Terminator()
			break
		}
	}
	if !statepoint.IsValid() || !statepoint.Op().IsCall() {
		return b
	}
	live := p.getLivePointers(statepoint)
	b = append(b, " ; ("...)
	for k := 1; k <= 2; k++ {
		b = appendIf(b, k > 1, ", ")
		if index, ok := call.Arg(k).Uint64(); ok && index < uint64(len(live)) {
			b = p.appendValue(b, live[index])
		} else {
			b = append(b, "invalid"...)
		}
	}
	return append(b, ')')
}

// getLivePointers returns the operands of the gc-live bundle of a statepoint or, if it has none, its arguments.
func (p *printer) getLivePointers(statepoint module.Inst) []store.Ref {
	const maxBundles = 8 // more than a statepoint has; bounds the work per call
	operands := operandsFrom(p.locals.body.Operands(&p.locals.body.Nodes[statepoint.Index()]), 1)
	start, count, bundles := 0, statepoint.NumArgs(), p.locals.side.BundlesOf(statepoint.Index())
	for _, bundle := range bundles[:min(len(bundles), maxBundles)] {
		if p.storage.BundleTags[bundle.Tag] == "gc-live" {
			start, count = statepoint.NumArgs()+int(bundle.Start), int(bundle.Count)
			break
		}
	}
	operands = operandsFrom(operands, start)
	return operands[:min(count, len(operands))]
}
