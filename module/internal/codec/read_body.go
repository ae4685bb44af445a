package codec

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// readerBodyState is the function that a Reader is decoding. Its tables, except the nodes, are scratch buffers that are
// reused for the next function.
type readerBodyState struct {
	store.Body
	Function *module.Function
	// Refs is a scratch buffer for the operands of AddInstWithRefs.
	Refs []store.Ref

	start, end       uint64 // of the function's block, in bits
	chunks           nodeChunks
	moduleValueCount int
	terminatedBlocks int // the number of blocks whose terminator has been read
	forwardRefs      []forwardRef
	unresolved       []int32  // indices of the nodes that may have forward references
	declaredTypes    []uint32 // a pexe's forward type references, by local value ID
	names            []store.PendingName

	// Finished bodies allocate their slices from these slabs.
	RefSlab   alloc.Slab[store.Ref]
	blockSlab alloc.Slab[store.BasicBlock]
}

func (r *Reader) bitsLeft() uint64 { return r.end - min(r.end, r.Stream.Pos()) }

// StartBody moves to the body of f, and defines its arguments.
func (r *Reader) StartBody(f *module.Function, position records.Position) {
	r.Stream.Seek(position)
	r.origin = position
	r.operandIndex = 0
	if r.err != nil || r.Side != nil {
		r.err, r.Side = nil, nil
	}
	r.Function, r.start, r.end, r.terminatedBlocks = f, position.Offset(), position.Offset()+position.BitsLeft(), 0
	// One assignment each lets the compiler store only the lengths.
	r.Nodes = r.Nodes[:0]
	r.selectChunk()
	r.Pool = r.Pool[:0]
	r.Blocks = r.Blocks[:0]
	r.forwardRefs = r.forwardRefs[:0]
	r.unresolved = r.unresolved[:0]
	r.declaredTypes = r.declaredTypes[:0]
	r.Values = r.Values[:r.moduleValueCount]
	// Growing these tables step by step would copy those of a very large body several times.
	const bitsPerValue = 96 // above what is typical
	if count := int(min(position.BitsLeft(), r.StreamBits) / bitsPerValue); count > cap(r.Values)-len(r.Values) {
		r.Values, r.Pool = alloc.Reserve(r.Values, 2*count), alloc.Reserve(r.Pool, count)
	}
	for k, param := range f.Signature().Params() {
		r.Values = append(r.Values, TypedRef{store.Arg.Ref(k), uint32(param.Index())})
	}
}

// FinishBody stores the body in its function, and reports whether it was valid.
func (r *Reader) FinishBody() bool {
	switch {
	case len(r.Blocks) == 0:
		r.Failf("missing DECLAREBLOCKS record")
	case r.terminatedBlocks < len(r.Blocks):
		r.Failf("the function has %d terminated blocks, but DECLAREBLOCKS declares %d", r.terminatedBlocks, len(r.Blocks))
	case int(r.Blocks[r.terminatedBlocks-1].Last) != len(r.Nodes)-1:
		r.Failf("instruction after the last of the %d declared blocks", len(r.Blocks))
	case len(r.Nodes) > store.MaxIndex:
		r.Failf("the function has more than %d instructions", store.MaxIndex)
	}
	r.resolveForwardRefs()
	if r.Err() != nil {
		return false
	}
	for b := range r.Blocks[1:] {
		r.Blocks[b].Next, r.Blocks[b+1].Prev, r.Blocks[b+1].First = int32(b+1), int32(b), r.Blocks[b].Last+1
	}
	last := len(r.Blocks) - 1
	r.Blocks[0].Prev, r.Blocks[last].Next = store.End, store.End
	stored := r.Store.Body(r.Function)
	stored.Nodes, stored.Pool, stored.Blocks = r.commitNodes(), r.RefSlab.Keep(r.Pool), r.blockSlab.Keep(r.Blocks)
	stored.First, stored.Last, stored.Side = 0, int32(last), r.Side
	return true
}

