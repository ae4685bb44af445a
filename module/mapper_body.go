package module

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Rewriter copies function bodies through a [Mapper], and lets a hook replace each instruction with any number of
// others. Arguments and blocks keep their indices. What the hook adds gets the debug location of the original.
//
// [Rewriter.Copy] and [Rewriter.Convert] append to the node array as a decoder does, which is several times as fast as a
// [Builder].
type Rewriter struct {
	// ResultType optionally returns the type of the value that replaces inst. It gives forward references their type,
	// and is the default for [Rewriter.Copy]. If it is nil, that type is the mapping of the type of inst.
	ResultType func(inst Inst) *Type
	// DropHints omits flags, attributes of calls, debug locations, attachments of instructions and metadata lists.
	// DropNames omits local names.
	DropHints, DropNames bool

	mapper   *Mapper
	hook     func(Inst) Value
	skipHook [256]bool // by opcode
	err      error

	from, to *Function
	original Inst      // the current instruction
	copied   store.Ref // its copy, if the hook made one
	block    int32     // the current block
	builder  Builder

	values []store.Ref // by index of the original; nil if instructions keep their indices
	// No earlier node has a forward reference: an operand with the tag store.Pending and the index of an original.
	firstForwardUser int

	// Buffers that are reused for each body.
	nodes       []store.Node
	pool, refs  []store.Ref
	attachments []store.Attachment
}

// NewRewriter returns a rewriter that calls hook for each instruction in order, except that it copies those with one of
// the given opcodes. The hook returns the value that replaces the result, or the zero Value if nothing uses that.
func (mp *Mapper) NewRewriter(hook func(inst Inst) Value, copied ...Opcode) *Rewriter {
	r := &Rewriter{mapper: mp, hook: hook}
	for _, op := range copied {
		r.skipHook[op] = true
	}
	return r
}

// Seal stops rewriters from adding mappings, so that several can run concurrently, on different functions of loaded
// modules. One that needs a missing mapping fails with an [*UnmappedError]. Their hooks must not add to the module.
func (mp *Mapper) Seal() {
	mp.sealed = true
	from, to := &mp.from.store, &mp.to.store
	for k := range from.AttachmentKinds {
		mp.mapAttachmentKind(uint32(k))
	}
	for k := range from.BundleTags {
		mapName(&mp.bundleTags, from.BundleTags, &to.BundleTags, uint32(k))
	}
	mapName(&mp.syncScopes, from.SyncScopes, &to.SyncScopes, store.SystemScope)
	mp.to.growTypes(1) // so that looking up an existing type does not rehash
}

// An UnmappedError is the cause of a [*VerifyError] for an instruction whose type, operand or attributes have no mapping.
type UnmappedError struct {
	Type  *Type // the type, if that has no mapping
	Value Value // the operand, if that has no mapping
}

func (e *UnmappedError) Error() string {
	switch {
	case e.Type != nil:
		return "type " + e.Type.String() + " has no mapping"
	case e.Value.IsValid():
		return "an operand of type " + e.Value.Type().String() + " has no mapping"
	}
	return "the attributes have no mapping"
}

// Errorf makes [Rewriter.Rewrite] stop after the current instruction, with a [*VerifyError] for it. The first error wins.
func (r *Rewriter) Errorf(format string, args ...any) {
	if r.err == nil {
		err := &VerifyError{Global: &r.from.Global, Inst: r.original, Err: fmt.Errorf(format, args...)}
		if r.original.IsValid() {
			err.Block = r.original.Block()
		}
		r.err = err
	}
}

// Rewrite is like [Mapper.CopyDefinition] for two different functions. After an error, to has no body.
func (r *Rewriter) Rewrite(from, to *Function) error {
	if err := from.Load(); err != nil {
		return err
	}
	r.from, r.to, r.original, r.err, r.firstForwardUser = from, to, Inst{}, nil, math.MaxInt
	r.values = alloc.Extend(r.values[:0], max(1, len(from.body.Nodes)))
	r.mapper.copyFields(&from.Global, &to.Global, r.mapRef)
	to.replaceBody(func() {
		to.rewriter = r
		r.rewriteBlocks()
		to.rewriter = nil
		r.resolveForwardRefs()
		r.nodes, r.pool = to.body.Nodes, to.body.Pool
		to.body.Nodes, to.body.Pool = slices.Clone(r.nodes), slices.Clone(r.pool)
		if r.err != nil {
			to.body = store.Body{}
		}
	})
	return r.err
}

