package codec

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Planner computes the Layout of a built or edited module: the types and values in use, in order of first use. It
// also checks the invariants that decoding guarantees, such as operand counts. Only its first error is kept.
type Planner struct {
	Body              *store.Body // of the function that VisitInsts is visiting
	Layout            *Layout
	Module            *module.Module
	Store             storage.Storage
	Release           storage.ReleaseChecker
	HasRemovedGlobals bool
	ErrorContext

	typeListed      []bool
	deferredStructs []*module.Type // identified structures whose fields are still to be listed
	listedIn        []int32        // by constant: 0, inModule, or one more than the index of the last function that listed it
	constants       []store.Ref
	listSlab        alloc.Slab[store.Ref]
	sortKeys        []uint64 // scratch space of TakeConstants
	typeRanks       []uint32 // by index
	rankedTypeCount uint32
}

const inModule = -1

// NewPlanner returns a planner with an empty layout.
func NewPlanner(m *module.Module) *Planner {
	s := storage.Of(m)
	return &Planner{
		ErrorContext: ErrorContext{CurrentNode: -1},
		Layout: &Layout{
			Types: make([]uint32, 0, len(s.Types())), Values: make([]store.Ref, 0, len(s.Globals())),
			Symbols: make([]store.Ref, 0, len(s.Globals())), Constants: make([][]store.Ref, len(s.Globals())),
		},
		Module: m, Store: s, HasRemovedGlobals: slices.ContainsFunc(s.Globals(), (*module.Global).IsRemoved),
		constants:  make([]store.Ref, 0, min(len(s.Constants.Nodes), 1<<10)),
		Release:    s.NewReleaseChecker(),
		typeListed: make([]bool, len(s.Types())), listedIn: make([]int32, len(s.Constants.Nodes)),
	}
}

// Check passes err to Failf unless it is nil.
func (p *Planner) Check(err error) {
	if err != nil {
		p.Failf("%w", err)
	}
}

// HasType reports whether the type with an index is listed, or is being listed.
func (p *Planner) HasType(index uint32) bool { return p.typeListed[index] }

// AddType adds t, which may be nil, to the layout after its member types.
func (p *Planner) AddType(t *module.Type) { p.addNestedType(t, 0) }

// AddTypeAt is like AddType for a type index.
func (p *Planner) AddTypeAt(index uint32) {
	if !p.typeListed[index] {
		p.AddType(p.Store.Types()[index])
	}
}

// maxStructNesting bounds the recursion of AddType. A more deeply nested identified structure is deferred to
// FinishTypes, which the format allows because such a structure can be forward-referenced.
const maxStructNesting = 1 << 10

func (p *Planner) addNestedType(t *module.Type, depth int) {
	switch types := p.Store.Types(); {
	case t == nil:
	case t.Index() >= len(types) || types[t.Index()] != t:
		p.Failf("type %s belongs to another module", t)
	case p.typeListed[t.Index()]:
	case !t.IsIdentified():
		p.defineType(t, depth)
	case depth >= maxStructNesting:
		p.typeListed[t.Index()], p.deferredStructs = true, append(p.deferredStructs, t)
	default:
		p.typeListed[t.Index()] = true
		p.defineType(t, depth)
	}
}

// defineType lists t after its member types. A cycle through an identified structure may list t during the recursion.
func (p *Planner) defineType(t *module.Type, depth int) {
	p.Check(p.Release.CheckType(t))
	p.addNestedType(cmp.Or(t.Elem(), t.Result()), depth+1)
	for _, member := range t.Fields() {
		p.addNestedType(member, depth+1)
	}
	if t.IsIdentified() || !p.typeListed[t.Index()] {
		p.typeListed[t.Index()], p.Layout.Types = true, append(p.Layout.Types, uint32(t.Index()))
	}
}

// FinishTypes lists the deferred structures.
func (p *Planner) FinishTypes() {
	for i := 0; i < len(p.deferredStructs); i++ {
		p.defineType(p.deferredStructs[i], 0)
	}
}

// AddGlobal gives a global the next value ID.
func (p *Planner) AddGlobal(g *module.Global) {
	ref := store.Global.Ref(g.Value().Index())
	p.Layout.Values = append(p.Layout.Values, ref)
	if g.Name() != "" {
		p.Layout.Symbols = append(p.Layout.Symbols, ref)
	}
}

