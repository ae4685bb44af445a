package ll

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A typeFinder lists the identified structure types that a module uses. LLVM prints them in order of first visit, so
// the traversal order must match LLVM's.
type typeFinder struct {
	*tables
	found     []*module.Type
	remaining int

	seen                     []bool                // the memory of the tables below
	seenType, seenAttributes []bool                // by index
	seenValues               [store.NumTags][]bool // by tag and index, for constants and metadata

	// filter is 1 at the remainder of each reference to a constant that was unseen before the functions.
	filter        [filterSize]uint8
	alwaysVisited uint8 // classes of nodes

	typeStack     []*module.Type
	stack         []store.Ref
	lists         listVisitor
	debugOperands []store.Ref // of the debug records before the next instruction; LLVM visits them after it
}

func (t *tables) findStructs() []*module.Type {
	f := &t.finder
	f.tables, f.found, f.remaining = t, resetList(f.found), 0
	for _, typ := range t.types {
		if typ.IsIdentified() {
			f.remaining++
		}
	}
	if f.remaining == 0 {
		return nil
	}
	s := t.storage
	f.seen = alloc.Extend(f.seen[:0], len(t.types)+len(s.AttributeLists())+len(s.Constants.Nodes)+len(s.Metadata.Nodes))
	rest := f.seen
	f.seenType, rest = rest[:len(t.types)], rest[len(t.types):]
	f.seenAttributes, rest = rest[:len(s.AttributeLists())], rest[len(s.AttributeLists()):]
	f.seenValues[store.Constant], f.seenValues[store.Metadata] = rest[:len(s.Constants.Nodes)], rest[len(s.Constants.Nodes):]
	f.skipIrrelevant()
	for _, v := range t.variables {
		f.addType(v.ValueType())
		f.addValue(s.Ref(v.Initializer()))
	}
	for _, a := range t.aliases {
		f.addType(a.ValueType())
		f.addValue(s.Ref(a.Target()))
	}
	for _, a := range t.ifuncs {
		f.addType(a.ValueType())
	}
	f.fillFilter()
	for _, function := range t.functions {
		f.addFunction(function)
	}
	for _, named := range t.m.NamedMetadata() {
		for _, node := range named.Nodes {
			f.addValue(s.Ref(node.Value()))
		}
	}
	return f.found
}

// skipIrrelevant marks as seen the types and the constants from which no identified structure is reachable.
// Visiting them would not affect the order of the others.
func (f *typeFinder) skipIrrelevant() {
	seenType := f.seenType
	for i, t := range f.types { // the parts of a literal type precede it
		part := getLeadingPart(t)
		isIrrelevant := !t.IsIdentified() && (part == nil || seenType[part.Index()])
		for members := t.Fields(); isIrrelevant && len(members) > 0; members = members[1:] {
			isIrrelevant = seenType[members[0].Index()]
		}
		seenType[i] = isIrrelevant
	}
	constants, seen := &f.storage.Constants, f.seenValues[store.Constant]
	for i := range constants.Nodes { // and so do the operands of a constant
		c := &constants.Nodes[i]
		isIrrelevant := seenType[c.Type]
		if isIrrelevant && c.Detailed {
			isIrrelevant = !isAddressExpression(c) || seenType[constants.Detail(c).Aux]
			for _, r := range constants.Operands(c) {
				isIrrelevant = isIrrelevant && !f.isUnseen(r)
			}
		}
		seen[i] = isIrrelevant
	}
}

func isAddressExpression(c *store.Const) bool {
	return module.Kind(c.Kind) == module.ConstExpr && module.Opcode(c.Op) == module.OpGetElementPtr
}

