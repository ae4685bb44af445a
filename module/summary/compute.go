package summary

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records/outline"
)

// An Option adjusts [Compute].
type Option func(*analysis)

// WithWorkers sets how many goroutines scan bodies; the default is GOMAXPROCS. No result depends on it.
func WithWorkers(n int) Option { return func(a *analysis) { a.workers = n } }

// WithRelease applies the rules of a release other than that of the module's dialect.
func WithRelease(release module.Version) Option {
	return func(a *analysis) { a.index.Release = release }
}

// analysis is the state of one computation. The workers share it, and change only their own entries and foreignIDs.
type analysis struct {
	m       *module.Module
	storage storage.Storage
	index   *Index
	workers int
	isThin  bool

	traits       []trait // of each global, by index
	hasAddress   []bool  // for each constant: it contains the address of a global or a block
	objects      baseObjects
	profile      profile
	entryIndices []int32 // by ValueID, plus one
	// hasPinnedLocals says that inline assembly may name a local, which importing would rename.
	hasPinnedLocals  bool
	hasInterposition bool // the module flag SemanticInterposition
	needsParams      bool

	entryMask    Flags // the flags that the release has
	functionMask FunctionFlags
	variableMask VariableFlags

	lock       sync.Mutex
	foreignIDs map[GUID]ValueID // built when a profile first names a GUID
}

// A trait is a property of a global that the scan of a body needs.
type trait uint8

const (
	isIntrinsic      trait = 1 << iota
	isDebugIntrinsic       // or a pseudo probe: its calls are not counted
	isTypeIntrinsic
	isIndirectFunction // an ifunc, to which LLVM cannot read a reference
	isPinned           // a local that cannot be renamed, so that no other module can refer to it
)

// Compute returns the summary of m, as opt -module-summary of m's release computes it. It is for full LTO if m.LTO says
// so, and otherwise for ThinLTO. The ValueID of a global is the index of its [module.Value].
//
// Linkers identify a global by its name, so the encoder writes an unnamed one with its name from [GenerateNames].
func Compute(m *module.Module, options ...Option) (*Index, error) {
	a := &analysis{m: m, storage: storage.Of(m), isThin: m.LTO.Summary != module.FullSummary, objects: baseObjects{}}
	a.index = &Index{Release: m.Dialect().Version, Modules: []Module{{Path: m.SourceName}}}
	for _, apply := range options {
		apply(a)
	}
	if m.Dialect().PNaCl {
		return nil, errors.New("a pexe has no LTO summary")
	}
	if err := cmp.Or(spec.Summaries.Check(a.index.Release, "LTO summaries"), m.Load()); err != nil {
		return nil, err
	}
	a.readModuleFlags()
	a.classifyConstants()
	a.addEntries()
	a.pinLocals()
	if err := a.scanDefinitions(); err != nil {
		return nil, err
	}
	a.markLiveRoots()
	a.collectVTableSets()
	a.sortForeignValues()
	return a.index, nil
}

func (a *analysis) has(feature spec.Span) bool { return feature.In(a.index.Release) }

func getID(g *module.Global) ValueID { return ValueID(g.Value().Index()) }

// getEntry returns the entry of g, or nil.
func (a *analysis) getEntry(g *module.Global) *Entry {
	if g == nil || a.entryIndices[getID(g)] == 0 {
		return nil
	}
	return &a.index.Entries[a.entryIndices[getID(g)]-1]
}

func (a *analysis) readModuleFlags() {
	release := a.index.Release
	a.entryMask = Flags(spec.SummaryEntryFlags.GetMask(release))
	a.functionMask = FunctionFlags(spec.SummaryFunctionFlags.GetMask(release))
	a.variableMask = VariableFlags(spec.SummaryVariableFlags.GetMask(release))
	if a.has(spec.SummaryFlagsRecord) && isFlagSet(a.m, "EnableSplitLTOUnit") {
		a.index.Flags |= EnableSplitLTOUnit
	}
	if a.has(spec.SummaryUnifiedLTO) && isFlagSet(a.m, "UnifiedLTO") {
		a.index.Flags |= UnifiedLTO
	}
	a.hasInterposition, a.profile = isFlagSet(a.m, "SemanticInterposition"), readProfile(a.m, release)
}

// classifyConstants fills hasAddress, so that a scan skips most constants. Operands precede their users in the table.
func (a *analysis) classifyConstants() {
	table := &a.storage.Constants
	a.hasAddress = make([]bool, len(table.Nodes))
	for i := range table.Nodes {
		if c := &table.Nodes[i]; c.Detailed {
			a.hasAddress[i] = slices.ContainsFunc(table.Operands(c), a.containsAddress)
		}
	}
}

func (a *analysis) containsAddress(r store.Ref) bool {
	return r.Tag() == store.Global || r.Tag() == store.Constant && a.hasAddress[r.Index()]
}

