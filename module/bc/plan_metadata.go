package bc

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// metadataPlanner lists the metadata that is reachable from a module. All but function-local metadata goes in the
// module's block, in the order that LLVM reads fastest: strings, values, distinct nodes, and then uniqued nodes in
// post-order.
type metadataPlanner struct {
	p            *layoutPlanner
	hasOldTuples bool // tuples contain values directly, as before LLVM 3.6
	listed       []bool
	asValues     map[store.Ref]bool // the constants and globals that have an entry
	attached     []store.Ref

	strings, values, distinct, uniqued []store.Ref
	stack                              []metadataFrame

	inBody        map[store.Ref]bool
	locals, lists []store.Ref
}

type metadataFrame struct {
	node store.Ref
	next int
}

// indexThreshold is the entry count above which LLVM writes a metadata index.
const indexThreshold = 25

func (mp *metadataPlanner) start(p *layoutPlanner) {
	mp.p, mp.hasOldTuples = p, !spec.UntypedMetadata.In(p.release)
	mp.listed, mp.asValues, mp.inBody = make([]bool, len(p.Store.Metadata.Nodes)), map[store.Ref]bool{}, map[store.Ref]bool{}
	for _, list := range p.Module.NamedMetadata() {
		for _, node := range list.Nodes {
			mp.addModuleLevel(p.Store.Ref(node.Value()))
		}
	}
}

func (mp *metadataPlanner) addGlobal(g *module.Global) {
	list := *mp.p.Store.Attachments(g)
	for _, a := range list {
		mp.addModuleLevel(a.Node)
	}
	if len(list) > 0 && (g.Value().Function() == nil || g.IsDeclaration()) {
		mp.attached = append(mp.attached, mp.p.Store.Ref(g.Value()))
	}
}

// addInst lists the location and attachments of an instruction.
func (mp *metadataPlanner) addInst(node int) {
	side := mp.p.Body.Side
	if l := side.Location(node); l != nil {
		mp.addModuleLevel(l.Scope)
		mp.addModuleLevel(l.InlinedAt)
	}
	for _, a := range side.Attachments(node) {
		mp.addOperand(a.Node)
	}
}

// addOperand lists ref, which an instruction uses as metadata.
func (mp *metadataPlanner) addOperand(ref store.Ref) {
	if !ref.IsLocal() {
		mp.addModuleLevel(ref)
		if mp.hasOldTuples && ref.Tag() != store.Metadata {
			mp.p.Failf("LLVM %s allows a value as metadata only within a tuple", mp.p.release)
		}
		return
	}
	for pending := []store.Ref{ref}; len(pending) > 0; pending = pending[1:] {
		ref = pending[0]
		if mp.inBody[ref] {
			continue
		}
		mp.inBody[ref] = true
		v := mp.p.Store.Value(mp.p.Function, ref)
		if v.Kind() != module.MetadataList {
			mp.locals = append(mp.locals, ref)
			continue
		}
		mp.lists = append(mp.lists, ref)
		mp.addOldTupleTypes()
		for _, member := range v.Inst().Operands() {
			if r := mp.p.Store.Ref(member); !r.IsLocal() {
				mp.addModuleLevel(r)
			} else if isList := member.Kind() == module.MetadataList; isList && v.Inst().Op() == module.OpArgList {
				mp.p.Failf("%v", errNestedArgList)
			} else if isList || v.Inst().Op() == module.OpArgList {
				pending = append(pending, r)
			}
		}
	}
}

// takeLocalBlock returns the block of the function that was just planned, or nil.
func (mp *metadataPlanner) takeLocalBlock() *metadataBlock {
	if len(mp.inBody) == 0 {
		return nil
	}
	block := &metadataBlock{entries: slices.Concat(mp.locals, mp.lists)}
	for _, ref := range block.entries {
		delete(mp.inBody, ref)
	}
	mp.locals, mp.lists = mp.locals[:0], mp.lists[:0]
	return block
}

// addOldTupleTypes lists the types of metadata and null operands in a tuple from before LLVM 3.6.
func (mp *metadataPlanner) addOldTupleTypes() {
	mp.p.AddTypeAt(store.MetadataType)
	mp.p.AddTypeAt(store.VoidType)
}

// addModuleLevel lists module-level metadata and its transitive operands. Those of distinct nodes are left to finish.
func (mp *metadataPlanner) addModuleLevel(ref store.Ref) {
	if !mp.isListed(ref) && mp.visitRef(ref, mp.hasOldTuples) {
		mp.walkOperands(ref, true)
	}
}