// AddConstant lists a constant after its operands, in the current function or else in the module. All module-level
// constants must be added first. Other kinds of ref are ignored, except that a removed global is an error.
func (p *Planner) AddConstant(ref store.Ref) {
	if ref.Tag() == store.Global && p.HasRemovedGlobals && p.Store.Globals()[ref.Index()].IsRemoved() {
		p.Failf("%s was removed, but is still used", p.Store.Globals()[ref.Index()])
	}
	if ref.Tag() != store.Constant {
		return
	}
	owner := int32(inModule)
	if p.Function != nil {
		owner = int32(p.Function.Value().Index()) + 1
	}
	if listed := p.listedIn[ref.Index()]; listed != inModule && listed != owner {
		p.listConstant(ref, owner)
	}
}

// listConstant is AddConstant for a constant that is not listed in the module, nor in the function that owner stands for.
func (p *Planner) listConstant(ref store.Ref, owner int32) {
	table := &p.Store.Constants
	c := &table.Nodes[ref.Index()]
	if p.listedIn[ref.Index()] == 0 {
		p.AddTypeAt(c.Type)
		p.Check(p.Release.CheckConstant(p.Store.Value(nil, ref)))
		if module.Kind(c.Kind) == module.ConstInlineAsm || module.Opcode(c.Op) == module.OpGetElementPtr {
			p.AddTypeAt(table.Detail(c).Aux)
		}
	}
	p.listedIn[ref.Index()] = owner
	for _, operand := range table.Operands(c) {
		if operand.Tag() != store.Constant {
			p.AddConstant(operand)
		} else if listed := p.listedIn[operand.Index()]; listed != inModule && listed != owner {
			p.listConstant(operand, owner)
		}
	}
	alloc.Push(&p.constants, ref)
}

// IsInModule reports whether a constant is listed in the module.
func (p *Planner) IsInModule(ref store.Ref) bool { return p.listedIn[ref.Index()] == inModule }

// TakeConstants returns the constants listed since the last call. Those without operands come first, grouped by type,
// which saves records that set the type.
func (p *Planner) TakeConstants() []store.Ref {
	if len(p.constants) == 0 {
		return nil
	}
	// A key is a type above an index, so that sorting integers gives a stable order.
	table, keys, list := &p.Store.Constants, slices.Grow(p.sortKeys[:0], len(p.constants)), p.listSlab.Make(len(p.constants))
	compositeCount := 0
	for i, ref := range slices.Backward(p.constants) {
		if c := &table.Nodes[ref.Index()]; len(table.Operands(c)) == 0 {
			keys = append(keys, uint64(p.getTypeRank(c.Type))<<32|uint64(i))
		} else {
			compositeCount++
			list[len(list)-compositeCount] = ref
		}
	}
	slices.Sort(keys)
	for i, key := range keys {
		list[i] = p.constants[uint32(key)]
	}
	p.sortKeys = keys
	p.constants = p.constants[:0]
	return list
}

// getTypeRank numbers types in the order of the calls. Their indices depend on timing if a module was read in parallel.
func (p *Planner) getTypeRank(index uint32) uint32 {
	if int(index) >= len(p.typeRanks) {
		p.typeRanks = alloc.Extend(p.typeRanks, len(p.Store.Types()))
	}
	if p.typeRanks[index] == 0 {
		p.rankedTypeCount++
		p.typeRanks[index] = p.rankedTypeCount
	}
	return p.typeRanks[index]
}

// VisitInsts calls visit for each instruction of f, and stops at the first with an invalid operand count or kind.
func (p *Planner) VisitInsts(f *module.Function, visit func(n *store.Node, operands []store.Ref)) {
	body := p.Store.Body(f)
	p.Function, p.Body = f, body
	isEdited := p.Store.Edits&store.EditedBodies != 0
	for b := body.First; b != store.End && len(body.Blocks) > 0 && p.err == nil; b = body.Blocks[b].Next {
		block := &body.Blocks[b]
		for i := block.First; i != store.End && p.err == nil; i = body.NextNode(block, i) {
			p.CurrentNode = int(i)
			n := &body.Nodes[i]
			operands := body.Operands(n)
			if isEdited && !p.isOrdinary(n, operands) {
				p.checkOperands(p.CurrentInst(), module.Opcode(n.Op), operands)
				if p.err != nil {
					break
				}
			}
			visit(n, operands)
		}
	}
	p.Function, p.CurrentNode = nil, -1
}

// CurrentInst returns the instruction that VisitInsts is visiting.
func (p *Planner) CurrentInst() module.Inst {
	return p.Store.Value(p.Function, store.Inst.Ref(p.CurrentNode)).Inst()
}