// addEntries adds the values, and an entry with the common flags for each function, variable and alias, in that order.
func (a *analysis) addEntries() {
	count := len(a.storage.Globals())
	a.index.Values, a.traits, a.entryIndices = make([]Value, count), make([]trait, count), make([]int32, count)
	assembled := a.findAssemblyLocals()
	var groups [AliasEntry + 1][]*module.Global
	for g := range a.m.Globals() {
		id, v := getID(g), g.Value()
		a.index.Values[id].Global = g
		kind := VariableEntry
		switch v.Kind() {
		case module.FunctionValue:
			kind, a.traits[id] = FunctionEntry, classifyFunctionName(g.Name())
			a.needsParams = a.needsParams || v.Function().Attributes().Has(module.FunctionSlot, module.AttrSanitizeMemtag)
		case module.AliasValue:
			kind = AliasEntry
			object := a.objects.findObject(v)
			if object == g {
				a.traits[id] = isIndirectFunction
				if g.Linkage.IsLocal() { // without an entry, it cannot be promoted
					a.traits[id] |= isPinned
				}
			}
			if object == nil || isIFunc(object) || object.IsDeclaration() {
				continue
			}
		}
		if !g.IsDeclaration() || assembled[g] {
			groups[kind] = append(groups[kind], g)
		}
	}
	a.index.Entries = make([]Entry, len(groups[FunctionEntry])+len(groups[VariableEntry])+len(groups[AliasEntry]))
	count = 0
	for kind, group := range groups {
		for _, g := range group {
			a.initializeEntry(&a.index.Entries[count], EntryKind(kind), g)
			count++
			a.entryIndices[getID(g)] = int32(count)
		}
	}
}

var uncountedIntrinsics = []string{
	"llvm.dbg.declare", "llvm.dbg.value", "llvm.dbg.addr", "llvm.dbg.assign", "llvm.dbg.label", "llvm.pseudoprobe",
}

func classifyFunctionName(name string) trait {
	switch {
	case !strings.HasPrefix(name, "llvm."):
		return 0
	case slices.Contains(uncountedIntrinsics, name):
		return isIntrinsic | isDebugIntrinsic
	case strings.HasPrefix(name, "llvm.type.") || name == "llvm.public.type.test":
		return isIntrinsic | isTypeIntrinsic
	}
	return isIntrinsic
}

func (a *analysis) initializeEntry(e *Entry, kind EntryKind, g *module.Global) {
	e.Kind, e.Value, e.Linkage = kind, getID(g), g.Linkage
	if a.has(spec.SummaryVisibility) {
		e.Visibility = g.Visibility
	}
	if g.DSOLocal || g.IsImplicitlyDSOLocal() && a.has(spec.ImpliedDSOLocal) {
		e.Flags |= DSOLocal
	}
	isMutable := kind == VariableEntry && !g.Value().Variable().Constant
	isLocallyUnnamed := g.UnnamedAddr == module.LocalUnnamedAddr && !isMutable && a.has(spec.SummaryLocalAutoHide)
	if g.Linkage == module.LinkOnceODR && (g.UnnamedAddr == module.GlobalUnnamedAddr || isLocallyUnnamed) {
		e.Flags |= CanAutoHide
	}
	e.Flags &= a.entryMask
	object := g
	if kind == AliasEntry {
		object = a.objects.findObject(g.Value())
		e.Aliasee = getID(object)
	}
	if g.IsDeclaration() { // module assembly defines it
		e.Linkage, e.Visibility = module.Internal, module.DefaultVisibility
		e.Flags |= Live
	}
	if g.IsDeclaration() || object.Section != "" && g.Linkage.IsLocal() {
		a.traits[e.Value] |= isPinned
	}
}

// findAssemblyLocals returns the declarations that the module's assembly defines as local symbols.
func (a *analysis) findAssemblyLocals() map[*module.Global]bool {
	locals := map[*module.Global]bool{}
	for _, name := range outline.ListLocalSymbols(a.m.Asm, a.m.Triple) {
		a.hasPinnedLocals = true
		if g := a.m.Lookup(name).Global(); g != nil && g.IsDeclaration() {
			locals[g] = true
		}
	}
	return locals
}

// pinLocals pins the locals that llvm.used and llvm.compiler.used list.
func (a *analysis) pinLocals() {
	for v := range a.m.Variables() {
		if name := v.Name(); name != "llvm.used" && name != "llvm.compiler.used" {
			continue
		}
		for list, k := v.Initializer(), 0; k < list.NumOperands(); k++ {
			if g := stripPointerCasts(list.Operand(k)).Global(); g != nil && g.Linkage.IsLocal() {
				a.traits[getID(g)] |= isPinned
				a.hasPinnedLocals = true
			}
		}
	}
}