// visitRef marks ref, which is not listed yet, as listed, and reports whether it is a uniqued node whose operands must
// be walked. A value needs its own metadata entry unless inOldTuple is set.
func (mp *metadataPlanner) visitRef(ref store.Ref, inOldTuple bool) bool {
	if ref.Tag() != store.Metadata {
		if ref != 0 {
			mp.addValue(ref, !inOldTuple)
		}
		return false
	}
	mp.listed[ref.Index()] = true
	switch node := mp.p.Store.Value(nil, ref).Metadata(); {
	case node.IsString():
		alloc.Push(&mp.strings, ref)
	case node.IsDistinct():
		alloc.Push(&mp.distinct, ref)
	default:
		return true
	}
	return false
}

func (mp *metadataPlanner) walkOperands(root store.Ref, list bool) {
	mp.stack = append(mp.stack, metadataFrame{node: root})
	for len(mp.stack) > 0 {
		top := &mp.stack[len(mp.stack)-1]
		if operand := mp.visitOperands(top); operand != 0 {
			mp.stack = append(mp.stack, metadataFrame{node: operand})
			continue
		}
		if list || len(mp.stack) > 1 {
			alloc.Push(&mp.uniqued, top.node)
		}
		mp.stack = mp.stack[:len(mp.stack)-1]
	}
}

// visitOperands visits the remaining references of a node, and returns the first that must be walked, or 0.
func (mp *metadataPlanner) visitOperands(frame *metadataFrame) store.Ref {
	table := &mp.p.Store.Metadata
	n := &table.Nodes[frame.node.Index()]
	schema, words, count := debuginfo.ByID(n.Schema), table.Words(n), n.Len()
	for k := schema.FindRef(frame.next); k < count; k = schema.FindRef(k + 1) {
		operand := store.Ref(*n.RefAt(words, k))
		if operand != 0 && !mp.isListed(operand) && mp.visitRef(operand, mp.hasOldTuples && n.Schema == debuginfo.Tuple) {
			frame.next = k + 1
			return operand
		}
	}
	return 0
}

func (mp *metadataPlanner) isListed(ref store.Ref) bool {
	return ref.Tag() == store.Metadata && mp.listed[ref.Index()]
}

// addValue lists a constant or global in the module.
func (mp *metadataPlanner) addValue(ref store.Ref, needsEntry bool) {
	if mp.asValues[ref] {
		return
	}
	f := mp.p.Function
	mp.p.Function = nil
	mp.p.AddConstant(ref)
	mp.p.Function = f
	if needsEntry {
		mp.asValues[ref], mp.values = true, append(mp.values, ref)
	}
}

// finish lists what the distinct nodes reach, and returns the module's block.
func (mp *metadataPlanner) finish(original *layout) *metadataBlock {
	for i := 0; i < len(mp.distinct); i++ {
		mp.walkOperands(mp.distinct[i], false)
	}
	r, entries := mp.p.release, slices.Grow(slices.Concat(mp.strings, mp.values), len(mp.distinct)+len(mp.uniqued))
	// Decoded nodes keep their order, on which LLVM's upgrades of old debug information rely.
	appendNodes := func(nodes []store.Ref) {
		for _, ref := range nodes {
			if ref.Tag() == store.Metadata && mp.listed[ref.Index()] && !mp.p.Store.Metadata.Nodes[ref.Index()].IsString {
				entries, mp.listed[ref.Index()] = append(entries, ref), false
			}
		}
	}
	for _, p := range original.moduleSections {
		if p.metadata != nil {
			appendNodes(p.metadata.entries)
		}
	}
	appendNodes(mp.distinct)
	appendNodes(mp.uniqued)
	if !spec.SubprogramUnits.In(r) {
		entries = mp.moveUnitsLast(entries)
	}
	if mp.hasOldTuples && len(entries) > 0 {
		mp.addOldTupleTypes()
	}
	return &metadataBlock{
		entries: entries, namedCount: len(mp.p.Module.NamedMetadata()), attached: mp.attached,
		oldStrings: !spec.StringBlobs.In(r), oldNodes: mp.hasOldTuples,
		hasIndex: spec.MetadataIndex.In(r) && len(entries)-len(mp.strings) > indexThreshold,
	}
}

// moveUnitsLast moves the compile units to the end of entries. When LLVM upgrades a unit that lists its subprograms, it
// ignores a list that is a forward reference.
func (mp *metadataPlanner) moveUnitsLast(entries []store.Ref) []store.Ref {
	var units []store.Ref
	entries = slices.DeleteFunc(entries, func(ref store.Ref) bool {
		isUnit := mp.p.Store.Value(nil, ref).Metadata().Kind() == "DICompileUnit"
		if isUnit {
			units = append(units, ref)
		}
		return isUnit
	})
	return append(entries, units...)
}
