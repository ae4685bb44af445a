package store

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// A Node is one instruction, or a function-local list of metadata operands.
type Node struct {
	Op    uint8  // a module.Opcode
	Count uint8  // number of operands in Args, or Pooled
	Sub   uint8  // predicate, atomicrmw operation or tail-call kind
	Form  uint8  // the record variant in the file; zero leaves the choice to the encoder
	Flags uint16 // the record's flag bits, whose meaning depends on Op
	Imm   uint16 // calling convention, or alignment and orderings (see Access)
	Type  uint32 // of the result; 0 is void
	// Args holds the operands, or where they are in the pool. Opcodes with an Aux have capacity for only two.
	Args [3]Ref
}

// Header returns the fields from Op to Imm as one word, for use as a key.
func (n *Node) Header() uint64 { return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(n))[:]) }

// Two bits of a Node's Form. Package codec defines the others.
const (
	FormDecoded    = 1 << 0
	FormFlagsAdded = 1 << 7 // an edit has set a flag that the record did not have
)

// Pooled as a Node's Count says that Args[0] and Args[1] are the start and length of its operands in the pool.
const Pooled = 0xFF

// Aux is the node's third word. It holds the source type of a getelementptr, the allocated type of an alloca, or the
// synchronization scope of an access. For a call it is the pool position of a CallHeader, and for extractvalue and
// insertvalue that of a count followed by the indices.
func (n *Node) Aux() uint32     { return uint32(n.Args[2]) }
func (n *Node) SetAux(a uint32) { n.Args[2] = Ref(a) }

// Access packs an alignment (log2 + 1, or 0 for none) and two atomic orderings into a Node's Imm.
func Access(align, ordering, failure uint8) uint16 {
	return uint16(align) | uint16(ordering)<<8 | uint16(failure)<<12
}

func (n *Node) Align() uint8           { return uint8(n.Imm) }
func (n *Node) Ordering() uint8        { return uint8(n.Imm >> 8 & 0xF) }
func (n *Node) FailureOrdering() uint8 { return uint8(n.Imm >> 12) }

// Flag bits of the instructions whose records have no flags operand.
const (
	FlagVolatile    = 1 << 0 // load, store, cmpxchg, atomicrmw
	FlagWeak        = 1 << 1 // cmpxchg
	FlagElementwise = 1 << 1 // atomicrmw
	FlagInAlloca    = 1 << 0 // alloca
	FlagSwiftError  = 1 << 1 // alloca
	FlagCleanup     = 1 << 0 // landingpad
	FlagPersonality = 1 << 1 // landingpad: operand 0 is the personality, as before LLVM 3.7
	FlagUnwinds     = 1 << 0 // catchswitch: the last operand is the unwind destination
)

// A CallHeader is what a call, invoke or callbr has beside its operands.
type CallHeader struct {
	Signature  uint32 // type index
	Attributes uint32 // attribute list index; 0 is none
	NumArgs    uint32
}

// End is the index that ends a list of nodes or blocks.
const End = -1

// Removed as a BasicBlock's Prev says that the block is not in its function.
const Removed = -2

// A BasicBlock is the ends of its list of nodes, and its neighbours in the function.
type BasicBlock struct{ First, Last, Prev, Next int32 }

// A Link is the position of a node. Block is End for a node that is in no block, whose Prev and Next then mean nothing. Otherwise
// it is the label of a block, which [Side.Labelled] turns into its index.
type Link struct{ Prev, Next, Block int32 }

// Body is a function's code.
//
// A decoded body has no links: its blocks lie in index order, and each is a run of nodes that ends at its only
// terminator. Nodes before the first block are metadata lists. The first edit of the order adds Side.Links.
type Body struct {
	Nodes       []Node
	Pool        []Ref
	Blocks      []BasicBlock
	First, Last int32 // blocks; meaningless while Blocks is empty
	Side        *Side // nil until something needs it
}

// Operands returns the operands of n, which the caller may change in place.
func (b *Body) Operands(n *Node) []Ref {
	if n.Count != Pooled {
		return n.Args[:n.Count:n.Count]
	}
	return In(b.Pool, Span{uint32(n.Args[0]), uint32(n.Args[1])})
}

// SetOperands stores a copy of operands in n if there are at most inline of them, and else in the pool.
func (b *Body) SetOperands(n *Node, operands []Ref, inline int) {
	// Most lists are too short to be worth a call of memmove.
	if len(operands) <= inline {
		n.Count = uint8(len(operands))
		for k, r := range operands { //nolint:staticcheck // see above
			n.Args[k] = r
		}
		return
	}
	n.Count, n.Args[0], n.Args[1] = Pooled, Ref(len(b.Pool)), Ref(len(operands))
	start := len(b.Pool)
	if len(operands) > cap(b.Pool)-start {
		b.Pool = append(b.Pool, operands...)
		return
	}
	b.Pool = b.Pool[:start+len(operands)]
	stored := b.Pool[start:][:len(operands)]
	for k, r := range operands { //nolint:staticcheck // see above
		stored[k] = r
	}
}

// Call returns the header of a call, invoke or callbr.
func (b *Body) Call(n *Node) CallHeader {
	h := b.Pool[n.Aux():][:3]
	return CallHeader{uint32(h[0]), uint32(h[1]), uint32(h[2])}
}

// SetCall gives n a new header.
func (b *Body) SetCall(n *Node, h CallHeader) {
	n.SetAux(uint32(len(b.Pool)))
	b.Pool = append(b.Pool, Ref(h.Signature), Ref(h.Attributes), Ref(h.NumArgs))
}

// SetSignature changes the signature in the header of n.
func (b *Body) SetSignature(n *Node, signature uint32) { b.Pool[n.Aux()] = Ref(signature) }

// Indices returns the indices of an extractvalue or insertvalue; they are plain numbers.
func (b *Body) Indices(n *Node) []Ref {
	return In(b.Pool, Span{n.Aux() + 1, uint32(b.Pool[n.Aux()])})
}

// SetIndices gives n new indices.
func SetIndices[T ~uint32 | ~uint64](b *Body, n *Node, indices []T) {
	n.SetAux(uint32(len(b.Pool)))
	b.Pool = append(b.Pool, Ref(len(indices)))
	for _, index := range indices {
		b.Pool = append(b.Pool, Ref(index))
	}
}

// Links returns the links of an edited body, or nil.
func (b *Body) Links() []Link {
	if b.Side == nil {
		return nil
	}
	return b.Side.Links
}

// NextNode returns the node that follows node i in block, or End.
func (b *Body) NextNode(block *BasicBlock, i int32) int32 {
	if i == block.Last {
		return End
	}
	if b.Side != nil && b.Side.Links != nil {
		return b.Side.Links[i].Next
	}
	return i + 1
}

// MakeSide returns the side tables, creating them if necessary.
func (b *Body) MakeSide() *Side {
	if b.Side == nil {
		b.Side = new(Side)
	}
	return b.Side
}

// Clone returns a body that can be changed apart from b.
func (b *Body) Clone() Body {
	return Body{slices.Clone(b.Nodes), slices.Clone(b.Pool), slices.Clone(b.Blocks), b.First, b.Last, b.Side.clone()}
}
