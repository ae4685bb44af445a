package module

import (
	"iter"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A Use is one operand of an instruction, or one member of a [MetadataList].
type Use struct {
	User  Inst
	Index int // among the user's operands
}

// IsMetadata reports whether the use only describes its value to a debugger; see [Inst.IsMetadataOperand].
func (u Use) IsMetadata() bool { return u.User.IsMetadataOperand(u.Index) }

// Set makes the user use another value.
func (u Use) Set(v Value) { u.User.SetOperand(u.Index, v) }

// useIndex threads a doubly linked list through the operands that hold each local value, so that every change of an
// operand takes constant time. It covers metadata lists and the instructions that are in a block.
type useIndex struct {
	heads [store.Block + 1][]slot // by tag and index
	links [2][]useLink            // by slot
}

// A slot identifies the storage of an operand: in a node or, if odd, in the operand pool. Zero is none.
type slot uint32

type useLink struct {
	prev, next slot
	user       int32
}

// phiUses is the row of heads that lists the phis naming each block. The row of blocks has only their other users.
const phiUses = store.None

func (i Inst) slot(k int) slot {
	if n := i.node(); n.Count == store.Pooled {
		return (slot(n.Args[0])+slot(k))<<1 | 1
	}
	return slot(3*int(i.i)+k+1) << 1
}

func (x *useIndex) link(s slot) *useLink { return &x.links[s&1][s>>1] }

func (x *useIndex) head(user Inst, r store.Ref) *slot {
	row := r.Tag()
	if row == store.Block && user.Op() == OpPhi {
		row = phiUses
	}
	x.heads[row] = alloc.Extend(x.heads[row], r.Index()+1)
	return &x.heads[row][r.Index()]
}

func (x *useIndex) addUse(user Inst, k int, r store.Ref) {
	if !r.IsLocal() {
		return
	}
	s, head := user.slot(k), x.head(user, r)
	x.links[s&1] = alloc.Extend(x.links[s&1], int(s>>1)+1)
	*x.link(s) = (useLink{next: *head, user: user.i})
	if *head != 0 {
		x.link(*head).prev = s
	}
	*head = s
}

func (x *useIndex) removeUse(user Inst, k int, r store.Ref) {
	if !r.IsLocal() {
		return
	}
	l := x.link(user.slot(k))
	if l.prev != 0 {
		x.link(l.prev).next = l.next
	} else {
		*x.head(user, r) = l.next
	}
	if l.next != 0 {
		x.link(l.next).prev = l.prev
	}
}

func (f *Function) indexUses() *useIndex {
	body, x := f.loadBody(), new(useIndex)
	x.heads[store.Inst] = make([]slot, len(body.Nodes))
	x.links = [2][]useLink{make([]useLink, 3*len(body.Nodes)+1), make([]useLink, len(body.Pool))}
	for user := range f.users() {
		for k, r := range user.refs() {
			x.addUse(user, k, r)
		}
	}
	return x
}

// users iterates over the metadata lists and the instructions that are in a block, by index.
func (f *Function) users() iter.Seq[Inst] {
	return func(yield func(Inst) bool) {
		for i := range int32(len(f.loadBody().Nodes)) {
			if user := (Inst{f, i}); !user.IsRemoved() && !yield(user) {
				return
			}
		}
	}
}

// getTrackedLocalUses returns the index that a change to the operands of i must update, or nil.
func (i Inst) getTrackedLocalUses() *useIndex {
	if x := i.f.uses.Load(); x != nil && !i.IsRemoved() {
		return x
	}
	return nil
}

func (i Inst) invalidateFlow() {
	if i.Op().IsTerminator() {
		i.f.invalidateFlow()
	}
}

// trackOperands adds the operands of i from position first on to the use indexes; untrackOperands removes them.
func (i Inst) trackOperands(first int) {
	i.updateUseIndexes(first, (*useIndex).addUse, (*constantUseIndex).addOperand)
}
func (i Inst) untrackOperands(first int) {
	i.updateUseIndexes(first, (*useIndex).removeUse, (*constantUseIndex).removeOperand)
}

func (i Inst) updateUseIndexes(first int, change func(*useIndex, Inst, int, store.Ref), changeConstant func(*constantUseIndex, Inst, int)) {
	i.invalidateFlow()
	if x := i.f.getTrackedUses(); x != nil && !i.IsRemoved() {
		for k := first; k < i.NumOperands(); k++ {
			changeConstant(x, i, k)
		}
	}
	if x := i.getTrackedLocalUses(); x != nil {
		for k, r := range i.refs()[first:] {
			change(x, i, first+k, r)
		}
	}
}

// iterateUses iterates over the use list of the value with the given row and index, newest first. The loop may change the current use and no other.
func (f *Function) iterateUses(row store.Tag, index int) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		x := loadOrBuild(&f.uses, f.indexUses)
		if index >= len(x.heads[row]) {
			return
		}
		for s := x.heads[row][index]; s != 0; {
			l := *x.link(s)
			user := Inst{f, l.user}
			if !yield(Use{user, int((s - user.slot(0)) >> 1)}) {
				return
			}
			s = l.next
		}
	}
}

