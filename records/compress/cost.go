package compress

import (
	"math/bits"
	"sync"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
)

const (
	// maxField is the widest field that LLVM and PNaCl read.
	maxField = 32
	// maxScalars is the most operands that an abbreviation lists one by one.
	maxScalars = 32
	// maxPrefix is the most that it lists before an array.
	maxPrefix = 8
	// infiniteCost is the cost of a value that does not fit an encoding. The cost of a record is capped at half of it.
	infiniteCost = 1 << 30
	// minFieldBits is the least that a literal, fixed or VBR operand adds to a definition.
	minFieldBits = 9
)

// A row is a distinct record.
type row struct {
	ops []uint64
	// rest counts the operands after the first maxScalars by their size class, so that costing a long record takes no
	// longer than a short one.
	rest  *[]tally
	count uint32 // how often it occurs
	class uint32 // its index
	code  uint32
	id    uint32 // of the abbreviation that is finally chosen
}

// A sizeClass determines the cost of a value in any encoding but a literal. It is the value's bit length, from 1, or one
// of the classes below.
type sizeClass uint8

const (
	longestClass sizeClass = 61 + iota // costed as 64 bits
	char6Of6Bits
	char6Of7Bits
	sizeClassCount

	char6Classes = 1<<char6Of6Bits | 1<<char6Of7Bits
)

// asciiSizeClasses and classLengths are set by prepareEncodings.
var (
	asciiSizeClasses [128]sizeClass
	classLengths     [sizeClassCount]uint8 // how many bits the values have
)

func getSizeClass(v uint64) sizeClass {
	// Both are computed, since a branch on v would be mispredicted often.
	ascii, other := asciiSizeClasses[v%128], sizeClass(min(bits.Len64(v), int(longestClass)))
	if v < 128 {
		other = ascii
	}
	return other % sizeClassCount
}

// getLengths returns a bit for each length among a set of size classes.
func getLengths(classes uint64) uint64 {
	return classes&^char6Classes | classes>>char6Of6Bits<<6
}

// An encoding is a kind of abbreviation operand with its width.
type encoding uint8

const (
	literal encoding = 0
	fixed   encoding = 0        // plus the width
	vbr     encoding = maxField // plus the width
	char6   encoding = 2*maxField + 1
)

func (e encoding) toOp() abbrev.Op {
	switch {
	case e == char6:
		return abbrev.Char6()
	case e > vbr:
		return abbrev.VBR(uint(e - vbr))
	}
	return abbrev.Fixed(uint(e))
}

// vbrWidths has a bit for each candidate chunk width.
const vbrWidths = 1<<13 - 1<<2 | 1<<14 | 1<<17 | 1<<23 | 1<<32

// The tables of the encodings other than literal, for which they are zero.
var (
	valueCosts      [char6 + 1][sizeClassCount]int32
	definitionCosts [char6 + 1]int64
	// minimalVBRWidths has, by size class, the candidate widths for which the next smaller one needs more chunks.
	minimalVBRWidths [sizeClassCount]uint64
)

// prepareEncodings initializes the tables on first use, since that would slow the start of every program.
var prepareEncodings = sync.OnceFunc(func() {
	var examples [sizeClassCount]uint64
	for g := range longestClass {
		examples[g] = bitstream.Mask(uint(g)) // which is never a character
	}
	examples[longestClass], examples[char6Of6Bits], examples[char6Of7Bits] = 1<<63, '0', 'a'
	for g, example := range examples {
		classLengths[g] = uint8(bits.Len64(example))
		previousCount := 0
		for widths := uint64(vbrWidths); widths != 0; widths &= widths - 1 {
			width := bits.TrailingZeros64(widths)
			if count := (int(classLengths[g]) + width - 2) / (width - 1); count != previousCount {
				minimalVBRWidths[g], previousCount = minimalVBRWidths[g]|1<<width, count
			}
		}
	}
	for c := range uint64(len(asciiSizeClasses)) {
		asciiSizeClasses[c] = sizeClass(bits.Len64(c | 1))
		if _, ok := bitstream.EncodeChar6(c); ok {
			asciiSizeClasses[c] += char6Of6Bits - 6
		}
	}
	for e := fixed + 1; e <= char6; e++ {
		if e > vbr && e < char6 && uint64(vbrWidths)>>(e-vbr)&1 == 0 {
			continue
		}
		op := e.toOp()
		definitionCosts[e] = int64(op.DefinitionCost())
		for g, example := range examples {
			valueCosts[e][g] = infiniteCost
			if n, ok := op.Cost(example); ok {
				valueCosts[e][g] = int32(n)
			}
		}
	}
})

