package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file checks debug-info nodes. All nodes are checked in the order of the table, which is much faster than
// following references, and the graph is walked only to find out whether an invalid one is in use.

// A debugField names a field that the rules read, whichever operand holds it.
type debugField uint8

const (
	fieldTag debugField = iota
	fieldName
	fieldScope
	fieldFile
	fieldLine
	fieldColumn
	fieldType
	fieldBaseType
	fieldSize
	fieldFlags
	fieldSPFlags
	fieldIsDefinition
	fieldUnit
	fieldDeclaration
	fieldRetainedNodes
	fieldElements
	fieldInlinedAt
	fieldArg
	fieldExtraData
	fieldAddressSpace
	fieldCount
	fieldUpperBound
	fieldVar
	fieldExpr
	fieldAtomGroup
	fieldKeyInstructions
	fieldIdentifier
	fieldDiscriminator
	fieldDataLocation
	fieldAssociated
	fieldAllocated
	fieldRank
	debugFieldCount
)

var debugFieldNames = [debugFieldCount]string{
	"tag", "name", "scope", "file", "line", "column", "type", "baseType", "size", "flags", "spFlags", "isDefinition", "unit",
	"declaration", "retainedNodes", "elements", "inlinedAt", "arg", "extraData", "dwarfAddressSpace", "count", "upperBound",
	"var", "expr", "atomGroup", "keyInstructions", "identifier", "discriminator", "dataLocation", "associated", "allocated", "rank",
}

// A nodeLayout has the operand index of each debugField in one schema, or 0.
type nodeLayout struct {
	schema  *debuginfo.Schema
	class   debuginfo.Class
	indices [debugFieldCount]uint8
}

// debugTables holds what the rules derive from the schemas.
type debugTables struct {
	layouts []nodeLayout // by schema ID

	types, localScopes                                                                   debuginfo.Classes
	location, subprogram, unit, expression, localVariable, label, assignID, derived, gve debuginfo.Class
}

var getDebugTables = sync.OnceValue(func() *debugTables {
	t := &debugTables{types: debuginfo.ParseClasses("type"), localScopes: debuginfo.ParseClasses("localScope")}
	classes := map[string]*debuginfo.Class{
		"DILocation": &t.location, "DISubprogram": &t.subprogram, "DICompileUnit": &t.unit, "DIExpression": &t.expression,
		"DILocalVariable": &t.localVariable, "DILabel": &t.label, "DIAssignID": &t.assignID, "DIDerivedType": &t.derived,
		"DIGlobalVariableExpression": &t.gve,
	}
	for id := range debuginfo.All() {
		schema := debuginfo.ByID(uint8(id))
		layout := nodeLayout{schema: schema, class: schema.Class()}
		for k := range schema.Printed {
			if field := slices.Index(debugFieldNames[:], schema.Printed[k].Name); field >= 0 {
				layout.indices[field] = schema.Printed[k].Index
			}
		}
		if class := classes[schema.Name]; class != nil {
			*class = layout.class
		}
		t.layouts = append(t.layouts, layout)
	}
	return t
})

// A debugGraph gives fast read access to a module's debug-info nodes. It is safe for concurrent use.
type debugGraph struct {
	*debugTables
	m       *Module
	table   *store.MetadataTable
	classes []debuginfo.Class // by node
	// parents has, by node, the next on the path from a location or a lexical block to a subprogram. A subprogram that
	// is a definition has itself, and anything else 0. These few bytes spare most checks a look at the operands.
	parents []store.Ref
	// subprograms caches findSubprogram: the result plus one, or 0.
	subprograms []atomic.Uint32

	fortranOnce sync.Once
	isFortran   bool
}

