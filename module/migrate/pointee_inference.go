package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A pointeeInference chooses a pointee type for each opaque pointer. Any choice is correct, since pointerTyper casts
// wherever two types disagree; a good one needs few casts.
//
// Pointers are grouped into classes by union-find. An access gives its address a pointee. Then the two ends of each
// flow of a pointer, through memory, phis, arguments or results, are merged unless their pointees conflict.
type pointeeInference struct {
	mapper  *module.Mapper
	to      *module.Module
	storage storage.Storage // of the source

	hasPointers []bool // by type index: the type is or contains a pointer, or is a variadic signature
	indexSlab   alloc.Slab[int32]
	classSlab   alloc.Slab[classID]
	classes     []pointerClass // the first stands for every pointer without a class
	globals     []classID      // by index
	functions   []functionClasses
	fields      map[fieldKey]classID

	flows, weakFlows [][2]classID
	externalFlows    [][2]classID // a parameter or result of a declaration, and the pointer at one call
	stores           [][2]classID // an address, and a pointer that is loaded from it or stored to it
}

type classID int32

type pointerClass struct {
	parent   classID
	content  classID // the class of the pointers that this one points to, if pointee is a pointer
	evidence evidence
	pointee  *module.Type // of the source; nil is i8
	resolved *module.Type // of the destination, cached by getPointee
}

// An evidence is how reliable a pointee is.
type evidence uint8

const (
	noEvidence evidence = iota
	accessEvidence
	indexEvidence
	definiteEvidence
)

type functionClasses struct {
	pointerInsts []int32   // the indices of the instructions whose copies may need another type or a cast
	insts        []classID // by index; nil without pointerInsts
	params       []classID // the result is last
}

type fieldKey struct {
	structure *module.Type
	index     uint64
}

// maxIndirection bounds the depth of a pointer to pointers, since a class may be its own content.
const maxIndirection = 4

// inferPointees analyzes from, and maps its identified structures.
func inferPointees(from *module.Module, mapper *module.Mapper, to *module.Module) *pointeeInference {
	p := &pointeeInference{
		mapper: mapper, to: to, storage: storage.Of(from), classes: []pointerClass{{evidence: definiteEvidence}}, fields: map[fieldKey]classID{},
	}
	p.globals, p.functions = make([]classID, len(p.storage.Globals())), make([]functionClasses, len(p.storage.Globals()))
	p.findPointerTypes()
	for g := range from.Globals() {
		p.addGlobal(g)
	}
	var indices []int32
	for f := range from.Functions() {
		indices = p.appendPointerInsts(indices[:0], f)
		if len(indices) == 0 {
			continue
		}
		classes := &p.functions[f.Value().Index()]
		classes.pointerInsts, classes.insts = p.indexSlab.Keep(indices), p.classSlab.Make(int(slices.Max(indices))+1)
		for _, i := range indices {
			p.visitInst(p.storage.Value(f, store.Inst.Ref(int(i))).Inst())
		}
	}
	for v := range from.Variables() {
		if initializer := v.Initializer(); initializer.Global() != nil {
			p.stores = append(p.stores, [2]classID{p.getClass(v.Value()), p.getClass(initializer)})
		}
	}
	p.solve()
	p.defineStructs(from)
	return p
}

// findPointerTypes fills hasPointers. It counts every aggregate as containing a pointer, since few values are aggregates.
func (p *pointeeInference) findPointerTypes() {
	mayHavePointers := func(t *module.Type) bool { return t.Scalar().IsPointer() || t.IsAggregate() }
	p.hasPointers = make([]bool, len(p.storage.Types()))
	for i, t := range p.storage.Types() {
		if t.Kind() == module.FuncKind {
			p.hasPointers[i] = t.IsVariadic() || mayHavePointers(t.Result()) || slices.ContainsFunc(t.Params(), mayHavePointers)
		} else {
			p.hasPointers[i] = mayHavePointers(t)
		}
	}
}

// appendPointerInsts appends the index of each instruction of f that has a pointer as its result, or needs a particular
// type of pointer as an operand.
func (p *pointeeInference) appendPointerInsts(indices []int32, f *module.Function) []int32 {
	body, globals := p.storage.Body(f), p.storage.Globals()
	for i, n := range iterateNodes(body) {
		hasPointers := p.hasPointers[n.Type]
		switch module.Opcode(n.Op) {
		case module.OpLoad, module.OpStore, module.OpAtomicRMW, module.OpResume:
			hasPointers = true
		case module.OpICmp, module.OpRet:
			if operands := body.Operands(n); len(operands) > 0 && operands[0].Tag() == store.Inst {
				hasPointers = p.hasPointers[body.Nodes[operands[0].Index()].Type]
			} else if len(operands) > 0 {
				hasPointers = p.hasPointers[p.storage.Value(f, operands[0]).Type().Index()]
			}
		case module.OpCall, module.OpInvoke, module.OpCallBr:
			callee, signature := body.Operands(n)[0], int(body.Call(n).Signature)
			hasPointers = p.hasPointers[signature] || callee.Tag() != store.Global || globals[callee.Index()].ValueType().Index() != signature
		}
		if hasPointers {
			indices = append(indices, i)
		}
	}
	return indices
}

