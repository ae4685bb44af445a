package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// An Error lists what a module has and the target release cannot express.
type Error struct {
	Target   module.Version
	Refusals []Refusal
}

// A Refusal is one construct that cannot be converted.
type Refusal struct {
	// Reason names the construct and the release that it needs, as in "LLVM 7 does not have the type bfloat, which LLVM 11
	// added".
	Reason string
	// Globals has the functions, variables and aliases that use it, such as "@main". It is empty for a property of the
	// module as a whole.
	Globals []string
}

// Error returns a heading, and then one line for each refusal.
func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString("cannot convert to " + e.Target.Name() + ":")
	for _, r := range e.Refusals {
		text.WriteString("\n  " + r.Reason)
		if len(r.Globals) > 0 {
			text.WriteString("; used by " + strings.Join(r.Globals, ", "))
		}
	}
	return text.String()
}

// A refusalSet collects refusals, each once for each global.
type refusalSet struct {
	global  *module.Global // the one that is being converted, or nil
	list    []Refusal
	indices map[string]int // in list, by reason
	listed  map[[2]string]bool
}

// add records err, unless it is nil, for the current global.
func (s *refusalSet) add(err error) {
	if err == nil {
		return
	}
	if s.indices == nil {
		s.indices, s.listed = map[string]int{}, map[[2]string]bool{}
	}
	reason := err.Error()
	if _, found := s.indices[reason]; !found {
		s.indices[reason], s.list = len(s.list), append(s.list, Refusal{Reason: reason})
	}
	if s.global == nil {
		return
	}
	if key := [2]string{reason, s.global.String()}; !s.listed[key] {
		r := &s.list[s.indices[reason]]
		s.listed[key], r.Globals = true, append(r.Globals, key[1])
	}
}

func (s *refusalSet) makeError(target spec.Version) error {
	if s.list == nil {
		return nil
	}
	return &Error{target, s.list}
}

// require refuses the subject unless the target has the feature.
func (c *converter) require(feature spec.Span, subject string) {
	c.refusals.add(feature.Check(c.target, subject))
}

// refuse refuses a subject for which no table has the release that it needs.
func (c *converter) refuse(format string, args ...any) {
	c.refusals.add(c.describeUnsupported(format, args...))
}

func (c *converter) describeUnsupported(format string, args ...any) error {
	return fmt.Errorf("%s does not have %s, which %s has", c.target.Name(), fmt.Sprintf(format, args...), c.source.Name())
}

// checkNewerRules refuses a module that is valid in its own release, and whose conversion breaks a rule that the verifier
// of a later release added, such as a call of a kernel.
func (c *converter) checkNewerRules(original *module.Module) error {
	const maxErrors = 100
	if !c.source.Before(c.target) {
		return nil
	}
	lenient := module.WithStrictRules(false)
	errs, _ := errors.AsType[module.VerifyErrors](c.to.Verify(lenient, module.WithMaxErrors(maxErrors)))
	if breaksNewerRule := errs != nil && original.Verify(lenient) == nil; !breaksNewerRule {
		return nil
	}
	for _, err := range errs {
		c.refusals.global = err.Global
		c.refusals.add(fmt.Errorf("the verifier of %s has a newer rule: %w", c.target.Name(), err.Err))
	}
	return c.refusals.makeError(c.target)
}

// A moduleChecker finds what remains in the converted module although the target lacks it.
type moduleChecker struct {
	*converter
	release storage.ReleaseChecker
	// Each table has, by index, one reason why the target cannot have the entry. It is nil if all entries are supported.
	typeErrors, constantErrors []error
	attributeErrors            [][]error
	// isUnconditional is set for the opcodes that the target has with any flags that convertFlags leaves.
	isUnconditional [256]bool
}

var unconditionalOpcodes = listOpcodes(
	module.OpICmp, module.OpFCmp, module.OpSelect, module.OpPhi, module.OpBr, module.OpRet, module.OpGetElementPtr,
	module.OpExtractElement, module.OpInsertElement, module.OpShuffleVector, module.OpExtractValue)