func (f *typeFinder) addFunction(function *module.Function) {
	if f.remaining == 0 {
		return
	}
	f.addType(function.Signature())
	f.addAttributes(uint32(function.Attributes().Index()))
	for _, v := range [...]module.Value{function.Personality(), function.Prefix(), function.Prologue()} {
		if v.IsValid() {
			f.addValue(f.storage.Ref(v))
		}
	}
	body := f.storage.Body(function)
	f.lists = listVisitor{body: body}
	f.debugOperands = f.debugOperands[:0]
	nodes, seenType, filter := body.Nodes, f.seenType, &f.filter
	alwaysVisits := f.getAlwaysVisited(body)
	for first, last := range listNodeRuns(body) {
		for i := first; i <= last; i++ {
			// Few instructions lead to a new type, so one branch tests all that may.
			n := &nodes[i]
			class := nodeClasses[n.Op] | n.Count&pooledNode
			hits := class&alwaysVisits | filter[n.Args[0]%filterSize] | filter[n.Args[1]%filterSize] | filter[n.Args[2]%filterSize]
			aux := n.Aux() & -uint32(class&typedAuxNode) // or void
			if hits != 0 || !seenType[n.Type] || !seenType[aux] || len(f.debugOperands) > 0 {
				f.addInstruction(body, i)
			}
		}
	}
}

// The classes of nodes.
const (
	typedAuxNode = 1 << iota // its Aux is a type
	callNode
	anyNode
	pooledNode = store.Pooled &^ 0x7F // no other Count has this bit
)

var nodeClasses = func() (classes [256]uint8) {
	for op := range classes {
		classes[op] = anyNode
		if module.Opcode(op).IsCall() {
			classes[op] |= callNode
		}
	}
	classes[module.OpGetElementPtr] |= typedAuxNode
	classes[module.OpAlloca] |= typedAuxNode
	return classes
}()

const filterSize = 1 << 12

// fillFilter prepares the test of addFunction for the constants, metadata and attributes that are still unseen.
func (f *typeFinder) fillFilter() {
	f.alwaysVisited = 0
	if slices.Contains(f.seenValues[store.Constant], false) { // the filter is zero, or has the same constants already
		for i, isSeen := range f.seenValues[store.Constant] {
			if !isSeen {
				f.filter[store.Constant.Ref(i)%filterSize] = 1
			}
		}
		for _, page := range f.storage.Metadata.Pages {
			if hasUnseenConstant(f, page) {
				f.alwaysVisited = anyNode
				break
			}
		}
	}
	var recent [16]*module.AttributeGroup // without an unseen type; most lists share a few long groups
	for index, list := range f.storage.AttributeLists() {
		f.seenAttributes[index] = true
		for _, group := range list.Groups() {
			if entry := &recent[len(group.Attributes)%len(recent)]; *entry == group || !f.hasUnseenType(group) {
				*entry = group
			} else {
				f.seenAttributes[index], f.alwaysVisited = false, f.alwaysVisited|callNode
			}
		}
	}
}

func (f *typeFinder) hasUnseenType(group *module.AttributeGroup) bool {
	for i := range group.Attributes {
		if t := group.Attributes[i].Type; t != nil && !f.seenType[t.Index()] {
			return true
		}
	}
	return false
}

// hasUnseenConstant reports whether one of words, if it is a reference, is to an unseen constant.
func hasUnseenConstant[T ~uint32](f *typeFinder, words []T) bool {
	for _, word := range words {
		if f.filter[word%filterSize] != 0 && f.isUnseen(store.Ref(word)) {
			return true
		}
	}
	return false
}

// getAlwaysVisited returns the classes of the nodes of body that may lead to a new type whatever their Args are.
func (f *typeFinder) getAlwaysVisited(body *store.Body) uint8 {
	switch {
	case body.Links() != nil || len(body.Nodes) > 0 && isList(&body.Nodes[0]):
		return anyNode
	case hasUnseenConstant(f, body.Pool):
		return f.alwaysVisited | pooledNode
	}
	return f.alwaysVisited
}

// addInstruction adds the types that node i leads to.
func (f *typeFinder) addInstruction(body *store.Body, i int) {
	n := &body.Nodes[i]
	op, operands := module.Opcode(n.Op), body.Operands(n)
	if op.IsDebugRecord() {
		const assignedAddress = 4
		for _, r := range [...]store.Ref{operandAt(operands, 0), operandAt(operands, assignedAddress)} {
			if r.Tag() != store.Metadata {
				f.debugOperands = append(f.debugOperands, r)
			}
		}
		return
	}
	f.addTypeByIndex(n.Type)
	if op.IsCall() {
		f.addOperands(operandsFrom(operands, 1)...)
		f.addOperands(operandAt(operands, 0))
		f.addAttributes(body.Call(n).Attributes)
	} else {
		f.addOperands(operands...)
	}
	if nodeClasses[op]&typedAuxNode != 0 {
		f.addTypeByIndex(n.Aux())
	}
	for _, a := range body.Side.Attachments(i) {
		f.addOperands(a.Node)
	}
	f.addOperands(f.debugOperands...)
	f.debugOperands = f.debugOperands[:0]
}

