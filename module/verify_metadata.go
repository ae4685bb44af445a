package module

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file checks the attachments of instructions and globals, other than debug information.

func (n Metadata) isNode() bool { return n.IsValid() && !n.IsString() }

// getOperand is Operand, and returns the zero Value if n has no operand k.
func (n Metadata) getOperand(k int) Value {
	if k >= n.NumOperands() {
		return Value{}
	}
	return n.Operand(k)
}

func (n Metadata) getChild(k int) Metadata {
	if k < n.NumOperands() {
		if r := n.operandRef(k); r.Tag() == store.Metadata {
			return Metadata{n.m, r}
		}
	}
	return Metadata{}
}

// allOperands reports whether every operand of n from the index first on passes a test.
func (n Metadata) allOperands(first int, test func(Value) bool) bool {
	for k := first; k < n.NumOperands(); k++ {
		if !test(n.Operand(k)) {
			return false
		}
	}
	return true
}

func isStringValue(v Value) bool { return v.Metadata().IsString() }
func isNodeValue(v Value) bool   { return v.Metadata().isNode() }
func isIntValue(v Value) bool    { return v.hasKind(ConstInt) }

// isSameMetadata reports whether LLVM would merge a and b. It assumes so if they agree in the first 1000 operands visited.
func isSameMetadata(a, b Value) bool {
	budget := 1000
	var isSame func(a, b Value) bool
	isSame = func(a, b Value) bool {
		x, y := a.Metadata(), b.Metadata()
		switch budget--; {
		case a == b || budget < 0:
			return true
		case !x.IsValid() || !y.IsValid() || x.IsString() != y.IsString() || x.IsDistinct() || y.IsDistinct():
			return false
		case x.IsString():
			return x.Text() == y.Text()
		case x.node().Schema != y.node().Schema || x.NumOperands() != y.NumOperands():
			return false
		}
		for k := 0; k < x.NumOperands() && budget >= 0; k++ {
			if x.Number(k) != y.Number(k) || !isSame(x.Operand(k), y.Operand(k)) {
				return false
			}
		}
		return true
	}
	return isSame(a, b)
}

// An attachmentRule is a row of spec.AttachmentRules that the module's release enforces.
type attachmentRule struct {
	*spec.AttachmentRule
	opcodes [2]uint64 // a bit for each opcode that can have it
}

// findAttachmentRules finds the rule of each of the module's kinds of attachment, or nil for a kind without one.
func (v *verifier) findAttachmentRules() {
	kinds := v.m.store.AttachmentKinds
	v.attachmentRules = flow.Zeroed(v.attachmentRules, len(kinds))
	rules := getAttachmentRules()
	for k, kind := range kinds {
		if len(kind) >= len(rules) {
			continue
		}
		for _, rule := range rules[len(kind)] {
			// The reader drops !tbaa if it is invalid.
			if rule.Kind[0] == kind[0] && rule.Kind == kind && v.enforces(rule.Span) && (kind != "tbaa" || v.isStrict) {
				v.attachmentRules[k] = rule
			}
		}
	}
}

// getAttachmentRules returns the rules by the length of their kind.
var getAttachmentRules = sync.OnceValue(func() (byLength [][]*attachmentRule) {
	for i := range spec.AttachmentRules {
		rule := &attachmentRule{AttachmentRule: &spec.AttachmentRules[i]}
		for op := range spec.Opcodes {
			if keyword := spec.Opcodes[op].Keyword; rule.Opcodes == "" || strings.Contains(rule.Opcodes, keyword) && spec.HasWord(rule.Opcodes, keyword) {
				rule.opcodes[op/64] |= 1 << (op % 64)
			}
		}
		byLength = alloc.Extend(byLength, len(rule.Kind)+1)
		byLength[len(rule.Kind)] = append(byLength[len(rule.Kind)], rule)
	}
	return byLength
})

// An attachmentKey holds all that the validity of most attachments depends on, besides the opcode.
type attachmentKey struct {
	store.Attachment
	resultType uint32
}

func (c *bodyChecker) markAttachmentValid(key attachmentKey) {
	if c.validAttachments == nil {
		c.validAttachments = map[attachmentKey]bool{}
	}
	c.validAttachments[key] = true
}

