package ll

import (
	"iter"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// tables is the state that all printers of a module share. They only read it, and only the entries that were filled
// before their task was created.
type tables struct {
	options
	m            *module.Module
	storage      storage.Storage
	syntax       spec.Version
	programSpace uint32

	// What the hot paths need to know of the syntax and the module.
	typedMetadata                                       bool // the type "metadata" precedes metadata operands
	hasExplicitTypes, hasNumberedLabels, hasRelocations bool

	variables       []*module.Variable
	aliases, ifuncs []*module.Alias
	functions       []*module.Function
	globals         []globalEntry // by index

	types         []*module.Type
	structs       []*module.Type          // if findStructs had to run before printing
	structNumbers map[*module.Type]uint64 // of those without a name

	attributes attributeNumbers
	nodes      nodeNumbers
	finder     typeFinder
}

// A globalEntry holds what is needed to print a reference to a global.
type globalEntry struct {
	name        string
	number, typ uint32         // number is that of an unnamed global plus one; it and name are zero for a removed global
	attributes  *attributeList // of a function, once numbered
	comment     callComment
}

func newTables(m *module.Module, o options) *tables {
	m = storage.Of(m).Normalized()
	s := storage.Of(m)
	t := tablesPool.Get().(*tables)
	t.options, t.m, t.storage, t.types = o, m, s, s.Types()
	t.syntax, t.programSpace = syntaxOf(m.Dialect()), m.ProgramAddrSpace()
	t.hasExplicitTypes, t.hasNumberedLabels = spec.ExplicitTypes.In(t.syntax), spec.NumberedLabels.In(t.syntax)
	t.typedMetadata = !spec.UntypedMetadata.In(t.syntax)
	t.listGlobals()
	t.numberStructs()
	t.attributes.lists = alloc.Extend(t.attributes.lists, len(s.AttributeLists()))
	t.nodes.slots = alloc.Extend(t.nodes.slots, len(s.Metadata.Nodes))
	return t
}

// resolveFunction returns the counterpart of f in t.m, which may be a normalized clone of the caller's module.
func (t *tables) resolveFunction(f *module.Function) *module.Function {
	if f == nil || f.IsRemoved() {
		return f
	}
	return t.m.Counterpart(f.Value()).Function()
}

// listGlobals sorts the globals by kind, and numbers those that have no name in the order of the text.
func (t *tables) listGlobals() {
	all := t.storage.Globals()
	t.globals, t.functions = alloc.Extend(t.globals, len(all)), alloc.Reserve(t.functions, len(all))
	var unnamed [4][]*globalEntry // of each kind
	for i, g := range all {
		v, kind := g.Value(), 0
		t.globals[i].typ = uint32(v.Type().Index())
		if g.IsRemoved() {
			continue
		}
		if f := v.Function(); f != nil {
			t.functions, kind = append(t.functions, f), 3
			t.globals[i].comment = t.chooseCallComment(f)
			t.hasRelocations = t.hasRelocations || t.globals[i].comment == relocationComment
		} else if variable := v.Variable(); variable != nil {
			t.variables = append(alloc.Reserve(t.variables, 1), variable)
		} else if a := v.Alias(); a.IsIFunc() {
			t.ifuncs, kind = append(t.ifuncs, a), 2
		} else {
			t.aliases, kind = append(t.aliases, a), 1
		}
		t.globals[i].name = g.Name()
		if g.Name() == "" {
			unnamed[kind] = append(unnamed[kind], &t.globals[i])
		}
	}
	for i, g := range slices.Concat(unnamed[:]...) {
		g.number = uint32(i + 1)
	}
}

// appendGlobal appends the global with the given index.
func (p *printer) appendGlobal(b []byte, index int) []byte {
	switch g := &p.globals[index]; {
	case g.name != "":
		return p.appendName(b, "@", g.name)
	case g.number != 0:
		return decimal.Append(p.appendText(b, "@"), uint64(g.number-1))
	}
	return p.appendText(b, badRef)
}

// The placeholders that LLVM prints for a dangling operand and for a missing one.
const (
	badRef      = "<badref>"
	nullOperand = "<null operand!>"
)

// nextNode returns the node after i in a block, or store.End.
func nextNode(links []store.Link, block *store.BasicBlock, i int32) int32 {
	switch {
	case i == block.Last:
		return store.End
	case links != nil:
		return links[i].Next
	}
	return i + 1
}

// listNodeRuns iterates over the instructions of a body in order, as the first and last index of runs of adjacent nodes.
func listNodeRuns(body *store.Body) iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		links := body.Links()
		for k := firstBlock(body); k != store.End; k = body.Blocks[k].Next {
			block := &body.Blocks[k]
			for first := block.First; first != store.End; first = nextNode(links, block, first) {
				last := first
				if links == nil { // then the blocks are adjacent too
					k = body.Last
					block = &body.Blocks[k]
					last = block.Last
				}
				if !yield(int(first), int(last)) {
					return
				}
				first = last
			}
		}
	}
}

// firstBlock returns the entry of a body, or store.End.
func firstBlock(body *store.Body) int32 {
	if len(body.Blocks) == 0 {
		return store.End
	}
	return body.First
}

// operandAt returns operand k, or no value if there are too few.
func operandAt(operands []store.Ref, k int) store.Ref {
	if uint(k) < uint(len(operands)) {
		return operands[k]
	}
	return 0
}

// operandsFrom returns operands[k:], or an empty slice if there are fewer than k.
func operandsFrom(operands []store.Ref, k int) []store.Ref { return operands[min(k, len(operands)):] }
