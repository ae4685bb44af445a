package compress

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/records"
)

// Bounds on the width of abbreviation IDs. Wider ones would be slower to choose
// and to read.
const minWidth, maxWidth = 2, 8

// getAbbrevCapacity returns how many abbreviations IDs of a width can name.
func getAbbrevCapacity(width uint32) int { return 1<<width - records.FirstAbbrev }

// A class is the blocks that share their abbreviations: those of one ID that
// follow the same BLOCKINFO.
type class struct {
	id                 uint32
	index              int // in recordBuffer.classes
	blocks             int64
	isOutsideBlockInfo bool // some of the blocks are outside the scope of the BLOCKINFO
	hasOverflow        bool // some of its records have no row
	records            int64
	rowCount           int
	rows               []*row
	pinned             []*abbrev.Abbrev
	fallbackID         uint32 // the abbreviation ID of a row that no layout fits

	chosen []*layout
	queue  shapeQueue

	// The result.
	abbrevs       []*abbrev.Abbrev
	optionsByCode map[uint32][]overflowOption // the abbreviations that are not pinned, if hasOverflow
	width         uint32
}

// isShared reports whether the abbreviations go in BLOCKINFO. A single block keeps its own, since LLVM reads some, such
// as the summary, without BLOCKINFO.
func (c *class) isShared() bool { return c.blocks > 1 && !c.isOutsideBlockInfo }

// getDefinitionCount returns how many times each abbreviation is defined.
func (c *class) getDefinitionCount() int64 {
	if c.isShared() {
		return 1
	}
	return c.blocks
}

// chooseAbbrevs picks the abbreviations and the width of their IDs.
//
// It greedily adds the layout with the largest gain, keeps the number of layouts that is best once the ID width is
// counted, and then re-optimizes each layout given the others.
func (c *class) chooseAbbrevs(s *searcher) {
	s.copies = c.getDefinitionCount()
	c.chosen, c.queue = s.chosenBuffer[:0], s.queueBuffer[:0]
	c.queueShapes(s)
	c.addLayouts(s)
	for range min(c.countRefinements(), s.maxRefinements) {
		c.refineLayouts(s)
	}

	c.abbrevs = slices.Grow(c.pinned, len(c.chosen))
	for _, l := range c.chosen {
		l.shape.family.clearSavings(l)
	}
	if c.hasOverflow {
		c.optionsByCode = map[uint32][]overflowOption{}
	}
	for _, l := range c.chosen {
		id, code := records.FirstAbbrev+uint32(len(c.abbrevs)), l.shape.family.code
		l.assignID(id)
		c.abbrevs = append(c.abbrevs, l.toAbbrev())
		if c.hasOverflow {
			c.optionsByCode[code] = append(c.optionsByCode[code], newOverflowOption(l, id))
		}
	}
	c.width = minWidth
	for getAbbrevCapacity(c.width) < len(c.abbrevs) {
		c.width++
	}
	clear(c.chosen[:cap(c.chosen)])
	clear(c.queue)
	s.chosenBuffer, s.queueBuffer, c.chosen, c.queue = c.chosen, c.queue, nil, nil
	s.reset()
}

// countRefinements returns how often the layouts can be refined in a small part of the time.
func (c *class) countRefinements() int {
	switch {
	case c.records < 1<<14:
		return 1
	case c.records < 1<<16:
		return 2
	}
	return 3
}

// queueShapes queues every shape that could save bits, with an upper bound as its gain.
func (c *class) queueShapes(s *searcher) {
	for _, f := range s.groupFamilies(c.rows) {
		for i := range f.shapes {
			sh := &f.shapes[i]
			sh.gain = sh.getCurrentCost() - (sh.getOverhead()+minFieldBits*int64(sh.scalars))*s.copies
			if sh.gain > s.minGain {
				c.queue = append(c.queue, sh)
			}
		}
	}
	for i := len(c.queue)/2 - 1; i >= 0; i-- {
		c.queue.siftDown(i)
	}
}

