// Package flow has the graph algorithms of the analyses and the verifier of package module: dominator trees and
// post-order traversal.
package flow

import "slices"

// A Graph has the vertices 0 to Len()-1. The edges from v lead to Edges[Starts[v]:Starts[v+1]].
type Graph struct{ Starts, Edges []int32 }

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.Starts) - 1 }

// From returns where the edges from v lead.
func (g *Graph) From(v int32) []int32 { return g.Edges[g.Starts[v]:g.Starts[v+1]] }

// Zeroed returns a table of n zeros, in the memory of the given one if its capacity suffices.
func Zeroed[T any](table []T, n int) []T {
	table = slices.Grow(table[:0], n)[:n]
	clear(table)
	return table
}

// Reverse makes g the graph that has the edges of from, reversed. The edges of each vertex are sorted.
func (g *Graph) Reverse(from *Graph) {
	n := from.Len()
	starts := Zeroed(g.Starts, n+2)
	g.Edges = Zeroed(g.Edges, len(from.Edges))
	for _, to := range from.Edges {
		starts[to+2]++
	}
	for v := range n {
		starts[v+2] += starts[v+1]
	}
	for v := range int32(n) {
		for _, to := range from.From(v) {
			g.Edges[starts[to+1]] = v
			starts[to+1]++
		}
	}
	g.Starts = starts[:n+1]
}

// A Tree is a dominator tree. Its memory is reused from graph to graph.
type Tree struct {
	// Order has the reachable vertices in depth-first order, so each comes after its dominators.
	Order []int32

	number []int32 // by vertex: position in Order plus one, or 0 if unreachable
	visits []visit // by number
	spans  []Span  // by vertex
	stack  []int32
}

// visit is the state of one vertex. It refers to others by their numbers, with 0 for none.
type visit struct {
	parent, ancestor, best, semi, dominator int32
	bucket, nextInBucket                    int32
	nextEdge                                int32
}

// A Span is the interval of preorder positions of a vertex and of the vertices that it dominates.
type Span struct{ Start, Size uint32 }

// Contains reports whether position is within s.
func (s Span) Contains(position uint32) bool { return position-s.Start < s.Size }

// Build computes the tree with Lengauer and Tarjan's algorithm, in time O(edges × log vertices) and without recursion.
func (t *Tree) Build(successors, predecessors *Graph, root int32) {
	t.numberVertices(successors, root)
	visits := t.visits
	for w := int32(len(t.Order)); w > 1; w-- {
		this := &visits[w]
		for _, from := range predecessors.From(t.Order[w-1]) {
			v := t.number[from]
			if v > w { // an earlier vertex is not linked yet, and is its own semidominator
				v = visits[t.eval(v)].semi
			}
			this.semi = int32(min(uint32(this.semi-1), uint32(v-1)) + 1) // 0 is unreachable
		}
		this.ancestor, this.dominator = this.parent, this.parent
		if this.semi != this.parent {
			this.nextInBucket, visits[this.semi].bucket = visits[this.semi].bucket, w
		}
		for v := visits[this.parent].bucket; v != 0; v = visits[v].nextInBucket {
			visits[v].dominator = this.parent
			if u := t.eval(v); visits[u].semi < visits[v].semi {
				visits[v].dominator = u
			}
		}
		visits[this.parent].bucket = 0
	}
	for w := 2; w <= len(t.Order); w++ {
		if this := &visits[w]; this.dominator != this.semi {
			this.dominator = visits[this.dominator].dominator
		}
	}
	t.computeSpans()
}

func (t *Tree) numberVertices(g *Graph, root int32) {
	n := g.Len()
	number, order, visits := Zeroed(t.number, n), slices.Grow(t.Order[:0], n)[:n], Zeroed(t.visits, n+1)
	count := int32(1)
	number[root], order[0], visits[1].best, visits[1].semi = 1, root, 1, 1
	for w, edge, end := count, g.Starts[root], g.Starts[root+1]; ; {
		if edge == end {
			w = visits[w].parent
			if w == 0 {
				break
			}
			edge, end = visits[w].nextEdge, g.Starts[order[w-1]+1]
			continue
		}
		to := g.Edges[edge]
		edge++
		if number[to] == 0 {
			visits[w].nextEdge, order[count] = edge, to
			count++
			this := &visits[count]
			number[to], this.parent, this.best, this.semi = count, w, count, count
			w, edge, end = count, g.Starts[to], g.Starts[to+1]
		}
	}
	t.number, t.Order, t.visits = number, order[:count], visits[:count+1]
}

// eval returns the vertex with the least semidominator on the linked path above v, and shortens that path.
func (t *Tree) eval(v int32) int32 {
	visits, path := t.visits, t.stack[:0]
	if visits[visits[v].ancestor].ancestor == 0 {
		return visits[v].best
	}
	for u := v; visits[visits[u].ancestor].ancestor != 0; u = visits[u].ancestor {
		path = append(path, u)
	}
	for _, p := range slices.Backward(path) {
		this := &visits[p]
		above := &visits[this.ancestor]
		if visits[above.best].semi < visits[this.best].semi {
			this.best = above.best
		}
		this.ancestor = above.ancestor
	}
	t.stack = path
	return visits[v].best
}

// computeSpans gives each vertex its span: first an offset within that of its dominator, then a position.
func (t *Tree) computeSpans() {
	t.spans = Zeroed(t.spans, len(t.number))
	spans, order, visits := t.spans, t.Order, t.visits
	for w := len(order); w > 1; w-- {
		this, above := &spans[order[w-1]], &spans[order[visits[w].dominator-1]]
		this.Size++
		this.Start = above.Size + 1
		above.Size += this.Size
	}
	spans[order[0]].Size++
	for w := 2; w <= len(order); w++ {
		spans[order[w-1]].Start += spans[order[visits[w].dominator-1]].Start
	}
}

// Reaches reports whether a path leads from the root to v.
func (t *Tree) Reaches(v int32) bool { return t.spans[v].Size != 0 }

// Parent returns the closest dominator of v other than itself, or -1.
func (t *Tree) Parent(v int32) int32 {
	if w := t.visits[t.number[v]].dominator; w != 0 {
		return t.Order[w-1]
	}
	return -1
}

// Dominates reports whether every path from the root to b passes a. That holds too if there is no such path.
func (t *Tree) Dominates(a, b int32) bool {
	return t.spans[a].Contains(t.spans[b].Start) || !t.Reaches(b)
}

// Span returns the span of v, which is empty if v is unreachable.
func (t *Tree) Span(v int32) Span { return t.spans[v] }

// VisitPostOrder calls visit for the descendants of root for which enter returns true, and then for root, without
// recursion. In a cyclic graph, enter must return true only once for each node; in an acyclic one, it is enough that it
// returns false after the visit.
func VisitPostOrder[T any](root T, getChildren func(T) []T, enter func(T) bool, visit func(T)) {
	type frame struct {
		node      T
		remaining []T
	}
	stack := append(make([]frame, 0, 8), frame{root, getChildren(root)})
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if len(top.remaining) == 0 {
			visit(top.node)
			stack = stack[:len(stack)-1]
			continue
		}
		child := top.remaining[0]
		top.remaining = top.remaining[1:]
		if enter(child) {
			stack = append(stack, frame{child, getChildren(child)})
		}
	}
}