// newDebugGraph returns nil if the module has no debug-info node.
func (m *Module) newDebugGraph() *debugGraph {
	table := &m.store.Metadata
	if !slices.ContainsFunc(table.Nodes, func(n store.MetadataNode) bool { return n.Schema > debuginfo.DistinctTuple }) && !m.hasDebugInfoVersion() {
		return nil
	}
	count := len(table.Nodes)
	g := &debugGraph{
		debugTables: getDebugTables(), m: m, table: table,
		classes: make([]debuginfo.Class, count), parents: make([]store.Ref, count), subprograms: make([]atomic.Uint32, count),
	}
	for i := range table.Nodes {
		stored := &table.Nodes[i]
		class := g.layouts[stored.Schema].class
		switch {
		case stored.IsString:
			class = debuginfo.StringClass
		case class == g.subprogram:
			if g.viewNode(stored).isDefinition() {
				g.parents[i] = store.Metadata.Ref(i)
			}
		case class == g.location || g.localScopes.Has(class):
			n := g.viewNode(stored)
			g.parents[i] = cmp.Or(n.getRef(fieldInlinedAt), n.getRef(fieldScope))
		}
		g.classes[i] = class
	}
	return g
}

func (g *debugGraph) getClass(r store.Ref) debuginfo.Class {
	switch {
	case r.Tag() == store.Metadata:
		return g.classes[r.Index()]
	case r == 0:
		return debuginfo.NullClass
	}
	return debuginfo.ConstantClass
}

// A debugNode is the operands of a node. That of anything else has none, so every field reads as 0.
type debugNode struct {
	*nodeLayout
	words []uint32
	shift uint8 // 1 if each operand takes two words
}

func (g *debugGraph) getNode(r store.Ref) debugNode {
	if g.getClass(r) < debuginfo.TupleClass {
		return debugNode{nodeLayout: &g.layouts[debuginfo.Tuple]}
	}
	return g.viewNode(&g.table.Nodes[r.Index()])
}

func (g *debugGraph) viewNode(stored *store.MetadataNode) debugNode {
	n := debugNode{&g.layouts[stored.Schema], g.table.Words(stored), 0}
	if stored.Wide {
		n.shift = 1
	}
	return n
}

// getOperand returns the low 32 bits of an operand other than the header, or 0 if the node lacks it.
func (n debugNode) getOperand(index uint8) uint32 {
	if k := int(index) << (n.shift & 1); index != 0 && k < len(n.words) {
		return n.words[k]
	}
	return 0
}

func (n debugNode) getNumber(field debugField) uint32 { return n.getOperand(n.indices[field]) }

func (n debugNode) getRef(field debugField) store.Ref {
	if n.schema.Refs>>(n.indices[field]&63)&1 == 0 {
		return 0
	}
	return store.Ref(n.getNumber(field))
}

// isDefinition reports whether a subprogram or a global variable is a definition.
func (n debugNode) isDefinition() bool {
	const definitionFlag = 8
	return n.getNumber(fieldIsDefinition) != 0 || n.getNumber(fieldSPFlags)&definitionFlag != 0
}

// getElements returns the references in a tuple, and nil for anything else.
func (g *debugGraph) getElements(r store.Ref) []uint32 {
	if g.getClass(r) != debuginfo.TupleClass {
		return nil
	}
	return g.getNode(r).words
}

// findSubprogram returns the subprogram that contains a local scope, or into which a location is finally inlined. It
// returns 0 if the path is broken or cyclic.
func (g *debugGraph) findSubprogram(start store.Ref) (subprogram store.Ref) {
	// A checkpoint that moves after each power of two steps detects a cycle.
	r, checkpoint, length := start, store.Ref(0), 0
	for ; r.Tag() == store.Metadata && r != checkpoint; r = g.parents[r.Index()] {
		if g.classes[r.Index()] == g.subprogram {
			subprogram = r
			break
		}
		if cached := g.subprograms[r.Index()].Load(); cached != 0 {
			subprogram = store.Ref(cached - 1)
			break
		}
		if length++; length&(length-1) == 0 {
			checkpoint = r
		}
	}
	for r = start; length > 0; length-- {
		g.subprograms[r.Index()].Store(uint32(subprogram) + 1)
		r = g.parents[r.Index()]
	}
	return subprogram
}

