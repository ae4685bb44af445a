package ll

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

func isList(n *store.Node) bool { return module.Opcode(n.Op) >= module.OpArgList }

// A listVisitor traverses the function-local metadata lists that are reachable from operands, each once. It does not
// scan the body, which also stores unused lists.
type listVisitor struct {
	body *store.Body
	seen map[store.Ref]bool
}

// visitMembers calls visit for each member of list and of its nested lists, in printing order.
func (w *listVisitor) visitMembers(list store.Ref, visit func(store.Ref)) {
	if w.seen == nil {
		w.seen = map[store.Ref]bool{}
	}
	for stack := append(make([]store.Ref, 0, 8), list); len(stack) > 0; {
		r := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !w.isList(r) {
			visit(r)
		} else if !w.seen[r] {
			w.seen[r] = true
			for _, member := range slices.Backward(w.body.Operands(&w.body.Nodes[r.Index()])) {
				stack = append(stack, member)
			}
		}
	}
}

func (w *listVisitor) isList(r store.Ref) bool {
	return r.Tag() == store.Inst && isList(&w.body.Nodes[r.Index()])
}
