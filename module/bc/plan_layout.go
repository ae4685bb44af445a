package bc

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records/llvm"
)

// layoutPlanner computes the layout of a built or edited module, in the order that its release of LLVM uses.
type layoutPlanner struct {
	checkedInsts [256]uint64 // a cache of the keys that addInst has checked
	*codec.Planner
	layout   *layout
	original *layout // of the decoded file; empty for a module that was built
	encoding *encoding
	release  spec.Version
	metadata metadataPlanner

	// uses has the first use of each constant in each body, and that of globals if any was removed. Those of
	// definition i are from useEnds[i] to useEnds[i+1].
	uses      []constantUse
	useEnds   []int
	usedUntil []int32 // by constant: one more than the index in uses of its last entry

	// These describe the current body.
	firstUse                 int32
	hasBundles, hasLocations bool
	attachedAt               []store.Span

	listedAttributes []bool // by index
	groupIDs         map[*module.AttributeGroup]uint64
	listedComdats    map[*module.Comdat]bool
	listedSections   map[string]bool
	listedGCNames    map[string]bool
}

type constantUse struct {
	ref  store.Ref
	node int32
}

func planLayout(m *module.Module, s *source) (*layout, error) {
	if blocker := storage.Of(m).EditBlocker; blocker != nil {
		return nil, fmt.Errorf("%w: byte %d of its file has unknown %s", ErrUnknownRecord, blocker.Offset/8, blocker.Text)
	}
	p := &layoutPlanner{
		Planner: codec.NewPlanner(m), original: s.layout, encoding: s.encoding, release: m.Dialect().Version,
		listedAttributes: make([]bool, len(storage.Of(m).AttributeLists())), groupIDs: make(map[*module.AttributeGroup]uint64, len(s.layout.groups)),
	}
	p.layout = &layout{
		Layout: p.Layout, bodies: make([]*bodyLayout, len(p.Store.Globals())), constantExtra: s.layout.constantExtra,
		usesAttributeMasks: !spec.AttributeGroups.In(p.release) && len(s.layout.groups) == 0,
		hasBodyOffsets:     spec.BodyOffsets.In(p.release) || s.encoding.version >= 2,
	}
	p.layout.groups, p.layout.attributes = make([]attributeGroup, 0, len(s.layout.groups)), make([]*module.Attributes, 0, len(p.listedAttributes))
	p.layout.listedGroupIDs = make([]uint64, 0, len(s.layout.listedGroupIDs))
	p.listedAttributes[0] = true // the empty list
	p.metadata.start(p)
	globals := p.addGlobals()
	definitions := make([]*module.Function, 0, globals)
	for f := range m.Functions() {
		if !f.IsDeclaration() {
			definitions = append(definitions, f)
		}
	}
	// Constants that metadata uses are module-level, so all metadata is planned before the constants of any body.
	p.usedUntil, p.useEnds = make([]int32, len(p.Store.Constants.Nodes)), make([]int, 1, 1+len(definitions))
	for _, f := range definitions {
		p.addBody(f)
		if local := p.metadata.takeLocalBlock(); local != nil {
			p.getBodyLayout(f).metadata = local
		}
	}
	shared := p.metadata.finish(s.layout)
	p.addSharedConstants(s.layout)
	p.Layout.Values = append(p.Layout.Values, p.TakeConstants()...)
	for i := 0; i < len(definitions) && p.Err() == nil; i++ {
		p.addBodyConstants(definitions[i], p.uses[p.useEnds[i]:p.useEnds[i+1]], s.layout)
	}
	if spec.BlockAddressUsers.In(p.release) {
		p.listAddressUsers(definitions)
	}
	p.FinishTypes()
	if s.encoding.version >= 2 {
		p.Layout.Symbols = p.Layout.Symbols[:0]
		for _, f := range definitions {
			p.Layout.Symbols = append(p.Layout.Symbols, p.Store.Ref(f.Value()))
		}
	}
	p.planSections(globals, len(definitions), shared)
	return p.layout, p.Err()
}

