package codec

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// writerBodyState is the function that a Writer is encoding.
type writerBodyState struct {
	Body *store.Body
	// Order has the node indices in instruction order.
	Order []int32
	// NextID is the ID of the next value to be defined.
	NextID uint32
	// relativeLimit is NextID, or 0 if IDs are absolute: the values below it need nothing but a relative ID.
	relativeLimit uint32
	// InstAbbrevs is the abbreviations of the function block.
	InstAbbrevs *Abbrevs

	linkedOrder, identityOrder []int32 // backing arrays of Order, for edited and unedited bodies
	hasExtra                   bool
	relativeMask               uint32 // all ones, or 0 if IDs are absolute
	blockCount                 int
	shadowedIDs                []uint32 // the IDs that the function's constants had before it
	declared                   []bool   // by node index: a pexe's FORWARDTYPEREF record has been written
}

// A BodyWriter writes the contents of the body that its Writer has just started.
type BodyWriter func()

// nodesPerWorker is the instruction count that amortizes starting a goroutine. Each worker gets several chunks, which
// balances the load.
const (
	nodesPerWorker  = 8 << 10
	chunksPerWorker = 8
)

// WriteBodies writes a block for each function, in parallel, and returns the bit position of each block's contents.
func (w *Writer) WriteBodies(functions []*module.Function, width uint32, newWriter func(*Writer) BodyWriter) []uint64 {
	starts := make([]uint64, len(functions))
	total, largest := 0, 0
	for _, f := range functions {
		count := len(w.Store.Body(f).Nodes)
		total, largest = total+count, max(largest, count)
	}
	workers := min(w.Workers, 1+total/nodesPerWorker)
	worker := func() func(stream *records.Writer, from, to int) error {
		fork := w.forkForBodies(largest, workers > 1)
		write := newWriter(fork)
		return func(stream *records.Writer, from, to int) error {
			fork.Stream = stream
			for i := from; i < to && fork.err == nil; i++ {
				stream.Enter(llvm.BlockFunction, width)
				starts[i] = stream.Pos()
				fork.startBody(functions[i])
				if fork.err == nil {
					write()
				}
				fork.endBody()
				stream.End()
			}
			return fork.err
		}
	}
	if workers == 1 {
		w.err = cmp.Or(w.err, worker()(w.Stream, 0, len(functions)))
		return starts
	}
	bounds, nodes := []int{0}, 0
	for i, f := range functions {
		nodes += len(w.Store.Body(f).Nodes)
		if nodes >= total/(workers*chunksPerWorker) || i == len(functions)-1 {
			bounds, nodes = append(bounds, i+1), 0
		}
	}
	chunks := make([]*records.Writer, len(bounds)-1)
	w.err = cmp.Or(w.err, parallel.Each(len(chunks), workers, func() func(int) error {
		write := worker()
		return func(c int) error {
			chunks[c] = w.Stream.Fork()
			chunks[c].Grow(w.EstimateSize(functions[bounds[c]:bounds[c+1]]))
			return write(chunks[c], bounds[c], bounds[c+1])
		}
	}))
	for c := 0; c < len(chunks) && w.err == nil; c++ {
		base := w.Stream.Splice(chunks[c])
		for i := bounds[c]; i < bounds[c+1]; i++ {
			starts[i] += base
		}
	}
	return starts
}

