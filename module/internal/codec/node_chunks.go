package codec

import "github.com/bitcode/bitcode/module/internal/store"

// This file allocates the nodes of function bodies. They are decoded in place into a few large chunks, which saves a
// copy, and lets the garbage collector set its heap goal once instead of running at each doubling.

// nodeChunks is the allocation state of a Reader. The current chunk is Reader.Nodes.
type nodeChunks struct {
	secondary           []store.Node // the unused capacity of the previous chunk
	nodeCount, bitCount uint64       // totals of the bodies decoded so far
	pendingBits         uint64       // estimated size of the bodies that this Reader will decode after the current one
}

// estimateNodeCount returns the number of nodes in the given number of bits, at the density observed so far.
func (r *Reader) estimateNodeCount(bits uint64) int {
	density := float64(r.chunks.nodeCount+uint64(len(r.Nodes))) / float64(r.chunks.bitCount+r.Stream.Pos()-r.start+1)
	return int(min(float64(bits)*density, store.MaxIndex))
}

// selectChunk starts a body in the smaller chunk if it is estimated to fit, so that both chunks fill up.
func (r *Reader) selectChunk() {
	smaller := min(cap(r.Nodes), cap(r.chunks.secondary))
	if fits := r.estimateNodeCount(r.bitsLeft()*5/4) < smaller; fits != (cap(r.Nodes) == smaller) {
		r.Nodes, r.chunks.secondary = r.chunks.secondary, r.Nodes
	}
}

// growNodes moves the current body to the secondary chunk, or to a new chunk sized for most of the remaining bodies.
func (r *Reader) growNodes() {
	const (
		minCapacity      = 128
		maxExtrapolation = 64 // limits the estimate to this multiple of the nodes decoded so far
	)
	c, full := &r.chunks, r.Nodes
	if cap(c.secondary) > len(full) {
		r.Nodes, c.secondary = append(c.secondary, full...), full[:0]
		return
	}
	// Capacity that is unused at the end is wasted, so the pending bodies are underestimated.
	pendingBits := c.pendingBits * 3 / 4
	if c.pendingBits > 4*c.bitCount || r.isConcurrent { // a worker's share is uncertain too
		pendingBits = c.pendingBits / 2
	}
	extraCapacity := min(uint64(r.estimateNodeCount(r.bitsLeft()*9/8+pendingBits)), maxExtrapolation*(c.nodeCount+uint64(len(full))))
	r.Nodes, c.secondary = append(make([]store.Node, 0, len(full)+max(int(extraCapacity), minCapacity, len(full)/4)), full...), full[:0]
	r.nodeCapacity.Add(int64(cap(r.Nodes)))
}

// commitNodes returns the nodes of the current body, and leaves the rest of the chunk for the next body.
func (r *Reader) commitNodes() []store.Node {
	n := len(r.Nodes)
	stored := r.Nodes[:n:n]
	r.Nodes, r.chunks.nodeCount, r.chunks.bitCount = r.Nodes[n:], r.chunks.nodeCount+uint64(n), r.chunks.bitCount+r.end-r.start
	return stored
}

// compactNodes copies all bodies into one allocation if the chunks exceed the used size by more than 10% and 12 kB.
func (b *Bodies) compactNodes() {
	s, used := b.moduleReader.Store, 0
	for _, f := range b.definitions {
		used += len(s.Body(f).Nodes)
	}
	if b.moduleReader.nodeCapacity.Load() <= int64(used+max(used/10, 512)) {
		return
	}
	all := make([]store.Node, used)
	for _, f := range b.definitions {
		body := s.Body(f)
		n := copy(all, body.Nodes)
		body.Nodes, all = all[:n:n], all[n:]
	}
}
