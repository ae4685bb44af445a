package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/targets"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
)

// An intrinsicPlan says what becomes of the calls of one declaration.
type intrinsicPlan struct {
	name      string             // without suffixes; the newest name, if it was renamed
	row       *spec.Intrinsic    // in the target release, or nil
	targetRow *targets.Intrinsic // likewise for an intrinsic of a particular target
	expand    expansion          // nil unless calls are expanded
	err       error              // for a call that is neither expanded nor has a row

	isReplaced     bool // the declaration is removed at the end
	isDebug        bool
	attributes     *module.Attributes      // of the declaration, with targetRow
	pattern        spec.IntrinsicSignature // of row
	immediateArgs  []int
	paramChanges   []paramChange
	declarations   map[*module.Type]*module.Function // by signature
	attributeLists map[attributeEdit]*module.Attributes
}

func (c *converter) planIntrinsics() {
	for _, f := range slices.Collect(c.to.Functions()) {
		if !f.IsIntrinsic() || !f.IsDeclaration() {
			continue
		}
		if !c.has(spec.UnnamedOverloads) {
			c.nameOverloadedStructs(f.Signature())
		}
		plan := c.planIntrinsic(f)
		c.intrinsics = alloc.Extend(c.intrinsics, f.Value().Index()+1)
		c.intrinsics[f.Value().Index()] = plan
		if plan != nil && plan.isReplaced {
			f.SetName("")
		}
	}
}

// nameOverloadedStructs names the identified structures in a signature, since the name of an intrinsic must tell them apart.
func (c *converter) nameOverloadedStructs(signature *module.Type) {
	for _, t := range append([]*module.Type{signature.Result()}, signature.Params()...) {
		for t.Elem() != nil {
			t = t.Elem()
		}
		if t.IsIdentified() && t.Name() == "" {
			c.to.RenameStruct(t, "anon")
		}
	}
}

func (c *converter) removeReplacedIntrinsics() {
	for index, plan := range c.intrinsics {
		if plan != nil && plan.isReplaced {
			c.storage.Globals()[index].Remove()
		}
	}
}

func (c *converter) getIntrinsicPlan(callee module.Value) *intrinsicPlan {
	if callee.Global() == nil {
		return nil
	}
	return getEntry(c.intrinsics, callee.Index())
}

// dropsIntrinsic reports whether the module declares an intrinsic that the target lacks.
func (c *converter) dropsIntrinsic(name string) bool {
	return slices.ContainsFunc(c.intrinsics, func(p *intrinsicPlan) bool { return p != nil && p.name == name && p.row == nil })
}

// planIntrinsic returns the plan for f, or nil if neither release knows its name.
func (c *converter) planIntrinsic(f *module.Function) *intrinsicPlan {
	source := cmp.Or(spec.FindIntrinsic(f.Name(), c.source), spec.FindIntrinsic(f.Name(), c.target))
	if source == nil && storage.Of(c.from).Inexact != nil {
		source = spec.FindIntrinsic(f.Name(), spec.Newest) // the source's release may be only a lower bound
	}
	if source == nil {
		return c.planTargetIntrinsic(f)
	}
	plan := c.newIntrinsicPlan(source.Name)
	plan.isReplaced = true
	var in module.Intrinsic
	err := plan.err
	if plan.row != nil {
		in, err = c.to.MatchIntrinsic(plan.row.Name, c.adaptSignature(plan, f.Signature()))
	}
	isRounding := strings.HasPrefix(plan.name, "llvm.l") && (strings.HasSuffix(plan.name, "lround") || strings.HasSuffix(plan.name, "lrint"))
	if err != nil || isRounding && f.Signature().Result().IsVector() && !c.has(spec.VectorRounding) { // only for other types
		plan.expand = findExpansion(strings.TrimPrefix(plan.name, "llvm."))
	}
	if plan.expand != nil && !isValidSignature(source.Name, f.Signature()) {
		plan.expand = nil
	}
	if plan.expand != nil {
		return plan
	}
	isObsolete := plan.isDebug && (c.has(spec.Opcodes[module.OpDbgValue].Span) || c.debug.isObsolete)
	if err == nil && in.Signature == f.Signature() && !isObsolete && (in.MangledName() == f.Name() || !c.to.Lookup(in.MangledName()).IsValid()) {
		plan.isReplaced = false
		f.SetName(in.MangledName())
		f.SetAttributes(c.to.IntrinsicAttributes(in))
	}
	return plan
}