func (p *pointeeInference) newClass() classID {
	id := classID(len(p.classes))
	alloc.Next(&p.classes).parent = id
	return id
}

func (p *pointeeInference) findRoot(id classID) classID {
	for p.classes[id].parent != id {
		p.classes[id].parent = p.classes[p.classes[id].parent].parent
		id = p.classes[id].parent
	}
	return id
}

func (p *pointeeInference) addGlobal(g *module.Global) {
	index := g.Value().Index()
	p.globals[index] = p.newClass()
	p.setObjectType(p.globals[index], g.ValueType())
	f := g.Value().Function()
	if f == nil || f.IsIntrinsic() {
		return
	}
	params := p.classSlab.Make(f.NumArgs() + 1)
	for k := range params {
		t, slot := f.Signature().Result(), module.ResultSlot
		if k < f.NumArgs() {
			t, slot = f.Signature().Params()[k], module.ParamSlot(k)
		}
		if t.IsPointer() {
			params[k] = p.newClass()
			p.constrainParam(params[k], f, slot, t)
		}
	}
	p.functions[index].params = params
}

// constrainParam applies what the attributes and the name of f say about its parameter or result of type t.
func (p *pointeeInference) constrainParam(id classID, f *module.Function, slot module.Slot, t *module.Type) {
	if f.Name() == "main" && slot != module.ResultSlot {
		p.setByteContent(id, t)
	}
	for _, a := range f.Attributes().At(slot) {
		switch {
		case a.Type != nil:
			p.addEvidence(id, a.Type, definiteEvidence)
		case a.Kind == module.AttrSwiftError:
			p.setByteContent(id, t)
		case a.Kind == module.AttrAllocPtr, a.Kind == module.AttrNoAlias && slot == module.ResultSlot && f.IsDeclaration():
			p.addEvidence(id, nil, definiteEvidence) // the void* of an allocator
		}
	}
}

// setByteContent makes a class i8**. The inner pointer has the type pointer.
func (p *pointeeInference) setByteContent(id classID, pointer *module.Type) {
	content := p.newClass()
	p.addEvidence(content, nil, definiteEvidence)
	p.addEvidence(id, pointer, definiteEvidence)
	p.classes[id].content = content
}

// setObjectType records that a class points to an object of type t. An array decays to its element, as in C.
func (p *pointeeInference) setObjectType(id classID, t *module.Type) {
	elem := t
	for elem.Kind() == module.ArrayKind {
		elem = elem.Elem()
	}
	if elem != t && elem.IsPointer() {
		p.setByteContent(id, elem)
	} else {
		p.addEvidence(id, elem, definiteEvidence)
	}
}

// addEvidence must not be called after classes are merged.
func (p *pointeeInference) addEvidence(id classID, pointee *module.Type, e evidence) {
	if class := &p.classes[id]; class.evidence < e {
		class.pointee, class.evidence = pointee, e
	}
}

// getClass returns the class of a value, creating it for an instruction if necessary. It is 0 for a constant.
func (p *pointeeInference) getClass(v module.Value) classID {
	if inst := v.Inst(); inst.IsValid() {
		insts := p.functions[inst.Parent().Value().Index()].insts
		if inst.Index() >= len(insts) {
			return 0
		}
		if insts[inst.Index()] == 0 && inst.Type().IsPointer() {
			insts[inst.Index()] = p.newClass()
		}
		return insts[inst.Index()]
	}
	if f := v.Parent(); f != nil {
		return getEntry(p.functions[f.Value().Index()].params, v.Index())
	}
	if v.Global() != nil {
		return getEntry(p.globals, v.Index())
	}
	return 0
}

func (p *pointeeInference) addFlow(flows *[][2]classID, id classID, v module.Value) {
	if id != 0 {
		*flows = append(*flows, [2]classID{id, p.getClass(v)})
	}
}

func (p *pointeeInference) visitInst(inst module.Inst) {
	switch op := inst.Op(); op {
	case module.OpAlloca:
		if inst.Flags().Has(module.SwiftError) {
			p.setByteContent(p.getClass(inst.Value()), inst.ElementType())
		} else {
			p.setObjectType(p.getClass(inst.Value()), inst.ElementType())
		}
	case module.OpLoad:
		p.visitAccess(inst.Operand(0), inst.Value())
	case module.OpStore:
		p.visitAccess(inst.Operand(1), inst.Operand(0))
	case module.OpCmpXchg, module.OpAtomicRMW:
		p.visitAccess(inst.Operand(0), inst.Operand(1))
	case module.OpGetElementPtr:
		p.visitAddress(inst)
	case module.OpPhi, module.OpSelect, module.OpFreeze, module.OpBitCast, module.OpAddrSpaceCast:
		for k := 0; inst.Type().IsPointer() && k < inst.NumOperands(); k++ {
			if v := inst.Operand(k); v.Type().IsPointer() {
				p.addFlow(&p.flows, p.getClass(inst.Value()), v)
			}
		}
	case module.OpRet:
		if params := p.functions[inst.Parent().Value().Index()].params; inst.NumOperands() > 0 && params != nil {
			p.addFlow(&p.flows, params[len(params)-1], inst.Operand(0))
		}
	case module.OpCall, module.OpInvoke:
		p.visitCall(inst)
	}
}

