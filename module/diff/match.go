package diff

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/align"
	"github.com/bitcode/bitcode/internal/alloc"
)

// A pairing is a partial one-to-one map between the indexes of side 0 and side 1. An entry is an index plus one, or 0.
type pairing [2][]int32

func newPairing(count0, count1 int) pairing {
	return pairing{make([]int32, count0), make([]int32, count1)}
}

// getPartner returns the index that is paired with index i of side, or -1.
func (p pairing) getPartner(side, i int) int { return int(p[side][i]) - 1 }

// tryPair pairs i with j, and reports whether it did, which it does if neither has a partner.
func (p pairing) tryPair(i, j int) bool {
	if p[0][i] != 0 || p[1][j] != 0 {
		return false
	}
	p[0][i], p[1][j] = int32(j+1), int32(i+1)
	return true
}

// A matcher pairs the definitions of two listings, and compares each pair once.
//
// Named definitions are paired by name. Numbered ones are paired if their contents are unique on both sides, and
// otherwise by their first use in matching lines. A changed metadata node is therefore one difference, and does not
// make a difference of everything that refers to it.
type matcher struct {
	sides   [2][]definition
	pairs   pairing
	pending []int          // the paired definitions of side 0 that have not been compared
	edits   map[int][]edit // by index on side 0, for the pairs that differ
}

// An edit is a line of each side that match, or a line of one side and nil.
type edit [2]*line

func (e edit) isMatch() bool { return e[0] != nil && e[1] != nil }

func matchListings(a, b *Listing) *matcher {
	m := &matcher{
		sides: [2][]definition{a.definitions, b.definitions},
		pairs: newPairing(len(a.definitions), len(b.definitions)), edits: map[int][]edit{},
	}
	m.pairInOrder(func(d *definition) (uint64, bool) { return maphash.String(seed, d.name), !d.isNumbered })
	m.pairUniqueContents()
	m.comparePending()
	// What remains is unused, or used only by lines that differ.
	m.pairInOrder(func(d *definition) (uint64, bool) { return d.lines[0].shape, d.isNumbered })
	m.comparePending()
	return m
}

func (m *matcher) tryPair(i, j int) {
	if m.pairs.tryPair(i, j) {
		m.pending = append(m.pending, i)
	}
}

// pairInOrder pairs the nth unpaired definition that has a key with the nth one of the other side.
func (m *matcher) pairInOrder(getKey func(*definition) (key uint64, hasKey bool)) {
	candidates := map[uint64][]int{}
	for j := range m.sides[1] {
		if key, hasKey := getKey(&m.sides[1][j]); hasKey && m.pairs.getPartner(1, j) < 0 {
			candidates[key] = append(candidates[key], j)
		}
	}
	for i := range m.sides[0] {
		if key, hasKey := getKey(&m.sides[0][i]); hasKey && m.pairs.getPartner(0, i) < 0 && len(candidates[key]) > 0 {
			m.tryPair(i, candidates[key][0])
			candidates[key] = candidates[key][1:]
		}
	}
}

// combineHashes needs no seed, since its operands derive from shapes.
func combineHashes(a, b uint64) uint64 {
	high, low := bits.Mul64(a, bits.RotateLeft64(b, 32)|1)
	return high ^ low
}

// pairUniqueContents pairs the numbered definitions whose contents, to some depth of references, occur once on each side.
func (m *matcher) pairUniqueContents() {
	const depthCount = 4
	var hashes [depthCount][2][]uint64
	for depth := range hashes {
		for side, definitions := range m.sides {
			hashes[depth][side] = make([]uint64, len(definitions))
			for i, d := range definitions {
				hash := d.lines[0].shape
				for _, r := range d.lines[0].references {
					if depth > 0 && d.isNumbered {
						hash = combineHashes(hash, hashes[depth-1][side][r])
					}
				}
				hashes[depth][side][i] = hash
			}
		}
	}
	var candidates [2][]int32
	for side, definitions := range m.sides {
		for i, d := range definitions {
			// After an inserted line of source, an equal location belongs to another instruction.
			if d.isNumbered && !strings.Contains(d.lines[0].text, "!DILocation(") {
				alloc.Push(&candidates[side], int32(i))
			}
		}
	}
	type occurrences struct{ count, index [2]int32 }
	for _, hashes := range slices.Backward(hashes[:]) {
		found := make(map[uint64]occurrences, len(candidates[0]))
		for side := range candidates {
			for _, i := range candidates[side] {
				o := found[hashes[side][i]]
				o.count[side], o.index[side] = o.count[side]+1, i
				found[hashes[side][i]] = o
			}
		}
		for _, i := range candidates[0] {
			if o := found[hashes[0][i]]; o.count == [2]int32{1, 1} {
				m.tryPair(int(i), int(o.index[1]))
			}
		}
		for side := range candidates {
			candidates[side] = slices.DeleteFunc(candidates[side], func(i int32) bool { return m.pairs.getPartner(side, int(i)) >= 0 })
		}
	}
}

