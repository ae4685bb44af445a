package ll

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// metadataTables has the numbered nodes of a text. Phase 1 fills it.
type metadataTables struct {
	dense     []store.Ref // by number
	sparse    map[uint64]store.Ref
	undefined map[uint64]int // by number: the offset of the first use
	runs      []metadataRun
	size      int // of the runs, in bytes
}

// A metadataRun is the range of offsets of consecutive definitions, each on one line.
type metadataRun struct{ start, end int }

// maxRunSize is the length in bytes at which a run ends, so that workers can share the runs evenly.
const maxRunSize = 16 << 10

// A nodeBuffer holds the metadata that one parser has made, until flushNodes moves it to the module.
type nodeBuffer struct {
	store.MetadataTable // its Nodes are parallel to refs
	refs                []store.Ref
	operands            []uint64 // a stack
	closing             int      // the offset of the bracket that ended the last node
	plans               map[string]*nodePlan
	lastPlan            *nodePlan
}

func (p *parser) reserveNode() store.Ref { return store.Metadata.Ref(int(p.nodeCount.Add(1) - 1)) }

// addNode defines the node ref, or a new one if ref is 0.
func (p *parser) addNode(ref store.Ref, n store.MetadataNode) store.Ref {
	if ref == 0 {
		ref = p.reserveNode()
	}
	alloc.Push(&p.nodes.Nodes, n)
	alloc.Push(&p.nodes.refs, ref)
	return ref
}

// flushNodes moves the buffer to the module's table. No other parser may be running.
func (p *parser) flushNodes() {
	b, table := &p.nodes, &p.storage.Metadata
	if count := int(p.nodeCount.Load()); count > len(table.Nodes) {
		table.Nodes = slices.Grow(table.Nodes, count-len(table.Nodes))[:count]
	}
	for i, n := range b.Nodes {
		if n.IsString {
			n.Page += uint32(len(table.Texts))
		} else {
			n.Page += uint32(len(table.Pages))
		}
		table.Nodes[b.refs[i].Index()] = n
	}
	table.Texts, table.Pages = append(table.Texts, b.Texts...), append(table.Pages, b.Pages...)
	b.MetadataTable, b.refs = store.MetadataTable{Nodes: b.Nodes[:0], Texts: resetList(b.Texts)}, b.refs[:0]
}

// getEmptied returns a buffer that has only the scratch memory of b.
func (b *nodeBuffer) getEmptied() nodeBuffer {
	return nodeBuffer{MetadataTable: store.MetadataTable{Nodes: b.Nodes[:0], Texts: resetList(b.Texts)}, refs: b.refs[:0], operands: b.operands[:0]}
}

func (p *parser) internString(text string) store.Ref {
	p.lock()
	known, isNew := p.strings.insert(text)
	if isNew {
		*known = p.addNode(0, p.nodes.NewString(p.keep(text)))
	}
	ref := *known
	p.unlock()
	return ref
}

// findNumberedNode returns the node with the number of the current token, or 0.
func (p *parser) findNumberedNode() store.Ref {
	p.getToken()
	if t := &p.metadata; p.number < uint64(len(t.dense)) {
		return t.dense[p.number]
	}
	return p.metadata.sparse[p.number]
}

func (p *parser) reserveNumberedNode() store.Ref {
	t, ref := &p.metadata, p.reserveNode()
	if p.number > uint64(len(p.source)/4) {
		setMapEntry(&t.sparse, p.number, ref)
		return ref
	}
	if int(p.number) >= len(t.dense) {
		t.dense = alloc.Extend(t.dense, min(2*int(p.number)+64, len(p.source)/4+1))
	}
	t.dense[p.number] = ref
	return ref
}

// parseNumberedNode parses a reference such as !5.
func (p *parser) parseNumberedNode() store.Ref {
	offset := p.start
	if number, ok := p.acceptShortID(); ok {
		if dense := p.metadata.dense; number < uint64(len(dense)) && dense[number] != 0 {
			return dense[number]
		}
		p.seek(offset)
	}
	ref := p.findNumberedNode()
	if ref == 0 {
		if p.phase != topLevelPhase {
			p.failUndefined(p.start, "metadata node")
		}
		ref = p.reserveNumberedNode()
		setMapEntry(&p.metadata.undefined, p.number, p.start)
	}
	p.next()
	return ref
}

// locateMetadata notes the definition of a numbered node. The slow path also parses it.
func (p *parser) locateMetadata() {
	t, start := &p.metadata, p.start
	if p.findNumberedNode() == 0 {
		p.reserveNumberedNode()
	} else if _, isUndefined := t.undefined[p.number]; isUndefined {
		delete(t.undefined, p.number)
	} else {
		p.failRedefined(start, "metadata node")
	}
	if !p.assumesLayout {
		p.parseOrRetry((*parser).parseMetadataDefinition)
		return
	}
	p.seek(findLineEnd(p.source, p.end))
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].end == start && start-t.runs[last].start < maxRunSize {
		t.runs[last].end = p.start
	} else {
		t.runs = append(t.runs, metadataRun{start, p.start})
	}
	t.size += p.start - start
}