// forkForBodies returns a writer for bodies of up to nodeCount nodes. Unless it is concurrent with others, it shares the
// tables and buffers of w.
func (w *Writer) forkForBodies(nodeCount int, isConcurrent bool) *Writer {
	fork := &Writer{Encoder: w.Encoder, IDs: w.IDs, Ops: w.Ops, typeIDs: w.typeIDs, IsConcurrent: isConcurrent}
	fork.InstAbbrevs, fork.relativeMask = w.InstAbbrevs, uint32(BoolToBit(w.AbsoluteIDs))-1
	if isConcurrent {
		fork.Ops, fork.IDs[store.Constant] = make([]uint64, 0, initialOps), slices.Clone(w.IDs[store.Constant])
	}
	// One allocation serves the tables of every body, except one with unusually many blocks, constants or arguments.
	const argCount = 16
	tables, count := make([]uint32, 2*nodeCount+argCount), nodeCount/2
	fork.IDs[store.Inst], tables = tables[:0:nodeCount], tables[nodeCount:]
	fork.IDs[store.Block], fork.shadowedIDs, fork.IDs[store.Arg] = tables[:0:count], tables[count:count:2*count], tables[2*count:2*count]
	fork.identityOrder = make([]int32, nodeCount)
	for i := range fork.identityOrder {
		fork.identityOrder[i] = int32(i)
	}
	return fork
}

// EstimateSize estimates the encoded size of the functions' bodies in bytes, for preallocating the output.
func (e *Encoder) EstimateSize(functions []*module.Function) (size int) {
	for _, f := range functions {
		body := e.Store.Body(f)
		size += 64 + 4*len(body.Nodes) + len(body.Pool)
		if body.Side != nil {
			size += 8*len(body.Side.Locations) + 10*len(body.Side.Symbols) + 5*len(body.Side.Attached)
		}
	}
	return size
}

// ListDefinitions returns the functions that have bodies, in the order of their IDs.
func (e *Encoder) ListDefinitions() []*module.Function {
	globals := e.Store.Globals()
	functions := make([]*module.Function, 0, len(globals))
	for _, ref := range e.Layout.Values {
		if ref.Tag() != store.Global {
			continue
		}
		if f := globals[ref.Index()].Value().Function(); f != nil && !f.IsDeclaration() {
			functions = append(functions, f)
		}
	}
	return functions
}

// BodyConstants returns the constants that the current function lists.
func (w *Writer) BodyConstants() []store.Ref { return w.Layout.Constants[w.Function.Value().Index()] }

// startBody numbers the arguments, constants, blocks and instructions of f.
func (w *Writer) startBody(f *module.Function) {
	w.Function, w.Body, w.CurrentNode, w.declared = f, w.Store.Body(f), -1, w.declared[:0]
	w.hasExtra = w.Body.Side != nil && w.Body.Side.Extra != nil
	next := uint32(len(w.Layout.Values))
	w.IDs[store.Arg], w.shadowedIDs = w.IDs[store.Arg][:0], w.shadowedIDs[:0]
	for range f.NumArgs() {
		w.IDs[store.Arg] = append(w.IDs[store.Arg], next)
		next++
	}
	shadowed, constantIDs := w.shadowedIDs, w.IDs[store.Constant]
	for _, ref := range w.BodyConstants() {
		id := &constantIDs[ref.Index()]
		shadowed = append(shadowed, *id)
		*id = next
		next++
	}
	w.shadowedIDs = shadowed
	w.setNextID(next)
	w.orderInsts()
	nodes := w.Body.Nodes
	ids := slices.Grow(w.IDs[store.Inst][:0], len(nodes))[:len(nodes)]
	if len(w.Order) < len(nodes) {
		ids = ResetIDs(ids, len(nodes))
	}
	numberInsts(ids, nodes, w.Order, next)
	w.IDs[store.Inst] = ids
}

// numberInsts assigns the IDs from next on. It is not inlined, so that its loop keeps everything in registers.
//
//go:noinline
func numberInsts(ids []uint32, nodes []store.Node, order []int32, next uint32) {
	ids = ids[:len(nodes)]
	for _, i := range order {
		ids[i] = next
		next += uint32(BoolToBit(nodes[i].Type != 0))
	}
}