func (c *bodyChecker) checkAttachments(inst Inst) error {
	if c.checksPNaClRules && (len(inst.attachmentList()) > 0 || c.body.Side.Location(inst.Index()) != nil) {
		return newPNaClError("metadata")
	}
	for _, a := range c.body.Side.Attachments(inst.Index()) {
		rule := c.attachmentRules[a.Kind]
		if rule == nil || a.Node.Tag() != store.Metadata {
			continue
		}
		op, result, node := inst.Op(), inst.Type(), Metadata{c.m, a.Node}
		if rule.opcodes[op/64]>>(op%64)&1 == 0 && c.hasBaseRules {
			return fmt.Errorf("%v cannot have !%s%s", op, rule.Kind, describeChoices(rule.Opcodes))
		}
		if !isInClass(result, rule.Result) && (c.hasBaseRules || op == OpLoad) {
			return newTypeError(fmt.Sprintf("the %v with !%s", op, rule.Kind), result, classNames[rule.Result])
		}
		if err := c.checkRestriction(findAttachmentRestriction(rule.Kind, inst)); err != nil {
			return err
		}
		var err error
		key := attachmentKey{Attachment: a}
		if rule.Kind == "range" {
			key.resultType = result.index
		}
		switch {
		case rule.Kind == "prof":
			err = c.checkProfile(inst, node)
		case rule.Kind == "captures" && !inst.Operand(0).Type().IsPointer():
			return newTypeError("the value of a store with !captures", inst.Operand(0).Type(), "a pointer")
		case !c.validAttachments[key]:
			err = c.checkAttachedNode(rule.Kind, node, result)
			if err == nil {
				c.markAttachmentValid(key)
			}
		}
		if err != nil {
			return &nodeError{node, fmt.Errorf("invalid !%s: %w", rule.Kind, err)}
		}
	}
	return nil
}

func newShapeError(isValid bool, expected string) error {
	if isValid {
		return nil
	}
	return errors.New("expected " + expected)
}

// checkAttachedNode checks the contents of a node that is attached under a kind to an instruction with a result type.
func (v *verifier) checkAttachedNode(kind string, node Metadata, result *Type) error {
	count, first := node.NumOperands(), node.getOperand(0)
	switch kind {
	case "range":
		return v.checkRanges(node, result.Scalar(), false)
	case "noalias.addrspace":
		isInt32 := first.IsValid() && first.Type().isInt(32)
		return cmp.Or(newShapeError(isInt32, "bounds of type i32"), v.checkRanges(node, first.Type(), false))
	case "fpmath":
		accuracy, isNumber := first.Float64()
		return newShapeError(count == 1 && isNumber && first.Type().kind == FloatKind && accuracy > 0 && !math.IsInf(accuracy, 0), "one positive float")
	case "nonnull", "nofree":
		return newShapeError(count == 0 || !v.enforces(spec.EmptyNonNullRule), "an empty node")
	case "align", "dereferenceable", "dereferenceable_or_null":
		n, isInt := first.Uint64()
		return cmp.Or(newShapeError(count == 1 && isInt && first.Type().isInt(64), "one i64"),
			newShapeError(kind != "align" || isPowerOfTwo(n) && n <= maxAlign, "a power of two up to 2^32"))
	case "tbaa":
		return v.checkAccessTag(node)
	case "annotation":
		return newShapeError(count > 0 && node.Kind() == "" && node.allOperands(0, func(operand Value) bool {
			return isStringValue(operand) || isNodeValue(operand) && operand.Metadata().allOperands(0, isStringValue) && v.enforces(spec.AnnotationTuples)
		}), "one or more strings, or tuples of strings")
	case "alias.scope", "noalias":
		return checkScopeList(node)
	case "llvm.access.group":
		isGroup := func(v Value) bool { return v.Metadata().IsDistinct() && v.Metadata().NumOperands() == 0 }
		return newShapeError(isGroup(node.Value()) || node.allOperands(0, isGroup), "an empty distinct node, or a list of them")
	case "callsite":
		return newShapeError(isCallStack(node.Value()), "one or more integers")
	case "memprof":
		return newShapeError(count > 0 && node.allOperands(0, v.isMemInfoBlock), "one or more nodes with a call stack, a string and optional pairs of integers")
	case "mmra":
		isTag := func(v Value) bool {
			return v.Metadata().NumOperands() == 2 && v.Metadata().allOperands(0, isStringValue)
		}
		return newShapeError(isTag(node.Value()) || node.allOperands(0, isTag), "a pair of strings, or a list of them")
	case "captures":
		const components = "address address_is_null provenance read_provenance"
		isComponent := func(v Value) bool { return spec.HasWord(components, v.Metadata().Text()) }
		return newShapeError(count > 0 && node.allOperands(0, isComponent), "one or more of the strings "+components)
	case "alloc_token":
		return newShapeError(count == 2 && isStringValue(first) && isIntValue(node.Operand(1)), "a string and an integer")
	case "callee_type":
		return newShapeError(node.allOperands(0, isNodeValue), "a list of nodes")
	}
	return nil
}

