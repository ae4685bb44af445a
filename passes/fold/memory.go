package fold

import (
	"math/big"
	"slices"
	"sort"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// maxNesting bounds the depth of the addresses that folding builds and follows, which a long chain of instructions
// would otherwise make as deep as it is long.
const maxNesting = 8

// isFixedAddress reports whether v is a short expression on an address that is the same in every thread.
func isFixedAddress(v module.Value) bool {
	for range maxNesting {
		if g := v.Global(); g != nil {
			return g.ThreadLocal == module.NotThreadLocal
		}
		if v.Kind() != module.ConstExpr {
			return v.Kind() == module.ConstNull || isInt(v)
		}
		v = v.Operand(0)
	}
	return false
}

func (f instFolder) isNeverNull(v module.Value) bool {
	g := v.Global()
	if g == nil || v.Alias() != nil || g.Linkage == module.ExternWeak || g.AddrSpace() != 0 {
		return false
	}
	return f.getMode()&nullIsValid == 0
}

// foldPointerCast folds a cast from or to a pointer, within one address space.
func (f instFolder) foldPointerCast(t *module.Type, v module.Value) module.Value {
	isBitCast := f.inst.Op() == module.OpBitCast
	pointer := t
	if !t.Scalar().IsPointer() {
		pointer = v.Type()
	}
	switch l := f.getLayout(); {
	case !isBitCast && (l.Err() != nil || !l.IsIntegral(pointer.AddrSpace())):
		// The integer value of a non-integral pointer may differ from one cast to the next.
	case v.IsZero() && (isBitCast || l.IsZeroAllZeroBits(pointer)):
		return f.m.Zero(t)
	case t.IsPointer() && isFixedAddress(v):
		return f.m.Expr(module.Expr{Op: f.inst.Op(), Type: t, Operands: []module.Value{v}})
	}
	return unknown
}

// foldGEP folds a getelementptr.
func (f instFolder) foldGEP() module.Value {
	base, t := f.getOperand(0), f.inst.Type()
	if !t.IsPointer() || !isFixedAddress(base) || !f.getLayout().IsSized(f.inst.ElementType()) {
		return unknown
	}
	all, changesAddress := []module.Value{base}, t != base.Type()
	for k := 1; k < f.inst.NumOperands(); k++ {
		index := f.getOperand(k)
		if !isInt(index) {
			return unknown
		}
		all, changesAddress = append(all, index), changesAddress || !index.IsZero()
	}
	if !changesAddress {
		return base
	}
	flags := f.inst.Flags()
	if !spec.GEPFlags.In(f.m.Dialect().Version) {
		flags &= module.InBounds // a constant has no other
	}
	return f.m.Expr(module.Expr{Op: module.OpGetElementPtr, Type: t, Operands: all, Flags: flags, ElementType: f.inst.ElementType()})
}

// foldAddressAdd folds the sum of an address and an integer, which a pexe uses instead of getelementptr.
func (f instFolder) foldAddressAdd(address, distance module.Value) module.Value {
	if isInt(address) {
		address, distance = distance, address
	}
	g, offset := f.resolveAddress(address)
	if g == nil {
		return unknown
	}
	more, _ := distance.Int64()
	if total := int32(offset + more); total != 0 {
		return f.m.Offset(g, total)
	}
	return g.Value()
}

// resolveAddress returns the base global of address and its constant byte offset, or nil. The offset wraps at the index
// width of the global's address space. Every term fits in 32 bits, so the sum cannot overflow before that.
func (f instFolder) resolveAddress(address module.Value) (g *module.Global, offset int64) {
	for range maxNesting {
		if address.Kind() != module.ConstExpr {
			unusedBits := max(0, 64-f.getLayout().IndexBits(address.Type().AddrSpace()))
			return address.Global(), offset << unusedBits >> unusedBits
		}
		e, known := address.Expr(), true
		var distance int64
		switch {
		case e.Op == module.OpGetElementPtr:
			distance, known = f.computeGEPOffset(e)
		case e.Op == module.OpAdd && f.m.Dialect().PNaCl:
			distance, known = e.Operands[1].Int64()
		case e.Op != module.OpBitCast:
			known = false
		}
		if !known {
			break
		}
		address, offset = e.Operands[0], offset+distance
	}
	return nil, 0
}

// computeGEPOffset returns the bytes that a getelementptr adds to its address.
func (f instFolder) computeGEPOffset(e module.Expr) (bytes int64, known bool) {
	l, t := f.getLayout(), e.ElementType
	if l.Err() != nil || !l.IsSized(t) {
		return 0, false
	}
	for k, operand := range e.Operands[1:] {
		index, known := operand.Int64()
		if !known || index != int64(int32(index)) || l.Size(t) >= 1<<31 {
			return 0, false
		}
		switch {
		case k == 0:
			bytes = index * int64(l.Size(t))
		case t.IsAggregate() && t.Member(uint64(index)) != nil:
			bytes += int64(l.Offset(t, uint64(index)))
			t = t.Member(uint64(index))
		default:
			return 0, false
		}
		if bytes != int64(int32(bytes)) {
			return 0, false
		}
	}
	return bytes, true
}

// hasDefinitiveInitializer reports whether a variable is constant and has an initializer that linking cannot replace.
func hasDefinitiveInitializer(v *module.Variable) bool {
	if v == nil || !v.Constant || v.IsDeclaration() || v.ExternallyInitialized {
		return false
	}
	switch v.Linkage {
	case module.External, module.Internal, module.Private, module.WeakODR, module.LinkOnceODR,
		module.AvailableExternally:
		return v.Linkage != module.External || v.DSOLocal || !allowsInterposition(v.Module())
	}
	return false
}

// allowsInterposition reports whether another shared object may override the definition of an external variable.
func allowsInterposition(m *module.Module) bool {
	flag := m.ModuleFlag("SemanticInterposition")
	return flag.IsValid() && !flag.IsZero()
}

// foldLoad folds a read of a constant variable.
func (f instFolder) foldLoad() module.Value {
	address, t := f.getOperand(0), f.inst.Type()
	if !address.IsConstant() || f.inst.Flags().Has(module.Volatile) || f.inst.Atomicity().Ordering != module.NotAtomic {
		return unknown
	}
	g, offset := f.resolveAddress(address)
	if g == nil || !hasDefinitiveInitializer(g.Value().Variable()) || offset < 0 || !isSmall(t) || !f.getLayout().IsSized(t) {
		return unknown
	}
	if f.shared.finder.CheckAttributes(g.Value().Variable().Attributes()) != nil {
		return unknown
	}
	return f.readConstant(g.Value().Variable().Initializer(), uint64(offset), t)
}

// readConstant returns the value of type t at a byte offset in the constant c, unless it spans several members.
func (f instFolder) readConstant(c module.Value, offset uint64, t *module.Type) module.Value {
	l := f.getLayout()
	if l.Err() != nil && c.Type() != t {
		return unknown
	}
	for size := l.StoreSize(t); c.IsValid() && offset+size <= l.StoreSize(c.Type()) && size > 0; {
		aggregate := c.Type()
		switch {
		case aggregate == t:
			return c
		case c.Kind() == module.ConstNull && t.Kind() != module.X86MMXKind && t.Kind() != module.X86AMXKind &&
			l.IsZeroAllZeroBits(aggregate) && l.IsZeroAllZeroBits(t):
			return f.m.Zero(t)
		case c.Kind() == module.ConstData && aggregate.Elem() != t:
			return f.readData(c, offset, t)
		case !aggregate.IsAggregate():
			if bits := getBits(c); bits != nil && !aggregate.IsVector() && aggregate.Bits() == t.Bits() {
				return f.fromBits(t, bits)
			}
			return unknown
		}
		var k uint64
		if aggregate.Kind() == module.ArrayKind {
			k = offset / l.Size(aggregate.Elem())
		} else {
			k = uint64(sort.Search(int(aggregate.Len()), func(k int) bool { return l.Offset(aggregate, uint64(k)) > offset }) - 1)
		}
		c, offset = c.Element(k), offset-l.Offset(aggregate, k)
	}
	return unknown
}

// readData reads a number, or a vector of them, from the bytes of an array of numbers.
func (f instFolder) readData(c module.Value, offset uint64, t *module.Type) module.Value {
	l, data := f.getLayout(), c.Data()
	stride := uint64(c.Type().Elem().Bits() / 8)
	if t.Scalar().Bits() == 0 || t.Scalar().Bits()%8 != 0 || l.Size(c.Type().Elem()) != stride {
		return unknown
	}
	bytes := make([]byte, l.StoreSize(t))
	for k := range bytes {
		index := offset + uint64(k)
		if l.IsBigEndian() {
			index ^= stride - 1
		}
		bytes[k] = data[index]
	}
	if !l.IsBigEndian() {
		slices.Reverse(bytes)
	}
	return f.unpackLanes(t, new(big.Int).SetBytes(bytes))
}
