package generate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// A funclet is the code that a catchswitch, catchpad or cleanuppad starts. All its exits must unwind to the same
// destination.
type funclet struct {
	start  *block
	pad    module.Value
	parent *funclet
	unwind *block // nil for the caller
}

func (f *funclet) getToken() module.Value {
	if f == nil {
		return module.Value{}
	}
	return f.pad
}

// unwindsToCaller reports whether a pad nested in f, which unwinds to the caller, agrees with f's other exits.
func (f *funclet) unwindsToCaller() bool { return f == nil || f.unwind == nil }

func (f *funclet) getUnwindBlock() module.Block {
	if f.unwind == nil {
		return module.Block{}
	}
	return f.unwind.Block
}

func (b *body) choosePersonality() {
	m, name := b.m, "__CxxFrameHandler3"
	if !b.hasOp(module.OpCatchPad) || !b.oneIn(2) {
		name, b.exception = "__gxx_personality_v0", m.StructType(m.AddressType(m.IntType(8), 0), m.IntType(32))
	}
	b.personality = m.DeclareFunction(name, m.VariadicFuncType(m.IntType(32))).Value()
	if b.has(spec.FunctionPersonalities) {
		b.f.SetPersonality(b.personality)
	}
}

// chooseUnwindBlock returns a block for an invoke to unwind to.
func (b *body) chooseUnwindBlock() *block {
	if !b.personality.IsValid() {
		b.choosePersonality()
	}
	if b.exception == nil {
		return b.newPad(b.current, pick(b, module.OpCleanupPad, module.OpCatchSwitch))
	}
	if old := b.chooseExistingBlock(module.OpLandingPad); old != nil && b.oneIn(2) {
		return old
	}
	return b.newPad(b.current, module.OpLandingPad)
}

func (b *body) newPad(parent *block, op module.Opcode) *block {
	pad := b.newBlock(parent)
	pad.pad = op
	return pad
}

// startPad adds the pad that the current block starts with, if any.
func (b *body) startPad() {
	current := b.current
	switch current.pad {
	case module.OpLandingPad:
		b.finishInst(b.emitLandingPad())
	case module.OpCatchPad:
		catchSwitch := *current.funclet
		args := listOf(b.chooser, 1, b.choosePadArg)
		if b.has(spec.StaticCatchArguments) {
			args = filter(args, module.Value.IsConstant)
		}
		catchSwitch.start, catchSwitch.pad = current, b.CatchPad(catchSwitch.pad, args...)
		current.funclet = &catchSwitch
	case module.OpCleanupPad, module.OpCatchSwitch:
		f := &funclet{start: current, parent: current.funclet}
		if b.needsMoreBlocks() && b.oneIn(2) {
			f.unwind = b.newPad(current, pick(b, module.OpCleanupPad, module.OpCatchSwitch))
			f.unwind.orphan = true
		}
		current.funclet = f
		if current.pad == module.OpCleanupPad {
			f.pad = b.CleanupPad(f.parent.getToken(), listOf(b.chooser, 1, b.choosePadArg)...)
			return
		}
		handler := func() module.Block { return b.newPad(current, module.OpCatchPad).Block }
		f.pad = b.CatchSwitch(f.parent.getToken(), f.getUnwindBlock(), append(listOf(b.chooser, 1, handler), handler())...)
	}
}

func (b *body) emitLandingPad() module.Value {
	clauses := listOf(b.chooser, 1, b.chooseClause)
	cleanup := len(clauses) == 0 || b.oneIn(2)
	if b.has(spec.FunctionPersonalities) {
		return b.LandingPad(b.exception, cleanup, clauses...)
	}
	pad := b.LandingPad(b.exception, cleanup, append([]module.Value{b.personality}, clauses...)...)
	pad.Inst().SetFlags(pad.Inst().Flags() | module.HasPersonality)
	return pad
}

func (b *body) choosePadArg() module.Value { return b.choosePlainValue(b.chooseScalarType()) }

// chooseClause returns the type to catch, or an array of them as a filter.
func (b *body) chooseClause() module.Value {
	t := b.exception.Member(0)
	caught := func() module.Value { return b.choosePointer(t, maxDepth) }
	if b.oneIn(2) {
		allowed := listOf(b.chooser, 1, caught)
		return b.m.Aggregate(b.m.ArrayType(t, uint64(len(allowed))), allowed...)
	}
	return pick(b, b.m.Zero(t), caught())
}

func (b *body) emitFuncletExit() {
	f := b.current.funclet
	if f.start.pad == module.OpCleanupPad {
		b.CleanupRet(f.pad, f.getUnwindBlock())
		return
	}
	next := b.newBlock(b.current)
	next.funclet = f.parent
	b.CatchRet(f.pad, next.Block)
}