// CloneOrNil returns a copy of scratch, or nil if it is empty.
func CloneOrNil[T any](scratch []T) []T { return append([]T(nil), scratch...) }

// ReadDeclareBlocks reads the number of blocks.
func (r *Reader) ReadDeclareBlocks() {
	if len(r.Blocks) > 0 {
		r.Failf("duplicate DECLAREBLOCKS record")
	}
	if slices.ContainsFunc(r.Nodes, func(n store.Node) bool { return module.Opcode(n.Op) < module.OpArgList }) {
		r.Failf("expected before the first instruction")
	}
	r.Blocks = alloc.Extend(r.Blocks, r.ReadCount(2))
	if len(r.Blocks) == 0 {
		r.Failf("block count 0, expected at least 1")
		return
	}
	r.Blocks[0].First = int32(len(r.Nodes))
	r.ExpectEnd()
}

// HasInsts reports whether an instruction has been read.
func (r *Reader) HasInsts() bool { return len(r.Blocks) > 0 && int(r.Blocks[0].First) < len(r.Nodes) }

// ReadLabel reads a block ID.
func (r *Reader) ReadLabel() store.Ref {
	id := r.ReadUint()
	if id >= uint64(len(r.Blocks)) {
		r.failLabel(id)
	}
	return store.Block.Ref(int(id))
}

func (r *Reader) failLabel(id uint64) {
	r.Failf("block %d is out of range: the function has %d blocks", id, len(r.Blocks))
}

// AddInst appends an instruction with the first count of the operands a, b and c, and defines its result unless typ is
// void. The returned node is valid until the next call.
func (r *Reader) AddInst(op module.Opcode, typ uint32, count uint8, a, b, c store.Ref) *store.Node {
	i := len(r.Nodes)
	if i == cap(r.Nodes) {
		r.growNodes()
	}
	r.Nodes = r.Nodes[:i+1]
	n := &r.Nodes[i]
	n.Op, n.Count, n.Sub, n.Form, n.Flags, n.Imm, n.Type = uint8(op), count, 0, FormDecoded, 0, 0, typ
	n.Args[0], n.Args[1], n.Args[2] = a, b, c
	if typ != 0 {
		r.Values = append(r.Values, TypedRef{store.Inst.Ref(i), typ})
	}
	return n
}

// AddInstWithRefs is like AddInst, with the operands in Refs. The node itself can store up to inline of them.
func (r *Reader) AddInstWithRefs(op module.Opcode, typ uint32, inline int) *store.Node {
	n := r.AddInst(op, typ, 0, 0, 0, 0)
	r.SetOperands(n, r.Refs, inline)
	r.Refs = r.Refs[:0]
	return n
}

// PushRef adds an operand to Refs.
func (r *Reader) PushRef(ref store.Ref) { r.Refs = append(r.Refs, ref) }

// EndBlock ends the current block with the instruction added last.
func (r *Reader) EndBlock() {
	if r.terminatedBlocks >= len(r.Blocks) {
		r.Failf("terminator after the last of the %d declared blocks", len(r.Blocks))
		return
	}
	r.Blocks[r.terminatedBlocks].Last = int32(len(r.Nodes) - 1)
	r.terminatedBlocks++
}

// SaveExtraOperands stores the unread operands with the last instruction.
func (r *Reader) SaveExtraOperands() {
	if r.Err() == nil {
		r.MakeSide().SetExtra(len(r.Nodes)-1, r.ReadExtra())
	}
}

// AddMetadataList appends a function-local metadata list: a node that is in no block and precedes all instructions.
func (r *Reader) AddMetadataList(op module.Opcode, typ uint32) store.Ref {
	if r.HasInsts() {
		r.Failf("function-local metadata follows an instruction")
	}
	values := len(r.Values)
	r.AddInstWithRefs(op, typ, 3)
	r.Values = r.Values[:values]
	if len(r.Blocks) > 0 {
		r.Blocks[0].First = int32(len(r.Nodes))
	}
	r.MarkUnresolved(len(r.Nodes) - 1)
	return store.Inst.Ref(len(r.Nodes) - 1)
}