// describe names the class of r in an error message.
func (g *debugGraph) describe(r store.Ref) string {
	if class := g.getClass(r); class <= debuginfo.TupleClass {
		return [...]string{"null", "a string", "a value", "a tuple"}[class]
	}
	return "a " + g.getNode(r).schema.Name
}

// A nodeChecker checks nodes one at a time.
type nodeChecker struct {
	*debugGraph
	v           *verifier
	rules       [][]debuginfo.ReferenceRule // by schema ID, without those that the release lacks
	listedUnits map[store.Ref]bool
	longLists   map[store.Ref]debuginfo.Classes // the classes of the elements
	scratch     []uint64
}

// checkDebugNodes reports the invalid nodes that are in use.
func (v *verifier) checkDebugNodes() {
	c := &nodeChecker{debugGraph: v.debug, v: v, listedUnits: map[store.Ref]bool{}, longLists: map[store.Ref]debuginfo.Classes{}}
	c.rules = make([][]debuginfo.ReferenceRule, len(c.layouts))
	for _, unit := range v.m.NamedNodes("llvm.dbg.cu") {
		c.listedUnits[unit.ref] = true
	}
	var isUsed []bool
	for i := 0; i < len(c.classes) && !v.isFull(); i++ {
		if c.classes[i] <= debuginfo.TupleClass || isUsed != nil && !isUsed[i] {
			continue
		}
		node := Metadata{v.m, store.Metadata.Ref(i)}
		if err := c.checkNode(node.ref); err != nil {
			if isUsed == nil {
				isUsed = v.findUsedMetadata()
			}
			if isUsed[i] {
				v.report(nil, &nodeError{node, fmt.Errorf("invalid %s: %w", node.Kind(), err)})
			}
		}
	}
}

// isStrippedKind reports whether LLVM removes a kind of attachment, or the locations in it, with debug information.
func isStrippedKind(kind string) bool {
	return kind == "dbg" || kind == "llvm.loop" || kind == "DIAssignID" || kind == "heapallocsite"
}

// findUsedMetadata returns, by index, whether the module refers to a node. Without the flag "Debug Info Version" the
// references that LLVM strips do not count.
func (v *verifier) findUsedMetadata() []bool {
	isUsed, keepsDebugInfo := make([]bool, len(v.debug.classes)), v.checksBodyDebugInfo
	var stack []store.Ref
	push := func(r store.Ref) {
		if r.Tag() == store.Metadata && !isUsed[r.Index()] {
			isUsed[r.Index()], stack = true, append(stack, r)
		}
	}
	pushAttachments := func(list []store.Attachment) {
		for _, a := range list {
			if keepsDebugInfo || !isStrippedKind(v.m.store.AttachmentKinds[a.Kind]) {
				push(a.Node)
			}
		}
	}
	for _, list := range v.m.named {
		for k := 0; k < len(list.Nodes) && (keepsDebugInfo || !strings.HasPrefix(list.Name, "llvm.dbg.") && list.Name != "llvm.gcov"); k++ {
			push(list.Nodes[k].ref)
		}
	}
	for g := range v.m.Globals() {
		pushAttachments(g.attachments)
	}
	for f := range v.m.Functions() {
		for inst := range f.Insts() {
			pushAttachments(inst.attachmentList())
			if !keepsDebugInfo {
				continue
			}
			if location := f.body.Side.Location(inst.Index()); location != nil {
				push(location.Scope)
				push(location.InlinedAt)
			}
			for _, r := range inst.refs() {
				push(r)
			}
		}
	}
	for len(stack) > 0 {
		node := Metadata{v.m, stack[len(stack)-1]}
		stack = stack[:len(stack)-1]
		for k := range node.NumOperands() {
			push(node.operandRef(k))
		}
	}
	return isUsed
}

