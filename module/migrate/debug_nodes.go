package migrate

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A debugNode is the operands of a debug-info node in some layout. A field that it lacks reads as 0, and ignores writes.
type debugNode struct {
	schema *debuginfo.Schema
	ops    []uint64
}

func (n *debugNode) findField(name string) *debuginfo.Field {
	for i := range n.schema.Printed {
		if f := &n.schema.Printed[i]; f.Name == name && int(f.Index) < len(n.ops) {
			return f
		}
	}
	return nil
}

func (n *debugNode) get(name string) uint64 {
	if f := n.findField(name); f != nil {
		return f.Get(n.ops)
	}
	return 0
}

func (n *debugNode) set(name string, value uint64) {
	if f := n.findField(name); f != nil {
		f.Set(n.ops, value)
	}
}

// replacementKinds has the nearest kind of node for each that not every release has. Any other becomes an empty tuple.
var replacementKinds = map[string]string{
	"DIStringType": "DIBasicType", "DIFixedPointType": "DIBasicType", "DISubrangeType": "DIDerivedType",
	"DIGenericSubrange": "DISubrange", "DICommonBlock": "DINamespace",
}

// A nodePlan converts the nodes of one layout.
type nodePlan struct {
	target        *debuginfo.Schema // nil if the target has no such node
	defaults      []uint64
	sourceIndices []int // for each field of target; negative if the source lacks it
	steps         []func(*nodeConversion)
}

// A nodeConversion is the state for one node. The steps complete new, which has the fields that old has too.
type nodeConversion struct {
	*converter
	node     module.Metadata
	old, new debugNode
	links    debugLinks
}

func (c *converter) convertDebugNodes() {
	c.debug.isObsolete = !spec.SpecializedDebugNodes.In(c.source)
	for _, list := range c.to.NamedMetadata() {
		if c.debug.isObsolete && strings.HasPrefix(list.Name, "llvm.dbg.") {
			c.to.RemoveNamedMetadata(list.Name)
		}
	}
	x, table := nodeConversion{converter: c}, &c.storage.Metadata
	if c.gains(spec.DirectTypeReferences) {
		c.resolveTypeIdentifiers()
	}
	var plans [256]*nodePlan
	for i := range len(table.Nodes) {
		node := &table.Nodes[i]
		if node.IsString || node.Schema <= debuginfo.DistinctTuple {
			continue
		}
		schema := debuginfo.ByID(node.Schema)
		if plans[schema.ID] == nil {
			plans[schema.ID] = c.newNodePlan(schema)
			c.debug.mayHaveAssignments = c.debug.mayHaveAssignments || schema.Name == "DIAssignID" && c.loses(spec.AssignmentTracking)
		}
		plan := plans[schema.ID]
		if plan.target == schema && plan.steps == nil && node.Len() == len(plan.defaults) {
			continue
		}
		x.node = c.storage.Value(nil, store.Metadata.Ref(i)).Metadata()
		x.old = debugNode{schema, table.AppendOperands(x.old.ops[:0], node)}
		x.convertNode(plan)
		table.ReplaceNode(i, x.new.schema.ID, x.new.ops)
	}
	x.updateLinks()
}

func (c *converter) newNodePlan(source *debuginfo.Schema) *nodePlan {
	plan := &nodePlan{target: debuginfo.ForRelease(source.Name, c.target)}
	if kind := replacementKinds[source.Name]; plan.target == nil && kind != "" {
		plan.target = debuginfo.ForRelease(kind, c.target)
	}
	kind := source.Name
	if plan.target != nil {
		kind, plan.defaults = plan.target.Name, plan.target.DefaultOperands(c.target)
		for _, f := range plan.target.Fields {
			plan.sourceIndices = append(plan.sourceIndices, slices.IndexFunc(source.Fields, func(g debuginfo.Field) bool { return g.Name == f.Name }))
		}
	}
	for _, step := range c.listNodeSteps(kind, source) {
		if step.applies {
			plan.steps = append(plan.steps, step.run)
		}
	}
	return plan
}