func (r *Rewriter) rewriteBlocks() {
	from, to := &r.from.body, &r.to.body
	*to = store.Body{Nodes: r.nodes[:0], Pool: r.pool[:0], Blocks: slices.Clone(from.Blocks), First: from.First, Last: from.Last}
	for b := range to.Blocks {
		to.Blocks[b].First, to.Blocks[b].Last = store.End, store.End
	}
	if from.Links() != nil { // only a linked body can have its blocks out of index order
		r.to.editOrder()
	}
	for i := 0; i < len(from.Nodes) && !r.DropHints; i++ {
		if Opcode(from.Nodes[i].Op).isMetadataList() {
			r.original = Inst{r.from, int32(i)}
			r.values[i] = r.copyInst(nil, nil, nil)
		} else if from.Links() == nil {
			break
		}
	}
	for block := range r.from.Blocks() {
		r.rewriteBlock(block)
		if last := to.Blocks[block.i].Last; last == store.End || !Opcode(to.Nodes[last].Op).IsTerminator() {
			r.to.editOrder() // without links, a block ends at its terminator
		}
	}
	r.original = Inst{}
	if from.Side != nil && !r.DropNames {
		for _, symbol := range from.Side.Symbols {
			isDropped := symbol.Ref.Tag() == store.Arg && symbol.Ref.Index() >= r.to.NumArgs()
			if symbol.Ref.Tag() != store.Inst && symbol.Name != "" && !isDropped {
				to.MakeSide().SetName(symbol.Ref, symbol.Name)
			}
		}
	}
}

func (r *Rewriter) rewriteBlock(block Block) {
	from, to := &r.from.body, &r.to.body
	r.block, r.original = block.i, Inst{}
	if from.Links() != nil && !block.Terminator().IsValid() {
		r.Errorf("a block does not end in its only terminator")
	}
	nodes := &from.Blocks[block.i]
	r.original.f = r.from
	for i := nodes.First; i != store.End && r.err == nil; i = from.NextNode(nodes, i) {
		first, n := len(to.Nodes), &from.Nodes[i]
		r.original.i, r.copied = i, 0
		switch {
		case i != nodes.Last && Opcode(n.Op).IsTerminator():
			r.Errorf("a block does not end in its only terminator")
		case r.skipHook[n.Op]:
			r.values[i] = r.copyInst(nil, nil, nil)
		default:
			if result := r.hook(r.original); result.IsValid() {
				r.values[i] = r.to.refOf(result)
			}
		}
		if from.Side != nil {
			r.copyLocationAndName(first)
		}
	}
}

// copyLocationAndName gives the location of the current instruction to the nodes from index first on. Its name goes to
// its copy or, if there is none, to its replacement if that is one of those nodes.
func (r *Rewriter) copyLocationAndName(first int) {
	for i := first; i < len(r.to.body.Nodes) && !r.DropHints; i++ {
		if op := Opcode(r.to.body.Nodes[i].Op); !op.IsDebugRecord() && !op.isMetadataList() {
			r.copyLocation(&r.to.body, i)
		}
	}
	named := r.copied
	if named == 0 {
		named = r.values[r.original.i]
	}
	name := r.from.body.Side.Name(store.Inst.Ref(r.original.Index()))
	if name != "" && !r.DropNames && named.Tag() == store.Inst && named.Index() >= first && !r.to.value(named).Type().IsVoid() {
		r.to.body.MakeSide().SetName(named, name)
	}
}

// resolveForwardRefs replaces each forward reference with the value that replaced its definition. That may be another
// forward reference and, in unreachable code, lead back to the first, which then becomes undef.
func (r *Rewriter) resolveForwardRefs() {
	body := &r.to.body
	for i := r.firstForwardUser; i < len(body.Nodes); i++ {
		operands := body.Operands(&body.Nodes[i])
		for k, ref := range operands {
			if ref.Tag() != store.Pending {
				continue
			}
			const visiting = store.Ref(store.Pending) | store.MaxIndex*store.NumTags
			path := r.refs[:0]
			for ref.Tag() == store.Pending && ref != visiting {
				path = append(path, ref)
				ref, r.values[ref.Index()] = r.values[ref.Index()], visiting
			}
			if original := (Inst{r.from, int32(operands[k].Index())}); ref == visiting && !r.mapper.sealed {
				ref = r.to.m.Undef(r.getResultType(original)).ref
			} else if ref == visiting || ref == 0 {
				r.Errorf("%w", &UnmappedError{Value: original.Value()})
				return
			}
			for _, visited := range path {
				r.values[visited.Index()] = ref
			}
			operands[k], r.refs = ref, path
		}
	}
}

