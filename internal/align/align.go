// Package align matches the elements of two sequences, for the packages that print differences.
package align

import (
	"slices"
	"sort"
)

// Sequences matches items of a and b that have the same key, in order. It calls same for each match, and differ for each
// range between matches.
//
// Short sequences get a longest common subsequence. Long ones are first split at items that occur once on each side
// (Bram Cohen's patience diff), which keeps the time close to linear whatever the input.
func Sequences[T any](a, b []T, key func(*T) uint64, same func(a, b *T), differ func(a, b []T)) {
	getKeys := func(items []T) []uint64 {
		keys := make([]uint64, len(items))
		for i := range items {
			keys[i] = key(&items[i])
		}
		return keys
	}
	m := matcher{a: getKeys(a), b: getKeys(b)}
	m.match(pair{}, pair{len(a), len(b)}, 0)
	var position pair
	for _, next := range append(m.matches, pair{len(a), len(b)}) {
		if next != position {
			differ(a[position.a:next.a], b[position.b:next.b])
		}
		if next.a < len(a) {
			same(&a[next.a], &b[next.b])
		}
		position = pair{next.a + 1, next.b + 1}
	}
}

// A pair is an index into each sequence.
type pair struct{ a, b int }

type matcher struct {
	a, b    []uint64
	matches []pair
}

const (
	maxTableCells = 1 << 16 // cells of a table of subsequence lengths
	maxSplitDepth = 8       // levels of splitting at unique items
)

// CountCommonEnds counts the elements that two sequences start and end with.
func CountCommonEnds(lenA, lenB int, equal func(i, j int) bool) (head, tail int) {
	shorter := min(lenA, lenB)
	for head < shorter && equal(head, head) {
		head++
	}
	for head+tail < shorter && equal(lenA-1-tail, lenB-1-tail) {
		tail++
	}
	return head, tail
}

func (m *matcher) addMatches(from pair, n int) {
	for i := range n {
		m.matches = append(m.matches, pair{from.a + i, from.b + i})
	}
}

func (m *matcher) match(from, to pair, depth int) {
	a, b := m.a[from.a:to.a], m.b[from.b:to.b]
	head, tail := CountCommonEnds(len(a), len(b), func(i, j int) bool { return a[i] == b[j] })
	m.addMatches(from, head)
	from, to = pair{from.a + head, from.b + head}, pair{to.a - tail, to.b - tail}
	switch cells := int64(to.a-from.a) * int64(to.b-from.b); {
	case cells == 0:
	case cells <= maxTableCells:
		m.matchLongestCommon(from, to)
	case depth < maxSplitDepth:
		anchors := m.findAnchors(from, to)
		for _, anchor := range anchors {
			m.match(from, anchor, depth+1)
			m.addMatches(anchor, 1)
			from = pair{anchor.a + 1, anchor.b + 1}
		}
		if len(anchors) > 0 {
			m.match(from, to, depth+1)
		}
	}
	m.addMatches(to, tail)
}

func (m *matcher) matchLongestCommon(from, to pair) {
	a, b := m.a[from.a:to.a], m.b[from.b:to.b]
	row := len(b) + 1
	length := make([]uint16, (len(a)+1)*row) // of the longest common subsequence of a[i:] and b[j:]
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if position := i*row + j; a[i] == b[j] {
				length[position] = length[position+row+1] + 1
			} else {
				length[position] = max(length[position+row], length[position+1])
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] == b[j]:
			m.addMatches(pair{from.a + i, from.b + j}, 1)
			i, j = i+1, j+1
		case length[(i+1)*row+j] >= length[i*row+j+1]:
			i++
		default:
			j++
		}
	}
}

// findAnchors returns the longest ascending chain of items that occur once on each side.
func (m *matcher) findAnchors(from, to pair) []pair {
	type seen struct{ inA, inB, b int }
	count := make(map[uint64]seen, to.a-from.a)
	for _, k := range m.a[from.a:to.a] {
		count[k] = seen{inA: count[k].inA + 1}
	}
	for j := from.b; j < to.b; j++ {
		if s, ok := count[m.b[j]]; ok {
			count[m.b[j]] = seen{s.inA, s.inB + 1, j}
		}
	}
	type link struct {
		pair
		previous *link
	}
	var ends []*link // ends[n] is the chain of n+1 items that ends earliest in b
	for i := from.a; i < to.a; i++ {
		if s := count[m.a[i]]; s.inA == 1 && s.inB == 1 {
			l := &link{pair: pair{i, s.b}}
			n := sort.Search(len(ends), func(n int) bool { return ends[n].b > s.b })
			if n > 0 {
				l.previous = ends[n-1]
			}
			if n == len(ends) {
				ends = append(ends, nil)
			}
			ends[n] = l
		}
	}
	var chain []pair
	if len(ends) > 0 {
		for l := ends[len(ends)-1]; l != nil; l = l.previous {
			chain = append(chain, l.pair)
		}
	}
	slices.Reverse(chain)
	return chain
}
