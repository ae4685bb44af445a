package module

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Metadata is a metadata string, a tuple or a debug-info node. The zero Metadata is none.
//
// A node has the operands of its record, in the file's order, known or not. Each is either a reference or a number.
// A reference is to other metadata, to a constant or a global, or null. Metadata is not interned: LLVM merges
// equal nodes when it reads them.
type Metadata struct {
	m   *Module
	ref store.Ref
}

// NewMetadataString returns !"text".
func (m *Module) NewMetadataString(text string) Metadata {
	return Metadata{m, m.store.Metadata.Add(m.store.Metadata.NewString(text))}
}

// NewTuple returns !{elements...}. An element is metadata, a constant, a global or, for null, the zero Value.
func (m *Module) NewTuple(elements ...Value) Metadata { return m.newTuple(debuginfo.Tuple, elements) }

// NewDistinctTuple returns distinct !{elements...}, which LLVM merges with no other.
func (m *Module) NewDistinctTuple(elements ...Value) Metadata {
	return m.newTuple(debuginfo.DistinctTuple, elements)
}

func (m *Module) newTuple(schema uint8, elements []Value) Metadata {
	operands := make([]uint64, len(elements))
	for k, element := range elements {
		operands[k] = uint64(m.refOf(element))
	}
	return Metadata{m, m.store.Metadata.Add(m.store.Metadata.NewNode(schema, operands))}
}

func (n Metadata) node() *store.MetadataNode { return &n.m.store.Metadata.Nodes[n.ref.Index()] }

func (n Metadata) schema() *debuginfo.Schema { return debuginfo.ByID(n.node().Schema) }

// IsValid reports whether n is metadata, not the zero Metadata.
func (n Metadata) IsValid() bool { return n.ref != 0 }

// Value returns n as an operand.
func (n Metadata) Value() Value { return n.m.value(n.ref) }

// Index returns a small number that no other metadata of the module has, for indexing side tables.
func (n Metadata) Index() int { return n.ref.Index() }

// IsString reports whether n is a string.
func (n Metadata) IsString() bool { return n.IsValid() && n.node().IsString }

// Text returns the bytes of a string, and "" for anything else.
func (n Metadata) Text() string {
	if !n.IsString() {
		return ""
	}
	return n.m.store.Metadata.Text(n.node())
}

// Kind returns the name of a debug-info node, such as "DISubprogram", and "" for anything else.
func (n Metadata) Kind() string {
	if !n.IsValid() || n.IsString() {
		return ""
	}
	return n.schema().Name
}

// IsDistinct reports whether LLVM keeps n apart from nodes that equal it.
func (n Metadata) IsDistinct() bool {
	if !n.IsValid() {
		return false
	}
	node := n.node()
	if node.IsString || node.Schema <= debuginfo.DistinctTuple {
		return node.Schema == debuginfo.DistinctTuple
	}
	return node.Len() > 0 && n.m.store.Metadata.Words(node)[0]&1 != 0
}

// NumOperands returns the number of operands of a node.
func (n Metadata) NumOperands() int {
	if !n.IsValid() {
		return 0
	}
	return n.node().Len()
}

// IsReference reports whether operand k is a reference, not a number.
func (n Metadata) IsReference(k int) bool { return n.schema().IsRef(k) }

// Operand returns what operand k refers to. It is the zero Value for null, a number or a global that was removed.
func (n Metadata) Operand(k int) Value {
	v := n.m.value(n.operandRef(k))
	if g := v.Global(); g != nil && g.removed {
		return Value{}
	}
	return v
}

func (n Metadata) operandRef(k int) store.Ref {
	node := n.node()
	if !debuginfo.ByID(node.Schema).IsRef(k) {
		return 0
	}
	return store.Ref(*node.RefAt(n.m.store.Metadata.Words(node), k))
}

// Number returns operand k as its record holds it, or 0 if it is a reference.
func (n Metadata) Number(k int) uint64 {
	if n.IsReference(k) {
		return 0
	}
	return n.m.store.Metadata.Operand(n.node(), k)
}

// SetOperand changes what operand k refers to. This is how cycles are made.
func (n Metadata) SetOperand(k int, v Value) { n.setRawOperand(k, true, uint64(n.m.refOf(v))) }

// SetNumber changes operand k, which must be a number.
func (n Metadata) SetNumber(k int, number uint64) { n.setRawOperand(k, false, number) }

func (n Metadata) setRawOperand(k int, reference bool, operand uint64) {
	assertf(k < n.NumOperands() && n.IsReference(k) == reference, "the metadata has no such operand")
	n.m.markEdited()
	table, node := &n.m.store.Metadata, n.node()
	if reference {
		*node.RefAt(table.Words(node), k) = uint32(operand)
		n.trackOperands(k, k+1)
		return
	}
	operands := table.AppendOperands(nil, node)
	operands[k] = operand
	*node = table.NewNode(node.Schema, operands)
}

// NamedMetadata is a module-level list of nodes: !name = !{...}.
type NamedMetadata struct {
	Name  string
	Nodes []Metadata
}

// NamedMetadata returns the module's named lists in order. The caller must not change them.
func (m *Module) NamedMetadata() []NamedMetadata { return m.named }

// SetNamedMetadata adds or replaces the list with the given name.
func (m *Module) SetNamedMetadata(name string, nodes ...Metadata) {
	m.markEdited()
	for _, node := range nodes {
		m.refOf(node.Value())
	}
	list := NamedMetadata{name, slices.Clone(nodes)}
	m.named = slices.Clone(m.named) // the caller may be ranging over it
	if i := slices.IndexFunc(m.named, func(n NamedMetadata) bool { return n.Name == name }); i >= 0 {
		m.named[i] = list
	} else {
		m.named = append(m.named, list)
	}
}

// RemoveNamedMetadata removes the list with the given name, if there is one.
func (m *Module) RemoveNamedMetadata(name string) {
	m.markEdited()
	m.named = slices.DeleteFunc(slices.Clone(m.named), func(n NamedMetadata) bool { return n.Name == name })
}

func (m *Module) attachments(list []store.Attachment) iter.Seq2[string, Metadata] {
	return func(yield func(string, Metadata) bool) {
		for _, a := range list {
			// Before LLVM 3.6 a function-local tuple could be attached. It is only kept for the encoder.
			if a.Node.Tag() == store.Metadata && !yield(m.store.AttachmentKinds[a.Kind], Metadata{m, a.Node}) {
				return
			}
		}
	}
}

func (m *Module) attachment(list []store.Attachment, kind string) Metadata {
	for name, node := range m.attachments(list) {
		if name == kind {
			return node
		}
	}
	return Metadata{}
}

// withAttachment returns a copy of list in which the given kind has the given nodes. LLVM keeps them sorted by kind.
func (m *Module) withAttachment(list []store.Attachment, kind string, nodes []Metadata) []store.Attachment {
	id := m.store.AttachmentKinds.Intern(kind)
	list = slices.DeleteFunc(slices.Clone(list), func(a store.Attachment) bool { return a.Kind == id })
	for _, node := range nodes {
		if node.IsValid() {
			list = append(list, store.Attachment{Kind: id, Node: m.refOf(node.Value())})
		}
	}
	slices.SortStableFunc(list, func(a, b store.Attachment) int { return cmp.Compare(a.Kind, b.Kind) })
	return list
}
