package ll

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// bodyParser is the function that a parser is in. Its tables are scratch buffers, reused for the next function.
type bodyParser struct {
	store.Body
	function *module.Function
	refs     []store.Ref // a stack of operands

	numbered   []local // by number
	named      hashTable[local]
	maxNumber  uint64 // the largest number that numbered may hold; a larger one is in named
	nextNumber uint64

	forwardRefs   []forwardRef // by the index of a store.Pending reference
	unresolved    []int32      // the nodes that have such a reference
	hasForwardRef bool         // refs has one

	listCount, listLimit int // metadata lists lie before the instructions, in nodes that are reserved for them

	names      []store.PendingName
	nameText   []byte
	locationAt []uint32
	locations  []store.Location
	attachedAt []store.Span
	attached   []store.Attachment
	path       []uint32

	lastLocation store.Ref // the node of the last of locations

	labels  map[symbolKey]int // if not nil, gets the index of each block
	offsets map[int]int       // if not nil, gets the offset of each instruction
}

// A local is an argument, a block or an instruction. Its reference is 0 if it has not occurred, and store.Pending if it
// has only been used.
type local struct {
	ref store.Ref
	typ uint32
}

type forwardRef struct {
	ref    store.Ref // 0 until the definition
	offset int32     // of the first use
}

func (b *bodyParser) findNumbered(n uint64) *local {
	if n < uint64(len(b.numbered)) {
		return &b.numbered[n]
	}
	return b.addNumbered(n)
}

func (b *bodyParser) addNumbered(n uint64) *local {
	if n > b.maxNumber {
		return b.findNamed(makeNumberKey(n))
	}
	b.numbered = alloc.Extend(b.numbered, int(min(2*n+16, b.maxNumber+1)))
	return &b.numbered[n]
}

func (b *bodyParser) findNamed(key symbolKey) *local {
	entry, _ := b.named.insert(key)
	return entry
}

// getType returns the type with the given index.
func (p *parser) getType(index uint32) *module.Type {
	p.lock()
	defer p.unlock()
	return p.storage.Types()[index]
}

// parseValue parses an operand of type t.
func (p *parser) parseValue(t *module.Type) store.Ref {
	if !p.isMark('%') {
		return p.parseConstant(t)
	}
	b, offset := &p.body, p.start
	var entry *local
	if number, ok := p.acceptShortID(); ok {
		entry = b.findNumbered(number)
	} else {
		entry = p.parseLocal()
	}
	if entry.ref == 0 {
		entry.ref, entry.typ = store.Pending.Ref(len(b.forwardRefs)), uint32(t.Index())
		b.forwardRefs = append(b.forwardRefs, forwardRef{offset: int32(offset)})
	}
	if entry.typ != uint32(t.Index()) {
		p.checkType(offset, t, p.getType(entry.typ))
	}
	if entry.ref.Tag() == store.Pending {
		b.hasForwardRef = true
	}
	return entry.ref
}

// parseLocal parses the name or the number of a local.
func (p *parser) parseLocal() (entry *local) {
	if p.getToken(); p.form == numericName {
		entry = p.body.findNumbered(p.number)
	} else {
		entry = p.body.findNamed(p.getKey())
	}
	p.next()
	return entry
}

// parseLocalName parses the identifier or the label that defines a local. It returns "" for a number, and makes that the
// next one.
func (p *parser) parseLocalName() (name string) {
	offset := p.start
	if p.isMark('%') {
		if number, ok := p.acceptShortID(); ok {
			p.takeNumber(offset, number, &p.body.nextNumber)
			return ""
		}
	}
	if p.getToken(); p.form == numericName {
		p.takeNumber(offset, p.number, &p.body.nextNumber)
	} else {
		name = p.getKey()
	}
	p.next()
	return name
}