func (x *nodeConversion) convertNode(plan *nodePlan) {
	old := x.old.ops
	x.new = debugNode{cmp.Or(plan.target, debuginfo.ByID(debuginfo.Tuple)), append(x.new.ops[:0], plan.defaults...)}
	if plan.target != nil && len(old) > 0 {
		x.new.ops[0] |= old[0] & 1
		for k := 1; k < len(plan.sourceIndices); k++ {
			switch j := plan.sourceIndices[k]; {
			case j < 0 || j >= len(old):
			case k < len(x.new.ops) && plan.target.IsRef(k) == x.old.schema.IsRef(j):
				x.new.ops[k] = old[j]
			default:
				x.copyField(&plan.target.Fields[k], k, &x.old.schema.Fields[j], j)
			}
		}
		if rest := plan.target.Rest; rest != nil && x.old.schema.Rest != nil && len(old) >= len(x.old.schema.Fields) {
			x.new.ops = append(x.new.ops[:len(plan.target.Fields)], old[len(x.old.schema.Fields):]...)
		}
	}
	for _, step := range plan.steps {
		step(x)
	}
}

// copyField sets operand k of the new node from operand j of the old one, if the new one is optional, or if one is a
// number and the other a reference to a constant.
func (x *nodeConversion) copyField(to *debuginfo.Field, k int, from *debuginfo.Field, j int) {
	switch value := x.old.ops[j]; {
	case k >= len(x.new.ops):
		if to.Kind.IsRef() && to.Fits(x.new.ops, x.target) {
			x.new.ops = to.SetRef(x.new.ops, value)
		}
	case to.Kind.IsRef():
		if value != 0 || to.Kind != debuginfo.UnsignedOrNode {
			x.new.ops[k] = x.makeConstant(from.Integer(x.old.ops, 64))
		}
	default:
		if n, isNumber := x.getNodeOperand(value).Uint64(); isNumber && to.Kind == debuginfo.Unsigned { // sizes, without big.Int
			x.new.ops[k] = n
		} else if n := x.findNumber(value); n != nil {
			x.new.ops, _ = to.SetInteger(x.new.ops, n)
		}
	}
}

func (c *converter) makeConstant(n *big.Int) uint64 {
	return uint64(c.storage.Ref(c.to.BigInt(c.to.IntType(64), n)))
}

func (c *converter) getNodeOperand(ref uint64) module.Value {
	return c.storage.Value(nil, store.Ref(ref))
}

// findNumber returns the integer constant that a reference is to, or nil.
func (c *converter) findNumber(ref uint64) *big.Int { return c.getNodeOperand(ref).BigInt() }

// A nodeStep is one change to a kind of node.
type nodeStep struct {
	applies bool
	run     func(*nodeConversion)
}

// listNodeSteps returns the steps for nodes of a kind in the target, which have the layout source.
func (c *converter) listNodeSteps(kind string, source *debuginfo.Schema) []nodeStep {
	type x = *nodeConversion
	isDown, isReplaced := c.target.Before(c.source), kind != source.Name
	copyFlag := func(name string, feature spec.Span) nodeStep {
		return nodeStep{c.has(feature), func(n x) { n.new.set(name, n.old.get(name)) }}
	}
	mask := debuginfo.MaskNodeFlags(c.source, c.target)
	maskFlags := nodeStep{mask != ^uint64(0), func(n x) { n.new.set("flags", n.new.get("flags")&mask) }}
	switch kind {
	case "DIExpression":
		return []nodeStep{{true, func(n x) {
			n.new.ops = c.convertExpression(store.Metadata.Ref(n.node.Index()), n.old.ops, n.new.ops[0])
		}}}
	case "DISubrange":
		return []nodeStep{{isDown, x.convertSubrange}}
	case "DIGenericSubrange":
		return []nodeStep{{c.loses(spec.AssumedSizeArrays), x.addGenericCount}}
	case "DIEnumerator":
		return []nodeStep{copyFlag("isUnsigned", spec.UnsignedEnumerators), {debuginfo.ForRelease(kind, c.target) != source, x.convertEnumerator}}
	case "DINamespace":
		return []nodeStep{copyFlag("exportSymbols", spec.ExportedNamespaces)}
	case "DILabel":
		return []nodeStep{copyFlag("isArtificial", spec.ArtificialLabels)}
	case "DIBasicType", "DIDerivedType", "DICompositeType":
		return []nodeStep{
			{isReplaced && kind == "DIDerivedType", func(n x) { n.new.set("tag", debuginfo.TagTypedef) }},
			{isDown, x.convertTag}, maskFlags,
			{kind == "DIDerivedType" && c.loses(spec.ComputedSizes), x.dropDiscriminantList},
			{kind == "DIDerivedType" && !c.has(spec.RValueAddrSpaces), x.dropRValueAddrSpace},
			{kind == "DICompositeType" && !c.has(spec.FilelessClasses), x.convertFilelessClass},
		}
	case "DIFile":
		return []nodeStep{{!c.has(spec.SHA256Checksums), x.dropNewChecksum}, {c.loses(spec.OptionalEmbeddedSource), x.noteEmbeddedSource}}
	case "DICompileUnit":
		return []nodeStep{{true, x.convertUnit}}
	case "DISubprogram":
		return []nodeStep{{true, x.convertSubprogram}, maskFlags, {c.gains(spec.TypedSubprograms), x.addSubprogramType}}
	case "DILocalVariable":
		return []nodeStep{{!c.has(spec.ImplicitVariableTags), x.addVariableTag}}
	case "DIGlobalVariable":
		return []nodeStep{{c.mayGainVariableExpressions(), x.noteGlobalVariable}, {c.loses(spec.UntypedVariables), x.completeGlobalVariable}}
	case "DIGlobalVariableExpression":
		return []nodeStep{{!c.has(spec.VariableExpressions), x.noteVariableExpression}}
	}
	return nil
}