// isUnseen reports whether r is a constant or metadata that addValue has yet to visit.
func (f *typeFinder) isUnseen(r store.Ref) bool {
	seen := f.seenValues[r.Tag()]
	return r.Index() < len(seen) && !seen[r.Index()]
}

func (f *typeFinder) addOperands(operands ...store.Ref) {
	for _, r := range operands {
		if f.isUnseen(r) {
			f.addValue(r)
		} else if f.lists.isList(r) {
			f.lists.visitMembers(r, f.addValue)
		}
	}
}

func (f *typeFinder) addAttributes(index uint32) {
	if f.seenAttributes[index] {
		return
	}
	f.seenAttributes[index] = true
	for _, group := range f.storage.AttributeLists()[index].Groups() {
		for i := range group.Attributes {
			if t := group.Attributes[i].Type; t != nil {
				f.addType(t)
			}
		}
	}
}

// addValue adds the types of the constants that are reachable from r, a constant or metadata.
func (f *typeFinder) addValue(r store.Ref) {
	s := f.storage
	f.stack = append(f.stack[:0], r)
	for len(f.stack) > 0 && f.remaining > 0 {
		r, f.stack = f.stack[len(f.stack)-1], f.stack[:len(f.stack)-1]
		if !f.isUnseen(r) {
			continue
		}
		f.seenValues[r.Tag()][r.Index()] = true
		if r.Tag() == store.Metadata {
			f.stack = pushOperands(f.stack, &s.Metadata, &s.Metadata.Nodes[r.Index()])
			continue
		}
		c := &s.Constants.Nodes[r.Index()]
		f.addTypeByIndex(c.Type)
		if isAddressExpression(c) {
			f.addTypeByIndex(s.Constants.Detail(c).Aux)
		}
		for _, operand := range slices.Backward(s.Constants.Operands(c)) {
			if f.isUnseen(operand) {
				f.stack = append(f.stack, operand)
			}
		}
	}
}

// pushOperands pushes the references of n onto stack, so that they are popped in the order in which LLVM visits them.
func pushOperands(stack []store.Ref, table *store.MetadataTable, n *store.MetadataNode) []store.Ref {
	if n.IsString {
		return stack
	}
	schema, words, count := debuginfo.ByID(n.Schema), table.Words(n), n.Len()
	if schema.RestRefs {
		for k := count - 1; k >= len(schema.Fields); k-- {
			stack = append(stack, store.Ref(*n.RefAt(words, k)))
		}
	}
	for _, k := range slices.Backward(schema.VisitOrder) {
		if int(k) < count {
			if r := store.Ref(*n.RefAt(words, int(k))); r != 0 {
				stack = append(stack, r)
			}
		}
	}
	return stack
}

func (f *typeFinder) addTypeByIndex(index uint32) {
	if !f.seenType[index] {
		f.addType(f.types[index])
	}
}

// addType marks a type as seen when it is pushed, not when it is popped, as LLVM does.
func (f *typeFinder) addType(t *module.Type) {
	stack, seen := f.typeStack, f.seenType
	push := func(t *module.Type) {
		if !seen[t.Index()] {
			seen[t.Index()] = true
			stack = append(stack, t)
		}
	}
	for push(t); len(stack) > 0; {
		t, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if t.IsIdentified() {
			f.found, f.remaining = append(f.found, t), f.remaining-1
		}
		for _, member := range slices.Backward(t.Fields()) {
			push(member)
		}
		if part := getLeadingPart(t); part != nil {
			push(part)
		}
	}
	if cap(stack) > cap(f.typeStack) {
		f.typeStack = stack
	}
}

// getLeadingPart returns the element or the result of t, or nil.
func getLeadingPart(t *module.Type) *module.Type {
	if t.Kind() == module.FuncKind {
		return t.Result()
	}
	return t.Elem()
}