// addSharedConstants keeps at module level the large constants that the original layout had there, if they are still
// used. Otherwise each body that uses one would repeat it.
func (p *layoutPlanner) addSharedConstants(original *layout) {
	const large = 16 // bytes of data; a constant with operands may have any size
	if original.Layout == nil {
		return
	}
	used := sync.OnceValue(p.Module.Used)
	for _, ref := range original.Values {
		if ref.Tag() != store.Constant || p.IsInModule(ref) {
			continue
		}
		if c := &p.Store.Constants.Nodes[ref.Index()]; c.Detailed {
			if d := p.Store.Constants.Detail(c); (len(d.Operands) > 0 || len(d.Data) > large) && used()(p.Store.Value(nil, ref)) {
				p.AddConstant(ref)
			}
		}
	}
}

func (p *layoutPlanner) getBodyLayout(f *module.Function) *bodyLayout {
	body := &p.layout.bodies[f.Value().Index()]
	if *body == nil {
		*body = new(bodyLayout)
	}
	return *body
}

// addGlobals lists the globals in LLVM's order, with everything that their records refer to, and returns their count.
func (p *layoutPlanner) addGlobals() int {
	for v := range p.Module.Variables() {
		p.addGlobal(&v.Global)
	}
	for f := range p.Module.Functions() {
		p.addGlobal(&f.Global)
	}
	for _, isIFunc := range [...]bool{false, true} {
		for a := range p.Module.Aliases() {
			if a.IsIFunc() == isIFunc {
				p.addGlobal(&a.Global)
			}
		}
	}
	return len(p.Layout.Values)
}

// addOnce appends item to list, unless it is the zero T or is in the set listed.
func addOnce[T comparable](list *[]T, listed *map[T]bool, item T) {
	var none T
	if item == none || (*listed)[item] {
		return
	}
	if *listed == nil {
		*listed = map[T]bool{}
	}
	(*listed)[item], *list = true, append(*list, item)
}

func (p *layoutPlanner) addGlobal(g *module.Global) {
	p.AddGlobal(g)
	p.AddType(g.ValueType())
	p.AddType(g.Value().Type())
	addOnce(&p.layout.sectionNames, &p.listedSections, g.Section)
	addOnce(&p.layout.comdats, &p.listedComdats, g.Comdat)
	var constants []module.Value
	switch v := g.Value(); v.Kind() {
	case module.FunctionValue:
		f := v.Function()
		p.addAttributes(f.Attributes())
		addOnce(&p.layout.gcNames, &p.listedGCNames, f.GC)
		constants = []module.Value{f.Personality(), f.Prefix(), f.Prologue()}
	case module.VariableValue:
		p.addAttributes(v.Variable().Attributes())
		constants = []module.Value{v.Variable().Initializer()}
		if c := constants[0]; c.IsValid() && c.Type() != g.ValueType() {
			p.Failf("%s has type %s, but its initializer has type %s", g, g.ValueType(), c.Type())
		}
	default:
		constants = []module.Value{v.Alias().Target()}
		if !constants[0].IsValid() {
			p.Failf("%s has no target", g)
		}
	}
	for _, c := range constants {
		if !c.IsValid() {
			continue
		}
		if !c.IsConstant() {
			p.Failf("%s refers to a non-constant value of type %s", g, c.Type())
		}
		p.AddConstant(p.Store.Ref(c))
	}
	if err := p.Release.CheckGlobal(g); err != nil {
		p.Failf("%s: %w", g, err)
	} else if g.Partition != "" && p.encoding.version < 2 {
		p.Failf("%s: a module without a string table cannot have partitions", g)
	}
	p.metadata.addGlobal(g)
}

func (p *layoutPlanner) addAttributes(list *module.Attributes) {
	if list == nil || p.listedAttributes[list.Index()] {
		return
	}
	p.listedAttributes[list.Index()], p.layout.attributes = true, append(p.layout.attributes, list)
	p.Check(p.Release.CheckAttributes(list))
	for _, g := range list.Groups() {
		id := p.groupIDs[g]
		if id == 0 {
			id = uint64(len(p.groupIDs)) + 1
			p.groupIDs[g] = id
			p.addAttributeGroup(id, g)
		}
		p.layout.listedGroupIDs = append(p.layout.listedGroupIDs, id)
	}
}

