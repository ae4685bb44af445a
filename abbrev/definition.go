package abbrev

import (
	"errors"
	"fmt"

	"github.com/bitcode/bitcode/bitstream"
)

// The widths of the fields of a definition.
const (
	countWidth   = 5 // VBR
	literalWidth = 8 // VBR
	kindWidth    = 3 // fixed
	widthWidth   = 5 // VBR
)

// ReadDefinition reads what follows the ID of a DEFINE_ABBREV entry.
func ReadDefinition(r *bitstream.Reader) (*Abbrev, error) {
	set, start := getCacheSet(r), r.Pos()
	if e := set.lookup(r); e != nil && e.size <= r.Left() && r.Err() == nil {
		r.Skip(e.size)
		return e.abbrev, nil
	}
	a, err := parseDefinition(r)
	if err == nil {
		set.insert(r, start, a)
	}
	return a, err
}

func parseDefinition(r *bitstream.Reader) (*Abbrev, error) {
	n := r.VBR(countWidth)
	if n > r.Left()/(1+kindWidth) {
		return nil, fmt.Errorf("an abbreviation of %d operands: %w", n, bitstream.ErrTruncated)
	}
	ops := make([]Op, 0, 32)
	for range n {
		word := r.Peek()
		if word&1 == 1 {
			r.Skip(1)
			ops = append(ops, Literal(r.VBR(literalWidth)))
			continue
		}
		r.Skip(1 + kindWidth)
		op := Op{Kind: Kind(word >> 1 & (1<<kindWidth - 1))}
		if op.Kind.hasWidth() {
			op.Value = r.VBR(widthWidth)
		} else if op.Kind == KindLiteral {
			return nil, errors.New("unknown abbreviation operand of kind 0")
		}
		ops = append(ops, op)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	a := New(ops...)
	if !a.isDefinable { // any other error is reported when a record uses the abbreviation
		return nil, a.err
	}
	return a, nil
}

// WriteDefinition is the inverse of [ReadDefinition]. It writes nothing if no
// stream can define the abbreviation.
func (a *Abbrev) WriteDefinition(w *bitstream.Writer) error {
	if !a.isDefinable {
		return a.err
	}
	// Fields are collected in a word. A VBR field of several chunks is rare, and is written on its own.
	word, size := uint64(len(a.ops)), uint64(countWidth)
	if word >= 1<<(countWidth-1) {
		w.VBR(word, countWidth)
		word, size = 0, 0
	}
	for _, op := range a.ops {
		tag, tagWidth, valueWidth := uint64(op.Kind)<<1, uint64(1+kindWidth), uint64(0)
		if op.Kind == KindLiteral {
			tag, tagWidth, valueWidth = 1, 1, literalWidth
		} else if op.Kind.hasWidth() {
			valueWidth = widthWidth
		}
		if size+tagWidth+valueWidth > bitstream.Window {
			w.Put(word, size)
			word, size = 0, 0
		}
		word, size = word|tag<<size, size+tagWidth
		if op.Value >= 1<<(valueWidth-1) && valueWidth > 0 {
			w.Put(word, size)
			w.VBR(op.Value, uint(valueWidth))
			word, size = 0, 0
		} else {
			word, size = word|op.Value<<size, size+valueWidth
		}
	}
	w.Put(word, size)
	return nil
}

// DefinitionCost returns how many bits the operand adds to a definition.
func (op Op) DefinitionCost() uint {
	switch {
	case op.Kind == KindLiteral:
		return 1 + bitstream.VBRLen(op.Value, literalWidth)
	case op.Kind.hasWidth():
		return 1 + kindWidth + bitstream.VBRLen(op.Value, widthWidth)
	}
	return 1 + kindWidth
}