// Uses iterates over the operands that are v, as they were when the loop began; it skips those that the loop has
// changed or removed since. Uses as metadata are among them.
//
// The first call for an instruction, argument or block indexes its function, and the first for a global or a constant
// indexes the module. Edits keep both indexes current. Uses does not look inside constants, and for a metadata node or
// string it searches all bodies.
func (v Value) Uses() iter.Seq[Use] {
	return func(yield func(Use) bool) {
		for _, u := range v.collectUses(make([]Use, 0, 8)) {
			if refs := u.User.refs(); !u.User.IsRemoved() && u.Index < len(refs) && refs[u.Index] == v.ref && !yield(u) {
				return
			}
		}
	}
}

func (v Value) collectUses(uses []Use) []Use {
	if v.IsConstant() {
		for _, site := range v.in.m.getConstantUses().getSites(v.ref) {
			if site.inst != noInst {
				uses = append(uses, Use{v.in.m.getSiteUser(site), int(site.operand)})
			}
		}
		return uses
	}
	if !v.ref.IsLocal() {
		for f := range v.in.m.Functions() {
			for user := range f.users() {
				for k, r := range user.refs() {
					if r == v.ref {
						uses = append(uses, Use{user, k})
					}
				}
			}
		}
		return uses
	}
	if v.ref.Tag() == store.Block {
		uses = slices.AppendSeq(uses, v.in.f.iterateUses(phiUses, v.Index()))
	}
	uses = slices.AppendSeq(uses, v.in.f.iterateUses(v.ref.Tag(), v.Index()))
	slices.Reverse(uses)
	return uses
}

// HasUses reports whether v has a use other than as metadata or as the incoming block of a phi. For a
// global or a constant it includes uses by initializers, aliases and other constants that are in use.
func (v Value) HasUses() bool {
	if !v.ref.IsLocal() {
		entry := v.in.m.getConstantUses().findEntry(v.ref)
		return entry != nil && entry.count > 0
	}
	for u := range v.in.f.iterateUses(v.ref.Tag(), v.Index()) {
		if !u.IsMetadata() {
			return true
		}
	}
	return false
}

// ReplaceAllUses makes everything that uses v use another value, which should have the same type. For a block, it
// retargets each edge to it, as [Block.RetargetEdge] does. For a global or a constant, it rebuilds each constant that
// contains v. To replace many elements of one aggregate in linear time, use the batch form, [Module.Replace].
func (v Value) ReplaceAllUses(with Value) {
	switch f := v.Parent(); {
	case v == with:
	case f == nil:
		v.in.m.Replace(map[Value]Value{v: with})
	case v.ref.Tag() == store.Block:
		for from, k := range v.Block().incomingEdges() {
			from.RetargetEdge(k, with.Block())
		}
	default:
		r := f.refOf(with)
		for u := range f.iterateUses(v.ref.Tag(), v.Index()) {
			u.User.setRef(u.Index, r)
		}
	}
}

// findIncoming returns the position of an entry of a phi for a block, or -1.
func (i Inst) findIncoming(from Block) int {
	refs, expected := i.refs()[:2*i.NumIncoming()], from.Value().ref
	// Either the phi or the block's list of phis may be very long, so after maxLinearSearch operands the search
	// advances through both in lockstep.
	const maxLinearSearch = 32
	k := 1
	for ; k < len(refs) && (k < maxLinearSearch || i.IsRemoved()); k += 2 {
		if refs[k] == expected {
			return k / 2
		}
	}
	if k >= len(refs) {
		return -1
	}
	for u := range i.f.iterateUses(phiUses, from.Index()) {
		switch {
		case u.User == i:
			return u.Index / 2
		case k >= len(refs):
			return -1
		case refs[k] == expected:
			return k / 2
		}
		k += 2
	}
	return -1
}
