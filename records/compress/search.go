package compress

import (
	"math"
	"math/bits"
	"slices"
)

// An effort bounds the work of the search.
type effort struct {
	minGain                     int64 // the bits that a layout must save to be worth the time to find it
	maxSample                   int64
	maxElements, maxRefinements int
}

// chooseEffort returns the effort for a stream of a size in bytes. A small stream has almost as many shapes as a large
// one, so the full search would take half as long again for each byte, to save 1% of them.
func chooseEffort(streamSize int) effort {
	if streamSize < 20<<10 {
		return effort{minGain: 24, maxSample: 48, maxElements: 2}
	}
	return effort{minGain: 8, maxSample: 1024, maxElements: 4, maxRefinements: 3}
}

// A searcher looks for the layout of a shape that saves most on its sample. It uses coordinate descent: each field in
// turn gets its best encoding, given the others. A row counts only if the layout lowers its current cost, so the search
// favors rows that are still expensive.
type searcher struct {
	copies int64 // of each definition
	effort

	// histogram and literalGains are all zero between uses.
	histogram    [sizeClassCount]bucket
	literalGains []int64 // what each value of a column would save as a literal
	counter      tallyCounter
	valueSlots   [1 << valueSlotBits]uint16

	chosenBuffer                        []*layout
	queueBuffer                         shapeQueue
	entryBuffer                         []entry
	matchBuffer                         []match
	valueBuffer                         []uint64
	rowBuffer, weightBuffer, costBuffer []int32
	shapeBuffer                         [maxScalars + maxPrefix + 2]shape

	// The memory of one class.
	families       arena[family]
	familyPointers arena[*family]
	rowPointers    arena[*row]
	states         arena[rowState]
	operands       arena[operand]
	shapes         arena[shape]
	samples        arena[sample]
	columns        arena[column]
	cells          arena[cell]
	elements       arena[element]
	layouts        arena[layout]
	fields         arena[field]
	matches        arena[match]
	tallies        arena[tally]
	tallyLists     arena[[]tally]
	sizeClasses    arena[sizeClass]
	numbers        arena[int32]
	words          arena[uint64]
}

// reset frees the memory of a class.
func (s *searcher) reset() {
	for _, a := range [...]interface{ reset() }{
		&s.families, &s.familyPointers, &s.rowPointers, &s.states, &s.operands, &s.shapes, &s.samples, &s.columns, &s.cells,
		&s.elements, &s.layouts, &s.fields, &s.matches, &s.tallies, &s.tallyLists, &s.sizeClasses, &s.numbers, &s.words,
	} {
		a.reset()
	}
}

// An entry is a row of the sample during a search.
type entry struct {
	// saving is what the row saves with the fields as they are. It is negative if the row is cheaper without the layout,
	// or does not fit.
	saving int64
	index  int32 // in the sample
	weight int32
}

// A bucket holds a number of records, and the bits that they would save if one value took none.
type bucket struct{ records, saving int64 }

// listEntries returns the rows of the sample of sh, with no field assigned.
func (s *searcher) listEntries(sh *shape) []entry {
	m := sh.sample
	s.entryBuffer = resize(s.entryBuffer, len(m.rows))
	for i, row := range m.rows {
		e := &s.entryBuffer[i]
		e.saving, e.index, e.weight = sh.family.states[row].getCurrentCost(), int32(i), m.weights[i]
	}
	return s.entryBuffer
}

// search returns a good layout for a shape and about how many bits it saves, or nil and 0 if it finds none that saves
// any. Each field is fitted while the later ones still cost nothing.
func (s *searcher) search(sh *shape) (*layout, int64) {
	if sh.sample == nil {
		sh.sample = s.newSample(sh)
	}
	m, entries := sh.sample, s.listEntries(sh)
	var buffer [maxScalars + 1]field
	fields := buffer[:len(m.columns)]
	for i := range m.columns {
		if c := &m.columns[i]; c.cells != nil {
			var bound int64
			fields[i], bound = s.chooseScalar(c, entries)
			if bound <= m.minDefinition*s.copies {
				return nil, 0
			}
			entries = c.subtractCosts(entries, fields[i], 0)
		}
	}
	if sh.array {
		fields = append(fields, s.chooseElement(m, entries))
	}
	return s.newLayout(sh, fields, entries)
}

// newLayout returns a layout and its gain on entries, from whose savings the cost of an array is still to be subtracted.
func (s *searcher) newLayout(sh *shape, fields []field, entries []entry) (*layout, int64) {
	l := s.layouts.allocateOne()
	l.shape, l.fields, l.definition = sh, s.fields.clone(fields), sh.getOverhead()
	for i, f := range fields {
		l.definition += definitionCosts[f.encoding]
		if f.encoding == literal {
			l.definition += getLiteralDefinitionCost(sh.sample.columns[i].values[f.index])
		}
	}
	gain := -l.definition * s.copies
	if sh.array {
		return l, gain + sh.sample.elements[fields[sh.scalars].index].computeGain(entries)
	}
	for _, e := range entries {
		gain += int64(e.weight) * clampToZero(e.saving)
	}
	return l, gain
}