func (c *nodeChecker) getRules(schema *debuginfo.Schema) []debuginfo.ReferenceRule {
	if c.rules[schema.ID] == nil {
		c.rules[schema.ID] = slices.DeleteFunc(append([]debuginfo.ReferenceRule{}, schema.Rules().References...),
			func(rule debuginfo.ReferenceRule) bool { return !c.v.enforces(rule.Span) })
	}
	return c.rules[schema.ID]
}

// getElementClasses returns the classes of the elements of a tuple.
func (c *nodeChecker) getElementClasses(list store.Ref) (classes debuginfo.Classes) {
	const maxUncachedLength = 64
	elements := c.getElements(list)
	if len(elements) > maxUncachedLength && c.longLists[list] != 0 {
		return c.longLists[list]
	}
	for _, element := range elements {
		classes |= 1 << c.getClass(store.Ref(element))
	}
	if len(elements) > maxUncachedLength {
		c.longLists[list] = classes
	}
	return classes
}

func (c *nodeChecker) checkNode(r store.Ref) error {
	n := c.getNode(r)
	rules := c.getRules(n.schema)
	for k := range rules {
		rule := &rules[k]
		target := store.Ref(n.getOperand(rule.Field.Index))
		if !rule.Accepts.Has(c.getClass(target)) || rule.Elements != 0 && target != 0 && c.getElementClasses(target)&^rule.Elements != 0 {
			return c.newReferenceError(rule, target)
		}
	}
	if n.indices[fieldTag] != 0 {
		tags, tag := n.schema.Rules().Tags, uint64(n.getNumber(fieldTag))
		k := slices.IndexFunc(tags, func(rule debuginfo.TagRule) bool { return rule.Tag == tag })
		if tags != nil && (k < 0 || !c.v.enforces(tags[k].Span) && c.m.store.Inexact == nil) {
			return fmt.Errorf("it cannot have the tag %s", Metadata{c.m, r}.Field("tag").Keyword())
		}
	}
	return c.checkKindRules(Metadata{c.m, r}, n)
}

func (c *nodeChecker) newReferenceError(rule *debuginfo.ReferenceRule, target store.Ref) error {
	name, expected := rule.Field.NameIn(c.m.dialect.Version), strings.ReplaceAll(rule.Expected, " ", " or ")
	if rule.Elements == 0 {
		return fmt.Errorf("%s is %s, expected %s", name, c.describe(target), expected)
	}
	for k, element := range c.getElements(target) {
		if !rule.Elements.Has(c.getClass(store.Ref(element))) {
			return fmt.Errorf("element %d of %s is %s, expected %s", k, name, c.describe(store.Ref(element)), expected)
		}
	}
	return fmt.Errorf("%s is %s, expected a tuple", name, c.describe(target))
}

// The DWARF tags and the flags of nodes that the rules refer to.
const (
	tagArray, tagEnumeration, tagPointer, tagReference     = 0x01, 0x04, 0x0F, 0x10
	tagMemberPointer, tagSet, tagVariantPart, tagRValueRef = 0x1F, 0x20, 0x33, 0x42

	flagBlockByRef, flagArtificial, flagVector, flagAllCalls = 1 << 4, 1 << 6, 1 << 11, 1 << 29
	referenceFlags, passingFlags                             = 3 << 13, 3 << 22
)