func (p *layoutPlanner) addAttributeGroup(id uint64, g *module.AttributeGroup) {
	if p.layout.usesAttributeMasks {
		return
	}
	p.layout.groups = append(p.layout.groups, attributeGroup{id, g})
	for i := range g.Attributes {
		if t := g.Attributes[i].Type; t != nil {
			p.AddType(t)
		}
	}
}

// addInst lists the types, attributes and metadata that the current instruction uses, and records its uses of constants.
func (p *layoutPlanner) addInst(n *store.Node, operands []store.Ref) {
	p.AddTypeAt(n.Type)
	// The header decides the check, except for atomic accesses, large alignments and operand bundles.
	key, op := n.Header(), module.Opcode(n.Op)
	if checked := &p.checkedInsts[key*0x9E3779B97F4A7C15>>56]; *checked != key || n.Imm >= 16 && !op.IsCall() || p.hasBundles {
		p.Check(p.Release.CheckInst(p.CurrentInst(), n))
		*checked = key
	}
	switch op {
	case module.OpAlloca, module.OpGetElementPtr:
		p.AddTypeAt(n.Aux())
	case module.OpCall, module.OpInvoke, module.OpCallBr:
		header := p.Body.Call(n)
		p.AddTypeAt(header.Signature)
		if !p.listedAttributes[header.Attributes] {
			p.addAttributes(p.CurrentInst().Attributes())
		}
		if p.hasBundles || slices.ContainsFunc(p.Store.Types()[header.Signature].Params(), isMetadataType) {
			p.addMetadataOperands(operands)
		}
	case module.OpSwitch:
		if n.Form&codec.FormOldCode != 0 {
			operands = operands[:1] // its cases are literals
		}
	case module.OpCmpXchg, module.OpAtomicRMW:
		if chooseForm(p.release, p.Store.Inexact, n)&codec.FormOptional == 0 {
			p.Check(p.Release.CheckNaturalAlign(p.CurrentInst()))
		}
	default:
		if op.IsDebugRecord() {
			p.addMetadataOperands(operands)
		}
	}
	p.addUses(operands)
	if node := p.CurrentNode; p.hasLocations || node < len(p.attachedAt) && p.attachedAt[node].Len > 0 {
		p.metadata.addInst(node)
	}
}

// addUses records the operands that the current body has not used before.
func (p *layoutPlanner) addUses(operands []store.Ref) {
	for _, ref := range operands {
		if ref.IsLocal() {
			continue
		}
		if ref.Tag() == store.Constant {
			if p.usedUntil[ref.Index()] > p.firstUse {
				continue
			}
			p.usedUntil[ref.Index()] = int32(len(p.uses)) + 1
		} else if !p.HasRemovedGlobals {
			continue
		}
		p.uses = append(p.uses, constantUse{ref, int32(p.CurrentNode)})
	}
}

// addBody calls addInst for each instruction of f.
func (p *layoutPlanner) addBody(f *module.Function) {
	side := cmp.Or(p.Store.Body(f).Side, &noSide)
	p.hasBundles, p.hasLocations, p.attachedAt = len(side.Bundles) > 0, len(side.Locations) > 0, side.AttachedAt
	p.firstUse, p.uses = int32(len(p.uses)), alloc.Reserve(p.uses, len(p.Store.Body(f).Nodes))
	p.VisitInsts(f, p.addInst)
	p.useEnds = append(p.useEnds, len(p.uses))
}

var noSide store.Side

func isMetadataType(t *module.Type) bool { return t.Kind() == module.MetadataKind }

func (p *layoutPlanner) addMetadataOperands(operands []store.Ref) {
	inst := p.CurrentInst()
	for k, ref := range operands {
		if inst.IsMetadataOperand(k) {
			p.metadata.addOperand(ref)
		}
	}
}

