package bc

import (
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A metadataBuffer lets one goroutine add metadata to the module with little locking. It fills its own pages, which the
// module then shares, and it reserves node indices in batches.
type metadataBuffer struct {
	store.MetadataTable          // Nodes has the nodes that are not yet copied to the module
	pages               []uint32 // for each of Pages, its index in the module's table
	next, end           int      // the range of reserved node indices
}

const nodesPerBatch = 64

// addNode buffers n, which was allocated from the buffer's table, and returns its reference in the module.
func (s *metadataBuffer) addNode(r *codec.Reader, n store.MetadataNode) store.Ref {
	if s.next == s.end {
		r.WithLock(func() {
			s.copyToModule(&r.Store.Metadata)
			nodes := &r.Store.Metadata.Nodes
			s.next, s.end = len(*nodes), len(*nodes)+nodesPerBatch
			*nodes = alloc.Extend(*nodes, s.end)
		})
		if s.end > store.MaxIndex {
			r.Failf("the module has more than %d metadata nodes", store.MaxIndex)
		}
	}
	if s.Nodes == nil {
		s.Nodes = make([]store.MetadataNode, 0, nodesPerBatch)
	}
	s.Nodes = append(s.Nodes, n)
	s.next++
	return store.Metadata.Ref(s.next - 1)
}

// flush copies all buffered nodes to the module, and releases the unused indices if they are the last in its table.
func (s *metadataBuffer) flush(r *codec.Reader) {
	if len(s.Nodes) == 0 {
		return
	}
	r.WithLock(func() {
		table := &r.Store.Metadata
		s.copyToModule(table)
		if s.end == len(table.Nodes) {
			table.Nodes, s.end = table.Nodes[:s.next], s.next
		}
	})
	s.Texts = s.Texts[:0]
}

func (s *metadataBuffer) copyToModule(table *store.MetadataTable) {
	if len(table.Pages) == 0 {
		table.Pages = append(table.Pages, nil) // an unused node index reads as an empty tuple in this page
	}
	for _, page := range s.Pages[len(s.pages):] {
		s.pages, table.Pages = append(s.pages, uint32(len(table.Pages))), append(table.Pages, page[:cap(page)])
	}
	lastText := ^uint32(0)
	for k, n := range s.Nodes {
		if !n.IsString {
			n.Page = s.pages[n.Page]
		} else {
			if n.Page != lastText {
				lastText, table.Texts = n.Page, append(table.Texts, s.Texts[n.Page])
			}
			n.Page = uint32(len(table.Texts) - 1)
		}
		table.Nodes[s.next-len(s.Nodes)+k] = n
	}
	s.Nodes = s.Nodes[:0]
}