// checkKindRules checks the rules that involve several fields of a node.
func (c *nodeChecker) checkKindRules(node Metadata, n debugNode) error {
	switch n.schema.Name {
	case "DILocation":
		return c.v.checkLocalScope(n.getRef(fieldScope))
	case "DILexicalBlock":
		return cmp.Or(c.v.checkLocalScope(n.getRef(fieldScope)), newShapeError(n.getNumber(fieldLine) != 0 || n.getNumber(fieldColumn) == 0, "a line, since it has a column"))
	case "DILexicalBlockFile":
		return c.v.checkLocalScope(n.getRef(fieldScope))
	case "DILocalVariable":
		return newShapeError(c.getNode(n.getRef(fieldType)).schema.Name != "DISubroutineType", "a type other than a DISubroutineType")
	case "DIDerivedType":
		return cmp.Or(c.checkDerivedType(n), c.v.checkRestriction(c.findRestriction(node.ref, n)))
	case "DICompositeType":
		return cmp.Or(checkReferenceFlags(n), c.checkCompositeType(n), c.v.checkRestriction(c.findRestriction(node.ref, n)))
	case "DISubroutineType":
		return checkReferenceFlags(n)
	case "DISubprogram":
		return cmp.Or(checkReferenceFlags(n), c.checkSubprogram(node, n))
	case "DIExpression":
		facts := c.analyzeExpression(node.ref, &c.scratch)
		if facts.Error != "" {
			return errors.New(facts.Error)
		}
		if !c.m.hasFeature(facts.Span) {
			return c.v.checkRestriction(restriction{facts.Span, debuginfo.FormatOperation(facts.LatestOperation)})
		}
	case "DISubrange", "DIGenericSubrange":
		count, isConstant := c.m.value(n.getRef(fieldCount)).Int64()
		return cmp.Or(newShapeError(n.getRef(fieldCount) == 0 || n.getRef(fieldUpperBound) == 0, "at most one of count and upperBound"),
			newShapeError(!isConstant || count >= -1, "a count of at least -1"), c.v.checkRestriction(c.findRestriction(node.ref, n)))
	case "DIGlobalVariable":
		return newShapeError(n.getRef(fieldType) != 0 || !n.isDefinition() || !c.v.enforces(debuginfo.GlobalTypeRule), "a type for a definition")
	case "DIGlobalVariableExpression":
		return c.checkFragment(n.getRef(fieldVar), c.analyzeExpression(n.getRef(fieldExpr), &c.scratch))
	case "DICompileUnit":
		return c.checkUnit(node)
	case "DIFile":
		return c.checkChecksum(node)
	case "DIModule":
		return newShapeError(node.Field("name").Text() != "", "a name")
	case "DIMacro":
		const define, undefine = 1, 2
		kind := n.getNumber(fieldType)
		return newShapeError((kind == define || kind == undefine) && node.Field("name").Text() != "", "the type DW_MACINFO_define or DW_MACINFO_undef, and a name")
	case "DIAssignID":
		return newShapeError(node.IsDistinct(), "a distinct node")
	}
	return nil
}

func checkReferenceFlags(n debugNode) error {
	return newShapeError(n.getNumber(fieldFlags)&referenceFlags != referenceFlags, "at most one of DIFlagLValueReference and DIFlagRValueReference")
}

func (v *verifier) checkLocalScope(scope store.Ref) error {
	if g := v.debug; g.getClass(scope) == g.subprogram && g.parents[scope.Index()] == 0 && v.enforces(debuginfo.DefinitionScopeRule) {
		return errors.New("the scope is the declaration of a subprogram, expected a definition")
	}
	return nil
}

func (c *nodeChecker) checkDerivedType(n debugNode) error {
	tag := n.getNumber(fieldTag)
	switch extra := n.getRef(fieldExtraData); {
	case n.getNumber(fieldAddressSpace) != 0 && tag != tagPointer && tag != tagReference && tag != tagRValueRef:
		return errors.New("only a pointer or a reference type can have dwarfAddressSpace")
	case tag == tagMemberPointer && extra != 0 && !c.types.Has(c.getClass(extra)):
		return fmt.Errorf("extraData of a pointer to a member is %s, expected a type", c.describe(extra))
	case tag == tagSet && n.getRef(fieldBaseType) != 0:
		const ordinalEncodings = "DW_ATE_unsigned DW_ATE_signed DW_ATE_unsigned_char DW_ATE_signed_char DW_ATE_boolean"
		base := Metadata{c.m, n.getRef(fieldBaseType)}
		isOrdinal := base.Kind() == "DISubrangeType" || c.getNode(base.ref).getNumber(fieldTag) == tagEnumeration ||
			spec.HasWord(ordinalEncodings, base.Field("encoding").Keyword())
		return newShapeError(isOrdinal, "an enumeration, a subrange, an integer or a boolean as the base type of a set")
	}
	return nil
}

