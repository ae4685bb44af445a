package module

import (
	"cmp"
	"slices"
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// constantUseIndex records the uses of globals and constants throughout a module. The first query builds it, and edits
// keep it current. Its counts are exact. Its lists only grow during an edit; a query drops their obsolete entries.
type constantUseIndex struct {
	m                  *Module
	globals, constants []constantUses // by index
	metadataCount      int            // nodes indexed so far; only Replace needs them
	worklist           []store.Ref
	sitesLock          sync.Mutex // held by a query that compacts a list of sites
}

// constantUses is the entry of one global or constant.
type constantUses struct {
	sites []useSite
	users []store.Ref // constants that have it as an operand; obsolete unless registered
	// count is the number of uses that are not metadata: by instructions, globals, and constants with a nonzero count.
	count int32
	// registered says that the constant is among the users of each of its operands, and that those are registered.
	registered bool
}

// A useSite is an operand of an instruction or a metadata node, or a field of a global.
type useSite struct {
	owner   store.Ref // a global or a metadata node
	inst    int32     // index in the owner's body, or noInst
	operand int32
}

const noInst = -1

func compareSites(a, b useSite) int {
	return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.inst, b.inst), cmp.Compare(a.operand, b.operand))
}

func isConstantRef(r store.Ref) bool { return r.Tag() == store.Global || r.Tag() == store.Constant }

// getConstantUses returns the index, building it if necessary.
func (m *Module) getConstantUses() *constantUseIndex {
	return loadOrBuild(&m.constantUses, func() *constantUseIndex {
		_ = m.Load() // Module.Err reports it
		x := &constantUseIndex{
			m:         m,
			globals:   make([]constantUses, len(m.globals)),
			constants: make([]constantUses, len(m.store.Constants.Nodes)),
		}
		for g := range m.Globals() {
			x.addGlobal(g)
		}
		return x
	})
}

// getTrackedUses returns the index that a change to g or its body must update, or nil.
func (g *Global) getTrackedUses() *constantUseIndex {
	if g.removed {
		return nil
	}
	return g.m.constantUses.Load()
}

// findEntry returns the entry of r, or nil if it has none yet. It does not change the index.
func (x *constantUseIndex) findEntry(r store.Ref) *constantUses {
	switch i := r.Index(); {
	case r.Tag() == store.Global && i < len(x.globals):
		return &x.globals[i]
	case r.Tag() == store.Constant && i < len(x.constants):
		return &x.constants[i]
	}
	return nil
}

// ensureEntry returns the entry of a global or constant. The pointer is valid until the next call.
func (x *constantUseIndex) ensureEntry(r store.Ref) *constantUses {
	table := &x.constants
	if r.Tag() == store.Global {
		table = &x.globals
	}
	if r.Index() >= len(*table) {
		*table = alloc.Extend(*table, r.Index()+1)
	}
	return &(*table)[r.Index()]
}

func (m *Module) getConstantOperands(r store.Ref) []store.Ref {
	if r.Tag() != store.Constant {
		return nil
	}
	return m.store.Constants.Operands(&m.store.Constants.Nodes[r.Index()])
}

// adjustCount adds delta, 1 or -1, to the count of r, and to those of its operands if r becomes used or unused.
func (x *constantUseIndex) adjustCount(r store.Ref, delta int32) {
	if !isConstantRef(r) {
		return
	}
	work := append(x.worklist, r)
	for len(work) > 0 {
		r, work = work[len(work)-1], work[:len(work)-1]
		entry := x.ensureEntry(r)
		entry.count += delta
		if entry.count == max(delta, 0) {
			work = append(work, x.m.getConstantOperands(r)...)
		}
	}
	x.worklist = work
}

func (x *constantUseIndex) isUnregistered(r store.Ref) bool { return !x.findEntry(r).registered }

// registerConstant lists r among the users of its operands, transitively. A block address stays with its function, so
// it is not listed.
func (x *constantUseIndex) registerConstant(r store.Ref) {
	work := append(x.worklist, r)
	for len(work) > 0 {
		r, work = work[len(work)-1], work[:len(work)-1]
		entry := x.ensureEntry(r)
		if entry.registered {
			continue
		}
		entry.registered = true
		if x.m.value(r).hasKind(ConstBlockAddress) {
			continue
		}
		for _, operand := range x.m.getConstantOperands(r) {
			x.addUser(operand, r)
			work = append(work, operand)
		}
	}
	x.worklist = work
}

func (x *constantUseIndex) addUser(operand, user store.Ref) {
	entry := x.ensureEntry(operand)
	if len(entry.users) == cap(entry.users) {
		// Reserving as much again keeps the compaction at amortized constant time.
		entry.users = slices.DeleteFunc(entry.users, x.isUnregistered)
		entry.users = slices.Grow(entry.users, len(entry.users))
	}
	entry.users = append(entry.users, user)
}