// defineLocal defines ref, whose name is at offset. If key is empty, ref gets the next number.
func (p *parser) defineLocal(key symbolKey, offset int, ref store.Ref, typ uint32) {
	b := &p.body
	var entry *local
	if key == "" {
		entry = b.findNumbered(b.nextNumber)
		b.nextNumber++
	} else {
		entry = b.findNamed(key)
		b.nameText = append(b.nameText, key...)
		b.names = append(b.names, store.PendingName{Ref: ref, End: len(b.nameText)})
	}
	if b.labels != nil && ref.Tag() == store.Block {
		b.labels[cmp.Or(key, makeNumberKey(b.nextNumber-1))] = ref.Index()
	}
	switch {
	case entry.ref.Tag() == store.Pending:
		use := &b.forwardRefs[entry.ref.Index()]
		use.ref = ref
		if entry.typ != typ {
			p.checkType(int(use.offset), p.getType(entry.typ), p.getType(typ))
		}
	case entry.ref != 0: // only a name can repeat, since numbers ascend
		p.failRedefined(offset, "local value")
	}
	entry.ref, entry.typ = ref, typ
}

// parseDefinition parses the body of definition i.
func (p *parser) parseDefinition(i int) {
	d := &p.definitions[i]
	p.isIncomplete = false
	p.parseBody(d)
	p.storeBody()
	if p.isIncomplete && p.phase != retryPhase {
		p.addRetry(d.start, func(p *parser) { p.parseDefinition(i) })
	}
}

// indexLabels finds the blocks of the functions that blockaddress constants name.
func (p *parser) indexLabels() {
	p.labels = map[*module.Function]map[symbolKey]int{}
	for i := 0; i < len(p.definitions) && len(p.addressed) > 0; i++ {
		if d := &p.definitions[i]; p.addressed[d.key] {
			p.body.labels = map[symbolKey]int{}
			p.parseBody(d)
			p.labels[d.function], p.body.labels = p.body.labels, nil
		}
	}
}

func (b *bodyParser) reset(d *definition) {
	b.function, b.Side, b.maxNumber, b.nextNumber = d.function, nil, uint64(d.end-d.start), 0
	b.listCount, b.lastLocation, b.hasForwardRef = 0, 0, false
	// One assignment each lets the compiler store only the lengths.
	b.Nodes = b.Nodes[:0]
	b.Pool = b.Pool[:0]
	b.Blocks = b.Blocks[:0]
	b.refs = b.refs[:0]
	b.numbered = b.numbered[:0]
	b.named.reset()
	b.forwardRefs = b.forwardRefs[:0]
	b.unresolved = b.unresolved[:0]
	b.names = b.names[:0]
	b.nameText = b.nameText[:0]
	b.locationAt = b.locationAt[:0]
	b.locations = b.locations[:0]
	b.attachedAt = b.attachedAt[:0]
	b.attached = b.attached[:0]
}

// parseBody parses a body into the scratch buffers:
//
//	Body = "{" Block { Block } { UseListOrder } "}" .
func (p *parser) parseBody(d *definition) {
	b := &p.body
	b.reset(d)
	const bytesPerEntry = 40 // a guess, which saves most of the copying for a long body
	b.Nodes, b.Pool = alloc.Reserve(b.Nodes, (d.end-d.start)/bytesPerEntry), alloc.Reserve(b.Pool, (d.end-d.start)/bytesPerEntry)
	p.reserveLists(p.source[d.start:d.end])
	for k, param := range d.function.Signature().Params() {
		name, offset := "", int(p.argumentOffsets[d.firstArgument+k])
		if offset != 0 {
			p.seek(offset)
			name = p.parseLocalName()
		}
		p.defineLocal(name, offset, store.Arg.Ref(k), uint32(param.Index()))
	}
	p.seek(d.start + 1)
	for len(b.Blocks) == 0 || !p.isMark('}') && !p.isWord("uselistorder") {
		p.parseBlock()
	}
	for p.isWord("uselistorder") {
		p.parseUseListOrder(p.parseValue)
	}
	if p.start != d.end || !p.isMark('}') {
		p.failExpected(`"}" at the end of the function`)
	}
	b.Blocks[len(b.Blocks)-1].Next = store.End
	p.resolveForwardRefs()
}

