package module

import (
	"iter"
	"sync/atomic"

	"github.com/bitcode/bitcode/module/internal/store"
)

// A Function is a declaration or, if it has blocks, a definition.
type Function struct {
	Global
	GC             string // the garbage collection strategy
	PreferredAlign uint64 // prefalign: in bytes, a power of two; 0 if none is given
	CallConv       CallConv

	pending                       bool // the body is still to be decoded
	personality, prefix, prologue store.Ref
	attributes                    *Attributes
	scope                         scope
	body                          store.Body
	rewriter                      *Rewriter // while it builds the body, for the types of its forward references

	// Built on demand. Edits keep them up to date, or drop them.
	uses       atomic.Pointer[useIndex]
	dominators atomic.Pointer[Dominators]
	ranks      atomic.Pointer[[]uint64]
}

// NewFunction adds an external function. It is a declaration until it gets a block.
func (m *Module) NewFunction(name string, signature *Type) *Function {
	assertf(signature.kind == FuncKind, "%v is not a function type", signature)
	f := m.slabs.functions.New()
	f.scope = scope{m, f}
	m.addGlobal(&f.Global, f, name, signature)
	return f
}

// Load decodes the body of f if it is not yet loaded. Any access to the body does so too, and leaves the error to
// [Module.Err].
func (f *Function) Load() error {
	if !f.pending {
		return nil
	}
	err := f.m.store.Source.LoadBody(f.ref.Index())
	if f.m.loadErr == nil {
		f.m.loadErr = err
	}
	return err
}

// loadBody returns the body for reading.
func (f *Function) loadBody() *store.Body {
	if f.pending {
		_ = f.Load() // Module.Err reports it
	}
	return &f.body
}

// editBody returns the body for changing.
func (f *Function) editBody() *store.Body {
	if f.m.store.Edits&store.EditedBodies == 0 { // concurrent rewriters must only read it
		f.m.store.Edits |= store.EditedBodies
	}
	return f.loadBody()
}

// loadOrBuild returns the analysis in slot, calling build if there is none. Readers that race may each build it, and one result is kept.
func loadOrBuild[T any](slot *atomic.Pointer[T], build func() *T) *T {
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, build())
	}
	return slot.Load()
}

// ForgetAnalyses frees the index of uses, the dominators and the like, which are built again when next needed. They are
// larger than the function, so a pass over a module calls this after each. It must not be called in a loop over uses
// or predecessors.
func (f *Function) ForgetAnalyses() {
	f.uses.Store(nil)
	f.ranks.Store(nil)
	f.invalidateFlow()
}

// invalidateFlow discards the dominator tree. It is called when blocks or edges change.
func (f *Function) invalidateFlow() {
	if f.dominators.Load() != nil {
		f.dominators.Store(nil)
	}
}

// Signature returns the function type of f.
func (f *Function) Signature() *Type { return f.valueType }

// NumArgs returns the number of declared parameters.
func (f *Function) NumArgs() int { return len(f.valueType.members) }

// Arg returns argument k.
func (f *Function) Arg(k int) Value {
	_ = f.valueType.members[k]
	return Value{&f.scope, store.Arg.Ref(k)}
}

// Attributes returns the attributes of f, its result and its parameters. The result may be nil.
func (f *Function) Attributes() *Attributes { return f.attributes }

// SetAttributes replaces the attributes of f, its result and its parameters.
func (f *Function) SetAttributes(a *Attributes) {
	f.m.markEdited()
	f.attributes = f.m.attributes[f.m.attributesIndex(a)]
}

// Personality returns the routine that handles exceptions in f, or the zero Value.
func (f *Function) Personality() Value { return f.m.value(f.personality) }

// Prefix returns the constant placed before f, or the zero Value.
func (f *Function) Prefix() Value { return f.m.value(f.prefix) }

// Prologue returns the constant placed at the start of f, or the zero Value.
func (f *Function) Prologue() Value { return f.m.value(f.prologue) }

// SetPersonality sets the routine that handles exceptions in f.
func (f *Function) SetPersonality(c Value) { f.setField(&f.personality, c) }

// SetPrefix sets the constant placed before f.
func (f *Function) SetPrefix(c Value) { f.setField(&f.prefix, c) }

// SetPrologue sets the constant placed at the start of f.
func (f *Function) SetPrologue(c Value) { f.setField(&f.prologue, c) }

// Entry returns the first block, or the zero Block for a declaration.
func (f *Function) Entry() Block {
	if body := f.loadBody(); len(body.Blocks) > 0 {
		return f.block(body.First)
	}
	return Block{}
}

// Blocks iterates over the blocks in order. The loop may add and remove blocks.
func (f *Function) Blocks() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for b := f.Entry(); b.IsValid() && yield(b); b = b.Next() {
		}
	}
}

// Insts iterates over the instructions of all blocks in order. The loop may edit as one over [Block.Insts] may.
func (f *Function) Insts() iter.Seq[Inst] {
	return func(yield func(Inst) bool) {
		for b := f.Entry(); b.IsValid(); b = b.Next() {
			last := b.Last()
			for inst := range b.Insts() {
				if !yield(inst) {
					return
				}
			}
			// If the loop split the block, it has seen all the parts.
			if f.body.Links() != nil && last.IsValid() && last.Op().IsTerminator() && !last.IsRemoved() {
				b = last.Block()
			}
		}
	}
}

// InstIndexLimit returns a bound on [Inst.Index], for sizing side tables.
func (f *Function) InstIndexLimit() int { return len(f.loadBody().Nodes) }

// BlockIndexLimit returns a bound on [Block.Index], for sizing side tables.
func (f *Function) BlockIndexLimit() int { return len(f.loadBody().Blocks) }