func (c *converter) checkModule() {
	k := moduleChecker{converter: c, release: c.storage.NewReleaseChecker()}
	for number, row := range spec.Opcodes {
		op := module.Opcode(number)
		k.isUnconditional[op] = c.has(row.Span) && (op.IsBinary() || op.IsCast() || slices.Contains(unconditionalOpcodes, op))
	}
	k.findTypeErrors()
	k.findConstantErrors()
	k.findAttributeErrors()
	if k.constantErrors != nil {
		k.dropUnsupportedMetadataOperands()
	}
	var isUsed func(module.Value) bool
	for g := range c.to.Globals() {
		c.refusals.global = g
		errs := k.listGlobalErrors(g)
		if len(errs) > 0 && g.IsDeclaration() {
			if isUsed == nil {
				isUsed = c.to.Used()
			}
			if !isUsed(g.Value()) {
				g.Remove()
				continue
			}
		}
		for _, err := range errs {
			c.refusals.add(err)
		}
		if f := g.Value().Function(); f != nil {
			k.checkBody(f)
		}
	}
}

func getEntry[T any](table []T, index int) (entry T) {
	if index < len(table) {
		return table[index]
	}
	return entry
}

func (k *moduleChecker) getTypeError(t *module.Type) error {
	if t == nil {
		return nil
	}
	return getEntry(k.typeErrors, t.Index())
}

func (k *moduleChecker) getConstantError(r store.Ref) error {
	if r.Tag() != store.Constant {
		return nil
	}
	return getEntry(k.constantErrors, r.Index())
}

