package ll

import (
	"cmp"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// Metadata nodes and attribute groups are numbered in LLVM's order: first those of the variables, the named metadata
// and the function headers, then those of each body. Nodes are numbered in depth-first preorder.

// nodeNumbers holds the numbers of metadata nodes. A slot is a number plus one, and 0 is none.
type nodeNumbers struct {
	slots []uint32    // by index in the metadata table
	order []store.Ref // by number; a store.Pending reference is to one of locations
	stack []store.Ref

	// The IR stores an instruction's debug location inline. Assembly prints it as a node that equal locations share.
	locations     []numberedLocation
	locationIndex alloc.HashIndex
}

// numberModule numbers what is outside the functions' bodies.
func (t *tables) numberModule() {
	t.nodes.reserve(t)
	for _, v := range t.variables {
		t.numberAttachments(*t.storage.Attachments(&v.Global))
		t.numberAttributes(uint32(v.Attributes().Index()))
	}
	for _, a := range t.ifuncs {
		t.numberAttachments(*t.storage.Attachments(&a.Global))
	}
	for _, named := range t.m.NamedMetadata() {
		for _, node := range named.Nodes {
			t.numberNode(t.storage.Ref(node.Value()))
		}
	}
	for _, f := range t.functions {
		t.globals[f.Value().Index()].attributes = t.numberFunctionAttributes(f)
	}
}

// numberFunction numbers what a function refers to, and appends the slot of each of its body's locations to slots.
func (t *tables) numberFunction(f *module.Function, slots []uint32) []uint32 {
	t.numberAttachments(*t.storage.Attachments(&f.Global))
	body := t.storage.Body(f)
	side, lists, start := sideOf(body), listVisitor{body: body}, len(slots)
	if len(t.nodes.slots)+len(side.Locations) == 0 && len(t.attributes.lists) == 1 {
		return slots
	}
	slots = alloc.Extend(slots, start+len(side.Locations))
	nodes, locationAt, attachedAt := body.Nodes, side.LocationAt, side.AttachedAt
	for first, last := range listNodeRuns(body) {
		for i := first; i <= last; i++ {
			if n := &nodes[i]; mayUseMetadata[n.Op] {
				for _, r := range body.Operands(n) {
					if r.Tag() == store.Metadata || lists.isList(r) {
						t.numberOperand(&lists, r)
					}
				}
				if module.Opcode(n.Op).IsCall() {
					t.numberAttributes(body.Call(n).Attributes)
				}
			}
			if i < len(locationAt) && locationAt[i] != 0 {
				if index := locationAt[i] - 1; slots[start+int(index)] == 0 {
					slots[start+int(index)] = t.numberLocation(&side.Locations[index])
				}
			}
			if i < len(attachedAt) && attachedAt[i].Len != 0 {
				for _, a := range store.In(side.Attached, attachedAt[i]) {
					t.numberOperand(&lists, a.Node)
				}
			}
		}
	}
	return slots
}

// mayUseMetadata tells by opcode whether an operand can be metadata.
var mayUseMetadata = func() (table [256]bool) {
	for op := range table {
		table[op] = module.Opcode(op) >= module.OpCall || module.Opcode(op).IsCall()
	}
	return table
}()

// numberOperand numbers a node, or the nodes in a function-local list.
func (t *tables) numberOperand(lists *listVisitor, r store.Ref) {
	t.numberNode(r)
	if lists.isList(r) {
		lists.visitMembers(r, t.numberNode)
	}
}

var emptySide store.Side

// sideOf returns the side tables of body, or empty ones if it has none.
func sideOf(body *store.Body) *store.Side { return cmp.Or(body.Side, &emptySide) }

func (t *tables) numberAttachments(list []store.Attachment) {
	for _, a := range list {
		t.numberNode(a.Node)
	}
}

func (t *tables) numberNode(r store.Ref) {
	if r.Tag() == store.Metadata && t.nodes.slots[r.Index()] == 0 {
		t.numberReachableNodes(r)
	}
}

func (t *tables) numberReachableNodes(r store.Ref) {
	numbers, table := &t.nodes, &t.storage.Metadata
	stack := append(numbers.stack[:0], r)
	for len(stack) > 0 {
		r, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if r.Tag() != store.Metadata || numbers.slots[r.Index()] != 0 {
			continue
		}
		n := &table.Nodes[r.Index()]
		if n.IsString || t.isInline(n) {
			continue
		}
		if l, ok := readUniquedLocation(table, n); ok {
			slot, isNew := numbers.internLocation(l)
			numbers.slots[r.Index()] = slot
			if !isNew {
				continue
			}
		} else {
			numbers.slots[r.Index()] = numbers.add(r)
		}
		stack = pushOperands(stack, table, n)
	}
	numbers.stack = stack
}

// isInline reports whether a node is printed where it is used, without a number.
func (t *tables) isInline(n *store.MetadataNode) bool {
	return debuginfo.ByID(n.Schema).Code == debuginfo.CodeExpression && spec.InlineExpressions.In(t.syntax)
}

func (t *tables) numberLocation(l *store.Location) uint32 {
	slot, isNew := t.nodes.internLocation(location{l.Line, l.Column, l.Scope, l.InlinedAt, l.AtomGroup, l.AtomRank, l.Implicit})
	if isNew {
		t.numberNode(l.Scope)
		t.numberNode(l.InlinedAt)
	}
	return slot
}

// reserve allocates capacity for the module's nodes and locations, which avoids copying and rehashing.
func (n *nodeNumbers) reserve(t *tables) {
	locations := 0
	for _, f := range t.functions {
		locations += len(sideOf(t.storage.Body(f)).Locations)
	}
	n.order, n.locations = alloc.Reserve(n.order, len(n.slots)+locations), alloc.Reserve(n.locations, locations)
	n.locationIndex.Grow(locations)
}

func (n *nodeNumbers) add(r store.Ref) uint32 {
	n.order = append(alloc.Reserve(n.order, 1), r)
	return uint32(len(n.order))
}
