package summary

import (
	"fmt"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

func (s *scanner) scanVariable(v *module.Variable) error {
	e := s.entry
	if v.Constant {
		e.VariableFlags = Constant & s.variableMask
	}
	if v.IsDeclaration() {
		return nil
	}
	if s.canInternalize(v) {
		e.VariableFlags |= (MaybeReadOnly | MaybeWriteOnly) & s.variableMask
	}
	if e.VariableFlags&Constant != 0 {
		e.VariableFlags &^= MaybeWriteOnly
	}
	s.addRefs(s.storage.Ref(v.Initializer()), byOther)
	if len(*s.storage.Attachments(&v.Global)) == 0 {
		return nil
	}
	if visibility, ok := getInteger(v.Attachment("vcall_visibility"), 0); ok && s.has(spec.SummaryVCallVisibility) {
		e.VCallVisibility = uint8(visibility & 3)
	}
	if !v.Constant || !s.describesVTables() || !v.Attachment("type").IsValid() {
		return nil
	}
	budget := maxVTableElements
	s.findVirtualFuncs(v, v.Initializer(), 0, &budget)
	if budget < 0 {
		return fmt.Errorf("cannot summarize the vtable %v: it has more than %d elements", &v.Global, maxVTableElements)
	}
	return nil
}

// maxVTableElements bounds the work for one vtable, whose nested constants may repeat exponentially.
const maxVTableElements = 1 << 18

// canInternalize reports whether the link may give each importing module a copy of v.
func (a *analysis) canInternalize(v *module.Variable) bool {
	switch v.Linkage {
	case module.Appending, module.AvailableExternally, module.Weak, module.LinkOnce, module.Common, module.ExternWeak:
		return false
	}
	isDSOLocal := v.DSOLocal || v.Linkage.IsLocal() || v.Visibility != module.DefaultVisibility
	return v.Comdat == nil && v.DLLStorage != module.DLLExport && (isDSOLocal || !a.hasInterposition)
}

// findVirtualFuncs adds the functions in part, which lies at offset in vtable. Each element visited reduces budget.
func (s *scanner) findVirtualFuncs(vtable *module.Variable, part module.Value, offset uint64, budget *int) {
	*budget--
	if *budget < 0 || !s.containsAddress(s.storage.Ref(part)) {
		return
	}
	layout, t := s.layout, part.Type()
	switch {
	case t.IsPointer():
		target := stripPointerCasts(part)
		alias := target.Alias()
		isFunction := target.Function() != nil || alias != nil && !alias.IsIFunc() && alias.Target().Function() != nil
		if isFunction && target.Name() != "__cxa_pure_virtual" { // calling that is undefined
			s.entry.VirtualFuncs = append(s.entry.VirtualFuncs, ValueOffset{ValueID(target.Index()), offset})
		}
	case part.Kind() == module.ConstAggregate && t.IsAggregate():
		for k := 0; k < part.NumOperands() && *budget >= 0; k++ {
			s.findVirtualFuncs(vtable, part.Operand(k), offset+layout.Offset(t, uint64(k)), budget)
		}
	case part.Kind() == module.ConstExpr && part.Expr().Op == module.OpTrunc && s.has(spec.SummaryRelativeVTables):
		// An element of a relative vtable: trunc (sub (function, address point)).
		if op, _, operand := getOperation(part.Operand(0)); op == module.OpSub {
			target, targetOffset := splitAddress(layout, operand(0))
			base, baseOffset := splitAddress(layout, operand(1))
			if target != nil && targetOffset == 0 && base == &vtable.Global && uint64(baseOffset) <= layout.Size(vtable.ValueType()) {
				s.findVirtualFuncs(vtable, target.Value(), offset, budget)
			}
		}
	}
}