// improve fits each field of l again, given all others. It returns the result, which is not measured, and about how many
// bits that saves.
func (s *searcher) improve(l *layout) (*layout, int64) {
	sh, m := l.shape, l.shape.sample
	var buffer [maxScalars + 1]field
	fields, entries := append(buffer[:0], l.fields...), s.listEntries(sh)
	// A row that does not fit two fields is dropped, since no change of one field makes it count.
	floor := int64(-infiniteCost * 3 / 2)
	for i := range m.columns {
		if c := &m.columns[i]; c.cells != nil {
			entries = c.subtractCosts(entries, fields[i], floor)
		}
	}
	if sh.array {
		m.elements[fields[sh.scalars].index].addCosts(entries, -1)
	}
	for i := range m.columns {
		if c := &m.columns[i]; c.cells != nil {
			c.addCosts(entries, fields[i])
			fields[i], _ = s.chooseScalar(c, entries)
			entries = c.subtractCosts(entries, fields[i], floor)
		}
	}
	if sh.array {
		m.elements[fields[sh.scalars].index].addCosts(entries, 1)
		fields[sh.scalars] = s.chooseElement(m, entries)
	}
	improved, gain := s.newLayout(sh, fields, entries)
	improved.isImproved = true
	if slices.Equal(fields, l.fields) {
		improved.matches = l.matches
	}
	return improved, gain
}

// subtractCosts assigns a field to c, and returns the entries whose saving is still above floor.
func (c *column) subtractCosts(entries []entry, f field, floor int64) []entry {
	n, cells := 0, c.cells
	if f.encoding == literal {
		for _, e := range entries {
			e.saving -= getLiteralCost(uint64(cells[e.index].index), uint64(f.index))
			entries[n] = e
			n += countPositive(e.saving - floor)
		}
		return entries[:n]
	}
	costs := &valueCosts[f.encoding]
	for _, e := range entries {
		e.saving -= int64(costs[cells[e.index].sizeClass%sizeClassCount])
		entries[n] = e
		n += countPositive(e.saving - floor)
	}
	return entries[:n]
}

// addCosts undoes the assignment of a field to c.
func (c *column) addCosts(entries []entry, f field) {
	cells := c.cells
	if f.encoding == literal {
		for i := range entries {
			entries[i].saving += getLiteralCost(uint64(cells[entries[i].index].index), uint64(f.index))
		}
		return
	}
	costs := &valueCosts[f.encoding]
	for i := range entries {
		entries[i].saving += int64(costs[cells[entries[i].index].sizeClass%sizeClassCount])
	}
}

// addCosts adds the cost of each entry's array, times sign, to its saving.
func (e *element) addCosts(entries []entry, sign int64) {
	for i := range entries {
		entries[i].saving += sign * int64(e.sampleCosts[entries[i].index])
	}
}

func (e *element) computeGain(entries []entry) (gain int64) {
	for _, entry := range entries {
		gain += int64(entry.weight) * clampToZero(entry.saving-int64(e.sampleCosts[entry.index]))
	}
	return gain
}

func (s *searcher) chooseElement(m *sample, entries []entry) (best field) {
	bestGain := int64(math.MinInt64)
	for k := range m.elements {
		e := &m.elements[k]
		if gain := e.computeGain(entries) - definitionCosts[e.encoding]*s.copies; gain > bestGain {
			best, bestGain = field{e.encoding, uint16(k)}, gain
		}
	}
	return best
}

// chooseScalar returns the best field for a column that has none, and what the entries would then save.
func (s *searcher) chooseScalar(c *column, entries []entry) (best field, saving int64) {
	index, literalSaving, classes := s.fillHistogram(c, entries)
	best, saving = field{literal, index}, literalSaving
	bestGain := saving - getLiteralDefinitionCost(c.values[index])*s.copies

	// No encoding takes fewer bits than the value has, except char6. This bounds the gain of the others.
	var buffer [sizeClassCount]sizeClass
	live, bound, records := buffer[:0], -minFieldBits*s.copies, int64(0)
	for rest := classes; rest != 0; rest &= rest - 1 {
		g := sizeClass(bits.TrailingZeros64(rest)) % sizeClassCount
		b := &s.histogram[g]
		live, bound, records = append(live, g), bound+b.saving-b.records*int64(classLengths[g]), records+b.records
	}
	try := func(e encoding) {
		var sum int64
		costs := &valueCosts[e]
		for _, g := range live {
			b := &s.histogram[g%sizeClassCount]
			sum += clampToZero(b.saving - b.records*int64(costs[g%sizeClassCount]))
		}
		if gain := sum - definitionCosts[e]*s.copies; gain > bestGain {
			best, saving, bestGain = field{encoding: e}, sum, gain
		}
	}
	if bound > bestGain {
		for widths := listFixedWidths(classes); widths != 0; widths &= widths - 1 {
			try(fixed + encoding(bits.TrailingZeros64(widths)))
		}
	}
	if bound-records > bestGain { // VBR takes at least one bit more
		for widths := listVBRWidths(classes); widths != 0; widths &= widths - 1 {
			try(vbr + encoding(bits.TrailingZeros64(widths)))
		}
	}
	if classes&char6Classes != 0 {
		try(char6)
	}
	for _, g := range live {
		s.histogram[g%sizeClassCount] = bucket{}
	}
	return best, saving
}

// fillHistogram adds the entries to the histogram by their value in c, except those that only a literal could make
// cheaper. It returns the best literal with what it saves, and a bit for each bucket that is used.
func (s *searcher) fillHistogram(c *column, entries []entry) (index uint16, saving int64, classes uint64) {
	s.literalGains = resize(s.literalGains, len(c.values))
	cells, literalGains := c.cells, s.literalGains
	var best int64 // the saving, and the index in the low 16 bits
	for _, e := range entries {
		cell, weight := cells[e.index], int64(e.weight)
		g, total := cell.sizeClass%sizeClassCount, weight*clampToZero(e.saving)
		sum := literalGains[cell.index] + total
		literalGains[cell.index], best = sum, max(best, sum<<16|int64(cell.index))
		mask, b := (int64(classLengths[g])-e.saving)>>63, &s.histogram[g]
		b.records += weight & mask
		b.saving += total & mask
		classes |= 1 << g & uint64(mask)
	}
	clear(literalGains)
	return uint16(best), best >> 16, classes
}