func (a *analysis) scanDefinitions() error {
	if a.workers <= 0 {
		a.workers = runtime.GOMAXPROCS(0)
	}
	var scanners []*scanner
	err := parallel.Each(len(a.index.Entries), a.workers, func() func(int) error {
		s := newScanner(a)
		a.lock.Lock()
		defer a.lock.Unlock()
		scanners = append(scanners, s)
		return func(i int) error { return s.scanEntry(&a.index.Entries[i]) }
	})
	for _, s := range scanners {
		a.index.BlockCount += s.blockCount
		// An imported copy of a function would jump to the blocks of the original.
		for _, f := range s.addressedFunctions {
			if e := a.getEntry(f); e != nil {
				e.Flags |= NotEligibleToImport
			}
		}
	}
	if !a.has(spec.SummaryEveryBlockCount) && (!a.profile.isPartial || !a.has(spec.SummaryBlockCount)) {
		a.index.BlockCount = 0
	}
	return err
}

// markLiveRoots marks what no entry refers to but the program needs: LLVM's special lists, and ifunc resolvers.
func (a *analysis) markLiveRoots() {
	for v := range a.m.Variables() {
		switch v.Name() {
		case "llvm.used", "llvm.compiler.used", "llvm.global_ctors", "llvm.global_dtors", "llvm.global.annotations":
			if e := a.getEntry(&v.Global); e != nil {
				e.Flags |= Live
			}
		}
	}
	layout := a.m.Layout()
	for ifunc := range a.m.Aliases() {
		for link := ifunc; ifunc.IsIFunc() && link != nil; {
			g, _ := splitAddress(layout, stripPointerCasts(link.Target()))
			e := a.getEntry(g)
			if e == nil || e.Flags&Live != 0 {
				break
			}
			e.Flags |= Live
			link = g.Value().Alias()
		}
	}
}

// resolveGUID returns the value with a GUID that a profile names, and adds one if the module has none.
func (a *analysis) resolveGUID(guid GUID) ValueID {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.foreignIDs == nil {
		a.foreignIDs = map[GUID]ValueID{}
		for g := range a.m.Globals() {
			a.foreignIDs[a.index.GetGUID(getID(g))] = getID(g)
		}
	}
	id, isKnown := a.foreignIDs[guid]
	if !isKnown {
		id = ValueID(len(a.index.Values))
		a.index.Values, a.foreignIDs[guid] = append(a.index.Values, Value{GUID: guid}), id
	}
	return id
}

// sortForeignValues renumbers the values that resolveGUID added by GUID, since their order depended on timing.
func (a *analysis) sortForeignValues() {
	first := ValueID(len(a.traits))
	foreign := a.index.Values[first:]
	if len(foreign) == 0 {
		return
	}
	slices.SortFunc(foreign, func(x, y Value) int { return cmp.Compare(x.GUID, y.GUID) })
	newIDs := make([]ValueID, len(foreign))
	for i, v := range foreign {
		newIDs[a.foreignIDs[v.GUID]-first] = first + ValueID(i)
	}
	renumber := func(id *ValueID) {
		if *id >= first {
			*id = newIDs[*id-first]
		}
	}
	for _, e := range a.index.Entries {
		for i := range e.Refs {
			renumber(&e.Refs[i].Value)
		}
		for i := range e.Calls {
			renumber(&e.Calls[i].Callee)
		}
		for i := 0; e.Details != nil && i < len(e.Details.CallSites); i++ {
			renumber(&e.Details.CallSites[i].Callee)
		}
	}
}

// describesVTables reports whether the summary has the contents of vtables. A split unit has them as IR instead.
func (a *analysis) describesVTables() bool {
	return a.has(spec.SummaryVTables) && a.index.Flags&EnableSplitLTOUnit == 0
}

func (a *analysis) collectVTableSets() {
	if !a.describesVTables() {
		return
	}
	sets := map[string][]ValueOffset{}
	for v := range a.m.Variables() {
		for kind, node := range v.Attachments() {
			if name, isNamed := getText(getOperand(node, 1)); kind == "type" && isNamed && !v.IsDeclaration() {
				offset, _ := getInteger(node, 0)
				sets[name] = append(sets[name], ValueOffset{getID(&v.Global), offset})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		a.index.VTableSets = append(a.index.VTableSets, VTableSet{name, sets[name]})
	}
}

// GenerateNames returns a name of the form anon.HASH.N for each unnamed global, or nil if m has none. HASH is derived
// from the names that m exports, so it differs between the modules of a link.
func GenerateNames(m *module.Module) map[*module.Global]string {
	var unnamed []*module.Global
	for g := range m.Globals() {
		if g.Name() == "" {
			unnamed = append(unnamed, g)
		}
	}
	if unnamed == nil {
		return nil
	}
	exported, isTaken := []byte(m.SourceName), map[string]bool{}
	for g := range m.Globals() {
		if !g.IsDeclaration() && !g.Linkage.IsLocal() {
			exported = append(append(exported, 0), g.Name()...)
		}
		if strings.HasPrefix(g.Name(), "anon.") {
			isTaken[g.Name()] = true
		}
	}
	hash, names := ComputeGUID(string(exported)), make(map[*module.Global]string, len(unnamed))
	for number := 0; len(names) < len(unnamed); number++ {
		if name := fmt.Sprintf("anon.%016x.%d", hash, number); !isTaken[name] {
			names[unnamed[len(names)]] = name
		}
	}
	return names
}
