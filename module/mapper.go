package module

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Mapper copies types, constants, globals, attributes, bodies and metadata from a source module to a destination, as
// LLVM's ValueMapper does. It copies only what it reaches, and each thing once.
//
// Its recursion is bounded. A mapped global is a declaration, and a mapped metadata node has null operands, until
// [Mapper.Flush]. Within one module, types, globals, attributes, comdats and metadata map to themselves by default.
//
// Record variants are kept only if the dialects are equal. Nothing else is converted between dialects: that is the job of
// the hooks and of a [Rewriter]. If the copy would lack unknown operands of the source, the destination cannot be encoded.
type Mapper struct {
	// Each hook is optional. It is called when the mapper reaches something of the source that has no mapping yet, and
	// returns the mapping, or else nil, the zero Value or false for the default. It may call the mapper for anything but
	// its own argument; [Mapper.Defer] breaks cycles and long chains.
	Type       func(t *Type) *Type
	Global     func(g *Global) Value // the default is CopyDeclaration now, and CopyDefinition during Flush
	Constant   func(c Value) Value
	Comdat     func(c *Comdat) *Comdat
	Attributes func(list *Attributes) (*Attributes, bool)
	Metadata   func(n Metadata) Metadata
	// SkipOperand reports whether operand k is to be null in the copy of n, so that its target is not reached.
	SkipOperand func(n Metadata, k int) bool
	// Merge, unless nil, makes equal strings, uniqued nodes and attribute lists map to one, also across the mappers
	// that share it. Uniqued nodes are then complete at once, except in a cycle, and are merged even within one module.
	Merge *MergeTable
	// MovesBodies lets [Mapper.CopyDefinition] take over the memory of a body of another module. It must then be called at
	// most once for each function, and the body of the original must not be used afterwards.
	MovesBodies bool

	from, to    *Module
	sameDialect bool
	sealed      bool

	// The mappings, by index in the source. Within one module, sparseRefs replaces refs, so that the cost does not
	// depend on the size of the module.
	types      []*Type
	attributes []uint32 // the index in the destination plus one
	refs       [store.NumTags][]store.Ref
	sparseRefs map[store.Ref]store.Ref
	groups     map[*AttributeGroup]*AttributeGroup
	comdats    map[*Comdat]*Comdat

	attachmentKinds, syncScopes, bundleTags []uint32
	isRenumberingKinds                      bool // the order of attachment kinds differs in the destination

	unusedVariable *Variable // memory for the next copy of a variable
	pendingStructs []*Type
	pendingNodes   [][2]store.Ref // original and copy
	deferred       []func() error
	operands       []uint64                   // buffer for a metadata node
	operandRefs    []store.Ref                // buffer for a constant
	memberTypes    []*Type                    // buffer for lookupTypes
	mergedGroups   map[*AttributeGroup]uint32 // the number in Merge plus one, by the group of the source
	mergeStack     []mergeFrame
	entered        []bool // by index: the metadata node is or was in mergeStack
}

// NewMapper returns a mapper between two modules, which may be the same. It does not load the bodies of from.
func NewMapper(from, to *Module) *Mapper {
	to.markEdited()
	to.store.Edits |= store.EditedBodies
	mp := &Mapper{
		from: from, to: to, sameDialect: from.dialect == to.dialect,
		groups: map[*AttributeGroup]*AttributeGroup{}, comdats: map[*Comdat]*Comdat{},
	}
	mp.inheritEditBlocker()
	if from == to {
		mp.sparseRefs = map[store.Ref]store.Ref{}
	}
	return mp
}

// mapName returns the index in to of entry k of from. The first call adds all names of from, so that they keep their
// order, which is the order of attachments in assembly. The mapping is cached in indices.
func mapName(indices *[]uint32, from store.Names, to *store.Names, k uint32) uint32 {
	if len(*indices) < len(from) {
		// The lists of two modules mostly start with the same names.
		for i := len(*indices); i < min(len(from), len(*to)) && from[i] == (*to)[i]; i++ {
			*indices = append(*indices, uint32(i))
		}
	}
	if len(*indices) < len(from) {
		known := make(map[string]uint32, len(*to))
		for i, name := range slices.Backward(*to) {
			known[name] = uint32(i)
		}
		for _, name := range from[len(*indices):] {
			if _, found := known[name]; !found {
				known[name], *to = uint32(len(*to)), append(*to, name)
			}
			*indices = append(*indices, known[name])
		}
	}
	return (*indices)[k]
}

// Defer schedules work for [Mapper.Flush].
func (mp *Mapper) Defer(work func() error) { mp.deferred = append(mp.deferred, work) }

