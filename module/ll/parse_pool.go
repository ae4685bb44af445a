package ll

import (
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Growing its tables would take a large part of the time for a small text, so units and parsers are pooled. A pooled one
// has only empty tables, which refer to no text and no module.
var (
	unitPool   = sync.Pool{New: func() any { return new(unit) }}
	parserPool = sync.Pool{New: func() any { return new(parser) }}
)

// maxPooledText is the length in bytes of the longest text whose tables are pooled, which bounds their size.
const maxPooledText = 2 << 20

// unitTables has the tables of a unit that the top level fills.
type unitTables struct {
	types           hashTable[typeEntry]
	globals         hashTable[symbol]
	globalOffsets   []int // by index
	comdats         hashTable[comdatEntry]
	attributeSets   hashTable[string] // by the key of its number: the attributeKey
	attributed      []attributedGlobal
	definitions     []definition
	argumentOffsets []int32 // of each definition's parameters: the offset of the name, or 0
	addedNames      [nameTableCount]hashTable[uint32]
	metadata        metadataTables
	parsers         []*parser
}

// sharedTables has the tables of a unit that its mutex guards.
type sharedTables struct {
	attributes  attributeTables
	strings     hashTable[store.Ref]
	expressions hashTable[store.Ref] // inline ones, by their text
}

// parserTables has the tables of a parser, apart from those for a body and for metadata.
type parserTables struct {
	// Caches, which save taking the lock.
	attributeLists   hashTable[uint32] // by key: the index plus one, or 0 if it is not known yet
	rareAttributes   hashTable[uint64]
	knownExpressions hashTable[store.Ref]
	literals         hashTable[store.Ref] // by the index of the type and the text
	names            [nameTableCount]hashTable[uint32]

	// Scratch buffers. Those that are stacks serve nested productions.
	typeStack     []*module.Type
	valueStack    []module.Value
	elements      []store.Ref
	attributeList []module.Attribute
	attributeKey  []byte
	keys          []byte // the memory of keepKey
	data          []byte
}

// parserSlabs has memory that the module keeps.
type parserSlabs struct {
	nodes      alloc.Slab[store.Node]
	refs       alloc.Slab[store.Ref]
	blocks     alloc.Slab[store.BasicBlock]
	sides      alloc.Slab[store.Side]
	locationAt alloc.Slab[uint32]
	locations  alloc.Slab[store.Location]
	attachedAt alloc.Slab[store.Span]
	attached   alloc.Slab[store.Attachment]
	attributes alloc.Slab[module.Attribute]
	groups     alloc.Slab[module.AttributeGroup]
	groupLists alloc.Slab[*module.AttributeGroup]
}

func newUnit(source string, o *options, c choice, assumesLayout bool) *unit {
	u := unitPool.Get().(*unit)
	u.options, u.input, u.choice, u.assumesLayout = o, source, c, assumesLayout
	u.m, u.implied = module.New(c.getDialect()), o.limits.Implied(len(source))
	u.storage, u.syntax = storage.Of(u.m), syntaxOf(u.m.Dialect())
	if !u.m.Dialect().PNaCl {
		u.storage.AttachmentKinds = listAttachmentKinds(u.syntax)
	}
	return u
}

// release returns u and its parsers to the pools.
func (u *unit) release() {
	if len(u.input) > maxPooledText {
		return
	}
	for _, p := range u.parsers {
		p.release()
	}
	u.parsers = resetList(u.parsers)
	u.types.reset()
	u.globals.reset()
	u.comdats.reset()
	u.attributeSets.reset()
	u.strings.reset()
	u.expressions.reset()
	u.attributes.reset()
	for i := range u.addedNames {
		u.addedNames[i].reset()
	}
	u.globalOffsets, u.argumentOffsets = u.globalOffsets[:0], u.argumentOffsets[:0]
	u.attributed, u.definitions = resetList(u.attributed), resetList(u.definitions)
	u.metadata = metadataTables{dense: u.metadata.dense[:0], runs: u.metadata.runs[:0]}
	*u = unit{unitTables: u.unitTables, sharedTables: u.sharedTables}
	unitPool.Put(u)
}

func (u *unit) newParser() *parser {
	p := parserPool.Get().(*parser)
	p.source, p.unit, p.version, p.keywords, p.keywordStart = u.input, u, u.syntax, getKeywordTable(), -1
	u.parsers = append(u.parsers, p)
	return p
}

func (p *parser) release() {
	p.attributeLists.reset()
	p.rareAttributes.reset()
	p.literals.reset()
	p.knownExpressions.reset()
	for i := range p.names {
		p.names[i].reset()
	}
	p.typeStack, p.valueStack, p.attributeList = resetStack(p.typeStack), resetStack(p.valueStack), resetStack(p.attributeList)
	p.elements, p.attributeKey, p.keys = p.elements[:0], p.attributeKey[:0], p.keys[:0]
	p.body.reset(&definition{})
	p.body.labels, p.body.offsets = nil, nil
	tables, body, nodes := p.parserTables, p.body, p.nodes.getEmptied()
	*p = parser{}
	p.parserTables, p.body, p.nodes = tables, body, nodes
	parserPool.Put(p)
}

// resetList returns an empty slice with the memory of list, which has only grown.
func resetList[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// resetStack is resetList for a slice that may have been longer.
func resetStack[T any](stack []T) []T { return resetList(stack[:cap(stack)]) }

// setMapEntry sets a key of a map that is seldom needed, and is nil until then.
func setMapEntry[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
