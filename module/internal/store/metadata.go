package store

import (
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
)

// A MetadataNode is a metadata string or node. A node keeps its record's operands in order, with a Ref for
// each reference; its schema says which those are.
type MetadataNode struct {
	Page     uint32 // in Texts for a string, else in Pages
	At       Span
	Schema   uint8 // a debuginfo.Schema ID
	IsString bool
	Wide     bool // each operand takes two words, low first
}

// MetadataTable holds all the metadata of a module, that of its functions included. Operands and text lie in pages, so
// that the table grows without copying them.
type MetadataTable struct {
	Nodes []MetadataNode
	Pages [][]uint32
	Texts []string
}

// Pages double in size up to this many words.
const maxPage = 1 << 16

// Text returns the content of a string.
func (t *MetadataTable) Text(n *MetadataNode) string { return t.Texts[n.Page][n.At.Start:][:n.At.Len] }

// Words returns the storage of a node's operands.
func (t *MetadataTable) Words(n *MetadataNode) []uint32 { return In(t.Pages[n.Page], n.At) }

// Len returns the number of operands of a node.
func (n *MetadataNode) Len() int {
	switch {
	case n.IsString:
		return 0
	case n.Wide:
		return int(n.At.Len / 2)
	}
	return int(n.At.Len)
}

// Operand returns operand k of a node.
func (t *MetadataTable) Operand(n *MetadataNode, k int) uint64 {
	words := t.Words(n)
	if n.Wide {
		return uint64(words[2*k]) | uint64(words[2*k+1])<<32
	}
	return uint64(words[k])
}

// AppendOperands appends the operands of a node to dst.
func (t *MetadataTable) AppendOperands(dst []uint64, n *MetadataNode) []uint64 {
	words := t.Words(n)
	if n.Wide {
		for k := 0; k < len(words); k += 2 {
			dst = append(dst, uint64(words[k])|uint64(words[k+1])<<32)
		}
		return dst
	}
	dst = slices.Grow(dst, len(words))
	added := dst[len(dst):][:len(words)]
	for k, word := range words {
		added[k] = uint64(word)
	}
	return dst[:len(dst)+len(words)]
}

// RefAt returns the word that holds operand k, which must be a reference.
func (n *MetadataNode) RefAt(words []uint32, k int) *uint32 {
	if n.Wide {
		k *= 2
	}
	return &words[k]
}

// NewNode stores operands and returns a node for them, which is not yet among Nodes.
func (t *MetadataTable) NewNode(schema uint8, operands []uint64) MetadataNode {
	var all uint64
	for _, operand := range operands {
		all |= operand
	}
	n := MetadataNode{Schema: schema, Wide: all>>32 != 0}
	if !n.Wide {
		for k, words := 0, t.allocate(&n, len(operands)); k < len(words); k++ {
			words[k] = uint32(operands[k])
		}
		return n
	}
	words := t.allocate(&n, 2*len(operands))
	for k, operand := range operands {
		words[2*k], words[2*k+1] = uint32(operand), uint32(operand>>32)
	}
	return n
}

// CopyNode stores words, the storage of a node n of any table, and returns a node like n for them, which is not yet among
// Nodes.
func (t *MetadataTable) CopyNode(n MetadataNode, words []uint32) MetadataNode {
	copy(t.allocate(&n, len(words)), words)
	return n
}

func (t *MetadataTable) allocate(n *MetadataNode, size int) []uint32 {
	last := len(t.Pages) - 1
	if last < 0 || cap(t.Pages[last])-len(t.Pages[last]) < size {
		t.Pages = append(t.Pages, make([]uint32, 0, max(size, maxPage>>max(0, 8-len(t.Pages)))))
		last++
	}
	page := t.Pages[last]
	n.Page, n.At = uint32(last), Span{uint32(len(page)), uint32(size)}
	t.Pages[last] = page[:len(page)+size]
	return t.Pages[last][len(page):]
}

// NewString stores text and returns a node for it, which is not yet among Nodes.
func (t *MetadataTable) NewString(text string) MetadataNode {
	t.Texts = append(t.Texts, text)
	return MetadataNode{Page: uint32(len(t.Texts) - 1), At: Span{0, uint32(len(text))}, IsString: true}
}

// Add appends a node to the table.
func (t *MetadataTable) Add(n MetadataNode) Ref {
	alloc.Push(&t.Nodes, n)
	return Metadata.Ref(len(t.Nodes) - 1)
}

// Clone returns a table that can be changed apart from t.
func (t *MetadataTable) Clone() MetadataTable {
	clone := MetadataTable{slices.Clone(t.Nodes), slices.Clone(t.Pages), slices.Clip(t.Texts)}
	for i, page := range clone.Pages {
		clone.Pages[i] = slices.Clone(page)
	}
	return clone
}

// ReplaceNode gives node i another schema and other operands, in its own storage if they fit.
func (t *MetadataTable) ReplaceNode(i int, schema uint8, operands []uint64) {
	n := &t.Nodes[i]
	if n.Wide || len(operands) > n.Len() || slices.ContainsFunc(operands, func(operand uint64) bool { return operand>>32 != 0 }) {
		*n = t.NewNode(schema, operands)
		return
	}
	n.Schema, n.At.Len = schema, uint32(len(operands))
	for k, words := 0, t.Words(n); k < len(words); k++ {
		words[k] = uint32(operands[k])
	}
}
