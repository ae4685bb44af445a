package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/targets"
	"github.com/bitcode/bitcode/module"
)

// planTargetIntrinsic returns the plan for an intrinsic of a particular target, or nil to leave it as it is. Going
// down, the target release must have it with the same signature. Going up, LLVM's reader converts one that was renamed
// or removed, but only a few whose signature changed.
func (c *converter) planTargetIntrinsic(f *module.Function) *intrinsicPlan {
	source := targets.SelectRow(targets.ListRows(f.Name()), c.source)
	if source == nil {
		return nil
	}
	rows := slices.DeleteFunc(targets.ListRows(source.Name), func(row targets.Intrinsic) bool { return row.Name != source.Name })
	target := targets.SelectRow(rows, c.target)
	plan := &intrinsicPlan{name: source.Name, isReplaced: true}
	isReference := func(t targets.Type) bool { return t.Shape() == "externref" || t.Shape() == "funcref" }
	if spec.WasmReferenceTypes.In(c.source) != c.has(spec.WasmReferenceTypes) && slices.ContainsFunc(slices.Concat(source.Results, source.Params), isReference) {
		plan.err = c.describeUnsupported("the intrinsic %s with this form of reference", source.Name)
		return plan
	}
	for _, equivalent := range spec.TargetEquivalents {
		if target != nil || equivalent.Name != source.Name {
			continue
		}
		if spec.LookupIntrinsic(equivalent.OldName, c.target) != nil {
			plan = c.newIntrinsicPlan(equivalent.OldName)
			plan.isReplaced = true
			return plan
		}
		target = targets.SelectRow(targets.ListRows(equivalent.OldName), c.target)
	}
	if c.source.Before(c.target) && target != nil && conflictsWith(target, f.Signature()) && !spec.IsUpgradedByReader(source.Name) {
		// A signature that the source's row lacks too is an older one for LLVM to upgrade, or is never called.
		if !conflictsWith(source, f.Signature()) || !f.Value().HasUses() {
			plan.err = c.describeUnsupported("the intrinsic %s with this signature", source.Name)
			return plan
		}
	}
	if target != nil && isCompatible(source, target, f.Signature()) {
		plan.targetRow = target
		for k, t := range target.Params {
			if t.IsImmediate() {
				plan.immediateArgs = append(plan.immediateArgs, k)
			}
		}
		plan.attributes, plan.isReplaced = f.Attributes(), source.Span != target.Span || c.from.Dialect().TypedPointers != c.to.Dialect().TypedPointers
		return plan
	}
	if !c.target.Before(c.source) {
		return nil
	}
	needed := source.Since // the first release since which it has been compatible
	for _, row := range slices.Backward(rows) {
		if row.Until == needed && isCompatible(source, &row, f.Signature()) {
			needed = row.Since
		}
	}
	subject := "the intrinsic " + source.Name
	if target != nil {
		subject += " with this signature"
	}
	plan.err = cmp.Or(spec.Span{Since: needed}.Check(c.target, subject), c.describeUnsupported("%s", subject))
	return plan
}

// listSignatureTypes returns the results and then the parameters of a declaration of row, or nil if they do not match.
func listSignatureTypes(row *targets.Intrinsic, signature *module.Type) []*module.Type {
	types := []*module.Type{}
	if result := signature.Result(); len(row.Results) > 1 && result.Kind() == module.StructKind {
		types = append(types, result.Fields()...)
	} else if !result.IsVoid() {
		types = append(types, result)
	}
	paramCount := len(row.Params)
	if signature.IsVariadic() {
		paramCount--
	}
	if len(types) != len(row.Results) || len(signature.Params()) != paramCount {
		return nil
	}
	return append(types, signature.Params()...)
}

// isCompatible reports whether a declaration that is valid for the row source is valid for target, apart from pointees.
func isCompatible(source, target *targets.Intrinsic, signature *module.Type) bool {
	from, to, types := slices.Concat(source.Results, source.Params), slices.Concat(target.Results, target.Params), listSignatureTypes(target, signature)
	if len(from) != len(to) || types == nil {
		return false
	}
	for k, t := range types {
		if shape := to[k].Shape(); !hasShape(t, shape) && (shape != from[k].Shape() || shape == "x86mmx") {
			return false
		}
	}
	return true
}

