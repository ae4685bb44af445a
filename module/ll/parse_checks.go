package ll

import (
	"maps"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/targets"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/datalayout"
	"github.com/bitcode/bitcode/module/internal/flow"
)

// This file has rules that llvm-as enforces and LLVM's bitcode reader may not, so they do not apply to a literal text.

// checkDataLayout checks the data layout, whose definition is at offset.
func (p *parser) checkDataLayout(offset int) {
	if !p.upgradesTo(spec.BaseRules) {
		return
	}
	if err := datalayout.Parse(p.m.DataLayout, false).Err; err != nil {
		failAt(offset, "%v", err)
	}
}

// listMemberTypes returns the types that an aggregate contains by value.
func listMemberTypes(t *module.Type) []*module.Type {
	switch t.Kind() {
	case module.StructKind:
		return t.Fields()
	case module.ArrayKind:
		return []*module.Type{t.Elem()}
	}
	return nil
}

// checkRecursiveTypes reports the first named type that contains a cycle of structures.
func (p *parser) checkRecursiveTypes() {
	if !p.upgradesTo(spec.NoRecursiveStructs) {
		return
	}
	isFinished := map[*module.Type]bool{} // false while its members are visited
	for _, entry := range p.types.all() {
		enter := func(t *module.Type) bool {
			if !t.IsAggregate() {
				return false
			}
			finished, isEntered := isFinished[t]
			if isEntered && !finished {
				failAt(entry.offset, "expected a type of finite size, found %s, which contains a recursive structure", p.describeAt(entry.offset))
			}
			isFinished[t] = finished
			return !isEntered
		}
		if enter(entry.typ) {
			flow.VisitPostOrder(entry.typ, listMemberTypes, enter, func(t *module.Type) { isFinished[t] = true })
		}
	}
}

// checkTargetParameters checks the parameter counts of the target extension type at offset.
func (p *parser) checkTargetParameters(offset int, name string, typeCount, intCount int) {
	for _, rule := range &spec.TargetTypeParameters {
		if rule.Name == name && p.upgradesTo(rule.Span) && (typeCount != rule.TypeCount || intCount != rule.IntCount) {
			failAt(offset, "expected %d type and %d integer parameters for %s, found %d and %d", rule.TypeCount, rule.IntCount, name, typeCount, intCount)
		}
	}
}

// checkElementType checks the element type, at offset, of an array or a vector.
func (p *parser) checkElementType(offset int, key derivedType) {
	switch kind := key.elem.Kind(); {
	case kind == module.X86AMXKind && p.upgradesTo(spec.AMXIntrinsics),
		kind == module.TargetKind && key.kind != arrayOf && key.elem.Name() != spec.VectorElementTargetType && !p.choice.isLiteral:
		failType(offset, "the type of an element", key.elem)
	}
}

// lacksZero reports whether t is a target extension type that LLVM does not know, and that thus has no zeroinitializer.
func (p *parser) lacksZero(t *module.Type) bool {
	if t.Kind() != module.TargetKind || p.choice.isLiteral {
		return false
	}
	for _, rule := range &spec.TargetTypeRules {
		if strings.HasPrefix(t.Name(), rule.Prefix) {
			return false
		}
	}
	return true
}

// checkAsmConstraints checks the syntax and the order of the constraints of the inline assembly at offset.
func (p *parser) checkAsmConstraints(offset int, asm module.InlineAsm) {
	if !p.upgradesTo(spec.BaseRules) {
		return
	}
	resultCount, isAfterOutputs, isAfterClobber := 0, false, false
	for constraint := range strings.SplitSeq(asm.Constraints, ",") {
		isOutput, isClobber := strings.HasPrefix(constraint, "="), strings.HasPrefix(constraint, "~")
		switch {
		case isClobber && !strings.HasPrefix(constraint, "~{"):
			failAt(offset, "expected a name in braces after the tilde, found the constraint %s", quoteExcerpt(constraint))
		case isOutput && isAfterOutputs, !isClobber && isAfterClobber:
			failAt(offset, "expected outputs first and clobbers last, found the constraint %s out of order", quoteExcerpt(constraint))
		case isOutput && !strings.HasPrefix(constraint, "=*"):
			resultCount++
		}
		isAfterOutputs, isAfterClobber = !isOutput, isClobber
	}
	if result := asm.Signature.Result(); resultCount == 1 && result.Kind() == module.StructKind {
		failType(offset, "a result other than a structure for one output constraint", result)
	}
}