// convertSubrange gives a subrange the count that older releases require, or -1 for an unknown one.
func (x *nodeConversion) convertSubrange() {
	count, upper := x.old.findField("count"), x.old.get("upperBound")
	if count == nil || !count.Kind.IsRef() {
		return
	}
	ref := count.Get(x.old.ops)
	switch isVariable := strings.HasSuffix(x.getNodeOperand(ref).Metadata().Kind(), "Variable"); {
	case x.findNumber(ref) != nil, isVariable && x.has(spec.ComputedCounts):
		return
	case ref != 0 && x.has(spec.CountExpressions), ref == 0 && upper != 0 && x.has(spec.ComputedBounds), ref == 0 && x.has(spec.AssumedSizeArrays):
		return
	}
	n := big.NewInt(-1)
	if lower, upper := x.findNumber(x.old.get("lowerBound")), x.findNumber(upper); lower != nil && upper != nil && upper.Cmp(lower) >= 0 {
		n.Add(upper.Sub(upper, lower), big.NewInt(1))
	}
	if x.has(spec.ComputedCounts) {
		x.new.set("count", x.makeConstant(n))
	} else {
		x.new.set("count", uint64(n.Int64()))
	}
}

func (x *nodeConversion) addGenericCount() {
	if x.new.get("count") == 0 && x.new.get("upperBound") == 0 {
		unknown, _ := x.to.NewDebugExpression(debuginfo.OpConstS, ^uint64(0)) // the target has expressions
		x.new.set("count", uint64(x.storage.Ref(unknown.Value())))
	}
}

func (x *nodeConversion) convertEnumerator() {
	const maxWidth = 1 << 23
	if from := x.old.findField("value"); from != nil {
		if n := from.Integer(x.old.ops, maxWidth); n != nil {
			x.new.ops, _ = x.new.findField("value").SetInteger(x.new.ops, n)
		}
	}
}

func (x *nodeConversion) convertTag() {
	tag := x.new.get("tag")
	for i := range debuginfo.TagReleases {
		if row := &debuginfo.TagReleases[i]; row.Tag == tag && row.Kind == x.new.schema.Name && x.target.Before(row.Since) {
			x.new.set("tag", row.Fallback)
		}
	}
	if tag == debuginfo.TagVariantPart && !x.has(spec.ReadableDiscriminators) {
		x.new.set("tag", debuginfo.TagUnion)
		x.new.set("discriminator", 0)
	}
}