// addSite records that site holds r, without counting the use. It ignores an r that is no global or constant.
func (x *constantUseIndex) addSite(r store.Ref, site useSite) {
	if !isConstantRef(r) {
		return
	}
	entry := x.ensureEntry(r)
	entry.sites = append(entry.sites, site)
	if !entry.registered {
		x.registerConstant(r)
	}
}

// getCountedOperand returns operand k if it is a global or constant whose use counts, and otherwise zero.
func (i Inst) getCountedOperand(k int) store.Ref {
	if r := i.refs()[k]; isConstantRef(r) && !i.IsMetadataOperand(k) {
		return r
	}
	return 0
}

func (x *constantUseIndex) addOperand(user Inst, k int) {
	x.addSite(user.refs()[k], useSite{user.f.ref, user.i, int32(k)})
	x.adjustCount(user.getCountedOperand(k), 1)
}

func (x *constantUseIndex) removeOperand(user Inst, k int) {
	x.adjustCount(user.getCountedOperand(k), -1)
}

func (x *constantUseIndex) addField(g *Global, k int, r store.Ref) {
	x.addSite(r, useSite{g.ref, noInst, int32(k)})
	x.adjustCount(r, 1)
}

func (x *constantUseIndex) addGlobal(g *Global) {
	g.visitOperands(func(k int, r store.Ref) { x.addField(g, k, r) }, x.addOperand)
}

func (x *constantUseIndex) removeGlobal(g *Global) {
	g.visitOperands(func(_ int, r store.Ref) { x.adjustCount(r, -1) }, x.removeOperand)
}

// visitOperands calls visitField for each constant field of g, and visitOperand for each global or constant in its body.
func (g *Global) visitOperands(visitField func(int, store.Ref), visitOperand func(Inst, int)) {
	fields, n := g.constantFields()
	for k, field := range fields[:n] {
		visitField(k, *field)
	}
	if f, ok := g.owner.(*Function); ok {
		for user := range f.users() {
			for k, r := range user.refs() {
				if isConstantRef(r) {
					visitOperand(user, k)
				}
			}
		}
	}
}

// setField stores c in field, which is one of the constant fields of g.
func (g *Global) setField(field *store.Ref, c Value) {
	g.m.markEdited()
	old := *field
	*field = g.m.refOf(c)
	if x := g.getTrackedUses(); x != nil {
		fields, _ := g.constantFields()
		x.addField(g, slices.Index(fields[:], field), *field)
		x.adjustCount(old, -1)
	}
}

// trackOperands tells the index that the operands of n from position start up to end have changed.
func (n Metadata) trackOperands(start, end int) {
	if x := n.m.constantUses.Load(); x != nil && n.Index() < x.metadataCount {
		for k := start; k < end; k++ {
			x.addSite(n.operandRef(k), useSite{n.ref, noInst, int32(k)})
		}
	}
}

// indexNewMetadata adds the metadata nodes that were created since the last call.
func (x *constantUseIndex) indexNewMetadata() {
	for x.metadataCount < len(x.m.store.Metadata.Nodes) {
		n := Metadata{x.m, store.Metadata.Ref(x.metadataCount)}
		x.metadataCount++
		n.trackOperands(0, n.NumOperands())
	}
}

// getSiteUser returns the instruction of a site that has one.
func (m *Module) getSiteUser(site useSite) Inst {
	return Inst{m.value(site.owner).Function(), site.inst}
}

// readSite returns the reference that site holds now, or zero if the site no longer exists.
func (m *Module) readSite(site useSite) store.Ref {
	k, g := int(site.operand), m.value(site.owner).Global()
	switch {
	case g == nil:
		if n := (Metadata{m, site.owner}); k < n.NumOperands() {
			return n.operandRef(k)
		}
	case g.removed:
	case site.inst == noInst:
		fields, _ := g.constantFields()
		return *fields[k]
	default:
		if user := m.getSiteUser(site); user.Index() < user.f.InstIndexLimit() && !user.IsRemoved() && k < user.NumOperands() {
			return user.refs()[k]
		}
	}
	return 0
}

// getSites returns the sites that hold r, sorted. The result is valid until the next edit.
func (x *constantUseIndex) getSites(r store.Ref) []useSite {
	entry := x.findEntry(r)
	if entry == nil {
		return nil
	}
	x.sitesLock.Lock()
	defer x.sitesLock.Unlock()
	// A list that is already compact is not written, since another reader may be iterating over it.
	isObsolete := func(site useSite) bool { return x.m.readSite(site) != r }
	entry.sites = slices.DeleteFunc(entry.sites, isObsolete)
	if !slices.IsSortedFunc(entry.sites, compareSites) {
		slices.SortFunc(entry.sites, compareSites)
	}
	entry.sites = slices.Compact(entry.sites)
	return entry.sites
}