func isCallStack(v Value) bool {
	return v.Metadata().NumOperands() > 0 && v.Metadata().allOperands(0, isIntValue)
}

func (v *verifier) isMemInfoBlock(operand Value) bool {
	block := operand.Metadata()
	isPair := func(v Value) bool { return v.Metadata().NumOperands() == 2 && v.Metadata().allOperands(0, isIntValue) }
	return isCallStack(block.getOperand(0)) && isStringValue(block.getOperand(1)) &&
		(!v.enforces(spec.MemProfContextSizes) || block.allOperands(2, isPair))
}

func (r Range) contains(n *big.Int) bool {
	if r.Lower.Cmp(r.Upper) > 0 { // it wraps
		return n.Cmp(r.Lower) >= 0 || n.Cmp(r.Upper) < 0
	}
	return n.Cmp(r.Lower) >= 0 && n.Cmp(r.Upper) < 0
}

// touches reports whether two ranges that are not empty overlap or are adjacent.
func (r Range) touches(other Range) bool {
	return r.contains(other.Lower) || other.contains(r.Lower) || r.Upper.Cmp(other.Lower) == 0 || other.Upper.Cmp(r.Lower) == 0
}

// checkRanges checks a list of the lower and upper bounds of ranges of type t.
func (v *verifier) checkRanges(node Metadata, t *Type, allowsFullSet bool) error {
	count := node.NumOperands()
	for k := range count {
		if bound := node.Operand(k); !bound.hasKind(ConstInt) || bound.Type() != t {
			return fmt.Errorf("operand %d is %s, expected a constant %v", k, bound.summarize(), t)
		}
	}
	if count == 0 || count%2 != 0 {
		return fmt.Errorf("the node has %d operands, expected one or more pairs of bounds", count)
	}
	if count == 2 && node.Operand(0) != node.Operand(1) {
		return nil
	}
	var first, previous Range
	for k := 0; k < count; k += 2 {
		r := Range{Lower: node.Operand(k).BigInt(), Upper: node.Operand(k + 1).BigInt()}
		switch {
		case r.Lower.Cmp(r.Upper) == 0 && (!allowsFullSet || r.Lower.Cmp(big.NewInt(-1)) != 0) && (r.Lower.Sign() == 0 || v.enforces(spec.DistinctBoundsRule)):
			return fmt.Errorf("range %d has equal bounds", k/2)
		case k == 0:
			first = r
		case r.Lower.Cmp(previous.Lower) <= 0 || r.touches(previous) || k == count-2 && r.touches(first):
			return fmt.Errorf("range %d is out of order, or overlaps or adjoins another", k/2)
		}
		previous = r
	}
	return nil
}

// checkScopeList checks a list of alias scopes.
func checkScopeList(list Metadata) error {
	// A scope and a domain each start with a name or a reference to themselves, and may end with a description.
	hasShape := func(n Metadata, count int) bool {
		first, length := n.getChild(0), n.NumOperands()
		return (length == count || length == count+1 && n.getChild(count).IsString()) && (first == n || first.IsString())
	}
	var validDomain Metadata
	for k := range list.NumOperands() {
		scope := list.getChild(k)
		if !hasShape(scope, 2) {
			return fmt.Errorf("scope %d is malformed, expected a node with itself or a name, a domain and an optional string", k)
		}
		domain := scope.getChild(1)
		if (domain != validDomain || k == 0) && !hasShape(domain, 1) {
			return fmt.Errorf("the domain of scope %d is malformed, expected a node with itself or a name, and an optional string", k)
		}
		validDomain = domain
	}
	return nil
}

// countBranchWeights returns the least and the greatest number of weights that an instruction can have.
func countBranchWeights(inst Inst) (least, greatest int) {
	switch inst.Op() {
	case OpBr, OpSwitch, OpIndirectBr, OpCallBr:
		return inst.numSuccessors(), inst.numSuccessors()
	case OpCall:
		return 1, 1
	case OpSelect:
		return 2, 2
	case OpInvoke:
		return 1, 2
	}
	return 0, 0
}