// reserveLists reserves a node for each metadata list that the text of a body may have.
func (p *parser) reserveLists(text string) {
	b, op := &p.body, module.OpArgList
	b.listLimit = 0
	if !p.has(spec.UntypedMetadata) {
		op, b.listLimit = module.OpLocalTuple, strings.Count(text, "{")
	} else if !p.m.Dialect().PNaCl {
		b.listLimit = strings.Count(text, "DIArgList")
	}
	for range b.listLimit {
		b.Nodes = append(b.Nodes, store.Node{Op: uint8(op), Type: store.MetadataType})
	}
}

func (p *parser) resolveForwardRefs() {
	b := &p.body
	for _, use := range b.forwardRefs {
		if use.ref == 0 {
			p.failUndefined(int(use.offset), "value or block")
		}
	}
	for _, index := range b.unresolved {
		operands := b.Operands(&b.Nodes[index])
		for k, r := range operands {
			if r.Tag() == store.Pending {
				operands[k] = b.forwardRefs[r.Index()].ref
			}
		}
	}
}

func (p *parser) makeSide() *store.Side {
	if p.body.Side == nil {
		p.body.Side = p.slabs.sides.New()
	}
	return p.body.Side
}

// storeBody copies the scratch buffers to the function.
func (p *parser) storeBody() {
	b := &p.body
	if len(b.locations)+len(b.attached) > 0 {
		side := p.makeSide()
		side.LocationAt, side.Locations = p.slabs.locationAt.Keep(b.locationAt), p.slabs.locations.Keep(b.locations)
		side.AttachedAt, side.Attached = p.slabs.attachedAt.Keep(b.attachedAt), p.slabs.attached.Keep(b.attached)
	}
	if len(b.names) > 0 {
		p.makeSide().SetNames(b.names, string(b.nameText), len(b.Nodes), b.function.NumArgs(), len(b.Blocks))
	}
	*p.storage.Body(b.function) = store.Body{
		Nodes: p.slabs.nodes.Keep(b.Nodes), Pool: p.slabs.refs.Keep(b.Pool), Blocks: p.slabs.blocks.Keep(b.Blocks),
		Last: int32(len(b.Blocks) - 1), Side: b.Side,
	}
}

// parseBlock parses:
//
//	Block = [ label ] { [ local "=" ] Instruction { "," Attachment } | DebugRecord } .
func (p *parser) parseBlock() {
	b := &p.body
	index, first := int32(len(b.Blocks)), int32(len(b.Nodes))
	name, offset := "", p.start
	if !p.isMark('%') && p.getToken() == tokenLabel {
		name = p.parseLocalName()
	}
	p.defineLocal(name, offset, store.Block.Ref(int(index)), store.LabelType)
	for !p.parseStatement().IsTerminator() {
	}
	b.Blocks = append(b.Blocks, store.BasicBlock{First: first, Last: int32(len(b.Nodes) - 1), Prev: index - 1, Next: index + 1})
}

func (p *parser) parseStatement() module.Opcode {
	b := &p.body
	index, offset := len(b.Nodes), p.start
	if b.offsets != nil {
		b.offsets[index] = offset
	}
	name, hasName := "", p.isMark('%')
	if hasName {
		if !p.acceptNextNumber() {
			name = p.parseLocalName()
			p.expect('=')
		}
	} else if p.isMark('#') && p.getToken() == tokenRecord {
		return p.parseDebugRecord()
	}
	hasComma := p.parseInstruction()
	n := &b.Nodes[index]
	if n.Type != store.VoidType {
		p.defineLocal(name, offset, store.Inst.Ref(index), n.Type)
	} else if hasName {
		failAt(offset, "expected no name for an instruction without a result, found %s", p.describeAt(offset))
	}
	if hasComma || p.accept(',') {
		p.parseAttachments(index)
	}
	return module.Opcode(n.Op)
}

// acceptNextNumber is the fast path for "%5 = ", where 5 is the next number. It reports whether it has skipped that.
func (p *parser) acceptNextNumber() bool {
	const assignment = ' ' | '='<<8 | ' '<<16
	digits := p.window >> 8
	count := countDigits(digits)
	end := p.start + 1 + count
	if uint(count-1) >= windowSize-2 || end+2*windowSize > len(p.source) || loadWindow(p.source, end)&0xFFFFFF != assignment ||
		convertDigits(digits, count) != p.body.nextNumber {
		return false
	}
	window := loadWindow(p.source, end+3)
	if byteClasses[byte(window)] == triviaByte {
		return false
	}
	p.start, p.window = end+3, window
	return true
}

