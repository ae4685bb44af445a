package ll

import (
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Allocating its tables would take a large part of the time for a small module, so [Print] pools them. What is in a pool
// refers to no module.
var (
	tablesPool  = sync.Pool{New: func() any { return new(tables) }}
	printerPool = sync.Pool{New: func() any { return new(printer) }}
)

// maxPooledLength bounds the number of entries of a pooled table.
const maxPooledLength = 1 << 16

func newPrinter(t *tables) *printer {
	p := printerPool.Get().(*printer)
	p.tables = t
	makeTable := func(old []cachedText, count int) []cachedText {
		return alloc.Extend(old[:0], min(count, maxCachedCount))
	}
	p.operands[store.Global] = makeTable(p.operands[store.Global], len(t.globals))
	p.operands[store.Constant] = makeTable(p.operands[store.Constant], len(t.storage.Constants.Nodes))
	p.typeTexts = makeTable(p.typeTexts, len(t.types))
	p.attachments = alloc.Extend(p.attachments[:0], min(len(t.storage.AttachmentKinds), maxCachedCount))
	if p.formats == nil {
		p.formats = new([1 << formatBits]instructionFormat)
	} else if p.formatSyntax != t.syntax {
		clear(p.formats[:])
	}
	p.formatSyntax = t.syntax
	return p
}

// release returns p to the pool.
func (p *printer) release() {
	if max(cap(p.locals.entries), cap(p.locals.edges), cap(p.ops)) > maxPooledLength {
		return
	}
	l, caches := &p.locals, p.printerCaches
	caches.longTexts, caches.longBytes = caches.longTexts[:0], caches.longBytes[:0]
	clear(caches.operands[:len(l.tables)])
	*p = printer{printerCaches: caches, ops: p.ops, locals: locals{entries: l.entries, numbers: l.numbers, lastEdge: l.lastEdge, edges: l.edges}}
	printerPool.Put(p)
}

// release returns t to the pool. No printer may use it afterwards.
func (t *tables) release() {
	a, n, f := &t.attributes, &t.nodes, &t.finder
	if max(len(t.globals), len(t.types), len(t.storage.Constants.Nodes), len(a.groupLists), cap(a.text)/16, cap(n.order), cap(f.stack)) > maxPooledLength {
		return
	}
	clear(a.groupsBySource)
	a.textIDs.reset()
	a.slots.reset()
	found, typeStack, stack, seen := resetList(f.found), resetStack(f.typeStack), f.stack[:0], f.seen[:0]
	*t = tables{
		variables: resetList(t.variables), functions: resetList(t.functions), globals: resetList(t.globals),
		attributes: attributeNumbers{
			lists: resetList(a.lists), sets: resetList(a.sets), groupsBySource: a.groupsBySource, textIDs: a.textIDs, slots: a.slots,
			text: a.text[:0], listArena: resetList(a.listArena), groups: resetList(a.groups), groupLists: resetList(a.groupLists),
		},
		nodes: nodeNumbers{slots: n.slots[:0], order: n.order[:0], stack: n.stack[:0], locations: n.locations[:0]},
	}
	f.found, f.typeStack, f.stack, f.seen = found, typeStack, stack, seen
	tablesPool.Put(t)
}
