package module

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/bitcode/bitcode/module/internal/datalayout"
	"github.com/bitcode/bitcode/module/internal/flow"
)

// AllocaAddrSpace returns the address space of the stack, as the data layout gives it.
func (m *Module) AllocaAddrSpace() uint32 { return datalayout.FindAddrSpace(m.DataLayout, "A") }

// ProgramAddrSpace returns the address space of functions, as the data layout gives it.
func (m *Module) ProgramAddrSpace() uint32 { return datalayout.FindAddrSpace(m.DataLayout, "P") }

// A Layout gives the sizes and alignments of types on the target. It caches those of aggregates, so each goroutine needs
// its own.
type Layout struct {
	spec       *datalayout.Spec
	aggregates map[*Type]*typeLayout
}

// typeLayout is the size and alignment of a type. It is zero for a type without a fixed size.
type typeLayout struct {
	size, align    uint64 // in bytes; the size of a scalar or a vector excludes tail padding
	offsets        []uint64
	hasAllOnesNull bool // of an aggregate; see IsZeroAllZeroBits
}

// Layout parses the module's data layout; for a pexe, that is PNaCl's. Omitted specifications have LLVM's defaults.
// Check [Layout.Err] before relying on the result.
func (m *Module) Layout() *Layout { return &Layout{m.parseLayout(), map[*Type]*typeLayout{}} }

func (m *Module) parseLayout() *datalayout.Spec {
	parsed := m.parsedLayout.Load()
	if parsed == nil || parsed.Text != m.DataLayout {
		parsed = datalayout.Parse(m.DataLayout, m.dialect.PNaCl)
		m.parsedLayout.Store(parsed)
	}
	return parsed
}

// Err returns an error for the first specification that is not understood. The other methods ignore such a
// specification, so their results may then be wrong.
func (l *Layout) Err() error { return l.spec.Err }

// IsBigEndian reports whether the most significant byte has the lowest address.
func (l *Layout) IsBigEndian() bool { return l.spec.BigEndian }

func (l *Layout) pointer(addrSpace uint32) datalayout.Pointer {
	return cmp.Or(l.spec.Pointers[addrSpace], l.spec.Pointers[0])
}

// PointerBits returns the width of a pointer in an address space.
func (l *Layout) PointerBits(addrSpace uint32) int { return int(l.pointer(addrSpace).Bits) }

// IndexBits returns the width of the offsets that getelementptr computes in an address space.
func (l *Layout) IndexBits(addrSpace uint32) int { return int(l.pointer(addrSpace).IndexBits) }

// IsIntegral reports whether a pointer in an address space is a stable integer: the layout marks it as neither
// non-integral, unstable nor having external state.
func (l *Layout) IsIntegral(addrSpace uint32) bool {
	return !l.spec.NonIntegralSpaces[addrSpace] && !l.pointer(addrSpace).NonIntegral
}

// IsZeroAllZeroBits reports whether every bit of [Module.Zero] of t is zero. That is false if t is or contains a pointer
// whose null has all bits set, and for an aggregate without a size.
func (l *Layout) IsZeroAllZeroBits(t *Type) bool {
	if t.IsAggregate() {
		e := l.getTypeLayout(t)
		return e.align != 0 && !e.hasAllOnesNull
	}
	return !t.Scalar().IsPointer() || !l.pointer(t.AddrSpace()).AllOnesNull
}

// IsSized reports whether t has a fixed size below 2⁶³ bytes. Void, functions, opaque structures, target types and
// scalable vectors have none; their sizes and alignments are given as 0.
func (l *Layout) IsSized(t *Type) bool { return l.getTypeLayout(t).align != 0 }

// Size returns the bytes from one element of an array of t to the next, as C's sizeof does.
func (l *Layout) Size(t *Type) uint64 { return l.getTypeLayout(t).allocSize() }

// StoreSize returns the bytes that a store of t writes.
func (l *Layout) StoreSize(t *Type) uint64 { return l.getTypeLayout(t).size }

// Align returns the alignment in bytes that t must have.
func (l *Layout) Align(t *Type) uint64 { return l.getTypeLayout(t).align }

// Offset returns where member k of a sized structure or array starts, in bytes.
func (l *Layout) Offset(t *Type, k uint64) uint64 {
	if t.kind != StructKind {
		return k * l.Size(t.elem)
	}
	if offsets := l.getTypeLayout(t).offsets; offsets != nil {
		return offsets[k]
	}
	return 0
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

func (e typeLayout) allocSize() uint64 { return alignUp(e.size, e.align) }

// scalarBits returns the width of an integer, floating-point or pointer type t, and 0 for any other.
func (l *Layout) scalarBits(t *Type) uint64 {
	if t.kind == PointerKind {
		return l.pointer(t.AddrSpace()).Bits
	}
	return uint64(t.Bits())
}

func (l *Layout) getTypeLayout(t *Type) typeLayout {
	if t.IsAggregate() {
		enter := func(t *Type) bool {
			if !t.IsAggregate() || l.aggregates[t] != nil {
				return false
			}
			l.aggregates[t] = new(typeLayout) // a recursive structure reads this entry, and so has no size
			return true
		}
		if enter(t) {
			flow.VisitPostOrder(t, (*Type).memberTypes, enter, func(t *Type) { *l.aggregates[t] = l.computeAggregateLayout(t) })
		}
		return *l.aggregates[t]
	}
	width := l.scalarBits(t.Scalar()) * t.laneCount()
	if width == 0 || t.IsScalable() {
		return typeLayout{}
	}
	e := typeLayout{size: (width + 7) / 8}
	switch natural := uint64(1) << bits.Len64(e.size-1); {
	case t.kind == IntKind:
		e.align = l.spec.GetIntAlign(width)
	case t.kind == PointerKind:
		e.align = l.pointer(t.AddrSpace()).Align
	case t.IsFloat():
		e.align = cmp.Or(l.spec.FloatAligns[width], natural)
	case t.kind == X86AMXKind:
		e.align = 64
	case t.kind == VectorKind && l.spec.ElementAlignedVectors:
		e.align = cmp.Or(l.spec.VectorAligns[width], l.Align(t.elem))
	default:
		e.align = cmp.Or(l.spec.VectorAligns[width], natural)
	}
	return e
}

// memberTypes returns the types that an array or a structure holds.
func (t *Type) memberTypes() []*Type {
	if t.kind == ArrayKind {
		return []*Type{t.elem}
	}
	return t.members
}

func (l *Layout) computeAggregateLayout(t *Type) typeLayout {
	if t.kind == ArrayKind {
		elem := l.getTypeLayout(t.elem)
		if over, size := bits.Mul64(elem.allocSize(), t.n); over == 0 && size <= math.MaxInt64 {
			return typeLayout{size: size, align: elem.align, hasAllOnesNull: !l.IsZeroAllZeroBits(t.elem)}
		}
		return typeLayout{}
	}
	e := typeLayout{align: 1, offsets: make([]uint64, len(t.members))}
	for k, member := range t.members {
		field := l.getTypeLayout(member)
		if !t.flag {
			e.size, e.align = alignUp(e.size, field.align), max(e.align, field.align)
		}
		e.offsets[k] = e.size
		e.hasAllOnesNull = e.hasAllOnesNull || !l.IsZeroAllZeroBits(member)
		e.size += field.allocSize()
		if field.align == 0 || max(e.size, e.offsets[k]) > math.MaxInt64 {
			return typeLayout{}
		}
	}
	if !t.hasBody {
		return typeLayout{}
	}
	e.size = e.allocSize()
	if !t.flag {
		e.align = max(e.align, l.spec.StructAlign)
	}
	return e
}