// addInst appends an instruction whose operands are in refs, up to inline of them in the node itself.
func (p *parser) addInst(op module.Opcode, t *module.Type, inline int) *store.Node {
	b := &p.body
	if b.hasForwardRef {
		b.unresolved, b.hasForwardRef = append(b.unresolved, int32(len(b.Nodes))), false
	}
	n := alloc.Next(&b.Nodes)
	n.Op = uint8(op)
	if t != nil {
		n.Type = uint32(t.Index())
	}
	if count := len(b.refs); count <= inline && count+len(n.Args) <= cap(b.refs) { // copies without a loop
		padded := b.refs[:count+len(n.Args)]
		*(*[len(n.Args)]store.Ref)(padded[count:]) = [len(n.Args)]store.Ref{}
		n.Count, n.Args[2], n.Args[1], n.Args[0] = uint8(count), padded[2], padded[1], padded[0]
	} else {
		b.SetOperands(n, b.refs, inline)
	}
	b.refs = b.refs[:0]
	return n
}

// parseAttachments parses the attachments of node index, after the first comma.
func (p *parser) parseAttachments(index int) {
	b := &p.body
	start := len(b.attached)
	for isFirst := true; isFirst || p.accept(','); isFirst = false {
		if p.acceptLocationKind() {
			p.parseLocation(index)
			continue
		}
		a := store.Attachment{Kind: p.parseAttachmentKind()}
		if !p.has(spec.UntypedMetadata) && p.getToken() == '!' {
			a.Node = p.parseLocalMetadata()
		} else {
			a.Node = p.parseNodeReference()
		}
		b.attached = append(b.attached, a)
	}
	if len(b.attached)-start > 1 && !p.choice.isLiteral {
		// LLVM sorts them by kind, and keeps the last of each.
		list := b.attached[start:]
		slices.Reverse(list)
		slices.SortStableFunc(list, func(a, b store.Attachment) int { return cmp.Compare(a.Kind, b.Kind) })
		list = slices.CompactFunc(list, func(a, b store.Attachment) bool { return a.Kind == b.Kind })
		b.attached = b.attached[:start+len(list)]
	}
	if len(b.attached) > start {
		b.attachedAt = alloc.Extend(b.attachedAt, index+1)
		b.attachedAt[index] = store.Span{Start: uint32(start), Len: uint32(len(b.attached) - start)}
	}
}

// acceptLocationKind skips "!dbg", and reports whether that is the current token.
func (p *parser) acceptLocationKind() bool {
	const usual = "!dbg "
	if p.window&(1<<(8*len(usual))-1) == loadShort(usual) {
		p.seek(p.start + len(usual))
		return true
	}
	return byte(p.window>>8) == 'd' && p.acceptWord("!dbg")
}

// parseLocation parses the !DILocation of node index. The IR stores its fields inline.
func (p *parser) parseLocation(index int) {
	b := &p.body
	offset := p.start
	isInline := !p.isMetadataID()
	ref := p.parseNodeReference()
	if p.phase == topLevelPhase {
		return
	}
	if ref != b.lastLocation {
		table, position := &p.storage.Metadata, ref.Index()
		if isInline { // then it is the last node of the buffer, unless it is a shared expression
			table, position = &p.nodes.MetadataTable, len(p.nodes.refs)-1
		}
		if position < 0 || isInline && p.nodes.refs[position] != ref {
			failAt(offset, "expected a !DILocation, found %s", p.describeAt(offset))
		}
		l := p.convertLocation(offset, table, &table.Nodes[position])
		if l.scope.Tag() != store.Metadata && l.scope != 0 || l.inlinedAt.Tag() != store.Metadata && l.inlinedAt != 0 {
			failAt(offset, "expected a !DILocation whose scope and inlinedAt are nodes, found %s", p.describeAt(offset))
		}
		b.lastLocation = ref
		alloc.Push(&b.locations, store.Location{
			Line: l.line, Column: l.column, Scope: l.scope, InlinedAt: l.inlinedAt,
			AtomGroup: l.atomGroup, AtomRank: l.atomRank, Implicit: l.implicit,
		})
	}
	for len(b.locationAt) <= index {
		b.locationAt = append(b.locationAt, 0)
	}
	b.locationAt[index] = uint32(len(b.locations))
}