func (c *nodeChecker) checkCompositeType(n debugNode) error {
	tag, flags, elements := n.getNumber(fieldTag), n.getNumber(fieldFlags), n.getRef(fieldElements)
	for field := fieldDataLocation; field <= fieldRank && tag != tagArray; field++ {
		if n.getRef(field) != 0 {
			return fmt.Errorf("only an array type can have %s", debugFieldNames[field])
		}
	}
	switch list := c.getElements(elements); {
	case n.getRef(fieldDiscriminator) != 0 && tag != tagVariantPart:
		return errors.New("only a variant part can have a discriminator")
	case tag == tagArray && n.getRef(fieldBaseType) == 0 && c.v.enforces(debuginfo.ArrayBaseTypeRule):
		return errors.New("an array type requires a base type")
	case flags&passingFlags == passingFlags && c.v.enforces(debuginfo.PassingFlagsRule):
		return errors.New("expected at most one of DIFlagTypePassByValue and DIFlagTypePassByReference")
	case flags&flagBlockByRef != 0 && c.v.enforces(debuginfo.BlockByRefRule):
		return errors.New("the flag of a block's by-reference structure is obsolete")
	case flags&flagVector != 0 && c.v.enforces(debuginfo.VectorRule) && (len(list) != 1 || !strings.HasPrefix(c.getNode(store.Ref(list[0])).schema.Name, "DISubrange")):
		return errors.New("a vector type requires one DISubrange as its elements")
	case c.v.enforces(debuginfo.NullElementRule) && c.getElementClasses(elements).Has(debuginfo.NullClass):
		return errors.New("an element is null")
	}
	return nil
}

func (c *nodeChecker) checkSubprogram(node Metadata, n debugNode) error {
	isDefinition, declaration := n.isDefinition(), n.getRef(fieldDeclaration)
	switch {
	case n.getRef(fieldFile) == 0 && n.getNumber(fieldLine) != 0:
		return errors.New("expected a file, since it has a line")
	case declaration != 0 && c.getNode(declaration).isDefinition():
		return errors.New("declaration refers to a definition")
	case isDefinition && c.v.isStrict && !node.IsDistinct():
		return errors.New("a definition must be distinct")
	case isDefinition && n.getRef(fieldUnit) == 0 && n.indices[fieldUnit] != 0:
		return errors.New("a definition requires a unit")
	case isDefinition && declaration == 0 && c.getNode(n.getRef(fieldScope)).getRef(fieldIdentifier) != 0 && c.v.enforces(debuginfo.MemberDeclarationRule):
		return errors.New("a definition whose scope is a type with an identifier requires a declaration, since linking merges such types")
	case !isDefinition && n.getRef(fieldUnit) != 0:
		return errors.New("a declaration cannot have a unit")
	case !isDefinition && declaration != 0 && c.v.enforces(debuginfo.DeclarationFieldRule):
		return errors.New("a declaration cannot have the field declaration")
	case !isDefinition && n.getNumber(fieldFlags)&flagAllCalls != 0 && c.v.enforces(debuginfo.AllCallsRule):
		return errors.New("a declaration cannot have DIFlagAllCallsDescribed")
	case !c.v.enforces(debuginfo.RetainedNodeScopeRule):
		return nil
	}
	for k, element := range c.getElements(n.getRef(fieldRetainedNodes)) {
		retained := c.getNode(store.Ref(element))
		if retained.class == c.gve {
			retained = c.getNode(retained.getRef(fieldVar))
		}
		if c.findSubprogram(retained.getRef(fieldScope)) != node.ref {
			return fmt.Errorf("the scope of retained node %d is not in this subprogram", k)
		}
	}
	return nil
}