// isValidSignature reports whether an intrinsic has a signature in some release, as its expansion assumes.
func isValidSignature(name string, signature *module.Type) bool {
	return slices.ContainsFunc(spec.IntrinsicRows(name), func(row spec.Intrinsic) bool {
		_, err := module.New(module.LLVM(row.Since.Major)).MatchIntrinsic(name, signature)
		return err == nil
	})
}

// newIntrinsicPlan returns the plan for a target-independent intrinsic, given any of its names without suffixes.
func (c *converter) newIntrinsicPlan(name string) *intrinsicPlan {
	plan, oldName := &intrinsicPlan{name: name, isDebug: strings.HasPrefix(name, "llvm.dbg.")}, ""
	for _, renamed := range spec.RenamedIntrinsics {
		if renamed.OldName == name || renamed.Name == name {
			plan.name, oldName = renamed.Name, renamed.OldName
		}
	}
	plan.row = spec.LookupIntrinsic(plan.name, c.target)
	isSelectable := !slices.ContainsFunc(spec.SelectableIntrinsics[:], func(r spec.Row) bool { return r.Keyword == name && c.loses(r.Span) })
	// The experimental forms of the vector intrinsics had incomplete code generators, so they serve only if expansion fails.
	hasExperimentalForm := plan.row == nil && strings.HasPrefix(plan.name, "llvm.vector.")
	if plan.row == nil {
		plan.row = spec.LookupIntrinsic(oldName, c.target)
	}
	if plan.row == nil || !isSelectable || hasExperimentalForm {
		plan.expand = findExpansion(strings.TrimPrefix(plan.name, "llvm."))
	}
	if plan.row == nil {
		rows := spec.IntrinsicRows(name)
		span := spec.Span{Since: rows[0].Since, Until: rows[len(rows)-1].Until}
		plan.err = cmp.Or(span.Check(c.target, "the intrinsic "+name), c.describeUnsupported("the intrinsic %s", name))
		return plan
	}
	plan.pattern = plan.row.ParseSignature()
	for a := range plan.row.ParseAttributes() {
		if a.Keyword == "immarg" {
			plan.immediateArgs = append(plan.immediateArgs, a.Slot-1)
		}
	}
	plan.paramChanges = listParamChanges(strings.TrimPrefix(plan.name, "llvm."))
	return plan
}

// adaptSignature returns signature with the pointee types that the intrinsic requires.
func (c *converter) adaptSignature(plan *intrinsicPlan, signature *module.Type) *module.Type {
	pattern, m := &plan.pattern, c.to
	if !m.Dialect().TypedPointers || pattern.ResultCount > 1 || len(signature.Params()) != len(pattern.Types)-pattern.ResultCount {
		return signature
	}
	types := append(append(make([]*module.Type, 0, 8), signature.Result()), signature.Params()...)
	constrained, overloads := types[1-pattern.ResultCount:], make([]*module.Type, 0, 4)
	for k, constraint := range pattern.Types {
		if constraint.Kind.IsOverloaded() {
			overloads = append(overloads, constrained[k])
		}
	}
	for k, constraint := range pattern.Types {
		if t := constrained[k]; t.Scalar().IsPointer() {
			constrained[k] = c.makeAddressType(t, cmp.Or(c.findRequiredPointee(plan.name, constraint, overloads), t.Scalar().Elem()))
		}
	}
	return makeSignature(m, types[0], types[1:], signature.IsVariadic())
}

// findRequiredPointee returns what a pointer with a constraint must point to, or nil if it may point to anything.
func (c *converter) findRequiredPointee(name string, constraint spec.IntrinsicType, overloads []*module.Type) *module.Type {
	switch constraint.Kind {
	case spec.BytePointer:
		return c.to.IntType(8)
	case spec.PointerPointer:
		return c.getBytePointer(0)
	case spec.DescriptorPointer:
		return c.to.StructType()
	case spec.SameType:
		return overloads[constraint.Overload].Scalar().Elem()
	case spec.PointerTo:
		return overloads[constraint.Overload]
	case spec.ElementPointer, spec.AnyElementPointer, spec.AnyElementPointers, spec.AnyPointer:
		if slices.Contains([]string{"llvm.masked.load", "llvm.masked.store", "llvm.vp.load", "llvm.vp.store"}, name) {
			return overloads[0]
		} else if constraint.Kind != spec.AnyPointer {
			return overloads[constraint.Overload].Scalar()
		}
	}
	return nil
}