func (v *verifier) checkProfile(inst Inst, node Metadata) error {
	name, count := node.getChild(0), node.NumOperands()
	least, greatest := countBranchWeights(inst)
	switch {
	case name.Text() == "unknown" && v.enforces(spec.ProfileNameRule):
		return cmp.Or(newShapeError(greatest > 0, "an instruction that can have branch weights"), v.checkUnknownProfile(node))
	case name.Text() == "branch_weights":
		first := 1
		if node.getChild(1).IsString() { // "expected": the weights come from llvm.expect
			first++
		}
		if count-first >= least && count-first <= greatest && greatest > 0 {
			return newShapeError(node.allOperands(first, isIntValue), "integer weights")
		}
		if greatest == 0 || inst.Op() == OpInvoke || inst.Op() == OpCallBr || v.isStrict || !v.enforces(spec.BranchWeightsDropped) {
			return fmt.Errorf("the node has %d weights, expected %d for %v", count-first, greatest, inst.Op())
		}
		return nil
	case !name.IsString() || count < 2:
		return errors.New("expected a name and at least one value")
	case !v.enforces(spec.ProfileNameRule):
		return nil
	case name.Text() != "VP":
		return fmt.Errorf("unknown name %.100q, expected branch_weights, VP or unknown", name.Text())
	}
	const lastCallKind, lastKind = 1, 2 // of the kinds of value profile
	kind, isInt := node.Operand(1).Uint64()
	return cmp.Or(newShapeError(isInt && kind <= lastKind && count >= 5 && count%2 == 1, "a kind from 0 to 2, a total, and pairs of a value and a count"),
		newShapeError(kind > lastCallKind || inst.Op().IsCall(), "a call for this kind of value profile"))
}

func (v *verifier) checkUnknownProfile(node Metadata) error {
	if !v.enforces(spec.UnknownProfileReason) {
		return newShapeError(node.NumOperands() == 1, "no operand after the name unknown")
	}
	return newShapeError(node.NumOperands() == 2 && node.getChild(1).Text() != "", "one string that is not empty after the name unknown")
}

// checkGlobalAttachments checks the attachments of g, other than debug information.
func (v *verifier) checkGlobalAttachments(g *Global) error {
	var previous string
	for kind, node := range g.Attachments() {
		var err error
		isFunction, first := g.owner.kind() == FunctionValue, node.getOperand(0)
		switch {
		case isFunction && kind == previous && (kind == "prof" || kind == "kcfi_type" && v.enforces(spec.KCFITypeRule)):
			return fmt.Errorf("a function can have only one !%s", kind)
		case kind == "prof" && isFunction:
			err = v.checkEntryCount(g, node)
		case kind == "kcfi_type" && isFunction && v.enforces(spec.KCFITypeRule):
			err = newShapeError(node.NumOperands() == 1 && isIntValue(first) && first.Type().isInt(32), "one i32")
		case kind == "absolute_symbol" && v.enforces(spec.AbsoluteSymbolRule):
			isAddress := first.IsValid() && first.Type().isInt(uint64(v.getLayout().PointerBits(g.AddrSpace())))
			err = cmp.Or(newShapeError(isAddress, "bounds as wide as a pointer"), v.checkRanges(node, first.Type(), true))
		case kind == "associated" && v.enforces(spec.AssociatedRule), kind == "implicit.ref" && v.enforces(spec.ImplicitRefRule):
			target := first.StripPointerCasts()
			isAddress := first.IsConstant() && first.Type().IsPointer()
			err = newShapeError(node.NumOperands() == 1 && isAddress && target != g.Value(), "one pointer to another global")
		}
		if err != nil {
			return &nodeError{node, fmt.Errorf("invalid !%s: %w", kind, err)}
		}
		previous = kind
	}
	return nil
}

func (v *verifier) checkEntryCount(g *Global, node Metadata) error {
	name := node.getChild(0).Text()
	switch {
	case g.IsDeclaration():
		return errors.New("a declaration cannot have it")
	case name == "unknown" && v.enforces(spec.UnknownProfileReason):
		return v.checkUnknownProfile(node)
	}
	isCount := name == "function_entry_count" || name == "synthetic_function_entry_count"
	return newShapeError(isCount && node.getOperand(1).IsConstant(), "function_entry_count or synthetic_function_entry_count, and an integer")
}
