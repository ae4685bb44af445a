package compress

import "github.com/bitcode/bitcode/abbrev"

// A layout is a candidate abbreviation. Its code is a literal.
type layout struct {
	shape      *shape
	fields     []field // one for each scalar operand, and then any array's element
	definition int64   // its size in bits
	isImproved bool
	matches    []match // nil until it is measured
}

// A field is an operand of a layout.
type field struct {
	encoding encoding
	index    uint16 // of a literal in its column's values, or of an element in the sample's elements
}

// A match is a row of a family that a layout encodes in fewer bits than no abbreviation does.
type match struct{ row, saving int32 }

// measure finds the matches of l, and returns what it saves on all rows, not just on the sample.
func (s *searcher) measure(l *layout) int64 {
	sh := l.shape
	s.matchBuffer = resize(s.matchBuffer, sh.end-sh.start)
	var matches []match
	// The literals come first, since they exclude the most rows.
	for i, f := range l.fields[:sh.scalars] {
		switch c, o := &sh.sample.columns[i], &sh.family.operands[i]; {
		case f.encoding != literal || c.cells == nil && sh.sample.hasAllRows:
		case matches == nil:
			matches = o.findLiteral(s.matchBuffer, sh.start, c.values[f.index])
		default:
			matches = o.applyLiteral(matches, c.values[f.index])
		}
	}
	if matches == nil {
		matches = s.applyEncodingsToAll(l)
	} else {
		for i := range matches {
			matches[i].saving = sh.family.states[matches[i].row].unabbreviatedCost
		}
		for i, f := range l.fields[:sh.scalars] {
			if f.encoding != literal {
				matches = sh.family.operands[i].applyEncoding(matches, &valueCosts[f.encoding])
			}
		}
	}
	if sh.array {
		matches = s.applyElement(matches, sh, &sh.sample.elements[l.fields[sh.scalars].index])
	}
	l.matches = s.matches.allocate(len(matches) + 1)[:len(matches)] // not nil
	copy(l.matches, matches)
	return l.computeGain(s.copies)
}

// applyEncodingsToAll returns the matches of the scalar operands of l, which has no literal that excludes a row.
func (s *searcher) applyEncodingsToAll(l *layout) []match {
	sh := l.shape
	s.valueBuffer = resize(s.valueBuffer, sh.end-sh.start)
	sums, matches, n := s.valueBuffer, s.matchBuffer, 0
	clear(sums)
	for i, f := range l.fields[:sh.scalars] {
		if o, costs := &sh.family.operands[i], &valueCosts[f.encoding]; f.encoding != literal {
			for k, g := range o.sizeClasses[sh.start-o.firstRow:][:len(sums)] {
				sums[k] += uint64(costs[g%sizeClassCount])
			}
		}
	}
	for i, state := range sh.family.states[sh.start:][:len(sums)] {
		saving := int64(state.unabbreviatedCost) - int64(sums[i])
		matches[n] = match{int32(sh.start + i), int32(saving)}
		n += countPositive(saving)
	}
	return matches[:n]
}

// findLiteral is applyLiteral for as many rows from start on as the buffer has elements.
func (o *operand) findLiteral(buffer []match, start int, literal uint64) []match {
	n := 0
	for i, v := range o.values[start-o.firstRow:][:len(buffer)] {
		buffer[n].row = int32(start + i)
		n += countEqual(v, literal)
	}
	return buffer[:n]
}

// applyLiteral returns the matches whose operand is the literal.
func (o *operand) applyLiteral(matches []match, literal uint64) []match {
	n, values, firstRow := 0, o.values, o.firstRow
	for _, m := range matches {
		matches[n] = m
		n += countEqual(values[int(m.row)-firstRow], literal)
	}
	return matches[:n]
}

// applyEncoding subtracts the cost of the operand from each match, and returns those that still save bits.
func (o *operand) applyEncoding(matches []match, costs *[sizeClassCount]int32) []match {
	n, sizeClasses, firstRow := 0, o.sizeClasses, o.firstRow
	for _, m := range matches {
		m.saving -= costs[sizeClasses[int(m.row)-firstRow]%sizeClassCount]
		matches[n] = m
		n += countPositive(int64(m.saving))
	}
	return matches[:n]
}

// applyElement is applyEncoding for the array.
func (s *searcher) applyElement(matches []match, sh *shape, e *element) []match {
	if e.shapeCosts == nil {
		e.shapeCosts = s.numbers.allocate(sh.end - sh.start)
	}
	n := 0
	for _, m := range matches {
		cost := &e.shapeCosts[int(m.row)-sh.start]
		if *cost == 0 {
			*cost = int32(sh.family.rows[m.row].getArrayCost(sh.scalars, e.encoding))
		}
		m.saving -= *cost
		matches[n] = m
		n += countPositive(int64(m.saving))
	}
	return matches[:n]
}

// computeGain returns the bits that a measured layout would save, net of the given number of copies of its definition.
func (l *layout) computeGain(copies int64) int64 {
	states, gain := l.shape.family.states, -l.definition*copies
	for _, m := range l.matches {
		state := &states[m.row]
		gain += int64(state.count) * clampToZero(int64(m.saving-state.best))
	}
	return gain
}

func (l *layout) toAbbrev() *abbrev.Abbrev {
	ops := append(make([]abbrev.Op, 0, maxScalars+2), abbrev.Literal(uint64(l.shape.family.code)))
	for i, f := range l.fields {
		switch {
		case i == l.shape.scalars:
			ops = append(ops, abbrev.Array(), f.encoding.toOp())
		case f.encoding == literal:
			ops = append(ops, abbrev.Literal(l.shape.sample.columns[i].values[f.index]))
		default:
			ops = append(ops, f.encoding.toOp())
		}
	}
	return abbrev.New(ops...)
}

// assignID gives an ID to the rows for which the layout is better than those before it.
func (l *layout) assignID(id uint32) {
	f := l.shape.family
	for _, m := range l.matches {
		if state := &f.states[m.row]; m.saving > state.best {
			state.best, f.rows[m.row].id = m.saving, id
		}
	}
}
