package compress

import "math/bits"

// A sample is some rows of a shape, laid out by operand for the search.
type sample struct {
	rows       []int32 // their indexes in the family
	weights    []int32 // how many records each represents
	hasAllRows bool
	columns    []column
	elements   []element // the candidate encodings of the array's elements, if any
	// minDefinition is a lower bound on the bits of a layout's definition.
	minDefinition int64
}

// A column is one scalar operand of the rows of a sample.
type column struct {
	cells  []cell   // nil if all rows have one value
	values []uint64 // the distinct ones
}

// A cell is the value of one row in a column.
type cell struct {
	index     uint16 // in the column's values
	sizeClass sizeClass
}

// An element is an encoding, and what the array of each row costs in it.
type element struct {
	encoding    encoding
	sampleCosts []int32
	shapeCosts  []int32 // for all rows of the shape; 0 until it is needed
}

const (
	// A sample has minSample rows, and one more for each recordsPerRow records up to effort.maxSample, so that search time is
	// proportional to size.
	minSample, recordsPerRow = 112, 28
	// A row of longRow bits or more is not left out of a sample that has fewer than half of maxSampleRows.
	longRow, maxSampleRows = 2048, 1 << 13
)

// newSample picks rows at even steps through the records of a shape, so that a common row is always picked and a rare
// one represents others.
func (s *searcher) newSample(sh *shape) *sample {
	states := sh.family.states[sh.start:sh.end]
	size := min(int64(len(states)), s.maxSample, minSample+countRecords(states)/recordsPerRow)
	stride := computeStride(states, size)
	rows, weights, accumulated := s.rowBuffer[:0], s.weightBuffer[:0], stride/2
	for i := 0; i < len(states) && len(rows) < maxSampleRows; i++ {
		weight := int64(states[i].count)
		if weight < stride && (states[i].unabbreviatedCost < longRow || len(rows) >= maxSampleRows/2) {
			accumulated += weight
			if accumulated < stride {
				continue
			}
			accumulated, weight = accumulated-stride, stride
		}
		rows, weights = append(rows, int32(sh.start+i)), append(weights, int32(weight))
	}
	s.rowBuffer, s.weightBuffer = rows, weights

	m := s.samples.allocateOne()
	m.rows, m.weights, m.hasAllRows = s.numbers.clone(rows), s.numbers.clone(weights), len(rows) == len(states)
	m.columns, m.minDefinition = s.columns.allocate(sh.scalars), sh.getOverhead()
	for i := range m.columns {
		s.fillColumn(&m.columns[i], rows, &sh.family.operands[i])
		m.minDefinition += m.columns[i].getMinDefinition()
	}
	if sh.array {
		s.chooseElements(sh, m)
	}
	return m
}

func (c *column) getMinDefinition() int64 {
	if c.cells == nil {
		return getLiteralDefinitionCost(c.values[0])
	}
	return minFieldBits
}

// computeStride returns the step in records that picks about size rows.
func computeStride(states []rowState, size int64) int64 {
	if int64(len(states)) <= size {
		return 1
	}
	stride := countRecords(states)/size + 1
	// Rows that are more common than the stride use one pick each, which allows a shorter stride.
	for range 2 {
		var rareRecords, commonRows int64
		for _, state := range states {
			if int64(state.count) >= stride {
				commonRows++
			} else {
				rareRecords += int64(state.count)
			}
		}
		stride = rareRecords/max(size-commonRows, 1) + 1
	}
	return stride
}

// fillColumn takes some rows of an operand.
func (s *searcher) fillColumn(c *column, rows []int32, o *operand) {
	first, equalCount := int(rows[0])-o.firstRow, 1
	for equalCount < len(rows) && o.values[int(rows[equalCount])-o.firstRow] == o.values[first] {
		equalCount++
	}
	if equalCount == len(rows) {
		c.values = o.values[first:][:1]
		return
	}
	// Equal values are found in a direct-mapped table. One that a collision has evicted merely counts as two.
	s.valueBuffer = resize(s.valueBuffer, len(rows)+1)
	cells, values, count := s.cells.allocate(len(rows)), s.valueBuffer, uint16(1)
	values[0] = o.values[first]
	s.valueSlots[hashValue(values[0])] = 0
	for i, row := range rows {
		v := o.values[int(row)-o.firstRow]
		slot := &s.valueSlots[hashValue(v)]
		index := min(*slot, count-1) // the slot may be from another column
		values[count] = v
		isNew := uint16(0)
		if values[index] != v {
			isNew = 1
		}
		index += (count - index) & -isNew
		*slot, count = index, count+isNew
		cells[i] = cell{index, o.sizeClasses[int(row)-o.firstRow]}
	}
	c.cells, c.values = cells, s.words.clone(values[:count])
}