// MapValue returns the mapping of an operand of the function that is being rewritten. For an instruction that has not
// been rewritten yet, that is a forward reference, which has a type and can be an operand, but has no other use.
func (r *Rewriter) MapValue(v Value) Value {
	if !v.IsValid() {
		return v
	}
	return r.makeValue(r.mapRef(r.from.refOf(v)))
}

// Operand returns the mapping of operand k of the current instruction; see [Rewriter.MapValue].
func (r *Rewriter) Operand(k int) Value { return r.makeValue(r.mapRef(r.original.refs()[k])) }

func (r *Rewriter) makeValue(ref store.Ref) Value {
	if ref.IsLocal() || ref.Tag() == store.Pending {
		return Value{&r.to.scope, ref}
	}
	return r.to.m.value(ref)
}

// Builder returns a builder that appends to the current block. The hook must not add blocks with it.
func (r *Rewriter) Builder() *Builder {
	r.to.editOrder()
	r.builder.block = Block{r.to, r.block}
	return &r.builder
}

// Copy appends an instruction like the current one, with its flags, attributes, bundles, attachments and name. The type
// of its result is result, and elem is the element type of an alloca or getelementptr, or the signature of a call. Nil
// for either, or no operands, stands for the mapping of what the original has. A call may gain or lose arguments.
func (r *Rewriter) Copy(result, elem *Type, operands ...Value) Inst {
	r.copied = r.copyInst(result, elem, operands)
	return Inst{r.to, int32(r.copied.Index())}
}

// Convert appends a cast, a freeze or an fneg of v, whose result has type t.
func (r *Rewriter) Convert(op Opcode, v Value, t *Type) Value {
	if !op.IsCast() && op != OpFreeze && op != OpFNeg {
		panic("module: Convert of " + op.String() + ", expected a cast, freeze or fneg")
	}
	n := alloc.Next(&r.to.body.Nodes)
	n.Op, n.Count, n.Type, n.Args[0] = uint8(op), 1, r.to.m.typeIndex(t), r.to.refOf(v)
	i := len(r.to.body.Nodes) - 1
	r.placeNode(i)
	return Value{&r.to.scope, store.Inst.Ref(i)}
}

// placeNode appends node i, which is the last of the body, to the current block.
func (r *Rewriter) placeNode(i int) {
	if r.to.body.Side != nil && r.to.body.Side.Links != nil {
		r.to.body.Side.Links = append(r.to.body.Side.Links, unlinked)
		Inst{r.to, int32(i)}.link(Block{r.to, r.block}, Inst{})
		return
	}
	block := &r.to.body.Blocks[r.block]
	if block.First == store.End {
		block.First = int32(i)
	}
	block.Last = int32(i)
}

// copyInst implements [Rewriter.Copy].
func (r *Rewriter) copyInst(result, elem *Type, operands []Value) store.Ref {
	from, to := &r.from.body, &r.to.body
	original, i := &from.Nodes[r.original.i], len(to.Nodes)
	op, originals := Opcode(original.Op), from.Operands(original)
	n := alloc.Next(&to.Nodes)
	n.Op, n.Sub, n.Imm = original.Op, original.Sub, original.Imm
	if !r.DropHints {
		n.Flags = original.Flags
	}
	switch {
	case result != nil:
		n.Type = r.to.m.typeIndex(result)
	case r.ResultType != nil:
		n.Type = r.to.m.typeIndex(r.getResultType(r.original))
	default:
		n.Type = r.mapType(original.Type).index
	}

	count := cmp.Or(len(operands), len(originals))
	if count <= op.inlineOperands() {
		n.Count = uint8(count)
	} else {
		n.Count, n.Args[0], n.Args[1] = store.Pooled, store.Ref(len(to.Pool)), store.Ref(count)
		to.Pool = alloc.Reserve(to.Pool, count)[:len(to.Pool)+count]
	}
	refs := to.Operands(n)
	for k := range refs {
		if len(operands) > 0 {
			refs[k] = r.to.operandRef(op, operands[k])
		} else if ref := originals[k]; ref.Tag() == store.Inst && r.values[ref.Index()] != 0 { // the common case, without a call
			refs[k] = r.values[ref.Index()]
		} else {
			refs[k] = r.mapRef(ref)
		}
	}

	if auxKinds[op] != auxNone {
		r.mapAux(to, n, elem, count-len(originals))
	}
	if from.Side != nil {
		r.copyAnnotations(to, i)
	}
	if !op.isMetadataList() {
		r.placeNode(i)
	} else if to.Links() != nil {
		to.Side.Links = append(to.Side.Links, unlinked)
	}
	return store.Inst.Ref(i)
}