func (k *moduleChecker) findTypeErrors() {
	types := k.storage.Types()
	var pending []*module.Type
	errs := make([]error, len(types))
	for i, t := range types {
		errs[i] = cmp.Or(k.release.CheckType(t), k.checkTypeParts(t))
		if errs[i] != nil {
			pending = append(pending, t)
		}
	}
	if pending == nil {
		return
	}
	users := make([][]*module.Type, len(types))
	for _, t := range types {
		for _, part := range append([]*module.Type{t.Elem(), t.Result()}, t.Fields()...) {
			if part != nil {
				users[part.Index()] = append(users[part.Index()], t)
			}
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, user := range users[pending[0].Index()] {
			if errs[user.Index()] == nil {
				errs[user.Index()], pending = errs[pending[0].Index()], append(pending, user)
			}
		}
	}
	k.typeErrors = errs
}

// checkTypeParts checks a type of a kind that the target has.
func (k *moduleChecker) checkTypeParts(t *module.Type) error {
	switch {
	case t.IsVector() && t.Elem().Kind() == module.TargetKind:
		return spec.TargetTypeVectors.Check(k.target, "vectors of target extension types")
	case t.IsScalable() && k.loses(spec.ScalableVectorOperations):
		return spec.ScalableVectorOperations.Check(k.target, "operations on scalable vectors")
	case t.Kind() == module.ArrayKind && t.Elem().IsScalable():
		return spec.ScalableAggregates.Check(k.target, "arrays of scalable vectors")
	case t.Kind() == module.TargetKind:
		for _, row := range spec.TargetTypes {
			if strings.HasPrefix(t.Name(), row.Keyword) && k.loses(row.Span) {
				return row.Check(k.target, "the type "+t.String())
			}
		}
	}
	return nil
}

func (k *moduleChecker) findConstantErrors() {
	table := &k.storage.Constants
	for v := range k.to.Constants() { // each follows its operands
		err := cmp.Or(k.release.CheckConstant(v), k.getTypeError(v.Type()))
		if v.Kind() == module.ConstBlockAddress && v.Type().AddrSpace() != 0 {
			err = cmp.Or(err, spec.BlockAddressSpaces.Check(k.target, "block addresses in an address space"))
		}
		if k.typeErrors != nil {
			err = cmp.Or(err, k.getTypeError(v.Expr().ElementType))
		}
		if k.constantErrors != nil {
			for _, operand := range table.Operands(&table.Nodes[v.Index()]) {
				err = cmp.Or(err, k.getConstantError(operand))
			}
		}
		if err != nil {
			if k.constantErrors == nil {
				k.constantErrors = make([]error, len(table.Nodes))
			}
			k.constantErrors[v.Index()] = err
		}
	}
}

func (k *moduleChecker) findAttributeErrors() {
	lists := k.storage.AttributeLists()
	for i, list := range lists {
		for _, group := range list.Groups() {
			for j := range group.Attributes {
				a := &group.Attributes[j]
				if err := cmp.Or(k.checkAttribute(a), k.getTypeError(a.Type)); err != nil {
					if k.attributeErrors == nil {
						k.attributeErrors = make([][]error, len(lists))
					}
					k.attributeErrors[i] = append(k.attributeErrors[i], err)
				}
			}
		}
	}
}

// dropUnsupportedMetadataOperands makes the unsupported constants in metadata nodes null.
func (k *moduleChecker) dropUnsupportedMetadataOperands() {
	for v := range k.to.Metadata() {
		n := v.Metadata()
		for i := range n.NumOperands() {
			if k.getConstantError(k.storage.Ref(n.Operand(i))) != nil {
				n.SetOperand(i, module.Value{})
			}
		}
	}
}

func (k *moduleChecker) listGlobalErrors(g *module.Global) []error {
	errs := append(make([]error, 0, 8), k.release.CheckGlobal(g), k.getTypeError(g.ValueType()))
	addConstants := func(constants ...module.Value) {
		for i := 0; k.constantErrors != nil && i < len(constants); i++ {
			errs = append(errs, k.getConstantError(k.storage.Ref(constants[i])))
		}
	}
	switch v := g.Value(); v.Kind() {
	case module.FunctionValue:
		f := v.Function()
		errs = append(append(errs, k.checkCallConv(f.CallConv)), getEntry(k.attributeErrors, f.Attributes().Index())...)
		addConstants(f.Personality(), f.Prefix(), f.Prologue())
	case module.VariableValue:
		addConstants(v.Variable().Initializer())
	default:
		addConstants(v.Alias().Target())
	}
	return append([]error(nil), slices.DeleteFunc(errs, func(err error) bool { return err == nil })...)
}

func (k *moduleChecker) checkCallConv(convention module.CallConv) error {
	if convention <= module.ColdCall { // every release has these
		return nil
	}
	row := spec.CallConvs.Row(uint64(convention))
	if row.Keyword == "win64cc" {
		row.Span = spec.Win64CallConv
	}
	if !k.loses(row.Span) {
		return nil
	}
	return row.Check(k.target, "the calling convention "+row.Keyword)
}

func (k *moduleChecker) checkBody(f *module.Function) {
	k.selectFunction(f)
	checksOperands := k.typeErrors != nil || k.constantErrors != nil
	for i, n := range iterateNodes(k.body) {
		if k.isUnconditional[n.Op] && !checksOperands {
			continue
		}
		inst := k.getInst(int(i))
		if checksOperands && !k.checkOperands(inst, k.body.Operands(n)) {
			continue
		}
		k.refusals.add(k.release.CheckInst(inst, n))
		if module.Opcode(n.Op).IsCall() {
			k.refusals.add(k.checkCallConv(inst.CallConv()))
			for _, err := range getEntry(k.attributeErrors, inst.Attributes().Index()) {
				k.refusals.add(err)
			}
		}
	}
}

// checkOperands checks the types and constants of inst. It removes an inst that only describes an unsupported constant
// to a debugger, and reports whether inst remains.
func (k *moduleChecker) checkOperands(inst module.Inst, operands []store.Ref) bool {
	for _, operand := range operands {
		err := k.getConstantError(operand)
		if err != nil && isDebugInst(inst) {
			inst.Detach()
			return false
		}
		k.refusals.add(err)
	}
	k.refusals.add(k.getTypeError(inst.Type()))
	k.refusals.add(k.getTypeError(inst.ElementType()))
	return true
}