// conflictsWith reports whether signature differs from that of row in the number of types, or in a type that row fixes.
func conflictsWith(row *targets.Intrinsic, signature *module.Type) bool {
	types := listSignatureTypes(row, signature)
	if types == nil {
		return true
	}
	for k, expected := range slices.Concat(row.Results, row.Params) {
		if expected.IsFixed() && !hasShape(types[k], expected.Shape()) {
			return true
		}
	}
	return false
}

// hasShape reports whether shape names the type t, apart from pointees.
func hasShape(t *module.Type, shape string) bool {
	return t.IsPointer() && (shape == "pAny" || shape == "p"+strconv.Itoa(int(t.AddrSpace()))) || shape == mangleType(t)
}

func mangleType(t *module.Type) string {
	return module.Intrinsic{Overloads: []*module.Type{t}}.MangledName()[1:]
}

// convertTargetCall makes inst call a declaration with the pointee types and the name that the target release requires.
func (c *converter) convertTargetCall(inst module.Inst, plan *intrinsicPlan) {
	signature := inst.Signature()
	if !plan.isReplaced && signature == inst.Callee().Global().ValueType() {
		return
	}
	f := plan.declarations[signature]
	if f == nil {
		f = c.declareTargetIntrinsic(plan, signature)
	}
	if f == nil || inst.NumArgs() < f.NumArgs() {
		c.refuse("the intrinsic %s with the signature %v", plan.name, signature)
		return
	}
	c.setCallee(inst, f, listArgs(inst))
}

func (c *converter) declareTargetIntrinsic(plan *intrinsicPlan, signature *module.Type) *module.Function {
	row, in := plan.targetRow, module.Intrinsic{BaseName: plan.targetRow.Name}
	types, pattern := listSignatureTypes(row, signature), slices.Concat(row.Results, row.Params)
	if types == nil {
		return nil
	}
	listOverloads := func() (overloads []*module.Type) {
		for k, t := range types {
			if pattern[k].IsOverloaded() {
				overloads = append(overloads, t)
			}
		}
		return overloads
	}
	for k, t := range types {
		if pattern[k].Shape() == "externref" && t.IsPointer() {
			types[k] = c.to.AddressType(c.to.StructType(), t.AddrSpace())
		} else if pointee := pattern[k].Pointee(); t.IsPointer() && pointee != "" && c.to.Dialect().TypedPointers {
			types[k] = c.to.PointerType(cmp.Or(c.parseTargetType(pointee, listOverloads()), t.Elem()), t.AddrSpace())
		}
	}
	result := signature.Result()
	if len(row.Results) == 1 {
		result = types[0]
	}
	in.Overloads, in.Signature = listOverloads(), makeSignature(c.to, result, types[len(row.Results):], signature.IsVariadic())
	f := c.to.Function(in.MangledName())
	if f == nil || f.Signature() != in.Signature {
		f = c.to.NewFunction(in.MangledName(), in.Signature)
		f.SetAttributes(plan.attributes)
	}
	if plan.declarations == nil {
		plan.declarations = map[*module.Type]*module.Function{}
	}
	plan.declarations[signature] = f
	return f
}

// parseTargetType returns the pointee that a word of the table names, or nil if it names no particular type.
func (c *converter) parseTargetType(word targets.Type, overloads []*module.Type) *module.Type {
	class, index, isDerived := strings.Cut(word.Shape(), ":")
	if number, _ := strconv.Atoi(index); isDerived && number < len(overloads) {
		if class == "MatchType" {
			return overloads[number]
		}
		return overloads[number].Scalar()
	}
	if class == "p0" {
		return c.to.PointerType(cmp.Or(c.parseTargetType(word.Pointee(), overloads), c.to.IntType(8)), 0)
	}
	elemStart := max(0, strings.IndexAny(class, "if"))
	var elem *module.Type
	if width, err := strconv.Atoi(strings.TrimPrefix(class[elemStart:], "i")); err == nil {
		elem = c.to.IntType(width)
	} else if kind, found := map[string]module.TypeKind{"f16": module.HalfKind, "f32": module.FloatKind, "f64": module.DoubleKind, "x86mmx": module.X86MMXKind}[class[elemStart:]]; found {
		elem = c.to.BasicType(kind)
	}
	if lanes, err := strconv.Atoi(strings.TrimPrefix(class[:elemStart], "v")); err == nil && elem != nil {
		return c.to.VectorType(elem, uint32(lanes))
	}
	return elem
}