// addLayouts chooses layouts greedily, and keeps as many as the best width has IDs for.
func (c *class) addLayouts(s *searcher) {
	var bestCount int
	var saved, last int64
	best := int64(math.MinInt64)
	for width := uint32(minWidth); width <= maxWidth; width++ {
		limit := getAbbrevCapacity(width) - len(c.pinned)
		if limit < 0 {
			continue
		}
		// Gains decrease, so the last one estimates whether the remaining IDs can offset the cost of a wider ID.
		idBits := c.records * int64(width)
		for len(c.chosen) < limit && (last == 0 || saved+last*int64(limit-len(c.chosen))*4/5-idBits > best) {
			next := c.findBestShape(s, s.minGain)
			if next == nil {
				break
			}
			saved, last = saved+next.gain, next.gain
			c.addLayout(next.candidate)
		}
		if saved-idBits > best {
			best, bestCount = saved-idBits, limit
		}
		if len(c.chosen) < limit {
			break
		}
	}
	if len(c.chosen) > bestCount {
		for _, l := range c.chosen {
			l.shape.family.clearSavings(l)
		}
		c.chosen = c.chosen[:bestCount]
		for _, l := range c.chosen {
			l.shape.family.addLayout(l)
		}
	}
}

// refineLayouts removes each layout in turn, and replaces it with the best layout found by local search from it, or with a
// better one for other rows.
func (c *class) refineLayouts(s *searcher) {
	previous := c.chosen
	c.chosen = c.chosen[:0]
	for _, l := range previous {
		l.shape.family.removeLayout(l)
		gain := l.computeGain(s.copies)
		if improved, _ := s.improve(l); improved.matches == nil {
			if improvedGain := s.measure(improved); improvedGain > gain {
				l, gain = improved, improvedGain
			}
		}
		if other := c.findBestShape(s, gain); other != nil {
			l, gain = other.candidate, other.gain
		}
		if gain > 0 {
			c.addLayout(l)
		}
	}
}

// findBestShape returns a shape whose candidate saves more than minGain bits, and about as much as any other. It searches a
// shape again only when its stale gain is the largest.
func (c *class) findBestShape(s *searcher, minGain int64) *shape {
	for len(c.queue) > 0 && c.queue[0].gain > max(minGain, 0) {
		top := c.queue[0]
		if top.candidate != nil && top.candidate.matches != nil {
			return top
		}
		// The candidate passes through three stages, each of which takes longer, for as long as it is ahead.
		for isAhead := true; isAhead; {
			switch l := top.candidate; {
			case l == nil:
				top.candidate, top.gain = s.search(top)
				if top.candidate != nil {
					top.gain += top.gain/4 + 30 // about the most that improving it adds
				}
			case !l.isImproved:
				top.candidate, top.gain = s.improve(l)
			case l.matches == nil:
				top.gain = s.measure(l)
			default:
				c.queue.siftDown(0)
				return top
			}
			// A stale gain is an overestimate, so 4/5 of it is enough.
			rival := c.queue.findSecond()
			isAhead = top.gain > max(minGain, 0) && (rival == nil || top.gain >= rival.gain || rival.candidate == nil && top.gain >= rival.gain*4/5)
		}
		c.queue.siftDown(0)
	}
	return nil
}

func (c *class) addLayout(l *layout) {
	c.chosen = append(c.chosen, l)
	l.shape.family.addLayout(l)
}

// A shapeQueue is a heap with the largest gain first. Only the gain of its first shape changes.
type shapeQueue []*shape

// findSecond returns the shape with the largest gain after the first, or nil.
func (q shapeQueue) findSecond() *shape {
	if child := q.findLargerChild(0); child < len(q) {
		return q[child]
	}
	return nil
}

func (q shapeQueue) findLargerChild(i int) int {
	child := 2*i + 1
	if child+1 < len(q) && q[child+1].gain > q[child].gain {
		child++
	}
	return child
}

func (q shapeQueue) siftDown(i int) {
	for child := q.findLargerChild(i); child < len(q) && q[child].gain > q[i].gain; child = q.findLargerChild(i) {
		q[i], q[child], i = q[child], q[i], child
	}
}
