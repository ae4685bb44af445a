package migrate

import (
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// debugLinks collects the references between nodes that a release has in the other direction, or not at all. They are
// updated once every node has the target's layout.
type debugLinks struct {
	units       []module.Metadata
	subprograms []subprogramLinks
	// variables has what a DIGlobalVariable describes going up, and the variable of each expression going down.
	variables      map[module.Metadata]module.Value
	filesWithText  []module.Metadata
	hasFileWithout bool
}

type subprogramLinks struct {
	node, unit module.Metadata
	function   *module.Function // that an old node refers to
}

// setNodeField sets a reference field, if the target's layout has it.
func setNodeField(n module.Metadata, name string, v module.Value) {
	_ = n.SetFields(module.ValueField(name, v))
}

func (x *nodeConversion) noteSubprogram(isDefinition bool) {
	if isDefinition || x.old.get("retainedNodes") != 0 {
		function := x.getNodeOperand(x.old.get("function"))
		if e := function.Expr(); e.Op == module.OpBitCast {
			function = e.Operands[0]
		}
		x.links.subprograms = append(x.links.subprograms, subprogramLinks{x.node, x.getNodeOperand(x.old.get("unit")).Metadata(), function.Function()})
	}
}

func (x *nodeConversion) noteVariable(v uint64) {
	if x.links.variables == nil {
		x.links.variables = map[module.Metadata]module.Value{}
	}
	x.links.variables[x.node] = x.getNodeOperand(v)
}

func (x *nodeConversion) noteGlobalVariable() {
	x.new.ops[0] |= 1 // distinct
	x.noteVariable(x.old.get("expr"))
}

func (x *nodeConversion) noteVariableExpression() { x.noteVariable(x.old.get("var")) }

func (x *nodeConversion) noteEmbeddedSource() {
	if x.new.get("source") != 0 {
		x.links.filesWithText = append(x.links.filesWithText, x.node)
	} else {
		x.links.hasFileWithout = true
	}
}

func (x *nodeConversion) updateLinks() {
	for i := 0; x.links.hasFileWithout && i < len(x.links.filesWithText); i++ {
		setNodeField(x.links.filesWithText[i], "source", module.Value{})
	}
	if x.gains(spec.SubprogramUnits) {
		x.linkSubprogramsToUnits()
	} else if x.loses(spec.SubprogramUnits) {
		x.listSubprogramsInUnits()
	}
	if x.has(spec.SubprogramAttachments) {
		x.attachSubprograms()
	} else if x.loses(spec.SubprogramAttachments) {
		x.linkSubprogramsToFunctions()
	}
	if x.mayGainVariableExpressions() {
		x.addVariableExpressions()
	} else if x.loses(spec.VariableExpressions) {
		x.removeVariableExpressions()
	}
	if x.gains(spec.RetainedImports) {
		x.moveImportsToSubprograms()
	} else if x.target.Before(x.source) {
		x.filterRetainedNodes()
	}
	if x.debug.lossy != nil {
		x.dropLossyExpressions()
	}
}

// appendToLists appends elements to the tuple that each node has as a field.
func (x *nodeConversion) appendToLists(nodes []module.Metadata, field string, elements map[module.Metadata][]module.Value) {
	for _, n := range nodes {
		if added := elements[n]; added != nil {
			setNodeField(n, field, x.to.NewTuple(append(listElements(n.Field(field).Node()), added...)...).Value())
			delete(elements, n)
		}
	}
}

func (x *nodeConversion) linkSubprogramsToUnits() {
	for _, unit := range x.links.units {
		for _, subprogram := range listElements(unit.Field("subprograms").Node()) {
			if n := subprogram.Metadata(); n.IsDistinct() {
				setNodeField(n, "unit", unit.Value())
			}
		}
		setNodeField(unit, "subprograms", module.Value{})
	}
}

func (x *nodeConversion) listSubprogramsInUnits() {
	byUnit := map[module.Metadata][]module.Value{}
	for _, s := range x.links.subprograms {
		byUnit[s.unit] = append(byUnit[s.unit], s.node.Value())
	}
	x.appendToLists(x.links.units, "subprograms", byUnit)
}

func (x *nodeConversion) attachSubprograms() {
	for _, s := range x.links.subprograms {
		if s.function != nil && !s.function.IsDeclaration() {
			s.function.SetAttachment("dbg", s.node)
		}
	}
}

func (x *nodeConversion) linkSubprogramsToFunctions() {
	for f := range x.to.Functions() {
		setNodeField(f.Attachment("dbg"), "function", f.Value())
		f.SetAttachment("dbg")
	}
}

// mapGlobalLists replaces each element in the units' lists of global variables.
func (x *nodeConversion) mapGlobalLists(replace func(module.Metadata) module.Value) {
	for _, unit := range x.links.units {
		elements := listElements(unit.Field("globals").Node())
		for k, element := range elements {
			if _, found := x.links.variables[element.Metadata()]; found {
				elements[k] = replace(element.Metadata())
			}
		}
		if len(elements) > 0 {
			setNodeField(unit, "globals", x.to.NewTuple(elements...).Value())
		}
	}
}

// mayGainVariableExpressions includes the release that added them, since its snapshots have the older form.
func (c *converter) mayGainVariableExpressions() bool {
	return c.has(spec.VariableExpressions) && !spec.VariableExpressions.Since.Before(c.source)
}

func (x *nodeConversion) addVariableExpressions() {
	wrapped := map[module.Metadata]module.Metadata{}
	wrap := func(variable module.Metadata) module.Metadata {
		described, isVariable := x.links.variables[variable]
		if !isVariable {
			return variable
		} else if wrapped[variable].IsValid() {
			return wrapped[variable]
		}
		// The target has both kinds of node, and these fields.
		expression := described.Metadata()
		if n, isNumber := described.Uint64(); isNumber {
			expression, _ = x.to.NewDebugExpression(debuginfo.OpConstU, n, debuginfo.OpStackValue)
		} else if !expression.IsValid() {
			expression, _ = x.to.NewDebugExpression()
		}
		wrapped[variable], _ = x.to.NewDebugNode("DIGlobalVariableExpression", module.NodeField("var", variable), module.NodeField("expr", expression))
		if v := described.Variable(); v != nil {
			v.SetAttachment("dbg", wrapped[variable])
		}
		return wrapped[variable]
	}
	x.mapGlobalLists(func(variable module.Metadata) module.Value { return wrap(variable).Value() })
	for v := range x.to.Variables() {
		var nodes []module.Metadata
		for kind, n := range v.Attachments() {
			if kind == "dbg" {
				nodes = append(nodes, wrap(n))
			}
		}
		if nodes != nil {
			v.SetAttachment("dbg", nodes...)
		}
	}
}

func (x *nodeConversion) removeVariableExpressions() {
	x.mapGlobalLists(func(n module.Metadata) module.Value { return x.links.variables[n] })
	for v := range x.to.Variables() {
		setNodeField(x.links.variables[v.Attachment("dbg")].Metadata(), "expr", v.Value())
		v.SetAttachment("dbg")
	}
}

// findSubprogram returns the subprogram that encloses a local scope, or the zero Metadata.
func findSubprogram(scope module.Metadata) module.Metadata {
	const maxDepth = 1 << 10 // a malformed scope may contain itself
	for depth := 0; depth < maxDepth && (scope.Kind() == "DILexicalBlock" || scope.Kind() == "DILexicalBlockFile"); depth++ {
		scope = scope.Field("scope").Node()
	}
	if scope.Kind() != "DISubprogram" {
		return module.Metadata{}
	}
	return scope
}

func (x *nodeConversion) moveImportsToSubprograms() {
	var subprograms []module.Metadata
	moved := map[module.Metadata][]module.Value{}
	for _, unit := range x.links.units {
		count := len(subprograms)
		kept := slices.DeleteFunc(listElements(unit.Field("imports").Node()), func(entity module.Value) bool {
			subprogram := findSubprogram(entity.Metadata().Field("scope").Node())
			if subprogram.IsValid() {
				subprograms, moved[subprogram] = append(subprograms, subprogram), append(moved[subprogram], entity)
			}
			return subprogram.IsValid()
		})
		if len(subprograms) > count {
			setNodeField(unit, "imports", x.to.NewTuple(kept...).Value())
		}
	}
	x.appendToLists(subprograms, "retainedNodes", moved)
}

// filterRetainedNodes removes what the target does not allow in a subprogram's list. Imported entities move to the unit.
func (x *nodeConversion) filterRetainedNodes() {
	moved := map[module.Metadata][]module.Value{}
	for _, s := range x.links.subprograms {
		node := &x.storage.Metadata.Nodes[s.node.Index()]
		view := debugNode{debuginfo.ByID(node.Schema), x.storage.Metadata.AppendOperands(x.new.ops[:0], node)}
		list := x.getNodeOperand(view.get("retainedNodes")).Metadata()
		kept := slices.DeleteFunc(listElements(list), func(element module.Value) bool {
			switch element.Metadata().Kind() {
			case "DILocalVariable", "DILabel":
				return false
			case "DIImportedEntity":
				if !x.has(spec.RetainedImports) {
					moved[s.unit] = append(moved[s.unit], element)
				}
				return !x.has(spec.RetainedImports)
			}
			return true
		})
		if len(kept) < list.NumOperands() {
			setNodeField(s.node, "retainedNodes", x.to.NewTuple(kept...).Value())
		}
	}
	x.appendToLists(x.links.units, "imports", moved)
}

// dropLossyExpressions removes the expressions that lost operations from types. A variable keeps its own, for
// convertDebugAttachment to see.
func (x *nodeConversion) dropLossyExpressions() {
	table := &x.storage.Metadata
	for i := range len(table.Nodes) {
		node, n := table.Nodes[i], x.storage.Value(nil, store.Metadata.Ref(i)).Metadata()
		schema := debuginfo.ByID(node.Schema)
		for k := schema.FindRef(0); k < node.Len(); k = schema.FindRef(k + 1) {
			operand := store.Ref(table.Operand(&node, k))
			isExpression := operand.Tag() == store.Metadata && debuginfo.ByID(table.Nodes[operand.Index()].Schema).Code == debuginfo.CodeExpression
			if !isExpression || !x.debug.lossy[operand] || n.Kind() == "DIGlobalVariableExpression" {
				continue
			}
			n.SetOperand(k, module.Value{})
			if n.Kind() == "DISubrange" && !n.Field("count").Value().IsValid() && !n.Field("upperBound").Value().IsValid() {
				setNodeField(n, "count", x.to.BigInt(x.to.IntType(64), big.NewInt(-1)))
			}
		}
	}
}

// convertDebugAttachment drops the !dbg of a variable whose address no longer leads to the source's variable.
func (c *converter) convertDebugAttachment(_ module.Inst, n module.Metadata) module.Metadata {
	if c.debug.lossy != nil && c.debug.lossy[c.storage.Ref(n.Field("expr").Value())] {
		return module.Metadata{}
	}
	return n
}

// resolveTypeIdentifiers replaces each reference by identifier with the composite type that has the identifier.
func (c *converter) resolveTypeIdentifiers() {
	types := map[string]module.Value{}
	for v := range c.to.Metadata() {
		if n := v.Metadata(); n.Kind() == "DICompositeType" {
			const forwardDeclaration = 1 << 2
			if id := n.Field("identifier").Text(); id != "" && (!types[id].IsValid() || n.Field("flags").Int()&forwardDeclaration == 0) {
				types[id] = v
			}
		}
	}
	resolve := func(n module.Metadata, k int) {
		if resolved := types[n.Operand(k).Metadata().Text()]; resolved.IsValid() {
			n.SetOperand(k, resolved)
		}
	}
	for i := 0; len(types) > 0 && i < len(c.storage.Metadata.Nodes); i++ {
		n := c.storage.Value(nil, store.Metadata.Ref(i)).Metadata()
		if n.Kind() == "" {
			continue
		}
		fields := debuginfo.ByID(c.storage.Metadata.Nodes[i].Schema).Fields
		for k, f := range fields[:min(len(fields), n.NumOperands())] {
			if f.Kind != debuginfo.Node {
				continue
			}
			resolve(n, k)
			for list, j := n.Operand(k).Metadata(), 0; (f.Name == "types" || f.Name == "retainedTypes") && j < list.NumOperands(); j++ {
				resolve(list, j)
			}
		}
	}
}