// dropDiscriminantList drops the discriminant of a variant that has several.
func (x *nodeConversion) dropDiscriminantList() {
	extra := x.getNodeOperand(x.new.get("extraData"))
	isList := extra.IsConstant() && extra.Type().Kind() == module.ArrayKind || extra.Metadata().IsValid() && extra.Metadata().Kind() == ""
	if isList && x.new.get("tag") == debuginfo.TagMember {
		x.new.set("extraData", 0)
	}
}

func (x *nodeConversion) dropRValueAddrSpace() {
	if x.new.get("tag") == debuginfo.TagRValueReference {
		x.new.set("dwarfAddressSpace", 0)
	}
}

// convertFilelessClass makes a class or a union without a file a structure, which needs none.
func (x *nodeConversion) convertFilelessClass() {
	if tag := x.new.get("tag"); tag == debuginfo.TagClass || tag == debuginfo.TagUnion {
		const filenameOperand = 1
		if file := x.getNodeOperand(x.new.get("file")).Metadata(); getOperand(file, filenameOperand).Metadata().Text() == "" {
			x.new.set("tag", debuginfo.TagStructure)
		}
	}
}

// completeGlobalVariable gives a name to a variable that has none, such as a string literal, and a type to one of void.
func (x *nodeConversion) completeGlobalVariable() {
	if x.new.get("name") == 0 && !x.has(spec.UnnamedVariables) {
		x.new.set("name", uint64(x.storage.Ref(x.to.NewMetadataString("__unnamed").Value())))
	}
	if x.new.get("type") == 0 {
		// Every release has this kind of node, and these fields.
		void, _ := x.to.NewDebugNode("DIBasicType", module.IntField("tag", debuginfo.TagUnspecifiedType), module.TextField("name", "void"))
		x.new.set("type", uint64(x.storage.Ref(void.Value())))
	}
}

func (x *nodeConversion) dropNewChecksum() {
	const sha1 = 2
	if x.new.get("checksumkind") > sha1 {
		x.new.set("checksumkind", 0)
		x.new.set("checksum", 0)
	}
}

func (x *nodeConversion) addSubprogramType() {
	if x.new.get("type") == 0 {
		unknown, _ := x.to.NewDebugNode("DISubroutineType", module.NodeField("types", x.to.NewTuple())) // every release has these
		x.new.set("type", uint64(x.storage.Ref(unknown.Value())))
	}
}

func (x *nodeConversion) addVariableTag() {
	if x.new.get("arg") != 0 {
		x.new.set("tag", debuginfo.TagArgVariable)
	} else {
		x.new.set("tag", debuginfo.TagAutoVariable)
	}
}

func (x *nodeConversion) convertUnit() {
	const lineTablesOnly, gnuNameTable, noNameTable = 2, 1, 2
	x.new.ops[0] |= 1 // distinct
	if name := x.old.findField("sourceLanguageName"); name != nil && name.IsIn(x.old.ops) && !x.has(spec.LanguageNames) {
		x.new.set("language", debuginfo.ConvertLanguageName(name.Get(x.old.ops)))
	}
	if !x.has(spec.DebugDirectives) {
		x.new.set("emissionKind", min(x.new.get("emissionKind"), lineTablesOnly))
	}
	if kind := x.new.get("nameTableKind"); kind > gnuNameTable && !x.has(spec.NameTableKinds) || kind > noNameTable && !x.has(spec.AppleNameTables) {
		x.new.set("nameTableKind", 0)
	}
	x.links.units = append(x.links.units, x.node)
}

// subprogramFlagFields has the fields that spFlags superseded, with the position and the mask of each.
var subprogramFlagFields = [...]struct {
	name        string
	shift, mask uint64
}{{"virtuality", 0, 3}, {"isLocal", 2, 1}, {"isDefinition", 3, 1}, {"isOptimized", 4, 1}}

func (x *nodeConversion) convertSubprogram() {
	const definition = 1 << 3
	flags := x.old.get("spFlags")
	if x.old.schema != x.new.schema {
		for _, f := range subprogramFlagFields {
			flags |= x.old.get(f.name) & f.mask << f.shift
			x.new.set(f.name, flags>>f.shift&f.mask)
		}
		x.new.set("spFlags", flags)
	}
	if flags&definition != 0 {
		x.new.ops[0] |= 1 // distinct
	}
	x.noteSubprogram(flags&definition != 0)
}