// convertLocation returns the fields of n, which the text at offset refers to. Before LLVM 3.6 it is a tuple.
func (p *parser) convertLocation(offset int, table *store.MetadataTable, n *store.MetadataNode) location {
	if debuginfo.ByID(n.Schema).Code == debuginfo.CodeLocation {
		return readLocation(table, n)
	}
	const tupleLength = 4 // line, column, scope, inlinedAt
	if n.Schema != debuginfo.Tuple || n.Len() != tupleLength || p.has(spec.UntypedMetadata) {
		failAt(offset, "expected a !DILocation, found %s", p.describeAt(offset))
	}
	getRef := func(k int) store.Ref { return store.Ref(table.Operand(n, k)) }
	p.lock()
	defer p.unlock()
	line, _ := p.storage.Value(nil, getRef(0)).Uint64()
	column, _ := p.storage.Value(nil, getRef(1)).Uint64()
	return location{line: uint32(line), column: uint32(column), scope: getRef(2), inlinedAt: getRef(3)}
}

// parseLocalMetadata parses metadata that an instruction uses, which may be a local value or a list of them.
func (p *parser) parseLocalMetadata() store.Ref {
	switch {
	case p.isMetadataID():
		return p.parseNumberedNode()
	case !p.isMark('!'):
	case p.isWord("!DIArgList"):
		p.requireToken(spec.Opcodes[module.OpArgList].Span)
		p.next()
		return p.parseList(module.OpArgList, '(', ')')
	case p.getToken() == '!' && !p.has(spec.UntypedMetadata) && p.peek() == '{':
		p.next()
		return p.parseList(module.OpLocalTuple, '{', '}')
	default:
		return p.parseNodeOperand()
	}
	offset := p.start
	t := p.parseType()
	if t.Kind() == module.MetadataKind {
		failType(offset, "metadata or the type of a value", t)
	}
	return p.parseValue(t)
}

// parseList parses the members of a function-local list.
func (p *parser) parseList(op module.Opcode, opening, closing token) store.Ref {
	b := &p.body
	if b.listCount == b.listLimit {
		p.failExpected("metadata of the module's release")
	}
	p.enterNested()
	index, start := b.listCount, len(b.refs)
	b.listCount++
	p.expect(opening)
	for i := 0; p.nextInList(i, closing); i++ {
		var member store.Ref
		if op == module.OpArgList {
			member = p.parseValue(p.parseType())
		} else if !p.acceptWord("null") {
			p.acceptMetadataType()
			member = p.parseLocalMetadata()
		}
		b.refs = append(b.refs, member)
	}
	b.Nodes[index].Op = uint8(op)
	b.SetOperands(&b.Nodes[index], b.refs[start:], 3)
	b.refs, b.unresolved = b.refs[:start], append(b.unresolved, int32(index))
	p.depth--
	return store.Inst.Ref(index)
}

// parseDebugRecord parses a keyword such as #dbg_value, and "(" Metadata { "," Metadata } ")".
func (p *parser) parseDebugRecord() module.Opcode {
	number := p.keywords.find(p.text()).numbers[opcodeKeywords]
	if number == 0 {
		p.failExpected("a kind of debug record")
	}
	op := module.Opcode(number - 1)
	p.requireToken(spec.Opcodes[op].Span)
	p.next()
	p.expect('(')
	for k := range spec.Opcodes[op].Operands.Min {
		if k > 0 {
			p.expect(',')
		}
		var operand store.Ref
		const assignedAddress = 4
		switch {
		case p.accept('('):
			p.expectWord("null")
			p.expect(')')
		case k == 0 && op != module.OpDbgLabel || k == assignedAddress || p.choice.isLiteral:
			operand = p.parseLocalMetadata()
		default:
			operand = p.parseNodeReference()
		}
		p.body.refs = append(p.body.refs, operand)
	}
	p.expect(')')
	p.addInst(op, nil, 3)
	return op
}
