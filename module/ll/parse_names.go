package ll

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A nameTable is one of the module's lists of names that instructions refer to by index.
type nameTable uint8

const (
	attachmentKinds nameTable = iota
	syncScopes
	bundleTags
	nameTableCount
)

// A pendingName is a name that a parallel worker found missing from its table.
type pendingName struct {
	table  nameTable
	name   string
	offset int
}

func (u *unit) getNames(table nameTable) *store.Names {
	return [...]*store.Names{&u.storage.AttachmentKinds, &u.storage.SyncScopes, &u.storage.BundleTags}[table]
}

// listAttachmentKinds returns the kinds that every module of a release has.
func listAttachmentKinds(version spec.Version) store.Names {
	kinds := make(store.Names, 0, len(spec.MetadataKinds))
	for i := range spec.MetadataKinds {
		if kind := &spec.MetadataKinds[i]; kind.In(version) {
			kinds = append(kinds, kind.Keyword)
		}
	}
	return kinds
}

// internName returns the index of name in a table. Indices appear in the output, so a parallel worker adds no name, and
// leaves its task for the last phase.
func (p *parser) internName(table nameTable, name string) uint32 {
	if index := p.names[table].find(name); index != nil {
		return *index
	}
	names, added := p.getNames(table), &p.addedNames[table]
	index := slices.Index((*names)[:len(*names)-len(added.entries)], name)
	switch known := added.find(name); {
	case index >= 0:
	case known != nil:
		index = int(*known)
	case p.isParallel:
		p.lock()
		p.pendingNames, p.isIncomplete = append(p.pendingNames, pendingName{table, name, p.start}), true
		p.unlock()
		return 0
	default:
		index = len(*names)
		added.set(name, uint32(index))
		*names = append(*names, p.keep(name))
		if table == attachmentKinds { // a later release has more kinds before it
			p.dependOnRelease()
		}
	}
	p.names[table].set(name, uint32(index))
	return uint32(index)
}

func (p *parser) internPendingNames() {
	slices.SortFunc(p.pendingNames, func(a, b pendingName) int { return cmp.Compare(a.offset, b.offset) })
	for _, pending := range p.pendingNames {
		p.internName(pending.table, pending.name)
	}
	p.pendingNames = nil
}
