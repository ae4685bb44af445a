package generate

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// addMetadata adds tuples, links some into cycles, and attaches them to the module and its globals.
func (g *generator) addMetadata() {
	if !g.oneIn(2) {
		return
	}
	// LLVM indexes the metadata of a module only if there is enough of it.
	g.repeat(pick(g, 3, 3, 30), func() {
		elements := listOf(g.chooser, 2, g.chooseElement)
		g.nodes = append(g.nodes, pick(g, g.m.NewTuple, g.m.NewDistinctTuple)(elements...))
	})
	if len(g.nodes) == 0 {
		return
	}
	g.repeat(2, func() {
		if node := g.chooseNode(); node.NumOperands() > 0 {
			node.SetOperand(g.intn(node.NumOperands()), g.chooseNode().Value())
		}
	})
	g.m.SetNamedMetadata(g.chooseUniqueName(), g.nodes[len(g.nodes)/2:]...)
	g.repeat(1, func() { g.m.SetNamedMetadata(g.chooseUniqueName(), listOf(g.chooser, 2, g.chooseNode)...) })
	for global := range g.m.Globals() {
		if g.has(spec.VariableAttachments) && global.Value().Alias() == nil && g.oneIn(4) {
			global.SetAttachment(g.chooseAttachmentKind(), g.chooseNode())
		}
	}
}

func (g *generator) chooseNode() module.Metadata { return pick(g, g.nodes...) }

func (g *generator) chooseElement() module.Value {
	switch choice := g.intn(6); {
	case choice == 0:
		return module.Value{}
	case choice == 1:
		return g.chooseConstant(g.chooseScalarType(), 1)
	case choice == 2 || len(g.nodes) == 0:
		return g.m.NewMetadataString(g.chooseOptionalText(1 + g.intn(2))).Value()
	}
	return g.chooseNode().Value()
}

// chooseAttachmentKind returns a kind whose nodes LLVM does not check.
func (g *generator) chooseAttachmentKind() string { return pick(g, "note", "my.kind", "odd kind\xff") }

// attachMetadata gives an instruction its metadata, and may choose a new location for the next.
func (b *body) attachMetadata(inst module.Inst) {
	if b.scope.IsValid() && b.oneIn(2) {
		b.chooseLocation()
	}
	if len(b.nodes) > 0 && b.oneIn(6) {
		b.repeat(2, func() { inst.SetAttachment(b.chooseAttachmentKind(), b.chooseNode()) })
	}
}