func getLiteralDefinitionCost(v uint64) int64 { return int64(1 + 8*((uint(bits.Len64(v|1))+6)/7)) }

func getVBR6Cost(v uint64) int64 { return int64(valueCosts[vbr+6][getSizeClass(v)]) }

// listFixedWidths returns a bit for each fixed width that could be best for values of a set of size classes.
func listFixedWidths(classes uint64) uint64 { return getLengths(classes) & (2<<maxField - 1) }

// listVBRWidths is listFixedWidths for VBR.
func listVBRWidths(classes uint64) (widths uint64) {
	for rest := classes; rest != 0; rest &= rest - 1 {
		widths |= minimalVBRWidths[bits.TrailingZeros64(rest)%int(sizeClassCount)]
	}
	return widths & (1<<bits.Len64(getLengths(classes)) - 1)
}

// The following functions are branchless, since the search calls them for every row with unpredictable inputs.

func clampToZero(x int64) int64 { return x &^ (x >> 63) }

// countPositive returns 1 if x is positive, and otherwise 0.
func countPositive(x int64) int { return int(uint64(-x) >> 63) }

// countEqual returns 1 if a equals b, and otherwise 0.
func countEqual(a, b uint64) (n int) {
	if a == b {
		n = 1
	}
	return n
}

func getLiteralCost(v, literal uint64) int64 {
	return int64((v^literal)|-(v^literal)) >> 63 & infiniteCost
}

// A tally is a number of values of one size class.
type tally struct {
	sizeClass sizeClass
	count     uint32
}

// sumCosts returns the cost of some values in an encoding, which is at least infiniteCost if one does not fit.
func sumCosts(tallies []tally, e encoding) (cost int64) {
	costs := &valueCosts[e]
	for _, t := range tallies {
		cost += int64(costs[t.sizeClass%sizeClassCount]) * int64(t.count)
	}
	return cost
}

// A tallyCounter counts values by their size class.
type tallyCounter struct {
	counts  [sizeClassCount]uint32
	classes uint64 // a bit for each that is counted
}

func (c *tallyCounter) addValues(values []uint64) {
	classes := c.classes
	for _, v := range values {
		g := getSizeClass(v)
		c.counts[g]++
		classes |= 1 << g
	}
	c.classes = classes
}

// addArray counts the operands of r from first on.
func (c *tallyCounter) addArray(r *row, first int) {
	c.addValues(r.ops[first:min(len(r.ops), maxScalars)])
	if r.rest != nil {
		for _, t := range *r.rest {
			c.counts[t.sizeClass] += t.count
			c.classes |= 1 << t.sizeClass
		}
	}
}

// takeTallies returns the counts, and resets them.
func (c *tallyCounter) takeTallies(a *arena[tally]) []tally {
	list := a.allocate(bits.OnesCount64(c.classes))
	for i := range list {
		g := sizeClass(bits.TrailingZeros64(c.classes)) % sizeClassCount
		list[i].sizeClass, list[i].count = g, c.counts[g]
		c.counts[g], c.classes = 0, c.classes&(c.classes-1)
	}
	return list
}

// getArrayCost returns the cost of the operands from first on as an array.
func (r *row) getArrayCost(first int, element encoding) int64 {
	cost, costs := getVBR6Cost(uint64(len(r.ops)-first)), &valueCosts[element]
	for _, v := range r.ops[first:min(len(r.ops), maxScalars)] {
		cost += int64(costs[getSizeClass(v)])
	}
	if r.rest != nil {
		cost += sumCosts(*r.rest, element)
	}
	return min(cost, infiniteCost)
}