// mapAux sets the Aux of n, a node of to, from that of the current instruction. A call has addedArgs more arguments.
func (r *Rewriter) mapAux(to *store.Body, n *store.Node, elem *Type, addedArgs int) {
	mp, original := r.mapper, r.original.node()
	switch auxKinds[n.Op] {
	case auxType:
		if elem == nil {
			elem = r.mapType(original.Aux())
		}
		n.SetAux(mp.to.typeIndex(elem))
	case auxScope:
		n.SetAux(mp.mapSyncScope(original.Aux()))
	case auxCall:
		header := r.mapCallHeader(elem)
		header.NumArgs += uint32(addedArgs)
		to.SetCall(n, header)
	case auxIndices:
		store.SetIndices(to, n, r.from.body.Indices(original))
	}
}

// mapCallHeader maps the header of the current instruction. A signature that is not nil replaces the original's.
func (r *Rewriter) mapCallHeader(signature *Type) store.CallHeader {
	mp, header := r.mapper, r.from.body.Call(r.original.node())
	if signature == nil {
		signature = r.mapType(header.Signature)
	}
	list := mp.from.attributes[header.Attributes]
	header.Signature, header.Attributes = mp.to.typeIndex(signature), 0
	if list != nil && !r.DropHints {
		mapped, found := mp.lookupAttributes(list.Index())
		if !found && mp.sealed {
			r.Errorf("%w", &UnmappedError{})
		} else if !found {
			mapped = uint32(mp.MapAttributes(list).Index())
		}
		header.Attributes = mapped
	}
	return header
}

// copyAnnotations gives node i of to the attachments and bundles of the current instruction.
func (r *Rewriter) copyAnnotations(to *store.Body, i int) {
	mp, side := r.mapper, r.from.body.Side
	if list := side.Attachments(r.original.Index()); len(list) > 0 && !r.DropHints {
		r.attachments = mp.appendAttachments(r.attachments[:0], list, r.mapRef)
		to.MakeSide().SetAttachments(i, r.attachments)
	}
	if bundles := side.BundlesOf(r.original.Index()); bundles != nil {
		to.MakeSide().SetBundles(i, mp.mapBundles(bundles))
	}
}

// copyLocation gives node i of to the location of the current instruction, if that has one.
func (r *Rewriter) copyLocation(to *store.Body, i int) {
	original := r.from.body.Side.Location(r.original.Index())
	if original == nil {
		return
	}
	l := *original
	l.Scope, l.InlinedAt = r.mapRef(l.Scope), r.mapRef(l.InlinedAt)
	if !r.mapper.sameDialect {
		l.Form, l.Extra = 0, 0
	} else if l.Extra != 0 {
		to.MakeSide().SetExtra(-int(l.Extra), r.from.body.Side.ExtraOf(-int(l.Extra)))
	}
	to.MakeSide().SetLocation(i, l)
}

func (r *Rewriter) mapRef(ref store.Ref) store.Ref {
	if ref.Tag() == store.Inst && r.values != nil {
		if mapped := r.values[ref.Index()]; mapped != 0 {
			return mapped
		}
		r.firstForwardUser = min(r.firstForwardUser, max(0, len(r.to.body.Nodes)-1))
		return store.Pending.Ref(ref.Index())
	}
	if ref.IsLocal() || ref == 0 {
		return ref
	}
	if mapped := r.mapper.lookupRef(ref); mapped != 0 {
		return mapped
	}
	if !r.mapper.sealed {
		return r.mapper.mapRef(ref)
	}
	r.Errorf("%w", &UnmappedError{Value: r.from.value(ref)})
	if !r.original.IsValid() {
		return 0
	}
	return store.Pending.Ref(r.original.Index()) // any valid operand, since the body is discarded
}

func (r *Rewriter) mapType(index uint32) *Type {
	mp := r.mapper
	if int(index) < len(mp.types) && mp.types[index] != nil {
		return mp.types[index]
	}
	if !mp.sealed {
		return mp.MapType(mp.from.types[index])
	}
	r.Errorf("%w", &UnmappedError{Type: mp.from.types[index]})
	return mp.to.VoidType()
}

func (r *Rewriter) getForwardRefType(index int) *Type {
	return r.getResultType(Inst{r.from, int32(index)})
}

func (r *Rewriter) getResultType(inst Inst) *Type {
	if r.ResultType != nil && !inst.Op().isMetadataList() {
		return r.ResultType(inst)
	}
	return r.mapType(inst.node().Type)
}
