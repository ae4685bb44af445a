package compress

import "github.com/bitcode/bitcode/abbrev"

// A family is the rows of a class that have one code, shortest first. Their data is stored by column, so that costing a
// layout on all of them is a few loops without a branch.
type family struct {
	code     uint32
	rowCount int
	rows     []*row
	states   []rowState
	// operands has an entry for each position up to maxScalars, which covers the last rows: those that are long enough.
	operands []operand
	shapes   []shape
}

// A rowState is the size of a row in bits, and how many of them the chosen layouts save.
type rowState struct {
	count             uint32 // of its records
	unabbreviatedCost int32
	best              int32
	// second is the saving without the best layout. After a layout is removed it may be too low.
	second int32
}

func (r *rowState) getCurrentCost() int64 { return int64(r.unabbreviatedCost - r.best) }

type operand struct {
	firstRow    int
	values      []uint64
	sizeClasses []sizeClass
}

// A shape is a form of abbreviation, and the rows of a family that have it.
type shape struct {
	family     *family
	start, end int // its rows
	scalars    int
	array      bool
	sample     *sample

	// candidate is the best layout that the last search found, or nil if later choices have invalidated it. They can
	// only lower its gain.
	candidate *layout
	gain      int64
}

// getOverhead returns the bits of a definition that no choice of fields changes.
func (s *shape) getOverhead() int64 {
	const idAndCount = 4 + 5
	bits := idAndCount + getLiteralDefinitionCost(uint64(s.family.code))
	if s.array {
		bits += int64(abbrev.Array().DefinitionCost())
	}
	return bits
}

// getCurrentCost returns the total size in bits of the rows of s.
func (s *shape) getCurrentCost() (total int64) {
	for _, state := range s.family.states[s.start:s.end] {
		total += int64(state.count) * state.getCurrentCost()
	}
	return total
}

// groupFamilies sorts rows into families, in the order of their first rows. They are valid until s is reset.
func (s *searcher) groupFamilies(rows []*row) []*family {
	list := s.familyPointers.allocate(min(len(rows), 32))[:0]
	var bySmallCode [64]*family
	byCode, owners := map[uint32]*family{}, s.familyPointers.allocate(len(rows))
	for i, r := range rows {
		f := bySmallCode[r.code%uint32(len(bySmallCode))]
		if f == nil || f.code != r.code {
			f = byCode[r.code]
			if f == nil {
				f = s.families.allocateOne()
				f.code, byCode[r.code], list = r.code, f, append(list, f)
			}
			bySmallCode[r.code%uint32(len(bySmallCode))] = f
		}
		f.rowCount++
		owners[i] = f
	}
	for _, f := range list {
		f.rows = s.rowPointers.allocate(f.rowCount)[:0]
	}
	for i, f := range owners {
		f.rows = append(f.rows, rows[i])
	}
	for _, f := range list {
		var starts lengthIndex
		s.sortRows(f, &starts)
		s.buildColumns(f, &starts)
		s.findShapes(f, &starts)
	}
	return list
}

// lengthIndex holds the index of the first row of each length, and then the row count. All rows with more than maxScalars
// operands count as one length.
type lengthIndex [maxScalars + 3]int

func (s *searcher) sortRows(f *family, starts *lengthIndex) {
	for _, r := range f.rows {
		starts[min(len(r.ops), maxScalars+1)+1]++
	}
	for n := 1; n < len(starts); n++ {
		starts[n] += starts[n-1]
	}
	sorted, next := s.rowPointers.allocate(len(f.rows)), *starts
	for _, r := range f.rows {
		index := &next[min(len(r.ops), maxScalars+1)]
		sorted[*index] = r
		*index++
	}
	f.rows = sorted
}

func (s *searcher) findShapes(f *family, starts *lengthIndex) {
	all, shapes := len(f.rows), s.shapeBuffer[:0]
	total, accumulated := countRecords(f.states), int64(0)
	for n := 0; n <= maxScalars && starts[n] < all; n++ {
		start, end := starts[n], starts[n+1]
		if start < end {
			shapes = append(shapes, shape{family: f, start: start, end: end, scalars: n})
		}
		// More scalars before an array fit better, but exclude shorter rows. So an array starts at each length that an
		// eighth of the records have.
		accumulated += countRecords(f.states[start:end])
		if end < all && (n == maxPrefix || n < maxPrefix && accumulated > total/8) {
			shapes, accumulated = append(shapes, shape{family: f, start: start, end: all, scalars: n, array: true}), 0
		}
	}
	f.shapes = s.shapes.clone(shapes)
	clear(shapes)
}

func countRecords(states []rowState) (total int64) {
	for _, state := range states {
		total += int64(state.count)
	}
	return total
}

// buildColumns builds the columns, and computes the unabbreviated cost of each row.
func (s *searcher) buildColumns(f *family, starts *lengthIndex) {
	all := len(f.rows)
	f.states, f.operands = s.states.allocate(all), s.operands.allocate(min(len(f.rows[all-1].ops), maxScalars))
	for position := range f.operands {
		o := &f.operands[position]
		o.firstRow = starts[position+1]
		o.values, o.sizeClasses = s.words.allocate(all-o.firstRow), s.sizeClasses.allocate(all-o.firstRow)
	}
	codeCost, costs := getVBR6Cost(uint64(f.code)), &valueCosts[vbr+6]
	for i, r := range f.rows {
		cost := codeCost + getVBR6Cost(uint64(len(r.ops)))
		for position, v := range r.ops[:min(len(r.ops), maxScalars)] {
			o, g := &f.operands[position], getSizeClass(v)
			o.values[i-o.firstRow], o.sizeClasses[i-o.firstRow] = v, g
			cost += int64(costs[g])
		}
		if len(r.ops) > maxScalars {
			s.counter.addValues(r.ops[maxScalars:])
			r.rest = s.tallyLists.allocateOne()
			*r.rest = s.counter.takeTallies(&s.tallies)
			cost += sumCosts(*r.rest, vbr+6)
		}
		f.states[i].count, f.states[i].unabbreviatedCost = r.count, int32(min(cost, infiniteCost/2))
	}
}

// addLayout raises the saving of each row that l encodes in fewer bits.
func (f *family) addLayout(l *layout) {
	for _, m := range l.matches {
		state := &f.states[m.row]
		state.best, state.second = max(state.best, m.saving), max(state.second, min(state.best, m.saving))
	}
	for i := range f.shapes {
		if s := &f.shapes[i]; s.start < l.shape.end && l.shape.start < s.end {
			s.candidate = nil
		}
	}
}

// removeLayout undoes addLayout.
func (f *family) removeLayout(l *layout) {
	for _, m := range l.matches {
		state := &f.states[m.row]
		best, second := state.best, state.second
		if m.saving >= best {
			best = second
		}
		if m.saving >= second {
			second = 0
		}
		state.best, state.second = best, second
	}
}

// clearSavings sets the savings of the rows that l matches to 0.
func (f *family) clearSavings(l *layout) {
	for _, m := range l.matches {
		f.states[m.row].best, f.states[m.row].second = 0, 0
	}
}