func (m *matcher) comparePending() {
	var edits []edit
	for ; len(m.pending) > 0; m.pending = m.pending[1:] {
		i := m.pending[0]
		edits = m.compareLines(edits[:0], m.sides[0][i].lines, m.sides[1][m.pairs.getPartner(0, i)].lines)
		if slices.ContainsFunc(edits, func(e edit) bool { return !e.isMatch() }) {
			m.edits[i] = slices.Clone(edits)
		}
	}
}

// compareLines appends the edits that turn a into b.
func (m *matcher) compareLines(edits []edit, a, b []line) []edit {
	var locals pairing
	aligned := []edit{{&a[0], &b[0]}}
	if len(a)+len(b) > 2 {
		locals, aligned = newPairing(len(a)+strings.Count(a[0].text, "%"), len(b)+strings.Count(b[0].text, "%")), alignLines(a, b)
		for _, e := range aligned {
			if e.isMatch() {
				locals.tryPair(e[0].number-a[0].number, e[1].number-b[0].number)
			}
		}
	} else if a[0].shape != b[0].shape && len(a[0].references) == len(b[0].references) {
		m.matchReferences(aligned[0], locals) // so that what a changed line refers to is compared too
	}
	for _, e := range aligned {
		if e.isMatch() && (e[0].shape != e[1].shape || !m.matchReferences(e, locals)) {
			edits = append(edits, edit{e[0], nil}, edit{nil, e[1]})
		} else {
			edits = append(edits, e)
		}
	}
	return edits
}

// alignLines matches lines of equal shape. It prefers those whose operands' definitions also have equal shapes.
func alignLines(a, b []line) (edits []edit) {
	addMatch := func(a, b *line) { edits = append(edits, edit{a, b}) }
	addUnmatched := func(a, b []line) {
		for i := range a {
			edits = append(edits, edit{&a[i], nil})
		}
		for j := range b {
			edits = append(edits, edit{nil, &b[j]})
		}
	}
	hashWithOperands := func(l *line) uint64 {
		body, hash := b, l.shape
		if i := l.number - a[0].number; i >= 0 && i < len(a) && l == &a[i] {
			body = a
		}
		for _, r := range l.references {
			if r.isLocal() && int(^r) < len(body) {
				hash = combineHashes(hash, body[^r].shape)
			}
		}
		return hash
	}
	align.Sequences(a, b, hashWithOperands, addMatch, func(a, b []line) {
		align.Sequences(a, b, func(l *line) uint64 { return l.shape }, addMatch, addUnmatched)
	})
	return edits
}

// matchReferences reports whether two lines with the same number of references refer to paired definitions. It first
// pairs those that have no partner.
func (m *matcher) matchReferences(e edit, locals pairing) bool {
	isMatch := true
	for k, a := range e[0].references {
		switch b := e[1].references[k]; {
		case a.isLocal() != b.isLocal():
			isMatch = false
		case a.isLocal():
			locals.tryPair(int(^a), int(^b))
			isMatch = isMatch && locals.getPartner(0, int(^a)) == int(^b)
		default:
			if m.sides[0][a].name[0] == m.sides[1][b].name[0] {
				m.tryPair(int(a), int(b))
			}
			isMatch = isMatch && m.pairs.getPartner(0, int(a)) == int(b)
		}
	}
	return isMatch
}