const valueSlotBits = 12

// hashValue keeps small values apart and close together, since they are the most common.
func hashValue(v uint64) uint64 {
	return (v + v>>valueSlotBits*0x9E3779B97F4A7C15>>(64-valueSlotBits)) % (1 << valueSlotBits)
}

// A probe is a row on which the encodings of array elements are compared.
type probe struct {
	tallies            []tally
	weight, lengthCost int64
	cost               int64 // with the best encoding so far
}

const maxProbes = 16

// pickProbes picks rows of m at even steps through their bits. It also returns a bit for the longest value of each,
// and whether one has only char6 characters.
func pickProbes(probes []probe, sh *shape, m *sample, arrays [][]tally) ([]probe, uint64, bool) {
	var total int64
	for i, row := range m.rows {
		total += int64(m.weights[i]) * int64(sh.family.states[row].unabbreviatedCost)
	}
	stride, accumulated := total/maxProbes+1, int64(0)
	var lengths uint64
	hasText := false
	for i, row := range m.rows {
		cost, weight := int64(sh.family.states[row].unabbreviatedCost), int64(m.weights[i])
		if len(m.rows) > maxProbes {
			accumulated += weight * cost
			if accumulated < stride {
				continue
			}
			weight, accumulated = (accumulated-accumulated%stride)/cost+1, accumulated%stride
		}
		var classes uint64
		for _, t := range arrays[i] {
			classes |= 1 << t.sizeClass
		}
		// A fixed width is a candidate only if it is that of the longest value of a row.
		lengths, hasText = lengths|1<<(bits.Len64(getLengths(classes)|2)-1), hasText || classes&^char6Classes == 0
		// The cost is doubled, so that the first choice is one that fits most rows.
		probes = append(probes, probe{arrays[i], weight, sh.getLengthCost(row), 2 * cost})
	}
	return probes, lengths, hasText
}

// getLengthCost returns the cost of the length of a row's array.
func (s *shape) getLengthCost(row int32) int64 {
	return getVBR6Cost(uint64(len(s.family.rows[row].ops) - s.scalars))
}

// chooseElements greedily selects up to s.maxElements encodings for the arrays of m.
func (s *searcher) chooseElements(sh *shape, m *sample) {
	arrays := s.tallyLists.allocate(len(m.rows))
	for i, row := range m.rows {
		s.counter.addArray(sh.family.rows[row], sh.scalars)
		arrays[i] = s.counter.takeTallies(&s.tallies)
	}
	probes, lengths, hasText := pickProbes(make([]probe, 0, maxProbes), sh, m, arrays)
	options := make([]encoding, 0, char6+1)
	for widths := listFixedWidths(lengths); widths != 0; widths &= widths - 1 {
		options = append(options, fixed+encoding(bits.TrailingZeros64(widths)))
	}
	for widths := vbrWidths & uint64(1<<bits.Len64(lengths)-1); widths != 0; widths &= widths - 1 {
		options = append(options, vbr+encoding(bits.TrailingZeros64(widths)))
	}
	if hasText {
		options = append(options, char6)
	}
	s.costBuffer = resize(s.costBuffer, len(options)*len(probes))
	for k, e := range options {
		for i := range probes {
			s.costBuffer[k*len(probes)+i] = int32(min(probes[i].lengthCost+sumCosts(probes[i].tallies, e), infiniteCost))
		}
	}

	m.elements = s.elements.allocate(s.maxElements)[:0]
	for range s.maxElements {
		best, bestGain := 0, int64(0)
		for k := range options {
			var gain int64
			for i, cost := range s.costBuffer[k*len(probes):][:len(probes)] {
				gain += probes[i].weight * clampToZero(probes[i].cost-int64(cost))
			}
			if gain > bestGain {
				best, bestGain = k, gain
			}
		}
		if bestGain == 0 && len(m.elements) > 0 {
			break
		}
		for i, cost := range s.costBuffer[best*len(probes):][:len(probes)] {
			probes[i].cost = min(probes[i].cost, int64(cost))
		}
		costs := s.numbers.allocate(len(m.rows))
		for i, row := range m.rows {
			costs[i] = int32(min(sh.getLengthCost(row)+sumCosts(arrays[i], options[best]), infiniteCost))
		}
		m.elements = append(m.elements, element{encoding: options[best], sampleCosts: costs})
	}
}