func (p *layoutPlanner) addBodyConstants(f *module.Function, uses []constantUse, original *layout) {
	p.Function = f
	for _, use := range uses {
		p.CurrentNode = int(use.node)
		p.AddConstant(use.ref)
	}
	p.Function, p.CurrentNode = nil, -1
	index := f.Value().Index()
	p.Layout.Constants[index] = p.TakeConstants()
	if index < len(original.bodies) && original.bodies[index] != nil && original.bodies[index].constantExtra != nil {
		p.getBodyLayout(f).constantExtra = original.bodies[index].constantExtra
	}
}

// planSections sets the order of the records and blocks in the module block.
func (p *layoutPlanner) planSections(globals, definitions int, metadata *metadataBlock) {
	m, l := p.Module, p.layout
	l.moduleSections = make([]moduleSection, 0, 24)
	var omitted moduleSection
	add := func(code uint64, count int) *moduleSection {
		if count == 0 {
			return &omitted
		}
		l.moduleSections = append(l.moduleSections, moduleSection{code: code, count: count})
		return &l.moduleSections[len(l.moduleSections)-1]
	}
	addBlock := func(block uint64, count int) *moduleSection { return add(codec.BlockCode+block, count) }
	when := func(present bool) int { return int(codec.BoolToBit(present)) }
	symbolsLast := l.hasBodyOffsets
	hasSymbols := len(l.Symbols) > 0 || p.encoding.version >= 2

	add(llvm.ModuleVersion, when(p.encoding.version > 0 || p.encoding.versionExtra != nil))
	addBlock(llvm.BlockType, 1)
	addBlock(llvm.BlockParamAttrGroup, len(l.groups))
	addBlock(llvm.BlockParamAttr, len(l.attributes))
	add(llvm.ModuleComdat, len(l.comdats))
	add(llvm.ModuleTriple, when(m.Triple != ""))
	add(llvm.ModuleDataLayout, when(m.DataLayout != ""))
	add(llvm.ModuleDepLib, len(m.DependentLibraries))
	p.planAsm()
	add(llvm.ModuleSectionName, len(l.sectionNames))
	add(llvm.ModuleGCName, len(l.gcNames))
	if m.LTO.Summary != module.NoSummary && spec.SourceNames.In(p.release) {
		// LLVM crashes on the summary of a module with an empty source name. This name gives the same GUIDs.
		add(llvm.ModuleSourceFilename, 1).text = summary.UnknownSourceName
	} else {
		add(llvm.ModuleSourceFilename, when(p.encoding.hasSourceName || spec.SourceNames.In(p.release) && m.SourceName != ""))
	}
	if spec.GUIDList.In(p.release) && globals > 0 {
		add(llvm.ModuleGUIDList, 1).extra = p.listGUIDs(l.Values[:globals])
	}
	add(llvm.ModuleGlobalVar, globals)
	add(llvm.ModuleVSTOffset, when(symbolsLast && hasSymbols))
	addBlock(llvm.BlockConstants, len(l.Values)-globals)
	kinds := &metadataBlock{kindCount: len(p.Store.AttachmentKinds)}
	if spec.KindBlock.In(p.release) {
		addBlock(llvm.BlockMetadataKind, kinds.kindCount).metadata = kinds
	} else {
		addBlock(llvm.BlockMetadata, kinds.kindCount).metadata = kinds
	}
	addBlock(llvm.BlockMetadata, len(metadata.entries)+metadata.namedCount).metadata = metadata
	addBlock(llvm.BlockValueSymtab, when(!symbolsLast && hasSymbols))
	// Body offsets count 32-bit words, so a block must end directly before the first body. This block is written for
	// that alignment even if it is empty.
	addBlock(llvm.BlockOperandBundleTags, when(symbolsLast || len(p.Store.BundleTags) > 0))
	addBlock(llvm.BlockSyncScopeNames, when(spec.NamedSyncScopes.In(p.release) || len(p.Store.SyncScopes) > 2))
	addBlock(llvm.BlockFunction, definitions)
	addBlock(llvm.BlockValueSymtab, when(symbolsLast && hasSymbols))
}
