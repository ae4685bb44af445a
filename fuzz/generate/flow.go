package generate

import (
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// This file makes the control flow of a function. Blocks form a tree, in which a block's parent is the one that first
// jumped to it. A later edge may go to any block whose parent is an ancestor of the edge's source. That allows joins,
// loops and irreducible flow, and yet each block stays dominated by its ancestors, so it may use all their values.

// maxBlocks is the approximate maximum block count of a function.
const maxBlocks = 24

type block struct {
	module.Block
	parent  *block
	values  []module.Value // available at its end, once it is filled
	funclet *funclet       // the enclosing funclet, or nil
	pad     module.Opcode  // the opcode of its exception handling pad, or 0
	sealed  bool           // it takes no further edge
	orphan  bool           // it may have no predecessor
}

// body is the function being defined. Its Builder is at the end of the current block.
type body struct {
	*generator
	*module.Builder
	f           *module.Function
	blocks      []*block
	current     *block
	targetCount int  // target block count
	named       bool // its values have names

	scope       module.Metadata // its subprogram, if it has debug information
	personality module.Value
	// exception is the type of its landing pads. If it has a personality but no such type, it uses funclets.
	exception *module.Type
}

func (g *generator) defineFunction(f *module.Function) {
	entry := &block{Block: f.NewBlock(""), sealed: true, orphan: true}
	b := &body{
		generator: g, Builder: module.NewBuilder(entry.Block), f: f, blocks: []*block{entry}, current: entry,
		targetCount: 1 + g.intn(pick(g, 4, 8, maxBlocks)), named: !g.pexe && g.oneIn(3),
	}
	if g.unit.IsValid() && !g.oneIn(5) {
		b.describeFunction()
	}
	for k := range f.NumArgs() {
		b.makeAvailable(f.Arg(k))
	}
	for k := 0; k < len(b.blocks); k++ {
		g.Group(func() { b.fillBlock(b.blocks[k]) })
	}
	b.completePhis()
}

func (b *body) fillBlock(current *block) {
	b.current = current
	b.AtEnd(current.Block)
	if current.parent != nil {
		current.values = slices.Concat(current.parent.values, current.values)
	}
	if !current.orphan {
		b.repeat(1, func() { b.finishInst(b.addFlags(b.Phi(b.chooseType(isFirstClass, b.chooseValueType)).Value())) })
	}
	b.startPad()
	if current.Terminator().IsValid() {
		return
	}
	b.repeat(4, b.emitInstruction)
	b.emitTerminator()
	if b.needsMoreBlocks() && b.oneIn(16) {
		dead := b.newBlock(current)
		dead.sealed, dead.orphan = true, true
	}
}

func (b *body) needsMoreBlocks() bool { return len(b.blocks) < b.targetCount }

// newBlock adds a block anywhere after the entry, to be filled later.
func (b *body) newBlock(parent *block) *block {
	after := b.blocks[len(b.blocks)-1-b.intn(len(b.blocks))]
	added := &block{Block: after.NewBlockAfter(""), parent: parent, funclet: parent.funclet}
	b.chooseValueName(added.Value())
	b.blocks = append(b.blocks, added)
	return added
}

// chooseExistingBlock returns a block that starts with the given pad and that the current one may have an edge to, or
// nil.
func (b *body) chooseExistingBlock(pad module.Opcode) *block {
	candidates := filter(b.blocks, func(to *block) bool {
		from := b.current
		for from != nil && from != to.parent {
			from = from.parent
		}
		return from != nil && !to.sealed && to.pad == pad && to.funclet == b.current.funclet
	})
	if len(candidates) == 0 {
		return nil
	}
	return pick(b, candidates...)
}

// chooseSuccessor returns a block to jump to.
func (b *body) chooseSuccessor() module.Block {
	if !b.needsMoreBlocks() || b.oneIn(3) {
		if old := b.chooseExistingBlock(0); old != nil {
			return old.Block
		}
	}
	return b.newBlock(b.current).Block
}

// newContinuation returns the only block in which the result of an invoke or callbr is available.
func (b *body) newContinuation() *block {
	next := b.newBlock(b.current)
	next.sealed = true
	return next
}

func (b *body) emitTerminator() {
	if !b.needsMoreBlocks() && (b.chooseExistingBlock(0) == nil || !b.oneIn(2)) {
		b.emitExit()
		return
	}
	switch choice := b.intn(10); {
	case choice < 2:
		b.attachMetadata(b.Br(b.chooseSuccessor()))
	case choice == 5:
		b.emitSwitch()
	case choice == 6 && !b.pexe:
		targets := append(listOf(b.chooser, 1, b.chooseSuccessor), b.chooseSuccessor())
		b.attachMetadata(b.IndirectBr(b.makeBlockAddress(pick(b, targets...)), targets...))
	case choice == 7 && b.has(spec.LabelConstraints) && b.needsMoreBlocks():
		b.emitCallBr()
	case choice > 7 && !b.pexe && b.needsMoreBlocks() && b.current.funclet.unwindsToCaller():
		b.emitInvoke()
	default:
		b.attachMetadata(b.CondBr(b.chooseValue(b.m.IntType(1)), b.chooseSuccessor(), b.chooseSuccessor()))
	}
}

// makeBlockAddress returns the address of a block, which a variable may hold too.
func (b *body) makeBlockAddress(target module.Block) module.Value {
	address := b.m.BlockAddress(target)
	if b.oneIn(3) {
		b.addresses = append(b.addresses, b.m.NewVariable(b.chooseUniqueName(), address).Value())
	} else if b.oneIn(3) {
		user := b.m.NewFunction(b.chooseUniqueName(), b.m.FuncType(address.Type()))
		module.NewBuilder(user.NewBlock("")).Ret(address)
	}
	return address
}

func (b *body) emitSwitch() {
	isCondition := func(t *module.Type) bool { return t.IsInt() && (t.Bits() > 1 || !b.pexe) }
	t := b.chooseType(isCondition, b.chooseIntType)
	inst, seen := b.Switch(b.chooseValue(t), b.chooseSuccessor()), map[module.Value]bool{}
	b.repeat(2, func() {
		if c := b.chooseScalar(t); !seen[c] {
			seen[c] = true
			inst.AddCase(c, b.chooseSuccessor())
		}
	})
	b.attachMetadata(inst)
}

// emitExit ends the current block with an exit from the function or funclet.
func (b *body) emitExit() {
	switch choice := b.intn(8); {
	case choice == 7:
		b.attachMetadata(b.Unreachable())
	case b.current.funclet != nil:
		b.emitFuncletExit()
	case choice > 4 && b.exception != nil:
		b.attachMetadata(b.Resume(b.chooseValue(b.exception)))
	case choice == 4 && !b.pexe:
		b.emitMustTailCall()
	case b.f.Signature().Result().IsVoid():
		b.attachMetadata(b.RetVoid())
	default:
		b.attachMetadata(b.Ret(b.chooseValue(b.f.Signature().Result())))
	}
}

// completePhis gives each phi an entry for each edge, now that all edges exist.
func (b *body) completePhis() {
	for _, from := range b.blocks {
		b.current = from
		for to := range from.Successors() {
			for phi := range to.Phis() {
				v := phi.IncomingFrom(from.Block)
				if !v.IsValid() {
					v = b.choosePlainValue(phi.Type())
				}
				phi.AddIncoming(v, from.Block)
			}
		}
	}
}
