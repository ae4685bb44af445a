package ll

import (
	"encoding/binary"
	"math"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/internal/store"
)

// locals has the text of each argument, block and instruction of one function.
type locals struct {
	f    *module.Function
	body *store.Body
	side *store.Side // never nil

	// An entry has a type if its value is in the function and has a result. It then lacks a text only if the name is long.
	entries []cachedText
	tables  [store.Block + 1][]cachedText // the parts of entries, by tag

	numbers []uint64 // the texts %0, %1 and so on, for setPacked; the same for every function

	hasInstructionMetadata bool
	locations              []uint32 // the slot of each of side.Locations

	// The predecessors of each block form a linked list in edges, from the last to the first. A link is an index plus
	// one.
	lastEdge []uint32
	edges    []edge
}

type edge struct {
	from     int32
	previous uint32
}

func (l *locals) entry(r store.Ref) *cachedText { return &l.tables[r.Tag()][r.Index()] }

func (l *locals) exists(r store.Ref) bool { return l.entry(r).typ != voidType || r.Tag() == store.Arg }

// numberTextLimit is the first number whose text, such as %12, does not fit in an entry of locals.numbers.
const numberTextLimit = 1e6

// setNumber makes s the text of a local that has a number.
func (l *locals) setNumber(s *snippet, number int) {
	if number < len(l.numbers) {
		s.setPacked(l.numbers[number])
	} else {
		s.n = uint8(len(decimal.Append(append(s.bytes[:0], '%'), uint64(number))))
	}
}

// extendNumbers gives l the texts of count numbers, as far as they fit.
func (l *locals) extendNumbers(count int) {
	var buffer [snippetSize]byte
	for number := len(l.numbers); number < min(count, numberTextLimit); number++ {
		buffer[7] = byte(len(decimal.Append(append(buffer[:0], '%'), uint64(number))))
		alloc.Push(&l.numbers, binary.LittleEndian.Uint64(buffer[:]))
	}
}

// reset fills l for function f, and numbers the unnamed values in printing order.
func (l *locals) reset(t *tables, f *module.Function) {
	body, params := t.storage.Body(f), f.Signature().Params()
	nodes, blocks, links := body.Nodes, body.Blocks, body.Links()
	l.f, l.body, l.side = f, body, sideOf(body)
	l.entries = alloc.Extend(l.entries[:0], len(nodes)+len(params)+len(blocks))
	insts, args, labels := l.entries[:len(nodes)], l.entries[len(nodes):][:len(params)], l.entries[len(nodes)+len(params):]
	l.tables[store.Inst], l.tables[store.Arg], l.tables[store.Block] = insts, args, labels
	l.lastEdge, l.edges = alloc.Extend(l.lastEdge[:0], len(blocks)), l.edges[:0]
	l.extendNumbers(len(l.entries))
	l.hasInstructionMetadata = len(l.side.Extra)+len(l.side.LocationAt)+len(l.side.AttachedAt) > 0
	hasNames, numbers, number := len(l.side.Symbols) > 0, l.numbers, 0
	for k, param := range params {
		args[k].typ = uint32(param.Index())
		if !hasNames || !l.cacheName(store.Arg.Ref(k)) {
			l.setNumber(&args[k].short, number)
			number++
		}
	}
	for k := firstBlock(body); k != store.End; k = blocks[k].Next {
		block := &blocks[k]
		labels[k].typ = store.LabelType
		if !hasNames || !l.cacheName(store.Block.Ref(int(k))) {
			l.setNumber(&labels[k].short, number)
			number++
		}
		for i := block.First; i != store.End; i = nextNode(links, block, i) {
			entry := &insts[i]
			entry.typ = nodes[i].Type
			if !hasNames && number < len(numbers) { // the fast path does not branch on the type, which is hard to predict
				hasResult := (uint64(entry.typ) + math.MaxUint32) >> 32
				entry.short.setPacked(numbers[number] & -hasResult)
				number += int(hasResult)
			} else if entry.typ != voidType && !l.cacheName(store.Inst.Ref(int(i))) {
				l.setNumber(&entry.short, number)
				number++
			}
		}
		if block.Last != store.End && module.Opcode(nodes[block.Last].Op).IsTerminator() {
			l.addEdges(k, body.Operands(&nodes[block.Last]))
		}
	}
}

// cacheName stores the name of r if it is short, and reports whether r has one.
func (l *locals) cacheName(r store.Ref) bool {
	name := l.side.Name(r)
	if name != "" && len(name) < snippetSize {
		s := &l.entry(r).short
		if text := llsyntax.AppendName(append(s.bytes[:0], '%'), name); len(text) <= snippetSize {
			s.n = uint8(len(text))
		}
	}
	return name != ""
}

const voidType = 0

func (l *locals) addEdges(from int32, operands []store.Ref) {
	for _, r := range operands {
		if r.Tag() == store.Block {
			l.edges = append(l.edges, edge{from, l.lastEdge[r.Index()]})
			l.lastEdge[r.Index()] = uint32(len(l.edges))
		}
	}
}

// enterFunction makes f the function in which local references are resolved.
func (p *printer) enterFunction(f *module.Function, locations []uint32) {
	p.locals.reset(p.tables, f)
	p.locals.locations = locations
	copy(p.operands[:], p.locals.tables[:])
}

// appendLocal appends r, an argument, block or instruction of the function l.f.
func (p *printer) appendLocal(b []byte, l *locals, r store.Ref) []byte {
	switch entry := l.entry(r); {
	case entry.short.n != 0:
		return p.appendSnippet(b, &entry.short)
	case !l.exists(r):
		return p.appendText(b, badRef)
	}
	return p.appendName(b, "%", l.side.Name(r))
}

// appendAddressedBlock appends the block operand of a blockaddress, which may be in another function.
func (p *printer) appendAddressedBlock(b []byte, block module.Block) []byte {
	if !block.IsValid() {
		return append(b, badRef...)
	}
	l := p.otherLocals[block.Parent()]
	if l == nil {
		l = new(locals)
		l.reset(p.tables, block.Parent())
		setMapEntry(&p.otherLocals, block.Parent(), l)
	}
	return p.appendLocal(b, l, store.Block.Ref(block.Index()))
}