func (p *pointeeInference) visitAccess(address, v module.Value) {
	id := p.getClass(address)
	p.addEvidence(id, v.Type(), accessEvidence)
	if v.Type().IsPointer() {
		p.addFlow(&p.stores, id, v)
	}
}

// isByteOffset reports whether a getelementptr only adds bytes, which says nothing about what is there.
func isByteOffset(inst module.Inst) bool {
	t := inst.ElementType()
	if t.Kind() == module.ArrayKind {
		t = t.Elem()
	}
	return inst.NumOperands() == 2 && t.IsInt() && t.Bits() == 8
}

func (p *pointeeInference) visitAddress(inst module.Inst) {
	result, t := p.getClass(inst.Value()), inst.ElementType()
	if isByteOffset(inst) {
		p.addFlow(&p.weakFlows, result, inst.Operand(0))
		return
	}
	p.addEvidence(p.getClass(inst.Operand(0)), t, indexEvidence)
	if result == 0 {
		return
	}
	if inst.NumOperands() <= 2 {
		p.addEvidence(result, t, indexEvidence)
		p.addFlow(&p.flows, result, inst.Operand(0))
		return
	}
	var field fieldKey
	for k := 2; k < inst.NumOperands() && t != nil; k++ {
		index, _ := inst.Operand(k).Uint64()
		field, t = fieldKey{t, index}, t.Member(index)
	}
	switch {
	case t == nil:
	case !t.IsPointer():
		p.setObjectType(result, t)
	case !field.structure.IsIdentified():
		p.setByteContent(result, t)
	default:
		if p.fields[field] == 0 {
			p.fields[field] = p.newClass()
		}
		p.addEvidence(result, t, definiteEvidence)
		p.classes[result].content = p.fields[field]
	}
}

func (p *pointeeInference) visitCall(inst module.Inst) {
	f := inst.Callee().Function()
	if f == nil || f.Signature() != inst.Signature() {
		p.addEvidence(p.getClass(inst.Callee()), inst.Signature(), indexEvidence)
		return
	}
	flows, params := &p.flows, p.functions[f.Value().Index()].params
	if f.IsDeclaration() {
		flows = &p.externalFlows
	}
	for k, param := range params {
		if k == len(params)-1 {
			p.addFlow(flows, param, inst.Value())
		} else if param != 0 && k < inst.NumArgs() && !inst.Arg(k).IsZero() {
			p.addFlow(flows, param, inst.Arg(k))
		}
	}
}

func (p *pointeeInference) solve() {
	for _, s := range p.stores {
		if class := p.classes[s[0]]; class.pointee != nil && class.pointee.IsPointer() {
			if class.content == 0 {
				content := p.newClass()
				p.classes[s[0]].content = content
			}
			p.merge(p.classes[p.findRoot(s[0])].content, s[1])
		}
	}
	for _, flow := range slices.Concat(p.flows, p.weakFlows) {
		p.merge(flow[0], flow[1])
	}
	// A parameter of a declaration has the type on which all calls agree. It must not merge them, since it may be a void*.
	agreed := map[classID]classID{}
	for _, flow := range p.externalFlows {
		root := p.findRoot(flow[1])
		if previous, found := agreed[flow[0]]; !found {
			agreed[flow[0]] = root
		} else if p.classes[previous].pointee != p.classes[root].pointee {
			agreed[flow[0]] = 0
		}
	}
	for param, root := range agreed {
		if class := &p.classes[param]; class.evidence == noEvidence {
			class.pointee, class.content = p.classes[root].pointee, p.classes[root].content
		}
	}
}

// merge joins two classes, and then their contents, as long as the pointees are compatible.
func (p *pointeeInference) merge(a, b classID) {
	for a != 0 && b != 0 {
		a, b = p.findRoot(a), p.findRoot(b)
		if p.classes[a].evidence < p.classes[b].evidence {
			a, b = b, a
		}
		strong, weak := &p.classes[a], &p.classes[b]
		switch {
		case a == b:
			return
		case strong.pointee == weak.pointee || weak.evidence == noEvidence:
		case weak.evidence != accessEvidence || strong.pointee == nil || countLeadingMembers(strong.pointee, weak.pointee) < 0:
			return
		}
		weak.parent = a
		if strong.pointee != weak.pointee {
			return
		}
		a, b = strong.content, weak.content
		if a == 0 {
			strong.content = b
		}
	}
}

// countLeadingMembers returns how many times the first member of outer must be taken to reach inner, or -1.
func countLeadingMembers(outer, inner *module.Type) int {
	const maxDepth = 8
	for depth := 0; outer != nil && depth < maxDepth; depth++ {
		if outer == inner {
			return depth
		}
		if !outer.IsAggregate() {
			break
		}
		outer = outer.Member(0)
	}
	return -1
}