// orderInsts lists the instructions and numbers the blocks. A file marks the end of a block only by its terminator.
func (w *Writer) orderInsts() {
	body, links := w.Body, w.Body.Links()
	if links == nil {
		w.orderAsDecoded()
		return
	}
	ids, order := ResetIDs(w.IDs[store.Block], len(body.Blocks)), w.linkedOrder[:0]
	w.blockCount = 0
	for b := body.First; b != store.End; b = body.Blocks[b].Next {
		block := body.Blocks[b]
		ids[b] = uint32(w.blockCount)
		w.blockCount++
		if block.Last == store.End || !module.Opcode(body.Nodes[block.Last].Op).IsTerminator() {
			w.Failf("block %d has no terminator", ids[b])
		}
		for i := block.First; i != store.End; i = links[i].Next {
			order = append(order, i)
			if i != block.Last && module.Opcode(body.Nodes[i].Op).IsTerminator() {
				w.CurrentNode = int(i)
				w.Failf("terminator before the end of its block")
			}
		}
	}
	w.IDs[store.Block], w.Order, w.linkedOrder = ids, order, order
}

// orderAsDecoded is orderInsts for a body whose blocks and nodes are in index order.
func (w *Writer) orderAsDecoded() {
	w.Order, w.blockCount = w.identityOrder[w.Body.Blocks[0].First:len(w.Body.Nodes)], len(w.Body.Blocks)
	ids := slices.Grow(w.IDs[store.Block][:0], w.blockCount)[:w.blockCount]
	for b := range ids {
		ids[b] = uint32(b)
	}
	w.IDs[store.Block] = ids
}

func (w *Writer) endBody() {
	for k, ref := range slices.Backward(w.BodyConstants()) {
		w.IDs[store.Constant][ref.Index()] = w.shadowedIDs[k]
	}
}

// WriteDeclareBlocks writes the number of blocks.
func (w *Writer) WriteDeclareBlocks() {
	w.Put(uint64(w.blockCount))
	w.Emit(w.InstAbbrevs, llvm.FuncDeclareBlocks)
}

// TypeOf returns the type index of a value.
func (w *Writer) TypeOf(ref store.Ref) uint32 {
	if ref.Tag() == store.Constant {
		return w.Store.Constants.Nodes[ref.Index()].Type
	}
	return uint32(w.Store.Value(w.Function, ref).Type().Index())
}

// EmitInst writes the record of the current node n, and advances NextID if n has a result.
func (w *Writer) EmitInst(n *store.Node, code uint32) {
	if w.hasExtra || len(w.deferred) > 0 {
		w.emitUnusualInst(n, code)
		return
	}
	ops := w.takeOps()
	w.setNextID(w.NextID + uint32(BoolToBit(n.Type != 0)))
	w.Stream.Record(w.InstAbbrevs.selectID(code, len(ops)), code, ops)
}

// emitUnusualInst is EmitInst for a record with deferred or unknown operands. It is apart so that EmitInst spills nothing.
func (w *Writer) emitUnusualInst(n *store.Node, code uint32) {
	w.Ops = append(w.Ops, w.Body.Side.ExtraOf(w.CurrentNode)...)
	w.Emit(w.InstAbbrevs, code)
	w.setNextID(w.NextID + uint32(BoolToBit(n.Type != 0)))
}

func (w *Writer) setNextID(id uint32) {
	w.NextID, w.relativeLimit = id, id&w.relativeMask
}

// WriteLocalSymbols writes the symbol table of the current function, if it names anything.
func (w *Writer) WriteLocalSymbols() {
	if w.Body.Side == nil {
		return
	}
	entered := false
	for _, symbol := range w.Body.Side.Symbols {
		ref, code := symbol.Ref, uint32(llvm.VSTEntry)
		if symbol.Name == "" || w.ID(ref) == NoID || w.TypeOf(ref) == 0 {
			continue
		}
		if !entered {
			w.Stream.Enter(llvm.BlockValueSymtab, SymbolWidth)
			entered = true
		}
		if ref.Tag() == store.Block {
			code = llvm.VSTBBEntry
		}
		w.Put(uint64(w.ID(ref)))
		w.EmitText(SymbolAbbrevs, code, symbol.Name)
	}
	if entered {
		w.Stream.End()
	}
}
