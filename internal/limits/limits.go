// Package limits defines every bound on the resources that an input may use. It sits below all other packages, which
// export [Limits] under their own names.
package limits

import (
	"cmp"
	"fmt"
)

// Limits bounds the work that an input can cause. A field that is zero takes
// its default, which is well above what real files need.
type Limits struct {
	// Nesting is how deeply blocks may nest. The default is 64.
	Nesting int
	// Abbrevs is how many abbreviations one block may have, and one BLOCKINFO
	// may define. The default is 4096.
	Abbrevs int
	// OperandsPerByte is how many record operands each byte of input may
	// yield; literals and zero-width fields take no bits. As many again may be
	// implied; see [Implied]. The default is 32. Unless it is lower, any input
	// may imply 16,777,216.
	OperandsPerByte int
	// TypeDepth is how deeply types may nest. The default is 16384.
	TypeDepth int
	// ConstantDepth is how deeply constants may nest. The default is 16384.
	ConstantDepth int
	// IntegerWidth is the widest integer type, in bits. The default is
	// LLVM's own bound, 1<<23.
	IntegerWidth int
	// OutputPerByte is how many bytes of text each byte of input may print
	// as. The default is 1024. Unless it is lower, any input may print 256 MiB.
	OutputPerByte int
}

const (
	defaultOperandsPerByte = 32
	defaultOutputPerByte   = 1024

	// A compiler can write a few kilobytes that expand to much more, such as a large array of one repeated structure,
	// so ratios alone would refuse it.
	minOutputBytes     = 256 << 20
	minImpliedOperands = 1 << 24
)

// WithDefaults returns l with each zero field set to its default.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Nesting:         cmp.Or(l.Nesting, 64),
		Abbrevs:         cmp.Or(l.Abbrevs, 4096),
		OperandsPerByte: cmp.Or(l.OperandsPerByte, defaultOperandsPerByte),
		TypeDepth:       cmp.Or(l.TypeDepth, 1<<14),
		ConstantDepth:   cmp.Or(l.ConstantDepth, 1<<14),
		IntegerWidth:    cmp.Or(l.IntegerWidth, 1<<23),
		OutputPerByte:   cmp.Or(l.OutputPerByte, defaultOutputPerByte),
	}
}

// Budget returns the total that a per-byte limit allows for an input of the given size. A short input counts as 128
// bytes, since ratios mean little there; with more, a file of many short streams would far exceed the limit.
func Budget(perByte, size int) int64 {
	const ceiling = 1 << 62
	bytes := int64(max(size, 128))
	return min(int64(perByte), ceiling/bytes) * bytes
}

// OutputBudget returns how many bytes of output an input of the given size may yield.
func (l Limits) OutputBudget(size int) int64 {
	budget := Budget(l.OutputPerByte, size)
	if l.OutputPerByte < defaultOutputPerByte {
		return budget
	}
	return max(budget, minOutputBytes)
}

// Implied counts the operands that records only refer to, and that each
// reference costs again: the parameters of a function, and the bytes of a
// global's name, section and comdat.
type Implied struct {
	budget  int64
	perByte int
}

// Implied returns the count for an input of the given size.
func (l Limits) Implied(size int) *Implied {
	budget := Budget(l.OperandsPerByte, size)
	if l.OperandsPerByte >= defaultOperandsPerByte {
		budget = max(budget, minImpliedOperands)
	}
	return &Implied{budget, l.OperandsPerByte}
}

// Add counts n more operands, and fails if they exceed the limit.
func (c *Implied) Add(n int) error {
	c.budget -= int64(n)
	if c.budget < 0 {
		return Exceeded("OperandsPerByte", c.perByte)
	}
	return nil
}

// Error reports an input that exceeds a limit.
type Error struct {
	Name  string // the field of Limits
	Limit int    // its value
}

// Exceeded returns the error for the field of Limits with this name and value.
func Exceeded(name string, limit int) error { return &Error{name, limit} }

func (e *Error) Error() string {
	return fmt.Sprintf("the input exceeds the limit %s (%d)", e.Name, e.Limit)
}