// declareIntrinsic returns the declaration for a signature, or nil after refusing it.
func (c *converter) declareIntrinsic(plan *intrinsicPlan, signature *module.Type) *module.Function {
	if f := plan.declarations[signature]; f != nil {
		return f
	}
	in, err := c.to.MatchIntrinsic(plan.row.Name, c.adaptSignature(plan, signature))
	if err != nil {
		c.refuse("the intrinsic %s with the signature %v", plan.name, signature)
		return nil
	}
	if plan.declarations == nil {
		plan.declarations = map[*module.Type]*module.Function{}
	}
	plan.declarations[signature] = c.to.DeclareIntrinsic(in.BaseName, in.Overloads...)
	return plan.declarations[signature]
}

// getCachedPlan returns the plan for the calls that steps add.
func (c *converter) getCachedPlan(name string) *intrinsicPlan {
	if c.addedIntrinsics[name] == nil {
		c.addedIntrinsics[name] = c.newIntrinsicPlan(name)
	}
	return c.addedIntrinsics[name]
}

func listTypes(values []module.Value) []*module.Type {
	types := make([]*module.Type, len(values))
	for k, v := range values {
		types[k] = v.Type()
	}
	return types
}

// callIntrinsic adds a call of an intrinsic without pointers or, if the target lacks it, its expansion.
func (c *converter) callIntrinsic(name string, result *module.Type, args ...module.Value) module.Value {
	plan := c.getCachedPlan(name)
	if v, isExpanded := c.expandIntrinsic(plan, result, args); isExpanded {
		return v
	}
	if plan.row == nil {
		c.refusals.add(plan.err)
	} else if f := c.declareIntrinsic(plan, c.to.FuncType(result, listTypes(args)...)); f != nil {
		return c.builder.Call(f, args...)
	}
	return c.to.Undef(result)
}

// convertIntrinsicCall converts a call, and reports whether it is still one.
func (c *converter) convertIntrinsicCall(inst module.Inst, plan *intrinsicPlan) bool {
	if plan.isDebug {
		c.convertDebugCall(inst, plan.name)
		return false
	}
	if plan.expand != nil && inst.Op() == module.OpCall && inst.Signature() == inst.Callee().Global().ValueType() && inst.NumArgs() >= len(inst.Signature().Params()) {
		c.builder.Before(inst)
		if v, isExpanded := c.expandIntrinsic(plan, inst.Type(), listArgs(inst)); isExpanded {
			c.replace(inst, v)
			return false
		}
	}
	switch {
	case plan.err != nil:
		c.refusals.add(plan.err)
		return false
	case plan.targetRow != nil:
		c.convertTargetCall(inst, plan)
	case plan.isReplaced || inst.Signature() != inst.Callee().Global().ValueType():
		if !c.redeclareCall(inst, plan) {
			return false
		}
	}
	for _, k := range plan.immediateArgs {
		if k < inst.NumArgs() && inst.Arg(k).Kind() != module.ConstInt && inst.Arg(k).Kind() != module.ConstFloat {
			c.refuse("the intrinsic %s with a variable argument %d", plan.name, k)
		}
	}
	switch plan.name {
	case "llvm.assume":
		c.convertAssumption(inst)
	case "llvm.memcpy.element.unordered.atomic", "llvm.memmove.element.unordered.atomic", "llvm.memset.element.unordered.atomic":
		length, _ := inst.Operand(max(inst.NumArgs()-1, 0)).Uint64()
		if size, _ := inst.Operand(inst.NumArgs()).Uint64(); length%max(size, 1) != 0 {
			c.require(spec.UncheckedElementLengths, "the intrinsic "+plan.name+" with a partial element")
		}
	case "llvm.coro.id":
		c.removePromiseCast(inst)
	case "llvm.experimental.gc.statepoint":
		c.checkStatepoint(inst)
	case "llvm.experimental.gc.relocate", "llvm.experimental.gc.result":
		if inst.NumArgs() > 0 && inst.Arg(0).IsConstant() {
			c.require(spec.UndefinedStatepoints, "the intrinsic "+plan.name+" without a statepoint")
		}
	}
	for k := 0; c.loses(spec.RoundingAwayFromZero) && k < inst.NumArgs(); k++ {
		if inst.Arg(k).Metadata().Text() == "round.tonearestaway" {
			c.require(spec.RoundingAwayFromZero, "the rounding mode round.tonearestaway")
		}
	}
	if inst.Op() == module.OpInvoke {
		c.checkInvokedIntrinsic(inst, plan.name)
	}
	return true
}