// InsertBeforeLast inserts a void instruction, with the operands in Refs, before the last instruction. The caller must
// update its own side tables.
func (r *Reader) InsertBeforeLast(op module.Opcode) *store.Node {
	from := len(r.Nodes) - 1
	moved := r.Nodes[from]
	if moved.Type != 0 {
		id := len(r.Values) - 1
		for k, ref := range r.Refs {
			if ref == r.Values[id].Ref {
				r.Refs[k] = store.Pending.Ref(id) // it may move again
			}
		}
		r.Values[id].Ref = store.Inst.Ref(from + 1)
	}
	if n := len(r.unresolved); n > 0 && int(r.unresolved[n-1]) >= from {
		r.MarkUnresolved(from + 1)
	}
	if slices.ContainsFunc(r.Refs, func(ref store.Ref) bool { return ref.Tag() == store.Pending }) {
		r.MarkUnresolved(from)
		r.MarkUnresolved(from + 1)
	}
	if module.Opcode(moved.Op).IsTerminator() && r.terminatedBlocks > 0 {
		r.Blocks[r.terminatedBlocks-1].Last++
	}
	if bundles := r.Side.BundlesOf(from); bundles != nil {
		delete(r.Side.Bundles, int32(from))
		r.Side.SetBundles(from+1, bundles)
	}
	if extra := r.Side.ExtraOf(from); extra != nil {
		delete(r.Side.Extra, int32(from))
		r.Side.SetExtra(from+1, extra)
	}
	r.Nodes = r.Nodes[:from]
	r.AddInstWithRefs(op, 0, 3)
	if len(r.Nodes) == cap(r.Nodes) {
		r.growNodes()
	}
	r.Nodes = append(r.Nodes, moved)
	return &r.Nodes[from]
}

// ReadSymbols reads the symbol table block just entered: the current function's, or else the module's. It reports
// whether the table has function offsets. If named is false, an entry with a name is an error.
func (r *Reader) ReadSymbols(named bool) (hasOffsets bool) {
	r.names, r.text = r.names[:0], r.text[:0]
	if r.Function == nil {
		r.Layout.Symbols = slices.Grow(r.Layout.Symbols, int(min(r.Stream.BitsLeft()/24, uint64(len(r.Values)))))
	}
	for r.Next() {
		var ref store.Ref
		switch {
		case r.Code == llvm.VSTEntry || r.Code == llvm.VSTFnEntry && !r.isPexe:
			id := r.ReadUint()
			if id < uint64(len(r.Values)) {
				ref = r.Values[id].Ref
			}
			if r.Function != nil && !ref.IsLocal() || r.Function == nil && ref.Tag() != store.Global {
				r.Failf("value %d is not in the scope of this symbol table", id)
			}
			if r.Code == llvm.VSTFnEntry {
				r.ReadUint()
				hasOffsets = true
			}
		case r.Code == llvm.VSTBBEntry:
			ref = r.ReadLabel()
		default:
			r.SkipUnknown()
			continue
		}
		if !named {
			r.ExpectEnd()
		}
		if r.Function == nil {
			r.Layout.Symbols = append(r.Layout.Symbols, ref)
			if name := r.ReadText(); name != "" && r.Err() == nil {
				r.Store.SetGlobalName(r.Store.Globals()[ref.Index()], name)
			}
			continue
		}
		start := len(r.text)
		r.text = alloc.Extend(r.text, start+max(r.Remaining(), 0))
		r.readCharacters(r.text[start:])
		alloc.Push(&r.names, store.PendingName{Ref: ref, End: len(r.text)})
	}
	if r.Function != nil && r.Err() == nil {
		r.MakeSide().SetNames(r.names, asString(r.textSlab.Keep(r.text)), len(r.Nodes), r.Function.NumArgs(), len(r.Blocks))
	}
	return hasOffsets
}
