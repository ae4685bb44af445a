package compress

import (
	"encoding/binary"
)

// The search takes about 400 bytes for each row. To bound that, a stream gets minRowLimit rows and one more for each
// bytesPerRow bytes. Beyond the limit, one new record in overflowWeight becomes a row and represents the others, which
// go to the overflow list.
const minRowLimit, bytesPerRow, overflowWeight = 1 << 17, 4096, 32

// An overflowList holds the records that have no row, in stream order. Each is a sequence of varints: its code, its
// operand count and its operands.
type overflowList struct {
	chunks [][]byte // unlike one slice, they are never copied
	ops    []uint64 // of the record that pop returned last
}

func (l *overflowList) push(code uint32, ops []uint64) {
	const chunkSize = 256 << 10
	last, maxSize := len(l.chunks)-1, (2+len(ops))*binary.MaxVarintLen64
	if last < 0 || len(l.chunks[last]) >= chunkSize-min(maxSize, chunkSize/8) {
		l.chunks, last = append(l.chunks, make([]byte, 0, chunkSize)), last+1
	}
	data := binary.AppendUvarint(binary.AppendUvarint(l.chunks[last], uint64(code)), uint64(len(ops)))
	for _, v := range ops {
		data = binary.AppendUvarint(data, v)
	}
	l.chunks[last] = data
}

// pop removes the first record. Its operands are valid until the next call.
func (l *overflowList) pop() (code uint32, ops []uint64) {
	if len(l.chunks[0]) == 0 {
		l.chunks = l.chunks[1:]
	}
	data := l.chunks[0]
	readVarint := func() uint64 {
		v, size := binary.Uvarint(data)
		data = data[size:]
		return v
	}
	code, l.ops = uint32(readVarint()), l.ops[:0]
	for range readVarint() {
		l.ops = append(l.ops, readVarint())
	}
	l.chunks[0] = data
	return code, l.ops
}

// An overflowOption is a chosen abbreviation, in a form that rejects most records quickly.
type overflowOption struct {
	literals  []literalOperand
	encodings []encoding // of the scalar operands
	element   encoding   // of the array, or literal if there is none
	id        uint32
}

type literalOperand struct {
	position int
	value    uint64
}

func newOverflowOption(l *layout, id uint32) overflowOption {
	option := overflowOption{id: id}
	for i, f := range l.fields[:l.shape.scalars] {
		option.encodings = append(option.encodings, f.encoding)
		if f.encoding == literal {
			option.literals = append(option.literals, literalOperand{i, l.shape.sample.columns[i].values[f.index]})
		}
	}
	if l.shape.array {
		option.element = l.fields[l.shape.scalars].encoding
	}
	return option
}

// getCost returns the size in bits of a record's operands, which is at least infiniteCost if they do not fit.
func (o *overflowOption) getCost(ops []uint64) (cost int64) {
	if len(ops) < len(o.encodings) || len(ops) > len(o.encodings) && o.element == literal {
		return infiniteCost
	}
	for _, operand := range o.literals {
		if ops[operand.position] != operand.value {
			return infiniteCost
		}
	}
	for i, e := range o.encodings {
		cost += int64(valueCosts[e][getSizeClass(ops[i])])
	}
	if rest := ops[len(o.encodings):]; o.element != literal {
		cost += getVBR6Cost(uint64(len(rest)))
		for i := 0; i < len(rest) && cost < infiniteCost; i++ {
			cost += int64(valueCosts[o.element][getSizeClass(rest[i])])
		}
	}
	return cost
}

// findCheapestAbbrev returns the ID of the chosen abbreviation that encodes a record in the fewest bits.
func (c *class) findCheapestAbbrev(code uint32, ops []uint64) uint32 {
	unabbreviated, options := overflowOption{element: vbr + 6}, c.optionsByCode[code]
	bestID, bestCost := c.fallbackID, min(getVBR6Cost(uint64(code))+unabbreviated.getCost(ops), infiniteCost)
	for i := range options {
		if cost := options[i].getCost(ops); cost < bestCost {
			bestID, bestCost = options[i].id, cost
		}
	}
	return bestID
}