func (p *parser) parseMetadataRun(run metadataRun) {
	for p.seek(run.start); p.start < run.end; {
		start, lineEnd := p.start, findLineEnd(p.source, p.start)
		p.isIncomplete = false
		p.parseMetadataDefinition()
		if p.nodes.closing > lineEnd || p.start < lineEnd || p.start > run.end {
			failAt(start, "expected one metadata definition on each line")
		}
		if p.isIncomplete {
			p.addRetry(start, (*parser).parseMetadataDefinition)
		}
	}
}

// parseMetadataDefinition parses "!" integer "=" [ "distinct" ] Node.
func (p *parser) parseMetadataDefinition() {
	if p.getToken() != tokenMetadataID || p.findNumberedNode() == 0 {
		p.failExpected("the number of a metadata node")
	}
	ref := p.findNumberedNode()
	p.next()
	p.expect('=')
	p.acceptMetadataType()
	p.parseNode(ref, p.acceptWord("distinct"))
}

// acceptMetadataType skips the type that precedes a node or a string in metadata before LLVM 3.6.
func (p *parser) acceptMetadataType() {
	if p.isWord("metadata") {
		p.require(before(spec.UntypedMetadata), "the type metadata within metadata")
		p.next()
	}
}

// parseNode defines the node ref, or a new one if ref is 0:
//
//	Node = "!" "{" [ Metadata { "," Metadata } ] "}" | "!" kind "(" Fields ")" .
func (p *parser) parseNode(ref store.Ref, isDistinct bool) store.Ref {
	p.enterNested()
	if p.isMetadataName() {
		ref = p.parseDebugNode(ref, isDistinct)
		p.depth--
		return ref
	}
	if !p.acceptToken('!') {
		p.failExpected("a metadata node")
	}
	b := &p.nodes
	start := len(b.operands)
	p.appendTupleOperands()
	// LLVM makes a node that refers to itself distinct.
	schema, operands := uint8(debuginfo.Tuple), b.operands[start:]
	if isDistinct || ref != 0 && p.upgradesTo(spec.UntypedMetadata) && slices.Contains(operands, uint64(ref)) {
		schema = debuginfo.DistinctTuple
	}
	b.operands = b.operands[:start]
	p.depth--
	return p.addNode(ref, b.NewNode(schema, operands))
}

// appendTupleOperands parses the braces of a tuple, and pushes its operands.
func (p *parser) appendTupleOperands() {
	p.expect('{')
	for i := 0; p.nextInNode(i, '}'); i++ {
		operand := p.parseNodeOperand()
		p.nodes.operands = append(p.nodes.operands, uint64(operand))
	}
}

// nextInNode is nextInList for the operands of a node.
func (p *parser) nextInNode(index int, closing token) bool {
	p.nodes.closing = p.start
	return p.nextInList(index, closing)
}

// parseNodeReference parses a numbered or an inline node.
func (p *parser) parseNodeReference() store.Ref {
	if p.isMetadataID() {
		return p.parseNumberedNode()
	}
	return p.parseNode(0, false)
}

// parseNodeOperand parses module-level metadata:
//
//	Metadata = "null" | "!" integer | "!" string | Node | Type Constant .
func (p *parser) parseNodeOperand() store.Ref {
	p.acceptMetadataType()
	if p.isMetadataID() {
		return p.parseNumberedNode()
	}
	switch p.getToken() {
	case '!':
		if byte(p.window>>8) == '"' || p.peek() == tokenString {
			p.next()
			return p.internString(p.parseString())
		}
		return p.parseNode(0, false)
	case tokenMetadataName:
		return p.parseNode(0, false)
	}
	if p.acceptWord("null") {
		return 0
	}
	return p.parseConstant(p.parseType())
}

// getMetadataName returns the current name without its "!".
func (p *parser) getMetadataName() string { return unescape(p.text()[1:]) }

func (p *parser) parseAttachmentKind() uint32 {
	if p.getToken() != tokenMetadataName {
		p.failExpected("a kind of attachment, such as !dbg")
	}
	kind := p.internName(attachmentKinds, p.getMetadataName())
	p.next()
	return kind
}

// parseNamedMetadata parses "!" name "=" "!" "{" [ Node { "," Node } ] "}". Lists of one name are joined.
func (p *topLevelParser) parseNamedMetadata() {
	name := p.getMetadataName()
	index, ok := p.namedIndex[name]
	if !ok {
		index = len(p.named)
		p.named = append(p.named, module.NamedMetadata{Name: p.keep(name)})
		setMapEntry(&p.namedIndex, name, index)
	}
	p.next()
	p.expect('=')
	p.expectBang()
	p.expect('{')
	for i := 0; p.nextInList(i, '}'); i++ {
		var ref store.Ref
		if p.isMetadataID() {
			ref = p.parseNumberedNode()
		} else {
			ref = p.reserveNode()
			p.parseOrRetry(func(p *parser) { p.parseNode(ref, false) })
		}
		p.named[index].Nodes = append(p.named[index].Nodes, p.storage.Value(nil, ref).Metadata())
	}
}
