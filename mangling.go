package bitcode

import (
	"cmp"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/records/outline"
)

// fillArgumentSizes sets m.ArgumentSizes if the symbols of m need them. That requires the module's types,
// so the symbols of a module that does not decode stay undecorated.
func (o options) fillArgumentSizes(m *outline.Module) {
	if !m.NeedsArgumentSizes() {
		return
	}
	o.lazy = true
	decoded, err := bc.Decode(m.Stream(), o.getLLVMOptions()...)
	if err != nil {
		return
	}
	layout := decoded.Layout()
	m.ArgumentSizes = map[string]uint64{}
	for f := range decoded.Functions() {
		if size, ok := computeArgumentSize(f, layout); ok {
			m.ArgumentSizes[f.Name()] = size
		}
	}
}

// computeArgumentSize returns the bytes of stack slots that the arguments of f take, without a hidden result pointer.
// It returns false for a variadic function with other parameters, which is not decorated.
func computeArgumentSize(f *module.Function, layout *module.Layout) (size uint64, ok bool) {
	slotSize := max(uint64(layout.PointerBits(0))/8, 1)
	for i, t := range f.Signature().Params() {
		slot := module.ParamSlot(i)
		if f.Attributes().Has(slot, module.AttrSRet) {
			continue
		}
		if f.Signature().IsVariadic() {
			return 0, false
		}
		for _, kind := range []module.AttributeKind{module.AttrByVal, module.AttrInAlloca, module.AttrPreallocated} {
			if attribute, found := f.Attributes().Find(slot, kind); found {
				t = cmp.Or(attribute.Type, t.Elem(), t)
			}
		}
		if !layout.IsSized(t) {
			return 0, false
		}
		size += (layout.Size(t) + slotSize - 1) / slotSize * slotSize
	}
	return size, true
}