// removePromiseCast passes llvm.coro.id the alloca of its promise, where typed pointers needed a cast.
func (c *converter) removePromiseCast(inst module.Inst) {
	const promiseOperand = 2
	if !c.gains(spec.CoroPromiseRule) || inst.NumArgs() < promiseOperand {
		return
	}
	if promise := inst.Operand(promiseOperand); promise.StripPointerCasts().Type() == promise.Type() {
		inst.SetOperand(promiseOperand, promise.StripPointerCasts())
	}
}

// checkStatepoint refuses a statepoint whose arguments cannot have the typed pointers of both its target and their attributes.
func (c *converter) checkStatepoint(inst module.Inst) {
	const targetArg, firstCallArg = 2, 5
	if c.pointees == nil || inst.NumArgs() < firstCallArg || inst.Arg(targetArg).Type().Elem() == nil {
		return
	}
	for k, t := range inst.Arg(targetArg).Type().Elem().Params() {
		if firstCallArg+k < inst.NumArgs() && inst.Arg(firstCallArg+k).Type() != t {
			c.require(spec.OpaquePointers, "a statepoint whose argument has an attribute with a type")
		}
	}
}

func (c *converter) checkInvokedIntrinsic(inst module.Inst, name string) {
	if name == "llvm.wasm.throw" {
		c.require(spec.InvokedWasmThrow, "invoke of "+name)
	} else if name == "llvm.wasm.rethrow" {
		c.require(spec.InvokedWasmRethrow, "invoke of "+name)
	}
	pad := inst.Operand(inst.NumOperands() - 1).Block().Pad()
	if pad.IsValid() && pad.Op() != module.OpLandingPad && !pad.Operand(0).IsZero() && inst.Bundles() == nil {
		c.require(spec.UnwindingMarkers, "invoke of an intrinsic in a funclet without a bundle")
	}
}

// redeclareCall makes inst call the target's form of its intrinsic, and reports whether inst remains.
func (c *converter) redeclareCall(inst module.Inst, plan *intrinsicPlan) bool {
	call := intrinsicCall{converter: c, inst: inst, args: listArgs(inst), result: inst.Type(), paramCount: len(inst.Signature().Params())}
	if !call.changeParams(plan) {
		return false
	}
	f := c.declareIntrinsic(plan, makeSignature(c.to, call.result, listTypes(call.args[:call.paramCount]), inst.Signature().IsVariadic()))
	if f == nil {
		return false
	}
	c.setCallee(inst, f, call.args)
	return true
}

// setCallee makes inst call f, and casts the pointers among the arguments and the result as f requires.
func (c *converter) setCallee(inst module.Inst, f *module.Function, args []module.Value) {
	for k, t := range f.Signature().Params() {
		if args[k].Type() != t && t.Kind() != module.MetadataKind {
			c.builder.Before(inst)
			args[k] = c.castPointer(args[k], t)
		}
	}
	if result := f.Signature().Result(); result == inst.Type() || !result.Scalar().IsPointer() || inst.Op() != module.OpCall {
		c.setCall(inst, f.Signature(), f.Value(), args)
		return
	}
	call := c.cloneAs(inst, inst.Type())
	c.setCall(call, f.Signature(), f.Value(), args)
	c.replace(inst, c.castPointer(call.Value(), inst.Type()))
}

// convertAssumption drops the bundles of llvm.assume that the target does not know.
func (c *converter) convertAssumption(inst module.Inst) {
	bundles := inst.Bundles()
	kept := slices.DeleteFunc(slices.Clone(bundles), func(b module.Bundle) bool {
		isKnown := slices.ContainsFunc(spec.AssumeTags[:], func(row spec.Row) bool { return row.Keyword == b.Tag && c.has(row.Span) }) ||
			slices.ContainsFunc(spec.Attributes[:], func(row spec.Attribute) bool { return row.Keyword == b.Tag && c.has(row.Span) })
		hasVariableSize := len(b.Operands) > 1 && b.Tag != "align" && b.Tag != "separate_storage" && b.Operands[1].Kind() != module.ConstInt
		return !isKnown || !c.has(spec.AssumeBundles) || hasVariableSize && !c.has(spec.VariableAssumptions)
	})
	if len(kept) != len(bundles) {
		inst.SetBundles(kept...)
	}
}
