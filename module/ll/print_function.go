package ll

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/internal/store"
)

// appendFunction appends a declaration or a definition. The slots of its locations are at the start of locations.
func (p *printer) appendFunction(b []byte, f *module.Function, locations []uint32) []byte {
	if p.err != nil {
		return b
	}
	g, attributes := &f.Global, p.globals[f.Value().Index()].attributes
	attached, defined := *p.storage.Attachments(g), !f.IsDeclaration()
	b = p.appendAttributeComment(p.appendUnknownNotes(b, sideOf(p.storage.Body(f)).Unknown), attributes)
	if defined {
		p.enterFunction(f, locations)
		b = append(b, "define"...)
	} else {
		b = p.appendAttachments(append(b, "declare"...), false, attached)
	}
	b = p.appendResultAttributes(p.appendCallConv(appendVisibility(appendLinkage(b, g), g), f.CallConv), attributes)
	b = p.appendValue(append(p.appendType(append(b, ' '), f.Signature().Result()), ' '), store.Global.Ref(g.Value().Index()))
	b = appendKeyword(p.appendParameters(b, f, attributes), g.UnnamedAddr.String())
	b = p.appendFunctionAttributes(p.appendCodeAddrSpace(b, g.AddrSpace()), attributes)
	b = p.appendComdatAndAlign(p.appendSectionAndPartition(b, "", g), "", g)
	if f.PreferredAlign != 0 {
		b = appendParenthesized(b, " prefalign(", f.PreferredAlign)
	}
	b = p.appendStringProperty(b, "", " gc ", f.GC)
	b = p.appendOptionalOperand(b, " prefix ", f.Prefix())
	b = p.appendOptionalOperand(b, " prologue ", f.Prologue())
	b = p.appendOptionalOperand(b, " personality ", f.Personality())
	if !defined {
		return append(b, '\n')
	}
	b = append(p.appendAttachments(b, false, attached), " {"...)
	body := p.locals.body
	for k := body.First; k != store.End && p.err == nil; k = body.Blocks[k].Next {
		b = p.appendInstructions(p.appendBlockHeader(b, k), k)
	}
	return append(b, "}\n"...)
}

func (p *printer) appendOptionalOperand(b []byte, keyword string, v module.Value) []byte {
	if !v.IsValid() {
		return b
	}
	return p.appendTypedValue(append(b, keyword...), p.storage.Ref(v))
}

// appendCodeAddrSpace appends the address space of a function or a callee, unless a parser would assume it.
func (p *printer) appendCodeAddrSpace(b []byte, space uint32) []byte {
	if space == 0 && p.programSpace == 0 {
		return b
	}
	return appendParenthesized(b, " addrspace(", uint64(space))
}

func (p *printer) appendParameters(b []byte, f *module.Function, attributes *attributeList) []byte {
	b = append(b, '(')
	groups, defined := attributes.parameters(), !f.IsDeclaration()
	for k, param := range f.Signature().Params() {
		b = appendIf(b, k > 0, ", ")
		b = p.appendTypeByIndex(b, uint32(param.Index()))
		for ; len(groups) > 0 && groups[0].Slot == module.ParamSlot(k); groups = groups[1:] {
			b = p.appendAttributeGroup(b, groups[0])
		}
		if arg := store.Arg.Ref(k); defined && (spec.NumberedArguments.In(p.syntax) || p.locals.side.Name(arg) != "") {
			b = p.appendValue(append(b, ' '), arg)
		}
	}
	if f.Signature().IsVariadic() {
		b = append(appendIf(b, f.NumArgs() > 0, ", "), "..."...)
	}
	return append(b, ')')
}

// appendLabel appends the name or number of a block, without the %.
func (p *printer) appendLabel(b []byte, k int32) []byte {
	l, r := &p.locals, store.Block.Ref(int(k))
	switch text := &l.entry(r).short; {
	case text.n != 0:
		return append(b, text.bytes[1:text.n]...)
	case !l.exists(r):
		return append(b, badRef...)
	}
	return llsyntax.AppendName(b, l.side.Name(r))
}

// appendBlockHeader appends the end of the line before a block, and the line of its label.
func (p *printer) appendBlockHeader(b []byte, k int32) []byte {
	const (
		padding       = "                                                  "
		commentColumn = len(padding)
	)
	l := &p.locals
	isEntry, named := k == l.body.First, len(l.side.Symbols) > 0 && l.side.Name(store.Block.Ref(int(k))) != ""
	b = append(b, '\n')
	if isEntry && !named {
		return b
	}
	start := len(b)
	if named || p.hasNumberedLabels {
		b = append(p.appendLabel(b, k), ':')
	} else {
		b = appendIf(p.appendLabel(append(b, "; <label>:"...), k), spec.ColonAfterLabel.In(p.syntax), ":")
	}
	if isEntry {
		return append(b, '\n')
	}
	b = append(b, padding[min(len(b)-start, commentColumn-1):]...)
	if l.lastEdge[k] == 0 {
		return append(b, "; No predecessors!\n"...)
	}
	b = append(b, "; preds = "...)
	for e := l.edges[l.lastEdge[k]-1]; ; e = l.edges[e.previous-1] {
		b = p.appendValue(b, store.Block.Ref(int(e.from)))
		if e.previous == 0 {
			return append(b, '\n')
		}
		b = append(b, ", "...)
	}
}

// appendInstructions appends the lines of the instructions of a block.
func (p *printer) appendInstructions(b []byte, k int32) []byte {
	body := p.locals.body
	block, links := &body.Blocks[k], body.Links()
	for i := block.First; i != store.End && p.err == nil; i = nextNode(links, block, i) {
		b = append(p.appendInstruction(b, i, 2), '\n')
		if len(b) >= p.flushThreshold {
			b = p.flush(b)
		}
	}
	return b
}
