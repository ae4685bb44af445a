package summary

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A scanner fills in entries. Each worker has one.
type scanner struct {
	*analysis
	layout *module.Layout
	entry  *Entry

	// The references of the current entry. Each use is zero between entries.
	values           []valueState // by ValueID
	constantUses     []use        // by index
	referenced       []ValueID
	visitedConstants []store.Ref
	pending          []store.Ref

	// The current function.
	function    *module.Function
	body        *store.Body
	calls       []Call
	isVisited   []bool    // by node; see findEscapingLoads
	positions   []int32   // by node; empty until dominates needs it
	blockCounts []float64 // by block; empty without an entry count
	detailKeys  map[detailKey]bool

	refSlab  alloc.Slab[Ref]
	callSlab alloc.Slab[Call]

	blockCount         uint64
	addressedFunctions []*module.Global // whose block addresses are used
}

type valueState struct {
	callIndex uint32 // into scanner.calls, plus one
	use       use
}

// A use is a set of the ways in which a definition refers to a value.
type use uint8

const (
	byLoad use = 1 << iota
	byStore
	byOther
)

func newScanner(a *analysis) *scanner {
	return &scanner{
		analysis: a, layout: a.m.Layout(), values: make([]valueState, len(a.traits)), constantUses: make([]use, len(a.hasAddress)),
	}
}

func (s *scanner) scanEntry(e *Entry) (err error) {
	s.entry = e
	if !s.isThin || s.traits[e.Value]&isPinned != 0 {
		e.Flags |= NotEligibleToImport
	}
	switch v := s.storage.Globals()[e.Value].Value(); e.Kind {
	case FunctionEntry:
		s.scanFunction(v.Function())
	case VariableEntry:
		err = s.scanVariable(v.Variable())
	}
	s.finishRefs()
	return err
}

// getState returns the state of a value, which may be one that a profile has added.
func (s *scanner) getState(id ValueID) *valueState {
	for int(id) >= len(s.values) {
		s.values = append(s.values, valueState{})
	}
	return &s.values[id]
}

func (s *scanner) getTraits(id ValueID) trait {
	if int(id) < len(s.traits) {
		return s.traits[id]
	}
	return 0
}

func (s *scanner) addRef(id ValueID, how use) {
	state := s.getState(id)
	if state.use == 0 {
		s.referenced = append(s.referenced, id)
	}
	state.use |= how
}

// addRefs adds a reference to each global that r is or contains.
func (s *scanner) addRefs(r store.Ref, how use) {
	table := &s.storage.Constants
	for s.pending = append(s.pending[:0], r); len(s.pending) > 0; {
		last := len(s.pending) - 1
		r, s.pending = s.pending[last], s.pending[:last]
		switch i := r.Index(); {
		case r.Tag() == store.Global:
			s.addRef(ValueID(i), how)
		case !s.containsAddress(r) || s.constantUses[i]&(how|byOther) != 0:
		case module.Kind(table.Nodes[i].Kind) == module.ConstBlockAddress:
			s.addressedFunctions = append(s.addressedFunctions, s.storage.Value(nil, r).Operand(0).Global())
			if s.entry.Kind == VariableEntry {
				s.entry.Flags |= NotEligibleToImport
			}
		default:
			s.constantUses[i] |= how
			s.visitedConstants, s.pending = append(s.visitedConstants, r), append(s.pending, table.Operands(&table.Nodes[i])...)
		}
	}
}

// finishRefs stores the references in the entry, and resets their state.
func (s *scanner) finishRefs() {
	for _, r := range s.visitedConstants {
		s.constantUses[r.Index()] = 0
	}
	s.visitedConstants = s.visitedConstants[:0]
	if len(s.referenced) == 0 {
		return
	}
	refs, hasAccess := s.refSlab.Make(len(s.referenced))[:0], false
	for _, id := range s.referenced {
		ref, traits := Ref{Value: id}, s.getTraits(id)
		switch s.values[id].use {
		case byLoad:
			ref.Access, hasAccess = ReadAccess, true
		case byStore:
			ref.Access, hasAccess = WriteAccess, true
		}
		s.values[id].use = 0
		if traits&isPinned != 0 {
			s.entry.Flags |= NotEligibleToImport
		}
		if traits&isIndirectFunction == 0 {
			refs = append(refs, ref)
		}
	}
	if hasAccess {
		slices.SortStableFunc(refs, func(x, y Ref) int { return int(x.Access) - int(y.Access) })
	}
	s.entry.Refs, s.referenced = refs, s.referenced[:0]
}

// findEscapingLoads clears the read-only access of each global that LLVM does not report as such. LLVM follows the
// operands of each instruction transitively, so it counts a load as another kind of use if a store depends on its
// result, or if an instruction that precedes it does.
func (s *scanner) findEscapingLoads(storesAreSeparate bool) {
	if !slices.ContainsFunc(s.referenced, func(id ValueID) bool { return s.values[id].use == byLoad }) {
		return
	}
	body := s.body
	s.isVisited = append(s.isVisited[:0], make([]bool, len(body.Nodes))...)
	var stores []store.Ref
	for b := s.function.Entry(); b.IsValid(); b = b.Next() {
		block := &body.Blocks[b.Index()]
		for i := block.First; i != store.End; i = body.NextNode(block, i) {
			n := &body.Nodes[i]
			operands := body.Operands(n)
			s.isVisited[i] = true
			switch op := module.Opcode(n.Op); {
			case isPlainAccess(n, module.OpLoad) || op.IsDebugRecord() || op == module.OpCall && s.isDebugCall(operands):
				continue
			case storesAreSeparate && isPlainAccess(n, module.OpStore) && len(operands) == 2:
				stores, operands = append(stores, store.Inst.Ref(int(i))), operands[storedOperand:][:1]
			}
			for _, r := range operands {
				if r.Tag() == store.Inst && !s.isVisited[r.Index()] {
					s.visitDependencies([]store.Ref{r})
				}
			}
		}
	}
	clear(s.isVisited)
	s.visitDependencies(stores)
}

// visitDependencies visits instructions and their operands transitively, and adds the addresses of the loads among
// them as other uses. It overwrites stack.
func (s *scanner) visitDependencies(stack []store.Ref) {
	for len(stack) > 0 {
		last := len(stack) - 1
		n := &s.body.Nodes[stack[last].Index()]
		stack = stack[:last]
		for _, r := range s.body.Operands(n) {
			if r.Tag() == store.Inst && !s.isVisited[r.Index()] {
				s.isVisited[r.Index()], stack = true, append(stack, r)
			} else if module.Opcode(n.Op) == module.OpLoad && s.containsAddress(r) {
				s.addRefs(r, byOther)
			}
		}
	}
}

// isPlainAccess reports whether n is a load or a store, as op says, that is not volatile.
func isPlainAccess(n *store.Node, op module.Opcode) bool {
	return module.Opcode(n.Op) == op && n.Flags&store.FlagVolatile == 0
}
