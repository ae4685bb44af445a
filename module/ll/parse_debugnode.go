package ll

import (
	"math"
	"math/bits"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A nodePlan is a kind of debug-info node as one release writes it, ready for parsing.
type nodePlan struct {
	name     string
	release  spec.Version
	schema   *debuginfo.Schema
	defaults []uint64
	fields   []plannedField
	required uint64 // a bit for each of fields
}

type plannedField struct {
	label              string // "name:"
	prefix, prefixMask uint64 // the window that label starts
	debuginfo.FieldRule
	*debuginfo.Field
}

type planKey struct {
	name            string
	release, syntax spec.Version
}

// nodePlans caches a *nodePlan by planKey.
var nodePlans sync.Map

// getNodePlan returns the plan for a kind of node with the layout of release and the field names of syntax, or nil if the
// release lacks the kind.
func getNodePlan(name string, release, syntax spec.Version) *nodePlan {
	if plan, ok := nodePlans.Load(planKey{name, release, syntax}); ok {
		return plan.(*nodePlan)
	}
	schema := debuginfo.ForRelease(name, release)
	if schema == nil {
		return nil
	}
	plan := &nodePlan{name: schema.Name, release: release, schema: schema, defaults: schema.DefaultOperands(release)}
	for i := range schema.Printed {
		f := &schema.Printed[i]
		if !f.Fits(plan.defaults, release) && f.Kind != debuginfo.Nodes && f.Kind != debuginfo.WideInteger {
			continue
		}
		rule := schema.GetRule(f, release)
		if rule.IsRequired {
			plan.required |= 1 << len(plan.fields)
		}
		if rule.IsTrueByDefault {
			f.Set(plan.defaults, 1)
		}
		label := f.NameIn(syntax) + ":"
		plan.fields = append(plan.fields, plannedField{label, getShortPrefix(label).low, 1<<(8*len(label)) - 1, rule, f})
	}
	nodePlans.Store(planKey{plan.name, release, syntax}, plan)
	return plan
}

// findField returns the index of the field with the given label, or -1. Fields usually come in order, so the search starts
// at index first.
func (n *nodePlan) findField(label string, first int) int {
	for i := first; i < len(n.fields); i++ {
		if n.fields[i].label == label {
			return i
		}
	}
	for i := range first {
		if n.fields[i].label == label {
			return i
		}
	}
	return -1
}

// parseNodeKind parses the name of a kind of node.
func (p *parser) parseNodeKind() *nodePlan {
	b, name := &p.nodes, p.text()[1:]
	if b.lastPlan == nil || b.lastPlan.name != name {
		b.lastPlan = b.plans[name]
	}
	if b.lastPlan == nil {
		p.dependOnRelease()
		if name == "MDLocation" {
			p.requireToken(before(spec.DILocationSyntax))
			name = "DILocation"
		}
		b.lastPlan = getNodePlan(name, p.version, p.version)
		if b.lastPlan == nil {
			releases := findReleases(p.version, func(v spec.Version) bool { return debuginfo.ForRelease(name, v) != nil })
			if releases == spec.Never {
				p.failExpected("a kind of metadata node")
			}
			p.requireToken(releases)
			b.lastPlan = getNodePlan(name, getNearestRelease(releases), p.version)
		}
		setMapEntry(&b.plans, p.text()[1:], b.lastPlan)
	}
	p.next()
	return b.lastPlan
}

// parseDebugNode defines the node ref, or a new one if ref is 0:
//
//	"!" kind "(" [ label Value { "," label Value } ] ")" .
func (p *parser) parseDebugNode(ref store.Ref, isDistinct bool) store.Ref {
	offset := p.start
	plan := p.parseNodeKind()
	if plan.schema.Code == debuginfo.CodeExpression {
		return p.parseDebugExpression(plan, ref, isDistinct)
	}
	p.expect('(')
	b, first, start := &p.nodes, p.lexer, len(p.nodes.operands)
	for {
		b.operands = append(b.operands[:start], plan.defaults...)
		other := p.parseNodeFields(plan, start)
		if other == nil {
			break
		}
		p.charge(uint64(64 * (p.start + 1 - first.start)))
		plan, p.lexer = other, first
	}
	operands := b.operands[start:]
	if isDistinct {
		operands[0] |= 1
	} else if !p.choice.isLiteral && plan.schema.MustBeDistinct(operands, p.version) {
		failAt(offset, `expected "distinct" before this %s`, plan.name)
	}
	b.operands = b.operands[:start]
	return p.addNode(ref, b.NewNode(plan.schema.ID, operands))
}

// matchLaterField is the fast path of findField for the current token, which it scans only if it returns a field.
func (p *parser) matchLaterField(plan *nodePlan, first int) int {
	for i := first; i < len(plan.fields); i++ {
		if f := &plan.fields[i]; p.window&f.prefixMask == f.prefix && (len(f.label) <= windowSize || strings.HasPrefix(p.source[p.start:], f.label)) {
			p.token, p.form, p.end = tokenLabel, plainName, p.start+len(f.label)
			return i
		}
	}
	return -1
}

// parseNodeFields sets the operands from index start on. If the node of a literal text has the layout of another release,
// as a vendor's may, it stops and returns the plan of that release.
func (p *parser) parseNodeFields(plan *nodePlan, start int) *nodePlan {
	var seen uint64
	legacy := legacySubprogram{isDefinition: true}
	for i, index := 0, 0; p.nextInNode(i, ')'); i++ {
		found := p.matchLaterField(plan, index)
		if found < 0 {
			if p.getToken() != tokenLabel {
				p.failExpected("the name of a field")
			}
			found = plan.findField(p.text(), index)
		}
		switch {
		case found < 0 && p.acceptLegacyField(plan, &legacy):
			continue
		case found < 0:
			return p.findOtherPlan(plan, p.text(), p.describe(), func(*debuginfo.Field) bool { return true })
		case seen>>found&1 != 0:
			p.failExpected("each field at most once")
		}
		f := &plan.fields[found]
		index, seen = found+1, seen|1<<found
		p.next()
		if p.isMetadataID() && !f.Kind.IsRef() {
			return p.findOtherPlan(plan, f.label, "a node as the value of "+f.Name, func(f *debuginfo.Field) bool { return f.Kind.IsRef() })
		}
		p.parseField(f, start)
	}
	if p.choice.isLiteral {
		return nil
	}
	if missing := plan.required &^ seen; missing != 0 {
		failAt(p.nodes.closing, `expected the field %q of %s, found ")"`, plan.fields[bits.TrailingZeros64(missing)].label, plan.name)
	}
	if plan.name == "DICompileUnit" && seen&3 == 0 { // its first fields are the two ways to give a language
		failAt(p.nodes.closing, `expected the field "language:" of DICompileUnit, found ")"`)
	}
	if plan.name == "DISubprogram" {
		if index := plan.findField("spFlags:", 0); index >= 0 && seen>>index&1 == 0 {
			plan.fields[index].Set(p.nodes.operands[start:], legacy.getFlags())
		}
	}
	return nil
}

// findOtherPlan returns the plan of the nearest release whose node has a field with the given label that satisfies test.
// Unless the text is literal, the parse fails or restarts instead.
func (p *parser) findOtherPlan(plan *nodePlan, label, subject string, test func(*debuginfo.Field) bool) *nodePlan {
	getPlan := func(v spec.Version) *nodePlan {
		if p.choice.isLiteral {
			return getNodePlan(plan.name, v, p.version)
		}
		return getNodePlan(plan.name, v, v)
	}
	releases := findReleases(plan.release, func(v spec.Version) bool {
		other := getPlan(v)
		return other != nil && other.findField(label, 0) >= 0 && test(other.fields[other.findField(label, 0)].Field)
	})
	if releases == spec.Never {
		p.failExpected("a field of " + plan.name + " and its value")
	}
	p.require(releases, subject+" in "+plan.name)
	return getPlan(getNearestRelease(releases))
}

// legacySubprogram has the fields that spFlags replaced, which llvm-as still takes.
type legacySubprogram struct {
	isLocal, isDefinition, isOptimized bool
	virtuality                         uint64
}

func (p *parser) acceptLegacyField(plan *nodePlan, legacy *legacySubprogram) bool {
	if plan.name != "DISubprogram" || !p.upgradesTo(spec.SubprogramFlags) {
		return false
	}
	switch {
	case p.acceptQualifier("isLocal"):
		legacy.isLocal = p.parseBool()
	case p.acceptQualifier("isDefinition"):
		legacy.isDefinition = p.parseBool()
	case p.acceptQualifier("isOptimized"):
		legacy.isOptimized = p.parseBool()
	case p.acceptQualifier("virtuality"):
		old := getNodePlan(plan.name, getPreviousRelease(spec.SubprogramFlags.Since), p.version)
		legacy.virtuality = p.parseEnumerated(&old.fields[old.findField("virtuality:", 0)])
	default:
		return false
	}
	return true
}

// getFlags returns the value of spFlags, whose bits after the virtuality are in the order of the fields.
func (s *legacySubprogram) getFlags() uint64 {
	flags := s.virtuality
	for i, isSet := range [...]bool{s.isLocal, s.isDefinition, s.isOptimized} {
		if isSet {
			flags |= 4 << i
		}
	}
	return flags
}

func (p *parser) parseBool() bool {
	value := p.acceptWord("true")
	if !value && !p.acceptWord("false") {
		p.failExpected(`"true" or "false"`)
	}
	return value
}

// parseEnumerated parses a keyword of the field's enumeration, or a number.
func (p *parser) parseEnumerated(f *plannedField) uint64 {
	if isDigit(byte(p.window)) || p.getToken() != tokenWord {
		return p.parseUint(p.getMaximum(f))
	}
	value, ok := f.Names.Lookup(p.text())
	if !ok && !p.isWord("false") {
		p.failExpected("a value of the field " + f.Name)
	}
	p.next()
	return value
}

func (p *parser) getMaximum(f *plannedField) uint64 {
	if p.choice.isLiteral {
		return math.MaxUint64
	}
	return f.Maximum
}

// parseField parses the value of f, in the node whose operands are from index start on.
func (p *parser) parseField(f *plannedField, start int) {
	b, offset := &p.nodes, p.start
	var value uint64
	switch f.Kind {
	case debuginfo.Unsigned:
		value = p.parseUint(p.getMaximum(f))
	case debuginfo.Optional:
		value = p.parseUint(math.MaxUint32) + 1
	case debuginfo.Signed:
		value = uint64(p.parseInt64())
	case debuginfo.Bool:
		if p.parseBool() {
			value = 1
		}
	case debuginfo.Enum:
		value = p.parseEnumerated(f)
	case debuginfo.Flags:
		for value = p.parseEnumerated(f); p.accept('|'); {
			value |= p.parseEnumerated(f)
		}
	case debuginfo.Nodes:
		p.appendTupleOperands()
		return
	case debuginfo.Zigzag, debuginfo.Enumerator, debuginfo.WideEnumerator, debuginfo.WideInteger:
		p.parseWideField(f, start)
		return
	default:
		ref := p.parseFieldReference(f)
		if ref == 0 && f.IsNonNull && !p.choice.isLiteral {
			failAt(offset, "expected a value for the field %s, found %s", f.Name, p.describeAt(offset))
		}
		b.operands = append(b.operands[:start], f.SetRef(b.operands[start:], uint64(ref))...)
		return
	}
	if !f.Set(b.operands[start:], value) {
		failAt(offset, "expected a smaller value for the field %s, found %s", f.Name, p.describeAt(offset))
	}
}

func (p *parser) parseWideField(f *plannedField, start int) {
	b, offset := &p.nodes, p.start
	if f.Kind == debuginfo.WideEnumerator && p.getToken() == tokenInteger && !p.overflows && p.number <= math.MaxInt64 {
		b.operands[start+int(f.Index)], b.operands[len(b.operands)-1] = 64, bitstream.Rotate(p.parseInt64())
		return
	}
	length := uint64(len(p.text()))
	p.charge(length * length >> 16)
	operands, ok := f.SetInteger(b.operands[start:], p.parseBigInt())
	if !ok {
		failAt(offset, "expected a 64-bit value for the field %s, found %s", f.Name, p.describeAt(offset))
	}
	b.operands = append(b.operands[:start], operands...)
}

func (p *parser) parseFieldReference(f *plannedField) store.Ref {
	switch {
	case p.isMetadataID() && (f.Kind != debuginfo.String || p.choice.isLiteral):
		return p.parseNumberedNode()
	case f.Kind == debuginfo.String && (p.getToken() == tokenString || !p.choice.isLiteral):
		if text := p.parseString(); text != "" || f.KeepsEmpty {
			return p.internString(text)
		}
		return 0
	case p.getToken() != tokenInteger:
		return p.parseNodeOperand()
	case f.Kind == debuginfo.UnsignedOrNode:
		return p.internInt(p.getIntType(64), p.parseUint(math.MaxUint64))
	case f.Kind == debuginfo.Bound:
		plan := getNodePlan("DIExpression", spec.Newest, spec.Newest)
		return p.addNode(0, p.nodes.NewNode(plan.schema.ID, []uint64{plan.defaults[0], debuginfo.OpConstS, uint64(p.parseInt64())}))
	case f.Name == "count" && p.isNegative() && p.number > 1 && !p.choice.isLiteral:
		p.failExpected("a count of at least -1")
	}
	return p.internInt(p.getIntType(64), uint64(p.parseInt64()))
}

// parseDebugExpression parses "(" [ element { "," element } ] ")". Equal inline expressions share a node.
func (p *parser) parseDebugExpression(plan *nodePlan, ref store.Ref, isDistinct bool) store.Ref {
	b, offset := &p.nodes, p.start
	isShared := ref == 0 && !isDistinct
	text := p.source[offset : offset+1+strings.IndexByte(p.source[offset:], ')')]
	if shared := p.knownExpressions.get(text); isShared && shared != 0 {
		p.seek(offset + len(text))
		return shared
	}
	p.expect('(')
	start := len(b.operands)
	b.operands = append(b.operands, plan.defaults...)
	if isDistinct {
		b.operands[start] |= 1
	}
	for i, isAfterSum := 0, false; p.nextInNode(i, ')'); i++ {
		element, ok := debuginfo.LookupElement(p.text())
		if isAfterSum && !ok && p.choice.isLiteral { // a snapshot of a release may still have the older form
			b.operands[start] = debuginfo.PrefixPlusHeader | b.operands[start]&1
		}
		isAfterSum = b.operands[start] > debuginfo.PrefixPlusHeader+1 && (p.isWord("DW_OP_plus") || p.isWord("DW_OP_minus"))
		if ok {
			p.next()
		} else {
			element = p.parseUint(math.MaxUint64)
		}
		b.operands = append(b.operands, element)
	}
	operands := b.operands[start:]
	b.operands = b.operands[:start]
	if !isShared {
		return p.addNode(ref, b.NewNode(plan.schema.ID, operands))
	}
	// All workers share the node, so that the number of nodes does not depend on theirs.
	text = p.source[offset : b.closing+1]
	p.lock()
	shared, isNew := p.expressions.insert(text)
	if isNew {
		*shared = p.addNode(0, b.NewNode(plan.schema.ID, operands))
	}
	ref = *shared
	p.unlock()
	p.knownExpressions.set(text, ref)
	return ref
}