func (c *nodeChecker) checkUnit(unit Metadata) error {
	const lastEmissionKind = 3
	isEnumeration := func(v Value) bool { return c.getNode(v.ref).getNumber(fieldTag) == tagEnumeration }
	isRetainable := func(v Value) bool { return !c.getNode(v.ref).isDefinition() }
	return cmp.Or(
		newShapeError(unit.IsDistinct() || !c.v.isStrict, "a distinct node"),
		newShapeError(unit.Field("file").Node().Field("filename").Text() != "", "a file with a name"),
		newShapeError(uint64(unit.Field("emissionKind").Int()) <= lastEmissionKind, "a known emissionKind"),
		newShapeError(unit.Field("enums").Node().allOperands(0, isEnumeration), "only enumeration types in enums"),
		newShapeError(unit.Field("retainedTypes").Node().allOperands(0, isRetainable), "no definition of a subprogram in retainedTypes"),
		newShapeError(c.listedUnits[unit.ref], "it to be listed in !llvm.dbg.cu"))
}

func (c *nodeChecker) checkChecksum(file Metadata) error {
	const kindIndex, textIndex = 3, 4
	if file.getChild(textIndex).Text() == "" || file.Number(kindIndex) == 0 {
		return nil
	}
	digitCounts := [...]int{1: 32, 40, 64} // MD5, SHA1 and SHA256
	kind, digits := file.Number(kindIndex), file.getChild(textIndex).Text()
	if kind >= uint64(len(digitCounts)) {
		return fmt.Errorf("unknown checksum kind %d", kind)
	}
	if !c.v.enforces(debuginfo.ChecksumLengthRule) || len(digits) == digitCounts[kind] && strings.Trim(digits, "0123456789abcdefABCDEF") == "" {
		return nil
	}
	return fmt.Errorf("the checksum is %.100q, expected %d hexadecimal digits", digits, digitCounts[kind])
}

// analyzeExpression returns no facts if r is not a DIExpression.
func (g *debugGraph) analyzeExpression(r store.Ref, scratch *[]uint64) debuginfo.ExpressionFacts {
	if g.getClass(r) != g.expression || g.table.Nodes[r.Index()].Len() < 2 {
		return debuginfo.ExpressionFacts{}
	}
	*scratch = g.table.AppendOperands((*scratch)[:0], &g.table.Nodes[r.Index()])
	return debuginfo.AnalyzeExpression(*scratch)
}

// findSize returns the size in bits of a variable, or 0 if it is unknown.
func (g *debugGraph) findSize(variable store.Ref) uint64 {
	const maxDepth = 64 // of typedefs and qualifiers
	r := g.getNode(variable).getRef(fieldType)
	for depth := 0; depth < maxDepth && g.types.Has(g.getClass(r)); depth++ {
		n := g.getNode(r)
		size, _ := g.m.value(n.getRef(fieldSize)).Uint64()
		if t, index := (Metadata{g.m, r}), int(n.indices[fieldSize]); size == 0 && index != 0 && index < t.NumOperands() {
			size = t.Number(index)
		}
		if size != 0 || n.class != g.derived {
			return size
		}
		r = n.getRef(fieldBaseType)
	}
	return 0
}

func (g *debugGraph) checkFragment(variable store.Ref, facts debuginfo.ExpressionFacts) error {
	if !facts.HasFragment {
		return nil
	}
	if size := g.findSize(variable); size != 0 && (facts.FragmentOffset+facts.FragmentSize > size || facts.FragmentSize == size) {
		return fmt.Errorf("the fragment has %d bits at offset %d, expected a proper part of the variable's %d bits", facts.FragmentSize, facts.FragmentOffset, size)
	}
	return nil
}