// Flush completes everything that has been mapped, and everything that this reaches. It returns the first error from
// loading a body or from deferred work. A hook must not call it.
func (mp *Mapper) Flush() error {
	for len(mp.pendingNodes) > 0 || len(mp.deferred) > 0 {
		for i := 0; i < len(mp.pendingNodes); i++ {
			mp.mapOperands(Metadata{mp.from, mp.pendingNodes[i][0]}, Metadata{mp.to, mp.pendingNodes[i][1]})
		}
		mp.pendingNodes = mp.pendingNodes[:0]
		if len(mp.deferred) > 0 {
			work := mp.deferred[0]
			mp.deferred = mp.deferred[1:]
			if err := work(); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetType maps a type of the source to one of the destination.
func (mp *Mapper) SetType(from, to *Type) {
	if index := int(mp.from.typeIndex(from)); index >= len(mp.types) {
		mp.types = alloc.Extend(mp.types, len(mp.from.types))
	}
	mp.types[from.index] = mp.to.types[mp.to.typeIndex(to)]
}

// LookupType returns the mapping of t, or nil if it has none yet.
func (mp *Mapper) LookupType(t *Type) *Type {
	if t.Index() < len(mp.types) {
		return mp.types[t.index]
	}
	return nil
}

// MapType returns the mapping of t, or nil for nil. By default an identified structure becomes a new one, with a numeric
// suffix if the destination has its name.
func (mp *Mapper) MapType(t *Type) *Type {
	if t == nil || mp.from == mp.to && mp.Type == nil && mp.types == nil {
		return t
	}
	mp.mapTypeToDepth(t, 0)
	for len(mp.pendingStructs) > 0 {
		original := mp.pendingStructs[0]
		mp.pendingStructs = mp.pendingStructs[1:]
		for _, member := range original.members {
			mp.mapTypeToDepth(member, 0)
		}
		mp.to.DefineStruct(mp.types[original.index], original.flag, mp.lookupTypes(original.members)...)
	}
	return mp.types[t.index]
}

// maxMapperRecursion is the depth to which the mapper recurses, which is faster than an explicit stack.
const maxMapperRecursion = 16

// mapTypeToDepth maps t, except for the fields of identified structures.
func (mp *Mapper) mapTypeToDepth(t *Type, depth int) {
	switch {
	case !mp.enterType(t):
	case depth == maxMapperRecursion:
		flow.VisitPostOrder(t, getTypeOperands, mp.enterType, mp.copyType)
	default:
		if t.elem != nil {
			mp.mapTypeToDepth(t.elem, depth+1)
		}
		for _, member := range t.members {
			mp.mapTypeToDepth(member, depth+1)
		}
		mp.copyType(t)
	}
}

func getTypeOperands(t *Type) []*Type {
	if t.elem == nil {
		return t.members
	}
	return append([]*Type{t.elem}, t.members...)
}

// enterType reports whether t must be built from its mapped operands. Otherwise t has a mapping on return.
func (mp *Mapper) enterType(t *Type) bool {
	if mp.LookupType(t) != nil {
		return false
	}
	var mapped *Type
	if mp.Type != nil {
		mapped = mp.Type(t)
	}
	switch {
	case mapped != nil:
	case !t.identified:
		return true
	case mp.from == mp.to:
		mapped = t
	default:
		mapped = mp.to.NewStructType(t.name)
		if t.hasBody {
			mp.pendingStructs = append(mp.pendingStructs, t)
		}
	}
	mp.SetType(t, mapped)
	return false
}

func (mp *Mapper) copyType(t *Type) {
	copied := *t
	copied.members = mp.lookupTypes(t.members)
	if t.elem != nil {
		copied.elem = mp.types[t.elem.index]
	}
	mp.SetType(t, mp.to.internType(copied))
}

// lookupTypes returns the mappings of types, which are valid until the next call.
func (mp *Mapper) lookupTypes(types []*Type) []*Type {
	mp.memberTypes = mp.memberTypes[:0]
	for _, t := range types {
		mp.memberTypes = append(mp.memberTypes, mp.types[t.index])
	}
	return mp.memberTypes
}

func (mp *Mapper) mapTypeIndex(index uint32) uint32 {
	if int(index) < len(mp.types) && mp.types[index] != nil && len(mp.pendingStructs) == 0 {
		return mp.types[index].index
	}
	return mp.MapType(mp.from.types[index]).index
}

// lookupAttributes returns the index of the mapping of the list with the given index, and reports whether it has one.
func (mp *Mapper) lookupAttributes(index int) (mapped uint32, found bool) {
	if index < len(mp.attributes) && mp.attributes[index] != 0 {
		return mp.attributes[index] - 1, true
	}
	return 0, index == 0
}

// MapAttributes returns the mapping of list, or nil for nil.
func (mp *Mapper) MapAttributes(list *Attributes) *Attributes {
	index, found := mp.lookupAttributes(int(mp.from.attributesIndex(list)))
	mapped := mp.to.attributes[index]
	if found {
		return mapped
	}
	if mp.Attributes != nil {
		mapped, found = mp.Attributes(list)
	}
	if !found {
		mapped = list
		if mp.from != mp.to || slices.ContainsFunc(list.groups, func(g *AttributeGroup) bool { return mp.mapGroup(g) != g }) {
			mapped = mp.CopyAttributes(list.groups)
		}
	}
	mp.attributes = alloc.Extend(mp.attributes, list.Index()+1)
	mp.attributes[list.index] = mp.to.attributesIndex(mapped) + 1
	return mapped
}

// CopyAttributes returns a list of the destination with the given groups, whose types it maps. It does not call the
// Attributes hook, so that the hook can use it.
func (mp *Mapper) CopyAttributes(groups []*AttributeGroup) *Attributes {
	if mp.Merge != nil {
		return mp.mergeAttributes(groups)
	}
	groups, _ = mp.mapGroups(groups)
	return mp.to.addAttributes(groups)
}

// mapGroups returns the mappings of groups, which is the same slice if none changes.
func (mp *Mapper) mapGroups(groups []*AttributeGroup) (mapped []*AttributeGroup, changed bool) {
	mapped = groups
	for k, g := range groups {
		if copied := mp.mapGroup(g); copied != g {
			if !changed {
				mapped, changed = slices.Clone(groups), true
			}
			mapped[k] = copied
		}
	}
	return mapped, changed
}

// mapGroup maps the types in g. A group whose types do not change is shared, since groups are immutable.
func (mp *Mapper) mapGroup(g *AttributeGroup) *AttributeGroup {
	if mp.groups[g] == nil {
		mp.groups[g] = g
		mp.groups[g] = mp.mapGroupTypes(g)
	}
	return mp.groups[g]
}

func (mp *Mapper) mapGroupTypes(g *AttributeGroup) *AttributeGroup {
	mapped := g
	for i := range g.Attributes {
		if t := g.Attributes[i].Type; mp.MapType(t) != t {
			if mapped == g {
				mapped = &AttributeGroup{g.Slot, slices.Clone(g.Attributes)}
			}
			mapped.Attributes[i].Type = mp.MapType(t)
		}
	}
	return mapped
}

// MapComdat returns the mapping of c, or nil for nil.
func (mp *Mapper) MapComdat(c *Comdat) *Comdat {
	mapped := mp.comdats[c]
	if mapped != nil || c == nil {
		return mapped
	}
	if mp.Comdat != nil {
		mapped = mp.Comdat(c)
	}
	if mapped == nil && mp.from == mp.to {
		mapped = c
	} else if mapped == nil {
		mapped = mp.to.NewComdat(c.Name, c.Selection)
	}
	mp.comdats[c] = mapped
	return mapped
}

// SetValue maps a global, a constant or metadata of the source to a value of the destination.
func (mp *Mapper) SetValue(from, to Value) { mp.setRef(mp.from.refOf(from), mp.to.refOf(to)) }

// LookupValue returns the mapping of a global, a constant or metadata, or the zero Value if it has none yet.
func (mp *Mapper) LookupValue(v Value) Value { return mp.to.value(mp.lookupRef(mp.from.refOf(v))) }

// MapValue returns the mapping of a global, a constant or metadata, or the zero Value for the zero Value.
func (mp *Mapper) MapValue(v Value) Value { return mp.to.value(mp.mapRef(mp.from.refOf(v))) }

// MapMetadata is [Mapper.MapValue] for metadata.
func (mp *Mapper) MapMetadata(n Metadata) Metadata { return mp.MapValue(n.Value()).Metadata() }

func (mp *Mapper) setRef(from, to store.Ref) {
	if mp.sparseRefs != nil {
		mp.sparseRefs[from] = to
		return
	}
	table := &mp.refs[from.Tag()]
	if from.Index() >= len(*table) {
		*table = alloc.Extend(*table, mp.from.countValues(from.Tag()))
	}
	(*table)[from.Index()] = to
}

// countValues returns the length of the table of globals, constants or metadata.
func (m *Module) countValues(tag store.Tag) int {
	switch tag {
	case store.Global:
		return len(m.globals)
	case store.Constant:
		return len(m.store.Constants.Nodes)
	}
	return len(m.store.Metadata.Nodes)
}

func (mp *Mapper) lookupRef(r store.Ref) store.Ref {
	if table := mp.refs[r.Tag()]; r.Index() < len(table) {
		return table[r.Index()]
	}
	if mp.sparseRefs == nil {
		return 0
	}
	return mp.sparseRefs[r]
}

func (mp *Mapper) mapRef(r store.Ref) store.Ref {
	if mapped := mp.lookupRef(r); mapped != 0 {
		return mapped
	}
	if r.Tag() < store.Global { // null, or local metadata in an attachment or a location
		return r
	}
	mp.mapValueToDepth(r, 0)
	return mp.lookupRef(r)
}

func (mp *Mapper) mapValueToDepth(r store.Ref, depth int) {
	switch {
	case !mp.enterValue(r):
	case depth == maxMapperRecursion:
		flow.VisitPostOrder(r, mp.from.getConstantOperands, mp.enterValue, mp.copyConstant)
	default:
		for _, operand := range mp.from.getConstantOperands(r) {
			mp.mapValueToDepth(operand, depth+1)
		}
		mp.copyConstant(r)
	}
}

// enterValue reports whether r is a constant that must be built from its mapped operands. Otherwise r has a mapping on
// return.
func (mp *Mapper) enterValue(r store.Ref) bool {
	if mp.lookupRef(r) != 0 {
		return false
	}
	var mapped Value
	switch v := mp.from.value(r); r.Tag() {
	case store.Global:
		mapped = mp.mapGlobal(v.Global())
	case store.Metadata:
		mapped = mp.mapMetadata(v.Metadata()).Value()
	default:
		if mp.Constant != nil {
			mapped = mp.Constant(v)
		}
		if !mapped.IsValid() {
			return true
		}
	}
	mp.setRef(r, mp.to.refOf(mapped))
	return false
}

func (mp *Mapper) copyConstant(r store.Ref) {
	c, table := mp.from.store.Constants.Nodes[r.Index()], &mp.to.store.Constants
	c.Type = mp.mapTypeIndex(c.Type)
	if !c.Detailed {
		mp.setRef(r, table.Scalar(c.Kind, c.Type, c.Bits))
		return
	}
	d := mp.from.store.Constants.Detail(&c)
	if Kind(c.Kind) == ConstInlineAsm || Opcode(c.Op) == OpGetElementPtr {
		d.Aux = mp.mapTypeIndex(d.Aux)
	}
	operands := mp.operandRefs[:0]
	for _, operand := range d.Operands {
		operands = append(operands, mp.lookupRef(operand))
	}
	d.Operands, mp.operandRefs = operands, operands
	if !mp.sameDialect {
		c.Form = 0
	}
	mp.setRef(r, table.Composite(&c, &d))
}

func (mp *Mapper) mapMetadata(n Metadata) Metadata {
	if mp.Metadata != nil {
		if mapped := mp.Metadata(n); mapped.IsValid() {
			return mapped
		}
	}
	if mp.Merge != nil {
		return Metadata{mp.to, mp.mergeMetadata(n)}
	}
	if mp.from == mp.to {
		return n
	}
	return mp.CopyMetadata(n)
}

// CopyMetadata adds a string or node like n to the destination, whose operands [Mapper.Flush] maps. It does not record
// the copy as the mapping of n; a hook does that by returning it.
func (mp *Mapper) CopyMetadata(n Metadata) Metadata {
	if n.IsString() {
		return mp.to.NewMetadataString(n.Text())
	}
	copied := Metadata{mp.to, mp.to.store.Metadata.Add(store.MetadataNode{})}
	mp.OverwriteMetadata(n, copied)
	return copied
}

// OverwriteMetadata is like [Mapper.CopyMetadata], but turns an existing node of the destination into the copy of node n.
func (mp *Mapper) OverwriteMetadata(n, existing Metadata) {
	table, schema := &mp.to.store.Metadata, n.schema()
	copied := table.CopyNode(*n.node(), mp.from.store.Metadata.Words(n.node()))
	for k, words := schema.FindRef(0), table.Words(&copied); k < copied.Len(); k = schema.FindRef(k + 1) {
		*copied.RefAt(words, k) = 0
	}
	*existing.node() = copied
	alloc.Push(&mp.pendingNodes, [2]store.Ref{mp.from.refOf(n.Value()), mp.to.refOf(existing.Value())})
}

func (mp *Mapper) mapOperands(original, copied Metadata) {
	node, schema, table := *original.node(), original.schema(), &mp.to.store.Metadata
	words := mp.from.store.Metadata.Words(&node)
	for k, count := schema.FindRef(0), node.Len(); k < count; k = schema.FindRef(k + 1) {
		if r := store.Ref(*node.RefAt(words, k)); r != 0 && (mp.SkipOperand == nil || !mp.SkipOperand(original, k)) {
			mapped := mp.mapRef(r) // it may move the nodes of the destination
			target := copied.node()
			*target.RefAt(table.Words(target), k) = uint32(mapped)
		}
	}
	copied.trackOperands(0, node.Len())
}