// checkCallFlags checks the result type, at offset, of a call that has fast-math flags.
func (p *parser) checkCallFlags(offset int, result *module.Type) {
	if !result.Scalar().IsFloat() && !result.IsAggregate() && !p.choice.isLiteral {
		failType(offset, "a floating-point result for a call with fast-math flags", result)
	}
}

// isUnknownIntrinsic reports whether no release has an intrinsic with this name, and it does not have a target's prefix.
func isUnknownIntrinsic(name string) bool {
	hasIntrinsic := func(v spec.Version) bool { return spec.FindIntrinsic(name, v) != nil }
	return !targets.HasTargetPrefix(name) && findReleases(spec.Oldest, hasIntrinsic) == spec.Never
}

// checkDebugForms reports a module that has both calls of debug intrinsics and debug records.
func (p *parser) checkDebugForms() {
	if !p.upgradesTo(spec.Opcodes[module.OpDbgValue].Span) {
		return
	}
	for _, name := range [...]string{"llvm.dbg.assign", "llvm.dbg.declare", "llvm.dbg.value"} {
		intrinsic := p.findIntrinsicFunction(name)
		if intrinsic == nil {
			continue
		}
		hasCall, hasRecord := false, false
		for f := range p.m.Functions() {
			for inst := range f.Insts() {
				hasCall = hasCall || inst.Op() == module.OpCall && inst.Callee() == intrinsic.Value()
				hasRecord = hasRecord || inst.Op().IsDebugRecord()
			}
		}
		if hasCall && hasRecord {
			failAt(p.globalOffsets[intrinsic.Value().Index()], "expected either debug records or calls of @%s, found both", name)
		}
	}
}

// findIntrinsicFunction returns the function with the given name, or nil. It avoids building the module's index of names.
func (p *parser) findIntrinsicFunction(name string) *module.Function {
	if len(p.intrinsics) > 0 {
		return p.m.Function(name)
	}
	return p.storage.Value(nil, p.globals.get(name).ref).Function()
}

// A useListOrder is a top-level uselistorder directive.
type useListOrder struct {
	value      module.Value
	indexCount int
}

// checkUseListOrders compares the number of indices in the directives for global variables with their use counts. It skips
// a variable that a constant contains, because that count depends on how LLVM folds constants.
func (p *parser) checkUseListOrders() {
	if len(p.useListOrders) == 0 || len(p.globalOffsets) == 0 {
		return
	}
	useCounts, isInConstant := p.countVariableUses(), map[module.Value]bool{}
	for c := range p.m.Constants() {
		for k := range c.NumOperands() {
			isInConstant[c.Operand(k)] = true
		}
	}
	lastGlobalOffset := slices.Max(p.globalOffsets)
	for _, offset := range slices.Sorted(maps.Keys(p.useListOrders)) {
		order := p.useListOrders[offset]
		if order.value.Variable() == nil || isInConstant[order.value] {
			continue
		}
		// A directive orders only the uses that precede it.
		if count := useCounts[order.value]; order.indexCount > count || order.indexCount < count && offset > lastGlobalOffset {
			failAt(offset, "expected one index for each of the %d uses of the value, found %d", count, order.indexCount)
		}
	}
}

// countVariableUses returns how many globals and instruction operands refer directly to each global variable.
func (p *parser) countVariableUses() map[module.Value]int {
	counts := map[module.Value]int{}
	addUses := func(values ...module.Value) {
		for _, v := range values {
			if v.IsValid() && v.Variable() != nil {
				counts[v]++
			}
		}
	}
	for v := range p.m.Variables() {
		addUses(v.Initializer())
	}
	for a := range p.m.Aliases() {
		addUses(a.Target())
	}
	for f := range p.m.Functions() {
		addUses(f.Personality(), f.Prefix(), f.Prologue())
		for inst := range f.Insts() {
			for k := range inst.NumOperands() {
				if !inst.IsMetadataOperand(k) {
					addUses(inst.Operand(k))
				}
			}
		}
	}
	return counts
}
