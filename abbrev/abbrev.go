// Package abbrev describes abbreviations: the layouts that a bitstream defines
// for its own records. An [Abbrev] knows which records fit it and at what cost,
// and holds a compiled plan for reading and writing them.
//
// It sits on package bitstream. Package records decides which abbreviation an
// ID stands for.
package abbrev

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/plan"
)

// Unabbreviated is the layout of a record that uses no abbreviation.
var Unabbreviated = New(VBR(6), Array(), VBR(6))

// An Abbrev is a layout for records. Its first operand encodes the record's
// code. It is immutable, and safe for concurrent use.
type Abbrev struct {
	readPlan  plan.Read
	writePlan atomic.Pointer[plan.Write]

	ops         []Op
	err         error
	isDefinable bool // a stream can define it, even if err is set

	scalars []Op // the operands before any array or blob
	element Op   // of the array
	array   bool
	blob    bool
}

// New returns the abbreviation with these operands. Real streams define
// abbreviations that no record could use, so New accepts any; see [Abbrev.Err].
func New(operands ...Op) *Abbrev { return compileAbbrev(slices.Clone(operands)) }

func compileAbbrev(ops []Op) *Abbrev {
	a := &Abbrev{ops: ops}
	a.writePlan.Store(uncompiledPlan)
	a.err = checkOps(ops)
	if a.err != nil {
		return a
	}
	a.isDefinable = true
	n := 0
	for n < len(ops) && ops[n].isScalar() {
		n++
	}
	a.scalars = ops[:n]
	switch rest := ops[n:]; {
	case len(rest) == 0:
	case len(rest) == 1 && rest[0].Kind == KindBlob && n > 0:
		a.blob = true
	case len(rest) == 2 && rest[0].Kind == KindArray && rest[1].isScalar():
		a.array, a.element = true, rest[1]
	default:
		a.err = fmt.Errorf("abbreviation %v has a misplaced %v", a, rest[0])
		return a
	}
	a.compileReadPlan()
	return a
}

func checkOps(ops []Op) error {
	if len(ops) == 0 {
		return errors.New("an abbreviation has no operands")
	}
	for _, op := range ops {
		if err := op.check(); err != nil {
			return err
		}
	}
	return nil
}

// Ops returns the operands, which the caller must not change.
func (a *Abbrev) Ops() []Op { return a.ops }

// Err returns why no record can use the abbreviation, such as an array in its
// middle, or nil.
func (a *Abbrev) Err() error { return a.err }

// HasBlob reports whether its records end with a blob.
func (a *Abbrev) HasBlob() bool { return a.blob }

// Equal reports whether a and b have the same operands.
func (a *Abbrev) Equal(b *Abbrev) bool {
	return a == b || a != nil && b != nil && slices.Equal(a.ops, b.ops)
}

// String returns a form such as "[20 vbr(6) array char6]".
func (a *Abbrev) String() string { return fmt.Sprint(a.ops) }

// acceptsOperandCount reports whether a record may have n operands after its code.
func (a *Abbrev) acceptsOperandCount(n int) bool {
	return a.err == nil && (n+1 == len(a.scalars) || a.array && n+1 > len(a.scalars))
}

// Cost returns how many bits a record takes, without its abbreviation ID or
// any blob, and whether it fits.
func (a *Abbrev) Cost(code uint32, ops []uint64) (bits uint64, ok bool) {
	if !a.acceptsOperandCount(len(ops)) {
		return 0, false
	}
	if a.array {
		bits = uint64(bitstream.VBRLen(uint64(len(ops)+1-len(a.scalars)), plan.LengthWidth))
	}
	for i := range len(ops) + 1 {
		op, v := a.element, uint64(code)
		if i < len(a.scalars) {
			op = a.scalars[i]
		}
		if i > 0 {
			v = ops[i-1]
		}
		n, ok := op.Cost(v)
		if !ok {
			return 0, false
		}
		bits += uint64(n)
	}
	return bits, true
}

// Fits reports whether a record's code and operands can be written with a.
func (a *Abbrev) Fits(code uint32, ops []uint64) bool {
	_, ok := a.Cost(code, ops)
	return ok
}
